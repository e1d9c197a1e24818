//! Declarations are compiled on first use, so only this test meets them all.

#[test]
fn every_declaration_compiles() {
    if let Err((dialect, error)) = inreg_dialects::context().compile_declarations() {
        panic!("{dialect}.ops, at byte {}: {error}", error.offset());
    }
}
