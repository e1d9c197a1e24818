//! Binary inputs. LLVM's bitcode goes in through `llvm-dis` and out through `llvm-as`.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::failure::Failure;

const BITCODE: &[u8] = b"BC\xC0\xDE";
/// Starts the header that Apple's platforms put before bitcode.
const WRAPPER: &[u8] = b"\xDE\xC0\x17\x0B";

/// One installation of LLVM's programs.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Llvm {
    folder: PathBuf,
    /// The number after the names of its programs, as in `llvm-dis-22`.
    release: Option<u32>,
}

/// The text of `bytes`, with the LLVM that disassembled them, if they are bitcode. Messages call
/// them `name`.
pub(crate) fn disassemble(name: &str, bytes: &[u8]) -> Result<Option<(Vec<u8>, Llvm)>, Failure> {
    if !bytes.starts_with(BITCODE) && !bytes.starts_with(WRAPPER) {
        return Ok(None);
    }
    let mut complaint = None;
    for llvm in Llvm::installed(producer_release(bytes)) {
        match llvm.run("llvm-dis", bytes) {
            Ok(text) => return Ok(Some((text, llvm))),
            Err(message) => _ = complaint.get_or_insert(message),
        }
    }
    Err(Failure::Message(format!(
        "{name} is LLVM bitcode, and {}\nConvert it with `llvm-dis FILE -o FILE.ll`, or set LLVM_BIN to the folder of an \
         llvm-dis that can.",
        complaint.unwrap_or_else(|| "there is no llvm-dis to read it".to_owned())
    )))
}

impl Llvm {
    /// Those that have an `llvm-dis`, best first: the one in `LLVM_BIN` alone, or else that of the
    /// release which wrote the input, so that it can read the output; the one without a number;
    /// then the rest, oldest first.
    fn installed(producer: Option<u32>) -> Vec<Self> {
        let folders: Vec<PathBuf> =
            match env::var_os("LLVM_BIN").filter(|folder| !folder.is_empty()) {
                Some(folder) => vec![folder.into()],
                None => env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect(),
            };
        let mut found = Vec::new();
        for folder in folders {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let name = entry.file_name();
                let suffix = name.to_str().and_then(|name| {
                    name.strip_suffix(env::consts::EXE_SUFFIX)?
                        .strip_prefix("llvm-dis")
                });
                let release = suffix.and_then(|suffix| suffix.strip_prefix('-')?.parse().ok());
                if suffix == Some("") || release.is_some() {
                    found.push(Self {
                        folder: folder.clone(),
                        release,
                    });
                }
            }
        }
        found.sort_by_key(|llvm| (producer.is_none() || llvm.release != producer, llvm.release));
        found.dedup_by_key(|llvm| llvm.release);
        found
    }

    /// Passes `input` through one of the programs. An error is a clause that says what went wrong.
    fn run(&self, program: &str, input: &[u8]) -> Result<Vec<u8>, String> {
        let path = self.folder.join(self.release.map_or_else(
            || program.to_owned(),
            |number| format!("{program}-{number}"),
        ));
        let attempt = || {
            let mut command = Command::new(&path);
            let mut child = command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()?;
            let mut stdin = child.stdin.take().expect("it is piped");
            std::thread::scope(|scope| {
                // A program that stops reading says why in its status.
                scope.spawn(move || stdin.write_all(input));
                child.wait_with_output()
            })
        };
        let output = attempt()
            .map_err(|error: io::Error| format!("{} cannot be run: {error}", path.display()))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = String::from_utf8_lossy(&output.stderr);
        Err(format!(
            "{} fails with: {}",
            path.display(),
            said.lines().next().unwrap_or("no message")
        ))
    }

    /// The bitcode of a text, to be written to `destination`.
    pub(crate) fn assemble(&self, destination: &Path, text: &[u8]) -> Result<Vec<u8>, Failure> {
        let fail = |why: &str| {
            Failure::Message(format!(
                "cannot write LLVM bitcode: {why}\n-S writes text, for `llvm-as`."
            ))
        };
        if destination == Path::new("-") && io::stdout().is_terminal() {
            return Err(fail("the output is a terminal"));
        }
        self.run("llvm-as", text).map_err(|why| fail(&why))
    }
}

/// The release in the first record of bitcode, which is a string such as `LLVM22.1.8`.
fn producer_release(bytes: &[u8]) -> Option<u32> {
    // The magic number, the header of the block and the definition of an abbreviation come before
    // it.
    const RECORD: usize = 123;
    const SIX_BIT_CHARACTERS: &[u8; 64] =
        b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    let start = if bytes.starts_with(WRAPPER) {
        u32::from_le_bytes(*bytes.get(8..)?.first_chunk()?) as usize
    } else {
        0
    };
    let mut bits = bytes
        .get(start..)?
        .iter()
        .flat_map(|byte| (0..8).map(move |bit| usize::from(byte >> bit & 1)))
        .skip(RECORD);
    let mut field = |width: usize| {
        bits.by_ref()
            .take(width)
            .enumerate()
            .map(|(place, bit)| bit << place)
            .sum::<usize>()
    };
    let is_abbreviated = field(5) == 4;
    // Skip the length, and the code that an abbreviation would imply. A sixth bit says that a
    // number goes on.
    for _ in usize::from(is_abbreviated)..2 {
        while field(6) >= 32 {}
    }
    let mut character = || {
        if is_abbreviated {
            SIX_BIT_CHARACTERS[field(6)]
        } else {
            ((field(6) & 31) + 32 * (field(6) & 3)) as u8
        }
    };
    let name: String = (0..8).map(|_| char::from(character())).collect();
    name.strip_prefix("LLVM")?.split('.').next()?.parse().ok()
}
