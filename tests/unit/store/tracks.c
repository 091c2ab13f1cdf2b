/* Each index against a plain scan of the rows that went in. */
#include "core/store/tracks/tracks.h"
#include "core/features/budget/streams.h"
#include "core/features/messages/streams.h"
#include "core/features/registry.h"
#include "core/features/scheduling/streams.h"
#include "core/store/catalog/catalog.h"
#include "core/store/tracks/cursor.h"
#include "core/store/tracks/track-writer.h"
#include "tests/support/support.h"

#include <math.h>

enum { ROWS = 60000, SHIFT_NS = 12345 };

typedef struct {
  BlTrack track;
  GArray *rows; /* BlRow, on the shared axis */
  BlWorkspace *workspace;
  BlReader *reader;
  GRand *random;
} Fixture;

/* Dense bursts, instants, quiet stretches, and one gap such as a damaged timestamp makes. */
static int64_t random_length(GRand *random, int index) {
  if (index == ROWS - 900)
    return INT64_C(1) << 45;
  if (g_rand_int_range(random, 0, 20) == 0)
    return 0;
  return (int64_t)g_rand_int_range(random, 1, index / 7000 % 2 ? 30 : 5000) * (index / 9000 % 2 ? 1000 : 1);
}

static void write_rows(Fixture *fixture, BlTrackWriter *writer) {
  int64_t time_ns = 500;
  for (int i = 0; i < ROWS; i++) {
    BlSpan span = {time_ns, time_ns + random_length(fixture->random, i)};
    time_ns = span.to_ns;
    if (fixture->track.stream->shape != BL_ROWS_INTERVALS)
      span.from_ns = span.to_ns;
    uint64_t values[BL_MAX_COLUMNS];
    BlRow row = {.track = fixture->track, .span = bl_span_shift(span, SHIFT_NS)};
    for (unsigned column = 0; column < fixture->track.stream->columns; column++)
      row.values[column] = values[column] = (uint32_t)g_rand_int_range(fixture->random, 0, column ? 2 : 6);
    bl_track_writer_append(writer, fixture->track, span, values);
    g_array_append_val(fixture->rows, row);
    /* Other tracks spend the budget, so that this one is cut at odd places. */
    if (i % 11 == 0)
      bl_track_writer_append(writer, (BlTrack){fixture->track.stream, 100 + (uint32_t)i, 1}, span, values);
  }
}

static BlWorkspace *finish_workspace(BlTrackWriter *writer, BlDatabase *database, const char *path) {
  g_assert_true(bl_track_writer_finish(writer, NULL, NULL, NULL));
  bl_track_writer_free(writer);
  g_autoptr(BlRecording) recording = bl_recording_new();
  recording->title = g_strdup("tracks");
  const BlNode nodes[] = {{.name = g_strdup("a")},
                          {.name = g_strdup("b"), .origin_ns = SHIFT_NS, .duration_ns = INT64_C(1) << 46}};
  g_array_append_vals(recording->nodes, nodes, G_N_ELEMENTS(nodes));
  bl_catalog_write_recording(database, recording);
  bl_catalog_commit(database);
  bl_database_free(database);
  return bl_workspace_open(path, NULL);
}

static void set_up(Fixture *fixture, gconstpointer stream) {
  fixture->track = (BlTrack){stream, 7, 1};
  fixture->rows = g_array_new(FALSE, FALSE, sizeof(BlRow));
  fixture->random = g_rand_new_with_seed(fixture->track.stream->id + 10);
  const char *path = test_write("tracks.beamline", NULL, 0);
  BlDatabase *database = bl_database_open(path, path, true);
  bl_catalog_create(database);
  BlTrackWriter *writer = bl_track_writer_new(database, (size_t)64 * 1024);
  write_rows(fixture, writer);
  fixture->workspace = finish_workspace(writer, database, path);
  fixture->reader = bl_workspace_borrow(fixture->workspace, NULL);
}

static void tear_down(Fixture *fixture, gconstpointer stream) {
  g_assert_true(bl_reader_is_ok(fixture->reader));
  bl_reader_give_back(fixture->reader);
  bl_workspace_unref(fixture->workspace);
  g_array_unref(fixture->rows);
  g_rand_free(fixture->random);
}

static const BlRow *row_at(const Fixture *fixture, int index) {
  return &g_array_index(fixture->rows, BlRow, CLAMP(index, 0, ROWS - 1));
}

/* Of any size, with its edges often exactly on a row's. */
static BlSpan random_span(Fixture *fixture) {
  int first = g_rand_int_range(fixture->random, -10, ROWS);
  int last = first + (1 << g_rand_int_range(fixture->random, 0, 17));
  int64_t from_ns = row_at(fixture, first)->span.from_ns - g_rand_int_range(fixture->random, 0, 2);
  return (BlSpan){
      from_ns, MAX(row_at(fixture, last)->span.to_ns + g_rand_int_range(fixture->random, 0, 2), from_ns + 1)};
}

/* Of one row, what the first of its stream's totals counts and its first channel shows. */
static uint64_t first_value(const Fixture *fixture, const BlRow *row) {
  const BlStream *stream = fixture->track.stream;
  if (stream == &bl_states_stream)
    return row->values[BL_STATES_FLAGS] == BL_STATE_RUNNING;
  if (stream == &bl_messages_stream)
    return !row->values[BL_MESSAGES_IS_RECEIVE];
  if (stream == &bl_load_stream)
    return row->values[BL_LOAD_RUNNING];
  if (stream == &bl_pauses_stream)
    return row->values[BL_PAUSED_EVENTS] != 0;
  return stream != &bl_scheduler_stream || row->values[BL_SCHEDULER_PROCESS] != 0;
}

static uint64_t scan_total(const Fixture *fixture, BlSpan span) {
  uint64_t total = 0;
  for (int i = 0; i < ROWS; i++) {
    const BlRow *row = row_at(fixture, i);
    bool is_point = fixture->track.stream->channels == 0 && fixture->track.stream != &bl_pauses_stream;
    total += first_value(fixture, row) * (uint64_t)(is_point ? bl_span_contains(span, row->span.to_ns)
                                                             : bl_span_length(bl_span_clip(row->span, span)));
  }
  return total;
}

static void add_if_ours(BlTrack track, const BlTotals *part, gpointer sum) {
  if (track.owner == 7)
    bl_totals_add(sum, part);
}

static void test_totals(Fixture *fixture, gconstpointer stream) {
  for (int round = 0; round < 60; round++) {
    BlSpan span = round ? random_span(fixture) : BL_SPAN_ALL;
    BlTotals alone = bl_track_total(fixture->reader, fixture->track, span);
    BlTotals among_all = {0};
    bl_stream_total_by_owner(fixture->reader, fixture->track.stream, span, add_if_ours, &among_all);
    g_assert_cmpuint(alone.of[0], ==, scan_total(fixture, span));
    g_assert_cmpmem(alone.of, sizeof alone.of, among_all.of, sizeof among_all.of);
  }
}

static void test_rows(Fixture *fixture, gconstpointer stream) {
  for (int round = 0; round < 40; round++) {
    BlSpan span = random_span(fixture);
    g_autoptr(GArray) rows = bl_track_dup_rows(fixture->reader, fixture->track, span, ROWS);
    guint found = 0;
    for (int i = 0; i < ROWS; i++) {
      const BlRow *row = row_at(fixture, i);
      if (bl_span_length(bl_span_clip(row->span, span)) == 0 && !bl_span_contains(span, row->span.from_ns))
        continue;
      g_assert_cmpuint(found, <, rows->len);
      const BlRow *read = &g_array_index(rows, BlRow, found++);
      g_assert_true(bl_span_equal(read->span, row->span));
      g_assert_cmpmem(read->values, sizeof row->values, row->values, sizeof row->values);
    }
    g_assert_cmpuint(found, ==, rows->len);
  }
}

/* Up to each column's edge, the sampled area lies between the true areas one column before and after. */
static void test_samples(Fixture *fixture, gconstpointer stream) {
  enum { COLUMNS = 50 };
  for (int round = 0; round < 25; round++) {
    BlSpan span = random_span(fixture);
    int64_t column_ns = bl_span_length(span) / COLUMNS + 1;
    span.to_ns = span.from_ns + column_ns * COLUMNS;
    g_autoptr(BlSampler) sampler = bl_sampler_new(span, COLUMNS);
    bl_track_sample(fixture->reader, fixture->track, sampler);
    g_autoptr(BlCoverage) coverage = bl_sampler_take(sampler);
    double sampled = 0;
    for (uint32_t i = 0; i < coverage->count; i++) {
      int64_t edge_ns = span.from_ns + (coverage->first + i + 1) * column_ns;
      sampled += (double)coverage->samples[i].mean[0] * (double)column_ns;
      if (i % 7 != 0 && i + 1 < coverage->count)
        continue;
      double least = (double)scan_total(fixture, (BlSpan){span.from_ns + column_ns, edge_ns - column_ns});
      double most = (double)scan_total(fixture, (BlSpan){span.from_ns - column_ns, edge_ns + column_ns});
      g_assert_cmpfloat(sampled, >=, least * (1 - 1e-5));
      g_assert_cmpfloat(sampled, <=, most * (1 + 1e-5));
    }
    g_assert_true(coverage->count > 0 || scan_total(fixture, span) == 0);
  }
}

static void test_zoomed_out_keeps_area_and_peak(Fixture *fixture, gconstpointer stream) {
  BlSpan span = {0, row_at(fixture, ROWS - 1)->span.to_ns};
  g_autoptr(BlSampler) sampler = bl_sampler_new(span, 3);
  bl_track_sample(fixture->reader, fixture->track, sampler);
  g_autoptr(BlCoverage) coverage = bl_sampler_take(sampler);
  double area = 0;
  for (uint32_t i = 0; i < coverage->count; i++)
    area += coverage->samples[i].mean[0] * ((double)span.to_ns / 3);
  g_assert_cmpfloat(fabs(area / (double)scan_total(fixture, span) - 1), <, 1e-5);
  g_assert_cmpfloat(coverage->samples[0].peak, ==, 5 + 1 + 1);
}

/* A million processes for ten hours are more nanoseconds than 64 bits hold. */
static void test_large_sums_do_not_wrap(void) {
  enum { SECONDS = 36000, PROCESSES = 1000000 };
  const char *path = test_write("tracks.beamline", NULL, 0);
  BlDatabase *database = bl_database_open(path, path, true);
  bl_catalog_create(database);
  BlTrackWriter *writer = bl_track_writer_new(database, 1 << 20);
  for (int64_t second = 0; second < SECONDS; second++)
    bl_track_writer_append(
        writer, bl_load_track(1), (BlSpan){second * BL_SECOND_NS, (second + 1) * BL_SECOND_NS},
        (const uint64_t[BL_LOAD_COLUMNS]){[BL_LOAD_RUNNING] = 1, [BL_LOAD_ALIVE] = PROCESSES});
  g_auto(TestRecording) test = test_recording(finish_workspace(writer, database, path));
  BlTotals totals = bl_track_total(test.reader, bl_load_track(1), BL_SPAN_ALL);
  g_assert_cmpfloat_with_epsilon(bl_totals_get(&totals, BL_LOAD_ALIVE) / 1e9 / SECONDS, PROCESSES, 1e-3);
  g_assert_cmpfloat_with_epsilon(bl_totals_get(&totals, BL_LOAD_RUNNING) / 1e9 / SECONDS, 1, 1e-9);
  g_autoptr(BlSampler) sampler = bl_sampler_new((BlSpan){SHIFT_NS, SHIFT_NS + SECONDS * BL_SECOND_NS}, 1);
  bl_track_sample(test.reader, bl_load_track(1), sampler);
  g_autoptr(BlCoverage) coverage = bl_sampler_take(sampler);
  g_assert_cmpfloat_with_epsilon(coverage->samples[0].mean[BL_LOAD_ALIVE], PROCESSES, 10);
}

/* One cursor goes through small tracks, mostly forwards, and leaves some of them unread. */
static void test_cursor_from_owner_to_owner(Fixture *fixture, gconstpointer stream) {
  g_auto(BlTrackCursor) cursor = {0};
  BlTrack track = fixture->track;
  guint seen = 0;
  for (int i = 0; i < 1500; i++) {
    track.owner = i % 200 == 0   ? 6
                  : i % 200 == 3 ? 99
                                 : track.owner + (uint32_t)g_rand_int_range(fixture->random, 0, 9);
    BlSpan span =
        i % 3 || track.owner == 7 ? (BlSpan){row_at(fixture, i)->span.to_ns, BL_TIME_MAX} : BL_SPAN_ALL;
    g_autoptr(GArray) rows = bl_track_dup_rows(fixture->reader, track, span, ROWS);
    bl_track_cursor_open(&cursor, fixture->reader, track, span);
    for (guint row = 0; i % 7 && row <= rows->len; row++, bl_track_cursor_advance(&cursor)) {
      const BlRow *read = bl_track_cursor_peek(&cursor);
      g_assert_cmpint(read != NULL, ==, row < rows->len);
      g_assert_true(!read || bl_span_equal(read->span, g_array_index(rows, BlRow, row).span));
      seen += read != NULL;
    }
  }
  g_assert_cmpuint(seen, >, 20);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*test)(Fixture *fixture, gconstpointer stream);
  } tests[] = {{"totals", test_totals}, {"rows", test_rows}, {"samples", test_samples}};
  test_init(&argc, &argv);
  for (const BlStream *const *each = bl_all_streams(); *each; each++) {
    const BlStream *stream = *each;
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++) {
      g_autofree char *path = g_strdup_printf("/tracks/%u/%s", stream->id, tests[i].name);
      if (tests[i].test != test_samples || stream->channels > 0)
        g_test_add(path, Fixture, stream, set_up, tests[i].test, tear_down);
    }
  }
  g_test_add("/tracks/load/zoomed-out", Fixture, &bl_load_stream, set_up, test_zoomed_out_keeps_area_and_peak,
             tear_down);
  g_test_add("/tracks/load/cursor", Fixture, &bl_load_stream, set_up, test_cursor_from_owner_to_owner,
             tear_down);
  g_test_add_func("/tracks/load/large-sums-do-not-wrap", test_large_sums_do_not_wrap);
  return g_test_run();
}
