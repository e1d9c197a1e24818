//! Calls, and the ops that are calls in the text: intrinsics, and debug records in old files.
//!
//! An op that was read remembers what it called. For a new one, the name follows from the types,
//! and is spelled and declared as the file's own release of LLVM would.

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, Op, Type, Value};
use smallvec::SmallVec;

use super::Writer;
use crate::cursor::Ident;
use crate::dwarf;
use crate::vocabulary::{Flags, INTRINSICS, Intrinsic, LIFETIME_SIZE, Opcode, Param, TAIL_CALLS};

/// A line that declares an intrinsic.
pub(crate) type Declaration = Vec<u8>;

#[derive(Clone, Copy)]
enum Argument {
    Value(Value),
    Immediate(Attr),
}

impl Writer<'_> {
    pub(super) fn call(&mut self, op: Op, opcode: Opcode) {
        let body = self.body;
        let keys = self.keys;
        let callee = self.attr(op, keys.callee);
        let operands = body.operands(op);
        let (arguments, bundled) = self.split_bundles(op);
        self.call_prefix(op, opcode);
        match callee {
            Some(_) => self.symbol(callee),
            None => self.value(operands[0]),
        }
        let arguments = arguments[usize::from(callee.is_none())..]
            .iter()
            .map(|&value| Argument::Value(value));
        self.call_suffix(op, arguments, bundled);
        let edges = body.edges(op);
        if let Some(&normal) = edges.first() {
            self.successor("\n          to ", normal);
            if opcode.kind == ll::CALLBR {
                self.successor_list(&edges[1..])
            } else {
                self.successor(" unwind ", edges[1])
            }
        }
    }

    /// Writes all that precedes the callee.
    fn call_prefix(&mut self, op: Op, opcode: Opcode) {
        let body = self.body;
        let keys = self.keys;
        if let Some(tail @ 1..) = self.int_attr(op, keys.tail_call) {
            self.put(TAIL_CALLS[tail as usize]);
            self.put(" ");
        }
        self.put(opcode.word);
        self.flags(body.attrs(op), Flags::FastMath);
        self.put(" ");
        self.result_qualifiers(op);
        if let Some(space) = self.int_attr(op, keys.address_space) {
            self.put(format!("addrspace({space}) "));
        }
        match (self.attr(op, keys.variadic_type), body.results(op)) {
            (Some(_), _) => self.ty(self.type_attr(op, keys.variadic_type)),
            (None, [result]) => self.ty(body.ty(*result)),
            (None, _) => self.put("void"),
        }
        self.put(" ");
    }

    /// Writes the calling convention and the attributes of the result.
    pub(super) fn result_qualifiers(&mut self, op: Op) {
        if let Some(convention) = self.text_attr(op, self.keys.convention) {
            self.put(convention);
            self.put(" ");
        }
        self.array_attr(op, self.keys.res_attrs)
            .iter()
            .for_each(|&dict| self.attributes(dict, false));
    }

    /// Writes all that follows the callee, up to any destinations.
    fn call_suffix(
        &mut self,
        op: Op,
        arguments: impl ExactSizeIterator<Item = Argument>,
        bundled: &[Value],
    ) {
        let cx = self.cx;
        let keys = self.keys;
        let count = arguments.len();
        let mut dicts = self.array_attr(op, keys.arg_attrs).iter();
        self.put("(");
        self.commas(arguments, |this, argument| {
            let dict = dicts.next().copied().unwrap_or(Attr::EMPTY_DICT);
            if cx
                .as_entries(dict)
                .is_some_and(|entries| super::find(entries, keys.as_metadata).is_some())
            {
                this.put("metadata ");
            }
            let ty = this.type_of(argument);
            this.ty(ty);
            this.put(" ");
            this.attributes(dict, false);
            match argument {
                Argument::Value(value) => this.value(value),
                Argument::Immediate(number) => this.literal(ty, number),
            }
        });
        self.close_parameters(count, self.attr(op, keys.forwards_varargs).is_some());
        self.call_attributes(op);
        self.bundles(op, bundled);
    }

    pub(super) fn bundles(&mut self, op: Op, mut bundled: &[Value]) {
        let cx = self.cx;
        let keys = self.keys;
        let tags = self.array_attr(op, keys.bundle_tags);
        if !tags.is_empty() {
            self.put(" [ ");
            self.commas(
                tags.iter().zip(self.ints_attr(op, keys.bundle_sizes)),
                |this, (&tag, size)| {
                    super::write_string(this.out, cx.as_string(tag).unwrap_or_default());
                    this.put("(");
                    this.typed_list(bundled.split_off(..size as usize).unwrap_or_default());
                    this.put(")");
                },
            );
            self.put(" ]");
        }
    }

    fn call_attributes(&mut self, op: Op) {
        if let Some(dict) = self.attr(op, self.keys.attributes) {
            self.put(" ");
            self.attributes(dict, false);
            self.out.pop();
        }
    }

    fn type_of(&self, argument: Argument) -> Type {
        match argument {
            Argument::Value(value) => self.body.ty(value),
            Argument::Immediate(number) => self.cx.attr(number).ty().unwrap_or(Type::I64),
        }
    }

    /// Whether lifetime markers take a size, as they do before LLVM 22.
    fn has_lifetime_size(&self, op: Op) -> bool {
        match self.attr(op, self.keys.intrinsic) {
            Some(_) => self.body.attr(op, "ll.size").is_some(),
            None => self.prelude.has_sized_lifetimes,
        }
    }

    pub(super) fn intrinsic_call(&mut self, op: Op) {
        let body = self.body;
        let kind = self.body.kind(op);
        let has_size = self.has_lifetime_size(op);
        let mut forms = INTRINSICS.iter().filter(|intrinsic| intrinsic.kind == kind);
        let sized = forms
            .clone()
            .find(|form| has_size && form.params[0] == LIFETIME_SIZE);
        let Some(intrinsic) = sized.or(forms.next()) else {
            return self.foreign = Some(op);
        };
        let (operands, bundled) = self.split_bundles(op);
        let mut operands = operands.iter();
        let argument = |param: &Param| match *param {
            // Only the size of a new lifetime marker can be absent, and -1 means all of the object.
            Param::Immediate(key) => Argument::Immediate(
                body.attr(op, key)
                    .unwrap_or(self.cx.int_attr(Type::I64, -1)),
            ),
            _ => Argument::Value(
                *operands
                    .next()
                    .expect("the op has the operands that it declares"),
            ),
        };
        let arguments: SmallVec<[Argument; 4]> = intrinsic.params.iter().map(argument).collect();
        self.call_prefix(
            op,
            Opcode::of_kind(llvm::CALL).expect("it is an instruction"),
        );
        match self
            .attr(op, self.keys.intrinsic)
            .filter(|&symbol| self.still_fits(symbol, &arguments))
        {
            Some(symbol) => self.symbol(Some(symbol)),
            None => self.new_callee(op, intrinsic, &arguments),
        }
        self.call_suffix(op, arguments.into_iter(), bundled);
    }

    /// Whether the intrinsic that an op called when it was read takes the types that the op now
    /// has.
    fn still_fits(&self, symbol: Attr, arguments: &[Argument]) -> bool {
        let inreg_ir::AttrKind::Symbol { root, .. } = self.cx.attr(symbol) else {
            return false;
        };
        let declared = self
            .prelude
            .globals
            .get(&Ident::Text(self.cx.bytes(root).into()));
        match declared.map(|global| LlvmType::of(self.cx, global.ty)) {
            Some(LlvmType::Function { params, .. }) => arguments
                .iter()
                .map(|&a| self.type_of(a))
                .eq(params.iter().copied()),
            // LLVM declares it from the call.
            _ => true,
        }
    }

    fn new_callee(&mut self, op: Op, intrinsic: &Intrinsic, arguments: &[Argument]) {
        let mut name = intrinsic.name.to_owned();
        for (&param, &argument) in intrinsic.params.iter().zip(arguments) {
            match (param, LlvmType::of(self.cx, self.type_of(argument))) {
                (Param::Pointer, LlvmType::Pointer { space, .. }) => {
                    name += &format!(
                        ".p{space}{}",
                        if self.prelude.has_typed_pointers {
                            "i8"
                        } else {
                            ""
                        }
                    );
                }
                (Param::Length | Param::Immediate("len"), LlvmType::Int(width)) => {
                    name += &format!(".i{width}")
                }
                _ => {}
            }
        }
        let types: SmallVec<[Type; 4]> = arguments
            .iter()
            .map(|&argument| self.type_of(argument))
            .collect();
        let result = self
            .body
            .results(op)
            .first()
            .map_or(self.prelude.common.void, |&result| self.body.ty(result));
        self.declared_callee(&name, result, &types);
    }

    /// Writes `@name`, and asks for its declaration if the file has none.
    fn declared_callee(&mut self, name: &str, result: Type, params: &[Type]) {
        if !self
            .prelude
            .globals
            .contains_key(&Ident::Text(name.as_bytes().into()))
        {
            let start = self.out.len();
            self.put("declare ");
            self.ty(result);
            self.put(format!(" @{name}("));
            self.commas(params.iter().copied(), Self::ty);
            self.put(")\n");
            if !self
                .declarations
                .iter()
                .any(|known| *known == self.out[start..])
            {
                self.declarations.push(self.out[start..].to_vec());
            }
            self.out.truncate(start);
        }
        self.put("@");
        self.put(name);
    }

    pub(super) fn debug_record(&mut self, op: Op) {
        let body = self.body;
        let keys = self.keys;
        let (word, arity): (&[u8], _) = match body.kind(op) {
            llvm::INTR_DBG_VALUE => (b"value", 3),
            llvm::INTR_DBG_DECLARE => (b"declare", 3),
            llvm::INTR_DBG_LABEL => (b"label", 1),
            _ => self.text_attr(op, keys.kind).map_or((b"value", 3), |word| {
                (word, if word == b"assign" { 6 } else { 3 })
            }),
        };
        let is_call = self
            .names
            .is_some_and(|names| names.spelling.has_debug_calls);
        let comma = if is_call { ", metadata " } else { ", " };
        if is_call {
            self.call_prefix_for_record(op);
            let name = format!("llvm.dbg.{}", String::from_utf8_lossy(word));
            self.declared_callee(
                &name,
                self.prelude.common.void,
                &[self.prelude.common.metadata; 6][..arity],
            );
            self.put("(metadata ");
        } else {
            self.put("    #dbg_");
            self.put(word);
            self.put("(");
        }
        match self.attr(op, keys.label) {
            Some(label) => self.node(label),
            None => self.debug_arguments(op, comma),
        }
        let location = body.location(op).attr;
        if is_call {
            self.put(")");
            self.call_attributes(op);
            self.attachments(body.attrs(op), location);
        } else {
            self.put(", ");
            self.node(location.unwrap_or(Attr::UNIT));
            self.put(")");
        }
        self.put("\n");
    }

    fn call_prefix_for_record(&mut self, op: Op) {
        self.put("  ");
        self.call_prefix(
            op,
            Opcode::of_kind(llvm::CALL).expect("it is an instruction"),
        );
    }

    fn debug_arguments(&mut self, op: Op, comma: &str) {
        let keys = self.keys;
        let mut locations = self.body.operands(op);
        let id = self.attr(op, keys.assign_id);
        let no_address = self.attr(op, keys.no_address);
        let address = if id.is_some() && no_address.is_none() {
            locations.split_off_last()
        } else {
            None
        };
        let is_list = self.attr(op, keys.is_list).is_some();
        self.put(if is_list { "!DIArgList(" } else { "" });
        self.typed_list(locations);
        self.put(if is_list { ")" } else { "" });
        self.attr(op, keys.no_location)
            .into_iter()
            .for_each(|node| self.node(node));
        self.put(comma);
        self.node(
            self.attr(op, keys.variable)
                .expect("a record has a variable"),
        );
        self.put(comma);
        let expression = self.attr(op, keys.expression);
        dwarf::write_expression(self.cx, self.out, expression);
        let Some(id) = id else { return };
        self.put(comma);
        self.node(id);
        self.put(comma);
        address.into_iter().for_each(|&address| self.typed(address));
        no_address.into_iter().for_each(|node| self.node(node));
        self.put(comma);
        let expression = self.attr(op, keys.address_expression);
        dwarf::write_expression(self.cx, self.out, expression);
    }
}

impl<'a> Writer<'a> {
    /// The op's operands outside its bundles, and those inside.
    pub(super) fn split_bundles(&self, op: Op) -> (&'a [Value], &'a [Value]) {
        let operands = self.body.operands(op);
        operands.split_at(
            operands.len() - self.ints_attr(op, self.keys.bundle_sizes).sum::<i64>() as usize,
        )
    }
}
