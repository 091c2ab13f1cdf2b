/* Lays a flame graph out for a zoom and a search. */
#include "core/features/code/views/flame-scene.h"

#include "core/analysis/search.h"
#include "core/base/hash.h"
#include "core/features/code/views/flame-changes.h"
#include "core/features/code/views/views.h"
#include "core/features/requests/tail.h"
#include "core/features/requests/views/views.h"

#define NARROWEST_BOX 0.25

static void clear_basis(gpointer data) {
  BlFlameBasis *basis = data;
  bl_profile_query_clear(&basis->query);
  if (basis->comparison) {
    bl_comparison_unref(basis->comparison);
  } else {
    bl_stack_weights_free(basis->weights);
    bl_flame_tree_unref(basis->tree);
  }
  g_free(basis->before);
}

void bl_flame_basis_unref(BlFlameBasis *basis) {
  g_atomic_rc_box_release_full(basis, clear_basis);
}

static void name_modules(BlFlameBasis *basis) {
  const BlCode *code = basis->weights->code;
  g_autofree int64_t *of_function = g_new0(int64_t, code->function_limit);
  for (uint32_t id = 1; id < code->node_limit; id++)
    of_function[code->nodes[id].function] = bl_add_weights(of_function[code->nodes[id].function],
                                                           basis->weights->of_stack[id].of[BL_MEASURE_OWN]);
  /* A module's weight gathers at its first function. */
  g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
  for (uint32_t id = 1; id < code->function_limit; id++) {
    const char *module = code->functions[id].module;
    int64_t *first = g_hash_table_lookup(firsts, module);
    if (first)
      *first = bl_add_weights(*first, of_function[id]);
    if (first || !*module)
      of_function[id] = 0;
    else
      g_hash_table_insert(firsts, (gpointer)module, &of_function[id]);
  }
  for (size_t i = 0; i < BL_MODULES_IN_LEGEND; i++) {
    uint32_t heaviest = 0;
    for (uint32_t id = 1; id < code->function_limit; id++)
      heaviest = of_function[id] > of_function[heaviest] ? id : heaviest;
    if (heaviest)
      bl_frame_colors_reserve(&basis->by_module, code->functions[heaviest].module);
    of_function[heaviest] = 0;
  }
}

static BlIntervals *find_times_of_route(BlReader *reader, const BlCodeOptions *options, BlSpan range) {
  g_autoptr(BlActorList) actor_list = bl_actor_list_load(reader);
  g_autoptr(BlRoutes) routes = bl_routes_find(reader, actor_list, range);
  const BlRoute *route = bl_routes_choose(routes, options->route, "", NULL);
  return route ? bl_route_dup_intervals(reader, routes, route,
                                        options->takes_tail ? BL_SLOWEST_REQUESTS : BL_ALL_REQUESTS)
               : bl_intervals_new();
}

static BlFlameBasis *find_basis(BlReader *reader, const BlViewRequest *request) {
  BlProfileQuery query = bl_view_request_query(request, bl_reader_get_recording(reader));
  const BlCodeOptions *options = BL_VIEW_OPTIONS(BlCodeOptions, request);
  BlFlameShape shape = options->shape;
  const BlFlameScene *previous = bl_flame_scene_cast(request->previous);
  if (previous && bl_profile_query_equal(&previous->basis->query, &query) &&
      previous->basis->route == options->route && previous->basis->takes_tail == options->takes_tail &&
      previous->basis->shape.is_inverted == shape.is_inverted &&
      previous->basis->shape.keeps_recursion == shape.keeps_recursion)
    return g_atomic_rc_box_acquire(previous->basis);
  BlFlameBasis *basis = g_atomic_rc_box_new(BlFlameBasis);
  *basis = (BlFlameBasis){.query = bl_profile_query_copy(&query),
                          .shape = shape,
                          .route = options->route,
                          .takes_tail = options->takes_tail};
  g_autoptr(BlIntervals) within = options->route ? find_times_of_route(reader, options, query.range) : NULL;
  query.within = within;
  basis->weights = bl_stack_weights_new(reader, &query);
  basis->tree = bl_flame_tree_new(basis->weights, shape);
  name_modules(basis);
  return basis;
}

static BlFlameBasis *find_changes(const BlViewRequest *request) {
  BlComparison *comparison = BL_VIEW_OPTIONS(BlCodeOptions, request)->comparison;
  const BlFlameScene *previous = bl_flame_scene_cast(request->previous);
  if (previous && previous->basis->comparison == comparison)
    return g_atomic_rc_box_acquire(previous->basis);
  BlFlameBasis basis = {.weights = comparison->sides[BL_AFTER].weights,
                        .tree = comparison->sides[BL_AFTER].flame,
                        .comparison = bl_comparison_ref(comparison),
                        .before = bl_flame_changes_match(comparison)};
  return g_atomic_rc_box_dup(sizeof basis, &basis);
}

static uint32_t *hash_paths(const BlCallTree *tree) {
  uint32_t *paths = g_new0(uint32_t, tree->limit);
  for (uint32_t node = 1; node < tree->limit; node++)
    paths[node] = (uint32_t)bl_hash((uint32_t[]){paths[tree->nodes[node].parent], tree->nodes[node].function},
                                    2 * sizeof(uint32_t));
  return paths;
}

/* The root, if that stack is not in this range. */
static uint32_t find_zoomed(const BlFlameTree *flame, const uint32_t *paths, const BlCodeOptions *options) {
  const BlCallTree *tree = flame->tree;
  for (uint32_t node = 1; options->zoom_function && node < tree->limit; node++)
    if (paths[node] == options->zoom_path && tree->nodes[node].function == options->zoom_function &&
        bl_flame_total(flame, node) > 0)
      return node;
  return 0;
}

static void lay_out(BlFlameScene *scene, const uint32_t *paths, uint32_t zoomed, double pixels) {
  const BlFlameTree *flame = scene->basis->tree;
  GArray *boxes = scene->boxes;
  for (uint32_t node = zoomed; node;) {
    node = flame->tree->nodes[node].parent;
    g_array_append_vals(boxes, &(BlFlameBox){0, 1, node, paths[node], BL_FRAME_FADED}, 1);
  }
  guint next = boxes->len;
  g_array_append_vals(boxes, &(BlFlameBox){0, 1, zoomed, paths[zoomed], BL_FRAME_PLAIN}, 1);
  int64_t widest = 0;
  for (uint32_t i = flame->first_child[zoomed]; i < flame->first_child[zoomed + 1]; i++) {
    uint32_t child = flame->children[i];
    if (bl_flame_total(flame, child) > widest)
      scene->base.next_hit = (BlHit){
          .kind = BL_HIT_FUNCTION, .id = flame->tree->nodes[child].function, .position = paths[child]};
    widest = MAX(widest, bl_flame_total(flame, child));
  }
  for (; next < boxes->len; next++) {
    BlFlameBox parent = g_array_index(boxes, BlFlameBox, next);
    double left = parent.left;
    for (uint32_t i = flame->first_child[parent.node]; i < flame->first_child[parent.node + 1]; i++) {
      uint32_t child = flame->children[i];
      double width = (double)bl_flame_total(flame, child) / (double)bl_flame_total(flame, zoomed);
      if (width * pixels >= NARROWEST_BOX)
        g_array_append_vals(boxes, &(BlFlameBox){left, width, child, paths[child], BL_FRAME_PLAIN}, 1);
      left += width;
    }
  }
}

/* From the stacks as they were recorded, so that folding and inverting do not change it. */
static int64_t weigh_matches(const BlStackWeights *weights, const BlIdSet *matches) {
  const BlCode *code = weights->code;
  g_autofree bool *is_within = g_new0(bool, code->node_limit);
  int64_t weight = 0;
  for (uint32_t id = 1; id < code->node_limit; id++) {
    bool is_shown =
        weights->options.shows_threads || bl_code_function_of(code, id)->kind != BL_FUNCTION_THREAD;
    is_within[id] =
        is_within[code->nodes[id].parent] || (is_shown && bl_id_set_has(matches, code->nodes[id].function));
    weight = bl_add_weights(weight, is_within[id] ? weights->of_stack[id].of[BL_MEASURE_OWN] : 0);
  }
  return weight;
}

static void mark_matches(BlFlameScene *scene, GString *headline, const GRegex *search) {
  const BlFlameTree *flame = scene->basis->tree;
  const BlStackWeights *weights = scene->basis->weights;
  g_autoptr(BlIdSet) matches = bl_search_functions(search, flame->code);
  for (guint i = 0; i < scene->boxes->len; i++) {
    BlFlameBox *box = &g_array_index(scene->boxes, BlFlameBox, i);
    box->look =
        bl_id_set_has(matches, flame->tree->nodes[box->node].function) ? BL_FRAME_MATCHED : BL_FRAME_FADED;
  }
  int64_t matched = weigh_matches(weights, matches);
  g_string_append_printf(headline, " · matched %s (%s)",
                         bl_format_share(matched, bl_flame_total(flame, 0)).text,
                         bl_profile_format(weights->profile, matched).text);
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  BlFlameScene *scene = bl_flame_scene_new();
  const BlFlameBasis *basis = scene->basis = BL_VIEW_OPTIONS(BlCodeOptions, request)->comparison
                                                 ? find_changes(request)
                                                 : find_basis(reader, request);
  const BlFlameTree *flame = basis->tree;
  int64_t all = bl_flame_total(flame, 0);
  scene->colors = BL_VIEW_OPTIONS(BlCodeOptions, request)->colours_by_function
                      ? (BlFrameColors){.is_by_function = true}
                      : basis->by_module;
  g_autofree uint32_t *paths = hash_paths(flame->tree);
  uint32_t zoomed = find_zoomed(flame, paths, BL_VIEW_OPTIONS(BlCodeOptions, request));
  if (all > 0)
    lay_out(scene, paths, zoomed, request->viewport.width * request->columns_per_unit);
  GString *headline = g_string_new(NULL);
  if (basis->comparison)
    bl_flame_changes_explain(basis->comparison, basis->before, headline, scene->notes);
  else
    bl_profile_describe_scope(headline, recording, &basis->query, all);
  if (basis->route)
    g_string_append_printf(headline, " · for %s%s", basis->takes_tail ? "the slowest of " : "", basis->route);
  if (basis->shape.is_inverted)
    g_string_append(headline, " · callers below");
  if (zoomed)
    g_string_append_printf(headline, " · zoomed to %s",
                           bl_format_share(bl_flame_total(flame, zoomed), all).text);
  g_autoptr(GRegex) search = bl_search_new(request->search);
  if (search)
    mark_matches(scene, headline, search);
  g_ptr_array_insert(scene->notes, 0, g_string_free(headline, FALSE));
  const char *remark = all > 0 ? bl_profile_caveat(recording, basis->weights->profile)
                               : bl_profile_explain_nothing(&basis->query);
  if (remark)
    g_ptr_array_add(scene->notes, g_strdup(remark));
  bl_flame_scene_measure(scene);
  return &scene->base;
}

const BlView bl_flame_changes_view = {
    .name = "flame-changes", .title = "Differential flame graph", .need = BL_NEEDS_FUNCTIONS, .build = build};

static const BlFlag flags[] = {
    {"invert", NULL, "start from the innermost functions", NULL},
    {"keep-recursion", NULL, "show each recursive call", NULL},
    BL_SEARCH_FLAG,
    BL_REQUEST_FLAG,
    BL_TAIL_FLAG,
    {0},
};

const BlView bl_flame_view = {
    .name = "flame",
    .title = "Flame graph",
    .description = "a flame graph",
    .flags = flags,
    .read_flags = bl_code_options_read,
    .need = BL_NEEDS_STACKS,
    .build = build,
};
