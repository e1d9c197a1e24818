//! The passes and the compiler leave valid code, in either language. The input's length picks what
//! runs.
#![no_main]

use inreg::{CompileOptions, Language, Target};

const PIPELINES: [&str; 5] = [
    "promote",
    "mem2reg",
    "sroa",
    "affine-scalrep,affine-rotate",
    "canonicalize,cse",
];
const TARGETS: [Target; 3] = [Target::Host, Target::Sve, Target::Sme2];

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let language = Language::detect(text);
    let choice = text.len() % (PIPELINES.len() + TARGETS.len());
    inreg_fuzz::with_context(|cx| match choice.checked_sub(PIPELINES.len()) {
        Some(target) if language == Language::Mlir => {
            let mut options = CompileOptions::default();
            (options.target, options.verify_each) = (TARGETS[target], true);
            if let Some(compiled) = inreg_fuzz::accepted(inreg::compile(cx, text, &options)) {
                inreg_fuzz::assert_valid(cx, &compiled.llvm_ir, Language::LlvmIr);
            }
        }
        _ => inreg_fuzz::transform(
            cx,
            text,
            PIPELINES.get(choice).unwrap_or(&"promote"),
            &inreg_fuzz::options(language),
        ),
    });
});
