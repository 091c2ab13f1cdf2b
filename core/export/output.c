#include "core/export/output.h"

#include "core/base/error.h"
#include "core/base/input.h"

#include <errno.h>
#include <string.h>

BlOutput *bl_output_open(const char *path, GError **error) {
  g_autoptr(BlOutput) output = g_new0(BlOutput, 1);
  if (g_str_equal(path, BL_STANDARD_STREAM)) {
    output->stream = stdout;
    return g_steal_pointer(&output);
  }
  output->file = bl_staged_file_new(path, error);
  if (output->file && !(output->stream = fopen(output->file->path, "we")))
    bl_fail_to_write(error, path, g_strerror(errno));
  return output->stream ? g_steal_pointer(&output) : NULL;
}

bool bl_output_commit(BlOutput *output, GError **error) {
  if (fflush(output->stream) != 0 || ferror(output->stream))
    return bl_fail_to_write(error, output->file ? output->file->target : "Standard output",
                            g_strerror(errno));
  return !output->file || bl_staged_file_commit(output->file, error);
}

void bl_output_free(BlOutput *output) {
  if (output->file && output->stream)
    fclose(output->stream);
  g_clear_pointer(&output->file, bl_staged_file_free);
  g_free(output);
}

bool bl_path_has_extension(const char *path, const char *extension) {
  const char *dot = strrchr(path, '.');
  return dot && g_ascii_strcasecmp(dot + 1, extension) == 0;
}
