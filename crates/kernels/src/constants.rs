//! The constant globals of a module, and copies of them in the layouts that kernels want.

use inreg_analysis::view_source;
use inreg_dialects::memref::{self, MemRef};
use inreg_ir::{
    AttrKind, Block, Body, Builder, Name, Op, Type, TypeKind, Value, symbol_references,
};
use inreg_rewrite::helpers::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::machine::CACHE_LINE;

/// How to make the constant that a kernel reads from the one that its op was given.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Relayout {
    /// The position of the original among the kernel's arguments.
    pub(crate) source: usize,
    pub(crate) axes: Vec<Axis>,
    /// A 1-D memref. What the axes do not reach of it is zero.
    pub(crate) ty: Type,
}

/// A loop over the elements. Element `i` moves from `i * source_stride` to
/// `i / tile * between + i % tile * within`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Axis {
    pub(crate) extent: i64,
    pub(crate) source_stride: i64,
    pub(crate) tile: i64,
    pub(crate) within: i64,
    pub(crate) between: i64,
}

pub(crate) struct Constants {
    /// The globals whose elements are listed one by one.
    globals: FxHashMap<Name, Op>,
    /// The copies, by their original and their layout.
    copies: FxHashMap<(Op, Vec<Axis>, Type), Name>,
}

impl Constants {
    pub(crate) fn of(body: &Body<'_>, module: Block) -> Self {
        let globals = body
            .ops(module)
            .filter_map(|op| memref::GlobalOp::of(body, op));
        let listed = globals.filter(|global| elements(body, global.op).is_some());
        Self {
            globals: listed
                .map(|global| (global.sym_name(), global.op))
                .collect(),
            copies: FxHashMap::default(),
        }
    }

    /// The global whose elements a memref has, all of them and in their order.
    pub(crate) fn behind(&self, body: &Body<'_>, mut memref: Value) -> Option<Op> {
        let cx = body.cx();
        // In a graph region, views can be of each other.
        for _ in 0..body.op_count() {
            MemRef::of(cx, body.ty(memref)).filter(|ty| ty.has_identity_layout(cx))?;
            let op = body.defining_op(memref)?;
            match body.kind(op) {
                memref::GET_GLOBAL => {
                    return self
                        .globals
                        .get(&memref::GetGlobalOp::new(body, op).name())
                        .copied();
                }
                memref::COLLAPSE_SHAPE | memref::EXPAND_SHAPE => {
                    memref = view_source(body, memref)?
                }
                _ => return None,
            }
        }
        None
    }

    /// A memref with the elements of `original` in another layout. `new_name` names a new global.
    pub(crate) fn relayout(
        &mut self,
        e: &mut Builder<'_, '_>,
        original: Value,
        relayout: &Relayout,
        new_name: impl FnOnce() -> Name,
    ) -> Value {
        let cx = e.cx();
        let global = self
            .behind(e.body, original)
            .expect("the form said that it is a constant");
        let key = (global, relayout.axes.clone(), relayout.ty);
        let name = *self.copies.entry(key).or_insert_with(|| {
            let MemRef { shape, element, .. } =
                MemRef::of(cx, relayout.ty).expect("it is a memref");
            let width = cx.dense_stride(element).expect("the elements are numbers");
            let mut data = vec![0; shape[0] as usize * width];
            let mut axes = relayout.axes.clone();
            axes.sort_by_key(|axis| std::cmp::Reverse(axis.source_stride));
            move_elements(
                elements(e.body, global).expect("they are listed"),
                &mut data,
                &axes,
                width,
            );
            let tensor = cx.intern_type(TypeKind::Tensor {
                shape,
                element,
                encoding: None,
            });
            let name = new_name();
            memref::GlobalOp::build(&mut Builder::before(e.body, global), name, relayout.ty)
                .sym_visibility(cx.name("private"))
                .initial_value(cx.dense_attr(tensor, &data))
                .constant(true)
                .alignment(CACHE_LINE)
                .build(&[]);
            name
        });
        memref::GetGlobalOp::build(e, name).value(relayout.ty)
    }

    /// Removes the private originals of the copies, unless something still names them.
    pub(crate) fn drop_replaced(self, body: &mut Body<'_>) {
        if self.copies.is_empty() {
            return;
        }
        let cx = body.cx();
        let mut named = FxHashSet::default();
        for attr in symbol_references(cx, body.walk_all().flat_map(|op| body.attrs(op))) {
            if let AttrKind::Symbol { root, nested } = cx.attr(attr) {
                named.extend(nested.iter().copied().chain([root]));
            }
        }
        for op in FxHashSet::from_iter(self.copies.into_keys().map(|(original, ..)| original)) {
            let global = memref::GlobalOp::new(body, op);
            if global.sym_visibility() == Some(cx.name("private"))
                && !named.contains(&global.sym_name())
            {
                body.remove(op);
            }
        }
    }
}

/// The bytes of a constant global that lists all of its elements.
fn elements<'cx>(body: &Body<'cx>, global: Op) -> Option<&'cx [u8]> {
    let cx = body.cx();
    let global = memref::GlobalOp::of(body, global).filter(|global| global.constant())?;
    let AttrKind::Dense { ty, data } = cx.attr(global.initial_value()?) else {
        return None;
    };
    let count = usize::try_from(cx.ty(ty).element_count()?).ok()?;
    (count.checked_mul(cx.dense_stride(cx.element_or_self(ty))?)? == data.len()).then_some(data)
}

/// Copies what `axes` reach of `from` to its new place in `to`. An element has `width` bytes.
fn move_elements(from: &[u8], to: &mut [u8], axes: &[Axis], width: usize) {
    let (axis, inner) = axes.split_first().expect("there is an axis");
    let [source_stride, within, between] =
        [axis.source_stride, axis.within, axis.between].map(|it| it as usize * width);
    let tile = axis.tile as usize;
    let places =
        (0..).flat_map(|number| (0..tile).map(move |offset| number * between + offset * within));
    for (index, place) in places.take(axis.extent as usize).enumerate() {
        let from = &from[index * source_stride..];
        if inner.is_empty() {
            to[place..][..width].copy_from_slice(&from[..width]);
        } else {
            move_elements(from, &mut to[place..], inner, width);
        }
    }
}
