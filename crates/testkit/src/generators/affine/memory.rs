//! Buffers, their views, and accesses to them.

use super::index::{Index, Operator, applied, between};
use super::{Visible, Writer};
use crate::generators::lines::Lines;

const PLAIN: &str = "memref<16xi32>";
const SQUARE: &str = "memref<8x8xi32>";

#[derive(Clone)]
pub(super) struct Buffer {
    name: String,
    ty: String,
    pub(super) shape: Vec<i64>,
}

#[derive(Clone)]
pub(super) struct Place {
    pub(super) buffer: Buffer,
    pub(super) subscripts: Vec<Index>,
}

impl Place {
    pub(super) fn is_in(&self, visible: &Visible) -> bool {
        let mut variables = self.subscripts.iter().flat_map(Index::variables);
        visible
            .buffers
            .iter()
            .any(|buffer| buffer.name == self.buffer.name)
            && variables.all(|used| {
                visible
                    .variables
                    .iter()
                    .any(|variable| variable.name == used.name)
            })
    }
}

/// The index, moved or wrapped as little as it takes to stay below `size`.
fn fit(index: Index, size: i64) -> Index {
    match index.range() {
        (least, most) if most - least >= size => index.scaled(Operator::Mod, size),
        (least, most) => index.plus((-least).max(0) + (size - 1 - most).min(0)),
    }
}

impl Writer<'_> {
    fn add_buffer(&mut self, name: &str, ty: &str, shape: &[i64]) {
        self.visible.buffers.push(Buffer {
            name: name.to_owned(),
            ty: ty.to_owned(),
            shape: shape.to_vec(),
        });
    }

    /// Makes one more of the kernel's buffers visible, and returns it if it must be freed.
    pub(super) fn choose_buffer(&mut self) -> Option<String> {
        match self.choices.below(10) {
            0..3 => self.add_buffer("%a", PLAIN, &[16]),
            3 => self.add_buffer("%b", PLAIN, &[16]),
            4 => self.add_buffer("%c", PLAIN, &[16]),
            5 | 6 => self.add_buffer("%d", SQUARE, &[8, 8]),
            7 => self.global(),

            8 => _ = self.allocate("alloca"),
            _ => return Some(self.allocate("alloc")),
        }
        None
    }

    fn global(&mut self) {
        let global = self.define(format!("memref.get_global @g : {PLAIN}"));
        self.add_buffer(&global, PLAIN, &[16]);
    }

    fn allocate(&mut self, op: &str) -> String {
        let name = self.define(format!("memref.{op}() : {PLAIN}"));
        let index = self.name();
        self.line(format!("affine.for {index} = 0 to 16 {{"));
        let value = if self.choices.chance(50) {
            self.number()
        } else {
            self.define(format!("arith.index_cast {index} : index to i32"))
        };
        self.line(format!("  affine.store {value}, {name}[{index}] : {PLAIN}"));
        self.line("}");
        self.add_buffer(&name, PLAIN, &[16]);
        name
    }

    /// A visible buffer of the commonest type.
    pub(super) fn plain_buffer(&mut self) -> String {
        let plain = self
            .visible
            .buffers
            .iter()
            .filter(|buffer| buffer.ty == PLAIN);
        let names: Vec<_> = plain.map(|buffer| buffer.name.clone()).collect();
        if names.is_empty() {
            "%a".to_owned()
        } else {
            self.choices.pick(&names)
        }
    }

    pub(super) fn add_plain_buffer(&mut self, name: &str) {
        self.add_buffer(name, PLAIN, &[16]);
    }

    /// Adds a view of a buffer, a choice between two, or a new one.
    pub(super) fn derive_buffer(&mut self) {
        let source = self.plain_buffer();
        let other = self.plain_buffer();
        let has_square = self
            .visible
            .buffers
            .iter()
            .any(|buffer| buffer.ty == SQUARE);
        let (op, ty, shape): (String, String, &[i64]) = match self.choices.below(if has_square {
            13
        } else {
            9
        }) {
            0 => return self.global(),
            1 => return drop(self.allocate("alloca")),
            2 => (
                format!("memref.cast {source} : {PLAIN} to"),
                "memref<?xi32>".into(),
                &[16],
            ),
            3 => (
                format!("arith.select %flag, {source}, {other} :"),
                PLAIN.into(),
                &[16],
            ),
            // The stride is known only at run time, and may be zero.
            4 if self.choices.chance(50) => {
                let symbol = Index::Variable(self.visible.variables[0].clone());
                let stride = self.compute(&symbol.plus(1));
                let op = format!(
                    "memref.reinterpret_cast {source} to offset: [1], sizes: [3], strides: [{stride}] : {PLAIN} to"
                );
                (op, "memref<3xi32, strided<[?], offset: 1>>".into(), &[3])
            }
            4 | 5 => {
                let offset = self.index();
                let stride = between(self.choices, 1..4);
                let offset = self.compute(&fit(offset, 16 - 5 * stride));
                let ty = format!("memref<6xi32, strided<[{stride}], offset: ?>>");
                (
                    format!("memref.subview {source}[{offset}] [6] [{stride}] : {PLAIN} to"),
                    ty,
                    &[6],
                )
            }
            6 => {
                let op = format!(
                    "memref.expand_shape {source} [[0, 1]] output_shape [4, 4] : {PLAIN} into"
                );
                (op, "memref<4x4xi32>".into(), &[4, 4])
            }
            // With the smaller strides, elements overlap.
            7 => {
                let stride = between(self.choices, 0..5);
                let op = format!(
                    "memref.reinterpret_cast {source} to offset: [0], sizes: [4, 4], strides: [{stride}, 1]"
                );
                (
                    format!("{op} : {PLAIN} to"),
                    format!("memref<4x4xi32, strided<[{stride}, 1]>>"),
                    &[4, 4],
                )
            }
            8 => {
                let holder = self.define(format!("memref.alloca() : memref<{PLAIN}>"));
                self.line(format!(
                    "memref.store {source}, {holder}[] : memref<{PLAIN}>"
                ));
                let name = self.define(format!("memref.load {holder}[] : memref<{PLAIN}>"));
                return self.add_plain_buffer(&name);
            }
            9 => (
                format!("memref.collapse_shape %d [[0, 1]] : {SQUARE} into"),
                "memref<64xi32>".into(),
                &[64],
            ),
            10 => {
                let ty = "memref<8x8xi32, strided<[1, 8]>>".into();
                (
                    format!("memref.transpose %d (i, j) -> (j, i) : {SQUARE} to"),
                    ty,
                    &[8, 8],
                )
            }
            _ => {
                let at = self.index();
                let at = self.compute(&fit(at, 8));
                let (window, stride) = self.choices.pick(&[
                    (format!("[{at}, 0] [1, 8]"), 1),
                    (format!("[0, {at}] [8, 1]"), 8),
                ]);
                let ty = format!("memref<8xi32, strided<[{stride}], offset: ?>>");
                (
                    format!("memref.subview %d{window} [1, 1] : {SQUARE} to"),
                    ty,
                    &[8],
                )
            }
        };
        let name = self.define(format!("{op} {ty}"));
        self.add_buffer(&name, &ty, shape);
    }

    pub(super) fn any_buffer(&mut self) -> Buffer {
        self.choices.pick(&self.visible.buffers)
    }

    /// A new place, a recent one, or the neighbour of a recent one.
    fn place(&mut self) -> Place {
        let recent = self.visible.places[self.visible.places.len().saturating_sub(3)..].to_vec();
        let mut place = if recent.is_empty() || self.choices.chance(40) {
            let buffer = self.any_buffer();
            Place {
                subscripts: buffer.shape.iter().map(|_| self.index().plus(1)).collect(),
                buffer,
            }
        } else {
            self.choices.pick(&recent)
        };
        if self.one_in(3) {
            let dim = self.choices.below(place.subscripts.len());
            place.subscripts[dim] = place.subscripts[dim]
                .clone()
                .plus(between(self.choices, -2..3));
        }
        place.subscripts = place
            .subscripts
            .into_iter()
            .zip(&place.buffer.shape)
            .map(|(i, &size)| fit(i, size))
            .collect();
        self.visible.places.push(place.clone());
        place
    }

    /// Whether an access is to be an affine op, and its text from the buffer on.
    fn address(&mut self, place: &Place) -> (bool, String) {
        let is_affine = self.goes_affine(&place.subscripts);
        let subscript = |index: &Index| match is_affine {
            true if self.one_in(8) => self.define(format!(
                "affine.apply {}",
                applied(std::slice::from_ref(index), None)
            )),
            true => index.to_string(),
            false => self.compute(index),
        };
        let subscripts: Vec<_> = place.subscripts.iter().map(subscript).collect();
        (
            is_affine,
            format!(
                "{}[{}] : {}",
                place.buffer.name,
                subscripts.join(", "),
                place.buffer.ty
            ),
        )
    }

    pub(super) fn load(&mut self) {
        let place = self.place();
        self.load_from(&place);
    }

    pub(super) fn load_from(&mut self, place: &Place) {
        let (is_affine, address) = self.address(place);
        let value = self.define(format!(
            "{}.load {address}",
            if is_affine { "affine" } else { "memref" }
        ));
        self.mix(&value);
        // Now and then memory decides a subscript.
        if self.is_wild && self.one_in(8) {
            let low = self.define(format!("arith.andi {value}, %three : i32"));
            let name = self.define(format!("arith.index_cast {low} : i32 to index"));
            self.visible.variables.push(super::Variable {
                name,
                role: super::Role::Other,
                range: (0, 3),
            });
        }
    }

    pub(super) fn store(&mut self) {
        let place = self.place();
        let value = self.number();
        self.store_to(&place, &value);
    }

    pub(super) fn store_to(&mut self, place: &Place, value: &str) {
        let (is_affine, address) = self.address(place);
        self.line(format!(
            "{}.store {value}, {address}",
            if is_affine { "affine" } else { "memref" }
        ));
    }

    pub(super) fn vector_access(&mut self) {
        let mut place = self.place();
        let lanes = between(self.choices, 2..5);
        if place.buffer.ty.contains("strided") {
            return;
        }
        let last = place.subscripts.len() - 1;
        place.subscripts[last] = fit(
            place.subscripts[last].clone(),
            place.buffer.shape[last] - lanes + 1,
        );
        let (is_affine, address) = self.address(&place);
        let ty = format!("vector<{lanes}xi32>");
        let prefix = if is_affine {
            "affine.vector_"
        } else {
            "vector."
        };
        if self.choices.chance(50) {
            let loaded = self.define(format!("{prefix}load {address}, {ty}"));
            self.line(format!("vector.print {loaded} : {ty}"));
        } else {
            let numbers: Vec<_> = (0..lanes)
                .map(|lane| ["%x".into(), "%y".into(), self.number()][lane as usize % 3].clone())
                .collect();
            let vector = self.define(format!(
                "vector.from_elements {} : {ty}",
                numbers.join(", ")
            ));
            self.line(format!("{prefix}store {vector}, {address}, {ty}"));
        }
    }

    pub(super) fn whole_buffer_op(&mut self) {
        let buffer = self.plain_buffer();
        let at = between(self.choices, 0..6);
        let at = self.compute(&Index::Constant(at));
        match self.choices.below(3) {
            0 => self.line(format!(
                "func.call @poke({buffer}, {at}) : ({PLAIN}, index) -> ()"
            )),
            1 => {
                let old = self.define(format!(
                    "memref.atomic_rmw addi %y, {buffer}[{at}] : (i32, {PLAIN}) -> i32"
                ));
                self.mix(&old);
            }
            _ => {
                let fresh = self.allocate("alloca");
                let [source, target] = if self.choices.chance(50) {
                    [&fresh, &buffer]
                } else {
                    [&buffer, &fresh]
                };
                self.line(format!(
                    "memref.copy {source}, {target} : {PLAIN} to {PLAIN}"
                ));
            }
        }
    }
}
