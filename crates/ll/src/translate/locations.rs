//! Locations: a `loc(...)` as a `!DILocation`.
//!
//! ```text
//! loc(callsite(fused<#inner>["a.c":2:3] at "a.c":9:1))
//!   =>   !DILocation(line: 2, column: 3, scope: !inner, inlinedAt: !DILocation(line: 9, ...))
//! ```
//!
//! A location needs a scope. That is the metadata of a fused location around it, or else the
//! function's subprogram. LLVM discards all of a module's debug information if one instruction's
//! scope is in another subprogram than its function's, so such a location is left out.

use inreg_base::recurse;
use inreg_dialects::llvm;
use inreg_dialects::llvm::attrs::DiSubprogramAttr;
use inreg_dialects::llvm::attrs::{DI_LEXICAL_BLOCK, DI_LEXICAL_BLOCK_FILE, DI_SUBPROGRAM};
use inreg_ir::{Attr, AttrKind, Context, LocationKind, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Translator;
use super::debug_info::{is_definition, schema_of, scopes};
use super::nodes::Nodes;
use crate::module::{Metadata, Node};

/// What is known about the debug information of the function at hand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    /// It has no subprogram.
    Unknown,
    Subprogram(Attr),
    /// Its subprogram describes another function, such as the one that it was made from.
    Foreign,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    line: u32,
    column: u32,
    scope: Attr,
    /// The call that this was inlined at, and the scope of the outermost such call.
    inlined_at: Option<(Metadata, Attr)>,
}

impl Place {
    fn outermost_scope(self) -> Attr {
        self.inlined_at.map_or(self.scope, |(_, scope)| scope)
    }
}

/// The place of each location so far, by the scope and the call that it was in.
#[derive(Default)]
pub(super) struct Locations(FxHashMap<(Attr, Option<Attr>, Option<Place>), Option<Place>>);

/// The first answer that `find` gives for a location or for one inside it, callees before callers.
pub(super) fn search<T>(
    cx: &Context,
    location: Attr,
    find: impl Fn(LocationKind<'_>) -> Option<T>,
) -> Option<T> {
    let mut pending = smallvec::SmallVec::<[Attr; 8]>::from_slice(&[location]);
    let mut seen = FxHashSet::default();
    while let Some(attr) = pending.pop() {
        let AttrKind::Location(kind) = cx.attr(attr) else {
            continue;
        };
        match (find(kind), kind) {
            (Some(found), _) => return Some(found),
            _ if !seen.insert(attr) => {}
            (_, LocationKind::Named { child, .. }) => pending.push(child),
            (_, LocationKind::CallSite { callee, caller }) => pending.extend([caller, callee]),
            (_, LocationKind::Fused { parts, .. }) => pending.extend(parts.iter().rev().copied()),
            _ => {}
        }
    }
    None
}

/// The subprogram that the location of a function gives.
pub(super) fn subprogram_in(cx: &Context, location: Attr) -> Option<Attr> {
    search(cx, location, |kind| match kind {
        LocationKind::Fused { metadata, .. } => metadata.filter(|&own| is_subprogram(cx, own)),
        _ => None,
    })
}

fn is_subprogram(cx: &Context, attr: Attr) -> bool {
    schema_of(cx, attr) == Some(DI_SUBPROGRAM)
}

impl Translator<'_, '_> {
    /// The scope of each item. One subprogram can describe only one function, so of several that
    /// have it, it goes to the one that it names, or else to the first.
    pub(super) fn function_scopes(&mut self, items: &[Op]) -> Vec<Scope> {
        let (cx, body) = (self.cx, &*self.body);
        let mut scopes = vec![Scope::Unknown; items.len()];
        let mut claims = Vec::new();
        for (index, &item) in items.iter().enumerate() {
            let location = body
                .location(item)
                .attr
                .filter(|_| body.kind(item) == llvm::FUNC);
            let Some(attr) = location.and_then(|location| subprogram_in(cx, location)) else {
                continue;
            };
            let subprogram = DiSubprogramAttr::of(cx, attr).expect("it is a subprogram");
            let name = subprogram.linkage_name().or(subprogram.name());
            let is_named = name.map(|name| name.attr()) == body.attr(item, llvm::FuncOp::SYM_NAME);
            scopes[index] = Scope::Foreign;
            if is_definition(subprogram) == body.entry_of(item, 0).is_some() {
                claims.push((!is_named, index, attr, is_definition(subprogram)));
            }
        }
        claims.sort_by_key(|&(is_unnamed, index, ..)| (is_unnamed, index));
        let mut taken = FxHashSet::default();
        for (_, index, subprogram, is_definition) in claims {
            if taken.insert(self.nodes.debug_node(subprogram)) || !is_definition {
                scopes[index] = Scope::Subprogram(subprogram);
            }
        }
        scopes
    }
}

impl Nodes<'_> {
    /// Whether any location has become a node.
    pub(super) fn has_locations(&self) -> bool {
        self.locations.0.values().any(Option::is_some)
    }

    /// The node for the location of an op in a function, if it has a place there.
    pub(super) fn location(&mut self, location: Attr, function: Scope) -> Option<Metadata> {
        let place = self.place_in(location, function)?;
        Some(self.place_node(place))
    }

    /// The node for the location of a debug record, which must be in the same subprogram as
    /// `subject`, its variable or its label.
    pub(super) fn record_location(
        &mut self,
        location: Option<Attr>,
        subject: Attr,
        function: Scope,
    ) -> Option<Metadata> {
        let own = self.subprogram_of(subject)?;
        let place = location.and_then(|location| self.place_in(location, function));
        match (place, function) {
            (Some(place), _) if self.subprogram_of(place.scope) == Some(own) => {
                Some(self.place_node(place))
            }
            (_, Scope::Subprogram(subprogram)) if self.debug_node(subprogram) == own => {
                Some(self.line_zero(self.cx.field(subject, DiSubprogramAttr::SCOPE)?))
            }
            _ => None,
        }
    }

    /// The location of code that belongs to no line of a scope.
    pub(super) fn line_zero(&mut self, scope: Attr) -> Metadata {
        self.place_node(Place {
            line: 0,
            column: 0,
            scope,
            inlined_at: None,
        })
    }

    fn subprogram_of(&mut self, scope: Attr) -> Option<Metadata> {
        let cx = self.cx;
        let subprogram = scopes(cx, scope).find(|&scope| is_subprogram(cx, scope))?;
        Some(self.debug_node(subprogram))
    }

    fn place_in(&mut self, location: Attr, function: Scope) -> Option<Place> {
        match function {
            Scope::Foreign => None,
            Scope::Unknown => self.place(location, None, None),
            Scope::Subprogram(subprogram) => {
                let place = self.place(location, Some(subprogram), None)?;
                let own = self.subprogram_of(place.outermost_scope());
                (own == Some(self.debug_node(subprogram))).then_some(place)
            }
        }
    }

    fn place(&mut self, location: Attr, scope: Option<Attr>, call: Option<Place>) -> Option<Place> {
        let cx = self.cx;
        let key = (location, scope, call);
        if let Some(&known) = self.locations.0.get(&key) {
            return known;
        }
        let AttrKind::Location(kind) = cx.attr(location) else {
            return None;
        };
        let place = recurse(|| match kind {
            LocationKind::File { line, column, .. } => Some(Place {
                line,
                // LLVM has sixteen bits for it.
                column: if column > u16::MAX.into() { 0 } else { column },
                scope: scope?,
                inlined_at: call.map(|call| (self.place_node(call), call.outermost_scope())),
            }),
            LocationKind::Named { child, .. } => self.place(child, scope, call),
            LocationKind::CallSite { callee, caller } => {
                let caller = self.place(caller, scope, call).or(call)?;
                self.place(callee, None, Some(caller)).or(Some(caller))
            }
            LocationKind::Fused { metadata, parts } => {
                let is_local_scope = |&attr: &Attr| {
                    let schema = schema_of(cx, attr);
                    matches!(
                        schema,
                        Some(DI_SUBPROGRAM | DI_LEXICAL_BLOCK | DI_LEXICAL_BLOCK_FILE)
                    )
                };
                let scope = metadata.filter(is_local_scope).or(scope);
                let places = parts
                    .iter()
                    .filter_map(|&part| self.place(part, scope, call));
                places.reduce(merge)
            }
            _ => None,
        });
        self.locations.0.insert(key, place);
        place
    }

    fn place_node(&mut self, place: Place) -> Metadata {
        let scope = self.debug_node(place.scope);
        let mut operands = vec![self.field("line", Metadata::Number(place.line.into()))];
        if place.column != 0 {
            operands.push(self.field("column", Metadata::Number(place.column.into())));
        }
        operands.push(self.field("scope", scope));
        operands.extend(
            place
                .inlined_at
                .map(|(call, _)| self.field("inlinedAt", call)),
        );
        self.add(Node {
            is_distinct: false,
            kind: Some(self.cx.name("DILocation")),
            operands,
        })
    }
}

/// The place of code that comes from two: as much of the first as both have in common.
fn merge(first: Place, second: Place) -> Place {
    let is_same_line = first.line == second.line;
    let is_same_column = is_same_line && first.column == second.column;
    Place {
        line: if is_same_line { first.line } else { 0 },
        column: if is_same_column { first.column } else { 0 },
        ..first
    }
}
