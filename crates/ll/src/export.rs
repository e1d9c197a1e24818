//! A module that was not read from LLVM IR, such as a front end's, as LLVM IR.

use inreg_base::Diagnostic;
use inreg_dialects::llvm;
use inreg_ir::{Body, Location, Op};

use crate::prelude::Prelude;
use crate::print::{FunctionPrinter, Writer};
use crate::read::Reader;

/// Prints a verified module of plain `llvm.func`s, which have a name, a type and no other attribute. Locations and
/// metadata are left out.
///
/// The text is read back, so that what LLVM IR cannot say in this way, such as a named struct, is an error.
pub fn export(body: &Body<'_>) -> Result<Vec<u8>, Diagnostic> {
    let functions = body.items();
    functions.iter().try_for_each(|&function| check(body, function))?;
    let prelude = Prelude::read(body.cx(), b"", 1)?;
    let (mut reader, mut printer, mut text) =
        (Reader::new(body.cx(), &prelude), FunctionPrinter::default(), Vec::new());
    (reader.body, reader.is_for_reprint) = (body.clone(), true);
    body.walk_all().for_each(|op| reader.body.set_location(op, Location { attr: None, ..body.location(op) }));
    for function in functions {
        text.extend((!text.is_empty()).then_some(b'\n'));
        if body.entry_of(function, 0).is_some() {
            printer.print(&reader, &prelude, function, &mut text)?;
        } else {
            Writer::new(body, &prelude, &mut text).function_header(function);
            text.push(b'\n');
        }
    }
    text.extend(printer.declarations.concat());
    let read_back = crate::parse(body.cx(), &text).map(drop);
    read_back
        .map(|()| text)
        .map_err(|error| Diagnostic::new(0, format!("as LLVM IR, the module is not valid: {error}")))
}

fn check(body: &Body<'_>, function: Op) -> Result<(), Diagnostic> {
    let error =
        |op, what: &str| Err(Diagnostic::new(body.location(op).offset, format!("{what} cannot be printed as LLVM IR")));
    let is_foreign =
        |&op: &Op| body.decl(op).is_none_or(|decl| decl.dialect() != "llvm") || body.op_name(op).contains(".dbg.");
    if let Some(op) = body.walk(function).find(is_foreign).or((body.kind(function) != llvm::FUNC).then_some(function)) {
        return error(op, &format!("'{}'", body.op_name(op)));
    } else if body.attrs(function).len() > 2 {
        return error(function, "a function with more attributes than its name and type");
    }
    let is_unusual_call = |&op: &Op| body.attr(op, "CConv").is_some();
    body.walk(function).find(is_unusual_call).map_or(Ok(()), |op| error(op, "a call with another convention than C's"))
}
