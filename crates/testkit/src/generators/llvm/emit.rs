//! Each instruction in both spellings: the llvm dialect's and LLVM IR's.

use super::super::list;
use super::types::{I32, Ty};
use super::{Syntax, Writer};

/// An SSA value, or in LLVM IR a constant.
#[derive(Clone)]
pub(super) struct Value {
    pub(super) name: String,
    pub(super) ty: Ty,
}

/// An index of `getelementptr`.
pub(super) enum Index {
    Fixed(usize),
    Dynamic(Value),
}

impl Writer<'_> {
    pub(super) fn line(&mut self, dialect: String, text: String) {
        self.text += &format!(
            "  {}\n",
            if self.syntax == Syntax::Dialect {
                dialect
            } else {
                text
            }
        );
    }

    pub(super) fn fresh(&mut self, ty: &Ty) -> Value {
        self.names += 1;
        Value {
            name: format!("%v{}", self.names),
            ty: ty.clone(),
        }
    }

    fn define(&mut self, ty: &Ty, dialect: String, text: String) -> Value {
        let value = self.fresh(ty);
        self.line(
            format!("{} = {dialect}", value.name),
            format!("{} = {text}", value.name),
        );
        value
    }

    pub(super) fn spell(&self, ty: &Ty) -> String {
        ty.spell(self.syntax)
    }

    /// `i32 %a`
    pub(super) fn typed(&self, value: &Value) -> String {
        format!("{} {}", self.spell(&value.ty), value.name)
    }

    /// A constant, which is an op in the dialect and an operand in LLVM IR.
    fn literal(&mut self, ty: &Ty, dialect: String, text: String) -> Value {
        match self.syntax {
            Syntax::Dialect => self.define(
                ty,
                format!("llvm.mlir.{dialect} : {}", self.spell(ty)),
                text,
            ),
            Syntax::Text => Value {
                name: text,
                ty: ty.clone(),
            },
        }
    }

    pub(super) fn integer(&mut self, ty: &Ty, number: i64) -> Value {
        self.literal(
            ty,
            format!("constant({number} : {})", self.spell(ty)),
            number.to_string(),
        )
    }

    /// A constant with no two bytes alike, and unlike those before it.
    pub(super) fn constant(&mut self, ty: &Ty) -> Value {
        self.names += 1;
        let spell = |ty: &Ty, salt: usize| match *ty {
            Ty::Int(1) => (salt % 2).to_string(),
            Ty::Int(bits) => ((0x0807_0605_0403_0201u64.wrapping_mul(salt as u64 % 251 + 1)
                & u64::MAX >> (64 - bits.min(64)))
                >> 1)
                .to_string(),
            _ => format!("{salt}.25"),
        };
        let shown = self.spell(ty);
        match ty {
            Ty::Int(_) | Ty::Float(_) => self.literal(
                ty,
                format!("constant({} : {shown})", spell(ty, self.names)),
                spell(ty, self.names),
            ),
            Ty::Vector(count, element) => {
                let lanes =
                    Vec::from_iter((0..*count).map(|lane| spell(element, self.names + 40 * lane)));
                let text = format!(
                    "<{}>",
                    list(
                        lanes
                            .iter()
                            .map(|lane| format!("{} {lane}", self.spell(element)))
                    )
                );
                self.literal(
                    ty,
                    format!("constant(dense<[{}]> : {shown})", list(lanes)),
                    text,
                )
            }
            Ty::Pointer(_) => self.literal(ty, "zero".to_owned(), "null".to_owned()),
            _ => self.literal(ty, "zero".to_owned(), "zeroinitializer".to_owned()),
        }
    }

    pub(super) fn binary(&mut self, op: &str, a: &Value, b: &Value) -> Value {
        self.define(
            &a.ty,
            format!("llvm.{op} {}, {} : {}", a.name, b.name, self.spell(&a.ty)),
            format!("{op} {}, {}", self.typed(a), b.name),
        )
    }

    pub(super) fn cast(&mut self, op: &str, value: &Value, ty: &Ty) -> Value {
        let from = self.spell(&value.ty);
        let to = self.spell(ty);
        self.define(
            ty,
            format!("llvm.{op} {} : {from} to {to}", value.name),
            format!("{op} {} to {to}", self.typed(value)),
        )
    }

    pub(super) fn select(&mut self, condition: &Value, a: &Value, b: &Value) -> Value {
        let dialect = format!(
            "llvm.select {}, {}, {} : i1, {}",
            condition.name,
            a.name,
            b.name,
            self.spell(&a.ty)
        );
        self.define(
            &a.ty,
            dialect,
            format!(
                "select {}",
                list([condition, a, b].map(|value| self.typed(value)))
            ),
        )
    }

    pub(super) fn insert(&mut self, whole: &Value, index: usize, part: &Value) -> Value {
        let dialect = format!(
            "llvm.insertvalue {}, {}[{index}] : {}",
            part.name,
            whole.name,
            self.spell(&whole.ty)
        );
        self.define(
            &whole.ty,
            dialect,
            format!(
                "insertvalue {}, {}, {index}",
                self.typed(whole),
                self.typed(part)
            ),
        )
    }

    pub(super) fn alloca(&mut self, ty: &Ty, align: usize) -> Value {
        let one = self.integer(&I32, 1);
        let shown = self.spell(ty);
        let dialect = format!(
            "llvm.alloca {} x {shown} {{alignment = {align} : i64}} : (i32) -> !llvm.ptr",
            one.name
        );
        self.define(
            &self.pointer.clone(),
            dialect,
            format!("alloca {shown}, align {align}"),
        )
    }

    pub(super) fn gep(&mut self, base: &Value, ty: &Ty, indices: &[Index]) -> Value {
        let flag = if self.choices.chance(70) {
            " inbounds"
        } else {
            ""
        };
        let shown = self.spell(ty);
        let names = Vec::from_iter(indices.iter().map(|index| match index {
            Index::Fixed(number) => number.to_string(),
            Index::Dynamic(value) => value.name.clone(),
        }));
        let types = String::from_iter(
            indices
                .iter()
                .filter(|index| matches!(index, Index::Dynamic(_)))
                .map(|_| ", i32"),
        );
        let dialect = format!(
            "llvm.getelementptr{flag} {}[{}] : (!llvm.ptr{types}) -> !llvm.ptr, {shown}",
            base.name,
            list(&names)
        );
        self.define(
            &base.ty,
            dialect,
            format!(
                "getelementptr{flag} {shown}, ptr {}, i32 {}",
                base.name,
                names.join(", i32 ")
            ),
        )
    }

    /// The word that makes an access volatile, seldom.
    fn volatility(&mut self) -> &'static str {
        if self.choices.chance(1) {
            " volatile"
        } else {
            ""
        }
    }

    pub(super) fn load(&mut self, pointer: &Value, ty: &Ty, align: usize) -> Value {
        let flag = self.volatility();
        let name = &pointer.name;
        let shown = self.spell(ty);
        let dialect =
            format!("llvm.load{flag} {name} {{alignment = {align} : i64}} : !llvm.ptr -> {shown}");
        self.define(
            ty,
            dialect,
            format!("load{flag} {shown}, ptr {name}, align {align}"),
        )
    }

    pub(super) fn store(&mut self, pointer: &Value, value: &Value, align: usize) {
        let flag = self.volatility();
        let name = &pointer.name;
        let dialect = format!(
            "llvm.store{flag} {}, {name} {{alignment = {align} : i64}} : {}, !llvm.ptr",
            value.name,
            self.spell(&value.ty)
        );
        self.line(
            dialect,
            format!(
                "store{flag} {}, ptr {name}, align {align}",
                self.typed(value)
            ),
        );
    }

    /// `memset`, `memcpy` or `memmove`.
    pub(super) fn bulk(&mut self, op: &str, target: &Value, source: &Value, length: usize) {
        let is_volatile = self.choices.chance(2);
        let length = self.integer(&Ty::Int(64), length as i64);
        let second = self.spell(&source.ty);
        let callee = format!(
            "@llvm.{op}.p0{}.i64",
            if op == "memset" { "" } else { ".p0" }
        );
        self.declare(
            String::new(),
            format!("declare void {callee}(ptr, {second}, i64, i1)"),
        );
        let operands = list([target, source, &length].map(|value| &value.name));
        let dialect = format!(
            "\"llvm.intr.{op}\"({operands}) <{{isVolatile = {is_volatile}}}> : (!llvm.ptr, {second}, i64) -> ()"
        );
        self.line(
            dialect,
            format!(
                "call void {callee}({}, i1 {is_volatile})",
                list([target, source, &length].map(|value| self.typed(value)))
            ),
        );
    }

    /// `start` or `end`.
    pub(super) fn lifetime(&mut self, event: &str, pointer: &Value) {
        let name = &pointer.name;
        self.declare(
            String::new(),
            format!("declare void @llvm.lifetime.{event}.p0(ptr)"),
        );
        self.line(
            format!("llvm.intr.lifetime.{event} {name} : !llvm.ptr"),
            format!("call void @llvm.lifetime.{event}.p0(ptr {name})"),
        );
    }

    pub(super) fn declare(&mut self, dialect: String, text: String) {
        self.declarations.insert(if self.syntax == Syntax::Dialect {
            dialect
        } else {
            text
        });
    }

    /// Calls a function that is only declared. The checker compares the argument, and may change
    /// what it points to.
    pub(super) fn observe(&mut self, value: &Value) {
        let shown = self.spell(&value.ty);
        let callee = format!("@\"see {}\"", value.ty.spell(Syntax::Text));
        self.declare(
            format!("llvm.func {callee}({shown})"),
            format!("declare void {callee}({shown})"),
        );
        self.line(
            format!("llvm.call {callee}({}) : ({shown}) -> ()", value.name),
            format!("call void {callee}({})", self.typed(value)),
        );
    }

    /// Calls a function that reads through a pointer and neither writes through it nor keeps it.
    pub(super) fn lend(&mut self, pointer: &Value) {
        let dialect = "llvm.func @peek(!llvm.ptr {llvm.nocapture, llvm.readonly})";
        self.declare(
            dialect.to_owned(),
            "declare void @peek(ptr readonly captures(none))".to_owned(),
        );
        self.line(
            format!("llvm.call @peek({}) : (!llvm.ptr) -> ()", pointer.name),
            format!("call void @peek(ptr {})", pointer.name),
        );
    }

    /// A condition that is true only so many times in a run.
    pub(super) fn again(&mut self) -> Value {
        self.declare(
            include_str!("again.mlir").trim().to_owned(),
            include_str!("again.ll").trim().to_owned(),
        );
        let salt = self.choices.pick(&["%x", "%y"]);
        self.define(
            &Ty::Int(1),
            format!("llvm.call @again({salt}) : (i32) -> i1"),
            format!("call i1 @again(i32 {salt})"),
        )
    }

    /// Ends the block with a call that throws if a condition holds, and gives its result.
    pub(super) fn invoke(&mut self, throws: &Value, normal: &str, unwind: &str) -> Value {
        self.declare(
            include_str!("throw.mlir").trim().to_owned(),
            include_str!("throw.ll").trim().to_owned(),
        );
        self.has_personality = true;
        let dialect = format!(
            "llvm.invoke @throw_if({}, %x) to {normal} unwind {unwind} : (i1, i32) -> i32",
            throws.name
        );
        self.define(
            &I32,
            dialect,
            format!(
                "invoke i32 @throw_if(i1 {}, i32 %x) to {normal} unwind {unwind}",
                throws.name
            ),
        )
    }

    pub(super) fn landing_pad(&mut self) {
        self.define(
            &I32,
            "llvm.landingpad cleanup : !llvm.struct<(ptr, i32)>".to_owned(),
            "landingpad { ptr, i32 } cleanup".to_owned(),
        );
    }
}
