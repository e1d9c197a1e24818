//! Gives each string, op name, attribute, type and set of properties its number, and encodes it.
//!
//! The tables start empty, or as those of an input. New entries are numbered in the order of their
//! first use, after the entries that they refer to.

use inreg_base::{Diagnostic, IdMap, recurse};
use inreg_ir::{
    Attr, AttrKind, Context, Location, Name, OpKind, ResourceOwner, Resources, Type, TypeKind,
};
use rustc_hash::FxHashMap;

use super::alias_domains::AliasDomains;
use super::bytes::{Put, Rope};
use crate::encoding::version;
use crate::properties::{Layouts, Storage};
use crate::read::{Input, RawTables};
use crate::{llvm, value_of};

/// Aliases let a short text stand for an exponentially long one, and bytecode has none.
const MOST_TEXT: usize = 400 << 20;

/// Something that an op refers to by number.
#[derive(Clone, Copy)]
pub(crate) enum Item {
    Attr(Attr),
    Type(Type),
    OpName(OpKind),
    /// The properties of a registered op, as a dictionary.
    Properties(OpKind, Attr),
    /// Those of an unregistered one, which are any one attribute.
    PropertyAttr(Attr),
}

/// The new attributes or types.
#[derive(Default)]
pub(super) struct Entries<'a> {
    /// The dialect of each, and its size with a flag that says that it is not text.
    pub(super) sizes: Vec<(u32, u64)>,
    pub(super) data: Rope<'a>,
}

/// An entry that is being encoded.
#[derive(Default)]
pub(super) struct Encoded<'a> {
    pub(super) bytes: Vec<u8>,
    /// What follows the bytes, and may be long.
    pub(super) blob: &'a [u8],
}

pub(crate) struct Tables<'a> {
    pub(super) cx: &'a Context,
    /// The entries that come before the new ones.
    pub(super) old: RawTables<'a>,
    pub(super) strings: Vec<Name>,
    /// The string that names each new dialect.
    pub(super) dialects: Vec<u32>,
    /// The dialect of each new op name, and its string with a flag that says that it is registered.
    pub(super) op_names: Vec<(u32, u64)>,
    pub(super) attrs: Entries<'a>,
    pub(super) types: Entries<'a>,
    pub(super) properties: Vec<u8>,
    pub(super) property_count: usize,
    /// The keys that `dense_resource` names, but that the resources lack.
    pub(super) elided_resources: Vec<Name>,
    pub(super) llvm: &'a llvm::Layouts<'a>,
    pub(super) alias_domains: AliasDomains,
    /// The first thing that could not be encoded. Numbers mean nothing once it is set.
    pub(super) failure: Option<String>,
    string_numbers: FxHashMap<Name, u32>,
    dialect_numbers: FxHashMap<&'a [u8], u32>,
    op_name_numbers: FxHashMap<OpKind, u32>,
    attr_numbers: IdMap<Attr, u32>,
    /// Those of strings and small integers, whose ids are not dense.
    leaf_numbers: FxHashMap<Attr, u32>,
    type_numbers: FxHashMap<Type, u32>,
    property_numbers: FxHashMap<(Option<OpKind>, Attr), u32>,
    layouts: Layouts,
    resource_handles: FxHashMap<Name, u32>,
    resource_count: usize,
    text_room: usize,
}

impl<'a> Tables<'a> {
    /// Empty tables, for a file that will have these resources.
    pub(crate) fn new(
        cx: &'a Context,
        llvm: &'a llvm::Layouts<'a>,
        resources: &Resources<'_>,
    ) -> Self {
        let mut resource_handles = FxHashMap::default();
        let mut resource_count = 0;
        let builtin = ResourceOwner::builtin();
        for group in &resources.groups {
            if group.owner == builtin {
                for ((key, _), handle) in group.entries.iter().zip(resource_count as u32..) {
                    resource_handles.entry(cx.name(key)).or_insert(handle);
                }
            }
            if matches!(group.owner, ResourceOwner::Dialect(_)) {
                resource_count += group.entries.len();
            }
        }
        Self {
            cx,
            old: RawTables::default(),
            strings: Vec::new(),
            dialects: Vec::new(),
            op_names: Vec::new(),
            attrs: Entries::default(),
            types: Entries::default(),
            properties: Vec::new(),
            property_count: 0,
            elided_resources: Vec::new(),
            llvm,
            alias_domains: AliasDomains::default(),
            failure: None,
            string_numbers: FxHashMap::default(),
            dialect_numbers: FxHashMap::default(),
            op_name_numbers: FxHashMap::default(),
            attr_numbers: IdMap::default(),
            leaf_numbers: FxHashMap::default(),
            type_numbers: FxHashMap::default(),
            property_numbers: FxHashMap::default(),
            layouts: Layouts::new(version::LATEST),
            resource_handles,
            resource_count,
            text_room: MOST_TEXT,
        }
    }

    /// Starts with the tables of an input, of which nothing more will be decoded.
    pub(crate) fn extending(input: &'a Input<'_, '_>, llvm: &'a llvm::Layouts<'a>) -> Self {
        let file = &input.file;
        let mut tables = Self::new(input.cx, llvm, &file.resources);
        tables.old = file.raw;
        for (&name, number) in file.dialects.iter().zip(0..) {
            // A file that lists a long name many times must not make this slow.
            let name = file.string(name);
            if name.len() < 256 {
                tables.dialect_numbers.entry(name).or_insert(number);
            }
        }
        tables.type_numbers.extend(input.decoded_types());
        // To encode a string or a small number again costs less than to index them all. Others may
        // be placeholders, or distinct, and must keep their entries.
        let attrs = input.decoded_attrs().filter(|(attr, _)| !attr.is_leaf());
        for (attr, number) in attrs {
            tables.attr_numbers.insert(attr, number);
        }
        tables
    }

    pub(crate) fn number(&mut self, item: Item) -> u32 {
        match item {
            Item::Attr(attr) => self.attr(attr),
            Item::Type(ty) => self.ty(ty),
            Item::OpName(kind) => self.op_name(kind),
            Item::Properties(kind, attr) => self.op_properties(Some(kind), attr),
            Item::PropertyAttr(attr) => self.op_properties(None, attr),
        }
    }

    /// Fails, at `offset`, if something could not be encoded.
    pub(crate) fn check(&mut self, offset: u32) -> Result<(), Diagnostic> {
        let failure = self.failure.take();
        failure.map_or(Ok(()), |why| {
            Err(if offset == Location::NOWHERE.offset {
                Diagnostic::unlocated(why)
            } else {
                Diagnostic::new(offset, why)
            })
        })
    }

    pub(super) fn string(&mut self, name: Name) -> u32 {
        *self.string_numbers.entry(name).or_insert_with(|| {
            self.strings.push(name);
            (self.old.strings.count + self.strings.len() - 1) as u32
        })
    }

    pub(super) fn dialect(&mut self, name: &'a [u8]) -> u32 {
        if let Some(&number) = self.dialect_numbers.get(name) {
            return number;
        }
        let number = (self.old.dialects.count + self.dialects.len()) as u32;
        let string = self.string(self.cx.name(name));
        self.dialects.push(string);
        self.dialect_numbers.insert(name, number);
        number
    }

    fn op_name(&mut self, kind: OpKind) -> u32 {
        if let Some(&number) = self.op_name_numbers.get(&kind) {
            return number;
        }
        let name = self.cx.op_name(kind);
        let (dialect, mnemonic) = name.split_once('.').unwrap_or((name, ""));
        let number = (self.old.op_names.count + self.op_names.len()) as u32;
        let string = u64::from(self.string(self.cx.name(mnemonic)));
        let flagged = string << 1 | u64::from(self.layouts.of(self.cx, kind).is_upstream);
        let dialect = self.dialect(dialect.as_bytes());
        self.op_names.push((dialect, flagged));
        self.op_name_numbers.insert(kind, number);
        number
    }

    pub(super) fn attr(&mut self, attr: Attr) -> u32 {
        let known = if attr.is_leaf() {
            self.leaf_numbers.get(&attr).copied()
        } else {
            self.attr_numbers.get(attr)
        };
        if let Some(number) = known {
            return number;
        }
        let mut encoded = Encoded::default();
        let own_encoding = recurse(|| self.encode_attr(attr, &mut encoded));
        let number = match own_encoding {
            Some(dialect) => self.add_attr(dialect, &encoded),
            None => {
                let (dialect, text) = self.text(self.alias_domains.substitute(self.cx, attr));
                self.attrs.add(dialect, text);
                (self.old.attrs.count + self.attrs.sizes.len() - 1) as u32
            }
        };
        if attr.is_leaf() {
            self.leaf_numbers.insert(attr, number);
        } else {
            self.attr_numbers.insert(attr, number);
        }
        number
    }

    /// Adds an attribute in its dialect's encoding, without a search for an equal one.
    pub(super) fn add_attr(&mut self, dialect: &'a str, encoded: &Encoded<'a>) -> u32 {
        let dialect = self.dialect(dialect.as_bytes());
        self.attrs.add_encoded(dialect, encoded);
        (self.old.attrs.count + self.attrs.sizes.len() - 1) as u32
    }

    pub(super) fn ty(&mut self, ty: Type) -> u32 {
        if let Some(&number) = self.type_numbers.get(&ty) {
            return number;
        }
        let mut encoded = Encoded::default();
        if recurse(|| self.encode_type(ty, &mut encoded.bytes)).is_some() {
            let dialect = self.dialect(b"builtin");
            self.types.add_encoded(dialect, &encoded);
        } else {
            let (dialect, text) = self.text(self.cx.type_attr(ty));
            self.types.add(dialect, text);
        }
        let number = (self.old.types.count + self.types.sizes.len() - 1) as u32;
        self.type_numbers.insert(ty, number);
        number
    }

    /// The dialect and the text of an attribute, or of the type in a type attribute.
    fn text(&mut self, attr: Attr) -> (u32, Vec<u8>) {
        let cx = self.cx;
        let dialect = match (cx.attr(attr), cx.as_type(attr).map(|ty| cx.ty(ty))) {
            (AttrKind::Dialect { schema, .. }, _) | (_, Some(TypeKind::Dialect { schema, .. })) => {
                cx.schema(schema).dialect().as_bytes()
            }
            (AttrKind::Opaque { dialect, .. }, _) | (_, Some(TypeKind::Opaque { dialect, .. })) => {
                cx.bytes(dialect)
            }
            _ => b"builtin",
        };
        let text = inreg_mlir::spell_attr(cx, attr, self.text_room);
        self.text_room = text.as_ref().map_or(0, |text| self.text_room - text.len());
        match &text {
            None => {
                self.fail("the output would be unreasonably long, once aliases are spelled out")
            }
            Some(text) if text.contains(&0) => self.fail("bytecode cannot hold this zero byte"),
            Some(_) => {}
        }
        let mut text = text.unwrap_or_default();
        text.push(0);
        (self.dialect(dialect), text)
    }

    pub(super) fn fail(&mut self, why: &str) {
        self.failure.get_or_insert_with(|| why.to_owned());
    }

    /// The number by which `dense_resource` refers to the blob with this key.
    pub(super) fn resource(&mut self, key: Name) -> u32 {
        *self.resource_handles.entry(key).or_insert_with(|| {
            self.elided_resources.push(key);
            (self.resource_count + self.elided_resources.len() - 1) as u32
        })
    }

    /// Properties in the layout of a kind of op, or else as one attribute.
    fn op_properties(&mut self, kind: Option<OpKind>, attr: Attr) -> u32 {
        if let Some(&number) = self.property_numbers.get(&(kind, attr)) {
            return number;
        }
        let mut bytes = Vec::with_capacity(128);
        if let Some(kind) = kind {
            let entries = self.cx.as_entries(attr).unwrap_or_default();
            for field in &self.layouts.of(self.cx, kind).fields {
                self.property(field.storage, value_of(entries, field.name), &mut bytes);
            }
        } else {
            self.put_attr(attr, &mut bytes);
        }
        self.properties.count(bytes.len());
        self.properties.extend_from_slice(&bytes);
        let number = (self.old.properties.count + self.property_count) as u32;
        self.property_count += 1;
        self.property_numbers.insert((kind, attr), number);
        number
    }

    fn property(&mut self, storage: Storage, value: Option<Attr>, out: &mut Vec<u8>) {
        let cx = self.cx;
        match (storage, value) {
            (Storage::Required, Some(value)) => self.put_attr(value, out),
            (Storage::Optional, _) => out.optional(value.map(|value| self.attr(value))),
            (Storage::Enum, _) => {
                let case = value.and_then(|value| cx.as_int(value)).unwrap_or(0);
                out.varint((case as u32).into());
            }
            (Storage::Unit, _) => out.push(value.is_some_and(|value| value != Attr::FALSE).into()),
            (Storage::Sizes(count), Some(value)) => {
                out.flagged(count as u64, false);
                let sizes = cx.as_ints(value).into_iter().flatten();
                sizes.for_each(|size| out.varint(size as u64));
            }
            _ => unreachable!("properties are made only of values that fit their layout"),
        }
    }
}

impl<'a> Entries<'a> {
    fn add(&mut self, dialect: u32, text: Vec<u8>) {
        self.sizes.push((dialect, (text.len() as u64) << 1));
        self.data.push(text);
    }

    fn add_encoded(&mut self, dialect: u32, encoded: &Encoded<'a>) {
        let size = encoded.bytes.len() + encoded.blob.len();
        self.sizes.push((dialect, (size as u64) << 1 | 1));
        self.data.tail.extend_from_slice(&encoded.bytes);
        self.data.push(encoded.blob);
    }
}
