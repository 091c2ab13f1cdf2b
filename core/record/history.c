#include "core/record/history.h"

#include "core/base/units.h"
#include "core/record/tape.h"

#define BRIEF_NS (30 * BL_SECOND_NS)
enum { BRIEF_EVENT_BYTES = 1200000, BRIEF_SAMPLE_BYTES = 1000000 };

struct BlHistoryEpisode {
  BlTape *tape;
  char *node;
  int64_t heard_us; /* when its latest time came */
  bool is_over;
};

struct BlHistory {
  GMutex lock;
  int64_t length_ns;
  int64_t max_bytes;
  GArray *triggers;
  GPtrArray *episodes; /* the oldest first */
  int64_t now_us;
  GMutex news_lock; /* guards the rest. It is never held for long, so a window may take it. */
  uint64_t version;
  char *alarm;
  int64_t alarm_due_us;
};

static void free_episode(gpointer data) {
  BlHistoryEpisode *episode = data;
  bl_tape_free(episode->tape);
  g_free(episode->node);
  g_free(episode);
}

BlHistory *bl_history_new(int64_t length_ns, int64_t max_bytes, GArray *triggers) {
  BlHistory *history = g_atomic_rc_box_new(BlHistory);
  *history = (BlHistory){.length_ns = length_ns,
                         .max_bytes = max_bytes,
                         .triggers = triggers,
                         .episodes = g_ptr_array_new_with_free_func(free_episode)};
  g_mutex_init(&history->lock);
  g_mutex_init(&history->news_lock);
  return history;
}

BlHistory *bl_history_ref(BlHistory *history) {
  return g_atomic_rc_box_acquire(history);
}

static void clear_history(gpointer data) {
  BlHistory *history = data;
  g_mutex_clear(&history->lock);
  g_mutex_clear(&history->news_lock);
  g_array_unref(history->triggers);
  g_ptr_array_unref(history->episodes);
  g_free(history->alarm);
}

void bl_history_unref(BlHistory *history) {
  g_atomic_rc_box_release_full(history, clear_history);
}

BlHistoryEpisode *bl_history_begin(BlHistory *history, const char *node) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->lock);
  BlHistoryEpisode *episode = g_new(BlHistoryEpisode, 1);
  *episode = (BlHistoryEpisode){.tape = bl_tape_new(history->triggers), .node = g_strdup(node)};
  g_ptr_array_add(history->episodes, episode);
  return episode;
}

/* On the node's clock. */
static int64_t find_start(const BlHistory *history, const BlHistoryEpisode *episode, int64_t length_ns) {
  return episode->tape->latest_ns + (history->now_us - episode->heard_us) * 1000 - length_ns;
}

static bool is_within(const BlHistory *history, const BlHistoryEpisode *episode, int64_t length_ns) {
  return episode->tape->name && find_start(history, episode, length_ns) <= episode->tape->latest_ns;
}

static bool are_of_one_node(const BlHistoryEpisode *one, const BlHistoryEpisode *other) {
  return one == other || (one->node && g_strcmp0(one->node, other->node) == 0);
}

/* From the newest, which have the first claim to a node's room. */
static void trim(BlHistory *history, const BlHistoryEpisode *grown) {
  int64_t room = history->max_bytes;
  for (guint i = history->episodes->len; i-- > 0;) {
    const BlHistoryEpisode *episode = history->episodes->pdata[i];
    if (episode->is_over && !is_within(history, episode, history->length_ns)) {
      g_ptr_array_remove_index(history->episodes, i);
    } else if (episode->tape->name && are_of_one_node(episode, grown)) {
      bl_tape_forget(episode->tape, find_start(history, episode, history->length_ns));
      bl_tape_shed(episode->tape, room);
      room = MAX(room - bl_tape_count_bytes(episode->tape), 0);
    }
  }
}

static void tell_news(BlHistory *history, BlTape *tape) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->news_lock);
  history->version++;
  g_autofree char *alarm = g_steal_pointer(&tape->alarm);
  if (alarm && !history->alarm) {
    history->alarm = g_strconcat(tape->name, " ", alarm, NULL);
    history->alarm_due_us = history->now_us + MIN(BL_SECOND_NS, history->length_ns / 10) / 1000;
  }
}

void bl_history_take(BlHistory *history, BlHistoryEpisode *episode, uint8_t type, BlTerm payload) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->lock);
  int64_t before_ns = episode->tape->latest_ns;
  bl_tape_take(episode->tape, type, payload);
  if (!episode->tape->name)
    return;
  if (episode->tape->latest_ns != before_ns)
    history->now_us = episode->heard_us = g_get_monotonic_time();
  tell_news(history, episode->tape);
  trim(history, episode);
}

void bl_history_end(BlHistory *history, BlHistoryEpisode *episode) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->lock);
  episode->is_over = true;
  if (!episode->tape->name)
    g_ptr_array_remove(history->episodes, episode);
}

uint64_t bl_history_get_version(BlHistory *history) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->news_lock);
  return history->version;
}

char *bl_history_take_alarm(BlHistory *history) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->news_lock);
  return g_get_monotonic_time() >= history->alarm_due_us ? g_steal_pointer(&history->alarm) : NULL;
}

static void clear_node(gpointer node) {
  g_free(((BlHistoryNode *)node)->name);
  g_ptr_array_unref(((BlHistoryNode *)node)->frames);
}

typedef struct {
  const BlHistoryEpisode *latest;
  const BlTape *traced; /* or NULL */
} Chain;

/* A node that has started again goes on as the same one, unless it has processes from both runs. */
static guint find_chain(const GArray *chains, const BlHistoryEpisode *episode, bool is_traced) {
  for (guint i = chains->len; i-- > 0;) {
    const Chain *chain = &g_array_index(chains, Chain, i);
    if (are_of_one_node(chain->latest, episode))
      return is_traced && chain->traced && chain->traced->creation != episode->tape->creation ? chains->len
                                                                                              : i;
  }
  return chains->len;
}

static int64_t share_brief_events(const BlHistory *history) {
  int64_t count = 0;
  for (guint i = 0; i < history->episodes->len; i++) {
    const BlHistoryEpisode *episode = history->episodes->pdata[i];
    if (!episode->is_over && bl_tape_has_events(episode->tape))
      count++;
  }
  return BRIEF_EVENT_BYTES / MAX(count, 1);
}

static int compare_names(gconstpointer a, gconstpointer b) {
  return strcmp(((const BlHistoryNode *)a)->name, ((const BlHistoryNode *)b)->name);
}

/* The more there is in a second, the fewer seconds. */
static int64_t choose_brief_length(const BlHistory *history) {
  int64_t length_ns = MIN(BRIEF_NS, history->length_ns);
  double bytes_a_ns = 0;
  for (guint i = 0; i < history->episodes->len; i++) {
    const BlHistoryEpisode *episode = history->episodes->pdata[i];
    bytes_a_ns += episode->is_over ? 0 : bl_tape_measure_sample_rate(episode->tape);
  }
  while (length_ns > BL_SECOND_NS && bytes_a_ns * (double)length_ns > BRIEF_SAMPLE_BYTES)
    length_ns /= 2;
  return length_ns;
}

GArray *bl_history_unroll(BlHistory *history, bool is_brief) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->lock);
  g_autoptr(GArray) chains = g_array_new(FALSE, TRUE, sizeof(Chain));
  GArray *nodes = g_array_new(FALSE, FALSE, sizeof(BlHistoryNode));
  g_array_set_clear_func(nodes, clear_node);
  int64_t length_ns = is_brief ? choose_brief_length(history) : history->length_ns;
  int64_t event_bytes = share_brief_events(history);
  const char *recorder = NULL;
  bool mixes_backends = false;
  for (guint i = 0; i < history->episodes->len; i++) {
    const BlHistoryEpisode *episode = history->episodes->pdata[i];
    if (!is_within(history, episode, length_ns))
      continue;
    BlTapeCut cut = {find_start(history, episode, length_ns), BL_ALL_EVENTS};
    if (is_brief)
      cut.event_bytes = episode->is_over ? 0 : event_bytes;
    bool is_traced = cut.event_bytes > 0 && bl_tape_has_events(episode->tape);
    guint place = find_chain(chains, episode, is_traced);
    if (place == chains->len) {
      BlHistoryNode node = {g_strdup(episode->tape->name),
                            g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref), false};
      g_array_append_val(nodes, node);
      g_array_set_size(chains, place + 1);
    }
    Chain *chain = &g_array_index(chains, Chain, place);
    *chain = (Chain){episode, is_traced ? episode->tape : chain->traced};
    mixes_backends |= is_traced && recorder && recorder != episode->tape->recorder;
    recorder = is_traced ? episode->tape->recorder : recorder;
    bl_tape_unroll(episode->tape, cut, g_array_index(nodes, BlHistoryNode, place).frames);
  }
  for (guint i = 0; i < nodes->len; i++)
    g_array_index(nodes, BlHistoryNode, i).ignores_digests = mixes_backends;
  g_array_sort(nodes, compare_names);
  return nodes;
}
