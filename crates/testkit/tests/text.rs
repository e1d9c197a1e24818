//! Ops that are kept as text, on generated programs.

use inreg::{Options, Pipeline};
use inreg_testkit::{Campaign, GENERATORS, Generator};

/// Put before the name of an op, it makes that of a dialect which nothing declares.
const DISGUISE: &str = "hidden_";

/// Disguises each op whose name starts with `prefix`. Types, attributes and strings stay as they
/// are.
fn hide(text: &str, prefix: &str) -> String {
    let disguise = |line: &str| {
        let code = line.trim_start();
        let name = code
            .split_once(" = ")
            .filter(|_| code.starts_with('%'))
            .map_or(code, |(_, rest)| rest);
        let (results, op) = line.split_at(line.len() - name.len());
        [
            results,
            if op.starts_with(prefix) { DISGUISE } else { "" },
            op,
            "\n",
        ]
        .concat()
    };
    text.lines().map(disguise).collect()
}

fn optimize(text: &str, passes: &str) -> Result<String, String> {
    let mut options = Options::default();
    options.verify_each = true;
    let pipeline: Pipeline = passes.parse().unwrap();
    let done = inreg::optimize(&inreg::context(), text.as_bytes(), &pipeline, &options);
    done.map(|done| String::from_utf8(done.text).unwrap())
        .map_err(|error| error.to_string())
}

fn campaign(generator: &str, seeds: std::ops::Range<u64>) -> Campaign {
    let generator: Generator = *GENERATORS
        .iter()
        .find(|known| known.name == generator)
        .unwrap();
    Campaign {
        generator,
        seeds,
        runs: 3,
        threads: 1,
    }
}

#[test]
fn hiding_ops_from_the_parser_changes_no_behaviour() {
    let cases = [
        ("memref", "arith."),
        ("memref", "memref.store"),
        ("memref", "memref.load"),
        ("memref", "scf."),
        ("memref", "cf."),
        ("memref-views", "memref.subview"),
        ("affine", "affine."),
        ("affine", "affine.store"),
        ("affine", "arith."),
        ("llvm", "llvm.cond_br"),
        ("llvm", "llvm.switch"),
        ("llvm-aggregates", "llvm.getelementptr"),
        ("llvm-aggregates", "llvm.intr."),
    ];
    for (round, (generator, prefix)) in (0..).zip(cases) {
        let texts = std::sync::atomic::AtomicUsize::new(0);
        let rewrite = |text: &str| {
            let optimized = optimize(&hide(text, prefix), "promote")?;
            texts.fetch_add(
                optimized.matches(DISGUISE).count(),
                std::sync::atomic::Ordering::Relaxed,
            );
            Ok(optimized.replace(DISGUISE, ""))
        };
        let outcome = campaign(generator, round * 8..round * 8 + 8).test_rewrite(&rewrite, &|| {});
        let tally =
            outcome.unwrap_or_else(|failure| panic!("without {prefix} on {generator}: {failure}"));
        assert!(
            texts.into_inner() > 0 && tally.compared > 0,
            "hiding {prefix} on {generator} tested nothing: {tally}"
        );
    }
}
