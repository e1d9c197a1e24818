//! The part of the runtime that is LLVM IR, in pieces that each define or declare one symbol.

use std::sync::LazyLock;

/// How a definition starts that other code may call, and that a library may replace.
pub(super) const PUBLIC: &str = "define weak hidden ";

/// Pieces are separated by blank lines.
const LIBRARY: &str = include_str!("library.ll");

/// The suffix of each `printMemref...`, and the bytes of its elements.
#[rustfmt::skip]
const ELEMENTS: [(&str, u32); 11] = [
    ("I8", 1), ("I16", 2), ("I32", 4), ("I64", 8), ("Ind", 8), ("F16", 2), ("BF16", 2), ("F32", 4), ("F64", 8), ("C32", 8), ("C64", 16),
];

/// The name and the text of each piece.
static PIECES: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    let name = |piece: &'static str| {
        Some((
            names_in(piece.lines().find(|line| !line.starts_with(';'))?).next()?,
            piece,
        ))
    };
    LIBRARY.split("\n\n").filter_map(name).collect()
});

/// The symbols that a text mentions.
pub(super) fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let is_outside = |c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.';
    text.split('@')
        .skip(1)
        .filter_map(move |rest| rest.split(is_outside).next())
        .filter(|name| !name.is_empty())
}

/// The text that defines or declares a symbol.
pub(super) fn piece(name: &str) -> Option<String> {
    let written = PIECES
        .iter()
        .find(|piece| piece.0 == name)
        .map(|piece| piece.1.to_owned());
    written.or_else(|| memref_printer(name))
}

/// The definition of `printMemrefF32`, `_mlir_ciface_printMemref2dI64`, `printMemrefShapeI8` and
/// their kin.
fn memref_printer(name: &str) -> Option<String> {
    let bare = name.strip_prefix("_mlir_ciface_");
    let rest = bare.unwrap_or(name).strip_prefix("printMemref")?;
    let (has_data, rest) = rest
        .strip_prefix("Shape")
        .map_or((true, rest), |rest| (false, rest));
    let ranked = rest
        .split_once('d')
        .and_then(|(rank, rest)| Some((rank.parse::<u8>().ok()?, rest)));
    let &(suffix, size) = ELEMENTS
        .iter()
        .find(|element| element.0 == ranked.map_or(rest, |ranked| ranked.1))?;
    let (parameters, unpacking) = match (bare, ranked) {
        (None, Some(_)) => return None,
        (None, None) => ("i64 %rank, ptr %descriptor", String::new()),
        (Some(_), Some((rank, _))) => ("ptr %descriptor", format!("  %rank = freeze i64 {rank}\n")),
        (Some(_), None) => (
            "ptr %unranked",
            "  %rank = load i64, ptr %unranked\n  %second = getelementptr i64, ptr %unranked, i64 1\n  \
             %descriptor = load ptr, ptr %second\n"
                .to_owned(),
        ),
    };
    let printer = if has_data {
        format!("@inreg.print{suffix}")
    } else {
        "null".to_owned()
    };
    let is_unranked = ranked.is_none();
    Some(format!(
        "{PUBLIC}void @{name}({parameters}) {{\n{unpacking}  \
         call void @inreg.printMemref(i1 {is_unranked}, i64 %rank, ptr %descriptor, i64 {size}, ptr {printer})\n  ret void\n}}"
    ))
}

/// The declaration of what a piece defines, if that is public.
pub(super) fn declaration(piece: &str) -> Option<String> {
    let signature = piece.lines().find_map(|line| line.strip_prefix(PUBLIC))?;
    Some(format!(
        "declare {}",
        signature.trim_end_matches(['{', ' '])
    ))
}
