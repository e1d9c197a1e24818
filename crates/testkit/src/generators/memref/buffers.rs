//! Allocations, views and accesses. Every index is in bounds.

use super::super::list;
use super::{Focus, TYPES, Writer};
use crate::generators::lines::Lines;

#[derive(Clone)]
pub(super) struct Buffer {
    name: String,
    element: &'static str,
    sizes: Vec<usize>,
    /// The strides and the offset, unless the layout is the identity.
    layout: Option<(Vec<usize>, usize)>,
    /// Whether the type hides the sizes.
    is_dynamic: bool,
    /// The allocation that it is a view of, if only one is possible.
    root: Option<String>,
    /// Whether all of it is written. What is read from other buffers must not steer the program.
    is_written: bool,
}

fn dense_strides(sizes: &[usize]) -> Vec<usize> {
    (1..=sizes.len())
        .map(|inner| sizes[inner..].iter().product())
        .collect()
}

impl Buffer {
    fn new(name: String, element: &'static str, sizes: &[usize]) -> Self {
        Self {
            root: Some(name.clone()),
            name,
            element,
            sizes: sizes.into(),
            layout: None,
            is_dynamic: false,
            is_written: true,
        }
    }

    /// Arguments may overlap each other.
    pub(super) fn argument(name: &str) -> Self {
        Self {
            root: Some("arguments".to_owned()),
            ..Self::new(name.to_owned(), "i32", &[4])
        }
    }

    fn ty(&self) -> String {
        let shape = self.sizes.iter().map(|size| {
            if self.is_dynamic {
                "?x".to_owned()
            } else {
                format!("{size}x")
            }
        });
        let layout = self
            .layout
            .iter()
            .map(|(strides, offset)| format!(", strided<[{}], offset: {offset}>", list(strides)));
        format!(
            "memref<{}{}{}>",
            String::from_iter(shape),
            self.element,
            String::from_iter(layout)
        )
    }

    fn strides(&self) -> (Vec<usize>, usize) {
        self.layout
            .clone()
            .unwrap_or_else(|| (dense_strides(&self.sizes), 0))
    }

    fn count(&self) -> usize {
        self.sizes.iter().product()
    }

    fn is_scalar(&self) -> bool {
        !self.element.starts_with("vector")
    }
}

impl Writer<'_> {
    /// A buffer that passes a test; a later one is likelier.
    fn buffer(&mut self, test: impl Fn(&Buffer) -> bool) -> Option<Buffer> {
        let fit = Vec::from_iter(
            self.scope
                .buffers
                .iter()
                .rev()
                .filter(|buffer| test(buffer)),
        );
        let likelier = fit
            .iter()
            .filter(|buffer| buffer.name.starts_with("%v"))
            .take(4);
        self.choices
            .any(likelier.clone().chain(likelier).chain(&fit))
            .map(|&buffer| buffer.clone())
    }

    pub(super) fn allocate(&mut self) {
        self.allocate_with("memref.alloca");
    }

    fn allocate_with(&mut self, op: &str) -> Buffer {
        let arrays = if self.focus == Focus::Views { 12 } else { 1 };
        let shapes: [(u32, &[usize]); 7] = [
            (14, &[]),
            (3, &[1]),
            (1, &[1, 1]),
            (arrays, &[4]),
            (arrays, &[2, 3]),
            (arrays / 2, &[2]),
            (arrays / 4, &[2, 1, 2]),
        ];
        let sizes = self.choices.weighted(&shapes);
        let element = self.choices.weighted(&TYPES);
        let mut buffer = Buffer::new(self.name(), element, sizes);
        self.line(format!("{} = {op}() : {}", buffer.name, buffer.ty()));
        buffer.is_written = !self.choices.chance(20);
        for flat in (0..buffer.count()).filter(|_| buffer.is_written) {
            let position = dense_strides(sizes)
                .into_iter()
                .zip(sizes)
                .map(|(stride, size)| flat / stride % size);
            let value = if flat == 0 {
                self.value(element)
            } else {
                self.constant(element)
            };
            let indices = list(Vec::from_iter(position.map(|index| self.index(index))));
            self.line(format!(
                "memref.store {value}, {}[{indices}] : {}",
                buffer.name,
                buffer.ty()
            ));
        }
        self.scope.buffers.push(buffer.clone());
        buffer
    }

    /// A heap buffer that lives for a few statements.
    pub(super) fn on_heap(&mut self) {
        let outside = self.scope.clone();
        let buffer = self.allocate_with("memref.alloc");
        // A box from outside must not be left holding it.
        self.scope.boxes.clear();
        self.depth += 1;
        self.statements();
        self.depth -= 1;
        self.line(format!("memref.dealloc {} : {}", buffer.name, buffer.ty()));
        self.scope = outside;
    }

    /// `%buffer[...]`, with room for `lanes` elements in the last dimension.
    fn subscripted(&mut self, buffer: &Buffer, is_affine: bool, lanes: usize) -> String {
        let mut indices = Vec::new();
        for (dimension, &size) in buffer.sizes.iter().enumerate() {
            let size = if dimension + 1 == buffer.sizes.len() {
                size + 1 - lanes
            } else {
                size
            };
            let counters = self
                .scope
                .counters
                .iter()
                .filter(|counter| (counter.1 || !is_affine) && (is_affine || size >= 3));
            let counter = self.choices.any(counters.map(|counter| counter.0.clone()));
            let fixed = self.choices.below(size);
            indices.push(
                match (counter.filter(|_| self.choices.chance(25)), is_affine) {
                    (Some(counter), true) if size >= 3 => {
                        format!("{counter} + {}", fixed.min(size - 3))
                    }
                    (Some(counter), true) => format!("{counter} mod {size}"),
                    (Some(counter), false) => counter,
                    (None, true) => fixed.to_string(),
                    (None, false) if self.choices.chance(3) => self.dynamic_index(size),
                    (None, false) => self.index(fixed),
                },
            );
        }
        format!("{}[{}]", buffer.name, list(indices))
    }

    /// The dialect and the rest of an access to one element.
    fn element(&mut self, buffer: &Buffer) -> (&'static str, String) {
        let is_affine = self.choices.chance(35);
        (
            if is_affine { "affine" } else { "memref" },
            format!(
                "{} : {}",
                self.subscripted(buffer, is_affine, 1),
                buffer.ty()
            ),
        )
    }

    fn read(&mut self, buffer: &Buffer) -> String {
        let (dialect, element) = self.element(buffer);
        self.define(format!("{dialect}.load {element}"))
    }

    fn write(&mut self, buffer: &Buffer, value: &str) {
        let (dialect, element) = self.element(buffer);
        self.line(format!("{dialect}.store {value}, {element}"));
    }

    pub(super) fn read_integer(&mut self) -> String {
        let buffer = self
            .buffer(|buffer| buffer.element == "i32")
            .expect("the arguments are such buffers");
        self.read(&buffer)
    }

    pub(super) fn load(&mut self) {
        let Some(buffer) = self.buffer(|_| true) else {
            return;
        };
        let value = self.read(&buffer);
        match self.choices.weighted(&[(6, 0), (2, 1), (2, 2)]) {
            0 => self.observe(&value, buffer.element),
            // From one buffer straight to another, or to itself.
            1 => {
                let target = self.buffer(|target| {
                    target.element == buffer.element && (buffer.is_written || !target.is_written)
                });
                target.inspect(|target| self.write(target, &value));
            }
            _ => {}
        }
        self.scope
            .values
            .extend(buffer.is_written.then_some((value, buffer.element)));
    }

    pub(super) fn store(&mut self) {
        let Some(buffer) = self.buffer(|_| true) else {
            return;
        };
        let value = self.value(buffer.element);
        self.write(&buffer, &value);
    }

    /// Sets the low byte of an element and keeps the rest, which may be unwritten, as for a
    /// bit-field.
    pub(super) fn update_bits(&mut self) {
        let Some(buffer) = self.buffer(|buffer| buffer.element == "i32") else {
            return;
        };
        let (dialect, element) = self.element(&buffer);
        let low = self.constant("i32");
        let old = self.define(format!("{dialect}.load {element}"));
        let mask = self.define("arith.constant -256 : i32");
        let kept = self.define(format!("arith.andi {old}, {mask} : i32"));
        let new = self.define(format!("arith.ori {kept}, {low} : i32"));
        self.line(format!("{dialect}.store {new}, {element}"));
    }

    pub(super) fn update_atomically(&mut self) {
        let Some(buffer) = self.buffer(|buffer| buffer.element == "i32") else {
            return;
        };
        let value = self.value("i32");
        let element = self.subscripted(&buffer, false, 1);
        let old = self.define(format!(
            "memref.atomic_rmw addi {value}, {element} : (i32, {}) -> i32",
            buffer.ty()
        ));
        self.observe(&old, "i32");
    }

    pub(super) fn escape(&mut self) {
        self.buffer(|buffer| buffer.element != "i1")
            .inspect(|buffer| self.observe(&buffer.name, &buffer.ty()));
    }

    /// Puts a buffer in a new memref of memrefs or in an old one, or takes one out.
    pub(super) fn use_box(&mut self) {
        let known = self.choices.any(self.scope.boxes.clone());
        let (name, held) = match known.filter(|_| self.choices.chance(70)) {
            Some((name, held)) if self.choices.chance(70) => {
                let name = self.define(format!("memref.load {name}[] : memref<{}>", held.ty()));
                return self.scope.buffers.push(Buffer {
                    name,
                    root: None,
                    ..held
                });
            }
            Some(known) => known,
            None => {
                let Some(held) = self.buffer(|buffer| buffer.is_written) else {
                    return;
                };
                let name = self.define(format!("memref.alloca() : memref<{}>", held.ty()));
                self.line(format!(
                    "memref.store {}, {name}[] : memref<{}>",
                    held.name,
                    held.ty()
                ));
                return self.scope.boxes.push((name, held));
            }
        };
        // Only a buffer that is older than the box is sure to outlive it.
        let age = |name: &str| name[2..].parse::<usize>().unwrap_or(0);
        if let Some(new) = self.buffer(|new| {
            new.is_written
                && new.sizes == held.sizes
                && new.ty() == held.ty()
                && age(&new.name) < age(&name)
        }) {
            self.line(format!(
                "memref.store {}, {name}[] : memref<{}>",
                new.name,
                held.ty()
            ));
        }
    }

    pub(super) fn choose_buffer(&mut self) {
        let Some(first) = self.buffer(|_| true) else {
            return;
        };
        let is_alike = |other: &Buffer| {
            other.ty() == first.ty()
                && other.sizes == first.sizes
                && other.is_written == first.is_written
        };
        let (Some(second), condition) = (self.buffer(is_alike), self.condition()) else {
            return;
        };
        let name = self.define(format!(
            "arith.select {condition}, {}, {} : {}",
            first.name,
            second.name,
            first.ty()
        ));
        self.scope.buffers.push(Buffer {
            name,
            root: None,
            ..first
        });
    }

    pub(super) fn copy(&mut self) {
        let Some(source) = self.buffer(|buffer| buffer.root.is_some()) else {
            return;
        };
        let fits = |target: &Buffer| {
            (&target.sizes, target.element) == (&source.sizes, source.element)
                && target.root.is_some()
                && target.root != source.root
                && (source.is_written || !target.is_written)
        };
        let target = self
            .buffer(fits)
            .filter(|_| self.choices.chance(70))
            .unwrap_or_else(|| {
                let new = Buffer {
                    is_written: source.is_written,
                    ..Buffer::new(self.name(), source.element, &source.sizes)
                };
                self.line(format!("{} = memref.alloca() : {}", new.name, new.ty()));
                self.scope.buffers.push(new.clone());
                new
            });
        self.line(format!(
            "memref.copy {}, {} : {} to {}",
            source.name,
            target.name,
            source.ty(),
            target.ty()
        ));
    }

    pub(super) fn fill(&mut self) {
        let Some(buffer) = self.buffer(Buffer::is_scalar) else {
            return;
        };
        let value = self.value(buffer.element);
        self.line(format!(
            "linalg.fill ins({value} : {}) outs({} : {})",
            buffer.element,
            buffer.name,
            buffer.ty()
        ));
    }

    /// Loads or stores a vector that lies along the last dimension.
    pub(super) fn move_vector(&mut self) {
        let is_row =
            |buffer: &Buffer| buffer.element == "i32" && buffer.strides().0.last() == Some(&1);
        let Some(buffer) = self.buffer(is_row) else {
            return;
        };
        let row = buffer.sizes[buffer.sizes.len() - 1];
        let is_affine = self.choices.chance(40);
        let lanes = row - self.choices.below(row);
        let ty = format!("vector<{lanes}xi32>");
        let op = if is_affine {
            "affine.vector_"
        } else {
            "vector."
        };
        let rest = format!(
            "{} : {}, {ty}",
            self.subscripted(&buffer, is_affine, lanes),
            buffer.ty()
        );
        if self.choices.chance(50) {
            let value = self.define(format!(
                "arith.constant dense<[{}]> : {ty}",
                list((0..lanes).map(|lane| 7 * self.names + lane))
            ));
            self.line(format!("{op}store {value}, {rest}"));
        } else {
            let value = self.define(format!("{op}load {rest}"));
            self.observe(&value, &ty);
        }
    }

    pub(super) fn view(&mut self) {
        let Some(source) = self.buffer(|buffer| !buffer.is_dynamic) else {
            return;
        };
        let name = &source.name;
        let rank = source.sizes.len();
        let count = source.count();
        let is_dense = source.layout.is_none();
        let mut view = source.clone();
        let op = match self.choices.below(7) {
            1 if rank > 0 => {
                view.is_dynamic = true;
                format!("memref.cast {name} : {} to", source.ty())
            }
            2 if is_dense && rank > 1 => {
                view.sizes = vec![count];
                format!(
                    "memref.collapse_shape {name} [[{}]] : {} into",
                    list(0..rank),
                    source.ty()
                )
            }
            3 if is_dense && rank == 1 && count % 2 == 0 => {
                view.sizes = vec![count / 2, 2];
                format!(
                    "memref.expand_shape {name} [[0, 1]] output_shape [{}] : {} into",
                    list(&view.sizes),
                    source.ty()
                )
            }
            4 if is_dense && rank > 0 => {
                // The same elements, transposed or from an offset on.
                let (sizes, strides, offset) = match self.choices.below(count) {
                    0 if count % 2 == 0 => (vec![2, count / 2], vec![1, 2], 0),
                    offset => (vec![count - offset], vec![1], offset),
                };
                let window = format!(
                    "offset: [{offset}], sizes: [{}], strides: [{}]",
                    list(&sizes),
                    list(&strides)
                );
                (view.sizes, view.layout) = (sizes, Some((strides, offset)));
                format!(
                    "memref.reinterpret_cast {name} to {window} : {} to",
                    source.ty()
                )
            }
            5 => return self.view_of_bytes(),
            _ if rank > 0 => self.subview(&source, &mut view),
            _ => format!("memref.cast {name} : {} to", source.ty()),
        };
        view.name = self.define(format!("{op} {}", view.ty()));
        self.scope.buffers.push(view);
    }

    fn subview(&mut self, source: &Buffer, view: &mut Buffer) -> String {
        let (mut strides, mut offset) = source.strides();
        let mut starts = Vec::new();
        let mut steps = Vec::new();
        for (size, stride) in view.sizes.iter_mut().zip(&mut strides) {
            let start = self.choices.below(*size);
            let step = self.choices.pick(&[1, 1, 2]);
            let most = (*size - start).div_ceil(step);
            (*size, offset, *stride) = (
                most - self.choices.below(most),
                offset + start * *stride,
                *stride * step,
            );
            starts.push(start);
            steps.push(step);
        }
        let op = format!(
            "memref.subview {}[{}] [{}] [{}] : {} to",
            source.name,
            list(starts),
            list(&view.sizes),
            list(steps),
            source.ty()
        );
        if self.choices.chance(50) {
            let kept = view
                .sizes
                .iter()
                .zip(strides)
                .filter(|&(&size, _)| size != 1);
            (view.sizes, strides) = kept.map(|(&size, stride)| (size, stride)).unzip();
        }
        view.layout = Some((strides, offset));
        op
    }

    /// Twelve bytes, and two views of other types that may overlap.
    fn view_of_bytes(&mut self) {
        let mut bytes = Buffer::new(self.name(), "i8", &[12]);
        self.line(format!(
            "{} = memref.alloca() {{alignment = 8}} : {}",
            bytes.name,
            bytes.ty()
        ));
        bytes.is_written = false;
        for _ in 0..2 {
            let (element, count, shift) = self.choices.pick(&[
                ("i32", 2, 0),
                ("i32", 2, 4),
                ("i32", 1, 8),
                ("f32", 1, 4),
                ("i64", 1, 0),
            ]);
            let shift = self.index(shift);
            let mut view = Buffer {
                element,
                sizes: vec![count],
                ..bytes.clone()
            };
            view.name = self.define(format!(
                "memref.view {}[{shift}][] : {} to {}",
                bytes.name,
                bytes.ty(),
                view.ty()
            ));
            let value = self.value(element);
            self.write(&view, &value);
            self.scope.buffers.push(view);
        }
        self.scope.buffers.push(bytes);
    }
}
