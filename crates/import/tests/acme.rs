//! The imported file is loaded and used, and no damage to the records makes the importer panic.

use inreg_import::import_dialect;

const RECORDS: &str = include_str!("../../../tests/dialect-files/inputs/acme.json");

#[test]
fn imported_ops_are_read_and_printed_in_their_custom_form() {
    let program = "\
module {
  acme.func @f(%arg0: !acme.ptr<i32>, %arg1: !acme.table<4 rows>) {
    %0 = acme.load %arg0 : <i32> -> i32
    %1 = acme.add %0, %0  clamp : i32
    acme.jump ^bb1(%1 : i32)
  ^bb1(%2: i32):  // pred: ^bb0
    acme.lookup %arg1 [] : <4 rows>
    acme.return
  }
}

";
    let mut cx = inreg_dialects::context();
    let loaded = cx
        .load_checked_dialect(import_dialect(RECORDS.as_bytes(), None).unwrap().text)
        .unwrap();
    assert!(inreg_mlir::format_mistakes(&mut cx, &loaded).is_empty());
    let source = inreg_mlir::Source::new("", program.as_bytes(), 0);
    let list_texts = |body: &mut inreg_ir::Body<'_>| {
        Ok(Vec::from_iter(
            body.walk_all()
                .filter(|&op| body.is_kept_as_text(op))
                .map(|op| body.op_name(op).to_owned()),
        ))
    };
    let done =
        inreg_mlir::transform_whole(&cx, &source, Default::default(), 1, list_texts).unwrap();
    assert_eq!(done.reports, [["acme.lookup"]]);
    assert_eq!(
        String::from_utf8(done.text.into_text().unwrap()).unwrap(),
        program
    );
}

#[test]
fn damaged_records_give_a_file_or_an_error() {
    let strings: Vec<&str> = RECORDS.split('"').collect();
    let mut imported = 0;
    // Each string in turn takes the text of another, which makes cycles and fields of the wrong
    // kind.
    for index in (1..strings.len()).step_by(14) {
        let mut damaged = strings.clone();
        damaged[index] = strings[(index * 37 % (strings.len() - 1)) | 1];
        imported += usize::from(import_dialect(damaged.join("\"").as_bytes(), None).is_ok());
    }
    assert!(imported > 50, "only {imported} were imported");
}
