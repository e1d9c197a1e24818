//! The places where values meet: the arguments of a block, and the results and carried values of an
//! op with regions.
//!
//! A join is a table. Each source is a row that gives one value for each column, and each sink is a
//! row that receives them. A column can be dropped from all rows at once.
//!
//! ```text
//! %r = scf.for ... iter_args(%a = %initial) { ...; scf.yield %next }     sources: %initial, %next; sinks: %a, %r
//! ```

use std::ops::Range;

use inreg_dialects::{affine, memref, scf};
use inreg_ir::decl::RoleKind;
use inreg_ir::{Block, Body, Op, Predecessor, Region, Traits, Value};
use smallvec::{SmallVec, smallvec};

/// A row that gives values to a join.
#[derive(Clone, Copy)]
pub enum Row {
    /// The last operand group of an op.
    Operands(Op),
    /// The values that an edge passes.
    Edge(Predecessor),
}

impl Row {
    /// Its value for each column.
    pub fn values<'a>(self, body: &'a Body<'_>) -> &'a [Value] {
        match self {
            Self::Operands(op) => &body.operands(op)[last_group(body, op).1],
            Self::Edge(Predecessor { op, edge }) => body.edge_args(body.edges(op)[edge as usize]),
        }
    }
}

/// The index of the op's last operand group, and where its operands are.
fn last_group(body: &Body<'_>, op: Op) -> (usize, Range<usize>) {
    let decl = body.decl(op).expect("a source is declared");
    (
        decl.operands.len() - 1,
        body.operand_range(op, decl, decl.operands.len() - 1),
    )
}

/// One place where values meet.
#[derive(Clone)]
pub struct Join {
    /// The rows that give values.
    pub sources: SmallVec<[Row; 2]>,
    /// The block whose arguments are a sink, and how many of them come before the first column.
    args: Option<(Block, usize)>,
    /// The op whose results are a sink.
    results: Option<Op>,
}

impl Join {
    /// The join at the start of a block, if it has arguments and it is known what each edge passes
    /// to them.
    pub fn of_block(
        body: &Body<'_>,
        block: Block,
        edges: impl Iterator<Item = Predecessor>,
    ) -> Option<Self> {
        let width = Some(body.args(block).len()).filter(|&width| width != 0)?;
        let sources: SmallVec<[Row; 2]> = edges.map(Row::Edge).collect();
        let is_known = sources
            .iter()
            .all(|source| source.values(body).len() == width);
        is_known.then_some(Self {
            sources,
            args: Some((block, 0)),
            results: None,
        })
    }

    /// The joins of an op with regions that have any columns.
    pub fn of_op(body: &Body<'_>, op: Op) -> SmallVec<[Self; 2]> {
        let args = |region, skipped| body.entry_of(op, region).map(|block| (block, skipped));
        let join = |initial: Option<Op>, regions: &[Region], args, results| {
            let ends = regions
                .iter()
                .flat_map(|&region| body.blocks(region))
                .filter_map(|block| body.last_op(block));
            let exits =
                ends.filter(|&end| body.has(end, Traits::YIELDS) || body.decl(end).is_none());
            Self {
                sources: initial
                    .into_iter()
                    .chain(exits)
                    .map(Row::Operands)
                    .collect(),
                args,
                results,
            }
        };
        let regions = body.regions(op);
        let mut joins: SmallVec<[Self; 2]> = match body.kind(op) {
            scf::IF
            | scf::INDEX_SWITCH
            | scf::EXECUTE_REGION
            | affine::IF
            | memref::ALLOCA_SCOPE => {
                smallvec![join(None, regions, None, Some(op))]
            }
            scf::FOR | affine::FOR => smallvec![join(Some(op), regions, args(0, 1), Some(op))],
            scf::WHILE => {
                smallvec![
                    join(Some(op), &regions[1..], args(0, 0), None),
                    join(None, &regions[..1], args(1, 0), Some(op))
                ]
            }
            _ => SmallVec::new(),
        };
        let is_ours = |source: &Row| {
            let Row::Operands(exit) = *source else {
                return false;
            };
            exit == op
                || matches!(
                    body.kind(exit),
                    scf::YIELD | scf::CONDITION | affine::YIELD | memref::ALLOCA_SCOPE_RETURN
                )
        };
        joins.retain(|join| join.width(body) != 0 && join.sources.iter().all(is_ours));
        joins
    }

    /// How many columns it has.
    pub fn width(&self, body: &Body<'_>) -> usize {
        self.sink_rows(body).next().map_or(0, <[Value]>::len)
    }

    fn sink_rows<'a>(&self, body: &'a Body<'_>) -> impl Iterator<Item = &'a [Value]> + use<'a> {
        let args = self
            .args
            .map(|(block, skipped)| &body.args(block)[skipped..]);
        args.into_iter()
            .chain(self.results.map(|op| body.results(op)))
    }

    /// The values that receive a column.
    pub fn sinks(&self, body: &Body<'_>, column: usize) -> SmallVec<[Value; 2]> {
        self.sink_rows(body).map(|row| row[column]).collect()
    }

    /// Drops the columns for which `keep` is false, and returns how many those are.
    pub fn retain(&self, body: &mut Body<'_>, keep: &[bool]) -> usize {
        let dropped = keep.iter().filter(|&&kept| !kept).count();
        if dropped == 0 {
            return 0;
        }
        for &source in &self.sources {
            match source {
                Row::Operands(op) => {
                    body.retain_operands(op, last_group(body, op).0, |at| keep[at])
                }
                Row::Edge(Predecessor { op, edge }) => {
                    body.retain_edge_args(op, edge as usize, |at| keep[at])
                }
            }
        }
        if let Some((block, skipped)) = self.args {
            body.retain_args(block, |at| at < skipped || keep[at - skipped]);
        }
        if let Some(op) = self.results {
            body.retain_results(op, |at| keep[at]);
        }
        dropped
    }
}

/// The operand group whose values a loop carries into its first turn.
pub(crate) fn carried(body: &Body<'_>, op: Op) -> Option<usize> {
    match *body.role(op)? {
        RoleKind::Loop { carried, .. } | RoleKind::While { carried } => Some(carried),
        _ => None,
    }
}

/// The edges of one region, by target.
#[derive(Default)]
pub struct Edges(Vec<(Block, Predecessor)>);

impl Edges {
    /// Lists the edges between the blocks of `region`.
    pub fn of(body: &Body<'_>, region: Region) -> Self {
        let mut all = Vec::new();
        for op in body.blocks(region).filter_map(|block| body.last_op(block)) {
            all.extend(
                body.edges(op)
                    .iter()
                    .zip(0..)
                    .map(|(to, edge)| (to.target, Predecessor { op, edge })),
            );
        }
        all.sort_unstable_by_key(|&(target, from)| (target, from.op, from.edge));
        Self(all)
    }

    /// The edges into `block`.
    pub fn leading_to(&self, block: Block) -> impl Iterator<Item = Predecessor> {
        let first = self.0.partition_point(|&(target, _)| target < block);
        self.0[first..]
            .iter()
            .take_while(move |&&(target, _)| target == block)
            .map(|&(_, from)| from)
    }
}
