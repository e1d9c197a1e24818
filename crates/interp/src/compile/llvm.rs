//! The llvm and ll dialects: arithmetic, casts, aggregates, control flow and calls.

use inreg_dialects::llvm::names;
use inreg_dialects::{ll, llvm};
use inreg_ir::{AttrKind, Op, OpKind, Type, Value};
use rustc_apfloat::Round;

use super::arith::{as_in_arith, comparison};
use super::numbers::{Excluded, SignChange};
use super::{Compiler, Direction, Val};
use crate::cell::{Cell, Tag, low_bits};
use crate::code::{Action, Callee};
use crate::layout::Scalar;
use crate::library;
use crate::number::float::FloatOp;
use crate::number::int::Sign::{Signed, Unsigned};
use crate::number::int::{IntOp, Promises, Ring};
use crate::stop::{Fault, Result};
use crate::trace::Operator;

fn int_op(kind: OpKind) -> Option<IntOp> {
    Some(match kind {
        llvm::ADD => IntOp::Wrapping(Ring::Add),
        llvm::SUB => IntOp::Wrapping(Ring::Sub),
        llvm::MUL => IntOp::Wrapping(Ring::Mul),
        llvm::SDIV => IntOp::Div(Signed),
        llvm::UDIV => IntOp::Div(Unsigned),
        llvm::SREM => IntOp::Rem(Signed),
        llvm::UREM => IntOp::Rem(Unsigned),
        llvm::AND => IntOp::And,
        llvm::OR => IntOp::Or,
        llvm::XOR => IntOp::Xor,
        llvm::SHL => IntOp::Shl,
        llvm::ASHR => IntOp::Shr(Signed),
        llvm::LSHR => IntOp::Shr(Unsigned),
        llvm::SEXT => IntOp::Resize(Signed),
        llvm::ZEXT | llvm::TRUNC => IntOp::Resize(Unsigned),
        _ => return None,
    })
}

fn float_op(kind: OpKind) -> Option<FloatOp> {
    Some(match kind {
        llvm::FADD => FloatOp::Add,
        llvm::FSUB => FloatOp::Sub,
        llvm::FMUL => FloatOp::Mul,
        llvm::FDIV => FloatOp::Div,
        llvm::FREM => FloatOp::Rem,
        _ => return None,
    })
}

impl Compiler<'_> {
    pub(super) fn llvm(&mut self, op: Op) -> Result {
        match self.body.kind(op) {
            llvm::BR => self.follow(self.body.edges(op)[0]),
            llvm::COND_BR => {
                self.conditional_branch(op, llvm::CondBrOp::new(self.body, op).condition())
            }
            llvm::SWITCH => {
                let switch = llvm::SwitchOp::new(self.body, op);
                self.switch_to_edges(op, switch.value(), switch.case_values())
            }
            llvm::RETURN => self
                .operands(op)
                .and_then(|values| self.return_with(&values)),
            llvm::UNREACHABLE => {
                self.unreachable();
                Ok(())
            }
            llvm::CALL | llvm::INVOKE => self.llvm_call(op),
            llvm::CALL_INTRINSIC => {
                let call = llvm::CallIntrinsicOp::new(self.body, op);
                self.intrinsic(
                    op,
                    self.cx.show_name(call.intrin()).trim_start_matches("llvm."),
                    call.args(),
                )
            }
            llvm::LANDINGPAD => self.landing_pad(op),
            llvm::RESUME => {
                let exception = self
                    .val(llvm::ResumeOp::new(self.body, op).value())
                    .and_then(|value| self.part(value, 0, Type::I64))?;
                self.step(move |cells, world| world.exceptions.resume(cells[exception.reg]));
                self.emit(Action::Unwind);
                Ok(())
            }
            llvm::MLIR_ADDRESSOF => self.address(op, llvm::MlirAddressofOp::GLOBAL_NAME),
            llvm::DSO_LOCAL_EQUIVALENT | ll::NO_CFI => {
                self.address(op, llvm::DsoLocalEquivalentOp::FUNCTION_NAME)
            }
            llvm::MLIR_UNDEF => self.result(op).and_then(|result| self.undef(result)),
            ll::ASM => Err(Fault::unsupported("inline assembly")),
            llvm::INLINE_ASM => self.assembly(op, op, self.body.operands(op)),
            llvm::FENCE | llvm::BLOCKTAG | ll::DBG_RECORD => Ok(()),
            llvm::ALLOCA => self.alloca(op),
            llvm::GETELEMENTPTR => self.element_pointer(op),
            llvm::LOAD | llvm::STORE => self.load_or_store(op),
            llvm::ATOMICRMW => self.atomic_update(op),
            llvm::CMPXCHG => self.compare_exchange(op),
            llvm::VA_ARG => self.next_variadic_argument(op),
            _ => match self.body.op_name(op).strip_prefix("llvm.intr.") {
                Some(name) => self.intrinsic(op, name, self.body.operands(op)),
                None => self.llvm_value(op),
            },
        }
    }

    pub(super) fn llvm_fast_math(&self, op: Op) -> Excluded {
        let flags: llvm::Fastmath = self
            .case(op, llvm::FastmathLike::FASTMATH_FLAGS)
            .unwrap_or_default();
        Excluded::new(
            flags.contains(llvm::Fastmath::NNAN),
            flags.contains(llvm::Fastmath::NINF),
        )
    }

    /// An op that computes one value from its operands.
    fn llvm_value(&mut self, op: Op) -> Result {
        let kind = self.body.kind(op);
        let result = self.result(op)?;
        let operands = &self.operands(op)?;
        let promises = self.promises(op);
        let excluded = self.llvm_fast_math(op);
        if let Some(operation) = int_op(kind) {
            return self.int(operation, promises, result, operands);
        }
        match kind {
            llvm::ICMP => self.int(
                comparison(as_in_arith(llvm::IcmpOp::new(self.body, op).predicate())),
                promises,
                result,
                operands,
            ),
            llvm::FCMP => self.compare_floats(
                as_in_arith(llvm::FcmpOp::new(self.body, op).predicate()),
                excluded,
                result,
                operands,
            ),
            llvm::FNEG => self.change_sign(SignChange::Flip, result, operands),
            llvm::SELECT => self.select(result, operands[0], operands[1], operands[2]),
            llvm::FREEZE => self.freeze(result, operands[0]),
            llvm::SITOFP => self.int_to_float(Signed, promises, result, operands[0]),
            llvm::UITOFP => self.int_to_float(Unsigned, promises, result, operands[0]),
            llvm::FPTOSI => self.float_to_int(Signed, false, result, operands[0]),
            llvm::FPTOUI => self.float_to_int(Unsigned, false, result, operands[0]),
            llvm::FPEXT | llvm::FPTRUNC => {
                self.convert_float(Round::NearestTiesToEven, result, operands[0])
            }
            llvm::BITCAST => self.bitcast(result, operands[0]),
            ll::SPLAT => {
                self.gather(result, vec![Some(operands[0].reg); result.lanes()]);
                Ok(())
            }
            ll::AGGREGATE => operands
                .iter()
                .try_fold(0, |cell, &element| {
                    self.assign(&[self.part(result, cell, element.ty)?], &[element])
                        .map(|()| cell + element.cells)
                })
                .map(drop),
            llvm::PTRTOINT | ll::PTRTOADDR | llvm::INTTOPTR | llvm::ADDRSPACECAST => {
                self.cast_pointer(result, operands[0])
            }
            llvm::EXTRACTELEMENT => {
                self.move_part(operands[0], &operands[1..], result, Direction::Read);
                Ok(())
            }
            llvm::INSERTELEMENT => {
                self.copy(result, operands[0]);
                self.move_part(result, &operands[2..], operands[1], Direction::Write);
                Ok(())
            }
            llvm::SHUFFLEVECTOR => self.shuffle_vector(op, result, operands),
            llvm::EXTRACTVALUE => {
                let part = self.part(
                    operands[0],
                    self.member(op, operands[0].ty)?.cell,
                    result.ty,
                )?;
                self.assign(&[result], &[part])
            }
            llvm::INSERTVALUE => {
                let part = self.part(result, self.member(op, result.ty)?.cell, operands[1].ty)?;
                self.copy(result, operands[0]);
                self.assign(&[part], &operands[1..])
            }
            _ => self.float(
                float_op(kind).ok_or_else(|| self.unsupported(op))?,
                excluded,
                result,
                operands,
            ),
        }
    }

    fn shuffle_vector(&mut self, op: Op, result: Val, operands: &[Val]) -> Result {
        let size = result.scalar.map_or(1, Scalar::cells);
        let lanes = Vec::from_iter(operands.iter().flat_map(|it| it.range().step_by(size)));
        // A lane that the mask leaves open was `undef` in the releases that had typed pointers.
        let mut open = None;
        if self.program.has_typed_pointers() {
            let lane = self.temporary(self.cx.element_or_self(result.ty))?;
            self.undef(lane)?;
            open = Some(lane.reg);
        }
        // The mask of a scalable vector is the same in every lane.
        let mask = llvm::ShufflevectorOp::new(self.body, op).mask();
        let mask = mask.into_iter().cycle().take(result.lanes());
        let sources = mask.map(|lane| lanes.get(lane as usize).copied().or(open));
        self.gather(result, sources.collect());
        Ok(())
    }

    /// A cast to or from a pointer.
    fn cast_pointer(&mut self, result: Val, source: Val) -> Result {
        let is_pointer = |value: Val| matches!(value.scalar, Some(Scalar::Pointer(_)));
        let from_pointer = is_pointer(source);
        let to_pointer = is_pointer(result);
        let width = result.width();
        self.lanewise(result, &[source], move |inputs, output, world| {
            let cell = inputs[0][0];
            output.fill(if cell.is_poison() { cell } else { Cell::ZERO });
            output[0] = match (from_pointer, to_pointer) {
                (true, false) => world.memory.expose(cell).truncate(width),
                (false, _) => world.memory.with_provenance(cell.truncate(width)),
                _ if cell.tag != Tag::NONE && cell.bits > low_bits(width) => {
                    return Err(Fault::unsupported(
                        "a cast to an address space with narrower pointers",
                    ));
                }
                _ => cell.truncate(width),
            };
            Ok(())
        })?;
        self.probe_result(Operator::Int(IntOp::Resize(Unsigned)), result, &[source]);
        Ok(())
    }

    fn llvm_call(&mut self, op: Op) -> Result {
        let reference = self.body.attr(op, llvm::CallingLike::CALLEE);
        let operands = llvm::CallingLike::new(self.body, op).callee_operands();
        if let Some(AttrKind::Symbol { root, .. }) =
            reference.map(|reference| self.cx.attr(reference))
            && let Some(name) = self.cx.show_name(root).strip_prefix("llvm.")
        {
            self.intrinsic(op, name, operands)?;
            return self
                .body
                .edges(op)
                .first()
                .map_or(Ok(()), |&normal| self.follow(normal));
        }
        if let (None, [callee, arguments @ ..], []) = (reference, operands, self.body.edges(op))
            && let Some(code) = self
                .body
                .defining_op(*callee)
                .filter(|&code| self.body.kind(code) == ll::ASM)
        {
            return self.assembly(op, code, arguments);
        }
        let mut arguments = self.vals(operands)?;
        let callee = match reference {
            Some(_) => Callee::Direct(self.symbol(op, llvm::CallingLike::CALLEE)?),
            None => Callee::Indirect(arguments.remove(0).reg),
        };
        self.require_defined(op, callee, &arguments);
        self.with_edges(op, |this, labels| {
            this.call(op, callee, &arguments, labels.get(1).copied())?;
            labels.first().inspect(|&&normal| this.jump(normal));
            Ok(())
        })
    }

    /// Stops a call that passes poison for a `noundef` parameter, or null if that is `nonnull` too.
    fn require_defined(&mut self, call: Op, callee: Callee, arguments: &[Val]) {
        let program = self.program;
        let declaration = match callee {
            Callee::Direct(symbol) => program.op(symbol),
            Callee::Indirect(_) => call,
        };
        let has = |index, name| {
            [call, declaration]
                .iter()
                .any(|&op| program.parameter_attr(op, index, name).is_some())
        };
        let promised = arguments
            .iter()
            .enumerate()
            .filter(|&(index, _)| has(index, names::NO_UNDEF));
        let promised = Vec::from_iter(
            promised
                .map(|(index, &value)| (value, value.cells == 1 && has(index, names::NON_NULL))),
        );
        if promised.is_empty() {
            return;
        }
        self.step(move |cells, _| {
            promised
                .iter()
                .try_for_each(|&(value, is_never_null)| match &cells[value.range()] {
                    [Cell::ZERO] if is_never_null => {
                        Err(Fault::undefined("null is passed for a 'nonnull' parameter"))
                    }
                    cells if cells.iter().any(|cell| cell.is_poison()) => Err(Fault::undefined(
                        "poison is passed for a 'noundef' parameter",
                    )),
                    _ => Ok(()),
                })
        });
    }

    /// Assembly with no instructions, which only hides a value from an optimizer. `code` is the op
    /// that has its text.
    fn assembly(&mut self, op: Op, code: Op, operands: &[Value]) -> Result {
        let text = |name| {
            self.body
                .attr(code, name)
                .and_then(|text| self.cx.as_string(text))
                .unwrap_or_default()
        };
        let constraints = text(llvm::InlineAsmOp::CONSTRAINTS).split(|&byte| byte == b',');
        let constraints =
            Vec::from_iter(constraints.filter(|constraint| !constraint.starts_with(b"~")));
        let is_empty = text(llvm::InlineAsmOp::ASM_STRING).trim_ascii().is_empty();
        match (self.body.results(op), operands, &constraints[..]) {
            ([], ..) if is_empty => Ok(()),
            ([_], &[value], [_, b"0"]) if is_empty => {
                let result = self.result(op)?;
                let value = self.val(value)?;
                self.assign(&[result], &[value])
            }
            _ => Err(Fault::unsupported("inline assembly")),
        }
    }

    fn landing_pad(&mut self, op: Op) -> Result {
        let clauses = self.operands(op)?;
        let result = self.result(op)?;
        let is_cleanup = llvm::LandingpadOp::new(self.body, op).cleanup();
        let object = self.field(result, 0)?;
        let selector = self.field(result, 1)?;
        let passes = self.temporary(Type::I1)?;
        if object.cells != 1
            || selector.cells != 1
            || clauses.iter().any(|clause| clause.scalar.is_none())
        {
            return Err(Fault::unsupported(
                "a landing pad with a filter, or of this type",
            ));
        }
        let pointer = self.access(object.ty)?;
        self.step(move |cells, world| {
            let types = Vec::from_iter(clauses.iter().map(|clause| cells[clause.reg]));
            let (thrown, caught) = library::land(world, &pointer, &types)?;
            (cells[object.reg], cells[selector.reg]) = (
                thrown,
                caught
                    .map_or(Cell::ZERO, library::type_id)
                    .truncate(selector.width()),
            );
            cells[passes.reg] = Cell::new((caught.is_none() && !is_cleanup).into());
            Ok(())
        });
        let lands = self.label();
        self.require(passes, lands);
        self.emit(Action::Unwind);
        self.bind(lands);
        Ok(())
    }

    /// An operation with no flags.
    pub(super) fn plain_int(&mut self, op: IntOp, result: Val, operands: &[Val]) -> Result {
        self.int(op, Promises::empty(), result, operands)
    }
}
