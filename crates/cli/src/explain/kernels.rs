//! `inreg explain --target`: the path that each linalg op takes.

use std::io::{self, Write};

use inreg_driver::Choice;

use super::printable;
use super::string;
use inreg_api::Listing;

/// Whether the tiles of a function are a kernel's, whose chart is long and of no use to the
/// function's author.
pub(super) fn has_tiles(choices: &[Choice], function: &str) -> bool {
    let mut kernels = choices.iter().filter_map(|it| it.kernel.as_deref());
    kernels.any(|kernel| {
        let suffix = function.strip_prefix(kernel);
        suffix.is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('_'))
    })
}

pub(super) fn write_text(
    out: &mut impl Write,
    listing: &Listing<'_>,
    choices: &[Choice],
) -> io::Result<()> {
    for (index, choices) in choices
        .chunk_by(|a, b| a.function == b.function)
        .enumerate()
    {
        writeln!(
            out,
            "{}@{}",
            if index == 0 { "" } else { "\n" },
            printable(&choices[0].function)
        )?;
        for Choice {
            op,
            location,
            path,
            why,
            ..
        } in choices
        {
            let line = listing.line_and_column(location.offset).0;
            writeln!(
                out,
                "  line {line}: {op} takes {}\n    because {}",
                path.name(),
                printable(why)
            )?;
        }
    }
    Ok(())
}

/// Starts an array, with an object for each op.
pub(super) fn write_json(
    out: &mut impl Write,
    listing: &Listing<'_>,
    choices: &[Choice],
) -> io::Result<()> {
    out.write_all(b"[")?;
    for (index, choice) in choices.iter().enumerate() {
        string(
            out,
            if index == 0 {
                "\n{\"function\": "
            } else {
                ",\n{\"function\": "
            },
            &choice.function,
        )?;
        string(out, r#", "op": "#, &choice.op)?;
        write!(
            out,
            r#", "line": {}"#,
            listing.line_and_column(choice.location.offset).0
        )?;
        string(out, r#", "path": "#, choice.path.name())?;
        string(out, r#", "why": "#, &choice.why)?;
        out.write_all(b"}")?;
    }
    Ok(())
}
