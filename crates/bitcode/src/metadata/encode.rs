//! From a node to a record.
//!
//! Text has not been checked against the fields of each kind, so mistakes in it are found here.

use inreg_dialects::llvm::DwarfOperation;
use inreg_ir::{Name, Type};
use inreg_ll::{Environment, Metadata, Node};
use num_bigint::BigInt;
use smallvec::SmallVec;

use super::layouts::{Field, Form, IS_LANGUAGE_NAME, IS_UNSIGNED, LAYOUTS, Layout};
use super::{NodeCodec, Vocabulary, expression};
use crate::codes::metadata;
use crate::numbers::{self, Signedness};

/// An operand of a record, before ids are known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operand<T = Metadata> {
    Number(u64),
    /// The id of some metadata.
    Id(T),
    /// That plus one.
    IdPlusOne(T),
}

impl<T> Operand<T> {
    pub(crate) fn map<U, E>(self, change: impl FnOnce(T) -> Result<U, E>) -> Result<Operand<U>, E> {
        Ok(match self {
            Self::Number(number) => Operand::Number(number),
            Self::Id(target) => Operand::Id(change(target)?),
            Self::IdPlusOne(target) => Operand::IdPlusOne(change(target)?),
        })
    }

    /// What it refers to.
    pub(crate) fn target(self) -> Option<T> {
        match self {
            Self::Number(_) => None,
            Self::Id(target) | Self::IdPlusOne(target) => Some(target),
        }
    }

    /// The operand itself, given the `id` of what it refers to.
    pub(crate) fn number(self, id: impl FnOnce(T) -> u32) -> u64 {
        match self {
            Self::Number(number) => number,
            Self::Id(target) => id(target).into(),
            Self::IdPlusOne(target) => u64::from(id(target)) + 1,
        }
    }
}

/// Which releases the module's own syntax is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    BeforeLlvm19,
    Any,
}

impl Syntax {
    pub(crate) fn of(env: &Environment) -> Self {
        match env.has_typed_pointers || env.has_debug_calls {
            true => Self::BeforeLlvm19,
            false => Self::Any,
        }
    }
}

/// A value for each field of a layout, if the node gives one.
type Values = SmallVec<[Option<Metadata>; 32]>;

/// A record whose fields are being written.
struct Draft<'a> {
    operands: &'a mut Vec<Operand>,
    /// The record's first operand.
    flags: u64,
    /// Where the operand is that later fields share.
    shared: usize,
    /// How many operands there are up to the last that is not at its default.
    needed: usize,
}

impl Draft<'_> {
    fn push(&mut self, operand: Operand, field: &Field) {
        self.operands.push(operand);
        if operand != Operand::Number(field.default) {
            self.needed = self.operands.len();
        }
    }

    fn extend(&mut self, operands: impl IntoIterator<Item = Operand>) {
        self.operands.extend(operands);
        self.needed = self.operands.len();
    }

    fn add_to_shared(&mut self, bits: u64) {
        if let Operand::Number(shared) = &mut self.operands[self.shared]
            && bits != 0
        {
            *shared |= bits;
            self.needed = self.needed.max(self.shared + 1);
        }
    }
}

impl NodeCodec<'_> {
    /// Fills `operands` with those of a node's record, and returns its code. An error is a sentence
    /// about the node.
    pub(crate) fn encode(
        &mut self,
        node: &Node,
        syntax: Syntax,
        operands: &mut Vec<Operand>,
    ) -> Result<u32, String> {
        operands.clear();
        let Some(kind) = node.kind else {
            for operand in &node.operands {
                operands.push(reference(operand.value).ok_or("a tuple has a malformed operand")?);
            }
            return Ok(match node.is_distinct {
                true => metadata::DISTINCT_NODE,
                false => metadata::NODE,
            });
        };
        let Some(index) = self.names.iter().position(|names| names.0 == kind) else {
            return match self.cx.show_name(kind) {
                kind if kind == expression::KIND => self.encode_expression(node, operands),
                kind => Err(format!("bitcode has no node of the kind '!{kind}'")),
            };
        };
        let layout = &LAYOUTS[index];
        let values = self.arrange(node, index)?;
        let mut draft = Draft {
            operands,
            flags: self.first_operand(node, layout, &values),
            shared: 0,
            needed: 1,
        };
        draft.operands.push(Operand::Number(draft.flags));
        for (field, &value) in layout.fields.iter().zip(&values) {
            let value = match field.label {
                "spFlags" if value.is_none() => self.old_subprogram_flags(layout, &values),
                _ => value,
            };
            self.encode_field(layout, field, value, &mut draft)
                .ok_or_else(|| format!("'!{}' has a malformed '{}'", layout.kind, field.label))?;
        }

        // From LLVM 19 on, the annotations of a derived type are only read from a record that has
        // the operand after them too.
        let is_derived = layout.code == metadata::DERIVED_TYPE;
        let fits = |&&length: &&usize| match syntax {
            Syntax::Any if is_derived => draft.needed < length,
            _ => draft.needed <= length,
        };
        if let Some(&length) = layout.earlier_lengths.iter().find(fits) {
            draft.operands.truncate(length);
        }
        Ok(layout.code)
    }

    /// The value that a node gives to each field of its layout.
    fn arrange(&self, node: &Node, index: usize) -> Result<Values, String> {
        let labels = &self.names[index].1;
        let kind = LAYOUTS[index].kind;
        let mut values: Values = SmallVec::from_elem(None, labels.len());
        for operand in &node.operands {
            let label = operand.label;
            let label = label.ok_or_else(|| format!("a field of '!{kind}' has no label"))?;
            let shown = || self.cx.show_name(label);
            let position = labels.iter().position(|&known| known == label);
            let position =
                position.ok_or_else(|| format!("'!{kind}' has no field '{}'", shown()))?;
            if values[position].replace(operand.value).is_some() {
                return Err(format!("'!{kind}' has the field '{}' twice", shown()));
            }
        }
        Ok(values)
    }

    fn first_operand(&mut self, node: &Node, layout: &Layout, values: &[Option<Metadata>]) -> u64 {
        let mut flags = layout.version | u64::from(node.is_distinct);
        for (field, &value) in layout.fields.iter().zip(values) {
            flags |= match (field.form, value) {
                (_, None) | (Form::Size, Some(Metadata::Number(_))) => 0,
                (Form::Size, _) => layout.sizes_are_metadata,
                (Form::Flag(bit), Some(value)) => {
                    bit * self.number(Vocabulary::Boolean, value).unwrap_or(0).min(1)
                }
                _ => 0,
            };
        }
        flags
    }

    fn old_subprogram_flags(
        &mut self,
        layout: &Layout,
        values: &[Option<Metadata>],
    ) -> Option<Metadata> {
        let mut bits = 0;
        for (field, &value) in layout.fields.iter().zip(values) {
            if let Form::OldSubprogramFlag(vocabulary, unit) = field.form {
                let number = value.and_then(|value| self.number(vocabulary, value));
                bits |= unit * (number.unwrap_or(field.default) & 3);
            }
        }
        Some(Metadata::Number(bits.into()))
    }

    /// Fails if the field cannot have the value.
    fn encode_field(
        &mut self,
        layout: &Layout,
        field: &Field,
        value: Option<Metadata>,
        draft: &mut Draft<'_>,
    ) -> Option<()> {
        match (field.form, value) {
            (Form::PackedFields | Form::EnumeratorWidth | Form::Language, _) => {
                draft.shared = draft.operands.len();
                draft.push(Operand::Number(0), field);
                if let Some(language) = value {
                    draft.add_to_shared(self.number(Vocabulary::Language, language)?);
                }
            }
            (Form::Packed { shift, width }, Some(value)) => {
                let bits = self.number(Vocabulary::Boolean, value)?;
                draft.add_to_shared((bits >> width == 0).then_some(bits << shift)?);
            }
            (Form::LanguageName, Some(name)) => {
                draft.add_to_shared(IS_LANGUAGE_NAME | self.number(Vocabulary::LanguageName, name)?)
            }
            (Form::EnumeratorValue, _) => {
                let number = self.big_number(value?)?;
                let signedness = match draft.flags & IS_UNSIGNED {
                    0 => Signedness::Signed,
                    _ => Signedness::Unsigned,
                };
                let width = numbers::width_for(&number, signedness);
                draft.add_to_shared(width.into());
                draft.extend(
                    numbers::encode(&number, width)
                        .into_iter()
                        .map(Operand::Number),
                );
            }
            (Form::WideNumber, _) => {
                let number = self.big_number(value.unwrap_or(Metadata::Number(0)))?;
                let width = numbers::width_for(&number, Signedness::Signed);
                let words = numbers::encode(&number, width);
                let shape = (words.len() as u64) << 32 | u64::from(width);
                draft.extend([shape].into_iter().chain(words).map(Operand::Number));
            }
            (Form::Operands, Some(Metadata::Inline(tuple))) => {
                for operand in Node::of(self.cx, tuple)?.operands {
                    draft.extend([reference(operand.value)?]);
                }
            }
            (Form::Flag(_), Some(value)) => _ = self.number(Vocabulary::Boolean, value)?,
            (Form::OldSubprogramFlag(words, _), Some(value)) => _ = self.number(words, value)?,
            (Form::Flag(_) | Form::OldSubprogramFlag(..) | Form::Packed { .. }, None) => {}
            (Form::LanguageName | Form::Operands, None) => {}
            (Form::Scope, None) => return None,
            (_, None) => draft.push(Operand::Number(field.default), field),
            (form, Some(value)) => {
                let form = match form {
                    Form::Size if draft.flags & layout.sizes_are_metadata != 0 => Form::Bound,
                    Form::Size => Form::Number,
                    other => other,
                };
                draft.push(self.encode_operand(form, value)?, field);
            }
        }
        Some(())
    }

    fn encode_operand(&mut self, form: Form, value: Metadata) -> Option<Operand> {
        let cx = self.cx;
        Some(match (form, value) {
            (Form::Text, Metadata::Text(text)) if cx.bytes(text).is_empty() => Operand::Number(0),
            (Form::Text | Form::OptionalText, Metadata::Text(text)) => {
                Operand::IdPlusOne(Metadata::String(text))
            }
            (Form::Scope, Metadata::Node(_) | Metadata::Inline(_)) => Operand::Id(value),
            (Form::Bound, Metadata::Number(number)) => {
                Operand::IdPlusOne(Metadata::Constant(cx.int_attr(Type::I64, number as i64)))
            }
            (Form::GenericBound, Metadata::Number(number)) => {
                let push = Metadata::Words(cx.name(DwarfOperation::DwOpConsts.keyword()));
                let expression = Node {
                    kind: Some(cx.name(expression::KIND)),
                    ..Node::tuple([push, Metadata::Number((number as u64).into())])
                };
                Operand::IdPlusOne(Metadata::Inline(expression.intern(cx)))
            }
            (Form::Node | Form::Bound | Form::GenericBound, _) => reference(value)?,
            (Form::Number, Metadata::Number(number)) => Operand::Number(number.try_into().ok()?),
            (Form::Signed, Metadata::Number(number)) => {
                Operand::Number(i32::try_from(number).ok()? as u64)
            }
            (Form::OptionalNumber, Metadata::Number(number)) => {
                Operand::Number(u64::from(u32::try_from(number).ok()?) + 1)
            }
            (Form::Words(vocabulary), _) => Operand::Number(self.number(vocabulary, value)?),
            _ => return None,
        })
    }

    fn encode_expression(
        &mut self,
        node: &Node,
        operands: &mut Vec<Operand>,
    ) -> Result<u32, String> {
        operands.push(Operand::Number(
            expression::VERSION | u64::from(node.is_distinct),
        ));
        for operand in &node.operands {
            let number = (self.number(Vocabulary::Operation, operand.value))
                .or_else(|| self.number(Vocabulary::Encoding, operand.value));
            let number = number.ok_or("'!DIExpression' has a malformed operand")?;
            operands.push(Operand::Number(number));
        }
        Ok(metadata::EXPRESSION)
    }

    fn number(&mut self, vocabulary: Vocabulary, value: Metadata) -> Option<u64> {
        let look_up = |words: Name| vocabulary.number(&self.cx.show_name(words));
        match value {
            Metadata::Number(number) => number.try_into().ok(),
            Metadata::Words(words) => {
                *(self.numbers.entry((vocabulary, words))).or_insert_with(|| look_up(words))
            }
            _ => None,
        }
    }

    fn big_number(&self, value: Metadata) -> Option<BigInt> {
        match value {
            Metadata::Number(number) => Some(number.into()),
            Metadata::Words(digits) => numbers::parse(self.cx.bytes(digits)),
            _ => None,
        }
    }
}

/// The operand for a field that may hold any metadata.
fn reference(value: Metadata) -> Option<Operand> {
    match value {
        Metadata::Null => Some(Operand::Number(0)),
        Metadata::Text(_) | Metadata::Number(_) | Metadata::Words(_) => None,
        _ => Some(Operand::IdPlusOne(value)),
    }
}
