//! The verifier of LLVM IR. It checks ops, whether they were read from text or bitcode, translated
//! from the llvm dialect, or edited.
//!
//! One walk over a function checks the types of each instruction and notes the uses whose
//! definitions do not plainly dominate them. Only a function that has such uses, or exceptions,
//! gets a dominator tree. Any op may be malformed, so nothing here assumes that one meets its
//! declaration.

mod calls;
mod constants;
mod control;
mod exceptions;
mod globals;
mod memory;
mod operations;
mod references;
mod uses;

use inreg_base::{Diagnostic, IdMap};
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, Block, Body, Context, Dominance, Name, Op, Region, Type, Value};

pub(crate) use self::calls::meets_declaration;
pub(crate) use self::references::check_references;
use self::uses::{Availability, Doubt};
use crate::attributes::Subject;
use crate::environment::Environment;
use crate::keys::{Keys, find};
use crate::module::is_inline;
use crate::print::show_type;
use crate::types::Pointers;
use crate::vocabulary::{Form, Opcode, is_debug_record};

/// Checks the items of one module, and remembers what it can between them.
#[derive(Default)]
pub struct Verifier<'cx> {
    pointers: Option<Pointers<'cx>>,
    is_sized: IdMap<Type, bool>,
    subjects: IdMap<Attr, Subject>,
    valid_calls: rustc_hash::FxHashSet<calls::CallShape>,
    available: IdMap<Value, Availability>,
    doubts: Vec<Doubt>,
    /// The ops that raise or handle exceptions.
    exceptional: Vec<Op>,
    /// For each target of the branch at hand, its first edge.
    first_edges: IdMap<Block, usize>,
    dominance: Dominance,
    culprit: Option<(Op, usize)>,
}

impl<'cx> Verifier<'cx> {
    /// Finds the first thing that is wrong with a function, a variable, an alias or an ifunc.
    pub fn item(
        &mut self,
        body: &Body<'cx>,
        item: Op,
        env: &Environment,
    ) -> Result<(), Diagnostic> {
        let cx = body.cx();
        let mut pointers =
            (self.pointers.take()).unwrap_or_else(|| Pointers::new(cx, env.has_typed_pointers));
        self.available.clear();
        self.doubts.clear();
        self.exceptional.clear();
        let mut checker = Checker {
            cx,
            body,
            env,
            keys: &env.keys,
            pointers: &mut pointers,
            memory: self,
            user: item,
            result: env.common.void,
        };
        let verdict = checker.item(item);
        let user = checker.user;
        self.pointers = Some(pointers);
        verdict.map_err(|fault| {
            self.culprit = fault.operand.map(|index| (user, index));
            // A pass may have made the op from a constant, which is nowhere in the input.
            let offsets = [fault.offset, Some(body.location(user).offset)];
            let offset = offsets
                .into_iter()
                .flatten()
                .find(|&offset| offset != u32::MAX);
            let error =
                Diagnostic::new(offset.unwrap_or(body.location(item).offset), fault.message);
            fault
                .note
                .into_iter()
                .fold(error, |error, (offset, note)| error.with_note(offset, note))
        })
    }

    /// The op and the index of the operand that the last error was about, if it was about one.
    pub(crate) fn culprit(&self) -> Option<(Op, usize)> {
        self.culprit
    }
}

/// What is wrong with the op at hand.
#[derive(Default)]
struct Fault {
    message: String,
    operand: Option<usize>,
    /// Where it is, if not at the op.
    offset: Option<u32>,
    note: Option<(u32, &'static str)>,
}

type Verdict<T = ()> = Result<T, Box<Fault>>;

#[cold]
fn fault(message: impl Into<String>) -> Box<Fault> {
    Box::new(Fault {
        message: message.into(),
        ..Fault::default()
    })
}

/// Fails unless a rule holds.
#[inline(always)]
fn check(holds: bool, rule: &str) -> Verdict {
    if holds { Ok(()) } else { Err(fault(rule)) }
}

struct Checker<'a, 'cx> {
    cx: &'cx Context,
    body: &'a Body<'cx>,
    env: &'a Environment,
    keys: &'a Keys,
    pointers: &'a mut Pointers<'cx>,
    memory: &'a mut Verifier<'cx>,
    /// The instruction or the item at hand. A fault in a constant is reported at its user.
    user: Op,
    /// What the function at hand returns.
    result: Type,
}

impl<'a, 'cx> Checker<'a, 'cx> {
    fn blocks(&mut self, region: Region) -> Verdict {
        let body = self.body;
        let function = self.user;
        // Nearly every value is from the first block or from the block that uses it.
        let mut home = Availability::Everywhere;
        for block in body.blocks(region) {
            if body.entry(region) != Some(block) {
                home = Availability::In(block);
                self.phis(block)?;
            }
            self.define(body.args(block), home);
            let mut has_ended = false;
            for op in body.ops(block) {
                self.user = op;
                check(!has_ended, "nothing may follow the terminator of a block")?;
                has_ended = self.instruction(op, block, region)?;
                // The result of an invoke exists only along one edge.
                if body.kind(op) != llvm::INVOKE {
                    self.define(body.results(op), home);
                }
                if has_ended {
                    self.edges(op, block, region)?;
                }
            }
            check(
                has_ended,
                "a block needs a terminator, such as 'br' or 'ret'",
            )?;
        }
        if self.memory.doubts.is_empty() && self.memory.exceptional.is_empty() {
            return Ok(());
        }
        self.memory.dominance.compute(body, &[region]);
        self.exceptions(function)?;
        self.resolve_doubts()
    }

    /// Checks an op of a block, and says whether it ends the block.
    #[inline]
    fn instruction(&mut self, op: Op, block: Block, region: Region) -> Verdict<bool> {
        let kind = self.body.kind(op);
        let opcode = Opcode::of_kind(kind);
        self.operands(op, block, region)?;
        match opcode.map(|opcode| (opcode, opcode.form)) {
            Some((_, Form::Memory)) => self.memory_instruction(op)?,
            Some((_, Form::Control)) => return self.control_instruction(op),
            Some((_, Form::Call)) => return self.call(op),
            Some((opcode, _)) => self.operation(op, opcode)?,
            None if is_debug_record(kind) => self.debug_record(op)?,
            None if is_inline(kind) => self.constant_op(op)?,
            None => self.intrinsic(op)?,
        }
        Ok(false)
    }
}

/// The parts of ops.
impl<'a, 'cx> Checker<'a, 'cx> {
    #[cold]
    fn malformed(&self, op: Op) -> Box<Fault> {
        fault(format!(
            "'{}' op has the wrong operands, results, edges or attributes",
            self.body.op_name(op)
        ))
    }

    /// The types of an op's operands, which must be `N`.
    #[inline(always)]
    fn operand_types<const N: usize>(&self, op: Op) -> Verdict<[Type; N]> {
        match <&[Value; N]>::try_from(self.body.operands(op)) {
            Ok(operands) => Ok(operands.map(|operand| self.body.ty(operand))),
            Err(_) => Err(self.malformed(op)),
        }
    }

    /// The type of an op's one result.
    #[inline(always)]
    fn result_type(&self, op: Op) -> Verdict<Type> {
        match *self.body.results(op) {
            [result] => Ok(self.body.ty(result)),
            _ => Err(self.malformed(op)),
        }
    }

    #[inline(always)]
    fn well_formed(&self, op: Op, holds: bool) -> Verdict {
        if holds {
            Ok(())
        } else {
            Err(self.malformed(op))
        }
    }

    #[inline(always)]
    fn attr(&self, op: Op, key: Name) -> Option<Attr> {
        find(self.body.attrs(op), key)
    }

    /// A required attribute, as `read` gives it.
    #[inline(always)]
    fn required<T>(&self, op: Op, key: Name, read: impl FnOnce(Attr) -> Option<T>) -> Verdict<T> {
        let value = self.attr(op, key).and_then(read);
        value.ok_or_else(|| self.malformed(op))
    }

    /// An attribute that is a case of an enum. One that is absent is the case numbered 0.
    fn case<E: inreg_dialects::Enum>(&self, op: Op, key: Name) -> Verdict<E> {
        crate::keys::case(self.cx, self.body.attrs(op), key).ok_or_else(|| self.malformed(op))
    }
}

/// Questions about types.
impl<'cx> Checker<'_, 'cx> {
    #[inline]
    fn view(&self, ty: Type) -> LlvmType<'cx> {
        if ty == self.env.common.pointer {
            LlvmType::POINTER
        } else {
            LlvmType::of(self.cx, ty)
        }
    }

    #[cold]
    fn show(&self, ty: Type) -> String {
        show_type(self.cx, self.env, ty)
    }

    /// Fails unless a condition on the type `found` holds, and says what was `wanted`.
    #[inline(always)]
    fn require(&self, holds: bool, found: Type, wanted: &str) -> Verdict {
        if holds {
            Ok(())
        } else {
            Err(self.wrong_type(found, wanted))
        }
    }

    #[inline(always)]
    fn require_same(&self, found: Type, wanted: Type) -> Verdict {
        if found == wanted {
            return Ok(());
        }
        Err(self.wrong_type(found, &format!("the type {}", self.show(wanted))))
    }

    #[cold]
    fn wrong_type(&self, found: Type, wanted: &str) -> Box<Fault> {
        fault(format!("expected {wanted}, found {}", self.show(found)))
    }

    /// The address space of a type that must be a pointer.
    #[inline]
    fn require_pointer(&self, ty: Type) -> Verdict<u32> {
        let space = self.view(ty).address_space();
        space.ok_or_else(|| self.wrong_type(ty, "a pointer"))
    }

    #[inline]
    fn require_pointer_to(&mut self, pointer: Type, pointee: Type) -> Verdict {
        if pointer == self.env.common.pointer && !self.pointers.are_typed {
            return Ok(());
        }
        let wanted = self.pointers.to(pointee, self.require_pointer(pointer)?);
        if pointer == wanted {
            return Ok(());
        }
        Err(self.wrong_type(pointer, &self.show(wanted)))
    }

    #[inline]
    fn require_integer(&self, ty: Type) -> Verdict {
        self.require(matches!(self.view(ty), LlvmType::Int(_)), ty, "an integer")
    }

    #[inline]
    fn require_sized(&mut self, ty: Type) -> Verdict {
        let is_sized = self.memory.is_sized.get(ty);
        let is_sized = is_sized.unwrap_or_else(|| self.is_sized(ty));
        self.require(is_sized, ty, "a type that has a size")
    }

    fn is_sized(&mut self, ty: Type) -> bool {
        use LlvmType as T;
        if let Some(known) = self.memory.is_sized.get(ty) {
            return known;
        }
        let is_sized = inreg_base::recurse(|| match self.view(ty) {
            T::Array { element, .. } => self.is_sized(element),
            T::Struct { fields, .. } => fields.iter().all(|&field| self.is_sized(field)),
            T::OpaqueStruct(_) | T::Function { .. } | T::Void => false,
            T::Token | T::Label | T::Metadata => false,
            _ => true,
        });
        self.memory.is_sized.insert(ty, is_sized);
        is_sized
    }
}

/// Blames a fault on one operand of the op at hand.
trait Blame {
    fn in_operand(self, index: usize) -> Self;
}

impl<T> Blame for Verdict<T> {
    #[inline(always)]
    fn in_operand(mut self, index: usize) -> Self {
        if let Err(fault) = &mut self {
            fault.operand = Some(index);
        }
        self
    }
}
