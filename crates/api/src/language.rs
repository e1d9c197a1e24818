//! Telling MLIR from LLVM IR.

/// A language that inreg reads and prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// MLIR, in the syntax of version 22.
    Mlir,
    /// LLVM IR as text.
    LlvmIr,
}

impl Language {
    /// The language of a text, judged by its first tokens.
    pub fn detect(text: &[u8]) -> Self {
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
