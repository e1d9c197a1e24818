//! Programs that apply ops of the vector dialect to vectors of up to three dimensions, and print
//! each result. In half of them, last dimensions are scalable.

use std::fmt::Write;

use super::list;
use crate::Choices;

/// A size, and whether it is scalable.
type Dim = (usize, bool);

/// The sizes of the buffer, whose last dimension holds the longest scalable row.
const BUFFER: [usize; 3] = [6, 7, 70];
const BUFFER_TYPE: &str = "memref<6x7x70xi32>";
const KINDS: [&str; 9] = [
    "add", "mul", "minsi", "minui", "maxsi", "maxui", "and", "or", "xor",
];

const PRELUDE: &str = "\
func.func @hidden(%x: index) -> index {
  return %x : index
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %zero = func.call @hidden(%c0) : (index) -> index
  %c1 = arith.constant 1 : index
  %all = arith.constant 2940 : index
  %pad = arith.constant -1 : i32
  %prime = arith.constant 101 : i32
  %flat = memref.alloc() : memref<2940xi32>
  scf.for %i = %c0 to %all step %c1 {
    %square = index.mul %i, %i
    %narrow = arith.index_cast %square : index to i32
    %element = arith.remui %narrow, %prime : i32
    memref.store %element, %flat[%i] : memref<2940xi32>
  }
  %m = memref.expand_shape %flat [[0, 1, 2]] output_shape [6, 7, 70] : memref<2940xi32> into memref<6x7x70xi32>
";

/// Prints a sum in which the place of each element counts.
const ENDING: &str = "
  %sum = scf.for %i = %c0 to %all step %c1 iter_args(%before = %pad) -> i32 {
    %element = memref.load %flat[%i] : memref<2940xi32>
    %scaled = arith.muli %before, %prime : i32
    %after = arith.addi %scaled, %element : i32
    scf.yield %after : i32
  }
  vector.print %sum : i32
  memref.dealloc %flat : memref<2940xi32>
  return
}
";

pub(super) fn generate(choices: &mut Choices) -> String {
    let mut writer = Writer {
        is_scalable: choices.chance(50),
        choices,
        text: PRELUDE.to_owned(),
        names: 0,
    };
    Choices::repeat(&mut writer, 6, |writer| {
        let steps: [fn(&mut Writer<'_>); 9] = [
            |w| w.transfer(),
            |w| w.transfer(),
            |w| w.masked_access(),
            |w| w.contraction(),
            |w| w.reduction(),
            |w| w.scan(),
            |w| w.element(),
            |w| w.slice(),
            |w| w.rearrange(),
        ];
        writer.choices.pick(&steps)(writer);
    });
    writer.text + ENDING
}

fn vector(dims: &[Dim], element: &str) -> String {
    let dim = |&(size, is_scalable): &Dim| {
        if is_scalable {
            format!("[{size}]x")
        } else {
            format!("{size}x")
        }
    };
    format!(
        "vector<{}{element}>",
        String::from_iter(dims.iter().map(dim))
    )
}

/// A vector of `i32`, or one number if there are no dimensions.
fn ints(dims: &[Dim]) -> String {
    if dims.is_empty() {
        "i32".to_owned()
    } else {
        vector(dims, "i32")
    }
}

fn select(dims: &[Dim], chosen: &[usize]) -> Vec<Dim> {
    chosen.iter().map(|&dim| dims[dim]).collect()
}

fn map(count: usize, results: impl IntoIterator<Item = Option<usize>>) -> String {
    let result = |dim: Option<usize>| dim.map_or("0".to_owned(), |dim| format!("d{dim}"));
    format!(
        "affine_map<({}) -> ({})>",
        list((0..count).map(Some).map(result)),
        list(results.into_iter().map(result))
    )
}

struct Writer<'a> {
    choices: &'a mut Choices,
    text: String,
    names: usize,
    is_scalable: bool,
}

impl AsMut<Choices> for Writer<'_> {
    fn as_mut(&mut self) -> &mut Choices {
        self.choices
    }
}

impl Writer<'_> {
    fn define(&mut self, op: String) -> String {
        self.names += 1;
        _ = writeln!(self.text, "  %v{} = {op}", self.names);
        format!("%v{}", self.names)
    }

    fn show(&mut self, op: String, dims: &[Dim]) {
        let value = self.define(op);
        _ = writeln!(self.text, "  vector.print {value} : {}", ints(dims));
    }

    /// An index below `limit`, which may be hidden from folding.
    fn index(&mut self, limit: usize) -> String {
        let number = self.choices.below(limit);
        let constant = self.define(format!("arith.constant {number} : index"));
        if self.choices.chance(50) {
            return constant;
        }
        self.define(format!("arith.addi {constant}, %zero : index"))
    }

    fn dims(&mut self, least_rank: usize) -> Vec<Dim> {
        let mut dims = Vec::from_iter(
            (0..self.choices.within(least_rank..=3)).map(|_| (self.choices.within(1..=4), false)),
        );
        if let Some(last) = dims.last_mut().filter(|_| self.is_scalable) {
            *last = (self.choices.pick(&[2, 4, 2, 4, 1, 3]), true);
        }
        dims
    }

    fn shuffled(&mut self, mut items: Vec<usize>) -> Vec<usize> {
        (1..items.len()).for_each(|at| items.swap(at, self.choices.below(at + 1)));
        items
    }

    /// An order of these dimensions in which a scalable one stays last.
    fn order(&mut self, dims: &[Dim], chosen: Vec<usize>) -> Vec<usize> {
        let mut order = self.shuffled(chosen);
        order.sort_by_key(|&dim| dims[dim].1);
        order
    }

    fn value(&mut self, dims: &[Dim]) -> String {
        let place = list([3, 4, 7].map(|limit| self.index(limit)));
        let kind = if dims.is_empty() { "memref" } else { "vector" };
        let ty = if dims.is_empty() {
            String::new()
        } else {
            format!(", {}", ints(dims))
        };
        self.define(format!("{kind}.load %m[{place}] : {BUFFER_TYPE}{ty}"))
    }

    fn mask(&mut self, dims: &[Dim]) -> String {
        if self.choices.chance(50) && dims.iter().rev().skip(1).all(|dim| !dim.1) {
            let a = self.value(dims);
            let b = self.value(dims);
            return self.define(format!("arith.cmpi sle, {a}, {b} : {}", ints(dims)));
        }
        let bounds = list(dims.iter().map(|dim| self.index(dim.0 + 3)));
        self.define(format!(
            "vector.create_mask {bounds} : {}",
            vector(dims, "i1")
        ))
    }

    /// Shows the result of an op, which is perhaps inside a `vector.mask` over `loops`.
    fn show_masked(&mut self, op: String, loops: &[Dim], result: &[Dim]) {
        if self.choices.chance(50) {
            return self.show(op, result);
        }
        let mask = self.mask(loops);
        self.show(
            format!(
                "vector.mask {mask} {{ {op} }} : {} -> {}",
                vector(loops, "i1"),
                ints(result)
            ),
            result,
        );
    }

    fn transfer(&mut self) {
        let dims = self.dims(1);
        let is_read = self.choices.chance(60);
        let order = if self.choices.chance(40) {
            (3 - dims.len()..3).collect()
        } else {
            self.shuffled(vec![0, 1, 2])
        };
        let along = Vec::from_iter(
            order
                .into_iter()
                .take(dims.len())
                .map(|dim| (!is_read || !self.choices.chance(15)).then_some(dim)),
        );
        let place = list(BUFFER.map(|size| self.index(size)));
        let mut in_memory = Vec::from_iter(
            along
                .iter()
                .zip(&dims)
                .filter_map(|(&along, &dim)| Some((along?, dim))),
        );
        in_memory.sort_unstable();
        let mask_dims = Vec::from_iter(in_memory.iter().map(|pair| pair.1));
        let mask = if !mask_dims.is_empty() && self.choices.chance(50) {
            format!(", {}", self.mask(&mask_dims))
        } else {
            String::new()
        };
        let attrs = format!(
            "{{in_bounds = [{}], permutation_map = {}}}",
            list(along.iter().map(Option::is_none)),
            map(3, along)
        );
        if is_read {
            return self.show(
                format!(
                    "vector.transfer_read %m[{place}], %pad{mask} {attrs} : {BUFFER_TYPE}, {}",
                    ints(&dims)
                ),
                &dims,
            );
        }
        let value = self.value(&dims);
        _ = writeln!(
            self.text,
            "  vector.transfer_write {value}, %m[{place}]{mask} {attrs} : {}, {BUFFER_TYPE}",
            ints(&dims)
        );
    }

    fn masked_access(&mut self) {
        let dims = self.dims(1);
        let mask = self.mask(&dims);
        let value = self.value(&dims);
        let steps = self.value(&dims);
        let place = self.index(100);
        let bools = vector(&dims, "i1");
        let ty = ints(&dims);
        match self.choices.below(3) {
            0 => self.show(format!("vector.gather %flat[{place}] [{steps}], {mask}, {value} : memref<2940xi32>, {ty}, {bools}, {ty} into {ty}"), &dims),
            1 => self.show(format!("vector.maskedload %m[%c1, %c1, %c1], {mask}, {value} : {BUFFER_TYPE}, {bools}, {ty} into {ty}"), &dims),
            _ => _ = writeln!(self.text, "  vector.maskedstore %m[%c1, %c0, %c1], {mask}, {value} : {BUFFER_TYPE}, {bools}, {ty}"),
        }
    }

    fn contraction(&mut self) {
        let loops = self.dims(1);
        let kind = self.choices.pick(&KINDS);
        let reduced = self.choices.below(loops.len());
        // Whether `lhs`, `rhs` and the result follow each loop.
        let roles = [
            [true, true, false],
            [true, true, true],
            [true, false, true],
            [false, true, true],
        ];
        let roles = Vec::from_iter((0..loops.len()).map(|each| {
            if each == reduced {
                roles[0]
            } else {
                self.choices.pick(&roles)
            }
        }));
        let orders = [0, 1, 2].map(|operand| {
            self.order(
                &loops,
                (0..loops.len())
                    .filter(|&each| roles[each][operand])
                    .collect(),
            )
        });
        let dims = orders.each_ref().map(|order| select(&loops, order));
        let operands = list(dims.iter().map(|dims| self.value(dims)));
        let maps = list(orders.map(|order| map(loops.len(), order.into_iter().map(Some))));
        let iterators = list(roles.iter().map(|role| {
            if role[2] {
                "\"parallel\""
            } else {
                "\"reduction\""
            }
        }));
        let [lhs, rhs, result] = dims.each_ref().map(|dims| ints(dims));
        let attrs = format!(
            "{{indexing_maps = [{maps}], iterator_types = [{iterators}], kind = #vector.kind<{kind}>}}"
        );
        self.show_masked(
            format!("vector.contract {attrs} {operands} : {lhs}, {rhs} into {result}"),
            &loops,
            &dims[2],
        );
    }

    fn reduction(&mut self) {
        let dims = self.dims(1);
        let kind = self.choices.pick(&KINDS);
        let (reduced, kept): (Vec<usize>, _) =
            (0..dims.len()).partition(|_| self.choices.chance(50));
        let result = select(&dims, &kept);
        let source = self.value(&dims);
        let total = self.value(&result);
        let op = format!(
            "vector.multi_reduction <{kind}>, {source}, {total} [{}] : {} to {}",
            list(reduced),
            ints(&dims),
            ints(&result)
        );
        self.show_masked(op, &dims, &result);
    }

    fn scan(&mut self) {
        let dims = self.dims(2);
        let kind = self.choices.pick(&KINDS);
        let is_inclusive = self.choices.chance(50);
        let dim = self
            .choices
            .below(dims.len() - usize::from(self.is_scalable));
        let rest = [&dims[..dim], &dims[dim + 1..]].concat();
        let source = self.value(&dims);
        let initial = self.value(&rest);
        let name = format!("%scan{}", self.names);
        let all = ints(&dims);
        let last = ints(&rest);
        let attrs = format!("{{inclusive = {is_inclusive}, reduction_dim = {dim}}}");
        _ = writeln!(
            self.text,
            "  {name}:2 = vector.scan <{kind}>, {source}, {initial} {attrs} : {all}, {last}"
        );
        _ = writeln!(
            self.text,
            "  vector.print {name}#0 : {all}\n  vector.print {name}#1 : {last}"
        );
    }

    fn element(&mut self) {
        let dims = self.dims(1);
        let (outer, inner) = dims.split_at(self.choices.within(1..=dims.len()));
        let position = list(outer.iter().map(|dim| {
            if self.choices.chance(50) {
                self.index(dim.0)
            } else {
                self.choices.below(dim.0).to_string()
            }
        }));
        let whole = self.value(&dims);
        let part = self.value(inner);
        self.show(
            format!(
                "vector.extract {whole}[{position}] : {} from {}",
                ints(inner),
                ints(&dims)
            ),
            inner,
        );
        self.show(
            format!(
                "vector.insert {part}, {whole}[{position}] : {} into {}",
                ints(inner),
                ints(&dims)
            ),
            &dims,
        );
    }

    fn slice(&mut self) {
        let dims = self.dims(1);
        let inner = Vec::from_iter(dims.iter().map(|&dim| {
            if dim.1 {
                dim
            } else {
                (self.choices.within(1..=dim.0), false)
            }
        }));
        let offsets = list(
            dims.iter()
                .zip(&inner)
                .map(|(whole, part)| self.choices.within(0..=whole.0 - part.0)),
        );
        let whole = self.value(&dims);
        let part = self.value(&inner);
        let sizes = list(inner.iter().map(|dim| dim.0));
        let place = format!(
            "offsets = [{offsets}], strides = [{}]",
            list(dims.iter().map(|_| 1))
        );
        let large = ints(&dims);
        let small = ints(&inner);
        self.show(
            format!("vector.extract_strided_slice {whole} {{{place}, sizes = [{sizes}]}} : {large} to {small}"),
            &inner,
        );
        self.show(
            format!(
                "vector.insert_strided_slice {part}, {whole} {{{place}}} : {small} into {large}"
            ),
            &dims,
        );
    }

    fn rearrange(&mut self) {
        let dims = self.dims(1);
        let source = self.value(&dims);
        let ty = ints(&dims);
        let last = dims.len() - 1;
        let order = self.order(&dims, (0..dims.len()).collect());
        let permuted = select(&dims, &order);
        self.show(
            format!(
                "vector.transpose {source}, [{}] : {ty} to {}",
                list(&order),
                ints(&permuted)
            ),
            &permuted,
        );
        let count: usize = dims.iter().map(|dim| dim.0).product();
        let lanes = self.choices.any((1..=count).filter(|&lanes| {
            count.is_multiple_of(lanes) && (!self.is_scalable || matches!(lanes, 2 | 4 | 8))
        }));
        let reshaped = lanes.map_or(dims.clone(), |lanes| {
            vec![(count / lanes, false), (lanes, self.is_scalable)]
        });
        self.show(
            format!("vector.shape_cast {source} : {ty} to {}", ints(&reshaped)),
            &reshaped,
        );
        let narrow = Vec::from_iter(dims[self.choices.below(dims.len())..].iter().map(|&dim| {
            if self.choices.chance(40) {
                (1, false)
            } else {
                dim
            }
        }));
        let stretched = self.value(&narrow);
        let other = self.value(&dims);
        let mut doubled = dims.clone();
        self.show(
            format!("vector.broadcast {stretched} : {} to {ty}", ints(&narrow)),
            &dims,
        );
        doubled[last].0 *= 2;
        self.show(
            format!(
                "vector.interleave {source}, {other} : {ty} -> {}",
                ints(&doubled)
            ),
            &doubled,
        );
    }
}
