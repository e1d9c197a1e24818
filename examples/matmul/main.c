// Calls the kernel of kernel.mlir, and checks it against three loops.
#include <stdio.h>

#include "kernel.h"

enum { M = 70, N = 45, K = 33 };
static float a[M * K], b[K * N], c[M * N];

int main(void) {
  for (int i = 0; i < M * K; i++) a[i] = i % 7 - 3;
  for (int i = 0; i < K * N; i++) b[i] = i % 11 - 5;
  for (int i = 0; i < M * N; i++) c[i] = -1;

  matmul(INREG_DENSE_2D(a, M, K), INREG_DENSE_2D(b, K, N), INREG_DENSE_2D(c, M, N));

  int right = 0;
  for (int i = 0; i < M; i++)
    for (int j = 0; j < N; j++) {
      float sum = 0;
      for (int k = 0; k < K; k++) sum += a[i * K + k] * b[k * N + j];
      right += c[i * N + j] == sum;
    }
  printf("%d of %d elements are right\n", right, M * N);
  return right != M * N;
}
