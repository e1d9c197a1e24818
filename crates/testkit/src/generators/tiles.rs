//! Windows of local matrices that are filled, copied and accessed as vectors of two dimensions, all
//! at constant places.
//!
//! The windows have gaps and may be transposed, and many are too large to be copied element by
//! element.

use crate::Choices;
use crate::generators::lines::Lines;

const SIDE: usize = 7;
const MATRIX: &str = "memref<7x7xi32>";

/// A view of a matrix.
struct Window {
    name: String,
    ty: String,
    has_dense_rows: bool,
}

struct Writer<'c> {
    choices: &'c mut Choices,
    text: String,
    names: usize,
}

impl AsMut<Choices> for Writer<'_> {
    fn as_mut(&mut self) -> &mut Choices {
        self.choices
    }
}

pub(super) fn generate(choices: &mut Choices) -> String {
    let text =
        format!("func.func private @see(i32)\nfunc.func @f(%outside: {MATRIX}, %flag: i1) {{\n");
    let mut writer = Writer {
        choices,
        text,
        names: 0,
    };
    (0..SIDE).for_each(|index| writer.line(format!("%c{index} = arith.constant {index} : index")));
    writer.line(format!("%a = memref.alloca() : {MATRIX}"));
    writer.line(format!(
        "%bytes = memref.alloca() {{alignment = 4}} : memref<{}xi8>",
        4 * SIDE * SIDE
    ));
    writer.line(format!(
        "%b = memref.view %bytes[%c0][] : memref<{}xi8> to {MATRIX}",
        4 * SIDE * SIDE
    ));
    writer.line("%byte = arith.constant 3 : i8");
    writer.line(format!(
        "linalg.fill ins(%byte : i8) outs(%bytes : memref<{}xi8>)",
        4 * SIDE * SIDE
    ));
    Choices::repeat(&mut writer, 8, |this| {
        let is_conditional = this.choices.chance(15);
        this.text += if is_conditional {
            "  scf.if %flag {\n"
        } else {
            ""
        };
        this.choices.pick::<fn(&mut Writer<'_>)>(&[
            |w| w.fill(),
            |w| w.copy(),
            |w| w.vector(),
            |w| w.element(),
        ])(this);
        this.text += if is_conditional { "  }\n" } else { "" };
    });
    Choices::repeat(&mut writer, 6, |this| this.element());
    writer.text + "  return\n}\n"
}

impl Lines for Writer<'_> {
    fn listing(&mut self) -> (&mut String, &mut usize, usize) {
        (&mut self.text, &mut self.names, 1)
    }
}

impl Writer<'_> {
    fn constant(&mut self) -> String {
        self.define(format!("arith.constant {} : i32", self.names + 100))
    }

    fn local(&mut self) -> &'static str {
        self.choices.pick(&["%a", "%b"])
    }

    fn shape(&mut self) -> [usize; 2] {
        [(); 2].map(|()| self.choices.pick(&[1, 2, 3, 4, 5, SIDE, SIDE]))
    }

    fn window(&mut self, matrix: &str, shape: [usize; 2]) -> Window {
        let is_turned = self.choices.chance(15);
        let [rows, columns] = if is_turned {
            [shape[1], shape[0]]
        } else {
            shape
        };
        let [(top, down), (left, across)] = [rows, columns].map(|size| {
            let step = if 2 * size - 1 <= SIDE && self.choices.chance(20) {
                2
            } else {
                1
            };
            (self.choices.below(SIDE - (size - 1) * step), step)
        });
        let spell = |[rows, columns]: [usize; 2], [outer, inner]: [usize; 2]| {
            format!(
                "memref<{rows}x{columns}xi32, strided<[{outer}, {inner}], offset: {}>>",
                top * SIDE + left
            )
        };
        let ty = spell([rows, columns], [down * SIDE, across]);
        let name = self.define(format!(
            "memref.subview {matrix}[{top}, {left}] [{rows}, {columns}] [{down}, {across}] : {MATRIX} to {ty}"
        ));
        if !is_turned {
            return Window {
                name,
                ty,
                has_dense_rows: across == 1,
            };
        }
        let turned = spell(shape, [across, down * SIDE]);
        let name = self.define(format!(
            "memref.transpose {name} (i, j) -> (j, i) : {ty} to {turned}"
        ));
        Window {
            name,
            ty: turned,
            has_dense_rows: false,
        }
    }

    fn fill(&mut self) {
        let matrix = self.local();
        let shape = self.shape();
        let value = self.constant();
        let Window { name, ty, .. } = self.window(matrix, shape);
        self.line(format!(
            "linalg.fill ins({value} : i32) outs({name} : {ty})"
        ));
    }

    fn copy(&mut self) {
        let pairs = [
            ["%outside", "%a"],
            ["%a", "%b"],
            ["%b", "%a"],
            ["%outside", "%b"],
            ["%a", "%outside"],
            ["%b", "%outside"],
        ];
        let shape = self.shape();
        let [from, to] = self
            .choices
            .pick(&pairs)
            .map(|matrix| self.window(matrix, shape));
        self.line(format!(
            "memref.copy {}, {} : {} to {}",
            from.name, to.name, from.ty, to.ty
        ));
    }

    fn vector(&mut self) {
        let matrix = self.local();
        let [rows, columns] = self.shape();
        let Window {
            name,
            ty,
            has_dense_rows,
        } = self.window(matrix, [rows, columns]);
        if !has_dense_rows {
            return;
        }
        let vector = format!("vector<{rows}x{columns}xi32>");
        if self.choices.chance(50) {
            let row = |row| {
                format!(
                    "[{}]",
                    super::list((0..columns).map(|column| 100 * self.names + 10 * row + column))
                )
            };
            let value = self.define(format!(
                "arith.constant dense<[{}]> : {vector}",
                super::list((0..rows).map(row))
            ));
            return self.line(format!(
                "vector.transfer_write {value}, {name}[%c0, %c0] : {vector}, {ty}"
            ));
        }
        let padding = self.constant();
        let value = self.define(format!(
            "vector.transfer_read {name}[%c0, %c0], {padding} : {ty}, {vector}"
        ));
        let row = self.choices.below(rows);
        let column = self.choices.below(columns);
        let lane = self.define(format!(
            "vector.extract {value}[{row}, {column}] : i32 from {vector}"
        ));
        self.line(format!("func.call @see({lane}) : (i32) -> ()"));
    }

    fn element(&mut self) {
        let place = format!(
            "{}[%c{}, %c{}] : {MATRIX}",
            self.local(),
            self.choices.below(SIDE),
            self.choices.below(SIDE)
        );
        if self.choices.chance(25) {
            let value = self.constant();
            return self.line(format!("memref.store {value}, {place}"));
        }
        let value = self.define(format!("memref.load {place}"));
        self.line(format!("func.call @see({value}) : (i32) -> ()"));
    }
}
