//! `linalg.generic` and `linalg.fill` on memrefs, as the loops that they stand for.

use inreg_dialects::linalg;
use inreg_ir::{AffineKind, AffineMap, Op, Type, TypeKind};

use super::Compiler;
use super::flow::Bounds;
use crate::number::int::Sign;
use crate::stop::Result;
use crate::view::View;

impl Compiler<'_> {
    pub(super) fn linalg(&mut self, op: Op) -> Result {
        if !matches!(self.body.kind(op), linalg::GENERIC | linalg::FILL) {
            return Err(self.unsupported(op));
        }
        let (cx, body, operands) = (self.cx, self.body, self.operands(op)?);
        let inputs = body.operand_group(op, "inputs").len();
        let rank =
            |ty: Type| if let TypeKind::MemRef { shape, .. } = cx.ty(ty) { Some(shape.len() as u32) } else { None };
        if operands.iter().any(|operand| matches!(cx.ty(operand.ty), TypeKind::Vector { .. })) {
            return Err(self.unsupported(op));
        }
        let dims = Vec::from_iter(
            (0..operands.last().and_then(|last| rank(last.ty)).unwrap_or(0))
                .map(|dim| cx.affine_expr(AffineKind::Dim(dim))),
        );
        let maps = match body.attr(op, "indexing_maps").and_then(|maps| cx.as_array(maps)) {
            Some(maps) => Vec::from_iter(maps.iter().filter_map(|&map| cx.as_affine_map(map))),
            None => vec![AffineMap { dims: dims.len() as u32, symbols: 0, results: &dims }; operands.len()],
        };

        // A loop is as long as the first dimension of an operand that its variable indexes directly.
        let (lower, step, mut variables, mut bounds) = (self.index(0)?, self.index(1)?, Vec::new(), Vec::new());
        for dim in 0..maps.first().map_or(0, |map| map.dims) {
            let indexed = operands.iter().zip(&maps).filter(|(operand, _)| rank(operand.ty).is_some()).find_map(
                |(&operand, map)| {
                    Some((operand, map.results.iter().position(|&expr| cx.affine(expr) == AffineKind::Dim(dim))?))
                },
            );
            let (operand, position) = indexed.ok_or_else(|| self.unsupported(op))?;
            bounds.push(Bounds {
                lower,
                upper: self.part(operand, View::SIZES + position, Type::INDEX)?,
                step,
                sign: Sign::Signed,
            });
            variables.push(self.temporary(Type::INDEX)?);
        }

        let (block, arguments) = self.entry(op, 0)?;
        let is_used =
            |index: usize| body.walk(op).any(|user| body.used_values(user).any(|used| used == body.args(block)[index]));
        self.loops(&variables, &bounds, |this| {
            for (index, ((&operand, &map), &argument)) in operands.iter().zip(&maps).zip(&arguments).enumerate() {
                if rank(operand.ty).is_none() {
                    this.assign(&[argument], &[operand])?;
                } else if is_used(index) {
                    let indices = this.apply(map, &variables)?;
                    this.move_element(op, operand, &indices, argument, false)?;
                }
            }
            let values = this.straight(block)?;
            operands.iter().zip(&maps).skip(inputs).zip(values).try_for_each(|((&output, &map), value)| {
                let indices = this.apply(map, &variables)?;
                this.move_element(op, output, &indices, value, true)
            })
        })
    }
}
