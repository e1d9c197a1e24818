//! The ub dialect: poison values and unreachable code.

declarations!("ub");
