/* The calls that overlap the range, under their processes, each with a bar of its lifetime. */
#include "core/analysis/search.h"
#include "core/features/code/activations.h"
#include "core/features/code/views/views.h"
#include "core/views/lanes/calls.h"

enum { MOST_LISTED = 5000 };

/* What stays the same through scrolling. */
typedef struct {
  BlProfileQuery query;
  char *search;
  bool is_by_start;
  BlActivities *activities;
  GArray *rows; /* Row */
} Listing;

typedef struct {
  const BlActivation *call;
  bool is_heading; /* of the call's process */
} Row;

static void clear_listing(gpointer data) {
  Listing *listing = data;
  bl_profile_query_clear(&listing->query);
  g_free(listing->search);
  bl_activities_unref(listing->activities);
  g_array_unref(listing->rows);
}

static void release_listing(gpointer listing) {
  g_atomic_rc_box_release_full(listing, clear_listing);
}

static Listing *find_listing(BlReader *reader, const BlViewRequest *request) {
  BlProfileQuery query = bl_view_request_query(request, bl_reader_get_recording(reader));
  const BlLaneScene *previous = bl_lane_scene_cast(request->previous);
  Listing *listing = previous ? previous->kept : NULL;
  bool is_by_start = BL_VIEW_OPTIONS(BlCodeOptions, request)->lists_by_start;
  if (listing && listing->is_by_start == is_by_start && bl_profile_query_equal(&listing->query, &query) &&
      g_strcmp0(listing->search, request->search) == 0)
    return g_atomic_rc_box_acquire(listing);
  g_autoptr(GRegex) search = bl_search_new(request->search);
  listing = g_atomic_rc_box_new(Listing);
  *listing = (Listing){bl_profile_query_copy(&query), g_strdup(request->search), is_by_start,
                       bl_activities_find(reader, &query, search, MOST_LISTED, is_by_start),
                       g_array_new(FALSE, FALSE, sizeof(Row))};
  const GArray *calls = listing->activities->longest;
  for (guint i = 0; i < calls->len; i++) {
    const BlActivation *call = &g_array_index(calls, BlActivation, i);
    if (i == 0 || call[-1].process != call->process)
      g_array_append_vals(listing->rows, &(Row){call, true}, 1);
    g_array_append_vals(listing->rows, &(Row){call, false}, 1);
  }
  return listing;
}

static void add_heading(BlLaneBuilder *builder, uint32_t index, uint32_t process) {
  const BlActor *actor = bl_reader_get_actor(builder->reader, process);
  if (!actor)
    return;
  BlSceneRow *row = bl_lane_builder_add_row(builder, index, BL_ROW_HEADING,
                                            bl_lane_builder_print(builder, "%s", bl_actor_title(actor)));
  g_autofree char *tag = bl_actor_dup_tag(actor, builder->recording, bl_actor_title(actor) != actor->pid);
  row->detail = bl_lane_builder_print(builder, "%s", tag);
  row->hit = (BlHit){.kind = BL_HIT_LINK, .id = process};
}

static void add_call(BlLaneBuilder *builder, uint32_t index, const BlActivation *call) {
  const BlCodeFunction *function = &builder->scene->code->functions[call->function];
  BlSceneRow *row = bl_lane_builder_add_row(builder, index, BL_ROW_LANE, function->title);
  row->detail = bl_lane_builder_print(builder, "%s%s", call->has_start && call->has_end ? "" : "≥ ",
                                      bl_format_duration(bl_span_length(call->span)).text);
  row->hit = (BlHit){.kind = BL_HIT_FUNCTION, .id = call->function};
  row->bars = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(BlChartBar)),
                                  &(BlChartBar){call->span, call->function}, 1);
  row->call = *call;
  row->describe = bl_describe_call;
}

static void add_notes(BlLaneBuilder *builder, const Listing *listing) {
  const BlActivities *activities = listing->activities;
  GPtrArray *notes = builder->scene->notes;
  const char *caveat = bl_profile_caveat(
      builder->recording, bl_recording_profile(builder->recording, listing->query.options.index));
  g_autoptr(GString) text = g_string_new(NULL);
  bl_profile_describe_scope(text, builder->recording, &listing->query, BL_UNKNOWN);
  g_string_append_printf(text, " · %s in the range%s, with their wall time",
                         bl_format_plural(activities->count, "call", "calls").text,
                         listing->search && *listing->search ? " and the search" : "");
  if (activities->longest->len < activities->count)
    g_string_append_printf(text, ". Showing the longest %s; zoom in for the rest.",
                           bl_format_count(activities->longest->len).text);
  g_ptr_array_add(notes, (gpointer)bl_lane_builder_print(builder, "%s", text->str));
  if (activities->count == 0)
    g_ptr_array_add(notes, (gpointer)bl_profile_explain_nothing(&listing->query));
  if (caveat)
    g_ptr_array_add(notes, (gpointer)caveat);
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  BlLaneBuilder builder = bl_lane_builder_begin(reader, request, false);
  Listing *listing = builder.scene->kept = find_listing(reader, request);
  builder.scene->release_kept = release_listing;
  builder.scene->has_long_titles = true;
  builder.scene->code = bl_code_get(reader);
  add_notes(&builder, listing);
  bl_lane_builder_set_row_count(&builder, listing->rows->len);
  for (uint32_t index = builder.first_row; index < builder.end_row; index++) {
    const Row *row = &g_array_index(listing->rows, Row, index);
    if (row->is_heading)
      add_heading(&builder, index, row->call->process);
    else
      add_call(&builder, index, row->call);
  }
  return bl_lane_builder_end(&builder);
}

static const BlFlag flags[] = {
    BL_SEARCH_FLAG,
    {0},
};

const BlView bl_activities_view = {
    .name = "activities",
    .title = "Activities",
    .description = "the longest calls that overlap the range",
    .flags = flags,
    .read_flags = bl_code_options_read,
    .need = BL_NEEDS_CALL_TIMES,
    .build = build,
};
