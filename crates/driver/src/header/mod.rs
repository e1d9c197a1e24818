//! C prototypes for the public functions of a module, in MLIR's default calling convention.
//!
//! A memref argument is spelled out: two pointers, the offset, the sizes and the strides. A
//! function with `llvm.emit_c_interface` has a second entry, which takes pointers to structs of
//! those. What C cannot call gets a comment that says why.

mod names;

use std::collections::BTreeMap;

use inreg_dialects::func;
use inreg_dialects::llvm::{CallingConvention, LlvmType};
use inreg_dialects::memref::MemRef;
use inreg_ir::{Attr, Body, Context, Op, Signedness, Type, TypeKind};
use inreg_lower::convention::{
    C_INTERFACE_PREFIX, Convention, EMIT_C_INTERFACE, MemRefPassing, SIGN_EXTEND, VARIADIC,
    ZERO_EXTEND, passing_attrs,
};

use crate::Target;
use crate::symbols::has_local_linkage;

/// A function that tells whether the processor can run the others.
const HAS_SME: &str = include_str!("has_sme.h");

/// The text of a header for a module whose tensors have become memrefs. It is C and C++, and may be
/// included twice. `needs` describes the processor that the code can run on.
pub(crate) fn header(body: &Body<'_>, target: Target, needs: &str) -> String {
    let mut header = Header {
        cx: body.cx(),
        helpers: BTreeMap::new(),
    };
    let prototypes: String = body
        .walk_all()
        .filter(|&op| is_exported(body, op))
        .map(|op| header.function(body, op))
        .collect();
    if target.has_sme() {
        header
            .helpers
            .insert("INREG_HAS_SME_DEFINED".to_owned(), HAS_SME.to_owned());
    }
    let guarded = |(name, text): (&String, &String)| format!("\n#ifndef {name}\n{text}#endif\n");
    let helpers: String = header.helpers.iter().map(guarded).collect();
    format!(
        "// Written by inreg. Offsets, sizes and strides count elements, and must agree with each memref's type.\n\
         // The code needs {needs}.\n\
         #include <stdbool.h>\n#include <stdint.h>\n{helpers}\n\
         #ifdef __cplusplus\nextern \"C\" {{\n#endif\n{prototypes}\n#ifdef __cplusplus\n}}\n#endif\n"
    )
}

/// Whether an op is a public function that C can call, but only through the entry that
/// `llvm.emit_c_interface` adds.
pub(crate) fn needs_c_interface(body: &Body<'_>, op: Op) -> bool {
    if !is_exported(body, op)
        || unusual_convention(body, op).is_some()
        || Convention::of(body, op).memrefs == MemRefPassing::BarePointer
    {
        return false;
    }
    let mut header = Header {
        cx: body.cx(),
        helpers: BTreeMap::new(),
    };
    let (inputs, results) = func::signature(body, op);
    (results.len() > 1 || results.iter().any(|&ty| header.is_memref(ty)))
        && header
            .by_descriptors(
                &format!("{C_INTERFACE_PREFIX}{}", name_of(body, op)),
                inputs,
                results,
            )
            .is_ok()
}

/// Whether an op is a function that other object files can call.
pub(crate) fn is_exported(body: &Body<'_>, op: Op) -> bool {
    let cx = body.cx();
    let Some(function) = func::FuncOp::of(body, op) else {
        return false;
    };
    body.entry(function.body()).is_some()
        && function
            .sym_visibility()
            .is_none_or(|it| cx.bytes(it) == b"public")
        && !has_local_linkage(body, op)
}

fn name_of(body: &Body<'_>, op: Op) -> String {
    String::from_utf8_lossy(crate::symbols::name_of(body, op)).into_owned()
}

/// An attribute that asks more of a caller than a plain prototype makes it do.
pub(crate) fn unusual_convention(body: &Body<'_>, op: Op) -> Option<&'static str> {
    let cx = body.cx();
    let function = func::FuncOp::new(body, op);
    let dicts = [function.arg_attrs(), function.res_attrs()]
        .into_iter()
        .flatten()
        .flatten();
    let mut passing = dicts
        .flat_map(|&dict| passing_attrs(cx, dict))
        .map(|(name, _)| name);
    let calling = Convention::of(body, op).calling;
    inreg_sme::demand_on_caller(cx, body.attrs(op))
        .or((calling != CallingConvention::Ccc).then(|| calling.keyword()))
        .or((body.attr(op, VARIADIC) == Some(Attr::TRUE)).then_some(VARIADIC))
        .or_else(|| passing.find(|&name| name != SIGN_EXTEND && name != ZERO_EXTEND))
}

/// The types of a function's parameters and results. C extends a narrow integer as its type says,
/// so one that must be extended with zeros is unsigned here.
fn signature(body: &Body<'_>, op: Op) -> [Vec<Type>; 2] {
    let cx = body.cx();
    let function = func::FuncOp::new(body, op);
    let (inputs, results) = func::signature(body, op);
    [
        (inputs, function.arg_attrs()),
        (results, function.res_attrs()),
    ]
    .map(|(types, dicts)| {
        let mut types = types.to_vec();
        for (ty, &dict) in types.iter_mut().zip(dicts.unwrap_or_default()) {
            let signedness = match passing_attrs(cx, dict).next() {
                Some((ZERO_EXTEND, _)) => Signedness::Unsigned,
                Some((SIGN_EXTEND, _)) => Signedness::Signless,
                _ => continue,
            };
            if let Some(width @ 2..) = cx.int_width(*ty) {
                *ty = cx.intern_type(TypeKind::Integer { width, signedness });
            }
        }
        types
    })
}

struct Header<'cx> {
    cx: &'cx Context,
    /// The macros and structs that go with the prototypes, by the macro that each defines.
    helpers: BTreeMap<String, String>,
}

/// Some C, or why there is none.
type Spelled<T = String> = Result<T, String>;

impl Header<'_> {
    fn function(&mut self, body: &Body<'_>, op: Op) -> String {
        let name = name_of(body, op);
        let [inputs, results] = &signature(body, op);
        let ty = self
            .cx
            .show_type(func::FuncOp::new(body, op).function_type());
        let has_interface = body.attr(op, EMIT_C_INTERFACE).is_some();
        let mut entries = Vec::new();
        if let Some(attr) = unusual_convention(body, op) {
            entries.push(Err(format!(
                "'{attr}' asks more of a caller than a prototype can say"
            )));
        } else {
            let plain = self.plain(&name, inputs, results, Convention::of(body, op).memrefs);
            if plain.is_ok() || !has_interface {
                entries.push(plain);
            }
            if has_interface {
                entries.push(self.by_descriptors(
                    &format!("{C_INTERFACE_PREFIX}{name}"),
                    inputs,
                    results,
                ));
            }
        }
        let show = |entry: Spelled| {
            entry.unwrap_or_else(|why| comment(&format!("Not declared, as {why}")))
        };
        format!(
            "\n{}{}",
            comment(&format!("@{name} : {ty}")),
            String::from_iter(entries.into_iter().map(show))
        )
    }

    fn plain(
        &mut self,
        name: &str,
        inputs: &[Type],
        results: &[Type],
        passing: MemRefPassing,
    ) -> Spelled {
        let bare = |ty| MemRef::of(self.cx, ty).filter(|_| passing == MemRefPassing::BarePointer);
        let result = match *results {
            _ if name == "main" => return Err("that name is the program's".to_owned()),
            [] => "void".to_owned(),
            [ty] if !self.is_memref(ty) => self.result(ty)?,
            _ => match results
                .first()
                .and_then(|&ty| bare(ty))
                .filter(|_| results.len() == 1)
            {
                Some(memref) => format!("{} *", self.element(memref)),
                None => return Err("C cannot receive its results".to_owned()),
            },
        };
        let parameters = inputs.iter().enumerate();
        let parameters =
            parameters.map(|(at, &ty)| self.parameters(&format!("arg{at}"), ty, passing));
        prototype(&result, name, parameters.collect::<Spelled<_>>()?)
    }

    /// The parameters of C that stand for one of MLIR.
    fn parameters(&mut self, name: &str, ty: Type, passing: MemRefPassing) -> Spelled {
        let Some(memref) = MemRef::of(self.cx, ty) else {
            return match self.cx.ty(ty) {
                TypeKind::UnrankedMemRef { .. } => Ok(format!("int64_t {name}_rank, void *{name}")),
                _ => Ok(format!("{} {name}", self.scalar(ty)?)),
            };
        };
        let element = self.element(memref);
        if passing == MemRefPassing::BarePointer {
            return Ok(format!("{element} *{name}"));
        }
        let rank = memref.shape.len();
        self.define_dense(rank);
        let mut text =
            format!("{element} *{name}_allocated, {element} *{name}, int64_t {name}_offset");
        for list in ["size", "stride"] {
            text.extend((0..rank).map(|dim| format!(", int64_t {name}_{list}{dim}")));
        }
        Ok(text)
    }

    fn by_descriptors(&mut self, name: &str, inputs: &[Type], results: &[Type]) -> Spelled {
        let mut parameters = Vec::new();
        let mut before = String::new();
        let result = match *results {
            [] => "void".to_owned(),
            [ty] if !self.is_memref(ty) => self.result(ty)?,
            [ty] => {
                parameters.push(format!("{} *result", self.member(ty)?));
                "void".to_owned()
            }
            _ => {
                let fields = results
                    .iter()
                    .enumerate()
                    .map(|(at, &ty)| Ok(format!("{} r{at}; ", self.member(ty)?)));
                let fields = fields.collect::<Spelled>()?;
                let tag = format!("{}_results", &name[1..]);
                before = format!(
                    "#ifndef INREG_{tag}\n#define INREG_{tag}\nstruct {tag} {{ {fields}}};\n#endif\n"
                );
                parameters.push(format!("struct {tag} *results"));
                "void".to_owned()
            }
        };
        for (index, &ty) in inputs.iter().enumerate() {
            parameters.push(format!(
                "{} {}arg{index}",
                self.member(ty)?,
                if self.is_memref(ty) { "*" } else { "" }
            ));
        }
        Ok(before + &prototype(&result, name, parameters)?)
    }

    fn is_memref(&self, ty: Type) -> bool {
        matches!(
            self.cx.ty(ty),
            TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef { .. }
        )
    }

    fn scalar(&self, ty: Type) -> Spelled {
        Ok(match (ty, self.cx.ty(ty)) {
            (Type::I1, _) => "bool".to_owned(),
            (Type::INDEX, _) => "int64_t".to_owned(),
            (Type::F16, _) => "_Float16".to_owned(),
            (Type::BF16, _) => "__bf16".to_owned(),
            (Type::F32, _) => "float".to_owned(),
            (Type::F64, _) => "double".to_owned(),
            (
                _,
                TypeKind::Integer {
                    width: width @ (8 | 16 | 32 | 64),
                    signedness,
                },
            ) => {
                format!(
                    "{}int{width}_t",
                    if signedness == Signedness::Unsigned {
                        "u"
                    } else {
                        ""
                    }
                )
            }
            _ if LlvmType::of(self.cx, ty).address_space() == Some(0) => "void *".to_owned(),
            _ => {
                return Err(format!(
                    "C has no type that is passed as '{}' is",
                    self.cx.show_type(ty)
                ));
            }
        })
    }

    fn result(&self, ty: Type) -> Spelled {
        // C takes the other bits of a `bool` to be clear, which LLVM does not promise.
        if ty == Type::I1 {
            Ok("uint8_t /* in its lowest bit */".to_owned())
        } else {
            self.scalar(ty)
        }
    }

    fn element(&self, memref: MemRef<'_>) -> String {
        self.scalar(memref.element)
            .unwrap_or_else(|_| "void".to_owned())
    }

    /// The type of a value in memory. A memref's is its descriptor.
    fn member(&mut self, ty: Type) -> Spelled {
        let (name, fields) = match MemRef::of(self.cx, ty) {
            Some(memref) => {
                let element = self.element(memref);
                let rank = memref.shape.len();
                let arrays = if rank == 0 {
                    String::new()
                } else {
                    format!(", sizes[{rank}], strides[{rank}]")
                };
                let word = element.trim_matches(['_', ' ', '*']).to_owned()
                    + if element.ends_with('*') { "p" } else { "" };
                let fields =
                    format!("{element} *allocated; {element} *aligned; int64_t offset{arrays};");
                (format!("inreg_memref_{rank}d_{word}"), fields)
            }
            None if self.is_memref(ty) => (
                "inreg_memref".to_owned(),
                "int64_t rank; void *descriptor;".to_owned(),
            ),
            None => return self.scalar(ty),
        };
        let guard = format!("{}_DEFINED", name.to_uppercase());
        self.helpers.insert(
            guard.clone(),
            format!("#define {guard}\ntypedef struct {{ {fields} }} {name};\n"),
        );
        Ok(name)
    }

    /// A macro for the arguments that a row-major array makes.
    fn define_dense(&mut self, rank: usize) {
        let sizes = |from| Vec::from_iter((from..rank).map(|dim| format!("(size{dim})")));
        let stride = |dim| {
            [vec!["(int64_t)1".to_owned()], sizes(dim + 1)]
                .concat()
                .join(" * ")
        };
        let parameters = String::from_iter((0..rank).map(|dim| format!(", size{dim}")));
        let numbers = String::from_iter(
            sizes(0)
                .into_iter()
                .chain((0..rank).map(stride))
                .map(|it| format!(", {it}")),
        );
        let name = format!("INREG_DENSE_{rank}D");
        let text = format!("#define {name}(data{parameters}) (data), (data), 0{numbers}\n");
        self.helpers.insert(name, text);
    }
}

fn prototype(result: &str, name: &str, parameters: Vec<String>) -> Spelled {
    if let Some(objection) = names::objection(name) {
        return Err(objection.to_owned());
    }
    let parameters = if parameters.is_empty() {
        "void".to_owned()
    } else {
        format!("\n    {}", parameters.join(",\n    "))
    };
    Ok(format!("{result} {name}({parameters});\n"))
}

/// A line comment. It ends in a full stop, so no backslash of the text can join the next line to
/// it.
fn comment(text: &str) -> String {
    format!(
        "// {}.\n",
        text.replace(|letter: char| letter.is_control(), " ")
    )
}
