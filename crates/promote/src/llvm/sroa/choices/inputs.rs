//! What a pointer is made from: the inputs of a choice, and the bytes that an address adds.

use inreg_dialects::llvm::{self, DataLayout, Gep, GepStep};
use inreg_ir::{Body, Builder, Def, Op, OpKind, Predecessor, Type, Value};
use inreg_slots::Surroundings;
use smallvec::SmallVec;

use super::super::addresses::{address_space, advance};
use super::web::{MOST_POINTERS, MOST_TAGS};

/// A place from which a value gets its value.
#[derive(Clone, Copy)]
pub(super) enum Input {
    Operand(Op, usize),
    Edge(Predecessor, usize),
}

impl Input {
    pub(super) fn value(self, body: &Body<'_>) -> Value {
        let mut value = match self {
            Self::Operand(op, index) => body.operands(op)[index],
            Self::Edge(from, index) => {
                body.edge_args(body.edges(from.op)[from.edge as usize])[index]
            }
        };
        while let Def::Replaced(new) = body.def(value) {
            value = new;
        }
        value
    }

    /// Puts `undef` or poison there, built before the op `at`.
    pub(super) fn forget(self, body: &mut Body<'_>, kind: OpKind, at: Op) {
        let ty = body.ty(self.value(body));
        let nothing = Builder::before(body, at).op(kind).value(ty);
        match self {
            Self::Operand(op, index) => body.operands_mut(op)[index] = nothing,
            Self::Edge(from, index) => {
                body.edge_args_mut(body.edges(from.op)[from.edge as usize])[index] = nothing
            }
        }
    }
}

/// What a block argument or a `select` chooses from, or the first operand of another op.
pub(super) fn inputs(body: &Body<'_>, around: &Surroundings<'_>, value: Value) -> Vec<Input> {
    match body.def(value) {
        Def::Argument { block, index } => around
            .predecessors(block)
            .map(|from| Input::Edge(from, index as usize))
            .collect(),
        Def::Result { op, .. } if body.kind(op) == llvm::SELECT => {
            vec![Input::Operand(op, 1), Input::Operand(op, 2)]
        }
        Def::Result { op, .. } => vec![Input::Operand(op, 0)],
        Def::Pending | Def::Replaced(_) => Vec::new(),
    }
}

/// The indices that are not constants, each with its stride.
type Terms = SmallVec<[(Value, i64); 1]>;

/// What a `getelementptr` or a cast adds to an address.
pub(super) fn displacement(
    body: &Body<'_>,
    layout: DataLayout<'_>,
    op: Op,
) -> Option<(i64, Terms)> {
    address_space(body, *body.results(op).first()?)?;
    let mut constant = 0i64;
    let mut terms = Terms::new();
    if matches!(body.kind(op), llvm::BITCAST | llvm::ADDRSPACECAST) {
        return Some((constant, terms));
    }
    for step in Gep::of(body, op)?.steps(layout) {
        match step? {
            GepStep::Field { offset } => constant = constant.checked_add_unsigned(offset)?,
            GepStep::Element { index, stride, .. } => {
                match (index.constant(body), index, i64::try_from(stride).ok()?) {
                    (Some(index), _, stride) => {
                        constant = constant.checked_add(index.checked_mul(stride)?)?
                    }
                    (None, llvm::GepIndex::Dynamic(index), stride)
                        if body.cx().int_width(body.ty(index))? <= 64 =>
                    {
                        terms.push((index, stride));
                    }
                    _ => return None,
                }
            }
        }
    }
    Some((constant, terms))
}

/// The values that an index may have, if it is a choice among constants.
fn constants(body: &Body<'_>, around: &Surroundings<'_>, index: Value) -> Option<Vec<i64>> {
    let is_entry =
        |block| body.region_of(block).and_then(|region| body.entry(region)) == Some(block);
    let chosen = |index| match body.def(index) {
        Def::Argument { block, .. } if is_entry(block) => None,
        Def::Argument { block, .. }
            if !around
                .predecessors(block)
                .all(|from| body.decl(from.op).is_some()) =>
        {
            None
        }
        Def::Result { op, .. } if body.kind(op) != llvm::SELECT => None,
        _ => inputs(body, around, index)
            .iter()
            .map(|input| body.int_constant_of(input.value(body)))
            .collect(),
    };
    let Some(op) = body
        .defining_op(index)
        .filter(|&op| matches!(body.kind(op), llvm::ZEXT | llvm::SEXT))
    else {
        return chosen(index);
    };
    let narrow = Input::Operand(op, 0).value(body);
    let values = if body.ty(narrow) == Type::I1 {
        vec![0, -1]
    } else {
        chosen(narrow)?
    };
    let width = body.cx().int_width(body.ty(narrow))?;
    let mask = if body.kind(op) == llvm::ZEXT {
        (u64::MAX >> (64 - width)) as i64
    } else {
        -1
    };
    Some(values.into_iter().map(|value| value & mask).collect())
}

/// Each number of bytes that a `getelementptr` or a cast may add.
pub(super) fn shifts(
    body: &Body<'_>,
    around: &Surroundings<'_>,
    layout: DataLayout<'_>,
    op: Op,
) -> Option<Vec<i64>> {
    let (constant, terms) = displacement(body, layout, op)?;
    terms
        .into_iter()
        .try_fold(vec![constant], |sums, (index, stride)| {
            let indices = constants(body, around, index)
                .filter(|indices| indices.len() * sums.len() <= MOST_TAGS)?;
            let add = |&sum: &i64| {
                indices
                    .iter()
                    .map(move |index| sum.checked_add(index.checked_mul(stride)?))
            };
            sums.iter().flat_map(add).collect()
        })
}

/// The `alloca` that a pointer is at a constant offset from.
pub(super) fn origin(
    body: &mut Body<'_>,
    layout: DataLayout<'_>,
    mut pointer: Value,
) -> Option<(Op, i64)> {
    let mut offset = 0;
    for _ in 0..MOST_POINTERS {
        let op = body.defining_op(pointer)?;
        body.refresh(op);
        if body.kind(op) == llvm::ALLOCA {
            return Some((op, offset));
        }
        let (shift, _) = displacement(body, layout, op).filter(|(_, terms)| terms.is_empty())?;
        (offset, pointer) = (
            advance(body, layout, pointer, offset, shift)?,
            body.operands(op)[0],
        );
    }
    None
}
