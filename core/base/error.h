/* Every message is one sentence for the user, which names the file and the cause. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define BL_ERROR (bl_error_quark())

typedef enum {
  BL_ERROR_INPUT,  /* An input cannot be used. */
  BL_ERROR_OUTPUT, /* An output cannot be written. */
  BL_ERROR_USAGE,  /* The user asked for something that has no meaning. */
  BL_ERROR_GATE,   /* The work is done, and it crossed a threshold that the user set. */
} BlErrorCode;

GQuark bl_error_quark(void);

/* Both return false, so that a caller can fail in one statement. */
bool bl_fail(GError **error, BlErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool bl_fail_to_write(GError **error, const char *path, const char *cause);
