//! The long form of the property tests: `cargo generated --passes mem2reg --count 100000`.

#![forbid(unsafe_code)]

use std::process::ExitCode;

use clap::Parser;
use clap::builder::PossibleValuesParser;
use indicatif::ProgressBar;
use inreg::Pipeline;
use inreg_testkit::{Campaign, Choices, GENERATORS, NARROW_INDEX, Tally, close};

/// Tests inreg's passes on random programs.
#[derive(Parser)]
#[command(name = "cargo generated")]
struct Cli {
    /// A pipeline to test, such as `sroa,mem2reg`; it may be repeated. By default, each pass that
    /// does not lower
    #[arg(long, value_name = "PIPELINE")]
    passes: Vec<String>,
    /// A generator to use; it may be repeated. By default, all
    #[arg(long, value_parser = PossibleValuesParser::new(GENERATORS.iter().chain([&NARROW_INDEX]).map(|generator| generator.name)))]
    generator: Vec<String>,
    /// How many programs to try for each pipeline, shared among the generators
    #[arg(long, default_value_t = 10_000)]
    count: u32,
    /// The seed of each generator's first program
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// How many inputs each function is run on
    #[arg(long, default_value_t = 6)]
    runs: u32,
    /// How many threads to use; by default, one for each processor
    #[arg(long)]
    threads: Option<usize>,
    /// Print each generator's first program, and test nothing
    #[arg(long)]
    print: bool,
    /// Print it as a program that runs by itself, if it is in the func dialect
    #[arg(long, requires = "print")]
    closed: bool,
}

fn main() -> ExitCode {
    let mut cli = Cli::parse();
    let is_chosen =
        |name: &str| cli.generator.is_empty() || cli.generator.iter().any(|chosen| chosen == name);
    let generators = Vec::from_iter(
        GENERATORS
            .iter()
            .chain((!cli.generator.is_empty()).then_some(&NARROW_INDEX))
            .copied()
            .filter(|generator| is_chosen(generator.name)),
    );
    let first = u64::from(cli.seed);
    let each = u64::from(cli.count).div_ceil(generators.len() as u64);
    if cli.print {
        for generator in generators {
            let mut choices = Choices::seeded(first);
            let text = (generator.generate)(&mut choices);
            print!(
                "{}",
                if cli.closed {
                    close(&text, &mut choices)
                } else {
                    text
                }
            );
        }
        return ExitCode::SUCCESS;
    }
    if cli.passes.is_empty() {
        cli.passes.extend(
            inreg::passes()
                .filter(|pass| !pass.lowers())
                .map(|pass| pass.name.to_owned()),
        );
    }
    let threads = cli
        .threads
        .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let mut status = ExitCode::SUCCESS;
    for passes in &cli.passes {
        let pipeline: Pipeline = match passes.parse() {
            Ok(pipeline) => pipeline,
            Err(error) => {
                eprintln!("error: {error}");
                return ExitCode::from(2);
            }
        };
        let mut total = Tally::default();
        for &generator in &generators {
            let campaign = Campaign {
                generator,
                seeds: first..first + each,
                runs: cli.runs,
                threads,
            };
            let bar = ProgressBar::new(each);
            let outcome = campaign.test(&pipeline, &|| bar.inc(1));
            bar.finish_and_clear();
            match outcome {
                Ok(tally) => {
                    println!("{passes} on {}: {tally}", generator.name);
                    total = total + tally;
                }
                Err(failure) => {
                    println!("{passes} on {}: {failure}", generator.name);
                    status = ExitCode::FAILURE;
                }
            }
        }
        println!("{passes} in all: {total}");
    }
    status
}
