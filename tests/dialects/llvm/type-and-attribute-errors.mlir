// ERROR: !llvm.void cannot be an array's element
"x.y"() {a = !llvm.array<2 x void>} : () -> ()

// -----

// ERROR: !llvm.token cannot be a struct's field
"x.y"() {a = !llvm.struct<(token)>} : () -> ()

// -----

// ERROR: !llvm.label cannot be a function's result
"x.y"() {a = !llvm.func<label ()>} : () -> ()

// -----

// ERROR: !llvm.void cannot be a function's parameter
"x.y"() {a = !llvm.func<void (void)>} : () -> ()

// -----

// ERROR: nothing can follow '...'
"x.y"() {a = !llvm.func<void (..., i8)>} : () -> ()

// -----

// ERROR: there is no type 'pointer' in the llvm dialect
"x.y"() {a = !llvm.struct<(pointer)>} : () -> ()

// -----

// ERROR: a struct's body can be left out only inside that struct
"x.y"() {a = !llvm.struct<"a">} : () -> ()

// -----

// ERROR: a struct around this one has the same name
"x.y"() {a = !llvm.struct<"a", (struct<"a", (i8)>)>} : () -> ()

// -----

// ERROR: a struct with another body has this name
"x.y"() {a = [!llvm.struct<"a", (i8)>, !llvm.struct<"a", opaque>]} : () -> ()

// -----

// ERROR: a range is of an integer type
"x.y"() {a = #llvm.constant_range<f32, 0, 1>} : () -> ()

// -----

// ERROR: 'llvm.target_features' needs each feature to be one name after '+' or '-', not "sve"
"x.y"() {a = #llvm.target_features<["sve"]>} : () -> ()

// -----

// ERROR: 'llvm.mlir.module_flag' needs the value of "CG Profile" to be an array of #llvm.cgprofile_entry
"x.y"() {a = #llvm.mlir.module_flag<error, "CG Profile", 1>} : () -> ()

// -----

// ERROR: 'llvm.mlir.module_flag' needs the value of "a" to be an integer or a string
"x.y"() {a = #llvm.mlir.module_flag<error, "a", []>} : () -> ()

// -----

// ERROR: 'llvm.di_basic_type' needs the attribute 'name'
"x.y"() {a = #llvm.di_basic_type<tag = DW_TAG_base_type>} : () -> ()

// -----

// ERROR: 'Secret' has no meaning here
"x.y"() {a = #llvm.di_composite_type<flags = "Public|Secret">} : () -> ()

// -----

// ERROR: 'llvm.di_lexical_block' attribute 'scope' must be di_scope, not #llvm.di_null_type
"x.y"() {a = #llvm.di_lexical_block<scope = #llvm.di_null_type>} : () -> ()

// -----

// ERROR: 'dlti.map' has the key "a" twice
"x.y"() {a = #dlti.map<"a" = 1, "a" = 2>} : () -> ()

// -----

// ERROR: 'dlti.map' cannot have an empty key
"x.y"() {a = #dlti.map<"" = 1>} : () -> ()

// -----

// ERROR: expected a type or a string as a key
"x.y"() {a = #dlti.map<1 = 1>} : () -> ()

// -----

// ERROR: 'dlti.target_device_spec' cannot have a type as a key
"x.y"() {a = #dlti.target_device_spec<i8 = 1>} : () -> ()

// -----

// ERROR: 'dlti.target_system_spec' needs each value to be a #dlti.target_device_spec
"x.y"() {a = #dlti.target_system_spec<"CPU" = 1>} : () -> ()

// -----

// ERROR: has a malformed data layout: in 'i32:24', an alignment of 24 bits is not a power of two bytes
module attributes {llvm.data_layout = "i32:24"} {}

// -----

// ERROR: has the attribute 'dlti.layout', which the dlti dialect does not define
module attributes {dlti.layout = 1} {}

// -----

// ERROR: needs 'dlti.dl_spec' to be a #dlti.dl_spec
module attributes {dlti.dl_spec = #dlti.map<>} {}

// -----

// ERROR: has a data layout in which "dlti.endianness" is neither "big" nor "little"
module attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "middle">} {}

// -----

// ERROR: has a data layout in which "dlti.colour" is not a known key
module attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.colour" = 1>} {}

// -----

// ERROR: has a data layout in which i32 needs a dense vector of 1 or 2 i64
module attributes {dlti.dl_spec = #dlti.dl_spec<i32 = 32>} {}

// -----

// ERROR: has a data layout in which !llvm.ptr prefers less alignment than the ABI requires
module attributes {dlti.dl_spec = #dlti.dl_spec<!llvm.ptr = dense<[64, 64, 32]> : vector<3xi64>>} {}

// -----

module attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "big">} {
  // ERROR: has a data layout in which "dlti.endianness" differs from the layout around it
  module attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "little">} {}
}
