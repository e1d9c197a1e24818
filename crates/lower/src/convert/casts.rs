//! The casts that stand between converted ops and the others.

use inreg_dialects::builtin::UNREALIZED_CONVERSION_CAST as CAST;
use inreg_dialects::llvm;
use inreg_ir::{Body, Op};
use inreg_rewrite::{Rewrite, Values, drop_unused_if, module, rewrite};

use super::site::Site;
use super::{Conversion, convert_type};
use crate::Lowered;

/// Removes the `builtin.unrealized_conversion_cast`s that undo others, and those that nothing uses.
pub fn reconcile_unrealized_casts(body: &mut Body<'_>) -> Lowered {
    /// Casts can form a cycle in code that is never reached.
    const LONGEST_CHAIN: usize = 64;
    let module = module(body);
    rewrite(body, module, |e, op| {
        let mut cast = Some(op).filter(|&op| e.body.kind(op) == CAST);
        for _ in 0..LONGEST_CHAIN {
            let Some(current) = cast else { break };
            e.body.refresh(current);
            let inputs = e.body.operands(current);
            let results = e.body.results(op);
            if e.body.types(inputs).eq(e.body.types(results))
                && !inputs.iter().any(|input| results.contains(input))
            {
                return Ok(Values::from_slice(inputs).into());
            }
            let source = inputs.first().and_then(|&input| e.body.defining_op(input));
            cast = source
                .filter(|&source| e.body.kind(source) == CAST && e.body.results(source) == inputs);
        }
        Ok(Rewrite::Keep)
    })?;
    drop_unused_if(body, module, |body, op| body.kind(op) == CAST);
    Ok(())
}

/// Builds the struct of each memref that an unconverted op still uses, and drops the scaffolding.
pub(super) fn pack_what_is_left(body: &mut Body<'_>, conversion: &mut Conversion) -> Lowered {
    let module = module(body);
    let first_new = conversion.first_new;
    let is_new = |op: Op| inreg_base::Id::index(op) >= first_new;
    drop_unused_if(body, module, |body, op| {
        is_new(op) && matches!(body.kind(op), CAST | llvm::MLIR_CONSTANT)
    });
    if !body.walk(module).any(|op| body.kind(op) == CAST) {
        return Ok(());
    }
    rewrite(body, module, |e, op| {
        if e.body.kind(op) != CAST || !is_new(op) || e.body.operands(op).len() < 2 {
            return Ok(Rewrite::Keep);
        }
        Site::run(e.body, op, conversion, |site| {
            let whole = site.whole(site.body.result(op))?;
            site.finish(&[whole])
        })
    })?;
    reconcile_unrealized_casts(body)
}

impl Site<'_, '_> {
    /// An earlier step's cast of a value to its converted type is that value, once it has been
    /// converted.
    pub(super) fn existing_cast(&mut self) -> Lowered<Rewrite> {
        let (&[input], &[output]) = (self.body.operands(self.op), self.body.results(self.op))
        else {
            return Ok(Rewrite::Keep);
        };
        let is_converted = self
            .body
            .defining_op(input)
            .is_some_and(|op| self.body.kind(op) == CAST && self.is_new(op));
        if is_converted
            && !self.is_new(self.op)
            && convert_type(self.cx(), self.ty(input)) == Ok(self.ty(output))
        {
            return Ok(self.whole(input)?.into());
        }
        Ok(Rewrite::Keep)
    }
}
