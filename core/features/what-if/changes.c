#include "core/features/what-if/changes.h"

#include "core/base/error.h"
#include "core/base/units.h"
#include "core/model/names.h"

#include <math.h>

const char *const bl_if_names[BL_N_IFS] = {"schedulers", "faster", "instances", "load"};

static const struct {
  bool names_someone, is_whole;
  double least, most;
  const char *form;
} rules[BL_N_IFS] = {
    {false, true, 1, BL_MOST_SCHEDULERS, "a whole number from 1 to 1024"},
    {true, false, 0.01, 1e6,
     "a process or a function, a colon and a factor from 0.01 up, as in cart:total/1:2"},
    {true, true, 1, 1e6, "a process, a colon and a whole number from 1 up, as in price_server:4"},
    {false, false, 0.01, 1000, "a factor from 0.01 to 1000"},
};

/* A factor may have a decimal comma, and an x after it. */
static double read_amount(const char *text) {
  g_autofree char *number = g_strdelimit(g_strstrip(g_strdup(text)), ",", '.');
  char *end = NULL;
  double amount = g_ascii_strtod(number, &end);
  return end > number && (!*end || g_ascii_strcasecmp(end, "x") == 0 || g_str_equal(end, "×")) ? amount : NAN;
}

bool bl_what_if_add(BlWhatIf *what_if, BlIfKind kind, const char *text, GError **error) {
  const char *colon = rules[kind].names_someone ? strrchr(text, ':') : NULL;
  g_autofree char *who = colon ? g_strstrip(g_utf8_make_valid(text, colon - text)) : NULL;
  double amount = read_amount(colon ? colon + 1 : text);
  if (!(amount >= rules[kind].least && amount <= rules[kind].most) ||
      (rules[kind].is_whole && amount != floor(amount)) || (rules[kind].names_someone && (!who || !*who)))
    return bl_fail(error, BL_ERROR_USAGE, "--%s takes %s.", bl_if_names[kind], rules[kind].form);
  BlIf change = {kind, amount, g_intern_string(who)};
  guint place = 0;
  while (place < what_if->count && (what_if->of[place].kind != kind || what_if->of[place].who != change.who))
    place++;
  if (place == BL_MOST_CHANGES)
    return bl_fail(error, BL_ERROR_USAGE, "A replay takes at most %d changes.", BL_MOST_CHANGES);
  what_if->of[place] = change;
  what_if->count = MAX(what_if->count, place + 1);
  return true;
}

const BlIf *bl_what_if_find(const BlWhatIf *what_if, BlIfKind kind) {
  for (guint i = 0; i < what_if->count; i++)
    if (what_if->of[i].kind == kind)
      return &what_if->of[i];
  return NULL;
}

static BlText format_amount(double amount) {
  BlText text;
  g_ascii_formatd(text.text, sizeof text.text, "%.7g", amount);
  return text;
}

static void describe_change(GString *text, const BlIf *change) {
  g_autofree char *who = change->who ? bl_dup_readable(change->who) : NULL;
  g_autofree char *times = change->amount == 2
                               ? g_strdup("twice")
                               : g_strconcat(format_amount(change->amount).text, " times", NULL);
  if (change->kind == BL_IF_SCHEDULERS)
    g_string_append(text, bl_format_plural((int64_t)change->amount, "scheduler", "schedulers").text);
  else if (change->kind == BL_IF_FASTER)
    g_string_append_printf(text, "%s %s as fast", who, times);
  else if (change->kind == BL_IF_INSTANCES)
    g_string_append_printf(text, "%s of %s", format_amount(change->amount).text, who);
  else
    g_string_append_printf(text, "%s the load", times);
}

char *bl_what_if_describe(const BlWhatIf *what_if) {
  GString *text = g_string_new(what_if->count ? NULL : "no change");
  for (guint i = 0; i < what_if->count; i++) {
    g_string_append(text, i == 0 ? "" : i + 1 < what_if->count ? ", " : " and ");
    describe_change(text, &what_if->of[i]);
  }
  return g_string_free(text, FALSE);
}

char *bl_what_if_dup_options(const BlWhatIf *what_if) {
  GString *text = g_string_new(NULL);
  for (guint i = 0; i < what_if->count; i++) {
    const BlIf *change = &what_if->of[i];
    g_autofree char *value = g_strconcat(change->who ? change->who : "", change->who ? ":" : "",
                                         format_amount(change->amount).text, NULL);
    g_autofree char *quoted =
        g_regex_match_simple("^[\\w.:/@-]+$", value, 0, 0) ? NULL : g_shell_quote(value);
    g_string_append_printf(text, "%s--%s %s", i ? " " : "", bl_if_names[change->kind],
                           quoted ? quoted : value);
  }
  return g_string_free(text, FALSE);
}
