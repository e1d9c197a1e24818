//! The streamed path prints what the plain one prints, on any number of threads, and leaves it what
//! it cannot do.

use inreg_ir::Verifier;
use inreg_mlir::{PrintOptions, Source, transform};

const OPTIONS: PrintOptions = PrintOptions {
    generic: false,
    locations: true,
    without_aliases: false,
};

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
    let source = Source::new("input", text.as_bytes(), 0);
    let cx = inreg::context();
    let plain = inreg_mlir::parse(&cx, text.as_bytes()).and_then(|module| {
        Verifier::default().verify(&module.body)?;
        let mut out = Vec::new();
        inreg_mlir::print(&module, &source, OPTIONS)?
            .write_to(&mut out)
            .unwrap();
        Ok(String::from_utf8(out).unwrap())
    });
    let mut bodies = 0;
    for threads in [1, 4] {
        let cx = inreg::context();
        let result = transform(&cx, &source, OPTIONS, threads, || |_: &mut _| Ok(())).map(|done| {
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
        file(&bare) + "{-#\n  dialect_resources: { builtin: { blob: \"0x0400000001\" } }\n#-}\n",
    ] {
        assert!(streamed(&text).unwrap() > 2, "{}", &text[..200]);
    }
}

#[test]
fn misleading_layouts_are_read_whole() {
    let bare = functions("", |_| String::new());
    for text in [
        file(&format!(
            "%0 = \"a.b\"() : () -> i1\n{bare}\"a.c\"(%0) : (i1) -> ()\n"
        )),
        file(&format!(
            "func.func private @outer()\nmodule {{\n{bare}}}\n"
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
