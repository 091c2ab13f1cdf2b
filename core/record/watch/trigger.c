#include "core/record/watch/trigger.h"

#include "core/base/error.h"
#include "core/record/options/settings.h"

typedef struct {
  const char *shape; /* of its name, as a user types it */
  BlMetric metric;
  const char *subject; /* NULL for any */
  BlText (*format)(int64_t amount);
} Kind;

static const Kind kinds[] = {
    {"^mailbox(es)?$", BL_METRIC_MAILBOX, NULL, bl_format_count},
    {"^run[ _-]?queues?$", BL_METRIC_RUN_QUEUES, NULL, bl_format_count},
    {"^memory$", BL_METRIC_MEMORY, "total", bl_format_bytes},
};

typedef struct {
  const Kind *kind;
  int64_t limit;
} Trigger;

static bool read_trigger(const char *text, GArray *triggers, GError **error) {
  g_auto(GStrv) parts = g_strsplit(text, ">", 2);
  for (const Kind *kind = kinds; parts[1] && kind < kinds + G_N_ELEMENTS(kinds); kind++) {
    Trigger trigger = {kind, 0};
    if (g_regex_match_simple(kind->shape, g_strstrip(parts[0]), G_REGEX_CASELESS, 0))
      return bl_settings_read_amount("--trigger", parts[1], 0, &trigger.limit, error) &&
             g_array_append_val(triggers, trigger);
  }
  return bl_fail(error, BL_ERROR_USAGE,
                 "--trigger cannot be “%s”: write mailbox>1000, run-queue>50 or memory>2GB, in quotes.",
                 text);
}

GArray *bl_triggers_read(char **texts, GError **error) {
  g_autoptr(GArray) triggers = g_array_new(FALSE, FALSE, sizeof(Trigger));
  for (; texts && *texts; texts++) {
    g_autofree char *valid = g_utf8_make_valid(*texts, -1);
    g_auto(GStrv) parts = g_regex_split_simple(";|,(?=\\s*[A-Za-z])", valid, 0, 0);
    for (char **part = parts; *part; part++)
      if (*g_strstrip(*part) && !read_trigger(*part, triggers, error))
        return NULL;
  }
  return g_steal_pointer(&triggers);
}

static char *check_series(const Trigger *trigger, const BlLogSeries *series, int64_t after_ns) {
  const BlReading *readings = (const BlReading *)series->readings->data;
  double limit = (double)trigger->limit;
  for (guint i = series->readings->len; i-- > 0 && readings[i].time_ns > after_ns;)
    if (readings[i].value > limit && (i == 0 || !(readings[i - 1].value > limit)))
      return g_strdup_printf("set off a trigger: “%s” reached %s, over the limit of %s.", series->name,
                             trigger->kind->format((int64_t)MIN(readings[i].value, (double)BL_TIME_MAX)).text,
                             trigger->kind->format(trigger->limit).text);
  return NULL;
}

char *bl_triggers_check(const GArray *triggers, const BlLog *log, int64_t after_ns) {
  char *sentence = NULL;
  for (guint i = 0; i < triggers->len; i++) {
    const Trigger *trigger = &g_array_index(triggers, Trigger, i);
    for (guint place = 0; !sentence && place < log->series->len; place++) {
      const BlLogSeries *series = log->series->pdata[place];
      if (series->metric == trigger->kind->metric &&
          (!trigger->kind->subject || g_str_equal(series->subject, trigger->kind->subject)))
        sentence = check_series(trigger, series, after_ns);
    }
  }
  return sentence;
}
