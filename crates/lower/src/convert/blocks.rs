//! The arguments of blocks, and the branches that pass them. A memref is passed as its parts.

use inreg_dialects::{cf, llvm};
use inreg_ir::{Block, Op};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values};

use super::site::Site;
use crate::{Dialects, Lowered};

impl Site<'_, '_> {
    /// Gives a block converted arguments. Casts of them stand for the old ones.
    pub(super) fn convert_arguments(&mut self, block: Block) -> Lowered {
        let old = Values::from_slice(self.body.args(block));
        if old.iter().all(|&arg| {
            self.converted(self.ty(arg))
                .is_ok_and(|new| new == self.ty(arg))
        }) {
            return Ok(());
        }
        self.body.retain_args(block, |_| false);
        let here = std::mem::replace(&mut self.emitter.point, self.emitter.body.start_of(block));
        for arg in old {
            let ty = self.ty(arg);
            let location = self.body.value_location(arg);
            let parts = self
                .part_types(ty)?
                .into_iter()
                .map(|part| self.body.add_arg(block, part, location))
                .collect();
            let new = self.wrap(ty, parts);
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
                    self.convert_arguments(edge.target)?;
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

    pub(super) fn branch(&mut self) -> Lowered<Rewrite> {
        let operands = self.operands()?;
        let mut edges = Vec::new();
        for edge in self.body.edges(self.op).to_vec() {
            edges.push((
                edge.target,
                self.all_parts(&Values::from_slice(self.body.edge_args(edge)))?,
            ));
        }
        let kind = match self.kind() {
            cf::BR => llvm::BR,
            cf::COND_BR => llvm::COND_BR,
            _ => llvm::SWITCH,
        };
        let weights = self.attr("branch_weights");
        let cases = self.attr("case_values").filter(|_| edges.len() > 1);
        let cases = cases.map(|cases| self.signless_elements(cases, self.ty(operands[0])));
        self.build(kind, &[], |op| {
            let op = op
                .operands(&operands)
                .attr("branch_weights", weights)
                .attr("case_values", cases);
            edges
                .iter()
                .fold(op, |op, (target, args)| op.edge(*target, args))
        });
        Ok(Rewrite::ERASE)
    }
}
