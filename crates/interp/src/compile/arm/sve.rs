//! The arm_sve ops and SVE's intrinsics, which are matched by name, since they differ in little
//! else.

use inreg_dialects::vector::vector_type;
use inreg_ir::{Op, Type};

use super::products::signs;
use crate::compile::arith::Combiner;
use crate::compile::vector::{Nest, Window};
use crate::compile::{Compiler, Direction, Val};
use crate::layout::Scalar;
use crate::number::float::FloatOp;
use crate::number::int::Sign::{self, Signed, Unsigned};
use crate::number::int::{IntOp, Ring};
use crate::stop::{Fault, Result};

fn masked_operation(name: &str) -> Option<Combiner> {
    Some(match name {
        "masked.addi" | "add" => Combiner::Int(IntOp::Wrapping(Ring::Add)),
        "masked.subi" | "sub" => Combiner::Int(IntOp::Wrapping(Ring::Sub)),
        "masked.muli" | "mul" => Combiner::Int(IntOp::Wrapping(Ring::Mul)),
        "masked.divi_signed" | "sdiv" => Combiner::Int(IntOp::Div(Signed)),
        "masked.divi_unsigned" | "udiv" => Combiner::Int(IntOp::Div(Unsigned)),
        "masked.addf" | "fadd" => Combiner::Float(FloatOp::Add),
        "masked.subf" | "fsub" => Combiner::Float(FloatOp::Sub),
        "masked.mulf" | "fmul" => Combiner::Float(FloatOp::Mul),
        "masked.divf" | "fdiv" => Combiner::Float(FloatOp::Div),
        _ => return None,
    })
}

impl Compiler<'_> {
    /// It gives `None` for an unknown name, or unfit arguments.
    pub(super) fn sve(&mut self, op: Op, name: &str, arguments: &[Val]) -> Option<Result> {
        if name.starts_with("st1.pn.") {
            return self.store_with_counter(arguments);
        } else if let Some(name) = name
            .strip_suffix(".x4")
            .filter(|name| *name != "zip" && !name.ends_with(".pn"))
        {
            return self.on_four_registers(op, name, arguments);
        }
        let result = self.result(op).ok()?;
        let lanes = result.lanes() as i64;
        let vscale = self.program.layouts.length().vscale();
        Some(match (name, arguments) {
            // A predicate has a bit for each byte, of which wider lanes use the first.
            ("convert_from_svbool" | "convert.from.svbool", &[all]) => self.read_window(
                result,
                all,
                Window::new(0, [(lanes, all.lanes() as i64 / lanes)]),
            ),
            ("convert_to_svbool" | "convert.to.svbool", &[some]) => {
                self.clear(result);
                self.write_window(
                    result,
                    Window::new(0, [(some.lanes() as i64, lanes / some.lanes() as i64)]),
                    some,
                )
            }
            ("whilelt", &[base, limit]) => self.while_below(result, base, limit, Signed),
            ("whilelo", &[base, limit]) => self.while_below(result, base, limit, Unsigned),
            _ if name.contains(".pn.") || name.contains(".c") => {
                self.with_counter(name, result, arguments)?
            }
            ("psel", &[taken, flags, index]) => self.select_predicate(result, taken, flags, index),
            ("dupq_lane" | "dupq.lane", &[source, ..]) => {
                match self.immediate(op, inreg_dialects::arm_sve::DupqLaneOp::LANE) {
                    lane if (0..vscale).contains(&lane) => self.read_window(
                        result,
                        source,
                        Window::new(lane * lanes / vscale, [(vscale, 0), (lanes / vscale, 1)]),
                    ),
                    _ => {
                        self.clear(result);
                        Ok(())
                    }
                }
            }
            ("zip.x2" | "zip.x4", &[first, ..]) => self.zip(op, first, arguments),
            ("sdot" | "udot", &[acc, lhs, rhs]) => {
                let nest = Nest {
                    sizes: [lanes, 4][..].into(),
                    kept: vec![0],
                };
                self.dot_products(
                    &nest,
                    [result, acc],
                    signs(&name[..1])?,
                    [(lhs, &[0, 1]), (rhs, &[0, 1])],
                )
            }
            (_, &[acc, lhs, rhs]) if name.ends_with("mmla") => {
                let nest = Nest {
                    sizes: [vscale, 2, 2, lhs.lanes() as i64 / vscale / 2][..].into(),
                    kept: vec![0, 1, 2],
                };
                let signs = signs(name.trim_end_matches("mmla"))?;
                self.dot_products(
                    &nest,
                    [result, acc],
                    signs,
                    [(lhs, &[0, 1, 3]), (rhs, &[0, 2, 3])],
                )
            }
            (_, &[mask, lhs, rhs]) => {
                self.merging(masked_operation(name)?, result, mask, [lhs, rhs])
            }
            _ => return None,
        })
    }

    fn select_predicate(&mut self, result: Val, taken: Val, flags: Val, index: Val) -> Result {
        let count = self.integer(index.ty, flags.lanes() as i64)?;
        let flag = self.temporary(Type::I1)?;
        let lane = self.int_value(IntOp::Rem(Unsigned), index, count)?;
        let none = self.constant(result.ty, [])?;
        self.move_part(flags, &[lane], flag, Direction::Read);
        self.select(result, flag, taken, none)
    }

    /// Interleaves the sources, and cuts that into the results, or into the fields of an
    /// intrinsic's one result.
    fn zip(&mut self, op: Op, first: Val, sources: &[Val]) -> Result {
        let lanes = first.lanes() as i64;
        let all = vector_type(
            self.cx,
            [(lanes * sources.len() as i64, false)],
            self.cx.element_or_self(first.ty),
        );
        let all = self.temporary(all)?;
        let results = self.results(op)?;
        self.interleave(all, sources)?;
        (0..sources.len()).try_for_each(|index| {
            let part = if let [record] = results[..] {
                self.field(record, index as u64)?
            } else {
                results[index]
            };
            self.read_window(part, all, Window::new(index as i64 * lanes, [(lanes, 1)]))
        })
    }

    pub(in crate::compile) fn dot_products(
        &mut self,
        nest: &Nest,
        [result, acc]: [Val; 2],
        signs: [Sign; 2],
        [(lhs, lhs_loops), (rhs, rhs_loops)]: [(Val, &[usize]); 2],
    ) -> Result {
        if lhs.ty != rhs.ty
            || lhs_loops
                .iter()
                .map(|&each| nest.sizes[each])
                .product::<i64>()
                != lhs.lanes() as i64
        {
            return Err(Fault::unsupported("a dot product of such vectors"));
        }
        let how = match result.scalar {
            Some(Scalar::Float(_)) => Combiner::Float(FloatOp::Add),
            _ => Combiner::Int(IntOp::Wrapping(Ring::Add)),
        };
        let inputs = [
            (self.widened(lhs, result, signs[0])?, lhs_loops),
            (self.widened(rhs, result, signs[1])?, rhs_loops),
        ];
        self.assign(&[result], &[acc])?;
        self.sweep(nest, result, &inputs, |this, factors| {
            this.accumulate(how, result, result, factors)
        })
    }

    /// An operation whose lanes that are off keep the first operand.
    fn merging(&mut self, how: Combiner, result: Val, mask: Val, [lhs, rhs]: [Val; 2]) -> Result {
        let harmless = self.copied(rhs)?;
        if let Combiner::Int(IntOp::Div(_)) = how {
            self.integer(self.cx.element_or_self(rhs.ty), 1)
                .and_then(|one| self.splat(harmless, one))?;
            self.select(harmless, mask, rhs, harmless)?;
        }
        self.combine(how, result, lhs, harmless)?;
        self.select(result, mask, result, lhs)
    }
}
