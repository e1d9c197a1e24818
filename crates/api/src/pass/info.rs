//! Passes with their types erased, so that one table or pipeline can hold them all.

use std::any::TypeId;
use std::fmt;

use super::{
    Change, Function, FunctionPass, ModulePass, OptionList, Pass, PassOption, Statistic,
    WholeModule,
};
use crate::{Diagnostic, Pipeline};

/// A description of a pass, from which the text of a pipeline can make one.
#[non_exhaustive]
pub struct PassInfo {
    /// Its name in a pipeline, which is also its flag.
    pub name: &'static str,
    /// Its name in reports of statistics and times.
    pub title: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    /// What it counts.
    pub statistics: &'static [Statistic],
    pub(crate) scope: Scope,
    /// What tells it from a pass of the same name.
    type_id: fn() -> TypeId,
    /// Makes the pass, with its default options.
    pub(crate) make: fn() -> Box<dyn Configured>,
}

/// What a pass works on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Function,
    Module,
    /// A module of MLIR.
    Lowering,
    /// Any part of a module of MLIR.
    LocalLowering,
    /// It is a [`PassGroup`].
    Group,
}

impl PassInfo {
    /// The description of a function pass.
    pub const fn of_function_pass<P: FunctionPass>() -> &'static Self {
        const { &Self::new::<P>(Scope::Function, || Box::new(AsFunctionPass(P::default()))) }
    }

    /// The description of a module pass.
    pub const fn of_module_pass<P: ModulePass>() -> &'static Self {
        const {
            &Self::new::<P>(
                if P::IS_LOCAL {
                    Scope::LocalLowering
                } else if P::IS_LOWERING {
                    Scope::Lowering
                } else {
                    Scope::Module
                },
                || Box::new(AsModulePass(P::default())),
            )
        }
    }

    pub(crate) const fn of_group<P: PassGroup>() -> &'static Self {
        const { &Self::new::<P>(Scope::Group, || Box::new(AsGroup(P::default()))) }
    }

    /// This pass under another name.
    pub(crate) const fn alias(&self, name: &'static str, summary: &'static str) -> Self {
        Self {
            name,
            summary,
            ..*self
        }
    }

    const fn new<P: Pass>(scope: Scope, make: fn() -> Box<dyn Configured>) -> Self {
        Self {
            name: P::NAME,
            title: P::TITLE,
            summary: P::SUMMARY,
            statistics: P::STATISTICS,
            scope,
            type_id: TypeId::of::<P>,
            make,
        }
    }

    /// Its options, each with its default value.
    pub fn options(&self) -> Vec<PassOption> {
        OptionList::describe(|list| (self.make)().options(list))
    }

    /// Whether it is a step of lowering, which takes only MLIR and may change the types of
    /// functions.
    pub fn lowers(&self) -> bool {
        matches!(
            self.scope,
            Scope::Lowering | Scope::LocalLowering | Scope::Group
        )
    }

    pub(crate) fn is_built_in(&self) -> bool {
        crate::passes().any(|known| (known.type_id)() == (self.type_id)())
    }

    /// Whether `--promote` runs it.
    pub fn in_promote(&self) -> bool {
        crate::passes::Promote::default()
            .members()
            .passes()
            .any(|member| member.name == self.name)
    }
}

impl fmt::Debug for PassInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// A name for a list of lowerings, which take its place in a pipeline.
pub(crate) trait PassGroup: Pass {
    fn members(&self) -> Pipeline;
}

/// A pass of any type, with its options set.
pub(crate) trait Configured: Send + Sync {
    fn info(&self) -> &'static PassInfo;
    fn options(&mut self, list: &mut OptionList<'_>);
    fn boxed_clone(&self) -> Box<dyn Configured>;
    /// What one thread needs to run it.
    fn instance(&self) -> Instance;
}

pub(crate) type FunctionInstance =
    Box<dyn FnMut(&mut Function<'_, '_>) -> Result<Change, Diagnostic>>;
type ModuleInstance = Box<dyn FnMut(&mut WholeModule<'_, '_>) -> Result<(), Diagnostic>>;

/// A pass that is ready to run.
pub(crate) enum Instance {
    Function(FunctionInstance),
    Module(ModuleInstance),
    Group(Pipeline),
}

struct AsFunctionPass<P>(P);
struct AsModulePass<P>(P);
struct AsGroup<P>(P);

impl dyn Configured {
    pub(crate) fn of_function_pass(pass: impl FunctionPass) -> Box<Self> {
        Box::new(AsFunctionPass(pass))
    }

    pub(crate) fn of_module_pass(pass: impl ModulePass) -> Box<Self> {
        Box::new(AsModulePass(pass))
    }
}

impl Clone for Box<dyn Configured> {
    fn clone(&self) -> Self {
        self.boxed_clone()
    }
}

/// Implements [`Configured`] for a wrapper, given how it makes an instance of a copy of its pass.
macro_rules! configured {
    ($wrapper:ident<$bound:ident>, $info:ident, |$pass:ident| $instance:expr) => {
        impl<P: $bound> Configured for $wrapper<P> {
            fn info(&self) -> &'static PassInfo {
                PassInfo::$info::<P>()
            }

            fn options(&mut self, list: &mut OptionList<'_>) {
                self.0.options(list);
            }

            fn boxed_clone(&self) -> Box<dyn Configured> {
                Box::new(Self(self.0.clone()))
            }

            fn instance(&self) -> Instance {
                let $pass = self.0.clone();
                $instance
            }
        }
    };
}

configured!(AsFunctionPass<FunctionPass>, of_function_pass, |pass| {
    let mut scratch = P::Scratch::default();
    Instance::Function(Box::new(move |function| pass.run(function, &mut scratch)))
});
configured!(AsModulePass<ModulePass>, of_module_pass, |pass| {
    Instance::Module(Box::new(move |module| pass.run(module)))
});
configured!(AsGroup<PassGroup>, of_group, |pass| {
    Instance::Group(pass.members())
});
