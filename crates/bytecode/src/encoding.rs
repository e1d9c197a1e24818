//! The numbers that the format assigns.

use inreg_ir::{FloatKind, Signedness};

pub(crate) const MAGIC: &[u8] = b"ML\xEFR";

/// How the name of the producer starts in the files that inreg writes.
pub(crate) const OWN_PRODUCER: &str = "inreg";

/// The byte that fills the gap before aligned data.
pub(crate) const PADDING: u8 = 0xCB;

/// The version that first had each feature.
pub(crate) mod version {
    pub(crate) const DIALECT_VERSIONS: u64 = 1;
    pub(crate) const ISOLATED_SECTIONS: u64 = 2;
    pub(crate) const USE_LIST_ORDERS: u64 = 3;
    /// Also the first to say how many op names there are.
    pub(crate) const OPTIONAL_ARGUMENT_LOCATIONS: u64 = 4;
    pub(crate) const PROPERTIES: u64 = 5;
    pub(crate) const NATIVE_SEGMENT_SIZES: u64 = 6;
    pub(crate) const LATEST: u64 = 6;
}

/// The ids of sections.
pub(crate) mod section {
    pub(crate) const STRINGS: u8 = 0;
    pub(crate) const DIALECTS: u8 = 1;
    pub(crate) const ENTRIES: u8 = 2;
    pub(crate) const ENTRY_SIZES: u8 = 3;
    pub(crate) const IR: u8 = 4;
    pub(crate) const RESOURCES: u8 = 5;
    pub(crate) const RESOURCE_SIZES: u8 = 6;
    pub(crate) const DIALECT_VERSION: u8 = 7;
    pub(crate) const PROPERTIES: u8 = 8;
    /// Set in an id if an alignment follows the length.
    pub(crate) const IS_ALIGNED: u8 = 0x80;

    /// What messages call each, by its id.
    pub(crate) const NAMES: [&str; 9] = [
        "strings",
        "dialects",
        "attributes and types",
        "sizes of attributes and types",
        "ops",
        "resources",
        "sizes of resources",
        "dialect versions",
        "properties",
    ];
}

/// The bits that say which parts an op has.
pub(crate) mod has {
    pub(crate) const DICTIONARY: u8 = 1;
    pub(crate) const RESULTS: u8 = 1 << 1;
    pub(crate) const OPERANDS: u8 = 1 << 2;
    pub(crate) const SUCCESSORS: u8 = 1 << 3;
    pub(crate) const REGIONS: u8 = 1 << 4;
    pub(crate) const USE_LIST_ORDERS: u8 = 1 << 5;
    pub(crate) const PROPERTIES: u8 = 1 << 6;
}

/// The kinds of resource.
pub(crate) mod resource {
    pub(crate) const BLOB: u8 = 0;
    pub(crate) const BOOL: u8 = 1;
    pub(crate) const STRING: u8 = 2;
}

/// The codes that start the builtin attributes.
pub(crate) mod attr {
    pub(crate) const ARRAY: u64 = 0;
    pub(crate) const DICTIONARY: u64 = 1;
    pub(crate) const STRING: u64 = 2;
    pub(crate) const TYPED_STRING: u64 = 3;
    pub(crate) const FLAT_SYMBOL: u64 = 4;
    pub(crate) const SYMBOL: u64 = 5;
    pub(crate) const TYPE: u64 = 6;
    pub(crate) const UNIT: u64 = 7;
    pub(crate) const INTEGER: u64 = 8;
    pub(crate) const FLOAT: u64 = 9;
    pub(crate) const CALL_SITE: u64 = 10;
    pub(crate) const FILE_POINT: u64 = 11;
    pub(crate) const FUSED: u64 = 12;
    pub(crate) const FUSED_WITH_METADATA: u64 = 13;
    pub(crate) const NAMED_LOCATION: u64 = 14;
    pub(crate) const UNKNOWN_LOCATION: u64 = 15;
    pub(crate) const DENSE_RESOURCE: u64 = 16;
    pub(crate) const DENSE_ARRAY: u64 = 17;
    pub(crate) const DENSE: u64 = 18;
    pub(crate) const DENSE_STRINGS: u64 = 19;
    pub(crate) const SPARSE: u64 = 20;
    pub(crate) const DISTINCT: u64 = 21;
    pub(crate) const FILE_RANGE: u64 = 22;
}

/// The codes that start the builtin types, other than [floats](FLOATS).
pub(crate) mod ty {
    pub(crate) const INTEGER: u64 = 0;
    pub(crate) const INDEX: u64 = 1;
    pub(crate) const FUNCTION: u64 = 2;
    pub(crate) const COMPLEX: u64 = 9;
    pub(crate) const MEMREF: u64 = 10;
    pub(crate) const MEMREF_IN_SPACE: u64 = 11;
    pub(crate) const NONE: u64 = 12;
    pub(crate) const TENSOR: u64 = 13;
    pub(crate) const ENCODED_TENSOR: u64 = 14;
    pub(crate) const TUPLE: u64 = 15;
    pub(crate) const UNRANKED_MEMREF: u64 = 16;
    pub(crate) const UNRANKED_MEMREF_IN_SPACE: u64 = 17;
    pub(crate) const UNRANKED_TENSOR: u64 = 18;
    pub(crate) const VECTOR: u64 = 19;
    pub(crate) const SCALABLE_VECTOR: u64 = 20;
}

/// The float types that have a code. The others are stored as text.
pub(crate) const FLOATS: [(u64, FloatKind); 6] = [
    (3, FloatKind::BF16),
    (4, FloatKind::F16),
    (5, FloatKind::F32),
    (6, FloatKind::F64),
    (7, FloatKind::F80),
    (8, FloatKind::F128),
];

/// The meaning of the two bits below the width of an integer type.
pub(crate) const SIGNEDNESS: [Signedness; 3] = [
    Signedness::Signless,
    Signedness::Signed,
    Signedness::Unsigned,
];

/// How the key starts of a `dense_resource` that stands for a large `dense` left in the input.
pub(crate) const LEFT_IN_INPUT: &str = "\0entry ";
