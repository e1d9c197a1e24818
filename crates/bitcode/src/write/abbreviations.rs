//! The abbreviations of a file that inreg writes from the start.

use crate::bitstream::Scalar::{Char6, Fixed, Literal, Vbr};
use crate::bitstream::{Abbreviation, BlockInfo, Scalar, Tail};
use crate::codes::{block, constant, function, metadata, types, value_names};

/// `type_count` is how many types the module has.
pub(super) fn block_info(type_count: u32) -> BlockInfo {
    const VALUE: Scalar = Vbr(6);
    const NONE: Tail = Tail::None;
    const BYTES: Tail = Tail::Array(Fixed(8));
    let ty = Fixed(type_count.max(1).ilog2() + 1);
    let mut info = BlockInfo::default();
    let mut add = |block, code, scalars: &[Scalar], tail| {
        info.add(block, Abbreviation::new(code, scalars, tail));
    };

    let mut instruction =
        |code, scalars: &[Scalar], tail| add(block::FUNCTION, code, scalars, tail);
    instruction(function::LOAD, &[VALUE, ty, Fixed(3), Literal(0)], NONE);
    instruction(function::STORE, &[VALUE, VALUE, Fixed(3), Literal(0)], NONE);
    instruction(function::ALLOCA, &[ty, ty, Vbr(8), Fixed(7)], NONE);
    instruction(function::GEP, &[Fixed(3), ty], Tail::Array(VALUE));
    instruction(function::BINARY, &[VALUE, VALUE, Fixed(4)], NONE);
    instruction(function::BINARY, &[VALUE, VALUE, Fixed(4), Vbr(4)], NONE);
    instruction(function::CAST, &[VALUE, ty, Fixed(4)], NONE);
    instruction(function::COMPARE, &[VALUE, VALUE, Fixed(6)], NONE);
    instruction(
        function::CALL,
        &[Vbr(6), Fixed(16), ty, Vbr(8)],
        Tail::Array(VALUE),
    );
    instruction(function::BR, &[Vbr(6)], NONE);
    instruction(function::BR, &[Vbr(6), Vbr(6), VALUE], NONE);
    instruction(function::RET, &[], NONE);
    instruction(function::RET, &[VALUE], NONE);
    instruction(function::UNREACHABLE, &[], NONE);
    instruction(
        function::DEBUG_LOC,
        &[Vbr(8), Vbr(7), Vbr(10), Vbr(6), Fixed(1)],
        NONE,
    );
    instruction(function::DEBUG_LOC_AGAIN, &[], NONE);

    add(block::CONSTANTS, constant::SET_TYPE, &[ty], NONE);
    add(block::CONSTANTS, constant::INTEGER, &[Vbr(8)], NONE);
    add(block::CONSTANTS, constant::NULL, &[], NONE);
    add(block::CONSTANTS, constant::STRING, &[], BYTES);
    add(block::CONSTANTS, constant::C_STRING, &[], BYTES);

    for code in [value_names::VALUE, value_names::BLOCK] {
        add(block::VALUE_NAMES, code, &[Vbr(8)], Tail::Array(Char6));
        add(block::VALUE_NAMES, code, &[Vbr(8)], BYTES);
    }
    add(block::TYPES, types::STRUCT_NAME, &[], BYTES);
    add(block::METADATA, metadata::STRING, &[], BYTES);
    add(block::METADATA, metadata::VALUE, &[ty, Vbr(8)], NONE);
    info
}
