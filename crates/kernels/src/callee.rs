//! Emitting code into a function of its own, and a call of that function in its place.
//!
//! ```text
//! %view = memref.view %arena[64]           func.call @callee(%arena, %x)
//! the code, which uses %view and %x
//! ```
//!
//! Constants and views are made again in the function. All else becomes an argument.

use inreg_analysis::{Columns, DeadCode};
use inreg_dialects::func;
use inreg_dialects::memref::{self, MemRef};
use inreg_ir::{
    Attr, Block, Body, Builder, Context, DYNAMIC, Name, Op, Point, Traits, Type, TypeKind, Value,
};
use inreg_rewrite::helpers::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// How long a chain of views is made again. In an unreachable block it may be a cycle.
const LONGEST_CHAIN: usize = 8;

/// A private function that is being built.
#[derive(Clone, Copy)]
pub(crate) struct Callee {
    pub(crate) function: Op,
    pub(crate) entry: Block,
}

impl Callee {
    /// An empty function, before the one that `e` emits into.
    pub(crate) fn new(e: &mut Builder<'_, '_>, name: Name, arguments: &[Type]) -> Self {
        let cx = e.cx();
        let caller = function_around(e);
        let (region, entry) = e.new_region(arguments);
        let e = &mut e.at(Point::Before(caller));
        let function = func::FuncOp::build(e, name, function_type(cx, arguments))
            .sym_visibility(cx.name("private"))
            .region(region)
            .build(&[]);
        Self { function, entry }
    }

    /// Gives the function an attribute without a value.
    pub(crate) fn mark(self, body: &mut Body<'_>, attribute: &str) {
        body.set_attr(self.function, body.cx().name(attribute), Some(Attr::UNIT));
    }

    /// Ends the function, whose code may use any value that is in scope at `e`, and calls it there.
    pub(crate) fn call(self, e: &mut Builder<'_, '_>, dead_code: &mut DeadCode) {
        func::ReturnOp::build(&mut e.at(Point::End(self.entry))).build(&[]);
        let first = e.body.first_op(self.entry).expect("it returns");
        let mut capture = Capture {
            entry: self.entry,
            inside: FxHashMap::default(),
            arguments: Vec::new(),
        };
        for op in Vec::from_iter(e.body.walk(self.function)) {
            for index in 0..e.body.operands(op).len() {
                let value = e.body.operands(op)[index];
                if !self.defines(e.body, value) {
                    let start = &mut e.at(Point::Before(first));
                    e.body.operands_mut(op)[index] = capture.value(start, value, LONGEST_CHAIN);
                }
            }
        }
        let kept = self.tidy(e.body, dead_code);
        let arguments = Vec::from_iter(kept.into_iter().map(|index| capture.arguments[index]));
        let name = func::FuncOp::new(e.body, self.function).sym_name();
        e.call(name, &arguments, &[]);
    }

    fn defines(self, body: &Body<'_>, value: Value) -> bool {
        let owner = body
            .defining_block(value)
            .and_then(|block| body.block_owner(block));
        owner.is_some_and(|op| {
            op == self.function || body.ancestors(op).any(|it| it == self.function)
        })
    }

    /// Drops the code and the arguments that the function does not need. Returns the positions of
    /// the other arguments.
    pub(crate) fn tidy(self, body: &mut Body<'_>, dead_code: &mut DeadCode) -> Vec<usize> {
        let cx = body.cx();
        dead_code.sweep(body, self.function, Columns::Keep);
        let used: FxHashSet<Value> = body
            .walk(self.function)
            .flat_map(|op| body.operands(op))
            .copied()
            .collect();
        let arguments = body.args(self.entry);
        let kept =
            Vec::from_iter((0..arguments.len()).filter(|&index| used.contains(&arguments[index])));
        body.retain_args(self.entry, |index| kept.binary_search(&index).is_ok());
        let types = Vec::from_iter(body.types(body.args(self.entry)));
        body.set_attr(
            self.function,
            cx.name(func::FuncOp::FUNCTION_TYPE),
            Some(cx.type_attr(function_type(cx, &types))),
        );
        let is_bare = |&ty: &Type| {
            MemRef::of(cx, ty).is_none_or(|ty| ty.layout.is_none() && !ty.shape.contains(&DYNAMIC))
        };
        if types.iter().all(is_bare) {
            self.mark(body, "llvm.bareptr");
        }
        kept
    }
}

/// The values from outside that a function uses.
struct Capture {
    entry: Block,
    /// What stands for each in the function.
    inside: FxHashMap<Value, Value>,
    /// Those that it is passed.
    arguments: Vec<Value>,
}

impl Capture {
    /// What stands for a value. Up to `chain` ops in a row may be copied to the builder's point.
    fn value(&mut self, e: &mut Builder<'_, '_>, outside: Value, chain: usize) -> Value {
        if let Some(&inside) = self.inside.get(&outside) {
            return inside;
        }
        let source = e.body.defining_op(outside);
        if let Some(op) = source.filter(|&op| chain > 0 && is_free(e.body, op)) {
            for operand in e.body.operands(op).to_vec() {
                self.value(e, operand, chain - 1);
            }
            e.copy(op, &mut self.inside);
            return self.inside[&outside];
        }
        let argument = e.body.add_arg(self.entry, e.ty(outside), e.location);
        self.inside.insert(outside, argument);
        self.arguments.push(outside);
        argument
    }
}

/// Whether repeating an op costs less than passing its result.
fn is_free(body: &Body<'_>, op: Op) -> bool {
    use memref::{COLLAPSE_SHAPE, EXPAND_SHAPE, GET_GLOBAL, REINTERPRET_CAST, SUBVIEW, VIEW};
    body.has(op, Traits::CONSTANT)
        || matches!(
            body.kind(op),
            COLLAPSE_SHAPE | EXPAND_SHAPE | GET_GLOBAL | REINTERPRET_CAST | SUBVIEW | VIEW
        )
}

/// The function that a builder emits into.
pub(crate) fn function_around(e: &Builder<'_, '_>) -> Op {
    let owner = match e.point {
        Point::Before(op) => e.body.parent(op),
        Point::End(block) => e.body.block_owner(block),
    };
    let mut around = owner
        .into_iter()
        .flat_map(|op| [op].into_iter().chain(e.body.ancestors(op)));
    around
        .find(|&op| e.body.has(op, Traits::FUNCTION))
        .expect("kernels are emitted into functions")
}

fn function_type(cx: &Context, inputs: &[Type]) -> Type {
    cx.intern_type(TypeKind::Function {
        inputs,
        results: &[],
    })
}
