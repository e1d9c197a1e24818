#define INREG_HAS_SME_DEFINED
#if defined(__aarch64__) && defined(__APPLE__)
#include <sys/sysctl.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif
// Whether this processor has SME (version 1) or SME2 (version 2). Any processor may ask.
static inline bool inreg_has_sme(int version) {
#if defined(__aarch64__) && defined(__APPLE__)
  int has = 0;
  size_t size = sizeof has;
  sysctlbyname(version > 1 ? "hw.optional.arm.FEAT_SME2" : "hw.optional.arm.FEAT_SME", &has, &size, 0, 0);
  return has != 0;
#elif defined(__aarch64__) && defined(__linux__)
  return (getauxval(AT_HWCAP2) >> (version > 1 ? 37 : 23) & 1) != 0;
#else
  return (void)version, false;
#endif
}
