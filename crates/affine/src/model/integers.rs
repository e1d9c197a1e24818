//! Reads integer values as [linear forms](Linear).
//!
//! Affine expressions are arithmetic on unbounded integers. Ops of `arith` and `index` wrap, so
//! their forms are right only modulo 2^w, for an `index` of w bits, unless a flag or the intervals
//! of their variables rule out overflow. Whatever cannot be followed is a variable of its own,
//! which loses precision and never soundness.

use inreg_base::recurse;
use inreg_dialects::affine::{self, Applied};
use inreg_dialects::memref::MemRef;
use inreg_dialects::mixed::Mixed;
use inreg_dialects::{arith, index, memref};
use inreg_ir::{AffineOperator, Body, DYNAMIC, Op, Type, Value};

use super::build::Reader;
use super::linear::{Interval, Linear};
use super::vars::{Extreme, Role};

/// What is known about an integer value.
#[derive(Clone)]
pub(super) struct Integer {
    form: Linear,
    /// Whether the value may differ from the form by a multiple of 2^w.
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

/// The operands of a binary op of `arith` or `index`.
fn binary_operands(body: &Body<'_>, op: Op) -> Option<[Value; 2]> {
    let of_arith = arith::IntBinaryLike::of(body, op).map(|op| [op.lhs(), op.rhs()]);
    of_arith.or_else(|| index::BinaryLike::of(body, op).map(|op| [op.lhs(), op.rhs()]))
}

/// The operand of a cast that keeps the signed value of an integer, if the result can hold it.
fn signed_cast_operand(body: &Body<'_>, op: Op) -> Option<Value> {
    match body.kind(op) {
        arith::INDEX_CAST => Some(arith::IndexCastOp::new(body, op).in_()),
        arith::EXTSI | arith::TRUNCI => Some(arith::IntToIntLike::new(body, op).in_()),
        index::CASTS => Some(index::CastLike::new(body, op).input()),
        _ => None,
    }
}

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

    /// As [`exact`](Self::exact), for a value that is in bounds for a dimension of this size.
    pub(super) fn subscript(&mut self, value: Value, size: i64) -> Linear {
        let bits = self.vars.index_bits;
        // A form in this interval can wrap to no valid subscript but itself.
        let valid = self.vars.subscripts(size);
        let unambiguous = Interval::new(valid.most + 1 - (1 << bits), (1 << bits) - 1);
        let Integer { form, may_wrap } = self.integer(value);
        if !may_wrap || self.vars.interval(&form).is_within(unambiguous) {
            return form;
        }
        // Only the large terms need to hide in a variable: `base + row + j` is still linear in `j`.
        let is_small = |part: &Linear| {
            self.vars
                .interval(part)
                .is_within(Interval::signed(bits - 7))
        };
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
        split
            .filter(|split| self.vars.interval(split).is_within(unambiguous))
            .unwrap_or_else(|| self.exact(value))
    }

    /// Records the variable of an induction value, before anything asks for it.
    pub(super) fn define(&mut self, value: Value, form: Linear) {
        self.integers.insert(value, form.into());
    }

    /// The number of bits in an integer that forms can describe, which is one that is no wider than
    /// `index`.
    pub(super) fn width(&self, value: Value) -> Option<u32> {
        let ty = self.body.ty(value);
        let bits = self.vars.index_bits;
        if ty == Type::INDEX {
            return Some(bits);
        }
        self.body
            .cx()
            .int_width(ty)
            .filter(|width| (1..=bits).contains(width))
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
            || op.is_some_and(|op| self.roles.allows(body, op, value, affine::Role::Symbol));
        let role = if is_symbol { Role::Symbol } else { Role::Other };
        let interval = if op.is_some_and(|op| body.kind(op) == memref::DIM) {
            self.vars.sizes()
        } else {
            let source = op.and_then(|op| signed_cast_operand(body, op));
            let widths = source
                .into_iter()
                .chain([value])
                .filter_map(|end| self.width(end));
            Interval::signed(widths.min().unwrap_or(self.vars.index_bits))
        };
        self.vars
            .value(value, role, self.model.home_of(self.body, value), interval)
            .into()
    }

    fn follow(&mut self, value: Value) -> Option<Integer> {
        let body = self.body;
        let width = self.width(value)?;
        if let Some(constant) = body.int_constant_of(value) {
            return self.wrap_to(width, constant.into());
        }
        let op = body.defining_op(value)?;
        // Affine ops can name such a value, but perhaps not its operands.
        let symbol = (self.is_top_level(value) && body.ty(value) == Type::INDEX).then_some(value);
        if let Some(source) = signed_cast_operand(body, op).filter(|_| symbol.is_none()) {
            let is_widening = self.width(source)? <= width;
            let source = self.integer(source);
            if is_widening {
                return Some(source);
            }
            return self.wrap_to(width, source.form);
        }
        let kind = body.kind(op);
        let extreme = match kind {
            affine::MIN | arith::MINSI | index::MINS => Extreme::Min,
            _ => Extreme::Max,
        };
        let form = match kind {
            affine::APPLY => self.try_map_results(Applied::of(body, op)?)?.pop()?,
            memref::DIM if symbol.is_none() => self.size(memref::DimOp::new(body, op))?,
            affine::LINEARIZE_INDEX => self.linearized(op)?,
            affine::DELINEARIZE_INDEX => self.delinearized(op, value)?,
            affine::MIN | affine::MAX => {
                let of = self.try_map_results(Applied::of(body, op)?)?;
                self.vars.extremum(extreme, of, symbol)?
            }
            arith::MINSI | arith::MAXSI | index::MINS | index::MAXS => {
                let of = binary_operands(body, op)?.map(|operand| self.exact(operand));
                self.vars.extremum(extreme, of.into(), symbol)?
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
    fn size(&mut self, op: memref::DimOp<'_, '_>) -> Option<Linear> {
        let body = self.body;
        let memref = op.source();
        let dim = body.int_constant_of(op.index())?;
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
            size => self.constant(size),
        }
    }

    /// The sizes of all dimensions but the first, for a basis of `rank` indices, if they are
    /// constants.
    fn inner_sizes(&self, basis: &[Mixed], rank: usize) -> Option<Vec<i64>> {
        let inner = basis.get((basis.len() + 1).checked_sub(rank)?..)?;
        inner
            .iter()
            .map(|size| {
                size.constant(self.body)
                    .filter(|&size| size > 0 && self.constant(size).is_some())
            })
            .collect()
    }

    fn linearized(&mut self, op: Op) -> Option<Linear> {
        let op = affine::LinearizeIndexOp::new(self.body, op);
        let indices = op.multi_index();
        let sizes = self.inner_sizes(
            &Mixed::merge(&op.static_basis(), op.dynamic_basis()),
            indices.len(),
        )?;
        let first = self.exact(*indices.first()?);
        indices[1..]
            .iter()
            .zip(sizes)
            .try_fold(first, |sum, (&index, size)| {
                self.exact(index).plus(size, &sum)
            })
    }

    fn delinearized(&mut self, op: Op, result: Value) -> Option<Linear> {
        let op = affine::DelinearizeIndexOp::new(self.body, op);
        let results = op.multi_index();
        let sizes = self.inner_sizes(
            &Mixed::merge(&op.static_basis(), op.dynamic_basis()),
            results.len(),
        )?;
        let dim = results.iter().position(|&other| other == result)?;
        let stride = sizes[dim..]
            .iter()
            .try_fold(1i64, |product, &size| product.checked_mul(size))?;
        let whole = self.exact(op.linear_index());
        let quotient = self.vars.floor_div(&whole, &self.constant(stride)?)?;
        if dim == 0 {
            Some(quotient)
        } else {
            self.vars.modulo(&quotient, &sizes[dim - 1].into())
        }
    }

    /// A constant, unless lowering would cut it to fit in `index`.
    pub(super) fn constant(&self, value: i64) -> Option<Linear> {
        Some(value.into()).filter(|form| self.vars.fits(form))
    }

    /// What is known of the low `width` bits of `form`.
    fn wrap_to(&self, width: u32, form: Linear) -> Option<Integer> {
        if let Some(constant) = form.as_constant() {
            let unused = 64 - width;
            return Some(Linear::from(constant << unused >> unused).into());
        }
        let may_wrap = !self.vars.interval(&form).is_within(Interval::signed(width));
        (!may_wrap || width == self.vars.index_bits).then_some(Integer { form, may_wrap })
    }

    /// A sum, a difference or a product. These are right modulo 2^w if their operands are.
    fn ring_op(&mut self, op: Op, width: u32) -> Option<Integer> {
        let body = self.body;
        let [left, right] = binary_operands(body, op)?;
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
        let is_flagged = arith::WrappingLike::of(body, op)
            .is_some_and(|op| op.overflow_flags().contains(arith::Overflow::NSW));
        if is_flagged && !lhs.may_wrap && !rhs.may_wrap {
            return Some(form.into());
        }
        self.wrap_to(width, form)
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
        let [dividend, divisor] =
            binary_operands(self.body, op)?.map(|operand| self.exact(operand));
        let is_affine =
            divisor.as_constant()? > 0 && (!is_for_naturals || self.vars.is_natural(&dividend));
        is_affine.then(|| self.binary(operator, &dividend, &divisor))?
    }
}
