// RUN: explain --dialect inputs/toy.ops %s

func.func @exceptions() -> (i32, i32) {
  %volatile = toy.var : <i32, volatile>
  %atomic = toy.var : <i32>
  %a = toy.get %volatile : <i32, volatile>
  %b = toy.get atomic %atomic : <i32>
  return %a, %b : i32, i32
}

func.func @pointers(%out: !toy.ptr<!toy.ptr<i32>>) -> f32 {
  %stored = toy.var : <i32>
  %name = toy.rename %stored : !toy.ptr<i32> to !toy.ptr<i32>
  toy.set %out = %name : <!toy.ptr<i32>>
  %punned = memref.alloca() : memref<i32>
  %float = toy.rename %punned : memref<i32> to memref<f32>
  %f = memref.load %float[] : memref<f32>
  return %f : f32
}

func.func @regions(%c: i1, %n: index, %x: f32) -> (index, f32, index) {
  %shared = toy.var : <index>
  %read = toy.var : <index>
  toy.set %read = %n : <index>
  toy.for unordered %n, %n, %n {
  ^bb0(%i: index):
    %v = toy.get %read : <index>
    toy.set %shared = %v : <index>
  }
  %float = toy.var : <f32>
  toy.when %c {
    toy.set %float = %x : <f32>
  }
  %left = toy.var : <index>
  toy.block {
    toy.set %left = %n : <index>
    toy.leave
  }
  %a = toy.get %shared : <index>
  %b = toy.get %float : <f32>
  %d = toy.get %left : <index>
  return %a, %b, %d : index, f32, index
}

func.func @fields(%i: index, %whole: tuple<i32, i32>) -> (i32, i32, i32) {
  %indexed = toy.var : <!toy.array<4 of i32>>
  %p = toy.element %indexed[%i] : <!toy.array<4 of i32>> to <i32>
  %a = toy.get %p : <i32>
  %short = toy.var : <tuple<i32, i32>>
  %q = toy.member %short[2] : <tuple<i32, i32>> to <i32>
  %b = toy.get %q : <i32>
  %mixed = toy.var : <tuple<i32, i32>>
  toy.set %mixed = %whole : <tuple<i32, i32>>
  %r = toy.member %mixed[1] : <tuple<i32, i32>> to <i32>
  %c = toy.get %r : <i32>
  return %a, %b, %c : i32, i32, i32
}
