#include "core/export/convert.h"

#include "core/base/error.h"
#include "core/export/json.h"
#include "core/export/output.h"

extern const BlFormat bl_folded_format, bl_chrome_format, bl_speedscope_format, bl_callgrind_format,
    bl_pprof_format, bl_otlp_format;

const BlFormat *const bl_formats[] = {
    &bl_folded_format,
    &bl_chrome_format,
    &bl_speedscope_format,
    &bl_callgrind_format,
    &bl_pprof_format,
    &bl_otlp_format,
    NULL,
};

const BlFormat *bl_format_named(const char *name) {
  const BlFormat *const *format = bl_formats;
  while (*format && g_ascii_strcasecmp((*format)->name, name) != 0)
    format++;
  return *format;
}

bool bl_convert(const BlFormat *format, BlReader *reader, BlConversion conversion, const char *path,
                GError **error) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  g_autofree char *obstacle =
      bl_profile_dup_obstacle(recording, conversion.query.options.index, format->need);
  if (obstacle)
    return bl_fail(error, BL_ERROR_INPUT, "%s", obstacle);
  if (!format->need && !bl_recording_is_timed(recording))
    return bl_fail(error, BL_ERROR_INPUT, "%s has no timeline to convert: %s.", recording->title,
                   bl_recording_explain_no_clock(recording));
  g_autoptr(BlOutput) output = bl_reader_check(reader, error) ? bl_output_open(path, error) : NULL;
  if (!output)
    return false;
  conversion.query.options.shows_threads = true;
  format->write(output->stream, reader, &conversion);
  return bl_reader_check(reader, error) && bl_output_commit(output, error);
}

void bl_convert_stacks(FILE *stream, BlReader *reader, const BlConversion *conversion, BlStackFunc write,
                       gpointer data) {
  g_autoptr(BlStackWeights) weights = bl_stack_weights_new(reader, &conversion->query);
  g_autoptr(BlFlameTree) flame = bl_flame_tree_new(
      weights, (BlFlameShape){.keeps_recursion = !conversion->folds_recursion, .merges_namesakes = true});
  g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  g_autoptr(GArray) waiting = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(uint32_t)), 1);
  while (waiting->len > 0 && !ferror(stream)) {
    uint32_t node = g_array_index(waiting, uint32_t, waiting->len - 1);
    g_array_set_size(waiting, waiting->len - 1);
    g_array_set_size(functions, flame->tree->nodes[node].depth);
    if (node)
      g_array_index(functions, uint32_t, functions->len - 1) = flame->tree->nodes[node].function;
    if (flame->of_node[node].of[BL_MEASURE_OWN] > 0)
      write(stream, functions, bl_profile_value(weights->profile, flame->of_node[node].of[BL_MEASURE_OWN]),
            data);
    for (uint32_t i = flame->first_child[node + 1]; i-- > flame->first_child[node];)
      g_array_append_val(waiting, flame->children[i]);
  }
}

GPtrArray *bl_convert_names(BlReader *reader, char *(*spell)(const BlCodeFunction *function)) {
  g_autoptr(BlCode) code = bl_code_get(reader);
  GPtrArray *names = g_ptr_array_new_full(code->function_limit, g_free);
  for (uint32_t id = 0; id < code->function_limit; id++)
    g_ptr_array_add(names, spell(&code->functions[id]));
  return names;
}

char *bl_function_dup_json(const BlCodeFunction *function) {
  return bl_json_dup_text(function->name);
}
