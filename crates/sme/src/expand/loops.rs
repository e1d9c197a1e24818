//! Loops over the pieces of a vector.

use inreg_base::recurse;
use inreg_dialects::vector::{Dim, Vector};
use inreg_ir::{Builder, Context, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;

use crate::emit::{insert, undefined};
use crate::types::{has_rows, is_oversized};

/// Given a position and the values carried so far, emits one iteration and returns the next values.
pub(super) type Iteration<'a> = &'a dyn Fn(&mut Builder<'_, '_>, &[Value], &[Value]) -> Values;

/// Given a position and the vector built so far, emits the piece there.
pub(super) type Piece<'a> = &'a dyn Fn(&mut Builder<'_, '_>, &[Value], Value) -> Value;

/// The most iterations that are written out.
const MOST_UNROLLED: i64 = 64;

/// How many indices select a piece of a `ty`.
pub(super) fn depth(cx: &Context, ty: Type) -> usize {
    Vector::of(cx, ty).map_or(0, |vector| {
        vector.rank().saturating_sub(usize::from(has_rows(cx, ty)))
    })
}

/// What becomes of a dimension of fixed size.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fixed {
    Loop,
    /// Its iterations are written out, as registers cannot be indexed.
    Unroll,
}

impl Fixed {
    /// What suits the pieces of a `ty`.
    pub(super) fn of(cx: &Context, ty: Type) -> Self {
        if is_oversized(cx, ty) {
            Self::Loop
        } else {
            Self::Unroll
        }
    }
}

/// Visits each position in `dims`, in order.
pub(super) fn nest(
    e: &mut Builder<'_, '_>,
    dims: &[Dim],
    fixed: Fixed,
    inits: &[Value],
    body: Iteration<'_>,
) -> Values {
    nest_from(
        e,
        &[],
        dims,
        if fixed == Fixed::Unroll {
            MOST_UNROLLED
        } else {
            1
        },
        inits,
        body,
    )
}

fn nest_from(
    e: &mut Builder<'_, '_>,
    at: &[Value],
    dims: &[Dim],
    budget: i64,
    inits: &[Value],
    body: Iteration<'_>,
) -> Values {
    let Some(&dim) = dims.get(at.len()) else {
        return body(e, at, inits);
    };
    let inner = |e: &mut Builder<'_, '_>, index: Value, budget: i64, carried: &[Value]| {
        recurse(|| nest_from(e, &[at, &[index]].concat(), dims, budget, carried, body))
    };
    match dim {
        (size, false) if size <= budget => {
            (0..size).fold(inits.into(), |carried: Values, index| {
                let index = e.index(index);
                inner(e, index, budget / size, &carried)
            })
        }
        _ => {
            let count = e.length(dim);
            e.for_loop((0, count, 1), inits, |e, index, carried| {
                inner(e, index, budget, carried)
            })
        }
    }
}

/// A value of type `ty`, made by writing each of its pieces over `init`.
pub(super) fn build(
    e: &mut Builder<'_, '_>,
    ty: Type,
    init: Option<Value>,
    piece: Piece<'_>,
) -> Value {
    build_to_depth(e, ty, depth(e.cx(), ty), init, piece)
}

fn build_to_depth(
    e: &mut Builder<'_, '_>,
    ty: Type,
    depth: usize,
    init: Option<Value>,
    piece: Piece<'_>,
) -> Value {
    let dims: Vec<Dim> = Vector::of(e.cx(), ty)
        .into_iter()
        .flat_map(Vector::dims)
        .take(depth)
        .collect();
    let init = init.unwrap_or_else(|| undefined(e, ty));
    nest(
        e,
        &dims,
        Fixed::of(e.cx(), ty),
        &[init],
        &|e, at, carried| {
            let piece = piece(e, at, carried[0]);
            Values::from_slice(&[insert(e, piece, carried[0], at)])
        },
    )[0]
}

/// The row at `at`, of type `ty`, made one element at a time.
pub(super) fn by_lanes(
    e: &mut Builder<'_, '_>,
    ty: Type,
    at: &[Value],
    element: &dyn Fn(&mut Builder<'_, '_>, &[Value]) -> Value,
) -> Value {
    build_to_depth(e, ty, 1, None, &|e, lane, _| {
        element(e, &[at, lane].concat())
    })
}
