//! `--arm-sme-form-multi-vector-ops`: SME2's instructions on four vector registers at once, for
//! slices that leave a tile of 32-bit elements.
//!
//! ```text
//! %a = read.horiz(%i)       %x = sitofp %a         %a, %b, %c, %d = read.hor.vg4(%i)
//! %b = read.horiz(%i + 1)   %y = sitofp %b         %x, %y, %z, %w = scvtf.x4(%a, %b, %c, %d)
//! %c = read.horiz(%i + 2)   %z = sitofp %c
//! %d = read.horiz(%i + 3)   %w = sitofp %d
//! ```
//!
//! Four reads of consecutive slices start a chain, which goes on while the same op is applied to
//! each of the four. The whole chain moves up to the first read. It works on the llvm dialect, as
//! the intrinsic must name its tile.

use inreg_dialects::arm_sme;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_dialects::vector::Vector;
use inreg_ir::{Attr, AttrKind, Body, Builder, Op, OpKind, Type, Users, Value};
use inreg_rewrite::functions;
use inreg_rewrite::helpers::*;
use rustc_hash::FxHashMap;

use crate::Lowered;
use crate::types::is_za_intrinsic;

/// The registers of one instruction. A tile of 32-bit elements has a multiple of so many slices.
const GROUP: usize = 4;

/// Equal ops on the slices of a group.
type Link = [Op; GROUP];

/// Joins ops on four consecutive slices of a tile.
pub fn form_multi_vector_ops(body: &mut Body<'_>) -> Lowered {
    let mut users = Users::default();
    for function in functions(body) {
        let groups = groups_of_reads(body, function);
        if groups.is_empty() {
            continue;
        }
        users.compute(body, function);
        let chain =
            |reads| std::iter::successors(Some(reads), |link| next_link(body, &users, link));
        for chain in Vec::from_iter(groups.into_iter().map(|reads| Vec::from_iter(chain(reads)))) {
            join(body, &chain);
        }
        body.refresh_inside(function);
    }
    Ok(())
}

/// A read of a whole slice, whose number is `base + offset`.
#[derive(Clone, Copy)]
struct Read {
    tile: Attr,
    base: Option<Value>,
    offset: i64,
}

impl Read {
    fn of(body: &Body<'_>, op: Op) -> Option<Self> {
        let (arm_sme::INTR_READ_HORIZ | arm_sme::INTR_READ_VERT, &[_, mask, index]) =
            (body.kind(op), body.operands(op))
        else {
            return None;
        };
        let ty = Vector::of(body.cx(), body.ty(body.result(op)))?;
        if !matches!(ty.element, Type::F32 | Type::I32) || !is_all_lanes(body, mask) {
            return None;
        }
        let index = match body.defining_op(index) {
            Some(op) if body.kind(op) == llvm::TRUNC => body.operands(op)[0],
            _ => index,
        };
        let (base, offset) = split_constant(body, index);
        Some(Self {
            tile: body.attr(op, arm_sme::TILE_ID)?,
            base,
            offset,
        })
    }
}

fn is_all_lanes(body: &Body<'_>, mask: Value) -> bool {
    let bits = body.constant_of(mask).map(|attr| body.cx().attr(attr));
    matches!(bits, Some(AttrKind::Dense { data: &[byte], .. }) if byte != 0)
}

/// An integer as the sum of a value, unless it is constant, and a number.
fn split_constant(body: &Body<'_>, value: Value) -> (Option<Value>, i64) {
    if let Some(number) = body.int_constant_of(value) {
        return (None, number);
    }
    let sum = body
        .defining_op(value)
        .and_then(|op| llvm::AddOp::of(body, op));
    sum.and_then(|sum| Some((Some(sum.lhs()), body.int_constant_of(sum.rhs())?)))
        .unwrap_or((Some(value), 0))
}

/// The instruction rounds the number of its first slice down to a multiple of four, so a group must
/// start at one. Nothing may write to ZA between its reads.
fn groups_of_reads(body: &Body<'_>, function: Op) -> Vec<Link> {
    let mut is_aligned = FxHashMap::<Value, bool>::default();
    for &edge in body.walk(function).flat_map(|op| body.edges(op)) {
        for (&argument, &passed) in body.args(edge.target).iter().zip(body.edge_args(edge)) {
            let (base, offset) = split_constant(body, passed);
            *is_aligned.entry(argument).or_insert(true) &=
                base.is_none_or(|base| base == argument) && offset % GROUP as i64 == 0;
        }
    }

    let mut groups = Vec::new();
    let mut open = FxHashMap::<_, Vec<Op>>::default();
    for op in body.walk(function) {
        let Some(read) = Read::of(body, op) else {
            if may_write_za(body, op) {
                open.clear();
            }
            continue;
        };
        if read
            .base
            .is_some_and(|base| is_aligned.get(&base) != Some(&true))
        {
            continue;
        }
        let place = read.offset.rem_euclid(GROUP as i64);
        let block = body.block_of(op);
        let ty = body.ty(body.result(op));
        let key = (
            block,
            body.kind(op),
            ty,
            read.tile,
            read.base,
            read.offset - place,
        );
        let members = open.entry(key).or_default();
        if members.len() as i64 == place {
            members.push(op);
            groups.extend(Link::try_from(&members[..]));
        }
    }
    groups
}

fn may_write_za(body: &Body<'_>, op: Op) -> bool {
    let kind = body.kind(op);
    matches!(kind, llvm::CALL | llvm::CALL_INTRINSIC | llvm::INLINE_ASM)
        || !llvm::declares(kind)
        || is_za_intrinsic(body, op)
}

/// The ops that alone use the results of a link as their first operands, if they differ in nothing
/// else. Their other operands are then defined before the first of them.
fn next_link(body: &Body<'_>, users: &Users, link: &Link) -> Option<Link> {
    let user = |&op: &Op| {
        let result = body.result(op);
        let user = users
            .of(result)
            .next()
            .filter(|_| users.count(result) == 1)?;
        let is_next = body.block_of(user) == body.block_of(op)
            && body.operands(user).first() == Some(&result);
        is_next.then_some(user)
    };
    let next = Link::try_from(link.iter().map(user).collect::<Option<Vec<_>>>()?).ok()?;
    let first = next[0];
    let is_lanewise = instruction(body.kind(first)).is_some()
        || matches!(
            body.kind(first),
            llvm::FADD | llvm::FSUB | llvm::FMUL | llvm::SUB | llvm::MUL
        );
    let form = |op| {
        let ty = body.ty(body.result(op));
        (body.kind(op), &body.operands(op)[1..], body.attrs(op), ty)
    };
    let is_in_scope = |&operand: &Value| body.defining_block(operand) != body.block_of(first);
    let fits = is_lanewise
        && next
            .iter()
            .all(|&op| body.kind(op) == body.kind(first) && form(op) == form(first))
        && matches!(
            body.cx().element_or_self(form(first).3),
            Type::F32 | Type::I32
        )
        && form(first).1.iter().all(is_in_scope);
    fits.then_some(next)
}

/// The instruction that does an op on four registers, with the same second operand for all.
fn instruction(kind: OpKind) -> Option<&'static str> {
    Some(match kind {
        llvm::SITOFP => "scvtf",
        llvm::UITOFP => "ucvtf",
        llvm::FPTOSI => "fcvtzs",
        llvm::FPTOUI => "fcvtzu",
        llvm::INTR_ROUNDEVEN => "frintn",
        llvm::INTR_ROUND => "frinta",
        llvm::INTR_FLOOR => "frintm",
        llvm::INTR_CEIL => "frintp",
        llvm::ADD => "add.single",
        llvm::INTR_MAXIMUM => "fmax.single",
        llvm::INTR_MINIMUM => "fmin.single",
        llvm::INTR_MAXNUM => "fmaxnm.single",
        llvm::INTR_MINNUM => "fminnm.single",
        llvm::INTR_SMAX => "smax.single",
        llvm::INTR_SMIN => "smin.single",
        llvm::INTR_UMAX => "umax.single",
        llvm::INTR_UMIN => "umin.single",
        _ => return None,
    })
}

/// The instruction that does one op and then another.
fn clamp(first: OpKind, second: OpKind) -> Option<&'static str> {
    match [first, second] {
        [llvm::INTR_MAXNUM, llvm::INTR_MINNUM] => Some("fclamp.single"),
        [llvm::INTR_SMAX, llvm::INTR_SMIN] => Some("sclamp.single"),
        [llvm::INTR_UMAX, llvm::INTR_UMIN] => Some("uclamp.single"),
        _ => None,
    }
}

fn join(body: &mut Body<'_>, chain: &[Link]) {
    let (reads, mut rest) = chain.split_first().expect("a chain starts with reads");
    let read = reads[0];
    let e = &mut Builder::before(body, read);
    let tile = e
        .body
        .int_attr(read, arm_sme::TILE_ID)
        .expect("it has a tile");
    let operands = [e.llvm_int(Type::I32, tile), e.body.operands(read)[2]];
    let name = match e.body.kind(read) {
        arm_sme::INTR_READ_HORIZ => "sme.read.hor.vg4",
        _ => "sme.read.ver.vg4",
    };
    let mut vectors = call(e, name, &operands, &[e.ty(e.body.result(read))]);
    while let [[op, ..], later @ ..] = rest {
        rest = later;
        let kind = e.body.kind(*op);
        let mut others = e.body.operands(*op)[1..].to_vec();
        let mut name = instruction(kind);
        if let [[next, ..], later @ ..] = rest
            && let Some(both) = clamp(kind, e.body.kind(*next))
        {
            others.push(e.body.operands(*next)[1]);
            name = Some(both);
            rest = later;
        }
        let mut types = vec![e.ty(e.body.result(*op)), e.ty(vectors[0])];
        types.dedup();
        vectors = match name {
            Some(name) => call(
                e,
                &format!("sve.{name}.x4"),
                &[&vectors[..], &others].concat(),
                &types,
            ),
            None => vectors.map(|vector| {
                let copy = e.like(*op, &[&[vector], &others[..]].concat(), &types[..1]);
                e.body.result(copy)
            }),
        };
    }
    for (&op, vector) in chain[chain.len() - 1].iter().zip(vectors) {
        body.replace_later(body.result(op), vector);
    }
    chain.iter().flatten().for_each(|&op| body.remove(op));
}

/// Calls an intrinsic that is overloaded on `types`, and gives four vectors of the first of them.
fn call(e: &mut Builder<'_, '_>, name: &str, operands: &[Value], types: &[Type]) -> [Value; GROUP] {
    let cx = e.cx();
    let suffix = |&ty: &Type| format!(".nxv4{}", cx.show_type(cx.element_or_self(ty)));
    let suffixes = String::from_iter(types.iter().map(suffix));
    let results = LlvmType::Struct {
        name: None,
        packed: false,
        fields: &[types[0]; GROUP],
    };
    let results =
        llvm::CallIntrinsicOp::build(e, cx.name(format!("llvm.aarch64.{name}{suffixes}")))
            .args(operands)
            .value(results.intern(cx));
    std::array::from_fn(|index| e.member(results, &[index as i64]))
}
