//! inreg's reference interpreter and refinement checker.
