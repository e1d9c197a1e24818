//! From a record to a node.

use inreg_dialects::Enum;
use inreg_ir::{AttrKind, Type};
use inreg_ll::{Metadata, Node, Operand};
use num_bigint::BigInt;

use super::layouts::{Field, Form, IS_LANGUAGE_NAME, IS_UNSIGNED, LAYOUTS, Layout};
use super::{NodeCodec, Vocabulary, expression};
use crate::Result;
use crate::bitstream::{Fields, Record};
use crate::codes::metadata;
use crate::numbers::{self, Signedness};

/// Gives what an id stands for, if it is one.
pub(crate) type Resolve<'a> = &'a dyn Fn(u64) -> Option<Metadata>;

/// A record whose fields are being read.
struct Source<'a> {
    layout: &'a Layout,
    fields: Fields<'a>,
    resolve: Resolve<'a>,
    /// The record's first operand.
    flags: u64,
    /// An operand that later fields depend on.
    shared: u64,
}

impl NodeCodec<'_> {
    pub(crate) fn decode(&mut self, record: &Record, resolve: Resolve<'_>) -> Result<Node> {
        let mut fields = record.fields();
        if let metadata::NODE | metadata::DISTINCT_NODE = record.code {
            return Ok(Node {
                is_distinct: record.code == metadata::DISTINCT_NODE,
                ..tuple(fields, resolve)?
            });
        }
        if record.code == metadata::EXPRESSION {
            return self.decode_expression(record);
        }
        let index = LAYOUTS.iter().position(|each| each.code == record.code);
        let index = index.ok_or_else(|| record.unknown("metadata"))?;
        let layout = &LAYOUTS[index];
        let flags = fields.next()?;
        if flags & layout.version != layout.version {
            return Err(record.error(format!("this {} is older than LLVM 14's", layout.kind)));
        }
        let mut source = Source {
            layout,
            fields,
            resolve,
            flags,
            shared: 0,
        };
        let mut operands = smallvec::SmallVec::<[Operand; 16]>::new();
        for (position, field) in layout.fields.iter().enumerate() {
            if let Some(value) = self.decode_field(field, &mut source)? {
                let label = Some(self.names[index].1[position]);
                operands.push(Operand { label, value });
            }
        }
        if !source.fields.is_empty() {
            let message = format!("this {} has more fields than LLVM 22's", layout.kind);
            return Err(record.error(message));
        }
        Ok(Node {
            is_distinct: flags & 1 == 1,
            kind: Some(self.names[index].0),
            operands: operands.to_vec(),
        })
    }

    /// The value of a field, unless the text would leave it out.
    fn decode_field(&mut self, field: &Field, source: &mut Source<'_>) -> Result<Option<Metadata>> {
        let Source {
            fields,
            resolve,
            flags,
            shared,
            ..
        } = source;
        let mut next = || fields.rest.split_off_first().copied();
        let mut next = || next().unwrap_or(field.default);
        Ok(match field.form {
            Form::Flag(bit) => (*flags & bit != 0).then(|| self.words(Vocabulary::Boolean, 1)),
            Form::PackedFields | Form::EnumeratorWidth | Form::Unused => {
                *shared = next();
                None
            }
            Form::Packed { shift, width } => (*shared != 0).then(|| {
                let bits = *shared >> shift & ((1 << width) - 1);
                match width {
                    1 => self.words(Vocabulary::Boolean, bits),
                    _ => Metadata::Number(bits.into()),
                }
            }),
            Form::Language => {
                *shared = next();
                (*shared < IS_LANGUAGE_NAME).then(|| self.words(Vocabulary::Language, *shared))
            }
            Form::LanguageName => (shared.checked_sub(IS_LANGUAGE_NAME))
                .map(|name| self.words(Vocabulary::LanguageName, name)),
            Form::EnumeratorValue => {
                let signedness = match *flags & IS_UNSIGNED {
                    0 => Signedness::Signed,
                    _ => Signedness::Unsigned,
                };
                let width = numbers::check_width(*shared, fields)?;
                let count = fields.rest.len() as u64;
                Some(self.wide_number(numbers::read(fields, count, width, signedness)?))
            }
            Form::WideNumber => {
                let shape = next();
                let width = numbers::check_width(shape & 0xFFFF_FFFF, fields)?;
                let number = numbers::read(fields, shape >> 32, width, Signedness::Unsigned)?;
                (number != BigInt::ZERO).then(|| self.wide_number(number))
            }
            Form::Operands => {
                let rest = std::mem::take(&mut fields.rest);
                let node = tuple(Fields { rest, ..*fields }, *resolve)?;
                (!rest.is_empty()).then(|| Metadata::Inline(node.intern(self.cx)))
            }
            Form::OldSubprogramFlag(..) => None,
            _ => match next() {
                operand if operand == field.default && !field.is_required => None,
                operand => Some(self.decode_operand(field, operand, source)?),
            },
        })
    }

    /// The value of a field that is one operand.
    fn decode_operand(
        &mut self,
        field: &Field,
        operand: u64,
        source: &Source<'_>,
    ) -> Result<Metadata> {
        let reference = |id_plus_one| reference(id_plus_one, &source.fields, source.resolve);
        let is_size_metadata = source.flags & source.layout.sizes_are_metadata != 0;
        Ok(match field.form {
            Form::Node | Form::GenericBound => reference(operand)?,
            Form::Scope => reference(operand.saturating_add(1))?,
            Form::Text | Form::OptionalText => match reference(operand)? {
                Metadata::Null => Metadata::Text(self.cx.name("")),
                Metadata::String(text) => Metadata::Text(text),
                _ => {
                    let message = format!("the '{}' of this node is not a string", field.label);
                    return Err(source.fields.error(message));
                }
            },
            Form::Size if !is_size_metadata => Metadata::Number(operand.into()),
            Form::Bound | Form::Size => {
                let bound = reference(operand)?;
                match (self.as_i64(bound), field.form) {
                    (Some(size), Form::Size) => Metadata::Number((size as u64).into()),
                    (Some(number), _) => Metadata::Number(number.into()),
                    (None, _) => bound,
                }
            }
            Form::Signed => Metadata::Number((operand as i32).into()),
            Form::OptionalNumber => Metadata::Number(i128::from(operand) - 1),
            Form::Words(vocabulary) => self.words(vocabulary, operand),
            _ => Metadata::Number(operand.into()),
        })
    }

    fn decode_expression(&mut self, record: &Record) -> Result<Node> {
        let mut values = Vec::new();
        for (operation, arguments) in expression::operations(record)? {
            values.push(self.words(Vocabulary::Operation, operation.number() as u64));
            values.extend(arguments.iter().map(|&each| Metadata::Number(each.into())));
        }
        Ok(Node {
            is_distinct: record.get(0) & 1 == 1,
            kind: Some(self.cx.name(expression::KIND)),
            ..Node::tuple(values)
        })
    }

    fn words(&mut self, vocabulary: Vocabulary, number: u64) -> Metadata {
        let spell = || match vocabulary.spell(number) {
            Some(words) => Metadata::Words(self.cx.name(words)),
            None => Metadata::Number(number.into()),
        };
        *self.words.entry((vocabulary, number)).or_insert_with(spell)
    }

    fn as_i64(&self, metadata: Metadata) -> Option<i64> {
        let Metadata::Constant(constant) = metadata else {
            return None;
        };
        match self.cx.attr(constant) {
            AttrKind::Int { ty, value } if ty == Type::I64 => Some(value),
            _ => None,
        }
    }

    fn wide_number(&self, number: BigInt) -> Metadata {
        match i128::try_from(&number) {
            Ok(number) => Metadata::Number(number),
            Err(_) => Metadata::Words(self.cx.name(number.to_string())),
        }
    }
}

fn reference(id_plus_one: u64, fields: &Fields<'_>, resolve: Resolve<'_>) -> Result<Metadata> {
    match id_plus_one.checked_sub(1) {
        None => Ok(Metadata::Null),
        Some(id) => resolve(id).ok_or_else(|| fields.undefined("metadata", id)),
    }
}

fn tuple(fields: Fields<'_>, resolve: Resolve<'_>) -> Result<Node> {
    let operands =
        (fields.rest.iter()).map(|&id| reference(id, &fields, resolve).map(Operand::from));
    Ok(Node {
        operands: operands.collect::<Result<_>>()?,
        ..Node::default()
    })
}
