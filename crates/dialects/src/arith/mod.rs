//! The arith dialect: integer and float arithmetic, comparisons and casts.

declarations!("arith");
