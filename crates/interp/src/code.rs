//! The form in which functions run.
//!
//! A function is a flat list of instructions over a frame of cells, in which each SSA value has a
//! fixed place. Only control flow is known to the machine. Everything else is a [`Step`]: a closure
//! that has captured where its operands are and all that the op's types and attributes say.

use std::rc::Rc;

use inreg_ir::{Block, Op};
use smallvec::SmallVec;

use crate::cell::Cell;
use crate::layout::Layout;
use crate::program::Symbol;
use crate::stop::Result;
use crate::trace::Probe;
use crate::world::World;

/// The position of a cell in a frame.
pub(crate) type Reg = usize;

/// The position of an instruction in a function.
pub(crate) type Pc = usize;

pub(crate) type Step = Box<dyn Fn(&mut [Cell], &mut World<'_>) -> Result>;

/// Where a value is in a frame.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub(crate) reg: Reg,
    pub(crate) layout: Rc<Layout>,
}

/// A value on its own, as library functions and the checker handle it.
#[derive(Clone, Debug)]
pub(crate) struct Datum {
    pub(crate) layout: Rc<Layout>,
    pub(crate) cells: SmallVec<[Cell; 1]>,
}

impl Place {
    pub(crate) fn read(&self, frame: &[Cell]) -> Datum {
        Datum {
            layout: self.layout.clone(),
            cells: frame[self.reg..][..self.layout.cells].into(),
        }
    }
}

pub(crate) enum Action {
    Step(Step),
    Probe(Box<Probe>),
    Copy {
        target: Reg,
        source: Reg,
    },
    Jump(Pc),
    Branch {
        condition: Reg,
        taken: Pc,
        otherwise: Pc,
    },
    Switch(Box<Switch>),
    /// Gives the address of a function or a global, which is made on first use.
    Address {
        target: Reg,
        symbol: Symbol,
    },
    Call(Box<Call>),
    Return(Box<[Place]>),
    /// Carries the exception in flight to the caller.
    Unwind,
}

pub(crate) struct Switch {
    pub(crate) value: Reg,
    /// Sorted by value.
    pub(crate) cases: Vec<(u64, Pc)>,
    pub(crate) default: Pc,
}

#[derive(Clone, Copy)]
pub(crate) enum Callee {
    Direct(Symbol),
    Indirect(Reg),
}

pub(crate) struct Call {
    pub(crate) op: Op,
    pub(crate) callee: Callee,
    pub(crate) arguments: Vec<Place>,
    pub(crate) results: Vec<Place>,
    /// Where an exception from the callee lands.
    pub(crate) unwind: Option<Pc>,
}

pub(crate) struct Instruction {
    pub(crate) action: Action,
    /// The offset in the source of the op that it comes from.
    pub(crate) at: u32,
}

#[derive(Default)]
pub(crate) struct Function {
    pub(crate) parameters: Vec<Place>,
    /// Where a variadic function gets a pointer to its further arguments.
    pub(crate) further_arguments: Option<Reg>,
    /// Cells that are set on entry and never change. Dominance sets all others before they are
    /// read.
    pub(crate) constants: Vec<(Reg, Cell)>,
    pub(crate) frame_size: usize,
    /// Whether it is right only for the vector length that it was compiled for.
    pub(crate) is_scalable: bool,
    /// Whether each call has a ZA of its own, which leaves that of the caller as it was.
    pub(crate) owns_za: bool,
    /// The blocks that have a probe.
    pub(crate) blocks: Vec<Block>,
    pub(crate) code: Vec<Instruction>,
}
