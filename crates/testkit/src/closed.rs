//! Turns a generated module into a program that runs by itself, so that compiled code can be
//! compared with the interpreter by what it prints.

use std::fmt::Write;

use inreg::ir::{Context, Type, TypeKind};
use inreg_dialects::func;

use crate::Choices;

const NUMBERS: [i64; 12] = [0, 1, 2, 3, 5, 7, 12, 100, -1, -8, 127, -128];

/// Gives each declared `func.func` a body that prints its argument. Unless there is a `@main`, adds
/// one that calls each public function with chosen arguments, and prints the results and the
/// buffers.
pub fn close(text: &str, choices: &mut Choices) -> String {
    let cx = inreg::context();
    let body = inreg::parse(&cx, text)
        .expect("generated programs are valid")
        .body;
    let is_declaration =
        |line: &&str| line.starts_with("func.func private") && !line.ends_with('{');
    // The new functions go inside the module, if the text spells one out.
    let is_wrapped = text.starts_with("module");
    let (text, end) = text.split_at(if is_wrapped {
        text.len() - "}\n".len()
    } else {
        text.len()
    });
    let mut closed = String::from_iter(
        text.lines()
            .filter(|line| !is_declaration(line))
            .flat_map(|line| [line, "\n"]),
    );
    let mut main = String::new();
    let mut has_main = false;
    for (index, function) in body
        .items()
        .into_iter()
        .filter(|&item| body.kind(item) == func::FUNC)
        .enumerate()
    {
        let name = body
            .attr(function, "sym_name")
            .and_then(|name| cx.as_name(name))
            .expect("a function has a name");
        let name = cx.show_name(name);
        let (inputs, results) = func::signature(&body, function);
        has_main |= name == "main";
        if body.entry_of(function, 0).is_none() {
            let ty = cx.show_type(inputs[0]);
            let shown = print(&cx, "%x", inputs[0]);
            _ = writeln!(
                closed,
                "func.func private @{name}(%x: {ty}) {{\n{shown}  return\n}}"
            );
        } else if body.attr(function, "sym_visibility").is_none() {
            let args = Vec::from_iter((0..inputs.len()).map(|at| format!("%a{index}_{at}")));
            args.iter()
                .zip(inputs)
                .for_each(|(arg, &ty)| main += &define(&cx, arg, ty, choices));
            let result = format!("%r{index}");
            let types = [inputs, results].map(|types| cx.show_types(types.iter().copied()));
            let target = if results.is_empty() {
                String::new()
            } else {
                format!("{result} = ")
            };
            _ = writeln!(
                main,
                "  {target}func.call @{name}({}) : {} -> {}",
                args.join(", "),
                types[0],
                types[1]
            );
            args.iter()
                .zip(inputs)
                .chain([&result].into_iter().zip(results))
                .for_each(|(value, &ty)| main += &print(&cx, value, ty));
        }
    }
    if has_main {
        closed + end
    } else {
        format!("{closed}func.func @main() {{\n{main}  return\n}}\n{end}")
    }
}

/// The lanes of a vector that holds all of a memref of integers, if it has a fixed size and the
/// identity layout.
fn as_vector(cx: &Context, ty: Type) -> Option<String> {
    match cx.ty(ty) {
        TypeKind::MemRef {
            shape: [_, ..],
            element,
            layout: None,
            ..
        } if cx.int_width(element).is_some() => cx
            .ty(ty)
            .element_count()
            .map(|_| cx.show_type(ty).replace("memref", "vector")),
        _ => None,
    }
}

fn define(cx: &Context, name: &str, ty: Type, choices: &mut Choices) -> String {
    let shown = cx.show_type(ty);
    let number = choices.pick(&NUMBERS);
    let literal = match cx.ty(cx.element_or_self(ty)) {
        TypeKind::Float(_) => format!("{number}.25"),
        TypeKind::Integer {
            width: width @ ..8, ..
        } => (number & ((1 << width) - 1)).to_string(),
        _ => number.to_string(),
    };
    match (as_vector(cx, ty), cx.ty(ty)) {
        (Some(vector), kind) => {
            let bytes = kind.element_count().unwrap_or(0) as usize
                * cx.dense_stride(cx.element_or_self(ty)).unwrap_or(1);
            let data = String::from_iter((0..bytes).map(|_| format!("{:02X}", choices.below(4))));
            format!(
                "  {name} = memref.alloc() : {shown}\n  {name}_data = arith.constant dense<\"0x{data}\"> : {vector}\n  \
                 {name}_start = arith.constant 0 : index\n  vector.store {name}_data, {name}[{}] : {shown}, {vector}\n",
                origin(cx, &format!("{name}_start"), ty)
            )
        }
        (None, TypeKind::Vector { .. }) => {
            format!("  {name} = arith.constant dense<{literal}> : {shown}\n")
        }
        (None, _) => format!("  {name} = arith.constant {literal} : {shown}\n"),
    }
}

fn origin(cx: &Context, zero: &str, memref: Type) -> String {
    vec![zero; cx.ty(memref).shape().map_or(0, <[i64]>::len)].join(", ")
}

/// Ops that print a value. A float is printed as its bits, and any NaN as 0, since a processor may
/// choose which.
fn print(cx: &Context, value: &str, ty: Type) -> String {
    let shown = cx.show_type(ty);
    match (cx.ty(ty), cx.ty(cx.element_or_self(ty))) {
        (TypeKind::MemRef { .. }, _) if value != "%x" => as_vector(cx, ty).map_or(String::new(), |vector| {
            let start = origin(cx, &format!("{value}_start"), ty);
            format!("  {value}_all = vector.load {value}[{start}] : {shown}, {vector}\n  vector.print {value}_all : {vector}\n")
        }),
        (TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef { .. }, _) => String::new(),
        (_, TypeKind::Float(format)) => {
            let bits = cx.show_type(cx.with_element(ty, cx.int_type(format.width())));
            format!(
                "  {value}_bits = arith.bitcast {value} : {shown} to {bits}\n  \
                 {value}_is_number = arith.cmpf ord, {value}, {value} : {shown}\n  \
                 {value}_kept = arith.extsi {value}_is_number : {} to {bits}\n  \
                 {value}_shown = arith.andi {value}_bits, {value}_kept : {bits}\n  vector.print {value}_shown : {bits}\n",
                cx.show_type(cx.with_element(ty, Type::I1))
            )
        }
        _ => format!("  vector.print {value} : {shown}\n"),
    }
}
