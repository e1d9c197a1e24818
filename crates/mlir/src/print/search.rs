//! Finds the attributes that get aliases, in `mlir-opt`'s order: by first mention, each before
//! those inside it.

use std::hint::black_box;

use inreg_base::{Id, IdMap, IdVec, recurse};
use inreg_ir::decl::AttrConstraint;
use inreg_ir::{Attr, AttrKind, Context, Family, LocationKind, NamedAttr, Schema, Type, TypeKind};

use super::Chunk;
use super::text::spells_distinct;

/// What an attribute's alias is called before it gets a number.
#[inline]
pub(super) fn alias_stem(cx: &Context, attr: Attr) -> Option<&str> {
    match cx.family(attr) {
        Family::Location => Some("loc"),
        Family::Dialect(schema) => cx.schema(schema).alias.as_deref(),
        Family::Other if attr.is_leaf() => None,
        Family::Other => match cx.attr(attr) {
            AttrKind::AffineMap(_) => Some("map"),
            AttrKind::IntegerSet(_) => Some("set"),
            AttrKind::Distinct { referenced, .. } if referenced != Attr::UNIT => Some("distinct"),
            _ => None,
        },
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Visit {
    /// 0 if there is no alias in it; otherwise its height above the innermost one, from 1.
    pub(super) depth: u32,
    pub(super) seen: Option<Timing>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Timing {
    /// Only ops' locations need it, so it is defined at the end of the file.
    Late,
    Early,
}

/// The walk that finds the aliases.
pub(super) struct Search<'cx> {
    pub(super) cx: &'cx Context,
    pub(super) attrs: IdVec<Attr, Visit>,
    types: IdMap<Type, Visit>,
    pub(super) stems: Vec<&'cx str>,
    /// Each alias, with its index in `stems`.
    pub(super) found: Vec<(Attr, u32)>,
    /// Whether an alias stands for something unknown that spells a `distinct` attribute.
    pub(super) spells_distinct: bool,
    nesting: u32,
}

impl<'cx> Search<'cx> {
    pub(super) fn new(cx: &'cx Context) -> Self {
        Self {
            cx,
            attrs: IdVec::default(),
            types: IdMap::default(),
            stems: Vec::new(),
            found: Vec::new(),
            spells_distinct: false,
            nesting: 0,
        }
    }

    /// Follows what a chunk mentions. Chunks must come in the order of the file.
    pub(super) fn follow(&mut self, chunk: &mut Chunk) {
        for batch in std::mem::take(&mut chunk.mentions).chunks(32) {
            self.prefetch(batch.iter().map(|mention| mention.0));
            for &(attr, is_late) in batch {
                self.attr(attr, if is_late { Timing::Late } else { Timing::Early });
            }
        }
    }

    /// Reads what the search is about to need, all at once, so that the cache misses overlap.
    fn prefetch(&self, attrs: impl Iterator<Item = Attr> + Clone) {
        let depth = |attr: Attr| self.attrs.get(attr).map_or(0, |visit| visit.depth);
        let inner = |attr: Attr| match self.cx.attr(attr) {
            AttrKind::Location(LocationKind::Fused { parts, .. }) => parts.first().copied(),
            AttrKind::Location(LocationKind::CallSite { callee, .. }) => Some(callee),
            AttrKind::Dialect { fields, .. } => fields.first().map(|field| field.value),
            _ => None,
        };
        let touch =
            |attr: Attr| depth(attr) ^ u32::from(matches!(self.cx.attr(attr), AttrKind::Unit));
        black_box(attrs.clone().fold(0, |seen, attr| seen ^ touch(attr)));
        black_box(
            attrs
                .filter_map(inner)
                .fold(0, |seen, attr| seen ^ depth(attr)),
        );
    }

    /// Returns the attribute's depth. An early mention of what was late walks it once more.
    #[inline]
    fn attr(&mut self, attr: Attr, timing: Timing) -> u32 {
        match self.attrs.get(attr) {
            Some(&Visit {
                seen: Some(seen),
                depth,
            }) if seen == timing || seen == Timing::Early => depth,
            None if attr.is_leaf() => 0,
            _ => self.enter(attr, timing),
        }
    }

    fn enter(&mut self, attr: Attr, timing: Timing) -> u32 {
        self.attrs
            .grow((attr.index() + 1).next_multiple_of(1024), Visit::default());
        let kind = self.cx.attr(attr);
        let is_new = self.attrs[attr].seen.replace(timing).is_none();
        let stem = alias_stem(self.cx, attr);
        if let Some(stem) = stem.filter(|_| is_new) {
            let known = self
                .stems
                .iter()
                .position(|&known| std::ptr::eq(known, stem));
            self.found
                .push((attr, known.unwrap_or(self.stems.len()) as u32));
            self.stems.extend(known.is_none().then_some(stem));
        }
        self.nesting += 1;
        let inner = if self.nesting.is_multiple_of(16) {
            recurse(|| self.inside(kind, timing))
        } else {
            self.inside(kind, timing)
        };
        self.nesting -= 1;
        self.attrs[attr].depth = if inner > 0 {
            inner + 1
        } else {
            stem.is_some().into()
        };
        self.attrs[attr].depth
    }

    fn all(&mut self, attrs: impl IntoIterator<Item = Attr>, timing: Timing) -> u32 {
        attrs
            .into_iter()
            .map(|attr| self.attr(attr, timing))
            .max()
            .unwrap_or(0)
    }

    fn inside(&mut self, kind: AttrKind<'_>, timing: Timing) -> u32 {
        self.spells_distinct |=
            matches!(kind, AttrKind::Opaque { body, .. } if spells_distinct(body));
        match kind {
            AttrKind::Location(LocationKind::Named { child, .. })
                if child != Attr::UNKNOWN_LOCATION =>
            {
                self.attr(child, timing)
            }
            AttrKind::Location(LocationKind::CallSite { callee, caller }) => {
                self.all([callee, caller], timing)
            }
            AttrKind::Location(LocationKind::Fused { metadata, parts }) => {
                self.all(metadata.into_iter().chain(parts.iter().copied()), timing)
            }
            AttrKind::Array(items) => self.all(items.iter().copied(), timing),
            AttrKind::Dict(entries) => self.all(entries.iter().map(|entry| entry.value), timing),
            AttrKind::Distinct { referenced, .. } => self.attr(referenced, timing),
            AttrKind::Dialect { schema, fields } => self.fields(schema, fields, timing),
            AttrKind::Type(ty) => self.ty(ty, timing),
            other => other.ty().map_or(0, |ty| self.ty(ty, timing)),
        }
    }

    fn fields(&mut self, schema: Schema, fields: &[NamedAttr], timing: Timing) -> u32 {
        let cx = self.cx;
        let mut depth = 0;
        for field in fields.iter().filter(|field| !field.value.is_leaf()) {
            // A bare list is not an attribute to MLIR, so it adds no depth.
            let is_bare = || {
                let decl = cx.schema(schema);
                let constraint = decl
                    .attr_index(field.name)
                    .map(|index| decl.attrs[index].constraint.rule.spelling());
                matches!(
                    constraint,
                    Some(AttrConstraint::Array {
                        brackets: false,
                        ..
                    })
                )
            };
            let unvisited = || {
                let is_new = || {
                    self.attrs
                        .get(field.value)
                        .is_none_or(|visit| visit.seen.is_none())
                };
                (cx.family(field.value) == Family::Other && is_new())
                    .then(|| cx.as_array(field.value))
                    .flatten()
            };
            depth = depth.max(match unvisited().filter(|_| is_bare()) {
                Some(items) => self.all(items.iter().copied(), timing),
                None => self.attr(field.value, timing),
            });
        }
        depth
    }

    fn all_types(&mut self, types: &[Type], timing: Timing) -> u32 {
        types
            .iter()
            .map(|&ty| self.ty(ty, timing))
            .max()
            .unwrap_or(0)
    }

    fn ty(&mut self, ty: Type, timing: Timing) -> u32 {
        if let Some(visit) = self
            .types
            .get(ty)
            .filter(|visit| [Some(timing), Some(Timing::Early)].contains(&visit.seen))
        {
            return visit.depth;
        }
        let kind = self.cx.ty(ty);
        self.spells_distinct |=
            matches!(kind, TypeKind::Opaque { body, .. } if spells_distinct(body));
        let inner = recurse(|| {
            self.all_types(kind.element().as_slice(), timing)
                .max(match kind {
                    TypeKind::Tuple(types) => self.all_types(types, timing),
                    TypeKind::Function { inputs, results } => self
                        .all_types(inputs, timing)
                        .max(self.all_types(results, timing)),
                    TypeKind::Tensor { encoding: attr, .. }
                    | TypeKind::UnrankedMemRef { space: attr, .. } => self.all(attr, timing),
                    TypeKind::MemRef { layout, space, .. } => {
                        self.all(layout.into_iter().chain(space), timing)
                    }
                    TypeKind::Dialect {
                        schema,
                        fields,
                        types,
                    } => self
                        .fields(schema, fields, timing)
                        .max(self.all_types(types, timing)),
                    _ => 0,
                })
        });
        let depth = inner + u32::from(inner > 0);
        self.types.insert(
            ty,
            Visit {
                depth,
                seen: Some(timing),
            },
        );
        depth
    }
}
