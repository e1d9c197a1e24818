//! LLVM IR is refused, or is printed from its parsed form so that it can be read again.
#![no_main]

use inreg::Language;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let mut options = inreg_fuzz::options(Language::LlvmIr);
    options.reprint = true;
    inreg_fuzz::with_context(|cx| inreg_fuzz::transform(cx, text, "", &options));
});
