//! Calls, invocations and inline assembly.

use inreg_dialects::llvm;
use inreg_ir::Op;

use super::super::{Writer, write_string};
use crate::vocabulary::{Flags, TAIL_CALLS};

impl Writer<'_> {
    pub(super) fn dialect_call(&mut self, op: Op) {
        let cx = self.cx;
        let body = self.body;
        let keys = self.keys;
        let kind = self.body.kind(op);
        let (mut arguments, bundled) = self.split_bundles(op);
        if let tail @ 1.. = self.enum_case(
            op,
            if kind == llvm::INLINE_ASM {
                "tail_call_kind"
            } else {
                "TailCallKind"
            },
        ) {
            self.put(TAIL_CALLS[tail]);
            self.put(" ");
        }
        self.put(if kind == llvm::INVOKE {
            "invoke"
        } else {
            "call"
        });
        self.fast_math(op);
        self.convention_and_result(op);
        self.ty(self
            .attr(op, keys.variadic_type)
            .and_then(|ty| cx.as_type(ty))
            .unwrap_or(self.result_type(op)));
        self.put(" ");
        match self
            .attr(op, keys.callee)
            .or_else(|| body.attr(op, "intrin"))
        {
            callee @ Some(_) => self.symbol(callee),
            None if kind == llvm::INLINE_ASM => self.assembly(op),
            None => self.value(
                *arguments
                    .split_off_first()
                    .expect("an indirect call has a callee"),
            ),
        }
        let dicts = if kind == llvm::INLINE_ASM {
            cx.name("operand_attrs")
        } else {
            keys.arg_attrs
        };
        self.put("(");
        self.commas(arguments.iter().enumerate(), |this, (index, &argument)| {
            let dict = this.array_attr(op, dicts).get(index);
            this.ty(body.ty(argument));
            this.put(" ");
            this.parameter_attributes(dict);
            // Inline assembly names this one without the dialect.
            if let Some(element) = dict.and_then(|&dict| cx.as_type(cx.field(dict, "elementtype")?))
            {
                this.put("elementtype(");
                this.ty(element);
                this.put(") ");
            }
            this.value(argument);
        });
        self.put(")");
        self.function_attributes(op);
        self.bundles(op, bundled);
        if let &[normal, unwind] = body.edges(op) {
            self.successor(" to ", normal);
            self.successor(" unwind ", unwind);
        }
    }

    /// Writes the flags of a call that gives floats, and a space.
    pub(super) fn fast_math(&mut self, op: Op) {
        if matches!(
            self.cx.ty(self.cx.element_or_self(self.result_type(op))),
            inreg_ir::TypeKind::Float(_)
        ) {
            self.flags(self.body.attrs(op), Flags::FastMath);
        }
        self.put(" ");
    }

    fn assembly(&mut self, op: Op) {
        self.put("asm ");
        self.flag(op, "has_side_effects", "sideeffect ");
        self.flag(op, "is_align_stack", "alignstack ");
        self.put(["", "inteldialect "][self.enum_case(op, "asm_dialect")]);
        self.commas(["asm_string", "constraints"], |this, name| {
            let text = this.text_attr(op, this.cx.name(name));
            write_string(this.out, text.unwrap_or_default());
        });
    }
}
