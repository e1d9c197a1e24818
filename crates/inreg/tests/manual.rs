//! The manual is true: its links lead somewhere, its examples do what it shows, and its generated
//! pages are current.
#![cfg(feature = "cli")]

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use inreg::ir::{Body, Builder, Location, Point};
use inreg::slots::Interfaces;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn read(path: &str) -> String {
    fs::read_to_string(root().join(path)).unwrap()
}

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths = docs
        .chain([root().join("README.md")])
        .filter(|path| path.extension().unwrap() == "md");
    paths
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

/// The text of each fenced block in a language.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

/// The exit status of a command line that starts with `inreg`, and all that it prints.
fn run(line: &str) -> (Option<i32>, String) {
    let words = line.split(" #").next().unwrap().split_whitespace().skip(1);
    let output = Command::new(env!("CARGO_BIN_EXE_inreg"))
        .current_dir(root())
        .args(words)
        .output()
        .unwrap();
    (
        output.status.code(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

/// The lines of an excerpt are in the whole, in order, whatever their indentation. `...` stands for
/// any.
#[track_caller]
fn assert_excerpt(excerpt: &str, whole: &str) {
    let mut lines = whole.lines().map(str::trim);
    for wanted in excerpt
        .lines()
        .map(str::trim)
        .filter(|line| !["", "..."].contains(line))
    {
        assert!(
            lines.any(|line| line == wanted),
            "`{wanted}` is not in\n{whole}"
        );
    }
}

#[test]
fn links_lead_to_files_and_headings() {
    let anchor = |heading: &str| {
        heading
            .trim()
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for (path, page) in pages() {
        let prose: String = page.split('`').step_by(2).collect();
        let links = prose
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                path.clone()
            } else {
                path.with_file_name(file)
            };
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| {
                    line.starts_with('#') && anchor(line.trim_start_matches('#')) == heading
                })
            };
            assert!(
                target.exists() && (heading.is_empty() || has_heading()),
                "{}: {link}",
                path.display()
            );
        }
    }
}

#[test]
fn transcripts_are_what_the_command_prints() {
    let pages = pages();
    let transcripts: Vec<&str> = pages
        .iter()
        .flat_map(|(_, page)| blocks(page, "console"))
        .collect();
    assert!(transcripts.len() >= 3);
    for (command, shown) in transcripts
        .iter()
        .map(|block| block.split_once('\n').unwrap())
    {
        assert_excerpt(shown, &run(command.strip_prefix("$ ").unwrap()).1);
    }
}

/// Most of their files are the reader's, so this stops at the command line.
#[test]
fn command_lines_have_flags_and_passes_that_exist() {
    let pages = pages();
    let lines = pages
        .iter()
        .flat_map(|(_, page)| blocks(page, "sh"))
        .flat_map(str::lines);
    let commands: Vec<&str> = lines
        .flat_map(|line| line.split(" | "))
        .filter(|part| part.starts_with("inreg "))
        .collect();
    assert!(commands.len() >= 20);
    for command in commands {
        let (status, printed) = run(&format!(
            "{} --help",
            command.split(['#', '>']).next().unwrap()
        ));
        assert_eq!(status, Some(0), "{command}: {printed}");
    }
}

#[test]
fn the_readme_shows_its_example_before_and_after() {
    let readme = read("README.md");
    let [before, after] = blocks(&readme, "mlir")[..] else {
        panic!("the README has two listings")
    };
    assert_excerpt(before, &read("examples/sum.mlir"));
    assert_excerpt(after, &run("inreg opt --promote examples/sum.mlir").1);
}

#[test]
fn rust_listings_are_from_code_that_is_tested() {
    let sources = [
        "examples/custom_op.rs",
        "examples/user_pass.rs",
        "src/lib.rs",
    ];
    let source = sources
        .map(|path| read(&format!("crates/inreg/{path}")))
        .concat()
        .replace("//! ", "");
    for page in ["docs/tutorial.md", "docs/library.md"].map(read) {
        assert!(!blocks(&page, "rust").is_empty());
        for listing in blocks(&page, "rust") {
            assert_excerpt(listing, &source);
        }
    }
}

fn assert_current(path: &str, generated: &str) {
    if env::var_os("UPDATE_EXPECT").is_some() {
        fs::write(root().join(path), generated).unwrap();
    }
    assert!(
        read(path) == generated,
        "{path} is out of date: run this test with UPDATE_EXPECT=1"
    );
}

#[test]
fn the_page_of_passes_is_current() {
    let mut page =
        "# Passes\n\nThis page is generated from the table of passes. [`inreg opt`](opt.md) takes each as a flag.\n\n\
                    | Pass | In `--promote` | What it does | Options, with their defaults |\n|---|---|---|---|\n"
            .to_owned();
    for pass in inreg::passes() {
        let options = pass
            .options()
            .into_iter()
            .map(|option| match &*option.value {
                "" => format!("`{}`: {}", option.name, option.summary),
                default => format!("`{}={default}`: {}", option.name, option.summary),
            });
        let options = options.collect::<Vec<_>>().join("<br>");
        let mark = if pass.in_promote() { "Yes" } else { "" };
        writeln!(
            page,
            "| `--{}` | {mark} | {} | {options} |",
            pass.name, pass.summary
        )
        .unwrap();
    }
    assert_current("docs/passes.md", &page);
}

#[test]
fn the_page_of_ops_is_current() {
    let cx = inreg::context();
    let mut dialects = BTreeMap::<&str, BTreeMap<&str, bool>>::new();
    let mut body = Body::new(&cx);
    let interfaces = cx.extension::<Interfaces>().unwrap();
    let mut builder = Builder {
        point: Point::End(body.top()),
        location: Location::default(),
        body: &mut body,
    };
    for kind in cx.op_kinds() {
        let op = builder.op(kind).build(&[]);
        let (dialect, name) = cx.op_name(kind).split_once('.').unwrap();
        dialects
            .entry(dialect)
            .or_default()
            .insert(name, interfaces.knows(builder.body, op));
    }
    // Its ops have no MLIR text. They hold what only LLVM IR has.
    dialects.remove("ll");
    let mut page = "# Supported ops\n\nThis page is generated from the dialect files. Each op is read, verified and printed. Those in \
                    **bold** implement a\n[memory-slot interface](mem2reg.md): they make, access or carry slots. \
                    [`run`](run-and-check.md) and [`compile`](compile.md) say\nwhich ops they do not take.\n"
        .to_owned();
    for (dialect, ops) in dialects {
        let names = ops.iter().map(|(name, &is_bold)| {
            if is_bold {
                format!("**`{name}`**")
            } else {
                format!("`{name}`")
            }
        });
        let lines: Vec<String> = names
            .collect::<Vec<_>>()
            .chunks(6)
            .map(|line| line.join(", "))
            .collect();
        write!(page, "\n## {dialect}\n\n{}\n", lines.join(",\n")).unwrap();
    }
    assert_current("docs/ops.md", &page);
}
