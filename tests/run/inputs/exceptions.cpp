// The interpreter's suite compiles this at each level and compares with a native run.
extern "C" int printf(const char *, ...);

struct Base { int code; ~Base() { printf("~%d\n", code); } };
struct Derived : Base {};

static void fail(int kind) {
  Base local{kind};
  if (kind == 0) throw 7;
  try {
    throw Derived{{kind * 10}};
  } catch (...) {
    if (kind == 1) throw;
  }
}

int main() {
  for (int kind = 0; kind < 3; kind++) try {
    fail(kind);
  } catch (const Base &error) {
    printf("base %d\n", error.code);
  } catch (int number) {
    printf("int %d\n", number);
  }
}
