//! The builtin dialect.

declarations!("builtin");
