// RUN: opt --dialect inputs/toy.ops %s --promote
// RUN: run --dialect inputs/toy.ops %s
// RUN: check --dialect inputs/toy.ops %s --promote

!inner = !toy.array<2 of tuple<i32, f32>>
!outer = !toy.struct<i64, !inner, i8>

func.func @main() -> (i32, i64, i32) {
  %c1 = arith.constant 1 : index
  %seven = toy.number 7 : i32
  %byte = arith.constant 9 : i8
  %s = toy.var : <!outer>
  %direct = toy.member %s[1, 1, 0] : <!outer> to <i32>
  toy.set %direct = %seven : <i32>
  %unread = toy.member %s[2] : <!outer> to <i8>
  toy.set %unread = %byte : <i8>
  %array = toy.member %s[1] : <!outer> to <!inner>
  %pair = toy.element %array[%c1] : <!inner> to <tuple<i32, f32>>
  %same = toy.member %pair[0] : <tuple<i32, f32>> to <i32>
  %head = toy.member %s[0] : <!outer> to <i64>
  %other = toy.member %s[1, 0, 0] : <!outer> to <i32>
  %a = toy.get %same : <i32>
  %b = toy.get %head : <i64>
  %c = toy.get %other : <i32>
  return %a, %b, %c : i32, i64, i32
}
