#include "core/ingest/sort/wrap-set.h"

#include "core/base/span.h"

#include <string.h>

/* One way to read a name: a pattern with a number in it. */
typedef struct {
  char *pattern;
  uint32_t file;
  uint64_t number;
} Reading;

static void clear_reading(gpointer reading) {
  g_free(((Reading *)reading)->pattern);
}

static void clear_set(gpointer set) {
  g_array_unref(((BlWrapSet *)set)->members);
}

static void read_name(GArray *readings, const GRegex *packing, const char *name, uint32_t file) {
  g_autofree char *bare = g_regex_replace_literal(packing, name, -1, 0, "", 0, NULL);
  const char *slash = strrchr(bare, G_DIR_SEPARATOR);
  for (const char *at = slash ? slash + 1 : bare; *at;) {
    size_t digits = strspn(at, "0123456789");
    bool is_unpadded = digits == 1 || (digits > 1 && digits < 10 && at[0] != '0');
    if (is_unpadded) {
      Reading reading = {g_strdup_printf("%.*s*%s", (int)(at - bare), bare, at + digits), file,
                         g_ascii_strtoull(at, NULL, 10)};
      g_array_append_val(readings, reading);
    }
    at += MAX(digits, 1);
  }
}

/* The last number in a name comes first, since its pattern has the longest text before the star. */
static int compare_readings(gconstpointer first, gconstpointer second) {
  const Reading *a = first;
  const Reading *b = second;
  int order = BL_COMPARE(strrchr(b->pattern, '*') - b->pattern, strrchr(a->pattern, '*') - a->pattern);
  order = order ? order : strcmp(a->pattern, b->pattern);
  return order ? order : BL_COMPARE(a->number, b->number);
}

/* The oldest file follows the gap in the numbers. */
static BlWrapSet order_set(const GPtrArray *readings) {
  BlWrapSet set = {g_array_new(FALSE, FALSE, sizeof(uint32_t)), false};
  guint oldest = 0;
  for (guint i = 0; i < readings->len; i++) {
    const Reading *reading = readings->pdata[i];
    set.has_wrapped |= reading->number != i;
    if (oldest == 0 && i > 0 && reading->number > ((const Reading *)readings->pdata[i - 1])->number + 1)
      oldest = i;
  }
  for (guint i = 0; i < readings->len; i++)
    g_array_append_val(set.members, ((const Reading *)readings->pdata[(oldest + i) % readings->len])->file);
  return set;
}

GArray *bl_wrap_sets_find(const char *const *names, uint32_t count) {
  g_autoptr(GRegex) packing = g_regex_new("\\.(gz|bz2|xz|zst)$", G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
  g_autoptr(GArray) readings = g_array_new(FALSE, FALSE, sizeof(Reading));
  g_array_set_clear_func(readings, clear_reading);
  for (uint32_t file = 0; file < count; file++)
    read_name(readings, packing, names[file], file);
  g_array_sort(readings, compare_readings);

  GArray *sets = g_array_new(FALSE, FALSE, sizeof(BlWrapSet));
  g_array_set_clear_func(sets, clear_set);
  g_autofree bool *is_taken = g_new0(bool, count);
  for (guint first = 0, end = 0; first < readings->len; first = end) {
    const char *pattern = g_array_index(readings, Reading, first).pattern;
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    for (; end < readings->len && g_str_equal(g_array_index(readings, Reading, end).pattern, pattern); end++)
      if (!is_taken[g_array_index(readings, Reading, end).file])
        g_ptr_array_add(members, &g_array_index(readings, Reading, end));
    if (members->len < 2)
      continue;
    for (guint i = 0; i < members->len; i++)
      is_taken[((const Reading *)members->pdata[i])->file] = true;
    BlWrapSet set = order_set(members);
    g_array_append_val(sets, set);
  }
  return sets;
}
