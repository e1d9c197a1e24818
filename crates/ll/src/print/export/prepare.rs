//! Checks that LLVM IR can say all that a module holds, and removes what it says in another way.

use inreg_base::Diagnostic;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_dialects::{builtin, ll};
use inreg_ir::{Attr, AttrKind, Block, Body, Builder, Location, NewOp, Op, Point, Symbols, Traits};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most elements that splats are written out to, in all.
const MOST_ELEMENTS: u64 = 1 << 25;

pub(super) fn not_llvm(body: &Body<'_>, op: Op) -> Diagnostic {
    Diagnostic::new(
        body.location(op).offset,
        format!("'{}' cannot be printed as LLVM IR", body.op_name(op)),
    )
}

/// Returns the module's functions, globals and the like. Nested modules are merged into one.
pub(super) fn prepare(body: &mut Body<'_>) -> Result<Vec<Op>, Diagnostic> {
    let ops: Vec<Op> = body.walk_all().collect();
    ops.iter().try_for_each(|&op| check(body, op))?;
    check_splats(body, &ops)?;
    let items = body.items();
    let mut names = FxHashSet::default();
    for &item in items
        .iter()
        .filter(|&&item| body.kind(item) != llvm::COMDAT_SELECTOR)
    {
        if body
            .attr(item, "sym_name")
            .is_some_and(|name| !names.insert(name))
        {
            return Err(Diagnostic::new(
                body.location(item).offset,
                "LLVM IR has no nested modules, and another has this name",
            ));
        } else if !body.results(item).is_empty() {
            return Err(not_llvm(body, item));
        }
    }
    for &item in &items {
        if let Some(AttrKind::Symbol { root, .. }) = body
            .attr(item, "personality")
            .map(|symbol| body.cx().attr(symbol))
            && !names.contains(&root.attr())
        {
            let message = format!(
                "the personality @{} is not declared",
                body.cx().show_name(root)
            );
            return Err(Diagnostic::new(body.location(item).offset, message));
        }
    }
    for &op in &ops {
        if body.edges(op).len() > 1 {
            split_rival_edges(body, op);
        }
    }
    label_block_addresses(body, &ops)?;
    let void = LlvmType::Void.intern(body.cx());
    for &op in &ops {
        body.set_location(
            op,
            Location {
                attr: None,
                ..body.location(op)
            },
        );
        match body.kind(op) {
            llvm::INTR_DBG_DECLARE
            | llvm::INTR_DBG_VALUE
            | llvm::INTR_DBG_LABEL
            | llvm::BLOCKTAG => body.remove(op),
            llvm::INTR_EXPERIMENTAL_NOALIAS_SCOPE_DECL | llvm::DSO_LOCAL_EQUIVALENT => {
                body.remove(op)
            }
            llvm::INTR_SSA_COPY => {
                body.replace_later(body.result(op), body.operands(op)[0]);
                body.remove(op);
            }
            llvm::INLINE_ASM | llvm::CALL | llvm::CALL_INTRINSIC
                if body.types(body.results(op)).eq([void]) =>
            {
                body.retain_results(op, |_| false);
            }
            llvm::MLIR_CONSTANT => respell_number(body, op),
            llvm::FUNC => settle_arguments(body, op),
            _ => {}
        }
    }
    for &item in items
        .iter()
        .filter(|&&item| matches!(body.kind(item), llvm::MLIR_GLOBAL | llvm::MLIR_ALIAS))
        .collect::<Vec<_>>()
    {
        for op in body.walk(item).skip(1).collect::<Vec<_>>() {
            body.set_location(op, Location::NOWHERE);
        }
    }
    body.refresh_all();
    Ok(items)
}

fn check(body: &Body<'_>, op: Op) -> Result<(), Diagnostic> {
    let cx = body.cx();
    let name = body.op_name(op);
    let is_intrinsic = name.starts_with("arm_sme.intr.") || name.starts_with("arm_sve.intr.");
    if body.decl(op).is_none()
        || !(name.starts_with("llvm.") || is_intrinsic || body.kind(op) == builtin::MODULE)
    {
        return Err(not_llvm(body, op));
    }
    let error = |message: &str| Err(Diagnostic::new(body.location(op).offset, message));
    if body
        .int_attr(op, "alignment")
        .is_some_and(|bytes| bytes.count_ones() > 1 || !(0..=1 << 32).contains(&bytes))
    {
        return error("in LLVM IR, an alignment is a power of two, and at most 2^32");
    }
    if body
        .parent(op)
        .is_some_and(|parent| matches!(body.kind(parent), llvm::MLIR_GLOBAL | llvm::MLIR_ALIAS))
    {
        use llvm::*;
        let is_constant = matches!(
            body.kind(op),
            ADD | SUB | XOR | TRUNC | PTRTOINT | INTTOPTR | BITCAST | ADDRSPACECAST
        ) || matches!(
            body.kind(op),
            GETELEMENTPTR | INSERTVALUE | EXTRACTELEMENT | INSERTELEMENT | SHUFFLEVECTOR | RETURN
        );
        let is_leaf = body.operands(op).is_empty() && body.has(op, Traits::PURE);
        if !is_constant && !is_leaf {
            return error(&format!("'{name}' is not a constant expression in LLVM IR"));
        }
    }
    match body.attr(op, "value").map(|value| cx.attr(value)) {
        Some(
            AttrKind::DenseResource { .. }
            | AttrKind::Sparse { .. }
            | AttrKind::DenseStrings { .. },
        ) => error(
            "only constants that are written out as `dense<...>` numbers can be printed as LLVM IR",
        ),
        _ => Ok(()),
    }
}

/// LLVM IR has no short form for an array of one number other than zero.
fn check_splats(body: &Body<'_>, ops: &[Op]) -> Result<(), Diagnostic> {
    let cx = body.cx();
    let mut total = 0u64;
    for &op in ops {
        if let Some(AttrKind::Dense { ty, data }) =
            body.attr(op, "value").map(|value| cx.attr(value))
            && data.iter().any(|&byte| byte != 0)
        {
            let count = cx.ty(ty).element_count().unwrap_or(u64::MAX);
            total = total.saturating_add(count.saturating_sub(data.len() as u64));
            if total > MOST_ELEMENTS {
                let message = "the constant has too many elements to be printed as LLVM IR";
                return Err(Diagnostic::new(body.location(op).offset, message));
            }
        }
    }
    Ok(())
}

/// Gives a constant's number the constant's own type.
fn respell_number(body: &mut Body<'_>, op: Op) {
    let cx = body.cx();
    let result = body.result(op);
    let ty = body.ty(result);
    let value = body.attr(op, "value").expect("it is declared");
    let number = match cx.attr(value) {
        kind if kind.ty() == Some(ty) || !matches!(LlvmType::of(cx, ty), LlvmType::Int(_)) => {
            return;
        }
        AttrKind::Float { bits, .. } => cx.int_attr_from_words(ty, &bits),
        AttrKind::WideInt { words, .. } if body.int_constant_of(result).is_none() => {
            cx.int_attr_from_words(ty, words)
        }
        _ => cx.int_attr(ty, body.int_constant_of(result).unwrap_or(0)),
    };
    body.set_attr(op, cx.name("value"), Some(number));
}

/// A phi needs an entry, so the arguments of a block that nothing leads to become poison.
fn settle_arguments(body: &mut Body<'_>, function: Op) {
    let later = || body.blocks(body.regions(function)[0]).skip(1);
    let mut orphans: FxHashSet<Block> = later()
        .filter(|&block| !body.args(block).is_empty())
        .collect();
    for edge in body
        .blocks(body.regions(function)[0])
        .flat_map(|block| body.successors(block))
    {
        orphans.remove(&edge.target);
    }
    for block in orphans {
        for arg in body.args(block).to_vec() {
            let poison = body.create(
                llvm::MLIR_POISON,
                NewOp {
                    results: &[body.ty(arg)],
                    ..NewOp::default()
                },
            );
            body.replace_later(arg, body.result(poison));
        }
        body.retain_args(block, |_| false);
    }
}

/// A phi has one value for each predecessor, so an edge that passes others than an earlier one gets
/// a block.
fn split_rival_edges(body: &mut Body<'_>, branch: Op) {
    let mut first = FxHashMap::default();
    for (index, edge) in body.edges(branch).to_vec().into_iter().enumerate() {
        let rival = *first.entry(edge.target).or_insert(edge);
        if body.edge_args(rival) != body.edge_args(edge) {
            let between = body.split_block(body.block_of(branch).expect("it is in a block"), None);
            let args = body.edge_args(edge).to_vec();
            Builder {
                location: Location::default(),
                body,
                point: Point::End(between),
            }
            .op(llvm::BR)
            .edge(edge.target, &args)
            .build(&[]);
            body.retain_edge_args(branch, index, |_| false);
            body.set_edge_target(branch, index, between);
        }
    }
}

/// The dialect names a block by a tag inside it, and LLVM IR by its label.
fn label_block_addresses(body: &mut Body<'_>, ops: &[Op]) -> Result<(), Diagnostic> {
    let cx = body.cx();
    let addresses: Vec<Op> = ops
        .iter()
        .copied()
        .filter(|&op| body.kind(op) == llvm::BLOCKADDRESS)
        .collect();
    if addresses.is_empty() {
        return Ok(());
    }
    let tag = |&op: &Op| {
        Some((
            (
                body.parent(op)?,
                body.attr(op, "tag")
                    .filter(|_| body.kind(op) == llvm::BLOCKTAG)?,
            ),
            body.block_of(op)?,
        ))
    };
    let (tags, symbols): (FxHashMap<(Op, Attr), Block>, _) =
        (ops.iter().filter_map(tag).collect(), Symbols::of(body)?);
    for op in addresses {
        let [function, tag] = ["function", "tag"].map(|name| {
            body.attr(op, "block_addr")
                .and_then(|address| cx.field(address, name))
        });
        let block = (|| tags.get(&(symbols.lookup(body, op, function?)?.op?, tag?)))();
        let label = block.ok_or_else(|| {
            Diagnostic::new(
                body.location(op).offset,
                "no block of that function has this tag",
            )
        })?;
        let number = body
            .region_of(*label)
            .and_then(|region| body.blocks(region).position(|block| block == *label));
        let ty = body.ty(body.result(op));
        let label = cx.name(format!("b{}", number.unwrap_or(0))).attr();
        let address = Builder::before(body, op)
            .op(ll::BLOCKADDRESS)
            .attr("function", function)
            .attr("label", label)
            .value(ty);
        body.replace_later(body.result(op), address);
        body.remove(body.defining_op(address).expect("it was just built"));
        body.remove(op);
    }
    Ok(())
}
