//! The instructions that a kernel executes under QEMU: inreg's, a tuned one in C, and those that
//! `mlir-opt` makes.

use std::env;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::tools;

#[derive(Args)]
pub(crate) struct Kernels {
    /// Compare f32 with the tuned kernel on a grid of shapes instead, and fail if one takes 10%
    /// more
    #[arg(long)]
    shapes: bool,
    /// The sizes that M, N and K each take in that grid
    #[arg(long, value_delimiter = ',', default_value = "1,4,16,17,32,33,100")]
    sizes: Vec<u32>,
}

type Shape = [u32; 3];

const MATMULS: [Shape; 2] = [[128, 128, 128], [100, 75, 130]];
const CONVOLUTIONS: [Shape; 2] = [[32, 32, 16], [20, 24, 10]];
/// With the grid: long in one way or two, and deep enough to be cut into blocks.
const LONG_SHAPES: [Shape; 8] = [
    [1, 1, 3000],
    [2000, 1, 1],
    [1, 2000, 1],
    [500, 500, 2],
    [3, 300, 1100],
    [300, 3, 1100],
    [64, 64, 2500],
    [256; 3],
];

/// A line of the table.
struct Row {
    name: &'static str,
    source: &'static str,
    /// What `$IN` and `$OUT` stand for in the sources, and `$PACK` in the schedules.
    types: [&'static str; 3],
    /// The driver's flag for them.
    define: &'static str,
    targets: &'static [&'static str],
    shapes: [Shape; 2],
    /// The peer's best on the same source, and on one that is rewritten for it.
    peers: [Option<Peer>; 2],
}

#[derive(Clone, Copy)]
struct Peer {
    source: &'static str,
    schedule: &'static str,
    tile: &'static str,
}

const fn matmul(
    name: &'static str,
    types: [&'static str; 3],
    define: &'static str,
    tiles: [&'static str; 2],
) -> Row {
    let plain = Peer {
        source: "matmul",
        schedule: "plain",
        tile: tiles[0],
    };
    let rewritten = Peer {
        source: "peer/matmul-transposed",
        schedule: "peeled",
        tile: tiles[1],
    };
    let peers = [Some(plain), Some(rewritten)];
    Row {
        name,
        source: "matmul",
        types,
        define,
        targets: &["sme", "sme2"],
        shapes: MATMULS,
        peers,
    }
}

const F32: Row = matmul(
    "f32 matmul",
    ["f32", "f32", "[4], [4]"],
    "-DF32",
    ["[8], [8], 4", "[8], [8], 8"],
);
const ROWS: [Row; 5] = [
    F32,
    matmul(
        "bf16 matmul",
        ["bf16", "f32", "[8], [8]"],
        "-DBF16",
        ["[8], [8], 2"; 2],
    ),
    matmul(
        "i8 matmul",
        ["i8", "i32", "[16], [16]"],
        "-DI8",
        ["[8], [8], 4"; 2],
    ),
    Row {
        name: "f32 3x3 convolution",
        source: "conv",
        define: "-DCONV",
        shapes: CONVOLUTIONS,
        peers: [
            None,
            Some(Peer {
                source: "peer/conv-transposed",
                schedule: "conv",
                tile: "[8], [8], 1",
            }),
        ],
        ..F32
    },
    Row {
        name: "f32 matmul, SVE",
        targets: &["sve"],
        peers: [
            None,
            Some(Peer {
                source: "peer/matmul-tensors",
                schedule: "hoisted",
                tile: "4, [16], 1",
            }),
        ],
        ..F32
    },
];

impl Kernels {
    pub(crate) fn run(&self) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let bench = Bench {
            inreg: tools::inreg()?,
            scratch: scratch.path(),
        };
        if self.shapes {
            bench.compare_shapes(&self.sizes)
        } else {
            bench.table()
        }
    }
}

struct Bench<'a> {
    inreg: PathBuf,
    scratch: &'a Path,
}

fn file(name: &str) -> PathBuf {
    tools::root().join("bench/kernels").join(name)
}

fn llvm(name: &str) -> Result<Command> {
    tools::llvm(name).map(Command::new)
}

impl Bench<'_> {
    fn table(&self) -> Result<()> {
        println!(
            "| Kernel | Sizes | inreg | With SME2 | Tuned C | Peer, same input | Peer, input rewritten |"
        );
        println!("|---|---|--:|--:|--:|--:|--:|");
        for row in &ROWS {
            let ours = |index: usize| row.targets.get(index).map(|target| self.ours(row, target));
            let [same, rewritten] =
                [0, 1].map(|index| row.peers[index].map(|peer| self.peers(row, peer)));
            let programs = [
                ours(0),
                ours(1),
                (row.name == F32.name).then(|| self.tuned()),
                same,
                rewritten,
            ];
            let programs = programs
                .into_iter()
                .map(Option::transpose)
                .collect::<Result<Vec<_>>>()?;
            for shape in row.shapes {
                print!("| {} | {} |", row.name, show(shape));
                for program in &programs {
                    let count = program
                        .as_ref()
                        .map(|program| program.count(shape))
                        .transpose()?;
                    print!(" {} |", count.map_or_else(String::new, with_commas));
                }
                println!();
            }
        }
        Ok(())
    }

    fn compare_shapes(&self, sizes: &[u32]) -> Result<()> {
        let ours = self.ours(&F32, "sme")?;
        let tuned = self.tuned()?;
        let grid = sizes.iter().flat_map(|&m| {
            sizes
                .iter()
                .flat_map(move |&n| sizes.iter().map(move |&k| [m, n, k]))
        });
        let mut rows = Vec::new();
        for shape in grid.chain(LONG_SHAPES) {
            let counts = [ours.count(shape)?, tuned.count(shape)?];
            rows.push((counts[0] as f64 / counts[1] as f64, shape, counts));
        }
        rows.sort_by(|a, b| b.0.total_cmp(&a.0));
        println!(
            "The worst of {} shapes, the median and the best:\n",
            rows.len()
        );
        println!("| Sizes | inreg | Tuned C | Ratio |\n|---|--:|--:|--:|");
        for index in [0, 1, 2, 3, 4, rows.len() / 2, rows.len() - 1] {
            let (ratio, shape, [ours, tuned]) = rows[index];
            println!(
                "| {} | {} | {} | {ratio:.2} |",
                show(shape),
                with_commas(ours),
                with_commas(tuned)
            );
        }
        // The tuned kernel has no tests for overlap and overflow, which show in tiny shapes.
        for (ratio, shape, [ours, tuned]) in rows {
            ensure!(
                ratio <= 1.1 || ours <= tuned + 100,
                "{} takes over 10% more than the tuned kernel",
                show(shape)
            );
        }
        Ok(())
    }

    /// Writes a source or a schedule to the scratch folder, with its blanks filled in.
    fn instantiate(&self, name: &str, row: &Row, tile: &str) -> Result<PathBuf> {
        let blanks = ["$IN", "$OUT", "$PACK"]
            .into_iter()
            .zip(row.types)
            .chain([("$TILE", tile)]);
        let text = fs::read_to_string(file(&format!("{name}.mlir")))?;
        let path = self
            .scratch
            .join(format!("{}.mlir", name.replace('/', "-")));
        fs::write(
            &path,
            blanks.fold(text, |text, (blank, word)| text.replace(blank, word)),
        )?;
        Ok(path)
    }

    fn ours(&self, row: &Row, target: &str) -> Result<Program> {
        let source = self.instantiate(row.source, row, "")?;
        let object = self.scratch.join(format!("{target}.o"));
        let flags = ["compile", "--target", target, "--emit", "obj", "-o"];
        tools::run(
            Command::new(&self.inreg)
                .args(flags)
                .args([&object, &source]),
        )?;
        Program::link(&object, &self.support()?, row.define)
    }

    /// An object with SME's support routines, which the C library lacks.
    fn support(&self) -> Result<PathBuf> {
        let [source, object] = ["support.mlir", "support.o"].map(|name| self.scratch.join(name));
        fs::write(
            &source,
            "func.func @support() attributes {arm_new_za} { return }",
        )?;
        let flags = ["compile", "--target", "sme", "-o"];
        tools::run(
            Command::new(&self.inreg)
                .args(flags)
                .args([&object, &source]),
        )?;
        Ok(object)
    }

    fn tuned(&self) -> Result<Program> {
        let object = self.scratch.join("tuned.o");
        let flags = [
            "--target=aarch64-linux-gnu",
            "-march=armv8-a+sme",
            "-O2",
            "-c",
            "-o",
        ];
        tools::run(llvm("clang")?.args(flags).args([&object, &file("tuned.c")]))?;
        Program::link(&object, &self.support()?, F32.define)
    }

    fn peers(&self, row: &Row, peer: Peer) -> Result<Program> {
        let schedule =
            self.instantiate(&format!("peer/schedule-{}", peer.schedule), row, peer.tile)?;
        let library = format!(
            "--transform-preload-library=transform-library-paths={}",
            schedule.display()
        );
        let (lowering, features) = match row.targets {
            ["sve"] => (
                "--convert-vector-to-scf=full-unroll --canonicalize --cse",
                "-mattr=+sve2",
            ),
            _ => ("--test-lower-to-arm-sme", "-mattr=+sme"),
        };
        let cleanup = "--transform-interpreter --canonicalize --cse --buffer-deallocation-pipeline \
                       --loop-invariant-code-motion";
        let rest = "--arm-sve-legalize-vector-storage --convert-vector-to-llvm=enable-arm-sve --test-lower-to-llvm";
        let steps: [(&str, Vec<&str>); 5] = [
            (
                "mlir-opt",
                [&*library].into_iter().chain(cleanup.split(' ')).collect(),
            ),
            (
                "mlir-opt",
                lowering.split(' ').chain(rest.split(' ')).collect(),
            ),
            ("mlir-translate", vec!["--mlir-to-llvmir"]),
            ("opt", vec!["-O3", "-mtriple=aarch64-linux-gnu", features]),
            ("llc", vec!["-O3", features, "-filetype=obj"]),
        ];
        let mut path = self.instantiate(peer.source, row, "")?;
        for (number, (tool, flags)) in steps.into_iter().enumerate() {
            let next = self.scratch.join(format!("{}-{number}.o", peer.schedule));
            tools::run(llvm(tool)?.args(flags).arg(&path).arg("-o").arg(&next))?;
            path = next;
        }
        Program::link(&path, &self.support()?, row.define)
    }
}

/// A kernel linked with the driver, which checks its result.
struct Program {
    path: PathBuf,
    /// The addresses of the functions of the kernel's object file, as QEMU's `-dfilter` takes them.
    ranges: String,
}

/// The name, address and size of each function in a file.
fn functions(path: &Path) -> Result<Vec<[String; 3]>> {
    let listing = String::from_utf8(llvm("llvm-nm")?.arg("-S").arg(path).output()?.stdout)?;
    let function = |line: &str| match Vec::from_iter(line.split(' '))[..] {
        [address, size, "T" | "t" | "W", name] if size.contains(|digit| digit != '0') => {
            Some([name, address, size].map(str::to_owned))
        }
        _ => None,
    };
    Ok(listing.lines().filter_map(function).collect())
}

impl Program {
    fn link(object: &Path, support: &Path, define: &str) -> Result<Self> {
        let path = object.with_extension("");
        let flags = [
            "--target=aarch64-linux-gnu",
            "-O2",
            "-static",
            "-fuse-ld=lld",
        ];
        let sources = [file("driver.c"), object.to_owned(), support.to_owned()];
        tools::run(
            llvm("clang")?
                .args(flags)
                .arg(define)
                .args(sources)
                .arg("-o")
                .arg(&path),
        )?;
        let own = functions(object)?;
        let counted = functions(&path)?
            .into_iter()
            .filter(|[name, ..]| own.iter().any(|[other, ..]| other == name));
        let ranges =
            Vec::from_iter(counted.map(|[_, address, size]| format!("0x{address}+0x{size}")))
                .join(",");
        Ok(Self { path, ranges })
    }

    /// QEMU logs a line for each instruction, as it translates them one by one and chains none.
    fn count(&self, shape: Shape) -> Result<usize> {
        let mut qemu = Command::new(env::var_os("QEMU").unwrap_or_else(|| "qemu-aarch64".into()));
        qemu.args([
            "-cpu",
            "max,sme_fa64=off,sme-default-vector-length=64,sve-default-vector-length=64",
        ]);
        qemu.args([
            "-one-insn-per-tb",
            "-d",
            "exec,nochain",
            "-dfilter",
            &self.ranges,
        ]);
        qemu.arg(&self.path)
            .args(shape.map(|size| size.to_string()))
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let mut child = qemu
            .spawn()
            .context("install QEMU 10.1 or later, or set QEMU")?;
        let mut count = 0;
        for line in BufReader::new(child.stderr.take().expect("it is piped")).split(b'\n') {
            count += usize::from(line?.starts_with(b"Trace"));
        }
        ensure!(
            child.wait()?.success() && count > 0,
            "{} is wrong at {}",
            self.path.display(),
            show(shape)
        );
        Ok(count)
    }
}

fn show(shape: Shape) -> String {
    shape.map(|size| size.to_string()).join("x")
}

fn with_commas(number: usize) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", with_commas(number / 1000), number % 1000)
    }
}
