//! Rewriting the ops that read, update or view tensors.

use inreg_dialects::linalg::{self, Structured, is_permutation};
use inreg_dialects::mixed::Mixed;
use inreg_dialects::tensor::{self, is_tensor, shape_of};
use inreg_dialects::{arith, bufferization, func, memref, ub, vector};
use inreg_ir::{Body, Builder, DYNAMIC, Op, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use super::buffers::{Access, Buffer, Bufferizer, Contents, Old, Sharing};
use super::cannot_bufferize;
use super::liveness::reads_elements;
use super::memrefs::{self, plain_type};
use crate::Result;
use crate::decompose::splat_constant;
use crate::emit::{Sizes, Window};

/// Whether an op gives a tensor as a result, or to one of its regions.
fn defines_tensors(body: &Body<'_>, op: Op) -> bool {
    let arguments = body
        .regions(op)
        .iter()
        .filter_map(|&region| body.entry(region))
        .flat_map(|block| body.args(block));
    arguments
        .chain(body.results(op))
        .any(|&value| is_tensor(body.cx(), body.ty(value)))
}

impl Bufferizer<'_, '_> {
    /// Rewrites an op that is not a terminator, and all that it holds.
    pub(super) fn rewrite(&mut self, op: Op) -> Result {
        self.op = op;
        let cx = self.body.cx();
        let kind = self.body.kind(op);
        let operands = Values::from_slice(self.body.operands(op));
        let has_tensors = defines_tensors(self.body, op)
            || operands.iter().any(|&operand| self.find(operand).is_some());
        if operands
            .iter()
            .any(|&operand| is_tensor(cx, self.body.ty(operand)) && self.find(operand).is_none())
        {
            return Err(cannot_bufferize(
                self.body,
                op,
                "it uses a tensor before that is defined",
            ));
        }
        let is_masking_tensors = || {
            self.body
                .walk(op)
                .flat_map(|op| self.body.operands(op))
                .any(|&used| self.find(used).is_some())
        };
        match kind {
            _ if bufferization::declares(kind) => self.border(op)?,
            vector::MASK if is_masking_tensors() => self.mask(op)?,
            _ if !has_tensors => self.regions(op, &[])?,
            func::CALL | func::CALL_INDIRECT => self.call(op)?,
            vector::TRANSFER_READ
            | vector::GATHER
            | vector::TRANSFER_WRITE
            | vector::SCATTER
            | linalg::SOFTMAX => self.retarget(op),
            _ if linalg::is_structured(kind) => {
                self.retarget(op);
                self.regions(op, &[])?;
            }
            _ if !self.body.regions(op).is_empty() => self.control(op)?,
            _ => {
                self.tensor_op(op)?;
                self.replaced.push(op);
            }
        }
        Ok(())
    }

    fn tensor_op(&mut self, op: Op) -> Result {
        let Some(&result) = self.body.results(op).first() else {
            return Err(self.unknown(op));
        };
        let cx = self.body.cx();
        let ty = self.body.ty(result);
        let buffer = match self.body.kind(op) {
            tensor::DIM | tensor::RANK | tensor::EXTRACT => {
                let answer = self.query(op);
                self.replacements.push((result, answer));
                return Ok(());
            }
            tensor::EMPTY => {
                let sizes = Values::from_slice(tensor::EmptyOp::new(self.body, op).dynamic_sizes());
                self.blank(ty, &sizes)
            }
            ub::POISON if cx.ty(ty).element_count().is_some() => self.blank(ty, &[]),
            arith::CONSTANT => {
                let value = arith::ConstantOp::new(self.body, op).value();
                let e = &mut Builder::before(self.body, op);
                let contents = splat_constant(e, result).map_or(Contents::Any, Contents::Uniform);
                let global = self.constants.add(e, value, plain_type(cx, ty));
                Buffer {
                    contents,
                    ..self.borrowed(global, Access::ReadOnly)
                }
            }
            tensor::CAST => {
                let source = self.buffer(tensor::CastOp::new(self.body, op).source());
                Buffer {
                    memref: memrefs::with_shape(&mut self.emitter(), source.memref, ty),
                    ..source
                }
            }
            tensor::INSERT => {
                let insert = tensor::InsertOp::new(self.body, op);
                let scalar = insert.scalar();
                let indices = Values::from_slice(insert.indices());
                let target =
                    self.writable(self.buffer(insert.tensor()), Old::Read, Sharing::Exclusive);
                self.emitter().store(scalar, target.memref, &indices);
                Buffer {
                    contents: Contents::Any,
                    ..target
                }
            }
            tensor::EXTRACT_SLICE => self.slice(
                op,
                self.buffer(tensor::ExtractSliceOp::new(self.body, op).source()),
                result,
            ),
            tensor::INSERT_SLICE => {
                let insert = tensor::InsertSliceOp::new(self.body, op);
                self.insert_slice(op, self.buffer(insert.source()), self.buffer(insert.dest()))
            }
            tensor::COLLAPSE_SHAPE | tensor::EXPAND_SHAPE => self.regroup(op, plain_type(cx, ty)),
            tensor::RESHAPE => self.reshape(op, plain_type(cx, ty)),
            _ => return Err(self.unknown(op)),
        };
        self.bind(result, buffer);
        Ok(())
    }

    pub(super) fn unknown(&self, op: Op) -> inreg_base::Diagnostic {
        cannot_bufferize(self.body, op, "what it does with tensors is not known")
    }

    pub(super) fn blank(&mut self, ty: Type, sizes: &[Value]) -> Buffer {
        let ty = plain_type(self.body.cx(), ty);
        let memref = memrefs::allocate(&mut self.emitter(), ty, sizes);
        self.allocated(memref, Contents::Blank)
    }

    /// Asks the same of a memref as `op` does of a tensor.
    fn query(&mut self, op: Op) -> Value {
        if let Some(extract) = tensor::ExtractOp::of(self.body, op) {
            let indices = Values::from_slice(extract.indices());
            let source = self.buffer(extract.tensor());
            return self.emitter().load(source.memref, &indices);
        }
        let Some(dim) = tensor::DimOp::of(self.body, op) else {
            let source = self.buffer(tensor::RankOp::new(self.body, op).tensor());
            return memref::RankOp::build(&mut self.emitter(), source.memref).value(Type::INDEX);
        };
        let index = dim.index();
        let tensor_type = self.body.ty(dim.source());
        let mut source = self.buffer(dim.source()).memref;
        let e = &mut self.emitter();
        // Only an unranked memref may be asked for a dimension that it lacks.
        if e.cx().ty(e.ty(source)).shape() == Some(&[]) {
            source = memrefs::cast(e, source, plain_type(e.cx(), tensor_type));
        }
        memref::DimOp::build(e, source, index).value(Type::INDEX)
    }

    /// The elements of `whole` that `op` extracts as `part`, or replaces with it.
    pub(super) fn slice(&mut self, op: Op, whole: Buffer, part: Value) -> Buffer {
        let window = Window::of(self.body, op);
        let shape = shape_of(self.body, part);
        let memref = memrefs::subview(&mut self.emitter(), whole.memref, &window, shape);
        Buffer {
            memref,
            view: self.slice_view(whole.view, self.liveness.slice(op)),
            is_whole: false,
            ..whole
        }
    }

    /// Whether `source` is already where `op` inserts it into `dest`.
    pub(super) fn is_in_place(&mut self, op: Op, source: Buffer, dest: Buffer) -> bool {
        source.view == self.slice_view(dest.view, self.liveness.slice(op))
    }

    fn insert_slice(&mut self, op: Op, mut source: Buffer, dest: Buffer) -> Buffer {
        if self.is_in_place(op, source, dest) {
            return Buffer {
                contents: Contents::Any,
                ..dest
            };
        }
        let target = self.writable(dest, Old::Read, Sharing::Exclusive);
        if source.root == target.root && source.contents == Contents::Any {
            source = self.duplicate(source);
        }
        let place = self.slice(
            op,
            target,
            tensor::InsertSliceOp::new(self.body, op).source(),
        );
        self.copy(source, place.memref);
        Buffer {
            contents: Contents::Any,
            ..target
        }
    }

    /// `tensor.collapse_shape` or `tensor.expand_shape`
    fn regroup(&mut self, op: Op, ty: Type) -> Buffer {
        let view = tensor::RegroupingLike::new(self.body, op);
        let groups = view.reassociation();
        let source = self.dense(self.buffer(view.src()));
        let expand = tensor::ExpandShapeOp::of(self.body, op);
        let shape = expand.map(|it| {
            (
                it.static_output_shape(),
                Values::from_slice(it.output_shape()),
            )
        });
        let e = &mut self.emitter();
        let memref = match shape {
            Some((numbers, values)) => {
                memref::ExpandShapeOp::build(e, source.memref, groups, &numbers)
                    .output_shape(&values)
                    .value(ty)
            }
            None => memref::CollapseShapeOp::build(e, source.memref, groups).value(ty),
        };
        Buffer {
            memref,
            view: self.distinct_view(),
            ..source
        }
    }

    fn reshape(&mut self, op: Op, ty: Type) -> Buffer {
        let view = tensor::ReshapeOp::new(self.body, op);
        let [source, listed] = [view.source(), view.shape()].map(|it| self.dense(self.buffer(it)));
        let e = &mut self.emitter();
        let memref = match e.cx().ty(ty).shape() {
            Some(shape) => {
                let size = |(&size, dim): (&i64, i64)| match size {
                    DYNAMIC => {
                        let dim = e.index(dim);
                        let size = e.load(listed.memref, &[dim]);
                        Mixed::Dynamic(e.resize(size, Type::INDEX))
                    }
                    _ => Mixed::Static(size),
                };
                let sizes: Sizes = shape.iter().zip(0..).map(size).collect();
                memrefs::reshape(e, source.memref, ty, &sizes)
            }
            None => memref::ReshapeOp::build(e, source.memref, listed.memref).value(ty),
        };
        Buffer {
            memref,
            view: self.distinct_view(),
            ..source
        }
    }

    /// Turns an op that works on tensors and memrefs alike to memrefs. Its last tensors are its
    /// results' destinations.
    fn retarget(&mut self, op: Op) {
        let operands = Values::from_slice(self.body.operands(op));
        let results = Values::from_slice(self.body.results(op));
        let cx = self.body.cx();
        let view = Structured::of(self.body, op);
        let mut tensors: Vec<(usize, Buffer, bool)> = Vec::new();
        for (index, &operand) in operands.iter().enumerate() {
            tensors.extend(
                self.find(operand)
                    .map(|buffer| (index, buffer, reads_elements(self.body, op, index))),
            );
        }
        let results: Values = results
            .into_iter()
            .filter(|&result| is_tensor(cx, self.body.ty(result)))
            .collect();
        let first_output = tensors.len() - results.len();
        for output in first_output..tensors.len() {
            let (index, old, reads) = tensors[output];
            // An input may be the output too if each element is read only by the iteration that
            // writes it.
            let is_in_step = |other: usize, buffer: Buffer| {
                let is_alike = |view: &Structured<'_>| {
                    view.maps[other] == view.maps[index] && is_permutation(cx, view.maps[index])
                };
                buffer.view == old.view && view.as_ref().is_none_or(is_alike)
            };
            let clashes = |(at, &(other, buffer, is_read)): (usize, &(usize, Buffer, bool))| {
                let is_disturbed = if at < first_output {
                    is_read && !is_in_step(other, buffer)
                } else {
                    at < output
                };
                buffer.root == old.root && is_disturbed
            };
            let others = tensors.iter().enumerate().filter(|&it| clashes(it)).count();
            let elements = if reads { Old::Read } else { Old::Overwritten };
            tensors[output].1 = self.writable(old, elements, Sharing::among(1 + others));
        }
        // Their offsets count the tensor's elements, and may pass the end of a row.
        if let (vector::GATHER | vector::SCATTER, [(_, base, _)]) =
            (self.body.kind(op), &mut tensors[..])
        {
            *base = self.dense(*base);
        }
        tensors
            .iter()
            .for_each(|&(index, buffer, _)| self.body.operands_mut(op)[index] = buffer.memref);
        let contents = if self.body.kind(op) == linalg::FILL {
            Contents::Uniform(operands[0])
        } else {
            Contents::Any
        };
        for (&result, &(_, buffer, _)) in results.iter().zip(&tensors[first_output..]) {
            self.bind(result, Buffer { contents, ..buffer });
        }
        self.body.retain_results(op, |_| results.is_empty());
    }

    /// Nothing may join the op inside a `vector.mask`, so what that needs goes before the mask.
    fn mask(&mut self, mask: Op) -> Result {
        let block = self.body.entry_of(mask, 0).expect("it has a block");
        let &[inner, last] = &self.body.ops(block).collect::<Vec<_>>()[..] else {
            return Err(self.unknown(mask));
        };
        if !matches!(
            self.body.kind(inner),
            vector::TRANSFER_READ | vector::GATHER | vector::TRANSFER_WRITE | vector::SCATTER
        ) {
            return Err(self.unknown(inner));
        }
        let written = self
            .body
            .results(inner)
            .first()
            .copied()
            .filter(|&result| is_tensor(self.body.cx(), self.body.ty(result)));
        self.body.remove(inner);
        self.body.insert(inreg_ir::Point::Before(mask), inner);
        self.rewrite(inner)?;
        self.body.remove(inner);
        self.body.insert(inreg_ir::Point::Before(last), inner);
        if let Some(written) = written {
            self.bind(self.body.result(mask), self.buffer(written));
            self.body.retain_results(mask, |_| false);
            self.body.retain_operands(last, 0, |_| false);
        }
        Ok(())
    }
}
