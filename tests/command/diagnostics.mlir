// RUN: opt --split-input-file --verify-diagnostics %s
// RUN: opt --split-input-file --verify-diagnostics=only-expected --any-wording %s

func.func @met() {
  // expected-error @+1 {{is not defined}}
  return %z : i8
}

// -----

func.func @by_pattern() {
  return %z : i8
  // expected-error-re @above {{%{{[a-z]+}} is not}}
}

// -----

func.func @other_words() {
  // expected-error @below {{use of undeclared SSA value name}}
  return %z : i8
}

// -----

func.func @unexpected() {
  return %z : i8
}
