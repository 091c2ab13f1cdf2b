#include "core/record/watch/history-private.h"

#include "core/import/spool/format.h"
#include "core/ingest/forget.h"

#include <malloc.h>

enum { DECODE_EVERY_US = 50000, MOST_QUEUED_BYTES = 256 << 20, RUN_EVENTS = 4096, DISCONNECTED = 0 };

/* Cutting reads every event, and what is followed is then tracked again. So a cut makes room for a while. */
#define LONGEST_SHARE 1.5
#define SHARE_LEFT_BY_A_CUT 0.7

struct BlHistoryConnection {
  char *key;
  BlNodeHistory *node; /* NULL until an agent is ready */
  GPtrArray *early;    /* GBytes: the frames before that, which each run is given */
};

typedef struct {
  BlHistoryConnection *connection;
  size_t size;
  uint8_t bytes[]; /* its type, and its payload */
} Frame;

static int64_t find_present(const BlHistory *history) {
  int64_t now_us = 0;
  for (guint i = 0; i < history->nodes->len; i++)
    now_us = MAX(now_us, bl_history_node(history, i)->heard_us);
  return now_us;
}

int64_t bl_history_find_start(const BlHistory *history, const BlNodeHistory *node, int64_t length_ns) {
  return node->latest_ns == INT64_MIN
             ? 0
             : node->latest_ns + (find_present(history) - node->heard_us) * 1000 - length_ns;
}

static BlNodeHistory *choose_node(BlHistory *history, const char *key, const BlAgentInfo *agent) {
  for (guint i = history->nodes->len; key && i-- > 0;) {
    BlNodeHistory *node = bl_history_node(history, i);
    if (bl_node_history_can_go_on(node, key, agent))
      return node;
    if (g_strcmp0(node->key, key) == 0)
      break;
  }
  g_ptr_array_add(
      history->nodes,
      bl_node_history_new(history->ingest, bl_ingest_add_source(history->ingest, key ? key : "node"), key));
  return bl_history_node(history, history->nodes->len - 1);
}

static void begin_run(BlHistory *history, BlHistoryConnection *connection, BlTerm payload) {
  g_autofree char *text = g_utf8_make_valid((const char *)payload.bytes, (gssize)payload.size);
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  if (g_strv_length(lines) != 4)
    return;
  BlAgentInfo agent = {lines[1], (uint32_t)g_ascii_strtoull(lines[2], NULL, 10),
                       !g_str_equal(lines[3], "counters"), g_str_equal(lines[3], "trace")};
  connection->node = choose_node(history, connection->key, &agent);
  connection->node->connection = connection;
  bl_node_history_begin_run(connection->node, &agent);
  for (guint i = 0; i < connection->early->len; i++) {
    GBytes *frame = connection->early->pdata[i];
    bl_node_history_take(connection->node, (BlTerm){g_bytes_get_data(frame, NULL), g_bytes_get_size(frame)});
  }
}

/* A connection that another has taken over from has nothing more to say. */
static void decode(BlHistory *history, const Frame *frame) {
  BlHistoryConnection *connection = frame->connection;
  BlNodeHistory *node =
      connection->node && connection->node->connection == connection ? connection->node : NULL;
  if (frame->bytes[0] == DISCONNECTED) {
    if (node) {
      bl_node_history_end_run(node);
      node->connection = NULL;
    }
    g_ptr_array_unref(connection->early);
    g_free(connection->key);
    g_free(connection);
  } else if (frame->bytes[0] == BL_FRAME_READY) {
    begin_run(history, connection, (BlTerm){frame->bytes + 1, frame->size - 1});
  } else if (node) {
    bl_node_history_take(node, (BlTerm){frame->bytes, frame->size});
  } else if (!connection->node) {
    g_ptr_array_add(connection->early, g_bytes_new(frame->bytes, frame->size));
  }
}

static bool is_too_long(const BlHistory *history, const BlNodeHistory *node) {
  BlVm vm;
  return bl_node_history_describe(node, node->cut, &vm) &&
         (bl_node_history_find_oldest(node) <
              bl_history_find_start(history, node, (int64_t)(LONGEST_SHARE * (double)history->length_ns)) ||
          bl_node_history_count_bytes(node) > history->max_bytes);
}

static void cut_back(BlHistory *history) {
  bool is_due = false;
  for (guint i = 0; i < history->nodes->len; i++)
    is_due |= is_too_long(history, bl_history_node(history, i));
  if (!is_due)
    return;
  g_clear_pointer(&history->growing, bl_builder_free);
  g_autoptr(BlIdSet) addresses = bl_id_set_new();
  g_autofree int64_t *until_ns = g_new(int64_t, history->nodes->len);
  for (guint i = 0; i < history->nodes->len; i++) {
    BlNodeHistory *node = bl_history_node(history, i);
    bool is_full = bl_node_history_count_bytes(node) > history->max_bytes;
    BlCut cut =
        bl_node_history_find_cut(node, bl_history_find_start(history, node, history->length_ns),
                                 (int64_t)((is_full ? SHARE_LEFT_BY_A_CUT : 1) * (double)history->max_bytes));
    until_ns[i] = cut.events_ns;
    bl_node_history_cut(node, cut, addresses);
  }
  bl_ingest_forget(history->ingest, until_ns, addresses, NULL);
  for (guint i = 0; i < history->nodes->len; i++)
    bl_node_history_keep(bl_history_node(history, i), addresses);
  malloc_trim(0);
}

/* Takes the alarm, which may be NULL. */
static void note_news(BlHistory *history, char *alarm) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->queue_lock);
  g_autofree char *sentence = alarm;
  history->version++;
  if (sentence && !history->alarm) {
    history->alarm = g_steal_pointer(&sentence);
    history->alarm_due_us = g_get_monotonic_time() + MIN(BL_SECOND_NS, history->length_ns / 10) / 1000;
  }
}

void bl_history_catch_up(BlHistory *history) {
  g_mutex_lock(&history->queue_lock);
  GQueue frames = history->frames;
  g_queue_init(&history->frames);
  history->queued_bytes = 0;
  g_cond_broadcast(&history->queue_changed);
  g_mutex_unlock(&history->queue_lock);
  if (frames.length == 0)
    return;
  for (Frame *frame; (frame = g_queue_pop_head(&frames)); g_free(frame))
    decode(history, frame);
  for (guint i = 0; i < history->nodes->len; i++) {
    char *alarm = bl_node_history_flush(bl_history_node(history, i), history->triggers);
    if (alarm || bl_history_node(history, i)->latest_ns != INT64_MIN)
      note_news(history, alarm);
  }
  bl_sorter_flush(history->ingest->sorter, NULL);
  cut_back(history);
}

/* Until frames have come or an alarm is due, but not before a time. False once it is closing. */
static bool await_work(BlHistory *history, int64_t earliest_us) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->queue_lock);
  while (!history->is_closing) {
    bool awaits_alarm = history->alarm && history->alarm_due_us > earliest_us - DECODE_EVERY_US;
    int64_t due_us = history->frames.length > 0 ? earliest_us
                     : awaits_alarm             ? MAX(history->alarm_due_us, earliest_us)
                                                : INT64_MAX;
    if (due_us == INT64_MAX)
      g_cond_wait(&history->queue_changed, &history->queue_lock);
    else if (!g_cond_wait_until(&history->queue_changed, &history->queue_lock, due_us))
      return true;
  }
  return false;
}

static gpointer run(gpointer data) {
  BlHistory *history = data;
  for (int64_t started_us = 0; await_work(history, started_us + DECODE_EVERY_US);) {
    started_us = g_get_monotonic_time();
    g_mutex_lock(&history->lock);
    bl_history_catch_up(history);
    g_mutex_unlock(&history->lock);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->listener_lock);
    if (history->tell)
      history->tell(history->listener);
  }
  return NULL;
}

BlHistory *bl_history_new(int64_t length_ns, int64_t max_bytes, GArray *triggers) {
  BlIngestBudget budget = BL_INGEST_BUDGET;
  budget.run_events = RUN_EVENTS;
  BlHistory *history = g_atomic_rc_box_new(BlHistory);
  *history = (BlHistory){length_ns, max_bytes, triggers, .ingest = bl_ingest_new(NULL, budget, NULL, NULL),
                         .nodes = g_ptr_array_new_with_free_func((GDestroyNotify)bl_node_history_free)};
  history->ingest->sorts_nodes = true;
  g_mutex_init(&history->queue_lock);
  g_cond_init(&history->queue_changed);
  g_mutex_init(&history->listener_lock);
  g_mutex_init(&history->lock);
  history->thread = g_thread_new("history", run, history);
  return history;
}

BlHistory *bl_history_ref(BlHistory *history) {
  return g_atomic_rc_box_acquire(history);
}

static void clear_history(gpointer data) {
  BlHistory *history = data;
  g_mutex_lock(&history->queue_lock);
  history->is_closing = true;
  g_cond_broadcast(&history->queue_changed);
  g_mutex_unlock(&history->queue_lock);
  g_thread_join(history->thread);
  g_clear_pointer(&history->growing, bl_builder_free);
  bl_history_catch_up(history);
  g_ptr_array_unref(history->nodes);
  bl_ingest_free(history->ingest);
  g_array_unref(history->triggers);
  g_free(history->alarm);
  g_mutex_clear(&history->queue_lock);
  g_cond_clear(&history->queue_changed);
  g_mutex_clear(&history->listener_lock);
  g_mutex_clear(&history->lock);
}

void bl_history_unref(BlHistory *history) {
  g_atomic_rc_box_release_full(history, clear_history);
}

int64_t bl_history_get_length(const BlHistory *history) {
  return history->length_ns;
}

void bl_history_listen(BlHistory *history, void (*tell)(gpointer data), gpointer data) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->listener_lock);
  history->tell = tell;
  history->listener = data;
}

BlHistoryConnection *bl_history_connect(BlHistory *history, const char *node) {
  return g_memdup2(&(BlHistoryConnection){g_strdup(node), .early = g_ptr_array_new_with_free_func(
                                                              (GDestroyNotify)g_bytes_unref)},
                   sizeof(BlHistoryConnection));
}

void bl_history_take(BlHistory *history, BlHistoryConnection *connection, uint8_t type, BlTerm payload) {
  Frame *frame = g_malloc(sizeof *frame + 1 + payload.size);
  *frame = (Frame){connection, 1 + payload.size};
  frame->bytes[0] = type;
  memcpy(frame->bytes + 1, payload.bytes, payload.size);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->queue_lock);
  while (history->queued_bytes > MOST_QUEUED_BYTES)
    g_cond_wait(&history->queue_changed, &history->queue_lock);
  g_queue_push_tail(&history->frames, frame);
  history->queued_bytes += (int64_t)frame->size;
  if (history->frames.length == 1)
    g_cond_broadcast(&history->queue_changed);
}

void bl_history_disconnect(BlHistory *history, BlHistoryConnection *connection) {
  bl_history_take(history, connection, DISCONNECTED, (BlTerm){(const uint8_t *)"", 0});
}

uint64_t bl_history_get_version(BlHistory *history) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->queue_lock);
  return history->version;
}

char *bl_history_take_alarm(BlHistory *history) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->queue_lock);
  return g_get_monotonic_time() >= history->alarm_due_us ? g_steal_pointer(&history->alarm) : NULL;
}
