//! Outer products: plain, masked, in chains that can be fused, and in arm_sme's own ops.

use super::Writer;
use super::kinds::{Kind, is_float, width};
use crate::generators::lines::Lines;

impl Writer<'_> {
    /// A `vector.outerproduct`, perhaps under the mask `%mask`.
    fn product(&mut self, kind: Kind, operands: &str, mask: Option<&str>) -> String {
        let op = format!("vector.outerproduct {operands} : {0}, {0}", kind.slice());
        mask.map_or_else(
            || op.clone(),
            |mask| {
                format!(
                    "vector.mask {mask} {{ {op} }} : {} -> {}",
                    kind.mask(),
                    kind.tile()
                )
            },
        )
    }

    fn rectangle(&mut self, kind: Kind) -> String {
        let rows = self.bound(kind);
        let columns = self.bound(kind);
        self.define(format!(
            "vector.create_mask {rows}, {columns} : {}",
            kind.mask()
        ))
    }

    /// The clauses of one of arm_sme's products, whose factors have so many lanes.
    fn clauses(&mut self, kind: Kind, lanes: usize) -> String {
        let acc = if self.choices.chance(80) {
            format!(" acc({})", self.take(kind))
        } else {
            String::new()
        };
        if !self.choices.chance(40) {
            return acc;
        }
        let [rows, columns] = [(); 2].map(|()| {
            let bound = self.bound(kind);
            self.define(format!("vector.create_mask {bound} : vector<[{lanes}]xi1>"))
        });
        format!("{acc} masks({rows}, {columns})")
    }

    pub(super) fn outer_product(&mut self) {
        let kind = self.kind();
        if !kind.has_arithmetic() {
            return;
        }
        let [lhs, rhs] = [(); 2].map(|()| self.ramp(kind.element, kind.lanes));
        let op = if kind.is_one_tile() && is_float(kind.element) && self.choices.chance(25) {
            let how = self.choices.pick(&["add", "sub"]);
            let clauses = self.clauses(kind, kind.lanes);
            format!(
                "arm_sme.outerproduct {lhs}, {rhs} kind<{how}>{clauses} : {0}, {0}",
                kind.slice()
            )
        } else {
            let acc = if self.choices.chance(80) {
                format!(", {}", self.take(kind))
            } else {
                String::new()
            };
            let mask = self.choices.chance(30).then(|| self.rectangle(kind));
            self.product(kind, &format!("{lhs}, {rhs}{acc}"), mask.as_deref())
        };
        self.define_tile(kind, op);
    }

    pub(super) fn widening_product(&mut self) {
        let kind = self.kind();
        let narrow = match kind.element {
            "f32" => self.choices.pick(&["f16", "bf16"]),
            "i32" => self.choices.pick(&["i8", "i16"]),
            "i64" => "i16",
            _ => return,
        };
        let ways = width(kind.element) / width(narrow);
        let signs = match ways {
            _ if is_float(narrow) => "f",
            2 => self.choices.pick(&["s", "u"]),
            _ => self.choices.pick(&["s", "u", "su", "us"]),
        };
        if kind.is_one_tile() && self.choices.chance(35) {
            let lanes = kind.lanes * ways;
            let direction = self.choices.pick(&["a", "s"]);
            let [lhs, rhs] = [(); 2].map(|()| self.ramp(narrow, lanes));
            let clauses = self.clauses(kind, lanes);
            let types = format!(
                "{0}, {0} into {1}",
                Kind {
                    element: narrow,
                    lanes
                }
                .slice(),
                kind.tile()
            );
            return self.define_tile(
                kind,
                format!("arm_sme.{signs}mop{direction}_{ways}way {lhs}, {rhs}{clauses} : {types}"),
            );
        }
        let mut acc = self.take(kind);
        let is_masked = self.choices.chance(30);
        // A chain may be too short to fuse, or have a remainder.
        for _ in 0..self.choices.pick(&[ways, ways, ways - 1, ways + 1]) {
            let [lhs, rhs] = [&signs[..1], &signs[signs.len() - 1..]].map(|sign| {
                let value = self.ramp(narrow, kind.lanes);
                let from = Kind {
                    element: narrow,
                    ..kind
                }
                .slice();
                let extension = if sign == "f" {
                    "extf".to_owned()
                } else {
                    format!("ext{sign}i")
                };
                self.define(format!(
                    "arith.{extension} {value} : {from} to {}",
                    kind.slice()
                ))
            });
            let mask = is_masked.then(|| self.rectangle(kind));
            let op = self.product(kind, &format!("{lhs}, {rhs}, {acc}"), mask.as_deref());
            acc = self.define(op);
        }
        self.tiles.push(super::Tile { name: acc, kind });
    }
}
