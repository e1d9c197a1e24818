//! What happens around `main`: constructors, its arguments, destructors and exit handlers.

use inreg_dialects::llvm;
use inreg_ir::Type;

use super::Machine;
use crate::cell::Cell;
use crate::code::Datum;
use crate::layout::Scalar;
use crate::library::{read_pointer, write_pointer};
use crate::memory::{DEFAULT_ALIGN, Origin, Request};
use crate::program::{Program, Symbol};
use crate::stop::Result;

impl Program<'_> {
    /// Whether a function is where a whole program starts.
    pub(crate) fn is_main(&self, symbol: Symbol) -> bool {
        self.name(symbol) == "main" && self.is_startable(symbol)
    }

    /// Whether a function takes nothing, or what C's `main` does.
    pub(crate) fn is_startable(&self, symbol: Symbol) -> bool {
        let is_pointer = |&ty: &Type| {
            self.layouts
                .of(ty)
                .is_ok_and(|layout| matches!(layout.scalar(), Some(Scalar::Pointer(_))))
        };
        self.signature(symbol)
            .is_some_and(|signature| match signature.parameters {
                [] => true,
                [Type::I32, lists @ ..] => {
                    self.name(symbol) == "main"
                        && (1..=2).contains(&lists.len())
                        && lists.iter().all(is_pointer)
                }
                _ => false,
            })
    }
}

impl Machine<'_> {
    /// Runs a [startable](Program::is_startable) function as a whole program.
    pub(crate) fn start(&mut self, entry: Symbol) -> Result<Vec<Datum>> {
        self.world.at = self.program.offset(entry);
        let destructors = self.structors("llvm.global_dtors", llvm::MlirGlobalDtorsOp::DTORS)?;
        self.library
            .exit_handlers
            .extend(destructors.into_iter().map(|destructor| (destructor, None)));
        for constructor in self.structors("llvm.global_ctors", llvm::MlirGlobalCtorsOp::CTORS)? {
            self.call_back(constructor, None)?;
        }
        let arguments = self.command_line(
            self.program
                .signature(entry)
                .map_or(0, |signature| signature.parameters.len()),
        )?;
        let results = self.call(entry, &arguments)?;
        self.run_exit_handlers().map(|()| results)
    }

    pub(crate) fn run_exit_handlers(&mut self) -> Result {
        while let Some((handler, argument)) = self.library.exit_handlers.pop() {
            self.call_back(handler, argument)?;
        }
        Ok(())
    }

    /// Calls a function through a pointer, with no argument or with one pointer.
    pub(crate) fn call_back(&mut self, function: Cell, argument: Option<Cell>) -> Result {
        let callee = self.callee(function)?;
        let argument = argument
            .map(|pointer| self.pointer_datum(pointer))
            .transpose()?;
        self.call(callee, argument.as_slice()).map(drop)
    }

    /// The first `count` of `argc`, `argv` and `envp`, for a program with no arguments and no
    /// environment.
    fn command_line(&mut self, count: usize) -> Result<Vec<Datum>> {
        const NAME: &[u8] = b"program\0";
        if count == 0 {
            return Ok(Vec::new());
        }
        let word = self.program.pointer_size() as u64;
        let size = 2 * word + NAME.len() as u64;
        let list = self.world.allocate(Request {
            origin: Origin::Stack,
            size,
            align: DEFAULT_ALIGN,
            address_bits: self.program.pointer_bits(),
        })?;
        write_pointer(self, list, list.offset(2 * word))?;
        write_pointer(self, list.offset(word), Cell::ZERO)?;
        self.world.memory.write(list.offset(2 * word), NAME)?;
        let one = Datum {
            layout: self.program.layouts.of(Type::I32)?,
            cells: [Cell::new(1)].into(),
        };
        Ok([
            one,
            self.pointer_datum(list)?,
            self.pointer_datum(list.offset(word))?,
        ][..count]
            .to_vec())
    }

    /// The constructors or destructors by priority. LLVM IR lists them in a global, and MLIR in an
    /// op.
    fn structors(&mut self, global: &str, attr: &str) -> Result<Vec<Cell>> {
        let program = self.program;
        let body = self.program.body;
        let cx = self.program.body.cx();
        let mut found = Vec::new();
        for op in body.items().into_iter().filter(|&op| {
            matches!(
                body.kind(op),
                llvm::MLIR_GLOBAL_CTORS | llvm::MLIR_GLOBAL_DTORS
            )
        }) {
            let list = |name| {
                body.attr(op, name)
                    .and_then(|list| cx.as_array(list))
                    .unwrap_or_default()
            };
            for (&function, &priority) in
                list(attr).iter().zip(list(llvm::StructorsLike::PRIORITIES))
            {
                found.push((
                    cx.as_int(priority).unwrap_or(0),
                    self.address(program.resolve(op, Some(function))?)?,
                ));
            }
        }
        if let Some((symbol, ty)) = program
            .named(global)
            .and_then(|symbol| Some((symbol, program.global_type(program.op(symbol))?)))
        {
            let table = self.address(symbol)?;
            let layout = program.layouts.of(ty)?;
            for (row, function) in (0..).map_while(|index| {
                layout
                    .member(index)
                    .and_then(|row| Some((row.offset, row.layout.member(1)?)))
            }) {
                let priority =
                    self.world
                        .memory
                        .word(table.offset(row), 4, program.is_big_endian())?;
                found.push((
                    priority.bits as i64,
                    read_pointer(self, table.offset(row + function.offset))?,
                ));
            }
        }
        found.sort_by_key(|&(priority, _)| priority);
        Ok(found
            .into_iter()
            .map(|(_, function)| function)
            .filter(|function| function.bits != 0)
            .collect())
    }
}
