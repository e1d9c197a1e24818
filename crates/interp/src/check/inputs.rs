//! The input of a run, and the arguments and buffers that are made from it.
//!
//! Wild numbers mostly lead to accesses out of bounds, which prove nothing. So each run has an
//! *extent*, which is the least size of a dynamic dimension, and most integers stay within it. Code
//! with constant bounds needs more than that, and is tried again with more *room*. A plain pointer
//! leads to open memory, which has no bounds and is filled as it is read.

use std::collections::BTreeSet;
use std::rc::Rc;

use fastrand::Rng;
use inreg_dialects::llvm::{LlvmType, MlirGlobalOp};
use inreg_dialects::memref::GlobalOp;
use inreg_ir::{DYNAMIC, FloatKind, Type, TypeKind};

use super::contract::Parameter;
use super::outcome::Subject;
use crate::cell::{Cell, low_bits, normalize, sign_extend};
use crate::choices::{Choice, Choices, Site, Space};
use crate::code::Datum;
use crate::layout::{Form, Layout, Scalar};
use crate::length::VectorLength;
use crate::memory::{Access, Memory, Origin, Request, Zones};
use crate::number::float;
use crate::program::{Program, Symbol};
use crate::stop::{Cause, Fault, Result};
use crate::view::View;

/// The bytes behind a pointer that cannot lead to open memory.
const POINTEE_SIZE: u64 = 512;
/// Each byte of a buffer is held this many times over: with its state, by both versions, and in
/// their snapshots.
const COPIES: u64 = 8;
/// A larger buffer repeats its first elements. The number is prime so that rows do not repeat.
const PERIOD: u64 = 1021;
/// How far into a buffer another argument may start, in elements.
const SLACK: u64 = 3;
/// Room is not added beyond this many elements.
const MAX_ROOMY_COUNT: u64 = 1 << 20;
/// How much of a public variable is seeded.
const SEEDED_BYTES: u64 = 4096;
/// How deep buffers that point to buffers go.
const MAX_DEPTH: u32 = 2;

/// How one run chooses its numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// Integer arguments are at or just below the extent, so loops cover their arrays.
    Full,
    /// Integer arguments are zero, so loops do not run.
    Zero,
    /// Integers are anywhere within the extent.
    Tame,
    /// Edge values and random bits are mixed in.
    Wild,
    /// Many integer arguments are -1, the greatest, the least or 1, as the number says.
    Edge(u32),
}

/// An allocation that was made for an argument.
#[derive(Clone)]
pub(super) struct Buffer {
    pub(super) start: Cell,
    /// The type of its elements, if it belongs to a memref.
    pub(super) element: Option<Rc<Layout>>,
    /// Whether nothing but its argument may reach it.
    pub(super) is_exclusive: bool,
    size: u64,
}

/// All that decides a run.
#[derive(Clone, Default)]
pub(super) struct Input {
    /// The number of the seeded run that it is or stems from, which decides the [`Style`].
    pub(super) run: u32,
    /// Decides the arguments, their buffers, and what functions with no body do.
    pub(super) seed: u64,
    /// Decides what is chosen while the function runs.
    pub(super) salt: u64,
    /// It is added to dynamic sizes.
    pub(super) room: u64,
    pub(super) length: Option<VectorLength>,
    /// How often the function is called. A second call shows what the first left in private variables.
    pub(super) calls: u32,
    /// The variables of the first version that are seeded and compared.
    pub(super) variables: BTreeSet<Symbol>,
    /// The arguments that point to a global, unless the seed is to say.
    pub(super) globals: Option<Vec<(usize, Symbol)>>,
    /// These hold in place of what the seed and the salt would give.
    pub(super) given: Vec<Choice>,
}

/// What both versions start from.
pub(super) struct Start {
    pub(super) memory: Memory,
    pub(super) arguments: Vec<Datum>,
    pub(super) buffers: Vec<Buffer>,
    /// The arguments that the search may change, by their positions.
    pub(super) chosen: Vec<(usize, Choice)>,
    /// Arguments that are to point to a global instead.
    pub(super) globals: Vec<(usize, Symbol)>,
    /// The zones of `noalias` arguments that the caller sees afterwards.
    pub(super) exclusive_zones: Vec<u64>,
    /// Whether more room would make some buffer larger.
    pub(super) is_elastic: bool,
}

pub(super) struct Generator<'a> {
    program: &'a Program<'a>,
    memory: &'a mut Memory,
    rng: Rng,
    style: Style,
    extent: u64,
    room: u64,
    /// How much larger a dynamic dimension is for each dimension before it.
    skew: i64,
    /// Whether sizes and strides differ from one memref to the next.
    is_ragged: bool,
    /// Whether an `index` may have more than 32 bits.
    has_wide_indices: bool,
    /// How many more bytes the buffers may have.
    capacity: u64,
    /// The zone of the first pointer into open memory, and all such pointers so far.
    first_zone: u64,
    pointers: Vec<Cell>,
    is_elastic: bool,
    /// How many integer arguments there were so far. Neighbours differ, so that a mix-up shows.
    integers: u64,
    /// Whether an argument may reuse the buffer of an earlier one.
    shares: bool,
    /// The number of the first buffer.
    first_number: usize,
    buffers: Vec<Buffer>,
}

impl Input {
    /// Whether variables start with other values than their initializers give.
    pub(super) fn seeds_variables(&self) -> bool {
        self.run % 4 >= 2
    }

    /// The same input but for some choices.
    pub(super) fn with(&self, mut changes: Vec<Choice>) -> Self {
        let changed = rustc_hash::FxHashSet::from_iter(changes.iter().map(|choice| choice.site));
        changes.extend(
            self.given
                .iter()
                .filter(|choice| !changed.contains(&choice.site)),
        );
        Self {
            given: changes,
            variables: self.variables.clone(),
            globals: self.globals.clone(),
            ..*self
        }
    }
}

impl Start {
    /// Makes the arguments of an input, and gives the choices that its runs go on from.
    pub(super) fn new(subject: &Subject<'_>, input: &Input) -> Result<(Self, Choices)> {
        let (program, _) = subject.before;
        let cx = program.body.cx();
        let options = subject.options;
        program.layouts.set_length(input.length.unwrap_or_default());
        let zones = Zones::new(program.pointer_bits());
        let choices = |given| Choices::new(given, input.salt, zones, program.is_big_endian());
        let mut memory = Memory::new(options.limits.memory);
        memory.open_with(choices(&input.given));
        let mut generator =
            Generator::for_run(program, &mut memory, input, options.limits.memory / COPIES);
        let shares =
            options.aliasing && (input.run == 2 || (input.run > 2 && generator.rng.u8(..5) < 2));
        let mut arguments = Vec::new();
        let mut chosen = Vec::new();
        let mut globals = Vec::new();
        let mut exclusive_zones = Vec::new();
        for (index, &(ty, parameter)) in subject.parameters.iter().enumerate() {
            let is_exclusive = !options.aliasing
                || parameter.is_exclusive
                || inreg_dialects::tensor::is_tensor(cx, ty);
            let layout = program.layouts.of(ty)?;
            let known = generator.buffers.len();
            generator.shares = shares && !is_exclusive;
            let is_open = matches!(layout.form, Form::Scalar(Scalar::Pointer(bits)) if bits == zones.pointer_bits);
            let own_zone = (is_open && is_exclusive)
                .then(|| generator.memory.exclusive_pointer())
                .flatten();
            let mut value = match own_zone {
                Some(pointer) => Datum {
                    layout,
                    cells: [pointer].into(),
                },
                None => generator.value(&layout)?,
            };
            generator.buffers[known..]
                .iter_mut()
                .for_each(|buffer| buffer.is_exclusive = is_exclusive);
            if let Some(pointer) = own_zone {
                exclusive_zones.extend(zones.of(pointer.bits).filter(|_| !parameter.is_copy));
                if parameter.is_read_only {
                    generator.memory.open_mut().protect(pointer);
                }
            } else if let Some(global) = generator.global_for(subject, input, index) {
                globals.push((index, global));
            } else if let Form::Scalar(scalar) = value.layout.form
                && scalar.width() <= 64
                && (is_open || !matches!(scalar, Scalar::Pointer(_)))
            {
                let choice = generator.settle(index, scalar, parameter, &mut value.cells[0]);
                chosen.push((index, choice));
            }
            arguments.push(value);
        }
        let Generator {
            buffers,
            is_elastic,
            ..
        } = generator;
        let choices = std::mem::replace(&mut memory.open_mut().choices, choices(&[]));
        Ok((
            Self {
                memory,
                arguments,
                buffers,
                chosen,
                globals,
                exclusive_zones,
                is_elastic,
            },
            choices,
        ))
    }
}

/// Puts small numbers in a variable. Pointers stay, so that the run can go on.
pub(super) fn seed_variable(memory: &mut Memory, start: Cell, seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let is_dense = rng.u8(..4) == 0;
    for offset in (0..SEEDED_BYTES).step_by(if is_dense { 1 } else { 4 }) {
        let Ok((bytes, at)) = memory.writable(start.offset(offset), 1) else {
            break;
        };
        let byte = if is_dense { 1 } else { rng.u8(..2) };
        if !bytes.word(at, 1, false).tag.is_provenance() {
            bytes.write(at, &[byte]);
        }
    }
}

impl<'a> Generator<'a> {
    pub(super) fn new(
        program: &'a Program<'a>,
        memory: &'a mut Memory,
        seed: u64,
        first_number: usize,
    ) -> Self {
        Self {
            program,
            memory,
            rng: Rng::with_seed(seed),
            style: Style::Tame,
            extent: 4,
            room: 0,
            skew: 0,
            is_ragged: false,
            has_wide_indices: false,
            capacity: u64::MAX,
            first_zone: seed % (1 << 16),
            pointers: Vec::new(),
            is_elastic: false,
            integers: 0,
            shares: false,
            first_number,
            buffers: Vec::new(),
        }
    }

    fn for_run(
        program: &'a Program<'a>,
        memory: &'a mut Memory,
        input: &Input,
        capacity: u64,
    ) -> Self {
        let run = input.run;
        let mut generator = Self::new(program, memory, input.seed, 0);
        generator.capacity = capacity;
        generator.first_zone = 0;
        generator.room = input.room;
        generator.skew = i64::from(run % 4 == 3);
        generator.is_ragged = run % 8 == 5;
        generator.has_wide_indices = run.is_multiple_of(2);
        generator.style = match run {
            _ if run == 0 || run % 10 == 2 => Style::Full,
            1 => Style::Zero,
            _ => [
                Style::Tame,
                Style::Edge(run / 5 + 3),
                Style::Tame,
                Style::Wild,
                Style::Wild,
            ][run as usize % 5],
        };
        generator.extent = match run {
            0..3 => 5 + u64::from(run),
            6 => 0,
            _ => generator.rng.u64(0..=9),
        };
        generator
    }

    /// Puts the given value of a scalar argument in the place of the seeded one, as far as the
    /// parameter allows, and records it.
    fn settle(
        &mut self,
        index: usize,
        scalar: Scalar,
        parameter: Parameter,
        cell: &mut Cell,
    ) -> Choice {
        let site = Site::nth(Space::Arguments, index);
        let choices = &mut self.memory.open_mut().choices;
        let bits = match (scalar, choices.given(site, scalar).unwrap_or(cell.bits)) {
            (Scalar::Pointer(_), 0) if !parameter.is_never_null => 0,
            (Scalar::Pointer(_), bits) => {
                let bits = if choices.zones.is_shared(bits) {
                    bits
                } else {
                    choices.fresh_pointer()
                };
                bits - bits % parameter.align
            }
            (_, bits) => parameter.within_range(bits, scalar.width()),
        };
        let choice = Choice { site, scalar, bits };
        choices.record(choice);
        *cell = Cell::new(bits);
        if let Scalar::Pointer(_) = scalar {
            *cell = self.memory.with_provenance(*cell);
        }
        choice
    }

    /// The variable that an argument is to point to, if any. It is one that the function reaches, as
    /// an overlap with any other changes nothing.
    fn global_for(&mut self, subject: &Subject<'_>, input: &Input, index: usize) -> Option<Symbol> {
        let (ty, parameter) = subject.parameters[index];
        let program = self.program;
        let body = program.body;
        let draw = self.rng.usize(..);
        // A global might not keep the promises of attributes.
        let is_plain_pointer = ty == LlvmType::POINTER.intern(body.cx())
            && parameter.align == 1
            && !parameter.is_never_null;
        let is_alike = |&symbol: &Symbol| match GlobalOp::of(body, program.op(symbol)) {
            Some(global) => global.ty() == ty,
            None => {
                is_plain_pointer
                    && body
                        .int_attr(program.op(symbol), MlirGlobalOp::ADDR_SPACE)
                        .unwrap_or(0)
                        == 0
                    && subject
                        .variables
                        .role(symbol)
                        .is_some_and(|role| role.is_public)
            }
        };
        if let Some(globals) = &input.globals {
            return globals
                .iter()
                .find(|global| global.0 == index)
                .map(|global| global.1)
                .filter(is_alike);
        }
        let alike = Vec::from_iter(input.variables.iter().copied().filter(is_alike));
        let is_wanted = self.shares && input.run > 2 && draw.is_multiple_of(2);
        alike
            .get((draw / 2).checked_rem(alike.len())?)
            .copied()
            .filter(|_| is_wanted)
    }

    pub(super) fn buffer_count(&self) -> usize {
        self.buffers.len()
    }

    /// An argument, or the result of a function with no body.
    pub(super) fn value(&mut self, layout: &Rc<Layout>) -> Result<Datum> {
        Ok(Datum {
            layout: layout.clone(),
            cells: self.cells(layout, 0)?.into(),
        })
    }

    /// A value that is behind `depth` pointers.
    fn cells(&mut self, layout: &Layout, depth: u32) -> Result<Vec<Cell>> {
        let cx = self.program.body.cx();
        if layout.cells > 1 << 16 {
            return Err(Fault::unsupported(format!(
                "a function that is given a value of type {}",
                cx.show_type(layout.ty)
            )));
        }
        if let Form::MemRef { rank } = layout.form {
            let mut cells = vec![Cell::ZERO; layout.cells];
            return self
                .memref(layout.ty, depth)?
                .write(&mut cells, rank)
                .map(|()| cells);
        }
        let mut cells = Vec::new();
        for (_, scalar) in layout.scalars() {
            let start = cells.len();
            match scalar {
                // In half of the runs an index keeps to 32 bits, so that its multiples do not overflow.
                Scalar::Int(width)
                    if cx.element_or_self(layout.ty) == Type::INDEX && !self.has_wide_indices =>
                {
                    let narrow = self.integer(32, depth == 0 && layout.cells == 1)[0];
                    cells.push(Cell::new(sign_extend(narrow.bits, 32) as u64).truncate(width));
                }
                Scalar::Int(width) => {
                    cells.extend(self.integer(width, depth == 0 && layout.cells == 1))
                }
                Scalar::Float(kind) => {
                    let bits = self.float(kind);
                    cells.extend(
                        [bits as u64, (bits >> 64) as u64]
                            .map(Cell::new)
                            .into_iter()
                            .take(scalar.cells()),
                    );
                }
                Scalar::Pointer(bits) if bits == self.program.pointer_bits() => {
                    cells.push(self.open_pointer())
                }
                // Such as WebAssembly's references, which are no addresses.
                Scalar::Pointer(..16) => cells.push(Cell::ZERO),
                Scalar::Pointer(bits) => cells.push(self.pointer(POINTEE_SIZE, 0, bits)?),
            }
            normalize(&mut cells[start..], scalar.width());
        }
        Ok(cells)
    }

    fn integer(&mut self, width: u32, is_argument: bool) -> Vec<Cell> {
        let rng = &mut self.rng;
        let cells = Scalar::Int(width).cells();
        let signed = |value: i64| {
            Vec::from_iter(
                (0..cells)
                    .map(|cell| Cell::new(if cell == 0 { value } else { value >> 63 } as u64)),
            )
        };
        let edge = |which: u32| {
            let mut most = signed(-1);
            most[cells - 1].bits = low_bits((width - 1) % 64);
            let least = most.iter().map(|cell| Cell::new(!cell.bits)).collect();
            [signed(-1), most, least, signed(1)][which as usize % 4].clone()
        };
        self.integers += u64::from(is_argument);
        match self.style {
            Style::Zero if is_argument => signed(0),
            _ if width == 1 => signed(rng.i64(0..=1)),
            Style::Full if is_argument => {
                signed(self.extent.saturating_sub((self.integers - 1) % 3) as i64)
            }
            // Data that is not all alike shows which element was read.
            Style::Full | Style::Zero => signed(rng.i64(-99..=99)),
            Style::Edge(which) if is_argument && (self.integers == 1 || rng.bool()) => edge(which),
            Style::Wild if rng.bool() => match rng.u32(..9) {
                which @ 0..=3 => edge(which),
                4 => signed(rng.i64(-9..=-1)),
                5 => signed((1i64 << rng.u32(..width.min(63))) - rng.i64(0..=1)),
                6 => signed(rng.i64(-300..=300)),
                _ => (0..cells).map(|_| Cell::new(rng.u64(..))).collect(),
            },
            _ => signed(rng.u64(0..=self.extent.saturating_sub((!is_argument).into())) as i64),
        }
    }

    fn float(&mut self, kind: FloatKind) -> u128 {
        const EDGES: [f64; 9] = [
            0.0,
            -0.0,
            1.0,
            -1.0,
            f64::INFINITY,
            f64::NEG_INFINITY,
            f64::NAN,
            1e30,
            1e-30,
        ];
        match self.rng.usize(..4 * EDGES.len()) {
            edge if self.style == Style::Wild && edge < EDGES.len() => {
                float::encode(kind, EDGES[edge])
            }
            // The least subnormal number.
            edge if self.style == Style::Wild && edge == EDGES.len() => 1,
            _ => float::encode(kind, self.rng.f64() * 16.0 - 6.0),
        }
    }

    fn allocate(
        &mut self,
        size: u64,
        align: u64,
        address_bits: u32,
        element: Option<Rc<Layout>>,
    ) -> Result<Cell> {
        let exhausted = || Fault::new(Cause::MemoryLimit, "the arguments are too large");
        self.capacity = self.capacity.checked_sub(size).ok_or_else(exhausted)?;
        let origin = Origin::Input(self.first_number + self.buffers.len());
        let start = self.memory.allocate(
            Request {
                origin,
                size,
                align: align.max(64),
                address_bits,
            },
            0,
        )?;
        self.buffers.push(Buffer {
            start,
            element,
            is_exclusive: false,
            size,
        });
        Ok(start)
    }

    /// An earlier argument's buffer with such elements and room for `size` bytes, perhaps a few
    /// elements in.
    fn shared(&mut self, size: u64, element: Option<Type>, stride: u64) -> Option<Cell> {
        let fits = |buffer: &&Buffer| {
            !buffer.is_exclusive
                && buffer.size >= size
                && buffer.element.as_ref().map(|layout| layout.ty) == element
        };
        let is_shared = self.shares && (self.style == Style::Full || self.rng.u8(..4) > 0);
        let buffer = self
            .rng
            .choice(Vec::from_iter(self.buffers.iter().filter(fits)))
            .filter(|_| is_shared)?;
        let shift = if self.style == Style::Full || self.rng.bool() {
            0
        } else {
            self.rng.u64(0..=SLACK) * stride
        };
        Some(buffer.start.offset(if shift <= buffer.size - size {
            shift
        } else {
            0
        }))
    }

    /// A pointer into open memory: to a zone of its own, at or near an earlier pointer, or null.
    fn open_pointer(&mut self) -> Cell {
        let earlier = self.rng.choice(&self.pointers).copied();
        let is_shared = self.shares && (self.style == Style::Full || self.rng.u8(..4) > 0);
        let shift = if self.style == Style::Full || self.rng.bool() {
            0
        } else {
            8 * self.rng.u64(0..=SLACK)
        };
        let choices = &mut self.memory.open_mut().choices;
        let bits = match earlier.filter(|_| is_shared) {
            _ if self.style == Style::Wild && self.rng.u8(..8) == 0 => return Cell::ZERO,
            Some(earlier) => earlier.bits + shift,
            None => choices.pointer_to(self.first_zone + self.pointers.len() as u64),
        };
        self.pointers
            .push(self.memory.with_provenance(Cell::new(bits)));
        self.pointers[self.pointers.len() - 1]
    }

    /// A pointer to a new buffer of small numbers.
    pub(super) fn pointer(&mut self, size: u64, align: u64, bits: u32) -> Result<Cell> {
        let start = self.allocate(size, align, bits, None)?;
        let width = if self.rng.bool() { 4 } else { 8 };
        for offset in (0..size).step_by(width) {
            let number = self.integer(8 * width as u32, false)[0];
            self.memory.set_word(
                start.offset(offset),
                width,
                self.program.is_big_endian(),
                number,
            )?;
        }
        Ok(start)
    }

    /// Fills a buffer with copies of its first `filled` bytes.
    fn repeat(&mut self, start: Cell, mut filled: u64, size: u64) -> Result {
        while (1..size).contains(&filled) {
            self.memory
                .copy(start.offset(filled), start, filled.min(size - filled))?;
            filled *= 2;
        }
        Ok(())
    }

    fn memref(&mut self, ty: Type, depth: u32) -> Result<View> {
        let cx = self.program.body.cx();
        let mut room = self.room;
        let shape = cx.ty(ty).shape().unwrap_or(&[DYNAMIC; 2]);
        let count = |room: u64| {
            shape.iter().fold(1u64, |count, &size| {
                count.saturating_mul(if size == DYNAMIC { room } else { size as u64 })
            })
        };
        while room > 0 && count(room) > MAX_ROOMY_COUNT {
            room /= 2;
        }
        self.is_elastic |= shape.contains(&DYNAMIC);
        let extent = (self.extent + room) as i64;
        let mut view = match cx.ty(ty) {
            TypeKind::UnrankedMemRef { .. } | TypeKind::UnrankedTensor { .. } => {
                View::dense(Cell::ZERO, vec![extent; self.rng.usize(1..=2)].into())
            }
            _ => View::of_type(cx, ty)?,
        };
        let has_layout = matches!(
            cx.ty(ty),
            TypeKind::MemRef {
                layout: Some(_),
                ..
            }
        );
        let mut reach = 1i64;
        for (dimension, (size, stride)) in view
            .sizes
            .iter_mut()
            .zip(&mut view.strides)
            .enumerate()
            .rev()
        {
            *size = if *size == DYNAMIC {
                extent
                    + self.skew * dimension as i64
                    + if self.is_ragged {
                        self.rng.i64(0..=2)
                    } else {
                        0
                    }
            } else {
                *size
            };
            if *stride == DYNAMIC {
                let spread = if has_layout && self.is_ragged {
                    self.rng.i64(1..=3)
                } else {
                    1
                };
                *stride = reach.saturating_mul(spread).saturating_add(if has_layout {
                    self.rng.i64(0..=2)
                } else {
                    0
                });
            }
            reach = stride.saturating_mul(*size).max(has_layout.into());
        }
        view.offset = if view.offset == DYNAMIC {
            self.rng.i64(0..=3)
        } else {
            view.offset
        };
        if view.numbers().any(|number| number < 0) || depth > MAX_DEPTH {
            return Err(Fault::unsupported(format!(
                "a function that is given a value of type {}",
                cx.show_type(ty)
            )));
        }
        let element = self.program.layouts.of(cx.element_or_self(ty))?;
        if let Some(pointer) = (depth == 0)
            .then(|| {
                self.shared(
                    view.span().saturating_mul(element.stride),
                    Some(element.ty),
                    element.stride,
                )
            })
            .flatten()
        {
            return Ok(View { pointer, ..view });
        }
        let count = view
            .span()
            .saturating_add(if self.shares { SLACK } else { 0 });
        let size = count.saturating_mul(element.stride);
        view.pointer = self.allocate(
            size,
            element.stride.min(4096),
            self.program.pointer_bits(),
            Some(element.clone()),
        )?;
        let access = Access::new(element, self.program.is_big_endian());
        let period = if self.is_numeric(ty) { PERIOD } else { 3 };
        for index in 0..count.min(period) {
            let cells = self.cells(&access.layout, depth + 1)?;
            access.store(
                self.memory,
                view.pointer.offset(index * access.layout.stride),
                &cells,
            )?;
        }
        self.repeat(
            view.pointer,
            period.saturating_mul(access.layout.stride),
            size,
        )
        .map(|()| view)
    }

    /// Whether a memref's elements need no buffers of their own.
    fn is_numeric(&self, memref: Type) -> bool {
        let cx = self.program.body.cx();
        matches!(
            cx.ty(cx.element_or_self(memref)),
            TypeKind::Integer { .. }
                | TypeKind::Index
                | TypeKind::Float(_)
                | TypeKind::Vector { .. }
        )
    }
}
