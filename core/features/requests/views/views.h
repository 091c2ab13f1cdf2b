/* The views of requests, and the options that they share. */
#pragma once

#include "core/features/requests/routes.h"
#include "core/views/view.h"

extern const BlView bl_requests_view, bl_waterfall_view;

typedef struct {
  const char *route; /* its name, interned; NULL for the first */
  BlSpan latencies;  /* of the requests that are chosen; if it is empty, the slowest are */
  BlSpan range;      /* for the waterfall, in place of the viewport's, unless it is empty */
  uint32_t rank;     /* of its request among those, from 0 for the slowest */
} BlRequestOptions;

#define BL_REQUEST_FLAG                                                                                      \
  { "request", "NAME", "the route, or a part of its name (the one with the most time)", NULL }
#define BL_TAIL_FLAG                                                                                         \
  { "tail", NULL, "only the slowest hundredth of its requests", NULL }

bool bl_request_options_read(const BlFlags *flags, BlReader *reader, BlViewRequest *request, GError **error);
const char *bl_requests_explain_lack(const BlRecording *recording);

/* The route of that name, or else the first; NULL if no request ended. */
const BlRoute *bl_request_options_choose(const BlRequestOptions *options, const BlRoutes *routes);

/* BlRequest, the slowest first. Where events were traced in bursts it takes those within one, if any is,
 * since only they have a waterfall. */
GArray *bl_request_options_dup_slowest(const BlRequestOptions *options, BlReader *reader,
                                       const BlRoutes *routes, const BlRoute *route, guint count,
                                       bool *is_of_bursts);

/* What a scene of the first view shows. Each name is interned, and NULL if there is no such route. */
const char *bl_requests_scene_get_route(const BlScene *scene, guint row);
guint bl_requests_scene_get_chosen_row(const BlScene *scene);

/* The latency at a height of its heat map, which is kept within that; BL_UNKNOWN if it has none. */
int64_t bl_requests_scene_get_latency(const BlScene *scene, double y);

/* NULL if it shows no request. */
BlPath *bl_waterfall_scene_get_path(const BlScene *scene);
