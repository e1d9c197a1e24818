//! The streamed path prints what the plain one prints, on any number of threads, and leaves it what
//! it cannot do.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use inreg_ir::Verifier;
use inreg_mlir::{PrintOptions, Source, transform};

/// Functions that call each other and share aliases, enough of them for several pieces.
fn functions(indent: &str, between: impl Fn(usize) -> String) -> String {
    let function = |n: usize| {
        let callee = (n * 7 + 3) % 400;
        let text = format!(
            "func.func @f{n}(%i: index loc(#loc{n})) -> index attributes {{note = \"}}{{ // {n}\", id = distinct[{}]<>}} {{
  // A comment with a brace }} and a \" quote.
  %j = affine.apply affine_map<(d0) -> (d0 + {})>(%i) loc(#loc{callee})
  %k = call @f{callee}(%j) {{shared = #shared}} : (index) -> index
  return %k : index
}}",
            400 - n,
            n % 5
        );
        text.lines()
            .map(|line| format!("{indent}{line}\n"))
            .collect::<String>()
            + &between(n)
    };
    (0..400).map(function).collect()
}

fn file(functions: &str) -> String {
    let locations: String = (0..400)
        .map(|n| format!("#loc{n} = loc(\"a.c\":{n}:1)\n"))
        .collect();
    format!("// A comment.\n#shared = affine_map<(d0) -> (d0 * 2)>\n{functions}{locations}")
}

/// Checks the output against the plain path's, and returns it with the number of bodies that it was
/// made from.
fn streamed(text: &str) -> Result<usize, String> {
    let bodies = streamed_in_form(text, false);
    assert_eq!(streamed_in_form(text, true), bodies);
    bodies
}

fn streamed_in_form(text: &str, generic: bool) -> Result<usize, String> {
    let options = PrintOptions {
        generic,
        locations: true,
        without_aliases: false,
    };
    let source = Source::new("input", text.as_bytes(), 0);
    let cx = inreg::context();
    let plain = inreg_mlir::parse(&cx, text.as_bytes()).and_then(|module| {
        Verifier::default().verify(&module.body)?;
        let out = inreg_mlir::print(&module, &source, options)?.into_text()?;
        let in_parts = inreg_mlir::print_in_parallel(&module, &source, options, 3)?;
        assert!(in_parts.into_text()? == out);
        Ok(String::from_utf8(out).unwrap())
    });
    let mut bodies = 0;
    for threads in [1, 4] {
        let cx = inreg::context();
        let result = transform(&cx, &source, options, threads, || |_: &mut _| Ok(())).map(|done| {
            let mut out = Vec::new();
            done.text.write_to(&mut out).unwrap();
            bodies = done.reports.len();
            String::from_utf8(out).unwrap()
        });
        assert!(
            result == plain,
            "{:?} on {threads} thread(s), but {:?}",
            result.err(),
            plain.err()
        );
    }
    plain.map(|_| bodies).map_err(|error| error.to_string())
}

#[test]
fn usual_layouts_are_streamed() {
    let bare = functions("", |_| String::new());
    let indented = functions("  ", |_| String::new());
    for text in [
        file(&bare),
        file(&bare).replace('\n', "\r\n"),
        file(&functions("", |n| format!("#between{n} = {n}\n"))),
        file(&format!(
            "module @name attributes {{a.b = #shared}} {{\n{indented}}} loc(#loc7)\n"
        )),
        file(&format!(
            "\"builtin.module\"() ({{\n{indented}}}) {{a.b = affine_map<() -> (9)>}} : () -> ()\n"
        )),
        file(&format!("module {{\n{bare}}}\n")),
        file(&format!(
            "func.func private @outer()\nmodule {{\n{indented}}}\n"
        )),
        file(&bare) + "{-#\n  dialect_resources: { builtin: { blob: \"0x0400000001\" } }\n#-}\n",
    ] {
        assert!(streamed(&text).unwrap() > 2, "{}", &text[..200]);
    }
}

/// Three modules inside one, of which the last two are side by side. All use the same names.
fn nested_modules() -> String {
    let [inner, innermost] = ["    ", "      "].map(|indent| functions(indent, |_| String::new()));
    file(&format!(
        "module {{
  func.func private @f0(f32)
  module @outer attributes {{a.b = #shared}} {{
    // A comment.
{inner}    gpu.module @device {{
{innermost}    }} loc(#loc3)
    \"builtin.module\"() ({{
{innermost}    }}) : () -> ()
  }}
  func.func private @last()
}}
"
    ))
}

#[test]
fn nested_modules_are_streamed() {
    assert!(streamed(&nested_modules()).unwrap() > 12);
}

#[test]
fn a_nested_module_sees_only_its_own_symbols() {
    let text = nested_modules();
    let error = streamed(&text.replace("call @f300(", "call @last(")).unwrap_err();
    assert!(error.contains("last"), "{error}");
    let error =
        streamed(&text.replace("      func.func @f399(", "      func.func @f0(")).unwrap_err();
    assert!(error.contains("redefinition"), "{error}");
}

#[test]
fn local_lowerings_are_streamed() {
    assert_lowering_is_streamed(&nested_modules(), "lower-affine,convert-scf-to-cf,cse");
}

#[test]
fn fusion_and_expansions_are_streamed() {
    let function = |n| {
        format!(
            "func.func @f{n}(%t: tensor<8xf32>, %m: memref<2x4xi32>, %i: index) -> tensor<8xf32> {{
  %e = linalg.exp ins(%t : tensor<8xf32>) outs(%t : tensor<8xf32>) -> tensor<8xf32>
  %a = linalg.abs ins(%e : tensor<8xf32>) outs(%t : tensor<8xf32>) -> tensor<8xf32>
  %c = arith.constant {n} : i32
  %v = vector.transfer_read %m[%i, %i], %c : memref<2x4xi32>, vector<2x4xi32>
  %x = vector.extract %v[1, 2] : i32 from vector<2x4xi32>
  %q = arith.ceildivsi %c, %x : i32
  linalg.fill ins(%q : i32) outs(%m : memref<2x4xi32>)
  return %a : tensor<8xf32>
}}\n"
        )
    };
    assert_lowering_is_streamed(
        &String::from_iter((0..400).map(function)),
        "linalg-fuse-elementwise-ops,linalg-generalize-named-ops,convert-linalg-to-loops,\
         convert-vector-to-scf,arith-expand",
    );
}

fn assert_lowering_is_streamed(text: &str, passes: &str) {
    let cx = inreg::context();
    let pipeline: inreg::Pipeline = passes.parse().unwrap();
    let mut module = inreg::parse(&cx, text).unwrap();
    pipeline.run(&mut module.body).unwrap();
    let done = Arc::new(AtomicUsize::new(0));
    let mut options = inreg::Options::default();
    options.progress = inreg::Progress::new({
        let done = Arc::clone(&done);
        move |bytes| _ = done.fetch_add(bytes, Ordering::Relaxed)
    });
    let streamed = inreg::optimize(&cx, text.as_bytes(), &pipeline, &options).unwrap();
    assert!(streamed.text == inreg::print(&module).unwrap().as_bytes());
    // Only the lines of the modules themselves are left.
    assert!(text.len() - done.load(Ordering::Relaxed) < 400);
}

#[test]
fn misleading_layouts_are_read_whole() {
    let bare = functions("", |_| String::new());
    for text in [
        file(&format!(
            "%0 = \"a.b\"() : () -> i1\n{bare}\"a.c\"(%0) : (i1) -> ()\n"
        )),
        file(&format!(
            "module {{\n{}}}\nmodule {{\n}}\n",
            functions("  ", |_| String::new())
        )),
    ] {
        assert_eq!(streamed(&text), Ok(1));
    }
}

#[test]
fn errors_are_those_of_the_plain_path() {
    let good = file(&functions("", |_| String::new()));
    for (text, expected) in [
        (
            good.replace("func @f399(", "func @f0("),
            "redefinition of symbol",
        ),
        (good.replace("call @f300(", "call @missing("), "missing"),
        (good.replace("#loc399 = ", "#loc398 = "), "defined twice"),
        (good.replace("#loc399 = ", "#other = "), "never defined"),
        (
            good.replace("#loc20 = loc(\"a.c\":20:1)", "#loc20 = loc(#loc390)"),
            "not defined",
        ),
        (
            good.replace("#shared = affine", "#early = affine") + "#shared = 1\n",
            "not defined",
        ),
        (
            good.replace("distinct[1]<>", "distinct[400]<1>"),
            "already stands for",
        ),
    ] {
        let error = streamed(&text).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_function_with_its_own_layout_keeps_it() {
    let function = |n: usize| {
        let order = if n == 200 {
            r#"attributes {llvm.data_layout = "E"}"#
        } else {
            ""
        };
        format!(
            "  llvm.func @f{n}(%x: i32) -> i8 {order} {{
    %one = llvm.mlir.constant(1 : i32) : i32
    %slot = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
    llvm.store %x, %slot : i32, !llvm.ptr
    %first = llvm.load %slot : !llvm.ptr -> i8
    llvm.return %first : i8
  }}\n"
        )
    };
    let functions: String = (0..400).map(function).collect();
    let text = format!("module attributes {{llvm.data_layout = \"e\"}} {{\n{functions}}}\n");
    let pipeline = inreg::Pipeline::default().then(inreg::passes::Mem2Reg);
    let done = inreg::optimize(
        &inreg::context(),
        text.as_bytes(),
        &pipeline,
        &Default::default(),
    );
    let out = String::from_utf8(done.unwrap().text).unwrap();
    // Only where the most significant byte comes first is the value shifted.
    let shifting: Vec<_> = out
        .split("llvm.func ")
        .filter(|it| it.contains("llvm.lshr"))
        .collect();
    assert!(matches!(shifting[..], [only] if only.starts_with("@f200(")));
}
