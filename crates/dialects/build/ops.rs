//! A view and a builder for each op, and a view for each template.

use crate::declarations::{Arity, Declaration, Declarations, Heading, Part, Role};
use crate::names;
use crate::values::{Conversion, name_constant};

/// The function that says whether an op is one of the dialect's.
pub(crate) fn membership_test(all: &Declarations, dialect: &str) -> String {
    let ops: Vec<_> = all
        .of_dialect(dialect)
        .filter(|item| item.heading == Heading::Op)
        .collect();
    let start = ops.first().map_or(0, |op| op.number);
    let end = start + ops.len();
    format!(
        "/// Whether `kind` is a declared op of `{dialect}`.\n\
         #[inline] pub fn declares(kind: OpKind) -> bool {{ ({start}..{end}).contains(&kind.index()) }}\n"
    )
}

pub(crate) fn constant(op: &Declaration) -> String {
    let Declaration {
        dialect,
        name,
        number,
        ..
    } = op;
    format!(
        "/// `{dialect}.{name}`\npub const {}: OpKind = OpKind::at({number});\n",
        names::number(name)
    )
}

pub(crate) fn view_and_builder(all: &Declarations, op: &Declaration) -> String {
    view(all, op) + &builder(all, op, &all.parts(op))
}

pub(crate) fn view(all: &Declarations, op: &Declaration) -> String {
    let Declaration { dialect, name, .. } = op;
    let constant = names::number(name);
    let view = names::camel(name) + "Op";
    let parts = all.parts(op);
    let accessors: String = parts
        .iter()
        .map(|part| method(part, &accessor(all, &parts, part)))
        .collect();
    self::constant(op)
        + &view_type(
            &view,
            &format!("`{dialect}.{name}`"),
            &format!("kind == {constant}"),
            &accessors,
        )
}

/// A view of any op that has the template's clauses, with the parts whose Rust type all those ops
/// agree on.
pub(crate) fn template(all: &Declarations, template: &Declaration) -> String {
    let ops = all.users_of(template);
    if ops.is_empty() {
        return String::new();
    }
    let parts_of_ops: Vec<_> = ops.iter().map(|op| all.parts(op)).collect();
    let mut accessors = String::new();
    for part in all.parts(template) {
        let own = |parts: &Vec<Part<'_>>| {
            let same = parts
                .iter()
                .find(|own| own.name == part.name && own.role == part.role);
            accessor(
                all,
                parts,
                same.expect("an op has the parts of its templates"),
            )
        };
        let each: Vec<_> = parts_of_ops.iter().map(own).collect();
        if each.iter().all(|accessor| *accessor == each[0]) {
            accessors += &method(&part, &each[0]);
        } else if part.role == Role::Operand && each.iter().all(|accessor| accessor.0 == each[0].0)
        {
            let group = format!("self.body.operand_group(self.op, {:?})", part.name);
            accessors += &method(&part, &of_group(&part, "Value", &group));
        }
    }
    let numbers: Vec<_> = ops.iter().map(|op| op.number.to_string()).collect();
    view_type(
        &(names::camel(&template.name) + "Like"),
        &format!(
            "any op with the template `{}.{}`",
            template.dialect, template.name
        ),
        &format!("matches!(kind.index(), {})", numbers.join(" | ")),
        &accessors,
    )
}

fn view_type(view: &str, subject: &str, test: &str, accessors: &str) -> String {
    format!(
        "/// A view of {subject}.
#[derive(Clone, Copy)]
pub struct {view}<'b, 'cx> {{ body: &'b Body<'cx>, pub op: Op }}
impl<'b, 'cx> {view}<'b, 'cx> {{
#[inline] pub fn of(body: &'b Body<'cx>, op: Op) -> Option<Self> {{
let kind = body.kind(op); if {test} {{ Some(Self {{ body, op }}) }} else {{ None }} }}
#[inline] #[track_caller] pub fn new(body: &'b Body<'cx>, op: Op) -> Self {{ Self::of(body, op).expect(KNOWN_KIND) }}
{accessors}}}\n"
    )
}

fn method(part: &Part<'_>, (ty, code): &(String, String)) -> String {
    let constant = if part.role == Role::Attr {
        name_constant(part)
    } else {
        String::new()
    };
    format!(
        "{constant}#[inline] pub fn {}(self) -> {ty} {{ {code} }}\n",
        names::method(part.name)
    )
}

/// The parts with the role of `part`, and its place among them.
fn siblings<'a>(parts: &[Part<'a>], part: &Part<'_>) -> (Vec<Part<'a>>, usize) {
    let siblings: Vec<_> = parts
        .iter()
        .copied()
        .filter(|other| other.role == part.role)
        .collect();
    let index = siblings
        .iter()
        .position(|other| other.name == part.name)
        .expect("the part is one of them");
    (siblings, index)
}

/// The type and the body of the method that reads a part.
fn accessor(all: &Declarations, parts: &[Part<'_>], part: &Part<'_>) -> (String, String) {
    let (item, list) = match part.role {
        Role::Attr => {
            let lookup = format!(
                "find_attr(self.body.attrs(self.op), {})",
                all.keys.of(part.name)
            );
            let (ty, code) = Conversion::of(all, part).accessor(part, &lookup);
            return (ty, format!("let cx = self.body.cx(); {code}"));
        }
        Role::Operand => ("Value", "operands"),
        Role::Result => ("Value", "results"),
        Role::Edge => ("Edge", "edges"),
        Role::Region => ("Region", "regions"),
    };
    let (siblings, index) = siblings(parts, part);
    let are_single = |parts: &[Part<'_>]| parts.iter().all(|part| part.arity == Arity::One);
    // Where only single values come before it, a part's place is known without the declaration.
    let group = if are_single(&siblings[..index])
        && (part.arity == Arity::One || index + 1 == siblings.len())
    {
        format!("(&self.body.{list}(self.op)[{index}..])")
    } else {
        format!("{list}_at(self.body, self.op, {index})")
    };
    of_group(part, item, &group)
}

/// The type and the body of an accessor, given a slice that starts with the part's items.
fn of_group(part: &Part<'_>, item: &str, group: &str) -> (String, String) {
    match part.arity {
        Arity::One => (item.to_owned(), format!("{group}[0]")),
        Arity::Optional => (
            format!("Option<{item}>"),
            format!("{group}.first().copied()"),
        ),
        Arity::Many => (format!("&'b [{item}]"), group.to_owned()),
    }
}

/// `build`, which takes the required operands and attributes, and a type with a setter for each of
/// the others.
fn builder(all: &Declarations, op: &Declaration, parts: &[Part<'_>]) -> String {
    let mut parameters = String::new();
    let mut steps = String::new();
    let mut setters = String::new();
    for part in [Role::Operand, Role::Attr]
        .iter()
        .flat_map(|&role| parts.iter().filter(move |part| part.role == role))
    {
        let index = siblings(parts, part).1;
        let (ty, step) = match (part.role, part.arity) {
            (Role::Attr, _) => {
                let (ty, attr) = Conversion::of(all, part).setter(part);
                let key = all.keys.of(part.name);
                (
                    ty,
                    format!("{{ let cx = op.cx(); op.attr_by_key({key}, {attr}) }}"),
                )
            }
            (_, Arity::One) => (
                "Value".to_owned(),
                format!("op.group_at({index}, &[value])"),
            ),
            (_, Arity::Optional) => (
                "impl Into<Option<Value>>".to_owned(),
                format!("op.group_at({index}, value.into().as_slice())"),
            ),
            (_, Arity::Many) => (
                "&[Value]".to_owned(),
                format!("op.group_at({index}, value)"),
            ),
        };
        let name = names::method(part.name);
        if part.is_required() {
            parameters += &format!(", {name}: {ty}");
            steps += &format!("let op = {{ let value = {name}; {step} }};\n");
        } else {
            // `value`, `region`, `edge` and `attr` are methods of `Build`.
            let prefix = if matches!(&*name, "value" | "region" | "edge" | "attr") {
                "with_"
            } else {
                ""
            };
            setters += &format!(
                "#[inline] pub fn {prefix}{name}(self, value: {ty}) -> Self {{ let op = self.0; Self({step}) }}\n"
            );
        }
    }
    let stem = names::camel(&op.name);
    let (result, value) = if setters.is_empty() {
        ("OpBuilder".to_owned(), "op".to_owned())
    } else {
        (format!("{stem}OpBuilder"), format!("{stem}OpBuilder(op)"))
    };
    let mut code = format!(
        "impl {stem}Op<'_, '_> {{
#[inline] pub fn build<'a, 'b, 'cx>(builder: &'a mut Builder<'b, 'cx>{parameters}) -> {result}<'a, 'b, 'cx> {{
let op = builder.op({}); {steps}{value} }} }}\n",
        names::number(&op.name)
    );
    if !setters.is_empty() {
        code += &format!(
            "#[must_use] pub struct {result}<'a, 'b, 'cx>(OpBuilder<'a, 'b, 'cx>);
impl {result}<'_, '_, '_> {{\n{setters}}}
impl<'a, 'b, 'cx> Build<'a, 'b, 'cx> for {result}<'a, 'b, 'cx> {{
#[inline] fn untyped(self) -> OpBuilder<'a, 'b, 'cx> {{ self.0 }} }}\n"
        );
    }
    code
}
