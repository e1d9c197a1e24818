//! LLVM's bitstream: nested blocks of records, where a record is a code and a list of numbers.
//!
//! This layer knows nothing about IR. A block states its length and its content starts on a 32-bit
//! boundary, so a block can be skipped, read by another thread, or copied as bytes.

mod abbreviations;
mod buffer;
mod reader;
mod record;
mod writer;

pub(crate) use self::abbreviations::{Abbreviation, BlockInfo, Scalar, Tail};
pub(crate) use self::reader::{BlockSpan, Entry, ScannedBlock, Stream, six_bit_numbers};
pub(crate) use self::record::{Fields, Record, from_signed, to_signed};
pub(crate) use self::writer::Writer;

// Each entry of a block starts with one of these, or with the id of an abbreviation.
const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

/// The width of those ids outside any block.
const TOP_LEVEL_WIDTH: u32 = 2;

/// The block that defines abbreviations for other blocks.
pub(crate) const BLOCK_INFO: u32 = 0;
/// Its record that says which blocks the next abbreviations are for.
const SET_BLOCK_ID: u32 = 1;

#[cfg(test)]
mod tests {
    use super::*;

    const OUTER: u32 = 8;
    const INNER: u32 = 9;

    fn records() -> Vec<(u32, Vec<u64>)> {
        vec![
            (1, vec![7, 31]),
            // These do not fit the abbreviation for their code.
            (1, vec![8, 31]),
            (1, vec![7]),
            (1, vec![0, u64::MAX]),
            (2, b"a_Z.9".map(u64::from).to_vec()),
            (2, b"a b".map(u64::from).to_vec()),
            (300, (0..64).map(|shift| 1 << shift).collect()),
            (300, (0..64).map(|shift| u64::MAX >> shift).collect()),
            (3, (0..25).collect()),
            (3, vec![]),
            (5, (0..64).map(|shift| 1 << shift).collect()),
            (5, (0..64).map(|shift| u64::MAX >> shift).collect()),
        ]
    }

    fn file() -> Vec<u8> {
        let mut info = BlockInfo::default();
        let pair = [Scalar::Fixed(3), Scalar::Vbr(4)];
        info.add(INNER, Abbreviation::new(1, &pair, Tail::None));
        info.add(INNER, Abbreviation::new(2, &[], Tail::Array(Scalar::Char6)));
        let number = Scalar::Vbr(6);
        let numbers = Abbreviation::new(5, &[number; 40], Tail::Array(number));
        info.add(INNER, numbers);
        let mut writer = Writer::top_level(&info);
        writer.enter(OUTER);
        writer.block_info();
        writer.enter(INNER);
        for (code, operands) in records() {
            writer.record(code, &operands);
        }
        writer.blob_record(4, &[5], b"blob!");
        writer.exit();
        writer.exit();
        writer.into_bytes()
    }

    fn inner_block(file: &[u8]) -> crate::Result<(Stream<'_>, BlockSpan)> {
        let mut stream = Stream::new(file);
        let outer = stream.top_level_block(0, file.len())?;
        let mut cursor = stream.enter(outer);
        let mut blocks = Vec::new();
        while let Entry::Block(block) = cursor.next_entry()? {
            blocks.push(block);
        }
        stream.read_block_info(blocks[0])?;
        Ok((stream, blocks[1]))
    }

    #[test]
    fn records_come_back_whether_or_not_an_abbreviation_fits() {
        let file = file();
        let (stream, block) = inner_block(&file).unwrap();
        let mut cursor = stream.enter(block);
        let mut record = Record::default();
        for (code, operands) in records() {
            assert!(cursor.next_record(&mut record).unwrap());
            assert_eq!((record.code, &record.operands), (code, &operands));
        }
        assert!(cursor.next_record(&mut record).unwrap());
        assert_eq!(&file[record.blob.clone()], b"blob!");
        assert!(!cursor.next_record(&mut record).unwrap());
    }

    #[test]
    fn skipping_a_record_ends_where_reading_it_does() {
        let file = file();
        let (stream, block) = inner_block(&file).unwrap();
        let mut reading = stream.enter(block);
        let mut skipping = stream.enter(block);
        while reading.next_record(&mut Record::default()).unwrap() {
            assert!(matches!(skipping.next_entry().unwrap(), Entry::Record(_)));
            skipping.skip_operands().unwrap();
            assert_eq!(skipping.position(), reading.position());
        }
    }

    #[test]
    fn a_truncated_file_is_an_error() {
        let file = file();
        assert!((0..file.len()).all(|length| inner_block(&file[..length]).is_err()));
    }

    #[test]
    fn signed_numbers_come_back() {
        for number in [0, 1, -1, i64::MAX, i64::MIN] {
            assert_eq!(to_signed(from_signed(number)), number);
        }
    }
}
