//! Finding LLVM's programs and others.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The release of LLVM whose IR inreg writes.
pub(super) const RELEASE: u32 = 22;

/// Finds one of LLVM's programs, such as `llc` or `mlir-opt`.
///
/// It looks in the folder that `LLVM_BIN` names, or else on the `PATH`. A program whose name ends
/// in a release of 22 or later, as `llc-22` does, comes first; then the one with the plain name;
/// then older releases, newest first.
pub fn find_llvm_tool(name: &str) -> Option<PathBuf> {
    llvm_tools(name).into_iter().next()
}

/// Every candidate for [`find_llvm_tool`], best first.
pub(super) fn llvm_tools(name: &str) -> Vec<PathBuf> {
    let folders = variable("LLVM_BIN").map_or_else(path_folders, |folder| vec![folder]);
    releases_in(&folders, name)
}

/// A clang for linking. An installation of LLVM need not have one, so the `PATH` always counts.
pub(super) fn any_clang() -> Option<PathBuf> {
    find_llvm_tool("clang").or_else(|| releases_in(&path_folders(), "clang").into_iter().next())
}

fn releases_in(folders: &[PathBuf], name: &str) -> Vec<PathBuf> {
    let rank = |path: &Path| {
        let file = path.file_name()?.to_str()?;
        let suffix = file
            .strip_suffix(env::consts::EXE_SUFFIX)?
            .strip_prefix(name)?;
        match suffix {
            "" => Some((RELEASE, false)),
            _ => Some((suffix.strip_prefix('-')?.parse().ok()?, true)),
        }
    };
    let mut found: Vec<_> = folders
        .iter()
        .flat_map(|folder| folder.read_dir().into_iter().flatten().flatten())
        .filter_map(|entry| Some((rank(&entry.path())?, entry.path())))
        .collect();
    found.sort_by_key(|&(rank, _)| Reverse(rank));
    found.into_iter().map(|(_, path)| path).collect()
}

fn path_folders() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

/// The first program of this name on the `PATH`.
pub(super) fn on_path(name: &str) -> Option<PathBuf> {
    which::which(name).ok()
}

/// The path in an environment variable, unless that is empty.
pub(super) fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

/// The numbers after the word `version` in what a program says of itself.
pub(super) fn version(program: &Path) -> Option<Vec<u32>> {
    let output = Command::new(program)
        .arg("--version")
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let said = String::from_utf8_lossy(&output.stdout);
    let word = said.split_once("version ")?.1.split_whitespace().next()?;
    let parts = word.split(|c: char| !c.is_ascii_digit());
    Some(parts.map_while(|part| part.parse().ok()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plain_name_ranks_between_new_and_old_releases() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| {
            folder
                .path()
                .join(format!("{name}{}", env::consts::EXE_SUFFIX))
        };
        for name in [
            "llc-14", "llc", "llc-22", "llc-19", "llc-23", "llcx", "llc-new",
        ] {
            std::fs::write(path(name), "").unwrap();
        }
        assert_eq!(
            releases_in(&[folder.path().to_owned()], "llc"),
            ["llc-23", "llc-22", "llc", "llc-19", "llc-14"].map(path)
        );
    }
}
