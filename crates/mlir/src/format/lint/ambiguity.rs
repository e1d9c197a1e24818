//! Checks that what a format prints reads back. The parser looks one token ahead, and takes all
//! that it can.

use std::mem::{Discriminant, discriminant};

use inreg_ir::decl::{Arity, AttrConstraint, Category, Decl};
use inreg_ir::{Context, Traits, Verdict, ensure};

use super::Lint;
use crate::format::{Element, Typed};

/// What the parser can see next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Text(&'a str),
    Type,
    Attr(Discriminant<AttrConstraint>),
}

impl<'a> Lint<'a> {
    pub(super) fn delimiters(&self, elements: &[Element]) -> Verdict {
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
    pub(super) fn after(&self) -> Vec<Token<'a>> {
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
    pub(super) fn lookahead(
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
