//! An op that roles cannot describe, made promotable in Rust: `cargo run --example custom_op`.
//!
//! `counter.fetch_add` both reads and writes its slot, and what it writes has to be computed.

use std::error::Error;

use inreg::Pipeline;
use inreg::ir::{Body, Builder, Check, Context, Op, Value, Verdict};
use inreg::slots::{Access, Cause, Interfaces, PromotableMemOp, Rewritten, SlotUse};

const DIALECT: &str = "
inreg-ops 1
dialect counter

// Adds to a counter, and gives its old value.
op fetch_add
  operand counter: memref(signless) & rank(0)
  operand amount: any = element($counter)
  result old: any = element($counter)
  effects reads $counter, writes $counter
  format $counter `,` $amount attr-dict `:` type($counter)
  verify counter.is_wide_enough
";

const PROGRAM: &str = "
func.func @last_ticket(%n: index, %first: i32, %stride: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %next = memref.alloca() : memref<i32>
  memref.store %first, %next[] : memref<i32>
  scf.for %i = %c0 to %n step %c1 {
    %ticket = counter.fetch_add %next, %stride : memref<i32>
  }
  %last = counter.fetch_add %next, %stride : memref<i32>
  return %last : i32
}";

/// A rule that no constraint can state.
fn is_wide_enough(check: &Check<'_>, op: Op) -> Verdict {
    let width = check.cx.int_width(check.body.ty(check.body.result(op)));
    if width >= Some(8) {
        Ok(())
    } else {
        Err("needs a counter of at least 8 bits".into())
    }
}

struct FetchAdd;

impl PromotableMemOp for FetchAdd {
    /// The question: nothing has changed yet, and the op may refuse.
    fn access(&self, _: &Body<'_>, used: SlotUse<'_>) -> Result<Access, Cause> {
        if used.operands == [0] {
            Ok(Access::UPDATE)
        } else {
            Err(Cause::Escapes)
        }
    }

    /// The action: every op that uses the slot has agreed, and `current` is what the slot would
    /// hold here.
    fn rewrite(
        &self,
        builder: &mut Builder<'_, '_>,
        used: SlotUse<'_>,
        current: Option<Value>,
    ) -> Rewritten {
        let old = current.expect("an update loads");
        let amount = builder.body.operand(used.op, "amount");
        let add = builder.cx().op_kind("arith.addi");
        let new = builder
            .op(add)
            .operands(&[old, amount])
            .value(used.slot.element_type);
        Rewritten {
            result: Some(old),
            stored: Some(new),
        }
    }
}

fn context() -> Result<Context, Box<dyn Error>> {
    let mut cx = inreg::context();
    cx.add_op_rule("counter.is_wide_enough", is_wide_enough);
    inreg::load_dialect(&mut cx, DIALECT)?;
    let fetch_add = cx.op_kind("counter.fetch_add");
    Interfaces::add_mem_op(&mut cx, &[fetch_add], FetchAdd);
    Ok(cx)
}

fn promote(program: &str) -> Result<String, Box<dyn Error>> {
    let cx = context()?;
    let mut module = inreg::parse(&cx, program)?;
    "mem2reg".parse::<Pipeline>()?.run(&mut module.body)?;
    Ok(inreg::print(&module)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    print!("{}", promote(PROGRAM)?);
    Ok(())
}

#[test]
fn the_counter_is_carried_by_the_loop() {
    let text = promote(PROGRAM).unwrap();
    assert!(
        !text.contains("memref") && text.contains("iter_args(%arg4 = %arg1)"),
        "{text}"
    );
    assert!(
        text.contains("arith.addi %arg4, %arg2") && text.contains("return %0"),
        "{text}"
    );
}

#[test]
fn a_narrow_counter_is_refused() {
    assert!(
        promote(&PROGRAM.replace("i32", "i4"))
            .unwrap_err()
            .to_string()
            .contains("at least 8 bits")
    );
}
