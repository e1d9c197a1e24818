//! The loops of a nest, with estimates of their trips.

use std::rc::Rc;

use inreg_ir::{Body, Value};
use rustc_hash::FxHashMap;

use super::Loops;
use super::kernel::Kernel;
use crate::emit::control::loop_args;
use crate::model::linear::{Linear, Var};
use crate::model::scopes::Scope;
use crate::model::vars::{Extreme, VarKind, Vars};
use crate::prove::Prover;
use crate::reorder::jam::Shape;
use crate::reorder::nests::{counted, outermost_loops};
use crate::reorder::writer::Range;

/// The value that a symbol is taken to have, and the trips of a loop between two symbols.
const TYPICAL_SIZE: f64 = 128.0;

/// How many trips a loop makes.
#[derive(Clone, Copy)]
pub(super) enum Trips {
    Exactly(i64),
    OnAverage(f64),
}

impl Trips {
    pub(super) fn average(self) -> f64 {
        match self {
            Self::Exactly(trips) => trips as f64,
            Self::OnAverage(trips) => trips,
        }
    }
}

/// A loop, and the loops or the kernel inside it.
#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) scope: Scope,
    pub(super) induction: Value,
    /// Its depth in the nest as it is now, which names it also in another order.
    pub(super) depth: usize,
    pub(super) trips: Trips,
    /// The outer loops that its bounds vary with, and those whose copies can share it.
    pub(super) bounded_by: Loops,
    pub(super) shared_under: Loops,
    pub(super) inner: Vec<Node>,
    pub(super) kernel: Option<Rc<Kernel>>,
}

impl Node {
    pub(crate) fn of(body: &Body<'_>, prover: &mut Prover<'_>, root: Scope) -> Self {
        TreeBuilder {
            body,
            prover,
            path: Vec::new(),
            shapes: Vec::new(),
            averages: FxHashMap::default(),
        }
        .node(root)
    }

    /// For each innermost loop, the loops from this one down to it.
    pub(crate) fn paths(&self) -> Vec<Vec<&Node>> {
        if self.inner.is_empty() {
            return vec![vec![self]];
        }
        self.inner
            .iter()
            .flat_map(Node::paths)
            .map(|path| [vec![self], path].concat())
            .collect()
    }

    /// A nest of just the loops of a path, with the one at `innermost` moved inside the others.
    pub(crate) fn band(path: &[&Node], innermost: usize) -> Node {
        let mut order = path.to_vec();
        order[innermost..].rotate_left(1);
        let mut kernel = path[path.len() - 1].kernel.clone();
        let mut inner = Vec::new();
        for node in order.into_iter().rev() {
            let mut shared_under = node.shared_under;
            shared_under.add(Loops(!Loops::outermost(node.depth).0));
            inner = vec![Node {
                inner,
                kernel: kernel.take(),
                shared_under,
                ..*node
            }];
        }
        inner.remove(0)
    }
}

struct TreeBuilder<'a, 'm, 'cx> {
    body: &'a Body<'cx>,
    prover: &'a mut Prover<'m>,
    /// The loops around the one at hand, and what jamming each would fuse.
    path: Vec<Scope>,
    shapes: Vec<Shape>,
    /// The average value of each induction variable so far.
    averages: FxHashMap<Var, f64>,
}

impl TreeBuilder<'_, '_, '_> {
    fn node(&mut self, scope: Scope) -> Node {
        let model = self.prover.model;
        let vars = &self.prover.vars;
        let op = model.scopes[scope].op;
        let range = Range::of(model, vars, scope);
        let bounds = || range.lower.iter().chain(&range.upper);
        let start = range
            .lower
            .iter()
            .map(|bound| self.average(vars, bound))
            .fold(f64::MIN, f64::max);
        let end = range
            .upper
            .iter()
            .map(|bound| self.average(vars, bound))
            .fold(f64::MAX, f64::min);
        let has_symbol =
            bounds().any(|bound| bound.vars().any(|var| !self.averages.contains_key(&var)));
        let span = if end <= start && has_symbol {
            TYPICAL_SIZE
        } else {
            (end - start).max(1.0)
        };
        let mut node = Node {
            scope,
            induction: loop_args(self.body, op).0,
            depth: self.path.len(),
            trips: range
                .trips()
                .map_or(Trips::OnAverage(span / range.step as f64), Trips::Exactly),
            bounded_by: Loops::default(),
            shared_under: Loops::default(),
            inner: Vec::new(),
            kernel: None,
        };
        for (depth, (&outer, shape)) in self.path.iter().zip(&self.shapes).enumerate() {
            if bounds().any(|bound| bound.coefficient(counted(model, outer).0.induction) != 0) {
                node.bounded_by.add(Loops::only(depth));
            }
            if shape.fuses(op) {
                node.shared_under.add(Loops::only(depth));
            }
        }
        self.averages.insert(
            counted(model, scope).0.induction,
            start + (span - 1.0) / 2.0,
        );

        self.path.push(scope);
        let inner = outermost_loops(model, scope);
        if inner.is_empty() {
            node.kernel = Some(Rc::new(Kernel::of(self.body, self.prover, &self.path)));
        } else {
            self.prover.refill();
            self.shapes.push(Shape::of(self.body, self.prover, scope));
            node.inner = inner.into_iter().map(|inner| self.node(inner)).collect();
            self.shapes.pop();
        }
        self.path.pop();
        node
    }

    fn average(&self, vars: &Vars, form: &Linear) -> f64 {
        let of_var = |var: Var| {
            let operands = vars[var]
                .kind
                .operands()
                .iter()
                .map(|operand| self.average(vars, operand));
            let estimate = match &vars[var].kind {
                VarKind::Extremum {
                    which: Extreme::Min,
                    ..
                } => operands.reduce(f64::min),
                VarKind::Extremum {
                    which: Extreme::Max,
                    ..
                } => operands.reduce(f64::max),
                VarKind::Quotient(_) | VarKind::CeilQuotient(_) => {
                    operands.reduce(|dividend, divisor| dividend / divisor.max(1.0))
                }
                _ => self.averages.get(&var).copied(),
            };
            estimate.unwrap_or(TYPICAL_SIZE)
        };
        form.constant as f64
            + form
                .terms
                .iter()
                .map(|&(var, coefficient)| coefficient as f64 * of_var(var))
                .sum::<f64>()
    }
}
