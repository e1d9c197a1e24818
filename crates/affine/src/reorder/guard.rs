//! The test at run time that picks a reordered nest or the original.
//!
//! ```text
//! %a_first = memref.extract_aligned_pointer_as_index %a
//! %a_end = arith.addi %a_first, %a_bytes            // and the same for %b
//! %before = arith.cmpi ule, %a_end, %b_first
//! %after = arith.cmpi ule, %b_end, %a_first
//! %apart = arith.ori %before, %after
//! scf.if %apart { <reordered> } else { <original> }
//! ```
//!
//! If a loop of the nest is empty, the original may never look at a bound or a memref, which may
//! then be poison. So the test first asks, loop by loop, whether each runs at all.
//!
//! The output never claims more than the test shows. `memref.distinct_objects` would: LLVM takes it
//! to mean separate allocations, and two halves of one buffer pass the test.

use inreg_dialects::arith::{self, IntPredicate};
use inreg_dialects::memref::{self, MemRef};
use inreg_ir::{Block, Body, Builder, DYNAMIC, Location, Op, Point, Type, Value};

use super::writer::Range;
use crate::emit::arithmetic::{base_value, combine, compute, fold, number};
use crate::emit::control::{branch_end, conditional_on, join};
use crate::model::address::Base;
use crate::model::linear::Var;
use crate::model::scopes::{Branch, Scope};
use crate::model::vars::{VarKind, Vars};
use crate::model::{Mode, Site};
use crate::prove::{Prover, Relation};

/// A longer test could cost more than a small nest gains.
const MOST_PAIRS: usize = 64;

/// A memref that the test looks at.
struct Buffer {
    base: Base,
    element_bytes: i64,
    /// Whether the test must show that its own elements do not overlap.
    may_fold: bool,
}

/// The memrefs of a nest that may overlap, and that a test can tell apart.
#[derive(Default)]
pub(super) struct Overlaps {
    buffers: Vec<Buffer>,
    /// Indices into `buffers`. At least one of each pair is written.
    pairs: Vec<[usize; 2]>,
}

impl Overlaps {
    pub(super) fn of(body: &Body<'_>, prover: &Prover<'_>, root: Scope) -> Self {
        let model = prover.model;
        let outside = model.scopes.outside(root);
        // A narrower `index` may not hold an address.
        if prover.vars.index_bits != 64 {
            return Self::default();
        }
        let mut uses: Vec<(Base, Mode, Site)> = Vec::new();
        for access in model.accesses_in(root) {
            let address = &model[access.plain().address];
            match uses.iter_mut().find(|entry| entry.0 == address.base) {
                Some(entry) => entry.1 = entry.1.max(access.mode),
                None if model.scopes.encloses(address.base_home, outside) => {
                    uses.push((address.base, access.mode, access.site))
                }
                None => {}
            }
        }
        let is_doubtful = |a: Site, b: Site| {
            matches!(
                prover.comparable(a, b, Relation::Within(outside)),
                Err(Some(_))
            )
        };
        let mut this = Self::default();
        let mut earlier: Vec<(Mode, Site)> = Vec::new();
        for (base, mode, site) in uses {
            let may_fold = mode == Mode::Write && is_doubtful(site, site);
            let Some(element_bytes) = testable_element_bytes(body, base.ty(body), may_fold) else {
                continue;
            };
            for (index, &(other_mode, other)) in earlier.iter().enumerate() {
                if mode.max(other_mode) == Mode::Write && is_doubtful(other, site) {
                    this.pairs.push([index, earlier.len()]);
                }
            }
            earlier.push((mode, site));
            this.buffers.push(Buffer {
                base,
                element_bytes,
                may_fold,
            });
        }
        let is_needed = !this.pairs.is_empty() || this.buffers.iter().any(|buffer| buffer.may_fold);
        if is_needed && this.pairs.len() <= MOST_PAIRS {
            this
        } else {
            Self::default()
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.buffers.is_empty()
    }

    /// The memrefs that are apart if the test passes.
    pub(super) fn bases(&self) -> impl Iterator<Item = Base> {
        self.buffers.iter().map(|buffer| buffer.base)
    }
}

/// The size of an element, if the test can find the memory of such a memref, and may pass.
fn testable_element_bytes(body: &Body<'_>, ty: MemRef<'_>, may_fold: bool) -> Option<i64> {
    let layout = ty.strides(body.cx())?;
    let is_static = !ty.shape.contains(&DYNAMIC) && !layout.strides.contains(&DYNAMIC);
    let has_negative_stride = layout
        .strides
        .iter()
        .any(|&stride| stride < 0 && stride != DYNAMIC);
    // Addresses in different memory spaces cannot be compared.
    if ty.space.is_some() || has_negative_stride || (may_fold && is_static) {
        return None;
    }
    // Other types have padding, which depends on the target.
    let bits = if ty.element == Type::INDEX {
        64
    } else {
        body.cx().ty(ty.element).bit_width()?
    };
    matches!(bits, 8 | 16 | 32 | 64).then_some(i64::from(bits) / 8)
}

/// The conditions under which a reordered nest may run. Its ops wait in a block that no op owns.
pub(super) struct Guard {
    block: Block,
    location: Location,
    conditions: Vec<Value>,
    /// The values that are tested for being small.
    small: Vec<Value>,
    /// Whether each loop with a fixed range makes a trip, from the outside in, with the block that
    /// computes that.
    entries: Vec<(Block, Value)>,
}

impl Guard {
    pub(super) fn new(body: &mut Body<'_>, nest: Op) -> Self {
        Self {
            block: body.new_block(),
            location: body.location(nest),
            conditions: Vec::new(),
            small: Vec::new(),
            entries: Vec::new(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.conditions.is_empty()
    }

    fn builder<'b, 'cx>(&self, body: &'b mut Body<'cx>) -> Builder<'b, 'cx> {
        Builder {
            body,
            point: Point::End(self.block),
            location: self.location,
        }
    }

    /// Whether a loop of the nest may be empty.
    pub(super) fn has_entries(&self) -> bool {
        !self.entries.is_empty()
    }

    /// Notes a loop whose range is known before the nest, unless it plainly makes a trip.
    pub(super) fn note_entry(&mut self, body: &mut Body<'_>, vars: &Vars, range: &Range) {
        let block = body.new_block();
        let builder = &mut Builder {
            body,
            point: Point::End(block),
            location: self.location,
        };
        let mut flags = Vec::new();
        for lower in &range.lower {
            for upper in range
                .upper
                .iter()
                .filter(|upper| vars.interval(upper).least <= vars.interval(lower).most)
            {
                let [lower, upper] = [lower, upper].map(|bound| compute(builder, vars, bound));
                flags.push(compare(builder, lower, IntPredicate::Slt, upper));
            }
        }
        if !flags.is_empty() {
            self.entries
                .push((block, fold(builder, arith::ANDI, flags)));
        }
    }

    /// Adds `-limit <= var <= limit`, for a variable that is known before the nest.
    pub(super) fn require_small(&mut self, body: &mut Body<'_>, vars: &Vars, var: Var, limit: i64) {
        if let VarKind::Value(value) = vars[var].kind {
            if self.small.contains(&value) {
                return;
            }
            self.small.push(value);
        }
        let builder = &mut self.builder(body);
        let value = compute(builder, vars, &var.into());
        let [shift, width] = [limit, 2 * limit].map(|constant| number(builder, constant));
        let shifted = combine(builder, arith::ADDI, value, shift);
        self.conditions
            .push(compare(builder, shifted, IntPredicate::Ule, width));
    }

    /// Adds that the memrefs are apart.
    pub(super) fn require_apart(&mut self, body: &mut Body<'_>, overlaps: &Overlaps) {
        let builder = &mut self.builder(body);
        let mut spans = Vec::new();
        for (index, buffer) in overlaps.buffers.iter().enumerate() {
            let is_tested = buffer.may_fold || overlaps.pairs.as_flattened().contains(&index);
            spans.push(is_tested.then(|| self.span(builder, buffer)));
        }
        for pair in &overlaps.pairs {
            let [[a_first, a_end], [b_first, b_end]] =
                pair.map(|index| spans[index].expect("it is in a pair"));
            let before = compare(builder, a_end, IntPredicate::Ule, b_first);
            let after = compare(builder, b_end, IntPredicate::Ule, a_first);
            self.conditions
                .push(combine(builder, arith::ORI, before, after));
        }
    }

    /// The address of a memref's first byte, and of the byte after its last. Adds the conditions
    /// under which those are right.
    fn span(&mut self, builder: &mut Builder<'_, '_>, buffer: &Buffer) -> [Value; 2] {
        let ty = buffer.base.ty(builder.body);
        let value = base_value(builder, buffer.base);
        let mut first =
            memref::ExtractAlignedPointerAsIndexOp::build(builder, value).value(Type::INDEX);
        let bytes = number(builder, buffer.element_bytes);
        let one = number(builder, 1);
        let mut sizes = Vec::new();
        for (dim, &size) in (0..).zip(ty.shape) {
            if size == DYNAMIC {
                let dim = number(builder, dim);
                let size = memref::DimOp::build(builder, value, dim).value(Type::INDEX);
                // A front end that does not know a size gives -1, and then nothing can be told.
                self.conditions
                    .push(compare(builder, size, IntPredicate::Sge, one));
                sizes.push(size);
            } else {
                sizes.push(number(builder, size));
            }
        }
        let length = if ty.layout.is_none() {
            sizes.push(bytes);
            fold(builder, arith::MULI, sizes)
        } else {
            let (offset, elements) = self.strided_span(builder, value, &sizes, buffer);
            let skipped = combine(builder, arith::MULI, offset, bytes);
            first = combine(builder, arith::ADDI, first, skipped);
            combine(builder, arith::MULI, elements, bytes)
        };
        [first, combine(builder, arith::ADDI, first, length)]
    }

    /// The offset of a strided memref, and the number of elements from its first to its last.
    fn strided_span(
        &mut self,
        builder: &mut Builder<'_, '_>,
        value: Value,
        sizes: &[Value],
        buffer: &Buffer,
    ) -> (Value, Value) {
        let cx = builder.cx();
        let ty = buffer.base.ty(builder.body);
        let mut types = vec![Type::INDEX; 2 + 2 * sizes.len()];
        types[0] = MemRef {
            shape: &[],
            layout: None,
            ..ty
        }
        .intern(cx);
        let op = memref::ExtractStridedMetadataOp::build(builder, value).build(&types);
        let metadata = memref::ExtractStridedMetadataOp::new(builder.body, op);
        let offset = metadata.offset();
        let mut dims: Vec<_> = sizes
            .iter()
            .copied()
            .zip(metadata.strides().to_vec())
            .collect();
        // From the smallest stride up, which is the last unless the type says column-major.
        if ty
            .strides(cx)
            .is_none_or(|layout| layout.strides.first() != Some(&1))
        {
            dims.reverse();
        }
        let [zero, one] = [0, 1].map(|constant| number(builder, constant));
        let mut elements = one;
        for (size, stride) in dims {
            // Elements are apart if each stride steps over all that the smaller ones reach.
            let least = if buffer.may_fold { elements } else { zero };
            self.conditions
                .push(compare(builder, stride, IntPredicate::Sge, least));
            let last = combine(builder, arith::SUBI, size, one);
            let reach = combine(builder, arith::MULI, last, stride);
            elements = combine(builder, arith::ADDI, elements, reach);
        }
        (offset, elements)
    }

    /// Moves the test to the builder's point. It must have a condition or an entry. Returns whether
    /// it passes.
    pub(super) fn finish(mut self, builder: &mut Builder<'_, '_>) -> Value {
        if !self.conditions.is_empty() {
            let conditions = std::mem::take(&mut self.conditions);
            let all = fold(&mut self.builder(builder.body), arith::ANDI, conditions);
            self.entries.push((self.block, all));
        }
        // Each part is computed only if those before it hold.
        let mut passes = None;
        for (block, flag) in self.entries {
            let Some(so_far) = passes else {
                move_ops(builder.body, block, builder.point);
                passes = Some(flag);
                continue;
            };
            let choice = conditional_on(builder, so_far);
            let end = branch_end(builder.body, choice, Branch::Then);
            move_ops(builder.body, block, Point::Before(end));
            passes = Some(join(builder.body, choice, [flag, so_far]));
        }
        passes.expect("there is something to test")
    }
}

fn move_ops(body: &mut Body<'_>, block: Block, point: Point) {
    while let Some(op) = body.first_op(block) {
        body.remove(op);
        body.insert(point, op);
    }
}

fn compare(
    builder: &mut Builder<'_, '_>,
    lhs: Value,
    predicate: IntPredicate,
    rhs: Value,
) -> Value {
    arith::CmpiOp::build(builder, lhs, rhs, predicate).value(Type::I1)
}
