//! Every pass on a few programs of every generator, and the harness itself on rewrites that are
//! wrong.

use inreg_testkit::{Campaign, GENERATORS, Generator, Tally};

fn campaign(generator: Generator, seeds: std::ops::Range<u64>) -> Campaign {
    Campaign {
        generator,
        seeds,
        runs: 4,
        threads: std::thread::available_parallelism().map_or(1, usize::from),
    }
}

#[test]
fn every_pass_refines_generated_programs() {
    const PROGRAMS: u64 = 12;
    const LEAST_CHANGED: u64 = 3;
    for (pass, round) in inreg::passes().filter(|pass| !pass.lowers()).zip(0..) {
        let mut total = Tally::default();
        // Programs that run at every vector length take longer, and have tests of their own.
        for &generator in GENERATORS
            .iter()
            .filter(|each| !each.name.starts_with("sme") && each.name != "vectors")
        {
            // Few nests have two loops that can be fused or swapped.
            let is_rare = generator.name == "nests" && pass.name.starts_with("affine-loop-");
            let count = if is_rare { 5 * PROGRAMS } else { PROGRAMS };
            let campaign = campaign(generator, round * count..(round + 1) * count);
            let outcome = campaign.test(&pass.name.parse().unwrap(), &|| {});
            let tally = outcome
                .unwrap_or_else(|failure| panic!("{} on {}: {failure}", pass.name, generator.name));
            println!("{} on {}: {tally}", pass.name, generator.name);
            total = total + tally;
        }
        // A pass that never fires would refine every program.
        assert!(
            total.changed >= LEAST_CHANGED && total.compared > total.discarded * 4,
            "too little of {} was tested: {total}",
            pass.name
        );
    }
}

#[test]
fn a_dropped_store_is_caught_and_shrunk() {
    let is_store = |line: &&str| {
        line.split_whitespace()
            .next()
            .is_some_and(|word| word.ends_with("store"))
    };
    // The helpers, which need their stores to end loops, come after the function under test.
    let drop_stores = |text: &str| {
        let (tested, helpers) = text.split_at(text.find("\n}\n").unwrap());
        Ok(Vec::from_iter(tested.lines().filter(|line| !is_store(line))).join("\n") + helpers)
    };
    for &generator in GENERATORS
        .iter()
        .filter(|generator| ["memref", "llvm-ir"].contains(&generator.name))
    {
        let failure = campaign(generator, 0..20)
            .test_rewrite(&drop_stores, &|| {})
            .unwrap_err();
        let tested = &failure.program[..failure.program.find("\n}\n").unwrap()];
        assert!(
            failure.problem.contains("differs") && tested.lines().count() < 30,
            "{failure}"
        );
    }
}
