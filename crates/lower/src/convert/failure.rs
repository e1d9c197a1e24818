//! How compiled code stops when an assertion or an allocation fails.
//!
//! Every failure calls `void inreg_fail(const char *message)`, which does not return. The module
//! defines it weakly, to print the message and abort, so a program may define its own.

use inreg_dialects::cf;
use inreg_dialects::llvm::{self, ICmpPredicate, Linkage, LlvmType};
use inreg_ir::{Point, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, module};

use super::site::Site;
use crate::Lowered;

/// The function that compiled code calls when it cannot go on.
pub const FAIL: &str = "inreg_fail";

const STANDARD_ERROR: i64 = 2;

/// Linux's `write` on AArch64, of the text at `$0` to standard error.
const WRITE_TEXT: &str = "mov x1, $0\nmov x2, #0\n1: ldrb w8, [x1, x2]\ncbz w8, 2f\n\
    add x2, x2, #1\nb 1b\n2: mov x0, #2\nmov x8, #64\nsvc #0";
const WRITE_TEXT_CONSTRAINTS: &str = "r,~{x0},~{x1},~{x2},~{x8},~{memory}";

impl Site<'_, '_> {
    /// `cf.assert`. Where a branch could not be added for it, a function does the test.
    pub(super) fn assertion(&mut self) -> Lowered<Rewrite> {
        const ASSERT: &str = "inreg.assert";
        let op = cf::AssertOp::new(self.body, self.op);
        let holds = op.arg();
        let message = self.cx().bytes(op.msg());
        let message = self.c_string(message);
        if self.body.int_constant_of(holds) == Some(0) {
            self.fail(message)?;
            return Ok(Rewrite::ERASE);
        }
        let args = [holds, message];
        self.define_once(
            ASSERT,
            Linkage::Private,
            &self.types(&args),
            None,
            |site, args| {
                site.require(args[0], args[1])?;
                llvm::ReturnOp::build(site).build(&[]);
                Ok(())
            },
        )?;
        self.call_library(ASSERT, &args, None)?;
        Ok(Rewrite::ERASE)
    }

    fn fail(&mut self, message: Value) -> Lowered {
        let pointer = self.pointer_type();
        self.define_once(FAIL, Linkage::Weak, &[pointer], None, |site, args| {
            site.report(args[0])?;
            site.call_library("abort", &[], None)?;
            llvm::UnreachableOp::build(site).build(&[]);
            Ok(())
        })?;
        self.call_library(FAIL, &[message], None).map(drop)
    }

    /// Fails unless `holds`. This adds blocks, so it is only for the end of a new function.
    pub(super) fn require(&mut self, holds: Value, message: Value) -> Lowered {
        let [passed, failed] = self.fork(holds);
        self.point = failed;
        self.fail(message)?;
        llvm::UnreachableOp::build(self).build(&[]);
        self.point = passed;
        Ok(())
    }

    /// Ends the last block of a function with a branch to two new ones, and returns their ends.
    fn fork(&mut self, condition: Value) -> [Point; 2] {
        let Point::End(block) = self.point else {
            panic!("a new function is being filled")
        };
        let region = self
            .body
            .region_of(block)
            .expect("the block is in a function");
        let targets = [(); 2].map(|()| self.append_block(region, &[]));
        llvm::CondBrOp::build(self, condition)
            .edge(targets[0], &[])
            .edge(targets[1], &[])
            .build(&[]);
        targets.map(Point::End)
    }

    pub(super) fn is_not_null(&mut self, pointer: Value) -> Value {
        let ty = self.ty(pointer);
        let null = self.llvm_zero(ty);
        llvm::IcmpOp::build(self, pointer, null, ICmpPredicate::Ne).value(Type::I1)
    }

    /// Flushes what the program has printed, and writes a line to standard error.
    fn report(&mut self, message: Value) -> Lowered {
        let cx = self.cx();
        let triple = self
            .body
            .attr(module(self.body), llvm::names::TARGET_TRIPLE);
        let triple =
            String::from_utf8_lossy(triple.and_then(|it| cx.as_string(it)).unwrap_or_default());
        if triple.starts_with("aarch64-") && triple.contains("linux") {
            return self.report_without_stdio(message);
        } else if triple.contains("windows") {
            // Its C library has no `dprintf`.
            self.call_library("puts", &[message], Some(Type::I32))?;
            return self.flush();
        }
        self.flush()?;
        let pointer = self.pointer_type();
        let ty = LlvmType::Function {
            result: Type::I32,
            params: &[Type::I32, pointer],
            variadic: true,
        };
        let args = [
            self.llvm_int(Type::I32, STANDARD_ERROR),
            self.c_string(b"%s\n"),
            message,
        ];
        self.call_library_as("dprintf", ty.intern(cx), &args)
            .map(drop)
    }

    fn flush(&mut self) -> Lowered {
        let pointer = self.pointer_type();
        let every_stream = self.llvm_zero(pointer);
        self.call_library("fflush", &[every_stream], Some(Type::I32))
            .map(drop)
    }

    /// A kernel for Arm is promised to need only `malloc`, `free` and `abort` of the C library. So
    /// `fflush` is called only if the program has it, and the text goes out by a system call.
    fn report_without_stdio(&mut self, message: Value) -> Lowered {
        let cx = self.cx();
        let pointer = self.pointer_type();
        let fflush = cx.name("fflush");
        if self.symbol(fflush).is_none() {
            let ty = self.function_type(&[pointer], Some(Type::I32));
            self.declare(fflush, ty, Linkage::ExternWeak);
        }
        if self
            .symbol(fflush)
            .is_some_and(|it| self.body.kind(it) == llvm::FUNC)
        {
            let address = llvm::MlirAddressofOp::build(self, fflush).value(pointer);
            let is_linked = self.is_not_null(address);
            let [flush, Point::End(after)] = self.fork(is_linked) else {
                unreachable!("a fork gives the ends of blocks")
            };
            self.point = flush;
            self.flush()?;
            llvm::BrOp::build(self).edge(after, &[]).build(&[]);
            self.point = Point::End(after);
        }
        for text in [message, self.c_string(b"\n")] {
            llvm::InlineAsmOp::build(self, cx.name(WRITE_TEXT), cx.name(WRITE_TEXT_CONSTRAINTS))
                .operands(&[text])
                .has_side_effects(true)
                .build(&[]);
        }
        Ok(())
    }
}
