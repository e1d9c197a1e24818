//! The ops of arith and math, on scalars and on vectors with one dimension.

use inreg_base::recurse;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_dialects::{arith, math};
use inreg_ir::{Attr, AttrKind, OpKind, Type, TypeKind, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values};

use super::site::Site;
use crate::Lowered;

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

impl Site<'_, '_> {
    pub(super) fn number(&mut self) -> Lowered<Rewrite> {
        let cx = self.cx();
        let kind = self.kind();
        match kind {
            arith::CONSTANT => return self.convert_constant(),
            arith::BITCAST | arith::INDEX_CAST | arith::INDEX_CASTUI => return self.reinterpret(),
            math::ABSI => {
                return self.replace_by(llvm::INTR_ABS, &[("is_int_min_poison", Attr::FALSE)]);
            }
            math::CTLZ => {
                return self.replace_by(llvm::INTR_CTLZ, &[("is_zero_poison", Attr::FALSE)]);
            }
            math::CTTZ => {
                return self.replace_by(llvm::INTR_CTTZ, &[("is_zero_poison", Attr::FALSE)]);
            }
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
        match counterpart(kind) {
            Some(new) => self.replace_by(new, &self.flags_for(new)),
            None if crate::expand::is_library_function(kind) => self.library_function(),
            None => Err(self.error("LLVM has nothing like it")),
        }
    }

    /// The op's flags and predicate, as far as an op of kind `new` has them.
    pub(super) fn flags_for(&self, new: OpKind) -> Vec<(&'static str, Attr)> {
        let cx = self.cx();
        let bits = |attr| {
            cx.as_int(cx.field(attr, "value")?)
                .filter(|&bits| bits != 0)
        };
        // `reassoc` is the first flag in arith, and the last in llvm.
        let fast = self
            .attr("fastmath")
            .and_then(bits)
            .map(|bits| cx.int_attr(Type::I32, bits >> 1 | (bits & 1) << 6));
        let flags = [
            (
                "fastmathFlags",
                fast.map(|bits| cx.dialect_attr(llvm::attrs::FASTMATH, &[("value", bits)])),
            ),
            (
                "overflowFlags",
                self.attr("overflowFlags")
                    .and_then(bits)
                    .map(|bits| cx.int_attr(Type::I32, bits)),
            ),
            ("isExact", self.attr("isExact")),
            ("predicate", self.attr("predicate")),
        ];
        let decl = cx.op_decl(new).expect("it is built in");
        flags
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .filter(|flag| decl.attr(flag.0).is_some())
            .collect()
    }

    fn library_function(&mut self) -> Lowered<Rewrite> {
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
        let name = format!(
            "{}{suffix}",
            self.body.op_name(self.op).trim_start_matches("math.")
        );
        Ok(self.call_library(&name, &operands, Some(ty))?.into())
    }

    /// The casts whose two types may become one.
    fn reinterpret(&mut self) -> Lowered<Rewrite> {
        let cx = self.cx();
        let ty = self.new_type()?;
        let source = self.whole(self.old_operand(0))?;
        let width = |ty| cx.ty(cx.element_or_self(ty)).bit_width();
        if width(self.old_type()) != width(self.ty(self.old_operand(0)))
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
        let value = self.attr("value").expect("it is declared");
        let constant = match cx.attr(value) {
            AttrKind::Int { value, .. } => self.literal(ty, cx.int_attr(ty, value)),
            AttrKind::WideInt { words, .. } => self.literal(ty, cx.int_attr_from_words(ty, words)),
            AttrKind::Float { bits, .. } if !self.is_float(ty) => {
                self.literal(ty, cx.int_attr_from_words(ty, &bits))
            }
            AttrKind::Float { .. } => self.literal(ty, value),
            AttrKind::Dense { ty: old, data } => {
                let is_splat = cx.dense_stride(cx.element_or_self(old)) == Some(data.len());
                self.rows(ty, data, is_splat)
            }
            _ => return Err(self.error("its elements are not written out as `dense<...>`")),
        };
        self.finish(&[constant])
    }

    /// A vector or an array of them, from the bytes of its lanes.
    fn rows(&mut self, ty: Type, data: &[u8], is_splat: bool) -> Value {
        let LlvmType::Array { count, element } = LlvmType::of(self.cx(), ty) else {
            return self.literal(ty, self.cx().dense_attr(ty, data));
        };
        let rows: Values = if is_splat {
            Values::from_elem(recurse(|| self.rows(element, data, true)), count as usize)
        } else {
            data.chunks(data.len() / count as usize)
                .map(|data| recurse(|| self.rows(element, data, false)))
                .collect()
        };
        self.aggregate(ty, &rows)
    }
}
