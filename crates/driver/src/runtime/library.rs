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
    written
        .or_else(|| memref_printer(name))
        .or_else(|| memref_verifier(name))
        .or_else(|| element_test(name))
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

/// The definition of `_mlir_ciface_verifyMemRefF32` and its kin.
fn memref_verifier(name: &str) -> Option<String> {
    let wanted = name.strip_prefix("_mlir_ciface_verifyMemRef")?;
    let &(suffix, size) = ELEMENTS.iter().find(|element| element.0 == wanted)?;
    Some(format!(
        "{PUBLIC}i64 @{name}(ptr %actual, ptr %expected) {{\n  \
         %errors = call i64 @inreg.verifyMemref(ptr %actual, ptr %expected, i64 {size}, ptr @inreg.isRight{suffix})\n  \
         ret i64 %errors\n}}"
    ))
}

/// The definition of `inreg.isRightF32` and its kin, which say whether an element is as expected.
/// `f32` and `f64` must be finite, and have a relative tolerance.
fn element_test(name: &str) -> Option<String> {
    let wanted = name.strip_prefix("inreg.isRight")?;
    let &(suffix, size) = ELEMENTS.iter().find(|element| element.0 == wanted)?;
    let is_close = |ty: &str, tolerance: f64| {
        let test = format!(
            "%delta = fsub {ty} %a, %b\n  %limit = fmul {ty} %b, {:#018X}\n  %opposite = fneg {ty} %limit\n  \
             %is_negative = fcmp olt {ty} %limit, 0.0\n  \
             %most = select i1 %is_negative, {ty} %opposite, {ty} %limit\n  %least = fneg {ty} %most\n  \
             %is_below = fcmp ole {ty} %delta, %most\n  %is_above = fcmp oge {ty} %delta, %least\n  \
             %is_finite = fcmp olt {ty} %most, 0x7FF0000000000000\n  \
             %is_near = and i1 %is_below, %is_above\n  %right = and i1 %is_near, %is_finite",
            tolerance.to_bits()
        );
        (ty.to_owned(), test)
    };
    let is_same_pair = |part: &str| {
        let test = format!(
            "%same = fcmp oeq <2 x {part}> %a, %b\n  %both = bitcast <2 x i1> %same to i2\n  %right = icmp eq i2 %both, -1"
        );
        (format!("<2 x {part}>"), test)
    };
    let (ty, test) = match suffix {
        "F32" => is_close("float", 1e-6f32.into()),
        "F64" => is_close("double", 1e-12),
        "C32" => is_same_pair("float"),
        "C64" => is_same_pair("double"),
        _ => (
            format!("i{}", 8 * size),
            format!("%right = icmp eq i{} %a, %b", 8 * size),
        ),
    };
    Some(format!(
        "define private i1 @{name}(ptr %actual, ptr %expected) {{\n  %a = load {ty}, ptr %actual, align 1\n  \
         %b = load {ty}, ptr %expected, align 1\n  {test}\n  ret i1 %right\n}}"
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
