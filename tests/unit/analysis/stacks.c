/* Random programs, against the figures that were counted while they were made up. */
#include "core/features/code/activations.h"
#include "core/features/code/call-graph.h"
#include "core/features/code/function-list.h"
#include "core/features/code/function-use.h"
#include "tests/support/terms.h"

enum { PROCESSES = 4, FUNCTIONS = 5, SUSPEND = FUNCTIONS, STEPS = 2500, RANGES = 25 };

typedef struct {
  int process;
  BlSpan span;
  bool is_call;
  int top;
  int caller;
  unsigned held; /* a bit for each function on the stack */
} Piece;

typedef struct {
  GString *text;
  GArray *pieces;
  GArray *stacks[PROCESSES]; /* int; function 0 is the outermost, and is never called */
  bool is_out[PROCESSES];
  int open_piece[PROCESSES];
  int64_t now_us;
} Program;

static int frame_at(const Program *program, int process, guint from_top) {
  const GArray *stack = program->stacks[process];
  return from_top < stack->len ? g_array_index(stack, int, stack->len - 1 - from_top) : -1;
}

static void start_piece(Program *program, int process, bool is_call) {
  bool is_out = program->is_out[process];
  Piece piece = {process,
                 {US(program->now_us), BL_TIME_MAX},
                 is_call,
                 is_out ? SUSPEND : frame_at(program, process, 0),
                 frame_at(program, process, !is_out),
                 is_out ? 1U << SUSPEND : 0};
  for (guint i = 0; i < program->stacks[process]->len; i++)
    piece.held |= 1U << g_array_index(program->stacks[process], int, i);
  if (program->open_piece[process] >= 0)
    g_array_index(program->pieces, Piece, program->open_piece[process]).span.to_ns = piece.span.from_ns;
  program->open_piece[process] = (int)program->pieces->len;
  g_array_append_val(program->pieces, piece);
}

/* Process 0 mostly calls, so that it goes deeper than the call tree does. */
static void step(Program *program, int process, GRand *random) {
  GArray *stack = program->stacks[process];
  int dice = g_rand_int_range(random, 0, 100);
  int function = g_rand_int_range(random, 1, FUNCTIONS);
  bool is_call = true;
  g_string_append_printf(program->text, " {trace_ts,<%d>,", 10 + process);
  if (program->is_out[process] || (dice < 6 && stack->len > 1)) {
    is_call = program->is_out[process] = !program->is_out[process];
    g_string_append(program->text, is_call ? "out,0" : "in,0");
  } else if (stack->len == 1 || dice < (process == 0 ? 80 : 50)) {
    g_string_append_printf(program->text, "call,{m,f%d,0},{m,f%d,0}", function,
                           frame_at(program, process, 0));
    g_array_append_val(stack, function);
  } else {
    g_array_set_size(stack, stack->len - 1);
    g_string_append_printf(program->text, "return_to,{m,f%d,0}", frame_at(program, process, 0));
    is_call = false;
  }
  g_string_append_printf(program->text, ",@%" G_GINT64_FORMAT "}", program->now_us);
  start_piece(program, process, is_call);
}

static TestRecording make_up(Program *program, GRand *random) {
  for (int process = 0; process < PROCESSES; process++) {
    program->stacks[process] = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(int)), 1);
    program->open_piece[process] = -1;
  }
  for (int i = 0; i < STEPS; i++, program->now_us += g_rand_int_range(random, 0, 3))
    step(program, i % 97 == 0 ? PROCESSES - 1 : g_rand_int_range(random, 0, PROCESSES - 1), random);
  g_assert_cmpuint(program->stacks[0]->len, >, 300);
  for (int process = 0; process < PROCESSES; process++) {
    g_string_append_printf(program->text, " {trace_ts,<%d>,exit,normal,@%" G_GINT64_FORMAT "}", 10 + process,
                           program->now_us);
    g_array_index(program->pieces, Piece, program->open_piece[process]).span.to_ns = US(program->now_us);
    g_array_unref(program->stacks[process]);
  }
  const char *paths[] = {test_write_trace("made-up.trc", program->text->str), NULL};
  return test_recording(bl_load_import(&(BlLoadRequest){.paths = paths, .budget = {256, 256, 4096, 7}},
                                       test_scratch("made-up.beamline"), NULL));
}

static uint32_t id_of(const BlCode *code, int function) {
  g_autofree char *name = function == SUSPEND ? g_strdup("suspend") : g_strdup_printf("m:f%d/0", function);
  return bl_code_find_function(code, name);
}

static void add_activation(const BlActivation *call, gpointer data) {
  BlActivation *sum = data;
  sum->depth +=
      call->function == sum->function && call->has_start && bl_span_contains(sum->span, call->span.from_ns);
}

static void check_function(const TestRecording *test, const GArray *pieces, const BlProfileQuery *query,
                           const BlCallGraph *graph, int function) {
  BlWeights expected = {0};
  int64_t calls_from_itself = 0;
  for (guint i = 0; i < pieces->len; i++) {
    const Piece *piece = &g_array_index(pieces, Piece, i);
    int64_t length_ns = bl_span_length(bl_span_clip(piece->span, query->range));
    bool is_call =
        piece->is_call && piece->top == function && bl_span_contains(query->range, piece->span.from_ns);
    if (query->processes && !bl_id_set_has(query->processes, (uint32_t)piece->process + 1))
      continue;
    expected.of[BL_MEASURE_OWN] += piece->top == function ? length_ns : 0;
    expected.of[BL_MEASURE_TOTAL] += piece->held >> function & 1 ? length_ns : 0;
    expected.of[BL_MEASURE_CALLS] += is_call;
    calls_from_itself += is_call && piece->caller == function;
  }
  uint32_t id = id_of(graph->code, function);
  g_assert_cmpmem(&graph->of_function[id], sizeof expected, &expected, sizeof expected);
  for (guint i = 0; i < graph->calls->len; i++) {
    const BlCallFigures *call = bl_call_figures_at(graph->calls, i);
    calls_from_itself -= call->caller == id && call->function == id ? call->weights.of[BL_MEASURE_CALLS] : 0;
  }
  g_assert_cmpint(calls_from_itself, ==, 0);
  BlActivation sum = {.function = id, .span = query->range};
  bl_activations_visit_all(test->reader, query, &(BlActivationVisitor){NULL, add_activation, &sum});
  g_assert_cmpint(sum.depth, ==, expected.of[BL_MEASURE_CALLS]);
  g_autoptr(GArray) uses = bl_function_find_uses(test->reader, query, id);
  BlWeights by_process = {0};
  for (guint i = 0; i < uses->len; i++)
    bl_weights_add(&by_process, &g_array_index(uses, BlFunctionUse, i).weights);
  g_assert_cmpmem(&by_process, sizeof expected, &expected, sizeof expected);
}

static void test_any_range_and_any_processes_are_exact(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  g_autoptr(GString) text = g_string_new(NULL);
  g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
  Program program = {.text = text, .pieces = pieces};
  g_auto(TestRecording) test = make_up(&program, random);
  g_autoptr(BlIdSet) some = bl_id_set_new();
  bl_id_set_put(some, 1, true);
  bl_id_set_put(some, PROCESSES, true);
  for (int i = 0; i < RANGES; i++) {
    int64_t from_ns = i < 2 ? 0 : US(g_rand_int_range(random, 0, (int)program.now_us)) + (i % 3 ? 0 : 500);
    BlSpan range = {from_ns,
                    i < 2 ? BL_TIME_MAX : from_ns + US(g_rand_int_range(random, 1, i % 4 ? 2000 : 5))};
    BlProfileQuery query = {.range = range, .processes = i % 5 == 1 ? some : NULL};
    g_autoptr(BlCallGraph) graph = bl_call_graph_find(test.reader, &query);
    for (int function = 0; function <= SUSPEND; function++)
      check_function(&test, pieces, &query, graph, function);
  }
}

static const char two_modules[] =
    "{trace_ts,<10>,call,{a,f,0},undefined,@0} {trace_ts,<10>,call,{b,g,0},{cp,{a,f,0}},@1} "
    "{trace_ts,<10>,call,{a,h,0},{b,g,0,{\"b.erl\",3}},@3} {trace_ts,<10>,return_to,{b,g,0},@7} "
    "{trace_ts,<10>,call,{a,h,0},{b,g,0},@8} {trace_ts,<10>,return_to,{b,g,0},@18} "
    "{trace_ts,<10>,return_to,{a,f,0},@20} {trace_ts,<10>,call,{a,h,0},{a,f,0},@21} "
    "{trace_ts,<10>,link,<11>,@30}";

static void test_latency_is_of_whole_calls(void) {
  g_auto(TestRecording) test = test_import_text(two_modules);
  g_autoptr(BlCode) code = bl_code_get(test.reader);
  uint32_t function = bl_code_find_function(code, "a:h/0");
  BlLatency all = bl_function_find_latency(test.reader, &(BlProfileQuery){.range = BL_SPAN_ALL}, function);
  BlLatency first =
      bl_function_find_latency(test.reader, &(BlProfileQuery){.range = {US(7), US(18)}}, function);
  g_assert_cmpint(all.count, ==, 2);
  g_assert_cmpint(all.p50_ns, ==, US(4));
  g_assert_cmpint(all.max_ns, ==, US(10));
  g_assert_cmpint(first.total_ns, ==, US(4));
}

static void test_a_module_counts_each_stack_once(void) {
  g_auto(TestRecording) test = test_import_text(two_modules);
  BlFunctionListOptions options = {
      .order = BL_MEASURE_TOTAL, .is_descending = true, .groups_by_module = true};
  g_autoptr(BlFunctionList) list =
      bl_function_list_new(test.reader, &(BlProfileQuery){.range = BL_SPAN_ALL}, &options);
  const BlFunctionRow *rows = (const BlFunctionRow *)list->rows->data;
  g_assert_cmpuint(list->rows->len, ==, 2);
  g_assert_cmpstr(rows[0].title, ==, "a");
  g_assert_cmpint(rows[0].weights.of[BL_MEASURE_TOTAL], ==, US(30));
  g_assert_cmpint(rows[0].weights.of[BL_MEASURE_OWN], ==, US(25));
  g_assert_cmpint(rows[0].weights.of[BL_MEASURE_CALLS], ==, 4);
  g_assert_cmpint(rows[1].weights.of[BL_MEASURE_TOTAL], ==, US(19));
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/stacks/any-range-and-any-processes-are-exact",
                  test_any_range_and_any_processes_are_exact);
  g_test_add_func("/stacks/latency-is-of-whole-calls", test_latency_is_of_whole_calls);
  g_test_add_func("/stacks/a-module-counts-each-stack-once", test_a_module_counts_each_stack_once);
  return g_test_run();
}
