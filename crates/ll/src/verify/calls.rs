//! Calls, the ops of intrinsics, and debug records.

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::decl::Arity;
use inreg_ir::{Attr, Body, NamedAttr, Op, OpKind, Type};
use smallvec::SmallVec;

use super::{Checker, Verdict, check, fault};
use crate::attributes::{Subject, subject_of};
use crate::calls::{Call, Callee, split_bundles, symbol_name};
use crate::types::split_lanes;

/// All that the verdict on a call depends on: its kind, its attributes, how many operands it has,
/// and the types of those and of its results. Programs call the same few intrinsics over and over.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct CallShape(OpKind, SmallVec<[NamedAttr; 6]>, usize, SmallVec<[Type; 6]>);

impl Checker<'_, '_> {
    /// Runs a check of a call, unless one of the same shape has passed it.
    fn once(&mut self, op: Op, check: fn(&mut Self, Op) -> Verdict) -> Verdict {
        const MOST_SHAPES: usize = 1 << 12;
        let body = self.body;
        let operands = body.operands(op);
        let types = body.types(operands).chain(body.types(body.results(op)));
        let shape = CallShape(
            body.kind(op),
            body.attrs(op).into(),
            operands.len(),
            types.collect(),
        );
        if !self.memory.valid_calls.contains(&shape) {
            check(self, op)?;
            if self.memory.valid_calls.len() == MOST_SHAPES {
                self.memory.valid_calls.clear();
            }
            self.memory.valid_calls.insert(shape);
        }
        Ok(())
    }

    /// Checks a `call`, an `invoke` or a `callbr`, and says whether it ends its block.
    #[inline]
    pub(super) fn call(&mut self, op: Op) -> Verdict<bool> {
        let body = self.body;
        let kind = body.kind(op);
        let edges = body.edges(op).len();
        let has_right_edges = match kind {
            llvm::CALL => edges == 0,
            llvm::INVOKE => edges == 2,
            _ => edges > 0,
        };
        self.well_formed(op, has_right_edges && body.results(op).len() <= 1)?;
        if kind == llvm::INVOKE {
            self.memory.exceptional.push(op);
        }

        // With opaque pointers, a plain call may give a function other types than it declares.
        let symbol = self.attr(op, self.keys.callee);
        let is_plain = !self.pointers.are_typed
            && self.attr(op, self.keys.variadic_type).is_none()
            && symbol.is_some_and(|symbol| {
                self.env
                    .global(symbol)
                    .is_some_and(|own| own.has_body || !self.is_intrinsic(symbol))
            });
        let (operands, _) = split_bundles(body, op, self.env).ok_or_else(|| self.malformed(op))?;
        if !is_plain {
            self.once(op, |this, op| {
                let call = Call::of(this.body, op, this.env).ok_or_else(|| this.malformed(op))?;
                this.signature(&call)
            })?;
        }
        let result = body.results(op).first();
        let result = result.map_or(self.env.common.void, |&result| body.ty(result));
        let arguments = &operands[usize::from(symbol.is_none())..];
        self.parameter_attributes(op, result, body.types(arguments))?;
        Ok(kind != llvm::CALL)
    }

    fn is_intrinsic(&self, symbol: Attr) -> bool {
        let name = symbol_name(self.body, symbol);
        name.is_some_and(|name| self.cx.bytes(name).starts_with(b"llvm."))
    }

    /// Checks the types of a call against its callee's.
    fn signature(&mut self, call: &Call<'_>) -> Verdict {
        let (cx, body, env) = (self.cx, self.body, self.env);
        let types = || call.arguments.iter().map(|each| each.ty(body, env.common));
        let fits = |function: Type| match LlvmType::of(cx, function) {
            LlvmType::Function {
                result,
                params,
                variadic,
            } => {
                let count = if variadic { params.len() } else { usize::MAX };
                result == call.result && types().take(count).eq(params.iter().copied())
            }
            _ => false,
        };
        check(
            call.variadic_type.is_none_or(fits),
            "the arguments do not match the type of the call",
        )?;
        let name = match call.callee {
            Callee::Symbol(name) | Callee::Intrinsic(name) => name,
            Callee::Value(callee) if self.pointers.are_typed => {
                return self.require_pointer_to(body.ty(callee), call.function_type(body, env));
            }
            Callee::Value(callee) => return self.require_pointer(body.ty(callee)).map(drop),
        };
        let is_intrinsic = cx.bytes(name).starts_with(b"llvm.");
        let Some(global) = env.global(cx.symbol_attr(name)) else {
            // LLVM declares an intrinsic from its calls.
            return if is_intrinsic {
                Ok(())
            } else {
                Err(self.undefined(name))
            };
        };
        let is_exact = || {
            call.variadic_type
                .map_or_else(|| fits(global.ty), |ty| ty == global.ty)
        };
        if is_intrinsic {
            let rule = "an intrinsic must be called with the types that it is declared with";
            check(is_exact(), rule)?;
        } else if self.pointers.are_typed && !is_exact() {
            let wanted = self.show(call.function_type(body, env));
            return Err(self.wrong_type(global.ty, &format!("a callee of type {wanted}")));
        }
        Ok(())
    }

    /// Checks that the attributes of a function's or a call's result and parameters suit their
    /// types.
    #[inline]
    pub(super) fn parameter_attributes(
        &mut self,
        op: Op,
        result: Type,
        params: impl Iterator<Item = Type>,
    ) -> Verdict {
        let cx = self.cx;
        let sets = |key| self.attr(op, key).and_then(|sets| cx.as_array(sets));
        let of_result = sets(self.keys.res_attrs).unwrap_or_default();
        let of_params = sets(self.keys.arg_attrs).unwrap_or_default();
        for (&set, ty) in of_result.iter().zip([result]) {
            self.attribute_subject(set, ty)?;
        }
        for (&set, ty) in of_params.iter().zip(params) {
            self.attribute_subject(set, ty)?;
        }
        Ok(())
    }

    #[inline]
    fn attribute_subject(&mut self, set: Attr, ty: Type) -> Verdict {
        check(
            !set.is_leaf(),
            "the attributes of a parameter are a dictionary",
        )?;
        let subject = self.memory.subjects.get(set).unwrap_or_else(|| {
            let subject = subject_of(self.cx, set);
            self.memory.subjects.insert(set, subject);
            subject
        });
        match subject {
            Subject::Any => Ok(()),
            Subject::Pointer => {
                let fits = ty == self.env.common.pointer
                    || split_lanes(self.cx, ty).1.address_space().is_some();
                self.require(fits, ty, "a pointer for these attributes")
            }
            Subject::Integer => {
                let fits = matches!(split_lanes(self.cx, ty).1, LlvmType::Int(_));
                self.require(fits, ty, "an integer for these attributes")
            }
        }
    }

    /// Checks any op that is no instruction of LLVM IR: it must stand for a call of an intrinsic.
    pub(super) fn intrinsic(&mut self, op: Op) -> Verdict {
        self.once(op, Self::new_intrinsic)
    }

    fn new_intrinsic(&mut self, op: Op) -> Verdict {
        let body = self.body;
        let Some(call) = Call::of(body, op, self.env) else {
            return Err(fault(format!(
                "'{}' cannot be printed as LLVM IR",
                body.op_name(op)
            )));
        };
        // The types of an op that was read are checked against the declaration that it names.
        if self.attr(op, self.keys.intrinsic).is_none() {
            self.well_formed(op, meets_declaration(body, op))?;
        }
        self.signature(&call)?;
        let types = call
            .arguments
            .iter()
            .map(|each| each.ty(body, self.env.common));
        self.parameter_attributes(op, call.result, types)
    }

    #[inline]
    pub(super) fn debug_record(&self, op: Op) -> Verdict {
        let body = self.body;
        let has = |key| self.attr(op, key).is_some();
        let operands = body.operands(op).len();
        let is_well_formed = match body.kind(op) {
            llvm::INTR_DBG_LABEL => operands == 0 && has(self.keys.label),
            ll::DBG_RECORD => has(self.keys.variable) && has(self.keys.kind),
            _ => operands == 1 && has(self.keys.variable),
        };
        self.well_formed(op, is_well_formed && body.results(op).is_empty())
    }
}

/// Whether an op has as many operands and results as it declares, and its required attributes.
pub(crate) fn meets_declaration(body: &Body<'_>, op: Op) -> bool {
    let admits = |groups: &[inreg_ir::decl::Group], count: usize| {
        let fixed = groups
            .iter()
            .filter(|group| group.arity == Arity::One)
            .count();
        count == fixed || (count > fixed && fixed < groups.len())
    };
    body.decl(op).is_some_and(|decl| {
        let mut required = decl
            .attrs
            .iter()
            .filter(|a| !a.optional && a.default.is_none());
        admits(&decl.operands, body.operands(op).len())
            && admits(&decl.results, body.results(op).len())
            && required.all(|attr| crate::keys::find(body.attrs(op), attr.key).is_some())
    })
}
