//! Which elements an access touches.
//!
//! Subscripts are carried through the views whose meaning is affine, so that accesses through a
//! subview and through its source can be compared. Addresses are interned: equal ids mean the same
//! elements, read or written as the same type, for as long as their variables keep their values.

use inreg_analysis::view_source;
use inreg_base::{IdVec, define_id};
use inreg_dialects::memref::{self, MemRef};
use inreg_dialects::mixed::Mixed;
use inreg_ir::{AffineKind, Body, Context, DYNAMIC, Name, Op, Type, TypeKind, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::build::Reader;
use super::linear::Linear;

use super::scopes::Scope;

define_id! {
    /// Some elements of a memref.
    #[derive(PartialOrd, Ord)]
    pub(crate) struct Address
}
define_id! {
    /// The addresses of single elements that differ only in their constants, and so never meet.
    pub(crate) struct Family
}

pub(crate) type Subscripts = SmallVec<[Linear; 2]>;

/// A memref in whose coordinates subscripts are given. All handles to one global are the same base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Base {
    Value(Value),
    Global(Name, Type),
}

impl Base {
    pub(crate) fn ty<'cx>(self, body: &Body<'cx>) -> MemRef<'cx> {
        let ty = match self {
            Self::Value(value) => body.ty(value),
            Self::Global(_, ty) => ty,
        };
        MemRef::of(body.cx(), ty).expect("a base is a ranked memref")
    }
}

pub(crate) struct AddressInfo {
    pub(crate) base: Base,
    pub(crate) subscripts: Subscripts,
    /// The type that is loaded or stored.
    pub(crate) ty: Type,
    /// How many elements it spans in each dimension; `None` if it may run past a row or is not
    /// known.
    pub(crate) extents: Option<SmallVec<[i64; 2]>>,
    /// Whether different subscripts are known to mean different memory.
    pub(crate) is_injective: bool,
    /// Whether the base is its object as it was allocated or passed, not a view of it.
    pub(crate) is_whole: bool,
    pub(crate) family: Option<Family>,
    /// The outermost scope in one run of which the base is one memref.
    pub(crate) base_home: Scope,
    /// The outermost scope in one run of which the address is the same elements.
    pub(crate) home: Scope,
}

#[derive(Default)]
pub(super) struct AddressTable {
    pub(super) infos: IdVec<Address, AddressInfo>,
    families: FxHashMap<(Base, Type, Subscripts), Family>,
    ids: FxHashMap<(Family, SmallVec<[i64; 2]>), Address>,
}

/// Whether the layout is known to give each element memory of its own. A stride of `?` may be zero.
pub(super) fn is_injective(cx: &Context, ty: MemRef<'_>) -> bool {
    let Some(layout) = ty.layout else { return true };
    if let Some(map) = cx.as_affine_map(layout)
        && (0..map.dims).all(|dim| {
            map.results
                .iter()
                .any(|&result| cx.affine(result) == AffineKind::Dim(dim))
        })
    {
        return true;
    }
    let Some(layout) = ty.strides(cx) else {
        return false;
    };
    let dims = layout
        .strides
        .iter()
        .zip(ty.shape)
        .filter(|dim| *dim.1 != 1);
    let mut dims: SmallVec<[_; 4]> = dims
        .map(|(&stride, &size)| (stride.checked_abs(), size))
        .collect();
    dims.sort_unstable();
    // Each stride must step over all that the smaller ones reach.
    let mut reach = Some(0i64);
    dims.iter().all(|&(stride, size)| {
        let steps_over = stride.zip(reach).filter(|(stride, reach)| stride > reach);
        reach = steps_over.and_then(|(stride, reach)| {
            reach.checked_add(stride.checked_mul(size.checked_sub(1)?)?)
        });
        steps_over.is_some()
    })
}

fn has_dense_rows(cx: &Context, ty: MemRef<'_>) -> bool {
    ty.strides(cx)
        .is_some_and(|layout| layout.strides.last() == Some(&1))
}

impl Reader<'_, '_> {
    /// The address of `ty` at `subscripts` of `memref`, and the memref in whose coordinates it is.
    pub(super) fn address(
        &mut self,
        mut memref: Value,
        mut subscripts: Subscripts,
        ty: Type,
    ) -> (Address, Value) {
        const MOST_VIEWS: usize = 16;
        let body = self.body;
        let cx = self.body.cx();
        let shape_of = |value| MemRef::of(cx, body.ty(value));
        let mut shape = shape_of(memref).expect("an access has a ranked memref");
        for _ in 0..MOST_VIEWS {
            let Some(view) = body.defining_op(memref) else {
                break;
            };
            let Some((source, source_shape)) =
                view_source(body, memref).and_then(|source| Some((source, shape_of(source)?)))
            else {
                break;
            };
            // The source must not know less about the layout than the view does.
            let is_scalar = ty == shape.element;
            let is_clearer = (is_injective(cx, source_shape) || !is_injective(cx, shape))
                && (is_scalar || has_dense_rows(cx, source_shape));
            let carried = self.carry_through(view, &subscripts, [shape, source_shape], is_scalar);
            let Some(carried) = carried.filter(|_| is_clearer) else {
                break;
            };
            (memref, subscripts, shape) = (source, carried, source_shape);
        }
        let global = body
            .defining_op(memref)
            .and_then(|op| memref::GetGlobalOp::of(body, op));
        let (base, base_home) = match global {
            Some(global) => (Base::Global(global.name(), body.ty(memref)), Scope::ROOT),
            None => (Base::Value(memref), self.model.home_of(body, memref)),
        };

        let constants = subscripts
            .iter()
            .map(|subscript| subscript.constant)
            .collect();
        let varying = subscripts
            .iter()
            .map(|subscript| Linear {
                constant: 0,
                ..subscript.clone()
            })
            .collect();
        let next_family = inreg_base::Id::new(self.addresses.families.len());
        let family = *self
            .addresses
            .families
            .entry((base, ty, varying))
            .or_insert(next_family);
        let key = (family, constants);
        if let Some(&known) = self.addresses.ids.get(&key) {
            return (known, memref);
        }
        let is_injective = is_injective(cx, shape);

        let address = self.addresses.infos.push(AddressInfo {
            base,
            ty,
            extents: self.extents(shape, &subscripts, ty),
            is_injective,
            is_whole: view_source(body, memref).is_none(),
            family: (is_injective && ty == shape.element).then_some(family),
            base_home,
            home: self.vars.home(&subscripts).max(base_home),
            subscripts,
        });
        self.addresses.ids.insert(key, address);
        (address, memref)
    }

    fn extents(
        &self,
        shape: MemRef<'_>,
        subscripts: &[Linear],
        ty: Type,
    ) -> Option<SmallVec<[i64; 2]>> {
        let cx = self.body.cx();
        let mut extents: SmallVec<[i64; 2]> = smallvec![1; subscripts.len()];
        if ty == shape.element {
            return Some(extents);
        }
        // A vector lies in consecutive memory, and is packed if its elements are not whole words.
        let TypeKind::Vector {
            shape: lanes,
            scalable: 0,
            element,
        } = cx.ty(ty)
        else {
            return None;
        };
        let is_word = cx
            .ty(element)
            .bit_width()
            .is_some_and(|width| width >= 8 && width.is_power_of_two());
        let first = extents
            .len()
            .checked_sub(lanes.len())
            .filter(|_| element == shape.element && is_word && has_dense_rows(cx, shape))?;
        extents[first..].copy_from_slice(lanes);
        // A vector that runs past its row is undefined, but in practice it reaches the next row.
        let spills = |dim: usize| {
            let most = self.vars.interval(&subscripts[dim]).most;
            let size = shape.shape[dim];
            size != DYNAMIC && most < 1 << 40 && most + i128::from(extents[dim]) > size.into()
        };
        (!(first.max(1)..extents.len()).any(spills)).then_some(extents)
    }

    /// The subscripts of the same elements in the source of `view`, if it is one that can be
    /// followed.
    fn carry_through(
        &mut self,
        view: Op,
        subscripts: &[Linear],
        [result, source]: [MemRef<'_>; 2],
        is_scalar: bool,
    ) -> Option<Subscripts> {
        let body = self.body;
        let cx = self.body.cx();
        let mut carried: Subscripts = smallvec![Linear::default(); source.shape.len()];
        let groups = || {
            let groups = memref::RegroupingLike::new(body, view)
                .reassociation()
                .iter();
            groups
                .map(|&group| Some(cx.as_array(group)?.len()))
                .collect::<Option<SmallVec<[usize; 4]>>>()
        };
        let known = |size: i64| (size > 0).then_some(size);
        match body.kind(view) {
            memref::CAST | memref::ASSUME_ALIGNMENT => carried.clone_from_slice(subscripts),
            _ if !is_scalar => return None,
            memref::TRANSPOSE => {
                let permutation =
                    cx.as_affine_map(memref::TransposeOp::new(body, view).permutation())?;
                for (&dim, subscript) in permutation.results.iter().zip(subscripts) {
                    let AffineKind::Dim(dim) = cx.affine(dim) else {
                        return None;
                    };
                    carried[dim as usize] = subscript.clone();
                }
            }
            memref::SUBVIEW => {
                let view = memref::SubviewOp::new(body, view);
                let offsets = Mixed::merge(&view.static_offsets(), view.offsets());
                let sizes = Mixed::merge(&view.static_sizes(), view.sizes());
                let strides = Mixed::merge(&view.static_strides(), view.strides());
                // Which dimensions of size 1 were dropped does not matter: their subscripts are all
                // zero.
                let mut kept = result
                    .shape
                    .iter()
                    .zip(subscripts)
                    .filter(|dim| *dim.0 != 1);
                for dim in 0..carried.len() {
                    carried[dim] = self.mixed(offsets[dim]);
                    if sizes[dim] != Mixed::Static(1) {
                        carried[dim] = carried[dim]
                            .plus(self.mixed(strides[dim]).as_constant()?, kept.next()?.1)?;
                    }
                }
            }
            memref::EXPAND_SHAPE => {
                let mut dims = result.shape.iter().zip(subscripts);
                for (sum, size) in carried.iter_mut().zip(groups()?) {
                    *sum = dims.next()?.1.clone();
                    for (&size, subscript) in dims.by_ref().take(size.checked_sub(1)?) {
                        *sum = subscript.plus(known(size)?, sum)?;
                    }
                }
            }
            memref::COLLAPSE_SHAPE => {
                let mut first = 0;
                for (subscript, size) in subscripts.iter().zip(groups()?) {
                    let mut rest = subscript.clone();
                    for dim in (first + 1..first + size).rev() {
                        let size = known(source.shape[dim])?.into();
                        carried[dim] = self.vars.modulo(&rest, &size)?;
                        rest = self.vars.floor_div(&rest, &size)?;
                    }
                    carried[first] = rest;
                    first += size;
                }
            }
            _ => return None,
        }
        Some(carried)
    }

    fn mixed(&mut self, item: Mixed) -> Linear {
        match item {
            Mixed::Static(number) => number.into(),
            Mixed::Dynamic(value) => self.exact(value),
        }
    }
}
