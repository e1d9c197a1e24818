//! The metadata that informs optimizers: what may alias, and what to do with a loop.

use inreg_dialects::llvm::attrs::{self, *};
use inreg_ir::{Attr, AttrKind, Type};

use super::list;
use super::locations::Scope;
use super::nodes::Nodes;
use crate::module::{Metadata, Node};

/// How a field of a loop annotation is said.
#[derive(Clone, Copy)]
enum Hint {
    /// `!{name}` if the field is true.
    Unit(&'static str),
    /// `!{name.disable}` or `!{name.enable}`, for a field that is true to disable.
    Switch(&'static str),
    /// `!{name, i1 true}` if the field is true. LLVM looks only at the name.
    IfTrue(&'static str),
    /// `!{name, i1 field}`
    Bool(&'static str),
    /// `!{name, i1 !field}`
    Negated(&'static str),
    /// `!{name, i32 field}`
    Number(&'static str),
    /// `!{name, annotation}`, for the loops that a transformation makes.
    Followup(&'static str),
    /// `!{name, groups...}`
    Groups(&'static str),
    /// An attribute that has hints of its own.
    Nested(&'static [(&'static str, Hint)]),
}

#[rustfmt::skip]
const LOOP_HINTS: &[(&str, Hint)] = {
    use Hint::*;
    &[
        (LoopAnnotationAttr::DISABLE_NONFORCED, Unit("llvm.loop.disable_nonforced")),
        (LoopAnnotationAttr::MUST_PROGRESS, Unit("llvm.loop.mustprogress")),
        (LoopAnnotationAttr::IS_VECTORIZED, Number("llvm.loop.isvectorized")),
        (LoopAnnotationAttr::VECTORIZE, Nested(&[
            (LoopVectorizeAttr::DISABLE, Negated("llvm.loop.vectorize.enable")),
            (LoopVectorizeAttr::PREDICATE_ENABLE, Bool("llvm.loop.vectorize.predicate.enable")),
            (LoopVectorizeAttr::SCALABLE_ENABLE, Bool("llvm.loop.vectorize.scalable.enable")),
            (LoopVectorizeAttr::WIDTH, Number("llvm.loop.vectorize.width")),
            (LoopVectorizeAttr::FOLLOWUP_VECTORIZED, Followup("llvm.loop.vectorize.followup_vectorized")),
            (LoopVectorizeAttr::FOLLOWUP_EPILOGUE, Followup("llvm.loop.vectorize.followup_epilogue")),
            (LoopVectorizeAttr::FOLLOWUP_ALL, Followup("llvm.loop.vectorize.followup_all")),
        ])),
        (LoopAnnotationAttr::INTERLEAVE, Nested(&[
            (LoopInterleaveAttr::COUNT, Number("llvm.loop.interleave.count")),
        ])),
        (LoopAnnotationAttr::UNROLL, Nested(&[
            (LoopUnrollAttr::DISABLE, Switch("llvm.loop.unroll")),
            (LoopUnrollAttr::COUNT, Number("llvm.loop.unroll.count")),
            (LoopUnrollAttr::RUNTIME_DISABLE, IfTrue("llvm.loop.unroll.runtime.disable")),
            (LoopUnrollAttr::FULL, Unit("llvm.loop.unroll.full")),
            (LoopUnrollAttr::FOLLOWUP_UNROLLED, Followup("llvm.loop.unroll.followup_unrolled")),
            (LoopUnrollAttr::FOLLOWUP_REMAINDER, Followup("llvm.loop.unroll.followup_remainder")),
            (LoopUnrollAttr::FOLLOWUP_ALL, Followup("llvm.loop.unroll.followup_all")),
        ])),
        (LoopAnnotationAttr::UNROLL_AND_JAM, Nested(&[
            (LoopUnrollAndJamAttr::DISABLE, Switch("llvm.loop.unroll_and_jam")),
            (LoopUnrollAndJamAttr::COUNT, Number("llvm.loop.unroll_and_jam.count")),
            (LoopUnrollAndJamAttr::FOLLOWUP_OUTER, Followup("llvm.loop.unroll_and_jam.followup_outer")),
            (LoopUnrollAndJamAttr::FOLLOWUP_INNER, Followup("llvm.loop.unroll_and_jam.followup_inner")),
            (LoopUnrollAndJamAttr::FOLLOWUP_REMAINDER_OUTER, Followup("llvm.loop.unroll_and_jam.followup_remainder_outer")),
            (LoopUnrollAndJamAttr::FOLLOWUP_REMAINDER_INNER, Followup("llvm.loop.unroll_and_jam.followup_remainder_inner")),
            (LoopUnrollAndJamAttr::FOLLOWUP_ALL, Followup("llvm.loop.unroll_and_jam.followup_all")),
        ])),
        (LoopAnnotationAttr::LICM, Nested(&[
            (LoopLicmAttr::DISABLE, Unit("llvm.licm.disable")),
            (LoopLicmAttr::VERSIONING_DISABLE, Unit("llvm.loop.licm_versioning.disable")),
        ])),
        (LoopAnnotationAttr::DISTRIBUTE, Nested(&[
            (LoopDistributeAttr::DISABLE, Negated("llvm.loop.distribute.enable")),
            (LoopDistributeAttr::FOLLOWUP_COINCIDENT, Followup("llvm.loop.distribute.followup_coincident")),
            (LoopDistributeAttr::FOLLOWUP_SEQUENTIAL, Followup("llvm.loop.distribute.followup_sequential")),
            (LoopDistributeAttr::FOLLOWUP_FALLBACK, Followup("llvm.loop.distribute.followup_fallback")),
            (LoopDistributeAttr::FOLLOWUP_ALL, Followup("llvm.loop.distribute.followup_all")),
        ])),
        (LoopAnnotationAttr::PIPELINE, Nested(&[
            (LoopPipelineAttr::DISABLE, Bool("llvm.loop.pipeline.disable")),
            (LoopPipelineAttr::INITIATIONINTERVAL, Number("llvm.loop.pipeline.initiationinterval")),
        ])),
        (LoopAnnotationAttr::PEELED, Nested(&[
            (LoopPeeledAttr::COUNT, Number("llvm.loop.peeled.count")),
        ])),
        (LoopAnnotationAttr::UNSWITCH, Nested(&[
            (LoopUnswitchAttr::PARTIAL_DISABLE, Unit("llvm.loop.unswitch.partial.disable")),
        ])),
        (LoopAnnotationAttr::PARALLEL_ACCESSES, Groups("llvm.loop.parallel_accesses")),
    ]
};

impl Nodes<'_> {
    /// The `!llvm.loop` for a `#llvm.loop_annotation`. Branches with equal annotations share it.
    pub(super) fn loop_annotation(&mut self, annotation: Attr) -> Metadata {
        self.once(annotation, |this| {
            let cx = this.cx;
            let mut operands = Vec::new();
            for name in [LoopAnnotationAttr::START_LOC, LoopAnnotationAttr::END_LOC] {
                let location = cx.field(annotation, name);
                operands.extend(location.and_then(|own| this.location(own, Scope::Unknown)));
            }
            this.hints(annotation, LOOP_HINTS, &mut operands);
            this.identity(operands)
        })
    }

    fn hints(&mut self, attr: Attr, hints: &[(&str, Hint)], nodes: &mut Vec<Metadata>) {
        let cx = self.cx;
        for &(field, hint) in hints {
            let Some(value) = cx.field(attr, field) else {
                continue;
            };
            let is_true = value == Attr::TRUE;
            let truth = |holds| Metadata::Constant(Attr::from_bool(holds));
            let operands = match hint {
                Hint::Unit(_) | Hint::IfTrue(_) if !is_true => continue,
                Hint::Unit(name) => vec![self.string(name)],
                Hint::Switch(name) if is_true => vec![self.string(&format!("{name}.disable"))],
                Hint::Switch(name) => vec![self.string(&format!("{name}.enable"))],
                Hint::Bool(name) | Hint::IfTrue(name) => vec![self.string(name), truth(is_true)],
                Hint::Negated(name) => vec![self.string(name), truth(!is_true)],
                Hint::Number(name) => {
                    let number = if is_true { Some(1) } else { cx.as_int(value) };
                    vec![self.string(name), self.int(Type::I32, number.unwrap_or(0))]
                }
                Hint::Followup(name) => vec![self.string(name), self.loop_annotation(value)],
                Hint::Groups(name) => {
                    let mut operands = vec![self.string(name)];
                    operands.extend(
                        list(cx, value)
                            .iter()
                            .map(|&group| self.access_group(group)),
                    );
                    operands
                }
                Hint::Nested(hints) => {
                    self.hints(value, hints, nodes);
                    continue;
                }
            };
            nodes.push(self.tuple(operands));
        }
    }

    fn access_group(&mut self, group: Attr) -> Metadata {
        self.once(group, |this| {
            this.add(Node {
                is_distinct: true,
                ..Node::default()
            })
        })
    }

    /// One access group stands for itself, and several are a list.
    pub(super) fn access_groups(&mut self, groups: &[Attr]) -> Metadata {
        match Vec::from_iter(groups.iter().map(|&group| self.access_group(group)))[..] {
            [group] => group,
            ref groups => self.tuple(groups.iter().copied()),
        }
    }

    /// The list of some `#llvm.alias_scope`s.
    pub(super) fn alias_scopes(&mut self, scopes: &[Attr]) -> Metadata {
        let scopes = Vec::from_iter(scopes.iter().map(|&scope| self.alias_scope(scope)));
        self.tuple(scopes)
    }

    /// A scope or a domain. It is known by its name if it has one, and else by its identity.
    fn alias_scope(&mut self, scope: Attr) -> Metadata {
        self.once(scope, |this| {
            let cx = this.cx;
            let text = |name| cx.as_name(cx.field(scope, name)?).map(Metadata::String);
            let domain = cx.field(scope, AliasScopeAttr::DOMAIN);
            let domain = domain.map(|domain| this.alias_scope(domain));
            let rest = domain.into_iter().chain(text(AliasScopeAttr::DESCRIPTION));
            match text(AliasScopeAttr::ID) {
                Some(name) => this.tuple([name].into_iter().chain(rest)),
                None => this.identity(rest),
            }
        })
    }

    /// A tag, a type descriptor or a root of type-based alias analysis.
    pub(super) fn tbaa(&mut self, attr: Attr) -> Metadata {
        self.once(attr, |this| {
            let cx = this.cx;
            if let Some(tag) = TbaaTagAttr::of(cx, attr) {
                let mut operands = vec![this.tbaa(tag.base_type()), this.tbaa(tag.access_type())];
                operands.push(this.int(Type::I64, tag.offset()));
                operands.extend(tag.constant().then(|| this.int(Type::I64, 1)));
                return this.tuple(operands);
            }
            let name = cx
                .field(attr, TbaaRootAttr::ID)
                .and_then(|name| cx.as_name(name));
            let Some(name) = name else {
                return this.identity([]);
            };
            let mut operands = vec![Metadata::String(name)];
            for &member in list(cx, cx.field(attr, TbaaTypeDescAttr::MEMBERS)) {
                if let Some(member) = TbaaMemberAttr::of(cx, member) {
                    operands.push(this.tbaa(member.type_desc()));
                    operands.push(this.int(Type::I64, member.offset()));
                }
            }
            this.tuple(operands)
        })
    }

    /// A `#llvm.mmra_tag`, or a list of them.
    pub(super) fn mmra(&mut self, attr: Attr) -> Option<Metadata> {
        match self.cx.attr(attr) {
            AttrKind::Array(&[tag]) => self.mmra_tag(tag),
            AttrKind::Array(tags) => {
                let tags: Option<Vec<_>> = tags.iter().map(|&tag| self.mmra_tag(tag)).collect();
                Some(self.tuple(tags?))
            }
            _ => self.mmra_tag(attr),
        }
    }

    fn mmra_tag(&mut self, tag: Attr) -> Option<Metadata> {
        let tag = attrs::MmraTagAttr::of(self.cx, tag)?;
        Some(self.tuple([tag.prefix(), tag.suffix()].map(Metadata::String)))
    }
}
