//! From the text of a format to its elements.

use inreg_base::{Diagnostic, did_you_mean};
use inreg_ir::decl::{AttrConstraint, Category, Decl, Part, Text};
use inreg_ir::{Context, Name, NamedAttr, OpKind};

use super::{Anchor, Element, Format, Typed};
use crate::parse::with_parser;
use crate::{FUNCTION_SYNTAX, Parsed, Parser, Syntax};

impl Format {
    pub(crate) fn compile(
        cx: &Context,
        syntax: &Syntax,
        decl: &Decl,
        kind: Option<OpKind>,
    ) -> Parsed<Self> {
        let mut compiler = Compiler {
            syntax,
            decl,
            spelled: Vec::new(),
            wants_space: true,
            after_punctuation: false,
        };
        let elements = match &decl.format {
            Some(text) => Some(read(cx, text, |p| compiler.format(p))?),
            None => (decl.category != Category::Op).then(Vec::new),
        };
        let mut defaults = Vec::new();
        let mut kept_defaults = Vec::new();
        for attr in &decl.attrs {
            if let Some(text) = &attr.default {
                let value = read(cx, text, |p| p.default_value(&attr.constraint.rule))?;
                let list = if attr.keeps_default {
                    &mut kept_defaults
                } else {
                    &mut defaults
                };
                list.push(NamedAttr {
                    name: attr.key,
                    value,
                });
            }
        }
        let groups = decl.operands.iter().chain(&decl.results);
        let result_namer = kind.and_then(|kind| syntax.result_namers.get(&kind).copied());
        Ok(Format {
            elements,
            spelled: compiler.spelled,
            defaults,
            kept_defaults,
            implied_types: groups
                .map(|group| group.constraint.rule.implied_type(cx))
                .collect(),
            mnemonic_start: decl.dialect().len() + 1,
            is_replaceable: cx.is_replaceable(decl.dialect()),
            result_namer,
            argument_namer: kind.and_then(|kind| syntax.argument_namers.get(&kind).copied()),
            names_results: result_namer.is_some()
                || decl
                    .results
                    .iter()
                    .any(|group| group.printed_name.is_some()),
        })
    }
}

/// Parses all of a piece of a dialect file, and locates an error in that file.
fn read<T>(
    cx: &Context,
    piece: &Text,
    parse: impl FnOnce(&mut Parser<'_, '_>) -> Parsed<T>,
) -> Parsed<T> {
    with_parser(cx, piece.text.as_bytes(), parse)
        .map_err(|e| Diagnostic::new(piece.offset + e.offset(), e.message()))
}

struct Compiler<'a> {
    syntax: &'a Syntax,
    decl: &'a Decl,
    spelled: Vec<Name>,
    // MLIR spaces a format by these two facts about the element before, whether or not that is
    // printed.
    wants_space: bool,
    after_punctuation: bool,
}

/// A run of elements, with what they mention and what `^` marks among that.
#[derive(Default)]
struct Sequence {
    elements: Vec<Element>,
    mentioned: Vec<Anchor>,
    anchors: Vec<Anchor>,
}

impl Compiler<'_> {
    fn format(&mut self, p: &mut Parser<'_, '_>) -> Parsed<Vec<Element>> {
        if self.decl.category == Category::Op && p.eat_word("function") {
            let directive = self.syntax.directives[FUNCTION_SYNTAX];
            return Ok(vec![Element::Custom {
                directive,
                arguments: Vec::new(),
            }]);
        }
        let mut elements = self.sequence(p, false)?.elements;
        if matches!(&elements[..], [Element::Space, Element::Custom { arguments, .. }] if arguments.is_empty())
        {
            elements.remove(0);
        }
        Ok(elements)
    }

    fn sequence(&mut self, p: &mut Parser<'_, '_>, in_group: bool) -> Parsed<Sequence> {
        let mut sequence = Sequence::default();
        while !p.at_end() && !matches!(p.peek(), b')' | b'|') {
            let first_mention = sequence.mentioned.len();
            p.nested(|p| self.element(p, &mut sequence, in_group))?;
            if p.eat(b'^') {
                sequence
                    .anchors
                    .extend_from_slice(&sequence.mentioned[first_mention..]);
            }
        }
        Ok(sequence)
    }

    fn element(
        &mut self,
        p: &mut Parser<'_, '_>,
        out: &mut Sequence,
        in_group: bool,
    ) -> Parsed<()> {
        let start = p.offset();
        let element = if p.peek() == b'`' {
            return self.literal(p, &mut out.elements);
        } else if p.eat(b'(') {
            self.optional(p)?
        } else if p.eat_word("oilist") {
            self.any_order(p)?
        } else if p.eat_str("attr-dict") {
            self.after_punctuation = false;
            Element::AttrDict {
                keyword: p.eat_str("-with-keyword"),
            }
        } else {
            match self.value(p, &mut out.mentioned, false)? {
                Element::Attr { index, .. }
                    if in_group
                        && matches!(
                            self.decl.attrs[index].constraint.rule,
                            AttrConstraint::Unit
                        ) =>
                {
                    if out.elements.is_empty() {
                        return p.error_at(start, "a unit attribute cannot start a group");
                    }
                    Element::Flag(index)
                }
                value => {
                    out.elements.extend(
                        (self.wants_space || !self.after_punctuation).then_some(Element::Space),
                    );
                    (self.wants_space, self.after_punctuation) = (true, false);
                    value
                }
            }
        };
        out.elements.push(element);
        Ok(())
    }

    fn literal(&mut self, p: &mut Parser<'_, '_>, out: &mut Vec<Element>) -> Parsed<()> {
        let text = p.between(b'`')?;
        match text {
            "\\n" => out.push(Element::Newline),
            "" | " " => {
                out.extend((text == " ").then_some(Element::Space));
                (self.wants_space, self.after_punctuation) = (false, text.is_empty());
            }
            _ => {
                let hugs = if self.after_punctuation {
                    ">)}],"
                } else {
                    "<>(){}[],"
                };
                let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
                let spaced = self.wants_space && (text.len() > 1 || !hugs.contains(text));
                out.push(Element::Literal {
                    text: text.into(),
                    is_word,
                    spaced,
                });
                (self.wants_space, self.after_punctuation) =
                    (text.len() > 1 || !"<({[".contains(text), !is_word);
            }
        }
        Ok(())
    }

    /// What follows the `(` of an optional group.
    fn optional(&mut self, p: &mut Parser<'_, '_>) -> Parsed<Element> {
        let start = p.offset();
        let then = self.sequence(p, true)?;
        p.expect(b')')?;
        let mut otherwise = Sequence::default();
        if p.eat(b':') {
            otherwise = p.enclosed(b'(', b')', |p| self.sequence(p, true))?;
        }
        p.expect(b'?')?;
        if then.anchors.is_empty() {
            return p.error_at(start, "an optional group needs an anchor, marked with '^'");
        }
        Ok(Element::Optional {
            anchors: then.anchors,
            then: then.elements,
            otherwise: otherwise.elements,
        })
    }

    fn any_order(&mut self, p: &mut Parser<'_, '_>) -> Parsed<Element> {
        p.expect(b'(')?;
        let mut clauses = Vec::new();
        loop {
            let start = p.offset();
            let clause = self.sequence(p, true)?;
            if !matches!(clause.elements.first(), Some(Element::Literal { .. })) {
                return p.error_at(start, "a clause starts with a keyword");
            }
            clauses.push(Element::Optional {
                anchors: clause.mentioned,
                then: clause.elements,
                otherwise: Vec::new(),
            });
            if !p.eat(b'|') {
                return p.expect(b')').map(|()| Element::AnyOrder(clauses));
            }
        }
    }

    /// An element that stands for a part of the op.
    fn value(
        &mut self,
        p: &mut Parser<'_, '_>,
        mentioned: &mut Vec<Anchor>,
        qualified: bool,
    ) -> Parsed<Element> {
        let start = p.offset();
        if p.peek() == b'$' {
            let anchor = self.variable(p)?.1;
            mentioned.push(anchor);
            return match anchor {
                Anchor::Values(Typed::Group(Part::Operand(index))) => Ok(Element::Operand(index)),
                Anchor::Values(_) => {
                    p.error_at(start, "a format can spell only the type of a result")
                }
                Anchor::Attr(index) => Ok(Element::Attr { index, qualified }),
                Anchor::Region(index) => Ok(Element::Region(index)),
                Anchor::Edge(index) => Ok(Element::Edge(index)),
            };
        } else if p.eat_str("functional-type") {
            p.expect(b'(')?;
            let inputs = self.typed(p)?;
            return p.enclosed(b',', b')', |p| {
                Ok(Element::FunctionalType(inputs, self.typed(p)?))
            });
        }
        Ok(match p.word()? {
            "qualified" => {
                p.enclosed(b'(', b')', |p| p.nested(|p| self.value(p, mentioned, true)))?
            }
            "regions" => Element::Regions,
            "operands" => {
                mentioned.push(Anchor::Values(Typed::Operands));
                Element::Operands
            }
            "type" => {
                let of = p.enclosed(b'(', b')', |p| self.typed(p))?;
                mentioned.push(Anchor::Values(of));
                Element::Types { of, qualified }
            }
            "struct" => self.structure(p, mentioned)?,
            "custom" => self.custom(p, mentioned)?,
            word => return p.error_at(start, format!("'{word}' is not an element of a format")),
        })
    }

    fn structure(
        &mut self,
        p: &mut Parser<'_, '_>,
        mentioned: &mut Vec<Anchor>,
    ) -> Parsed<Element> {
        let mut fields = Vec::new();
        p.list(b'(', b')', |p| {
            let start = p.offset();
            if p.eat_word("fields") {
                self.spelled
                    .extend(self.decl.attrs.iter().map(|attr| attr.key));
                fields.extend(0..self.decl.attrs.len());
                return Ok(());
            }
            let Anchor::Attr(index) = self.variable(p)?.1 else {
                return p.error_at(start, "expected an attribute");
            };
            fields.push(index);
            Ok(())
        })?;
        mentioned.extend(fields.iter().map(|&index| Anchor::Attr(index)));
        Ok(Element::Struct(fields))
    }

    fn custom(&mut self, p: &mut Parser<'_, '_>, mentioned: &mut Vec<Anchor>) -> Parsed<Element> {
        let start = p.offset();
        let name = p.enclosed(b'<', b'>', Parser::word)?;
        let Some(&directive) = self.syntax.directives.get(name) else {
            let suggestion = did_you_mean(name, self.syntax.directives.keys().copied());
            return p.error_at(start, format!("no hook is called '{name}'{suggestion}"));
        };
        let mut arguments = Vec::new();
        p.list(b'(', b')', |p| {
            let (name, anchor) = self.variable(p)?;
            arguments.push(name.to_owned());
            mentioned.push(anchor);
            Ok(())
        })?;
        Ok(Element::Custom {
            directive,
            arguments,
        })
    }

    fn typed(&mut self, p: &mut Parser<'_, '_>) -> Parsed<Typed> {
        let start = p.offset();
        if p.eat_word("operands") {
            return Ok(Typed::Operands);
        } else if p.eat_word("results") {
            return Ok(Typed::Results);
        }
        match self.variable(p)?.1 {
            Anchor::Values(typed) => Ok(typed),
            _ => p.error_at(start, "expected an operand or a result"),
        }
    }

    fn variable<'s>(&mut self, p: &mut Parser<'s, '_>) -> Parsed<(&'s str, Anchor)> {
        let start = p.offset();
        p.expect(b'$')?;
        let decl = self.decl;
        let name = p.word()?;
        let region = || {
            decl.regions
                .iter()
                .position(|region| region.name == name)
                .map(Anchor::Region)
        };
        let edge = || {
            decl.edges
                .iter()
                .position(|edge| edge.name == name)
                .map(Anchor::Edge)
        };
        let anchor = match decl.part(name) {
            Some(Part::Attr(index)) => {
                self.spelled.push(decl.attrs[index].key);
                Some(Anchor::Attr(index))
            }
            Some(group) => Some(Anchor::Values(Typed::Group(group))),
            None => region().or_else(edge),
        };
        anchor.map_or_else(
            || {
                p.error_at(
                    start,
                    format!("nothing in {} is called '{name}'", decl.name),
                )
            },
            |a| Ok((name, a)),
        )
    }
}
