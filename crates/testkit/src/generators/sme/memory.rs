//! Loads and stores of tiles: masked, transposed, over the edge of a matrix, and through views with
//! any strides.

use super::kinds::Kind;
use super::{Tile, Writer};
use crate::generators::lines::Lines;

/// All that a read and a write have in common.
struct Transfer {
    /// `%matrix[%i, %j]`
    place: String,
    ty: String,
    /// Nothing, or `, %mask`.
    mask: String,
    attrs: String,
}

impl Writer<'_> {
    /// A place at which a whole tile fits in a matrix.
    fn inside(&mut self, matrix: &str) -> String {
        format!(
            "{matrix}[%c{}, %c{}]",
            self.choices.below(4),
            self.choices.below(4)
        )
    }

    fn mask(&mut self, kind: Kind) -> String {
        let rows = self.bound(kind);
        let columns = self.bound(kind);
        let mask = self.define(format!(
            "vector.create_mask {rows}, {columns} : {}",
            kind.mask()
        ));
        if self.depth > 0 || !self.choices.chance(15) {
            return mask;
        }
        // One that is no rectangle.
        let rows = self.bound(kind);
        let columns = self.bound(kind);
        let other = self.define(format!(
            "vector.create_mask {rows}, {columns} : {}",
            kind.mask()
        ));
        self.define(format!("arith.xori {mask}, {other} : {}", kind.mask()))
    }

    fn transfer(&mut self, kind: Kind, matrix: String) -> Transfer {
        let strided = |strides| format!("memref<?x?x{}, strided<{strides}>>", kind.element);
        let mut view = matrix;
        let mut ty = kind.matrix();
        let mut fits = [true; 2];
        match self.choices.weighted(&[(6, 0), (1, 1), (1, 2)]) {
            0 => {}
            1 => {
                view = self.define(format!(
                    "memref.transpose {view} (i, j) -> (j, i) : {ty} to {}",
                    strided("[1, ?]")
                ));
                ty = strided("[1, ?]");
            }
            _ => {
                let half = self.define(format!("arith.divui %size_{kind}, %c2 : index"));
                let spaced = strided("[?, 2], offset: 1");
                view = self.define(format!(
                    "memref.subview {view}[0, 1] [{half}, {half}] [2, 2] : {ty} to {spaced}"
                ));
                (ty, fits) = (spaced, [false; 2]);
            }
        }
        let [row, column] = [0, 1].map(|dimension| {
            if !self.choices.chance(25) {
                return format!("%c{}", self.choices.below(4));
            }
            fits[dimension] = false;
            let back = self.position(kind);
            self.define(format!("arith.subi %size_{kind}, {back} : index"))
        });
        let is_transposed = self.choices.chance(30);
        let [first, second] = if is_transposed {
            [fits[1], fits[0]]
        } else {
            fits
        };
        let map = if is_transposed {
            ", permutation_map = affine_map<(i, j) -> (j, i)>"
        } else {
            ""
        };
        let mask = if self.choices.chance(30) {
            format!(", {}", self.mask(kind))
        } else {
            String::new()
        };
        let attrs = format!("{{in_bounds = [{first}, {second}]{map}}}");
        Transfer {
            place: format!("{view}[{row}, {column}]"),
            ty,
            mask,
            attrs,
        }
    }

    fn layout(&mut self) -> &'static str {
        self.choices.pick(&["", " layout<vertical>"])
    }

    pub(super) fn read(&mut self, kind: Kind) {
        let matrix = format!("%{}_{kind}", self.choices.pick(&["a", "b"]));
        let ty = kind.matrix();
        let tile = kind.tile();
        let op = match self
            .choices
            .weighted(&[(2, 0), (6, 1), (u32::from(kind.is_one_tile()), 2)])
        {
            0 => format!("vector.load {} : {ty}, {tile}", self.inside(&matrix)),
            1 => {
                let Transfer {
                    place,
                    ty,
                    mask,
                    attrs,
                } = self.transfer(kind, matrix);
                let padding = self.scalar(kind);
                format!("vector.transfer_read {place}, {padding}{mask} {attrs} : {ty}, {tile}")
            }
            _ => {
                let is_masked = self.choices.chance(50);
                let mask = if is_masked {
                    format!(", {}, {}", self.scalar(kind), self.mask(kind))
                } else {
                    String::new()
                };
                format!(
                    "arm_sme.tile_load {}{mask}{} : {ty}, {tile}",
                    self.inside(&matrix),
                    self.layout()
                )
            }
        };
        self.define_tile(kind, op);
    }

    pub(super) fn write(&mut self) {
        let kind = self.kind();
        let value = self.take(kind);
        let matrix = format!("%b_{kind}");
        let ty = kind.matrix();
        let tile = kind.tile();
        let op = match self
            .choices
            .weighted(&[(1, 0), (6, 1), (u32::from(kind.is_one_tile()), 2)])
        {
            0 => format!(
                "vector.store {value}, {} : {ty}, {tile}",
                self.inside(&matrix)
            ),
            1 => {
                let Transfer {
                    place,
                    ty,
                    mask,
                    attrs,
                } = self.transfer(kind, matrix);
                format!("vector.transfer_write {value}, {place}{mask} {attrs} : {tile}, {ty}")
            }
            _ => {
                let mask = if self.choices.chance(50) {
                    format!(", {}", self.mask(kind))
                } else {
                    String::new()
                };
                format!(
                    "arm_sme.tile_store {value}, {}{mask}{} : {ty}, {tile}",
                    self.inside(&matrix),
                    self.layout()
                )
            }
        };
        self.line(op);
    }

    /// A tile waits in a slot, where another may take its place.
    pub(super) fn through_slot(&mut self) {
        let kind = self.kind();
        let first = self.take(kind);
        let second = self.take(kind);
        let flag = self.flag();
        let ty = format!("memref<{}>", kind.tile());
        let slot = self.define(format!("memref.alloca() : {ty}"));
        self.line(format!("memref.store {first}, {slot}[] : {ty}"));
        self.line(format!(
            "scf.if {flag} {{ memref.store {second}, {slot}[] : {ty} }}"
        ));
        self.define_tile(kind, format!("memref.load {slot}[] : {ty}"));
    }

    pub(super) fn show_matrix(&mut self, kind: Kind, matrix: &str) {
        self.line(format!(
            "func.call @show_{kind}({matrix}) : ({}) -> ()",
            kind.matrix()
        ));
    }

    pub(super) fn show(&mut self, &Tile { ref name, kind }: &Tile) {
        let matrix = self.define(format!(
            "memref.alloc(%side_{kind}, %side_{kind}) : {}",
            kind.matrix()
        ));
        self.line(format!(
            "vector.store {name}, {matrix}[%c0, %c0] : {}, {}",
            kind.matrix(),
            kind.tile()
        ));
        self.show_matrix(kind, &matrix);
    }
}
