#include "core/record/tracer/events.h"

#include "core/record/tracer/chosen.h"
#include "core/record/tracer/cost.h"
#include "core/record/tracer/entry.h"
#include "core/record/tracer/existing.h"
#include "core/record/tracer/gate.h"
#include "core/record/tracer/labels.h"
#include "core/record/tracer/measure.h"
#include "core/record/tracer/migrations.h"
#include "core/record/tracer/shape.h"
#include "core/record/tracer/spans.h"
#include "core/record/tracer/stacks/sampler.h"
#include "core/term/tags.h"

enum { SKIPPED_CALLS_PER_REPORT = 1024 };

typedef struct {
  Term tag;
  Term subject;
  Term data;
  Term extra; /* or what the match specification gave */
  Measure measure;
  int64_t heap_words; /* -1 if not known */
} Event;

/* Each is {Subject, Tag, ...}, as beamline_collector.erl makes them. */
static void put_head(Writer *writer, const Event *event, uint8_t n_data) {
  PUT(writer, BL_TAG_TUPLE, 2 + n_data);
  writer_put_name(writer, event->subject);
  writer_put_name(writer, event->tag);
}

static void write_location(Writer *writer, const void *event) {
  put_head(writer, event, 1);
  shape_put_location(writer, ((const Event *)event)->data);
}

static void write_shape(Writer *writer, const void *event) {
  put_head(writer, event, 1);
  shape_put_term(writer, ((const Event *)event)->data);
}

static void write_reason(Writer *writer, const void *event) {
  put_head(writer, event, 1);
  shape_put_reason(writer, ((const Event *)event)->data);
}

static void write_call(Writer *writer, const void *data) {
  const Event *event = data;
  put_head(writer, event, 2);
  shape_put_location(writer, event->data);
  shape_put_location(writer, event->extra);
}

static void write_note(Writer *writer, const void *event) {
  put_head(writer, event, 1);
  shape_put_note(writer, ((const Event *)event)->data);
}

static void write_name(Writer *writer, const void *event) {
  put_head(writer, event, 1);
  shape_put_name(writer, ((const Event *)event)->data);
}

static void write_label(Writer *writer, const void *event) {
  put_head(writer, event, 1);
  labels_put(writer, ((const Event *)event)->data);
}

static void write_birth(Writer *writer, const void *data) {
  const Event *event = data;
  put_head(writer, event, 2);
  shape_put_term(writer, event->data);
  entry_put(writer, event->extra);
}

static void write_opening(Writer *writer, const void *data) {
  const Event *event = data;
  put_head(writer, event, 2);
  shape_put_term(writer, event->data);
  shape_put_program(writer, event->extra);
}

static void write_message(Writer *writer, const void *data) {
  const Event *event = data;
  put_head(writer, event, 4);
  shape_put_message(writer, event->data);
  shape_put_name(writer, event->extra);
  writer_put_integer(writer, (event->measure.is_cut ? -1 : 1) * (int64_t)event->measure.size);
  uint32_t digest = (event->measure.digest & ~1U) | event->measure.is_shared;
  writer_put_integer(writer, event->measure.is_unread ? BL_DIGEST_IS_UNREAD + digest : (int32_t)digest);
}

static void write_heap(Writer *writer, const void *data) {
  const Event *event = data;
  put_head(writer, event, 1);
  if (event->heap_words < 0)
    writer_put_name(writer, atoms.undefined);
  else
    writer_put_integer(writer, event->heap_words);
}

/* Its subject is the label, and its data {Kind, Serial, From, To, Message}. */
static void write_seq_trace(Writer *writer, const void *data) {
  const Event *event = data;
  const Term *info = elements_of(writer->env, event->data, 5);
  ErlNifSInt64 number = 0;
  PUT(writer, BL_TAG_TUPLE, 3);
  if (enif_get_int64(writer->env, event->subject, &number)) {
    writer_put_integer(writer, number);
  } else if (enif_is_atom(writer->env, event->subject)) {
    shape_put_term(writer, event->subject);
  } else {
    PUT(writer, BL_TAG_TUPLE, 2);
    shape_put_term(writer, event->subject);
    writer_put_integer(writer, measure_briefly(writer, event->subject).digest);
  }
  writer_put_name(writer, event->tag);
  PUT(writer, BL_TAG_TUPLE, info ? 5 : 0);
  for (int i = 0; info && i < 5; i++)
    (i < 4 ? shape_put_name : shape_put_message)(writer, info[i]);
}

static Term head_of(ErlNifEnv *env, Term term) {
  const Term *elements = NULL;
  int arity = 0;
  return enif_get_tuple(env, term, &arity, &elements) && arity > 0 ? elements[0] : term;
}

static bool has_listed_label(ErlNifEnv *env, Term message) {
  Term names[] = {head_of(env, message), 0};
  Term tail = 0;
  const Term *elements = NULL;
  if (names[0] == atoms.gen_call && (elements = elements_of(env, message, 3))) {
    names[0] = atoms.call;
    names[1] = head_of(env, elements[2]);
  } else if (names[0] == atoms.gen_cast && (elements = elements_of(env, message, 2))) {
    names[0] = atoms.cast;
    names[1] = head_of(env, elements[1]);
  } else if (elements_of(env, message, 2) &&
             (enif_is_ref(env, names[0]) ||
              (enif_get_list_cell(env, names[0], &(Term){0}, &tail) && enif_is_ref(env, tail)))) {
    names[0] = atoms.reply;
  }
  return is_listed(&settings.labels, names[0]) || is_listed(&settings.labels, names[1]);
}

static bool admit_message(Writer *writer, Event *event) {
  if (settings.labels.count > 0 && has_listed_label(writer->env, event->data) != settings.keeps_labels)
    return false;
  event->measure = measure_term(writer, event->data, settings.has_exact_sizes);
  return event->measure.size >= settings.min_message_bytes &&
         event->measure.size <= settings.max_message_bytes;
}

/* The agent takes the flag from a process that makes many calls for nothing. */
static bool admit_return(Writer *writer, Event *event) {
  if (settings.one_in == 1 || chosen_has(event->subject))
    return true;
  if (++writer->skipped_calls % SKIPPED_CALLS_PER_REPORT == 0)
    writer_report(writer, atoms.unchosen, event->subject);
  return false;
}

typedef struct {
  const char *name;
  const char *kind; /* as a filter names it */
  void (*write)(Writer *writer, const void *event);
  bool (*admit)(Writer *writer, Event *event);
  const Term *extra_key;
  bool tells_identity; /* so it is kept while the gate is shut */
} Handler;

enum { CALL, IN = 2, OUT, FIRST_GC = 6, LAST_GC = 9, SPAWNED = 11, EXIT };

/* The most frequent come first. */
static const Handler handlers[] = {
    [CALL] = {"call", "call", write_call, admit_return, &atoms.match_spec_result, false},
    {"return_to", "call", write_location, admit_return, NULL, false},
    [IN] = {"in", "run", write_location, NULL, NULL, false},
    [OUT] = {"out", "run", write_location, NULL, NULL, false},
    {"send", "send", write_message, admit_message, &atoms.extra, false},
    {"receive", "receive", write_message, admit_message, &atoms.match_spec_result, false},
    [FIRST_GC] = {"gc_minor_start", "gc", write_heap, NULL, NULL, false},
    {"gc_minor_end", "gc", write_heap, NULL, NULL, false},
    {"gc_major_start", "gc", write_heap, NULL, NULL, false},
    [LAST_GC] = {"gc_major_end", "gc", write_heap, NULL, NULL, false},
    {"spawn", "spawn", write_birth, NULL, &atoms.extra, false},
    [SPAWNED] = {"spawned", "spawn", write_birth, NULL, &atoms.extra, true},
    [EXIT] = {"exit", "exit", write_reason, NULL, NULL, true},
    {"in_exiting", "run", write_location, NULL, NULL, false},
    {"out_exiting", "run", write_location, NULL, NULL, false},
    {"out_exited", "run", write_location, NULL, NULL, false},
    {"link", "link", write_shape, NULL, NULL, false},
    {"getting_linked", "link", write_shape, NULL, NULL, false},
    {"register", "register", write_shape, NULL, NULL, true},
    {"unregister", "register", write_shape, NULL, NULL, false},
    {"send_to_non_existing_process", "send", write_message, admit_message, &atoms.extra, false},
    {"open", "spawn", write_opening, NULL, &atoms.extra, true},
    {"closed", "exit", write_reason, NULL, NULL, true},
    {"seq_trace", "seq_trace", write_seq_trace, NULL, NULL, false},
};

enum { N_HANDLERS = sizeof handlers / sizeof *handlers };

static Term tags[N_HANDLERS];
static bool is_dropped[N_HANDLERS];
static _Atomic unsigned other_threads_within;

void events_prepare(ErlNifEnv *env, Term dropped_kinds) {
  for (int i = 0; i < N_HANDLERS; i++) {
    tags[i] = enif_make_atom(env, handlers[i].name);
    is_dropped[i] = false;
    for (Term kind = 0, list = dropped_kinds; enif_get_list_cell(env, list, &kind, &list);)
      is_dropped[i] |= kind == enif_make_atom(env, handlers[i].kind);
  }
}

static int find_handler(Term tag) {
  int index = 0;
  while (index < N_HANDLERS && tags[index] != tag)
    index++;
  return index;
}

/* Between two bursts it counts as closed. */
static GateState read_gate(void) {
  GateState gate = gate_state;
  return gate == GATE_OPEN && settings.are_events_paused ? GATE_CLOSED : gate;
}

static bool is_wanted(int index, GateState gate) {
  return index < N_HANDLERS && !is_dropped[index] && (gate == GATE_OPEN || handlers[index].tells_identity);
}

/* A collection is written from `enabled`, which then declines it. To hand it to `trace`, the VM would walk
 * the process's mailbox; and from OTP 27 to 29 it would free the event before a second tracer had read it. */
static void write_collection(ErlNifEnv *env, Term tag, Term pid) {
  Writer *writer = writer_for_event(env);
  if (!writer || read_gate() != GATE_OPEN)
    return;
  Event event = {tag, pid,
                 .heap_words = layout_heap_words(writer->running == pid ? writer->running_process : NULL)};
  writer_write_event(writer, false, write_heap, &event);
  cost_count(writer, COST_OF_EVENTS);
}

/* It never answers `remove`: the agent clears each process's flags itself, under that process's lock. */
static Term enabled(ErlNifEnv *env, const Term argv[]) {
  Term tag = argv[0];
  if (settings.sums_migrations && (tag == atoms.in || tag == atoms.out))
    return tag == atoms.in ? atoms.trace : atoms.discard;
  int index = find_handler(tag);
  if (is_stopped())
    return atoms.discard;
  if (index >= FIRST_GC && index <= LAST_GC) {
    if (is_wanted(index, read_gate()))
      write_collection(env, tag, argv[2]);
    return atoms.discard;
  }
  bool is_needed = is_wanted(index, read_gate()) || index == CALL || index == SPAWNED || index == EXIT ||
                   tag == atoms.return_from || tag == atoms.exception_from;
  return is_needed ? atoms.trace : atoms.discard;
}

static bool is_around(const Term *call) {
  return call && call[0] == settings.around[0] && call[1] == settings.around[1];
}

/* A supervisor reports each child that it has started, as #child{pid, id, ...}. */
static void take_child(Writer *writer, Event *event, Term arguments) {
  Term child = 0;
  const Term *fields = NULL;
  int count = 0;
  if (!enif_get_list_cell(writer->env, arguments, &child, &(Term){0}) ||
      !enif_get_tuple(writer->env, child, &count, &fields) || count < 3 ||
      !enif_is_pid(writer->env, fields[1]))
    return;
  *event = (Event){atoms.child_id, fields[1], .data = fields[2]};
  writer_write_event(writer, true, write_name, event);
}

static void take_note(Writer *writer, Event *event, const Term *call, GateState gate) {
  if (call && call[1] == atoms.set_cookie) {
    for (Term argument = 0, list = call[2]; enif_get_list_cell(writer->env, list, &argument, &list);)
      if (enif_is_empty_list(writer->env, list) && enif_is_atom(writer->env, argument))
        add_cookie(argument);
    return;
  }
  if (call && call[1] == atoms.set_label &&
      enif_get_list_cell(writer->env, call[2], &event->data, &(Term){0})) {
    event->tag = atoms.label;
    /* Between bursts it only names its process, whose birth and exit may both go unseen. */
    writer_write_event(writer, gate == GATE_NOT_YET_OPEN || settings.are_events_paused, write_label, event);
    return;
  }
  if (call && call[1] == atoms.report_progress) {
    take_child(writer, event, call[2]);
    return;
  }
  event->tag = atoms.note;
  writer_write_event(writer, gate == GATE_NOT_YET_OPEN, write_note, event);
}

/* Every function of a module that has just been loaded is traced, until the agent hears of it and narrows
 * that. Returns whether the event is an ordinary call. */
static bool follow_call(Writer *writer, Event *event, GateState *gate) {
  const Term *call = elements_of(writer->env, event->data, 3);
  if (event->extra == atoms.note) {
    take_note(writer, event, call, *gate);
    return false;
  }
  /* Only a meta pattern gives the arguments. Those for spans have no match specification, which is slow. */
  if (call && event->extra == atoms.undefined && enif_is_list(writer->env, call[2])) {
    spans_see_call(writer, event->subject, call);
    return false;
  }
  if (call && call[0] != atoms.erlang)
    writer_report(writer, atoms.module, call[0]);
  if (call && event->extra == atoms.gate)
    spans_see_entry(writer, event->subject, call);
  if (event->extra == atoms.gate && is_around(call)) {
    gate_enter(writer, event->subject);
  } else if (is_around(call) && call[2] == settings.around[2]) {
    gate_open_for(writer, event->subject);
    writer_read_clock(writer);
    *gate = read_gate();
  }
  return event->extra != atoms.gate;
}

/* The VM's events do not tell a preemption from a wait, or that a process goes ahead of the others in its
 * queue. Its state does, so the tag is made to say it. */
static void follow_run(Writer *writer, Event *event, int index) {
  Process process = layout_process(writer->env, event->subject);
  uint32_t state = 0;
  writer->running = index == IN ? event->subject : 0;
  writer->running_process = process;
  if (index == IN && enif_is_pid(writer->env, event->subject)) {
    existing_see_run(writer, event->subject, process, event->data);
    sampler_see_traced(event->subject);
  }
  if (!layout_state(process, &state))
    return;
  if (index == IN)
    event->tag = (state & STATE_PRIORITY_MASK) <= STATE_PRIORITY_HIGH ? atoms.in_urgent : atoms.in;
  else if (state & STATE_SUSPENDED)
    event->tag = atoms.out_suspended;
  else
    event->tag = state & STATE_ACTIVE ? atoms.out_runnable : atoms.out_waiting;
}

static void follow_life(Writer *writer, const Event *event, int index) {
  if (index == SPAWNED && settings.one_in > 1)
    chosen_consider(event->subject, entry_hash(writer, event->extra));
  if (index == EXIT && settings.one_in > 1)
    chosen_remove(event->subject);
  bool is_return = event->tag == atoms.return_from || event->tag == atoms.exception_from;
  const Term *function = is_return ? elements_of(writer->env, event->data, 3) : NULL;
  if (function && function[0] == atoms.erlang && function[1] == atoms.finish_loading)
    writer_send_report(writer, atoms.loaded, atoms.ok);
  if (function)
    spans_see_return(writer, event->subject, function, event->tag == atoms.exception_from);
  if (settings.around[0] && (index == EXIT || is_around(function)))
    gate_leave(writer, event->subject, index == EXIT);
}

/* Gives what its cost is part of. */
static CostKind take_event(Writer *writer, const Term argv[]) {
  ErlNifEnv *env = writer->env;
  GateState gate = read_gate();
  Event event = {argv[0], argv[2], argv[3], .extra = atoms.undefined};
  int index = find_handler(event.tag);
  /* Under system_profile, a message sent for a process that is being born corrupts the VM. */
  writer->must_not_report = settings.is_profiled && index >= SPAWNED;
  Term number = 0;
  if (!writer->scheduler && enif_get_map_value(env, argv[4], atoms.scheduler_id, &number) &&
      enif_get_uint(env, number, &writer->scheduler))
    writer->scheduler++;
  if (index < N_HANDLERS && handlers[index].extra_key)
    enif_get_map_value(env, argv[4], *handlers[index].extra_key, &event.extra);
  if (index == CALL && !follow_call(writer, &event, &gate))
    return COST_OF_SPANS;
  if ((index == OUT || index == EXIT) && gate == GATE_OPEN)
    labels_look(writer, event.subject,
                writer->running == event.subject ? writer->running_process
                                                 : layout_process(env, event.subject));
  if (index == IN || index == OUT)
    follow_run(writer, &event, index);
  if (is_wanted(index, gate) && (!handlers[index].admit || handlers[index].admit(writer, &event)))
    writer_write_event(writer, gate == GATE_NOT_YET_OPEN, handlers[index].write, &event);
  if (index >= SPAWNED)
    follow_life(writer, &event, index);
  return event.tag == atoms.return_from || event.tag == atoms.exception_from ? COST_OF_SPANS : COST_OF_EVENTS;
}

/* (Tag, State, Tracee, Data, Options) */
static Term trace(ErlNifEnv *env, const Term argv[]) {
  if (settings.sums_migrations && argv[0] == atoms.in) {
    migrations_count(env, argv[2], argv[4]);
    return atoms.ok;
  }
  Writer *writer = is_stopped() ? NULL : writer_for_event(env);
  if (writer)
    cost_count(writer, take_event(writer, argv));
  return atoms.ok;
}

/* The agent can wait for the normal schedulers to leave a callback. The other threads count themselves. */
static Term call_if_started(Term (*callback)(ErlNifEnv *env, const Term argv[]), ErlNifEnv *env,
                            const Term argv[]) {
  static _Thread_local bool is_normal_scheduler;
  if (is_normal_scheduler || (is_normal_scheduler = enif_thread_type() == ERL_NIF_THR_NORMAL_SCHEDULER))
    return is_started ? callback(env, argv) : atoms.discard;
  other_threads_within++;
  Term result = is_started ? callback(env, argv) : atoms.discard;
  other_threads_within--;
  return result;
}

Term events_enabled(ErlNifEnv *env, int argc, const Term argv[]) {
  return argv[0] == atoms.trace_status ? atoms.trace : call_if_started(enabled, env, argv);
}

Term events_trace(ErlNifEnv *env, int argc, const Term argv[]) {
  return call_if_started(trace, env, argv);
}

bool events_are_under_way(void) {
  return other_threads_within > 0;
}
