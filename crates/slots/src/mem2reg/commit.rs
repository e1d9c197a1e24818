//! Puts the merges that are kept into the IR. All those of one site go in together, so that no list
//! grows twice.

use inreg_ir::{Body, Builder, Point, Value};
use smallvec::SmallVec;

use super::Function;
use super::merges::{Inlet, Merge, Outlet, Site, inlets};
use crate::Interfaces;

type Column = SmallVec<[Value; 8]>;

impl Function {
    /// Returns how many block arguments and results it added.
    pub(super) fn commit(&self, body: &mut Body<'_>, interfaces: &Interfaces) -> usize {
        let site = |merge: Merge| self.merges.list[merge].site;
        let mut kept: Vec<Merge> = self
            .merges
            .list
            .keys()
            .filter(|&merge| self.merges.is_kept(merge))
            .collect();
        kept.sort_by_cached_key(|&merge| site(merge).order(&self.dominance));
        for merges in kept.chunk_by(|&a, &b| site(a) == site(b)) {
            self.add_outputs(body, interfaces, site(merges[0]), merges);
            self.add_inputs(body, interfaces, site(merges[0]), merges);
        }
        kept.iter()
            .map(|&merge| self.merges.outputs(merge).len())
            .sum()
    }

    fn add_outputs(
        &self,
        body: &mut Body<'_>,
        interfaces: &Interfaces,
        site: Site,
        merges: &[Merge],
    ) {
        for (index, outlet) in site
            .outlets(body, interfaces)
            .collect::<SmallVec<[_; 2]>>()
            .into_iter()
            .enumerate()
        {
            let outputs: Column = merges
                .iter()
                .map(|&merge| self.merges.outputs(merge)[index])
                .collect();
            let point = match outlet {
                Outlet::Arguments(block) => {
                    body.add_args(block, &outputs);
                    // A terminator that must lead its block, like LLVM's `catchswitch`, leaves no
                    // room for observers.
                    let Point::Before(first) = body.start_of(block) else {
                        continue;
                    };
                    Point::Before(first)
                }
                Outlet::Results(op) => {
                    body.add_results(op, &outputs);
                    body.after(op)
                }
            };
            let builder = &mut Builder {
                body,
                point,
                location: Default::default(),
            };
            for (&merge, output) in merges.iter().zip(outputs) {
                self.show_observers(builder, interfaces, self.merges.list[merge].slot, output);
            }
        }
    }

    fn add_inputs(
        &self,
        body: &mut Body<'_>,
        interfaces: &Interfaces,
        site: Site,
        merges: &[Merge],
    ) {
        const AGREED: &str = "planning found that the op can carry values";
        let inputs = |index: usize| {
            merges
                .iter()
                .map(|&merge| self.merges.inputs(merge)[index])
                .collect::<Column>()
        };
        match site {
            Site::Block(block) => {
                for (index, from) in self.dominance.predecessors(block).iter().enumerate() {
                    interfaces.branch(body, from.op).expect(AGREED).forward(
                        body,
                        from.op,
                        from.edge as usize,
                        &inputs(index),
                    );
                }
            }
            Site::Channel(op, channel) => {
                for (index, inlet) in inlets(body, interfaces, op, channel)
                    .collect::<Vec<_>>()
                    .into_iter()
                    .enumerate()
                {
                    let exit = match inlet {
                        Inlet::Operands(group) => {
                            body.add_operands(op, group, &inputs(index));
                            continue;
                        }
                        Inlet::EmptyRegion(region) => interfaces
                            .region_flow(body, op)
                            .expect(AGREED)
                            .fill_region(body, op, region),
                        Inlet::Exit(exit) => exit,
                    };
                    interfaces
                        .region_exit(body, exit)
                        .expect(AGREED)
                        .add_yielded(body, exit, &inputs(index));
                }
            }
        }
    }
}
