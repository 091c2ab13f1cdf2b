/* The temporary folder in which the Erlang side works. beamline_migrate.erl says what it holds. */
#pragma once

#include "core/store/workspace.h"

typedef struct {
  char *path;
  GPtrArray *sources; /* their paths; the first has number 1 */
} BlMigration;

/* `adapter` is a file, or the name of one that Beamline ships. */
bool bl_migration_prepare(BlMigration *migration, const char *adapter, char **inputs, GError **error);
void bl_migration_clear(BlMigration *migration);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlMigration, bl_migration_clear)

/* `seen` may be NULL. Gives the notes. */
char *bl_migration_run(const BlMigration *migration, BlWorkspace *seen, GError **error);

/* Where a source's text is kept as it was read, or with `is_new` as it has become, if it has changed. */
char *bl_migration_dup_path(const BlMigration *migration, guint number, bool is_new);

/* Those that Beamline ships, between commas. */
char *bl_migration_dup_adapters(void);
