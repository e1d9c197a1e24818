//! Slots, pointers into them, and accesses. Each is in bounds and claims no more alignment than it
//! has.

use super::emit::{Index, Value};
use super::types::{I32, Ty};
use super::{Focus, Writer};

/// A pointer, and what is known about the memory from there on.
#[derive(Clone)]
pub(super) struct Place {
    pointer: Value,
    /// The type that is declared there.
    ty: Ty,
    /// The bytes up to the end of the allocation, which may be more than the type has.
    room: usize,
    align: usize,
    /// The allocation, if only one is possible.
    root: Option<String>,
    /// Whether it is meant to be written throughout. What is read from other places must not steer
    /// the program.
    is_written: bool,
}

const BYTE: Ty = Ty::Int(8);

impl Place {
    pub(super) fn argument(pointer: Value) -> Self {
        Self {
            root: Some(pointer.name.clone()),
            pointer,
            ty: Ty::Array(4, Box::new(I32)),
            room: 16,
            align: 4,
            is_written: true,
        }
    }

    /// Any of the pointers that [`Writer::mergeable_pointer`] gives.
    pub(super) fn merged(pointer: Value) -> Self {
        Self {
            pointer,
            ty: I32,
            room: 4,
            align: 1,
            root: None,
            is_written: true,
        }
    }

    fn at(&self, pointer: Value, offset: usize, ty: Ty) -> Self {
        Self {
            pointer,
            ty,
            room: self.room - offset,
            align: 1 << (self.align | offset).trailing_zeros(),
            ..self.clone()
        }
    }

    fn can_stand_for(&self, other: &Place) -> bool {
        self.room >= other.room && self.align >= other.align && self.is_written == other.is_written
    }
}

impl Writer<'_> {
    /// A place that passes a test; a later one is likelier.
    fn place(&mut self, test: impl Fn(&Place) -> bool) -> Option<Place> {
        let fit = Vec::from_iter(self.scope.places.iter().rev().filter(|place| test(place)));
        let likelier = fit
            .iter()
            .filter(|place| place.pointer.name != "%p")
            .take(4);
        self.choices
            .any(likelier.clone().chain(likelier).chain(&fit))
            .map(|&place| place.clone())
    }

    fn any_place(&mut self) -> Place {
        self.place(|_| true).expect("the argument is a place")
    }

    /// How likely it is, in percent, that an access is not of a whole slot by its own type.
    fn oddness(&self) -> u32 {
        if self.focus == Focus::Aggregates {
            25
        } else {
            6
        }
    }

    pub(super) fn allocate(&mut self, has_lifetime: bool) -> Value {
        let ty = Ty::any(
            self.choices,
            &self.pointer,
            if self.focus == Focus::Aggregates {
                80
            } else {
                8
            },
        );
        let align = ty.align() << self.choices.weighted(&[(4, 0), (1, 2)]);
        let pointer = self.alloca(&ty, align);
        if has_lifetime {
            self.lifetime("start", &pointer);
        }
        let place = Place {
            room: ty.stride(),
            align,
            root: Some(pointer.name.clone()),
            is_written: !self.choices.chance(20),
            pointer,
            ty,
        };
        if place.is_written
            && (place.ty.size() < place.room
                || (!place.ty.is_solid() && self.focus == Focus::Aggregates)
                || self.choices.chance(10))
        {
            let byte = self.constant(&BYTE);
            self.bulk("memset", &place.pointer, &byte, place.room);
        } else if place.is_written {
            let value = self.value(&place.ty);
            self.store(&place.pointer, &value, align);
        }
        self.scope.places.push(place.clone());
        place.pointer
    }

    /// A slot that lives for a few statements.
    pub(super) fn with_lifetime(&mut self) {
        let outside = self.scope.clone();
        let pointer = self.allocate(true);
        // A box from outside must not be left holding it.
        self.scope.boxes.clear();
        self.depth += 1;
        self.statements();
        self.depth -= 1;
        self.lifetime("end", &pointer);
        self.scope = outside;
    }

    /// A place inside another, reached by members or by bytes. It may be the place itself.
    fn part(&mut self, mut place: Place) -> Place {
        if self.choices.chance(self.oddness() / 2) {
            let offset = self.choices.below(place.room);
            let pointer = self.gep(&place.pointer, &BYTE, &[Index::Fixed(offset)]);
            return place.at(pointer, offset, BYTE);
        }
        let mut base = place.clone();
        let mut indices = vec![Index::Fixed(0)];
        while !place.ty.members().is_empty()
            && self.choices.chance(if self.focus == Focus::Aggregates {
                85
            } else {
                30
            })
        {
            let members = place.ty.members();
            let index = self.choices.below(members.len());
            let (offset, ty) = members[index].clone();
            if matches!(place.ty, Ty::Array(..)) && self.choices.chance(6) {
                let bits = self.value(&I32);
                let count = self.integer(&I32, index as i64 + 1);
                indices.push(Index::Dynamic(self.binary("urem", &bits, &count)));
                place.align = 1 << (place.align | ty.stride()).trailing_zeros();
            } else {
                indices.push(Index::Fixed(index));
            }
            place = place.at(place.pointer.clone(), offset, ty);
            // One instruction for each level, or one for several.
            if self.choices.chance(50) {
                place.pointer = self.gep(&base.pointer, &base.ty, &indices.split_off(0));
                (base, indices) = (place.clone(), vec![Index::Fixed(0)]);
            }
        }
        if indices.len() > 1 || self.choices.chance(2) {
            place.pointer = self.gep(&base.pointer, &base.ty, &indices);
        }
        place
    }

    fn any_part(&mut self) -> Place {
        let place = self.any_place();
        self.part(place)
    }

    /// A place with the type of an access to it: its own, or as in a union any other that fits.
    fn accessed(&mut self) -> Place {
        let mut place = self.any_part();
        let oddness = self.oddness();
        if self.choices.chance(2 * oddness)
            || (place.ty == BYTE && self.choices.chance(3 * oddness))
        {
            let other = Ty::any(self.choices, &self.pointer, oddness / 2);
            // LLVM leaves open what an `i1` reads from bytes that were written as another type.
            if other.size() <= place.room && other.is_solid() {
                place.ty = other;
            }
        }
        place.align = place.align.min(place.ty.align());
        place
    }

    pub(super) fn read(&mut self) {
        let place = self.accessed();
        let value = self.load(&place.pointer, &place.ty, place.align);
        match self.choices.weighted(&[(6, 0), (2, 1), (1, 2)]) {
            0 => self.observe(&value),
            1 if place.is_written => self.write_value(&value),
            _ => {}
        }
        self.scope.values.extend(place.is_written.then_some(value));
    }

    pub(super) fn write(&mut self) {
        let place = self.accessed();
        let value = self.value(&place.ty);
        self.store(&place.pointer, &value, place.align);
    }

    /// Stores a value where it fits, if anywhere.
    pub(super) fn write_value(&mut self, value: &Value) {
        let is_punned = self.choices.chance(self.oddness()) && value.ty.is_solid();
        if let Some(place) =
            self.place(|place| place.ty == value.ty || (is_punned && place.room >= value.ty.size()))
        {
            self.store(&place.pointer, value, place.align.min(value.ty.align()));
        }
    }

    /// Sets the low bits of an integer and keeps the rest, which may be unwritten, as for a
    /// bit-field.
    pub(super) fn update_bits(&mut self) {
        let place = self.accessed();
        if matches!(place.ty, Ty::Int(8..)) {
            let old = self.load(&place.pointer, &place.ty, place.align);
            let mask = self.integer(&place.ty, -8);
            let low = self.integer(&place.ty, 5);
            let kept = self.binary("and", &old, &mask);
            let new = self.binary("or", &kept, &low);
            self.store(&place.pointer, &new, place.align);
        }
    }

    /// A length that fits in `room`: often that of a type.
    fn length(&mut self, ty: &Ty, room: usize) -> usize {
        let any = self.choices.within(0..=room);
        let oddness = self.oddness();
        if self.choices.chance(2 * oddness) {
            any
        } else {
            ty.stride().min(room)
        }
    }

    pub(super) fn set_bytes(&mut self) {
        let place = self.any_part();
        let byte = self.value(&BYTE);
        let length = self.length(&place.ty, place.room);
        self.bulk("memset", &place.pointer, &byte, length);
    }

    pub(super) fn copy_bytes(&mut self) {
        let whole = self.any_place();
        let source = if self.choices.chance(50) {
            self.part(whole)
        } else {
            whole
        };
        let target = match self
            .place(|target| source.is_written || !target.is_written)
            .filter(|_| self.choices.chance(75))
        {
            Some(target) if target.ty == source.ty => target,
            Some(target) => self.part(target),
            None => {
                let pointer = self.alloca(&source.ty, source.ty.align());
                let room = source.ty.stride();
                let align = source.ty.align();
                let new = Place {
                    root: Some(pointer.name.clone()),
                    pointer,
                    room,
                    align,
                    is_written: source.is_written && room <= source.room,
                    ..source.clone()
                };
                self.scope.places.push(new.clone());
                return self.bulk(
                    "memcpy",
                    &new.pointer,
                    &source.pointer,
                    room.min(source.room),
                );
            }
        };
        let length = self.length(&source.ty, source.room.min(target.room));
        let is_apart = source.root.is_some() && target.root.is_some() && source.root != target.root;
        let op = if self.choices.chance(75) && is_apart {
            "memcpy"
        } else {
            "memmove"
        };
        self.bulk(op, &target.pointer, &source.pointer, length);
    }

    /// Keeps a pointer into a slot for later statements, perhaps after a trip through an integer.
    pub(super) fn remember_part(&mut self) {
        let mut place = self.any_part();
        if self.choices.chance(10) {
            let address = self.cast("ptrtoint", &place.pointer, &Ty::Int(64));
            place.pointer = self.cast("inttoptr", &address, &place.pointer.ty);
        }
        self.scope.places.push(place);
    }

    pub(super) fn escape(&mut self) {
        let place = self.any_part();
        if self.choices.chance(50) {
            self.lend(&place.pointer)
        } else {
            self.observe(&place.pointer)
        }
    }

    /// A pointer that a phi may take.
    pub(super) fn mergeable_pointer(&mut self) -> Value {
        let wanted = Place::merged(Value {
            name: String::new(),
            ty: I32,
        });
        self.place(|place| place.can_stand_for(&wanted))
            .expect("the argument is such a place")
            .pointer
    }

    pub(super) fn choose_pointer(&mut self) {
        let mut first = self.any_part();
        (first.room, first.align) = (first.ty.size(), 1);
        let (Some(second), condition) = (
            self.place(|place| place.can_stand_for(&first)),
            self.condition(),
        ) else {
            return;
        };
        let pointer = self.select(&condition, &first.pointer, &second.pointer);
        self.scope.places.push(Place {
            pointer,
            root: None,
            ..first
        });
    }

    /// Puts a pointer in a new slot or in an old one, or takes one out.
    pub(super) fn use_box(&mut self) {
        let known = self.choices.any(self.scope.boxes.clone());
        let pointer = self.pointer.clone();
        match known.filter(|_| self.choices.chance(70)) {
            Some((slot, held)) if self.choices.chance(70) => {
                let pointer = self.load(&slot, &pointer, pointer.align());
                self.scope.places.push(Place {
                    pointer,
                    root: None,
                    ..held
                });
            }
            Some((slot, held)) => {
                let new = self.place(|place| place.can_stand_for(&held));
                new.inspect(|new| self.store(&slot, &new.pointer, pointer.align()));
            }
            None => {
                let held = self.any_place();
                let slot = self.alloca(&pointer, pointer.align());
                self.store(&slot, &held.pointer, pointer.align());
                self.scope.boxes.push((slot, held));
            }
        }
    }
}
