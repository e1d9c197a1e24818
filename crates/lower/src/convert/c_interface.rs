//! `llvm.emit_c_interface`: a second entry that takes pointers to descriptors, and first a pointer
//! to its result if that is a struct.
//!
//! ```text
//! func.func @f(%m: memref<?xf32>) -> memref<?xf32> attributes {llvm.emit_c_interface}
//!
//! llvm.func @_mlir_ciface_f(%result: !llvm.ptr, %m: !llvm.ptr)
//! ```
//!
//! If `@f` has a body, the new entry calls it. If not, `@f` gets a body that calls the new entry.

use inreg_dialects::llvm::{self, CallingConvention, FuncOp, Linkage, LlvmType};
use inreg_ir::{Attr, Name, NamedAttr, Op, Point, Region, Type, Value};
use inreg_rewrite::helpers::*;

use super::descriptor::is_memref;
use super::functions::SignatureAttrs;
use super::site::Site;
use crate::Lowered;
use crate::convention::{C_INTERFACE_PREFIX, Convention, MemRefPassing, VARIADIC};

/// The attributes that both entries have: what they expect of the processor's state, and how they
/// are compiled and linked.
const SHARED_ATTRS: [&str; 14] = [
    FuncOp::ARM_STREAMING,
    FuncOp::ARM_STREAMING_COMPATIBLE,
    FuncOp::ARM_IN_ZA,
    FuncOp::ARM_OUT_ZA,
    FuncOp::ARM_INOUT_ZA,
    FuncOp::ARM_PRESERVES_ZA,
    FuncOp::TARGET_CPU,
    FuncOp::TARGET_FEATURES,
    FuncOp::VSCALE_RANGE,
    FuncOp::FRAME_POINTER,
    FuncOp::UWTABLE_KIND,
    FuncOp::NO_UNWIND,
    FuncOp::VISIBILITY,
    FuncOp::SECTION,
];

/// One of the two entries.
struct Entry {
    name: Name,
    calling: CallingConvention,
    result: Option<Type>,
    attrs: SignatureAttrs,
}

impl Site<'_, '_> {
    /// Adds the entry for `function`, which the op has just become.
    pub(super) fn c_interface(
        &mut self,
        function: Op,
        inputs: &[Type],
        results: &[Type],
    ) -> Lowered {
        let cx = self.cx();
        let convention = Convention::of(self.body, function);
        if convention.memrefs == MemRefPassing::BarePointer
            || self.attr(VARIADIC) == Some(Attr::TRUE)
        {
            return Err(
                self.error("a function that is variadic or takes bare pointers has no C interface")
            );
        }
        let own = Entry {
            name: FuncOp::new(self.body, function).sym_name(),
            calling: convention.calling,
            result: self.returned_type(results, convention.memrefs)?,
            attrs: self.signature_attrs(inputs, results, convention.memrefs)?,
        };
        let (wrapper, params) = self.wrapper_of(&own, inputs)?;
        if self.symbol(wrapper.name).is_some() {
            return Err(self.error(format_args!(
                "its C interface '@{}' is defined already",
                cx.show_name(wrapper.name)
            )));
        }
        let region = self.body.new_region();
        let attrs = self.wrapper_attrs(function, wrapper.name);
        let ty = self.function_type(&params, wrapper.result);
        self.llvm_function(attrs, ty, &wrapper.attrs, region);

        let own_region = FuncOp::new(self.body, function).body();
        let result = if self.body.entry(own_region).is_some() {
            self.call_from_wrapper(region, &params, inputs, &own, &wrapper)?
        } else {
            let private = llvm::attrs::LinkageAttr::build(cx, Linkage::Private).build();
            self.body
                .set_attr(function, cx.name(FuncOp::LINKAGE), Some(private));
            self.body
                .set_attr(function, cx.name(FuncOp::VISIBILITY), None);
            self.call_wrapper(own_region, inputs, &own, &wrapper)?
        };
        llvm::ReturnOp::build(self).arg(result).build(&[]);
        Ok(())
    }

    /// The entry for C, and the types of its parameters.
    fn wrapper_of(&self, own: &Entry, inputs: &[Type]) -> Lowered<(Entry, Vec<Type>)> {
        let cx = self.cx();
        let is_struct = |&ty: &Type| matches!(LlvmType::of(cx, ty), LlvmType::Struct { .. });
        let result = own.result.filter(|ty| !is_struct(ty));
        let mut params = Vec::new();
        let mut attrs = SignatureAttrs::default();
        if result == own.result {
            attrs.results.clone_from(&own.attrs.results);
        } else {
            params.push(self.pointer_type());
            attrs.params.push(Attr::EMPTY_DICT);
        }
        let mut first_part = 0;
        for &ty in inputs {
            let (param, dict) = match is_memref(cx, ty) {
                true => (self.pointer_type(), None),
                false => (
                    self.converted(ty)?,
                    own.attrs.params.get(first_part).copied(),
                ),
            };
            params.push(param);
            attrs.params.push(dict.unwrap_or(Attr::EMPTY_DICT));
            first_part += self.part_types(ty)?.len();
        }
        let name = cx.name([C_INTERFACE_PREFIX.as_bytes(), cx.bytes(own.name)].concat());
        Ok((
            Entry {
                name,
                calling: CallingConvention::Ccc,
                result,
                attrs,
            },
            params,
        ))
    }

    fn wrapper_attrs(&self, function: Op, name: Name) -> Vec<NamedAttr> {
        let cx = self.cx();
        let own = FuncOp::new(self.body, function);
        // A definition that other object files may repeat needs an entry that they may repeat too.
        let is_repeatable = matches!(
            own.linkage(),
            Linkage::Weak | Linkage::WeakOdr | Linkage::Linkonce | Linkage::LinkonceOdr
        );
        let shared = SHARED_ATTRS
            .into_iter()
            .chain(is_repeatable.then_some(FuncOp::LINKAGE));
        let mut attrs =
            Vec::from_iter(shared.filter_map(|name| Some((name, self.body.attr(function, name)?))));
        attrs.push((FuncOp::SYM_NAME, name.attr()));
        // LLVM's own spellings of SME's attributes, but for those that concern only a body.
        let is_of_interface = |&attr: &Attr| {
            cx.as_string(attr).is_some_and(|text| {
                text.starts_with(b"aarch64_")
                    && !text.starts_with(b"aarch64_new_")
                    && text != b"aarch64_pstate_sm_body"
            })
        };
        let spelled = own.passthrough().unwrap_or_default().iter().copied();
        let spelled = Vec::from_iter(spelled.filter(is_of_interface));
        attrs.extend((!spelled.is_empty()).then(|| (FuncOp::PASSTHROUGH, cx.array_attr(&spelled))));
        Vec::from_iter(attrs.into_iter().map(|(name, value)| NamedAttr {
            name: cx.name(name),
            value,
        }))
    }

    fn call_entry(&mut self, entry: &Entry, args: &[Value]) -> Option<Value> {
        let param_attrs = self.attr_list(&entry.attrs.params);
        let result_attrs = self.attr_list(&entry.attrs.results);
        let call = llvm::CallOp::build(self)
            .callee(entry.name)
            .callee_operands(args)
            .c_conv(entry.calling)
            .attr(llvm::CallOp::ARG_ATTRS, param_attrs)
            .attr(llvm::CallOp::RES_ATTRS, result_attrs)
            .build(entry.result.as_slice());
        self.body.results(call).first().copied()
    }

    /// Fills the wrapper, up to its return. Returns its result.
    fn call_from_wrapper(
        &mut self,
        region: Region,
        params: &[Type],
        inputs: &[Type],
        own: &Entry,
        wrapper: &Entry,
    ) -> Lowered<Option<Value>> {
        let block = self.append_block(region, params);
        self.point = Point::End(block);
        let given = self.body.args(block).to_vec();
        let (result_slot, given) = given.split_at(given.len() - inputs.len());
        let mut args = Vec::new();
        for (&ty, &arg) in inputs.iter().zip(given) {
            let converted = self.converted(ty)?;
            let whole = if is_memref(self.cx(), ty) {
                self.read(arg, converted)
            } else {
                arg
            };
            args.extend(self.unpack(ty, whole));
        }
        let result = self.call_entry(own, &args);
        if let (Some(result), &[slot]) = (result, result_slot) {
            self.write(result, slot);
        }
        Ok(result.filter(|_| wrapper.result.is_some()))
    }

    /// Fills the function that was only declared, up to its return. Returns its result.
    fn call_wrapper(
        &mut self,
        region: Region,
        inputs: &[Type],
        own: &Entry,
        wrapper: &Entry,
    ) -> Lowered<Option<Value>> {
        let block = self.append_block(region, &[]);
        self.point = Point::End(block);
        let one = self.i64(1);
        let location = self.location;
        let in_memory = own.result.filter(|_| wrapper.result.is_none());
        let mut args = Vec::from_iter(in_memory.map(|ty| self.stack(ty, one)));
        for &ty in inputs {
            let types = self.part_types(ty)?.into_iter();
            let parts = Vec::from_iter(types.map(|ty| self.body.add_arg(block, ty, location)));
            args.push(if is_memref(self.cx(), ty) {
                let converted = self.converted(ty)?;
                let whole = self.pack(ty, converted, &parts);
                let slot = self.stack(converted, one);
                self.write(whole, slot);
                slot
            } else {
                parts[0]
            });
        }
        let result = self.call_entry(wrapper, &args);
        Ok(in_memory.map(|ty| self.read(args[0], ty)).or(result))
    }
}
