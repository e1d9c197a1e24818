//! No flag loses a file: inputs are spared, and an output keeps all that it has besides its
//! content.
#![cfg(all(feature = "cli", unix))]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Command, Output};

const SLOT: &str = "func.func @f() {\n  %s = memref.alloca() : memref<i32>\n  return\n}\n";
const PROMOTED: &str = "module {\n  func.func @f() {\n    return\n  }\n}\n\n";
const DIALECT: &str = "inreg-ops 1\ndialect toy\n";

/// A folder with `a.mlir`, `b.mlir` and `toy.ops`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, text) in [("a.mlir", SLOT), ("b.mlir", SLOT), ("toy.ops", DIALECT)] {
            fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs a line of shell, in which `inreg` is the command.
    fn run(&self, line: &str) -> Output {
        let script = format!("inreg() {{ \"$0\" \"$@\"; }}; {line}");
        let mut shell = Command::new("sh");
        shell
            .current_dir(self.0.path())
            .args(["-c", &script, env!("CARGO_BIN_EXE_inreg")]);
        shell.output().unwrap()
    }

    fn succeed(&self, line: &str) {
        let output = self.run(line);
        assert!(output.status.success(), "{line}: {output:?}");
    }
}

#[test]
fn no_output_replaces_an_input() {
    let folder = Folder::new();
    fs::hard_link(folder.path("a.mlir"), folder.path("hard.mlir")).unwrap();
    symlink("a.mlir", folder.path("soft.mlir")).unwrap();
    symlink("b.mlir", folder.path("libb.so")).unwrap();
    for line in [
        "inreg opt a.mlir --verify-diagnostics -o a.mlir",
        "inreg opt --verify-diagnostics -o a.mlir < a.mlir",
        "inreg opt a.mlir -o hard.mlir",
        "inreg opt a.mlir b.mlir -o .",
        "inreg opt a.mlir --dialect toy.ops -o toy.ops",
        "inreg explain a.mlir -o soft.mlir",
        "inreg explain -o a.mlir < a.mlir",
        "inreg explain a.mlir --dialect toy.ops -o ./toy.ops",
        "inreg compile a.mlir --emit header -o hard.mlir",
        "inreg compile a.mlir --emit llvm-ir --dialect toy.ops -o toy.ops",
        "inreg compile a.mlir --link b.mlir -o b.mlir",
        "inreg compile a.mlir --link=-Wl,-s,b.mlir -o b.mlir",
        "inreg compile a.mlir --link=-L. --link=-lb -o libb.so",
        "inreg compile a.mlir --link=-Wl,-L,.,-l:b.mlir -o b.mlir",
        "inreg opt a.mlir -o /dev/fd/3 3< a.mlir",
    ] {
        let output = folder.run(line);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2), "{line}: {message}");
        assert!(
            message.contains("would replace the input"),
            "{line}: {message}"
        );
        let texts = ["a.mlir", "b.mlir", "toy.ops"].map(|name| folder.read(name));
        assert_eq!(texts, [SLOT, SLOT, DIALECT], "{line}");
    }
}

#[test]
fn symbolic_links_stay_links_even_if_they_lead_nowhere_yet() {
    let folder = Folder::new();
    fs::create_dir(folder.path("build")).unwrap();
    symlink("build/link", folder.path("out.mlir")).unwrap();
    symlink("real.mlir", folder.path("build/link")).unwrap();
    for _ in 0..2 {
        folder.succeed("inreg opt a.mlir --mem2reg -o out.mlir");
        assert!(folder.path("out.mlir").is_symlink() && folder.path("build/link").is_symlink());
        assert_eq!(folder.read("build/real.mlir"), PROMOTED);
    }
    symlink("loop", folder.path("loop")).unwrap();
    assert_eq!(
        folder.run("inreg opt a.mlir -o loop").status.code(),
        Some(1)
    );
}

#[test]
fn hard_links_share_the_result_whether_it_is_shorter_or_longer() {
    let folder = Folder::new();
    fs::hard_link(folder.path("a.mlir"), folder.path("other.mlir")).unwrap();
    folder.succeed("inreg opt a.mlir --mem2reg --in-place");
    assert_eq!(folder.read("other.mlir"), PROMOTED);
    folder.succeed("inreg opt b.mlir -o a.mlir && inreg opt b.mlir --in-place");
    assert_eq!(folder.read("other.mlir"), folder.read("b.mlir"));
    assert_eq!(
        fs::read_dir(folder.path(".")).unwrap().count(),
        4,
        "no temporary file is left"
    );
}

#[test]
fn permissions_survive() {
    let folder = Folder::new();
    fs::set_permissions(folder.path("a.mlir"), fs::Permissions::from_mode(0o640)).unwrap();
    folder.succeed("inreg opt a.mlir --mem2reg --in-place");
    assert_eq!(folder.read("a.mlir"), PROMOTED);
    assert_eq!(
        folder
            .path("a.mlir")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o7777,
        0o640
    );
}

#[cfg(target_os = "linux")]
#[test]
fn access_lists_are_neither_lost_nor_inherited() {
    const ACCESS: &str = "system.posix_acl_access";
    // Version 2; then the owner and user 12345 may read and write, and nobody else anything.
    let entries = [
        (1, 6, !0),
        (2, 6, 12345),
        (4, 0, !0),
        (16, 6, !0),
        (32, 0, !0),
    ];
    let words = entries
        .into_iter()
        .flat_map(|(tag, rights, id): (u32, u32, u32)| [tag | rights << 16, id]);
    let list: Vec<u8> = std::iter::once(2)
        .chain(words)
        .flat_map(u32::to_le_bytes)
        .collect();

    let folder = Folder::new();
    if xattr::set(folder.path("a.mlir"), ACCESS, &list).is_err() {
        eprintln!("this file system has no access lists");
        return;
    }
    folder.succeed("inreg opt a.mlir --in-place");
    assert_eq!(
        xattr::get(folder.path("a.mlir"), ACCESS).unwrap(),
        Some(list.clone())
    );

    xattr::set(folder.path("."), "system.posix_acl_default", &list).unwrap();
    folder.succeed("inreg opt b.mlir --in-place");
    assert_eq!(xattr::get(folder.path("b.mlir"), ACCESS).unwrap(), None);
}

#[test]
fn a_named_pipe_gets_the_results_of_all_inputs() {
    let folder = Folder::new();
    let inputs = "a.mlir ".repeat(100);
    folder.succeed(&format!(
        "mkfifo pipe; cat pipe > got & inreg opt --mem2reg {inputs} -o pipe; wait"
    ));
    assert_eq!(folder.read("got"), PROMOTED.repeat(100));
}

#[test]
fn a_missing_folder_is_reported_in_the_systems_words() {
    let output = Folder::new().run("inreg opt a.mlir -o no/such.mlir");
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(
        message.starts_with("error: cannot write no/such.mlir: No such file"),
        "{message}"
    );
}
