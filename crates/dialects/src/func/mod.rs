//! The func dialect: functions and calls.

declarations!("func");
