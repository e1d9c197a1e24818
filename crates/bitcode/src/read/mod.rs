//! From records to IR.
//!
//! An [`Outline`] has what all the functions share: the tables, and where everything else is. A
//! [`Reader`] then turns one global or function at a time into ops. It checks only that the records
//! are well formed and that their ids exist. The rules of the IR are for [`inreg_ll::Verifier`].
//!
//! The location of an op is the byte at which its record starts.

mod attributes;
mod calls;
mod constants;
mod control;
mod data_layout;
mod debug;
mod function;
mod globals;
mod memory;
mod module;
mod nodes;
mod operations;
mod outline;
mod types;
mod values;

use inreg_base::{Diagnostic, IdMap};
use inreg_dialects::llvm::{Linkage, LlvmType};
use inreg_ir::{Attr, Body, Context, Name, NamedAttr, Type, Value};
use inreg_ll::{Keys, LocalNames, Phis, Pointers};
use rustc_hash::FxHashMap;

pub(crate) use self::function::{BlockAddress, FunctionTables, Kept};
pub(crate) use self::globals::Extent;
pub use self::module::parse;
pub(crate) use self::module::{Attachments, assemble};
pub(crate) use self::nodes::{NodeCounter, Nodes};
pub(crate) use self::outline::{Global, Outline, Part};
pub(crate) use self::types::TypeTable;
use crate::Result;
use crate::bitstream::Record;

/// How deep types and constants may nest.
const MAX_NESTING: u32 = 10_000;

pub(crate) struct Reader<'o, 'cx> {
    cx: &'cx Context,
    outline: &'o Outline<'o>,
    keys: &'o Keys,
    /// It gets an op for each function and global that is read.
    pub body: Body<'cx>,
    pub names: LocalNames,
    pub phis: Phis,
    pub pointers: Pointers<'cx>,
    /// What the last function has beside its ops.
    pub function: FunctionTables,
    /// The `blockaddress` constants that have been read.
    pub block_addresses: Vec<BlockAddress>,
    /// Present if metadata is decoded. Otherwise the number of a node is its id in the file.
    pub nodes: Option<Nodes<'cx>>,

    values: values::Values,
    progress: function::Progress,
    /// For a record that is read in the middle of another.
    scratch: Record,
    /// For the global that is being read.
    header: Parts,

    // Answers that hold for the whole file.
    type_attrs: IdMap<Type, Attr>,
    linkages: FxHashMap<Linkage, Attr>,
    lists: attributes::Memo,
    calls: calls::Memo,
    debug: debug::Memo,
    operations: operations::Memo,
}

/// The operands and attributes of the op that is being read.
#[derive(Default)]
struct Parts {
    operands: Vec<Value>,
    attrs: Vec<NamedAttr>,
}

impl Parts {
    #[inline]
    fn set(&mut self, name: Name, value: Attr) {
        self.attrs.push(NamedAttr { name, value });
    }

    /// Sets a unit attribute unless `bits` is 0.
    #[inline]
    fn flag(&mut self, name: Name, bits: u64) {
        if bits != 0 {
            self.set(name, Attr::UNIT);
        }
    }
}

impl<'o, 'cx> Reader<'o, 'cx> {
    pub(crate) fn new(cx: &'cx Context, outline: &'o Outline<'o>) -> Self {
        Self {
            cx,
            outline,
            keys: &outline.keys,
            body: Body::new(cx),
            names: LocalNames::default(),
            phis: Phis::default(),
            pointers: Pointers::new(cx, outline.types.has_typed_pointers),
            function: FunctionTables::default(),
            block_addresses: Vec::new(),
            values: values::Values::default(),
            progress: function::Progress::default(),
            nodes: None,
            scratch: Record::default(),
            header: Parts::default(),
            linkages: FxHashMap::default(),
            type_attrs: IdMap::default(),
            lists: attributes::Memo::default(),
            calls: calls::Memo::default(),
            debug: debug::Memo::default(),
            operations: operations::Memo::default(),
        }
    }

    /// Empties the body, and forgets all about its ops.
    pub(crate) fn clear(&mut self) {
        self.body.clear();
        self.names.clear();
        self.phis.clear();
    }

    #[inline]
    fn view(&self, ty: Type) -> LlvmType<'cx> {
        LlvmType::of(self.cx, ty)
    }

    #[inline]
    fn type_attr(&mut self, ty: Type) -> Attr {
        self.type_attrs.get(ty).unwrap_or_else(|| {
            let attr = self.cx.type_attr(ty);
            self.type_attrs.insert(ty, attr);
            attr
        })
    }
}

/// The name of a global, a comdat or a struct, from the record at `offset`.
fn checked_name(cx: &Context, name: &[u8], offset: u32) -> Result<Name> {
    if name.contains(&0) {
        return Err(Diagnostic::new(offset, "a name cannot hold a NUL"));
    }
    Ok(cx.name(name))
}

/// The name for something that has only a number, which no other name can be. The `label` of a
/// `blockaddress` is that of its block's position in the file.
pub(crate) fn numbered_name(cx: &Context, number: u32) -> Name {
    cx.name(format!("\0{number}"))
}
