// RUN: opt --dialect inputs/toy.ops %s --promote
// RUN: run --dialect inputs/toy.ops %s
// RUN: check --dialect inputs/toy.ops %s --promote

// It counts 10, 7, 4, 1, adding those above 3, then adds 0, 1, 2 and doubles until it is past 90: 96.
func.func @main() -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c10 = arith.constant 10 : index
  %c90 = arith.constant 90 : index
  %down = arith.constant -3 : index
  %sum = toy.var : <index>
  %last = toy.var : <index>
  %name = toy.rename %sum : !toy.ptr<index> to !toy.ptr<index>
  toy.watch %name : !toy.ptr<index>
  toy.do %c10, %c1, %down {
  ^bb0(%i: index):
    toy.set %last = %i : <index>
    %old = toy.get %name : <index>
    %big = arith.cmpi sgt, %i, %c3 : index
    %term = arith.select %big, %i, %c0 : index
    %new = arith.addi %old, %term : index
    toy.set %sum = %new : <index>
  }
  toy.for %c0, %c3, %c1 {
  ^bb0(%i: index):
    %old = toy.get %sum : <index>
    %new = arith.addi %old, %i : index
    toy.set %sum = %new : <index>
  }
  toy.while() : () -> () {
    %now = toy.get %sum : <index>
    %small = arith.cmpi slt, %now, %c90 : index
    toy.proceed(%small)
  } do {
    %old = toy.get %sum : <index>
    %new = arith.addi %old, %old : index
    toy.set %sum = %new : <index>
    toy.end
  }
  %a = toy.get %sum : <index>
  %b = toy.get %last : <index>
  return %a, %b : index, index
}

func.func @choices(%c: i1, %d: i1, %x: i32, %y: i32) -> i32 {
  %v = toy.var : <i32>
  toy.when %c {
    toy.set %v = %x : <i32>
  }
  toy.block {
    toy.test %d, ^set, ^done
  ^set:
    toy.set %v = %y : <i32>
    toy.goto ^done
  ^done:
    toy.end
  }
  %r = toy.get %v : <i32>
  return %r : i32
}
