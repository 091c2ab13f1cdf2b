#include "ui/pages/page.h"

BlExportable bl_exportable_of_canvas(BlCanvas *canvas) {
  BlViewRequest request = bl_canvas_get_request(canvas);
  return (BlExportable){.view = bl_canvas_get_view(canvas), .request = bl_view_request_dup(&request)};
}

typedef struct {
  BlSession *session;
  GtkStack *stack;
  GtkWidget *body;
  AdwStatusPage *message;
  GtkWidget *tools;
  const char *hint;
  BlChange missed;
} BlPagePrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(BlPage, bl_page, ADW_TYPE_BIN)

static BlPagePrivate *private_of(BlPage *page) {
  return bl_page_get_instance_private(page);
}

static void follow_session(BlPage *page, BlChange change) {
  BlChange changes = private_of(page)->missed | change;
  bool is_shown = gtk_widget_get_mapped(GTK_WIDGET(page));
  private_of(page)->missed = is_shown ? 0 : changes & ~BL_CHANGE_ONLY_PICTURES;
  if (is_shown && changes && BL_PAGE_GET_CLASS(page)->update)
    BL_PAGE_GET_CLASS(page)->update(page, changes);
}

static void catch_up(BlPage *page) {
  follow_session(page, 0);
}

void bl_page_set_up(BlPage *page, BlSession *session, GtkWidget *body, GtkWidget *tools) {
  BlPagePrivate *parts = private_of(page);
  *parts = (BlPagePrivate){.session = g_object_ref(session),
                           .stack = GTK_STACK(gtk_stack_new()),
                           .body = body,
                           .message = ADW_STATUS_PAGE(adw_status_page_new()),
                           .tools = tools ? g_object_ref_sink(tools) : NULL,
                           .missed = BL_CHANGE_RANGE | BL_CHANGE_FIGURES | BL_CHANGE_SELECTION};
  gtk_stack_add_child(parts->stack, body);
  gtk_stack_add_child(parts->stack, GTK_WIDGET(parts->message));
  adw_bin_set_child(ADW_BIN(page), GTK_WIDGET(parts->stack));
  g_signal_connect_object(session, "changed", G_CALLBACK(follow_session), page, G_CONNECT_SWAPPED);
  g_signal_connect_after(page, "map", G_CALLBACK(catch_up), NULL);
}

void bl_page_explain(BlPage *page, const char *title, const char *text) {
  BlPagePrivate *parts = private_of(page);
  if (title) {
    g_autofree char *markup = g_markup_escape_text(text, -1);
    adw_status_page_set_title(parts->message, title);
    adw_status_page_set_description(parts->message, markup);
  }
  gtk_stack_set_visible_child(parts->stack, title ? GTK_WIDGET(parts->message) : parts->body);
}

void bl_page_offer(BlPage *page, const char *label, const char *action) {
  GtkWidget *button =
      g_object_new(GTK_TYPE_BUTTON, "label", label, "use-underline", TRUE, "halign", GTK_ALIGN_CENTER, NULL);
  gtk_widget_set_css_classes(button, (const char *[]){"pill", "suggested-action", NULL});
  gtk_actionable_set_detailed_action_name(GTK_ACTIONABLE(button), action);
  adw_status_page_set_child(private_of(page)->message, button);
}

void bl_page_set_hint(BlPage *page, const char *hint) {
  private_of(page)->hint = hint;
}

const char *bl_page_get_hint(BlPage *page) {
  return private_of(page)->hint;
}

void bl_page_open(gpointer from, const char *name, GVariant *target) {
  gtk_widget_activate_action(from, "win.open-page", "(sv)", name, target);
}

bool bl_page_always_stays(BlPage *page) {
  return true;
}

BlSession *bl_page_get_session(BlPage *page) {
  return private_of(page)->session;
}

GtkWidget *bl_page_get_tools(BlPage *page) {
  return private_of(page)->tools;
}

bool bl_page_has_content(BlPage *page) {
  return gtk_stack_get_visible_child(private_of(page)->stack) == private_of(page)->body;
}

void bl_page_focus_body(BlPage *page) {
  /* A stack hands the focus on by itself, and a second step would pass the first widget. */
  if (bl_page_has_content(page) && !gtk_widget_get_focus_child(private_of(page)->body))
    gtk_widget_child_focus(private_of(page)->body, GTK_DIR_TAB_FORWARD);
}

static void finalize(GObject *object) {
  g_clear_object(&private_of(BL_PAGE(object))->tools);
  g_clear_object(&private_of(BL_PAGE(object))->session);
  G_OBJECT_CLASS(bl_page_parent_class)->finalize(object);
}

static void bl_page_class_init(BlPageClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
}

static void bl_page_init(BlPage *page) {
}
