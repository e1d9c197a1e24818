//! The values that stand for pieces, and how their parts are read and written.
//!
//! Memory keeps poison to the bytes that it was stored in, and a vector keeps it to its lanes. So a
//! piece that is written in parts is a vector whose lanes are the largest parts that every write
//! covers whole. Nothing needs to be frozen or masked then, and a `bitcast` of a vector follows the
//! byte order by itself.
//!
//! ```text
//! store double %d, %s                     %v = bitcast double %d to <2 x i32>
//! store i32 %x, %s + 4            =>      %w = insertelement %v, %x, 1
//! %r = load double, %s                    %r = bitcast <2 x i32> %w to double
//! ```

use std::ops::Range;

use inreg_dialects::Build;
use inreg_dialects::llvm::{self, DataLayout, LlvmType};
use inreg_ir::{Body, Builder, Context, Op, Type, Value};
use inreg_slots::{Cause, Cohesion, Content, Piece, Slice};
use smallvec::SmallVec;

use super::super::bits::Bits;
use super::super::build::{cast, extract_lanes, insert_lanes, lowest_bit, run_of, undef};
use super::addresses::{common, is_undefined};

/// Larger values would cost the back end more than the memory did.
const MOST_BYTES: u64 = 1024;
const WIDEST_LANE: u64 = 16;

/// What a slice does to one piece.
#[derive(Clone, Copy)]
struct Part {
    offset: u64,
    length: u64,
    writes: bool,
    content: Content,
}

impl Part {
    fn ty(self) -> Option<Type> {
        if let Content::Value(ty) = self.content {
            Some(ty)
        } else {
            None
        }
    }
}

/// The conversions of one data layout.
#[derive(Clone, Copy)]
pub(super) struct PieceValues<'cx> {
    cx: &'cx Context,
    pub(super) layout: DataLayout<'cx>,
}

/// Choosing types.
impl<'cx> PieceValues<'cx> {
    pub(super) fn at(body: &Body<'cx>, op: Op) -> Self {
        Self {
            cx: body.cx(),
            layout: DataLayout::of(body, op),
        }
    }

    /// The type for a range that these slices overlap. `declared` gives the member that is just
    /// that range.
    pub(super) fn choose(
        self,
        range: &Range<u64>,
        slices: &[&Slice],
        declared: impl FnOnce() -> Option<Type>,
    ) -> Result<Type, Cause> {
        let size = range.end - range.start;
        let parts: SmallVec<[Part; 16]> =
            slices.iter().map(|slice| self.part(range, slice)).collect();
        let copies = || parts.iter().filter(|part| part.content == Content::Copy);
        let is_copied_in = copies().any(|part| part.writes);
        let is_copied_out = copies().any(|part| !part.writes);
        // A pointer keeps provenance but is poison as a whole. A vector of bytes is the reverse.
        if is_copied_in && is_copied_out {
            return Err(Cause::CopiedBytes);
        }
        let fits_register = size <= u64::from(self.layout.pointer_bits(0) / 8);
        let example = parts
            .iter()
            .find_map(|part| part.ty())
            .or_else(|| declared().filter(|&ty| self.is_full(ty, size)))
            .or_else(|| fits_register.then(|| self.integer_type(size)))
            .ok_or(Cause::OnlyCopied)?;
        let ty = self.common_type(size, &parts, example)?;
        // A pointer that is copied in and loaded, or stored and copied out, must not become numbers
        // on the way.
        let holds_pointers = |ty| self.is_pointer(self.cx.element_or_self(ty));
        let meets_copy = |part: &Part| {
            part.ty().is_some_and(holds_pointers)
                && if part.writes {
                    is_copied_out
                } else {
                    is_copied_in
                }
        };
        if !holds_pointers(ty) && parts.iter().any(meets_copy) {
            return Err(Cause::CopiedBytes);
        }
        Ok(ty)
    }

    /// A type of `size` bytes in which all of `parts` can be read and written. It is `example` if
    /// that will do.
    fn common_type(self, size: u64, parts: &[Part], example: Type) -> Result<Type, Cause> {
        let suits = |part: &Part| match part.content {
            Content::Value(ty) => ty == example,
            // Copying as a pointer is all that a non-integral one allows.
            Content::Copy => self.is_pointer(example),
            content => content == Content::Undefined,
        };
        let types = parts.iter().filter_map(|part| part.ty()).chain([example]);
        if parts.iter().all(|part| part.length == size && suits(part)) {
            return Ok(example);
        } else if size > MOST_BYTES || !types.clone().all(|ty| self.converts(ty)) {
            let is_typed = parts.iter().any(|part| part.ty().is_some());
            return Err(if is_typed {
                Cause::TypeMismatch
            } else {
                Cause::OnlyCopied
            });
        }
        // Of the types in use that have `size` bytes, a pointer is best, as it keeps provenance.
        let best = |size, admits: &dyn Fn(Type) -> bool| {
            let all = types
                .clone()
                .flat_map(|ty| [ty, self.cx.element_or_self(ty)]);
            let mut fitting = all.filter(|&ty| self.is_full(ty, size) && admits(ty));
            let pointer = fitting.clone().find(|&ty| self.is_pointer(ty));
            pointer
                .or_else(|| fitting.next())
                .unwrap_or_else(|| self.integer_type(size))
        };
        Ok(match self.lane_size(size, parts) {
            None => best(size, &|_| true),
            Some(lane_size) => run_of(
                self.cx,
                best(lane_size, &|ty| self.cx.element_or_self(ty) == ty),
                size / lane_size,
            ),
        })
    }

    /// The size of the parts that must be able to be poison on their own; `None` if that is the
    /// whole. What a copy brings may be poison in any byte, so after one, reads count too.
    fn lane_size(self, size: u64, parts: &[Part]) -> Option<u64> {
        let reads_count = parts
            .iter()
            .any(|part| part.content == Content::Copy && part.writes);
        let bounds =
            parts
                .iter()
                .filter(|part| part.writes || reads_count)
                .fold(0, |bounds, part| {
                    let lane = part
                        .ty()
                        .and_then(|ty| self.lanes(ty))
                        .map_or(part.length, |lanes| lanes.1);
                    if lane == size {
                        bounds
                    } else {
                        bounds | part.offset | part.length | lane
                    }
                });
        (bounds != 0).then(|| lowest_bit(bounds | size | WIDEST_LANE))
    }

    fn part(self, piece: &Range<u64>, slice: &Slice) -> Part {
        let range = common(piece, &slice.range);
        let offset = range.start - piece.start;
        let length = range.end - range.start;
        let content = match slice.content {
            Content::Value(_) if slice.cohesion == Cohesion::Divisible => {
                Content::Value(self.integer_type(length))
            }
            content => content,
        };
        Part {
            offset,
            length,
            writes: slice.writes,
            content,
        }
    }

    pub(super) fn integer_type(self, bytes: u64) -> Type {
        self.cx.int_type(8 * bytes as u32)
    }

    fn is_pointer(self, ty: Type) -> bool {
        matches!(LlvmType::of(self.cx, ty), LlvmType::Pointer { .. })
    }

    /// Whether a type is no aggregate, and has a bit for every bit of `size` bytes.
    fn is_full(self, ty: Type, size: u64) -> bool {
        !super::is_aggregate(self.cx, ty) && self.layout.size_in_bits(ty) == size.checked_mul(8)
    }

    /// Whether a type can be turned into the bytes that it is stored as, and back.
    fn converts(self, ty: Type) -> bool {
        let fills_bytes = |ty| {
            self.layout
                .size_in_bits(ty)
                .is_some_and(|bits| bits % 8 == 0)
        };
        match LlvmType::of(self.cx, ty) {
            // Not `ppc_fp128`, whose halves a `bitcast` may order otherwise than memory does.
            LlvmType::Int(_) | LlvmType::Float(_) => true,
            LlvmType::Pointer { space, .. } => {
                !self.layout.is_non_integral(space) && fills_bytes(ty)
            }
            LlvmType::Vector { element, .. } => self.converts(element) && fills_bytes(ty),
            _ => false,
        }
    }

    /// The type and the size of the lanes of a vector, if they can be those of a piece.
    fn lanes(self, ty: Type) -> Option<(Type, u64)> {
        let LlvmType::Vector { element, .. } = LlvmType::of(self.cx, ty) else {
            return None;
        };
        let bits = self
            .layout
            .size_in_bits(element)
            .filter(|&bits| bits >= 8 && bits.is_power_of_two())?;
        Some((element, bits / 8))
    }
}

/// Building values. Ranges are bytes of the old slot, inside a piece that has a type.
impl PieceValues<'_> {
    /// What a load of type `to` gives from memory where `value`, of the same size, was stored.
    pub(super) fn convert(
        self,
        builder: &mut Builder<'_, '_>,
        mut value: Value,
        to: Type,
    ) -> Value {
        let from = builder.body.ty(value);
        if from == to {
            return value;
        }
        let space = |ty| LlvmType::of(self.cx, self.cx.element_or_self(ty)).address_space();
        let source = self.as_numbers(from);
        let target = self.as_numbers(to);
        if space(from).is_some() && space(from) == space(to) && source == target {
            return cast(builder, llvm::BITCAST, value, to);
        }
        if self.cx.element_or_self(from) != from && self.lanes(from).is_none() {
            // Its lanes are not whole bytes, and one of them could spoil the others.
            value = builder.op(llvm::FREEZE).operands(&[value]).value(from);
        }
        value = cast(
            builder,
            if space(from).is_some() {
                llvm::PTRTOINT
            } else {
                llvm::ZEXT
            },
            value,
            source,
        );
        value = cast(builder, llvm::BITCAST, value, target);
        cast(
            builder,
            if space(to).is_some() {
                llvm::INTTOPTR
            } else {
                llvm::TRUNC
            },
            value,
            to,
        )
    }

    /// The type with integers for its pointers, or an integer type rounded up to whole bytes.
    fn as_numbers(self, ty: Type) -> Type {
        let element = self.cx.element_or_self(ty);
        match LlvmType::of(self.cx, element) {
            LlvmType::Pointer { space, .. } => self
                .cx
                .with_element(ty, self.cx.int_type(self.layout.pointer_bits(space))),
            LlvmType::Int(width) if element == ty => self.integer_type(width.div_ceil(8).into()),
            _ => ty,
        }
    }

    /// The type in which a range that is written is put into a piece.
    pub(super) fn type_within(self, piece: &Piece, range: &Range<u64>) -> Type {
        let ty = piece.element_type.expect("the piece has a type");
        match self.lanes(ty).filter(|_| *range != piece.range) {
            Some((element, lane_size)) => {
                run_of(self.cx, element, (range.end - range.start) / lane_size)
            }
            None => ty,
        }
    }

    /// The contents of a range, in whichever type is nearest to hand.
    pub(super) fn read(
        self,
        builder: &mut Builder<'_, '_>,
        piece: &Piece,
        range: &Range<u64>,
    ) -> Value {
        let ty = piece.element_type.expect("the piece has a type");
        let whole = llvm::LoadOp::build(builder, piece.pointer).value(ty);
        if *range == piece.range {
            return whole;
        }
        let size = piece.range.end - piece.range.start;
        let offset = range.start - piece.range.start;
        let length = range.end - range.start;
        let finest = lowest_bit(size | offset | length | WIDEST_LANE);
        let own = self.lanes(ty).filter(|lanes| lanes.1 <= finest);
        let (element, lane_size) = own.unwrap_or_else(|| (self.integer_type(finest), finest));
        let whole = self.convert(builder, whole, run_of(self.cx, element, size / lane_size));
        extract_lanes(
            builder,
            whole,
            offset / lane_size..(offset + length) / lane_size,
        )
    }

    /// Stores `value`, which has the size of the range.
    pub(super) fn write(
        self,
        builder: &mut Builder<'_, '_>,
        piece: &Piece,
        range: &Range<u64>,
        value: Value,
    ) {
        let ty = piece.element_type.expect("the piece has a type");
        let mut value = self.convert(builder, value, self.type_within(piece, range));
        if *range != piece.range {
            let lane_size = self
                .lanes(ty)
                .expect("a piece that is written in parts has lanes")
                .1;
            let lane = |offset: u64| (offset - piece.range.start) / lane_size;
            let old = llvm::LoadOp::build(builder, piece.pointer).value(ty);
            value = insert_lanes(builder, old, lane(range.start)..lane(range.end), value);
        }
        llvm::StoreOp::build(builder, value, piece.pointer).build(&[]);
    }

    /// Stores `byte` in every byte of a range.
    pub(super) fn fill(
        self,
        builder: &mut Builder<'_, '_>,
        piece: &Piece,
        range: &Range<u64>,
        byte: Value,
    ) {
        let ty = self.type_within(piece, range);
        // A null pointer of another address space need not be all zeros.
        let has_plain_zero = LlvmType::of(self.cx, self.cx.element_or_self(ty))
            .address_space()
            .unwrap_or(0)
            == 0;
        let value = if is_undefined(builder.body, byte) {
            undef(builder, ty)
        } else if builder.body.int_constant_of(byte) == Some(0)
            && has_plain_zero
            && self.cx.int_width(ty).is_none()
        {
            builder.op(llvm::MLIR_ZERO).value(ty)
        } else {
            Bits::new(self.cx, self.layout).splat(
                builder,
                byte,
                self.integer_type(range.end - range.start),
            )
        };
        self.write(builder, piece, range, value);
    }
}
