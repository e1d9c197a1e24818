//! The files that the arguments of `--link` make the linker read.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Every path that `arguments` may stand for. Most of them do not exist.
pub(super) fn files(arguments: &[OsString]) -> Vec<PathBuf> {
    let texts = arguments.iter().filter_map(|argument| argument.to_str());
    let words: Vec<&str> = texts
        .flat_map(|text| match text.strip_prefix("-Wl,") {
            Some(list) => list.split(',').collect(),
            None => vec![text],
        })
        .collect();
    let mut files: Vec<PathBuf> = arguments.iter().map(PathBuf::from).collect();
    for word in &words {
        // `@FILE` and `--script=FILE` name files too.
        let value = word.split_once(['=', '@']).map(|(_, value)| value);
        files.extend([*word].into_iter().chain(value).map(PathBuf::from));
    }
    files.extend(values_of("-T", &words).map(PathBuf::from));
    for folder in values_of("-L", &words).map(Path::new) {
        for library in values_of("-l", &words) {
            match library.strip_prefix(':') {
                Some(name) => files.push(folder.join(name)),
                None => files.extend(
                    ["a", "so", "dylib"].map(|end| folder.join(format!("lib{library}.{end}"))),
                ),
            }
        }
    }
    files
}

/// What follows each `flag`, in the same word or as the next one.
fn values_of<'a>(flag: &'a str, words: &'a [&'a str]) -> impl Iterator<Item = &'a str> {
    let value = move |(index, word): (usize, &&'a str)| match word.strip_prefix(flag)? {
        "" => words.get(index + 1).copied(),
        joined => Some(joined),
    };
    words.iter().enumerate().filter_map(value)
}
