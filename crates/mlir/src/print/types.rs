//! Types.

use inreg_ir::{Attr, DYNAMIC, Signedness, Type, TypeKind};

use super::holes::{Hole, WORTH_A_HOLE, split_at_hole};
use super::{Printer, Subject};
use crate::parse::is_word_byte;

impl Printer<'_> {
    /// Prints a type.
    #[inline]
    pub fn ty(&mut self, ty: Type) {
        match (self.memory.types.get(ty), self.memory.long_types.get(ty)) {
            (Some(spelling), _) => self.recall(spelling),
            (_, Some(_)) if self.is_overfull() => {}
            // Inside another type, its full length must count towards the limit.
            (_, Some(text)) if self.nesting > 0 => self.out.extend_from_slice(self.cx.bytes(text)),
            (_, Some(text)) => self.hole(Hole::Text, text.attr()),
            _ => self.new_type(ty),
        }
    }

    fn new_type(&mut self, ty: Type) {
        let start = self.out.len();
        let Some(spelling) = self.remember(|p| p.spell_type(ty)) else {
            return;
        };
        let text = &self.out[start..];
        let is_final = !self.leaves_holes || self.alias_names.is_some();
        if !is_final && WORTH_A_HOLE.contains(&text.len()) && split_at_hole(text).is_none() {
            self.memory.long_types.insert(ty, self.cx.name(text));
            self.memory.spellings.truncate(spelling.0 as usize);
            self.out.truncate(start);
            self.ty(ty);
        } else {
            self.memory.types.insert(ty, spelling);
        }
    }

    /// Prints types with commas between them.
    #[inline]
    pub fn types(&mut self, types: impl IntoIterator<Item = Type>) {
        self.commas(types, Self::ty);
    }

    /// Prints what follows `-> `: one type, or a list in parentheses.
    pub fn result_types(&mut self, types: impl ExactSizeIterator<Item = Type> + Clone) {
        if types.len() == 1 && types.clone().all(|ty| self.cx.signature(ty).is_none()) {
            return self.types(types);
        }
        self.byte(b'(');
        self.types(types);
        self.byte(b')');
    }

    /// Prints `(inputs) -> results`.
    pub fn function_type(
        &mut self,
        inputs: impl IntoIterator<Item = Type>,
        results: impl ExactSizeIterator<Item = Type> + Clone,
    ) {
        self.byte(b'(');
        self.types(inputs);
        self.str(") -> ");
        self.result_types(results);
    }

    /// Prints a size, stride or offset, which may be `?`.
    pub fn size(&mut self, size: i64) {
        if size == DYNAMIC {
            self.byte(b'?')
        } else {
            self.int(size)
        }
    }

    /// Prints what follows the name of a declared type.
    pub fn type_body(&mut self, ty: Type) {
        if let TypeKind::Dialect {
            schema,
            fields,
            types,
        } = self.cx.ty(ty)
        {
            let (decl, format) = self.syntax.schema(self.cx, schema);
            let subject = Subject {
                decl,
                attrs: fields,
                types,
                op: None,
            };
            self.nested(|p| {
                p.elements(
                    format.elements.as_deref().unwrap_or_default(),
                    format,
                    subject,
                )
            });
        }
    }

    fn spell_type(&mut self, ty: Type) {
        let cx = self.cx;
        match cx.ty(ty) {
            TypeKind::Integer { width, signedness } => {
                self.str(match signedness {
                    Signedness::Signless => "i",
                    Signedness::Signed => "si",
                    Signedness::Unsigned => "ui",
                });
                self.int(width);
            }
            TypeKind::Index => self.str("index"),
            TypeKind::Float(kind) => self.str(kind.name()),
            TypeKind::None => self.str("none"),
            TypeKind::Complex(part) => self.shaped("complex<", &[], 0, part, []),
            TypeKind::Tuple(types) => {
                self.str("tuple<");
                self.types(types.iter().copied());
                self.byte(b'>');
            }
            TypeKind::Function { inputs, results } => {
                self.function_type(inputs.iter().copied(), results.iter().copied())
            }
            TypeKind::Vector {
                shape,
                scalable,
                element,
            } => self.shaped("vector<", shape, scalable, element, []),
            TypeKind::Tensor {
                shape,
                element,
                encoding: None,
            } => self.shaped("tensor<", shape, 0, element, []),
            TypeKind::Tensor {
                shape,
                element,
                encoding: Some(encoding),
            } => {
                self.shaped("tensor<", shape, 0, element, []);
                self.out.pop();
                self.str(", ");
                self.attr(encoding);
                self.byte(b'>');
            }
            TypeKind::UnrankedTensor { element } => self.shaped("tensor<*x", &[], 0, element, []),
            TypeKind::MemRef {
                shape,
                element,
                layout,
                space,
            } => self.shaped("memref<", shape, 0, element, [layout, space]),
            TypeKind::UnrankedMemRef { element, space } => {
                self.shaped("memref<*x", &[], 0, element, [space])
            }
            TypeKind::Dialect { schema, .. } => {
                self.declared(b'!', &cx.schema(schema).name, |p| p.type_body(ty))
            }
            TypeKind::Opaque { dialect, body } => self.opaque(b'!', cx.bytes(dialect), body),
            _ => unreachable!("every kind has an arm"),
        }
    }

    fn shaped<const N: usize>(
        &mut self,
        open: &str,
        shape: &[i64],
        scalable: u64,
        element: Type,
        attrs: [Option<Attr>; N],
    ) {
        self.str(open);
        for (index, &size) in shape.iter().enumerate() {
            let is_scalable = scalable != 0 && scalable >> index & 1 == 1;
            self.str(if is_scalable { "[" } else { "" });
            self.size(size);
            self.str(if is_scalable { "]x" } else { "x" });
        }
        self.ty(element);
        for attr in attrs.into_iter().flatten() {
            self.str(", ");
            self.attr_item(attr);
        }
        self.byte(b'>');
    }

    /// Prints `!dialect.name<...>`, or `!dialect<name ...>` if the body is not in angle brackets.
    pub(super) fn declared(&mut self, sigil: u8, name: &str, body: impl FnOnce(&mut Self)) {
        self.byte(sigil);
        let dot = self.out.len()
            + name
                .bytes()
                .position(|byte| byte == b'.')
                .expect("a declared name has a dialect");
        self.str(name);
        let start = self.out.len();
        body(self);
        if !matches!(self.out[start..], [] | [b'<', .., b'>']) {
            self.out[dot] = b'<';
            self.byte(b'>');
        }
    }

    pub(super) fn opaque(&mut self, sigil: u8, dialect: &[u8], body: &[u8]) {
        let name_length = body
            .iter()
            .take_while(|&&byte| is_word_byte(byte) && byte != b'$')
            .count();
        let is_simple = body.first().is_some_and(u8::is_ascii_alphabetic)
            && matches!(body[name_length..], [] | [b'<', .., b'>']);
        self.byte(sigil);
        self.raw(dialect);
        self.byte(if is_simple { b'.' } else { b'<' });
        self.raw(body);
        self.str(if is_simple { "" } else { ">" });
    }
}
