/* The Findings page: the verdict, the health of each resource, and a card for each finding. */
#include "ui/pages/page.h"

#include "core/features/scheduling/concurrency.h"
#include "core/features/what-if/findings/gains.h"
#include "ui/pages/evidence.h"
#include "ui/widgets/look.h"

enum { WIDEST = 920 };

G_DECLARE_FINAL_TYPE(BlFindingsPage, bl_findings_page, BL, FINDINGS_PAGE, BlPage)

struct _BlFindingsPage {
  BlPage parent;
  AdwClamp *clamp;
  GtkListBox *list;
  GtkCheckButton *of_range;
  BlJob *job;
  BlJob *load_job; /* says what it can while the findings are being looked for */
  BlJob *gains_job;
  BlFindings *shown;
};

G_DEFINE_FINAL_TYPE(BlFindingsPage, bl_findings_page, BL_TYPE_PAGE)

static GtkWidget *new_cell(const char *text, bool is_figure, bool can_shrink) {
  GtkWidget *cell = g_object_new(GTK_TYPE_LABEL, "label", text ? text : BL_DASH, "xalign", 0.0,
                                 "tooltip-text", text ? text : "Not recorded", "ellipsize",
                                 can_shrink ? PANGO_ELLIPSIZE_MIDDLE : PANGO_ELLIPSIZE_NONE, NULL);
  gtk_widget_add_css_class(cell, is_figure ? "numeric" : "dim-label");
  return cell;
}

static GtkWidget *new_health(const BlHealth *health) {
  static const char *const headings[] = {"", "Utilisation", "Saturation", "Errors"};
  GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "row-spacing", 3, "column-spacing", 18, NULL);
  gtk_widget_add_css_class(GTK_WIDGET(grid), "health");
  for (int column = 0; health->count > 0 && column <= BL_N_SIGNS; column++) {
    for (unsigned row = 0; row <= health->count; row++) {
      const BlResource *resource = &health->resources[row ? row - 1 : 0];
      const char *text = !row ? headings[column] : !column ? resource->name : resource->text[column - 1];
      gtk_grid_attach(grid, new_cell(text, row && column, column == 1 + BL_UTILISATION), column, (int)row, 1,
                      1);
    }
  }
  return GTK_WIDGET(grid);
}

static GtkWidget *new_card(const BlFindings *findings, const BlFinding *finding) {
  GtkBox *heading = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8));
  GtkWidget *severity = g_object_new(GTK_TYPE_LABEL, "label", bl_severity_names[finding->severity], "valign",
                                     GTK_ALIGN_CENTER, NULL);
  gtk_widget_set_css_classes(severity, (const char *[]){"badge", bl_severity_names[finding->severity], NULL});
  gtk_box_append(heading, severity);
  gtk_box_append(heading, bl_look_new_paragraph(finding->detector->title, "heading"));
  gtk_widget_set_hexpand(gtk_widget_get_last_child(GTK_WIDGET(heading)), TRUE);
  gtk_box_append(heading, gtk_image_new_from_icon_name("go-next-symbolic"));
  GtkBox *card = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 5));
  gtk_widget_add_css_class(GTK_WIDGET(card), "finding");
  gtk_box_append(card, GTK_WIDGET(heading));
  g_autofree char *extent = bl_findings_dup_extent(findings, finding);
  g_autofree char *advice = g_strconcat("Try: ", finding->advice, NULL);
  gtk_box_append(card, bl_look_new_paragraph(finding->message, "body"));
  gtk_box_append(card, bl_look_new_paragraph(extent, "evidence"));
  for (guint i = 0; i < finding->evidence->len; i++)
    gtk_box_append(card, bl_look_new_paragraph(finding->evidence->pdata[i], "evidence"));
  gtk_box_append(card, bl_look_new_paragraph(advice, "advice"));
  return GTK_WIDGET(card);
}

static void go_to_evidence(BlFindingsPage *page, GtkListBoxRow *row) {
  BlSession *session = bl_page_get_session(BL_PAGE(page));
  const BlFindings *whole = bl_session_get_annotations(session)->findings;
  g_autoptr(BlFindings) findings = bl_findings_ref(page->shown);
  const BlFinding *shown = bl_findings_get(findings, (guint)gtk_list_box_row_get_index(row));
  const BlDetector *detector = shown->detector;
  const BlFinding *finding = whole && whole->actor_list == findings->actor_list ? shown : NULL;
  /* A watch may have moved on, and then the worst of that kind stands for it. */
  for (guint i = 0; whole && !finding && i < whole->list->len; i++)
    finding = bl_findings_get(whole, i)->detector == detector ? bl_findings_get(whole, i) : NULL;
  if (finding || shown->request)
    bl_evidence_show_finding(page, session, shown->request ? shown : finding);
}

/* A watch makes the cards anew each second, and the keyboard is to stay where it was. */
static void replace_body(BlFindingsPage *page, GtkWidget *body, GtkListBox *list) {
  GtkWidget *focused = page->list ? gtk_widget_get_focus_child(GTK_WIDGET(page->list)) : NULL;
  int index = focused ? gtk_list_box_row_get_index(GTK_LIST_BOX_ROW(focused)) : -1;
  adw_clamp_set_child(page->clamp, body);
  page->list = list;
  GtkListBoxRow *row = gtk_list_box_get_row_at_index(list, MIN(index, (int)page->shown->list->len - 1));
  if (row)
    gtk_widget_grab_focus(GTK_WIDGET(row));
}

static gpointer predict_gains(BlReader *reader, gpointer findings) {
  return bl_gains_predict(reader, findings);
}

static void show_gains(gpointer owner, gpointer result) {
  g_autoptr(GPtrArray) gains = result;
  for (guint i = 0; i < gains->len; i++) {
    GtkListBoxRow *row = gtk_list_box_get_row_at_index(BL_FINDINGS_PAGE(owner)->list, (int)i);
    g_autofree char *text = g_strconcat("Gain: ", gains->pdata[i], NULL);
    if (gains->pdata[i])
      gtk_box_append(GTK_BOX(gtk_list_box_row_get_child(row)), bl_look_new_paragraph(text, "advice"));
  }
}

static void show(gpointer owner, gpointer result) {
  BlFindingsPage *page = owner;
  bl_job_cancel(page->load_job);
  g_clear_pointer(&page->shown, bl_findings_unref);
  const BlFindings *findings = page->shown = result;
  GtkBox *body = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 10));
  gtk_widget_add_css_class(GTK_WIDGET(body), "prose");
  gtk_box_append(body, bl_look_new_paragraph(bl_findings_verdict(findings), "title-4"));
  for (guint i = 0; i < findings->remarks->len; i++)
    gtk_box_append(body, bl_look_new_paragraph(findings->remarks->pdata[i],
                                               i + 1 < findings->remarks->len ? "body" : "evidence"));
  gtk_box_append(body, new_health(&findings->health));
  if (findings->health.parallelism)
    gtk_box_append(body, bl_look_new_paragraph(findings->health.parallelism, "body"));
  GtkListBox *list = g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, "visible",
                                  findings->list->len > 0, NULL);
  gtk_widget_add_css_class(GTK_WIDGET(list), "boxed-list");
  bl_look_set_accessible_label(list, "Findings");
  for (guint i = 0; i < findings->list->len; i++)
    gtk_list_box_append(list, new_card(findings, bl_findings_get(findings, i)));
  g_signal_connect_swapped(list, "row-activated", G_CALLBACK(go_to_evidence), page);
  gtk_box_append(body, GTK_WIDGET(list));
  for (guint i = 0; i < findings->lacks->len; i++)
    gtk_box_append(body, bl_look_new_paragraph(findings->lacks->pdata[i], "evidence"));
  replace_body(page, GTK_WIDGET(body), list);
  bl_page_explain(owner, NULL, NULL);
  bl_job_cancel(page->gains_job);
  if (!bl_session_is_live(bl_page_get_session(owner)))
    bl_job_start(page->gains_job, bl_findings_ref(page->shown));
}

#define LOOKING "Every state and every message is being read."

/* It reads only totals, so it is quick at any size. */
static gpointer describe_load(BlReader *reader, gpointer range) {
  BlConcurrency load = bl_concurrency_measure(reader, *(const BlSpan *)range);
  GString *text = g_string_new(NULL);
  if (load.mean[BL_LOAD_RUNNING] >= 0 && load.mean[BL_LOAD_RUNNABLE] >= 0)
    g_string_printf(text, "On average, %s ran and %s stood in run queues. ",
                    bl_format_mean_of(load.mean[BL_LOAD_RUNNING], "process", "processes").text,
                    bl_format_mean(load.mean[BL_LOAD_RUNNABLE]).text);
  return g_string_free(g_string_append(text, LOOKING), FALSE);
}

static void show_load(gpointer page, gpointer text) {
  bl_page_explain(page, "Looking…", text);
  g_free(text);
}

static void say_looking(BlFindingsPage *page, BlSpan range) {
  bl_page_explain(BL_PAGE(page), "Looking…", LOOKING);
  bl_job_start(page->load_job, g_memdup2(&range, sizeof range));
}

static void refresh(BlFindingsPage *page) {
  BlSession *session = bl_page_get_session(BL_PAGE(page));
  BlFindings *whole = bl_session_get_annotations(session)->findings;
  bool is_of_range = whole && gtk_check_button_get_active(page->of_range) && !bl_session_is_live(session);
  BlSpan range = is_of_range ? bl_span_clip(bl_session_get_range(session), whole->range) : (BlSpan){0};
  gtk_widget_set_sensitive(GTK_WIDGET(page->of_range), !bl_session_is_live(session));
  bl_job_cancel(page->job);
  bl_job_cancel(page->load_job);
  if (page->shown &&
      (is_of_range ? page->shown->actor_list == whole->actor_list && bl_span_equal(range, page->shown->range)
                   : page->shown == whole)) {
    bl_page_explain(BL_PAGE(page), NULL, NULL);
    return;
  }
  if (bl_session_get_state(session) == BL_WORKSPACE_IMPORTING)
    bl_page_explain(BL_PAGE(page), "Still Importing",
                    "The findings are of the whole recording, so they come when it is all there.");
  else if (!bl_session_is_live(session))
    say_looking(page, is_of_range ? range : bl_recording_axis(bl_session_get_recording(session)));
  if (is_of_range && !bl_span_equal(range, whole->range))
    bl_job_start(page->job, bl_findings_question_new(whole->actor_list, range));
  else if (whole)
    show(page, bl_findings_ref(whole));
}

static void update(BlPage *page, BlChange changes) {
  if (changes & (BL_CHANGE_NOTES | BL_CHANGE_RANGE) && !(changes & BL_CHANGE_ONLY_PICTURES))
    refresh(BL_FINDINGS_PAGE(page));
}

static BlExportable export(BlPage *page) {
  return (BlExportable){.is_html = true, .range = BL_FINDINGS_PAGE(page)->shown->range};
}

static BlPage *create(BlSession *session) {
  BlFindingsPage *page = g_object_new(bl_findings_page_get_type(), NULL);
  page->job = bl_findings_job_new(session, show, page);
  page->load_job = bl_job_new(&(BlJobKind){describe_load, show_load, g_free, g_free}, session, page);
  page->gains_job = bl_job_new(&(BlJobKind){predict_gains, show_gains, (GDestroyNotify)bl_findings_unref,
                                            (GDestroyNotify)g_ptr_array_unref},
                               session, page);
  page->clamp = g_object_new(ADW_TYPE_CLAMP, "maximum-size", WIDEST, "tightening-threshold", WIDEST, NULL);
  page->of_range = g_object_new(GTK_TYPE_CHECK_BUTTON, "label", "Only this range", "tooltip-text",
                                "Otherwise the findings are of the whole recording", NULL);
  g_signal_connect_object(page->of_range, "toggled", G_CALLBACK(refresh), page, G_CONNECT_SWAPPED);
  GtkWidget *viewport = g_object_new(GTK_TYPE_VIEWPORT, "scroll-to-focus", TRUE, "child", page->clamp, NULL);
  bl_page_set_up(
      BL_PAGE(page), session,
      g_object_new(GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy", GTK_POLICY_NEVER, "child", viewport, NULL),
      GTK_WIDGET(page->of_range));
  return BL_PAGE(page);
}

static void dispose(GObject *object) {
  g_clear_pointer(&BL_FINDINGS_PAGE(object)->job, bl_job_free);
  g_clear_pointer(&BL_FINDINGS_PAGE(object)->load_job, bl_job_free);
  g_clear_pointer(&BL_FINDINGS_PAGE(object)->gains_job, bl_job_free);
  g_clear_pointer(&BL_FINDINGS_PAGE(object)->shown, bl_findings_unref);
  G_OBJECT_CLASS(bl_findings_page_parent_class)->dispose(object);
}

static void bl_findings_page_class_init(BlFindingsPageClass *class) {
  G_OBJECT_CLASS(class)->dispose = dispose;
  BL_PAGE_CLASS(class)->update = update;
  BL_PAGE_CLASS(class)->stays = bl_page_always_stays;
  BL_PAGE_CLASS(class)->export = export;
}

static void bl_findings_page_init(BlFindingsPage *page) {
}

const BlPageInfo bl_findings_page_info = {
    "findings", "Findings", "Click a finding to see its evidence · Export writes a report to share", create};
