//! Constants. Each is an op in no block, and an expression is the op of the instruction that it
//! looks like. Their records name values by absolute ids.

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, FloatKind, NamedAttr, OpKind, Type, TypeKind, Value};
use inreg_ll::detached_constant;
use smallvec::SmallVec;

use super::values::{Reference, Source};
use super::{Outline, Parts, Reader, numbered_name};
use crate::bitstream::{Fields, Record, to_signed};
use crate::cases::{UNARY_OPERATIONS, asm_flags};
use crate::codes::constant;
use crate::{Result, attributes, numbers};

impl Reader<'_, '_> {
    /// The `blockaddress` constants outside any function.
    pub(crate) fn module_block_addresses(mut self) -> Result<Vec<super::BlockAddress>> {
        let Outline {
            values, container, ..
        } = self.outline;
        let fields = Fields {
            rest: &[],
            offset: container.module.start as u32,
        };
        if values.has_block_addresses {
            for id in 0..values.definitions.len() as u64 {
                self.constant(id, &fields)?;
            }
        }
        Ok(self.block_addresses)
    }

    pub(super) fn address_of(&mut self, global: u32, ty: Type) -> Value {
        let name = self.keys.global_name;
        let value = self.outline.globals[global as usize].symbol;
        let attrs = [NamedAttr { name, value }];
        detached_constant(&mut self.body, llvm::MLIR_ADDRESSOF, ty, &[], &attrs)
    }

    #[inline]
    pub(super) fn integer(&mut self, ty: Type, number: i64) -> Value {
        self.literal(ty, self.cx.int_attr(ty, number))
    }

    #[inline]
    fn literal(&mut self, ty: Type, value: Attr) -> Value {
        let name = self.keys.value;
        let attrs = [NamedAttr { name, value }];
        detached_constant(&mut self.body, llvm::MLIR_CONSTANT, ty, &[], &attrs)
    }

    pub(super) fn constant_of_record(&mut self, ty: Type, record: &Record) -> Result<Value> {
        let mut parts = Parts::default();
        let kind = match (record.code, self.view(ty)) {
            (constant::UNDEF, _) => llvm::MLIR_UNDEF,
            (constant::POISON, _) => llvm::MLIR_POISON,
            (constant::NULL, LlvmType::Token) => llvm::MLIR_NONE,
            (constant::NULL, LlvmType::Int(_)) => return self.number(ty, record),
            (constant::NULL, _) => llvm::MLIR_ZERO,
            (constant::INTEGER | constant::WIDE_INTEGER | constant::FLOAT, view) => {
                let LlvmType::Vector { element, .. } = view else {
                    return self.number(ty, record);
                };
                parts.operands.push(self.number(element, record)?);
                ll::SPLAT
            }
            (constant::STRING | constant::C_STRING | constant::DATA, _) => {
                return self.data(ty, record);
            }
            // [members...]
            (constant::AGGREGATE, _) => {
                self.constants(record.fields(), &mut parts)?;
                ll::AGGREGATE
            }
            // [pointer, key, discriminator, address discriminator, deactivation symbol?]
            (constant::PTRAUTH | constant::PTRAUTH_WITH_SYMBOL, _) => {
                self.constants(record.fields(), &mut parts)?;
                if !(4..=5).contains(&parts.operands.len()) {
                    return Err(record.error("'ptrauth' needs four or five operands"));
                }
                ll::PTRAUTH
            }
            (constant::INLINE_ASM, _) => {
                return Err(record.error("inline assembly can only be called"));
            }
            (constant::BLOCK_ADDRESS | constant::DSO_LOCAL_EQUIVALENT | constant::NO_CFI, _) => {
                self.about_a_function(record, &mut parts)?
            }
            _ => {
                let (kind, found) = self.expression(ty, record, &mut parts)?;
                if found != ty {
                    return Err(record.error("this expression has another type than is stated"));
                }
                kind
            }
        };
        let Parts { operands, attrs } = &parts;
        Ok(detached_constant(&mut self.body, kind, ty, operands, attrs))
    }

    /// Reads all the remaining operands as constants.
    fn constants(&mut self, fields: Fields<'_>, parts: &mut Parts) -> Result<()> {
        for &id in fields.rest {
            parts.operands.push(self.constant(id, &fields)?);
        }
        Ok(())
    }

    fn number(&mut self, ty: Type, record: &Record) -> Result<Value> {
        let cx = self.cx;
        let mut fields = record.fields();
        if let LlvmType::Int(width) = self.view(ty) {
            cx.admit_integer(width).map_err(|why| record.error(why))?;
        }
        let number = match (record.code, self.view(ty)) {
            (constant::NULL, _) => cx.int_attr(ty, 0),
            (constant::INTEGER, LlvmType::Int(_)) => cx.int_attr(ty, to_signed(fields.next()?)),
            (constant::WIDE_INTEGER, LlvmType::Int(width)) => {
                let words = numbers::decode_words(fields.rest).chain(std::iter::repeat(0));
                let words: Vec<u64> = words.take(width.div_ceil(64) as usize).collect();
                cx.int_attr_from_words(ty, &words)
            }
            // The highest 64 bits come first, and then the lowest 16.
            (constant::FLOAT, LlvmType::Float(FloatKind::F80)) => {
                let high = u128::from(fields.next()?);
                cx.float_attr(ty, high << 16 | u128::from(fields.next()? as u16))
            }
            (constant::FLOAT, LlvmType::Float(FloatKind::F128) | LlvmType::PpcFp128) => {
                let low = u128::from(fields.next()?);
                cx.float_attr(ty, u128::from(fields.next()?) << 64 | low)
            }
            (constant::FLOAT, LlvmType::Float(kind)) => self.float(ty, kind, fields.next()?),
            _ => return Err(record.error("this number does not suit its type")),
        };
        Ok(self.literal(ty, number))
    }

    fn float(&self, ty: Type, kind: FloatKind, bits: u64) -> Attr {
        let bits = bits & u64::MAX >> (64 - kind.width());
        self.cx.float_attr(ty, bits.into())
    }

    /// An array or a vector whose operands are the bits of its elements.
    fn data(&mut self, ty: Type, record: &Record) -> Result<Value> {
        let cx = self.cx;
        let misfit = || record.error("these elements do not suit their type");
        let view = self.view(ty);
        let (LlvmType::Array { count, element }
        | LlvmType::Vector {
            count,
            element,
            scalable: false,
        }) = view
        else {
            return Err(misfit());
        };
        let size = crate::data_element_size(self.view(element)).ok_or_else(misfit)?;
        let terminator = (record.code == constant::C_STRING).then_some(&0);
        let elements = record.operands.iter().chain(terminator).copied();
        if elements.clone().count() as u64 != count {
            return Err(misfit());
        }
        if let LlvmType::Vector { .. } = view {
            let lane = |bits| match self.view(element) {
                LlvmType::Float(kind) => self.literal(element, self.float(element, kind, bits)),
                _ => self.integer(element, bits as i64),
            };
            let lanes: Vec<Value> = elements.map(lane).collect();
            return Ok(detached_constant(
                &mut self.body,
                ll::AGGREGATE,
                ty,
                &lanes,
                &[],
            ));
        }
        if count == 0 {
            return Ok(detached_constant(
                &mut self.body,
                llvm::MLIR_ZERO,
                ty,
                &[],
                &[],
            ));
        }
        let value = if element == Type::I8 {
            let bytes: Vec<u8> = elements.map(|byte| byte as u8).collect();
            cx.name(bytes).attr()
        } else {
            let mut bytes = Vec::with_capacity(count as usize * size + 8);
            for bits in elements {
                bytes.extend_from_slice(&bits.to_le_bytes());
                bytes.truncate(bytes.len() - (8 - size));
            }
            let tensor = cx.intern_type(TypeKind::Tensor {
                shape: &[count as i64],
                element,
                encoding: None,
            });
            cx.dense_attr(tensor, &bytes)
        };
        Ok(self.literal(ty, value))
    }

    /// `[function type, flags, length, text..., length, constraints...]`
    pub(super) fn assembly(&mut self, ty: Type, mut fields: Fields<'_>) -> Result<Value> {
        let mut parts = Parts::default();
        self.outline.types.next(&mut fields)?;
        let flags = fields.next()?;
        for (name, bit) in asm_flags(self.keys).into_iter().zip(0..) {
            parts.flag(name, flags >> bit & 1);
        }
        for name in [self.keys.asm_string, self.keys.constraints] {
            let length = fields.next()?;
            parts.set(name, self.cx.name(fields.bytes(length)?).attr());
        }
        Ok(detached_constant(
            &mut self.body,
            ll::ASM,
            ty,
            &[],
            &parts.attrs,
        ))
    }

    /// `[type, function, block?]`
    fn about_a_function(&mut self, record: &Record, parts: &mut Parts) -> Result<OpKind> {
        let mut fields = record.fields();
        self.outline.types.next(&mut fields)?;
        let id = fields.at_most(u32::MAX, "the id of a value")?;
        let Some(Source::Global(index)) = self.definition(id).map(|found| found.source) else {
            return Err(fields.undefined("global", id.into()));
        };
        let global = &self.outline.globals[index as usize];
        if record.code != constant::BLOCK_ADDRESS {
            parts.set(self.keys.function_name, global.symbol);
            return Ok(match record.code {
                constant::NO_CFI => ll::NO_CFI,
                _ => llvm::DSO_LOCAL_EQUIVALENT,
            });
        }
        let block = fields.at_most(u32::MAX, "the number of a block")?;
        self.block_addresses.push(super::BlockAddress {
            function: index,
            block,
            offset: record.offset,
        });
        parts.set(self.keys.function, global.symbol);
        parts.set(self.keys.label, numbered_name(self.cx, block).attr());
        Ok(ll::BLOCKADDRESS)
    }

    /// Reads an expression that is said to be a `ty`, and returns its op and its actual type.
    fn expression(
        &mut self,
        ty: Type,
        record: &Record,
        parts: &mut Parts,
    ) -> Result<(OpKind, Type)> {
        let fields = &mut record.fields();
        match record.code {
            // [opcode, left, right, flags?]
            constant::BINARY => {
                let opcode = fields.next()?;
                self.next_constants(2, fields, parts)?;
                self.binary(opcode, fields, parts)
            }
            // [opcode, operand]
            constant::UNARY => {
                let kind = UNARY_OPERATIONS.read(fields)?;
                self.next_constants(1, fields, parts)?;
                Ok((kind, self.body.ty(parts.operands[0])))
            }
            // [opcode, type, operand]
            constant::CAST => {
                let opcode = fields.next()?;
                self.next_typed_constant(fields, parts)?;
                let kind = self.cast(opcode, fields, parts)?;
                if self.changes_address_space(kind, self.body.ty(parts.operands[0]), ty) {
                    let body = &mut self.body;
                    parts.operands[0] =
                        detached_constant(body, llvm::PTRTOINT, Type::I64, &parts.operands, &[]);
                    return Ok((llvm::INTTOPTR, ty));
                }
                Ok((kind, ty))
            }
            // [type, left, right, predicate]
            constant::COMPARE => {
                self.next_typed_constant(fields, parts)?;
                self.next_constants(1, fields, parts)?;
                self.compare(fields, parts)
            }
            // [condition, if true, if false]
            constant::SELECT => {
                self.next_constants(3, fields, parts)?;
                Ok((llvm::SELECT, self.body.ty(parts.operands[1])))
            }
            // [type, vector, type, index]
            constant::EXTRACT_ELEMENT => {
                self.next_typed_constant(fields, parts)?;
                self.next_typed_constant(fields, parts)?;
                let element = self.element_of(parts.operands[0], fields)?;
                Ok((llvm::EXTRACTELEMENT, element))
            }
            // [vector, element, type, index]
            constant::INSERT_ELEMENT => {
                self.next_constants(2, fields, parts)?;
                self.next_typed_constant(fields, parts)?;
                Ok((llvm::INSERTELEMENT, self.body.ty(parts.operands[0])))
            }
            // [type if it differs from the result's, left, right, mask]
            constant::SHUFFLE | constant::SHUFFLE_RESIZED => {
                if record.code == constant::SHUFFLE_RESIZED {
                    self.outline.types.next(fields)?;
                }
                self.next_constants(2, fields, parts)?;
                let mask = self.constant(fields.next()?, fields)?;
                Ok((llvm::SHUFFLEVECTOR, self.shuffle(mask, fields, parts)?))
            }
            constant::GEP
            | constant::GEP_OLD
            | constant::INBOUNDS_GEP
            | constant::GEP_WITH_INRANGE
            | constant::GEP_WITH_INRANGE_INDEX => {
                Ok((llvm::GETELEMENTPTR, self.constant_gep(record, parts)?))
            }
            _ => Err(record.unknown("a constant")),
        }
    }

    fn next_constants(
        &mut self,
        count: u64,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<()> {
        let rest = fields.take(count)?;
        self.constants(Fields { rest, ..*fields }, parts)
    }

    fn next_typed_constant(&mut self, fields: &mut Fields<'_>, parts: &mut Parts) -> Result<()> {
        let reference = self.typed_constant_reference(fields)?;
        parts.operands.push(self.value(reference, fields)?);
        Ok(())
    }

    /// Reads `[type, constant]`.
    fn typed_constant_reference(&mut self, fields: &mut Fields<'_>) -> Result<Reference> {
        let ty = self.outline.types.next(fields)?;
        let id = fields.next()?;
        self.constant(id, fields)?;
        Ok((id as u32, Some(ty)))
    }

    /// `[source type, flags?, bounds?, (type, operand)...]`. The code says which parts there are.
    fn constant_gep(&mut self, record: &Record, parts: &mut Parts) -> Result<Type> {
        const INBOUNDS: u64 = 1;
        let fields = &mut record.fields();
        let source = self.outline.types.next(fields)?;
        let flags = match record.code {
            constant::GEP_OLD => 0,
            constant::INBOUNDS_GEP => INBOUNDS,
            constant::GEP_WITH_INRANGE_INDEX => {
                let packed = fields.at_most(u32::MAX, "the index of 'inrange'")?;
                let position = self.cx.int_attr(Type::I32, (packed >> 1).into());
                parts.set(self.keys.in_range, position);
                u64::from(packed) & INBOUNDS
            }
            _ => fields.next()?,
        };
        if record.code == constant::GEP_WITH_INRANGE {
            let width = numbers::read_width(fields)?;
            let bounds = attributes::read_bounds(fields, width)?;
            parts.set(self.keys.in_range, self.cx.name(bounds).attr());
        }
        let mut references = SmallVec::<[Reference; 8]>::new();
        while references.is_empty() || !fields.is_empty() {
            references.push(self.typed_constant_reference(fields)?);
        }
        self.element_pointer(source, flags, &references, fields, parts)
    }
}
