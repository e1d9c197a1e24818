//! Writing a bitstream.
//!
//! Callers give plain records. The writer uses the first of the block's abbreviations that fits, so
//! the same code writes into a file of our own and into one that another program laid out.

use std::ops::Range;

use super::abbreviations::{
    ARRAY, Abbreviations, BLOB, CHAR6, FIXED, NO_ABBREVIATIONS, SIX_BIT_CHARACTER, VBR,
};
use super::buffer::{BitBuffer, Sink};
use super::{
    Abbreviation, BLOCK_INFO, BlockInfo, BlockSpan, DEFINE_ABBREVIATION, END_BLOCK, ENTER_BLOCK,
    FIRST_ABBREVIATION, SET_BLOCK_ID, Scalar, TOP_LEVEL_WIDTH, Tail, UNABBREVIATED,
};

/// The inverse of [`CHAR6`]. Other bytes have a number that does not fit six bits.
const CHAR6_CODES: [u8; 256] = {
    let mut codes = [u8::MAX; 256];
    let mut code = 0;
    while code < CHAR6.len() {
        codes[CHAR6[code] as usize] = code as u8;
        code += 1;
    }
    codes
};

/// A block that is being written.
#[derive(Clone, Copy)]
struct OpenBlock<'a> {
    width: u32,
    abbreviations: &'a Abbreviations,
    /// Which of those have ids that fit the width, as a set of bits.
    usable: u32,
    /// The byte at which its content starts.
    start: usize,
}

impl<'a> OpenBlock<'a> {
    fn new(width: u32, abbreviations: &'a Abbreviations, start: usize) -> Self {
        let count = ((1u64 << width) - FIRST_ABBREVIATION).min(32);
        Self {
            width,
            abbreviations,
            usable: ((1u64 << count) - 1) as u32,
            start,
        }
    }
}

pub(crate) struct Writer<'a> {
    info: &'a BlockInfo,
    bits: BitBuffer,
    block: OpenBlock<'a>,
    outer: Vec<OpenBlock<'a>>,
}

impl<'a> Writer<'a> {
    /// A writer for blocks that are in no other.
    pub(crate) fn top_level(info: &'a BlockInfo) -> Self {
        Self::inside(info, TOP_LEVEL_WIDTH)
    }

    /// A writer for a run of blocks, which will be put on a 32-bit boundary of a block whose ids
    /// have this width.
    pub(crate) fn inside(info: &'a BlockInfo, width: u32) -> Self {
        Self {
            info,
            bits: BitBuffer::default(),
            block: OpenBlock::new(width, &NO_ABBREVIATIONS, 0),
            outer: Vec::new(),
        }
    }

    /// The bytes so far. The writer must be on a 32-bit boundary, as it is after a block.
    pub(crate) fn bytes(&self) -> &[u8] {
        self.bits.bytes()
    }

    /// Like [`bytes`](Self::bytes), without a copy.
    pub(crate) fn into_bytes(self) -> Vec<u8> {
        self.bits.into_bytes()
    }

    pub(crate) fn reserve(&mut self, bytes: usize) {
        self.bits.reserve(bytes);
    }

    pub(crate) fn is_aligned(&self) -> bool {
        self.bits.is_aligned()
    }

    /// Starts a block.
    pub(crate) fn enter(&mut self, id: u32) {
        self.enter_with_width(id, self.info.of(id).id_width());
    }

    /// Starts a block that will hold bits which are copied from a block of this width.
    pub(crate) fn enter_with_width(&mut self, id: u32, width: u32) {
        self.bits.add(3, |sink| {
            sink.fixed(ENTER_BLOCK, self.block.width);
            sink.vbr(id.into(), 8);
            sink.vbr(width.into(), 4);
        });
        self.bits.align();
        // The place of its length.
        self.fixed(0, 32);
        let inner = OpenBlock::new(width, self.info.of(id), self.bits.len());
        self.outer.push(std::mem::replace(&mut self.block, inner));
    }

    /// Ends the innermost block.
    pub(crate) fn exit(&mut self) {
        self.exit_with_gap(0);
    }

    /// Ends the innermost block, into which the caller will insert this many bytes.
    pub(crate) fn exit_with_gap(&mut self, gap: usize) {
        self.fixed(END_BLOCK, self.block.width);
        self.bits.align();
        self.close(gap);
    }

    fn close(&mut self, gap: usize) {
        let words = (self.bits.len() - self.block.start + gap) / 4;
        self.bits.set_word(self.block.start - 4, words as u32);
        self.block = self.outer.pop().expect("a block is open");
    }

    /// Writes a block of `file` as it is.
    pub(crate) fn copy_block(&mut self, file: &[u8], span: BlockSpan) {
        self.enter_with_width(span.id, span.width);
        self.copy_words(&file[span.range()]);
        self.close(0);
    }

    /// Writes whole words on a 32-bit boundary.
    pub(crate) fn copy_words(&mut self, bytes: &[u8]) {
        self.bits.extend(bytes);
    }

    /// Writes some bits of `file` as they are. A blob among them must stay on a 32-bit boundary.
    pub(crate) fn copy_bits(&mut self, file: &[u8], mut bits: Range<usize>) {
        let words = file.as_chunks().0;
        while !bits.is_empty() {
            let skipped = bits.start % 32;
            if skipped == 0 && self.is_aligned() && bits.len() >= 32 {
                let whole = &words[bits.start / 32..bits.end / 32];
                self.bits.extend(whole.as_flattened());
                bits.start += whole.len() * 32;
            } else {
                let width = bits.len().min(32 - skipped);
                let word = u64::from(u32::from_le_bytes(words[bits.start / 32]));
                self.fixed(word >> skipped & ((1 << width) - 1), width as u32);
                bits.start += width;
            }
        }
    }

    /// Writes the block that defines the abbreviations of all the others.
    pub(crate) fn block_info(&mut self) {
        self.enter(BLOCK_INFO);
        for (abbreviations, block) in self.info.blocks.iter().zip(0..) {
            if !abbreviations.list.is_empty() {
                self.record(SET_BLOCK_ID, &[block]);
            }
            for abbreviation in &abbreviations.list {
                self.define(abbreviation);
            }
        }
        self.exit();
    }

    pub(crate) fn record(&mut self, code: u32, operands: &[u64]) {
        let abbreviations = self.block.abbreviations;
        let mut candidates = abbreviations.candidates(code) & self.block.usable;
        while candidates != 0 {
            let index = candidates.trailing_zeros();
            candidates &= candidates - 1;
            let abbreviation = &abbreviations.list[index as usize];
            let length = abbreviation.scalars.len();
            let has_room = operands.len() == length
                || (operands.len() > length && abbreviation.tail != Tail::None);
            let write = |sink: &mut Sink<'_>| {
                sink.fixed(FIRST_ABBREVIATION + u64::from(index), self.block.width);
                abbreviated(abbreviation, operands, sink)
            };
            if has_room && self.bits.try_add(operands.len() + 2, write) {
                return;
            }
        }
        self.bits.add(operands.len() + 3, |sink| {
            sink.fixed(UNABBREVIATED, self.block.width);
            sink.vbr6(code.into());
            sink.vbr(operands.len() as u64, 6);
            for &operand in operands {
                sink.vbr6(operand);
            }
        });
    }

    /// Writes a record of some numbers and then the bytes of a string.
    pub(crate) fn string_record(&mut self, code: u32, numbers: &[u64], text: &[u8]) {
        let mut operands = smallvec::SmallVec::<[u64; 64]>::from_slice(numbers);
        operands.extend(text.iter().map(|&byte| u64::from(byte)));
        self.record(code, &operands);
    }

    /// Writes a record with a blob. It needs an abbreviation, which must be the first that the
    /// block defines for itself.
    pub(crate) fn blob_record(&mut self, code: u32, operands: &[u64], blob: &[u8]) {
        let scalars = vec![Scalar::Vbr(6); operands.len()];
        self.define(&Abbreviation::new(code, &scalars, Tail::Blob));
        let id = FIRST_ABBREVIATION + self.block.abbreviations.list.len() as u64;
        self.fixed(id, self.block.width);
        for &operand in operands.iter().chain(&[blob.len() as u64]) {
            self.vbr(operand, 6);
        }
        self.bits.align();
        self.bits.extend(blob);
        self.bits.align();
    }

    /// Some numbers as 6-bit chunks, padded to whole words.
    pub(crate) fn six_bit_numbers(numbers: impl Iterator<Item = u64>) -> Vec<u8> {
        let info = BlockInfo::default();
        let mut writer = Writer::top_level(&info);
        numbers.for_each(|number| writer.vbr(number, 6));
        writer.bits.align();
        writer.into_bytes()
    }

    fn define(&mut self, abbreviation: &Abbreviation) {
        let tail_length = match abbreviation.tail {
            Tail::None => 0,
            Tail::Blob => 1,
            Tail::Array(_) => 2,
        };
        self.fixed(DEFINE_ABBREVIATION, self.block.width);
        self.vbr(1 + abbreviation.scalars.len() as u64 + tail_length, 5);
        self.define_scalar(abbreviation.code);
        for &scalar in &abbreviation.scalars {
            self.define_scalar(scalar);
        }
        match abbreviation.tail {
            Tail::None => {}
            Tail::Blob => self.encoding(BLOB),
            Tail::Array(element) => {
                self.encoding(ARRAY);
                self.define_scalar(element);
            }
        }
    }

    fn define_scalar(&mut self, scalar: Scalar) {
        match scalar {
            Scalar::Literal(value) => {
                self.fixed(1, 1);
                self.vbr(value, 8);
            }
            Scalar::Fixed(width) => {
                self.encoding(FIXED);
                self.vbr(width.into(), 5);
            }
            Scalar::Vbr(width) => {
                self.encoding(VBR);
                self.vbr(width.into(), 5);
            }
            Scalar::Char6 => self.encoding(SIX_BIT_CHARACTER),
        }
    }

    /// Writes a bit for "not a literal", and then an encoding.
    fn encoding(&mut self, encoding: u64) {
        self.fixed(encoding << 1, 4);
    }

    fn fixed(&mut self, value: u64, width: u32) {
        self.bits.add(1, |sink| sink.fixed(value, width));
    }

    fn vbr(&mut self, value: u64, width: u32) {
        self.bits.add(1, |sink| sink.vbr(value, width));
    }
}

/// Writes the operands of a record until one does not fit, and says whether all did.
#[inline(always)]
fn abbreviated(abbreviation: &Abbreviation, operands: &[u64], sink: &mut Sink<'_>) -> bool {
    let (head, rest) = operands.split_at(abbreviation.scalars.len());
    for (&layout, &operand) in abbreviation.scalars.iter().zip(head) {
        if !scalar(layout, operand, sink) {
            return false;
        }
    }
    if let Tail::Array(element) = abbreviation.tail {
        sink.vbr(rest.len() as u64, 6);
        for &operand in rest {
            if !scalar(element, operand, sink) {
                return false;
            }
        }
    }
    true
}

/// Writes a number if it fits, and says whether it did.
#[inline(always)]
fn scalar(layout: Scalar, operand: u64, sink: &mut Sink<'_>) -> bool {
    let (value, width) = match layout {
        Scalar::Literal(value) => return operand == value,
        Scalar::Vbr(width) => {
            match width {
                6 => sink.vbr6(operand),
                _ => sink.vbr(operand, width),
            }
            return true;
        }
        Scalar::Fixed(width) => (operand, width),
        Scalar::Char6 => (CHAR6_CODES[operand.min(0xFF) as usize].into(), 6),
    };
    let fits = value >> width == 0;
    if fits {
        sink.fixed(value, width);
    }
    fits
}
