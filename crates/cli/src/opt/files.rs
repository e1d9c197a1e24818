//! Which files `opt` reads, and where the result of each goes.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;

use crate::failure::Failure;

#[derive(Args)]
pub(super) struct Files {
    /// The inputs; `-` is standard input
    #[arg(default_value = "-", value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// Where to write the result, whole or not at all; for several inputs, a folder
    #[arg(short, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// Replace each input with its result
    #[arg(long, conflicts_with_all = ["output", "verify_diagnostics"])]
    in_place: bool,
}

impl Files {
    pub(super) fn are_several(&self) -> bool {
        self.inputs.len() > 1
    }

    /// Whether the user asks for each input to be replaced by its result.
    pub(super) fn replace_themselves(&self) -> bool {
        let real = |path| fs::canonicalize(path).ok();
        self.in_place
            || matches!(&self.inputs[..], [input] if input == Path::new("-") || real(input) == real(&self.output))
    }

    /// The pipe or device that takes the results of several inputs. It must stay open between them,
    /// or a reader would see its end after the first.
    pub(super) fn shared_device(&self) -> Option<&Path> {
        (self.are_several() && is_device(&self.output)).then_some(&self.output)
    }

    /// Each input with its destination.
    pub(super) fn pairs(&self) -> Result<Vec<(&Path, PathBuf)>, Failure> {
        let inputs = self.inputs.iter().map(PathBuf::as_path);
        let standard = Path::new("-");
        if self
            .output
            .to_string_lossy()
            .ends_with(std::path::is_separator)
        {
            fs::create_dir_all(&self.output)
                .map_err(|error| Failure::io("create", self.output.display(), &error))?;
        }
        if self.in_place {
            return match inputs.clone().find(|input| is_device(input)) {
                Some(device) => Err(Failure::Usage(format!(
                    "{} is not a file that can be replaced",
                    device.display()
                ))),
                None => Ok(inputs.map(|input| (input, input.to_owned())).collect()),
            };
        } else if self.output == standard
            || is_device(&self.output)
            || (self.inputs.len() == 1 && !self.output.is_dir())
        {
            return Ok(inputs.map(|input| (input, self.output.clone())).collect());
        } else if !self.output.is_dir() {
            let output = self.output.display();
            return Err(Failure::Usage(format!(
                "with several inputs, -o names a folder, and {output} is none\n`-o {output}/` creates it."
            )));
        }
        let mut by_name = HashMap::new();
        let place = |input| {
            let shown = Path::display(input);
            let name = input.file_name().filter(|_| input != standard);
            let name = name.ok_or_else(|| {
                Failure::Usage(format!(
                    "'{shown}' has no name to give its result in a folder"
                ))
            })?;
            let destination = self.output.join(name);
            match by_name.insert(name, input) {
                Some(other) => Err(Failure::Usage(format!(
                    "{} and {shown} would both be written to {}",
                    other.display(),
                    destination.display()
                ))),
                None => Ok((input, destination)),
            }
        };
        inputs.map(place).collect()
    }
}

fn is_device(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|found| !found.is_file() && !found.is_dir())
}
