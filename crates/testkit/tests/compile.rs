//! The LLVM IR that `inreg compile` makes prints what its source does, when the interpreter runs
//! both.

use std::fs;
use std::path::Path;

use inreg::interp::{Console, Ending, RunOptions, run};
use inreg::{CompileOptions, Target};
use inreg_testkit::{Campaign, Choices, GENERATORS, Generator, close};

/// What a program prints, or why that means nothing.
fn output(text: &[u8], bits: &str) -> Result<String, String> {
    let cx = inreg::context();
    let mut options = RunOptions::default();
    let mut out = Vec::new();
    options.vector_length = bits.parse().unwrap();
    let module = inreg::parse(&cx, text)
        .unwrap_or_else(|error| panic!("{error} in\n{}", String::from_utf8_lossy(text)));
    let done = run(
        &module,
        &options,
        Console {
            out: &mut out,
            err: &mut Vec::new(),
        },
    )
    .unwrap();
    match (done.ending, done.warning) {
        (Ending::Stopped(stop), _) => Err(stop.diagnostic.to_string()),
        (_, Some(warning)) => Err(warning.to_string()),
        _ => Ok(String::from_utf8_lossy(&out).into_owned()),
    }
}

/// Returns whether the program is defined, and so could be compared.
fn compare(name: &str, text: &str) -> bool {
    let is_scalable = text.contains("x[") || text.contains("vector<[");
    [(Target::Host, "128"), (Target::Sve, "256")][..1 + usize::from(is_scalable)]
        .iter()
        .all(|&(target, bits)| {
            let Ok(expected) = output(text.as_bytes(), bits) else {
                return false;
            };
            let mut options = CompileOptions::default();
            (options.target, options.entry, options.verify_each) =
                (target, Some("main".to_owned()), true);
            let compiled = inreg::compile(&inreg::context(), text.as_bytes(), &options);
            let compiled =
                compiled.unwrap_or_else(|error| panic!("{name} for {target:?}: {error}"));
            assert_eq!(
                output(&compiled.llvm_ir, bits),
                Ok(expected),
                "{name} for {target:?}"
            );
            true
        })
}

fn generators() -> impl Iterator<Item = Generator> {
    let names = [
        "affine",
        "memref",
        "memref-views",
        "memref-tiles",
        "arith",
        "vectors",
    ];
    GENERATORS
        .iter()
        .copied()
        .filter(move |generator| names.contains(&generator.name))
}

#[test]
fn generated_programs_print_the_same() {
    const PROGRAMS: u64 = 8;
    for generator in generators() {
        let is_compared = |&seed: &u64| {
            let mut choices = Choices::seeded(seed);
            let text = close(&(generator.generate)(&mut choices), &mut choices);
            compare(&format!("{} with seed {seed}", generator.name), &text)
        };
        let compared = (0..PROGRAMS).filter(is_compared).count() as u64;
        assert!(
            compared * 4 >= PROGRAMS,
            "only {compared} programs of {} were defined",
            generator.name
        );
    }
}

#[test]
fn written_programs_print_the_same() {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests");
    let own = fs::read_dir(tests.join("compile/inputs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for path in own
        .chain(["numbers", "memrefs", "vectors"].map(|name| tests.join(format!("run/{name}.mlir"))))
    {
        let text = fs::read_to_string(&path).unwrap();
        assert!(
            compare(&path.display().to_string(), &text),
            "{path:?}: {:?}",
            output(text.as_bytes(), "128")
        );
    }
}

#[test]
fn the_steps_that_keep_signatures_refine_generated_programs() {
    let steps = "lower-affine,arith-expand,convert-vector-to-scf,loop-invariant-code-motion,convert-scf-to-cf";
    for generator in generators() {
        let campaign = Campaign {
            generator,
            seeds: 100..104,
            runs: 3,
            threads: 2,
        };
        campaign
            .test(&steps.parse().unwrap(), &|| {})
            .unwrap_or_else(|failure| panic!("{}: {failure}", generator.name));
    }
}
