//! A dialect file is refused or loaded. After a NUL byte, the input has a program to promote with
//! it.
#![no_main]

use inreg::Language;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (file, program) = input.split_once('\0').unwrap_or((input, ""));
    let mut cx = inreg::context();
    if inreg::load_dialect(&mut cx, file.to_owned()).is_ok() {
        inreg_fuzz::transform(
            &cx,
            program.as_bytes(),
            "promote",
            &inreg_fuzz::options(Language::Mlir),
        );
    }
});
