/* What a module that is loaded into a process is linked with. Each call records what it
   allocates, and a failure jumps back to the start of the call and does not abort. */
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct inreg_call {
  const char *failure;
  bool is_out_of_memory;
  void **allocations;
  size_t count, capacity;
};

typedef void (*entry)(void);

/* The call that this thread is in, if any, and where that started. */
static _Thread_local struct inreg_call *call;
static _Thread_local jmp_buf *start;

_Noreturn void inreg_fail(const char *message) {
  if (!call) abort();
  call->failure = message;
  _longjmp(*start, 1);
}

static void *record(void *allocation) {
  if (!call) return allocation;
  if (allocation && call->count == call->capacity) {
    void **grown = realloc(call->allocations, (2 * call->capacity + 16) * sizeof(void *));
    if (grown) {
      call->allocations = grown;
      call->capacity = 2 * call->capacity + 16;
    }
  }
  if (!allocation || call->count == call->capacity) {
    free(allocation);
    call->is_out_of_memory = true;
    _longjmp(*start, 1);
  }
  return call->allocations[call->count++] = allocation;
}

/* The latest allocations are usually the first to go. */
static void forget(void *allocation) {
  for (size_t index = call ? call->count : 0; index > 0; index--) {
    if (call->allocations[index - 1] == allocation) {
      call->allocations[index - 1] = call->allocations[--call->count];
      return;
    }
  }
}

void *inreg_malloc(size_t size) { return record(malloc(size ? size : 1)); }

void *inreg_aligned_alloc(size_t alignment, size_t size) {
  return record(aligned_alloc(alignment, size ? size : alignment));
}

void *inreg_realloc(void *old, size_t size) {
  forget(old);
  return record(realloc(old, size ? size : 1));
}

void inreg_free(void *allocation) {
  forget(allocation);
  free(allocation);
}

void inreg_guarded_call(struct inreg_call *own, void (*adapter)(entry, uint64_t *, uint64_t *),
                        entry function, uint64_t *arguments, uint64_t *results) {
  jmp_buf here;
  call = own;
  start = &here;
  if (!_setjmp(here)) adapter(function, arguments, results);
  call = NULL;
}

/* A float travels in a word as the bits of a double. */
static inline double to_float(uint64_t word) {
  double number;
  memcpy(&number, &word, sizeof number);
  return number;
}

static inline uint64_t from_float(double number) {
  uint64_t word;
  memcpy(&word, &number, sizeof word);
  return word;
}
