/* Finds the processes that the end of a replay does not wait for, such as a timer loop or a supervisor that
 * hibernates after a second. They go on to the end of any recording, and beside a program that mostly sleeps
 * they do a large share of the work. */
#include "core/features/what-if/steps.h"

/* All bystanders together use at most this share of one scheduler. */
#define LARGEST_SHARE 0.05

/* Processes that depend on each other's messages. One of them, the root, keeps the figures of all. */
typedef struct {
  uint32_t parent; /* a step towards the root, whose parent is itself */
  int64_t work_ns;
  int64_t sends;
  bool has_exit;
  bool is_bystander;
} Group;

static uint32_t find_root(Group *groups, uint32_t id) {
  for (; groups[id].parent != id; id = groups[id].parent)
    groups[id].parent = groups[groups[id].parent].parent;
  return id;
}

static bool is_of_the_vm(const BlScript *script, uint32_t process) {
  return bl_id_set_has(script->roles->actor_list->of_the_vm, process);
}

/* What a process sends before its first wait only says that it has started. */
static uint32_t find_first_wait(const BlScript *script, const BlPart *part) {
  uint32_t i = part->first + 1;
  while (i < part->end &&
         (bl_step(script->steps, i)->kind < BL_STEP_AWAIT || bl_step(script->steps, i)->kind > BL_STEP_CLOCK))
    i++;
  return i;
}

/* The VM's own processes serve everyone, so messages to and from them do not count. */
static bool is_message_of_program(const BlScript *script, uint32_t sender, const BlStep *step) {
  return step->kind == BL_STEP_SEND && step->link && step->peer && !(step->flags & BL_STEP_IS_SPAWN) &&
         !is_of_the_vm(script, sender) && !is_of_the_vm(script, step->peer);
}

static Group group_of_one(const BlScript *script, uint32_t id) {
  const BlPart *part = &script->parts[id];
  Group group = {id, .work_ns = part->work_ns};
  for (uint32_t i = find_first_wait(script, part); i < part->end; i++)
    group.sends += is_message_of_program(script, id, bl_step(script->steps, i));
  group.has_exit = !is_of_the_vm(script, id) &&
                   bl_span_contains(script->span, script->roles->actor_list->actors[id].end_ns);
  return group;
}

static void join(Group *groups, uint32_t one, uint32_t another) {
  Group *root = &groups[find_root(groups, one)];
  Group *other = &groups[find_root(groups, another)];
  if (other == root)
    return;
  other->parent = root->parent;
  root->work_ns += other->work_ns;
  root->sends += other->sends;
  root->has_exit |= other->has_exit;
}

/* Joins a process to those whose exits it hears, and to its receivers. A receiver stays apart if it did not
 * ask for the message, sends none itself and does not exit. */
static void join_peers(const BlScript *script, Group *groups, uint32_t id) {
  const BlPart *part = &script->parts[id];
  for (uint32_t i = find_first_wait(script, part); i < part->end && !is_of_the_vm(script, id); i++) {
    const BlStep *step = bl_step(script->steps, i);
    bool hears_exit = bl_step_is_receive(step) && step->link && step->flags & BL_STEP_IS_EXIT;
    if (hears_exit && !is_of_the_vm(script, step->peer))
      join(groups, id, step->peer);
    if (is_message_of_program(script, id, step) &&
        (bl_step(script->steps, step->link)->kind == BL_STEP_AWAIT || groups[step->peer].sends > 0 ||
         groups[step->peer].has_exit))
      join(groups, id, step->peer);
  }
}

/* Processes that ports wake may be speaking to each other through sockets. */
static void join_users_of_ports(const BlScript *script, Group *groups) {
  uint32_t first = 0;
  for (uint32_t id = 1; id < bl_script_count_actors(script); id++) {
    uint32_t i = script->parts[id].first;
    while (i < script->parts[id].end && !(bl_step(script->steps, i)->flags & BL_STEP_IS_OUTSIDE))
      i++;
    if (i == script->parts[id].end || is_of_the_vm(script, id))
      continue;
    first = first ? first : id;
    join(groups, first, id);
  }
}

/* The group that sends most, or else works most, is the program however little it works. */
static uint32_t find_program(const BlScript *script, const Group *groups) {
  uint32_t best = 0;
  for (uint32_t id = 1; id < bl_script_count_actors(script); id++) {
    bool is_larger = groups[id].sends != groups[best].sends ? groups[id].sends > groups[best].sends
                                                            : groups[id].work_ns > groups[best].work_ns;
    if (groups[id].parent == id && is_larger && !is_of_the_vm(script, id))
      best = id;
  }
  return best;
}

static int compare_work(gconstpointer a, gconstpointer b) {
  return BL_COMPARE((*(Group *const *)a)->work_ns, (*(Group *const *)b)->work_ns);
}

/* A group in which a process exits is doing a job that has an end. */
static void mark_smallest_groups(const BlScript *script, Group *groups) {
  g_autoptr(GPtrArray) candidates = g_ptr_array_new();
  uint32_t program = find_program(script, groups);
  for (uint32_t id = 1; program && id < bl_script_count_actors(script); id++)
    if (groups[id].parent == id && id != program && !groups[id].has_exit && script->parts[id].end)
      g_ptr_array_add(candidates, &groups[id]);
  g_ptr_array_sort(candidates, compare_work);
  double left_ns = LARGEST_SHARE * (double)bl_span_length(script->span);
  for (guint i = 0; i < candidates->len; i++) {
    Group *group = candidates->pdata[i];
    left_ns -= (double)group->work_ns;
    group->is_bystander = left_ns >= 0;
  }
}

void bl_script_find_bystanders(BlScript *script) {
  uint32_t count = bl_script_count_actors(script);
  g_autofree Group *groups = g_new0(Group, count);
  for (uint32_t id = 1; id < count; id++)
    groups[id] = group_of_one(script, id);
  for (uint32_t id = 1; id < count; id++)
    join_peers(script, groups, id);
  join_users_of_ports(script, groups);
  mark_smallest_groups(script, groups);
  for (uint32_t id = 1; id < count; id++)
    script->parts[id].is_bystander = groups[find_root(groups, id)].is_bystander;
  for (uint32_t id = 1; id < count; id++)
    script->awaited_work_ns += script->parts[id].is_bystander ? 0 : script->parts[id].work_ns;
  for (uint32_t i = 1; i < script->steps->len; i++) {
    const BlStep *step = bl_step(script->steps, i);
    script->awaited_messages +=
        bl_step_is_receive(step) && step->link && !script->parts[step->peer].is_bystander;
  }
}
