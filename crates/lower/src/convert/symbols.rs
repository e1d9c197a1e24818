//! Calls of the C library and of the runtime, and the symbols that conversions add.

use inreg_dialects::func;
use inreg_dialects::llvm::{self, CallingConvention, Linkage, LlvmType};
use inreg_ir::{Block, Body, Location, Name, Op, Point, Traits, Type, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Values, symbol_name};
use rustc_hash::FxHashMap;

use super::site::Site;
use crate::Lowered;

/// The symbols of each module, by the block that holds them.
pub(super) struct Declarations {
    symbols: FxHashMap<(Block, Name), Op>,
    /// The global that holds each text.
    strings: FxHashMap<(Block, Name), Name>,
}

/// The block of the nearest module around `op`.
fn symbol_table(body: &Body<'_>, op: Op) -> Block {
    let table = body
        .ancestors(op)
        .find(|&op| body.has(op, Traits::SYMBOL_TABLE));
    table
        .and_then(|table| body.entry_of(table, 0))
        .expect("every op is in a module")
}

impl Declarations {
    pub(super) fn of(body: &Body<'_>) -> Self {
        let mut declarations = Self {
            symbols: FxHashMap::default(),
            strings: FxHashMap::default(),
        };
        for item in body.items() {
            declarations.add(body, item);
        }
        declarations
    }

    pub(super) fn add(&mut self, body: &Body<'_>, item: Op) {
        let key = body.block_of(item).zip(symbol_name(body, item));
        self.symbols.extend(key.map(|key| (key, item)));
    }

    /// What `name` means at `user`.
    pub(super) fn find(&self, body: &Body<'_>, user: Op, name: Name) -> Option<Op> {
        self.symbols.get(&(symbol_table(body, user), name)).copied()
    }
}

impl Site<'_, '_> {
    pub(super) fn symbol(&self, name: Name) -> Option<Op> {
        self.conversion.declarations.find(self.body, self.op, name)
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

    fn module_start(&self) -> Point {
        self.body.start_of(symbol_table(self.body, self.op))
    }

    /// Adds a function without a body to the module.
    pub(super) fn declare(&mut self, name: Name, ty: Type, linkage: Linkage) -> Op {
        let start = self.module_start();
        let region = self.body.new_region();
        let function = llvm::FuncOp::build(&mut self.at(start), name, ty)
            .linkage(linkage)
            .region(region)
            .build(&[]);
        self.conversion
            .declarations
            .add(self.emitter.body, function);
        function
    }

    /// Adds a function whose ops `fill` emits, unless the module has a symbol of that name.
    pub(super) fn define_once(
        &mut self,
        name: &str,
        linkage: Linkage,
        params: &[Type],
        result: Option<Type>,
        fill: impl FnOnce(&mut Self, &[Value]) -> Lowered,
    ) -> Lowered {
        let name = self.cx().name(name);
        if self.symbol(name).is_some() {
            return Ok(());
        }
        let point = self.point;
        // The function serves every op that needs it, and so has the location of none.
        let location = std::mem::replace(&mut self.location, Location::NOWHERE);
        let function = self.declare(name, self.function_type(params, result), linkage);
        let region = llvm::FuncOp::new(self.body, function).body();
        let entry = self.append_block(region, params);
        self.point = Point::End(entry);
        fill(self, &Values::from_slice(self.body.args(entry)))?;
        self.point = point;
        self.location = location;
        Ok(())
    }

    /// Calls a function of a library, and declares it if the module does not.
    pub(super) fn call_library(
        &mut self,
        name: &str,
        args: &[Value],
        result: Option<Type>,
    ) -> Lowered<Option<Value>> {
        self.call_library_as(name, self.function_type(&self.types(args), result), args)
    }

    /// The same, for a function of type `ty`, which may be variadic.
    pub(super) fn call_library_as(
        &mut self,
        name: &str,
        ty: Type,
        args: &[Value],
    ) -> Lowered<Option<Value>> {
        let cx = self.cx();
        let LlvmType::Function {
            result,
            params,
            variadic,
        } = LlvmType::of(cx, ty)
        else {
            panic!("the type is a function's")
        };
        let result = Some(result).filter(|&ty| LlvmType::of(cx, ty) != LlvmType::Void);
        let key = cx.name(name);
        let callee = self
            .symbol(key)
            .unwrap_or_else(|| self.declare(key, ty, Linkage::External));
        let call = match llvm::FuncOp::of(self.body, callee)
            .map(|it| (it.function_type(), it.c_conv()))
        {
            Some((own, calling)) if own == ty => {
                llvm::CallOp::build(self).callee(key).c_conv(calling)
            }
            // The module declares it with other types, such as `i64` for a pointer.
            Some(_) if self.body.entry_of(callee, 0).is_none() => {
                let pointer = self.pointer_type();
                let address = llvm::MlirAddressofOp::build(self, key).value(pointer);
                llvm::CallOp::build(self)
                    .callee_operands(&[address])
                    .c_conv(CallingConvention::Ccc)
            }
            None if self.body.kind(callee) == func::FUNC
                && !variadic
                && func::signature(self.body, callee) == (params, result.as_slice()) =>
            {
                return Ok(self.call(key, args, result.as_slice()).first().copied());
            }
            _ => {
                let why =
                    format_args!("it calls the library's '@{name}', which is something else here");
                return Err(self
                    .error(why)
                    .with_note(self.body.location(callee).offset, "rename this"));
            }
        };
        let call = call
            .callee_operands(args)
            .var_callee_type(variadic.then_some(ty))
            .build(result.as_slice());
        Ok(self.body.results(call).first().copied())
    }

    /// The address of a constant that holds `text` and a zero.
    pub(super) fn c_string(&mut self, text: &[u8]) -> Value {
        let key = (
            symbol_table(self.body, self.op),
            self.cx().name([text, b"\0"].concat()),
        );
        let known = self.conversion.declarations.strings.get(&key).copied();
        let name = known.unwrap_or_else(|| self.add_string(key.1));
        self.conversion.declarations.strings.insert(key, name);
        let pointer = self.pointer_type();
        llvm::MlirAddressofOp::build(self, name).value(pointer)
    }

    fn add_string(&mut self, bytes: Name) -> Name {
        let cx = self.cx();
        let name = (self.conversion.declarations.strings.len()..)
            .map(|number| cx.name(format!("inreg.text.{number}")))
            .find(|&name| self.symbol(name).is_none())
            .expect("some name is free");
        let count = cx.bytes(bytes).len() as u64;
        let ty = LlvmType::Array {
            count,
            element: Type::I8,
        }
        .intern(cx);
        let start = self.module_start();
        let region = self.body.new_region();
        let global = llvm::MlirGlobalOp::build(&mut self.at(start), name, Linkage::Private, ty)
            .with_value(bytes.attr())
            .constant(true)
            .region(region)
            .build(&[]);
        self.conversion.declarations.add(self.emitter.body, global);
        name
    }
}
