/* The files of looking_glass, once their LZ4 is unpacked. Each event is a length, of 32 bits or of 16, and
 * then {Tag, Pid, Microseconds, Data...}. */
#include "core/base/limits.h"
#include "core/base/warnings.h"
#include "core/import/batch.h"
#include "core/import/trace-port/record.h"

#define CUT_MARK "$truncated"

enum { MOST_ELEMENTS = 6 };

static uint32_t read_length(const uint8_t *bytes, size_t width) {
  return width == 2 ? bl_read_u16(bytes) : bl_read_u32(bytes);
}

/* Gives how many elements it has, or 0 if it is no event. */
static uint32_t split_event(const uint8_t *bytes, size_t size, BlTerm *elements, int64_t *time_us) {
  uint32_t count = 0;
  BlPid subject;
  bool is_event = size > 1 && bytes[0] == BL_TERM_VERSION &&
                  bl_term_check_tuple(bytes + 1, size - 1, elements, MOST_ELEMENTS, &count) && count >= 3 &&
                  count <= MOST_ELEMENTS && bl_term_is_atom(elements[0]) &&
                  bl_term_pid(elements[1], &subject) && bl_term_integer(elements[2], time_us) &&
                  ABS(*time_us) <= BL_MONOTONIC_CLOCK_MAX_NS / 1000;
  return is_event ? count : 0;
}

/* Of the lengths; 0 if the file does not start with an event. */
static size_t find_width(const uint8_t *head, size_t size) {
  BlTerm elements[MOST_ELEMENTS];
  int64_t time_us = 0;
  for (size_t width = 2; width <= 4 && width < size; width += 2)
    if (read_length(head, width) <= size - width &&
        split_event(head + width, read_length(head, width), elements, &time_us))
      return width;
  return 0;
}

static bool recognise(const uint8_t *head, size_t size) {
  return find_width(head, size) > 0;
}

static bool read_event(BlInterner *interner, const GByteArray *bytes, BlEvent *event) {
  BlTerm elements[MOST_ELEMENTS];
  int64_t time_us = 0;
  uint32_t count = split_event(bytes->data, bytes->len, elements, &time_us);
  if (count == 0)
    return false;
  *event = (BlEvent){time_us * 1000, .scheduler = BL_NO_SCHEDULER, .clock = BL_CLOCK_MONOTONIC};
  /* The subject and the tag then lead the data, as in a trace message. */
  elements[2] = elements[0];
  if (!bl_record_read_trace(interner, elements + 1, count - 1, event))
    return false;
  if (event->kind == BL_EVENT_SEND)
    event->message.is_cut = memmem(bytes->data, bytes->len, CUT_MARK, strlen(CUT_MARK)) != NULL;
  return true;
}

static bool import_events(const BlImport *import, GError **error) {
  size_t size = 0;
  const uint8_t *head = bl_input_head(import->input, &size);
  size_t width = find_width(head, size) == 2 ? 2 : 4;
  g_autoptr(BlInterner) interner = bl_interner_new(import->definitions, import->source);
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  BlBatch batch = bl_batch_begin(import);
  const char *name = bl_input_name(import->input);
  int64_t damaged = 0;
  uint8_t length[4];
  for (size_t got; !batch.error && (got = bl_input_read(import->input, length, width)) > 0;) {
    BlEvent event;
    if (got < width || read_length(length, width) > BL_MAX_RECORD_BYTES ||
        !bl_input_read_array(import->input, bytes, read_length(length, width))) {
      bl_warn(import->warnings, "truncated", 1, "%s is cut short: it ends within an event.", name);
      break;
    }
    if (read_event(interner, bytes, &event))
      bl_batch_add(&batch, event);
    else
      damaged++;
  }
  if (damaged > 0)
    bl_warn(import->warnings, "damaged", damaged, "%s is damaged: %s skipped.", name,
            bl_format_plural(damaged, "event was", "events were").text);
  return bl_batch_end(&batch, error);
}

const BlImporter bl_looking_glass_importer = {
    "looking-glass", "event", recognise, import_events, .kind = BL_INPUT_EVENTS, .never_wraps = true};
