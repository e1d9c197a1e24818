//! Random index expressions, which know their range and can be written as affine maps or as `arith`
//! ops.

use std::fmt;
use std::ops::Range;

use crate::Choices;

/// A number in a range that may be negative.
pub(super) fn between(choices: &mut Choices, range: Range<i64>) -> i64 {
    range.start + choices.below((range.end - range.start) as usize) as i64
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Symbol,
    Dimension,
    /// Affine ops may not use it.
    Other,
}

#[derive(Clone)]
pub(super) struct Variable {
    pub(super) name: String,
    pub(super) role: Role,
    pub(super) range: (i64, i64),
}

#[derive(Clone, Copy)]
pub(super) enum Operator {
    Times,
    FloorDiv,
    CeilDiv,
    Mod,
}

impl Operator {
    fn apply(self, value: i64, by: i64) -> i64 {
        match self {
            Self::Times => value * by,
            Self::FloorDiv => value.div_euclid(by),
            Self::CeilDiv => (value + by - 1).div_euclid(by),
            Self::Mod => value.rem_euclid(by),
        }
    }
}

#[derive(Clone)]
pub(super) enum Index {
    Constant(i64),
    Variable(Variable),
    Sum(Box<[Index; 2]>),
    Scaled(Box<Index>, Operator, i64),
}

impl Index {
    /// Mostly the innermost variable as it is, since that is what makes accesses meet.
    pub(super) fn random(choices: &mut Choices, variables: &[Variable]) -> Index {
        let variable = |choices: &mut Choices| {
            let index = if !choices.chance(33) {
                variables.len() - 1
            } else {
                choices.below(variables.len())
            };
            Index::Variable(variables[index].clone())
        };
        match choices.below(20) {
            0..4 => Index::Constant(between(choices, 0..4)),
            4..14 => variable(choices),
            14..16 => variable(choices).scaled(Operator::Times, choices.pick(&[-1, -1, 2, 3])),
            16..18 => Index::Sum(Box::new([
                variable(choices),
                Index::random(choices, variables),
            ])),
            _ => {
                let operator =
                    choices.pick(&[Operator::FloorDiv, Operator::CeilDiv, Operator::Mod]);
                Index::random(choices, variables)
                    .plus(between(choices, -1..2))
                    .scaled(operator, between(choices, 2..4))
            }
        }
    }

    pub(super) fn plus(self, constant: i64) -> Index {
        if constant == 0 {
            self
        } else {
            Index::Sum(Box::new([self, Index::Constant(constant)]))
        }
    }

    pub(super) fn minus(self, other: Index) -> Index {
        Index::Sum(Box::new([self, other.scaled(Operator::Times, -1)]))
    }

    pub(super) fn scaled(self, operator: Operator, by: i64) -> Index {
        Index::Scaled(Box::new(self), operator, by)
    }

    /// The least and the greatest value that it may take.
    pub(super) fn range(&self) -> (i64, i64) {
        match self {
            Index::Constant(value) => (*value, *value),
            Index::Variable(variable) => variable.range,
            Index::Sum(terms) => {
                let [a, b] = [terms[0].range(), terms[1].range()];
                (a.0 + b.0, a.1 + b.1)
            }
            &Index::Scaled(ref inner, operator, by) => {
                let (least, most) = inner.range();
                let a = operator.apply(least, by);
                let b = operator.apply(most, by);
                if let Operator::Mod = operator {
                    (0, by - 1)
                } else {
                    (a.min(b), a.max(b))
                }
            }
        }
    }

    #[cfg(test)]
    pub(super) fn value(&self, of_variable: &impl Fn(&str) -> i64) -> i64 {
        match self {
            Index::Constant(value) => *value,
            Index::Variable(variable) => of_variable(&variable.name),
            Index::Sum(terms) => terms.iter().map(|term| term.value(of_variable)).sum(),
            Index::Scaled(inner, operator, by) => operator.apply(inner.value(of_variable), *by),
        }
    }

    pub(super) fn variables(&self) -> Vec<&Variable> {
        match self {
            Index::Constant(_) => Vec::new(),
            Index::Variable(variable) => vec![variable],
            Index::Sum(terms) => terms.iter().flat_map(Index::variables).collect(),
            Index::Scaled(inner, ..) => inner.variables(),
        }
    }

    pub(super) fn is_affine(&self) -> bool {
        self.variables()
            .iter()
            .all(|variable| variable.role != Role::Other)
    }

    /// As an affine expression, in which `spell` gives each variable.
    fn text(&self, spell: &impl Fn(&Variable) -> String) -> String {
        match self {
            Index::Constant(value) => value.to_string(),
            Index::Variable(variable) => spell(variable),
            Index::Sum(terms) => format!("({} + {})", terms[0].text(spell), terms[1].text(spell)),
            Index::Scaled(inner, operator, by) => {
                format!(
                    "({} {} {by})",
                    inner.text(spell),
                    ["*", "floordiv", "ceildiv", "mod"][*operator as usize]
                )
            }
        }
    }
}

/// As the subscript of an affine access.
impl fmt::Display for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(&|variable| match variable.role {
            Role::Symbol => format!("symbol({})", variable.name),
            _ => variable.name.clone(),
        }))
    }
}

/// A map, or a set if each expression is given its comparison, applied to its operands.
pub(super) fn applied(indices: &[Index], comparisons: Option<&[&str]>) -> String {
    let names = |role| {
        let all = indices.iter().flat_map(Index::variables);
        let mut names: Vec<&str> = all
            .filter(|variable| variable.role == role)
            .map(|v| v.name.as_str())
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    };
    let dims = names(Role::Dimension);
    let symbols = names(Role::Symbol);
    let spell = |variable: &Variable| variable.name.replace('%', "");
    let mut results: Vec<_> = indices.iter().map(|index| index.text(&spell)).collect();
    results
        .iter_mut()
        .zip(comparisons.unwrap_or_default())
        .for_each(|(result, comparison)| result.push_str(comparison));
    let operands = format!("({})[{}]", dims.join(", "), symbols.join(", "));
    let (kind, arrow) = if comparisons.is_some() {
        ("set", ":")
    } else {
        ("map", "->")
    };
    format!(
        "affine_{kind}<{} {arrow} ({})>{operands}",
        operands.replace('%', ""),
        results.join(", ")
    )
}
