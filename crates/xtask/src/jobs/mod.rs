//! Every command and form of input, at two sizes, beside the peer where there is one. This shows
//! where inreg gains least, and what grows faster than its input.

mod inputs;

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use clap::Args;

use self::inputs::Input::{self, *};
use crate::measure::{Cost, cost};
use crate::tools;

/// A job's name, its input, inreg's arguments, and the peers' commands.
///
/// `=` stands for inreg's own arguments after `opt`. Commands with `|` between them each read what
/// the one before wrote.
type Job = (&'static str, Input, &'static str, &'static str);

const SCALARS: Input = Printed("scalars.mlir", "mlir-opt");
const NESTS: Input = Printed("nests.mlir", "mlir-opt");
const LAYERS: Input = Printed("layers.mlir", "mlir-opt");
const STRUCT: Input = Bare("struct.ll");

#[rustfmt::skip]
const JOBS: &[Job] = &[
    ("MLIR, no pass", SCALARS, "opt", "mlir-opt"),
    ("mem2reg", SCALARS, "opt --mem2reg", "mlir-opt ="),
    ("sroa", SCALARS, "opt --sroa", "mlir-opt ="),
    ("canonicalize", SCALARS, "opt --canonicalize", "mlir-opt ="),
    ("cse", SCALARS, "opt --cse", "mlir-opt ="),
    ("licm", SCALARS, "opt --loop-invariant-code-motion", "mlir-opt ="),
    ("promote", SCALARS, "opt --promote", "mlir-opt --sroa --mem2reg --canonicalize --cse"),
    ("affine-scalrep", NESTS, "opt --affine-scalrep", "mlir-opt ="),
    ("promote, on nests", NESTS, "opt --promote", "mlir-opt --affine-scalrep --affine-loop-invariant-code-motion --canonicalize --cse"),
    ("register tiling", NESTS, "opt --affine-register-tile", ""),
    ("lower to branches", NESTS, "opt --lower-affine --convert-scf-to-cf", "mlir-opt ="),
    ("lower to llvm", SCALARS, "opt --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts", "mlir-opt ="),
    ("bufferize", LAYERS, "opt --one-shot-bufferize=bufferize-function-boundaries --convert-linalg-to-loops", "mlir-opt ="),
    ("fuse", Printed("chain.mlir", "mlir-opt --linalg-generalize-named-ops"), "opt --linalg-fuse-elementwise-ops", "mlir-opt ="),
    ("generic form", Printed("scalars.mlir", "mlir-opt --mlir-print-op-generic"), "opt --mem2reg --mlir-print-op-generic", "mlir-opt ="),
    ("locations", Printed("scalars.mlir", "mlir-opt --mlir-print-debuginfo"), "opt --mem2reg --mlir-print-debuginfo", "mlir-opt ="),
    ("no module", Bare("scalars.mlir"), "opt --mem2reg", "mlir-opt ="),
    ("unindented", Unindented("scalars.mlir"), "opt --mem2reg", "mlir-opt ="),
    ("nested module", Nested("scalars.mlir"), "opt --mem2reg", "mlir-opt ="),
    ("foreign ops", Bare("foreign.mlir"), "opt --mem2reg --allow-unregistered-dialect", "mlir-opt ="),
    ("foreign syntax", Bare("foreign-custom.mlir"), "opt --mem2reg", ""),
    ("bytecode", Printed("scalars.mlir", "mlir-opt --emit-bytecode"), "opt --mem2reg --emit-bytecode", "mlir-opt ="),
    ("bytecode to text", Printed("scalars.mlir", "mlir-opt --emit-bytecode"), "opt --mem2reg", "mlir-opt ="),
    ("text to bytecode", SCALARS, "opt --mem2reg --emit-bytecode", "mlir-opt ="),
    ("dense weights", DenseWeights, "opt --mem2reg", "mlir-opt ="),
    ("decimal weights", DecimalWeights, "opt --mem2reg", "mlir-opt ="),
    ("resource weights", ResourceWeights, "opt --mem2reg", "mlir-opt ="),
    ("LLVM IR, mem2reg", STRUCT, "opt -S -passes=mem2reg", "opt ="),
    ("LLVM IR, sroa", STRUCT, "opt -S -passes=sroa", "opt ="),
    ("LLVM IR, promote", STRUCT, "opt -S --promote", "opt -S -passes=sroa,early-cse"),
    ("bitcode", Printed("struct.ll", "opt"), "opt -passes=sroa", "opt ="),
    ("bitcode to text", Printed("struct.ll", "opt"), "opt -S -passes=sroa", "opt ="),
    ("text to bitcode", STRUCT, "opt --emit-bitcode -passes=sroa", "opt -passes=sroa"),
    ("globals to bitcode", Bare("globals.ll"), "opt --emit-bitcode -passes=sroa", "opt -passes=sroa"),
    ("explain", SCALARS, "explain", ""),
    ("run", Program, "run", "lli -force-interpreter"),
    ("check", STRUCT, "check --promote", ""),
    ("compile", SCALARS, "compile", "mlir-opt --sroa --mem2reg --test-lower-to-llvm | mlir-translate --mlir-to-llvmir"),
    ("compile layers", LAYERS, "compile --target sme", ""),
];

#[derive(Args)]
pub(crate) struct Jobs {
    /// Only the jobs whose names have this in them
    #[arg(default_value = "")]
    pattern: String,
    /// How many functions the small inputs have. The large ones have ten times as many
    #[arg(long, default_value_t = 500)]
    functions: usize,
    /// How many times to run each
    #[arg(long, default_value_t = 3)]
    runs: usize,
    /// Fail if a job is less than this many times as fast as its peer
    #[arg(long, default_value_t = 2.0)]
    faster: f64,
}

impl Jobs {
    pub(crate) fn run(&self) -> Result<()> {
        let inreg = tools::inreg()?;
        println!(
            "| Job | MB | Large, ms | Large, MB | Growth of time | Faster, small | Faster, large | Less memory |"
        );
        println!("|---|--:|--:|--:|--:|--:|--:|--:|");
        let mut slow = Vec::new();
        for job in JOBS.iter().filter(|job| job.0.contains(&self.pattern)) {
            let small = self.time(&inreg, job, self.functions)?;
            let large = self.time(&inreg, job, 10 * self.functions)?;
            let gains = [&small, &large].map(|timing| timing.ratio(|cost| cost.wall_seconds));
            let show = |ratio: Option<f64>| ratio.map_or(String::new(), |it| format!("{it:.1}x"));
            println!(
                "| {} | {:.1} | {:.0} | {:.0} | {:.1}x | {} | {} | {} |",
                job.0,
                large.bytes as f64 / 1e6,
                large.ours.wall_seconds * 1e3,
                large.ours.peak_megabytes,
                large.ours.wall_seconds / small.ours.wall_seconds,
                show(gains[0]),
                show(gains[1]),
                show(large.ratio(|cost| cost.peak_megabytes)),
            );
            if gains.iter().flatten().any(|&gain| gain < self.faster) {
                slow.push(job.0);
            }
        }
        ensure!(slow.is_empty(), "too slow: {}", slow.join("; "));
        Ok(())
    }

    fn time(&self, inreg: &Path, &(_, input, ours, peers): &Job, count: usize) -> Result<Timing> {
        let scratch = tempfile::tempdir()?;
        let mut file = scratch.path().join("input");
        input.write(count, &mut BufWriter::new(File::create(&file)?))?;
        if let Printed(_, printer) = input {
            let printed = scratch.path().join("printed");
            tools::run(peer(printer)?.arg(&file).stdout(File::create(&printed)?))?;
            file = printed;
        }
        let output = |name: &str| scratch.path().join(name);
        let peers = peers.replace(" =", ours.strip_prefix("opt").unwrap_or_default());
        let mut our_costs = Vec::new();
        let mut their_costs = Vec::new();
        for _ in 0..self.runs.max(1) {
            let mut command = Command::new(inreg);
            command.args(ours.split_whitespace());
            our_costs.push(cost_of(command, &file, &output("ours"))?);
            let mut input = file.clone();
            let mut stages = Vec::new();
            for (index, stage) in peers.split_terminator('|').enumerate() {
                let result = output(&index.to_string());
                stages.push(cost_of(peer(stage)?, &input, &result)?);
                input = result;
            }
            their_costs.extend(stages.into_iter().reduce(Cost::then));
        }
        Ok(Timing {
            bytes: fs::metadata(&file)?.len(),
            ours: Cost::median(&our_costs),
            theirs: (!their_costs.is_empty()).then(|| Cost::median(&their_costs)),
        })
    }
}

struct Timing {
    bytes: u64,
    ours: Cost,
    theirs: Option<Cost>,
}

impl Timing {
    fn ratio(&self, of: fn(Cost) -> f64) -> Option<f64> {
        Some(of(self.theirs?) / of(self.ours))
    }
}

/// A command of LLVM or MLIR, from its words.
fn peer(words: &str) -> Result<Command> {
    let mut words = words.split_whitespace();
    let mut command = Command::new(tools::llvm(words.next().unwrap_or_default())?);
    command.args(words);
    Ok(command)
}

fn cost_of(mut command: Command, input: &Path, output: &Path) -> Result<Cost> {
    let output = File::create(output)?;
    cost(command.arg(input).stdout(output).stderr(Stdio::null()))
}
