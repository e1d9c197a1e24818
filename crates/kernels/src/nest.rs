//! A linalg op as loops that step through memory.
//!
//! Indexing maps and layouts are both linear, so each iteration of a loop moves each operand by a
//! fixed stride. Plans go by those strides alone: a transposed operand, a subview and the window of
//! a convolution are all the same thing here.

use std::ops::Range;

use inreg_base::recurse;
use inreg_dialects::linalg::{IteratorType, Structured, is_permutation};
use inreg_dialects::memref::MemRef;
use inreg_ir::{
    AffineExpr, AffineKind, AffineMap, AffineOperator, Body, Context, DYNAMIC, Type, Value,
};
use smallvec::SmallVec;

use crate::machine::bytes_of;
use crate::refusal::Refusal;
use crate::term::{Field, Symbol, Term};

#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub(crate) extent: Term,
    /// How many elements an iteration moves in each operand.
    pub(crate) strides: SmallVec<[Term; 3]>,
    pub(crate) kind: IteratorType,
    /// Its number in the op, unless it was merged or made up.
    pub(crate) dim: Option<usize>,
}

impl Loop {
    pub(crate) fn moves(&self, operand: usize) -> bool {
        !self.strides[operand].is(0)
    }

    pub(crate) fn reduces(&self) -> bool {
        self.kind == IteratorType::Reduction
    }
}

/// An operand that is a memref.
#[derive(Clone, Debug)]
pub(crate) struct Operand {
    pub(crate) memref: Value,
    pub(crate) element: Type,
    /// How many elements it has, or 0 if that is not static.
    pub(crate) size: i64,
    /// The argument of the op's region that takes its elements.
    pub(crate) argument: Value,
    /// These add up to the distance from its first element to that of the first iteration.
    pub(crate) shifts: Vec<Term>,
}

/// What to make of an innermost stride that is known only at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InnerStrides {
    AssumeOne,
    Any,
}

#[derive(Clone, Debug)]
pub(crate) struct Nest {
    /// The inputs, then the outputs, then any operands of the op's neighbours.
    pub(crate) operands: Vec<Operand>,
    pub(crate) outputs: Range<usize>,
    /// The operand that the output's first values are copied from, such as a bias.
    pub(crate) initial: Option<usize>,
    pub(crate) loops: Vec<Loop>,
    /// Strides that are taken to be 1, which the kernel must test.
    pub(crate) assumed: Vec<Term>,
    inner_strides: InnerStrides,
    /// The dynamic strides of identity layouts, as products of extents and sizes.
    dense_strides: Vec<(Symbol, Term)>,
}

impl Nest {
    pub(crate) fn of(
        body: &Body<'_>,
        op: &Structured<'_>,
        inner_strides: InnerStrides,
    ) -> Result<Self, Refusal> {
        let cx = body.cx();
        let loops = op.iterators.iter().enumerate().map(|(dim, &kind)| Loop {
            extent: extent(body, op, dim),
            strides: SmallVec::new(),
            kind,
            dim: Some(dim),
        });
        let mut nest = Self {
            operands: Vec::new(),
            outputs: 0..0,
            initial: None,
            loops: loops.collect(),
            assumed: Vec::new(),
            inner_strides,
            dense_strides: Vec::new(),
        };
        let own_loops = Vec::from_iter(0..nest.loops.len());
        for index in 0..op.maps.len() {
            nest.add_operand(body, op, index, &own_loops)?;
        }
        nest.outputs = nest.operands.len() - op.outputs.len()..nest.operands.len();

        let output_maps = &op.maps[op.inputs.len()..];
        let mut subscripts = output_maps.iter().flat_map(|map| map.results);
        if subscripts.any(|&subscript| joins_loops(cx, subscript)) {
            return Err(Refusal::Overlap);
        }
        if nest.loops.iter().any(|it| it.extent.is(0)) {
            return Err(Refusal::Empty);
        }
        let is_sound = |it: &Loop| {
            let mut outputs = nest.outputs.clone();
            it.extent.is(1) || outputs.all(|output| it.moves(output) != it.reduces())
        };
        if nest.outputs.is_empty() || !nest.loops.iter().all(is_sound) {
            return Err(Refusal::Iterators);
        }
        Ok(nest)
    }

    pub(crate) fn inputs(&self) -> Range<usize> {
        0..self.outputs.start
    }

    /// Whether at least half of its loops have static extents.
    pub(crate) fn is_mostly_static(&self) -> bool {
        let is_static = |it: &&Loop| it.extent.as_constant().is_some();
        2 * self.loops.iter().filter(is_static).count() >= self.loops.len()
    }

    pub(crate) fn swap_operands(&mut self, a: usize, b: usize) {
        self.operands.swap(a, b);
        self.loops.iter_mut().for_each(|it| it.strides.swap(a, b));
    }

    /// Adds the operand of `op` at `index`, unless it is a scalar, and records how the loops move
    /// it. `loops` says which of the nest's loops each of the op's is.
    pub(crate) fn add_operand(
        &mut self,
        body: &Body<'_>,
        op: &Structured<'_>,
        index: usize,
        loops: &[usize],
    ) -> Result<(), Refusal> {
        let cx = body.cx();
        let memref = body.operands(op.op)[index];
        let Some(ty) = MemRef::of(cx, body.ty(memref)) else {
            let is_scalar = cx.ty(body.ty(memref)).element().is_none();
            return is_scalar.then_some(()).ok_or(Refusal::NotMemref);
        };
        bytes_of(cx, ty.element).ok_or(Refusal::ElementType)?;
        let layout = ty.strides(cx).filter(|_| ty.space.is_none());
        let strides = layout.ok_or(Refusal::Layout)?.strides;

        let operand = self.operands.len();
        for it in &mut self.loops {
            it.strides.push(Term::constant(0));
        }
        let mut shifts = Vec::new();
        let mut dense = Term::constant(1);
        for (dim, &subscript) in op.maps[index].results.iter().enumerate().rev() {
            let symbol = |field| Symbol { memref, dim, field };
            let mut stride = Term::known_or(strides[dim], symbol(Field::Stride));
            let may_be_one = dim + 1 == strides.len() && !strides.contains(&1);
            if strides[dim] == DYNAMIC && ty.has_identity_layout(cx) {
                self.dense_strides
                    .push((symbol(Field::Stride), dense.clone()));
            } else if strides[dim] == DYNAMIC
                && may_be_one
                && self.inner_strides == InnerStrides::AssumeOne
            {
                self.assumed
                    .push(std::mem::replace(&mut stride, Term::constant(1)));
            }
            dense = dense.times(&match cx.affine(subscript) {
                AffineKind::Dim(counter) => self.loops[loops[counter as usize]].extent.clone(),
                _ => Term::known_or(ty.shape[dim], symbol(Field::Size)),
            });

            let mut coefficients = vec![0; loops.len() + 1];
            add_linear(cx, subscript, 1, &mut coefficients).ok_or(Refusal::Subscript)?;
            for (counter, coefficient) in coefficients.into_iter().enumerate() {
                let step = stride.times(&Term::constant(coefficient));
                match loops.get(counter).map(|&at| &mut self.loops[at]) {
                    _ if coefficient == 0 => {}
                    _ if step.factor < 0 => return Err(Refusal::Backwards),
                    Some(it) if it.moves(operand) => return Err(Refusal::Subscript),
                    Some(it) => it.strides[operand] = step,
                    None => shifts.push(step),
                }
            }
        }
        self.operands.push(Operand {
            memref,
            element: ty.element,
            size: ty
                .shape
                .iter()
                .fold(1, |size, &it| it.max(0).saturating_mul(size)),
            argument: body.args(op.block)[index],
            shifts,
        });
        Ok(())
    }

    /// Which of the nest's loops each loop of an elementwise op is. `op` is the nest's own, and
    /// `sums` is the other op's map for its output: each dimension pairs two loops.
    pub(crate) fn paired_loops(
        cx: &Context,
        op: &Structured<'_>,
        sums: AffineMap<'_>,
    ) -> Option<Vec<usize>> {
        let counter = |&subscript| match cx.affine(subscript) {
            AffineKind::Dim(dim) => Some(dim as usize),
            _ => None,
        };
        let mut loops = is_permutation(cx, sums).then(|| vec![0; sums.results.len()])?;
        for (other, own) in sums.results.iter().zip(op.maps.last()?.results) {
            loops[counter(other)?] = counter(own)?;
        }
        Some(loops)
    }

    /// Whether, in an operand, an iteration of `outer` goes on where a whole run of `inner` ends.
    pub(crate) fn continues(&self, outer: &Loop, inner: &Loop, operand: usize) -> bool {
        self.expand(&outer.strides[operand])
            == self.expand(&inner.strides[operand].times(&inner.extent))
    }

    /// The term with the strides of identity layouts written as products of sizes.
    fn expand(&self, term: &Term) -> Term {
        let multiply = |product: Term, &symbol: &Symbol| match self
            .dense_strides
            .iter()
            .find(|(stride, _)| *stride == symbol)
        {
            Some((_, dense)) => product.times(dense),
            None => product.times(&Term::known_or(DYNAMIC, symbol)),
        };
        term.symbols
            .iter()
            .fold(Term::constant(term.factor), multiply)
    }

    /// The loops of one kind, without those that run once.
    pub(crate) fn repeating_loops(&self, kind: IteratorType) -> Vec<Loop> {
        let is_wanted = |it: &&Loop| it.kind == kind && !it.extent.is(1);
        self.loops.iter().filter(is_wanted).cloned().collect()
    }

    /// The same, as few as can be: two that continue each other in every operand become one.
    /// Reductions keep their order.
    pub(crate) fn merged_loops(&self, kind: IteratorType) -> Vec<Loop> {
        let mut loops = self.repeating_loops(kind);
        loop {
            let count = loops.len();
            let mut pairs =
                (0..count).flat_map(|outer| (0..count).map(move |inner| (outer, inner)));
            let can_merge = |&(outer, inner): &(usize, usize)| {
                let may_meet = match kind {
                    IteratorType::Reduction => inner == outer + 1,
                    IteratorType::Parallel => inner != outer,
                };
                let mut operands = 0..self.operands.len();
                may_meet && operands.all(|it| self.continues(&loops[outer], &loops[inner], it))
            };
            let Some((outer, inner)) = pairs.find(can_merge) else {
                return loops;
            };
            loops[inner].extent = loops[inner].extent.times(&loops[outer].extent);
            loops[inner].dim = None;
            loops.remove(outer);
        }
    }
}

/// The size of a dimension that the loop `dim` alone indexes: a static one if there is any.
fn extent(body: &Body<'_>, op: &Structured<'_>, dim: usize) -> Term {
    let cx = body.cx();
    let is_counter = |&result: &AffineExpr| cx.affine(result) == AffineKind::Dim(dim as u32);
    let sizes = op.operands().zip(&op.maps).filter_map(|(memref, map)| {
        let dim = map.results.iter().position(is_counter)?;
        let field = Field::Size;
        let size = cx.ty(body.ty(memref)).shape()?[dim];
        Some(Term::known_or(size, Symbol { memref, dim, field }))
    });
    sizes
        .min_by_key(|size| size.symbols.len())
        .expect("the verifier found a size for each loop")
}

/// Adds `scale * expr` to the coefficients of the counters, which the constant follows. Fails
/// unless it is linear.
fn add_linear(cx: &Context, expr: AffineExpr, scale: i64, coefficients: &mut [i64]) -> Option<()> {
    let (index, amount) = match cx.affine(expr) {
        AffineKind::Dim(dim) => (dim as usize, scale),
        AffineKind::Constant(number) => (coefficients.len() - 1, scale.checked_mul(number)?),
        AffineKind::Binary(AffineOperator::Add, a, b) => {
            return [a, b]
                .into_iter()
                .try_for_each(|term| recurse(|| add_linear(cx, term, scale, coefficients)));
        }
        AffineKind::Binary(AffineOperator::Mul, a, b) => {
            let scale = scale.checked_mul(cx.affine_constant(b)?)?;
            return recurse(|| add_linear(cx, a, scale, coefficients));
        }
        _ => return None,
    };
    coefficients[index] = coefficients[index].checked_add(amount)?;
    Some(())
}

/// Whether a subscript has several loops, as `i + k` does, so that two iterations may reach one
/// element.
fn joins_loops(cx: &Context, subscript: AffineExpr) -> bool {
    let AffineKind::Binary(_, lhs, rhs) = cx.affine(subscript) else {
        return false;
    };
    let moving = [lhs, rhs]
        .into_iter()
        .filter(|&side| !cx.affine_is_symbolic(side))
        .collect::<Vec<_>>();
    moving.len() == 2 || moving.iter().any(|&side| recurse(|| joins_loops(cx, side)))
}
