//! Constants that have members: those that a global's region builds, and those that an attribute
//! lists.

use inreg_base::recurse;
use inreg_dialects::llvm::{self, LlvmType, attrs};
use inreg_dialects::mixed::numbers;
use inreg_ir::{Attr, AttrKind, Type, Value};
use rustc_hash::FxHashMap;

use super::super::{Writer, write_string};

/// A value that is put at a position within another.
type Insertion<'a> = (&'a [i64], Value);

/// What the members of a constant are where nothing is inserted.
#[derive(Clone, Copy)]
enum Background<'a> {
    Word(&'static str),
    Listed(Attr),
    /// Numbers of this type, in a row; one for all if there is just one.
    Bytes(Type, &'a [u8]),
}

impl<'a> Writer<'a> {
    /// Writes the value that a global's region returns.
    pub(super) fn initializer(&mut self, value: Value) {
        self.inserted_into(value, &[]);
    }

    /// Writes `value`, with the members that `later` replaces.
    fn inserted_into(&mut self, mut value: Value, later: &[Insertion<'_>]) {
        let body = self.body;
        let mut own = Vec::new();
        while let Some(op) = body
            .defining_op(value)
            .filter(|&op| body.kind(op) == llvm::INSERTVALUE)
        {
            own.push((numbers(body, op, "position"), body.operands(op)[1]));
            value = body.operands(op)[0];
        }
        let insertions = Vec::from_iter(
            own.iter()
                .rev()
                .map(|(position, member)| (&position[..], *member))
                .chain(later.iter().copied()),
        );
        if insertions.is_empty() {
            return self.value(value);
        }
        let background = match (
            body.constant_of(value),
            body.defining_op(value).map(|op| body.kind(op)),
        ) {
            (Some(attr), _) => self.background(attr),
            (_, Some(llvm::MLIR_ZERO)) => Background::Word("zeroinitializer"),
            _ => Background::Word("undef"),
        };
        self.members(body.ty(value), background, &insertions);
    }

    /// Writes a constant attribute that is not one number.
    pub(in crate::print) fn listed(&mut self, ty: Type, value: Attr) {
        self.members(ty, self.background(value), &[]);
    }

    fn background(&self, value: Attr) -> Background<'a> {
        match self.cx.attr(value) {
            AttrKind::Dense { ty, data } => Background::Bytes(self.cx.element_or_self(ty), data),
            AttrKind::String(text) => Background::Bytes(Type::I8, text),
            AttrKind::Dialect {
                schema: attrs::ZERO,
                ..
            } => Background::Word("zeroinitializer"),
            AttrKind::Array(_)
            | AttrKind::Int { .. }
            | AttrKind::WideInt { .. }
            | AttrKind::Float { .. } => Background::Listed(value),
            _ => Background::Word("undef"),
        }
    }

    /// Writes a constant of type `ty`. Of insertions at one place, the last counts.
    fn members(&mut self, ty: Type, background: Background<'a>, insertions: &[Insertion<'_>]) {
        if let Some(last) = insertions
            .iter()
            .rposition(|insertion| insertion.0.is_empty())
        {
            return self.inserted_into(insertions[last].1, &insertions[last + 1..]);
        }
        let cx = self.cx;
        let kind = LlvmType::of(self.cx, ty);
        let (count, [open, close]) = match (kind, background) {
            (_, Background::Word(word)) if insertions.is_empty() => return self.put(word),
            (_, Background::Bytes(_, data))
                if insertions.is_empty()
                    && data.iter().all(|&byte| byte == 0)
                    && cx.ty(ty).bit_width().is_none() =>
            {
                return self.put("zeroinitializer");
            }
            (
                LlvmType::Array {
                    count,
                    element: Type::I8,
                },
                Background::Bytes(Type::I8, data),
            ) if insertions.is_empty() && data.len() as u64 == count => {
                self.put("c");
                return write_string(self.out, data);
            }
            (
                LlvmType::Vector {
                    scalable: true,
                    element,
                    ..
                },
                _,
            ) => {
                self.put("splat (");
                self.ty(element);
                self.put(" ");
                self.members(element, background, &[]);
                return self.put(")");
            }
            (LlvmType::Vector { count, .. }, _) => (count, ["<", ">"]),
            (LlvmType::Array { count, .. }, _) => (count, ["[", "]"]),
            (LlvmType::Struct { fields, packed, .. }, _) => (
                fields.len() as u64,
                if packed { ["<{ ", " }>"] } else { ["{ ", " }"] },
            ),
            (_, Background::Bytes(written, data)) => return self.number_from(ty, written, data),
            (_, Background::Listed(number)) if cx.as_array(number).is_none() => {
                return self.literal(ty, number);
            }
            _ => return self.put("undef"),
        };
        let mut by_member: FxHashMap<u64, Vec<Insertion<'_>>> = FxHashMap::default();
        for &(position, value) in insertions {
            by_member
                .entry(position[0] as u64)
                .or_default()
                .push((&position[1..], value));
        }
        self.put(open);
        self.commas(0..count, |this, index| {
            let member = kind.member(index).unwrap_or_else(|| cx.element_or_self(ty));
            let inner = match background {
                Background::Listed(list) => cx
                    .as_array(list)
                    .and_then(|items| items.get(index as usize))
                    .map_or(background, |&item| this.background(item)),
                Background::Bytes(written, data) => match cx.ty(written) {
                    inreg_ir::TypeKind::Complex(part)
                        if matches!(kind, LlvmType::Struct { .. }) =>
                    {
                        Background::Bytes(
                            part,
                            &data[index as usize * data.len() / 2..][..data.len() / 2],
                        )
                    }
                    _ if cx.dense_stride(written) == Some(data.len()) => background,
                    _ => Background::Bytes(
                        written,
                        &data[index as usize * (data.len() / count as usize)..]
                            [..data.len() / count as usize],
                    ),
                },
                word => word,
            };
            this.ty(member);
            this.put(" ");
            recurse(|| {
                this.members(
                    member,
                    inner,
                    by_member.get(&index).map_or(&[], Vec::as_slice),
                )
            });
        });
        self.put(close);
    }

    /// Writes a number of type `ty`, from the bytes of one of type `written`.
    fn number_from(&mut self, ty: Type, written: Type, bytes: &[u8]) {
        let is_negative = written != Type::I1 && bytes.last().is_some_and(|&byte| byte >= 0x80);
        let mut bytes = bytes.to_vec();
        bytes.resize(
            self.cx.dense_stride(ty).unwrap_or(1),
            if is_negative { 0xFF } else { 0 },
        );
        self.dense_number(ty, &bytes);
    }
}
