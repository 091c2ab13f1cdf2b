/* The Nodes, Traffic, Schedulers and Counters pages: a canvas, and controls that set its view's options. */
#include "ui/pages/code-page.h"

#include "core/features/cluster/node-traffic.h"
#include "core/features/cluster/views/views.h"
#include "core/features/counters/views/views.h"
#include "ui/widgets/key-cursor.h"
#include "ui/widgets/look.h"
#include "ui/widgets/time-gestures.h"
#include "ui/widgets/transport.h"

G_DECLARE_FINAL_TYPE(BlClusterPage, bl_cluster_page, BL, CLUSTER_PAGE, BlPage)

struct _BlClusterPage {
  BlPage parent;
  const BlView *view;
  BlCanvas *canvas;
  GtkBox *controls;
  /* Each page has some of these. */
  BlTopology topology;
  GtkEditable *topology_entry;
  uint32_t pair[2]; /* as in BlTrafficOptions */
  BlIdSet *ticked;
  GtkDropDown *ring;
  GtkCheckButton *messages;
  GtkCheckButton *values;
  GtkCheckButton *stacked;
};

G_DEFINE_FINAL_TYPE(BlClusterPage, bl_cluster_page, BL_TYPE_PAGE)

static GBytes *pack_options(BlClusterPage *page) {
  if (page->view == &bl_counters_view)
    return bl_counters_options_pack((BlCountersOptions){page->ticked, bl_look_is_ticked(page->stacked)});
  if (page->view == &bl_traffic_view)
    return g_bytes_new(&(BlTrafficOptions){{page->pair[0], page->pair[1]}}, sizeof(BlTrafficOptions));
  if (page->view == &bl_nodes_view)
    return NULL;
  BlSchedulersOptions options = {
      page->ring && gtk_drop_down_get_selected_item(page->ring) ? gtk_drop_down_get_selected(page->ring) : 0,
      page->topology, bl_look_is_ticked(page->messages), bl_look_is_ticked(page->values),
      bl_look_is_ticked(page->stacked)};
  return g_bytes_new(&options, sizeof options);
}

static void apply_options(BlClusterPage *page) {
  bl_canvas_take_options(page->canvas, pack_options(page));
}

static GStrv dup_ring_names(const BlRecording *recording) {
  enum { LONGEST_NAME = 14 };
  g_autoptr(GArray) subjects = bl_ring_dup_subjects(recording);
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  for (guint i = 0; i < subjects->len; i++) {
    uint32_t subject = g_array_index(subjects, uint32_t, i);
    uint32_t node = bl_ring_find_node(recording, subject);
    g_autofree char *name =
        node == BL_NO_NODE ? g_strdup("The logs") : bl_node_dup_short_name(recording, node);
    g_autofree char *cut = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), LONGEST_NAME));
    bool is_second = node != BL_NO_NODE && node != subject &&
                     bl_recording_node(recording, node)->contents & BL_HAS_SCHEDULER_RUNS;
    g_autofree char *whole = g_strconcat(cut, is_second ? ", summed" : "", NULL);
    g_strv_builder_add(names, whole);
  }
  return g_strv_builder_end(names);
}

/* A list that has not changed is left alone, since it may be open. */
static void list_rings(BlClusterPage *page, const BlRecording *recording) {
  g_auto(GStrv) names = dup_ring_names(recording);
  GStrv before = g_object_get_data(G_OBJECT(page->ring), "names");
  if (before && g_strv_equal((const char *const *)before, (const char *const *)names))
    return;
  guint chosen = 0;
  for (guint i = 0; before && before[0] && names[i]; i++)
    chosen = g_str_equal(names[i], before[gtk_drop_down_get_selected(page->ring)]) ? i : chosen;
  g_autoptr(GtkStringList) list = gtk_string_list_new((const char *const *)names);
  g_object_set(page->ring, "model", list, "selected", chosen, "visible", names[0] && names[1], NULL);
  g_object_set_data_full(G_OBJECT(page->ring), "names", g_steal_pointer(&names), (GDestroyNotify)g_strfreev);
}

static void follow_recording(BlClusterPage *page) {
  const BlRecording *recording = bl_session_get_recording(bl_page_get_session(BL_PAGE(page)));
  if (page->ring)
    list_rings(page, recording);
}

static void update(BlPage *page, BlChange changes) {
  if (changes & BL_CHANGE_WORKSPACE)
    follow_recording(BL_CLUSTER_PAGE(page));
  if (changes & (BL_CHANGE_SEARCH | BL_CHANGE_SELECTION))
    apply_options(BL_CLUSTER_PAGE(page));
}

static void take_ticked(BlClusterPage *page, BlIdSet *ticked) {
  bl_id_set_unref(page->ticked);
  page->ticked = ticked;
  apply_options(page);
}

/* A set that a worker may be reading is never changed. */
static void toggle_series(BlClusterPage *page, uint32_t id) {
  BlIdSet *ticked = bl_id_set_copy(page->ticked);
  bl_id_set_put(ticked, id, !bl_id_set_has(ticked, id));
  take_ticked(page, ticked);
}

static void carry_choices(BlClusterPage *page, const BlSnapshot *snapshot) {
  BlSession *session = bl_page_get_session(BL_PAGE(page));
  for (int i = 0; i < 2 && page->pair[i]; i++)
    page->pair[i] = 1 + bl_recording_find_node(
                            bl_workspace_get_recording(snapshot->workspace),
                            bl_recording_node_name(bl_session_get_recording(session), page->pair[i] - 1));
  BlIdSet *ticked = bl_id_set_new();
  for (uint32_t id = 0; (id = bl_id_set_next(page->ticked, id));) {
    uint32_t carried = bl_session_carry_series(session, snapshot, id);
    bl_id_set_put(ticked, carried, carried != 0);
  }
  take_ticked(page, ticked);
}

/* The target of Schedulers is a topology, and that of Traffic a pair. */
static void aim(BlPage *base, GVariant *target) {
  BlClusterPage *page = BL_CLUSTER_PAGE(base);
  if (page->topology_entry)
    gtk_editable_set_text(page->topology_entry, g_variant_get_string(target, NULL));
  else
    g_variant_get(target, "(uu)", &page->pair[0], &page->pair[1]);
  apply_options(page);
}

static void click(gpointer page, BlHit hit, GdkModifierType modifiers) {
  BlSession *session = bl_page_get_session(page);
  if (hit.kind == BL_HIT_SERIES)
    toggle_series(page, hit.id);
  if (hit.kind == BL_HIT_PIN)
    bl_session_pin_series(session, bl_session_get_annotations(session)->pinned == hit.id ? 0 : hit.id);
  if (hit.kind == BL_HIT_PAIR)
    bl_page_open(page, bl_traffic_view.name, g_variant_new("(uu)", hit.id, hit.position));
}

static gboolean press_key(BlClusterPage *page, guint key, guint code, GdkModifierType modifiers) {
  return !(modifiers & (GDK_ALT_MASK | GDK_CONTROL_MASK)) && bl_canvas_press_key(page->canvas, key);
}

static BlClusterPage *create(BlSession *session, const BlView *view, bool is_replay) {
  BlClusterPage *page = g_object_new(bl_cluster_page_get_type(), NULL);
  page->view = view;
  page->canvas =
      bl_canvas_new(session, view, BL_CHANGE_RANGE | (view == &bl_counters_view ? BL_CHANGE_NOTES : 0));
  g_signal_connect_object(session, "advancing", G_CALLBACK(carry_choices), page, G_CONNECT_SWAPPED);
  g_object_set(page->canvas, "focusable", TRUE, "vexpand", TRUE, NULL);
  bl_time_gestures_attach(page->canvas, click, page);
  bl_key_cursor_attach(page->canvas, click, page);
  page->controls = bl_look_new_controls();
  if (is_replay) {
    bl_transport_add_keys(GTK_WIDGET(page->canvas));
    gtk_box_append(page->controls, bl_transport_new(session));
  } else {
    bl_look_add_keys(GTK_WIDGET(page->canvas), G_CALLBACK(press_key), page);
  }
  GtkWidget *picture = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);
  gtk_box_append(GTK_BOX(picture), GTK_WIDGET(page->canvas));
  if (view == &bl_counters_view)
    gtk_box_append(GTK_BOX(picture),
                   gtk_scrollbar_new(GTK_ORIENTATION_VERTICAL, bl_canvas_get_adjustment(page->canvas)));
  GtkWidget *body = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
  gtk_box_append(GTK_BOX(body), picture);
  gtk_box_append(GTK_BOX(body), GTK_WIDGET(page->controls));
  bl_page_set_up(BL_PAGE(page), session, body, NULL);
  follow_recording(page);
  return page;
}

static GtkCheckButton *add_tick(BlClusterPage *page, const char *label, const char *description) {
  return bl_code_controls_add(page->controls, gtk_check_button_new_with_label(label), "toggled", description,
                              G_CALLBACK(apply_options), page);
}

static BlPage *add_button(BlClusterPage *page, const char *label, const char *action) {
  gtk_box_append(page->controls, g_object_new(GTK_TYPE_BUTTON, "label", label, "action-name", action, NULL));
  return BL_PAGE(page);
}

static BlPage *create_nodes(BlSession *session) {
  return add_button(create(session, &bl_nodes_view, true), "Clock Offsets…", "win.clocks");
}

static BlPage *create_traffic(BlSession *session) {
  BlClusterPage *page = create(session, &bl_traffic_view, false);
  gtk_widget_hide(GTK_WIDGET(page->controls));
  return BL_PAGE(page);
}

static void follow_topology(BlClusterPage *page, GtkEditable *entry) {
  const char *text = gtk_editable_get_text(entry);
  page->topology = (BlTopology){0};
  bool is_sound = !*text || bl_topology_parse(text, &page->topology, NULL);
  (is_sound ? gtk_widget_remove_css_class : gtk_widget_add_css_class)(GTK_WIDGET(entry), "error");
  apply_options(page);
}

static BlPage *create_schedulers(BlSession *session) {
  BlClusterPage *page = create(session, &bl_schedulers_view, true);
  page->ring = bl_code_controls_add(page->controls, gtk_drop_down_new(NULL, NULL), "notify::selected",
                                    "Whose schedulers", G_CALLBACK(apply_options), page);
  follow_recording(page);
  page->messages = add_tick(page, "Messages", "Show messages between schedulers in place of migrations");
  page->values = add_tick(page, "Values", "Show each run queue, and the processes spawned there");
  page->stacked = add_tick(page, "Stack", "Show the run queues as stacked bars");
  page->topology_entry = bl_code_controls_add(page->controls,
                                              g_object_new(GTK_TYPE_ENTRY, "placeholder-text", "Topology",
                                                           "width-chars", 8, "max-width-chars", 8, NULL),
                                              "changed", "Processors, cores and threads, as in 2x6x2",
                                              G_CALLBACK(follow_topology), page);
  return BL_PAGE(page);
}

static void untick_all(BlClusterPage *page) {
  take_ticked(page, bl_id_set_new());
}

static BlPage *create_counters(BlSession *session) {
  BlClusterPage *page = create(session, &bl_counters_view, false);
  page->stacked = add_tick(page, "Stack", "Stack the ticked series, and do not lay them over one another");
  bl_code_controls_add(page->controls, gtk_button_new_with_label("Untick All"), "clicked", "Plot no series",
                       G_CALLBACK(untick_all), page);
  return add_button(page, "Add a Log…", "win.add");
}

static BlExportable export(BlPage *page) {
  return bl_exportable_of_canvas(BL_CLUSTER_PAGE(page)->canvas);
}

static void finalize(GObject *object) {
  bl_id_set_unref(BL_CLUSTER_PAGE(object)->ticked);
  G_OBJECT_CLASS(bl_cluster_page_parent_class)->finalize(object);
}

static void bl_cluster_page_class_init(BlClusterPageClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  BL_PAGE_CLASS(class)->aim = aim;
  BL_PAGE_CLASS(class)->stays = bl_page_always_stays;
  BL_PAGE_CLASS(class)->update = update;
  BL_PAGE_CLASS(class)->export = export;
}

static void bl_cluster_page_init(BlClusterPage *page) {
  page->ticked = bl_id_set_new();
  bl_id_set_put(page->ticked, 1, true);
}

#define REPLAY_HINT "Space plays · Left and Right step · Drag the playhead on the strip · "

const BlPageInfo bl_schedulers_page_info = {"schedulers", "Schedulers",
                                            REPLAY_HINT "Drag on the plot to zoom", create_schedulers};
const BlPageInfo bl_nodes_page_info = {"nodes", "Nodes",
                                       REPLAY_HINT "Click a node or an edge for its traffic", create_nodes};
const BlPageInfo bl_traffic_page_info = {
    "traffic", "Traffic", "Click a cell to choose its pair · Drag on the plot to zoom", create_traffic};
const BlPageInfo bl_counters_page_info = {"counters", "Counters",
                                          "Tick series to plot them together · A pin puts one on the "
                                          "timeline · Chosen processes add their heaps · Search keeps some",
                                          create_counters};
