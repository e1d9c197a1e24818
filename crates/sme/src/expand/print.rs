//! `vector.print`. A matrix that is scalable both ways gets a line for each row; any other vector
//! one line, in nested parentheses.

use inreg_base::recurse;
use inreg_dialects::vector::{self, Punctuation};
use inreg_ir::{Builder, Op, Value};
use inreg_rewrite::Compare;
use inreg_rewrite::helpers::*;

use super::{Expander, loops};
use crate::types::shape_of;

impl Expander<'_> {
    pub(super) fn print_vector(&self, e: &mut Builder<'_, '_>, op: Op) {
        let view = vector::PrintOp::new(e.body, op);
        let source = view.source().expect("it prints a vector");
        let after = view.punctuation();
        if shape_of(e.body, source).rank() == 2 && shape_of(e.body, source).scalable == 0b11 {
            let rows = e.length(shape_of(e.body, source).dim(0));
            e.for_each((0, rows, 1), |e, row| {
                self.print_part(e, source, &[row], after)
            });
        } else {
            self.print_part(e, source, &[], after);
        }
    }

    fn print_part(&self, e: &mut Builder<'_, '_>, source: Value, at: &[Value], after: Punctuation) {
        if at.len() == loops::depth(e.cx(), e.ty(source)) {
            let piece = self.piece(e, source, at);
            return e.print(Some(piece), after);
        }
        let count = e.length(shape_of(e.body, source).dim(at.len()));
        e.print(None, Punctuation::Open);
        e.for_each((0, count, 1), |e, index| {
            let is_later = e.compare(Compare::Ne, index, 0);
            e.if_then(is_later, |e| e.print(None, Punctuation::Comma));
            recurse(|| {
                self.print_part(
                    e,
                    source,
                    &[at, &[index]].concat(),
                    Punctuation::NoPunctuation,
                )
            });
        });
        e.print(None, Punctuation::Close);
        if after != Punctuation::NoPunctuation {
            e.print(None, after);
        }
    }
}
