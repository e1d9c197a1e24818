//! The types of tiles, and the functions that fill and hash matrices of each.

use std::fmt;

/// A square scalable vector: one tile, or four.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Kind {
    pub(super) element: &'static str,
    pub(super) lanes: usize,
}

const fn kind(element: &'static str, lanes: usize) -> Kind {
    Kind { element, lanes }
}

/// Each with its weight.
pub(super) const KINDS: [(u32, Kind); 11] = [
    (6, kind("i32", 4)),
    (6, kind("f32", 4)),
    (4, kind("i64", 2)),
    (4, kind("f64", 2)),
    (3, kind("i16", 8)),
    (2, kind("f16", 8)),
    (1, kind("bf16", 8)),
    (2, kind("i8", 16)),
    (1, kind("i128", 1)),
    (2, kind("f32", 8)),
    (1, kind("i64", 4)),
];

/// The number of bits in an element type.
pub(super) fn width(element: &str) -> usize {
    element
        .trim_start_matches(['i', 'b', 'f'])
        .parse()
        .expect("the type ends with its width")
}

pub(super) fn is_float(element: &str) -> bool {
    !element.starts_with('i')
}

impl Kind {
    pub(super) fn is_one_tile(self) -> bool {
        self.lanes * width(self.element) == 128
    }

    /// SVE has no arithmetic on 128 bits, so such tiles are only moved.
    pub(super) fn has_arithmetic(self) -> bool {
        width(self.element) <= 64
    }

    pub(super) fn tile(self) -> String {
        format!("vector<[{0}]x[{0}]x{1}>", self.lanes, self.element)
    }

    pub(super) fn slice(self) -> String {
        format!("vector<[{}]x{}>", self.lanes, self.element)
    }

    pub(super) fn mask(self) -> String {
        Self {
            element: "i1",
            ..self
        }
        .tile()
    }

    pub(super) fn matrix(self) -> String {
        format!("memref<?x?x{}>", self.element)
    }

    /// `@new_KIND(size, salt)`, which makes a matrix of distinct numbers, and `@show_KIND`, which
    /// prints a hash of one.
    pub(super) fn support(self) -> String {
        let element = self.element;
        let matrix = self.matrix();
        let (make, to_bits) = match (is_float(element), width(element)) {
            (true, bits) => (
                format!(
                    "%small = arith.remui %mixed, %modulus : i64\n      %x = arith.sitofp %small : i64 to {element}"
                ),
                // The sum has no negative zero.
                format!(
                    "%none = arith.constant 0.0 : {element}\n      %sum = arith.addf %x, %none : {element}\n      \
                     %raw = arith.bitcast %sum : {element} to i{bits}\n      %bits = {}",
                    resize("%raw", bits, 64)
                ),
            ),
            (false, bits) => (
                format!("%x = {}", resize("%mixed", 64, bits)),
                format!("%bits = {}", resize("%x", bits, 64)),
            ),
        };
        format!(
            "func.func private @new_{self}(%size: index, %salt: index) -> {matrix} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %factor = arith.constant 1000003 : i64
  %modulus = arith.constant 61 : i64
  %m = memref.alloc(%size, %size) : {matrix}
  scf.for %i = %c0 to %size step %c1 {{
    %row = arith.muli %i, %size : index
    %start = arith.addi %row, %salt : index
    scf.for %j = %c0 to %size step %c1 {{
      %place = arith.addi %start, %j : index
      %number = arith.index_cast %place : index to i64
      %mixed = arith.muli %number, %factor : i64
      {make}
      memref.store %x, %m[%i, %j] : {matrix}
    }}
  }}
  return %m : {matrix}
}}
func.func private @show_{self}(%m: {matrix}) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  %factor = arith.constant 1000003 : i64
  %size = memref.dim %m, %c0 : {matrix}
  %all = scf.for %i = %c0 to %size step %c1 iter_args(%above = %zero) -> i64 {{
    %row = scf.for %j = %c0 to %size step %c1 iter_args(%hash = %above) -> i64 {{
      %x = memref.load %m[%i, %j] : {matrix}
      {to_bits}
      %scaled = arith.muli %hash, %factor : i64
      %next = arith.addi %scaled, %bits : i64
      scf.yield %next : i64
    }}
    scf.yield %row : i64
  }}
  vector.print %all : i64
  return
}}
"
        )
    }
}

/// An op that gives an integer another width.
fn resize(value: &str, from: usize, to: usize) -> String {
    let name = if from == to {
        "bitcast"
    } else if from < to {
        "extsi"
    } else {
        "trunci"
    };
    format!("arith.{name} {value} : i{from} to i{to}")
}

/// Its name in those of values and functions.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.lanes, self.element)
    }
}
