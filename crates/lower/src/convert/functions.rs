//! `func.func` becomes `llvm.func`, in MLIR's calling convention.
//!
//! A memref argument is passed as its parts, and several results are returned as a struct.
//!
//! ```text
//! func.func @f(%m: memref<?xf32>) -> (f32, index)
//!
//! llvm.func @f(%allocated: !llvm.ptr, %aligned: !llvm.ptr, %offset: i64, %size: i64, %stride: i64)
//!     -> !llvm.struct<(f32, i64)>
//! ```
//!
//! With `llvm.bareptr`, a memref is only its aligned pointer.

use inreg_dialects::func;
use inreg_dialects::llvm::{self, Linkage, LlvmType};
use inreg_dialects::memref::{self, MemRef};
use inreg_ir::{Attr, AttrKind, DYNAMIC, NamedAttr, NewOp, Op, Region, Type, Value};

use super::descriptor::{is_memref, is_unranked};
use super::site::Site;
use super::types::record;
use crate::convention::{Convention, EMIT_C_INTERFACE, MemRefPassing, VARIADIC, passing_attrs};
use crate::{Dialects, Lowered};

/// The attributes of each parameter and of the result of an `llvm.func` or an `llvm.call`. A list
/// is empty if none has any.
#[derive(Default)]
pub(super) struct SignatureAttrs {
    pub params: Vec<Attr>,
    pub results: Vec<Attr>,
}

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

    /// Whether a value of type `ty` crosses a call as one pointer. Fails if it should and cannot.
    fn is_bare(&self, ty: Type, passing: MemRefPassing) -> Lowered<bool> {
        let cx = self.cx();
        if passing != MemRefPassing::BarePointer || !is_memref(cx, ty) {
            return Ok(false);
        }
        let is_static = MemRef::of(cx, ty).is_some_and(|memref| {
            !memref.shape.contains(&DYNAMIC)
                && memref
                    .strides(cx)
                    .is_some_and(|layout| layout.dynamic_count() == 0)
        });
        is_static.then_some(true).ok_or_else(|| {
            self.error(format_args!(
                "a bare pointer cannot stand for {}, whose shape or layout is dynamic",
                cx.show_type(ty)
            ))
        })
    }

    /// The types of the parameters that stand for one of type `ty`.
    pub(super) fn passed_types(&self, ty: Type, passing: MemRefPassing) -> Lowered<Vec<Type>> {
        let mut parts = self.part_types(ty)?;
        if self.is_bare(ty, passing)? {
            parts.truncate(1);
        }
        Ok(parts)
    }

    /// The arguments that stand for `value`.
    pub(super) fn passed(&mut self, value: Value, passing: MemRefPassing) -> Lowered<Vec<Value>> {
        if self.is_bare(self.ty(value), passing)? {
            return Ok(vec![self.descriptor(value)?.aligned]);
        }
        self.parts(value)
    }

    /// The value of type `ty` that some parameters stand for.
    pub(super) fn received(&mut self, ty: Type, mut parts: Vec<Value>) -> Lowered<Value> {
        // A bare pointer fills every part, and the numbers that the type states then replace it.
        parts.resize(self.part_types(ty)?.len(), parts[0]);
        Ok(self.wrap(ty, parts))
    }

    /// What a function with these results returns.
    pub(super) fn returned_type(
        &self,
        results: &[Type],
        passing: MemRefPassing,
    ) -> Lowered<Option<Type>> {
        let converted = |&ty| match self.is_bare(ty, passing)? {
            true => Ok(self.part_types(ty)?[0]),
            false => self.converted(ty),
        };
        let types = results.iter().map(converted).collect::<Lowered<Vec<_>>>()?;
        Ok(match types[..] {
            [] => None,
            [only] => Some(only),
            _ => Some(record(self.cx(), &types)),
        })
    }

    fn function(&mut self) -> Lowered {
        let cx = self.cx();
        let old = self.op;
        let (inputs, results) = func::signature(self.body, old);
        let passing = Convention::of(self.body, old).memrefs;
        let mut params = Vec::new();
        for &ty in inputs {
            params.extend(self.passed_types(ty, passing)?);
        }
        let returned = self.returned_type(results, passing)?;
        let ty = LlvmType::Function {
            result: returned.unwrap_or_else(|| LlvmType::Void.intern(cx)),
            params: &params,
            variadic: self.attr(VARIADIC) == Some(Attr::TRUE),
        }
        .intern(cx);
        let attrs = self.function_attrs()?;
        let signature = self.signature_attrs(inputs, results, passing)?;
        if let Some(entry) = self.body.entry_of(old, 0) {
            self.convert_arguments(entry, passing)?;
        }
        let region = func::FuncOp::new(self.body, old).body();
        let function = self.llvm_function(attrs, ty, &signature, region);
        if self.attr(EMIT_C_INTERFACE).is_some() {
            self.c_interface(function, inputs, results)?;
        }
        self.body.remove(old);
        Ok(())
    }

    pub(super) fn llvm_function(
        &mut self,
        mut attrs: Vec<NamedAttr>,
        ty: Type,
        signature: &SignatureAttrs,
        region: Region,
    ) -> Op {
        let cx = self.cx();
        let more = [
            (llvm::FuncOp::FUNCTION_TYPE, Some(cx.type_attr(ty))),
            (llvm::FuncOp::ARG_ATTRS, self.attr_list(&signature.params)),
            (llvm::FuncOp::RES_ATTRS, self.attr_list(&signature.results)),
        ];
        attrs.extend(more.into_iter().filter_map(|(name, value)| {
            Some(NamedAttr {
                name: cx.name(name),
                value: value?,
            })
        }));
        let parts = NewOp {
            location: self.location,
            attrs: &attrs,
            regions: &[region],
            ..NewOp::default()
        };
        let function = self.body.create(llvm::FUNC, parts);
        self.emitter.body.insert(self.emitter.point, function);
        self.conversion
            .declarations
            .add(self.emitter.body, function);
        function
    }

    /// The value of `arg_attrs` or `res_attrs`, unless it would say nothing.
    pub(super) fn attr_list(&self, dicts: &[Attr]) -> Option<Attr> {
        let says_something = dicts.iter().any(|&dict| dict != Attr::EMPTY_DICT);
        says_something.then(|| self.cx().array_attr(dicts))
    }

    /// The attributes of a `func.func` as an `llvm.func` has them, but for those of its signature.
    fn function_attrs(&self) -> Lowered<Vec<NamedAttr>> {
        let cx = self.cx();
        let decl = cx.op_decl(llvm::FUNC).expect("it is built in");
        let external = llvm::attrs::LinkageAttr::build(cx, Linkage::External).build();
        let mut attrs: Vec<NamedAttr> = Vec::new();
        for &NamedAttr { name, value } in self.body.attrs(self.op) {
            let text = cx.show_name(name);
            let bare = text.strip_prefix("llvm.").unwrap_or(&text);
            let is_of_signature = matches!(
                bare,
                llvm::FuncOp::FUNCTION_TYPE | llvm::FuncOp::ARG_ATTRS | llvm::FuncOp::RES_ATTRS
            );
            if is_of_signature
                || text == VARIADIC
                || (bare, value) == (llvm::FuncOp::LINKAGE, external)
            {
                continue;
            }
            let name = match decl.attr(bare) {
                Some(declared) if !declared.constraint.rule.admits(cx, value) => {
                    return Err(self.error(format_args!(
                        "its attribute '{text}' cannot be {}",
                        cx.show_attr(value)
                    )));
                }
                Some(declared) => declared.key,
                None => name,
            };
            attrs.retain(|attr| attr.name != name);
            attrs.push(NamedAttr { name, value });
        }
        Ok(attrs)
    }

    /// Moves the `arg_attrs` and `res_attrs` of a function or a call to where its values go.
    pub(super) fn signature_attrs(
        &self,
        inputs: &[Type],
        results: &[Type],
        passing: MemRefPassing,
    ) -> Lowered<SignatureAttrs> {
        let annotated = func::AnnotatedLike::new(self.body, self.op);
        let mut attrs = SignatureAttrs::default();
        if let Some(dicts) = annotated.arg_attrs() {
            for (at, &ty) in inputs.iter().enumerate() {
                let dict = dicts.get(at).copied().unwrap_or(Attr::EMPTY_DICT);
                let mut each = vec![Attr::EMPTY_DICT; self.passed_types(ty, passing)?.len()];
                if let [only] = &mut each[..] {
                    *only = self.with_converted_types(dict)?;
                } else {
                    self.refuse_passing_attrs(dict, "a memref")?;
                    // A promise about a memref is one about its aligned pointer. An unranked memref
                    // has that pointer in memory.
                    if !is_unranked(self.cx(), ty) {
                        each[1] = dict;
                    }
                }
                attrs.params.extend(each);
            }
        }
        for &dict in annotated.res_attrs().unwrap_or_default() {
            match *results {
                [ty] if self.passed_types(ty, passing)?.len() == 1 => attrs.results = vec![dict],
                [_] => self.refuse_passing_attrs(dict, "a memref")?,
                _ => self.refuse_passing_attrs(dict, "one of several results")?,
            }
        }
        Ok(attrs)
    }

    fn refuse_passing_attrs(&self, dict: Attr, subject: &str) -> Lowered {
        match passing_attrs(self.cx(), dict).next() {
            Some((name, _)) => Err(self.error(format_args!("'{name}' cannot apply to {subject}"))),
            None => Ok(()),
        }
    }

    /// The attributes of a parameter, with types such as that of `llvm.byval` converted.
    fn with_converted_types(&self, dict: Attr) -> Lowered<Attr> {
        let cx = self.cx();
        let mut entries = cx.as_entries(dict).unwrap_or_default().to_vec();
        for entry in &mut entries {
            if let AttrKind::Type(ty) = cx.attr(entry.value)
                && cx.bytes(entry.name).starts_with(b"llvm.")
            {
                entry.value = cx.type_attr(self.converted(ty)?);
            }
        }
        Ok(cx.dict_attr(&mut entries))
    }
}
