#include "core/features/code/source.h"
#include "tests/support/support.h"

static int find_line(const char *module, const char *name, int arity) {
  BlCodeFunction function = {.module = module, .function = name, .arity = arity};
  g_autoptr(BlSource) source = bl_source_find(test_scratch("project"), &function, NULL);
  return source ? source->line : -1;
}

static void write_source(const char *name, const char *text) {
  test_write(name, text, strlen(text));
}

static void test_erlang(void) {
  write_source("project/apps/x/src/cart.erl",
               "-module(cart).\n-spec add(a) -> b.\nadd({A, B}, <<C:8, D/binary>>) ->\n  add(A).\n"
               "add(\"a,b\") -> ok.\n'odd name'() -> $,.\n");
  g_assert_cmpint(find_line("cart", "add", 2), ==, 3);
  g_assert_cmpint(find_line("cart", "add", 1), ==, 5);
  g_assert_cmpint(find_line("cart", "-add/1-fun-0-", 3), ==, 5);
  g_assert_cmpint(find_line("cart", "odd name", 0), ==, 6);
  g_assert_cmpint(find_line("cart", "module_info", 0), ==, 0);
  g_assert_cmpint(find_line("other", "add", 1), ==, -1);
}

static void test_elixir(void) {
  write_source("project/lib/any.ex",
               "defmodule Shop.Cart.Item do\n  def total(a), do: a\nend\n"
               "defmodule Shop.Cart do\n  def total?, do: 1\n  defp total(a, b \\\\ 0), do: a\n"
               "  defmodule Line do\n    def new, do: 1\n  end\nend\n");
  g_assert_cmpint(find_line("Elixir.Shop.Cart", "total", 1), ==, 6);
  g_assert_cmpint(find_line("Elixir.Shop.Cart", "total?", 0), ==, 5);
  g_assert_cmpint(find_line("Elixir.Shop.Cart.Line", "new", 0), ==, 8);
  g_assert_cmpint(find_line("Elixir.Shop", "total", 1), ==, -1);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/source/erlang", test_erlang);
  g_test_add_func("/source/elixir", test_elixir);
  return g_test_run();
}
