//! Each value is defined where it is used, and each edge passes what its target takes.

use inreg_dialects::llvm;
use inreg_ir::{Block, Body, Def, Dominance, Location, Op, Predecessor, Region, Value};

use super::{Blame, Checker, Fault, Verdict, check, fault};
use crate::module::{are_equal, is_inline};
use crate::vocabulary::is_debug_record;

/// Where a value may be used from now on, as far as the walk alone can tell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Availability {
    Everywhere,
    In(Block),
    /// A constant whose operands are being checked.
    BeingChecked,
}

/// A use that its definition does not plainly dominate.
pub(super) struct Doubt {
    value: Value,
    user: Op,
    block: Block,
    place: Place,
}

#[derive(Clone, Copy)]
enum Place {
    Operand(usize),
    /// An edge passes the value to this argument of its target.
    Edge(Value),
}

impl Checker<'_, '_> {
    #[inline]
    pub(super) fn define(&mut self, values: &[Value], home: Availability) {
        for &value in values {
            self.memory.available.insert(value, home);
        }
    }

    #[inline]
    pub(super) fn operands(&mut self, op: Op, block: Block, region: Region) -> Verdict {
        for (index, &value) in self.body.operands(op).iter().enumerate() {
            if !self.is_plainly_available(value, block) {
                self.doubt(value, block, region, Place::Operand(index))
                    .in_operand(index)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn is_plainly_available(&self, value: Value, block: Block) -> bool {
        let known = self.memory.available.get(value);
        known == Some(Availability::Everywhere) || known == Some(Availability::In(block))
    }

    /// Whether a value is a constant. An op that a pass has erased is in no block either.
    pub(super) fn is_constant(&self, value: Value) -> bool {
        self.body.defining_op(value).is_some_and(|op| {
            is_inline(self.body.kind(op))
                || (self.body.location(op) == Location::NOWHERE && self.body.block_of(op).is_none())
        })
    }

    /// Checks a constant at its first use, and notes any other value for later.
    fn doubt(&mut self, value: Value, block: Block, region: Region, place: Place) -> Verdict {
        if self.is_constant(value) {
            return self.constant(value);
        }
        let body = self.body;
        let is_current = match body.def(value) {
            Def::Result { op, index } => body.results(op).get(index as usize) == Some(&value),
            Def::Argument { block, index } => body.args(block).get(index as usize) == Some(&value),
            Def::Pending | Def::Replaced(_) => false,
        };
        let home = body.defining_block(value).and_then(|b| body.region_of(b));
        check(
            is_current && home == Some(region),
            "this uses a value that its function does not define",
        )?;
        if !self.is_wrapped_in_metadata(place) {
            self.memory.doubts.push(Doubt {
                value,
                user: self.user,
                block,
                place,
            });
        }
        Ok(())
    }

    /// LLVM does not require a value that metadata wraps to be available.
    fn is_wrapped_in_metadata(&self, place: Place) -> bool {
        let Place::Operand(index) = place else {
            return false;
        };
        let op = self.user;
        let is_marked = || {
            let sets = self.cx.as_array(self.attr(op, self.keys.arg_attrs)?)?;
            let skipped = usize::from(self.attr(op, self.keys.callee).is_none());
            let set = self
                .cx
                .as_entries(*sets.get(index.checked_sub(skipped)?)?)?;
            crate::keys::find(set, self.keys.as_metadata)
        };
        is_debug_record(self.body.kind(op))
            || (self.body.kind(op) == llvm::CALL && is_marked().is_some())
    }

    /// Checks the arguments of a block other than the first.
    #[inline]
    pub(super) fn phis(&self, block: Block) -> Verdict {
        let mut args = self.body.args(block).iter();
        match args.find(|&&arg| self.body.ty(arg) == self.env.common.token) {
            Some(&arg) => Err(self.at_phi(arg, fault("a 'phi' cannot merge tokens"))),
            None => Ok(()),
        }
    }

    #[cold]
    fn at_phi(&self, phi: Value, mut fault: Box<Fault>) -> Box<Fault> {
        fault.offset = Some(self.body.value_location(phi).offset);
        fault
    }

    /// Checks the edges of the terminator of `block`.
    #[inline]
    pub(super) fn edges(&mut self, op: Op, block: Block, region: Region) -> Verdict {
        let body = self.body;
        self.memory.first_edges.clear();
        for (index, &edge) in body.edges(op).iter().enumerate() {
            let is_inside = body.region_of(edge.target) == Some(region);
            check(is_inside, "this leads to a block outside its function")?;
            let is_first = body.entry(region) == Some(edge.target);
            check(!is_first, "nothing may branch to the first block")?;
            let passed = body.edge_args(edge);
            let phis = body.args(edge.target);
            check(
                passed.len() == phis.len(),
                "an edge must pass a value for each 'phi' of its target",
            )?;
            if phis.is_empty() {
                continue;
            }
            for (&value, &phi) in passed.iter().zip(phis) {
                self.require_same(body.ty(value), body.ty(phi))?;
                if !self.is_plainly_available(value, block) {
                    self.doubt(value, block, region, Place::Edge(phi))
                        .map_err(|fault| self.at_phi(phi, fault))?;
                }
            }
            if let Some(earlier) = self.memory.first_edges.insert(edge.target, index) {
                let mut pairs = body.edge_args(body.edges(op)[earlier]).iter().zip(passed);
                check(
                    pairs.all(|(&a, &b)| are_equal(body, a, b)),
                    "the entries of a 'phi' for one block must have one value",
                )?;
            }
        }
        Ok(())
    }

    pub(super) fn resolve_doubts(&mut self) -> Verdict {
        let mut doubts = self.memory.doubts.iter();
        let Some(doubt) =
            doubts.find(|doubt| !is_available(self.body, &self.memory.dominance, doubt))
        else {
            return Ok(());
        };
        self.user = doubt.user;
        let mut fault = fault("the definition of this value does not dominate this use");
        fault.note = Some((self.body.value_location(doubt.value).offset, "defined here"));
        match doubt.place {
            Place::Operand(index) => Err(fault).in_operand(index),
            Place::Edge(phi) => Err(self.at_phi(phi, fault)),
        }
    }
}

fn is_available(body: &Body<'_>, dominance: &Dominance, doubt: &Doubt) -> bool {
    let home = body.defining_block(doubt.value).expect("it was checked");
    if !dominance.is_reachable(doubt.block) {
        return true;
    }
    let definition = body.defining_op(doubt.value);
    let Some(invoke) = definition.filter(|&op| body.kind(op) == llvm::INVOKE) else {
        // The walk would have known a value that is defined earlier in the same block.
        return home != doubt.block && dominance.dominates(home, doubt.block);
    };

    // Every path to the use must take the normal edge.
    let normal = body.edges(invoke)[0].target;
    let is_harmless = |edge: &Predecessor| {
        let from = body.block_of(edge.op).expect("a terminator is in a block");
        (edge.op, edge.edge) == (invoke, 0)
            || !dominance.is_reachable(from)
            || dominance.dominates(normal, from)
    };
    let is_on_that_edge = doubt.user == invoke
        && matches!(doubt.place, Place::Edge(phi) if body.defining_block(phi) == Some(normal));
    is_on_that_edge
        || (dominance.dominates(home, normal)
            && dominance.dominates(normal, doubt.block)
            && dominance.predecessors(normal).iter().all(is_harmless))
}
