//! An input on which two versions differ: as a report shows it, and as a file that can be replayed.

use inreg_base::Diagnostic;
use inreg_ir::{FloatKind, Module};
use serde_json::{Value, json};

use super::changes::Changes;
use super::inputs::{Input, Start};
use super::judge::{Finding, Judgement};
use super::outcome::{Conditions, Outcome, Subject};
use super::snapshot::{Snapshot, Target};
use super::variables::Variables;
use super::{CheckOptions, Difference};
use crate::cell::Cell;
use crate::choices::{Choice, Site, Space};
use crate::layout::Scalar;
use crate::length::VectorLength;
use crate::memory::{Origin, Zones};
use crate::program::Program;
use crate::run::{Ending, RunOptions};
use crate::show::{show_list, show_place, show_scalar, show_symbol, show_value};

/// How many of the inputs in memory a report lists.
const SHOWN_CHOICES: usize = 12;
/// It changes when the same numbers come to mean another input.
const FORMAT: u64 = 1;

impl Subject<'_> {
    /// The report of a run, if the versions differ in it.
    pub(super) fn describe(&self, judgement: Judgement, run: u32) -> Option<Difference> {
        let Judgement {
            finding: Finding::Difference(mismatch, stop),
            input,
            ..
        } = judgement
        else {
            return None;
        };
        let (program, function) = self.before;
        let (start, choices) = Start::new(self, &input).ok()?;
        let argument = |(index, argument)| {
            let global = start.globals.iter().find(|global| global.0 == index);
            let value = global.map_or_else(
                || show_value(program, &start.memory, argument),
                |global| show_symbol(program.name(global.1)),
            );
            format!(
                "{} = {value}",
                program.body.cx().show_type(argument.layout.ty)
            )
        };
        let shown = input.given.iter().filter(|choice| match choice.site.space {
            Space::Arguments => false,
            Space::Open { .. } => choice.bits != 0,
            _ => true,
        });
        let mut state = Vec::from_iter(
            shown
                .clone()
                .take(SHOWN_CHOICES)
                .map(|choice| show_choice(program, choices.zones, choice)),
        );
        if let more @ 1.. = shown.count() - state.len() {
            state.push(format!("and {more} more"));
        }
        Some(Difference {
            run,
            vector_length: input.length,
            inputs: start
                .arguments
                .iter()
                .enumerate()
                .filter(|_| !self.is_main)
                .map(argument)
                .collect(),
            state,
            stop,
            replay: Some(format!("{:#}\n", self.write(&input, &start))),
            ..Difference::new(program.name(function), self.options.seed, mismatch)
        })
    }

    fn write(&self, input: &Input, start: &Start) -> Value {
        let (program, function) = self.before;
        let choice = |&Choice { site, scalar, bits }| {
            let (space, which) = match site.space {
                Space::Arguments => ("arguments", json!(0)),
                Space::Open { epoch } => ("memory", json!(epoch)),
                Space::Results { call } => ("results", json!(call)),
                Space::Variable(symbol) => ("variable", json!(program.name(symbol))),
                Space::Buffer(number) => ("buffer", json!(number)),
            };
            let kind = match scalar {
                Scalar::Pointer(_) => "pointer",
                Scalar::Int(_) => "integer",
                Scalar::Float(_) => "float",
            };
            json!({"in": space, "of": which, "offset": site.offset, "kind": kind, "width": scalar.width(), "bits": bits})
        };
        json!({
            "format": FORMAT,
            "function": program.name(function),
            "run": input.run,
            "seed": input.seed,
            "salt": input.salt,
            "room": input.room,
            "calls": input.calls,
            "aliasing": self.options.aliasing,
            "vector_length": input.length.map(VectorLength::bits),
            "unaliased": Vec::from_iter(self.parameters.iter().map(|(_, parameter)| parameter.is_exclusive)),
            "globals": Vec::from_iter(start.globals.iter().map(|&(index, symbol)| json!([index, program.name(symbol)]))),
            "variables": Vec::from_iter(input.variables.iter().map(|&symbol| program.name(symbol))),
            "values": Vec::from_iter(input.given.iter().map(choice)),
        })
    }
}

fn show_choice(
    program: &Program<'_>,
    zones: Zones,
    &Choice { site, scalar, bits }: &Choice,
) -> String {
    let place = match site.space {
        Space::Arguments => format!("argument {}", site.offset / 8),
        Space::Open { epoch: 0 } => zones.show(site.offset).unwrap_or_default(),
        Space::Open { epoch } => format!(
            "{} after call {epoch}",
            zones.show(site.offset).unwrap_or_default()
        ),
        Space::Results { call } if call <= u32::MAX.into() => format!("the result of call {call}"),
        Space::Results { .. } => "the result of a call that only reads".to_owned(),
        Space::Variable(symbol) => {
            show_place(&show_symbol(program.name(symbol)), site.offset as i64)
        }
        Space::Buffer(number) => show_place(&format!("buffer {number}"), site.offset as i64),
    };
    let ty = match scalar {
        Scalar::Int(width) => format!("i{width}"),
        Scalar::Float(kind) => kind.name().to_owned(),
        Scalar::Pointer(_) => "ptr".to_owned(),
    };
    let value = zones
        .show(bits)
        .filter(|_| scalar.width() == zones.pointer_bits);
    format!(
        "{place}: {ty} = {}",
        value.unwrap_or_else(|| show_scalar(scalar, &[Cell::new(bits)]))
    )
}

/// The input in a file, or nothing if that is malformed.
fn read(program: &Program<'_>, file: &Value) -> Option<Input> {
    let small = |name| u32::try_from(file[name].as_u64()?).ok();
    let mut given = Vec::new();
    for value in file["values"].as_array()? {
        let which = &value["of"];
        let space = match value["in"].as_str()? {
            "arguments" => Space::Arguments,
            "memory" => Space::Open {
                epoch: which.as_u64()?.try_into().ok()?,
            },
            "results" => Space::Results {
                call: which.as_u64()?,
            },
            "buffer" => Space::Buffer(which.as_u64()?.try_into().ok()?),
            "variable" => Space::Variable(program.named(which.as_str()?)?),
            _ => return None,
        };
        let width = value["width"]
            .as_u64()
            .filter(|width| (1..=64).contains(width))? as u32;
        let scalar = match (value["kind"].as_str()?, width) {
            ("pointer", _) => Scalar::Pointer(width),
            ("float", 32) => Scalar::Float(FloatKind::F32),
            ("float", 64) => Scalar::Float(FloatKind::F64),
            _ => Scalar::Int(width),
        };
        let site = Site {
            space,
            offset: value["offset"].as_u64()?,
        };
        given.push(Choice {
            site,
            scalar,
            bits: value["bits"].as_u64()?,
        });
    }
    let variable = |name: &Value| {
        program
            .named(name.as_str()?)
            .filter(|&symbol| program.is_variable(symbol))
    };
    let global = |pair: &Value| Some((pair[0].as_u64()? as usize, variable(&pair[1])?));
    Some(Input {
        run: small("run")?,
        seed: file["seed"].as_u64()?,
        salt: file["salt"].as_u64()?,
        room: small("room")?.into(),
        calls: small("calls").filter(|&calls| calls <= 16)?,
        length: small("vector_length").and_then(VectorLength::from_bits),
        variables: file["variables"]
            .as_array()?
            .iter()
            .filter_map(variable)
            .collect(),
        globals: Some(
            file["globals"]
                .as_array()?
                .iter()
                .map(global)
                .collect::<Option<_>>()?,
        ),
        given,
    })
}

/// Runs a function of a verified module on the input in [`Difference::replay`]. It gives the lines
/// that tell what the run did, and how it ended. Only the limits and the interrupt of `options` apply.
///
/// # Errors
/// If `input` is no such text, or is not for this module. The error has no location.
pub fn replay(
    module: &Module<'_>,
    input: &str,
    options: &RunOptions,
) -> Result<(Vec<String>, Ending), Diagnostic> {
    let program = Program::new(module)?;
    let malformed = || {
        Diagnostic::unlocated(
            "the input to replay is not one that `inreg check` saved for this module",
        )
    };
    let file = serde_json::from_str::<Value>(input)
        .ok()
        .filter(|file| file["format"] == FORMAT)
        .ok_or_else(malformed)?;
    let name = file["function"].as_str().ok_or_else(malformed)?;
    let function = program
        .functions()
        .find(|&symbol| program.name(symbol) == name);
    let function = function.ok_or_else(|| {
        Diagnostic::unlocated(format!(
            "the file defines no function '{}'",
            show_symbol(name)
        ))
    })?;
    let input = read(&program, &file).ok_or_else(malformed)?;
    let check = CheckOptions {
        limits: options.limits,
        interrupt: options.interrupt.clone(),
        aliasing: file["aliasing"] == true,
        ..CheckOptions::default()
    };
    let variables = Variables::of(
        &program,
        &program,
        &Changes::between(&program, &program, true).in_data,
    );
    let mut subject = Subject::new(
        [(&program, function); 2],
        &check,
        &variables,
        Default::default(),
    );
    for (index, (_, parameter)) in subject.parameters.iter_mut().enumerate() {
        parameter.is_exclusive = file["unaliased"][index] == true;
    }
    let (start, mut choices) = Start::new(&subject, &input)
        .map_err(|fault| fault.at(program.offset(function)).diagnostic)?;
    let conditions = Conditions {
        steps: options.limits.steps,
        ..Conditions::default()
    };
    let outcome = subject.observe(&input, &start, &mut choices, conditions);
    options.interrupt.check()?;
    Ok(tell(&program, choices.zones, outcome))
}

fn tell(program: &Program<'_>, zones: Zones, outcome: Outcome) -> (Vec<String>, Ending) {
    let mut lines = Vec::new();
    for event in &outcome.calls.events {
        lines.extend(show_memory(program, zones, &event.snapshot));
        lines.push(event.show());
    }
    let accesses = outcome.volatile.accesses.iter();
    lines.extend(accesses.map(|access| {
        format!(
            "volatile: {}",
            super::judge::show_access(program, zones, Some(access))
        )
    }));
    for (stream, text) in ["output", "error output"].into_iter().zip(&outcome.output) {
        lines.extend(
            text.split_inclusive(|&byte| byte == b'\n')
                .map(|line| format!("{stream}: \"{}\"", line.escape_ascii())),
        );
    }
    let ending = match outcome.ending {
        Ok(snapshot) => {
            lines.extend(show_memory(program, zones, &snapshot));
            Ending::Returned(
                snapshot.roots[..outcome.results]
                    .iter()
                    .map(|root| format!("{}: {}", root.name, root.text))
                    .collect(),
            )
        }
        Err(stop) => Ending::Stopped(stop),
    };
    (lines, ending)
}

/// The bytes of a snapshot, eight to a line. Rows of zeros are left out of whole allocations.
fn show_memory(program: &Program<'_>, zones: Zones, snapshot: &Snapshot) -> Vec<String> {
    let show_row = |bytes: Vec<Option<Cell>>, target: Option<&Target>| match target {
        Some(target) => snapshot.show_target(target),
        None => show_list(
            bytes
                .into_iter()
                .map(|byte| byte.map_or("-".to_owned(), super::refinement::show_byte)),
        ),
    };
    let mut lines = Vec::new();
    for word in &snapshot.words {
        let row = show_row(
            word.patch.new.map(|byte| Some(byte?.cell())).into(),
            word.targets.get(&0),
        );
        lines.push(format!(
            "{}: {row}",
            zones.show(word.patch.site.offset).unwrap_or_default()
        ));
    }
    let is_function =
        |origin| matches!(origin, Origin::Symbol(symbol) if program.signature(symbol).is_some());
    for object in snapshot
        .objects
        .iter()
        .filter(|object| !object.is_constant && !is_function(object.origin))
    {
        for start in (0..object.bytes.len()).step_by(8) {
            let bytes = Vec::from_iter(
                (start..object.bytes.len().min(start + 8))
                    .map(|at| Some(object.bytes.word(at, 1, false))),
            );
            if bytes.iter().any(|&byte| byte != Some(Cell::ZERO)) {
                lines.push(format!(
                    "{}: {}",
                    show_place(&object.name, start as i64),
                    show_row(bytes, object.targets.get(&start))
                ));
            }
        }
    }
    lines
}
