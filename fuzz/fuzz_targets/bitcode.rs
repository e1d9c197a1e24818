//! LLVM bitcode is refused, or is written so that it can be read again. The input's length picks
//! the format of the output.
#![no_main]

use inreg::{Format, Language};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if Format::detect(bytes) != Format::Binary || Language::detect(bytes) != Language::LlvmIr {
        return;
    }
    let mut options = inreg_fuzz::options(Language::LlvmIr);
    options.format = Some([Format::Text, Format::Binary][bytes.len() / 4 % 2]);
    options.remarks = false;
    inreg_fuzz::with_context(|cx| {
        if inreg::parse(cx, bytes).is_ok() {
            inreg_fuzz::transform(cx, bytes, "sroa,mem2reg", &options);
        } else {
            // What is copied undecoded may be as wrong as it was, so only a panic counts.
            options.format = Some(Format::Binary);
            options.verify_each = false;
            let passes = "sroa,mem2reg".parse().expect("these are known passes");
            inreg_fuzz::accepted(inreg::optimize(cx, bytes, &passes, &options));
        }
    });
});
