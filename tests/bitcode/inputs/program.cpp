// Prints "55 caught 7". It has a computed goto, exceptions, a virtual call and copies of structs.
extern "C" int printf(const char *, ...);

struct State {
  int total, next;
  char padding[5];
};

static int interpret(const unsigned char *code, int *shared, bool is_shared) {
  static void *const handlers[] = {&&add, &&again, &&halt};
  State state = {0, 1, {}};
  int own = 0;
  *(is_shared ? shared : &own) = 10;
  int pc = 0;
  goto *handlers[code[pc]];
add: {
  State copy = state;
  copy.total += copy.next++;
  state = copy;
  goto *handlers[code[++pc]];
}
again:
  pc = state.next <= own ? 0 : pc + 1;
  goto *handlers[code[pc]];
halt:
  return state.total;
}

struct Thrower {
  virtual void run(int value) const { throw value; }
};

int main() {
  const unsigned char code[] = {0, 1, 2};
  int shared = 0;
  printf("%d", interpret(code, &shared, false));
  try {
    const Thrower &thrower = Thrower();
    thrower.run(7);
  } catch (int value) {
    printf(" caught %d\n", value);
  }
}
