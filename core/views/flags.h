/* The options of `beamline export` and `report` that belong to one view or table. Those that share one each
 * declare it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  const char *name;
  const char *value; /* what the help calls it; NULL for a switch */
  const char *help;
  /* For what can be checked without the recording, so that a mistake shows before a long import. May be NULL.
   */
  bool (*check)(const char *name, const char *text, GError **error);
} BlFlag;

bool bl_flag_check_count(const char *name, const char *text, GError **error);
bool bl_flag_check_percent(const char *name, const char *text, GError **error);
bool bl_flag_check_time(const char *name, const char *text, GError **error);

/* What was given for the flags of all views. */
typedef struct BlFlags BlFlags;

BlFlags *bl_flags_new(void);
void bl_flags_free(BlFlags *flags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlFlags, bl_flags_free)

/* The array ends with an empty one, and may be NULL. */
void bl_flags_declare(BlFlags *flags, const char *view, const BlFlag *declared);

/* Entries that fill in the flags, once all are declared. They last as long as the flags. */
const GOptionEntry *bl_flags_get_entries(BlFlags *flags);

bool bl_flags_check(const BlFlags *flags, GError **error);

/* These are for flags that are declared, and have been checked. */
bool bl_flags_has(const BlFlags *flags, const char *name);
const char *const *bl_flags_get_all(const BlFlags *flags, const char *name); /* never NULL */
const char *bl_flags_get(const BlFlags *flags, const char *name);            /* the last, or NULL */
int64_t bl_flags_get_count(const BlFlags *flags, const char *name);          /* or 0 */
