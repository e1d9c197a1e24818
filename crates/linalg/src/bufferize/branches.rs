//! Keeps tensors from living across blocks, so that each block can free or hand on all that it
//! owns.
//!
//! A tensor that a later block uses is passed along every edge that leads there. Arguments of the
//! function and the constants of the first block are left alone, as nobody frees them.

use inreg_base::Id;
use inreg_dialects::tensor::is_tensor;
use inreg_ir::{Block, Body, Op, Region, Traits, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) fn localize_tensors(body: &mut Body<'_>, function: Op) {
    let has_branches = |&region: &Region| body.blocks(region).nth(1).is_some();
    let regions: Vec<Region> = body
        .walk(function)
        .flat_map(|op| body.regions(op))
        .copied()
        .filter(has_branches)
        .collect();
    for region in regions {
        let reachable = reachable(body, region);
        body.retain_blocks(region, |block| reachable.contains(&block));
        localize(body, region);
    }
}

/// Dominance means nothing in the other blocks.
fn reachable(body: &Body<'_>, region: Region) -> FxHashSet<Block> {
    let mut seen = FxHashSet::default();
    let mut pending = Vec::from_iter(body.entry(region));
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            pending.extend(body.successors(block).iter().map(|edge| edge.target));
        }
    }
    seen
}

fn localize(body: &mut Body<'_>, region: Region) {
    let blocks: Vec<Block> = body.blocks(region).collect();
    let live_in = live_in(body, region, &blocks);
    let needed = |block| live_in.get(&block).map_or(&[][..], Vec::as_slice);
    for &block in &blocks {
        let last = body.last_op(block).expect("the block has a terminator");
        for index in 0..body.edges(last).len() {
            body.add_edge_args(last, index, needed(body.edges(last)[index].target));
        }
        let argument = |&value: &Value| {
            (
                value,
                body.add_arg(block, body.ty(value), body.value_location(value)),
            )
        };
        let renamed: FxHashMap<Value, Value> = needed(block).iter().map(argument).collect();
        let rename = |value: &mut Value| *value = *renamed.get(value).unwrap_or(value);
        for op in body
            .ops(block)
            .flat_map(|op| body.walk(op))
            .collect::<Vec<_>>()
        {
            body.operands_mut(op).iter_mut().for_each(rename);
            for edge in body.edges(op).to_vec() {
                body.edge_args_mut(edge).iter_mut().for_each(rename);
            }
        }
    }
}

/// The region's tensors that each block, or one after it, uses and does not define.
fn live_in(body: &Body<'_>, region: Region, blocks: &[Block]) -> FxHashMap<Block, Vec<Value>> {
    let in_function = body
        .owner(region)
        .is_some_and(|owner| body.has(owner, Traits::FUNCTION));
    let is_passed = |value: Value| {
        let home = body
            .defining_block(value)
            .filter(|&home| body.region_of(home) == Some(region));
        let is_parameter = in_function && body.defining_op(value).is_none();
        let is_lasting =
            home == body.entry(region) && (is_parameter || body.constant_of(value).is_some());
        is_tensor(body.cx(), body.ty(value)) && home.is_some() && !is_lasting
    };
    let mut predecessors = FxHashMap::<Block, Vec<Block>>::default();
    let mut pending = Vec::new();
    for &block in blocks {
        body.successors(block)
            .iter()
            .for_each(|edge| predecessors.entry(edge.target).or_default().push(block));
        let used = body
            .ops(block)
            .flat_map(|op| body.walk(op))
            .flat_map(|op| body.used_values(op));
        pending.extend(
            used.filter(|&value| is_passed(value))
                .map(|value| (block, value)),
        );
    }
    let mut seen = FxHashSet::default();
    let mut live_in = FxHashMap::<Block, Vec<Value>>::default();
    while let Some((block, value)) = pending.pop() {
        if body.defining_block(value) != Some(block) && seen.insert((block, value)) {
            live_in.entry(block).or_default().push(value);
            pending.extend(
                predecessors
                    .get(&block)
                    .into_iter()
                    .flatten()
                    .map(|&before| (before, value)),
            );
        }
    }
    live_in
        .values_mut()
        .for_each(|values| values.sort_by_key(|value| value.index()));
    live_in
}
