/* The Tree, Graph and Sequence pages: a canvas, and controls that set its view's options. */
#include "ui/pages/page.h"

#include "core/features/messages/views/views.h"
#include "core/features/processes/views/views.h"
#include "ui/widgets/camera-gestures.h"
#include "ui/widgets/look.h"

G_DECLARE_FINAL_TYPE(BlDiagramPage, bl_diagram_page, BL, DIAGRAM_PAGE, BlPage)

struct _BlDiagramPage {
  BlPage parent;
  BlCanvas *canvas;
  BlIdSet *closed_branches;
  BlIdSet *opened_folds;
  BlIdSet *widened_branches;
  bool shows_all_roots;
  /* Each page has some of these. */
  GtkCheckButton *links;
  GtkCheckButton *neighbours;
  GtkDropDown *grouping;
  GtkSpinButton *least_count;
  GtkSpinButton *least_bytes;
  GtkSpinButton *chart;
};

G_DEFINE_FINAL_TYPE(BlDiagramPage, bl_diagram_page, BL_TYPE_PAGE)

static int value_of(GtkSpinButton *button) {
  return button ? gtk_spin_button_get_value_as_int(button) : 0;
}

static GBytes *pack_options(BlDiagramPage *page) {
  const BlView *view = bl_canvas_get_view(page->canvas);
  if (view == &bl_tree_view)
    return bl_tree_options_pack((BlTreeOptions){page->closed_branches, page->opened_folds,
                                                bl_look_is_ticked(page->links), page->widened_branches,
                                                page->shows_all_roots});
  if (view == &bl_sequence_view)
    return g_bytes_new(&(BlSequenceOptions){(uint32_t)value_of(page->chart)}, sizeof(BlSequenceOptions));
  uint32_t focus = bl_session_get_focus(bl_page_get_session(BL_PAGE(page)));
  BlMessageGraphOptions options = {page->grouping ? gtk_drop_down_get_selected(page->grouping) : 0,
                                   value_of(page->least_count), value_of(page->least_bytes),
                                   bl_look_is_ticked(page->neighbours) ? focus : 0};
  return g_bytes_new(&options, sizeof options);
}

static void apply_options(BlDiagramPage *page) {
  bl_canvas_set_camera(page->canvas, (BlCamera){0});
  bl_canvas_take_options(page->canvas, pack_options(page));
}

static void update(BlPage *base, BlChange changes) {
  BlDiagramPage *page = BL_DIAGRAM_PAGE(base);
  if (changes & (BL_CHANGE_SEARCH | BL_CHANGE_RANGE) ||
      (changes & BL_CHANGE_FOCUS && bl_look_is_ticked(page->neighbours)))
    apply_options(page);
}

static void click(gpointer owner, BlHit hit, GdkModifierType modifiers) {
  BlDiagramPage *page = owner;
  BlSession *session = bl_page_get_session(owner);
  bool is_process = hit.kind == BL_HIT_LINK || hit.kind == BL_HIT_BRANCH;
  if (is_process)
    bl_session_set_focus(session, hit.id);
  if (is_process && modifiers & GDK_CONTROL_MASK) {
    BlIdSet *selection = bl_id_set_copy(bl_session_get_selection(session));
    bl_id_set_put(selection, hit.id, !bl_id_set_has(selection, hit.id));
    bl_session_take_selection(session, selection);
  } else if (hit.kind == BL_HIT_FOLD || hit.kind == BL_HIT_BRANCH) {
    BlIdSet *toggled = hit.kind == BL_HIT_FOLD ? page->opened_folds : page->closed_branches;
    bl_id_set_put(toggled, hit.id, !bl_id_set_has(toggled, hit.id));
    apply_options(page);
  } else if (hit.kind == BL_HIT_MORE) {
    page->shows_all_roots |= !hit.id;
    bl_id_set_put(page->widened_branches, hit.id, hit.id != 0);
    apply_options(page);
  }
}

static gpointer add_tool(BlDiagramPage *page, GtkWidget *box, GtkWidget *tool, const char *signal,
                         const char *description) {
  gtk_widget_set_tooltip_text(tool, description);
  bl_look_set_accessible_label(tool, description);
  g_signal_connect_object(tool, signal, G_CALLBACK(apply_options), page, G_CONNECT_SWAPPED);
  gtk_box_append(GTK_BOX(box), tool);
  return tool;
}

static GtkSpinButton *add_number(BlDiagramPage *page, GtkWidget *box, const char *label, double value,
                                 double largest, const char *description) {
  GtkWidget *button = gtk_spin_button_new_with_range(0, largest, 1);
  gtk_spin_button_set_value(GTK_SPIN_BUTTON(button), value);
  gtk_editable_set_width_chars(GTK_EDITABLE(button), 6);
  gtk_box_append(GTK_BOX(box), gtk_label_new(label));
  return add_tool(page, box, button, "value-changed", description);
}

static BlDiagramPage *create(BlSession *session, const BlView *view, GtkWidget *tools, GtkWidget *bar) {
  BlDiagramPage *page = g_object_new(bl_diagram_page_get_type(), NULL);
  page->canvas =
      bl_canvas_new(session, view, BL_CHANGE_FIGURES | (view->is_diagram ? 0 : BL_CHANGE_SELECTION));
  g_object_set(page->canvas, "focusable", TRUE, "vexpand", TRUE, NULL);
  bl_camera_gestures_attach(page->canvas, view->is_diagram, click, page);
  GtkWidget *body = gtk_box_new(view->is_diagram ? GTK_ORIENTATION_VERTICAL : GTK_ORIENTATION_HORIZONTAL, 0);
  gtk_box_append(GTK_BOX(body), GTK_WIDGET(page->canvas));
  if (!view->is_diagram)
    gtk_box_append(GTK_BOX(body),
                   gtk_scrollbar_new(GTK_ORIENTATION_VERTICAL, bl_canvas_get_adjustment(page->canvas)));
  if (bar)
    gtk_box_append(GTK_BOX(body), bar);
  if (view->is_diagram)
    gtk_box_append(GTK_BOX(tools), bl_canvas_new_all_boxes_button(page->canvas));
  bl_page_set_up(BL_PAGE(page), session, body, tools);
  return page;
}

static BlPage *create_tree(BlSession *session) {
  GtkWidget *tools = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);
  BlDiagramPage *page = create(session, &bl_tree_view, tools, NULL);
  page->links = add_tool(page, tools, gtk_check_button_new_with_label("Links"), "toggled",
                         "Show links as dashed lines");
  return BL_PAGE(page);
}

static BlPage *create_graph(BlSession *session) {
  static const char *const groupings[] = {"By entry point", "By process", "By scheduler", NULL};
  GtkWidget *tools = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);
  GtkWidget *bar = GTK_WIDGET(bl_look_new_controls());
  BlDiagramPage *page = create(session, &bl_messages_view, tools, bar);
  page->grouping = add_tool(page, tools, gtk_drop_down_new_from_strings(groupings), "notify::selected",
                            "What a box stands for");
  page->least_count = add_number(page, bar, "Least count", 0, G_MAXINT, "Hide arrows with fewer messages");
  page->least_bytes =
      add_number(page, bar, "Least size", 0, G_MAXINT, "Hide arrows with a smaller mean size, in bytes");
  page->neighbours = add_tool(page, bar, gtk_check_button_new_with_label("Neighbours only"), "toggled",
                              "Show only the inspected process and those that it talks to");
  return BL_PAGE(page);
}

static BlPage *create_sequence(BlSession *session) {
  const BlRecording *recording = bl_session_get_recording(session);
  bool has_messages = recording->contents & (BL_HAS_SENDS | BL_HAS_RECEIVES);
  GtkWidget *tools = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);
  BlDiagramPage *page = create(session, &bl_sequence_view, tools, NULL);
  if (recording->charts > 0)
    page->chart =
        add_number(page, tools, "Chart", has_messages ? 0 : 1, (double)recording->charts,
                   "0 is the chosen processes; each other number is a seq_trace label, or et:trace_me");
  return BL_PAGE(page);
}

static BlExportable export(BlPage *base) {
  return bl_exportable_of_canvas(BL_DIAGRAM_PAGE(base)->canvas);
}

static void finalize(GObject *object) {
  bl_id_set_unref(BL_DIAGRAM_PAGE(object)->closed_branches);
  bl_id_set_unref(BL_DIAGRAM_PAGE(object)->opened_folds);
  bl_id_set_unref(BL_DIAGRAM_PAGE(object)->widened_branches);
  G_OBJECT_CLASS(bl_diagram_page_parent_class)->finalize(object);
}

static void bl_diagram_page_class_init(BlDiagramPageClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  BL_PAGE_CLASS(class)->update = update;
  BL_PAGE_CLASS(class)->export = export;
}

static void bl_diagram_page_init(BlDiagramPage *page) {
  page->closed_branches = bl_id_set_new();
  page->opened_folds = bl_id_set_new();
  page->widened_branches = bl_id_set_new();
}

const BlPageInfo bl_tree_page_info = {
    "tree", "Tree", "Click opens or closes · Ctrl+click chooses · Drag pans · Ctrl+wheel zooms · 0 fits",
    create_tree};
const BlPageInfo bl_graph_page_info = {
    "graph", "Messages", "Click inspects · Ctrl+click chooses · Drag pans · Ctrl+wheel zooms · 0 fits",
    create_graph};
const BlPageInfo bl_sequence_page_info = {
    "sequence", "Sequence",
    "Choose processes on any page · Ctrl+click a heading to add or remove it · The wheel scrolls",
    create_sequence};
