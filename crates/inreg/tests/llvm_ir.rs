//! A module of LLVM IR can be parsed, edited, verified and printed, and no edit is lost to the
//! reuse of its text.

use inreg::ir::{Attr, Body, Builder, Context, Module, Op, Type};
use inreg::llvm::{Metadata, Node, NodeId, Tables};
use inreg::pass::{Change, Function, FunctionPass, ModulePass, Pass, WholeModule};
use inreg::{Diagnostic, Options, Pipeline};
use inreg_dialects::llvm;

const TEXT: &str = r#"; A comment at the top.
target triple = "x86_64-unknown-linux-gnu"

%pair = type { i32, i32 }
$pick = comdat any
@table = global [2 x ptr] [ptr @pick, ptr blockaddress(@pick, %6)] ; the table

define i32 @pick(i1 %c, i32 %x) #0 comdat {
  %1 = alloca %pair
  %2 = add   nsw i32 %x, 7 ; odd spacing
  store i32 %2, ptr %1, !note !0
  br i1 %c, label %3, label %6
3:
  %4 = load i32, ptr %1
  %5 = mul i32 %4, %2
  br label %6
6:
  %r = phi i32 [ %5, %3 ], [ 0, %0 ]
  ret i32 %r
}

define void @other() {
  br label %left
left:
  ret void
right:
  unreachable
}

attributes #0 = { nounwind "key"="value" }
!list = !{!0, !1}
!0 = !{!"first",   i32 1}
!1 = !{ptr @pick}
"#;

fn find(body: &Body<'_>, name: &str) -> Op {
    body.walk_all()
        .find(|&op| body.op_name(op) == name)
        .unwrap()
}

fn symbol(body: &Body<'_>, name: &str) -> Op {
    let name = Some(body.cx().name(name).attr());
    body.walk_all()
        .find(|&op| body.attr(op, "sym_name") == name)
        .unwrap()
}

/// The text after an edit. It must be valid, and mean the same as with no text reused.
fn edited(edit: impl FnOnce(&mut Module<'_>)) -> Result<String, Diagnostic> {
    let cx = inreg::context();
    let mut module = inreg::parse(&cx, TEXT)?;
    edit(&mut module);
    let text = inreg::print(&module)?;
    // Asking to change names makes a module forget its text.
    Tables::of_mut(&mut module).names_mut();
    assert_eq!(
        canonical(&cx, &text),
        canonical(&cx, &inreg::print(&module)?)
    );
    Ok(text)
}

fn canonical(cx: &Context, text: &str) -> String {
    let mut module = inreg::parse(cx, text).unwrap_or_else(|error| panic!("{error} in\n{text}"));
    Tables::of_mut(&mut module).names_mut();
    inreg::print(&module).unwrap()
}

#[track_caller]
fn assert_edit(changes: &[(&str, &str)], edit: impl FnOnce(&mut Module<'_>)) {
    let apply = |text: String, &(old, new): &(&str, &str)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    };
    assert_eq!(
        edited(edit).unwrap(),
        changes.iter().fold(TEXT.to_owned(), apply)
    );
}

#[test]
fn an_untouched_module_comes_back_as_it_was() {
    assert_edit(&[], |_| {});
}

#[test]
fn every_kind_of_edit_shows_and_the_rest_stays() {
    assert_edit(&[("br label %left", "br label %right")], |module| {
        let body = &mut module.body;
        let entry = body.entry_of(symbol(body, "other"), 0).unwrap();
        let right = body.next_block(body.next_block(entry).unwrap()).unwrap();
        body.set_edge_target(body.last_op(entry).unwrap(), 0, right);
    });
    assert_edit(&[("%x, 7", "%x, 8")], |module| {
        let body = &mut module.body;
        let seven = body
            .defining_op(body.operands(find(body, "llvm.add"))[1])
            .unwrap();
        let cx = body.cx();
        body.set_attr(seven, cx.name("value"), Some(cx.int_attr(Type::I32, 8)));
    });
    assert_edit(
        &[("add   nsw i32 %x, 7 ; odd spacing", "add i32 %x, 7")],
        |module| {
            let body = &mut module.body;
            body.set_attr(
                find(body, "llvm.add"),
                body.cx().name("overflowFlags"),
                None,
            );
        },
    );
    assert_edit(&[("[ 0, %0 ]", "[ %x, %0 ]")], |module| {
        let body = &mut module.body;
        let branch = find(body, "llvm.cond_br");
        let x = body.args(body.block_of(branch).unwrap())[1];
        body.edge_args_mut(body.edges(branch)[1])[0] = x;
    });
    assert_edit(
        &[("#0 comdat {", "noinline \"key\"=\"value\" comdat($pick) {")],
        |module| {
            let body = &mut module.body;
            let (cx, function) = (body.cx(), symbol(body, "pick"));
            body.set_attr(function, cx.name("no_unwind"), None);
            body.set_attr(function, cx.name("no_inline"), Some(Attr::UNIT));
        },
    );
    let other = &TEXT[TEXT.find("define void").unwrap()..TEXT.find("attributes").unwrap()];
    assert_edit(&[(other, "")], |module| {
        module.body.remove(symbol(&module.body, "other"))
    });
}

#[test]
fn a_new_result_type_shows() {
    let cx = inreg::context();
    let text = "define void @f(ptr %p) {\n  %x = load i32, ptr %p\n  ret void\n}\n";
    let mut module = inreg::parse(&cx, text).unwrap();
    let body = &mut module.body;
    body.set_type(body.result(find(body, "llvm.load")), Type::F32);
    assert_eq!(inreg::print(&module).unwrap(), text.replace("i32", "float"));
}

#[test]
fn new_numbers_reach_the_addresses_of_blocks() {
    let promote = |module: &mut Module<'_>| {
        let pipeline: Pipeline = "sroa".parse().unwrap();
        pipeline.run(&mut module.body).unwrap();
    };
    let text = edited(promote).unwrap();
    assert!(
        text.contains("blockaddress(@pick, %4)") && text.contains("\n4:\n  %r = phi"),
        "{text}"
    );
    assert!(text.contains("%1 = add   nsw i32 %x, 7 ; odd spacing"));
}

#[test]
fn a_global_is_renamed_everywhere_but_in_its_comdat() {
    let text = edited(|module| {
        let (function, name) = (symbol(&module.body, "pick"), module.body.cx().name("a b"));
        inreg::llvm::rename(module, function, name).unwrap();
    });
    let text = text.unwrap();
    assert_eq!(text.matches("@\"a b\"").count(), 4, "{text}");
    assert!(!text.contains("@pick") && text.contains("comdat($pick)"));
}

#[test]
fn metadata_is_read_changed_and_added() {
    let changes = [
        ("!list = !{!0, !1}\n", ""),
        ("!{!\"first\",   i32 1}", "distinct !{!\"first\", i32 1}"),
        (
            "!{ptr @pick}\n",
            "!{ptr @pick}\n\n!list = !{!0, !1, !2}\n!2 = !{null, !0}\n",
        ),
    ];
    assert_edit(&changes, |module| {
        let cx = module.body.cx();
        let tables = Tables::of_mut(module);
        let mut node = tables.metadata.get(cx, NodeId(0)).unwrap().into_owned();
        let one = Metadata::Constant(cx.int_attr(Type::I32, 1));
        assert_eq!(node, Node::tuple([Metadata::String(cx.name("first")), one]));
        node.is_distinct = true;
        tables.metadata.set(NodeId(0), node);
        let new = tables
            .metadata
            .add(Node::tuple([Metadata::Null, Metadata::Node(NodeId(0))]));
        tables
            .named_metadata_mut(cx.name("list"))
            .push(Metadata::Node(new));
    });
}

/// Counts the bits of what each `llvm.mul` multiplies, and marks each load `nontemporal`.
fn use_the_dialect(body: &mut Body<'_>) {
    for op in Vec::from_iter(body.walk_all()) {
        if body.kind(op) == llvm::MUL {
            let factor = body.operands(op)[0];
            let count =
                llvm::IntrCtpopOp::build(&mut Builder::before(body, op), factor).value(Type::I32);
            body.operands_mut(op)[0] = count;
        } else if body.kind(op) == llvm::LOAD {
            body.set_attr(op, body.cx().name("nontemporal"), Some(Attr::UNIT));
        }
    }
}

#[derive(Clone, Default)]
struct UseTheDialect;

impl Pass for UseTheDialect {
    const NAME: &str = "use-the-dialect";
}

impl FunctionPass for UseTheDialect {
    type Scratch = ();

    fn run(&self, function: &mut Function<'_, '_>, _: &mut ()) -> Result<Change, Diagnostic> {
        use_the_dialect(function.body);
        Ok(true.into())
    }
}

impl ModulePass for UseTheDialect {
    fn run(&self, module: &mut WholeModule<'_, '_>) -> Result<(), Diagnostic> {
        use_the_dialect(module.body);
        Ok(())
    }
}

#[test]
fn passes_of_both_kinds_may_add_any_op_of_the_dialect() {
    let mut options = Options::default();
    options.verify_each = true;
    for (pipeline, node) in [
        (Pipeline::default().then(UseTheDialect), "!{i32 1}"),
        (Pipeline::default().then_on_module(UseTheDialect), "!2"),
    ] {
        let done =
            inreg::optimize(&inreg::context(), TEXT.as_bytes(), &pipeline, &options).unwrap();
        let text = String::from_utf8(done.text).unwrap();
        for wanted in [
            &format!("%4 = load i32, ptr %1, !nontemporal {node}\n"),
            "%5 = call i32 @llvm.ctpop.i32(i32 %4)\n  %6 = mul i32 %5, %2\n",
            "declare i32 @llvm.ctpop.i32(i32)",
            "blockaddress(@pick, %7)",
            "; odd spacing",
        ] {
            assert!(text.contains(wanted), "{wanted} in\n{text}");
        }
    }
}

#[test]
fn the_verifier_finds_bad_edits() {
    let assert_error = |words: &str, edit: fn(&mut Module<'_>)| {
        let error = edited(edit).unwrap_err();
        assert!(error.message().contains(words), "{error}");
    };
    assert_error("does not dominate", |module| {
        let body = &mut module.body;
        let (sum, product) = (find(body, "llvm.add"), find(body, "llvm.mul"));
        body.operands_mut(sum)[0] = body.result(product);
    });
    assert_error("its function does not define", |module| {
        module.body.remove(find(&module.body, "llvm.add"))
    });
    assert_error("expected the type 'i32', found 'i8'", |module| {
        let body = &mut module.body;
        body.set_type(body.result(find(body, "llvm.add")), Type::I8);
    });
    assert_error("needs a terminator", |module| {
        module.body.remove(find(&module.body, "llvm.unreachable"))
    });
    assert_error("'@pick' is not defined", |module| {
        module.body.remove(symbol(&module.body, "pick"))
    });
    assert_error("'$pick' is not defined", |module| {
        Tables::of_mut(module).comdats.clear()
    });
    assert_error("'!9' is not defined", |module| {
        let body = &mut module.body;
        let (cx, store) = (body.cx(), find(body, "llvm.store"));
        body.set_attr(
            store,
            cx.name("!note"),
            Some(Metadata::Node(NodeId(9)).intern(cx)),
        );
    });
}

/// Every op of the dialect, with no operands, results or attributes, is an error or is printed.
#[test]
fn a_malformed_op_is_an_error_and_no_panic() {
    let cx = inreg::context();
    let module = inreg::parse(&cx, TEXT).unwrap();
    let ops = include_str!("../../dialects/ops/llvm.ops").lines();
    let names = ops.filter_map(|line| line.strip_prefix("op ")?.split(' ').next());
    let mut errors = 0;
    for name in names {
        let mut module = module.clone();
        let body = &mut module.body;
        let store = find(body, "llvm.store");
        let kind = cx.op_kind(&format!("llvm.{name}"));
        Builder::before(body, store).op(kind).build(&[]);
        let function = symbol(body, "other");
        let mut at_top = module.clone();
        let mut builder = Builder::before(&mut at_top.body, function);
        builder.op(kind).build(&[]);
        errors += [module, at_top]
            .iter()
            .filter(|each| inreg::print(each).is_err())
            .count();
    }
    assert!(errors > 500, "{errors}");
}

#[test]
fn large_constants_are_written_as_bytes() {
    let numbers = Vec::from_iter((0..2048u32).map(|number| number.wrapping_mul(0x9E37_79B9)));
    let hex = String::from_iter(
        numbers
            .iter()
            .map(|number| format!("{:08X}", number.swap_bytes())),
    );
    let text = format!(
        "llvm.mlir.global constant @a(dense_resource<w> : tensor<2x1024xi32>) : !llvm.array<2 x array<1024 x i32>>
         llvm.mlir.global @b(dense<\"0x{hex}\"> : tensor<2048xf32>) {{alignment = 4}} : !llvm.array<2048 x f32>
         llvm.mlir.global @c(dense<513> : tensor<4096xi16>) : !llvm.array<4096 x i16>
         {{-# dialect_resources: {{ builtin: {{ w: \"0x40000000{hex}\" }} }} #-}}"
    );
    let cx = inreg::context();
    let printed = inreg::print_llvm_ir(&inreg::parse(&cx, text).unwrap()).unwrap();
    let body = inreg::parse(&cx, &printed).unwrap().body;
    let bytes = Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes()));
    for (name, wanted, alignment) in [
        ("a", &bytes, 64),
        ("b", &bytes, 4),
        ("c", &[1, 2].repeat(4096), 16),
    ] {
        let global = llvm::MlirGlobalOp::new(&body, symbol(&body, name));
        assert_eq!(cx.as_string(global.value().unwrap()), Some(&wanted[..]));
        assert_eq!(global.alignment(), Some(alignment));
    }
}
