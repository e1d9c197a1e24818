//! `tensor.expand_shape` as MLIR 18 and earlier wrote it, without its `output_shape`.
//!
//! ```text
//! tensor.expand_shape %t [[0, 1]] : tensor<?xf32> into tensor<?x4xf32>
//! ```
//!
//! The one dynamic size of a group is now computed before the op, as `dim(%t) / 4`.

use inreg_ir::{Body, Builder, DYNAMIC, Op, Type};
use inreg_mlir::{Draft, Parsed, Parser, Syntax};

use super::{DimOp, EXPAND_SHAPE, ExpandShapeOp};
use crate::memref::groups;
use crate::{Build, arith};

pub(super) fn register(syntax: &mut Syntax) {
    syntax.legacy_forms.insert(EXPAND_SHAPE, parse_expand_shape);
}

fn parse_expand_shape(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let source = p.value()?;
    draft.set_attr(ExpandShapeOp::REASSOCIATION, p.attr()?);
    p.attr_dict(draft)?;
    p.expect(b':')?;
    draft.add_operand("src", source, p.ty()?);
    if !p.eat_word("into") {
        return p.expected("'into'");
    }
    let result = p.ty()?;
    let Some(shape) = p.cx.ty(result).shape() else {
        return p.expected("a ranked tensor");
    };
    let shape = p.cx.dense_array_attr(Type::I64, shape.iter().copied());
    draft.set_attr(ExpandShapeOp::STATIC_OUTPUT_SHAPE, shape);
    draft.results("result").push(result);
    p.fix_up_afterwards(add_dynamic_sizes);
    Ok(())
}

/// The op is not verified yet. If it is wrong, it stays so for the verifier to report.
fn add_dynamic_sizes(body: &mut Body<'_>, op: Op) {
    let cx = body.cx();
    let view = ExpandShapeOp::new(body, op);
    let source = view.src();
    let [collapsed, expanded] =
        [source, view.result()].map(|it| cx.ty(body.ty(it)).shape().unwrap_or_default());
    let mut sizes = Vec::new();
    for (dim, group) in groups(body, op, collapsed, expanded)
        .unwrap_or_default()
        .into_iter()
        .enumerate()
    {
        let (dynamic, known): (Vec<i64>, Vec<i64>) =
            expanded[group].iter().partition(|&&size| size == DYNAMIC);
        let divisor = known.into_iter().try_fold(1, i64::checked_mul);
        let (1, Some(divisor @ 1..)) = (dynamic.len(), divisor) else {
            continue;
        };
        let e = &mut Builder::before(body, op);
        let [dim, divisor] = [dim as i64, divisor].map(|number| {
            arith::ConstantOp::build(e, cx.int_attr(Type::INDEX, number)).value(Type::INDEX)
        });
        let whole = DimOp::build(e, source, dim).value(Type::INDEX);
        sizes.push(arith::DivuiOp::build(e, whole, divisor).value(Type::INDEX));
    }
    let output_shape = body.decl(op).expect("it is declared").operands.len() - 1;
    body.add_operands(op, output_shape, &sizes);
}
