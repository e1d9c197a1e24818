//! The other ops of the llvm, arm_sme and arm_sve dialects that are calls of intrinsics.
//!
//! ```text
//! llvm.intr.ctlz %x {is_zero_poison = true} : i32   =>   call i32 @llvm.ctlz.i32(i32 %x, i1 true)
//! ```
//!
//! The callee's name is the op's, followed by the types that it is overloaded on. Some attributes
//! become constant arguments.

use inreg_base::recurse;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Body, Context, FloatKind, Name, Op, Type};

use super::{Argument, Arguments};
use crate::module::Metadata;

/// The attributes that are the last arguments, in this order, of the ops that declare them.
const TRAILING: &[&str] = &[
    llvm::IntrMatrixColumnMajorLoadOp::IS_VOLATILE,
    llvm::IntrMatrixTransposeOp::ROWS,
    llvm::IntrMatrixTransposeOp::COLUMNS,
    llvm::IntrMatrixMultiplyOp::LHS_ROWS,
    llvm::IntrMatrixMultiplyOp::LHS_COLUMNS,
    llvm::IntrMatrixMultiplyOp::RHS_COLUMNS,
    llvm::IntrPrefetchOp::RW,
    llvm::IntrPrefetchOp::HINT,
    llvm::IntrPrefetchOp::CACHE,
    llvm::IntrUbsantrapOp::FAILURE_KIND,
    llvm::IntrExpectWithProbabilityOp::PROB,
    llvm::IntrIsFpclassOp::BIT,
    llvm::IntrAbsOp::IS_INT_MIN_POISON,
    llvm::IntrCtlzOp::IS_ZERO_POISON,
    llvm::IntrVectorInsertOp::POS,
    inreg_dialects::arm_sve::IntrDupqLaneOp::LANE,
    inreg_dialects::arm_sme::IntrZeroOp::TILE_MASK,
];

/// The intrinsics that take any number of arguments after this many. A name may be followed by
/// types.
const VARIADIC: &[(&str, usize)] = &[
    ("llvm.amdgcn.call.whole.wave", 1),
    ("llvm.amdgcn.cs.chain", 5),
    ("llvm.coro.end.async", 2),
    ("llvm.coro.end.results", 0),
    ("llvm.coro.suspend.async", 3),
    ("llvm.coro.suspend.retcon", 0),
    ("llvm.experimental.deoptimize", 0),
    ("llvm.experimental.gc.statepoint", 5),
    ("llvm.experimental.guard", 1),
    ("llvm.experimental.patchpoint", 4),
    ("llvm.experimental.stackmap", 2),
    ("llvm.fake.use", 0),
    ("llvm.icall.branch.funnel", 0),
    ("llvm.localescape", 0),
    ("llvm.objc.clang.arc.noop.use", 0),
    ("llvm.objc.clang.arc.use", 0),
    ("llvm.ppc.maxfe", 3),
    ("llvm.ppc.maxfl", 3),
    ("llvm.ppc.maxfs", 3),
    ("llvm.ppc.minfe", 3),
    ("llvm.ppc.minfl", 3),
    ("llvm.ppc.minfs", 3),
    ("llvm.wasm.ref.test.func", 1),
];

/// How many parameters an intrinsic has before its `...`, if it has that.
pub(super) fn fixed_parameters(name: &[u8]) -> Option<usize> {
    let is_it = |known: &&(&str, usize)| {
        matches!(name.strip_prefix(known.0.as_bytes()), Some([] | [b'.', ..]))
    };
    VARIADIC.iter().find(is_it).map(|known| known.1)
}

/// Stands for the result, among the positions of arguments.
const RESULT: usize = usize::MAX;

/// The name of an op's intrinsic, after `llvm.`.
pub(crate) fn base_name(op_name: &str) -> Option<String> {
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
        "experimental.vp.strided.store" => &[0, 1, 2],
        "matrix.column.major.store" => &[0, 2],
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
        "vector.reduce.fadd" | "vector.reduce.fmul" | "aarch64.sve.psel" => &[1],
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
        _ if starts(&["vector.reduce.", "va_", "aarch64.sve.zip."])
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

/// Adds the constant arguments of an intrinsic's op to its operands, and returns the callee's name.
pub(super) fn complete(
    body: &Body<'_>,
    op: Op,
    result: Type,
    arguments: &mut Arguments,
    common: crate::CommonTypes,
) -> Option<Name> {
    let cx = body.cx();
    let base = base_name(body.op_name(op))?;
    add_constants(body, op, &base, result, arguments)?;
    let mut name = format!("llvm.{base}");
    let mut overload = |ty| name += &format!(".{}", mangled(cx, ty));
    match LlvmType::of(cx, result) {
        LlvmType::Struct { fields, .. } if body.kind(op) == llvm::INTR_FREXP => {
            fields.iter().copied().for_each(overload)
        }
        _ => {
            for &position in overloads(&base, !body.results(op).is_empty()) {
                let argument = arguments.get(position);
                overload(argument.map_or(result, |argument| argument.ty(body, common)));
            }
        }
    }
    Some(cx.name(name))
}

fn add_constants(
    body: &Body<'_>,
    op: Op,
    name: &str,
    result: Type,
    arguments: &mut Arguments,
) -> Option<()> {
    use llvm::IntrExperimentalConstrainedFptruncOp as Constrained;
    let cx = body.cx();
    let decl = body.decl(op)?;
    let declared = |name: &str| decl.attr(name).and_then(|_| body.attr(op, name));

    let is_masked_read = matches!(
        body.kind(op),
        llvm::INTR_MASKED_LOAD | llvm::INTR_MASKED_GATHER
    );
    if is_masked_read && arguments.len() == 2 {
        arguments.push(Argument::Poison(result));
    }
    let tile_comes_first = name.contains("mop") || name.contains(".write.");
    let inserted = [
        (
            llvm::IntrMaskedLoadOp::ALIGNMENT,
            if is_masked_read { 1 } else { 2 },
        ),
        (
            inreg_dialects::arm_sme::IntrMopaOp::TILE_ID,
            if tile_comes_first { 0 } else { 2 },
        ),
    ];
    for (name, position) in inserted {
        if let Some(number) = declared(name) {
            arguments.insert(position.min(arguments.len()), Argument::Immediate(number));
        }
    }
    let trailing = TRAILING.iter().filter_map(|name| declared(name));
    arguments.extend(trailing.map(Argument::Immediate));

    for (name, prefix) in [
        (Constrained::ROUNDINGMODE, "round"),
        (Constrained::FP_EXCEPTION_BEHAVIOR, "fpexcept"),
    ] {
        if let Some(case) = declared(name) {
            let cases = decl.attr(name)?.constraint.rule.as_enum()?;
            let text = format!("{prefix}.{}", cases.name(cx.as_int(case)?)?);
            arguments.push(Argument::Metadata(Metadata::String(cx.name(text))));
        }
    }
    if let Some(scopes) = declared(llvm::IntrExperimentalNoaliasScopeDeclOp::SCOPE) {
        arguments.push(Argument::Metadata(Metadata::of(cx, scopes)?));
    }
    Some(())
}

/// A type as it is spelled in the name of an intrinsic. A typed pointer is taken for an `i8*`.
pub(super) fn mangled(cx: &Context, ty: Type) -> String {
    let inner = |ty| recurse(|| mangled(cx, ty));
    match LlvmType::of(cx, ty) {
        LlvmType::Int(width) => format!("i{width}"),
        LlvmType::Float(FloatKind::BF16) => "bf16".to_owned(),
        LlvmType::Float(kind) => format!("f{}", kind.width()),
        LlvmType::Pointer { space, .. } => format!("p{space}"),
        LlvmType::Vector {
            count,
            scalable,
            element,
        } => {
            let prefix = if scalable { "nx" } else { "" };
            format!("{prefix}v{count}{}", inner(element))
        }
        LlvmType::Array { count, element } => format!("a{count}{}", inner(element)),
        LlvmType::Struct {
            name: Some(name), ..
        } => format!("s_{}s", cx.show_name(name)),
        LlvmType::Struct { fields, .. } => {
            let fields = String::from_iter(fields.iter().map(|&field| inner(field)));
            format!("sl_{fields}s")
        }
        _ => "ppcf128".to_owned(),
    }
}
