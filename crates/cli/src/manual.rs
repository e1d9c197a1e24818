//! `inreg completions` and `inreg man`, which are made from the definitions of the flags and the
//! table of passes.

use std::path::Path;

use clap::{Arg, ArgAction, Command};
use clap_complete::Shell;
use clap_mangen::Man;

use crate::arguments::COMMANDS_WITH_PASSES;
use crate::failure::Failure;
use crate::output;

fn pipeline_flags() -> [Arg; 2] {
    ["passes", "pass-pipeline"].map(|name| {
        Arg::new(name)
            .long(name)
            .value_name("PIPELINE")
            .help("Run these passes")
    })
}

pub(crate) fn completions(mut cli: Command, shell: Shell) -> Result<(), Failure> {
    let flag = |pass: &inreg_api::PassInfo| {
        Arg::new(pass.name)
            .long(pass.name)
            .help(pass.summary)
            .action(ArgAction::SetTrue)
    };
    for name in COMMANDS_WITH_PASSES {
        cli = cli.mut_subcommand(name, |command| {
            command
                .args(inreg_api::passes().map(flag))
                .args(pipeline_flags())
        });
    }
    // The generator panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut cli, "inreg", &mut script);
    output::write(Path::new("-"), |out| out.write_all(&script))
}

/// One page, with a section for each command.
pub(crate) fn man(cli: Command) -> Result<(), Failure> {
    let mut cli = cli.disable_help_subcommand(true);
    cli.build();
    output::write(Path::new("-"), |out| {
        let page = Man::new(cli.clone());
        page.render_title(out)?;
        page.render_name_section(out)?;
        page.render_synopsis_section(out)?;
        page.render_options_section(out)?;
        for command in cli.get_subcommands() {
            let page = Man::new(command.clone());
            let mut text = Vec::new();
            page.render_description_section(&mut text)?;
            page.render_synopsis_section(&mut text)?;
            page.render_options_section(&mut text)?;
            let text = String::from_utf8_lossy(&text)
                .replace(".SH DESCRIPTION\n", "")
                .replace(".SH ", ".SS ");
            write!(
                out,
                ".SH \"INREG {}\"\n{text}",
                command.get_name().to_uppercase()
            )?;
        }
        writeln!(
            out,
            ".SH PASSES\nEach is a flag of {}.",
            COMMANDS_WITH_PASSES.join(", ")
        )?;
        writeln!(
            out,
            "They can also be listed, as \\-passes=A,B or \\-\\-pass\\-pipeline='builtin.module(A,B)'."
        )?;
        for pass in inreg_api::passes() {
            writeln!(
                out,
                ".TP\n\\fB\\-\\-{}\\fR\n{}",
                pass.name.replace('-', "\\-"),
                pass.summary
            )?;
        }
        writeln!(
            out,
            ".SH \"EXIT STATUS\"\n0 for success; 1 for bad input, a failed check or a failed tool; 2 for wrong usage."
        )
    })
}
