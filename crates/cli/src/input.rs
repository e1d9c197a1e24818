//! Reading the input, and pointing into it.

use std::cell::OnceCell;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Snippet};
use inreg_api::ir::Context;
use inreg_api::{Diagnostic, Format, Language, Listing, Options, Origins, Pipeline, Progress};
use memmap2::Mmap;

use crate::failure::{Failure, show};

/// A line longer than this is not quoted in an error.
const LONGEST_QUOTED_LINE: usize = 1 << 20;

/// A file this long is mapped: copying it would take a tenth of the run, and only one thread.
const SHORTEST_MAPPED: u64 = 1 << 20;

/// What cannot be mapped must be copied, and may never end.
const LONGEST_STREAM: u64 = 500 << 20;

/// The pages of a mapped file are given back each time that this much more of it is done.
const RELEASE_STEP: usize = 4 << 20;

enum Bytes {
    Read(Vec<u8>),
    Mapped(Arc<Mmap>),
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Read(bytes) => bytes,
            Self::Mapped(mapping) => mapping,
        }
    }
}

/// The text of a file, or of standard input.
pub(crate) struct Input {
    /// What messages call it.
    pub(crate) name: String,
    bytes: Bytes,
    /// The locations in a binary input, once a message has needed one.
    origins: OnceCell<Origins>,
}

impl Input {
    pub(crate) fn new(name: String, bytes: Vec<u8>) -> Self {
        Self {
            name,
            bytes: Bytes::Read(bytes),
            origins: OnceCell::new(),
        }
    }

    /// Reads `path`, or standard input if that is `-`.
    pub(crate) fn read(path: &Path) -> Result<Self, Failure> {
        let (name, bytes) = match path == Path::new("-") {
            true => ("<stdin>".to_owned(), read_to_end(io::stdin(), 0)),
            false => (path.display().to_string(), read_file(path)),
        };
        let bytes = bytes.map_err(|error| Failure::io("read", &name, &error))?;
        let bytes = match Format::detect(&bytes) {
            Format::Text => inreg_api::clean_text(&bytes).map_or(bytes, Bytes::Read),
            _ => bytes,
        };
        Ok(Self {
            name,
            bytes,
            origins: OnceCell::new(),
        })
    }

    /// Like [`read`](Self::read), but turns bitcode into text, so that a report can quote its
    /// lines.
    pub(crate) fn read_quotable(cx: &Context, path: &Path) -> Result<Self, Failure> {
        let input = Self::read(path)?;
        if !input.is_bitcode() {
            return Ok(input);
        }
        let mut options = Options::default();
        options.format = Some(Format::Text);
        let done = inreg_api::optimize(cx, input.text(), &Pipeline::default(), &options);
        let text = done.map_err(|error| input.report(&error, 0))?.text;
        Ok(Self::new(input.name, text))
    }

    /// Follows the work on this input: tells `observer` of it, and keeps few of the input's pages
    /// in memory.
    pub(crate) fn progress(&self, observer: impl Fn(usize) + Send + Sync + 'static) -> Progress {
        let mapping = match &self.bytes {
            Bytes::Mapped(mapping) => Some(Arc::clone(mapping)),
            Bytes::Read(_) => None,
        };
        let done = AtomicUsize::new(0);
        Progress::new(move |bytes| {
            observer(bytes);
            let before = done.fetch_add(bytes, Ordering::Relaxed);
            if before.div_ceil(RELEASE_STEP) != (before + bytes).div_ceil(RELEASE_STEP) {
                mapping.iter().for_each(|mapping| release_pages(mapping));
            }
        })
    }

    pub(crate) fn is_bitcode(&self) -> bool {
        self.is_binary() && Language::detect(&self.bytes) == Language::LlvmIr
    }

    /// The text, without a byte-order mark.
    pub(crate) fn text(&self) -> &[u8] {
        self.bytes
            .strip_prefix("\u{FEFF}".as_bytes())
            .unwrap_or(&self.bytes)
    }

    /// Whether the input is bytecode or bitcode, whose places are byte offsets and not lines.
    pub(crate) fn is_binary(&self) -> bool {
        Format::detect(&self.bytes) == Format::Binary
    }

    pub(crate) fn listing(&self) -> Listing<'_> {
        Listing::new(&self.name, self.text())
    }

    /// Shows an error, with its source line. Its offsets count from `base`.
    pub(crate) fn report(&self, error: &Diagnostic, base: usize) -> Failure {
        self.show(Level::ERROR, error, base);
        Failure::Reported
    }

    /// Shows warnings likewise.
    pub(crate) fn warn(&self, warnings: &[Diagnostic], base: usize) {
        warnings
            .iter()
            .for_each(|warning| self.show(Level::WARNING, warning, base));
    }

    fn show(&self, level: Level<'_>, error: &Diagnostic, base: usize) {
        let mut lines = error.message().lines();
        let first = lines.next().unwrap_or_default();
        let title = match error.location() {
            Some(offset) => self.quote(
                Group::with_title(level.primary_title(first)),
                base + offset as usize,
            ),
            None => Group::with_title(level.primary_title(format!("{}: {first}", self.name))),
        };
        let nearby = self
            .text()
            .iter()
            .skip(base + error.offset() as usize)
            .take(2);
        let is_at_nul = !self.is_binary() && nearby.copied().any(|byte| byte == 0);
        let lines = lines.chain(is_at_nul.then_some(
            "there is a NUL byte here; UTF-16 is read only if it starts with a byte-order mark",
        ));
        let mut groups = vec![title.elements(lines.map(|line| Level::HELP.message(line)))];
        for note in error
            .notes()
            .iter()
            .filter(|note| base + (note.offset as usize) < self.text().len())
        {
            groups.push(self.quote(
                Group::with_title(Level::NOTE.secondary_title(&note.message)),
                base + note.offset as usize,
            ));
        }
        show(&groups);
    }

    /// A place in a binary input: the offset, after the location of the op there if it has one.
    fn binary_place(&self, offset: usize) -> String {
        let place = format!("{}, at byte {}", self.name, offset.min(self.bytes.len()));
        let origins = self.origins.get_or_init(|| Origins::of(&self.bytes));
        match origins.at(offset as u32) {
            Some(origin) => {
                let file = origin.file.replace(char::is_control, " ");
                format!("{file}:{}:{} ({place})", origin.line, origin.column)
            }
            None => place,
        }
    }

    /// Adds the line that holds `offset` to a message, with a mark under the word there.
    pub(crate) fn quote<'a>(&'a self, group: Group<'a>, offset: usize) -> Group<'a> {
        if self.is_binary() {
            return group.element(Origin::path(self.binary_place(offset)));
        }
        let (before, after) = self
            .text()
            .split_at(offset.min(self.text().trim_ascii_end().len()));
        let number = 1 + memchr::memchr_iter(b'\n', before).count();
        let before = &before[memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1)..];
        let after = after[..memchr::memchr(b'\n', after).unwrap_or(after.len())].trim_ascii_end();
        if before.len() + after.len() > LONGEST_QUOTED_LINE || before.len() + after.len() == 0 {
            return group.element(
                Origin::path(&self.name)
                    .line(number)
                    .char_column(before.len() + 1),
            );
        }
        let before = String::from_utf8_lossy(before);
        let after = String::from_utf8_lossy(after);
        let is_inside_word =
            |&(index, c): &(usize, char)| index == 0 || c.is_alphanumeric() || "_.$".contains(c);
        let length: usize = after
            .char_indices()
            .take_while(is_inside_word)
            .map(|(_, c)| c.len_utf8())
            .sum();
        let mark = AnnotationKind::Primary.span(before.len()..before.len() + length);
        group.element(
            Snippet::source(format!("{before}{after}"))
                .path(&self.name)
                .line_start(number)
                .annotation(mark),
        )
    }
}

#[cfg(unix)]
fn release_pages(mapping: &Mmap) {
    // SAFETY: the mapping is read-only and of a file, so a page that is touched again comes back
    // with the same bytes.
    _ = unsafe { mapping.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
}

#[cfg(not(unix))]
fn release_pages(_: &Mmap) {}

fn read_to_end(from: impl Read, expected: u64) -> io::Result<Bytes> {
    let mut bytes = Vec::with_capacity(expected.min(LONGEST_STREAM) as usize + 1);
    from.take(LONGEST_STREAM + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LONGEST_STREAM {
        return Err(io::Error::other(format!(
            "a stream has at most {} MiB, and a file 4 GiB",
            LONGEST_STREAM >> 20
        )));
    }
    Ok(Bytes::Read(bytes))
}

fn read_file(path: &Path) -> io::Result<Bytes> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    if length >= u32::MAX.into() {
        return Err(io::Error::other("it is above the limit of 4 GiB"));
    }
    if length >= SHORTEST_MAPPED
        // SAFETY: a mapping is sound while nobody changes the file. inreg never does, as `-o`
        // renames a new file into place; and, as with any compiler, nothing else may write the
        // input during the run.
        && let Ok(mapping) = unsafe { memmap2::MmapOptions::new().populate().map(&file) }
    {
        return Ok(Bytes::Mapped(Arc::new(mapping)));
    }
    read_to_end(file, length)
}
