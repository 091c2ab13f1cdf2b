/* Unpacks gzip with zlib, which checks each member's CRC. libarchive would pass a changed byte on. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct BlGzip BlGzip;

bool bl_gzip_recognise(const uint8_t *head, size_t size);

BlGzip *bl_gzip_new(void);
void bl_gzip_free(BlGzip *gzip);

/* Whether it has used all the packed bytes that it was given. */
bool bl_gzip_needs_input(const BlGzip *gzip);

/* The bytes must stay until it needs more. None at all marks the end of the file. */
void bl_gzip_give(BlGzip *gzip, const uint8_t *bytes, size_t size);

/* Gives how many bytes it made. 0 is the end, unless it needs input. -1 is a failure, with its cause. */
gssize bl_gzip_unpack(BlGzip *gzip, uint8_t *buffer, size_t size, const char **cause);
