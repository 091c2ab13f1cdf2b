#include "tests/fuzz/targets.h"

#include "core/base/warnings.h"
#include "core/import/importer.h"
#include "core/import/spool/format.h"
#include "core/load/load.h"
#include "core/record/watch/history.h"
#include "core/record/watch/trigger.h"

const FuzzTarget fuzz_targets[] = {
    {"trace", {"trace"}},
    {"spool", {"spool"}},
    {"workspace", {NULL}},
    {"ttb-info", {"ttb-info"}},
    {"probes", {"probes"}},
    {"percept-log", {"percept-log"}},
    {"fprof", {"fprof"}},
    {"callgrind", {"callgrind"}},
    {"gprof", {"gprof"}},
    {"erlang-stacks", {"erlang-stacks"}},
    {"bpftrace", {"bpftrace"}},
    {"perf", {"perf"}},
    {"dtrace", {"dtrace"}},
    {"folded", {"folded"}},
    {"transfers", {"migrations", "inter-scheduler", "inter-node"}},
    {"sampling", {"sampling", "run-queues"}},
    {"table", {"table"}},
    {"otlp", {"otlp", "otlp-protobuf"}},
    {"zones", {"groups", "nodes"}},
    {"crash-dump", {"crash-dump"}},
    {"eprof", {"eprof"}},
    {"cprof", {"cprof"}},
    {"msacc", {"msacc"}},
    {"dbg", {"dbg"}},
    {"looking-glass", {"looking-glass"}},
    {"speedscope", {"speedscope"}},
    {"chrome", {"chrome"}},
    {"pprof", {"pprof"}},
    {"lcnt", {"lcnt"}},
    {0},
};

typedef struct {
  const BlImporter *importer;
  GPtrArray *warnings;
  bool is_of_use;
} Parsing;

static bool count_events(gpointer parsing, uint32_t source, const BlEvent *events, size_t count,
                         GError **error) {
  ((Parsing *)parsing)->is_of_use |= count > 0;
  return true;
}

static bool parse(BlInput *input, gpointer data, GError **error) {
  Parsing *parsing = data;
  size_t size = 0;
  const uint8_t *head = bl_input_head(input, &size);
  if (size == 0)
    return true;
  parsing->is_of_use |= parsing->importer->recognise(head, size);
  g_autoptr(BlDefinitions) definitions = bl_definitions_new();
  g_autoptr(BlLog) log = bl_log_new("input");
  BlImport import = {input,        0,       definitions, parsing->warnings, NULL,
                     count_events, parsing, log,         BL_SECOND_NS};
  bool is_read = parsing->importer->import(&import, error);
  parsing->is_of_use |= log->records > 0;
  return is_read;
}

/* A history reads the frames of a spool as they come from a node. */
static void keep_history(GBytes *input, bool goes_on, const char *target) {
  g_autoptr(BlHistory) history =
      bl_history_new(BL_SECOND_NS / 20, 20000, bl_triggers_read((char *[]){"mailbox>1", NULL}, NULL));
  BlHistoryConnection *connection = bl_history_connect(history, NULL);
  const char *ready = "nif\na@host\n1\ntrace";
  bl_history_take(history, connection, BL_FRAME_READY, (BlTerm){(const uint8_t *)ready, strlen(ready)});
  gsize size = 0;
  const uint8_t *bytes = g_bytes_get_data(input, &size);
  for (gsize at = strlen(BL_SPOOL_SIGNATURE), length = 0; at + 4 < size; at += 4 + length) {
    if ((length = bl_read_u32(bytes + at)) == 0 || length > size - at - 4)
      break;
    /* A feed passes on no other frames. */
    if (bytes[at + 4] && strchr("TBWXR", bytes[at + 4]))
      bl_history_take(history, connection, bytes[at + 4], (BlTerm){bytes + at + 5, length - 1});
  }
  g_autoptr(BlWorkspace) followed = goes_on ? bl_history_follow(history, NULL) : NULL;
  bl_history_disconnect(history, connection);
  g_autoptr(BlWorkspace) saved = goes_on ? bl_history_save(history, NULL, target, NULL, NULL, NULL) : NULL;
}

bool fuzz_run(const FuzzTarget *target, GBytes *input, bool goes_on, const char *folder) {
  if (!target->formats[0])
    return fuzz_workspace(input, folder);
  g_autofree char *path = g_build_filename(folder, "input", NULL);
  g_autofree char *saved = g_build_filename(folder, "input.beamline", NULL);
  g_assert_true(g_file_set_contents_full(path, g_bytes_get_data(input, NULL), (gssize)g_bytes_get_size(input),
                                         G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  bool is_of_use = false;
  for (const char *const *format = target->formats; *format; format++) {
    g_autoptr(GPtrArray) warnings = bl_warnings_new();
    Parsing parsing = {bl_importer_named(*format), warnings, false};
    bl_input_visit(path, &(BlInputVisitor){.visit = parse, .data = &parsing, .warnings = warnings}, NULL);
    is_of_use |= parsing.is_of_use;
    BlLoadRequest request = {.paths = (const char *[]){path, NULL}, .format = *format};
    g_autoptr(BlWorkspace) workspace =
        goes_on && parsing.is_of_use ? bl_load_import(&request, saved, NULL) : NULL;
    if (workspace)
      fuzz_look_at(saved, g_bytes_hash(input) / 64, folder);
  }
  if (g_str_equal(target->name, "spool"))
    keep_history(input, goes_on, saved);
  return is_of_use;
}
