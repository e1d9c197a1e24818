//! Names the aliases as `mlir-opt` does, and puts the file together.
//!
//! Aliases are found in the order of their first mention, each before those inside it. They are then
//! sorted by depth, so that each is defined before it is used, and by name; equal names get suffixes.

use std::io::{self, Write};
use std::sync::mpsc;

use inreg_base::{Diagnostic, IdMap, IdVec, parallel, recurse};
use inreg_ir::decl::AttrConstraint;
use inreg_ir::{Attr, AttrKind, Body, Context, LocationKind, NamedAttr, Schema, Type, TypeKind};
use rustc_hash::FxHashMap;

use super::holes::{Chunk, Hole, copy_to_hole};
use super::names::write_number;
use super::{Memory, PrintOptions, Printer, Source, too_long};

/// How many definitions a thread prints at a time.
const BATCH: usize = 1024;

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
struct Visit {
    /// 0 if there is no alias in it; otherwise its height above the innermost one, from 1.
    depth: u32,
    seen: Option<Timing>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Timing {
    /// Only ops' locations need it, so it is defined at the end of the file.
    Late,
    Early,
}

/// The walk that finds the aliases.
struct Search<'cx> {
    cx: &'cx Context,
    attrs: IdVec<Attr, Visit>,
    types: IdMap<Type, Visit>,
    stems: Vec<&'cx str>,
    /// Each alias, with its index in `stems`.
    found: Vec<(Attr, u32)>,
    nesting: u32,
}

impl Search<'_> {
    /// Returns the attribute's depth. An early mention of what was late walks it once more.
    #[inline]
    fn attr(&mut self, attr: Attr, timing: Timing) -> u32 {
        match self.attrs.get(attr) {
            Some(&Visit { seen, .. }) if seen != Some(timing) && seen != Some(Timing::Early) => {
                self.enter(attr, timing)
            }
            known => known.map_or(0, |visit| visit.depth),
        }
    }

    fn enter(&mut self, attr: Attr, timing: Timing) -> u32 {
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
            let unvisited = || self.attrs[field.value].seen.is_none().then(|| cx.as_array(field.value)).flatten();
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

/// A printed file, ready to be written.
pub struct Printed<'cx> {
    chunks: Vec<Chunk>,
    resources: Vec<u8>,
    stems: Vec<&'cx str>,
    /// For each attribute with an alias, its index in `stems` and its suffix.
    names: IdVec<Attr, (u32, u32)>,
    threads: usize,
}

impl<'cx> Printed<'cx> {
    /// Names the aliases that `chunks` mention, and prints their definitions around them.
    pub(crate) fn new(
        cx: &'cx Context,
        source: &Source<'_>,
        mut chunks: Vec<Chunk>,
        resources: Vec<u8>,
        threads: usize,
    ) -> Result<Self, Diagnostic> {
        let mut search = Search {
            cx,
            attrs: IdVec::default(),
            types: IdMap::default(),
            stems: Vec::new(),
            found: Vec::new(),
            nesting: 0,
        };
        for (attr, is_late) in chunks.iter_mut().flat_map(|chunk| std::mem::take(&mut chunk.mentions)) {
            if search.attrs.is_empty() {
                search.attrs.grow(cx.attr_count(), Visit::default());
            }
            search.attr(attr, if is_late { Timing::Late } else { Timing::Early });
        }
        let Search { attrs: visits, stems, found, .. } = search;

        // Stems were told apart by address, and two attributes may share one spelling.
        let ranks: Vec<usize> = stems.iter().map(|stem| stems.iter().filter(|other| *other < stem).count()).collect();
        let mut groups: FxHashMap<(u32, usize), Vec<(Attr, u32)>> = FxHashMap::default();
        for (attr, stem) in found {
            groups.entry((visits[attr].depth, ranks[stem as usize])).or_default().push((attr, stem));
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_unstable_by_key(|&(key, _)| key);

        let (mut names, mut counts, mut early, mut late) =
            (IdVec::default(), vec![0; stems.len()], Vec::new(), Vec::new());
        names.grow(visits.len(), (0, 0));
        for ((_, rank), group) in groups {
            for (attr, stem) in group {
                names[attr] = (stem, counts[rank]);
                counts[rank] += 1;
                if visits[attr].seen == Some(Timing::Late) { &mut late } else { &mut early }.push(attr);
            }
        }
        drop(visits);

        let batches: Vec<&[Attr]> = early.chunks(BATCH).chain(late.chunks(BATCH)).collect();
        let mut definitions = parallel::try_map(threads, batches.len(), Memory::default, |memory, index| {
            let body = Body::new(cx);
            let mut printer = Printer::new(&body, source, PrintOptions::default(), memory);
            batches[index].iter().for_each(|&attr| printer.alias_definition(attr));
            if printer.is_overfull() {
                Err(too_long(0))
            } else {
                Ok(Chunk { text: printer.out[..].into(), ..Chunk::default() })
            }
        })?;
        let at = early.len().div_ceil(BATCH);
        definitions.splice(at..at, chunks);
        Ok(Self { chunks: definitions, resources, stems, names, threads })
    }

    /// Writes the file, releasing its memory on the way.
    pub fn write_to(self, out: &mut dyn Write) -> io::Result<()> {
        if self.threads == 1 || self.chunks.len() < 64 {
            return self.fill(|text| out.write_all(text));
        }
        // Filling the holes takes about as long as the system takes to accept the text.
        let ((send_full, full), (send_empty, empty)) = (mpsc::sync_channel::<Vec<u8>>(2), mpsc::channel());
        std::thread::scope(|scope| {
            let hand_over =
                move |text: &mut Vec<u8>| send_full.send(std::mem::replace(text, empty.try_recv().unwrap_or_default()));
            std::thread::Builder::new().spawn_scoped(scope, move || self.fill(hand_over))?;
            full.into_iter().try_for_each(|text| out.write_all(&text).map(|()| _ = send_empty.send(text)))
        })
    }

    /// Gives `flush` the text with its holes filled, a buffer at a time.
    fn fill<E>(self, mut flush: impl FnMut(&mut Vec<u8>) -> Result<(), E>) -> Result<(), E> {
        const BUFFER: usize = 256 << 10;
        let (mut buffer, mut distinct) = (Vec::new(), FxHashMap::<Attr, u32>::default());
        for chunk in self.chunks {
            let mut rest = &*chunk.text;
            while let Some((hole, attr)) = copy_to_hole(&mut rest, &mut buffer) {
                match hole {
                    Hole::Escape => buffer.push(0xFF),
                    Hole::Distinct => {
                        let next = distinct.len() as u32;
                        write_number(*distinct.entry(attr).or_insert(next), &mut buffer);
                    }
                    _ => {
                        let (stem, suffix) = self.names[attr];
                        buffer.push(b'#');
                        buffer.extend_from_slice(self.stems[stem as usize].as_bytes());
                        if suffix > 0 {
                            write_number(suffix, &mut buffer);
                        }
                    }
                }
            }
            if buffer.len() >= BUFFER {
                flush(&mut buffer)?;
                buffer.clear();
            }
        }
        buffer.extend_from_slice(&self.resources);
        buffer.push(b'\n');
        flush(&mut buffer)
    }
}

impl Printer<'_> {
    fn alias_definition(&mut self, attr: Attr) {
        self.hole(Hole::Alias, attr);
        self.str(" = ");
        self.nested(|p| p.attr_inline(attr));
        self.byte(b'\n');
    }
}
