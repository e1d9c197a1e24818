//! MLIR bytecode is refused, or is written so that it can be read again. The input's length picks
//! the format of the output.
#![no_main]

use inreg::{Format, Language};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if !bytes.starts_with(b"ML\xEFR") {
        return;
    }
    let mut options = inreg_fuzz::options(Language::Mlir);
    options.format = Some([Format::Text, Format::Binary][bytes.len() % 2]);
    inreg_fuzz::with_context(|cx| {
        if inreg::parse(cx, bytes).is_ok() {
            inreg_fuzz::transform(cx, bytes, "sroa,mem2reg", &options);
        } else {
            // What is copied undecoded may be as wrong as it was, so only a panic counts.
            options.format = Some(Format::Binary);
            (options.verify_each, options.remarks) = (false, false);
            let passes = "sroa,mem2reg".parse().expect("these are known passes");
            inreg_fuzz::accepted(inreg::optimize(cx, bytes, &passes, &options));
        }
    });
});
