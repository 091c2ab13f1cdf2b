#include "core/features/what-if/views/scene.h"

#include "core/paint/measure.h"
#include "core/views/lanes/load.h"

#include <math.h>

enum { GAP = 24, TEXT_HEIGHT = 90, LEAST_GRAPHS = 170, MOST_GRAPHS = 380, UNLIMITED_SCHEDULERS = 1 << 20 };

const BlWhatIf *bl_what_if_scene_get_change(const BlScene *scene, guint index) {
  const GArray *best = scene ? ((const BlWhatIfScene *)scene)->best : NULL;
  return best && index < best->len ? &g_array_index(best, BlPrediction, index).what_if : NULL;
}

static BlHit hit(const BlScene *base, const BlViewport *viewport, double x, double y) {
  const BlWhatIfScene *scene = (const BlWhatIfScene *)base;
  y += round(viewport->scroll_y);
  for (guint i = 0; bl_what_if_scene_get_change(base, i); i++)
    if (bl_rect_contains(bl_what_if_row(scene, i), x, y))
      return (BlHit){.kind = BL_HIT_ROUTE, .id = i};
  BlRect area = bl_what_if_plot_area(scene->curve_box);
  if (!scene->is_predicted || !bl_rect_contains(area, x, y))
    return (BlHit){0};
  return (BlHit){.kind = BL_HIT_SECTION,
                 .id = 1U << lround((x - area.x) / area.width * (BL_WHAT_IF_POINTS - 1))};
}

static char *describe(const BlScene *base, BlReader *reader, const BlViewport *viewport, double x, double y) {
  const BlWhatIfScene *scene = (const BlWhatIfScene *)base;
  BlHit found = hit(base, viewport, x, y);
  int point = g_bit_nth_msf(found.id, -1);
  if (found.kind == BL_HIT_SECTION)
    return g_strdup_printf("%s\n%s times as fast", bl_format_plural(found.id, "scheduler", "schedulers").text,
                           bl_format_speedups(scene->least_speedups[point], scene->speedups[point]).text);
  if (found.kind != BL_HIT_ROUTE)
    return NULL;
  const BlPrediction *prediction = &g_array_index(scene->best, BlPrediction, found.id);
  g_autofree char *options = bl_what_if_dup_options(&prediction->what_if);
  g_autofree char *sentence = bl_prediction_describe(prediction, scene->baseline);
  return g_strconcat(options, "\n", sentence, NULL);
}

static void clear(BlScene *base) {
  BlWhatIfScene *scene = (BlWhatIfScene *)base;
  g_clear_pointer(&scene->baseline, bl_baseline_unref);
  g_clear_pointer(&scene->best, g_array_unref);
  g_free(scene->verdict);
  g_free(scene->note);
  g_free(scene->ceiling_limit);
  g_clear_pointer(&scene->load, bl_coverage_unref);
}

static BlWhatIf with_schedulers(const BlWhatIf *what_if, double schedulers) {
  BlWhatIf changed = {1, {{BL_IF_SCHEDULERS, schedulers, NULL}}};
  for (guint i = 0; i < what_if->count && changed.count < BL_MOST_CHANGES; i++)
    if (what_if->of[i].kind != BL_IF_SCHEDULERS)
      changed.of[changed.count++] = what_if->of[i];
  return changed;
}

static bool is_same(const BlWhatIf *a, const BlWhatIf *b) {
  bool is_equal = a->count == b->count;
  for (guint i = 0; is_equal && i < a->count; i++)
    is_equal =
        a->of[i].kind == b->of[i].kind && a->of[i].amount == b->of[i].amount && a->of[i].who == b->of[i].who;
  return is_equal;
}

static bool has_curve_for(const BlWhatIfScene *scene, const BlWhatIf *what_if) {
  BlWhatIf wanted = with_schedulers(what_if, 1);
  BlWhatIf drawn =
      scene && scene->is_predicted ? with_schedulers(&scene->prediction.what_if, 1) : (BlWhatIf){0};
  return is_same(&wanted, &drawn);
}

/* Once the curve has reached its ceiling, the rest is known. */
static void predict_curve(BlWhatIfScene *scene, BlReader *reader, const BlWhatIf *what_if) {
  BlPrediction point = scene->prediction;
  BlWhatIf changed = with_schedulers(what_if, UNLIMITED_SCHEDULERS);
  bl_predict(scene->baseline, reader, &changed, &point, NULL);
  scene->ceiling = point.speedup;
  scene->ceiling_limit = bl_prediction_dup_limit(&point);
  for (int i = 0; i < BL_WHAT_IF_POINTS; i++) {
    changed = with_schedulers(what_if, 1 << i);
    if (i == 0 || point.speedup < scene->ceiling * 0.998)
      bl_predict(scene->baseline, reader, &changed, &point, NULL);
    scene->speedups[i] = point.speedup;
    scene->least_speedups[i] = point.least_speedup;
  }
}

/* "With 16 schedulers, this would be … With 4 of price_server, this would be …" */
static char *dup_verdict(const BlWhatIfScene *scene) {
  g_autofree char *asked = bl_prediction_describe(&scene->prediction, scene->baseline);
  const BlPrediction *best = scene->best->len ? (const BlPrediction *)scene->best->data : NULL;
  g_autofree char *offer =
      best && !scene->prediction.what_if.count ? bl_prediction_describe(best, scene->baseline) : NULL;
  return g_strconcat(asked, offer ? " " : NULL, offer, NULL);
}

static void predict(BlWhatIfScene *scene, BlReader *reader, const BlWhatIf *what_if,
                    const BlWhatIfScene *previous) {
  g_autoptr(GError) error = NULL;
  g_autofree char *check = bl_baseline_describe(scene->baseline);
  scene->note = g_strconcat(check, " ", BL_NOT_MODELLED, NULL);
  scene->best = previous ? g_array_ref(previous->best) : bl_predict_best_changes(scene->baseline, reader);
  if (previous && previous->is_predicted && is_same(&previous->prediction.what_if, what_if))
    scene->prediction = previous->prediction;
  else if (!bl_predict(scene->baseline, reader, what_if, &scene->prediction, &error))
    scene->verdict = g_strdup(error->message);
  if (!(scene->is_predicted = !error))
    return;
  scene->verdict = dup_verdict(scene);
  const BlIf *schedulers = bl_what_if_find(what_if, BL_IF_SCHEDULERS);
  scene->schedulers =
      schedulers ? schedulers->amount : bl_baseline_choose_schedulers(scene->baseline).amount / 2;
  if (!previous || !has_curve_for(previous, what_if)) {
    predict_curve(scene, reader, what_if);
    return;
  }
  memcpy(scene->speedups, previous->speedups, sizeof scene->speedups);
  memcpy(scene->least_speedups, previous->least_speedups, sizeof scene->least_speedups);
  scene->ceiling = previous->ceiling;
  scene->ceiling_limit = g_strdup(previous->ceiling_limit);
}

static void sample_load(BlWhatIfScene *scene, BlReader *reader, const BlViewRequest *request) {
  const BlReplay *replay = &scene->prediction.replay;
  BlSpan span = scene->baseline->script->span;
  double columns = bl_what_if_plot_area(scene->load_box).width * request->columns_per_unit;
  g_autoptr(BlSampler) sampler = bl_sampler_new(span, (uint32_t)MAX(columns, 1));
  double most = 1;
  for (int i = 0; i < BL_REPLAY_COLUMNS; i++)
    most = MAX(most, replay->running[i]);
  scene->time = bl_span_join(
      span, bl_span_shift((BlSpan){0, MIN(replay->end_ns, BL_TIME_MAX - span.to_ns)}, span.from_ns));
  scene->load = bl_load_sample(reader, request, sampler);
  scene->load_style = bl_load_style(bl_reader_get_recording(reader), false);
  scene->load_maximum = bl_stack_choose_maximum(scene->load, scene->load_style, most);
}

static void lay_out(BlWhatIfScene *scene, const BlViewRequest *request) {
  double x = BL_WHAT_IF_MARGIN, width = MAX(request->viewport.width - 2 * x, 4 * BL_WHAT_IF_SCALE + GAP);
  double verdict =
      bl_measure_lines(request->font_family, BL_FONT_TITLE, width, TEXT_HEIGHT, scene->verdict) + 1;
  double note =
      scene->note ? bl_measure_lines(request->font_family, BL_FONT_SMALL, width, TEXT_HEIGHT, scene->note) + 1
                  : 0;
  double table = scene->best ? BL_WHAT_IF_HEADING + scene->best->len * BL_WHAT_IF_ROW : 0;
  double room = request->viewport.height - verdict - note - table - 44;
  double graphs = scene->is_predicted ? floor(CLAMP(room, LEAST_GRAPHS, MOST_GRAPHS)) : 0;
  scene->verdict_box = (BlRect){x, 10, width, verdict};
  scene->curve_box = (BlRect){x, verdict + 16, floor((width - GAP) / 2), graphs};
  scene->load_box = (BlRect){x + scene->curve_box.width + GAP, verdict + 16, scene->curve_box.width, graphs};
  scene->table_box = (BlRect){x, verdict + graphs + 24, width, table};
  scene->note_box = (BlRect){x, scene->table_box.y + table + 10, width, note};
  scene->base.row_height = 1;
  scene->base.scrolling_height = scene->note_box.y + note + 8;
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  static const BlSceneClass class = {
      .paint = bl_what_if_paint, .hit = hit, .describe = describe, .clear = clear};
  BlWhatIfScene *scene = (BlWhatIfScene *)bl_scene_new(&class, sizeof *scene);
  const BlWhatIfScene *previous = (const BlWhatIfScene *)request->previous;
  BlSpan range = bl_span_clip(request->viewport.range, bl_recording_axis(bl_reader_get_recording(reader)));
  if (previous && previous->baseline && bl_span_equal(previous->baseline->range, range)) {
    scene->baseline = bl_baseline_ref(previous->baseline);
  } else if (!request->is_quick) {
    g_autoptr(BlActorList) actor_list = bl_actor_list_load(reader);
    scene->baseline = bl_baseline_new(reader, actor_list, range);
    previous = NULL;
  }
  scene->base.is_unfinished = !scene->baseline;
  if (!scene->baseline)
    scene->verdict = g_strdup("Replaying every run and every message…");
  else if (scene->baseline->obstacle)
    scene->verdict = g_strconcat("Beamline cannot predict from this. ", scene->baseline->obstacle, NULL);
  else
    predict(scene, reader, BL_VIEW_OPTIONS(BlWhatIf, request), previous);
  lay_out(scene, request);
  if (scene->is_predicted)
    sample_load(scene, reader, request);
  if (bl_what_if_scene_get_change(&scene->base, 0))
    scene->base.next_hit.kind = BL_HIT_ROUTE;
  return &scene->base;
}

/* A picture that could only say why there is none is an error. So the scene is built here, and is kept. */
static bool read_flags(const BlFlags *flags, BlReader *reader, BlViewRequest *request, GError **error) {
  BlWhatIf what_if;
  if (!bl_what_if_read_flags(flags, &what_if, error))
    return false;
  request->options = g_bytes_new(&what_if, sizeof what_if);
  request->previous = build(reader, request);
  const BlWhatIfScene *scene = (const BlWhatIfScene *)request->previous;
  return bl_baseline_check(scene->baseline, reader, error) &&
         (scene->is_predicted || bl_predict(scene->baseline, reader, &what_if, &(BlPrediction){0}, error));
}

const BlView bl_what_if_view = {
    .name = "what-if",
    .title = "What if",
    .description = "speed-up against schedulers, and the concurrency after a change",
    .flags = bl_what_if_flags,
    .read_flags = read_flags,
    .explain_lack = bl_baseline_explain_lack,
    .build = build,
};
