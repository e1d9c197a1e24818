//! Compiling LLVM IR: it is promoted, and given a target, a `main` and the runtime.

use inreg_api::{Diagnostic, Language, Options, Pipeline};
use inreg_dialects::Build;
use inreg_dialects::llvm::{self, LlvmType, names};
use inreg_ir::{Body, Builder, Context, Location, Module, Name, Op, Point, Type, Value};

use crate::entry::Entry;
use crate::symbols::name_of;
use crate::{CompileOptions, target};

/// Reads LLVM IR, and gives the module to write for it.
pub(crate) fn prepare<'cx>(
    cx: &'cx Context,
    text: &[u8],
    options: &CompileOptions,
) -> Result<Module<'cx>, Diagnostic> {
    let mut module = inreg_api::parse_as(cx, text, Language::LlvmIr)?;
    let body = &mut module.body;
    let top = body.first_op(body.top()).expect("it is a whole module");
    let is_stated = body.attr(top, names::TARGET_TRIPLE).is_some();
    target::state_triple(body, options)?;
    let entry = options.entry.as_ref().map(|name| Entry::find(body, name));
    let entry = entry.transpose()?;

    let pipeline = Pipeline::default().then(inreg_api::passes::Promote::default());
    let mut settings = Options::default();
    settings.verify_each = options.verify_each;
    pipeline.run_on_valid(body, &settings)?;
    if !is_stated {
        target::forget_host_triple(body, options);
    }

    if let Some(entry) = entry.filter(|entry| !entry.is_c_main) {
        if let Some(old) = find(&module.body, b"main") {
            let mut names = (0..).map(|count| format!("inreg.main{}", ".".repeat(count)));
            let free = names.find(|name| find(&module.body, name.as_bytes()).is_none());
            inreg_ll::rename(&mut module, old, cx.name(free.expect("some name is free")))?;
        }
        add_main(&mut module.body, top, &entry);
    }
    Ok(module)
}

fn find(body: &Body<'_>, name: &[u8]) -> Option<Op> {
    let mut items = body.items().into_iter();
    items.find(|&item| name_of(body, item) == name)
}

/// Adds a `main` that calls the entry, and prints the number that it returns.
///
/// ```text
/// define i32 @main() {
///   %1 = call i8 @entry()
///   %2 = sext i8 %1 to i64
///   call void @printI64(i64 %2)
///   call void @printNewline()
///   ret i32 0
/// }
/// ```
fn add_main(body: &mut Body<'_>, module: Op, entry: &Entry) {
    let cx = body.cx();
    let end = Point::End(body.entry_of(module, 0).expect("a module has a block"));
    let callee = cx.name(name_of(body, entry.function));
    let convention = inreg_ll::convention_attr(cx, inreg_ll::convention(body, entry.function));
    let location = Location {
        attr: None,
        ..body.location(entry.function)
    };
    let mut items = Builder::before(body, entry.function);
    (items.point, items.location) = (end, location);
    let (region, block) = items.new_region(&[]);
    llvm::FuncOp::build(
        &mut items,
        cx.name("main"),
        function_type(cx, Type::I32, &[]),
    )
    .region(region)
    .build(&[]);

    let mut code = items.at(Point::End(block));
    let call = llvm::CallOp::build(&mut code)
        .callee(callee)
        .build(&entry.results);
    if let Some(convention) = convention {
        code.body
            .set_attr(call, convention.name, Some(convention.value));
    }
    let result = code.body.results(call).first().copied();
    let printed = result.and_then(|result| match code.ty(result) {
        Type::I8 | Type::I16 | Type::I32 => Some((
            "printI64",
            llvm::SextOp::build(&mut code, result).value(Type::I64),
        )),
        Type::I64 => Some(("printI64", result)),
        Type::F32 => Some((
            "printF64",
            llvm::FpextOp::build(&mut code, result).value(Type::F64),
        )),
        Type::F64 => Some(("printF64", result)),
        _ => None,
    });
    if let Some((printer, number)) = printed {
        call_runtime(&mut code, end, cx.name(printer), &[number]);
        call_runtime(&mut code, end, cx.name("printNewline"), &[]);
    }
    let zero = llvm::MlirConstantOp::build(&mut code, cx.int_attr(Type::I32, 0)).value(Type::I32);
    llvm::ReturnOp::build(&mut code).arg(zero).build(&[]);
}

/// Calls a function of the runtime, and declares it at `end` if the module lacks it.
fn call_runtime(code: &mut Builder<'_, '_>, end: Point, name: Name, arguments: &[Value]) {
    let cx = code.cx();
    if find(code.body, cx.bytes(name)).is_none() {
        let ty = function_type(cx, LlvmType::Void.intern(cx), &code.types(arguments));
        let region = code.body.new_region();
        llvm::FuncOp::build(&mut code.at(end), name, ty)
            .region(region)
            .build(&[]);
    }
    llvm::CallOp::build(code)
        .callee(name)
        .callee_operands(arguments)
        .build(&[]);
}

fn function_type(cx: &Context, result: Type, params: &[Type]) -> Type {
    let variadic = false;
    LlvmType::Function {
        result,
        params,
        variadic,
    }
    .intern(cx)
}
