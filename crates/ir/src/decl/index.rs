//! The outline of a dialect file: its header, and where each declaration is.

use std::ops::Range;

use inreg_base::Diagnostic;

use super::soundness::is_identifier;
use super::words::Words;

const LONGEST_DIALECT_NAME: usize = 128;
/// The first line of a dialect file.
const FORMAT_NAME: &str = "inreg-ops";
const FORMAT_VERSION: i64 = 1;

/// What a line at the left margin introduces. Each has a namespace of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Heading {
    Op,
    Type,
    Attr,
    Template,
    Enum,
    TypeConstraint,
    AttrConstraint,
}

const HEADINGS: [(&str, Heading); 7] = [
    ("op", Heading::Op),
    ("type", Heading::Type),
    ("attr", Heading::Attr),
    ("template", Heading::Template),
    ("enum", Heading::Enum),
    ("type-constraint", Heading::TypeConstraint),
    ("attr-constraint", Heading::AttrConstraint),
];

impl Heading {
    pub(super) const COUNT: usize = HEADINGS.len();
}

/// A built-in dialect's file with its outline, so that start-up need not read it.
pub struct IndexedFile {
    /// The file.
    pub text: &'static str,
    /// What follows `dialect` in its header.
    pub header: &'static str,
    /// Its declarations, in order.
    pub items: &'static [IndexedItem],
}

/// A declaration of an [`IndexedFile`].
pub struct IndexedItem {
    /// What it declares.
    pub heading: Heading,
    /// Where its full name is among all the built-in names.
    pub name: Range<u32>,
    /// Where it is in its file, from its name on.
    pub text: Range<u32>,
}

pub(super) fn count_by_heading(files: &[IndexedFile]) -> [usize; Heading::COUNT] {
    let mut counts = [0; Heading::COUNT];
    for item in files.iter().flat_map(|file| file.items) {
        counts[item.heading as usize] += 1;
    }
    counts
}

/// How much of its dialect a file declares. The rest is treated as an unknown dialect is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Whole,
    /// Every op, but not every type and attribute.
    PartialTypes,
    Partial,
}

/// `dialect NAME [partial | partial-types]`
pub(super) struct Header {
    pub(super) name: String,
    /// Where the name is.
    pub(super) offset: u32,
    pub(super) extent: Extent,
    /// Only a built-in file can say `replaceable`.
    pub(super) is_replaceable: bool,
}

/// The stretches of a file that start with a letter at the left margin, and then two empty ones.
fn stretches(file: &str) -> impl Iterator<Item = Range<usize>> {
    let line_starts = memchr::memchr_iter(b'\n', file.as_bytes()).map(|at| at + 1);
    let mut starts = std::iter::once(after_byte_order_mark(file))
        .chain(line_starts)
        .filter(|&at| file.as_bytes().get(at).is_some_and(u8::is_ascii_alphabetic))
        .chain([file.len(); 3])
        .peekable();
    std::iter::from_fn(move || Some(starts.next()?..*starts.peek()?))
}

fn after_byte_order_mark(file: &str) -> usize {
    file.len() - file.trim_start_matches('\u{FEFF}').len()
}

impl Header {
    pub(super) fn read(file: &str) -> Result<Self, Diagnostic> {
        let mut stretches = stretches(file);
        let mut next = || stretches.next().expect("the list is padded");
        let first = next();
        let preamble = Words::new(file, after_byte_order_mark(file)..first.start);
        let mut words = Words::new(file, first);
        if !preamble.is_done() || !words.eat_word(FORMAT_NAME) {
            let at = if preamble.is_done() { words } else { preamble };
            return at.error(format!(
                "a dialect file starts with '{FORMAT_NAME} {FORMAT_VERSION}', at the left margin"
            ));
        }
        let at = words;
        let version = words.integer()?;
        if version != FORMAT_VERSION {
            return at.error(format!(
                "this inreg reads version {FORMAT_VERSION} of the format, not {version}"
            ));
        }
        words.finish()?;

        let mut words = Words::new(file, next());
        if !words.eat_word("dialect") {
            return words.error("expected 'dialect' and its name");
        }
        let header = Self::read_name_and_extent(&mut words)?;
        words.finish().map(|()| header)
    }

    pub(super) fn of_built_in(line: &str) -> Self {
        let mut words = Words::new(line, 0..line.len());
        let header =
            Self::read_name_and_extent(&mut words).expect("a built-in header is well formed");
        Self {
            is_replaceable: words.eat_word("replaceable"),
            ..header
        }
    }

    fn read_name_and_extent(words: &mut Words<'_>) -> Result<Self, Diagnostic> {
        let at = *words;
        let name = words.word()?;
        if !is_identifier(name) || name.contains('.') {
            return at.error("the name of a dialect is letters, digits and '_'");
        } else if name.len() > LONGEST_DIALECT_NAME {
            return at.error(format!(
                "the name of a dialect has at most {LONGEST_DIALECT_NAME} characters"
            ));
        }
        let extent = match () {
            () if words.eat_word("partial") => Extent::Partial,
            () if words.eat_word("partial-types") => Extent::PartialTypes,
            () => Extent::Whole,
        };
        Ok(Self {
            name: name.to_owned(),
            offset: at.offset() as u32,
            extent,
            is_replaceable: false,
        })
    }
}

/// The declarations after the header: each one's heading, its name, and its text from that name on.
pub(super) fn items(
    file: &str,
) -> impl Iterator<Item = Result<(Heading, &str, Range<u32>), Diagnostic>> {
    let declarations = stretches(file)
        .skip(2)
        .filter(|stretch| !stretch.is_empty());
    declarations.map(|stretch| {
        let mut words = Words::new(file, stretch.clone());
        let Some(&(_, heading)) = HEADINGS.iter().find(|(word, _)| words.eat_word(word)) else {
            return words.error(format!(
                "expected one of: {}",
                HEADINGS.map(|(word, _)| word).join(", ")
            ));
        };
        let (name, _) = words.peek_name()?;
        if !is_identifier(name) {
            return words.error("a name is letters, digits, '_' and '.'");
        }
        Ok((heading, name, words.offset() as u32..stretch.end as u32))
    })
}
