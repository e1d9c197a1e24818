//! Where the parts of a value are, in cells and in memory.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use inreg_dialects::llvm::{DataLayout, LlvmType};
use inreg_dialects::vector::Vector;
use inreg_ir::decl::Members;
use inreg_ir::{Context, FloatKind, Type, TypeKind};
use rustc_hash::FxHashMap;

use crate::cell::cells_for;
use crate::length::VectorLength;
use crate::stop::{Fault, Result};
use crate::view::View;

/// A value with no parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    Int(u32),
    Float(FloatKind),
    Pointer(u32),
}

impl Scalar {
    #[inline]
    pub(crate) fn width(self) -> u32 {
        match self {
            Self::Int(width) | Self::Pointer(width) => width,
            Self::Float(kind) => kind.width(),
        }
    }

    #[inline]
    pub(crate) fn cells(self) -> usize {
        cells_for(self.width())
    }
}

#[derive(Debug)]
pub(crate) enum Form {
    Scalar(Scalar),
    /// Lanes in row-major order. In memory those of a row are packed bit by bit.
    Vector {
        element: Scalar,
        lanes: usize,
        /// Rows lie as in an array. This is one, if they have gaps between them.
        padded_row: Option<Rc<Layout>>,
    },
    Array {
        element: Rc<Layout>,
        count: u64,
    },
    /// A struct or a complex number.
    Record(Vec<Member>),
    /// The [`View`] of a memref or a tensor, which has a rank unless its type is unranked.
    MemRef {
        rank: Option<usize>,
    },
}

/// A part of an aggregate.
#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub(crate) offset: u64,
    pub(crate) cell: usize,
    pub(crate) layout: Rc<Layout>,
}

#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) ty: Type,
    /// The type with each scalable vector in it at its full size.
    pub(crate) fixed: Type,
    /// It saturates for arrays that only memory could hold.
    pub(crate) cells: usize,
    /// The bytes that an access touches.
    pub(crate) size: u64,
    /// The bytes from one element of an array or a memref to the next.
    pub(crate) stride: u64,
    pub(crate) form: Form,
    depth: u32,
}

/// Bounds every recursion over a layout.
const MAX_DEPTH: u32 = 100;

impl Layout {
    /// The type of a scalar, or of a vector's lanes.
    pub(crate) fn scalar(&self) -> Option<Scalar> {
        match self.form {
            Form::Scalar(scalar)
            | Form::Vector {
                element: scalar, ..
            } => Some(scalar),
            _ => None,
        }
    }

    pub(crate) fn member(&self, index: u64) -> Option<Member> {
        match &self.form {
            Form::Array { element, count } if index < *count => Some(Member {
                offset: index * element.stride,
                cell: element.cells.saturating_mul(index as usize),
                layout: element.clone(),
            }),
            Form::Record(members) => members.get(index as usize).cloned(),
            _ => None,
        }
    }

    /// Visits each run of like scalars with its offset in memory, its first cell and its length.
    pub(crate) fn runs(
        &self,
        offset: u64,
        cell: usize,
        visit: &mut dyn FnMut(u64, usize, Scalar, usize),
    ) {
        match &self.form {
            _ if self.cells == 0 => {}
            &Form::Scalar(scalar) => visit(offset, cell, scalar, 1),
            Form::Vector {
                padded_row: Some(row),
                ..
            } => {
                for index in 0..self.cells / row.cells {
                    let start = offset + index as u64 * row.stride;
                    row.runs(start, cell + index * row.cells, visit);
                }
            }
            &Form::Vector { element, lanes, .. } => visit(offset, cell, element, lanes),
            Form::MemRef { .. } => {
                visit(offset, cell, Scalar::Pointer(64), View::OFFSET);
                visit(
                    offset + 8 * View::OFFSET as u64,
                    cell + View::OFFSET,
                    Scalar::Int(64),
                    self.cells - View::OFFSET,
                );
            }
            Form::Array { .. } | Form::Record(_) => {
                for member in (0..).map_while(|index| self.member(index)) {
                    member
                        .layout
                        .runs(offset + member.offset, cell + member.cell, visit);
                }
            }
        }
    }

    /// Each scalar with its first cell.
    pub(crate) fn scalars(&self) -> Vec<(usize, Scalar)> {
        let mut scalars = Vec::new();
        self.runs(0, 0, &mut |_, cell, scalar, count| {
            scalars.extend((0..count).map(|lane| (cell + lane * scalar.cells(), scalar)));
        });
        scalars
    }

    /// Whether a value of this layout can be passed where the other is expected.
    #[inline]
    pub(crate) fn passes_as(&self, other: &Layout) -> bool {
        self.ty == other.ty || (self.cells == other.cells && self.scalars() == other.scalars())
    }
}

/// The layouts of one program's types.
pub(crate) struct Layouts<'cx> {
    cx: &'cx Context,
    pub(crate) target: DataLayout<'cx>,
    /// The width of `index`.
    pub(crate) index_bits: u32,
    known: RefCell<FxHashMap<(Type, VectorLength), Rc<Layout>>>,
    length: Cell<VectorLength>,
}

impl<'cx> Layouts<'cx> {
    pub(crate) fn new(cx: &'cx Context, target: DataLayout<'cx>, index_bits: u32) -> Self {
        Self {
            cx,
            target,
            index_bits,
            known: RefCell::default(),
            length: Cell::default(),
        }
    }

    /// The length for which scalable vectors are laid out.
    #[inline]
    pub(crate) fn length(&self) -> VectorLength {
        self.length.get()
    }

    pub(crate) fn set_length(&self, length: VectorLength) {
        self.length.set(length);
    }

    fn fix(&self, ty: Type, level: u32) -> Option<Type> {
        if let Some(vector) = Vector::of(self.cx, ty) {
            let size = |(size, is_scalable): (i64, bool)| {
                size.checked_mul(if is_scalable {
                    self.length().vscale()
                } else {
                    1
                })
            };
            let shape = &vector.dims().map(size).collect::<Option<Vec<_>>>()?;
            return Some(
                Vector {
                    shape,
                    scalable: 0,
                    ..vector
                }
                .intern(self.cx),
            );
        }
        let part = |part| Some(self.nested(part, level)?.fixed);
        Some(match LlvmType::of(self.cx, ty) {
            LlvmType::Array { count, element } => LlvmType::Array {
                count,
                element: part(element)?,
            }
            .intern(self.cx),
            LlvmType::Struct {
                packed,
                fields: given,
                ..
            } => match given
                .iter()
                .copied()
                .map(part)
                .collect::<Option<Vec<_>>>()?
            {
                fields if fields == given => ty,
                fields => LlvmType::Struct {
                    name: None,
                    packed,
                    fields: &fields,
                }
                .intern(self.cx),
            },
            _ => ty,
        })
    }

    pub(crate) fn of(&self, ty: Type) -> Result<Rc<Layout>> {
        self.nested(ty, 0)
            .ok_or_else(|| Fault::unsupported(format!("values of type {}", self.cx.show_type(ty))))
    }

    fn nested(&self, ty: Type, level: u32) -> Option<Rc<Layout>> {
        if let Some(known) = self.known.borrow().get(&(ty, self.length())) {
            return Some(known.clone());
        }
        let fixed = if level < MAX_DEPTH {
            self.fix(ty, level + 1)?
        } else {
            return None;
        };
        let form = self.form(ty, fixed, level + 1)?;
        let (cells, natural_size, depth) = match &form {
            Form::Scalar(scalar) => (scalar.cells(), scalar.width().div_ceil(8).into(), 0),
            Form::Vector {
                element,
                lanes,
                padded_row,
            } => {
                let cells = lanes.checked_mul(element.cells())?;
                let size = match padded_row {
                    Some(row) => {
                        row.stride.checked_mul((cells / row.cells) as u64)?
                            - (row.stride - row.size)
                    }
                    None => (*lanes as u64)
                        .checked_mul(element.width().into())?
                        .div_ceil(8),
                };
                (cells, size, 0)
            }
            Form::Array { element, count } => (
                element.cells.saturating_mul(*count as usize),
                element.stride.checked_mul(*count)?,
                element.depth + 1,
            ),
            Form::Record(members) => (
                members
                    .last()
                    .map_or(0, |last| last.cell.saturating_add(last.layout.cells)),
                members
                    .last()
                    .map_or(0, |last| last.offset + last.layout.stride),
                members
                    .iter()
                    .map(|member| member.layout.depth + 1)
                    .max()
                    .unwrap_or(0),
            ),
            Form::MemRef { rank } => (View::cells(*rank), 8 * View::cells(*rank) as u64, 0),
        };
        let size = self.target.store_size(fixed).unwrap_or(natural_size);
        let stride = match form {
            Form::MemRef { .. } => size,
            Form::Vector {
                padded_row: Some(ref row),
                ..
            } => size.next_multiple_of(row.stride),
            Form::Vector { .. } if self.cx.ty(ty).shape()?.len() > 1 => size,
            _ => self
                .target
                .alloc_size(fixed)
                .or_else(|| size.checked_next_power_of_two())?,
        };
        let layout = Rc::new(Layout {
            ty,
            fixed,
            cells,
            size,
            stride,
            form,
            depth,
        });
        (depth < MAX_DEPTH).then(|| {
            self.known
                .borrow_mut()
                .entry((ty, self.length()))
                .or_insert(layout)
                .clone()
        })
    }

    fn padded_row(&self, vector: Vector<'_>, level: u32) -> Option<Rc<Layout>> {
        let [_, .., lanes] = *vector.shape else {
            return None;
        };
        let shape = &[lanes];
        let row = self.nested(Vector { shape, ..vector }.intern(self.cx), level)?;
        let bits = u128::from(row.scalar()?.width()) * lanes as u128;
        (bits != u128::from(row.stride) * 8).then_some(row)
    }

    fn form(&self, ty: Type, fixed: Type, level: u32) -> Option<Form> {
        let record = |parts: &[Type], offset: &dyn Fn(usize, &Layout) -> u64| {
            let mut next_cell = 0usize;
            let members = parts.iter().enumerate().map(|(index, &part)| {
                let layout = self.nested(part, level)?;
                let cell = next_cell;
                next_cell = cell.saturating_add(layout.cells);
                Some(Member {
                    offset: offset(index, &layout),
                    cell,
                    layout,
                })
            });
            members.collect::<Option<_>>().map(Form::Record)
        };
        let pointer =
            |space| Some(self.target.pointer_bits(space)).filter(|bits| (8..=64).contains(bits));
        Some(match (self.cx.ty(ty), LlvmType::of(self.cx, ty)) {
            (
                TypeKind::Integer {
                    width: width @ 1.., ..
                },
                _,
            ) => Form::Scalar(Scalar::Int(width)),
            (TypeKind::Index, _) if self.index_bits <= 64 => {
                Form::Scalar(Scalar::Int(self.index_bits))
            }
            (TypeKind::Float(kind), _) => Form::Scalar(Scalar::Float(kind)),
            (TypeKind::Function { .. }, _) => Form::Scalar(Scalar::Pointer(pointer(0)?)),
            (TypeKind::Complex(part), _) => {
                record(&[part, part], &|index, layout| index as u64 * layout.stride)?
            }
            (TypeKind::Vector { element, .. }, _) => Form::Vector {
                element: self.nested(element, level)?.scalar()?,
                lanes: self.cx.ty(fixed).element_count()? as usize,
                padded_row: self.padded_row(Vector::of(self.cx, fixed)?, level),
            },
            (TypeKind::MemRef { shape, .. } | TypeKind::Tensor { shape, .. }, _) => Form::MemRef {
                rank: Some(shape.len()),
            },
            (TypeKind::UnrankedMemRef { .. } | TypeKind::UnrankedTensor { .. }, _) => {
                Form::MemRef { rank: None }
            }
            (_, LlvmType::Pointer { space, .. }) => Form::Scalar(Scalar::Pointer(pointer(space)?)),
            // SME2's predicate-as-counter is the number of bytes that are on.
            (_, LlvmType::Target { name, .. }) if self.cx.bytes(name) == b"aarch64.svcount" => {
                Form::Scalar(Scalar::Int(64))
            }
            (_, LlvmType::Array { count, element }) => Form::Array {
                element: self.nested(element, level)?,
                count,
            },
            (_, LlvmType::Struct { fields, .. }) => {
                let offsets = self.target.field_offsets(fixed)?;
                record(fields, &|index, _| offsets[index])?
            }
            _ if self.cx.pointee(ty).is_some() => Form::Scalar(Scalar::Pointer(pointer(0)?)),
            _ => match self.cx.members(ty)? {
                Members::Array(count, element) => Form::Array {
                    element: self.nested(element, level)?,
                    count,
                },
                Members::Record(fields) => {
                    let mut offsets = vec![0u64];
                    for &field in &fields {
                        offsets.push(
                            offsets[offsets.len() - 1]
                                .checked_add(self.nested(field, level)?.stride)?,
                        );
                    }
                    record(&fields, &|index, _| offsets[index])?
                }
            },
        })
    }
}
