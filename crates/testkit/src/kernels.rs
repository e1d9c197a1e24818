//! Programs that run linalg ops of random shapes, layouts and types, and print a hash of each one's
//! output.
//!
//! An operand is a whole buffer or a view into a larger one, and all of that is hashed, so a store
//! past an edge shows. Views may run backwards, and those of integers may overlap themselves or
//! the output. The elements are small integers: every sum is exact, in any order and with
//! any rounding.

use crate::Choices;

/// An op, with the subscripts of its operands. A letter is a loop: a capital one may be long. Two
/// letters are the position and the tap of a window.
type Form = (&'static str, [&'static str; 3]);

const PRODUCTS: &[Form] = &[
    ("matmul", ["M K", "K N", "M N"]),
    ("batch_matmul", ["b M K", "b K N", "b M N"]),
    ("batch_reduce_matmul", ["b M K", "b K N", "M N"]),
    ("mmt4d", ["i l M k", "j l N k", "i j M N"]),
    ("matvec", ["M K", "K", "M"]),
    ("vecmat", ["K", "K N", "N"]),
    ("conv_1d_nwc_wcf", ["n Xw C", "w C F", "n X F"]),
    ("conv_2d_nhwc_hwcf", ["n yh Xw C", "h w C F", "n y X F"]),
    ("conv_2d_nhwc_fhwc", ["n yh Xw C", "F h w C", "n y X F"]),
    ("conv_2d_nchw_fchw", ["n c yh Xw", "F c h w", "n F y X"]),
    (
        "conv_2d_ngchw_gfchw",
        ["n g c yh Xw", "g F c h w", "n g F y X"],
    ),
    (
        "depthwise_conv_2d_nhwc_hwc",
        ["n yh xw C", "h w C", "n y x C"],
    ),
    (
        "depthwise_conv_2d_nchw_chw",
        ["n c yh Xw", "c h w", "n c y X"],
    ),
    (
        "depthwise_conv_2d_nhwc_hwcm",
        ["n yh xw c", "h w c M", "n y x c M"],
    ),
];

/// The types of the inputs and of the output.
const PRODUCT_TYPES: &[(u32, (&str, &str))] = &[
    (6, ("f32", "f32")),
    (2, ("f64", "f64")),
    (2, ("f16", "f32")),
    (2, ("bf16", "f32")),
    (4, ("i8", "i32")),
    (1, ("i16", "i64")),
    (1, ("i32", "i32")),
    (1, ("i16", "i32")),
    (1, ("f32", "f64")),
    (1, ("i8", "f32")),
];
const ELEMENT_TYPES: &[&str] = &["f32", "f64", "f16", "bf16", "i8", "i16", "i32", "i64"];

/// The text of a module whose `@main` runs `count` ops, each of about `work` iterations at most,
/// and prints a line for each.
pub fn kernel_program(choices: &mut Choices, count: usize, work: usize) -> String {
    let mut text = String::new();
    let mut main = String::new();
    for number in 0..count {
        text += &Case::random(choices).text(choices, number, work);
        main += &format!("  func.call @case{number}() : () -> ()\n");
    }
    format!("{text}func.func @main() {{\n{main}  return\n}}\n")
}

/// An op without its sizes and layouts.
struct Case {
    /// Its text, with `OPERANDS` for its `ins` and `outs`.
    op: String,
    /// The subscripts and the element type of each operand; the last is the output.
    operands: Vec<(Vec<String>, &'static str)>,
    /// The stride and the dilation of each window, by its position's letter.
    windows: Vec<(char, usize, usize)>,
    /// What a `linalg.fill` before it puts in the output.
    fill: Option<i32>,
}

impl Case {
    fn random(choices: &mut Choices) -> Self {
        match choices.weighted(&[(10, 0), (5, 1), (2, 2), (4, 3), (1, 4)]) {
            0 => Self::named_product(choices),
            1 => Self::generic_product(choices),
            2 => Self::transpose(choices),
            3 => Self::lanewise(choices),
            _ => {
                let operands = vec![(shuffled(choices, "a M N"), choices.pick(ELEMENT_TYPES))];
                Self {
                    op: String::new(),
                    operands,
                    windows: Vec::new(),
                    fill: Some(7),
                }
            }
        }
    }

    fn named_product(choices: &mut Choices) -> Self {
        let (name, subscripts) = choices.pick(PRODUCTS);
        let (input, output) = choices.weighted(PRODUCT_TYPES);
        let words = subscripts.map(|operand| Vec::from_iter(operand.split(' ').map(str::to_owned)));
        let positions = words[0]
            .iter()
            .filter(|word| word.len() == 2)
            .filter_map(|word| word.chars().next());
        let mut step = || choices.weighted(&[(4, 1), (2, 2), (1, 3)]);
        let windows = Vec::from_iter(positions.map(|position| (position, step(), step())));
        let mut op = format!("linalg.{name}");
        if !windows.is_empty() {
            let (strides, dilations): (Vec<_>, Vec<_>) =
                windows.iter().map(|it| (it.1, it.2)).unzip();
            let ty = format!("tensor<{}xi64>", windows.len());
            op += &format!(
                " {{strides = dense<{strides:?}> : {ty}, dilations = dense<{dilations:?}> : {ty}}}"
            );
        }
        let operands = words.into_iter().zip([input, input, output]).collect();
        Self {
            op: op + " OPERANDS",
            operands,
            windows,
            fill: choices.pick(&[None, None, Some(0), Some(3)]),
        }
    }

    /// Each operand has its dimensions in any order, and integers are of either sign.
    fn generic_product(choices: &mut Choices) -> Self {
        let forms = [
            ["M K", "K N", "M N"],
            ["b M K", "b K N", "b M N"],
            ["i M l K", "l K j N", "i j M N"],
        ];
        let subscripts = choices.pick(&forms);
        let (input, sum) = choices.weighted(PRODUCT_TYPES);
        let operands = subscripts
            .map(|it| shuffled(choices, it))
            .into_iter()
            .zip([input, input, sum])
            .collect();
        let zero_point = choices.pick(&[0, 0, 5, -128, 1000]);
        let mut widen = |name| match (input == sum, is_float(sum)) {
            (true, _) => (String::new(), format!("%{name}")),
            (_, floats) => {
                let cast = if floats && is_float(input) {
                    "extf"
                } else if floats {
                    "sitofp"
                } else {
                    choices.pick(&["extsi", "extui"])
                };
                (
                    format!("%wide_{name} = arith.{cast} %{name} : {input} to {sum}\n"),
                    format!("%wide_{name}"),
                )
            }
        };
        let (first, a) = widen("a");
        let (second, b) = widen("b");
        let rest = if !is_float(sum) {
            format!(
                "%z = arith.constant {zero_point} : {sum}\n%d = arith.subi {a}, %z : {sum}\n\
                 %p = arith.muli %d, {b} : {sum}\n%r = arith.addi %p, %c : {sum}\n"
            )
        } else if choices.chance(25) {
            format!("%r = math.fma {a}, {b}, %c : {sum}\n")
        } else {
            format!("%p = arith.mulf {a}, {b} : {sum}\n%r = arith.addf %p, %c : {sum}\n")
        };
        let region = format!("{first}{second}{rest}");
        Self {
            fill: choices.pick(&[None, Some(0), Some(3)]),
            ..Self::generic(operands, &region)
        }
    }

    fn transpose(choices: &mut Choices) -> Self {
        let loops = choices.pick(&["M N", "a M N"]);
        let ty = choices.pick(ELEMENT_TYPES);
        let from = shuffled(choices, loops);
        let to = shuffled(choices, loops);
        let permutation = Vec::from_iter(
            to.iter()
                .filter_map(|word| from.iter().position(|other| other == word)),
        );
        let op = format!("linalg.transpose OPERANDS permutation = {permutation:?}");
        Self {
            op,
            operands: vec![(from, ty), (to, ty)],
            windows: Vec::new(),
            fill: None,
        }
    }

    /// An elementwise op with a broadcast input, or a reduction of its rows or its columns.
    fn lanewise(choices: &mut Choices) -> Self {
        let ty = choices.pick(ELEMENT_TYPES);
        let second = choices.pick(&["M N", "N", "M"]);
        let subscripts = ["M N", second, choices.pick(&["M N", "M N", "N", "M"])];
        let operands = subscripts
            .map(|it| (it.split(' ').map(str::to_owned).collect(), ty))
            .to_vec();
        let regions: &[&str] = if is_float(ty) {
            &[
                "%s = arith.subf %a, %b : T\n%r = arith.maximumf %s, %c : T\n",
                "%t = arith.cmpf olt, %a, %c : T\n%s = math.absf %b : T\n%r = arith.select %t, %s, %a : T\n",
                "%i = linalg.index 1 : index\n%n = arith.index_cast %i : index to i8\n%r = arith.sitofp %n : i8 to T\n",
            ]
        } else {
            &[
                "%s = arith.muli %a, %b : T\n%r = arith.xori %s, %c : T\n",
                "%z = arith.constant 0 : T\n%t = arith.cmpi eq, %b, %z : T\n%n = arith.constant 5 : T\n\
                 %d = arith.select %t, %n, %b : T\n%r = arith.divui %a, %d : T\n",
                "%i = linalg.index 0 : index\n%j = linalg.index 1 : index\n%s = arith.subi %i, %j : index\n\
                 %n = arith.index_cast %s : index to T\n%r = arith.addi %n, %c : T\n",
            ]
        };
        Self::generic(operands, &choices.pick(regions).replace('T', ty))
    }

    /// A `linalg.generic` whose region has the arguments `%a`, `%b` and `%c`, and defines `%r`.
    fn generic(operands: Vec<(Vec<String>, &'static str)>, region: &str) -> Self {
        let mut loops = Vec::from_iter(
            operands
                .iter()
                .flat_map(|operand| operand.0.iter().map(String::as_str)),
        );
        loops.sort();
        loops.dedup();
        let maps = operands.iter().map(|it| {
            format!(
                "affine_map<({}) -> ({})>",
                loops.join(", "),
                it.0.join(", ")
            )
        });
        let kind = |name: &&str| {
            if operands[2].0.iter().any(|kept| kept == name) {
                "parallel"
            } else {
                "reduction"
            }
        };
        let maps = Vec::from_iter(maps).join(", ");
        let kinds = Vec::from_iter(loops.iter().map(kind));
        let [a, b, c] = [0, 1, 2].map(|index| operands[index].1);
        let op = format!(
            "linalg.generic {{indexing_maps = [{maps}], iterator_types = {kinds:?}}} OPERANDS {{\n\
             ^bb0(%a: {a}, %b: {b}, %c: {c}):\n{region}linalg.yield %r : {c}\n}}"
        );
        Self {
            op,
            operands,
            windows: Vec::new(),
            fill: None,
        }
    }

    /// The iterations of each loop.
    fn extents(&self, choices: &mut Choices, work: usize) -> Vec<(char, usize)> {
        let mut letters = Vec::from_iter(
            self.operands
                .iter()
                .flat_map(|it| it.0.iter().flat_map(|word| word.chars())),
        );
        letters.sort();
        letters.dedup();
        let mut extents = Vec::from_iter(letters.into_iter().map(|letter| {
            // The longest are cut into blocks. No window is empty, as its operand would need a
            // negative size.
            let long = [
                (6, 1..=9),
                (10, 8..=40),
                (5, 60..=140),
                (1, 1020..=1100),
                (1, 4090..=4200),
            ];
            let range = if letter.is_uppercase() {
                choices.weighted(&long)
            } else {
                1..=4
            };
            let may_be_empty = self.operands[0]
                .0
                .iter()
                .all(|word| word.len() == 1 || !word.contains(letter));
            (
                letter,
                if may_be_empty && choices.chance(2) {
                    0
                } else {
                    choices.within(range)
                },
            )
        }));
        while extents
            .iter()
            .map(|extent| extent.1.max(1))
            .product::<usize>()
            > work
        {
            let index = choices.below(extents.len());
            extents[index].1 = extents[index].1 * 2 / 3 + usize::from(extents[index].1 == 1);
        }
        extents
    }

    /// The op's function, and the one that calls it.
    fn text(&self, choices: &mut Choices, number: usize, work: usize) -> String {
        let extents = self.extents(choices, work);
        let extent = |letter| {
            extents
                .iter()
                .find(|it| it.0 == letter)
                .map_or(0, |it| it.1)
        };
        let size = |word: &String| match Vec::from_iter(word.chars())[..] {
            [position, tap] => {
                let (_, stride, dilation) = *self
                    .windows
                    .iter()
                    .find(|it| it.0 == position)
                    .expect("it is a window");
                (extent(position) - 1) * stride + (extent(tap) - 1) * dilation + 1
            }
            ref letters => extent(letters[0]),
        };
        // The operands of a transposition must have the same sizes in their types.
        let dynamic_percent =
            choices.pick(&[100, 0, 50][..if self.op.contains("transpose") { 2 } else { 3 }]);
        let view = |(words, element): &(Vec<String>, &'static str)| {
            View::random(
                choices,
                words.iter().map(size).collect(),
                element,
                dynamic_percent,
            )
        };
        let views = Vec::from_iter(self.operands.iter().map(view));
        let last = views.len() - 1;
        // Sums of floats that feed on themselves would not stay exact.
        let shared = choices.below(views.len());
        let shared = (views[shared].element == views[last].element
            && !is_float(views[last].element)
            && choices.chance(40))
        .then_some(shared);
        let length = views[last]
            .length
            .max(shared.map_or(0, |index| views[index].length));
        let mut setup = String::new();
        for (index, view) in views.iter().enumerate().rev() {
            let (buffer, length) = if index == last || Some(index) == shared {
                (last, length)
            } else {
                (index, view.length)
            };
            if buffer == index {
                setup += &buffer_definition(index, length, view.element);
            }
            setup += &view.definition(index, buffer, length);
        }
        let types = Vec::from_iter(views.into_iter().map(|view| view.ty));
        let element = self.operands[types.len() - 1].1;
        let names = Vec::from_iter((0..=last).map(|index| format!("%v{index}")));
        let outs = format!("outs(%v{last} : {})", types[last]);
        let fill = self.fill.map_or_else(String::new, |value| {
            let point = if is_float(element) { ".0" } else { "" };
            format!("%x = arith.constant {value}{point} : {element}\nlinalg.fill ins(%x : {element}) {outs}\n")
        });
        let ins = format!(
            "ins({} : {})",
            names[..last].join(", "),
            types[..last].join(", ")
        );
        let op = self.op.replace("OPERANDS", &format!("{ins} {outs}"));
        let parameters = Vec::from_iter(
            names
                .iter()
                .zip(&types)
                .map(|(name, ty)| format!("{name}: {ty}")),
        )
        .join(", ");
        let names = names.join(", ");
        let types = types.join(", ");
        let widen = match element {
            "i64" => "arith.addi %old, %zero : i64".to_owned(),
            _ => format!(
                "arith.{} %old : {element} to i64",
                if is_float(element) { "fptosi" } else { "extsi" }
            ),
        };
        format!(
            "func.func @kernel{number}({parameters}) {{\n{fill}{op}\nreturn\n}}\n\
             func.func @case{number}() {{\n\
             %c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n%zero = arith.constant 0 : i64\n\
             %prime = arith.constant 1099511628211 : i64\n%mix = arith.constant 2654435761 : i32\n\
             %shift = arith.constant 28 : i32\n{setup}\
             func.call @kernel{number}({names}) : ({types}) -> ()\n\
             %hash = scf.for %i = %c0 to %n{last} step %c1 iter_args(%h = %zero) -> i64 {{\n\
             %old = memref.load %b{last}[%i] : memref<{length}x{element}>\n%wide = {widen}\n\
             %sum = arith.addi %h, %wide : i64\n%next = arith.muli %sum, %prime : i64\nscf.yield %next : i64\n}}\n\
             vector.print %hash : i64\nreturn\n}}\n"
        )
    }
}

/// An operand in a flat buffer of `length` elements, which ends at the operand's last.
struct View {
    element: &'static str,
    offset: i64,
    sizes: Vec<i64>,
    strides: Vec<i64>,
    length: usize,
    /// The type with all numbers, and the one that the op sees.
    exact: String,
    ty: String,
}

impl View {
    fn random(
        choices: &mut Choices,
        sizes: Vec<usize>,
        element: &'static str,
        dynamic_percent: u32,
    ) -> Self {
        let sizes = Vec::from_iter(sizes.into_iter().map(|size| size as i64));
        let is_dense = choices.chance(60);
        let mut offset = if is_dense { 0 } else { choices.below(4) as i64 };
        let mut next = if is_dense {
            1
        } else {
            choices.weighted(&[(6, 1), (1, 2), (1, 3)])
        };
        let mut strides = vec![0; sizes.len()];
        let mut length = offset + 1;
        for (stride, &size) in strides.iter_mut().zip(&sizes).rev() {
            let overlaps = !is_dense && !is_float(element) && choices.chance(8);
            *stride = if overlaps { next / 2 + 1 } else { next };
            next = next * size.max(1) + if is_dense { 0 } else { choices.below(3) as i64 };
            let reach = (size - 1).max(0) * *stride;
            length += reach;
            if !is_dense && choices.chance(4) {
                offset += reach;
                *stride = -*stride;
            }
        }
        let ty = |show: &mut dyn FnMut(i64) -> String| {
            let shape = String::from_iter(sizes.iter().map(|&size| show(size) + "x"));
            let strides = Vec::from_iter(strides.iter().map(|&stride| show(stride))).join(", ");
            let layout = format!(", strided<[{strides}], offset: {}>", show(offset));
            [
                format!("memref<{shape}{element}{layout}>"),
                format!("memref<{shape}{element}>"),
            ]
        };
        let [exact, _] = ty(&mut |number| number.to_string());
        let mut hide = |number: i64| {
            if choices.chance(dynamic_percent) {
                "?".to_owned()
            } else {
                number.to_string()
            }
        };
        let [strided, plain] = ty(&mut hide);
        let ty = if is_dense && !sizes.contains(&0) {
            plain
        } else {
            strided
        };
        Self {
            element,
            offset,
            sizes,
            strides,
            length: length as usize,
            exact,
            ty,
        }
    }

    /// Defines the operand `%vINDEX`, in the buffer `%bBUFFER` of `length` elements.
    fn definition(&self, index: usize, buffer: usize, length: usize) -> String {
        let Self {
            element,
            offset,
            sizes,
            strides,
            exact,
            ty,
            ..
        } = self;
        format!(
            "%e{index} = memref.reinterpret_cast %b{buffer} to offset: [{offset}], sizes: {sizes:?}, strides: {strides:?} \
             : memref<{length}x{element}> to {exact}\n%v{index} = memref.cast %e{index} : {exact} to {ty}\n"
        )
    }
}

/// Defines the buffer `%bINDEX` with elements from -8 to 7, and its length `%nINDEX`.
fn buffer_definition(index: usize, length: usize, element: &str) -> String {
    let convert = match element {
        "i32" => "arith.ori %small, %small : i32".to_owned(),
        "i64" => "arith.extsi %small : i32 to i64".to_owned(),
        _ if is_float(element) => format!("arith.sitofp %small : i32 to {element}"),
        _ => format!("arith.trunci %small : i32 to {element}"),
    };
    let buffer = format!("memref<{length}x{element}>");
    format!(
        "%b{index} = memref.alloc() : {buffer}\n%n{index} = arith.constant {length} : index\n\
         %seed{index} = arith.constant {} : i32\n\
         scf.for %i = %c0 to %n{index} step %c1 iter_args(%state = %seed{index}) -> i32 {{\n\
         %next = arith.muli %state, %mix : i32\n%small = arith.shrsi %next, %shift : i32\n%new = {convert}\n\
         memref.store %new, %b{index}[%i] : {buffer}\nscf.yield %next : i32\n}}\n",
        2 * (length + index) + 1
    )
}

fn is_float(ty: &str) -> bool {
    !ty.starts_with('i')
}

fn shuffled(choices: &mut Choices, words: &str) -> Vec<String> {
    let mut left = Vec::from_iter(words.split(' '));
    (0..left.len())
        .map(|_| left.remove(choices.below(left.len())).to_owned())
        .collect()
}
