//! The values that stand for pieces, and how their parts are read and written.
//!
//! Memory keeps poison to the bytes that it was stored in, and a vector keeps it to its lanes. So a
//! piece that is written in parts is a vector of *grains*, the largest parts that every write
//! covers whole. Nothing needs to be frozen or masked then, and a `bitcast` of a vector follows the
//! byte order by itself.
//!
//! ```text
//! store double %d, %s                     %v = bitcast double %d to <2 x i32>
//! store i32 %x, %s + 4            =>      %w = insertelement %v, %x, 1
//! %r = load double, %s                    %r = bitcast <2 x i32> %w to double
//! ```

use std::ops::Range;

use inreg_ir::{Body, Builder, Context, Op, OpKind, Type, Value};
use inreg_slots::{Cause, Cohesion, Content, Piece, Slice};

use super::super::bits::Bits;
use super::addresses::{common, integer, is_undefined, undef};
use inreg_dialects::llvm::{self, DataLayout, LlvmType};

/// Larger values would cost the back end more than the memory did.
const MOST_BYTES: u64 = 1024;
const WIDEST_GRAIN: u64 = 16;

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
pub(super) struct Grains<'cx> {
    cx: &'cx Context,
    pub(super) layout: DataLayout<'cx>,
}

/// Choosing types.
impl<'cx> Grains<'cx> {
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
        let parts = slices.iter().map(|slice| self.part(range, slice));
        let types = parts.clone().filter_map(Part::ty);
        let is_copied = |writes| {
            parts
                .clone()
                .any(|part| part.content == Content::Copy && part.writes == writes)
        };
        let first = types.clone().next();
        let Some(example) = first
            .or_else(|| declared().filter(|&ty| self.is_full(ty, size)))
            .or_else(|| {
                (size <= u64::from(self.layout.pointer_bits(0) / 8))
                    .then(|| self.integer_type(size))
            })
        else {
            return Err(Cause::OnlyCopied);
        };

        // Copying as a pointer is what keeps provenance, and is all that a non-integral one allows.
        let has_pointers = types
            .clone()
            .chain([example])
            .any(|ty| self.is_pointer(self.cx.element_or_self(ty)));
        let suits = |part: Part| match part.content {
            Content::Value(ty) => ty == example,
            Content::Copy => self.is_pointer(example),
            Content::Fill => false,
            Content::Undefined => true,
            _ => unreachable!("every kind has an arm"),
        };
        if parts.clone().all(|part| part.length == size && suits(part)) {
            return Ok(example);
        } else if size > MOST_BYTES || !types.clone().chain([example]).all(|ty| self.converts(ty)) {
            return Err(if first.is_some() {
                Cause::TypeMismatch
            } else {
                Cause::OnlyCopied
            });
        }

        // What a copy brings may be poison in any byte, so reads count too.
        let counts = is_copied(true);
        let bounds = parts
            .clone()
            .filter(|part| part.writes || counts)
            .fold(0, |bounds, part| {
                let lane = match part.content {
                    Content::Value(ty) => self.lanes(ty).map_or(part.length, |lanes| lanes.1),
                    Content::Copy if !part.writes && !has_pointers => 1,
                    _ => part.length,
                };
                bounds
                    | if lane == size {
                        0
                    } else {
                        part.offset | part.length | lane
                    }
            });
        let fitting = |size| {
            let found = types
                .clone()
                .chain([example])
                .flat_map(|ty| [ty, self.cx.element_or_self(ty)]);
            found.filter(move |&ty| self.is_full(ty, size))
        };
        let best = |mut found: Box<dyn Iterator<Item = Type> + '_>, size| {
            let first = found.next().unwrap_or_else(|| self.integer_type(size));
            if self.is_pointer(first) {
                first
            } else {
                found.find(|&ty| self.is_pointer(ty)).unwrap_or(first)
            }
        };
        if bounds == 0 {
            return Ok(best(Box::new(fitting(size)), size));
        }
        let grain = lowest_bit(bounds | size | WIDEST_GRAIN);
        let scalars = fitting(grain).filter(|&ty| self.cx.element_or_self(ty) == ty);
        let element = best(Box::new(scalars), grain);
        // Only provenance is worth a grain in which one poison byte of a copy spoils the others.
        let passes_through = is_copied(true) && is_copied(false) && !self.is_pointer(element);
        Ok(if passes_through {
            self.run_of(Type::I8, size)
        } else {
            self.run_of(element, size / grain)
        })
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

    /// The type and the size of the lanes of a vector, if they can be grains.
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

    fn run_of(self, element: Type, count: u64) -> Type {
        if count == 1 {
            element
        } else {
            LlvmType::Vector {
                count,
                scalable: false,
                element,
            }
            .intern(self.cx)
        }
    }
}

/// Building values. Ranges are bytes of the old slot, inside a piece that has a type.
impl Grains<'_> {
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
            // Its lanes are not grains, and one of them could spoil the others.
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
            Some((element, grain)) => self.run_of(element, (range.end - range.start) / grain),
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
        let whole = builder.op(llvm::LOAD).operands(&[piece.pointer]).value(ty);
        if *range == piece.range {
            return whole;
        }
        let size = piece.range.end - piece.range.start;
        let offset = range.start - piece.range.start;
        let length = range.end - range.start;
        let finest = lowest_bit(size | offset | length | WIDEST_GRAIN);
        let own = self.lanes(ty).filter(|lanes| lanes.1 <= finest);
        let (element, grain) = own.unwrap_or_else(|| (self.integer_type(finest), finest));
        let whole = self.convert(builder, whole, self.run_of(element, size / grain));
        if length == grain {
            let index = integer(builder, Type::I32, (offset / grain) as i64);
            return builder
                .op(llvm::EXTRACTELEMENT)
                .operands(&[whole, index])
                .value(element);
        }
        self.shuffle(
            builder,
            whole,
            whole,
            (offset / grain..(offset + length) / grain).collect(),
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
            let grain = self
                .lanes(ty)
                .expect("a piece that is written in parts has grains")
                .1;
            let lane = |offset: u64| (offset - piece.range.start) / grain;
            let written = lane(range.start)..lane(range.end);
            let count = lane(piece.range.end);
            let old = builder.op(llvm::LOAD).operands(&[piece.pointer]).value(ty);
            value = if written.end - written.start == 1 {
                let index = integer(builder, Type::I32, written.start as i64);
                builder
                    .op(llvm::INSERTELEMENT)
                    .operands(&[old, value, index])
                    .value(ty)
            } else {
                let spread = (0..count).map(|lane| {
                    if written.contains(&lane) {
                        lane - written.start
                    } else {
                        0
                    }
                });
                let spread = self.shuffle(builder, value, value, spread.collect());
                let blend = (0..count).map(|lane| {
                    if written.contains(&lane) {
                        count + lane
                    } else {
                        lane
                    }
                });
                self.shuffle(builder, old, spread, blend.collect())
            };
        }
        builder
            .op(llvm::STORE)
            .operands(&[value, piece.pointer])
            .build(&[]);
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

    fn shuffle(
        self,
        builder: &mut Builder<'_, '_>,
        first: Value,
        second: Value,
        mask: Vec<u64>,
    ) -> Value {
        let ty = self.run_of(
            self.cx.element_or_self(builder.body.ty(first)),
            mask.len() as u64,
        );
        let mask = self
            .cx
            .dense_array_attr(Type::I32, mask.into_iter().map(|lane| lane as i64));
        builder
            .op(llvm::SHUFFLEVECTOR)
            .operands(&[first, second])
            .attr("mask", mask)
            .value(ty)
    }
}

/// Builds a cast, unless the value has the type already.
pub(super) fn cast(builder: &mut Builder<'_, '_>, kind: OpKind, value: Value, to: Type) -> Value {
    if builder.body.ty(value) == to {
        value
    } else {
        builder.op(kind).operands(&[value]).value(to)
    }
}

fn lowest_bit(bits: u64) -> u64 {
    1 << bits.trailing_zeros()
}
