//! The arguments that say how to read, which `opt` and `explain` share.

use std::num::NonZeroUsize;

use clap::{Args, ValueEnum};
use inreg_api::{Language, Options};

use crate::dialects::Dialects;
use crate::input::Input;

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum From {
    Mlir,
    LlvmIr,
}

impl From {
    pub(crate) fn language(self) -> Language {
        match self {
            Self::Mlir => Language::Mlir,
            Self::LlvmIr => Language::LlvmIr,
        }
    }
}

#[derive(Args)]
pub(crate) struct Source {
    #[command(flatten)]
    pub(crate) dialects: Dialects,
    /// The input's language, if its content misleads
    #[arg(long, value_name = "LANGUAGE")]
    from: Option<From>,
    /// Optimize LLVM IR functions that are `optnone`, as all are under plain `clang -O0`
    #[arg(long)]
    ignore_optnone: bool,
    /// Use at most this many threads; the output is the same for any number
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Use one thread
    #[arg(long, conflicts_with = "threads")]
    mlir_disable_threading: bool,
    /// Changes nothing: unknown dialects are always accepted in generic form
    #[arg(long)]
    allow_unregistered_dialect: bool,
}

impl Source {
    pub(crate) fn options(&self, input: &Input) -> Options {
        let mut options = Options::default();
        options.language = self.from.map(From::language);
        // An empty file has no content to judge by.
        if input.text().trim_ascii().is_empty() && input.name.ends_with(".ll") {
            options.language.get_or_insert(Language::LlvmIr);
        }
        options.file_name.clone_from(&input.name);
        options.threads = if self.mlir_disable_threading {
            Some(NonZeroUsize::MIN)
        } else {
            self.threads
        };
        options.ignore_optnone = self.ignore_optnone;
        options
    }
}
