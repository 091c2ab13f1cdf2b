/* Formats that Beamline can name but not read. Some look enough like a log to be misread as one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Such as "a table of eprof", or NULL. */
const char *bl_unread_format_name(const uint8_t *head, size_t size);
