#include "ui/live/live.h"

#include "ui/session/discard.h"
#include "ui/window/welcome.h"

#include <malloc.h>

enum {
  BUTTON_CHECK_US = 50000,
  SNAPSHOTS_PER_TRIM = 20,
  FOLLOW_EVERY_US = 95000,
  LONGEST_WAIT_US = 2 * G_USEC_PER_SEC,
  MOST_TRIGGERED_SAVES = 10
};

struct _BlLive {
  GObject parent;
  BlWatchSwitches *switches; /* NULL once it has ended */
  BlHistory *history;
  GtkWindow *window;
  BlSession *session;
  char *folder;
  GArray *nodes;
  GSource *source; /* that any thread can make ready */
  bool is_paused;
  GCancellable *taking; /* while a snapshot is being taken */
  BlSnapshot *ready;
  bool is_due; /* whether or not anything has come */
  uint64_t version;
  int64_t started_us;
  int64_t next_us;
  guint snapshots;
  bool has_failed;
  int saves_under_way;
  int triggered_saves;
};

G_DEFINE_FINAL_TYPE(BlLive, bl_live, G_TYPE_OBJECT)

static guint snapshot_signal;
static guint changed_signal;
static guint said_signal;

typedef struct {
  BlHistory *history;
  bool is_live;
  BlChoice choice;
  bool trims;
} Order;

static void free_order(gpointer data) {
  Order *order = data;
  bl_history_unref(order->history);
  bl_choice_clear(&order->choice);
  g_free(order);
}

static void take_snapshot(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
  const Order *order = data;
  GError *error = NULL;
  /* Each snapshot is made by other threads, and the allocator would keep every one's peak. */
  if (order->trims)
    malloc_trim(0);
  g_autoptr(BlWorkspace) workspace =
      order->is_live ? bl_history_follow(order->history, &error)
                     : bl_history_save(order->history, NULL, NULL, NULL, cancellable, &error);
  BlSnapshot *snapshot =
      workspace ? bl_snapshot_new(workspace, order->is_live ? BL_WORKSPACE_LIVE : BL_WORKSPACE_WHOLE,
                                  bl_history_get_length(order->history), &order->choice, cancellable, &error)
                : NULL;
  if (snapshot)
    g_task_return_pointer(task, snapshot, (GDestroyNotify)bl_snapshot_free);
  else
    g_task_return_error(task, error);
}

static bool is_button_down(GtkWindow *window) {
  GdkSurface *surface = gtk_native_get_surface(GTK_NATIVE(window));
  GdkSeat *seat = gdk_display_get_default_seat(gtk_widget_get_display(GTK_WIDGET(window)));
  GdkModifierType mask = 0;
  if (surface && seat && gdk_seat_get_pointer(seat))
    gdk_surface_get_device_position(surface, gdk_seat_get_pointer(seat), NULL, NULL, &mask);
  return mask & (GDK_BUTTON1_MASK | GDK_BUTTON2_MASK);
}

/* Has respond() called at that time, if not before. Any thread may do this with a time of 0. */
static void wake_at(BlLive *live, int64_t time_us) {
  int64_t planned_us = live->source && time_us > 0 ? g_source_get_ready_time(live->source) : -1;
  if (live->source && (planned_us < 0 || time_us < planned_us))
    g_source_set_ready_time(live->source, time_us);
}

static void wake(gpointer live) {
  wake_at(live, 0);
}

/* The pages get to finish with one snapshot before the next, or a slow one would never show anything. No
 * event tells of every release of a button, so that is looked for. */
static void hand_over(BlLive *live) {
  int64_t now_us = g_get_monotonic_time();
  if (!live->ready)
    return;
  if (live->session && bl_session_is_live(live->session) && bl_session_count_jobs(live->session, 0) > 0 &&
      now_us < live->started_us + LONGEST_WAIT_US) {
    wake_at(live, live->started_us + LONGEST_WAIT_US);
  } else if (is_button_down(live->window)) {
    wake_at(live, now_us + BUTTON_CHECK_US);
  } else {
    g_autoptr(BlSnapshot) snapshot = g_steal_pointer(&live->ready);
    g_signal_emit(live, snapshot_signal, 0, snapshot);
    if (snapshot->state != BL_WORKSPACE_LIVE)
      g_signal_emit(live, changed_signal, 0);
  }
}

static void receive_snapshot(GObject *source, GAsyncResult *task, gpointer data) {
  BlLive *live = BL_LIVE(source);
  g_autoptr(GError) error = NULL;
  live->ready = g_task_propagate_pointer(G_TASK(task), &error);
  g_clear_object(&live->taking);
  g_application_release(g_application_get_default());
  wake(live);
  if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  /* It leaves at least half of a core to the nodes, which may be on this machine. */
  live->next_us = live->started_us + MAX(FOLLOW_EVERY_US, 2 * (g_get_monotonic_time() - live->started_us));
  if (error && !live->has_failed)
    g_signal_emit(live, said_signal, 0, error->message);
  live->has_failed = error != NULL;
}

static void order_snapshot(BlLive *live) {
  Order *order = g_new(Order, 1);
  *order = (Order){bl_history_ref(live->history), !live->is_paused,
                   .trims = ++live->snapshots % SNAPSHOTS_PER_TRIM == 0};
  if (live->is_paused && live->session)
    order->choice = bl_session_dup_choice(live->session);
  live->taking = g_cancellable_new();
  live->started_us = g_get_monotonic_time();
  live->is_due = false;
  g_application_hold(g_application_get_default());
  g_autoptr(GTask) task = g_task_new(live, live->taking, receive_snapshot, NULL);
  g_task_set_task_data(task, order, free_order);
  g_task_run_in_thread(task, take_snapshot);
}

typedef struct {
  BlHistory *history;
  BlWorkspace *workspace; /* or NULL for the history */
  char *path;
  char *cause; /* may be NULL */
} Saving;

static void free_saving(gpointer data) {
  Saving *saving = data;
  bl_history_unref(saving->history);
  g_clear_pointer(&saving->workspace, bl_workspace_unref);
  g_free(saving->path);
  g_free(saving->cause);
  g_free(saving);
}

static void write_file(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
  const Saving *saving = data;
  GError *error = NULL;
  g_autoptr(BlWorkspace) made =
      saving->workspace ? NULL : bl_history_save(saving->history, NULL, saving->path, NULL, NULL, &error);
  if (made || (saving->workspace && bl_workspace_save_as(saving->workspace, saving->path, NULL, &error)))
    g_task_return_boolean(task, TRUE);
  else
    g_task_return_error(task, error);
}

static void finish_saving(GObject *source, GAsyncResult *task, gpointer data) {
  BlLive *live = BL_LIVE(source);
  const Saving *saving = g_task_get_task_data(G_TASK(task));
  g_autoptr(GError) error = NULL;
  if (g_task_propagate_boolean(G_TASK(task), &error))
    bl_welcome_remember(saving->path);
  g_autofree char *name = g_filename_display_basename(saving->path);
  g_autofree char *text = error
                              ? g_strdup(error->message)
                              : g_strconcat("Saved ", name, saving->cause ? ": " : NULL, saving->cause, NULL);
  if (live->switches)
    g_signal_emit(live, said_signal, 0, text);
  else if (error)
    g_printerr("beamline: %s\n", text);
  live->saves_under_way--;
  wake(live);
  g_application_release(g_application_get_default());
}

/* Takes the cause. */
static void save(BlLive *live, BlWorkspace *workspace, char *cause) {
  g_autoptr(GDateTime) now = g_date_time_new_now_local();
  g_autofree char *stamp = g_date_time_format(now, "%Y%m%d-%H%M%S");
  Saving saving = {bl_history_ref(live->history), workspace ? bl_workspace_ref(workspace) : NULL,
                   g_strdup_printf("%s/watch-%s-%03d" BL_WORKSPACE_SUFFIX, live->folder, stamp,
                                   g_date_time_get_microsecond(now) / 1000),
                   cause};
  live->saves_under_way++;
  g_application_hold(g_application_get_default());
  g_autoptr(GTask) task = g_task_new(live, NULL, finish_saving, NULL);
  g_task_set_task_data(task, g_memdup2(&saving, sizeof saving), free_saving);
  g_task_run_in_thread(task, write_file);
}

bool bl_live_shows_whole_history(BlLive *live) {
  return live->session && !bl_session_is_live(live->session);
}

void bl_live_save(BlLive *live) {
  save(live, bl_live_shows_whole_history(live) ? bl_session_get_workspace(live->session) : NULL, NULL);
}

static void answer_alarm(BlLive *live) {
  g_autofree char *alarm = live->saves_under_way == 0 ? bl_history_take_alarm(live->history) : NULL;
  if (alarm && live->triggered_saves++ < MOST_TRIGGERED_SAVES) {
    save(live, NULL, g_steal_pointer(&alarm));
  } else if (alarm) {
    g_autofree char *text =
        g_strdup_printf("Not saved, since triggers have saved %d times: %s", MOST_TRIGGERED_SAVES, alarm);
    g_signal_emit(live, said_signal, 0, text);
  }
}

static bool are_equal(const GArray *one, const GArray *other) {
  for (guint i = 0; one->len == other->len && i < one->len; i++) {
    const BlWatchedNode *a = &g_array_index(one, BlWatchedNode, i);
    const BlWatchedNode *b = &g_array_index(other, BlWatchedNode, i);
    if (a->state != b->state || !g_str_equal(a->name, b->name) || g_strcmp0(a->remark, b->remark) != 0)
      return false;
  }
  return one->len == other->len;
}

static gboolean respond(gpointer data) {
  BlLive *live = data;
  g_source_set_ready_time(live->source, -1);
  g_autoptr(GArray) before = live->nodes;
  live->nodes = bl_watch_dup_nodes(bl_watch_switches_get_watch(live->switches));
  if (!are_equal(before, live->nodes))
    g_signal_emit(live, changed_signal, 0);
  answer_alarm(live);
  hand_over(live);
  uint64_t version = bl_history_get_version(live->history);
  bool has_news = !live->is_paused && version != live->version;
  if (version == 0 || live->taking || live->ready || !(live->is_due || has_news))
    return G_SOURCE_CONTINUE;
  if (live->is_due || g_get_monotonic_time() >= live->next_us) {
    live->version = version;
    order_snapshot(live);
  } else {
    wake_at(live, live->next_us);
  }
  return G_SOURCE_CONTINUE;
}

static gboolean dispatch(GSource *source, GSourceFunc callback, gpointer data) {
  return callback(data);
}

static void start_over(BlLive *live) {
  g_cancellable_cancel(live->taking);
  BL_DISCARD(&live->ready, bl_snapshot_free);
  live->is_due = true;
  wake(live);
}

/* They belong to what is shown, which is about to go. */
static void save_bookmarks(BlLive *live) {
  const GArray *bookmarks = live->is_paused && bl_live_shows_whole_history(live)
                                ? bl_session_get_annotations(live->session)->bookmarks
                                : NULL;
  if (bookmarks && bookmarks->len > 0)
    save(live, bl_session_get_workspace(live->session), g_strdup("it has your bookmarks."));
}

void bl_live_pause(BlLive *live, bool pauses) {
  if (live->is_paused == pauses)
    return;
  save_bookmarks(live);
  live->is_paused = pauses;
  start_over(live);
  g_signal_emit(live, changed_signal, 0);
}

bool bl_live_is_paused(BlLive *live) {
  return live->is_paused;
}

static void follow_session(BlLive *live, BlChange change) {
  BlSession *session = live->session;
  if (change & BL_CHANGE_WORKSPACE || !bl_session_is_live(session) || !live->switches)
    return;
  bool has_chosen =
      (change & BL_CHANGE_SELECTION && bl_id_set_count(bl_session_get_selection(session)) > 0) ||
      (change & BL_CHANGE_FOCUS && (bl_session_get_focus(session) || bl_session_get_function(session)));
  if (has_chosen)
    start_over(live);
  if (has_chosen || change & BL_CHANGE_RANGE || bl_session_get_player(session)->playhead_ns != BL_UNKNOWN)
    bl_live_pause(live, true);
}

void bl_live_set_session(BlLive *live, BlSession *session) {
  live->session = g_object_ref(session);
  g_signal_connect_object(session, "changed", G_CALLBACK(follow_session), live, G_CONNECT_SWAPPED);
  g_signal_connect_object(session, "busy", G_CALLBACK(wake), live, G_CONNECT_SWAPPED);
}

BlWatchSwitches *bl_live_get_switches(BlLive *live) {
  return live->switches;
}

const GArray *bl_live_get_nodes(BlLive *live) {
  return live->nodes;
}

BlLive *bl_live_new(BlWatchSwitches *switches, const char *folder, GtkWindow *window) {
  BlLive *live = g_object_new(BL_TYPE_LIVE, NULL);
  live->switches = switches;
  live->history = bl_history_ref(bl_watch_get_history(bl_watch_switches_get_watch(switches)));
  live->nodes = bl_watch_dup_nodes(bl_watch_switches_get_watch(switches));
  live->window = window;
  live->folder = g_strdup(folder);
  static GSourceFuncs functions = {.dispatch = dispatch};
  live->source = g_source_new(&functions, sizeof(GSource));
  g_source_set_callback(live->source, respond, live, NULL);
  g_source_attach(live->source, NULL);
  bl_watch_listen(bl_watch_switches_get_watch(switches), wake, live);
  wake(live);
  return live;
}

static void detach(GTask *task, gpointer source, gpointer switches, GCancellable *cancellable) {
  bl_watch_switches_free(switches);
  g_task_return_boolean(task, TRUE);
}

static void finish_detaching(GObject *source, GAsyncResult *task, gpointer data) {
  g_application_release(g_application_get_default());
}

void bl_live_end(BlLive *live) {
  bl_watch_listen(bl_watch_switches_get_watch(live->switches), NULL, NULL);
  g_source_destroy(live->source);
  g_clear_pointer(&live->source, g_source_unref);
  save_bookmarks(live);
  start_over(live);
  g_application_hold(g_application_get_default());
  g_autoptr(GTask) task = g_task_new(NULL, NULL, finish_detaching, NULL);
  g_task_set_task_data(task, g_steal_pointer(&live->switches), NULL);
  g_task_run_in_thread(task, detach);
  g_object_unref(live);
}

static void finalize(GObject *object) {
  BlLive *live = BL_LIVE(object);
  g_clear_object(&live->session);
  g_array_unref(live->nodes);
  bl_history_unref(live->history);
  g_free(live->folder);
  G_OBJECT_CLASS(bl_live_parent_class)->finalize(object);
}

static void bl_live_class_init(BlLiveClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  snapshot_signal = g_signal_new("snapshot", BL_TYPE_LIVE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 1, G_TYPE_POINTER);
  changed_signal =
      g_signal_new("changed", BL_TYPE_LIVE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  said_signal = g_signal_new("said", BL_TYPE_LIVE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                             G_TYPE_STRING);
}

static void bl_live_init(BlLive *live) {
}
