//! Values as reports show them.

use inreg_ir::FloatKind;

use crate::cell::{Cell, bits_of, low_bits};
use crate::code::Datum;
use crate::layout::{Form, Layout, Scalar};
use crate::library::show_number;
use crate::memory::{Access, Memory, Origin};
use crate::program::Program;
use crate::view::View;

/// A list is cut off after this many items.
const SHOWN_ITEMS: usize = 16;

pub(crate) fn show_list(items: impl Iterator<Item = String>) -> String {
    let mut items = Vec::from_iter(items.take(SHOWN_ITEMS + 1));
    items
        .iter_mut()
        .skip(SHOWN_ITEMS)
        .for_each(|last| *last = "...".to_owned());
    items.join(", ")
}

/// A scalar, with a pointer as its address.
pub(crate) fn show_scalar(scalar: Scalar, cells: &[Cell]) -> String {
    if cells.iter().any(|cell| cell.is_poison()) {
        return "poison".to_owned();
    }
    if cells.iter().any(|cell| cell.unwritten != 0) {
        if cells[0].unwritten == low_bits(scalar.width())
            && cells.iter().all(|cell| cell.unwritten != 0)
        {
            return "unwritten".to_owned();
        }
        let digit = |place: u32| match (cells[place as usize / 16], place % 16 * 4) {
            (cell, shift) if cell.unwritten >> shift & 15 != 0 => "?".to_owned(),
            (cell, shift) => format!("{:x}", cell.bits >> shift & 15),
        };
        return format!(
            "0x{}",
            String::from_iter((0..scalar.width().div_ceil(4)).rev().map(digit))
        );
    }
    match scalar {
        Scalar::Int(1) => (cells[0].bits != 0).to_string(),
        Scalar::Int(_) => show_number(scalar, cells, false),
        Scalar::Float(FloatKind::F32) => format!("{:?}", f32::from_bits(cells[0].bits as u32)),
        Scalar::Float(kind) if kind.width() > 64 => {
            format!("{:?} ({:#x})", kind.decode(bits_of(cells)), bits_of(cells))
        }
        Scalar::Float(kind) => format!("{:?}", kind.decode(bits_of(cells))),
        Scalar::Pointer(_) if cells[0].bits == 0 => "null".to_owned(),
        Scalar::Pointer(_) => format!("{:#x}", cells[0].bits),
    }
}

/// Text from the input, which must not add lines or a terminal's codes to a report.
pub(crate) fn printable(text: &str) -> String {
    let escaped = |c: char| {
        if c.is_control() {
            format!("\\{:02X}", u32::from(c))
        } else {
            c.to_string()
        }
    };
    match text.contains(char::is_control) {
        true => text.chars().map(escaped).collect(),
        false => text.to_owned(),
    }
}

pub(crate) fn show_symbol(name: &str) -> String {
    format!("@{}", printable(name))
}

pub(crate) fn show_origin(program: &Program<'_>, origin: Origin) -> String {
    match origin {
        Origin::Stack => "a stack slot".to_owned(),
        Origin::Heap => "a heap allocation".to_owned(),
        Origin::Symbol(symbol) => show_symbol(program.name(symbol)),
        Origin::Input(number) => format!("buffer {number}"),
        Origin::Open => "the caller's memory".to_owned(),
    }
}

/// A place in an allocation that has a name.
pub(crate) fn show_place(name: &str, offset: i64) -> String {
    if offset == 0 {
        name.to_owned()
    } else {
        format!("byte {offset} of {name}")
    }
}

/// A value, with the first elements of a memref.
pub(crate) fn show_value(program: &Program<'_>, memory: &Memory, value: &Datum) -> String {
    Viewer { program, memory }.show(&value.layout, &value.cells)
}

struct Viewer<'a> {
    program: &'a Program<'a>,
    memory: &'a Memory,
}

impl Viewer<'_> {
    fn show(&self, layout: &Layout, cells: &[Cell]) -> String {
        match layout.form {
            Form::Scalar(scalar) => self.scalar(scalar, &cells[..layout.cells]),
            Form::Vector { element, .. } => {
                format!(
                    "<{}>",
                    show_list(
                        cells[..layout.cells]
                            .chunks(element.cells())
                            .map(|lane| self.scalar(element, lane))
                    )
                )
            }
            Form::MemRef { rank } => View::read(cells, rank)
                .map_or("poison".to_owned(), |view| self.memref(layout, &view)),
            Form::Array { .. } | Form::Record(_) => {
                let members = (0..).map_while(|index| layout.member(index));
                format!(
                    "{{{}}}",
                    show_list(
                        members.map(|member| self.show(&member.layout, &cells[member.cell..]))
                    )
                )
            }
        }
    }

    fn scalar(&self, scalar: Scalar, cells: &[Cell]) -> String {
        let pointer = match scalar {
            Scalar::Pointer(_) => self.memory.with_provenance(cells[0]),
            _ => cells[0],
        };
        match self.memory.allocation(pointer.tag) {
            Some(target) if target.origin == Origin::Open => {
                let place = self.memory.open().choices.zones.show(pointer.bits);
                place.unwrap_or_else(|| show_scalar(scalar, cells))
            }
            Some(target) => show_place(
                &show_origin(self.program, target.origin),
                cells[0].bits.wrapping_sub(target.base) as i64,
            ),
            None => show_scalar(scalar, cells),
        }
    }

    fn memref(&self, layout: &Layout, view: &View) -> String {
        let element = self
            .program
            .layouts
            .of(self.program.body.cx().element_or_self(layout.ty))
            .ok();
        let stride = element.as_ref().map_or(0, |element| element.stride);
        let start = self.scalar(Scalar::Pointer(64), &[view.address(&[], stride)]);
        let Some(element) = element.filter(|element| element.scalar().is_some()) else {
            return format!("sizes {:?} in {start}", view.sizes);
        };
        let access = Access::new(element, self.program.is_big_endian());
        let elements = view.addresses(stride).map_while(|address| {
            Some(self.show(&access.layout, &access.peek(self.memory, address).ok()?))
        });
        format!(
            "[{}], with sizes {:?} and strides {:?} in {start}",
            show_list(elements),
            view.sizes,
            view.strides
        )
    }
}
