//! Choosing the base registers of accesses, in a function that runs at only one vector length.
//!
//! There most addresses of a block differ by constants. SVE's accesses have room only for a small
//! multiple of the vector length, and SME's for no constant at all, so llc would give nearly each
//! an instruction that computes its address. Instead they get a few bases that llc cannot see
//! through, with the same few distances from each. Those stay in registers:
//!
//! ```text
//! ld1w %p + 0       ld1w %p + 2048       %a = hide(%p)      %b = hide(%a + 2048)
//! ld1w %p + 64      ld1w %p + 2112       ld1w %a            ld1w %b
//! ld1w %p + 1024    ld1w %p + 3072       ld1w %a + 64       ld1w %b + 64
//!                                        ld1w %a + 1024     ld1w %b + 1024
//! ```

use inreg_base::{Id, recurse};
use inreg_dialects::arm_sme;
use inreg_dialects::llvm::{self, LlvmType, Ordering};
use inreg_ir::{Block, Body, Builder, Context, Op, Traits, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Bounds, drop_unused};
use rustc_hash::{FxHashMap, FxHashSet};

use super::quirks::hide;

/// How many general registers the distances of one block may take.
const INDEX_REGISTERS: usize = 16;
/// A sum of more values than this is not taken apart.
const MOST_TERMS: usize = 16;
/// The most addresses that share a base, which keeps the search short.
const MOST_PER_BASE: usize = 64;

pub(super) fn choose_bases(body: &mut Body<'_>, function: Op, vscale: i64) {
    let mut sums = Sums::default();
    for block in Vec::from_iter(body.blocks(body.regions(function)[0])) {
        drop_repeated_loads(body, block, &mut sums);
        let mut families = families(body, block, vscale, &mut sums);
        families.retain(|family| family.iter().any(|it| it.offset != family[0].offset));
        let mut indices = FxHashSet::default();
        let needs_indices =
            |family: &&Vec<Access>| !distances(family, &starts(family, MOST_PER_BASE)).is_empty();
        let mut waiting = families.iter().filter(needs_indices).count();
        for family in &families {
            let share = (INDEX_REGISTERS - indices.len()) / waiting.max(1);
            waiting -= usize::from(needs_indices(&family));
            let choices = (1..=MOST_PER_BASE.min(family.len()))
                .rev()
                .map(|size| starts(family, size));
            let fits =
                |starts: &Vec<i64>| distances(family, starts).difference(&indices).count() <= share;
            let cost = |starts: &Vec<i64>| (starts.len(), distances(family, starts).len());
            let starts = choices
                .filter(fits)
                .min_by_key(cost)
                .expect("a base for each needs no index");
            indices.extend(distances(family, &starts));
            rebase(body, family, &starts);
        }
    }
    body.refresh_inside(function);
    drop_unused(body, function);
}

/// The windows of a convolution overlap, so its steps load many vectors twice. llc takes an outer
/// product between two loads for a write to memory.
fn drop_repeated_loads(body: &mut Body<'_>, block: Block, sums: &mut Sums) {
    let mut loaded = FxHashMap::default();
    for op in Vec::from_iter(body.ops(block)) {
        let is_plain = llvm::LoadOp::of(body, op)
            .is_some_and(|it| !it.volatile() && it.ordering() == Ordering::NotAtomic);
        if is_plain || body.kind(op) == llvm::INTR_MASKED_LOAD {
            let (&address, others) = body.operands(op).split_first().expect("it has an address");
            let result = body.result(op);
            let key = (sums.of(body, address), others.to_vec(), body.ty(result));
            let earlier = *loaded.entry(key).or_insert(result);
            if earlier != result {
                body.replace_later(result, earlier);
                body.remove(op);
            }
        } else if !body.has(op, Traits::PURE) && arm_sme::IntrProductLike::of(body, op).is_none() {
            loaded.clear();
        }
    }
}

/// A load or a store.
struct Access {
    op: Op,
    /// Which of its operands is the address.
    position: usize,
    /// The constant part of the address.
    offset: i64,
    /// The instruction itself can hold a distance of up to `steps` times `step` bytes.
    step: i64,
    steps: i64,
}

/// The accesses of a block, by what their addresses have in common.
fn families(body: &Body<'_>, block: Block, vscale: i64, sums: &mut Sums) -> Vec<Vec<Access>> {
    let pointer = LlvmType::POINTER.intern(body.cx());
    let mut numbers = FxHashMap::default();
    let mut families = Vec::<Vec<Access>>::new();
    for op in body.ops(block) {
        let operands = body.operands(op);
        let position = operands.iter().rposition(|&it| body.ty(it) == pointer);
        let Some((position, (step, steps))) = position.zip(reach(body, op, vscale)) else {
            continue;
        };
        let sum = sums.of(body, operands[position]);
        let number = *numbers.entry(sum.terms).or_insert_with(|| {
            families.push(Vec::new());
            families.len() - 1
        });
        families[number].push(Access {
            op,
            position,
            offset: sum.constant,
            step,
            steps,
        });
    }
    families
}

/// The unit of the distance that an access can hold, and how many of them.
fn reach(body: &Body<'_>, op: Op, vscale: i64) -> Option<(i64, i64)> {
    let cx = body.cx();
    let register = 16 * vscale;
    if arm_sme::IntrLoadLike::of(body, op).is_some()
        || arm_sme::IntrStoreLike::of(body, op).is_some()
    {
        return Some((register, 0));
    }
    let moved = match body.kind(op) {
        llvm::LOAD | llvm::INTR_MASKED_LOAD => body.result(op),
        llvm::STORE | llvm::INTR_MASKED_STORE => body.operands(op)[0],
        llvm::CALL_INTRINSIC => {
            let name = cx.show_name(llvm::CallIntrinsicOp::new(body, op).intrin());
            // llc finds the immediates of SME2's accesses only in multiples of `vscale`.
            return name.contains("1.pn.x").then_some((register, 0));
        }
        _ => return None,
    };
    match LlvmType::of(cx, body.ty(moved)) {
        LlvmType::Vector {
            scalable: true,
            count,
            element,
        } => {
            let bytes = bytes_of(cx, element)?
                .checked_mul(count as i64)?
                .checked_mul(vscale)?;
            let is_plain = bytes == register && matches!(body.kind(op), llvm::LOAD | llvm::STORE);
            Some((bytes, if is_plain { 255 } else { 7 }))
        }
        _ => Some((bytes_of(cx, body.ty(moved))?, 63)),
    }
}

/// The size of a number, if that is the same in every data layout.
fn bytes_of(cx: &Context, ty: Type) -> Option<i64> {
    use Type as T;
    let is_plain = matches!(
        ty,
        T::I8 | T::I16 | T::I32 | T::I64 | T::F16 | T::BF16 | T::F32 | T::F64
    );
    let bits = cx.ty(ty).bit_width().filter(|_| is_plain)?;
    Some(i64::from(bits / 8))
}

/// The offsets of the bases, if each serves `size` neighbouring addresses.
fn starts(family: &[Access], size: usize) -> Vec<i64> {
    let mut offsets = Vec::from_iter(family.iter().map(|it| it.offset));
    offsets.sort_unstable();
    offsets.dedup();
    offsets.into_iter().step_by(size).collect()
}

impl Access {
    fn start(&self, starts: &[i64]) -> i64 {
        starts[starts.partition_point(|&start| start <= self.offset) - 1]
    }
}

/// The distances from their bases that the accesses need in registers.
fn distances(family: &[Access], starts: &[i64]) -> FxHashSet<i64> {
    let distance = |it: &Access| {
        let distance = it.offset.wrapping_sub(it.start(starts));
        (distance % it.step != 0 || distance / it.step > it.steps).then_some(distance)
    };
    family.iter().filter_map(distance).collect()
}

fn rebase(body: &mut Body<'_>, family: &[Access], starts: &[i64]) {
    let advance = |e: &mut Builder<'_, '_>, (address, from): (Value, i64), to: i64| {
        let distance = e.i64(to.wrapping_sub(from));
        e.advance(address, Type::I8, distance, Bounds::Unknown)
    };
    let first = &family[0];
    let mut latest = (body.operands(first.op)[first.position], first.offset);
    let mut bases = FxHashMap::default();
    for access in family {
        let e = &mut Builder::before(body, access.op);
        let start = access.start(starts);
        let base = *bases.entry(start).or_insert_with(|| {
            let address = advance(e, latest, start);
            latest = (hide(e, "r", address), start);
            latest
        });
        e.body.operands_mut(access.op)[access.position] = advance(e, base, access.offset);
    }
}

/// A pointer or an `i64`, as a constant plus multiples of other values. All of it wraps.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Sum {
    terms: Vec<(Value, i64)>,
    constant: i64,
}

impl Sum {
    fn plus(mut self, other: Self, factor: i64) -> Self {
        self.constant = self
            .constant
            .wrapping_add(other.constant.wrapping_mul(factor));
        for (value, count) in other.terms {
            let count = count.wrapping_mul(factor);
            match self
                .terms
                .binary_search_by_key(&value.index(), |term| term.0.index())
            {
                Ok(at) => self.terms[at].1 = self.terms[at].1.wrapping_add(count),
                Err(at) => self.terms.insert(at, (value, count)),
            }
        }
        self
    }
}

#[derive(Default)]
struct Sums(FxHashMap<Value, Sum>);

impl Sums {
    fn of(&mut self, body: &Body<'_>, value: Value) -> Sum {
        if let Some(sum) = self.0.get(&value) {
            return sum.clone();
        }
        // In an unreachable block a value may depend on itself.
        let itself = Sum {
            terms: vec![(value, 1)],
            constant: 0,
        };
        self.0.insert(value, itself.clone());
        let parts = recurse(|| self.take_apart(body, value));
        let sum = parts
            .filter(|sum| sum.terms.len() <= MOST_TERMS)
            .unwrap_or(itself);
        self.0.insert(value, sum.clone());
        sum
    }

    fn take_apart(&mut self, body: &Body<'_>, value: Value) -> Option<Sum> {
        if let Some(constant) = body.int_constant_of(value) {
            return Some(Sum {
                terms: Vec::new(),
                constant,
            });
        }
        let op = body.defining_op(value)?;
        let pointer = LlvmType::POINTER.intern(body.cx());
        if !body
            .types(body.operands(op))
            .all(|ty| ty == Type::I64 || ty == pointer)
        {
            return None;
        }
        let mut of = |value| self.of(body, value);
        match (body.kind(op), body.operands(op)) {
            (llvm::INTTOPTR | llvm::PTRTOINT, &[a]) => Some(of(a)),
            (llvm::ADD, &[a, b]) => Some(of(a).plus(of(b), 1)),
            (llvm::SUB, &[a, b]) => Some(of(a).plus(of(b), -1)),
            (llvm::MUL, &[a, b]) => Some(Sum::default().plus(of(a), body.int_constant_of(b)?)),
            (llvm::GETELEMENTPTR, &[base, ref dynamic @ ..]) => {
                let gep = llvm::GetelementptrOp::new(body, op);
                let index = match (&gep.raw_constant_indices()[..], dynamic) {
                    ([_], &[index]) => of(index),
                    (&[constant], []) => Sum {
                        terms: Vec::new(),
                        constant,
                    },
                    _ => return None,
                };
                Some(of(base).plus(index, bytes_of(body.cx(), gep.elem_type())?))
            }
            _ => None,
        }
    }
}
