//! C's `main`, for a program that starts in another function, or in a `@main` that returns no
//! status.

use inreg_base::did_you_mean;
use inreg_dialects::llvm::{self, CallingConvention, LlvmType};
use inreg_dialects::{func, vector};
use inreg_ir::{Body, Builder, Op, Point, Type, TypeKind};
use inreg_lower::convention::Convention;
use inreg_rewrite::helpers::*;
use inreg_rewrite::{error_at, functions};

use crate::CompileOptions;
use crate::symbols::{name_of, rename};
use inreg_api::Diagnostic;

/// The function that a program starts in.
pub(crate) struct Entry {
    pub function: Op,
    pub results: Vec<Type>,
    /// Whether it can be C's `main` as it is.
    pub is_c_main: bool,
}

impl Entry {
    pub(crate) fn find(body: &Body<'_>, name: &str) -> Result<Self, Diagnostic> {
        let cx = body.cx();
        let functions = functions(body);
        let Some(&function) = functions
            .iter()
            .find(|&&function| name_of(body, function) == name.as_bytes())
        else {
            let hint = did_you_mean(
                name,
                functions
                    .iter()
                    .filter_map(|&each| str::from_utf8(name_of(body, each)).ok()),
            );
            let message = format!("the file defines no function '@{name}' to start in{hint}");
            return Err(Diagnostic::unlocated(message));
        };
        let ty = body
            .type_attr(function, func::FuncOp::FUNCTION_TYPE)
            .expect("a function has a type");
        let (params, results) = match LlvmType::of(cx, ty) {
            LlvmType::Function { result, params, .. } => (
                params,
                Vec::from_iter(Some(result).filter(|&ty| LlvmType::of(cx, ty) != LlvmType::Void)),
            ),
            _ => cx
                .signature(ty)
                .map(|(params, results)| (params, results.to_vec()))
                .unwrap_or_default(),
        };
        let is_pointer = |&ty: &Type| LlvmType::of(cx, ty).address_space().is_some();
        let takes_command_line = matches!(params, [Type::I32, lists @ ..] if lists.len() <= 2 && lists.iter().all(is_pointer));
        let is_c_main =
            name == "main" && results == [Type::I32] && (params.is_empty() || takes_command_line);
        if !is_c_main && !params.is_empty() {
            return Err(error_at(
                body,
                function,
                format!("cannot start in '@{name}', which takes arguments"),
            ));
        }
        Ok(Self {
            function,
            results,
            is_c_main,
        })
    }
}

/// Adds a `@main` that calls the entry, prints the numbers and vectors that it returns, and returns
/// 0.
pub(crate) fn add_main(body: &mut Body<'_>, options: &CompileOptions) -> Result<(), Diagnostic> {
    let Some(name) = &options.entry else {
        return Ok(());
    };
    let cx = body.cx();
    let Entry {
        function,
        results,
        is_c_main,
    } = Entry::find(body, name)?;
    if is_c_main {
        let demand = inreg_sme::demand_on_caller(cx, body.attrs(function));
        let calling = Convention::of(body, function).calling;
        return match demand.or((calling != CallingConvention::Ccc).then(|| calling.keyword())) {
            Some(what) => Err(error_at(
                body,
                function,
                format!("the C library calls '@main', and knows nothing of '{what}'"),
            )),
            None => Ok(()),
        };
    }
    if let Some(old) = body
        .items()
        .into_iter()
        .find(|&item| name_of(body, item) == b"main")
    {
        rename(body, old);
    }
    let callee = cx.name(name_of(body, function));
    let e = &mut Builder::before(body, function);
    e.point = e.body.after(function);
    let (region, block) = e.new_region(&[]);
    let ty = cx.intern_type(TypeKind::Function {
        inputs: &[],
        results: &[Type::I32],
    });
    func::FuncOp::build(e, cx.name("main"), ty)
        .region(region)
        .build(&[]);
    e.point = Point::End(block);
    let call = match llvm::FuncOp::of(e.body, function).map(|function| function.c_conv()) {
        Some(convention) => llvm::CallOp::build(e)
            .callee(callee)
            .c_conv(convention)
            .build(&results),
        None => func::CallOp::build(e, callee).build(&results),
    };
    for (index, &ty) in results.iter().enumerate() {
        let result = e.body.results(call)[index];
        if ty == Type::I1 {
            let say = |word: &'static str| {
                move |e: &mut Builder<'_, '_>| {
                    e.print_text(word);
                    []
                }
            };
            e.if_else(result, &[], say("true\n"), say("false\n"));
        } else if cx.ty(ty).bit_width().is_some() || matches!(cx.ty(ty), TypeKind::Vector { .. }) {
            let number = if ty == Type::INDEX {
                e.resize(result, Type::I64)
            } else {
                result
            };
            e.print(Some(number), vector::Punctuation::Newline);
        }
    }
    let success = e.int(Type::I32, 0);
    func::ReturnOp::build(e).operands(&[success]).build(&[]);
    Ok(())
}
