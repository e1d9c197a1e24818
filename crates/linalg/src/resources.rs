//! Turning `dense_resource<key>`, which is how exporters write weights, into `dense<...>`. Passes
//! can then read the elements.

use inreg_dialects::{arith, memref, ml_program};
use inreg_ir::{Attr, AttrKind, Module, Name, Op, Resource, ResourceOwner, Type};
use inreg_rewrite::error_at;
use rustc_hash::FxHashMap;

use crate::Result;

/// Lists the elements of each constant and each global of tensors or memrefs that names a blob.
pub fn inline_resources(module: &mut Module<'_>) -> Result {
    let body = &mut module.body;
    let cx = body.cx();
    // For each key, its places, and how many others name it.
    let mut places = FxHashMap::<&[u8], (Vec<(Op, Name, Type)>, usize)>::default();
    let mut keys = Vec::new();
    for op in body.walk_all() {
        let is_ours = matches!(
            body.kind(op),
            arith::CONSTANT | memref::GLOBAL | ml_program::GLOBAL
        );
        for attr in body.attrs(op) {
            if let AttrKind::DenseResource { ty, key } = cx.attr(attr.value) {
                let (ours, others) = places.entry(cx.bytes(key)).or_insert_with(|| {
                    keys.push(cx.bytes(key));
                    Default::default()
                });
                ours.extend(is_ours.then_some((op, attr.name, ty)));
                *others += usize::from(!is_ours);
            }
        }
    }
    let groups = module
        .resources
        .groups
        .iter_mut()
        .filter(|group| group.owner == ResourceOwner::builtin());
    let entries = groups.flat_map(|group| &mut group.entries);
    let mut resources = FxHashMap::from_iter(entries.map(|(key, resource)| (&key[..], resource)));
    for key in keys {
        let (ours, others) = &places[key];
        let shown = String::from_utf8_lossy(key);
        let mut listed = FxHashMap::<Type, Attr>::default();
        for &(op, name, ty) in ours {
            let Some(Resource::Blob(blob)) = resources.get(key).map(|it| &**it) else {
                return Err(error_at(
                    body,
                    op,
                    format!("the file has no blob for the resource '{shown}'"),
                ));
            };
            let count = cx
                .ty(ty)
                .element_count()
                .and_then(|count| usize::try_from(count).ok());
            let size = count
                .zip(cx.dense_stride(cx.element_or_self(ty)))
                .and_then(|(count, each)| count.checked_mul(each));
            if size != Some(blob.bytes().len()) {
                let message = format!(
                    "the resource '{shown}' has {} bytes, which do not make a {}",
                    blob.bytes().len(),
                    cx.show_type(ty)
                );
                return Err(error_at(body, op, message));
            }
            let value = *listed
                .entry(ty)
                .or_insert_with(|| cx.dense_attr(ty, blob.bytes()));
            body.set_attr(op, name, Some(value));
        }
        // Each blob goes as soon as it is copied, so that the weights are not held twice.
        if let Some(resource) = resources.get_mut(key).filter(|_| *others == 0) {
            **resource = Resource::Elided;
        }
    }
    Ok(())
}
