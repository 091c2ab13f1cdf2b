#include "core/record/tracer/stacks/stack-test.h"

#include "core/record/tracer/stacks/code-map.h"
#include "core/record/tracer/stacks/frames.h"
#include "core/record/tracer/stacks/peek.h"

#include <string.h>

/* A thread's own variables lie just below its thread pointer, and those of pthread_getspecific() just above.
 */
enum { WORDS_BELOW_THREAD = 1024, WORDS_ABOVE_THREAD = 256, SCHEDULER_WORDS = 512 };

static struct {
  uintptr_t address;
  unsigned n_words;
  uintptr_t words[MOST_PROCESS_WORDS];
  StackLayout found;
} subject;

static bool read_subject(void) {
  return subject.address && peek(subject.address, subject.words, subject.n_words * sizeof(uintptr_t));
}

/* It points to the name of this very NIF. */
static unsigned find_current(ErlNifEnv *env) {
  for (unsigned i = 1; i < subject.n_words; i++) {
    Mfa name;
    if (subject.words[i] % sizeof(uintptr_t) == 0 && peek(subject.words[i], &name, sizeof name) &&
        name.module == enif_make_atom(env, "beamline_tracer") &&
        name.function == enif_make_atom(env, "test_stacks"))
      return i;
  }
  return 0;
}

static bool is_in_subject(uintptr_t word) {
  for (unsigned i = 1; i < subject.n_words; i++)
    if (subject.words[i] == word)
      return true;
  return false;
}

/* The thread and the process both point to their scheduler, which points back to the process. */
static bool find_scheduler(void) {
  static uintptr_t scheduler[SCHEDULER_WORDS];
  static uintptr_t own[WORDS_BELOW_THREAD + WORDS_ABOVE_THREAD];
  size_t n_own =
      peek_some(thread_pointer() - WORDS_BELOW_THREAD * sizeof *own, own, sizeof own) / sizeof *own;
  /* From the top down, since the thread's stack begins below its variables. */
  for (size_t slot = n_own; slot-- > 0;) {
    if (!own[slot] || own[slot] == subject.address || !is_in_subject(own[slot]))
      continue;
    size_t count = peek_some(own[slot], scheduler, sizeof scheduler) / sizeof *scheduler;
    for (unsigned i = 1; i < count; i++) {
      if (scheduler[i] == subject.address) {
        subject.found.scheduler_slot = ((intptr_t)slot - WORDS_BELOW_THREAD) * (intptr_t)sizeof *own;
        subject.found.running_process = i;
        return true;
      }
    }
  }
  return false;
}

static bool see_running(ErlNifEnv *env, Term bytes_term) {
  ErlNifPid self;
  unsigned bytes = 0;
  memset(&subject, 0, sizeof subject);
  peek_pid = getpid();
  if (!thread_pointer() || !layout.state || !layout.heap || !enif_self(env, &self) ||
      !enif_get_uint(env, bytes_term, &bytes) || bytes > sizeof subject.words)
    return false;
  subject.address = (uintptr_t)layout_process(env, enif_make_pid(env, &self));
  subject.n_words = bytes / sizeof(uintptr_t);
  if (!read_subject() || !signals_have_a_stack() || !code_map_start(env) || !find_scheduler())
    return false;
  subject.found.stack_top = layout.heap_top + 1;
  subject.found.current = find_current(env);
  subject.found.bottom = peek_word(subject.words[layout.heap + 1] - sizeof(uintptr_t));
  return subject.found.current && code_map_has(subject.found.bottom);
}

static unsigned larger(unsigned a, unsigned b) {
  return a > b ? a : b;
}

static bool see_waiting(Term function) {
  StackLayout *found = &subject.found;
  if (!found->bottom || !read_subject())
    return false;
  for (unsigned i = 1; i < subject.n_words; i++) {
    Mfa name;
    if (code_map_has(subject.words[i]) && code_map_find_function(subject.words[i], &name) &&
        name.function == function)
      found->resume = found->resume ? UINT32_MAX : i;
  }
  found->words = 1 + larger(larger(layout.state / 2, layout.heap + 1), larger(found->current, found->resume));
  if (found->resume && found->resume != UINT32_MAX)
    stack_layout = *found;
  return stack_layout.bottom != 0;
}

typedef struct {
  ErlNifEnv *env;
  Term list;
} Listing;

static void list_frames(const Sample *sample, void *data) {
  static Frames frames;
  Listing *listing = data;
  ErlNifEnv *env = listing->env;
  frames_of_sample(&frames, sample, false);
  bool is_unwound = unwind_to_jit(&sample->native).registers.rip != 0;
  for (unsigned i = is_unwound ? frames.count : 0; i-- > 0;)
    listing->list = enif_make_list_cell(env, frames.of[i].function, listing->list);
}

Term stack_test_step(ErlNifEnv *env, int argc, const Term argv[]) {
  const Term *step = elements_of(env, argv[0], 2);
  unsigned rate = 0;
  if (!is_started || !step)
    return enif_make_badarg(env);
  if (step[0] != enif_make_atom(env, "signal")) {
    bool is_confirmed =
        step[0] == enif_make_atom(env, "running") ? see_running(env, step[1]) : see_waiting(step[1]);
    return enif_make_atom(env, is_confirmed ? "true" : "false");
  }
  Listing listing = {env, enif_make_list(env, 0)};
  if (stack_layout.bottom && enif_get_uint(env, step[1], &rate) && signals_open(rate)) {
    signals_raise();
    signals_drain(list_frames, &listing);
  }
  return listing.list;
}
