//! The records of functions, variables, aliases and ifuncs, and of the names that they share. Their
//! operands are listed where they are read.

use inreg_dialects::llvm::{self, Comdat};
use inreg_ir::{Body, Context, Name, NamedAttr, Op};
use inreg_ll::{Environment, FunctionAttributes, Keys};
use rustc_hash::FxHashMap;

use super::calls::attribute_list;
use super::constants::{Constants, symbol_name};
use super::operations::{case, flag, number};
use super::{Records, error_at, find, unwritable};
use crate::Result;
use crate::cases::{
    CODE_MODELS, COMDATS, Cases, DLL_STORAGES, LINKAGES, SANITIZERS, TLS_MODELS, UNNAMED_ADDRESSES,
    VISIBILITIES, encode_alignment, variable,
};
use crate::codes::module;
use crate::stated_name;

/// The kinds and the nodes that a function or a variable has attached.
pub(super) fn attachments<'a>(
    cx: &'a Context,
    attrs: &[NamedAttr],
    keys: &Keys,
) -> impl Iterator<Item = NamedAttr> + use<'a> {
    let pairs = find(attrs, keys.attachments).and_then(|pairs| cx.as_array(pairs));
    let pairs = pairs.unwrap_or_default().as_chunks().0.iter();
    pairs.filter_map(|&[kind, value]| {
        Some(NamedAttr {
            name: cx.as_name(kind)?,
            value,
        })
    })
}

pub(super) struct Globals<'a, 'cx> {
    cx: &'cx Context,
    body: &'a Body<'cx>,
    env: &'a Environment,
    /// The constants that the globals name.
    pub constants: Constants<'a, 'cx>,
    pub records: Records,
    /// The string table.
    pub strings: Vec<u8>,
    /// Where the names of comdats and partitions are in it. A comdat usually has that of its
    /// function.
    offsets: FxHashMap<Name, u64>,
    // The position plus one of each comdat, section and garbage collector.
    comdats: FxHashMap<Name, u64>,
    sections: FxHashMap<Name, u64>,
    collectors: FxHashMap<Name, u64>,
    functions: FunctionAttributes,
}

impl<'a, 'cx> Globals<'a, 'cx> {
    pub(super) fn new(
        body: &'a Body<'cx>,
        env: &'a Environment,
        constants: Constants<'a, 'cx>,
    ) -> Self {
        Self {
            cx: body.cx(),
            body,
            env,
            constants,
            records: Records::default(),
            strings: Vec::new(),
            offsets: FxHashMap::default(),
            comdats: FxHashMap::default(),
            sections: FxHashMap::default(),
            collectors: FxHashMap::default(),
            functions: FunctionAttributes::default(),
        }
    }

    pub(super) fn add_comdat(&mut self, name: Name, selection: Comdat) {
        let [offset, length] = self.shared_string(name);
        self.records
            .add(module::COMDAT, [offset, length, COMDATS.encode(selection)]);
        self.comdats.insert(name, self.comdats.len() as u64 + 1);
    }

    pub(super) fn add(&mut self, op: Op, global: inreg_ll::Global, name: Name) -> Result<()> {
        self.constants.ids.offset = self.body.location(op).offset;
        let [offset, length] = self.string(name);
        let head = [offset, length, self.constants.ids.ty(global.ty)];
        let (code, rest): (u32, &[u64]) = match self.body.kind(op) {
            llvm::FUNC => (module::FUNCTION, &self.function(op, global)?),
            llvm::MLIR_GLOBAL => (module::VARIABLE, &self.variable(op, global)?),
            llvm::MLIR_ALIAS => (module::ALIAS, &self.alias(op, global)?),
            _ => (module::IFUNC, &self.ifunc(op, global)?),
        };
        self.records.add(code, head.iter().chain(rest).copied());
        Ok(())
    }

    fn function(&mut self, op: Op, global: inreg_ll::Global) -> Result<[u64; 18]> {
        let keys = &self.env.keys;
        let attrs = self.body.attrs(op);
        let [partition, partition_length] = self.partition(op);
        Ok([
            inreg_ll::convention(self.body, op).into(),
            (!global.has_body).into(),
            LINKAGES.encode(case(self.cx, attrs, keys.linkage)),
            self.attributes(op),
            encode_alignment(number(self.cx, attrs, keys.alignment)),
            self.listed_name(op, module::SECTION_NAME),
            VISIBILITIES.encode(case(self.cx, attrs, keys.visibility)),
            self.listed_name(op, module::GC_NAME),
            UNNAMED_ADDRESSES.encode(case(self.cx, attrs, keys.unnamed_addr)),
            plus_one(self.constant(op, None, keys.prologue)?),
            self.keyword(op, keys.dll_storage, &DLL_STORAGES)?,
            self.comdat(op)?,
            plus_one(self.constant(op, None, keys.prefix)?),
            plus_one(self.constant(op, Some(keys.personality), keys.personality_constant)?),
            flag(attrs, keys.dso_local),
            global.space.into(),
            partition,
            partition_length,
        ])
    }

    fn variable(&mut self, op: Op, global: inreg_ll::Global) -> Result<[u64; 17]> {
        let cx = self.cx;
        let keys = &self.env.keys;
        let attrs = self.body.attrs(op);
        let initializer = match find(attrs, keys.value) {
            Some(value) => {
                let id = self.constants.literal(global.ty, value);
                Some(id.ok_or_else(|| unwritable(self.body, op))?)
            }
            None => self.returned(op)?,
        };
        let sanitizers = find(attrs, keys.sanitizers).and_then(|words| cx.as_array(words));
        let words = sanitizers.unwrap_or_default();
        let has = |word: &str| {
            words
                .iter()
                .any(|&stated| cx.as_string(stated) == Some(word.as_bytes()))
        };
        let sanitizers = SANITIZERS.iter().zip(0..).filter(|(word, _)| has(word));
        let [partition, partition_length] = self.partition(op);
        Ok([
            u64::from(global.space) << variable::ADDRESS_SPACE_SHIFT
                | variable::EXPLICIT_TYPE
                | (flag(attrs, keys.constant) * variable::CONSTANT),
            plus_one(initializer),
            LINKAGES.encode(case(cx, attrs, keys.linkage)),
            encode_alignment(number(cx, attrs, keys.alignment)),
            self.listed_name(op, module::SECTION_NAME),
            VISIBILITIES.encode(case(cx, attrs, keys.visibility)),
            self.thread_local(op)?,
            UNNAMED_ADDRESSES.encode(case(cx, attrs, keys.unnamed_addr)),
            flag(attrs, keys.externally_initialized),
            self.keyword(op, keys.dll_storage, &DLL_STORAGES)?,
            self.comdat(op)?,
            self.attributes(op),
            flag(attrs, keys.dso_local),
            partition,
            partition_length,
            sanitizers.map(|(_, bit)| 1 << bit).sum(),
            self.keyword(op, keys.code_model, &CODE_MODELS)?,
        ])
    }

    fn alias(&mut self, op: Op, global: inreg_ll::Global) -> Result<[u64; 10]> {
        let keys = &self.env.keys;
        let attrs = self.body.attrs(op);
        let [partition, partition_length] = self.partition(op);
        Ok([
            global.space.into(),
            (self
                .returned(op)?
                .ok_or_else(|| unwritable(self.body, op))?)
            .into(),
            LINKAGES.encode(case(self.cx, attrs, keys.linkage)),
            VISIBILITIES.encode(case(self.cx, attrs, keys.visibility)),
            self.keyword(op, keys.dll_storage, &DLL_STORAGES)?,
            self.thread_local(op)?,
            UNNAMED_ADDRESSES.encode(case(self.cx, attrs, keys.unnamed_addr)),
            flag(attrs, keys.dso_local),
            partition,
            partition_length,
        ])
    }

    fn ifunc(&mut self, op: Op, global: inreg_ll::Global) -> Result<[u64; 7]> {
        let keys = &self.env.keys;
        let attrs = self.body.attrs(op);
        let resolver = self.constant(op, Some(keys.resolver), keys.resolver_constant)?;
        let [partition, partition_length] = self.partition(op);
        Ok([
            global.space.into(),
            (resolver.ok_or_else(|| unwritable(self.body, op))?).into(),
            LINKAGES.encode(case(self.cx, attrs, keys.linkage)),
            VISIBILITIES.encode(case(self.cx, attrs, keys.visibility)),
            flag(attrs, keys.dso_local),
            partition,
            partition_length,
        ])
    }

    /// Like [`string`](Self::string), for a name that may be needed again.
    fn shared_string(&mut self, name: Name) -> [u64; 2] {
        let place = self.string(name);
        self.offsets.insert(name, place[0]);
        place
    }

    /// The offset and the length of a name in the string table.
    fn string(&mut self, name: Name) -> [u64; 2] {
        let text = stated_name(self.cx, name);
        let offset = self.offsets.get(&name).copied().unwrap_or_else(|| {
            self.strings.extend_from_slice(text);
            (self.strings.len() - text.len()) as u64
        });
        [offset, text.len() as u64]
    }

    fn name(&self, op: Op, key: Name) -> Option<Name> {
        self.cx.as_name(find(self.body.attrs(op), key)?)
    }

    fn partition(&mut self, op: Op) -> [u64; 2] {
        let name = self.name(op, self.env.keys.partition);
        name.map_or([0, 0], |name| self.shared_string(name))
    }

    /// The operand for a section or a garbage collector, which a record with this `code` names
    /// before its first use.
    fn listed_name(&mut self, op: Op, code: u32) -> u64 {
        let keys = &self.env.keys;
        let (name, table) = match code {
            module::SECTION_NAME => (self.name(op, keys.section), &mut self.sections),
            _ => (self.name(op, keys.garbage_collector), &mut self.collectors),
        };
        let next = table.len() as u64 + 1;
        name.map_or(0, |name| {
            *table.entry(name).or_insert_with(|| {
                self.records.add_string(code, &[], self.cx.bytes(name));
                next
            })
        })
    }

    fn attributes(&mut self, op: Op) -> u64 {
        let list = attribute_list(self.body, op, &self.env.keys, &mut self.functions);
        self.constants.ids.attributes(list)
    }

    fn keyword(&self, op: Op, key: Name, cases: &Cases<&str>) -> Result<u64> {
        let Some(word) = self.name(op, key).map(|word| self.cx.bytes(word)) else {
            return Ok(cases
                .find(str::is_empty)
                .expect("the keyword may be left out"));
        };
        cases.find(|known| known.as_bytes() == word).ok_or_else(|| {
            let word = String::from_utf8_lossy(word);
            error_at(self.body, op, format!("bitcode has no number for '{word}'"))
        })
    }

    fn thread_local(&self, op: Op) -> Result<u64> {
        let keys = &self.env.keys;
        match find(self.body.attrs(op), keys.thread_local) {
            Some(_) => self.keyword(op, keys.tls_model, &TLS_MODELS),
            None => Ok(0),
        }
    }

    fn comdat(&self, op: Op) -> Result<u64> {
        let key = self.env.keys.comdat;
        if find(self.body.attrs(op), key).is_none() {
            return Ok(0);
        }
        let position = self.comdats.get(&symbol_name(self.body, op, key)?);
        position.copied().ok_or_else(|| unwritable(self.body, op))
    }

    /// The constant that is the attribute `key`, or else the global that `symbol_key` names.
    fn constant(&mut self, op: Op, symbol_key: Option<Name>, key: Name) -> Result<Option<u32>> {
        let attrs = self.body.attrs(op);
        match (
            find(attrs, key),
            symbol_key.filter(|&key| find(attrs, key).is_some()),
        ) {
            (Some(constant), _) => Ok(Some(self.constants.of_attr(constant)?.1)),
            (None, Some(key)) => self.constants.of_symbol(self.body, op, key).map(Some),
            (None, None) => Ok(None),
        }
    }

    /// The constant that the region of a variable or an alias returns, if it has a block.
    fn returned(&mut self, op: Op) -> Result<Option<u32>> {
        let body = self.body;
        let exit = body.entry_of(op, 0).and_then(|block| body.last_op(block));
        let value = exit.and_then(|exit| body.operands(exit).first());
        value
            .map(|&value| self.constants.of_value(body, value))
            .transpose()
    }
}

/// The operand for an id that may be absent.
fn plus_one(id: Option<u32>) -> u64 {
    id.map_or(0, |id| u64::from(id) + 1)
}
