//! Prints by a format.

use inreg_ir::decl::{Arity, AttrConstraint, Enum, Part, TypeConstraint};
use inreg_ir::{Attr, AttrKind, Family, Region, Type, TypeKind, Value};

use super::{Anchor, Element, Format, Typed};
use crate::print::is_bare_word;
use crate::{Printer, RegionStyle, Subject};

impl<'a> Printer<'a> {
    pub(crate) fn elements(&mut self, elements: &[Element], format: &Format, subject: Subject<'_>) {
        let body = self.body;
        let decl = subject.decl;
        for element in elements {
            match *element {
                Element::Literal {
                    ref text, spaced, ..
                } => {
                    if spaced {
                        self.byte(b' ');
                    }
                    self.str(text);
                }
                Element::Space => self.byte(b' '),
                Element::Newline => self.newline(),
                Element::Operand(index) => {
                    self.values(self.values_of(Typed::Group(Part::Operand(index)), subject))
                }
                Element::Operands => self.values(body.operands(subject.op())),
                Element::Attr { index, qualified } => {
                    let attr = &decl.attrs[index];
                    match subject
                        .by_key(attr.key)
                        .or_else(|| format.default_of(attr.key))
                    {
                        Some(value) if qualified => self.attr(value),
                        Some(value) => self.attr_as(&attr.constraint.rule, value),
                        None => {}
                    }
                }
                Element::Flag(_) => {}
                Element::Region(index) => {
                    self.declared_regions(self.regions_of(index, subject), subject)
                }
                Element::Regions => self.declared_regions(body.regions(subject.op()), subject),
                Element::Edge(index) => {
                    let edges = &body.edges(subject.op())[index..];
                    let edges = if decl.edges[index].variadic {
                        edges
                    } else {
                        &edges[..1]
                    };
                    self.commas(edges, |p, &edge| p.edge(edge));
                }
                Element::Types { of, qualified } => self.types_of(of, qualified, subject),
                Element::FunctionalType(inputs, results) => {
                    let inputs = self.values_of(inputs, subject);
                    let results = self.values_of(results, subject);
                    self.function_type(body.types(inputs), body.types(results));
                }
                Element::AttrDict { keyword } => {
                    let lead = if keyword { " attributes " } else { " " };
                    let is_default = |name| {
                        format
                            .kept_defaults
                            .iter()
                            .any(|d| d.name == name && subject.attrs.contains(d))
                    };
                    self.entries(lead, subject.attrs, |name| {
                        !format.spelled.contains(&name) && !is_default(name)
                    });
                }
                Element::Optional {
                    ref anchors,
                    ref then,
                    ref otherwise,
                } => {
                    let present = anchors
                        .iter()
                        .any(|&anchor| self.is_present(anchor, subject));
                    if present || !otherwise.is_empty() {
                        self.elements(if present { then } else { otherwise }, format, subject);
                    }
                }
                Element::AnyOrder(ref clauses) => self.elements(clauses, format, subject),
                Element::Struct(ref fields) => {
                    let fields = fields.iter().map(|&index| &decl.attrs[index]);
                    self.commas(
                        fields.filter_map(|field| Some((field, subject.by_key(field.key)?))),
                        |p, (field, value)| {
                            p.str(&field.name);
                            p.str(" = ");
                            p.attr_as(&field.constraint.rule, value);
                        },
                    );
                }
                Element::Custom {
                    directive,
                    ref arguments,
                } => (directive.print)(self, subject, arguments),
            }
        }
    }

    #[inline]
    fn values_of(&self, of: Typed, subject: Subject<'_>) -> &'a [Value] {
        let body = self.body;
        let op = subject.op();
        match of {
            Typed::Group(Part::Operand(index)) => {
                &body.operands(op)[body.operand_range(op, subject.decl, index)]
            }
            Typed::Group(Part::Result(index) | Part::Attr(index)) => &body.results(op)
                [Arity::range(&subject.decl.results, body.results(op).len(), index)],
            Typed::Operands => body.operands(op),
            Typed::Results => body.results(op),
        }
    }

    fn regions_of(&self, index: usize, subject: Subject<'_>) -> &'a [Region] {
        let regions = &self.body.regions(subject.op())[index..];
        if subject.decl.regions[index].variadic {
            regions
        } else {
            &regions[..1]
        }
    }

    #[inline]
    fn is_present(&self, anchor: Anchor, subject: Subject<'_>) -> bool {
        match anchor {
            Anchor::Values(of) => !self.values_of(of, subject).is_empty(),
            Anchor::Attr(index) => subject.by_key(subject.decl.attrs[index].key).is_some(),
            Anchor::Region(index) => self
                .regions_of(index, subject)
                .iter()
                .any(|&r| self.body.entry(r).is_some()),
            Anchor::Edge(index) => self.body.edges(subject.op()).len() > index,
        }
    }

    fn declared_regions(&mut self, regions: &[Region], subject: Subject<'_>) {
        let body = self.body;
        self.commas(regions, |p, &region| {
            let last = body.entry(region).and_then(|entry| body.last_op(entry));
            let says_nothing = |op| {
                body.operands(op).is_empty()
                    && body.results(op).is_empty()
                    && body.attrs(op).is_empty()
            };
            let implicit =
                subject.decl.implicit_terminator.is_some() && last.is_some_and(says_nothing);
            p.region(
                region,
                RegionStyle {
                    entry_arguments: true,
                    terminator: !implicit,
                },
            );
        });
    }

    #[inline]
    fn types_of(&mut self, of: Typed, qualified: bool, subject: Subject<'_>) {
        let values = self.values_of(of, subject);
        let group = match of {
            Typed::Group(Part::Operand(index)) if !qualified => Some(&subject.decl.operands[index]),
            Typed::Group(Part::Result(index)) if !qualified => Some(&subject.decl.results[index]),
            _ => None,
        };
        match group {
            Some(group)
                if group.arity == Arity::One
                    && matches!(group.constraint.rule, TypeConstraint::Dialect(_)) =>
            {
                self.stripped_type(self.body.ty(values[0]));
            }
            _ => self.types(self.body.types(values)),
        }
    }

    /// A declared type without its name, unless that would leave nothing.
    fn stripped_type(&mut self, ty: Type) {
        match self.cx.ty(ty) {
            TypeKind::Dialect {
                fields: [],
                types: [],
                ..
            } => self.ty(ty),
            _ => self.type_body(ty),
        }
    }

    /// An attribute, in the short spelling that a format gives those that meet `constraint`.
    pub fn attr_as(&mut self, constraint: &AttrConstraint, attr: Attr) {
        use AttrConstraint as C;
        let cx = self.cx;
        if cx.family(attr) != Family::Other && self.has_alias(attr) {
            return self.alias(attr);
        }
        match (constraint.spelling(), cx.attr(attr)) {
            (C::String, AttrKind::String(text)) => self.string(text),
            (&C::Int { unsigned: true, ty }, AttrKind::Int { value, .. }) => {
                self.int(if ty == Type::I32 {
                    u64::from(value as u32)
                } else {
                    value as u64
                });
            }
            (C::Int { .. }, _) => self.attr_without_type(attr),
            (C::SymbolName, AttrKind::String(_)) => {
                self.commas(cx.as_name(attr), Self::symbol_name)
            }
            (C::Enum(cases), _) => self.enum_case(cases, cases.value_of(cx, attr)),
            (
                C::Array {
                    item,
                    brackets: false,
                },
                AttrKind::Array(items),
            ) => {
                self.commas(items, |p, &each| p.attr_as(item, each));
            }
            (C::DenseArray(_), AttrKind::DenseArray { element, data }) => {
                self.byte(b'[');
                self.elements_of(element, data);
                self.byte(b']');
            }
            (C::Dialect(_), AttrKind::Dialect { .. }) => self.attr_body(attr),
            _ => self.attr(attr),
        }
    }

    /// A case of an enum, or a set of its flags.
    pub fn enum_case(&mut self, cases: &Enum, value: i64) {
        if let Some(separator) = cases.separator.as_ref().filter(|_| cases.quoted) {
            return self.word_or_string(
                cases
                    .names(value)
                    .collect::<Vec<_>>()
                    .join(separator)
                    .as_bytes(),
            );
        }
        for (index, name) in cases.names(value).enumerate() {
            if index > 0 {
                self.str(cases.separator.as_deref().unwrap_or_default());
            }
            if cases.quoted || !is_bare_word(name.as_bytes()) {
                self.string(name.as_bytes())
            } else {
                self.str(name)
            }
        }
    }
}
