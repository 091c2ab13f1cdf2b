#include "core/findings/finding.h"

const char *const bl_severity_names[BL_N_SEVERITIES] = {"info", "warning", "critical"};

void bl_finding_free(BlFinding *finding) {
  bl_id_set_unref(finding->involved);
  g_free(finding->subject);
  g_free(finding->message);
  g_ptr_array_unref(finding->evidence);
  g_free(finding);
}

void bl_finding_grade(BlFinding *finding, BlSpan range, bool is_serious) {
  bool is_critical = (double)finding->cost_ns >= BL_CRITICAL_SHARE * (double)bl_span_length(range);
  finding->severity = !is_serious   ? BL_SEVERITY_INFO
                      : is_critical ? BL_SEVERITY_CRITICAL
                                    : BL_SEVERITY_WARNING;
}

void bl_findings_merge_tables(GHashTable *table, GHashTable *next,
                              void (*add)(gpointer into, gpointer from, const BlRangeSummary *summary),
                              const BlRangeSummary *summary) {
  GHashTableIter entries;
  g_hash_table_iter_init(&entries, next);
  for (gpointer key, value; g_hash_table_iter_next(&entries, &key, &value);) {
    gpointer known = add ? g_hash_table_lookup(table, key) : NULL;
    if (known) {
      add(known, value, summary);
    } else {
      g_hash_table_iter_steal(&entries);
      g_hash_table_insert(table, key, value);
    }
  }
}

BlFinding *bl_detection_add(BlDetection *detection, uint32_t node, uint32_t process, BlSpan span,
                            int64_t cost_ns) {
  const BlRangeSummary *summary = detection->summary;
  const BlActor *actor = process ? &summary->actor_list->actors[process] : NULL;
  BlFinding *finding = g_new(BlFinding, 1);
  *finding =
      (BlFinding){.detector = detection->detector,
                  .node = node,
                  .process = process,
                  .involved = bl_id_set_new(),
                  .span = bl_span_clip(span, summary->range),
                  .cost_ns = CLAMP(cost_ns, 0, bl_span_length(summary->range)),
                  .subject = g_strdup(actor ? bl_actor_exact_title(actor) : summary->nodes[node].node->name),
                  .pid = actor ? actor->pid : NULL,
                  .evidence = g_ptr_array_new_null_terminated(4, g_free, TRUE)};
  if (process)
    bl_id_set_put(finding->involved, process, true);
  double share = (double)cost_ns / (double)bl_span_length(summary->range);
  bl_finding_grade(finding, summary->range,
                   (share >= BL_WARNING_SHARE &&
                    MAX((double)cost_ns, share * (double)summary->stands_for_ns) >= BL_WARNING_LEAST_NS) ||
                       (share >= BL_MENTIONED_SHARE && cost_ns >= BL_WARNING_AT_ANY_SHARE_NS));
  g_ptr_array_add(detection->found, finding);
  return finding;
}

void bl_finding_widen(BlFinding *finding, const BlRangeSummary *summary, uint32_t role) {
  bl_id_set_unref(finding->involved);
  finding->involved = bl_roles_dup_members(summary->roles, role);
  if (!finding->process)
    bl_finding_set_subject(finding, bl_role(summary->roles, role)->title);
}

void bl_finding_set_subject(BlFinding *finding, const char *subject) {
  g_free(finding->subject);
  finding->subject = g_strdup(subject);
}

void bl_finding_say(BlFinding *finding, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  finding->message = bl_dup_readable(message);
}

void bl_finding_show(BlFinding *finding, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *sentence = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_ptr_array_add(finding->evidence, bl_dup_readable(sentence));
}

static const char *keep_with_node(const BlRangeSummary *summary, char *name, uint32_t node) {
  g_autofree char *owned = name;
  g_autofree char *placed = summary->recording->nodes->len > 1
                                ? g_strconcat(name, " on ", summary->nodes[node].node->name, NULL)
                                : NULL;
  return g_string_chunk_insert(summary->texts, placed ? placed : owned);
}

const char *bl_summary_name_process(const BlRangeSummary *summary, uint32_t process) {
  const BlActor *actor = &summary->actor_list->actors[process];
  return keep_with_node(summary, bl_actor_dup_full_title(actor), actor->node);
}

const char *bl_summary_name_role(const BlRangeSummary *summary, uint32_t id) {
  const BlRole *role = bl_role(summary->roles, id);
  const BlRoleSummary *work = &summary->of_role[id];
  /* One member with a label of its own may do nearly all of the work, as one of a broker's queues does. */
  bool stands_out =
      work->busiest && summary->actor_list->actors[work->busiest].label &&
      (double)summary->running_ns[work->busiest] >= BL_DOMINANT_SHARE * (double)work->running_ns;
  if (work->busiest && (role->members == 1 || stands_out))
    return bl_summary_name_process(summary, work->busiest);
  BlText members = bl_format_plural(role->members, "process", "processes");
  return keep_with_node(summary,
                        g_str_equal(role->title, BL_UNKNOWN_ROLE)
                            ? g_strconcat(members.text, " with no name", NULL)
                            : g_strdup_printf("%s (%s)", role->title, members.text),
                        role->node);
}

const char *bl_explain_lack_of_runs(const BlNodeSummary *node) {
  return node->node->contents & BL_HAS_RUNS
             ? NULL
             : "when processes run: beamline record in its default mode, or the trace flag running";
}

const char *bl_explain_lack_of_messages(const BlNodeSummary *node) {
  BlContents contents = node->node->contents;
  if (!(contents & BL_HAS_UNSPLIT_ACTIVE) && bl_explain_lack_of_runs(node))
    return bl_explain_lack_of_runs(node);
  return contents & BL_HAS_MESSAGES_TRACED || (contents & BL_HAS_SENDS && contents & BL_HAS_RECEIVES)
             ? NULL
             : "messages: the recorder's aspect messages, or the trace flags send and 'receive'";
}

const char *bl_explain_lack_of_lives(const BlNodeSummary *node) {
  return node->has_lives ? NULL
                         : "spawns and exits: beamline record in its default mode, or the trace flag procs";
}

const char *bl_explain_lack_of_stacks(const BlNodeSummary *node) {
  return node->has_stacks ? NULL : "stacks, which beamline record samples with its NIF";
}
