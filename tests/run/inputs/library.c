// The source of ../library.ll. The interpreter's suite also compiles it at each level and compares with a native run.
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static jmp_buf back;
static struct node { const char *name; struct node *next; } ring[2] = {{"first", &ring[1]}, {"second", &ring[0]}};

static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static void farewell(void) { puts("at exit"); }
__attribute__((constructor)) static void greet(void) { puts("before main"); }

static void report(const char *format, ...) {
  char text[16];
  va_list list;
  va_start(list, format);
  int first = va_arg(list, int);
  int length = vsnprintf(text, sizeof text, format, list);
  va_end(list);
  printf("%d [%s] %d\n", first, text, length);
}

int main(int argc, char **argv) {
  atexit(farewell);
  printf("[%5d|%-5d|%05d|%+.3d|%#x|%#o|%hhu|%lld|%c|%.3s|%*s]\n", 42, 42, -42, 7, 255, 8, 257, -1ll << 40, 'x', "abcdef", -4, "z");
  printf("[%f|%.0f|%8.2e|%g|%g|%#g|%G|%.10g|%f]\n", 1.5, 2.5, 12345.678, 100000.0, 1e6, 2.0, 1e-5, 0.1, -HUGE_VAL);
  report("%s and %.1f, cut short", argc, "text", 2.25);
  int *numbers = calloc(3, sizeof(int));
  numbers = realloc(numbers, 5 * sizeof(int));
  for (int i = 1; i < 5; i++) numbers[i] = rand() % 1000;
  qsort(numbers, 5, sizeof(int), compare);
  printf("%d %d %d %d %d\n", numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]);
  free(numbers);
  char text[32], *end;
  strcat(strcpy(text, ring[argc].next->name), " -0x1f 2.5e1x");
  long number = strtol(strchr(text, ' '), &end, 0);
  double real = strtod(end, &end);
  printf("%ld %g %s %zu %.6f %.3Lf\n", number, real, end, strlen(text), pow(real, 0.25) + sinf(real), real / 8.0L);
  int again = setjmp(back);
  if (!again) longjmp(back, 3);
  fprintf(stderr, "jumped with %d\n", again);
  exit(0);
}
