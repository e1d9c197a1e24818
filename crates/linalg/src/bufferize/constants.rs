//! The constant globals that hold a module's constant tensors.
//!
//! ```text
//! %t = arith.constant dense<[1, 2]>      memref.global "private" constant @__constant_0 = dense<[1, 2]>
//!                                        %m = memref.get_global @__constant_0
//! ```

use inreg_dialects::memref;
use inreg_ir::{Attr, Block, Body, Builder, Name, Op, Type, Value};
use inreg_rewrite::helpers::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Loads of constants whose globals do not exist yet. Many turn out not to be needed.
#[derive(Default)]
pub(super) struct PendingConstants(Vec<(Op, Attr)>);

impl PendingConstants {
    /// A memref of type `ty` with the elements of `value`.
    pub(super) fn add(&mut self, e: &mut Builder<'_, '_>, value: Attr, ty: Type) -> Value {
        let unnamed = e.cx().name("");
        let op = memref::GetGlobalOp::build(e, unnamed).build(&[ty]);
        self.0.push((op, value));
        e.body.result(op)
    }

    /// Makes a global for each constant that is still used.
    pub(super) fn define(self, body: &mut Body<'_>, module: Block) {
        let cx = body.cx();
        let taken: FxHashSet<Attr> = body
            .ops(module)
            .filter_map(|op| body.attr(op, memref::GlobalOp::SYM_NAME))
            .collect();
        let names = (0..).map(|number| cx.name(format!("__constant_{number}")));
        let mut names = names.filter(|name| !taken.contains(&name.attr()));
        let mut globals = FxHashMap::<Attr, Name>::default();
        let start = body.start_of(module);
        for (op, value) in self.0 {
            if body.block_of(op).is_none() {
                continue;
            }
            let name = *globals.entry(value).or_insert_with(|| {
                let name = names.next().expect("there are enough numbers");
                let ty = body.ty(body.result(op));
                memref::GlobalOp::build(&mut Builder::before(body, op).at(start), name, ty)
                    .sym_visibility(cx.name("private"))
                    .initial_value(value)
                    .constant(true)
                    .build(&[]);
                name
            });
            body.set_attr(
                op,
                cx.name(memref::GetGlobalOp::NAME),
                Some(cx.symbol_attr(name)),
            );
        }
    }
}
