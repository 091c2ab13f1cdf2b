/* What the tracer reads of the VM's private structures, where the public interface has no answer or a costly
 * one. No offset is assumed: each is found by the self-test in self-test.c, on processes and terms whose
 * properties are known, and each reader here answers "unknown" for one that was not confirmed.
 *
 * Here a process is read only from a callback about that very process, while its scheduler holds its lock. */
#pragma once

#include "core/record/tracer/state.h"

typedef const uintptr_t *Process;

/* Words of an ErlNifEnv. */
enum { ENV_PROCESS = 1, ENV_HEAP_TOP = 2 };

/* Bits of a process's state. */
enum {
  STATE_PRIORITY_MASK = 3,
  STATE_PRIORITY_HIGH = 1,
  STATE_PRIORITY_NORMAL = 2,
  STATE_FREE = 1 << 10,
  STATE_EXITING = 1 << 11,
  STATE_ACTIVE = 1 << 13,
  STATE_RUNNING = 1 << 15,
  STATE_SUSPENDED = 1 << 16,
  STATE_IN_GC = 1 << 17,
  STATE_RUNNING_SYSTEM_TASK = 1 << 21,
  STATE_DIRTY_MASK = 31 << 26, /* It is on a dirty scheduler, or bound for one. */
  STATE_RUNNING_DIRTY = 1 << 29,
};

typedef struct {
  uint32_t size_mask;
  uint32_t used_slots;
  uint32_t room;
  uint32_t split_position;
  uintptr_t count;
  Term slots[];
} Dictionary;

/* The keys that are looked for in dictionaries. The last three hold labels: OTP's, RabbitMQ's, and that of
 * Elixir's compiler. */
typedef enum { KEY_INITIAL_CALL, KEY_LABEL, KEY_PROCESS_NAME, KEY_COMPILED_FILE, N_KEYS } Key;

static inline Term key_atom(Key key) {
  return (const Term[N_KEYS]){atoms.initial_call_key, atoms.label_key, atoms.process_name,
                              atoms.elixir_compiler_file}[key];
}

/* As a dictionary grows, a key's slot stays the same modulo this. */
enum { SLOT_STRIDE = 8 };

/* How a binary holds its size, after its header. */
typedef enum { SIZE_UNKNOWN, SIZE_IN_BYTES, SIZE_IN_BITS, SIZE_AS_BIT_RANGE, N_SIZE_RULES } SizeRule;
enum { HEADER_TAGS = 64 };

/* An offset of 0 was not confirmed. */
typedef struct {
  bool has_process;
  unsigned state;    /* in 32-bit words */
  unsigned heap_top; /* the rest in words */
  unsigned heap;     /* The heap's end follows it. */
  unsigned old_top;  /* The old heap's start follows it. */
  unsigned dictionary;
  uint8_t first_slots[N_KEYS]; /* one more than each key's slot modulo the stride */
  uint8_t size_rules[HEADER_TAGS];
  uintptr_t literals;
  uintptr_t literal_bytes;
} Layout;

extern Layout layout;

static inline const uintptr_t *words_of(Term boxed) {
  return (const uintptr_t *)(boxed & ~(Term)7); /* NOLINT(performance-no-int-to-ptr) */
}

/* The process that a callback runs in, if that is `pid`. Otherwise NULL. */
static inline Process layout_process(ErlNifEnv *env, Term pid) {
  Process process = layout.has_process ? ((const Process *)env)[ENV_PROCESS] : NULL;
  return process && process[0] == pid ? process : NULL;
}

static inline bool layout_state(Process process, uint32_t *state) {
  if (process && layout.state)
    *state = ((const volatile uint32_t *)process)[layout.state];
  return process && layout.state;
}

/* Constants and persistent terms, which a send does not copy. */
static inline bool layout_is_literal(Term pointer) {
  return pointer - layout.literals < layout.literal_bytes;
}

/* The words in use on both heaps, or -1. */
int64_t layout_heap_words(Process process);

/* False if the dictionary cannot be read, or is too large to search. A key that is not there gives 0. */
bool layout_look_up(ErlNifEnv *env, Process process, Key key, Term *value);

uint64_t layout_size_by_rule(const uintptr_t *words, SizeRule rule);

/* enif_inspect_binary() would tell too, but it copies a binary that starts within a byte. */
bool layout_binary_size(Term binary, uint64_t *size);
