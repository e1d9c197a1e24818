//! The types that are made of other types. Inside one, the dialect's types are written without
//! `!llvm.`.

use inreg_ir::{Context, Name, Type, TypeKind};
use inreg_mlir::{Directive, Parsed, Parser, Printer};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::llvm::LlvmType;

/// What follows `!llvm.array`, `!llvm.struct`, `!llvm.func` or `!llvm.target`.
pub(super) const TYPE: Directive = Directive {
    parse: |p, draft, _| {
        let ty = Reader::default().body(p, p.offset(), &draft.decl.name["llvm.".len()..])?;
        if let TypeKind::Dialect { fields, types, .. } = p.cx.ty(ty) {
            draft.attrs.extend_from_slice(fields);
            draft.types.extend_from_slice(types);
        }
        Ok(())
    },
    print: |p, subject, _| {
        let schema =
            p.cx.find_schema(subject.decl.category, &subject.decl.name)
                .expect("it is being printed");
        let ty = p.cx.intern_type(TypeKind::Dialect {
            schema,
            fields: subject.attrs,
            types: subject.types,
        });
        print_body(p, ty, is_all_llvm(p.cx, ty));
    },
};

/// What followed `!llvm.vec`, until the builtin vectors could hold pointers.
pub(super) fn parse_legacy_vector(p: &mut Parser<'_, '_>) -> Parsed<Type> {
    Reader::default().body(p, p.offset(), "vec")
}

type Types = SmallVec<[Type; 16]>;

#[derive(Default)]
struct Reader {
    /// The named structs whose bodies are being read.
    enclosing: SmallVec<[Name; 8]>,
    /// How many references to such structs have been read.
    references: usize,
}

impl Reader {
    /// A type inside another.
    fn part(&mut self, p: &mut Parser<'_, '_>) -> Parsed<Type> {
        let start = p.offset();
        let is_short = matches!(
            p.peek(),
            b'a' | b'l' | b'p' | b's' | b'x' | b'f' | b'm' | b't' | b'v'
        ) && !p.at_type();
        if !is_short && !p.eat_str("!llvm.") {
            return p.ty();
        }
        let word = p.word()?;
        p.nested(|p| self.body(p, start, word))
    }

    /// A type inside another, which is refused if it `is_unfit` for its `role`.
    fn part_for(
        &mut self,
        p: &mut Parser<'_, '_>,
        role: &str,
        is_unfit: fn(LlvmType<'_>) -> bool,
    ) -> Parsed<Type> {
        let start = p.offset();
        let ty = self.part(p)?;
        if is_unfit(LlvmType::of(p.cx, ty)) {
            return p.error_at(start, format!("{} cannot be {role}", p.cx.show_type(ty)));
        }
        Ok(ty)
    }

    /// What follows the name of a type.
    fn body(&mut self, p: &mut Parser<'_, '_>, start: u32, name: &str) -> Parsed<Type> {
        let leaf = match name {
            "struct" => return p.enclosed(b'<', b'>', |p| self.structure(p)),
            "array" => return p.enclosed(b'<', b'>', |p| self.array(p)),
            "func" => return p.enclosed(b'<', b'>', |p| self.function(p)),
            "target" => return p.enclosed(b'<', b'>', |p| self.target(p)),
            "vec" => return p.enclosed(b'<', b'>', |p| self.vector(p)),
            "ptr" if p.peek() != b'<' => LlvmType::POINTER,
            "ptr" => LlvmType::Pointer {
                space: p.enclosed(b'<', b'>', Parser::integer)?,
                pointee: None,
            },
            "void" => LlvmType::Void,
            "token" => LlvmType::Token,
            "label" => LlvmType::Label,
            "metadata" => LlvmType::Metadata,
            "ppc_fp128" => LlvmType::PpcFp128,
            "x86_amx" => LlvmType::X86Amx,
            _ => {
                return p.error_at(
                    start,
                    format!("there is no type '{name}' in the llvm dialect"),
                );
            }
        };
        Ok(leaf.intern(p.cx))
    }

    fn array(&mut self, p: &mut Parser<'_, '_>) -> Parsed<Type> {
        let count = p.integer()?;
        p.expect_word("x")?;
        let element = self.part_for(p, "an array's element", is_unstorable)?;
        Ok(LlvmType::Array { count, element }.intern(p.cx))
    }

    /// `4 x ptr`, or `? x 4 x i32` for one that is scalable.
    fn vector(&mut self, p: &mut Parser<'_, '_>) -> Parsed<Type> {
        let scalable = p.eat(b'?') && p.expect_word("x").map(|()| true)?;
        let start = p.offset();
        let count = p.integer::<u32>()?.into();
        if count == 0 {
            return p.error_at(start, "a vector has at least one element");
        }
        p.expect_word("x")?;
        let is_unfit = |ty: LlvmType<'_>| {
            !matches!(
                ty,
                LlvmType::Int(_) | LlvmType::Float(_) | LlvmType::Pointer { .. }
            )
        };
        let element = self.part_for(p, "a vector's element", is_unfit)?;
        Ok(LlvmType::Vector {
            count,
            scalable,
            element,
        }
        .intern(p.cx))
    }

    fn structure(&mut self, p: &mut Parser<'_, '_>) -> Parsed<Type> {
        let cx = p.cx;
        let start = p.offset();
        let references = self.references;
        if p.peek() != b'"' {
            return self.fields(p, None);
        }
        let name = p.string_name()?;
        let ty = match (p.eat(b','), self.enclosing.contains(&name)) {
            (false, true) => {
                self.references += 1;
                LlvmType::StructReference(name).intern(cx)
            }
            (false, false) => {
                return p.error_at(
                    start,
                    "a struct's body can be left out only inside that struct",
                );
            }
            (true, true) => return p.error_at(start, "a struct around this one has the same name"),
            (true, false) if p.eat_word("opaque") => LlvmType::OpaqueStruct(name).intern(cx),
            (true, false) => self.fields(p, Some(name))?,
        };
        // A cycle is spelled differently from each struct on it, so those cannot be compared.
        if self.references == references && !p.claim_type_name(name, ty) {
            return p.error_at(start, "a struct with another body has this name");
        }
        Ok(ty)
    }

    fn fields(&mut self, p: &mut Parser<'_, '_>, name: Option<Name>) -> Parsed<Type> {
        let packed = p.eat_word("packed");
        let depth = self.enclosing.len();
        let mut fields = Types::new();
        self.enclosing.extend(name);
        p.list(b'(', b')', |p| {
            self.part_for(p, "a struct's field", is_unstorable)
                .map(|field| fields.push(field))
        })?;
        self.enclosing.truncate(depth);
        Ok(LlvmType::Struct {
            name,
            packed,
            fields: &fields,
        }
        .intern(p.cx))
    }

    fn function(&mut self, p: &mut Parser<'_, '_>) -> Parsed<Type> {
        let result = self.part_for(p, "a function's result", is_unreturnable)?;
        let mut params = Types::new();
        let mut variadic = false;
        p.list(b'(', b')', |p| {
            if variadic {
                return p.error("nothing can follow '...'");
            }
            variadic = p.eat_str("...");
            if !variadic {
                params.push(self.part_for(p, "a function's parameter", is_no_value)?);
            }
            Ok(())
        })?;
        Ok(LlvmType::Function {
            result,
            params: &params,
            variadic,
        }
        .intern(p.cx))
    }

    fn target(&mut self, p: &mut Parser<'_, '_>) -> Parsed<Type> {
        let name = p.string_name()?;
        let mut types = Types::new();
        let mut ints = Vec::new();
        while p.eat(b',') {
            if p.at_number() || !ints.is_empty() {
                ints.push(p.integer::<u32>()?.into());
            } else {
                types.push(self.part(p)?);
            }
        }
        Ok(LlvmType::Target {
            name,
            types: &types,
            ints: p.cx.dense_array_attr(Type::I32, ints),
        }
        .intern(p.cx))
    }
}

pub(super) fn is_no_value(ty: LlvmType<'_>) -> bool {
    matches!(ty, LlvmType::Void | LlvmType::Function { .. })
}

fn is_unreturnable(ty: LlvmType<'_>) -> bool {
    matches!(
        ty,
        LlvmType::Function { .. } | LlvmType::Label | LlvmType::Metadata
    )
}

fn is_unstorable(ty: LlvmType<'_>) -> bool {
    is_no_value(ty) || matches!(ty, LlvmType::Label | LlvmType::Metadata | LlvmType::Token)
}

/// Whether LLVM has every type that `ty` is made of. MLIR shortens the names of only such types.
fn is_all_llvm(cx: &Context, ty: Type) -> bool {
    let mut pending = Types::from_slice(&[ty]);
    let mut seen = FxHashSet::default();
    while let Some(ty) = pending.pop() {
        match (LlvmType::of(cx, ty), cx.ty(ty)) {
            (LlvmType::Foreign(_), _) => return false,
            (LlvmType::Vector { element, .. }, _) => pending.push(element),
            (
                _,
                TypeKind::Dialect {
                    types: parts @ [_, ..],
                    ..
                },
            ) if seen.insert(ty) => pending.extend_from_slice(parts),
            _ => {}
        }
    }
    true
}

fn print_part(p: &mut Printer<'_>, ty: Type, in_all_llvm: bool) {
    let cx = p.cx;
    match cx.ty(ty) {
        TypeKind::Dialect { schema, .. }
            if schema != crate::llvm::types::PPC_FP128 && (in_all_llvm || is_all_llvm(cx, ty)) =>
        {
            p.str(&cx.schema(schema).name["llvm.".len()..]);
            p.nested(|p| print_body(p, ty, true));
        }
        _ => p.ty(ty),
    }
}

fn print_body(p: &mut Printer<'_>, ty: Type, all_llvm: bool) {
    let cx = p.cx;
    let part = |p: &mut Printer<'_>, &ty: &Type| print_part(p, ty, all_llvm);
    match LlvmType::of(cx, ty) {
        LlvmType::Array { count, element } => p.enclosed("<", ">", |p| {
            p.int(count);
            p.str(" x ");
            part(p, &element);
        }),
        LlvmType::Struct {
            name,
            packed,
            fields,
        } => p.enclosed("<", ">", |p| {
            if let Some(name) = name {
                p.string(cx.bytes(name));
                p.str(", ");
            }
            p.enclosed(if packed { "packed (" } else { "(" }, ")", |p| {
                p.commas(fields, part)
            });
        }),
        LlvmType::OpaqueStruct(name) => p.enclosed("<", ", opaque>", |p| p.string(cx.bytes(name))),
        LlvmType::StructReference(name) => p.enclosed("<", ">", |p| p.string(cx.bytes(name))),
        LlvmType::Function {
            result,
            params,
            variadic,
        } => p.enclosed("<", ")>", |p| {
            part(p, &result);
            p.str(" (");
            p.commas(params, part);
            if variadic {
                p.str(if params.is_empty() { "..." } else { ", ..." });
            }
        }),
        LlvmType::Target { name, types, ints } => p.enclosed("<", ">", |p| {
            p.string(cx.bytes(name));
            types
                .iter()
                .for_each(|&ty| p.enclosed(", ", "", |p| p.ty(ty)));
            cx.as_ints(ints)
                .into_iter()
                .flatten()
                .for_each(|int| p.enclosed(", ", "", |p| p.int(int as u32)));
        }),
        _ => p.type_body(ty),
    }
}
