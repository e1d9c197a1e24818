//! The addresses of functions and globals.
//!
//! A global is made when its address is first needed, so a run costs nothing for those that it does
//! not reach. An initializer that mentions another global only queues it, which lets them form
//! cycles.

use inreg_dialects::llvm::LlvmType;

use super::Machine;
use crate::cell::Cell;
use crate::code::Datum;
use crate::library;
use crate::memory::{DEFAULT_ALIGN, Origin, Request, State};
use crate::program::{Definition, Global, Symbol};
use crate::stop::Result;

impl Machine<'_> {
    #[inline]
    pub(crate) fn address(&mut self, symbol: Symbol) -> Result<Cell> {
        self.addresses
            .get(symbol)
            .map_or_else(|| self.materialize(symbol), Ok)
    }

    /// The globals that the run has reached.
    pub(crate) fn globals(&self) -> &[Symbol] {
        &self.globals
    }

    /// An opaque pointer as a value.
    pub(crate) fn pointer_datum(&self, pointer: Cell) -> Result<Datum> {
        let layout = self
            .program
            .layouts
            .of(LlvmType::POINTER.intern(self.program.body.cx()))?;
        Ok(Datum {
            layout,
            cells: [pointer].into(),
        })
    }

    #[cold]
    fn materialize(&mut self, symbol: Symbol) -> Result<Cell> {
        let origin = Origin::Symbol(symbol);
        let at = self.program.offset(symbol);
        let is_function = self.program.signature(symbol).is_some();
        let address = match (!is_function)
            .then(|| self.program.definition(symbol))
            .transpose()?
        {
            Some(Definition::Alias(code)) => self.run(symbol, code, &[])?[0].cells[0],
            Some(&Definition::Global(Global {
                size,
                align,
                address_bits,
                ref initializer,
                ..
            })) => {
                let is_opaque = initializer.is_none() && !self.has_contents(symbol);
                let size = if is_opaque { 0 } else { size };
                let address = self.world.memory.allocate(
                    Request {
                        origin,
                        size,
                        align,
                        address_bits,
                    },
                    at,
                )?;
                self.addresses.insert(symbol, address);
                if is_opaque {
                    self.set_state(address, State::External);
                    return Ok(address);
                }
                self.globals.push(symbol);
                // If others are waiting, an outer call is already working through the queue.
                if self.initialized + 1 == self.globals.len() {
                    while let Some(&next) = self.globals.get(self.initialized) {
                        self.initialize(next)?;
                        self.initialized += 1;
                    }
                }
                address
            }
            _ => {
                let request = Request {
                    origin,
                    size: 0,
                    align: DEFAULT_ALIGN,
                    address_bits: self.program.pointer_bits(),
                };
                self.world.memory.allocate(request, at)?
            }
        };
        self.addresses.insert(symbol, address);
        Ok(address)
    }

    /// Whether something stands in for the contents of an external global.
    fn has_contents(&self, symbol: Symbol) -> bool {
        library::global(self.program.name(symbol)).is_some()
            || (self.zeroes_external_variables && self.program.is_variable(symbol))
    }

    fn initialize(&mut self, symbol: Symbol) -> Result {
        let address = self.address(symbol)?;
        let definition = self.program.definition(symbol)?;
        let Definition::Global(global) = definition else {
            unreachable!("only globals are queued")
        };
        if let Some(code) = &global.initializer {
            let argument = Datum {
                layout: code.parameters[0].layout.clone(),
                cells: [address].into(),
            };
            let stores = self.world.stats.stores;
            self.run(symbol, code, &[argument])?;
            self.world.stats.stores = stores;
        } else if let Some(value) = library::global(self.program.name(symbol)) {
            library::write_pointer(self, address, value)?;
        } else {
            self.world.memory.fill(address, Cell::ZERO, global.size)?;
        }
        if global.is_constant {
            self.set_state(address, State::Constant);
        }
        Ok(())
    }

    fn set_state(&mut self, address: Cell, state: State) {
        self.world
            .memory
            .allocation_mut(address.tag)
            .expect("globals never end")
            .state = state;
    }
}
