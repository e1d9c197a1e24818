//! `--dialect`, which every command has.

use std::path::{Path, PathBuf};

use clap::Args;
use inreg_api::Diagnostic;
use inreg_api::ir::Context;

use crate::failure::Failure;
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
