#include "core/findings/findings.h"

#include "core/features/budget/bursts.h"
#include "core/features/registry.h"
#include "core/findings/causes.h"
#include "core/findings/detection.h"
#include "core/findings/hot-spots.h"
#include "core/findings/overhead.h"

static int compare_findings(gconstpointer first, gconstpointer second) {
  const BlFinding *a = *(BlFinding *const *)first;
  const BlFinding *b = *(BlFinding *const *)second;
  int by_seriousness = BL_COMPARE(b->severity > BL_SEVERITY_INFO, a->severity > BL_SEVERITY_INFO);
  int order = by_seriousness ? by_seriousness : BL_COMPARE(a->comes_last, b->comes_last);
  return order ? order : BL_COMPARE(b->cost_ns, a->cost_ns);
}

static void keep_the_weighty(BlFindings *findings) {
  g_ptr_array_sort(findings->list, compare_findings);
  for (guint i = 0; i < findings->list->len;) {
    const BlFinding *finding = bl_findings_get(findings, i);
    guint alike = 0;
    for (guint earlier = 0; earlier < i; earlier++)
      alike += bl_findings_get(findings, earlier)->detector == finding->detector;
    bool is_serious = finding->severity > BL_SEVERITY_INFO;
    if (alike == BL_MOST_OF_A_KIND ||
        (!is_serious &&
         (double)finding->cost_ns < BL_MENTIONED_SHARE * (double)bl_span_length(findings->range))) {
      g_ptr_array_remove_index(findings->list, i);
    } else {
      findings->serious += is_serious;
      i++;
    }
  }
}

/* A kind counts as checked if any node shows it. */
static const char *find_lack(const BlRangeSummary *summary, const BlDetector *detector) {
  const char *lack = detector->is_of_dumps ? "" : "a trace or samples of a node, with beamline record";
  for (uint32_t id = 0; lack && id < summary->recording->nodes->len; id++)
    lack = detector->explain_lack(&summary->nodes[id]);
  return lack;
}

static void list_lacks(BlFindings *findings, const BlRangeSummary *summary) {
  const BlDetector *const *detectors = bl_all_detectors();
  const char *lacks[BL_MOST_DETECTORS] = {0};
  if (bl_recording_is_of_dumps(summary->recording)) {
    g_ptr_array_add(
        findings->lacks,
        g_strdup("A crash dump is one moment. For what grew or waited, record a node that runs."));
    return;
  }
  for (int i = 0; detectors[i]; i++)
    lacks[i] = find_lack(summary, detectors[i]);
  for (int i = 0; detectors[i]; i++) {
    const char *lack = lacks[i];
    g_autoptr(GString) kinds = g_string_new(NULL);
    for (int other = i; lack && detectors[other]; other++) {
      if (g_strcmp0(lacks[other], lack) == 0) {
        g_string_append_printf(kinds, "%s%s", kinds->len ? ", " : "", detectors[other]->kind);
        lacks[other] = NULL;
      }
    }
    if (lack && *lack)
      g_ptr_array_add(findings->lacks, g_strdup_printf("To check for %s, record %s.", kinds->str, lack));
  }
}

static void give_verdict(BlFindings *findings, const BlRangeSummary *summary) {
  if (findings->serious > 0) {
    findings->verdict = g_strdup(bl_findings_get(findings, 0)->message);
    return;
  }
  g_autoptr(GString) kinds = g_string_new(NULL);
  int64_t checked = 0;
  for (const BlDetector *const *detector = bl_all_detectors(); *detector; detector++)
    if (!find_lack(summary, *detector))
      g_string_append_printf(kinds, "%s%s", checked++ ? ", " : "", (*detector)->kind);
  findings->verdict = checked > 0
                          ? g_strdup_printf("No warning, among the %s that could be checked.",
                                            bl_format_plural(checked, "kind of fault", "kinds of fault").text)
                          : g_strdup("This recording has too little to check for any kind of fault.");
  bl_survey_tell(&findings->survey, findings->remarks);
  if (checked > 0)
    g_ptr_array_add(findings->remarks, g_strdup_printf("Checked for %s.", kinds->str));
}

BlFindings *bl_findings_find(BlReader *reader, BlActorList *actor_list, BlSpan range) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  BlFindings *findings = g_atomic_rc_box_new(BlFindings);
  *findings = (BlFindings){
      bl_actor_list_ref(actor_list), bl_span_clip(range, (BlSpan){0, recording->duration_ns}),
      g_ptr_array_new_with_free_func((GDestroyNotify)bl_finding_free),
      .remarks = g_ptr_array_new_with_free_func(g_free), .lacks = g_ptr_array_new_with_free_func(g_free)};
  if (!bl_recording_is_timed(recording))
    g_ptr_array_add(findings->lacks, g_strdup_printf("Findings need a time axis, and there is none: %s.",
                                                     bl_recording_explain_no_clock(recording)));
  if (bl_span_length(findings->range) == 0) {
    findings->survey = bl_survey_take(NULL);
    findings->verdict = g_strdup("There is no time to look at.");
    return findings;
  }
  g_autoptr(BlRangeSummary) summary = bl_summary_new(reader, actor_list, findings->range);
  bl_detect(summary, findings->list);
  bl_causes_merge(findings->list, findings->range);
  bl_overhead_take_out(summary, findings->list);
  keep_the_weighty(findings);
  for (guint i = 0; i < findings->list->len; i++)
    bl_finding_show_functions(findings->list->pdata[i], summary);
  findings->survey = bl_survey_take(summary);
  give_verdict(findings, summary);
  if (!bl_recording_is_of_dumps(recording))
    findings->health = bl_health_assess(summary);
  list_lacks(findings, summary);
  g_autofree char *budget =
      recording->contents & BL_HAS_BURSTS ? bl_budget_describe(reader, findings->range) : NULL;
  if (budget)
    g_ptr_array_add(
        findings->lacks,
        g_strconcat(budget,
                    " A wait or a crash between the bursts is not seen; --budget off traces throughout.",
                    NULL));
  return findings;
}

static void clear_findings(gpointer data) {
  BlFindings *findings = data;
  g_ptr_array_unref(findings->list);
  g_free(findings->verdict);
  g_ptr_array_unref(findings->remarks);
  g_ptr_array_unref(findings->lacks);
  bl_survey_clear(&findings->survey);
  bl_health_clear(&findings->health);
  bl_actor_list_unref(findings->actor_list);
}

BlFindings *bl_findings_ref(BlFindings *findings) {
  return g_atomic_rc_box_acquire(findings);
}

void bl_findings_unref(BlFindings *findings) {
  g_atomic_rc_box_release_full(findings, clear_findings);
}

char *bl_findings_dup_extent(const BlFindings *findings, const BlFinding *finding) {
  if (finding->detector->is_of_dumps)
    return g_strdup("At the time of the dump.");
  if (finding->costs_no_time)
    return g_strdup_printf("From %s to %s.", bl_format_duration(finding->span.from_ns).text,
                           bl_format_duration(finding->span.to_ns).text);
  return g_strdup_printf(
      "From %s to %s. It cost about %s, %s of the range.", bl_format_duration(finding->span.from_ns).text,
      bl_format_duration(finding->span.to_ns).text, bl_format_duration(finding->cost_ns).text,
      bl_format_share(finding->cost_ns, bl_span_length(findings->range)).text);
}
