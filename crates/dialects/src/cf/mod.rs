//! The cf dialect: branches between blocks.

declarations!("cf");
