//! MLIR with ops that are kept as text is refused, or is printed in a form that can be read
//! again. The first byte says which dialect's ops are disguised as unknown ones, so that
//! any MLIR is a good seed.

#![no_main]

use inreg::Language;

const DIALECTS: [&str; 8] = [
    "arith.", "scf.", "cf.", "memref.", "llvm.", "affine.", "func.", "vector.",
];

libfuzzer_sys::fuzz_target!(|input: &str| {
    let hidden = DIALECTS[usize::from(input.bytes().next().unwrap_or(0)) % DIALECTS.len()];
    let text = input.replace(&format!(" {hidden}"), &format!(" hidden_{hidden}"));
    let mut options = inreg_fuzz::options(Language::Mlir);
    options.locations = input.len().is_multiple_of(2);
    inreg_fuzz::with_context(|cx| inreg_fuzz::transform(cx, text.as_bytes(), "promote", &options));
});
