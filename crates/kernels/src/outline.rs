//! Moving a group of ops into a function of its own.
//!
//! ```text
//! linalg.fill ins(%zero) outs(%c)           func.call @inreg_kernel_0(%c, %a, %b)
//! linalg.matmul ins(%a, %b) outs(%c)
//! ```
//!
//! Groups of one form share the function, so code grows with the number of distinct layers. The
//! call also keeps streaming mode and ZA out of the user's function, whatever that does with them.

use inreg_dialects::linalg::Structured;
use inreg_dialects::{arith, func};
use inreg_ir::{Attr, Body, Builder, Name, Op, OpKind, Point, Type, Value};
use inreg_rewrite::helpers::*;
use rustc_hash::FxHashMap;

use crate::callee::Callee;
use crate::group::Group;

/// All that a kernel depends on. Groups with equal forms can share one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Form {
    /// The ops, written out with their values numbered.
    tokens: Vec<Token>,
    /// The pairs of arguments that may share memory.
    pub(crate) overlaps: Vec<[usize; 2]>,
    /// The arguments whose elements are known.
    pub(crate) constants: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Token {
    Op(OpKind),
    Group(u32),
    Attr(Name, Attr),
    Definition(Type),
    Argument(Type),
    Constant(Attr),
    Use(usize),
}

/// What a group uses from outside.
#[derive(Default)]
pub(crate) struct Captures {
    /// The values that it must be passed.
    pub(crate) arguments: Vec<Value>,
    /// The scalar constants, which are copied.
    constants: Vec<Op>,
}

/// What a kernel may assume about its function's arguments.
pub(crate) struct Facts {
    overlaps: Vec<[Value; 2]>,
    pub(crate) constants: Vec<Value>,
}

impl Facts {
    pub(crate) fn may_overlap(&self, a: Value, b: Value) -> bool {
        a == b || self.overlaps.contains(&[a, b]) || self.overlaps.contains(&[b, a])
    }
}

impl Form {
    /// The form of a group, as yet with no overlaps and no constants. No op in its regions has a
    /// region.
    pub(crate) fn of(body: &Body<'_>, group: Group) -> (Self, Captures) {
        let mut tokens = Vec::new();
        let mut captures = Captures::default();
        let mut numbers = FxHashMap::<Value, usize>::default();
        for op in group.ops().flat_map(|op| body.walk(op)) {
            tokens.push(Token::Op(body.kind(op)));
            tokens.extend(body.group_sizes(op).iter().map(|&size| Token::Group(size)));
            tokens.extend(
                body.attrs(op)
                    .iter()
                    .map(|attr| Token::Attr(attr.name, attr.value)),
            );
            for &operand in body.operands(op) {
                let next = numbers.len();
                let number = *numbers.entry(operand).or_insert_with(|| {
                    tokens.push(captures.add(body, operand));
                    next
                });
                tokens.push(Token::Use(number));
            }
            let entry = body
                .regions(op)
                .first()
                .and_then(|&region| body.entry(region));
            for &value in body
                .results(op)
                .iter()
                .chain(entry.map_or(&[][..], |block| body.args(block)))
            {
                numbers.insert(value, numbers.len());
                tokens.push(Token::Definition(body.ty(value)));
            }
        }
        (
            Self {
                tokens,
                overlaps: Vec::new(),
                constants: Vec::new(),
            },
            captures,
        )
    }
}

impl Captures {
    fn add(&mut self, body: &Body<'_>, value: Value) -> Token {
        let is_scalar = body.cx().ty(body.ty(value)).element().is_none();
        match body
            .defining_op(value)
            .and_then(|op| arith::ConstantOp::of(body, op))
        {
            Some(constant) if is_scalar => {
                self.constants.push(constant.op);
                Token::Constant(constant.value())
            }
            _ => {
                self.arguments.push(value);
                Token::Argument(body.ty(value))
            }
        }
    }
}

/// A private function that holds copies of a group's ops.
pub(crate) struct Outlined {
    pub(crate) callee: Callee,
    /// The copies. Their regions use scalar operands directly, not through arguments.
    pub(crate) group: Group,
    pub(crate) facts: Facts,
}

impl Outlined {
    /// Builds the function, before the one that `e` emits into.
    pub(crate) fn new(
        e: &mut Builder<'_, '_>,
        name: Name,
        group: Group,
        form: &Form,
        captures: &Captures,
    ) -> Self {
        let types = e.types(&captures.arguments);
        let callee = Callee::new(e, name, &types);
        let entry = callee.entry;
        let arguments = e.body.args(entry).to_vec();
        let mut copies = FxHashMap::from_iter(
            captures
                .arguments
                .iter()
                .copied()
                .zip(arguments.iter().copied()),
        );
        let e = &mut e.at(Point::End(entry));
        for &constant in &captures.constants {
            e.copy(constant, &mut copies);
        }
        let mut copy = |op| {
            let copy = e.copy(op, &mut copies);
            forward_scalars(e.body, copy);
            copy
        };
        let group = Group {
            fill: group.fill.map(&mut copy),
            main: copy(group.main),
            epilogue: group.epilogue.map(&mut copy),
        };
        func::ReturnOp::build(e).build(&[]);
        let facts = Facts {
            overlaps: form
                .overlaps
                .iter()
                .map(|pair| pair.map(|it| arguments[it]))
                .collect(),
            constants: form.constants.iter().map(|&it| arguments[it]).collect(),
        };
        Self {
            callee,
            group,
            facts,
        }
    }
}

/// Makes the region of a structured op use its scalar operands in place of their arguments.
fn forward_scalars(body: &mut Body<'_>, op: Op) {
    let Some(view) = Structured::of(body, op) else {
        return;
    };
    let pairs = body
        .args(view.block)
        .iter()
        .copied()
        .zip(view.inputs.iter().copied());
    let scalars = FxHashMap::from_iter(
        pairs.filter(|&(argument, input)| body.ty(argument) == body.ty(input)),
    );
    for inner in Vec::from_iter(body.ops(view.block)) {
        for operand in body.operands_mut(inner) {
            *operand = *scalars.get(operand).unwrap_or(operand);
        }
    }
}
