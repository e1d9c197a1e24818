//! `llvm.load` and `llvm.store`.
//!
//! An aggregate is accessed member by member, and its padding not at all. An integer is cut
//! wherever the slot is, which loses nothing: it is poison if any of its parts is, as when it is
//! loaded from memory.

use std::ops::Range;

use inreg_base::recurse;
use inreg_dialects::ll;
use inreg_dialects::llvm::{self, DataLayout, LlvmType};
use inreg_ir::{Body, Builder, Context, NamedAttr, NewOp, Op, Type, Value};
use inreg_slots::{
    Cause, Cohesion, Content, DestructurableAccessor, Piece, Pieces, SafeSlotAccess, Slice,
    SlotAccess,
};
use smallvec::SmallVec;

use super::super::build::{cast, integer, undef};
use super::addresses::{Place, common, inside, is_undefined, stated_alignment};
use super::intrinsics::fill;
use super::portable::{self, Extent};
use super::values::PieceValues;

/// An aggregate with more members than this, at all levels, is accessed whole.
const MOST_MEMBERS: usize = 1024;
/// So is a wider integer.
const MOST_DIVISIBLE_BITS: u32 = 8192;

/// A member that is no aggregate, or the whole of a type that is not taken apart.
struct Leaf {
    ty: Type,
    offset: u64,
    position: SmallVec<[i64; 4]>,
}

type Leaves = SmallVec<[Leaf; 2]>;

fn leaves(cx: &Context, layout: DataLayout<'_>, ty: Type) -> Leaves {
    fn visit(
        cx: &Context,
        layout: DataLayout<'_>,
        at: Leaf,
        found: &mut Leaves,
        budget: &mut usize,
    ) -> Option<()> {
        *budget = budget.checked_sub(1)?;
        let view = LlvmType::of(cx, at.ty);
        if !super::is_aggregate(cx, at.ty) {
            found.push(at);
            return Some(());
        }
        for (index, ty) in (0..).map_while(|index| Some((index, view.member(index)?))) {
            let offset = match layout.field_offsets(at.ty) {
                Some(offsets) => offsets[index as usize],
                None => index * layout.alloc_size(ty)?,
            };
            let position = at.position.iter().copied().chain([index as i64]).collect();
            recurse(|| {
                visit(
                    cx,
                    layout,
                    Leaf {
                        ty,
                        offset: at.offset + offset,
                        position,
                    },
                    found,
                    budget,
                )
            })?;
        }
        Some(())
    }
    let whole = || Leaf {
        ty,
        offset: 0,
        position: SmallVec::new(),
    };
    let mut found = Leaves::new();
    if visit(cx, layout, whole(), &mut found, &mut { MOST_MEMBERS }).is_none() {
        found = [whole()].into_iter().collect();
    }
    found
}

/// The index of the address among the operands of a load or a store, and the type that it accesses.
pub(super) fn address_and_type(body: &Body<'_>, op: Op) -> (usize, Type) {
    if body.kind(op) == llvm::LOAD {
        (0, body.ty(body.result(op)))
    } else {
        (1, body.ty(body.operands(op)[0]))
    }
}

pub(super) fn is_volatile(body: &Body<'_>, op: Op) -> bool {
    llvm::LoadOrStoreLike::new(body, op).volatile()
}

/// Cutting an integer takes shifts, which depend on the byte order.
fn is_divisible(cx: &Context, layout: DataLayout<'_>, ty: Type) -> bool {
    layout.knows_byte_order()
        && cx
            .int_width(ty)
            .is_some_and(|width| width % 8 == 0 && width <= MOST_DIVISIBLE_BITS)
}

#[derive(Clone)]
pub(super) struct LoadOrStore;

impl SafeSlotAccess for LoadOrStore {
    fn slices(
        &self,
        body: &Body<'_>,
        access: SlotAccess<'_>,
        slices: &mut Vec<Slice>,
    ) -> Result<(), Cause> {
        let cx = body.cx();
        let op = access.op;
        let layout = DataLayout::of(body, access.allocation);
        let (address, ty) = address_and_type(body, op);
        let writes = body.kind(op) == llvm::STORE;
        let offset = match access.operands {
            [(operand, view)] if *operand == address => view.offset,
            _ => return Err(Cause::Escapes),
        };
        let length = layout.store_size(ty).ok_or(Cause::TypeMismatch)?;
        portable::check(body, layout, access, address, Extent::Value(ty))?;
        let range = inside(offset, length, access.slot.size);
        let fits = range.end - range.start == length;
        if is_volatile(body, op) {
            let cohesion = Cohesion::Pinned(Cause::Volatile);
            slices.push(Slice {
                range,
                writes,
                content: Content::Value(ty),
                cohesion,
            });
            return if fits && length > 0 {
                Ok(())
            } else {
                Err(Cause::Volatile)
            };
        } else if writes && is_undefined(body, body.operands(op)[0]) {
            slices.push(Slice {
                range,
                writes,
                content: Content::Undefined,
                cohesion: Cohesion::Divisible,
            });
            return Ok(());
        }
        for leaf in leaves(cx, layout, ty).iter().filter(|_| !range.is_empty()) {
            let bytes = leaf.bytes(layout, &range);
            let divisible = is_divisible(cx, layout, leaf.ty);
            let range = common(&bytes, &range);
            if !divisible && !range.is_empty() && range != bytes {
                return Err(Cause::OutOfBounds);
            }
            let cohesion = if divisible {
                Cohesion::Divisible
            } else {
                Cohesion::Whole
            };
            slices.extend((!range.is_empty()).then_some(Slice {
                range,
                writes,
                content: Content::Value(leaf.ty),
                cohesion,
            }));
        }
        Ok(())
    }
}

impl Leaf {
    /// Its bytes, when the access has those of `range`.
    fn bytes(&self, layout: DataLayout<'_>, range: &Range<u64>) -> Range<u64> {
        let start = range.start + self.offset;
        start
            ..start
                + layout
                    .store_size(self.ty)
                    .expect("a member of a sized type is sized")
    }
}

impl DestructurableAccessor for LoadOrStore {
    fn rewire(
        &self,
        builder: &mut Builder<'_, '_>,
        access: SlotAccess<'_>,
        pieces: Pieces<'_>,
    ) -> Option<Value> {
        let cx = builder.cx();
        let op = access.op;
        let values = PieceValues::at(builder.body, access.allocation);
        let ty = address_and_type(builder.body, op).1;
        let layout = values.layout;
        let length = layout.store_size(ty).expect("it had slices");
        let range = inside(access.operands[0].1.offset, length, access.slot.size);
        let stored = (builder.body.kind(op) == llvm::STORE).then(|| builder.body.operands(op)[0]);
        match pieces.overlapping(&range) {
            [] => return stored.is_none().then(|| undef(builder, ty)),
            [
                piece @ Piece {
                    element_type: None, ..
                },
            ] if piece.range.start <= range.start && range.start + length <= piece.range.end => {
                let place = Place::in_piece(builder, layout, piece, range.start);
                return relocate(builder, layout, op, place);
            }
            _ => {}
        }
        let rewiring = Rewiring { values, pieces, op };
        let Some(value) = stored else {
            let mut whole = None;
            for leaf in leaves(cx, layout, ty) {
                let member = rewiring.load(builder, leaf.bytes(layout, &range), leaf.ty);
                if leaf.position.is_empty() {
                    return Some(member);
                }
                let so_far = whole.unwrap_or_else(|| undef(builder, ty));
                whole = Some(
                    llvm::InsertvalueOp::build(builder, so_far, member, &leaf.position).value(ty),
                );
            }
            return Some(whole.unwrap_or_else(|| undef(builder, ty)));
        };
        if is_undefined(builder.body, value) {
            let byte = undef(builder, Type::I8);
            fill(builder, values, pieces, op, &range, byte);
            return None;
        }
        for leaf in leaves(cx, layout, ty) {
            let bytes = leaf.bytes(layout, &range);
            if !pieces.overlapping(&bytes).is_empty() {
                let member = member(builder, value, &leaf);
                rewiring.store(builder, bytes, member);
            }
        }
        None
    }
}

/// The member of an aggregate, which may be what was just put there.
fn member(builder: &mut Builder<'_, '_>, aggregate: Value, leaf: &Leaf) -> Value {
    const MOST_STEPS: usize = 16;
    if leaf.position.is_empty() {
        return aggregate;
    }
    let mut earlier = aggregate;
    for _ in 0..MOST_STEPS {
        let body = &mut *builder.body;
        let Some(op) = body.defining_op(earlier) else {
            break;
        };
        body.refresh(op);
        let Some(insert) = llvm::InsertvalueOp::of(body, op) else {
            break;
        };
        if insert.position()[..] == leaf.position[..] {
            return insert.value();
        } else if super::is_aggregate(body.cx(), body.ty(insert.value())) {
            break;
        }
        earlier = insert.container();
    }
    llvm::ExtractvalueOp::build(builder, aggregate, &leaf.position).value(leaf.ty)
}

/// Builds the same access, at another place.
pub(super) fn relocate(
    builder: &mut Builder<'_, '_>,
    layout: DataLayout<'_>,
    op: Op,
    mut place: Place,
) -> Option<Value> {
    let cx = builder.cx();
    let (address, ty) = address_and_type(builder.body, op);
    let mut operands = SmallVec::<[Value; 2]>::from_slice(builder.body.operands(op));
    if is_volatile(builder.body, op) {
        place = place.in_space_of(builder, operands[address]);
    }
    operands[address] = place.pointer;
    let body = &mut *builder.body;
    let promised = stated_alignment(body, layout, op, ty);
    // An invariant group is a promise about the pointer that the access had.
    let dropped = [
        llvm::LoadOp::ALIGNMENT,
        llvm::LoadOp::INVARIANT_GROUP,
        ll::INVARIANT_GROUP,
    ];
    let is_kept = |attr: &&NamedAttr| {
        !dropped
            .iter()
            .any(|name| name.as_bytes() == cx.bytes(attr.name))
    };
    let mut attrs: SmallVec<[NamedAttr; 4]> =
        body.attrs(op).iter().filter(is_kept).copied().collect();
    // Without a layout, the default alignment is no number that could be written down.
    let is_known =
        layout.knows_sizes() || llvm::LoadOrStoreLike::new(body, op).alignment().is_some();
    if is_known || place.alignment < promised {
        attrs.push(NamedAttr {
            name: cx.name(llvm::LoadOp::ALIGNMENT),
            value: cx.int_attr(Type::I64, place.alignment.min(promised) as i64),
        });
    }
    let results = &[ty][..body.results(op).len()];
    let parts = NewOp {
        location: builder.location,
        operands: &operands,
        results,
        attrs: &attrs,
        ..NewOp::default()
    };
    let new = body.create(body.kind(op), parts);
    body.insert(builder.point, new);
    body.results(new).first().copied()
}

/// The accesses to leaves that take the place of `op`.
struct Rewiring<'a> {
    values: PieceValues<'a>,
    pieces: Pieces<'a>,
    op: Op,
}

impl Rewiring<'_> {
    fn load(&self, builder: &mut Builder<'_, '_>, bytes: Range<u64>, ty: Type) -> Value {
        let mut joined = None;
        for piece in self.pieces.overlapping(&bytes) {
            let range = common(&piece.range, &bytes);
            let part_type = if range == bytes {
                ty
            } else {
                self.values.integer_type(range.end - range.start)
            };
            let part = match piece.element_type {
                Some(_) => self.values.read(builder, piece, &range),
                None => Place::in_piece(builder, self.values.layout, piece, range.start)
                    .load(builder, part_type, self.op),
            };
            let part = self.values.convert(builder, part, part_type);
            let mut part = cast(builder, llvm::ZEXT, part, ty);
            if let shift @ 1.. = self.shift(&bytes, &range) {
                let shift = integer(builder, ty, shift);
                part = builder.op(llvm::SHL).operands(&[part, shift]).value(ty);
            }
            joined = Some(joined.map_or(part, |earlier| {
                builder.op(llvm::OR).operands(&[earlier, part]).value(ty)
            }));
        }
        joined.unwrap_or_else(|| undef(builder, ty))
    }

    fn store(&self, builder: &mut Builder<'_, '_>, bytes: Range<u64>, value: Value) {
        for piece in self.pieces.overlapping(&bytes) {
            let range = common(&piece.range, &bytes);
            let part = if range == bytes {
                value
            } else {
                self.part_of(builder, value, &bytes, &range)
            };
            match piece.element_type {
                Some(_) => self.values.write(builder, piece, &range, part),
                None => Place::in_piece(builder, self.values.layout, piece, range.start)
                    .store(builder, part, self.op),
            }
        }
    }

    fn part_of(
        &self,
        builder: &mut Builder<'_, '_>,
        mut whole: Value,
        bytes: &Range<u64>,
        part: &Range<u64>,
    ) -> Value {
        let ty = self.values.integer_type(part.end - part.start);
        let shift = self.shift(bytes, part);
        if let Some(known) = builder.body.int_constant_of(whole) {
            return integer(builder, ty, known >> shift.min(63));
        } else if shift > 0 {
            let whole_type = builder.body.ty(whole);
            let shift = integer(builder, whole_type, shift);
            whole = builder
                .op(llvm::LSHR)
                .operands(&[whole, shift])
                .value(whole_type);
        }
        cast(builder, llvm::TRUNC, whole, ty)
    }

    /// How many bits of an integer are below a part of it.
    fn shift(&self, whole: &Range<u64>, part: &Range<u64>) -> i64 {
        8 * if self.values.layout.is_big_endian() {
            whole.end - part.end
        } else {
            part.start - whole.start
        } as i64
    }
}
