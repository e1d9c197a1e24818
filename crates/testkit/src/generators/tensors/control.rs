//! Loops, choices, branches and functions.

use super::{Function, Shape, Tensor, Writer, list, names, types};
use crate::generators::lines::Lines;

fn declared(tensors: &[Tensor]) -> String {
    list(
        tensors
            .iter()
            .map(|tensor| format!("{}: {}", tensor.name, tensor.ty())),
    )
}

fn passed(tensors: &[Tensor]) -> String {
    format!("{} : {}", names(tensors), types(tensors))
}

impl Writer<'_> {
    pub(super) fn nested<T>(&mut self, contents: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        let result = contents(self);
        self.depth -= 1;
        result
    }

    /// Writes something whose values are out of scope afterwards.
    fn scope(&mut self, contents: impl FnOnce(&mut Self)) {
        let tensors = self.tensors.len();
        let indices = self.indices.len();
        self.nested(contents);
        self.tensors.truncate(tensors);
        self.indices.truncate(indices);
    }

    /// A tensor of the same type, which is usually an update.
    pub(super) fn evolve(&mut self, old: &Tensor) -> Tensor {
        if self.depth > 5 {
            return old.clone();
        } else if self.choices.chance(30) {
            self.statements(1);
        }
        match self.choices.weighted(&[(1, 0), (6, 1), (2, 2), (2, 3)]) {
            0 => old.clone(),
            1 => self.update(old),
            2 => self.of(&old.shape),
            _ => self.control(old),
        }
    }

    fn evolve_all(&mut self, old: &[Tensor]) -> Vec<Tensor> {
        let new = Vec::from_iter(old.iter().map(|old| self.evolve(old)));
        if self.choices.chance(20) {
            self.statements(1);
        }
        new
    }

    fn like(&mut self, tensors: &[Tensor]) -> Vec<Tensor> {
        tensors
            .iter()
            .map(|tensor| self.fresh(&tensor.shape))
            .collect()
    }

    /// A region that ends by yielding what becomes of `old`.
    fn yielding(
        &mut self,
        old: &[Tensor],
        args: &[Tensor],
        counter: Option<&String>,
        terminator: &str,
    ) {
        self.scope(|this| {
            this.tensors.extend_from_slice(args);
            this.indices.extend(counter.cloned());
            let new = this.evolve_all(old);
            this.line(format!("{terminator} {}", passed(&new)));
        });
    }

    /// An op with regions or a call, which takes `first` and perhaps other tensors. Returns one of
    /// the same type.
    pub(super) fn control(&mut self, first: &Tensor) -> Tensor {
        let mut inits = vec![first.clone()];
        (0..self.choices.pick(&[0, 0, 1, 2])).for_each(|_| inits.push(self.any()));
        let mut results = self.like(&inits);
        let args = self.like(&inits);
        let counter = self.name();
        let head = names(&results);
        let types = types(&inits);
        let trips = self.choices.pick(&[2, 3, 1, 0]);
        let carried = list(
            args.iter()
                .zip(&inits)
                .map(|(arg, init)| format!("{} = {}", arg.name, init.name)),
        );
        match self.choices.below(9) {
            0 | 1 => {
                self.line(format!(
                    "{head} = scf.for {counter} = %c0 to %c{trips} step %c1 iter_args({carried}) -> ({types}) {{"
                ));
                self.yielding(&args, &args, Some(&counter), "scf.yield");
            }
            2 => {
                self.line(format!("{head} = affine.for {counter} = 0 to {trips} iter_args({carried}) -> ({types}) {{"));
                self.yielding(&args, &args, Some(&counter), "affine.yield");
            }
            3 | 4 => {
                let condition = self.condition();
                self.line(format!("{head} = scf.if {condition} -> ({types}) {{"));
                self.yielding(&inits, &[], None, "scf.yield");
                self.line("} else {");
                self.yielding(&inits, &[], None, "scf.yield");
            }
            5 => self.while_loop(&results, &args, &carried, trips),
            6 => {
                self.line(format!("{head} = scf.execute_region -> ({types}) {{"));
                self.scope(|this| {
                    let new = this.branches(&inits);
                    this.line(format!("scf.yield {}", passed(&new)));
                });
            }
            7 => {
                results.truncate(1);
                self.forall(&results[0], first);
            }
            _ => return self.call(first),
        }
        self.line("}");
        self.tensors.extend(results.iter().cloned());
        results[0].clone()
    }

    fn while_loop(&mut self, results: &[Tensor], args: &[Tensor], carried: &str, trips: usize) {
        let [total, tested, counter] = [(); 3].map(|()| self.name());
        let later = self.like(args);
        let types = types(args);
        let signature = format!("(index, {types}) -> (index, {types})");
        self.line(format!(
            "{total}, {} = scf.while ({tested} = %c0, {carried}) : {signature} {{",
            names(results)
        ));
        self.scope(|this| {
            this.tensors.extend_from_slice(args);
            let new = this.evolve_all(args);
            let more = this.define(format!("arith.cmpi ult, {tested}, %c{trips} : index"));
            this.line(format!(
                "scf.condition({more}) {tested}, {} : index, {types}",
                names(&new)
            ));
        });
        self.line(format!(
            "}} do {{ ^bb0({counter}: index, {}):",
            declared(&later)
        ));
        self.scope(|this| {
            this.tensors.extend_from_slice(&later);
            let new = this.evolve_all(&later);
            let next = this.define(format!("arith.addi {counter}, %c1 : index"));
            this.line(format!(
                "scf.yield {next}, {} : index, {types}",
                names(&new)
            ));
        });
    }

    /// Each turn replaces its own two rows.
    fn forall(&mut self, result: &Tensor, init: &Tensor) {
        let shared = self.fresh(&init.shape);
        let counter = self.name();
        let sizes = &init.shape.sizes;
        let range = format!("({counter}) = (0) to ({}) step (2)", sizes[0]);
        self.line(format!(
            "{} = scf.forall {range} shared_outs({} = {}) -> ({}) {{",
            result.name,
            shared.name,
            init.name,
            init.ty()
        ));
        let shape = Shape::fixed(&[&[2], &sizes[1..]].concat());
        let offsets = list(&[&*counter, "0"][..sizes.len()]);
        let strides = list(vec![1; sizes.len()]);
        let slice = super::ops::Slice {
            window: format!("[{offsets}] [{}] [{strides}]", list(&shape.sizes)),
            shape,
        };
        self.scope(|this| {
            this.indices.push(counter.clone());
            let part = this.extract_slice(&shared, &slice);
            let part = this.evolve(&part);
            let types = format!("{} into {}", part.ty(), shared.ty());
            let insert = format!(
                "tensor.parallel_insert_slice {} into {}{} : {types}",
                part.name, shared.name, slice.window
            );
            this.line(format!("scf.forall.in_parallel {{ {insert} }}"));
        });
    }

    /// A diamond or a cycle of blocks, in a region that may have several. Returns what becomes of
    /// `old`.
    fn branches(&mut self, old: &[Tensor]) -> Vec<Tensor> {
        let [side, join] = [(); 2].map(|()| self.name().replace('%', "^"));
        let joined = self.like(old);
        let old = self.evolve_all(old);
        if self.choices.chance(50) {
            let condition = self.condition();
            self.line(format!(
                "cf.cond_br {condition}, {side}, {join}({})",
                passed(&old)
            ));
            self.line(format!("{side}:"));
            self.scope(|this| {
                let new = this.evolve_all(&old);
                this.line(format!("cf.br {join}({})", passed(&new)));
            });
        } else {
            let counter = self.name();
            let args = self.like(&old);
            self.line(format!(
                "cf.br {side}(%c0, {} : index, {})",
                names(&old),
                types(&old)
            ));
            self.line(format!("{side}({counter}: index, {}):", declared(&args)));
            self.tensors.extend(args.iter().cloned());
            let new = self.evolve_all(&args);
            let next = self.define(format!("arith.addi {counter}, %c1 : index"));
            let more = self.define(format!("arith.cmpi ult, {next}, %c2 : index"));
            self.line(format!(
                "cf.cond_br {more}, {side}({next}, {} : index, {}), {join}({})",
                names(&new),
                types(&new),
                passed(&new)
            ));
        }
        self.line(format!("{join}({}):", declared(&joined)));
        self.tensors.extend(joined.iter().cloned());
        self.evolve_all(&joined)
    }

    fn call(&mut self, first: &Tensor) -> Tensor {
        let Some(function) = self.choices.any(self.functions.clone()) else {
            return self.update(first);
        };
        let depth = self.choices.pick(&["%c0", "%c1"]);
        let is_indirect = self.choices.chance(10);
        let results = self.call_with(&function, depth, is_indirect);
        results
            .into_iter()
            .find(|result| result.shape == first.shape)
            .unwrap_or_else(|| first.clone())
    }

    fn call_with(
        &mut self,
        Function {
            name,
            inputs,
            results,
        }: &Function,
        depth: &str,
        is_indirect: bool,
    ) -> Vec<Tensor> {
        let args = Vec::from_iter(inputs.iter().map(|shape| self.of(shape)));
        let results = Vec::from_iter(results.iter().map(|shape| self.fresh(shape)));
        let ty = format!("(index, {}) -> ({})", types(&args), types(&results));
        let callee = match is_indirect {
            true => format!(
                "func.call_indirect {}",
                self.define(format!("func.constant {name} : {ty}"))
            ),
            false => format!("func.call {name}"),
        };
        self.line(format!(
            "{} = {callee}({depth}, {}) : {ty}",
            names(&results),
            names(&args)
        ));
        self.tensors.extend(results.iter().cloned());
        results
    }

    /// A function that returns what becomes of some of its arguments. It may call itself, once.
    pub(super) fn function(&mut self) {
        let inputs = Vec::from_iter((0..self.choices.within(1..=3)).map(|_| self.shape()));
        let args = Vec::from_iter(inputs.iter().map(|shape| self.fresh(shape)));
        let mut returned =
            Vec::from_iter((0..self.choices.within(1..=2)).map(|_| self.choices.pick(&args)));
        let name = self.name().replace('%', "@");
        let results = returned.iter().map(|tensor| tensor.shape.clone()).collect();
        let function = Function {
            name,
            inputs,
            results,
        };
        let start = self.text.len();
        self.text += &format!(
            "func.func @{}(%depth: index, {}) -> ({}) {{\n",
            &function.name[1..],
            declared(&args),
            types(&returned)
        );
        self.start_function();
        self.tensors = args;
        if self.choices.chance(20) {
            let again = self.define("arith.cmpi ugt, %depth, %c0 : index");
            let inner = self.like(&returned);
            self.line(format!(
                "{} = scf.if {again} -> ({}) {{",
                names(&inner),
                types(&inner)
            ));
            self.scope(|this| {
                let results = this.call_with(&function, "%c0", false);
                this.line(format!("scf.yield {}", passed(&results)));
            });
            self.line(format!("}} else {{ scf.yield {} }}", passed(&returned)));
            returned = inner;
        }
        let returned = if self.choices.chance(25) {
            self.branches(&returned)
        } else {
            self.evolve_all(&returned)
        };
        self.text += &format!("  return {}\n}}\n", passed(&returned));
        // Only a private function may overwrite its arguments, or name them as destinations.
        if self.choices.chance(70) || self.text[start..].contains("materialize_in_destination") {
            self.text.insert_str(start + "func.func".len(), " private");
        }
        self.tensors.clear();
        self.functions.push(function);
    }
}
