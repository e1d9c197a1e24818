//! The reader. `file` finds the entries of the tables, `entries` decodes them on demand, and `ops`
//! builds a body.

mod attrs;
mod cursor;
mod entries;
mod file;
mod head;
mod llvm_attrs;
mod op_attrs;
mod ops;
mod resources;
mod templates;
mod types;

use inreg_base::Diagnostic;
use inreg_ir::{Body, Context, Location, Resources};

pub(crate) use self::cursor::Cursor;
pub use self::entries::Decoding;
pub(crate) use self::entries::{Decoder, Input, Tables};
pub(crate) use self::file::{File, RawTable, RawTables};
pub(crate) use self::head::Head;
pub(crate) use self::ops::{Extent, Origins, Reader};

/// Reads a whole file on this thread. The body is not verified, and the blobs are not copied.
pub fn read<'s, 'cx>(
    cx: &'cx Context,
    bytes: &'s [u8],
) -> Result<(Body<'cx>, Resources<'s>), Diagnostic> {
    let input = Input::new(cx, File::open(bytes)?, Tables::Dropped, Decoding::Full);
    Ok((whole_body(&input)?, input.file.resources))
}

/// The location of each op, in the order of their offsets. Unlike [`read`], this passes over what
/// other dialects have encoded in their own way.
pub fn locations(cx: &Context, bytes: &[u8]) -> Result<Vec<Location>, Diagnostic> {
    let body = whole_body(&Input::new(
        cx,
        File::open(bytes)?,
        Tables::Copied,
        Decoding::Full,
    ))?;
    let all = body.walk_all().map(|op| body.location(op));
    Ok(all.filter(|location| location.attr.is_some()).collect())
}

fn whole_body<'cx>(input: &Input<'_, 'cx>) -> Result<Body<'cx>, Diagnostic> {
    let mut reader = Reader::new(input);
    reader.read_file(Extent::Everything)?;
    Ok(reader.body)
}
