//! Reads as much of a dialect file as the generated code depends on.
//!
//! The full reader is in `inreg-ir`, which reports mistakes; `tests/declarations.rs` runs it on the
//! same files.

use crate::keys::Keys;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Heading {
    Op,
    Type,
    Attr,
    Template,
    Enum,
    AttrConstraint,
}

pub(crate) struct Declaration {
    pub heading: Heading,
    pub dialect: String,
    pub name: String,
    /// What follows the name and its `:` or `=`: templates, an enum's type, or a constraint.
    pub rest: String,
    /// The indented lines, each joined with its continuations.
    pub clauses: Vec<String>,
    /// The `OpKind` of an op, or the `Schema` of a type or attribute.
    pub number: usize,
}

impl Declaration {
    /// Whether a clause names a hook that is called as the declaration is, such as
    /// `custom<fir.call>` in `op call`.
    pub(crate) fn names_own_hook(&self) -> bool {
        let hook = format!("{}.{}", self.dialect, self.name);
        let mut words = self
            .clauses
            .iter()
            .flat_map(|clause| clause.split(['<', '>', '@', ' ']));
        words.any(|word| word == hook)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Operand,
    Result,
    /// An attribute of an op, or a field of an attribute.
    Attr,
    Edge,
    Region,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arity {
    One,
    Optional,
    Many,
}

/// A clause such as `attr alignment?: i64 = 0`.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub role: Role,
    pub name: &'a str,
    pub arity: Arity,
    pub constraint: &'a str,
    pub default: Option<&'a str>,
    /// The dialect of the file that has the clause, in which its names are looked up.
    pub dialect: &'a str,
}

#[derive(Default)]
pub(crate) struct Declarations {
    pub keys: Keys,
    items: Vec<Declaration>,
    op_count: usize,
    schema_count: usize,
}

impl Declarations {
    pub(crate) fn read(&mut self, dialect: &str, text: &str) {
        let mut is_wanted = false;
        for line in text
            .lines()
            .map(|line| line.split("//").next().unwrap_or(line).trim_end())
        {
            if line.is_empty() {
                continue;
            } else if !line.starts_with(' ') {
                is_wanted = self.start(dialect, line);
            } else if let Some(Declaration { clauses, .. }) =
                self.items.last_mut().filter(|_| is_wanted)
            {
                match clauses.last_mut() {
                    Some(clause) if line.starts_with("   ") => *clause += line,
                    _ => clauses.push(line.trim().to_owned()),
                }
            }
        }
    }

    /// Starts a declaration at its heading. Returns whether code depends on it.
    fn start(&mut self, dialect: &str, line: &str) -> bool {
        let (keyword, line) = line.split_once(' ').unwrap_or((line, ""));
        let mut unnumbered = 0;
        let (heading, count) = match keyword {
            "op" => (Heading::Op, &mut self.op_count),
            "type" => (Heading::Type, &mut self.schema_count),
            "attr" => (Heading::Attr, &mut self.schema_count),
            "template" => (Heading::Template, &mut unnumbered),
            "enum" => (Heading::Enum, &mut unnumbered),
            "attr-constraint" => (Heading::AttrConstraint, &mut unnumbered),
            _ => return false,
        };
        let (name, rest) = line.split_once([':', '=']).unwrap_or((line, ""));
        self.items.push(Declaration {
            heading,
            dialect: dialect.to_owned(),
            name: name.trim().to_owned(),
            rest: rest.trim().to_owned(),
            clauses: Vec::new(),
            number: *count,
        });
        *count += 1;
        true
    }

    pub(crate) fn of_dialect(&self, dialect: &str) -> impl Iterator<Item = &Declaration> {
        self.items
            .iter()
            .filter(move |item| item.dialect == dialect)
    }

    /// What `name` means in a file of `dialect`: a declaration of its own, or one with that full
    /// name.
    pub(crate) fn find(&self, heading: Heading, dialect: &str, name: &str) -> Option<&Declaration> {
        let find = |dialect: &str, name: &str| {
            self.items.iter().find(|item| {
                item.heading == heading && item.name == name && item.dialect == dialect
            })
        };
        find(dialect, name).or_else(|| {
            name.split_once('.')
                .and_then(|(dialect, name)| find(dialect, name))
        })
    }

    /// The templates of a declaration, with theirs before them, and then the declaration itself.
    fn lineage<'a>(&'a self, declaration: &'a Declaration) -> Vec<&'a Declaration> {
        let template = |name| {
            let found = self.find(Heading::Template, &declaration.dialect, name);
            found.unwrap_or_else(|| panic!("{} has no template '{name}'", declaration.dialect))
        };
        let inherited = declaration
            .rest
            .split_whitespace()
            .flat_map(|name| self.lineage(template(name)));
        inherited.chain([declaration]).collect()
    }

    /// The ops that have the clauses of a template.
    pub(crate) fn users_of(&self, template: &Declaration) -> Vec<&Declaration> {
        let uses = |op: &Declaration| {
            self.lineage(op)
                .iter()
                .any(|&item| std::ptr::eq(item, template))
        };
        self.items
            .iter()
            .filter(|item| item.heading == Heading::Op && uses(item))
            .collect()
    }

    /// The parts of a declaration in order. A later clause takes the place of an earlier one with
    /// its name.
    pub(crate) fn parts<'a>(&'a self, declaration: &'a Declaration) -> Vec<Part<'a>> {
        let mut parts: Vec<Part<'a>> = Vec::new();
        for source in self.lineage(declaration) {
            for part in source
                .clauses
                .iter()
                .filter_map(|clause| Part::read(&source.dialect, clause))
            {
                match parts
                    .iter_mut()
                    .find(|earlier| earlier.name == part.name && earlier.role == part.role)
                {
                    Some(earlier) => *earlier = part,
                    None => parts.push(part),
                }
            }
        }
        parts
    }
}

impl<'a> Part<'a> {
    fn read(dialect: &'a str, clause: &'a str) -> Option<Self> {
        let (keyword, clause) = clause.split_once(' ')?;
        let role = match keyword {
            "operand" => Role::Operand,
            "result" => Role::Result,
            "attr" | "field" => Role::Attr,
            "edge" => Role::Edge,
            "region" => Role::Region,
            _ => return None,
        };
        let (name, rest) =
            clause.split_at(clause.find(['?', '*', ':', ' ']).unwrap_or(clause.len()));
        let arity = match rest.chars().next() {
            Some('?') => Arity::Optional,
            Some('*') => Arity::Many,
            _ => Arity::One,
        };
        let rest = rest.trim_start_matches(['?', '*', ':', ' ']);
        let (constraint, default) = match rest.split_once('=') {
            Some((constraint, default)) => (constraint.trim(), Some(default.trim())),
            None => (rest, None),
        };
        Some(Self {
            role,
            name,
            arity,
            constraint,
            default,
            dialect,
        })
    }

    /// Whether an op cannot be built without it.
    pub(crate) fn is_required(&self) -> bool {
        self.arity == Arity::One && (self.role != Role::Attr || self.default.is_none())
    }
}
