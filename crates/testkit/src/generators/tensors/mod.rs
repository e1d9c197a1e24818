//! Whole programs on tensors, for bufferization: updates, slices, loops, branches and calls, among
//! which old values are used again at random. They print some of their tensors, and leave others
//! dead so that memory can be reused.

mod control;
mod ops;

use super::list;
use crate::Choices;
use crate::generators::lines::Lines;

const SHAPES: [&[usize]; 5] = [&[4, 4], &[4], &[2, 2], &[2], &[2, 4]];

/// A tensor type of `i32`, with the sizes that its values have.
#[derive(Clone, PartialEq)]
struct Shape {
    sizes: Vec<usize>,
    is_dynamic: bool,
}

impl Shape {
    fn fixed(sizes: &[usize]) -> Self {
        Self {
            sizes: sizes.to_vec(),
            is_dynamic: false,
        }
    }

    /// The type without its name.
    fn inside(&self) -> String {
        let size = |size: &usize| {
            if self.is_dynamic {
                "?x".to_owned()
            } else {
                format!("{size}x")
            }
        };
        format!("<{}i32>", String::from_iter(self.sizes.iter().map(size)))
    }

    fn ty(&self) -> String {
        format!("tensor{}", self.inside())
    }
}

#[derive(Clone)]
struct Tensor {
    name: String,
    shape: Shape,
    /// Its elements are undefined, so it may only be overwritten.
    is_blank: bool,
}

impl Tensor {
    fn ty(&self) -> String {
        self.shape.ty()
    }
}

fn names(tensors: &[Tensor]) -> String {
    list(tensors.iter().map(|tensor| &tensor.name))
}

fn types(tensors: &[Tensor]) -> String {
    list(tensors.iter().map(Tensor::ty))
}

#[derive(Clone)]
struct Function {
    name: String,
    inputs: Vec<Shape>,
    results: Vec<Shape>,
}

struct Writer<'c> {
    choices: &'c mut Choices,
    text: String,
    names: usize,
    depth: usize,
    /// What is in scope.
    tensors: Vec<Tensor>,
    /// Values of type `index` that are 0, 1 or 2.
    indices: Vec<String>,
    functions: Vec<Function>,
}

impl AsMut<Choices> for Writer<'_> {
    fn as_mut(&mut self) -> &mut Choices {
        self.choices
    }
}

pub(super) fn generate(choices: &mut Choices) -> String {
    let text = "func.func private @printMemrefI32(tensor<*xi32>)\n".to_owned();
    let mut writer = Writer {
        choices,
        text,
        names: 0,
        depth: 1,
        tensors: vec![],
        indices: vec![],
        functions: vec![],
    };
    Choices::repeat(&mut writer, 1, Writer::function);
    writer.text.push_str("func.func @main() {\n");
    writer.start_function();
    writer.statements(9);
    writer.show_some();
    writer.text + "  return\n}\n"
}

impl Lines for Writer<'_> {
    fn listing(&mut self) -> (&mut String, &mut usize, usize) {
        (&mut self.text, &mut self.names, self.depth)
    }
}

impl Writer<'_> {
    /// A name for a tensor that is not in scope yet.
    fn fresh(&mut self, shape: &Shape) -> Tensor {
        Tensor {
            name: self.name(),
            shape: shape.clone(),
            is_blank: false,
        }
    }

    fn define_tensor(&mut self, shape: &Shape, op: impl AsRef<str>) -> Tensor {
        let tensor = self.fresh(shape);
        self.line(format!("{} = {}", tensor.name, op.as_ref()));
        self.tensors.push(tensor.clone());
        tensor
    }

    fn start_function(&mut self) {
        (0..=4)
            .for_each(|number| self.line(format!("%c{number} = arith.constant {number} : index")));
        self.indices = Vec::from(["%c0", "%c1", "%c2"].map(str::to_owned));
    }

    fn shape(&mut self) -> Shape {
        Shape {
            sizes: self.choices.pick(&SHAPES).to_vec(),
            is_dynamic: self.choices.chance(25),
        }
    }

    /// One of the tensors that `fits` admits, most often the latest.
    fn find(&mut self, fits: impl Fn(&Tensor) -> bool) -> Option<Tensor> {
        let fitting = Vec::from_iter(
            self.tensors
                .iter()
                .rev()
                .filter(|tensor| fits(tensor))
                .cloned(),
        );
        let count = if self.choices.chance(50) {
            fitting.len()
        } else {
            1
        };
        self.choices.any(fitting.into_iter().take(count))
    }

    /// Any tensor that may be read.
    fn any(&mut self) -> Tensor {
        self.find(|tensor| !tensor.is_blank)
            .unwrap_or_else(|| self.source(&Shape::fixed(SHAPES[0])))
    }

    /// A tensor of this type that may be read.
    fn of(&mut self, shape: &Shape) -> Tensor {
        match self.find(|tensor| !tensor.is_blank && tensor.shape.sizes == shape.sizes) {
            Some(found) => self.cast(found, shape),
            None => self.source(shape),
        }
    }

    /// A tensor of this type whose elements do not matter.
    fn scratch(&mut self, shape: &Shape) -> Tensor {
        let old = self
            .find(|tensor| tensor.shape == *shape)
            .filter(|_| self.choices.chance(70));
        old.unwrap_or_else(|| {
            let sizes = list(
                shape
                    .sizes
                    .iter()
                    .filter(|_| shape.is_dynamic)
                    .map(|size| format!("%c{size}")),
            );
            let blank = Tensor {
                is_blank: true,
                ..self.fresh(shape)
            };
            self.line(format!(
                "{} = tensor.empty({sizes}) : {}",
                blank.name,
                shape.ty()
            ));
            self.tensors.push(blank.clone());
            blank
        })
    }

    fn cast(&mut self, tensor: Tensor, shape: &Shape) -> Tensor {
        if tensor.shape == *shape {
            return tensor;
        }
        self.define_tensor(
            shape,
            format!(
                "tensor.cast {} : {} to {}",
                tensor.name,
                tensor.ty(),
                shape.ty()
            ),
        )
    }

    /// A subscript below `size`.
    fn subscript(&mut self, size: usize) -> String {
        let index = self.choices.pick(&self.indices);
        if size > 2 {
            index
        } else {
            self.define(format!("arith.remui {index}, %c{size} : index"))
        }
    }

    fn subscripts(&mut self, shape: &Shape) -> String {
        list(shape.sizes.iter().map(|&size| self.subscript(size)))
    }

    fn number(&mut self) -> String {
        if self.choices.chance(30) {
            let tensor = self.any();
            let subscripts = self.subscripts(&tensor.shape);
            return self.define(format!(
                "tensor.extract {}[{subscripts}] : {}",
                tensor.name,
                tensor.ty()
            ));
        }
        self.define(format!("arith.constant {} : i32", self.names))
    }

    fn condition(&mut self) -> String {
        let [a, b] = [(); 2].map(|()| self.choices.pick(&self.indices));
        self.define(format!("arith.cmpi ule, {a}, {b} : index"))
    }

    fn show(&mut self, tensor: &Tensor) {
        let unranked = self.define(format!(
            "tensor.cast {} : {} to tensor<*xi32>",
            tensor.name,
            tensor.ty()
        ));
        self.line(format!(
            "func.call @printMemrefI32({unranked}) : (tensor<*xi32>) -> ()"
        ));
    }

    fn show_some(&mut self) {
        for _ in 0..self.choices.within(1..=3) {
            let tensor = self.any();
            self.show(&tensor);
        }
    }

    fn statements(&mut self, average: u32) {
        Choices::repeat(self, average, |this| {
            let tensor = this.any();
            match this.choices.weighted(&[
                (2, 0),
                (8, 1),
                (5, 2),
                (1, 3),
                (if this.depth < 4 { 3 } else { 0 }, 4),
            ]) {
                0 => this.show(&tensor),
                1 => _ = this.update(&tensor),
                2 => this.derive(&tensor),
                3 => this.cross_border(&tensor),
                _ => _ = this.control(&tensor),
            }
        });
    }
}
