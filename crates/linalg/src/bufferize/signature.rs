//! What a function's tensors become at its boundary: the memref type of each, and whether the
//! function may overwrite it.

use inreg_analysis::is_exported;
use inreg_dialects::bufferization::{ACCESS, BUFFER_LAYOUT, WRITABLE};
use inreg_dialects::func;
use inreg_dialects::memref::{self, MemRef, Strides};
use inreg_dialects::tensor::is_tensor;
use inreg_ir::{Attr, AttrKind, Body, Builder, Context, DYNAMIC, Name, Op, Type, TypeKind};
use inreg_rewrite::helpers::*;

use super::cannot_bufferize;
use super::memrefs::plain_type;
use crate::Result;

/// The layouts of the memrefs that functions take and return, where no attribute states one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BoundaryLayout {
    /// All are dense and row-major.
    #[default]
    Identity,
    /// Arguments have any offset and strides. Results are dense, and their types say so.
    Inferred,
    /// The types of arguments and results allow any offset and strides.
    Dynamic,
}

/// The types of a function, on memrefs.
pub(super) struct Signature {
    pub(super) inputs: Vec<Type>,
    pub(super) results: Vec<Type>,
    /// Whether each tensor became a memref of the identity layout.
    pub(super) is_plain: bool,
}

pub(super) fn name_of(body: &Body<'_>, function: Op) -> Name {
    let name = body.attr(function, func::FuncOp::SYM_NAME);
    name.and_then(|name| body.cx().as_name(name))
        .expect("a function has a name")
}

/// The types that a function takes and returns. An `llvm.func` has none here, as it passes no
/// tensors.
pub(super) fn types_of<'cx>(body: &Body<'cx>, function: Op) -> (&'cx [Type], &'cx [Type]) {
    let ty = body.type_attr(function, func::FuncOp::FUNCTION_TYPE);
    ty.and_then(|ty| body.cx().signature(ty))
        .unwrap_or_default()
}

fn argument_attr(body: &Body<'_>, function: Op, index: usize, name: &str) -> Option<Attr> {
    let cx = body.cx();
    let all = cx.as_array(body.attr(function, func::FuncOp::ARG_ATTRS)?)?;
    cx.field(*all.get(index)?, name)
}

/// Whether `bufferization.access` says that a function does not write an argument.
pub(super) fn only_reads(body: &Body<'_>, function: Op, index: usize) -> bool {
    let access =
        argument_attr(body, function, index, ACCESS).and_then(|it| body.cx().as_string(it));
    matches!(access, Some(b"read" | b"none"))
}

/// What the attributes of an argument say about overwriting it, if anything.
pub(super) fn is_marked_writable(body: &Body<'_>, function: Op, index: usize) -> Option<bool> {
    if only_reads(body, function, index) {
        return Some(false);
    }
    argument_attr(body, function, index, WRITABLE).map(|it| it == Attr::TRUE)
}

impl Signature {
    pub(super) fn of(body: &Body<'_>, function: Op, layout: BoundaryLayout) -> Result<Self> {
        let cx = body.cx();
        let (inputs, results) = types_of(body, function);
        let is_unranked = |ty| matches!(cx.ty(ty), TypeKind::UnrankedTensor { .. });
        let is_called_from_outside =
            is_exported(body, function) && body.entry_of(function, 0).is_some();
        let refuse = |why| cannot_bufferize(body, function, why);
        let input = |(index, &ty): (usize, &Type)| {
            let stated = argument_attr(body, function, index, BUFFER_LAYOUT);
            match stated {
                Some(stated) if is_tensor(cx, ty) => {
                    let fault = "is not a stride for each dimension";
                    with_stated_layout(cx, ty, stated).ok_or_else(|| {
                        refuse(format!("'{BUFFER_LAYOUT}' of argument {index} {fault}"))
                    })
                }
                _ if layout == BoundaryLayout::Identity => Ok(plain_type(cx, ty)),
                // Code in the module passes only dense memrefs without a rank.
                _ if is_unranked(ty) && is_called_from_outside => Err(refuse(format!(
                    "{} is taken only with the identity layout",
                    cx.show_type(ty)
                ))),
                _ => Ok(with_any_layout(cx, ty)),
            }
        };
        let result = |&ty: &Type| match layout {
            BoundaryLayout::Dynamic => with_any_layout(cx, ty),
            _ => plain_type(cx, ty),
        };
        let mut signature = Self {
            inputs: inputs
                .iter()
                .enumerate()
                .map(input)
                .collect::<Result<_>>()?,
            results: results.iter().map(result).collect(),
            is_plain: false,
        };
        let plain = inputs.iter().chain(results).map(|&ty| plain_type(cx, ty));
        signature.is_plain = plain.eq(signature.inputs.iter().chain(&signature.results).copied());
        Ok(signature)
    }

    /// Gives a bufferized function these types. It returns dense memrefs, which are cast.
    pub(super) fn apply(&self, body: &mut Body<'_>, function: Op) {
        let cx = body.cx();
        let old = body.type_attr(function, func::FuncOp::FUNCTION_TYPE);
        if old.and_then(|ty| cx.signature(ty)).is_none() {
            return;
        }
        let ty = cx.intern_type(TypeKind::Function {
            inputs: &self.inputs,
            results: &self.results,
        });
        body.set_attr(
            function,
            cx.name(func::FuncOp::FUNCTION_TYPE),
            Some(cx.type_attr(ty)),
        );
        let is_return =
            |&op: &Op| body.kind(op) == func::RETURN && body.parent(op) == Some(function);
        for op in Vec::from_iter(body.walk(function).filter(is_return)) {
            for (index, &ty) in self.results.iter().enumerate() {
                let dense = body.operands(op)[index];
                body.operands_mut(op)[index] =
                    Builder::before(body, op).cast(memref::CAST, dense, ty);
            }
        }
    }

    /// Gives a bufferized call these result types, and casts its results back to dense memrefs.
    pub(super) fn apply_to_call(&self, body: &mut Body<'_>, call: Op) {
        let old = body.results(call).to_vec();
        if body.types(&old).eq(self.results.iter().copied()) {
            return;
        }
        let operands = body.operands(call).to_vec();
        let e = &mut Builder::before(body, call);
        let new = e.like(call, &operands, &self.results);
        for (index, old) in old.into_iter().enumerate() {
            let dense = e.cast(memref::CAST, e.body.results(new)[index], e.ty(old));
            e.body.replace(old, dense);
        }
        body.remove(call);
    }
}

fn with_stated_layout(cx: &Context, ty: Type, layout: Attr) -> Option<Type> {
    let plain = MemRef::of(cx, plain_type(cx, ty))?;
    let rank = match cx.attr(layout) {
        AttrKind::AffineMap(map) => map.dims as usize,
        AttrKind::Strided { strides, .. } => strides.len(),
        _ => return None,
    };
    let stated = (rank == plain.shape.len()).then_some(MemRef {
        layout: Some(layout),
        ..plain
    })?;
    let layout = (!stated.has_identity_layout(cx)).then_some(stated.strides(cx)?.attr(cx));
    Some(MemRef { layout, ..plain }.intern(cx))
}

fn with_any_layout(cx: &Context, ty: Type) -> Type {
    let plain = plain_type(cx, ty);
    let Some(dense) = MemRef::of(cx, plain).filter(|_| is_tensor(cx, ty)) else {
        return plain;
    };
    let strides = Strides {
        offset: DYNAMIC,
        strides: dense.shape.iter().map(|_| DYNAMIC).collect(),
    };
    MemRef {
        layout: Some(strides.attr(cx)),
        ..dense
    }
    .intern(cx)
}
