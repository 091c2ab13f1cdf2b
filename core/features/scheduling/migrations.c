#include "core/features/scheduling/migrations.h"

#include "core/features/scheduling/streams.h"
#include "core/store/tracks/tracks.h"

typedef struct {
  BlSpan range;
  bool is_timed;
  guint most;
  GArray *migrations;
} Search;

static bool add_span(const BlRow *row, gpointer data) {
  Search *search = data;
  if (row->values[BL_STATES_MIGRATED_FROM] && bl_span_contains(search->range, row->span.from_ns)) {
    BlMigration migration = {search->is_timed ? row->span.from_ns : BL_UNKNOWN,
                             (uint32_t)row->values[BL_STATES_MIGRATED_FROM],
                             (uint32_t)row->values[BL_STATES_SCHEDULER] - 1};
    g_array_append_val(search->migrations, migration);
  }
  return search->migrations->len < search->most;
}

GArray *bl_migrations_find(BlReader *reader, const BlActor *actor, BlSpan range, guint most) {
  Search search = {range, actor->figures.of[BL_FIGURE_RUNNING_NS] != BL_UNKNOWN, most,
                   g_array_new(FALSE, FALSE, sizeof(BlMigration))};
  if (actor->figures.of[BL_FIGURE_MIGRATIONS] > 0)
    bl_track_visit(reader, bl_actor_track(actor, &bl_states_stream), range, add_span, &search);
  return search.migrations;
}
