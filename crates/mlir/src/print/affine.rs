//! Affine expressions, maps and sets.

use inreg_ir::AffineOperator::{Add, CeilDiv, FloorDiv, Mod, Mul};
use inreg_ir::{AffineExpr, AffineKind, AffineMap, AttrKind, IntegerSet, Op, Type, Value};
use rustc_hash::FxHashSet;

use super::Printer;

/// The values of the dimensions and of the symbols, if they are printed in place of `d0` and `s0`.
type Operands<'a> = Option<(&'a [Value], &'a [Value])>;

/// How tightly what surrounds an expression binds it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Binding {
    Weak,
    /// A binary expression needs parentheses.
    Strong,
}

impl Printer<'_> {
    /// Prints `(d0)[s0] -> (d0 + s0)`.
    pub fn affine_map(&mut self, map: AffineMap<'_>) {
        self.affine_identifiers(map.dims, map.symbols);
        self.enclosed(" -> (", ")", |p| {
            p.commas(map.results, |p, &result| {
                p.affine_expr(result, None, Binding::Weak)
            })
        });
    }

    /// Prints `(d0)[s0] : (d0 - s0 >= 0)`.
    pub fn integer_set(&mut self, set: IntegerSet<'_>) {
        self.affine_identifiers(set.dims, set.symbols);
        self.enclosed(" : (", ")", |p| {
            p.commas(set.constraints, |p, constraint| {
                p.affine_expr(constraint.expr, None, Binding::Weak);
                p.str(if constraint.is_equality {
                    " == 0"
                } else {
                    " >= 0"
                });
            });
        });
    }

    /// Prints an expression over values, such as `%i + symbol(%n)`.
    pub fn ssa_affine_expr(&mut self, expr: AffineExpr, dims: &[Value], symbols: &[Value]) {
        self.affine_expr(expr, Some((dims, symbols)), Binding::Weak);
    }

    /// Prints the results of a map that is applied to `operands`, without brackets.
    pub fn ssa_affine_map(&mut self, map: AffineMap<'_>, operands: &[Value]) {
        let (dims, symbols) = operands.split_at(map.dims as usize);
        self.commas(map.results, |p, &result| {
            p.ssa_affine_expr(result, dims, symbols)
        });
    }

    /// Whether the custom form of an op may name the results of another twice in its affine
    /// expressions, as `[%0#0, %0#1]` does. MLIR cannot read that.
    #[inline]
    pub(super) fn may_repeat_group(&self, op: Op) -> bool {
        let operands = self.body.operands(op).iter().copied();
        let is_in_group = |&value: &Value| {
            self.memory.names.is_in_group(value) && self.body.ty(value) == Type::INDEX
        };
        let mut grouped = operands.filter(is_in_group).peekable();
        if grouped.peek().is_none() || !self.syntax.expression_ops.contains(&self.body.kind(op)) {
            return false;
        }
        let mut groups = FxHashSet::default();
        !grouped.all(|value| groups.insert(self.body.defining_op(value))) || self.repeats_input(op)
    }

    /// Whether one of an op's maps has a dimension or a symbol in two places.
    fn repeats_input(&self, op: Op) -> bool {
        self.body.attrs(op).iter().any(|attr| {
            let AttrKind::AffineMap(map) = self.cx.attr(attr.value) else {
                return false;
            };
            let mut pending = map.results.to_vec();
            let mut seen = FxHashSet::default();
            while let Some(expr) = pending.pop() {
                match self.cx.affine(expr) {
                    AffineKind::Binary(_, lhs, rhs) => pending.extend([lhs, rhs]),
                    AffineKind::Constant(_) => {}
                    _ if seen.insert(expr) => {}
                    _ => return true,
                }
            }
            false
        })
    }

    fn affine_identifiers(&mut self, dims: u32, symbols: u32) {
        self.enclosed("(", ")", |p| {
            p.commas(0..dims, |p, index| p.enclosed("d", "", |p| p.int(index)))
        });
        if symbols > 0 {
            self.enclosed("[", "]", |p| {
                p.commas(0..symbols, |p, index| p.enclosed("s", "", |p| p.int(index)))
            });
        }
    }

    fn affine_expr(&mut self, expr: AffineExpr, operands: Operands<'_>, binding: Binding) {
        match (self.cx.affine(expr), operands) {
            (AffineKind::Constant(value), _) => self.int(value),
            (AffineKind::Dim(index), None) => self.enclosed("d", "", |p| p.int(index)),
            (AffineKind::Symbol(index), None) => self.enclosed("s", "", |p| p.int(index)),
            (AffineKind::Dim(index), Some((dims, _))) => self.value(dims[index as usize]),
            (AffineKind::Symbol(index), Some((_, symbols))) => {
                self.enclosed("symbol(", ")", |p| p.value(symbols[index as usize]))
            }
            (AffineKind::Binary(operator, lhs, rhs), _) => {
                let (open, close) = if binding == Binding::Strong {
                    ("(", ")")
                } else {
                    ("", "")
                };
                self.enclosed(open, close, |p| {
                    let spelling = match operator {
                        Add => return p.affine_sum(lhs, rhs, operands),
                        Mul if p.cx.affine_constant(rhs) == Some(-1) => {
                            return p.enclosed("-", "", |p| {
                                p.affine_expr(lhs, operands, Binding::Strong)
                            });
                        }
                        Mul => " * ",
                        Mod => " mod ",
                        FloorDiv => " floordiv ",
                        CeilDiv => " ceildiv ",
                    };
                    p.affine_expr(lhs, operands, Binding::Strong);
                    p.str(spelling);
                    p.affine_expr(rhs, operands, Binding::Strong);
                });
            }
        }
    }

    /// A sum with a negative term is printed as a difference.
    fn affine_sum(&mut self, lhs: AffineExpr, rhs: AffineExpr, operands: Operands<'_>) {
        let cx = self.cx;
        let magnitude = |expr| {
            cx.affine_constant(expr)
                .filter(|&value| value < 0)
                .and_then(i64::checked_neg)
        };
        self.affine_expr(lhs, operands, Binding::Weak);
        if let Some(constant) = magnitude(rhs) {
            self.enclosed(" - ", "", |p| p.int(constant));
        } else if let AffineKind::Binary(Mul, term, factor) = cx.affine(rhs)
            && let Some(factor) = magnitude(factor)
        {
            self.str(" - ");
            let is_sum = matches!(cx.affine(term), AffineKind::Binary(Add, ..));
            let binding = if factor != 1 || is_sum {
                Binding::Strong
            } else {
                Binding::Weak
            };
            self.affine_expr(term, operands, binding);
            if factor != 1 {
                self.enclosed(" * ", "", |p| p.int(factor));
            }
        } else {
            self.str(" + ");
            self.affine_expr(rhs, operands, Binding::Weak);
        }
    }
}
