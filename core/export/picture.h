/* Writes a view as a picture with a title, by the same painter as the window. */
#pragma once

#include "core/views/view.h"

typedef enum {
  BL_PICTURE_PNG,
  BL_PICTURE_SVG,
  BL_PICTURE_PDF,
  BL_PICTURE_DOT,
  BL_N_PICTURE_FORMATS
} BlPictureFormat;

enum {
  BL_PICTURE_SMALLEST = 200,
  BL_PICTURE_LARGEST = 16384,
};

/* What the title and the footer add to the view's own height. */
enum { BL_PICTURE_FRAME_HEIGHT = 74 };

typedef struct {
  const BlView *view;
  const BlViewRequest *request; /* Its viewport is the whole picture, title included. */
  const BlTheme *theme;
  BlPictureFormat format;
  bool may_shrink; /* to the height of its content */
} BlPicture;

bool bl_picture_format_for_path(const BlView *view, const char *path, BlPictureFormat *format,
                                GError **error);

/* The bytes of its file. */
GByteArray *bl_picture_render(BlReader *reader, const BlPicture *picture, GError **error);

bool bl_picture_write(BlReader *reader, const BlPicture *picture, const char *path, GError **error);
