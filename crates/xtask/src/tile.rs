//! The run time of the nests in `bench/loops` after register tiling, against LLVM's `-O3` alone and
//! with Polly. All three are linked into one program, which calls them in turn.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::tools::{self, llvm, run};

const TILING: [&str; 3] = ["--promote", "--affine-register-tile", "--promote"];
/// Each memref becomes one pointer.
const LOWERING: [&str; 8] = [
    "--lower-affine",
    "--convert-scf-to-cf",
    "--finalize-memref-to-llvm",
    "--convert-func-to-llvm=use-bare-ptr-memref-call-conv",
    "--convert-arith-to-llvm",
    "--convert-cf-to-llvm",
    "--convert-ub-to-llvm",
    "--reconcile-unrealized-casts",
];

#[derive(Args)]
pub(crate) struct Tile {
    /// Leave `llvm.noalias` off the arrays, so that the tiled nests test for overlap
    #[arg(long)]
    may_alias: bool,
}

/// A way to optimize a kernel, which is also its function's name in `driver.c`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Version {
    Plain,
    Tiled,
    Polly,
}

impl Tile {
    pub(crate) fn run(&self) -> Result<()> {
        let inreg = tools::inreg()?;
        let folder = tools::root().join("bench/loops");
        let mut kernels = fs::read_dir(&folder)?
            .map(|entry| Ok(entry?.path()))
            .collect::<Result<Vec<_>>>()?;
        kernels.retain(|path| {
            path.extension()
                .is_some_and(|extension| extension == "mlir")
        });
        kernels.sort();
        println!("| Kernel | `-O3`, ms | Faster with inreg | With Polly |\n|---|--:|--:|--:|");
        for kernel in kernels {
            let scratch = tempfile::tempdir()?;
            let program = scratch.path().join("program");
            let mut link = Command::new(llvm("clang")?);
            link.arg("-O1")
                .arg(folder.join("driver.c"))
                .arg("-o")
                .arg(&program);
            for version in [Version::Plain, Version::Tiled, Version::Polly] {
                link.arg(self.compile(&inreg, &kernel, version, scratch.path())?);
            }
            run(&mut link)?;
            let output = Command::new(&program).output()?;
            let name = kernel.file_stem().context("a kernel has a name")?.display();
            ensure!(
                output.status.success(),
                "{name}: the tiled nest gives other bits"
            );
            let seconds: Vec<f64> = String::from_utf8(output.stdout)?
                .lines()
                .map(str::parse)
                .collect::<Result<_, _>>()?;
            let [plain, tiled, polly] = seconds[..].try_into()?;
            println!(
                "| {name} | {:.2} | {:.2}x | {:.2}x |",
                plain * 1000.0,
                plain / tiled,
                plain / polly
            );
        }
        Ok(())
    }

    /// Gives the object file of one version of a kernel.
    fn compile(
        &self,
        inreg: &Path,
        kernel: &Path,
        version: Version,
        scratch: &Path,
    ) -> Result<PathBuf> {
        let name = format!("{version:?}").to_lowercase();
        let [mlir, lowered, ir, object] = ["mlir", "llvm.mlir", "ll", "o"]
            .map(|extension| scratch.join(format!("{name}.{extension}")));
        let mut text = fs::read_to_string(kernel)?.replace("@kernel", &format!("@{name}"));
        if self.may_alias {
            text = text.replace(" {llvm.noalias}", "");
        }
        fs::write(&mlir, text)?;
        if version == Version::Tiled {
            run(Command::new(inreg)
                .arg("opt")
                .args(TILING)
                .arg(&mlir)
                .arg("-o")
                .arg(&mlir))?;
        }
        run(Command::new(llvm("mlir-opt")?)
            .args(LOWERING)
            .arg(&mlir)
            .arg("-o")
            .arg(&lowered))?;
        run(Command::new(llvm("mlir-translate")?)
            .arg("--mlir-to-llvmir")
            .arg(&lowered)
            .arg("-o")
            .arg(&ir))?;
        let mut clang = Command::new(llvm("clang")?);
        clang.args([
            "-c",
            "-O3",
            "-march=native",
            "-ffp-contract=off",
            "-Wno-override-module",
        ]);
        if version == Version::Polly {
            clang.args(["-mllvm", "-polly"]);
        }
        run(clang.arg(&ir).arg("-o").arg(&object))?;
        Ok(object)
    }
}
