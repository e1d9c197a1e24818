//! Instructions other than calls, and constant expressions.

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, Gep, GepIndex, LlvmType};
use inreg_ir::{AttrKind, Edge, Name, NamedAttr, Op, Type};

use super::{Writer, find, write_string};
use crate::types::split_lanes;
use crate::vocabulary::{
    ATOMIC_OPERATIONS, FLOAT_PREDICATES, Flags, Form, INT_PREDICATES, ORDERINGS, Opcode,
};

impl Writer<'_> {
    /// Writes an op of a block as a line.
    pub(super) fn instruction(&mut self, op: Op) {
        let body = self.body;
        let kind = self.body.kind(op);
        if matches!(
            kind,
            llvm::INTR_DBG_DECLARE | llvm::INTR_DBG_VALUE | llvm::INTR_DBG_LABEL | ll::DBG_RECORD
        ) {
            return self.debug_record(op);
        }
        self.put("  ");
        if let [result] = *body.results(op) {
            self.value(result);
            self.put(" = ");
        }
        match Opcode::of_kind(kind) {
            None => self.intrinsic_call(op),
            Some(opcode) => match opcode.form {
                Form::Call => self.call(op, opcode),
                Form::Memory | Form::Control => {
                    self.put(opcode.word);
                    if opcode.form == Form::Memory {
                        self.memory(op)
                    } else {
                        self.control(op)
                    }
                }
                _ => self.operation(op, opcode, false),
            },
        }
        self.attachments(body.attrs(op), body.location(op).attr);
        self.put("\n");
    }

    /// Writes each flag after a space.
    pub(super) fn flags(&mut self, attrs: &[NamedAttr], flags: Flags) {
        let Some(key) = flags
            .key(self.keys)
            .filter(|&key| find(attrs, key).is_some())
        else {
            return;
        };
        let mut bits = self.int_in(attrs, key).unwrap_or(1);
        for &(word, mask) in flags.words() {
            if bits & mask == mask {
                self.put(" ");
                self.put(word);
                bits &= !mask;
            }
        }
    }

    /// Writes the word for an attribute that is a case of an enum, after a space.
    fn case(&mut self, op: Op, key: Name, words: &[&str]) {
        self.put(" ");
        self.put(words[self.int_attr(op, key).unwrap_or(0) as usize]);
    }

    pub(super) fn operation(&mut self, op: Op, opcode: Opcode, is_constant: bool) {
        let body = self.body;
        let keys = self.keys;
        let operands = body.operands(op);
        let result = body.ty(body.result(op));
        self.put(opcode.word);
        self.flags(body.attrs(op), opcode.flags);
        match opcode.kind {
            llvm::ICMP => self.case(op, keys.predicate, INT_PREDICATES),
            llvm::FCMP => self.case(op, keys.predicate, FLOAT_PREDICATES),
            _ => self
                .text_attr(op, keys.in_range)
                .into_iter()
                .for_each(|range| self.put([b" inrange(", range, b")"].concat())),
        }
        self.put(if is_constant { " (" } else { " " });
        let is_binary = matches!(
            (opcode.form, opcode.kind),
            (Form::IntBinary | Form::FloatBinary, _) | (_, llvm::ICMP | llvm::FCMP)
        );
        if let Some(gep) = Gep::of(body, op) {
            self.element_pointer(op, gep);
        } else if is_binary && !is_constant {
            self.typed(operands[0]);
            self.put(", ");
            self.value(operands[1]);
        } else {
            self.typed_list(operands);
        }
        if opcode.form == Form::Cast {
            self.put(" to ");
            self.ty(result);
        } else if opcode.kind == llvm::SHUFFLEVECTOR {
            self.mask(op, result);
        }
        for index in self.ints_attr(op, keys.position) {
            self.put(", ");
            self.number(index);
        }
        self.put(if is_constant { ")" } else { "" });
    }

    fn element_pointer(&mut self, op: Op, gep: Gep<'_>) {
        let wide = self.int_attr(op, self.keys.wide_indices);
        let in_range = self.int_attr(op, self.keys.in_range);
        self.ty(gep.element_type());
        self.put(", ");
        self.typed(gep.base());
        for (index, position) in gep.indices().zip(0..) {
            self.put(if in_range == Some(position) {
                ", inrange "
            } else {
                ", "
            });
            match index {
                GepIndex::Dynamic(value) => self.typed(value),
                GepIndex::Constant(index) => {
                    self.put(if wide.unwrap_or(0) >> position.min(63) & 1 == 1 {
                        "i64 "
                    } else {
                        "i32 "
                    });
                    self.number(index);
                }
            }
        }
    }

    fn mask(&mut self, op: Op, result: Type) {
        let (count, scalable) = split_lanes(self.cx, result)
            .0
            .expect("a shuffle gives a vector");
        self.put(", ");
        self.ty(LlvmType::Vector {
            count,
            scalable,
            element: Type::I32,
        }
        .intern(self.cx));
        let mut lanes = self.ints_attr(op, self.keys.mask);
        if scalable {
            return self.put(if lanes.next() == Some(0) {
                " zeroinitializer"
            } else {
                " poison"
            });
        }
        self.put(" <");
        self.commas(lanes, |this, lane| {
            this.put("i32 ");
            // Every release reads `undef` here as its own word for a lane that does not matter.
            if lane < 0 {
                this.put("undef")
            } else {
                this.number(lane)
            }
        });
        self.put(">");
    }

    fn memory(&mut self, op: Op) {
        let body = self.body;
        let keys = self.keys;
        let kind = self.body.kind(op);
        let operands = body.operands(op);
        let is_atomic = self
            .int_attr(op, keys.ordering)
            .is_some_and(|ordering| ordering != 0);
        self.put(if is_atomic && matches!(kind, llvm::LOAD | llvm::STORE) {
            " atomic"
        } else {
            ""
        });
        self.word_if(op, keys.inalloca, " inalloca");
        self.word_if(op, keys.swifterror, " swifterror");
        self.word_if(op, keys.weak, " weak");
        self.word_if(op, keys.volatile, " volatile");
        if kind == llvm::ATOMICRMW {
            self.case(op, keys.atomic_operation, ATOMIC_OPERATIONS);
        }
        self.put(if kind == llvm::FENCE { "" } else { " " });
        match kind {
            llvm::ALLOCA => {
                self.ty(self.type_attr(op, keys.element_type));
                if body.int_constant_of(operands[0]) != Some(1) || body.ty(operands[0]) != Type::I32
                {
                    self.put(", ");
                    self.typed(operands[0]);
                }
            }
            llvm::LOAD => {
                self.ty(body.ty(body.result(op)));
                self.put(", ");
                self.typed(operands[0]);
            }
            llvm::VA_ARG => {
                self.typed(operands[0]);
                self.put(", ");
                self.ty(body.ty(body.result(op)));
            }
            _ => self.typed_list(operands),
        }
        if let Some(scope) = self.text_attr(op, keys.sync_scope) {
            self.put(" syncscope(");
            write_string(self.out, scope);
            self.put(")");
        }
        if kind == llvm::CMPXCHG {
            self.case(op, keys.success_ordering, ORDERINGS);
            self.case(op, keys.failure_ordering, ORDERINGS);
        } else if is_atomic {
            self.case(op, keys.ordering, ORDERINGS);
        }
        if let Some(alignment) = self
            .int_attr(op, keys.alignment)
            .filter(|&alignment| alignment > 0)
        {
            self.put(", align ");
            self.number(alignment);
        }
        if kind == llvm::ALLOCA
            && let Some(space @ 1..) =
                LlvmType::of(self.cx, body.ty(body.result(op))).address_space()
        {
            self.put(",");
            self.address_space(space);
        }
    }

    pub(super) fn successor(&mut self, before: &str, edge: Edge) {
        self.put(before);
        self.put("label ");
        self.block(edge.target);
    }

    pub(super) fn successor_list(&mut self, edges: &[Edge]) {
        self.put(" [");
        self.commas(edges, |this, &edge| this.successor("", edge));
        self.put("]");
    }

    fn unwind_destination(&mut self, edge: Option<&Edge>) {
        match edge {
            Some(&edge) => self.successor(" unwind ", edge),
            None => self.put(" unwind to caller"),
        }
    }

    fn control(&mut self, op: Op) {
        let body = self.body;
        let kind = self.body.kind(op);
        let operands = body.operands(op);
        let edges = body.edges(op);
        match kind {
            ll::CATCHSWITCH | ll::CATCHPAD | ll::CLEANUPPAD | ll::CATCHRET | ll::CLEANUPRET => {
                self.put(if body.results(op).is_empty() {
                    " from "
                } else {
                    " within "
                });
                self.value(operands[0]);
            }
            llvm::LANDINGPAD => {
                self.put(" ");
                self.ty(body.ty(body.result(op)));
            }
            llvm::RETURN if operands.is_empty() => self.put(" void"),
            _ => operands.iter().for_each(|&operand| {
                self.put(" ");
                self.typed(operand);
            }),
        }
        match kind {
            llvm::BR => self.successor(" ", edges[0]),
            llvm::COND_BR => edges.iter().for_each(|&edge| self.successor(", ", edge)),
            llvm::SWITCH => self.cases(op),
            llvm::INDIRECTBR => {
                self.put(",");
                self.successor_list(edges);
            }
            llvm::LANDINGPAD => {
                self.word_if(op, self.keys.cleanup, "\n          cleanup");
                for &clause in operands {
                    let is_filter = matches!(
                        LlvmType::of(self.cx, body.ty(clause)),
                        LlvmType::Array { .. }
                    );
                    self.put(if is_filter {
                        "\n          filter "
                    } else {
                        "\n          catch "
                    });
                    self.typed(clause);
                }
            }
            ll::CATCHSWITCH => {
                let handlers =
                    edges.len() - usize::from(self.attr(op, self.keys.unwinds).is_some());
                self.successor_list(&edges[..handlers]);
                self.unwind_destination(edges.get(handlers));
            }
            ll::CATCHPAD | ll::CLEANUPPAD => {
                self.put(" [");
                self.typed_list(&operands[1..]);
                self.put("]");
            }
            ll::CATCHRET => self.successor(" to ", edges[0]),
            ll::CLEANUPRET => self.unwind_destination(edges.first()),
            _ => {}
        }
    }

    fn cases(&mut self, op: Op) {
        let edges = self.body.edges(op);
        let ty = self.body.ty(self.body.operands(op)[0]);
        self.successor(", ", edges[0]);
        self.put(" [\n");
        if let Some(AttrKind::Dense { data, .. }) = self
            .attr(op, self.keys.case_values)
            .map(|cases| self.cx.attr(cases))
        {
            for (case, &edge) in data
                .chunks(self.cx.dense_stride(ty).unwrap_or(1))
                .zip(&edges[1..])
            {
                self.put("    ");
                self.typed_number((ty, case));
                self.successor(", ", edge);
                self.put("\n");
            }
        }
        self.put("  ]");
    }
}
