// The rarer functions of libm, and SSE2's intrinsics. The interpreter's suite compares this with a native run.
#define _GNU_SOURCE
#include <math.h>
#include <stdio.h>

static volatile double samples[] = {40.5, -0.375, 3.0};

static void functions(double x, double y) {
  double sine, cosine, whole;
  int quotient, sign, exponent;
  sincos(x, &sine, &cosine);
  double rest = remquo(x, y, &quotient), logarithm = lgamma_r(x, &sign), fraction = frexp(x, &exponent), part = modf(x, &whole);
  printf("%.9g %.9g %.9g %d %.9g %d %g %d %g %g\n", sine, cosine, rest, quotient, logarithm, sign, fraction, exponent, part, whole);
  printf("%g %g %d %.17g %.9g %g %g\n", logb(x), logbf(0 * x), ilogb(x), nextafter(x, y), nextafterf(x, y), scalbln(x, 3), drem(x, y));
  printf("%.9g %.9g %.9g %.9g %.9g %.9g\n", j0(x), j1(x), jn(2, x), y0(fabs(x)), y1(fabs(x)), yn(2, fabs(x)));
}

#ifdef __SSE2__
#include <emmintrin.h>

static volatile __m128i lanes[] = {{0x80007FFF1234FF00, 0xFEDC00017F80A55A}, {0x8000800000FF0100, 0x0123FFFF80014321}};
static volatile __m128 reals[] = {{2.5f, -3.5f, 3e9f, NAN}, {-0.0f, 7.0f, NAN, 1.0f}};
static volatile int counts[] = {3, 16, 70};

static void show(__m128i vector) { printf("%016llx %016llx\n", vector[0], vector[1]); }

static void intrinsics(int turn) {
  __m128i a = lanes[turn % 2], b = lanes[1], count = _mm_cvtsi32_si128(counts[turn]);
  __m128 x = reals[turn % 2], y = reals[1 - turn % 2];
  int by = counts[turn];
  __m128i results[] = {
      _mm_slli_epi16(a, by), _mm_srli_epi32(a, by), _mm_srai_epi16(a, by), _mm_sll_epi64(a, count), _mm_sra_epi32(a, count),
      _mm_packs_epi32(a, b), _mm_packs_epi16(a, b), _mm_packus_epi16(a, b), _mm_mulhi_epi16(a, b), _mm_mulhi_epu16(a, b),
      _mm_madd_epi16(a, b), _mm_avg_epu8(a, b), _mm_avg_epu16(a, b), _mm_sad_epu8(a, b), _mm_cvtps_epi32(x), _mm_cvttps_epi32(x),
      (__m128i)_mm_min_ps(x, y), (__m128i)_mm_max_ps(x, y), _mm_cvtsi32_si128(_mm_cvtss_si32(x)),
  };
  for (unsigned at = 0; at < sizeof results / sizeof *results; at++) show(results[at]);
}
#else
static void intrinsics(int turn) {}
#endif

int main(void) {
  for (int turn = 0; turn < 3; turn++) {
    functions(samples[turn], samples[(turn + 1) % 3]);
    intrinsics(turn);
  }
}
