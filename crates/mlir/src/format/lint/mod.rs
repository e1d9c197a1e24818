//! Checks that a user's format spells each part of its declaration once, and that what it prints
//! reads back.

mod ambiguity;

use inreg_base::Diagnostic;
use inreg_ir::decl::{Arity, Category, Decl, Loaded, Part, Text};
use inreg_ir::{Context, OpKind, Verdict, ensure};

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

struct Lint<'a> {
    cx: &'a Context,
    decl: &'a Decl,
    spelled: Vec<Piece>,
    /// The names that are given to hooks, which may spell those parts and their types.
    hooked: Vec<&'a str>,
}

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
