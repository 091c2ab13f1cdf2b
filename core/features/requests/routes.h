/* The requests of a range, by their names. A route is all those of one name: of a web server's route, of a
 * job, of a span inside those, or of one kind of call to a server. Each counts in the range that holds its
 * end. */
#pragma once

#include "core/analysis/latency.h"
#include "core/analysis/roles.h"
#include "core/features/requests/streams.h"

typedef enum { BL_ROUTE_OF_REQUESTS, BL_ROUTE_OF_SPANS, BL_ROUTE_OF_CALLS, BL_N_ROUTE_KINDS } BlRouteKind;

extern const char *const bl_route_kind_names[BL_N_ROUTE_KINDS];

typedef struct {
  char *name;
  BlRouteKind kind;
  bool is_of_the_vm; /* calls to one of its own processes */
  bool is_imported;  /* from a file of OpenTelemetry's */
  BlLatency latency;
  int64_t outcomes[BL_N_OUTCOMES];
  int64_t not_nested;
  double per_second;
  int64_t typical_ns[2]; /* the latencies that a fifth of its requests, in the middle, lie between */
} BlRoute;

/* Immutable. */
typedef struct {
  BlRoles *roles;
  BlSpan range;
  GPtrArray *list;   /* BlRoute: by kind, the VM's last, and then the most time first */
  GHashTable *known; /* what a row stores of its name → BlRoute */
} BlRoutes;

BlRoutes *bl_routes_find(BlReader *reader, BlActorList *actor_list, BlSpan range);
BlRoutes *bl_routes_ref(BlRoutes *routes);
void bl_routes_unref(BlRoutes *routes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlRoutes, bl_routes_unref)

/* By its name, by a server's name, or by a part of just one's name. NULL stands for the first. */
const BlRoute *bl_routes_choose(const BlRoutes *routes, const char *name, const char *title, GError **error);

/* NULL if there were no such calls. */
const BlRoute *bl_routes_find_call(const BlRoutes *routes, uint32_t callee, uint32_t label);

typedef struct {
  BlSpan span;
  uint32_t process; /* that it ended in, or the caller; 0 if that is not known */
  uint32_t callee;  /* of a call; else 0 */
  uint32_t label;
  uint32_t source;
  uint32_t id; /* of its span */
  bool has_failed;
} BlRequest;

/* Gives those of the route that ended, the requests of one node or one server after another's. */
typedef void (*BlRequestFunc)(const BlRequest *request, gpointer data);
void bl_route_visit(BlReader *reader, const BlRoutes *routes, const BlRoute *route, BlRequestFunc visit,
                    gpointer data);

typedef enum { BL_ALL_REQUESTS, BL_TYPICAL_REQUESTS, BL_SLOWEST_REQUESTS /* a hundredth */ } BlRequestChoice;

/* BlRequest, in the order of their starts. If there are more than `most`, they are taken evenly. Where
 * events were traced in bursts it takes those within one, if any is, since only their time can be divided. */
GArray *bl_route_dup_requests(BlReader *reader, const BlRoutes *routes, const BlRoute *route,
                              BlRequestChoice choice, guint most);

/* The same for the latencies within a span, whether traced or not. */
GArray *bl_route_dup_requests_within(BlReader *reader, const BlRoutes *routes, const BlRoute *route,
                                     BlSpan latencies, guint most);

static inline bool bl_recording_has_requests(const BlRecording *recording) {
  return bl_recording_is_timed(recording) && recording->contents & (BL_HAS_SPANS | BL_HAS_SENDS);
}
