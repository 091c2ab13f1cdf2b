/* The NIF library of beamline_tracer.erl: loading it, and what the agent asks of it. */
#include "core/record/tracer/chosen.h"
#include "core/record/tracer/cost.h"
#include "core/record/tracer/events.h"
#include "core/record/tracer/existing.h"
#include "core/record/tracer/gate.h"
#include "core/record/tracer/labels.h"
#include "core/record/tracer/migrations.h"
#include "core/record/tracer/self-test.h"
#include "core/record/tracer/spans.h"
#include "core/record/tracer/stacks/sampler.h"
#include "core/record/tracer/stacks/stack-test.h"
#include "core/record/tracer/usage.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BYTES_DRAINED_AT_ONCE = 1 << 20 };

Atoms atoms;
Settings settings;

_Atomic bool is_started;

static bool is_shared;
static int64_t
    version; /* The agent's checksum of this library, by which it knows one that is still loaded. */

void *table_new(size_t bytes) {
  void *table = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return table == MAP_FAILED ? NULL : table;
}

void table_free(void *table, size_t bytes) {
  if (table)
    munmap(table, bytes);
}

void add_cookie(Term cookie) {
  static _Atomic unsigned added;
  if (is_listed(&settings.cookies, cookie))
    return;
  if (settings.cookies.count == 0)
    added = 0;
  unsigned place = added++;
  settings.cookies.atoms[place % MOST_LISTED] = cookie;
  for (unsigned count = settings.cookies.count; count <= place && count < MOST_LISTED;)
    atomic_compare_exchange_weak(&settings.cookies.count, &count, count + 1);
}

static void make_atoms(ErlNifEnv *env) {
#define BL_MAKE_ATOM(name) atoms.name = enif_make_atom(env, #name);
  BL_ATOMS(BL_MAKE_ATOM)
  atoms.gen_call = enif_make_atom(env, "$gen_call");
  atoms.gen_cast = enif_make_atom(env, "$gen_cast");
  atoms.fun = enif_make_atom(env, "$fun");
  atoms.struct_key = enif_make_atom(env, "__struct__");
  atoms.initial_call_key = enif_make_atom(env, "$initial_call");
  atoms.label_key = enif_make_atom(env, "$process_label");
  atoms.agent_server = enif_make_atom(env, "Elixir.Agent.Server");
  atoms.ellipsis = enif_make_atom(env, "...");
  atoms.others = enif_make_atom(env, "(others)");
  atoms.yes = enif_make_atom(env, "true");
  atoms.no = enif_make_atom(env, "false");
  atoms.blank = enif_make_atom(env, "_");
  atoms.task_supervised = enif_make_atom(env, "Elixir.Task.Supervised");
}

Term setting(ErlNifEnv *env, Term map, const char *key) {
  Term value = atoms.undefined;
  enif_get_map_value(env, map, enif_make_atom(env, key), &value);
  return value;
}

static uint64_t number_setting(ErlNifEnv *env, Term map, const char *key) {
  ErlNifUInt64 value = 0;
  enif_get_uint64(env, setting(env, map, key), &value);
  return value;
}

static void read_atoms(ErlNifEnv *env, Term list, AtomList *atom_list) {
  while (atom_list->count < MOST_LISTED &&
         enif_get_list_cell(env, list, &atom_list->atoms[atom_list->count], &list))
    atom_list->count++;
}

static bool read_settings(ErlNifEnv *env, Term map) {
  Term yes = enif_make_atom(env, "true");
  settings = (Settings){.pool_bytes = number_setting(env, map, "max_memory"),
                        .max_bytes = number_setting(env, map, "max_size"),
                        .max_rate = number_setting(env, map, "max_rate"),
                        .one_in = number_setting(env, map, "one_in"),
                        .min_message_bytes = number_setting(env, map, "min_message"),
                        .max_message_bytes = number_setting(env, map, "max_message"),
                        .sums_migrations = setting(env, map, "sums_migrations") == yes,
                        .takes_labels = setting(env, map, "takes_labels") == yes,
                        .has_exact_sizes = setting(env, map, "exact_sizes") == yes,
                        .is_profiled = setting(env, map, "is_profiled") == yes,
                        .keeps_labels = setting(env, map, "keeps_labels") == yes};
  read_atoms(env, setting(env, map, "labels"), &settings.labels);
  read_atoms(env, setting(env, map, "standard_reasons"), &settings.standard_reasons);
  const Term *around = elements_of(env, setting(env, map, "around"), 3);
  if (around)
    memcpy(settings.around, around, sizeof settings.around);
  spans_start(env, map);
  events_prepare(env, setting(env, map, "dropped_kinds"));
  return enif_get_local_pid(env, setting(env, map, "agent"), &settings.agent) && settings.one_in > 0 &&
         settings.pool_bytes >= sizeof(BlPool) + sizeof(BlPoolBlock);
}

/* Memory that Beamline shares keeps the last events of a VM that is killed. */
static bool map_pool(ErlNifEnv *env, Term path_text) {
  char path[PATH_MAX];
  int file = enif_get_string(env, path_text, path, sizeof path, ERL_NIF_LATIN1) > 1
                 ? open(path, O_RDWR | O_CLOEXEC)
                 : -1;
  is_shared = file >= 0 && (uint64_t)lseek(file, 0, SEEK_END) == settings.pool_bytes;
  void *pool = is_shared ? mmap(NULL, settings.pool_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                         : table_new(settings.pool_bytes);
  if (file >= 0)
    close(file);
  settings.pool = pool == MAP_FAILED ? NULL : pool;
  return settings.pool != NULL;
}

static void release_all(void) {
  sampler_release();
  labels_release();
  writer_free_all();
  gate_release();
  chosen_release();
  migrations_release();
  existing_release();
  table_free(settings.pool, settings.pool_bytes);
  settings = (Settings){0};
}

static int load(ErlNifEnv *env, void **private_data, Term checksum) {
  make_atoms(env);
  return !enif_get_int64(env, checksum, &version);
}

static void unload(ErlNifEnv *env, void *private_data) {
  release_all();
}

static Term make_boolean(ErlNifEnv *env, bool value) {
  return enif_make_atom(env, value ? "true" : "false");
}

static Term get_version(ErlNifEnv *env, int argc, const Term argv[]) {
  return enif_make_int64(env, version);
}

/* After release/0. */
static Term start(ErlNifEnv *env, int argc, const Term argv[]) {
  is_started = !settings.pool && read_settings(env, argv[0]) &&
               map_pool(env, setting(env, argv[0], "pool")) && gate_start() && chosen_start() &&
               migrations_start() && existing_start() && labels_start();
  return make_boolean(env, is_started);
}

/* From now on a callback returns at once. */
static Term turn_off(ErlNifEnv *env, int argc, const Term argv[]) {
  is_started = false;
  sampler_turn_off();
  return atoms.ok;
}

/* Once every normal scheduler has been heard from since turn_off/0. False while another thread is in a
 * callback. */
static Term release(ErlNifEnv *env, int argc, const Term argv[]) {
  bool is_safe = !is_started && !events_are_under_way() && sampler_is_at_rest();
  if (is_safe)
    release_all();
  return make_boolean(env, is_safe);
}

static Term open_gate(ErlNifEnv *env, int argc, const Term argv[]) {
  gate_state = GATE_OPEN;
  return atoms.ok;
}

/* (events | spans, IsPaused) */
static Term set_paused(ErlNifEnv *env, int argc, const Term argv[]) {
  bool is_of_spans = argv[0] == enif_make_atom(env, "spans");
  *(is_of_spans ? &settings.are_spans_paused : &settings.are_events_paused) = argv[1] == atoms.yes;
  return atoms.ok;
}

static Term choose(ErlNifEnv *env, int argc, const Term argv[]) {
  if (is_started)
    chosen_add(argv[0]);
  return atoms.ok;
}

static Term await_run(ErlNifEnv *env, int argc, const Term argv[]) {
  if (is_started)
    existing_await(argv[0]);
  return atoms.ok;
}

static Term hide(ErlNifEnv *env, int argc, const Term argv[]) {
  add_cookie(argv[0]);
  return atoms.ok;
}

static Term stop(ErlNifEnv *env, int argc, const Term argv[]) {
  if (is_started)
    stop_for(BL_STOP_ASKED);
  return atoms.ok;
}

static Term expect_profile(ErlNifEnv *env, int argc, const Term argv[]) {
  settings.is_profiled = true;
  return atoms.ok;
}

static Term status(ErlNifEnv *env, int argc, const Term argv[]) {
  static const char *const reasons[BL_N_STOPS] = {"none", "asked", "memory", "size", "rate"};
  static const BlPool over = {.stop = BL_STOP_ASKED};
  const BlPool *pool = is_started ? settings.pool : &over;
  Term keys[] = {enif_make_atom(env, "stop"), enif_make_atom(env, "events"), enif_make_atom(env, "is_open"),
                 enif_make_atom(env, "is_shared"), enif_make_atom(env, "dropped")};
  Term values[] = {enif_make_atom(env, reasons[pool->stop % BL_N_STOPS]), enif_make_uint64(env, pool->events),
                   make_boolean(env, gate_state == GATE_OPEN), make_boolean(env, is_shared),
                   enif_make_uint64(env, pool->dropped_events)};
  Term map = 0;
  enif_make_map_from_arrays(env, keys, values, sizeof keys / sizeof *keys, &map);
  return map;
}

typedef struct {
  ErlNifEnv *env;
  Term pieces;
  size_t bytes;
} Draining;

static bool take_piece(const uint8_t *header, const uint8_t *bytes, size_t size, void *data) {
  Draining *draining = data;
  Term piece = 0;
  uint8_t *copy = enif_make_new_binary(draining->env, BL_PIECE_HEADER_BYTES + size, &piece);
  memcpy(copy, header, BL_PIECE_HEADER_BYTES);
  memcpy(copy + BL_PIECE_HEADER_BYTES, bytes, size);
  draining->pieces = enif_make_list_cell(draining->env, piece, draining->pieces);
  draining->bytes += size;
  return draining->bytes < BYTES_DRAINED_AT_ONCE;
}

static Term drain(ErlNifEnv *env, int argc, const Term argv[]) {
  Draining draining = {env, enif_make_list(env, 0), 0};
  if (is_started && !is_shared)
    bl_pool_drain(settings.pool, bl_pool_count_blocks(settings.pool_bytes), take_piece, &draining);
  enif_consume_timeslice(env, 1 + (int)(draining.bytes * 50 / BYTES_DRAINED_AT_ONCE));
  return draining.pieces;
}

static ErlNifFunc functions[] = {
    {"enabled", 3, events_enabled, 0},
    {"trace", 5, events_trace, 0},
    {"version", 0, get_version, 0},
    {"test_layout", 1, self_test_step, 0},
    {"start", 1, start, 0},
    {"turn_off", 0, turn_off, 0},
    {"release", 0, release, 0},
    {"await_run", 1, await_run, 0},
    {"hide", 1, hide, 0},
    {"open_gate", 0, open_gate, 0},
    {"set_paused", 2, set_paused, 0},
    {"take_cost", 0, cost_take, 0},
    {"cpu_ns", 0, usage_cpu_ns, 0},
    {"resident_bytes", 0, usage_resident_bytes, 0},
    {"choose", 1, choose, 0},
    {"expect_profile", 0, expect_profile, 0},
    {"stop", 0, stop, 0},
    {"status", 0, status, 0},
    {"drain", 0, drain, 0},
    {"migrations", 0, migrations_take, 0},
    {"test_stacks", 1, stack_test_step, 0},
    {"start_sampler", 1, sampler_start, 0},
    {"tend_sampler", 1, sampler_tend, 0},
    {"select", 1, sampler_select, 0},
    {"take_busy", 0, sampler_take_busy, 0},
};

ERL_NIF_INIT(beamline_tracer, functions, load, NULL, NULL, unload)
