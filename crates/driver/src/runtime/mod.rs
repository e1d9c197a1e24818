//! The runtime: printing, the utilities of `mlir-runner`, and what llc's code calls that Debian
//! 12's libraries lack.
//!
//! It is LLVM IR, in pieces that each define or declare one symbol. A module gets the pieces that
//! it declares, and those that they mention. Every definition is weak or private, so another
//! library may take its place.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::Target;

/// Pieces are separated by blank lines.
const LIBRARY: &str = include_str!("library.ll");
const SME_ROUTINES: &str = include_str!("sme.s");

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
fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let is_outside = |c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.';
    text.split('@')
        .skip(1)
        .filter_map(move |rest| rest.split(is_outside).next())
        .filter(|name| !name.is_empty())
}

fn piece(name: &str) -> Option<String> {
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
        "define weak void @{name}({parameters}) {{\n{unpacking}  \
         call void @inreg.printMemref(i1 {is_unranked}, i64 %rank, ptr %descriptor, i64 {size}, ptr {printer})\n  ret void\n}}"
    ))
}

/// Whether the runtime defines or calls a symbol.
pub(crate) fn mentions(name: &[u8]) -> bool {
    str::from_utf8(name).is_ok_and(|name| piece(name).is_some())
}

/// Whether the runtime has a function only under `_mlir_ciface_` and this name.
pub(crate) fn has_only_c_interface(name: &[u8]) -> bool {
    !mentions(name) && mentions(&[b"_mlir_ciface_", name].concat())
}

/// What a module has of the runtime's symbols, and what it needs.
#[derive(Default)]
pub(crate) struct Symbols {
    present: BTreeSet<String>,
    needed: Vec<String>,
}

impl Symbols {
    /// Takes note of a symbol of the module. Returns whether it is a declaration that the runtime
    /// will define, which must then leave the module.
    pub(crate) fn meet(&mut self, name: &[u8], is_declaration: bool) -> bool {
        let Some((name, piece)) = str::from_utf8(name)
            .ok()
            .and_then(|name| Some((name, piece(name)?)))
        else {
            return false;
        };
        let is_supplied = is_declaration && piece.trim_end().ends_with('}');
        if is_supplied {
            self.require(name)
        } else {
            _ = self.present.insert(name.to_owned())
        }
        is_supplied
    }

    pub(crate) fn require(&mut self, name: &str) {
        self.needed.push(name.to_owned());
    }

    /// Adds what is needed to the text of the module, and what llc may call for it.
    pub(crate) fn append_runtime(mut self, text: &mut Vec<u8>, target: Target) {
        let has = |word: &str| memchr::memmem::find(text, word.as_bytes()).is_some();
        let uses_sme = target != Target::Host && has("\"aarch64_");
        if uses_sme && has("@llvm.mem") {
            ["__arm_sc_memcpy", "__arm_sc_memmove", "__arm_sc_memset"]
                .into_iter()
                .for_each(|name| self.require(name));
        }
        if target == Target::Host && has("bfloat") {
            ["__truncsfbf2", "__truncdfbf2"]
                .into_iter()
                .for_each(|name| self.require(name));
        }
        while let Some(name) = self.needed.pop() {
            if let Some(piece) = piece(&name).filter(|_| self.present.insert(name)) {
                self.needed.extend(names_in(&piece).map(str::to_owned));
                text.extend(format!("\n{}\n", piece.trim_end()).bytes());
            }
        }
        if uses_sme {
            let lines = SME_ROUTINES
                .lines()
                .map(|line| line.split("//").next().unwrap_or(line).trim())
                .filter(|line| !line.is_empty());
            text.push(b'\n');
            lines.for_each(|line| {
                text.extend(format!("module asm \"{}\"\n", line.replace('\\', "\\\\")).bytes())
            });
        }
    }
}
