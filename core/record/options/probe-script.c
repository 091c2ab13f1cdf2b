#include "core/record/options/probe-script.h"

#include "core/base/error.h"
#include "core/model/names.h"
#include "core/record/options/aspects.h"
#include "core/record/options/call-patterns.h"
#include "core/record/options/settings.h"
#include "core/record/options/spans.h"

#include <string.h>

const char *const bl_probe_tools[] = {"bpftrace", "systemtap", "dtrace", NULL};

bool bl_is_probe_tool(const char *backend) {
  return backend && bl_settings_choose("", backend, bl_probe_tools, NULL);
}

/* Each format takes a probe's name, an argument's number, or a number and a text. */
typedef struct {
  const char *command[10];
  const char *usage;
  const char *begin;
  const char *probe;
  const char *word_break; /* in a probe's name */
  int first_argument;
  const char *condition; /* around one, before the printf */
  const char *head;      /* the formats of the time and the thread */
  const char *head_values;
  const char *text;
  const char *number;
  const char *starts_with;
} Dialect;

static const Dialect dialects[] = {
    {{"bpftrace", "-q", "--no-warnings", "-Bfull", "-p", BL_PROBE_PID, "-e"},
     "// sudo BPFTRACE_STRLEN=104 bpftrace -p PID THIS_FILE [40 48] > run.log\n"
     "// For groups, the numbers are those of the 7th and 8th argument in\n"
     "// readelf -n /proc/PID/exe | grep -A2 'user_trace__n2$'",
     "BEGIN",
     "usdt:*:erlang:%s",
     "__",
     0,
     " /%s/ { ",
     "%llu %d/%s",
     "nsecs, tid, comm",
     "str(arg%d)",
     "(uint32)arg%d",
     "strncmp(str(arg%1$d), \"%2$s\", %3$zu) == 0"},
    {{"stap", "-x", BL_PROBE_PID, "-e"},
     "// sudo stap -x PID THIS_FILE > run.log",
     "probe begin",
     "probe process.provider(\"erlang\").mark(\"%s\")",
     "__",
     1,
     " { if (%s) ",
     "%d %d/%s",
     "ktime_get_ns(), tid(), execname()",
     "user_string($arg%1$d, \"\")",
     "$arg%d & 0xffffffff",
     "substr(user_string($arg%1$d, \"\"), 0, %3$zu) == \"%2$s\""},
    {{"dtrace", "-q", "-b", "16m", "-x", "switchrate=20hz", "-p", BL_PROBE_PID, "-n"},
     "/* sudo dtrace -q -p PID -s THIS_FILE > run.log */",
     "BEGIN",
     "erlang$target:::%s",
     "-",
     0,
     " /%s/ { ",
     "%d %d",
     "timestamp, tid",
     "(arg%1$d ? copyinstr(arg%1$d) : \"\")",
     "(uint32_t)arg%d",
     "substr(copyinstr(arg%1$d), 0, %3$zu) == \"%2$s\""},
};

enum { BPFTRACE };

/* An argument is its kind, `s` or `n`, and its place from 0. */
typedef struct {
  const char *aspect;
  const char *name;
  const char *event;
  const char *arguments;
} Probe;

static const Probe probes[] = {
    {"states", "process spawn", "spawn", "s0s1"},
    {"states", "process scheduled", "in", "s0s1"},
    {"states", "process unscheduled", "out", "s0"},
    {"states", "process exit", "exit", "s0s1"},
    {"messages", "message send", "send", "s0s1n2"},
    {"messages", "message send remote", "remote", "s0s1s2n3"},
    {"messages", "message queued", "queued", "s0n1n2"},
    {"messages", "message receive", "receive", "s0n1n2"},
    {"gc", "gc_minor start", "gc_start", "s0"},
    {"gc", "gc_major start", "gc_start", "s0"},
    {"gc", "gc_minor end", "gc_end", "s0"},
    {"gc", "gc_major end", "gc_end", "s0"},
    {"calls", "local function entry", "call", "s0s1"},
    {"calls", "global function entry", "call", "s0s1"},
    {"groups", "user_trace n0", "group_new", "s0s6"},
    {"groups", "user_trace n1", "group_delete", "s0s6"},
    {"groups", "user_trace n2", "group_add", "s0s6s7"},
    {"groups", "user_trace n3", "group_remove", "s0s6s7"},
};

/* bpftrace 0.17 has no name for a seventh argument, so it is read from the stack. The script's parameters say
 * where, since that depends on how the VM was compiled. */
static void put_late_arguments(GString *script, const Dialect *dialect, const char *arguments) {
  for (; dialect == &dialects[BPFTRACE] && *arguments; arguments += 2)
    if (arguments[1] >= '6')
      g_string_append_printf(script, "$arg%1$c = *(uint64 *)(reg(\"sp\") + (uint64)($%2$d ? $%2$d : %3$d)); ",
                             arguments[1], arguments[1] - '5', arguments[1] == '6' ? 40 : 48);
}

static void put_argument(GString *script, const Dialect *dialect, const char *argument) {
  int place = argument[1] - '0';
  g_string_append(script, ", ");
  if (dialect == &dialects[BPFTRACE] && place >= 6)
    g_string_append_printf(script, "str($arg%d)", place);
  else
    g_string_append_printf(script, argument[0] == 's' ? dialect->text : dialect->number,
                           place + dialect->first_argument);
}

static void put_probe(GString *script, const Dialect *dialect, const Probe *probe, const char *condition) {
  g_autoptr(GString) name = g_string_new(probe->name);
  g_string_replace(name, " ", dialect->word_break, 0);
  g_string_append_printf(script, dialect->probe, name->str);
  g_string_append_printf(script, *condition ? dialect->condition : " { %s", condition);
  put_late_arguments(script, dialect, probe->arguments);
  /* The pid follows the event's first word. */
  int word = (int)strcspn(probe->event, " ");
  g_string_append_printf(script, "printf(\"%s %.*s %%s%s", dialect->head, word, probe->event,
                         probe->event + word);
  for (const char *argument = probe->arguments + 2; *argument; argument += 2)
    g_string_append(script, *argument == 's' ? " %s" : " %u");
  g_string_append_printf(script, "\\n\", %s", dialect->head_values);
  for (const char *argument = probe->arguments; *argument; argument += 2)
    put_argument(script, dialect, argument);
  g_string_append(script, "); }\n");
}

/* Of the second argument, which is a function or a tag. */
static void add_condition(GString *condition, const Dialect *dialect, const char *start) {
  g_string_append(condition, condition->len > 0 ? " || " : "");
  g_string_append_printf(condition, dialect->starts_with, 1 + dialect->first_argument, start, strlen(start));
}

/* The probes spell a function as the shell does: 'Elixir.Shop':total/1. The text goes into a script. */
static bool add_call(GString *condition, const Dialect *dialect, const char *text, GError **error) {
  g_auto(BlFunctionPattern) pattern = {0};
  if (!bl_function_pattern_parse(text, &pattern) || !pattern.module || g_str_equal(pattern.module, "app") ||
      !g_regex_match_simple("^([a-z]\\w*|Elixir(\\.\\w+)+)\\z", pattern.module, G_REGEX_RAW, 0) ||
      (pattern.function && !g_regex_match_simple("^[a-z]\\w*\\z", pattern.function, G_REGEX_RAW, 0)))
    return bl_fail(error, BL_ERROR_USAGE,
                   "With probes, --calls cannot be “%s”: write a module, or a function such as shop:total/1.",
                   text);
  g_autoptr(GString) start = g_string_new(NULL);
  g_string_printf(start, g_ascii_isupper(*pattern.module) ? "'%s':" : "%s:", pattern.module);
  if (pattern.function)
    g_string_append_printf(start, "%s/", pattern.function);
  if (pattern.arity != BL_ANY_ARITY)
    g_string_append_printf(start, "%d", pattern.arity);
  add_condition(condition, dialect, start->str);
  return true;
}

/* dyntrace:pn(N, …) fires the probe of that number, and dyntrace:p(N, …) has it as its first integer. */
static bool put_span_probes(GString *script, const Dialect *dialect, const BlRecordOptions *options,
                            GError **error) {
  enum { LAST_PROBE = 950, FIRST_INTEGER = 2 };
  g_auto(GStrv) marks = bl_spans_read_probes(options, error);
  for (guint i = 0; marks && marks[i]; i++) {
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(marks[i], 10, 0, INT32_MAX, &number, NULL))
      return bl_fail(error, BL_ERROR_USAGE, "With probes, --span-probes takes numbers, and “%s” is none.",
                     marks[i]);
    g_autofree char *event = g_strdup_printf("span_%s %s", i % 2 ? "stop" : "start", marks[i & ~1U]);
    g_autofree char *name = g_strdup_printf("user_trace n%u", (unsigned)number);
    g_autofree char *integer = g_strdup_printf(dialect->number, FIRST_INTEGER + dialect->first_argument);
    g_autofree char *condition = g_strdup_printf("(%s) == %u", integer, (unsigned)number);
    put_probe(script, dialect, &(Probe){NULL, "user_trace i4s4", event, "s0s1"}, condition);
    if (number <= LAST_PROBE)
      put_probe(script, dialect, &(Probe){NULL, name, event, "s0s1"}, "");
  }
  return marks != NULL;
}

static const Dialect *dialect_of(const char *tool) {
  size_t index = 0;
  while (index + 1 < G_N_ELEMENTS(dialects) && g_strcmp0(bl_probe_tools[index], tool) != 0)
    index++;
  return &dialects[index];
}

static bool check_wishes(GStrv aspects, const char *node, GError **error) {
  for (const BlAspect *aspect = bl_aspects; aspect->name; aspect++)
    if (aspect->needs_events && !aspect->is_default && bl_aspects_have(aspects, aspect->name))
      return bl_fail(error, BL_ERROR_USAGE, "No probe gives the aspect “%s”.", aspect->name);
  return !node || bl_settings_check_node(node, error);
}

char *bl_probe_script_new(const char *tool, const BlRecordOptions *options, const char *node,
                          GError **error) {
  const Dialect *dialect = dialect_of(tool);
  g_auto(GStrv) aspects = bl_aspects_choose(options, error);
  g_auto(GStrv) patterns = bl_call_patterns_split(options->calls);
  g_autoptr(GString) calls = g_string_new(NULL);
  g_autoptr(GString) tag = g_string_new(NULL);
  if (!aspects || !check_wishes(aspects, node, error))
    return NULL;
  for (char **pattern = patterns; *pattern; pattern++)
    if (!add_call(calls, dialect, *pattern, error))
      return NULL;
  add_condition(tag, dialect, "s_group");
  GString *script = g_string_new(NULL);
  g_string_printf(script, "%s\n%s { printf(\"beamline-probes 1 %s%s%s\\n\"); }\n", dialect->usage,
                  dialect->begin, tool, node ? " " : "", node ? node : "");
  for (const Probe *probe = probes; probe < probes + G_N_ELEMENTS(probes); probe++) {
    bool is_call = g_str_equal(probe->aspect, "calls");
    if (is_call ? calls->len > 0 : bl_aspects_have(aspects, probe->aspect))
      put_probe(script, dialect, probe,
                is_call                                ? calls->str
                : g_str_equal(probe->aspect, "groups") ? tag->str
                                                       : "");
  }
  return g_string_free(script, !put_span_probes(script, dialect, options, error));
}

GStrv bl_probe_command_new(const char *tool, const char *script) {
  const Dialect *dialect = dialect_of(tool);
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  g_strv_builder_addv(words, (const char **)dialect->command);
  g_strv_builder_add(words, script);
  return g_strv_builder_end(words);
}
