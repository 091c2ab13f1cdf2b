#include "core/record/plan.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/record/filter.h"
#include "core/record/settings.h"

#include <gio/gio.h>
#include <inttypes.h>

#define MILLISECOND_NS INT64_C(1000000)
#define MEGABYTE INT64_C(1000000)

const BlAspect bl_aspects[] = {
    {"schedulers", "Schedulers", "Where each process runs, and its migrations", true, true},
    {"messages", "Messages", "Their sizes and labels, and who sent them to whom", true, true},
    {"gc", "Garbage collection", "Pauses and heap sizes", true, true},
    {"ports", "Ports", "Sockets and other drivers", true, true},
    {"groups", "Node groups", "Those of global_group and s_group", true, false},
    {"samples", "Counters", "Run queues, memory, mailboxes and CPU time, at an interval", true, false},
    {"runnable", "Exact runnable states", "By system_profile, which doubles the cost", false, true},
    {"sequences", "Sequence charts", "Those of seq_trace and et:trace_me", false, true},
    {0},
};

void bl_record_wishes_clear(BlRecordWishes *wishes) {
  char **lists[] = {wishes->command, wishes->nodes,     wishes->addresses, wishes->with,      wishes->without,
                    wishes->calls,   wishes->processes, wishes->filters,   wishes->mailboxes, wishes->logs};
  char *texts[] = {wishes->folder,    wishes->cookie_file, wishes->vm_args,  wishes->mode,
                   wishes->backend,   wishes->one_in,      wishes->delay,    wishes->around,
                   wishes->interval,  wishes->duration,    wishes->max_size, wishes->max_rate,
                   wishes->max_memory};
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
    g_strfreev(lists[i]);
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
    g_free(texts[i]);
}

void bl_record_plan_free(BlRecordPlan *plan) {
  g_strfreev(plan->command);
  g_free(plan->folder);
  g_strfreev(plan->nodes);
  g_strfreev(plan->vm_args);
  g_strfreev(plan->logs);
  g_string_free(plan->settings, TRUE);
  g_free(plan);
}

/* The first choice is the default. NULL, with the error set, for a wish that is none of them. */
static const char *choose(const char *option, const char *wish, const char *const *choices, GError **error) {
  for (const char *const *choice = choices; *choice; choice++)
    if (!wish || g_ascii_strcasecmp(wish, *choice) == 0)
      return *choice;
  g_autofree char *all = g_strjoinv(", ", (char **)choices);
  g_autofree char *valid = g_utf8_make_valid(wish, -1);
  bl_fail(error, BL_ERROR_USAGE, "%s cannot be “%s”; there are: %s.", option, valid, all);
  return NULL;
}

static bool switch_aspects(const char *option, char **wishes, bool is_on, bool *states, GError **error) {
  const char *names[G_N_ELEMENTS(bl_aspects)];
  for (size_t i = 0; i < G_N_ELEMENTS(bl_aspects); i++)
    names[i] = bl_aspects[i].name;
  g_auto(GStrv) items = bl_settings_split(wishes);
  for (char **item = items; *item; item++) {
    const char *name = choose(option, *item, names, error);
    if (!name)
      return false;
    for (size_t i = 0; names[i]; i++)
      states[i] = names[i] == name ? is_on : states[i];
  }
  return true;
}

static bool put_aspects(GString *terms, const BlRecordWishes *wishes, bool is_trace, GError **error) {
  bool states[G_N_ELEMENTS(bl_aspects)];
  for (size_t i = 0; i < G_N_ELEMENTS(bl_aspects); i++)
    states[i] = bl_aspects[i].is_default;
  if (!switch_aspects("--with", wishes->with, true, states, error) ||
      !switch_aspects("--without", wishes->without, false, states, error))
    return false;
  g_string_append(terms, "aspects => [states");
  for (const BlAspect *aspect = bl_aspects; aspect->name; aspect++) {

    if (states[aspect - bl_aspects] && !is_trace && !aspect->is_default)
      return bl_fail(error, BL_ERROR_USAGE, "--with %s needs --mode trace.", aspect->name);
    if (states[aspect - bl_aspects] && (is_trace || !aspect->needs_events))
      g_string_append_printf(terms, ",%s", aspect->name);
  }
  g_string_append(terms, "],\n");
  return true;
}

static void put_binary(GString *terms, const char *text) {
  bl_settings_put_quoted(g_string_append(terms, "<<"), '"', text);
  g_string_append(terms, "/utf8>>");
}

static bool put_calls(GString *terms, const BlRecordWishes *wishes, const char *mode, GError **error) {
  bool is_count = g_str_equal(mode, "count");
  g_auto(GStrv) calls = bl_settings_split(wishes->calls || !is_count ? wishes->calls : (char *[]){"*", NULL});
  int64_t one_in = 1;
  if (calls[0] && g_str_equal(mode, "sample"))
    return bl_fail(error, BL_ERROR_USAGE, "--calls needs --mode trace or --mode count.");
  if (wishes->one_in && (!calls[0] || is_count))
    return bl_fail(error, BL_ERROR_USAGE, "--one-in needs --calls, in --mode trace.");
  if (wishes->around && is_count)
    return bl_fail(error, BL_ERROR_USAGE,
                   "--around cannot go with --mode count, since restarting a counter can crash the VM.");
  g_string_append(terms, "calls => [");
  for (char **call = calls; *call; call++) {
    put_binary(g_string_append(terms, call == calls ? "{" : ",{"), *call);
    if (!bl_settings_put_pattern(g_string_append_c(terms, ','), *call, false, error))
      return false;
    g_string_append_c(terms, '}');
  }
  g_string_append(terms, wishes->around ? "], around => " : "], around => none");
  if ((wishes->around && !bl_settings_put_pattern(terms, wishes->around, true, error)) ||
      !bl_settings_read_amount("--one-in", wishes->one_in, 1, &one_in, error))
    return false;
  g_string_append_printf(terms, ", one_in => %" PRId64 ",\n", one_in);
  return true;
}

/* What the importer warns of if it never turns up. */
static void put_expectations(GString *terms, char **names, const char *around) {
  g_string_append(terms, "expected => [{around,");
  put_binary(terms, around ? around : "");
  for (; *names; names++) {
    put_binary(g_string_append(terms, "},{name,"), *names);
    bl_settings_put_names(g_string_append_c(terms, ','), (char *[]){*names, NULL});
  }
  g_string_append(terms, "}],\n");
}

static bool put_selection(GString *terms, const BlRecordWishes *wishes, bool is_trace, GError **error) {
  g_auto(BlFilter) filter = {0};
  g_auto(GStrv) families = bl_settings_split(wishes->processes);
  if (!bl_filter_read(&filter, wishes->filters, error))
    return false;
  if (!!families[0] + !!filter.processes[0] + !!wishes->takes_only_new > 1)
    return bl_fail(error, BL_ERROR_USAGE,
                   "Choose processes by only one of --process, --new and --filter process=.");
  if (!is_trace && (filter.dropped_kinds || filter.labels[0] || bl_filter_is_by_size(&filter)))
    return bl_fail(error, BL_ERROR_USAGE, "Only --mode trace has events to filter by kind, label or size.");
  char **names = families[0] ? families : filter.processes;
  const char *kind = families[0] ? "family" : names[0] ? "only" : wishes->takes_only_new ? "new" : "all";
  g_string_append_printf(terms, "selection => %s, names => ", kind);
  bl_settings_put_names(terms, names);
  bl_settings_put_names(g_string_append(terms, ", except => "), filter.other_processes);
  g_autofree char *named = g_strjoinv(",", names);
  g_autofree char *asked = wishes->mailboxes ? g_strjoinv(",", wishes->mailboxes) : NULL;
  g_auto(GStrv) mailboxes = bl_settings_split((char *[]){named, asked, NULL});
  bl_settings_put_names(g_string_append(terms, ", mailboxes => "), mailboxes);
  g_string_append_printf(terms, ", exact_sizes => %s,\n",
                         wishes->has_exact_sizes || bl_filter_is_by_size(&filter) ? "true" : "false");
  bl_filter_put(&filter, terms);
  put_expectations(terms, names, wishes->around);
  return true;
}

static bool put_limits(BlRecordPlan *plan, const BlRecordWishes *wishes, GError **error) {
  int64_t interval_ns = 100 * MILLISECOND_NS;
  plan->duration_ns = (plan->command ? 600 : 60) * BL_SECOND_NS;
  plan->is_duration_given = wishes->duration != NULL;
  plan->max_size = 1000 * MEGABYTE;
  plan->max_rate = 10000000;
  plan->max_memory = 256 * MEGABYTE;
  if (!bl_settings_read_time("--duration", wishes->duration, &plan->duration_ns, error) ||
      !bl_settings_read_time("--delay", wishes->delay, &plan->delay_ns, error) ||
      !bl_settings_read_time("--interval", wishes->interval, &interval_ns, error) ||
      !bl_settings_read_amount("--max-size", wishes->max_size, MEGABYTE / 10, &plan->max_size, error) ||
      !bl_settings_read_amount("--max-rate", wishes->max_rate, 1000, &plan->max_rate, error) ||
      !bl_settings_read_amount("--max-memory", wishes->max_memory, MEGABYTE, &plan->max_memory, error))
    return false;
  if (plan->duration_ns < MILLISECOND_NS || interval_ns < MILLISECOND_NS || interval_ns > 3600 * BL_SECOND_NS)
    return bl_fail(error, BL_ERROR_USAGE, "--duration must be 1ms or more, and --interval from 1ms to 1h.");
  if (plan->max_memory > 64000 * MEGABYTE)
    return bl_fail(error, BL_ERROR_USAGE, "--max-memory can be 64GB at most.");
  g_string_append_printf(plan->settings,
                         "duration => %" PRId64 ", delay => %" PRId64 ", interval => %" PRId64
                         ", max_size => %" PRId64 ", max_rate => %" PRId64 ", max_memory => %" PRId64 ",\n",
                         plan->duration_ns / MILLISECOND_NS, plan->delay_ns / MILLISECOND_NS,
                         interval_ns / MILLISECOND_NS, plan->max_size, plan->max_rate, plan->max_memory);
  return true;
}

static bool put_cookie(GString *terms, const char *named_file, GError **error) {
  const char *variable = named_file ? NULL : g_getenv(BL_COOKIE_VARIABLE);
  g_autofree char *path =
      named_file ? g_strdup(named_file) : g_build_filename(g_get_home_dir(), ".erlang.cookie", NULL);
  g_autofree char *source = variable ? g_strdup(BL_COOKIE_VARIABLE) : g_filename_display_name(path);
  g_autofree char *cookie = g_strdup(variable);
  g_autoptr(GError) failure = NULL;
  if (!cookie && !g_file_get_contents(path, &cookie, NULL, &failure))
    return bl_fail(error, BL_ERROR_INPUT, "There is no cookie. %s. Give it in --cookie-file or in %s.",
                   failure->message, BL_COOKIE_VARIABLE);
  if (!*g_strstrip(cookie) || strlen(cookie) > UINT8_MAX || strchr(cookie, '\n') ||
      !g_utf8_validate(cookie, -1, NULL))
    return bl_fail(error, BL_ERROR_INPUT,
                   "%s does not hold a cookie, which is one line of up to 255 letters.", source);
  put_binary(g_string_append(terms, "cookie => "), cookie);
  put_binary(g_string_append(terms, ", cookie_source => "), source);
  return true;
}

static bool put_address(GString *terms, const char *text, GError **error) {
  g_autoptr(GSocketConnectable) parsed = g_network_address_parse(text, 0, NULL);
  if (!parsed || g_network_address_get_port(G_NETWORK_ADDRESS(parsed)) == 0)
    return bl_fail(error, BL_ERROR_USAGE, "--address cannot be “%s”: write HOST:PORT.", text);
  bl_settings_put_quoted(g_string_append_c(terms, '{'), '"',
                         g_network_address_get_hostname(G_NETWORK_ADDRESS(parsed)));
  g_string_append_printf(terms, ",%u}", g_network_address_get_port(G_NETWORK_ADDRESS(parsed)));
  return true;
}

static bool put_bridge(BlRecordPlan *plan, const BlRecordWishes *wishes, GError **error) {
  GString *terms = g_string_append(plan->settings, "bridge => #{nodes => [");
  g_auto(GStrv) addresses = bl_settings_split(wishes->addresses);
  plan->has_addresses = addresses[0] != NULL;
  if (plan->has_addresses && g_strv_length(addresses) != g_strv_length(plan->nodes))
    return bl_fail(error, BL_ERROR_USAGE, "Give one --address for each --node, in the same order.");
  if (wishes->vm_args && !g_shell_parse_argv(wishes->vm_args, NULL, &plan->vm_args, NULL))
    return bl_fail(error, BL_ERROR_USAGE, "--vm-args is empty, or has a quote that is not closed.");
  if (plan->vm_args && g_strv_contains((const char *const *)plan->vm_args, "-setcookie"))
    return bl_fail(error, BL_ERROR_USAGE,
                   "Anyone can read a cookie in --vm-args. Give it in --cookie-file or in %s.",
                   BL_COOKIE_VARIABLE);
  for (guint i = 0; plan->nodes[i]; i++) {
    if (!g_regex_match_simple("^[\\w-]+(@[\\w.:-]+)?$", plan->nodes[i], 0, 0))
      return bl_fail(error, BL_ERROR_USAGE, "“%s” is not a node's name: write NAME@HOST.", plan->nodes[i]);
    bl_settings_put_quoted(g_string_append(terms, i ? ",{" : "{"), '\'', plan->nodes[i]);
    g_string_append(terms, plan->has_addresses ? "," : ",epmd");
    if (plan->has_addresses && !put_address(terms, addresses[i], error))
      return false;
    g_string_append_c(terms, '}');
  }
  if (!put_cookie(g_string_append(terms, "], "), wishes->cookie_file, error))
    return false;
  g_string_append(terms, "},\n");
  return true;
}

static bool check_target(const BlRecordPlan *plan, const BlRecordWishes *wishes, GError **error) {
  if (!plan->command == !plan->nodes[0])
    return bl_fail(error, BL_ERROR_USAGE, "Name either nodes with --node, or a command after --.");
  if (plan->command && (wishes->addresses || wishes->vm_args || wishes->cookie_file))
    return bl_fail(error, BL_ERROR_USAGE, "--address, --vm-args and --cookie-file go with --node.");
  if (plan->folder && !g_file_test(plan->folder, G_FILE_TEST_IS_DIR))
    return bl_fail(error, BL_ERROR_INPUT, "There is no folder %s.", plan->folder);
  return plan->command || !wishes->takes_all_vms ||
         bl_fail(error, BL_ERROR_USAGE, "--all-vms goes with a command.");
}

BlRecordPlan *bl_record_plan_new(const BlRecordWishes *wishes, GError **error) {
  g_autoptr(BlRecordPlan) plan = g_new(BlRecordPlan, 1);
  *plan = (BlRecordPlan){.command = wishes->command && wishes->command[0] ? g_strdupv(wishes->command) : NULL,
                         .folder = g_strdup(wishes->folder),
                         .nodes = bl_settings_split(wishes->nodes),
                         .logs = g_strdupv(wishes->logs),
                         .takes_all_vms = wishes->takes_all_vms,
                         .settings = g_string_new("#{")};
  const char *mode =
      choose("--mode", wishes->mode, (const char *[]){"trace", "sample", "count", NULL}, error);
  const char *backend =
      mode ? choose("--backend", wishes->backend, (const char *[]){"nif", "bifs", NULL}, error) : NULL;
  if (!backend || !check_target(plan, wishes, error))
    return NULL;
  bool is_trace = g_str_equal(mode, "trace");
  if (!put_aspects(plan->settings, wishes, is_trace, error) ||
      !put_calls(plan->settings, wishes, mode, error) ||
      !put_selection(plan->settings, wishes, is_trace, error) || !put_limits(plan, wishes, error) ||
      (!plan->command && !put_bridge(plan, wishes, error)))
    return NULL;
  /* The nonce keeps anyone else from making the bundle that a command's VMs will accept. */
  g_autofree char *nonce = g_uuid_string_random();
  g_string_append_printf(plan->settings, "mode => %s, backend => %s, nonce => \"%s\"}.\n", mode, backend,
                         nonce);
  return g_steal_pointer(&plan);
}
