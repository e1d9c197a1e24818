//! How to write a pass.
//!
//! A pass is a value whose fields are its options. It implements [`Pass`], which describes it, and
//! then [`FunctionPass`] or [`ModulePass`]. The [built-in passes](mod@crate::passes) are written in
//! the same way.
//!
//! ```
//! use inreg::pass::{Change, Function, FunctionPass, Pass};
//!
//! /// Drops the attribute `debug.note` from every op.
//! #[derive(Clone, Default)]
//! struct StripNotes;
//!
//! impl Pass for StripNotes {
//!     const NAME: &str = "strip-notes";
//! }
//!
//! impl FunctionPass for StripNotes {
//!     type Scratch = ();
//!
//!     fn run(&self, function: &mut Function<'_, '_>, _: &mut ()) -> Result<Change, inreg::Diagnostic> {
//!         let name = function.body.cx().name("debug.note");
//!         let mut noted: Vec<_> = function.ops().collect();
//!         noted.retain(|&op| function.body.attr(op, "debug.note").is_some());
//!         for &op in &noted {
//!             function.body.set_attr(op, name, None);
//!         }
//!         Ok(Change::from(!noted.is_empty()))
//!     }
//! }
//!
//! let pipeline = inreg::Pipeline::default().then(inreg::passes::Cse).then(StripNotes);
//! let text = b"func.func @f() { return {debug.note} }";
//! let done = inreg::optimize(&inreg::context(), text, &pipeline, &Default::default())?;
//! assert!(!String::from_utf8(done.text)?.contains("debug.note"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod info;
mod options;
mod units;

pub use self::info::PassInfo;
pub(crate) use self::info::{Configured, FunctionInstance, Instance, PassGroup, Scope};
pub(crate) use self::options::set_option;
pub use self::options::{OptionList, PassOption};
pub(crate) use self::units::Counters;
pub use self::units::{Function, WholeModule};
use crate::Diagnostic;

/// The name and the meaning of something that a pass counts.
pub type Statistic = (&'static str, &'static str);

/// What every pass has: a name, options and statistics. Its `Default` has the default of each
/// option.
pub trait Pass: Clone + Default + Send + Sync + 'static {
    /// Its name in the text of a pipeline, such as `affine-scalrep`.
    const NAME: &'static str;
    /// Its name in reports of statistics and times.
    const TITLE: &'static str = Self::NAME;
    /// What it does, in a line.
    const SUMMARY: &'static str = "";
    /// What it counts.
    const STATISTICS: &'static [Statistic] = &[];

    /// Lists the fields that the text of a pipeline can set, as in `sroa{preserve-cfg}`.
    fn options(&mut self, _list: &mut OptionList<'_>) {}
}

/// A pass that changes only the inside of one function at a time.
///
/// [`optimize`](crate::optimize) runs it on several functions at once, each in a body that may hold
/// only a part of the module.
pub trait FunctionPass: Pass {
    /// Memory that each thread keeps from one function to the next, to save allocations. What is
    /// left in it must not affect the result. `()` will do for most passes.
    type Scratch: Default + 'static;

    /// Works on one function, and must leave it valid.
    fn run(
        &self,
        function: &mut Function<'_, '_>,
        scratch: &mut Self::Scratch,
    ) -> Result<Change, Diagnostic>;
}

/// A pass that may change anything in a module. A pipeline that has one runs its passes on one
/// thread.
pub trait ModulePass: Pass {
    /// Whether it is a step of lowering, which takes only MLIR and may change the types of
    /// functions.
    const IS_LOWERING: bool = false;

    /// Whether it is a lowering that looks only inside functions, and so can be given a module's
    /// functions a few at a time.
    #[doc(hidden)]
    const IS_LOCAL: bool = false;

    /// Works on the module, and must leave it valid.
    fn run(&self, module: &mut WholeModule<'_, '_>) -> Result<(), Diagnostic>;
}

/// Whether a pass changed a function. [`Promote`](crate::passes::Promote) repeats its passes until
/// none does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// The function is as it was.
    Unchanged,
    /// It is not.
    Changed,
}

impl From<bool> for Change {
    fn from(is_changed: bool) -> Self {
        if is_changed {
            Self::Changed
        } else {
            Self::Unchanged
        }
    }
}
