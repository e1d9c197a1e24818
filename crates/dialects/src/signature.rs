//! The syntax that functions share: `(%a: i32 {attrs}, ...) -> (i32 {attrs})`, and the body.
//!
//! The op has one region. It need not declare the attributes `arg_attrs` and `res_attrs`.

use std::iter::{repeat, zip};

use inreg_ir::{Attr, Body, Op, Type, TypeKind, Verdict};
use inreg_mlir::{Argument, Draft, Parsed, Parser, Printer, RegionStyle, Subject};

use crate::func::FuncOp;
use crate::rules::expect_count;

/// Whether the inputs of a function end with `...`, or may do so.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Inputs {
    Fixed,
    Variadic,
}

/// What stands between a function's name and its attributes.
#[derive(Default)]
pub(crate) struct Signature {
    pub(crate) inputs: Vec<Type>,
    pub(crate) is_variadic: bool,
    pub(crate) results: Vec<Type>,
    /// One for each input, or none if the inputs have no names.
    pub(crate) arguments: Vec<Argument>,
}

impl Signature {
    /// Reads a signature, and gives the attributes of its inputs and results to `draft`.
    pub(crate) fn parse(
        p: &mut Parser<'_, '_>,
        draft: &mut Draft<'_>,
        allowed: Inputs,
    ) -> Parsed<Self> {
        let mut signature = Self::default();
        let mut input_dicts = Vec::new();
        let mut result_dicts = Vec::new();
        p.list(b'(', b')', |p| {
            if allowed == Inputs::Variadic && p.eat_str("...") {
                signature.is_variadic = true;
                return if p.peek() == b')' {
                    Ok(())
                } else {
                    p.expected("')'")
                };
            }
            signature.parse_input(p).map(|dict| input_dicts.push(dict))
        })?;
        match p.eat_str("->") {
            true if p.peek() == b'(' => p.list(b'(', b')', |p| {
                signature.results.push(p.ty()?);
                parse_dict(p).map(|dict| result_dicts.push(dict))
            })?,
            true => signature.results.push(p.ty()?),
            false => {}
        }
        for (attr, dicts) in [
            (FuncOp::ARG_ATTRS, input_dicts),
            (FuncOp::RES_ATTRS, result_dicts),
        ] {
            if dicts.iter().any(|&dict| dict != Attr::EMPTY_DICT) {
                draft.set_attr(attr, p.cx.array_attr(&dicts));
            }
        }
        Ok(signature)
    }

    /// Reads one input, and returns its attributes.
    fn parse_input(&mut self, p: &mut Parser<'_, '_>) -> Parsed<Attr> {
        let is_named = p.peek() == b'%';
        if !self.inputs.is_empty() && is_named == self.arguments.is_empty() {
            return p.error("either all of a function's arguments have names, or none");
        }
        let argument = is_named.then(|| p.argument()).transpose()?;
        self.inputs
            .push(argument.map_or_else(|| p.ty(), |argument| Ok(argument.ty))?);
        let dict = parse_dict(p)?;
        match argument {
            Some(mut argument) => p
                .argument_location(&mut argument)
                .map(|()| self.arguments.push(argument))?,
            // There is no value to give a location to.
            None if p.at_word("loc") => _ = p.attr()?,
            None => {}
        }
        Ok(dict)
    }

    /// Reads the function's body, if it has one.
    pub(crate) fn parse_body(&self, p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
        if !p.at_brace() {
            return Ok(());
        }
        let start = p.offset();
        let region = p.region(&self.arguments)?;
        if p.body.entry(region).is_none() {
            return p.error_at(
                start,
                "a function's body cannot be empty; a declaration has no braces",
            );
        }
        draft.set_region(&draft.decl.regions[0].name, region);
        Ok(())
    }
}

pub(crate) fn parse_dict(p: &mut Parser<'_, '_>) -> Parsed<Attr> {
    if p.at_brace() {
        p.dict()
    } else {
        Ok(Attr::EMPTY_DICT)
    }
}

/// Prints the signature of a function.
pub(crate) fn print(
    p: &mut Printer<'_>,
    subject: Subject<'_>,
    inputs: &[Type],
    ending: Inputs,
    results: &[Type],
) {
    let cx = p.cx;
    let body = p.body;
    let dicts = |attr| {
        let given = cx
            .find(subject.attrs, attr)
            .and_then(|dicts| cx.as_array(dicts))
            .unwrap_or_default();
        given
            .iter()
            .map(|&dict| cx.as_entries(dict).unwrap_or_default())
            .chain(repeat(&[][..]))
    };
    let arguments = body
        .regions(subject.op())
        .first()
        .and_then(|&region| body.entry(region))
        .map_or(&[][..], |entry| body.args(entry));
    p.byte(b'(');
    p.commas(
        zip(inputs, dicts(FuncOp::ARG_ATTRS)).enumerate(),
        |p, (index, (&ty, dict))| {
            match arguments.get(index) {
                Some(&argument) => p.argument(argument),
                None => p.ty(ty),
            }
            p.entries(" ", dict, |_| true);
            arguments
                .get(index)
                .inspect(|&&argument| p.argument_location(argument));
        },
    );
    if ending == Inputs::Variadic {
        p.str(if inputs.is_empty() { "..." } else { ", ..." });
    }
    p.byte(b')');
    if results.is_empty() {
        return;
    }
    p.str(" -> ");
    let annotated = zip(results, dicts(FuncOp::RES_ATTRS));
    if annotated.clone().all(|(_, dict)| dict.is_empty()) {
        return p.result_types(results.iter().copied());
    }
    p.byte(b'(');
    p.commas(annotated, |p, (&ty, dict)| {
        p.ty(ty);
        p.entries(" ", dict, |_| true);
    });
    p.byte(b')');
}

/// Prints the function's body, if it has one.
pub(crate) fn print_body(p: &mut Printer<'_>, subject: Subject<'_>) {
    let region = p.body.regions(subject.op())[0];
    if p.body.entry(region).is_some() {
        p.byte(b' ');
        p.region(
            region,
            RegionStyle {
                entry_arguments: false,
                terminator: true,
            },
        );
    }
}

/// The attributes that the format `function` spells.
pub(crate) const SPELLED: [&str; 5] = [
    FuncOp::SYM_NAME,
    FuncOp::FUNCTION_TYPE,
    FuncOp::SYM_VISIBILITY,
    FuncOp::ARG_ATTRS,
    FuncOp::RES_ATTRS,
];

/// Reads `private`, `public` or `nested`, if one is next.
pub(crate) fn parse_visibility(p: &mut Parser<'_, '_>) -> Option<Attr> {
    let word = ["private", "public", "nested"]
        .into_iter()
        .find(|word| p.eat_word(word))?;
    Some(p.cx.name(word).attr())
}

/// Reads `@name(%a: i32 {attrs}) -> i32`.
pub(crate) fn parse_head(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<Signature> {
    draft.set_attr(FuncOp::SYM_NAME, p.symbol_name()?.attr());
    let signature = Signature::parse(p, draft, Inputs::Fixed)?;
    let ty = p.cx.intern_type(TypeKind::Function {
        inputs: &signature.inputs,
        results: &signature.results,
    });
    draft.set_attr(FuncOp::FUNCTION_TYPE, p.cx.type_attr(ty));
    Ok(signature)
}

pub(crate) fn print_head(p: &mut Printer<'_>, subject: Subject<'_>) {
    p.byte(b' ');
    let name =
        p.cx.find(subject.attrs, FuncOp::SYM_NAME)
            .and_then(|name| p.cx.as_name(name));
    p.commas(name, Printer::symbol_name);
    let (inputs, results) = crate::func::signature(p.body, subject.op());
    print(p, subject, inputs, Inputs::Fixed, results);
}

/// `private @name(%a: i32 {attrs}) -> i32 attributes {attrs} { ... }`
pub(crate) fn parse_function(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let visibility = parse_visibility(p);
    let signature = parse_head(p, draft)?;
    let dictionary = p.offset();
    p.attr_dict_with_keyword(draft)?;
    if draft.attr(FuncOp::SYM_VISIBILITY).is_some() {
        return p.error_at(
            dictionary,
            "a function's visibility is a word before its name, not an attribute",
        );
    }
    if let Some(visibility) = visibility {
        draft.set_attr(FuncOp::SYM_VISIBILITY, visibility);
    }
    signature.parse_body(p, draft)
}

pub(crate) fn print_function(p: &mut Printer<'_>, subject: Subject<'_>) {
    let cx = p.cx;
    if let Some(visibility) = cx
        .find(subject.attrs, FuncOp::SYM_VISIBILITY)
        .and_then(|word| cx.as_string(word))
    {
        p.byte(b' ');
        p.word_or_string(visibility);
    }
    print_head(p, subject);
    p.attr_dict_with_keyword(subject, &SPELLED);
    print_body(p, subject);
}

/// Checks that an attribute with a dictionary for each argument or result has `count` of them.
pub(crate) fn expect_dictionaries(body: &Body<'_>, op: Op, attr: &str, count: usize) -> Verdict {
    let dicts = body
        .attr(op, attr)
        .and_then(|dicts| body.cx().as_array(dicts));
    dicts.map_or(Ok(()), |dicts| {
        expect_count(&format!("dictionaries in '{attr}'"), count, dicts.len())
    })
}
