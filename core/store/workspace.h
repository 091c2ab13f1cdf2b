/* An open workspace, shared between threads. Opening costs the same whatever its size.
 *
 * To read it, a thread borrows a BlReader. A reader's first error sticks, cancellation included: later
 * calls give nothing, and the caller asks bl_reader_check() once, at the end. */
#pragma once

#include "core/base/staged-file.h"
#include "core/model/actor.h"
#include "core/model/recording.h"
#include "core/store/tracks/stream.h"

#include <gio/gio.h>

#define BL_WORKSPACE_SUFFIX ".beamline"

typedef struct BlWorkspace BlWorkspace;

/* Whether a file with this head is an SQLite database, as every workspace is. */
bool bl_workspace_recognise(const uint8_t *head, size_t size);

/* The version of its format, or 0 if it is no workspace. Only one of BL_FORMAT_VERSION can be opened. */
int64_t bl_workspace_read_format(const char *path);

BlWorkspace *bl_workspace_open(const char *path, GError **error);

/* Errors name the file that it is a copy of. */
BlWorkspace *bl_workspace_open_copy(const char *path, const char *name, GError **error);

/* It shows a workspace that is still growing. It cannot be copied or saved, and has no bookmarks. */
bool bl_workspace_is_snapshot(const BlWorkspace *workspace);

BlWorkspace *bl_workspace_ref(BlWorkspace *workspace);
void bl_workspace_unref(BlWorkspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlWorkspace, bl_workspace_unref)

/* For a cached one: damage that a reader finds later removes its file, so that the next opening is sound. */
void bl_workspace_set_disposable(BlWorkspace *workspace, const char *path);

/* The user's own file that holds its bookmarks. NULL, as it is at first, for one in the cache. */
const char *bl_workspace_get_home(const BlWorkspace *workspace);
void bl_workspace_set_home(BlWorkspace *workspace, const char *path);

/* For messages: its home's name, or else the recording's title. */
const char *bl_workspace_get_name(const BlWorkspace *workspace);

const BlRecording *bl_workspace_get_recording(const BlWorkspace *workspace);

/* As bl_workspace_save_as(), but the caller commits the file. Gives a recording of the caller's own. */
BlRecording *bl_workspace_copy(BlWorkspace *workspace, const BlStagedFile *file, GCancellable *cancellable,
                               GError **error);

/* Copies it through an open connection, so this works after its file has left the cache. */
bool bl_workspace_save_as(BlWorkspace *workspace, const char *path, GCancellable *cancellable,
                          GError **error);

/* Waits if every reader is in use, so the UI thread never calls it. */
BlReader *bl_workspace_borrow(BlWorkspace *workspace, GCancellable *cancellable);
void bl_reader_give_back(BlReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlReader, bl_reader_give_back)

/* A second reader, for another thread of the same job; or NULL if few are idle. Its error becomes the first's
 * when it is given back. */
BlReader *bl_reader_borrow_another(BlReader *reader);
void bl_reader_give_back_another(BlReader *reader, BlReader *another);

const BlRecording *bl_reader_get_recording(const BlReader *reader);
bool bl_reader_is_ok(BlReader *reader);
bool bl_reader_check(BlReader *reader, GError **error);

/* What these give lasts until the reader is given back. NULL for id 0, or one that is not there. */
const BlActor *bl_reader_get_actor(BlReader *reader, uint64_t id);
const char *bl_reader_get_function_name(BlReader *reader, uint64_t id);
const char *bl_reader_get_label(BlReader *reader, uint64_t id);

/* A message that has no label is spelled as Erlang spells any term. */
static inline const char *bl_reader_spell_label(BlReader *reader, uint64_t id) {
  const char *label = bl_reader_get_label(reader, id);
  return label ? label : "_";
}

/* The ids (uint32_t) of the few dozen processes that ran longest, the longest first. */
GArray *bl_reader_dup_busiest(BlReader *reader);

/* Every BlLink. */
GArray *bl_reader_dup_links(BlReader *reader);

typedef struct {
  uint32_t id; /* 0 if there is no such chart */
  uint32_t node;
  const char *title;
} BlChart;

BlChart bl_reader_get_chart(BlReader *reader, uint32_t id);

/* Of whoever borrowed the reader; may be NULL. */
GCancellable *bl_reader_get_cancellable(const BlReader *reader);
