//! LLVM bitcode. Each `NAME-N.bc` in `tests/bitcode/inputs` is what `llvm-as` of release N makes of
//! the text beside it.

use std::fs;
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use inreg::ir::Context;
use inreg::{Diagnostic, Format, Options};

const SAMPLES: [&str; 6] = [
    "features-22",
    "metadata-14",
    "metadata-22",
    "records-19",
    "strings-22",
    "typed-14",
];

fn input(name: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/bitcode/inputs");
    fs::read(folder.join(name)).unwrap()
}

fn options(format: Format) -> Options {
    let mut options = Options::default();
    options.format = Some(format);
    options
}

fn run(cx: &Context, input: &[u8], passes: &str, options: &Options) -> Result<Vec<u8>, Diagnostic> {
    inreg::optimize(cx, input, &passes.parse().unwrap(), options).map(|done| done.text)
}

fn bitcode(cx: &Context, input: &[u8], passes: &str) -> Vec<u8> {
    run(cx, input, passes, &options(Format::Binary)).unwrap()
}

fn text(cx: &Context, input: &[u8]) -> String {
    String::from_utf8(run(cx, input, "", &options(Format::Text)).unwrap()).unwrap()
}

/// The lines of a file's text, in a form that does not depend on how metadata and attribute groups
/// are numbered, nor on which of them are unused. Each reference is replaced by what it leads to,
/// two levels deep.
fn meaning(cx: &Context, input: &[u8]) -> Vec<String> {
    let text = text(cx, input);
    let reference = regex_lite::Regex::new(r"[!#]\d+\b").unwrap();
    let is_definition = |name: &str| {
        reference
            .find(name)
            .is_some_and(|at| at.len() == name.len())
    };
    let mut definitions = std::collections::HashMap::new();
    let mut lines = Vec::new();
    for line in text.lines() {
        match line.trim_start_matches("attributes ").split_once(" = ") {
            Some((name, definition)) if is_definition(name) => {
                _ = definitions.insert(name, definition)
            }
            // Named types come in any order.
            Some((_, definition)) if definition.starts_with("type ") => {}
            // LLVM gives intrinsics their attributes.
            _ if line.is_empty() || (line.starts_with("declare") && line.contains("@llvm.")) => {}
            _ => lines.push(line),
        }
    }
    let expand = |line: &str| {
        let definition = |found: &regex_lite::Captures<'_>| format!("<{}>", definitions[&found[0]]);
        reference.replace_all(line, definition).into_owned()
    };
    let describe = |line| {
        reference
            .replace_all(&expand(&expand(line)), "!")
            .into_owned()
    };
    lines.into_iter().map(describe).collect()
}

#[track_caller]
fn assert_same(cx: &Context, first: &[u8], second: &[u8]) {
    let (first, second) = (meaning(cx, first), meaning(cx, second));
    for (first, second) in first.iter().zip(&second) {
        assert_eq!(first, second);
    }
    assert_eq!(first.len(), second.len());
}

#[test]
fn text_gives_bitcode_that_means_what_llvm_makes_of_it() {
    let cx = inreg::context();
    for sample in ["metadata-22", "records-19", "typed-14"] {
        let ours = bitcode(&cx, &input(&format!("{sample}.ll")), "");
        assert_same(&cx, &ours, &input(&format!("{sample}.bc")));
    }
}

#[test]
fn bitcode_survives_a_trip_through_text() {
    let cx = inreg::context();
    for sample in SAMPLES {
        let file = input(&format!("{sample}.bc"));
        assert_same(&cx, &bitcode(&cx, text(&cx, &file).as_bytes(), ""), &file);
    }
}

#[test]
fn a_file_that_no_pass_changes_comes_back_byte_for_byte() {
    let cx = inreg::context();
    for sample in SAMPLES {
        let file = input(&format!("{sample}.bc"));
        assert_eq!(bitcode(&cx, &file, ""), file);
    }
}

#[test]
fn passes_give_the_same_from_function_to_function_as_on_the_whole_module() {
    let cx = inreg::context();
    let mut whole = options(Format::Binary);
    whole.reprint = true;
    for sample in ["features-22", "records-19", "typed-14"] {
        let original = input(&format!("{sample}.bc"));
        // The second pass reads what the first wrote.
        let mut file = original.clone();
        for pass in ["mem2reg", "sroa"] {
            let streamed = bitcode(&cx, &file, pass);
            assert_same(&cx, &streamed, &run(&cx, &file, pass, &whole).unwrap());
            file = streamed;
        }
        assert_ne!(meaning(&cx, &file), meaning(&cx, &original));
    }
}

#[test]
fn streamed_text_is_that_of_the_whole_module() {
    let cx = inreg::context();
    let pipeline: inreg::Pipeline = "sroa".parse().unwrap();
    for sample in SAMPLES {
        let file = input(&format!("{sample}.bc"));
        let mut module = inreg::parse(&cx, &file).unwrap();
        pipeline.run(&mut module.body).unwrap();
        let streamed = run(&cx, &file, "sroa", &options(Format::Text)).unwrap();
        assert_eq!(
            String::from_utf8_lossy(&streamed),
            inreg::print(&module).unwrap()
        );
    }
}

#[test]
fn a_wrapper_stays_and_a_new_intrinsic_is_declared() {
    let cx = inreg::context();
    let file = bitcode(&cx, &input("typed-14.bc"), "mem2reg");
    assert!(file.starts_with(b"\xDE\xC0\x17\x0B") && file.len().is_multiple_of(16));
    let text = text(&cx, &file);
    assert!(text.contains("declare void @llvm.dbg.value(metadata, metadata, metadata)"));
    assert!(text.contains("call void @llvm.dbg.value(metadata %list* %start"));
    assert!(text.contains("phi i32 [ 7, %2 ], [ %1, %0 ]"));
}

#[test]
fn a_block_address_follows_its_block() {
    let cx = inreg::context();
    let source = r#"
        @table = constant ptr blockaddress(@split, %target)
        define ptr @other() {
          ret ptr blockaddress(@split, %target)
        }
        define i32 @split(i1 %c, ptr %p) {
          %slot = alloca i32
          store i32 0, ptr %slot
          %choice = select i1 %c, ptr %slot, ptr %p
          store i32 1, ptr %choice
          indirectbr ptr %p, [label %target]
        target:
          %x = load i32, ptr %slot
          ret i32 %x
        }"#;
    let source: Vec<&str> = source.lines().map(str::trim_start).collect();
    let file = bitcode(&cx, source.join("\n").as_bytes(), "");
    let text = text(&cx, &bitcode(&cx, &file, "sroa"));
    assert!(text.contains("br i1 %c"), "{text}");
    assert_eq!(
        text.matches("blockaddress(@split, %target)").count(),
        2,
        "{text}"
    );
}

#[test]
fn the_output_does_not_depend_on_the_number_of_threads() {
    let cx = inreg::context();
    let function = |size: usize| {
        format!(
            "define i8 @f{size}(i64 %x) {{\n%s = alloca [300 x i8]\n%p = getelementptr i8, ptr %s, i64 {size}\n\
             store i64 %x, ptr %p\n{}%q = getelementptr i8, ptr %p, i64 {}\n%v = load i8, ptr %q\nret i8 %v\n}}\n",
            "call void @g()\n".repeat(30),
            size % 8
        )
    };
    let source: String = (0..250)
        .map(function)
        .chain(["declare void @g()".to_owned()])
        .collect();
    let outputs = [1, 4].map(|threads| {
        let mut options = options(Format::Binary);
        options.threads = NonZeroUsize::new(threads);
        let file = run(&cx, source.as_bytes(), "", &options).unwrap();
        let optimized = run(&cx, &file, "sroa", &options).unwrap();
        options.format = Some(Format::Text);
        (optimized, run(&cx, &file, "sroa", &options).unwrap(), file)
    });
    assert!(outputs[0] == outputs[1]);
    assert!(!text(&cx, &outputs[0].0).contains("alloca"));
}

#[test]
fn text_that_bitcode_cannot_hold_is_an_error() {
    let cx = inreg::context();
    let cases = [
        (
            "!0 = !DIFile(filename: \"a\", colour: 1)",
            "'!DIFile' has no field 'colour'",
        ),
        ("!0 = !DIFuture()", "no node of the kind '!DIFuture'"),
        (
            "!0 = !DIBasicType(encoding: DW_ATE_none)",
            "malformed 'encoding'",
        ),
        ("declare void @f() memory(sometimes)", "'memory(sometimes)'"),
    ];
    for (source, words) in cases {
        let error = run(&cx, source.as_bytes(), "", &options(Format::Binary)).unwrap_err();
        assert!(error.message().contains(words), "{error}");
    }
}

#[test]
fn every_truncation_is_an_error_with_an_offset() {
    let cx = inreg::context();
    for sample in ["records-19", "typed-14"] {
        let file = input(&format!("{sample}.bc"));
        // LLVM puts the string table last, and pads a wrapper with zeros.
        let needed = file.iter().rposition(|&byte| byte != 0).unwrap();
        for length in 4..needed {
            let error = run(&cx, &file[..length], "sroa", &options(Format::Binary)).unwrap_err();
            assert!(
                error
                    .location()
                    .is_some_and(|offset| offset as usize <= length),
                "{error}"
            );
        }
    }
}

#[test]
fn a_name_that_text_cannot_hold_is_an_error() {
    let mut file = input("records-19.bc");
    let name = file.windows(13).position(|bytes| bytes == b"llvm.lifetime");
    file[name.unwrap() + 1] = 0;
    let error = inreg::parse(&inreg::context(), &file).err().unwrap();
    assert_eq!(error.message(), "a name cannot hold a NUL");
}

#[test]
fn a_parameter_cannot_be_a_label() {
    let file = input("label-parameter.bc");
    let error = inreg::parse(&inreg::context(), &file).err().unwrap();
    assert!(error.message().ends_with("cannot be a part of this type"));
}

/// Each mutant is refused, or gives output that can be read again.
#[test]
fn mutants_are_refused_or_come_back() {
    let count = std::env::var("MUTANTS").map_or(1500, |count| count.parse().unwrap());
    let mut cx = inreg::context();
    let mut seeds = SAMPLES
        .map(|sample| input(&format!("{sample}.bc")))
        .to_vec();
    // Our own files have no symbol table, so more of their bits matter.
    seeds.extend(SAMPLES.map(|sample| bitcode(&cx, &input(&format!("{sample}.ll")), "")));
    let mut state = 0x9E37_79B9_7F4A_7C15_u64;
    let mut random = |below: usize| {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        (state >> 16) as usize % below
    };
    let mut accepted = 0;
    let mut failures = Vec::new();
    for number in 1..=count {
        if number % 2000 == 0 {
            cx = inreg::context();
        }
        let mut file = seeds[random(seeds.len())].clone();
        for _ in 0..[1, 1, 1, 2, 4][random(5)] {
            let byte = 4 + random(file.len() - 4);
            file[byte] ^= [1, 1, 3, random(256) as u8][random(4)] << random(8);
        }
        match panic::catch_unwind(AssertUnwindSafe(|| check_mutant(&cx, &file))) {
            Ok(is_accepted) => accepted += usize::from(is_accepted),
            Err(_) => {
                let path =
                    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("mutant-{number}.bc"));
                fs::write(&path, file).unwrap();
                failures.push(path);
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
    assert!(
        accepted > count / 10 && accepted < count * 9 / 10,
        "{accepted} of {count}"
    );
}

/// Says whether the file is valid.
fn check_mutant(cx: &Context, file: &[u8]) -> bool {
    let streamed = run(cx, file, "sroa,mem2reg", &options(Format::Binary));
    if let Err(error) = inreg::parse(cx, file) {
        assert!(
            error
                .location()
                .is_some_and(|offset| offset as usize <= file.len()),
            "{error}"
        );
        return false;
    }
    let mut whole = options(Format::Binary);
    whole.reprint = true;
    let outputs = [
        streamed,
        run(cx, file, "sroa,mem2reg", &whole),
        run(cx, file, "sroa,mem2reg", &options(Format::Text)),
    ];
    for (output, way) in outputs.into_iter().zip(["streamed", "whole", "text"]) {
        if let Some(error) = output
            .ok()
            .and_then(|output| inreg::parse(cx, output).err())
        {
            panic!("the {way} output is invalid: {error}");
        }
    }
    true
}

#[test]
fn what_bitcode_cannot_hold_is_a_located_error() {
    let cx = inreg::context();
    for (start, wrong) in [
        ("declare void @f()\n", "declare void @g() memory(red)"),
        (
            "define void @f() {\n  ",
            "call void @f() memory(red)\n  ret void\n}",
        ),
    ] {
        let text = format!("{start}{wrong}");
        let error = run(&cx, text.as_bytes(), "", &options(Format::Binary)).unwrap_err();
        assert_eq!(error.message(), "bitcode has no attribute 'memory(red)'");
        assert_eq!(error.location(), Some(start.len() as u32));
    }
}

#[test]
fn assembly_that_ends_its_line_gains_no_empty_one() {
    let cx = inreg::context();
    let written = bitcode(&cx, b"module asm \"a\\0A\"\nmodule asm \"b\"\n", "");
    assert_eq!(
        text(&cx, &written).trim(),
        "module asm \"a\"\nmodule asm \"b\""
    );
}

/// The input is what Clang 22 makes of `void *f(int (*p)(int)) { return p ? p : f; }` for AVR, with
/// a cast of each to `void *`.
#[test]
fn a_bitcast_between_address_spaces_goes_through_an_integer() {
    let cx = inreg::context();
    let promoted = bitcode(&cx, &input("avr-casts.bc"), "mem2reg");
    let text = text(&cx, &promoted);
    assert!(
        !text.contains("alloca") && !text.contains("bitcast"),
        "{text}"
    );
    assert!(
        text.contains("= ptrtoint ptr addrspace(1) %0 to i64"),
        "{text}"
    );
    assert!(
        text.contains("inttoptr (i64 ptrtoint (ptr addrspace(1) @f to i64) to ptr)"),
        "{text}"
    );
}
