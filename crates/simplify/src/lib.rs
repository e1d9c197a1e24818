//! Common subexpressions, constant folding and dead code.
