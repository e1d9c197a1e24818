//! A part of the linalg dialect: `generic` and `fill`.

declarations!("linalg");
