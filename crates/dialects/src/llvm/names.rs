//! The attributes of the llvm dialect that no op declares, and one group of operands.

/// Of a module: its data layout, as LLVM's string.
pub const DATA_LAYOUT: &str = "llvm.data_layout";
/// Of a module: its target triple.
pub const TARGET_TRIPLE: &str = "llvm.target_triple";
/// Of a module: an array of lines of assembly.
pub const MODULE_ASM: &str = "llvm.module_asm";
/// Of a module: the compiler that made it.
pub const IDENT: &str = "llvm.ident";
/// Of a module: the command that made it.
pub const COMMAND_LINE: &str = "llvm.commandline";
/// Of a module: the libraries that it must be linked with.
pub const DEPENDENT_LIBRARIES: &str = "llvm.dependent_libraries";
/// Of an access or a call: its memory model relaxation annotations.
pub const MMRA: &str = "llvm.mmra";
/// Of a parameter: nothing else reaches the memory that it does.
pub const NO_ALIAS: &str = "llvm.noalias";
/// Of a parameter: the function keeps no copy of the pointer.
pub const NO_CAPTURE: &str = "llvm.nocapture";
/// Of a parameter: what the function may keep of the pointer.
pub const CAPTURES: &str = "llvm.captures";
/// Of a parameter: the alignment of what it points to.
pub const ALIGN: &str = "llvm.align";
/// Of a parameter: the function only reads through the pointer.
pub const READ_ONLY: &str = "llvm.readonly";
/// Of a parameter: the function does not access memory through the pointer.
pub const READ_NONE: &str = "llvm.readnone";
/// Of a parameter: the function gets a copy of what it points to.
pub const BY_VALUE: &str = "llvm.byval";
/// Of a parameter: the function only writes through the pointer.
pub const WRITE_ONLY: &str = "llvm.writeonly";
/// Of a parameter: it points to where the function's result goes.
pub const STRUCT_RETURN: &str = "llvm.sret";
/// Of a parameter: the pointer is not null.
pub const NON_NULL: &str = "llvm.nonnull";
/// A value that is neither poison nor `undef`.
pub const NO_UNDEF: &str = "llvm.noundef";
/// Of a parameter: how many bytes may be read through the pointer.
pub const DEREFERENCEABLE: &str = "llvm.dereferenceable";
/// Of a parameter: how many bytes may be read through the pointer, unless it is null.
pub const DEREFERENCEABLE_OR_NULL: &str = "llvm.dereferenceable_or_null";
/// Of a parameter: the range of the integer.
pub const RANGE: &str = "llvm.range";
/// Of a function: it also has an entry for C, which takes pointers to descriptors.
pub const EMIT_C_INTERFACE: &str = "llvm.emit_c_interface";
/// Of a `func.func`: the linkage of the `llvm.func` that it becomes.
pub const LINKAGE: &str = "llvm.linkage";

/// The operands of bundles. Each op that has them declares the group itself, to put it last.
pub(super) const BUNDLE_OPERANDS: &str = "op_bundle_operands";
