// ERROR: 'func.func' op has no body, so it must be 'private' or 'nested'
func.func @f(i32)

// -----

// ERROR: 'func.func' op needs a dialect's prefix on the argument attribute 'readonly'
func.func private @f(i32 {readonly})

// -----

// ERROR: either all of a function's arguments have names, or none
func.func private @f(%a: i32, i32)

// -----

// ERROR: 'func.func' op needs its region to take (i32), not ()
func.func @f(i32) {
  return
}

// -----

// ERROR: a function's body cannot be empty; a declaration has no braces
func.func private @f() {}

// -----

// ERROR: the attribute 'sym_name' is given twice
func.func private @f() attributes {sym_name = "g"}

// -----

// ERROR: 'func.func' op has 0 argument(s), but 1 dictionaries in 'arg_attrs'
"func.func"() <{sym_name = "f", sym_visibility = "private", function_type = () -> (), arg_attrs = [{}]}> ({}) : () -> ()

// -----

// ERROR: 'func.func' op needs its region to take (i32), not ()
"func.func"() <{sym_name = "f", function_type = (i32) -> ()}> ({
  func.return
}) : () -> ()

// -----

func.func @f() -> i32 {
  // ERROR: 'func.return' op needs to return its function's (i32), not ()
  return
}

// -----

func.func @f() {
  // ERROR: 'func.call' op refers to @g, which is not a function of this module
  call @g() : () -> ()
  return
}

// -----

func.func @f(%a: i32) {
  // ERROR: 'func.call' op needs the callee's arguments (i32), not ()
  call @f() : () -> ()
  return
}

// -----

func.func @f() {
  // ERROR: 'func.call' op needs the callee's results (), not (i32)
  %0 = call @f() : () -> i32
  return
}

// -----

func.func @f() {
  // ERROR: 'func.constant' op needs the function's type () -> (), not (i32) -> ()
  %0 = constant @f : (i32) -> ()
  return
}

// -----

func.func @f(%g: (i32) -> ()) {
  // ERROR: 'func.call_indirect' op needs the callee's arguments (i32), not ()
  "func.call_indirect"(%g) : ((i32) -> ()) -> ()
  return
}

// -----

func.func @f() {
  call @g() : () -> ()
  return
}
// ERROR: 'func.func' op attribute 'function_type' must be type(function), not i32
"func.func"() <{sym_name = "g", function_type = i32}> ({}) : () -> ()

// -----

// ERROR: 'builtin.module' op needs a dialect's prefix on its attribute 'plain'
module attributes {plain} {}
