//! Linear forms over integer variables, in which subscripts, bounds and conditions are written.
//!
//! What is not linear, such as a quotient, is a variable of its own. Variables are interned and
//! forms are kept in one order, so equal expressions have equal forms. Arithmetic that overflows
//! gives `None`.

use std::ops::Index;

use inreg_base::{IdVec, define_id};
use inreg_ir::Value;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::scopes::Scope;

define_id! {
    /// An integer variable.
    #[derive(PartialOrd, Ord)]
    pub(crate) struct Var
}

/// Limits that keep the forms of hostile input small, and recursion over them shallow.
pub(crate) const MOST_TERMS: usize = 32;
const MOST_WEIGHT: u32 = 200;

/// `sum(coefficient * variable) + constant`
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Linear {
    /// By increasing variable, with no coefficient of zero.
    pub(crate) terms: SmallVec<[(Var, i64); 2]>,
    pub(crate) constant: i64,
}

impl From<i64> for Linear {
    fn from(constant: i64) -> Self {
        Self {
            terms: SmallVec::new(),
            constant,
        }
    }
}

impl From<Var> for Linear {
    fn from(var: Var) -> Self {
        Self {
            terms: smallvec![(var, 1)],
            constant: 0,
        }
    }
}

impl Linear {
    pub(crate) fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub(crate) fn coefficient(&self, var: Var) -> i64 {
        self.terms
            .iter()
            .find(|term| term.0 == var)
            .map_or(0, |term| term.1)
    }

    pub(crate) fn vars(&self) -> impl Iterator<Item = Var> + '_ {
        self.terms.iter().map(|term| term.0)
    }

    /// `self + factor * other`
    pub(crate) fn plus(&self, factor: i64, other: &Linear) -> Option<Linear> {
        let mut sum = self.offset(other.constant.checked_mul(factor)?)?;
        for &(var, coefficient) in &other.terms {
            let addend = coefficient.checked_mul(factor)?;
            match sum.terms.binary_search_by_key(&var, |term| term.0) {
                Ok(at) => sum.terms[at].1 = sum.terms[at].1.checked_add(addend)?,
                Err(at) => sum.terms.insert(at, (var, addend)),
            }
        }
        sum.terms.retain(|term| term.1 != 0);
        (sum.terms.len() <= MOST_TERMS).then_some(sum)
    }

    pub(crate) fn minus(&self, other: &Linear) -> Option<Linear> {
        self.plus(-1, other)
    }

    pub(crate) fn times(&self, factor: i64) -> Option<Linear> {
        Linear::default().plus(factor, self)
    }

    pub(crate) fn offset(&self, by: i64) -> Option<Linear> {
        Some(Self {
            terms: self.terms.clone(),
            constant: self.constant.checked_add(by)?,
        })
    }
}

/// The least and the greatest value that something can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub(crate) least: i128,
    pub(crate) most: i128,
}

impl Interval {
    /// The values of `index` that are not negative.
    pub(crate) const NATURAL: Self = Self {
        least: 0,
        most: i64::MAX as i128,
    };

    /// The signed integers of 1 to 64 bits.
    pub(crate) const fn signed(width: u32) -> Self {
        Self {
            least: -(1 << (width - 1)),
            most: (1 << (width - 1)) - 1,
        }
    }

    pub(crate) fn is_within(self, outer: Self) -> bool {
        outer.least <= self.least && self.most <= outer.most
    }

    fn times(self, other: Self) -> Self {
        let corners =
            [self.least, self.most].map(|a| [other.least, other.most].map(|b| a.saturating_mul(b)));
        let [[a, b], [c, d]] = corners;
        Self {
            least: a.min(b).min(c).min(d),
            most: a.max(b).max(c).max(d),
        }
    }
}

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
    /// The low 64 bits of the product.
    Product([Linear; 2]),
    /// The low 64 bits of a form that may overflow.
    Wrapped([Linear; 1]),
    /// The least or the greatest of some forms. `symbol` is a value that affine ops can name it by.
    Extremum {
        is_min: bool,
        of: Vec<Linear>,
        symbol: Option<Value>,
    },
}

impl VarKind {
    pub(crate) fn operands(&self) -> &[Linear] {
        match self {
            Self::Value(_) | Self::Size { .. } | Self::Unknown(_) => &[],
            Self::Quotient(operands) | Self::Product(operands) => operands,
            Self::Wrapped(operands) => operands,
            Self::Extremum { of, .. } => of,
        }
    }

    /// The dividend and the divisor of an affine quotient.
    pub(crate) fn as_affine_quotient(&self) -> Option<(&Linear, i64)> {
        let Self::Quotient([dividend, divisor]) = self else {
            return None;
        };
        Some((
            dividend,
            divisor.as_constant().filter(|&divisor| divisor > 0)?,
        ))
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
#[derive(Default)]
pub(crate) struct Vars {
    infos: IdVec<Var, VarInfo>,
    ids: FxHashMap<VarKind, Var>,
}

impl Index<Var> for Vars {
    type Output = VarInfo;

    fn index(&self, var: Var) -> &VarInfo {
        &self.infos[var]
    }
}

const ANY: Interval = Interval::signed(64);

impl Vars {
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
            interval: Interval::NATURAL,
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
            interval: ANY,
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
        let interval = if interval.is_within(ANY) {
            interval
        } else {
            ANY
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
        let point = |value: i64| Interval {
            least: value.into(),
            most: value.into(),
        };
        let add = |sum: Interval, &(var, coefficient): &(Var, i64)| {
            let term = self[var].interval.times(point(coefficient));
            Some(Interval {
                least: sum.least.checked_add(term.least)?,
                most: sum.most.checked_add(term.most)?,
            })
        };
        form.terms
            .iter()
            .try_fold(point(form.constant), add)
            .unwrap_or(Interval {
                least: i128::MIN,
                most: i128::MAX,
            })
    }

    /// Whether the form always has a value of 64 bits.
    pub(crate) fn fits(&self, form: &Linear) -> bool {
        self.interval(form).is_within(ANY)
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
        let Some(by) = divisor.as_constant().filter(|&by| by > 0) else {
            return self.derived(VarKind::Quotient([dividend.clone(), divisor.clone()]), ANY);
        };
        // Whole multiples come out, so that `(i + 4) floordiv 4` and `i floordiv 4 + 1` are one
        // form.
        let mut whole = Linear::from(dividend.constant.div_euclid(by));
        let mut rest = Linear::from(dividend.constant.rem_euclid(by));
        for &(var, coefficient) in &dividend.terms {
            match coefficient % by {
                0 => whole.terms.push((var, coefficient / by)),
                _ => rest.terms.push((var, coefficient)),
            }
        }
        if rest.terms.is_empty() {
            return Some(whole);
        }
        // The dividend is a number of the program, but what is left of it may be too large to
        // compute.
        if !self.fits(&rest) {
            (whole, rest) = (0.into(), dividend.clone());
        }
        let Interval { least, most } = self.interval(&rest);
        let interval = Interval {
            least: least.div_euclid(by.into()),
            most: most.div_euclid(by.into()),
        };
        whole.plus(
            1,
            &self.derived(VarKind::Quotient([rest, divisor.clone()]), interval)?,
        )
    }

    pub(crate) fn ceil_div(&mut self, dividend: &Linear, divisor: &Linear) -> Option<Linear> {
        match divisor.as_constant() {
            Some(1..) => self.floor_div(&dividend.offset(-1)?, divisor)?.offset(1),
            _ => self.floor_div(&dividend.times(-1)?, divisor)?.times(-1),
        }
    }

    /// The remainder that has the sign of the divisor.
    pub(crate) fn modulo(&mut self, dividend: &Linear, divisor: &Linear) -> Option<Linear> {
        let quotient = self.floor_div(dividend, divisor)?;
        dividend.minus(&self.product(&quotient, divisor)?)
    }

    pub(crate) fn wrapped(&mut self, form: Linear) -> Option<Linear> {
        self.derived(VarKind::Wrapped([form]), ANY)
    }

    pub(crate) fn extremum(
        &mut self,
        is_min: bool,
        of: Vec<Linear>,
        symbol: Option<Value>,
    ) -> Option<Linear> {
        if let [only] = &of[..] {
            return Some(only.clone());
        }
        let pick = if is_min { i128::min } else { i128::max };
        let intervals = of.iter().map(|form| self.interval(form));
        let interval = intervals.reduce(|a, b| Interval {
            least: pick(a.least, b.least),
            most: pick(a.most, b.most),
        })?;
        self.derived(VarKind::Extremum { is_min, of, symbol }, interval)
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
                    VarKind::Product(_) => self.product(&of[0], &of[1]),
                    VarKind::Wrapped(_) => self.wrapped(of[0].clone()),
                    VarKind::Extremum { is_min, .. } => self.extremum(is_min, of, None),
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
