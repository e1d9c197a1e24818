//! Run-time checks that keep a program inside its memrefs, whatever its arguments are.
//!
//! ```text
//! %x = memref.load %m[%i]   =>   %n = memref.dim %m, %c0
//!                                %ok = arith.cmpi ult, %i, %n
//!                                cf.assert %ok, "'memref.load' ..."
//!                                %x = memref.load %m[%i]
//! ```
//!
//! Each access is checked against its memref, and each view against its source. A linalg op is
//! checked once, before its loops. A check that a [`Range`] can prove is left out. Integer
//! divisions are checked too, since processors trap on them. An op that cannot be checked is an
//! error.

mod structured;
mod views;

use inreg_analysis::is_memref;
use inreg_dialects::affine::Access;
use inreg_dialects::arith::{self, IntPredicate};
use inreg_dialects::linalg::Structured;
use inreg_dialects::mixed::Mixed;
use inreg_dialects::vector::{Transfer, Vector};
use inreg_dialects::{affine, cf, func, index, memref, vector};
use inreg_ir::{AffineExpr, Body, Builder, DYNAMIC, Op, Traits, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Operand, error_at, functions};

use crate::Lowered;
use crate::ranges::Range;

/// Puts a `cf.assert` before each op on memrefs that could leave its bounds.
pub fn generate_runtime_checks(body: &mut Body<'_>) -> Lowered {
    for function in functions(body) {
        for op in body.walk(function).skip(1).collect::<Vec<_>>() {
            Checker {
                builder: Builder::before(body, op),
                op,
            }
            .check()?;
        }
    }
    Ok(())
}

/// Emits the checks of one op, just before it.
struct Checker<'b, 'cx> {
    builder: Builder<'b, 'cx>,
    op: Op,
}

impl Checker<'_, '_> {
    fn check(&mut self) -> Lowered {
        let body = &*self.builder.body;
        let op = self.op;
        let kind = body.kind(op);
        if let Some(structured) = Structured::of(body, op) {
            self.structured(&structured);
        } else if let Some(access) = Access::of(body, op) {
            let memref = access.memref;
            let lanes = self.lanes(memref, access.value);
            self.affine_subscripts(memref, &lanes);
        } else if let Some((memref, indices, value)) = plain_access(body, op) {
            let lanes = self.lanes(memref, value);
            for (dim, &subscript) in indices.iter().enumerate() {
                self.subscript(memref, dim, subscript, lanes[dim]);
            }
        } else if matches!(kind, vector::TRANSFER_READ | vector::TRANSFER_WRITE) {
            return self.transfer();
        } else if is_division(body, op) {
            self.division();
        } else if !self.view_or_copy() && !is_safe(self.builder.body, op) {
            return self.unchecked();
        }
        Ok(())
    }

    fn unchecked(&self) -> Lowered {
        let body = &*self.builder.body;
        let message = format!(
            "the bounds of this '{}' cannot be checked\nTurn the checks off if you know that it stays inside its memrefs.",
            body.op_name(self.op)
        );
        Err(error_at(body, self.op, message))
    }

    /// How many elements of each dimension an access of `value` covers.
    fn lanes(&self, memref: Value, value: Value) -> Vec<Mixed> {
        let body = &*self.builder.body;
        let ty = memref::ranked(body, memref);
        let mut lanes = vec![Mixed::Static(1); ty.shape.len()];
        if let Some(vector) =
            Vector::of(body.cx(), body.ty(value)).filter(|_| body.ty(value) != ty.element)
        {
            for (lanes, &count) in lanes.iter_mut().rev().zip(vector.shape.iter().rev()) {
                *lanes = Mixed::Static(count);
            }
        }
        lanes
    }

    /// `lanes` elements from `subscript` on are inside the dimension `dim`.
    fn subscript(&mut self, memref: Value, dim: usize, subscript: Value, lanes: Mixed) {
        let range = Range::of(self.builder.body, subscript);
        if self.is_proved(memref, dim, range, lanes) {
            return;
        }
        let size = self.builder.dim(memref, dim);
        let problem = format!("leaves dimension {dim} of its memref");
        self.require(IntPredicate::Ult, subscript, size, &problem);
        if lanes != Mixed::Static(1) {
            let room = self.builder.sub(size, subscript);
            self.require(IntPredicate::Ule, lanes, room, &problem);
        }
    }

    fn is_proved(&self, memref: Value, dim: usize, range: Range, lanes: Mixed) -> bool {
        let size = memref::ranked(self.builder.body, memref).shape[dim];
        let Mixed::Static(lanes) = lanes else {
            return false;
        };
        size != DYNAMIC && range.least >= 0 && range.greatest <= size - lanes
    }

    fn affine_subscripts(&mut self, memref: Value, lanes: &[Mixed]) {
        for (dim, &lanes) in lanes.iter().enumerate() {
            let cx = self.builder.cx();
            let subscripts = Access::of(self.builder.body, self.op)
                .expect("it is an access")
                .subscripts;
            let expr: AffineExpr = subscripts.map.results[dim];
            if !self.is_proved(
                memref,
                dim,
                Range::of_expr(self.builder.body, subscripts, expr),
                lanes,
            ) {
                let map = cx.affine_map_attr(subscripts.map.dims, subscripts.map.symbols, &[expr]);
                let operands = subscripts.operands.to_vec();
                let subscript = affine::ApplyOp::build(&mut self.builder, map)
                    .map_operands(&operands)
                    .value(Type::INDEX);
                self.subscript(memref, dim, subscript, lanes);
            }
        }
    }

    /// A transfer masks itself along the dimensions that are not `in_bounds`, but only at their
    /// ends.
    fn transfer(&mut self) -> Lowered {
        let body = &*self.builder.body;
        let transfer = Transfer::of(body, self.op);
        let shape = Vector::of(body.cx(), body.ty(transfer.vector))
            .expect("it moves a vector")
            .shape
            .to_vec();
        if body
            .parent(self.op)
            .is_some_and(|parent| body.kind(parent) == vector::MASK)
            || (transfer.mask.is_some() && transfer.in_bounds.contains(&true))
        {
            return self.unchecked();
        }
        for (dim, &subscript) in transfer.indices.iter().enumerate() {
            match transfer.dims.iter().position(|&along| along == Some(dim)) {
                None => self.subscript(transfer.base, dim, subscript, Mixed::Static(1)),
                Some(at) if transfer.in_bounds[at] => {
                    self.subscript(transfer.base, dim, subscript, Mixed::Static(shape[at]))
                }
                Some(_) => {
                    self.require(IntPredicate::Sge, subscript, 0, "starts before its memref")
                }
            }
        }
        Ok(())
    }

    fn division(&mut self) {
        let body = &*self.builder.body;
        let &[dividend, divisor] = body.operands(self.op) else {
            return;
        };
        let ty = body.ty(divisor);
        let width = if ty == Type::INDEX {
            Some(64)
        } else {
            body.cx().int_width(ty)
        };
        // Vectors and wider integers are divided by routines that do not trap alike everywhere.
        let Some(width @ 2..=64) = width else { return };
        if body
            .int_constant_of(divisor)
            .is_some_and(|number| number != 0 && number != -1)
        {
            return;
        }
        let is_signed = matches!(
            body.kind(self.op),
            arith::DIVSI
                | arith::REMSI
                | arith::CEILDIVSI
                | arith::FLOORDIVSI
                | index::DIVS
                | index::REMS
                | index::CEILDIVS
                | index::FLOORDIVS
        );
        let zero = self.builder.int(ty, 0);
        self.require(IntPredicate::Ne, divisor, zero, "divides by zero");
        if is_signed {
            let least = self.builder.int(ty, i64::MIN >> (64 - width));
            let minus_one = self.builder.int(ty, -1);
            let is_not_least = self.compare(IntPredicate::Ne, dividend, least);
            let is_not_minus_one = self.compare(IntPredicate::Ne, divisor, minus_one);
            let fits = self.either(is_not_least, is_not_minus_one);
            self.assert(fits, "overflows");
        }
    }

    fn compare(&mut self, predicate: IntPredicate, a: impl Operand, b: impl Operand) -> Value {
        let a = self.builder.materialize(a, Type::INDEX);
        let b = self.builder.materialize(b, Type::INDEX);
        arith::CmpiOp::build(&mut self.builder, a, b, predicate).value(Type::I1)
    }

    fn either(&mut self, a: Value, b: Value) -> Value {
        arith::OriOp::build(&mut self.builder, a, b).value(Type::I1)
    }

    fn require(
        &mut self,
        predicate: IntPredicate,
        a: impl Operand,
        b: impl Operand,
        problem: &str,
    ) {
        let body = &*self.builder.body;
        let holds_already = match (
            predicate,
            a.mixed().constant(body),
            b.mixed().constant(body),
        ) {
            (IntPredicate::Eq, Some(a), Some(b)) => a == b,
            (IntPredicate::Ule, Some(a), Some(b)) => a as u64 <= b as u64,
            (IntPredicate::Sge, Some(a), Some(b)) => a >= b,
            _ => false,
        };
        if !holds_already {
            let holds = self.compare(predicate, a, b);
            self.assert(holds, problem);
        }
    }

    /// `problem` completes a sentence that starts with the op's name.
    fn assert(&mut self, holds: Value, problem: &str) {
        let message = format!("'{}' {problem}", self.builder.body.op_name(self.op));
        let message = self.builder.cx().name(message);
        cf::AssertOp::build(&mut self.builder, holds, message).build(&[]);
    }
}

/// The memref, the subscripts and the value of an access that touches every lane.
fn plain_access(body: &Body<'_>, op: Op) -> Option<(Value, Vec<Value>, Value)> {
    let (memref, indices, value) = match body.kind(op) {
        memref::LOAD => {
            let load = memref::LoadOp::new(body, op);
            (load.memref(), load.indices(), load.result())
        }
        memref::STORE => {
            let store = memref::StoreOp::new(body, op);
            (store.memref(), store.indices(), store.value())
        }
        memref::ATOMIC_RMW => {
            let update = memref::AtomicRmwOp::new(body, op);
            (update.memref(), update.indices(), update.result())
        }
        memref::GENERIC_ATOMIC_RMW => {
            let update = memref::GenericAtomicRmwOp::new(body, op);
            (update.memref(), update.indices(), update.result())
        }
        vector::LOAD => {
            let load = vector::LoadOp::new(body, op);
            (load.base(), load.indices(), load.result())
        }
        vector::STORE => {
            let store = vector::StoreOp::new(body, op);
            (store.base(), store.indices(), store.value_to_store())
        }
        _ => return None,
    };
    Some((memref, indices.to_vec(), value))
}

fn is_division(body: &Body<'_>, op: Op) -> bool {
    use {arith as a, index as i};
    let kind = body.kind(op);
    matches!(
        kind,
        a::DIVSI | a::DIVUI | a::REMSI | a::REMUI | a::CEILDIVSI | a::CEILDIVUI | a::FLOORDIVSI
    ) || matches!(
        kind,
        i::DIVS | i::DIVU | i::REMS | i::REMU | i::CEILDIVS | i::CEILDIVU | i::FLOORDIVS
    )
}

/// Whether no argument of the program can take an op, which has no check, outside its memrefs.
fn is_safe(body: &Body<'_>, op: Op) -> bool {
    let only_passes_them_on =
        body.has(op, Traits::TERMINATOR) || body.has(op, Traits::RECURSIVE_EFFECTS);
    let touches_no_element = matches!(
        body.kind(op),
        func::CALL
            | func::CALL_INDIRECT
            | arith::SELECT
            | affine::PREFETCH
            | memref::PREFETCH
            | memref::DIM
            | memref::RANK
            | memref::DEALLOC
            | memref::REALLOC
            | memref::TRANSPOSE
            | memref::COLLAPSE_SHAPE
            | memref::MEMORY_SPACE_CAST
            | memref::EXTRACT_STRIDED_METADATA
            | memref::DISTINCT_OBJECTS
    );
    let operands = body.operands(op);
    let is_fixed = |&operand: &Value| match body.cx().ty(body.ty(operand)).shape() {
        Some(shape) if is_memref(body, operand) => !shape.contains(&DYNAMIC),
        _ => body.constant_of(operand).is_some(),
    };
    only_passes_them_on
        || touches_no_element
        || !operands.iter().any(|&operand| is_memref(body, operand))
        || operands.iter().all(is_fixed)
}
