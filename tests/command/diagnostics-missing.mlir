// RUN: opt --verify-diagnostics --any-wording %s
func.func @valid() {
  return // expected-error {{anything}}
}
