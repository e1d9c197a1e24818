//! The constraints of operands, results and attributes.
//!
//! Each admits all that MLIR's does, and perhaps more. It also decides how a format spells its
//! part, and that has to be exact: where it cannot be, the part is marked as having no spelling.

use crate::Importer;
use crate::enums::{self, Place, is_enum};
use crate::records::{LONGEST_CHAIN, Record, between, unqualified};

/// How many nodes of one predicate are looked at. Predicates share their parts, so a small file can
/// hold a huge one.
const MOST_NODES: usize = 2000;

pub(crate) struct Constraint {
    pub(crate) text: String,
    /// Whether a format that names the part spells it as MLIR does.
    pub(crate) has_spelling: bool,
}

impl Constraint {
    fn spelled(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            has_spelling: true,
        }
    }

    fn unspelled(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            has_spelling: false,
        }
    }
}

/// A predicate on types, as far as it is understood.
#[derive(Clone, PartialEq)]
enum Predicate {
    Any,
    Named(String),
    /// A shaped or complex type, and what its elements meet.
    Container(&'static str, Box<Predicate>),
    /// A demand on the elements of a container that another predicate names.
    Elements(Box<Predicate>),
    OneOf(Vec<Predicate>),
}

impl Predicate {
    fn read(predicate: Record<'_>, depth: usize, budget: &mut usize) -> Self {
        if depth == LONGEST_CHAIN || *budget == 0 {
            return Self::Any;
        }
        *budget -= 1;
        if predicate.is("CPred") {
            return Self::from_cpp(predicate.text("predExpr"));
        }
        let children = predicate.records("children");
        let mut children = children.map(|child| Self::read(child, depth + 1, budget));
        match predicate.record("kind").map_or("", |kind| kind.name) {
            "PredCombinerAnd" => children.fold(Self::Any, Self::and),
            "PredCombinerOr" => Self::one_of(children.collect()),
            "PredCombinerConcat" if predicate.text("prefix").contains("Type elementType") => {
                children.next().unwrap_or(Self::Any)
            }
            "PredCombinerSubstLeaves" if is_element_type(predicate.text("replacement")) => {
                Self::Elements(Box::new(children.next().unwrap_or(Self::Any)))
            }
            _ => Self::Any,
        }
    }

    fn from_cpp(code: &str) -> Self {
        let code = code
            .trim()
            .strip_prefix('(')
            .and_then(|code| code.strip_suffix(')'))
            .unwrap_or(code);
        let container = |name| Self::Container(name, Box::new(Self::Any));
        let named = |name: &str| Self::Named(name.to_owned());
        let class = code
            .strip_prefix("::llvm::isa<::mlir::")
            .and_then(|rest| rest.strip_suffix(">($_self)"));
        match class.unwrap_or(code) {
            "IntegerType" => named("int"),
            "IndexType" | "$_self.isIndex()" => named("index"),
            "FloatType" => named("float"),
            "FunctionType" => named("function"),
            "$_self.isSignlessInteger()" => named("signless"),
            "ComplexType" => container("complex"),
            "VectorType" => container("vector"),
            "TensorType" | "RankedTensorType" | "UnrankedTensorType" => container("tensor"),
            "MemRefType" => container("memref"),
            "UnrankedMemRefType" => container("unranked_memref"),
            _ => {
                let call = code
                    .strip_prefix("$_self.")
                    .and_then(|call| call.strip_suffix(')'));
                match call.and_then(|call| call.split_once('(')) {
                    Some(("isSignlessInteger", width)) if width.parse::<u16>().is_ok() => {
                        named(&format!("i{width}"))
                    }
                    Some((test @ ("isF16" | "isBF16" | "isF32" | "isF64"), "")) => {
                        named(&test[2..].to_lowercase())
                    }
                    _ => Self::Any,
                }
            }
        }
    }

    /// Keeps one of two demands, unless they are a container and its elements.
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Container(name, _), Self::Elements(elements)) => Self::Container(name, elements),
            (Self::Any | Self::Elements(_), Self::Elements(_)) => Self::Any,
            (Self::Any, kept) | (kept, _) => kept,
        }
    }

    fn one_of(options: Vec<Self>) -> Self {
        let mut distinct = Vec::new();
        for option in options {
            let flattened = match option {
                Self::Any | Self::Elements(_) => return Self::Any,
                Self::OneOf(inner) => inner,
                single => vec![single],
            };
            for option in flattened {
                if !distinct.contains(&option) {
                    distinct.push(option);
                }
            }
        }
        match distinct.len() {
            0 => Self::Any,
            1 => distinct.remove(0),
            _ => Self::OneOf(distinct),
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Any | Self::Elements(_) => "any".to_owned(),
            Self::Named(name) => name.clone(),
            Self::Container(name, elements) => match &*elements.text() {
                "any" => (*name).to_owned(),
                elements => format!("{name}({elements})"),
            },
            Self::OneOf(options) => options
                .iter()
                .map(Self::text)
                .collect::<Vec<_>>()
                .join(" | "),
        }
    }
}

fn is_element_type(code: &str) -> bool {
    code == "elementType" || code.ends_with("Type>($_self).getElementType()")
}

/// The builtin type that a call of MLIR's `Builder` makes.
fn built_type(call: &str) -> Option<String> {
    let (method, arguments) = call
        .strip_prefix("$_builder.get")?
        .strip_suffix(')')?
        .split_once("Type(")?;
    let (width, sign) = arguments.split_once(',').unwrap_or((arguments, ""));
    match method {
        "Integer" => {
            let prefix = match () {
                () if sign.contains("true") => "si",
                () if sign.contains("false") => "ui",
                () => "i",
            };
            Some(format!("{prefix}{}", width.trim().parse::<u16>().ok()?))
        }
        "Index" | "None" | "F16" | "BF16" | "F32" | "F64" | "F80" | "F128" | "I1" | "I8"
        | "I16" | "I32" | "I64" => Some(method.to_lowercase()),
        _ => None,
    }
}

fn dialect_of<'a>(schema: Record<'a>) -> &'a str {
    schema
        .record("dialect")
        .map_or("", |dialect| dialect.text("name"))
}

impl<'a> Importer<'a> {
    /// The type or attribute, other than a builtin one, that C++ calls `cpp_type`.
    pub(crate) fn schema_of_class(&self, cpp_type: &str) -> Option<Record<'a>> {
        let written = format!("::{}", cpp_type.trim().trim_start_matches(':'));
        let matching = self.schemas.iter().copied().filter(|schema| {
            let namespace = schema
                .record("dialect")
                .map_or("", |dialect| dialect.text("cppNamespace"));
            schema.text("cppClassName") == unqualified(cpp_type)
                && format!("::{namespace}::{}", schema.text("cppClassName")).ends_with(&written)
        });
        // As in C++, the dialect's own class hides another of the same name.
        let nearest = matching.min_by_key(|&schema| {
            (
                dialect_of(schema) != self.dialect,
                dialect_of(schema) != "builtin",
            )
        });
        nearest.filter(|&schema| dialect_of(schema) != "builtin")
    }

    pub(crate) fn is_own(&self, schema: Record<'_>) -> bool {
        dialect_of(schema) == self.dialect
    }

    /// `!name` or `#name`, if the file can name a type or an attribute.
    pub(crate) fn reference(&self, schema: Record<'_>) -> Option<String> {
        use inreg_ir::decl::Category;
        let (sigil, category) = if schema.is("TypeDef") {
            ('!', Category::Type)
        } else {
            ('#', Category::Attr)
        };
        let mnemonic = schema.text("mnemonic");
        if self.is_own(schema) {
            return self
                .declared
                .contains(&schema.name)
                .then(|| format!("{sigil}{mnemonic}"));
        }
        // The file must still load beside a user's own version of a replaceable dialect.
        let name = format!("{}.{mnemonic}", dialect_of(schema));
        let is_known = self.built_in.find_schema(category, &name).is_some();
        (is_known && !self.built_in.is_replaceable(dialect_of(schema)))
            .then(|| format!("{sigil}{name}"))
    }

    /// The constraint on each value of a group of operands or results.
    pub(crate) fn type_constraint(&self, constraint: Record<'a>) -> Constraint {
        let is_single = !constraint.is("Variadic") && !constraint.is("Optional");
        let base = if is_single {
            constraint
        } else {
            constraint.record("baseType").unwrap_or(constraint)
        };
        let call = base.text("builderCall");
        if let Some(ty) = built_type(call) {
            return Constraint::spelled(ty);
        }
        let built_class = between(call, "getType<", ">()")
            .or_else(|| call.strip_suffix("::get($_builder.getContext())"));
        let class = built_class.or([base.text("cppType"), base.text("cppClassName")]
            .into_iter()
            .find(|name| !name.is_empty()));
        let schema = Some(base).filter(|base| base.is("TypeDef") && dialect_of(*base) != "builtin");
        let Some(schema) = schema.or_else(|| self.schema_of_class(class?)) else {
            let predicate = base
                .record("predicate")
                .map(|root| Predicate::read(root, 0, &mut { MOST_NODES }));
            return Constraint::spelled(predicate.unwrap_or(Predicate::Any).text());
        };
        // MLIR leaves the name off a single type whose class is known, if it has parameters.
        let is_stripped = is_single && schema.items("parameters").next().is_some();
        match self.reference(schema) {
            // A type that a call with arguments builds is not the one without fields.
            Some(_) if !call.is_empty() && built_class.is_none() => Constraint::unspelled("any"),
            Some(reference) => Constraint::spelled(reference),
            None if is_stripped => Constraint::unspelled("any"),
            None => Constraint::spelled("any"),
        }
    }

    pub(crate) fn attr_constraint(&mut self, constraint: Record<'a>) -> Constraint {
        let base = constraint.chain("baseAttr").last().unwrap_or(constraint);
        if is_enum(base) {
            return self
                .enums
                .constraint(base, Place::Op)
                .map_or(Constraint::unspelled("any"), Constraint::spelled);
        }
        let storage = base.text("storageType");
        let schema = Some(base).filter(|base| base.is("AttrDef") && dialect_of(*base) != "builtin");
        if let Some(schema) = schema.or_else(|| self.schema_of_class(storage)) {
            return self
                .reference(schema)
                .map_or(Constraint::unspelled("any"), Constraint::spelled);
        }
        // MLIR leaves out the type of an attribute if it can build that.
        let value_type = base
            .record("valueType")
            .map_or("", |ty| ty.text("builderCall"));
        Constraint::spelled(match unqualified(storage) {
            _ if base.name == "SymbolNameAttr" => "symbol_name",
            "UnitAttr" => "unit",
            "BoolAttr" => "bool",
            "IntegerAttr" if value_type.is_empty() => "int",
            "IntegerAttr" => {
                return built_type(value_type)
                    .map_or(Constraint::unspelled("int"), Constraint::spelled);
            }
            "FloatAttr" if value_type.is_empty() => "float",
            "FloatAttr" => return Constraint::unspelled("float"),
            "StringAttr" if !value_type.is_empty() => "string",
            "SymbolRefAttr" => "symbol",
            "FlatSymbolRefAttr" => "flat_symbol",
            "TypeAttr" if unqualified(base.text("returnType")) == "FunctionType" => {
                "type(function)"
            }
            "TypeAttr" => "type",
            "ArrayAttr" if base.name == "DictArrayAttr" => "array(dict)",
            "ArrayAttr" => "array",
            "DictionaryAttr" => "dict",
            "AffineMapAttr" => "affine_map",
            "IntegerSetAttr" => "integer_set",
            "DenseBoolArrayAttr" => "dense_bool",
            "DenseI32ArrayAttr" => "dense_i32",
            "DenseI64ArrayAttr" => "dense_i64",
            "" | "Attribute" | "StringAttr" | "TypedAttr" | "LocationAttr"
                if value_type.is_empty() =>
            {
                "any"
            }
            class if class.ends_with("ElementsAttr") && value_type.is_empty() => "any",
            _ => return Constraint::unspelled("any"),
        })
    }

    /// The default of an attribute as MLIR's text spells it, if it has one that can be read.
    pub(crate) fn default_value(&self, attr: Record<'a>, constraint: &str) -> Option<String> {
        let code = attr.text("defaultValue").trim();
        let base = attr.chain("baseAttr").last()?;
        if is_enum(base) {
            return enums::keyword_of(base, code).filter(|_| constraint != "any");
        } else if let Some(info) = base.record("enum").filter(|_| constraint.starts_with('#')) {
            let body = crate::format::fill_in(
                base.text("assemblyFormat"),
                &enums::keyword_of(info, code)?,
            )?;
            let dialect = dialect_of(base);
            let mnemonic = base.text("mnemonic");
            return Some(match body.starts_with('<') {
                true => format!("#{dialect}.{mnemonic}{body}"),
                false => format!("#{dialect}<{mnemonic} {body}>"),
            });
        }
        let is_sized_integer = constraint == "index"
            || constraint
                .trim_start_matches(['s', 'u', 'i'])
                .parse::<u16>()
                .is_ok();
        let is_literal = match constraint {
            "bool" => matches!(code, "true" | "false"),
            "string" => between(code, "\"", "\"").is_some_and(|text| {
                text.len() + 2 == code.len()
                    && text
                        .chars()
                        .all(|c| c.is_ascii_alphanumeric() || "_.- ".contains(c))
            }),
            _ => is_sized_integer && code.parse::<i64>().is_ok(),
        };
        is_literal.then(|| code.to_owned())
    }
}
