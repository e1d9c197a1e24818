//! The variables of [linear forms](Linear), and the arithmetic that needs new ones.
//!
//! A variable always has a value that fits in `index`. A form is a sum of unbounded integers, so
//! whatever wraps is hidden inside a variable.

use std::ops::Index;

use inreg_base::IdVec;
use inreg_ir::Value;
use rustc_hash::FxHashMap;

use super::linear::{Interval, Linear, Var};
use super::scopes::Scope;

/// The largest expression that a variable may stand for. It keeps recursion over forms shallow.
const MOST_WEIGHT: u32 = 200;

/// What a variable stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum VarKind {
    /// The signed value of an induction variable, or of a value whose computation is not followed.
    Value(Value),
    /// The size of a dimension of a memref from the top level of the function.
    Size { memref: Value, dim: i64 },
    /// An expression that was too large to follow. It is equal to nothing else.
    Unknown(u32),
    /// The quotient, rounded down. It is affine if the divisor is a positive constant.
    Quotient([Linear; 2]),
    /// The quotient, rounded up, where it cannot be written as one that is rounded down.
    CeilQuotient([Linear; 2]),
    /// The remainder by a divisor that is not a positive constant.
    Remainder([Linear; 2]),
    /// The product, wrapped to the width of `index`.
    Product([Linear; 2]),
    /// A form that may overflow, wrapped to the width of `index`.
    Wrapped([Linear; 1]),
    /// The least or the greatest of some forms. `symbol` is a value that affine ops can name it by.
    Extremum {
        which: Extreme,
        of: Vec<Linear>,
        symbol: Option<Value>,
    },
}

/// One end of a set of numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Extreme {
    Min,
    Max,
}

impl VarKind {
    pub(crate) fn operands(&self) -> &[Linear] {
        match self {
            Self::Value(_) | Self::Size { .. } | Self::Unknown(_) => &[],
            Self::Quotient(operands)
            | Self::CeilQuotient(operands)
            | Self::Remainder(operands)
            | Self::Product(operands) => operands,
            Self::Wrapped(operands) => operands,
            Self::Extremum { of, .. } => of,
        }
    }

    /// For a quotient by a positive constant: the dividend, the divisor, and the values that
    /// `dividend - divisor * quotient` can take.
    pub(crate) fn as_affine_quotient(&self) -> Option<(&Linear, i64, Interval)> {
        let (Self::Quotient([dividend, divisor]) | Self::CeilQuotient([dividend, divisor])) = self
        else {
            return None;
        };
        let divisor = divisor.as_constant().filter(|&divisor| divisor > 0)?;
        let remainders = match self {
            Self::Quotient(_) => Interval::new(0, (divisor - 1).into()),
            _ => Interval::new((1 - divisor).into(), 0),
        };
        Some((dividend, divisor, remainders))
    }
}

/// What a variable is to the loops around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The induction variable of an affine loop.
    Dimension,
    /// The induction variable of another loop.
    Induction,
    /// A value from the top level of the function, or one that affine ops take as a symbol.
    Symbol,
    /// Anything else.
    Other,
}

pub(crate) struct VarInfo {
    pub(crate) kind: VarKind,
    pub(crate) role: Role,
    /// The outermost scope in one run of which the variable has one value.
    pub(crate) home: Scope,
    pub(crate) interval: Interval,
    /// The size of the expression that it stands for.
    weight: u32,
}

/// The variables of one function.
pub(crate) struct Vars {
    /// The width of `index`, from 8 to 64.
    pub(crate) index_bits: u32,
    infos: IdVec<Var, VarInfo>,
    ids: FxHashMap<VarKind, Var>,
}

impl Index<Var> for Vars {
    type Output = VarInfo;

    fn index(&self, var: Var) -> &VarInfo {
        &self.infos[var]
    }
}

impl Vars {
    pub(crate) fn new(index_bits: u32) -> Self {
        Self {
            index_bits,
            infos: IdVec::default(),
            ids: FxHashMap::default(),
        }
    }

    /// The values of `index`.
    pub(crate) fn index_range(&self) -> Interval {
        Interval::signed(self.index_bits)
    }

    /// The sizes that a dimension can have. No address space holds 2^62 elements.
    pub(crate) fn sizes(&self) -> Interval {
        Interval::new(0, self.index_range().most.min(1 << 62))
    }

    /// The subscripts that are in bounds for a dimension of this size, which may be dynamic.
    pub(crate) fn subscripts(&self, size: i64) -> Interval {
        let largest = self.sizes().most;
        let size = if size > 0 {
            largest.min(size.into())
        } else {
            largest
        };
        Interval::new(0, size - 1)
    }

    /// The variable for an SSA value.
    pub(crate) fn value(
        &mut self,
        value: Value,
        role: Role,
        home: Scope,
        interval: Interval,
    ) -> Var {
        self.intern(VarInfo {
            kind: VarKind::Value(value),
            role,
            home,
            interval,
            weight: 1,
        })
    }

    /// The variable for the size of a dimension of a memref.
    pub(crate) fn size(&mut self, memref: Value, dim: i64, home: Scope) -> Var {
        let kind = VarKind::Size { memref, dim };
        self.intern(VarInfo {
            kind,
            role: Role::Symbol,
            home,
            interval: self.sizes(),
            weight: 1,
        })
    }

    /// A new variable about which nothing is known.
    pub(crate) fn unknown(&mut self, home: Scope) -> Var {
        let kind = VarKind::Unknown(self.infos.len() as u32);
        self.intern(VarInfo {
            kind,
            role: Role::Other,
            home,
            interval: self.index_range(),
            weight: 1,
        })
    }

    fn intern(&mut self, info: VarInfo) -> Var {
        *self
            .ids
            .entry(info.kind.clone())
            .or_insert_with(|| self.infos.push(info))
    }

    fn derived(&mut self, kind: VarKind, interval: Interval) -> Option<Linear> {
        let weight = kind
            .operands()
            .iter()
            .flat_map(Linear::vars)
            .map(|var| self[var].weight)
            .sum::<u32>()
            + 1;
        let home = self.home(kind.operands());
        let interval = if interval.is_within(self.index_range()) {
            interval
        } else {
            self.index_range()
        };
        (weight <= MOST_WEIGHT).then(|| {
            self.intern(VarInfo {
                kind,
                role: Role::Other,
                home,
                interval,
                weight,
            })
            .into()
        })
    }

    /// The outermost scope in one run of which each of the forms has one value.
    pub(crate) fn home(&self, forms: &[Linear]) -> Scope {
        // The homes of values that are used together enclose one another, and inner scopes have
        // later ids.
        forms
            .iter()
            .flat_map(Linear::vars)
            .map(|var| self[var].home)
            .max()
            .unwrap_or(Scope::ROOT)
    }

    pub(crate) fn interval(&self, form: &Linear) -> Interval {
        let add = |sum: Interval, &(var, coefficient): &(Var, i64)| {
            sum.plus(self[var].interval.times(Interval::point(coefficient)))
        };
        form.terms.iter().fold(Interval::point(form.constant), add)
    }

    /// Whether the form always has a value of `index`.
    pub(crate) fn fits(&self, form: &Linear) -> bool {
        self.interval(form).is_within(self.index_range())
    }

    /// Whether `test` holds for any variable of the form, or of the forms that those stand for.
    pub(crate) fn any(&self, form: &Linear, test: &impl Fn(Var) -> bool) -> bool {
        form.vars().any(|var| {
            test(var)
                || self[var]
                    .kind
                    .operands()
                    .iter()
                    .any(|inner| self.any(inner, test))
        })
    }

    /// Whether the form is never negative.
    pub(crate) fn is_natural(&self, form: &Linear) -> bool {
        self.interval(form).least >= 0
    }

    /// Whether `var` appears inside another variable of the form, so that the form is not linear in
    /// it.
    pub(crate) fn is_nested(&self, var: Var, form: &Linear) -> bool {
        let mut operands = form.vars().flat_map(|outer| self[outer].kind.operands());
        operands.any(|inner| self.any(inner, &|other| other == var))
    }
}

/// Arithmetic that may need new variables.
impl Vars {
    pub(crate) fn product(&mut self, lhs: &Linear, rhs: &Linear) -> Option<Linear> {
        match (lhs.as_constant(), rhs.as_constant()) {
            (Some(factor), _) => rhs.times(factor),
            (_, Some(factor)) => lhs.times(factor),
            _ => {
                let mut factors = [lhs.clone(), rhs.clone()];
                factors.sort_by(|a, b| (&a.terms, a.constant).cmp(&(&b.terms, b.constant)));
                self.derived(
                    VarKind::Product(factors),
                    self.interval(lhs).times(self.interval(rhs)),
                )
            }
        }
    }

    pub(crate) fn floor_div(&mut self, dividend: &Linear, divisor: &Linear) -> Option<Linear> {
        let Some(by) = positive_constant(divisor) else {
            return self.derived(
                VarKind::Quotient([dividend.clone(), divisor.clone()]),
                Interval::UNBOUNDED,
            );
        };
        let (mut whole, mut rest) = split_multiples(dividend, by);
        if rest.terms.is_empty() {
            return Some(whole);
        }
        // The program computes the dividend, but a part of it may overflow.
        if !self.fits(&rest) {
            (whole, rest) = (0.into(), dividend.clone());
        }
        let Interval { least, most } = self.interval(&rest);
        let interval = Interval::new(least.div_euclid(by.into()), most.div_euclid(by.into()));
        whole.plus(
            1,
            &self.derived(VarKind::Quotient([rest, divisor.clone()]), interval)?,
        )
    }

    pub(crate) fn ceil_div(&mut self, dividend: &Linear, divisor: &Linear) -> Option<Linear> {
        let mut interval = Interval::UNBOUNDED;
        if let Some(by) = positive_constant(divisor) {
            // `x ceildiv d` is `(x - 1) floordiv d + 1`, unless that subtraction may overflow.
            let lowered = dividend.offset(-1)?;
            if self.fits(&lowered) || self.fits(&split_multiples(&lowered, by).1) {
                return self.floor_div(&lowered, divisor)?.offset(1);
            }
            let Interval { least, most } = self.interval(dividend);
            interval = Interval::new(least.div_euclid(by.into()), most.div_euclid(by.into()) + 1);
        }
        self.derived(
            VarKind::CeilQuotient([dividend.clone(), divisor.clone()]),
            interval,
        )
    }

    /// The remainder that has the sign of the divisor.
    pub(crate) fn modulo(&mut self, dividend: &Linear, divisor: &Linear) -> Option<Linear> {
        match positive_constant(divisor) {
            Some(by) => dividend.plus(-by, &self.floor_div(dividend, divisor)?),
            None => self.derived(
                VarKind::Remainder([dividend.clone(), divisor.clone()]),
                Interval::UNBOUNDED,
            ),
        }
    }

    /// The value that arithmetic on `index` gives for a form.
    pub(crate) fn wrapped(&mut self, form: Linear) -> Option<Linear> {
        if self.fits(&form) {
            return Some(form);
        }
        self.derived(VarKind::Wrapped([form]), Interval::UNBOUNDED)
    }

    pub(crate) fn extremum(
        &mut self,
        which: Extreme,
        of: Vec<Linear>,
        symbol: Option<Value>,
    ) -> Option<Linear> {
        if let [only] = &of[..] {
            return Some(only.clone());
        }
        let pick = match which {
            Extreme::Min => i128::min,
            Extreme::Max => i128::max,
        };
        let intervals = of.iter().map(|form| self.interval(form));
        let interval =
            intervals.reduce(|a, b| Interval::new(pick(a.least, b.least), pick(a.most, b.most)))?;
        self.derived(VarKind::Extremum { which, of, symbol }, interval)
    }

    /// The form with `by` in place of `var`.
    pub(crate) fn substitute(&mut self, form: &Linear, var: Var, by: &Linear) -> Option<Linear> {
        let mut sum = Linear::from(form.constant);
        for &(term, coefficient) in &form.terms {
            let mut new = if term == var { by.clone() } else { term.into() };
            if term != var && self.is_nested(var, &new) {
                let kind = self[term].kind.clone();
                let of: Vec<_> = kind
                    .operands()
                    .iter()
                    .map(|f| self.substitute(f, var, by))
                    .collect::<Option<_>>()?;
                new = match kind {
                    VarKind::Quotient(_) => self.floor_div(&of[0], &of[1]),
                    VarKind::CeilQuotient(_) => self.ceil_div(&of[0], &of[1]),
                    VarKind::Remainder(_) => self.modulo(&of[0], &of[1]),
                    // A factor that has become a constant makes the product linear, but it still
                    // wraps.
                    VarKind::Product(_) => self
                        .product(&of[0], &of[1])
                        .and_then(|product| self.wrapped(product)),
                    VarKind::Wrapped(_) => self.wrapped(of[0].clone()),
                    VarKind::Extremum { which, .. } => self.extremum(which, of, None),
                    VarKind::Value(_) | VarKind::Size { .. } | VarKind::Unknown(_) => {
                        unreachable!("nothing is nested in a leaf")
                    }
                }?;
            }
            sum = sum.plus(coefficient, &new)?;
        }
        Some(sum)
    }
}

fn positive_constant(form: &Linear) -> Option<i64> {
    form.as_constant().filter(|&constant| constant > 0)
}

/// `whole` and `rest` such that `form = by * whole + rest`. Taking out the whole multiples makes
/// `(i + 4) floordiv 4` and `i floordiv 4 + 1` one form.
fn split_multiples(form: &Linear, by: i64) -> (Linear, Linear) {
    let mut whole = Linear::from(form.constant.div_euclid(by));
    let mut rest = Linear::from(form.constant.rem_euclid(by));
    for &(var, coefficient) in &form.terms {
        match coefficient % by {
            0 => whole.terms.push((var, coefficient / by)),
            _ => rest.terms.push((var, coefficient)),
        }
    }
    (whole, rest)
}
