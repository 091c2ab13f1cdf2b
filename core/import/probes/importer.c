/* The log of a script from `beamline probes`. */
#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/import/batch.h"
#include "core/import/probes/line.h"
#include "core/import/probes/reader.h"
#include "core/import/text/lines.h"

enum { LINES_JUDGED = 12 };

static bool recognise(const uint8_t *head, size_t size) {
  return bl_lines_head_matches(head, size, LINES_JUDGED,
                               "(?i)^ *(" BL_PROBE_SIGNATURE
                               " |\\d+ +\\d+(/\\S*)? +[a-z_]+ +<0\\.\\d+\\.\\d+>)");
}

static bool take_event(BlEvent *event, gpointer batch) {
  event->clock = BL_CLOCK_MONOTONIC;
  bl_batch_add(batch, *event);
  return true;
}

/* SIGNATURE VERSION TOOL [NODE] */
static bool read_header(const BlImport *import, char *line, GError **error) {
  BlNode *source = &import->log->source;
  bl_probe_take_word(&line);
  const char *version = bl_probe_take_word(&line);
  if (!g_str_equal(version, "1"))
    return bl_fail(error, BL_ERROR_INPUT,
                   "%s is a probe log of version “%.20s”, and this release of Beamline reads version 1.",
                   bl_input_name(import->input), version);
  bl_probe_take_word(&line);
  if (*line) {
    g_free(source->name);
    source->name = g_utf8_make_valid(line, (gssize)strnlen(line, BL_MAX_NAME_BYTES));
  }
  return true;
}

static BlProbeReader *start_reading(BlBatch *batch) {
  const BlImport *import = batch->import;
  BlAddress home = {.source = import->source,
                    .node = bl_definitions_intern_text(import->definitions, import->log->source.name)};
  return bl_probe_reader_new((BlProbeContext){import, home, take_event, batch});
}

/* What the tools say as they start and end, which is in the log if both their streams are. */
static bool is_remark(const char *line) {
  return g_regex_match_simple("^ *(Attaching \\d+ probes?|ERROR: |WARNING: |dtrace: |.*uprobe_events)", line,
                              G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static bool import_probes(const BlImport *import, GError **error) {
  g_autoptr(BlLines) lines = bl_lines_new(import);
  BlBatch batch = bl_batch_begin(import);
  BlProbeReader *reader = NULL;
  BlNode *source = &import->log->source;
  g_free(source->name);
  source->name = g_strdup("nonode@nohost");
  source->clock = BL_CLOCK_MONOTONIC;
  source->contents = BL_HAS_NODE_CLOCK;
  for (char *line = NULL; !batch.error && (line = bl_lines_next(lines));) {
    line = bl_skip_spaces(line);
    bool is_event = g_ascii_isdigit(*line);
    if (is_event && !reader)
      reader = start_reading(&batch);
    if (g_ascii_strncasecmp(line, BL_PROBE_SIGNATURE, strlen(BL_PROBE_SIGNATURE)) == 0)
      read_header(import, line, &batch.error);
    else if (reader && !bl_probe_reader_read(reader, line) && (is_event || !is_remark(line)))
      bl_lines_skip(lines, bl_lines_number(lines), 1);
  }
  if (reader)
    bl_probe_reader_finish(reader, bl_input_name(import->input));
  return bl_batch_end(&batch, error) && bl_lines_finish(lines, error);
}

const BlImporter bl_probes_importer = {"probes", "line from a probe", recognise, import_probes,
                                       .kind = BL_INPUT_EVENTS};
