//! Where two versions of a module differ.
//!
//! Both share a context, so equal types and attributes have equal ids, and a digest of a symbol's
//! ops says whether it is the same. A function needs no run if it is, and so is all that it
//! mentions. In the others, the blocks that the second version lacks are where the search aims and
//! what coverage counts. The cost is linear in the two modules.

use std::hash::{DefaultHasher, Hash, Hasher};

use inreg_base::{IdMap, recurse};
use inreg_dialects::llvm::{self, DataLayout, names};
use inreg_ir::{Attr, AttrKind, Block, Body, Def, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::choices::mix;
use crate::program::{Program, Symbol};

/// How many definitions back an operand is followed when blocks are matched.
const OPERAND_DEPTH: u32 = 2;

/// All symbols and blocks are those of the first version.
pub(super) struct Changes {
    /// The symbols whose own text differs, or is gone.
    pub(super) edited: FxHashSet<Symbol>,
    /// Those, and all that mention one of these.
    pub(super) affected: FxHashSet<Symbol>,
    pub(super) blocks: FxHashSet<Block>,
    /// The symbols whose address is in some global's initializer, in both versions.
    pub(super) in_data: FxHashSet<Symbol>,
}

impl Changes {
    /// An attribute only names its resource, so nothing counts as the same unless those are.
    pub(super) fn between(
        before: &Program<'_>,
        after: &Program<'_>,
        has_same_resources: bool,
    ) -> Self {
        let [mut first, mut second] = [before, after].map(|program| Digests::new(program.body));
        let is_same_target = has_same_resources && target(before) == target(after);
        let mut edited = FxHashSet::default();
        let mut blocks = FxHashSet::default();
        let mut in_data = FxHashSet::default();
        let mut users = FxHashMap::<Symbol, Vec<Symbol>>::default();
        for symbol in before.symbols() {
            let op = before.op(symbol);
            let other = after
                .named(before.name(symbol))
                .map(|other| after.op(other));
            let digest = first.symbol(op);
            second.mentions.clear();
            let other_digest = other.map(|other| second.symbol(other));
            for reference in std::mem::take(&mut first.mentions) {
                if let Ok(mentioned) = before.resolve(op, Some(reference)) {
                    users.entry(mentioned).or_default().push(symbol);
                    if before.signature(symbol).is_none() && second.mentions.contains(&reference) {
                        in_data.insert(mentioned);
                    }
                }
            }
            if !is_same_target || other_digest != Some(digest) {
                edited.insert(symbol);
                blocks.extend(unmatched_blocks(&mut first, op, &mut second, other));
            }
        }
        let mut affected = edited.clone();
        let mut waiting = Vec::from_iter(edited.iter().copied());
        while let Some(symbol) = waiting.pop() {
            let users = users.remove(&symbol).unwrap_or_default();
            waiting.extend(users.into_iter().filter(|&user| affected.insert(user)));
        }
        // Constructors and destructors run with `main`, which does not mention them.
        let structors = [&mut first, &mut second].map(Digests::structors);
        if !edited.is_empty()
            || structors[0] != structors[1]
            || after.symbols().count() != before.symbols().count()
        {
            let has_structors = |program: &Program<'_>| {
                ["llvm.global_ctors", "llvm.global_dtors"]
                    .into_iter()
                    .any(|name| program.named(name).is_some())
            };
            let is_used = has_structors(before)
                || has_structors(after)
                || structors.iter().any(|list| !list.is_empty());
            affected.extend(before.named("main").filter(|_| is_used));
        }
        Self {
            edited,
            affected,
            blocks,
            in_data,
        }
    }
}

/// What a module says of its target.
fn target(program: &Program<'_>) -> Option<[Option<Attr>; 3]> {
    let op = program.op(program.symbols().next()?);
    let names = [
        names::DATA_LAYOUT,
        DataLayout::SPEC_ATTR,
        names::TARGET_TRIPLE,
    ];
    Some(names.map(|name| program.body.enclosing_attr(op, name)))
}

/// The blocks inside an op, in the order of the text.
pub(super) fn blocks_in<'a>(body: &'a Body<'a>, root: Op) -> impl Iterator<Item = Block> + 'a {
    let regions = body.walk(root).flat_map(|op| body.regions(op));
    regions.flat_map(|&region| body.blocks(region))
}

/// The blocks of `op` that have no like in `other`. If all have one, it is how they are connected
/// that differs, or the op itself, and all count.
fn unmatched_blocks(
    first: &mut Digests<'_>,
    op: Op,
    second: &mut Digests<'_>,
    other: Option<Op>,
) -> Vec<Block> {
    let mut available = FxHashMap::<u64, Vec<Block>>::default();
    for block in other
        .into_iter()
        .flat_map(|other| blocks_in(second.body, other))
    {
        available
            .entry(second.block(block))
            .or_default()
            .push(block);
    }
    let mut alike = FxHashMap::<u64, Vec<Block>>::default();
    for block in blocks_in(first.body, op) {
        alike.entry(first.block(block)).or_default().push(block);
    }
    // Of several that look alike, it is not known which one is gone.
    alike.retain(|digest, blocks| available.get(digest).map_or(0, Vec::len) < blocks.len());
    match alike.is_empty() {
        true => blocks_in(first.body, op).collect(),
        false => alike.into_values().flatten().collect(),
    }
}

struct Digests<'a> {
    body: &'a Body<'a>,
    /// The positions of values and blocks in their symbols.
    values: IdMap<Value, u32>,
    blocks: IdMap<Block, u32>,
    /// Ops that are in no block, with the references to symbols in them.
    constants: FxHashMap<Op, (u64, Vec<Attr>)>,
    references: FxHashMap<Attr, Vec<Attr>>,
    /// The references to symbols that were met.
    mentions: FxHashSet<Attr>,
}

impl<'a> Digests<'a> {
    fn new(body: &'a Body<'a>) -> Self {
        Self {
            body,
            values: IdMap::default(),
            blocks: IdMap::default(),
            constants: FxHashMap::default(),
            references: FxHashMap::default(),
            mentions: FxHashSet::default(),
        }
    }

    fn structors(&mut self) -> Vec<u64> {
        let body = self.body;
        let is_list = |&op: &Op| {
            matches!(
                body.kind(op),
                llvm::MLIR_GLOBAL_CTORS | llvm::MLIR_GLOBAL_DTORS
            )
        };
        body.items()
            .into_iter()
            .filter(is_list)
            .map(|op| self.symbol(op))
            .collect()
    }

    /// A digest of everything in an op but its locations and the names of its values.
    fn symbol(&mut self, root: Op) -> u64 {
        let body = self.body;
        let mut hasher = DefaultHasher::new();
        let mut count = 0;
        for block in blocks_in(body, root) {
            self.blocks.insert(block, count);
            count += 1;
            (body.args(block).len(), body.ops(block).count()).hash(&mut hasher);
            for &value in body
                .args(block)
                .iter()
                .chain(body.ops(block).flat_map(|op| body.results(op)))
            {
                self.values.insert(value, count);
                count += 1;
                body.ty(value).hash(&mut hasher);
            }
        }
        body.walk(root).for_each(|op| self.op(op, &mut hasher));
        hasher.finish()
    }

    fn op(&mut self, op: Op, hasher: &mut DefaultHasher) {
        let body = self.body;
        (body.kind(op), body.attrs(op), body.group_sizes(op)).hash(hasher);
        (
            body.operands(op).len(),
            body.results(op).len(),
            body.regions(op).len(),
        )
            .hash(hasher);
        for &region in body.regions(op) {
            body.blocks(region).count().hash(hasher);
        }
        for &edge in body.edges(op) {
            (self.blocks.get(edge.target), body.edge_args(edge).len()).hash(hasher);
        }
        for value in body.used_values(op) {
            match body
                .defining_op(value)
                .filter(|&op| body.block_of(op).is_none())
            {
                Some(constant) => self.constant(constant).hash(hasher),
                None => self.values.get(value).hash(hasher),
            }
        }
        for attr in body.attrs(op) {
            let references = self.references_in(attr.value);
            self.mentions.extend(references);
        }
    }

    fn constant(&mut self, op: Op) -> u64 {
        if !self.constants.contains_key(&op) {
            let outer = std::mem::take(&mut self.mentions);
            let mut hasher = DefaultHasher::new();
            self.body.ty(self.body.result(op)).hash(&mut hasher);
            recurse(|| self.op(op, &mut hasher));
            let mentions = std::mem::replace(&mut self.mentions, outer);
            self.constants
                .insert(op, (hasher.finish(), Vec::from_iter(mentions)));
        }
        let (digest, mentions) = &self.constants[&op];
        self.mentions.extend(mentions);
        *digest
    }

    fn references_in(&mut self, attr: Attr) -> Vec<Attr> {
        let kind = self.body.cx().attr(attr);
        let (items, fields) = match kind {
            AttrKind::Symbol { .. } => return vec![attr],
            AttrKind::Array(items) => (items, &[][..]),
            AttrKind::Dict(fields) | AttrKind::Dialect { fields, .. } => (&[][..], fields),
            _ => return Vec::new(),
        };
        if let Some(known) = self.references.get(&attr) {
            return known.clone();
        }
        let parts = items
            .iter()
            .copied()
            .chain(fields.iter().map(|field| field.value));
        let found =
            FxHashSet::from_iter(parts.flat_map(|part| recurse(|| self.references_in(part))));
        self.references
            .entry(attr)
            .or_insert(Vec::from_iter(found))
            .clone()
    }

    /// A digest of a block that does not depend on where it is.
    fn block(&mut self, block: Block) -> u64 {
        let body = self.body;
        body.ops(block).fold(0, |digest, op| {
            mix((digest, self.outline(op, OPERAND_DEPTH)))
        })
    }

    fn outline(&mut self, op: Op, depth: u32) -> u64 {
        /// Further operands are not followed, which bounds the work for each op.
        const FOLLOWED: usize = 4;
        let body = self.body;
        if body.block_of(op).is_none() {
            return self.constant(op);
        }
        let own = mix((
            body.kind(op),
            body.attrs(op),
            body.results(op).first().map(|&result| body.ty(result)),
        ));
        let count = [0, FOLLOWED, usize::MAX][depth as usize];
        body.used_values(op)
            .take(count)
            .fold(own, |digest, value| match body.def(value) {
                Def::Result { op, index } => mix((digest, index, self.outline(op, depth - 1))),
                Def::Argument { index, .. } => mix((digest, index, body.ty(value))),
                _ => digest,
            })
    }
}
