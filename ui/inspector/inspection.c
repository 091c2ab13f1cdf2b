#include "ui/inspector/inspection.h"

#include "core/base/units.h"
#include "core/base/warnings.h"
#include "core/features/messages/traffic.h"
#include "core/features/scheduling/migrations.h"
#include "core/features/scheduling/streams.h"
#include "core/features/scheduling/waits.h"
#include "core/model/origin.h"
#include "core/paint/shares.h"
#include "ui/inspector/call-charts.h"
#include "ui/inspector/panel.h"
#include "ui/widgets/actor-link.h"
#include "ui/widgets/look.h"

enum { WAITS_LISTED = 12, REQUESTS_LISTED = 6, PEERS_LISTED = 6, WARNINGS_LISTED = 20, SHARES_HEIGHT = 16 };

static void add_time(GtkBox *panel, const char *name, int64_t time_ns, int64_t whole_ns) {
  if (time_ns == BL_UNKNOWN)
    bl_look_set_tooltip(bl_panel_add_fact(panel, name, BL_DASH), "Not recorded");
  else
    bl_look_set_tooltip(bl_panel_add_fact(panel, name, "%s · %s", bl_format_duration(time_ns).text,
                                          bl_format_share(time_ns, whole_ns).text),
                        bl_format_exact(time_ns).text);
}

static void add_messages(GtkBox *panel, const char *name, int64_t count, int64_t bytes) {
  if (count > 0)
    bl_panel_add_fact(panel, name, "%s · mean %s", bl_format_count(count).text,
                      bl_format_bytes(bl_mean(bytes, count)).text);
  else
    bl_panel_add_fact(panel, name, "%s", bl_format_count(count).text);
}

static void draw_shares(GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer data) {
  const BlFigures *figures = data;
  BlPainter painter = {.cr = cr, .theme = bl_look_theme()};
  bl_paint_shares(&painter, (BlRect){1, 1, width - 2, height - 2}, figures,
                  figures->of[BL_FIGURE_ACTIVE_NS] + figures->of[BL_FIGURE_WAITING_NS]);
}

static void add_shares(GtkBox *panel, const BlFigures *figures) {
  GtkWidget *bar = g_object_new(GTK_TYPE_DRAWING_AREA, "content-height", SHARES_HEIGHT, "margin-top", 6,
                                "margin-bottom", 6, "accessible-role", GTK_ACCESSIBLE_ROLE_IMG,
                                "tooltip-text", "Shares of its life within the range, as listed below", NULL);
  gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(bar), draw_shares, g_memdup2(figures, sizeof *figures),
                                 g_free);
  bl_look_follow_theme(bar);
  bl_look_set_accessible_label(bar, "Shares of its life");
  gtk_box_append(panel, bar);
}

static void add_figures(GtkBox *panel, const BlInspection *inspection) {
  const int64_t *of = inspection->figures.of;
  int64_t life_ns = inspection->lifetime_ns;
  bool is_process = !inspection->actor->is_port;
  if (of[BL_FIGURE_ACTIVE_NS] != BL_UNKNOWN)
    add_shares(panel, &inspection->figures);
  add_time(panel, "Running", of[BL_FIGURE_RUNNING_NS], life_ns);
  if (is_process) {
    add_time(panel, "of which GC", of[BL_FIGURE_GC_NS], life_ns);
    add_time(panel, inspection->actor->is_runnable_inferred ? "Runnable, estimated" : "Runnable",
             of[BL_FIGURE_RUNNABLE_NS], life_ns);
  }
  if (!is_process || of[BL_FIGURE_RUNNING_NS] == BL_UNKNOWN)
    add_time(panel, "Active", of[BL_FIGURE_ACTIVE_NS], life_ns);
  add_time(panel, is_process ? "Waiting" : "Idle", of[BL_FIGURE_WAITING_NS], life_ns);
  if (is_process)
    add_time(panel, "of which blocked", inspection->blocked_ns, life_ns);
  add_messages(panel, "Received", of[BL_FIGURE_RECEIVED], of[BL_FIGURE_RECEIVED_BYTES]);
  add_messages(panel, "Sent", of[BL_FIGURE_SENT], of[BL_FIGURE_SENT_BYTES]);
  if (is_process)
    bl_panel_add_fact(panel, "Migrations", "%s", bl_format_count(of[BL_FIGURE_MIGRATIONS]).text);
}

/* The button shows the span with a margin, and at least `least_ns` in all. */
static GtkWidget *new_range_button(const char *label, BlSpan span, int64_t least_ns) {
  int64_t margin_ns = MAX(bl_span_length(span) / 20, least_ns / 2);
  GtkWidget *button = gtk_button_new_with_label(label);
  gtk_widget_set_css_classes(button, (const char *[]){"flat", "link-like", "numeric", NULL});
  gtk_widget_set_halign(button, GTK_ALIGN_START);
  gtk_actionable_set_action_target(GTK_ACTIONABLE(button), "(xx)", MAX(span.from_ns - margin_ns, 0),
                                   span.to_ns + margin_ns);
  gtk_actionable_set_action_name(GTK_ACTIONABLE(button), "win.range");
  return button;
}

static void add_life(GtkBox *panel, const BlInspection *inspection, BlSession *session) {
  const BlActor *actor = inspection->actor;
  const BlRecording *recording = bl_session_get_recording(session);
  bl_panel_add_text(panel, "section", "Life");
  bl_panel_add_fact(panel, actor->is_port ? "Opened" : "Started", "%s",
                    bl_format_instant(actor->start_ns, bl_span_length(bl_session_get_range(session))).text);
  bl_panel_add_fact(panel, actor->is_port ? "Closed" : "Exited", "%s",
                    bl_format_instant(actor->end_ns, bl_span_length(bl_session_get_range(session))).text);
  if (actor->exit_reason)
    bl_panel_add_fact(panel, "Reason", "%s", actor->exit_reason);
  GtkLabel *parent = bl_actor_link_new(session);
  bl_actor_link_set_to_parent(parent, inspection->actor_list, actor);
  bl_panel_add_row(panel, actor->is_port ? "Owner" : "Parent", GTK_WIDGET(parent));
  if (actor->parent_node &&
      g_strcmp0(actor->parent_node, bl_recording_node(recording, actor->node)->name) != 0)
    bl_panel_add_fact(panel, "on", "%s", actor->parent_node);
  BlSpan life = {MAX(actor->start_ns, 0),
                 actor->end_ns == BL_UNKNOWN ? recording->duration_ns : actor->end_ns};
  if (actor->start_ns != BL_UNKNOWN || actor->end_ns != BL_UNKNOWN)
    gtk_box_append(panel, new_range_button("Zoom to its life", life, 1000));
}

static void add_waits(GtkBox *panel, const GArray *waits, BlSession *session) {
  bl_panel_add_text(panel, "section", "Waits in");
  for (guint i = 0; i < MIN(waits->len, WAITS_LISTED); i++) {
    const BlWait *wait = &g_array_index(waits, BlWait, i);
    g_autofree char *figures =
        g_strdup_printf("%s · total %s · mean %s", bl_format_plural(wait->times, "time", "times").text,
                        bl_format_duration(wait->total_ns).text,
                        bl_format_duration(bl_mean(wait->total_ns, wait->times)).text);
    if (wait->function_id && bl_session_get_recording(session)->profiles->len > 0)
      bl_panel_add_link(panel, bl_function_link_new(session, wait->function_id, wait->function), NULL);
    else
      bl_panel_add_text(panel, "body", wait->function);
    bl_panel_add_text(panel, "remark", figures);
  }
  bl_panel_add_rest(panel, WAITS_LISTED, waits->len, "; File › Export Table has them all.");
}

static void add_calls(GtkBox *panel, const BlInspection *inspection) {
  const BlCalls *calls = inspection->calls;
  if (calls->by_label->len > 0)
    bl_panel_add_text(panel, "section", "Call latency");
  for (guint i = 0; i < MIN(calls->by_label->len, REQUESTS_LISTED); i++) {
    const BlLatency *latency = &g_array_index(calls->by_label, BlLatency, i);
    g_autofree char *title = g_strdup_printf("%s × %s", (char *)inspection->request_labels->pdata[i],
                                             bl_format_count(latency->count).text);
    bl_panel_add_text(panel, "body", title);
    bl_panel_add_latency(panel, latency);
  }
  bl_panel_add_rest(panel, REQUESTS_LISTED, calls->by_label->len, "; File › Export Table has them all.");
  if (calls->most_outstanding > 0) {
    bl_panel_add_text(panel, "section", "Outstanding calls");
    gtk_box_append(panel, bl_outstanding_chart_new(calls));
  }
}

static void add_peers(GtkBox *panel, const char *title, const GArray *tallies, const BlActorList *actor_list,
                      BlSession *session) {
  if (tallies->len > 0)
    bl_panel_add_text(panel, "section", title);
  for (guint i = 0; i < MIN(tallies->len, PEERS_LISTED); i++) {
    const BlTally *tally = &g_array_index(tallies, BlTally, i);
    GtkLabel *link = bl_actor_link_new(session);
    gtk_label_set_text(link, "Not in the recording");
    if (tally->peer && tally->peer < actor_list->limit)
      bl_actor_link_set(link, &actor_list->actors[tally->peer]);
    bl_panel_add_link(panel, link, bl_format_count(tally->count).text);
  }
  bl_panel_add_rest(panel, PEERS_LISTED, tallies->len, ".");
}

static void add_children(GtkBox *panel, const BlInspection *inspection, BlSession *session) {
  bl_panel_add_text(panel, "section", "Children");
  for (guint i = 0; i < inspection->children->len; i++) {
    GtkLabel *link = bl_actor_link_new(session);
    gtk_label_set_max_width_chars(link, 1);
    bl_actor_link_set(link,
                      &inspection->actor_list->actors[g_array_index(inspection->children, uint32_t, i)]);
    gtk_box_append(panel, GTK_WIDGET(link));
  }
  bl_panel_add_rest(panel, inspection->children->len, inspection->child_count, "; the Table has them all.");
}

static void add_migrations(GtkBox *panel, const BlInspection *inspection) {
  enum { CONTEXT_NS = 200 * 1000 };
  bl_panel_add_text(panel, "section", "Migrations");
  for (guint i = 0; i < inspection->migrations->len; i++) {
    const BlMigration *migration = &g_array_index(inspection->migrations, BlMigration, i);
    g_autofree char *text = g_strdup_printf("%s: scheduler %u → %u",
                                            bl_format_instant(migration->time_ns, migration->time_ns).text,
                                            migration->from, migration->to);
    if (migration->time_ns == BL_UNKNOWN)
      bl_panel_add_fact(panel, "Scheduler", "%u → %u", migration->from, migration->to);
    else
      gtk_box_append(panel,
                     new_range_button(text, (BlSpan){migration->time_ns, migration->time_ns}, CONTEXT_NS));
  }
  bl_panel_add_rest(panel, inspection->migrations->len, inspection->figures.of[BL_FIGURE_MIGRATIONS],
                    "; zoom in for later ones.");
}

static void add_stack(GtkBox *panel, const BlInspection *inspection, BlSession *session) {
  enum { FRAMES_LISTED = 10 };
  const BlCode *code = bl_session_get_code(session);
  g_autofree char *title =
      g_strconcat("Last sampled stack, at ", bl_format_duration(inspection->stack_ns).text, NULL);
  bl_panel_add_text(panel, "section", title);
  for (guint i = 0; code && i < MIN(inspection->stack->len, FRAMES_LISTED); i++) {
    uint32_t function = g_array_index(inspection->stack, uint32_t, i);
    if (function < code->function_limit)
      bl_panel_add_link(panel, bl_function_link_new(session, function, code->functions[function].title),
                        NULL);
  }
  bl_panel_add_rest(panel, FRAMES_LISTED, inspection->stack->len, "; the flame graph has them all.");
  bl_panel_add_text(panel, "section", "In the range");
}

static void lay_out_actor(GtkBox *panel, const BlInspection *inspection, BlSession *session) {
  const BlActor *actor = inspection->actor;
  const char *title = bl_actor_title(actor);
  const char *const facts[] = {actor->pid,
                               bl_recording_node(bl_session_get_recording(session), actor->node)->name,
                               actor->behaviour, actor->readable_entry};
  g_autoptr(GString) subtitle = g_string_new(NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
    if (facts[i] && facts[i] != title)
      g_string_append_printf(subtitle, "%s%s", subtitle->len ? " · " : "", facts[i]);
  bl_panel_add_text(panel, "title-4", title);
  bl_panel_add_text(panel, "remark", subtitle->str);
  if (actor->entry && !actor->is_port)
    bl_panel_add_action(panel, "Open in Editor", "win.edit");
  if (inspection->stack->len > 0)
    add_stack(panel, inspection, session);
  add_figures(panel, inspection);
  add_calls(panel, inspection);
  if (inspection->calls->by_label->len > 0)
    bl_panel_add_action(panel, "Critical path of its slowest call",
                        "win.open-page(('critical-path', <uint32 1>))");
  add_peers(panel, "Callers", inspection->calls->callers, inspection->actor_list, session);
  add_peers(panel, "Callees", inspection->callees, inspection->actor_list, session);
  add_life(panel, inspection, session);
  if (bl_figures_busy_ns(&inspection->figures) > 0 && !actor->is_port)
    bl_panel_add_action(panel, "Critical path to its last run",
                        "win.open-page(('critical-path', <uint32 0>))");
  if (inspection->waits->len > 0 && !actor->is_port)
    add_waits(panel, inspection->waits, session);
  if (inspection->child_count > 0)
    add_children(panel, inspection, session);
  if (inspection->migrations->len > 0)
    add_migrations(panel, inspection);
}

static void add_profiles(GtkBox *panel, const BlRecording *recording) {
  bl_panel_add_fact(panel, "Processes or threads", "%s",
                    bl_format_count(recording->processes ? recording->processes : BL_UNKNOWN).text);
  bl_panel_add_fact(panel, "Samples", "%s", bl_format_amount(bl_recording_count_samples(recording)).text);
  bl_panel_add_fact(panel, "Profiles", "%u", recording->profiles->len);
}

static void add_trace(GtkBox *panel, const BlInspection *inspection, const BlRecording *recording) {
  bl_panel_add_fact(panel, "Records", "%s", bl_format_count(recording->records).text);
  if (bl_recording_count_other_logs(recording) > 0)
    bl_panel_add_fact(panel, "Logs", "%u", bl_recording_count_other_logs(recording));
  if (recording->other_nodes->len > 0)
    bl_panel_add_fact(panel, "Nodes only named", "%u", recording->other_nodes->len);
  if (recording->nodes->len == 0)
    return;
  bl_panel_add_fact(panel, "Nodes", "%s", bl_format_count(recording->nodes->len).text);
  bl_panel_add_fact(panel, "Schedulers", "%s", bl_format_count(recording->schedulers).text);
  if (!bl_recording_knows_processes(recording))
    return;
  bl_panel_add_fact(panel, "Processes", "%s", bl_format_count(recording->processes).text);
  bl_panel_add_fact(panel, "Ports", "%s", bl_format_count(recording->ports).text);
  bl_panel_add_fact(panel, "Messages", "%s", bl_format_count(recording->paired_messages).text);
  if (bl_recording_is_timed(recording) && inspection->concurrency.mean[BL_LOAD_ALIVE] >= 0)
    bl_panel_add_text(panel, "section", "On average in the range");
  for (unsigned column = 0; column < BL_LOAD_UNTRACED; column++)
    if (inspection->concurrency.mean[column] >= 0)
      bl_panel_add_fact(panel, bl_concurrency_name(column), "%s",
                        bl_format_mean(inspection->concurrency.mean[column]).text);
}

static void add_clocks(GtkBox *panel, const BlRecording *recording) {
  enum { MOST_LISTED = 8 };
  bl_panel_add_text(panel, "section", "Clock offsets");
  for (uint32_t id = 0; id < MIN(recording->nodes->len, MOST_LISTED); id++) {
    const BlNode *node = bl_recording_node(recording, id);
    g_autofree char *fit = bl_source_describe_fit(node);
    g_autofree char *text =
        g_strdup_printf("%s: %s, %s", node->name, bl_format_offset(node->clock_offset_ns).text, fit);
    bl_panel_add_text(panel, "remark", text);
  }
  if (recording->nodes->len > MOST_LISTED)
    bl_panel_add_text(panel, "remark", "File › Clock Offsets has them all.");
}

static void lay_out_recording(GtkBox *panel, const BlInspection *inspection, const BlRecording *recording) {
  bl_panel_add_text(panel, "title-4", "Recording");
  if (bl_recording_knows_processes(recording))
    bl_panel_add_text(panel, "remark",
                      recording->profiles->len > 0 ? "Click a process or a function to inspect it."
                                                   : "Click a process to inspect it.");
  g_autofree char *origin = bl_recording_describe_origin(recording);
  if (origin)
    bl_panel_add_text(panel, "remark", origin);
  if (inspection->budget)
    bl_panel_add_text(panel, "remark", inspection->budget);
  bl_panel_add_fact(panel, "Duration", "%s", bl_format_duration(recording->duration_ns).text);
  if (bl_recording_is_foreign(recording))
    add_profiles(panel, recording);
  else
    add_trace(panel, inspection, recording);
  if (recording->nodes->len > 1)
    add_clocks(panel, recording);
  if (recording->warnings->len > 0)
    bl_panel_add_text(panel, "section", "Warnings");
  for (guint i = 0; i < MIN(recording->warnings->len, WARNINGS_LISTED); i++)
    bl_panel_add_text(panel, "remark", ((const BlWarning *)recording->warnings->pdata[i])->message);
  bl_panel_add_rest(panel, WARNINGS_LISTED, recording->warnings->len, "; the exported summary has them all.");
}

static void add_verdict(GtkBox *panel, const BlFindings *findings) {
  bl_panel_add_text(panel, "heading", bl_findings_verdict(findings));
  bl_panel_add_action(panel, findings->serious > 1 ? "All the findings" : "The finding in full",
                      "win.page::findings");
  gtk_widget_set_margin_bottom(gtk_widget_get_last_child(GTK_WIDGET(panel)), 12);
}

GtkWidget *bl_inspection_lay_out(const BlInspection *inspection, BlSession *session) {
  GtkWidget *panel = bl_panel_new();
  const BlFindings *findings = bl_session_get_annotations(session)->findings;
  if (!inspection->actor && findings && findings->serious > 0)
    add_verdict(GTK_BOX(panel), findings);
  if (inspection->actor)
    lay_out_actor(GTK_BOX(panel), inspection, session);
  else
    lay_out_recording(GTK_BOX(panel), inspection, bl_session_get_recording(session));
  return panel;
}
