/* What a crash dump's slogan means, and who held the node's memory. */
#include "core/findings/finding.h"

enum { HOLDERS_SHOWN = 3 };

/* The first that matches explains it. */
static const struct {
  const char *pattern, *words, *advice;
  bool is_of_memory;
} slogans[] = {
    {"Cannot (?:re)?allocate", "ran out of memory",
     "Bound what the largest holder keeps. max_heap_size ends a process before it ends the node.", true},
    {"no more index entries in atom_tab|number of atoms", "filled its table of atoms",
     "Atoms are never freed. Do not make them from data: use binaries, or binary_to_existing_atom/1.", false},
    {"no more index entries", "filled one of the VM’s tables of code",
     "Find what keeps loading modules or making external funs.", false},
    {"application_start_failure,([^,]+),", "stopped because the application \\1 could not start",
     "Its log has the whole reason, in the first crash report before this time.", false},
    {"application_terminated,([^,]+),", "stopped because the permanent application \\1 ended",
     "Its top supervisor gave up, most often since a child kept crashing. The log has that child’s crash "
     "reports.",
     false},
    {"Kernel pid terminated \\((\\w+)\\)", "stopped because its kernel process \\1 ended",
     "The log has the reason.", false},
    {"Could not start kernel pid", "could not start its kernel",
     "Check the node’s flags and its configuration file.", false},
    {"terminating in do_boot|terminating during boot", "failed while it booted",
     "Check the boot script, the code path, and the functions of -s, -run and -eval.", false},
    {"Received SIGUSR1", "was sent SIGUSR1, which asks for a dump",
     "Someone or heart took it to be stuck. The flame graph shows where its processes were.", false},
    {"", "halted",
     "Search the code for erlang:halt/1 with this text. If it is not there, the VM met a fault of its own.",
     false},
};

static size_t find_slogan(const char *slogan, GMatchInfo **match) {
  for (size_t place = 0;; place++) {
    g_autoptr(GRegex) regex = g_regex_new(slogans[place].pattern, G_REGEX_RAW, 0, NULL);
    if (g_regex_match(regex, slogan, 0, match) || place + 1 == G_N_ELEMENTS(slogans))
      return place;
    g_clear_pointer(match, g_match_info_unref);
  }
}

/* With one moment, the list goes by size. A role is passed over where one of its members has most of it. */
static const BlHolder *find_holder(const BlRangeSummary *summary, uint32_t node, guint rank) {
  const GPtrArray *list = summary->holders->list;
  for (guint i = 0; i < list->len; i++) {
    const BlHolder *holder = list->pdata[i];
    bool is_told =
        holder->node != node || (holder->kind > BL_HOLDER_TABLE && holder->bytes < BL_DUMP_LEAST_BYTES);
    for (guint j = i + 1;
         holder->role && j < list->len && 2 * ((BlHolder *)list->pdata[j])->bytes > holder->bytes; j++) {
      const BlHolder *member = list->pdata[j];
      is_told |= member->kind != BL_HOLDER_TABLE && member->process &&
                 bl_summary_role_of(summary, member->process) == holder->role;
    }
    if (!is_told && rank-- == 0)
      return holder;
  }
  return NULL;
}

static int64_t total_of(const BlRangeSummary *summary, uint32_t node) {
  return bl_points_last(bl_holders_node(summary->holders, node)->of[BL_MEMORY_TOTAL]);
}

/* "slow_sink <0.83.0> held 1.76 MB, with 20,000 messages in its mailbox" */
static char *describe(const BlRangeSummary *summary, const BlHolder *holder) {
  static const char *const counted[BL_N_HOLDER_KINDS] = {[BL_HOLDER_PROCESS] =
                                                             ", with %s messages in its mailbox",
                                                         [BL_HOLDER_ROLE] = ", in %s processes",
                                                         [BL_HOLDER_TABLE] = ", in %s objects"};
  g_autofree char *phrase = bl_holder_dup_phrase(holder, summary->actor_list);
  int64_t total = total_of(summary, holder->node),
          count = holder->counts ? bl_points_last(holder->counts) : 0;
  GString *text = g_string_new(NULL);
  g_string_printf(text, "%s held %s", phrase, bl_format_bytes(holder->bytes).text);
  if (total >= holder->bytes)
    g_string_append_printf(text, " of the %s", bl_format_bytes(total).text);
  if (count > 1 && counted[holder->kind])
    g_string_append_printf(text, counted[holder->kind], bl_format_count(count).text);
  return g_string_free(text, FALSE);
}

static BlFinding *add_finding(BlDetection *detection, uint32_t node, const BlHolder *holder, double share) {
  BlSpan range = detection->summary->range;
  BlFinding *finding =
      bl_detection_add(detection, node, holder && holder->kind != BL_HOLDER_TABLE ? holder->process : 0,
                       range, (int64_t)(share * (double)bl_span_length(range)));
  finding->costs_no_time = true;
  if (holder)
    bl_finding_set_subject(finding, holder->name);
  return finding;
}

static void tell_death(BlDetection *detection, uint32_t node, const char *slogan) {
  const BlRangeSummary *summary = detection->summary;
  g_autoptr(GMatchInfo) match = NULL;
  size_t place = find_slogan(slogan, &match);
  g_autofree char *words = g_match_info_expand_references(match, slogans[place].words, NULL);
  const BlHolder *largest = slogans[place].is_of_memory ? find_holder(summary, node, 0) : NULL;
  g_autofree char *culprit = largest ? describe(summary, largest) : NULL;
  BlFinding *finding = add_finding(detection, node, largest, 1);
  bool is_quoted = !*slogans[place].pattern;
  finding->severity = BL_SEVERITY_CRITICAL;
  finding->advice = slogans[place].advice;
  bl_finding_say(finding,
                 is_quoted ? "The node %s %s with the slogan “%s”."
                 : culprit ? "The node %s %s: %s."
                           : "The node %s %s.",
                 bl_recording_node(summary->recording, node)->name, words, is_quoted ? slogan : culprit);
  if (!is_quoted)
    bl_finding_show(finding, "Its slogan is “%s”.", slogan);
  const BlHolder *holder = NULL;
  for (guint rank = largest != NULL; rank < HOLDERS_SHOWN && (holder = find_holder(summary, node, rank));
       rank++) {
    g_autofree char *text = describe(summary, holder);
    bl_finding_show(finding, "Of its memory, %s.", text);
  }
}

static void conclude_deaths(gpointer state, BlDetection *detection) {
  const BlRecording *recording = detection->summary->recording;
  for (uint32_t node = 0; node < recording->nodes->len; node++)
    if (bl_recording_node(recording, node)->facts.slogan)
      tell_death(detection, node, bl_recording_node(recording, node)->facts.slogan);
}

static void conclude_holders(gpointer state, BlDetection *detection) {
  const BlRangeSummary *summary = detection->summary;
  for (uint32_t node = 0; node < summary->recording->nodes->len; node++) {
    const BlHolder *holder = NULL;
    for (guint rank = 0; summary->nodes[node].node->facts.slogan && rank < BL_DUMP_HOLDERS_JUDGED &&
                         (holder = find_holder(summary, node, rank));
         rank++) {
      double share = MIN((double)holder->bytes / (double)MAX(total_of(summary, node), 1), 0.99);
      bool is_backlog =
          holder->kind == BL_HOLDER_PROCESS && bl_points_last(holder->counts) >= BL_DUMP_MESSAGES;
      if (!is_backlog && share < BL_DUMP_SHARE)
        continue;
      BlFinding *finding = add_finding(detection, node, holder, MAX(share, BL_MENTIONED_SHARE));
      g_autofree char *text = describe(summary, holder);
      finding->severity =
          is_backlog || holder->bytes >= BL_DUMP_LEAST_BYTES ? BL_SEVERITY_WARNING : BL_SEVERITY_INFO;
      finding->advice = is_backlog
                            ? "It was sent more than it took. Make its senders wait for it, or shed load."
                            : "Give what it keeps a bound or an expiry. A recording of a node that runs "
                              "shows how fast it grows.";
      bl_finding_say(finding, "When the node died, %s.", text);
    }
  }
}

static const char *explain_lack(const BlNodeSummary *node) {
  return node->node->facts.slogan ? NULL : "";
}

const BlDetector bl_node_crash_detector = {.kind = "node_crash",
                                           .title = "Node crash",
                                           .is_of_dumps = true,
                                           .rank = 1,
                                           .explain_lack = explain_lack,
                                           .conclude = conclude_deaths};

const BlDetector bl_memory_holder_detector = {.kind = "memory_holder",
                                              .title = "Memory holder",
                                              .is_of_memory = true,
                                              .is_of_dumps = true,
                                              .rank = 2,
                                              .explain_lack = explain_lack,
                                              .conclude = conclude_holders};
