// Calls three versions of a kernel in turn, and prints the least processor time of each. It fails if the tiled one
// leaves other bits than the plain one.
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { N = 250, TURNS = 9 };
typedef double Matrix[N][N];
typedef void Kernel(Matrix a, Matrix b, Matrix c);
Kernel plain, tiled, polly;

static _Alignas(64) Matrix arrays[3], expected[3];

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

// A heavy diagonal keeps the solvers' numbers finite.
static void fill(void) {
  for (int array = 0; array < 3; array++)
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++) arrays[array][i][j] = (i * 7 + j * 13 + array) % 97 / 97.0 + (i == j ? 2 * N : 1);
}

int main(void) {
  Kernel *kernels[] = {plain, tiled, polly};
  double least[3];
  for (int turn = 0; turn < TURNS; turn++)
    for (int version = 0; version < 3; version++) {
      fill();
      double start = now();
      kernels[version](arrays[0], arrays[1], arrays[2]);
      double time = now() - start;
      if (turn == 0 || time < least[version]) least[version] = time;
      if (kernels[version] == plain) memcpy(expected, arrays, sizeof arrays);
      if (kernels[version] == tiled && memcmp(expected, arrays, sizeof arrays) != 0) return 1;
    }
  for (int version = 0; version < 3; version++) printf("%.9f\n", least[version]);
}
