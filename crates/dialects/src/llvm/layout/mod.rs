//! Sizes, alignments and offsets of LLVM's types, by LLVM's rules.
//!
//! A module states its layout as an `llvm.data_layout` string or a `dlti.dl_spec`. What that leaves
//! out has the defaults of LLVM IR, as after translation. A module that states none has the layout
//! of its `llvm.target_triple`.
//!
//! With neither, the layout is unknown. Queries then answer for a stand-in, in which no type is
//! smaller or less aligned than on any target, and a pass must ask what it
//! [may rely on](DataLayout::knows_sizes).
//!
//! Each specification is read once per context and each aggregate is measured once, so a query
//! takes constant time and no lock.

mod spec;
#[cfg(test)]
mod tests;
mod triples;

use std::sync::OnceLock;

use inreg_base::{Id, recurse};
use inreg_ir::{Attr, Body, Context, Name, NamedAttr, Op, Type, find_attr};
use smallvec::SmallVec;

use self::spec::Spec;
pub use self::triples::layout_of_triple;
use super::{LlvmType, dlti, names};

/// The stand-in for an unknown layout.
const WIDEST: &str =
    "e-p7:160:256:256:32-p8:128:128-p9:192:256:256:32-i64:64-i128:128-i256:256-f80:128";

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
    /// The attributes that can state one, the preferred first, then those of a [`Target`].
    keys: OnceLock<[Name; 4]>,
}

/// What a module says of its target, apart from a layout.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Target {
    triple: Option<Attr>,
    is_llvm_ir: bool,
}

impl Target {
    /// The alignment up to which an unknown layout agrees with the stand-in. LLVM IR has a default
    /// layout, which aligns up to four bytes as every target of 32 or 64 bits does. MLIR has none.
    fn settled_align(self) -> u64 {
        if self.is_llvm_ir { 4 } else { 1 }
    }
}

struct Known {
    /// The attributes that state it, the outermost last.
    stated: SmallVec<[Attr; 2]>,
    target: Target,
    spec: Spec,
    knows_sizes: bool,
    knows_byte_order: bool,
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
    /// See [`DataLayout::is_portable`].
    is_portable: bool,
}

impl Extent {
    fn alloc_size(self) -> Option<u64> {
        self.bits.div_ceil(8).checked_next_multiple_of(self.align)
    }

    fn is_portable_element(self, target: Target) -> bool {
        self.is_portable && is_settled_padding(self.bits.div_ceil(8), self.align, target)
    }
}

/// Whether aligning `offset` gives the same for any alignment that a target may have in place of
/// the stand-in's `align`.
fn is_settled_padding(offset: u64, align: u64, target: Target) -> bool {
    offset.checked_next_multiple_of(align)
        == offset.checked_next_multiple_of(align.min(target.settled_align()))
}

impl Layouts {
    fn of(cx: &Context) -> &Self {
        cx.extension().expect("the llvm dialect is registered")
    }

    /// The index of a layout among those that are known.
    fn stated_by(&self, cx: &Context, stated: &[Attr], target: Target) -> usize {
        let is_it = |known: &Known| known.target == target && known.stated.iter().eq(stated);
        let found = self.known.iter().find(|(_, known)| is_it(known));
        found.map_or_else(
            || self.known.push(Known::read(cx, stated, target)),
            |(index, _)| index,
        )
    }

    fn keys(&self, cx: &Context) -> [Name; 4] {
        *self.keys.get_or_init(|| {
            [
                names::DATA_LAYOUT,
                DataLayout::SPEC_ATTR,
                names::TARGET_TRIPLE,
                crate::ll::MARK,
            ]
            .map(|key| cx.name(key))
        })
    }

    /// The index of the layout that the attributes of nested ops state, from the inside out.
    fn stated_in<'a>(&self, cx: &Context, scopes: impl Iterator<Item = &'a [NamedAttr]>) -> usize {
        let [string, table, triple, mark] = self.keys(cx);
        let mut stated = SmallVec::<[Attr; 2]>::new();
        let mut target = Target::default();
        for attrs in scopes {
            stated.extend(find_attr(attrs, string).or_else(|| find_attr(attrs, table)));
            target.is_llvm_ir |= find_attr(attrs, mark).is_some();
            target.triple = find_attr(attrs, triple);
            // A nested module for another target does not inherit the layout around it.
            if target.triple.is_some() {
                break;
            }
        }
        self.stated_by(cx, &stated, target)
    }
}

impl Known {
    fn read(cx: &Context, stated: &[Attr], target: Target) -> Self {
        let keys = || {
            stated
                .iter()
                .flat_map(|&attr| dlti::entries(cx, attr))
                .map(|(key, _)| key)
        };
        // A table may be about other things, such as the width of `index`.
        let states_sizes = stated
            .iter()
            .any(|&attr| cx.as_string(attr).is_some_and(|text| !text.is_empty()))
            || keys().any(|key| cx.as_type(key).is_some_and(|ty| ty != Type::INDEX));
        let of_triple = target
            .triple
            .and_then(|triple| layout_of_triple(cx.as_string(triple)?));
        let mut spec = Spec::default();
        if !states_sizes {
            spec.refine_by_string(of_triple.unwrap_or(WIDEST).as_bytes())
                .expect("the built-in layouts are well formed");
        }
        for &attr in stated.iter().rev() {
            _ = spec.refine(cx, attr);
        }
        let knows_sizes = states_sizes || of_triple.is_some();
        Self {
            stated: stated.into(),
            target,
            spec,
            knows_sizes,
            knows_byte_order: knows_sizes
                || keys().any(|key| cx.as_string(key) == Some(spec::ENDIANNESS)),
            aggregates: [const { OnceLock::new() }; 33],
        }
    }
}

impl<'cx> DataLayout<'cx> {
    /// The attribute that states a layout as a table.
    pub const SPEC_ATTR: &'static str = "dlti.dl_spec";

    /// The layout at `op`. This looks at every op around it.
    pub fn of(body: &Body<'cx>, op: Op) -> Self {
        let cx = body.cx();
        let layouts = Layouts::of(cx);
        let around = std::iter::successors(Some(op), |&op| body.parent(op));
        let inner = around.map(|op| body.attrs(op));
        // A stream's layout is found once. It holds unless an op of MLIR states its own.
        if let Some(outer) = body.outer() {
            let of_module = || layouts.stated_in(cx, std::iter::once(&*outer.attrs));
            let known = &layouts.known[*outer.layout.get_or_init(of_module)];
            let keys = layouts.keys(cx);
            let states = |attrs: &[NamedAttr]| attrs.iter().any(|attr| keys.contains(&attr.name));
            if known.target.is_llvm_ir || !inner.clone().any(states) {
                return Self { cx, known };
            }
        }
        let scopes = inner.chain(body.outer().map(|outer| &*outer.attrs));
        let known = &layouts.known[layouts.stated_in(cx, scopes)];
        Self { cx, known }
    }

    /// The layout that strings or `#dlti.dl_spec`s state, each refining those after it. With none,
    /// it is unknown. Malformed parts are skipped: see [`check_string`](Self::check_string).
    #[doc(hidden)]
    pub fn stated_by(cx: &'cx Context, stated: &[Attr]) -> Self {
        let layouts = Layouts::of(cx);
        let index = layouts.stated_by(cx, stated, Target::default());
        Self {
            cx,
            known: &layouts.known[index],
        }
    }

    /// Whether sizes and alignments are the target's. If not, only those of
    /// [portable](Self::is_portable) types may be relied on, and no alignment.
    pub fn knows_sizes(self) -> bool {
        self.known.knows_sizes
    }

    /// Whether [`is_big_endian`](Self::is_big_endian) answers for the target.
    pub fn knows_byte_order(self) -> bool {
        self.known.knows_byte_order
    }

    /// For an unknown layout: whether a type has the same size, with its members at the same
    /// offsets, on every target. It then holds no pointer, and no padding that depends on the
    /// target.
    pub fn is_portable(self, ty: Type) -> bool {
        self.extent(ty).is_some_and(|extent| extent.is_portable)
    }

    /// Whether an array of the type is portable too, which one of `i24` is not.
    pub fn is_portable_element(self, ty: Type) -> bool {
        self.extent(ty)
            .is_some_and(|extent| extent.is_portable_element(self.known.target))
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
            is_portable: true,
        };
        Some(match LlvmType::of(self.cx, ty) {
            LlvmType::Int(width) => Extent {
                bits: width.into(),
                align: spec.int_align(width.into()),
                is_portable: true,
            },
            LlvmType::Float(kind) => float(kind.width().into()),
            LlvmType::PpcFp128 => float(128),
            LlvmType::X86Amx => Extent {
                bits: 8192,
                align: 64,
                is_portable: true,
            },
            LlvmType::Pointer { space, .. } => {
                let pointer = spec.pointer(space);
                Extent {
                    bits: pointer.bits.into(),
                    align: pointer.align,
                    is_portable: false,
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
                    is_portable: self.is_portable(element),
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
        let target = self.known.target;
        let mut is_portable = true;
        let (bytes, align, field_offsets) = match LlvmType::of(self.cx, ty) {
            LlvmType::Array { count, element } => {
                let element = self.extent(element)?;
                is_portable = element.is_portable_element(target);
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
                    is_portable &=
                        field.is_portable_element(target) && is_settled_padding(end, align, target);
                    offsets.push(offset);
                    end = offset.checked_add(field.alloc_size()?)?;
                    strictest = strictest.max(align);
                }
                let align = if packed {
                    1
                } else {
                    strictest.max(self.known.spec.struct_align)
                };
                is_portable &= is_settled_padding(end, strictest, target);
                (end.checked_next_multiple_of(strictest)?, align, offsets)
            }
            _ => return None,
        };
        Some(Aggregate {
            extent: Extent {
                bits: bytes.checked_mul(8)?,
                align,
                is_portable,
            },
            field_offsets: field_offsets.into(),
        })
    }
}
