//! Constants, which are checked at their first use in each item.

use inreg_base::recurse;
use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, AttrKind, Name, Op, Type, Value};

use super::uses::Availability;
use super::{Checker, Fault, Verdict, check, fault};
use crate::calls::symbol_name;
use crate::environment::Global;
use crate::print::show_name;
use crate::types::float_bits;
use crate::vocabulary::{Form, Opcode};

impl Checker<'_, '_> {
    pub(super) fn constant(&mut self, value: Value) -> Verdict {
        let body = self.body;
        check(
            self.is_constant(value),
            "a constant is made only of constants",
        )?;
        match self.memory.available.get(value) {
            Some(Availability::Everywhere) => return Ok(()),
            Some(Availability::BeingChecked) => return Err(fault("a constant contains itself")),
            _ => self.define(&[value], Availability::BeingChecked),
        }
        let op = body.defining_op(value).expect("an op defines a constant");
        for &operand in body.operands(op) {
            recurse(|| self.constant(operand))?;
        }
        self.define(&[value], Availability::Everywhere);
        self.constant_op(op).map_err(|mut fault| {
            fault.operand = None;
            fault
        })
    }

    pub(super) fn constant_op(&mut self, op: Op) -> Verdict {
        let ty = self.result_type(op)?;
        let has_operands = !self.body.operands(op).is_empty();
        match self.body.kind(op) {
            llvm::MLIR_CONSTANT => self.literal(self.required(op, self.keys.value, Some)?, ty),
            llvm::MLIR_UNDEF | llvm::MLIR_POISON | llvm::MLIR_ZERO => {
                self.well_formed(op, !has_operands)
            }
            llvm::MLIR_NONE => self.require_same(ty, self.env.common.token),
            llvm::MLIR_ADDRESSOF => self.address(op, self.keys.global_name, ty),
            llvm::DSO_LOCAL_EQUIVALENT | ll::NO_CFI => {
                self.address(op, self.keys.function_name, ty)
            }
            ll::AGGREGATE => self.aggregate(op, ty),
            ll::SPLAT => {
                let [lane] = self.operand_types(op)?;
                let LlvmType::Vector { element, .. } = self.view(ty) else {
                    return Err(self.wrong_type(ty, "a vector"));
                };
                self.require_same(lane, element)
            }
            ll::BLOCKADDRESS => {
                self.required(op, self.keys.label, |label| self.cx.as_name(label))?;
                let function = self.global(self.required(op, self.keys.function, Some)?)?;
                check(
                    function.is_function && function.has_body,
                    "a 'blockaddress' needs a function that is defined in this file",
                )?;
                let wanted = self.pointers.to(Type::I8, function.space);
                self.require_same(ty, wanted)
            }
            ll::PTRAUTH => {
                self.well_formed(op, has_operands)?;
                self.require_same(self.body.ty(self.body.operands(op)[0]), ty)
            }
            ll::ASM => {
                self.required(op, self.keys.asm_string, |text| self.cx.as_name(text))?;
                self.required(op, self.keys.constraints, |text| self.cx.as_name(text))?;
                Ok(())
            }
            ll::METADATA => self.required(op, self.keys.value, Some).map(drop),
            kind => match Opcode::of_kind(kind) {
                Some(opcode)
                    if !matches!(opcode.form, Form::Memory | Form::Call | Form::Control) =>
                {
                    self.operation(op, opcode)
                }
                _ => Err(fault(format!(
                    "'{}' is not a constant expression in LLVM IR",
                    self.body.op_name(op)
                ))),
            },
        }
    }

    /// Checks the `value` of a constant or a variable of type `ty`.
    pub(super) fn literal(&self, value: Attr, ty: Type) -> Verdict {
        let cx = self.cx;
        let view = self.view(ty);
        let fits = match (cx.attr(value), view) {
            (
                AttrKind::Int { ty: own, .. } | AttrKind::WideInt { ty: own, .. },
                LlvmType::Int(_),
            ) => own == ty,
            (AttrKind::Float { ty: own, .. }, _) => own == ty && float_bits(view).is_some(),
            (AttrKind::String(text), LlvmType::Array { count, element }) => {
                element == Type::I8 && count == text.len() as u64
            }
            // An array of bytes can hold the data of any other array.
            (
                AttrKind::Dense { data, .. },
                LlvmType::Array {
                    count,
                    element: Type::I8,
                },
            ) => count.checked_rem(data.len() as u64) == Some(0),
            (AttrKind::DenseResource { .. }, LlvmType::Array { element, .. }) => {
                element == Type::I8 && self.body.kind(self.user) == llvm::MLIR_GLOBAL
            }
            (
                AttrKind::Dense { data, .. },
                LlvmType::Array { count, element } | LlvmType::Vector { count, element, .. },
            ) => cx.dense_stride(element).is_some_and(|stride| {
                data.len() == stride || Some(data.len() as u64) == count.checked_mul(stride as u64)
            }),
            _ => false,
        };
        if fits {
            return Ok(());
        }
        Err(fault(format!(
            "this value is no constant of type {}",
            self.show(ty)
        )))
    }

    fn address(&mut self, op: Op, key: Name, ty: Type) -> Verdict {
        let global = self.global(self.required(op, key, Some)?)?;
        let address = self.pointers.to(global.ty, global.space);
        if address == ty {
            return Ok(());
        }
        Err(self.wrong_type(address, &format!("a constant of type {}", self.show(ty))))
    }

    /// The global that a symbol attribute must name.
    pub(super) fn global(&self, symbol: Attr) -> Verdict<Global> {
        self.env
            .global(symbol)
            .ok_or_else(|| match symbol_name(self.body, symbol) {
                Some(name) => self.undefined(name),
                None => fault("expected the name of a global"),
            })
    }

    #[cold]
    pub(super) fn undefined(&self, name: Name) -> Box<Fault> {
        fault(format!("'@{}' is not defined", show_name(self.cx, name)))
    }

    fn aggregate(&self, op: Op, ty: Type) -> Verdict {
        let view = self.view(ty);
        let elements = self.body.operands(op);
        let count = match view {
            LlvmType::Struct { fields, .. } => fields.len() as u64,
            LlvmType::Array { count, .. } => count,
            LlvmType::Vector {
                count,
                scalable: false,
                ..
            } => count,
            _ => return Err(self.wrong_type(ty, "an array, a struct or a vector")),
        };
        if elements.len() as u64 != count {
            let (ty, found) = (self.show(ty), elements.len());
            return Err(fault(format!(
                "expected {count} elements for {ty}, found {found}"
            )));
        }
        self.body
            .types(elements)
            .zip(0..)
            .try_for_each(|(found, index)| {
                let wanted = view
                    .member(index)
                    .unwrap_or_else(|| self.cx.element_or_self(ty));
                self.require_same(found, wanted)
            })
    }
}
