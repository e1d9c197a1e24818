//! What one innermost loop does in a trip, and with which of the loops around it each part varies.

use inreg_dialects::{arith, math};
use inreg_ir::{Body, Def, Op, Type, TypeKind, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Loops;
use crate::emit::control::{loop_args, loop_body, terminator};
use crate::model::address::AddressInfo;
use crate::model::scopes::Scope;
use crate::model::{Access, Mode, Model};
use crate::prove::problem::PairConstraint;
use crate::prove::{Prover, Relation};
use crate::reorder::nests::counted;

/// A number for each dimension of a memref.
pub(super) type Offset = SmallVec<[i64; 3]>;

/// The loads, or the stores, of one memref whose subscripts differ only by constants.
pub(super) struct Stream {
    pub(super) mode: Mode,
    /// Those constants.
    pub(super) offsets: Vec<Offset>,
    /// How far one trip of the loop at each depth moves the subscripts.
    pub(super) moves: Vec<Offset>,
    pub(super) varies: Loops,
    /// The loops that move it by one element, or that move it in a way that is not linear.
    pub(super) contiguous: Loops,
    pub(super) irregular: Loops,
    /// For a store, the cycles from a load of the same element to the store; 0 if there is none.
    pub(super) latency: f64,
}

/// A value that is loaded or computed, other than an index.
pub(super) struct Computation {
    pub(super) varies: Loops,
    /// The loops with which some user varies.
    pub(super) users_vary: Loops,
    /// Its cost, in additions.
    pub(super) cost: f64,
}

/// A value that the innermost loop carries in `iter_args`.
pub(super) struct Carried {
    /// The cycles from one trip's value to the next's; 0 if that does not depend on it.
    pub(super) latency: f64,
    pub(super) is_float: bool,
}

pub(super) struct Kernel {
    pub(super) streams: Vec<Stream>,
    pub(super) computations: Vec<Computation>,
    pub(super) carried: Vec<Carried>,
    /// The loops that, as the innermost, would carry a dependence other than a reduction.
    pub(super) serial: Loops,
    pub(super) element_bytes: f64,
    pub(super) ops: usize,
}

/// The cost of an op in additions, and its latency in cycles.
fn timing(body: &Body<'_>, op: Op, ty: Type) -> (f64, f64) {
    let kind = body.kind(op);
    match kind {
        _ if ty == Type::INDEX || body.operands(op).is_empty() => (0.0, 0.0),
        arith::DIVF | arith::REMF | arith::DIVSI | arith::DIVUI | arith::REMSI | arith::REMUI => {
            (12.0, 13.0)
        }
        _ if math::declares(kind) && kind != math::FMA && kind != math::ABSF => (12.0, 20.0),
        _ if is_float(body, ty) => (1.0, 4.0),
        _ => (1.0, 1.0),
    }
}

fn is_float(body: &Body<'_>, ty: Type) -> bool {
    matches!(body.cx().ty(ty), TypeKind::Float(_))
}

impl Kernel {
    /// `path` is the loops from the nest's outermost to the innermost.
    pub(super) fn of(body: &Body<'_>, prover: &mut Prover<'_>, path: &[Scope]) -> Self {
        let model = prover.model;
        let innermost = path[path.len() - 1];
        let op = model.scopes[innermost].op;
        let serial = serial_loops(prover, path);
        let mut reader = Reader {
            body,
            prover,
            path,
            accesses: model
                .accesses_in(path[0])
                .iter()
                .map(|access| (access.op, access))
                .collect(),
            streams: Vec::new(),
            computations: Vec::new(),
            numbers: FxHashMap::default(),
        };
        let ops: Vec<Op> = body.walk(op).skip(1).collect();
        for &inner in &ops {
            match (body.results(inner), reader.accesses.get(&inner)) {
                ([], Some(&store)) => reader.store(store, &ops),
                (results, _) => results
                    .iter()
                    .for_each(|&result| _ = reader.computation(result)),
            }
        }
        let next = body.operands(terminator(body, loop_body(body, op)));
        let carried = loop_args(body, op)
            .1
            .iter()
            .zip(next)
            .map(|(&current, &next)| Carried {
                latency: latency(body, &ops, current, next),
                is_float: is_float(body, body.ty(current)),
            });
        let types = || {
            model
                .accesses_in(innermost)
                .iter()
                .map(|access| body.cx().ty(body.ty(access.plain().value)))
        };
        Self {
            streams: reader.streams.into_iter().map(|entry| entry.1).collect(),
            computations: reader.computations,
            carried: carried.collect(),
            serial,
            element_bytes: f64::from(
                types()
                    .map(|ty| ty.bit_width().unwrap_or(64))
                    .max()
                    .unwrap_or(64)
                    .div_ceil(8),
            ),

            ops: ops.len(),
        }
    }
}

/// The longest chain of ops from one value to another, in cycles; 0 if there is none.
fn latency(body: &Body<'_>, ops: &[Op], from: Value, to: Value) -> f64 {
    let mut ready = FxHashMap::from_iter([(from, 0.0)]);
    for &op in ops {
        let inputs = body.walk(op).flat_map(|inner| body.operands(inner));
        if let Some(start) = inputs
            .filter_map(|value| ready.get(value).copied())
            .reduce(f64::max)
        {
            ready.extend(
                body.results(op)
                    .iter()
                    .map(|&result| (result, start + timing(body, op, body.ty(result)).1)),
            );
        }
    }
    ready.get(&to).copied().unwrap_or(0.0)
}

fn serial_loops(prover: &mut Prover<'_>, path: &[Scope]) -> Loops {
    let model = prover.model;
    let accesses = model.accesses_in(path[path.len() - 1]);
    let mut serial = Loops::default();
    prover.refill();
    for (depth, &scope) in path.iter().enumerate() {
        let same_inner_trips = || {
            Some(vec![
                path[depth + 1..]
                    .iter()
                    .map(|&inner| PairConstraint::same(counted(model, inner).0.induction))
                    .collect(),
            ])
        };
        // Accesses of one address that meet are a reduction, which a register can hold.
        let mut carries = |a: &Access, b: &Access| {
            a.mode.max(b.mode) == Mode::Write
                && a.site.address != b.site.address
                && prover
                    .conflict_in_order(a.site, b.site, Relation::CarriedBy(scope), same_inner_trips)
                    .is_some()
        };
        if accesses
            .iter()
            .any(|a| accesses.iter().any(|b| carries(a, b)))
        {
            serial.add(Loops::only(depth));
        }
    }
    serial
}

/// Follows the operands of the innermost loop's ops, also to what has been hoisted out of it.
struct Reader<'a, 'm, 'cx> {
    body: &'a Body<'cx>,
    prover: &'a Prover<'m>,
    path: &'a [Scope],
    accesses: FxHashMap<Op, &'m Access>,
    /// Each with one of its addresses.
    streams: Vec<(&'m AddressInfo, Stream)>,
    computations: Vec<Computation>,
    /// The index of each value in `computations`.
    numbers: FxHashMap<Value, usize>,
}

impl<'m> Reader<'_, 'm, '_> {
    fn model(&self) -> &'m Model {
        self.prover.model
    }

    /// The loops of the path that are around a scope.
    fn around(&self, scope: Scope) -> Loops {
        Loops::outermost(
            self.path
                .partition_point(|&outer| self.model().scopes.encloses(outer, scope)),
        )
    }

    fn store(&mut self, store: &'m Access, ops: &[Op]) {
        let innermost = self.model().accesses_in(self.path[self.path.len() - 1]);
        let stored = store.plain().value;
        let load = innermost
            .iter()
            .find(|load| load.mode == Mode::Read && load.site.address == store.site.address);
        let cycles = load.map_or(0.0, |load| {
            latency(self.body, ops, load.plain().value, stored)
        });
        let stream = self.stream(store);
        stream.latency = stream.latency.max(cycles);
        let varies = stream.varies;
        let number = self.computation(stored);
        self.computations[number].users_vary.add(varies);
    }

    fn computation(&mut self, value: Value) -> usize {
        if let Some(&number) = self.numbers.get(&value) {
            return number;
        }
        let body = self.body;
        let ty = body.ty(value);
        let mut varies = self.around(self.model().home_of(body, value));
        let mut cost = 0.0;
        match body.def(value) {
            _ if varies == Loops::default() => {}
            Def::Result { op, .. } if self.accesses.contains_key(&op) => {
                varies = self.stream(self.accesses[&op]).varies
            }
            Def::Result { op, .. } if body.regions(op).is_empty() => {
                let operands: Vec<_> = body
                    .operands(op)
                    .iter()
                    .map(|&operand| inreg_base::recurse(|| self.computation(operand)))
                    .collect();
                varies = Loops::default();
                operands
                    .iter()
                    .for_each(|&operand| varies.add(self.computations[operand].varies));
                // An index is part of an address, and takes no register of the budget.
                for (&operand, &used) in operands.iter().zip(body.operands(op)) {
                    if body.ty(used) != Type::INDEX {
                        self.computations[operand].users_vary.add(varies);
                    }
                }
                cost = timing(body, op, ty).0;
            }
            _ => {
                let is_induction =
                    |&scope: &Scope| loop_args(body, self.model().scopes[scope].op).0 == value;
                varies = self
                    .path
                    .iter()
                    .position(is_induction)
                    .map_or(varies, Loops::only);
            }
        }
        self.numbers.insert(value, self.computations.len());
        self.computations.push(Computation {
            varies,
            users_vary: Loops::default(),
            cost,
        });
        self.computations.len() - 1
    }

    /// Adds an access to its stream.
    fn stream(&mut self, access: &'m Access) -> &mut Stream {
        let address = &self.model()[access.plain().address];
        let is_its_stream = |(known, stream): &(&AddressInfo, Stream)| {
            let mut subscripts = known.subscripts.iter().zip(&address.subscripts);
            stream.mode == access.mode
                && known.base == address.base
                && subscripts.all(|(a, b)| a.terms == b.terms)
        };
        let index = self
            .streams
            .iter()
            .position(is_its_stream)
            .unwrap_or_else(|| {
                self.streams
                    .push((address, self.new_stream(address, access.mode)));
                self.streams.len() - 1
            });
        let stream = &mut self.streams[index].1;
        let offset = address
            .subscripts
            .iter()
            .map(|form| form.constant)
            .collect();
        if !stream.offsets.contains(&offset) {
            stream.offsets.push(offset);
        }
        stream
    }

    fn new_stream(&self, address: &AddressInfo, mode: Mode) -> Stream {
        let vars = &self.prover.vars;
        let loops = || self.path.iter().map(|&scope| counted(self.model(), scope));
        let mut irregular = self.around(address.base_home);
        for var in address.subscripts.iter().flat_map(|form| form.vars()) {
            let is_induction = |var| loops().any(|(counted, _)| counted.induction == var);
            let is_opaque = |var| {
                vars[var].kind.operands().is_empty()
                    && !is_induction(var)
                    && vars[var].home >= self.path[0]
            };
            for (depth, (counted, _)) in loops().enumerate() {
                let may_vary =
                    self.around(vars[var].home).has(depth) && vars.any(&var.into(), &is_opaque);
                if may_vary || vars.is_nested(counted.induction, &var.into()) {
                    irregular.add(Loops::only(depth));
                }
            }
        }
        let strides = address.base.ty(self.body).strides(self.body.cx());
        let dense =
            strides.and_then(|layout| layout.strides.iter().rposition(|&stride| stride == 1));
        let dense = dense.unwrap_or(address.subscripts.len().saturating_sub(1));
        let mut stream = Stream {
            mode,
            offsets: Vec::new(),
            moves: Vec::new(),
            varies: irregular,
            contiguous: Loops::default(),
            irregular,
            latency: 0.0,
        };
        for (depth, (counted, step)) in loops().enumerate() {
            let moves: Offset = address
                .subscripts
                .iter()
                .map(|form| form.coefficient(counted.induction).saturating_mul(step))
                .collect();
            if moves.iter().any(|&distance| distance != 0) {
                stream.varies.add(Loops::only(depth));
                if !irregular.has(depth)
                    && moves
                        .iter()
                        .enumerate()
                        .all(|(dim, distance)| distance.unsigned_abs() == u64::from(dim == dense))
                {
                    stream.contiguous.add(Loops::only(depth));
                }
            }
            stream.moves.push(moves);
        }
        stream
    }
}
