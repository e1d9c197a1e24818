//! The walk that reads a function into a [`Model`], and the scopes of ops that have regions.

use inreg_analysis::{Aliases, Arguments, index_bits, is_transparent};
use inreg_base::{Id, recurse};
use inreg_dialects::{affine, memref, scf};
use inreg_ir::{Block, Body, Op, Region, Symbols, Traits, Value};
use rustc_hash::FxHashMap;

use super::Model;
use super::address::AddressTable;
use super::integers::Integer;
use super::scopes::{Branch, Clause, Constraint, Position, Scope, ScopeInfo, ScopeKind};
use super::vars::Vars;

/// The state of the walk.
pub(super) struct Reader<'a, 'cx> {
    pub(super) body: &'a Body<'cx>,
    pub(super) function: Op,
    pub(super) model: &'a mut Model,
    pub(super) vars: Vars,
    pub(super) addresses: AddressTable,
    pub(super) integers: FxHashMap<Value, Integer>,
    pub(super) roles: affine::Roles,
    pub(super) scope: Scope,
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

impl Model {
    /// Makes this the model of `function`, and returns the variables of its forms. Returns `None`
    /// if the function has no body, if its ops have no order, or if forms cannot describe its
    /// `index`.
    pub(crate) fn read(
        &mut self,
        body: &Body<'_>,
        symbols: &Symbols,
        function: Op,
    ) -> Option<Vars> {
        let &[region] = body.regions(function) else {
            return None;
        };
        let index_bits = Some(index_bits(body, function)).filter(|bits| (8..=64).contains(bits))?;
        self.scopes.0.clear();
        self.accesses.clear();
        self.stops.clear();
        self.block_scopes.clear();
        self.allocations.clear();
        self.followed.clear();
        // The prover decides whether to believe that arguments are distinct, since `explain` asks
        // both ways.
        self.aliases = Some(Aliases::of(body, symbols, function, Arguments::MayOverlap));
        self.dominance.compute(body, &[region]);
        let mut reader = Reader {
            body,
            function,
            model: self,
            vars: Vars::new(index_bits),
            addresses: AddressTable::default(),
            integers: FxHashMap::default(),
            roles: affine::Roles::for_writing(),

            scope: Scope::ROOT,

            is_unordered: false,
        };
        reader.scoped(NewScope::inexact(ScopeKind::Block, function), |reader| {
            reader.region(region)
        });
        let Reader {
            vars,
            addresses,
            integers,
            is_unordered,
            ..
        } = reader;
        for &value in integers.keys() {
            self.followed.insert(value, ());
        }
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
        let outer = self.scope;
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
        self.model.scopes.0.push(info);
        recurse(|| read(self));
        self.scope = outer;

        let end = self.position();
        let last = Scope::new(self.model.scopes.0.len() - 1);
        let info = &mut self.model.scopes.0[scope];
        info.accesses.end = end;
        info.alternatives.end = end;
        info.last = last;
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
                let condition = self.condition(scf::IfOp::new(body, op).condition());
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
        let branch = |side, clauses| NewScope {
            kind: ScopeKind::Branch(side),
            op,
            clauses,
            is_exact: true,
        };
        let holds = condition.iter().cloned().map(Clause::Holds).collect();
        self.alternatives(
            [
                branch(Branch::Then, holds),
                branch(Branch::Else, vec![Clause::unless(condition)]),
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
        if !is_transparent(body, op) {
            self.effects(op);
            for &region in regions {
                self.scoped(NewScope::inexact(ScopeKind::Opaque, op), |reader| {
                    reader.region(region)
                });
            }
            return;
        }
        self.scoped(NewScope::inexact(ScopeKind::Cycle, op), |reader| {
            reader.effects(op);
            for &region in regions {
                reader.scoped(NewScope::inexact(ScopeKind::Block, op), |reader| {
                    reader.region(region)
                });
            }
        });
    }
}
