//! Reads integer values and affine maps as [linear forms](Linear).
//!
//! Affine expressions are arithmetic on unbounded integers. Ops of `arith` and `index` wrap, so
//! their forms are right only modulo 2^64 unless a flag or the intervals of their variables rule
//! out overflow. Whatever cannot be followed is a variable of its own, which loses precision and
//! never soundness.

use inreg_base::recurse;
use inreg_dialects::affine::{self, Applied, Condition};
use inreg_dialects::memref::MemRef;
use inreg_dialects::mixed::Mixed;
use inreg_dialects::{arith, index, memref};
use inreg_ir::{
    AffineConstraint, AffineExpr, AffineKind, AffineOperator, DYNAMIC, Op, Type, Value,
};

use super::build::Reader;
use super::linear::{Interval, Linear, Role};
use super::scopes::Constraint;

/// What is known about an integer value.
#[derive(Clone)]
pub(super) struct Integer {
    form: Linear,
    /// Whether the value may differ from the form by a multiple of 2^64.
    may_wrap: bool,
}

impl From<Linear> for Integer {
    fn from(form: Linear) -> Self {
        Self {
            form,
            may_wrap: false,
        }
    }
}

/// No dimension has 2^62 elements, so a form in this interval is equal to any valid subscript that
/// it wraps to.
const UNAMBIGUOUS: Interval = Interval {
    least: -(3 << 62),
    most: (1 << 64) - 1,
};

/// Values.
impl Reader<'_, '_> {
    /// The signed value of an integer.
    pub(super) fn exact(&mut self, value: Value) -> Linear {
        let Integer { form, may_wrap } = self.integer(value);
        if may_wrap {
            self.vars.wrapped(form).unwrap_or_else(|| self.leaf(value))
        } else {
            form
        }
    }

    /// As [`exact`](Self::exact), for a value that is known to be a valid subscript.
    pub(super) fn subscript(&mut self, value: Value) -> Linear {
        let Integer { form, may_wrap } = self.integer(value);
        if !may_wrap || self.vars.interval(&form).is_within(UNAMBIGUOUS) {
            return form;
        }
        // Only the large terms need to hide in a variable: `base + row + j` is still linear in `j`.
        let is_small = |part: &Linear| self.vars.interval(part).is_within(Interval::signed(57));
        let mut small = Linear::from(if is_small(&form.constant.into()) {
            form.constant
        } else {
            0
        });
        let alone = |&term: &_| Linear {
            terms: [term].into_iter().collect(),
            constant: 0,
        };
        small.terms.extend(
            form.terms
                .iter()
                .filter(|term| is_small(&alone(term)))
                .copied(),
        );
        let split = form
            .minus(&small)
            .and_then(|large| self.vars.wrapped(large)?.plus(1, &small));
        split.unwrap_or_else(|| self.leaf(value))
    }

    /// Records the variable of an induction value, before anything asks for it.
    pub(super) fn define(&mut self, value: Value, form: Linear) {
        self.integers.insert(value, form.into());
    }

    /// The number of bits in an integer that forms can describe.
    pub(super) fn width(&self, value: Value) -> Option<u32> {
        let ty = self.body.ty(value);
        if ty == Type::INDEX {
            Some(64)
        } else {
            self.body
                .cx()
                .int_width(ty)
                .filter(|width| (1..=64).contains(width))
        }
    }

    fn integer(&mut self, value: Value) -> Integer {
        if let Some(known) = self.integers.get(&value) {
            return known.clone();
        }
        let integer = recurse(|| self.follow(value)).unwrap_or_else(|| self.leaf(value).into());
        self.integers.insert(value, integer.clone());
        integer
    }

    fn is_top_level(&self, value: Value) -> bool {
        self.body
            .defining_block(value)
            .and_then(|block| self.body.block_owner(block))
            == Some(self.function)
    }

    fn leaf(&mut self, value: Value) -> Linear {
        let body = self.body;
        let op = self.body.defining_op(value);
        let is_symbol = self.is_top_level(value)
            || op.is_some_and(|op| {
                body.decl(op).is_some() && self.roles.allows(body, op, value, affine::Role::Symbol)
            });
        let role = if is_symbol { Role::Symbol } else { Role::Other };
        let interval = match op.map(|op| (body.kind(op), body.operands(op))) {
            Some((memref::DIM, _)) => Interval::NATURAL,
            Some((arith::INDEX_CAST, &[source])) => Interval::signed(
                [value, source]
                    .into_iter()
                    .filter_map(|end| self.width(end))
                    .min()
                    .unwrap_or(64),
            ),
            _ => Interval::signed(self.width(value).unwrap_or(64)),
        };
        self.vars
            .value(value, role, self.model.home_of(self.body, value), interval)
            .into()
    }

    fn follow(&mut self, value: Value) -> Option<Integer> {
        let body = self.body;
        let width = self.width(value)?;
        if let Some(constant) = body.int_constant_of(value) {
            return self.wrap_to(width, constant.into(), false);
        }
        let op = body.defining_op(value)?;
        let operands = body.operands(op);
        let symbol = (self.is_top_level(value) && body.ty(value) == Type::INDEX).then_some(value);
        let form = match body.kind(op) {
            affine::APPLY => self.try_map_results(Applied::of(body, op)?)?.pop()?,
            memref::DIM if symbol.is_none() => self.size(operands[0], operands[1])?,
            affine::LINEARIZE_INDEX => self.linearized(op)?,
            affine::DELINEARIZE_INDEX => self.delinearized(op, value)?,
            kind @ (affine::MIN | affine::MAX) => {
                let of = self.try_map_results(Applied::of(body, op)?)?;
                self.vars.extremum(kind == affine::MIN, of, symbol)?
            }
            kind @ (arith::MINSI | arith::MAXSI | index::MINS | index::MAXS) => {
                let of = vec![self.exact(operands[0]), self.exact(operands[1])];
                self.vars
                    .extremum(matches!(kind, arith::MINSI | index::MINS), of, symbol)?
            }
            // A cast at the top level stays a variable, because affine ops can name it and not its
            // operand.
            arith::INDEX_CAST | index::CASTS | arith::EXTSI | arith::TRUNCI if symbol.is_none() => {
                let is_widening = self.width(operands[0])? <= width;
                let source = self.integer(operands[0]);
                return self.wrap_to(width, source.form, is_widening && !source.may_wrap);
            }
            arith::ADDI
            | arith::SUBI
            | arith::MULI
            | arith::SHLI
            | index::ADD
            | index::SUB
            | index::MUL => {
                return self.ring_op(op, width);
            }
            _ => self.division(op)?,
        };
        Some(form.into())
    }

    /// The size of a dimension of a memref from the top level, which is the same wherever it is
    /// read.
    fn size(&mut self, memref: Value, dim: Value) -> Option<Linear> {
        let body = self.body;
        let dim = self.body.int_constant_of(dim)?;
        match *MemRef::of(body.cx(), body.ty(memref))?
            .shape
            .get(usize::try_from(dim).ok()?)?
        {
            DYNAMIC if self.is_top_level(memref) => Some(
                self.vars
                    .size(memref, dim, self.model.home_of(body, memref))
                    .into(),
            ),
            DYNAMIC => None,
            size => Some(size.into()),
        }
    }

    /// The sizes of all dimensions but the first, for an op that has `rank` indices, if they are
    /// constants.
    fn inner_sizes(&self, op: Op, rank: usize) -> Option<Vec<i64>> {
        let basis = Mixed::list(self.body, op, "dynamic_basis", "static_basis");
        let inner = basis.get((basis.len() + 1).checked_sub(rank)?..)?;
        inner
            .iter()
            .map(|size| size.constant(self.body).filter(|&size| size > 0))
            .collect()
    }

    fn linearized(&mut self, op: Op) -> Option<Linear> {
        let indices = self.body.operand_group(op, "multi_index");
        let sizes = self.inner_sizes(op, indices.len())?;
        let first = self.exact(*indices.first()?);
        indices[1..]
            .iter()
            .zip(sizes)
            .try_fold(first, |sum, (&index, size)| {
                self.exact(index).plus(size, &sum)
            })
    }

    fn delinearized(&mut self, op: Op, result: Value) -> Option<Linear> {
        let results = self.body.results(op);
        let sizes = self.inner_sizes(op, results.len())?;
        let dim = results.iter().position(|&other| other == result)?;
        let stride = sizes[dim..]
            .iter()
            .try_fold(1i64, |product, &size| product.checked_mul(size))?;
        let whole = self.exact(self.body.operands(op)[0]);
        let quotient = self.vars.floor_div(&whole, &stride.into())?;
        if dim == 0 {
            Some(quotient)
        } else {
            self.vars.modulo(&quotient, &sizes[dim - 1].into())
        }
    }

    /// What is known of the low `width` bits of `form`.
    fn wrap_to(&self, width: u32, form: Linear, is_known_to_fit: bool) -> Option<Integer> {
        let may_wrap =
            !is_known_to_fit && !self.vars.interval(&form).is_within(Interval::signed(width));
        (!may_wrap || width == 64).then_some(Integer { form, may_wrap })
    }

    fn ring_op(&mut self, op: Op, width: u32) -> Option<Integer> {
        let body = self.body;
        let cx = self.body.cx();
        let &[left, right] = body.operands(op) else {
            return None;
        };
        let lhs = self.integer(left);
        let rhs = self.integer(right);
        let form = match body.kind(op) {
            arith::ADDI | index::ADD => lhs.form.plus(1, &rhs.form),
            arith::SUBI | index::SUB => lhs.form.minus(&rhs.form),
            arith::SHLI => lhs
                .form
                .times(1 << rhs.form.as_constant().filter(|by| (0..63).contains(by))?),
            _ if lhs.form.terms.is_empty() || rhs.form.terms.is_empty() => {
                self.vars.product(&lhs.form, &rhs.form)
            }
            _ => {
                let lhs = self.exact(left);
                let rhs = self.exact(right);
                self.vars.product(&lhs, &rhs)
            }
        }?;
        const NO_SIGNED_WRAP: i64 = 1;
        let flags = body
            .attr(op, "overflowFlags")
            .and_then(|flags| cx.as_int(cx.field(flags, "value")?));
        let is_flagged = flags.is_some_and(|flags| flags & NO_SIGNED_WRAP != 0);
        // An affine op may use a symbol, and there `3 * a - 3 * b` can overflow where `3 * (a - b)`
        // does not.
        let is_multiplied_out = matches!(body.kind(op), arith::MULI | arith::SHLI)
            && form.terms.len() > 1
            && body.ty(left) == Type::INDEX
            && form.vars().all(|var| self.vars[var].role == Role::Symbol);
        self.wrap_to(
            width,
            form,
            is_flagged && !lhs.may_wrap && !rhs.may_wrap && !is_multiplied_out,
        )
    }

    /// A quotient or remainder by a positive constant. Those that round towards zero are affine
    /// only for a dividend that is not negative.
    fn division(&mut self, op: Op) -> Option<Linear> {
        let (operator, is_for_naturals) = match self.body.kind(op) {
            arith::FLOORDIVSI | index::FLOORDIVS => (AffineOperator::FloorDiv, false),
            arith::CEILDIVSI | index::CEILDIVS => (AffineOperator::CeilDiv, false),
            arith::DIVSI | arith::DIVUI | index::DIVS | index::DIVU => {
                (AffineOperator::FloorDiv, true)
            }
            arith::REMSI | arith::REMUI | index::REMS | index::REMU => (AffineOperator::Mod, true),
            _ => return None,
        };
        let operands = self.body.operands(op);
        let dividend = self.exact(operands[0]);
        let divisor = self.exact(operands[1]);
        // Rounding up subtracts one first.
        let is_in_range = operator != AffineOperator::CeilDiv
            || self.vars.interval(&dividend).least > i64::MIN.into();
        let is_affine = divisor.as_constant()? > 0
            && is_in_range
            && (!is_for_naturals || self.is_natural(&dividend));
        is_affine.then(|| self.binary(operator, &dividend, &divisor))?
    }

    pub(super) fn is_natural(&self, form: &Linear) -> bool {
        self.vars.interval(form).least >= 0
    }
}

/// Maps, sets and conditions.
impl Reader<'_, '_> {
    /// The results of an affine map.
    pub(super) fn map_results(&mut self, Applied { map, operands }: Applied<'_>) -> Vec<Linear> {
        map.results
            .iter()
            .map(|&result| self.expression(result, map.dims, operands))
            .collect()
    }

    /// Likewise for a value, which many accesses may share. If it cannot be followed, it must be a
    /// variable of its own.
    fn try_map_results(&mut self, Applied { map, operands }: Applied<'_>) -> Option<Vec<Linear>> {
        map.results
            .iter()
            .map(|&result| self.try_expression(result, map.dims, operands))
            .collect()
    }

    /// The constraints of an integer set.
    pub(super) fn set_constraints(
        &mut self,
        Condition { set, operands }: Condition<'_>,
    ) -> Vec<Constraint> {
        let read = |&AffineConstraint { expr, is_equality }| Constraint {
            form: self.expression(expr, set.dims, operands),
            is_equality,
        };
        set.constraints.iter().map(read).collect()
    }

    fn expression(&mut self, expr: AffineExpr, dims: u32, operands: &[Value]) -> Linear {
        self.try_expression(expr, dims, operands)
            .unwrap_or_else(|| self.vars.unknown(self.scope).into())
    }

    fn try_expression(
        &mut self,
        expr: AffineExpr,
        dims: u32,
        operands: &[Value],
    ) -> Option<Linear> {
        match self.body.cx().affine(expr) {
            AffineKind::Constant(constant) => Some(constant.into()),
            AffineKind::Dim(dim) => Some(self.exact(operands[dim as usize])),
            AffineKind::Symbol(symbol) => Some(self.exact(operands[(dims + symbol) as usize])),
            AffineKind::Binary(operator, lhs, rhs) => recurse(|| {
                let lhs = self.try_expression(lhs, dims, operands)?;
                let rhs = self.try_expression(rhs, dims, operands)?;
                self.binary(operator, &lhs, &rhs)
            }),
        }
    }

    fn binary(&mut self, operator: AffineOperator, lhs: &Linear, rhs: &Linear) -> Option<Linear> {
        match operator {
            AffineOperator::Add => lhs.plus(1, rhs),
            AffineOperator::Mul => self.vars.product(lhs, rhs),
            AffineOperator::FloorDiv => self.vars.floor_div(lhs, rhs),
            AffineOperator::CeilDiv => self.vars.ceil_div(lhs, rhs),
            AffineOperator::Mod => self.vars.modulo(lhs, rhs),
        }
    }

    /// Constraints that all hold just when an `i1` is true.
    pub(super) fn condition(&mut self, value: Value) -> Vec<Constraint> {
        const MOST_CONJUNCTS: usize = 8;
        let mut constraints = Vec::new();
        let mut pending = vec![value];
        let mut conjuncts = 1;
        while let Some(value) = pending.pop() {
            let op = self.body.defining_op(value);
            if let Some(op) =
                op.filter(|&op| self.body.kind(op) == arith::ANDI && conjuncts < MOST_CONJUNCTS)
            {
                pending.extend(self.body.operands(op));
                conjuncts += 1;
            } else {
                // As a signed number, true is -1.
                let constraint = op.and_then(|op| self.comparison(op));
                let constraint =
                    constraint.or_else(|| Constraint::exceeds(&0.into(), &self.exact(value), 1));
                let unknown = || Constraint {
                    form: self.vars.unknown(self.scope).into(),
                    is_equality: false,
                };
                constraints.push(constraint.unwrap_or_else(unknown));
            }
        }
        constraints
    }

    fn comparison(&mut self, op: Op) -> Option<Constraint> {
        let (arith::CMPI, &[lhs, rhs]) = (self.body.kind(op), self.body.operands(op)) else {
            return None;
        };
        self.width(lhs)?;
        let lhs = self.exact(lhs);
        let rhs = self.exact(rhs);
        // The predicates are eq, ne, then lt, le, gt and ge, first signed and then unsigned.
        let predicate = match self.body.int_attr(op, "predicate")? {
            unsigned @ 6.. if self.is_natural(&lhs) && self.is_natural(&rhs) => unsigned - 4,
            predicate => predicate,
        };
        match predicate {
            0 => Constraint::equal(&lhs, &rhs),
            2 | 3 => Constraint::exceeds(&rhs, &lhs, i64::from(predicate == 2)),
            4 | 5 => Constraint::exceeds(&lhs, &rhs, i64::from(predicate == 4)),
            _ => None,
        }
    }
}
