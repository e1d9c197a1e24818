//! The ops of arith and math, on scalars and on vectors with one dimension.

use inreg_base::recurse;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_dialects::{Enum, arith, math};
use inreg_ir::{AttrKind, OpKind, Type, TypeKind, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values};

use super::site::Site;
use crate::Lowered;
use crate::library::library_name;

/// The op of the llvm dialect that has the same operands and result.
fn counterpart(kind: OpKind) -> Option<OpKind> {
    macro_rules! pairs {
        ($($dialect:ident { $($old:ident $new:ident)* })*) => {
            match kind {
                $($($dialect::$old => Some(llvm::$new),)*)*
                _ => None,
            }
        };
    }
    pairs! {
        arith {
            ADDI ADD  SUBI SUB  MULI MUL  SHLI SHL  DIVSI SDIV  DIVUI UDIV  SHRSI ASHR  SHRUI LSHR  REMSI SREM
            REMUI UREM  ANDI AND  ORI OR  XORI XOR  MAXSI INTR_SMAX  MAXUI INTR_UMAX  MINSI INTR_SMIN  MINUI INTR_UMIN
            CMPI ICMP  CMPF FCMP  SELECT SELECT  NEGF FNEG  ADDF FADD  SUBF FSUB  MULF FMUL  DIVF FDIV  REMF FREM
            MAXIMUMF INTR_MAXIMUM  MINIMUMF INTR_MINIMUM  MAXNUMF INTR_MAXNUM  MINNUMF INTR_MINNUM
            SITOFP SITOFP  UITOFP UITOFP  FPTOSI FPTOSI  FPTOUI FPTOUI  EXTSI SEXT  EXTUI ZEXT  TRUNCI TRUNC
            EXTF FPEXT  TRUNCF FPTRUNC
        }
        math {
            ABSF INTR_FABS  ACOS INTR_ACOS  ASIN INTR_ASIN  ATAN INTR_ATAN  ATAN2 INTR_ATAN2  CEIL INTR_CEIL
            COS INTR_COS  COSH INTR_COSH  EXP INTR_EXP  EXP2 INTR_EXP2  FLOOR INTR_FLOOR  LOG INTR_LOG
            LOG10 INTR_LOG10  LOG2 INTR_LOG2  ROUND INTR_ROUND  ROUNDEVEN INTR_ROUNDEVEN  SIN INTR_SIN  SINH INTR_SINH
            SQRT INTR_SQRT  TAN INTR_TAN  TANH INTR_TANH  TRUNC INTR_TRUNC  COPYSIGN INTR_COPYSIGN  POWF INTR_POW
            FMA INTR_FMA  CTPOP INTR_CTPOP
        }
    }
}

/// Which lanes the bytes of a constant spell out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lanes {
    /// One, for all of them.
    Alike,
    Each,
}

impl Site<'_, '_> {
    pub(super) fn number(&mut self) -> Lowered<Rewrite> {
        let cx = self.cx();
        let kind = self.kind();
        match kind {
            arith::CONSTANT => return self.convert_constant(),
            arith::BITCAST | arith::INDEX_CAST | arith::INDEX_CASTUI => return self.reinterpret(),
            math::ABSI | math::CTLZ | math::CTTZ => return self.defined_everywhere(),
            _ => {}
        }
        let values = self
            .body
            .operands(self.op)
            .iter()
            .chain(self.body.results(self.op));
        let is_foreign =
            |&ty: &Type| self.is_float(ty) && matches!(LlvmType::of(cx, ty), LlvmType::Foreign(_));
        let foreign = values
            .map(|&value| cx.element_or_self(self.ty(value)))
            .find(is_foreign);
        if let Some(ty) = foreign.filter(|_| kind != arith::SELECT) {
            return Err(self.error(format_args!(
                "LLVM has no arithmetic on {}",
                cx.show_type(ty)
            )));
        }
        let Some(new) = counterpart(kind) else {
            return match library_name(kind) {
                Some(name) => self.library_function(name),
                None => Err(self.error("LLVM has nothing like it")),
            };
        };
        let operands = self.operands()?;
        let ty = self.new_type()?;
        let result = self.with_flags(new, &operands, ty);
        self.finish(&[result])
    }

    /// The ops whose intrinsics have an option to give poison for one operand.
    fn defined_everywhere(&mut self) -> Lowered<Rewrite> {
        let operand = self.whole(math::IntUnaryLike::new(self.body, self.op).operand())?;
        let ty = self.new_type()?;
        let result = match self.kind() {
            math::ABSI => llvm::IntrAbsOp::build(self, operand, false).value(ty),
            math::CTLZ => llvm::IntrCtlzOp::build(self, operand, false).value(ty),
            _ => llvm::IntrCttzOp::build(self, operand, false).value(ty),
        };
        self.finish(&[result])
    }

    /// Emits an op of kind `new` with this op's flags and predicate, as far as it has them.
    pub(super) fn with_flags(&mut self, new: OpKind, operands: &[Value], ty: Type) -> Value {
        let cx = self.cx();
        // The dialects give their flags the same names, but not always the same bits.
        let fastmath = self
            .attr(arith::AddfOp::FASTMATH)
            .and_then(|flags| arith::attrs::FastmathAttr::of(cx, flags))
            .map(|flags| {
                flags
                    .value()
                    .iter_names()
                    .filter_map(|(name, _)| llvm::Fastmath::from_name(name))
                    .collect()
            })
            .filter(|flags: &llvm::Fastmath| !flags.is_empty())
            .map(|flags| llvm::attrs::FastmathAttr::build(cx, flags).build());
        let overflow = self
            .attr(arith::AddiOp::OVERFLOW_FLAGS)
            .and_then(|flags| arith::attrs::OverflowAttr::of(cx, flags))
            .map(|flags| {
                flags
                    .value()
                    .iter_names()
                    .filter_map(|(name, _)| llvm::Overflow::from_name(name))
                    .collect()
            })
            .filter(|flags: &llvm::Overflow| !flags.is_empty())
            .map(|flags| cx.int_attr(Type::I32, flags.number()));
        let flags = [
            (llvm::FaddOp::FASTMATH_FLAGS, fastmath),
            (llvm::AddOp::OVERFLOW_FLAGS, overflow),
            (llvm::SdivOp::IS_EXACT, self.attr(arith::DivsiOp::IS_EXACT)),
            (llvm::IcmpOp::PREDICATE, self.attr(arith::CmpiOp::PREDICATE)),
        ];
        let decl = cx.op_decl(new).expect("it is built in");
        let declared = flags
            .into_iter()
            .filter(|(name, _)| decl.attr(name).is_some());
        let op = self.emitter.op(new).group(operands);
        declared
            .fold(op, |op, (name, value)| op.attr(name, value))
            .value(ty)
    }

    fn library_function(&mut self, name: &str) -> Lowered<Rewrite> {
        let ty = self.new_type()?;
        let operands = self.operands()?;
        let suffix = match ty {
            Type::F32 => "f",
            Type::F64 => "",
            _ => {
                return Err(self.error(format_args!(
                    "the C library lacks it for {}",
                    self.cx().show_type(ty)
                )));
            }
        };
        let name = format!("{name}{suffix}");
        Ok(self.call_library(&name, &operands, Some(ty))?.into())
    }

    /// The casts whose two types may become one.
    fn reinterpret(&mut self) -> Lowered<Rewrite> {
        let cx = self.cx();
        let ty = self.new_type()?;
        let old = self.body.operands(self.op)[0];
        let source = self.whole(old)?;
        let width = |ty| cx.ty(cx.element_or_self(ty)).bit_width();
        if width(self.old_type()) != width(self.ty(old))
            && matches!(cx.ty(self.old_type()), TypeKind::MemRef { .. })
        {
            return Err(self.error("the elements of the two memrefs differ in size"));
        }
        let kind = match self.kind() {
            arith::BITCAST => llvm::BITCAST,
            _ if width(ty) < width(self.ty(source)) => llvm::TRUNC,
            arith::INDEX_CAST => llvm::SEXT,
            _ => llvm::ZEXT,
        };
        let result = self.cast(kind, source, ty);
        self.finish(&[result])
    }

    fn convert_constant(&mut self) -> Lowered<Rewrite> {
        let cx = self.cx();
        let ty = self.new_type()?;
        let value = arith::ConstantOp::new(self.body, self.op).value();
        let constant = match cx.attr(value) {
            AttrKind::Int { value, .. } => self.llvm_constant(ty, cx.int_attr(ty, value)),
            AttrKind::WideInt { words, .. } => {
                self.llvm_constant(ty, cx.int_attr_from_words(ty, words))
            }
            AttrKind::Float { bits, .. } if !self.is_float(ty) => {
                self.llvm_constant(ty, cx.int_attr_from_words(ty, &bits))
            }
            AttrKind::Float { .. } => self.llvm_constant(ty, value),
            AttrKind::Dense { ty: old, data } => {
                let lanes = match cx.dense_stride(cx.element_or_self(old)) == Some(data.len()) {
                    true => Lanes::Alike,
                    false => Lanes::Each,
                };
                self.rows(ty, data, lanes)
            }
            _ => return Err(self.error("its elements are not written out as `dense<...>`")),
        };
        self.finish(&[constant])
    }

    /// A vector or an array of them, from the bytes of its lanes.
    fn rows(&mut self, ty: Type, data: &[u8], lanes: Lanes) -> Value {
        let LlvmType::Array { count, element } = LlvmType::of(self.cx(), ty) else {
            let lanes = self.cx().dense_attr(ty, data);
            return self.llvm_constant(ty, lanes);
        };
        let rows: Values = if lanes == Lanes::Alike {
            Values::from_elem(recurse(|| self.rows(element, data, lanes)), count as usize)
        } else {
            data.chunks(data.len() / count as usize)
                .map(|data| recurse(|| self.rows(element, data, lanes)))
                .collect()
        };
        self.aggregate(ty, &rows)
    }
}
