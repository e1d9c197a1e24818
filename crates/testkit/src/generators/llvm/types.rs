//! LLVM's types, with sizes by rules of the generator's own: every number and vector is aligned to
//! its size.

use super::super::list;
use super::Syntax;
use crate::Choices;

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Ty {
    Int(usize),
    Float(usize),
    /// A pointer of this many bytes.
    Pointer(usize),
    Vector(usize, Box<Ty>),
    Array(usize, Box<Ty>),
    Struct {
        fields: Vec<Ty>,
        is_packed: bool,
    },
}

pub(super) const I32: Ty = Ty::Int(32);

impl Ty {
    /// A type with no members.
    pub(super) fn simple(choices: &mut Choices, pointer: &Ty) -> Ty {
        let vector = |lanes, element| Ty::Vector(lanes, Box::new(element));
        choices.weighted(&[
            (16, I32),
            (6, Ty::Int(8)),
            (4, Ty::Int(16)),
            (6, Ty::Int(64)),
            (3, Ty::Float(32)),
            (2, Ty::Float(64)),
            (3, pointer.clone()),
            (1, Ty::Int(1)),
            (1, Ty::Int(24)),
            (1, Ty::Int(128)),
            (1, vector(2, I32)),
            (1, vector(4, Ty::Int(8))),
            (1, vector(4, Ty::Float(32))),
        ])
    }

    /// A type that is an aggregate in `percent` of the cases.
    pub(super) fn any(choices: &mut Choices, pointer: &Ty, percent: u32) -> Ty {
        if !choices.chance(percent) {
            return Self::simple(choices, pointer);
        }
        let count = choices.within(1..=4);
        let inner = percent.saturating_sub(55);
        match choices.below(8) {
            0..=2 => Ty::Array(count, Box::new(Self::any(choices, pointer, inner))),
            kind => Ty::Struct {
                fields: (0..count)
                    .map(|_| Self::any(choices, pointer, inner))
                    .collect(),
                is_packed: kind == 7,
            },
        }
    }

    /// The bytes that an access touches.
    pub(super) fn size(&self) -> usize {
        match self {
            Ty::Int(bits) | Ty::Float(bits) => bits.div_ceil(8),
            Ty::Pointer(bytes) => *bytes,
            Ty::Vector(count, element) | Ty::Array(count, element) => count * element.stride(),
            Ty::Struct { .. } => self
                .members()
                .last()
                .map_or(0, |(offset, ty)| offset + ty.stride())
                .next_multiple_of(self.align()),
        }
    }

    pub(super) fn stride(&self) -> usize {
        self.size().next_multiple_of(self.align())
    }

    pub(super) fn align(&self) -> usize {
        match self {
            Ty::Array(_, element) => element.align(),
            Ty::Struct { fields, is_packed } => fields
                .iter()
                .filter(|_| !is_packed)
                .map(Ty::align)
                .max()
                .unwrap_or(1),
            _ => self.size().next_power_of_two(),
        }
    }

    /// The fields of a struct or the elements of an array, with their offsets.
    pub(super) fn members(&self) -> Vec<(usize, Ty)> {
        let (parts, is_packed) = match self {
            Ty::Array(count, element) => (vec![(**element).clone(); *count], true),
            Ty::Struct { fields, is_packed } => (fields.clone(), *is_packed),
            _ => return Vec::new(),
        };
        let place = |end: &mut usize, ty: Ty| {
            let offset = if is_packed {
                *end
            } else {
                end.next_multiple_of(ty.align())
            };
            *end = offset + ty.stride();
            Some((offset, ty))
        };
        parts.into_iter().scan(0, place).collect()
    }

    /// Whether a store of it leaves no bit of its size unspecified.
    pub(super) fn is_solid(&self) -> bool {
        match self {
            Ty::Int(bits) => bits % 8 == 0,
            Ty::Array(..) | Ty::Struct { .. } => {
                let members = self.members();
                members.iter().all(|(_, ty)| ty.is_solid())
                    && members.iter().map(|(_, ty)| ty.size()).sum::<usize>() == self.size()
            }
            _ => true,
        }
    }

    pub(super) fn spell(&self, syntax: Syntax) -> String {
        let fields = |fields: &[Ty]| list(fields.iter().map(|field| field.spell(syntax)));
        match (self, syntax) {
            (Ty::Int(bits), _) => format!("i{bits}"),
            (Ty::Float(bits), Syntax::Dialect) => format!("f{bits}"),
            (Ty::Float(bits), Syntax::Text) => {
                if *bits == 32 { "float" } else { "double" }.to_owned()
            }
            (Ty::Pointer(_), Syntax::Dialect) => "!llvm.ptr".to_owned(),
            (Ty::Pointer(_), Syntax::Text) => "ptr".to_owned(),
            (Ty::Vector(count, element), Syntax::Dialect) => {
                format!("vector<{count}x{}>", element.spell(syntax))
            }
            (Ty::Vector(count, element), Syntax::Text) => {
                format!("<{count} x {}>", element.spell(syntax))
            }
            (Ty::Array(count, element), Syntax::Dialect) => {
                format!("!llvm.array<{count} x {}>", element.spell(syntax))
            }
            (Ty::Array(count, element), Syntax::Text) => {
                format!("[{count} x {}]", element.spell(syntax))
            }
            (
                Ty::Struct {
                    fields: parts,
                    is_packed,
                },
                Syntax::Dialect,
            ) => {
                format!(
                    "!llvm.struct<{}({})>",
                    if *is_packed { "packed " } else { "" },
                    fields(parts)
                )
            }
            (
                Ty::Struct {
                    fields: parts,
                    is_packed: true,
                },
                Syntax::Text,
            ) => format!("<{{ {} }}>", fields(parts)),
            (Ty::Struct { fields: parts, .. }, Syntax::Text) => format!("{{ {} }}", fields(parts)),
        }
    }
}
