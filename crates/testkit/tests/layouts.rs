//! What the passes make of a module without a data layout must be right on every target.
//!
//! A program is generated for one layout, optimized without it, and judged with it again.

use inreg_testkit::{Campaign, Choices, GENERATORS, Generator};

const STATEMENT: &str = "target datalayout = ";

fn aggregates(choices: &mut Choices) -> String {
    let is_text = |each: &&Generator| ["llvm-ir", "llvm-ir-aggregates"].contains(&each.name);
    let generators: Vec<&Generator> = GENERATORS.iter().filter(is_text).collect();
    (choices.pick(&generators).generate)(choices)
}

/// The same programs on a target that aligns nothing to more than four bytes.
fn less_aligned(choices: &mut Choices) -> String {
    aggregates(choices).replacen("i64:64-i128:128", "i64:32-f64:32-v64:32-v128:32", 1)
}

fn optimize_without_layout(program: &str, passes: &str) -> Result<String, String> {
    let (layout, rest) = program.split_once('\n').expect("it has several lines");
    assert!(layout.starts_with(STATEMENT));
    let pipeline = passes.parse().expect("the passes exist");
    let optimized = inreg::optimize(
        &inreg::context(),
        rest.as_bytes(),
        &pipeline,
        &inreg::Options::default(),
    );
    let text = optimized.map_err(|error| error.to_string())?.text;
    Ok(format!("{layout}\n{}", String::from_utf8_lossy(&text)))
}

#[test]
fn output_without_a_layout_is_right_on_each_target() {
    let count =
        std::env::var("INREG_PROGRAMS").map_or(30, |count| count.parse().expect("a number"));
    for passes in ["sroa", "mem2reg"] {
        for generate in [aggregates, less_aligned] {
            let campaign = Campaign {
                generator: Generator {
                    name: "layouts",
                    generate,
                },
                seeds: 0..count,
                runs: 4,
                threads: 1,
            };
            let outcome =
                campaign.test_rewrite(&|program| optimize_without_layout(program, passes), &|| {});
            let tally = outcome.unwrap_or_else(|failure| panic!("{passes}: {failure}"));
            assert!(
                tally.changed * 3 > tally.programs && tally.compared > tally.programs,
                "{passes}: {tally}"
            );
            println!("{passes}: {tally}");
        }
    }
}
