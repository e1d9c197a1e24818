//! The complex dialect, in two steps. The first leaves only the ops that make a number of its parts
//! and take it apart:
//!
//! ```text
//! %sum = complex.add %z, %w      %a = complex.re %z, and so on
//!                                %re = arith.addf %a, %c
//!                                %im = arith.addf %b, %d
//!                                %sum = complex.create %re, %im
//! ```
//!
//! The second turns those into `llvm.insertvalue` and `llvm.extractvalue` on a struct of two parts.

use inreg_dialects::complex::{self, Expansion, Step};
use inreg_dialects::{Build, arith, llvm};
use inreg_ir::{Body, Builder, Op, Type, TypeKind, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, cannot_lower, rewrite};

use crate::Lowered;
use crate::convert::convert_type;

/// Rewrites all that computes on complex numbers as ops of arith and math on their parts.
pub fn expand_complex(body: &mut Body<'_>) -> Lowered {
    for_each_op(body, |builder, op| {
        let takes_apart = matches!(builder.body.kind(op), complex::RE | complex::IM);
        let expansion = Expansion::of(builder.body, op).filter(|_| !takes_apart);
        Ok(expansion
            .map(|expansion| emit(builder, op, &expansion))
            .into())
    })
}

/// Lowers the whole dialect, with casts where it meets other ops.
pub fn convert_complex(body: &mut Body<'_>) -> Lowered {
    expand_complex(body)?;
    for_each_op(body, |builder, op| convert(builder, op).map(Rewrite::from))
}

fn for_each_op(
    body: &mut Body<'_>,
    pattern: fn(&mut Builder<'_, '_>, Op) -> Lowered<Rewrite>,
) -> Lowered {
    let Some(module) = body
        .first_op(body.top())
        .filter(|_| body.walk_all().any(|op| complex::declares(body.kind(op))))
    else {
        return Ok(());
    };
    rewrite(body, module, |builder, op| {
        match complex::declares(builder.body.kind(op)) {
            true => pattern(builder, op),
            false => Ok(Rewrite::Keep),
        }
    })
    .map(drop)
}

fn emit(builder: &mut Builder<'_, '_>, op: Op, expansion: &Expansion) -> Value {
    let operands = builder.body.operands(op).to_vec();
    let width = |builder: &Builder<'_, '_>, ty| builder.cx().ty(ty).bit_width();
    let mut values: Vec<Value> = Vec::new();
    for &(step, ty) in &expansion.steps {
        values.push(match step {
            Step::Part { operand, part: 0 } => {
                complex::ReOp::build(builder, operands[operand]).value(ty)
            }
            Step::Part { operand, .. } => {
                complex::ImOp::build(builder, operands[operand]).value(ty)
            }
            Step::Integer(operand) => arith::SitofpOp::build(builder, operands[operand]).value(ty),
            Step::Number(number) => builder.float(ty, number),
            Step::Convert(a) if width(builder, builder.ty(values[a])) < width(builder, ty) => {
                arith::ExtfOp::build(builder, values[a]).value(ty)
            }
            Step::Convert(a) => arith::TruncfOp::build(builder, values[a]).value(ty),
            Step::Unary(kind, a) => builder.op(kind).operands(&[values[a]]).value(ty),
            Step::Binary(kind, a, b) => {
                builder.op(kind).operands(&[values[a], values[b]]).value(ty)
            }
            Step::Compare(predicate, a, b) => {
                arith::CmpfOp::build(builder, values[a], values[b], predicate).value(ty)
            }
            Step::Select(condition, a, b) => {
                arith::SelectOp::build(builder, values[condition], values[a], values[b]).value(ty)
            }
        });
    }
    let ty = builder.ty(builder.body.result(op));
    match expansion.results[..] {
        [re, im] => complex::CreateOp::build(builder, values[re], values[im]).value(ty),
        _ => values[expansion.results[0]],
    }
}

fn convert(builder: &mut Builder<'_, '_>, op: Op) -> Lowered<Value> {
    let cx = builder.cx();
    let operands = builder.body.operands(op).to_vec();
    let ty = builder.ty(builder.body.result(op));
    let whole = builder
        .body
        .types(&operands)
        .chain([ty])
        .find(|&ty| complex::part_type(cx, ty).is_some());
    let Some(whole) = whole
        .filter(|_| builder.body.kind(op) != complex::BITCAST || builder.ty(operands[0]) != ty)
    else {
        return Ok(operands[0]);
    };
    let converted = |ty| {
        convert_type(cx, ty).map_err(|_| {
            cannot_lower(
                builder.body,
                op,
                format!("LLVM has no {}", cx.show_type(whole)),
            )
        })
    };
    let pair = Pair {
        whole,
        record: converted(whole)?,
        part: converted(complex::part_type(cx, whole).expect("it is complex"))?,
    };
    Ok(match builder.body.kind(op) {
        complex::RE => pair.part(builder, operands[0], 0),
        complex::IM => pair.part(builder, operands[0], 1),
        complex::CREATE => pair.create(builder, [operands[0], operands[1]]),
        complex::CONSTANT => {
            let numbers = complex::ConstantOp::new(builder.body, op).value();
            let parts = [0, 1]
                .map(|index| llvm::MlirConstantOp::build(builder, numbers[index]).value(pair.part));
            pair.create(builder, parts)
        }
        _ => pair.bitcast(builder, operands[0], ty),
    })
}

/// A complex type, and what it becomes.
struct Pair {
    whole: Type,
    record: Type,
    part: Type,
}

impl Pair {
    fn part(&self, builder: &mut Builder<'_, '_>, number: Value, index: i64) -> Value {
        let record = builder.unrealized_cast(number, self.record);
        llvm::ExtractvalueOp::build(builder, record, &[index]).value(self.part)
    }

    fn create(&self, builder: &mut Builder<'_, '_>, parts: [Value; 2]) -> Value {
        let mut record = llvm::MlirPoisonOp::build(builder).value(self.record);
        for (index, part) in (0..).zip(parts) {
            record = llvm::InsertvalueOp::build(builder, record, part, &[index]).value(self.record);
        }
        builder.unrealized_cast(record, self.whole)
    }

    /// The bits go through a vector of two lanes, which are in the order of memory on any target.
    fn bitcast(&self, builder: &mut Builder<'_, '_>, value: Value, to: Type) -> Value {
        let lanes = builder.cx().intern_type(TypeKind::Vector {
            shape: &[2],
            scalable: 0,
            element: self.part,
        });
        let positions = [0, 1].map(|index| {
            let index = builder.cx().int_attr(Type::I64, index);
            llvm::MlirConstantOp::build(builder, index).value(Type::I64)
        });
        if to == self.whole {
            let vector = llvm::BitcastOp::build(builder, value).value(lanes);
            let parts = positions.map(|position| {
                llvm::ExtractelementOp::build(builder, vector, position).value(self.part)
            });
            return self.create(builder, parts);
        }
        let mut vector = llvm::MlirPoisonOp::build(builder).value(lanes);
        for (index, position) in (0..).zip(positions) {
            let part = self.part(builder, value, index);
            vector = llvm::InsertelementOp::build(builder, vector, part, position).value(lanes);
        }
        llvm::BitcastOp::build(builder, vector).value(to)
    }
}
