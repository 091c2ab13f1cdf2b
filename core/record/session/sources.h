/* Where a recording's frames come from: a command's VMs, bridges, or the spools of another recording. It has
 * a feed for each node. One thread uses it. */
#pragma once

#include "core/record/session/feed.h"
#include "core/record/session/gateway.h"

typedef struct {
  const BlRecordPlan *plan;
  BlSpoolNames *spools;
  GBytes *bundle;
  GSocket *listener; /* for a command's VMs */
  GPtrArray *gateways;
  GArray *followers; /* BlHelper, or NULL */
  GPtrArray *feeds;
  GError *error;
  int64_t other_vms;
  bool is_stopping;
} BlSources;

BlSources bl_sources_new(const BlRecordPlan *plan, BlSpoolNames *spools);
void bl_sources_clear(BlSources *sources);

/* For a plan with no command. */
bool bl_sources_start(BlSources *sources, GError **error);

/* Adds the GPollFD on which they wait. */
void bl_sources_watch(const BlSources *sources, GArray *descriptors);

/* Makes feeds for new VMs and channels, and gives the channels their frames. */
void bl_sources_tend(BlSources *sources);

/* Renews the leases, or asks the agents to stop. */
void bl_sources_send_heartbeats(BlSources *sources);
void bl_sources_send_settings(BlSources *sources, const char *settings);

/* For one whose node has stopped answering. */
void bl_sources_drop(BlSources *sources, BlFeed *feed, const char *cause);

/* Whether any feed or gateway is. */
bool bl_sources_are_open(const BlSources *sources);

/* Ends the helpers, and takes no more VMs. */
void bl_sources_close(BlSources *sources);

/* Why a gateway gave no node, or NULL. */
const char *bl_sources_get_failure(const BlSources *sources);

static inline BlFeed *bl_sources_feed(const BlSources *sources, guint index) {
  return sources->feeds->pdata[index];
}
