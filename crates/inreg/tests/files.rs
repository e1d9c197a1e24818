//! Runs the command on each `.mlir` and `.ll` file under `tests/`. See `docs/contributing.md`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};

struct Outcome {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

fn inreg(folder: &Path, arguments: &[&str], stdin: &str) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_inreg"));
    command
        .current_dir(folder)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // A command that is given a file does not read this.
    _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Outcome {
        status: output.status.code(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

/// What follows `// NAME` or `; NAME` on a line.
fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    Some(
        line.trim()
            .strip_prefix("//")
            .or(line.trim().strip_prefix(';'))?
            .trim()
            .strip_prefix(name)?
            .trim(),
    )
}

fn directives<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| directive(line, name))
}

fn compare(expected: &str, actual: &str) -> Result<(), Failed> {
    let padded = |text| str::lines(text).map(Some).chain([None]);
    match padded(expected)
        .zip(padded(actual))
        .enumerate()
        .find(|(_, (a, b))| a != b)
    {
        None => Ok(()),
        Some((index, (a, b))) => Err(format!(
            "line {}:\nexpected {a:?}\n   found {b:?}\nin:\n{actual}",
            index + 1
        )
        .into()),
    }
}

fn check_runs(path: &Path, text: &str) -> Result<(), Failed> {
    let folder = path.parent().unwrap();
    let name = path.file_name().unwrap().to_str().unwrap();
    let mut transcript = String::new();
    for line in directives(text, "RUN:") {
        let mut arguments: Vec<&str> = line
            .split_whitespace()
            .map(|word| if word == "%s" { name } else { word })
            .collect();
        arguments.extend((arguments[0] == "opt").then_some("--verify-each"));
        let outcome = inreg(folder, &arguments, "");
        transcript += &format!(
            "$ inreg {}\n{}{}",
            line.replace("%s", name),
            outcome.stdout,
            outcome.stderr
        );
        match outcome.status {
            Some(0) => {}
            Some(status @ (1 | 2)) => transcript += &format!("exit status {status}\n"),
            _ => return Err(format!("it crashed:\n{transcript}").into()),
        }
    }
    let snapshot = path.with_file_name(format!("{name}.out"));
    if env::var_os("UPDATE_EXPECT").is_some() {
        fs::write(&snapshot, &transcript)?;
    }
    compare(
        &fs::read_to_string(&snapshot)
            .map_err(|error| format!("{}: {error}", snapshot.display()))?,
        &transcript,
    )
}

fn check_round_trip(_: &Path, text: &str) -> Result<(), Failed> {
    let flags = directives(text, "ROUNDTRIP")
        .next()
        .unwrap()
        .trim_start_matches(':');
    let code = |text: &str| {
        let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with("//");
        text.lines().filter(is_code).collect::<Vec<_>>().join("\n")
    };
    let print = |text: &str, form: &[&str]| {
        let arguments: Vec<&str> = ["opt", "--split-input-file"]
            .iter()
            .chain(form)
            .copied()
            .chain(flags.split_whitespace())
            .collect();
        let outcome = inreg(Path::new("."), &arguments, text);
        if outcome.status == Some(0) {
            Ok(outcome.stdout)
        } else {
            Err(outcome.stderr)
        }
    };
    compare(&code(text), &code(&print(text, &[])?))?;
    let generic = print(text, &["--mlir-print-op-generic"])?;
    // The command leaves the ops of some dialects in the form that it read, and the library does not.
    let reprint = |part| inreg::print(&inreg::parse(&inreg::context(), part)?);
    let custom = if flags.is_empty() {
        let parts = generic.split("// -----\n").map(reprint);
        parts.collect::<Result<String, _>>()?
    } else {
        print(&generic, &[])?
    };
    compare(&code(text), &code(&custom))
}

fn check_errors(path: &Path, text: &str) -> Result<(), Failed> {
    let (marker, language) = if path.extension().unwrap() == "ll" {
        ("; -----\n", "llvm-ir")
    } else {
        ("// -----\n", "mlir")
    };
    for part in text.split(marker) {
        let expected = part
            .lines()
            .enumerate()
            .find_map(|(index, line)| Some((index + 2, directive(line, "ERROR:")?)));
        let (line, message) =
            expected.ok_or_else(|| format!("this part has no ERROR line:\n{part}"))?;
        let Outcome { status, stderr, .. } =
            inreg(Path::new("."), &["opt", "--from", language], part);
        let mut lines = stderr.lines();
        let says_it = lines.next().is_some_and(|title| title.contains(message));
        if status != Some(1)
            || !says_it
            || !lines
                .next()
                .is_some_and(|place| place.contains(&format!("<stdin>:{line}:")))
        {
            return Err(format!(
                "expected '{message}' on line {line} of\n{part}\nbut got status {status:?} and\n{stderr}"
            )
            .into());
        }
    }
    Ok(())
}

/// A case prints its `OUTPUT` lines in the interpreter, before and after its `PASSES`.
fn check_case(_: &Path, text: &str) -> Result<(), Failed> {
    let expected = directives(text, "OUTPUT:").collect::<Vec<_>>().join("\n");
    let length = directives(text, "SVL:").next().unwrap_or("256");
    let optimized = directives(text, "PASSES:").map(|passes| {
        let arguments: Vec<&str> = ["opt"]
            .into_iter()
            .chain(passes.split_whitespace())
            .collect();
        inreg(Path::new("."), &arguments, text).stdout
    });
    for program in optimized.chain([text.to_owned()]) {
        let outcome = inreg(Path::new("."), &["run", "--svl", length], &program);
        let printed = if outcome.status == Some(0) {
            outcome.stdout
        } else {
            outcome.stderr
        };
        compare(
            &expected,
            &printed
                .lines()
                .map(str::trim)
                .collect::<Vec<_>>()
                .join("\n"),
        )?;
    }
    Ok(())
}

/// The words of a `RUN: opt` line that `inreg check` takes too, if the line has a pass.
fn arguments_to_judge(line: &str) -> Option<Vec<&str>> {
    let is_pass = |word: &str| {
        let name = word.trim_start_matches('-').split('=').next().unwrap();
        word.starts_with('-')
            && (name.starts_with("pass") && !name.contains("statistics")
                || inreg::passes().any(|pass| pass.name == name))
    };
    let is_about_printing = |word: &str| {
        let name = word.trim_start_matches('-');
        word.starts_with('-')
            && (name.starts_with("mlir-")
                || name.starts_with("print-")
                || [
                    "S",
                    "reprint",
                    "stats",
                    "verify-each",
                    "disable-output",
                    "allow-unregistered-dialect",
                ]
                .contains(&name))
    };
    let words = line
        .strip_prefix("opt ")?
        .split_whitespace()
        .filter(|word| !is_about_printing(word));
    words.clone().any(is_pass).then(|| words.collect())
}

/// A snapshot shows that the output is as it was, and not that it is right. So `inreg check` also
/// runs the code before and after the passes of each `RUN: opt` line.
fn judge_runs(path: &Path, text: &str) -> Result<(), Failed> {
    let folder = path.parent().unwrap();
    for mut words in directives(text, "RUN:").filter_map(arguments_to_judge) {
        let is_split = words.contains(&"--split-input-file");
        let parts = if is_split {
            text.split("// -----\n").collect()
        } else {
            vec![text]
        };
        words.retain(|word| !["%s", "--split-input-file"].contains(word));
        for part in parts {
            let run = |command: &[&str]| inreg(folder, &[command, &words].concat(), part);
            // A line that tests an error has no result to judge.
            if run(&["opt"]).status != Some(0) {
                continue;
            }
            let Outcome {
                status,
                stdout,
                stderr,
            } = run(&["check", "--runs", "8"]);
            if status != Some(0) {
                let advice = "If the file cannot be judged, say why in a line `NO-CHECK: ...`.";
                return Err(format!("{stdout}{stderr}\n{advice}").into());
            }
        }
    }
    Ok(())
}

/// A trial for each kind of directive that the file has.
fn trials(root: &Path, path: &Path) -> Vec<Trial> {
    type Check = fn(&Path, &str) -> Result<(), Failed>;
    let text = fs::read_to_string(path).unwrap();
    let has = |name| directives(&text, name).next().is_some();
    let is_judged = directives(&text, "RUN:").any(|line| arguments_to_judge(line).is_some());
    let kinds: [(&str, bool, Check); 5] = [
        ("", has("RUN:"), check_runs),
        (" (judged)", is_judged && !has("NO-CHECK:"), judge_runs),
        (" (round trip)", has("ROUNDTRIP"), check_round_trip),
        (" (errors)", has("ERROR:"), check_errors),
        (" (case)", has("OUTPUT:"), check_case),
    ];
    assert!(
        kinds.iter().any(|kind| kind.1),
        "{} has no RUN, ROUNDTRIP, ERROR or OUTPUT line",
        path.display()
    );
    let trial = |(kind, _, check): (&str, bool, Check)| {
        let name = format!("{}{kind}", path.strip_prefix(root).unwrap().display());
        let path = path.to_owned();
        let text = text.clone();
        Trial::test(name, move || check(&path, &text))
    };
    kinds.into_iter().filter(|kind| kind.1).map(trial).collect()
}

fn find_files(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if path.is_dir() && !path.ends_with("inputs") && !path.ends_with("peers") {
            find_files(&path, found);
        } else if path
            .extension()
            .is_some_and(|extension| extension == "mlir" || extension == "ll")
        {
            found.push(path);
        }
    }
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests");
    let mut paths = Vec::new();
    find_files(&root, &mut paths);
    paths.sort();
    let trials = paths.iter().flat_map(|path| trials(&root, path)).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
