func.func @f(%c: i1) {
  // ERROR: 'cf.cond_br' op needs 2 branch weights, but has 1
  cf.cond_br %c weights([1]), ^next, ^next
^next:
  return
}

// -----

func.func @f(%c: i1) {
  // ERROR: 'cf.cond_br' op needs a branch weight that is not zero
  cf.cond_br %c weights([0, 0]), ^next, ^next
^next:
  return
}

// -----

func.func @f(%a: i8) {
  // ERROR: expected 'default', found '1'
  cf.switch %a : i8, [1: ^next]
^next:
  return
}

// -----

func.func @f(%a: i8) {
  // ERROR: 'cf.switch' op needs 1 case value(s), but has 0
  "cf.switch"(%a)[^next, ^next] <{case_operand_segments = array<i32: 0>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (i8) -> ()
^next:
  return
}

// -----

func.func @f(%a: i8) {
  // ERROR: 'cf.switch' op needs case values of its flag's type i8, not i16
  "cf.switch"(%a)[^next, ^next] <{case_operand_segments = array<i32: 0>, case_values = dense<1> : vector<1xi16>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (i8) -> ()
^next:
  return
}

// -----

func.func @f(%a: i8) {
  // ERROR: 'cf.switch' op needs 1 case value(s), but has 4000000000000
  "cf.switch"(%a)[^next, ^next] <{case_operand_segments = array<i32: 0>, case_values = dense<1> : vector<4000000000000xi8>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (i8) -> ()
^next:
  return
}
