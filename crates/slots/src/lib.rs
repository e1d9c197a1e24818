//! Memory-slot interfaces and mem2reg for any dialect.
