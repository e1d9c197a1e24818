//! Ops that need no loop become ops of the llvm dialect.
//!
//! Each op is converted by itself. Where a type changes, the old result is replaced by a
//! `builtin.unrealized_conversion_cast` of the new one, which the next op looks through. A memref
//! is cast from the separate parts of its descriptor, so a struct is built only where one must be
//! returned or stored, or where an op that stays needs it. Conversions may emit `arith` ops, which
//! are converted in turn.

mod allocations;
mod blocks;
mod casts;
mod descriptor;
mod functions;
mod lanes;
mod memory;
mod numbers;
mod print;
mod site;
mod sve;
mod symbols;
mod types;
mod views;

use inreg_base::Id;
use inreg_dialects::{builtin, cf, llvm, ub, vector};
use inreg_ir::{Body, Op};
use inreg_rewrite::{Rewrite, rewrite};

pub use self::casts::reconcile_unrealized_casts;
use self::site::Site;
use self::symbols::Declarations;
pub use self::symbols::Linkage;
pub(crate) use self::types::convert_type;
use crate::{Dialects, Lowered, module};

/// What all the sites of one conversion share.
struct Conversion {
    dialects: Dialects,
    /// Ops from this one on were emitted by the conversion, and are converted whatever their
    /// dialect.
    first_new: usize,
    declarations: Declarations,
    /// Whether an unranked memref may outlive the next run of the op that made it.
    carries_unranked: bool,
}

/// Converts the ops of some dialects, which [`expand`](crate::expand) has simplified.
pub(crate) fn convert(body: &mut Body<'_>, dialects: Dialects, first_new: usize) -> Lowered {
    let mut conversion = Conversion {
        dialects,
        first_new,
        declarations: Declarations::of(body),
        carries_unranked: descriptor::carries_unranked(body),
    };
    for item in body.items() {
        Site::run(body, item, &mut conversion, Site::item)?;
    }
    let module = module(body);
    rewrite(body, module, |e, op| {
        Site::run(e.body, op, &mut conversion, Site::convert)
    })?;
    casts::pack_what_is_left(body, &mut conversion)
}

impl Site<'_, '_> {
    fn convert(&mut self) -> Lowered<Rewrite> {
        let op = self.op;
        let kind = self.kind();
        if kind == builtin::UNREALIZED_CONVERSION_CAST {
            return self.existing_cast();
        }
        let dialect = Dialects::of(self.body, op);
        if !self.conversion.dialects.intersects(dialect) && (dialect.is_empty() || !self.is_new(op))
        {
            return Ok(Rewrite::Keep);
        }
        match dialect {
            Dialects::ARITH | Dialects::MATH => self.number(),
            Dialects::FUNC => self.call_or_return(),
            Dialects::MEMREF => self.memref(),
            Dialects::ARM_SVE => self.sve(),
            Dialects::CF if kind == cf::ASSERT => self.failed_assertion(),
            Dialects::CF => self.branch(),
            Dialects::VECTOR if kind == vector::PRINT => self.print(),
            Dialects::VECTOR => self.vector(),
            Dialects::UB if kind == ub::POISON => self.replace_by(llvm::MLIR_POISON, &[]),
            Dialects::UB => self.replace_by(llvm::UNREACHABLE, &[]),
            _ => Ok(Rewrite::Keep),
        }
    }

    fn is_new(&self, op: Op) -> bool {
        op.index() >= self.conversion.first_new
    }
}
