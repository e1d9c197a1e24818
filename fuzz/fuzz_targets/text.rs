//! Valid MLIR stays valid if the ops of one dialect are disguised as unknown ones, and so kept as
//! text, while the passes run. The first byte says which dialect, so that any MLIR is a good seed.

#![no_main]

use inreg::{Language, Pipeline};

const DIALECTS: [&str; 8] = [
    "arith.", "scf.", "cf.", "memref.", "llvm.", "affine.", "func.", "vector.",
];

libfuzzer_sys::fuzz_target!(|input: &str| {
    let hidden = DIALECTS[usize::from(input.bytes().next().unwrap_or(0)) % DIALECTS.len()];
    let text = input.replace(&format!(" {hidden}"), &format!(" hidden_{hidden}"));
    let mut options = inreg_fuzz::options(Language::Mlir);
    options.locations = input.len().is_multiple_of(2);
    let promote: Pipeline = "promote".parse().expect("that is a known pass");
    inreg_fuzz::with_context(|cx| {
        let output = inreg_fuzz::accepted(inreg::optimize(cx, text.as_bytes(), &promote, &options));
        // Nobody verifies what is kept as text, so any input that has some may be invalid.
        let is_valid = inreg::parse_as(cx, input.as_bytes(), Language::Mlir)
            .is_ok_and(|it| !it.body.walk_all().any(|op| it.body.is_kept_as_text(op)));
        if let Some(output) = output.filter(|_| is_valid) {
            inreg_fuzz::assert_valid(cx, &output.text, Language::Mlir);
        }
    });
});
