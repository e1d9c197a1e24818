//! Lists of numbers of which some are constants and some are operands, such as `[%i, 4]`.
//!
//! An op stores one as an `array<i64>` attribute with [`DYNAMIC`] wherever the next value of an
//! operand group stands.

use inreg_ir::{Body, DYNAMIC, Op, Value};
use smallvec::SmallVec;

/// One item of a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mixed {
    /// A number in the attribute.
    Static(i64),
    /// An operand.
    Dynamic(Value),
}

impl Mixed {
    /// The items that a verified op keeps in its operand `group` and its attribute `attr`.
    pub fn list(body: &Body<'_>, op: Op, group: &str, attr: &str) -> SmallVec<[Mixed; 4]> {
        Self::merge(&numbers(body, op, attr), body.operand_group(op, group))
    }

    /// The same items, from what a view of the op gives: each dynamic number is the next value.
    pub fn merge(numbers: &[i64], values: &[Value]) -> SmallVec<[Mixed; 4]> {
        let mut values = values.iter();
        let item = |number| match number {
            DYNAMIC => Mixed::Dynamic(*values.next().expect("the verifier counted the operands")),
            _ => Mixed::Static(number),
        };
        numbers.iter().copied().map(item).collect()
    }

    /// The number, if it is static or the result of a constant op.
    pub fn constant(self, body: &Body<'_>) -> Option<i64> {
        match self {
            Self::Static(number) => Some(number),
            Self::Dynamic(value) => body.int_constant_of(value),
        }
    }
}

/// The integers in an op's attribute: `array<i64: ...>`, `dense<...>` or `[...]`. None if it is
/// absent.
pub fn numbers(body: &Body<'_>, op: Op, attr: &str) -> SmallVec<[i64; 4]> {
    let (cx, Some(attr)) = (body.cx(), body.attr(op, attr)) else {
        return SmallVec::new();
    };
    match cx.as_array(attr) {
        Some(items) => items.iter().filter_map(|&item| cx.as_int(item)).collect(),
        None => cx.as_ints(attr).into_iter().flatten().collect(),
    }
}
