/* speedscope's own JSON. Each of its profiles is a thread here, and those with one unit make one profile. */
#include "core/import/stacks/open-frames.h"
#include "core/import/text/json.h"

typedef struct {
  BlStackFile file;
  GArray *functions; /* uint32_t, by frame */
  uint64_t threads;
  const char *fault;
  double scale; /* of the profile that is being read */
  BlOpenFrames open;
} Reading;

static bool recognise(const uint8_t *head, size_t size) {
  return (bl_json_head_has(head, size, "shared") && bl_json_head_has(head, size, "frames")) ||
         (bl_json_head_has(head, size, "profiles") && bl_json_head_has(head, size, "unit"));
}

static void take_frame(JsonObject *frame, gpointer data) {
  Reading *reading = data;
  const char *name = bl_json_get_text(frame, "name");
  uint32_t function = bl_frames_shown_function(reading->file.frames, name && *name ? name : "(anonymous)");
  g_array_append_val(reading->functions, function);
}

static uint32_t find_function(Reading *reading, JsonNode *frame) {
  double place = bl_json_as_number(frame);
  if (place >= 0 && place < reading->functions->len)
    return g_array_index(reading->functions, uint32_t, (guint)place);
  reading->fault = "a profile has a frame that the file does not list";
  return 0;
}

static void take_event(JsonObject *event, gpointer data) {
  Reading *reading = data;
  uint32_t function = find_function(reading, bl_json_get_value(event, "frame"));
  double at = bl_json_as_number(bl_json_get_value(event, "at")) * reading->scale;
  if (function && g_strcmp0(bl_json_get_text(event, "type"), "O") == 0)
    bl_open_frames_push(&reading->open, function, at);
  else if (function)
    bl_open_frames_pop(&reading->open, at);
}

static void take_samples(Reading *reading, JsonObject *profile, BlStackFigure figure, bool is_of_samples) {
  JsonArray *samples = bl_json_get_array(profile, "samples");
  JsonArray *weights = bl_json_get_array(profile, "weights");
  for (guint i = 0; samples && i < json_array_get_length(samples) && !reading->fault; i++) {
    JsonNode *stack = json_array_get_element(samples, i);
    bool has_weight = weights && i < json_array_get_length(weights);
    figure.weight = has_weight ? bl_json_as_number(json_array_get_element(weights, i)) * reading->scale : -1;
    if (!JSON_NODE_HOLDS_ARRAY(stack) || !(figure.weight >= 0)) {
      reading->fault = "a sample has no stack or no weight";
      return;
    }
    for (guint depth = json_array_get_length(json_node_get_array(stack)); depth-- > 0;) {
      uint32_t function = find_function(reading, json_array_get_element(json_node_get_array(stack), depth));
      if (function)
        bl_frames_add(reading->file.frames, function);
    }
    figure.stack = bl_frames_take_stack(reading->file.frames);
    figure.samples = is_of_samples ? figure.weight : 1;
    bl_stack_file_add(&reading->file, figure);
  }
}

static void take_profile(JsonObject *profile, gpointer data) {
  Reading *reading = data;
  const char *name = bl_json_get_text(profile, "name"), *unit = bl_json_get_text(profile, "unit");
  bool is_time = bl_unit_in_ns(unit) > 0, is_bytes = g_strcmp0(unit, "bytes") == 0;
  reading->scale = is_time ? bl_unit_in_ns(unit) : 1;
  BlStackFigure figure = {bl_stack_file_profile(&reading->file,
                                                is_time    ? "time"
                                                : is_bytes ? "bytes"
                                                           : "stacks",
                                                BL_SHAPE_STACKS,
                                                is_time    ? BL_UNIT_NS
                                                : is_bytes ? BL_UNIT_EVENTS
                                                           : BL_UNIT_SAMPLES),
                          bl_stack_file_named_thread(&reading->file, name ? name : "", ++reading->threads),
                          .stack = 0};
  take_samples(reading, profile, figure, !is_time && !is_bytes);
  reading->open = bl_open_frames_new(&reading->file, figure.profile, figure.process);
  bl_json_visit_array(profile, "events", take_event, reading);
  bl_open_frames_pop(&reading->open,
                     bl_json_as_number(bl_json_get_value(profile, "endValue")) * reading->scale);
  bl_open_frames_clear(&reading->open);
}

static void take_file(JsonObject *file, gpointer data) {
  Reading *reading = data;
  g_array_set_size(reading->functions, 0);
  bl_json_visit_array(bl_json_get_object(file, "shared"), "frames", take_frame, reading);
  bl_json_visit_array(file, "profiles", take_profile, reading);
}

static bool import_speedscope(const BlImport *import, GError **error) {
  g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  Reading reading = {bl_stack_file_open(import), functions, .fault = NULL};
  g_autofree char *fault = bl_json_read_objects(import, take_file, &reading);
  return bl_stack_file_close_at(&reading.file, fault ? fault : reading.fault, error);
}

const BlImporter bl_speedscope_importer = {"speedscope", "stack", recognise, import_speedscope,
                                           .kind = BL_INPUT_EVENTS};
