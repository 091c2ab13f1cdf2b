/* "a;b;c 12", with Erlang's functions spelled as eflame spells them. */
#include "core/export/convert.h"
#include "core/export/json.h"

/* The format has no way to escape its separators. */
static char *spell(const BlCodeFunction *function) {
  return g_strdelimit(g_strdelimit(bl_function_dup_spelling(function), ";", ':'), "\r\n", ' ');
}

static void write_stack(FILE *stream, const GArray *functions, double weight, gpointer names) {
  for (guint i = 0; i < functions->len; i++) {
    if (i > 0)
      fputc(';', stream);
    fputs(((GPtrArray *)names)->pdata[g_array_index(functions, uint32_t, i)], stream);
  }
  fputc(' ', stream);
  bl_write_amount(stream, weight);
  fputc('\n', stream);
}

static void write_folded(FILE *stream, BlReader *reader, const BlConversion *conversion) {
  g_autoptr(GPtrArray) names = bl_convert_names(reader, spell);
  bl_convert_stacks(stream, reader, conversion, write_stack, names);
}

const BlFormat bl_folded_format = {"folded", "a line for each stack, as flamegraph.pl reads", "folded",
                                   BL_NEEDS_STACKS, write_folded};
