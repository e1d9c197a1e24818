//! `setjmp` and `longjmp`, and the exceptions of the Itanium C++ ABI.

use super::arguments::write_int;
use super::stdlib::allocate;
use super::{Function, int, void};
use crate::cell::Cell;
use crate::code::Datum;
use crate::machine::Machine;
use crate::memory::Access;
use crate::program::Symbol;
use crate::stop::{Cause, Fault, Result};
use crate::world::World;

/// Whether a call is a `longjmp` to a buffer that the caller of a checked function filled.
pub(crate) fn leaves_for_caller(
    machine: &Machine<'_>,
    callee: Symbol,
    arguments: &[Datum],
) -> bool {
    let memory = &machine.world.memory;
    let buffer = arguments.first().and_then(|buffer| buffer.cells.first());
    buffer.is_some_and(|&buffer| {
        memory.zone(buffer).is_some() && !memory.open().is_written(buffer.bits)
    }) && machine.program.name(callee).contains("longjmp")
}

#[derive(Clone, Copy)]
struct Exception {
    object: Cell,
    type_info: Cell,
    destructor: Cell,
    /// How many `catch` blocks have begun and not ended.
    handlers: usize,
    is_flying: bool,
}

/// The exceptions that are thrown and not yet destroyed.
#[derive(Default)]
pub(crate) struct Exceptions {
    live: Vec<Exception>,
    /// The object of the one that is unwinding the stack.
    current: Cell,
    /// The objects of those that are being handled, the innermost last.
    caught: Vec<Cell>,
}

impl Exceptions {
    fn find(&mut self, object: Cell) -> Result<&mut Exception> {
        let found = self
            .live
            .iter_mut()
            .rfind(|exception| exception.object == object);
        found.ok_or_else(|| {
            Fault::undefined("a pointer is taken for an exception, but none was thrown with it")
        })
    }

    /// Makes an exception the one that unwinds the stack.
    pub(crate) fn resume(&mut self, object: Cell) -> Result {
        self.current = object;
        self.find(object)
            .map(|exception| exception.is_flying = true)
    }
}

/// The selector that stands for a type. It is a positive `i32`, and follows from the address of the
/// type's description. With wide pointers that does not depend on how many slots the program has.
pub(crate) fn type_id(type_info: Cell) -> Cell {
    Cell::new(type_info.bits % i32::MAX as u64 + 1)
}

/// The exception that has reached a landing pad, and the first of the pad's types that catches it.
pub(crate) fn land(
    world: &mut World<'_>,
    pointer: &Access,
    types: &[Cell],
) -> Result<(Cell, Option<Cell>)> {
    let object = world.exceptions.current;
    let size = pointer.layout.size;
    let thrown = world.exceptions.find(object)?.type_info;
    for &wanted in types {
        let mut candidate = [thrown];
        loop {
            if wanted.bits == 0 || wanted.bits == candidate[0].bits {
                return Ok((object, Some(wanted)));
            }
            world.spend(1)?;
            // The description of a class with one base has a third word, which points to that of
            // the base.
            match world
                .memory
                .allocation(candidate[0].tag)
                .map_or(0, |info| info.bytes.len() as u64 / size)
            {
                0..=2 => break,
                3 => pointer.load(
                    &mut world.memory,
                    candidate[0].offset(2 * size),
                    &mut candidate,
                )?,
                _ => {
                    return Err(Fault::unsupported(
                        "catching a pointer, or a class with several bases, as another type",
                    ));
                }
            }
        }
    }
    Ok((object, None))
}

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" => |machine, arguments| {
            let buffer = arguments.pointer(machine)?;
            let continuation = machine
                .continuation()
                .ok_or_else(|| Fault::undefined("'setjmp' has no caller"))?;
            machine
                .world
                .memory
                .reserve(size_of_val(&continuation) as u64)?;
            machine.library.continuations.push(continuation);
            void(write_int(
                machine,
                buffer,
                4,
                int(machine.library.continuations.len() as i64),
            ))
        },
        "longjmp" | "_longjmp" | "siglongjmp" | "__longjmp_chk" => |machine, arguments| {
            let buffer = arguments.pointer(machine)?;
            let value = arguments.int(machine)?;
            let number = machine
                .world
                .memory
                .word(buffer, 4, machine.program.is_big_endian())?;
            let continuation = machine
                .library
                .continuations
                .get((number.bits as usize).wrapping_sub(1))
                .filter(|_| number.is_plain());
            let &continuation = continuation.ok_or_else(|| {
                Fault::undefined("'longjmp' to a buffer that 'setjmp' did not fill")
            })?;
            void(machine.resume(continuation, int(if value == 0 { 1 } else { value })))
        },
        "__cxa_allocate_exception" => |machine, arguments| {
            arguments
                .size(machine)
                .and_then(|size| allocate(machine, size, 1))
        },
        "__cxa_free_exception" => |machine, arguments| {
            arguments
                .pointer(machine)
                .and_then(|object| void(machine.world.free(object)))
        },
        "__cxa_get_exception_ptr" => |machine, arguments| arguments.pointer(machine),
        "__cxa_throw" => |machine, arguments| {
            let object = arguments.pointer(machine)?;
            let type_info = arguments.pointer(machine)?;
            let destructor = arguments.pointer(machine)?;
            machine.world.exceptions.live.push(Exception {
                object,
                type_info,
                destructor,
                handlers: 0,
                is_flying: true,
            });
            throw(machine, object)
        },
        "__cxa_rethrow" => |machine, _| match machine.world.exceptions.caught.last() {
            Some(&object) => throw(machine, object),
            None => Err(Fault::new(
                Cause::Abort,
                "there is no exception to throw again",
            )),
        },
        "__cxa_begin_catch" => |machine, arguments| {
            let object = arguments.pointer(machine)?;
            let exception = machine.world.exceptions.find(object)?;
            (exception.handlers, exception.is_flying) = (exception.handlers + 1, false);
            machine.world.exceptions.caught.push(object);
            Ok(object)
        },
        "__cxa_end_catch" => |machine, _| void(end_catch(machine)),
        "__cxa_guard_acquire" => |machine, arguments| {
            let guard = arguments.pointer(machine)?;
            Ok(int(
                (super::arguments::read_byte(machine, guard, 0)? == 0).into()
            ))
        },
        "__cxa_guard_release" => |machine, arguments| {
            arguments
                .pointer(machine)
                .and_then(|guard| void(write_int(machine, guard, 1, int(1))))
        },
        "__cxa_guard_abort" => |_, _| Ok(Cell::ZERO),
        _ => return None,
    })
}

fn throw(machine: &mut Machine<'_>, object: Cell) -> Result<Cell> {
    machine.world.exceptions.resume(object)?;
    void(machine.unwind())
}

fn end_catch(machine: &mut Machine<'_>) -> Result {
    let exceptions = &mut machine.world.exceptions;
    let object = exceptions
        .caught
        .pop()
        .ok_or_else(|| Fault::undefined("a 'catch' ends that never began"))?;
    let exception = exceptions.find(object)?;
    exception.handlers = exception.handlers.saturating_sub(1);
    let Exception {
        destructor,
        handlers: 0,
        is_flying: false,
        ..
    } = *exception
    else {
        return Ok(());
    };
    exceptions
        .live
        .retain(|exception| exception.object != object);
    if destructor.bits != 0 {
        machine.call_back(destructor, Some(object))?;
    }
    machine.world.free(object)
}
