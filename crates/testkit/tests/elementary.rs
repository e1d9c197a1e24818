//! The vector forms of `exp`, `log` and their kin keep the error bounds that docs/kernels.md
//! states.
//!
//! Each program compares a kernel on `f32` with the scalar function on `f64`, and prints the
//! largest error in units in the last place. A wrong NaN, infinity or sign counts as an infinite
//! error.

use std::process::Command;

use inreg::interp::{Console, RunOptions};

const BOUNDS: [(&str, f64); 8] = [
    ("exp", 1.25),
    ("exp2", 1.25),
    ("expm1", 2.0),
    ("log", 1.5),
    ("log1p", 2.0),
    ("log2", 2.0),
    ("tanh", 1.5),
    ("erf", 1.5),
];

/// Zeros, infinities, NaN, subnormal numbers, 1, and the arguments at which a result overflows or a
/// formula changes.
const EDGES: [f32; 21] = [
    0.0,
    -0.0,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::NAN,
    1e-45,
    -1e-45,
    f32::MIN_POSITIVE,
    f32::MAX,
    f32::MIN,
    1.0,
    -1.0,
    88.72283,
    88.72284,
    -87.4,
    -103.9,
    127.99999,
    128.0,
    -149.0,
    0.625,
    0.921875,
];

/// A program for the edges, `count` arguments spread over all bit patterns, and as many between
/// -16 and 16.
fn program(function: &str, count: usize) -> String {
    let edges =
        Vec::from_iter(EDGES.iter().map(|edge| format!("{:#010X}", edge.to_bits()))).join(", ");
    let listed = EDGES.len();
    let total = listed + 2 * count;
    let array = format!("memref<{total}xf32>");
    format!(
        "memref.global constant @edges : memref<{listed}xf32> = dense<[{edges}]>
func.func @main() {{
  %x = memref.alloc() : {array}
  %y = memref.alloc() : {array}
  %edges = memref.get_global @edges : memref<{listed}xf32>
  affine.for %i = 0 to {listed} {{
    %edge = affine.load %edges[%i] : memref<{listed}xf32>
    affine.store %edge, %x[%i] : {array}
  }}
  %golden = arith.constant 2654435761 : i32
  %scale = arith.constant 0x32000000 : f32
  affine.for %i = 0 to {count} {{
    %n = arith.index_cast %i : index to i32
    %bits = arith.muli %n, %golden : i32
    %any = arith.bitcast %bits : i32 to f32
    %whole = arith.sitofp %bits : i32 to f32
    %small = arith.mulf %whole, %scale : f32
    affine.store %any, %x[{listed} + 2 * %i] : {array}
    affine.store %small, %x[{listed} + 2 * %i + 1] : {array}
  }}
  linalg.map {{ math.{function} }} ins(%x : {array}) outs(%y : {array})
  %zero = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f32
  %infinity = arith.constant 0x7FF0000000000000 : f64
  %exponent = arith.constant 0x7FF0000000000000 : i64
  %epsilon = arith.constant 0x3E80000000000000 : f64
  %least = arith.constant 0x36A0000000000000 : f64
  %worst = affine.for %i = 0 to {total} iter_args(%so_far = %zero) -> f64 {{
    %argument = affine.load %x[%i] : {array}
    %got = affine.load %y[%i] : {array}
    %wide = arith.extf %argument : f32 to f64
    %exact = math.{function} %wide : f64
    %rounded = arith.truncf %exact : f64 to f32
    %bits = arith.bitcast %exact : f64 to i64
    %masked = arith.andi %bits, %exponent : i64
    %binade = arith.bitcast %masked : i64 to f64
    %spacing = arith.mulf %binade, %epsilon : f64
    %unit = arith.maximumf %spacing, %least : f64
    %widened = arith.extf %got : f32 to f64
    %difference = arith.subf %widened, %exact : f64
    %distance = math.absf %difference : f64
    %ratio = arith.divf %distance, %unit : f64
    %is_equal = arith.cmpf oeq, %got, %rounded : f32
    %measured = arith.select %is_equal, %zero, %ratio : f64
    %own_sign = math.copysign %one, %got : f32
    %right_sign = math.copysign %one, %rounded : f32
    %signs_agree = arith.cmpf oeq, %own_sign, %right_sign : f32
    %is_number = arith.cmpf ord, %measured, %measured : f64
    %is_fair = arith.andi %signs_agree, %is_number : i1
    %judged = arith.select %is_fair, %measured, %infinity : f64
    %got_nan = arith.cmpf uno, %got, %got : f32
    %wants_nan = arith.cmpf uno, %exact, %exact : f64
    %both_nan = arith.andi %got_nan, %wants_nan : i1
    %error = arith.select %both_nan, %zero, %judged : f64
    %next = arith.maximumf %so_far, %error : f64
    affine.yield %next : f64
  }}
  vector.print %worst : f64
  return
}}"
    )
}

fn expect_within(function: &str, bound: f64, printed: &[u8]) {
    let printed = String::from_utf8_lossy(printed);
    let worst: f64 = printed
        .trim()
        .parse()
        .unwrap_or_else(|_| panic!("{function} prints '{printed}'"));
    println!("{function}: {worst} ulp");
    assert!(worst <= bound, "{function} is off by {worst} ulp");
}

#[test]
fn interpreted_kernels_are_within_their_bounds() {
    let cx = inreg::context();
    let passes = "linalg-to-kernels{target=avx2}".parse().unwrap();
    for (function, bound) in BOUNDS {
        let text = program(function, 1000);
        let optimized =
            inreg::optimize(&cx, text.as_bytes(), &passes, &Default::default()).unwrap();
        let kernel = String::from_utf8(optimized.text).unwrap();
        assert!(kernel.contains("vector.fma"), "{function} got no kernel");
        let mut out = Vec::new();
        let console = Console {
            out: &mut out,
            err: &mut Vec::new(),
        };
        inreg::interp::run(
            &inreg::parse(&cx, &kernel).unwrap(),
            &RunOptions::default(),
            console,
        )
        .unwrap();
        expect_within(function, bound, &out);
    }
}

#[test]
#[ignore = "needs LLVM, the command in INREG and an emulator in QEMU"]
fn compiled_kernels_are_within_their_bounds() {
    let scratch = tempfile::tempdir().unwrap();
    let source = scratch.path().join("elementary.mlir");
    for (target, count) in [("host", 4_000_000), ("sme", 10_000)] {
        for (function, bound) in BOUNDS {
            std::fs::write(&source, program(function, count)).unwrap();
            let mut command = Command::new(std::env::var_os("INREG").expect("set INREG"));
            let output = command
                .args(["compile", "--run", "--target", target])
                .arg(&source)
                .output()
                .unwrap();
            expect_within(function, bound, &output.stdout);
        }
    }
}
