#include "core/import/trace-port/arrow.h"

#include "core/base/hash.h"
#include "core/term/label.h"

#include <inttypes.h>

static uint32_t intern_end(BlInterner *interner, BlTerm end) {
  BlPid pid;
  if (!bl_term_pid(end, &pid) || pid.is_port)
    return bl_intern_term_label(interner, end);
  g_autofree char *node = bl_term_dup_atom(pid.node);
  g_autofree char *text =
      g_strdup_printf("<0.%" PRIu64 ".%" PRIu32 "> %.*s", pid.number, pid.serial,
                      g_str_equal(node, "nonode@nohost") ? 0 : (int)strcspn(node, "@"), node);
  return bl_intern_text(interner, g_strchomp(text));
}

/* A label that is not an integer or an atom may hold users' data, so only its hash tells it from others. */
static uint32_t intern_chart(BlInterner *interner, BlTerm label) {
  g_autoptr(GString) title = g_string_new("seq_trace ");
  int64_t number = 0;
  if (bl_term_integer(label, &number)) {
    g_string_append_printf(title, "%" PRId64, number);
  } else {
    bl_label_term(title, label);
    if (!bl_term_is_atom(label))
      g_string_append_printf(title, " #%08" PRIx32, (uint32_t)bl_hash(label.bytes, label.size));
  }
  return bl_intern_text(interner, title->str);
}

void bl_arrow_read_seq_trace(BlInterner *interner, BlTerm label, BlTerm info, BlEvent *event) {
  BlTerm parts[5];
  if (bl_term_tuple(info, parts, 5) != 5)
    return;
  bool is_receive = bl_term_is(parts[0], "receive");
  event->peer = bl_intern_pid(interner, parts[is_receive ? 3 : 2]);
  if (is_receive)
    return;
  event->kind = BL_EVENT_SEQ_TRACE;
  event->arrow.chart = intern_chart(interner, label);
  event->text = bl_intern_message_label(interner, parts[4], bl_hash(parts[4].bytes, parts[4].size));
  event->arrow.from = intern_end(interner, parts[2]);
  event->arrow.to = intern_end(interner, parts[bl_term_is(parts[0], "print") ? 2 : 3]);
}

/* (Level, From, To, Label, Contents), or (Level, FromTo, Label, Contents). */
void bl_arrow_read_et_call(BlInterner *interner, BlTerm call, BlEvent *event) {
  BlTerm parts[3];
  BlTerm arguments[5];
  if (bl_term_tuple(call, parts, 3) != 3 ||
      !(bl_term_is(parts[1], "trace_me") || bl_term_is(parts[1], "phone_home") ||
        bl_term_is(parts[1], "report_event")))
    return;
  int64_t count = bl_term_list(parts[2], arguments, 5);
  if (count != 4 && count != 5)
    return;
  event->kind = BL_EVENT_ET_CALL;
  event->arrow.chart = bl_intern_text(interner, "et:trace_me");
  event->text = bl_intern_term_label(interner, arguments[count - 2]);
  event->arrow.from = intern_end(interner, arguments[1]);
  event->arrow.to = intern_end(interner, arguments[count - 3]);
}
