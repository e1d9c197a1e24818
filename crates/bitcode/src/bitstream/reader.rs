//! Reading a bitstream.
//!
//! Bits past the end of the file read as zeros, so that single fields need no check. Each record is
//! checked against the end of its block once, and each count against the bits that are left before
//! anything is allocated for it.

use std::ops::Range;

use inreg_base::Diagnostic;
use smallvec::SmallVec;

use super::abbreviations::{ARRAY, BLOB, CHAR6, FIXED, SIX_BIT_CHARACTER, VBR};
use super::{
    Abbreviation, BlockInfo, DEFINE_ABBREVIATION, END_BLOCK, ENTER_BLOCK, FIRST_ABBREVIATION,
    Record, SET_BLOCK_ID, Scalar, TOP_LEVEL_WIDTH, Tail, UNABBREVIATED,
};
use crate::Result;

/// Literal operands take no bits, so without a limit a small file could stand for a huge one.
const MAX_ABBREVIATION_OPERANDS: u64 = 64;

/// In eight chunks of six bits, the bit of each that says that another follows.
const CONTINUATION_BITS: u64 = 0o40_40_40_40_40_40_40_40;

/// Where a block is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockSpan {
    pub id: u32,
    /// The width of the id that starts each of its entries.
    pub width: u32,
    /// The bytes of its content.
    pub start: usize,
    pub end: usize,
}

impl BlockSpan {
    pub(crate) fn range(self) -> Range<usize> {
        self.start..self.end
    }

    #[cold]
    pub(crate) fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.start as u32, message)
    }
}

/// What comes next in a block.
pub(crate) enum Entry {
    /// A record with this code. The caller must read or skip its operands.
    Record(u32),
    /// A nested block, which the cursor has already passed.
    Block(BlockSpan),
    End,
}

/// A file, and the abbreviations that it defines for each kind of block.
pub(crate) struct Stream<'a> {
    pub data: &'a [u8],
    pub info: BlockInfo,
}

/// A block that has been read to its end, so that any of its records can be read again.
#[derive(Clone)]
pub(crate) struct ScannedBlock {
    pub span: BlockSpan,
    abbreviations: Vec<Abbreviation>,
}

impl<'a> Stream<'a> {
    pub(crate) fn new(data: &'a [u8]) -> Self {
        Self {
            data,
            info: BlockInfo::default(),
        }
    }

    /// The block that starts at the byte `start` of a stream that goes on to `end`.
    pub(crate) fn top_level_block(&self, start: usize, end: usize) -> Result<BlockSpan> {
        let mut bits = Bits::new(self.data, start..end);
        if bits.fixed(TOP_LEVEL_WIDTH) != ENTER_BLOCK {
            return Err(Diagnostic::new(start as u32, "expected a block"));
        }
        bits.block(start * 8)
    }

    #[inline]
    pub(crate) fn enter(&self, span: BlockSpan) -> Cursor<'_> {
        Cursor {
            bits: Bits::new(self.data, span.range()),
            span,
            inherited: &self.info.of(span.id).list,
            own: Vec::new(),
            start: span.start * 8,
            id: END_BLOCK,
        }
    }

    /// Reads the record that starts at the bit `position` of a block.
    #[inline]
    pub(crate) fn record_at(
        &self,
        block: &ScannedBlock,
        position: usize,
        record: &mut Record,
    ) -> Result<()> {
        let mut bits = Bits::new(self.data, block.span.range());
        bits.position = position;
        let id = bits.fixed(block.span.width);
        let inherited = &self.info.of(block.span.id).list;
        let abbreviation = find(inherited, &block.abbreviations, id);
        record.code = bits.code(abbreviation);
        bits.operands(abbreviation, position, record)
    }

    /// Reads the block that defines abbreviations for other blocks.
    pub(crate) fn read_block_info(&mut self, span: BlockSpan) -> Result<()> {
        let mut bits = Bits::new(self.data, span.range());
        let mut record = Record::default();
        let mut target = None;
        loop {
            let start = bits.position;
            match (bits.fixed(span.width), target) {
                (END_BLOCK, _) => return bits.check_end(start),
                (DEFINE_ABBREVIATION, Some(block)) => {
                    self.info.add(block, bits.abbreviation(start)?)
                }
                (UNABBREVIATED, _) => {
                    record.code = bits.code(None);
                    bits.operands(None, start, &mut record)?;
                    if record.code == SET_BLOCK_ID {
                        target = Some(record.fields().at_most(u32::MAX, "a block's id")?);
                    }
                }
                _ => return Err(error(start, "expected the definition of an abbreviation")),
            }
        }
    }
}

/// A place in one block.
pub(crate) struct Cursor<'a> {
    bits: Bits<'a>,
    span: BlockSpan,
    inherited: &'a [Abbreviation],
    own: Vec<Abbreviation>,
    /// The bit at which the last entry starts, and the id that it starts with.
    start: usize,
    id: u64,
}

impl Cursor<'_> {
    /// The bit that is read next.
    pub(crate) fn position(&self) -> usize {
        self.bits.position
    }

    /// The bit at which the last entry starts.
    #[inline]
    pub(crate) fn entry_start(&self) -> usize {
        self.start
    }

    pub(crate) fn bits_left(&self) -> usize {
        self.bits.left()
    }

    /// Reads the start of the next entry. Definitions of abbreviations are taken on the way.
    #[inline(always)]
    pub(crate) fn next_entry(&mut self) -> Result<Entry> {
        self.start = self.bits.position;
        self.id = self.bits.fixed(self.span.width);
        match find(self.inherited, &self.own, self.id) {
            None if self.id != UNABBREVIATED => self.other_entry(),
            abbreviation => Ok(Entry::Record(self.bits.code(abbreviation))),
        }
    }

    #[inline(never)]
    fn other_entry(&mut self) -> Result<Entry> {
        while self.id == DEFINE_ABBREVIATION {
            self.own.push(self.bits.abbreviation(self.start)?);
            self.start = self.bits.position;
            self.id = self.bits.fixed(self.span.width);
        }
        match (self.id, find(self.inherited, &self.own, self.id)) {
            (END_BLOCK, _) => self.bits.check_end(self.start).map(|()| Entry::End),
            (ENTER_BLOCK, _) => self.bits.block(self.start).map(Entry::Block),
            (UNABBREVIATED, abbreviation) | (_, abbreviation @ Some(_)) => {
                Ok(Entry::Record(self.bits.code(abbreviation)))
            }
            (id, None) => Err(error(
                self.start,
                format!("this block has no abbreviation number {id}"),
            )),
        }
    }

    /// Reads the rest of the record whose `code` was just read.
    #[inline(always)]
    pub(crate) fn read_operands(&mut self, code: u32, record: &mut Record) -> Result<()> {
        record.code = code;
        let abbreviation = find(self.inherited, &self.own, self.id);
        self.bits.operands(abbreviation, self.start, record)
    }

    /// Passes the rest of the record whose code was just read.
    #[inline]
    pub(crate) fn skip_operands(&mut self) -> Result<()> {
        let abbreviation = find(self.inherited, &self.own, self.id);
        self.bits.skip_operands(abbreviation, self.start)
    }

    /// Reads the next record of a block that has no blocks of its own, unless it has ended.
    pub(crate) fn next_record(&mut self, record: &mut Record) -> Result<bool> {
        match self.next_code()? {
            Some(code) => self.read_operands(code, record).map(|()| true),
            None => Ok(false),
        }
    }

    /// Like [`next_record`](Self::next_record), but leaves the operands to the caller.
    #[inline]
    pub(crate) fn next_code(&mut self) -> Result<Option<u32>> {
        match self.next_entry()? {
            Entry::Record(code) => Ok(Some(code)),
            Entry::Block(_) => Err(error(self.start, "no block can be inside this one")),
            Entry::End => Ok(None),
        }
    }

    pub(crate) fn finish(self) -> ScannedBlock {
        ScannedBlock {
            span: self.span,
            abbreviations: self.own,
        }
    }
}

/// The numbers in some bytes that hold nothing but 6-bit chunks.
pub(crate) fn six_bit_numbers(bytes: &[u8]) -> impl Iterator<Item = u64> {
    let mut bits = Bits::new(bytes, 0..bytes.len());
    std::iter::from_fn(move || Some(bits.vbr(6)).filter(|_| bits.position <= bits.end))
}

#[inline(always)]
fn find<'a>(
    inherited: &'a [Abbreviation],
    own: &'a [Abbreviation],
    id: u64,
) -> Option<&'a Abbreviation> {
    let index = id.checked_sub(FIRST_ABBREVIATION)? as usize;
    (inherited.get(index)).or_else(|| own.get(index - inherited.len()))
}

#[cold]
fn error(bit: usize, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new((bit / 8) as u32, message)
}

#[cold]
fn overrun(start: usize) -> Diagnostic {
    error(start, "this record runs past the end of its block")
}

/// A position among the bits of a file, which count from the low bit of its first byte.
#[derive(Clone, Copy)]
struct Bits<'a> {
    data: &'a [u8],
    position: usize,
    end: usize,
}

impl<'a> Bits<'a> {
    #[inline]
    fn new(data: &'a [u8], bytes: Range<usize>) -> Self {
        Self {
            data,
            position: bytes.start * 8,
            end: bytes.end * 8,
        }
    }

    #[inline]
    fn left(&self) -> usize {
        self.end.saturating_sub(self.position)
    }

    /// At least the next 57 bits.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let byte = self.position / 8;
        let word = match self.data.get(byte..byte + 8) {
            Some(bytes) => u64::from_le_bytes(bytes.try_into().expect("there are eight")),
            None => last_word(self.data, byte),
        };
        word >> (self.position % 8)
    }

    /// `width` is at most 32.
    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += width as usize;
        value
    }

    #[inline(always)]
    fn vbr(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let mut chunk = self.fixed(width);
        let mut value = chunk & (more - 1);
        let mut shift = 0;
        while chunk & more != 0 {
            shift += width - 1;
            if shift >= u64::BITS {
                // The number is too long. The check at the end of the record reports it.
                self.position = self.end + 1;
                return 0;
            }
            chunk = self.fixed(width);
            value |= (chunk & (more - 1)) << shift;
        }
        value
    }

    /// `vbr(6)`, with no branch on the length of a number of up to eight chunks.
    #[inline(always)]
    fn vbr6(&mut self) -> u64 {
        let word = self.peek();
        let ends = !word & CONTINUATION_BITS;
        if ends == 0 {
            return self.vbr(6);
        }
        self.position += ends.trailing_zeros() as usize + 1;
        join_chunks(word & (ends ^ (ends - 1)))
    }

    /// Reads `count` numbers in chunks of six bits. It takes eight chunks at a time, so that a
    /// number need not wait for the length of the one before it.
    #[inline(always)]
    fn six_bit_numbers(&mut self, mut count: usize, numbers: &mut Vec<u64>) {
        while count > 0 {
            let word = self.peek();
            let payload = join_chunks(word);
            let mut ends = join_chunks((!word & CONTINUATION_BITS) >> 1);
            if ends == 0 {
                numbers.push(self.vbr(6));
                count -= 1;
            }
            let mut start = 0;
            while ends != 0 && count > 0 {
                numbers.push((payload & (ends ^ (ends - 1))) >> start);
                start = ends.trailing_zeros() + 1;
                ends &= ends - 1;
                count -= 1;
            }
            self.position += (start + start / 5) as usize;
        }
    }

    #[inline(always)]
    fn scalar(&mut self, scalar: Scalar) -> u64 {
        match scalar {
            Scalar::Literal(value) => value,
            Scalar::Fixed(width) => self.fixed(width),
            Scalar::Vbr(6) => self.vbr6(),
            Scalar::Vbr(width) => self.vbr(width),
            Scalar::Char6 => CHAR6[self.fixed(6) as usize].into(),
        }
    }

    #[inline(always)]
    fn code(&mut self, abbreviation: Option<&Abbreviation>) -> u32 {
        let code = match abbreviation {
            Some(abbreviation) => self.scalar(abbreviation.code),
            None => self.vbr6(),
        };
        code.try_into().unwrap_or(u32::MAX)
    }

    /// Reads the length of a list whose elements take at least `width` bits each.
    #[inline(always)]
    fn count(&mut self, width: u32, start: usize) -> Result<usize> {
        let count = self.vbr(6);
        if count.saturating_mul(width.into()) > self.left() as u64 {
            return Err(overrun(start));
        }
        Ok(count as usize)
    }

    #[inline(always)]
    fn operands(
        &mut self,
        abbreviation: Option<&Abbreviation>,
        start: usize,
        record: &mut Record,
    ) -> Result<()> {
        // A copy stays in registers, since the stores to the operands cannot change it.
        let mut bits = *self;
        record.offset = (start / 8) as u32;
        record.blob = 0..0;
        let operands = &mut record.operands;
        operands.clear();
        let mut tail = Tail::Array(Scalar::Vbr(6));
        if let Some(abbreviation) = abbreviation {
            for &scalar in &abbreviation.scalars {
                operands.push(bits.scalar(scalar));
            }
            tail = abbreviation.tail;
        }
        match tail {
            Tail::None => {}
            Tail::Blob => record.blob = bits.blob(start)?,
            Tail::Array(element) => {
                let count = bits.count(least_width(element), start)?;
                if let Scalar::Vbr(6) = element {
                    bits.six_bit_numbers(count, operands);
                } else {
                    for _ in 0..count {
                        operands.push(bits.scalar(element));
                    }
                }
            }
        }
        self.position = bits.position;
        self.check_record(start)
    }

    #[inline]
    fn skip_operands(&mut self, abbreviation: Option<&Abbreviation>, start: usize) -> Result<()> {
        let mut tail = Tail::Array(Scalar::Vbr(6));
        if let Some(abbreviation) = abbreviation {
            for &scalar in &abbreviation.scalars {
                self.scalar(scalar);
            }
            tail = abbreviation.tail;
        }
        match tail {
            Tail::None => {}
            Tail::Blob => _ = self.blob(start)?,
            Tail::Array(element) => {
                let width = least_width(element);
                let count = self.count(width, start)?;
                match element {
                    Scalar::Vbr(6) => self.skip_six_bit_numbers(count),
                    Scalar::Vbr(_) => (0..count).for_each(|_| _ = self.vbr(width)),
                    _ => self.position += count * width as usize,
                }
            }
        }
        self.check_record(start)
    }

    /// Passes eight chunks at a time, by counting those that end a number.
    #[inline]
    fn skip_six_bit_numbers(&mut self, mut count: usize) {
        while count > 0 {
            let mut ends = !self.peek() & CONTINUATION_BITS;
            let found = ends.count_ones() as usize;
            if found >= count {
                (1..count).for_each(|_| ends &= ends - 1);
                self.position += ends.trailing_zeros() as usize + 1;
                return;
            }
            count -= found;
            self.position += 6 * CONTINUATION_BITS.count_ones() as usize;
        }
    }

    #[inline(always)]
    fn blob(&mut self, start: usize) -> Result<Range<usize>> {
        let length = self.count(8, start)?;
        let first = self.position.next_multiple_of(32) / 8;
        self.position = ((first + length) * 8).next_multiple_of(32);
        Ok(first..first + length)
    }

    #[inline(always)]
    fn check_record(&self, start: usize) -> Result<()> {
        if self.position > self.end {
            return Err(overrun(start));
        }
        Ok(())
    }

    fn check_end(&self, start: usize) -> Result<()> {
        if self.position.next_multiple_of(32) != self.end {
            return Err(error(start, "the block does not end where its header says"));
        }
        Ok(())
    }

    /// Reads the header of a block, and passes its content.
    fn block(&mut self, start: usize) -> Result<BlockSpan> {
        let id = self.vbr(8);
        let width = self.vbr(4);
        self.position = self.position.next_multiple_of(32);
        let length = self.fixed(32) * 32;
        if self.position > self.end || length > self.left() as u64 {
            let message = "this block is longer than what holds it; is the file truncated?";
            return Err(error(start, message));
        }
        if !(2..=32).contains(&width) {
            let message = format!("the entries of a block cannot have ids of {width} bits");
            return Err(error(start, message));
        }
        let content = self.position / 8;
        self.position += length as usize;
        Ok(BlockSpan {
            id: id.try_into().unwrap_or(u32::MAX),
            width: width as u32,
            start: content,
            end: self.position / 8,
        })
    }

    fn abbreviation(&mut self, start: usize) -> Result<Abbreviation> {
        let malformed = || error(start, "this abbreviation is malformed");
        let count = self.vbr(5);
        if count > MAX_ABBREVIATION_OPERANDS {
            let message = format!("an abbreviation may have {MAX_ABBREVIATION_OPERANDS} operands");
            return Err(error(start, message));
        }
        let mut scalars = SmallVec::<[Scalar; 8]>::new();
        let mut last = None;
        for left in (0..count).rev() {
            if self.fixed(1) == 1 {
                scalars.push(Scalar::Literal(self.vbr(8)));
                continue;
            }
            match (self.fixed(3), left) {
                (encoding @ (FIXED | VBR), _) => scalars.push(match (encoding, self.vbr(5)) {
                    (_, 0) => Scalar::Literal(0),
                    (FIXED, width @ ..=32) => Scalar::Fixed(width as u32),
                    (VBR, width @ 2..=32) => Scalar::Vbr(width as u32),
                    _ => return Err(malformed()),
                }),
                (SIX_BIT_CHARACTER, _) => scalars.push(Scalar::Char6),
                (encoding @ ARRAY, 1) | (encoding @ BLOB, 0) if last.is_none() => {
                    last = Some(encoding)
                }
                _ => return Err(malformed()),
            }
        }
        let tail = match last {
            None => Tail::None,
            Some(BLOB) => Tail::Blob,
            Some(_) => match scalars.pop() {
                Some(Scalar::Literal(_)) | None => return Err(malformed()),
                Some(element) => Tail::Array(element),
            },
        };
        if scalars.is_empty() {
            return Err(malformed());
        }
        self.check_record(start)?;
        Ok(Abbreviation {
            code: scalars.remove(0),
            scalars,
            tail,
        })
    }
}

/// The low five bits of each of the first eight chunks of a word, side by side.
#[inline(always)]
fn join_chunks(word: u64) -> u64 {
    let pairs = word & 0x01F_01F_01F_01F | (word & 0x7C0_7C0_7C0_7C0) >> 1;
    let fours = pairs & 0x000_3FF_000_3FF | (pairs & 0x3FF_000_3FF_000) >> 2;
    fours & 0xF_FFFF | (fours >> 24) << 20
}

/// The fewer than eight bytes from `byte` to the end of the file, with zeros above them.
#[cold]
fn last_word(data: &[u8], byte: usize) -> u64 {
    let rest = data.get(byte..).unwrap_or_default();
    (rest.iter().rev()).fold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[inline]
fn least_width(element: Scalar) -> u32 {
    match element {
        Scalar::Fixed(width) | Scalar::Vbr(width) => width,
        Scalar::Char6 => 6,
        Scalar::Literal(_) => unreachable!("an abbreviation with an array of literals is refused"),
    }
}
