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
    for line in text.lines().filter_map(|line| directive(line, "RUN:")) {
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

fn check_round_trip(text: &str, flags: &str) -> Result<(), Failed> {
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
    compare(
        &code(text),
        &code(&print(&print(text, &["--mlir-print-op-generic"])?, &[])?),
    )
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

fn check(path: &Path) -> Result<(), Failed> {
    let text = fs::read_to_string(path)?;
    let find = |name| text.lines().find_map(|line| directive(line, name));
    let results = [
        find("RUN:").map(|_| check_runs(path, &text)),
        find("ROUNDTRIP").map(|flags| check_round_trip(&text, flags.trim_start_matches(':'))),
        find("ERROR:").map(|_| check_errors(path, &text)),
    ];
    results
        .into_iter()
        .flatten()
        .reduce(Result::and)
        .unwrap_or_else(|| Err("it has no RUN, ROUNDTRIP or ERROR line".into()))
}

fn find_files(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if path.is_dir() && !path.ends_with("inputs") {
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
    let trial = |path: PathBuf| {
        Trial::test(
            path.strip_prefix(&root).unwrap().display().to_string(),
            move || check(&path),
        )
    };
    libtest_mimic::run(
        &Arguments::from_args(),
        paths.into_iter().map(trial).collect(),
    )
    .exit();
}
