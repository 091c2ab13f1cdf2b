/* The bytes of one file, read once from start to end, whether it is plain, compressed or a member of
 * an archive. */
#pragma once

#include "core/base/progress.h"

#include <gio/gio.h>
#include <stdbool.h>

#define BL_STANDARD_STREAM "-"
#define BL_HEAD_BYTES ((size_t)64 << 10)

typedef struct BlInput BlInput;

/* The path as the user gave it; for a member, the archive's path followed by the member's. */
const char *bl_input_name(const BlInput *input);
bool bl_input_is_member(const BlInput *input);

/* The first BL_HEAD_BYTES, for telling the format. They are not consumed. */
const uint8_t *bl_input_head(const BlInput *input, size_t *size);

/* Fills the buffer, except at the end of the input or of what can be read of it. */
size_t bl_input_read(BlInput *input, uint8_t *buffer, size_t size);

/* Replaces the array's bytes; false if the input ended first. It grows with what the input really holds, not
 * with the size that a file claims. */
bool bl_input_read_array(BlInput *input, GByteArray *array, size_t size);

/* For one that is held in memory: past BL_MAX_LOG_BYTES it ends, and the visit fails. */
void bl_input_limit_as_log(BlInput *input);

/* Why the input ended early, or NULL. */
const char *bl_input_failure(const BlInput *input);

typedef struct {
  bool (*visit)(BlInput *input, gpointer data, GError **error);
  gpointer data;
  GPtrArray *warnings;  /* told of what could not be unpacked */
  BlProgress *progress; /* advanced by bytes on disk */
  GCancellable *cancellable;
  const char *name; /* in place of the path; may be NULL */
} BlInputVisitor;

/* Visits the file at `path`, or each file inside it if it is an archive. */
bool bl_input_visit(const char *path, const BlInputVisitor *visitor, GError **error);
