#include "ui/window/workbench.h"

#include "core/base/units.h"
#include "core/base/warnings.h"
#include "ui/widgets/look.h"
#include "ui/widgets/range-bar.h"
#include "ui/window/navigator.h"

enum { WARNINGS_IN_NOTICE = 3, MESSAGES_PER_CUT_SIZE = 20 };

struct _BlWorkbench {
  AdwBin parent;
  BlSession *session;
  BlRangeBar *range_bar;
  GtkListBox *sidebar;
  GtkBox *tabs;
  GtkBox *middle;
  GtkWidget *notice;
  GtkBox *notice_lines;
  GtkStack *pages;
  GtkLabel *hint;
  GtkBox *side_panel;
  GtkButton *compare_button;
  BlNavigator *navigator;
  BlInspector *inspector;
  GVariantDict *targets; /* for pages that have not been made yet */
  bool is_notice_dismissed;
};

G_DEFINE_FINAL_TYPE(BlWorkbench, bl_workbench, ADW_TYPE_BIN)

BlPage *bl_workbench_get_page(BlWorkbench *workbench) {
  return BL_PAGE(gtk_stack_get_visible_child(workbench->pages));
}

static bool shows_page(BlWorkbench *workbench, const char *name) {
  return g_str_equal(bl_session_get_page(workbench->session), name);
}

/* The Overview needs the room, and all that is on it leads to another page. */
void bl_workbench_show_inspector(BlWorkbench *workbench, bool is_shown) {
  gtk_widget_set_visible(GTK_WIDGET(workbench->side_panel), is_shown && !shows_page(workbench, "overview"));
}

void bl_workbench_go_to_section(BlWorkbench *workbench, int section) {
  bl_navigator_go_to_section(workbench->navigator, section);
}

bool bl_workbench_can_follow(BlWorkbench *workbench) {
  return BL_PAGE_GET_CLASS(bl_workbench_get_page(workbench))->stays || shows_page(workbench, "table");
}

BlInspector *bl_workbench_get_inspector(BlWorkbench *workbench) {
  return workbench->inspector;
}

void bl_workbench_aim(BlWorkbench *workbench, const char *name, GVariant *target) {
  g_autoptr(GVariant) owned = g_variant_ref_sink(target);
  GtkWidget *page = gtk_stack_get_child_by_name(workbench->pages, name);
  if (!page)
    g_variant_dict_insert_value(workbench->targets, name, owned);
  else if (BL_PAGE_GET_CLASS(page)->aim)
    BL_PAGE_GET_CLASS(page)->aim(BL_PAGE(page), owned);
}

static void make_page(BlWorkbench *workbench, const BlTab *tab) {
  const BlPageInfo *info = tab->page;
  gtk_stack_add_named(workbench->pages, GTK_WIDGET(bl_tab_new_page(tab, workbench->session)), info->name);
  g_autoptr(GVariant) target = g_variant_dict_lookup_value(workbench->targets, info->name, NULL);
  if (target)
    bl_workbench_aim(workbench, info->name, target);
  g_variant_dict_remove(workbench->targets, info->name);
}

/* A page is made when it is first shown. */
static void show_page(BlWorkbench *workbench) {
  const BlTab *tab = bl_tab_named(bl_session_get_page(workbench->session));
  const BlPageInfo *info = tab->page;
  if (!gtk_stack_get_child_by_name(workbench->pages, info->name))
    make_page(workbench, tab);
  gtk_stack_set_visible_child_name(workbench->pages, info->name);
  const char *own_hint = bl_page_get_hint(bl_workbench_get_page(workbench));
  gtk_label_set_text(workbench->hint, own_hint ? own_hint : info->hint);
  bl_range_bar_set_tools(workbench->range_bar, bl_page_get_tools(bl_workbench_get_page(workbench)));
  bl_page_focus_body(bl_workbench_get_page(workbench));
}

/* Nearly every program sends a few messages whose size is cut, so those are left to the inspector. */
static GPtrArray *dup_weighty_warnings(const BlRecording *recording) {
  GPtrArray *weighty = g_ptr_array_new();
  for (guint i = 0; i < recording->warnings->len; i++) {
    BlWarning *warning = recording->warnings->pdata[i];
    if (!g_str_equal(warning->code, "cut_sizes") ||
        warning->count >= recording->paired_messages / MESSAGES_PER_CUT_SIZE)
      g_ptr_array_add(weighty, warning);
  }
  return weighty;
}

/* While the workspace grows they would come and go and shake the page, so only the inspector has them. */
static void show_warnings(BlWorkbench *workbench) {
  g_autoptr(GPtrArray) warnings = dup_weighty_warnings(bl_session_get_recording(workbench->session));
  bool is_shown = warnings->len > 0 && !workbench->is_notice_dismissed &&
                  bl_session_get_state(workbench->session) == BL_WORKSPACE_WHOLE;
  gtk_widget_set_visible(workbench->notice, is_shown);
  bl_look_empty(workbench->notice_lines);
  for (guint i = 0; is_shown && i < MIN(warnings->len, WARNINGS_IN_NOTICE + 1); i++) {
    g_autofree char *rest =
        g_strdup_printf("The inspector lists %u more while no process is chosen.", warnings->len - i);
    gtk_box_append(
        workbench->notice_lines,
        bl_look_new_paragraph(
            i < WARNINGS_IN_NOTICE ? ((const BlWarning *)warnings->pdata[i])->message : rest, "caption"));
  }
}

/* Gives whether the one that is shown went. */
static bool drop_pages(BlWorkbench *workbench) {
  for (guint i = 0; bl_tab_at(i); i++) {
    GtkWidget *page = gtk_stack_get_child_by_name(workbench->pages, bl_tab_at(i)->page->name);
    if (page && !bl_tab_keeps_page(bl_tab_at(i), BL_PAGE(page)))
      gtk_stack_remove(workbench->pages, page);
  }
  return !gtk_stack_get_child_by_name(workbench->pages, bl_session_get_page(workbench->session));
}

static void follow_session(BlWorkbench *workbench, BlChange change) {
  if (change & BL_CHANGE_WORKSPACE) {
    show_warnings(workbench);
    change |= drop_pages(workbench) ? BL_CHANGE_PAGE : 0;
  }
  if (change & BL_CHANGE_PAGE)
    show_page(workbench);
  if (change & (BL_CHANGE_SELECTION | BL_CHANGE_PAGE)) {
    uint32_t chosen = bl_id_set_count(bl_session_get_selection(workbench->session));
    g_autofree char *label = g_strdup_printf("Compare (%s)", bl_format_count(chosen).text);
    gtk_button_set_label(workbench->compare_button, label);
    gtk_widget_set_visible(GTK_WIDGET(workbench->compare_button),
                           chosen > 0 && !shows_page(workbench, "compare"));
  }
}

static void dismiss_notice(BlWorkbench *workbench) {
  workbench->is_notice_dismissed = true;
  gtk_widget_set_visible(workbench->notice, FALSE);
}

BlWorkbench *bl_workbench_new(BlSession *session) {
  BlWorkbench *workbench = g_object_new(BL_TYPE_WORKBENCH, NULL);
  workbench->session = g_object_ref(session);
  workbench->range_bar = bl_range_bar_new(session);
  gtk_box_insert_child_after(workbench->middle, GTK_WIDGET(workbench->range_bar), workbench->notice);
  workbench->targets = g_variant_dict_new(NULL);
  workbench->inspector = bl_inspector_new(session);
  gtk_box_prepend(workbench->side_panel, GTK_WIDGET(workbench->inspector));
  workbench->navigator = bl_navigator_attach(session, workbench->sidebar, workbench->tabs);
  g_signal_connect_object(session, "changed", G_CALLBACK(follow_session), workbench, G_CONNECT_SWAPPED);
  follow_session(workbench, BL_CHANGE_WORKSPACE);
  return workbench;
}

static void finalize(GObject *object) {
  g_variant_dict_unref(BL_WORKBENCH(object)->targets);
  g_object_unref(BL_WORKBENCH(object)->session);
  G_OBJECT_CLASS(bl_workbench_parent_class)->finalize(object);
}

static void bl_workbench_class_init(BlWorkbenchClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->finalize = finalize;
  gtk_widget_class_set_template_from_resource(widget_class, "/org/beamline/Beamline/ui/workbench.ui");
  gtk_widget_class_bind_template_child(widget_class, BlWorkbench, sidebar);
  gtk_widget_class_bind_template_child(widget_class, BlWorkbench, tabs);
  gtk_widget_class_bind_template_child(widget_class, BlWorkbench, middle);
  gtk_widget_class_bind_template_child(widget_class, BlWorkbench, notice);
  gtk_widget_class_bind_template_child(widget_class, BlWorkbench, notice_lines);
  gtk_widget_class_bind_template_child(widget_class, BlWorkbench, pages);
  gtk_widget_class_bind_template_child(widget_class, BlWorkbench, hint);
  gtk_widget_class_bind_template_child(widget_class, BlWorkbench, side_panel);
  gtk_widget_class_bind_template_child(widget_class, BlWorkbench, compare_button);
  gtk_widget_class_bind_template_callback(widget_class, dismiss_notice);
}

static void bl_workbench_init(BlWorkbench *workbench) {
  gtk_widget_init_template(GTK_WIDGET(workbench));
}
