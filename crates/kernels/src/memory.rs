//! Addressing. A kernel sees each operand as a flat buffer, and computes its own offsets.

use inreg_dialects::llvm;
use inreg_dialects::memref::{self, MemRef, Strides};
use inreg_ir::{Builder, DYNAMIC, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;
use smallvec::smallvec;

use crate::lanes::{bytes_of, scaled};
use crate::nest::{Loop, Nest};
use crate::term::{Symbol, Term};

/// The memory that an operand or a panel lies in. Offsets count elements from its start.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Buffer {
    pub(crate) base: Value,
    /// The offset past its last element. Only an interpreter's bounds checks use it.
    pub(crate) end: Value,
    pub(crate) element: Type,
}

impl Buffer {
    /// A 1-D memref of all from `offset` on. In machine code it is a base register, to which an
    /// access adds its index.
    pub(crate) fn view(self, e: &mut Builder<'_, '_>, offset: Value) -> Value {
        let cx = e.cx();
        let layout = Some(
            Strides {
                offset: DYNAMIC,
                strides: smallvec![1],
            }
            .attr(cx),
        );
        let ty = MemRef {
            shape: &[DYNAMIC],
            element: self.element,
            layout,
            space: None,
        }
        .intern(cx);
        let size = e.sub(self.end, offset);
        let list = |number| cx.dense_array_attr(Type::I64, [number]);
        e.build_value(memref::REINTERPRET_CAST, ty, |op| {
            let op = op
                .operands(&[self.base, offset, size])
                .attr("static_offsets", list(DYNAMIC));
            op.attr("static_sizes", list(DYNAMIC))
                .attr("static_strides", list(1))
        })
    }
}

/// A [`Loop`] whose numbers are values.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub(crate) count: Value,
    pub(crate) strides: Values,
}

impl Run {
    /// Each operand's offset after `turns` turns from `at`.
    pub(crate) fn advance(&self, e: &mut Builder<'_, '_>, at: &[Value], turns: Value) -> Values {
        at.iter()
            .zip(&self.strides)
            .map(|(&offset, &stride)| add_scaled(e, offset, turns, stride))
            .collect()
    }
}

/// `offset + count * stride`
pub(crate) fn add_scaled(
    e: &mut Builder<'_, '_>,
    offset: Value,
    count: Value,
    stride: Value,
) -> Value {
    let distance = e.mul(count, stride);
    e.add(offset, distance)
}

/// The same index, hidden from `llc`.
fn opaque(e: &mut Builder<'_, '_>, index: Value) -> Value {
    let number = e.resize(index, Type::I64);
    let frozen = e.value(llvm::FREEZE, &[number], Type::I64, &[]);
    e.resize(frozen, Type::INDEX)
}

/// The stride of an index that several base registers share, so that one addition serves all their
/// accesses.
///
/// If `llc` could see the index grow, or that the stride is a constant, it would give each access
/// of an unrolled loop an address of its own and an addition to go with it.
#[derive(Clone, Copy)]
pub(crate) struct SharedStride(Value);

impl SharedStride {
    /// Call this outside the loop.
    pub(crate) fn new(e: &mut Builder<'_, '_>, stride: Value) -> Self {
        Self(match e.body.int_constant_of(stride) {
            Some(0) => stride,
            // A frozen constant would be folded. This is one again only once instructions are
            // selected, block by block.
            Some(_) => {
                let unknown = scaled(e, 1);
                let sum = e.add(stride, unknown);
                let sum = opaque(e, sum);
                e.sub(sum, unknown)
            }
            None => opaque(e, stride),
        })
    }

    pub(crate) fn step(self, e: &mut Builder<'_, '_>, index: Value) -> Value {
        let next = e.add(index, self.0);
        if next == index {
            index
        } else {
            opaque(e, next)
        }
    }
}

/// What `memref.extract_strided_metadata` says of one operand.
struct Descriptor {
    buffer: Buffer,
    offset: Value,
    sizes: Values,
    strides: Values,
}

impl Descriptor {
    fn of(e: &mut Builder<'_, '_>, memref: Value) -> Self {
        let ty = MemRef::of(e.cx(), e.ty(memref)).expect("the operand is a memref");
        let rank = ty.shape.len();
        let mut types = vec![Type::INDEX; 2 + 2 * rank];
        types[0] = e.memref_type(&[], ty.element);
        let op = e.emit(memref::EXTRACT_STRIDED_METADATA, &[memref], &types, &[]);
        let results = Values::from_slice(e.body.results(op));
        let (sizes, strides) = results[2..].split_at(rank);
        let known = ty.strides(e.cx()).expect("the operand has strides").offset;
        let offset = if known == DYNAMIC {
            results[1]
        } else {
            e.index(known)
        };
        let mut end = e.add(offset, 1);
        for (&size, &stride) in sizes.iter().zip(strides) {
            let last = e.sub(size, 1);
            end = add_scaled(e, end, last, stride);
        }
        let buffer = Buffer {
            base: results[0],
            end,
            element: ty.element,
        };
        Self {
            buffer,
            offset,
            sizes: sizes.into(),
            strides: strides.into(),
        }
    }
}

/// Where an operand lies, in bytes, unless it is empty.
pub(crate) struct Footprint {
    /// The address of its lowest element, and the one just past its highest.
    pub(crate) lowest: Value,
    pub(crate) past: Value,
    /// How much the elements span that have one first subscript.
    pub(crate) row: Value,
    pub(crate) strides: Values,
}

/// The operands of a nest, which give its terms their values.
pub(crate) struct Operands {
    /// `None` for a scalar.
    descriptors: Vec<Option<Descriptor>>,
    /// The offset in each at which the first turn is.
    pub(crate) start: Values,
}

impl Operands {
    pub(crate) fn of(e: &mut Builder<'_, '_>, nest: &Nest) -> Self {
        let descriptors = nest
            .operands
            .iter()
            .map(|it| it.is_memref.then(|| Descriptor::of(e, it.value)))
            .collect();
        let mut operands = Self {
            descriptors,
            start: Values::new(),
        };
        for (index, operand) in nest.operands.iter().enumerate() {
            let mut offset = operands.descriptors[index]
                .as_ref()
                .map_or_else(|| e.index(0), |it| it.offset);
            for shift in &operand.shifts {
                let shift = operands.value(e, shift);
                offset = e.add(offset, shift);
            }
            operands.start.push(offset);
        }
        operands
    }

    fn descriptor(&self, operand: usize) -> &Descriptor {
        self.descriptors[operand]
            .as_ref()
            .expect("the operand is a memref")
    }

    pub(crate) fn buffer(&self, operand: usize) -> Buffer {
        self.descriptor(operand).buffer
    }

    pub(crate) fn footprint(&self, e: &mut Builder<'_, '_>, operand: usize) -> Footprint {
        let Descriptor {
            buffer,
            offset,
            sizes,
            strides,
        } = self.descriptor(operand);
        let bytes = e.index(bytes_of(e.cx(), buffer.element));
        let strides: Values = strides.iter().map(|&stride| e.mul(stride, bytes)).collect();
        let start = e.value(
            memref::EXTRACT_ALIGNED_POINTER_AS_INDEX,
            &[buffer.base],
            Type::INDEX,
            &[],
        );
        let mut lowest = add_scaled(e, start, *offset, bytes);
        let mut past = e.add(lowest, bytes);
        let mut row = bytes;
        for (&size, &stride) in sizes.iter().zip(&strides).rev() {
            row = e.sub(past, lowest);
            let last = e.sub(size, 1);
            let reach = e.mul(last, stride);
            let below = e.min(reach, 0);
            let above = e.max(reach, 0);
            (lowest, past) = (e.add(lowest, below), e.add(past, above));
        }
        Footprint {
            lowest,
            past,
            row,
            strides,
        }
    }

    pub(crate) fn value(&self, e: &mut Builder<'_, '_>, term: &Term) -> Value {
        term.symbols
            .iter()
            .fold(e.index(term.factor), |product, &symbol| match symbol {
                Symbol::Size { operand, dim } => {
                    e.mul(self.descriptor(operand).sizes[dim], product)
                }
                Symbol::Stride { operand, dim } => {
                    e.mul(self.descriptor(operand).strides[dim], product)
                }
            })
    }

    pub(crate) fn run(&self, e: &mut Builder<'_, '_>, turns: &Loop) -> Run {
        let strides = turns
            .strides
            .iter()
            .map(|stride| self.value(e, stride))
            .collect();
        Run {
            count: self.value(e, &turns.extent),
            strides,
        }
    }

    pub(crate) fn runs(&self, e: &mut Builder<'_, '_>, loops: &[Loop]) -> Vec<Run> {
        loops.iter().map(|turns| self.run(e, turns)).collect()
    }
}
