//! Affine maps and sets, over named identifiers or over SSA values.

use inreg_ir::{
    AffineConstraint, AffineExpr, AffineKind, AffineOperator, Attr, AttrKind, IntegerSet,
};
use rustc_hash::FxHashMap;

use super::{Parsed, Parser, Use};
use crate::MAX_NESTING;

/// The values that affine expressions such as `%i + symbol(%n)` have mentioned so far.
#[derive(Clone, Default)]
pub struct SsaAffine {
    /// The values of the dimensions.
    pub dims: Vec<Use>,
    /// The values of the symbols.
    pub symbols: Vec<Use>,
    /// How many dimensions and symbols there were at the last [`forget_roles`](Self::forget_roles).
    forgotten: (usize, usize),
}

enum Scope<'a, 's> {
    Named(&'a FxHashMap<&'s str, AffineKind>),
    Ssa(&'a mut SsaAffine),
}

impl<'s> Parser<'s, '_> {
    /// Reads `(d0)[s0] -> (d0 + s0)`.
    pub fn affine_map(&mut self) -> Parsed<Attr> {
        let (names, dims, symbols) = self.affine_identifiers()?;
        self.expect_str("->")?;
        let mut results = Vec::new();
        self.list(b'(', b')', |p| {
            p.sum(&mut Scope::Named(&names), &mut 0)
                .map(|result| results.push(result))
        })?;
        Ok(self.cx.affine_map_attr(dims, symbols, &results))
    }

    /// Reads `(d0)[s0] : (d0 >= s0)`.
    pub fn integer_set(&mut self) -> Parsed<Attr> {
        let (names, dims, symbols) = self.affine_identifiers()?;
        self.expect(b':')?;
        let mut constraints = Vec::new();
        self.list(b'(', b')', |p| {
            let scope = &mut Scope::Named(&names);
            let operators = &mut 0;
            let lhs = p.sum(scope, operators)?;
            let relation = p.peek();
            if !((p.eat(b'>') || p.eat(b'<') || p.eat(b'=')) && p.eat(b'=')) {
                return p.expected("'>=', '<=' or '=='");
            }
            let rhs = p.sum(scope, operators)?;
            let expr = if relation == b'<' {
                p.difference(rhs, lhs)
            } else {
                p.difference(lhs, rhs)
            };
            constraints.push(AffineConstraint {
                expr,
                is_equality: relation == b'=',
            });
            Ok(())
        })?;
        if constraints.is_empty() {
            constraints.push(AffineConstraint {
                expr: self.cx.affine_expr(AffineKind::Constant(0)),
                is_equality: true,
            });
        }
        Ok(self.cx.intern_attr(AttrKind::IntegerSet(IntegerSet {
            dims,
            symbols,
            constraints: &constraints,
        })))
    }

    /// Reads an expression such as `%i + symbol(%n)`, adding the values that are new to `operands`.
    pub fn ssa_affine_expr(&mut self, operands: &mut SsaAffine) -> Parsed<AffineExpr> {
        self.sum(&mut Scope::Ssa(operands), &mut 0)
    }

    /// Reads a list of such expressions between two brackets. Returns their map, and appends its
    /// operands.
    pub fn ssa_affine_map(&mut self, open: u8, close: u8, operands: &mut Vec<Use>) -> Parsed<Attr> {
        let mut used = SsaAffine::default();
        let mut results = Vec::new();
        self.list(open, close, |p| {
            p.ssa_affine_expr(&mut used)
                .map(|result| results.push(result))
        })?;
        operands.extend(used.dims.iter().chain(&used.symbols));
        Ok(self
            .cx
            .affine_map_attr(used.dims.len() as u32, used.symbols.len() as u32, &results))
    }

    fn affine_identifiers(&mut self) -> Parsed<(FxHashMap<&'s str, AffineKind>, u32, u32)> {
        let mut names = FxHashMap::default();
        let mut declare = |p: &mut Self, open, close, kind: fn(u32) -> AffineKind| {
            let mut count = 0;
            p.list(open, close, |p| {
                let start = p.offset();
                let name = p.word()?;
                count += 1;
                names.insert(name, kind(count - 1)).map_or(Ok(()), |_| {
                    p.error_at(start, format!("'{name}' is declared twice"))
                })
            })
            .map(|()| count)
        };
        let dims = declare(self, b'(', b')', AffineKind::Dim)?;
        let symbols = if self.peek() == b'[' {
            declare(self, b'[', b']', AffineKind::Symbol)?
        } else {
            0
        };
        Ok((names, dims, symbols))
    }

    fn negated(&self, expr: AffineExpr) -> AffineExpr {
        self.cx.affine_expr(AffineKind::Binary(
            AffineOperator::Mul,
            expr,
            self.cx.affine_expr(AffineKind::Constant(-1)),
        ))
    }

    fn difference(&self, lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr {
        self.cx.affine_expr(AffineKind::Binary(
            AffineOperator::Add,
            lhs,
            self.negated(rhs),
        ))
    }

    /// `terms` counts the expression's terms: a long sum is as deep a tree as nested parentheses
    /// are.
    fn sum(&mut self, scope: &mut Scope<'_, 's>, terms: &mut u32) -> Parsed<AffineExpr> {
        let mut sum = self.product(scope, terms)?;
        loop {
            sum = if self.eat(b'+') {
                self.cx.affine_expr(AffineKind::Binary(
                    AffineOperator::Add,
                    sum,
                    self.product(scope, terms)?,
                ))
            } else if self.eat(b'-') {
                let subtrahend = self.product(scope, terms)?;
                self.difference(sum, subtrahend)
            } else {
                return Ok(sum);
            };
        }
    }

    fn product(&mut self, scope: &mut Scope<'_, 's>, terms: &mut u32) -> Parsed<AffineExpr> {
        let cx = self.cx;
        let mut product = self.term(scope, terms)?;
        loop {
            let start = self.offset();
            let operator = match () {
                () if self.eat(b'*') => AffineOperator::Mul,
                () if self.eat_word("mod") => AffineOperator::Mod,
                () if self.eat_word("floordiv") => AffineOperator::FloorDiv,
                () if self.eat_word("ceildiv") => AffineOperator::CeilDiv,
                () => return Ok(product),
            };
            let rhs = self.term(scope, terms)?;
            let scales_a_symbol = operator == AffineOperator::Mul && cx.affine_is_symbolic(product);
            if !(cx.affine_is_symbolic(rhs) || scales_a_symbol) {
                return self.error_at(
                    start,
                    "this is not affine: it multiplies or divides by a dimension",
                );
            }
            product = cx.affine_expr(AffineKind::Binary(operator, product, rhs));
        }
    }

    fn term(&mut self, scope: &mut Scope<'_, 's>, terms: &mut u32) -> Parsed<AffineExpr> {
        *terms += 1;
        let start = self.offset();
        let kind = match (self.peek(), &mut *scope) {
            _ if *terms > MAX_NESTING => {
                return self.error(format!("an expression has at most {MAX_NESTING} terms"));
            }
            (b'(', _) => return self.nested(|p| p.enclosed(b'(', b')', |p| p.sum(scope, terms))),
            (b'-', _) if !self.byte_at(self.at + 1).is_ascii_digit() => {
                self.advance(1);
                return self
                    .nested(|p| p.term(scope, terms))
                    .map(|term| self.negated(term));
            }
            (b'0'..=b'9' | b'-', _) => AffineKind::Constant(self.integer()?),
            (_, Scope::Named(_)) if self.peek_word().is_empty() => {
                return self.expected("an affine expression");
            }
            (_, Scope::Named(names)) => {
                let name = self.word()?;
                let Some(&kind) = names.get(name) else {
                    return self.error_at(start, format!("'{name}' is not declared"));
                };
                kind
            }
            (_, Scope::Ssa(operands)) => {
                let is_symbol = self.eat_word("symbol");
                let value = if is_symbol {
                    self.enclosed(b'(', b')', Self::value)?
                } else {
                    self.value()?
                };
                operands.identifier(value, is_symbol)
            }
        };
        Ok(self.cx.affine_expr(kind))
    }
}

impl SsaAffine {
    /// Lets the values so far take the other role too, when they are next mentioned.
    pub fn forget_roles(&mut self) {
        self.forgotten = (self.dims.len(), self.symbols.len());
    }

    /// A value keeps the role that it had when it was first mentioned.
    fn identifier(&mut self, value: Use, is_symbol: bool) -> AffineKind {
        let position = |among: &[Use]| among.iter().position(|other| other.is_same(value));
        let dim = position(&self.dims).filter(|&at| !is_symbol || at >= self.forgotten.0);
        let symbol = position(&self.symbols).filter(|&at| is_symbol || at >= self.forgotten.1);
        let known = dim
            .map(|at| AffineKind::Dim(at as u32))
            .or(symbol.map(|at| AffineKind::Symbol(at as u32)));
        known.unwrap_or_else(|| {
            let values = if is_symbol {
                &mut self.symbols
            } else {
                &mut self.dims
            };
            values.push(value);
            (if is_symbol {
                AffineKind::Symbol
            } else {
                AffineKind::Dim
            })(values.len() as u32 - 1)
        })
    }
}
