//! Declared formats: `compile` turns one into a list of elements, which `parse` and `print`
//! interpret.

mod compile;
mod lint;
mod parse;
mod print;

use inreg_ir::decl::Part;
use inreg_ir::{Attr, Name, NamedAttr, Type};

pub use self::lint::format_mistakes;
use crate::{ArgumentNamer, Directive, ResultNamer};

/// All that the text layer knows about one op, type or attribute.
pub(crate) struct Format {
    /// `None` for an op that has only the generic form.
    pub(crate) elements: Option<Vec<Element>>,
    /// The attributes that the elements spell, which `attr-dict` therefore leaves out.
    pub(crate) spelled: Vec<Name>,
    /// The values that absent attributes stand for.
    pub(crate) defaults: Vec<NamedAttr>,
    /// Defaults that are stored if the text has them, but that `attr-dict` leaves out.
    pub(crate) kept_defaults: Vec<NamedAttr>,
    /// For each operand group and then each result group, the type that needs no spelling.
    pub(crate) implied_types: Vec<Option<Type>>,
    /// Where the name starts once the dialect is left off.
    pub(crate) mnemonic_start: usize,
    /// Whether users may have their own version of its dialect.
    pub(crate) is_replaceable: bool,
    pub(crate) result_namer: Option<ResultNamer>,
    pub(crate) argument_namer: Option<ArgumentNamer>,
    /// Whether a result may have a name rather than a number.
    pub(crate) names_results: bool,
}

impl Format {
    pub(crate) fn default_of(&self, name: Name) -> Option<Attr> {
        self.defaults
            .iter()
            .find(|default| default.name == name)
            .map(|default| default.value)
    }
}

/// The values whose types an element spells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Typed {
    Group(Part),
    Operands,
    Results,
}

/// One step of a format. Spaces are decided when it is compiled.
pub(crate) enum Element {
    /// A keyword or punctuation, and whether a space is printed before it.
    Literal {
        text: Box<str>,
        is_word: bool,
        spaced: bool,
    },
    Space,
    Newline,
    Operand(usize),
    Operands,
    Attr {
        index: usize,
        qualified: bool,
    },
    /// A unit attribute, which the text around it stands for.
    Flag(usize),
    Region(usize),
    Regions,
    Edge(usize),
    Types {
        of: Typed,
        qualified: bool,
    },
    FunctionalType(Typed, Typed),
    AttrDict {
        keyword: bool,
    },
    /// `then` is printed if any of `anchors` is present.
    Optional {
        anchors: Vec<Anchor>,
        then: Vec<Element>,
        otherwise: Vec<Element>,
    },
    /// Optional groups that may come in any order.
    AnyOrder(Vec<Element>),
    Struct(Vec<usize>),
    Custom {
        directive: Directive,
        arguments: Vec<String>,
    },
}

/// Something that an op, type or attribute may have or lack.
#[derive(Clone, Copy)]
pub(crate) enum Anchor {
    Values(Typed),
    Attr(usize),
    Region(usize),
    Edge(usize),
}
