/* What can only be told once a spool's frames have been read, since its threads' blocks come in any order. */
#include "core/import/spool/decoder-private.h"

#include "core/base/units.h"
#include "core/base/warnings.h"

/* Every VM sends a few large messages as it starts. */
enum { CUT_SIZES_WORTH_A_WARNING = 100 };

static bool wants(const BlFunction *asked, const BlFunction *function) {
  return (!asked->module || asked->module == function->module) &&
         (!asked->name || asked->name == function->name) &&
         (asked->arity == UINT32_MAX || asked->arity == function->arity);
}

void bl_spool_decoder_find_unwanted(const BlSpoolDecoder *decoder, BlDefinitions *definitions) {
  for (uint32_t id = 0; (id = bl_id_set_next(decoder->called, id));) {
    bool is_wanted = false;
    for (guint i = 0; i < decoder->wanted->len; i++) {
      const BlWanted *wanted = &g_array_index(decoder->wanted, BlWanted, i);
      if (wanted->pattern && wants(&wanted->function, bl_definitions_get_function(definitions, id)))
        bl_id_set_put(decoder->matched, wanted->pattern, is_wanted = true);
    }
    bl_id_set_put(bl_definitions_get_unwanted(definitions), id, !is_wanted);
  }
}

static bool has_turned_up(const BlSpoolDecoder *decoder, guint name) {
  const uint32_t *pairs = (const uint32_t *)decoder->spellings->data;
  bool is_pid = true;
  for (guint i = 0; i < decoder->spellings->len; i += 2) {
    if (pairs[i] == name && bl_id_set_has(decoder->registered, pairs[i + 1]))
      return true;
    is_pid &= pairs[i] != name;
  }
  return is_pid && decoder->has_existing;
}

static void warn_of_unmatched(const BlSpoolDecoder *decoder, GPtrArray *warnings) {
  for (guint i = 0; i < decoder->patterns->len; i++)
    if (!bl_id_set_has(decoder->matched, i + 1))
      bl_warn(warnings, "unmatched", 1, "%s never had a function that matches “%s”.", decoder->name,
              (char *)decoder->patterns->pdata[i]);
  for (guint i = 0; i < decoder->names->len; i++)
    if (!has_turned_up(decoder, i))
      bl_warn(warnings, "unmatched", 1, "%s never had a process “%s”.", decoder->name,
              (char *)decoder->names->pdata[i]);
  if (decoder->around && *decoder->around && decoder->openings == 0)
    bl_warn(warnings, "unmatched", 1, "%s never called %s, so it has no events.", decoder->name,
            decoder->around);
  if (decoder->around && decoder->openings > 1)
    bl_warn(warnings, "gaps", decoder->openings,
            "%s was recorded during %s of %s. Between them its processes’ states are unknown.", decoder->name,
            bl_format_plural(decoder->openings, "run", "runs").text, decoder->around);
}

static void warn_of_unknowns(const BlSpoolDecoder *decoder, GPtrArray *warnings) {
  int64_t unseen = decoder->unseen_count;
  if (unseen > 0)
    bl_warn(
        warnings, "unseen", unseen,
        "%s had %s sensitive, or that another tool had stopped tracing. What they did meanwhile is unknown.",
        decoder->name, bl_format_plural(unseen, "process that was", "processes that were").text);
  if (decoder->series_left_out > 0)
    bl_warn(warnings, "limit", decoder->series_left_out,
            "%s had more counters than a node can keep, and lacks %s.", decoder->name,
            bl_format_plural(decoder->series_left_out, "late one", "late ones").text);
  if (decoder->cut_sizes >= CUT_SIZES_WORTH_A_WARNING)
    bl_warn(warnings, "cut_sizes", decoder->cut_sizes,
            "%s sent %s too large to be measured whole, so sums of sizes are lower bounds. "
            "--exact-sizes measures them.",
            decoder->name,
            bl_format_plural(decoder->cut_sizes, "message that was", "messages that were").text);
}

void bl_spool_decoder_warn(const BlSpoolDecoder *decoder, GPtrArray *warnings) {
  if (decoder->is_described) {
    warn_of_unmatched(decoder, warnings);
    warn_of_unknowns(decoder, warnings);
  }
  if (decoder->damaged > 0)
    bl_warn(warnings, "damaged", decoder->damaged, "%s is damaged in %s.",
            decoder->import.input ? bl_input_name(decoder->import.input) : decoder->name,
            bl_format_plural(decoder->damaged, "place", "places").text);
}
