//! The named metadata of a module: its flags, its compile units, and what it tells the linker.

use inreg_base::Diagnostic;
use inreg_dialects::Enum;
use inreg_dialects::llvm::attrs::{
    CgprofileEntryAttr, DependentLibrariesAttr, MlirModuleFlagAttr, ProfileSummaryAttr,
    ProfileSummaryDetailedAttr,
};
use inreg_dialects::llvm::{self, FlagBehavior, names};
use inreg_ir::{Attr, AttrKind, Op, Type};

use super::{Result, Translator, list};
use crate::module::{Metadata, Node, Tables, constant_to_attr};

const MODULE_FLAGS: &str = "llvm.module.flags";
/// LLVM discards the debug information of a module that lacks this flag.
const DEBUG_INFO_VERSION: (&str, i64) = ("Debug Info Version", 3);

impl Translator<'_, '_> {
    fn list_node(&self, tables: &mut Tables, name: &str, node: Metadata) {
        tables.named_metadata_mut(self.cx.name(name)).push(node);
    }

    pub(super) fn linker_options(&mut self, op: Op, tables: &mut Tables) {
        let options = list(self.cx, self.body.attr(op, llvm::LinkerOptionsOp::OPTIONS)).iter();
        let options = options.filter_map(|&option| self.cx.as_name(option));
        let node = self.nodes.tuple(options.map(Metadata::String));
        self.list_node(tables, "llvm.linker.options", node);
    }

    pub(super) fn module_flags(&mut self, op: Op, tables: &mut Tables) -> Result {
        let cx = self.cx;
        for &flag in list(cx, self.body.attr(op, llvm::ModuleFlagsOp::FLAGS)) {
            let flag = MlirModuleFlagAttr::of(cx, flag).ok_or_else(|| self.not_llvm(op))?;
            let value = self
                .flag_value(flag.value())
                .ok_or_else(|| self.not_llvm(op))?;
            self.add_flag(tables, flag.behavior(), Metadata::String(flag.key()), value);
        }
        Ok(())
    }

    fn add_flag(
        &mut self,
        tables: &mut Tables,
        behavior: FlagBehavior,
        key: Metadata,
        value: Metadata,
    ) {
        let behavior = self.nodes.int(Type::I32, behavior.number());
        let node = self.nodes.tuple([behavior, key, value]);
        self.list_node(tables, MODULE_FLAGS, node);
    }

    fn flag_value(&mut self, value: Attr) -> Option<Metadata> {
        let cx = self.cx;
        match cx.attr(value) {
            AttrKind::String(_) => cx.as_name(value).map(Metadata::String),
            AttrKind::Int {
                ty: Type::I1,
                value,
            } => Some(self.nodes.int(Type::I32, value & 1)),
            AttrKind::Int { value, .. } => {
                let is_narrow = (i32::MIN.into()..=u32::MAX.into()).contains(&value);
                Some(
                    self.nodes
                        .int(if is_narrow { Type::I32 } else { Type::I64 }, value),
                )
            }
            AttrKind::WideInt { .. } => Some(Metadata::Constant(value)),
            AttrKind::Array(entries) => {
                let entries = entries.iter().map(|&entry| self.call_graph_edge(entry));
                let entries: Option<Vec<_>> = entries.collect();
                Some(self.nodes.add(Node {
                    is_distinct: true,
                    ..Node::tuple(entries?)
                }))
            }
            _ => Some(self.profile_summary(ProfileSummaryAttr::of(cx, value)?)),
        }
    }

    /// `!{ptr @caller, ptr @callee, i64 count}`
    fn call_graph_edge(&mut self, entry: Attr) -> Option<Metadata> {
        let entry = CgprofileEntryAttr::of(self.cx, entry)?;
        let [from, to] = [entry.from(), entry.to()].map(|name| {
            name.map_or(Metadata::Null, |name| {
                let address = self.address(self.cx.symbol_attr(name));
                Metadata::Constant(constant_to_attr(self.body, address))
            })
        });
        let count = self.nodes.int(Type::I64, entry.count() as i64);
        Some(self.nodes.tuple([from, to, count]))
    }

    fn profile_summary(&mut self, summary: ProfileSummaryAttr<'_>) -> Metadata {
        let (cx, nodes) = (self.cx, &mut self.nodes);
        let mut rows = Vec::new();
        for &row in summary.detailed_summary() {
            if let Some(row) = ProfileSummaryDetailedAttr::of(cx, row) {
                let numbers = [
                    row.cut_off().into(),
                    row.min_count(),
                    row.num_counts().into(),
                ];
                let numbers = numbers.map(|number: u64| nodes.int(Type::I64, number as i64));
                rows.push(nodes.tuple(numbers));
            }
        }
        let rows = nodes.tuple(rows);
        let count = |count: u64| nodes.int(Type::I64, count as i64);
        let entries = [
            (
                "ProfileFormat",
                Some(nodes.string(summary.format().keyword())),
            ),
            ("TotalCount", Some(count(summary.total_count()))),
            ("MaxCount", Some(count(summary.max_count()))),
            (
                "MaxInternalCount",
                Some(count(summary.max_internal_count())),
            ),
            (
                "MaxFunctionCount",
                Some(count(summary.max_function_count())),
            ),
            ("NumCounts", Some(count(summary.num_counts()))),
            ("NumFunctions", Some(count(summary.num_functions()))),
            ("IsPartialProfile", summary.is_partial_profile().map(count)),
            (
                "PartialProfileRatio",
                summary.partial_profile_ratio().map(Metadata::Constant),
            ),
            ("DetailedSummary", Some(rows)),
        ];
        let entry = |(name, value): (&str, Option<Metadata>)| {
            Some(nodes.tuple([nodes.string(name), value?]))
        };
        let entries = Vec::from_iter(entries.into_iter().filter_map(entry));
        nodes.tuple(entries)
    }

    /// Translates the attributes of the module, and lists the debug information of its items.
    pub(super) fn module_metadata(&mut self, module: Op, tables: &mut Tables) -> Result {
        let cx = self.cx;
        let libraries = self.take(module, names::DEPENDENT_LIBRARIES);
        let libraries = libraries.and_then(|attr| cx.field(attr, DependentLibrariesAttr::LIBS));
        let ident = self.take(module, names::IDENT);
        let command_line = self.take(module, names::COMMAND_LINE);
        for (name, texts) in [
            ("llvm.ident", ident.as_slice()),
            ("llvm.commandline", command_line.as_slice()),
            ("llvm.dependent-libraries", list(cx, libraries)),
        ] {
            for text in texts.iter().filter_map(|&text| cx.as_name(text)) {
                let node = self.nodes.tuple([Metadata::String(text)]);
                self.list_node(tables, name, node);
            }
        }
        if !self.nodes.debug.undefined.is_empty() {
            let message = "debug information refers to a 'recId' that nothing defines";
            return Err(Diagnostic::unlocated(message));
        }
        let units = std::mem::take(&mut self.nodes.debug.units);
        if !units.is_empty() || self.nodes.has_locations() {
            self.require_flag(tables, DEBUG_INFO_VERSION)?;
            let triple = self.body.attr(module, names::TARGET_TRIPLE);
            if triple
                .and_then(|triple| cx.as_string(triple))
                .is_some_and(|name| name.ends_with(b"-msvc"))
            {
                self.require_flag(tables, ("CodeView", 1))?;
            }
        }
        for (id, globals) in units {
            self.list_node(tables, "llvm.dbg.cu", Metadata::Node(id));
            if !globals.is_empty() {
                let globals = self.nodes.tuple(globals);
                let mut unit = self.nodes.table.get(cx, id)?.into_owned();
                unit.operands.push(self.nodes.field("globals", globals));
                self.nodes.table.set(id, unit);
            }
        }
        Ok(())
    }

    /// Adds a flag, unless the module has one with that key.
    fn require_flag(&mut self, tables: &mut Tables, (key, value): (&str, i64)) -> Result {
        let key = self.nodes.string(key);
        for &flag in tables.named_metadata_mut(self.cx.name(MODULE_FLAGS)).iter() {
            if let Metadata::Node(id) = flag
                && self.nodes.table.get(self.cx, id)?.operands.get(1) == Some(&key.into())
            {
                return Ok(());
            }
        }
        self.add_flag(
            tables,
            FlagBehavior::Warning,
            key,
            self.nodes.int(Type::I32, value),
        );
        Ok(())
    }
}
