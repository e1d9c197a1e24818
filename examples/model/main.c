// Runs the network of model.mlir on a batch of four.
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

int main(void) {
  float pairs[4][2] = {{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  inreg_memref_2d_float input = {pairs[0], pairs[0], 0, {4, 2}, {2, 1}};
  inreg_memref_2d_float output;
  _mlir_ciface_forward(&output, &input);

  int wrong = 0;
  for (int i = 0; i < 4; i++) {
    float result = output.aligned[output.offset + i];
    printf("%g xor %g = %g\n", pairs[i][0], pairs[i][1], result);
    wrong += result != (pairs[i][0] != pairs[i][1]);
  }
  free(output.allocated);
  return wrong;
}
