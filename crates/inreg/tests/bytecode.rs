//! MLIR bytecode. The files in `tests/bytecode/inputs` were written by `mlir-opt`.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use inreg::ir::Context;
use inreg::pass::{Change, Function, FunctionPass, Pass};
use inreg::{Diagnostic, Format, Options, Origins, Pipeline};

fn tests() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests")
}

fn input(name: &str) -> Vec<u8> {
    fs::read(tests().join("bytecode/inputs").join(name)).unwrap()
}

fn options(format: Format, file_name: &str) -> Options {
    let mut options = Options::default();
    options.format = Some(format);
    options.file_name = file_name.to_owned();
    options.locations = format == Format::Text && !file_name.is_empty();
    options
}

fn run(cx: &Context, input: &[u8], passes: &str, options: &Options) -> Result<Vec<u8>, Diagnostic> {
    inreg::optimize(cx, input, &passes.parse().unwrap(), options).map(|done| done.text)
}

fn bytecode(cx: &Context, input: &[u8], passes: &str) -> Vec<u8> {
    run(cx, input, passes, &options(Format::Binary, "sample.mlir")).unwrap()
}

/// With locations, which for a text are in a file called `sample.mlir`.
fn text(cx: &Context, input: &[u8], passes: &str) -> String {
    let printed = run(cx, input, passes, &options(Format::Text, "sample.mlir")).unwrap();
    String::from_utf8_lossy(&printed).into_owned()
}

fn text_without_locations(cx: &Context, input: &[u8], passes: &str) -> String {
    let printed = run(cx, input, passes, &options(Format::Text, "")).unwrap();
    String::from_utf8_lossy(&printed).into_owned()
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

#[test]
fn every_version_means_what_its_text_does() {
    let cx = inreg::context();
    let latest = text(&cx, &input("sample-6.mlirbc"), "");
    assert!(latest.contains(r#"loc("a.c":3:7)"#));
    for version in 0..=6 {
        let file = input(&format!("sample-{version}.mlirbc"));
        assert_eq!(text(&cx, &file, ""), latest, "version {version}");
        assert_eq!(
            text(&cx, &bytecode(&cx, &file, ""), ""),
            latest,
            "version {version}"
        );
    }
    for (file, source) in [("sample-6", "sample"), ("upstream", "upstream")] {
        assert_eq!(
            text_without_locations(&cx, &input(&format!("{file}.mlirbc")), ""),
            text_without_locations(&cx, &input(&format!("{source}.mlir")), "")
        );
    }
}

#[test]
fn every_op_and_attribute_of_the_syntax_tests_comes_back() {
    let cx = inreg::context();
    let mut parts = 0;
    for folder in ["dialects", "dialects/llvm", "syntax", "bytecode/inputs"] {
        for entry in fs::read_dir(tests().join(folder)).unwrap() {
            let path = entry.unwrap().path();
            let file = fs::read_to_string(&path).unwrap_or_default();
            if !file.contains("// ROUNDTRIP") && !path.ends_with("upstream.mlir") {
                continue;
            }
            for part in file.split("// -----\n").map(str::as_bytes) {
                let written = match run(&cx, part, "", &options(Format::Binary, "sample.mlir")) {
                    Err(error) if error.message().contains("keeps only as text") => continue,
                    written => written.unwrap(),
                };
                let wanted = text(&cx, part, "");
                assert_eq!(text(&cx, &written, ""), wanted, "{}", path.display());
                let copied = bytecode(&cx, &written, "");
                assert_eq!(text(&cx, &copied, ""), wanted, "{}", path.display());
                parts += 1;
            }
        }
    }
    assert!(parts >= 20, "only {parts} parts were found");
}

/// Many copies of the sample's functions, so that threads get several pieces each.
fn long_text() -> String {
    let sample = String::from_utf8(input("sample.mlir")).unwrap();
    let start = sample.find("  llvm.func @count").unwrap();
    let end = sample.find("  module @inner").unwrap();
    let copy = |n: usize| {
        sample[start..end]
            .replace("@count", &format!("@count{n}"))
            .replace("@nested", &format!("@nested{n}"))
            .replace("i32", ["i32", "i64", "i17"][n % 3])
            .replace("llvm.call @use", "// ")
    };
    let copies: String = (0..200).map(copy).collect();
    [&sample[..end], &copies, &sample[end..]].concat()
}

#[test]
fn passes_give_the_same_result_in_any_format_and_on_any_number_of_threads() {
    let cx = inreg::context();
    let source = long_text();
    let file = bytecode(&cx, source.as_bytes(), "");
    assert!(file.len() > 50_000);
    for passes in ["sroa,mem2reg", "canonicalize,cse", "convert-scf-to-cf"] {
        let outputs = [1, 2, 7].map(|threads| {
            let mut options = options(Format::Binary, "");
            options.threads = NonZeroUsize::new(threads);
            run(&inreg::context(), &file, passes, &options).unwrap()
        });
        assert!(outputs.iter().all(|output| *output == outputs[0]));
        let wanted = text(&cx, source.as_bytes(), passes);
        assert!(text(&cx, &outputs[0], "") == wanted, "{passes}");
        // SROA needs the sizes of variables, which lazy decoding must keep.
        assert_eq!(
            wanted.contains("DW_OP_LLVM_fragment"),
            passes.contains("sroa")
        );
    }
}

#[test]
fn a_users_pass_sees_locations_and_all_debug_information() {
    #[derive(Clone, Default)]
    struct Look;

    impl Pass for Look {
        // The name of a built-in pass does not make it one.
        const NAME: &str = "cse";
    }

    impl FunctionPass for Look {
        type Scratch = ();

        fn run(&self, function: &mut Function<'_, '_>, _: &mut ()) -> Result<Change, Diagnostic> {
            let body = &*function.body;
            for op in function.ops() {
                assert!(body.location(op).attr.is_some());
                if let Some(variable) = body.attr(op, "varInfo") {
                    let name = body.cx().field(variable, "name").unwrap();
                    return Err(Diagnostic::unlocated(body.cx().show_attr(name)));
                }
            }
            Ok(false.into())
        }
    }

    let pipeline = Pipeline::default().then(Look);
    let options = options(Format::Binary, "");
    let done = inreg::optimize(
        &inreg::context(),
        &input("sample-6.mlirbc"),
        &pipeline,
        &options,
    );
    assert_eq!(done.unwrap_err().message(), r#""p""#);
}

#[test]
fn a_long_string_that_is_used_over_and_over_is_not_printed_without_end() {
    let cx = inreg::context();
    let uses = vec!["#s"; 100_000].join(", ");
    let source = format!(
        "#s = \"{}\"\n\"x.op\"() {{a = [{uses}]}} : () -> ()",
        "a".repeat(1 << 20)
    );
    let file = bytecode(&cx, source.as_bytes(), "");
    let module = inreg::parse(&cx, &file).unwrap();
    let op = module.body.items()[0];
    assert_eq!(cx.show_attr(module.body.attr(op, "a").unwrap()).len(), 203);
}

#[test]
fn what_inreg_cannot_decode_is_copied_or_refused() {
    let cx = inreg::context();
    let file = input("foreign.mlirbc");
    let promoted = bytecode(&cx, &file, "mem2reg");
    let options = options(Format::Binary, "");
    let slots = |file: &[u8]| {
        let mut options = options.clone();
        options.remarks = true;
        let done = inreg::optimize(&cx, file, &"mem2reg".parse().unwrap(), &options);
        done.unwrap().report.remarks.len()
    };
    assert_eq!((slots(&file), slots(&promoted)), (1, 0));

    let errors = [
        inreg::parse(&cx, &promoted).err().unwrap(),
        run(&cx, &file, "convert-scf-to-cf", &options).unwrap_err(),
    ];
    for error in errors {
        let message = error.message();
        assert!(
            message.starts_with("this type of the dialect 'quant'"),
            "{message}"
        );
    }
}

#[test]
fn an_op_that_is_kept_as_text_is_refused() {
    let source = "module {\n  transform.named_sequence @s() {\n    transform.yield\n  }\n}";
    let options = options(Format::Binary, "");
    let error = run(&inreg::context(), source.as_bytes(), "", &options).unwrap_err();
    assert!(error.message().contains("keeps only as text"), "{error}");
}

#[test]
fn attributes_that_share_a_distinct_one_still_do() {
    let cx = inreg::context();
    let source = r#"
        #domain = #llvm.alias_scope_domain<id = distinct[0]<>>
        #unit = #llvm.di_compile_unit<id = distinct[3]<>, sourceLanguage = DW_LANG_C, file = <"a" in "">,
          isOptimized = true, emissionKind = Full, splitDebugFilename = "a.dwo">
        "x.op"() {a = #llvm.alias_scope<id = distinct[1]<>, domain = #domain>, c = distinct[1]<>,
          b = #llvm.alias_scope<id = distinct[2]<>, domain = #domain>, d = #unit} : () -> ()"#;
    let written = bytecode(&cx, source.as_bytes(), "");
    assert_eq!(text(&cx, &written, ""), text(&cx, source.as_bytes(), ""));
}

#[test]
fn a_domain_that_mlir_would_split_gets_a_name() {
    let cx = inreg::context();
    let source = r#"
        #domain = #llvm.alias_scope_domain<id = distinct[0]<>>
        #a = #llvm.alias_scope<id = distinct[1]<>, domain = #domain>
        #b = #llvm.alias_scope<id = distinct[2]<>, domain = #domain>
        llvm.func @f(%p: !llvm.ptr, %x: i8) {
          llvm.store %x, %p {alias_scopes = [#a, #b]} : i8, !llvm.ptr
          llvm.store %x, %p {noalias_scopes = [#a]} : i8, !llvm.ptr
          llvm.return
        }"#;
    let named = source.replace("distinct[0]<>", r#""domain 0""#);
    assert_eq!(
        text_without_locations(&cx, &bytecode(&cx, source.as_bytes(), ""), ""),
        text_without_locations(&cx, named.as_bytes(), "")
    );
}

#[test]
fn blobs_are_aligned_and_stay_in_the_input() {
    let cx = inreg::context();
    let file = bytecode(&cx, &input("sample-6.mlirbc"), "sroa");
    let module = inreg::parse_in_place(&cx, &file, &Default::default()).unwrap();
    let blob = module.resources.blob(b"weights").unwrap();
    assert_eq!(
        (blob.alignment, blob.bytes()),
        (16, &[1, 0, 0, 0, 2, 0, 0, 0][..])
    );
    assert!(file.as_ptr_range().contains(&blob.bytes().as_ptr()));
    assert_eq!(
        (blob.bytes().as_ptr().addr() - file.as_ptr().addr()) % 16,
        0
    );
}

#[test]
fn a_large_constant_passes_through_undecoded() {
    let cx = inreg::context();
    let data = Vec::from_iter((0..(1 << 20) + 1).map(|n: u32| (n % 251) as u8));
    let digits: String = data.iter().map(|byte| format!("{byte:02X}")).collect();
    let ty = format!("tensor<{}xi8>", data.len());
    let source = format!(
        "func.func @f() -> {ty} {{ %c = arith.constant dense<\"0x{digits}\"> : {ty}  return %c : {ty} }}"
    );
    let file = bytecode(&cx, &bytecode(&cx, source.as_bytes(), ""), "canonicalize");
    assert!(contains(&file, &data) && file.len() < data.len() + 1000);
    assert!(text(&cx, &file, "") == text(&cx, source.as_bytes(), "canonicalize"));
}

#[test]
fn an_invalid_op_is_an_error_at_its_location() {
    let cx = inreg::context();
    let source = "func.func @f(%x: f32) { %y = arith.addf %x, %x : f32 loc(\"a.c\":4:2)  return }";
    let mut file = bytecode(&cx, source.as_bytes(), "");
    let name = file.windows(4).position(|name| name == b"addf").unwrap();
    file[name + 3] = b'i';
    for format in [Format::Text, Format::Binary] {
        let error = run(&cx, &file, "", &options(format, "")).unwrap_err();
        assert!(error.message().starts_with("'arith.addi' op"), "{error}");
        let origin = Origins::of(&file).at(error.offset()).unwrap();
        assert_eq!((&*origin.file, origin.line, origin.column), ("a.c", 4, 2));
    }
}

#[test]
fn every_truncation_is_an_error_inside_the_file() {
    let cx = inreg::context();
    let file = input("sample-6.mlirbc");
    for length in 4..file.len() {
        for format in [Format::Text, Format::Binary] {
            let error = run(&cx, &file[..length], "", &options(format, "")).unwrap_err();
            assert!(error.message().contains("cut short"), "{length}: {error}");
            assert!(error.location().is_some_and(|at| at as usize <= length));
        }
    }
}

/// `MUTANTS=1000000 cargo test -p inreg --test bytecode mutants` runs longer.
#[test]
fn mutants_are_refused_or_give_valid_output() {
    let count: u64 = std::env::var("MUTANTS").map_or(3000, |count| count.parse().unwrap());
    let mut cx = inreg::context();
    let mut files = ["sample-6", "sample-5", "sample-1", "foreign", "upstream"]
        .map(|name| input(&format!("{name}.mlirbc")))
        .to_vec();
    files.push(bytecode(&cx, &input("sample.mlir"), ""));
    let mut state = 0x9E37_79B9_7F4A_7C15_u64;
    let mut below = |limit: usize| {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        (state % limit as u64) as usize
    };
    let mut accepted = 0;
    for round in 0..count {
        if round % 5000 == 4999 {
            cx = inreg::context();
        }
        let mut file = files[below(files.len())].clone();
        for _ in 0..=below(2) {
            let at = 4 + below(file.len() - 4);
            file[at] = match below(4) {
                0 => below(256) as u8,
                1 => file[at] ^ 1 << below(8),
                // The next or the previous number, and so often a valid reference.
                2 => file[at].wrapping_add(2),
                _ => file[at].wrapping_sub(2),
            };
        }
        let mut options = options([Format::Text, Format::Binary][below(2)], "");
        options.verify_each = below(2) == 0;
        match run(&cx, &file, "sroa,mem2reg", &options) {
            Ok(output) => {
                accepted += 1;
                // What was copied undecoded may be as wrong as it was.
                if options.format == Some(Format::Text) || inreg::parse(&cx, &file).is_ok() {
                    let error = inreg::parse(&cx, &output).err();
                    // As in MLIR, an operation has no syntax outside its expression.
                    let error = error.filter(|e| !e.message().contains("di_expression_elem"));
                    assert_eq!(error, None, "round {round}");
                }
            }
            Err(error) => {
                assert!(!error.message().contains("a bug"), "round {round}: {error}");
                assert!(
                    error.offset() as usize <= file.len(),
                    "round {round}: {error}"
                );
            }
        }
    }
    assert!(
        accepted > count / 20 && accepted < count * 9 / 10,
        "{accepted} were accepted"
    );
}
