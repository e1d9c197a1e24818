//! The math dialect: elementary functions and bit counts.

declarations!("math");
