//! MLIR is refused, or is printed so that it can be read again.
#![no_main]

use inreg::Language;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let mut options = inreg_fuzz::options(Language::Mlir);
    (options.generic, options.locations) =
        (text.len().is_multiple_of(3), text.len().is_multiple_of(2));
    inreg_fuzz::with_context(|cx| inreg_fuzz::transform(cx, text, "", &options));
});
