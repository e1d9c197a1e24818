//! Ops that are [kept as text](crate::text).

use std::collections::BTreeSet;

use inreg_base::Diagnostic;
use inreg_ir::{Attr, Context, Name, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Printer;
use super::holes::Hole;
use crate::text::{KeptText, PIECES, Piece, UNKNOWN_NAMES};

/// What the texts in a part of the output need from the file around them.
#[derive(Default)]
pub(super) struct TextNeeds {
    /// The aliases to define, as encoded pieces.
    aliases: Vec<Attr>,
    /// What to tell the user was not known.
    unknown_names: Vec<Attr>,
    /// Whether a text, or a type or attribute that is kept as one, spells a `distinct` attribute.
    /// All of those then keep their numbers.
    pub(super) spells_distinct: bool,
}

pub(super) fn spells_distinct(text: &[u8]) -> bool {
    memchr::memmem::find(text, b"distinct[").is_some()
}

impl Printer<'_> {
    #[cold]
    pub(super) fn text_op(&mut self, op: Op) {
        let cx = self.cx;
        let body = self.body;
        let text = KeptText::of(body, op);
        self.text_needs
            .unknown_names
            .extend(text.list(UNKNOWN_NAMES));
        let mut operands = body.operands(op).iter();
        let mut edges = body.edges(op).iter();
        for &encoded in text.list(PIECES) {
            match Piece::decode(cx, encoded) {
                Piece::Lines(lines) => self.lines(cx.bytes(lines)),
                Piece::Exact(bytes) => self.raw(cx.bytes(bytes)),
                Piece::Operand => self.value(*operands.next().expect("each blank has its operand")),
                Piece::Successor => {
                    self.block_name(edges.next().expect("each blank has its edge").target)
                }
                Piece::Attr(attr) => self.nested(|p| p.attr_inline(attr)),
                Piece::Location(location) if self.options.locations => {
                    self.enclosed(" loc(", ")", |p| p.inner_location(location));
                }
                Piece::Location(_) => {}
                Piece::Alias { value, .. } if self.has_alias(value) || !self.uses_aliases => {
                    self.attr(value)
                }
                // It cannot be spelled out: the op's own parser might take a `: type` after it for
                // part of it.
                Piece::Alias { value, .. } => {
                    self.hole(Hole::Mention, value);
                    self.hole(Hole::KeptAlias, encoded);
                    self.text_needs.aliases.push(encoded);
                }
            }
        }
    }

    fn lines(&mut self, text: &[u8]) {
        for (number, line) in text.split(|&byte| byte == b'\n').enumerate() {
            if number > 0 {
                self.newline();
            }
            self.raw(line);
        }
    }

    /// Whether an op is kept as text that brings its own location.
    pub(super) fn has_location_in_text(&self, op: Op) -> bool {
        self.body.is_kept_as_text(op) && KeptText::of(self.body, op).has_location()
    }

    pub(super) fn refuse_text_in_generic_form(&self) -> Result<(), Diagnostic> {
        let body = self.body;
        let is_schedule =
            |op| body.op_name(op).split('.').next() == Some(self.syntax.schedule_dialect);
        let text_ops = self.memory.names.text_ops.iter().map(|&(op, _)| op);
        let Some(first) = text_ops
            .filter(|&op| !is_schedule(op))
            .min_by_key(|&op| body.location(op).offset)
        else {
            return Ok(());
        };
        let message = format!(
            "'{}' is kept as text, so it has no generic form\n\
             `--dialect FILE.ops` loads a file that declares its syntax, and `inreg import-dialect` writes one.",
            body.op_name(first)
        );
        Err(Diagnostic::new(body.location(first).offset, message))
    }
}

pub(super) fn unknown_names<'a>(
    cx: &Context,
    needs: impl Iterator<Item = &'a TextNeeds>,
) -> Vec<String> {
    let names = needs
        .flat_map(|needs| &needs.unknown_names)
        .filter_map(|&name| cx.as_name(name));
    let sorted: BTreeSet<_> = names.map(|name| cx.show_name(name)).collect();
    sorted.into_iter().map(String::from).collect()
}

/// The aliases that only texts use. They keep their names, unless the printer gives out the same.
#[derive(Default)]
pub(super) struct KeptAliases {
    /// Each one's name and value, in the order of first use.
    definitions: Vec<(Vec<u8>, Attr)>,
    by_piece: FxHashMap<Attr, usize>,
}

impl KeptAliases {
    /// `stems` are those of the printer's own aliases, such as `map`.
    pub(super) fn new<'a>(
        cx: &Context,
        needs: impl Iterator<Item = &'a TextNeeds>,
        stems: &[&str],
    ) -> Self {
        let mut kept = Self::default();
        for &piece in needs.flat_map(|needs| &needs.aliases) {
            if let Piece::Alias { name, value } = Piece::decode(cx, piece)
                && !kept.by_piece.contains_key(&piece)
            {
                kept.by_piece.insert(piece, kept.definitions.len());
                kept.definitions.push((cx.bytes(name).to_vec(), value));
            }
        }
        let is_generated = |name: &[u8]| {
            let mut suffixes = stems
                .iter()
                .filter_map(|stem| name.strip_prefix(b"#")?.strip_prefix(stem.as_bytes()));
            suffixes.any(|suffix| suffix.iter().all(u8::is_ascii_digit))
        };
        let mut taken: FxHashSet<Name> = kept
            .definitions
            .iter()
            .map(|(name, _)| cx.name(name))
            .collect();
        for (name, _) in kept
            .definitions
            .iter_mut()
            .filter(|(name, _)| is_generated(name))
        {
            while is_generated(name) || !taken.insert(cx.name(&name)) {
                name.push(b'_');
            }
        }
        kept
    }

    pub(super) fn is_empty(&self) -> bool {
        self.definitions.is_empty()
    }

    pub(super) fn name(&self, piece: Attr) -> &[u8] {
        &self.definitions[self.by_piece[&piece]].0
    }

    pub(super) fn define(&self, printer: &mut Printer<'_>) {
        for (name, value) in &self.definitions {
            printer.raw(name);
            printer.definition(*value);
        }
    }
}
