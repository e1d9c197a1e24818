//! The arguments of blocks, and the branches that pass them. A memref is passed as its parts.

use inreg_dialects::{cf, llvm};
use inreg_ir::{Block, Op};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values};

use super::descriptor::is_unranked;
use super::site::Site;
use crate::convention::MemRefPassing;
use crate::{Dialects, Lowered};

impl Site<'_, '_> {
    /// Gives a block converted arguments. Casts of them stand for the old ones.
    pub(super) fn convert_arguments(&mut self, block: Block, passing: MemRefPassing) -> Lowered {
        let old = Values::from_slice(self.body.args(block));
        if old
            .iter()
            .all(|&arg| self.converted(self.ty(arg)) == Ok(self.ty(arg)))
        {
            return Ok(());
        }
        self.body.retain_args(block, |_| false);
        let here = std::mem::replace(&mut self.emitter.point, self.emitter.body.start_of(block));
        let mut arguments = Vec::new();
        for arg in old {
            let location = self.body.value_location(arg);
            let types = self.passed_types(self.ty(arg), passing)?.into_iter();
            arguments.push((
                arg,
                Vec::from_iter(types.map(|ty| self.body.add_arg(block, ty, location))),
            ));
        }
        let is_entry = self
            .body
            .region_of(block)
            .and_then(|it| self.body.entry(it))
            == Some(block);
        if !is_entry && !self.conversion.keeps_unranked {
            let unranked = arguments
                .iter_mut()
                .filter(|(arg, _)| is_unranked(self.cx(), self.ty(*arg)));
            let mut unranked = Vec::from_iter(unranked.map(|(_, parts)| parts));
            self.copy_arguments(&mut unranked);
        }
        for (arg, parts) in arguments {
            let new = self.received(self.ty(arg), parts)?;
            self.body.replace_later(arg, new);
        }
        self.point = here;
        Ok(())
    }

    /// Converts the arguments of every block inside the op that only `cf` ops branch to.
    pub(super) fn convert_branch_targets(&mut self) -> Lowered {
        let branches: Vec<Op> = self
            .body
            .walk(self.op)
            .filter(|&op| !self.body.edges(op).is_empty())
            .collect();
        if branches
            .iter()
            .all(|&op| Dialects::of(self.body, op) != Dialects::CF)
        {
            return Ok(());
        }
        let item = self.op;
        for branch in branches {
            self.op = branch;
            for edge in self.body.edges(branch).to_vec() {
                let needs_conversion = |&arg| self.converted(self.ty(arg)) != Ok(self.ty(arg));
                if Dialects::of(self.body, branch) == Dialects::CF {
                    self.convert_arguments(edge.target, MemRefPassing::Descriptor)?;
                } else if self.body.args(edge.target).iter().any(needs_conversion) {
                    return Err(self.error(
                        "only branches of the cf dialect can pass values whose types change",
                    ));
                }
            }
        }
        self.op = item;
        Ok(())
    }

    pub(super) fn convert_branch(&mut self) -> Lowered<Rewrite> {
        let operands = self.operands()?;
        let mut edges = Vec::new();
        for edge in self.body.edges(self.op).to_vec() {
            edges.push((
                edge.target,
                self.all_parts(&Values::from_slice(self.body.edge_args(edge)))?,
            ));
        }
        let branch = if let Some(old) = cf::CondBrOp::of(self.body, self.op) {
            let weights = self.body.attr(old.op, cf::CondBrOp::BRANCH_WEIGHTS);
            llvm::CondBrOp::build(self, operands[0]).attr(llvm::CondBrOp::BRANCH_WEIGHTS, weights)
        } else if let Some(old) = cf::SwitchOp::of(self.body, self.op) {
            let cases = old.case_values().filter(|_| edges.len() > 1);
            let cases = cases.map(|cases| self.signless_elements(cases, self.ty(operands[0])));
            llvm::SwitchOp::build(self, operands[0])
                .case_values(cases)
                .untyped()
        } else {
            llvm::BrOp::build(self).untyped()
        };
        edges
            .iter()
            .fold(branch, |op, (target, args)| op.edge(*target, args))
            .build(&[]);
        Ok(Rewrite::ERASE)
    }
}
