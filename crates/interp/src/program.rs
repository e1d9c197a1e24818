//! A module that is ready to run: its symbols, each compiled when it is first needed.

use std::cell::OnceCell;

use inreg_base::{Diagnostic, IdVec, define_id};
use inreg_dialects::llvm::names;
use inreg_dialects::llvm::{self, DataLayout, LlvmType};
use inreg_dialects::{arm_sme, func, ll, memref, vector};
use inreg_ir::{Attr, AttrKind, Body, Module, Op, Resources, Symbols, Traits, Type, TypeKind};
use rustc_hash::FxHashMap;

use crate::code::Function;
use crate::compile;
use crate::layout::Layouts;
use crate::length::VectorLength;
use crate::library::{self, Native};
use crate::stop::{Fault, Result};
use crate::trace::Probing;

define_id! {
    /// A function, a global or an alias.
    #[derive(PartialOrd, Ord)]
    pub(crate) struct Symbol
}

/// What stands behind a symbol.
pub(crate) enum Definition {
    Function(Function),
    Native(Native),
    /// A function with no body that the library does not have.
    Unknown,
    Global(Global),
    /// Code that returns the address which the alias stands for.
    Alias(Function),
}

pub(crate) struct Global {
    pub(crate) size: u64,
    pub(crate) align: u64,
    pub(crate) address_bits: u32,
    pub(crate) is_constant: bool,
    /// Code that fills it, given its address. An external global has none.
    pub(crate) initializer: Option<Function>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Linkage {
    Private,
    /// Other modules can see it. With no value, it is one of theirs.
    External,
    /// Other modules can see it, and may define it too.
    Merged,
}

struct Item {
    op: Op,
    name: String,
    /// One for each vector length.
    definitions: [OnceCell<Result<Definition>>; VectorLength::ALL.len()],
}

/// The types of a function.
pub(crate) struct Signature<'m> {
    pub(crate) parameters: &'m [Type],
    pub(crate) results: Vec<Type>,
    pub(crate) is_variadic: bool,
}

pub(crate) struct Program<'m> {
    pub(crate) body: &'m Body<'m>,
    resources: &'m Resources<'m>,
    pub(crate) layouts: Layouts<'m>,
    /// It must be set before anything is compiled.
    pub(crate) probing: Probing,
    /// The first item, whose data layout is the program's.
    first: Option<Op>,
    table: Symbols,
    items: IdVec<Symbol, Item>,
    by_op: FxHashMap<Op, Symbol>,
    by_name: FxHashMap<String, Symbol>,
}

impl<'m> Program<'m> {
    /// Indexes a verified module.
    pub(crate) fn new(module: &'m Module<'m>) -> std::result::Result<Self, Diagnostic> {
        let body = &module.body;
        let cx = body.cx();
        let ops = body.items();
        let first = ops.first().copied();
        let target = first.map_or_else(
            || DataLayout::stated_by(cx, &[]),
            |op| DataLayout::of(body, op),
        );
        let name_of = |op| Some(cx.show_name(cx.as_name(body.attr(op, func::FuncOp::SYM_NAME)?)?));
        let mut items = IdVec::default();
        let mut by_op = FxHashMap::default();
        let mut by_name = FxHashMap::default();
        for op in ops {
            let Some(mut name) = name_of(op).map(String::from) else {
                continue;
            };
            for module in body
                .ancestors(op)
                .filter(|&module| body.parent(module).is_some())
                .filter_map(name_of)
            {
                name = format!("{module}::@{name}");
            }
            // Modules with no name may each define the same one.
            if by_name.contains_key(&name) {
                name = format!("{name}#{}", items.len());
            }
            let symbol = items.push(Item {
                op,
                name: name.clone(),
                definitions: Default::default(),
            });
            by_op.insert(op, symbol);
            by_name.insert(name, symbol);
        }
        Ok(Self {
            body,
            resources: &module.resources,
            layouts: Layouts::new(
                cx,
                target,
                first.map_or(64, |op| inreg_analysis::index_bits(body, op)),
            ),
            probing: Probing::Nothing,
            first,
            table: Symbols::of(body)?,
            items,
            by_op,
            by_name,
        })
    }

    /// The attribute itself, or for a `dense_resource` a dense attribute with its blob's elements.
    pub(crate) fn with_elements(&self, attr: Attr) -> Result<Attr> {
        let cx = self.body.cx();
        let AttrKind::DenseResource { ty, key } = cx.attr(attr) else {
            return Ok(attr);
        };
        let each = cx.dense_stride(cx.element_or_self(ty));
        let size = cx
            .ty(ty)
            .element_count()
            .zip(each)
            .and_then(|(count, each)| count.checked_mul(each as u64));
        match self.resources.blob(cx.bytes(key)).map(|blob| blob.bytes()) {
            Some(bytes) if size == Some(bytes.len() as u64) => Ok(cx.dense_attr(ty, bytes)),
            _ => Err(Fault::unsupported(
                "a resource whose blob is missing or has the wrong size",
            )),
        }
    }

    pub(crate) fn symbols(&self) -> impl Iterator<Item = Symbol> + use<> {
        self.items.keys()
    }

    pub(crate) fn op(&self, symbol: Symbol) -> Op {
        self.items[symbol].op
    }

    /// The offset of its definition in the source.
    pub(crate) fn offset(&self, symbol: Symbol) -> u32 {
        self.body.location(self.op(symbol)).offset
    }

    /// Its name without the first `@`, after those of the modules around it.
    pub(crate) fn name(&self, symbol: Symbol) -> &str {
        &self.items[symbol].name
    }

    pub(crate) fn named(&self, name: &str) -> Option<Symbol> {
        self.by_name.get(name).copied()
    }

    /// The symbol that a reference means inside `user`.
    pub(crate) fn resolve(&self, user: Op, reference: Option<Attr>) -> Result<Symbol> {
        let found =
            reference.and_then(|reference| self.table.lookup(self.body, user, reference)?.op);
        found
            .and_then(|op| self.by_op.get(&op).copied())
            .ok_or_else(|| {
                let name = reference.map_or(String::new(), |reference| {
                    self.body.cx().show_attr(reference)
                });
                Fault::unsupported(format!(
                    "a reference to {name}, which the file does not declare"
                ))
            })
    }

    /// The types of a symbol that is a function.
    pub(crate) fn signature(&self, symbol: Symbol) -> Option<Signature<'m>> {
        let cx = self.body.cx();
        let op = self.op(symbol);
        let ty = self
            .body
            .type_attr(op, func::FuncOp::FUNCTION_TYPE)
            .filter(|_| self.body.has(op, Traits::FUNCTION))?;
        match LlvmType::of(cx, ty) {
            LlvmType::Function {
                result,
                params,
                variadic,
            } => {
                let results =
                    Vec::from_iter((LlvmType::of(cx, result) != LlvmType::Void).then_some(result));
                Some(Signature {
                    parameters: params,
                    results,
                    is_variadic: variadic,
                })
            }
            _ => cx.signature(ty).map(|(parameters, results)| Signature {
                parameters,
                results: results.into(),
                is_variadic: false,
            }),
        }
    }

    /// The functions that have a body.
    pub(crate) fn functions(&self) -> impl Iterator<Item = Symbol> {
        self.symbols().filter(|&symbol| {
            self.signature(symbol).is_some() && self.body.entry_of(self.op(symbol), 0).is_some()
        })
    }

    /// The type of a global of `memref` or `llvm`.
    pub(crate) fn global_type(&self, op: Op) -> Option<Type> {
        let memref = memref::GlobalOp::of(self.body, op).map(memref::GlobalOp::ty);
        memref
            .or_else(|| llvm::MlirGlobalOp::of(self.body, op).map(llvm::MlirGlobalOp::global_type))
    }

    /// Whether a symbol is a global that can be written.
    pub(crate) fn is_variable(&self, symbol: Symbol) -> bool {
        let op = self.op(symbol);
        matches!(self.body.kind(op), memref::GLOBAL | llvm::MLIR_GLOBAL)
            && self.body.attr(op, memref::GlobalOp::CONSTANT).is_none()
    }

    /// Who else can see the symbol that an op defines.
    pub(crate) fn linkage(&self, op: Op) -> Linkage {
        let cx = self.body.cx();
        use llvm::Linkage as L;
        let stated = self
            .body
            .attr(op, llvm::FuncOp::LINKAGE)
            .and_then(|attr| llvm::attrs::LinkageAttr::of(cx, attr));
        match stated.map(|attr| attr.value()) {
            Some(L::Internal | L::Private) => Linkage::Private,
            Some(
                L::AvailableExternally
                | L::Linkonce
                | L::LinkonceOdr
                | L::Weak
                | L::WeakOdr
                | L::Appending
                | L::Common,
            ) => Linkage::Merged,
            _ if self
                .body
                .attr(op, func::FuncOp::SYM_VISIBILITY)
                .is_some_and(|name| cx.as_string(name) != Some(b"public")) =>
            {
                Linkage::Private
            }
            _ => Linkage::External,
        }
    }

    /// The attribute `name`, such as `llvm.noalias`, of a parameter of a function or an argument of
    /// a call.
    pub(crate) fn parameter_attr(&self, op: Op, index: usize, name: &str) -> Option<Attr> {
        let cx = self.body.cx();
        cx.field(
            *cx.as_array(self.body.attr(op, func::FuncOp::ARG_ATTRS)?)?
                .get(index)?,
            name,
        )
    }

    /// The width of the pointers that have no address space.
    pub(crate) fn pointer_bits(&self) -> u32 {
        self.layouts.target.pointer_bits(0).clamp(8, 64)
    }

    pub(crate) fn pointer_size(&self) -> usize {
        self.pointer_bits().div_ceil(8) as usize
    }

    pub(crate) fn has_typed_pointers(&self) -> bool {
        let module = self.first.and_then(|op| self.body.parent(op));
        module.is_some_and(|it| self.body.attr(it, ll::TYPED_POINTERS).is_some())
    }

    pub(crate) fn is_big_endian(&self) -> bool {
        self.layouts.target.is_big_endian()
    }

    /// Whether what the module does may depend on the vector length.
    pub(crate) fn is_scalable(&self) -> bool {
        let body = self.body;
        let cx = self.body.cx();
        let is_scalable = |ty| matches!(cx.ty(ty), TypeKind::Vector { scalable: 1.., .. });
        let measures = |op| {
            matches!(
                body.kind(op),
                vector::VSCALE | llvm::INTR_VSCALE | arm_sme::STREAMING_VL | arm_sme::INTR_CNTSD
            )
        };
        self.items
            .keys()
            .any(|symbol| self.name(symbol).starts_with("llvm.vscale"))
            || body.walk_all().any(|op| {
                measures(op)
                    || body
                        .types(body.operands(op))
                        .chain(body.types(body.results(op)))
                        .any(is_scalable)
            })
    }

    /// The module's target triple, or nothing.
    pub(crate) fn triple(&self) -> &'m [u8] {
        let triple = self
            .first
            .and_then(|op| self.body.enclosing_attr(op, names::TARGET_TRIPLE));
        triple
            .and_then(|triple| self.body.cx().as_string(triple))
            .unwrap_or_default()
    }

    #[inline]
    pub(crate) fn definition(&self, symbol: Symbol) -> Result<&Definition> {
        let definition = &self.items[symbol].definitions[self.layouts.length().index()];
        definition
            .get_or_init(|| self.define(symbol))
            .as_ref()
            .map_err(Fault::clone)
    }

    fn define(&self, symbol: Symbol) -> Result<Definition> {
        let body = self.body;
        let op = self.op(symbol);
        let layout_at = |op| {
            [names::DATA_LAYOUT, DataLayout::SPEC_ATTR].map(|name| body.enclosing_attr(op, name))
        };
        if self.first.map(layout_at) != Some(layout_at(op)) {
            return Err(Fault::unsupported(
                "modules with different data layouts in one file",
            ));
        }
        match (body.kind(op), self.signature(symbol)) {
            (_, Some(signature)) if body.entry_of(op, 0).is_some() => {
                compile::function(self, op, signature.is_variadic).map(Definition::Function)
            }
            (_, Some(_)) => {
                let name = self.name(symbol).rsplit("::@").next().unwrap_or_default();
                Ok(library::find(name).map_or(Definition::Unknown, Definition::Native))
            }
            (memref::GLOBAL | llvm::MLIR_GLOBAL, _) => {
                compile::global(self, op).map(Definition::Global)
            }
            (llvm::MLIR_ALIAS, _) => compile::alias(self, op).map(Definition::Alias),
            _ => Err(Fault::unsupported(format!("'{}'", body.op_name(op)))),
        }
    }
}
