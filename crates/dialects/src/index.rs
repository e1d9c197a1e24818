//! The index dialect: arithmetic on the target's pointer-sized integers.

declarations!("index");
