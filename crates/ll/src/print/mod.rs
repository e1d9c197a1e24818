//! From IR to text: the one writer of LLVM IR.
//!
//! A [`Writer`] prints anything from its parsed form, spelled as LLVM would. Where there is a
//! source text, `function` and `module` use it only for what has changed, and copy the rest.

mod attributes;
mod calls;
mod constants;
mod function;
mod globals;
mod instructions;
mod metadata;
mod module;
mod numbering;
mod parts;
mod splice;
mod tokens;
mod types;

use inreg_base::Diagnostic;
use inreg_dialects::Enum;
use inreg_dialects::llvm::LlvmType;
use inreg_ir::{Attr, AttrKind, Block, Body, Context, Name, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::constants::words_of;
pub(crate) use self::function::{Cache, FunctionPrinter, Unit};
pub(crate) use self::module::is_relabelled;
pub use self::module::{Layout, write, write_parts};
use self::numbering::Names;
pub use self::parts::{Part, PartPrinter};
pub(crate) use self::tokens::{show_name, write_name, write_string};
pub(crate) use self::types::show_type;
use crate::attributes::FunctionAttributes;
use crate::environment::Environment;
use crate::keys::{Keys, case, find};

/// What each block whose address is taken is called in the output, by the `function` and the
/// `label` of its `ll.blockaddress`.
pub(crate) type Labels = FxHashMap<(Name, Name), Name>;

/// What one thread keeps while it writes a module.
pub(crate) struct Session<'e> {
    env: &'e Environment,
    /// The number of the group that has each set of attributes.
    groups: FxHashMap<Attr, u32>,
    pub labels: Labels,
    attributes: FunctionAttributes,
    /// The intrinsics that were called and that the module does not declare, with their types.
    pub declarations: Vec<(Name, Type)>,
    declared: FxHashSet<Name>,
}

impl<'e> Session<'e> {
    pub(crate) fn new(
        env: &'e Environment,
        groups: impl DoubleEndedIterator<Item = (u32, Attr)>,
    ) -> Self {
        Self {
            env,
            groups: groups.rev().map(|(number, set)| (set, number)).collect(),
            labels: Labels::default(),
            attributes: FunctionAttributes::default(),
            declarations: Vec::new(),
            declared: FxHashSet::default(),
        }
    }

    /// Asks for the declaration of an intrinsic, unless that has been done.
    pub(crate) fn declare(&mut self, name: Name, ty: Type) {
        if self.declared.insert(name) {
            self.declarations.push((name, ty));
        }
    }

    /// Declares no intrinsic that `source` itself calls without a declaration. LLVM lets such calls
    /// differ in their types, which a declaration would forbid.
    pub(crate) fn keep_undeclared(&mut self, cx: &Context, source: &[u8]) {
        let is_called = |name| crate::scan::mentions_global(source, &cx.show_name(name));
        self.declarations.retain(|&(name, _)| !is_called(name));
    }

    /// Takes the declarations that were asked for, and forgets them.
    pub(crate) fn take_declarations(&mut self) -> Vec<(Name, Type)> {
        self.declared.clear();
        std::mem::take(&mut self.declarations)
    }
}

pub(crate) struct Writer<'a, 'e> {
    cx: &'a Context,
    body: &'a Body<'a>,
    env: &'a Environment,
    keys: &'a Keys,
    session: &'a mut Session<'e>,
    out: &'a mut Vec<u8>,
    /// Present inside the body of a function.
    names: Option<Names<'a>>,
    /// Whether debug records are written as calls.
    has_debug_calls: bool,
    /// An op that LLVM IR has no spelling for.
    foreign: Option<Op>,
}

impl<'a, 'e> Writer<'a, 'e> {
    pub(crate) fn new(
        body: &'a Body<'a>,
        session: &'a mut Session<'e>,
        out: &'a mut Vec<u8>,
    ) -> Self {
        let env = session.env;
        Self {
            cx: body.cx(),
            body,
            env,
            keys: &env.keys,
            session,
            out,
            names: None,
            has_debug_calls: env.has_debug_calls,
            foreign: None,
        }
    }

    /// Fails if something in `item` could not be written. A module that was verified has no such
    /// thing.
    pub(crate) fn finish(self, item: Op) -> Result<(), Diagnostic> {
        let Some(op) = self.foreign else {
            return Ok(());
        };
        let offsets = [op, item].map(|op| self.body.location(op).offset);
        let offset = offsets.into_iter().find(|&offset| offset != u32::MAX);
        let name = self.body.op_name(op);
        let message = format!("a pass left '{name}' where LLVM IR cannot say it");
        Err(Diagnostic::new(offset.unwrap_or(u32::MAX), message))
    }

    #[inline]
    fn put(&mut self, text: impl AsRef<[u8]>) {
        self.out.extend_from_slice(text.as_ref());
    }

    #[inline]
    fn number(&mut self, number: impl itoa::Integer) {
        self.put(itoa::Buffer::new().format(number));
    }

    /// Writes each item, with commas between them.
    fn commas<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            self.put(if index > 0 { ", " } else { "" });
            write(self, item);
        }
    }

    #[inline]
    fn attr(&self, op: Op, key: Name) -> Option<Attr> {
        find(self.body.attrs(op), key)
    }

    fn int_attr(&self, op: Op, key: Name) -> Option<i64> {
        self.cx.as_int(self.attr(op, key)?)
    }

    fn case<E: Enum>(&self, op: Op, key: Name) -> E {
        case(self.cx, self.body.attrs(op), key).expect("the attribute is a case of its enum")
    }

    fn text_attr(&self, op: Op, key: Name) -> Option<&'a [u8]> {
        self.cx.as_string(self.attr(op, key)?)
    }

    fn array_attr(&self, op: Op, key: Name) -> &'a [Attr] {
        let array = self.attr(op, key).and_then(|attr| self.cx.as_array(attr));
        array.unwrap_or_default()
    }

    fn ints_attr(&self, op: Op, key: Name) -> impl Iterator<Item = i64> + use<'a> {
        let cx = self.cx;
        let ints = self.attr(op, key).and_then(|attr| cx.as_ints(attr));
        ints.into_iter().flatten()
    }

    fn type_attr(&self, op: Op, key: Name) -> Type {
        let ty = self.attr(op, key).and_then(|attr| self.cx.as_type(attr));
        ty.expect("the op's declaration requires this type")
    }

    /// Writes `word` if the op has the attribute.
    fn word_if(&mut self, op: Op, key: Name, word: &str) {
        if self.attr(op, key).is_some() {
            self.put(word);
        }
    }

    /// Writes a sigil and a name.
    fn name(&mut self, sigil: u8, name: Name) {
        self.out.push(sigil);
        write_name(self.out, self.cx.bytes(name));
    }

    /// Writes `@name`, for an attribute of the op that is a symbol or a string.
    fn symbol(&mut self, op: Op, key: Name) {
        let name = self
            .attr(op, key)
            .and_then(|attr| match self.cx.attr(attr) {
                AttrKind::Symbol { root, .. } => Some(root),
                _ => self.cx.as_name(attr),
            });
        self.name(b'@', name.expect("the op's declaration requires a symbol"));
    }

    /// Writes a local's name, or a constant.
    #[inline]
    fn value(&mut self, value: Value) {
        if !self
            .names
            .is_some_and(|names| names.write_value(self.out, value))
        {
            self.constant(value);
        }
    }

    fn typed(&mut self, value: Value) {
        self.ty(self.body.ty(value));
        self.put(" ");
        self.value(value);
    }

    fn typed_list(&mut self, values: &[Value]) {
        self.commas(values.iter().copied(), Self::typed);
    }

    fn block(&mut self, block: Block) {
        self.put("%");
        let names = self.names.expect("only a function has blocks");
        names.write_label(self.out, block);
    }

    #[inline]
    fn ty(&mut self, ty: Type) {
        types::TypeWriter::new(self.cx, self.env, self.out).ty(ty);
    }

    /// Writes ` addrspace(N)` for a function or a call, unless the default goes without saying.
    fn program_space(&mut self, space: u32) {
        if space != 0 || self.env.program_space != 0 {
            self.put(format!(" addrspace({space})"));
        }
    }

    /// Writes the declarations that calls have asked for, after an empty line.
    pub(crate) fn declarations(&mut self) {
        let declarations = self.session.take_declarations();
        self.put(if declarations.is_empty() { "" } else { "\n" });
        for (name, ty) in declarations {
            let LlvmType::Function {
                result,
                params,
                variadic,
            } = LlvmType::of(self.cx, ty)
            else {
                unreachable!("an intrinsic has a function type")
            };
            self.put("declare ");
            self.ty(result);
            self.put(" ");
            self.name(b'@', name);
            self.put("(");
            self.commas(params.iter().copied(), Self::ty);
            self.put(types::closing(params.len(), variadic));
            self.put("\n");
        }
    }
}
