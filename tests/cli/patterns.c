/* Patterns for arguments and messages, and wildcards in modules' names. tests/erlang/orders.erl has the
 * program. */
#include "tests/support/recording.h"

#define RECORD_ORDERS(erl, ...)                                                                              \
  assert_ends(RECORD(__VA_ARGS__, "--", erl, "-noshell", "-pa", ".", "-run", "orders", "main"), 0, "saved")

static int64_t count_calls(const char *function) {
  g_autoptr(JsonNode) rows = REPORT("functions", OUT, "--profile", "calls");
  return test_figure(test_row(rows, "name", function), "calls");
}

static void test_calls(gconstpointer release) {
  static const struct {
    const char *pattern;
    int64_t calls;
  } cases[] = {{"orders:add(_, Qty) when Qty > 100", 20},
               {"orders:add(#{kind := book, sku := <<\"secret-sku\">>}, _)", 30},
               {"orders:add(_, N) when N >= 10, N rem 10 =:= 0; N == 1", 13},
               {"orders:add(Item, N) when map_get(kind, Item) =/= toy andalso not (N * 2 > 16)", 2},
               {":orders.add(%{kind: :book}, n) when n in 1..40 and rem(n, 8) != 0", 5},
               {":orders.add(item, n) when byte_size(item.sku) == 10 and n not in [1, 2]", 118},
               {"orders:add(_, 7), orders:add(_, 16#10)", 2}};
  const char *erl = test_prepare_module(release, "orders");
  for (size_t i = 0; erl && i < G_N_ELEMENTS(cases); i++) {
    RECORD_ORDERS(erl, "--calls", cases[i].pattern, "--calls", "orders:pack/1", "--backend",
                  i % 2 ? "bifs" : "nif");
    g_assert_cmpint(count_calls("orders:add/2"), ==, cases[i].calls);
    g_assert_cmpint(count_calls("orders:pack/1"), ==, 30);
  }
}

static void test_messages(gconstpointer release) {
  const char *erl = test_prepare_module(release, "orders");
  const char *const sent = "SELECT count(*) FROM messages WHERE direction = 'send' AND label = '{order,_,_}'";
  if (!erl)
    return;
  RECORD_ORDERS(erl, "--filter", "message={order, _, urgent}");
  g_assert_cmpfloat(query_number(sent), ==, 5);
  g_assert_cmpfloat(query_number("SELECT count(*) FROM messages"), ==, 10);
  RECORD_ORDERS(erl, "--filter", "message!={:order, id, _} when id > 3", "--backend", "bifs");
  g_assert_cmpfloat(query_number(sent), ==, 3);
  g_assert_cmpfloat(query_number("SELECT count(*) FROM messages WHERE label = 'close'"), ==, 2);
}

static void test_gates(gconstpointer release) {
  const char *erl = test_prepare_module(release, "orders");
  if (!erl)
    return;
  RECORD_ORDERS(erl, "--around", "orders:checkout({cart, Id}) when Id > 8", "--calls", "orders");
  g_assert_cmpint(count_calls("orders:pack/1"), ==, 6);
  g_assert_cmpint(count_calls("orders:checkout/1"), ==, 2);
  RECORD_ORDERS(erl, "--span", ":orders.checkout({:cart, id}) when id <= 3", "--span",
                "orders:pack({cart, 9})");
  g_assert_cmpfloat(query_number("SELECT count(*) FROM spans"), ==, 3 + 3);
}

/* Its modules load while it is recorded. */
static void test_wildcards(void) {
  g_autofree char *elixir = g_find_program_in_path("elixir");
  if (!elixir) {
    g_test_skip("elixir is not installed");
    return;
  }
  const char *script =
      "defmodule Shop do def run, do: for(_ <- 1..7, do: {Shop.Cart.total(), Shopping.total()}) end; "
      "defmodule Shop.Cart do def total, do: 1 end; defmodule Shopping do def total, do: 2 end; Shop.run()";
  assert_ends(RECORD("--calls", "Shop.*", "--", elixir, "-e", script), 0, "saved");
  g_assert_cmpint(count_calls("Shop.Cart.total/0"), ==, 7);
  g_assert_cmpint(count_calls("Shop.run/0"), ==, 1);
  g_auto(TestRun) all = BEAMLINE("report", "functions", OUT, "--profile", "calls");
  g_assert_null(strstr(all.out, "Shopping"));
}

static void test_a_node_is_left_clean(gconstpointer release) {
  const char *erl = test_prepare_module(release, "orders");
  g_autoptr(TestNode) node = erl ? test_node_start(erl, "-name " A) : NULL;
  if (!node)
    return;
  test_node_ask(node, "orders:run()");
  assert_ends(RECORD("--node", A, "--duration", "300ms", "--calls", "ord*, orders:add(_, 1)", "--span",
                     "orders:pack({cart, 1})", "--filter", "message=close"),
              0, "saved");
  await_clean(node);
  g_assert_cmpstr(
      test_node_ask(node, "[erlang:trace_info(F, all) || F <- [{orders, add, 2}, {orders, pack, 1}]]"), ==,
      "[{all,false},{all,false}]");
  g_assert_cmpstr(test_node_ask(node, "erlang:trace_info(send, match_spec)"), ==, "{match_spec,true}");
}

static void test_bad_patterns(void) {
  static const char *const cases[][3] = {
      {"--calls", "cart:add(_, Qty) when Other > 1", "at column 23, the pattern does not bind Other"},
      {"--calls", "cart:add({a, B)", "at column 15, a “}” is missing"},
      {"--calls", "Cart.add(x) when File.rm(x)", "at column"},
      {"--calls", "cart:add(X) when lists_sum(X) > 1", "at column 18, a guard here cannot call lists_sum/1"},
      {"--around", "cart:add(#item{})", "at column 10, write a record as its tuple"},
      {"--span", "cart:add(<<A:8>>)", "at column 10, a binary can only be matched whole"},
      {"--filter", "message={é, '$1'}", "at column 10"},
      {"--filter", "message={a, '$1'}", "at column 13, a match specification cannot have this atom"},
      {"--filter", "message={a} {b}", "at column 13"}};
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
    assert_ends(RECORD(cases[i][0], cases[i][1], "--", "touch", "ran"), 2, cases[i][2]);
  assert_ends(RECORD("--mode", "count", "--calls", "cart:add(1)", "--", "touch", "ran"), 2,
              "needs --mode trace");
  g_assert_false(g_file_test(test_scratch("ran"), G_FILE_TEST_EXISTS));
}

int main(int argc, char **argv) {
  const char *const releases[] = {"system", "29", NULL};
  test_init(&argc, &argv);
  add_on_releases("/patterns/calls", releases, test_calls);
  add_on_releases("/patterns/messages", releases, test_messages);
  add_on_releases("/patterns/gates", releases, test_gates);
  add_on_releases("/patterns/clean", releases, test_a_node_is_left_clean);
  g_test_add_func("/patterns/wildcards", test_wildcards);
  g_test_add_func("/patterns/bad", test_bad_patterns);
  return g_test_run();
}
