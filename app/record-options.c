#include "app/record-options.h"

#include "core/base/error.h"
#include "core/record/plan.h"

#define TEXT(name, member, help, value)                                                                      \
  { name, 0, 0, G_OPTION_ARG_FILENAME, &wishes->member, help, value }
#define LIST(name, member, help, value)                                                                      \
  { name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &wishes->member, help, value }
#define SWITCH(name, member, help)                                                                           \
  { name, 0, 0, G_OPTION_ARG_NONE, &wishes->member, help, NULL }

enum { RECORD = BL_FOR_RECORD, LIVE = BL_FOR_LIVE, PROBES = BL_FOR_PROBES, BOTH = RECORD | LIVE };

static void add_entries(GOptionContext *context, BlRecordWishes *wishes, BlRecordCommand command) {
  const struct {
    unsigned commands;
    GOptionEntry entry;
  } options[] = {
      {BOTH, LIST("node", nodes, "A running node; repeatable", "NAME@HOST")},
      {BOTH, TEXT("cookie-file", cookie_file,
                  "Holds the cookie (" BL_COOKIE_VARIABLE ", or else ~/.erlang.cookie)", "FILE")},
      {BOTH, LIST("address", addresses, "Connect here with no epmd; one for each --node", "HOST:PORT")},
      {BOTH, TEXT("vm-args", vm_args, "Flags for the connecting node, as TLS or IPv6 needs", "FLAGS")},
      {RECORD,
       SWITCH("all-vms", takes_all_vms, "Record every VM that the command starts, not only the first")},
      {RECORD, TEXT("mode", mode, "trace (events), sample (stacks), count (calls) or counters", "MODE")},
      {LIVE, TEXT("mode", mode, "counters, sample (stacks) or trace (events)", "MODE")},
      {BOTH, LIST("with", with, "Add aspects: runnable, sequences, top, traffic, migrations", "ASPECTS")},
      {BOTH, LIST("without", without, "Leave out: schedulers, messages, gc, ports, groups, samples, top",
                  "ASPECTS")},
      {PROBES, LIST("without", without, "Leave out: messages, gc, groups", "ASPECTS")},
      {BOTH, LIST("calls", calls, "Trace calls in app:NAME, a module or a function; repeatable", "PATTERN")},
      {PROBES, LIST("calls", calls, "Count calls in a module or a function; repeatable", "PATTERN")},
      {BOTH, TEXT("one-in", one_in, "Trace calls in one of every N processes with one entry point", "N")},
      {BOTH, SWITCH("exact-sizes", has_exact_sizes, "Measure large messages whole")},
      {BOTH, LIST("process", processes, "Only this process and its descendants; repeatable", "NAME")},
      {BOTH, SWITCH("new", takes_only_new, "Only processes that are spawned from now on")},
      {BOTH, LIST("filter", filters, "Only events that pass; repeatable", "CONDITION")},
      {RECORD, TEXT("delay", delay, "Start after this long", "TIME")},
      {RECORD, TEXT("around", around, "Only while this function runs", "M:F/A")},
      {BOTH, TEXT("interval", interval, "The time between samples of counters (100ms)", "TIME")},
      {BOTH, LIST("mailbox", mailboxes, "Always sample this process's mailbox; repeatable", "NAME")},
      {RECORD,
       LIST("log", logs, "Run this alongside, and keep its table as counters; repeatable", "COMMAND")},
      {RECORD,
       TEXT("duration", duration, "Stop after this long (1min for nodes, 10min for a command)", "TIME")},
      {RECORD, TEXT("last", last, "Go on until stopped, and keep only this much", "TIME")},
      {LIVE, TEXT("last", last, "How much history to keep (5min)", "TIME")},
      {BOTH, LIST("trigger", triggers, "Save at mailbox>N, run-queue>N or memory>SIZE; repeatable", "LIMIT")},
      {RECORD, TEXT("max-size", max_size,
                    "Stop once a node has sent this much (1GB); with --last, keep no more (256MB)", "SIZE")},
      {LIVE, TEXT("max-size", max_size, "Keep no more than this of each node (256MB)", "SIZE")},
      {BOTH, TEXT("max-rate", max_rate, "Stop tracing at this many events in a second (10M)", "N")},
      {BOTH, TEXT("max-memory", max_memory, "Stop tracing if this much waits on a node (256MB)", "SIZE")},
      {RECORD,
       TEXT("backend", backend, "nif, bifs (no native code), bpftrace, systemtap, dtrace or perf", "NAME")},
      {LIVE, TEXT("backend", backend, "nif, bifs (no native code), bpftrace, systemtap or dtrace", "NAME")},
      {BOTH, SWITCH("sudo", uses_sudo, "Run bpftrace, SystemTap or DTrace through sudo")},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
    if (options[i].commands & command)
      g_option_context_add_main_entries(context, (GOptionEntry[]){options[i].entry, {0}}, NULL);
}

bool bl_record_options_parse(BlRecordWishes *wishes, const BlRecordSyntax *syntax, char **arguments,
                             GError **error) {
  g_autoptr(GOptionContext) context = g_option_context_new(syntax->usage);
  g_option_context_set_summary(context, syntax->summary);
  g_option_context_set_description(context, syntax->details);
  g_option_context_set_strict_posix(context, syntax->command == BL_FOR_RECORD);
  g_option_context_add_main_entries(context, syntax->own_options, NULL);
  add_entries(context, wishes, syntax->command);
  g_auto(GStrv) rest = g_strdupv(arguments);
  g_autoptr(GError) failure = NULL;
  if (!g_option_context_parse_strv(context, &rest, &failure))
    return bl_fail(error, BL_ERROR_USAGE, "%s.", failure->message);
  wishes->command = g_strdupv(rest + 1 + (g_strcmp0(rest[1], "--") == 0));
  return true;
}
