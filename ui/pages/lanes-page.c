#include "ui/pages/lanes-page.h"

#include "core/features/scheduling/cause.h"
#include "ui/session/job.h"
#include "ui/widgets/look.h"
#include "ui/widgets/time-gestures.h"

typedef struct {
  const BlView *view;
  BlCanvas *canvas;
  uint32_t cursor; /* the position that Shift+click and the arrow keys go from */
  BlJob *cause_job;
} BlLanesPagePrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(BlLanesPage, bl_lanes_page, BL_TYPE_PAGE)

static BlLanesPagePrivate *private_of(BlLanesPage *page) {
  return bl_lanes_page_get_instance_private(page);
}

/* An empty lane for a position that is not there. */
static BlLane lane_at(BlLanesPage *page, int64_t position) {
  const BlLanesPageClass *class = BL_LANES_PAGE_GET_CLASS(page);
  return position >= 0 && position < class->count_lanes(page) ? class->get_lane(page, (uint32_t)position)
                                                              : (BlLane){0};
}

static void choose_between(BlLanesPage *page, BlIdSet *selection, uint32_t one, uint32_t other) {
  for (uint32_t position = MIN(one, other); position <= MAX(one, other); position++) {
    BlLane lane = lane_at(page, position);
    for (guint i = 0; lane.fold && !lane.fold->is_open && i < lane.fold->members->len; i++)
      bl_id_set_put(selection, g_array_index(lane.fold->members, uint32_t, i), true);
    if (lane.actor)
      bl_id_set_put(selection, lane.actor, true);
  }
}

static void choose(BlLanesPage *page, BlHit hit, GdkModifierType modifiers) {
  BlLanesPagePrivate *lanes = private_of(page);
  BlSession *session = bl_page_get_session(BL_PAGE(page));
  const BlIdSet *before = bl_session_get_selection(session);
  bool toggles = modifiers & GDK_CONTROL_MASK || hit.kind == BL_HIT_TICK_BOX;
  bool extends = modifiers & GDK_SHIFT_MASK && !lanes->view->needs_selection &&
                 lanes->cursor != BL_NO_POSITION && hit.position != BL_NO_POSITION;
  if (toggles || !lanes->view->needs_selection) {
    BlIdSet *selection = bl_id_set_copy(toggles ? before : NULL);
    if (extends)
      choose_between(page, selection, lanes->cursor, hit.position);
    else
      bl_id_set_put(selection, hit.id, !toggles || !bl_id_set_has(before, hit.id));
    bl_session_take_selection(session, selection);
  }
  if (!extends)
    lanes->cursor = hit.position;
  bl_session_set_focus(session, hit.id);
}

typedef struct {
  BlHit hit;
  BlLaneOrder *order; /* may be NULL */
} CauseQuestion;

static void free_cause_question(gpointer question) {
  g_clear_pointer(&((CauseQuestion *)question)->order, bl_lane_order_unref);
  g_free(question);
}

/* Gives a BlHit for the waker, which is empty if the click was not on a wait with a known one. */
static gpointer find_waker(BlReader *reader, gpointer input) {
  const CauseQuestion *question = input;
  const BlActor *actor = bl_reader_get_actor(reader, question->hit.id);
  BlHit *waker = g_new0(BlHit, 1);
  BlStoredCause cause;
  if (actor && bl_cause_find(reader, actor, question->hit.time, &cause))
    *waker = (BlHit){.id = cause.waker, .position = bl_lane_order_find(question->order, cause.waker)};
  return waker;
}

static void go_to_waker(gpointer page, gpointer result) {
  g_autofree BlHit *waker = result;
  if (!waker->id)
    return;
  bl_session_set_focus(bl_page_get_session(page), waker->id);
  if (waker->position != BL_NO_POSITION) {
    private_of(page)->cursor = waker->position;
    bl_canvas_reveal_lane(private_of(page)->canvas, waker->position);
  }
}

static void follow_wait(BlLanesPage *page, BlHit hit) {
  BlLaneOrder *order = bl_canvas_get_request(private_of(page)->canvas).order;
  CauseQuestion *question = g_new(CauseQuestion, 1);
  *question = (CauseQuestion){hit, order ? bl_lane_order_ref(order) : NULL};
  bl_job_start(private_of(page)->cause_job, question);
}

static void click(gpointer owner, BlHit hit, GdkModifierType modifiers) {
  BlLanesPage *page = owner;
  BlSession *session = bl_page_get_session(owner);
  bl_job_cancel(private_of(page)->cause_job);
  if (hit.kind == BL_HIT_ACTOR && bl_span_length(hit.time) > 0 &&
      !(modifiers & (GDK_CONTROL_MASK | GDK_SHIFT_MASK)))
    follow_wait(page, hit);
  if (hit.kind == BL_HIT_ACTOR || hit.kind == BL_HIT_TICK_BOX)
    choose(page, hit, modifiers);
  else if (hit.kind == BL_HIT_LINK)
    bl_session_set_focus(bl_page_get_session(owner), hit.id);
  else if (hit.kind == BL_HIT_FUNCTION)
    bl_session_set_function(bl_page_get_session(owner), hit.id);
  else if (hit.kind == BL_HIT_STACK)
    BL_LANES_PAGE_GET_CLASS(page)->toggle_stack(page, hit.id);
  else if (hit.kind == BL_HIT_FOLD)
    BL_LANES_PAGE_GET_CLASS(page)->toggle_fold(page, hit.id);
  else if (hit.kind == BL_HIT_FINDING)
    bl_session_show_finding(session, bl_findings_get(bl_session_get_annotations(session)->findings, hit.id));
  else if (hit.kind == BL_HIT_BOOKMARK)
    bl_session_show_bookmark(session, hit.id);
  else if (hit.kind == BL_HIT_SECTION)
    bl_canvas_toggle_section(private_of(page)->canvas, hit.id);
}

/* The cursor passes over folds, call stacks and headings. */
static void move_cursor(BlLanesPage *page, int step) {
  BlLanesPagePrivate *lanes = private_of(page);
  int64_t position =
      lanes->cursor == BL_NO_POSITION ? lane_at(page, 0).heading != NULL : (int64_t)lanes->cursor + step;
  BlLane lane = lane_at(page, position);
  while (lane.fold || lane.stack_of || lane.heading)
    lane = lane_at(page, position += step);
  if (!lane.actor)
    return;
  lanes->cursor = (uint32_t)position;
  bl_session_set_focus(bl_page_get_session(BL_PAGE(page)), lane.actor);
  bl_canvas_reveal_lane(lanes->canvas, lanes->cursor);
}

/* Enter opens or closes the fold of the crowd that the cursor is in. */
static void toggle_next_fold(BlLanesPage *page) {
  enum { REACH = 4 };
  for (int64_t ahead = 1; ahead < REACH; ahead++) {
    BlLane lane = lane_at(page, private_of(page)->cursor + ahead);
    if (lane.fold) {
      BL_LANES_PAGE_GET_CLASS(page)->toggle_fold(page, lane.fold->key);
      return;
    }
  }
}

static gboolean press_key(BlLanesPage *page, guint key, guint code, GdkModifierType modifiers) {
  BlLanesPagePrivate *lanes = private_of(page);

  BlLane lane = lane_at(page, lanes->cursor);
  if (modifiers & (GDK_ALT_MASK | GDK_CONTROL_MASK))
    return FALSE;
  if (key == GDK_KEY_Up || key == GDK_KEY_Down)
    move_cursor(page, key == GDK_KEY_Up ? -1 : 1);
  else if (key == GDK_KEY_c && lane.actor && BL_LANES_PAGE_GET_CLASS(page)->toggle_stack)
    BL_LANES_PAGE_GET_CLASS(page)->toggle_stack(page, lane.actor);
  else if (key == GDK_KEY_space && lane.actor)
    choose(page, (BlHit){.kind = BL_HIT_TICK_BOX, .id = lane.actor, .position = lanes->cursor}, 0);
  else if (key == GDK_KEY_Return)
    toggle_next_fold(page);
  else
    return bl_canvas_press_key(lanes->canvas, key);
  return TRUE;
}

void bl_lanes_page_set_up(BlLanesPage *page, BlSession *session, const BlView *view, GtkWidget *tools) {
  BlCanvas *canvas = bl_canvas_new(
      session, view, BL_CHANGE_RANGE | (view->needs_selection ? BL_CHANGE_SELECTION : BL_CHANGE_NOTES));
  static const BlJobKind cause_kind = {find_waker, go_to_waker, free_cause_question, g_free};
  *private_of(page) =
      (BlLanesPagePrivate){view, canvas, BL_NO_POSITION, bl_job_new(&cause_kind, session, page)};
  gtk_widget_set_focusable(GTK_WIDGET(canvas), TRUE);
  bl_time_gestures_attach(canvas, click, page);
  bl_look_add_keys(GTK_WIDGET(canvas), G_CALLBACK(press_key), page);
  bl_page_set_up(BL_PAGE(page), session, bl_canvas_with_scrollbar(canvas), tools);
}

BlCanvas *bl_lanes_page_get_canvas(BlLanesPage *page) {
  return private_of(page)->canvas;
}

void bl_lanes_page_follow_order(BlLanesPage *page, uint32_t position) {
  BlLanesPagePrivate *lanes = private_of(page);
  if (lanes->cursor != BL_NO_POSITION && position != BL_NO_POSITION &&
      bl_canvas_shows_lane(lanes->canvas, lanes->cursor))
    bl_canvas_reveal_lane(lanes->canvas, position);
  lanes->cursor = position;
}

void bl_lanes_page_forget_cursor(BlLanesPage *page) {
  private_of(page)->cursor = BL_NO_POSITION;
}

static BlExportable export(BlPage *page) {
  return bl_exportable_of_canvas(private_of(BL_LANES_PAGE(page))->canvas);
}

static void dispose(GObject *object) {
  g_clear_pointer(&private_of(BL_LANES_PAGE(object))->cause_job, bl_job_free);
  G_OBJECT_CLASS(bl_lanes_page_parent_class)->dispose(object);
}

static void bl_lanes_page_class_init(BlLanesPageClass *class) {
  G_OBJECT_CLASS(class)->dispose = dispose;
  BL_PAGE_CLASS(class)->export = export;
}

static void bl_lanes_page_init(BlLanesPage *page) {
}
