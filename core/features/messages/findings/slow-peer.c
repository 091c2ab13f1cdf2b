/* Callers that wait for the far end of a socket or of a port. A server waits on a socket too, for its next
 * request. So a wait counts only on a port that was not accepted and is written to, and only outside a
 * process's loop. */
#include "core/features/code/libraries.h"
#include "core/features/messages/streams.h"
#include "core/findings/hot-spots.h"

enum { PORTS_KEPT = 32 };

#define SHORTEST_WAIT_NS BL_MILLISECOND_NS

typedef struct {
  uint32_t id;
  int64_t waits;
  int64_t waited_ns;
} Port;

/* Those of one role. */
typedef struct {
  int64_t count;
  int64_t total_ns;
  int64_t longest_ns;
  BlSpan span;
  uint32_t waiter; /* of the longest, with where it waited */
  uint32_t function;
  GArray *ports; /* Port: the first few */
} Waits;

typedef struct {
  Waits *of_role;
  guint roles;
  uint32_t *own_port;    /* by process: one that it owns and that was not accepted, or 0 */
  BlIdSet *socket_reads; /* functions */
  BlIdSet *loops;
} Search;

/* The terminal is a port too, of tty_sl or of two descriptors such as 0/1. */
static bool is_outgoing(const BlActor *port) {
  const char *driver = port->entry ? port->entry : "";
  return port->is_port && !g_str_equal(driver, "accepted") && !g_str_has_prefix(driver, "tty_sl") &&
         !g_str_has_prefix(driver, "0/") &&
         !(port->label &&
           (g_str_has_prefix(port->label, "from ") || g_str_has_prefix(port->label, "listening ")));
}

static gpointer begin(const BlRangeSummary *summary) {
  Search *search = g_new(Search, 1);
  *search = (Search){g_new0(Waits, summary->roles->all->len), summary->roles->all->len,
                     g_new0(uint32_t, summary->actor_list->limit),
                     bl_code_find_by_prefix(
                         summary->reader, (const char *[]){"prim_inet:recv0/", "prim_inet:connect0/", NULL}),
                     bl_code_find_loops(summary->reader)};
  for (uint32_t id = 1; id < summary->actor_list->limit; id++)
    if (is_outgoing(&summary->actor_list->actors[id]))
      search->own_port[summary->actor_list->actors[id].parent] = id;
  search->own_port[0] = 0;
  return search;
}

static void end(gpointer data) {
  Search *search = data;
  for (guint role = 0; role < search->roles; role++)
    g_clear_pointer(&search->of_role[role].ports, g_array_unref);
  bl_id_set_unref(search->socket_reads);
  bl_id_set_unref(search->loops);
  g_free(search->of_role);
  g_free(search->own_port);
  g_free(search);
}

/* That of a read that has not ended is the process's own. A TLS socket is a process, which is called. */
static uint32_t find_port(const Search *search, const BlRangeSummary *summary,
                          const BlProcessRun *process_run) {
  const BlRun *run = process_run->run;
  uint32_t callee = process_run->block.callee;
  if (run->cause.cause == BL_CAUSE_PORT && !bl_id_set_has(search->loops, run->function))
    return is_outgoing(&summary->actor_list->actors[run->cause.waker]) ? run->cause.waker : 0;
  if (callee && search->own_port[callee])
    return g_str_has_prefix(bl_reader_spell_label(summary->reader, process_run->block.label), "call recv/")
               ? search->own_port[callee]
               : 0;
  return bl_id_set_has(search->socket_reads, run->function) ? search->own_port[process_run->process->id] : 0;
}

static void add_port(GArray *ports, Port more) {
  guint place = 0;
  while (place < ports->len && g_array_index(ports, Port, place).id != more.id)
    place++;
  if (place < ports->len) {
    g_array_index(ports, Port, place).waits += more.waits;
    g_array_index(ports, Port, place).waited_ns += more.waited_ns;
  } else if (place < PORTS_KEPT) {
    g_array_append_val(ports, more);
  }
}

static void add_waits(Waits *waits, const Waits *more, const Port *ports, guint port_count) {
  waits->span = waits->count ? bl_span_join(waits->span, more->span) : more->span;
  waits->count += more->count;
  waits->total_ns = MIN(waits->total_ns + more->total_ns, BL_TIME_MAX);
  if (more->longest_ns > waits->longest_ns) {
    waits->longest_ns = more->longest_ns;
    waits->waiter = more->waiter;
    waits->function = more->function;
  }
  waits->ports = waits->ports ? waits->ports : g_array_new(FALSE, FALSE, sizeof(Port));
  for (guint i = 0; i < port_count; i++)
    add_port(waits->ports, ports[i]);
}

static void see(gpointer data, const BlRangeSummary *summary, const BlProcessRun *process_run) {
  const Search *search = data;
  BlSpan span = bl_span_clip(process_run->run->wait, summary->range);
  int64_t length_ns = bl_span_length(span);
  uint32_t port = length_ns >= SHORTEST_WAIT_NS ? find_port(search, summary, process_run) : 0;
  uint32_t waiter = process_run->process->id;
  if (port)
    add_waits(&search->of_role[bl_summary_role_of(summary, waiter)],
              &(Waits){1, length_ns, length_ns, span, waiter, process_run->run->function, NULL},
              &(Port){port, 1, length_ns}, 1);
}

static void merge(gpointer data, const BlRangeSummary *summary, gpointer next) {
  const Search *search = data;
  for (guint role = 0; role < search->roles; role++) {
    const Waits *more = &((const Search *)next)->of_role[role];
    if (more->count > 0)
      add_waits(&search->of_role[role], more, (const Port *)more->ports->data, more->ports->len);
  }
}

typedef struct {
  BlReader *reader;
  int64_t count;
} Writes;

static bool count_write(const BlRow *row, gpointer data) {
  Writes *writes = data;
  writes->count += row->values[BL_MESSAGES_IS_RECEIVE] &&
                   strstr(bl_reader_spell_label(writes->reader, row->values[BL_MESSAGES_LABEL]), "{command,");
  return true;
}

/* Gives the port that was waited for longest, among those with an address if any has one; or NULL if the
 * ports are mostly only listened to. */
static const BlActor *find_peer(const BlRangeSummary *summary, const Waits *waits) {
  Writes writes = {summary->reader, 0};
  int64_t count = 0;
  int64_t most_ns = 0;
  const BlActor *peer = NULL;
  for (guint i = 0; i < waits->ports->len; i++) {
    const Port *port = &g_array_index(waits->ports, Port, i);
    const BlActor *actor = &summary->actor_list->actors[port->id];
    bl_track_visit(summary->reader, bl_actor_track(actor, &bl_messages_stream), BL_SPAN_ALL, count_write,
                   &writes);
    count += port->waits;
    if (!peer || (!actor->label == !peer->label ? port->waited_ns > most_ns : actor->label != NULL)) {
      peer = actor;
      most_ns = port->waited_ns;
    }
  }
  return 3 * writes.count >= count ? peer : NULL;
}

/* Then the peer may be in the recording too, and a finding about it says more. */
static bool is_listened_on(const BlActorList *actor_list, const char *address) {
  g_autofree char *label = g_strconcat("listening on ", strrchr(address, ':'), NULL);
  for (uint32_t id = 1; id < actor_list->limit; id++)
    if (actor_list->actors[id].is_port && g_strcmp0(actor_list->actors[id].label, label) == 0)
      return true;
  return false;
}

/* The trace knows in which function they waited. Among few samples, another wait can be the heaviest. */
static BlHotSpot find_spot(const BlHotSpots *blocked, uint32_t function) {
  for (guint i = 0; i < blocked->list->len; i++)
    if (g_array_index(blocked->list, BlHotSpot, i).function == function)
      return g_array_index(blocked->list, BlHotSpot, i);
  return g_array_index(blocked->list, BlHotSpot, 0);
}

static void judge(BlDetection *detection, uint32_t role, const Waits *waits) {
  const BlRangeSummary *summary = detection->summary;
  double share = (double)waits->total_ns / (double)MAX(summary->of_role[role].lived_ns, 1);
  const BlActor *peer =
      waits->count > 0 && waits->total_ns / waits->count >= BL_SLOW_PEER_NS && share >= BL_SLOW_PEER_SHARE
          ? find_peer(summary, waits)
          : NULL;
  g_autoptr(BlIdSet) members = peer ? bl_roles_dup_members(summary->roles, role) : NULL;
  if (!peer)
    return;
  g_auto(BlHotSpots) blocked = bl_hot_spots_find(summary, BL_BLOCKED_PROFILE, members, waits->span);
  if (summary->nodes[peer->node].has_stacks && blocked.total_ns < waits->total_ns / 3)
    return;
  bool is_one = bl_role(summary->roles, role)->members == 1;
  int64_t cost_ns = (int64_t)(MIN(share, 1) * (double)MIN(bl_span_length(waits->span), waits->total_ns));
  BlFinding *finding =
      bl_detection_add(detection, peer->node, is_one ? waits->waiter : 0, waits->span, cost_ns);
  bl_finding_widen(finding, summary, role);
  const char *where = bl_reader_get_function_name(summary->reader, waits->function);
  if (blocked.list->len > 0) {
    BlHotSpot spot = find_spot(&blocked, waits->function);
    where = bl_hot_spot_name(summary, spot);
    bl_finding_set_subject(finding,
                           summary->code->functions[bl_hot_spot_own_function(summary->code, spot)].name);
  }
  g_autofree char *address = peer->label ? g_strndup(peer->label, strcspn(peer->label, " ")) : NULL;
  finding->comes_last = address && is_listened_on(summary->actor_list, address);
  bl_finding_say(finding, "%s waited %s for each answer from %s%s%s%s.", bl_summary_name_role(summary, role),
                 bl_format_duration(waits->total_ns / waits->count).text, peer->label ? "" : "a port of ",
                 address ? address : bl_actor_title(peer), where ? ", at " : "", where ? where : "");
  bl_finding_show(finding, "That was %s of %s time, in %s of up to %s. One such port is %s.",
                  bl_format_ratio(MIN(share, 1)).text, is_one ? "its" : "their",
                  bl_format_plural(waits->count, "wait", "waits").text,
                  bl_format_duration(waits->longest_ns).text, peer->pid);
  finding->advice =
      "The time is spent outside this node, so look at that peer and the network. Here, ask it less "
      "often, ask for several things at once, or cache its answers.";
}

static void conclude(gpointer search, BlDetection *detection) {
  for (uint32_t role = 1; role < detection->summary->roles->all->len; role++)
    judge(detection, role, &((const Search *)search)->of_role[role]);
}

const BlDetector bl_slow_peer_detector = {
    .kind = "slow_peer",
    .title = "Slow peer",
    .rank = 105,
    .is_by_burst = true,
    .explain_lack = bl_explain_lack_of_messages,
    .begin = begin,
    .see = see,
    .merge = merge,
    .conclude = conclude,
    .end = end,
};
