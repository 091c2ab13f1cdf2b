/* What lcnt:save writes: {"1.0", [{locks, [Lock]}, {duration, Microseconds}]} as one external term. */
#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/import/lcnt/locks.h"
#include "core/term/items.h"

static const uint8_t signature[] = {BL_TERM_VERSION, BL_TAG_TUPLE, 2, BL_TAG_STRING, 0, 3, '1', '.', '0',
                                    BL_TAG_LIST};
static const uint8_t nil = BL_TAG_NIL;

static bool recognise(const uint8_t *head, size_t size) {
  return size >= sizeof signature && memcmp(head, signature, sizeof signature) == 0;
}

/* [] if the list has no such pair. */
static BlTerm find_value(BlTerm list, const char *key) {
  BlTerm pair[2];
  for (BlItems items = bl_items_of(list); bl_items_next_tuple(&items, pair, 2);)
    if (bl_term_is(pair[0], key))
      return pair[1];
  return (BlTerm){&nil, 1};
}

/* After lcnt:swap_pid_keys, a process's or a port's lock has its class and its id the other way round. */
static bool is_swapped(const BlLock *lock) {
  g_autofree char *id = bl_term_dup_atom(lock->id);
  g_autofree char *class = bl_term_dup_atom(lock->class);
  const char *const owned[] = {"proc_main", "proc_link",  "proc_msgq", "proc_status",
                               "proc_btm",  "proc_trace", "port_lock", NULL};
  return id && (!class || (g_strv_contains(owned, id) && !g_strv_contains(owned, class)));
}

/* A site is {stats, File, Line, Tries, Collisions, Microseconds, Waits}, and may have a histogram too. */
static BlLock read_lock(BlTerm list) {
  BlLock lock = {find_value(list, "name"), find_value(list, "id"), {0}};
  if (is_swapped(&lock))
    lock = (BlLock){lock.id, lock.class, {0}};
  BlItems sites = bl_items_of(find_value(list, "stats"));
  for (BlTerm site, parts[8]; bl_items_next(&sites, &site);) {
    uint32_t arity = bl_term_tuple(site, parts, 8);
    if (arity == 7 || arity == 8)
      bl_lock_add_site(&lock, parts + 3, 1000, parts[arity - 1]);
  }
  return lock;
}

static bool import_locks(const BlImport *import, GError **error) {
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  BlTerm parts[2];
  uint32_t arity = 0;
  bl_input_read_array(import->input, bytes, BL_MAX_RECORD_BYTES);
  if (bytes->len < 2 || !bl_term_check_tuple(bytes->data + 1, bytes->len - 1, parts, 2, &arity) || arity != 2)
    return bl_fail(error, BL_ERROR_INPUT, "%s cannot be read: its term is cut short or damaged.",
                   bl_input_name(import->input));
  g_autoptr(BlInterner) interner = bl_interner_new(import->definitions, import->source);
  BlBatch batch = bl_batch_begin(import);
  int64_t duration_us = 0;
  bl_term_integer(find_value(parts[1], "duration"), &duration_us);
  BlEvent start = {.scheduler = BL_NO_SCHEDULER, .kind = BL_EVENT_MARKER, .clock = BL_CLOCK_MONOTONIC},
          end = start;
  end.time_ns = CLAMP(duration_us, 0, BL_MONOTONIC_CLOCK_MAX_NS / 1000) * 1000;
  BlItems locks = bl_items_of(find_value(parts[1], "locks"));
  if (locks.left > 0)
    bl_batch_add(&batch, start);
  for (BlTerm list; bl_items_next(&locks, &list);) {
    BlLock lock = read_lock(list);
    bl_lock_emit(&lock, end, interner, &batch);
  }
  return bl_batch_end(&batch, error);
}

const BlImporter bl_lcnt_importer = {"lcnt", "lock", recognise, import_locks, .kind = BL_INPUT_EVENTS};
