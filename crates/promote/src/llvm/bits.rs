//! Does to values what memory does for free: reads one type as another, and reads or writes a part.
//!
//! Memory keeps poison to the bytes that it was stored in, but an integer is poison as a whole. So
//! wherever bytes that were apart end up in one integer, those that may be poison are frozen first.

use inreg_dialects::llvm::{self, DataLayout, LlvmType};
use inreg_ir::{Body, Builder, Context, OpKind, Type, Value};

use super::build::{self, extract_lanes, insert_lanes, lowest_bit, run_of};

/// Wider integers would cost the back end more than the memory did.
const WIDEST: u64 = 1 << 16;

/// The conversions of one data layout.
#[derive(Clone, Copy)]
pub(super) struct Bits<'cx> {
    cx: &'cx Context,
    layout: DataLayout<'cx>,
}

impl<'cx> Bits<'cx> {
    pub(super) fn new(cx: &'cx Context, layout: DataLayout<'cx>) -> Self {
        Self { cx, layout }
    }

    /// The width of a type that converts to an integer and back.
    fn width(self, ty: Type) -> Option<u32> {
        let is_number = |ty| {
            matches!(
                LlvmType::of(self.cx, ty),
                LlvmType::Int(_) | LlvmType::Float(_)
            )
        };
        let bits = self
            .layout
            .size_in_bits(ty)
            .filter(|bits| (1..=WIDEST).contains(bits))?;
        let converts = match LlvmType::of(self.cx, ty) {
            LlvmType::Pointer { space, .. } => !self.layout.is_non_integral(space),
            LlvmType::Vector { element, .. } => is_number(element) && bits % 8 == 0,
            _ => is_number(ty),
        };
        converts.then_some(bits as u32)
    }

    /// The bytes that a value of this type takes, if it can be extracted from another or inserted
    /// into one.
    pub(super) fn size_of_part(self, ty: Type) -> Option<u64> {
        self.width(ty).map(|width| width.div_ceil(8).into())
    }

    /// The bytes in a value of this type, if it can hold any others of that size: it has no padding
    /// bits.
    pub(super) fn size_of_container(self, ty: Type) -> Option<u64> {
        self.width(ty)
            .filter(|width| width % 8 == 0)
            .map(|width| (width / 8).into())
    }

    fn known_width(self, ty: Type) -> u32 {
        self.width(ty).expect("the type was checked")
    }

    /// How far up in `whole` the part at its first byte is.
    fn shift(self, whole: Type, part: Type) -> u32 {
        let after = self.known_width(whole) - self.known_width(part).next_multiple_of(8);
        if self.layout.is_big_endian() {
            after
        } else {
            0
        }
    }

    /// A vector type for `whole` whose first lanes are just the bytes of `part`, and how many lanes
    /// those are. Lanes are in the order of memory whatever the byte order, unlike shifts.
    fn lanes(self, whole: Type, part: Type) -> (Type, u64) {
        let [whole, part] =
            [whole, part].map(|ty| u64::from(self.known_width(ty).next_multiple_of(8)));
        let lane = lowest_bit(whole | part);
        (
            run_of(self.cx, self.cx.int_type(lane as u32), whole / lane),
            part / lane,
        )
    }

    /// The integer type with all the bytes that a value of type `ty` is stored in.
    fn stored_as(self, ty: Type) -> Type {
        self.cx.int_type(self.known_width(ty).next_multiple_of(8))
    }

    /// What a load of type `ty` gives from memory that holds `whole`.
    pub(super) fn extract(self, builder: &mut Builder<'_, '_>, whole: Value, ty: Type) -> Value {
        let whole_type = builder.ty(whole);
        if self.width(whole_type) == self.width(ty) {
            return self.cast(builder, whole, ty);
        }
        let whole = self.freeze_lanes(builder, whole);
        let mut bits = self.integer(builder, whole);
        if !self.layout.knows_byte_order() && builder.ty(bits) != self.stored_as(ty) {
            let (vector, count) = self.lanes(whole_type, ty);
            let vector = self.cast(builder, bits, vector);
            let lanes = extract_lanes(builder, vector, 0..count);
            bits = self.integer(builder, lanes);
        } else if let shift @ 1.. = self.shift(whole_type, ty) {
            bits = with_constant(builder, llvm::LSHR, bits, &[shift.into()]);
        }
        let part = build::cast(
            builder,
            llvm::TRUNC,
            bits,
            self.cx.int_type(self.known_width(ty)),
        );
        self.cast(builder, part, ty)
    }

    /// What memory of type `ty` holds after a store of `value`, which covers it.
    pub(super) fn overwrite(self, builder: &mut Builder<'_, '_>, ty: Type, value: Value) -> Value {
        let mut value = self.freeze_lanes(builder, value);
        if self.width(builder.body.ty(value)) != self.width(ty) {
            value = builder
                .op(llvm::ZEXT)
                .operands(&[value])
                .value(self.cx.int_type(self.known_width(ty)));
        }
        self.cast(builder, value, ty)
    }

    /// What memory that holds `whole` holds after a store of the smaller `part`.
    pub(super) fn insert(self, builder: &mut Builder<'_, '_>, whole: Value, part: Value) -> Value {
        let ty = builder.body.ty(whole);
        let part_type = builder.body.ty(part);
        // Where nothing was written yet, a part at the start has nothing to spoil: every load would
        // include it.
        let is_first = is_made_by(builder.body, whole, &[llvm::MLIR_UNDEF]);
        let part = if is_first {
            self.freeze_lanes(builder, part)
        } else {
            freeze(builder, part)
        };
        let whole = freeze(builder, whole);
        let whole = self.integer(builder, whole);
        let part = self.integer(builder, part);
        if !self.layout.knows_byte_order() {
            let (vector_type, count) = self.lanes(ty, part_type);
            let vector = self.cast(builder, whole, vector_type);
            let part = build::cast(builder, llvm::ZEXT, part, self.stored_as(part_type));
            let lanes = self.cast(
                builder,
                part,
                run_of(self.cx, self.cx.element_or_self(vector_type), count),
            );
            let joined = insert_lanes(builder, vector, 0..count, lanes);
            return self.cast(builder, joined, ty);
        }
        let integer = builder.body.ty(whole);
        let shift = self.shift(ty, part_type);
        let mut part = builder.op(llvm::ZEXT).operands(&[part]).value(integer);
        if shift > 0 {
            part = with_constant(builder, llvm::SHL, part, &[shift.into()]);
        }
        let mut mask = vec![u64::MAX; self.known_width(ty).div_ceil(64) as usize];
        for bit in shift..shift + self.known_width(part_type).next_multiple_of(8) {
            mask[bit as usize / 64] &= !(1 << (bit % 64));
        }
        let kept = with_constant(builder, llvm::AND, whole, &mask);
        let joined = builder.op(llvm::OR).operands(&[kept, part]).value(integer);
        self.cast(builder, joined, ty)
    }

    /// The value of type `ty` that has `byte` in each of its bytes.
    pub(super) fn splat(self, builder: &mut Builder<'_, '_>, byte: Value, ty: Type) -> Value {
        let width = self.known_width(ty);
        let integer = self.cx.int_type(width);
        let mut bits = byte;
        if let Some(known) = builder.body.int_constant_of(byte) {
            bits = constant(
                builder,
                integer,
                &vec![u64::from_ne_bytes([known as u8; 8]); width.div_ceil(64) as usize],
            );
        } else if width > 8 {
            bits = builder.op(llvm::ZEXT).operands(&[byte]).value(integer);
            for filled in std::iter::successors(Some(8), |filled| Some(2 * filled))
                .take_while(|&filled| filled < width)
            {
                let shifted = with_constant(builder, llvm::SHL, bits, &[filled.into()]);
                bits = builder
                    .op(llvm::OR)
                    .operands(&[bits, shifted])
                    .value(integer);
            }
        }
        self.cast(builder, bits, ty)
    }

    fn integer(self, builder: &mut Builder<'_, '_>, value: Value) -> Value {
        self.cast(
            builder,
            value,
            self.cx.int_type(self.known_width(builder.body.ty(value))),
        )
    }

    /// The same bits as another type of the same width.
    fn cast(self, builder: &mut Builder<'_, '_>, mut value: Value, to: Type) -> Value {
        if builder.body.ty(value) != to
            && let Some(earlier) = builder
                .body
                .defining_op(value)
                .filter(|&op| builder.body.kind(op) == llvm::BITCAST)
            && let original = builder.body.operands(earlier)[0]
            && self.width(builder.body.ty(original)).is_some()
        {
            value = builder.body.resolve(original);
        }
        let from = builder.body.ty(value);
        let space = |ty| LlvmType::of(self.cx, ty).address_space();
        let kind = match (space(from), space(to)) {
            _ if from == to => return value,
            (here, there) if here == there => llvm::BITCAST,
            (Some(_), None) if self.cx.int_width(to).is_some() => llvm::PTRTOINT,
            (None, Some(_)) if self.cx.int_width(from).is_some() => llvm::INTTOPTR,
            // Even between two pointers: an `addrspacecast` may change the bits.
            (_, Some(_)) => {
                value = self.integer(builder, value);
                llvm::INTTOPTR
            }
            _ => {
                let integer = self.integer(builder, value);
                return self.cast(builder, integer, to);
            }
        };
        builder.op(kind).operands(&[value]).value(to)
    }

    /// Freezes a vector, one lane of which could otherwise spoil the others.
    fn freeze_lanes(self, builder: &mut Builder<'_, '_>, value: Value) -> Value {
        match LlvmType::of(self.cx, builder.body.ty(value)) {
            LlvmType::Vector { count: 2.., .. } => freeze(builder, value),
            _ => value,
        }
    }
}

fn is_made_by(body: &Body<'_>, value: Value, kinds: &[OpKind]) -> bool {
    body.defining_op(value)
        .is_some_and(|op| kinds.contains(&body.kind(op)))
}

fn freeze(builder: &mut Builder<'_, '_>, value: Value) -> Value {
    const NEVER_POISON: [OpKind; 5] = [
        llvm::MLIR_CONSTANT,
        llvm::MLIR_UNDEF,
        llvm::MLIR_ZERO,
        llvm::MLIR_ADDRESSOF,
        llvm::FREEZE,
    ];
    let ty = builder.body.ty(value);
    if is_made_by(builder.body, value, &NEVER_POISON) {
        value
    } else {
        builder.op(llvm::FREEZE).operands(&[value]).value(ty)
    }
}

fn constant(builder: &mut Builder<'_, '_>, ty: Type, words: &[u64]) -> Value {
    let value = builder.cx().int_attr_from_words(ty, words);
    llvm::MlirConstantOp::build(builder, value).value(ty)
}

fn with_constant(builder: &mut Builder<'_, '_>, kind: OpKind, lhs: Value, rhs: &[u64]) -> Value {
    let ty = builder.body.ty(lhs);
    let rhs = constant(builder, ty, rhs);
    builder.op(kind).operands(&[lhs, rhs]).value(ty)
}
