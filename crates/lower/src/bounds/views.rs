//! The checks of views and copies. A view that lies inside its source can be trusted by the
//! accesses through it.

use inreg_dialects::arith::{self, IntPredicate};
use inreg_dialects::memref::{self, MemRef, Strides};
use inreg_dialects::mixed::Mixed;
use inreg_ir::{DYNAMIC, Type, Value};
use inreg_rewrite::helpers::*;

use super::Checker;

/// The items of a list that has `DYNAMIC` wherever the next of `values` stands.
fn mixed(numbers: &[i64], values: &[Value]) -> Vec<Mixed> {
    let mut values = values.iter();
    let item = |&number: &i64| match number {
        DYNAMIC => Mixed::Dynamic(*values.next().expect("the verifier counted the operands")),
        _ => Mixed::Static(number),
    };
    numbers.iter().map(item).collect()
}

impl Checker<'_, '_> {
    /// Checks the op if it is a view or a copy that can be checked, and returns whether it is.
    pub(super) fn view_or_copy(&mut self) -> bool {
        let body = &*self.builder.body;
        let is_ranked = |&value: &Value| MemRef::of(body.cx(), body.ty(value)).is_some();
        match body.kind(self.op) {
            memref::SUBVIEW => self.subview(),
            memref::EXPAND_SHAPE => self.expand_shape(),
            memref::ASSUME_ALIGNMENT => self.assume_alignment(),
            memref::COPY if body.operands(self.op).iter().all(is_ranked) => self.copy(),
            memref::CAST if !is_ranked(&body.result(self.op)) => {}
            memref::CAST if body.operands(self.op).iter().all(is_ranked) => self.cast(),
            _ => return false,
        }
        true
    }

    fn subview(&mut self) {
        const PROBLEM: &str = "reaches outside its source";
        let view = memref::SubviewOp::new(self.builder.body, self.op);
        let source = view.source();
        let offsets = mixed(&view.static_offsets(), view.offsets());
        let sizes = mixed(&view.static_sizes(), view.sizes());
        let strides = mixed(&view.static_strides(), view.strides());
        for dim in 0..offsets.len() {
            let whole = self.builder.size(source, dim);
            self.require(IntPredicate::Ule, offsets[dim], whole, PROBLEM);
            self.require(IntPredicate::Ule, sizes[dim], whole, PROBLEM);
            if strides[dim] == Mixed::Static(1) {
                let room = self.builder.sub(whole, offsets[dim]);
                self.require(IntPredicate::Ule, sizes[dim], room, PROBLEM);
                continue;
            }
            // A stride beyond the source leaves it at the second element, so clamping it there
            // changes no verdict, and the product cannot overflow.
            let backwards = self.builder.sub(0, whole);
            let stride = self.builder.min(strides[dim], whole);
            let stride = self.builder.max(stride, backwards);
            let steps = self.builder.sub(sizes[dim], 1);
            let distance = self.builder.mul(steps, stride);
            let last = self.builder.add(offsets[dim], distance);
            let is_empty = self.compare(IntPredicate::Eq, sizes[dim], 0);
            for subscript in [offsets[dim], Mixed::Dynamic(last)] {
                let is_inside = self.compare(IntPredicate::Ult, subscript, whole);
                let holds = self.either(is_empty, is_inside);
                self.assert(holds, PROBLEM);
            }
        }
    }

    fn expand_shape(&mut self) {
        const PROBLEM: &str = "has sizes whose product is not the size of its source";
        let cx = self.builder.cx();
        let view = memref::ExpandShapeOp::new(self.builder.body, self.op);
        let source = view.src();
        let mut sizes = mixed(&view.static_output_shape(), view.output_shape()).into_iter();
        for (dim, &group) in view.reassociation().iter().enumerate() {
            let whole = self.builder.size(source, dim);
            let mut product = self.builder.index(1);
            for size in sizes
                .by_ref()
                .take(cx.as_array(group).map_or(0, <[_]>::len))
            {
                self.require(IntPredicate::Sge, size, 0, PROBLEM);
                product = self.builder.binary(arith::MULI, product, size);
            }
            self.require(IntPredicate::Eq, product, whole, PROBLEM);
        }
    }

    fn assume_alignment(&mut self) {
        let assumption = memref::AssumeAlignmentOp::new(self.builder.body, self.op);
        let memref = assumption.memref();
        let alignment = assumption.alignment();
        let address = memref::ExtractAlignedPointerAsIndexOp::build(&mut self.builder, memref)
            .value(Type::INDEX);
        let excess = self.builder.and(address, alignment - 1);
        self.require(
            IntPredicate::Eq,
            excess,
            0,
            &format!("has a memref that is not aligned to {alignment} bytes"),
        );
    }

    fn copy(&mut self) {
        let copy = memref::CopyOp::new(self.builder.body, self.op);
        let source = copy.source();
        let target = copy.target();
        for dim in 0..memref::ranked(self.builder.body, source).shape.len() {
            let read = self.builder.size(source, dim);
            let written = self.builder.size(target, dim);
            self.require(
                IntPredicate::Eq,
                read,
                written,
                &format!("has memrefs that differ in dimension {dim}"),
            );
        }
    }

    /// What the result's type states, and the source's does not, is true.
    fn cast(&mut self) {
        let cx = self.builder.cx();
        let cast = memref::CastOp::new(self.builder.body, self.op);
        let source = cast.source();
        let from = memref::ranked(self.builder.body, source);
        let to = memref::ranked(self.builder.body, cast.dest());
        // In the order of the results of `memref.extract_strided_metadata`.
        let numbers = |ty: MemRef<'_>| {
            let Strides { offset, strides } = ty.strides(cx)?;
            Some([&[offset], ty.shape, &strides].concat())
        };
        let (Some(known), Some(stated)) = (numbers(from), numbers(to)) else {
            return;
        };
        let is_new = |at: &usize| known[*at] == DYNAMIC && stated[*at] != DYNAMIC;
        if !(0..known.len()).any(|at| is_new(&at)) {
            return;
        }
        let base = MemRef {
            shape: &[],
            layout: None,
            ..from
        }
        .intern(cx);
        let types = [vec![base], vec![Type::INDEX; known.len()]].concat();
        let metadata =
            memref::ExtractStridedMetadataOp::build(&mut self.builder, source).build(&types);
        for at in (0..known.len()).filter(is_new) {
            let actual = self.builder.body.results(metadata)[1 + at];
            self.require(
                IntPredicate::Eq,
                actual,
                stated[at],
                &format!("has a source that is not a {}", cx.show_type(to.intern(cx))),
            );
        }
    }
}
