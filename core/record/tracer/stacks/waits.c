#include "core/record/tracer/stacks/waits.h"

#include "core/record/tracer/stacks/idle.h"
#include "core/record/tracer/stacks/peek.h"
#include "core/record/tracer/stacks/program.h"

#include <string.h>

enum { PART_PLACES = 1024, PROCESSES_READ_AT_ONCE = 32, PLACES_VERIFIED_AT_ONCE = 8192 };

/* Processes fill the table from its start, so most parts are empty and are looked at in one of so many
 * rounds. */
enum { ROUNDS_PER_EMPTY_PART = 16 };

enum { IDLE_PLACES = 512, IDLE_REMEMBERED_NS = 1000 * 1000 * 1000 };

typedef struct {
  int64_t seen_ns;
  bool is_empty;
} Part;

static struct {
  ErlNifEnv *env;
  const volatile uintptr_t *table; /* The VM never frees or moves it. */
  size_t n_places;
  Part *parts;
  size_t n_parts;
  size_t next_part;
  uint64_t rounds;
  int64_t round_started_ns;
  int64_t skipped_ns;
  /* Hashes of where idle processes wait and how deep their stacks are. Others like them need not be read. */
  uint32_t idle[IDLE_PLACES];
  int64_t idle_since_ns;
  uintptr_t words[PROCESSES_READ_AT_ONCE * MOST_PROCESS_WORDS];
  ProcessCopy process;
  Frames frames;
} sweep;

typedef struct {
  uint64_t limit;
  uintptr_t known;
} Wanted;

static bool is_table_with(uintptr_t table, const Wanted *wanted) {
  _Static_assert(sizeof sweep.words >= PLACES_VERIFIED_AT_ONCE * sizeof(uintptr_t), "It is the buffer here.");
  bool has_known = false;
  for (uint64_t first = 0; first < wanted->limit; first += PLACES_VERIFIED_AT_ONCE) {
    uint64_t count =
        wanted->limit - first < PLACES_VERIFIED_AT_ONCE ? wanted->limit - first : PLACES_VERIFIED_AT_ONCE;
    if (!peek(table + first * sizeof(uintptr_t), sweep.words, count * sizeof(uintptr_t)))
      return false;
    for (uint64_t i = 0; i < count; i++)
      has_known |= sweep.words[i] == wanted->known;
  }
  return has_known;
}

/* The VM keeps the table's address two words before its size, and a cache line holds its first place. */
static bool find_table(const uintptr_t *words, size_t count, void *data) {
  const Wanted *wanted = data;
  for (size_t i = 0; i + 2 < count; i++) {
    if ((uint32_t)words[i + 2] == wanted->limit && words[i] && words[i] % 64 == 0 &&
        is_table_with(words[i], wanted)) {
      sweep.table = (const volatile uintptr_t *)words[i]; /* NOLINT(performance-no-int-to-ptr) */
      return true;
    }
  }
  return false;
}

bool waits_start(ErlNifEnv *env, uint64_t limit, uintptr_t known) {
  sweep.env = env;
  sweep.n_places = limit;
  sweep.n_parts = (limit + PART_PLACES - 1) / PART_PLACES;
  return program_search_data(find_table, &(Wanted){limit, known}) &&
         (sweep.parts = table_new(sweep.n_parts * sizeof *sweep.parts));
}

void waits_release(void) {
  table_free(sweep.parts, sweep.n_parts * sizeof *sweep.parts);
  memset(&sweep, 0, sizeof sweep);
}

void waits_skip(int64_t now_ns) {
  sweep.skipped_ns = now_ns;
}

static void see_process(uintptr_t address, const uintptr_t *words, int64_t weight_ns, WaitFunc take) {
  ProcessCopy *process = &sweep.process;
  if (!copy_fields(process, words) ||
      process->state & (STATE_RUNNING | STATE_RUNNING_SYSTEM_TASK | STATE_EXITING))
    return;
  bool is_dirty = process->state & STATE_RUNNING_DIRTY;
  bool is_waiting = !(process->state & (STATE_ACTIVE | STATE_SUSPENDED)) && !is_dirty;
  uint32_t place = mix(mix(0, process->resume), process->end - process->top);
  if ((is_waiting && sweep.idle[place % IDLE_PLACES] == place) ||
      (is_dirty && signals_is_on_dirty_cpu(address)))
    return;
  process->current_address = is_waiting ? 0 : process->current_address;
  copy_stack(process, process->top);
  if (!frames_of_stopped(&sweep.frames, process))
    return;
  bool is_queued = !is_waiting && !is_dirty && !(process->state & STATE_SUSPENDED);
  if (is_waiting && idle_is_in_own_loop(sweep.env, &sweep.frames))
    sweep.idle[place % IDLE_PLACES] = place;
  else if (sweep.frames.count > 0)
    take(process->pid, is_queued ? atoms.queued : atoms.blocked, weight_ns, &sweep.frames);
}

static void see_processes(const struct iovec *ranges, size_t count, int64_t weight_ns, WaitFunc take) {
  size_t bytes = stack_layout.words * sizeof(uintptr_t);
  for (size_t first = 0; first < count; first++) {
    size_t whole = peek_ranges(ranges + first, count - first, sweep.words, (count - first) * bytes) / bytes;
    for (size_t i = 0; i < whole; i++, first++)
      see_process((uintptr_t)ranges[first].iov_base, sweep.words + i * stack_layout.words, weight_ns, take);
  }
}

/* Gives whether it has any process. */
static bool see_part(size_t index, int64_t weight_ns, WaitFunc take) {
  struct iovec ranges[PROCESSES_READ_AT_ONCE];
  size_t count = 0;
  size_t end = (index + 1) * PART_PLACES < sweep.n_places ? (index + 1) * PART_PLACES : sweep.n_places;
  bool has_any = false;
  for (size_t place = index * PART_PLACES; place < end; place++) {
    uintptr_t address = sweep.table[place];
    if (!address)
      continue;
    has_any = true;
    ranges[count++] = peek_range(address, stack_layout.words * sizeof(uintptr_t));
    if (count == PROCESSES_READ_AT_ONCE) {
      see_processes(ranges, count, weight_ns, take);
      count = 0;
    }
  }
  see_processes(ranges, count, weight_ns, take);
  return has_any;
}

static bool is_due(size_t index) {
  return !sweep.parts[index].is_empty || !sweep.parts[(index + sweep.n_parts - 1) % sweep.n_parts].is_empty ||
         (index + sweep.rounds) % ROUNDS_PER_EMPTY_PART == 0;
}

bool waits_step(int64_t now_ns, int64_t round_ns, WaitFunc take) {
  if (!sweep.parts || (sweep.next_part == 0 && now_ns - sweep.round_started_ns < round_ns))
    return false;
  if (sweep.next_part == 0) {
    sweep.round_started_ns = now_ns;
    sweep.rounds++;
  }
  if (now_ns - sweep.idle_since_ns > IDLE_REMEMBERED_NS) {
    memset(sweep.idle, 0, sizeof sweep.idle);
    sweep.idle_since_ns = now_ns;
  }
  for (bool has_looked = false; !has_looked && sweep.next_part < sweep.n_parts; sweep.next_part++) {
    Part *part = &sweep.parts[sweep.next_part];
    if ((has_looked = is_due(sweep.next_part))) {
      int64_t since_ns = part->seen_ns > sweep.skipped_ns ? part->seen_ns : sweep.skipped_ns;
      part->is_empty = !see_part(sweep.next_part, now_ns - since_ns, take);
    }
    part->seen_ns = now_ns;
  }
  sweep.next_part = sweep.next_part < sweep.n_parts ? sweep.next_part : 0;
  return true;
}
