//! What the command does with files, and with input that is hard on it.
#![cfg(feature = "cli")]

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const SLOT: &str = "func.func @f() {\n  %s = memref.alloca() : memref<i32> // é\n  return\n}\n";
const PROMOTED: &str = "module {\n  func.func @f() {\n    return\n  }\n}\n\n";

fn opt(folder: &Path, input: impl AsRef<[u8]>, flags: &[&str]) -> Output {
    fs::write(folder.join("in put.mlir"), input).unwrap();
    Command::new(env!("CARGO_BIN_EXE_inreg"))
        .current_dir(folder)
        .args(["opt", "in put.mlir"])
        .args(flags)
        .output()
        .unwrap()
}

#[test]
fn the_output_file_is_written_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.mlir");
    fs::write(&output, "precious").unwrap();
    let failed = opt(folder.path(), format!("{SLOT}// -----\nnonsense"), &["--split-input-file", "-o", "out.mlir"]);
    assert_eq!((failed.status.code(), fs::read_to_string(&output).unwrap().as_str()), (Some(1), "precious"));

    assert!(opt(folder.path(), SLOT, &["--mem2reg", "-o", "in put.mlir"]).status.success());
    assert_eq!(fs::read_to_string(folder.path().join("in put.mlir")).unwrap(), PROMOTED);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2, "no temporary file is left");
    assert_eq!(opt(folder.path(), SLOT, &["-o", "missing/out.mlir"]).status.code(), Some(1));
}

#[test]
fn files_as_people_save_them() {
    let folder = tempfile::tempdir().unwrap();
    let utf16 = |unit: fn(u16) -> [u8; 2]| format!("\u{FEFF}{SLOT}").encode_utf16().flat_map(unit).collect::<Vec<u8>>();
    let texts =
        [format!("\u{FEFF}{SLOT}"), SLOT.replace('\n', "\r\n"), SLOT.replace("  ", "\t"), SLOT.trim_end().to_owned()];
    for input in texts.map(String::into_bytes).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]) {
        assert_eq!(String::from_utf8(opt(folder.path(), input, &["--mem2reg"]).stdout).unwrap(), PROMOTED);
    }
    assert_eq!(opt(folder.path(), "", &[]).stdout, b"module {\n}\n\n");
}

#[test]
fn a_wrong_flag_or_pass_lists_the_passes() {
    let folder = tempfile::tempdir().unwrap();
    for flag in ["--mem2rag", "-passes=mem2rag"] {
        let output = opt(folder.path(), SLOT, &[flag]);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(message.contains("did you mean 'mem2reg'?") && message.contains("The passes are: "), "{message}");
    }
}

#[test]
fn timing_names_each_step() {
    let folder = tempfile::tempdir().unwrap();
    let report = String::from_utf8(opt(folder.path(), SLOT, &["--mem2reg", "--mlir-timing"]).stderr).unwrap();
    let names: Vec<&str> = report.lines().filter_map(|line| Some(line.split_once("%)  ")?.1)).collect();
    assert_eq!(names, ["Input", "Parser", "Verifier", "Mem2Reg", "Printer", "Output", "Total"]);
}

#[test]
fn deep_nesting_works_and_deeper_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let nest = |depth: usize| {
        let (open, close) = ("scf.if %c {\n".repeat(depth), "}\n".repeat(depth));
        format!(
            "func.func @f(%c: i1) -> i1 {{\n%s = memref.alloca() : memref<i1>\n{open}memref.store %c, %s[] : memref<i1>\n{close}\
             %v = memref.load %s[] : memref<i1>\nreturn %v : i1\n}}"
        )
    };
    let promoted = String::from_utf8(opt(folder.path(), nest(3000), &["--mem2reg", "--verify-each"]).stdout).unwrap();
    assert_eq!((promoted.matches("scf.yield").count(), promoted.contains("memref")), (6000, false));

    let attribute = |text: String| format!("\"a.b\"() {{a = {text}}} : () -> ()");
    let deep = 50_000;
    for text in [
        nest(deep),
        attribute("[".repeat(deep)),
        attribute("{a = ".repeat(deep)),
        attribute("tuple<".repeat(deep)),
        attribute("!llvm.struct<(".to_owned() + &"array<1 x ".repeat(deep)),
        attribute(format!("dense<{}", "[".repeat(deep))),
        attribute(format!("loc({}", "callsite(".repeat(deep))),
        attribute(format!("affine_map<(d0) -> ({}", "-(".repeat(deep))),
    ] {
        let output = opt(folder.path(), &text, &[]);
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && message.contains("in put.mlir:"), "{}: {message}", &text[..40]);
        assert!(message.contains("deep") || message.contains("at most"), "{message}");
    }
}

#[test]
fn bytes_that_are_not_utf8_survive() {
    let folder = tempfile::tempdir().unwrap();
    let output = opt(folder.path(), b"\"a.b\"() {s = \"\xFF\", t = #a.c<\"\xFF\xFE\">} : () -> ()", &[]);
    assert_eq!(output.stdout, b"module {\n  \"a.b\"() {s = \"\\FF\", t = #a.c<\"\xFF\xFE\">} : () -> ()\n}\n\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_the_shell_opened_keeps_its_contents() {
    let folder = tempfile::tempdir().unwrap();
    let (input, log) = (folder.path().join("in.mlir"), folder.path().join("log"));
    fs::write(&input, SLOT).unwrap();
    fs::write(&log, "earlier\n").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_inreg"));
    command.args(["opt", "--mem2reg", "-o", "/dev/stdout"]).arg(input);
    assert!(command.stdout(fs::File::options().append(true).open(&log).unwrap()).status().unwrap().success());
    assert_eq!(fs::read_to_string(log).unwrap(), format!("earlier\n{PROMOTED}"));
}
