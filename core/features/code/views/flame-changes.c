#include "core/features/code/views/flame-changes.h"

#include "core/base/hash.h"

#include <math.h>

double bl_flame_changes_weigh(const BlComparison *comparison, int side, uint32_t node) {
  return bl_profile_value(comparison->sides[side].weights->profile,
                          bl_flame_total(comparison->sides[side].flame, node));
}

/* Ids mean nothing across recordings, so a stack is known by its names. */
static uint64_t *hash_names(const BlFlameTree *flame) {
  uint64_t *hashes = g_new0(uint64_t, flame->tree->limit);
  for (uint32_t node = 1; node < flame->tree->limit; node++) {
    const char *name = bl_flame_function(flame, node)->name;
    hashes[node] = bl_hash((uint64_t[]){hashes[flame->tree->nodes[node].parent], bl_hash(name, strlen(name))},
                           2 * sizeof(uint64_t));
  }
  return hashes;
}

double *bl_flame_changes_match(const BlComparison *comparison) {
  const BlFlameTree *earlier = comparison->sides[BL_BEFORE].flame;
  const BlFlameTree *later = comparison->sides[BL_AFTER].flame;
  g_autofree uint64_t *earlier_hashes = hash_names(earlier);
  g_autofree uint64_t *later_hashes = hash_names(later);
  double *before = g_new0(double, later->tree->limit);
  g_autoptr(GHashTable) places = g_hash_table_new(g_int64_hash, g_int64_equal);
  for (uint32_t node = 0; node < later->tree->limit; node++)
    g_hash_table_insert(places, &later_hashes[node], &before[node]);
  for (uint32_t node = 0; node < earlier->tree->limit; node++) {
    double *place = g_hash_table_lookup(places, &earlier_hashes[node]);
    if (place)
      *place += bl_flame_changes_weigh(comparison, BL_BEFORE, node);
  }
  return before;
}

uint32_t bl_flame_changes_color(double before, double after) {
  const uint32_t same = 0xdeddda;
  const uint32_t changed = after > before ? 0xf66151 : 0x62a0ea;
  double share = fabs(after - before) / MAX(MAX(before, after), 1e-9);
  uint32_t rgb = 0;
  for (int shift = 0; shift < 24; shift += 8)
    rgb |= (uint32_t)lround((same >> shift & 0xff) * (1 - share) + (changed >> shift & 0xff) * share)
           << shift;
  return rgb;
}

static void tell_change(GString *text, const BlComparison *comparison, double before, double after) {
  g_string_append_printf(text, "%s before, %s after: %s",
                         bl_comparison_format(comparison, BL_COMPARE_FUNCTION, before).text,
                         bl_comparison_format(comparison, BL_COMPARE_FUNCTION, after).text,
                         bl_difference_format(&(BlDifference){.value = {before, after}}).text);
}

void bl_flame_changes_explain(const BlComparison *comparison, const double *before, GString *headline,
                              GPtrArray *notes) {
  const BlFlameTree *earlier = comparison->sides[BL_BEFORE].flame;
  const BlFlameTree *later = comparison->sides[BL_AFTER].flame;
  g_string_append_printf(headline, "%s against %s · ", bl_comparison_title(comparison, BL_AFTER),
                         bl_comparison_title(comparison, BL_BEFORE));
  tell_change(headline, comparison, before[0], bl_flame_changes_weigh(comparison, BL_AFTER, 0));
  g_autofree uint64_t *earlier_hashes = hash_names(earlier);
  g_autofree uint64_t *later_hashes = hash_names(later);
  g_autoptr(GHashTable) kept = g_hash_table_new(g_int64_hash, g_int64_equal);
  for (uint32_t node = 0; node < later->tree->limit; node++)
    g_hash_table_add(kept, &later_hashes[node]);
  int64_t gone = 0;
  for (uint32_t node = 1; node < earlier->tree->limit; node++)
    if (!g_hash_table_contains(kept, &earlier_hashes[node]))
      gone = bl_add_weights(gone, earlier->of_node[node].of[BL_MEASURE_OWN]);
  g_ptr_array_add(
      notes, g_strdup_printf("Widths are as they are after. Red grew, and blue shrank. Stacks that are gone, "
                             "%s of what there was, show when the two are swapped.",
                             bl_format_share(gone, bl_flame_total(earlier, 0)).text));
}

char *bl_flame_changes_describe(const BlComparison *comparison, const double *before, uint32_t node) {
  GString *text = g_string_new(bl_flame_function(comparison->sides[BL_AFTER].flame, node)->name);
  tell_change(g_string_append_c(text, '\n'), comparison, before[node],
              bl_flame_changes_weigh(comparison, BL_AFTER, node));
  return g_string_free(text, FALSE);
}
