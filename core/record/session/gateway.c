#include "core/record/session/gateway.h"

#include "core/import/spool/format.h"
#include "core/record/session/bundle.h"

#include <errno.h>
#include <sys/socket.h>

enum { BYTES_AT_ONCE = 1 << 16, READS_AT_ONCE = 64, MOST_PRINTED = 1 << 14, CHANNEL_BYTES = 4 };

/* A login may be waiting for a password. */
#define LONGEST_START_US (INT64_C(120) * G_USEC_PER_SEC)

BlGateway *bl_gateway_start(const BlRecordPlan *plan, const char *command, GBytes *bundle, GError **error) {
  BlGateway *gateway = g_new(BlGateway, 1);
  *gateway = (BlGateway){command,
                         g_bytes_ref(bundle),
                         .printed = g_string_new(NULL),
                         g_string_new(NULL),
                         g_byte_array_new(),
                         g_byte_array_new(),
                         .is_open = true,
                         .started_us = g_get_monotonic_time()};
  if (!bl_launch_bridge(&gateway->helper, plan, command, error))
    g_clear_pointer(&gateway, bl_gateway_free);
  return gateway;
}

void bl_gateway_free(BlGateway *gateway) {
  bl_helper_clear(&gateway->helper);
  g_bytes_unref(gateway->bundle);
  g_string_free(gateway->printed, TRUE);
  g_string_free(gateway->line, TRUE);
  g_byte_array_unref(gateway->unsent);
  g_byte_array_unref(gateway->unread);
  g_clear_object(&gateway->inflater);
  g_free(gateway->failure);
  g_free(gateway);
}

void bl_gateway_watch(const BlGateway *gateway, GArray *descriptors) {
  const GSocket *sockets[] = {gateway->helper.output, gateway->helper.errors,
                              gateway->unsent->len > 0 ? gateway->helper.input : NULL};
  for (size_t i = 0; i < G_N_ELEMENTS(sockets); i++)
    if (sockets[i])
      g_array_append_vals(
          descriptors, &(GPollFD){g_socket_get_fd((GSocket *)sockets[i]), i < 2 ? G_IO_IN : G_IO_OUT, 0}, 1);
}

static void queue(BlGateway *gateway, const void *frame, size_t size) {
  g_byte_array_append(gateway->unsent, (const guint8 *)&(uint32_t){GUINT32_TO_BE((uint32_t)size)},
                      sizeof(uint32_t));
  g_byte_array_append(gateway->unsent, frame, (guint)size);
}

void bl_gateway_send(BlGateway *gateway, const void *frame, size_t size) {
  if (gateway->is_open && gateway->inflater)
    queue(gateway, frame, size);
}

static void send_queued(BlGateway *gateway) {
  GByteArray *unsent = gateway->unsent;
  ssize_t sent = unsent->len > 0 ? send(g_socket_get_fd(gateway->helper.input), unsent->data, unsent->len,
                                        MSG_DONTWAIT | MSG_NOSIGNAL)
                                 : 0;
  if (sent > 0 || (sent < 0 && errno != EAGAIN && errno != EINTR))
    g_byte_array_remove_range(unsent, 0, sent > 0 ? (guint)sent : unsent->len);
}

/* Gives 0 at the end of the stream, and -1 if nothing has come. */
static ssize_t receive(GSocket *socket, uint8_t *bytes) {
  ssize_t count = recv(g_socket_get_fd(socket), bytes, BYTES_AT_ONCE, MSG_DONTWAIT);
  return count < 0 && errno != EAGAIN && errno != EINTR ? 0 : count;
}

static void read_errors(BlGateway *gateway) {
  uint8_t bytes[BYTES_AT_ONCE];
  ssize_t count = gateway->helper.errors ? receive(gateway->helper.errors, bytes) : -1;
  if (count == 0)
    g_clear_object(&gateway->helper.errors);
  g_string_append_len(gateway->printed, (const char *)bytes, MAX(count, 0));
  if (gateway->printed->len > MOST_PRINTED)
    g_string_erase(gateway->printed, 0, (gssize)(gateway->printed->len - MOST_PRINTED));
}

/* A login can print anything before a helper asks for the bundle. Gives how many bytes it took. */
static size_t read_lines(BlGateway *gateway, const uint8_t *bytes, size_t size) {
  size_t at = 0;
  for (GString *line = gateway->line; at < size && !gateway->inflater; at++) {
    if (bytes[at] != '\n' && line->len < MOST_PRINTED) {
      g_string_append_c(line, (char)bytes[at]);
      continue;
    }
    if (g_str_has_prefix(line->str, BL_BUNDLE_REQUEST))
      queue(gateway, g_bytes_get_data(gateway->bundle, NULL), g_bytes_get_size(gateway->bundle));
    else if (line->len > 0 && gateway->printed->len < MOST_PRINTED)
      g_string_append_printf(gateway->printed, "%s\n", line->str);
    if (g_str_equal(line->str, BL_BUNDLE_REQUEST "bridge"))
      gateway->inflater = G_CONVERTER(g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_RAW));
    g_string_truncate(line, 0);
  }
  return at;
}

/* False if a frame cannot be one. Channel 0 is the bridge's own. */
static bool take_frames(BlGateway *gateway, BlChannelFunc take, gpointer data) {
  GByteArray *unread = gateway->unread;
  guint at = 0;
  for (uint32_t size = 0; unread->len - at > sizeof size; at += (guint)sizeof size + size) {
    size = bl_read_u32(unread->data + at);
    if (size <= CHANNEL_BYTES || size > BL_SPOOL_MAX_FRAME_BYTES)
      return false;
    if (unread->len - at - sizeof size < size)
      break;
    uint32_t channel = bl_read_u32(unread->data + at + sizeof size);
    BlTerm frame = {unread->data + at + sizeof size + CHANNEL_BYTES, size - CHANNEL_BYTES};
    gateway->has_channels |= channel != 0;
    if (channel)
      take(gateway, channel, frame, data);
    else if (!gateway->failure)
      gateway->failure = g_utf8_make_valid((const char *)frame.bytes + 1, (gssize)frame.size - 1);
  }
  g_byte_array_remove_range(unread, 0, at);
  return true;
}

static bool inflate(BlGateway *gateway, BlTerm packed, BlChannelFunc take, gpointer data) {
  uint8_t bytes[BYTES_AT_ONCE];
  for (gsize made = 0, used = 0; packed.size > 0 || made == sizeof bytes;
       packed.bytes += used, packed.size -= used) {
    if (g_converter_convert(gateway->inflater, packed.bytes, packed.size, bytes, sizeof bytes, 0, &used,
                            &made, NULL) != G_CONVERTER_CONVERTED)
      return packed.size == 0;
    g_byte_array_append(gateway->unread, bytes, (guint)made);
    if (!take_frames(gateway, take, data))
      return false;
  }
  return true;
}

void bl_gateway_close(BlGateway *gateway) {
  gateway->is_open = false;
  g_byte_array_set_size(gateway->unsent, 0);
  bl_helper_clear(&gateway->helper);
}

/* A command can close its output a moment before it says why. */
static void end(BlGateway *gateway) {
  enum { LAST_WORDS_US = 200000 };
  bool has_failed =
      !gateway->failure && !gateway->has_channels && !(gateway->inflater && gateway->printed->len == 0);
  for (int reads = 0;
       has_failed && gateway->helper.errors && reads < READS_AT_ONCE &&
       g_socket_condition_timed_wait(gateway->helper.errors, G_IO_IN, LAST_WORDS_US, NULL, NULL);
       reads++)
    read_errors(gateway);
  if (has_failed)
    gateway->failure = bl_helper_dup_complaint(gateway->command, gateway->printed->str);
  bl_gateway_close(gateway);
}

void bl_gateway_tend(BlGateway *gateway, BlChannelFunc take, gpointer data) {
  uint8_t bytes[BYTES_AT_ONCE];
  read_errors(gateway);
  for (int reads = 0; gateway->is_open && reads < READS_AT_ONCE; reads++) {
    send_queued(gateway);
    ssize_t count = receive(gateway->helper.output, bytes);
    if (count < 0)
      break;
    size_t lines = read_lines(gateway, bytes, (size_t)count);
    if (count == 0 || !inflate(gateway, (BlTerm){bytes + lines, (size_t)count - lines}, take, data))
      end(gateway);
  }
  if (gateway->is_open && !gateway->has_channels &&
      g_get_monotonic_time() > gateway->started_us + LONGEST_START_US)
    end(gateway);
}
