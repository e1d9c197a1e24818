//! Calls, and debug records, which are calls in old files.

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType, TailCall};
use inreg_ir::{Name, Op, Value};

use super::types::closing;
use super::{Writer, write_string};
use crate::calls::{Argument, Call, Callee};
use crate::types::takes_fast_math;
use crate::vocabulary::{Flags, Keyword};

impl Writer<'_, '_> {
    pub(super) fn call(&mut self, op: Op) {
        let (cx, body, env) = (self.cx, self.body, self.env);
        let Some(call) = Call::of(body, op, env) else {
            self.foreign = Some(op);
            return;
        };
        self.call_keywords(op);
        if takes_fast_math(cx, call.result) {
            self.flags(body.attrs(op), Flags::FastMath);
        }
        self.result_qualifiers(op);
        let space = match call.callee {
            Callee::Value(callee) => LlvmType::of(cx, body.ty(callee)).address_space(),
            Callee::Symbol(name) | Callee::Intrinsic(name) => {
                env.global(cx.symbol_attr(name)).map(|global| global.space)
            }
        };
        self.program_space(space.unwrap_or(env.program_space));
        self.put(" ");
        self.ty(call.variadic_type.unwrap_or(call.result));
        self.put(" ");
        match call.callee {
            Callee::Value(callee) => self.value(callee),
            Callee::Symbol(name) => self.name(b'@', name),
            Callee::Intrinsic(name) => self.intrinsic(name, || call.function_type(body, env)),
        }

        self.put("(");
        let mut sets = self.array_attr(op, self.keys.arg_attrs).iter();
        self.commas(&call.arguments, |this, &argument| {
            this.ty(argument.ty(body, env.common));
            this.parameter_attributes(sets.next());
            this.put(" ");
            this.argument(argument);
        });
        let forwards = self.attr(op, self.keys.forwards_varargs).is_some();
        self.put(closing(call.arguments.len(), forwards));
        self.function_attributes(op);
        self.bundles(op, call.bundled);

        if let [normal, others @ ..] = body.edges(op) {
            self.successor("\n          to ", *normal);
            match body.kind(op) {
                ll::CALLBR => self.successor_list(others),
                _ => self.successor(" unwind ", others[0]),
            }
        }
    }

    fn call_keywords(&mut self, op: Op) {
        let tail: TailCall = self.case(op, self.keys.tail_call);
        if tail != TailCall::None {
            self.put(tail.word());
            self.put(" ");
        }
        self.put(match self.body.kind(op) {
            llvm::INVOKE => "invoke",
            ll::CALLBR => "callbr",
            _ => "call",
        });
    }

    /// Writes `@name`, and asks for its declaration if the module has none.
    fn intrinsic(&mut self, name: Name, ty: impl FnOnce() -> inreg_ir::Type) {
        if self.env.global(self.cx.symbol_attr(name)).is_none() {
            self.session.declare(name, ty());
        }
        self.name(b'@', name);
    }

    fn argument(&mut self, argument: Argument) {
        match argument {
            Argument::Value(value) => self.value(value),
            Argument::AsMetadata(value) => self.typed(value),
            Argument::Immediate(number) => {
                self.scalar(argument.ty(self.body, self.env.common), number)
            }
            Argument::Poison(_) => self.put("poison"),
            Argument::Metadata(metadata) => self.metadata(metadata),
        }
    }

    fn bundles(&mut self, op: Op, mut bundled: &[Value]) {
        let tags = self.array_attr(op, self.keys.bundle_tags);
        if tags.is_empty() {
            return;
        }
        self.put(" [ ");
        let sizes = self.ints_attr(op, self.keys.bundle_sizes);
        self.commas(tags.iter().zip(sizes), |this, (&tag, size)| {
            write_string(this.out, this.cx.as_string(tag).unwrap_or_default());
            this.put("(");
            this.typed_list(bundled.split_off(..size as usize).unwrap_or_default());
            this.put(")");
        });
        self.put(" ]");
    }

    /// Writes a line such as `#dbg_value(i32 %x, !7, !DIExpression(), !9)`.
    pub(super) fn debug_record(&mut self, op: Op) {
        let body = self.body;
        let word: &[u8] = match body.kind(op) {
            llvm::INTR_DBG_VALUE => b"value",
            llvm::INTR_DBG_DECLARE => b"declare",
            llvm::INTR_DBG_LABEL => b"label",
            _ => self.text_attr(op, self.keys.kind).unwrap_or(b"value"),
        };
        if self.has_debug_calls {
            return self.debug_call(op, word);
        }
        self.put("    #dbg_");
        self.put(word);
        self.put("(");
        self.debug_arguments(op, ", ");
        self.put(", ");
        match body.location(op).attr {
            Some(location) => self.metadata_attr(location),
            None => self.put("!{}"),
        }
        self.put(")\n");
    }

    /// Writes a line such as `call void @llvm.dbg.value(metadata i32 %x, metadata !7, ...)`.
    fn debug_call(&mut self, op: Op, word: &[u8]) {
        let (cx, common) = (self.cx, self.env.common);
        let count = match word {
            b"label" => 1,
            b"assign" => 6,
            _ => 3,
        };
        let ty = LlvmType::Function {
            result: common.void,
            params: &[common.metadata; 6][..count],
            variadic: false,
        };
        self.put("  ");
        self.call_keywords(op);
        self.program_space(self.env.program_space);
        self.put(" void ");
        self.intrinsic(cx.name([b"llvm.dbg.", word].concat()), || ty.intern(cx));
        self.put("(metadata ");
        self.debug_arguments(op, ", metadata ");
        self.put(")");
        self.function_attributes(op);
        self.attachments(self.body.attrs(op), self.body.location(op).attr);
        self.put("\n");
    }

    fn debug_arguments(&mut self, op: Op, comma: &str) {
        let keys = self.keys;
        if let Some(label) = self.attr(op, keys.label) {
            return self.metadata_attr(label);
        }
        let mut locations = self.body.operands(op);
        let id = self.attr(op, keys.assign_id);
        let no_address = self.attr(op, keys.no_address);
        let has_address = id.is_some() && no_address.is_none();
        let address = has_address.then(|| locations.split_off_last()).flatten();

        self.word_if(op, keys.is_list, "!DIArgList(");
        self.typed_list(locations);
        self.word_if(op, keys.is_list, ")");
        if let Some(node) = self.attr(op, keys.no_location) {
            self.metadata_attr(node);
        }
        self.put(comma);
        self.metadata_attr(
            self.attr(op, keys.variable)
                .expect("a record has a variable"),
        );
        self.put(comma);
        self.debug_expression(self.attr(op, keys.expression));

        let Some(id) = id else { return };
        self.put(comma);
        self.metadata_attr(id);
        self.put(comma);
        match (address, no_address) {
            (Some(&address), _) => self.typed(address),
            (_, Some(node)) => self.metadata_attr(node),
            (None, None) => self.foreign = Some(op),
        }
        self.put(comma);
        self.debug_expression(self.attr(op, keys.address_expression));
    }
}
