/* The NIF library of beamline_tracer.erl: loading it, and what the agent asks of it. */
#include "core/record/tracer/chosen.h"
#include "core/record/tracer/events.h"
#include "core/record/tracer/gate.h"
#include "core/record/tracer/migrations.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BYTES_DRAINED_AT_ONCE = 1 << 20 };

Atoms atoms;
Settings settings;

static bool is_shared;

static void make_atoms(ErlNifEnv *env) {
#define BL_MAKE_ATOM(name) atoms.name = enif_make_atom(env, #name);
  BL_ATOMS(BL_MAKE_ATOM)
  atoms.gen_call = enif_make_atom(env, "$gen_call");
  atoms.gen_cast = enif_make_atom(env, "$gen_cast");
  atoms.fun = enif_make_atom(env, "$fun");
  atoms.struct_key = enif_make_atom(env, "__struct__");
}

static Term setting(ErlNifEnv *env, Term map, const char *key) {
  Term value = atoms.undefined;
  enif_get_map_value(env, map, enif_make_atom(env, key), &value);
  return value;
}

static uint64_t number_setting(ErlNifEnv *env, Term map, const char *key) {
  ErlNifUInt64 value = 0;
  enif_get_uint64(env, setting(env, map, key), &value);
  return value;
}

static bool read_settings(ErlNifEnv *env, Term map) {
  Term yes = enif_make_atom(env, "true");
  settings = (Settings){.pool_bytes = number_setting(env, map, "max_memory"),
                        .max_bytes = number_setting(env, map, "max_size"),
                        .max_rate = number_setting(env, map, "max_rate"),
                        .one_in = number_setting(env, map, "one_in"),
                        .min_message_bytes = number_setting(env, map, "min_message"),
                        .max_message_bytes = number_setting(env, map, "max_message"),
                        .sums_migrations = setting(env, map, "mode") == enif_make_atom(env, "counters"),
                        .has_exact_sizes = setting(env, map, "exact_sizes") == yes,
                        .is_profiled = setting(env, map, "is_profiled") == yes,
                        .keeps_labels = setting(env, map, "keeps_labels") == yes};
  for (Term list = setting(env, map, "labels");
       settings.n_labels < MOST_LABELS &&
       enif_get_list_cell(env, list, &settings.labels[settings.n_labels], &list);)
    settings.n_labels++;
  const Term *around = elements_of(env, setting(env, map, "around"), 3);
  if (around)
    memcpy(settings.around, around, sizeof settings.around);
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
  settings.pool = mmap(NULL, settings.pool_bytes, PROT_READ | PROT_WRITE,
                       is_shared ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, is_shared ? file : -1, 0);
  if (file >= 0)
    close(file);
  return settings.pool != MAP_FAILED;
}

static int load(ErlNifEnv *env, void **private_data, Term map) {
  make_atoms(env);
  if (!read_settings(env, map) || !gate_create())
    return 1;
  if (map_pool(env, setting(env, map, "pool")))
    return 0;
  gate_destroy();
  return 2;
}

static void unload(ErlNifEnv *env, void *private_data) {
  writer_free_all();
  gate_destroy();
  munmap(settings.pool, settings.pool_bytes);
}

static Term make_boolean(ErlNifEnv *env, bool value) {
  return enif_make_atom(env, value ? "true" : "false");
}

static Term open_gate(ErlNifEnv *env, int argc, const Term argv[]) {
  gate_state = GATE_OPEN;
  return atoms.ok;
}

static Term choose(ErlNifEnv *env, int argc, const Term argv[]) {
  chosen_add(argv[0]);
  return atoms.ok;
}

static Term stop(ErlNifEnv *env, int argc, const Term argv[]) {
  stop_for(BL_STOP_ASKED);
  return atoms.ok;
}

/* {Stop, Events, IsOpen, IsShared} */
static Term status(ErlNifEnv *env, int argc, const Term argv[]) {
  static const char *const reasons[BL_N_STOPS] = {"none", "asked", "memory", "size", "rate"};
  return enif_make_tuple4(env, enif_make_atom(env, reasons[settings.pool->stop % BL_N_STOPS]),
                          enif_make_uint64(env, settings.pool->events),
                          make_boolean(env, gate_state == GATE_OPEN), make_boolean(env, is_shared));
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
  if (!is_shared)
    bl_pool_drain(settings.pool, bl_pool_count_blocks(settings.pool_bytes), take_piece, &draining);
  enif_consume_timeslice(env, 1 + (int)(draining.bytes * 50 / BYTES_DRAINED_AT_ONCE));
  return draining.pieces;
}

static ErlNifFunc functions[] = {
    {"enabled", 3, events_enabled, 0},
    {"trace", 5, events_trace, 0},
    {"open_gate", 0, open_gate, 0},
    {"choose", 1, choose, 0},
    {"stop", 0, stop, 0},
    {"status", 0, status, 0},
    {"drain", 0, drain, 0},
    {"migrations", 0, migrations_take, 0},
};

ERL_NIF_INIT(beamline_tracer, functions, load, NULL, NULL, unload)
