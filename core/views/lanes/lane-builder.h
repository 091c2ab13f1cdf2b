/* Fills a BlLaneScene, from the top down: legend and notes, then graphs, then rows. */
#pragma once

#include "core/views/lanes/lane-scene.h"

typedef struct {
  BlReader *reader;
  const BlRecording *recording;
  const BlViewRequest *request;
  BlLaneScene *scene;
  BlSampler *sampler;
  uint32_t columns;
  /* The scrolling rows that are wanted. */
  uint32_t first_row;
  uint32_t end_row;
  /* Of the latest process whose stack had a row. */
  BlStackChart *chart;
  uint32_t charted;
} BlLaneBuilder;

/* An actor's channels, stacked as a lane, and without the idle ones as a graph. */
extern const BlStackStyle bl_lane_style;
extern const BlStackStyle bl_busy_style;

BlLaneBuilder bl_lane_builder_begin(BlReader *reader, const BlViewRequest *request, bool has_shares);
BlScene *bl_lane_builder_end(BlLaneBuilder *builder);

/* A copy that lasts as long as the scene. */
const char *bl_lane_builder_print(BlLaneBuilder *builder, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The legend and the notes for the states that the recording has. */
void bl_lane_builder_explain_states(BlLaneBuilder *builder);

void bl_lane_builder_add_legend(BlLaneBuilder *builder, const char *text, BlColor color);

/* A row that these return is valid until the next is added. */
BlSceneRow *bl_lane_builder_add_graph(BlLaneBuilder *builder, const char *title, double height);

/* Ends the pinned part, and works out which of the rows are wanted. */
void bl_lane_builder_set_row_count(BlLaneBuilder *builder, uint32_t count);

BlSceneRow *bl_lane_builder_add_row(BlLaneBuilder *builder, uint32_t index, BlRowKind kind,
                                    const char *title);

/* NULL if there is no such actor. */
BlSceneRow *bl_lane_builder_add_actor(BlLaneBuilder *builder, uint32_t index, uint32_t id, uint32_t position);

/* The track's rows (BlRow) in the range, or NULL if there are too many to tell apart. */
GArray *bl_lane_builder_dup_few_rows(BlLaneBuilder *builder, BlTrack track);

/* Whether a span is wide enough on screen for its text to be worth looking up. */
bool bl_lane_builder_is_wide(const BlLaneBuilder *builder, BlSpan span);

/* Gives the row the sum of these actors' states. `members` is an array of uint32_t. */
void bl_lane_builder_sum(BlLaneBuilder *builder, BlSceneRow *row, GArray *members);
