//! Finds the value that memory holds at a site.
//!
//! The search goes backwards and outwards, one scope at a time. It succeeds at a load or store of
//! the same address that dominates the site, or once stores of a single value cover the site. Any
//! other write that can reach the site ends it.

use inreg_ir::{Builder, Op, Point, Value};

use super::{Declined, Round};
use crate::model::scopes::{Position, Scope, ScopeKind};
use crate::model::{Access, Mode, Site};
use crate::prove::index::Direction;
use crate::prove::{Fit, Relation};
use crate::refusal::Obstacle;

/// The value that a site holds.
#[derive(Clone, Copy)]
pub(super) struct KnownValue<'a> {
    /// It dominates the site, unless it `needs_copy`.
    pub(super) value: Value,
    /// Whether it is a constant that is defined out of the site's reach.
    needs_copy: bool,
    /// The access that gives it, if a single one dominates the site with no write in between.
    pub(super) access: Option<&'a Access>,
}

/// The value of all the stores so far that can reach a site, and the first of them.
type Agreement = Option<(Value, Obstacle)>;

impl<'a> Round<'a, '_> {
    /// The value at a site that has an address.
    pub(super) fn trace(&mut self, site: Site, user: Op) -> Result<KnownValue<'a>, Declined> {
        self.trace_back_to(site, user, (Scope::ROOT, 0))?
            .ok_or(None)
    }

    /// As [`trace`](Self::trace), but `None` if nothing writes the site after a position in a scope
    /// around it.
    pub(super) fn trace_back_to(
        &mut self,
        site: Site,
        user: Op,
        floor: (Scope, Position),
    ) -> Result<Option<KnownValue<'a>>, Declined> {
        let model = self.model;
        let scopes = &self.model.scopes;
        let address = site.address.expect("only addresses are traced");
        let mut level = site.scope;
        let mut end = site.position;
        let mut agreement = None;
        let mut covers = Vec::new();
        loop {
            self.prover.visit(1, user)?;
            let start = if level == floor.0 {
                floor.1
            } else {
                scopes[level].accesses.start
            };
            let both = [Mode::Read, Mode::Write];
            let dominating = self.prover.index.directly_in(
                level,
                address,
                &both,
                start..end,
                Direction::Backward,
            );
            let mut range = dominating.map_or(start, |access| access.site.position + 1)..end;
            let mut is_covered = false;
            while let Some(write) = self.prover.index.rival(
                site,
                Mode::Write,
                level,
                range.clone(),
                Direction::Backward,
            ) {
                range.end = write.site.position;
                if !self.check_write(write, site, Relation::Within(level), &mut agreement)?
                    || is_covered
                {
                    continue;
                }
                is_covered = self
                    .prover
                    .cover_site(site, write, level, Fit::Exactly, &mut covers)
                    && self.prover.is_covered(site.scope, &[], &covers);
                if is_covered {
                    // Writes that come earlier in the text still matter if they share a loop with
                    // this one.
                    let nest = scopes.outermost_repeat(level, write.site.scope);
                    range.start = nest.map_or(range.end, |nest| scopes[nest].accesses.start);
                }
            }
            match (agreement, dominating) {
                (Some((value, _)), _) if is_covered => {
                    let needs_copy = !scopes.encloses(model.home_of(self.body, value), level);
                    return Ok(Some(KnownValue {
                        value,
                        needs_copy,
                        access: None,
                    }));
                }
                (stored, Some(access))
                    if stored
                        .is_none_or(|stored| self.are_equal(stored.0, access.plain().value)) =>
                {
                    let alone = stored.is_none().then_some(access);
                    return Ok(Some(KnownValue {
                        value: access.plain().value,
                        needs_copy: false,
                        access: alone,
                    }));
                }
                (Some((value, obstacle)), _)
                    if dominating.is_some()
                        || level == floor.0
                        || !self.is_fixed_in(value, scopes.outside(level)) =>
                {
                    return Err(Some(obstacle));
                }
                _ if level == floor.0 => return Ok(None),
                _ if level == model[address].base_home
                    || matches!(scopes[level].kind, ScopeKind::Opaque) =>
                {
                    return Err(None);
                }
                _ => {}
            }
            let outer = scopes.outside(level);
            let mut range = scopes[level].accesses.clone();
            while scopes[level].repeats()
                && let Some(write) = self.prover.index.rival(
                    site,
                    Mode::Write,
                    outer,
                    range.clone(),
                    Direction::Backward,
                )
            {
                range.end = write.site.position;
                self.check_write(write, site, Relation::CarriedBy(level), &mut agreement)?;
            }
            (level, end) = (outer, scopes[level].alternatives.start);
        }
    }

    /// Whether a write can reach the site. It fails if so, unless the write stores the agreed
    /// value.
    fn check_write(
        &mut self,
        write: &Access,
        site: Site,
        relation: Relation,
        agreement: &mut Agreement,
    ) -> Result<bool, Obstacle> {
        self.prover.visit(1, write.op)?;
        let Some(cause) = self.prover.conflict(write.site, site, relation) else {
            return Ok(false);
        };
        let obstacle = Obstacle {
            cause,
            op: write.op,
        };
        let (written, wanted) = self
            .prover
            .comparable(write.site, site, relation)
            .map_err(|_| obstacle)?;
        let value = self.body.resolve(write.plain().value);
        let agrees = written.ty == wanted.ty
            && self.is_fixed_in(value, relation.shared(self.model))
            && self.are_equal(agreement.get_or_insert((value, obstacle)).0, value)
            && self.prover.are_aligned(write.site, site, relation);
        if agrees { Ok(true) } else { Err(obstacle) }
    }

    /// Whether a value is the same throughout a run of `scope`, from where it is defined.
    fn is_fixed_in(&self, value: Value, scope: Scope) -> bool {
        self.body.constant_of(value).is_some()
            || self
                .model
                .scopes
                .encloses(self.model.home_of(self.body, value), scope)
    }

    /// Whether two values are the same one, or the same constant.
    pub(super) fn are_equal(&mut self, a: Value, b: Value) -> bool {
        let a = self.body.resolve(a);
        let b = self.body.resolve(b);
        let body = &*self.body;
        let constant = |value| {
            Some((
                body.constant_of(value)?,
                body.kind(body.defining_op(value)?),
                body.ty(value),
            ))
        };
        a == b || (constant(a).is_some() && constant(a) == constant(b))
    }

    /// The source's value, in a form that an op just before `user` may use.
    pub(super) fn materialize(&mut self, source: KnownValue<'_>, user: Op) -> Value {
        let Some(original) = self
            .body
            .defining_op(source.value)
            .filter(|_| source.needs_copy)
        else {
            return source.value;
        };
        let ty = self.body.ty(source.value);
        let location = self.body.location(original);
        let copy = Builder {
            body: self.body,
            point: Point::Before(user),
            location,
        }
        .like(original, &[], &[ty]);
        self.body.result(copy)
    }
}
