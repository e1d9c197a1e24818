//! Ops that need no loop become ops of the llvm dialect.
//!
//! Each op is converted by itself. Where a type changes, the old result is replaced by a
//! `builtin.unrealized_conversion_cast` of the new one, which the next op looks through. A memref
//! is cast from the separate parts of its descriptor, so a struct is built only where one must be
//! returned or stored, or where an op that stays needs it. Conversions may emit `arith` ops, which
//! are converted in turn.

mod allocations;
mod blocks;
mod c_interface;
mod calls;
mod casts;
mod descriptor;
mod failure;
mod functions;
mod globals;
mod lanes;
mod memory;
mod numbers;
mod print;
mod site;
mod sve;
mod symbols;
mod types;
mod unranked;
mod views;

use inreg_base::Id;
use inreg_dialects::{builtin, cf, llvm, ub, vector};
use inreg_ir::{Body, Op};
use inreg_rewrite::{Rewrite, module, rewrite};

pub use self::casts::reconcile_unrealized_casts;
pub use self::failure::FAIL;
use self::site::Site;
use self::symbols::Declarations;
pub(crate) use self::types::convert_type;
use crate::convention::{Convention, MemRefPassing};
use crate::{Dialects, Lowered};

/// What all the sites of one conversion share.
struct Conversion {
    dialects: Dialects,
    /// Ops from this one on were emitted by the conversion, and are converted whatever their
    /// dialect.
    first_new: usize,
    declarations: Declarations,
    /// Whether an unranked memref may outlive the next run of the op that made it.
    keeps_unranked: bool,
    /// Whether some function passes memrefs as bare pointers.
    has_bare_pointers: bool,
}

/// Converts the ops of some dialects, which [`expand`](crate::expand) has simplified.
pub(crate) fn convert(body: &mut Body<'_>, dialects: Dialects, first_new: usize) -> Lowered {
    types::check_widths(body)?;
    let is_bare = |item| Convention::of(body, item).memrefs == MemRefPassing::BarePointer;
    let mut conversion = Conversion {
        dialects,
        first_new,
        declarations: Declarations::of(body),
        keeps_unranked: unranked::may_be_kept(body, dialects),
        has_bare_pointers: body.items().into_iter().any(is_bare),
    };
    if dialects.contains(Dialects::FUNC) {
        calls::check_indirect_calls(body, &conversion.declarations)?;
    }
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
            Dialects::CF if kind == cf::ASSERT => self.assertion(),
            Dialects::CF => self.convert_branch(),
            Dialects::VECTOR if kind == vector::PRINT => self.convert_print(),
            Dialects::VECTOR => self.vector(),
            Dialects::UB if kind == ub::POISON => self.convert_poison(),
            Dialects::UB => {
                llvm::UnreachableOp::build(self).build(&[]);
                Ok(Rewrite::ERASE)
            }
            _ => Ok(Rewrite::Keep),
        }
    }

    fn convert_poison(&mut self) -> Lowered<Rewrite> {
        let ty = self.old_type();
        if !descriptor::is_unranked(self.cx(), ty) {
            return self.replace_by(llvm::MLIR_POISON);
        }
        self.new_type()?;
        let parts = self.undefined_unranked();
        Ok(self.wrap(ty, parts).into())
    }

    fn is_new(&self, op: Op) -> bool {
        op.index() >= self.conversion.first_new
    }
}
