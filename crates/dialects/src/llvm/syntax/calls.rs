//! Calls and their operand bundles.

use inreg_ir::{Attr, Context, Type};
use inreg_mlir::{Directive, Draft, Parsed, Parser, Printer, Subject};
use smallvec::SmallVec;

use super::{keyword, print_keywords};
use crate::llvm::{
    CallIntrinsicOp, CallOp, CallingLike, IntrAssumeOp, LlvmType, names::BUNDLE_OPERANDS,
};

/// `fastcc tail @f(%a) to ^bb1 unwind ^bb2 vararg(type) [bundles] {attributes} : (i32) ->
/// i32`, for `call` and `invoke`. An indirect one has `%address` for `@f`, and that value's type
/// before the signature.
pub(super) const CALL: Directive = Directive {
    parse: parse_call,
    print: print_call,
};

/// What calls spell outside their attribute dictionaries.
const SPELLED: &[&str] = &[
    CallOp::CALLEE,
    CallOp::ARG_ATTRS,
    CallOp::RES_ATTRS,
    CallOp::C_CONV,
    CallOp::TAIL_CALL_KIND,
    CallOp::VAR_CALLEE_TYPE,
    CallOp::OP_BUNDLE_SIZES,
    CallOp::OP_BUNDLE_TAGS,
];

fn parse_call(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>, _: &[String]) -> Parsed<()> {
    let is_invoke = !draft.decl.edges.is_empty();
    keyword(p, draft, CallOp::C_CONV)?;
    if !is_invoke {
        keyword(p, draft, CallOp::TAIL_CALL_KIND)?;
    }
    let is_indirect = p.peek() == b'%';
    if is_indirect {
        draft.operands("callee_operands").uses.push(p.value()?);
    } else {
        draft.set_attr(CallOp::CALLEE, p.symbol()?);
    }
    p.enclosed(b'(', b')', |p| {
        p.values(&mut draft.operands("callee_operands").uses)
    })?;
    if is_invoke {
        for word in ["to", "unwind"] {
            p.expect_word(word)?;
            p.edge(draft)?;
        }
    }
    if p.eat_word("vararg") {
        draft.set_attr(
            CallOp::VAR_CALLEE_TYPE,
            p.cx.type_attr(p.enclosed(b'(', b')', |p| p.ty())?),
        );
    }
    parse_bundles(p, draft)?;
    p.attr_dict(draft)?;
    if is_indirect {
        draft
            .operands("callee_operands")
            .types
            .push(p.enclosed(b':', b',', |p| p.ty())?);
    } else {
        p.expect(b':')?;
    }
    parse_signature(p, draft, "callee_operands", "result")
}

fn print_call(p: &mut Printer<'_>, subject: Subject<'_>, _: &[String]) {
    let body = p.body;
    let op = subject.op();
    let callee = subject.attr(CallOp::CALLEE);
    let (address, arguments) = CallingLike::new(body, op)
        .callee_operands()
        .split_at(usize::from(callee.is_none()));
    print_keywords(p, subject, &[CallOp::C_CONV, CallOp::TAIL_CALL_KIND]);
    p.byte(b' ');
    match callee {
        Some(callee) => p.attr(callee),
        None => p.values(address),
    }
    p.byte(b'(');
    p.values(arguments);
    p.byte(b')');
    for (word, &edge) in [" to ", " unwind "].into_iter().zip(body.edges(op)) {
        p.str(word);
        p.edge(edge);
    }
    if let Some(ty) = subject.attr(CallOp::VAR_CALLEE_TYPE) {
        p.str(" vararg(");
        p.attr(ty);
        p.byte(b')');
    }
    print_bundles(p, subject);
    p.attr_dict(subject, SPELLED);
    p.str(" : ");
    for ty in body.types(address) {
        p.ty(ty);
        p.str(", ");
    }
    print_signature(p, subject, body.types(arguments));
}

/// `"llvm.name"(%a) [bundles] {attributes} : (i32) -> i32`
pub(super) const CALL_INTRINSIC: Directive = Directive {
    parse: |p, draft, _| {
        draft.set_attr(CallIntrinsicOp::INTRIN, p.string_name()?.attr());
        p.enclosed(b'(', b')', |p| p.values(&mut draft.operands("args").uses))?;
        parse_bundles(p, draft)?;
        p.attr_dict(draft)?;
        p.expect(b':')?;
        parse_signature(p, draft, "args", "results")
    },
    print: |p, subject, _| {
        let body = p.body;
        let arguments = CallIntrinsicOp::new(body, subject.op()).args();
        p.byte(b' ');
        p.commas(subject.attr(CallIntrinsicOp::INTRIN), Printer::attr);
        p.enclosed("(", ")", |p| p.values(arguments));
        print_bundles(p, subject);
        p.attr_dict(
            subject,
            &[
                CallIntrinsicOp::INTRIN,
                CallOp::ARG_ATTRS,
                CallOp::RES_ATTRS,
                CallOp::OP_BUNDLE_SIZES,
                CallOp::OP_BUNDLE_TAGS,
            ],
        );
        p.str(" : ");
        print_signature(p, subject, body.types(arguments));
    },
};

/// `%condition [bundles] : i1 {attributes}`
pub(super) const ASSUME: Directive = Directive {
    parse: |p, draft, _| {
        let condition = p.value()?;
        parse_bundles(p, draft)?;
        p.expect(b':')?;
        draft.add_operand("cond", condition, p.ty()?);
        p.attr_dict(draft)
    },
    print: |p, subject, _| {
        p.byte(b' ');
        p.value(IntrAssumeOp::new(p.body, subject.op()).cond());
        print_bundles(p, subject);
        p.str(" : i1");
        p.attr_dict(subject, &[CallOp::OP_BUNDLE_SIZES, CallOp::OP_BUNDLE_TAGS]);
    },
};

/// Reads `["tag"(%a, %b : i32, i32), "other"()]`, if it is next.
fn parse_bundles(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    if p.peek() != b'[' {
        return Ok(());
    }
    let group = draft.operands(BUNDLE_OPERANDS);
    let mut tags = Vec::new();
    let mut sizes = Vec::new();
    p.list(b'[', b']', |p| {
        let start = p.offset();
        let before = group.uses.len();
        tags.push(p.string_name()?.attr());
        p.enclosed(b'(', b')', |p| {
            p.values(&mut group.uses)?;
            if p.eat(b':') {
                p.types(&mut group.types)
            } else {
                Ok(())
            }
        })?;
        sizes.push((group.uses.len() - before) as i64);
        if group.uses.len() == group.types.len() {
            Ok(())
        } else {
            p.error_at(start, "this bundle needs a type for each value")
        }
    })?;
    if !tags.is_empty() {
        draft.set_attr(CallOp::OP_BUNDLE_TAGS, p.cx.array_attr(&tags));
        draft.set_attr(
            CallOp::OP_BUNDLE_SIZES,
            p.cx.dense_array_attr(Type::I32, sizes),
        );
    }
    Ok(())
}

fn print_bundles(p: &mut Printer<'_>, subject: Subject<'_>) {
    let cx = p.cx;
    let body = p.body;
    let Some(sizes) = subject
        .attr(CallOp::OP_BUNDLE_SIZES)
        .and_then(|sizes| cx.as_ints(sizes))
    else {
        return;
    };
    let mut rest = body.operand_group(subject.op(), BUNDLE_OPERANDS);
    p.str(" [");
    p.commas(
        sizes.zip(items(cx, subject.attr(CallOp::OP_BUNDLE_TAGS))),
        |p, (size, &tag)| {
            let values = rest.split_off(..size as usize).unwrap_or_default();
            p.attr(tag);
            p.byte(b'(');
            p.values(values);
            p.str(if values.is_empty() { "" } else { " : " });
            p.types(body.types(values));
            p.byte(b')');
        },
    );
    p.byte(b']');
}

/// The items of an array that may be absent.
fn items(cx: &Context, array: Option<Attr>) -> &[Attr] {
    array
        .and_then(|array| cx.as_array(array))
        .unwrap_or_default()
}

/// The dictionaries that follow the types in a signature.
#[derive(Default)]
struct Dictionaries(SmallVec<[Attr; 8]>);

impl Dictionaries {
    /// Reads the next type's, which may be left out.
    fn read(&mut self, p: &mut Parser<'_, '_>) -> Parsed<()> {
        self.0.push(if p.at_brace() {
            p.dict()?
        } else {
            Attr::EMPTY_DICT
        });
        Ok(())
    }

    /// Makes them the attribute `name`, unless all are empty.
    fn store(&self, cx: &Context, draft: &mut Draft<'_>, name: &str) {
        if self.0.iter().any(|&dict| dict != Attr::EMPTY_DICT) {
            draft.set_attr(name, cx.array_attr(&self.0));
        }
    }
}

/// Prints the dictionary of the type at `index`, unless it is empty.
fn print_dictionary(p: &mut Printer<'_>, dictionaries: &[Attr], index: usize) {
    if let Some(&dict) = dictionaries
        .get(index)
        .filter(|&&dict| dict != Attr::EMPTY_DICT)
    {
        p.byte(b' ');
        p.attr(dict);
    }
}

/// Reads what follows `->`: `i32`, `(i32 {llvm.noundef})` or `()`.
fn parse_result(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<Option<Type>> {
    if !p.eat(b'(') {
        return p.ty().map(Some);
    } else if p.eat(b')') {
        return Ok(None);
    }
    let ty = p.ty()?;
    let mut dictionaries = Dictionaries::default();
    dictionaries.read(p)?;
    dictionaries.store(p.cx, draft, CallOp::RES_ATTRS);
    if p.peek() == b',' {
        return p.error("a call has at most one result");
    }
    p.expect(b')').map(|()| Some(ty))
}

/// Prints ` -> ` and a result.
fn print_result(p: &mut Printer<'_>, subject: Subject<'_>, ty: Type) {
    let dictionaries = items(p.cx, subject.attr(CallOp::RES_ATTRS));
    let is_bare = dictionaries
        .first()
        .is_none_or(|&dict| dict == Attr::EMPTY_DICT);
    p.str(if is_bare { " -> " } else { " -> (" });
    p.ty(ty);
    print_dictionary(p, dictionaries, 0);
    p.str(if is_bare { "" } else { ")" });
}

/// Reads `(i32 {llvm.noundef}, i8) -> i32` as the types of an operand group and a result group.
fn parse_signature(
    p: &mut Parser<'_, '_>,
    draft: &mut Draft<'_>,
    operands: &str,
    results: &str,
) -> Parsed<()> {
    let types = &mut draft.operands(operands).types;
    let mut dictionaries = Dictionaries::default();
    p.list(b'(', b')', |p| {
        types.push(p.ty()?);
        dictionaries.read(p)
    })?;
    dictionaries.store(p.cx, draft, CallOp::ARG_ATTRS);
    p.expect_str("->")?;
    let start = p.offset();
    let result = parse_result(p, draft)?;
    if result.is_some_and(|ty| LlvmType::of(p.cx, ty) == LlvmType::Void) {
        return p.error_at(start, "a call without a result is written '-> ()'");
    }
    draft.results(results).extend(result);
    Ok(())
}

fn print_signature(
    p: &mut Printer<'_>,
    subject: Subject<'_>,
    arguments: impl Iterator<Item = Type>,
) {
    let dictionaries = items(p.cx, subject.attr(CallOp::ARG_ATTRS));
    p.byte(b'(');
    p.commas(arguments.enumerate(), |p, (index, ty)| {
        p.ty(ty);
        print_dictionary(p, dictionaries, index);
    });
    p.byte(b')');
    match p.body.results(subject.op()).first() {
        Some(&result) => print_result(p, subject, p.body.ty(result)),
        None => p.str(" -> ()"),
    }
}
