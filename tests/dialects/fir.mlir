// tests/peers/dialect-files checks that fir-opt reads these as inreg does.
// ROUNDTRIP

module {
  fir.global internal @count(3 : i32) {alignment = 4 : i64} constant target : i32
  fir.global @table : !fir.array<4x2xi32> {
    %c0_i32 = arith.constant 0 : i32
    %0 = fir.undefined !fir.array<4x2xi32>
    %1 = fir.insert_on_range %0, %c0_i32 from (0, 0) to (3, 1) : (!fir.array<4x2xi32>, i32) -> !fir.array<4x2xi32>
    %2 = fir.insert_on_range %1, %c0_i32 from (1, 1) to (1, 1) : (!fir.array<4x2xi32>, i32) -> !fir.array<4x2xi32>
    fir.has_value %2 : !fir.array<4x2xi32>
  }
  fir.type_info @pair noinit : !fir.type<pair<{a:i32,b:!fir.array<2x3x!fir.char<1,4>>}>> dispatch_table {
    fir.dt_entry "method", @callee
    fir.dt_entry "other", @callee deferred
  }
  func.func private @callee(i32) -> i32
  func.func @memory(%arg0: index, %arg1: i32, %arg2: i1, %arg3: (i32) -> i32, %arg4: complex<f32>, %arg5: !fir.box<!fir.array<?x?xf32>>, %arg6: !fir.class<!fir.array<*:none>>, %arg7: !fir.ref<i32, volatile>, %arg8: !fir.vector<4:f32>, %arg9: !fir.ref<!fir.type<point(n:i32){x:f32,next:!fir.box<!fir.ptr<!fir.type<point>>>}>>) {
    %0 = fir.alloca !fir.array<?x!fir.char<1,?>>(%arg1 : i32), %arg0 {bindc_name = "a"}
    %1 = fir.allocmem !fir.array<?x?xf32>, %arg0, %arg0
    %2 = fir.alloca !fir.type<pair<{a:i32,b:!fir.array<2x3x!fir.char<1,4>>}>>
    %3 = fir.coordinate_of %2, b, %arg0, %arg0 : (!fir.ref<!fir.type<pair<{a:i32,b:!fir.array<2x3x!fir.char<1,4>>}>>>, index, index) -> !fir.ref<!fir.char<1,4>>
    %4 = fir.field_index a, !fir.type<pair<{a:i32,b:!fir.array<2x3x!fir.char<1,4>>}>>
    %5 = fir.len_param_index n, !fir.type<point(n:i32){x:f32,next:!fir.box<!fir.ptr<!fir.type<point>>>}>
    %6 = fir.load %arg7 : !fir.ref<i32, volatile>
    fir.store %6 to %arg7 {nontemporal} : !fir.ref<i32, volatile>
    %7 = fir.call @callee(%6) proc_attrs<elemental, pure> fastmath<contract> {inline_attr = #fir.inline_attrs<no_inline>} : (i32 {llvm.signext}) -> (i32 {llvm.zeroext})
    %8 = fir.call %arg3(%7) : (i32) -> i32
    %9 = fir.cmpc "une", %arg4, %arg4 : complex<f32>
    %10 = fir.string_lit "text"(4) : !fir.char<1,4>
    %11 = fir.string_lit [158, 2345](2) : !fir.char<2,2>
    %12 = fir.type_desc !fir.type<pair<{a:i32,b:!fir.array<2x3x!fir.char<1,4>>}>>
    %13 = fir.pack_array %arg5 stack innermost constraints {max_size = 100 : ui64, min_stride = 8 : ui64} heuristics <loop_only> : (!fir.box<!fir.array<?x?xf32>>) -> !fir.box<!fir.array<?x?xf32>>
    %14 = fir.if %arg2 weights([1, 3]) -> (i32) {
      fir.result %6 : i32
    } else {
      fir.result %7 : i32
    }
    %15:2 = fir.do_loop %arg10 = %arg0 to %arg0 step %arg0 iter_args(%arg11 = %arg1) -> (index, i32) {
      fir.result %arg10, %arg11 : index, i32
    }
    %16 = fir.do_loop %arg10 = %arg0 to %arg0 step %arg0 -> index {
      fir.result %arg10 : index
    }
    fir.do_loop %arg10 = %arg0 to %arg0 step %arg0 unordered reduce(#fir.reduce_attr<add> -> %arg7 : !fir.ref<i32, volatile>) attributes {note} {
      fir.result
    }
    %17:2 = fir.iterate_while (%arg10 = %arg0 to %arg0 step %arg0) and (%arg11 = %arg2) iter_args(%arg12 = %arg1) -> (i32) {
      fir.result %arg11, %arg12 : i1, i32
    }
    %18:2 = fir.iterate_while (%arg10 = %arg0 to %arg0 step %arg0) and (%arg11 = %arg2) -> (index, i1) {
      fir.result %arg10, %arg11 : index, i1
    }
    fir.select_case %arg1 : i32 [#fir.point, %6, ^bb1(%7 : i32), #fir.interval, %6, %7, ^bb2, unit, ^bb1(%arg1 : i32)]
  ^bb1(%19: i32):  // 3 preds: ^bb0, ^bb0, ^bb1
    fir.select %19 : i32 [1, ^bb1(%6 : i32), unit, ^bb2]
  ^bb2:  // 2 preds: ^bb0, ^bb1
    fir.select_rank %arg1 : i32 [1, ^bb3, -1, ^bb3, unit, ^bb3]
  ^bb3:  // 3 preds: ^bb2, ^bb2, ^bb2
    fir.unreachable
  }
}
