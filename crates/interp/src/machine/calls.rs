//! Calls: to compiled functions, to the library, and to the environment.

use super::{Frame, Machine, Outsider};
use crate::cell::Cell;
use crate::code::{Call, Callee, Datum, Function, Place};
use crate::library::{self, Arguments};
use crate::memory::Origin;
use crate::program::{Definition, Symbol};
use crate::stop::{Cause, Fault, Result, counted};

/// Whether each value can be passed to the place beside it.
#[inline]
pub(super) fn agree(values: &[Place], places: &[Place]) -> bool {
    values.len() == places.len()
        && values
            .iter()
            .zip(places)
            .all(|(value, place)| value.layout.passes_as(&place.layout))
}

fn arguments_of(call: &Call, frame: &[Cell]) -> Vec<Datum> {
    call.arguments
        .iter()
        .map(|place| place.read(frame))
        .collect()
}

impl<'p> Machine<'p> {
    /// Calls a function from outside the program.
    pub(crate) fn call(&mut self, symbol: Symbol, arguments: &[Datum]) -> Result<Vec<Datum>> {
        match self.program.definition(symbol)? {
            Definition::Function(function) => self.run(symbol, function, arguments),
            Definition::Native(native) => {
                let cell = native.call(self, &mut Arguments::new(arguments))?;
                Ok(vec![Datum {
                    layout: self.program.layouts.of(inreg_ir::Type::I64)?,
                    cells: [cell].into(),
                }])
            }
            _ => Err(self.cannot_call(symbol)),
        }
    }

    /// The function that a pointer points to.
    pub(crate) fn callee(&mut self, pointer: Cell) -> Result<Symbol> {
        self.world.settle(pointer, "call of")?;
        let memory = &self.world.memory;
        let target = memory
            .allocation(memory.with_provenance(pointer).tag)
            .filter(|found| found.base == pointer.bits);
        match target.map(|found| found.origin) {
            Some(Origin::Symbol(symbol)) => Ok(symbol),
            _ => Err(Fault::undefined(
                "call through a pointer that points to no function",
            )),
        }
    }

    /// Starts a call that the frame at `base` makes.
    #[inline]
    pub(super) fn perform(&mut self, call: &'p Call, base: usize) -> Result {
        let symbol = match call.callee {
            Callee::Direct(symbol) => symbol,
            Callee::Indirect(reg) => match self.cells[base + reg] {
                pointer if self.world.memory.zone(pointer).is_some() => {
                    return self.call_outside(Outsider::At(pointer.bits), call, base);
                }
                pointer => self.callee(pointer)?,
            },
        };
        let arguments = |cells: &[Cell]| arguments_of(call, &cells[base..]);
        self.world.stats.calls += 1;
        match self.program.definition(symbol)? {
            Definition::Function(function)
                if function.further_arguments.is_none()
                    && agree(&call.arguments, &function.parameters) =>
            {
                let callee_base = self.enter(symbol, function)?;
                self.pass(&call.arguments, base, &function.parameters, callee_base);
                Ok(())
            }
            Definition::Function(function) => {
                let mut arguments = arguments(&self.cells);
                library::inline_copied_arguments(
                    self,
                    call,
                    function.parameters.len(),
                    &mut arguments,
                )?;
                self.enter_with(symbol, function, &arguments)
            }
            Definition::Native(native) => {
                let arguments = arguments(&self.cells);
                if library::leaves_for_caller(self, symbol, &arguments) {
                    return self.call_outside(Outsider::Declared(symbol), call, base);
                }
                let result = native.call(self, &mut Arguments::new(&arguments))?;
                self.deliver(call, base, result)
            }
            Definition::Unknown if self.environment.is_some() => {
                self.call_outside(Outsider::Declared(symbol), call, base)
            }
            _ => Err(self.cannot_call(symbol)),
        }
    }

    fn call_outside(&mut self, callee: Outsider, call: &Call, base: usize) -> Result {
        let environment = self.environment.take();
        let environment =
            environment.ok_or_else(|| Fault::unsupported("a call out of the module"))?;
        let arguments = arguments_of(call, &self.cells[base..]);
        let results = environment.call(self, callee, call, arguments);
        self.environment = Some(environment);
        self.set(&call.results, base, &results?);
        Ok(())
    }

    fn cannot_call(&self, symbol: Symbol) -> Fault {
        let name = self.program.name(symbol);
        match self.program.signature(symbol) {
            Some(_) => Fault::unsupported(format!(
                "@{name}: it has no body, and is not in the interpreter's library"
            )),
            None => Fault::undefined(format!("call of @{name}, which is not a function")),
        }
    }

    /// Pushes a frame and returns where its cells start.
    #[inline]
    fn enter(&mut self, symbol: Symbol, function: &'p Function) -> Result<usize> {
        if self.frames.len() >= self.world.limits.depth {
            let limit = counted(self.world.limits.depth as u64, "call");
            return Err(Fault::new(
                Cause::DepthLimit,
                format!("calls are nested deeper than the limit of {limit}"),
            ));
        }
        let base = self
            .frames
            .last()
            .map_or(0, |caller| caller.base + caller.function.frame_size);
        if let Some(growth @ 1..) = (base + function.frame_size).checked_sub(self.cells.len()) {
            self.world
                .memory
                .reserve((growth * size_of::<Cell>() + size_of::<Frame<'_>>()) as u64)?;
            self.cells.resize(base + function.frame_size, Cell::ZERO);
        }
        let cells = &mut self.cells[base..];
        for &(reg, constant) in &function.constants {
            cells[reg] = constant;
        }
        self.world.spend(function.constants.len() as u64 / 16)?;
        self.deepest = self.deepest.max(self.frames.len() + 1);
        if let Some(trace) = &mut self.world.trace {
            trace.enter(base, function.frame_size);
        }
        let stack_height = self.world.stack.len();
        let serial = self.world.stats.steps;
        if function.owns_za {
            self.world.za_stack.push(None);
        }
        self.frames.push(Frame {
            symbol,
            function,
            pc: 0,
            base,
            stack_height,
            serial,
        });
        Ok(base)
    }

    pub(super) fn enter_with(
        &mut self,
        symbol: Symbol,
        function: &'p Function,
        arguments: &[Datum],
    ) -> Result {
        let fits = |(place, argument): (&Place, &Datum)| argument.layout.passes_as(&place.layout);
        let further = arguments.get(function.parameters.len()..);
        let further =
            further.filter(|further| further.is_empty() || function.further_arguments.is_some());
        let Some(further) = further.filter(|_| function.parameters.iter().zip(arguments).all(fits))
        else {
            let name = self.program.name(symbol);
            return Err(Fault::undefined(format!(
                "@{name} is called with other types than it takes"
            )));
        };
        let base = self.enter(symbol, function)?;
        self.set(&function.parameters, base, arguments);
        if let Some(reg) = function.further_arguments {
            self.cells[base + reg] = library::spill_arguments(self, further)?;
        }
        Ok(())
    }

    /// Copies values from one frame to another.
    #[inline]
    pub(super) fn pass(&mut self, values: &[Place], from: usize, places: &[Place], to: usize) {
        for (value, place) in values.iter().zip(places) {
            let source = from + value.reg;
            let target = to + place.reg;
            if let Some(trace) = self
                .world
                .trace
                .as_mut()
                .filter(|_| place.layout.cells == 1)
            {
                trace.pass(source, target);
            }
            match place.layout.cells {
                1 => self.cells[target] = self.cells[source],
                count => self.cells.copy_within(source..source + count, target),
            }
        }
    }

    fn set(&mut self, places: &[Place], base: usize, values: &[Datum]) {
        for (place, value) in places.iter().zip(values) {
            self.cells[base + place.reg..][..value.cells.len()].copy_from_slice(&value.cells);
        }
    }

    /// Gives a call the result of a library function.
    pub(super) fn deliver(&mut self, call: &Call, base: usize, result: Cell) -> Result {
        match &call.results[..] {
            [] => {}
            [Place { reg, layout }] if layout.cells == 1 => {
                self.cells[base + reg] =
                    result.truncate(layout.scalar().map_or(64, |scalar| scalar.width()));
            }
            _ => {
                return Err(Fault::unsupported(
                    "a library function that is declared with such results",
                ));
            }
        }
        Ok(())
    }
}
