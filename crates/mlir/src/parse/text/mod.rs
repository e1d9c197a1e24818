//! Ops whose custom syntax is not known, and which are [kept as text](crate::text).
//!
//! MLIR's tokens mean the same in every dialect, so much can be told without the syntax:
//!
//! | What | How |
//! |---|---|
//! | Where the op ends | Its brackets are closed, and what follows can only start another op or a block (`boundary`) |
//! | Its results | They are named before it. Each gets its type from the first use that spells one |
//! | Its operands | Every `%name` that is visible where it stands (`copy`) |
//! | Its successors | Every `^name` that it does not define itself |
//!
//! Some of that shows only later: a name may belong to a value that is defined further down. And
//! some of it can stay in doubt, as when a known op follows on the same line. Both are noted as
//! `Corrections`, and the file is read again. Where there was a doubt, the whole body of the
//! function is then one text. Outside a function, the top-level op is.

mod boundary;
mod copy;

use inreg_ir::{
    Attr, Block, Location, NamedAttr, NewOp, Op, OpKind, Point, Traits, Type, TypeKind,
};
use rustc_hash::{FxHashMap, FxHashSet};

use self::copy::{Copied, Extent};
use super::names::{Key, Scope};
use super::{Parsed, Parser};
use crate::text::{self, Piece};

/// How many more results than the file has bytes its texts may have together.
const SPARE_RESULTS: usize = 1 << 16;

/// What one reading of a file found out too late.
#[derive(Default)]
struct Corrections<'s> {
    /// Names that a text uses before they are defined, each with the start of that text.
    early_uses: FxHashSet<(u32, &'s str)>,
    /// Where a function's body or an op starts that must be one text, and the op that caused it.
    larger_texts: FxHashMap<u32, &'s str>,
}

impl Corrections<'_> {
    fn count(&self) -> usize {
        self.early_uses.len() + self.larger_texts.len()
    }
}

struct OpenRegion {
    start: u32,
    owner: Option<OpKind>,
    /// Where the larger text would start if a text directly inside were in doubt. There is none
    /// for the ops of a module, whose order and terminator do not matter.
    fallback: Option<u32>,
    is_in_function: bool,
}

/// A name in a text that is not visible there, and that the text does not plainly define. It is an
/// argument that the op's syntax declares, or a value that is defined later.
struct Unbound<'s> {
    name: &'s str,
    text_start: u32,
    op_name: &'s str,
    /// Whether the text has braces, and so may have a region for the name to be an argument of.
    may_declare: bool,
    fallback: Option<u32>,
}

#[derive(Default)]
pub(super) struct TextState<'s> {
    corrections: Corrections<'s>,
    /// How many of those this reading started with.
    known_corrections: usize,
    regions: Vec<OpenRegion>,
    /// The uses of each name are in the order of the file.
    unbound: FxHashMap<Key, Vec<Unbound<'s>>>,
    /// Texts with locations whose aliases are defined later: the index of each piece, and where its
    /// alias is.
    late_locations: Vec<(Op, Vec<(usize, u32)>)>,
    result_count: usize,
}

/// Making the op.
impl<'s> Parser<'s, '_> {
    /// Reads the op that starts here as text.
    #[cold]
    pub(super) fn text_op(&mut self) -> Parsed<Op> {
        let start = self.offset();
        let name = self.op_name_at(self.at);
        let cause = self
            .text_state
            .corrections
            .larger_texts
            .get(&start)
            .copied();
        let mut copied = self.copy_text(Extent::OneOp)?;
        // The op around it would get a second terminator.
        let is_terminator = self
            .find_op(name)
            .and_then(|kind| self.cx.op_decl(kind))
            .is_some_and(|decl| decl.traits.contains(Traits::TERMINATOR));
        let owner = self
            .text_state
            .regions
            .last()
            .and_then(|region| self.cx.op_decl(region.owner?));
        copied.is_in_doubt |=
            is_terminator && owner.is_some_and(|owner| owner.implicit_terminator.is_some());
        let full_name = self
            .find_op(name)
            .map_or(name, |kind| self.cx.op_name(kind));
        Ok(self.create_text_op(start, cause.unwrap_or(full_name), name, copied))
    }

    /// Whether an earlier reading found that the op here must be one text, although it is known.
    #[inline]
    pub(super) fn is_marked_as_text(&self) -> bool {
        let marked = &self.text_state.corrections.larger_texts;
        !marked.is_empty() && marked.contains_key(&self.offset())
    }

    /// Reads the rest of the current region as one text, if an earlier reading found that needed.
    #[inline]
    pub(super) fn text_body_if_marked(&mut self, entry: Block) -> Parsed<()> {
        let TextState {
            corrections,
            regions,
            ..
        } = &self.text_state;
        if let Some(&cause) = regions
            .last()
            .and_then(|region| corrections.larger_texts.get(&region.start))
        {
            let start = self.offset();
            let copied = self.copy_text(Extent::RestOfRegion)?;
            let op = self.create_text_op(start, cause, cause, copied);
            self.body.insert(Point::End(entry), op);
        }
        Ok(())
    }

    fn create_text_op(
        &mut self,
        start: u32,
        full_name: &str,
        op_name: &'s str,
        copied: Copied<'s>,
    ) -> Op {
        let cx = self.cx;
        let fallback = self
            .text_state
            .regions
            .last()
            .and_then(|region| region.fallback);
        if copied.is_in_doubt {
            self.keep_more_as_text(fallback, op_name);
        }
        for &(key, name) in &copied.unbound {
            let unbound = Unbound {
                name,
                text_start: start,
                op_name,
                may_declare: copied.has_braces,
                fallback,
            };
            self.text_state
                .unbound
                .entry(key)
                .or_default()
                .push(unbound);
        }
        let strings = |names: &[&str]| {
            cx.array_attr(
                &names
                    .iter()
                    .map(|name| cx.name(name).attr())
                    .collect::<Vec<_>>(),
            )
        };
        let mut attrs = vec![
            (text::PIECES, cx.array_attr(&copied.pieces)),
            (text::INNER_NAMES, strings(&copied.inner_names)),
            (text::UNKNOWN_NAMES, strings(&copied.unknown_names)),
        ];
        attrs.extend(
            copied
                .has_location
                .then_some((text::HAS_LOCATION, Attr::UNIT)),
        );
        let attrs: Vec<NamedAttr> = attrs
            .iter()
            .map(|&(name, value)| NamedAttr {
                name: cx.name(name),
                value,
            })
            .collect();
        let parts = NewOp {
            location: Location {
                offset: start,
                attr: None,
            },
            operands: &copied.operands,
            attrs: &attrs,
            ..NewOp::default()
        };
        let op = self.body.create(cx.text_op_kind(full_name), parts);
        for target in copied.successors {
            self.body.add_edge(op, target, &[]);
        }
        if !copied.late_locations.is_empty() {
            self.text_state
                .late_locations
                .push((op, copied.late_locations));
        }
        op
    }

    /// The type of a result of a text while no use has spelled it. No input can name this type.
    pub(super) fn unknown_type(&self) -> Type {
        self.cx.intern_type(TypeKind::Opaque {
            dialect: self.cx.name("?"),
            body: b"",
        })
    }

    /// An op has another number of results than the `named` ones at `names_start`. A text gets them
    /// now; for any other op it is an error.
    #[cold]
    pub(super) fn add_named_results(
        &mut self,
        op: Op,
        named: usize,
        names_start: u32,
    ) -> Parsed<()> {
        if !self.body.is_kept_as_text(op) {
            let count = self.body.results(op).len();
            return self.error_at(
                names_start,
                format!("the op has {count} result(s), but {named} are named"),
            );
        }
        self.text_state.result_count += named;
        if self.text_state.result_count > self.text.len() + SPARE_RESULTS {
            return self.error_at(
                names_start,
                "the ops that are kept as text have too many results",
            );
        }
        let unknown = self.unknown_type();
        let location = self.body.location(op);
        let results: Vec<_> = (0..named)
            .map(|_| self.body.new_value(unknown, location))
            .collect();
        self.body.add_results(op, &results);

        let end = self.offset();
        let mut groups = Vec::new();
        self.seek(names_start);
        self.commas(|p| {
            let name = p.peek_suffix();
            p.value_name()?;
            let count = if p.eat(b':') { p.integer()? } else { 1 };
            groups.extend(text::encode_result_group(p.cx, name, count));
            Ok(())
        })?;
        self.seek(end);
        self.body.set_attr(
            op,
            self.cx.name(text::RESULT_GROUPS),
            Some(self.cx.array_attr(&groups)),
        );
        Ok(())
    }
}

/// Finding out later.
impl<'s> Parser<'s, '_> {
    /// Notes that a region of the current op starts at `start`.
    pub(super) fn enter_region(&mut self, start: u32) {
        let owner = self.current_op;
        let traits = self.traits_of(owner).unwrap_or_default();
        let outer = self.text_state.regions.last();
        let outer_fallback = outer.and_then(|outer| outer.fallback);
        let is_in_function = outer.is_some_and(|outer| outer.is_in_function);
        let fallback = match () {
            () if traits.contains(Traits::FUNCTION) => Some(start),
            () if traits.contains(Traits::SYMBOL_TABLE) && !is_in_function => None,
            () => outer_fallback.or(Some(self.current_op_start)),
        };
        let is_in_function = is_in_function || traits.contains(Traits::FUNCTION);
        self.text_state.regions.push(OpenRegion {
            start,
            owner,
            fallback,
            is_in_function,
        });
    }

    /// Notes that the region whose names start at `scope` ends. Its first block ended at
    /// `entry_end`.
    #[inline]
    pub(super) fn leave_region(&mut self, scope: &Scope, entry_end: u32) -> Parsed<()> {
        let region = self.text_state.regions.pop().expect("it was entered");
        if self.text_state.unbound.is_empty() {
            return Ok(());
        }
        let is_ordered = self
            .traits_of(region.owner)
            .is_some_and(|traits| !traits.contains(Traits::GRAPH));
        // Nothing that is defined later can be used in the first block of an ordered region.
        let first_possible_use = if is_ordered { entry_end } else { region.start };
        self.find_early_uses(scope, region.start, first_possible_use, region.fallback)
    }

    fn traits_of(&self, kind: Option<OpKind>) -> Option<Traits> {
        Some(self.cx.op_decl(kind?)?.traits)
    }

    /// Looks for the names of a scope in the texts that came before their definitions.
    fn find_early_uses(
        &mut self,
        scope: &Scope,
        start: u32,
        first_possible_use: u32,
        fallback: Option<u32>,
    ) -> Parsed<()> {
        for key in self.bound_since(scope).to_vec() {
            let Some(uses) = self.text_state.unbound.get_mut(&key) else {
                continue;
            };
            let inside = uses.split_off(uses.partition_point(|used| used.text_start < start));
            // A function cannot use the values of the module around it.
            let is_possible = |used: &Unbound<'_>| {
                used.text_start >= first_possible_use && used.fallback == fallback
            };
            for used in inside.into_iter().filter(is_possible) {
                if used.may_declare && fallback.is_some() {
                    self.keep_more_as_text(fallback, used.op_name);
                    continue;
                }
                // No pass replaces a value of a module. If the name is the op's own after all, it
                // is merely renamed with that value, which works unless that needs a `#`.
                let definer = self
                    .bound_value(key)
                    .and_then(|value| self.body.defining_op(value));
                if used.may_declare
                    && definer.is_some_and(|op| {
                        self.body.results(op).len() > 1 && !self.body.is_kept_as_text(op)
                    })
                {
                    let message = format!(
                        "'{}' is kept as text, and its %{} may or may not be the value that is defined later\nGive one of the two another name.",
                        used.op_name, used.name
                    );
                    return self.error_at(used.text_start, message);
                }
                self.text_state
                    .corrections
                    .early_uses
                    .insert((used.text_start, used.name));
            }
        }
        Ok(())
    }

    fn keep_more_as_text(&mut self, fallback: Option<u32>, cause: &'s str) {
        if let Some(start) = fallback {
            self.text_state
                .corrections
                .larger_texts
                .entry(start)
                .or_insert(cause);
        }
    }

    /// Whether this reading has found something that it should have known from the start.
    pub(super) fn needs_another_reading(&self) -> bool {
        self.text_state.corrections.count() > self.text_state.known_corrections
    }

    /// A parser at the start of the same text, which knows what this one has found.
    pub(super) fn corrected(self) -> Self {
        let mut parser = Parser::new(self.cx, self.text, None);
        parser.text_state.known_corrections = self.text_state.corrections.count();
        parser.text_state.corrections = self.text_state.corrections;
        parser
    }

    /// Ends the outermost scope, and fills in the locations whose aliases were defined late.
    pub(super) fn settle_text(&mut self) -> Parsed<()> {
        if !self.text_state.unbound.is_empty() {
            self.find_early_uses(&Scope::default(), 0, 0, None)?;
            self.text_state.unbound.clear();
        }
        if self.needs_another_reading() {
            return self.error_at(0, "the ops that are kept as text cannot be told apart");
        }
        let cx = self.cx;
        let end = self.offset();
        for (op, late) in std::mem::take(&mut self.text_state.late_locations) {
            let mut pieces = text::KeptText::of(&self.body, op)
                .list(text::PIECES)
                .to_vec();
            for (index, alias) in late {
                pieces[index] = Piece::Location(self.late_location(alias)?).encode(cx);
            }
            self.body
                .set_attr(op, cx.name(text::PIECES), Some(cx.array_attr(&pieces)));
        }
        self.seek(end);
        Ok(())
    }
}
