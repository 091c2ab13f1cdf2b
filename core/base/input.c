#include "core/base/input.h"

#include "core/base/error.h"
#include "core/base/gzip.h"
#include "core/base/limits.h"
#include "core/base/units.h"
#include "core/base/warnings.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <gio/gunixinputstream.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 128 * 1024 };

/* Of one file, with all that is inside it. */
typedef struct {
  int64_t read_bytes;
  int64_t unpacked_bytes;
  const char *refusal; /* NULL until it has passed a limit, or failed a checksum */
} Meter;

struct BlInput {
  Meter *meter;
  bool is_log;
  char *name;
  bool is_member;
  struct archive *archive;
  GByteArray *head;
  size_t head_consumed;
  int64_t unpacked_bytes;
  bool has_ended;
  char *failure;
};

/* Feeds libarchive from a file, or from a member of an enclosing archive. */
typedef struct {
  const BlInputVisitor *visitor;
  Meter *meter;
  const char *name;
  int depth;
  GInputStream *file;
  BlInput *member;
  uint8_t *buffer;
  bool has_begun;
  BlGzip *gzip; /* NULL unless it is in that format */
  uint8_t *unpacked;
} Container;

const char *bl_input_name(const BlInput *input) {
  return input->name;
}

bool bl_input_is_member(const BlInput *input) {
  return input->is_member;
}

const uint8_t *bl_input_head(const BlInput *input, size_t *size) {
  *size = input->head->len;
  return input->head->data;
}

bool bl_input_read_array(BlInput *input, GByteArray *array, size_t size) {
  g_byte_array_set_size(array, 0);
  while (array->len < size) {
    guint filled = array->len;
    size_t step = MIN(size - filled, (size_t)1 << 16);
    g_byte_array_set_size(array, filled + (guint)step);
    g_byte_array_set_size(array, filled + (guint)bl_input_read(input, array->data + filled, step));
    if (array->len < filled + step)
      return false;
  }
  return true;
}

const char *bl_input_failure(const BlInput *input) {
  return input->failure;
}

static const char *cause_of(struct archive *archive) {
  const char *cause = archive_error_string(archive);
  return cause ? cause : "its compressed data is cut short or damaged";
}

/* What came before a cut is sound. Damage shows only at a checksum, so anything before that may be wrong.
 * libarchive tells the two apart only by its words. */
static void refuse_if_damaged(Meter *meter, struct archive *archive) {
  if (archive_errno(archive) != EIO &&
      !g_regex_match_simple("truncat|no progress|cut short", cause_of(archive),
                            G_REGEX_CASELESS | G_REGEX_RAW, 0))
    meter->refusal = "its compressed data is damaged, so no value in it can be trusted. To read it all the "
                     "same, unpack it first";
}

void bl_input_limit_as_log(BlInput *input) {
  input->is_log = true;
}

static bool is_within_limits(Meter *meter, int64_t unpacked_bytes) {
  if (unpacked_bytes > BL_FREELY_UNPACKED_BYTES && unpacked_bytes / BL_MAX_COMPRESSION > meter->read_bytes)
    meter->refusal = "it unpacks to over 1 GiB, and to over " G_STRINGIFY(
        BL_MAX_COMPRESSION) " times its size. If it really is a recording, unpack it first";
  return !meter->refusal;
}

static size_t unpack(BlInput *input, uint8_t *buffer, size_t size) {
  size_t filled = 0;
  while (filled < size && !input->has_ended) {
    /* In small steps, since a failed call gives back nothing of what it had unpacked. */
    la_ssize_t got =
        archive_read_data(input->archive, buffer + filled, MIN(size - filled, (size_t)BL_HEAD_BYTES));
    if (got < 0) {
      input->failure = g_strdup(cause_of(input->archive));
      refuse_if_damaged(input->meter, input->archive);
    }
    filled += (size_t)MAX(got, 0);
    input->meter->unpacked_bytes += MAX(got, 0);
    if (input->is_log && input->unpacked_bytes + (int64_t)filled > BL_MAX_LOG_BYTES)
      input->meter->refusal = "a log can have 512 MiB at most";
    input->has_ended = got <= 0 || !is_within_limits(input->meter, input->meter->unpacked_bytes);
  }
  input->unpacked_bytes += (int64_t)filled;
  return filled;
}

size_t bl_input_read(BlInput *input, uint8_t *buffer, size_t size) {
  size_t from_head = MIN(size, input->head->len - input->head_consumed);
  memcpy(buffer, input->head->data + input->head_consumed, from_head);
  input->head_consumed += from_head;
  return from_head + unpack(input, buffer + from_head, size - from_head);
}

static la_ssize_t read_packed(struct archive *archive, Container *container) {
  if (container->member)
    return (la_ssize_t)bl_input_read(container->member, container->buffer, BUFFER_BYTES);
  g_autoptr(GError) error = NULL;
  gsize got = 0;
  if (!g_input_stream_read_all(container->file, container->buffer, BUFFER_BYTES, &got,
                               container->visitor->cancellable, &error)) {
    archive_set_error(archive, EIO, "%s", error->message);
    return -1;
  }
  bl_progress_advance(container->visitor->progress, got);
  container->meter->read_bytes += (int64_t)got;
  return (la_ssize_t)got;
}

static la_ssize_t read_gzip(struct archive *archive, Container *container) {
  const char *cause = NULL;
  gssize made = 0;
  while ((made = bl_gzip_unpack(container->gzip, container->unpacked, BUFFER_BYTES, &cause)) == 0 &&
         bl_gzip_needs_input(container->gzip)) {
    la_ssize_t got = read_packed(archive, container);
    if (got < 0)
      return got;
    bl_gzip_give(container->gzip, container->buffer, (size_t)got);
  }
  if (made < 0) {
    archive_set_error(archive, EILSEQ, "%s", cause);
    refuse_if_damaged(container->meter, archive);
  }
  return made;
}

static la_ssize_t feed(struct archive *archive, void *data, const void **bytes) {
  Container *container = data;
  /* A member that is passed over is unpacked too, where nothing else counts it. */
  if (!is_within_limits(container->meter, archive_filter_bytes(archive, 0)))
    return 0;
  if (!container->gzip) {
    la_ssize_t got = read_packed(archive, container);
    bool is_gzip = !container->has_begun && got > 0 && bl_gzip_recognise(container->buffer, (size_t)got);
    container->has_begun = true;
    *bytes = container->buffer;
    if (!is_gzip)
      return got;
    container->gzip = bl_gzip_new();
    container->unpacked = g_malloc(BUFFER_BYTES);
    bl_gzip_give(container->gzip, container->buffer, (size_t)got);
  }
  *bytes = container->unpacked;
  return read_gzip(archive, container);
}

static struct archive *new_archive(void) {
  /* Only these: with every format on, libarchive takes some traces for LZMA. */
  struct archive *archive = archive_read_new();
  archive_read_support_filter_bzip2(archive);
  archive_read_support_filter_lz4(archive);
  archive_read_support_filter_xz(archive);
  archive_read_support_filter_zstd(archive);
  archive_read_support_format_tar(archive);
  archive_read_support_format_zip_streamable(archive);
  archive_read_support_format_raw(archive);
  archive_read_support_format_empty(archive);
  /* So it reads on past the last member, to the checksum. */
  archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1");
  return archive;
}

static bool visit_container(Container container, GError **error);

/* `member_name` is NULL when the container holds one plain or compressed file. */
static bool visit_entry(const Container *container, struct archive *archive, const char *member_name,
                        GError **error) {
  const BlInputVisitor *visitor = container->visitor;
  BlInput input = {.meter = container->meter,
                   .name = g_build_filename(container->name, member_name, NULL),
                   .is_member = member_name || container->member,
                   .archive = archive,
                   .head = g_byte_array_sized_new(BL_HEAD_BYTES),
                   .has_ended = archive_format(archive) == ARCHIVE_FORMAT_EMPTY};
  g_byte_array_set_size(input.head, (guint)unpack(&input, input.head->data, BL_HEAD_BYTES));
  Container inner = {.visitor = visitor,
                     .meter = container->meter,
                     .name = input.name,
                     .depth = container->depth + 1,
                     .member = &input};
  bool ok = member_name && inner.depth <= BL_MAX_ARCHIVE_DEPTH ? visit_container(inner, error)
                                                               : visitor->visit(&input, visitor->data, error);
  if (input.failure)
    bl_warn(visitor->warnings, "truncated", 1, "%s cannot be read beyond byte %s: %s.", input.name,
            bl_format_count(input.unpacked_bytes).text, input.failure);
  g_byte_array_unref(input.head);
  g_free(input.failure);
  g_free(input.name);
  return ok;
}

static bool visit_members(const Container *container, struct archive *archive, struct archive_entry *entry,
                          GError **error) {
  int status = ARCHIVE_OK;
  for (; status == ARCHIVE_OK || status == ARCHIVE_WARN; status = archive_read_next_header(archive, &entry)) {
    const char *name = archive_entry_pathname(entry);
    if (archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry) &&
        !visit_entry(container, archive, name ? name : "(unnamed)", error))
      return false;
  }
  if (status == ARCHIVE_EOF)
    return true;
  if (archive_filter_count(archive) > 1)
    refuse_if_damaged(container->meter, archive);
  bl_warn(container->visitor->warnings, "truncated", 1,
          "%s ends early, and any further files in it are lost.", container->name);
  return true;
}

static bool visit_archive(Container *container, struct archive *archive, GError **error) {
  struct archive_entry *entry = NULL;
  int status = archive_read_open(archive, container, NULL, feed, NULL);
  if (status >= ARCHIVE_WARN)
    status = archive_read_next_header(archive, &entry);
  if (g_cancellable_set_error_if_cancelled(container->visitor->cancellable, error))
    return false;
  if (status < ARCHIVE_WARN && container->member) {
    bl_warn(container->visitor->warnings, "damaged", 1, "%s cannot be read: %s.", container->name,
            cause_of(archive));
    return true;
  }
  if (status < ARCHIVE_WARN)
    return bl_fail(error, BL_ERROR_INPUT, "%s cannot be read: %s.", container->name, cause_of(archive));
  if (archive_format(archive) == ARCHIVE_FORMAT_RAW || archive_format(archive) == ARCHIVE_FORMAT_EMPTY)
    return visit_entry(container, archive, NULL, error);
  return status == ARCHIVE_EOF || visit_members(container, archive, entry, error);
}

static bool visit_container(Container container, GError **error) {
  g_autofree uint8_t *buffer = g_malloc(BUFFER_BYTES);
  container.buffer = buffer;
  struct archive *archive = new_archive();
  bool ok = visit_archive(&container, archive, error);
  archive_read_free(archive);
  g_clear_pointer(&container.gzip, bl_gzip_free);
  g_free(container.unpacked);
  return ok && !g_cancellable_set_error_if_cancelled(container.visitor->cancellable, error);
}

bool bl_input_visit(const char *path, const BlInputVisitor *visitor, GError **error) {
  bool is_standard_input = g_str_equal(path, BL_STANDARD_STREAM);
  int descriptor = is_standard_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return bl_fail(error, BL_ERROR_INPUT, "%s cannot be read: %s.", path, g_strerror(errno));
  g_autoptr(GInputStream) file = g_unix_input_stream_new(descriptor, !is_standard_input);
  const char *name = is_standard_input ? "Standard input" : path;
  Meter meter = {0};
  Container container = {
      .visitor = visitor, .meter = &meter, .name = visitor->name ? visitor->name : name, .file = file};
  bool is_visited = visit_container(container, error);
  if (!meter.refusal)
    return is_visited;
  g_clear_error(error);
  return bl_fail(error, BL_ERROR_INPUT, "%s is refused: %s.", container.name, meter.refusal);
}
