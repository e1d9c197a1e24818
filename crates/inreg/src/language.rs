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
    /// The language of a text, judged by its first line that is not blank.
    pub fn detect(text: &[u8]) -> Self {
        let text = text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text);
        let line = text.trim_ascii_start().split(|&byte| byte == b'\n').next().unwrap_or_default();
        let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        match [(); 3].map(|()| words.next().unwrap_or_default()) {
            [[b';' | b'@' | b'$' | b'^', ..], ..]
            | [b"define" | b"declare" | b"target" | b"source_filename" | b"attributes" | b"uselistorder", ..]
            | [[b'/', b'*', ..], ..]
            | [b"module", b"asm", _]
            | [[b'%', ..], b"=", b"type"]
            | [[b'!', ..], b"=", b"distinct" | [b'!', b'{' | b'D', ..]] => Self::LlvmIr,
            _ => Self::Mlir,
        }
    }
}
