/* The Timeline page. It keeps the order of the lanes, which is worked out apart from the frames. */
#include "ui/pages/lanes-page.h"

#include "core/features/processes/views/views.h"
#include "ui/session/discard.h"
#include "ui/session/job.h"
#include "ui/widgets/look.h"

/* The lanes of more would push every process off the page. */
enum { MOST_SCHEDULERS_UNFOLDED = 24 };

G_DECLARE_FINAL_TYPE(BlTimelinePage, bl_timeline_page, BL, TIMELINE_PAGE, BlLanesPage)

struct _BlTimelinePage {
  BlLanesPage parent;
  GtkDropDown *sorting;
  GtkDropDown *grouping;
  GtkCheckButton *folding;
  GtkCheckButton *blocked;
  BlIdSet *opened_folds;
  BlIdSet *opened_stacks;
  BlLaneOrder *order;
  BlJob *job;
  bool reveals; /* the inspected process, once the lanes are in order for the range */
};

G_DEFINE_FINAL_TYPE(BlTimelinePage, bl_timeline_page, BL_TYPE_LANES_PAGE)

static const struct {
  const char *title;
  BlSort sort;
} sortings[] = {
    {"By running", {BL_SORT_BUSY, true}},    {"By runnable", {BL_SORT_RUNNABLE, true}},
    {"By waiting", {BL_SORT_WAITING, true}}, {"By GC", {BL_SORT_GC, true}},
    {"By start", {BL_SORT_START, false}},    {"By name", {BL_SORT_NAME, false}},
    {"By pid", {BL_SORT_PID, false}},
};

/* Goes to the worker with the question, and comes back with the answer. */
typedef struct {
  BlRangeFigures *figures;
  BlLaneOptions options;
  BlProfileQuery stacks;
  uint32_t focus;
  BlLaneOrder *order;
  uint32_t focus_position;
} Ordering;

static void clear_ordering(gpointer data) {
  Ordering *ordering = data;
  bl_range_figures_unref(ordering->figures);
  g_free((char *)ordering->options.search);
  bl_id_set_unref((BlIdSet *)ordering->options.opened_folds);
  bl_profile_query_clear(&ordering->stacks);
  g_clear_pointer(&ordering->order, bl_lane_order_unref);
}

static void release_ordering(gpointer ordering) {
  g_atomic_rc_box_release_full(ordering, clear_ordering);
}

static gpointer order_lanes(BlReader *reader, gpointer input) {
  Ordering *ordering = input;
  ordering->order = bl_lane_order_new(bl_reader_get_recording(reader), ordering->figures, &ordering->options);
  bl_lane_order_open_stacks(ordering->order, reader, &ordering->stacks);
  ordering->focus_position = bl_lane_order_find(ordering->order, ordering->focus);
  return g_atomic_rc_box_acquire(ordering);
}

static void take_order(gpointer owner, gpointer result) {
  BlTimelinePage *page = owner;
  Ordering *ordering = result;
  BL_DISCARD(&page->order, bl_lane_order_unref);
  page->order = g_steal_pointer(&ordering->order);
  bl_lanes_page_follow_order(owner, ordering->focus_position);
  bl_canvas_set_order(bl_lanes_page_get_canvas(owner), page->order);
  if (page->reveals &&
      bl_span_equal(ordering->figures->range, bl_session_get_query(bl_page_get_session(owner)).range)) {
    page->reveals = false;
    if (ordering->focus_position != BL_NO_POSITION)
      bl_canvas_reveal_lane(bl_lanes_page_get_canvas(owner), ordering->focus_position);
  }
  release_ordering(ordering);
}

static void reorder(BlTimelinePage *page) {
  BlSession *session = bl_page_get_session(BL_PAGE(page));
  if (!bl_session_get_figures(session))
    return;
  Ordering *ordering = g_atomic_rc_box_new(Ordering);
  *ordering = (Ordering){.figures = bl_range_figures_ref(bl_session_get_figures(session)),
                         .options = {.sort = sortings[gtk_drop_down_get_selected(page->sorting)].sort,
                                     .grouping = gtk_drop_down_get_selected(page->grouping),
                                     .unfolded = page->reveals ? bl_session_get_focus(session) : 0,
                                     .search = g_strdup(bl_session_get_search(session)),
                                     .folds_crowds = gtk_check_button_get_active(page->folding),
                                     .opened_folds = bl_id_set_copy(page->opened_folds)},
                         .stacks = {bl_session_get_range(session), bl_id_set_copy(page->opened_stacks),
                                    bl_session_get_query(session).options},
                         .focus = bl_session_get_focus(session),
                         .focus_position = BL_NO_POSITION};
  bl_job_start(page->job, ordering);
}

static void reorder_from_top(BlTimelinePage *page) {
  bl_lanes_page_forget_cursor(BL_LANES_PAGE(page));
  gtk_adjustment_set_value(bl_canvas_get_adjustment(bl_lanes_page_get_canvas(BL_LANES_PAGE(page))), 0);
  reorder(page);
}

static void update(BlPage *page, BlChange changes) {
  BL_TIMELINE_PAGE(page)->reveals |= (changes & BL_CHANGE_REVEAL) != 0;
  if (changes & BL_CHANGE_WORKSPACE) {
    BlTimelinePage *timeline = BL_TIMELINE_PAGE(page);
    BL_DISCARD(&timeline->order, bl_lane_order_unref);
    bl_id_set_unref(timeline->opened_stacks);
    timeline->opened_stacks = bl_id_set_new();
  }
  if (changes & BL_CHANGE_SEARCH)
    reorder_from_top(BL_TIMELINE_PAGE(page));
  else if (changes & (BL_CHANGE_FIGURES | BL_CHANGE_PROFILE | BL_CHANGE_REVEAL))
    reorder(BL_TIMELINE_PAGE(page));
}

static void select_all(BlPage *page) {
  const BlLaneOrder *order = BL_TIMELINE_PAGE(page)->order;
  if (order)
    bl_session_take_selection(bl_page_get_session(page), bl_id_set_ref(order->listed_processes));
}

static uint32_t count_lanes(BlLanesPage *page) {
  const BlLaneOrder *order = BL_TIMELINE_PAGE(page)->order;
  return order ? order->processes.lanes->len : 0;
}

static BlLane get_lane(BlLanesPage *page, uint32_t position) {
  return g_array_index(BL_TIMELINE_PAGE(page)->order->processes.lanes, BlLane, position);
}

static void toggle_fold(BlLanesPage *lanes_page, uint32_t key) {
  BlTimelinePage *page = BL_TIMELINE_PAGE(lanes_page);
  bl_id_set_put(page->opened_folds, key, !bl_id_set_has(page->opened_folds, key));
  reorder(page);
}

static void toggle_stack(BlLanesPage *lanes_page, uint32_t process) {
  BlTimelinePage *page = BL_TIMELINE_PAGE(lanes_page);
  /* That pauses a watch, in which the next snapshot would number the processes anew. */
  if (bl_session_is_live(bl_page_get_session(BL_PAGE(page))))
    bl_session_set_focus(bl_page_get_session(BL_PAGE(page)), process);
  bl_id_set_put(page->opened_stacks, process, !bl_id_set_has(page->opened_stacks, process));
  reorder(page);
}

static void show_blocked(BlTimelinePage *page) {
  BlTimelineOptions options = {gtk_check_button_get_active(page->blocked)};
  bl_canvas_take_options(bl_lanes_page_get_canvas(BL_LANES_PAGE(page)),
                         g_bytes_new(&options, sizeof options));
}

static GtkWidget *new_tools(BlTimelinePage *page) {
  GtkStringList *titles = gtk_string_list_new(NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(sortings); i++)
    gtk_string_list_append(titles, sortings[i].title);
  page->sorting = GTK_DROP_DOWN(gtk_drop_down_new(G_LIST_MODEL(titles), NULL));
  bl_look_set_accessible_label(page->sorting, "Order of the lanes");
  page->folding = g_object_new(GTK_TYPE_CHECK_BUTTON, "label", "Fold", "active", TRUE, "tooltip-text",
                               "Let many processes of one role share a lane, and the VM’s own another", NULL);
  g_signal_connect_object(page->sorting, "notify::selected", G_CALLBACK(reorder_from_top), page,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(page->folding, "toggled", G_CALLBACK(reorder_from_top), page, G_CONNECT_SWAPPED);
  page->grouping = GTK_DROP_DOWN(
      gtk_drop_down_new_from_strings((const char *[]){"Roles", "Supervisors", "Applications", NULL}));
  bl_look_set_accessible_label(page->grouping, "Groups of the lanes");
  g_signal_connect_object(page->grouping, "notify::selected", G_CALLBACK(reorder_from_top), page,
                          G_CONNECT_SWAPPED);
  page->blocked = g_object_new(GTK_TYPE_CHECK_BUTTON, "label", "Blocked", "tooltip-text",
                               "Show how many processes waited for an answer", NULL);
  g_signal_connect_object(page->blocked, "toggled", G_CALLBACK(show_blocked), page, G_CONNECT_SWAPPED);
  GtkWidget *tools = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);
  gtk_box_append(GTK_BOX(tools), GTK_WIDGET(page->blocked));
  gtk_box_append(GTK_BOX(tools), GTK_WIDGET(page->folding));
  gtk_box_append(GTK_BOX(tools), GTK_WIDGET(page->grouping));
  gtk_box_append(GTK_BOX(tools), GTK_WIDGET(page->sorting));
  return tools;
}

static BlPage *create(BlSession *session) {
  static const BlJobKind kind = {order_lanes, take_order, release_ordering, release_ordering};
  BlTimelinePage *page = g_object_new(bl_timeline_page_get_type(), NULL);
  page->job = bl_job_new(&kind, session, page);
  GtkWidget *tools = new_tools(page);
  bl_lanes_page_set_up(BL_LANES_PAGE(page), session, &bl_timeline_view, tools);
  if (bl_session_get_recording(session)->schedulers > MOST_SCHEDULERS_UNFOLDED)
    bl_canvas_toggle_section(bl_lanes_page_get_canvas(BL_LANES_PAGE(page)), BL_SECTION_SCHEDULERS);
  return BL_PAGE(page);
}

static void dispose(GObject *object) {
  BlTimelinePage *page = BL_TIMELINE_PAGE(object);
  g_clear_pointer(&page->job, bl_job_free);
  BL_DISCARD(&page->order, bl_lane_order_unref);
  g_clear_pointer(&page->opened_folds, bl_id_set_unref);
  g_clear_pointer(&page->opened_stacks, bl_id_set_unref);
  G_OBJECT_CLASS(bl_timeline_page_parent_class)->dispose(object);
}

static void bl_timeline_page_class_init(BlTimelinePageClass *class) {
  G_OBJECT_CLASS(class)->dispose = dispose;
  BL_PAGE_CLASS(class)->update = update;
  BL_PAGE_CLASS(class)->stays = bl_page_always_stays;
  BL_PAGE_CLASS(class)->select_all = select_all;
  BL_LANES_PAGE_CLASS(class)->count_lanes = count_lanes;
  BL_LANES_PAGE_CLASS(class)->get_lane = get_lane;
  BL_LANES_PAGE_CLASS(class)->toggle_fold = toggle_fold;
  BL_LANES_PAGE_CLASS(class)->toggle_stack = toggle_stack;
}

static void bl_timeline_page_init(BlTimelinePage *page) {
  page->opened_folds = bl_id_set_new();
  page->opened_stacks = bl_id_set_new();
}

const BlPageInfo bl_timeline_page_info = {"timeline", "Timeline",
                                          "Drag to zoom · Ctrl+wheel zooms · Shift+wheel pans · Backspace "
                                          "goes back · Tick processes to compare them",
                                          create};
