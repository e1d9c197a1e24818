//! What a kernel tests before it runs. It reorders iterations, so it gives the op's result only if
//! no iteration writes what another one uses.

use inreg_dialects::linalg::Structured;
use inreg_dialects::memref::{self, MemRef};
use inreg_ir::{Builder, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use crate::conditions::{all, any, at_most, equal, known, less};
use crate::loops::remainder;
use crate::machine::bytes_of;
use crate::memory::{Descriptor, Operands, add_scaled, span};
use crate::nest::Nest;
use crate::outline::Facts;
use crate::refusal::Refusal;

/// Three conditions, each of which may be a constant.
pub(crate) struct Guard {
    /// No parallel loop is empty. Otherwise there is nothing to do.
    pub(crate) has_work: Value,
    /// No reduction is empty, no stride is negative, and no output overlaps itself or another
    /// operand. Otherwise the op runs as loops.
    pub(crate) is_safe: Value,
    /// The strides that the nest takes to be 1 are.
    pub(crate) has_unit_strides: Value,
    /// Whether an output is compared with another operand.
    pub(crate) tests_overlap: bool,
}

impl Guard {
    /// `written` are the operands of the nest that the kernel writes.
    pub(crate) fn emit(
        e: &mut Builder<'_, '_>,
        op: &Structured<'_>,
        nest: &Nest,
        written: &[usize],
        facts: &Facts,
    ) -> Result<Self, Refusal> {
        let operands = Operands::of(e, nest);
        let mut work = Values::new();
        let mut safe = Values::new();
        for it in &nest.loops {
            let extent = operands.value(e, &it.extent);
            let runs = less(e, 0, extent);
            if it.reduces() { &mut safe } else { &mut work }.push(runs);
        }
        for (index, descriptor) in operands.descriptors.iter().enumerate() {
            let ty = MemRef::of(e.cx(), e.ty(descriptor.memref)).expect("it is a memref");
            if !ty.has_identity_layout(e.cx()) {
                safe.extend(
                    descriptor
                        .strides
                        .iter()
                        .map(|&stride| at_most(e, 0, stride)),
                );
                safe.extend(
                    written
                        .contains(&index)
                        .then(|| has_distinct_elements(e, descriptor)),
                );
            }
        }

        let mut tests_overlap = false;
        for output in nest.outputs.clone() {
            for other in 0..output {
                let [a, b] = [output, other].map(|it| &operands.descriptors[it]);
                let is_in_step = are_in_step(e, op, nest, [output, other]);
                if a.memref == b.memref && !is_in_step {
                    return Err(Refusal::Overlap);
                }
                if a.memref != b.memref && facts.may_overlap(a.memref, b.memref) {
                    let [a, b] = [a, b].map(|it| Footprint::of(e, it));
                    let are_same = is_in_step.then(|| a.equals(e, &b));
                    safe.push(a.avoids(e, &b, are_same));
                    tests_overlap = true;
                }
            }
        }
        let is_safe = all(e, &safe);
        if known(e, is_safe) == Some(false) {
            return Err(Refusal::Overlap);
        }
        let is_one = |stride| {
            let stride = operands.value(e, stride);
            equal(e, stride, 1)
        };
        let are_ones: Values = nest.assumed.iter().map(is_one).collect();
        Ok(Self {
            has_work: all(e, &work),
            is_safe,
            has_unit_strides: all(e, &are_ones),
            tests_overlap,
        })
    }
}

/// Whether an output and an input may be the same elements, as each is read only by the iteration
/// that writes it.
fn are_in_step(e: &Builder<'_, '_>, op: &Structured<'_>, nest: &Nest, pair: [usize; 2]) -> bool {
    let [output, other] = pair.map(|it| &nest.operands[it]);
    let map = |argument| {
        e.body
            .args(op.block)
            .iter()
            .position(|&it| it == argument)
            .map(|index| op.maps[index])
    };
    nest.inputs().contains(&pair[1])
        && map(output.argument) == map(other.argument)
        && output.element == other.element
        && !nest.loops.iter().any(|it| it.reduces())
}

/// Whether different subscripts surely name different elements: each stride passes over all that
/// the dimensions with no greater stride span.
fn has_distinct_elements(e: &mut Builder<'_, '_>, descriptor: &Descriptor) -> Value {
    let dims = Vec::from_iter(descriptor.sizes.iter().zip(&descriptor.strides));
    let mut tests = Values::new();
    for (dim, &(&size, &stride)) in dims.iter().enumerate() {
        let mut spanned = e.index(0);
        for (_, &(&other_size, &other_stride)) in dims.iter().enumerate().filter(|it| it.0 != dim) {
            let is_inside = at_most(e, other_stride, stride);
            let counted = e.select(is_inside, other_stride, 0);
            let last = e.sub(other_size, 1);
            spanned = add_scaled(e, spanned, last, counted);
        }
        let reasons = [at_most(e, size, 1), less(e, spanned, stride)];
        tests.push(any(e, &reasons));
    }
    all(e, &tests)
}

/// Where an operand lies, in bytes.
struct Footprint {
    /// The address of its first element, and the one just past its last.
    start: Value,
    end: Value,
    /// How much the elements span that have one first subscript.
    row: Value,
    strides: Values,
}

impl Footprint {
    fn of(e: &mut Builder<'_, '_>, descriptor: &Descriptor) -> Self {
        let Descriptor {
            buffer,
            offset,
            sizes,
            strides,
            ..
        } = descriptor;
        let bytes = e.index(bytes_of(e.cx(), buffer.element).expect("the nest accepted the type"));
        let base = memref::ExtractAlignedPointerAsIndexOp::build(e, buffer.base).value(Type::INDEX);
        let inner = sizes.len().min(1)..;
        let row = span(e, &sizes[inner.clone()], &strides[inner]);
        Self {
            start: add_scaled(e, base, *offset, bytes),
            end: add_scaled(e, base, buffer.end, bytes),
            row: e.mul(row, bytes),
            strides: strides.iter().map(|&stride| e.mul(stride, bytes)).collect(),
        }
    }

    fn equals(&self, e: &mut Builder<'_, '_>, other: &Self) -> Value {
        let pairs = self
            .strides
            .iter()
            .zip(&other.strides)
            .chain([(&self.start, &other.start)]);
        let tests: Values = pairs.map(|(&a, &b)| equal(e, a, b)).collect();
        all(e, &tests)
    }

    /// Whether the two share no byte, or else `are_same`.
    fn avoids(&self, e: &mut Builder<'_, '_>, other: &Self, are_same: Option<Value>) -> Value {
        // By their differences, as addresses are unsigned.
        let gaps = [e.sub(other.start, self.end), e.sub(self.start, other.end)];
        let reasons: Values = gaps
            .into_iter()
            .map(|gap| at_most(e, 0, gap))
            .chain(are_same)
            .collect();
        let is_plainly_safe = any(e, &reasons);
        if self.strides.len() < 2 || other.strides.len() < 2 {
            return is_plainly_safe;
        }
        e.if_else(
            is_plainly_safe,
            &[Type::I1],
            |_| [is_plainly_safe],
            |e| [self.is_beside(e, other)],
        )[0]
    }

    /// Whether the rows of each lie in the gaps between those of the other, as with different
    /// columns of one matrix.
    fn is_beside(&self, e: &mut Builder<'_, '_>, other: &Self) -> Value {
        let period = e.max(self.strides[0], 1);
        let [from, to] = [self, other].map(|it| remainder(e, it.start, period));
        let ahead = e.add(to, period);
        let ahead = e.sub(ahead, from);
        let start = remainder(e, ahead, period);
        let end = e.add(start, other.row);
        let tests = [
            equal(e, self.strides[0], other.strides[0]),
            at_most(e, self.row, start),
            at_most(e, end, period),
        ];
        all(e, &tests)
    }
}
