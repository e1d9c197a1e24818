//! Seeded arguments for a function, and the memory that they point to.
//!
//! Wild numbers mostly lead to accesses out of bounds, which prove nothing. So each run has an
//! *extent*, which is the least size of a dynamic dimension, and most integers stay within it. Code
//! with constant bounds needs more than that, and is tried again with more *room*.

use std::rc::Rc;

use fastrand::Rng;
use inreg_dialects::llvm::LlvmType;
use inreg_dialects::llvm::names;
use inreg_ir::{DYNAMIC, FloatKind, Type, TypeKind};

use super::CheckOptions;
use crate::cell::{Cell, low_bits, normalize, sign_extend};
use crate::code::Datum;
use crate::layout::{Form, Layout, Scalar};
use crate::memory::{Access, Memory, Origin, Request};
use crate::number::float;
use crate::program::{Linkage, Program, Symbol};
use crate::stop::{Fault, Result};
use crate::view::View;

/// The bytes behind a pointer whose attributes ask for no more.
const POINTEE_SIZE: u64 = 512;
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

pub(super) struct Inputs {
    pub(super) memory: Memory,
    pub(super) arguments: Vec<Datum>,
    pub(super) buffers: Vec<Buffer>,
    /// Arguments that are to point to a global instead.
    pub(super) globals: Vec<(usize, Symbol)>,
    /// Whether more room would make some buffer larger.
    pub(super) is_elastic: bool,
    /// Whether public variables start with other values than their initializers give.
    pub(super) seeds_variables: bool,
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
    is_elastic: bool,
    /// How many integer arguments there were so far. Neighbours differ, so that a mix-up shows.
    integers: u64,
    /// Whether an argument may reuse the buffer of an earlier one.
    shares: bool,
    /// The number of the first buffer.
    first_number: usize,
    buffers: Vec<Buffer>,
}

impl Inputs {
    /// The inputs of a function's run with this number. `room` is added to dynamic sizes.
    pub(super) fn new(
        program: &Program<'_>,
        function: Symbol,
        run: u32,
        seed: u64,
        room: u64,
        options: &CheckOptions,
    ) -> Result<Self> {
        let mut memory = Memory::new(options.limits.memory);
        let op = program.op(function);
        let aliasing = options.aliasing;
        let mut generator = Generator::new(program, &mut memory, seed, 0);
        (generator.room, generator.skew) = (room, i64::from(run % 4 == 3));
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
        generator.extent = if run < 3 {
            5 + u64::from(run)
        } else {
            generator.rng.u64(0..=9)
        };
        let shares = aliasing && (run == 2 || (run > 2 && generator.rng.u8(..5) < 2));
        let mut arguments = Vec::new();
        let mut globals = Vec::new();
        for (index, &ty) in program
            .signature(function)
            .map_or(&[][..], |signature| signature.parameters)
            .iter()
            .enumerate()
        {
            let attr = |name| program.parameter_attr(op, index, name);
            let number = |name| {
                attr(name)
                    .and_then(|attr| program.body.cx().as_int(attr))
                    .unwrap_or(0) as u64
            };
            let is_exclusive = !aliasing
                || inreg_dialects::tensor::is_tensor(program.body.cx(), ty)
                || [names::NO_ALIAS, names::BY_VALUE, names::STRUCT_RETURN]
                    .into_iter()
                    .any(|name| attr(name).is_some());
            let layout = program.layouts.of(ty)?;
            let known = generator.buffers.len();
            generator.shares = shares && !is_exclusive;
            let value = match layout.form {
                Form::Scalar(Scalar::Pointer(bits))
                    if program.body.cx().signature(ty).is_none() =>
                {
                    let pointee = [names::BY_VALUE, names::STRUCT_RETURN]
                        .into_iter()
                        .find_map(|name| program.body.cx().as_type(attr(name)?));
                    let size = pointee
                        .and_then(|ty| program.layouts.target.alloc_size(ty))
                        .unwrap_or(0);
                    let size = size
                        .max(number(names::DEREFERENCEABLE))
                        .max(number(names::DEREFERENCEABLE_OR_NULL));
                    let may_be_null = size == 0
                        && attr(names::NON_NULL).is_none()
                        && generator.style == Style::Wild;
                    let pointer = generator.pointer(
                        size.max(POINTEE_SIZE + 32 * room),
                        number(names::ALIGN),
                        bits,
                        0,
                    )?;
                    Datum {
                        layout,
                        cells: [if may_be_null && generator.rng.u8(..8) == 0 {
                            Cell::ZERO
                        } else {
                            pointer
                        }]
                        .into(),
                    }
                }
                _ => generator.value(&layout)?,
            };
            if attr(names::RANGE).is_some() {
                return Err(Fault::unsupported(
                    "a function with a parameter that has a range",
                ));
            }
            generator.buffers[known..]
                .iter_mut()
                .for_each(|buffer| buffer.is_exclusive = is_exclusive);
            if generator.shares && run > 2 && generator.rng.bool() {
                // A global might not keep the promises of these attributes.
                let is_plain_pointer = ty == LlvmType::POINTER.intern(program.body.cx())
                    && [
                        names::ALIGN,
                        names::DEREFERENCEABLE,
                        names::DEREFERENCEABLE_OR_NULL,
                    ]
                    .into_iter()
                    .all(|name| attr(name).is_none());
                let is_alike = |&symbol: &Symbol| {
                    let global = program.op(symbol);
                    let space = program
                        .body
                        .attr(global, inreg_dialects::llvm::MlirGlobalOp::ADDR_SPACE)
                        .and_then(|space| program.body.cx().as_int(space));
                    let takes_pointer = is_plain_pointer
                        && space.unwrap_or(0) == 0
                        && is_public_variable(program, symbol);
                    program.is_variable(symbol)
                        && program
                            .body
                            .type_attr(global, inreg_dialects::memref::GlobalOp::TYPE)
                            .map_or(takes_pointer, |memref| memref == ty)
                };
                globals.extend(
                    generator
                        .rng
                        .choice(Vec::from_iter(program.symbols().filter(is_alike)))
                        .map(|global| (index, global)),
                );
            }
            arguments.push(value);
        }
        let Generator {
            buffers,
            is_elastic,
            ..
        } = generator;
        Ok(Self {
            memory,
            arguments,
            buffers,
            globals,
            is_elastic,
            seeds_variables: run % 4 >= 2,
        })
    }
}

/// Whether other modules may read and write a global as they like.
pub(super) fn is_public_variable(program: &Program<'_>, symbol: Symbol) -> bool {
    let name = program.name(symbol);
    program.is_variable(symbol)
        && program.linkage(program.op(symbol)) != Linkage::Private
        && !name.starts_with("llvm.")
        && crate::library::global(name).is_none()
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
            is_elastic: false,
            integers: 0,
            shares: false,
            first_number,
            buffers: Vec::new(),
        }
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
        if layout.cells > 1 << 16 || cx.signature(layout.ty).is_some() {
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
                // An index keeps to 32 bits, so that sums and multiples of it do not overflow.
                Scalar::Int(width) if cx.element_or_self(layout.ty) == Type::INDEX => {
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
                Scalar::Pointer(bits) => cells.push(self.pointer(POINTEE_SIZE, 0, bits, depth)?),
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

    /// A pointer to memory of no known type: 32-bit or 64-bit numbers, or pointers among those.
    fn pointer(&mut self, size: u64, align: u64, bits: u32, depth: u32) -> Result<Cell> {
        self.is_elastic = true;
        if depth > MAX_DEPTH {
            return Ok(Cell::ZERO);
        } else if let Some(shared) = (depth == 0 && align <= 64)
            .then(|| self.shared(size, None, align.max(8)))
            .flatten()
        {
            return Ok(shared);
        }
        let size = size.saturating_add(SLACK * 8) & !7;
        let start = self.allocate(size, align, bits, None)?;
        let word = bits.div_ceil(8) as usize;
        let big_endian = self.program.is_big_endian();
        let (width, share_of_pointers) = *self
            .rng
            .choice(&[(32, 0), (64, 0), (32, 2), (64, 3), (64, 4)])
            .expect("it is not empty");
        let target = (share_of_pointers > 0)
            .then(|| self.pointer(POINTEE_SIZE, 0, bits, depth + 1))
            .transpose()?;
        for offset in (0..size.min(PERIOD * 8)).step_by(8) {
            for part in (0..8).step_by(width / 8) {
                let number = self.integer(width as u32, false)[0];
                self.memory
                    .set_word(start.offset(offset + part), width / 8, big_endian, number)?;
            }
            if let Some(target) = target.filter(|_| self.rng.u8(..4) < share_of_pointers) {
                let inner = if target.bits == 0 {
                    target
                } else {
                    target.offset(64 * self.rng.u64(..4))
                };
                self.memory
                    .set_word(start.offset(offset), word, big_endian, inner)?;
            }
        }
        self.repeat(start, PERIOD * 8, size).map(|()| start)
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
                extent + self.skew * dimension as i64
            } else {
                *size
            };
            if *stride == DYNAMIC {
                *stride = reach.saturating_add(if has_layout { self.rng.i64(0..=2) } else { 0 });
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
