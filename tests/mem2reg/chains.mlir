// Slots that can be promoted only once others are gone.
// RUN: opt --mem2reg %s

func.func @pointer_in_a_slot(%a: i32) -> i32 {
  %inner = memref.alloca() : memref<i32>
  %middle = memref.alloca() : memref<memref<i32>>
  %outer = memref.alloca() : memref<memref<memref<i32>>>
  memref.store %a, %inner[] : memref<i32>
  memref.store %inner, %middle[] : memref<memref<i32>>
  memref.store %middle, %outer[] : memref<memref<memref<i32>>>
  %m = memref.load %outer[] : memref<memref<memref<i32>>>
  %i = memref.load %m[] : memref<memref<i32>>
  %v = memref.load %i[] : memref<i32>
  return %v : i32
}

func.func @pointer_through_a_trivial_merge(%c: i1, %a: i32) -> i32 {
  %inner = memref.alloca() : memref<i32>
  %outer = memref.alloca() : memref<memref<i32>>
  memref.store %a, %inner[] : memref<i32>
  scf.if %c {
    memref.store %inner, %outer[] : memref<memref<i32>>
  } else {
    memref.store %inner, %outer[] : memref<memref<i32>>
  }
  %i = memref.load %outer[] : memref<memref<i32>>
  %v = memref.load %i[] : memref<i32>
  return %v : i32
}

// The merge is real, so the two inner slots stay.
func.func @choice_of_pointers(%c: i1) -> i32 {
  %first = memref.alloca() : memref<i32>
  %second = memref.alloca() : memref<i32>
  %outer = memref.alloca() : memref<memref<i32>>
  memref.store %first, %outer[] : memref<memref<i32>>
  scf.if %c {
    memref.store %second, %outer[] : memref<memref<i32>>
  }
  %i = memref.load %outer[] : memref<memref<i32>>
  %v = memref.load %i[] : memref<i32>
  return %v : i32
}

llvm.func @length_in_a_slot(%byte: i8) -> i16 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %two = llvm.mlir.constant(2 : i32) : i32
  %s = llvm.alloca %one x i16 : (i32) -> !llvm.ptr
  %length = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %two, %length : i32, !llvm.ptr
  %n = llvm.load %length : !llvm.ptr -> i32
  "llvm.intr.memset"(%s, %byte, %n) <{isVolatile = false}> : (!llvm.ptr, i8, i32) -> ()
  %v = llvm.load %s : !llvm.ptr -> i16
  llvm.return %v : i16
}
