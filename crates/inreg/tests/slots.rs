//! The memory-slot interfaces as a library's user sees them: refusals, chosen slots, and a dialect
//! of one's own.

use inreg::ir::{Body, Builder, Context, Op, Value};
use inreg::slots::{Cause, Interfaces, Mem2Reg, MemorySlot, PromotableAllocation, Removal};

/// The cause and the blocking op of each slot that stays in a function with this body.
fn refusals(code: &str) -> Vec<(Cause, String)> {
    let text = format!(
        "func.func private @f(memref<i32>)
         func.func @test(%c: i1, %x: i32, %i: index, %p: !llvm.ptr) {{
           %one = llvm.mlir.constant(1 : i32) : i32
           {code}
           return
         }}"
    );
    let cx = inreg::context();
    let mut module = inreg::parse(&cx, text).unwrap();
    let before = inreg::print(&module).unwrap();
    let function = module.body.items()[1];
    let promotion = Mem2Reg::default().promote_all(&mut module.body, function);
    assert_eq!(
        inreg::print(&module).unwrap(),
        before,
        "a refusal changes nothing"
    );
    promotion
        .refused
        .iter()
        .map(|refusal| {
            (
                refusal.cause,
                module.body.op_name(refusal.blocker).to_owned(),
            )
        })
        .collect()
}

#[test]
fn each_refusal_names_its_cause_and_blocker() {
    let memref = |code: &str| format!("%s = memref.alloca() : memref<i32>\n{code}");
    let llvm =
        |ty: &str, code: &str| format!("%s = llvm.alloca %one x {ty} : (i32) -> !llvm.ptr\n{code}");
    let store = "memref.store %x, %s[] : memref<i32>";
    let load = "%v = memref.load %s[] : memref<i32>";
    let copy = |to, from| {
        format!(
            "\"llvm.intr.memcpy.inline\"({to}, {from}) <{{isVolatile = false, len = 8}}> : (!llvm.ptr, !llvm.ptr) -> ()\n"
        )
    };
    for (code, cause, blocker) in [
        (memref("call @f(%s) : (memref<i32>) -> ()"), Cause::Escapes, "func.call"),
        (memref("cf.br ^next(%s : memref<i32>)\n^next(%t: memref<i32>):"), Cause::Escapes, "cf.br"),
        (memref("\"other.op\"(%s) : (memref<i32>) -> ()"), Cause::UnknownOp, "other.op"),
        ("%s = memref.alloca() : memref<2xi32>".to_owned(), Cause::NotScalar, "memref.alloca"),
        ("%s = memref.alloca(%i) : memref<?xi32>".to_owned(), Cause::NotScalar, "memref.alloca"),
        (memref(&format!("\"other.op\"() ({{ {load} }}) : () -> ()")), Cause::OpaqueRegion, "other.op"),
        (memref(&format!("scf.forall (%j) in (4) {{ scf.if %c {{ {store} }} }}")), Cause::ParallelStore, "scf.forall"),
        (memref(&format!("affine.parallel (%j) = (0) to (4) {{ {store} }}")), Cause::ParallelStore, "affine.parallel"),
        (
            memref(&format!("\"other.br\"()[^a, ^b] : () -> ()\n^a:\n{store}\ncf.br ^b\n^b:\n{load}")),
            Cause::OpaqueTerminator,
            "other.br",
        ),
        (
            "%s = memref.alloca() : memref<index>\nllvm.cond_br %c, ^a, ^b\n^a:\nmemref.store %i, %s[] : memref<index>
             cf.br ^b\n^b:\n%v = memref.load %s[] : memref<index>"
                .to_owned(),
            Cause::OpaqueTerminator,
            "llvm.cond_br",
        ),
        (llvm("!llvm.ptr", "llvm.store %s, %s : !llvm.ptr, !llvm.ptr"), Cause::Escapes, "llvm.store"),
        (llvm("i32", "llvm.store volatile %x, %s : i32, !llvm.ptr"), Cause::Volatile, "llvm.store"),
        (llvm("i16", "%v = llvm.load %s : !llvm.ptr -> i32"), Cause::TypeMismatch, "llvm.load"),
        (llvm("i31", "llvm.store %x, %s : i32, !llvm.ptr"), Cause::TypeMismatch, "llvm.store"),
        (
            llvm("i32", "%t = llvm.getelementptr %s[1] : (!llvm.ptr) -> !llvm.ptr, i8"),
            Cause::PartialAccess,
            "llvm.getelementptr",
        ),
        (llvm("i128", &copy("%s", "%p")), Cause::PartialAccess, "llvm.intr.memcpy.inline"),
        (
            llvm("!llvm.struct<(i8, i32)>", &(copy("%s", "%p") + &copy("%p", "%s"))),
            Cause::Padding,
            "llvm.intr.memcpy.inline",
        ),
        (
            "\"other.op\"() ({ %s = memref.alloca() : memref<i32>
memref.store %late, %s[] : memref<i32>
             %late = arith.constant 1 : i32 }) : () -> ()"
                .to_owned(),
            Cause::OpaqueRegion,
            "other.op",
        ),
    ] {
        assert_eq!(refusals(&code), [(cause, blocker.to_owned())], "{code}");
    }
}

#[test]
fn only_the_chosen_slots_are_promoted() {
    let cx = inreg::context();
    let text = "func.func @f() {\n%a = memref.alloca() : memref<i8>\n%b = memref.alloca() : memref<i16>\nreturn\n}";
    let mut module = inreg::parse(&cx, text).unwrap();
    let function = module.body.items()[0];
    let second = module.body.walk(function).nth(2).unwrap();
    assert_eq!(
        Mem2Reg::default()
            .promote(&mut module.body, function, &[second])
            .promoted,
        [second]
    );
    let printed = inreg::print(&module).unwrap();
    assert!(
        printed.contains("memref<i8>") && !printed.contains("memref<i16>"),
        "{printed}"
    );
}

/// Makes a slot for each result, each holding 7 at first.
struct Sevens;

impl PromotableAllocation for Sevens {
    fn slots(&self, body: &Body<'_>, op: Op, slots: &mut Vec<MemorySlot>) -> Result<(), Cause> {
        let slot = |&pointer: &Value| MemorySlot {
            pointer,
            element_type: body.cx().element_or_self(body.ty(pointer)),
        };
        slots.extend(body.results(op).iter().map(slot));
        Ok(())
    }

    fn default_value(&self, builder: &mut Builder<'_, '_>, slot: MemorySlot) -> Value {
        let seven = builder.cx().int_attr(slot.element_type, 7);
        builder
            .op(builder.cx().op_kind("arith.constant"))
            .attr("value", seven)
            .value(slot.element_type)
    }
}

fn context_with_sevens() -> Context {
    let mut cx = inreg::context();
    inreg::load_dialect(
        &mut cx,
        "inreg-ops 1\ndialect my\nop sevens\n  result slots*: memref\nop tag\n  operand of: any\n  result tag?: any\n",
    )
    .unwrap();
    let sevens = cx.op_kind("my.sevens");
    let tag = cx.op_kind("my.tag");
    Interfaces::add_allocation(&mut cx, &[sevens], Sevens);
    Interfaces::add_promotable_op(&mut cx, &[tag], Removal::Erase);
    cx
}

#[test]
fn a_dialect_of_ones_own_cooperates_with_memref() {
    let cx = context_with_sevens();
    let text = r#"func.func @f() -> (i8, i16, i1) {
      %a, %b = "my.sevens"() : () -> (memref<i8>, memref<i16>)
      %tag = "my.tag"(%a) : (memref<i8>) -> i1
      "my.tag"(%tag) : (i1) -> ()
      %needed = "my.tag"(%b) : (memref<i16>) -> i1
      %x = memref.load %a[] : memref<i8>
      %y = memref.load %b[] : memref<i16>
      return %x, %y, %needed : i8, i16, i1
    }"#;
    let mut module = inreg::parse(&cx, text).unwrap();
    "mem2reg"
        .parse::<inreg::Pipeline>()
        .unwrap()
        .run(&mut module.body)
        .unwrap();
    let expected = r#"module {
  func.func @f() -> (i8, i16, i1) {
    %c7_i8 = arith.constant 7 : i8
    %0:2 = "my.sevens"() : () -> (memref<i8>, memref<i16>)
    %1 = "my.tag"(%0#1) : (memref<i16>) -> i1
    %2 = memref.load %0#1[] : memref<i16>
    return %c7_i8, %2, %1 : i8, i16, i1
  }
}"#;
    assert_eq!(inreg::print(&module).unwrap().trim_end(), expected);
}
