//! Tuned kernels print what their linalg ops print in the interpreter, at every vector length.
//!
//! `KERNEL_SEEDS=FROM..BELOW` tries other programs.

use std::ops::Range;
use std::process::Command;

use inreg::interp::{Console, Ending, RunOptions, VectorLength};
use inreg::ir::Context;
use inreg_testkit::{Choices, kernel_program};

const TARGETS: [&str; 4] = ["sme", "sve", "sme", "sme2"];
const LENGTHS: [u32; 5] = [128, 256, 512, 1024, 2048];

fn seeds(default: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("KERNEL_SEEDS") else { return default };
    let (from, below) = range.split_once("..").expect("KERNEL_SEEDS is FROM..BELOW");
    from.parse().unwrap()..below.parse().unwrap()
}

/// What a program prints at each of some lengths, and then what went wrong, if anything did.
fn interpret(cx: &Context, text: &str, lengths: &[u32]) -> Vec<String> {
    let module = inreg::parse(cx, text).unwrap_or_else(|error| panic!("{error} in\n{text}"));
    let run = |&bits: &u32| {
        let (mut options, mut out) = (RunOptions::default(), Vec::new());
        options.vector_length = VectorLength::from_bits(bits).unwrap();
        let run = inreg::interp::run(&module, &options, Console { out: &mut out, err: &mut Vec::new() }).unwrap();
        let printed = String::from_utf8(out).unwrap();
        match (run.ending, run.warning) {
            (Ending::Returned(_), None) => printed,
            problem => format!("{printed}{problem:?}"),
        }
    };
    lengths.iter().map(run).collect()
}

#[test]
fn kernels_agree_with_the_interpreter() {
    let (cx, seeds) = (inreg::context(), seeds(0..48));
    let mut tuned = 0;
    for seed in seeds.clone() {
        let text = kernel_program(&mut Choices::seeded(seed), 1, 5_000);
        let expected = interpret(&cx, &text, &[128]).remove(0);
        assert!(expected.trim().parse::<i64>().is_ok(), "seed {seed} gives {expected} from\n{text}");
        let pass = format!("linalg-to-kernels{{target={}}}", TARGETS[seed as usize % TARGETS.len()]);
        let optimized = inreg::optimize(&cx, text.as_bytes(), &pass.parse().unwrap(), &Default::default()).unwrap();
        let mut kernel = Vec::new();
        optimized.write_to(&mut kernel).unwrap();
        let kernel = String::from_utf8(kernel).unwrap();
        tuned += u64::from(kernel.contains("vector.vscale"));
        for (printed, bits) in interpret(&cx, &kernel, &LENGTHS).into_iter().zip(LENGTHS) {
            assert_eq!(printed, expected, "seed {seed} after {pass} at {bits} bits, from\n{text}");
        }
    }
    assert!(tuned * 4 >= (seeds.end - seeds.start) * 3, "only {tuned} programs got a kernel");
}

#[test]
#[ignore = "needs LLVM, the command in INREG and an emulator in QEMU"]
fn compiled_kernels_agree_with_the_interpreter() {
    let [inreg, qemu] = ["INREG", "QEMU"].map(|name| std::env::var_os(name).unwrap_or_else(|| panic!("set {name}")));
    let (cx, scratch) = (inreg::context(), tempfile::tempdir().unwrap());
    let (source, program) = (scratch.path().join("kernels.mlir"), scratch.path().join("kernels"));
    for seed in seeds(0..8) {
        let text = kernel_program(&mut Choices::seeded(seed), 6, 60_000);
        let (expected, target) = (interpret(&cx, &text, &[128]).remove(0), TARGETS[seed as usize % TARGETS.len()]);
        std::fs::write(&source, &text).unwrap();
        let mut compile = Command::new(&inreg);
        compile.args(["compile", "--target", target, "--emit", "exe", "-o"]).args([&program, &source]);
        assert!(compile.status().unwrap().success(), "seed {seed} does not compile for {target}:\n{text}");
        for (index, bits) in LENGTHS.into_iter().enumerate() {
            // The length outside streaming mode is another one.
            let (streaming, other) = (bits / 8, LENGTHS[(index + 2) % LENGTHS.len()] / 8);
            let cpu =
                format!("max,sme_fa64=off,sme-default-vector-length={streaming},sve-default-vector-length={other}");
            let output = Command::new(&qemu).args(["-cpu", &cpu]).arg(&program).output().unwrap();
            let printed = String::from_utf8_lossy(&output.stdout);
            assert_eq!(printed, expected, "seed {seed} for {target} on {cpu} ends in {}:\n{text}", output.status);
        }
    }
}
