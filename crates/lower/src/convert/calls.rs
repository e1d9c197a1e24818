//! Calls, returns and the addresses of functions.
//!
//! A call takes its convention from its callee. The descriptor of an unranked result travels in
//! memory from `malloc`, which the caller frees.

use inreg_dialects::func;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, Body, Op, Traits, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values, cannot_lower};
use rustc_hash::FxHashMap;

use super::descriptor::is_unranked;
use super::site::Site;
use super::symbols::Declarations;
use crate::convention::{Convention, MemRefPassing, VARIADIC, passing_attrs};
use crate::{Dialects, Lowered};

/// Fails if a pointer to a function may reach a call that would pass the arguments another way.
pub(super) fn check_indirect_calls(body: &Body<'_>, declarations: &Declarations) -> Lowered {
    #[derive(PartialEq)]
    struct Passing {
        convention: Convention,
        is_variadic: bool,
        /// The position of a parameter, and one of its attributes.
        attrs: Vec<(usize, (&'static str, Attr))>,
    }
    let passing = |op| {
        let dicts = func::AnnotatedLike::of(body, op).and_then(|it| it.arg_attrs());
        let numbered = dicts.unwrap_or_default().iter().enumerate();
        Passing {
            convention: Convention::of(body, op),
            is_variadic: body.attr(op, VARIADIC) == Some(Attr::TRUE),
            attrs: numbered
                .flat_map(|(at, &dict)| passing_attrs(body.cx(), dict).map(move |attr| (at, attr)))
                .collect(),
        }
    };
    // For each type, a call for each way in which pointers of that type are called.
    let mut calls = FxHashMap::<Type, Vec<(Passing, Op)>>::default();
    for call in body
        .walk_all()
        .filter_map(|op| func::CallIndirectOp::of(body, op))
    {
        let known = calls.entry(body.ty(call.callee())).or_default();
        let own = passing(call.op);
        if known.iter().all(|(other, _)| *other != own) {
            known.push((own, call.op));
        }
    }
    for address in body
        .walk_all()
        .filter_map(|op| func::ConstantOp::of(body, op))
    {
        let function = declarations.find(body, address.op, address.value());
        let Some((function, calls)) = function.zip(calls.get(&body.ty(address.result()))) else {
            continue;
        };
        let expected = passing(function);
        if calls.iter().all(|(actual, _)| *actual != expected) {
            let why = format!(
                "its pointer may be '@{}', which has another calling convention or other argument \
                 attributes than this call",
                body.cx().show_name(address.value())
            );
            let note = body.location(address.op).offset;
            return Err(
                cannot_lower(body, calls[0].1, why).with_note(note, "the address is taken here")
            );
        }
    }
    Ok(())
}

impl Site<'_, '_> {
    pub(super) fn call_or_return(&mut self) -> Lowered<Rewrite> {
        match self.kind() {
            _ if !self.conversion.dialects.contains(Dialects::FUNC) => Ok(Rewrite::Keep),
            func::CONSTANT => {
                let name = func::ConstantOp::new(self.body, self.op).value();
                let pointer = self.pointer_type();
                let address = llvm::MlirAddressofOp::build(self, name).value(pointer);
                self.finish(&[address])
            }
            func::RETURN => self.convert_return(),
            _ => self.convert_call(),
        }
    }

    fn convert_call(&mut self) -> Lowered<Rewrite> {
        let cx = self.cx();
        let direct = func::CallOp::of(self.body, self.op);
        let name = direct.map(|call| call.callee());
        let no_inline = direct.is_some_and(|call| call.no_inline());
        let callee = name.and_then(|name| self.symbol(name));
        let convention = Convention::of(self.body, callee.unwrap_or(self.op));
        let variadic_type = callee
            .and_then(|callee| llvm::FuncOp::of(self.body, callee))
            .map(|callee| callee.function_type())
            .filter(|&ty| {
                matches!(
                    LlvmType::of(cx, ty),
                    LlvmType::Function { variadic: true, .. }
                )
            });

        // A call through a pointer has that as its first operand, before and after.
        let operands = Values::from_slice(self.body.operands(self.op));
        let inputs = self.types(&operands[usize::from(name.is_none())..]);
        let results = self.types(self.body.results(self.op));
        let mut args = Vec::new();
        for operand in operands {
            args.extend(self.passed(operand, convention.memrefs)?);
        }
        let returned = self.returned_type(&results, convention.memrefs)?;
        let attrs = self.signature_attrs(&inputs, &results, convention.memrefs)?;
        let param_attrs = self.attr_list(&attrs.params);
        let result_attrs = self.attr_list(&attrs.results);
        let call = llvm::CallOp::build(self)
            .callee(name)
            .callee_operands(&args)
            .var_callee_type(variadic_type)
            .c_conv(convention.calling)
            .no_inline(no_inline)
            .attr(llvm::CallOp::ARG_ATTRS, param_attrs)
            .attr(llvm::CallOp::RES_ATTRS, result_attrs)
            .build(returned.as_slice());

        let mut values = Values::new();
        for (&ty, at) in results.iter().zip(0..) {
            let all = self.body.result(call);
            let whole = if results.len() > 1 {
                self.member(all, &[at])
            } else {
                all
            };
            let mut parts = match convention.memrefs {
                MemRefPassing::Descriptor => self.unpack(ty, whole),
                MemRefPassing::BarePointer => vec![whole],
            };
            if is_unranked(cx, ty) {
                let on_heap = parts[1];
                parts[1] = self.copy_descriptor_to_stack(parts[0], on_heap);
                self.call_library("free", &[on_heap], None)?;
            }
            values.push(self.received(ty, parts)?);
        }
        Ok(values.into())
    }

    fn convert_return(&mut self) -> Lowered<Rewrite> {
        let function = self
            .body
            .ancestors(self.op)
            .find(|&op| self.body.has(op, Traits::FUNCTION));
        let passing = Convention::of(self.body, function.expect("it is in a function")).memrefs;
        let operands = Values::from_slice(self.body.operands(self.op));
        let returned = self.returned_type(&self.types(&operands), passing)?;
        let mut values = Values::new();
        for operand in operands {
            values.push(self.returned(operand, passing)?);
        }
        let result = match (returned, &values[..]) {
            (Some(ty), [_, _, ..]) => Some(self.aggregate(ty, &values)),
            _ => values.first().copied(),
        };
        llvm::ReturnOp::build(self).arg(result).build(&[]);
        Ok(Rewrite::ERASE)
    }

    /// One result, as it crosses the call.
    fn returned(&mut self, value: Value, passing: MemRefPassing) -> Lowered<Value> {
        let ty = self.ty(value);
        if passing == MemRefPassing::BarePointer {
            return Ok(self.passed(value, passing)?[0]);
        } else if !is_unranked(self.cx(), ty) {
            return self.whole(value);
        }
        let parts = self.parts(value)?;
        let bytes = self.descriptor_bytes(parts[0]);
        let copy = self.malloc(bytes)?;
        llvm::IntrMemcpyOp::build(self, copy, parts[1], bytes, false).build(&[]);
        let converted = self.converted(ty)?;
        Ok(self.pack(ty, converted, &[parts[0], copy]))
    }
}
