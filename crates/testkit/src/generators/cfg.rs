//! Random control-flow graphs: irreducible, with duplicate edges, and with blocks that nothing
//! reaches.
//!
//! Blocks are numbered so that only [`Exit::Loop`] goes backwards. A generator must take that edge
//! only a bounded number of times, and then every run ends.

use crate::Choices;

const MAX_BLOCKS: usize = 9;

/// How a block ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exit {
    Leave,
    Jump,
    Branch,
    /// A branch whose first target is not a later block.
    Loop,
    /// The first target is the default.
    Switch,
}

pub(super) struct Block {
    pub(super) exit: Exit,
    pub(super) targets: Vec<usize>,
    /// The last earlier block that dominates it, whose values it may use. The entry names itself.
    pub(super) parent: usize,
    pub(super) has_predecessors: bool,
}

pub(super) fn generate(choices: &mut Choices, most_blocks: usize) -> Vec<Block> {
    let count = choices.within(1..=most_blocks.min(MAX_BLOCKS));
    // Every graph takes equally many decisions, so shrinking it leaves the meaning of later ones
    // alone.
    let mut blocks = Vec::from_iter((0..MAX_BLOCKS).map(|index| block(choices, index, count)));
    blocks.truncate(count);

    // A bit for each dominator. A block that nothing reaches keeps them all.
    let mut dominators = vec![u32::MAX; count];
    dominators[0] = 1;
    for _ in 0..count {
        for (source, block) in blocks.iter().enumerate() {
            block
                .targets
                .iter()
                .for_each(|&target| dominators[target] &= dominators[source] | 1 << target);
        }
    }
    for index in 1..count {
        let is_reached = dominators[index] != u32::MAX;
        blocks[index].parent = if is_reached {
            (dominators[index] & ((1 << index) - 1)).ilog2() as usize
        } else {
            0
        };
        blocks[index].has_predecessors = blocks.iter().any(|block| block.targets.contains(&index));
    }
    blocks
}

fn block(choices: &mut Choices, index: usize, count: usize) -> Block {
    let exit = choices.weighted(&[
        (4, Exit::Jump),
        (7, Exit::Branch),
        (6, Exit::Loop),
        (3, Exit::Switch),
        (1, Exit::Leave),
    ]);
    let later = count.saturating_sub(index + 1);
    let mut targets = [25, 70, 70, 70]
        .map(|skips| index + 1 + usize::from(choices.chance(skips)) * choices.below(later.max(1)));
    let earlier = index - choices.below(index.max(1));
    let (exit, length) = match exit {
        _ if later == 0 => (Exit::Leave, 0),
        Exit::Leave if index > 0 => (exit, 0),
        Exit::Loop if index > 0 => {
            targets[..2].reverse();
            targets[0] = earlier;
            (exit, 2)
        }
        Exit::Switch => (exit, 4),
        Exit::Branch | Exit::Loop => (Exit::Branch, 2),
        Exit::Jump | Exit::Leave => (Exit::Jump, 1),
    };
    Block {
        exit,
        targets: targets[..length].into(),
        parent: 0,
        has_predecessors: false,
    }
}
