//! Finds the attributes that get aliases, in `mlir-opt`'s order: by first mention, each before those inside it.

use inreg_base::{Id, IdMap, IdVec, recurse};
use inreg_ir::decl::AttrConstraint;
use inreg_ir::{Attr, AttrKind, Context, LocationKind, NamedAttr, Schema, Type, TypeKind};

use super::Chunk;

/// What an attribute's alias is called before it gets a number.
#[inline]
pub(super) fn alias_stem<'a>(cx: &'a Context, kind: AttrKind<'_>) -> Option<&'a str> {
    match kind {
        AttrKind::Location(_) => Some("loc"),
        AttrKind::AffineMap(_) => Some("map"),
        AttrKind::IntegerSet(_) => Some("set"),
        AttrKind::Distinct { referenced, .. } if referenced != Attr::UNIT => Some("distinct"),
        AttrKind::Dialect { schema, .. } => cx.schema(schema).alias.as_deref(),
        _ => None,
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
pub(crate) struct Search<'cx> {
    pub(super) cx: &'cx Context,
    pub(super) attrs: IdVec<Attr, Visit>,
    types: IdMap<Type, Visit>,
    pub(super) stems: Vec<&'cx str>,
    /// Each alias, with its index in `stems`.
    pub(super) found: Vec<(Attr, u32)>,
    nesting: u32,
}

impl<'cx> Search<'cx> {
    pub(crate) fn new(cx: &'cx Context) -> Self {
        Self { cx, attrs: IdVec::default(), types: IdMap::default(), stems: Vec::new(), found: Vec::new(), nesting: 0 }
    }

    /// Follows what a chunk mentions. Chunks must come in the order of the file.
    pub(crate) fn follow(&mut self, chunk: &mut Chunk) {
        for (attr, is_late) in std::mem::take(&mut chunk.mentions) {
            self.attr(attr, if is_late { Timing::Late } else { Timing::Early });
        }
    }

    /// Returns the attribute's depth. An early mention of what was late walks it once more.
    #[inline]
    fn attr(&mut self, attr: Attr, timing: Timing) -> u32 {
        match self.attrs.get(attr) {
            Some(&Visit { seen: Some(seen), depth }) if seen == timing || seen == Timing::Early => depth,
            None if attr.is_leaf() => 0,
            _ => self.enter(attr, timing),
        }
    }

    fn enter(&mut self, attr: Attr, timing: Timing) -> u32 {
        self.attrs.grow(attr.index() + 1, Visit::default());
        let (kind, is_new) = (self.cx.attr(attr), self.attrs[attr].seen.replace(timing).is_none());
        let stem = alias_stem(self.cx, kind);
        if let Some(stem) = stem.filter(|_| is_new) {
            let known = self.stems.iter().position(|&known| std::ptr::eq(known, stem));
            self.found.push((attr, known.unwrap_or(self.stems.len()) as u32));
            self.stems.extend(known.is_none().then_some(stem));
        }
        self.nesting += 1;
        let inner = if self.nesting.is_multiple_of(16) {
            recurse(|| self.inside(kind, timing))
        } else {
            self.inside(kind, timing)
        };
        self.nesting -= 1;
        self.attrs[attr].depth = if inner > 0 { inner + 1 } else { stem.is_some().into() };
        self.attrs[attr].depth
    }

    fn all(&mut self, attrs: impl IntoIterator<Item = Attr>, timing: Timing) -> u32 {
        attrs.into_iter().map(|attr| self.attr(attr, timing)).max().unwrap_or(0)
    }

    fn inside(&mut self, kind: AttrKind<'_>, timing: Timing) -> u32 {
        match kind {
            AttrKind::Location(LocationKind::Named { child, .. }) if child != Attr::UNKNOWN_LOCATION => {
                self.attr(child, timing)
            }
            AttrKind::Location(LocationKind::CallSite { callee, caller }) => self.all([callee, caller], timing),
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
                let constraint = decl.attr_index(field.name).map(|index| decl.attrs[index].constraint.rule.spelling());
                matches!(constraint, Some(AttrConstraint::Array { brackets: false, .. }))
            };
            let unvisited = || {
                self.attrs
                    .get(field.value)
                    .is_none_or(|visit| visit.seen.is_none())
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
        types.iter().map(|&ty| self.ty(ty, timing)).max().unwrap_or(0)
    }

    fn ty(&mut self, ty: Type, timing: Timing) -> u32 {
        if let Some(visit) =
            self.types.get(ty).filter(|visit| [Some(timing), Some(Timing::Early)].contains(&visit.seen))
        {
            return visit.depth;
        }
        let kind = self.cx.ty(ty);
        let inner = recurse(|| {
            self.all_types(kind.element().as_slice(), timing).max(match kind {
                TypeKind::Tuple(types) => self.all_types(types, timing),
                TypeKind::Function { inputs, results } => {
                    self.all_types(inputs, timing).max(self.all_types(results, timing))
                }
                TypeKind::Tensor { encoding: attr, .. } | TypeKind::UnrankedMemRef { space: attr, .. } => {
                    self.all(attr, timing)
                }
                TypeKind::MemRef { layout, space, .. } => self.all(layout.into_iter().chain(space), timing),
                TypeKind::Dialect { schema, fields, types } => {
                    self.fields(schema, fields, timing).max(self.all_types(types, timing))
                }
                _ => 0,
            })
        });
        let depth = inner + u32::from(inner > 0);
        self.types.insert(ty, Visit { depth, seen: Some(timing) });
        depth
    }
}
