//! Rules that several dialects share, and the pieces that rules are made of.

use inreg_base::recurse;
use inreg_ir::decl::OpVerifier;
use inreg_ir::{
    AttrKind, Block, Body, Check, Context, DYNAMIC, Name, Op, Traits, Type, Verdict, ensure,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::mixed::numbers;

pub(crate) fn register(cx: &mut Context) {
    add(
        cx,
        &[
            ("has_results", has_results),
            ("yields_results", yields_results),
        ],
    );
    let predicates = &mut cx.hooks_mut().attr_predicates;
    predicates.insert("power_of_two", |cx, attr| {
        cx.as_int(attr)
            .is_some_and(|n| n > 0 && n.count_ones() == 1)
    });
    // An attribute of a dialect that is not loaded may implement any interface.
    predicates.insert("foreign", |cx, attr| {
        matches!(cx.attr(attr), AttrKind::Opaque { .. })
    });
}

/// Lets dialect files name these rules.
pub(crate) fn add(cx: &mut Context, rules: &[(&'static str, OpVerifier)]) {
    cx.hooks_mut().op_verifiers.extend(rules.iter().copied());
}

fn has_results(check: &Check<'_>, op: Op) -> Verdict {
    ensure!(
        !check.body.results(op).is_empty(),
        "needs at least one result"
    );
    Ok(())
}

/// Whatever a region yields becomes the op's results.
fn yields_results(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let results = body.types(body.results(op));
    for &region in body.regions(op) {
        ensure!(
            body.entry(region).is_some() || results.len() == 0,
            "has results, so it needs an 'else' region"
        );
        for last in body.blocks(region).filter_map(|block| body.last_op(block)) {
            if body.has(last, Traits::YIELDS) {
                expect_types(
                    cx,
                    "its region to yield",
                    results.clone(),
                    body.types(body.operands(last)),
                )?;
            }
        }
    }
    Ok(())
}

/// Fails with "needs WHAT (wanted), not (found)" unless two lists are equal.
pub(crate) fn expect_types(
    cx: &Context,
    what: &str,
    wanted: impl Iterator<Item = Type> + Clone,
    found: impl Iterator<Item = Type> + Clone,
) -> Verdict {
    ensure!(
        wanted.clone().eq(found.clone()),
        "needs {what} {}, not {}",
        cx.show_types(wanted),
        cx.show_types(found)
    );
    Ok(())
}

/// Fails with "needs WHAT wanted, not found" unless two types are equal.
pub(crate) fn expect_type(cx: &Context, what: &str, wanted: Type, found: Type) -> Verdict {
    ensure!(
        wanted == found,
        "needs {what} {}, not {}",
        cx.show_type(wanted),
        cx.show_type(found)
    );
    Ok(())
}

/// Fails with "needs wanted WHAT, but has found" unless two counts are equal.
pub(crate) fn expect_count(what: &str, wanted: usize, found: usize) -> Verdict {
    ensure!(wanted == found, "needs {wanted} {what}, but has {found}");
    Ok(())
}

/// Checks the types of the arguments of an op's region at `index`, which is declared to have a
/// block.
pub(crate) fn expect_arguments(
    body: &Body<'_>,
    op: Op,
    index: usize,
    wanted: impl Iterator<Item = Type> + Clone,
) -> Verdict {
    expect_types(
        body.cx(),
        "its region to take",
        wanted,
        body.types(body.args(block(body, op, index))),
    )
}

/// The entry of an op's region at `index`, which is declared to have one.
pub(crate) fn block(body: &Body<'_>, op: Op, index: usize) -> Block {
    body.entry_of(op, index)
        .expect("the region is declared to have a block")
}

/// The op that ends that block.
pub(crate) fn terminator(body: &Body<'_>, op: Op, index: usize) -> Op {
    body.last_op(block(body, op, index))
        .expect("a block that needs a terminator is not empty")
}

/// The static half of a [mixed list](crate::mixed), once its operands are counted.
pub(crate) fn mixed_list(
    body: &Body<'_>,
    op: Op,
    group: &str,
    attr: &str,
) -> Result<SmallVec<[i64; 4]>, String> {
    let numbers = numbers(body, op, attr);
    let wanted = numbers.iter().filter(|&&n| n == DYNAMIC).count();
    let found = body.operand_group(op, group).len();
    ensure!(
        wanted == found,
        "needs {wanted} operand(s) in '{group}' to complete '{attr}', but has {found}"
    );
    Ok(numbers)
}

/// Whether two sizes, strides or offsets can be equal at run time.
pub(crate) fn may_be_equal(a: i64, b: i64) -> bool {
    a == b || a == DYNAMIC || b == DYNAMIC
}

/// Whether two shapes can be equal at run time.
pub(crate) fn shapes_agree(a: &[i64], b: &[i64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| may_be_equal(a, b))
}

/// Whether an attribute's name starts with that of a dialect, as in `llvm.noalias`.
pub(crate) fn has_dialect_prefix(cx: &Context, name: Name) -> bool {
    cx.bytes(name).contains(&b'.')
}

/// Whether an op is undeclared here, yet may be declared in MLIR, with traits that we cannot know.
pub(crate) fn is_foreign(body: &Body<'_>, op: Op) -> bool {
    body.decl(op).is_none() && body.op_name(op).contains('.')
}

/// What is known of the purity of ops with regions, so that each is walked once.
#[derive(Default)]
pub(crate) struct Purity(FxHashMap<Op, bool>);

impl Purity {
    /// Whether neither `op` nor anything in it is declared to touch memory.
    pub(crate) fn may_be_pure(&mut self, body: &Body<'_>, op: Op) -> bool {
        let is_pure = match body.decl(op) {
            Some(decl) => {
                decl.effects.is_empty()
                    && decl
                        .traits
                        .intersects(Traits::PURE | Traits::RECURSIVE_EFFECTS)
            }
            None => is_foreign(body, op),
        };
        if !is_pure || body.regions(op).is_empty() {
            return is_pure;
        } else if let Some(&known) = self.0.get(&op) {
            return known;
        }
        let blocks = body
            .regions(op)
            .iter()
            .flat_map(|&region| body.blocks(region));
        let is_pure = recurse(|| {
            blocks
                .flat_map(|block| body.ops(block))
                .all(|inner| self.may_be_pure(body, inner))
        });
        self.0.insert(op, is_pure);
        is_pure
    }
}
