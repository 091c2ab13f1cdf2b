#include "core/base/gzip.h"

#include <gio/gio.h>

enum { FIRST_BYTE = 0x1f, SECOND_BYTE = 0x8b, DEFLATE = 8 };

struct BlGzip {
  GConverter *zlib;
  const uint8_t *bytes;
  size_t size;
  bool has_input_ended;
  bool is_between_members;
};

bool bl_gzip_recognise(const uint8_t *head, size_t size) {
  return size >= 3 && head[0] == FIRST_BYTE && head[1] == SECOND_BYTE && head[2] == DEFLATE;
}

BlGzip *bl_gzip_new(void) {
  BlGzip *gzip = g_new0(BlGzip, 1);
  gzip->zlib = G_CONVERTER(g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP));
  return gzip;
}

void bl_gzip_free(BlGzip *gzip) {
  g_object_unref(gzip->zlib);
  g_free(gzip);
}

bool bl_gzip_needs_input(const BlGzip *gzip) {
  return gzip->size == 0 && !gzip->has_input_ended;
}

void bl_gzip_give(BlGzip *gzip, const uint8_t *bytes, size_t size) {
  gzip->bytes = bytes;
  gzip->size = size;
  gzip->has_input_ended = size == 0;
}

/* A file may hold several members, and tar archives pad the last with zeros. */
static bool find_member(BlGzip *gzip) {
  for (; gzip->size > 0 && *gzip->bytes == 0; gzip->size--)
    gzip->bytes++;
  gzip->is_between_members = gzip->size == 0;
  g_converter_reset(gzip->zlib);
  return !gzip->is_between_members;
}

gssize bl_gzip_unpack(BlGzip *gzip, uint8_t *buffer, size_t size, const char **cause) {
  gsize written = 0;
  while (written == 0 && !bl_gzip_needs_input(gzip) && (!gzip->is_between_members || find_member(gzip))) {
    gsize used = 0;
    g_autoptr(GError) error = NULL;
    GConverterResult result = g_converter_convert(gzip->zlib, gzip->bytes, gzip->size, buffer, size,
                                                  G_CONVERTER_NO_FLAGS, &used, &written, &error);
    if (result == G_CONVERTER_ERROR) {
      *cause = error->code == G_IO_ERROR_PARTIAL_INPUT ? "truncated gzip input" : "gzip's check of it fails";
      return -1;
    }
    gzip->bytes += used;
    gzip->size -= used;
    gzip->is_between_members = result == G_CONVERTER_FINISHED;
  }
  return (gssize)written;
}
