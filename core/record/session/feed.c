#include "core/record/session/feed.h"

#include "core/base/units.h"
#include "core/term/label.h"
#include "core/term/term.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BYTES_READ_AT_ONCE = 1 << 18, READS_AT_ONCE = 64, SEND_TIMEOUT_SECONDS = 20 };

BlFeed *bl_feed_new(const BlRecordPlan *plan, GSocket *socket, const char *name, const char *key,
                    BlSpoolNames *spools, GError **error) {
  BlFeed *feed = g_new(BlFeed, 1);
  *feed = (BlFeed){.plan = plan,
                   .is_open = true,
                   .socket = socket,
                   .unread = g_byte_array_new(),
                   .pool_file = -1,
                   .name = g_strdup(name),
                   .heard_us = g_get_monotonic_time()};
  if (plan->history) {
    feed->connection = bl_history_connect(plan->history, key);
    return feed;
  }
  if (!bl_spool_open(&feed->spool, spools, error)) {
    bl_feed_free(feed);
    return NULL;
  }
  bl_spool_write(&feed->spool, BL_SPOOL_SIGNATURE, strlen(BL_SPOOL_SIGNATURE));
  return feed;
}

static void release_pool(BlFeed *feed) {
  if (feed->pool)
    munmap(g_steal_pointer(&feed->pool), (size_t)feed->plan->max_memory);
  if (feed->pool_file >= 0)
    close(feed->pool_file);
  feed->pool_file = -1;
}

void bl_feed_free(BlFeed *feed) {
  release_pool(feed);
  g_clear_object(&feed->socket);
  g_byte_array_unref(feed->unread);
  bl_spool_close(&feed->spool);
  if (feed->connection)
    bl_history_disconnect(feed->plan->history, feed->connection);
  g_free(feed->ending);
  g_free(feed->name);
  g_free(feed->backend);
  g_free(feed->failure);
  g_free(feed);
}

static void send_all(BlFeed *feed, const char *bytes, size_t size) {
  for (gssize sent = 0; size > 0 && (sent = g_socket_send(feed->socket, bytes, size, NULL, NULL)) > 0;
       bytes += sent)
    size -= (size_t)sent;
}

static void send_frame(BlFeed *feed, const void *bytes, size_t size) {
  g_socket_set_timeout(feed->socket, SEND_TIMEOUT_SECONDS);
  send_all(feed, (const char *)&(uint32_t){GUINT32_TO_BE((uint32_t)size)}, sizeof(uint32_t));
  send_all(feed, bytes, size);
}

void bl_feed_send_bundle(BlFeed *feed, GBytes *bundle) {
  send_frame(feed, g_bytes_get_data(bundle, NULL), g_bytes_get_size(bundle));
  feed->pool_file = memfd_create("beamline-pool", MFD_CLOEXEC);
  void *memory =
      ftruncate(feed->pool_file, feed->plan->max_memory) == 0
          ? mmap(NULL, (size_t)feed->plan->max_memory, PROT_READ | PROT_WRITE, MAP_SHARED, feed->pool_file, 0)
          : MAP_FAILED;
  feed->pool = memory == MAP_FAILED ? NULL : memory;
  g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), feed->pool ? feed->pool_file : -1);
  send_frame(feed, path, strlen(path));
}

void bl_feed_send_heartbeat(BlFeed *feed, bool should_stop) {
  const char frame[] = {0, 0, 0, 1, should_stop ? 'S' : 'H'};
  if (feed->socket)
    g_socket_send_with_blocking(feed->socket, frame, sizeof frame, FALSE, NULL, NULL);
}

static void store(BlFeed *feed, uint8_t type, const void *payload, size_t size) {
  feed->bytes += (int64_t)size;
  if (feed->connection) {
    bl_history_take(feed->plan->history, feed->connection, type, (BlTerm){payload, size});
    return;
  }
  bl_spool_write(&feed->spool, &(uint32_t){GUINT32_TO_BE((uint32_t)size + 1)}, sizeof(uint32_t));
  bl_spool_write(&feed->spool, &type, 1);
  bl_spool_write(&feed->spool, payload, size);
}

void bl_feed_warn(BlFeed *feed, const char *code, const char *sentence) {
  g_autofree char *text = g_strconcat(code, "\n", sentence, NULL);
  store(feed, BL_FRAME_WARNING, text, strlen(text));
  if (!feed->ending)
    feed->ending = g_strdup(sentence);
}

static void warn_of_limit(BlFeed *feed, const char *limit) {
  const BlRecordPlan *plan = feed->plan;
  g_autofree char *sentence = NULL;
  if (feed->has_met_limit)
    return;
  feed->has_met_limit = true;
  if (g_str_equal(limit, "size"))
    sentence = g_strdup_printf("was recorded only until it had sent %s; --max-size raises that limit.",
                               bl_format_bytes(plan->max_size).text);
  else if (g_str_equal(limit, "rate"))
    sentence = g_strdup_printf(
        "was recorded only until it made over %s events in a second; --max-rate raises that limit.",
        bl_format_count(plan->max_rate).text);
  else if (g_str_equal(limit, "memory"))
    sentence =
        g_strdup_printf("was recorded only until the recorder held %s there; --max-memory raises that limit.",
                        bl_format_bytes(plan->max_memory).text);
  else if (!plan->is_duration_given)
    sentence = g_strdup_printf("was recorded for only %s; --duration raises that limit.",
                               bl_format_duration(plan->duration_ns).text);
  if (sentence)
    bl_feed_warn(feed, "limit", sentence);
}

static void warn_of_drops(BlFeed *feed, int64_t count) {
  g_autofree char *text = g_strdup_printf("dropped\nlacks %s too large to be recorded.",
                                          bl_format_plural(count, "event that was", "events that were").text);
  if (count > 0 && !feed->has_dropped)
    store(feed, BL_FRAME_WARNING, text, strlen(text));
  feed->has_dropped |= count > 0;
}

static gboolean append_exit(const GMatchInfo *match, GString *lines, gpointer unused) {
  g_autofree char *head = g_match_info_fetch(match, 1);
  g_autofree char *reason = g_match_info_fetch(match, 2);
  g_string_append(lines, head);
  bl_label_printed_reason(lines, reason);
  return FALSE;
}

/* A probe prints an exit reason whole. A spool can outlast the recording, so it gets only the label. */
static void store_probe_lines(BlFeed *feed, const uint8_t *payload, size_t size) {
  if (size < sizeof(int64_t))
    return;
  g_autoptr(GRegex) exits =
      g_regex_new("^(\\S+ \\S+ exit \\S+ )(.*)", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autofree char *lines =
      g_regex_replace_eval(exits, (const char *)payload + sizeof(int64_t), (gssize)(size - sizeof(int64_t)),
                           0, 0, append_exit, NULL, NULL);
  g_autoptr(GString) frame =
      g_string_append(g_string_new_len((const char *)payload, sizeof(int64_t)), lines ? lines : "");
  store(feed, BL_FRAME_PROBES, frame->str, frame->len);
}

static void take_ready(BlFeed *feed, const char *text) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  if (g_strv_length(lines) < 2)
    return;
  g_free(feed->backend);
  g_free(feed->name);
  feed->backend = g_strdup(lines[0]);
  feed->name = g_strdup(lines[1]);
  store(feed, BL_FRAME_READY, text, strlen(text));
}

static void take_frame(BlFeed *feed, uint8_t type, const uint8_t *payload, size_t size) {
  if (type == BL_FRAME_PROBES) {
    store_probe_lines(feed, payload, size);
    return;
  }
  if (type == BL_FRAME_RECORDS || type == BL_FRAME_PIECE || type == BL_FRAME_WARNING) {
    feed->has_described |= type == BL_FRAME_RECORDS && feed->backend;
    store(feed, type, payload, size);
    return;
  }
  g_autofree char *text = g_utf8_make_valid((const char *)payload, (gssize)size);
  if (type == BL_FRAME_PULSE && size == sizeof(uint64_t)) {
    feed->events = (int64_t)(bl_read_u32(payload) & INT32_MAX) << 32 | bl_read_u32(payload + 4);
  } else if (type == BL_FRAME_READY) {
    take_ready(feed, text);
  } else if (type == BL_FRAME_FAILURE && !feed->failure) {
    feed->failure = g_steal_pointer(&text);
  } else if (type == BL_FRAME_DROPPED && size == sizeof(uint64_t)) {
    warn_of_drops(feed, bl_read_i64(payload));
  } else if (type == BL_FRAME_LIMIT) {
    warn_of_limit(feed, text);
  }
  feed->has_ended |= type == BL_FRAME_END;
}

void bl_feed_take(BlFeed *feed, BlTerm frame) {
  feed->heard_us = g_get_monotonic_time();
  take_frame(feed, frame.bytes[0], frame.bytes + 1, frame.size - 1);
}

/* False if a frame is too long to be one. */
static bool take_frames(BlFeed *feed) {
  GByteArray *unread = feed->unread;
  guint at = 0;
  for (uint32_t size = 0; unread->len - at > sizeof size; at += (guint)sizeof size + size) {
    size = bl_read_u32(unread->data + at);
    if (size == 0 || size > BL_SPOOL_MAX_FRAME_BYTES)
      return false;
    if (unread->len - at - sizeof size < size)
      break;
    take_frame(feed, unread->data[at + sizeof size], unread->data + at + sizeof size + 1, size - 1);
  }
  g_byte_array_remove_range(unread, 0, at);
  return true;
}

static bool spool_piece(const uint8_t *header, const uint8_t *bytes, size_t size, void *data) {
  uint8_t piece[BL_PIECE_HEADER_BYTES + BL_BLOCK_BYTES];
  memcpy(piece, header, BL_PIECE_HEADER_BYTES);
  memcpy(piece + BL_PIECE_HEADER_BYTES, bytes, size);
  store(data, BL_FRAME_PIECE, piece, BL_PIECE_HEADER_BYTES + size);
  return true;
}

static void drain_pool(BlFeed *feed) {
  if (feed->pool && feed->has_described)
    bl_pool_drain(feed->pool, bl_pool_count_blocks((uint64_t)feed->plan->max_memory), spool_piece, feed);
}

void bl_feed_close(BlFeed *feed, const char *cause) {
  static const char *const limits[BL_N_STOPS] = {
      [BL_STOP_MEMORY] = "memory", [BL_STOP_SIZE] = "size", [BL_STOP_RATE] = "rate"};
  if (!feed->is_open)
    return;
  feed->is_open = false;
  g_clear_object(&feed->socket);
  drain_pool(feed);
  const char *limit = feed->pool ? limits[feed->pool->stop % BL_N_STOPS] : NULL;
  if (limit)
    warn_of_limit(feed, limit);
  if (feed->pool)
    warn_of_drops(feed, (int64_t)feed->pool->dropped_events);
  release_pool(feed);
  if (cause && !feed->has_ended)
    bl_feed_warn(feed, "node_lost", cause);
}

void bl_feed_read(BlFeed *feed) {
  for (int reads = 0; feed->socket && reads < READS_AT_ONCE; reads++) {
    guint filled = feed->unread->len;
    g_byte_array_set_size(feed->unread, filled + BYTES_READ_AT_ONCE);
    ssize_t count =
        recv(g_socket_get_fd(feed->socket), feed->unread->data + filled, BYTES_READ_AT_ONCE, MSG_DONTWAIT);
    bool is_idle = count < 0 && (errno == EAGAIN || errno == EINTR);
    g_byte_array_set_size(feed->unread, filled + (guint)MAX(count, 0));
    if (is_idle)
      break;
    feed->heard_us = g_get_monotonic_time();
    /* A command's VM ends the recording by ending, and so does one that is followed. */
    if (count <= 0)
      bl_feed_close(feed, NULL);
    else if (!take_frames(feed))
      bl_feed_close(feed, "sent something that cannot be read, so its part ends early.");
  }
  drain_pool(feed);
}
