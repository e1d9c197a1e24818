//! Programs on memrefs: slots, arrays and views, under cf branches and nested scf and affine
//! regions.

mod buffers;
mod control;

use std::collections::BTreeSet;

use self::buffers::Buffer;
use crate::Choices;
use crate::generators::lines::Lines;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Focus {
    /// Mostly buffers of one element, and much control flow.
    Slots,
    /// Mostly arrays, with views and copies of them.
    Views,
}

/// The types of values and of elements.
const TYPES: [(u32, &str); 6] = [
    (12, "i32"),
    (2, "i64"),
    (2, "f32"),
    (1, "index"),
    (1, "i1"),
    (1, "vector<2xi32>"),
];

/// True for most of its first calls, and never after those. It decides branches, and makes loops
/// end.
const AGAIN: &str = r#"memref.global "private" @calls : memref<i32> = dense<0>
func.func private @again(%salt: i32) -> i1 {
  %one = arith.constant 1 : i32
  %most = arith.constant 14 : i32
  %three = arith.constant 3 : i32
  %calls = memref.get_global @calls : memref<i32>
  %old = memref.load %calls[] : memref<i32>
  %new = arith.addi %old, %one : i32
  memref.store %new, %calls[] : memref<i32>
  %mixed = arith.addi %new, %salt : i32
  %phase = arith.remui %mixed, %three : i32
  %is_early = arith.cmpi ult, %new, %most : i32
  %is_on = arith.cmpi ne, %phase, %one : i32
  %again = arith.andi %is_early, %is_on : i1
  return %again : i1
}"#;

/// What may be used at the point where text is added.
#[derive(Clone, Default)]
struct Scope {
    /// Values that depend on no unwritten memory, with their types.
    values: Vec<(String, &'static str)>,
    buffers: Vec<Buffer>,
    /// Memrefs that each hold one memref like the buffer beside them.
    boxes: Vec<(String, Buffer)>,
    /// Variables of loops, all between 0 and 2, and whether affine ops may use them.
    counters: Vec<(String, bool)>,
}

struct Writer<'c> {
    choices: &'c mut Choices,
    focus: Focus,
    text: String,
    declarations: BTreeSet<String>,
    scope: Scope,
    depth: usize,
    names: usize,
}

impl AsMut<Choices> for Writer<'_> {
    fn as_mut(&mut self) -> &mut Choices {
        self.choices
    }
}

pub(super) fn generate(choices: &mut Choices, focus: Focus) -> String {
    let text = "func.func @f(%x: i32, %y: i32, %a: memref<4xi32>, %b: memref<4xi32>) -> i32 {\n"
        .to_owned();
    let values = vec![("%x".to_owned(), "i32"), ("%y".to_owned(), "i32")];
    let scope = Scope {
        values,
        buffers: vec![Buffer::argument("%a"), Buffer::argument("%b")],
        ..Scope::default()
    };
    let mut writer = Writer {
        choices,
        focus,
        text,
        declarations: BTreeSet::new(),
        scope,
        depth: 1,
        names: 0,
    };
    // A symbol between 0 and 3, for the bounds of loops.
    writer.line("%wide = arith.index_castui %y : i32 to index");
    writer.line("%n = affine.apply affine_map<()[s0] -> (s0 mod 4)>()[%wide]");
    Choices::repeat(&mut writer, 3, Writer::allocate);
    writer.blocks(
        if focus == Focus::Slots { 9 } else { 4 },
        "return",
        &["i32"],
    );
    writer
        .declarations
        .into_iter()
        .fold(writer.text + "}\n", |text, declaration| {
            text + &declaration + "\n"
        })
}

impl Lines for Writer<'_> {
    fn listing(&mut self) -> (&mut String, &mut usize, usize) {
        (&mut self.text, &mut self.names, self.depth)
    }
}

impl Writer<'_> {
    fn index(&mut self, value: usize) -> String {
        self.define(format!("arith.constant {value} : index"))
    }

    fn constant(&mut self, ty: &str) -> String {
        // Each is different, so that no mix-up goes unseen.
        let number = self.names;
        self.define(match ty {
            "f32" => format!("arith.constant {number}.5 : f32"),
            "i1" => format!("arith.constant {}", number.is_multiple_of(2)),
            "vector<2xi32>" => format!("arith.constant dense<[{number}, -{number}]> : {ty}"),
            _ => format!("arith.constant {} : {ty}", number % 100 + 10),
        })
    }

    /// A value of a type: a new constant, or one in scope, perhaps combined with another.
    fn value(&mut self, ty: &'static str) -> String {
        let known = Vec::from_iter(
            self.scope
                .values
                .iter()
                .filter(|value| value.1 == ty)
                .map(|value| value.0.clone()),
        );
        let form = self.choices.below(4);
        let old = self.choices.any(known.iter().rev().take(6).cloned());
        match (form, old) {
            (0, _) | (_, None) => self.constant(ty),
            (1, Some(old)) => old,
            (form, Some(old)) => {
                let other = if form == 2 {
                    self.constant(ty)
                } else {
                    known[known.len() / 2].clone()
                };
                let op = if ty == "f32" {
                    "addf"
                } else {
                    ["addi", "xori", "subi"][self.names % 3]
                };
                self.define(format!("arith.{op} {old}, {other} : {ty}"))
            }
        }
    }

    /// Calls a function that is only declared. The checker compares the argument, and may change
    /// what it points to.
    fn observe(&mut self, value: &str, ty: &str) {
        let callee = format!(
            "@see_{}",
            ty.replace('?', "n")
                .replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
        );
        self.declarations
            .insert(format!("func.func private {callee}({ty})"));
        self.line(format!("func.call {callee}({value}) : ({ty}) -> ()"));
    }

    /// A condition that is true only so many times in a run.
    fn again(&mut self) -> String {
        self.declarations.insert(AGAIN.to_owned());
        let salt = self.choices.pick(&["%x", "%y"]);
        self.define(format!("func.call @again({salt}) : (i32) -> i1"))
    }

    fn condition(&mut self) -> String {
        if self.choices.chance(40) {
            return self.again();
        }
        let bits = self.value("i32");
        self.define(format!("arith.trunci {bits} : i32 to i1"))
    }

    /// An index below `size` that is known only at run time.
    fn dynamic_index(&mut self, size: usize) -> String {
        let bits = self.value("i32");
        let size = self.index(size);
        let wide = self.define(format!("arith.index_castui {bits} : i32 to index"));
        self.define(format!("arith.remui {wide}, {size} : index"))
    }

    fn statements(&mut self) {
        Choices::repeat(self, if self.depth > 2 { 2 } else { 3 }, |this| {
            let views = if this.focus == Focus::Views { 8 } else { 1 };
            let statement = this.choices.weighted::<fn(&mut Self)>(&[
                (40, Self::load),
                (36, Self::store),
                (5, Self::allocate),
                (if this.depth < 4 { 24 } else { 0 }, Self::region),
                (2, Self::escape),
                (3, Self::use_box),
                (2, Self::update_bits),
                (1, Self::update_atomically),
                (2 * views, Self::view),
                (views, Self::copy),
                (views / 2, Self::fill),
                (views, Self::move_vector),
                (views / 2, Self::choose_buffer),
                (views / 2, Self::on_heap),
            ]);
            statement(this);
        });
    }
}
