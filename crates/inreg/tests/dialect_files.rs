//! Loading dialect files: each mistake is found where it is, and none that loads makes anything
//! panic later.

use inreg::Pipeline;
use inreg::interp::{CheckOptions, check};

const HEADER: &str = "inreg-ops 1\ndialect t\n";
const TOY: &str = include_str!("../../../tests/dialect-files/inputs/toy.ops");
const MISTAKES: &str = include_str!("../../../tests/dialect-files/inputs/mistakes.ops");
const PROGRAMS: [&str; 3] = [
    include_str!("../../../tests/dialect-files/control.mlir"),
    include_str!("../../../tests/dialect-files/fields.mlir"),
    include_str!("../../../tests/dialect-files/kept.mlir"),
];

/// The line of the file's first mistake, and the message.
fn mistake(file: &str) -> Option<(&str, String)> {
    let error = inreg::load_dialect(&mut inreg::context(), file.to_owned()).err()?;
    let number = file[..error.offset() as usize].matches('\n').count();
    Some((
        file.lines().nth(number).unwrap_or_default(),
        error.to_string(),
    ))
}

#[test]
fn mistakes_are_found_on_their_lines() {
    let mut wrong = Vec::new();
    for part in MISTAKES.split("\n\n").skip(1) {
        let (marked, words) = part
            .lines()
            .find_map(|line| Some((line, line.split_once("// ERROR: ")?.1)))
            .unwrap();
        let file = format!("{HEADER}{part}");
        match mistake(&file) {
            Some((line, message)) if line == marked && message.contains(words) => {}
            found => wrong.push(format!("{part}\n=> {found:?}\n")),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_header_is_checked() {
    for (file, words) in [
        ("", "starts with 'inreg-ops 1'"),
        ("  inreg-ops 1\ndialect t", "at the left margin"),
        ("inreg-ops 2\ndialect t", "not 2"),
        ("inreg-ops 1\nop a", "expected 'dialect'"),
        ("inreg-ops 1\ndialect a.b", "name of a dialect"),
        ("inreg-ops 1\ndialect scf", "already loaded"),
    ] {
        assert!(
            mistake(file).is_some_and(|(_, message)| message.contains(words)),
            "{file:?}"
        );
    }
}

#[test]
fn definitions_that_double_are_stopped() {
    let levels: String = (0..40)
        .map(|level| format!("type-constraint c{level} = c{0} | c{0}\n", level + 1))
        .collect();
    let (_, message) = mistake(&format!("{HEADER}{levels}type-constraint c40 = i1\n")).unwrap();
    assert!(message.contains("too large"), "{message}");
}

/// What a program is promoted to under a file, if both are valid. Whatever is printed must read
/// back.
fn promoted(file: &str, program: &str) -> Option<String> {
    let mut cx = inreg::context();
    inreg::load_dialect(&mut cx, file.to_owned()).ok()?;
    let before = inreg::parse(&cx, program).ok()?;
    let mut after = before.clone();
    "promote"
        .parse::<Pipeline>()
        .unwrap()
        .run(&mut after.body)
        .unwrap_or_else(|error| panic!("{error}, under\n{file}"));
    let text = inreg::print(&after).unwrap();
    let again = inreg::parse(&cx, &text)
        .unwrap_or_else(|error| panic!("{error}, in\n{text}\nunder\n{file}"));
    assert_eq!(inreg::print(&again).unwrap(), text, "under\n{file}");
    let mut options = CheckOptions::default();
    (options.runs, options.limits.steps, options.function_steps) = (1, 10_000, 10_000);
    _ = check(&before, &after, &options, &|_, _| {});
    Some(text)
}

#[test]
fn files_are_read_as_editors_save_them() {
    let expected = promoted(TOY, PROGRAMS[0]).unwrap();
    let tabs = TOY.replace("\n  ", "\n\t");
    let mixed = TOY.replace("\n  role", "\n\trole");
    for file in [
        format!("\u{FEFF}{}", TOY.replace('\n', "\r\n")),
        tabs,
        mixed,
        TOY.replace('\n', " \n").trim_end().to_owned(),
    ] {
        assert_eq!(
            promoted(&file, PROGRAMS[0]).as_ref(),
            Some(&expected),
            "under {file:?}"
        );
    }
}

/// `MUTANTS` sets how many are tried.
#[test]
fn no_slip_in_a_file_leads_to_a_panic() {
    let count = std::env::var("MUTANTS").map_or(100, |count| count.parse().unwrap());
    let words = Vec::from_iter(TOY.split_inclusive([' ', '\n']));
    let mut state = 1u64;
    let mut useful = 0;
    let mut below = |bound: usize| {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    for turn in 0..count {
        let mut pieces = if turn % 2 == 0 {
            words.clone()
        } else {
            TOY.split_inclusive('\n').collect()
        };
        let at = below(pieces.len());
        let other = pieces[below(pieces.len())];
        match below(3) {
            0 => _ = pieces.remove(at),
            1 => pieces[at] = other,
            _ => pieces.insert(at, other),
        }
        useful +=
            usize::from(promoted(&pieces.concat(), PROGRAMS[below(PROGRAMS.len())]).is_some());
    }
    assert!(
        useful * 10 >= count,
        "only {useful} of {count} mutants could promote a program"
    );
}

#[test]
fn the_tutorial_works_as_it_is_written() {
    let block = |language| {
        include_str!("../../../docs/tutorial.md")
            .split(language)
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap()
    };
    let file = block("```text");
    let program = block("```mlir");
    let text = promoted(file, program).unwrap();
    assert!(
        text.contains("iter_args(%arg1 = %0)") && !text.contains("cell.new"),
        "{text}"
    );
    assert!(
        promoted(&file.replace("role loads $cell", ""), program)
            .unwrap()
            .contains("cell.new")
    );
}
