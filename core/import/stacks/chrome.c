/* Chrome's trace events. The slices of each thread nest as calls do, and may come in any order. */
#include "core/import/stacks/open-frames.h"
#include "core/import/text/json.h"

#include <math.h>

typedef struct {
  double from_us, to_us;
  uint32_t function;
} Slice;

/* The start of a slice, or with no function its end. */
typedef struct {
  double at_us;
  uint32_t function;
} Mark;

typedef struct {
  char *name;
  double owner; /* the file's pid */
  GArray *slices;
  GArray *marks;
  GArray *samples; /* uint32_t: stacks */
} Thread;

typedef struct {
  BlStackFile file;
  GHashTable *index;
  GPtrArray *threads;
  double first_us, last_us;
} Reading;

static bool recognise(const uint8_t *head, size_t size) {
  return bl_json_head_has(head, size, "traceEvents") ||
         (bl_json_head_has(head, size, "ph") && bl_json_head_has(head, size, "ts"));
}

static void free_thread(gpointer data) {
  Thread *thread = data;
  g_free(thread->name);
  g_array_unref(thread->slices);
  g_array_unref(thread->marks);
  g_array_unref(thread->samples);
  g_free(thread);
}

static double get_number(JsonObject *event, const char *name) {
  const char *text = bl_json_get_text(event, name);
  return text ? g_ascii_strtod(text, NULL) : bl_json_as_number(bl_json_get_value(event, name));
}

/* An id is a number or a text. */
static Thread *find_thread(Reading *reading, JsonObject *event) {
  const char *pid = bl_json_get_text(event, "pid"), *tid = bl_json_get_text(event, "tid");
  g_autofree char *key = g_strdup_printf("%.0f %s %.0f %s", get_number(event, "pid"), pid ? pid : "",
                                         get_number(event, "tid"), tid ? tid : "");
  Thread *thread = g_hash_table_lookup(reading->index, key);
  if (!thread) {
    thread = g_new(Thread, 1);
    *thread =
        (Thread){g_strdup(tid ? tid : ""), get_number(event, "pid"), g_array_new(FALSE, FALSE, sizeof(Slice)),
                 g_array_new(FALSE, FALSE, sizeof(Mark)), g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    g_hash_table_insert(reading->index, g_steal_pointer(&key), thread);
    g_ptr_array_add(reading->threads, thread);
  }
  return thread;
}

/* Beamline writes a sample as an instant, with its stack from the innermost frame out. */
static void take_sample(Reading *reading, JsonObject *event, JsonArray *frames) {
  for (guint i = 0; i < json_array_get_length(frames); i++) {
    JsonNode *frame = json_array_get_element(frames, i);
    if (JSON_NODE_HOLDS_VALUE(frame) && json_node_get_string(frame))
      bl_frames_add(reading->file.frames,
                    bl_frames_shown_function(reading->file.frames, json_node_get_string(frame)));
  }
  uint32_t stack = bl_frames_take_stack(reading->file.frames);
  g_array_append_val(find_thread(reading, event)->samples, stack);
}

static void take_event(JsonObject *event, gpointer data) {
  /* Beamline's own slices of these categories are no calls. */
  static const char *const others[] = {"state", "send", "receive", NULL};
  Reading *reading = data;
  const char *phase = bl_json_get_text(event, "ph"), *name = bl_json_get_text(event, "name");
  const char *category = bl_json_get_text(event, "cat");
  JsonObject *arguments = bl_json_get_object(event, "args");
  double at_us = get_number(event, "ts"), length_us = get_number(event, "dur");
  bl_json_visit_array(event, "traceEvents", take_event, reading);
  if (g_strcmp0(name, "thread_name") == 0 && bl_json_get_text(arguments, "name")) {
    Thread *thread = find_thread(reading, event);
    g_free(thread->name);
    thread->name = g_strdup(bl_json_get_text(arguments, "name"));
  } else if (g_strcmp0(category, "sample") == 0 && bl_json_get_array(arguments, "stack")) {
    take_sample(reading, event, bl_json_get_array(arguments, "stack"));
  }
  if (!phase || !*phase || !strchr("BEX", *phase) || !isfinite(at_us) ||
      (category && g_strv_contains(others, category)))
    return;
  uint32_t function =
      *phase == 'E' ? 0
                    : bl_frames_shown_function(reading->file.frames, name && *name ? name : "(anonymous)");
  length_us = *phase == 'X' && isfinite(length_us) ? MAX(length_us, 0) : 0;
  reading->first_us = MIN(reading->first_us, at_us);
  reading->last_us = MAX(reading->last_us, at_us + length_us);
  if (*phase == 'X')
    g_array_append_vals(find_thread(reading, event)->slices, &(Slice){at_us, at_us + length_us, function}, 1);
  else
    g_array_append_vals(find_thread(reading, event)->marks, &(Mark){at_us, function}, 1);
}

static int compare_marks(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const Mark *)a)->at_us, ((const Mark *)b)->at_us);
}

/* One that never ends lasts to the end of the file. */
static void pair_marks(Thread *thread, double last_us) {
  g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(guint));
  g_array_sort(thread->marks, compare_marks);
  for (guint i = 0; i < thread->marks->len; i++) {
    Mark mark = g_array_index(thread->marks, Mark, i);
    if (mark.function) {
      g_array_append_val(open, thread->slices->len);
      g_array_append_vals(thread->slices, &(Slice){mark.at_us, last_us, mark.function}, 1);
    } else if (open->len > 0) {
      g_array_index(thread->slices, Slice, g_array_index(open, guint, open->len - 1)).to_us = mark.at_us;
      g_array_set_size(open, open->len - 1);
    }
  }
}

static int compare_slices(gconstpointer first, gconstpointer second) {
  const Slice *a = first, *b = second;
  return a->from_us != b->from_us ? BL_COMPARE(a->from_us, b->from_us) : BL_COMPARE(b->to_us, a->to_us);
}

/* A slice that outlasts the one around it is cut to that. */
static void add_slices(Reading *reading, const GArray *slices, uint32_t process) {
  BlStackFile *file = &reading->file;
  BlOpenFrames open =
      bl_open_frames_new(file, bl_stack_file_profile(file, "time", BL_SHAPE_STACKS, BL_UNIT_NS), process);
  g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(double));
  for (guint i = 0; i <= slices->len; i++) {
    Slice slice = i < slices->len ? g_array_index(slices, Slice, i) : (Slice){INFINITY, INFINITY, 0};
    double from_ns = round((slice.from_us - reading->first_us) * 1000),
           to_ns = round((slice.to_us - reading->first_us) * 1000);
    for (; ends->len > 0 && g_array_index(ends, double, ends->len - 1) <= from_ns;
         g_array_set_size(ends, ends->len - 1))
      bl_open_frames_pop(&open, g_array_index(ends, double, ends->len - 1));
    to_ns = ends->len > 0 ? MIN(to_ns, g_array_index(ends, double, ends->len - 1)) : to_ns;
    if (slice.function)
      bl_open_frames_push(&open, slice.function, from_ns);
    g_array_append_val(ends, to_ns);
  }
  bl_open_frames_clear(&open);
}

static void add_thread(Reading *reading, guint place) {
  Thread *thread = reading->threads->pdata[place];
  pair_marks(thread, reading->last_us);
  if (thread->slices->len + thread->samples->len == 0)
    return;
  /* The pids of different nodes would be taken for each other. */
  if (islessgreater(thread->owner, ((Thread *)reading->threads->pdata[0])->owner))
    g_strdelimit(g_strdelimit(thread->name, "<", '('), ">", ')');
  uint32_t process = bl_stack_file_named_thread(&reading->file, thread->name, place + 1);
  g_array_sort(thread->slices, compare_slices);
  if (thread->slices->len > 0)
    add_slices(reading, thread->slices, process);
  for (guint i = 0; i < thread->samples->len; i++)
    bl_stack_file_add(
        &reading->file,
        (BlStackFigure){bl_stack_file_profile(&reading->file, "stacks", BL_SHAPE_STACKS, BL_UNIT_SAMPLES),
                        process, g_array_index(thread->samples, uint32_t, i), .weight = 1, .samples = 1});
}

static bool import_chrome(const BlImport *import, GError **error) {
  g_autoptr(GHashTable) index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GPtrArray) threads = g_ptr_array_new_with_free_func(free_thread);
  Reading reading = {bl_stack_file_open(import), index, threads, INFINITY, -INFINITY};
  g_autofree char *fault = bl_json_read_objects(import, take_event, &reading);
  for (guint i = 0; !fault && i < threads->len; i++)
    add_thread(&reading, i);
  return bl_stack_file_close_at(&reading.file, fault, error);
}

const BlImporter bl_chrome_importer = {"chrome", "slice of a call, and no stack", recognise, import_chrome,
                                       .kind = BL_INPUT_EVENTS};
