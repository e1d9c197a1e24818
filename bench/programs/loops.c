// Loops and nothing else, for racing interpreters: a matrix product, a sieve, a sort and a hash.
int printf(const char *, ...);

enum { SIDE = 64, LIMIT = 200000, COUNT = 700 };

static double a[SIDE][SIDE], b[SIDE][SIDE], c[SIDE][SIDE];
static char is_composite[LIMIT];
static unsigned numbers[COUNT];

int main(void) {
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++) a[i][j] = i + j, b[i][j] = i - 2 * j;
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++)
      for (int k = 0; k < SIDE; k++) c[i][j] += a[i][k] * b[k][j];

  int primes = 0;
  for (int n = 2; n < LIMIT; n++) {
    if (is_composite[n]) continue;
    primes++;
    for (int multiple = 2 * n; multiple < LIMIT; multiple += n) is_composite[multiple] = 1;
  }

  unsigned state = 1, hash = 0;
  for (int i = 0; i < COUNT; i++) {
    state = state * 1664525 + 1013904223;
    int place = i;
    for (; place > 0 && numbers[place - 1] > state; place--) numbers[place] = numbers[place - 1];
    numbers[place] = state;
  }
  for (int i = 0; i < 300 * COUNT; i++) hash = hash * 33 ^ numbers[i % COUNT];

  printf("%d %d %u\n", (int)c[SIDE - 1][SIDE - 2], primes, hash);
  return 0;
}
