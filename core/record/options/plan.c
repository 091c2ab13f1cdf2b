#include "core/record/options/plan.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/record/options/aspects.h"
#include "core/record/options/bridge-plan.h"
#include "core/record/options/call-patterns.h"
#include "core/record/options/filter.h"
#include "core/record/options/probe-script.h"
#include "core/record/options/settings.h"
#include "core/record/options/spans.h"
#include "core/record/watch/trigger.h"
#include "core/term/label.h"

#include <inttypes.h>

#define MEGABYTE INT64_C(1000000)

enum { USUAL_BUDGET_PERCENT = 10 };

void bl_record_plan_free(BlRecordPlan *plan) {
  g_strfreev(plan->command);
  g_free(plan->folder);
  g_strfreev(plan->nodes);
  g_strfreev(plan->gateways);
  g_free(plan->pid);
  g_free(plan->followed);
  g_strfreev(plan->vm_args);
  g_strfreev(plan->logs);
  g_clear_pointer(&plan->history, bl_history_unref);
  g_string_free(plan->settings, TRUE);
  g_free(plan);
}

/* Traced messages and runs say all that the sums would, and would be counted twice. */
static bool put_aspects(GString *terms, GStrv chosen, const char *mode, GError **error) {
  bool is_trace = g_str_equal(mode, "trace");
  g_string_append(terms, "aspects => [states");
  for (const BlAspect *aspect = bl_aspects; aspect->name; aspect++) {
    bool is_migrations = g_str_equal(aspect->name, "migrations");
    bool is_traced =
        is_trace &&
        (is_migrations || (g_str_equal(aspect->name, "traffic") && bl_aspects_have(chosen, "messages")));
    if (!bl_aspects_have(chosen, aspect->name) || is_traced)
      continue;
    if (bl_aspect_suits(aspect, mode))
      g_string_append_printf(terms, ",%s", aspect->name);
    else if (!aspect->is_default)
      return bl_fail(error, BL_ERROR_USAGE, "--with %s needs --mode %s.", aspect->name,
                     is_migrations ? "counters" : "trace");
  }
  g_string_append(terms, "],\n");
  return true;
}

/* What the agent needs in order to shape exit reasons, and to tell a default aspect from one that was asked
 * for. */
static void put_lists(GString *terms, const BlRecordOptions *options) {
  g_autofree char *reasons = g_strjoinv(",", (char **)bl_standard_reasons);
  g_auto(GStrv) asked = bl_settings_split(options->with);
  g_string_append_printf(terms, "standard_reasons => [%s], asked_aspects => [", reasons);
  for (char **aspect = asked; *aspect; aspect++) {
    g_autofree char *name = g_ascii_strdown(*aspect, -1);
    bl_settings_put_quoted(g_string_append(terms, aspect == asked ? "" : ","), '\'', name);
  }
  g_string_append(terms, "],\n");
}

static bool put_calls(GString *terms, const BlRecordOptions *options, const char *mode, GError **error) {
  bool is_count = g_str_equal(mode, "count");
  g_auto(GStrv) calls =
      bl_call_patterns_split(options->calls || !is_count ? options->calls : (char *[]){"*", NULL});
  int64_t one_in = 1;
  if (options->around && g_str_equal(mode, "counters"))
    return bl_fail(error, BL_ERROR_USAGE, "--around needs --mode trace or --mode sample.");
  if (calls[0] && !is_count && !g_str_equal(mode, "trace"))
    return bl_fail(error, BL_ERROR_USAGE, "--calls needs --mode trace or --mode count.");
  if (options->one_in && (!calls[0] || is_count))
    return bl_fail(error, BL_ERROR_USAGE, "--one-in needs --calls, in --mode trace.");
  if (options->around && is_count)
    return bl_fail(error, BL_ERROR_USAGE,
                   "--around cannot go with --mode count, since restarting a counter can crash the VM.");
  g_string_append(terms, "calls => [");
  for (char **call = calls; *call; call++) {
    bl_settings_put_binary(g_string_append(terms, call == calls ? "{" : ",{"), *call);
    if (is_count && strchr(*call, '('))
      return bl_fail(error, BL_ERROR_USAGE,
                     "A pattern for arguments needs --mode trace, since the VM's counters take none.");
    if (!bl_call_patterns_put(g_string_append_c(terms, ','), *call, error))
      return false;
    g_string_append_c(terms, '}');
  }
  g_string_append(terms, options->around ? "], around => " : "], around => none");
  g_autoptr(GString) gates = g_string_new(NULL);
  if ((options->around && !bl_call_patterns_put_function(terms, gates, "--around", options->around, error)) ||
      !bl_settings_read_amount("--one-in", options->one_in, 1, &one_in, error))
    return false;
  g_string_append_printf(terms, ", around_gates => [%s], one_in => %" PRId64 ",\n", gates->str, one_in);
  return true;
}

/* What the importer warns of if it never turns up. */
static void put_expectations(GString *terms, char **names, const char *around) {
  g_string_append(terms, "expected => [{around,");
  bl_settings_put_binary(terms, around ? around : "");
  for (; *names; names++) {
    bl_settings_put_binary(g_string_append(terms, "},{name,"), *names);
    bl_settings_put_names(g_string_append_c(terms, ','), (char *[]){*names, NULL});
  }
  g_string_append(terms, "}],\n");
}

static bool put_selection(GString *terms, const BlRecordOptions *options, bool is_trace, GError **error) {
  g_auto(BlFilter) filter = {0};
  g_auto(GStrv) families = bl_settings_split(options->processes);
  if (!bl_filter_read(&filter, options->filters, error))
    return false;
  if (!!families[0] + !!filter.processes[0] + !!options->takes_only_new > 1)
    return bl_fail(error, BL_ERROR_USAGE,
                   "Choose processes by only one of --process, --new and --filter process=.");
  if (!is_trace &&
      (filter.dropped_kinds || filter.labels[0] || filter.messages->len > 0 || bl_filter_is_by_size(&filter)))
    return bl_fail(error, BL_ERROR_USAGE,
                   "Only --mode trace has events to filter by kind, label, message or size.");
  if (options->last && bl_filter_drops(&filter, "exit"))
    return bl_fail(error, BL_ERROR_USAGE,
                   "A history needs the events of the kind “exit”, to forget processes that have ended.");
  char **names = families[0] ? families : filter.processes;
  const char *kind = families[0] ? "family" : names[0] ? "only" : options->takes_only_new ? "new" : "all";
  g_string_append_printf(terms, "selection => %s, names => ", kind);
  bl_settings_put_names(terms, names);
  bl_settings_put_names(g_string_append(terms, ", except => "), filter.other_processes);
  g_autofree char *named = g_strjoinv(",", names);
  g_autofree char *asked = options->mailboxes ? g_strjoinv(",", options->mailboxes) : NULL;
  g_auto(GStrv) mailboxes = bl_settings_split((char *[]){named, asked, NULL});
  bl_settings_put_names(g_string_append(terms, ", mailboxes => "), mailboxes);
  g_string_append_printf(terms, ", exact_sizes => %s,\n",
                         options->has_exact_sizes || bl_filter_is_by_size(&filter) ? "true" : "false");
  bl_filter_put(&filter, terms);
  put_expectations(terms, names, options->around);
  return true;
}

static bool put_limits(BlRecordPlan *plan, const BlRecordOptions *options, GError **error) {
  int64_t interval_ns = 100 * BL_MILLISECOND_NS;
  plan->duration_ns = options->last ? BL_TIME_MAX : (plan->command ? 600 : 60) * BL_SECOND_NS;
  plan->is_duration_given = options->duration != NULL;
  plan->max_size = (options->last ? 256 : 1000) * MEGABYTE;
  plan->max_rate = 10000000;
  plan->max_memory = 256 * MEGABYTE;
  if (!bl_settings_read_time("--duration", options->duration, &plan->duration_ns, error) ||
      !bl_settings_read_time("--delay", options->delay, &plan->delay_ns, error) ||
      !bl_settings_read_time("--interval", options->interval, &interval_ns, error) ||
      !bl_settings_read_amount("--max-size", options->max_size, MEGABYTE / 10, &plan->max_size, error) ||
      !bl_settings_read_amount("--max-rate", options->max_rate, 1000, &plan->max_rate, error) ||
      !bl_settings_read_amount("--max-memory", options->max_memory, MEGABYTE, &plan->max_memory, error))
    return false;
  if (plan->duration_ns < BL_MILLISECOND_NS || interval_ns < BL_MILLISECOND_NS ||
      interval_ns > 3600 * BL_SECOND_NS)
    return bl_fail(error, BL_ERROR_USAGE, "--duration must be 1ms or more, and --interval from 1ms to 1h.");
  if (plan->max_memory > 64000 * MEGABYTE)
    return bl_fail(error, BL_ERROR_USAGE, "--max-memory can be 64GB at most.");
  g_string_append_printf(plan->settings,
                         "duration => %" PRId64 ", delay => %" PRId64 ", interval => %" PRId64
                         ", max_size => %" PRId64 ", max_rate => %" PRId64 ", max_memory => %" PRId64 ",\n",
                         plan->duration_ns / BL_MILLISECOND_NS, plan->delay_ns / BL_MILLISECOND_NS,
                         interval_ns / BL_MILLISECOND_NS, options->last ? INT64_MAX : plan->max_size,
                         plan->max_rate, plan->max_memory);
  return true;
}

/* Call counters cannot be restarted safely, and a probe's tool is not ours to pause. */
static bool put_budget(BlRecordPlan *plan, const BlRecordOptions *options, const char *mode, GError **error) {
  bool can_pause = !g_str_equal(mode, "count") && !plan->uses_perf && !bl_is_probe_tool(options->backend);
  double percent = plan->command || !can_pause ? 0 : USUAL_BUDGET_PERCENT;
  if (!bl_settings_read_percent("--budget", options->budget, &percent, error))
    return false;
  if (percent > 0 && !can_pause)
    return bl_fail(error, BL_ERROR_USAGE, "--budget cannot go with --mode count, with probes or with perf.");
  char share[G_ASCII_DTOSTR_BUF_SIZE];
  g_string_append_printf(plan->settings, "budget => %s,\n",
                         percent > 0 ? g_ascii_formatd(share, sizeof share, "%.4f", percent / 100) : "off");
  return true;
}

static bool put_spans(GString *terms, const BlRecordOptions *options, GStrv aspects, const char *mode,
                      GError **error) {
  bool has_requests =
      bl_aspects_have(aspects, "requests") && (g_str_equal(mode, "trace") || g_str_equal(mode, "sample"));
  if ((options->spans || options->span_probes) && !has_requests)
    return bl_fail(error, BL_ERROR_USAGE,
                   "--span and --span-probes need the aspect “requests”, in --mode trace or sample.");
  return bl_spans_put(terms, options, error);
}

static bool put_rate(GString *terms, const BlRecordOptions *options, GError **error) {
  enum { USUAL_RATE = 200, LOWEST_RATE = 10, HIGHEST_RATE = 10000 };
  int64_t rate = USUAL_RATE;
  g_autofree char *number = options->rate ? g_ascii_strdown(options->rate, -1) : NULL;
  if (number && g_str_has_suffix(g_strchomp(number), "hz"))
    number[strlen(number) - strlen("hz")] = '\0';
  if (!bl_settings_read_amount("--rate", number, LOWEST_RATE, &rate, error))
    return false;
  g_string_append_printf(terms, "rate => %" PRId64 ", has_history => %s,\n", rate,
                         options->last ? "true" : "false");
  return rate <= HIGHEST_RATE || bl_fail(error, BL_ERROR_USAGE, "--rate can be 10000 at most.");
}

static bool plan_history(BlRecordPlan *plan, const BlRecordOptions *options, GStrv aspects, const char *mode,
                         GError **error) {
  int64_t length_ns = 0;
  if (!options->last)
    return !options->triggers || bl_fail(error, BL_ERROR_USAGE, "--trigger needs --last.");
  if (options->around || options->logs || g_str_equal(mode, "count"))
    return bl_fail(error, BL_ERROR_USAGE, "A history cannot go with --around, --log or --mode count.");
  if (bl_aspects_have(aspects, "locks"))
    return bl_fail(error, BL_ERROR_USAGE,
                   "A history cannot go with --with locks, whose sums come at the end.");
  if (options->triggers && !bl_aspects_have(aspects, "samples"))
    return bl_fail(error, BL_ERROR_USAGE, "--trigger needs the aspect “samples”.");
  if (!bl_settings_read_time("--last", options->last, &length_ns, error))
    return false;
  if (length_ns < BL_SECOND_NS || length_ns > 86400 * BL_SECOND_NS)
    return bl_fail(error, BL_ERROR_USAGE, "--last must be from 1s to 24h.");
  GArray *triggers = bl_triggers_read(options->triggers, error);
  plan->history = triggers ? bl_history_new(length_ns, plan->max_size, triggers) : NULL;
  return triggers != NULL;
}

static bool put_probes(GString *terms, const BlRecordOptions *options, const char *tool, GError **error) {
  g_autofree char *script = bl_probe_script_new(tool, options, NULL, error);
  if (!script)
    return false;
  g_auto(GStrv) words = bl_probe_command_new(tool, script);
  g_string_append_printf(terms, "sudo => %s, probe_command => [", options->uses_sudo ? "true" : "false");
  for (char **word = words; *word; word++) {
    if (g_str_equal(*word, BL_PROBE_PID))
      g_string_append(terms, "pid");
    else
      bl_settings_put_quoted(terms, '"', *word);
    g_string_append(terms, word[1] ? "," : "],\n");
  }
  return true;
}

/* The NIF is loaded only where it has work to do. */
static bool put_backend(BlRecordPlan *plan, const BlRecordOptions *options, GStrv aspects, const char *mode,
                        GError **error) {
  const char *backend = bl_settings_choose(
      "--backend", options->backend,
      (const char *[]){"nif", "bifs", "bpftrace", "systemtap", "dtrace", "perf", NULL}, error);
  if (!backend)
    return false;
  bool is_trace = g_str_equal(mode, "trace");
  bool uses_probes = bl_is_probe_tool(backend);
  plan->uses_perf = g_str_equal(backend, "perf");
  if ((uses_probes || plan->uses_perf) &&
      (options->processes || options->takes_only_new || options->filters || options->around ||
       options->one_in || options->spans || !is_trace))
    return bl_fail(
        error, BL_ERROR_USAGE,
        "--backend %s cannot go with --mode, --process, --new, --filter, --around, --span or --one-in.",
        backend);
  if (plan->uses_perf &&
      (!plan->command || options->last || options->delay || options->calls || options->logs))
    return bl_fail(error, BL_ERROR_USAGE,
                   "--backend perf needs a command, and cannot go with --last, --delay, --calls or --log.");
  if (options->uses_sudo && !uses_probes)
    return bl_fail(error, BL_ERROR_USAGE, "--sudo goes with --backend bpftrace, systemtap or dtrace.");
  bool is_sample = g_str_equal(mode, "sample") &&
                   (bl_aspects_have(aspects, "stacks") || bl_aspects_have(aspects, "requests"));
  if (options->around && bl_aspects_have(aspects, "migrations") && !is_trace)
    return bl_fail(error, BL_ERROR_USAGE, "--around cannot go with --with migrations.");
  g_string_append_printf(plan->settings, "backend => %s,\n",
                         is_trace || is_sample || bl_aspects_have(aspects, "migrations") ? backend : "bifs");
  return !uses_probes || put_probes(plan->settings, options, backend, error);
}

/* A guest has the agent start anew, which only a history that goes on until it is stopped can take. */
static void put_identity(const BlRecordPlan *plan, const BlRecordOptions *options) {
  g_autofree char *holder = bl_bridge_plan_dup_holder();
  g_autofree char *program = plan->command ? g_path_get_basename(plan->command[0]) : NULL;
  bool takes_guests = options->last && !plan->command && !options->delay && !options->duration;
  g_string_append_printf(plan->settings, "takes_guests => %s, holder => ", takes_guests ? "true" : "false");
  bl_settings_put_binary(plan->settings, holder);
  if (program)
    bl_settings_put_binary(g_string_append(plan->settings, ", program => "), program);
  g_string_append(plan->settings, ",\n");
}

static bool check_target(const BlRecordPlan *plan, const BlRecordOptions *options, GError **error) {
  bool has_nodes = plan->nodes[0] || plan->gateways[0] || plan->pid;
  if (plan->followed && (plan->nodes[0] || plan->pid || g_strv_length(plan->gateways) > 1))
    return bl_fail(error, BL_ERROR_USAGE, "--follow takes no --node and no --pid, and one --via at most.");
  if (!plan->command == !(has_nodes || plan->followed))
    return bl_fail(error, BL_ERROR_USAGE,
                   "Name either nodes with --node, --via or --pid, or a command after --.");
  if (plan->command &&
      (options->addresses || options->vm_args || options->cookie_file || options->takes_connected))
    return bl_fail(error, BL_ERROR_USAGE,
                   "--address, --vm-args, --connected and --cookie-file go with --node.");
  if (plan->folder && !g_file_test(plan->folder, G_FILE_TEST_IS_DIR))
    return bl_fail(error, BL_ERROR_INPUT, "There is no folder %s.", plan->folder);
  return plan->command || !options->takes_all_vms ||
         bl_fail(error, BL_ERROR_USAGE, "--all-vms goes with a command.");
}

BlRecordPlan *bl_record_plan_new(const BlRecordOptions *options, GError **error) {
  g_autoptr(BlRecordPlan) plan = g_new(BlRecordPlan, 1);
  *plan =
      (BlRecordPlan){.command = options->command && options->command[0] ? g_strdupv(options->command) : NULL,
                     .folder = g_strdup(options->folder),
                     .nodes = bl_settings_split(options->nodes),
                     .gateways = options->gateways ? g_strdupv(options->gateways) : g_new0(char *, 1),
                     .pid = options->pid ? g_strstrip(g_strdup(options->pid)) : NULL,
                     .followed = g_strdup(options->followed),
                     .logs = g_strdupv(options->logs),
                     .takes_all_vms = options->takes_all_vms,
                     .settings = g_string_new("#{")};
  const char *mode = bl_settings_choose(
      "--mode", options->mode, (const char *[]){"trace", "sample", "count", "counters", NULL}, error);
  g_auto(GStrv) aspects = mode ? bl_aspects_choose(options, error) : NULL;
  if (!aspects || !check_target(plan, options, error))
    return NULL;
  bool is_trace = g_str_equal(mode, "trace");
  put_lists(plan->settings, options);
  if (!put_aspects(plan->settings, aspects, mode, error) ||
      !put_backend(plan, options, aspects, mode, error) || !put_calls(plan->settings, options, mode, error) ||
      !put_selection(plan->settings, options, is_trace, error) || !put_limits(plan, options, error) ||
      !put_budget(plan, options, mode, error) || !put_spans(plan->settings, options, aspects, mode, error) ||
      !put_rate(plan->settings, options, error) || !plan_history(plan, options, aspects, mode, error) ||
      (!plan->command && !plan->followed && !bl_bridge_plan_put(plan, options, mode, error)))
    return NULL;
  put_identity(plan, options);
  /* The nonce keeps anyone else from making the bundle that a command's VMs will accept. */
  g_autofree char *nonce = g_uuid_string_random();
  g_string_append_printf(plan->settings, "mode => %s, nonce => \"%s\"}.\n", mode, nonce);
  return g_steal_pointer(&plan);
}
