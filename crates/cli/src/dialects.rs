//! `--dialect`, which every command has.

use std::path::{Path, PathBuf};

use annotate_snippets::{Group, Level};
use clap::Args;
use inreg_api::Diagnostic;
use inreg_api::ir::Context;

use crate::failure::{self, Failure};
use crate::input::Input;

#[derive(Args)]
pub(crate) struct Dialects {
    /// Load the ops, types and roles that a file declares; may be repeated
    #[arg(long = "dialect", value_name = "FILE.ops")]
    files: Vec<PathBuf>,
}

impl Dialects {
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> + Clone {
        self.files.iter().map(PathBuf::as_path)
    }

    /// A context that is never freed, as that would only delay the exit.
    pub(crate) fn context(&self) -> Result<&'static Context, Failure> {
        Ok(Box::leak(Box::new(self.load()?)))
    }

    /// The built-in dialects and these.
    pub(crate) fn load(&self) -> Result<Context, Failure> {
        let mut cx = inreg_api::context();
        for path in &self.files {
            let file = Input::read(path)?;
            str::from_utf8(file.text())
                .map_err(|error| {
                    Diagnostic::new(
                        error.valid_up_to() as u32,
                        "a dialect file is UTF-8, and this is not",
                    )
                })
                .and_then(|text| inreg_api::load_dialect(&mut cx, text.to_owned()))
                .map_err(|error| file.report(&error, 0))?;
        }
        Ok(cx)
    }
}

/// Says which dialects and ops were kept as text, if any were.
pub(crate) fn note_text(names: impl IntoIterator<Item = String>) {
    const ADVICE: &str = "no pass looks inside such an op, and a slot that it names stays in memory.\n\
        `--dialect FILE.ops` loads a file that declares the syntax; `inreg import-dialect` writes one from TableGen.";
    let names = Vec::from_iter(names).join(", ");
    if !names.is_empty() {
        let title = format!("kept as text, since the custom syntax is not known: {names}");
        failure::show(&[Group::with_title(Level::NOTE.primary_title(title))
            .element(Level::HELP.message(ADVICE))]);
    }
}
