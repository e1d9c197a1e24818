//! Reads text by a format.

use inreg_base::did_you_mean;
use inreg_ir::decl::{Arity, AttrConstraint, Decl, Enum, Group, Part, TypeConstraint};
use inreg_ir::{Attr, AttrKind, Type};
use smallvec::SmallVec;

use super::{Element, Typed};
use crate::{Draft, Parsed, Parser};

impl Parser<'_, '_> {
    pub(crate) fn elements(&mut self, elements: &[Element], draft: &mut Draft<'_>) -> Parsed<()> {
        for element in elements {
            match *element {
                Element::Literal {
                    ref text,
                    is_word: true,
                    ..
                } => self.expect_word(text)?,
                Element::Literal { ref text, .. } => match *text.as_bytes() {
                    [single] => self.expect(single)?,
                    _ => self.expect_str(text)?,
                },
                Element::Space | Element::Newline => {}
                Element::Operand(index) => {
                    let uses = &mut draft.operands[index].uses;
                    match draft.decl.operands[index].arity {
                        Arity::Many => self.values(uses)?,
                        Arity::Optional if self.peek() != b'%' => {}
                        _ => uses.push(self.value()?),
                    }
                }
                Element::Operands => self.all_operands(draft)?,
                Element::Attr { index, qualified } => {
                    let attr = &draft.decl.attrs[index];
                    let value = if qualified {
                        self.attr()?
                    } else {
                        self.attr_as(&attr.constraint.rule)?
                    };
                    draft.set_attr_by_key(attr.key, value);
                }
                Element::Flag(index) => {
                    draft.set_attr_by_key(draft.decl.attrs[index].key, Attr::UNIT)
                }
                Element::Region(index) if !draft.decl.regions[index].variadic => {
                    draft.place_region(index, self.region(&[])?);
                }
                Element::Region(first) => self.region_list(first, draft)?,
                Element::Regions => self.region_list(0, draft)?,
                Element::Edge(index) if !draft.decl.edges[index].variadic => self.edge(draft)?,
                Element::Edge(_) if self.peek() == b'^' => self.commas(|p| p.edge(draft))?,
                Element::Edge(_) => {}
                Element::Types { of, .. } => self.types_of(of, draft)?,
                Element::FunctionalType(inputs, results) => {
                    let start = self.offset();
                    let ty = self.function_type()?;
                    let (input_types, result_types) =
                        self.cx.signature(ty).expect("it is a function type");
                    draft
                        .distribute(inputs, input_types)
                        .or_else(|message| self.error_at(start, message))?;
                    draft
                        .distribute(results, result_types)
                        .or_else(|message| self.error_at(start, message))?;
                }
                Element::AttrDict { keyword: false } => self.attr_dict(draft)?,
                Element::AttrDict { keyword: true } => self.attr_dict_with_keyword(draft)?,
                Element::Optional {
                    ref then,
                    ref otherwise,
                    ..
                } => {
                    self.elements(
                        if self.starts(then, draft.decl) {
                            then
                        } else {
                            otherwise
                        },
                        draft,
                    )?;
                }
                Element::AnyOrder(ref clauses) => self.any_order(clauses, draft)?,
                Element::Struct(ref fields) => self.structure(fields, draft)?,
                Element::Custom {
                    directive,
                    ref arguments,
                } => (directive.parse)(self, draft, arguments)?,
            }
        }
        Ok(())
    }

    /// Whether the text here can be the first of `elements`.
    fn starts(&self, elements: &[Element], decl: &Decl) -> bool {
        match elements
            .iter()
            .find(|element| !matches!(element, Element::Space | Element::Newline))
        {
            Some(Element::Literal {
                text,
                is_word: true,
                ..
            }) => self.at_word(text),
            Some(Element::Literal { text, .. }) => self.at_str(text),
            Some(Element::Operand(_) | Element::Operands) => {
                self.peek() == b'%' && !self.at_next_ops_results()
            }
            Some(Element::Region(_) | Element::Regions) => self.at_brace(),
            Some(Element::Edge(_)) => self.peek() == b'^',
            Some(Element::Types { .. }) => self.at_type(),
            Some(Element::Struct(_)) => !self.peek_word().is_empty(),
            Some(&Element::Attr { index, qualified }) => {
                if qualified {
                    self.peek() == b'#'
                } else {
                    self.at_attr_as(&decl.attrs[index].constraint.rule)
                }
            }
            _ => true,
        }
    }

    fn any_order(&mut self, clauses: &[Element], draft: &mut Draft<'_>) -> Parsed<()> {
        let mut seen = SmallVec::<[usize; 8]>::new();
        let is_next = |p: &Self, draft: &Draft<'_>, clause: &Element| matches!(clause, Element::Optional { then, .. } if p.starts(then, draft.decl));
        while let Some(index) = clauses
            .iter()
            .position(|clause| is_next(self, draft, clause))
        {
            if seen.contains(&index) {
                return self.error("this clause is given twice");
            }
            seen.push(index);
            self.elements(&clauses[index..=index], draft)?;
        }
        Ok(())
    }

    fn structure(&mut self, fields: &[usize], draft: &mut Draft<'_>) -> Parsed<()> {
        let attrs = &draft.decl.attrs;
        // Printed text has the fields in order, so the search starts after the last one found.
        let mut next = 0;
        let mut is_in_order = draft.attrs.is_empty();
        while let key = self.word_bytes_at(self.offset() as usize)
            && !key.is_empty()
        {
            let start = self.offset();
            self.advance(key.len());
            let is_key = |&field: &usize| attrs[field].name.as_bytes() == key;
            let later = fields[next..]
                .iter()
                .position(is_key)
                .map(|skipped| next + skipped);
            let Some(found) = later.or_else(|| fields[..next].iter().position(is_key)) else {
                let key = String::from_utf8_lossy(key);
                let suggestion =
                    did_you_mean(&key, fields.iter().map(|&field| &*attrs[field].name));
                return self.error_at(
                    start,
                    format!("{} has no field '{key}'{suggestion}", draft.decl.name),
                );
            };
            let field = &attrs[fields[found]];
            is_in_order &= later.is_some();
            if !is_in_order && draft.attrs.iter().any(|attr| attr.name == field.key) {
                return self.error_at(start, format!("the field '{}' is given twice", field.name));
            }
            next = found + 1;
            self.expect(b'=')?;
            draft.attrs.push(inreg_ir::NamedAttr {
                name: field.key,
                value: self.attr_as(&field.constraint.rule)?,
            });
            if !self.eat(b',') {
                break;
            }
        }
        Ok(())
    }

    fn all_operands(&mut self, draft: &mut Draft<'_>) -> Parsed<()> {
        let start = self.offset();
        let groups = &draft.decl.operands;
        let mut uses = Vec::new();
        self.values(&mut uses)?;
        let Some(ranges) = spread(groups, uses.len()) else {
            return self.error_at(
                start,
                format!(
                    "'{}' cannot have {} operand(s)",
                    draft.decl.name,
                    uses.len()
                ),
            );
        };
        draft
            .operands
            .iter_mut()
            .zip(ranges)
            .for_each(|(group, range)| group.uses.extend_from_slice(&uses[range]));
        Ok(())
    }

    fn region_list(&mut self, first: usize, draft: &mut Draft<'_>) -> Parsed<()> {
        let mut index = first;
        while self.at_brace() {
            draft.place_region(index, self.region(&[])?);
            index += 1;
            if !self.eat(b',') {
                break;
            }
        }
        Ok(())
    }

    fn types_of(&mut self, of: Typed, draft: &mut Draft<'_>) -> Parsed<()> {
        let (group, types) = match of {
            Typed::Group(Part::Operand(index)) => (
                &draft.decl.operands[index],
                &mut draft.operands[index].types,
            ),
            Typed::Group(Part::Result(index)) => {
                (&draft.decl.results[index], &mut draft.results[index])
            }
            _ => {
                let start = self.offset();
                let mut types = Vec::new();
                self.types(&mut types)?;
                return draft
                    .distribute(of, &types)
                    .or_else(|message| self.error_at(start, message));
            }
        };
        match (group.arity, &group.constraint.rule) {
            (Arity::One, &TypeConstraint::Dialect(schema)) if self.peek() == b'<' => {
                types.push(self.type_body(schema)?)
            }
            (Arity::Many, _) => self.types(types)?,
            (Arity::Optional, _) if !self.at_type() => {}
            _ => types.push(self.ty()?),
        }
        Ok(())
    }

    /// Whether the text here can be what [`attr_as`](Self::attr_as) reads.
    pub fn at_attr_as(&self, constraint: &AttrConstraint) -> bool {
        use AttrConstraint as C;
        match (constraint.spelling(), self.peek()) {
            (C::Enum(cases), first) => first == b'"' || cases.value(self.peek_word()).is_some(),
            (C::SymbolName | C::Symbol { .. }, first) => first == b'@',
            (C::Type(_), _) => self.at_type(),
            (_, b'#') => true,
            (C::String, first) => first == b'"',
            (C::Int { .. } | C::AnyInt | C::Float, _) => {
                self.at_number() || self.at_word("true") || self.at_word("false")
            }
            (
                C::Array {
                    item,
                    brackets: false,
                },
                _,
            ) => self.at_attr_as(item),
            (C::Array { .. } | C::DenseArray(_), first) => first == b'[',
            (C::Dict, _) => self.at_brace(),
            (&C::Dialect(schema), _) => {
                let (decl, format) = self.syntax.schema(self.cx, schema);
                format
                    .elements
                    .as_ref()
                    .is_some_and(|elements| !elements.is_empty() && self.starts(elements, decl))
            }
            _ => self.at_attr(),
        }
    }

    /// An attribute, in the short spelling that a format gives those that meet `constraint`.
    pub fn attr_as(&mut self, constraint: &AttrConstraint) -> Parsed<Attr> {
        use AttrConstraint as C;
        let cx = self.cx;
        match *constraint.spelling() {
            C::Array {
                ref item,
                brackets: false,
            } => {
                let mut items = SmallVec::<[Attr; 16]>::new();
                if !matches!(self.peek(), b'>' | b']' | b')' | b'}') {
                    self.attr_items(item, &mut items)?;
                }
                Ok(cx.array_attr(&items))
            }
            _ if self.peek() == b'#' => self.dialect_attr(),
            C::Int { ty, .. } if self.at_number() => self.number_of_type(ty),
            C::String => Ok(self.string_name()?.attr()),
            C::SymbolName => Ok(self.symbol_name()?.attr()),
            C::Type(_) => Ok(cx.type_attr(self.ty()?)),
            C::Enum(ref cases) => Ok(cx.int_attr(cases.ty, self.enum_case(cases)?)),
            C::Dialect(schema) => self.attr_body(schema),
            C::DenseArray(element) => {
                let mut data = Vec::new();
                self.list(b'[', b']', |p| p.element(element, &mut data))?;
                Ok(cx.intern_attr(AttrKind::DenseArray {
                    element,
                    data: &data,
                }))
            }
            _ => self.attr(),
        }
    }

    /// The items of a list without brackets, which ends before a comma that leads to `field =`.
    fn attr_items(
        &mut self,
        item: &AttrConstraint,
        items: &mut SmallVec<[Attr; 16]>,
    ) -> Parsed<()> {
        loop {
            items.push(self.attr_as(item)?);
            let comma = self.offset();
            if !self.eat(b',') {
                return Ok(());
            }
            let next = self.offset();
            let starts_field =
                !self.peek_word().is_empty() && self.word().is_ok() && self.peek() == b'=';
            self.seek(if starts_field { comma } else { next });
            if starts_field {
                return Ok(());
            }
        }
    }

    /// A case of an enum, or a set of its flags, quoted or not.
    pub fn enum_case(&mut self, cases: &Enum) -> Parsed<i64> {
        let separator = cases.separator.as_deref().map(str::trim);
        let mut value = 0;
        loop {
            let start = self.offset();
            let text = if self.peek() == b'"' {
                self.between(b'"')?
            } else {
                self.word()?
            };
            let case = |name: &str| {
                cases
                    .value(name)
                    .map_or_else(|| self.unknown_case(start, cases, name), Ok)
            };
            value |= match separator.filter(|&separator| text.contains(separator)) {
                Some(separator) => text
                    .split(separator)
                    .try_fold(0, |set, name| Ok(set | case(name.trim())?))?,
                None => case(text)?,
            };
            if !separator.is_some_and(|separator| self.eat_str(separator)) {
                return Ok(value);
            }
        }
    }

    #[cold]
    fn unknown_case(&self, start: u32, cases: &Enum, name: &str) -> Parsed<i64> {
        let names = || cases.cases.iter().map(|case| &*case.0);
        let hint = match did_you_mean(name, names()) {
            hint if hint.is_empty() && cases.cases.len() <= 16 => {
                format!(
                    "; expected one of: {}",
                    names().collect::<Vec<_>>().join(", ")
                )
            }
            hint => hint,
        };
        self.error_at(start, format!("'{name}' has no meaning here{hint}"))
    }

    /// A default in a dialect file: any attribute, or the short spelling of a number or an enum.
    pub(crate) fn default_value(&mut self, constraint: &AttrConstraint) -> Parsed<Attr> {
        let start = self.offset();
        match constraint.spelling() {
            AttrConstraint::Enum(_) if !self.at_number() => self.attr_as(constraint),
            AttrConstraint::Int { .. } => self.attr_as(constraint).and_then(|short| {
                if self.at_end() {
                    return Ok(short);
                }
                self.seek(start);
                self.attr()
            }),
            _ => self.attr(),
        }
    }
}

/// Which of `total` values each group holds, unless that number does not suit the groups.
fn spread(groups: &[Group], total: usize) -> Option<impl Iterator<Item = std::ops::Range<usize>>> {
    let end = groups
        .len()
        .checked_sub(1)
        .map_or(0, |last| Arity::range(groups, total, last).end);
    (end == total).then(|| (0..groups.len()).map(move |index| Arity::range(groups, total, index)))
}

impl Draft<'_> {
    /// Gives each group among `of` its share of `types`.
    fn distribute(&mut self, of: Typed, types: &[Type]) -> Result<(), String> {
        let decl = self.decl;
        match of {
            Typed::Group(Part::Operand(index)) => {
                self.operands[index].types.extend_from_slice(types)
            }
            Typed::Group(Part::Result(index) | Part::Attr(index)) => {
                self.results[index].extend_from_slice(types)
            }
            Typed::Operands => {
                let count: usize = self.operands.iter().map(|group| group.uses.len()).sum();
                if count != types.len() {
                    return Err(format!(
                        "there are {count} operand(s), but {} type(s)",
                        types.len()
                    ));
                }
                let mut types = types.iter();
                self.operands
                    .iter_mut()
                    .for_each(|group| group.types.extend(types.by_ref().take(group.uses.len())));
            }
            Typed::Results => {
                let ranges = spread(&decl.results, types.len());
                let ranges = ranges.ok_or_else(|| {
                    format!("'{}' cannot have {} result(s)", decl.name, types.len())
                })?;
                self.results
                    .iter_mut()
                    .zip(ranges)
                    .for_each(|(group, range)| group.extend_from_slice(&types[range]));
            }
        }
        Ok(())
    }
}
