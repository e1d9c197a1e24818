//! What LLVM IR has and the llvm dialect lacks: some instructions and constants, and the attributes
//! named here, which no op declares.

declarations!("ll");

// Of a module.

/// Marks a module that is LLVM IR: it was read as such, or was translated from the llvm dialect.
pub const MARK: &str = "ll.module";
/// The `source_filename`.
pub const SOURCE_FILENAME: &str = "ll.source_filename";
/// Pointers have pointee types, as up to LLVM 14.
pub const TYPED_POINTERS: &str = "ll.typed_pointers";
/// Lifetime markers take a size, as up to LLVM 21.
pub const SIZED_LIFETIMES: &str = "ll.sized_lifetimes";
/// Debug records are calls of `llvm.dbg.*`, as up to LLVM 18.
pub const DEBUG_CALLS: &str = "ll.debug_calls";

// Of functions, variables, aliases and ifuncs.

/// LLVM's attributes of a function, a call or a variable, as a dictionary. A keyword's key is
/// `llvm.` and the keyword. A string attribute's key is a `"` and the string.
pub const ATTRIBUTES: &str = "ll.attributes";
/// Metadata attachments, as an array in which kinds such as `"!dbg"` alternate with nodes.
pub const ATTACHMENTS: &str = "ll.attachments";
/// The number of a calling convention that `#llvm.cconv` has no case for. Calls have it too.
pub const CONVENTION: &str = "ll.convention";
/// `"dllimport"` or `"dllexport"`.
pub const DLL_STORAGE: &str = "ll.dll_storage";
/// `"localdynamic"`, `"initialexec"` or `"localexec"`.
pub const TLS_MODEL: &str = "ll.tls_model";
/// The `partition`.
pub const PARTITION: &str = "ll.partition";
/// The `code_model`.
pub const CODE_MODEL: &str = "ll.code_model";
/// An array of keywords such as `"no_sanitize_address"`.
pub const SANITIZERS: &str = "ll.sanitizers";
/// A personality that is any other constant than a plain symbol.
pub const PERSONALITY: &str = "ll.personality";
/// An ifunc's resolver that is any other constant than a plain symbol.
pub const RESOLVER: &str = "ll.resolver";
/// The constant after `prefix`.
pub const PREFIX: &str = "ll.prefix";
/// The constant after `prologue`.
pub const PROLOGUE: &str = "ll.prologue";

// Of instructions.

/// `icmp samesign`
pub const SAME_SIGN: &str = "ll.samesign";
/// `alloca swifterror`
pub const SWIFT_ERROR: &str = "ll.swifterror";
/// A mask of the constant indices of a `getelementptr` that are `i64` and not `i32`.
pub const WIDE_INDICES: &str = "ll.wide_indices";
/// The `inrange` of a `getelementptr`: the text of its bounds, or the position of the marked index.
pub const IN_RANGE: &str = "ll.inrange";
/// The symbol that an intrinsic's op called when it was read.
pub const INTRINSIC: &str = "ll.intrinsic";
/// The size that a lifetime marker takes up to LLVM 21.
pub const LIFETIME_SIZE: &str = "ll.size";
/// A `musttail` call passes on its caller's `...`.
pub const FORWARDS_VARARGS: &str = "ll.forwards_varargs";
/// Among the attributes of an argument: the value is passed as metadata.
pub const AS_METADATA: &str = "ll.as_metadata";

// Metadata attachments of instructions that passes look at. Any other is named likewise.

/// `!DIAssignID`
pub const ASSIGN_ID: &str = "!DIAssignID";
/// `!invariant.group`
pub const INVARIANT_GROUP: &str = "!invariant.group";
/// `!alias.scope`
pub const ALIAS_SCOPE: &str = "!alias.scope";
/// `!noalias`
pub const NO_ALIAS: &str = "!noalias";
/// `!llvm.access.group`
pub const ACCESS_GROUP: &str = "!llvm.access.group";
/// `!llvm.mem.parallel_loop_access`
pub const PARALLEL_LOOP_ACCESS: &str = "!llvm.mem.parallel_loop_access";
