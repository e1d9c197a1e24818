//! Which parameters and results of a function cross a call in memory.
//!
//! Oversized vectors always do. Other scalable vectors do where llc would abort for lack of
//! registers: it cannot put an array of predicates on the stack, nor return a scalable vector in a
//! struct that is too large for registers.

use inreg_dialects::vector::Vector;
use inreg_ir::{Context, Type, TypeKind};

use crate::types::{is_oversized, is_scalable};

/// The registers of each class that values take.
#[derive(Default)]
struct Registers {
    general: u64,
    vector: u64,
    predicate: u64,
}

/// What Arm's calling convention has for parameters, and llc for results.
const AVAILABLE: Registers = Registers {
    general: 8,
    vector: 8,
    predicate: 4,
};

impl Registers {
    /// An upper bound for the types that are not oversized.
    fn of(cx: &Context, types: &[Type]) -> Self {
        let mut total = Self::default();
        for &ty in types.iter().filter(|&&ty| !is_oversized(cx, ty)) {
            let (class, count) = match (cx.ty(ty), Vector::of(cx, ty)) {
                (_, Some(vector)) => {
                    let is_predicate = vector.element == Type::I1 && vector.scalable != 0;
                    let class = if is_predicate {
                        &mut total.predicate
                    } else {
                        &mut total.vector
                    };
                    (class, registers_of_vector(cx, vector))
                }
                (TypeKind::Float(_), _) => (&mut total.vector, 1),
                (TypeKind::Index | TypeKind::Function { .. }, _) => (&mut total.general, 1),
                (TypeKind::Integer { width, .. }, _) => {
                    (&mut total.general, width.div_ceil(64).into())
                }
                (TypeKind::MemRef { shape, .. }, _) => {
                    (&mut total.general, 3 + 2 * shape.len() as u64)
                }
                _ => (&mut total.general, u64::MAX),
            };
            *class = class.saturating_add(count);
        }
        total
    }
}

fn registers_of_vector(cx: &Context, vector: Vector<'_>) -> u64 {
    let (&lanes, leading) = vector.shape.split_last().unwrap_or((&1, &[]));
    let bits = cx.ty(vector.element).bit_width().unwrap_or(64).max(8);
    let per_row = match vector.scalable {
        // Streaming mode may pass such a row lane by lane.
        0 => lanes as u64,
        _ => (lanes as u64).saturating_mul(bits.into()).div_ceil(128),
    };
    leading
        .iter()
        .fold(per_row, |count, &size| count.saturating_mul(size as u64))
}

/// For each parameter, whether it is passed in memory.
pub(crate) fn parameters_in_memory(cx: &Context, types: &[Type]) -> Vec<bool> {
    let is_crowded = Registers::of(cx, types).predicate > AVAILABLE.predicate;
    let is_array_of_predicates = |ty| {
        Vector::of(cx, ty).is_some_and(|vector| {
            vector.scalable != 0 && vector.element == Type::I1 && vector.rank() > 1
        })
    };
    types
        .iter()
        .map(|&ty| is_oversized(cx, ty) || (is_crowded && is_array_of_predicates(ty)))
        .collect()
}

/// For each result, whether it is returned in memory.
pub(crate) fn results_in_memory(cx: &Context, types: &[Type]) -> Vec<bool> {
    let Registers {
        general,
        vector,
        predicate,
    } = Registers::of(cx, types);
    let is_crowded =
        general > AVAILABLE.general || vector > AVAILABLE.vector || predicate > AVAILABLE.predicate;
    types
        .iter()
        .map(|&ty| is_oversized(cx, ty) || (is_crowded && is_scalable(cx, ty)))
        .collect()
}
