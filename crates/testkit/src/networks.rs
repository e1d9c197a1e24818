//! Small random neural networks on tensors, written as exporters write them: an op for each step,
//! transposed weights, and one `tensor.empty` for many ops.
//!
//! The elements are small integers, and sums are clamped before they are used again. So every
//! result is exact, in any order and with any rounding.

use std::fmt::Write;

use crate::Choices;

/// The types of the elements and of their sums.
const TYPES: &[(u32, (&str, &str))] = &[
    (6, ("f32", "f32")),
    (2, ("i8", "i32")),
    (1, ("f16", "f32")),
    (1, ("bf16", "f32")),
    (1, ("f64", "f64")),
];

/// The text of a module whose `@main` runs a network of `layers` steps, and prints a hash of each
/// of its results. A matrix has up to `side` rows and columns, or one long side if the other is
/// short.
pub fn network_program(choices: &mut Choices, layers: usize, side: usize) -> String {
    let (element, sum) = choices.weighted(TYPES);
    let mut network = Network {
        choices,
        element,
        sum,
        side,
        body: String::new(),
        names: 0,
        arguments: Vec::new(),
        empties: Vec::new(),
    };
    let shape = [network.size(), network.size()];
    let mut results = vec![network.parameter(&shape, element)];
    let mut last = results[0].clone();
    for _ in 0..layers {
        last = network.layer(&last, &results);
        if network.choices.chance(20) {
            results.push(last.clone());
        }
    }
    results[0] = last;
    network.module(&results)
}

#[derive(Clone)]
struct Tensor {
    name: String,
    shape: Vec<usize>,
    element: &'static str,
}

impl Tensor {
    fn ty(&self) -> String {
        tensor_type(&self.shape, self.element)
    }
}

fn tensor_type(shape: &[usize], element: &str) -> String {
    format!(
        "tensor<{}{element}>",
        String::from_iter(shape.iter().map(|size| format!("{size}x")))
    )
}

fn is_float(ty: &str) -> bool {
    !ty.starts_with('i')
}

fn number(value: i64, ty: &str) -> String {
    format!("{value}{}", if is_float(ty) { ".0" } else { "" })
}

fn list(tensors: &[&Tensor], part: fn(&Tensor) -> String) -> String {
    Vec::from_iter(tensors.iter().map(|it| part(it))).join(", ")
}

/// `%a, %b : A, B`
fn typed(tensors: &[&Tensor]) -> String {
    format!(
        "{} : {}",
        list(tensors, |it| it.name.clone()),
        list(tensors, Tensor::ty)
    )
}

struct Network<'a> {
    choices: &'a mut Choices,
    element: &'static str,
    sum: &'static str,
    side: usize,
    body: String,
    names: usize,
    /// Each with the constant that `@main` passes for it.
    arguments: Vec<(Tensor, String)>,
    empties: Vec<Tensor>,
}

impl Network<'_> {
    fn size(&mut self) -> usize {
        let range = self
            .choices
            .weighted(&[(2, 1..=1), (2, 2..=8), (5, 7..=self.side)]);
        self.choices.within(range)
    }

    fn tensor(&mut self, shape: &[usize], element: &'static str) -> Tensor {
        self.names += 1;
        Tensor {
            name: format!("%t{}", self.names),
            shape: shape.to_vec(),
            element,
        }
    }

    /// Adds an op, whose text ends with its result's type.
    fn define(&mut self, shape: &[usize], element: &'static str, op: &str) -> Tensor {
        let result = self.tensor(shape, element);
        writeln!(self.body, "{} = {op} {}", result.name, result.ty()).unwrap();
        result
    }

    fn scalar(&mut self, value: i64, ty: &'static str) -> String {
        let name = self.tensor(&[], ty).name;
        writeln!(
            self.body,
            "{name} = arith.constant {} : {ty}",
            number(value, ty)
        )
        .unwrap();
        name
    }

    fn elements(&mut self, shape: &[usize], element: &str) -> String {
        match shape.split_first() {
            Some((&size, inner)) => format!(
                "[{}]",
                Vec::from_iter((0..size).map(|_| self.elements(inner, element))).join(",")
            ),
            None => number(self.choices.below(7) as i64 - 3, element),
        }
    }

    /// An argument, a constant or a splat.
    fn parameter(&mut self, shape: &[usize], element: &'static str) -> Tensor {
        let listed = if self.choices.chance(10) { &[] } else { shape };
        let constant = format!("arith.constant dense<{}> :", self.elements(listed, element));
        if self.choices.chance(50) {
            return self.define(shape, element, &constant);
        }
        let argument = self.tensor(shape, element);
        self.arguments.push((argument.clone(), constant));
        argument
    }

    fn empty(&mut self, shape: &[usize], element: &'static str) -> Tensor {
        if let Some(old) = self
            .empties
            .iter()
            .find(|it| it.shape == shape && it.element == element)
        {
            return old.clone();
        }
        let new = self.define(shape, element, "tensor.empty() :");
        self.empties.push(new.clone());
        new
    }

    fn filled(&mut self, shape: &[usize], element: &'static str) -> Tensor {
        let value = self.choices.pick(&[0, 0, 2]);
        let scalar = self.scalar(value, element);
        let empty = self.empty(shape, element);
        self.define(
            shape,
            element,
            &format!(
                "linalg.fill ins({scalar} : {element}) outs({}) ->",
                typed(&[&empty])
            ),
        )
    }

    /// What sums start from: a fill, or a bias along one dimension.
    fn start(&mut self, shape: &[usize], loops: &str, dim: usize) -> Tensor {
        if self.choices.chance(65) {
            return self.filled(shape, self.sum);
        }
        let bias = self.parameter(&shape[dim..=dim], self.sum);
        let empty = self.empty(shape, self.sum);
        let along = loops.split(", ").nth(dim).expect("it is a loop");
        self.generic(loops, &[(&bias, along), (&empty, loops)], "")
    }

    /// A `linalg.generic` whose operands have these subscripts, of which `k` reduces. The region's
    /// arguments are `%a0`, `%a1` and so on, and it defines `%r`. An empty one copies.
    fn generic(&mut self, loops: &str, operands: &[(&Tensor, &str)], region: &str) -> Tensor {
        let tensors = Vec::from_iter(operands.iter().map(|it| it.0));
        let (output, inputs) = tensors.split_last().expect("there is an output");
        let maps = Vec::from_iter(
            operands
                .iter()
                .map(|it| format!("affine_map<({loops}) -> ({})>", it.1)),
        );
        let kinds = Vec::from_iter(
            loops
                .split(", ")
                .map(|it| if it == "k" { "reduction" } else { "parallel" }),
        );
        let arguments = Vec::from_iter(
            tensors
                .iter()
                .enumerate()
                .map(|(index, it)| format!("%a{index}: {}", it.element)),
        );
        let yielded = if region.is_empty() { "%a0" } else { "%r" };
        let op = format!(
            "linalg.generic {{indexing_maps = [{}], iterator_types = {kinds:?}}} ins({}) outs({}) {{\n\
             ^bb0({}):\n{region}\nlinalg.yield {yielded} : {}\n}} ->",
            maps.join(", "),
            typed(inputs),
            typed(&[output]),
            arguments.join(", "),
            output.element
        );
        self.define(&output.shape, output.element, &op)
    }

    /// `%r = OP %a0, %a1`, for `add`, `sub` or `max`.
    fn combine(&mut self, ty: &str) -> String {
        let ops = if is_float(ty) {
            ["addf", "subf", "maximumf"]
        } else {
            ["addi", "subi", "maxsi"]
        };
        format!("%r = arith.{} %a0, %a1 : {ty}", self.choices.pick(&ops))
    }

    /// Where an elementwise op on `x` puts its result.
    fn destination(&mut self, x: &Tensor) -> Tensor {
        if self.choices.chance(25) {
            x.clone()
        } else {
            self.empty(&x.shape, x.element)
        }
    }

    fn layer(&mut self, x: &Tensor, earlier: &[Tensor]) -> Tensor {
        let wide = match self
            .choices
            .weighted(&[(5, 0), (2, 1), (2, 2), (2, 3), (2, 4), (1, 5)])
        {
            0 => self.linear(x),
            1 => return self.convolution(x),
            2 => return self.transposed(x),
            3 => self.normalized(x),
            4 => self.residual(x, earlier),
            _ => self.positioned(x),
        };
        self.clamped(&wide, "i, j", "i, j")
    }

    fn transposed(&mut self, x: &Tensor) -> Tensor {
        let result = self.empty(&[x.shape[1], x.shape[0]], x.element);
        let region = format!("%r = arith.bitcast %a0 : {0} to {0}", x.element);
        if self.choices.chance(20) {
            return self.generic("i, j", &[(x, "i, j"), (&result, "j, i")], &region);
        }
        let new = self.tensor(&result.shape, x.element);
        let op = format!(
            "linalg.transpose ins({}) outs({}) permutation = [1, 0]",
            typed(&[x]),
            typed(&[&result])
        );
        writeln!(self.body, "{} = {op}", new.name).unwrap();
        new
    }

    /// A matmul, and perhaps a bias for each row or for each column.
    fn linear(&mut self, x: &Tensor) -> Tensor {
        // A long side makes the next reduction take several blocks.
        let is_small = x.shape[0] * x.shape[1] <= 2 * self.side && x.shape[0] <= 7;
        let columns = if is_small && self.choices.chance(40) {
            self.choices.within(1025..=1100)
        } else if x.shape[0] * x.shape[1] > self.side * self.side {
            self.choices.within(1..=self.side / 2)
        } else {
            self.size()
        };
        let shape = [x.shape[0], columns];
        let weights = if self.choices.chance(60) {
            let stored = self.parameter(&[shape[1], x.shape[1]], self.element);
            self.transposed(&stored)
        } else {
            self.parameter(&[x.shape[1], shape[1]], self.element)
        };
        let dim = self.choices.below(2);
        let start = self.start(&shape, "i, j", dim);
        let sums = self.define(
            &shape,
            self.sum,
            &format!(
                "linalg.matmul ins({}) outs({}) ->",
                typed(&[x, &weights]),
                typed(&[&start])
            ),
        );
        let (dims, subscripts) = self.choices.pick(&[
            (0..0, ""),
            (1..2, "j"),
            (1..2, "j"),
            (0..1, "i"),
            (0..2, "i, j"),
        ]);
        if dims.is_empty() {
            return sums;
        }
        let bias = self.parameter(&shape[dims], self.sum);
        let region = self.combine(self.sum);
        let result = self.destination(&sums);
        self.generic(
            "i, j",
            &[(&sums, "i, j"), (&bias, subscripts), (&result, "i, j")],
            &region,
        )
    }

    /// Takes the rows of `x` for channels, and its columns for an image, which is padded.
    fn convolution(&mut self, x: &Tensor) -> Tensor {
        let [channels, pixels] = [x.shape[0], x.shape[1]];
        let height = self
            .choices
            .any((1..=8).filter(|height| pixels % height == 0))
            .unwrap_or(1);
        let shape = [1, channels, height, pixels / height];
        let expand = format!(
            "tensor.expand_shape {} [[0, 1], [2, 3]] output_shape {shape:?} : {} into",
            x.name,
            x.ty()
        );
        let mut image = self.define(&shape, x.element, &expand);
        for _ in 0..self.choices.within(1..=2) {
            image = self.convolved(&image);
        }
        if image.shape[2..].iter().all(|&size| size >= 2) && self.choices.chance(50) {
            image = self.pooled(&image);
        }
        let collapse = format!(
            "tensor.collapse_shape {} [[0, 1], [2, 3]] : {} into",
            image.name,
            image.ty()
        );
        let shape = [image.shape[1], image.shape[2] * image.shape[3]];
        self.define(&shape, x.element, &collapse)
    }

    /// The maxima of squares of 2 by 2 pixels.
    fn pooled(&mut self, x: &Tensor) -> Tensor {
        let window = self.empty(&[2, 2], x.element);
        let shape = [1, x.shape[1], x.shape[2] / 2, x.shape[3] / 2];
        let start = self.filled(&shape, x.element);
        let op = format!(
            "linalg.pooling_nchw_max {{strides = dense<2> : vector<2xi64>}} ins({}) outs({}) ->",
            typed(&[x, &window]),
            typed(&[&start])
        );
        self.define(&shape, x.element, &op)
    }

    /// A padded convolution of an image, with a bias and a clamp.
    fn convolved(&mut self, x: &Tensor) -> Tensor {
        let shape = x.shape.clone();
        let [channels, pixels] = [shape[1], shape[2] * shape[3]];
        let zero = self.scalar(0, x.element);
        let pad = format!(
            "tensor.pad {} low[0, 0, 1, 1] high[0, 0, 1, 1] {{\n^bb0(%n: index, %c: index, %h: index, %w: index):\n\
             tensor.yield {zero} : {}\n}} : {} to",
            x.name,
            x.element,
            x.ty()
        );
        let padded = self.define(&[1, channels, shape[2] + 2, shape[3] + 2], x.element, &pad);
        let filters = self
            .choices
            .within(1..=if pixels > self.side { 2 } else { 9 });
        let filter = self.parameter(&[filters, channels, 3, 3], self.element);
        let shape = [1, filters, shape[2], shape[3]];
        let all = "n, f, h, w";
        let start = self.start(&shape, all, 1);
        let op = format!(
            "linalg.conv_2d_nchw_fchw ins({}) outs({}) ->",
            typed(&[&padded, &filter]),
            typed(&[&start])
        );
        let sums = self.define(&shape, self.sum, &op);
        let bias = self.parameter(&[filters], self.sum);
        let region = self.combine(self.sum);
        let result = self.destination(&sums);
        let biased = self.generic(
            all,
            &[(&sums, "0, f, h, w"), (&bias, "f"), (&result, all)],
            &region,
        );
        self.clamped(&biased, all, "0, f, h, w")
    }

    /// Reduces each row or each column, and combines the result with the elements.
    fn normalized(&mut self, x: &Tensor) -> Tensor {
        let (dim, reduced, kept) =
            self.choices
                .pick(&[(0, "i, k", "i"), (0, "i, k", "i"), (1, "k, i", "j")]);
        let start = self.filled(&[x.shape[dim]], x.element);
        let region = self.combine(x.element);
        let totals = self.generic("i, k", &[(x, reduced), (&start, "i")], &region);
        let region = self.combine(x.element);
        let result = self.destination(x);
        self.generic(
            "i, j",
            &[(x, "i, j"), (&totals, kept), (&result, "i, j")],
            &region,
        )
    }

    fn residual(&mut self, x: &Tensor, earlier: &[Tensor]) -> Tensor {
        let other = self
            .choices
            .any(earlier.iter().filter(|it| it.shape == x.shape))
            .unwrap_or(x);
        let op = if is_float(x.element) { "mulf" } else { "muli" };
        self.define(
            &x.shape,
            x.element,
            &format!("arith.{op} {}, {} :", x.name, other.name),
        )
    }

    /// Replaces the elements above the diagonal with those that the destination had.
    fn positioned(&mut self, x: &Tensor) -> Tensor {
        let old = if self.choices.chance(50) {
            self.filled(&x.shape, x.element)
        } else {
            self.parameter(&x.shape, x.element)
        };
        let region = format!(
            "%i = linalg.index 0 : index\n%j = linalg.index 1 : index\n%p = arith.cmpi ult, %i, %j : index\n\
             %r = arith.select %p, %a1, %a0 : {}",
            x.element
        );
        let subscripts = self.choices.pick(&["i, j", "j, i"]);
        self.generic("i, j", &[(x, subscripts), (&old, subscripts)], &region)
    }

    /// Brings the elements back between -3 and 4, and to the network's type.
    fn clamped(&mut self, x: &Tensor, loops: &str, subscripts: &str) -> Tensor {
        let ty = x.element;
        let [least, most] = [-3, 4].map(|bound| self.scalar(bound, ty));
        let [max, min, narrow] = if is_float(ty) {
            [
                "maxnumf",
                self.choices.pick(&["minimumf", "minnumf"]),
                "truncf",
            ]
        } else {
            ["maxsi", "minsi", "trunci"]
        };
        let result = self.destination(x);
        let region = if is_float(ty) && self.choices.chance(30) {
            let zero = self.scalar(0, ty);
            format!(
                "%p = arith.cmpf ugt, %a0, {zero} : {ty}\n%r = arith.select %p, %a0, {zero} : {ty}"
            )
        } else {
            format!("%r = arith.{max} %a0, {least} : {ty}")
        };
        let above = self.generic(loops, &[(x, subscripts), (&result, loops)], &region);
        let convert = if ty == self.element {
            "bitcast"
        } else {
            narrow
        };
        let region = format!(
            "%m = arith.{min} %a0, {most} : {ty}\n%r = arith.{convert} %m : {ty} to {}",
            self.element
        );
        let result = self.empty(&x.shape, self.element);
        self.generic(loops, &[(&above, loops), (&result, loops)], &region)
    }

    fn module(&self, results: &[Tensor]) -> String {
        let results = Vec::from_iter(results);
        let arguments = Vec::from_iter(self.arguments.iter().map(|it| &it.0));
        let mut text = format!(
            "func.func @network({}) -> ({}) {{\n{}return {}\n}}\nfunc.func @main() {{\n\
             %c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n\
             %zero = arith.constant 0 : i64\n%prime = arith.constant 1099511628211 : i64\n",
            list(&arguments, |it| format!("{}: {}", it.name, it.ty())),
            list(&results, Tensor::ty),
            self.body,
            typed(&results)
        );
        for (argument, constant) in &self.arguments {
            writeln!(text, "{} = {constant} {}", argument.name, argument.ty()).unwrap();
        }
        writeln!(
            text,
            "%y:{} = func.call @network({}) : ({}) -> ({})",
            results.len(),
            list(&arguments, |it| it.name.clone()),
            list(&arguments, Tensor::ty),
            list(&results, Tensor::ty)
        )
        .unwrap();
        let widen = if is_float(self.element) {
            "fptosi"
        } else {
            "extsi"
        };
        for (index, result) in results.iter().enumerate() {
            writeln!(
                text,
                "%rows{index} = arith.constant {} : index\n%columns{index} = arith.constant {} : index\n\
                 %hash{index} = scf.for %i = %c0 to %rows{index} step %c1 iter_args(%outer = %zero) -> i64 {{\n\
                 %row = scf.for %j = %c0 to %columns{index} step %c1 iter_args(%h = %outer) -> i64 {{\n\
                 %x = tensor.extract %y#{index}[%i, %j] : {}\n%wide = arith.{widen} %x : {} to i64\n\
                 %sum = arith.addi %h, %wide : i64\n%next = arith.muli %sum, %prime : i64\n\
                 scf.yield %next : i64\n}}\nscf.yield %row : i64\n}}\nvector.print %hash{index} : i64",
                result.shape[0], result.shape[1], result.ty(), self.element
            ).unwrap();
        }
        text + "return\n}\n"
    }
}
