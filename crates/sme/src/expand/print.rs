//! `vector.print`. A matrix that is scalable both ways gets a line for each row; any other vector
//! one line, in nested parentheses.

use inreg_base::recurse;
use inreg_dialects::vector;
use inreg_ir::{Attr, Builder, Op, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Compare, Punctuation};

use super::{Expander, loops};
use crate::emit::length;
use crate::types::shape_of;

fn print(e: &mut Builder<'_, '_>, value: Option<Value>, after: Option<Attr>) {
    e.build(vector::PRINT, &[], |op| {
        op.group(value.as_slice()).attr("punctuation", after)
    });
}

impl Expander {
    pub(super) fn print(&self, e: &mut Builder<'_, '_>, op: Op) {
        let source = e.body.operands(op)[0];
        let after = e.body.attr(op, "punctuation");
        if shape_of(e.body, source).rank() == 2 && shape_of(e.body, source).scalable == 0b11 {
            let rows = length(e, shape_of(e.body, source).dim(0));
            e.for_each((0, rows, 1), |e, row| {
                self.print_part(e, source, &[row], after)
            });
        } else {
            self.print_part(e, source, &[], after);
        }
    }

    fn print_part(
        &self,
        e: &mut Builder<'_, '_>,
        source: Value,
        at: &[Value],
        after: Option<Attr>,
    ) {
        if at.len() == loops::depth(e.cx(), e.ty(source)) {
            let piece = self.piece(e, source, at);
            return print(e, Some(piece), after);
        }
        let count = length(e, shape_of(e.body, source).dim(at.len()));
        print(e, None, Some(Punctuation::Open.attr(e.cx())));
        e.for_each((0, count, 1), |e, index| {
            let is_later = e.compare(Compare::Ne, index, 0);
            e.if_then(is_later, |e| {
                print(e, None, Some(Punctuation::Comma.attr(e.cx())))
            });
            recurse(|| {
                self.print_part(
                    e,
                    source,
                    &[at, &[index]].concat(),
                    Some(Punctuation::None.attr(e.cx())),
                )
            });
        });
        print(e, None, Some(Punctuation::Close.attr(e.cx())));
        match after {
            // The text of a bare `vector.print` would take the next op's result for its operand.
            None => {
                _ = e.emit(
                    vector::PRINT,
                    &[],
                    &[],
                    &[("stringLiteral", e.cx().name("\n").attr())],
                )
            }
            Some(_) if after == Some(Punctuation::None.attr(e.cx())) => {}
            Some(_) => print(e, None, after),
        }
    }
}
