//! Which member of a derived type or an array an address is that of, for the role `field`.
//!
//! An array of any rank counts as one list of elements, in which the first subscript runs fastest.

use std::iter::zip;

use inreg_ir::decl::Members;
use inreg_ir::{Body, Op, Signedness, Type, TypeKind, Value};

use super::type_syntax::{as_array, component};
use super::{ArrayCoorOp, CONVERT, CoordinateOfOp, FieldIndexOp, SHAPE, SHAPE_SHIFT};

/// In `field_indices`, it stands for the next operand.
pub(super) const OPERAND_INDEX: i64 = i32::MIN as i64;

/// An integer constant, also behind the conversions that Flang wraps it in.
fn constant(body: &Body<'_>, mut value: Value) -> Option<i64> {
    /// No front end writes a longer chain, and following each would be quadratic.
    const MOST_CONVERSIONS: usize = 4;
    let mut narrowest = 32;
    for _ in 0..=MOST_CONVERSIONS {
        narrowest = match body.cx().ty(body.ty(value)) {
            TypeKind::Index => narrowest,
            TypeKind::Integer {
                width: width @ 2..,
                signedness: Signedness::Signless,
            } => narrowest.min(width),
            _ => return None,
        };
        match body
            .defining_op(value)
            .filter(|&op| body.kind(op) == CONVERT)
        {
            Some(conversion) => value = body.operands(conversion)[0],
            None => {
                return body
                    .int_constant_of(value)
                    .filter(|number| matches!(number >> (narrowest - 1), 0 | -1));
            }
        }
    }
    None
}

/// The position of an element, given how far each subscript is from its lower bound.
fn position(extents: &[i64], offsets: &[i64]) -> Option<i64> {
    (extents.len() == offsets.len()).then_some(())?;
    zip(extents, offsets)
        .rev()
        .try_fold(0, |position: i64, (&extent, &offset)| {
            (0..extent).contains(&offset).then_some(())?;
            position.checked_mul(extent)?.checked_add(offset)
        })
}

/// The position of the element of `array` at Fortran's subscripts. `shape` gives the lower bounds,
/// which are 1 without it, and its extents must be the array's own.
pub(crate) fn element(
    body: &Body<'_>,
    array: Type,
    shape: Option<Value>,
    subscripts: &[Value],
) -> Option<i64> {
    let (extents, _) = as_array(body.cx(), array)?;
    let constants = |values: &[Value]| {
        values
            .iter()
            .map(|&value| constant(body, value))
            .collect::<Option<Vec<i64>>>()
    };
    let mut offsets = constants(subscripts)?;
    let bounds: Vec<(i64, i64)> = match shape {
        None => extents.iter().map(|&extent| (1, extent)).collect(),
        Some(shape) => {
            let shape = body.defining_op(shape)?;
            let numbers = constants(body.operands(shape))?;
            match body.kind(shape) {
                SHAPE => numbers.iter().map(|&extent| (1, extent)).collect(),
                SHAPE_SHIFT => numbers
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&[lower, extent]| (lower, extent))
                    .collect(),
                _ => return None,
            }
        }
    };
    bounds
        .iter()
        .map(|bound| bound.1)
        .eq(extents.iter().copied())
        .then_some(())?;
    zip(&mut offsets, bounds).for_each(|(offset, (lower, _))| *offset -= lower);
    position(&extents, &offsets)
}

pub(super) fn of_array_coordinate(body: &Body<'_>, op: Op) -> Option<Vec<i64>> {
    let coordinate = ArrayCoorOp::new(body, op);
    let array = body.cx().pointee(body.ty(coordinate.memref()))?;
    Some(vec![element(
        body,
        array,
        Some(coordinate.shape()?),
        coordinate.indices(),
    )?])
}

/// One step of a `fir.coordinate_of`.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Component(i64),
    Operand(Value),
}

pub(super) fn steps(coordinate: CoordinateOfOp<'_, '_>) -> Vec<Step> {
    let mut operands = coordinate.coor().iter().map(|&value| Step::Operand(value));
    match coordinate.field_indices() {
        None => operands.collect(),
        Some(indices) => {
            let step = |index| {
                if index == OPERAND_INDEX {
                    operands.next()
                } else {
                    Some(Step::Component(index))
                }
            };
            indices.into_iter().filter_map(step).collect()
        }
    }
}

/// Its subscripts count from 0.
pub(super) fn of_coordinate(body: &Body<'_>, op: Op) -> Option<Vec<i64>> {
    let cx = body.cx();
    let coordinate = CoordinateOfOp::new(body, op);
    let mut ty = cx.pointee(body.ty(coordinate.ref_()))?;
    let steps = steps(coordinate);
    let mut steps = &steps[..];
    let mut path = Vec::new();
    while !steps.is_empty() {
        if let Some((extents, element)) = as_array(cx, ty) {
            let offset = |step: &Step| match *step {
                Step::Operand(value) => constant(body, value),
                Step::Component(_) => None,
            };
            let offsets: Vec<i64> = steps
                .split_off(..extents.len())?
                .iter()
                .map(offset)
                .collect::<Option<_>>()?;
            path.push(position(&extents, &offsets)?);
            ty = element;
            continue;
        }
        let Members::Record(members) = cx.members(ty)? else {
            return None;
        };
        let index = match *steps.split_off_first()? {
            Step::Component(index) => index,
            Step::Operand(value) => match body
                .defining_op(value)
                .and_then(|op| FieldIndexOp::of(body, op))
            {
                Some(field) => component(cx, ty, field.field_id())?.0,
                None => constant(body, value)?,
            },
        };
        path.push(index);
        ty = *members.get(usize::try_from(index).ok()?)?;
    }
    Some(path)
}
