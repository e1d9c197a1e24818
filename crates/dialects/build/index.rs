//! The outline of every file, from which a context loads them without reading them.

use std::fmt::Write;
use std::path::PathBuf;
use std::{fs, io};

use crate::names;

/// The constants `NAMES` and `FILES`.
pub(crate) fn files(paths: &[PathBuf]) -> io::Result<String> {
    let mut full_names = String::new();
    let mut files = String::new();
    for path in paths {
        let text = fs::read_to_string(path)?;
        let starts = heading_starts(&text);
        // The first two headings are the version and `dialect NAME ...`.
        let header = text[starts[1]..]
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("dialect "));
        let header = header.expect("the second heading names the dialect");
        let dialect = header.split(' ').next().unwrap_or_default();
        _ = writeln!(
            files,
            "IndexedFile {{ text: include_str!({path:?}), header: {header:?}, items: &["
        );
        for stretch in starts[2..].windows(2) {
            let (keyword, rest) = text[stretch[0]..stretch[1]]
                .split_once(' ')
                .expect("a name follows a heading");
            let name_start = full_names.len();
            full_names.extend([
                dialect,
                ".",
                rest.split([' ', ':', '\r', '\n'])
                    .next()
                    .unwrap_or_default(),
            ]);
            _ = writeln!(
                files,
                "IndexedItem {{ heading: Heading::{}, name: {:?}, text: {:?} }},",
                names::camel(&keyword.replace('-', "_")),
                name_start..full_names.len(),
                stretch[1] - rest.len()..stretch[1],
            );
        }
        files += "] },\n";
    }
    Ok(format!(
        "const NAMES: &str = {full_names:?};\nconst FILES: &[IndexedFile] = &[\n{files}];\n"
    ))
}

/// Where each line that starts with a letter is, and then the end of the text.
fn heading_starts(text: &str) -> Vec<usize> {
    let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1));
    let is_heading = |&at: &usize| text[at..].starts_with(|c: char| c.is_ascii_alphabetic());
    line_starts.filter(is_heading).chain([text.len()]).collect()
}
