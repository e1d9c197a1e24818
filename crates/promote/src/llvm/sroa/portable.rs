//! Which accesses mean the same on every target, for a module that states no data layout.
//!
//! The slot is then measured by a stand-in layout, and an offset is only a name for a byte of some
//! member. That is sound while the program finds its members in one of two ways:
//!
//! - by type: a `getelementptr` over a type that the slot has at that place, and an access of just
//!   the member's type;
//! - by bytes, inside a *portable* member: one with no pointer and no padding that depends on the
//!   target, which is laid out alike everywhere.
//!
//! ```text
//! %s = alloca struct<(i32, i64)>
//! getelementptr %s[0, 1], struct<(i32, i64)>     the i64, wherever it is
//! getelementptr %s[4], i8                        the i64 on some targets, padding on others
//! ```

use std::ops::Range;

use inreg_dialects::Build;
use inreg_dialects::llvm::{self, DataLayout, Gep, GepStep, LlvmType};
use inreg_ir::{Body, Builder, Context, Op, Type, Value};
use inreg_slots::{Cause, SlotAccess};
use smallvec::SmallVec;

use super::addresses::{Place, alloca_size, allocated_type, member_at};

/// A longer chain of addresses is not followed.
const LONGEST_CHAIN: usize = 64;
/// An address this far outside the slot may wrap around into it where pointers have 16 bits.
const WRAPPING_DISTANCE: u64 = 1 << 15;

/// `getelementptr`s, each made from the next.
type Chain<'b> = SmallVec<[Gep<'b>; 4]>;

/// What an access covers.
#[derive(Clone, Copy)]
pub(super) enum Extent {
    /// A value of this type.
    Value(Type),
    /// So many bytes are copied; `None` if that is not a constant.
    Copied(Option<u64>),
    /// So many bytes are set to one value.
    Filled(Option<u64>),
}

/// Checks an access through `operand`, unless the layout is known.
pub(super) fn check(
    body: &Body<'_>,
    layout: DataLayout<'_>,
    access: SlotAccess<'_>,
    operand: usize,
    extent: Extent,
) -> Result<(), Cause> {
    if layout.knows_sizes() {
        return Ok(());
    }
    let Some(chain) = addresses_to(body, body.operands(access.op)[operand])? else {
        // Its place is not a constant, so the access stays as it is.
        return Ok(());
    };
    let slot = Slot::of(body, layout, access.allocation);
    let offset = slot.follow(body, &chain);
    offset
        .filter(|&offset| slot.admits(offset, extent))
        .map(drop)
        .ok_or(Cause::UnknownLayout)
}

/// Whether all of an `alloca` is laid out alike on every target that the module may be for.
pub(super) fn is_settled(body: &Body<'_>, layout: DataLayout<'_>, alloca: Op) -> bool {
    layout.knows_sizes() || layout.is_portable_element(allocated_type(body, alloca))
}

/// Whether a pointer at a constant offset from an `alloca` is the same byte of it on every target.
pub(super) fn is_settled_address(
    body: &Body<'_>,
    layout: DataLayout<'_>,
    alloca: Op,
    pointer: Value,
) -> bool {
    let follows = |chain: Chain<'_>| {
        Slot::of(body, layout, alloca)
            .follow(body, &chain)
            .is_some()
    };
    layout.knows_sizes()
        || addresses_to(body, pointer)
            .ok()
            .flatten()
            .is_some_and(follows)
}

/// The same for what `op` makes of such a pointer, which is at `offset`.
pub(super) fn is_settled_step(
    body: &Body<'_>,
    layout: DataLayout<'_>,
    alloca: Op,
    offset: i64,
    op: Op,
) -> bool {
    let is_by_bytes =
        |gep| is_settled(body, layout, alloca) && adds_settled_bytes(body, layout, gep);
    Gep::of(body, op).is_none_or(|gep| {
        is_by_bytes(gep)
            || Slot::of(body, layout, alloca)
                .step(body, gep, offset)
                .is_some()
    })
}

/// Whether an access of type `ty` through such a pointer means the same on every target.
pub(super) fn is_settled_access(
    body: &Body<'_>,
    layout: DataLayout<'_>,
    alloca: Op,
    offset: i64,
    ty: Type,
) -> bool {
    layout.knows_sizes() || Slot::of(body, layout, alloca).admits(offset, Extent::Value(ty))
}

/// Builds the address of such an access: by type, as far as the members' offsets are not settled.
pub(super) fn place(
    builder: &mut Builder<'_, '_>,
    layout: DataLayout<'_>,
    pointer: Value,
    offset: u64,
) -> Place {
    let start = Place::of_alloca(builder.body, layout, pointer);
    let alloca = builder
        .body
        .defining_op(pointer)
        .expect("it is the result of an alloca");
    if offset == 0 || is_settled(builder.body, layout, alloca) {
        return start.plus(builder, offset);
    }
    let slot = Slot::of(builder.body, layout, alloca);
    let mut indices = Vec::new();
    let mut parent = None::<Member>;
    for member in slot.members(offset as i64) {
        let within = member.start - parent.map_or(0, |parent| parent.start);
        indices.push(
            match parent.and_then(|parent| layout.field_offsets(parent.ty)) {
                Some(offsets) => offsets.partition_point(|&start| start <= within) as i64 - 1,
                None => (within / layout.alloc_size(member.ty).expect("a member is sized")) as i64,
            },
        );
        parent = Some(member);
    }
    let element = slot.element;
    let ty = builder.ty(pointer);
    let pointer = llvm::GetelementptrOp::build(builder, pointer, &indices, element).value(ty);
    Place {
        pointer,
        alignment: 1,
    }
    .plus(builder, offset - parent.map_or(0, |member| member.start))
}

/// Whether a `getelementptr` adds the same number of bytes on every target.
fn adds_settled_bytes(body: &Body<'_>, layout: DataLayout<'_>, gep: Gep<'_>) -> bool {
    layout.knows_sizes()
        || layout.is_portable_element(gep.element_type())
        || gep.indices().all(|index| index.constant(body) == Some(0))
}

/// The `getelementptr`s from `pointer` back to its `alloca`; `None` if a choice is on the way.
fn addresses_to<'b>(body: &'b Body<'_>, mut pointer: Value) -> Result<Option<Chain<'b>>, Cause> {
    let mut chain = SmallVec::new();
    for _ in 0..LONGEST_CHAIN {
        let Some(op) = body
            .defining_op(pointer)
            .filter(|&op| body.kind(op) != llvm::SELECT)
        else {
            return Ok(None);
        };
        match Gep::of(body, op) {
            _ if body.kind(op) == llvm::ALLOCA => return Ok(Some(chain)),
            Some(gep) if gep.indices().any(|index| index.constant(body).is_none()) => {
                return Ok(None);
            }
            gep => chain.extend(gep),
        }
        pointer = *body.operands(op).first().ok_or(Cause::UnknownLayout)?;
    }
    Err(Cause::UnknownLayout)
}

/// An array of `element`, of `size` bytes in the stand-in layout.
struct Slot<'cx> {
    cx: &'cx Context,
    layout: DataLayout<'cx>,
    element: Type,
    size: u64,
}

/// A member of a slot, at any depth.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Member {
    ty: Type,
    start: u64,
}

impl<'cx> Slot<'cx> {
    fn of(body: &Body<'cx>, layout: DataLayout<'cx>, alloca: Op) -> Self {
        Self {
            cx: body.cx(),
            layout,
            element: allocated_type(body, alloca),
            size: alloca_size(body, layout, alloca).unwrap_or(0),
        }
    }

    /// Where a chain leads from the start of the slot, if that is the same byte on every target.
    fn follow(&self, body: &Body<'_>, chain: &Chain<'_>) -> Option<i64> {
        chain
            .iter()
            .rev()
            .try_fold(0, |offset, &gep| self.step(body, gep, offset))
    }

    fn is_portable(&self) -> bool {
        self.layout.is_portable_element(self.element)
    }

    /// The members that start at a byte or before it and may hold it, outermost first.
    fn members(&self, offset: i64) -> impl Iterator<Item = Member> {
        let offset = u64::try_from(offset)
            .ok()
            .filter(|&offset| offset < self.size);
        let within =
            offset.and_then(|offset| offset.checked_rem(self.layout.alloc_size(self.element)?));
        let outermost = within.map(|within| (self.element, within));
        std::iter::successors(outermost, |&(ty, within)| {
            member_at(self.cx, self.layout, ty, within)
        })
        .map(move |(ty, within)| Member {
            ty,
            start: offset.unwrap_or(0) - within,
        })
    }

    fn bytes(&self, member: Member) -> Range<u64> {
        member.start..member.start + self.layout.store_size(member.ty).unwrap_or(0)
    }

    fn has_member(&self, offset: i64, ty: Type) -> bool {
        // Typed pointers of one address space differ only in name.
        let space = |ty| LlvmType::of(self.cx, ty).address_space();
        let is_like = |other| other == ty || (space(ty).is_some() && space(ty) == space(other));
        self.members(offset)
            .any(|member| is_like(member.ty) && member.start as i64 == offset)
    }

    /// Whether `length` bytes from `offset` are in one portable member.
    fn is_in_portable_member(&self, offset: i64, length: u64) -> bool {
        let outermost = self
            .members(offset)
            .find(|member| self.layout.is_portable(member.ty));
        outermost.is_some_and(|member| {
            (offset as u64).saturating_add(length.max(1)) <= self.bytes(member).end
        })
    }

    /// Where a `getelementptr` leads from `from`, if that is the same byte on every target.
    fn step(&self, body: &Body<'_>, gep: Gep<'_>, from: i64) -> Option<i64> {
        let to = from.checked_add(gep.constant_offset(self.layout)?)?;
        let is_by_bytes = adds_settled_bytes(body, self.layout, gep)
            && if self.is_portable() {
                (0..=self.size as i64).contains(&to) || to.unsigned_abs() < WRAPPING_DISTANCE
            } else {
                to == from || self.is_in_portable_member(from.min(to), from.abs_diff(to) + 1)
            };
        (is_by_bytes || self.is_by_type(body, gep, from, to) == Some(true)).then_some(to)
    }

    fn is_by_type(&self, body: &Body<'_>, gep: Gep<'_>, from: i64, to: i64) -> Option<bool> {
        let mut ty = gep.element_type();
        let mut steps = gep.steps(self.layout);
        let GepStep::Element { index, stride, .. } = steps.next()?? else {
            return None;
        };
        let element = from.checked_add(
            index
                .constant(body)?
                .checked_mul(i64::try_from(stride).ok()?)?,
        )?;
        // The first index may move only within the array that the element is in.
        let parent = |offset| {
            self.members(offset)
                .take_while(|member| member.ty != gep.element_type())
                .last()
        };
        let is_array =
            |member: Member| matches!(LlvmType::of(self.cx, member.ty), LlvmType::Array { .. });
        let stays = element == from
            || self.members(from).any(|member| member.ty == ty)
                && (parent(from) == parent(element) && parent(from).is_none_or(is_array));
        let starts_well = stays && self.has_member(from, ty) && self.has_member(element, ty);
        for index in gep.indices().skip(1) {
            ty = LlvmType::of(self.cx, ty).member(u64::try_from(index.constant(body)?).ok()?)?;
        }
        // An empty member shares its offset with another on some targets only.
        Some(starts_well && self.has_member(to, ty) && self.layout.store_size(ty)? > 0)
    }

    fn admits(&self, offset: i64, extent: Extent) -> bool {
        let is_by_bytes = |length: Option<u64>| {
            self.is_portable()
                || length.is_some_and(|length| self.is_in_portable_member(offset, length))
        };
        match extent {
            Extent::Value(ty) => {
                self.has_member(offset, ty)
                    || (self.layout.is_portable(ty) && is_by_bytes(self.layout.store_size(ty)))
            }
            // Where a slot for one pointer is smaller than the copy, the copy is out of bounds.
            Extent::Copied(length) => {
                let is_one_pointer = LlvmType::of(self.cx, self.element)
                    .address_space()
                    .is_some()
                    && self.layout.alloc_size(self.element) == Some(self.size);
                is_by_bytes(length) || (is_one_pointer && offset == 0 && length == Some(self.size))
            }
            // No target makes the slot larger than the stand-in layout does.
            Extent::Filled(length) => {
                is_by_bytes(length) || (offset == 0 && length >= Some(self.size))
            }
        }
    }
}
