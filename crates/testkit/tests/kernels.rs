//! Tuned kernels print what their linalg ops print in the interpreter, at every vector length.
//!
//! `KERNEL_SEEDS=FROM..BELOW` tries other programs.

use std::ops::Range;
use std::process::Command;

use inreg::interp::{Console, Ending, RunOptions, VectorLength};
use inreg::ir::Context;
use inreg_testkit::{Choices, kernel_program, network_program};

const MACHINES: [&str; 8] = [
    "sme", "sve", "avx2", "sme2", "neon", "sme", "avx512", "sse2",
];
const TARGETS: [&str; 4] = ["sme", "sve", "host", "sme2"];
/// Processors for the target `host`. The last two make it choose SVE and SME.
const CPUS: [&str; 5] = [
    "x86-64-v3",
    "neoverse-n1",
    "x86-64",
    "neoverse-v1",
    "apple-m4",
];
const LENGTHS: [u32; 5] = [128, 256, 512, 1024, 2048];

fn seeds(default: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("KERNEL_SEEDS") else {
        return default;
    };
    let (from, below) = range.split_once("..").expect("KERNEL_SEEDS is FROM..BELOW");
    from.parse().unwrap()..below.parse().unwrap()
}

/// What a program prints, and then what went wrong, if anything did.
fn interpret(cx: &Context, text: &str, bits: u32) -> String {
    let module = inreg::parse(cx, text).unwrap_or_else(|error| panic!("{error} in\n{text}"));
    let mut options = RunOptions::default();
    let mut out = Vec::new();
    options.vector_length = VectorLength::from_bits(bits).unwrap();
    let run = inreg::interp::run(
        &module,
        &options,
        Console {
            out: &mut out,
            err: &mut Vec::new(),
        },
    )
    .unwrap();
    let printed = String::from_utf8(out).unwrap();
    match (run.ending, run.warning) {
        (Ending::Returned(_), None) => printed,
        problem => format!("{printed}{problem:?}"),
    }
}

/// Runs some passes and then the kernel generator, on a machine and at a vector length that the
/// seed picks, and requires the result to print the same. Returns whether it has a kernel.
fn check_interpreted(cx: &Context, text: &str, passes: &str, seed: u64) -> bool {
    let expected = interpret(cx, text, 128);
    let is_hash = |line: &str| line.parse::<i64>().is_ok();
    assert!(
        !expected.is_empty() && expected.lines().all(is_hash),
        "seed {seed} gives {expected} from\n{text}"
    );
    let machine = MACHINES[seed as usize % MACHINES.len()];
    let passes = format!("{passes}linalg-to-kernels{{target={machine}}}");
    let optimized = inreg::optimize(
        cx,
        text.as_bytes(),
        &passes.parse().unwrap(),
        &Default::default(),
    );
    let kernel = String::from_utf8(optimized.unwrap().text).unwrap();
    let bits = length_for(seed);
    assert_eq!(
        interpret(cx, &kernel, bits),
        expected,
        "seed {seed} after {passes} at {bits} bits, from\n{text}"
    );
    kernel.contains("@inreg_kernel_")
}

fn length_for(seed: u64) -> u32 {
    LENGTHS[seed as usize % LENGTHS.len()]
}

#[test]
fn kernels_agree_with_the_interpreter() {
    let cx = inreg::context();
    let seeds = seeds(0..80);
    let is_tuned = |&seed: &u64| {
        // An outer product costs the interpreter the length's square.
        let work = 400_000 / length_for(seed) as usize;
        check_interpreted(
            &cx,
            &kernel_program(&mut Choices::seeded(seed), 1, work),
            "",
            seed,
        )
    };
    let tuned = seeds.clone().filter(is_tuned).count();
    assert!(
        tuned * 3 >= seeds.count() * 2,
        "only {tuned} programs got a kernel"
    );
}

#[test]
fn networks_agree_with_the_interpreter_fused_and_not() {
    let cx = inreg::context();
    for seed in seeds(0..24) {
        let text = network_program(&mut Choices::seeded(seed), 3, 20);
        let fusion = if seed % 3 == 0 {
            ""
        } else {
            "linalg-fuse-elementwise-ops,"
        };
        check_interpreted(&cx, &text, &format!("{fusion}one-shot-bufferize,"), seed);
    }
}

/// Compiles a program, and requires it to print, natively or under QEMU, what it does in the
/// interpreter.
fn check_compiled(cx: &Context, text: &str, target: &str, name: &str) {
    let [inreg, qemu] = ["INREG", "QEMU"]
        .map(|name| std::env::var_os(name).unwrap_or_else(|| panic!("set {name}")));
    let expected = interpret(cx, text, 128);
    let scratch = tempfile::tempdir().unwrap();
    let source = scratch.path().join("kernels.mlir");
    let program = scratch.path().join("kernels");
    std::fs::write(&source, text).unwrap();
    let mut compile = Command::new(&inreg);
    compile
        .args(["compile", "--target", target, "--emit", "exe", "-o"])
        .args([&program, &source]);
    assert!(
        compile.status().unwrap().success(),
        "{name} does not compile for {target}:\n{text}"
    );
    if target == "host" {
        let output = Command::new(&program).output().unwrap();
        return assert_eq!(
            String::from_utf8_lossy(&output.stdout),
            expected,
            "{name} ends in {}:\n{text}",
            output.status
        );
    }
    for (index, bits) in LENGTHS.into_iter().enumerate() {
        // The length outside streaming mode is another one.
        let streaming = bits / 8;
        let other = LENGTHS[(index + 2) % LENGTHS.len()] / 8;
        let cpu = format!(
            "max,sme_fa64=off,sme-default-vector-length={streaming},sve-default-vector-length={other}"
        );
        let output = Command::new(&qemu)
            .args(["-cpu", &cpu])
            .arg(&program)
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert_eq!(
            printed, expected,
            "{name} for {target} on {cpu} ends in {}:\n{text}",
            output.status
        );
    }
}

/// Whether this machine can run code for a processor, by itself or under QEMU.
fn can_run(cpu: &str) -> bool {
    #[cfg(target_arch = "x86_64")]
    let can = cpu != "x86-64-v3" || is_x86_feature_detected!("avx2");
    #[cfg(not(target_arch = "x86_64"))]
    let can = !cpu.starts_with("x86");
    can
}

#[test]
#[ignore = "needs LLVM, the command in INREG and an emulator in QEMU"]
fn kernels_for_named_processors_agree_with_the_interpreter() {
    let cx = inreg::context();
    let inreg = std::env::var_os("INREG").expect("set INREG");
    let cpus = Vec::from_iter(CPUS.into_iter().filter(|cpu| can_run(cpu)));
    for seed in seeds(0..5) {
        let choices = &mut Choices::seeded(seed);
        let cpu = cpus[seed as usize % cpus.len()];
        for text in [
            kernel_program(choices, 3, 60_000),
            network_program(choices, 3, 40),
        ] {
            let source = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&source, &text).unwrap();
            let mut run = Command::new(&inreg);
            let output = run
                .args(["compile", "--run", "--cpu", cpu])
                .arg(source.path());
            let output = output.output().unwrap();
            assert_eq!(
                String::from_utf8_lossy(&output.stdout),
                interpret(&cx, &text, 128),
                "seed {seed} for {cpu} says {}:\n{text}",
                String::from_utf8_lossy(&output.stderr)
            );
        }
    }
}

#[test]
#[ignore = "needs LLVM, the command in INREG and an emulator in QEMU"]
fn compiled_kernels_agree_with_the_interpreter() {
    let cx = inreg::context();
    for seed in seeds(0..8) {
        let choices = &mut Choices::seeded(seed);
        let target = TARGETS[seed as usize % TARGETS.len()];
        for text in [
            kernel_program(choices, 5, 60_000),
            network_program(choices, 4, 40),
        ] {
            check_compiled(&cx, &text, target, &format!("seed {seed}"));
        }
    }
}

/// The interpreter cannot run SME2's multiply-adds, which only an output of one row gets.
#[test]
#[ignore = "needs LLVM, the command in INREG and an emulator in QEMU"]
fn one_row_agrees_with_the_interpreter() {
    let cx = inreg::context();
    let has_one_row = |text: &String| {
        let options = "linalg-fuse-elementwise-ops,one-shot-bufferize,linalg-to-kernels{target=sme2 intrinsics=true}";
        let optimized = inreg::optimize(
            &cx,
            text.as_bytes(),
            &options.parse().unwrap(),
            &Default::default(),
        );
        String::from_utf8(optimized.unwrap().text)
            .unwrap()
            .contains("fmla.single")
    };
    let networks = (0..200).map(|seed| network_program(&mut Choices::seeded(seed), 3, 40));
    let single_ops = (0..200).map(|seed| kernel_program(&mut Choices::seeded(seed), 1, 60_000));
    let texts = Vec::from_iter(
        networks
            .filter(has_one_row)
            .take(3)
            .chain(single_ops.filter(has_one_row).take(3)),
    );
    assert!(
        texts.len() >= 4,
        "only {} programs have one row",
        texts.len()
    );
    for text in texts {
        check_compiled(&cx, &text, "sme2", "one row");
    }
}

const FLOATS: [(&str, u32); 4] = [("f16", 16), ("bf16", 16), ("f32", 32), ("f64", 64)];
const INTEGERS: [(&str, u32); 4] = [("i8", 8), ("i16", 16), ("i32", 32), ("i64", 64)];

/// Ops that the region of an elementwise op may have, each with the types of its operands and of
/// its result.
fn scalar_ops() -> Vec<(String, &'static str, (&'static str, u32))> {
    let float_pairs = "arith.addf arith.mulf arith.divf arith.maximumf arith.minnumf math.copysign";
    let floats = "arith.negf math.absf math.ceil math.floor math.round math.roundeven math.trunc math.sqrt math.rsqrt";
    let integer_pairs = "arith.muli arith.divsi arith.ceildivui arith.floordivsi arith.remui arith.minui arith.shrsi";
    let families = [
        (FLOATS, float_pairs, floats),
        (INTEGERS, integer_pairs, "math.absi math.ctlz math.ctpop"),
    ];
    let mut ops = Vec::new();
    for (types, binary, unary) in families {
        for ty in types {
            ops.extend(
                binary
                    .split(' ')
                    .map(|op| (format!("{op} %a, %b : {}", ty.0), ty.0, ty)),
            );
            ops.extend(
                unary
                    .split(' ')
                    .map(|op| (format!("{op} %a : {}", ty.0), ty.0, ty)),
            );
        }
    }
    let mut cast = |op, from, to: (&'static str, u32)| {
        ops.push((format!("arith.{op} %a : {from} to {}", to.0), from, to))
    };
    for float in FLOATS {
        for other in FLOATS.into_iter().filter(|other| other.1 != float.1) {
            cast(
                if float.1 < other.1 { "extf" } else { "truncf" },
                float.0,
                other,
            );
        }
        for integer in INTEGERS {
            ["fptosi", "fptoui"]
                .into_iter()
                .for_each(|op| cast(op, float.0, integer));
            ["sitofp", "uitofp"]
                .into_iter()
                .for_each(|op| cast(op, integer.0, float));
        }
    }
    ops
}

/// `llc` cannot select all of them on scalable vectors, and those must be left to the scalar loops.
#[test]
#[ignore = "needs LLVM, the command in INREG and an emulator in QEMU"]
fn every_scalar_op_compiles_at_every_type() {
    let mut text = String::new();
    let mut main = String::new();
    for (number, (op, from, (to, bits))) in scalar_ops().into_iter().enumerate() {
        let [a, b] = if from.starts_with('i') {
            ["27, 100, 7", "3, 7, 1"]
        } else {
            ["2.5, 9.75, 0.25", "-3.0, 0.5, 7.0"]
        };
        let input = format!("memref<3x{from}>");
        let output = format!("memref<3x{to}>");
        text += &format!(
            "memref.global @a{number} : {input} = dense<[{a}]>\nmemref.global @b{number} : {input} = dense<[{b}]>\n\
             func.func @op{number}() {{\n%x = memref.get_global @a{number} : {input}\n\
             %y = memref.get_global @b{number} : {input}\n%z = memref.alloc() : {output}\n\
             linalg.map ins(%x, %y : {input}, {input}) outs(%z : {output}) (%a: {from}, %b: {from}, %old: {to}) {{\n\
             %r = {op}\nlinalg.yield %r : {to}\n}}\n\
             affine.for %i = 0 to 3 {{\n%r = affine.load %z[%i] : {output}\n\
             %bits = arith.bitcast %r : {to} to i{bits}\nvector.print %bits : i{bits}\n}}\nreturn\n}}\n"
        );
        main += &format!("func.call @op{number}() : () -> ()\n");
    }
    for target in ["sme", "sve", "host"] {
        check_compiled(
            &inreg::context(),
            &format!("{text}func.func @main() {{\n{main}return\n}}"),
            target,
            "the ops",
        );
    }
}
