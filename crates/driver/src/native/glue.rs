//! The C that a loaded module is linked with: `glue.c`, and an adapter for each function.
//!
//! An adapter takes the arguments from an array of words, and puts the results into another, so
//! that Rust can call every function through one type. It is given the function's address, so no
//! name from the module appears in the C.
//!
//! ```text
//! void inreg_adapter_0(entry function, uint64_t *in, uint64_t *out) {
//!   struct { uint64_t r0[5]; } results;
//!   ((void (*)(void *, void *, float))function)(&results, in + 0, to_float(in[5]));
//!   memcpy(out + 0, results.r0, sizeof results.r0);
//! }
//! ```

use inreg_dialects::llvm;
use inreg_ir::Body;

use super::signature::Signature;
use super::{Element, ValueType};

pub(super) const GUARDED_CALL: &str = "inreg_guarded_call";

pub(super) fn adapter_name(index: usize) -> String {
    format!("inreg_adapter_{index}")
}

/// How many words a value takes among the arguments or the results.
pub(super) fn word_count(ty: &ValueType) -> usize {
    match ty {
        ValueType::Scalar(_) => 1,
        ValueType::Array(array) => 3 + 2 * array.shape.len(),
    }
}

/// Makes a module in the llvm dialect allocate through the glue.
pub(crate) fn redirect_allocations(body: &mut Body<'_>) {
    for item in body.items() {
        let Some(function) =
            llvm::FuncOp::of(body, item).filter(|_| body.entry_of(item, 0).is_none())
        else {
            continue;
        };
        let name = body.cx().show_name(function.sym_name());
        if ["malloc", "aligned_alloc", "realloc", "free"].contains(&&*name) {
            let new = body.cx().name(format!("inreg_{name}"));
            crate::symbols::rename_to(body, item, new);
        }
    }
}

pub(super) fn source(signatures: &[Signature]) -> String {
    let adapters = signatures
        .iter()
        .enumerate()
        .map(|(index, signature)| adapter(index, signature));
    include_str!("glue.c").to_owned() + &adapters.collect::<String>()
}

fn c_type(element: Element) -> String {
    match element {
        Element::Float(4) => "float".to_owned(),
        Element::Float(_) => "double".to_owned(),
        Element::Bool | Element::Unsigned(_) => format!("uint{}_t", 8 * element.size()),
        _ => format!("int{}_t", 8 * element.size()),
    }
}

/// Each type with the place of its first word.
fn placed<'a>(
    types: impl Iterator<Item = &'a ValueType>,
) -> impl Iterator<Item = (usize, &'a ValueType)> {
    types.scan(0, |next, ty| {
        Some((std::mem::replace(next, *next + word_count(ty)), ty))
    })
}

fn adapter(index: usize, signature: &Signature) -> String {
    let mut members = String::new();
    let mut copies = String::new();
    for (at, ty) in placed(signature.results.iter()) {
        let (member, copy) = match *ty {
            ValueType::Array(_) => (
                format!("uint64_t r{at}[{}]", word_count(ty)),
                format!("memcpy(out + {at}, results.r{at}, sizeof results.r{at})"),
            ),
            ValueType::Scalar(element @ Element::Float(_)) => (
                format!("{} r{at}", c_type(element)),
                format!("out[{at}] = from_float(results.r{at})"),
            ),
            ValueType::Scalar(element) => (
                format!("{} r{at}", c_type(element)),
                format!("out[{at}] = results.r{at}"),
            ),
        };
        members += &format!("{member}; ");
        copies += &format!("  {copy};\n");
    }
    // One scalar is returned. Other results are stored through a first parameter.
    let (returned, assignment, mut passed) = match signature.results[..] {
        [] => ("void".to_owned(), "", Vec::new()),
        [ValueType::Scalar(element)] => (c_type(element), "results.r0 = ", Vec::new()),
        _ => (
            "void".to_owned(),
            "",
            vec![("void *".to_owned(), "&results".to_owned())],
        ),
    };
    passed.extend(
        placed(signature.parameters.iter().map(|parameter| &parameter.ty)).map(
            |(at, ty)| match *ty {
                ValueType::Array(_) => ("void *".to_owned(), format!("in + {at}")),
                ValueType::Scalar(element @ Element::Float(_)) => {
                    (c_type(element), format!("to_float(in[{at}])"))
                }
                ValueType::Scalar(element) => (c_type(element), format!("in[{at}]")),
            },
        ),
    );
    let (types, values): (Vec<String>, Vec<String>) = passed.into_iter().unzip();
    let types = if types.is_empty() {
        "void".to_owned()
    } else {
        types.join(", ")
    };
    let declaration = if members.is_empty() {
        members
    } else {
        format!("  struct {{ {members}}} results;\n")
    };
    format!(
        "\nvoid {}(entry function, uint64_t *in, uint64_t *out) {{\n{declaration}  {assignment}(({returned} (*)({types}))function)({});\n{copies}}}\n",
        adapter_name(index),
        values.join(", ")
    )
}
