//! Machine code from LLVM's `llc`, and executables from a C compiler's driver.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use inreg_driver::Target;
use tempfile::TempDir;

use crate::failure::Failure;

/// The release of LLVM whose IR inreg writes.
const RELEASE: u32 = 22;

/// The programs in some folders that are called `name`, or that and a release, as `llc-22` is. The
/// newest that has a number comes first if it is new enough, and then the one without.
fn programs(folders: &[PathBuf], name: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in folders
        .iter()
        .flat_map(|folder| folder.read_dir().into_iter().flatten().flatten())
    {
        let file = entry.file_name();
        let suffix = file.to_str().and_then(|file| {
            file.strip_suffix(env::consts::EXE_SUFFIX)?
                .strip_prefix(name)
        });
        let release = suffix.and_then(|suffix| suffix.strip_prefix('-')?.parse::<u32>().ok());
        if suffix == Some("") || release.is_some() {
            found.push((
                Reverse(
                    release.map_or(2 * u64::from(RELEASE) - 1, |release| 2 * u64::from(release)),
                ),
                entry.path(),
            ));
        }
    }
    found.sort_by_key(|program| program.0);
    found.into_iter().map(|program| program.1).collect()
}

fn path_folders() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

/// The first program of this name on the `PATH`.
pub(super) fn on_path(name: &str) -> Option<PathBuf> {
    path_folders()
        .into_iter()
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

pub(super) fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

/// One of LLVM's programs: from `LLVM_BIN` if that is set, or else from the `PATH`.
fn llvm_program(name: &str) -> Option<PathBuf> {
    programs(
        &variable("LLVM_BIN").map_or_else(path_folders, |folder| vec![folder]),
        name,
    )
    .into_iter()
    .next()
}

/// The numbers after the word `version` in what a program says of itself.
pub(super) fn version(program: &Path) -> Option<Vec<u32>> {
    let output = Command::new(program)
        .arg("--version")
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let said = String::from_utf8_lossy(&output.stdout);
    let word = said.split_once("version ")?.1.split_whitespace().next()?;
    Some(
        word.split(|c: char| !c.is_ascii_digit())
            .map_while(|part| part.parse().ok())
            .collect(),
    )
}

/// Runs a tool. An error has the lines that say what went wrong.
fn run(command: &mut Command) -> Result<(), String> {
    const MOST_LINES: usize = 8;
    let name = Path::new(command.get_program()).display().to_string();
    let output = command
        .output()
        .map_err(|error| format!("{name} cannot be run: {error}"))?;
    let said = String::from_utf8_lossy(&output.stderr);
    let lines = said
        .lines()
        .take_while(|line| !line.starts_with("PLEASE submit"))
        .take(MOST_LINES);
    output
        .status
        .success()
        .then_some(())
        .ok_or_else(|| lines.fold(format!("{name} failed"), |all, line| all + "\n" + line))
}

/// A module on its way to machine code, in a folder that goes with this.
pub(super) struct Toolchain {
    target: Target,
    llc: PathBuf,
    folder: TempDir,
    is_cpp: bool,
}

impl Toolchain {
    pub(super) fn new(target: Target, llvm_ir: &[u8]) -> Result<Self, Failure> {
        let llc = llvm_program("llc").ok_or_else(|| {
            Failure::Message(format!(
                "machine code needs LLVM's llc, and there is none\nInstall LLVM {RELEASE} (on Debian and Ubuntu, the package \
                 llvm-{RELEASE}), or set LLVM_BIN to its folder of programs.\n`--emit llvm-ir` needs nothing installed."
            ))
        })?;
        let folder = tempfile::tempdir().and_then(|folder| {
            fs::write(folder.path().join("module.ll"), llvm_ir).map(|()| folder)
        });
        let folder = folder.map_err(|error| Failure::io("write", "a temporary file", &error))?;
        let has = |word: &str| memchr::memmem::find(llvm_ir, word.as_bytes()).is_some();
        Ok(Self {
            target,
            llc,
            folder,
            is_cpp: ["@__gxx_personality", "@__cxa_", "@_Zn", "@_ZSt", "@_ZNSt"]
                .into_iter()
                .any(has),
        })
    }

    /// A file of `asm` or `obj`.
    pub(super) fn machine_code(&self, kind: &str) -> Result<PathBuf, Failure> {
        let path = self.folder.path().join(if kind == "asm" {
            "module.s"
        } else {
            "module.o"
        });
        let source = fs::File::open(self.folder.path().join("module.ll"))
            .map_err(|error| Failure::io("read", "a temporary file", &error))?;
        let mut llc = Command::new(&self.llc);
        // From standard input, so that the temporary name stays out of the result.
        llc.stdin(source)
            .args([
                "-O2",
                "-relocation-model=pic",
                &format!("-filetype={kind}"),
                "-o",
            ])
            .arg(&path);
        llc.arg(if self.target == Target::Host {
            "-mcpu=native".to_owned()
        } else {
            format!("-mattr={}", self.target.features().join(","))
        });
        run(&mut llc).map(|()| path).map_err(|complaint| {
            Failure::Message(match version(&self.llc).and_then(|version| version.first().copied()) {
                Some(release @ ..RELEASE) => format!("{complaint}\nIt is of LLVM {release}. Install LLVM {RELEASE}, or set LLVM_BIN to its folder of programs."),
                _ => complaint,
            })
        })
    }

    fn is_cross(&self) -> bool {
        self.target != Target::Host && !cfg!(all(target_arch = "aarch64", target_os = "linux"))
    }

    fn linker(&self) -> Option<Command> {
        let clang = || {
            llvm_program("clang").or_else(|| programs(&path_folders(), "clang").into_iter().next())
        };
        if !self.is_cross() {
            return variable("CC")
                .filter(|cc| cc.is_file())
                .or_else(|| on_path("cc"))
                .or_else(|| on_path("gcc"))
                .or_else(clang)
                .map(Command::new);
        }
        on_path("aarch64-linux-gnu-gcc")
            .map(Command::new)
            .or_else(|| {
                let mut clang = Command::new(clang()?);
                clang.args(["--target=aarch64-linux-gnu", "-fuse-ld=lld"]);
                Some(clang)
            })
    }

    /// An executable, which is static unless it is for the host.
    pub(super) fn executable(&self, arguments: &[OsString]) -> Result<PathBuf, Failure> {
        let advice = match self.is_cross() {
            true => {
                "Install a C compiler and library for AArch64 (on Debian and Ubuntu, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross)."
            }
            false => {
                "Install a C compiler and library (on Debian and Ubuntu, build-essential), or set CC to the path of one."
            }
        };
        let missing = || {
            Failure::Message(format!(
                "an executable needs a linker, and there is none\n{advice}\n`--emit obj` needs no linker."
            ))
        };
        let mut linker = self.linker().ok_or_else(missing)?;
        let path = self.folder.path().join("program");
        linker
            .arg(self.machine_code("obj")?)
            .args(arguments)
            .args(self.is_cpp.then_some("-lstdc++"))
            .args(["-lm", "-o"])
            .arg(&path);
        run(linker.args((self.target != Target::Host).then_some("-static")))
            .map(|()| path)
            .map_err(|complaint| {
                let is_undefined = complaint.contains("undefined");
                let advice = if is_undefined {
                    "`--link ARGUMENT` adds an object file or a library."
                } else {
                    advice
                };
                Failure::Message(format!("{complaint}\n{advice}"))
            })
    }
}
