//! The llvm dialect: slots, addresses and accesses.

use inreg_dialects::llvm::names;
use inreg_dialects::llvm::{self, AtomicOperation, Gep, GepIndex, GepStep, LlvmType};
use inreg_ir::{Op, Type};
use smallvec::SmallVec;

use super::arith::Combiner;
use super::{Compiler, Val};
use crate::cell::{Cell, Tag, low_bits, sign_extend};
use crate::layout::Scalar;
use crate::library::{self, ListFormat};
use crate::memory::{Access, DEFAULT_ALIGN, Origin, Request};
use crate::number::float::FloatOp;
use crate::number::int::Sign::{Signed, Unsigned};
use crate::number::int::{IntOp, Relation, Ring};
use crate::stop::{Fault, Result};
use crate::trace::Probe;
use crate::world::World;

/// What `getelementptr` adds to a pointer: a number of bytes, and each index times its stride.
struct Displacement {
    constant: i128,
    terms: SmallVec<[(Val, u64); 2]>,
    /// The bits of an address that take part in the arithmetic.
    index_bits: u32,
    is_in_bounds: bool,
    /// Whether it has `nuw`, which takes the offset for unsigned.
    never_wraps: bool,
}

impl Displacement {
    #[inline]
    fn apply(&self, base: Cell, lane: usize, cells: &[Cell], world: &mut World<'_>) -> Cell {
        let mut sum = self.constant;
        let mut is_poison = base.is_poison();
        let mut unwritten = base.unwritten;
        for &(index, stride) in &self.terms {
            let cell = cells[index.reg + if index.cells == 1 { 0 } else { lane }];
            (is_poison, unwritten) = (is_poison | cell.is_poison(), unwritten | cell.unwritten);
            sum = sum.wrapping_add(
                i128::from(sign_extend(cell.bits, index.width().min(self.index_bits)))
                    * i128::from(stride),
            );
        }
        let mask = low_bits(self.index_bits);
        let bits = base.bits & !mask | base.bits.wrapping_add(sum as u64) & mask;
        let moved = Cell {
            bits,
            unwritten: if unwritten == 0 { 0 } else { mask },
            tag: base.tag,
        };
        // Whatever has unwritten bits is arbitrary, wherever the sample of it points.
        let is_checked = self.is_in_bounds && sum != 0 && unwritten == 0;
        let leaves = || {
            sum != sign_extend(sum as u64, self.index_bits).into()
                || !world.memory.stays_in_bounds(base, moved)
        };
        let wraps = self.never_wraps && unwritten == 0 && bits & mask < base.bits & mask;
        if is_poison || wraps || (is_checked && leaves()) {
            Cell::POISON
        } else {
            moved
        }
    }
}

impl Compiler<'_> {
    pub(super) fn stack_request(
        &self,
        ty: Type,
        align: Option<i64>,
        pointer: Val,
    ) -> Result<Request> {
        let target = self.program.layouts.target;
        let size = target
            .alloc_size(self.fixed(ty))
            .map_or_else(|| self.layout(ty).map(|layout| layout.stride), Ok)?;
        let align = align.filter(|&align| align > 0).map(|align| align as u64);
        let align = align.unwrap_or_else(|| target.abi_align(ty).unwrap_or(1).max(DEFAULT_ALIGN));
        Ok(Request {
            origin: Origin::Stack,
            size,
            align,
            address_bits: pointer.width(),
        })
    }

    pub(super) fn alloca(&mut self, op: Op) -> Result {
        let alloca = llvm::AllocaOp::new(self.body, op);
        let count = self.val(alloca.array_size())?;
        let result = self.result(op)?;
        let request = self.stack_request(alloca.elem_type(), Some(alloca.alignment()), result)?;
        self.step(move |cells, world| {
            let count = world.settle(cells[count.reg], "the size of a slot is")?;
            cells[result.reg] = world.allocate(Request {
                size: request.size.saturating_mul(count),
                ..request
            })?;
            Ok(())
        });
        Ok(())
    }

    /// Gives each `byval` parameter a copy of what it points to.
    pub(super) fn copy_parameters_passed_by_value(&mut self, parameters: &[Val]) -> Result {
        for (index, &parameter) in parameters
            .iter()
            .enumerate()
            .filter(|(_, value)| matches!(value.scalar, Some(Scalar::Pointer(_))))
        {
            let attr = |name| self.program.parameter_attr(self.owner, index, name);
            let Some(ty) = attr(names::BY_VALUE).and_then(|ty| self.cx.as_type(ty)) else {
                continue;
            };
            let request = self.stack_request(
                ty,
                attr(names::ALIGN).and_then(|align| self.cx.as_int(align)),
                parameter,
            )?;
            self.step(move |cells, world| {
                let copy = world.allocate(request)?;
                world.memory.copy(
                    copy,
                    std::mem::replace(&mut cells[parameter.reg], copy),
                    request.size,
                )
            });
        }
        Ok(())
    }

    pub(super) fn element_pointer(&mut self, op: Op) -> Result {
        let gep = Gep::of(self.body, op).expect("it is a getelementptr");
        let base = self.val(gep.base())?;
        let result = self.result(op)?;
        let target = self.program.layouts.target;
        let space = LlvmType::of(self.cx, self.cx.element_or_self(base.ty))
            .address_space()
            .unwrap_or(0);
        let flags = llvm::GetelementptrOp::new(self.body, op).no_wrap_flags();
        let mut displacement = Displacement {
            constant: 0,
            terms: SmallVec::new(),
            index_bits: target.index_bits(space).min(base.width()),
            is_in_bounds: flags.contains(llvm::NoWrap::INBOUNDS_FLAG),
            never_wraps: flags.contains(llvm::NoWrap::NUW),
        };
        for step in gep.steps_over(self.fixed(gep.element_type()), target) {
            match step.ok_or_else(|| {
                Fault::unsupported("'getelementptr' into a type with no fixed layout")
            })? {
                GepStep::Field { offset } => displacement.constant += i128::from(offset),
                GepStep::Element {
                    index: GepIndex::Constant(index),
                    stride,
                    ..
                } => displacement.constant += i128::from(index) * i128::from(stride),
                GepStep::Element {
                    index: GepIndex::Dynamic(index),
                    stride,
                    ..
                } => {
                    let mut index = self.val(index)?;
                    if index.width() > 64 {
                        let narrow = self.temporary(self.cx.with_element(index.ty, Type::I64))?;
                        self.plain_int(
                            IntOp::Resize(Signed),
                            narrow,
                            &[std::mem::replace(&mut index, narrow)],
                        )?;
                    }
                    displacement.terms.push((index, stride));
                }
            }
        }
        if displacement
            .terms
            .iter()
            .map(|term| term.0)
            .chain([base])
            .any(|value| ![1, result.cells].contains(&value.cells))
        {
            return Err(self.unsupported(op));
        }
        let terms = displacement.terms.clone();
        self.step(move |cells, world| {
            for lane in 0..result.cells {
                cells[result.reg + lane] = displacement.apply(
                    cells[base.reg + lane.min(base.cells - 1)],
                    lane,
                    cells,
                    world,
                );
            }
            Ok(())
        });
        self.probe(|_| {
            let indices = terms
                .iter()
                .map(|&(index, stride)| Some((index.traced()?, stride)));
            let indices = indices.collect::<Option<_>>()?;
            Some(Probe::Offset {
                result: result.traced()?,
                base: base.traced()?,
                indices,
            })
        });
        Ok(())
    }

    /// An access that is aligned as the op says. With no alignment stated, none is checked.
    fn llvm_access(&self, op: Op, ty: Type) -> Result<Access> {
        Ok(self
            .access(ty)?
            .aligned(llvm::AccessLike::new(self.body, op).alignment()))
    }

    pub(super) fn load(&mut self, access: Access, pointer: Val, value: Val) {
        self.charge(value.cells);
        self.probe_uses(&[pointer]);
        self.step(move |cells, world| {
            world.load(&access, cells[pointer.reg], &mut cells[value.reg..])
        });
        self.probe(|_| value.traced().map(Probe::Loaded));
    }

    pub(super) fn store(&mut self, access: Access, pointer: Val, value: Val) {
        self.charge(value.cells);
        self.probe_uses(&[pointer]);
        self.step(move |cells, world| {
            world.store(&access, cells[pointer.reg], &cells[value.reg..])
        });
        self.probe(|_| value.traced().map(Probe::Stored));
    }

    pub(super) fn load_or_store(&mut self, op: Op) -> Result {
        let store = llvm::StoreOp::of(self.body, op);
        let is_store = store.is_some();
        let (pointer, value) = match store {
            Some(store) => (self.val(store.addr())?, self.val(store.value())?),
            None => (
                self.val(llvm::LoadOp::new(self.body, op).addr())?,
                self.result(op)?,
            ),
        };
        let access = self.llvm_access(op, value.ty)?;
        let size = access.layout.size;
        match is_store {
            _ if size == 0 => return Ok(()),
            true => self.store(access, pointer, value),
            false => self.load(access, pointer, value),
        }
        self.note_if_volatile(op, size, is_store.then_some(value));
        Ok(())
    }

    /// Follows an access of `size` bytes.
    fn note_if_volatile(&mut self, op: Op, size: u64, stored: Option<Val>) {
        if self.has(op, llvm::LoadOp::VOLATILE) {
            self.step(move |cells, world| {
                if let Some(log) = &mut world.volatile {
                    let stored = stored.map(|value| &cells[value.range()]);
                    log.note(&world.memory, world.accessed, size, stored);
                }
                Ok(())
            });
        }
    }

    pub(super) fn atomic_update(&mut self, op: Op) -> Result {
        const ADD: IntOp = IntOp::Wrapping(Ring::Add);
        const SUB: IntOp = IntOp::Wrapping(Ring::Sub);
        let update = llvm::AtomicrmwOp::new(self.body, op);
        let pointer = self.val(update.ptr())?;
        let value = self.val(update.val())?;
        let old = self.result(op)?;
        let access = self.llvm_access(op, old.ty)?;
        let new = self.temporary(old.ty)?;
        self.load(access.clone(), pointer, old);
        self.note_if_volatile(op, access.layout.size, Some(value));
        let at_least = IntOp::Compare(Relation::GE, Unsigned);
        let combiner = match update.bin_op() {
            AtomicOperation::Xchg => Combiner::Assign,
            AtomicOperation::Add => Combiner::Int(ADD),
            AtomicOperation::Sub => Combiner::Int(SUB),
            AtomicOperation::And => Combiner::Int(IntOp::And),
            AtomicOperation::Or => Combiner::Int(IntOp::Or),
            AtomicOperation::Xor => Combiner::Int(IntOp::Xor),
            AtomicOperation::Max => Combiner::Int(IntOp::Max(Signed)),
            AtomicOperation::Min => Combiner::Int(IntOp::Min(Signed)),
            AtomicOperation::Umax => Combiner::Int(IntOp::Max(Unsigned)),
            AtomicOperation::Umin => Combiner::Int(IntOp::Min(Unsigned)),
            AtomicOperation::Fadd => Combiner::Float(FloatOp::Add),
            AtomicOperation::Fsub => Combiner::Float(FloatOp::Sub),
            AtomicOperation::Fmax => Combiner::Float(FloatOp::MAX_NUMBER),
            AtomicOperation::Fmin => Combiner::Float(FloatOp::MIN_NUMBER),
            AtomicOperation::UsubSat => Combiner::Int(IntOp::Saturating(Ring::Sub, Unsigned)),
            AtomicOperation::Fmaximum => Combiner::Float(FloatOp::MAXIMUM),
            AtomicOperation::Fminimum => Combiner::Float(FloatOp::MINIMUM),
            _ if self.cx.int_width(old.ty).is_none() => return Err(self.unsupported(op)),
            composite => {
                let zero = self.integer(old.ty, 0)?;
                let one = self.integer(old.ty, 1)?;
                let ones = self.integer(old.ty, -1)?;
                match composite {
                    AtomicOperation::Nand => self
                        .int_value(IntOp::And, old, value)
                        .and_then(|both| self.plain_int(IntOp::Xor, new, &[both, ones]))?,
                    AtomicOperation::UincWrap => {
                        let wraps = self.int_value(at_least, old, value)?;
                        let next = self.int_value(ADD, old, one)?;
                        self.select(new, wraps, zero, next)?;
                    }
                    AtomicOperation::UdecWrap => {
                        self.int_value(SUB, old, one).and_then(|less| {
                            self.plain_int(IntOp::Min(Unsigned), new, &[less, value])
                        })?
                    }
                    // `usub_cond`
                    _ => {
                        let fits = self.int_value(at_least, old, value)?;
                        let rest = self.int_value(SUB, old, value)?;
                        self.select(new, fits, rest, old)?;
                    }
                }
                self.store(access, pointer, new);
                return Ok(());
            }
        };
        self.combine(combiner, new, old, value)?;
        self.store(access, pointer, new);
        Ok(())
    }

    pub(super) fn compare_exchange(&mut self, op: Op) -> Result {
        let exchange = llvm::CmpxchgOp::new(self.body, op);
        let pointer = self.val(exchange.ptr())?;
        let expected = self.val(exchange.cmp())?;
        let new = self.val(exchange.val())?;
        let result = self.result(op)?;
        let access = self.llvm_access(op, new.ty)?;
        let done = self.label();
        let old = self.field(result, 0)?;
        let is_equal = self.field(result, 1)?;
        self.load(access.clone(), pointer, old);
        self.note_if_volatile(op, access.layout.size, Some(new));
        self.plain_int(
            IntOp::Compare(Relation::EQ, Unsigned),
            is_equal,
            &[old, expected],
        )?;
        self.require(is_equal, done);
        self.store(access, pointer, new);
        self.bind(done);
        Ok(())
    }

    pub(super) fn next_variadic_argument(&mut self, op: Op) -> Result {
        let list = self.val(llvm::VaArgOp::new(self.body, op).arg())?;
        let result = self.result(op)?;
        let format = ListFormat::of(self.program)?;
        let access = self.access(result.ty)?;
        self.step(move |cells, world| {
            let address = format.advance(&mut world.memory, cells[list.reg], access.layout.size)?;
            world.load(&access, address, &mut cells[result.reg..])
        });
        Ok(())
    }

    /// The intrinsics that touch memory or the stack. It gives `None` for any other name.
    pub(super) fn memory_intrinsic(
        &mut self,
        op: Op,
        name: &str,
        arguments: &[Val],
    ) -> Option<Result> {
        let is_pointer =
            |value: &Val| matches!(value.scalar, Some(Scalar::Pointer(_))) && value.cells == 1;
        match (name, arguments) {
            (
                "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline",
                &[target, source, ref rest @ ..],
            ) => {
                return Some(self.bulk_access(op, name, target, source, rest.first().copied()));
            }
            ("lifetime.start" | "lifetime.end", &[.., pointer]) if is_pointer(&pointer) => {
                let starts = name == "lifetime.start";
                self.step(move |cells, world| {
                    let size = world.memory.mark_lifetime(cells[pointer.reg], starts);
                    world.spend_on_bytes(size)
                });
            }
            ("stacksave", []) => {
                return Some(self.scalar_result(op).map(|height| self.save_stack(height)));
            }
            ("stackrestore", &[height]) if is_pointer(&height) => self.restore_stack(height),
            ("vastart" | "va_start" | "vacopy" | "va_copy", &[list, ref source @ ..])
                if arguments.iter().all(is_pointer) =>
            {
                return Some(self.start_list(list, source.first().copied()));
            }
            ("ptrmask", &[pointer, mask]) => {
                return Some(self.result(op).and_then(|result| {
                    let ones = !low_bits(mask.width());
                    self.lanewise(result, arguments, move |inputs, output, _| {
                        let pointer = inputs[0][0];
                        let mask = inputs[1][0];
                        let masked = Cell {
                            bits: pointer.bits & (mask.bits | ones),
                            unwritten: pointer.unwritten | mask.unwritten,
                            ..pointer
                        };
                        output[0] = if mask.tag == Tag::POISON {
                            mask
                        } else {
                            masked
                        };
                        Ok(())
                    })
                    .and_then(|()| {
                        if pointer.scalar == result.scalar {
                            Ok(())
                        } else {
                            Err(self.unsupported(op))
                        }
                    })
                }));
            }
            ("eh.typeid.for", &[type_info]) if is_pointer(&type_info) => {
                return Some(self.scalar_result(op).map(|result| {
                    self.step(move |cells, _| {
                        cells[result.reg] =
                            library::type_id(cells[type_info.reg]).truncate(result.width());
                        Ok(())
                    });
                }));
            }
            _ => return None,
        }
        Some(Ok(()))
    }

    fn scalar_result(&mut self, op: Op) -> Result<Val> {
        self.result(op)
            .ok()
            .filter(|result| result.cells == 1)
            .ok_or_else(|| self.unsupported(op))
    }

    fn bulk_access(
        &mut self,
        op: Op,
        name: &str,
        target: Val,
        source: Val,
        length: Option<Val>,
    ) -> Result {
        let length = length.map_or_else(
            || {
                self.index(
                    self.body
                        .int_attr(op, llvm::IntrMemcpyInlineOp::LEN)
                        .unwrap_or(0),
                )
            },
            Ok,
        )?;
        if [target, source, length]
            .iter()
            .any(|value| value.cells != 1)
        {
            return Err(self.unsupported(op));
        }
        let misalignment = |index| {
            let align = self
                .program
                .parameter_attr(op, index, names::ALIGN)
                .and_then(|align| self.cx.as_int(align));
            align
                .map(|align| align as u64)
                .filter(|align| align.is_power_of_two())
                .map_or(0, |align| align - 1)
        };
        let misalignments = [misalignment(0), misalignment(1)];
        let is_fill = name.starts_with("memset");
        let may_overlap = name == "memmove";
        let flag = self
            .body
            .operands(op)
            .get(3)
            .and_then(|&flag| self.body.int_constant_of(flag));
        let is_volatile =
            self.has(op, llvm::IntrMemcpyOp::IS_VOLATILE) || flag.is_some_and(|flag| flag != 0);
        self.probe_uses(&[length, target, source]);
        self.step(move |cells, world| {
            if let Some(log) = world.volatile.as_mut().filter(|_| is_volatile) {
                log.has_bulk = true;
            }
            let target = cells[target.reg];
            let source = cells[source.reg];
            let size = world.settle(cells[length.reg], "a length is")?;
            if is_fill {
                world.fill(target, source, size)
            } else {
                world.copy(target, source, size, may_overlap)
            }?;
            let mut promises = [target, source]
                .into_iter()
                .zip(misalignments)
                .filter(|_| size > 0);
            promises.try_for_each(|(pointer, misalignment)| {
                crate::memory::check_alignment(pointer, misalignment)
            })
        });
        Ok(())
    }

    /// `va_start`, or `va_copy` from another list.
    fn start_list(&mut self, list: Val, source: Option<Val>) -> Result {
        let format = ListFormat::of(self.program)?;
        let further = self.function.further_arguments;
        self.step(move |cells, world| match (source, further) {
            (Some(source), _) => {
                world
                    .memory
                    .copy(cells[list.reg], cells[source.reg], format.size())
            }
            (None, Some(further)) => {
                format.start(&mut world.memory, cells[list.reg], cells[further])
            }
            (None, None) => Err(Fault::undefined(
                "'va_start' in a function that is not variadic",
            )),
        });
        Ok(())
    }
}
