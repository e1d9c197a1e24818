//! Short chains of arithmetic on arguments and on constants at the edges of their types, for
//! folding.
//!
//! Many divide by zero or overflow, which ends the comparison. So a module has several functions,
//! each of a few ops.

use crate::Choices;

const FUNCTIONS: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Arith,
    LlvmIr,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Type {
    Int(u32),
    Index,
    Float(u32),
}

const TYPES: [Type; 9] = [
    Type::Int(1),
    Type::Int(8),
    Type::Int(32),
    Type::Int(64),
    Type::Int(128),
    Type::Float(32),
    Type::Float(64),
    Type::Float(16),
    Type::Index,
];

/// An op's name in the arith dialect, in LLVM IR and in the index dialect, or "" where there is
/// none.
type Names = [&'static str; 3];

/// Each with the flags that it may have.
const INT_OPS: &[(Names, &[&str])] = &[
    (["addi", "add", "add"], &["nsw", "nuw"]),
    (["subi", "sub", "sub"], &["nsw", "nuw"]),
    (["muli", "mul", "mul"], &["nsw", "nuw"]),
    (["shli", "shl", "shl"], &["nsw", "nuw"]),
    (["divsi", "sdiv", "divs"], &["exact"]),
    (["divui", "udiv", "divu"], &["exact"]),
    (["shrsi", "ashr", "shrs"], &["exact"]),
    (["shrui", "lshr", "shru"], &["exact"]),
    (["remsi", "srem", "rems"], &[]),
    (["remui", "urem", "remu"], &[]),
    (["andi", "and", "and"], &[]),
    (["ori", "or", "or"], &[]),
    (["xori", "xor", "xor"], &[]),
    (["ceildivsi", "", "ceildivs"], &[]),
    (["ceildivui", "", "ceildivu"], &[]),
    (["floordivsi", "", "floordivs"], &[]),
    (["minsi", "", "mins"], &[]),
    (["minui", "", "minu"], &[]),
    (["maxsi", "", "maxs"], &[]),
    (["maxui", "", "maxu"], &[]),
];

const FLOAT_OPS: [[&str; 2]; 7] = [
    ["addf", "fadd"],
    ["subf", "fsub"],
    ["mulf", "fmul"],
    ["divf", "fdiv"],
    ["remf", "frem"],
    ["maximumf", ""],
    ["minimumf", ""],
];

const INT_TESTS: [&str; 10] = [
    "eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge",
];
const FLOAT_TESTS: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule",
    "une", "uno", "true",
];

struct Writer<'c> {
    choices: &'c mut Choices,
    dialect: Dialect,
    text: String,
    values: Vec<(String, Type)>,
    names: usize,
}

impl AsMut<Choices> for Writer<'_> {
    fn as_mut(&mut self) -> &mut Choices {
        self.choices
    }
}

pub(super) fn generate(choices: &mut Choices, dialect: Dialect) -> String {
    let mut writer = Writer {
        choices,
        dialect,
        text: String::new(),
        values: Vec::new(),
        names: 0,
    };
    Choices::repeat(&mut writer, FUNCTIONS, Writer::function);
    let declare = |&ty: &Type| match (dialect, writer.spell(ty)) {
        (Dialect::Arith, ty) => format!("func.func private @see_{ty}({ty})\n"),
        (Dialect::LlvmIr, ty) => format!("declare void @see_{ty}({ty})\n"),
    };
    String::from_iter(writer.types().iter().map(declare)) + &writer.text
}

impl Writer<'_> {
    fn types(&self) -> &'static [Type] {
        &TYPES[..TYPES.len() - usize::from(self.dialect == Dialect::LlvmIr)]
    }

    fn spell(&self, ty: Type) -> String {
        match (ty, self.dialect) {
            (Type::Int(width), _) => format!("i{width}"),
            (Type::Index, _) => "index".to_owned(),
            (Type::Float(width), Dialect::Arith) => format!("f{width}"),
            (Type::Float(width), Dialect::LlvmIr) => {
                ["half", "float", "double"][width as usize / 32].to_owned()
            }
        }
    }

    /// Adds one of two spellings of an op, and gives its name.
    fn define(&mut self, arith: String, llvm_ir: String) -> String {
        self.names += 1;
        self.text += &format!(
            "  %v{} = {}\n",
            self.names,
            if self.dialect == Dialect::Arith {
                arith
            } else {
                llvm_ir
            }
        );
        format!("%v{}", self.names)
    }

    fn function(&mut self) {
        let mut ty = self.choices.pick(self.types());
        let is_arith = self.dialect == Dialect::Arith;
        let name = self.text.len();
        let spelled = self.spell(ty);
        self.text += &match self.dialect {
            Dialect::Arith => format!("func.func @f{name}(%x: {spelled}, %y: {spelled}) {{\n"),
            Dialect::LlvmIr => format!("define void @f{name}({spelled} %x, {spelled} %y) {{\n"),
        };
        self.values = vec![("%x".to_owned(), ty), ("%y".to_owned(), ty)];
        Choices::repeat(self, 3, |this| {
            let step = this
                .choices
                .weighted::<fn(&mut Self, Type) -> (String, Type)>(&[
                    (6, Self::binary),
                    (4, Self::cast),
                    (2, Self::compare),
                    (1, Self::select),
                ]);
            let value;
            (value, ty) = step(this, ty);
            let spelled = this.spell(ty);
            this.text += &match this.dialect {
                Dialect::Arith => {
                    format!("  func.call @see_{spelled}({value}) : ({spelled}) -> ()\n")
                }
                Dialect::LlvmIr => format!("  call void @see_{spelled}({spelled} {value})\n"),
            };
            this.values.push((value, ty));
        });
        self.text += if is_arith {
            "  return\n}\n"
        } else {
            "  ret void\n}\n"
        };
    }

    fn operand(&mut self, ty: Type) -> String {
        let known = self.choices.any(
            self.values
                .iter()
                .rev()
                .filter(|value| value.1 == ty)
                .map(|value| value.0.clone()),
        );
        known
            .filter(|_| self.choices.chance(40))
            .unwrap_or_else(|| self.constant(ty))
    }

    fn constant(&mut self, ty: Type) -> String {
        let literal = match ty {
            Type::Int(1) => self.choices.pick(&["false", "true"]).to_owned(),
            Type::Int(width) => self.integer(width).to_string(),
            Type::Index => self.integer(64).to_string(),
            // Bits give infinities, NaNs and subnormals a chance.
            Type::Float(width) if self.choices.chance(35) => {
                let bits = self.integer(width);
                let [from, to] = [Type::Int(width), ty].map(|ty| self.spell(ty));
                let operand = self.literal(bits.to_string(), Type::Int(width));
                return self.define(
                    format!("arith.bitcast {operand} : {from} to {to}"),
                    format!("bitcast {from} {operand} to {to}"),
                );
            }
            Type::Float(_) => self
                .choices
                .pick(&[
                    "1.0", "0.0", "-0.0", "3.0", "-0.75", "127.5", "128.0", "-128.5", "256.0",
                    "65504.0",
                ])
                .to_owned(),
        };
        self.literal(literal, ty)
    }

    fn literal(&mut self, literal: String, ty: Type) -> String {
        let suffix = if ty == Type::Int(1) {
            String::new()
        } else {
            format!(" : {}", self.spell(ty))
        };
        if self.dialect == Dialect::LlvmIr {
            literal
        } else {
            self.define(format!("arith.constant {literal}{suffix}"), String::new())
        }
    }

    /// A small number, or one near a power of two.
    fn integer(&mut self, width: u32) -> i128 {
        let power = match self.choices.below(4) {
            0 | 1 => 0,
            2 => 1 << (width - 1),
            _ => 1i128 << self.choices.below(width as usize),
        };
        power.wrapping_add(self.choices.pick(&[0, 1, -1, 2, 3, -2, 7, -7])) << (128 - width)
            >> (128 - width)
    }

    fn binary(&mut self, ty: Type) -> (String, Type) {
        let operands = format!("{}, {}", self.operand(ty), self.operand(ty));
        let spelled = self.spell(ty);
        let column = usize::from(self.dialect == Dialect::LlvmIr);
        if let Type::Float(_) = ty {
            let [arith, llvm] = self
                .choices
                .any(FLOAT_OPS.into_iter().filter(|op| !op[column].is_empty()))
                .unwrap_or_default();
            return (
                self.define(
                    format!("arith.{arith} {operands} : {spelled}"),
                    format!("{llvm} {spelled} {operands}"),
                ),
                ty,
            );
        }
        let ops = INT_OPS
            .iter()
            .copied()
            .filter(|op| !op.0[column].is_empty());
        let ([arith, llvm, index], flags) = self.choices.any(ops).unwrap_or_default();
        let flag = self
            .choices
            .any(flags)
            .filter(|_| self.choices.chance(25))
            .copied()
            .unwrap_or("");
        let mlir = match flag {
            _ if ty == Type::Index && !index.is_empty() && self.choices.chance(50) => {
                format!("index.{index} {operands}")
            }
            "nsw" | "nuw" => format!("arith.{arith} {operands} overflow<{flag}> : {spelled}"),
            _ => format!("arith.{arith} {operands} {flag} : {spelled}"),
        };
        (
            self.define(mlir, format!("{llvm} {flag} {spelled} {operands}")),
            ty,
        )
    }

    fn compare(&mut self, ty: Type) -> (String, Type) {
        let operands = format!("{}, {}", self.operand(ty), self.operand(ty));
        let spelled = self.spell(ty);
        let (letter, tests) = if let Type::Float(_) = ty {
            ('f', &FLOAT_TESTS[..])
        } else {
            ('i', &INT_TESTS[..])
        };
        let test = self.choices.pick(tests);
        let mlir = format!("arith.cmp{letter} {test}, {operands} : {spelled}");
        (
            self.define(mlir, format!("{letter}cmp {test} {spelled} {operands}")),
            Type::Int(1),
        )
    }

    fn select(&mut self, ty: Type) -> (String, Type) {
        let flag = self.operand(Type::Int(1));
        let yes = self.operand(ty);
        let no = self.operand(ty);
        let spelled = self.spell(ty);
        let mlir = format!("arith.select {flag}, {yes}, {no} : {spelled}");
        (
            self.define(
                mlir,
                format!("select i1 {flag}, {spelled} {yes}, {spelled} {no}"),
            ),
            ty,
        )
    }

    fn cast(&mut self, from: Type) -> (String, Type) {
        // Often back to the type of the arguments.
        let to = if self.choices.chance(40) {
            self.values[0].1
        } else {
            self.choices.pick(self.types())
        };
        let names: &[[&str; 2]] = match (from, to) {
            (Type::Int(from), Type::Int(to)) if from < to => {
                &[["extsi", "sext"], ["extui", "zext"]]
            }
            (Type::Int(from), Type::Int(to)) if from > to => &[["trunci", "trunc"]],
            (Type::Float(from), Type::Float(to)) if from < to => &[["extf", "fpext"]],
            (Type::Float(from), Type::Float(to)) if from > to => &[["truncf", "fptrunc"]],
            (Type::Int(_), Type::Float(_)) => &[["sitofp", "sitofp"], ["uitofp", "uitofp"]],
            (Type::Float(_), Type::Int(_)) => &[["fptosi", "fptosi"], ["fptoui", "fptoui"]],
            (Type::Int(_), Type::Index) | (Type::Index, Type::Int(_)) => {
                &[["index_cast", ""], ["index_castui", ""]]
            }
            _ => return self.binary(from),
        };
        let [arith, llvm] = self.choices.pick(names);
        let operand = self.operand(from);
        let [a, b] = [from, to].map(|ty| self.spell(ty));
        (
            self.define(
                format!("arith.{arith} {operand} : {a} to {b}"),
                format!("{llvm} {a} {operand} to {b}"),
            ),
            to,
        )
    }
}
