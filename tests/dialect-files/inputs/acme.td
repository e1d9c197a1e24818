// acme.json is what `llvm-tblgen --dump-json` makes of this, without the records and fields that the importer never reads.
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Acme : Dialect { let name = "acme"; let cppNamespace = "::acme"; }
class Acme_Op<string name, list<Trait> traits = []> : Op<Acme, name, traits>;

def Acme_Pointer : TypeDef<Acme, "Pointer"> {
  let mnemonic = "ptr";
  let parameters = (ins "::mlir::Type":$pointee);
  let assemblyFormat = "`<` $pointee `>`";
}
def Acme_Table : TypeDef<Acme, "Table"> {
  let mnemonic = "table";
  let parameters = (ins "unsigned":$rows);
  let hasCustomAssemblyFormat = 1;
}
def Acme_Mode : I32EnumAttr<"Mode", "", [I32EnumAttrCase<"Wrap", 0, "wrap">, I32EnumAttrCase<"Clamp", 2, "clamp">]> {
  let genSpecializedAttr = 0;
}
def Acme_ModeAttr : EnumAttr<Acme, Acme_Mode, "mode">;

def Acme_AddOp : Acme_Op<"add", [Pure, Commutative, SameOperandsAndResultType]> {
  let arguments = (ins AnySignlessInteger:$lhs, AnySignlessInteger:$rhs, DefaultValuedAttr<Acme_ModeAttr, "Mode::Wrap">:$mode);
  let results = (outs AnySignlessInteger:$sum);
  let assemblyFormat = "$lhs `,` $rhs ($mode^)? attr-dict `:` type($sum)";
}
def Acme_LoadOp : Acme_Op<"load"> {
  let arguments = (ins Arg<Acme_Pointer, "", [MemRead]>:$address);
  let results = (outs AnyType:$value);
  let assemblyFormat = "$address attr-dict `:` type($address) `->` type($value)";
}
def Acme_LookupOp : Acme_Op<"lookup", [AttrSizedOperandSegments]> {
  let arguments = (ins Acme_Table:$table, Variadic<Index>:$rows, Optional<MemRefOf<[F32]>>:$into);
  let assemblyFormat = "$table custom<Rows>($rows, $into, type($into)) attr-dict `:` type($table)";
}
def Acme_FuncOp : Acme_Op<"func", [FunctionOpInterface, IsolatedFromAbove, AutomaticAllocationScope]> {
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$function_type);
  let regions = (region AnyRegion:$body);
  let hasCustomAssemblyFormat = 1;
}
def Acme_JumpOp : Acme_Op<"jump", [Terminator]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let successors = (successor AnySuccessor:$target);
  let assemblyFormat = "$target (`(` $values^ `:` type($values) `)`)? attr-dict";
}
def Acme_ReturnOp : Acme_Op<"return", [Terminator, HasParent<"FuncOp">]> { let assemblyFormat = "attr-dict"; }
