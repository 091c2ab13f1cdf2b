/* ttb's .ti file, which names the processes that were there before tracing began. Each entry is a length
 * byte and a term; a longer term follows a {'$size', N} entry, with no length byte of its own. */
#include "core/import/importer.h"

#include "core/base/limits.h"
#include "core/base/units.h"
#include "core/base/warnings.h"
#include "core/import/interner.h"

static bool split_entry(const uint8_t *bytes, size_t size, BlTerm pair[2], bool *is_pair) {
  uint32_t arity = 0;
  bool is_term =
      size > 1 && bytes[0] == BL_TERM_VERSION && bl_term_check_tuple(bytes + 1, size - 1, pair, 2, &arity);
  *is_pair = is_term && arity == 2;
  return is_term;
}

static bool recognise(const uint8_t *head, size_t size) {
  BlTerm pair[2];
  bool is_pair = false;
  return size > 0 && head[0] < size && split_entry(head + 1, head[0], pair, &is_pair) && is_pair &&
         bl_term_is_atom(pair[0]);
}

/* {Pid, Name}, {Pid, {global, Name}} or {Pid, {M, F, Arity}} */
static void add_hint(const BlImport *import, BlInterner *interner, BlTerm info) {
  BlTerm pair[2];
  BlTerm global[2];
  if (bl_term_tuple(info, pair, 2) != 2)
    return;
  bool is_global = bl_term_tuple(pair[1], global, 2) == 2 && bl_term_is(global[0], "global");
  BlHint hint = {.address = bl_intern_pid(interner, pair[0]),
                 .name = bl_intern_atom(interner, is_global ? global[1] : pair[1]),
                 .entry = bl_intern_mfa(interner, pair[1])};
  if (hint.address)
    bl_definitions_add_hint(import->definitions, hint);
}

static bool import_info(const BlImport *import, GError **error) {
  g_autoptr(BlInterner) interner = bl_interner_new(import->definitions, import->source);
  g_autoptr(GByteArray) entry = g_byte_array_new();
  int64_t announced = 0;
  uint8_t length = 0;
  for (int64_t offset = 0; announced > 0 || bl_input_read(import->input, &length, 1) == 1;) {
    BlTerm pair[2];
    bool is_pair = false;
    bool is_read = bl_input_read_array(import->input, entry, announced > 0 ? (size_t)announced : length);
    if (!is_read || !split_entry(entry->data, entry->len, pair, &is_pair)) {
      bl_warn(import->warnings, is_read ? "damaged" : "truncated", 1,
              "%s cannot be read beyond byte %s, so some process names may be missing.",
              bl_input_name(import->input), bl_format_count(offset).text);
      break;
    }
    offset += entry->len + (announced > 0 ? 0 : 1);
    announced = 0;
    if (is_pair && bl_term_is(pair[0], "$size") && bl_term_integer(pair[1], &announced))
      announced = MIN(announced, (int64_t)BL_MAX_RECORD_BYTES);
    else if (is_pair && bl_term_is(pair[0], "pid"))
      add_hint(import, interner, pair[1]);
  }
  return !g_cancellable_set_error_if_cancelled(import->cancellable, error);
}

const BlImporter bl_ttb_info_importer = {"ttb-info", "whole trace record", recognise, import_info,
                                         .kind = BL_INPUT_EVENTS};
