//! Passes an element from the trip that loads or stores it to a later trip that loads it.
//!
//! ```text
//! affine.for %i = 1 to 9 {             %a0 = affine.load %a[0]
//!   %l = affine.load %a[%i - 1]        %a1 = affine.load %a[1]
//!   %r = affine.load %a[%i + 1]   =>   affine.for %i = 1 to 9 iter_args(%l = %a0, %m = %a1) {
//!   use(%l, %r)                          %r = affine.load %a[%i + 1]
//! }                                      use(%l, %r)
//!                                        affine.yield %m, %r
//!                                      }
//! ```
//!
//! A stream is the accesses that walk the same elements in step; each is some trips ahead of the
//! others. A link is a queue of registers from one offset of a stream to a later one. Links are
//! independent of each other, so the shortest are taken until the budget is spent. Stores all stay,
//! so memory is always up to date.

use inreg_ir::{Builder, Op, Point, Value};
use rustc_hash::FxHashMap;

use super::registers::Use;
use super::{Declined, Round};
use crate::emit::arithmetic::can_compute;
use crate::emit::control::{branch_end, carry, carry_on, conditional, join};
use crate::model::address::{AddressInfo, Subscripts};
use crate::model::linear::Linear;
use crate::model::scopes::{Branch, Clause, Constraint, Loop, Scope};
use crate::model::{Access, Mode};
use crate::prove::{Prover, Relation};
use crate::refusal::Obstacle;
use crate::{Cause, Rewrite};

struct Stream<'a> {
    scope: Scope,
    /// The subscripts at offset 0.
    origin: Subscripts,
    /// The accesses with their offsets in trips, the farthest ahead first.
    accesses: Vec<(i64, &'a Access)>,
}

struct Link<'a> {
    stream: usize,
    /// The accesses that fill the queue, and their offset. Each trip makes one of them.
    head: (i64, Vec<(&'a Access, Use)>),
    /// The accesses of each register, from the head on. The last has a load.
    registers: Vec<Vec<(&'a Access, Use)>>,
    /// Whether the first trips read the queue before the head has filled it.
    needs_preload: bool,
}

/// The most trips that a link spans, whatever the register budget.
const LONGEST_QUEUE: i64 = 256;

impl<'a> Round<'a, '_> {
    pub(super) fn rotate_values(&mut self, register_budget: usize) {
        let streams = self.streams();
        let mut links = Vec::new();
        (0..streams.len()).for_each(|stream| self.plan_links(&streams, stream, &mut links));
        // Outer loops come first, so that a loop has all its results before a guard takes them
        // over.
        links.sort_by_key(|link| (streams[link.stream].scope, link.registers.len()));
        for links in links.chunk_by(|a, b| streams[a.stream].scope == streams[b.stream].scope) {
            let scope = streams[links[0].stream].scope;
            let op = self.model.scopes[scope].op;
            let mut carried = self.body.results(op).len();
            let fits = |link: &&Link<'_>| {
                carried += link.registers.len();
                carried <= register_budget
            };
            let (taken, left) = links.split_at(links.iter().take_while(fits).count());
            for (load, _) in left
                .iter()
                .flat_map(|link| link.registers.last())
                .flatten()
                .filter(|u| u.1 == Use::Read)
            {
                self.refuse(
                    load,
                    Rewrite::Rotate,
                    Some(Obstacle {
                        cause: Cause::RegisterBudget,
                        op,
                    }),
                );
            }
            self.prover.earn();
            let needs_guard =
                taken.iter().any(|link| link.needs_preload) && !self.always_runs(scope);
            let op = if needs_guard {
                self.guard(scope, op)
            } else {
                op
            };
            taken
                .iter()
                .for_each(|link| self.apply_link(&streams[link.stream], link, op));
        }
    }

    fn counted(&self, scope: Scope) -> (&'a Loop, i64) {
        let counted = self.model.scopes[scope]
            .as_loop()
            .expect("a stream is in a loop");
        (
            counted,
            counted.step.expect("a stream's loop has a constant step"),
        )
    }

    fn streams(&self) -> Vec<Stream<'a>> {
        let mut streams = Vec::new();
        let mut numbers = FxHashMap::default();
        for (access, address) in self
            .model
            .accesses
            .iter()
            .filter_map(|a| Some((a, &self.model[a.site.address?])))
        {
            let Some((offset, origin)) = place_in_stream(&self.prover, address) else {
                continue;
            };
            let number = *numbers
                .entry((address.base, address.ty, origin.clone()))
                .or_insert_with(|| {
                    streams.push(Stream {
                        scope: address.home,
                        origin,
                        accesses: Vec::new(),
                    });
                    streams.len() - 1
                });
            streams[number].accesses.push((offset, access));
        }
        streams.iter_mut().for_each(|stream| {
            stream
                .accesses
                .sort_by_key(|&(offset, _)| std::cmp::Reverse(offset))
        });
        streams
    }

    /// The subscripts that an offset of a stream has in a loop that starts at `start`.
    fn first_subscripts(
        &mut self,
        stream: &Stream<'_>,
        offset: i64,
        start: &Linear,
    ) -> Option<Subscripts> {
        let (counted, step) = self.counted(stream.scope);
        let induction = start.offset(offset.checked_mul(step)?)?;
        stream
            .origin
            .iter()
            .map(|form| {
                self.prover
                    .vars
                    .substitute(form, counted.induction, &induction)
            })
            .collect()
    }

    fn plan_links(&mut self, streams: &[Stream<'a>], number: usize, links: &mut Vec<Link<'a>>) {
        let stream = &streams[number];
        let scope = streams[number].scope;
        if stream.accesses[0].0 == stream.accesses[stream.accesses.len() - 1].0 {
            return;
        }
        // The link that is growing from the last offset that every trip accesses.
        let mut open: Option<Link<'a>> = None;
        let mut is_late = true;
        for group in stream.accesses.chunk_by(|a, b| a.0 == b.0) {
            let offset = group[0].0;
            let accesses = group.iter().map(|member| member.1).collect::<Vec<_>>();
            self.prover.earn();
            let is_sure =
                self.prover
                    .is_sure_to_run(&self.unstoppable(scope, &accesses), scope, &[]);
            let trips = open
                .as_ref()
                .and_then(|link| link.head.0.checked_sub(offset))
                .filter(|&n| n <= LONGEST_QUEUE);
            if let Some((mut link, trips)) = open.take().zip(trips) {
                let uses: Vec<_> = accesses.iter().copied().map(Use::of).collect();
                let loads: Vec<_> = accesses
                    .iter()
                    .copied()
                    .filter(|access| access.mode == Mode::Read)
                    .collect();
                let fed = self.decide(|round| round.check_fed(stream, &uses, offset, trips));
                loads
                    .iter()
                    .for_each(|load| self.refuse(load, Rewrite::Rotate, fed.err().flatten()));
                // Loads that are not fed stay, but stores must reach the register in any case.
                let kept: Vec<_> = uses
                    .into_iter()
                    .filter(|usage| fed.is_ok() || usage.1 == Use::Write)
                    .collect();
                if self.check_paths(scope, &kept).is_ok() {
                    link.registers.resize(trips as usize - 1, Vec::new());
                    link.registers.push(kept);
                    is_late &= fed.is_err()
                        || (!is_sure
                            && loads
                                .iter()
                                .all(|load| self.starts_late(load, scope, trips)));
                    link.needs_preload = !is_late;
                    if fed.is_ok() && (is_sure || is_late) {
                        // A longer link from the same head takes the place of a shorter one.
                        links.pop_if(|last| last.stream == number && last.head.0 == link.head.0);
                        links.push(Link {
                            head: link.head.clone(),
                            registers: link.registers.clone(),
                            ..link
                        });
                    }
                    open = Some(link);
                }
            }
            if is_sure {
                let head = head_uses(scope, &accesses);
                let can_fill = self.check_paths(scope, &head).is_ok();
                let link = Link {
                    stream: number,
                    head: (offset, head),
                    registers: Vec::new(),
                    needs_preload: false,
                };
                open = can_fill.then_some(link);
                is_late = true;
            }
        }
    }

    /// Fails unless the loads at an offset gain from, and may take, the value that was accessed
    /// `trips` earlier.
    fn check_fed(
        &mut self,
        stream: &Stream<'_>,
        uses: &[(&Access, Use)],
        offset: i64,
        trips: i64,
    ) -> Result<(), Declined> {
        let model = self.model;
        let scope = stream.scope;
        let (counted, step) = self.counted(scope);
        let before_overwritten = uses
            .iter()
            .take_while(|(access, usage)| *usage == Use::Read || access.site.scope != scope);
        let span = |upper: &Linear| upper.minus(&counted.start)?.as_constant();
        let is_short = counted
            .upper
            .iter()
            .filter_map(span)
            .any(|span| i128::from(span) <= i128::from(trips) * i128::from(step));
        if is_short
            || !before_overwritten
                .into_iter()
                .any(|usage| usage.1 == Use::Read)
        {
            return Err(None);
        }
        for start in counted.lower.iter().chain([&counted.start]) {
            let computable = (offset..offset + trips)
                .all(|offset| self.first_subscripts(stream, offset, start).is_some());
            if !computable || !can_compute(&self.prover.vars, start) {
                return Err(Some(Obstacle {
                    cause: Cause::TooHard,
                    op: model.scopes[scope].op,
                }));
            }
        }
        self.check_paths(scope, uses)?;
        // The registers follow the stream's own stores, unless those overlap one another as vectors
        // may.
        let own = &model[uses[0].0.plain().address];
        let clears = |(form, &extent): (&Linear, &i64)| {
            form.coefficient(counted.induction)
                .saturating_mul(step)
                .unsigned_abs()
                >= extent.unsigned_abs()
        };
        let is_apart = own.is_injective
            && stream
                .origin
                .iter()
                .zip(own.extents.iter().flatten())
                .any(clears);
        let is_foreign = |prover: &mut Prover<'_>, write: &Access| {
            let Some(address) = write.site.address.map(|address| &model[address]) else {
                return true;
            };
            // The rest of a family never meets the stream.
            let is_kin = own.family.is_some() && address.family == own.family;
            let is_member =
                || place_in_stream(prover, address).is_some_and(|place| place.1 == stream.origin);
            !(is_kin
                || (is_apart && (address.base, address.ty) == (own.base, own.ty) && is_member()))
        };
        for (load, _) in uses.iter().filter(|usage| usage.1 == Use::Read) {
            let inside = model.scopes[scope].accesses.clone();
            let recent = Relation::Recent { scope, trips };
            self.prover
                .no_conflict(load.site, Mode::Write, inside, recent, is_foreign)?;
        }
        Ok(())
    }

    /// Whether a load never runs in the first `trips` of a loop.
    fn starts_late(&mut self, load: &Access, scope: Scope, trips: i64) -> bool {
        let (counted, step) = self.counted(scope);
        let late = trips
            .checked_mul(step)
            .and_then(|gap| Constraint::exceeds(&counted.induction.into(), &counted.start, gap));
        late.is_some_and(|late| {
            self.prover
                .is_covered(load.site.scope, &[], &[vec![Clause::Holds(late)]])
        })
    }

    /// `op` is the stream's loop, which a guard may have made anew.
    fn apply_link(&mut self, stream: &Stream<'_>, link: &Link<'_>, op: Op) {
        let (like, _) = *link
            .registers
            .last()
            .and_then(|uses| uses.first())
            .expect("a link ends in a load");
        let mut lower = self.counted(stream.scope).0.lower.clone();
        // The later bounds are subtracted from the earlier, which is safe if they are not negative.
        lower.sort_by_key(|bound| self.prover.vars.is_natural(bound));
        let mut currents = Vec::new();
        for trips in (1..=link.registers.len() as i64).rev() {
            let initial = match link.needs_preload {
                true => self.preload(stream, like, link.head.0 - trips, &lower, op),
                false => self.placeholder(op, self.model[like.plain().address].ty),
            };
            currents.push(carry(self.body, op, initial).0);
        }
        let mut ends: Vec<_> = link
            .registers
            .iter()
            .rev()
            .zip(&currents)
            .map(|(uses, &now)| self.thread(stream.scope, uses, now))
            .collect();
        // The head is sure to overwrite the value that it starts from, so any value of its type
        // will do.
        ends.push(self.thread(stream.scope, &link.head.1, currents[0]));
        ends[1..]
            .iter()
            .for_each(|&next| carry_on(self.body, op, next));
    }

    /// Loads what an offset accesses in the first trip of a loop that starts at the greatest of
    /// `lower`.
    fn preload(
        &mut self,
        stream: &Stream<'_>,
        like: &Access,
        offset: i64,
        lower: &[Linear],
        user: Op,
    ) -> Value {
        // An affine subscript cannot be a maximum, so each bound gets a branch.
        let test = (2..=4)
            .contains(&lower.len())
            .then(|| self.greatest_test(stream.scope, &lower[0], &lower[1..]));
        if let Some(test) = test.flatten() {
            let op = conditional(
                &mut Builder::before(self.body, user),
                &self.prover.vars,
                test,
            );
            let values =
                [(Branch::Then, &lower[..1]), (Branch::Else, &lower[1..])].map(|(side, lower)| {
                    let end = branch_end(self.body, op, side);
                    self.preload(stream, like, offset, lower, end)
                });
            return join(self.body, op, values);
        }
        let start = if lower.len() == 1 {
            &lower[0]
        } else {
            &self.counted(stream.scope).0.start
        };
        let subscripts = self
            .first_subscripts(stream, offset, start)
            .expect("the plan computed them");
        self.load(Point::Before(user), like, &subscripts)
    }
}

/// An address's offset and the origin of its stream, if only an induction variable moves it.
fn place_in_stream(prover: &Prover<'_>, address: &AddressInfo) -> Option<(i64, Subscripts)> {
    let vars = &prover.vars;
    let counted = prover.model.scopes[address.home].as_sequential_loop()?;
    let induction = counted.induction;
    let step = counted.step?;
    let mut all_vars = address.subscripts.iter().flat_map(Linear::vars);
    if address.base_home == address.home
        || all_vars.any(|var| var != induction && vars[var].home == address.home)
    {
        return None;
    }
    let stride = |subscript: &Linear| subscript.coefficient(induction).checked_mul(step);
    let pivot = address
        .subscripts
        .iter()
        .find(|subscript| subscript.coefficient(induction) != 0)?;
    let offset = pivot.constant.checked_div_euclid(stride(pivot)?)?;
    let at_origin = |subscript: &Linear| {
        subscript.offset(stride(subscript)?.checked_mul(offset)?.checked_neg()?)
    };
    Some((
        offset,
        address
            .subscripts
            .iter()
            .map(at_origin)
            .collect::<Option<_>>()?,
    ))
}

/// The accesses that leave a register with the value of their element at the end of a trip.
fn head_uses<'a>(scope: Scope, accesses: &[&'a Access]) -> Vec<(&'a Access, Use)> {
    let last_sure = accesses
        .iter()
        .rposition(|access| access.site.scope == scope);
    let matters = |&(index, access): &(usize, &&Access)| {
        last_sure.is_none_or(|last| index == last || (index > last && access.mode == Mode::Write))
    };
    accesses
        .iter()
        .enumerate()
        .filter(matters)
        .map(|(_, &access)| (access, Use::Write))
        .collect()
}
