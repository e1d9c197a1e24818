//! Programs in the llvm dialect or in LLVM IR: slots and aggregates, punned and copied in part, on
//! random graphs with phis and invokes, in either byte order and with either size of pointer.

mod emit;
mod places;
mod types;

use std::collections::BTreeSet;

use self::emit::Value;
use self::places::Place;
use self::types::{I32, Ty};
use super::cfg::{self, Exit};
use super::list;
use crate::Choices;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Dialect,
    Text,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Focus {
    /// Mostly slots of simple types that are accessed whole, and much control flow.
    Slots,
    /// Mostly structs and arrays that are accessed in parts.
    Aggregates,
}

/// What may be used at the point where text is added.
#[derive(Clone, Default)]
struct Scope {
    /// Values that are meant to depend on no unwritten memory.
    values: Vec<Value>,
    places: Vec<Place>,
    /// Slots that each hold a pointer to a place like the one beside them.
    boxes: Vec<(Value, Place)>,
}

/// A block's arguments, and what each edge to it passes.
#[derive(Default)]
struct Header {
    arguments: Vec<Value>,
    incoming: Vec<(String, Vec<Value>)>,
}

struct Writer<'c> {
    choices: &'c mut Choices,
    syntax: Syntax,
    focus: Focus,
    pointer: Ty,
    /// The text since the last block of the graph began.
    text: String,
    /// The label of the block that text is added to.
    label: String,
    headers: Vec<Header>,
    declarations: BTreeSet<String>,
    has_personality: bool,
    scope: Scope,
    depth: usize,
    names: usize,
}

impl AsMut<Choices> for Writer<'_> {
    fn as_mut(&mut self) -> &mut Choices {
        self.choices
    }
}

pub(super) fn generate(choices: &mut Choices, syntax: Syntax, focus: Focus) -> String {
    let (layout, pointer) =
        choices.weighted(&[(6, ("e", 8)), (3, ("E", 8)), (1, ("e-p:32:32", 4))]);
    let layout = format!("\"{layout}-i64:64-i128:128-n8:16:32:64\"");
    let pointer = Ty::Pointer(pointer);
    let argument = |name: &str, ty: &Ty| Value {
        name: name.to_owned(),
        ty: ty.clone(),
    };
    let values = vec![argument("%x", &I32), argument("%y", &I32)];
    let places = vec![Place::argument(argument("%p", &pointer))];
    let mut writer = Writer {
        choices,
        syntax,
        focus,
        pointer,
        text: String::new(),
        label: String::new(),
        headers: Vec::new(),
        declarations: BTreeSet::new(),
        has_personality: false,
        scope: Scope {
            values,
            places,
            boxes: Vec::new(),
        },
        depth: 0,
        names: 0,
    };
    let body = writer.blocks();
    let declarations = String::from_iter(
        writer
            .declarations
            .iter()
            .filter(|line| !line.is_empty())
            .map(|line| format!("{line}\n")),
    );
    let personality = |text| if writer.has_personality { text } else { "" };
    match syntax {
        Syntax::Dialect => format!(
            "module attributes {{llvm.data_layout = {layout}}} {{\nllvm.func @f(%x: i32, %y: i32, %p: !llvm.ptr) -> i32{} {{\n{body}}}\n{declarations}}}\n",
            personality(" attributes {personality = @__gxx_personality_v0}")
        ),
        Syntax::Text => format!(
            "target datalayout = {layout}\ndefine i32 @f(i32 %x, i32 %y, ptr %p){} {{\n{body}}}\n{declarations}",
            personality(" personality ptr @__gxx_personality_v0")
        ),
    }
}

impl Writer<'_> {
    /// The body of the function.
    fn blocks(&mut self) -> String {
        let blocks = cfg::generate(self.choices, if self.focus == Focus::Slots { 9 } else { 5 });
        for (index, block) in blocks.iter().enumerate() {
            let has_pointer = index % 2 == 0 && self.focus == Focus::Aggregates;
            let types = [(index % 3 == 2, I32), (has_pointer, self.pointer.clone())]
                .into_iter()
                .filter(|&(is_wanted, _)| is_wanted && block.has_predecessors);
            let arguments = types.map(|(_, ty)| self.fresh(&ty)).collect();
            self.headers.push(Header {
                arguments,
                incoming: Vec::new(),
            });
        }
        Choices::repeat(self, 3, |this| _ = this.allocate(false));
        let (mut scopes, mut texts): (Vec<Scope>, _) = (Vec::new(), Vec::new());
        for (index, block) in blocks.iter().enumerate() {
            self.scope = scopes.get(block.parent).unwrap_or(&self.scope).clone();
            self.label = format!("b{index}");
            for argument in self.headers[index].arguments.clone() {
                if argument.ty == I32 {
                    self.scope.values.push(argument)
                } else {
                    self.scope.places.push(Place::merged(argument))
                }
            }
            self.statements();
            scopes.push(self.scope.clone());
            self.terminate(block);
            texts.push(std::mem::take(&mut self.text));
        }
        texts
            .iter()
            .enumerate()
            .map(|(index, text)| self.header(index) + text)
            .collect()
    }

    fn header(&self, index: usize) -> String {
        let Header {
            arguments,
            incoming,
        } = &self.headers[index];
        let phi = |(position, argument): (usize, &Value)| {
            let entries = incoming
                .iter()
                .map(|(label, values)| format!("[ {}, %{label} ]", values[position].name));
            format!(
                "  {} = phi {} {}\n",
                argument.name,
                self.spell(&argument.ty),
                list(entries)
            )
        };
        match self.syntax {
            Syntax::Text => format!(
                "b{index}:\n{}",
                String::from_iter(arguments.iter().enumerate().map(phi))
            ),
            Syntax::Dialect if index == 0 => String::new(),
            Syntax::Dialect => format!(
                "^b{index}({}):\n",
                list(arguments.iter().map(|value| format!(
                    "{}: {}",
                    value.name,
                    self.spell(&value.ty)
                )))
            ),
        }
    }

    /// Chooses what the edges from here to some blocks pass, and spells them. Edges to one block
    /// pass the same.
    fn edges(&mut self, targets: &[usize]) -> Vec<String> {
        let edge = |&target: &usize| {
            let earlier = self.headers[target]
                .incoming
                .iter()
                .find(|(label, _)| *label == self.label)
                .map(|(_, values)| values.clone());
            let values = earlier.unwrap_or_else(|| {
                let arguments = self.headers[target].arguments.clone();
                arguments
                    .iter()
                    .map(|argument| {
                        if argument.ty == I32 {
                            self.value(&I32)
                        } else {
                            self.mergeable_pointer()
                        }
                    })
                    .collect()
            });
            let names = list(values.iter().map(|value| &value.name));
            let types = list(values.iter().map(|value| self.spell(&value.ty)));
            self.headers[target]
                .incoming
                .push((self.label.clone(), values));
            self.target(&format!("b{target}"))
                + &if self.syntax == Syntax::Text || names.is_empty() {
                    String::new()
                } else {
                    format!("({names} : {types})")
                }
        };
        targets.iter().map(edge).collect()
    }

    fn target(&self, label: &str) -> String {
        if self.syntax == Syntax::Dialect {
            format!("^{label}")
        } else {
            format!("label %{label}")
        }
    }

    fn jump(&mut self, target: usize) {
        let edge = self.edges(&[target]).remove(0);
        self.line(format!("llvm.br {edge}"), format!("br {edge}"));
    }

    fn terminate(&mut self, block: &cfg::Block) {
        match block.exit {
            Exit::Leave => {
                self.read();
                let result = self.value(&I32).name;
                self.line(
                    format!("llvm.return {result} : i32"),
                    format!("ret i32 {result}"),
                );
            }
            Exit::Jump => self.jump(block.targets[0]),
            Exit::Branch if self.choices.chance(20) => {
                self.branch_by_throwing(block.targets[0], block.targets[1])
            }
            Exit::Branch | Exit::Loop => {
                let condition = if block.exit == Exit::Loop {
                    self.again()
                } else {
                    self.condition()
                }
                .name;
                let edges = list(self.edges(&block.targets));
                self.line(
                    format!("llvm.cond_br {condition}, {edges}"),
                    format!("br i1 {condition}, {edges}"),
                );
            }
            Exit::Switch => {
                let bits = self.value(&I32);
                let mask = self.integer(&I32, 3);
                let flag = self.binary("and", &bits, &mask).name;
                let edges = self.edges(&block.targets);
                let dialect = list(
                    edges[1..]
                        .iter()
                        .enumerate()
                        .map(|(case, edge)| format!("{case}: {edge}")),
                );
                let text = String::from_iter(
                    edges[1..]
                        .iter()
                        .enumerate()
                        .map(|(case, edge)| format!(" i32 {case}, {edge}")),
                );
                self.line(
                    format!("llvm.switch {flag} : i32, {} [{dialect}]", edges[0]),
                    format!("switch i32 {flag}, {} [{text} ]", edges[0]),
                );
            }
        }
    }

    /// An `invoke` whose normal edge goes straight to a block, or through one that stores the
    /// result.
    fn branch_by_throwing(&mut self, normal: usize, unwind: usize) {
        let throws = self.condition();
        let is_direct = self.choices.chance(50);
        let from = self.label.clone();
        let next = format!("{from}next");
        let pad = format!("{from}pad");
        let edge = if is_direct {
            self.edges(&[normal]).remove(0)
        } else {
            self.target(&next)
        };
        let result = self.invoke(&throws, &edge, &self.target(&pad));
        let begin = |this: &mut Self, label: String| {
            this.text += &format!(
                "{}{label}:\n",
                if this.syntax == Syntax::Dialect {
                    "^"
                } else {
                    ""
                }
            );
            this.label = label;
        };
        if !is_direct {
            begin(self, next);
            self.write_value(&result);
            self.jump(normal);
        }
        begin(self, pad);
        self.landing_pad();
        self.read();
        self.jump(unwind);
    }

    fn condition(&mut self) -> Value {
        if self.choices.chance(40) {
            return self.again();
        }
        let bits = self.value(&I32);
        self.cast("trunc", &bits, &Ty::Int(1))
    }

    /// A value of a type: a new constant, or one in scope, perhaps changed.
    fn value(&mut self, ty: &Ty) -> Value {
        let known = self
            .scope
            .values
            .iter()
            .rev()
            .filter(|value| value.ty == *ty)
            .take(6)
            .cloned();
        match (self.choices.any(known), self.choices.below(4), ty) {
            (Some(old), 1, _) => old,
            (Some(old), 2.., Ty::Int(_)) => {
                let other = self.constant(ty);
                self.binary(["add", "xor", "sub"][self.names % 3], &old, &other)
            }
            (None, 2.., &Ty::Int(bits)) => {
                let number = self.value(&I32);
                self.cast(if bits < 32 { "trunc" } else { "sext" }, &number, ty)
            }
            // Only an address that is the same in both versions may be cut up or taken for a
            // number.
            (_, 2.., Ty::Pointer(_)) => Value {
                name: "%p".to_owned(),
                ty: ty.clone(),
            },
            (_, 1.., Ty::Array(..) | Ty::Struct { .. }) => {
                let zero = self.constant(ty);
                ty.members()
                    .iter()
                    .enumerate()
                    .fold(zero, |whole, (index, (_, ty))| {
                        let part = self.constant(ty);
                        self.insert(&whole, index, &part)
                    })
            }
            _ => self.constant(ty),
        }
    }

    fn statements(&mut self) {
        Choices::repeat(
            self,
            if self.focus == Focus::Slots { 3 } else { 5 },
            |this| {
                let parts = if this.focus == Focus::Aggregates {
                    6
                } else {
                    1
                };
                let statement = this.choices.weighted::<fn(&mut Self)>(&[
                    (40, Self::read),
                    (36, Self::write),
                    (4, |this| _ = this.allocate(false)),
                    (if this.depth < 2 { 4 } else { 0 }, Self::with_lifetime),
                    (1, Self::escape),
                    (4, Self::use_box),
                    (2, Self::update_bits),
                    (2 + parts, Self::set_bytes),
                    (2 + 2 * parts, Self::copy_bytes),
                    (parts, Self::remember_part),
                    (parts / 2, Self::choose_pointer),
                ]);
                statement(this);
            },
        );
    }
}
