#include "core/record/roll.h"

typedef struct {
  int64_t time_ns;
  size_t size;
  uint8_t bytes[];
} Note;

typedef struct {
  uint64_t key;
  int64_t end_ns;
  GList arrival;
  GList departure; /* with no data until it has ended */
  Note *notes[BL_N_ROLL_SLOTS];
} Member;

struct BlRoll {
  GHashTable *members;
  GQueue arrivals;
  GQueue departures;
  int64_t bytes;
};

static void free_member(gpointer data) {
  Member *member = data;
  for (int slot = 0; slot < BL_N_ROLL_SLOTS; slot++)
    g_free(member->notes[slot]);
  g_free(member);
}

BlRoll *bl_roll_new(void) {
  BlRoll *roll = g_new0(BlRoll, 1);
  roll->members = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_member);
  return roll;
}

void bl_roll_free(BlRoll *roll) {
  g_hash_table_unref(roll->members);
  g_free(roll);
}

/* Threads send their events apart, so an end can come before its birth. */
static Member *enrol(BlRoll *roll, uint64_t key) {
  Member *member = g_hash_table_lookup(roll->members, &key);
  if (member)
    return member;
  member = g_new(Member, 1);
  *member = (Member){key, INT64_MAX, .arrival.data = member};
  g_hash_table_insert(roll->members, &member->key, member);
  g_queue_push_tail_link(&roll->arrivals, &member->arrival);
  roll->bytes += (int64_t)sizeof *member;
  return member;
}

static int64_t weigh(const Note *note) {
  return note ? (int64_t)(sizeof *note + note->size) : 0;
}

void bl_roll_note(BlRoll *roll, uint64_t key, BlRollSlot slot, int64_t time_ns, BlTerm head, BlTerm rest) {
  Member *member = enrol(roll, key);
  Note *note = g_malloc(sizeof *note + head.size + rest.size);
  *note = (Note){time_ns, head.size + rest.size};
  memcpy(note->bytes, head.bytes, head.size);
  if (rest.size > 0)
    memcpy(note->bytes + head.size, rest.bytes, rest.size);
  roll->bytes += weigh(note) - weigh(member->notes[slot]);
  g_free(member->notes[slot]);
  member->notes[slot] = note;
}

void bl_roll_end(BlRoll *roll, uint64_t key, int64_t time_ns) {
  Member *member = enrol(roll, key);
  if (member->departure.data)
    return;
  member->end_ns = time_ns;
  member->departure.data = member;
  g_queue_push_tail_link(&roll->departures, &member->departure);
}

void bl_roll_forget(BlRoll *roll, int64_t before_ns) {
  for (Member *member; (member = g_queue_peek_head(&roll->departures)) && member->end_ns < before_ns;) {
    g_queue_unlink(&roll->departures, &member->departure);
    g_queue_unlink(&roll->arrivals, &member->arrival);
    roll->bytes -= (int64_t)sizeof *member;
    for (int slot = 0; slot < BL_N_ROLL_SLOTS; slot++)
      roll->bytes -= weigh(member->notes[slot]);
    g_hash_table_remove(roll->members, &member->key);
  }
}

int64_t bl_roll_count_bytes(const BlRoll *roll) {
  return roll->bytes;
}

void bl_roll_call(const BlRoll *roll, int64_t time_ns,
                  void (*take)(BlRollSlot slot, BlTerm bytes, gpointer data), gpointer data) {
  for (const GList *link = roll->arrivals.head; link; link = link->next) {
    const Member *member = link->data;
    for (BlRollSlot slot = 0; member->end_ns >= time_ns && slot < BL_N_ROLL_SLOTS; slot++)
      if (member->notes[slot] && member->notes[slot]->time_ns < time_ns)
        take(slot, (BlTerm){member->notes[slot]->bytes, member->notes[slot]->size}, data);
  }
}
