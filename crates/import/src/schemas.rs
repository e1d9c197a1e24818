//! Types and attributes. One that cannot be declared is left out, and is then kept as text.

use crate::Importer;
use crate::declaration::{Declaration, Kind};
use crate::enums::Place;
use crate::format::{Format, tokens};
use crate::records::{Item, Record, between, is_identifier, unqualified};

impl<'a> Importer<'a> {
    /// The dialect's types and attributes, each after those that its fields name.
    pub(crate) fn schemas(&mut self) -> Vec<Declaration> {
        let mut waiting: Vec<Record<'a>> = self.schemas.clone();
        waiting.retain(|&schema| self.is_own(schema) && !schema.text("mnemonic").is_empty());
        waiting.sort_by_key(|schema| (schema.is("AttrDef"), schema.text("mnemonic")));
        self.declared.clear();
        let mut declarations = Vec::new();
        // A field may name what only a later round declares.
        for _ in 0..crate::records::LONGEST_CHAIN {
            let count = declarations.len();
            waiting.retain(|&schema| {
                let declaration = self.schema(schema);
                let is_waiting = declaration.is_left_out();
                if !is_waiting {
                    self.declared.push(schema.name);
                    declarations.push(declaration);
                }
                is_waiting
            });
            if declarations.len() == count {
                break;
            }
        }
        declarations.extend(waiting.into_iter().map(|schema| self.schema(schema)));
        declarations
    }

    fn schema(&mut self, schema: Record<'a>) -> Declaration {
        let kind = if schema.is("TypeDef") {
            Kind::Type
        } else {
            Kind::Attr
        };
        let mut declaration = Declaration::new(kind, schema.text("mnemonic"));
        if let Err(reason) = self.describe_schema(schema, &mut declaration) {
            declaration.leave_out(&reason);
        }
        declaration
    }

    fn describe_schema(
        &mut self,
        schema: Record<'a>,
        declaration: &mut Declaration,
    ) -> Result<(), String> {
        if let Some(reason) = self.refused.get(&declaration.label(self.dialect)) {
            return Err(reason.clone());
        }
        let written = schema.text("assemblyFormat");
        let parameters: Vec<Item<'a>> = schema.items("parameters").collect();
        if schema.flag("hasCustomAssemblyFormat") || (written.is_empty() && !parameters.is_empty())
        {
            return Err("its syntax is written in C++".to_owned());
        }
        let names: Vec<&str> = parameters
            .iter()
            .map(|item| item.name.unwrap_or_default())
            .collect();
        let format = Format::translate(&tokens(written), self.dialect, &names);
        format.obstacle.map_or(Ok(()), Err)?;
        for (&parameter, name) in parameters.iter().zip(names) {
            let constraint = self
                .field_constraint(parameter)
                .filter(|_| is_identifier(name));
            let constraint =
                constraint.ok_or_else(|| format!("its parameter '{name}' is read by C++"))?;
            if constraint.starts_with("list") && written.contains("qualified") {
                return Err(format!("a format cannot qualify the items of '{name}'"));
            }
            let is_optional = parameter
                .record
                .is_some_and(|record| !record.text("defaultValue").is_empty());
            let arity = if is_optional { "?" } else { "" };
            declaration
                .clauses
                .push(format!("field {name}{arity}: {constraint}"));
        }
        declaration
            .comments
            .extend(crate::roles::of_type(schema, &declaration.clauses));
        declaration.format = Some(format.text).filter(|text| !text.is_empty());
        Ok(())
    }

    fn field_constraint(&mut self, parameter: Item<'a>) -> Option<String> {
        let Some(record) = parameter.record else {
            return self.constraint_of_cpp_type(parameter.text);
        };
        let is_usual = record.is("EnumParameter") || record.is("StringRefParameter");
        let has_own_syntax =
            !record.text("parser").is_empty() || !record.text("printer").is_empty();
        if record.is("AttributeSelfTypeParameter") || (has_own_syntax && !is_usual) {
            return None;
        }
        let class = [record.text("cppType"), record.text("storageType")];
        self.constraint_of_cpp_type(
            class
                .into_iter()
                .find(|name| !name.is_empty() && *name != "::mlir::Attribute")
                .unwrap_or("Attribute"),
        )
    }

    fn constraint_of_cpp_type(&mut self, cpp_type: &str) -> Option<String> {
        if let Some(item) = between(cpp_type, "ArrayRef<", ">") {
            return Some(format!("list({})", self.constraint_of_scalar(item)?));
        }
        self.constraint_of_scalar(between(cpp_type, "optional<", ">").unwrap_or(cpp_type))
    }

    fn constraint_of_scalar(&mut self, cpp_type: &str) -> Option<String> {
        if let Some(schema) = self.schema_of_class(cpp_type) {
            // A field cannot hold a type without its name.
            return self.reference(schema).filter(|_| schema.is("AttrDef"));
        }
        let constraint = match unqualified(cpp_type) {
            "bool" => "bool",
            "int" | "int32_t" => "i32",
            "int64_t" => "i64",
            "unsigned" | "uint32_t" => "u32",
            "uint64_t" | "size_t" => "u64",
            "StringRef" | "string" | "StringAttr" => "string",
            "Type" | "TypeAttr" | "IntegerType" | "FloatType" | "FunctionType" | "ShapedType"
            | "MemRefType" | "VectorType" | "RankedTensorType" => "type",
            "Attribute" | "TypedAttr" | "BoolAttr" | "IntegerAttr" | "FloatAttr"
            | "AffineMapAttr" => "any",
            "ArrayAttr" => "array",
            "DictionaryAttr" => "dict",
            "SymbolRefAttr" => "symbol",
            "FlatSymbolRefAttr" => "flat_symbol",
            "DenseI32ArrayAttr" => "dense_i32",
            "DenseI64ArrayAttr" => "dense_i64",
            _ => {
                return self
                    .enums
                    .constraint(self.enums.find(cpp_type)?, Place::Field);
            }
        };
        Some(constraint.to_owned())
    }
}
