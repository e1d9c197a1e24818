//! Addressing. A kernel sees each operand as a flat buffer, and computes its own offsets.

use inreg_dialects::llvm;
use inreg_dialects::memref::{self, MemRef, Strides};
use inreg_ir::{Builder, DYNAMIC, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;
use smallvec::smallvec;

use crate::Machine;
use crate::lanes::{Length, vscale};
use crate::nest::{Loop, Nest};
use crate::term::{Field, Term};

/// The memory that an operand or a panel lies in. Offsets count elements from its start.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Buffer {
    pub(crate) base: Value,
    /// The offset past its last element.
    pub(crate) end: Value,
    pub(crate) element: Type,
}

impl Buffer {
    /// A 1-D memref of all from `offset` on. In machine code it is a base register, to which an
    /// access adds its index.
    pub(crate) fn view(self, e: &mut Builder<'_, '_>, offset: Value) -> Value {
        let cx = e.cx();
        let layout = Strides {
            offset: DYNAMIC,
            strides: smallvec![1],
        };
        let ty = MemRef {
            shape: &[DYNAMIC],
            element: self.element,
            layout: Some(layout.attr(cx)),
            space: None,
        };
        let size = e.sub(self.end, offset);
        memref::ReinterpretCastOp::build(e, self.base, &[DYNAMIC], &[DYNAMIC], &[1])
            .offsets(&[offset])
            .sizes(&[size])
            .value(ty.intern(cx))
    }
}

/// Contiguous lines of a buffer, such as the rows of a matrix.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lines {
    pub(crate) buffer: Buffer,
    /// Where the first line starts.
    pub(crate) offset: Value,
    /// From one line to the next.
    pub(crate) stride: Value,
}

/// A [`Loop`] whose numbers are values.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub(crate) count: Value,
    pub(crate) strides: Values,
}

impl Run {
    /// Each operand's offset, `iterations` after `at`.
    pub(crate) fn advance(
        &self,
        e: &mut Builder<'_, '_>,
        at: &[Value],
        iterations: Value,
    ) -> Values {
        at.iter()
            .zip(&self.strides)
            .map(|(&offset, &stride)| add_scaled(e, offset, iterations, stride))
            .collect()
    }
}

/// `offset + count * stride`
pub(crate) fn add_scaled(
    e: &mut Builder<'_, '_>,
    offset: Value,
    count: impl inreg_rewrite::Operand,
    stride: Value,
) -> Value {
    let distance = e.mul(count, stride);
    e.add(offset, distance)
}

/// The same index, hidden from `llc`'s analysis of loops.
fn opaque(e: &mut Builder<'_, '_>, index: Value) -> Value {
    let number = e.resize(index, Type::I64);
    let frozen = llvm::FreezeOp::build(e, number).value(Type::I64);
    e.resize(frozen, Type::INDEX)
}

/// The stride of an index that several base registers share, so that one addition serves all their
/// accesses.
#[derive(Clone, Copy)]
pub(crate) enum SharedStride {
    /// `llc` may turn the index into constant displacements.
    Visible(Value),
    /// SVE's accesses have no displacement in bytes. If `llc` could see the index grow, or that the
    /// stride is a constant, it would give each access of an unrolled loop an address of its own
    /// and an addition to go with it.
    Hidden(Value),
}

impl SharedStride {
    /// Call this outside the loop.
    pub(crate) fn new(e: &mut Builder<'_, '_>, machine: Machine, stride: Value) -> Self {
        match e.body.int_constant_of(stride) {
            _ if !machine.is_scalable() => Self::Visible(stride),
            Some(0) => Self::Visible(stride),
            // At a known length, base registers are chosen when the code is fitted to streaming mode.
            Some(_) if Length::scalable(1).known(e).is_some() => Self::Visible(stride),
            // A frozen constant would be folded. `freeze(stride + vscale) - vscale` is a constant
            // again only once instructions are selected, block by block.
            Some(_) => {
                let unknown = vscale(e);
                let sum = e.add(stride, unknown);
                let sum = opaque(e, sum);
                Self::Hidden(e.sub(sum, unknown))
            }
            None => Self::Hidden(opaque(e, stride)),
        }
    }

    pub(crate) fn step(self, e: &mut Builder<'_, '_>, index: Value) -> Value {
        match self {
            Self::Visible(stride) => e.add(index, stride),
            Self::Hidden(stride) => {
                let next = e.add(index, stride);
                opaque(e, next)
            }
        }
    }
}

/// Where the elements of a memref are. What its type states is a constant here.
pub(crate) struct Descriptor {
    pub(crate) memref: Value,
    pub(crate) buffer: Buffer,
    pub(crate) offset: Value,
    pub(crate) sizes: Values,
    pub(crate) strides: Values,
}

impl Descriptor {
    fn of(e: &mut Builder<'_, '_>, memref: Value) -> Self {
        let ty = MemRef::of(e.cx(), e.ty(memref)).expect("the operand is a memref");
        let layout = ty.strides(e.cx()).expect("the operand has strides");
        let mut types = vec![Type::INDEX; 2 + 2 * ty.shape.len()];
        types[0] = e.memref_type(&[], ty.element);
        let op = memref::ExtractStridedMetadataOp::build(e, memref).build(&types);
        let metadata = memref::ExtractStridedMetadataOp::new(e.body, op);
        let base = metadata.base_buffer();
        let offset = metadata.offset();
        let sizes = Values::from_slice(metadata.sizes());
        let strides = Values::from_slice(metadata.strides());

        let mut known = |(&number, value): (&i64, Value)| match number {
            DYNAMIC => value,
            _ => e.index(number),
        };
        let offset = known((&layout.offset, offset));
        let sizes: Values = ty.shape.iter().zip(sizes).map(&mut known).collect();
        let strides: Values = layout.strides.iter().zip(strides).map(&mut known).collect();
        let span = span(e, &sizes, &strides);
        let buffer = Buffer {
            base,
            end: e.add(offset, span),
            element: ty.element,
        };
        Self {
            memref,
            buffer,
            offset,
            sizes,
            strides,
        }
    }
}

/// How many elements lie from the first of an array to its last, both included. No stride is
/// negative.
pub(crate) fn span(e: &mut Builder<'_, '_>, sizes: &[Value], strides: &[Value]) -> Value {
    let one = e.index(1);
    sizes
        .iter()
        .zip(strides)
        .fold(one, |span, (&size, &stride)| {
            let last = e.sub(size, 1);
            add_scaled(e, span, last, stride)
        })
}

/// The operands of a nest, which give its terms their values.
pub(crate) struct Operands {
    pub(crate) descriptors: Vec<Descriptor>,
    /// The offset in each at which the first iteration is.
    pub(crate) start: Values,
}

impl Operands {
    pub(crate) fn of(e: &mut Builder<'_, '_>, nest: &Nest) -> Self {
        let descriptors = nest.operands.iter().map(|it| Descriptor::of(e, it.memref));
        let mut operands = Self {
            descriptors: descriptors.collect(),
            start: Values::new(),
        };
        for (index, operand) in nest.operands.iter().enumerate() {
            let mut offset = operands.descriptors[index].offset;
            for shift in &operand.shifts {
                let shift = operands.value(e, shift);
                offset = e.add(offset, shift);
            }
            operands.start.push(offset);
        }
        operands
    }

    pub(crate) fn buffer(&self, operand: usize) -> Buffer {
        self.descriptors[operand].buffer
    }

    pub(crate) fn value(&self, e: &mut Builder<'_, '_>, term: &Term) -> Value {
        term.symbols
            .iter()
            .fold(e.index(term.factor), |product, symbol| {
                let descriptor = self
                    .descriptors
                    .iter()
                    .find(|it| it.memref == symbol.memref);
                let descriptor = descriptor.expect("a symbol is of an operand");
                let numbers = match symbol.field {
                    Field::Size => &descriptor.sizes,
                    Field::Stride => &descriptor.strides,
                };
                e.mul(numbers[symbol.dim], product)
            })
    }

    pub(crate) fn run(&self, e: &mut Builder<'_, '_>, it: &Loop) -> Run {
        Run {
            strides: it
                .strides
                .iter()
                .map(|stride| self.value(e, stride))
                .collect(),
            count: self.value(e, &it.extent),
        }
    }

    pub(crate) fn runs(&self, e: &mut Builder<'_, '_>, loops: &[Loop]) -> Vec<Run> {
        loops.iter().map(|it| self.run(e, it)).collect()
    }
}
