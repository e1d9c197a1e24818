//! How values travel with control: along branches, and into and out of regions.

use std::ops::Range;

use inreg_ir::{Body, Builder, Op, Point, Region, Traits, Type, Value};

/// A terminator with edges. One that is declared needs no implementation of its own.
pub trait Branch: Send + Sync {
    /// Whether the edge at an index can pass one more value of this type.
    fn can_forward(&self, body: &Body<'_>, op: Op, edge: usize, ty: Type) -> bool {
        let declared = body.decl(op).and_then(|decl| decl.edge(edge));
        declared.is_some_and(|edge| edge.constraint.rule.admits(body.cx(), ty))
    }

    /// Makes the edge pass these values too, after those that it passes.
    fn forward(&self, body: &mut Body<'_>, op: Op, edge: usize, values: &[Value]) {
        body.add_edge_args(op, edge, values);
    }
}

/// A terminator without edges. One that is declared needs no implementation of its own.
pub trait RegionExit: Send + Sync {
    /// Whether control goes back to the op around it. Otherwise it leaves the function, or nothing
    /// follows it.
    fn yields(&self, body: &Body<'_>, op: Op) -> bool {
        body.has(op, Traits::YIELDS)
    }

    /// Makes it yield these values too, after those that it yields.
    fn add_yielded(&self, body: &mut Body<'_>, op: Op, values: &[Value]) {
        let groups = body.decl(op).map_or(0, |decl| decl.operands.len());
        body.add_operands(
            op,
            groups
                .checked_sub(1)
                .expect("an op that yields has an operand group"),
            values,
        );
    }
}

pub(super) struct AsDeclared;

impl Branch for AsDeclared {}
impl RegionExit for AsDeclared {}

/// Some of an op's regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Regions {
    /// No region.
    None,
    /// The region at an index.
    One(usize),
    /// Every region.
    All,
}

impl Regions {
    pub(crate) fn of<'a>(self, body: &'a Body<'_>, op: Op) -> &'a [Region] {
        let all = body.regions(op);
        let range: Range<usize> = match self {
            Self::None => 0..0,
            Self::One(index) => index..index + 1,
            Self::All => 0..all.len(),
        };
        &all[range]
    }
}

/// A list of values that an op passes on: control goes from any of its sources to any of its sinks.
///
/// ```text
/// %r = scf.for ... iter_args(%a = %initial) { ...; scf.yield %next }
/// ```
///
/// has one channel. Its sources are `%initial` and `%next`, and its sinks `%a` and `%r`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel {
    /// The index of the operand group that is a source, when control comes from before the op.
    pub from_operands: Option<usize>,
    /// The regions whose exits are sources. An empty region passes on what it was entered with.
    pub from_regions: Regions,
    /// The regions whose arguments are sinks. A region that is no channel's sink is entered from
    /// before the op.
    pub to_regions: Regions,
    /// Whether the op's results are a sink. They are that of exactly one channel.
    pub to_results: bool,
}

impl Channel {
    /// The one channel of an op that runs exactly one of its regions, once.
    pub const CHOICE: Self = Self {
        from_operands: None,
        from_regions: Regions::All,
        to_regions: Regions::None,
        to_results: true,
    };

    /// The one channel of an op that runs its region any number of times, starting from an operand
    /// group.
    pub const fn of_loop(initial: usize) -> Self {
        Self {
            from_operands: Some(initial),
            from_regions: Regions::One(0),
            to_regions: Regions::One(0),
            to_results: true,
        }
    }
}

/// An op that runs its regions before it ends, so that they see the slots around it as those are
/// then.
pub trait RegionFlow: Send + Sync {
    /// Whether this op is such a one. If not, as for an asynchronous launch, nothing is known about
    /// its regions.
    fn holds(&self, _body: &Body<'_>, _op: Op) -> bool {
        true
    }

    /// The ways in which values go through the op. With none, as for a parallel loop, slots around
    /// it can be read inside it but not written.
    fn channels(&self, body: &Body<'_>, op: Op) -> &[Channel];

    /// Whether its channels can carry one more value of this type.
    fn can_carry(&self, _body: &Body<'_>, _op: Op, _ty: Type) -> bool {
        true
    }

    /// Gives an empty region a block that only yields, and returns its terminator.
    fn fill_region(&self, body: &mut Body<'_>, op: Op, region: Region) -> Op {
        let terminator = body.decl(op).and_then(|decl| decl.implicit_terminator);
        let block = body.new_block();
        let location = body.location(op);
        body.append_block(region, block);
        let mut builder = Builder {
            body,
            point: Point::End(block),
            location,
        };
        builder
            .op(terminator.expect("an op whose region may be empty has an implicit terminator"))
            .build(&[])
    }
}

/// An op whose channels are always these.
impl RegionFlow for Vec<Channel> {
    fn channels(&self, _: &Body<'_>, _: Op) -> &[Channel] {
        self
    }
}
