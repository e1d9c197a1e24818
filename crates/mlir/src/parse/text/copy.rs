//! Copies a text token by token, and finds its end, its operands and its successors.
//!
//! Comments and blank lines are dropped. Where it is not certain that the next op has begun, the
//! copy goes on: text that is too long only hides something from the passes.

use inreg_ir::{Attr, Block, Value};
use rustc_hash::FxHashSet;

use super::boundary::Opening;
use crate::parse::locations::Trailing;
use crate::parse::names::Key;
use crate::parse::{Parsed, Parser, Use};
use crate::scan;
use crate::text::Piece;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    OneOp,
    /// All up to the `}` of the current region, with the labels of its blocks.
    RestOfRegion,
}

#[derive(Default)]
pub(super) struct Copied<'s> {
    pub(super) pieces: Vec<Attr>,
    pub(super) operands: Vec<Value>,
    pub(super) successors: Vec<Block>,
    /// The names that are not visible from outside.
    pub(super) inner_names: Vec<&'s str>,
    /// Those of them that the text does not plainly define.
    pub(super) unbound: Vec<(Key, &'s str)>,
    pub(super) unknown_names: Vec<&'s str>,
    pub(super) late_locations: Vec<(usize, u32)>,
    pub(super) has_braces: bool,
    pub(super) has_location: bool,
    pub(super) is_in_doubt: bool,
}

/// A `^name` in the text. Whether it is a successor is known once its braces are closed.
struct Mention<'s> {
    name: &'s str,
    offset: u32,
    piece: usize,
    /// Whether it stands in braces inside those whose list it is on.
    is_from_inside: bool,
}

/// The labels between one pair of braces.
#[derive(Default)]
struct Labels<'s> {
    defined: FxHashSet<&'s str>,
    mentioned: Vec<Mention<'s>>,
}

struct Copier<'p, 's, 'cx> {
    p: &'p mut Parser<'s, 'cx>,
    extent: Extent,
    start: u32,
    margin: usize,
    copied: Copied<'s>,
    /// The text since the last piece.
    lines: Vec<u8>,
    /// The brackets that must still come, the innermost last.
    closers: Vec<u8>,
    /// One more than there are open braces.
    labels: Vec<Labels<'s>>,
    /// Mentions that no label of their own braces answered.
    escaping: Vec<Mention<'s>>,
    /// The last byte of the last token if that is punctuation, with `-` for an arrow; otherwise 0.
    last_mark: u8,
    /// The names of values before this offset are being defined.
    definitions_end: usize,
    seen_names: FxHashSet<Key>,
    defined_names: FxHashSet<Key>,
    seen_unknown_names: FxHashSet<&'s str>,
}

impl<'s> Parser<'s, '_> {
    pub(super) fn copy_text(&mut self, extent: Extent) -> Parsed<Copied<'s>> {
        Copier {
            extent,
            start: self.offset(),
            margin: self.margin(),
            copied: Copied::default(),
            lines: Vec::new(),
            closers: Vec::new(),
            labels: vec![Labels::default()],
            escaping: Vec::new(),
            last_mark: 0,
            definitions_end: 0,
            seen_names: FxHashSet::default(),
            defined_names: FxHashSet::default(),
            seen_unknown_names: FxHashSet::default(),
            p: self,
        }
        .copy()
    }
}

impl<'s> Copier<'_, 's, '_> {
    fn copy(mut self) -> Parsed<Copied<'s>> {
        self.note_statement(self.p.opening())?;
        self.note_unknown_name(self.p.op_name_at(self.p.at));
        loop {
            self.token()?;
            if self.closers.is_empty() && self.is_at_end() {
                return self.finish();
            } else if self.p.at_end() {
                return self.p.error_at(self.start, "this op does not end");
            }
            let indentation = self.p.indentation();
            let is_leading = indentation.is_some() || self.last_mark == b'{';
            if (is_leading || matches!(self.p.peek(), b'%' | b'^'))
                && self.last_mark != b','
                && self.is_among_statements()
            {
                self.note_statement(self.p.opening())?;
            }
            match indentation {
                Some(blanks) => {
                    self.lines.push(b'\n');
                    self.lines
                        .resize(self.lines.len() + blanks.saturating_sub(self.margin), b' ');
                }
                None if self.p.byte_at(self.p.at - 1) <= b' ' => self.lines.push(b' '),
                None => {}
            }
        }
    }

    /// Whether ops may stand here, as opposed to only the parts of one.
    fn is_among_statements(&self) -> bool {
        self.closers
            .last()
            .map_or(self.extent == Extent::RestOfRegion, |&closer| {
                closer == b'}'
            })
    }

    /// Whether the text ends before the next token, given that its brackets are closed.
    fn is_at_end(&mut self) -> bool {
        let p = &*self.p;
        if p.at_end() || p.peek() == b'}' {
            return true;
        } else if self.extent == Extent::RestOfRegion {
            return false;
        }
        let indentation = p.indentation();
        // No op ends with such a mark. A list of operands is passed over in this way, too.
        let is_unfinished = b",=:-<|+*".contains(&self.last_mark);
        if p.at_str("loc(#") && !is_unfinished {
            return true;
        } else if self.last_mark == b',' && p.peek() == b'%' {
            return false;
        }
        let starts_line = indentation.is_some() && !is_unfinished;
        match p.opening() {
            None => false,
            Some(Opening::Results { .. }) => true,
            Some(Opening::Definition) => {
                p.region_depth == 0 && (indentation.is_some() || p.peek() == b'{')
            }
            Some(Opening::Op {
                is_declared: false, ..
            }) => starts_line && indentation <= Some(self.margin),
            Some(opening) => {
                // A word such as `call` may be the op's own keyword, on a line of its own.
                let may_be_keyword = matches!(opening, Opening::Op { name, .. } if !name.contains('.'))
                    && indentation > Some(self.margin);
                let is_certain = starts_line && !may_be_keyword;
                // If the text swallowed a terminator or a label, the blocks would not be as they
                // seem.
                self.copied.is_in_doubt |= !is_certain;
                is_certain
            }
        }
    }

    /// Takes note of an op or a label that starts inside the text.
    fn note_statement(&mut self, opening: Option<Opening<'s>>) -> Parsed<()> {
        let p = &*self.p;
        let (name_at, is_certain) = match opening {
            Some(Opening::Label { end }) => {
                self.definitions_end = end;
                self.labels
                    .last_mut()
                    .expect("the text itself is one level")
                    .defined
                    .insert(p.peek_suffix());
                return Ok(());
            }
            Some(Opening::Results { name_at }) => {
                self.definitions_end = name_at;
                (name_at, true)
            }
            // Without operands it may be the name of an attribute.
            Some(Opening::Op { name, .. }) => (
                p.at,
                matches!(
                    p.byte_at(p.next_token(p.at + name.len())),
                    b'%' | b'^' | b'@' | b'('
                ),
            ),
            _ => return Ok(()),
        };
        let name = p.op_name_at(name_at);
        if let Some(Opening::Op {
            is_declared: false, ..
        }) = p.op_opening(name_at)
            && is_certain
            && name
                .split_once('.')
                .is_some_and(|(dialect, _)| p.cx.knows_dialect(dialect))
        {
            return p.error_at(name_at as u32, p.unknown_op(name));
        }
        if is_certain && p.byte_at(name_at) != b'"' {
            self.note_unknown_name(name);
        }
        Ok(())
    }

    /// Lists the dialect of an op that is not declared, or an op that is declared without a format.
    fn note_unknown_name(&mut self, op_name: &'s str) {
        let p = &*self.p;
        let unknown = match p.find_op(op_name).and_then(|kind| p.syntax.op(p.cx, kind)) {
            Some((_, format)) => format.elements.is_none().then_some(op_name),
            None => op_name
                .split_once('.')
                .map(|(dialect, _)| dialect)
                .filter(|dialect| !p.cx.knows_dialect(dialect)),
        };
        self.copied
            .unknown_names
            .extend(unknown.filter(|name| self.seen_unknown_names.insert(name)));
    }

    /// Copies one token, and moves on to the next.
    fn token(&mut self) -> Parsed<()> {
        let p = &*self.p;
        let first = p.peek();
        self.last_mark = 0;
        self.copied.has_location = false;
        let length = match first {
            b'%' if !p.peek_suffix().is_empty() => return self.value(),
            b'^' if !p.peek_suffix().is_empty() => return self.label(),
            b'#' | b'!' => return self.alias_or_dialect_name(),
            b'l' if p.at_word("loc") => {
                self.location();
                return Ok(());
            }
            b'"' => p.string_length()?,
            b'@' => 1 + p.word_at(p.at + 1).len(),
            b'-' if p.at_str("->") => {
                self.last_mark = b'-';
                2
            }
            _ => match scan::word_length(p.text, p.at) {
                0 => self.mark(first).map(|()| 1)?,
                length => length,
            },
        };
        self.copy_bytes(length);
        Ok(())
    }

    fn copy_bytes(&mut self, length: usize) {
        self.lines.extend_from_slice(&self.p.rest()[..length]);
        self.p.advance(length);
    }

    fn mark(&mut self, mark: u8) -> Parsed<()> {
        self.last_mark = mark;
        match mark {
            b'(' => self.closers.push(b')'),
            b'[' => self.closers.push(b']'),
            b'{' => {
                self.closers.push(b'}');
                self.labels.push(Labels::default());
                self.copied.has_braces = true;
            }
            b')' | b']' | b'}' if self.closers.pop() != Some(mark) => {
                return self.p.error("this bracket closes nothing");
            }
            b'}' => self.close_labels(),
            _ => {}
        }
        Ok(())
    }

    fn push(&mut self, piece: Piece) {
        self.flush();
        self.copied.pieces.push(piece.encode(self.p.cx));
    }

    fn flush(&mut self) {
        if !self.lines.is_empty() {
            self.copied
                .pieces
                .push(Piece::Lines(self.p.cx.name(&self.lines)).encode(self.p.cx));
            self.lines.clear();
        }
    }

    fn value(&mut self) -> Parsed<()> {
        let start = self.p.offset();
        let name = self.p.peek_suffix();
        let is_definition = self.p.at < self.definitions_end;
        let Use { key, .. } = self.p.value_name()?;
        self.p.seek(start);
        let is_visible = self.p.bound_value(key).is_some();
        if is_visible
            || self
                .p
                .text_state
                .corrections
                .early_uses
                .contains(&(self.start, name))
        {
            // An isolated region may hide a name. Then only the op's syntax tells the two apart.
            self.copied.is_in_doubt |= is_definition;
            let used = self.p.value()?;
            let value = self.p.resolve(used, self.p.unknown_type())?;
            self.copied.operands.push(value);
            self.push(Piece::Operand);
            return Ok(());
        }
        if self.seen_names.insert(key) {
            self.copied.inner_names.push(name);
            self.copied.unbound.push((key, name));
        }
        self.defined_names.extend(is_definition.then_some(key));
        self.copy_bytes(1 + name.len());
        Ok(())
    }

    fn label(&mut self) -> Parsed<()> {
        let name = self.p.peek_suffix();
        let offset = self.p.offset();
        self.flush();
        let mention = Mention {
            name,
            offset,
            piece: self.copied.pieces.len(),
            is_from_inside: false,
        };
        self.labels
            .last_mut()
            .expect("the text itself is one level")
            .mentioned
            .push(mention);
        self.copy_bytes(1 + name.len());
        self.flush();
        Ok(())
    }

    /// Ends a pair of braces. Those may be a list of cases rather than a region, so a block that
    /// they do not define may be one from outside.
    fn close_labels(&mut self) {
        let Labels { defined, mentioned } = self.labels.pop().expect("the braces were opened");
        let first_inside = self.escaping.len();
        self.escaping.extend(
            mentioned
                .into_iter()
                .filter(|mention| !defined.contains(mention.name)),
        );
        // They are handed outward just once, lest deep braces pass them along level by level.
        if let Some(outer) = self.labels.last_mut() {
            let passed = self
                .escaping
                .extract_if(first_inside.., |mention| !mention.is_from_inside);
            outer.mentioned.extend(passed.map(|mention| Mention {
                is_from_inside: true,
                ..mention
            }));
        }
    }

    fn alias_or_dialect_name(&mut self) -> Parsed<()> {
        let cx = self.p.cx;
        let name = self.p.peek_alias();
        if self.p.byte_at(self.p.at + name.text.len()) == b'<' {
            return self.dialect_body(name.text.len());
        }
        // `#1` picks a result.
        if name.has_dot
            || name.text.get(1).is_none_or(u8::is_ascii_digit) && self.p.alias(name).is_none()
        {
            self.copy_bytes(name.text.len());
        } else if let Some(value) = self.p.alias_use()? {
            self.push(Piece::Alias {
                name: cx.name(name.text),
                value,
            });
        }
        Ok(())
    }

    /// `!dialect.name<...>`. Two of these are equal only if their spaces are, so it is copied
    /// exactly.
    fn dialect_body(&mut self, name_length: usize) -> Parsed<()> {
        let cx = self.p.cx;
        let mut body = self.p.rest()[..name_length].to_vec();
        let mut pieces = Vec::new();
        self.p.at += name_length;
        self.p.opaque_body(&mut body, |_, body, name, value| {
            pieces.extend([
                Piece::Exact(cx.name(std::mem::take(body))),
                Piece::Alias {
                    name: cx.name(name),
                    value,
                },
            ]);
            Ok(())
        })?;
        self.p.advance(0);
        pieces.into_iter().for_each(|piece| self.push(piece));
        if body.contains(&b'\n') {
            self.push(Piece::Exact(cx.name(body)));
        } else {
            self.lines.append(&mut body);
        }
        Ok(())
    }

    /// `loc(#alias)` is the location of some op or argument. Any other `loc(...)` may be an
    /// attribute that the op needs, so it is never dropped.
    fn location(&mut self) {
        let start = self.p.offset();
        let is_alias = self.p.at_str("loc(#")
            && !matches!(
                self.lines.trim_ascii_end().last(),
                Some(b'=' | b',' | b'[' | b'(' | b'<')
            );
        let (location, late) = match self.p.trailing_location() {
            Ok(Trailing::Known(location)) => (location, None),
            Ok(Trailing::Late(alias)) => (Attr::UNKNOWN_LOCATION, Some(alias)),
            // It is a keyword of the op's own.
            Ok(Trailing::Absent) | Err(_) => {
                self.p.seek(start);
                return self.copy_bytes("loc".len());
            }
        };
        if is_alias || late.is_some() {
            self.lines.truncate(self.lines.trim_ascii_end().len());
            self.push(Piece::Location(location));
            self.copied
                .late_locations
                .extend(late.map(|alias| (self.copied.pieces.len() - 1, alias)));
        } else {
            self.push(Piece::Attr(location));
        }
        self.copied.has_location = true;
    }

    fn finish(mut self) -> Parsed<Copied<'s>> {
        self.flush();
        self.close_labels();
        self.escaping.sort_by_key(|mention| mention.piece);
        let end = self.p.offset();
        for mention in &self.escaping {
            self.p.seek(mention.offset);
            self.copied.successors.push(self.p.block_use()?);
            self.copied.pieces[mention.piece] = Piece::Successor.encode(self.p.cx);
        }
        self.p.seek(end);
        // An op with successors ends its block.
        let is_last = matches!(self.p.peek(), b'}' | b'^') || self.p.at_word("loc");
        self.copied.is_in_doubt |= !self.escaping.is_empty() && !is_last;
        self.copied.has_location |= self.extent == Extent::RestOfRegion;
        self.copied
            .unbound
            .retain(|(key, _)| !self.defined_names.contains(key));
        Ok(self.copied)
    }
}
