//! The `\XX` escapes in the strings of MLIR and LLVM IR. Neither direction takes a branch for a
//! byte, as a string may hold a model's weights or a compiled kernel, which look random.

use std::hint::select_unpredictable;

const HEX_DIGITS: &[u8; 16] = b"0123456789ABCDEF";

/// `\` and the two digits of a byte.
pub const fn hex(byte: u8) -> [u8; 3] {
    let [high, low] = [(byte >> 4) as usize, (byte & 15) as usize];
    [b'\\', HEX_DIGITS[high], HEX_DIGITS[low]]
}

/// For each byte, up to three bytes that spell it in a string, and then how many they are.
pub struct Spellings([[u8; 4]; 256]);

impl Spellings {
    /// LLVM IR's, where a backslash is `\5C`.
    pub const LLVM: Self = {
        let mut spellings = [[0; 4]; 256];
        let mut index = 0;
        while index < 256 {
            let byte = index as u8;
            let [backslash, high, low] = hex(byte);
            spellings[index] = match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => [byte, 0, 0, 1],
                _ => [backslash, high, low, 3],
            };
            index += 1;
        }
        Self(spellings)
    };

    /// MLIR's, where it is `\\`.
    pub const MLIR: Self = {
        let Self(mut spellings) = Self::LLVM;
        spellings[b'\\' as usize] = [b'\\', b'\\', 0, 2];
        Self(spellings)
    };

    /// Writes the inside of a string.
    pub fn write(&self, text: &[u8], out: &mut Vec<u8>) {
        let mut end = out.len();
        out.resize(end + 3 * text.len() + 1, 0);
        for &byte in text {
            let spelling = self.0[usize::from(byte)];
            out[end..end + 4].copy_from_slice(&spelling);
            end += usize::from(spelling[3]);
        }
        out.truncate(end);
    }
}

const NO_DIGIT: u8 = 0x10;
const ALWAYS: u8 = 0x20;

/// For each byte, its value as a hexadecimal digit, and when it stops [`decode_run`].
static CLASSES: [(u8, u8); 256] = {
    let mut classes = [(NO_DIGIT, 0); 256];
    let mut digit = 0;
    while digit < 16 {
        let upper = HEX_DIGITS[digit as usize];
        classes[upper as usize].0 = digit;
        classes[upper.to_ascii_lowercase() as usize].0 = digit;
        digit += 1;
    }
    classes[b'\\' as usize].1 = NO_DIGIT;
    classes[b'"' as usize].1 = ALWAYS;
    classes[b'\n' as usize].1 = ALWAYS;
    classes
};

/// Decodes plain bytes and `\XX`, and returns how much of `written` that was. It stops at a quote,
/// a newline, any other escape, or in the last two bytes, which it leaves to the caller.
pub fn decode_run(written: &[u8], out: &mut Vec<u8>) -> usize {
    let mut at = 0;
    while let Some(&[first, second, third]) = written.get(at..at + 3) {
        let [high, low] = [second, third].map(|digit| CLASSES[usize::from(digit)].0);
        if CLASSES[usize::from(first)].1 & (high | low | ALWAYS) != 0 {
            break;
        }
        let is_escape = first == b'\\';
        out.push(select_unpredictable(is_escape, high << 4 | low, first));
        at += select_unpredictable(is_escape, 3, 1);
    }
    at
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_comes_back() {
        let bytes = Vec::from_iter(0..=u8::MAX);
        let (mut written, mut read) = (Vec::new(), Vec::new());
        Spellings::LLVM.write(&bytes, &mut written);
        assert_eq!(decode_run(&written, &mut read), written.len());
        assert_eq!(read, bytes);
    }

    #[test]
    fn a_run_stops_at_what_each_language_reads_in_its_own_way() {
        for stop in ["\"00", "\n00", r"\\00", r"\n0", r"\0g", r"\0"] {
            let mut read = Vec::new();
            assert_eq!(decode_run(format!(r"a\fF{stop}").as_bytes(), &mut read), 4);
            assert_eq!(read, b"a\xFF");
        }
    }
}
