//! Recognizing a region that multiplies and accumulates.

use inreg_dialects::arith::{self, FastMath};
use inreg_dialects::{linalg, math, vector};
use inreg_ir::{Body, Builder, Op, OpKind, Type, Value};
use inreg_rewrite::helpers::*;

use crate::elementary::Elementary;
use crate::machine::fits_tile;
use crate::nest::Nest;
use crate::region::{Region, calls_library, divides};

/// A region that yields `out + f(a) * g(b)` in a reduction, where `f` and `g` convert the elements
/// of its two inputs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Product {
    /// In the order of the nest's inputs.
    pub(crate) factors: [Factor; 2],
    /// The type of the output's elements.
    pub(crate) sum: Type,
    /// Whether the region is a `math.fma`, so that the product must not be rounded.
    pub(crate) is_fused: bool,
    /// Whether its arithmetic has all the fast-math flags.
    pub(crate) is_fast: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Factor {
    /// The argument of the region that it is made from.
    pub(crate) argument: Value,
    pub(crate) element: Type,
    /// What the region multiplies.
    pub(crate) value: Value,
    pub(crate) conversion: Conversion,
}

/// How an element becomes a factor, as far as a matrix unit cares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Conversion {
    /// The element is the factor.
    None,
    /// `arith.extf`, `arith.extsi` or `arith.extui`, less a constant zero point.
    Extend {
        kind: OpKind,
        zero_point: i64,
    },
    Other,
}

impl Product {
    pub(crate) fn of(body: &Body<'_>, nest: &Nest, region: &Region) -> Option<Self> {
        let ([a, b, out], &[result]) = (nest.operands.get(..3)?, region.results(body)) else {
            return None;
        };
        if nest.outputs != (2..3)
            || !nest.loops.iter().any(|it| it.reduces())
            || !fits_tile(body.cx(), out.element)
        {
            return None;
        }
        let root = body.defining_op(result)?;
        let (values, flags) = match math::FmaOp::of(body, root) {
            Some(fma) if fma.c() == out.argument => ([fma.a(), fma.b()], fma.fastmath()),
            _ => multiplied_and_added(body, root, out.argument)?,
        };
        let factor = |operand: usize, value: Value| {
            let depends =
                |other: usize| region.depends(body, &[value], nest.operands[other].argument);
            // A conversion also runs on the lanes that pad a panel.
            let is_simple = |&op: &Op| {
                body.kind(op) != linalg::INDEX
                    && !divides(body, op)
                    && !calls_library(body, op)
                    && Elementary::of(body, op).is_none()
            };
            let is_factor = (0..3).all(|other| depends(other) == (other == operand))
                && region.slice(body, &[value]).iter().all(is_simple);
            let own = [a, b][operand];
            is_factor.then(|| Factor {
                argument: own.argument,
                element: own.element,
                value,
                conversion: Conversion::of(body, value, own.argument),
            })
        };
        let in_order = |[x, y]: [Value; 2]| Some([factor(0, x)?, factor(1, y)?]);
        Some(Self {
            factors: in_order(values).or_else(|| in_order([values[1], values[0]]))?,
            sum: out.element,
            is_fused: body.kind(root) == math::FMA,
            is_fast: flags == FastMath::FAST,
        })
    }

    /// `sum + a * b`, on vectors.
    pub(crate) fn multiply_add(
        &self,
        e: &mut Builder<'_, '_>,
        a: Value,
        b: Value,
        sum: Value,
    ) -> Value {
        let ty = e.ty(sum);
        if self.is_fused {
            math::FmaOp::build(e, a, b, sum).value(ty)
        } else if e.is_float(ty) {
            vector::FmaOp::build(e, a, b, sum).value(ty)
        } else {
            let product = e.mul(a, b);
            e.add(sum, product)
        }
    }
}

/// The factors of the product that `op` adds to `sum`, and the flags that both ops have.
fn multiplied_and_added(body: &Body<'_>, op: Op, sum: Value) -> Option<([Value; 2], FastMath)> {
    let other_term = |terms: [Value; 2]| match terms {
        [old, product] | [product, old] if old == sum => body.defining_op(product),
        _ => None,
    };
    if let Some(add) = arith::AddfOp::of(body, op) {
        let mul = arith::MulfOp::of(body, other_term([add.lhs(), add.rhs()])?)?;
        return Some(([mul.lhs(), mul.rhs()], add.fastmath() & mul.fastmath()));
    }
    let add = arith::AddiOp::of(body, op)?;
    let mul = arith::MuliOp::of(body, other_term([add.lhs(), add.rhs()])?)?;
    Some(([mul.lhs(), mul.rhs()], FastMath::NONE))
}

impl Conversion {
    fn of(body: &Body<'_>, value: Value, argument: Value) -> Self {
        let Some(op) = body.defining_op(value) else {
            return Self::None;
        };
        let (extension, zero_point) = match arith::SubiOp::of(body, op) {
            Some(sub) => (body.defining_op(sub.lhs()), body.int_constant_of(sub.rhs())),
            None => (Some(op), Some(0)),
        };
        match extension
            .map(|op| (body.kind(op), body.operands(op)))
            .zip(zero_point)
        {
            Some(((kind @ (arith::EXTF | arith::EXTSI | arith::EXTUI), operands), zero_point))
                if operands == [argument] =>
            {
                Self::Extend { kind, zero_point }
            }
            _ => Self::Other,
        }
    }
}
