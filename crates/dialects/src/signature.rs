//! The syntax that functions share: `(%a: i32 {attrs}, ...) -> (i32 {attrs})`, and the body.
//!
//! The op has the attributes `arg_attrs` and `res_attrs`, and the region `body`.

use std::iter::{repeat, zip};

use inreg_ir::{Attr, Type};
use inreg_mlir::{Argument, Draft, Parsed, Parser, Printer, RegionStyle, Subject};

/// What stands between a function's name and its attributes.
#[derive(Default)]
pub(crate) struct Signature {
    pub(crate) inputs: Vec<Type>,
    pub(crate) is_variadic: bool,
    pub(crate) results: Vec<Type>,
    /// One for each input, or none if the inputs have no names.
    arguments: Vec<Argument>,
}

impl Signature {
    /// Reads a signature, and gives the attributes of its inputs and results to `draft`.
    pub(crate) fn parse(
        p: &mut Parser<'_, '_>,
        draft: &mut Draft<'_>,
        may_be_variadic: bool,
    ) -> Parsed<Self> {
        let mut signature = Self::default();
        let mut input_dicts = Vec::new();
        let mut result_dicts = Vec::new();
        p.list(b'(', b')', |p| {
            if may_be_variadic && p.eat_str("...") {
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
        for (attr, dicts) in [("arg_attrs", input_dicts), ("res_attrs", result_dicts)] {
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
        if p.peek() != b'{' || p.at_str("{-#") {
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
        draft.set_region("body", region);
        Ok(())
    }
}

fn parse_dict(p: &mut Parser<'_, '_>) -> Parsed<Attr> {
    if p.peek() == b'{' {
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
    is_variadic: bool,
    results: &[Type],
) {
    let cx = p.cx;
    let body = p.body;
    let dicts = |attr| {
        let given = subject
            .attr(attr)
            .and_then(|dicts| cx.as_array(dicts))
            .unwrap_or_default();
        given
            .iter()
            .map(|&dict| cx.as_entries(dict).unwrap_or_default())
            .chain(repeat(&[][..]))
    };
    let arguments = body
        .entry_of(subject.op(), 0)
        .map_or(&[][..], |entry| body.args(entry));
    p.byte(b'(');
    p.commas(
        zip(inputs, dicts("arg_attrs")).enumerate(),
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
    if is_variadic {
        p.str(if inputs.is_empty() { "..." } else { ", ..." });
    }
    p.byte(b')');
    if results.is_empty() {
        return;
    }
    p.str(" -> ");
    let annotated = zip(results, dicts("res_attrs"));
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
