//! `vector.print`.

use inreg_dialects::vector::{self, Punctuation};
use inreg_ir::{Op, Signedness, TypeKind};

use crate::compile::{Compiler, Val};
use crate::library;
use crate::stop::Result;
use crate::view::positions;
use crate::world::Stream;

impl Compiler<'_> {
    pub(super) fn print(&mut self, op: Op) -> Result {
        let print = vector::PrintOp::new(self.body, op);
        let punctuation = match print.punctuation() {
            Punctuation::NoPunctuation => "",
            Punctuation::Newline => "\n",
            Punctuation::Comma => ", ",
            Punctuation::Open => "( ",
            Punctuation::Close => " )",
        };
        let literal = print.string_literal().map(|text| self.cx.bytes(text));
        let ending = literal.unwrap_or(punctuation.as_bytes()).to_vec();
        let Some(source) = self.operands(op)?.pop() else {
            self.step(move |_, world| world.print(Stream::Out, &ending));
            return Ok(());
        };
        let shape = match (self.cx.ty(source.ty), self.shape(source)) {
            // A tile has a line for each row.
            (TypeKind::Vector { scalable: 0b11, .. }, &[_, columns]) => vec![columns],
            (TypeKind::Vector { .. }, []) => vec![1],
            (_, shape) => shape.to_vec(),
        };
        self.print_lines(source, shape, ending);
        Ok(())
    }

    /// Prints the lanes of `source` as vectors of a shape, each with an ending.
    fn print_lines(&mut self, source: Val, shape: Vec<i64>, ending: Vec<u8>) {
        let Some(scalar) = source.scalar else { return };
        let is_unsigned = matches!(
            self.cx.ty(self.cx.element_or_self(source.ty)),
            TypeKind::Index
                | TypeKind::Integer {
                    signedness: Signedness::Unsigned,
                    ..
                }
                | TypeKind::Integer { width: 1, .. }
        );
        let line_cells = shape.iter().product::<i64>() as usize * scalar.cells();
        self.step(move |cells, world| {
            let mut text = Vec::new();
            for line in cells[source.range()].chunks(line_cells) {
                for (position, lane) in positions(&shape).zip(line.chunks(scalar.cells())) {
                    let opened = position
                        .iter()
                        .rev()
                        .take_while(|&&index| index == 0)
                        .count();
                    let closed = position
                        .iter()
                        .zip(&shape)
                        .rev()
                        .take_while(|&(&index, &size)| index + 1 == size)
                        .count();
                    lane.iter()
                        .try_for_each(|&cell| world.settle(cell, "printing").map(drop))?;
                    let comma = if opened < shape.len() { ", " } else { "" };
                    let number = library::show_number(scalar, lane, is_unsigned);
                    text.extend(
                        format!(
                            "{comma}{}{number}{}",
                            "( ".repeat(opened),
                            " )".repeat(closed)
                        )
                        .bytes(),
                    );
                }
                text.extend(&ending);
            }
            world.print(Stream::Out, &text)
        });
    }
}
