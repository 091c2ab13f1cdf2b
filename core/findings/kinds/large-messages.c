#include "core/findings/finding.h"

typedef struct {
  int64_t count;
  int64_t cut; /* of those: their sizes are lower bounds */
  int64_t bytes;
  int64_t whole_bytes;
  int64_t remote;
  int64_t running_ns; /* of the runs that sent them */
  BlSpan span;
  BlTurnMessage largest;
  uint32_t sender; /* of that */
  BlIdSet *receivers;
} Sends;

static void clear_sends(gpointer sends) {
  g_clear_pointer(&((Sends *)sends)->receivers, bl_id_set_unref);
}

static gpointer begin(const BlSurvey *survey) {
  GArray *of_role = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Sends)), survey->roles->all->len);
  g_array_set_clear_func(of_role, clear_sends);
  return of_role;
}

static void see(gpointer of_role, const BlSurvey *survey, const BlStride *stride) {
  int64_t running_ns = bl_span_length(stride->turn->run);
  for (guint i = 0; i < stride->turn->messages->len; i++) {
    const BlTurnMessage *message = bl_turn_message(stride->turn, i);
    if (message->is_receive || (message->size < BL_LARGE_MESSAGE_BYTES && !message->is_cut) ||
        !bl_span_contains(survey->range, message->time_ns))
      continue;
    bool is_remote = survey->recording->contents & BL_HAS_TRAFFIC &&
                     bl_turn_message_is_remote(message, survey->roster, stride->process);
    if ((message->is_shared && !is_remote) || message->peer == stride->process->id)
      continue;
    Sends *sends = &g_array_index((GArray *)of_role, Sends, bl_survey_role_of(survey, stride->process->id));
    sends->span = sends->count++ ? bl_span_join(sends->span, stride->turn->run) : stride->turn->run;
    sends->cut += message->is_cut;
    sends->bytes += message->size;
    sends->whole_bytes += message->is_cut ? 0 : message->size;
    sends->remote += is_remote;
    sends->running_ns += running_ns;
    running_ns = 0;
    if (message->size >= sends->largest.size) {
      sends->largest = *message;
      sends->sender = stride->process->id;
    }
    sends->receivers = sends->receivers ? sends->receivers : bl_id_set_new();
    if (message->peer)
      bl_id_set_put(sends->receivers, message->peer, true);
  }
}

/* A size that was cut short is taken to be like the largest that was seen. */
static void conclude_role(BlInquiry *inquiry, uint32_t role, const Sends *sends) {
  const BlSurvey *survey = inquiry->survey;
  if (sends->largest.size < BL_LARGE_MESSAGE_BYTES)
    return;
  uint32_t node = bl_role(survey->roles, role)->node;
  double bytes = (double)sends->whole_bytes + (double)sends->cut * sends->largest.size;
  int64_t copying_ns = (int64_t)MIN(bytes * BL_COPY_NS_PER_BYTE, (double)sends->running_ns);
  int64_t cost_ns = bl_survey_elapsed(survey, node, copying_ns);
  BlFinding *finding = bl_inquiry_add(inquiry, node, sends->sender, sends->span, cost_ns);
  bl_finding_widen(finding, survey, role);
  for (uint32_t id = 0; (id = bl_id_set_next(sends->receivers, id));)
    bl_id_set_put(finding->involved, id, true);
  if (cost_ns >= BL_WARNING_LEAST_NS / 2 &&
      (double)cost_ns >= BL_COPYING_WARNING_SHARE * (double)bl_span_length(survey->range))
    bl_finding_grade(finding, survey->range, true);
  bl_finding_say(finding, "%s copied %s%s in %s%s.", bl_survey_name_role(survey, role),
                 sends->cut ? "at least " : "", bl_format_bytes(sends->bytes).text,
                 bl_format_plural(sends->count, "large message", "large messages").text,
                 sends->remote > sends->count / 2 ? " to other nodes" : "");
  bl_finding_show(finding, "The largest was %s, of %s%s, to %s.",
                  bl_reader_spell_label(survey->reader, sends->largest.label),
                  sends->largest.is_cut ? "at least " : "", bl_format_bytes(sends->largest.size).text,
                  sends->largest.peer ? bl_survey_name_process(survey, sends->largest.peer)
                                      : "a process that was not recorded");
  bl_finding_show(finding, "The runs that sent them took %s.", bl_format_duration(sends->running_ns).text);
  finding->advice =
      sends->remote > sends->count / 2
          ? "Send only what changed, or run the work on the node that has the data."
          : "Send a key and keep the data in ETS or persistent_term, or send it as a binary, which is "
            "not copied.";
}

static void conclude(gpointer of_role, BlInquiry *inquiry) {
  for (uint32_t role = 1; role < inquiry->survey->roles->all->len; role++)
    conclude_role(inquiry, role, &g_array_index((GArray *)of_role, Sends, role));
}

const BlDetector bl_large_messages_detector = {
    "large_messages",
    "Large messages",
    "gc_pressure long_schedule serial_bottleneck scheduler_imbalance scheduler_saturation",
    bl_explain_lack_of_messages,
    begin,
    see,
    conclude,
    (GDestroyNotify)g_array_unref};
