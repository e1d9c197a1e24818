//! Where the tensors of a function are used, and where their elements are read.
//!
//! Ops are numbered in the order of the text, and an op with regions has a second number, its
//! *exit*, after all that it holds. A use in a loop, of a tensor from outside, counts at the loop's
//! exit, since a later iteration repeats it.

use inreg_analysis::{Effects, effects};
use inreg_base::recurse;
use inreg_dialects::linalg::{self, Structured, is_permutation};
use inreg_dialects::mixed::Mixed;
use inreg_dialects::{bufferization, tensor, vector};
use inreg_ir::decl::RoleKind;
use inreg_ir::{Body, Op, Value};
use rustc_hash::FxHashMap;

use crate::emit::Window;

pub(super) type Position = u32;

/// Names a slice by its window and its rank. Equal names of one tensor are the same elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SliceName(u32);

#[derive(Clone, Copy)]
pub(super) struct Read {
    pub(super) at: Position,
    /// The part that it does not read, as an `insert_slice` replaces it.
    pub(super) except: Option<SliceName>,
}

#[derive(Default)]
pub(super) struct Uses {
    /// In order.
    pub(super) reads: Vec<Read>,
    /// The last use of any kind, or else the definition.
    pub(super) last: Position,
}

#[derive(Default)]
pub(super) struct Liveness {
    spans: FxHashMap<Op, (Position, Position)>,
    uses: FxHashMap<Value, Uses>,
    slices: FxHashMap<Op, SliceName>,
    /// Where a memref may change or be freed, in order. Such an op that only copies a tensor there
    /// does so after its read.
    memory_writes: Vec<Position>,
    last_use: Position,
}

impl Liveness {
    pub(super) fn of(body: &Body<'_>, function: Op) -> Self {
        let mut this = Self::default();
        let mut names = FxHashMap::default();
        this.number(body, function, &mut 0);
        for op in body.walk(function).skip(1) {
            if let Some(slice) = slice_key(body, op) {
                let next = SliceName(names.len() as u32);
                this.slices.insert(op, *names.entry(slice).or_insert(next));
            }
            if may_write_memory(body, op) {
                let is_late = body.kind(op) == bufferization::MATERIALIZE_IN_DESTINATION;
                this.memory_writes
                    .push(this.start(op) + Position::from(is_late));
            }
            for (index, value) in body.used_values(op).enumerate() {
                if tensor::is_tensor(body.cx(), body.ty(value)) {
                    this.add_use(body, op, index, value);
                }
            }
        }
        this.uses
            .values_mut()
            .for_each(|uses| uses.reads.sort_by_key(|read| read.at));
        this
    }

    fn number(&mut self, body: &Body<'_>, op: Op, next: &mut Position) {
        *next += 1;
        let start = *next;
        for inner in body
            .regions(op)
            .iter()
            .flat_map(|&region| body.blocks(region))
            .flat_map(|block| body.ops(block))
        {
            recurse(|| self.number(body, inner, next));
        }
        *next += Position::from(!body.regions(op).is_empty());
        self.spans.insert(op, (start, *next));
    }

    fn add_use(&mut self, body: &Body<'_>, user: Op, index: usize, value: Value) {
        let home = body.defining_block(value);
        let mut at = self.start(user);
        let mut inner = user;
        while let Some(outer) = body.parent(inner).filter(|_| body.block_of(inner) != home) {
            // A use in another block of the same region may be in a cycle of branches.
            let is_home = body.block_of(inner).and_then(|block| body.region_of(block))
                == home.and_then(|home| body.region_of(home));
            if is_home || !runs_once(body, outer) {
                at = self.exit(outer);
            }
            if is_home {
                break;
            }
            inner = outer;
        }
        let is_replaced = index == 1 && at == self.start(user);
        let except = self.slices.get(&user).copied().filter(|_| is_replaced);
        let uses = self.uses.entry(value).or_default();
        uses.last = uses.last.max(at);
        uses.reads
            .extend(reads_elements(body, user, index).then_some(Read { at, except }));
        self.last_use = self.last_use.max(at);
    }

    pub(super) fn start(&self, op: Op) -> Position {
        self.spans[&op].0
    }

    pub(super) fn exit(&self, op: Op) -> Position {
        self.spans[&op].1
    }

    pub(super) fn uses(&self, value: Value) -> &Uses {
        static NONE: Uses = Uses {
            reads: Vec::new(),
            last: 0,
        };
        self.uses.get(&value).unwrap_or(&NONE)
    }

    /// The slice that an op extracts or inserts.
    pub(super) fn slice(&self, op: Op) -> SliceName {
        self.slices[&op]
    }

    /// Whether no memref changes from `op` on, for as long as any tensor is used.
    pub(super) fn memory_is_stable_after(&self, op: Op) -> bool {
        let next = self
            .memory_writes
            .partition_point(|&at| at <= self.start(op));
        self.memory_writes
            .get(next)
            .is_none_or(|&at| at > self.last_use)
    }
}

/// Whether at most one block in the regions of `op` runs, once.
pub(super) fn runs_once(body: &Body<'_>, op: Op) -> bool {
    let is_choice = matches!(body.role(op), Some(RoleKind::Choice { .. }));
    (is_choice
        || matches!(
            body.kind(op),
            vector::MASK | inreg_dialects::scf::FORALL_IN_PARALLEL
        ))
        && body
            .regions(op)
            .iter()
            .all(|&region| body.blocks(region).nth(1).is_none())
}

/// What tells one slice from another: the window with its constants as numbers, and the dimensions
/// that are kept.
fn slice_key(body: &Body<'_>, op: Op) -> Option<(Window, Vec<usize>)> {
    let part = match body.kind(op) {
        tensor::EXTRACT_SLICE => body.result(op),
        tensor::INSERT_SLICE | tensor::PARALLEL_INSERT_SLICE => {
            tensor::SourceAndDestLike::new(body, op).source()
        }
        _ => return None,
    };
    let mut window = Window::of(body, op);
    let kept = tensor::kept_dims(
        &crate::emit::static_part(&window.sizes),
        tensor::shape_of(body, part),
    )?;
    [&mut window.offsets, &mut window.sizes, &mut window.strides]
        .into_iter()
        .flatten()
        .for_each(|item| *item = item.constant(body).map_or(*item, Mixed::Static));
    Some((window, kept.to_vec()))
}

/// Whether an op needs the elements of the operand at `index`, and not just its shape.
pub(crate) fn reads_elements(body: &Body<'_>, op: Op, index: usize) -> bool {
    match body.kind(op) {
        tensor::DIM | tensor::RANK | bufferization::DEALLOC_TENSOR => false,
        linalg::SOFTMAX | bufferization::MATERIALIZE_IN_DESTINATION => index == 0,
        _ => Structured::of(body, op).is_none_or(|view| {
            let is_kept =
                index >= view.inputs.len() && !is_permutation(body.cx(), view.maps[index]);
            is_kept || view.reads(body, index)
        }),
    }
}

fn may_write_memory(body: &Body<'_>, op: Op) -> bool {
    // These declare no effects, so that they stay, but they touch only tensors.
    let is_on_tensors = matches!(
        body.kind(op),
        tensor::PARALLEL_INSERT_SLICE | bufferization::DEALLOC_TENSOR
    );
    !is_on_tensors && effects(body, op).intersects(Effects::CLOBBERS)
}
