//! The ids of types, and the records of those that are new.

use inreg_base::{Diagnostic, IdMap, recurse};
use inreg_dialects::ll;
use inreg_dialects::llvm::LlvmType;
use inreg_ir::{Context, FloatKind, Name, Type, TypeKind};
use rustc_hash::FxHashMap;

use super::Records;
use crate::Result;
use crate::codes::types;

#[derive(Default)]
pub(super) struct TypeNumbering {
    ids: IdMap<Type, u32>,
    /// A named struct has one id, whether it is spelled out or is a reference behind a pointer.
    structs: FxHashMap<Name, u32>,
    pub count: u32,
    /// The types that the file does not have yet, each after its parts.
    new: Vec<Type>,
    /// The structs that a typed pointer refers to, and that may have no id yet.
    referenced: Vec<Name>,
    pub has_typed_pointers: bool,
}

impl TypeNumbering {
    /// Starts with the types that a file has, by id.
    pub(super) fn new(cx: &Context, known: &[Type], has_typed_pointers: bool) -> Self {
        let mut numbering = Self {
            has_typed_pointers,
            ..Self::default()
        };
        known.iter().for_each(|&ty| numbering.number(cx, ty));
        numbering
    }

    #[inline]
    pub(super) fn get(&self, ty: Type) -> Option<u32> {
        self.ids.get(ty)
    }

    fn number(&mut self, cx: &Context, ty: Type) {
        self.ids.insert(ty, self.count);
        if let Some(name) = struct_name(LlvmType::of(cx, ty)) {
            self.structs.insert(name, self.count);
        }
        self.count += 1;
    }

    /// Numbers a type and its parts, and returns its id. `definitions` has the structs that are
    /// only referred to.
    pub(super) fn add(
        &mut self,
        cx: &Context,
        ty: Type,
        definitions: &FxHashMap<Name, Type>,
    ) -> u32 {
        self.add_with_parts(cx, ty);
        // A record may refer to a struct that comes later, and that is how a cycle is written.
        while let Some(name) = self.referenced.pop() {
            let opaque = || LlvmType::OpaqueStruct(name).intern(cx);
            self.add_with_parts(cx, definitions.get(&name).copied().unwrap_or_else(opaque));
        }
        self.id_of_part(cx, ty) as u32
    }

    fn add_with_parts(&mut self, cx: &Context, ty: Type) {
        let view = LlvmType::of(cx, ty);
        if let Some(&id) = struct_name(view).and_then(|name| self.structs.get(&name)) {
            self.ids.insert(ty, id);
        }
        if self.ids.contains(ty) {
            return;
        }
        let mut add_all = |parts: &[Type]| {
            for &part in parts {
                recurse(|| self.add_with_parts(cx, part));
            }
        };
        match view {
            LlvmType::StructReference(name) => return self.referenced.push(name),
            LlvmType::Array { element, .. } | LlvmType::Vector { element, .. } => {
                add_all(&[element])
            }
            LlvmType::Struct { fields, .. } | LlvmType::Target { types: fields, .. } => {
                add_all(fields)
            }
            LlvmType::Function { result, params, .. } => {
                add_all(&[result]);
                add_all(params);
            }
            LlvmType::Pointer { pointee, .. } if self.has_typed_pointers => {
                recurse(|| self.add_with_parts(cx, pointee.unwrap_or(Type::I8)))
            }
            _ => {}
        }
        self.number(cx, ty);
        self.new.push(ty);
    }

    fn id_of_part(&self, cx: &Context, ty: Type) -> u64 {
        let by_name = || {
            self.structs
                .get(&struct_name(LlvmType::of(cx, ty))?)
                .copied()
        };
        let id = self.get(ty).or_else(by_name);
        id.expect("the parts of a type are numbered with it").into()
    }

    /// The records of the new types.
    pub(super) fn records(&self, cx: &Context) -> Result<Records> {
        let mut records = Records::default();
        for &ty in &self.new {
            let view = LlvmType::of(cx, ty);
            let name = match view {
                LlvmType::Target { name, .. } => Some(name),
                _ => struct_name(view),
            };
            if let Some(name) = name.map(|name| crate::stated_name(cx, name)) {
                records.add_string(types::STRUCT_NAME, &[], name);
            }
            self.record(cx, view, &mut records)?;
        }
        Ok(records)
    }

    fn record(&self, cx: &Context, view: LlvmType<'_>, records: &mut Records) -> Result<()> {
        let id = |&ty: &Type| self.id_of_part(cx, ty);
        let (code, operands) = match view {
            LlvmType::Void => (types::VOID, vec![]),
            LlvmType::Float(FloatKind::F16) => (types::HALF, vec![]),
            LlvmType::Float(FloatKind::BF16) => (types::BFLOAT, vec![]),
            LlvmType::Float(FloatKind::F32) => (types::FLOAT, vec![]),
            LlvmType::Float(FloatKind::F64) => (types::DOUBLE, vec![]),
            LlvmType::Float(FloatKind::F80) => (types::X86_FP80, vec![]),
            LlvmType::Float(FloatKind::F128) => (types::FP128, vec![]),
            LlvmType::PpcFp128 => (types::PPC_FP128, vec![]),
            LlvmType::Label => (types::LABEL, vec![]),
            LlvmType::Metadata => (types::METADATA, vec![]),
            LlvmType::Token => (types::TOKEN, vec![]),
            LlvmType::X86Amx => (types::X86_AMX, vec![]),
            LlvmType::OpaqueStruct(_) => (types::OPAQUE, vec![0]),
            LlvmType::Int(width) => (types::INTEGER, vec![width.into()]),
            LlvmType::Pointer { space, pointee } if self.has_typed_pointers => (
                types::POINTER,
                vec![id(&pointee.unwrap_or(Type::I8)), space.into()],
            ),
            LlvmType::Pointer { space, .. } => (types::OPAQUE_POINTER, vec![space.into()]),
            LlvmType::Array { count, element } => (types::ARRAY, vec![count, id(&element)]),
            LlvmType::Vector {
                count,
                scalable,
                element,
            } => {
                let operands = [count, id(&element)]
                    .into_iter()
                    .chain(scalable.then_some(1));
                (types::VECTOR, operands.collect())
            }
            LlvmType::Struct {
                name,
                packed,
                fields,
            } => {
                let operands = [packed.into()].into_iter().chain(fields.iter().map(id));
                (
                    name.map_or(types::STRUCT_ANON, |_| types::STRUCT_NAMED),
                    operands.collect(),
                )
            }
            LlvmType::Function {
                result,
                params,
                variadic,
            } => {
                let operands = [variadic.into(), id(&result)].into_iter();
                (
                    types::FUNCTION,
                    operands.chain(params.iter().map(id)).collect(),
                )
            }
            LlvmType::Target { types, ints, .. } => {
                let ints = cx.as_ints(ints).into_iter().flatten();
                let operands = [types.len() as u64].into_iter().chain(types.iter().map(id));
                (
                    types::TARGET,
                    operands
                        .chain(ints.map(|int| (int as u32).into()))
                        .collect(),
                )
            }
            LlvmType::Foreign(ty)
                if matches!(
                    cx.ty(ty),
                    TypeKind::Dialect {
                        schema: ll::types::X86_MMX,
                        ..
                    }
                ) =>
            {
                (types::X86_MMX, vec![])
            }
            _ => {
                let shown = cx.show_type(view.intern(cx));
                return Err(Diagnostic::unlocated(format!("LLVM has no type {shown}")));
            }
        };
        records.add(code, operands);
        Ok(())
    }
}

fn struct_name(view: LlvmType<'_>) -> Option<Name> {
    match view {
        LlvmType::Struct { name, .. } => name,
        LlvmType::OpaqueStruct(name) | LlvmType::StructReference(name) => Some(name),
        _ => None,
    }
}
