//! `inreg import-dialect`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;

use clap::Args;
use inreg_api::ImportedDialect;

use crate::failure::{Failure, say};
use crate::input::Input;
use crate::output;

#[derive(Args)]
pub(crate) struct ImportDialect {
    /// The output of `llvm-tblgen --dump-json`; `-` is standard input
    #[arg(default_value = "-", value_name = "FILE.json")]
    file: PathBuf,
    /// Where to write the dialect file
    #[arg(short, value_name = "FILE.ops", default_value = "-")]
    output: PathBuf,
    /// The dialect to import, if the records have ops of several; by default the one with the most
    #[arg(long, value_name = "DIALECT")]
    name: Option<String>,
}

impl ImportDialect {
    pub(crate) fn run(&self) -> Result<(), Failure> {
        output::Inputs::new([&*self.file]).spare(&self.output)?;
        let input = Input::read(&self.file)?;
        let imported = inreg_api::import_dialect(input.text(), self.name.as_deref());
        let imported = imported.map_err(|error| match error.location() {
            Some(_) => input.report(&error, 0),
            None => Failure::Message(format!("{}: {}", input.name, error.message())),
        })?;
        output::write(&self.output, |out| out.write_all(imported.text.as_bytes()))?;
        say(&summary(&imported));
        Ok(())
    }
}

fn summary(imported: &ImportedDialect) -> String {
    let mut text = format!(
        "imported {} op(s) of the dialect '{}'",
        imported.op_count, imported.name
    );
    let mut names_by_reason = BTreeMap::<&str, Vec<&str>>::new();
    for gap in &imported.gaps {
        names_by_reason
            .entry(&gap.reason)
            .or_default()
            .push(&gap.name);
    }
    if !names_by_reason.is_empty() {
        text += "\nThese are read in generic form, or kept as text:";
    }
    for (reason, names) in names_by_reason {
        _ = write!(text, "\n  {}: {reason}", names.join(", "));
    }
    if !imported.other_dialects.is_empty() {
        _ = write!(
            text,
            "\n--name imports the others that have ops here: {}",
            imported.other_dialects.join(", ")
        );
    }
    text
}
