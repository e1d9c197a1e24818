//! The checks of a linalg op: its operands agree on the length of each loop, and subscripts such as
//! `i + j` stay in bounds.

use inreg_base::recurse;
use inreg_dialects::arith::{self, IntPredicate};
use inreg_dialects::linalg::Structured;
use inreg_dialects::memref::MemRef;
use inreg_ir::{AffineExpr, AffineKind, AffineOperator, Type, Value};
use inreg_rewrite::helpers::*;

use super::Checker;

impl Checker<'_, '_> {
    pub(super) fn structured(&mut self, op: &Structured<'_>) {
        let cx = self.builder.cx();
        let is_dynamic = |operand| {
            MemRef::of(cx, self.builder.ty(operand)).is_some_and(|ty| ty.dynamic_sizes() > 0)
        };
        // The verifier has compared static sizes.
        if !op.operands().any(is_dynamic) {
            return;
        }
        let extents: Vec<(Value, usize)> = (0..op.iterators.len())
            .map(|dim| op.extent(cx, dim))
            .collect();
        let lengths: Vec<Value> = extents
            .iter()
            .map(|&(operand, dim)| self.builder.dim(operand, dim))
            .collect();
        for (index, (operand, map)) in op.operands().zip(&op.maps).enumerate() {
            for (dim, &expr) in map.results.iter().enumerate() {
                let problem = format!(
                    "has operands whose sizes do not agree, at dimension {dim} of operand {index}"
                );
                match cx.affine(expr) {
                    AffineKind::Dim(at) if extents[at as usize] == (operand, dim) => {}
                    AffineKind::Dim(at) => {
                        let size = self.builder.dim(operand, dim);
                        self.require(IntPredicate::Eq, size, lengths[at as usize], &problem);
                    }
                    _ => {
                        let size = self.builder.dim(operand, dim);
                        let holds = self.stays_below(expr, size, &lengths);
                        self.assert(holds, &problem);
                    }
                }
            }
        }
    }

    /// Whether `0 <= expr < size` on every iteration of loops with these lengths.
    fn stays_below(&mut self, expr: AffineExpr, size: Value, lengths: &[Value]) -> Value {
        let [least, greatest] = self.extremes(expr, lengths);
        let starts_inside = self.compare(IntPredicate::Sge, least, 0);
        let ends_inside = self.compare(IntPredicate::Slt, greatest, size);
        let mut holds =
            arith::AndiOp::build(&mut self.builder, starts_inside, ends_inside).value(Type::I1);
        for &length in lengths {
            let is_empty = self.compare(IntPredicate::Eq, length, 0);
            holds = self.either(holds, is_empty);
        }
        holds
    }

    /// Bounds on the least and the greatest value of a subscript.
    fn extremes(&mut self, expr: AffineExpr, lengths: &[Value]) -> [Value; 2] {
        let (operator, lhs, rhs) = match self.builder.cx().affine(expr) {
            AffineKind::Constant(number) => return [self.builder.index(number); 2],
            AffineKind::Dim(at) => {
                return [
                    self.builder.index(0),
                    self.builder.sub(lengths[at as usize], 1),
                ];
            }
            AffineKind::Symbol(_) => unreachable!("the map of a structured op has no symbols"),
            AffineKind::Binary(operator, lhs, rhs) => (operator, lhs, rhs),
        };
        let [least, greatest] = recurse(|| self.extremes(lhs, lengths));
        // Without symbols, the right operand of all but a sum is a constant.
        let [other_least, other] = recurse(|| self.extremes(rhs, lengths));
        let builder = &mut self.builder;
        let kind = match operator {
            AffineOperator::Add => {
                return [
                    builder.add(least, other_least),
                    builder.add(greatest, other),
                ];
            }
            AffineOperator::Mod => {
                let last = builder.sub(other, 1);
                let is_natural = self.compare(IntPredicate::Sge, least, 0);
                let smaller = self.builder.min(greatest, last);
                return [
                    self.builder.index(0),
                    self.builder.select(is_natural, smaller, last),
                ];
            }
            AffineOperator::Mul => arith::MULI,
            AffineOperator::FloorDiv => arith::FLOORDIVSI,
            AffineOperator::CeilDiv => arith::CEILDIVSI,
        };
        let first = builder.binary(kind, least, other);
        let last = builder.binary(kind, greatest, other);
        [builder.min(first, last), builder.max(first, last)]
    }
}
