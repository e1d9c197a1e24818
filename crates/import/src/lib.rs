//! Writes a dialect file from the output of `llvm-tblgen --dump-json`.
//!
//! TableGen holds much of its meaning as fragments of C++. The importer recognizes the common
//! ones, and errs on the side of saying less: a constraint that it cannot read admits anything, an
//! op whose effects it cannot read may do anything, and an op whose format it cannot read has
//! none, so that its custom form is kept as text. The result is loaded before it is returned.

#![forbid(unsafe_code)]

mod constraints;
mod declaration;
mod enums;
mod format;
mod ops;
mod records;
mod roles;
mod schemas;
mod traits;

use std::collections::BTreeMap;

use inreg_base::{Diagnostic, did_you_mean};
use inreg_ir::Context;

use self::declaration::Declaration;
use self::enums::Enums;
use self::records::{Record, Records};

/// The longest input. Its parsed form takes about ten times as much memory.
const LONGEST_INPUT: usize = 64 << 20;
/// How many declarations the loader may refuse before the import fails.
const MOST_REFUSALS: usize = 100;

/// What [`import_dialect`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ImportedDialect {
    /// The name of the dialect.
    pub name: String,
    /// The dialect file.
    pub text: String,
    /// How many ops the dialect has.
    pub op_count: usize,
    /// What the file does not describe in full.
    pub gaps: Vec<ImportGap>,
    /// The other dialects that have ops among the records.
    pub other_dialects: Vec<String>,
}

/// An op, type or attribute whose custom form will be kept as text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ImportGap {
    /// Its name as MLIR spells it, such as `emitc.for` or `!emitc.array`.
    pub name: String,
    /// Why, such as "its syntax is written in C++".
    pub reason: String,
}

/// Writes a dialect file from the output of `llvm-tblgen --dump-json`.
///
/// `name` chooses among the dialects that the records define. By default it is the one with the
/// most ops.
///
/// # Errors
/// If `json` is not such output, or defines no op of the dialect.
pub fn import_dialect(json: &[u8], name: Option<&str>) -> Result<ImportedDialect, Diagnostic> {
    if json.len() > LONGEST_INPUT {
        let message = format!("the records take more than {} MiB", LONGEST_INPUT >> 20);
        return Err(Diagnostic::new(0, message));
    }
    let records = Records::parse(json)?;
    let mut ops_by_dialect = BTreeMap::<&str, Vec<Record<'_>>>::new();
    for op in records.instances_of("Op") {
        let dialect = op
            .record("opDialect")
            .map_or("", |dialect| dialect.text("name"));
        ops_by_dialect.entry(dialect).or_default().push(op);
    }
    let name = choose_dialect(&ops_by_dialect, name)?;
    let mut ops = ops_by_dialect[name].clone();
    ops.sort_by_key(|op| op.text("opName"));

    let (text, declarations) = Importer::new(&records, name, &ops).write_loadable_file(&ops)?;
    Ok(ImportedDialect {
        name: name.to_owned(),
        text,
        op_count: ops.len(),
        gaps: declarations
            .iter()
            .filter_map(|declaration| declaration.gap(name))
            .collect(),
        other_dialects: ops_by_dialect
            .keys()
            .filter(|&&other| other != name)
            .map(|&other| other.to_owned())
            .collect(),
    })
}

fn choose_dialect<'a>(
    ops_by_dialect: &BTreeMap<&'a str, Vec<Record<'_>>>,
    wanted: Option<&str>,
) -> Result<&'a str, Diagnostic> {
    let names = || ops_by_dialect.keys().copied();
    let found = match wanted {
        Some(wanted) => names().find(|&name| name == wanted).ok_or_else(|| {
            format!(
                "the records define no op of '{wanted}'{}",
                did_you_mean(wanted, names())
            )
        }),
        None => names()
            .max_by_key(|name| ops_by_dialect[name].len())
            .ok_or_else(|| {
                "the records define no op\nDump the file that defines the ops, such as `FooOps.td`."
                    .to_owned()
            }),
    };
    match found {
        Ok(name) if records::is_identifier(name) && !name.contains('.') => Ok(name),
        Ok(name) => Err(Diagnostic::unlocated(format!(
            "{name:?} is not the name of a dialect"
        ))),
        Err(message) => Err(Diagnostic::unlocated(message)),
    }
}

/// What the translation of one dialect has to remember.
struct Importer<'a> {
    dialect: &'a str,
    /// The built-in dialects, whose types and attributes the file may name.
    built_in: Context,
    /// The names of the dialect's ops, by the names of their C++ classes.
    op_names: BTreeMap<&'a str, &'a str>,
    /// The types and attributes of every dialect among the records.
    schemas: Vec<Record<'a>>,
    /// Those of this dialect that have been declared, by the names of their records.
    declared: Vec<&'a str>,
    /// Those that the loader has refused, by their labels, each with the reason.
    refused: BTreeMap<String, String>,
    enums: Enums<'a>,
}

impl<'a> Importer<'a> {
    fn new(records: &'a Records, dialect: &'a str, ops: &[Record<'a>]) -> Self {
        Self {
            dialect,
            built_in: inreg_dialects::context(),
            op_names: ops
                .iter()
                .map(|op| (op.op_class(), op.text("opName")))
                .collect(),
            schemas: records.instances_of("AttrOrTypeDef").collect(),
            declared: Vec::new(),
            refused: BTreeMap::new(),
            enums: Enums::new(records),
        }
    }

    fn declarations(&mut self, ops: &[Record<'a>]) -> Vec<Declaration> {
        let mut declarations = self.schemas();
        declarations.extend(ops.iter().map(|&op| self.op(op)));
        declarations
    }

    /// Writes the file, and takes out of it whatever the loader refuses. The loader is stricter
    /// than MLIR about formats that are ambiguous.
    fn write_loadable_file(
        mut self,
        ops: &[Record<'a>],
    ) -> Result<(String, Vec<Declaration>), Diagnostic> {
        let mut declarations = self.declarations(ops);
        for _ in 0..MOST_REFUSALS {
            let (text, starts) = self.write_file(&declarations);
            let mut cx = inreg_dialects::context();
            cx.retire_dialect(self.dialect);
            let loaded = cx.load_checked_dialect(text.clone());
            let mistakes = match &loaded {
                Ok(loaded) => inreg_mlir::format_mistakes(&mut cx, loaded),
                Err(mistake) => vec![mistake.clone()],
            };
            if mistakes.is_empty() {
                return Ok((text, declarations));
            }
            for mistake in mistakes {
                let reason = mistake.message();
                let following = starts.partition_point(|&start| start <= mistake.offset() as usize);
                let Some(declaration) = following
                    .checked_sub(1)
                    .map(|index| &mut declarations[index])
                else {
                    return Err(Diagnostic::unlocated(format!(
                        "the dialect cannot be declared: {reason}"
                    )));
                };
                if !declaration.is_op() {
                    // Others may name it, so all are written anew.
                    self.refused
                        .insert(declaration.label(self.dialect), reason.to_owned());
                    declarations = self.declarations(ops);
                } else if loaded.is_ok() {
                    declaration.refuse_syntax(reason);
                } else {
                    declaration.leave_out(reason);
                }
            }
        }
        Err(Diagnostic::unlocated(format!(
            "more than {MOST_REFUSALS} of the records cannot be declared"
        )))
    }

    /// The text, and where each declaration starts in it.
    fn write_file(&self, declarations: &[Declaration]) -> (String, Vec<usize>) {
        let lacks_an_op = declarations.iter().any(Declaration::is_missing_op);
        let extent = if lacks_an_op {
            "partial"
        } else {
            "partial-types"
        };
        let mut text = format!(
            "// Written by `inreg import-dialect`. A role in a comment is a guess: check it before you use it.\n\
             inreg-ops 1\ndialect {} {extent}\n",
            self.dialect
        );
        self.enums.write(&mut text);
        let mut starts = Vec::new();
        for declaration in declarations {
            text.push('\n');
            starts.push(text.len());
            declaration.write(&mut text);
        }
        (text, starts)
    }
}
