//! The answers of the analyses on small functions. An op is named by an attribute, as in `{a}`.

use inreg_analysis::{
    Aliases, ArgumentOverlap, Arguments, Effects, Overlap, Place, Pointer, Restrictions, accesses,
    effects, index_bits, is_speculatable,
};
use inreg_ir::{Body, Op, Symbols, Traits};

fn with_module<T>(text: &str, ask: impl FnOnce(&Body<'_>, &Symbols) -> T) -> T {
    let cx = inreg_dialects::context();
    let module = inreg_mlir::parse(&cx, text.as_bytes()).unwrap();
    ask(&module.body, &Symbols::of(&module.body).unwrap())
}

fn marked(body: &Body<'_>, mark: &str) -> Op {
    body.walk_all()
        .find(|&op| body.attr(op, mark).is_some())
        .unwrap()
}

/// Whether the ops `{a}` and `{b}` of a function with this body may touch the same memory.
fn overlap(arguments: Arguments, code: &str) -> Option<Overlap> {
    let text = format!(
        "!m = memref<i32>
         memref.global @g : !m
         func.func private @other()
         func.func private @take(!m)
         func.func private @setjmp() -> i32
         func.func @f(%x: !m, %y: !m, %only: !m {{llvm.noalias}}, %c: i1, %v: i32, %n: index) {{
           %p = memref.alloc() : !m
           %q = memref.alloc() : !m
           {code}
           return
         }}"
    );
    with_module(&text, |body, symbols| {
        let ops = ["a", "b"].map(|mark| marked(body, mark));
        let function = body
            .ancestors(ops[0])
            .find(|&op| body.has(op, Traits::FUNCTION))
            .unwrap();
        let aliases = Aliases::of(body, symbols, function, arguments);
        let [a, b] = ops.map(|op| {
            (
                aliases.pointer_to(body, accesses(body, op)[0].place),
                aliases.position(op),
            )
        });
        aliases.may_alias(a, b)
    })
}

fn stores(a: &str, b: &str) -> String {
    format!("memref.store %v, {a}[] {{a}} : !m\n memref.store %v, {b}[] {{b}} : !m")
}

/// Whether a call may touch `memref`, with `before` and `after` around the two.
fn call_reaches(before: &str, memref: &str, after: &str) -> bool {
    let code = format!(
        "{before}\n memref.store %v, {memref}[] {{a}} : !m\n func.call @other() {{b}} : () -> ()\n {after}"
    );
    overlap(Arguments::MayOverlap, &code).is_some()
}

#[test]
fn arguments_overlap_unless_something_says_otherwise() {
    let global = format!("%g = memref.get_global @g : !m\n{}", stores("%x", "%g"));
    for code in [stores("%x", "%y"), global] {
        assert_eq!(
            overlap(Arguments::MayOverlap, &code),
            Some(Overlap::Arguments)
        );
        assert_eq!(overlap(Arguments::Distinct, &code), None);
    }
    assert_eq!(overlap(Arguments::MayOverlap, &stores("%x", "%only")), None);
    assert_eq!(overlap(Arguments::MayOverlap, &stores("%x", "%p")), None);
    let promised = format!(
        "%d, %e = memref.distinct_objects %x, %y : !m, !m\n{}",
        stores("%d", "%e")
    );
    assert_eq!(overlap(Arguments::MayOverlap, &promised), None);
}

#[test]
fn a_merge_may_be_whatever_flows_into_it() {
    for merge in [
        "%m = arith.select %c, %p, %x : !m",
        "%m = scf.if %c -> !m { scf.yield %x : !m } else { scf.yield %p : !m }",
        "%m = scf.for %i = %n to %n step %n iter_args(%in = %x) -> !m { scf.yield %p : !m }",
        "%m = scf.while (%in = %x) : (!m) -> !m { scf.condition(%c) %in : !m } do { ^bb0(%out: !m): scf.yield %p : !m }",
        "cf.cond_br %c, ^join(%x : !m), ^join(%p : !m)\n ^join(%m: !m):",
    ] {
        let with = |other| {
            overlap(
                Arguments::MayOverlap,
                &format!("{merge}\n{}", stores("%m", other)),
            )
        };
        assert_eq!(
            [with("%p"), with("%y"), with("%q")],
            [Some(Overlap::Object), Some(Overlap::Arguments), None],
            "{merge}"
        );
    }
}

#[test]
fn unknown_code_reaches_a_buffer_from_where_it_escapes() {
    let escape = "func.call @take(%p) : (!m) -> ()";
    assert!(!call_reaches("", "%p", ""));
    assert!(call_reaches(escape, "%p", ""));
    assert!(!call_reaches("", "%p", escape));
    assert!(call_reaches(
        "scf.for %i = %n to %n step %n {",
        "%p",
        &format!("{escape} }}")
    ));
    assert!(call_reaches(
        "%t = bufferization.to_tensor %p : !m to tensor<i32>",
        "%p",
        ""
    ));
    assert!(call_reaches(
        "%t = memref.extract_aligned_pointer_as_index %p : !m -> index",
        "%p",
        ""
    ));
}

#[test]
fn other_threads_and_second_returns_reach_more() {
    assert!(!call_reaches("", "%only", ""));
    assert!(call_reaches("", "%only", r#""gpu.barrier"() : () -> ()"#));
    assert!(call_reaches(
        "%again = func.call @setjmp() : () -> i32",
        "%p",
        ""
    ));
    assert!(call_reaches("scf.forall (%i) in (4) {", "%p", "}"));
    let shared = "%s = memref.alloc() : memref<i32, 3>\n %t = memref.memory_space_cast %s : memref<i32, 3> to !m";
    assert!(call_reaches(shared, "%t", ""));
}

#[test]
fn a_caller_sees_an_exclusive_argument() {
    let text = "func.func @f(%only: memref<i32> {llvm.noalias}) {
        %p = memref.alloc() : memref<i32>
        memref.copy %only, %p {a} : memref<i32> to memref<i32>
        return
    }";
    with_module(text, |body, symbols| {
        let copy = marked(body, "a");
        let aliases = Aliases::of(body, symbols, body.items()[0], Arguments::MayOverlap);
        let at = aliases.position(copy);
        let is_seen = |place: Place| {
            aliases
                .may_alias((aliases.pointer_to(body, place), at), (Pointer::CALLER, at))
                .is_some()
        };
        assert!(
            accesses(body, copy)
                .iter()
                .map(|access| is_seen(access.place))
                .eq([true, false])
        );
    });
}

#[test]
fn overlap_follows_the_calls_of_a_module() {
    let text = "!m = memref<i32>
        func.func private @inner(%a: !m, %b: !m) { return }
        func.func private @outer(%a: !m, %b: !m) { call @inner(%a, %b) : (!m, !m) -> ()  return }
        func.func private @apart(%a: !m, %b: !m) { return }
        func.func @entry(%x: !m) {
          %p = memref.alloc() : !m
          call @outer(%p, %p) : (!m, !m) -> ()
          call @apart(%p, %x) : (!m, !m) -> ()
          return
        }";
    with_module(text, |body, symbols| {
        let may_overlap = |outside| {
            let overlap = ArgumentOverlap::of(body, symbols, outside);
            Vec::from_iter(
                body.items()
                    .into_iter()
                    .map(|function| overlap.arguments(function) == Arguments::MayOverlap),
            )
        };
        assert_eq!(may_overlap(Arguments::Distinct), [true, true, false, false]);
        // What `@entry` passes on may be a global then.
        assert_eq!(may_overlap(Arguments::MayOverlap), [true; 4]);
    });
}

#[test]
fn effects_and_speculation_come_from_the_declarations() {
    let text = r#"module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>} {
      func.func @f(%x: i32, %f: f64, %p: !llvm.ptr, %c: i1) {
        %two = arith.constant 2 : i32
        %0 = arith.divsi %x, %two {halves} : i32
        %1 = arith.divsi %two, %x {may_trap} : i32
        %2 = arith.addf %f, %f {rounds} : f64
        %3 = llvm.load volatile %p {waits} : !llvm.ptr -> i32
        %4 = llvm.intr.experimental.constrained.fptrunc %f tonearest strict {strict} : f64 to f32
        cf.assert %c, "" {stops}
        "other.op"() {unknown} : () -> ()
        return
      }
    }"#;
    with_module(text, |body, _| {
        let op = |mark| marked(body, mark);
        let moves = |mark, restrictions| is_speculatable(body, op(mark), restrictions);
        assert!(moves("halves", Restrictions::all()) && !moves("may_trap", Restrictions::empty()));
        assert!(
            moves("rounds", Restrictions::empty()) && !moves("rounds", Restrictions::STRICT_FP)
        );
        assert!(effects(body, op("waits")).contains(Effects::READS | Effects::SYNCHRONIZES));
        assert_eq!(effects(body, op("strict")), Effects::INFORMS);
        assert_eq!(effects(body, op("stops")), Effects::STOPS);
        assert_eq!(effects(body, op("unknown")), Effects::all());
        assert_eq!(index_bits(body, op("stops")), 32);
    });
}

#[test]
fn an_op_that_writes_anywhere_may_also_stop() {
    let mut cx = inreg_dialects::context();
    let file = "inreg-ops 1\ndialect guard\nop check\n  effects writes\n";
    let loaded = cx.load_checked_dialect(file).unwrap();
    assert!(inreg_mlir::format_mistakes(&mut cx, &loaded).is_empty());
    let module = inreg_mlir::parse(&cx, br#""guard.check"() {a} : () -> ()"#).unwrap();
    assert_eq!(
        effects(&module.body, marked(&module.body, "a")),
        Effects::all()
    );
}

#[test]
fn a_private_function_that_c_can_call_may_be_given_overlapping_arguments() {
    let text = "!m = memref<i32>
        func.func private @hidden(%a: !m, %b: !m) { return }
        func.func private @wrapped(%a: !m, %b: !m) attributes {llvm.emit_c_interface} { return }
        func.func private @linked(%a: !m, %b: !m)
          attributes {llvm.linkage = #llvm.linkage<external>} { return }
        func.func private @linked_too(%a: !m, %b: !m)
          attributes {linkage = #llvm.linkage<external>} { return }";
    with_module(text, |body, symbols| {
        let overlap = ArgumentOverlap::of(body, symbols, Arguments::MayOverlap);
        let may_overlap = |function| overlap.arguments(function) == Arguments::MayOverlap;
        let found = Vec::from_iter(body.items().into_iter().map(may_overlap));
        assert_eq!(found, [false, true, true, true]);
    });
}
