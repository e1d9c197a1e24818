//! The irregular parts of instructions other than calls.

use inreg_ir::{AttrKind, Type};
use inreg_mlir::Directive;
use smallvec::SmallVec;

use super::{flag, print_signed};
use crate::llvm::{
    ExtractvalueOp, Gep, GepIndex, GetelementptrOp, IntrExpectWithProbabilityOp, LandingpadOp,
    LlvmType, ShufflevectorOp, SwitchOp, member_type,
};

/// `%i, 2, %j`
pub(super) const GEP_INDICES: Directive = Directive {
    parse: |p, draft, _| {
        let dynamic = &mut draft.operands("dynamicIndices").uses;
        let mut data = SmallVec::<[u8; 32]>::new();
        p.commas(|p| {
            let index = match p.peek() {
                b'%' => p
                    .value()
                    .map(|value| dynamic.push(value))
                    .map(|()| GepIndex::DYNAMIC)?,
                _ => p.integer::<i32>()?,
            };
            data.extend_from_slice(&index.to_le_bytes());
            Ok(())
        })?;
        draft.set_attr(
            GetelementptrOp::RAW_CONSTANT_INDICES,
            p.cx.intern_attr(AttrKind::DenseArray {
                element: Type::I32,
                data: &data,
            }),
        );
        Ok(())
    },
    print: |p, subject, _| {
        let gep = Gep::of(p.body, subject.op()).expect("this hook is its own");
        p.commas(gep.indices(), |p, index| match index {
            GepIndex::Constant(index) => p.int(index),
            GepIndex::Dynamic(index) => p.value(index),
        });
    },
};

/// No text: the last argument has the type that the position selects in the container.
pub(super) const MEMBER_TYPE: Directive = Directive {
    parse: |p, draft, names| {
        let cx = p.cx;
        let container = draft.operands("container").types[0];
        let position = draft
            .attr(ExtractvalueOp::POSITION)
            .and_then(|position| cx.as_ints(position))
            .into_iter()
            .flatten();
        let Some(member) = member_type(cx, container, position) else {
            return p.error_at(
                draft.offset,
                format!("this position is not in {}", cx.show_type(container)),
            );
        };
        let types = if names[2] == "res" {
            draft.results("res")
        } else {
            &mut draft.operands(&names[2]).types
        };
        types.push(member);
        Ok(())
    },
    print: |_, _, _| {},
};

/// No text: the result has the operands' elements and the mask's length.
pub(super) const SHUFFLED_TYPE: Directive = Directive {
    parse: |p, draft, _| {
        let cx = p.cx;
        let count = draft
            .attr(ShufflevectorOp::MASK)
            .and_then(|mask| cx.as_ints(mask))
            .map_or(0, |mask| mask.len() as u64);
        match LlvmType::of(cx, draft.operands("v1").types[0]) {
            LlvmType::Vector {
                scalable, element, ..
            } if count > 0 => {
                draft.results("res").push(
                    LlvmType::Vector {
                        count,
                        scalable,
                        element,
                    }
                    .intern(cx),
                );
                Ok(())
            }
            _ => p.error_at(
                draft.offset,
                "a shuffle needs vectors of one dimension, and a mask that is not empty",
            ),
        }
    },
    print: |_, _, _| {},
};

/// `[1: ^bb1, 2: ^bb2(%a : i32)]`, a case to a line.
pub(super) const SWITCH_CASES: Directive = Directive {
    parse: |p, draft, _| {
        let cx = p.cx;
        let element = draft.operands("value").types[0];
        let Some(stride) = cx.int_width(element).and(cx.dense_stride(element)) else {
            return p.error_at(
                draft.offset,
                format!("cannot switch on {}", cx.show_type(element)),
            );
        };
        let mut data = Vec::new();
        p.list(b'[', b']', |p| {
            p.element(element, &mut data)?;
            p.expect(b':')?;
            p.edge(draft)
        })?;
        if !data.is_empty() {
            let ty = LlvmType::Vector {
                count: (data.len() / stride) as u64,
                scalable: false,
                element,
            }
            .intern(cx);
            draft.set_attr(SwitchOp::CASE_VALUES, cx.dense_attr(ty, &data));
        }
        Ok(())
    },
    print: |p, subject, _| {
        let cx = p.cx;
        let body = p.body;
        p.byte(b'[');
        if let Some(AttrKind::Dense { ty, data }) = subject
            .attr(SwitchOp::CASE_VALUES)
            .map(|values| cx.attr(values))
        {
            let element = cx.element_or_self(ty);
            let values = data
                .chunks(cx.dense_stride(element).expect("it is an integer"))
                .cycle();
            for (index, (bytes, &edge)) in values.zip(&body.edges(subject.op())[1..]).enumerate() {
                let word = |bytes: &[u8]| {
                    bytes
                        .iter()
                        .rfold(0, |word, &byte| word << 8 | u64::from(byte))
                };
                let words: SmallVec<[u64; 2]> = bytes.chunks(8).map(word).collect();
                p.str(if index > 0 { "," } else { "" });
                p.indented(|p| p.newline());
                print_signed(p, cx.int_attr_from_words(element, &words));
                p.str(": ");
                p.edge(edge);
            }
        }
        p.newline();
        p.byte(b']');
    },
};

/// `[^bb1, ^bb2(%a : i32)]`, a target to a line.
pub(super) const INDIRECT_TARGETS: Directive = Directive {
    parse: |p, draft, _| p.list(b'[', b']', |p| p.edge(draft)),
    print: |p, subject, _| {
        let edges = p.body.edges(subject.op());
        p.byte(b'[');
        for (index, &edge) in edges.iter().enumerate() {
            p.str(if index > 0 { "," } else { "" });
            p.newline();
            p.edge(edge);
        }
        if !edges.is_empty() {
            p.newline();
        }
        p.byte(b']');
    },
};

/// `cleanup (catch %a : !llvm.ptr) (filter %b : !llvm.array<1 x ptr>) : type`
pub(super) const LANDINGPAD: Directive = Directive {
    parse: |p, draft, _| {
        flag(p, draft, "cleanup", LandingpadOp::CLEANUP);
        while p.eat(b'(') {
            if !p.eat_word("catch") && !p.eat_word("filter") {
                return p.expected("'catch' or 'filter'");
            }
            let value = p.value()?;
            draft.add_operand("clauses", value, p.enclosed(b':', b')', |p| p.ty())?);
        }
        p.attr_dict(draft)?;
        p.expect(b':')?;
        p.ty().map(|ty| draft.results("res").push(ty))
    },
    print: |p, subject, _| {
        let body = p.body;
        let op = subject.op();
        p.str(if subject.attr(LandingpadOp::CLEANUP).is_some() {
            " cleanup "
        } else {
            " "
        });
        for &clause in body.operands(op) {
            let is_filter = matches!(LlvmType::of(p.cx, body.ty(clause)), LlvmType::Array { .. });
            p.str(if is_filter { "(filter " } else { "(catch " });
            p.value(clause);
            p.str(" : ");
            p.ty(body.ty(clause));
            p.str(") ");
        }
        p.attr_dict(subject, &[LandingpadOp::CLEANUP]);
        p.str(": ");
        p.ty(body.ty(body.result(op)));
    },
};

/// `0.5`, an `f64` without its type.
pub(super) const PROBABILITY: Directive = Directive {
    parse: |p, draft, _| {
        p.number_of_type(Type::F64)
            .map(|number| draft.set_attr(IntrExpectWithProbabilityOp::PROB, number))
    },
    print: |p, subject, _| {
        p.commas(
            subject.attr(IntrExpectWithProbabilityOp::PROB),
            |p, number| p.attr_without_type(number),
        )
    },
};

/// `<{failureKind = 1 : i8}>`
pub(super) const FAILURE_KIND: Directive = Directive {
    parse: |p, draft, _| {
        if p.peek() == b'<' {
            p.enclosed(b'<', b'>', |p| p.attr_dict(draft))
        } else {
            Ok(())
        }
    },
    print: |p, subject, _| {
        p.entries("<", subject.attrs, |name| {
            subject.decl.attr_index(name).is_some()
        });
        p.byte(b'>');
    },
};
