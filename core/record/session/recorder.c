#include "core/record/session/recorder.h"

#include "core/base/error.h"
#include "core/record/session/perf.h"
#include "core/record/session/side-log.h"
#include "core/record/session/sources.h"
#include "core/record/session/spool-import.h"

#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
  DRAIN_EVERY_MS = 10,
  HEARTBEAT_US = G_USEC_PER_SEC / 2,
  LEASE_US = 11 * HEARTBEAT_US,
  SILENCE_US = 15 * G_USEC_PER_SEC
};

struct BlRecorder {
  BlRecordPlan *plan;
  BlSpoolNames spools; /* with no target for a watch */
  GPid command;
  BlBootScript *boot;
  BlPerf *perf; /* in place of feeds */
  GThread *thread;
  atomic_bool should_stop;
  int wake_up; /* an eventfd, which ends the thread's wait */
  /* The thread's, until it has ended. */
  BlSources sources;
  GPtrArray *logs;
  bool was_held_up; /* for as long as a lease */
  int64_t ready_us; /* 0 until an agent is there */
  int64_t heartbeat_us;
  int64_t heartbeat_events;
  GMutex lock; /* guards the rest */
  BlRecorderStatus status;
  char *new_settings; /* that have yet to be sent */
};

static BlFeed *feed_at(const BlRecorder *recorder, guint index) {
  return bl_sources_feed(&recorder->sources, index);
}

/* Nothing tells when a command's VM has written to the shared pool, nor how far perf or a log has come. */
static void await_input(const BlRecorder *recorder) {
  g_autoptr(GArray) watched = g_array_new(FALSE, FALSE, sizeof(GPollFD));
  bl_sources_watch(&recorder->sources, watched);
  g_array_append_vals(watched, &(GPollFD){recorder->wake_up, G_IO_IN, 0}, 1);
  int64_t until_heartbeat_us = recorder->heartbeat_us + HEARTBEAT_US - g_get_monotonic_time();
  g_poll((GPollFD *)watched->data, watched->len,
         recorder->command || recorder->logs->len > 0 ? DRAIN_EVERY_MS
                                                      : (int)(MAX(until_heartbeat_us, 0) / 1000) + 1);
  eventfd_read(recorder->wake_up, &(eventfd_t){0});
}

/* A command's VM may be stopped by its user for any time. */
static void tend_feed(BlRecorder *recorder, BlFeed *feed, int64_t now_us) {
  bool was_recording = feed->socket && feed->backend;
  bl_feed_read(feed);
  if (was_recording && !feed->socket && !feed->has_ended && recorder->command &&
      (recorder->was_held_up || g_get_monotonic_time() - recorder->heartbeat_us > LEASE_US))
    bl_feed_warn(feed, "node_lost",
                 "may have been recorded only in part: Beamline was held up, and a VM stops recording after "
                 "6 s with no word from it.");
  bool must_answer = feed->gateway || (recorder->command && feed->backend && recorder->sources.is_stopping);
  if (feed->is_open && must_answer && now_us - feed->heard_us > SILENCE_US)
    bl_sources_drop(&recorder->sources, feed, "stopped answering, so its part of the recording ends early.");
  if (feed->backend && !recorder->ready_us)
    recorder->ready_us = now_us;
  if (feed->spool.failure && !recorder->sources.error)
    bl_fail_to_write(&recorder->sources.error, recorder->spools.target, g_strerror(feed->spool.failure));
  if ((feed->failure && !recorder->plan->takes_all_vms && !recorder->plan->takes_found_nodes) ||
      recorder->sources.error)
    recorder->should_stop = true;
}

static void tend_logs(const BlRecorder *recorder, bool is_recording) {
  for (guint i = 0; is_recording && i < recorder->logs->len; i++) {
    BlSideLog *log = recorder->logs->pdata[i];
    if (log->output < 0)
      bl_side_log_start(log);
    bl_side_log_read(log);
  }
}

/* After a VM that ends by itself, the command may still start others. */
static bool is_over(const BlRecorder *recorder) {
  bool may_go_on = recorder->command && !recorder->sources.is_stopping;
  for (guint i = 0; i < recorder->sources.feeds->len; i++)
    may_go_on &= recorder->plan->takes_all_vms || !feed_at(recorder, i)->has_met_limit;
  return !may_go_on && !bl_sources_are_open(&recorder->sources);
}

/* After a kill or a power cut, the spools are to be all that an import needs. */
static void sync_spools(const BlRecorder *recorder) {
  for (guint i = 0; i < recorder->sources.feeds->len; i++)
    bl_spool_sync(&feed_at(recorder, i)->spool);
  for (guint i = 0; i < recorder->logs->len; i++)
    bl_spool_sync(&((BlSideLog *)recorder->logs->pdata[i])->spool);
}

static void beat(BlRecorder *recorder, int64_t now_us, BlRecorderStatus *status) {
  siginfo_t end = {0};
  if (recorder->command && waitid(P_PID, (id_t)recorder->command, &end, WEXITED | WNOHANG | WNOWAIT) == 0 &&
      end.si_pid)
    recorder->should_stop = true;
  const BlRecordPlan *plan = recorder->plan;
  g_autofree char *alarm = plan->history && !plan->watch ? bl_history_take_alarm(plan->history) : NULL;
  if (alarm)
    recorder->should_stop = true;
  bool begins_to_stop = recorder->should_stop && !recorder->sources.is_stopping;
  if (!begins_to_stop && now_us - recorder->heartbeat_us < HEARTBEAT_US)
    return;
  recorder->sources.is_stopping |= begins_to_stop;
  recorder->was_held_up |=
      recorder->heartbeat_us && g_get_monotonic_time() - recorder->heartbeat_us > LEASE_US;
  bl_sources_send_heartbeats(&recorder->sources);
  sync_spools(recorder);
  status->events_a_second = (status->events - recorder->heartbeat_events) * G_USEC_PER_SEC /
                            MAX(now_us - recorder->heartbeat_us, 1);
  recorder->heartbeat_us = now_us;
  recorder->heartbeat_events = status->events;
}

static void measure(const BlRecorder *recorder, int64_t now_us, BlRecorderStatus *status) {
  int64_t elapsed_ns = (now_us - recorder->ready_us) * 1000 - recorder->plan->delay_ns;
  status->bytes = status->events = 0;
  for (guint i = 0; i < recorder->sources.feeds->len; i++) {
    status->bytes += feed_at(recorder, i)->bytes;
    status->events += feed_at(recorder, i)->events;
  }
  if (recorder->sources.is_stopping) {
    status->phase = BL_RECORDER_STOPPING;
  } else if (recorder->ready_us) {
    status->phase = elapsed_ns < 0 ? BL_RECORDER_WAITING : BL_RECORDER_RECORDING;
    status->elapsed_ns = ABS(elapsed_ns);
  }
}

static void tend_perf(BlRecorder *recorder, int64_t now_us, BlRecorderStatus *status) {
  BlPerfStatus perf = bl_perf_tend(recorder->perf, recorder->sources.is_stopping);
  if (perf.is_attached && !recorder->ready_us)
    recorder->ready_us = now_us;
  status->bytes = perf.bytes;
  if (perf.bytes > recorder->plan->max_size || status->elapsed_ns >= recorder->plan->duration_ns) {
    bl_perf_note_limit(recorder->perf, recorder->plan, perf.bytes > recorder->plan->max_size);
    recorder->should_stop = true;
  }
  status->phase = perf.is_over ? BL_RECORDER_OVER : status->phase;
}

/* Tells the other threads how it is going, and takes what they have asked for. */
static void exchange(BlRecorder *recorder, BlRecorderStatus status) {
  g_mutex_lock(&recorder->lock);
  bool is_new_phase = recorder->status.phase != status.phase;
  recorder->status = status;
  g_autofree char *settings = g_steal_pointer(&recorder->new_settings);
  g_mutex_unlock(&recorder->lock);
  if (settings)
    bl_sources_send_settings(&recorder->sources, settings);
  if (is_new_phase && recorder->plan->tell_phase)
    recorder->plan->tell_phase(recorder->plan->watch);
}

static gpointer run(gpointer data) {
  BlRecorder *recorder = data;
  BlRecorderStatus status = bl_recorder_get_status(recorder);
  while (status.phase != BL_RECORDER_OVER) {
    await_input(recorder);
    bl_sources_tend(&recorder->sources);
    int64_t now_us = g_get_monotonic_time();
    for (guint i = 0; i < recorder->sources.feeds->len; i++)
      tend_feed(recorder, feed_at(recorder, i), now_us);
    measure(recorder, now_us, &status);
    tend_logs(recorder, status.phase == BL_RECORDER_RECORDING);
    beat(recorder, now_us, &status);
    if (recorder->perf)
      tend_perf(recorder, now_us, &status);
    else if (is_over(recorder))
      status.phase = BL_RECORDER_OVER;
    exchange(recorder, status);
  }
  for (guint i = 0; i < recorder->logs->len; i++)
    bl_side_log_stop(recorder->logs->pdata[i]);
  sync_spools(recorder);
  bl_sources_close(&recorder->sources);
  return NULL;
}

static bool launch(BlRecorder *recorder, GError **error) {
  const BlRecordPlan *plan = recorder->plan;
  for (char **command = plan->logs; command && *command; command++) {
    BlSideLog *log = bl_side_log_new(*command, &recorder->spools, error);
    if (!log)
      return false;
    g_ptr_array_add(recorder->logs, log);
  }
  if (plan->uses_perf)
    return (recorder->perf = bl_perf_start(plan, &recorder->spools, &recorder->command, error)) != NULL;
  if (plan->command)
    return (recorder->command = bl_launch_command(plan, recorder->sources.bundle, &recorder->sources.listener,
                                                  &recorder->boot, error)) != 0;
  return bl_sources_start(&recorder->sources, error);
}

BlRecorder *bl_recorder_start(BlRecordPlan *plan, const char *target, GError **error) {
  g_autofree char *folder = target ? g_path_get_dirname(target) : NULL;
  g_autoptr(BlRecorder) recorder = g_new(BlRecorder, 1);
  *recorder = (BlRecorder){.plan = plan,
                           .spools = target ? bl_spool_names_new(target) : (BlSpoolNames){0},
                           .wake_up = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                           .logs = g_ptr_array_new_with_free_func((GDestroyNotify)bl_side_log_free),
                           .status.duration_ns = plan->duration_ns};
  recorder->sources = bl_sources_new(plan, &recorder->spools);
  g_mutex_init(&recorder->lock);
  if ((folder && !bl_spool_try_folder(folder, error)) || !launch(recorder, error))
    return NULL;
  recorder->thread = g_thread_new("recorder", run, recorder);
  return g_steal_pointer(&recorder);
}

void bl_recorder_free(BlRecorder *recorder) {
  bl_recorder_stop(recorder);
  g_clear_pointer(&recorder->thread, g_thread_join);
  bl_sources_clear(&recorder->sources);
  g_ptr_array_unref(recorder->logs);
  g_clear_pointer(&recorder->perf, bl_perf_free);
  if (recorder->boot)
    bl_boot_script_free(recorder->boot, recorder->command);
  bl_record_plan_free(recorder->plan);
  g_mutex_clear(&recorder->lock);
  g_free(recorder->new_settings);
  close(recorder->wake_up);
  bl_spool_names_clear(&recorder->spools);
  g_free(recorder);
}

void bl_recorder_stop(BlRecorder *recorder) {
  recorder->should_stop = true;
  eventfd_write(recorder->wake_up, 1);
}

void bl_recorder_switch(BlRecorder *recorder, const BlRecordPlan *plan) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->lock);
  g_free(recorder->new_settings);
  recorder->new_settings = g_strdup(plan->settings->str);
  eventfd_write(recorder->wake_up, 1);
}

GPid bl_recorder_get_command(const BlRecorder *recorder) {
  return recorder->command;
}

BlRecorderStatus bl_recorder_get_status(BlRecorder *recorder) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->lock);
  return recorder->status;
}

char *bl_recorder_status_describe(const BlRecorderStatus *status) {
  if (status->phase == BL_RECORDER_CONNECTING)
    return g_strdup("Connecting");
  if (status->phase == BL_RECORDER_WAITING)
    return g_strdup_printf("Starting in %" G_GINT64_FORMAT " s", status->elapsed_ns / BL_SECOND_NS + 1);
  return g_strdup_printf("%s · %" G_GINT64_FORMAT " s · %s · %s · %s a second",
                         status->phase == BL_RECORDER_RECORDING ? "Recording" : "Stopping",
                         status->elapsed_ns / BL_SECOND_NS, bl_format_bytes(status->bytes).text,
                         bl_format_plural(status->events, "event", "events").text,
                         bl_format_count(status->events_a_second).text);
}

char *bl_recorder_dup_ending(const BlRecorder *recorder, bool *has_given_up) {
  const char *failure = bl_sources_get_failure(&recorder->sources);
  const BlFeed *feed =
      recorder->sources.feeds->len > 0 ? feed_at(recorder, recorder->sources.feeds->len - 1) : NULL;
  *has_given_up = feed && feed->has_ended;
  if (recorder->plan->followed)
    return g_strdup("The recording is over.");
  if (!feed || feed->failure)
    return g_strdup(feed      ? feed->failure
                    : failure ? failure
                              : "Its nodes are watched through another gateway.");
  return g_strconcat(feed->name, " ",
                     !feed->has_ended ? "went down, or lost its connection."
                     : feed->ending   ? feed->ending
                                      : "stopped being recorded.",
                     NULL);
}

BlWorkspace *bl_recorder_save(BlRecorder *recorder, BlProgress *progress, GCancellable *cancellable,
                              GError **error) {
  const char *target = recorder->spools.target;
  g_clear_pointer(&recorder->thread, g_thread_join);
  if (recorder->perf)
    return bl_perf_save(recorder->perf, target, progress, cancellable, error);
  BlSpoolImport spools = {&recorder->sources, recorder->logs};
  return bl_spool_import_save(&spools, target, progress, cancellable, error);
}
