//! What named ops compute from one element of each operand, and the regions that say so in arith
//! and math.

use inreg_ir::{
    Attr, Body, Builder, Context, Location, NamedAttr, OpKind, Point, Region, Type, TypeKind, Value,
};

use super::{INDEX, YIELD};
use crate::{arith, math};

/// How integers are widened, and converted to and from floats.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    Signed,
    Unsigned,
}

/// The new element of the output, from the inputs `a`, `b`, ... and the old element `out`. A
/// conversion is to the type of `out`.
#[derive(Clone, Copy)]
pub(super) enum Formula {
    /// `a`
    Forward,
    /// `a`, converted.
    Convert,
    /// A function of the inputs, by its name in `#linalg.elementwise_kind`.
    Apply(&'static str),
    /// The function that the op's `kind` names.
    ByKind,
    /// `out + a * b`, with both converted.
    Product,
    /// `out + (a - c) * (b - d)`, with all converted.
    QuantizedProduct,
    /// A function of `out` and `a`, converted.
    Pool(&'static str, Sign),
    /// A number between `a` and `b`, from the seed `c` and the element's position.
    Random,
}

type Built = Result<Value, String>;

/// The name of the case in an attribute such as `#linalg.type_fn<cast_signed>`.
fn case_name(cx: &Context, attr: Attr) -> Option<&str> {
    let inreg_ir::AttrKind::Dialect { schema, fields } = cx.attr(attr) else {
        return None;
    };
    cx.schema(schema)
        .attrs
        .first()?
        .constraint
        .rule
        .as_enum()?
        .name(cx.as_int(fields.first()?.value)?)
}

fn function_of<'cx>(cx: &'cx Context, attrs: &[NamedAttr]) -> &'cx str {
    cx.find(attrs, super::ElementwiseOp::KIND)
        .and_then(|kind| case_name(cx, kind))
        .unwrap_or_default()
}

fn arity(function: &str) -> usize {
    match function {
        "select" => 3,
        "add" | "sub" | "mul" | "div" | "div_unsigned" | "powf" => 2,
        "max_signed" | "min_signed" | "max_unsigned" | "min_unsigned" => 2,
        _ => 1,
    }
}

impl Formula {
    /// How many inputs an op with these attributes has.
    pub(super) fn inputs(self, cx: &Context, attrs: &[NamedAttr]) -> usize {
        match self {
            Self::Forward | Self::Convert => 1,
            Self::Apply(function) => arity(function),
            Self::ByKind => arity(function_of(cx, attrs)),
            Self::Product | Self::Pool(..) => 2,
            Self::Random => 3,
            Self::QuantizedProduct => 4,
        }
    }

    /// The region of an op with these attributes, whose operands have elements of `types`. There
    /// must be one for each input and one more.
    pub(super) fn region(
        self,
        body: &mut Body<'_>,
        attrs: &[NamedAttr],
        types: &[Type],
        offset: u32,
    ) -> Result<Region, String> {
        let cx = body.cx();
        let location = Location {
            offset,
            attr: Some(Attr::UNKNOWN_LOCATION),
        };
        let region = body.new_region();
        let block = body.new_block();
        body.append_block(region, block);
        let args: Vec<Value> = types
            .iter()
            .map(|&ty| body.add_arg(block, ty, location))
            .collect();
        let is_unsigned = cx
            .find(attrs, super::CastingLike::CAST)
            .and_then(|cast| case_name(cx, cast))
            == Some("cast_unsigned");
        let sign = if is_unsigned {
            Sign::Unsigned
        } else {
            Sign::Signed
        };
        let mut scalars = Scalars(Builder {
            body,
            point: Point::End(block),
            location,
        });
        let inputs = &args[..args.len() - 1];
        let out = args[args.len() - 1];
        let ty = types[types.len() - 1];
        let result = match self {
            Self::Forward => inputs[0],
            Self::Convert => scalars.convert(inputs[0], ty, sign)?,
            Self::Apply(function) => scalars.apply(function, inputs)?,
            Self::ByKind => scalars.apply(function_of(cx, attrs), inputs)?,
            Self::Product | Self::QuantizedProduct => {
                let factors = [
                    scalars.factor(inputs, 0, ty, sign)?,
                    scalars.factor(inputs, 1, ty, sign)?,
                ];
                let product = scalars.apply("mul", &factors)?;
                scalars.apply("add", &[out, product])?
            }
            Self::Pool(function, sign) => {
                let element = scalars.convert(inputs[0], ty, sign)?;
                scalars.apply(function, &[out, element])?
            }
            Self::Random => scalars.random(inputs, ty)?,
        };
        scalars.0.op(YIELD).group(&[result]).build(&[]);
        Ok(region)
    }
}

/// A signed value as one of another type.
pub(super) fn convert(builder: Builder<'_, '_>, value: Value, to: Type) -> Result<Value, String> {
    Scalars(builder).convert(value, to, Sign::Signed)
}

/// Builds arithmetic on elements of any type of number.
struct Scalars<'b, 'cx>(Builder<'b, 'cx>);

impl Scalars<'_, '_> {
    fn op(&mut self, kind: OpKind, operands: &[Value], ty: Type) -> Value {
        self.0.op(kind).operands(operands).value(ty)
    }

    fn complex(&mut self, name: &str, operands: &[Value], ty: Type) -> Value {
        self.op(
            self.0.cx().op_kind(&format!("complex.{name}")),
            operands,
            ty,
        )
    }

    fn constant(&mut self, value: Attr, ty: Type) -> Value {
        self.0
            .op(arith::CONSTANT)
            .attr(arith::ConstantOp::VALUE, value)
            .value(ty)
    }

    fn float(&mut self, value: f64, ty: Type) -> Value {
        let TypeKind::Float(kind) = self.0.cx().ty(ty) else {
            unreachable!("the caller checked the type")
        };
        self.constant(self.0.cx().float_attr(ty, kind.encode(value)), ty)
    }

    /// A factor of a product, less its zero point if there is one.
    fn factor(&mut self, inputs: &[Value], index: usize, ty: Type, sign: Sign) -> Built {
        let factor = self.convert(inputs[index], ty, sign)?;
        let Some(&zero_point) = inputs.get(index + 2) else {
            return Ok(factor);
        };
        let zero_point = self.convert(zero_point, ty, sign)?;
        self.apply("sub", &[factor, zero_point])
    }

    fn convert(&mut self, value: Value, to: Type, sign: Sign) -> Built {
        use TypeKind::{Complex, Float, Index, Integer};
        let cx = self.0.cx();
        let from = self.0.body.ty(value);
        let by_sign = |signed, unsigned| {
            if sign == Sign::Signed {
                signed
            } else {
                unsigned
            }
        };
        let [before, after] = [from, to].map(|ty| cx.ty(ty).bit_width());
        let kind = match (cx.ty(from), cx.ty(to)) {
            _ if from == to => return Ok(value),
            (Index, Integer { .. }) => arith::INDEX_CAST,
            (Float(_), Integer { .. }) => by_sign(arith::FPTOSI, arith::FPTOUI),
            (Integer { .. }, Float(_)) => by_sign(arith::SITOFP, arith::UITOFP),
            (Integer { .. }, Integer { .. }) if before < after => {
                by_sign(arith::EXTSI, arith::EXTUI)
            }
            (Integer { .. }, Integer { .. }) if before > after => arith::TRUNCI,
            (Float(_), Float(_)) if before < after => arith::EXTF,
            (Float(_), Float(_)) if before > after => arith::TRUNCF,
            (Complex(old), Complex(part)) => {
                let [real, imaginary] = ["re", "im"].map(|name| self.complex(name, &[value], old));
                let parts = [
                    self.convert(real, part, sign)?,
                    self.convert(imaginary, part, sign)?,
                ];
                return Ok(self.complex("create", &parts, to));
            }
            (Integer { .. } | Float(_), Complex(part)) if matches!(cx.ty(part), Float(_)) => {
                let parts = [self.convert(value, part, sign)?, self.float(0.0, part)];
                return Ok(self.complex("create", &parts, to));
            }
            _ => {
                return Err(format!(
                    "cannot convert {} to {}",
                    cx.show_type(from),
                    cx.show_type(to)
                ));
            }
        };
        Ok(self.op(kind, &[value], to))
    }

    fn apply(&mut self, function: &str, operands: &[Value]) -> Built {
        let cx = self.0.cx();
        let last = operands[operands.len() - 1];
        let ty = self.0.body.ty(last);
        let is_uniform = self.0.body.types(operands).all(|other| other == ty);
        let kind = match (function, cx.ty(ty)) {
            ("select", _) => Some(arith::SELECT),
            _ if !is_uniform => None,
            ("add" | "sub" | "mul" | "div", TypeKind::Complex(_)) => {
                return Ok(self.complex(function, operands, ty));
            }
            ("square", TypeKind::Float(_)) => return Ok(self.op(arith::MULF, &[last, last], ty)),
            ("reciprocal", TypeKind::Float(_)) => {
                let one = self.float(1.0, ty);
                return Ok(self.op(arith::DIVF, &[one, last], ty));
            }
            (_, TypeKind::Float(_)) => on_floats(function),
            (_, TypeKind::Integer { width, .. }) => on_integers(function, width),
            _ => None,
        };
        let shown = || cx.show_types(self.0.body.types(operands));
        let kind = kind.ok_or_else(|| format!("cannot compute '{function}' of {}", shown()))?;
        Ok(self.op(kind, operands, ty))
    }

    /// Two rounds of a linear congruential generator, scaled to the range.
    fn random(&mut self, inputs: &[Value], ty: Type) -> Built {
        let cx = self.0.cx();
        let least = inputs[0];
        let most = inputs[1];
        let integer = |this: &mut Self, number, ty| {
            let wide = this.constant(cx.int_attr(Type::I64, number), Type::I64);
            this.convert(wide, ty, Sign::Signed)
        };
        let counter = |this: &mut Self, dim| {
            let index = this
                .0
                .op(INDEX)
                .attr(super::IndexOp::DIM, cx.int_attr(Type::I64, dim))
                .value(Type::INDEX);
            this.convert(index, Type::I32, Sign::Signed)
        };
        let bias = integer(self, i32::MAX.into(), Type::F64)?;
        let column = counter(self, 1)?;
        let row = counter(self, 0)?;
        let mut state = inputs[2];
        for position in [row, column] {
            state = self.apply("add", &[position, state])?;
            for (function, number) in [("mul", 1_103_515_245), ("add", 12_345)] {
                let number = integer(self, number, Type::I32)?;
                state = self.apply(function, &[state, number])?;
            }
        }
        let state = self.convert(state, Type::F64, Sign::Signed)?;
        let steps = self.apply("add", &[bias, state])?;
        let range = self.apply("sub", &[most, least])?;
        let unit = self.float(2.328_306_4e-10, Type::F64);
        let step = self.apply("mul", &[range, unit])?;
        let distance = self.apply("mul", &[steps, step])?;
        let number = self.apply("add", &[distance, least])?;
        self.convert(number, ty, Sign::Signed)
    }
}

fn on_floats(function: &str) -> Option<OpKind> {
    Some(match function {
        "exp" => math::EXP,
        "log" => math::LOG,
        "abs" => math::ABSF,
        "ceil" => math::CEIL,
        "floor" => math::FLOOR,
        "negf" => arith::NEGF,
        "round" => math::ROUND,
        "sqrt" => math::SQRT,
        "rsqrt" => math::RSQRT,
        "tanh" => math::TANH,
        "erf" => math::ERF,
        "add" => arith::ADDF,
        "sub" => arith::SUBF,
        "mul" => arith::MULF,
        "div" => arith::DIVF,
        "max_signed" | "max_unsigned" => arith::MAXIMUMF,
        "min_signed" | "min_unsigned" => arith::MINIMUMF,
        "powf" => math::POWF,
        _ => return None,
    })
}

fn on_integers(function: &str, width: u32) -> Option<OpKind> {
    Some(match (function, width) {
        ("add", 1) => arith::ORI,
        ("mul", 1) => arith::ANDI,
        ("add", 2..) => arith::ADDI,
        ("sub", 2..) => arith::SUBI,
        ("mul", 2..) => arith::MULI,
        ("div", 2..) => arith::DIVSI,
        ("div_unsigned", 2..) => arith::DIVUI,
        ("max_signed", _) => arith::MAXSI,
        ("min_signed", _) => arith::MINSI,
        ("max_unsigned", _) => arith::MAXUI,
        ("min_unsigned", _) => arith::MINUI,
        _ => return None,
    })
}
