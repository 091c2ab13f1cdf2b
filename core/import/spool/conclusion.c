/* What can only be known once all of a spool has been read, since its threads' blocks come in any order. */
#include "core/import/spool/reading.h"

#include "core/base/units.h"
#include "core/base/warnings.h"

/* Every VM sends a few funs as it starts. */
enum { CUT_SIZES_WORTH_A_WARNING = 100 };

static void emit_residents(BlSpoolReading *reading, int64_t start_ns) {
  g_autoptr(BlIdSet) present = bl_id_set_new();
  /* The census comes last, and knows where each one waits. */
  for (guint i = reading->residents->len; i-- > 0;) {
    BlResident resident = g_array_index(reading->residents, BlResident, i);
    if (bl_id_set_has(reading->gone, resident.address) || bl_id_set_has(present, resident.address))
      continue;
    bl_id_set_put(present, resident.address, true);
    bl_spool_emit(reading, (BlEvent){start_ns, resident.address, .function = resident.location,
                                     .size = reading->has_runs, .scheduler = BL_NO_SCHEDULER,
                                     .kind = BL_EVENT_PRESENT});
  }
  for (guint i = 0; i < reading->links->len; i++) {
    const BlEvent *link = &g_array_index(reading->links, BlEvent, i);
    if (bl_id_set_has(present, link->subject) && bl_id_set_has(present, link->peer))
      bl_spool_emit(reading, (BlEvent){start_ns, link->subject, link->peer, .scheduler = BL_NO_SCHEDULER,
                                       .kind = BL_EVENT_LINKED});
  }
}

static bool wants(const BlFunction *wish, const BlFunction *function) {
  return (!wish->module || wish->module == function->module) &&
         (!wish->name || wish->name == function->name) &&
         (wish->arity == UINT32_MAX || wish->arity == function->arity);
}

static void sort_out_calls(BlSpoolReading *reading) {
  BlDefinitions *definitions = reading->import->definitions;
  for (uint32_t id = 0; (id = bl_id_set_next(reading->called, id));) {
    bool is_wanted = false;
    for (guint i = 0; i < reading->wanted->len; i++) {
      const BlWanted *wanted = &g_array_index(reading->wanted, BlWanted, i);
      if (wanted->pattern && wants(&wanted->function, bl_definitions_get_function(definitions, id)))
        bl_id_set_put(reading->matched, wanted->pattern, is_wanted = true);
    }
    bl_id_set_put(bl_definitions_get_strays(definitions), id, !is_wanted);
  }
}

static bool has_turned_up(const BlSpoolReading *reading, guint name) {
  const uint32_t *pairs = (const uint32_t *)reading->spellings->data;
  bool is_pid = true;
  for (guint i = 0; i < reading->spellings->len; i += 2) {
    if (pairs[i] == name && bl_id_set_has(reading->registered, pairs[i + 1]))
      return true;
    is_pid &= pairs[i] != name;
  }
  return is_pid && reading->residents->len > 0;
}

static void warn_of_wishes(const BlSpoolReading *reading) {
  GPtrArray *warnings = reading->import->warnings;
  for (guint i = 0; i < reading->patterns->len; i++)
    if (!bl_id_set_has(reading->matched, i + 1))
      bl_warn(warnings, "unmatched", 1, "%s never had a function that matches “%s”.", reading->name,
              (char *)reading->patterns->pdata[i]);
  for (guint i = 0; i < reading->names->len; i++)
    if (!has_turned_up(reading, i))
      bl_warn(warnings, "unmatched", 1, "%s never had a process “%s”.", reading->name,
              (char *)reading->names->pdata[i]);
  if (reading->around && *reading->around && reading->openings == 0)
    bl_warn(warnings, "unmatched", 1, "%s never called %s, so it has no events.", reading->name,
            reading->around);
  if (reading->around && reading->openings > 1)
    bl_warn(warnings, "gaps", reading->openings,
            "%s was recorded during %s of %s. Between them its processes are drawn as waiting.",
            reading->name, bl_format_plural(reading->openings, "run", "runs").text, reading->around);
  if (reading->cut_sizes >= CUT_SIZES_WORTH_A_WARNING)
    bl_warn(warnings, "cut_sizes", reading->cut_sizes,
            "%s sent %s too large, or with a fun, to be measured whole, so sums of sizes are lower bounds. "
            "--exact-sizes measures them.",
            reading->name,
            bl_format_plural(reading->cut_sizes, "message that was", "messages that were").text);
}

void bl_spool_conclude(BlSpoolReading *reading) {
  if (!reading->is_described)
    return;
  int64_t start_ns = reading->openings > 0 ? reading->extent.from_ns : reading->attached_ns;
  BlEvent marker = {start_ns, .peer = reading->vm.address, .scheduler = BL_NO_SCHEDULER,
                    .kind = BL_EVENT_MARKER};
  bl_spool_emit(reading, marker);
  marker.time_ns = MAX(start_ns, reading->extent.to_ns);
  bl_spool_emit(reading, marker);
  emit_residents(reading, start_ns);
  sort_out_calls(reading);
  warn_of_wishes(reading);
  bl_definitions_add_vm(reading->import->definitions, reading->vm);
  BlNode *samples = &reading->import->log->source;
  g_free(samples->name);
  samples->name = g_strdup(reading->name);
  samples->clock = BL_CLOCK_WALL;
  samples->contents |= BL_HAS_NODE_CLOCK;
}
