//! The runtime: printing, the utilities of `mlir-runner`, and what llc's code calls that older
//! system libraries lack.
//!
//! A module gets the functions that it declares, and those that they mention. Every definition is
//! private, or weak and hidden: any other object file may replace it, and it replaces nothing in
//! another shared library.

mod library;
mod sme;
mod watcher;

use std::collections::BTreeSet;
use std::io::Write;

use inreg_api::TransformError;

use self::library::{PUBLIC, declaration, names_in, piece};
use self::watcher::Watcher;
use crate::triple::Triple;
use crate::{Compiled, Target};

/// Whether the runtime defines or calls a symbol.
pub(crate) fn mentions(name: &[u8]) -> bool {
    str::from_utf8(name).is_ok_and(|name| sme::is_routine(name) || piece(name).is_some())
}

/// Whether the runtime has a function only under `_mlir_ciface_` and this name.
pub(crate) fn has_only_c_interface(name: &[u8]) -> bool {
    !mentions(name) && mentions(&[b"_mlir_ciface_", name].concat())
}

fn is_public(name: &str) -> bool {
    piece(name).is_some_and(|piece| piece.contains(PUBLIC))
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
        let Some(name) = str::from_utf8(name).ok().filter(|_| mentions(name)) else {
            return false;
        };
        let is_supplied = is_declaration && is_public(name);
        if is_supplied {
            self.require(name);
        } else if !(is_declaration && sme::is_routine(name)) {
            self.present.insert(name.to_owned());
        }
        is_supplied
    }

    pub(crate) fn require(&mut self, name: &str) {
        self.needed.push(name.to_owned());
    }

    /// Writes a module by calling `write`, and then what it needs and what llc may call for it.
    pub(crate) fn append_to(
        mut self,
        (target, triple): (Target, &Triple),
        out: &mut dyn Write,
        write: impl FnOnce(&mut dyn Write) -> Result<(), TransformError>,
    ) -> Result<Appendix, TransformError> {
        const BFLOAT: &str = "bfloat";
        // Every attribute of SME starts so, and every routine.
        const SME: [&str; 2] = ["\"aarch64_", "@__arm_"];
        let declarations = BTreeSet::from_iter(&self.needed)
            .into_iter()
            .filter(|&name| !self.present.contains(name))
            .filter_map(|name| Some(format!("\n{}\n", declaration(&piece(name)?)?)))
            .collect();
        let mut watcher = Watcher::new(out, &[BFLOAT, SME[0], SME[1]]);
        write(&mut watcher)?;
        if target == Target::Host && watcher.has_seen(BFLOAT) {
            self.require("__truncsfbf2");
            self.require("__truncdfbf2");
        }
        let mut text = self.pieces(|_| true);
        if triple.architecture() == "aarch64" && SME.iter().any(|word| watcher.has_seen(word)) {
            text += &sme::module_assembly(triple, |name| !self.present.contains(name));
        }
        let start = watcher.length();
        out.write_all(text.as_bytes())?;
        Ok(Appendix {
            start,
            declarations,
        })
    }

    /// The text of what is needed and not yet present. Other code sees what `is_exported` accepts.
    fn pieces(&mut self, is_exported: impl Fn(&str) -> bool) -> String {
        let mut text = String::new();
        while let Some(name) = self.needed.pop() {
            let Some(mut piece) = piece(&name) else {
                continue;
            };
            if !is_exported(&name) {
                piece = piece.replace(PUBLIC, "define private ");
            }
            if self.present.insert(name) {
                self.needed.extend(names_in(&piece).map(str::to_owned));
                text += &format!("\n{}\n", piece.trim_end());
            }
        }
        text
    }
}

/// Where the runtime is in the text of a module.
#[derive(Clone, Debug)]
pub(crate) struct Appendix {
    start: usize,
    /// What takes its place in a module that is linked with a runtime of its own.
    declarations: String,
}

impl Compiled {
    /// The module with declarations in place of the runtime's definitions.
    pub(crate) fn without_runtime(&self) -> Vec<u8> {
        let Appendix {
            start,
            declarations,
        } = &self.runtime;
        [&self.llvm_ir[..*start], declarations.as_bytes()].concat()
    }
}

/// The public functions of the runtime that a linker's message names.
pub(crate) fn symbols_named_in(message: &str) -> impl Iterator<Item = String> {
    let words = message.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    // Mach-O puts an underscore before each name.
    words
        .flat_map(|word| [Some(word), word.strip_prefix('_')])
        .flatten()
        .filter(|name| sme::is_routine(name) || is_public(name))
        .map(str::to_owned)
}

/// A module that exports these functions of the runtime, and no others.
pub(crate) fn module_of(names: &BTreeSet<String>, triple: &Triple) -> Vec<u8> {
    let mut symbols = Symbols::default();
    names.iter().for_each(|name| symbols.require(name));
    let is_named = |name: &str| names.contains(name);
    (symbols.pieces(is_named) + &sme::module_assembly(triple, is_named)).into_bytes()
}
