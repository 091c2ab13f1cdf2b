#include "core/model/names.h"

#include "tests/support/support.h"

static void test_names_are_readable(void) {
  static const char *const cases[][2] = {
      {"cpu:-main/0-fun-1-/0", "fun in cpu:main/0"},
      {"cpu:-main/0-Loop/0-2-/0", "fun in cpu:main/0"},
      {"compile:-do_compile/2-anonymous-0-/0", "fun in compile:do_compile/2"},
      {"cart:-total/1-lc$^0/1-0-/2", "comprehension in cart:total/1"},
      {"cpu:fun-3/0", "fun in cpu"},
      {"cart:-total/1-lc$^0/1-0-/2", "comprehension in cart:total/1"},
      {"Shop.Router.-call/2-fun-0-/3", "anonymous fn in Shop.Router.call/2"},
      {"Elixir.Enum:-map/2-fun-0-/1", "anonymous fn in Enum.map/2"},
      {"Elixir.Shop.Cache", "Shop.Cache"},
      {"a:-b/1-fun-0-/0 (2 processes) ‹ Elixir.C.", "fun in a:b/1 (2 processes) ‹ C."},
      {"erlang:-/2", "erlang:-/2"},
      {"my Elixir.", "my Elixir."},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *readable = bl_dup_readable(cases[i][0]);
    g_assert_cmpstr(readable, ==, cases[i][1]);
  }
}

static void test_symbols_are_demangled(void) {
  static const char *const cases[][2] = {
      {"_ZN7rocksdb6DBImpl3GetERKNS_11ReadOptionsE", "rocksdb::DBImpl::Get"},
      {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
      {"_RNvCs1234_7mycrate5parse", "mycrate::parse"},
      {"_Zebra", NULL},
      {"erts_schedule", NULL},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *demangled = bl_dup_demangled(cases[i][0]);
    g_assert_cmpstr(demangled, ==, cases[i][1]);
  }
}

static void test_a_title_names_only_code(void) {
  static const char *const cases[][2] = {
      {"/usr/bin/erl -setcookie secret -s shop main hunter2", "shop:main"},
      {"erl -run shop -s init stop", "shop:start"},
      {"mix test secret_test.exs", "mix test"},
      {"erl -eval secret -s init stop", NULL},
      {"erl -extra -s secret", NULL},
      {"deploy -s secret", NULL},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_auto(GStrv) words = g_strsplit(cases[i][0], " ", 0);
    g_autofree char *title = bl_command_dup_title((const char *const *)words);
    g_assert_cmpstr(title, ==, cases[i][1]);
  }
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/names/readable", test_names_are_readable);
  g_test_add_func("/names/demangled", test_symbols_are_demangled);
  g_test_add_func("/names/title", test_a_title_names_only_code);
  return g_test_run();
}
