/* pprof's profile.proto, gzipped. A message is its fields one after the other, so each is written as it
 * comes. */
#include "core/base/varint.h"
#include "core/export/convert.h"

#include <string.h>

/* Field numbers. */
enum { SAMPLE_TYPE = 1, SAMPLE = 2, LOCATION = 4, FUNCTION = 5, STRING = 6 };
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2 };
enum { ID = 1, LOCATION_LINE = 4, FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

enum { FLUSH_BYTES = 64 * 1024 };

typedef struct {
  FILE *stream;
  GConverter *compressor;
  GByteArray *profile;
  GByteArray *message;
  GByteArray *inner;
  uint64_t strings;
} Writing;

static void put_varint(GByteArray *bytes, uint64_t value) {
  uint8_t buffer[BL_VARINT_MAX_BYTES];
  g_byte_array_append(bytes, buffer, (guint)(bl_varint_put(buffer, value) - buffer));
}

static void put_number(GByteArray *bytes, unsigned field, uint64_t value) {
  put_varint(bytes, field << 3);
  put_varint(bytes, value);
}

static void put_bytes(GByteArray *bytes, unsigned field, const void *value, size_t size) {
  put_varint(bytes, field << 3 | 2);
  put_varint(bytes, size);
  g_byte_array_append(bytes, value, (guint)size);
}

static void move_into(GByteArray *bytes, unsigned field, GByteArray *value) {
  put_bytes(bytes, field, value->data, value->len);
  g_byte_array_set_size(value, 0);
}

static void flush(Writing *writing, GConverterFlags flags) {
  uint8_t packed[FLUSH_BYTES];
  GConverterResult result = G_CONVERTER_CONVERTED;
  for (gsize done = 0; result == G_CONVERTER_CONVERTED && (done < writing->profile->len || flags);) {
    gsize read = 0;
    gsize written = 0;
    result =
        g_converter_convert(writing->compressor, writing->profile->data + done, writing->profile->len - done,
                            packed, sizeof packed, flags, &read, &written, NULL);
    fwrite(packed, 1, written, writing->stream);
    done += read;
  }
  g_byte_array_set_size(writing->profile, 0);
}

static void end_message(Writing *writing, unsigned field) {
  move_into(writing->profile, field, writing->message);
  if (writing->profile->len >= FLUSH_BYTES)
    flush(writing, G_CONVERTER_NO_FLAGS);
}

static uint64_t add_string(Writing *writing, const char *text) {
  put_bytes(writing->profile, STRING, text, strlen(text));
  return writing->strings++;
}

static void add_type(Writing *writing, const char *name, const char *unit) {
  put_number(writing->message, TYPE_NAME, add_string(writing, name));
  put_number(writing->message, TYPE_UNIT, add_string(writing, unit));
  end_message(writing, SAMPLE_TYPE);
}

/* A function is its own location. */
static void add_function(Writing *writing, uint32_t id, const BlCodeFunction *function) {
  put_number(writing->message, ID, id);
  put_number(writing->message, FUNCTION_NAME, add_string(writing, function->name));
  put_number(writing->message, FUNCTION_FILE, add_string(writing, function->module));
  end_message(writing, FUNCTION);
  put_number(writing->message, ID, id);
  put_number(writing->inner, ID, id);
  move_into(writing->message, LOCATION_LINE, writing->inner);
  end_message(writing, LOCATION);
}

static void add_sample(Writing *writing, const BlCallNode *nodes, uint32_t stack, const BlWeights *weights,
                       bool has_calls) {
  for (; stack; stack = nodes[stack].parent)
    put_varint(writing->inner, nodes[stack].function);
  move_into(writing->message, SAMPLE_LOCATIONS, writing->inner);
  if (has_calls)
    put_varint(writing->inner, (uint64_t)weights->of[BL_MEASURE_CALLS]);
  put_varint(writing->inner, (uint64_t)weights->of[BL_MEASURE_OWN]);
  move_into(writing->message, SAMPLE_VALUES, writing->inner);
  end_message(writing, SAMPLE);
}

static void add_samples(Writing *writing, const BlStackWeights *weights, bool folds_recursion) {
  const BlProfile *profile = weights->profile;
  bool has_calls = profile->has_calls && profile->unit != BL_UNIT_CALLS;
  g_autofree char *counted =
      profile->decimals ? g_strdup_printf("1e-%u count", profile->decimals) : g_strdup("count");
  if (has_calls)
    add_type(writing, "calls", "count");
  add_type(writing, profile->unit == BL_UNIT_NS && profile->has_calls ? "time" : profile->name,
           profile->unit == BL_UNIT_NS ? "nanoseconds" : counted);
  g_autoptr(BlFlameTree) flame = folds_recursion ? bl_flame_tree_new(weights, (BlFlameShape){0}) : NULL;
  const BlWeights *of_stack = flame ? flame->of_node : weights->of_stack;
  for (uint32_t stack = 0; stack < (flame ? flame->tree->limit : weights->code->node_limit); stack++)
    if (of_stack[stack].of[BL_MEASURE_OWN] > 0 || (has_calls && of_stack[stack].of[BL_MEASURE_CALLS] > 0))
      add_sample(writing, flame ? flame->tree->nodes : weights->code->nodes, stack, &of_stack[stack],
                 has_calls);
}

static void write_pprof(FILE *stream, BlReader *reader, const BlConversion *conversion) {
  g_autoptr(BlStackWeights) weights = bl_stack_weights_new(reader, &conversion->query);
  g_autoptr(GZlibCompressor) compressor = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, 1);
  g_autoptr(GByteArray) profile = g_byte_array_new();
  g_autoptr(GByteArray) message = g_byte_array_new();
  g_autoptr(GByteArray) inner = g_byte_array_new();
  Writing writing = {stream, G_CONVERTER(compressor), profile, message, inner, 0};
  add_string(&writing, "");
  for (uint32_t id = 1; id < weights->code->function_limit; id++)
    add_function(&writing, id, &weights->code->functions[id]);
  add_samples(&writing, weights, conversion->folds_recursion);
  flush(&writing, G_CONVERTER_INPUT_AT_END);
}

const BlFormat bl_pprof_format = {"pprof", "stacks with their calls and weights, for pprof", "pprof",
                                  BL_NEEDS_STACKS, write_pprof};
