/* The What if page, with a control for each kind of change. */
#include "ui/pages/page.h"

#include "core/features/what-if/views/views.h"
#include "ui/widgets/key-cursor.h"
#include "ui/widgets/look.h"

G_DECLARE_FINAL_TYPE(BlWhatIfPage, bl_what_if_page, BL, WHAT_IF_PAGE, BlPage)

struct _BlWhatIfPage {
  BlPage parent;
  BlCanvas *canvas;
  GtkEditable *entries[BL_N_IFS];
};

G_DEFINE_FINAL_TYPE(BlWhatIfPage, bl_what_if_page, BL_TYPE_PAGE)

static const struct {
  const char *label, *example, *tooltip;
  int width;
} controls[BL_N_IFS] = {
    {"_Schedulers", "16", "How many each node would have, then Enter", 4},
    {"Fas_ter", "who:2", "A process, a role or a function, a colon and a factor, then Enter", 8},
    {"_Instances", "who:4", "A server or a pool, a colon and how many there would be, then Enter", 8},
    {"_Load", "2", "A factor for the rate of arrivals and the number of clients, then Enter", 4},
};

/* A field that cannot be read is marked, and its tooltip says why. */
static void apply(BlWhatIfPage *page) {
  BlWhatIf what_if = {0};
  for (BlIfKind kind = 0; kind < BL_N_IFS; kind++) {
    g_autoptr(GError) error = NULL;
    const char *text = gtk_editable_get_text(page->entries[kind]);
    GtkWidget *entry = GTK_WIDGET(page->entries[kind]);
    bool is_right = !*text || bl_what_if_add(&what_if, kind, text, &error);
    (is_right ? gtk_widget_remove_css_class : gtk_widget_add_css_class)(entry, "error");
    gtk_widget_set_tooltip_text(entry, is_right ? controls[kind].tooltip : error->message);
  }
  bl_canvas_take_options(page->canvas, g_bytes_new(&what_if, sizeof what_if));
}

static void set_change(BlWhatIfPage *page, const BlIf *change) {
  g_autofree char *text =
      g_strdup_printf("%s%s%.0f", change->who ? change->who : "", change->who ? ":" : "", change->amount);
  gtk_editable_set_text(page->entries[change->kind], text);
  apply(page);
}

static void click(gpointer data, BlHit hit, GdkModifierType modifiers) {
  BlWhatIfPage *page = data;
  const BlWhatIf *chosen = bl_what_if_scene_get_change(bl_canvas_get_request(page->canvas).previous, hit.id);
  if (hit.kind == BL_HIT_SECTION)
    set_change(page, &(BlIf){BL_IF_SCHEDULERS, hit.id, NULL});
  else if (hit.kind == BL_HIT_ROUTE && chosen)
    set_change(page, chosen->of);
}

static void reset(BlWhatIfPage *page) {
  for (BlIfKind kind = 0; kind < BL_N_IFS; kind++)
    gtk_editable_set_text(page->entries[kind], "");
  apply(page);
}

static gboolean press_key(BlWhatIfPage *page, guint key) {
  if (key != GDK_KEY_Return)
    return bl_canvas_press_key(page->canvas, key);
  click(page, bl_canvas_get_next_hit(page->canvas), 0);
  return TRUE;
}

static BlExportable export(BlPage *page) {
  return bl_exportable_of_canvas(BL_WHAT_IF_PAGE(page)->canvas);
}

static BlPage *create(BlSession *session) {
  BlWhatIfPage *page = g_object_new(bl_what_if_page_get_type(), NULL);
  page->canvas = bl_canvas_new(session, &bl_what_if_view, BL_CHANGE_RANGE);
  g_object_set(page->canvas, "focusable", TRUE, "vexpand", TRUE, NULL);
  bl_time_gestures_attach(page->canvas, click, page);
  bl_key_cursor_attach(page->canvas, click, page);
  bl_look_add_keys(GTK_WIDGET(page->canvas), G_CALLBACK(press_key), page);
  GtkBox *box = bl_look_new_controls();
  for (BlIfKind kind = 0; kind < BL_N_IFS; kind++) {
    GtkWidget *entry =
        g_object_new(GTK_TYPE_ENTRY, "placeholder-text", controls[kind].example, "tooltip-text",
                     controls[kind].tooltip, "width-chars", controls[kind].width, "max-width-chars",
                     controls[kind].width, "hexpand", kind == BL_IF_FASTER || kind == BL_IF_INSTANCES, NULL);
    gtk_box_append(box, g_object_new(GTK_TYPE_LABEL, "label", controls[kind].label, "use-underline", TRUE,
                                     "mnemonic-widget", entry, NULL));
    gtk_box_append(box, entry);
    g_signal_connect_object(entry, "activate", G_CALLBACK(apply), page, G_CONNECT_SWAPPED);
    page->entries[kind] = GTK_EDITABLE(entry);
  }
  bl_look_add_button(box, "Reset", "Take every change back", G_CALLBACK(reset), page);
  bl_page_set_up(BL_PAGE(page), session, bl_look_above_controls(bl_canvas_with_scrollbar(page->canvas), box),
                 NULL);
  return BL_PAGE(page);
}

static void bl_what_if_page_class_init(BlWhatIfPageClass *class) {
  BL_PAGE_CLASS(class)->export = export;
}

static void bl_what_if_page_init(BlWhatIfPage *page) {
}

const BlPageInfo bl_what_if_page_info = {
    "what-if", "What if", "Click a change or the curve to try it · Changes combine · Enter applies a field",
    create};
