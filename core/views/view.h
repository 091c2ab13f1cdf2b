/* A view builds an immutable scene on a worker. A scene paints on any cairo context, and says what lies
 * under a point. The window and the exporter use both in the same way. */
#pragma once

#include "core/analysis/comparison.h"
#include "core/analysis/lane-order.h"
#include "core/analysis/ring.h"
#include "core/findings/critical-path.h"
#include "core/findings/findings.h"
#include "core/paint/time-axis.h"

/* Where a diagram's origin lies on screen, and its scale. A zoom of 0 stands for the fitted one. */
typedef struct {
  double zoom, x, y;
} BlCamera;

/* What can change without building again. A scene that is painted for another range or scroll position
 * than its own shows what it has, moved and scaled. */
typedef struct {
  double width;
  double height;
  double scroll_y;
  BlCamera camera;
  BlSpan range;
  BlIdSet *selection;
  uint32_t focus;    /* the actor in the inspector */
  uint32_t function; /* or the function there */
  bool is_exported;  /* so nothing that is only there to be clicked is painted */
  bool has_playhead; /* Without one, a replay sums its whole range. */
  int64_t playhead_ns;
} BlViewport;

typedef enum {
  BL_HIT_NOTHING,
  BL_HIT_ACTOR,    /* id: an actor; position: its place among the lanes */
  BL_HIT_TICK_BOX, /* likewise */
  BL_HIT_LINK,     /* id: an actor that has no lane here */
  BL_HIT_FOLD,     /* id: its key */
  BL_HIT_BRANCH,   /* id: an actor whose children can be hidden */
  BL_HIT_SECTION,  /* id: a BlSection */
  BL_HIT_FUNCTION, /* id: a function, or 0 for a flame graph's root; position: its BlCodeOptions.zoom_path */
  BL_HIT_STACK,    /* id: a process whose lane opens into its call stack */
  BL_HIT_PAIR,     /* id and position: as BlClusterOptions.pair */
  BL_HIT_SERIES,   /* id: a series */
  BL_HIT_PIN,      /* likewise */
  BL_HIT_FINDING,  /* id: its place in the list */
  BL_HIT_BOOKMARK, /* likewise */
} BlHitKind;

typedef struct {
  BlHitKind kind;
  uint32_t id;
  uint32_t position;
  BlSpan time; /* of the column, if the point is on the time axis; else empty */
} BlHit;

typedef enum { BL_SECTION_SCHEDULERS = 1, BL_SECTION_PROCESSES = 2, BL_SECTION_PORTS = 4 } BlSection;

typedef enum { BL_BY_ENTRY, BL_BY_PROCESS, BL_BY_SCHEDULER } BlGrouping;

#define BL_USUAL_THRESHOLD 0.01

typedef struct {
  BlProfileOptions profile;
  uint32_t function;   /* the callgraph's focus, or the histogram's subject; or 0 */
  double threshold;    /* of the callgraph, as a share */
  bool lists_by_start; /* the activities, and not the longest first */
  /* For the flame graph. */
  BlFlameShape shape;
  bool colours_by_function;
  uint32_t zoom_function; /* 0 for all */
  uint32_t zoom_path;
} BlCodeOptions;

typedef struct {
  uint32_t pair[2]; /* each one more than a site, or 0 for the busiest */
  uint32_t ring;    /* a place in bl_ring_dup_subjects() */
  BlTopology topology;
  bool shows_messages;
  bool shows_values;
  bool is_stacked;
} BlClusterOptions;

/* What a view's own controls set. */
typedef struct {
  char *search;
  BlIdSet *closed_branches;
  BlIdSet *opened_folds;
  bool shows_links;
  BlGrouping grouping;
  int64_t least_count;
  int64_t least_bytes; /* of the mean */
  uint32_t centre;     /* an actor to show with its neighbours only, or 0 */
  uint32_t chart;      /* 0 for the chosen processes */
  BlCodeOptions code;
  BlClusterOptions cluster;
  BlIdSet *series; /* that are plotted together */
  BlComparison *comparison;
} BlDiagramOptions;

/* The copy holds its own references. */
BlDiagramOptions bl_diagram_options_copy(const BlDiagramOptions *options);
void bl_diagram_options_clear(BlDiagramOptions *options);

/* What the timeline marks. Each may be NULL. */
typedef struct {
  BlFindings *findings;
  BlPath *path;
  GArray *bookmarks;
  uint32_t pinned; /* a series, or 0 */
} BlAnnotations;

/* The copy holds its own references. */
BlAnnotations bl_annotations_copy(const BlAnnotations *notes);
void bl_annotations_clear(BlAnnotations *notes);

typedef struct BlScene BlScene;

typedef struct {
  BlViewport viewport;
  double columns_per_unit; /* 2 on a HiDPI screen */
  const char *font_family; /* interned, for measuring; NULL for the one in pictures */
  BlLaneOrder *order;      /* NULL until it is known */
  BlRangeFigures *figures; /* likewise */
  BlSection closed_sections;
  BlDiagramOptions diagram;
  BlAnnotations notes;
  /* A sum over many processes, or a plot of many rows, takes time in proportion to them. A hasty build takes
   * them from the previous scene, if it can, and says that it is unfinished. */
  bool is_hasty;
  BlScene *previous; /* of the same view */
} BlViewRequest;

/* `get_axis`, `hit` and `dup_dot` may be NULL. */
typedef struct {
  void (*paint)(const BlScene *scene, BlPainter *painter, const BlViewport *viewport);
  BlTimeAxis (*get_axis)(const BlScene *scene, const BlViewport *viewport);
  BlHit (*hit)(const BlScene *scene, const BlViewport *viewport, double x, double y);
  /* The exact figures under a point, or NULL. It reads the workspace, so it runs on a worker.
   * The first line is a title. */
  char *(*describe)(const BlScene *scene, BlReader *reader, const BlViewport *viewport, double x, double y);
  void (*clear)(BlScene *scene);
  char *(*dup_dot)(const BlScene *scene);
} BlSceneClass;

struct BlScene {
  const BlSceneClass *class;
  double pinned_height;    /* of the part that does not scroll */
  double scrolling_height; /* of all that does */
  double row_height;       /* 0 for a diagram */
  double width, height;    /* of a diagram, at a zoom of 1 */
  uint32_t first_lane_row; /* where BlHit.position 0 is, counted in scrolling rows */
  BlHit next_hit;          /* of a flame graph: the widest frame below the zoomed one */
  double centre_x;         /* where a diagram opens if it is too large to be read whole */
  double centre_y;
  bool is_unfinished;
};

BlScene *bl_scene_new(const BlSceneClass *class, size_t size);
BlScene *bl_scene_ref(BlScene *scene);
void bl_scene_unref(BlScene *scene);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlScene, bl_scene_unref)

/* The viewport's own, or else the one that fits the diagram. In the window that stops where text gets too
 * small to read. */
BlCamera bl_scene_camera(const BlScene *scene, const BlViewport *viewport);

/* A copy that holds its own references, for handing to a worker. */
BlViewRequest *bl_view_request_dup(const BlViewRequest *request);
void bl_view_request_free(BlViewRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlViewRequest, bl_view_request_free)

typedef struct BlView {
  const char *name;
  const char *title;
  bool needs_selection;
  bool needs_figures;
  bool is_diagram; /* It needs no time axis, and can be written as DOT. */
  BlCodeNeed
      need; /* A view of the code is built only if the profile meets this, with or without a time axis. */
  /* If it has this, it is built only for a recording that it gives NULL for, with or without a time axis. */
  const char *(*explain_lack)(const BlRecording *recording);
  /* After a reader's error the scene is incomplete. */
  BlScene *(*build)(BlReader *reader, const BlViewRequest *request);
} BlView;

/* It borrows the request's selection. */
BlProfileQuery bl_view_request_query(const BlViewRequest *request, const BlRecording *recording);

/* The range of a picture ends at the recording's last instant. To count that instant, figures use this. */
BlSpan bl_range_for_figures(const BlRecording *recording, BlSpan range);
