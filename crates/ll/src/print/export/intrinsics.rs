//! The ops that are calls of intrinsics. A callee's name is the op's, and then the types that it is
//! overloaded on.

use inreg_base::recurse;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, FloatKind, Op, Type, Value};
use rustc_hash::FxHashSet;

use super::super::Writer;

/// The names that the module has, and the declarations that were added to it.
pub(super) struct Declared {
    pub names: FxHashSet<Vec<u8>>,
    pub text: Vec<u8>,
}

#[derive(Clone, Copy)]
enum Argument {
    Value(Value),
    Immediate(Attr),
    Poison(Type),
    Metadata(&'static str, &'static str),
}

/// The attributes that are the last arguments, in this order, of the ops that declare them.
const TRAILING: &str = "len isVolatile rows columns lhs_rows lhs_columns rhs_columns rw hint cache failureKind prob bit \
    is_int_min_poison is_zero_poison pos lane tile_mask";

/// Stands for the result, among the positions of arguments.
const RESULT: usize = usize::MAX;

/// The name of an op's intrinsic, after `llvm.`.
fn base_name(op_name: &str) -> Option<String> {
    Some(match op_name.split_once(".intr.")? {
        ("llvm", name @ ("vastart" | "vaend" | "vacopy")) => format!("va_{}", &name[2..]),
        ("llvm", name) => name.to_owned(),
        (dialect, name) => format!(
            "aarch64.{}.{}",
            dialect.strip_prefix("arm_")?,
            name.replace('_', ".")
        ),
    })
}

/// The arguments whose types are part of an intrinsic's name.
fn overloads(name: &str, has_result: bool) -> &'static [usize] {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    match name {
        "memcpy" | "memcpy.inline" | "memmove" | "experimental.vp.strided.store" => &[0, 1, 2],
        "memset" | "memset.inline" | "matrix.column.major.store" => &[0, 2],
        "ldexp" | "powi" | "masked.store" | "masked.scatter" | "var.annotation" | "vp.store" => {
            &[0, 1]
        }
        "prefetch"
        | "stackrestore"
        | "is.constant"
        | "is.fpclass"
        | "sincos"
        | "vector.deinterleave2" => &[0],
        "masked.compressstore" | "eh.typeid.for" | "aarch64.sve.convert.to.svbool" => &[0],
        "invariant.start" | "vector.reduce.fadd" | "vector.reduce.fmul" | "aarch64.sve.psel" => {
            &[1]
        }
        "invariant.end" => &[2],
        "lrint"
        | "llrint"
        | "lround"
        | "llround"
        | "scmp"
        | "ucmp"
        | "get.active.lane.mask"
        | "vector.extract" => &[RESULT, 0],
        "masked.load" | "masked.gather" | "vp.load" | "aarch64.sve.whilelt" => &[RESULT, 0],
        "vp.trunc" | "vp.sext" | "vp.zext" | "vp.sitofp" | "vp.uitofp" | "vp.inttoptr"
        | "vp.ptrtoint" => &[RESULT, 0],
        "vp.fpext" | "vp.fptrunc" | "vp.fptosi" | "vp.fptoui" => &[RESULT, 0],
        "ptrmask"
        | "vector.insert"
        | "annotation"
        | "ptr.annotation"
        | "matrix.column.major.load" => &[RESULT, 1],
        "matrix.multiply" | "experimental.vp.strided.load" => &[RESULT, 0, 1],
        "coro.size" | "coro.align" => &[RESULT],
        "aarch64.sve.bfmmla" | "aarch64.sme.cntsd" => &[],
        _ if starts(&["coro."]) => &[],
        _ if starts(&["vector.reduce.", "lifetime.", "va_", "aarch64.sve.zip."])
            || name.ends_with(".overflow") =>
        {
            &[0]
        }
        _ if starts(&["vp.reduce."]) => &[1],
        _ if starts(&["experimental.constrained."]) => &[RESULT, 0],
        _ if starts(&["aarch64.sme.write."]) || name.contains("mop") => &[3],
        _ if has_result => &[RESULT],
        _ => &[],
    }
}

impl Writer<'_> {
    fn arguments(&self, op: Op, name: &str) -> Vec<Argument> {
        let body = self.body;
        let decl = self.body.decl(op).expect("it was checked");
        let mut arguments: Vec<Argument> = self
            .split_bundles(op)
            .0
            .iter()
            .copied()
            .map(Argument::Value)
            .collect();
        let declared = |attr: &str| {
            decl.attr(attr)
                .and_then(|attr| self.attr(op, attr.key))
                .map(Argument::Immediate)
        };
        if matches!(name, "masked.load" | "masked.gather") && arguments.len() == 2 {
            arguments.push(Argument::Poison(self.result_type(op)));
        }
        let inserted = [
            ("size", arguments.len().saturating_sub(1)),
            ("alignment", if body.results(op).is_empty() { 2 } else { 1 }),
            (
                "tile_id",
                if name.contains("mop") || name.contains(".write.") {
                    0
                } else {
                    2
                },
            ),
        ];
        for (attr, position) in inserted {
            declared(attr)
                .into_iter()
                .for_each(|immediate| arguments.insert(position, immediate));
        }
        arguments.extend(TRAILING.split(' ').filter_map(declared));
        for (attr, prefix, cases) in [
            (
                "roundingmode",
                "round",
                &[
                    "towardzero",
                    "tonearest",
                    "upward",
                    "downward",
                    "tonearestaway",
                    "",
                    "",
                    "dynamic",
                ][..],
            ),
            (
                "fpExceptionBehavior",
                "fpexcept",
                &["ignore", "maytrap", "strict"],
            ),
        ] {
            arguments.extend(
                body.int_attr(op, attr)
                    .map(|case| Argument::Metadata(prefix, cases[case as usize])),
            );
        }
        arguments
    }

    pub(super) fn dialect_intrinsic(&mut self, op: Op, declared: &mut Declared) {
        let Some(base) = base_name(self.body.op_name(op)) else {
            return self.foreign = Some(op);
        };
        let arguments = self.arguments(op, &base);
        let result = self.result_type(op);
        let type_of = |&argument: &Argument| match argument {
            Argument::Value(value) => self.body.ty(value),
            Argument::Immediate(number) => self.cx.attr(number).ty().unwrap_or(Type::I64),
            Argument::Poison(ty) => ty,
            Argument::Metadata(..) => self.prelude.common.metadata,
        };
        let types: Vec<Type> = arguments.iter().map(type_of).collect();
        let mut name = format!("llvm.{base}");
        match LlvmType::of(self.cx, result) {
            LlvmType::Struct { fields, .. } if self.body.kind(op) == llvm::INTR_FREXP => {
                fields
                    .iter()
                    .for_each(|&ty| name += &format!(".{}", self.mangled(ty)));
            }
            _ => {
                for &at in overloads(&base, !self.body.results(op).is_empty()) {
                    name += &format!(
                        ".{}",
                        self.mangled(types.get(at).copied().unwrap_or(result))
                    );
                }
            }
        }
        if declared.names.insert(name.clone().into_bytes()) {
            let mut writer = Writer::new(self.body, self.prelude, &mut declared.text);
            writer.put("declare ");
            writer.ty(result);
            writer.put(format!(" @{name}("));
            writer.commas(types.iter().copied(), Writer::ty);
            writer.put(")\n");
        }
        self.put("call");
        self.fast_math(op);
        self.ty(result);
        self.put(format!(" @{name}("));
        self.commas(
            arguments.into_iter().zip(types).enumerate(),
            |this, (index, (argument, ty))| {
                this.ty(ty);
                this.put(" ");
                this.parameter_attributes(this.array_attr(op, this.keys.arg_attrs).get(index));
                match argument {
                    Argument::Value(value) => this.value(value),
                    Argument::Immediate(number) => this.literal(ty, number),
                    Argument::Poison(_) => this.put("poison"),
                    Argument::Metadata(prefix, case) => this.put(format!("!\"{prefix}.{case}\"")),
                }
            },
        );
        self.put(")");
        self.bundles(op, self.split_bundles(op).1);
    }

    /// A type as it is spelled in the name of an intrinsic.
    fn mangled(&self, ty: Type) -> String {
        let inner = |ty| recurse(|| self.mangled(ty));
        match LlvmType::of(self.cx, ty) {
            LlvmType::Int(width) => format!("i{width}"),
            LlvmType::Float(FloatKind::BF16) => "bf16".to_owned(),
            LlvmType::Float(kind) => format!("f{}", kind.width()),
            LlvmType::Pointer { space, .. } => format!("p{space}"),
            LlvmType::Vector {
                count,
                scalable,
                element,
            } => {
                format!(
                    "{}v{count}{}",
                    if scalable { "nx" } else { "" },
                    inner(element)
                )
            }
            LlvmType::Array { count, element } => format!("a{count}{}", inner(element)),
            LlvmType::Struct { fields, .. } => {
                format!(
                    "sl_{}s",
                    String::from_iter(fields.iter().map(|&field| inner(field)))
                )
            }
            _ => "ppcf128".to_owned(),
        }
    }
}
