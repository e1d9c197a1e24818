//! Telling MLIR from LLVM IR, and text from their binary formats.

/// The first bytes of each binary format. Apple's platforms put a wrapper around bitcode.
const MAGIC_NUMBERS: [(&[u8], Language); 3] = [
    (b"ML\xEFR", Language::Mlir),
    (b"BC\xC0\xDE", Language::LlvmIr),
    (b"\xDE\xC0\x17\x0B", Language::LlvmIr),
];

/// How a [`Language`] is stored in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Text.
    Text,
    /// MLIR's bytecode, or LLVM's bitcode.
    Binary,
}

impl Format {
    /// The format of a file, judged by its first bytes.
    pub fn detect(bytes: &[u8]) -> Self {
        binary_language(bytes).map_or(Self::Text, |_| Self::Binary)
    }
}

fn binary_language(bytes: &[u8]) -> Option<Language> {
    MAGIC_NUMBERS
        .iter()
        .find_map(|&(magic, language)| bytes.starts_with(magic).then_some(language))
}

/// A language that inreg reads and prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// MLIR, in the syntax of version 22.
    Mlir,
    /// LLVM IR.
    LlvmIr,
}

impl Language {
    /// The language of a file, judged by its magic number or its first tokens.
    pub fn detect(text: &[u8]) -> Self {
        if let Some(language) = binary_language(text) {
            return language;
        }
        let text = text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text);
        let text = text.trim_ascii_start();
        // What follows `%name =` or `!name =`.
        let defined = || {
            split_name(&text[1..])
                .1
                .strip_prefix(b"=")
                .map(<[u8]>::trim_ascii_start)
                .unwrap_or_default()
        };
        let is_llvm_ir = match (text, split_name(text)) {
            ([b';' | b'@' | b'$' | b'^', ..] | [b'/', b'*', ..], _) => true,
            ([b'%', ..], _) => split_name(defined()).0 == b"type",
            ([b'!', ..], _) => match defined() {
                [b'!', node @ ..] => {
                    matches!(split_name(node), (b"", [b'{', ..]) | (_, [b'(', ..]))
                }
                other => split_name(other).0 == b"distinct",
            },
            (_, (b"module", rest)) => split_name(rest).0 == b"asm",
            (_, (word, _)) => {
                matches!(
                    word,
                    b"define"
                        | b"declare"
                        | b"target"
                        | b"source_filename"
                        | b"attributes"
                        | b"uselistorder"
                )
            }
        };
        if is_llvm_ir { Self::LlvmIr } else { Self::Mlir }
    }
}

/// The word or string that starts a text, and the rest from its first token on.
fn split_name(text: &[u8]) -> (&[u8], &[u8]) {
    let length = match text {
        [b'"', quoted @ ..] => memchr::memchr(b'"', quoted).map(|length| length + 2),
        _ => text
            .iter()
            .position(|byte| !byte.is_ascii_alphanumeric() && !b"_.$-\\".contains(byte)),
    };
    let (name, rest) = text.split_at(length.unwrap_or(text.len()));
    (name, rest.trim_ascii_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_magic_number_tells_the_language_and_the_format() {
        let detect = |bytes| (Language::detect(bytes), Format::detect(bytes));
        assert_eq!(detect(b"ML\xEFR\x0D"), (Language::Mlir, Format::Binary));
        assert_eq!(detect(b"BC\xC0\xDE5"), (Language::LlvmIr, Format::Binary));
        assert_eq!(detect(b"MLIR.op"), (Language::Mlir, Format::Text));
    }

    #[test]
    fn the_first_tokens_tell_the_language() {
        let llvm_ir = [
            "%\"a<b, c>\" = type { i8 }",
            "%T=type{}",
            "source_filename=\"a\"",
            "!0=!{}",
            "!0 = !DIFile()",
            "module asm",
        ];
        let mlir = [
            "",
            "%t = type.of",
            "!t = !DLT.t<i32>",
            "target.op",
            "module {",
            "\"define\"()",
            "!t = i8",
            "%",
            "!",
        ];
        llvm_ir.iter().for_each(|text| {
            assert_eq!(
                Language::detect(text.as_bytes()),
                Language::LlvmIr,
                "{text}"
            )
        });
        mlir.iter().for_each(|text| {
            assert_eq!(Language::detect(text.as_bytes()), Language::Mlir, "{text}")
        });
    }
}
