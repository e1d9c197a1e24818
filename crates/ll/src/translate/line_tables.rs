//! Gives located MLIR the debug information that a debugger needs to step through it by line.
//!
//! ```text
//! llvm.func @f() {                    llvm.func @f() {
//!   llvm.return loc("a.toy":2:3)  =>    llvm.return loc("a.toy":2:3)
//! } loc("a.toy":1:1)                  } loc(fused<#llvm.di_subprogram<name = "f", ...>>["a.toy":1:1])
//! ```

use inreg_dialects::llvm::attrs::{
    DiCompileUnitAttr, DiFileAttr, DiLexicalBlockFileAttr, DiSubprogramAttr, DiSubroutineTypeAttr,
};
use inreg_dialects::llvm::{self, DwarfLanguage, EmissionKind, SubprogramFlags};
use inreg_ir::{Attr, AttrKind, Body, Context, Location, LocationKind, Name, Op};

use super::locations::{search, subprogram_in};

/// A place in a file, and the location that says so.
#[derive(Clone, Copy)]
struct Line {
    file: Name,
    number: u32,
    location: Attr,
}

/// Gives a subprogram to each `llvm.func` that has a `loc("file":line:column)` on it or in it. A
/// module in which some function has a subprogram has debug information of its own, and is left
/// alone.
pub fn add_line_tables(body: &mut Body<'_>) {
    let cx = body.cx();
    let mut functions = body.items();
    functions.retain(|&op| body.kind(op) == llvm::FUNC && body.entry_of(op, 0).is_some());
    let subprogram = |&op: &Op| subprogram_in(cx, body.location(op).attr?);
    if functions.iter().any(|op| subprogram(op).is_some()) {
        return;
    }
    // Numbers in the text count up from zero.
    let mut ids = (0..=u64::MAX).rev().map(|id| {
        let referenced = Attr::UNIT;
        cx.intern_attr(AttrKind::Distinct { id, referenced })
    });
    let mut new_id = || ids.next().expect("there are enough numbers");
    let file = |line: Line| DiFileAttr::build(cx, line.file, cx.name("")).build();
    let mut unit = None;
    for function in functions {
        let Some(first) = body.walk(function).find_map(|op| line_of(body, op)) else {
            continue;
        };
        let unit = *unit.get_or_insert_with(|| {
            let (language, kind) = (DwarfLanguage::DwLangC, EmissionKind::Full);
            let unit = DiCompileUnitAttr::build(cx, new_id(), language, file(first), true, kind);
            unit.producer(cx.name("inreg")).build()
        });
        let subprogram = DiSubprogramAttr::build(cx)
            .id(new_id())
            .compile_unit(unit)
            .scope(file(first))
            .name(llvm::FuncOp::new(body, function).sym_name())
            .file(file(first))
            .line(first.number)
            .scope_line(first.number)
            .subprogram_flags(SubprogramFlags::DEFINITION | SubprogramFlags::OPTIMIZED)
            .ty(DiSubroutineTypeAttr::build(cx).build())
            .build();
        for op in Vec::from_iter(body.walk(function).skip(1)) {
            // The scope of a location says which file its line is in.
            let attr = line_of(body, op).map(|line| {
                if line.file == first.file {
                    return line.location;
                }
                let scope = DiLexicalBlockFileAttr::build(cx, subprogram, 0).file(file(line));
                in_scope(cx, line, scope.build())
            });
            body.set_location(
                op,
                Location {
                    attr,
                    ..body.location(op)
                },
            );
        }
        let attr = Some(in_scope(cx, first, subprogram));
        body.set_location(
            function,
            Location {
                attr,
                ..body.location(function)
            },
        );
    }
}

fn line_of(body: &Body<'_>, op: Op) -> Option<Line> {
    let cx = body.cx();
    search(cx, body.location(op).attr?, |kind| match kind {
        LocationKind::File { file, line, .. } if line != 0 => Some(Line {
            file,
            number: line,
            location: cx.intern_attr(AttrKind::Location(kind)),
        }),
        _ => None,
    })
}

fn in_scope(cx: &Context, line: Line, scope: Attr) -> Attr {
    cx.intern_attr(AttrKind::Location(LocationKind::Fused {
        metadata: Some(scope),
        parts: &[line.location],
    }))
}
