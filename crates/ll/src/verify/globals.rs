//! Functions, variables, aliases and ifuncs.

use inreg_dialects::llvm::{self, Linkage, LlvmType, UnnamedAddr, Visibility};
use inreg_ir::{Op, Value};

use super::{Checker, Verdict, check, fault};
use crate::environment::Global;

impl Checker<'_, '_> {
    pub(super) fn item(&mut self, item: Op) -> Verdict {
        let kind = self.body.kind(item);
        let is_global = matches!(
            kind,
            llvm::FUNC | llvm::MLIR_GLOBAL | llvm::MLIR_ALIAS | llvm::MLIR_IFUNC
        );
        if !is_global {
            let name = self.body.op_name(item);
            return Err(fault(format!("'{name}' cannot be printed as LLVM IR")));
        }
        let global = Global::without_symbol(self.body, item, self.keys)
            .ok_or_else(|| self.malformed(item))?;
        self.alignment(item)?;
        self.case::<Visibility>(item, self.keys.visibility)?;
        self.case::<UnnamedAddr>(item, self.keys.unnamed_addr)?;
        let linkage: Linkage = self.case(item, self.keys.linkage)?;
        let is_defined = match kind {
            llvm::FUNC => self.function(item, global).map(|()| global.has_body)?,
            llvm::MLIR_GLOBAL => self.variable(item, global)?,
            llvm::MLIR_ALIAS => {
                let target = self
                    .initializer(item)?
                    .ok_or_else(|| self.malformed(item))?;
                let space = self.require_pointer(self.body.ty(target))?;
                check(
                    space == global.space,
                    "an alias is in the address space of its target",
                )?;
                true
            }
            _ if self.attr(item, self.keys.resolver_constant).is_some() => true,
            _ => self
                .global(self.required(item, self.keys.resolver, Some)?)
                .map(|_| true)?,
        };
        self.user = item;
        match linkage {
            Linkage::External => Ok(()),
            Linkage::ExternWeak => check(!is_defined, "only a declaration can be 'extern_weak'"),
            _ => check(
                is_defined,
                "a declaration must be 'external' or 'extern_weak'",
            ),
        }
    }

    fn function(&mut self, function: Op, global: Global) -> Verdict {
        let body = self.body;
        let signature = global.signature(self.cx);
        let (result, params, _) = signature.ok_or_else(|| self.malformed(function))?;
        self.parameter_attributes(function, result, params.iter().copied())?;
        let Some(entry) = body.entry_of(function, 0) else {
            return Ok(());
        };
        if let Some(personality) = self.attr(function, self.keys.personality) {
            self.global(personality)?;
        }
        check(
            body.types(body.args(entry)).eq(params.iter().copied()),
            "the arguments of the first block must be the function's parameters",
        )?;
        self.result = result;
        self.blocks(body.regions(function)[0])
    }

    /// Checks a variable, and says whether it has an initializer.
    fn variable(&mut self, variable: Op, global: Global) -> Verdict<bool> {
        let has_values = !matches!(
            self.view(global.ty),
            LlvmType::Void | LlvmType::Function { .. } | LlvmType::Label
        );
        self.require(has_values, global.ty, "the type of a value")?;
        match (
            self.attr(variable, self.keys.value),
            self.initializer(variable)?,
        ) {
            (None, None) => return Ok(false),
            (Some(value), None) => self.literal(value, global.ty)?,
            (None, Some(value)) => self.require_same(self.body.ty(value), global.ty)?,
            (Some(_), Some(_)) => return Err(self.malformed(variable)),
        }
        Ok(true)
    }

    /// Checks the constant that the region of a variable or an alias returns, if it has a block.
    fn initializer(&mut self, item: Op) -> Verdict<Option<Value>> {
        let Some(block) = self.body.entry_of(item, 0) else {
            return Ok(None);
        };
        let exit = self
            .body
            .last_op(block)
            .filter(|&op| self.body.kind(op) == llvm::RETURN);
        let Some(&[value]) = exit.map(|exit| self.body.operands(exit)) else {
            return Err(self.malformed(item));
        };
        self.constant(value).map(|()| Some(value))
    }
}
