//! Divides an op's attributes between its dictionary and its properties.

use inreg_base::Diagnostic;
use inreg_ir::decl::Decl;
use inreg_ir::{Attr, AttrKind, Body, Context, Name, NamedAttr, Op, Traits, Type, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::tables::Item;
use crate::properties::{Layout, SEGMENT_SIZES, Storage};
use crate::value_of;

type Attrs = SmallVec<[NamedAttr; 8]>;

/// What a file says about an op's name, which decides how the op's properties are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Registration {
    /// They are in the op's own layout.
    Registered,
    /// They are one attribute.
    Unregistered,
}

/// The properties of an op.
#[derive(Clone, Copy)]
pub(super) enum Properties {
    New(Item),
    /// The number of properties in the input that were not decoded.
    InInput(u32),
}

/// An op's dictionary and properties, each if it has any. `in_input` is what the input, whose
/// tables the output extends, says about the op's name.
///
/// Where inreg and the reader may not agree on a layout, the properties go into the dictionary.
/// MLIR moves the entries that belong to an op from there to its properties.
pub(super) fn divide(
    body: &Body<'_>,
    op: Op,
    layout: &Layout,
    in_input: Option<Registration>,
) -> Result<(Option<Attr>, Option<Properties>), Diagnostic> {
    let cx = body.cx();
    let kind = body.kind(op);
    let refuse = |why: &str| {
        let message = format!("'{}' op {why}", body.op_name(op));
        Err(Diagnostic::new(body.location(op).offset, message))
    };
    if body.is_kept_as_text(op) {
        return refuse(
            "is in a custom form that inreg keeps only as text, so it has no bytecode\n\
             Give it in generic form, as `mlir-opt --mlir-print-op-generic` prints it.",
        );
    }
    let is_registered = in_input.map_or(layout.is_upstream, |r| r == Registration::Registered);
    let mut attrs = Attrs::from_slice(body.attrs(op));
    let mut properties = None;
    if let Some(decl) = body.decl(op) {
        let defaults = inreg_mlir::op_defaults(cx, kind).iter().copied();
        attrs.extend(defaults.filter(|default| value_of(body.attrs(op), default.name).is_none()));
        merge(&mut attrs, &structure(body, op, decl));
    } else if let Some(value) = value_of(&attrs, Name::PROPERTIES) {
        attrs.retain(|attr| attr.name != Name::PROPERTIES);
        match cx.attr(value) {
            _ if !is_registered => properties = Some(Properties::New(Item::PropertyAttr(value))),
            AttrKind::Int { value, .. } if in_input.is_some() => {
                properties = Some(Properties::InInput(value as u32));
            }
            AttrKind::Dict(entries) => merge(&mut attrs, entries),
            _ => return refuse("has properties that are no dictionary"),
        }
    }

    if is_registered && properties.is_none() && !layout.fields.is_empty() {
        let fields = layout.fields.iter();
        let values = fields.map(|field| (field.name, field.storage, value_of(&attrs, field.name)));
        if values
            .clone()
            .all(|(_, storage, value)| fits(cx, storage, value))
        {
            let mut own = Attrs::from_iter(values.filter_map(|(name, _, value)| {
                Some(NamedAttr {
                    name,
                    value: value?,
                })
            }));
            attrs.retain(|attr| value_of(&own, attr.name).is_none());
            let item = Item::Properties(kind, cx.dict_attr(&mut own));
            properties = Some(Properties::New(item));
        } else if values.clone().any(|(_, storage, value)| {
            // MLIR would not find these in the dictionary.
            value.is_some() && matches!(storage, Storage::Enum | Storage::Unit | Storage::Other)
        }) {
            return refuse("has properties that inreg cannot encode");
        }
    }
    let dictionary = (!attrs.is_empty()).then(|| cx.dict_attr(&mut attrs));
    Ok((dictionary, properties))
}

/// Adds entries, in place of any of the same names.
fn merge(attrs: &mut Attrs, entries: &[NamedAttr]) {
    if !attrs.is_empty() && !entries.is_empty() {
        let names = FxHashSet::from_iter(entries.iter().map(|entry| entry.name));
        attrs.retain(|attr| !names.contains(&attr.name));
    }
    attrs.extend_from_slice(entries);
}

/// Whether a value, or its absence, can be stored so.
fn fits(cx: &Context, storage: Storage, value: Option<Attr>) -> bool {
    match (storage, value) {
        (Storage::Other, _) | (Storage::Required | Storage::Sizes(_), None) => false,
        (Storage::Required | Storage::Optional, _) | (_, None) => true,
        (Storage::Enum, Some(value)) => cx.as_int(value).is_some_and(|n| n as i32 as i64 == n),
        (Storage::Unit, Some(value)) => matches!(value, Attr::UNIT | Attr::TRUE | Attr::FALSE),
        (Storage::Sizes(count), Some(value)) => cx.as_ints(value).is_some_and(|mut sizes| {
            sizes.len() == count && sizes.all(|size| (0..=i32::MAX.into()).contains(&size))
        }),
    }
}

/// The properties that say which values are in each operand group and on each edge.
fn structure(body: &Body<'_>, op: Op, decl: &Decl) -> Attrs {
    let cx = body.cx();
    let mut attrs = Attrs::new();
    let mut segments = SmallVec::<[i64; 8]>::new();
    let mut add = |name, sizes: &mut dyn Iterator<Item = i64>| {
        let value = cx.dense_array_attr(Type::I32, sizes);
        attrs.push(NamedAttr { name, value });
    };
    for_each_segment(body, op, decl, |name, lists| {
        let mut sizes = lists.iter().map(|list| list.len() as i64);
        segments.push(sizes.clone().sum());
        name.inspect(|&name| add(name, &mut sizes));
    });
    if decl.traits.contains(Traits::SEGMENTS) {
        add(cx.name(SEGMENT_SIZES), &mut segments.into_iter());
    }
    attrs
}

/// Visits an op's values in the order of the file: each operand group, and each declared edge. A
/// variadic edge has a list for each target, and a property that holds their lengths.
pub(super) fn for_each_segment(
    body: &Body<'_>,
    op: Op,
    decl: &Decl,
    mut visit: impl FnMut(Option<Name>, &[&[Value]]),
) {
    let mut declared_edges = decl.edges.iter().peekable();
    let mut edges = body.edges(op).iter();
    for position in 0..=decl.operands.len() {
        while let Some(declared) = declared_edges.next_if(|edge| edge.position == position) {
            let count = if declared.variadic { usize::MAX } else { 1 };
            let lists = edges.by_ref().take(count).map(|&edge| body.edge_args(edge));
            visit(declared.sizes, &lists.collect::<SmallVec<[_; 4]>>());
        }
        if position < decl.operands.len() {
            visit(
                None,
                &[&body.operands(op)[body.operand_range(op, decl, position)]],
            );
        }
    }
}
