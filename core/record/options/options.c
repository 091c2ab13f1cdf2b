#include "core/record/options/options.h"

#include <stddef.h>

#define SWITCH(member) BL_OPTION_SWITCH, offsetof(BlRecordOptions, member)
#define TEXT(member) BL_OPTION_TEXT, offsetof(BlRecordOptions, member)
#define LIST(member) BL_OPTION_LIST, offsetof(BlRecordOptions, member)
#define CONDITIONS(member) BL_OPTION_CONDITIONS, offsetof(BlRecordOptions, member)

/* The same help for `record` and for `live`. */
#define BOTH(help) (help), (help)

/* clang-format off */
const BlRecordOption bl_record_option_table[] = {
    {"node", LIST(nodes), "NAME@HOST",
     {BOTH("A running node; repeatable")},
     BL_FORM_TARGET, "Other nodes, such as shop@host, db@host"},
    {"via", CONDITIONS(gateways), "COMMAND",
     {BOTH("Reach the node through this, such as 'ssh host' or 'kubectl exec -i pod --'; repeatable")},
     BL_FORM_TARGET, "Via, such as ssh host or kubectl exec -i pod --"},
    {"pid", TEXT(pid), "PID",
     {BOTH("The VM with this process id, here or at the far end of --via")},
     BL_FORM_CONNECTION, "Process id of the VM, if there are several"},
    {"connected", SWITCH(takes_connected), NULL,
     {BOTH("Also every node that those are connected to")},
     BL_FORM_CONNECTION, "Also the nodes that they are connected to"},
    {"follow", TEXT(followed), "FILE",
     {NULL, "Show a recording that is under way, here or at the far end of --via"},
     BL_FORM_NONE, NULL},
    {"cookie-file", TEXT(cookie_file), "FILE",
     {BOTH("Holds the cookie (" BL_COOKIE_VARIABLE ", or else ~/.erlang.cookie)")},
     BL_FORM_CONNECTION, "Cookie file (~/.erlang.cookie)"},
    {"address", LIST(addresses), "HOST:PORT",
     {BOTH("Connect here with no epmd; one for each --node")},
     BL_FORM_CONNECTION, "HOST:PORT of each node, with no epmd"},
    {"vm-args", TEXT(vm_args), "FLAGS",
     {BOTH("Flags for the connecting node, as TLS or IPv6 needs")},
     BL_FORM_CONNECTION, "VM flags, as TLS or IPv6 needs"},
    {"all-vms", SWITCH(takes_all_vms), NULL,
     {"Record every VM that the command starts, not only the first"},
     BL_FORM_CONNECTION, "Every VM that the command starts"},
    {"mode", TEXT(mode), "MODE",
     {"trace (events), sample (stacks), count (calls) or counters", "sample (stacks), trace (events) or counters"},
     BL_FORM_NONE, NULL},
    {"with", LIST(with), "ASPECTS",
     {BOTH("Add aspects: runnable, sequences, top, traffic, migrations, locks")},
     BL_FORM_NONE, NULL},
    {"without", LIST(without), "ASPECTS",
     {BOTH("Leave out: schedulers, messages, gc, ports, groups, samples, stacks, memory, labels, requests, top"), "Leave out: messages, gc, groups"},
     BL_FORM_NONE, NULL},
    {"calls", LIST(calls), "PATTERN",
     {BOTH("Trace calls in app:NAME, modules such as 'Shop.*', or a function such as 'cart:add(_, N) when N > 9'; repeatable"), "Count calls in a module or a function; repeatable"},
     BL_FORM_CALLS, "Functions, such as app:shop, cart, Shop.total/1"},
    {"one-in", TEXT(one_in), "N",
     {BOTH("Trace calls in one of every N processes with one entry point")},
     BL_FORM_CALLS, "In only one of this many like processes"},
    {"span", LIST(spans), "M:F/A",
     {BOTH("Take each call of this function as a request; repeatable")},
     BL_FORM_CALLS, "Functions whose calls are requests, such as shop:checkout/1"},
    {"span-probes", LIST(span_probes), "START,STOP",
     {BOTH("Pair calls of dyntrace:p and pn with these first arguments; repeatable"), "Pair user probes with these numbers as spans; repeatable"},
     BL_FORM_CALLS, "User probes that start and stop a request, such as 1,2"},
    {"libraries", TEXT(libraries), "FILE",
     {BOTH("More rows for the table of telemetry events (~/.config/beamline/libraries.ini)")},
     BL_FORM_CALLS, "File with more rows of telemetry events"},
    {"exact-sizes", SWITCH(has_exact_sizes), NULL,
     {BOTH("Measure large messages whole")},
     BL_FORM_COUNTERS, "Measure large messages whole"},
    {"process", LIST(processes), "NAME",
     {BOTH("Only this process and its descendants; repeatable")},
     BL_FORM_SELECTION, "Only these processes and their descendants"},
    {"new", SWITCH(takes_only_new), NULL,
     {BOTH("Only processes that are spawned from now on")},
     BL_FORM_SELECTION, "Only new processes"},
    {"filter", CONDITIONS(filters), "CONDITION",
     {BOTH("Only events that pass, such as 'size>1kB' or 'message={order, _}'; repeatable")},
     BL_FORM_SELECTION, "Filters, such as label!=tick; size>1kB; kind!=gc"},
    {"delay", TEXT(delay), "TIME",
     {"Start after this long"},
     BL_FORM_SELECTION, "Start after, such as 5s"},
    {"around", TEXT(around), "M:F/A",
     {"Only while this function runs"},
     BL_FORM_SELECTION, "Only while this runs, such as shop:checkout/1"},
    {"interval", TEXT(interval), "TIME",
     {BOTH("The time between samples of counters (100ms)")},
     BL_FORM_COUNTERS, "Time between samples (100ms)"},
    {"rate", TEXT(rate), "N",
     {BOTH("Samples of stacks in each second of a scheduler's CPU time (200)")},
     BL_FORM_COUNTERS, "Stacks in a second of CPU time (200)"},
    {"mailbox", LIST(mailboxes), "NAME",
     {BOTH("Always sample this process's mailbox; repeatable")},
     BL_FORM_COUNTERS, "Always sample the mailboxes of"},
    {"log", LIST(logs), "COMMAND",
     {"Run this alongside, and keep its table as counters; repeatable"},
     BL_FORM_COUNTERS, "Run alongside, such as vmstat 1"},
    {"budget", TEXT(budget), "PERCENT",
     {"Trace in bursts, to take no more of a scheduler's time (10 for nodes, off for a command)", "Trace in bursts, to take no more of a scheduler's time, or off (10)"},
     BL_FORM_LIMITS, "Percent of a scheduler's time, or off (10 for nodes)"},
    {"duration", TEXT(duration), "TIME",
     {"Stop after this long (1min for nodes, 10min for a command)"},
     BL_FORM_LIMITS, "Duration (1min for nodes, 10min for a command)"},
    {"last", TEXT(last), "TIME",
     {"Go on until stopped, and keep only this much", "How much history to keep (5min)"},
     BL_FORM_HISTORY, "Keep only the last, such as 30s"},
    {"trigger", CONDITIONS(triggers), "LIMIT",
     {BOTH("Save at mailbox>N, run-queue>N or memory>SIZE; repeatable")},
     BL_FORM_HISTORY, "Save at, such as mailbox>1000; run-queue>50; memory>2GB"},
    {"max-size", TEXT(max_size), "SIZE",
     {"Stop once a node has sent this much (1GB); with --last, keep no more (256MB)", "Keep no more than this of each node (256MB)"},
     BL_FORM_LIMITS, "Size from each node (1GB)"},
    {"max-rate", TEXT(max_rate), "N",
     {BOTH("Stop tracing at this many events in a second (10M)")},
     BL_FORM_LIMITS, "Events in a second (10M)"},
    {"max-memory", TEXT(max_memory), "SIZE",
     {BOTH("Stop tracing if this much waits on a node (256MB)")},
     BL_FORM_LIMITS, "Memory on each node (256MB)"},
    {"backend", TEXT(backend), "NAME",
     {"nif, bifs (no native code), bpftrace, systemtap, dtrace or perf", "nif, bifs (no native code), bpftrace, systemtap or dtrace"},
     BL_FORM_BACKEND, "nif, bifs, bpftrace, systemtap, dtrace or perf"},
    {"sudo", SWITCH(uses_sudo), NULL,
     {BOTH("Run bpftrace, SystemTap or DTrace through sudo")},
     BL_FORM_BACKEND, "Run the probes’ tool through sudo"},
    {0},
};
/* clang-format on */

BlRecordOptions bl_record_options_copy(const BlRecordOptions *options) {
  BlRecordOptions copy = *options;
  copy.command = g_strdupv(copy.command);
  copy.folder = g_strdup(copy.folder);
  for (const BlRecordOption *option = bl_record_option_table; option->name; option++) {
    gpointer *member = bl_record_options_member(&copy, option);
    if (option->type == BL_OPTION_TEXT)
      *member = g_strdup(*member);
    else if (option->type != BL_OPTION_SWITCH)
      *member = g_strdupv(*member);
  }
  return copy;
}

void bl_record_options_clear(BlRecordOptions *options) {
  g_strfreev(options->command);
  g_free(options->folder);
  for (const BlRecordOption *option = bl_record_option_table; option->name; option++) {
    gpointer *member = bl_record_options_member(options, option);
    if (option->type == BL_OPTION_TEXT)
      g_free(*member);
    else if (option->type != BL_OPTION_SWITCH)
      g_strfreev(*member);
  }
}

static char *dup_value(const BlRecordOptions *options, const BlRecordOption *option) {
  gpointer member = bl_record_options_member(options, option);
  if (option->type == BL_OPTION_SWITCH)
    return g_strdup(*(gboolean *)member ? "on" : NULL);
  if (option->type == BL_OPTION_TEXT)
    return g_strdup(*(char **)member);
  return *(char ***)member ? g_strjoinv(",", *(char ***)member) : NULL;
}

char *bl_record_options_dup_key(const BlRecordOptions *options) {
  GString *key = g_string_new(NULL);
  for (const BlRecordOption *option = bl_record_option_table; option->name; option++) {
    g_autofree char *value = dup_value(options, option);
    g_string_append_printf(key, "%s\n", value ? value : "");
  }
  return g_string_free(key, FALSE);
}
