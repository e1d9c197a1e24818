//! Arrays, derived types and characters: how they are spelled, and what they hold.

use std::iter::zip;

use inreg_ir::{Attr, Context, DYNAMIC, Name, NamedAttr, Schema, Type, TypeKind};
use inreg_mlir::{Draft, Parsed, Parser, Printer, Subject, Syntax};

use super::types;
use crate::syntax::{directive, parse_dimensions, print_dimensions};

/// The field of every type that holds or points to another.
pub(super) const ELEMENT: &str = "element";
const SHAPE: &str = "shape";
const LENGTH: &str = "length";
/// The fields with the names and the types of a derived type's components, and of its parameters.
const MEMBERS: [&str; 2] = ["member_names", "members"];
const PARAMETERS: [&str; 2] = ["parameter_names", "parameters"];

pub(super) fn register(syntax: &mut Syntax) {
    syntax.directives.extend([
        ("fir.extents", directive!(parse_extents, print_extents)),
        ("fir.length", directive!(parse_length, print_length)),
        ("fir.record", directive!(parse_record, print_record)),
    ]);
}

fn fields_of(cx: &Context, ty: Type, wanted: Schema) -> Option<&[NamedAttr]> {
    match cx.ty(ty) {
        TypeKind::Dialect { schema, fields, .. } if schema == wanted => Some(fields),
        _ => None,
    }
}

/// The extents and the element of an array whose rank is known.
pub(crate) fn as_array(cx: &Context, ty: Type) -> Option<(Vec<i64>, Type)> {
    let fields = fields_of(cx, ty, types::ARRAY)?;
    Some((
        cx.as_ints(cx.find(fields, SHAPE)?)?.collect(),
        cx.as_type(cx.find(fields, ELEMENT)?)?,
    ))
}

/// The names and types of the components of a derived type.
pub(crate) fn components(cx: &Context, ty: Type) -> Option<impl Iterator<Item = (Name, Type)>> {
    let fields = fields_of(cx, ty, types::TYPE)?;
    let [names, types] = MEMBERS.map(|list| {
        cx.find(fields, list)
            .and_then(|list| cx.as_array(list))
            .unwrap_or_default()
    });
    Some(zip(names, types).filter_map(|(&name, &ty)| cx.as_name(name).zip(cx.as_type(ty))))
}

/// The index and the type of the component called `name`.
pub(crate) fn component(cx: &Context, ty: Type, name: Name) -> Option<(i64, Type)> {
    zip(0.., components(cx, ty)?)
        .find(|(_, component)| component.0 == name)
        .map(|(index, (_, ty))| (index, ty))
}

/// What is left of a type without the pointers, boxes and arrays around it.
pub(super) fn innermost(cx: &Context, mut ty: Type) -> Type {
    while let TypeKind::Dialect { fields, .. } = cx.ty(ty)
        && let Some(element) = cx
            .find(fields, ELEMENT)
            .and_then(|element| cx.as_type(element))
    {
        ty = element;
    }
    ty
}

/// `2x?x`, or `*:` if the rank is not known.
fn parse_extents(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let cx = p.cx;
    let count = if p.eat(b'*') {
        p.expect(b':').map(|()| None)?
    } else {
        let shape = parse_dimensions(p)?;
        if shape.is_empty() {
            return p.expected("the extents of an array");
        }
        draft.set_attr(SHAPE, cx.dense_array_attr(Type::I64, shape.iter().copied()));
        shape.iter().try_fold(1, |count: i64, &extent| {
            count.checked_mul(extent).filter(|_| extent != DYNAMIC)
        })
    };
    draft.set_attr("count", cx.int_attr(Type::I64, count.unwrap_or(0)));
    if count.is_none() {
        draft.set_attr("dynamic", Attr::UNIT);
    }
    Ok(())
}

fn print_extents(p: &mut Printer<'_>, subject: Subject<'_>) {
    match subject.attr(SHAPE) {
        Some(shape) => print_dimensions(p, shape),
        None => p.str("*:"),
    }
}

/// `,10` or `,?`, unless the length is 1.
fn parse_length(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    if p.eat(b',') {
        let length = if p.eat(b'?') { DYNAMIC } else { p.integer()? };
        draft.set_attr(LENGTH, p.cx.int_attr(Type::I64, length));
    }
    Ok(())
}

fn print_length(p: &mut Printer<'_>, subject: Subject<'_>) {
    if let Some(length) = subject.attr(LENGTH).and_then(|length| p.cx.as_int(length)) {
        p.byte(b',');
        p.size(length);
    }
}

/// `<name(length:i32){x:f32,y:f32}>`, with `<{...}>` if it is packed. Inside itself, a type has
/// only its name.
fn parse_record(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    p.expect(b'<')?;
    draft.set_attr("name", p.cx.name(p.word()?).attr());
    if p.peek() == b'(' {
        parse_named_types(p, draft, *b"()", PARAMETERS)?;
    }
    MEMBERS
        .iter()
        .for_each(|list| draft.set_attr(list, Attr::EMPTY_ARRAY));
    if p.peek() == b'<' {
        draft.set_attr("packed", Attr::UNIT);
        p.enclosed(b'<', b'>', |p| parse_named_types(p, draft, *b"{}", MEMBERS))?;
    } else if p.at_brace() {
        parse_named_types(p, draft, *b"{}", MEMBERS)?;
    }
    p.expect(b'>')
}

fn parse_named_types(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
    [open, close]: [u8; 2],
    fields: [&str; 2],
) -> Parsed<()> {
    let cx = p.cx;
    let mut names = Vec::new();
    let mut types = Vec::new();
    p.list(open, close, |p| {
        names.push(cx.name(p.word()?).attr());
        p.expect(b':')?;
        p.ty().map(|ty| types.push(cx.type_attr(ty)))
    })?;
    zip(fields, [names, types])
        .for_each(|(field, list)| draft.set_attr(field, cx.array_attr(&list)));
    Ok(())
}

fn print_record(p: &mut Printer<'_>, subject: Subject<'_>) {
    p.byte(b'<');
    p.word_or_string(
        subject
            .attr("name")
            .and_then(|name| p.cx.as_string(name))
            .unwrap_or_default(),
    );
    print_named_types(p, subject, ["(", ")"], PARAMETERS);
    print_named_types(
        p,
        subject,
        if subject.attr("packed").is_some() {
            ["<{", "}>"]
        } else {
            ["{", "}"]
        },
        MEMBERS,
    );
    p.byte(b'>');
}

fn print_named_types(
    p: &mut Printer<'_>,
    subject: Subject<'_>,
    [open, close]: [&str; 2],
    fields: [&str; 2],
) {
    let cx = p.cx;
    let [names, types] = fields.map(|list| {
        subject
            .attr(list)
            .and_then(|list| cx.as_array(list))
            .unwrap_or_default()
    });
    for (index, (&name, &ty)) in zip(names, types).enumerate() {
        p.str(if index == 0 { open } else { "," });
        p.word_or_string(cx.as_string(name).unwrap_or_default());
        p.byte(b':');
        p.attr(ty);
    }
    p.str(if names.is_empty() { "" } else { close });
}
