// Prints test-properties.txt: how each op of MLIR's `test` dialect stores its properties. MLIR installs no headers
// for that dialect, so this has each op write its default properties, and notes the calls that it makes.
//
// Usage: clang++ $(llvm-config --cxxflags --ldflags) list-test-properties.cpp -lMLIRTestDialect -lMLIR -lLLVM
//        ./a.out > test-properties.txt

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Dialect.h"

#include <set>

using namespace mlir;

namespace test {
void registerTestDialect(DialectRegistry &);
}

// Notes for each attribute whether it is optional, and whether anything else was written.
struct Recorder : DialectBytecodeWriter {
  std::vector<bool> areOptional;
  bool hasOthers = false;

  void writeAttribute(Attribute) override { areOptional.push_back(false); }
  void writeOptionalAttribute(Attribute) override { areOptional.push_back(true); }
  void writeType(Type) override { hasOthers = true; }
  void writeResourceHandle(const AsmDialectResourceHandle &) override { hasOthers = true; }
  void writeVarInt(uint64_t) override { hasOthers = true; }
  void writeSignedVarInt(int64_t) override { hasOthers = true; }
  void writeAPIntWithKnownWidth(const APInt &) override { hasOthers = true; }
  void writeAPFloatWithKnownSemantics(const APFloat &) override { hasOthers = true; }
  void writeOwnedString(StringRef) override { hasOthers = true; }
  void writeOwnedBlob(ArrayRef<char>) override { hasOthers = true; }
  void writeOwnedBool(bool) override { hasOthers = true; }
  int64_t getBytecodeVersion() const override { return 6; }
  FailureOr<const DialectVersion *> getDialectVersion(StringRef) const override { return failure(); }
};

int main() {
  DialectRegistry registry;
  test::registerTestDialect(registry);
  MLIRContext context(registry);
  context.loadAllAvailableDialects();

  std::set<std::string> rows;
  for (RegisteredOperationName name : context.getRegisteredOperationsByDialect("test")) {
    if (!name.hasInterface<BytecodeOpInterface>() || name.getAttributeNames().empty())
      continue;
    OperationState state(UnknownLoc::get(&context), name);
    Recorder recorder;
    cast<BytecodeOpInterface>(Operation::create(state)).writeProperties(recorder);
    std::set<StringRef> attributes;
    for (StringAttr attribute : name.getAttributeNames())
      attributes.insert(attribute.getValue());
    if (recorder.hasOthers || recorder.areOptional.size() != attributes.size())
      continue;
    std::string row = name.getStringRef().str();
    for (auto [attribute, isOptional] : llvm::zip(attributes, recorder.areOptional))
      row += " " + attribute.str() + (isOptional ? "?" : "");
    rows.insert(row);
  }
  llvm::outs() << "// Like properties.txt, for the ops of MLIR 22's `test` dialect whose properties are all attributes.\n"
                  "// `list-test-properties.cpp` prints this file.\n";
  for (const std::string &row : rows)
    llvm::outs() << row << "\n";
}
