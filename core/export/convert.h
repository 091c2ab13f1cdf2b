/* The formats that `beamline convert` and the window write for other tools. Each is written as a stream. */
#pragma once

#include "core/features/code/flame-tree.h"

#include <stdio.h>

typedef struct {
  BlProfileQuery query;
  bool folds_recursion;
} BlConversion;

typedef struct {
  const char *name;
  const char *description;
  const char *extension;
  BlCodeNeed need; /* One that needs no code needs a time axis. */
  /* A failure to write stays on the stream. */
  void (*write)(FILE *stream, BlReader *reader, const BlConversion *conversion);
} BlFormat;

/* Ends with NULL. */
extern const BlFormat *const bl_formats[];

const BlFormat *bl_format_named(const char *name);

bool bl_convert(const BlFormat *format, BlReader *reader, BlConversion conversion, const char *path,
                GError **error);

/* For the formats themselves: the stacks that have a weight, in the order of their names. `functions`
 * (uint32_t) go from the outermost in. Functions of one name in different objects count as one. */
typedef void (*BlStackFunc)(FILE *stream, const GArray *functions, double weight, gpointer data);
void bl_convert_stacks(FILE *stream, BlReader *reader, const BlConversion *conversion, BlStackFunc write,
                       gpointer data);

/* Each function's name by id, as `spell` gives it. */
GPtrArray *bl_convert_names(BlReader *reader, char *(*spell)(const BlCodeFunction *function));
char *bl_function_dup_json(const BlCodeFunction *function);
