//! The inputs of the jobs, at any size. Most are copies of a function in `bench/jobs`.

use std::fs;
use std::io::Write;

use anyhow::Result;

use crate::tools;

/// How many bytes of weights stand for one function.
const WEIGHTS_PER_FUNCTION: usize = 4096;

#[derive(Clone, Copy)]
pub(super) enum Input {
    /// Copies of the function in this file, with no module written around them.
    Bare(&'static str),
    /// Those, as this command of a peer prints them.
    Printed(&'static str, &'static str),
    /// Those, in a module that does not indent them.
    Unindented(&'static str),
    /// Those, in a `gpu.module` in a module.
    Nested(&'static str),
    /// Copies of `struct.ll`, and a `main` that calls each.
    Program,
    /// One constant in hexadecimal.
    DenseWeights,
    /// One constant, as a list of numbers.
    DecimalWeights,
    /// One constant, whose data is in the file's resources.
    ResourceWeights,
}

impl Input {
    /// The text is never held whole: a child process would be charged with our peak of memory.
    pub(super) fn write(self, count: usize, out: &mut dyn Write) -> Result<()> {
        let elements = count * WEIGHTS_PER_FUNCTION / 4;
        let ty = format!("tensor<{elements}xf32>");
        let start = format!("func.func @f() -> {ty} {{\n  %w = arith.constant");
        let end = format!(": {ty}\n  return %w : {ty}\n}}");
        match self {
            Self::Bare(file) | Self::Printed(file, _) => copies(file, count, str::to_owned, out)?,
            Self::Unindented(file) => {
                writeln!(out, "module {{")?;
                copies(file, count, |line| line.trim_start().to_owned(), out)?;
                writeln!(out, "}}")?;
            }
            Self::Nested(file) => {
                writeln!(out, "module {{\n  gpu.module @device {{")?;
                copies(file, count, |line| format!("    {line}"), out)?;
                writeln!(out, "  }}\n}}")?;
            }
            Self::Program => {
                copies("struct.ll", count, str::to_owned, out)?;
                writeln!(out, "@data = global [64 x i32] zeroinitializer")?;
                writeln!(out, "define i32 @main() {{")?;
                for number in 0..count {
                    writeln!(out, "  call i32 @f{number}(ptr @data, i32 64)")?;
                }
                writeln!(out, "  ret i32 0\n}}")?;
            }
            Self::DenseWeights => {
                write!(out, "{start} dense<\"0x")?;
                weights(elements, out)?;
                writeln!(out, "\"> {end}")?;
            }
            Self::DecimalWeights => {
                write!(out, "{start} dense<[0.0")?;
                (1..elements)
                    .try_for_each(|index| write!(out, ", {:.6e}", (index as f32).sin()))?;
                writeln!(out, "]> {end}")?;
            }
            Self::ResourceWeights => {
                writeln!(out, "{start} dense_resource<w> {end}")?;
                write!(
                    out,
                    "{{-#\n  dialect_resources: {{ builtin: {{ w: \"0x04000000"
                )?;
                weights(elements, out)?;
                writeln!(out, "\" }} }}\n#-}}")?;
            }
        }
        Ok(out.flush()?)
    }
}

fn copies(file: &str, count: usize, indent: fn(&str) -> String, out: &mut dyn Write) -> Result<()> {
    let function = fs::read_to_string(tools::root().join("bench/jobs").join(file))?;
    let function = String::from_iter(function.lines().map(|line| indent(line) + "\n"));
    for number in 0..count {
        write!(out, "{}", function.replace("NUMBER", &number.to_string()))?;
    }
    Ok(())
}

fn weights(count: usize, out: &mut dyn Write) -> Result<()> {
    Ok((0..count).try_for_each(|index| write!(out, "{:06X}3F", index % 0xFF_FFFF))?)
}
