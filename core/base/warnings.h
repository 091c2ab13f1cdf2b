/* Damage and gaps that an import survived. Not thread-safe. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
  char *code; /* stable, for programs */
  int64_t count;
  char *message;
} BlWarning;

/* An array that owns its BlWarning elements. */
GPtrArray *bl_warnings_new(void);
void bl_warn(GPtrArray *warnings, const char *code, int64_t count, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Adds copies. */
void bl_warnings_add_all(GPtrArray *warnings, const GPtrArray *more);
