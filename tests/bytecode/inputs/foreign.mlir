// The quant dialect encodes its types in its own way, and `ptr.load` its properties. `make` turns this into bytecode.
func.func @f(%x: tensor<4x!quant.uniform<i8:f32, 0.5:3>>, %p: !ptr.ptr<#ptr.generic_space>) -> i32 {
  %slot = memref.alloca() : memref<!ptr.ptr<#ptr.generic_space>>
  memref.store %p, %slot[] : memref<!ptr.ptr<#ptr.generic_space>>
  %q = memref.load %slot[] : memref<!ptr.ptr<#ptr.generic_space>>
  %y = ptr.load volatile %q alignment = 8 : !ptr.ptr<#ptr.generic_space> -> i32
  return %y : i32
}
