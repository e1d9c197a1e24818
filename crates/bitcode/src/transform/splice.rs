//! Puts new function bodies into a file.
//!
//! | Part of the file | What becomes of it |
//! |---|---|
//! | Tables of types, attributes and names | They are copied, with what the bodies need added |
//! | Globals, constants and metadata | They are copied. A `blockaddress` follows its block |
//! | ThinLTO summary and the module's hash | They describe the old bodies, so they are dropped |
//! | Offsets of the bodies, order of uses | They are optional, and are dropped |
//! | Symbol table for linkers | It is dropped if a declaration is added. Linkers then build one |

use std::borrow::Cow;
use std::io::Write;

use inreg_base::TransformError;
use inreg_ir::Context;

use crate::Result;
use crate::bitstream::{BlockSpan, Record, Stream, Writer};
use crate::codes::{block, constant, types};
use crate::container::{self, Ending};
use crate::read::{Outline, Part, numbered_name};
use crate::write::{Numbering, Records, TABLE_BLOCKS};

/// `bodies` has the blocks of all the functions, in order.
pub(super) fn splice(
    cx: &Context,
    outline: &Outline<'_>,
    numbering: &Numbering<'_>,
    bodies: &[&[u8]],
    out: &mut dyn Write,
) -> Result<(), TransformError> {
    let Outline {
        stream, container, ..
    } = outline;
    let mut writer = Writer::top_level(&stream.info);
    writer.copy_words(container::MAGIC);
    if let Some(span) = container.identification {
        writer.copy_block(stream.data, span);
    }
    writer.enter_with_width(block::MODULE, container.module.width);
    let mut missing = TABLE_BLOCKS.to_vec();
    for part in &outline.parts {
        match *part {
            Part::Records(ref bits) => writer.copy_bits(stream.data, bits.clone()),
            Part::Block(span) => {
                missing.retain(|&id| id != span.id);
                write_block(cx, outline, numbering, span, &mut writer)?;
            }
        }
    }
    for id in missing {
        numbering.write_table(id, &mut writer)?;
    }

    let mut strings = Cow::Borrowed(&stream.data[container.strings.clone()]);
    let mut symbol_table = container.symbol_table.map(|span| (stream.data, span));
    if numbering.has_new_declarations() {
        symbol_table = None;
        numbering.write_declarations(strings.to_mut(), &mut writer);
    }
    let ending = Ending {
        strings: &strings,
        symbol_table,
        wrapper: container.wrapper,
    };
    container::finish(writer, bodies, ending, out)
}

fn write_block(
    cx: &Context,
    outline: &Outline<'_>,
    numbering: &Numbering<'_>,
    span: BlockSpan,
    writer: &mut Writer<'_>,
) -> Result<()> {
    let stream = &outline.stream;
    match span.id {
        block::VALUE_NAMES | block::USE_LISTS => {}
        block::THIN_LTO_SUMMARY | block::FULL_LTO_SUMMARY => {}
        block::CONSTANTS if !numbering.blocks.is_empty() => {
            // [type, function, block]
            let follow_block = |record: &mut Record| {
                let function = outline.global_with_id(record.get(1))?.name;
                let label = numbered_name(cx, record.get(2) as u32);
                *record.operands.get_mut(2)? = (*numbering.blocks.get(&(function, label))?).into();
                Some(())
            };
            let edit = Edit {
                code: constant::BLOCK_ADDRESS,
                change: &follow_block,
            };
            edit_block(stream, span, Some(edit), &Records::default(), writer)?;
        }
        id if TABLE_BLOCKS.contains(&id) => numbering.additions(id, |additions| {
            let count_types = |record: &mut Record| {
                record.operands = vec![numbering.type_count().into()];
                Some(())
            };
            let edit = (id == block::TYPES).then_some(Edit {
                code: types::COUNT,
                change: &count_types,
            });
            if additions.is_empty() {
                writer.copy_block(stream.data, span);
                return Ok(());
            }
            edit_block(stream, span, edit, additions, writer)
        })?,
        _ => writer.copy_block(stream.data, span),
    }
    Ok(())
}

/// A change to the records of one code. It fails on one that is malformed.
struct Edit<'a> {
    code: u32,
    change: &'a dyn Fn(&mut Record) -> Option<()>,
}

/// Copies a block that has no blob, with some records changed and some added at its end.
fn edit_block(
    stream: &Stream<'_>,
    span: BlockSpan,
    edit: Option<Edit<'_>>,
    additions: &Records,
    writer: &mut Writer<'_>,
) -> Result<()> {
    writer.enter_with_width(span.id, span.width);
    let mut cursor = stream.enter(span);
    let mut record = Record::default();
    let mut copied = span.start * 8;
    while let Some(code) = cursor.next_code()? {
        let Some(edit) = edit.as_ref().filter(|edit| edit.code == code) else {
            cursor.skip_operands()?;
            continue;
        };
        cursor.read_operands(code, &mut record)?;
        (edit.change)(&mut record).ok_or_else(|| record.error("this record is malformed"))?;
        writer.copy_bits(stream.data, copied..cursor.entry_start());
        writer.record(code, &record.operands);
        copied = cursor.position();
    }
    writer.copy_bits(stream.data, copied..cursor.entry_start());
    additions.write(writer);
    writer.exit();
    Ok(())
}
