//! The utilities of `mlir-runner` that take memrefs, as values or as lowered descriptors.

use inreg_ir::{Context, FloatKind, Type, TypeKind};

use super::arguments::{Arguments, read_pointer, wrong_type};
use super::runner::{print, show_number};
use super::{int, void};
use crate::cell::Cell;
use crate::layout::{Form, Scalar};
use crate::machine::Machine;
use crate::memory::Access;
use crate::stop::{Fault, Result};
use crate::view::{Extents, View, positions};
use crate::world::Stream;

/// The suffix of a utility's name for each type of element, and whether that is a complex number.
const ELEMENTS: [(&str, Type, bool); 11] = [
    ("I8", Type::I8, false),
    ("I16", Type::I16, false),
    ("I32", Type::I32, false),
    ("I64", Type::I64, false),
    ("Ind", Type::INDEX, false),
    ("BF16", Type::BF16, false),
    ("F16", Type::F16, false),
    ("F32", Type::F32, false),
    ("F64", Type::F64, false),
    ("C32", Type::F32, true),
    ("C64", Type::F64, true),
];

/// A descriptor with more dimensions is taken for garbage.
const MAX_RANK: u64 = 64;

#[derive(Clone, Copy)]
enum Task {
    Print,
    PrintShape,
    Verify,
    Sort,
}

/// What the name of a utility says, such as `printMemref2dF32`.
#[derive(Clone, Copy)]
pub(crate) struct Utility {
    task: Task,
    rank: Option<usize>,
    element: Type,
    is_complex: bool,
}

struct Memref {
    view: View,
    is_ranked: bool,
    access: Access,
}

impl Utility {
    pub(super) fn named(name: &str) -> Option<Self> {
        let name = name.trim_start_matches("_mlir_ciface_");
        let &(suffix, element, is_complex) =
            ELEMENTS.iter().find(|element| name.ends_with(element.0))?;
        let (task, rank) = match name.strip_suffix(suffix)? {
            "printMemref" => (Task::Print, None),
            "printMemrefShape" => (Task::PrintShape, None),
            "verifyMemRef" => (Task::Verify, None),
            "stdSort" if !is_complex => (Task::Sort, Some(1)),
            ranked => (
                Task::Print,
                Some(
                    ranked
                        .strip_prefix("printMemref")?
                        .strip_suffix('d')?
                        .parse::<u8>()
                        .ok()?
                        .into(),
                ),
            ),
        };
        Some(Self {
            task,
            rank,
            element,
            is_complex,
        })
    }

    pub(super) fn call(
        self,
        machine: &mut Machine<'_>,
        arguments: &mut Arguments<'_>,
    ) -> Result<Cell> {
        match self.task {
            Task::Print => self
                .take(machine, arguments)
                .and_then(|memref| memref.print(machine, true)),
            Task::PrintShape => self
                .take(machine, arguments)
                .and_then(|memref| memref.print(machine, false)),
            Task::Verify => {
                let actual = self.take(machine, arguments)?;
                let expected = self.take(machine, arguments)?;
                actual.count_errors(machine, &expected).map(int)
            }
            Task::Sort => {
                let count = arguments.int(machine)?;
                void(self.take(machine, arguments)?.sort(machine, count))
            }
        }
    }

    fn element_type(self, cx: &Context) -> Type {
        if self.is_complex {
            cx.intern_type(TypeKind::Complex(self.element))
        } else {
            self.element
        }
    }

    /// A memref, a rank and a pointer to a descriptor, or one pointer as the C interface has it.
    fn take(self, machine: &mut Machine<'_>, arguments: &mut Arguments<'_>) -> Result<Memref> {
        let program = machine.program;
        let cx = program.body.cx();
        let datum = arguments.datum()?;
        let (view, is_ranked, element) = match (&datum.layout.form, self.rank) {
            (&Form::MemRef { rank }, _) => {
                let view = View::read(&datum.cells, rank)
                    .ok_or_else(|| Fault::undefined("a library function is given poison"))?;
                (view, rank.is_some(), cx.element_or_self(datum.layout.ty))
            }
            (Form::Scalar(scalar), rank) => {
                let first = datum.cells[0];
                let view = match (scalar, rank) {
                    (Scalar::Pointer(_), Some(rank)) => {
                        read_descriptor(machine, first, rank as u64)
                    }
                    (Scalar::Pointer(_), None) => read_unranked(machine, first),
                    (Scalar::Int(_), None) => arguments
                        .pointer(machine)
                        .and_then(|descriptor| read_descriptor(machine, descriptor, first.bits)),
                    _ => Err(wrong_type()),
                };
                (view?, rank.is_some(), self.element_type(cx))
            }
            _ => return Err(wrong_type()),
        };
        let access = Access::new(program.layouts.of(element)?, program.is_big_endian());
        Ok(Memref {
            view,
            is_ranked,
            access,
        })
    }
}

fn read_number(machine: &mut Machine<'_>, pointer: Cell) -> Result<i64> {
    let cell = machine
        .world
        .memory
        .word(pointer, 8, machine.program.is_big_endian())?;
    Ok(machine.world.settle(cell, "a descriptor holds")? as i64)
}

fn read_unranked(machine: &mut Machine<'_>, pointer: Cell) -> Result<View> {
    let rank = read_number(machine, pointer)?;
    let descriptor = read_pointer(machine, pointer.offset(8))?;
    read_descriptor(machine, descriptor, rank as u64)
}

fn read_descriptor(machine: &mut Machine<'_>, descriptor: Cell, rank: u64) -> Result<View> {
    if rank > MAX_RANK {
        return Err(Fault::unsupported(format!("a descriptor of rank {rank}")));
    }
    let word = machine.program.pointer_size() as u64;
    let pointer = read_pointer(machine, descriptor.offset(word))?;
    let numbers =
        (0..=2 * rank).map(|index| read_number(machine, descriptor.offset(2 * word + 8 * index)));
    let numbers = numbers.collect::<Result<Extents>>()?;
    let (sizes, strides) = numbers[1..].split_at(rank as usize);
    Ok(View {
        pointer,
        offset: numbers[0],
        sizes: sizes.into(),
        strides: strides.into(),
    })
}

/// `memrefCopy`, which takes the size of an element and two pointers to unranked memrefs.
pub(super) fn copy(machine: &mut Machine<'_>, arguments: &mut Arguments<'_>) -> Result<Cell> {
    let size = arguments.size(machine)?;
    let source = arguments
        .pointer(machine)
        .and_then(|pointer| read_unranked(machine, pointer))?;
    let target = arguments
        .pointer(machine)
        .and_then(|pointer| read_unranked(machine, pointer))?;
    machine.world.spend(source.count())?;
    let mut pairs = source.addresses(size).zip(target.addresses(size));
    void(pairs.try_for_each(|(from, to)| machine.world.memory.copy(to, from, size)))
}

/// Whether `verifyMemRef` takes two numbers for equal. Only real floats of 32 or 64 bits have a
/// tolerance.
fn is_close(scalar: Scalar, is_real: bool, actual: u64, expected: u64) -> bool {
    let Scalar::Float(kind @ (FloatKind::F32 | FloatKind::F64)) = scalar else {
        return actual == expected;
    };
    let [actual, expected] = [actual, expected].map(|bits| kind.decode(bits.into()));
    let is_finite = actual.is_finite() && expected.is_finite();
    match kind {
        _ if !is_real => actual == expected,
        FloatKind::F32 => {
            is_finite && (actual as f32 - expected as f32).abs() <= 1e-6 * (expected as f32).abs()
        }
        _ => is_finite && (actual - expected).abs() <= 1e-12 * expected.abs(),
    }
}

impl Memref {
    /// An element whose value matters. `usage` completes "... poison".
    fn element(
        &self,
        machine: &mut Machine<'_>,
        position: &[i64],
        usage: &str,
    ) -> Result<Vec<Cell>> {
        let layout = &self.access.layout;
        let mut cells = vec![Cell::ZERO; layout.cells];
        machine.world.spend(1)?;
        self.access.load(
            &mut machine.world.memory,
            self.view.address(position, layout.stride),
            &mut cells,
        )?;
        cells
            .iter()
            .try_for_each(|&cell| machine.world.settle(cell, usage).map(drop))?;
        Ok(cells)
    }

    /// How many elements differ, or -1 if the layouts do.
    fn count_errors(&self, machine: &mut Machine<'_>, expected: &Self) -> Result<i64> {
        if !self.access.layout.passes_as(&expected.access.layout) {
            return Err(wrong_type());
        } else if self.view.numbers().ne(expected.view.numbers()) {
            return Ok(-1);
        }
        let parts = self.access.layout.scalars();
        positions(&self.view.sizes).try_fold(0, |errors, position| {
            let first = self.element(machine, &position, "comparing")?;
            let second = expected.element(machine, &position, "comparing")?;
            let agrees = |&(cell, scalar): &(usize, Scalar)| {
                is_close(
                    scalar,
                    parts.len() == 1,
                    first[cell].bits,
                    second[cell].bits,
                )
            };
            Ok(errors + i64::from(!parts.iter().all(agrees)))
        })
    }

    /// Sorts the first `count` elements.
    fn sort(&self, machine: &mut Machine<'_>, count: i64) -> Result {
        let layout = &self.access.layout;
        let scalar = layout
            .scalar()
            .filter(|_| layout.cells == 1)
            .ok_or_else(wrong_type)?;
        let numbers = (0..count).map(|index| Ok(self.element(machine, &[index], "sorting")?[0]));
        let mut numbers = numbers.collect::<Result<Vec<_>>>()?;
        numbers.sort_by(|a, b| match scalar {
            Scalar::Float(kind) => kind
                .decode(a.bits.into())
                .total_cmp(&kind.decode(b.bits.into())),
            _ => crate::cell::sign_extend(a.bits, scalar.width())
                .cmp(&crate::cell::sign_extend(b.bits, scalar.width())),
        });
        (0..).zip(numbers).try_for_each(|(index, number)| {
            self.access.store(
                &mut machine.world.memory,
                self.view.address(&[index], layout.stride),
                &[number],
            )
        })
    }

    fn print(&self, machine: &mut Machine<'_>, with_data: bool) -> Result<Cell> {
        let view = &self.view;
        let element = &self.access.layout;
        let kind = if self.is_ranked { "" } else { "Unranked " };
        let View {
            offset,
            sizes,
            strides,
            ..
        } = view;
        // The address means nothing outside one run, and would make any two differ.
        let head = format!(
            "{kind}Memref base@ = 0x0 rank = {} offset = {offset} sizes = {sizes:?} strides = {strides:?}",
            sizes.len()
        );
        print(machine, head + if with_data { " data = \n" } else { "\n" })?;
        if !with_data {
            return Ok(Cell::ZERO);
        }
        let rank = sizes.len();
        for position in positions(sizes) {
            let cells = self.element(machine, &position, "printing")?;
            let show = |(cell, scalar): (usize, Scalar)| match scalar {
                // C++ streams print an 8-bit integer as a character.
                Scalar::Int(8) => vec![cells[cell].bits as u8],
                _ => show_number(
                    scalar,
                    &cells[cell..][..scalar.cells()],
                    element.ty == inreg_ir::Type::INDEX,
                )
                .into_bytes(),
            };
            let parts = Vec::from_iter(element.scalars().into_iter().map(show));
            let number = if parts.len() == 1 {
                parts.concat()
            } else {
                [&b"("[..], &parts.join(&b','), b")"].concat()
            };
            let opened = position
                .iter()
                .rev()
                .take_while(|&&index| index == 0)
                .count();
            let closed = position
                .iter()
                .zip(sizes)
                .rev()
                .take_while(|&(&index, &size)| index + 1 == size)
                .count();
            let separator = match opened {
                _ if opened == rank => String::new(),
                _ => format!(
                    ", {}{}",
                    if opened > 0 { "\n" } else { "" },
                    " ".repeat(rank - opened)
                ),
            };
            let brackets =
                |bracket: &str, count: usize| bracket.repeat(if rank == 0 { 1 } else { count });
            machine.world.print(
                Stream::Out,
                &[
                    separator.as_bytes(),
                    brackets("[", opened).as_bytes(),
                    &number,
                    brackets("]", closed).as_bytes(),
                ]
                .concat(),
            )?;
        }
        print(machine, if view.count() == 0 { "[]\n" } else { "\n" })
    }
}
