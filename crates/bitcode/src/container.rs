//! The outside of a file: the wrapper that Apple's platforms use, and the top-level blocks.

use std::io::Write;
use std::ops::Range;

use inreg_base::{Diagnostic, TransformError};

use crate::Result;
use crate::bitstream::{BlockInfo, BlockSpan, Record, Stream, Writer};
use crate::codes::{block, identification, only};

pub(crate) const MAGIC: &[u8; 4] = b"BC\xC0\xDE";
const WRAPPER_MAGIC: &[u8; 4] = b"\xDE\xC0\x17\x0B";

/// A wrapper's header has five words: its magic number, a version, the offset and the size of the
/// bitcode, and a CPU type.
const WRAPPER_HEADER: usize = 20;

/// The header that Apple's platforms put before bitcode.
#[derive(Clone, Copy)]
pub(crate) struct Wrapper {
    cpu_type: u32,
}

impl Wrapper {
    /// The wrapper that LLVM writes for a target, if it writes one.
    pub(crate) fn for_triple(triple: &[u8]) -> Option<Self> {
        const SYSTEMS: &[&str] = &[
            "darwin",
            "macos",
            "ios",
            "tvos",
            "watchos",
            "xros",
            "driverkit",
            "macho",
        ];
        let mut parts = str::from_utf8(triple).ok()?.split('-');
        let cpu_type = match parts.next()? {
            "x86_64" | "x86_64h" => 0x0100_0007,
            "i386" | "i486" | "i586" | "i686" => 7,
            "powerpc" => 18,
            "powerpc64" => 0x0100_0012,
            arch if arch == "arm" || arch.starts_with("armv") || arch.starts_with("thumb") => 12,
            _ => u32::MAX,
        };
        parts
            .any(|part| SYSTEMS.iter().any(|system| part.starts_with(system)))
            .then_some(Self { cpu_type })
    }

    /// What goes before and after bitcode of this length.
    pub(crate) fn around(self, length: usize) -> (Vec<u8>, Vec<u8>) {
        let words = [0, WRAPPER_HEADER as u32, length as u32, self.cpu_type];
        let header = [WRAPPER_MAGIC, words.map(u32::to_le_bytes).as_flattened()].concat();
        let total = WRAPPER_HEADER + length;
        (header, vec![0; total.next_multiple_of(16) - total])
    }
}

/// The top-level blocks of a file that holds one module.
pub(crate) struct Container {
    pub wrapper: Option<Wrapper>,
    pub identification: Option<BlockSpan>,
    /// The release of LLVM that wrote the file, if it says.
    pub release: Option<u32>,
    pub module: BlockSpan,
    /// The bytes of the file that hold the names of globals.
    pub strings: Range<usize>,
    pub symbol_table: Option<BlockSpan>,
}

impl Container {
    pub(crate) fn read(stream: &Stream<'_>) -> Result<Self> {
        if u32::try_from(stream.data.len()).is_err() {
            return Err(Diagnostic::new(0, "the file is above the limit of 4 GiB"));
        }
        let (wrapper, bytes) = unwrap(stream.data)?;
        if !stream.data[bytes.clone()].starts_with(MAGIC) {
            let message = "expected the magic number of LLVM bitcode";
            return Err(Diagnostic::new(bytes.start as u32, message));
        }
        let mut identification = None;
        let mut module = None;
        let mut strings = None;
        let mut symbol_table = None;
        let mut next = bytes.start + MAGIC.len();
        // Archivers and linkers pad their members.
        let is_padding = |byte: &u8| matches!(byte, 0 | b'\n');
        while !stream.data[next..bytes.end].iter().all(is_padding) {
            let span = stream.top_level_block(next, bytes.end)?;
            match span.id {
                block::IDENTIFICATION => identification = Some(span),
                block::MODULE if module.is_some() => {
                    return Err(span.error(
                        "the file holds a second module\n\
                         clang writes two under -fsplit-lto-unit. Run inreg on the bitcode from \
                         before the split, which `clang -c -emit-llvm` gives.",
                    ));
                }
                block::MODULE => module = Some(span),
                block::STRING_TABLE => strings = Some(string_table(stream, span)?),
                block::SYMBOL_TABLE => symbol_table = Some(span),
                _ => {}
            }
            next = span.end;
        }
        let missing = |what| {
            let message = format!("the file has no {what}; is it truncated?");
            Diagnostic::new(next as u32, message)
        };
        Ok(Self {
            wrapper,
            identification,
            release: identification.map_or(Ok(None), |span| release(stream, span))?,
            module: module.ok_or_else(|| missing("module"))?,
            strings: strings.ok_or_else(|| missing("string table"))?,
            symbol_table,
        })
    }
}

/// The wrapper, if there is one, and the bytes that are bitcode.
fn unwrap(file: &[u8]) -> Result<(Option<Wrapper>, Range<usize>)> {
    if !file.starts_with(WRAPPER_MAGIC) {
        return Ok((None, 0..file.len()));
    }
    let [_, _, offset, size, cpu_type, ..] = *file.as_chunks().0 else {
        return Err(Diagnostic::new(0, "the wrapper's header is truncated"));
    };
    let start = u32::from_le_bytes(offset) as usize;
    let end = start.saturating_add(u32::from_le_bytes(size) as usize);
    if end > file.len() || !start.is_multiple_of(4) {
        let message = "the wrapper points outside the file; is it truncated?";
        return Err(Diagnostic::new(8, message));
    }
    let cpu_type = u32::from_le_bytes(cpu_type);
    Ok((Some(Wrapper { cpu_type }), start..end))
}

fn string_table(stream: &Stream<'_>, span: BlockSpan) -> Result<Range<usize>> {
    let mut cursor = stream.enter(span);
    let mut record = Record::default();
    let mut strings = 0..0;
    while cursor.next_record(&mut record)? {
        if record.code == only::STRING_TABLE {
            strings = record.blob.clone();
        }
    }
    Ok(strings)
}

/// The release in the name of the producer, such as `LLVM22.1.8`.
fn release(stream: &Stream<'_>, span: BlockSpan) -> Result<Option<u32>> {
    let mut cursor = stream.enter(span);
    let mut record = Record::default();
    let mut release = None;
    while cursor.next_record(&mut record)? {
        match record.code {
            identification::PRODUCER => {
                let producer = record.fields().string()?;
                let digits = producer.strip_prefix(b"LLVM").unwrap_or_default();
                let major = digits.split(|&byte| byte == b'.').next();
                release = major.and_then(|major| str::from_utf8(major).ok()?.parse().ok());
            }
            identification::EPOCH => _ = record.fields().at_most(0, "the epoch of the format")?,
            _ => {}
        }
    }
    Ok(release)
}

/// What follows the module's block.
pub(crate) struct Ending<'a> {
    pub strings: &'a [u8],
    /// A block to copy, and the file that has it.
    pub symbol_table: Option<(&'a [u8], BlockSpan)>,
    pub wrapper: Option<Wrapper>,
}

/// Writes a file. `writer` has its start, and is inside the module's block. `bodies` has the blocks
/// of the functions, which are written from where they are.
pub(crate) fn finish(
    mut writer: Writer<'_>,
    bodies: &[impl AsRef<[u8]>],
    ending: Ending<'_>,
    out: &mut dyn Write,
) -> Result<(), TransformError> {
    // The bodies start on a 32-bit boundary, as does all that follows a block.
    if !writer.is_aligned() {
        writer.enter(block::CONSTANTS);
        writer.exit();
    }
    let split = writer.bytes().len();
    let gap: usize = bodies.iter().map(|body| body.as_ref().len()).sum();
    writer.exit_with_gap(gap);

    // The abbreviations that the module defines do not hold outside it.
    let no_abbreviations = BlockInfo::default();
    let mut tables = Writer::top_level(&no_abbreviations);
    if let Some((file, span)) = ending.symbol_table {
        tables.copy_block(file, span);
    }
    tables.enter(block::STRING_TABLE);
    tables.blob_record(only::STRING_TABLE, &[], ending.strings);
    tables.exit();

    let length = writer.bytes().len() + gap + tables.bytes().len();
    if u32::try_from(length).is_err() {
        return Err(Diagnostic::unlocated("the output is above the limit of 4 GiB").into());
    }
    let (header, padding) = ending
        .wrapper
        .map(|wrapper| wrapper.around(length))
        .unwrap_or_default();
    let (before, after) = writer.bytes().split_at(split);
    let bodies = bodies.iter().map(AsRef::as_ref);
    let mut pieces =
        [&header, before]
            .into_iter()
            .chain(bodies)
            .chain([after, tables.bytes(), &padding]);
    Ok(pieces.try_for_each(|piece| out.write_all(piece))?)
}
