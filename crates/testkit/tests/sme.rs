//! Each step of the lowering of SME tiles, on generated programs, judged by the interpreter.

use std::ops::Range;

use inreg_testkit::{Campaign, GENERATORS};

/// The passes that take tiles to intrinsics, in order.
const STEPS: [&str; 9] = [
    "mem2reg",
    "arm-sme-vector-legalization",
    "convert-vector-to-arm-sme",
    "arm-sme-outer-product-fusion",
    "arm-sme-pass-in-memory",
    "convert-arm-sme-to-scf",
    "convert-scf-to-cf",
    "allocate-arm-sme-tiles",
    "convert-arm-sme-to-llvm",
];

/// Compares programs with what `passes` make of them, at the first so many vector lengths.
fn check(generator: &str, passes: &[&str], seeds: Range<u64>, lengths: u32) {
    let generator = *GENERATORS
        .iter()
        .find(|known| known.name == generator)
        .unwrap();
    let passes = passes.join(",");
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let outcome = Campaign {
        generator,
        seeds,
        runs: lengths,
        threads,
    }
    .test(&passes.parse().unwrap(), &|| {});
    let tally = outcome.unwrap_or_else(|failure| panic!("{passes}: {failure}"));
    assert!(
        tally.changed > 0 && tally.compared == tally.changed * u64::from(lengths),
        "{passes}: {tally}"
    );
}

#[test]
fn each_step_keeps_tiles_of_every_width() {
    const PROGRAMS: u64 = 6;
    for (last, round) in (1..STEPS.len()).zip(0..) {
        check(
            "sme",
            &STEPS[..=last],
            round * PROGRAMS..(round + 1) * PROGRAMS,
            1,
        );
    }
}

#[test]
fn each_step_is_right_at_every_length() {
    for (last, seed) in (2..STEPS.len()).zip(0..) {
        check("sme-small", &STEPS[..=last], seed..seed + 1, 5);
    }
}

#[test]
fn the_other_passes_keep_tiles() {
    check("sme", &["promote", "canonicalize", "cse"], 100..106, 2);
    check("sme", &["mem2reg", "test-lower-to-arm-sme"], 200..206, 2);
}
