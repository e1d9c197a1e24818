//! Sizes, alignments and offsets of LLVM's types, by LLVM's rules.
//!
//! A module states its layout as an `llvm.data_layout` string or a `dlti.dl_spec`. What it leaves
//! out has the defaults of LLVM IR, as after translation. Each specification is read once per
//! context and each aggregate is measured once, so a query takes constant time and no lock.

mod spec;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;

use inreg_base::{Id, recurse};
use inreg_ir::{Attr, Body, Context, Name, Op, Type};
use smallvec::SmallVec;

use self::spec::Spec;
use super::LlvmType;

/// The layout in force somewhere. A query gives `None` for a type that has no size, whose size
/// depends on `vscale`, or whose size in bits does not fit 64 bits.
#[derive(Clone, Copy)]
pub struct DataLayout<'cx> {
    cx: &'cx Context,
    known: &'cx Known,
}

/// Every layout that a context has met.
#[derive(Default)]
pub(super) struct Layouts {
    known: boxcar::Vec<Known>,
    /// The attributes that can state one, the preferred first.
    keys: OnceLock<[Name; 2]>,
}

struct Known {
    /// The attributes that state it, the outermost last.
    stated: SmallVec<[Attr; 2]>,
    spec: Spec,
    /// By type id, in chunks that double in length.
    aggregates: [OnceLock<Box<[Cached]>>; 33],
}

type Cached = OnceLock<Option<Box<Aggregate>>>;

struct Aggregate {
    extent: Extent,
    field_offsets: Box<[u64]>,
}

#[derive(Clone, Copy)]
struct Extent {
    bits: u64,
    align: u64,
}

impl Extent {
    fn alloc_size(self) -> Option<u64> {
        self.bits.div_ceil(8).checked_next_multiple_of(self.align)
    }
}

impl Layouts {
    fn of(cx: &Context) -> &Self {
        cx.extension().expect("the llvm dialect is registered")
    }

    fn stated_by(&self, cx: &Context, stated: &[Attr]) -> &Known {
        let is_it = |known: &&Known| known.stated.iter().eq(stated);
        let mut all = self.known.iter().map(|(_, known)| known);
        self.known
            .get(0)
            .filter(is_it)
            .or_else(|| all.find(is_it))
            .unwrap_or_else(|| {
                let mut spec = Spec::default();
                for &attr in stated.iter().rev() {
                    _ = spec.refine(cx, attr);
                }
                let aggregates = [const { OnceLock::new() }; 33];
                &self.known[self.known.push(Known {
                    stated: stated.into(),
                    spec,
                    aggregates,
                })]
            })
    }
}

impl<'cx> DataLayout<'cx> {
    /// The attribute that states a layout as a string.
    pub const STRING_ATTR: &'static str = "llvm.data_layout";
    /// The attribute that states a layout as a table.
    pub const SPEC_ATTR: &'static str = "dlti.dl_spec";

    /// The layout at `op`. This looks at every op around it, so ask once for a function.
    pub fn of(body: &Body<'cx>, op: Op) -> Self {
        let cx = body.cx();
        let layouts = Layouts::of(cx);
        let [preferred, other] = *layouts
            .keys
            .get_or_init(|| [Self::STRING_ATTR, Self::SPEC_ATTR].map(|key| cx.name(key)));
        let mut stated = SmallVec::<[Attr; 2]>::new();
        let mut scope = Some(op);
        let mut outer = body.outer();
        while let Some(attrs) = scope
            .map(|op| body.attrs(op))
            .or_else(|| Some(&outer.take()?.attrs))
        {
            if let Some(first) = attrs
                .iter()
                .position(|attr| attr.name == preferred || attr.name == other)
            {
                stated.push(
                    attrs[first..]
                        .iter()
                        .find(|attr| attr.name == preferred)
                        .unwrap_or(&attrs[first])
                        .value,
                );
            }
            scope = scope.and_then(|op| body.parent(op));
        }
        Self {
            cx,
            known: layouts.stated_by(cx, &stated),
        }
    }

    /// The layout that strings or `#dlti.dl_spec`s state, each refining those after it. None is the
    /// default layout. Malformed parts are skipped: see [`check_string`](Self::check_string).
    #[doc(hidden)]
    pub fn stated_by(cx: &'cx Context, stated: &[Attr]) -> Self {
        Self {
            cx,
            known: Layouts::of(cx).stated_by(cx, stated),
        }
    }

    /// Says what is wrong with a layout string such as `e-p:64:64`.
    #[doc(hidden)]
    pub fn check_string(text: &[u8]) -> Result<(), String> {
        Spec::default().refine_by_string(text)
    }

    /// Whether the most significant byte of a number comes first.
    pub fn is_big_endian(self) -> bool {
        self.known.spec.big_endian
    }

    /// The width of a pointer.
    pub fn pointer_bits(self, space: u32) -> u32 {
        self.known.spec.pointer(space).bits
    }

    /// The width of address arithmetic, which is at least 1.
    pub fn index_bits(self, space: u32) -> u32 {
        self.known.spec.pointer(space).index_bits
    }

    /// Whether pointers cannot be turned into integers and back.
    pub fn is_non_integral(self, space: u32) -> bool {
        self.known.spec.non_integral.contains(&space)
    }

    /// The widths of the target's integer registers.
    pub fn legal_int_widths(self) -> &'cx [u32] {
        &self.known.spec.legal_int_widths
    }

    /// The bits in a value: 1 for `i1`, 80 for `f80`. An aggregate includes its padding.
    pub fn size_in_bits(self, ty: Type) -> Option<u64> {
        Some(self.extent(ty)?.bits)
    }

    /// The bytes that a store may overwrite: 10 for `f80`.
    pub fn store_size(self, ty: Type) -> Option<u64> {
        Some(self.extent(ty)?.bits.div_ceil(8))
    }

    /// The bytes from one element of an array to the next: 16 for `f80` on x86-64.
    pub fn alloc_size(self, ty: Type) -> Option<u64> {
        self.extent(ty)?.alloc_size()
    }

    /// The alignment in bytes that the ABI requires.
    pub fn abi_align(self, ty: Type) -> Option<u64> {
        Some(self.extent(ty)?.align)
    }

    /// Where each field of a struct starts, in bytes.
    pub fn field_offsets(self, ty: Type) -> Option<&'cx [u64]> {
        match LlvmType::of(self.cx, ty) {
            LlvmType::Struct { .. } => Some(&self.aggregate(ty)?.field_offsets),
            _ => None,
        }
    }

    fn extent(self, ty: Type) -> Option<Extent> {
        let spec = &self.known.spec;
        let float = |bits| Extent {
            bits,
            align: spec.float_align(bits),
        };
        Some(match LlvmType::of(self.cx, ty) {
            LlvmType::Int(width) => Extent {
                bits: width.into(),
                align: spec.int_align(width.into()),
            },
            LlvmType::Float(kind) => float(kind.width().into()),
            LlvmType::PpcFp128 => float(128),
            LlvmType::X86Amx => Extent {
                bits: 8192,
                align: 64,
            },
            LlvmType::Pointer { space, .. } => {
                let pointer = spec.pointer(space);
                Extent {
                    bits: pointer.bits.into(),
                    align: pointer.align,
                }
            }
            LlvmType::Vector {
                count,
                scalable: false,
                element,
            } => {
                let bits = self.size_in_bits(element)?.checked_mul(count)?;
                Extent {
                    bits,
                    align: spec.vector_align(bits),
                }
            }
            LlvmType::Array { .. } | LlvmType::Struct { .. } => self.aggregate(ty)?.extent,
            _ => return None,
        })
    }

    fn aggregate(self, ty: Type) -> Option<&'cx Aggregate> {
        let position = ty.index() + 1;
        let length = 1 << position.ilog2();
        let chunk = &self.known.aggregates[position.ilog2() as usize];
        let chunk = chunk.get_or_init(|| (0..length).map(|_| OnceLock::new()).collect());
        // A type is made of older types only, so no thread waits here for itself or in a cycle.
        chunk[position - length]
            .get_or_init(|| recurse(|| self.measure(ty).map(Box::new)))
            .as_deref()
    }

    fn measure(self, ty: Type) -> Option<Aggregate> {
        let (bytes, align, field_offsets) = match LlvmType::of(self.cx, ty) {
            LlvmType::Array { count, element } => {
                let element = self.extent(element)?;
                (
                    element.alloc_size()?.checked_mul(count)?,
                    element.align,
                    Vec::new(),
                )
            }
            LlvmType::Struct { packed, fields, .. } => {
                let mut end = 0u64;
                let mut strictest = 1;
                let mut offsets = Vec::with_capacity(fields.len());
                for &field in fields {
                    let field = self.extent(field)?;
                    let align = if packed { 1 } else { field.align };
                    let offset = end.checked_next_multiple_of(align)?;
                    offsets.push(offset);
                    end = offset.checked_add(field.alloc_size()?)?;
                    strictest = strictest.max(align);
                }
                let align = if packed {
                    1
                } else {
                    strictest.max(self.known.spec.struct_align)
                };
                (end.checked_next_multiple_of(strictest)?, align, offsets)
            }
            _ => return None,
        };
        Some(Aggregate {
            extent: Extent {
                bits: bytes.checked_mul(8)?,
                align,
            },
            field_offsets: field_offsets.into(),
        })
    }
}
