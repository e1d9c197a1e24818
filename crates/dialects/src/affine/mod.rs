//! The affine dialect: loops, conditions and accesses whose bounds and subscripts are affine maps.

declarations!("affine");
