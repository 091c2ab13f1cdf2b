/* pprof's protobuf. Each type of value is a profile, except that `calls` counts the calls of the others. */
#include "core/base/limits.h"
#include "core/base/varint.h"
#include "core/import/stacks/stack-file.h"
#include "resources/pprof.pb-c.h"

enum { TYPE_FIELD = 1, TEXT_FIELD = 6, LAST_FIELD = 15, WIRE_NUMBER = 0, WIRE_BYTES = 2 };

typedef struct {
  BlStackFile file;
  const Pprof__Profile *message;
  GHashTable *locations; /* by id */
  GHashTable *functions; /* id → one of ours */
} Reading;

typedef struct {
  uint32_t profile;
  double scale;
  bool is_of_samples;
} Column;

/* The format has no signature, so all of the head has to be its fields, with a type or the first text. */
static bool recognise(const uint8_t *head, size_t size) {
  const uint8_t *end = head + size;
  bool is_likely = false;
  int fields = 0;
  for (const uint8_t *at = head; at < end; fields++) {
    unsigned field = *at >> 3, wire = *at & 7;
    uint64_t length = 0;
    bool has_bytes = field <= TEXT_FIELD || field == 11;
    if (field == 0 || field > LAST_FIELD || (wire != (has_bytes ? WIRE_BYTES : WIRE_NUMBER) && field != 13))
      return false;
    at = bl_varint_get(at + 1, end, &length);
    if (!at || (wire == WIRE_BYTES && length > (uint64_t)(end - at)))
      break;
    is_likely |= (field == TEXT_FIELD && length == 0) ||
                 (field == TYPE_FIELD && length >= 4 && length <= 12 && *at == 1 << 3);
    at += wire == WIRE_BYTES ? length : 0;
  }
  return is_likely && fields >= 3;
}

static char *dup_text(const Pprof__Profile *message, uint64_t place) {
  return place < message->n_texts && message->texts[place].len > 0
             ? g_utf8_make_valid((const char *)message->texts[place].data,
                                 (gssize)MIN(message->texts[place].len, BL_MAX_NAME_BYTES))
             : g_strdup("");
}

/* Beamline writes fractions as whole numbers of a unit such as "1e-9 count". */
static Column define_column(Reading *reading, const Pprof__Type *type) {
  g_autofree char *name = dup_text(reading->message, type->name);
  g_autofree char *unit = dup_text(reading->message, type->unit);
  double scale = g_str_has_prefix(unit, "1e-") ? g_ascii_strtod(unit, NULL) : 1;
  BlUnit kind = bl_unit_in_ns(unit) > 0                                       ? BL_UNIT_NS
                : g_str_equal(name, "samples") || g_str_equal(name, "stacks") ? BL_UNIT_SAMPLES
                                                                              : BL_UNIT_EVENTS;
  return (Column){bl_stack_file_profile(&reading->file, *name ? name : "samples", BL_SHAPE_STACKS, kind),
                  kind == BL_UNIT_NS ? bl_unit_in_ns(unit) : scale, kind == BL_UNIT_SAMPLES};
}

/* The lines of a location are the functions that were inlined there, from the innermost out. */
static uint32_t read_stack(Reading *reading, const Pprof__Sample *sample) {
  BlFrames *frames = reading->file.frames;
  for (size_t i = 0; i < sample->n_locations && bl_frames_count(frames) < 2 * BL_MAX_STACK_DEPTH; i++) {
    const Pprof__Location *location = g_hash_table_lookup(reading->locations, &sample->locations[i]);
    guint before = bl_frames_count(frames);
    for (size_t line = 0; location && line < MIN(location->n_lines, BL_MAX_STACK_DEPTH); line++) {
      gpointer function = g_hash_table_lookup(reading->functions, &location->lines[line]->function);
      if (function)
        bl_frames_add(frames, GPOINTER_TO_UINT(function));
    }
    if (bl_frames_count(frames) == before) {
      g_autofree char *address =
          g_strdup_printf("0x%" G_GINT64_MODIFIER "x", location ? location->address : 0);
      bl_frames_add(frames, bl_frames_function(frames, address, ""));
    }
  }
  return bl_frames_take_stack(frames);
}

static const char *read_samples(Reading *reading, const Column *columns, size_t calls) {
  const Pprof__Profile *message = reading->message;
  for (size_t i = 0; i < message->n_samples; i++) {
    const Pprof__Sample *sample = message->samples[i];
    if (sample->n_values != message->n_types)
      return "a sample has not one value for each type";
    uint32_t stack = read_stack(reading, sample);
    for (size_t type = 0; type < message->n_types; type++) {
      if (sample->values[type] < 0)
        return "it has negative values, as the difference of two profiles does. Compare those with beamline "
               "diff";
      double weight = (double)sample->values[type] * columns[type].scale;
      bl_stack_file_add(&reading->file, (BlStackFigure){columns[type].profile, 0, stack, .weight = weight,
                                                        .samples = columns[type].is_of_samples ? weight : 0});
      if (calls < message->n_types)
        bl_stack_file_add(&reading->file, (BlStackFigure){columns[type].profile, 0, stack, BL_MEASURE_CALLS,
                                                          .weight = (double)MAX(sample->values[calls], 0)});
    }
  }
  return NULL;
}

/* The type that pprof would show is defined first, so that we do too. */
static const char *read_message(Reading *reading) {
  const Pprof__Profile *message = reading->message;
  g_autofree Column *columns = g_new0(Column, message->n_types + 1);
  size_t calls = message->n_types, first = message->n_types - 1;
  for (size_t i = 0; i < message->n_types; i++) {
    g_autofree char *name = dup_text(message, message->types[i]->name);
    calls = g_str_equal(name, "calls") && message->n_types > 1 ? i : calls;
    first = message->default_type && message->types[i]->name == message->default_type ? i : first;
  }
  for (size_t i = 0; i < message->n_types; i++) {
    size_t type = (first + i) % message->n_types;
    columns[type] = type == calls ? (Column){0} : define_column(reading, message->types[type]);
  }
  for (size_t i = 0; i < message->n_locations; i++)
    g_hash_table_insert(reading->locations, &message->locations[i]->id, message->locations[i]);
  for (size_t i = 0; i < message->n_functions; i++) {
    g_autofree char *name = dup_text(message, message->functions[i]->name);
    g_hash_table_insert(reading->functions, &message->functions[i]->id,
                        GUINT_TO_POINTER(*name ? bl_frames_shown_function(reading->file.frames, name) : 0));
  }
  return read_samples(reading, columns, calls);
}

static bool import_pprof(const BlImport *import, GError **error) {
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  g_autoptr(GHashTable) locations = g_hash_table_new(g_int64_hash, g_int64_equal);
  g_autoptr(GHashTable) functions = g_hash_table_new(g_int64_hash, g_int64_equal);
  bool is_too_large = bl_input_read_array(import->input, bytes, BL_MAX_LOG_BYTES + 1);
  Pprof__Profile *message = is_too_large ? NULL : pprof__profile__unpack(NULL, bytes->len, bytes->data);
  Reading reading = {bl_stack_file_open(import), message, locations, functions};
  const char *fault = message        ? read_message(&reading)
                      : is_too_large ? "it is over 512 MiB"
                                     : "its protobuf is cut short or damaged";
  pprof__profile__free_unpacked(message, NULL);
  return bl_stack_file_close_at(&reading.file, fault, error);
}

const BlImporter bl_pprof_importer = {"pprof", "stack", recognise, import_pprof, .kind = BL_INPUT_EVENTS};
