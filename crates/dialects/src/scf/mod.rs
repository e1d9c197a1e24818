//! The scf dialect: structured control flow.

declarations!("scf");
