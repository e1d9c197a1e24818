//! The walk that reads a function into a [`Model`], and the scopes of ops that have regions.

use inreg_base::{Id, recurse};
use inreg_dialects::{affine, memref, scf};
use inreg_ir::{Attr, Block, Body, Op, Region, Traits, Value};
use rustc_hash::FxHashMap;

use super::Model;
use super::address::AddressTable;
use super::alias::Pointer;
use super::integers::Integer;
use super::linear::{Interval, Linear, Role, Vars};
use super::scopes::{Clause, Constraint, Loop, Position, Scope, ScopeInfo, ScopeKind};

/// No loop lives to make more trips than this, which bounds an induction variable whose upper bound
/// is unknown.
const MOST_TRIPS: i128 = 1 << 48;

/// The state of the walk.
pub(super) struct Reader<'a, 'cx> {
    pub(super) body: &'a Body<'cx>,
    pub(super) function: Op,
    pub(super) model: &'a mut Model,
    pub(super) vars: Vars,
    pub(super) addresses: AddressTable,
    pub(super) integers: FxHashMap<Value, Integer>,
    pub(super) roles: affine::Roles,
    pub(super) pointers: FxHashMap<Value, Pointer>,
    pub(super) globals: FxHashMap<Attr, Pointer>,
    pub(super) scope: Scope,
    /// The start of the outermost scope around here that repeats.
    pub(super) repeats_from: Option<Position>,
    /// The innermost opaque scope around here.
    pub(super) opaque: Option<Scope>,
    /// Whether a value is used before it is defined, as it may be in a graph region.
    is_unordered: bool,
}

/// The parts of a scope that is about to be read.
pub(super) struct NewScope {
    pub(super) kind: ScopeKind,
    pub(super) op: Op,
    pub(super) clauses: Vec<Clause>,
    pub(super) is_exact: bool,
}

impl NewScope {
    /// A scope that may or may not run.
    pub(super) fn inexact(kind: ScopeKind, op: Op) -> Self {
        Self {
            kind,
            op,
            clauses: Vec::new(),
            is_exact: false,
        }
    }
}

/// The bounds of one loop, or of one dimension of a parallel loop.
struct Bounds {
    lower: Vec<Linear>,
    upper: Vec<Linear>,
    step: Option<i64>,
}

impl Model {
    /// Makes this the model of `function`, and returns the variables of its forms. Returns `None`
    /// if the function has no body, or one whose ops have no order.
    pub(crate) fn read(&mut self, body: &Body<'_>, function: Op) -> Option<Vars> {
        let &[region] = body.regions(function) else {
            return None;
        };
        self.scopes.0.clear();
        self.accesses.clear();
        self.stops.clear();
        self.block_scopes.clear();
        self.followed.clear();
        self.aliases = Default::default();
        self.dominance.compute(body, &[region]);
        let mut reader = Reader {
            body,
            function,
            model: self,
            vars: Vars::default(),
            addresses: AddressTable::default(),
            integers: FxHashMap::default(),
            roles: affine::Roles::default(),
            pointers: FxHashMap::default(),
            globals: FxHashMap::default(),
            scope: Scope::ROOT,
            repeats_from: None,
            opaque: None,
            is_unordered: false,
        };
        reader.scoped(NewScope::inexact(ScopeKind::Block, function), |reader| {
            reader.region(region)
        });
        let Reader {
            vars,
            addresses,
            integers,
            pointers,
            is_unordered,
            ..
        } = reader;
        integers
            .keys()
            .chain(pointers.keys())
            .for_each(|&value| _ = self.followed.insert(value, ()));
        self.addresses = addresses.infos;
        (!is_unordered).then_some(vars)
    }
}

impl Reader<'_, '_> {
    pub(super) fn position(&self) -> Position {
        self.model.accesses.len() as Position
    }

    /// Reads a new scope inside the current one.
    pub(super) fn scoped(&mut self, new: NewScope, read: impl FnOnce(&mut Self)) -> Scope {
        let NewScope {
            kind,
            op,
            clauses,
            is_exact,
        } = new;
        let outer = (self.scope, self.repeats_from, self.opaque);
        let start = self.position();
        let stops = self.model.stops.len() as u32;
        let scope = Scope::new(self.model.scopes.0.len());
        let info = ScopeInfo {
            kind,
            op,
            block: None,
            parent: (scope != Scope::ROOT).then_some(self.scope),
            clauses,
            is_exact,
            accesses: start..start,
            alternatives: start..start,
            stops: stops..stops,
            last: scope,
        };
        self.scope = scope;
        self.repeats_from = self.repeats_from.or(info.repeats().then_some(start));
        self.opaque = if matches!(info.kind, ScopeKind::Opaque) {
            Some(scope)
        } else {
            self.opaque
        };
        self.model.scopes.0.push(info);
        recurse(|| read(self));
        (self.scope, self.repeats_from, self.opaque) = outer;

        let end = self.position();
        let last = Scope::new(self.model.scopes.0.len() - 1);
        let info = &mut self.model.scopes.0[scope];
        (info.accesses.end, info.alternatives.end, info.last) = (end, end, last);
        info.stops.end = self.model.stops.len() as u32;
        scope
    }

    /// Reads a block into the current scope.
    pub(super) fn block(&mut self, block: Block) {
        let body = self.body;
        self.model.scopes.0[self.scope].block = Some(block);
        self.model.block_scopes.insert(block, self.scope);
        let may_be_graph = body
            .region_of(block)
            .is_some_and(|region| body.may_be_graph(region));
        self.is_unordered |= may_be_graph && self.has_early_use(block);
        for op in body.ops(block) {
            if self.is_unordered {
                return;
            }
            self.follow_memrefs(op);
            if body.regions(op).is_empty() {
                self.effects(op)
            } else {
                self.region_op(op)
            }
        }
    }

    /// Whether a result of one of the block's ops is used before that op ends.
    fn has_early_use(&self, block: Block) -> bool {
        let body = self.body;
        let dominance = &self.model.dominance;
        body.ops(block).flat_map(|op| body.walk(op)).any(|user| {
            let mut sources = body
                .used_values(user)
                .filter_map(|value| body.defining_op(value));
            sources.any(|op| {
                body.block_of(op) == Some(block)
                    && dominance.end_of_op(op) >= dominance.position(user)
            })
        })
    }

    fn region_op(&mut self, op: Op) {
        let body = self.body;
        let regions = body.regions(op);
        match body.kind(op) {
            affine::IF => {
                let condition = self
                    .set_constraints(affine::Condition::of(body, op).expect("the op is verified"));
                self.conditional(op, condition);
            }
            scf::IF => {
                let condition = self.condition(body.operands(op)[0]);
                self.conditional(op, condition);
            }
            scf::EXECUTE_REGION | memref::ALLOCA_SCOPE => {
                let once = NewScope {
                    is_exact: true,
                    ..NewScope::inexact(ScopeKind::Block, op)
                };
                self.scoped(once, |reader| reader.region(regions[0]));
            }
            scf::INDEX_SWITCH => self.alternatives(
                regions
                    .iter()
                    .map(|_| NewScope::inexact(ScopeKind::Block, op)),
                op,
            ),
            _ => match self.bounds(op) {
                Some(dimensions) => self.nest(op, &mut dimensions.into_iter().enumerate()),
                None => self.other_region_op(op),
            },
        }
    }

    fn conditional(&mut self, op: Op, condition: Vec<Constraint>) {
        let branch = |is_then, clauses| NewScope {
            kind: ScopeKind::Branch { is_then },
            op,
            clauses,
            is_exact: true,
        };
        let holds = condition.iter().cloned().map(Clause::Holds).collect();
        self.alternatives(
            [
                branch(true, holds),
                branch(false, vec![Clause::unless(condition)]),
            ],
            op,
        );
    }

    /// Reads the regions of an op that runs just one of them.
    fn alternatives(&mut self, scopes: impl IntoIterator<Item = NewScope>, op: Op) {
        let start = self.position();
        let regions = self.body.regions(op);
        let read =
            |(new, &region): (NewScope, &Region)| self.scoped(new, |reader| reader.region(region));
        for scope in scopes
            .into_iter()
            .zip(regions)
            .map(read)
            .collect::<Vec<_>>()
        {
            self.model.scopes.0[scope].alternatives = start..self.position();
        }
    }

    fn other_region_op(&mut self, op: Op) {
        let body = self.body;
        let regions = self.body.regions(op);
        if body.has(op, Traits::ISOLATED) {
            return self.unknown_effects(op);
        }
        if !body.has(op, Traits::RECURSIVE_EFFECTS) {
            self.effects(op);
            for &region in regions {
                self.scoped(NewScope::inexact(ScopeKind::Opaque, op), |reader| {
                    reader.region(region)
                });
            }
            return;
        }
        self.scoped(NewScope::inexact(ScopeKind::Cycle, op), |reader| {
            if body.kind(op) == scf::WHILE {
                reader.model.stops.push(op);
            }
            reader.effects(op);
            for &region in regions {
                reader.scoped(NewScope::inexact(ScopeKind::Block, op), |reader| {
                    reader.region(region)
                });
            }
        });
    }
}

/// Counted loops.
impl Reader<'_, '_> {
    /// The bounds of each dimension of a counted loop.
    fn bounds(&mut self, op: Op) -> Option<Vec<Bounds>> {
        let body = self.body;
        match body.kind(op) {
            affine::FOR | affine::PARALLEL => {
                let dimension = |affine::Loop {
                                     lower, upper, step, ..
                                 }| Bounds {
                    lower: self.map_results(lower),
                    upper: self.map_results(upper),
                    step: Some(step).filter(|&step| step > 0),
                };
                Some(
                    affine::Loop::all_of(body, op)
                        .into_iter()
                        .map(dimension)
                        .collect(),
                )
            }
            scf::FOR | scf::PARALLEL => {
                let [lowers, uppers, steps] =
                    ["lowerBound", "upperBound", "step"].map(|g| body.operand_group(op, g));
                let dimension = |((&lower, &upper), &step)| {
                    self.width(lower)?;
                    let [lower, upper, step] = [lower, upper, step].map(|value| self.exact(value));
                    let is_signed = body.attr(op, "unsignedCmp").is_none()
                        || [&lower, &upper, &step]
                            .iter()
                            .all(|form| self.is_natural(form));
                    let step = step.as_constant().filter(|&step| step > 0);
                    is_signed.then(|| Bounds {
                        lower: vec![lower],
                        upper: vec![upper],
                        step,
                    })
                };
                lowers
                    .iter()
                    .zip(uppers)
                    .zip(steps)
                    .map(dimension)
                    .collect()
            }
            _ => None,
        }
        .filter(|all: &Vec<Bounds>| {
            !all.is_empty()
                && all
                    .iter()
                    .all(|b| !b.lower.is_empty() && !b.upper.is_empty())
        })
    }

    /// Reads a loop as one scope for each of its dimensions.
    fn nest(&mut self, op: Op, dimensions: &mut dyn Iterator<Item = (usize, Bounds)>) {
        let body = self.body;
        let block = body.entry_of(op, 0).expect("a loop has a body");
        let Some((dimension, Bounds { lower, upper, step })) = dimensions.next() else {
            return self.block(block);
        };
        let start = self.vars.extremum(false, lower.clone(), None);
        let start = start.unwrap_or_else(|| self.vars.unknown(self.scope).into());

        let value = body.args(block)[dimension];
        let all = Interval::signed(self.width(value).unwrap_or(64));
        let first = self.vars.interval(&start);
        let farthest = step.map_or(all.most, |step| {
            first.most.saturating_add(i128::from(step) * MOST_TRIPS)
        });
        let most = upper
            .iter()
            .map(|bound| self.vars.interval(bound).most.saturating_sub(1))
            .fold(farthest, i128::min);
        let least = first.least.clamp(all.least, all.most);
        let interval = Interval {
            least,
            most: most.clamp(least, all.most),
        };
        let role = if matches!(body.kind(op), affine::FOR | affine::PARALLEL) {
            Role::Dimension
        } else {
            Role::Induction
        };
        let induction =
            self.vars
                .value(value, role, Scope::new(self.model.scopes.0.len()), interval);
        let current = Linear::from(induction);
        self.define(value, current.clone());

        let mut constraints: Vec<_> = lower
            .iter()
            .map(|bound| Constraint::exceeds(&current, bound, 0))
            .collect();
        constraints.extend(
            upper
                .iter()
                .map(|bound| Constraint::exceeds(bound, &current, 1)),
        );
        if step != Some(1) {
            let phase =
                step.and_then(|step| self.vars.modulo(&current.minus(&start)?, &step.into()));
            constraints.push(phase.map(|form| Constraint {
                form,
                is_equality: true,
            }));
        }
        let is_exact = constraints.iter().all(Option::is_some);
        let clauses = constraints
            .into_iter()
            .flatten()
            .map(Clause::Holds)
            .collect();
        let is_parallel = matches!(body.kind(op), affine::PARALLEL | scf::PARALLEL);
        let kind = ScopeKind::Loop(Box::new(Loop {
            induction,
            lower,
            upper,
            start,
            step,
            is_parallel,
        }));
        self.scoped(
            NewScope {
                kind,
                op,
                clauses,
                is_exact,
            },
            |reader| reader.nest(op, dimensions),
        );
    }
}
