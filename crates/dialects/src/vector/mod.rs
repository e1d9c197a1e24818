//! A part of the vector dialect: printing, element access, loads, stores and transfers.

declarations!("vector");
