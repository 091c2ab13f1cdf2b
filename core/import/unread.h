/* What a file seems to be, when no importer reads it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Of a file that could pass for a log, or that has advice of its own. NULL for any other. */
const char *bl_unread_format_name(const uint8_t *head, size_t size);

/* Goes on from the file's name: "seems to be a PNG image, …" */
char *bl_unread_describe(const uint8_t *head, size_t size);
