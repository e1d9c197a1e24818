//! A linalg op as loops that step through memory.
//!
//! Indexing maps and layouts are both linear, so each turn of a loop moves each operand by a fixed
//! stride. Plans go by those strides alone: a transposed operand, a subview and the window of a
//! convolution are all the same thing here.

use inreg_base::recurse;
use inreg_dialects::linalg::{IteratorKind, Structured};
use inreg_dialects::memref::MemRef;
use inreg_ir::{
    AffineExpr, AffineKind, AffineOperator, Block, Body, Context, DYNAMIC, Type, Value,
};
use smallvec::{SmallVec, smallvec};

use crate::refusal::Refusal;
use crate::term::{Symbol, Term};

#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub(crate) extent: Term,
    /// How many elements a turn moves in each operand.
    pub(crate) strides: SmallVec<[Term; 3]>,
    pub(crate) reduces: bool,
    /// Its number in the op, unless it was merged or made up.
    pub(crate) dim: Option<usize>,
}

impl Loop {
    pub(crate) fn moves(&self, operand: usize) -> bool {
        !self.strides[operand].is(0)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Operand {
    pub(crate) value: Value,
    pub(crate) element: Type,
    /// False for a scalar.
    pub(crate) is_memref: bool,
    /// These add up to the distance from its first element to the one that the first turn takes.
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
    /// The inputs, then the outputs.
    pub(crate) operands: Vec<Operand>,
    pub(crate) inputs: usize,
    pub(crate) loops: Vec<Loop>,
    /// What each turn computes.
    pub(crate) block: Block,
    /// Strides that are taken to be 1, which the kernel must test.
    pub(crate) assumed: Vec<Term>,
    pub(crate) is_swapped: bool,
    /// The dynamic strides of identity layouts, as products of extents and sizes.
    dense_strides: Vec<(Symbol, Term)>,
}

impl Nest {
    pub(crate) fn of(
        body: &Body<'_>,
        op: &Structured<'_>,
        inner: InnerStrides,
    ) -> Result<Self, Refusal> {
        let cx = body.cx();
        let loops = op.iterators.iter().enumerate().map(|(dim, &kind)| Loop {
            extent: extent(body, op, dim),
            strides: smallvec![Term::constant(0); op.maps.len()],
            reduces: kind == IteratorKind::Reduction,
            dim: Some(dim),
        });
        let mut nest = Self {
            operands: Vec::new(),
            inputs: op.inputs.len(),
            loops: loops.collect(),
            block: op.block,
            assumed: Vec::new(),
            is_swapped: false,
            dense_strides: Vec::new(),
        };
        for (value, map) in op.operands().zip(&op.maps) {
            let ty = body.ty(value);
            let operand = match MemRef::of(cx, ty) {
                Some(memref) => nest.add_strides(cx, value, memref, map.results, inner)?,
                None if cx.ty(ty).element().is_some() => return Err(Refusal::NotMemref),
                None => Operand {
                    value,
                    element: ty,
                    is_memref: false,
                    shifts: Vec::new(),
                },
            };
            nest.operands.push(operand);
        }
        if op.maps[op.inputs.len()..]
            .iter()
            .flat_map(|map| map.results)
            .any(|&subscript| joins_loops(cx, subscript))
        {
            return Err(Refusal::Overlap);
        }
        let is_sound = |turns: &Loop| {
            nest.outputs()
                .all(|output| turns.moves(output) != turns.reduces)
        };
        let mut repeating = nest.loops.iter().filter(|turns| !turns.extent.is(1));
        if nest.outputs().is_empty() || !repeating.all(is_sound) {
            return Err(Refusal::Iterators);
        }
        Ok(nest)
    }

    pub(crate) fn outputs(&self) -> std::ops::Range<usize> {
        self.inputs..self.operands.len()
    }

    /// Exchanges the first two operands in the loops' strides, and in what [`Self::operand`] says.
    pub(crate) fn swap_inputs(&mut self) {
        self.loops
            .iter_mut()
            .for_each(|turns| turns.strides.swap(0, 1));
        self.is_swapped = !self.is_swapped;
    }

    /// The one among `operands` that the loops' strides at `index` are for.
    pub(crate) fn operand(&self, index: usize) -> usize {
        if self.is_swapped && index < 2 {
            1 - index
        } else {
            index
        }
    }

    /// Records how the loops move the next operand.
    fn add_strides(
        &mut self,
        cx: &Context,
        value: Value,
        memref: MemRef<'_>,
        subscripts: &[AffineExpr],
        inner: InnerStrides,
    ) -> Result<Operand, Refusal> {
        let operand = self.operands.len();
        let mut shifts = Vec::new();
        let strides = memref
            .strides(cx)
            .filter(|_| memref.space.is_none())
            .ok_or(Refusal::Layout)?
            .strides;
        let mut dense = Term::constant(1);
        for (dim, &subscript) in subscripts.iter().enumerate().rev() {
            let symbol = Symbol::Stride { operand, dim };
            let mut stride = Term::known_or(strides[dim], symbol);
            if strides[dim] == DYNAMIC && memref.has_identity_layout(cx) {
                self.dense_strides.push((symbol, dense.clone()));
            } else if inner == InnerStrides::AssumeOne
                && strides[dim] == DYNAMIC
                && dim + 1 == strides.len()
                && !strides.contains(&1)
            {
                self.assumed
                    .push(std::mem::replace(&mut stride, Term::constant(1)));
            }
            dense = dense.times(&match cx.affine(subscript) {
                AffineKind::Dim(counter) => self.loops[counter as usize].extent.clone(),
                _ => Term::known_or(memref.shape[dim], Symbol::Size { operand, dim }),
            });
            let mut coefficients = vec![0; self.loops.len() + 1];
            add_linear(cx, subscript, 1, &mut coefficients).ok_or(Refusal::Subscript)?;
            for (index, coefficient) in coefficients
                .into_iter()
                .enumerate()
                .filter(|&(_, number)| number != 0)
            {
                let step = stride.times(&Term::constant(coefficient));
                match self.loops.get_mut(index) {
                    _ if step.factor < 0 => return Err(Refusal::Backwards),
                    Some(turns) if turns.moves(operand) => return Err(Refusal::Subscript),
                    Some(turns) => turns.strides[operand] = step,
                    None => shifts.push(step),
                }
            }
        }
        Ok(Operand {
            value,
            element: memref.element,
            is_memref: true,
            shifts,
        })
    }

    /// Whether, in an operand, a turn of `outer` goes on where a whole run of `inner` ends.
    pub(crate) fn continues(&self, outer: &Loop, inner: &Loop, operand: usize) -> bool {
        self.expand(&outer.strides[operand])
            == self.expand(&inner.strides[operand].times(&inner.extent))
    }

    fn expand(&self, term: &Term) -> Term {
        term.symbols
            .iter()
            .fold(Term::constant(term.factor), |product, &symbol| {
                let dense = self
                    .dense_strides
                    .iter()
                    .find(|(stride, _)| *stride == symbol);
                product.times(dense.map_or(&Term::known_or(DYNAMIC, symbol), |(_, term)| term))
            })
    }

    /// The parallel loops or the reducing ones, as few as can be: those that run once are left out,
    /// and two that continue each other in every operand become one. Reductions keep their order.
    pub(crate) fn merged_loops(&self, reduces: bool) -> Vec<Loop> {
        let wanted = |turns: &&Loop| turns.reduces == reduces && !turns.extent.is(1);
        let mut loops: Vec<Loop> = self.loops.iter().filter(wanted).cloned().collect();
        loop {
            let count = loops.len();
            let mut pairs =
                (0..count).flat_map(|outer| (0..count).map(move |inner| (outer, inner)));
            let Some((outer, inner)) = pairs.find(|&(outer, inner)| {
                (if reduces {
                    inner == outer + 1
                } else {
                    inner != outer
                }) && (0..self.operands.len())
                    .all(|operand| self.continues(&loops[outer], &loops[inner], operand))
            }) else {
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
    let counter = AffineKind::Dim(dim as u32);
    let sizes = op
        .operands()
        .zip(&op.maps)
        .enumerate()
        .filter_map(|(operand, (value, map))| {
            let dim = map
                .results
                .iter()
                .position(|&result| cx.affine(result) == counter)?;
            Some(Term::known_or(
                cx.ty(body.ty(value)).shape()?[dim],
                Symbol::Size { operand, dim },
            ))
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

/// Whether a subscript has several loops, as `i + k` does, so that two turns may reach one element.
fn joins_loops(cx: &Context, subscript: AffineExpr) -> bool {
    let inreg_ir::AffineKind::Binary(_, lhs, rhs) = cx.affine(subscript) else {
        return false;
    };
    let moving = [lhs, rhs]
        .into_iter()
        .filter(|&side| !cx.affine_is_symbolic(side))
        .collect::<Vec<_>>();
    moving.len() == 2
        || moving
            .iter()
            .any(|&side| inreg_base::recurse(|| joins_loops(cx, side)))
}
