//! The public API of inreg, apart from the compile driver. Users depend on the crate `inreg`, which
//! re-exports all of it.

#![forbid(unsafe_code)]

mod bitcode;
mod bytecode;
mod context;
mod context_pool;
pub mod dialects;
mod language;
mod listing;
mod llvm_ir;
mod optimize;
pub mod pass;
pub mod passes;
mod pipeline;
mod remarks;
mod report;
mod text;

/// The dependences between the accesses of a function, exact over the integers.
pub mod dependence {
    pub use inreg_affine::{
        Cause, Dependence, DependenceKind, Distance, Options, Unanalyzed, dependences,
        try_dependences,
    };
}

/// Running a module, and checking that one version of it refines another.
///
/// ```
/// use inreg::interp::{CheckOptions, check};
///
/// let cx = inreg::context();
/// let before = inreg::parse(&cx, "func.func @f(%x: i32, %y: i32) -> i32 { return %x : i32 }")?;
/// let after = inreg::parse(&cx, "func.func @f(%x: i32, %y: i32) -> i32 { return %y : i32 }")?;
/// let report = check(&before, &after, &CheckOptions::default(), &|_done, _all| {})?;
/// assert_eq!(report.differences().next().unwrap().subject, "result 0");
/// # Ok::<(), inreg::Diagnostic>(())
/// ```
pub mod interp {
    pub use inreg_dialects::transform::note_on_schedule;
    pub use inreg_interp::{
        Cause, CheckOptions, Console, Coverage, Difference, Ending, FunctionReport, Interrupt,
        Limits, Report, Run, RunOptions, Skip, Stats, Stop, VectorLength, check, replay, run,
    };
}

/// Ops, values, blocks, types and attributes: how to query a module, and how to build one.
///
/// A [`Context`](ir::Context) is shared by all threads, and interns types and attributes. A
/// [`Body`](ir::Body) belongs to one thread, and holds ops. Both give out small handles, which mean
/// nothing to another context or body: a method that is given a foreign handle, or the name of an
/// operand that the op does not declare, may panic as an index out of range does. [`verify`] finds
/// all other mistakes in MLIR.
///
/// ```
/// use inreg::ir::{Builder, Type};
///
/// let cx = inreg::context();
/// let mut module = inreg::parse(&cx, "func.func @f(%x: i32) -> i32 { return %x : i32 }")?;
/// let body = &mut module.body;
/// let exit = body.walk_all().find(|&op| body.op_name(op) == "func.return").unwrap();
/// let x = body.operands(exit)[0];
/// let square = Builder::before(body, exit).op(cx.op_kind("arith.muli")).operands(&[x, x]).value(Type::I32);
/// body.operands_mut(exit)[0] = square;
/// assert!(inreg::print(&module)?.contains("%0 = arith.muli %arg0, %arg0 : i32"));
///
/// Builder::before(&mut module.body, exit).op(cx.op_kind("arith.square")).build(&[]);
/// assert_eq!(inreg::verify(&module).unwrap_err().message(), "'arith.square' op is not in the arith dialect");
/// # Ok::<(), inreg::Diagnostic>(())
/// ```
pub mod ir {
    pub use inreg_analysis::Effects;
    pub use inreg_ir::{
        AffineConstraint, AffineExpr, AffineKind, AffineMap, AffineOperator, Attr, AttrKind, Blob,
        Block, Body, Builder, Check, Context, DYNAMIC, Def, Dominance, Edge, FloatKind, IntegerSet,
        Location, LocationKind, Loop, Loops, Module, Name, NamedAttr, Op, OpBuilder, OpKind, Point,
        Predecessor, Region, Resource, ResourceGroup, ResourceOwner, Resources, Schema, Signedness,
        Symbol, Symbols, Traits, Type, TypeKind, Users, Value, Verdict,
    };
}

/// The types of the llvm dialect and of LLVM IR, their sizes, and what a module of LLVM IR owns
/// beside its ops.
pub mod llvm {
    pub use inreg_dialects::llvm::{DataLayout, LlvmType};
    pub use inreg_ll::{
        LocalNames, Metadata, MetadataTable, Node, NodeId, Operand, Tables, add_line_tables,
        constant_from_attr, constant_to_attr, detached_constant, rename,
    };
}

pub use inreg_base::{Diagnostic, Note, Progress, Times, TransformError, did_you_mean};
#[doc(inline)]
pub use inreg_slots as slots;

pub use inreg_import::{ImportGap, ImportedDialect, import_dialect};

pub use self::bytecode::Origins;
pub use self::context::{context, load_dialect};
pub use self::context_pool::ContextPool;
pub use self::language::{Format, Language};
pub use self::listing::{Drawing, Listing};
pub use self::optimize::{
    Optimized, Options, optimize, optimize_to, parse, parse_as, parse_attr, parse_in_place, print,
    print_llvm_ir, verify, write_llvm_ir,
};
pub use self::pass::{PassInfo, PassOption};
pub use self::pipeline::{Pipeline, PipelineError};
pub use self::remarks::{
    Kept, Nest, NestObstacle, Origin, Outcome, Reason, Remark, Site, Transformation,
};
pub use self::report::{PassReport, Report};
pub use self::text::clean_text;

/// Every built-in pass, in the order in which `--help` lists them.
pub fn passes() -> impl Iterator<Item = &'static PassInfo> + Clone {
    passes::all()
}
