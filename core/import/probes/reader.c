#include "core/import/probes/reader.h"

#include "core/base/hash.h"
#include "core/base/limits.h"
#include "core/base/units.h"
#include "core/base/warnings.h"
#include "core/import/probes/line.h"
#include "core/import/stacks/frames.h"
#include "core/import/text/lines.h"
#include "core/term/label.h"

/* A tool empties each processor's buffer in turn, so one thread's lines can come out of order. */
enum { LINES_SORTED = 1 << 19 };

/* A mailbox gets a series once this many messages wait in it. */
enum { LEAST_FOLLOWED_LENGTH = 2, MOST_MAILBOXES = 1000 };

enum { WORD_BYTES = 8, MOST_THREADS = 4 * BL_MAX_SCHEDULERS };

typedef struct {
  uint16_t scheduler;
  uint32_t running; /* an address */
} Thread;

typedef struct {
  BlEvent event;
  Thread *thread;
  BlPid pid;
  int64_t length; /* of the subject's mailbox afterwards, or BL_UNKNOWN */
} Firing;

struct BlProbeReader {
  BlProbeContext context;
  BlDefinitions *definitions;
  BlFrames *frames;
  GRegex *thread_name;
  GRegex *loss;
  GHashTable *threads;   /* id → Thread */
  GHashTable *mailboxes; /* address → BlLogSeries */
  GArray *firings;
  uint32_t message_label;
  uint16_t nameless_schedulers;
  int64_t lost;
};

BlProbeReader *bl_probe_reader_new(BlProbeContext context) {
  BlDefinitions *definitions = context.import->definitions;
  BlProbeReader *reader = g_new(BlProbeReader, 1);
  *reader = (BlProbeReader){
      .context = context,
      .definitions = definitions,
      .frames = bl_frames_new(definitions),
      .thread_name =
          g_regex_new("^(?|(\\d{1,4})_scheduler|erts_sched_(\\d{1,4})$|\\d+_dirty()|erts_d(?:cpu|io)s())",
                      G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL),
      /* As bpftrace, DTrace and SystemTap say it. */
      .loss =
          g_regex_new("^(?|Lost (\\d+) events|dtrace: (\\d+) drops? |WARNING: .* (\\d+) transport failures)",
                      G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL),
      .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
      .mailboxes = g_hash_table_new(NULL, NULL),
      .firings = g_array_new(FALSE, FALSE, sizeof(Firing)),
      .message_label = bl_definitions_intern_text(definitions, "message")};
  return reader;
}

static int64_t match_number(const GRegex *shape, const char *text) {
  g_autoptr(GMatchInfo) match = NULL;
  g_autofree char *digits = g_regex_match(shape, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
  return digits ? (int64_t)MIN(g_ascii_strtoull(digits, NULL, 10), UINT32_MAX) : BL_UNKNOWN;
}

static Thread *find_thread(BlProbeReader *reader, const BlProbeLine *line) {
  Thread *thread = g_hash_table_lookup(reader->threads, GUINT_TO_POINTER(line->thread));
  if (thread || g_hash_table_size(reader->threads) == MOST_THREADS)
    return thread;
  int64_t number = match_number(reader->thread_name, line->thread_name);
  bool is_named = number >= 0 && number <= BL_MAX_SCHEDULERS;
  thread = g_memdup2(&(Thread){is_named ? (uint16_t)number : BL_NO_SCHEDULER, 0}, sizeof *thread);
  g_hash_table_insert(reader->threads, GUINT_TO_POINTER(line->thread), thread);
  return thread;
}

static uint32_t intern_text(BlProbeReader *reader, const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, (gssize)strnlen(text, BL_MAX_NAME_BYTES));
  return bl_definitions_intern_text(reader->definitions, valid);
}

static uint32_t intern_pid(BlProbeReader *reader, BlPid pid, BlAddress home) {
  home.kind = pid.is_port ? BL_ADDRESS_PORT : BL_ADDRESS_PROCESS;
  home.number = pid.number;
  home.serial = pid.serial;
  return bl_definitions_intern_address(reader->definitions, home);
}

/* Neither <unknown/0x…> nor <exiting> is a function. */
static uint32_t intern_function(BlProbeReader *reader, const char *name) {
  return *name && *name != '<' ? bl_frames_function(reader->frames, name, "") : 0;
}

static bool take_count(char **text, int64_t *count) {
  guint64 number = 0;
  bool is_count = g_ascii_string_to_unsigned(bl_probe_take_word(text), 10, 0, UINT32_MAX, &number, NULL);
  *count = number == UINT32_MAX ? BL_UNKNOWN : (int64_t)number;
  return is_count;
}

static bool take_message(BlProbeReader *reader, char **text, BlEvent *event) {
  int64_t words = 0;
  if (!take_count(text, &words))
    return false;
  event->message.size = (uint32_t)CLAMP(words * WORD_BYTES, 0, UINT32_MAX);
  event->message.is_cut = words == BL_UNKNOWN;
  event->text = reader->message_label;
  return true;
}

static bool read_nothing(BlProbeReader *reader, char *text, Firing *firing) {
  return true;
}

static bool read_function(BlProbeReader *reader, char *text, Firing *firing) {
  firing->event.function = intern_function(reader, text);
  return firing->event.function || firing->event.kind != BL_EVENT_CALL;
}

static bool read_reason(BlProbeReader *reader, char *text, Firing *firing) {
  g_autoptr(GString) label = g_string_new(NULL);
  bl_label_printed_reason(label, text);
  firing->event.text = intern_text(reader, label->str);
  return *text;
}

/* Messages look alike, so those to one process are paired in their order. This fires for a remote one too. */
static bool read_send(BlProbeReader *reader, char *text, Firing *firing) {
  BlPid to;
  if (bl_probe_read_pid(bl_probe_take_word(&text), &to) && to.creation == 0)
    firing->event.peer = intern_pid(reader, to, reader->context.home);
  else
    firing->event.kind = BL_EVENT_TRACED;
  return take_message(reader, &text, &firing->event);
}

static char *unquote(char *atom) {
  size_t length = strlen(atom);
  if (length < 2 || atom[0] != '\'' || atom[length - 1] != '\'')
    return atom;
  atom[length - 1] = '\0';
  return atom + 1;
}

/* Its hash keeps it from being paired by order with a message from anyone else. */
static bool read_remote_send(BlProbeReader *reader, char *text, Firing *firing) {
  BlAddress to = {.kind = BL_ADDRESS_ALIAS,
                  .source = reader->context.home.source,
                  .node = intern_text(reader, unquote(bl_probe_take_word(&text)))};
  char *size = strrchr(text, ' ');
  firing->event.peer = bl_definitions_intern_address(reader->definitions, to);
  firing->event.message.hash = 1;
  return size && take_message(reader, &size, &firing->event);
}

static bool read_queued(BlProbeReader *reader, char *text, Firing *firing) {
  return take_message(reader, &text, &firing->event) && take_count(&text, &firing->length);
}

static bool read_taken(BlProbeReader *reader, char *text, Firing *firing) {
  bool is_sound = take_count(&text, &(int64_t){0}) && take_count(&text, &firing->length);
  firing->length -= firing->length > 0;
  return is_sound;
}

static bool read_group(BlProbeReader *reader, char *text, Firing *firing) {
  char *node = firing->event.group.call >= BL_GROUP_ADD ? strrchr(text, ' ') : NULL;
  if (node)
    *node++ = '\0';
  firing->event.text = intern_text(reader, g_strchomp(text));
  firing->event.group.nodes = intern_text(reader, node ? unquote(node) : "");
  return *text && (node || firing->event.group.call < BL_GROUP_ADD);
}

/* The number of the probe that starts it, and the tag. */
static bool read_span(BlProbeReader *reader, char *text, Firing *firing) {
  int64_t number = 0;
  if (!take_count(&text, &number))
    return false;
  g_autofree char *name = g_strdup_printf("dyntrace %u", (unsigned)number % 100000);
  firing->event.text = intern_text(reader, name);
  firing->event.span = (BlSpanPayload){(uint32_t)bl_hash(text, strlen(g_strchomp(text))), firing->event.text,
                                       .role = BL_SPAN_PROBE};
  return true;
}

static const struct {
  const char *name;
  bool (*read)(BlProbeReader *reader, char *text, Firing *firing);
  BlEventKind kind;
  BlGroupCall call;
} kinds[] = {
    {"call", read_function, BL_EVENT_CALL, 0},
    {"in", read_function, BL_EVENT_IN, 0},
    {"out", read_nothing, BL_EVENT_OUT, 0},
    {"send", read_send, BL_EVENT_SEND, 0},
    {"queued", read_queued, BL_EVENT_RECEIVE, 0},
    {"receive", read_taken, BL_EVENT_TRACED, 0},
    {"gc_start", read_nothing, BL_EVENT_GC_START, 0},
    {"gc_end", read_nothing, BL_EVENT_GC_END, 0},
    {"spawn", read_function, BL_EVENT_SPAWNED, 0},
    {"exit", read_reason, BL_EVENT_EXIT, 0},
    {"remote", read_remote_send, BL_EVENT_SEND, 0},
    {"span_start", read_span, BL_EVENT_SPAN_START, 0},
    {"span_stop", read_span, BL_EVENT_SPAN_STOP, 0},
    {"group_new", read_group, BL_EVENT_GROUP_CALL, BL_GROUP_NEW},
    {"group_delete", read_group, BL_EVENT_GROUP_CALL, BL_GROUP_DELETE},
    {"group_add", read_group, BL_EVENT_GROUP_CALL, BL_GROUP_ADD},
    {"group_remove", read_group, BL_EVENT_GROUP_CALL, BL_GROUP_REMOVE},
};

static void note_length(BlProbeReader *reader, const BlEvent *event, BlPid pid, int64_t length) {
  BlLog *log = reader->context.import->log;
  BlLogSeries *series = g_hash_table_lookup(reader->mailboxes, GUINT_TO_POINTER(event->subject));
  if (!series && length >= LEAST_FOLLOWED_LENGTH && g_hash_table_size(reader->mailboxes) < MOST_MAILBOXES) {
    g_autofree char *owner = g_strdup_printf("<0.%u.%u>", (unsigned)pid.number, pid.serial);
    series = bl_log_add_metric(log, BL_METRIC_MAILBOX, owner);
    g_hash_table_insert(reader->mailboxes, GUINT_TO_POINTER(event->subject), series);
  }
  if (series)
    g_array_append_vals(series->readings, &(BlReading){event->time_ns, (double)length}, 1);
}

/* Whoever runs on a thread at a spawn is the parent. */
static void hand_on(BlProbeReader *reader, const Firing *firing) {
  Thread *thread = firing->thread;
  BlEvent event = firing->event;
  if (event.kind == BL_EVENT_IN && thread->scheduler == BL_NO_SCHEDULER)
    thread->scheduler = reader->nameless_schedulers = MIN(reader->nameless_schedulers + 1, BL_MAX_SCHEDULERS);
  event.scheduler = thread->scheduler;
  if (event.kind == BL_EVENT_IN || event.kind == BL_EVENT_OUT)
    thread->running = event.kind == BL_EVENT_IN ? event.subject : 0;
  if (event.kind == BL_EVENT_SPAWNED)
    event.peer = thread->running;
  if (reader->context.take(&event, reader->context.data) && firing->length != BL_UNKNOWN)
    note_length(reader, &event, firing->pid, firing->length);
}

static int compare_firings(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const Firing *)a)->event.time_ns, ((const Firing *)b)->event.time_ns);
}

static void hand_on_earliest(BlProbeReader *reader, guint count) {
  g_array_sort(reader->firings, compare_firings);
  for (guint i = 0; i < count; i++)
    hand_on(reader, &g_array_index(reader->firings, Firing, i));
  if (count > 0)
    g_array_remove_range(reader->firings, 0, count);
}

bool bl_probe_reader_read(BlProbeReader *reader, char *text) {
  BlProbeLine line;
  if (!g_ascii_isdigit(*bl_skip_spaces(text))) {
    int64_t lost = match_number(reader->loss, bl_skip_spaces(text));
    reader->lost += MAX(lost, 0);
    return lost >= 0;
  }
  if (!bl_probe_line_split(text, &line))
    return false;
  size_t kind = 0;
  while (kind < G_N_ELEMENTS(kinds) && g_ascii_strcasecmp(kinds[kind].name, line.event) != 0)
    kind++;
  Firing firing = {.thread = find_thread(reader, &line), .length = BL_UNKNOWN, .pid = line.pid};
  if (kind == G_N_ELEMENTS(kinds) || !firing.thread)
    return false;
  /* The VM fires `send` for a message that comes in, in the name of its sender on the other node. */
  if (line.pid.creation != 0)
    return true;
  firing.event = (BlEvent){line.time_ns, intern_pid(reader, line.pid, reader->context.home),
                           .group.call = kinds[kind].call, .kind = kinds[kind].kind};
  if (!kinds[kind].read(reader, line.arguments, &firing))
    return false;
  if (g_array_append_val(reader->firings, firing)->len == LINES_SORTED)
    hand_on_earliest(reader, LINES_SORTED / 2);
  return true;
}

void bl_probe_reader_flush(BlProbeReader *reader) {
  hand_on_earliest(reader, reader->firings->len);
}

void bl_probe_reader_list_needs(BlProbeReader *reader, BlIdSet *addresses, GHashTable *series) {
  GHashTableIter mailboxes;
  g_hash_table_iter_init(&mailboxes, reader->mailboxes);
  for (gpointer address = NULL, one = NULL; g_hash_table_iter_next(&mailboxes, &address, &one);) {
    bl_id_set_put(addresses, GPOINTER_TO_UINT(address), true);
    g_hash_table_add(series, one);
  }
}

void bl_probe_reader_finish(BlProbeReader *reader, const char *name) {
  bl_probe_reader_flush(reader);
  if (reader->lost > 0)
    bl_warn(reader->context.import->warnings, "dropped", reader->lost,
            "%s lacks %s that the tool lost because they came too fast. Record fewer aspects.", name,
            bl_format_plural(reader->lost, "event", "events").text);
  bl_frames_free(reader->frames);
  g_regex_unref(reader->thread_name);
  g_regex_unref(reader->loss);
  g_hash_table_unref(reader->threads);
  g_hash_table_unref(reader->mailboxes);
  g_array_unref(reader->firings);
  g_free(reader);
}
