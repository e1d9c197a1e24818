//! Dependence analysis and scalar replacement for inreg.
