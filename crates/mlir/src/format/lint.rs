//! Checks that a user's format spells each part of its declaration once, and that what it prints
//! reads back.

use std::mem::{Discriminant, discriminant};

use inreg_base::Diagnostic;
use inreg_ir::decl::{Arity, AttrConstraint, Category, Decl, Loaded, Part, Text};
use inreg_ir::{Context, OpKind, Traits, Verdict, ensure};

use super::{Anchor, Element, Format, Typed};
use crate::Syntax;

const PUNCTUATION: [&str; 17] = [
    "->", "...", ":", ",", "=", "<", ">", "(", ")", "{", "}", "[", "]", "?", "+", "*", "|",
];

/// Compiles and checks the formats and defaults of a file that has just been loaded, and returns
/// the mistakes. Ops are looked at only if the types and attributes have none.
pub fn format_mistakes(cx: &mut Context, loaded: &Loaded) -> Vec<Diagnostic> {
    Syntax::of(cx);
    let check_schema = |index: usize| {
        let decl = cx.schema(loaded.schemas[index]);
        // Reading a default compiles the formats of what it names, so those must have been checked.
        for default in decl.attrs.iter().filter_map(|field| field.default.as_ref()) {
            loaded.schemas[index..]
                .iter()
                .try_for_each(|&later| refuse_mention(default, cx.schema(later)))?;
        }
        check(cx, decl, None)
    };
    if let Err(mistake) = (0..loaded.schemas.len()).try_for_each(check_schema) {
        return vec![mistake];
    }
    let check_op = |&kind: &OpKind| {
        check(
            cx,
            cx.op_decl(kind).expect("it was just declared"),
            Some(kind),
        )
    };
    loaded
        .ops
        .iter()
        .map(check_op)
        .filter_map(Result::err)
        .collect()
}

fn refuse_mention(default: &Text, later: &Decl) -> Result<(), Diagnostic> {
    let mut words = default
        .text
        .split(|c: char| !(c.is_alphanumeric() || "_.".contains(c)));
    match words.any(|word| word == later.name || word == later.dialect()) {
        true => Err(Diagnostic::new(
            default.offset,
            format!("this default needs '{}' declared before it", later.name),
        )),
        false => Ok(()),
    }
}

fn check(cx: &Context, decl: &Decl, kind: Option<OpKind>) -> Result<(), Diagnostic> {
    let format = Format::compile(cx, Syntax::installed(cx), decl, kind)?;
    for default in format.defaults.iter().chain(&format.kept_defaults) {
        let attr = &decl.attrs[decl
            .attr_index(default.name)
            .expect("the default is of a declared attribute")];
        if let Some(text) = attr
            .default
            .as_ref()
            .filter(|_| !attr.constraint.rule.admits(cx, default.value))
        {
            return Err(Diagnostic::new(
                text.offset,
                format!("this default is not {}", attr.constraint.text),
            ));
        }
    }
    let (Some(text), Some(elements)) = (&decl.format, &format.elements) else {
        return Ok(());
    };
    let is_in_comment = |at: usize| {
        text.text[..at]
            .rsplit('\n')
            .next()
            .is_some_and(|line| line.contains("//"))
    };
    for (at, _) in text
        .text
        .match_indices("custom")
        .filter(|&(at, _)| !is_in_comment(at))
    {
        let hook = text.text[at + "custom".len()..]
            .trim_start()
            .strip_prefix('<')
            .map(str::trim_start);
        if hook.is_some_and(|hook| {
            hook.split_once('.')
                .is_none_or(|(dialect, _)| dialect != decl.dialect())
        }) {
            let why = format!(
                "this file can name only its own syntax hooks, whose names start with '{}.'",
                decl.dialect()
            );
            return Err(Diagnostic::new(text.offset + at as u32, why));
        }
    }
    if matches!(&elements[..], [Element::Custom { .. }]) {
        return Ok(());
    }
    let mut lint = Lint {
        cx,
        decl,
        spelled: Vec::new(),
        hooked: Vec::new(),
    };
    let verdict = lint
        .sequence(elements, false)
        .and_then(|()| lint.completeness(&format));
    let verdict = verdict
        .and_then(|()| lint.delimiters(elements))
        .and_then(|()| lint.lookahead(elements, lint.after()).map(drop));
    verdict
        .map_err(|why| Diagnostic::new(text.offset, format!("the format of '{}' {why}", decl.name)))
}

/// What an element spells.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Piece {
    Value(Part),
    Type(Part),
    Region(usize),
    Edge(usize),
    AttrDict,
}

/// What the parser can see next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Token<'a> {
    Text(&'a str),
    Type,
    Attr(Discriminant<AttrConstraint>),
}

struct Lint<'a> {
    cx: &'a Context,
    decl: &'a Decl,
    spelled: Vec<Piece>,
    /// The names that are given to hooks, which may spell those parts and their types.
    hooked: Vec<&'a str>,
}

/// Completeness.
impl<'a> Lint<'a> {
    fn groups(&self, of: Typed) -> Vec<Part> {
        match of {
            Typed::Group(part) => vec![part],
            Typed::Operands => (0..self.decl.operands.len()).map(Part::Operand).collect(),
            Typed::Results => (0..self.decl.results.len()).map(Part::Result).collect(),
        }
    }

    fn pieces(&self, element: &Element) -> Vec<Piece> {
        let types = |of| self.groups(of).into_iter().map(Piece::Type);
        match *element {
            Element::Operand(index) => vec![Piece::Value(Part::Operand(index))],
            Element::Operands => self
                .groups(Typed::Operands)
                .into_iter()
                .map(Piece::Value)
                .collect(),
            Element::Attr { index, .. } | Element::Flag(index) => {
                vec![Piece::Value(Part::Attr(index))]
            }
            Element::Struct(ref fields) => fields
                .iter()
                .map(|&index| Piece::Value(Part::Attr(index)))
                .collect(),
            Element::Region(index) => vec![Piece::Region(index)],
            Element::Regions => (0..self.decl.regions.len()).map(Piece::Region).collect(),
            Element::Edge(index) => vec![Piece::Edge(index)],
            Element::Types { of, .. } => types(of).collect(),
            Element::FunctionalType(inputs, results) => {
                types(inputs).chain(types(results)).collect()
            }
            Element::AttrDict { .. } => vec![Piece::AttrDict],
            _ => Vec::new(),
        }
    }

    /// The name of the part that a piece is of, and how many values that has.
    fn part(&self, piece: Piece) -> (&'a str, Arity) {
        let decl = self.decl;
        let (name, is_many, is_optional) = match piece {
            Piece::Value(Part::Operand(index)) | Piece::Type(Part::Operand(index)) => {
                return (&decl.operands[index].name, decl.operands[index].arity);
            }
            Piece::Value(Part::Result(index)) | Piece::Type(Part::Result(index)) => {
                return (&decl.results[index].name, decl.results[index].arity);
            }
            Piece::Value(Part::Attr(index)) | Piece::Type(Part::Attr(index)) => {
                (&*decl.attrs[index].name, false, decl.attrs[index].optional)
            }
            Piece::Region(index) => (
                &*decl.regions[index].name,
                decl.regions[index].variadic,
                decl.regions[index].least_blocks == 0,
            ),
            Piece::Edge(index) => (&*decl.edges[index].name, decl.edges[index].variadic, false),
            Piece::AttrDict => ("attr-dict", false, false),
        };
        (
            name,
            if is_many {
                Arity::Many
            } else if is_optional {
                Arity::Optional
            } else {
                Arity::One
            },
        )
    }

    fn show(&self, piece: Piece) -> String {
        match piece {
            Piece::AttrDict => "'attr-dict'".to_owned(),
            Piece::Type(_) => format!("'type(${})'", self.part(piece).0),
            _ => format!("'${}'", self.part(piece).0),
        }
    }

    fn sequence(&mut self, elements: &'a [Element], in_group: bool) -> Verdict {
        for element in elements {
            self.element(element, in_group)?;
            for piece in self.pieces(element) {
                ensure!(
                    !self.spelled.contains(&piece),
                    "has {} twice",
                    self.show(piece)
                );
                if let Piece::Edge(index @ 1..) = piece {
                    ensure!(
                        self.spelled.contains(&Piece::Edge(index - 1)),
                        "must have the edges in their declared order"
                    );
                }
                self.spelled.push(piece);
            }
        }
        Ok(())
    }

    fn element(&mut self, element: &'a Element, in_group: bool) -> Verdict {
        let decl = self.decl;
        match *element {
            Element::Literal {
                ref text, is_word, ..
            } => {
                let is_name = is_word
                    && text
                        .bytes()
                        .all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte));
                ensure!(
                    is_name || PUNCTUATION.contains(&&**text),
                    "has `{text}`, which is neither one word nor one mark"
                );
            }
            Element::Attr { index, .. } => {
                let attr = &decl.attrs[index];
                ensure!(
                    in_group || !attr.optional || (attr.default.is_some() && !attr.keeps_default),
                    "has the optional '${0}' outside a group such as (`{0}` ${0}^)?",
                    attr.name
                );
            }
            Element::Optional {
                ref anchors,
                ref then,
                ref otherwise,
            } => {
                let start = self.spelled.len();
                self.sequence(then, true)?;
                self.group(anchors, then, start)?;
                let is_text = |element: &Element| {
                    matches!(
                        element,
                        Element::Literal { .. } | Element::Space | Element::Newline
                    )
                };
                ensure!(
                    otherwise.iter().all(is_text),
                    "can have only text in the group after a ':'"
                );
                self.sequence(otherwise, true)?;
            }
            Element::AnyOrder(ref clauses) => self.sequence(clauses, in_group)?,
            Element::Custom { ref arguments, .. } => {
                self.hooked.extend(arguments.iter().map(|name| &**name))
            }
            Element::Space | Element::Newline | Element::Flag(_) | Element::Struct(_) => {}
            _ if decl.category != Category::Op => return Err("can spell only fields".to_owned()),
            Element::Operands => {
                ensure!(
                    !decl.stores_group_sizes,
                    "cannot tell its operand groups apart in 'operands'"
                );
            }
            Element::Types {
                of: Typed::Operands,
                ..
            }
            | Element::FunctionalType(Typed::Operands, _)
            | Element::FunctionalType(_, Typed::Operands) => {
                ensure!(
                    self.groups(Typed::Operands)
                        .into_iter()
                        .all(|group| self.has(Piece::Value(group))),
                    "must have every operand before the types of 'operands'"
                );
            }
            _ => {}
        }
        Ok(())
    }

    /// Checks an optional group, which spelled the pieces from `start` on.
    fn group(&self, anchors: &[Anchor], then: &[Element], start: usize) -> Verdict {
        let pieces = anchors.iter().flat_map(|&anchor| match anchor {
            Anchor::Values(of) => self.groups(of).into_iter().map(Piece::Value).collect(),
            Anchor::Attr(index) => vec![Piece::Value(Part::Attr(index))],
            Anchor::Region(index) => vec![Piece::Region(index)],
            Anchor::Edge(index) => vec![Piece::Edge(index)],
        });
        let anchors: Vec<_> = pieces.map(|piece| self.part(piece)).collect();
        for &piece in &self.spelled[start..] {
            let part = self.part(piece);
            ensure!(
                anchors.contains(&part),
                "loses {} when the anchor of its group is absent",
                self.show(piece)
            );
            ensure!(
                part.1 != Arity::One,
                "has {} in an optional group, but that is never absent",
                self.show(piece)
            );
        }
        let is_bare_attr = |element: &Element| {
            matches!(
                element,
                Element::Attr { .. } | Element::Flag(_) | Element::Region(_)
            )
        };
        ensure!(
            anchors.iter().all(|anchor| *anchor == anchors[0]) || !then.iter().any(is_bare_attr),
            "has a group with several anchors, and could not show which are present"
        );
        ensure!(
            !anchors.is_empty(),
            "has a group or a clause that stands for no part"
        );
        let first = then
            .iter()
            .find(|element| !matches!(element, Element::Space | Element::Newline));
        ensure!(
            !matches!(
                first,
                Some(Element::Optional { .. } | Element::AnyOrder(_) | Element::FunctionalType(..))
            ),
            "has a group that starts with neither text nor a part"
        );
        Ok(())
    }

    fn has(&self, piece: Piece) -> bool {
        self.spelled.contains(&piece) || self.hooked.contains(&self.part(piece).0)
    }

    fn completeness(&self, format: &Format) -> Verdict {
        let decl = self.decl;
        let mut needed: Vec<Piece> = self
            .groups(Typed::Operands)
            .into_iter()
            .map(Piece::Value)
            .collect();
        needed.extend(
            (0..decl.regions.len())
                .map(Piece::Region)
                .chain((0..decl.edges.len()).map(Piece::Edge)),
        );
        match decl.category {
            Category::Op => needed.push(Piece::AttrDict),
            _ => needed.extend((0..decl.attrs.len()).map(|index| Piece::Value(Part::Attr(index)))),
        }
        needed.into_iter().try_for_each(|piece| {
            ensure!(self.has(piece), "lacks {}", self.show(piece));
            Ok(())
        })?;
        for part in self
            .groups(Typed::Operands)
            .into_iter()
            .chain(self.groups(Typed::Results))
        {
            let piece = Piece::Type(part);
            ensure!(
                self.knows_type(format, part),
                "lacks {}, which follows from nothing that it has",
                self.show(piece)
            );
            if let Part::Result(index) = part {
                let counted_by = |source| matches!(source, Part::Operand(at) if decl.operands[at].arity == Arity::Many);
                let group = &decl.results[index];
                let is_counted = group.arity == Arity::Many
                    && group
                        .derived
                        .is_some_and(|derived| counted_by(derived.source));
                ensure!(
                    group.arity == Arity::One || is_counted || self.has(piece),
                    "lacks {}, which tells how many there are",
                    self.show(piece)
                );
            }
        }
        Ok(())
    }

    /// Whether a part's type is spelled, implied, or derived in a few steps from one that is always
    /// there.
    fn knows_type(&self, format: &Format, mut part: Part) -> bool {
        const MOST_STEPS: usize = 7;
        let decl = self.decl;
        let own_arity = self.part(Piece::Type(part)).1;
        for step in 0..=MOST_STEPS {
            let (group, implied) = match part {
                Part::Operand(index) => (&decl.operands[index], index),
                Part::Result(index) => (&decl.results[index], decl.operands.len() + index),
                Part::Attr(index) => return !decl.attrs[index].optional,
            };
            if step > 0
                && group.arity != Arity::One
                && (group.arity, own_arity) != (Arity::Many, Arity::Many)
            {
                return false;
            } else if self.has(Piece::Type(part)) || format.implied_types[implied].is_some() {
                return true;
            }
            let Some(derived) = group.derived else {
                return false;
            };
            part = derived.source;
        }
        false
    }
}

/// Ambiguity. The parser looks one token ahead, and takes all that it can.
impl<'a> Lint<'a> {
    fn delimiters(&self, elements: &[Element]) -> Verdict {
        let inner = if let [Element::Optional { then, .. }] = elements {
            then
        } else {
            elements
        };
        let is = |element: Option<&Element>, mark| matches!(element, Some(Element::Literal { text, .. }) if &**text == mark);
        ensure!(
            self.decl.category == Category::Op
                || inner.is_empty()
                || wraps_enum(self.decl)
                || (is(inner.first(), "<") && is(inner.last(), ">")),
            "must start with `<` and end with `>`"
        );
        Ok(())
    }

    /// What may follow the whole: the results of the next op, or the next block.
    fn after(&self) -> Vec<Token<'a>> {
        match self.decl.category {
            Category::Op => vec![Token::Text(
                if self.decl.traits.contains(Traits::TERMINATOR) {
                    "^"
                } else {
                    "%"
                },
            )],
            _ => Vec::new(),
        }
    }

    /// Checks elements that any of `next` may follow, and returns what they and that may start
    /// with.
    fn lookahead(
        &self,
        elements: &'a [Element],
        mut next: Vec<Token<'a>>,
    ) -> Result<Vec<Token<'a>>, String> {
        let refuse = |taken: &[Token<'_>], next: &[Token<'_>], what: &dyn Fn() -> String| {
            let Some(&token) = taken.iter().find(|token| next.contains(token)) else {
                return Ok(());
            };
            let token = match token {
                Token::Text(text) => format!("'{text}'"),
                Token::Type => "a type".to_owned(),
                Token::Attr(_) => "an attribute".to_owned(),
            };
            Err(format!(
                "is ambiguous: {token} could belong to {} or to what follows it\nA keyword or a bracket can keep them apart.",
                what()
            ))
        };
        for element in elements.iter().rev() {
            let (mut first, may_be_empty) = match element {
                Element::Space | Element::Newline | Element::Flag(_) => continue,
                Element::Optional {
                    then, otherwise, ..
                } => {
                    let first = self.present(then, next.clone())?;
                    next = self.lookahead(otherwise, next)?;
                    refuse(&first, &next, &|| "an optional group".to_owned())?;
                    (first, true)
                }
                Element::AnyOrder(clauses) => {
                    let first = self.lookahead(clauses, next.clone())?;
                    for clause in clauses {
                        let Element::Optional { then, .. } = clause else {
                            continue;
                        };
                        self.present(then, first.clone())?;
                    }
                    (first, true)
                }
                _ => {
                    let (first, continuation, may_be_empty) = self.tokens(element);
                    let what = || {
                        self.pieces(element)
                            .first()
                            .map_or_else(String::new, |&piece| self.show(piece))
                    };
                    refuse(&continuation, &next, &what)?;
                    refuse(if may_be_empty { &first } else { &[] }, &next, &what)?;
                    (first, may_be_empty)
                }
            };
            if may_be_empty {
                first.append(&mut next);
            }
            next = first;
        }
        Ok(next)
    }

    /// Like `lookahead` for a group that is printed, and whose first element is therefore not
    /// empty.
    fn present(&self, then: &'a [Element], next: Vec<Token<'a>>) -> Result<Vec<Token<'a>>, String> {
        let first = then
            .iter()
            .find(|element| !matches!(element, Element::Space | Element::Newline));
        self.lookahead_in_group(then, next)
            .map(|()| first.map_or_else(Vec::new, |first| self.tokens(first).0))
    }

    /// In a group that is printed, only what a list may go on with can clash.
    fn lookahead_in_group(&self, then: &'a [Element], mut next: Vec<Token<'a>>) -> Verdict {
        for element in then.iter().rev() {
            let (first, continuation, _) = self.tokens(element);
            let is_plain =
                !first.is_empty() && !continuation.iter().any(|token| next.contains(token));
            next = if is_plain {
                first
            } else {
                self.lookahead(std::slice::from_ref(element), next)?
            };
        }
        Ok(())
    }

    /// What an element may start with, what it may go on with after it could have ended, and
    /// whether it may be empty.
    fn tokens(&self, element: &'a Element) -> (Vec<Token<'a>>, Vec<Token<'a>>, bool) {
        let text = |text| vec![Token::Text(text)];
        let first = match *element {
            Element::Literal {
                text: ref literal, ..
            } => return (text(literal), Vec::new(), false),
            Element::Attr { index, qualified } => {
                let (first, continuation) =
                    attr_tokens(self.cx, &self.decl.attrs[index].constraint.rule, qualified);
                return (first, continuation, false);
            }
            Element::Struct(ref fields) => {
                let fields = fields.iter().map(|&index| &self.decl.attrs[index]);
                return (
                    fields
                        .clone()
                        .map(|field| Token::Text(&field.name))
                        .collect(),
                    text(","),
                    fields.clone().all(|field| field.optional),
                );
            }
            Element::AttrDict { keyword } => {
                return (
                    text(if keyword { "attributes" } else { "{" }),
                    Vec::new(),
                    true,
                );
            }
            Element::FunctionalType(..) => return (text("("), Vec::new(), false),
            Element::Operand(_) | Element::Operands => text("%"),
            Element::Types { .. } => vec![Token::Type],
            Element::Region(_) | Element::Regions => text("{"),
            Element::Edge(_) => text("^"),
            _ => return (Vec::new(), Vec::new(), false),
        };
        let arities: Vec<Arity> = self
            .pieces(element)
            .into_iter()
            .map(|piece| self.part(piece).1)
            .collect();
        let is_list = arities.contains(&Arity::Many)
            || matches!(
                element,
                Element::Operands
                    | Element::Regions
                    | Element::Types {
                        of: Typed::Operands | Typed::Results,
                        ..
                    }
            );
        let mut continuation = if is_list { text(",") } else { Vec::new() };
        continuation.extend(matches!(element, Element::Edge(_)).then_some(Token::Text("(")));
        // An empty region is still written.
        let is_region = matches!(element, Element::Region(_) | Element::Regions);
        (
            first,
            continuation,
            arities
                .iter()
                .all(|&arity| arity == Arity::Many || (arity == Arity::Optional && !is_region)),
        )
    }
}

/// What an attribute may start with, and what it may go on with.
fn attr_tokens<'a>(
    cx: &'a Context,
    constraint: &'a AttrConstraint,
    qualified: bool,
) -> (Vec<Token<'a>>, Vec<Token<'a>>) {
    use AttrConstraint as C;
    let spelling = constraint.spelling();
    let text = |text| vec![Token::Text(text)];
    match spelling {
        C::Dialect(_) if qualified => (text("#"), Vec::new()),
        &C::Dialect(schema) => {
            let decl = cx.schema(schema);
            let format = decl.format.as_ref().map_or("", |format| &format.text);
            match format
                .strip_prefix('`')
                .and_then(|rest| rest.split('`').next())
            {
                Some(literal) => (text(literal), Vec::new()),
                None if wraps_enum(decl) => attr_tokens(cx, &decl.attrs[0].constraint.rule, false),
                None => (text("<"), Vec::new()),
            }
        }
        C::Enum(cases) if !qualified => (
            cases
                .cases
                .iter()
                .map(|case| Token::Text(&case.0))
                .collect(),
            cases
                .separator
                .iter()
                .map(|separator| Token::Text(separator.trim()))
                .collect(),
        ),
        C::Array {
            item,
            brackets: false,
        } if !qualified => (attr_tokens(cx, item, false).0, text(",")),
        C::Array { .. } | C::DenseArray(_) => (text("["), Vec::new()),
        C::Type(_) => (vec![Token::Type], Vec::new()),
        C::Dict => (text("{"), Vec::new()),
        C::Symbol { .. } | C::SymbolName => (text("@"), Vec::new()),
        C::Int { .. } | C::String if !qualified => {
            (vec![Token::Attr(discriminant(spelling))], Vec::new())
        }
        C::AffineMap | C::IntegerSet | C::Location | C::Unit => {
            (vec![Token::Attr(discriminant(spelling))], Vec::new())
        }
        // A number or a string in full may have a type after it.
        _ => (vec![Token::Attr(discriminant(&C::Any))], text(":")),
    }
}

/// Whether it is an attribute that holds just a case of an enum. Such a one needs no brackets.
fn wraps_enum(decl: &Decl) -> bool {
    decl.category == Category::Attr
        && matches!(&decl.attrs[..], [only] if !only.optional && only.constraint.rule.as_enum().is_some())
}
