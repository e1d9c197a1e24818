//! Two ways in which a local memref can be read or written with no op to show it.
//!
//! Other threads reach a buffer in a shared memory space, and may use it whenever this one
//! synchronizes with them. And a call that returns a second time, as `setjmp` does, finds memory
//! as a later op left it. LLVM's slots have `volatile` for that; a memref has nothing.

use inreg_analysis::{Effects, effects, is_memref, is_shared, may_return_twice};
use inreg_ir::{Body, Op, Symbols, Value};

use crate::Cause;

/// The ops of one function that cause them. It is searched when the first memref asks.
#[derive(Default)]
pub(crate) struct Hazards {
    is_searched: bool,
    synchronization: Option<Op>,
    second_return: Option<Op>,
}

impl Hazards {
    /// Why the slot behind `pointer` must stay in memory, and the op that is the reason. Without
    /// `symbols`, those of the body are indexed if they are needed.
    pub(crate) fn check(
        &mut self,
        body: &Body<'_>,
        function: Op,
        symbols: Option<&Symbols>,
        pointer: Value,
    ) -> Result<(), (Op, Cause)> {
        if !is_memref(body, pointer) {
            return Ok(());
        }
        if !std::mem::replace(&mut self.is_searched, true) {
            self.search(body, function, symbols);
        }
        match (self.second_return, self.synchronization) {
            (Some(call), _) => Err((call, Cause::ReturnsTwice)),
            (_, Some(barrier)) if is_shared(body.cx(), body.ty(pointer)) => {
                Err((barrier, Cause::Shared))
            }
            _ => Ok(()),
        }
    }

    fn search(&mut self, body: &Body<'_>, function: Op, symbols: Option<&Symbols>) {
        let mut own_symbols = None;
        for op in body.walk(function).skip(1) {
            if effects(body, op).contains(Effects::SYNCHRONIZES) {
                self.synchronization.get_or_insert(op);
                let symbols = symbols.unwrap_or_else(|| {
                    own_symbols.get_or_insert_with(|| Symbols::of(body).unwrap_or_default())
                });
                if may_return_twice(body, symbols, op) {
                    self.second_return = Some(op);
                    return;
                }
            }
        }
    }
}
