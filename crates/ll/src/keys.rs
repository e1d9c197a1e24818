//! The names of attributes, interned once. Readers, writers and the verifier need the attributes
//! themselves, also of ops that may not meet their declarations, and so cannot use typed views.

use inreg_dialects::llvm::{self, LlvmType};
use inreg_dialects::{Enum, ll};
pub(crate) use inreg_ir::find_attr as find;
use inreg_ir::{AttrKind, Context, Name, NamedAttr, Type};

macro_rules! keys {
    ($($field:ident = $name:expr,)*) => {
        /// The names of the attributes that LLVM IR's ops have.
        #[derive(Clone)]
        pub struct Keys {
            $(#[doc = concat!("`", stringify!($name), "`")] pub $field: Name,)*
        }

        impl Keys {
            /// Interns them all.
            pub fn new(cx: &Context) -> Self {
                Self { $($field: cx.name($name),)* }
            }
        }
    };
}

keys! {
    // Operations.
    overflow = llvm::AddOp::OVERFLOW_FLAGS,
    exact = llvm::SdivOp::IS_EXACT,
    disjoint = llvm::OrOp::IS_DISJOINT,
    non_negative = llvm::ZextOp::NON_NEG,
    same_sign = ll::SAME_SIGN,
    fast_math = llvm::FaddOp::FASTMATH_FLAGS,
    no_wrap = llvm::GetelementptrOp::NO_WRAP_FLAGS,
    predicate = llvm::IcmpOp::PREDICATE,
    position = llvm::ExtractvalueOp::POSITION,
    mask = llvm::ShufflevectorOp::MASK,
    element_type = llvm::GetelementptrOp::ELEM_TYPE,
    indices = llvm::GetelementptrOp::RAW_CONSTANT_INDICES,
    wide_indices = ll::WIDE_INDICES,
    in_range = ll::IN_RANGE,
    // Constants.
    value = llvm::MlirConstantOp::VALUE,
    label = ll::BlockaddressOp::LABEL,
    function = ll::BlockaddressOp::FUNCTION,
    function_name = ll::NoCfiOp::FUNCTION_NAME,
    global_name = llvm::MlirAddressofOp::GLOBAL_NAME,
    asm_string = ll::AsmOp::ASM_STRING,
    constraints = ll::AsmOp::CONSTRAINTS,
    has_side_effects = ll::AsmOp::HAS_SIDE_EFFECTS,
    is_align_stack = ll::AsmOp::IS_ALIGN_STACK,
    is_intel = ll::AsmOp::IS_INTEL,
    can_unwind = ll::AsmOp::CAN_UNWIND,
    // Memory.
    alignment = llvm::LoadOp::ALIGNMENT,
    inalloca = llvm::AllocaOp::INALLOCA,
    swifterror = ll::SWIFT_ERROR,
    volatile = llvm::LoadOp::VOLATILE,
    weak = llvm::CmpxchgOp::WEAK,
    ordering = llvm::LoadOp::ORDERING,
    success_ordering = llvm::CmpxchgOp::SUCCESS_ORDERING,
    failure_ordering = llvm::CmpxchgOp::FAILURE_ORDERING,
    sync_scope = llvm::LoadOp::SYNCSCOPE,
    atomic_operation = llvm::AtomicrmwOp::BIN_OP,
    // Control flow.
    case_values = llvm::SwitchOp::CASE_VALUES,
    cleanup = llvm::LandingpadOp::CLEANUP,
    unwinds = ll::CatchswitchOp::UNWINDS,
    // Calls.
    callee = llvm::CallOp::CALLEE,
    intrinsic = ll::INTRINSIC,
    lifetime_size = ll::LIFETIME_SIZE,
    variadic_type = llvm::CallOp::VAR_CALLEE_TYPE,
    tail_call = llvm::CallOp::TAIL_CALL_KIND,
    arg_attrs = llvm::CallOp::ARG_ATTRS,
    res_attrs = llvm::CallOp::RES_ATTRS,
    attributes = ll::ATTRIBUTES,
    bundle_sizes = llvm::CallOp::OP_BUNDLE_SIZES,
    bundle_tags = llvm::CallOp::OP_BUNDLE_TAGS,
    forwards_varargs = ll::FORWARDS_VARARGS,
    as_metadata = ll::AS_METADATA,
    // Debug records.
    variable = ll::DbgRecordOp::VAR_INFO,
    expression = ll::DbgRecordOp::LOCATION_EXPR,
    kind = ll::DbgRecordOp::KIND,
    is_list = ll::DbgRecordOp::IS_LIST,
    no_location = ll::DbgRecordOp::NO_LOCATION,
    assign_id = ll::DbgRecordOp::ASSIGN_ID,
    no_address = ll::DbgRecordOp::NO_ADDRESS,
    address_expression = ll::DbgRecordOp::ADDRESS_EXPR,
    // Functions, variables, aliases and ifuncs.
    name = llvm::FuncOp::SYM_NAME,
    linkage = llvm::FuncOp::LINKAGE,
    dso_local = llvm::FuncOp::DSO_LOCAL,
    visibility = llvm::FuncOp::VISIBILITY,
    dll_storage = ll::DLL_STORAGE,
    unnamed_addr = llvm::FuncOp::UNNAMED_ADDR,
    address_space = llvm::MlirGlobalOp::ADDR_SPACE,
    thread_local = llvm::MlirGlobalOp::THREAD_LOCAL,
    tls_model = ll::TLS_MODEL,
    externally_initialized = llvm::MlirGlobalOp::EXTERNALLY_INITIALIZED,
    constant = llvm::MlirGlobalOp::CONSTANT,
    function_type = llvm::FuncOp::FUNCTION_TYPE,
    global_type = llvm::MlirGlobalOp::GLOBAL_TYPE,
    alias_type = llvm::MlirAliasOp::ALIAS_TYPE,
    ifunc_type = llvm::MlirIfuncOp::I_FUNC_TYPE,
    section = llvm::FuncOp::SECTION,
    partition = ll::PARTITION,
    code_model = ll::CODE_MODEL,
    sanitizers = ll::SANITIZERS,
    comdat = llvm::FuncOp::COMDAT,
    garbage_collector = llvm::FuncOp::GARBAGE_COLLECTOR,
    personality = llvm::FuncOp::PERSONALITY,
    personality_constant = ll::PERSONALITY,
    prefix = ll::PREFIX,
    prologue = ll::PROLOGUE,
    resolver = llvm::MlirIfuncOp::RESOLVER,
    resolver_type = llvm::MlirIfuncOp::RESOLVER_TYPE,
    resolver_constant = ll::RESOLVER,
    attachments = ll::ATTACHMENTS,
}

/// Types that are compared with all the time.
#[derive(Clone, Copy)]
pub struct CommonTypes {
    /// `ptr`, which is `i8*` where pointers are typed.
    pub pointer: Type,
    /// `void`
    pub void: Type,
    /// `token`
    pub token: Type,
    /// `metadata`
    pub metadata: Type,
}

impl CommonTypes {
    /// Interns them all.
    pub fn new(cx: &Context) -> Self {
        Self {
            pointer: LlvmType::POINTER.intern(cx),
            void: LlvmType::Void.intern(cx),
            token: LlvmType::Token.intern(cx),
            metadata: LlvmType::Metadata.intern(cx),
        }
    }
}

/// An attribute that is a case of an enum, bare or wrapped as in `#llvm.linkage<weak>`. One that is
/// absent is the case numbered 0. `None` if it is no such case.
#[inline]
pub(crate) fn case<E: Enum>(cx: &Context, attrs: &[NamedAttr], key: Name) -> Option<E> {
    E::from_number(match find(attrs, key).map(|attr| cx.attr(attr)) {
        None => 0,
        Some(AttrKind::Int { value, .. }) => value,
        Some(AttrKind::Dialect { fields: [case], .. }) => cx.as_int(case.value)?,
        Some(_) => return None,
    })
}
