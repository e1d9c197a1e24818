//! Reading `role` clauses, and checking that each fits its declaration.

use inreg_base::did_you_mean;

use super::{Result, Scope};
use crate::decl::index::Heading;
use crate::decl::words::Words;
use crate::decl::{
    Address, Arity, AttrConstraint, Category, Counter, Decl, Group, Part, Role, RoleKind, Traits,
};

const OP_ROLES: [&str; 13] = [
    "allocates",
    "loads",
    "stores",
    "aliases",
    "marks",
    "field",
    "undefined",
    "zero",
    "branch",
    "choice",
    "loop",
    "while",
    "parallel",
];
const TYPE_ROLES: [&str; 3] = ["pointer", "record", "array"];

/// One clause, and the parts of the declaration that it has named so far.
struct Reader<'a, 'd> {
    words: Words<'a>,
    decl: &'d Decl,
    named: Vec<Part>,
}

impl<'a> Scope<'a> {
    /// Reads what follows `role`, once the rest of the declaration is known.
    pub(super) fn role(self, decl: &Decl, at: Words<'a>) -> Result<Role> {
        let mut reader = Reader {
            words: at,
            decl,
            named: Vec::new(),
        };
        let kind = reader.kind(self)?;
        let mut ignored = Vec::new();
        let mut unless = Vec::new();
        while !reader.words.is_done() {
            if decl.category == Category::Op && reader.words.eat_word("ignoring") {
                reader.list(|reader| {
                    reader
                        .operands(|_| true, "an operand")
                        .map(|group| ignored.push(group))
                })?;
            } else if reader.words.eat_word("unless") {
                reader.list(|reader| reader.optional_part().map(|part| unless.push(part)))?;
            } else {
                return reader
                    .words
                    .error("expected 'ignoring', 'unless' or the end of the clause");
            }
        }
        match misfit(decl, &kind, &reader.named, !unless.is_empty()) {
            Some(why) => at.error(why),
            None => Ok(Role {
                kind,
                unless,
                ignored,
                offset: at.offset() as u32,
            }),
        }
    }
}

impl<'a> Reader<'a, '_> {
    fn kind(&mut self, scope: Scope<'a>) -> Result<RoleKind> {
        use {AttrConstraint as C, RoleKind as R};
        let is_type = |rule: &C| matches!(rule, C::Type(_));
        let at = self.words;
        let word = self.words.word()?;
        Ok(match (self.decl.category, word) {
            (Category::Op, "allocates") => {
                let typed = self.after("typed", |this| this.attr(is_type, "a type"))?;
                let only = self.after("only", |this| scope.type_constraint(&mut this.words))?;
                self.keyword("default")?;
                R::Allocates {
                    typed,
                    only,
                    default: scope.declared(&mut self.words, Heading::Op)?,
                }
            }
            (Category::Op, "loads") => R::Loads(self.address()?),
            (Category::Op, "stores") => R::Stores {
                value: self.operand()?,
                to: self.keyword("to")?.address()?,
            },
            (Category::Op, "aliases") => R::Aliases {
                pointer: self.operand()?,
            },
            (Category::Op, "marks") => R::Marks {
                pointer: self.operands(|_| true, "an operand")?,
            },
            (Category::Op, "field") if self.words.eat('@') => R::ComputedField {
                path: scope.rule(&mut self.words, &scope.cx.hooks.field_paths)?,
                pointer: self.keyword("of")?.operand()?,
            },
            (Category::Op, "field") => R::Field {
                path: self.path()?,
                pointer: self.keyword("of")?.operand()?,
            },
            (Category::Op, "undefined") => R::Undefined,
            (Category::Op, "zero") => R::Zero,
            (Category::Op, "branch") => R::Branch {
                condition: self.after("on", Self::operand)?,
            },
            (Category::Op, "choice") => R::Choice {
                condition: self.after("on", Self::operand)?,
            },
            (Category::Op, "loop") => R::Loop {
                carried: self.carried()?,
                counter: self.after("from", Self::counter)?,
            },
            (Category::Op, "while") => R::While {
                carried: self.carried()?,
            },
            (Category::Op, "parallel") => R::Parallel {
                counter: self.after("from", Self::counter)?,
            },
            (Category::Type, "pointer") => R::Pointer {
                pointee: self.attr(is_type, "a type")?,
            },
            (Category::Type, "record") => {
                let is_list =
                    |rule: &C| matches!(rule, C::Array { item, .. } if is_type(item.spelling()));
                R::Record {
                    fields: self.attr(is_list, "a list of types")?,
                }
            }
            (Category::Type, "array") => R::Array {
                count: self.attr(|rule| matches!(rule, C::Int { .. }), "an integer")?,
                element: self.keyword("of")?.attr(is_type, "a type")?,
            },
            (Category::Attr, _) => return at.error("only ops and types have roles"),
            (category, _) => {
                let known = if category == Category::Op {
                    &OP_ROLES[..]
                } else {
                    &TYPE_ROLES
                };
                let nearest = did_you_mean(word, known.iter().copied());
                let all = known.join(", ");
                return at.error(format!(
                    "'{word}' is not a role here{nearest}\nThe roles are: {all}"
                ));
            }
        })
    }

    fn keyword(&mut self, word: &str) -> Result<&mut Self> {
        if self.words.eat_word(word) {
            Ok(self)
        } else {
            self.words.error(format!("expected '{word}'"))
        }
    }

    fn after<T>(
        &mut self,
        word: &str,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.words.eat_word(word).then(|| read(self)).transpose()
    }

    fn list(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        item(self)?;
        while self.words.eat(',') {
            item(self)?;
        }
        Ok(())
    }

    /// Reads a `$name` for which `suits` gives something, or else says that it must be `what`.
    fn part<T>(&mut self, what: &str, suits: impl FnOnce(Part) -> Option<T>) -> Result<T> {
        let at = self.words;
        self.words.expect('$')?;
        let name = self.words.word()?;
        let Some(part) = self.decl.part(name) else {
            return at.error(format!("nothing in {} is called '{name}'", self.decl.name));
        };
        if self.named.contains(&part) {
            return at.error(format!("this role names '{name}' twice"));
        }
        self.named.push(part);
        suits(part).map_or_else(
            || at.error(format!("for this role, '{name}' must be {what}")),
            Ok,
        )
    }

    fn operands(&mut self, suits: fn(Arity) -> bool, what: &str) -> Result<usize> {
        let groups = &self.decl.operands;
        self.part(what, |part| match part {
            Part::Operand(index) if suits(groups[index].arity) => Some(index),
            _ => None,
        })
    }

    fn operand(&mut self) -> Result<usize> {
        self.operands(|arity| arity == Arity::One, "a single operand")
    }

    fn attr(&mut self, suits: impl Fn(&AttrConstraint) -> bool, what: &str) -> Result<usize> {
        let attrs = &self.decl.attrs;
        self.part(
            &format!("{what} that is always present"),
            |part| match part {
                Part::Attr(index)
                    if !attrs[index].optional && suits(attrs[index].constraint.rule.spelling()) =>
                {
                    Some(index)
                }
                _ => None,
            },
        )
    }

    fn optional_part(&mut self) -> Result<Part> {
        let decl = self.decl;
        self.part(
            "an operand, a result or an attribute that can be absent",
            |part| match part {
                Part::Operand(index) => (decl.operands[index].arity != Arity::One).then_some(part),
                Part::Attr(index) => decl.attrs[index].optional.then_some(part),
                Part::Result(index) => (decl.results[index].arity != Arity::One).then_some(part),
            },
        )
    }

    fn path(&mut self) -> Result<Part> {
        use AttrConstraint as C;
        let attrs = &self.decl.attrs;
        self.part(
            "operands, or an integer or dense array that is always present",
            |part| match part {
                Part::Operand(_) => Some(part),
                Part::Attr(index) if !attrs[index].optional => matches!(
                    attrs[index].constraint.rule.spelling(),
                    C::Int { .. } | C::AnyInt | C::DenseArray(_)
                )
                .then_some(part),
                _ => None,
            },
        )
    }

    fn address(&mut self) -> Result<Address> {
        let pointer = self.operand()?;
        Ok(Address {
            pointer,
            indices: self.after("at", |this| this.operands(|_| true, "an operand"))?,
        })
    }

    fn carried(&mut self) -> Result<usize> {
        self.keyword("carrying")?
            .operands(|arity| arity == Arity::Many, "a variadic operand")
    }

    fn counter(&mut self) -> Result<Counter> {
        let lower = self.operand()?;
        let is_inclusive = self.words.eat_word("through");
        if !is_inclusive && !self.words.eat_word("below") {
            return self.words.error("expected 'below' or 'through'");
        }
        Ok(Counter {
            lower,
            upper: self.operand()?,
            step: self.keyword("by")?.operand()?,
            is_inclusive,
        })
    }
}

/// What keeps an op from having a role that names some of its parts.
fn misfit(decl: &Decl, kind: &RoleKind, named: &[Part], has_exceptions: bool) -> Option<String> {
    use RoleKind as R;
    let need = |holds: bool, what: &str| (!holds).then(|| format!("an op with this role {what}"));
    if let Some(earlier) = decl.roles.last()
        && !(kind.is_about_regions()
            && earlier.kind.is_about_regions()
            && !earlier.unless.is_empty())
    {
        return Some(
            "a role can follow another only if both are about regions, and that one has 'unless'"
                .into(),
        );
    }
    let results = match kind {
        R::Pointer { .. } | R::Record { .. } | R::Array { .. } => return None,
        _ if kind.is_about_regions() => {
            return flow_misfit(decl, kind).and_then(|what| need(false, what));
        }
        R::Stores { .. } | R::Marks { .. } | R::Branch { .. } => 0,
        R::Aliases { .. } => decl.results.len().max(1),
        _ => 1,
    };
    let edges = match kind {
        R::Branch { condition } => 1 + usize::from(condition.is_some()),
        _ => 0,
    };
    let is_single = |group: &Group| group.arity == Arity::One;
    let touches_memory = matches!(kind, R::Allocates { .. } | R::Loads(_) | R::Stores { .. });
    // The Rust that computes a path answers for the other operands.
    let is_named = |&index: &usize| {
        named.contains(&Part::Operand(index)) || matches!(kind, R::ComputedField { .. })
    };
    let unnamed = (0..decl.operands.len()).find(|index| !is_named(index));
    need(decl.results.len() == results && decl.results.iter().all(is_single), ["has no result", "has one result", "has no optional or variadic result"][results.min(2)])
        .or(need(decl.regions.is_empty(), "has no region"))
        .or(need(
            decl.edges.len() == edges && decl.edges.iter().all(|edge| !edge.variadic),
            ["has no edge", "has one edge, or two and 'on'", "has two edges"][edges],
        ))
        .or(need(edges > 0 || !decl.traits.contains(Traits::TERMINATOR), "is not a terminator"))
        .or(need(!touches_memory || !decl.traits.contains(Traits::PURE), "is not pure"))
        .or(need(!has_exceptions || !matches!(kind, R::Undefined | R::Zero), "has it without exception"))
        .or(unnamed.map(|index| {
            let name = &decl.operands[index].name;
            format!("this role does not say what '{name}' is for\nAdd 'ignoring ${name}' if it makes no difference, or 'unless ${name}' if it does.")
        }))
}

fn flow_misfit(decl: &Decl, kind: &RoleKind) -> Option<&'static str> {
    let need = |holds: bool, what| (!holds).then_some(what);
    let fixed_regions =
        |count| decl.regions.len() == count && decl.regions.iter().all(|region| !region.variadic);
    let filled_regions =
        |count| fixed_regions(count) && decl.regions.iter().all(|region| region.least_blocks == 1);
    let varying = |groups: &[Group]| {
        groups
            .iter()
            .filter(|group| group.arity != Arity::One)
            .count()
    };
    let carries = || {
        let is_told_apart = varying(&decl.operands) == 1 || decl.traits.contains(Traits::SEGMENTS);
        need(
            is_told_apart,
            "needs the trait 'segments', so that its carried values can grow on their own",
        )
    };
    let shape = match kind {
        RoleKind::Choice { condition: Some(_) } => need(fixed_regions(2), "has two regions"),
        RoleKind::Loop { .. } => need(
            filled_regions(1),
            "has one region, declared 'one' or 'at_least_one'",
        )
        .or(carries()),
        RoleKind::While { .. } => need(
            filled_regions(2),
            "has two regions, declared 'one' or 'at_least_one'",
        )
        .or(carries()),
        RoleKind::Parallel { counter: Some(_) } => need(
            filled_regions(1),
            "has one region, declared 'one' or 'at_least_one'",
        ),
        _ => need(!decl.regions.is_empty(), "has a region"),
    };
    let shape = shape.or(need(
        !decl.traits.intersects(Traits::ISOLATED | Traits::GRAPH),
        "is neither 'isolated' nor 'graph'",
    ));
    if matches!(kind, RoleKind::Parallel { .. }) {
        return shape;
    }
    let can_grow = varying(&decl.results) == 1
        && decl
            .results
            .last()
            .is_some_and(|last| last.arity == Arity::Many);
    let may_be_empty = decl.regions.iter().any(|region| region.least_blocks == 0);
    shape
        .or(need(can_grow, "ends its results with a variadic group, such as 'result results*: any', and has no other"))
        .or(need(
            !decl.traits.intersects(Traits::TERMINATOR | Traits::NO_TERMINATOR),
            "is neither 'terminator' nor 'no_terminator'",
        ))
        .or(need(
            !may_be_empty || decl.implicit_terminator.is_some(),
            "needs an 'implicit-terminator' to fill an empty region with",
        ))
        .or(need(
            matches!(kind, RoleKind::Choice { .. }) || !decl.traits.contains(Traits::NO_REGION_ARGUMENTS),
            "is not 'no_region_arguments'",
        ))
}
