/* erl_crash.dump: one moment of a node, which is taken to last for the second that its date gives. */
#include "core/base/limits.h"
#include "core/base/warnings.h"
#include "core/import/crash-dump/heap.h"
#include "core/import/crash-dump/slogan.h"
#include "core/import/interner.h"
#include "core/import/stacks/stack-file.h"

#include <locale.h>
#include <math.h>
#include <time.h>

#define SIGNATURE "=erl_crash_dump:"

/* Of the processes with the most memory, and of those with the longest mailboxes. */
enum { TOP_ROWS = 500 };

typedef struct {
  BlHint hint;
  uint32_t place;  /* the function that it is in */
  uint32_t caller; /* which old dumps give beside that */
  int64_t bytes;
  int64_t mailbox;
  bool has_stack;
} Process;

typedef struct {
  BlStackFile file;
  BlSections *sections;
  BlInterner *interner;
  BlHeaps *heaps;
  BlVm vm;
  int64_t word_bytes;
  GArray *processes;
  GHashTable *places; /* an address → one more than its process's place */
  GHashTable *tables; /* a name → how many have it */
  char *node;
  int64_t ports;
  int64_t queued;
  bool lacks_memory;
  bool has_ended;
} Reading;

static bool recognise(const uint8_t *head, size_t size) {
  const uint8_t *start = memmem(head, MIN(size, 1024), SIGNATURE, strlen(SIGNATURE));
  return start && (start == head || start[-1] == '\n' || (start == head + 3 && *head == 0xef));
}

/* The value of a line with this key, or NULL. */
static char *value_of(char *line, const char *key) {
  size_t length = strlen(key);
  return *line == *key && strncmp(line, key, length) == 0 && line[length] == ':'
             ? bl_skip_spaces(line + length + 1)
             : NULL;
}

static bool read_number(char *line, const char *key, int64_t *number) {
  const char *value = value_of(line, key);
  if (value)
    *number = CLAMP(g_ascii_strtoll(value, NULL, 10), 0, INT64_C(1) << 50);
  return value != NULL;
}

/* An atom may stand in quotes. */
static char *dup_name(const char *text) {
  size_t length = strnlen(text, BL_MAX_NAME_BYTES);
  bool is_quoted = length > 1 && text[0] == '\'' && text[length - 1] == '\'';
  return g_utf8_make_valid(text + is_quoted, (gssize)length - (is_quoted ? 2 : 0));
}

static uint32_t intern_name(const Reading *reading, const char *text) {
  g_autofree char *name = dup_name(text);
  return bl_intern_text(reading->interner, name);
}

static void emit(Reading *reading, BlEvent event) {
  event.time_ns = reading->vm.extent.from_ns;
  event.scheduler = BL_NO_SCHEDULER;
  bl_batch_add(&reading->file.batch, event);
}

static void add_counter(const Reading *reading, BlMetric metric, const char *subject, int64_t value) {
  BlLog *log = reading->file.import->log;
  BlLogSeries *series =
      bl_log_find_metric(log, metric, subject) ? NULL : bl_log_add_metric(log, metric, subject);
  const BlReading readings[] = {{reading->vm.extent.from_ns, (double)value}, {reading->vm.extent.to_ns, NAN}};
  if (series)
    g_array_append_vals(series->readings, readings, 2);
}

/* It has no zone, and is taken to be of this machine's, so that it is shown as it was written. */
static void read_date(Reading *reading, const char *line) {
  struct tm date = {.tm_isdst = -1};
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (strptime_l(line, "%a %b %d %H:%M:%S %Y", &date, plain) && date.tm_year >= 80 && date.tm_year < 190)
    reading->vm.extent = (BlSpan){mktime(&date) * BL_SECOND_NS, (mktime(&date) + 1) * BL_SECOND_NS - 1};
  freelocale(plain);
}

static void read_version(Reading *reading, const char *version) {
  g_autofree char *valid = g_utf8_make_valid(version, (gssize)strnlen(version, BL_MAX_NAME_BYTES));
  g_auto(GStrv) release = g_regex_split_simple("Erlang(?:/OTP)? (R?\\d[\\w.-]*)", valid, 0, 0);
  g_auto(GStrv) schedulers = g_regex_split_simple("\\[smp:\\d+:(\\d+)", valid, 0, 0);
  reading->word_bytes = strstr(valid, "[64-bit]") ? 8 : 4;
  if (g_strv_length(release) > 1)
    reading->vm.facts.otp_release = g_intern_string(release[1]);
  reading->vm.schedulers = g_strv_length(schedulers) > 1
                               ? (uint32_t)MIN(g_ascii_strtoull(schedulers[1], NULL, 10), BL_MAX_SCHEDULERS)
                               : 1;
}

/* A slogan may have several lines, or lack its line break. */
static void read_beginning(Reading *reading) {
  g_autoptr(GString) slogan = NULL;
  bool has_version = false;
  int64_t atoms = 0;
  for (char *line; (line = bl_sections_next_line(reading->sections));) {
    char *version = has_version ? NULL : strstr(line, "System version: ");
    if (version) {
      read_version(reading, version);
      *version = '\0';
    }
    if (!slogan && value_of(line, "Slogan"))
      slogan = g_string_new(value_of(line, "Slogan"));
    else if (!slogan)
      read_date(reading, line);
    else if (!has_version && slogan->len < BL_MAX_NAME_BYTES)
      g_string_append_printf(slogan, " %s", line);
    else if (read_number(line, "Atoms", &atoms))
      add_counter(reading, BL_METRIC_ATOMS, "", atoms);
    has_version |= version != NULL;
  }
  g_autofree char *reduced = bl_slogan_dup_reduced(slogan ? slogan->str : "");
  reading->vm.facts.slogan = g_intern_string(reduced);
}

/* "0x7f95 (timer:sleep/1 + 456)" */
static uint32_t read_place(Reading *reading, char *text) {
  char *start = strchr(text, '('), *end = start ? g_strrstr(start, " + ") : NULL;
  if (!end)
    return 0;
  *end = '\0';
  return bl_frames_function(reading->file.frames, start + 1, "");
}

static void read_facts(Reading *reading, char *line, Process *process) {
  char *value = NULL;
  if ((value = value_of(line, "Name")))
    process->hint.name = intern_name(reading, value);
  else if ((value = value_of(line, "Spawned as")))
    process->hint.entry = bl_frames_function(reading->file.frames, value, "");
  else if ((value = value_of(line, "Spawned by")))
    process->hint.parent = g_str_has_prefix(value, "<0.") ? bl_stack_file_process(&reading->file, value) : 0;
  else if ((value = value_of(line, "Program counter")))
    process->place = read_place(reading, value);
  else if ((value = value_of(line, "CP")))
    process->caller = read_place(reading, value);
}

static uint32_t in_our_words(int64_t bytes) {
  return (uint32_t)MIN(bytes / 8, UINT32_MAX - 1);
}

static void read_process(Reading *reading, const char *pid) {
  enum { HEAP, OLD_HEAP, UNUSED, OLD_UNUSED, BINARIES, OLD_BINARIES, SIZES };
  static const char *const keys[SIZES] = {"Stack+heap",     "OldHeap",  "Heap unused",
                                          "OldHeap unused", "BinVHeap", "OldBinVHeap"};
  Process process = {.hint.address = bl_stack_file_process(&reading->file, pid), .bytes = BL_UNKNOWN};
  int64_t words[SIZES] = {[BINARIES] = BL_UNKNOWN};
  if (!process.hint.address || g_hash_table_contains(reading->places, GUINT_TO_POINTER(process.hint.address)))
    return;
  for (char *line; (line = bl_sections_next_line(reading->sections));) {
    for (int i = 0; i < SIZES; i++)
      read_number(line, keys[i], &words[i]);
    if (!read_number(line, "Memory", &process.bytes) &&
        !read_number(line, "Message queue length", &process.mailbox))
      read_facts(reading, line, &process);
  }
  int64_t word = reading->word_bytes;
  reading->lacks_memory |= process.bytes < 0 && words[HEAP] > 0;
  process.bytes = process.bytes < 0 ? (words[HEAP] + words[OLD_HEAP]) * word : process.bytes;
  emit(reading,
       (BlEvent){.subject = process.hint.address, .function = process.place, .kind = BL_EVENT_PRESENT});
  emit(reading,
       (BlEvent){.subject = process.hint.address,
                 .kind = BL_EVENT_MEMORY,
                 .memory = {in_our_words(process.bytes),
                            in_our_words(MAX(process.bytes - (words[UNUSED] + words[OLD_UNUSED]) * word, 0)),
                            words[BINARIES] < 0
                                ? 0
                                : in_our_words((words[BINARIES] + words[OLD_BINARIES]) * word) + 1,
                            (uint32_t)MIN(process.mailbox, UINT32_MAX), 1}});
  g_array_append_val(reading->processes, process);
  g_hash_table_insert(reading->places, GUINT_TO_POINTER(process.hint.address),
                      GUINT_TO_POINTER(reading->processes->len));
}

static Process *find_process(const Reading *reading, uint32_t address) {
  guint place = GPOINTER_TO_UINT(g_hash_table_lookup(reading->places, GUINT_TO_POINTER(address)));
  return place ? &g_array_index(reading->processes, Process, place - 1) : NULL;
}

/* "Port controls linked-in driver: efile", "Port controls external process: sh -c …" or "Port is UNIX fd…" */
static void read_port(Reading *reading, const char *id) {
  const char *number = strchr(id, '.');
  BlDefinitions *definitions = reading->file.import->definitions;
  BlAddress address = {number ? g_ascii_strtoull(number + 1, NULL, 10) : 0, .kind = BL_ADDRESS_PORT,
                       .source = reading->vm.source};
  BlHint hint = {.address = bl_definitions_intern_address(definitions, address)};
  for (char *line, *value; (line = bl_sections_next_line(reading->sections));) {
    if ((value = value_of(line, "Connected")))
      hint.parent = bl_stack_file_process(&reading->file, value);
    else if ((value = value_of(line, "Registered as")))
      hint.name = intern_name(reading, value);
    else if (g_str_has_prefix(line, "Port controls ") && (value = strchr(line, ':')))
      hint.kind = bl_intern_program(reading->interner, value + 1);
    else if (g_str_has_prefix(line, "Port is "))
      hint.kind = bl_intern_text(reading->interner, strstr(line, "UNIX fd") ? "fd" : "file");
  }
  bl_definitions_add_hint(definitions, hint);
  emit(reading, (BlEvent){.subject = hint.address, .kind = BL_EVENT_PRESENT});
  reading->ports++;
}

static void read_table(Reading *reading, const char *owner) {
  uint32_t address = bl_stack_file_process(&reading->file, owner), name = 0;
  int64_t objects = 0, words = 0;
  for (char *line; (line = bl_sections_next_line(reading->sections));)
    if (!read_number(line, "Objects", &objects) && !read_number(line, "Words", &words) &&
        value_of(line, "Name"))
      name = intern_name(reading, value_of(line, "Name"));
  guint number = GPOINTER_TO_UINT(g_hash_table_lookup(reading->tables, GUINT_TO_POINTER(name)));
  g_hash_table_insert(reading->tables, GUINT_TO_POINTER(name), GUINT_TO_POINTER(number + 1));
  if (name)
    emit(reading, (BlEvent){.subject = find_process(reading, address) ? address : 0,
                            .text = name,
                            .kind = BL_EVENT_TABLE,
                            .table = {number, words * reading->word_bytes, objects}});
}

static void read_memory(Reading *reading, const char *id) {
  int64_t bytes = 0;
  for (char *line; (line = bl_sections_next_line(reading->sections));)
    for (const char *const *kind =
             (const char *[]){"total", "processes", "binary", "ets", "code", "atom", NULL};
         *kind; kind++)
      if (read_number(line, *kind, &bytes))
        add_counter(reading, BL_METRIC_MEMORY, *kind, bytes);
}

static void read_index(Reading *reading, const char *name) {
  int64_t limit = 0;
  bool is_of_atoms = g_str_equal(name, "atom_tab");
  for (char *line; is_of_atoms && (line = bl_sections_next_line(reading->sections));)
    if (read_number(line, "limit", &limit))
      add_counter(reading, BL_METRIC_ATOM_LIMIT, "", limit);
}

static void read_scheduler(Reading *reading, const char *number) {
  for (char *line; (line = bl_sections_next_line(reading->sections));)
    if (g_str_has_prefix(line, "Run Queue ") && strstr(line, " Length: "))
      reading->queued =
          MAX(reading->queued, 0) + CLAMP(g_ascii_strtoll(strchr(line, ':') + 1, NULL, 10), 0, INT32_MAX);
}

static void read_node(Reading *reading, const char *name) {
  if (!reading->node)
    reading->node = dup_name(name);
}

/* A recursion is kept as one frame. */
static void add_stack(Reading *reading, Process *process, BlSections *sections) {
  BlFrames *frames = reading->file.frames;
  uint32_t last = process->caller ? process->caller : process->place;
  if (process->place)
    bl_frames_add(frames, process->place);
  if (process->caller && process->caller != process->place)
    bl_frames_add(frames, process->caller);
  for (char *line; sections && bl_frames_count(frames) < BL_MAX_STACK_DEPTH &&
                   (line = bl_sections_next_line(sections));) {
    char *address = strchr(line, ':');
    uint32_t function =
        address && g_str_has_prefix(address, ":SReturn addr") ? read_place(reading, address) : 0;
    if (function && function != last)
      bl_frames_add(frames, last = function);
  }
  process->has_stack = true;
  /* That of a fun says nothing, so its outermost frame stands in. */
  if (last && process->hint.entry == bl_frames_function(frames, "erlang:apply/2", ""))
    process->hint.entry = last;
  if (bl_frames_count(frames) == 0)
    return;
  uint32_t profile = bl_stack_file_profile(&reading->file, "processes", BL_SHAPE_STACKS, BL_UNIT_SAMPLES);
  emit(reading, (BlEvent){.subject = process->hint.address,
                          .text = bl_frames_take_stack(frames),
                          .kind = BL_EVENT_SAMPLE,
                          .sample = {profile, 1, BL_MEASURE_OWN}});
  bl_definitions_count_samples(reading->file.import->definitions, profile, 1);
}

static void read_stack(Reading *reading, const char *pid) {
  Process *process = find_process(reading, bl_stack_file_process(&reading->file, pid));
  if (process && !process->has_stack)
    add_stack(reading, process, reading->sections);
}

static void read_dictionary(Reading *reading, const char *pid) {
  bl_heaps_read_dictionary(reading->heaps, reading->sections, bl_stack_file_process(&reading->file, pid));
}

static void read_heap(Reading *reading, const char *pid) {
  bl_heaps_read_heap(reading->heaps, reading->sections, bl_stack_file_process(&reading->file, pid));
}

static void read_literals(Reading *reading, const char *id) {
  bl_heaps_read_literals(reading->heaps, reading->sections);
}

static void read_binary(Reading *reading, const char *address) {
  bl_heaps_read_binary(reading->heaps, reading->sections, address);
}

static void read_section(Reading *reading, char *title) {
  static const struct {
    const char *tag;
    void (*read)(Reading *reading, const char *id);
  } kinds[] = {{"proc", read_process},      {"proc_stack", read_stack},  {"proc_dictionary", read_dictionary},
               {"proc_heap", read_heap},    {"literals", read_literals}, {"binary", read_binary},
               {"port", read_port},         {"ets", read_table},         {"memory", read_memory},
               {"index_table", read_index}, {"node", read_node},         {"scheduler", read_scheduler}};
  const char *tag = strsep(&title, ":");
  reading->has_ended = g_str_equal(tag, "end");
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
    if (g_str_equal(tag, kinds[i].tag)) {
      kinds[i].read(reading, title ? title : "");
      return;
    }
  }
}

/* A supervisor's initial call is {supervisor, Module, 1}. */
static void take_entry(uint32_t address, bool is_label, BlTerm value, gpointer data) {
  Reading *reading = data;
  Process *process = find_process(reading, address);
  BlTerm parts[3];
  if (process && is_label) {
    process->hint.label = bl_intern_process_label(reading->interner, value);
  } else if (process && bl_term_tuple(value, parts, 3) == 3 && bl_term_is_atom(parts[1])) {
    bool is_supervisor = bl_term_is(parts[0], "supervisor") || bl_term_is(parts[0], "supervisor_bridge");
    uint32_t entry = is_supervisor ? bl_intern_function_of(reading->interner, parts[1], "init", 1)
                                   : bl_intern_mfa(reading->interner, value);
    process->hint.entry = entry ? entry : process->hint.entry;
    process->hint.kind = is_supervisor ? bl_intern_atom(reading->interner, parts[0]) : 0;
  }
}

static void add_top_row(const Reading *reading, const Process *process) {
  const BlDefinitions *definitions = reading->file.import->definitions;
  BlLog *log = reading->file.import->log;
  const BlAddress *address = bl_definitions_get_address(definitions, process->hint.address);
  g_autofree char *pid = g_strdup_printf("<0.%u.%u>", (unsigned)address->number, address->serial);
  g_autofree char *place = bl_definitions_dup_function_name(definitions, process->place);
  g_autofree char *entry = bl_definitions_dup_function_name(definitions, process->hint.entry);
  const char *name =
      bl_definitions_get_text(definitions, process->hint.name ? process->hint.name : process->hint.label);
  BlTopRow row = {reading->vm.extent.from_ns,
                  .pid = g_string_chunk_insert(log->texts, pid),
                  .name = g_string_chunk_insert(log->texts, name    ? name
                                                            : entry ? entry
                                                                    : ""),
                  .function = g_string_chunk_insert(log->texts, place ? place : ""),
                  .reductions = BL_UNKNOWN,
                  .memory = process->bytes,
                  .mailbox = process->mailbox};
  g_array_append_val(log->top, row);
  log->source.contents |= BL_HAS_TOP;
}

static int compare_sizes(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const Process *)b)->bytes, ((const Process *)a)->bytes);
}

static int compare_mailboxes(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const Process *)b)->mailbox, ((const Process *)a)->mailbox);
}

static void finish_processes(Reading *reading) {
  Process *all = (Process *)reading->processes->data;
  guint count = reading->processes->len;
  bl_heaps_visit(reading->heaps, take_entry, reading);
  for (guint i = 0; i < count; i++) {
    if (!all[i].has_stack)
      add_stack(reading, &all[i], NULL);
    bl_definitions_add_hint(reading->file.import->definitions, all[i].hint);
  }
  g_array_sort(reading->processes, compare_sizes);
  if (count > TOP_ROWS)
    qsort(all + TOP_ROWS, count - TOP_ROWS, sizeof *all, compare_mailboxes);
  for (guint i = 0; i < MIN(count, 2 * TOP_ROWS) && (i < TOP_ROWS || all[i].mailbox > 0); i++)
    add_top_row(reading, &all[i]);
}

static void finish(Reading *reading) {
  const BlImport *import = reading->file.import;
  const char *name = bl_input_name(import->input);
  finish_processes(reading);
  /* A dump that was cut among them has too few. */
  if (reading->node) {
    add_counter(reading, BL_METRIC_PROCESSES, "", reading->processes->len);
    add_counter(reading, BL_METRIC_PORTS, "", reading->ports);
  }
  if (reading->queued >= 0)
    add_counter(reading, BL_METRIC_RUN_QUEUES, "", reading->queued);
  const char *node = reading->node && strchr(reading->node, '@') ? reading->node : "nonode@nohost";
  reading->vm.address = bl_definitions_intern_address(
      import->definitions,
      (BlAddress){.source = import->source, .node = bl_intern_text(reading->interner, node)});
  bl_definitions_add_vm(import->definitions, reading->vm);
  g_free(import->log->source.name);
  import->log->source.name = g_strdup(node);
  import->log->source.clock = BL_CLOCK_WALL;
  import->log->source.contents |= BL_HAS_NODE_CLOCK;
  if (!reading->has_ended)
    bl_warn(import->warnings, "truncated", 1, "%s is cut short, so it may lack %s.", name,
            reading->node ? "stacks, labels and the real entry points of processes"
                          : "processes, ports and tables");
  if (reading->lacks_memory)
    bl_warn(import->warnings, "heaps_only", 1,
            "%s gives some processes’ heaps but not their memory, so those sizes leave out the mailbox.",
            name);
}

static bool import_dump(const BlImport *import, GError **error) {
  g_autoptr(BlSections) sections = bl_sections_new(import);
  g_autoptr(BlInterner) interner = bl_interner_new(import->definitions, import->source);
  g_autoptr(GArray) processes = g_array_new(FALSE, FALSE, sizeof(Process));
  g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) tables = g_hash_table_new(NULL, NULL);
  char *line = NULL;
  while ((line = bl_sections_next_line(sections)) && !strstr(line, SIGNATURE))
    continue;
  line = line ? line : bl_sections_next(sections);
  const char *version = line ? strstr(line, SIGNATURE + 1) : NULL;
  if (!version)
    return true;
  Reading reading = {bl_stack_file_open(import),
                     sections,
                     interner,
                     bl_heaps_new(g_ascii_strtod(strchr(version, ':') + 1, NULL) > 0.45),
                     {import->source,
                      .facts = {g_intern_string("unknown"), g_intern_string("crash_dump"), .slogan = NULL},
                      .extent = {0, BL_SECOND_NS - 1}, .clock_error_ns = BL_UNKNOWN},
                     8,
                     processes,
                     places,
                     tables,
                     .queued = BL_UNKNOWN};
  read_beginning(&reading);
  while (!reading.file.batch.error && (line = bl_sections_next(sections)))
    read_section(&reading, line);
  finish(&reading);
  bl_heaps_free(reading.heaps);
  g_free(reading.node);
  return bl_stack_file_close(&reading.file, error);
}

const BlImporter bl_crash_dump_importer = {"crash-dump", "crash dump", recognise, import_dump,
                                           .kind = BL_INPUT_EVENTS};
