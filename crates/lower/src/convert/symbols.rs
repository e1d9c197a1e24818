//! Calls of the C library and of the runtime, and the symbols that conversions add.

use inreg_dialects::func;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, Block, Body, Name, Op, Traits, Type, Value};
use inreg_rewrite::Values;
use inreg_rewrite::helpers::*;
use rustc_hash::FxHashMap;

use super::site::Site;
use crate::Lowered;

/// The symbols of each module, by the block that holds them.
pub(super) struct Declarations {
    symbols: FxHashMap<(Block, Name), Op>,
    /// The global that holds each text.
    strings: FxHashMap<(Block, Name), Name>,
}

impl Declarations {
    pub(super) fn of(body: &Body<'_>) -> Self {
        let mut declarations = Self {
            symbols: FxHashMap::default(),
            strings: FxHashMap::default(),
        };
        body.items()
            .into_iter()
            .for_each(|item| declarations.add(body, item));
        declarations
    }

    pub(super) fn add(&mut self, body: &Body<'_>, item: Op) {
        let name = body
            .attr(item, "sym_name")
            .and_then(|name| body.cx().as_name(name));
        self.symbols
            .extend(body.block_of(item).zip(name).map(|key| (key, item)));
    }
}

/// The cases of the llvm dialect's enum `Linkage` that conversions use.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Linkage {
    External = 0,
    Internal = 7,
    Private = 8,
}

impl Linkage {
    /// `#llvm.linkage<...>`
    pub fn attr(self, cx: &inreg_ir::Context) -> Attr {
        cx.dialect_attr(
            llvm::attrs::LINKAGE,
            &[("value", cx.int_attr(Type::I64, self as i64))],
        )
    }
}

impl Site<'_, '_> {
    /// The block of the nearest module.
    fn symbol_table(&self) -> Block {
        let table = self
            .body
            .ancestors(self.op)
            .find(|&op| self.body.has(op, Traits::SYMBOL_TABLE));
        table
            .and_then(|table| self.body.entry_of(table, 0))
            .expect("every op is in a module")
    }

    pub(super) fn symbol(&self, name: Name) -> Option<Op> {
        self.conversion
            .declarations
            .symbols
            .get(&(self.symbol_table(), name))
            .copied()
    }

    pub(super) fn function_type(&self, params: &[Type], result: Option<Type>) -> Type {
        let result = result.unwrap_or_else(|| LlvmType::Void.intern(self.cx()));
        LlvmType::Function {
            result,
            params,
            variadic: false,
        }
        .intern(self.cx())
    }

    /// Calls a function by name, or else the one that the first of `args` points to.
    pub(super) fn llvm_call(
        &mut self,
        callee: Option<Attr>,
        args: &[Value],
        result: Option<Type>,
    ) -> Option<Value> {
        let call = self.build(llvm::CALL, result.as_slice(), |op| {
            op.group(args).attr("callee", callee)
        });
        self.body.results(call).first().copied()
    }

    pub(super) fn address_of(&mut self, symbol: Attr, pointer: Type) -> Value {
        self.value(
            llvm::MLIR_ADDRESSOF,
            &[],
            pointer,
            &[("global_name", symbol)],
        )
    }

    /// Calls a function of a library, and declares it if the module does not.
    pub(super) fn call_library(
        &mut self,
        name: &str,
        args: &[Value],
        result: Option<Type>,
    ) -> Lowered<Option<Value>> {
        let cx = self.cx();
        let params = self.types(args);
        let key = cx.name(name);
        let ty = self.function_type(&params, result);
        let callee = cx.symbol_attr(key);
        let Some(existing) = self.symbol(key) else {
            let start = self.body.start_of(self.symbol_table());
            let region = self.body.new_region();
            let declaration = self.at(start).build(llvm::FUNC, &[], |op| {
                op.attr("sym_name", key.attr())
                    .attr("function_type", cx.type_attr(ty))
                    .region(region)
            });
            self.conversion
                .declarations
                .add(self.emitter.body, declaration);
            return Ok(self.llvm_call(Some(callee), args, result));
        };
        match self.body.kind(existing) {
            llvm::FUNC if self.body.type_attr(existing, "function_type") == Some(ty) => {
                Ok(self.llvm_call(Some(callee), args, result))
            }
            llvm::FUNC if self.body.entry_of(existing, 0).is_none() => {
                let pointer = self.pointer_type();
                let operands: Values = [self.address_of(callee, pointer)]
                    .iter()
                    .chain(args)
                    .copied()
                    .collect();
                Ok(self.llvm_call(None, &operands, result))
            }
            func::FUNC if func::signature(self.body, existing) == (&params, result.as_slice()) => {
                Ok(self.call(key, args, result.as_slice()).first().copied())
            }
            _ => Err(self
                .error(format_args!(
                    "it calls the library's '@{name}', which is something else here"
                ))
                .with_note(self.body.location(existing).offset, "rename this")),
        }
    }

    /// The address of a constant that holds `text` and a zero.
    pub(super) fn c_string(&mut self, text: &[u8]) -> Value {
        let cx = self.cx();
        let table = self.symbol_table();
        let text = cx.name([text, b"\0"].concat());
        let name = self
            .conversion
            .declarations
            .strings
            .get(&(table, text))
            .copied()
            .unwrap_or_else(|| {
                let mut names = (self.conversion.declarations.strings.len()..)
                    .map(|number| cx.name(format!("inreg.text.{number}")));
                let name = names
                    .find(|&name| self.symbol(name).is_none())
                    .expect("some name is free");
                let ty = LlvmType::Array {
                    count: cx.bytes(text).len() as u64,
                    element: Type::I8,
                }
                .intern(cx);
                let start = self.body.start_of(table);
                let region = self.body.new_region();
                let global = self.at(start).build(llvm::MLIR_GLOBAL, &[], |op| {
                    let op = op
                        .attr("sym_name", name.attr())
                        .attr("linkage", Linkage::Private.attr(cx));
                    let op = op
                        .attr("global_type", cx.type_attr(ty))
                        .attr("value", text.attr());
                    op.attr("constant", Attr::UNIT).region(region)
                });
                self.conversion.declarations.add(self.emitter.body, global);
                self.conversion
                    .declarations
                    .strings
                    .insert((table, text), name);
                name
            });
        let pointer = self.pointer_type();
        self.address_of(cx.symbol_attr(name), pointer)
    }
}
