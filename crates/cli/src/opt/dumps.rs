//! `--mlir-print-ir-before` and its kin.
//!
//! Functions go through all the passes one at a time, so there is never a whole module between two
//! passes. Each dump is therefore a run of its own, with the passes up to that point.

use clap::Args;
use inreg_api::ir::Context;
use inreg_api::{Format, Language, Options, PassInfo, Pipeline};

use crate::failure::{Failure, say};

#[derive(Args)]
pub(super) struct Dumps {
    /// Show the code before each of these passes
    #[arg(long, visible_alias = "print-before", value_name = "PASSES")]
    mlir_print_ir_before: Vec<Pipeline>,
    /// Show the code after each of these passes
    #[arg(long, visible_alias = "print-after", value_name = "PASSES")]
    mlir_print_ir_after: Vec<Pipeline>,
    /// Show the code before every pass
    #[arg(long, visible_alias = "print-before-all")]
    mlir_print_ir_before_all: bool,
    /// Show the code after every pass
    #[arg(long, visible_alias = "print-after-all")]
    mlir_print_ir_after_all: bool,
    /// Changes nothing: the whole module is always shown
    #[arg(long, alias = "print-module-scope")]
    mlir_print_ir_module_scope: bool,
}

impl Dumps {
    /// The steps of `--promote` are no passes of the pipeline, and showing nothing for them would
    /// mislead.
    pub(super) fn check(&self, pipeline: &Pipeline) -> Result<(), Failure> {
        let runs = |name: &str| pipeline.passes().any(|pass| pass.name == name);
        let mut named = self
            .mlir_print_ir_before
            .iter()
            .chain(&self.mlir_print_ir_after)
            .flat_map(Pipeline::passes);
        match named.find(|pass| pass.in_promote() && runs("promote") && !runs(pass.name)) {
            Some(pass) => Err(Failure::Usage(format!(
                "the code cannot be shown inside --promote\nName 'promote', or run --{} as a pass of its own.",
                pass.name
            ))),
            None => Ok(()),
        }
    }

    /// Writes the dumps to standard error, as far as the passes succeed. The real run says why one
    /// does not.
    pub(super) fn show(&self, cx: &Context, text: &[u8], pipeline: &Pipeline, options: &Options) {
        let names = |lists: &[Pipeline], pass: &PassInfo| {
            lists
                .iter()
                .flat_map(Pipeline::passes)
                .any(|named| named.name == pass.name)
        };
        for (index, pass) in pipeline.passes().enumerate() {
            let before = (self.mlir_print_ir_before_all || names(&self.mlir_print_ir_before, pass))
                .then_some(("Before", index));
            let after = (self.mlir_print_ir_after_all || names(&self.mlir_print_ir_after, pass))
                .then_some(("After", index + 1));
            for (when, count) in before.into_iter().chain(after) {
                let mut start = pipeline.clone();
                start.truncate(count);
                let mut options = options.clone();
                options.format = Some(Format::Text);
                let Ok(done) = inreg_api::optimize(cx, text, &start, &options) else {
                    return;
                };
                let title = format!("IR Dump {when} {} ({})", pass.title, pass.name);
                let code = String::from_utf8_lossy(&done.text);
                say(
                    &match options.language.unwrap_or_else(|| Language::detect(text)) {
                        Language::LlvmIr => format!("; *** {title} ***\n{code}"),
                        _ => format!("// -----// {title} //----- //\n{code}"),
                    },
                );
            }
        }
    }
}
