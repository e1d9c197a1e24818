//! The ops without control flow.

use super::{SHAPES, Shape, Tensor, Writer, list, names, types};
use crate::generators::lines::Lines;

/// A slice, as the text `[offsets] [sizes] [strides]` and the type of its elements.
pub(super) struct Slice {
    pub(super) window: String,
    pub(super) shape: Shape,
}

impl Writer<'_> {
    /// A tensor that is made from no other.
    pub(super) fn source(&mut self, shape: &Shape) -> Tensor {
        let fixed = Shape::fixed(&shape.sizes);
        let count = shape.sizes.iter().product::<usize>();
        let ty = fixed.ty();
        let first = self.names;
        let op = match self.choices.below(4) {
            0 => format!("arith.constant dense<{first}> : {ty}"),
            1 => {
                let bytes = String::from_iter(
                    (0..count).map(|at| format!("{:02X}000000", (first + 7 * at) % 256)),
                );
                format!("arith.constant dense<\"0x{bytes}\"> : {ty}")
            }
            2 => {
                let pair = [0, 1]
                    .map(|step| self.define(format!("arith.constant {} : i32", first + step)));
                format!(
                    "tensor.from_elements {} : {ty}",
                    list((0..count).map(|at| &pair[at % 3 % 2]))
                )
            }
            _ => {
                let [i, j, n] = [(); 3].map(|()| self.name());
                let rank = shape.sizes.len();
                let args = list([&i, &j][..rank].iter().map(|arg| format!("{arg}: index")));
                format!(
                    "tensor.generate {{ ^bb0({args}): {n} = arith.index_cast {i} : index to i32 tensor.yield {n} : i32 }} : {ty}"
                )
            }
        };
        let made = self.define_tensor(&fixed, op);
        self.cast(made, shape)
    }

    pub(super) fn slice(&mut self, whole: &Shape) -> Slice {
        let mut offsets = vec![];
        let mut sizes = vec![];
        let mut strides = vec![];
        let mut kept = vec![];
        let is_dynamic = self.choices.chance(20);
        let dropped = self.choices.below(5);
        for (dim, &size) in whole.sizes.iter().enumerate() {
            let is_dropped = dim == dropped && whole.sizes.len() > 1;
            let length = if is_dropped {
                1
            } else {
                self.choices.pick(&[2, size])
            };
            let stride = if size == 4 && length == 2 {
                self.choices.within(1..=2)
            } else {
                1
            };
            let room = size - (length - 1) * stride;
            offsets.push(if room > 1 && self.choices.chance(50) {
                self.subscript(room)
            } else {
                self.choices.below(room).to_string()
            });
            sizes.push(if is_dynamic && !is_dropped {
                format!("%c{length}")
            } else {
                length.to_string()
            });
            strides.push(stride);
            kept.extend((!is_dropped).then_some(length));
        }
        Slice {
            window: format!("[{}] [{}] [{}]", list(offsets), list(sizes), list(strides)),
            shape: Shape {
                sizes: kept,
                is_dynamic,
            },
        }
    }

    pub(super) fn extract_slice(
        &mut self,
        whole: &Tensor,
        Slice { window, shape }: &Slice,
    ) -> Tensor {
        self.define_tensor(
            shape,
            format!(
                "tensor.extract_slice {}{window} : {} to {}",
                whole.name,
                whole.ty(),
                shape.ty()
            ),
        )
    }

    /// A new version of a tensor.
    pub(super) fn update(&mut self, old: &Tensor) -> Tensor {
        let name = &old.name;
        let ty = old.ty();
        let shape = &old.shape;
        let op = match self.choices.below(10) {
            0 => format!(
                "tensor.insert {} into {name}[{}] : {ty}",
                self.number(),
                self.subscripts(shape)
            ),
            1 => format!(
                "linalg.fill ins({} : i32) outs({name} : {ty}) -> {ty}",
                self.number()
            ),
            2 | 3 => return self.generic(old),
            kind @ 4..=6 => {
                let slice = self.slice(shape);
                let part = if kind == 4 {
                    self.of(&slice.shape)
                } else {
                    let part = self.extract_slice(old, &slice);
                    self.nested(|this| this.evolve(&part))
                };
                format!(
                    "tensor.insert_slice {} into {name}{} : {} into {ty}",
                    part.name,
                    slice.window,
                    part.ty()
                )
            }
            7 if shape.sizes.len() == 2 => {
                let inner = self.choices.pick(&[4, 2]);
                let factors = [[shape.sizes[0], inner], [inner, shape.sizes[1]]]
                    .map(|sizes| self.of(&Shape::fixed(&sizes)));
                format!(
                    "linalg.matmul ins({} : {}) outs({name} : {ty}) -> {ty}",
                    names(&factors),
                    types(&factors)
                )
            }
            8 => format!(
                "bufferization.materialize_in_destination {} in {name} : ({ty}, {ty}) -> {ty}",
                self.of(shape).name
            ),
            _ => {
                let source = self.any();
                let padding = self.number();
                let from = self.subscripts(&source.shape);
                let to = self.subscripts(shape);
                let lanes = self.define(format!(
                    "vector.transfer_read {}[{from}], {padding} : {}, vector<3xi32>",
                    source.name,
                    source.ty()
                ));
                let write =
                    format!("vector.transfer_write {lanes}, {name}[{to}] : vector<3xi32>, {ty}");
                if self.choices.chance(40) {
                    let mask = self.define("vector.create_mask %c2 : vector<3xi1>");
                    format!("vector.mask {mask} {{ {write} }} : vector<3xi1> -> {ty}")
                } else {
                    write
                }
            }
        };
        self.define_tensor(shape, op)
    }

    /// A `linalg.generic` whose first result updates `output`. It may transpose an input, have a
    /// second output, and read a tensor from inside its region.
    fn generic(&mut self, output: &Tensor) -> Tensor {
        let shape = &output.shape;
        let rank = output.shape.sizes.len();
        let plain = if rank == 1 {
            "(i) -> (i)"
        } else {
            "(i, j) -> (i, j)"
        };
        let is_square = rank == 2 && shape.sizes[0] == shape.sizes[1];
        let inputs = Vec::from_iter((0..self.choices.within(1..=2)).map(|_| self.of(shape)));
        let mut outputs = vec![output.clone()];
        if self.choices.chance(25) {
            outputs.push(self.scratch(shape));
        }
        let mut maps = vec![plain; inputs.len() + outputs.len()];
        if is_square && self.choices.chance(30) {
            maps[0] = "(i, j) -> (j, i)";
        }
        let probe = self.any();
        let args = Vec::from_iter(maps.iter().map(|_| self.name()));
        let subscripts = self.subscripts(&probe.shape);
        let results = Vec::from_iter(outputs.iter().map(|_| self.fresh(shape)));
        self.line(format!(
            "{} = linalg.generic {{indexing_maps = [{}], iterator_types = [{}]}} ins({} : {}) outs({} : {}) {{",
            names(&results),
            list(maps.iter().map(|map| format!("affine_map<{map}>"))),
            list(vec!["\"parallel\""; rank]),
            names(&inputs),
            types(&inputs),
            names(&outputs),
            types(&outputs),
        ));
        self.line(format!(
            "^bb0({}):",
            list(args.iter().map(|arg| format!("{arg}: i32")))
        ));
        let other = match self.choices.below(4) {
            0 | 1 if !output.is_blank => args[inputs.len()].clone(),
            2 => self.define(format!(
                "tensor.extract {}[{subscripts}] : {}",
                probe.name,
                probe.ty()
            )),
            _ => args[inputs.len() - 1].clone(),
        };
        let sum = self.define(format!("arith.addi {}, {other} : i32", args[0]));
        self.line(format!(
            "linalg.yield {} : {}",
            list(&[sum, other][..outputs.len()]),
            list(vec!["i32"; outputs.len()])
        ));
        self.line(format!("}} -> ({})", types(&outputs)));
        self.tensors.extend(results.iter().cloned());
        results[0].clone()
    }

    /// A tensor that is made from another, and does not update it.
    pub(super) fn derive(&mut self, from: &Tensor) {
        let name = &from.name;
        let ty = from.ty();
        let shape = &from.shape;
        let fixed = Shape::fixed(&shape.sizes);
        match (self.choices.below(10), &shape.sizes[..]) {
            (0, _) => {
                let blank = self.scratch(shape);
                self.generic(&blank);
            }
            (1, _) => {
                let other = self.of(shape);
                self.define_tensor(shape, format!("arith.subi {name}, {} : {ty}", other.name));
            }
            (2, _) => {
                let other = self.of(shape);
                let condition = self.condition();
                self.define_tensor(
                    shape,
                    format!("arith.select {condition}, {name}, {} : {ty}", other.name),
                );
            }
            (3, _) => {
                _ = self.define_tensor(
                    shape,
                    format!("bufferization.alloc_tensor() copy({name}) : {ty}"),
                )
            }
            (4, [2, 2]) => {
                let flat = Shape {
                    sizes: vec![4],
                    ..*shape
                };
                self.define_tensor(
                    &flat,
                    format!(
                        "tensor.collapse_shape {name} [[0, 1]] : {ty} into {}",
                        flat.ty()
                    ),
                );
            }
            (4, [4]) => {
                let from = self.cast(from.clone(), &fixed);
                let square = Shape::fixed(SHAPES[2]);
                let types = format!("{} into {}", from.ty(), square.ty());
                self.define_tensor(
                    &square,
                    format!(
                        "tensor.expand_shape {} [[0, 1]] output_shape [2, 2] : {types}",
                        from.name
                    ),
                );
            }
            (5, [2, rest @ ..]) => {
                let other = self.of(shape);
                let joined = Shape {
                    sizes: [&[4], rest].concat(),
                    ..*shape
                };
                self.define_tensor(
                    &joined,
                    format!(
                        "tensor.concat dim(0) {name}, {} : ({ty}, {ty}) -> {}",
                        other.name,
                        joined.ty()
                    ),
                );
            }
            (6, [2]) => {
                let padding = self.number();
                let arg = self.name();
                let padded = Shape {
                    sizes: vec![4],
                    ..*shape
                };
                let region = format!("{{ ^bb0({arg}: index): tensor.yield {padding} : i32 }}");
                self.define_tensor(
                    &padded,
                    format!(
                        "tensor.pad {name} low[1] high[1] {region} : {ty} to {}",
                        padded.ty()
                    ),
                );
            }
            (6, &[rows, columns]) => {
                let output = self.scratch(&Shape {
                    sizes: vec![columns, rows],
                    ..*shape
                });
                let outs = format!("outs({} : {})", output.name, output.ty());
                self.define_tensor(
                    &output.shape,
                    format!("linalg.transpose ins({name} : {ty}) {outs} permutation = [1, 0]"),
                );
            }
            (7, &[rows, _]) => {
                let output = self.of(&Shape {
                    sizes: vec![rows],
                    ..*shape
                });
                let outs = format!("outs({} : {})", output.name, output.ty());
                self.define_tensor(
                    &output.shape,
                    format!(
                        "linalg.reduce {{ arith.addi }} ins({name} : {ty}) {outs} dimensions = [1]"
                    ),
                );
            }
            _ => {
                let slice = self.slice(shape);
                self.extract_slice(from, &slice);
            }
        }
    }

    /// Takes a tensor through a memref, which is then changed or freed.
    pub(super) fn cross_border(&mut self, from: &Tensor) {
        let from = self.cast(from.clone(), &Shape::fixed(&from.shape.sizes));
        let name = &from.name;
        let ty = from.ty();
        let memref = format!("memref{}", from.shape.inside());
        let number = self.number();
        let is_own = self.choices.chance(50);
        let buffer = if is_own {
            let buffer = self.define(format!("memref.alloca() : {memref}"));
            self.line(format!(
                "bufferization.materialize_in_destination {name} in writable {buffer} : ({ty}, {memref}) -> ()"
            ));
            buffer
        } else {
            self.define(format!("bufferization.to_buffer {name} : {ty} to {memref}"))
        };
        let subscripts = self.subscripts(&from.shape);
        let store = format!("memref.store {number}, {buffer}[{subscripts}] : {memref}");
        if is_own || self.choices.chance(50) {
            let flags = if is_own && self.choices.chance(50) {
                " restrict writable"
            } else {
                ""
            };
            self.define_tensor(
                &from.shape,
                format!("bufferization.to_tensor {buffer}{flags} : {memref} to {ty}"),
            );
            if self.choices.chance(50) {
                self.line(store);
            }
            if !is_own {
                self.line(format!("memref.dealloc {buffer} : {memref}"));
            }
        } else {
            self.line(store);
            let loaded = self.define(format!(
                "memref.load {buffer}[{}] : {memref}",
                list(vec!["%c1"; from.shape.sizes.len()])
            ));
            self.line(format!("vector.print {loaded} : i32"));
        }
    }
}
