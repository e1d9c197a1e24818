//! A structured op, taken apart so that it can be changed and then built again as a
//! `linalg.generic`.

use inreg_analysis::{Effects, effects};
use inreg_dialects::linalg::{self, IteratorType, Structured};
use inreg_dialects::tensor::is_tensor;
use inreg_ir::{AffineExpr, AffineKind, AffineMap, Body, Builder, Context, DYNAMIC, Op, Value};
use inreg_rewrite::Values;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::emit::{element_region, generic};

#[derive(Clone)]
pub(super) struct Operand {
    pub(super) value: Value,
    pub(super) subscripts: Vec<AffineExpr>,
    /// The arguments of the old regions that take its elements.
    pub(super) arguments: Values,
}

#[derive(Clone)]
pub(super) struct Draft {
    pub(super) inputs: Vec<Operand>,
    pub(super) outputs: Vec<Operand>,
    pub(super) iterators: Vec<IteratorType>,
    /// The ops of the region, which are still in the old regions.
    pub(super) ops: Vec<Op>,
    /// The loop that each `linalg.index` among them asks for.
    pub(super) counters: FxHashMap<Op, usize>,
    /// Old arguments that no operand feeds any more, with what they stand for.
    pub(super) bindings: FxHashMap<Value, Value>,
    /// A value for each output.
    pub(super) yielded: Values,
}

impl Operand {
    pub(super) fn shape<'cx>(&self, body: &Body<'cx>) -> &'cx [i64] {
        let ty = body.ty(self.value);
        body.cx()
            .ty(ty)
            .shape()
            .filter(|_| is_tensor(body.cx(), ty))
            .unwrap_or_default()
    }

    /// The loop that each subscript is, if it is one.
    pub(super) fn loops<'a>(
        &'a self,
        cx: &'a Context,
    ) -> impl DoubleEndedIterator<Item = Option<usize>> + ExactSizeIterator + 'a {
        self.subscripts
            .iter()
            .map(|&subscript| match cx.affine(subscript) {
                AffineKind::Dim(dim) => Some(dim as usize),
                _ => None,
            })
    }

    /// Whether any of `values` is one of its elements.
    pub(super) fn is_among(&self, values: &FxHashSet<Value>) -> bool {
        self.arguments.iter().any(|it| values.contains(it))
    }

    /// Whether every subscript is a loop or a constant.
    pub(super) fn is_plain(&self, cx: &Context) -> bool {
        let is_plain = |&it| matches!(cx.affine(it), AffineKind::Dim(_) | AffineKind::Constant(_));
        self.subscripts.iter().all(is_plain)
    }

    /// The loop that walks its innermost dimension of more than one element.
    pub(super) fn contiguous_loop(&self, body: &Body<'_>) -> Option<usize> {
        let mut dims = self.loops(body.cx()).zip(self.shape(body));
        dims.rfind(|&(_, &size)| size != 1)?.0
    }
}

impl Draft {
    /// The draft of a structured op on tensors whose region is a list of ops without effects.
    pub(super) fn of(body: &Body<'_>, op: Op) -> Option<Self> {
        let cx = body.cx();
        let view = Structured::of(body, op)?;
        let mut ops = Vec::from_iter(body.ops(view.block));
        let last = linalg::YieldOp::of(body, ops.pop()?)?;
        let is_value =
            |value| is_tensor(cx, body.ty(value)) || cx.ty(body.ty(value)).element().is_none();
        let is_simple = |&op: &Op| {
            body.regions(op).is_empty()
                && effects(body, op).difference(Effects::CONTEXTUAL).is_empty()
        };
        if view.outputs.is_empty() || !view.operands().all(is_value) || !ops.iter().all(is_simple) {
            return None;
        }
        let parts = view.operands().zip(&view.maps).zip(body.args(view.block));
        let operand = |((value, map), &argument): ((Value, &AffineMap<'_>), &Value)| Operand {
            value,
            subscripts: map.results.to_vec(),
            arguments: Values::from_slice(&[argument]),
        };
        let mut inputs = Vec::from_iter(parts.map(operand));
        let indices = ops.iter().filter_map(|&op| linalg::IndexOp::of(body, op));
        Some(Self {
            outputs: inputs.split_off(view.inputs.len()),
            inputs,
            iterators: view.iterators.to_vec(),
            counters: indices
                .map(|index| (index.op, index.dim() as usize))
                .collect(),
            ops,
            bindings: FxHashMap::default(),
            yielded: last.values().into(),
        })
    }

    pub(super) fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.inputs.iter().chain(&self.outputs)
    }

    pub(super) fn reduces(&self) -> bool {
        self.iterators.contains(&IteratorType::Reduction)
    }

    /// Whether each iteration selects another element of an operand, and all are selected.
    pub(super) fn covers(&self, cx: &Context, operand: &Operand) -> bool {
        let count = self.iterators.len();
        operand.subscripts.len() == count
            && (0..count).all(|dim| operand.loops(cx).any(|it| it == Some(dim)))
    }

    /// Whether it has one output, and computes each element of that in one iteration.
    pub(super) fn is_elementwise(&self, cx: &Context) -> bool {
        !self.reduces() && matches!(&self.outputs[..], [output] if self.covers(cx, output))
    }

    fn resolve(&self, mut value: Value) -> Value {
        while let Some(&bound) = self.bindings.get(&value) {
            value = bound;
        }
        value
    }

    /// The values that what it yields depends on.
    pub(super) fn needed(&self, body: &Body<'_>) -> FxHashSet<Value> {
        let mut needed = FxHashSet::with_capacity_and_hasher(2 * self.ops.len(), FxBuildHasher);
        needed.extend(self.yielded.iter().map(|&it| self.resolve(it)));
        for &op in self.ops.iter().rev() {
            if body.results(op).iter().any(|it| needed.contains(it)) {
                for &operand in body.operands(op) {
                    needed.insert(self.resolve(operand));
                }
            }
        }
        needed
    }

    /// Whether what it yields depends on the elements of an operand.
    pub(super) fn reads(&self, body: &Body<'_>, operand: &Operand) -> bool {
        operand.is_among(&self.needed(body))
    }

    /// A copy without one input, if the others still say how often each loop runs.
    pub(super) fn without_input(&self, body: &Body<'_>, index: usize) -> Option<Self> {
        let mut new = self.clone();
        new.inputs.remove(index);
        new.has_extents(body).then_some(new)
    }

    /// How often a loop runs, or `DYNAMIC`. `None` if no operand says so, or if two disagree.
    pub(super) fn extent(&self, body: &Body<'_>, dim: usize) -> Option<i64> {
        let dims = self
            .operands()
            .flat_map(|it| it.loops(body.cx()).zip(it.shape(body)));
        let mut sizes = dims
            .filter(|&(counter, _)| counter == Some(dim))
            .map(|(_, &size)| size);
        let first = sizes.next()?;
        sizes.try_fold(first, |a, b| {
            (a == b || a.min(b) == DYNAMIC).then_some(a.max(b))
        })
    }

    /// Whether the operands say how often each loop runs.
    pub(super) fn has_extents(&self, body: &Body<'_>) -> bool {
        (0..self.iterators.len()).all(|dim| self.extent(body, dim).is_some())
    }

    /// Builds it, without the ops that it does not need, and returns its results.
    pub(super) fn build(&self, e: &mut Builder<'_, '_>) -> Values {
        let cx = e.cx();
        let needed = self.needed(e.body);
        let values = Vec::from_iter(self.operands().map(|it| it.value));
        let region = element_region(e, &values, |e, arguments| {
            let mut copies = FxHashMap::with_capacity_and_hasher(needed.len(), FxBuildHasher);
            for (operand, &new) in self.operands().zip(arguments) {
                copies.extend(operand.arguments.iter().map(|&old| (old, new)));
            }
            let copy_of = |copies: &FxHashMap<Value, Value>, value| {
                let value = self.resolve(value);
                *copies.get(&value).unwrap_or(&value)
            };
            for &op in &self.ops {
                let results = Values::from_slice(e.body.results(op));
                if !results.iter().any(|it| needed.contains(it)) {
                    continue;
                }
                let types = e.types(&results);
                let operands: Values = e
                    .body
                    .operands(op)
                    .iter()
                    .map(|&it| copy_of(&copies, it))
                    .collect();
                let copy = match self.counters.get(&op) {
                    Some(&dim) => linalg::IndexOp::build(e, dim as i64).build(&types),
                    None => e.like(op, &operands, &types),
                };
                copies.extend(
                    results
                        .into_iter()
                        .zip(e.body.results(copy).iter().copied()),
                );
            }
            self.yielded
                .iter()
                .map(|&it| copy_of(&copies, it))
                .collect()
        });
        let loops = self.iterators.len() as u32;
        let maps = Vec::from_iter(
            self.operands()
                .map(|it| cx.affine_map_attr(loops, 0, &it.subscripts)),
        );
        let (inputs, outputs) = values.split_at(self.inputs.len());
        generic(e, [inputs, outputs], &maps, &self.iterators, region)
    }
}
