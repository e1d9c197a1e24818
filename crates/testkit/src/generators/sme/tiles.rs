//! The ops that make a tile from scalars, slices or other tiles.

use super::Writer;
use super::kinds::{Kind, is_float};
use crate::generators::lines::Lines;

impl Writer<'_> {
    fn number(&mut self, kind: Kind) -> String {
        format!(
            "{}{}",
            self.choices.pick(&[0, 1, 7, -3]),
            if is_float(kind.element) { ".0" } else { "" }
        )
    }

    pub(super) fn scalar(&mut self, kind: Kind) -> String {
        let number = self.number(kind);
        self.define(format!("arith.constant {number} : {}", kind.element))
    }

    /// A vector of small numbers that vary from lane to lane. Integers have both signs.
    pub(super) fn ramp(&mut self, element: &str, lanes: usize) -> String {
        let ty = |element| format!("vector<[{lanes}]x{element}>");
        let indices = ty("index");
        let bytes = ty("i8");
        let steps = self.define(format!("vector.step : {indices}"));
        let mut value = self.define(format!("arith.index_cast {steps} : {indices} to {bytes}"));
        let mask = if is_float(element) { 7 } else { -1 };
        for (op, number) in [
            ("addi", self.choices.below(100) as i32),
            ("muli", 37),
            ("andi", mask),
        ] {
            let number = self.define(format!("arith.constant dense<{number}> : {bytes}"));
            value = self.define(format!("arith.{op} {value}, {number} : {bytes}"));
        }
        match element {
            "i8" => value,
            _ if is_float(element) => {
                self.define(format!("arith.sitofp {value} : {bytes} to {}", ty(element)))
            }
            _ => self.define(format!("arith.extsi {value} : {bytes} to {}", ty(element))),
        }
    }

    /// A row of a tile, or a new one.
    fn slice(&mut self, kind: Kind) -> String {
        if kind.has_arithmetic() && !self.choices.chance(60) {
            return self.ramp(kind.element, kind.lanes);
        }
        let tile = self.take(kind);
        let row = self.position(kind);
        let slice = kind.slice();
        let whole = kind.tile();
        if kind.is_one_tile() && self.choices.chance(25) {
            self.define(format!(
                "arm_sme.extract_tile_slice {tile}[{row}] layout<vertical> : {slice} from {whole}"
            ))
        } else {
            self.define(format!(
                "vector.extract {tile}[{row}] : {slice} from {whole}"
            ))
        }
    }

    pub(super) fn source(&mut self) {
        let kind = self.kind();
        let tile = kind.tile();
        let computes = u32::from(kind.has_arithmetic());
        let op = match self
            .choices
            .weighted(&[(5, 0), (computes, 1), (computes, 2), (1, 3)])
        {
            0 => return self.read(kind),
            1 => format!("arith.constant dense<{}> : {tile}", self.number(kind)),
            2 => format!(
                "vector.broadcast {} : {} to {tile}",
                self.scalar(kind),
                kind.element
            ),
            _ => format!(
                "vector.broadcast {} : {} to {tile}",
                self.slice(kind),
                kind.slice()
            ),
        };
        self.define_tile(kind, op);
    }

    pub(super) fn elementwise(&mut self) {
        let kind = self.kind();
        if kind.has_arithmetic() {
            let ops = if is_float(kind.element) {
                ["addf", "subf", "maximumf"]
            } else {
                ["addi", "muli", "xori"]
            };
            let op = self.choices.pick(&ops);
            let lhs = self.take(kind);
            let rhs = self.take(kind);
            self.define_tile(kind, format!("arith.{op} {lhs}, {rhs} : {}", kind.tile()));
        }
    }

    pub(super) fn transpose(&mut self) {
        let kind = self.kind();
        let tile = self.take(kind);
        self.define_tile(
            kind,
            format!("vector.transpose {tile}, [1, 0] : {0} to {0}", kind.tile()),
        );
    }

    pub(super) fn select(&mut self) {
        let kind = self.kind();
        let flag = self.flag();
        let yes = self.take(kind);
        let no = self.take(kind);
        self.define_tile(
            kind,
            format!("arith.select {flag}, {yes}, {no} : {}", kind.tile()),
        );
    }

    /// Moves a slice or an element into a tile.
    pub(super) fn insert(&mut self) {
        let kind = self.kind();
        let whole = kind.tile();
        let row = self.position(kind);
        let op = if kind.has_arithmetic() && self.choices.chance(30) {
            let from = self.take(kind);
            let column = self.position(kind);
            let element = kind.element;
            let value = self.define(format!(
                "vector.extract {from}[{column}, {row}] : {element} from {whole}"
            ));
            format!(
                "vector.insert {value}, {}[{row}, {column}] : {element} into {whole}",
                self.take(kind)
            )
        } else {
            let is_column = kind.is_one_tile() && self.choices.chance(25);
            let (op, layout) = if is_column {
                ("arm_sme.insert_tile_slice", " layout<vertical>")
            } else {
                ("vector.insert", "")
            };
            format!(
                "{op} {}, {}[{row}]{layout} : {} into {whole}",
                self.slice(kind),
                self.take(kind),
                kind.slice()
            )
        };
        self.define_tile(kind, op);
    }
}
