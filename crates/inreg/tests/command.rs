//! What the command does with files, and with input that is hard on it.
#![cfg(feature = "cli")]

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};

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
    let failed = opt(
        folder.path(),
        format!("{SLOT}// -----\nnonsense"),
        &["--split-input-file", "-o", "out.mlir"],
    );
    assert_eq!(
        (
            failed.status.code(),
            fs::read_to_string(&output).unwrap().as_str()
        ),
        (Some(1), "precious")
    );

    assert!(
        opt(folder.path(), SLOT, &["--mem2reg", "-o", "in put.mlir"])
            .status
            .success()
    );
    assert_eq!(
        fs::read_to_string(folder.path().join("in put.mlir")).unwrap(),
        PROMOTED
    );
    assert_eq!(
        fs::read_dir(folder.path()).unwrap().count(),
        2,
        "no temporary file is left"
    );
    assert_eq!(
        opt(folder.path(), SLOT, &["-o", "missing/out.mlir"])
            .status
            .code(),
        Some(1)
    );
}

/// A text as editors save it.
fn saved_forms(text: &str) -> Vec<Vec<u8>> {
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{FEFF}{text}")
            .encode_utf16()
            .flat_map(unit)
            .collect::<Vec<u8>>()
    };
    let texts = [
        format!("\u{FEFF}{text}"),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.trim_end().to_owned(),
    ];
    texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
        .collect()
}

#[test]
fn files_as_people_save_them() {
    let folder = tempfile::tempdir().unwrap();
    let printed = |input: &[u8], flags: &[&str]| {
        String::from_utf8(opt(folder.path(), input, flags).stdout).unwrap()
    };
    for input in saved_forms(SLOT)
        .into_iter()
        .chain([SLOT.replace("  ", "\t").into()])
    {
        assert_eq!(printed(&input, &["--mem2reg"]), PROMOTED);
    }
    assert_eq!(printed(b"", &[]), "module {\n}\n\n");
    let unmarked: Vec<u8> = SLOT.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let message = String::from_utf8(opt(folder.path(), unmarked, &[]).stderr).unwrap();
    assert!(message.contains("byte-order mark"), "{message}");

    for input in saved_forms("; é\ndefine void @\"é\"() {\n  %s = alloca i32\n  ret void\n}\n") {
        let output = printed(&input, &["--mem2reg"]);
        assert!(
            output.starts_with("; é\ndefine void @") && output.ends_with("() {\n  ret void\n}\n"),
            "{output:?}"
        );
    }

    let dialect = "inreg-ops 1\n// é\ndialect my\nop halt\n  format `now` attr-dict\n";
    for file in saved_forms(dialect)
        .into_iter()
        .chain([dialect.replace("  ", "\t").into()])
    {
        fs::write(folder.path().join("my dialect.ops"), file).unwrap();
        assert_eq!(
            printed(b"my.halt now", &["--dialect", "my dialect.ops"]),
            "module {\n  my.halt now\n}\n\n"
        );
    }
}

#[test]
fn one_run_takes_many_files_and_goes_on_after_a_bad_one() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).ok();
    fs::write(folder.path().join("bad.mlir"), "nonsense").unwrap();
    fs::write(folder.path().join("good.mlir"), SLOT).unwrap();
    let run = |flags: &[&str]| {
        opt(
            folder.path(),
            SLOT,
            &[&["bad.mlir", "good.mlir", "--mem2reg"], flags].concat(),
        )
    };

    assert_eq!(run(&["-o", "out/"]).status.code(), Some(1));
    assert_eq!(
        [read("out/in put.mlir"), read("out/good.mlir")],
        [(); 2].map(|()| Some(PROMOTED.to_owned()))
    );
    assert_eq!(read("out/bad.mlir"), None);
    assert_eq!(run(&["-o", "no-folder"]).status.code(), Some(2));
    assert_eq!(run(&["--in-place"]).status.code(), Some(1));
    assert_eq!(
        [read("bad.mlir").unwrap(), read("good.mlir").unwrap()],
        ["nonsense", PROMOTED]
    );
}

#[test]
fn inreg_opt_runs_passes_and_drops_comments() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.mlir"), SLOT).unwrap();
    let run = |flags: &[&str]| {
        let output = Command::new(env!("CARGO_BIN_EXE_inreg-opt"))
            .current_dir(folder.path())
            .args(flags)
            .output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    assert_eq!(run(&["in.mlir", "-mem2reg"]), PROMOTED);
    fs::write(
        folder.path().join("in.ll"),
        "; CHECK: something else\n@g = global i8 0\n",
    )
    .unwrap();
    assert_eq!(run(&["in.ll"]), "@g = global i8 0\n");
    assert!(run(&["--version"]).contains(env!("CARGO_PKG_VERSION")));
}

#[test]
fn no_flag_loses_the_input() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in"), SLOT).unwrap();
    for line in [
        "opt in --in-place --verify-diagnostics",
        "compile in --emit llvm-ir -o ./in",
        "explain in -o in",
    ] {
        let output = Command::new(env!("CARGO_BIN_EXE_inreg"))
            .current_dir(folder.path())
            .args(line.split(' '))
            .output();
        assert_eq!(output.unwrap().status.code(), Some(2), "{line}");
        assert_eq!(fs::read_to_string(folder.path().join("in")).unwrap(), SLOT);
    }
    for text in ["; a\r@g = global i8 0\n", "\n; a\r@g = global i8 0\n"] {
        assert_eq!(
            opt(folder.path(), text, &["--reprint"]).stdout,
            b"@g = global i8 0\n"
        );
    }
}

#[test]
fn completions_and_the_man_page_know_flags_and_passes() {
    for arguments in [
        &["man"][..],
        &["completions", "bash"],
        &["completions", "zsh"],
        &["completions", "fish"],
    ] {
        let output = Command::new(env!("CARGO_BIN_EXE_inreg"))
            .args(arguments)
            .output()
            .unwrap();
        let text = String::from_utf8(output.stdout)
            .unwrap()
            .replace("\\-", "-");
        assert!(
            text.contains("split-input-file") && text.contains("affine-scalrep"),
            "{arguments:?}"
        );
    }
}

#[test]
fn no_color_turns_colour_off() {
    let is_coloured = |variables: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_inreg"));
        command
            .args(["opt", "Cargo.toml"])
            .env_remove("NO_COLOR")
            .envs(variables.iter().map(|name| (name, "1")));
        command.output().unwrap().stderr.contains(&0x1B)
    };
    assert!(is_coloured(&["CLICOLOR_FORCE"]) && !is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

/// A module whose text is more than a pipe holds.
fn long_module() -> String {
    (0..5000)
        .map(|number| SLOT.replace("@f", &format!("@f{number}")))
        .collect()
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.mlir"), long_module()).unwrap();
    let run = |inputs: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_inreg"));
        command
            .current_dir(folder.path())
            .arg("opt")
            .args(inputs)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        (output.status.code(), output.stderr.is_empty())
    };
    assert_eq!(run(&["in.mlir"]), (Some(0), true));
    assert_eq!(run(&["missing.mlir", "in.mlir"]), (Some(1), false));
}

/// A limit on the size of files fails a write half way, as a full disk does.
#[cfg(target_os = "linux")]
#[test]
fn a_failed_write_leaves_the_input_whole() {
    let folder = tempfile::tempdir().unwrap();
    let ll: String = (0..5000)
        .map(|number| format!("define void @f{number}() {{\n  ret void\n}}\n"))
        .collect();
    for text in [long_module(), ll] {
        fs::write(folder.path().join("file"), &text).unwrap();
        let script = r#"ulimit -f 16 && exec "$0" opt file -o file"#;
        let mut command = Command::new("sh");
        let output = command
            .current_dir(folder.path())
            .args(["-c", script, env!("CARGO_BIN_EXE_inreg")])
            .output()
            .unwrap();
        assert!(
            output.status.code() == Some(1)
                && output.stderr.starts_with(b"error: cannot write file"),
            "{output:?}"
        );
        assert_eq!(
            fs::read_to_string(folder.path().join("file")).unwrap(),
            text
        );
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}

/// The run cannot end, as its errors fill a pipe that nothing reads.
#[cfg(target_os = "linux")]
#[test]
fn a_killed_run_leaves_the_output_whole_and_no_other_file() {
    let folder = tempfile::tempdir().unwrap();
    let text = format!("{SLOT}{}", "// -----\nnonsense\n".repeat(5000));
    fs::write(folder.path().join("file"), &text).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_inreg"));
    command
        .current_dir(folder.path())
        .args(["opt", "--split-input-file", "file", "-o", "file"]);
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(child.stderr.as_mut().unwrap(), &mut [0]).unwrap();
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().code(), None);
    assert_eq!(
        fs::read_to_string(folder.path().join("file")).unwrap(),
        text
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_wrong_flag_or_pass_lists_the_passes() {
    let folder = tempfile::tempdir().unwrap();
    for flag in ["--mem2rag", "-passes=mem2rag"] {
        let output = opt(folder.path(), SLOT, &[flag]);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(
            message.contains("did you mean 'mem2reg'?") && message.contains("The passes are: "),
            "{message}"
        );
    }
}

#[test]
fn timing_names_each_step() {
    let folder = tempfile::tempdir().unwrap();
    let report =
        String::from_utf8(opt(folder.path(), SLOT, &["--mem2reg", "--mlir-timing"]).stderr)
            .unwrap();
    let names: Vec<&str> = report
        .lines()
        .filter_map(|line| Some(line.split_once("%)  ")?.1))
        .collect();
    assert_eq!(
        names.join(" "),
        "Start-up Input Parser Verifier Mem2Reg Printer Output Rest Total"
    );
}

#[test]
fn deep_nesting_works_and_deeper_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let nest = |depth: usize| {
        let open = "scf.if %c {\n".repeat(depth);
        let close = "}\n".repeat(depth);
        format!(
            "func.func @f(%c: i1) -> i1 {{\n%s = memref.alloca() : memref<i1>\n{open}memref.store %c, %s[] : memref<i1>\n{close}\
             %v = memref.load %s[] : memref<i1>\nreturn %v : i1\n}}"
        )
    };
    let promoted =
        String::from_utf8(opt(folder.path(), nest(3000), &["--mem2reg", "--verify-each"]).stdout)
            .unwrap();
    assert_eq!(
        (
            promoted.matches("scf.yield").count(),
            promoted.contains("memref")
        ),
        (6000, false)
    );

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
        assert!(
            output.status.code() == Some(1) && message.contains("in put.mlir:"),
            "{}: {message}",
            &text[..40]
        );
        assert!(
            message.contains("deep") || message.contains("at most"),
            "{message}"
        );
    }
}

#[test]
fn short_texts_that_stand_for_huge_ones_end_soon() {
    let folder = tempfile::tempdir().unwrap();
    let lines = |count: u32, line: fn(u32) -> String| (1..count).map(line).collect::<String>();
    let doubled = "!t0 = () -> ()\n".to_owned()
        + &lines(60, |n| format!("!t{n} = (!t{0}) -> (!t{0})\n", n - 1));
    let function = doubled + "func.func private @f(!t59)";
    let wide_mlir = lines(99, |n| format!("#a{n} = {n} : i16777215\n"));
    let wide_ll = lines(200, |n| format!("@a{n} = global i8388608 {n}\n"));
    for text in [wide_mlir, wide_ll] {
        let output = opt(folder.path(), text, &[]);
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && message.contains("128 MiB"),
            "{message}"
        );
    }

    let compile = |text: &str, target| {
        let mut options = inreg::CompileOptions::default();
        options.target = target;
        inreg::compile(&inreg::context(), text.as_bytes(), &options)
    };
    for target in [inreg::Target::Host, inreg::Target::Sve, inreg::Target::Sme] {
        assert!(compile(&function, target).is_ok());
    }
    let splats = lines(3, |n| {
        format!("memref.global @g{n} : memref<30000000xi8> = dense<7>\n")
    });
    assert!(
        compile(&splats, inreg::Target::Host)
            .unwrap_err()
            .message()
            .contains("too many elements")
    );
}

#[test]
fn bytes_that_are_not_utf8_survive() {
    let folder = tempfile::tempdir().unwrap();
    let output = opt(
        folder.path(),
        b"\"a.b\"() {s = \"\xFF\", t = #a.c<\"\xFF\xFE\">} : () -> ()",
        &[],
    );
    assert_eq!(
        output.stdout,
        b"module {\n  \"a.b\"() {s = \"\\FF\", t = #a.c<\"\xFF\xFE\">} : () -> ()\n}\n\n"
    );
    let schedule = opt(folder.path(), b"transform.print {name = \"\xFF\"}\n", &[]);
    assert_eq!(
        schedule.stdout,
        b"module {\n  transform.print {name = \"\xFF\"}\n}\n\n"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_the_shell_opened_keeps_its_contents() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("in.mlir");
    let log = folder.path().join("log");
    fs::write(&input, SLOT).unwrap();
    fs::write(&log, "earlier\n").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_inreg"));
    command
        .args(["opt", "--mem2reg", "-o", "/dev/stdout"])
        .arg(input);
    assert!(
        command
            .stdout(fs::File::options().append(true).open(&log).unwrap())
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(
        fs::read_to_string(log).unwrap(),
        format!("earlier\n{PROMOTED}")
    );
}
