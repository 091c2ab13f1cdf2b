#include "core/record/watch.h"

#include "core/base/error.h"
#include "core/record/recorder.h"
#include "core/record/settings.h"

enum { FIRST_PAUSE_US = G_USEC_PER_SEC / 2, LONGEST_PAUSE_US = 4 * G_USEC_PER_SEC };

/* One node, and the agent that it should have. */
typedef struct {
  BlWatchedNode node;
  BlRecordWishes wishes;
  char *gist; /* of what was wished, to tell a change by */
  BlRecorder *recorder;
  int64_t retry_us;
  int64_t pause_us;
  bool is_reduced;
} Post;

struct BlWatch {
  BlHistory *history;
  GThread *thread;
  GMutex lock; /* guards the rest */
  GPtrArray *posts;
  GPtrArray *leaving; /* BlRecorder, which have been asked to stop */
  bool should_stop;
  GCond changed;
  bool has_news; /* for its thread */
  void (*tell)(gpointer data);
  gpointer listener;
};

const char *const bl_node_state_names[] = {"connecting", "up", "down"};

static void clear_node(gpointer node) {
  g_free(((BlWatchedNode *)node)->name);
  g_free(((BlWatchedNode *)node)->remark);
}

static void clear_post(gpointer data) {
  Post *post = data;
  clear_node(&post->node);
  bl_record_wishes_clear(&post->wishes);
  g_free(post->gist);
}

static void release_post(gpointer post) {
  g_atomic_rc_box_release_full(post, clear_post);
}

static void replace_list(char ***list, const char *only) {
  g_strfreev(*list);
  *list = only ? g_strdupv((char *[]){(char *)only, NULL}) : NULL;
}

static Post *new_post(const BlRecordWishes *wishes, const char *name, const char *address) {
  Post *post = g_atomic_rc_box_new(Post);
  *post = (Post){
      .node.name = g_strdup(name), .wishes = bl_record_wishes_copy(wishes), .pause_us = FIRST_PAUSE_US};
  replace_list(&post->wishes.nodes, name);
  replace_list(&post->wishes.addresses, address);
  post->gist = bl_record_wishes_dup_gist(&post->wishes);
  return post;
}

static void relieve(BlWatch *watch, Post *post) {
  if (!post->recorder)
    return;
  bl_recorder_stop(post->recorder);
  g_ptr_array_add(watch->leaving, g_steal_pointer(&post->recorder));
}

/* Takes the remark. */
static void mark_down(Post *post, char *remark) {
  g_free(post->node.remark);
  post->node = (BlWatchedNode){post->node.name, BL_NODE_DOWN, remark};
  post->retry_us = g_get_monotonic_time() + post->pause_us;
  post->pause_us = MIN(2 * post->pause_us, LONGEST_PAUSE_US);
}

/* A node that could not bear what was asked still gives its counters. */
static BlRecordWishes reduce(const BlRecordWishes *wishes) {
  static char *top[] = {"top", NULL};
  return (BlRecordWishes){.nodes = wishes->nodes,
                          .addresses = wishes->addresses,
                          .cookie_file = wishes->cookie_file,
                          .vm_args = wishes->vm_args,
                          .mode = "counters",
                          .with = top,
                          .interval = wishes->interval,
                          .mailboxes = wishes->mailboxes,
                          .last = wishes->last};
}

/* The lock is held. */
static void wake(BlWatch *watch) {
  watch->has_news = true;
  g_cond_signal(&watch->changed);
}

static void tell_phase(gpointer data) {
  BlWatch *watch = data;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
  wake(watch);
}

static BlRecorder *start_recorder(BlWatch *watch, const BlRecordWishes *wishes, GError **error) {
  BlRecordPlan *plan = bl_record_plan_new(wishes, error);
  if (!plan)
    return NULL;
  bl_history_unref(plan->history);
  plan->history = bl_history_ref(watch->history);
  plan->watch = watch;
  plan->tell_phase = tell_phase;
  return bl_recorder_start(plan, NULL, error);
}

/* Starting a bridge takes a while, so the lock is let go for it, and the post may be dismissed meanwhile. */
static void attach(BlWatch *watch, Post *post) {
  g_autoptr(GError) error = NULL;
  BlRecordWishes wishes = post->is_reduced ? reduce(&post->wishes) : post->wishes;
  g_atomic_rc_box_acquire(post);
  g_mutex_unlock(&watch->lock);
  BlRecorder *recorder = start_recorder(watch, &wishes, &error);
  g_mutex_lock(&watch->lock);
  post->recorder = recorder;
  if (error)
    mark_down(post, g_strdup(error->message));
  if (watch->should_stop || !g_ptr_array_find(watch->posts, post, NULL))
    relieve(watch, post);
  release_post(post);
}

static void follow_recorder(BlWatch *watch, Post *post) {
  BlRecorderPhase phase = bl_recorder_get_status(post->recorder).phase;
  if (phase == BL_RECORDER_RECORDING) {
    post->node.state = BL_NODE_UP;
    post->pause_us = post->is_reduced ? LONGEST_PAUSE_US : FIRST_PAUSE_US;
    if (!post->is_reduced)
      g_clear_pointer(&post->node.remark, g_free);
  } else if (phase == BL_RECORDER_OVER) {
    bool has_given_up = false;
    g_autofree char *cause = bl_recorder_dup_ending(post->recorder, &has_given_up);
    relieve(watch, post);
    post->is_reduced = has_given_up && !post->is_reduced;
    if (post->is_reduced) {
      g_free(post->node.remark);
      post->node.remark = g_strconcat(cause, " Only its counters are watched now.", NULL);
    } else {
      mark_down(post, g_steal_pointer(&cause));
    }
  }
}

/* Until a recorder's phase or the nodes have changed, or a node is to be tried again. The lock is held. */
static void await_news(BlWatch *watch) {
  int64_t retry_us = INT64_MAX;
  for (guint i = 0; !watch->should_stop && i < watch->posts->len; i++) {
    const Post *post = watch->posts->pdata[i];
    retry_us = post->recorder ? retry_us : MIN(retry_us, post->retry_us);
  }
  while (!watch->has_news && g_cond_wait_until(&watch->changed, &watch->lock,
                                               MIN(retry_us, g_get_monotonic_time() + G_TIME_SPAN_DAY)))
    continue;
  watch->has_news = false;
}

/* A turn starts one bridge at most, so that the others are followed meanwhile. */
static bool take_turn(BlWatch *watch, GPtrArray *finished) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
  await_news(watch);
  Post *due = NULL;
  for (guint i = 0; i < watch->posts->len; i++) {
    Post *post = watch->posts->pdata[i];
    if (watch->should_stop)
      relieve(watch, post);
    else if (post->recorder)
      follow_recorder(watch, post);
    else if (post->retry_us <= g_get_monotonic_time() && (!due || post->retry_us < due->retry_us))
      due = post;
  }
  if (due)
    attach(watch, due);
  for (guint i = watch->leaving->len; i-- > 0;)
    if (bl_recorder_get_status(watch->leaving->pdata[i]).phase == BL_RECORDER_OVER)
      g_ptr_array_add(finished, g_ptr_array_steal_index(watch->leaving, i));
  if (watch->tell)
    watch->tell(watch->listener);
  return !watch->should_stop || watch->leaving->len > 0;
}

static gpointer run(gpointer watch) {
  g_autoptr(GPtrArray) finished = g_ptr_array_new_with_free_func((GDestroyNotify)bl_recorder_free);
  while (take_turn(watch, finished))
    g_ptr_array_set_size(finished, 0);
  return NULL;
}

static gboolean has_name(gconstpointer post, gconstpointer name) {
  return g_str_equal(((const Post *)post)->node.name, name);
}

/* An agent that is running takes the new settings itself, so that there is no gap. */
static void switch_over(Post *old, Post *post) {
  if (!old->recorder || old->is_reduced ||
      bl_recorder_get_status(old->recorder).phase != BL_RECORDER_RECORDING)
    return;
  g_autoptr(BlRecordPlan) plan = bl_record_plan_new(&post->wishes, NULL);
  if (!plan)
    return;
  bl_recorder_switch(old->recorder, plan);
  post->recorder = g_steal_pointer(&old->recorder);
  post->node.state = BL_NODE_UP;
}

static void assign_posts(BlWatch *watch, const BlRecordWishes *wishes) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
  g_autoptr(GPtrArray) before = watch->posts;
  g_auto(GStrv) names = bl_settings_split(wishes->nodes);
  g_auto(GStrv) addresses = bl_settings_split(wishes->addresses);
  watch->posts = g_ptr_array_new_with_free_func(release_post);
  for (guint i = 0, place = 0; names[i]; i++) {
    if (g_ptr_array_find_with_equal_func(watch->posts, names[i], has_name, NULL))
      continue;
    Post *post = new_post(wishes, names[i], addresses[0] ? addresses[i] : NULL);
    if (g_ptr_array_find_with_equal_func(before, names[i], has_name, &place) &&
        g_str_equal(((Post *)before->pdata[place])->gist, post->gist)) {
      release_post(post);
      post = g_ptr_array_steal_index(before, place);
    }
    g_ptr_array_add(watch->posts, post);
  }
  for (guint i = 0, place = 0; i < before->len; i++) {
    Post *old = before->pdata[i];
    if (g_ptr_array_find_with_equal_func(watch->posts, old->node.name, has_name, &place))
      switch_over(old, watch->posts->pdata[place]);
    relieve(watch, old);
  }
  wake(watch);
}

BlRecordPlan *bl_watch_plan(const BlRecordWishes *wishes, GError **error) {
  g_auto(GStrv) names = bl_settings_split(wishes->nodes);
  if (!names[0] || (wishes->command && wishes->command[0]))
    bl_fail(error, BL_ERROR_USAGE, "Name the running nodes to watch, with --node.");
  else if (wishes->duration || wishes->delay)
    bl_fail(error, BL_ERROR_USAGE, "A watch has no duration and no delay: it lasts until it is closed.");
  else
    return bl_record_plan_new(wishes, error);
  return NULL;
}

BlWatch *bl_watch_start(const BlRecordWishes *wishes, GError **error) {
  g_autoptr(BlRecordPlan) plan = bl_watch_plan(wishes, error);
  if (!plan)
    return NULL;
  BlWatch *watch = g_new(BlWatch, 1);
  *watch = (BlWatch){
      .history = bl_history_ref(plan->history), .posts = g_ptr_array_new(), .leaving = g_ptr_array_new()};
  g_mutex_init(&watch->lock);
  g_cond_init(&watch->changed);
  assign_posts(watch, wishes);
  watch->thread = g_thread_new("watch", run, watch);
  return watch;
}

void bl_watch_free(BlWatch *watch) {
  g_mutex_lock(&watch->lock);
  watch->should_stop = true;
  wake(watch);
  g_mutex_unlock(&watch->lock);
  g_thread_join(watch->thread);
  g_ptr_array_unref(watch->posts);
  g_ptr_array_unref(watch->leaving);
  bl_history_unref(watch->history);
  g_mutex_clear(&watch->lock);
  g_cond_clear(&watch->changed);
  g_free(watch);
}

bool bl_watch_change(BlWatch *watch, const BlRecordWishes *wishes, GError **error) {
  g_autoptr(BlRecordPlan) plan = bl_watch_plan(wishes, error);
  if (plan)
    assign_posts(watch, wishes);
  return plan != NULL;
}

void bl_watch_listen(BlWatch *watch, void (*tell)(gpointer data), gpointer data) {
  bl_history_listen(watch->history, tell, data);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
  watch->tell = tell;
  watch->listener = data;
}

BlHistory *bl_watch_get_history(const BlWatch *watch) {
  return watch->history;
}

GArray *bl_watch_dup_nodes(BlWatch *watch) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
  GArray *nodes = g_array_new(FALSE, FALSE, sizeof(BlWatchedNode));
  g_array_set_clear_func(nodes, clear_node);
  for (guint i = 0; i < watch->posts->len; i++) {
    const BlWatchedNode *node = &((Post *)watch->posts->pdata[i])->node;
    g_array_append_vals(nodes, &(BlWatchedNode){g_strdup(node->name), node->state, g_strdup(node->remark)},
                        1);
  }
  return nodes;
}
