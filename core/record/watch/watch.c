#include "core/record/watch/watch.h"

#include "core/base/error.h"
#include "core/record/options/settings.h"
#include "core/record/session/recorder.h"

enum { FIRST_PAUSE_US = G_USEC_PER_SEC / 2, LONGEST_PAUSE_US = 4 * G_USEC_PER_SEC };

/* One node or one gateway, and the agents that it should have. */
typedef struct {
  BlWatchedNode node;
  BlRecordOptions options;
  char *key; /* of what was asked for, to tell a change by */
  BlRecorder *recorder;
  int64_t retry_us;
  int64_t pause_us;
  bool is_reduced;
} Attachment;

struct BlWatch {
  BlHistory *history;
  GThread *thread;
  GMutex lock; /* guards the rest */
  GPtrArray *attachments;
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

static void clear_attachment(gpointer data) {
  Attachment *attachment = data;
  clear_node(&attachment->node);
  bl_record_options_clear(&attachment->options);
  g_free(attachment->key);
}

static void release_attachment(gpointer attachment) {
  g_atomic_rc_box_release_full(attachment, clear_attachment);
}

static void replace_list(char ***list, const char *only) {
  g_strfreev(*list);
  *list = only ? g_strdupv((char *[]){(char *)only, NULL}) : NULL;
}

/* The names of a watch's attachments: one for each gateway, or else for each node that needs no other. */
static GStrv dup_targets(const BlRecordOptions *options) {
  if (options->gateways && options->gateways[0] && !options->followed)
    return g_strdupv(options->gateways);
  g_auto(GStrv) nodes = bl_settings_split(options->nodes);
  if (!options->followed && !options->pid && !options->takes_connected)
    return g_steal_pointer(&nodes);
  g_autofree char *first = options->pid ? g_strconcat("pid ", options->pid, NULL) : g_strjoinv(", ", nodes);
  g_autofree char *name =
      options->followed ? g_filename_display_name(options->followed)
                        : g_strconcat(first, options->takes_connected ? " and its cluster" : NULL, NULL);
  return g_strdupv((char *[]){name, NULL});
}

static Attachment *new_attachment(const BlRecordOptions *options, const char *name, guint index) {
  Attachment *attachment = g_atomic_rc_box_new(Attachment);
  *attachment = (Attachment){
      .node.name = g_strdup(name), .options = bl_record_options_copy(options), .pause_us = FIRST_PAUSE_US};
  g_auto(GStrv) addresses = bl_settings_split(options->addresses);
  if (options->gateways && options->gateways[0]) {
    attachment->options.has_other_gateways = options->gateways[1] != NULL;
    replace_list(&attachment->options.gateways, options->gateways[index]);
  } else if (!options->followed && !options->pid && !options->takes_connected) {
    replace_list(&attachment->options.nodes, name);
    replace_list(&attachment->options.addresses, addresses[0] ? addresses[index] : NULL);
  }
  attachment->key = bl_record_options_dup_key(&attachment->options);
  return attachment;
}

static void stop_recorder(BlWatch *watch, Attachment *attachment) {
  if (!attachment->recorder)
    return;
  bl_recorder_stop(attachment->recorder);
  g_ptr_array_add(watch->leaving, g_steal_pointer(&attachment->recorder));
}

/* Takes the remark. */
static void mark_down(Attachment *attachment, char *remark) {
  g_free(attachment->node.remark);
  attachment->node = (BlWatchedNode){attachment->node.name, BL_NODE_DOWN, remark};
  attachment->retry_us = g_get_monotonic_time() + attachment->pause_us;
  attachment->pause_us = MIN(2 * attachment->pause_us, LONGEST_PAUSE_US);
}

/* A node that could not bear what was asked still gives its counters. */
static BlRecordOptions reduce(const BlRecordOptions *options) {
  static char *top[] = {"top", NULL};
  return (BlRecordOptions){.nodes = options->nodes,
                           .gateways = options->gateways,
                           .pid = options->pid,
                           .takes_connected = options->takes_connected,
                           .has_other_gateways = options->has_other_gateways,
                           .addresses = options->addresses,
                           .cookie_file = options->cookie_file,
                           .vm_args = options->vm_args,
                           .mode = "counters",
                           .with = top,
                           .interval = options->interval,
                           .mailboxes = options->mailboxes,
                           .last = options->last};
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

static BlRecorder *start_recorder(BlWatch *watch, const BlRecordOptions *options, GError **error) {
  BlRecordPlan *plan = bl_record_plan_new(options, error);
  if (!plan)
    return NULL;
  bl_history_unref(plan->history);
  plan->history = bl_history_ref(watch->history);
  plan->watch = watch;
  plan->tell_phase = tell_phase;
  return bl_recorder_start(plan, NULL, error);
}

/* Starting a bridge takes a while, so the lock is let go for it, and the node may be removed meanwhile. */
static void attach(BlWatch *watch, Attachment *attachment) {
  g_autoptr(GError) error = NULL;
  BlRecordOptions options = attachment->is_reduced ? reduce(&attachment->options) : attachment->options;
  g_atomic_rc_box_acquire(attachment);
  g_mutex_unlock(&watch->lock);
  BlRecorder *recorder = start_recorder(watch, &options, &error);
  g_mutex_lock(&watch->lock);
  attachment->recorder = recorder;
  if (error)
    mark_down(attachment, g_strdup(error->message));
  if (watch->should_stop || !g_ptr_array_find(watch->attachments, attachment, NULL))
    stop_recorder(watch, attachment);
  release_attachment(attachment);
}

static void follow_recorder(BlWatch *watch, Attachment *attachment) {
  BlRecorderPhase phase = bl_recorder_get_status(attachment->recorder).phase;
  if (phase == BL_RECORDER_RECORDING) {
    attachment->node.state = BL_NODE_UP;
    attachment->pause_us = attachment->is_reduced ? LONGEST_PAUSE_US : FIRST_PAUSE_US;
    if (!attachment->is_reduced)
      g_clear_pointer(&attachment->node.remark, g_free);
  } else if (phase == BL_RECORDER_OVER) {
    bool has_given_up = false;
    g_autofree char *cause = bl_recorder_dup_ending(attachment->recorder, &has_given_up);
    stop_recorder(watch, attachment);
    attachment->is_reduced = has_given_up && !attachment->is_reduced;
    if (attachment->is_reduced) {
      g_free(attachment->node.remark);
      attachment->node.remark = g_strconcat(cause, " Only its counters are watched now.", NULL);
    } else {
      mark_down(attachment, g_steal_pointer(&cause));
    }
    /* It would be read again from its start. */
    if (attachment->options.followed)
      attachment->retry_us = INT64_MAX;
  }
}

/* Until a recorder's phase or the nodes have changed, or a node is to be tried again. The lock is held. */
static void await_news(BlWatch *watch) {
  int64_t retry_us = INT64_MAX;
  for (guint i = 0; !watch->should_stop && i < watch->attachments->len; i++) {
    const Attachment *attachment = watch->attachments->pdata[i];
    retry_us = attachment->recorder ? retry_us : MIN(retry_us, attachment->retry_us);
  }
  while (!watch->has_news && g_cond_wait_until(&watch->changed, &watch->lock,
                                               MIN(retry_us, g_get_monotonic_time() + G_TIME_SPAN_DAY)))
    continue;
  watch->has_news = false;
}

/* A step starts one bridge at most, so that the others are followed meanwhile. */
static bool take_step(BlWatch *watch, GPtrArray *finished) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
  await_news(watch);
  Attachment *due = NULL;
  for (guint i = 0; i < watch->attachments->len; i++) {
    Attachment *attachment = watch->attachments->pdata[i];
    if (watch->should_stop)
      stop_recorder(watch, attachment);
    else if (attachment->recorder)
      follow_recorder(watch, attachment);
    else if (attachment->retry_us <= g_get_monotonic_time() && (!due || attachment->retry_us < due->retry_us))
      due = attachment;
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
  while (take_step(watch, finished))
    g_ptr_array_set_size(finished, 0);
  return NULL;
}

static gboolean has_name(gconstpointer attachment, gconstpointer name) {
  return g_str_equal(((const Attachment *)attachment)->node.name, name);
}

/* An agent that is running takes the new settings itself, so that there is no gap. */
static void switch_over(Attachment *old, Attachment *attachment) {
  if (!old->recorder || old->is_reduced ||
      bl_recorder_get_status(old->recorder).phase != BL_RECORDER_RECORDING)
    return;
  g_autoptr(BlRecordPlan) plan = bl_record_plan_new(&attachment->options, NULL);
  if (!plan)
    return;
  bl_recorder_switch(old->recorder, plan);
  attachment->recorder = g_steal_pointer(&old->recorder);
  attachment->node.state = BL_NODE_UP;
}

static void assign_attachments(BlWatch *watch, const BlRecordOptions *options) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
  g_autoptr(GPtrArray) before = watch->attachments;
  g_auto(GStrv) names = dup_targets(options);
  watch->attachments = g_ptr_array_new_with_free_func(release_attachment);
  for (guint i = 0, place = 0; names[i]; i++) {
    if (g_ptr_array_find_with_equal_func(watch->attachments, names[i], has_name, NULL))
      continue;
    Attachment *attachment = new_attachment(options, names[i], i);
    if (g_ptr_array_find_with_equal_func(before, names[i], has_name, &place) &&
        g_str_equal(((Attachment *)before->pdata[place])->key, attachment->key)) {
      release_attachment(attachment);
      attachment = g_ptr_array_steal_index(before, place);
    }
    g_ptr_array_add(watch->attachments, attachment);
  }
  for (guint i = 0, place = 0; i < before->len; i++) {
    Attachment *old = before->pdata[i];
    if (g_ptr_array_find_with_equal_func(watch->attachments, old->node.name, has_name, &place))
      switch_over(old, watch->attachments->pdata[place]);
    stop_recorder(watch, old);
  }
  wake(watch);
}

BlRecordPlan *bl_watch_plan(const BlRecordOptions *options, GError **error) {
  g_auto(GStrv) names = dup_targets(options);
  if (!names[0] || (options->command && options->command[0]))
    bl_fail(error, BL_ERROR_USAGE, "Name the running nodes to watch, with --node, --via or --pid.");
  else if (options->duration || options->delay)
    bl_fail(error, BL_ERROR_USAGE, "A watch has no duration and no delay: it lasts until it is closed.");
  else
    return bl_record_plan_new(options, error);
  return NULL;
}

BlWatch *bl_watch_start(const BlRecordOptions *options, GError **error) {
  g_autoptr(BlRecordPlan) plan = bl_watch_plan(options, error);
  if (!plan)
    return NULL;
  BlWatch *watch = g_new(BlWatch, 1);
  *watch = (BlWatch){.history = bl_history_ref(plan->history),
                     .attachments = g_ptr_array_new(),
                     .leaving = g_ptr_array_new()};
  g_mutex_init(&watch->lock);
  g_cond_init(&watch->changed);
  assign_attachments(watch, options);
  watch->thread = g_thread_new("watch", run, watch);
  return watch;
}

void bl_watch_free(BlWatch *watch) {
  g_mutex_lock(&watch->lock);
  watch->should_stop = true;
  wake(watch);
  g_mutex_unlock(&watch->lock);
  g_thread_join(watch->thread);
  g_ptr_array_unref(watch->attachments);
  g_ptr_array_unref(watch->leaving);
  bl_history_unref(watch->history);
  g_mutex_clear(&watch->lock);
  g_cond_clear(&watch->changed);
  g_free(watch);
}

bool bl_watch_change(BlWatch *watch, const BlRecordOptions *options, GError **error) {
  g_autoptr(BlRecordPlan) plan = bl_watch_plan(options, error);
  if (plan)
    assign_attachments(watch, options);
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
  for (guint i = 0; i < watch->attachments->len; i++) {
    const BlWatchedNode *node = &((Attachment *)watch->attachments->pdata[i])->node;
    g_array_append_vals(nodes, &(BlWatchedNode){g_strdup(node->name), node->state, g_strdup(node->remark)},
                        1);
  }
  return nodes;
}
