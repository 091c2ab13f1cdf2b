#include "core/import/stacks/stack-file.h"

#include "core/base/error.h"
#include "core/base/limits.h"

#include <string.h>

BlStackFile bl_stack_file_open(const BlImport *import) {
  return (BlStackFile){import, bl_lines_new(import), bl_frames_new(import->definitions),
                       bl_batch_begin(import)};
}

bool bl_stack_file_close(BlStackFile *file, GError **error) {
  bool ok = bl_batch_end(&file->batch, error) && bl_lines_finish(file->lines, error);
  bl_lines_free(file->lines);
  bl_frames_free(file->frames);
  return ok;
}

char *bl_stack_file_next(BlStackFile *file) {
  return file->batch.error ? NULL : bl_lines_next(file->lines);
}

void bl_stack_file_skip(BlStackFile *file) {
  bl_lines_skip(file->lines, bl_lines_number(file->lines), 1);
}

uint32_t bl_stack_file_profile(BlStackFile *file, const char *name, BlProfileShape shape, BlUnit unit) {
  g_autofree char *bounded = g_utf8_make_valid(name, (gssize)strnlen(name, BL_MAX_NAME_BYTES));
  uint32_t id = bl_definitions_intern_profile(file->import->definitions, bounded, shape, unit);
  if (!id && !file->batch.error)
    bl_fail(&file->batch.error, BL_ERROR_INPUT, "%s has more than %d kinds of event.",
            bl_input_name(file->import->input), BL_MAX_PROFILES);
  return id;
}

static uint32_t intern_process(BlStackFile *file, uint64_t number, uint32_t serial) {
  BlAddress address = {
      .number = number, .serial = serial, .kind = BL_ADDRESS_PROCESS, .source = file->import->source};
  return bl_definitions_intern_address(file->import->definitions, address);
}

uint32_t bl_stack_file_process(BlStackFile *file, const char *pid) {
  uint64_t parts[3];
  char *at = (char *)pid;
  if (*at != '<' && *at != '(')
    return 0;
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
    if ((i > 0 && *at != '.') || !g_ascii_isdigit(at[1]))
      return 0;
    parts[i] = g_ascii_strtoull(at + 1, &at, 10);
  }
  bool is_pid = g_str_equal(at, *pid == '<' ? ">" : ")") && parts[2] < BL_THREAD_SERIAL;
  return is_pid ? intern_process(file, parts[1], (uint32_t)parts[2]) : 0;
}

uint32_t bl_stack_file_thread(BlStackFile *file, uint64_t number) {
  return intern_process(file, number, BL_THREAD_SERIAL);
}

uint32_t bl_stack_file_named_thread(BlStackFile *file, const char *name, uint64_t number) {
  g_autofree char *valid = g_utf8_make_valid(name, (gssize)strnlen(name, BL_MAX_NAME_BYTES));
  g_auto(GStrv) parts = g_regex_split_simple(" ?(<0\\.\\d+\\.\\d+>)", valid, 0, 0);
  uint32_t address = g_strv_length(parts) > 1 ? bl_stack_file_process(file, parts[1]) : 0;
  address = address ? address : bl_stack_file_thread(file, number);
  BlDefinitions *definitions = file->import->definitions;
  if (parts[0] && *parts[0])
    bl_definitions_add_hint(definitions,
                            (BlHint){address, .name = bl_definitions_intern_text(definitions, parts[0])});
  return address;
}

double bl_unit_in_ns(const char *unit) {
  static const char *const names[] = {"nanoseconds", "microseconds", "milliseconds", "seconds"};
  double scale = 1;
  for (size_t i = 0; unit && i < G_N_ELEMENTS(names); i++, scale *= 1000)
    if (g_ascii_strcasecmp(unit, names[i]) == 0)
      return scale;
  return 0;
}

bool bl_stack_file_close_at(BlStackFile *file, const char *fault, GError **error) {
  if (fault && !file->batch.error)
    bl_fail(&file->batch.error, BL_ERROR_INPUT, "%s cannot be read: %s.", bl_input_name(file->import->input),
            fault);
  return bl_stack_file_close(file, error);
}

void bl_stack_file_add(BlStackFile *file, BlStackFigure figure) {
  if (!figure.profile)
    return;
  BlEvent event = {.time_ns = figure.is_timed ? figure.time_ns : 0,
                   .subject = figure.process,
                   .text = figure.stack,
                   .sample.profile = figure.profile,
                   .scheduler = BL_NO_SCHEDULER,
                   .kind = BL_EVENT_SAMPLE,
                   .clock = figure.is_timed ? BL_CLOCK_MONOTONIC : BL_CLOCK_NONE,
                   .sample.measure = figure.measure,
                   .sample.weight = MIN(figure.weight, (double)BL_TIME_MAX)};
  bl_batch_add(&file->batch, event);
  bl_definitions_count_samples(file->import->definitions, figure.profile, figure.samples);
}

void bl_stack_file_add_samples(BlStackFile *file, const char *profile, uint32_t process, double count) {
  bl_stack_file_add(
      file, (BlStackFigure){.profile = bl_stack_file_profile(file, profile, BL_SHAPE_STACKS, BL_UNIT_SAMPLES),
                            .process = process,
                            .stack = bl_frames_take_stack(file->frames),
                            .weight = count,
                            .samples = count});
}

void bl_stack_file_add_to_graph(BlStackFile *file, const BlGraphFigures *figures) {
  bl_frames_add(file->frames, figures->function);
  if (figures->caller)
    bl_frames_add(file->frames, figures->caller);
  BlStackFigure figure = {
      .profile = figures->profile, .process = figures->process, .stack = bl_frames_take_stack(file->frames)};
  for (figure.measure = 0; figure.measure < BL_N_MEASURES; figure.measure++) {
    figure.weight = figures->of[figure.measure];
    if (figure.weight >= 0)
      bl_stack_file_add(file, figure);
  }
}
