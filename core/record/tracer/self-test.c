/* Nothing here is known to be a valid pointer, so memory is read through a pipe, which fails where a load
 * would fault. An offset is confirmed only if it is the single one that fits every observation. */
#include "core/record/tracer/self-test.h"

#include "core/record/tracer/kind.h"
#include "core/record/tracer/layout.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
  MOST_WORDS = 256,
  FEWEST_STATES = 4,
  FEWEST_HEAPS = 2,
  SMALL_DICTIONARY_SLOTS = 64,
  CARRIER_ALIGNMENT = 256 << 10
};

typedef struct {
  uintptr_t process;
  unsigned n_words;
  unsigned states_seen;
  unsigned heaps_seen;
  /* The offsets that an observation has ruled out. */
  bool is_not_state[2 * MOST_WORDS];
  bool is_not_heap[MOST_WORDS];
  bool is_not_old_top[MOST_WORDS];
  uint8_t first_slots[N_KEYS]; /* in the last dictionary */
  Layout found;
} Trial;

static Trial trial;

/* The kernel does the reading, so a bad address gives an error and no fault. */
static bool peek(uintptr_t address, void *copy, size_t size) {
  int ends[2];
  bool is_piped = pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0;
  bool is_read = is_piped && syscall(SYS_write, ends[1], address, size) == (long)size &&
                 read(ends[0], copy, size) == (ssize_t)size;
  for (int i = 0; is_piped && i < 2; i++)
    close(ends[i]);
  return is_read;
}

static bool peek_process(uintptr_t words[MOST_WORDS]) {
  memset(words, 0, MOST_WORDS * sizeof *words);
  return trial.process && peek(trial.process, words, trial.n_words * sizeof *words);
}

static bool is_named(ErlNifEnv *env, Term term, const char *name) {
  return term == enif_make_atom(env, name);
}

/* The environment names its process, whose first word is its pid, and both know the top of its heap. */
static void begin(ErlNifEnv *env, const Term *data) {
  uintptr_t own[ENV_HEAP_TOP + 1];
  uintptr_t words[MOST_WORDS];
  ErlNifPid self;
  trial = (Trial){.n_words = (unsigned)(number_of(env, data[0]) / sizeof(Term))};
  if (sizeof(Term) != 8 || trial.n_words > MOST_WORDS || !enif_self(env, &self) ||
      !peek((uintptr_t)env, own, sizeof own))
    return;
  trial.process = own[ENV_PROCESS];
  trial.found.has_process = peek_process(words) && words[0] == enif_make_pid(env, &self);
  trial.process = trial.found.has_process ? trial.process : 0;
  for (unsigned i = trial.n_words; trial.process && i-- > 1;)
    trial.found.heap_top = words[i] == own[ENV_HEAP_TOP] ? i : trial.found.heap_top;
}

static void see_state(ErlNifEnv *env, const Term *data) {
  union {
    uintptr_t words[MOST_WORDS];
    uint32_t halves[2 * MOST_WORDS];
  } process;
  uint32_t mask = STATE_PRIORITY_MASK | STATE_ACTIVE | STATE_RUNNING | STATE_SUSPENDED;
  uint32_t expected = (is_named(env, data[0], "running") ? STATE_ACTIVE | STATE_RUNNING : 0) |
                      (is_named(env, data[0], "suspended") ? STATE_SUSPENDED : 0) |
                      (is_named(env, data[1], "true") ? STATE_PRIORITY_HIGH : STATE_PRIORITY_NORMAL);
  peek_process(process.words);
  for (unsigned i = 0; i < 2 * MOST_WORDS; i++)
    trial.is_not_state[i] |= (process.halves[i] & mask) != expected;
  trial.states_seen++;
}

static void see_heaps(ErlNifEnv *env, const Term *data) {
  uintptr_t words[MOST_WORDS + 1] = {0};
  uint64_t old_words = number_of(env, data[1]);
  peek_process(words);
  uintptr_t top = words[trial.found.heap_top];
  for (unsigned i = 0; i < MOST_WORDS; i++) {
    trial.is_not_heap[i] |= top - words[i] != number_of(env, data[0]) * sizeof(Term) || words[i + 1] < top;
    trial.is_not_old_top[i] |= old_words == 0 || words[i] - words[i + 1] != old_words * sizeof(Term);
  }
  trial.heaps_seen++;
}

static bool is_pair_for(Term term, Term key) {
  Term pair[3];
  return (term & PRIMARY_MASK) == PRIMARY_BOXED && peek((uintptr_t)words_of(term), pair, sizeof pair) &&
         pair[1] == key;
}

static bool holds_key(Term slot, Term key) {
  enum { PRIMARY_LIST = 1, LONGEST_BUCKET = 16 };
  Term cell[2] = {0, slot};
  for (int i = 0; i < LONGEST_BUCKET && (cell[1] & PRIMARY_MASK) == PRIMARY_LIST; i++)
    if (!peek((uintptr_t)words_of(cell[1]), cell, sizeof cell) || is_pair_for(cell[0], key))
      return is_pair_for(cell[0], key);
  return is_pair_for(slot, key);
}

/* One more than the key's slot; 0 unless that is a small dictionary with so many entries. */
static unsigned find_slot(uintptr_t address, Term key, uint64_t count) {
  Dictionary head;
  Term slots[SMALL_DICTIONARY_SLOTS];
  if (!peek(address, &head, sizeof head) || head.count != count || head.used_slots > head.room ||
      head.used_slots > SMALL_DICTIONARY_SLOTS ||
      !peek(address + sizeof head, slots, head.used_slots * sizeof *slots))
    return 0;
  for (uint32_t i = 0; i < head.used_slots; i++)
    if (holds_key(slots[i], key))
      return i + 1;
  return 0;
}

/* The only offset that has not been ruled out, or 0. */
static unsigned sole_offset(const bool *is_ruled_out, unsigned count) {
  unsigned found = 0;
  for (unsigned i = 1; i < count; i++) {
    if (!is_ruled_out[i] && found)
      return 0;
    found = is_ruled_out[i] ? found : i;
  }
  return found;
}

static void see_dictionary(ErlNifEnv *env, const Term *data) {
  uintptr_t words[MOST_WORDS];
  bool is_ruled_out[MOST_WORDS];
  peek_process(words);
  for (unsigned i = 0; i < MOST_WORDS; i++)
    is_ruled_out[i] = !words[i] || !find_slot(words[i], data[0], number_of(env, data[1]));
  trial.found.dictionary = sole_offset(is_ruled_out, MOST_WORDS);
}

/* A key's slot counts only if it is the same, modulo the stride, in dictionaries of two sizes. */
static void see_keys(ErlNifEnv *env, const Term *data) {
  uintptr_t words[MOST_WORDS];
  peek_process(words);
  for (Key key = 0; trial.found.dictionary && key < N_KEYS; key++) {
    unsigned slot = find_slot(words[trial.found.dictionary], key_atom(key), number_of(env, data[0]));
    uint8_t first = slot ? (uint8_t)((slot - 1) % SLOT_STRIDE + 1) : 0;
    trial.found.first_slots[key] = first == trial.first_slots[key] ? first : 0;
    trial.first_slots[key] = first;
  }
}

/* Each kind of binary has a tag of its own in its header. */
static void see_binaries(ErlNifEnv *env, const Term *data) {
  bool is_seen[HEADER_TAGS] = {0};
  bool is_ruled_out[HEADER_TAGS][N_SIZE_RULES] = {0};
  for (Term sample = 0, list = data[0]; enif_get_list_cell(env, list, &sample, &list);) {
    const Term *pair = elements_of(env, sample, 2);
    uintptr_t words[4];
    if (!pair || (pair[0] & PRIMARY_MASK) != PRIMARY_BOXED ||
        !peek((uintptr_t)words_of(pair[0]), words, sizeof words))
      return;
    is_seen[words[0] % HEADER_TAGS] = true;
    for (SizeRule rule = SIZE_IN_BYTES; rule < N_SIZE_RULES; rule++)
      is_ruled_out[words[0] % HEADER_TAGS][rule] |=
          layout_size_by_rule(words, rule) != (uint64_t)number_of(env, pair[1]);
  }
  for (unsigned tag = 0; tag < HEADER_TAGS; tag++)
    trial.found.size_rules[tag] =
        is_seen[tag] ? (uint8_t)sole_offset(is_ruled_out[tag], N_SIZE_RULES) : SIZE_UNKNOWN;
}

/* Literals have one range of addresses to themselves, and the VM makes its first ones at the start of that.
 */
static void see_literals(ErlNifEnv *env, const Term *data) {
  uintptr_t bytes = number_of(env, data[0]);
  uintptr_t start = data[1] & ~(uintptr_t)(CARRIER_ALIGNMENT - 1);
  for (Term other = 0, list = data[2]; enif_get_list_cell(env, list, &other, &list);)
    bytes = other - start < bytes ? bytes : 0;
  trial.found.literals = start;
  trial.found.literal_bytes = data[3] - start < bytes ? 0 : bytes;
}

static Term add_if(ErlNifEnv *env, bool is_confirmed, const char *name, Term list) {
  return is_confirmed ? enif_make_list_cell(env, enif_make_atom(env, name), list) : list;
}

static Term end(ErlNifEnv *env) {
  layout = trial.found.has_process ? trial.found : (Layout){0};
  if (layout.has_process && trial.states_seen >= FEWEST_STATES)
    layout.state = sole_offset(trial.is_not_state, 2 * MOST_WORDS);
  if (layout.heap_top && trial.heaps_seen >= FEWEST_HEAPS) {
    layout.heap = sole_offset(trial.is_not_heap, MOST_WORDS);
    layout.old_top = sole_offset(trial.is_not_old_top, MOST_WORDS);
  }
  bool has_sizes = false;
  for (unsigned tag = 0; tag < HEADER_TAGS; tag++)
    has_sizes |= layout.size_rules[tag] != SIZE_UNKNOWN;
  trial = (Trial){0};
  Term names = add_if(env, layout.state, "states", enif_make_list(env, 0));
  names = add_if(env, layout.heap && layout.old_top, "heaps", names);
  names = add_if(env, layout.dictionary, "dictionaries", names);
  return add_if(env, layout.literal_bytes, "literals", add_if(env, has_sizes, "binaries", names));
}

Term self_test_step(ErlNifEnv *env, int argc, const Term argv[]) {
  static const struct {
    const char *name;
    int n_data;
    void (*take)(ErlNifEnv *env, const Term *data);
  } steps[] = {{"begin", 1, begin},           {"state", 2, see_state},
               {"heaps", 2, see_heaps},       {"dictionary", 2, see_dictionary},
               {"binaries", 1, see_binaries}, {"literals", 4, see_literals},
               {"keys", 1, see_keys}};
  if (is_started)
    return enif_make_badarg(env);
  for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
    const Term *step = elements_of(env, argv[0], 1 + steps[i].n_data);
    if (step && is_named(env, step[0], steps[i].name)) {
      steps[i].take(env, step + 1);
      return atoms.ok;
    }
  }
  return end(env);
}
