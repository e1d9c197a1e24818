//! A constant for each type and attribute, and a view and a builder for each attribute.

use crate::declarations::{Declaration, Declarations, Heading};
use crate::names;
use crate::values::{Conversion, name_constant};

pub(crate) fn constant(declaration: &Declaration) -> String {
    let Declaration {
        dialect,
        name,
        number,
        ..
    } = declaration;
    let sigil = if declaration.heading == Heading::Type {
        '!'
    } else {
        '#'
    };
    format!(
        "/// `{sigil}{dialect}.{name}`\npub const {}: Schema = Schema::at({number});\n",
        names::number(name)
    )
}

pub(crate) fn attribute(all: &Declarations, declaration: &Declaration) -> String {
    let Declaration { dialect, name, .. } = declaration;
    let mut accessors = String::new();
    let mut parameters = String::new();
    let mut steps = String::new();
    let mut setters = String::new();
    for field in all.parts(declaration) {
        let conversion = Conversion::of(all, &field);
        let method = names::method(field.name);
        let key = all.keys.of(field.name);
        let (ty, code) = conversion.accessor(&field, &format!("find_attr(self.fields, {key})"));
        accessors += &name_constant(&field);
        accessors +=
            &format!("#[inline] pub fn {method}(self) -> {ty} {{ let cx = self.cx; {code} }}\n");

        let (ty, attr) = conversion.setter(&field);
        let step = format!("fields.with({key}, {attr})");
        if field.is_required() {
            parameters += &format!(", {method}: {ty}");
            steps += &format!("let fields = {{ let value = {method}; {step} }};\n");
        } else {
            setters += &format!(
                "#[inline] pub fn {method}(self, value: {ty}) -> Self {{ let fields = self.0; let cx = fields.cx; Self({step}) }}\n"
            );
        }
    }
    let view = names::camel(name) + "Attr";
    let schema = names::number(name);
    constant(declaration)
        + &format!(
            "/// A view of `#{dialect}.{name}`.
#[derive(Clone, Copy)]
pub struct {view}<'cx> {{ cx: &'cx Context, fields: &'cx [NamedAttr] }}
impl<'cx> {view}<'cx> {{
#[inline] pub fn of(cx: &'cx Context, attr: Attr) -> Option<Self> {{ Some(Self {{ cx, fields: fields_of(cx, attr, {schema})? }}) }}
#[inline] pub fn build(cx: &'cx Context{parameters}) -> {view}Builder<'cx> {{ let fields = Fields::new(cx); {steps}{view}Builder(fields) }}
{accessors}}}
#[must_use] pub struct {view}Builder<'cx>(Fields<'cx>);
impl {view}Builder<'_> {{\n{setters}#[inline] pub fn build(self) -> Attr {{ self.0.intern({schema}) }} }}\n"
        )
}
