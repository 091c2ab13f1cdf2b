/* What the views on a time axis are made of: a legend, notes, the axis and some graphs, pinned above any
 * number of scrolling rows. A scene holds only the rows in view and a few either side. */
#pragma once

#include "core/features/code/activations.h"
#include "core/features/code/stack-chart.h"
#include "core/paint/plots.h"
#include "core/paint/stack.h"
#include "core/store/tracks/tracks.h"
#include "core/views/view.h"

enum {
  BL_ROW_HEIGHT = 22,
  BL_LEGEND_HEIGHT = 26,
  BL_NOTE_HEIGHT = 18,
  BL_AXIS_HEIGHT = 22,
  BL_MARGIN = 12,
  BL_TICK_BOX_WIDTH = 34,
  BL_OPENER_WIDTH = 14,
};

typedef enum { BL_ROW_GRAPH, BL_ROW_HEADING, BL_ROW_LANE, BL_ROW_REMARK } BlRowKind;

/* One span, when there are few enough in view to tell them apart. */
typedef struct {
  BlSpan span;
  const char *text;
  BlColor text_color;
  uint32_t actor; /* that a click goes to */
} BlMark;

/* A mark that is too narrow for its whole text leaves this out. */
#define BL_WAITING_FOR "waiting for "

typedef struct {
  int64_t time_ns;
  bool is_receive;
  uint32_t peer;
  int64_t sent_ns; /* of a paired receive; else BL_UNKNOWN */
} BlMessageTick;

/* A finding, a bookmark or a piece of the critical path. */
typedef struct {
  BlSpan span;
  const char *text;
  const char *tooltip;
  BlColor color;
  BlHit hit;
} BlBand;

typedef struct BlSceneRow BlSceneRow;

/* The exact figures of a row within `span`: one column's time, or the whole range for its label.
 * `near` is a few columns around it. */
typedef void (*BlDescribeFunc)(GString *text, BlReader *reader, const BlSceneRow *row, BlSpan span,
                               BlSpan near);

struct BlSceneRow {
  BlRowKind kind;
  double top; /* among the pinned rows, or among the scrolling ones */
  double height;
  const char *title;
  const char *detail;
  BlHit hit;
  bool is_open; /* for a fold, a section or a call stack */
  bool has_stack;
  BlCoverage *coverage;
  BlPlot *plot; /* of the series in `hit.id`, in place of a coverage */
  bool is_of_bytes;
  const BlStackStyle *style;
  double maximum; /* as bl_paint_stack() takes it */
  double guide;   /* a level to draw a line at, or 0 */
  const char *guide_label;
  GArray *marks;    /* BlMark */
  GArray *messages; /* BlMessageTick */
  GArray *bars;     /* BlChartBar */
  GArray *bands;    /* BlBand, in place of all else */
  BlActivation call;
  BlFigures shares; /* of the scene's range */
  bool has_shares;
  BlDescribeFunc describe;
  uint32_t node;
  uint32_t scheduler;
  GArray *members; /* uint32_t: the actors that a sum is over */
};

typedef struct {
  const char *text;
  BlColor color;
  enum { BL_SWATCH_SQUARE, BL_SWATCH_SEND, BL_SWATCH_RECEIVE } swatch;
} BlLegendItem;

typedef struct {
  BlScene base;
  BlSpan range;
  bool has_shares; /* a column of share bars on the right */
  bool has_legend;
  bool has_long_titles;
  bool has_only_active; /* and no running time */
  GArray *legend;       /* BlLegendItem */
  GPtrArray *notes;     /* what the recording cannot tell */
  GArray *pinned;       /* BlSceneRow */
  GArray *scrolling;
  GStringChunk *texts;
  bool has_openers; /* room for a triangle before each process's name */
  BlCode *code;     /* NULL unless a row has bars */
  gpointer kept;    /* by the view, for its next scene; may be NULL */
  GDestroyNotify release_kept;
} BlLaneScene;

/* NULL if none is there at that time. */
const BlChartBar *bl_scene_row_find_bar(const BlSceneRow *row, int64_t time_ns);

/* NULL if the scene does not hold that actor's. */
const BlSceneRow *bl_lane_scene_find_lane(const BlLaneScene *scene, uint32_t actor);

BlTimeAxis bl_lane_scene_axis(const BlScene *base, const BlViewport *viewport);
double bl_lane_scene_notes_top(const BlLaneScene *scene);
double bl_lane_scene_graphs_top(const BlLaneScene *scene);
void bl_lane_scene_paint(const BlScene *base, BlPainter *painter, const BlViewport *viewport);

/* The paired messages of the inspected process, between the lanes that the scene holds. */
void bl_lane_scene_paint_arrows(const BlLaneScene *scene, BlPainter *painter, const BlViewport *viewport);

BlLaneScene *bl_lane_scene_new(BlSpan range, bool has_shares);

/* NULL for a scene of another kind. */
const BlLaneScene *bl_lane_scene_cast(const BlScene *scene);
