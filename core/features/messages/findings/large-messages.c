#include "core/findings/finding.h"

/* The recorder reads a few hundred terms of every message, and goes further for as many as it can afford. */
enum { LEAST_BYTES_READ_FURTHER = 256 };

typedef struct {
  int64_t count;
  int64_t bytes;
  int64_t remote;
  int64_t running_ns; /* of the runs that sent them */
  BlSpan span;
} Sum;

/* What one role sent under one label. Those that were not read through are taken to be like those that were.
 */
typedef struct {
  gint64 key;
  uint32_t role;
  Sum large;
  Sum unread;
  int64_t read_further;
  bool is_cut; /* Some of the large ones' sizes are lower bounds. */
  BlRunMessage largest;
  uint32_t sender; /* of that */
  BlIdSet *receivers;
} Sends;

static void free_sends(gpointer sends) {
  bl_id_set_unref(((Sends *)sends)->receivers);
  g_free(sends);
}

static gpointer begin(const BlRangeSummary *summary) {
  return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_sends);
}

static Sends *find_sends(GHashTable *all, uint32_t role, uint32_t label) {
  gint64 key = (gint64)role << 32 | label;
  Sends *sends = g_hash_table_lookup(all, &key);
  if (!sends) {
    sends = g_memdup2(&(Sends){key, role, .receivers = bl_id_set_new()}, sizeof *sends);
    g_hash_table_insert(all, &sends->key, sends);
  }
  return sends;
}

static void add_sum(Sum *sum, Sum more) {
  if (more.count > 0)
    *sum =
        (Sum){sum->count + more.count, sum->bytes + more.bytes, sum->remote + more.remote,
              sum->running_ns + more.running_ns, sum->count ? bl_span_join(sum->span, more.span) : more.span};
}

static void see(gpointer all, const BlRangeSummary *summary, const BlProcessRun *process_run) {
  int64_t running_ns = bl_span_length(process_run->run->running);
  for (guint i = 0; i < process_run->run->messages->len; i++) {
    const BlRunMessage *message = bl_run_message(process_run->run, i);
    if (message->is_receive || (message->size < LEAST_BYTES_READ_FURTHER && !message->is_unread) ||
        message->peer == process_run->process->id || !bl_span_contains(summary->range, message->time_ns))
      continue;
    bool is_remote = summary->recording->contents & BL_HAS_TRAFFIC &&
                     bl_run_message_is_remote(message, summary->actor_list, process_run->process);
    bool is_copied = is_remote || !message->is_shared;
    bool is_large = is_copied && message->size >= BL_LARGE_MESSAGE_BYTES;
    Sends *sends = find_sends(all, bl_summary_role_of(summary, process_run->process->id), message->label);
    sends->read_further += is_large || !message->is_unread;
    if (!is_large && !(is_copied && message->is_unread))
      continue;
    add_sum(is_large ? &sends->large : &sends->unread,
            (Sum){1, message->size, is_remote, running_ns, process_run->run->running});
    running_ns = 0;
    sends->is_cut |= is_large && message->is_cut;
    if (message->size >= sends->largest.size) {
      sends->largest = *message;
      sends->sender = process_run->process->id;
    }
    if (message->peer)
      bl_id_set_put(sends->receivers, message->peer, true);
  }
}

static void merge_sends(gpointer into, gpointer from, const BlRangeSummary *summary) {
  Sends *sends = into;
  const Sends *more = from;
  add_sum(&sends->large, more->large);
  add_sum(&sends->unread, more->unread);
  sends->read_further += more->read_further;
  sends->is_cut |= more->is_cut;
  if (more->sender && more->largest.size >= sends->largest.size) {
    sends->largest = more->largest;
    sends->sender = more->sender;
  }
  bl_id_set_add_all(sends->receivers, more->receivers);
}

static void merge(gpointer all, const BlRangeSummary *summary, gpointer next) {
  bl_findings_merge_tables(all, next, merge_sends, summary);
}

typedef struct {
  Sum sum;
  int64_t estimated; /* of its count */
  bool is_cut;
  const Sends *largest;
  GSList *parts;
} RoleSends;

static void add_to_role(RoleSends *role, const Sends *sends) {
  double share = (double)sends->large.count / (double)sends->read_further;
  int64_t count = (int64_t)((double)sends->unread.count * share);
  add_sum(&role->sum, sends->large);
  add_sum(&role->sum, (Sum){count, count * (sends->large.bytes / sends->large.count),
                            (int64_t)((double)sends->unread.remote * share),
                            (int64_t)((double)sends->unread.running_ns * share), sends->unread.span});
  role->estimated += count;
  role->is_cut |= sends->is_cut;
  role->largest = !role->largest || sends->largest.size > role->largest->largest.size ? sends : role->largest;
  role->parts = g_slist_prepend(role->parts, (gpointer)sends);
}

static void describe(BlFinding *finding, const BlRangeSummary *summary, uint32_t role,
                     const RoleSends *sends) {
  const Sum *sum = &sends->sum;
  const BlRunMessage *largest = &sends->largest->largest;
  bool is_remote = sum->remote > sum->count / 2;
  /* Only the NIF can tell a literal, such as a value of persistent_term, which is not copied. */
  bool knows_copies = is_remote || g_strcmp0(summary->nodes[finding->node].node->facts.recorder, "nif") == 0;
  bl_finding_say(
      finding, "%s %s %s%s in %s%s.", bl_summary_name_role(summary, role), knows_copies ? "copied" : "sent",
      sends->is_cut      ? "at least "
      : sends->estimated ? "about "
                         : "",
      bl_format_bytes(sum->bytes).text, bl_format_plural(sum->count, "large message", "large messages").text,
      is_remote ? " to other nodes" : "");
  bl_finding_show(
      finding, "The largest was %s, of %s%s, to %s.", bl_reader_spell_label(summary->reader, largest->label),
      largest->is_cut ? "at least " : "", bl_format_bytes(largest->size).text,
      largest->peer ? bl_summary_name_process(summary, largest->peer) : "a process that was not recorded");
  if (sends->estimated)
    bl_finding_show(finding,
                    "%s of them were measured. The rest are taken to be like those with the same label.",
                    bl_format_count(sum->count - sends->estimated).text);
  bl_finding_show(finding, "The runs that sent them took %s.", bl_format_duration(sum->running_ns).text);
  finding->advice = is_remote
                        ? "Send only what changed, or run the work on the node that has the data."
                        : "Send a key and keep the data in ETS or persistent_term, or send it as a binary, "
                          "which is not copied.";
}

static void conclude_role(BlDetection *detection, uint32_t role, const RoleSends *sends) {
  const BlRangeSummary *summary = detection->summary;
  uint32_t node = bl_role(summary->roles, role)->node;
  int64_t copying_ns =
      (int64_t)MIN((double)sends->sum.bytes * BL_COPY_NS_PER_BYTE, (double)sends->sum.running_ns);
  int64_t cost_ns = bl_summary_elapsed(summary, node, copying_ns);
  BlFinding *finding = bl_detection_add(detection, node, sends->largest->sender, sends->sum.span, cost_ns);
  bl_finding_widen(finding, summary, role);
  for (const GSList *part = sends->parts; part; part = part->next)
    for (uint32_t id = 0; (id = bl_id_set_next(((const Sends *)part->data)->receivers, id));)
      bl_id_set_put(finding->involved, id, true);
  if (cost_ns >= BL_WARNING_LEAST_NS / 2 &&
      (double)cost_ns >= BL_COPYING_WARNING_SHARE * (double)bl_span_length(summary->range))
    bl_finding_grade(finding, summary->range, true);
  describe(finding, summary, role, sends);
}

static void conclude(gpointer all, BlDetection *detection) {
  guint roles = detection->summary->roles->all->len;
  g_autofree RoleSends *of_role = g_new0(RoleSends, roles);
  GHashTableIter each;
  g_hash_table_iter_init(&each, all);
  for (gpointer sends = NULL; g_hash_table_iter_next(&each, NULL, &sends);)
    if (((const Sends *)sends)->large.count > 0)
      add_to_role(&of_role[((const Sends *)sends)->role], sends);
  for (uint32_t role = 0; role < roles; role++) {
    if (role > 0 && of_role[role].largest)
      conclude_role(detection, role, &of_role[role]);
    g_slist_free(of_role[role].parts);
  }
}

const BlDetector bl_large_messages_detector = {
    .kind = "large_messages",
    .title = "Large messages",
    .rank = 50,
    .is_by_burst = true,
    .symptoms = "gc_pressure long_schedule serial_bottleneck scheduler_imbalance scheduler_saturation",
    .explain_lack = bl_explain_lack_of_messages,
    .begin = begin,
    .see = see,
    .merge = merge,
    .conclude = conclude,
    .end = (GDestroyNotify)g_hash_table_unref,
};
