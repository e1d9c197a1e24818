// RUN: opt --promote %s
// RUN: check %s --promote --svl 128,512 --runs 4

// A tile in a slot becomes a value that the loop carries.
func.func @tile(%v: vector<[4]xf32>, %n: index) -> vector<[4]x[4]xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %slot = memref.alloca() : memref<vector<[4]x[4]xf32>>
  %zero = arm_sme.zero : vector<[4]x[4]xf32>
  memref.store %zero, %slot[] : memref<vector<[4]x[4]xf32>>
  scf.for %i = %c0 to %n step %c1 {
    %old = memref.load %slot[] : memref<vector<[4]x[4]xf32>>
    %new = arm_sme.outerproduct %v, %v acc(%old) : vector<[4]xf32>, vector<[4]xf32>
    memref.store %new, %slot[] : memref<vector<[4]x[4]xf32>>
  }
  %sum = memref.load %slot[] : memref<vector<[4]x[4]xf32>>
  return %sum : vector<[4]x[4]xf32>
}

// An array of scalable vectors is split, and `vector.load` of a whole element is a load.
func.func @array(%v: vector<[4]xi32>, %flag: i1) -> (vector<[4]xi32>, vector<[4]xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %slots = memref.alloca() : memref<2xvector<[4]xi32>>
  vector.store %v, %slots[%c0] : memref<2xvector<[4]xi32>>, vector<[4]xi32>
  scf.if %flag {
    memref.store %v, %slots[%c1] : memref<2xvector<[4]xi32>>
  }
  %first = memref.load %slots[%c0] : memref<2xvector<[4]xi32>>
  %second = vector.load %slots[%c1] : memref<2xvector<[4]xi32>>, vector<[4]xi32>
  return %first, %second : vector<[4]xi32>, vector<[4]xi32>
}

llvm.func @llvm_slot(%v: vector<[4]xi32>, %w: vector<[4]xi32>, %flag: i1) -> vector<[4]xi32> {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x vector<[4]xi32> : (i32) -> !llvm.ptr
  llvm.store %v, %slot : vector<[4]xi32>, !llvm.ptr
  llvm.cond_br %flag, ^then, ^end
^then:
  llvm.store %w, %slot : vector<[4]xi32>, !llvm.ptr
  llvm.br ^end
^end:
  %result = llvm.load %slot : !llvm.ptr -> vector<[4]xi32>
  llvm.return %result : vector<[4]xi32>
}

// A part of a scalable vector is not the whole, so the slot stays.
llvm.func @llvm_part(%v: vector<[4]xi32>, %w: vector<4xi32>) -> vector<[4]xi32> {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x vector<[4]xi32> : (i32) -> !llvm.ptr
  llvm.store %v, %slot : vector<[4]xi32>, !llvm.ptr
  llvm.store %w, %slot : vector<4xi32>, !llvm.ptr
  %result = llvm.load %slot : !llvm.ptr -> vector<[4]xi32>
  llvm.return %result : vector<[4]xi32>
}

// A masked write leaves some lanes as they were, so the buffer stays.
func.func @masked(%v: vector<4xi32>, %w: vector<4xi32>, %mask: vector<4xi1>) -> vector<4xi32> {
  %c0 = arith.constant 0 : index
  %buffer = memref.alloca() : memref<4xi32>
  vector.store %v, %buffer[%c0] : memref<4xi32>, vector<4xi32>
  vector.mask %mask { vector.transfer_write %w, %buffer[%c0] : vector<4xi32>, memref<4xi32> } : vector<4xi1>
  %result = vector.load %buffer[%c0] : memref<4xi32>, vector<4xi32>
  return %result : vector<4xi32>
}

// How much of the buffer a scalable vector covers is not known.
func.func @scalable_over_scalars(%v: vector<[4]xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %buffer = memref.alloca() : memref<64xi32>
  affine.store %x, %buffer[5] : memref<64xi32>
  vector.store %v, %buffer[%c0] : memref<64xi32>, vector<[4]xi32>
  %result = affine.load %buffer[5] : memref<64xi32>
  return %result : i32
}

// A write through `vector.type_cast` is one to the buffer.
func.func @cast(%v: vector<4xi32>, %x: i32) -> i32 {
  %buffer = memref.alloca() : memref<4xi32>
  %whole = vector.type_cast %buffer : memref<4xi32> to memref<vector<4xi32>>
  affine.store %x, %buffer[1] : memref<4xi32>
  memref.store %v, %whole[] : memref<vector<4xi32>>
  %result = affine.load %buffer[1] : memref<4xi32>
  return %result : i32
}
