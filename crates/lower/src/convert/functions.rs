//! Functions, calls and returns, in MLIR's default calling convention.
//!
//! A memref argument is passed as its parts, and several results are returned as a struct. The
//! descriptor of an unranked result travels in memory from `malloc`, which the caller frees.

use inreg_dialects::llvm::{self, LlvmType};
use inreg_dialects::{func, memref};
use inreg_ir::{Attr, NamedAttr, NewOp, Op, Point, Region, Type, TypeKind, Value};
use inreg_rewrite::helpers::*;
use inreg_rewrite::{Rewrite, Values};

use super::descriptor::is_unranked;
use super::site::Site;
use super::types::record;
use crate::{Dialects, Lowered};

impl Site<'_, '_> {
    /// Converts what an op of a module shows to the others, and the arguments of its blocks.
    pub(super) fn item(&mut self) -> Lowered {
        if self.conversion.dialects.contains(Dialects::CF) {
            self.convert_branch_targets()?;
        }
        match self.kind() {
            func::FUNC if self.conversion.dialects.contains(Dialects::FUNC) => self.function(),
            memref::GLOBAL if self.conversion.dialects.contains(Dialects::MEMREF) => self.global(),
            _ => Ok(()),
        }
    }

    fn returned_type(&self, results: &[Type]) -> Lowered<Option<Type>> {
        let types = results
            .iter()
            .map(|&ty| self.converted(ty))
            .collect::<Lowered<Vec<_>>>()?;
        Ok(if types.len() > 1 {
            Some(record(self.cx(), &types))
        } else {
            types.first().copied()
        })
    }

    fn function(&mut self) -> Lowered {
        let cx = self.cx();
        let (inputs, results) = func::signature(self.body, self.op);
        let parts = inputs
            .iter()
            .map(|&ty| self.part_types(ty))
            .collect::<Lowered<Vec<_>>>()?;
        let returned = self.returned_type(results)?;
        let mut params = parts.concat();
        let mut ty = self.function_type(&params, returned);
        if self.attr("func.varargs") == Some(Attr::TRUE) {
            let result = returned.unwrap_or_else(|| LlvmType::Void.intern(cx));
            ty = LlvmType::Function {
                result,
                params: &std::mem::take(&mut params),
                variadic: true,
            }
            .intern(cx);
        }
        let mut attrs = self.function_attrs(&parts, results.len());
        attrs.push(NamedAttr {
            name: cx.name("function_type"),
            value: cx.type_attr(ty),
        });
        if let Some(entry) = self.body.entry_of(self.op, 0) {
            self.convert_arguments(entry)?;
        }
        let function = self.llvm_function(&attrs, self.body.regions(self.op)[0]);
        if self.attr("llvm.emit_c_interface").is_some() {
            self.c_interface(function, inputs, returned)?;
        }
        let old = self.op;
        self.body.remove(old);
        Ok(())
    }

    fn llvm_function(&mut self, attrs: &[NamedAttr], region: Region) -> Op {
        let location = self.location;
        let point = self.point;
        let function = self.body.create(
            llvm::FUNC,
            NewOp {
                location,
                attrs,
                regions: &[region],
                ..NewOp::default()
            },
        );
        self.body.insert(point, function);
        self.conversion
            .declarations
            .add(self.emitter.body, function);
        function
    }

    /// The attributes of a `func.func`, as an `llvm.func` has them. `parts` are those of each
    /// argument.
    fn function_attrs(&self, parts: &[Vec<Type>], result_count: usize) -> Vec<NamedAttr> {
        let cx = self.cx();
        let declared = cx.op_decl(llvm::FUNC).expect("it is built in");
        let mut attrs: Vec<NamedAttr> = Vec::new();
        for &NamedAttr { name, value } in self.body.attrs(self.op) {
            let text = cx.show_name(name);
            let name = text
                .strip_prefix("llvm.")
                .and_then(|bare| declared.attr(bare))
                .map_or(name, |attr| attr.key);
            let value = match &*text {
                "function_type" | "func.varargs" => continue,
                "res_attrs" if result_count != 1 => continue,
                "llvm.linkage" if llvm::case_name(cx, value) == Some("external") => continue,
                "arg_attrs" => {
                    // What is said of a memref is said of its aligned pointer.
                    let each = cx
                        .as_array(value)
                        .unwrap_or_default()
                        .iter()
                        .zip(parts)
                        .flat_map(|(&dict, parts)| {
                            (0..parts.len()).map(move |at| {
                                if at == 1.min(parts.len() - 1) {
                                    dict
                                } else {
                                    Attr::EMPTY_DICT
                                }
                            })
                        });
                    cx.array_attr(&each.collect::<Vec<_>>())
                }
                _ => value,
            };
            attrs.retain(|attr| attr.name != name);
            attrs.push(NamedAttr { name, value });
        }
        attrs
    }

    /// Adds `_mlir_ciface_NAME`, which takes pointers to descriptors, and first one to its result
    /// if that is a struct. Of the two functions, the one that has no body calls the other.
    fn c_interface(&mut self, function: Op, inputs: &[Type], returned: Option<Type>) -> Lowered {
        let cx = self.cx();
        let pointer = self.pointer_type();
        let own = self
            .attr("sym_name")
            .and_then(|name| cx.as_name(name))
            .expect("a function has a name");
        let name = cx.name([b"_mlir_ciface_", cx.bytes(own)].concat());
        if self.symbol(name).is_some() {
            return Err(self.error(format_args!(
                "its C interface '@{}' is defined already",
                cx.show_name(name)
            )));
        }
        let is_memref = |ty| {
            matches!(
                cx.ty(ty),
                TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef { .. }
            )
        };
        let in_memory =
            returned.filter(|&ty| matches!(LlvmType::of(cx, ty), LlvmType::Struct { .. }));
        let direct = returned.filter(|_| in_memory.is_none());
        let mut params = Vec::from_iter(in_memory.map(|_| pointer));
        for &ty in inputs {
            params.push(if is_memref(ty) {
                pointer
            } else {
                self.converted(ty)?
            });
        }
        let ty = cx.type_attr(self.function_type(&params, direct));
        let attrs =
            [("sym_name", name.attr()), ("function_type", ty)].map(|(name, value)| NamedAttr {
                name: cx.name(name),
                value,
            });
        let region = self.body.new_region();
        let own_region = self.body.regions(function)[0];
        self.llvm_function(&attrs, region);

        let (mut args, result);
        if self.body.entry(own_region).is_some() {
            let block = self.append_block(region, &params);
            self.point = Point::End(block);
            let given = self.body.args(block).to_vec();
            args = Vec::new();
            for (&ty, &arg) in inputs
                .iter()
                .zip(&given[usize::from(in_memory.is_some())..])
            {
                let new = self.converted(ty)?;
                let whole = if is_memref(ty) {
                    self.read(arg, new)
                } else {
                    arg
                };
                args.extend(self.unpack(ty, whole));
            }
            let value = self.llvm_call(Some(cx.symbol_attr(own)), &args, returned);
            value
                .filter(|_| in_memory.is_some())
                .into_iter()
                .for_each(|value| self.write(value, given[0]));
            result = value.filter(|_| direct.is_some());
        } else {
            let block = self.append_block(own_region, &[]);
            self.point = Point::End(block);
            self.body.set_attr(
                function,
                cx.name("linkage"),
                Some(super::symbols::Linkage::Private.attr(cx)),
            );
            let one = self.i64(1);
            let location = self.location;
            args = Vec::from_iter(in_memory.map(|ty| self.stack(ty, one)));
            for &ty in inputs {
                let parts = Vec::from_iter(
                    self.part_types(ty)?
                        .into_iter()
                        .map(|ty| self.body.add_arg(block, ty, location)),
                );
                args.push(if is_memref(ty) {
                    let new = self.converted(ty)?;
                    let whole = self.pack(ty, new, &parts);
                    let slot = self.stack(new, one);
                    self.write(whole, slot);
                    slot
                } else {
                    parts[0]
                });
            }
            let value = self.llvm_call(Some(cx.symbol_attr(name)), &args, direct);
            result = in_memory.map(|ty| self.read(args[0], ty)).or(value);
        }
        self.emitter.emit(llvm::RETURN, result.as_slice(), &[], &[]);
        Ok(())
    }

    pub(super) fn call_or_return(&mut self) -> Lowered<Rewrite> {
        match self.kind() {
            _ if !self.conversion.dialects.contains(Dialects::FUNC) => Ok(Rewrite::Keep),
            func::CONSTANT => {
                let symbol = self.attr("value").expect("it is declared");
                let pointer = self.pointer_type();
                let address = self.address_of(symbol, pointer);
                self.finish(&[address])
            }
            func::RETURN => self.leave(),
            _ => self.convert_call(),
        }
    }

    fn convert_call(&mut self) -> Lowered<Rewrite> {
        let args = self.all_parts(&Values::from_slice(self.body.operands(self.op)))?;
        let types = self.types(self.body.results(self.op));
        let returned = self.returned_type(&types)?;
        let callee = self.attr("callee");
        let declared = callee.and_then(|callee| match self.cx().attr(callee) {
            inreg_ir::AttrKind::Symbol { root, .. } => {
                self.body.type_attr(self.symbol(root)?, "function_type")
            }
            _ => None,
        });
        let variadic = declared.filter(|&ty| {
            matches!(
                LlvmType::of(self.cx(), ty),
                LlvmType::Function { variadic: true, .. }
            )
        });
        let variadic = variadic.map(|ty| self.cx().type_attr(ty));
        let call = self.build(llvm::CALL, returned.as_slice(), |op| {
            op.group(&args)
                .attr("callee", callee)
                .attr("var_callee_type", variadic)
        });
        let mut results = Values::new();
        for (&ty, at) in types.iter().zip(0..) {
            let all = self.body.result(call);
            let whole = if types.len() > 1 {
                self.member(all, &[at])
            } else {
                all
            };
            let mut parts = self.unpack(ty, whole);
            if is_unranked(self.cx(), ty) {
                let words = self.descriptor_words(parts[0]);
                let slot = self.stack(Type::I64, words);
                let bytes = self.mul(words, 8);
                self.transfer(llvm::INTR_MEMCPY, slot, parts[1], bytes);
                self.call_library("free", &[std::mem::replace(&mut parts[1], slot)], None)?;
            }
            results.push(self.wrap(ty, parts));
        }
        Ok(results.into())
    }

    fn descriptor_words(&mut self, rank: Value) -> Value {
        let lists = self.mul(rank, 2);
        self.add(lists, 3)
    }

    fn leave(&mut self) -> Lowered<Rewrite> {
        let types = self.types(self.body.operands(self.op));
        let mut values = self.operands()?;
        for (&ty, value) in types.iter().zip(&mut values) {
            if is_unranked(self.cx(), ty) {
                let parts = self.unpack(ty, *value);
                let words = self.descriptor_words(parts[0]);
                let bytes = self.mul(words, 8);
                let copy = self.malloc(bytes)?;
                self.transfer(llvm::INTR_MEMCPY, copy, parts[1], bytes);
                *value = self.with_member(*value, &[1], copy);
            }
        }
        if let Some(ty) = self.returned_type(&types)?.filter(|_| values.len() > 1) {
            values = Values::from_slice(&[self.aggregate(ty, &values)]);
        }
        self.emitter.emit(llvm::RETURN, &values, &[], &[]);
        Ok(Rewrite::ERASE)
    }
}
