//! Compiling LLVM IR, which is promoted and otherwise stays the text that it was.

use inreg_dialects::llvm;
use inreg_ir::{Context, Type};

use crate::entry::Entry;
use crate::symbols::name_of;
use crate::{CompileOptions, Compiled, Triple, runtime, target};
use inreg_api::{Diagnostic, Language, Options, Pipeline};

pub(crate) fn compile(
    cx: &Context,
    text: &[u8],
    options: &CompileOptions,
) -> Result<Compiled, Diagnostic> {
    let body = inreg_api::parse_as(cx, text, Language::LlvmIr)?.body;
    let stated = line_starting(text, b"target triple");
    let (offset, line) = stated.unwrap_or_default();
    let name = line.split(|&byte| byte == b'"').nth(1).unwrap_or_default();
    let triple = target::settle_triple(options, name, offset as u32)?;
    let entry = options
        .entry
        .as_ref()
        .map(|name| Entry::find(&body, name))
        .transpose()?;

    let mut llvm_ir = Vec::new();
    if stated.is_none() && triple != Triple::host() {
        llvm_ir.extend(format!("target triple = \"{triple}\"\n").bytes());
    }
    let pipeline = "promote".parse::<Pipeline>();
    let mut settings = Options::default();
    settings.language = Some(Language::LlvmIr);

    let promoted = inreg_api::optimize(
        cx,
        text,
        &pipeline.expect("the table has this pass"),
        &settings,
    )?;
    llvm_ir.extend(promoted.text);

    let mut symbols = runtime::Symbols::default();
    for item in body.items() {
        let name = name_of(&body, item);
        if symbols.meet(
            name,
            body.kind(item) == llvm::FUNC && body.entry_of(item, 0).is_none(),
        ) {
            // Its declaration stays, under a name that nothing uses.
            rename(
                &mut llvm_ir,
                name,
                &[b"inreg.declared.", name].concat(),
                |line| line.trim_ascii_start().starts_with(b"declare"),
            );
        }
    }
    if let Some(entry) = entry.filter(|entry| !entry.is_c_main) {
        rename(&mut llvm_ir, b"main", b"inreg.main", |_| true);
        let callee = name_of(&body, entry.function);
        let callee = if callee == b"main" {
            "inreg.main".to_owned()
        } else {
            callee.iter().map(|byte| format!("\\{byte:02X}")).collect()
        };
        llvm_ir.extend(main_calling(&callee, entry.results.first().copied(), &mut symbols).bytes());
    }
    Ok(symbols.finish(llvm_ir, options.target, triple))
}

/// The first line that starts with `words`, and its offset.
fn line_starting<'a>(text: &'a [u8], words: &[u8]) -> Option<(usize, &'a [u8])> {
    let mut end = 0;
    text.split(|&byte| byte == b'\n').find_map(|line| {
        end += line.len() + 1;
        line.trim_ascii_start()
            .starts_with(words)
            .then(|| (end - line.len() - 1, line))
    })
}

/// Replaces `@old` by `@new` on the lines that `admits` accepts, outside strings and comments.
fn rename(text: &mut Vec<u8>, old: &[u8], new: &[u8], admits: impl Fn(&[u8]) -> bool) {
    let is_name_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"-$._".contains(byte);
    let quoted = [b"\"", old, b"\""].concat();
    let mut renamed = Vec::with_capacity(text.len());
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        let mut rest = line;
        let mut is_in_string = false;
        while let Some((&byte, after)) = rest
            .split_first()
            .filter(|(byte, _)| admits(line) && (is_in_string || **byte != b';'))
        {
            is_in_string ^= byte == b'"';
            renamed.push(byte);
            let plain = after
                .strip_prefix(old)
                .filter(|after| !after.first().is_some_and(is_name_byte));
            let mention = plain
                .or(after.strip_prefix(&quoted[..]))
                .filter(|_| byte == b'@' && !is_in_string);
            renamed.extend(mention.map_or(&[][..], |_| new));
            rest = mention.unwrap_or(after);
        }
        renamed.extend(rest);
    }
    *text = renamed;
}

/// The text of a `main` that calls a function and prints the number that it returns.
fn main_calling(callee: &str, result: Option<Type>, symbols: &mut runtime::Symbols) -> String {
    let (ty, widening, printer) = match result {
        Some(Type::I8) => ("i8", "sext", "I64(i64"),
        Some(Type::I16) => ("i16", "sext", "I64(i64"),
        Some(Type::I32) => ("i32", "sext", "I64(i64"),
        Some(Type::I64) => ("i64", "bitcast", "I64(i64"),
        Some(Type::F32) => ("float", "fpext", "F64(double"),
        Some(Type::F64) => ("double", "bitcast", "F64(double"),
        _ => {
            return format!(
                "\ndefine i32 @main() {{\n  call void @\"{callee}\"()\n  ret i32 0\n}}\n"
            );
        }
    };
    let (suffix, wide) = printer.split_once('(').expect("it has both parts");
    symbols.require(&format!("print{suffix}"));
    symbols.require("printNewline");
    format!(
        "\ndefine i32 @main() {{\n  %result = call {ty} @\"{callee}\"()\n  %wide = {widening} {ty} %result to {wide}\n  \
         call void @print{printer} %wide)\n  call void @printNewline()\n  ret i32 0\n}}\n"
    )
}
