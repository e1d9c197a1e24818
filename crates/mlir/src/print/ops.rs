//! One op, in its custom or its generic form.

use inreg_ir::decl::Decl;
use inreg_ir::{
    Attr, AttrKind, Family, Location, LocationKind, Name, NamedAttr, Op, Traits, Type, Value,
};

use super::holes::Hole;
use super::{Printer, RegionStyle, Subject};
use crate::SEGMENT_SIZES;
use crate::format::Format;

/// A huge function is cut into chunks of about this length, so that it is never copied whole.
const CHUNK_LENGTH: usize = 96 << 10;

impl Printer<'_> {
    pub(super) fn op_line(&mut self, op: Op) {
        if self.is_overfull() {
            return;
        } else if self.out.len() > CHUNK_LENGTH {
            self.end_chunk();
        }
        let body = self.body;
        let location = (self.options.locations && !self.has_location_in_text(op))
            .then(|| self.location_attr(body.location(op)));
        if let Some(location) = location {
            self.hole(Hole::LateMention, location);
        }
        self.indentation();
        self.result_names(body.results(op));
        self.bare_op(op);
        if let Some(location) = location {
            self.str(" loc(");
            if self.uses_aliases && self.cx.family(location) == Family::Location {
                self.hole(Hole::Location, location)
            } else {
                self.inner_location(location)
            }
            self.byte(b')');
        }
        self.byte(b'\n');
    }

    #[inline(never)]
    pub(super) fn spell_op(&mut self, op: Op) {
        let body = self.body;
        match self.syntax.op(self.cx, body.kind(op)) {
            Some((
                decl,
                format @ Format {
                    elements: Some(elements),
                    ..
                },
            )) if !self.options.generic
                && !self.stays_generic(op, format)
                && !self.may_repeat_group(op) =>
            {
                let dialect = &decl.name[..format.mnemonic_start - 1];
                let mnemonic = &decl.name[format.mnemonic_start..];
                self.str(
                    if dialect == self.default_dialect && !mnemonic.contains('.') {
                        mnemonic
                    } else {
                        &decl.name
                    },
                );
                let subject = Subject {
                    decl,
                    attrs: body.attrs(op),
                    types: &[],
                    op: Some(op),
                };
                self.elements(elements, format, subject);
            }
            None if body.is_kept_as_text(op) => self.text_op(op),
            declared => self.generic_op(op, declared),
        }
    }

    /// Whether an op was read in the generic form, or made from one that was, in a dialect that
    /// users may have their own version of. Their tools might not read our custom form.
    fn stays_generic(&self, op: Op, format: &Format) -> bool {
        let offset = self.body.location(op).offset as usize;
        format.is_replaceable && self.source.text.get(offset) == Some(&b'"')
    }

    /// Whether ops are printed with their locations.
    pub fn shows_locations(&self) -> bool {
        self.options.locations
    }

    /// The location that the text gave, or else the place in that text.
    #[inline]
    pub(super) fn location_attr(&self, location: Location) -> Attr {
        location.attr.unwrap_or_else(|| {
            let file = self.cx.name(self.source.name);
            let (line, column) = self.source.locate(location.offset);
            self.cx.intern_attr(AttrKind::Location(LocationKind::File {
                file,
                line,
                column,
                end_line: line,
                end_column: column,
            }))
        })
    }

    fn generic_op(&mut self, op: Op, declared: Option<(&Decl, &Format)>) {
        let cx = self.cx;
        let body = self.body;
        let mut operands = body.operands(op).to_vec();
        let mut attrs = body.attrs(op).to_vec();
        if let Some((decl, format)) = declared {
            attrs.extend(
                format
                    .defaults
                    .iter()
                    .filter(|default| body.attrs(op).iter().all(|attr| attr.name != default.name)),
            );
            operands = self.flatten(op, decl, &mut attrs);
        }
        attrs.sort_by_key(|attr| cx.bytes(attr.name));
        let is_property = |name: Name| match declared {
            Some((decl, _)) => {
                decl.attr_index(name).is_some()
                    || decl
                        .edges
                        .iter()
                        .any(|edge| edge.sizes == Some(name) && !edge.has_discardable_sizes)
                    || (decl.traits.contains(Traits::SEGMENTS)
                        && cx.bytes(name) == SEGMENT_SIZES.as_bytes())
            }
            None => name == Name::PROPERTIES,
        };

        self.string(body.op_name(op).as_bytes());
        self.enclosed("(", ")", |p| p.values(&operands));
        if !body.edges(op).is_empty() {
            self.enclosed("[", "]", |p| {
                p.commas(body.edges(op), |p, edge| p.block_name(edge.target))
            });
        }
        // MLIR looks for aliases in the regions first, then in the types, and last in the
        // attributes.
        if let Some(first) = attrs.iter().find(|attr| is_property(attr.name)) {
            self.quietly(|p| {
                p.str(" <");
                if declared.is_some() {
                    p.entries("", &attrs, is_property)
                } else {
                    p.attr(first.value)
                }
                p.byte(b'>');
            });
        }
        if !body.regions(op).is_empty() {
            self.str(" (");
            let style = RegionStyle {
                entry_arguments: true,
                terminator: true,
            };
            self.commas(body.regions(op), |p, &region| {
                p.region_in_form(region, style, true)
            });
            self.byte(b')');
        }
        self.quietly(|p| p.entries(" ", &attrs, |name| !is_property(name)));
        self.str(" : ");
        self.function_type(body.types(&operands), body.types(body.results(op)));
        let may_hold_aliases =
            |attr: &Attr| !attr.is_leaf() && !matches!(cx.attr(*attr), AttrKind::Symbol { .. });
        attrs
            .iter()
            .map(|attr| attr.value)
            .filter(may_hold_aliases)
            .for_each(|attr| self.hole(Hole::Mention, attr));
    }

    fn quietly(&mut self, print: impl FnOnce(&mut Self)) {
        self.hole(Hole::Quiet, Attr::UNIT);
        print(self);
        self.hole(Hole::Quiet, Attr::UNIT);
    }

    /// Joins operand groups and the values on edges into one list, and adds the properties that
    /// split it again.
    fn flatten(&self, op: Op, decl: &Decl, attrs: &mut Vec<NamedAttr>) -> Vec<Value> {
        let cx = self.cx;
        let body = self.body;
        if decl.edges.is_empty() && !decl.traits.contains(Traits::SEGMENTS) {
            return body.operands(op).to_vec();
        }
        let mut flat = Vec::new();
        let mut sizes = Vec::new();
        for position in 0..=decl.operands.len() {
            for (index, declared) in decl
                .edges
                .iter()
                .enumerate()
                .filter(|(_, edge)| edge.position == position)
            {
                let edges = body
                    .edges(op)
                    .iter()
                    .skip(index)
                    .take(if declared.variadic { usize::MAX } else { 1 });
                let counts = edges.clone().map(|&edge| body.edge_args(edge).len() as i64);
                sizes.push(counts.clone().sum());
                attrs.extend(declared.sizes.map(|name| NamedAttr {
                    name,
                    value: cx.dense_array_attr(Type::I32, counts),
                }));
                flat.extend(edges.flat_map(|&edge| body.edge_args(edge)));
            }
            if position < decl.operands.len() {
                let group = body
                    .operands(op)
                    .get(body.operand_range(op, decl, position))
                    .unwrap_or_default();
                sizes.push(group.len() as i64);
                flat.extend(group);
            }
        }
        if decl.traits.contains(Traits::SEGMENTS) {
            attrs.push(NamedAttr {
                name: cx.name(SEGMENT_SIZES),
                value: cx.dense_array_attr(Type::I32, sizes),
            });
        }
        flat
    }
}
