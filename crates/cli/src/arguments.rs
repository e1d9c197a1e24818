//! What `clap` cannot do for us: passes are flags whose order matters, and the peers take `-flag`
//! and `--flag=true` for `--flag`.

use std::ffi::OsString;
use std::fmt::Write;

use clap::Command;
use inreg_api::did_you_mean;
use inreg_api::{PassOption, Pipeline, passes};

use crate::failure::Failure;

/// Flags whose value is a whole pipeline.
const PIPELINE_FLAGS: [&str; 3] = ["passes", "pass-pipeline", "p"];

pub(crate) const COMMANDS_WITH_PASSES: [&str; 3] = ["opt", "explain", "check"];

/// Ends the help of those commands with the list of passes.
pub(crate) fn with_pass_help(cli: Command) -> Command {
    cli.mut_subcommands(
        |command| match COMMANDS_WITH_PASSES.contains(&command.get_name()) {
            true => command.after_help(pass_help()),
            false => command,
        },
    )
}

fn pass_help() -> String {
    let mut help = String::from(
        "Passes, as --NAME, --NAME=OPTION=VALUE, -passes=A,B or --pass-pipeline='builtin.module(A,B)':\n",
    );
    for pass in passes() {
        _ = writeln!(help, "  --{:<28} {}", pass.name, pass.summary);
        for option in pass.options() {
            _ = writeln!(help, "      {:<26} {}", option.name, option.summary);
        }
    }
    help + "A pass's option is also a flag, such as --register-budget=8, which sets it for every pass.\n"
}

/// Takes the passes out of a command line, and gives every other long flag two dashes.
pub(crate) fn separate_passes(
    cli: &Command,
    mut words: impl Iterator<Item = OsString>,
) -> Result<(Vec<OsString>, Pipeline), Failure> {
    let (mut kept, mut pipeline): (Vec<OsString>, _) =
        (words.by_ref().take(2).collect(), Pipeline::default());
    let takes_passes = |command: &&Command| COMMANDS_WITH_PASSES.contains(&command.get_name());
    let Some(command) = kept
        .get(1)
        .and_then(|name| cli.find_subcommand(name))
        .filter(takes_passes)
    else {
        kept.extend(words);
        return Ok((kept, pipeline));
    };
    let mut options = Vec::new();
    while let Some(word) = words.next() {
        let Some(flag) = word
            .to_str()
            .and_then(|word| word.strip_prefix("--").or_else(|| word.strip_prefix('-')))
        else {
            kept.push(word);
            continue;
        };
        let (name, value) = flag
            .split_once('=')
            .map_or((flag, None), |(name, value)| (name, Some(value)));
        let is_long = |arg: &&clap::Arg| {
            arg.get_long() == Some(name)
                || arg.get_all_aliases().is_some_and(|all| all.contains(&name))
        };
        let short = command
            .get_arguments()
            .find(|arg| arg.get_short().is_some_and(|short| name.starts_with(short)));
        let text = if PIPELINE_FLAGS.contains(&name) {
            let next = || words.next().map(|word| word.to_string_lossy().into_owned());
            value
                .map(str::to_owned)
                .or_else(next)
                .ok_or_else(|| Failure::Usage(format!("'-{name}' needs a list of passes")))?
        } else if passes().any(|pass| pass.name == name) {
            format!("{name}{{{}}}", value.unwrap_or_default())
        } else if let Some(arg) = command
            .get_arguments()
            .find(is_long)
            .or(short.filter(|_| name.len() == 1))
        {
            // The value of a switch is optional, and never in the next word.
            let is_switch = !arg.get_action().takes_values() || arg.is_require_equals_set();
            match value.filter(|_| is_switch) {
                _ if name.len() == 1 => kept.push(word.clone()),
                Some("true" | "1") => kept.push(format!("--{name}").into()),
                Some("false" | "0") => {}
                _ => kept.push(format!("--{flag}").into()),
            }
            // Its value may look like a flag.
            let takes_next = value.is_none() && !is_switch;
            kept.extend(takes_next.then(|| words.next()).flatten());
            continue;
        } else if let Some(option) = pass_options().find(|option| option.name == name) {
            // An option that is not a switch may have its value in the next word.
            let next = || {
                words
                    .next()
                    .map(|word| word.to_string_lossy().into_owned())
                    .unwrap_or_default()
            };
            let value = value
                .or(option.is_switch.then_some("true"))
                .map_or_else(next, str::to_owned);
            options.push((option.name, value));
            continue;
        } else if matches!(flag, "" | "h" | "help" | "V" | "version") {
            let ends_flags = word == "--";
            kept.push(if flag.len() > 1 {
                format!("--{flag}").into()
            } else {
                word
            });
            kept.extend(words.by_ref().take(if ends_flags { usize::MAX } else { 0 }));
            continue;
        } else {
            return Err(unknown_flag(command, name));
        };
        pipeline.append(
            text.parse()
                .map_err(|error: inreg_api::PipelineError| Failure::Usage(error.to_string()))?,
        );
    }
    // The default pass must be in place before its options are set.
    if pipeline.is_empty() && command.get_name() == "explain" {
        pipeline = "promote".parse().expect("the table has this pass");
    }
    for (name, value) in options {
        pipeline
            .set_option(name, &value)
            .map_err(|error| Failure::Usage(error.to_string()))?;
    }
    Ok((kept, pipeline))
}

fn pass_options() -> impl Iterator<Item = PassOption> {
    passes().flat_map(|pass| pass.options())
}

fn unknown_flag(command: &Command, name: &str) -> Failure {
    let names: Vec<&str> = passes().map(|pass| pass.name).collect();
    let flags = command
        .get_arguments()
        .filter_map(clap::Arg::get_long)
        .chain(pass_options().map(|option| option.name));
    let suggestion = did_you_mean(
        name,
        flags.chain(names.iter().copied()).chain(PIPELINE_FLAGS),
    );
    Failure::Usage(format!(
        "there is no flag or pass '{name}'{suggestion}\nThe passes are: {}\n`inreg {} --help` lists the flags.",
        names.join(", "),
        command.get_name()
    ))
}
