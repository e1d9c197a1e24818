//! Running a module as a program.

use inreg_base::{Diagnostic, did_you_mean};
use inreg_ir::{Module, Type};

use crate::length::VectorLength;
use crate::machine::Machine;
use crate::program::Program;
use crate::show::show_value;
use crate::stop::{Cause, Limits, Stop};
use crate::world::{Console, Stats};

/// How to run a program.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunOptions {
    /// The function to start in, without the `@`. It must take no arguments, or be C's `main`.
    pub entry: String,
    /// How much the run may use.
    pub limits: Limits,
    /// The length of scalable vectors, until the program sets another.
    pub vector_length: VectorLength,
    /// Lets another thread end the work early.
    pub interrupt: crate::Interrupt,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            entry: "main".to_owned(),
            limits: Limits::default(),
            vector_length: VectorLength::default(),
            interrupt: Default::default(),
        }
    }
}

/// What became of a program.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// How it ended.
    pub ending: Ending,
    /// What it executed.
    pub stats: Stats,
    /// How many of its heap allocations it had not freed at its end.
    pub unfreed: usize,
    /// The first place where its path or its output depended on memory that nothing wrote. The run
    /// went on as if that were zero.
    pub warning: Option<Diagnostic>,
}

/// The end of a [`Run`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Ending {
    /// It called `exit`, or `main` returned an `i32`.
    Exited(i32),
    /// It returned these values, given as text.
    Returned(Vec<String>),
    /// It went wrong, or could not go on.
    Stopped(Stop),
}

/// Runs a verified module.
///
/// # Errors
/// If the module has no function that can be the entry. If it has none of that name, the error has
/// no location.
pub fn run(
    module: &Module<'_>,
    options: &RunOptions,
    console: Console<'_>,
) -> Result<Run, Diagnostic> {
    let program = Program::new(module)?;
    let entry = &*options.entry;
    program.layouts.set_length(options.vector_length);
    let Some(symbol) = program
        .functions()
        .find(|&symbol| program.name(symbol) == entry)
    else {
        let hint = did_you_mean(
            entry,
            program.functions().map(|symbol| program.name(symbol)),
        );
        return Err(Diagnostic::unlocated(format!(
            "the file defines no function '@{entry}' to start in{hint}"
        )));
    };
    if !program.is_startable(symbol) {
        return Err(Diagnostic::new(
            program.offset(symbol),
            format!("cannot start in '@{entry}', which takes arguments"),
        ));
    }
    let mut machine = Machine::new(
        &program,
        options.limits,
        Console {
            out: console.out,
            err: console.err,
        },
    );
    machine.world.interrupt = options.interrupt.clone();
    let ending = match machine.start(symbol) {
        Ok(results) => match &results[..] {
            [status] if entry == "main" && status.layout.ty == Type::I32 => {
                match machine.world.settle(status.cells[0], "'main' returns") {
                    Ok(status) => Ending::Exited(status as i32),
                    Err(fault) => Ending::Stopped(machine.stop(fault)),
                }
            }
            _ => Ending::Returned(
                results
                    .iter()
                    .map(|result| show_value(&program, &machine.world.memory, result))
                    .collect(),
            ),
        },
        Err(fault) => match fault.cause() {
            Cause::Exit(status) => Ending::Exited(status),
            _ => Ending::Stopped(machine.stop(fault)),
        },
    };
    options.interrupt.check()?;
    let warn = |at| {
        Diagnostic::new(
            at,
            "what happens here depends on memory that nothing wrote; it is taken as zero",
        )
    };
    let unfreed = machine.world.memory.heap_count() - machine.world.tensors.count();
    Ok(Run {
        ending,
        stats: machine.world.stats,
        unfreed,
        warning: machine.world.first_choice.map(warn),
    })
}
