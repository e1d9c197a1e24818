//! Makes a function with typed pointers valid again after passes, which ignore pointees.
//!
//! ```text
//! %a = alloca i32 : ptr          %a = alloca i32              ; an i32*
//! load float, %a            =>   %c = bitcast i32* %a to float*
//!                                load float, float* %c
//! ```

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, Gep, LlvmType};
use inreg_ir::{Body, Builder, Op, Type, Value};
use smallvec::SmallVec;

use crate::calls::{Call, INTRINSICS, Param, split_bundles};
use crate::environment::{Environment, Global};
use crate::keys::find;
use crate::module::{detached_constant, is_inline};
use crate::types::{Pointers, indexed_type, split_lanes, with_lanes};

/// The index of an operand, and the type that it must have.
type Wanted = SmallVec<[(usize, Type); 4]>;

/// Gives the pointers in a function the pointee types that their users need. Ops that are malformed
/// in other ways are left for the verifier.
pub fn retype(body: &mut Body<'_>, function: Op, env: &Environment, pointers: &mut Pointers<'_>) {
    let signature = Global::of(body, function, &env.keys).and_then(|own| own.signature(body.cx()));
    let Some((returned, ..)) = signature else {
        return;
    };
    let ops: Vec<Op> = body.walk(function).skip(1).collect();
    for &op in &ops {
        if let (Some(pointee), &[result]) = (pointee_of_result(body, op, env), body.results(op)) {
            body.set_type(result, pointing_to(body, pointers, result, pointee));
        }
    }
    for &op in &ops {
        // Two edges to one block must go on passing one value.
        let mut casts = SmallVec::<[(Value, Type, Value); 4]>::new();
        let mut cast = |body: &mut Body<'_>, value: Value, wanted: Type| {
            if !differs_in_pointee(body, value, wanted) {
                return value;
            }
            let known = casts
                .iter()
                .find(|cast| (cast.0, cast.1) == (value, wanted));
            known.map(|cast| cast.2).unwrap_or_else(|| {
                casts.push((value, wanted, bitcast(body, op, value, wanted)));
                casts[casts.len() - 1].2
            })
        };
        let wanted = match body.kind(op) {
            llvm::RETURN => Wanted::from_slice(&[(0, returned)]),
            _ => operand_types(body, op, env, pointers).unwrap_or_default(),
        };
        for (index, wanted) in wanted {
            if let Some(&operand) = body.operands(op).get(index) {
                body.operands_mut(op)[index] = cast(body, operand, wanted);
            }
        }
        // The type of an indirect callee follows from the arguments, which are settled only now.
        if let Some(wanted) = callee_type(body, op, env, pointers) {
            body.operands_mut(op)[0] = cast(body, body.operands(op)[0], wanted);
        }
        for edge in body.edges(op).to_vec() {
            for index in 0..body.edge_args(edge).len().min(body.args(edge.target).len()) {
                let wanted = body.ty(body.args(edge.target)[index]);
                body.edge_args_mut(edge)[index] = cast(body, body.edge_args(edge)[index], wanted);
            }
        }
    }
}

/// Whether a bitcast that changes only the pointee would make `value` a `wanted`.
fn differs_in_pointee(body: &Body<'_>, value: Value, wanted: Type) -> bool {
    let shape = |ty| {
        let (lanes, lane) = split_lanes(body.cx(), ty);
        Some((lanes, lane.address_space()?))
    };
    body.ty(value) != wanted && shape(wanted).is_some_and(|own| Some(own) == shape(body.ty(value)))
}

/// The type of `pointer`, but for its pointee.
fn pointing_to(
    body: &Body<'_>,
    pointers: &mut Pointers<'_>,
    pointer: Value,
    pointee: Type,
) -> Type {
    let (lanes, lane) = split_lanes(body.cx(), body.ty(pointer));
    let space = lane.address_space().unwrap_or(0);
    with_lanes(body.cx(), lanes, pointers.to(pointee, space))
}

/// What the result of an op must point to, if the op decides that.
fn pointee_of_result(body: &Body<'_>, op: Op, env: &Environment) -> Option<Type> {
    let cx = body.cx();
    if body.kind(op) == llvm::MLIR_ADDRESSOF {
        return Some(env.global(find(body.attrs(op), env.keys.global_name)?)?.ty);
    }
    let element = cx.as_type(find(body.attrs(op), env.keys.element_type)?)?;
    match body.kind(op) {
        llvm::ALLOCA => Some(element),
        llvm::GETELEMENTPTR if !body.operands(op).is_empty() => {
            find(body.attrs(op), env.keys.indices)?;
            let mut indices = Gep::of(body, op)?.indices().skip(1);
            indices.try_fold(element, |ty, index| {
                indexed_type(cx, ty, index.constant(body))
            })
        }
        _ => None,
    }
}

/// The operands whose types the op decides.
fn operand_types(
    body: &Body<'_>,
    op: Op,
    env: &Environment,
    pointers: &mut Pointers<'_>,
) -> Option<Wanted> {
    let cx = body.cx();
    let operands = body.operands(op);
    let result = || Some(body.ty(*body.results(op).first()?));
    let operand = |index: usize| Some(body.ty(*operands.get(index)?));
    let mut pointer = |index: usize, pointee| {
        let ty = pointing_to(body, pointers, *operands.get(index)?, pointee);
        Some((index, ty))
    };
    let pointee = |index| match LlvmType::of(cx, operand(index)?) {
        LlvmType::Pointer { pointee, .. } => pointee,
        _ => None,
    };
    let wanted: &[(usize, Type)] = match body.kind(op) {
        llvm::LOAD => &[pointer(0, result()?)?],
        llvm::STORE => match pointee(1) {
            Some(held) if differs_in_pointee(body, operands[0], held) => &[(0, held)],
            _ => &[pointer(1, operand(0)?)?],
        },
        llvm::ATOMICRMW => &[pointer(0, result()?)?, (1, result()?)],
        llvm::CMPXCHG => {
            let held = LlvmType::of(cx, result()?).member(0)?;
            &[pointer(0, held)?, (1, held), (2, held)]
        }
        llvm::GETELEMENTPTR => &[pointer(
            0,
            cx.as_type(find(body.attrs(op), env.keys.element_type)?)?,
        )?],
        llvm::SELECT => &[(1, result()?), (2, result()?)],
        llvm::FREEZE => &[(0, result()?)],
        llvm::ICMP => &[(1, operand(0)?)],
        llvm::EXTRACTELEMENT => &[(0, cx.with_element(operand(0)?, result()?))],
        llvm::SHUFFLEVECTOR => {
            let input = cx.with_element(operand(0)?, cx.element_or_self(result()?));
            &[(0, input), (1, input)]
        }
        llvm::INSERTELEMENT => &[(0, result()?), (1, cx.element_or_self(result()?))],
        llvm::INSERTVALUE => {
            let position = cx.as_ints(find(body.attrs(op), env.keys.position)?)?;
            &[(1, llvm::member_type(cx, result()?, position)?)]
        }
        llvm::CALL | llvm::INVOKE | ll::CALLBR => return argument_types(body, op, env, pointers),
        kind => {
            // The operands that are pointers pair up with the parameters that are.
            let intrinsic = INTRINSICS.iter().find(|known| known.kind == kind)?;
            let is_pointer = |ty: Type| LlvmType::of(cx, ty).address_space().is_some();
            let called = find(body.attrs(op), env.keys.intrinsic);
            if let Some((_, params, _)) = called.and_then(|name| env.global(name)?.signature(cx)) {
                let indices = (0..operands.len()).filter(|&at| is_pointer(body.ty(operands[at])));
                let params = params.iter().copied().filter(|&ty| is_pointer(ty));
                return Some(indices.zip(params).collect());
            }
            let params = intrinsic.params.iter();
            let values = params.filter(|param| !matches!(param, Param::Immediate(_)));
            let indices = values
                .enumerate()
                .filter(|(_, param)| **param == Param::Pointer);
            return indices.map(|(index, _)| pointer(index, Type::I8)).collect();
        }
    };
    Some(Wanted::from_slice(wanted))
}

/// The types that a call's arguments must have.
fn argument_types(
    body: &Body<'_>,
    op: Op,
    env: &Environment,
    pointers: &mut Pointers<'_>,
) -> Option<Wanted> {
    let cx = body.cx();
    let attrs = body.attrs(op);
    let (operands, _) = split_bundles(body, op, env)?;
    let callee = find(attrs, env.keys.callee);
    let first = usize::from(callee.is_none());
    let function = match (callee, find(attrs, env.keys.variadic_type)) {
        (_, Some(ty)) => cx.as_type(ty),
        (Some(symbol), None) => env.global(symbol).map(|global| global.ty),
        (None, None) => match LlvmType::of(cx, body.ty(*operands.first()?)) {
            LlvmType::Pointer { pointee, .. } => pointee,
            _ => None,
        },
    };
    let params = match function.map(|ty| LlvmType::of(cx, ty)) {
        Some(LlvmType::Function { params, .. }) => params,
        _ => &[],
    };
    let sets = find(attrs, env.keys.arg_attrs).and_then(|sets| cx.as_array(sets));
    let wanted = (first..operands.len()).filter_map(|index| {
        // An attribute such as `byval(T)` says what its argument points to.
        let set = sets.and_then(|sets| cx.as_entries(*sets.get(index - first)?));
        let stated = set.and_then(|set| set.iter().find_map(|entry| cx.as_type(entry.value)));
        let stated = stated.map(|ty| pointing_to(body, pointers, operands[index], ty));
        Some((index, stated.or(params.get(index - first).copied())?))
    });
    Some(wanted.collect())
}

/// The type that the callee of an indirect call must have.
fn callee_type(
    body: &Body<'_>,
    op: Op,
    env: &Environment,
    pointers: &mut Pointers<'_>,
) -> Option<Type> {
    let is_call = matches!(body.kind(op), llvm::CALL | llvm::INVOKE | ll::CALLBR);
    if !is_call || find(body.attrs(op), env.keys.callee).is_some() {
        return None;
    }
    let function = Call::of(body, op, env)?.function_type(body, env);
    Some(pointing_to(body, pointers, body.operands(op)[0], function))
}

/// `value` as a `ty`, for `user`. A constant stays one, as a landing pad or a pad's block may need.
fn bitcast(body: &mut Body<'_>, user: Op, value: Value, ty: Type) -> Value {
    let is_constant = |&op: &Op| body.block_of(op).is_none() || is_inline(body.kind(op));
    let constant = body.defining_op(value).filter(is_constant);
    match constant.map(|op| body.kind(op)) {
        Some(kind @ (llvm::MLIR_UNDEF | llvm::MLIR_POISON | llvm::MLIR_ZERO)) => {
            detached_constant(body, kind, ty, &[], &[])
        }
        Some(_) => detached_constant(body, llvm::BITCAST, ty, &[value], &[]),
        None => llvm::BitcastOp::build(&mut Builder::before(body, user), value).value(ty),
    }
}
