//! Instructions other than calls, and constant expressions.

use inreg_dialects::ll;
use inreg_dialects::llvm::{
    self, AtomicOperation, FCmpPredicate, Gep, GepIndex, ICmpPredicate, LlvmType, Ordering,
};
use inreg_ir::{Attr, AttrKind, Edge, NamedAttr, Op, Type};

use super::{Writer, write_string};
use crate::keys::{case, find};
use crate::types::split_lanes;
use crate::types::takes_fast_math;
use crate::vocabulary::{Flags, Form, Opcode, is_debug_record};

/// Whether an operation is an instruction, or has its operands in parentheses.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Instruction,
    Constant,
}

impl Writer<'_, '_> {
    /// Writes an op of a block as a line.
    pub(super) fn instruction(&mut self, op: Op) {
        let body = self.body;
        let kind = body.kind(op);
        if is_debug_record(kind) {
            return self.debug_record(op);
        }
        self.put("  ");
        if let [result] = *body.results(op) {
            self.value(result);
            self.put(" = ");
        }
        match Opcode::of_kind(kind).map(|opcode| (opcode, opcode.form)) {
            None | Some((_, Form::Call)) => self.call(op),
            Some((opcode, Form::Memory)) => {
                self.put(opcode.word);
                self.memory(op);
            }
            Some((opcode, Form::Control)) => {
                self.put(opcode.word);
                self.control(op);
            }
            Some((opcode, _)) => self.operation(op, opcode, Style::Instruction),
        }
        self.attachments(body.attrs(op), body.location(op).attr);
        self.put("\n");
    }

    /// Writes a constant expression.
    pub(super) fn expression(&mut self, op: Op, opcode: Opcode) {
        self.operation(op, opcode, Style::Constant);
    }

    /// Writes each flag after a space.
    pub(super) fn flags(&mut self, attrs: &[NamedAttr], flags: Flags) {
        let Some(key) = flags.key(self.keys) else {
            return;
        };
        let mut bits = match find(attrs, key) {
            None => return,
            Some(Attr::UNIT) => 1,
            // Any set of flags keeps all the bits that it is given.
            Some(_) => case(self.cx, attrs, key).map_or(0, |all: llvm::Fastmath| all.bits()),
        };
        for &(word, mask) in flags.words() {
            if bits & mask == mask {
                self.put(" ");
                self.put(word);
                bits &= !mask;
            }
        }
    }

    fn operation(&mut self, op: Op, opcode: Opcode, style: Style) {
        let (body, keys) = (self.body, self.keys);
        let operands = body.operands(op);
        let result = body.ty(body.result(op));
        self.put(opcode.word);
        // The dialect lets any select have fast-math flags.
        if opcode.kind != llvm::SELECT || takes_fast_math(self.cx, result) {
            self.flags(body.attrs(op), opcode.flags);
        }
        match opcode.kind {
            llvm::ICMP => self.spaced(self.case::<ICmpPredicate>(op, keys.predicate)),
            llvm::FCMP => self.spaced(self.case::<FCmpPredicate>(op, keys.predicate)),
            _ => {
                if let Some(range) = self.text_attr(op, keys.in_range) {
                    self.put([b" inrange(", range, b")"].concat());
                }
            }
        }
        self.put(if style == Style::Constant { " (" } else { " " });
        let is_binary = matches!(
            (opcode.form, opcode.kind),
            (Form::IntBinary | Form::FloatBinary, _) | (_, llvm::ICMP | llvm::FCMP)
        );
        if let Some(gep) = Gep::of(body, op) {
            self.element_pointer(op, gep);
        } else if is_binary && style == Style::Instruction {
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
        self.put(if style == Style::Constant { ")" } else { "" });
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
        let ordering: Ordering = self.case(op, keys.ordering);
        let is_atomic = ordering != Ordering::NotAtomic;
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
            self.spaced(self.case::<AtomicOperation>(op, keys.atomic_operation));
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
            self.spaced(self.case::<Ordering>(op, keys.success_ordering));
            self.spaced(self.case::<Ordering>(op, keys.failure_ordering));
        } else if is_atomic {
            self.spaced(ordering);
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
            self.put(format!(", addrspace({space})"));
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
                self.typed_number(ty, case);
                self.successor(", ", edge);
                self.put("\n");
            }
        }
        self.put("  ]");
    }
}
