#include "core/term/label.h"
#include "tests/support/terms.h"

static BlTerm whole(const GByteArray *bytes) {
  BlTerm term;
  g_assert_cmpint(bl_term_measure(bytes->data, bytes->len, &term), ==, BL_TERM_WHOLE);
  g_assert_cmpuint(term.size, ==, bytes->len);
  return term;
}

static void test_every_prefix_is_cut(void) {
  g_autoptr(GByteArray) bytes = test_term("{a,[1,-576460752303423488,\"xyz\"|b],<85>,#5,&7,{},[]}");
  whole(bytes);
  for (guint size = 1; size < bytes->len; size++) {
    g_autofree uint8_t *prefix = g_memdup2(bytes->data, size); /* so that ASan sees a read past it */
    BlTerm term;
    g_assert_cmpint(bl_term_measure(prefix, size, &term), ==, BL_TERM_CUT);
  }
}

static void test_false_counts_and_tags(void) {
  const uint8_t huge_map[] = {BL_TAG_MAP, 255, 255, 255, 255, BL_TAG_NIL};
  const uint8_t unknown_tag[] = {BL_TAG_TUPLE, 1, 200};
  const uint8_t pid_without_node[16] = {BL_TAG_PID, BL_TAG_NIL};
  BlTerm term;
  g_assert_cmpint(bl_term_measure(huge_map, sizeof huge_map, &term), ==, BL_TERM_CUT);
  g_assert_cmpint(bl_term_measure(unknown_tag, sizeof unknown_tag, &term), ==, BL_TERM_INVALID);
  g_assert_cmpint(bl_term_measure(pid_without_node, sizeof pid_without_node, &term), ==, BL_TERM_INVALID);
}

static void test_deep_nesting(void) {
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  for (int i = 0; i < 1000000; i++)
    g_byte_array_append(bytes, (const uint8_t[]){BL_TAG_TUPLE, 1}, 2);
  g_byte_array_append(bytes, (const uint8_t[]){BL_TAG_NIL}, 1);
  g_autoptr(GString) label = g_string_new(NULL);
  bl_label_message(label, whole(bytes));
  g_assert_cmpstr(label->str, ==, "{{_}}");
}

static void test_atoms_become_utf8(void) {
  g_autofree char *latin1 = bl_term_dup_atom((BlTerm){(const uint8_t[]){BL_TAG_LATIN1_ATOM, 0, 1, 229}, 4});
  g_autofree char *broken = bl_term_dup_atom((BlTerm){(const uint8_t[]){BL_TAG_ATOM, 3, 'a', 0, 255}, 5});
  g_assert_cmpstr(latin1, ==, "å");
  g_assert_cmpstr(broken, ==, "a��");
}

static void test_labels_hold_only_atoms_and_shape(void) {
  const char *const cases[][2] = {
      {"{'$gen_call',{<1>,[alias|&2]},{reserve,\"secret\",7}}", "call reserve/2"},
      {"{'$gen_call',{<1>,&2},bump}", "call bump"},
      {"{'$gen_cast',stop}", "cast stop"},
      {"{[alias|&2],\"secret\"}", "reply"},
      {"{'DOWN',&1,process,<2>,normal}", "'DOWN'"},
      {"{ping,<1>,12345}", "{ping,_,_}"},
      {"{{badmatch,\"secret\"},[1]}", "{{badmatch,_},_}"},
      {"{a,b,c,d,e,f,g}", "{a,_,_,_,_,_,…}"},
      {"{login,{user,alice},admin}", "{login,{user,_},_}"},
      {"\"secret\"", "<<…>>"},
      {"12345", "_"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GByteArray) bytes = test_term(cases[i][0]);
    g_autoptr(GString) label = g_string_new(NULL);
    bl_label_message(label, whole(bytes));
    g_assert_cmpstr(label->str, ==, cases[i][1]);
  }
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/term/every-prefix-is-cut", test_every_prefix_is_cut);
  g_test_add_func("/term/false-counts-and-tags", test_false_counts_and_tags);
  g_test_add_func("/term/deep-nesting", test_deep_nesting);
  g_test_add_func("/term/atoms-become-utf8", test_atoms_become_utf8);
  g_test_add_func("/term/labels-hold-only-atoms-and-shape", test_labels_hold_only_atoms_and_shape);
  return g_test_run();
}
