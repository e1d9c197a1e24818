//! Declarations are compiled on first use, so only this test meets them all.

#[test]
fn every_declaration_compiles() {
    if let Err((dialect, error)) = inreg_mlir::compile_formats(&inreg_dialects::context()) {
        panic!("{dialect}.ops, at byte {}: {error}", error.offset());
    }
}
