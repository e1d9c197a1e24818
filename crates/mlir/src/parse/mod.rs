//! The parser: recursive descent straight over the bytes, with no tokens.
//!
//! Its cursor always rests at the start of a token. Real files repeat a few long types and
//! dictionaries thousands of times, so those are looked up by their spelling before they are
//! parsed.

mod affine;
mod aliases;
mod attrs;
mod cursor;
mod dense;
mod dialect;
mod draft;
mod file;
mod generic;
mod locations;
mod names;
mod numbers;
mod ops;
mod outline;
mod patterns;
mod regions;
mod resources;
mod shell;
mod text;
mod types;
mod upgrade;

use std::ops::Range;

use inreg_base::{Diagnostic, Progress, recurse};
use inreg_ir::{Attr, Body, Context, Name, OpKind, Type};
use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

pub use self::affine::SsaAffine;
pub(crate) use self::aliases::{AliasName, AliasTable};
pub(crate) use self::cursor::is_word_byte;
pub use self::draft::{Draft, Operands};
pub(crate) use self::file::wrap;
pub use self::file::{parse, parse_with_progress, wrap_in_module};
use self::locations::LateLocation;
use self::names::Names;
pub use self::names::Use;
use self::outline::Deferred;
pub(crate) use self::outline::Outline;
use self::patterns::Patterns;
pub use self::regions::Argument;
use self::regions::Reading;
pub(crate) use self::shell::Placeholder;
use self::text::TextState;
use crate::{MAX_NESTING, Syntax};

const SHORTEST_WITH_PATTERNS: usize = 512;

/// The result of reading something.
pub type Parsed<T> = Result<T, Diagnostic>;

/// Reads MLIR text into a body. Syntax hooks are given one.
pub struct Parser<'s, 'cx> {
    /// The context that types and attributes are interned in.
    pub cx: &'cx Context,
    /// The body that ops are added to.
    pub body: Body<'cx>,
    pub(crate) syntax: &'cx Syntax,
    text: &'s [u8],
    at: usize,
    /// Where the current top-level op or alias starts. Only aliases before it are visible.
    statement_start: u32,
    nesting: u32,
    region_depth: u32,
    reading: Reading,
    /// The pieces that are still to be skipped, and the ops that stand for those that were.
    skipped: &'s [Range<u32>],
    placeholders: Vec<Placeholder<'cx>>,
    pub(crate) progress: Progress,
    /// The dialect of ops that are written without one.
    default_dialect: &'cx str,
    /// The op whose custom form is being read.
    current_op: Option<OpKind>,
    /// Where that op's name is.
    current_op_start: u32,
    text_state: TextState<'s>,
    /// What is still to be done to the op that was just read, if that is from an earlier MLIR.
    fixup: Option<crate::Fixup>,
    names: Names<'s>,
    /// The aliases of the whole file, if they were read beforehand; else `own_aliases` has those so
    /// far.
    shared_aliases: Option<&'s AliasTable<'s>>,
    own_aliases: AliasTable<'s>,
    late_locations: Vec<LateLocation>,
    last_file: Name,
    /// Added to the number of each `distinct[...]`.
    pub(crate) distinct_base: u64,
    /// Where an unknown type or attribute last named what is no alias yet. Such text may mean
    /// something else later.
    last_unresolved: Option<usize>,
    /// `None` for a text that is too short to repeat itself.
    patterns: Option<Box<Patterns>>,
    deferred: Vec<Deferred>,
    /// Finds the line that ends a function.
    closing_line: Finder<'static>,
    types_by_spelling: FxHashMap<&'s [u8], Type>,
    attrs_by_spelling: FxHashMap<&'s [u8], Attr>,
    #[allow(
        clippy::vec_box,
        reason = "a draft is large, and moves in and out for every op"
    )]
    spare_drafts: Vec<Box<Draft<'cx>>>,
}

impl<'s, 'cx> Parser<'s, 'cx> {
    /// A parser at the start of `text`, which is shorter than 4 GiB.
    pub(crate) fn new(
        cx: &'cx Context,
        text: &'s [u8],
        aliases: Option<&'s AliasTable<'s>>,
    ) -> Self {
        let mut parser = Self {
            cx,
            body: Body::new(cx),
            syntax: Syntax::installed(cx),
            text,
            at: 0,
            statement_start: 0,
            nesting: 0,
            region_depth: 0,
            reading: Reading::Everything,
            skipped: &[],
            placeholders: Vec::new(),
            progress: Progress::default(),
            default_dialect: "builtin",
            current_op: None,
            current_op_start: 0,
            text_state: TextState::default(),
            fixup: None,
            names: Names::default(),
            shared_aliases: aliases,
            own_aliases: AliasTable::new(text.len()),
            late_locations: Vec::new(),
            last_file: Name::PROPERTIES,
            distinct_base: 0,
            last_unresolved: None,
            patterns: (text.len() >= SHORTEST_WITH_PATTERNS).then(Patterns::new),
            deferred: Vec::new(),
            closing_line: Finder::new(""),
            types_by_spelling: FxHashMap::default(),
            attrs_by_spelling: FxHashMap::default(),
            spare_drafts: Vec::new(),
        };
        parser.advance(if text.starts_with("\u{FEFF}".as_bytes()) {
            3
        } else {
            0
        });
        parser
    }

    /// Reads another text, which is one attribute or type.
    pub(crate) fn fragment(&mut self, text: &'s [u8]) -> Parsed<Attr> {
        self.text = text;
        self.at = 0;
        self.last_unresolved = None;
        self.advance(0);
        let attr = self.attr()?;
        if self.at_end() {
            Ok(attr)
        } else {
            self.expected("the end of the attribute")
        }
    }

    /// Runs one level of a syntax that can nest. A hook that calls itself must go through this.
    #[inline]
    pub fn nested<T>(&mut self, level: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return self.error(format!(
                "this is nested more than {MAX_NESTING} levels deep"
            ));
        }
        self.nesting += 1;
        let result = if self.nesting.is_multiple_of(4) {
            recurse(|| level(self))
        } else {
            level(self)
        };
        self.nesting -= 1;
        result
    }
}

/// Runs `read` on a text that it must use up.
pub(crate) fn with_parser<T>(
    cx: &Context,
    text: &[u8],
    read: impl FnOnce(&mut Parser<'_, '_>) -> Parsed<T>,
) -> Parsed<T> {
    let mut parser = Parser::new(cx, text, None);
    let value = read(&mut parser)?;
    if parser.at_end() {
        Ok(value)
    } else {
        parser.expected("nothing more")
    }
}

/// Reads one attribute, or one type as an attribute.
pub fn parse_attr(cx: &Context, text: &str) -> Parsed<Attr> {
    Parser::new(cx, b"", None).fragment(text.as_bytes())
}
