#include "core/record/session/sources.h"

#include "core/base/limits.h"
#include "core/record/session/bundle.h"
#include "core/record/session/follow.h"

#define LOST "went down or lost its connection, so its part of the recording ends early."

BlSources bl_sources_new(const BlRecordPlan *plan, BlSpoolNames *spools) {
  return (BlSources){plan, spools, bl_bundle_new(plan),
                     .gateways = g_ptr_array_new_with_free_func((GDestroyNotify)bl_gateway_free),
                     .feeds = g_ptr_array_new_with_free_func((GDestroyNotify)bl_feed_free)};
}

void bl_sources_clear(BlSources *sources) {
  bl_sources_close(sources);
  g_ptr_array_unref(sources->feeds);
  g_ptr_array_unref(sources->gateways);
  g_bytes_unref(sources->bundle);
  g_clear_error(&sources->error);
}

void bl_sources_close(BlSources *sources) {
  g_clear_object(&sources->listener);
  g_clear_pointer(&sources->followers, g_array_unref);
  for (guint i = 0; i < sources->gateways->len; i++)
    bl_gateway_close(sources->gateways->pdata[i]);
}

static BlFeed *add_feed(BlSources *sources, GSocket *socket, const char *name, const char *key) {
  BlFeed *feed =
      bl_feed_new(sources->plan, socket, name, key, sources->spools, sources->error ? NULL : &sources->error);
  if (feed)
    g_ptr_array_add(sources->feeds, feed);
  return feed;
}

static bool start_following(BlSources *sources, GError **error) {
  sources->followers = bl_follow_start(sources->plan, error);
  for (guint i = 0; sources->followers && i < sources->followers->len; i++)
    add_feed(sources, g_steal_pointer(&g_array_index(sources->followers, BlHelper, i).output),
             sources->plan->followed, NULL);
  return sources->followers != NULL;
}

bool bl_sources_start(BlSources *sources, GError **error) {
  const BlRecordPlan *plan = sources->plan;
  if (plan->followed)
    return start_following(sources, error);
  for (guint i = 0; i < MAX(g_strv_length(plan->gateways), 1); i++) {
    BlGateway *gateway = bl_gateway_start(plan, plan->gateways[i], sources->bundle, error);
    if (!gateway)
      return false;
    g_ptr_array_add(sources->gateways, gateway);
  }
  return true;
}

void bl_sources_watch(const BlSources *sources, GArray *descriptors) {
  for (guint i = 0; i <= sources->feeds->len; i++) {
    GSocket *socket = i < sources->feeds->len ? bl_sources_feed(sources, i)->socket : sources->listener;
    if (socket)
      g_array_append_vals(descriptors, &(GPollFD){g_socket_get_fd(socket), G_IO_IN, 0}, 1);
  }
  for (guint i = 0; i < sources->gateways->len; i++)
    bl_gateway_watch(sources->gateways->pdata[i], descriptors);
}

static void accept_vms(BlSources *sources) {
  for (GSocket *socket = NULL; sources->listener && (socket = bl_launch_accept(sources->listener));) {
    guint most = sources->plan->takes_all_vms ? BL_MAX_NODES : 1;
    if (sources->feeds->len == most || sources->is_stopping || sources->error) {
      sources->other_vms++;
      g_object_unref(socket);
    } else if (add_feed(sources, socket, sources->plan->command[0], NULL)) {
      bl_feed_send_bundle(bl_sources_feed(sources, sources->feeds->len - 1), sources->bundle);
    }
  }
}

/* A watch has no more use for one that has closed, and its nodes may come and go for days. */
static void forget_closed(BlSources *sources) {
  for (guint i = sources->feeds->len; sources->plan->watch && i-- > 0;)
    if (!bl_sources_feed(sources, i)->is_open)
      g_ptr_array_remove_index(sources->feeds, i);
}

/* Nodes behind two gateways can have one name. */
static void open_channel(BlSources *sources, const BlGateway *gateway, uint32_t channel, BlTerm text) {
  g_autofree char *name =
      g_utf8_make_valid((const char *)text.bytes, (gssize)MIN(text.size, BL_MAX_NAME_BYTES));
  g_autofree char *key = g_strconcat(name, gateway->command ? " via " : NULL, gateway->command, NULL);
  forget_closed(sources);
  BlFeed *feed = sources->feeds->len < BL_MAX_NODES ? add_feed(sources, NULL, name, key) : NULL;
  if (feed) {
    feed->gateway = gateway;
    feed->channel = channel;
  }
}

static void take_frame(BlGateway *gateway, uint32_t channel, BlTerm frame, gpointer data) {
  BlSources *sources = data;
  BlFeed *feed = NULL;
  for (guint i = 0; !feed && i < sources->feeds->len; i++)
    if (bl_sources_feed(sources, i)->gateway == gateway && bl_sources_feed(sources, i)->channel == channel)
      feed = bl_sources_feed(sources, i);
  if (!feed && frame.bytes[0] == BL_FRAME_NODE)
    open_channel(sources, gateway, channel, (BlTerm){frame.bytes + 1, frame.size - 1});
  else if (feed && frame.bytes[0] == BL_FRAME_QUIT)
    bl_feed_close(feed, LOST);
  else if (feed && feed->is_open)
    bl_feed_take(feed, frame);
}

/* Ctrl+C can end a gateway's command too, and then nothing is lost that was wanted. */
void bl_sources_tend(BlSources *sources) {
  accept_vms(sources);
  for (guint i = 0; i < sources->gateways->len; i++)
    bl_gateway_tend(sources->gateways->pdata[i], take_frame, sources);
  for (guint i = 0; i < sources->feeds->len; i++) {
    BlFeed *feed = bl_sources_feed(sources, i);
    if (feed->gateway && !((const BlGateway *)feed->gateway)->is_open)
      bl_feed_close(feed, sources->is_stopping ? NULL : LOST);
  }
}

void bl_sources_send_heartbeats(BlSources *sources) {
  for (guint i = 0; i < sources->feeds->len; i++) {
    if (sources->plan->command)
      bl_feed_send_heartbeat(bl_sources_feed(sources, i), sources->is_stopping);
    else if (sources->plan->followed && sources->is_stopping)
      bl_feed_close(bl_sources_feed(sources, i), NULL);
  }
  for (guint i = 0; i < sources->gateways->len; i++) {
    BlGateway *gateway = sources->gateways->pdata[i];
    if (sources->is_stopping && !gateway->has_channels)
      bl_gateway_close(gateway);
    bl_gateway_send(gateway, sources->is_stopping ? "S" : "H", 1);
  }
}

void bl_sources_send_settings(BlSources *sources, const char *settings) {
  g_autofree char *frame = g_strconcat("C", settings, NULL);
  for (guint i = 0; i < sources->gateways->len; i++)
    bl_gateway_send(sources->gateways->pdata[i], frame, strlen(frame));
}

/* With its last channel, the pipe itself may be what has stalled. */
void bl_sources_drop(BlSources *sources, BlFeed *feed, const char *cause) {
  BlGateway *gateway = (BlGateway *)feed->gateway;
  uint8_t frame[1 + sizeof feed->channel] = {BL_FRAME_QUIT};
  bool has_others = false;
  bl_feed_close(feed, cause);
  for (guint i = 0; i < sources->feeds->len; i++)
    has_others |= bl_sources_feed(sources, i)->is_open && bl_sources_feed(sources, i)->gateway == gateway;
  memcpy(frame + 1, &(uint32_t){GUINT32_TO_BE(feed->channel)}, sizeof feed->channel);
  if (gateway && has_others)
    bl_gateway_send(gateway, frame, sizeof frame);
  else if (gateway)
    bl_gateway_close(gateway);
}

bool bl_sources_are_open(const BlSources *sources) {
  bool is_open = false;
  for (guint i = 0; i < sources->feeds->len; i++)
    is_open |= bl_sources_feed(sources, i)->is_open;
  for (guint i = 0; i < sources->gateways->len; i++)
    is_open |= ((const BlGateway *)sources->gateways->pdata[i])->is_open;
  return is_open;
}

const char *bl_sources_get_failure(const BlSources *sources) {
  for (guint i = 0; i < sources->gateways->len; i++)
    if (((const BlGateway *)sources->gateways->pdata[i])->failure)
      return ((const BlGateway *)sources->gateways->pdata[i])->failure;
  return NULL;
}
