//! Types.

use inreg_base::recurse;
use inreg_dialects::llvm::LlvmType;
use inreg_ir::{Context, FloatKind, Name, Type};

use super::{Writer, write_name, write_string};
use crate::environment::Environment;

/// A type in quotes, as a message should show it.
#[cold]
pub(crate) fn show_type(cx: &Context, env: &Environment, ty: Type) -> String {
    let mut text = Vec::new();
    TypeWriter::new(cx, env, &mut text).ty(ty);
    format!("'{}'", String::from_utf8_lossy(&text))
}

/// What ends a list of this many parameters.
pub(super) fn closing(count: usize, variadic: bool) -> &'static str {
    match (variadic, count) {
        (false, _) => ")",
        (true, 0) => "...)",
        (true, _) => ", ...)",
    }
}

/// What opens and closes the fields of a struct, or a constant of one.
pub(super) fn braces(count: usize, packed: bool) -> [&'static str; 2] {
    match (count, packed) {
        (0, false) => ["{", "}"],
        (0, true) => ["<{", "}>"],
        (_, false) => ["{ ", " }"],
        (_, true) => ["<{ ", " }>"],
    }
}

pub(super) struct TypeWriter<'a> {
    cx: &'a Context,
    has_typed_pointers: bool,
    out: &'a mut Vec<u8>,
}

impl<'a> TypeWriter<'a> {
    #[inline]
    pub(super) fn new(cx: &'a Context, env: &Environment, out: &'a mut Vec<u8>) -> Self {
        Self {
            cx,
            has_typed_pointers: env.has_typed_pointers,
            out,
        }
    }

    #[inline]
    fn put(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    fn number(&mut self, number: u64) {
        self.put(itoa::Buffer::new().format(number));
    }

    pub(super) fn ty(&mut self, ty: Type) {
        match LlvmType::of(self.cx, ty) {
            LlvmType::Int(width) => {
                self.put("i");
                self.number(width.into());
            }
            LlvmType::Pointer { space, pointee } if self.has_typed_pointers => {
                self.inner(pointee.unwrap_or(Type::I8));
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
                let open = if scalable { "<vscale x " } else { "<" };
                self.sequence([open, ">"], count, element);
            }
            LlvmType::Array { count, element } => self.sequence(["[", "]"], count, element),
            LlvmType::Struct {
                name: None,
                packed,
                fields,
            } => self.list(braces(fields.len(), packed), fields),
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
                self.inner(result);
                self.list([" (", closing(params.len(), variadic)], params);
            }
            LlvmType::Target { name, types, ints } => {
                self.put("target(");
                write_string(self.out, self.cx.bytes(name));
                self.list([if types.is_empty() { "" } else { ", " }, ""], types);
                for int in self.cx.as_ints(ints).into_iter().flatten() {
                    self.put(", ");
                    self.number((int as u32).into());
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
            _ => self.put(self.cx.show_type(ty).trim_start_matches("!ll.")),
        }
    }

    fn inner(&mut self, ty: Type) {
        recurse(|| self.ty(ty));
    }

    fn sequence(&mut self, [open, close]: [&str; 2], count: u64, element: Type) {
        self.put(open);
        self.number(count);
        self.put(" x ");
        self.inner(element);
        self.put(close);
    }

    fn list(&mut self, [open, close]: [&str; 2], types: &[Type]) {
        self.put(open);
        for (index, &ty) in types.iter().enumerate() {
            self.put(if index > 0 { ", " } else { "" });
            self.inner(ty);
        }
        self.put(close);
    }

    fn address_space(&mut self, space: u32) {
        if space != 0 {
            self.put(&format!(" addrspace({space})"));
        }
    }
}

impl Writer<'_, '_> {
    /// Writes the line `%name = type ...`.
    pub(crate) fn type_definition(&mut self, name: Name, ty: Type) {
        self.name(b'%', name);
        self.put(" = type ");
        match LlvmType::of(self.cx, ty) {
            LlvmType::OpaqueStruct(own) if own == name => self.put("opaque"),
            LlvmType::Struct {
                name: Some(own),
                packed,
                fields,
            } if own == name => TypeWriter::new(self.cx, self.env, self.out)
                .list(braces(fields.len(), packed), fields),
            _ => self.ty(ty),
        }
        self.put("\n");
    }
}
