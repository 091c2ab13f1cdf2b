#include "core/ingest/identity/identity-tracker.h"

#include "core/base/hash.h"

struct BlIdentityTracker {
  BlActorTable *actor_table;
  GHashTable *holders; /* name → actor */
  GHashTable *links;   /* of uint64_t, both ids */
  uint32_t node;
  guint hints_seen;
  GArray *early_hints; /* BlHint, of those that are no actors yet */
  bool lists_ports;
  bool is_between_bursts;
};

static void give_name(BlIdentityTracker *tracker, uint32_t actor, uint32_t name) {
  tracker->actor_table->members[actor].name = name;
  g_hash_table_insert(tracker->holders, GUINT_TO_POINTER(name), GUINT_TO_POINTER(actor));
}

static bool is_task_wrapper(const BlDefinitions *definitions, uint32_t id) {
  const BlFunction *function = bl_definitions_get_function(definitions, id);
  return g_str_equal(bl_definitions_get_text(definitions, function->module), "Elixir.Task.Supervised") &&
         g_str_equal(bl_definitions_get_text(definitions, function->name), "reply");
}

static void take_hint(BlIdentityTracker *tracker, uint32_t actor, const BlHint *hint) {
  BlActorEntry *member = &tracker->actor_table->members[actor];
  /* One that was seen being spawned is known better than by a look at it afterwards. */
  if (hint->entry && (!member->entry || !member->parent_address ||
                      is_task_wrapper(tracker->actor_table->definitions, member->entry)))
    member->entry = hint->entry;
  if (hint->kind)
    *(member->is_port ? &member->driver : &member->behaviour) = hint->kind;
  member->label = hint->label ? hint->label : member->label;
  member->child_id = hint->child_id ? hint->child_id : member->child_id;
  if (hint->parent && !member->seen.is_born)
    member->parent_address = hint->parent;
  /* One that is born later does not hold its name yet. */
  if (hint->name && member->seen.is_born)
    member->name = hint->name;
  else if (hint->name)
    give_name(tracker, actor, hint->name);
}

/* The VM does not say when a listening socket makes a port. But the recorder lists those that were there. */
static void find_accepted_ports(BlActorTable *actor_table, uint32_t node) {
  const GArray *ids = bl_actor_table_get_ids(actor_table, node);
  for (guint i = 0; i < ids->len; i++) {
    BlActorEntry *member = &actor_table->members[g_array_index(ids, uint32_t, i)];
    member->is_accepted =
        member->is_port && !member->seen.is_born && !member->driver && member->seen.trace_records > 0;
  }
}

static guint hash_link(gconstpointer ids) {
  return (guint)(bl_hash_with(0, *(const uint64_t *)ids) >> 32);
}

static void track_link(BlIdentityTracker *tracker, uint32_t one, uint32_t other) {
  uint64_t ids = (uint64_t)MIN(one, other) << 32 | MAX(one, other);
  if (other && g_hash_table_add(tracker->links, g_memdup2(&ids, sizeof ids)))
    g_array_append_vals(tracker->actor_table->links, &(BlLink){one, other}, 1);
}

BlIdentityTracker *bl_identity_tracker_new(BlActorTable *actor_table, uint32_t node) {
  BlIdentityTracker *tracker = g_new(BlIdentityTracker, 1);
  *tracker = (BlIdentityTracker){actor_table, g_hash_table_new(NULL, NULL),
                                 g_hash_table_new_full(hash_link, g_int64_equal, g_free, NULL), node,
                                 .early_hints = g_array_new(FALSE, FALSE, sizeof(BlHint))};
  return tracker;
}

static void see_hint(BlIdentityTracker *tracker, const BlHint *hint) {
  const BlActorTable *actor_table = tracker->actor_table;
  if (actor_table->map->node_of_address[hint->address] != tracker->node)
    return;
  tracker->lists_ports |=
      bl_definitions_get_address(actor_table->definitions, hint->address)->kind == BL_ADDRESS_PORT;
  if (actor_table->actor_of_address[hint->address])
    take_hint(tracker, actor_table->actor_of_address[hint->address], hint);
  else
    g_array_append_vals(tracker->early_hints, hint, 1);
}

void bl_identity_tracker_update(BlIdentityTracker *tracker) {
  BlActorTable *actor_table = tracker->actor_table;
  g_autoptr(GArray) earlier = tracker->early_hints;
  tracker->early_hints = g_array_new(FALSE, FALSE, sizeof(BlHint));
  for (guint i = 0; i < earlier->len; i++)
    see_hint(tracker, &g_array_index(earlier, BlHint, i));
  for (const GArray *hints = bl_definitions_get_hints(actor_table->definitions);
       tracker->hints_seen < hints->len;)
    see_hint(tracker, &g_array_index(hints, BlHint, tracker->hints_seen++));
  if (tracker->lists_ports && g_array_index(actor_table->map->nodes, BlNodeSources, tracker->node).vm)
    find_accepted_ports(actor_table, tracker->node);
}

void bl_identity_tracker_free(BlIdentityTracker *tracker) {
  g_hash_table_unref(tracker->holders);
  g_hash_table_unref(tracker->links);
  g_array_unref(tracker->early_hints);
  g_free(tracker);
}

uint32_t bl_identity_tracker_whereis(BlIdentityTracker *tracker, uint32_t name) {
  uint32_t actor = GPOINTER_TO_UINT(g_hash_table_lookup(tracker->holders, GUINT_TO_POINTER(name)));
  return bl_actor_entry_has_exited(&tracker->actor_table->members[actor]) ? 0 : actor;
}

void bl_identity_tracker_learn_name(BlIdentityTracker *tracker, uint32_t actor, uint32_t name) {
  if (!tracker->actor_table->members[actor].name)
    give_name(tracker, actor, name);
}

/* `spawn` and `spawned` often both come, and the earlier one is the birth. */
static void track_birth(BlActorTable *actor_table, uint32_t actor, uint32_t parent_address,
                        const BlEvent *event) {
  BlActorEntry *member = &actor_table->members[actor];
  if (bl_event_is_timed(event) && member->start_ns == BL_UNKNOWN)
    member->start_ns = event->time_ns;
  if (member->lives_between_bursts)
    member->end_ns = BL_UNKNOWN;
  member->lives_between_bursts = false;
  if (member->parent_address)
    return;
  member->parent_address = parent_address;
  if (member->is_port) {
    member->driver = event->text;
  } else if (event->function) {
    member->entry = event->function;
    member->behaviour = event->text;
    member->awaits_task = is_task_wrapper(actor_table->definitions, event->function);
  }
}

/* An accepted socket has no `open`, but is linked with its owner. */
static void track_owner(BlActorEntry *port, uint32_t owner_address) {
  if (port->is_port && !port->seen.is_born && !port->parent_address)
    port->parent_address = owner_address;
}

static void track_task_job(BlActorEntry *task, const BlEvent *event) {
  if (event->function && task->awaits_task) {
    task->entry = event->function;
    task->awaits_task = false;
  }
}

/* One that nobody knew of has been born since the last burst. Unless the next one finds it, it has gone too.
 */
static void track_between_bursts(BlActorEntry *member, int64_t time_ns) {
  if (!member->is_present && member->start_ns == BL_UNKNOWN && member->end_ns == BL_UNKNOWN) {
    member->lives_between_bursts = true;
    member->start_ns = time_ns;
  }
  if (member->lives_between_bursts)
    member->end_ns = time_ns;
}

void bl_identity_tracker_track(BlIdentityTracker *tracker, const BlEvent *event) {
  BlActorTable *actor_table = tracker->actor_table;
  BlActorEntry *member = &actor_table->members[event->subject];
  uint32_t peer = actor_table->actor_of_address[event->peer];
  switch (event->kind) {
  case BL_EVENT_SPAWN:
    if (peer && actor_table->members[peer].node == member->node)
      track_birth(actor_table, peer, member->address_id, event);
    else if (peer) /* Its time is on another clock, so it only names the parent. */
      actor_table->members[peer].remote_parent_address = member->address_id;
    break;
  case BL_EVENT_SPAWNED:
  case BL_EVENT_OPEN:
    track_birth(actor_table, event->subject, event->peer, event);
    /* Before OTP 23, net_kernel's own `spawn` record may have come first. */
    if (event->peer && actor_table->map->node_of_address[event->peer] != member->node)
      member->remote_parent_address = event->peer;
    break;
  case BL_EVENT_LINKED:
    track_link(tracker, event->subject, peer);
    track_owner(member, event->peer);
    track_owner(&actor_table->members[peer], member->address_id);
    break;
  case BL_EVENT_EXIT:
    member->exit_reason = event->text;
    if (bl_event_is_timed(event) && member->end_ns == BL_UNKNOWN)
      member->end_ns = event->time_ns;
    break;
  case BL_EVENT_REGISTER:
    give_name(tracker, event->subject, event->text);
    break;
  case BL_EVENT_UNREGISTER:
    member->name = member->name ? member->name : event->text;
    if (GPOINTER_TO_UINT(g_hash_table_lookup(tracker->holders, GUINT_TO_POINTER(event->text))) ==
        event->subject)
      g_hash_table_remove(tracker->holders, GUINT_TO_POINTER(event->text));
    break;
  case BL_EVENT_LABEL:
    *(event->label.is_child_id ? &member->child_id : &member->label) = event->text;
    break;
  case BL_EVENT_SEND:
    track_task_job(&actor_table->members[peer], event);
    break;
  case BL_EVENT_RECEIVE:
    track_task_job(member, event);
    break;
  case BL_EVENT_PRESENT:
    member->is_present = true;
    break;
  case BL_EVENT_PAUSE:
  case BL_EVENT_RESUME:
    if (event->pause.is_for_budget)
      tracker->is_between_bursts = event->kind == BL_EVENT_PAUSE;
    break;
  default:
    if (tracker->is_between_bursts && event->subject)
      track_between_bursts(member, event->time_ns);
    break;
  }
}
