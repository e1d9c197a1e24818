//! LLVM's matrix intrinsics, as ops on elements. Only `opt` expands them, and llc stops at one.
//!
//! A matrix is a flat vector that holds one column after another.

use inreg_dialects::llvm;
use inreg_ir::{Body, Builder, Op, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Bounds, Rewrite, cannot_lower, module, rewrite};

use crate::Lowered;
use crate::expand::MOST_STEPS;

/// Expands every matrix intrinsic of the llvm dialect.
pub fn expand_matrices(body: &mut Body<'_>) -> Lowered {
    rewrite(body, module(body), |e, op| {
        Ok(match e.body.kind(op) {
            llvm::INTR_MATRIX_TRANSPOSE => transpose(e, op)?.into(),
            llvm::INTR_MATRIX_MULTIPLY => multiply(e, op)?.into(),
            llvm::INTR_MATRIX_COLUMN_MAJOR_LOAD => load(e, op)?.into(),
            llvm::INTR_MATRIX_COLUMN_MAJOR_STORE => store(e, op).map(|()| Rewrite::ERASE)?,
            _ => Rewrite::Keep,
        })
    })
    .map(drop)
}

/// Fails unless `matrix` is a fixed vector of `rows * columns` elements.
fn check_shape(body: &Body<'_>, op: Op, matrix: Value, rows: i64, columns: i64) -> Lowered {
    let cx = body.cx();
    let count = rows.saturating_mul(columns);
    match llvm::LlvmType::of(cx, body.ty(matrix)) {
        llvm::LlvmType::Vector {
            count: own,
            scalable: false,
            ..
        } if rows > 0 && own as i64 == count && count <= MOST_STEPS => Ok(()),
        _ => Err(cannot_lower(
            body,
            op,
            format!(
                "{} is no matrix of {rows} by {columns}",
                cx.show_type(body.ty(matrix))
            ),
        )),
    }
}

fn element(e: &mut Builder<'_, '_>, matrix: Value, at: i64) -> Value {
    let at = e.i64(at);
    e.extract_element(matrix, at)
}

/// The matrix of type `ty` that has what `make` gives at each row and column.
fn from_elements<'cx>(
    e: &mut Builder<'_, 'cx>,
    ty: Type,
    [rows, columns]: [i64; 2],
    mut make: impl FnMut(&mut Builder<'_, 'cx>, i64, i64) -> Value,
) -> Value {
    let empty = e.llvm_poison(ty);
    (0..rows * columns).fold(empty, |matrix, at| {
        let element = make(e, at % rows, at / rows);
        let at = e.i64(at);
        e.insert_element(matrix, at, element)
    })
}

/// One shuffle.
fn transpose(e: &mut Builder<'_, '_>, op: Op) -> Lowered<Value> {
    let view = llvm::IntrMatrixTransposeOp::new(e.body, op);
    let matrix = view.matrix();
    let [rows, columns] = [view.rows(), view.columns()];
    check_shape(e.body, op, matrix, rows, columns)?;
    let ty = e.ty(view.res());
    if ty != e.ty(matrix) {
        return Err(cannot_lower(
            e.body,
            op,
            "its result and its operand differ in type",
        ));
    }
    let mask = Vec::from_iter((0..rows * columns).map(|at| at % columns * rows + at / columns));
    Ok(llvm::ShufflevectorOp::build(e, matrix, matrix, &mask).value(ty))
}

/// Each element is a sum of products, in order.
fn multiply(e: &mut Builder<'_, '_>, op: Op) -> Lowered<Value> {
    let view = llvm::IntrMatrixMultiplyOp::new(e.body, op);
    let [lhs, rhs, result] = [view.lhs(), view.rhs(), view.res()];
    let [rows, depth, columns] = [view.lhs_rows(), view.lhs_columns(), view.rhs_columns()];
    check_shape(e.body, op, lhs, rows, depth)?;
    check_shape(e.body, op, rhs, depth, columns)?;
    check_shape(e.body, op, result, rows, columns)?;
    let ty = e.ty(result);
    let scalar = e.cx().element_or_self(ty);
    if [lhs, rhs]
        .iter()
        .any(|&factor| e.cx().element_or_self(e.ty(factor)) != scalar)
    {
        return Err(cannot_lower(
            e.body,
            op,
            "its matrices hold different types",
        ));
    } else if rows * depth * columns > MOST_STEPS {
        return Err(cannot_lower(
            e.body,
            op,
            "it is too large to unroll; tile it first",
        ));
    }
    let (times, plus) = match e.is_float(scalar) {
        true => (llvm::FMUL, llvm::FADD),
        false => (llvm::MUL, llvm::ADD),
    };
    Ok(from_elements(e, ty, [rows, columns], |e, row, column| {
        let sum = (0..depth).fold(None, |sum, step| {
            let a = element(e, lhs, step * rows + row);
            let b = element(e, rhs, column * depth + step);
            let product = e.apply(times, &[a, b], scalar);
            Some(sum.map_or(product, |sum| e.apply(plus, &[sum, product], scalar)))
        });
        sum.expect("a matrix has a column")
    }))
}

/// A matrix in memory, whose columns start `stride` elements apart.
struct Stored {
    start: Value,
    stride: Value,
    element: Type,
}

impl Stored {
    fn address(&self, e: &mut Builder<'_, '_>, row: i64, column: i64) -> Value {
        let widening = match e.cx().int_width(e.ty(self.stride)) {
            Some(..64) => llvm::ZEXT,
            _ => llvm::TRUNC,
        };
        let stride = e.cast(widening, self.stride, Type::I64);
        let [row, column] = [row, column].map(|number| e.i64(number));
        let skipped = e.apply(llvm::MUL, &[stride, column], Type::I64);
        let index = e.apply(llvm::ADD, &[skipped, row], Type::I64);
        e.advance(self.start, self.element, index, Bounds::Unknown)
    }
}

fn load(e: &mut Builder<'_, '_>, op: Op) -> Lowered<Value> {
    let view = llvm::IntrMatrixColumnMajorLoadOp::new(e.body, op);
    let shape = [view.rows(), view.columns()];
    let is_volatile = view.is_volatile();
    check_shape(e.body, op, view.res(), shape[0], shape[1])?;
    let ty = e.ty(view.res());
    let element = e.cx().element_or_self(ty);
    let stored = Stored {
        start: view.data(),
        stride: view.stride(),
        element,
    };
    Ok(from_elements(e, ty, shape, |e, row, column| {
        let address = stored.address(e, row, column);
        llvm::LoadOp::build(e, address)
            .volatile(is_volatile)
            .value(element)
    }))
}

fn store(e: &mut Builder<'_, '_>, op: Op) -> Lowered {
    let view = llvm::IntrMatrixColumnMajorStoreOp::new(e.body, op);
    let [rows, columns] = [view.rows(), view.columns()];
    let matrix = view.matrix();
    let is_volatile = view.is_volatile();
    check_shape(e.body, op, matrix, rows, columns)?;
    let stored = Stored {
        start: view.data(),
        stride: view.stride(),
        element: e.cx().element_or_self(e.ty(matrix)),
    };
    for at in 0..rows * columns {
        let value = element(e, matrix, at);
        let address = stored.address(e, at % rows, at / rows);
        llvm::StoreOp::build(e, value, address)
            .volatile(is_volatile)
            .build(&[]);
    }
    Ok(())
}
