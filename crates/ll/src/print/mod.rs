//! From IR to text.
//!
//! A [`Writer`] prints anything from its parsed form, spelled as LLVM would. `function` uses it
//! only for what a pass made or changed, and takes the rest from the source.

mod calls;
mod constants;
mod export;
mod function;
mod globals;
mod instructions;
mod numbering;
mod retype;

use inreg_base::recurse;
use inreg_dialects::llvm::LlvmType;
use inreg_ir::{Attr, AttrKind, Block, Body, Context, FloatKind, Name, NamedAttr, Op, Type, Value};

pub(crate) use self::calls::Declaration;
pub use self::export::export;
pub(crate) use self::function::FunctionPrinter;
use self::numbering::Names;
pub(crate) use self::retype::retype;
use crate::cursor::is_name_byte;
use crate::keys::find;
use crate::prelude::Prelude;
use crate::vocabulary::Keys;

pub(crate) struct Writer<'a> {
    cx: &'a Context,
    body: &'a Body<'a>,
    prelude: &'a Prelude<'a>,
    keys: &'a Keys,
    out: &'a mut Vec<u8>,
    /// Present inside the body of a function.
    names: Option<Names<'a>>,
    /// The intrinsics that new ops call and the file does not declare.
    declarations: Vec<Declaration>,
    /// An op that LLVM IR has no spelling for.
    foreign: Option<Op>,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(body: &'a Body<'a>, prelude: &'a Prelude<'a>, out: &'a mut Vec<u8>) -> Self {
        Self {
            cx: body.cx(),
            body,
            prelude,
            keys: &prelude.keys,
            out,
            names: None,
            declarations: Vec::new(),
            foreign: None,
        }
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

    /// An attribute that is an integer, or a declared attribute whose only field is one.
    fn int_in(&self, attrs: &[NamedAttr], key: Name) -> Option<i64> {
        match self.cx.attr(find(attrs, key)?) {
            AttrKind::Dialect {
                fields: [field], ..
            } => self.cx.as_int(field.value),
            AttrKind::Int { value, .. } => Some(value),
            _ => None,
        }
    }

    fn int_attr(&self, op: Op, key: Name) -> Option<i64> {
        self.int_in(self.body.attrs(op), key)
    }

    fn text_attr(&self, op: Op, key: Name) -> Option<&'a [u8]> {
        self.cx.as_string(self.attr(op, key)?)
    }

    fn array_attr(&self, op: Op, key: Name) -> &'a [Attr] {
        self.attr(op, key)
            .and_then(|attr| self.cx.as_array(attr))
            .unwrap_or_default()
    }

    fn ints_attr(&self, op: Op, key: Name) -> impl Iterator<Item = i64> + use<'a> {
        let cx = self.cx;
        self.attr(op, key)
            .and_then(|attr| cx.as_ints(attr))
            .into_iter()
            .flatten()
    }

    fn type_attr(&self, op: Op, key: Name) -> Type {
        self.attr(op, key)
            .and_then(|attr| self.cx.as_type(attr))
            .expect("the op's declaration requires this type")
    }

    /// Writes `word` if the op has the attribute.
    fn word_if(&mut self, op: Op, key: Name, word: &str) {
        if self.attr(op, key).is_some() {
            self.put(word);
        }
    }

    /// Writes `@name`, for a symbol attribute or a string.
    fn symbol(&mut self, symbol: Option<Attr>) {
        let name = match symbol.map(|symbol| self.cx.attr(symbol)) {
            Some(AttrKind::Symbol { root, .. }) => self.cx.bytes(root),
            Some(AttrKind::String(name)) => name,
            _ => unreachable!("the op's declaration requires a symbol"),
        };
        self.put("@");
        write_name(self.out, name);
    }

    /// Writes a local's name, or a constant.
    #[inline]
    pub(crate) fn value(&mut self, value: Value) {
        if !self
            .names
            .is_some_and(|names| names.write_value(self.out, value))
        {
            self.constant(value);
        }
    }

    pub(crate) fn typed(&mut self, value: Value) {
        self.ty(self.body.ty(value));
        self.put(" ");
        self.value(value);
    }

    fn block(&mut self, block: Block) {
        self.put("%");
        self.names
            .expect("only a function has blocks")
            .write_label(self.out, block);
    }

    pub(crate) fn ty(&mut self, ty: Type) {
        if ty == Type::I32 || ty == Type::I64 {
            return self.put(if ty == Type::I32 { b"i32" } else { b"i64" });
        }
        match LlvmType::of(self.cx, ty) {
            LlvmType::Int(width) => {
                self.put("i");
                self.number(width);
            }
            LlvmType::Pointer { space, pointee } if self.prelude.has_typed_pointers => {
                self.inner_type(pointee.unwrap_or(Type::I8));
                self.address_space(space);
                self.put("*");
            }
            LlvmType::Pointer { space, .. } => {
                self.put("ptr");
                self.address_space(space);
            }
            LlvmType::Vector {
                count,
                scalable,
                element,
            } => {
                self.sequence(
                    if scalable { "<vscale x " } else { "<" },
                    count,
                    element,
                    ">",
                );
            }
            LlvmType::Array { count, element } => self.sequence("[", count, element, "]"),
            LlvmType::Struct {
                name: None,
                packed,
                fields,
            } => self.fields(fields, packed),
            LlvmType::Struct {
                name: Some(name), ..
            }
            | LlvmType::OpaqueStruct(name)
            | LlvmType::StructReference(name) => {
                self.put("%");
                write_name(self.out, self.cx.bytes(name));
            }
            LlvmType::Function {
                result,
                params,
                variadic,
            } => {
                self.inner_type(result);
                self.put(" (");
                self.commas(params, |this, &param| this.inner_type(param));
                self.close_parameters(params.len(), variadic);
            }
            LlvmType::Target { name, types, ints } => {
                self.put("target(");
                write_string(self.out, self.cx.bytes(name));
                for &ty in types {
                    self.put(", ");
                    self.inner_type(ty);
                }
                for int in self.cx.as_ints(ints).into_iter().flatten() {
                    self.put(", ");
                    self.number(int as u32);
                }
                self.put(")");
            }
            LlvmType::Float(FloatKind::F16) => self.put("half"),
            LlvmType::Float(FloatKind::BF16) => self.put("bfloat"),
            LlvmType::Float(FloatKind::F32) => self.put("float"),
            LlvmType::Float(FloatKind::F64) => self.put("double"),
            LlvmType::Float(FloatKind::F80) => self.put("x86_fp80"),
            LlvmType::Float(_) => self.put("fp128"),
            LlvmType::PpcFp128 => self.put("ppc_fp128"),
            LlvmType::Void => self.put("void"),
            LlvmType::Token => self.put("token"),
            LlvmType::Label => self.put("label"),
            LlvmType::Metadata => self.put("metadata"),
            LlvmType::X86Amx => self.put("x86_amx"),
            LlvmType::Foreign(ty) => self.put(self.cx.show_type(ty).trim_start_matches("!ll.")),
            _ => unreachable!("every kind has an arm"),
        }
    }

    fn inner_type(&mut self, ty: Type) {
        recurse(|| self.ty(ty));
    }

    fn sequence(&mut self, open: &str, count: u64, element: Type, close: &str) {
        self.put(open);
        self.number(count);
        self.put(" x ");
        self.inner_type(element);
        self.put(close);
    }

    pub(crate) fn fields(&mut self, fields: &[Type], packed: bool) {
        self.braces(fields, packed, Self::inner_type);
    }

    fn braces<T: Copy>(&mut self, items: &[T], packed: bool, write: fn(&mut Self, T)) {
        let space = if items.is_empty() { "" } else { " " };
        self.put(if packed { "<{" } else { "{" });
        self.put(space);
        self.commas(items.iter().copied(), write);
        self.put(space);
        self.put(if packed { "}>" } else { "}" });
    }

    fn close_parameters(&mut self, count: usize, variadic: bool) {
        self.put(match (variadic, count) {
            (false, _) => ")",
            (true, 0) => "...)",
            (true, _) => ", ...)",
        });
    }

    fn address_space(&mut self, space: u32) {
        if space != 0 {
            self.put(format!(" addrspace({space})"));
        }
    }

    /// Writes a set of attributes, each with a space after it. A group spells two of them with `=`.
    pub(crate) fn attributes(&mut self, dict: Attr, is_group: bool) {
        let cx = self.cx;
        for entry in cx.as_entries(dict).unwrap_or_default() {
            let key = cx.bytes(entry.name);
            match (key.strip_prefix(b"llvm."), cx.attr(entry.value)) {
                (None, _) if entry.name == self.keys.as_metadata => continue,
                (None, _) if key[0] == b'#' => self.put(key),
                (None, value) => {
                    write_string(self.out, &key[1..]);
                    if let AttrKind::String(value) = value {
                        self.put("=");
                        write_string(self.out, value);
                    }
                }
                (Some(b"nocapture"), _) if cx.field(dict, "llvm.captures").is_some() => continue,
                (Some(word), AttrKind::Unit) => self.put(word),
                (Some(word), value) => {
                    let (open, close) = match word {
                        b"align" | b"alignstack" if is_group => ("=", ""),
                        b"align" => (" ", ""),
                        _ => ("(", ")"),
                    };
                    self.put(word);
                    self.put(open);
                    match value {
                        AttrKind::Int { value, .. } => self.number(value as u64),
                        AttrKind::Type(ty) => self.ty(ty),
                        _ => self.put(cx.as_string(entry.value).unwrap_or_default()),
                    }
                    self.put(close);
                }
            }
            self.put(" ");
        }
    }

    /// Writes a reference to a metadata node, or an inline one.
    fn node(&mut self, node: Attr) {
        match self.cx.attr(node) {
            AttrKind::Int { value, .. } => {
                self.put("!");
                self.number(value);
            }
            AttrKind::String(text) => self.put(text),
            AttrKind::Dialect {
                fields: [node, ..], ..
            } => self.node(node.value),
            _ => self.put("!{}"),
        }
    }

    fn attachments(&mut self, attrs: &[NamedAttr], location: Option<Attr>) {
        if let Some(location) = location {
            self.put(", !dbg ");
            self.node(location);
        }
        for attr in attrs {
            if let kind @ [b'!', ..] = self.cx.bytes(attr.name) {
                self.put(", ");
                self.put(kind);
                self.put(" ");
                self.node(attr.value);
            }
        }
    }
}

pub(crate) fn write_string(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    for &byte in text {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => out.push(byte),
            _ => out.extend([
                b'\\',
                b"0123456789ABCDEF"[usize::from(byte >> 4)],
                b"0123456789ABCDEF"[usize::from(byte & 15)],
            ]),
        }
    }
    out.push(b'"');
}

/// Writes a name as [`Ident::encode`](crate::cursor::Ident::encode) gives it, in quotes if it needs
/// them.
pub(crate) fn write_name(out: &mut Vec<u8>, name: &[u8]) {
    match name {
        [0, digits @ ..] => out.extend_from_slice(digits),
        [first, ..] if !first.is_ascii_digit() && name.iter().all(|&byte| is_name_byte(byte)) => {
            out.extend_from_slice(name)
        }
        _ => write_string(out, name),
    }
}
