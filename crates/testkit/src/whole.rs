//! Judging passes that change the types of functions, by what whole programs print.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use inreg::Pipeline;
use inreg::interp::{Console, Ending, RunOptions, run};
use inreg::ir::Context;

use crate::campaign::optimize;
use crate::shrink::shrink;
use crate::{Choices, Failure, Generator};

/// What a program prints, and how many allocations it leaves behind.
fn observe(cx: &Context, text: &str) -> Result<(String, usize), String> {
    let at = |error: inreg::Diagnostic| {
        let line = text[..text.len().min(error.offset() as usize)]
            .matches('\n')
            .count();
        format!(
            "{error}\nat: {}",
            text.lines().nth(line).unwrap_or_default()
        )
    };
    let module = inreg::parse(cx, text).map_err(at)?;
    let mut printed = Vec::new();
    let run = run(
        &module,
        &RunOptions::default(),
        Console {
            out: &mut printed,
            err: &mut Vec::new(),
        },
    )
    .map_err(at)?;
    match (run.ending, run.warning) {
        (Ending::Stopped(stop), _) => Err(at(stop.diagnostic)),
        (_, Some(unwritten)) => Err(at(unwritten)),
        _ => Ok((String::from_utf8_lossy(&printed).into_owned(), run.unfreed)),
    }
}

/// The kind of problem, and its description.
fn judge(cx: &Context, text: &str, pipeline: &Pipeline) -> Result<(), (&'static str, String)> {
    let (expected, _) = observe(cx, text).map_err(|problem| ("the program is wrong", problem))?;
    let rewritten = catch_unwind(AssertUnwindSafe(|| optimize(cx, text, pipeline)))
        .map_err(|_| ("it panics", String::new()))?;
    let rewritten = rewritten.map_err(|problem| ("the passes fail", problem))?;
    let wrong = |kind, problem: String| (kind, format!("{problem}\nThe result is:\n{rewritten}"));
    match observe(cx, &rewritten).map_err(|problem| wrong("the result stops", problem))? {
        (printed, _) if printed != expected => Err(wrong(
            "the output differs",
            format!("{expected}\nbecomes\n{printed}"),
        )),
        (_, unfreed @ 1..) => Err(wrong(
            "the result leaks",
            format!("{unfreed} allocation(s)"),
        )),
        _ => Ok(()),
    }
}

/// Requires the program of each seed to print the same after the passes, and then to free all that
/// it allocates.
///
/// # Errors
/// The failure with the lowest seed.
pub fn test_whole_programs(
    generator: Generator,
    seeds: Range<u64>,
    pipeline: &Pipeline,
) -> Result<(), Failure> {
    let cx = inreg::context();
    for seed in seeds {
        let Err((kind, mut detail)) = judge(
            &cx,
            &(generator.generate)(&mut Choices::seeded(seed)),
            pipeline,
        ) else {
            continue;
        };
        let program = shrink(generator, seed, |text| {
            judge(&cx, text, pipeline)
                .err()
                .filter(|again| again.0 == kind)
                .map(|again| detail = again.1)
                .is_some()
        });
        return Err(Failure {
            seed,
            program,
            problem: format!("{kind}: {detail}"),
        });
    }
    Ok(())
}
