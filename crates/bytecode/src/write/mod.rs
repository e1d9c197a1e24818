//! The writer. `ops` encodes a body, and asks `tables` for the number of all that it refers to.

mod alias_domains;
mod attrs;
mod bytes;
mod file;
mod header;
mod ops;
mod tables;
mod types;

use std::io::Write;

use inreg_base::{Diagnostic, TransformError};
use inreg_ir::{Attr, Body, Location, Name, OpKind, Resources};
use inreg_mlir::Source;

use self::alias_domains::AliasDomains;
pub(crate) use self::bytes::{Put, Rope, fill};
pub(crate) use self::header::Registration;
pub(crate) use self::ops::{Encoding, NUMBER_GAP, Numbering, OpWriter, Reference};
pub(crate) use self::tables::{Item, Tables};
use crate::encoding::{OWN_PRODUCER, version};
use crate::llvm;
use crate::read::Origins;

/// Writes a whole module, which must be valid, on this thread. An op with no location of its own
/// gets its place in `source`, if that has a name. Nothing is written if the input is at fault.
pub fn write(
    body: &Body<'_>,
    resources: &Resources<'_>,
    source: &Source<'_>,
    out: &mut dyn Write,
) -> Result<(), TransformError> {
    let cx = body.cx();
    let layouts = llvm::Layouts::new(cx);
    let mut writer = OpWriter::new(Immediate {
        tables: Tables::new(cx, &layouts, resources),
        source,
        file: (!source.name().is_empty()).then(|| cx.name(source.name())),
    });
    writer.numbering.tables.alias_domains = AliasDomains::of(body);
    let encoding = writer.encode(body, &Origins::new(version::LATEST), 0)?;
    let mut ops = Rope::default();
    ops.tail.flagged(encoding.op_count as u64, false);
    ops.push(encoding.bytes);
    let tables = &mut writer.numbering.tables;
    let file = tables.finish(OWN_PRODUCER.as_bytes(), ops, resources);
    tables.check(Location::NOWHERE.offset)?;
    Ok(file.write_to(out)?)
}

/// Numbers each item when it is first met.
struct Immediate<'a> {
    tables: Tables<'a>,
    source: &'a Source<'a>,
    file: Option<Name>,
}

impl Numbering for Immediate<'_> {
    fn reference(&mut self, item: Item) -> Reference {
        Reference::Known(self.tables.number(item))
    }

    fn location(&mut self, location: Location) -> Result<Reference, Diagnostic> {
        Ok(match (location.attr, self.file) {
            (None, Some(file)) => {
                let (line, column) = self.source.locate(location.offset);
                Reference::Known(self.tables.point(file, line, column))
            }
            (attr, _) => self.reference(Item::Attr(attr.unwrap_or(Attr::UNKNOWN_LOCATION))),
        })
    }

    fn registration(&self, _: OpKind) -> Option<Registration> {
        None
    }

    fn check(&mut self, offset: u32) -> Result<(), Diagnostic> {
        self.tables.check(offset)
    }
}
