//! The built-in passes. The fields of each are its options.
//!
//! ```
//! use inreg::passes::{Canonicalize, Sroa};
//!
//! let sroa = Sroa { preserve_cfg: true };
//! let pipeline = inreg::Pipeline::default().then(sroa).then(Canonicalize::default());
//! let names: Vec<_> = pipeline.passes().map(|pass| pass.name).collect();
//! assert_eq!(names, ["sroa", "canonicalize"]);
//! ```

/// Defines steps of lowering that have no options, each from its name, its summary and its work.
/// `is_local: true` marks one that looks only inside functions.
macro_rules! lowerings {
    ($($type:ident($name:literal, $summary:literal $(, is_local: $is_local:literal)?) = |$module:ident| $work:expr;)*) => {$(
        #[doc = concat!("`--", $name, "`: ", $summary, ".")]
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $type;

        impl $crate::pass::Pass for $type {
            const NAME: &str = $name;
            const SUMMARY: &str = $summary;
        }

        impl $crate::pass::ModulePass for $type {
            const IS_LOWERING: bool = true;
            $(const IS_LOCAL: bool = $is_local;)?

            fn run(&self, $module: &mut $crate::pass::WholeModule<'_, '_>) -> Result<(), $crate::Diagnostic> {
                $work
            }
        }
    )*};
}

mod affine;
mod cleanup;
mod kernels;
mod linalg;
mod loops;
mod lower;
mod promote;
mod slots;
mod sme;

pub use self::affine::*;
pub use self::cleanup::*;
pub use self::kernels::*;
pub use self::linalg::*;
pub use self::loops::*;
pub use self::lower::*;
pub use self::promote::Promote;
pub use self::slots::*;
pub use self::sme::*;
use crate::PassInfo;

/// The passes of each file, in the order in which `--help` lists them.
static TABLES: &[&[&PassInfo]] = &[
    &[PassInfo::of_function_pass::<Promote>()],
    slots::TABLE,
    cleanup::TABLE,
    affine::TABLE,
    loops::TABLE,
    linalg::TABLE,
    kernels::TABLE,
    lower::TABLE,
    sme::TABLE,
];

pub(crate) fn all() -> impl Iterator<Item = &'static PassInfo> + Clone {
    TABLES.iter().copied().flatten().copied()
}
