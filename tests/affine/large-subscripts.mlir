// RUN: check --promote %s
// RUN: check --affine-hoist-loads %s
// RUN: check --affine-merge-branches %s
// RUN: check --affine-rotate %s
// A load that moves computes its subscripts anew. That must not overflow where the input did not.

#next_generator = affine_map<(d0) -> ((d0 * 48271) mod 2147483647)>
func.func @generator(%a: memref<8xi32>, %seed: index) -> i32 {
  %z = arith.constant 0 : i32
  %x1 = affine.apply #next_generator(%seed)
  %x2 = affine.apply #next_generator(%x1)
  %x3 = affine.apply #next_generator(%x2)
  %r = affine.for %i = 0 to 4 iter_args(%s = %z) -> i32 {
    %v = affine.load %a[%x3 mod 7] : memref<8xi32>
    %t = arith.addi %s, %v : i32
    affine.yield %t : i32
  }
  return %r : i32
}
memref.global @table_generator : memref<8xi32> = dense<[1, 2, 3, 4, 5, 6, 7, 8]>
func.func @run_generator() {
  %g = memref.get_global @table_generator : memref<8xi32>
  %n = arith.constant 123456 : index
  %r = call @generator(%g, %n) : (memref<8xi32>, index) -> i32
  vector.print %r : i32
  return
}

#next_longer_generator = affine_map<(d0) -> ((d0 * 48271) mod 2147483647)>
func.func @longer_generator(%a: memref<8xi32> {llvm.noalias}, %b: memref<8xi32> {llvm.noalias}, %seed: index) {
  %z = arith.constant 0 : i32
  %x1 = affine.apply #next_longer_generator(%seed)
  %x2 = affine.apply #next_longer_generator(%x1)
  %x3 = affine.apply #next_longer_generator(%x2)
  %x4 = affine.apply #next_longer_generator(%x3)
  affine.store %z, %b[%x4 mod 8] : memref<8xi32>
  affine.for %i = 0 to 4 {
    %v = affine.load %a[%x4 mod 8] : memref<8xi32>
    affine.store %v, %b[%i] : memref<8xi32>
  }
  return
}

func.func @difference(%a: memref<8xi32>, %lo: index, %hi: index) -> i32 {
  %z = arith.constant 0 : i32
  %d = arith.subi %hi, %lo overflow<nsw> : index
  %c3 = arith.constant 3 : index
  %e = arith.muli %d, %c3 overflow<nsw> : index
  %r = affine.for %i = 0 to 4 iter_args(%s = %z) -> i32 {
    %v = affine.load %a[symbol(%e)] : memref<8xi32>
    %t = arith.addi %s, %v : i32
    affine.yield %t : i32
  }
  return %r : i32
}
memref.global @table_difference : memref<8xi32> = dense<[1, 2, 3, 4, 5, 6, 7, 8]>
func.func @run_difference() {
  %g = memref.get_global @table_difference : memref<8xi32>
  %l = arith.constant 4000000000000000000 : index
  %h = arith.constant 4000000000000000001 : index
  %r = call @difference(%g, %l, %h) : (memref<8xi32>, index, index) -> i32
  vector.print %r : i32
  return
}

func.func @remainder(%a: memref<3xi32>, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %z = arith.constant 0 : i32
  %m = arith.maxsi %n, %c1 : index
  %p = arith.subi %m, %c1 : index
  %k = arith.remui %p, %c3 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%s = %z) -> i32 {
    %v = memref.load %a[%k] : memref<3xi32>
    %t = arith.addi %s, %v : i32
    scf.yield %t : i32
  }
  return %r : i32
}
memref.global @table_remainder : memref<3xi32> = dense<[1, 20, 300]>
func.func @run_remainder() {
  %g = memref.get_global @table_remainder : memref<3xi32>
  %n = arith.constant 9223372036854775807 : index
  %r = call @remainder(%g, %n) : (memref<3xi32>, index) -> i32
  vector.print %r : i32
  return
}

func.func @ceiling(%a: memref<8xi32>, %x: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %big = arith.constant 4611686018427387904 : index
  %z = arith.constant 0 : i32
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%s = %z) -> i32 {
    %k = arith.ceildivsi %x, %big : index
    %v = memref.load %a[%k] : memref<8xi32>
    %t = arith.addi %s, %v : i32
    scf.yield %t : i32
  }
  return %r : i32
}
memref.global @table_ceiling : memref<8xi32> = dense<[1, 2, 3, 4, 5, 6, 7, 8]>
func.func @run_ceiling() {
  %g = memref.get_global @table_ceiling : memref<8xi32>
  %n = arith.constant 5000000000000000000 : index
  %r = call @ceiling(%g, %n) : (memref<8xi32>, index) -> i32
  vector.print %r : i32
  return
}

func.func @long_chain(%a: memref<128xi32> {llvm.noalias}, %b: memref<128xi32> {llvm.noalias}, %n: index) {
  %h0 = affine.apply affine_map<(d0) -> (d0 mod 101)>(%n)
  %h1 = affine.apply affine_map<(d0) -> (d0 mod 97)>(%h0)
  %h2 = affine.apply affine_map<(d0) -> (d0 mod 89)>(%h1)
  %h3 = affine.apply affine_map<(d0) -> (d0 mod 83)>(%h2)
  %h4 = affine.apply affine_map<(d0) -> (d0 mod 79)>(%h3)
  %h5 = affine.apply affine_map<(d0) -> (d0 mod 73)>(%h4)
  %h6 = affine.apply affine_map<(d0) -> (d0 mod 71)>(%h5)
  %h7 = affine.apply affine_map<(d0) -> (d0 mod 67)>(%h6)
  %z = arith.constant 1 : i32
  memref.store %z, %b[%h7] : memref<128xi32>
  affine.for %i = 0 to 8 {
    %v = memref.load %a[%h7] : memref<128xi32>
    affine.store %v, %b[%i] : memref<128xi32>
  }
  return
}

func.func @long_chain_merged(%a: memref<128xi32> {llvm.noalias}, %b: memref<128xi32> {llvm.noalias}, %n: index) {
  %h0 = affine.apply affine_map<(d0) -> (d0 mod 101)>(%n)
  %h1 = affine.apply affine_map<(d0) -> (d0 mod 97)>(%h0)
  %h2 = affine.apply affine_map<(d0) -> (d0 mod 89)>(%h1)
  %h3 = affine.apply affine_map<(d0) -> (d0 mod 83)>(%h2)
  %h4 = affine.apply affine_map<(d0) -> (d0 mod 79)>(%h3)
  %h5 = affine.apply affine_map<(d0) -> (d0 mod 73)>(%h4)
  %h6 = affine.apply affine_map<(d0) -> (d0 mod 71)>(%h5)
  %h7 = affine.apply affine_map<(d0) -> (d0 mod 67)>(%h6)
  %z = arith.constant 1 : i32
  affine.if affine_set<()[s0] : (s0 >= 0)>()[%n] {
    memref.store %z, %a[%h7] : memref<128xi32>
  }
  %v = memref.load %a[%h7] : memref<128xi32>
  affine.store %v, %b[0] : memref<128xi32>
  return
}

func.func @long_chain_rotated(%a: memref<128xi32> {llvm.noalias}, %b: memref<128xi32> {llvm.noalias}, %n: index) {
  %h0 = affine.apply affine_map<(d0) -> (d0 mod 101)>(%n)
  %h1 = affine.apply affine_map<(d0) -> (d0 mod 97)>(%h0)
  %h2 = affine.apply affine_map<(d0) -> (d0 mod 89)>(%h1)
  %h3 = affine.apply affine_map<(d0) -> (d0 mod 83)>(%h2)
  %h4 = affine.apply affine_map<(d0) -> (d0 mod 79)>(%h3)
  %h5 = affine.apply affine_map<(d0) -> (d0 mod 73)>(%h4)
  %h6 = affine.apply affine_map<(d0) -> (d0 mod 71)>(%h5)
  %h7 = affine.apply affine_map<(d0) -> (d0 mod 67)>(%h6)
  %z = arith.constant 1 : i32
  memref.store %z, %b[%h7] : memref<128xi32>
  affine.for %i = 1 to 8 {
    %u = affine.load %a[symbol(%h7) + %i - 1] : memref<128xi32>
    %v = affine.load %a[symbol(%h7) + %i] : memref<128xi32>
    %w = arith.addi %u, %v : i32
    affine.store %w, %b[%i] : memref<128xi32>
  }
  return
}
