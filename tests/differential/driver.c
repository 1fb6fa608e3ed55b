// Calls each program with each pair of inputs, and prints `program line size` for each launch. It is both C and C++.
// Statics carry over from call to call, as they may for any function with no caller in sight.

#include <limits.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

#define COUNT(array) (sizeof array / sizeof *array)

static const int inputs[] = {0, 1, 2, 3, 7, 31, 32, 33, 100, 255, 256, 257, 1000, 1024, 4097, 100000};
static unsigned running;

static void launched(int line, long long size) {
  // No device runs a group that is empty or negative.
  if (size > 0 && size <= UINT_MAX) printf("%u %d %lld\n", running, line, size);
}

#ifdef __cplusplus
#include "library.h"

// The C++ programs cannot overflow, so a trap is a fault of the generator and ends the test.
static void call(void (*program)(int, int), int n, int m) {
  program(n, m);
  lib::forget();
}
#else
static sigjmp_buf after_call;

static void skip(int signal) { siglongjmp(after_call, signal); }

// A run that would overflow a signed type traps first, and is left out.
static void call(void (*program)(int, int), int n, int m) {
  signal(SIGILL, skip);
  signal(SIGTRAP, skip);
  if (!sigsetjmp(after_call, 1)) program(n, m);
}
#endif

#include "programs.inc"

int main(void) {
  for (running = 0; running < COUNT(programs); running++)
    for (unsigned n = 0; n < COUNT(inputs); n++)
      for (unsigned m = 0; m < COUNT(inputs); m++) call(programs[running], inputs[n], inputs[m]);
}
