//! What a call to a function with no body may do, as far as attributes say.
//!
//! A tool adds attributes to the declarations of library functions that it knows, so a promise
//! counts if either version makes it.

use inreg_dialects::llvm::attrs::MemoryEffectsAttr;
use inreg_dialects::llvm::{self, ModRef, names};
use inreg_ir::Op;

use super::contract::Parameter;
use crate::program::Program;

/// What a call may do to one kind of memory.
#[derive(Clone, Copy)]
pub(super) struct Allowed {
    pub(super) reads: bool,
    pub(super) writes: bool,
}

/// What a call may do with one argument.
#[derive(Clone, Copy)]
pub(super) struct OnArgument {
    pub(super) allowed: Allowed,
    /// Whether later calls may reach what it points to.
    pub(super) keeps: bool,
}

#[derive(Clone)]
pub(super) struct Effects {
    pub(super) arguments: Vec<OnArgument>,
    /// On the memory that the arguments do not point to.
    pub(super) elsewhere: Allowed,
    /// Whether it may write anything, be it memory that the program cannot reach.
    pub(super) writes: bool,
    pub(super) always_returns: bool,
    pub(super) result: Parameter,
}

/// A call or a declaration of its callee.
pub(super) type Promiser<'a> = (&'a Program<'a>, Op);

impl Effects {
    pub(super) fn of(promisers: &[Promiser<'_>], arguments: usize) -> Self {
        let on_arguments = allowed(promisers, |effects| effects.arg_mem());
        let elsewhere = allowed(promisers, |effects| effects.other());
        let argument = |index| {
            let has = |names: &[&str]| {
                let has_any = |&(program, op): &Promiser<'_>| {
                    names
                        .iter()
                        .any(|name| program.parameter_attr(op, index, name).is_some())
                };
                promisers.iter().any(has_any)
            };
            let reads = on_arguments.reads
                && !has(&[names::READ_NONE, names::WRITE_ONLY, names::STRUCT_RETURN]);
            let writes =
                on_arguments.writes && !has(&[names::READ_NONE, names::READ_ONLY, names::BY_VALUE]);
            let keeps = elsewhere.reads
                && elsewhere.writes
                && !has(&[names::NO_CAPTURE, names::BY_VALUE, names::STRUCT_RETURN])
                && promisers
                    .iter()
                    .all(|&promiser| may_keep_to_write(promiser, index));
            OnArgument {
                allowed: Allowed { reads, writes },
                keeps,
            }
        };
        let result_attr = |name: &str| {
            promisers.iter().find_map(|&(program, op)| {
                let cx = program.body.cx();
                cx.field(
                    *cx.as_array(program.body.attr(op, llvm::FuncOp::RES_ATTRS)?)?
                        .first()?,
                    name,
                )
            })
        };
        let hidden = allowed(promisers, |effects| effects.inaccessible_mem());
        let returns = |&(program, op): &Promiser<'_>| {
            program.body.attr(op, llvm::FuncOp::WILL_RETURN).is_some()
        };
        Self {
            arguments: (0..arguments).map(argument).collect(),
            elsewhere,
            writes: on_arguments.writes || elsewhere.writes || hidden.writes,
            always_returns: promisers.iter().any(returns),
            result: Parameter::new(promisers[0].0.body.cx(), result_attr),
        }
    }
}

/// What the `memory_effects` of all promisers allow in the memory that `kind` selects.
fn allowed(promisers: &[Promiser<'_>], kind: fn(MemoryEffectsAttr<'_>) -> ModRef) -> Allowed {
    let stated = |&(program, op): &Promiser<'_>| {
        let effects = program.body.attr(op, llvm::CallOp::MEMORY_EFFECTS)?;
        MemoryEffectsAttr::of(program.body.cx(), effects).map(kind)
    };
    let all_allow = |own| {
        promisers
            .iter()
            .filter_map(stated)
            .all(|stated| [own, ModRef::Readwrite].contains(&stated))
    };
    Allowed {
        reads: all_allow(ModRef::Read),
        writes: all_allow(ModRef::Write),
    }
}

/// Whether `captures(...)`, if a parameter has it, lets the callee keep a pointer that it can write
/// through later.
fn may_keep_to_write((program, op): Promiser<'_>, index: usize) -> bool {
    let captures = program
        .parameter_attr(op, index, names::CAPTURES)
        .and_then(|text| program.body.cx().as_string(text));
    captures.is_none_or(|text| {
        text.split(|byte| b" ,:".contains(byte))
            .any(|word| word == b"provenance")
    })
}
