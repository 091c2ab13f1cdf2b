#include "core/record/tracer/spans.h"

#include "core/record/tracer/gate.h"
#include "core/record/tracer/labels.h"
#include "core/record/tracer/layout.h"
#include "core/record/tracer/libraries.h"
#include "core/record/tracer/measure.h"
#include "core/term/tags.h"

#include <string.h>

enum { NAME_SLOTS = 4 * BL_MOST_SPAN_NAMES, FIRST_SERVER_ERROR = 500 };

static struct {
  Term functions[BL_MOST_SPAN_SOURCES][3];
  int n_functions;
  char marks[2 * BL_MOST_SPAN_SOURCES][BL_LONGEST_PROBE_MARK];
  int n_marks;
  _Atomic int64_t calls_under_way;
  _Atomic uint32_t names[NAME_SLOTS]; /* their hashes */
  _Atomic unsigned n_names;
} spans;

typedef struct {
  Term pid;
  Term phase;
  Term role;
  uint32_t key;
  int64_t duration_ns;
  bool has_failed;
  KeyPath event;
  const Term *function; /* in place of an event */
  const char *mark;     /* likewise */
  int n_parts;
  Term parts[BL_MOST_NAME_PARTS];
} Span;

/* False for any other term, and for one that is too long to be a name. */
static bool read_binary(ErlNifEnv *env, Term term, ErlNifBinary *binary) {
  uint64_t size = 0;
  return enif_is_binary(env, term) && !(layout_binary_size(term, &size) && size > BL_LONGEST_NAME_PART) &&
         enif_inspect_binary(env, term, binary) && binary->size <= BL_LONGEST_NAME_PART;
}

static bool spell(ErlNifEnv *env, Term term, char text[BL_LONGEST_PROBE_MARK]) {
  ErlNifSInt64 number = 0;
  ErlNifBinary binary = {0};
  if (enif_get_int64(env, term, &number))
    return enif_snprintf(text, BL_LONGEST_PROBE_MARK, "%ld", (long)number) > 0;
  if (!read_binary(env, term, &binary) || binary.size >= BL_LONGEST_PROBE_MARK)
    return enif_get_atom(env, term, text, BL_LONGEST_PROBE_MARK, ERL_NIF_LATIN1) > 0 ||
           enif_get_string(env, term, text, BL_LONGEST_PROBE_MARK, ERL_NIF_LATIN1) > 0;
  memcpy(text, binary.data, binary.size);
  text[binary.size] = '\0';
  return true;
}

void spans_start(ErlNifEnv *env, Term map) {
  memset(&spans, 0, sizeof spans);
  libraries_read(env, setting(env, map, "libraries"));
  for (Term list = setting(env, map, "span_functions"), item = 0;
       enif_get_list_cell(env, list, &item, &list);)
    if (spans.n_functions < BL_MOST_SPAN_SOURCES && elements_of(env, item, 3))
      memcpy(spans.functions[spans.n_functions++], elements_of(env, item, 3), sizeof *spans.functions);
  for (Term list = setting(env, map, "span_probes"), item = 0; enif_get_list_cell(env, list, &item, &list);)
    if (spans.n_marks < 2 * BL_MOST_SPAN_SOURCES)
      spell(env, item, spans.marks[spans.n_marks++]);
}

static void put_list(Writer *writer, const Term *items, int count, void (*put)(Writer *writer, Term term)) {
  if (count > 0)
    PUT(writer, BL_TAG_LIST, 0, 0, 0, (uint8_t)count);
  for (int i = 0; i < count; i++)
    put(writer, items[i]);
  PUT(writer, BL_TAG_NIL);
}

static void put_mark(Writer *writer, const char *mark) {
  uint8_t bytes[5 + BL_LONGEST_PROBE_MARK] = {BL_TAG_BINARY, 0, 0, 0, (uint8_t)strlen(mark)};
  memcpy(bytes + 5, mark, bytes[4]);
  PUT(writer, BL_TAG_LIST, 0, 0, 0, 1);
  writer_put_spelling(writer, bytes, 5 + (size_t)bytes[4]);
  PUT(writer, BL_TAG_NIL);
}

static void write_span(Writer *writer, const void *data) {
  const Span *span = data;
  PUT(writer, BL_TAG_TUPLE, 5);
  writer_put_name(writer, span->pid);
  writer_put_name(writer, atoms.span);
  PUT(writer, BL_TAG_TUPLE, 5);
  writer_put_name(writer, span->phase);
  writer_put_name(writer, span->role);
  writer_put_integer(writer, span->key >> 1);
  writer_put_integer(writer, span->duration_ns);
  writer_put_name(writer, span->has_failed ? atoms.yes : atoms.no);
  if (span->function) {
    PUT(writer, BL_TAG_TUPLE, 3);
    writer_put_name(writer, span->function[0]);
    writer_put_name(writer, span->function[1]);
    writer_put_integer(writer, number_of(writer->env, span->function[2]));
  } else {
    put_list(writer, span->event.atoms, span->event.length, writer_put_name);
  }
  if (span->mark)
    put_mark(writer, span->mark);
  else
    put_list(writer, span->parts, span->n_parts, labels_put);
}

static void keep(Writer *writer, const Span *span) {
  if (gate_state == GATE_OPEN && !settings.are_spans_paused)
    writer_write_event(writer, false, write_span, span);
}

static uint32_t hash_bytes(uint32_t hash, const uint8_t *bytes, size_t size) {
  for (size_t i = 0; i < size; i++)
    hash = (hash ^ bytes[i]) * 16777619;
  return hash;
}

/* A client chooses its method, and could write anything there. */
static bool is_a_method(const ErlNifBinary *binary) {
  static const char methods[][8] = {"GET",  "POST",    "PUT",     "PATCH", "DELETE",
                                    "HEAD", "OPTIONS", "CONNECT", "TRACE"};
  for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
    if (strlen(methods[i]) == binary->size && memcmp(methods[i], binary->data, binary->size) == 0)
      return true;
  return false;
}

/* Whether the name is an old one, or there is still room for it. */
static bool admit_name(Library *library, uint32_t hash) {
  hash |= 1;
  unsigned slot = hash % NAME_SLOTS;
  while (spans.names[slot] && spans.names[slot] != hash)
    slot = (slot + 1) % NAME_SLOTS;
  if (spans.names[slot] == hash)
    return true;
  if (library->names >= BL_MOST_NAMES_OF_A_LIBRARY || spans.n_names >= BL_MOST_SPAN_NAMES)
    return false;
  library->names++;
  spans.n_names++;
  spans.names[slot] = hash;
  return true;
}

static uint32_t hash_event(const KeyPath *event) {
  uint32_t hash = 0;
  for (int i = 0; i < event->length; i++)
    hash = mix(hash, event->atoms[i]);
  return hash;
}

static void read_name(ErlNifEnv *env, Library *library, Term metadata, Span *span) {
  uint32_t hash = hash_event(&span->event);
  for (const KeyPath *path = library->name.of; path < library->name.of + library->name.count; path++) {
    Term part = key_path_follow(env, metadata, path);
    ErlNifBinary binary = {0};
    if (part && enif_is_atom(env, part))
      hash = mix(hash, part);
    else if (part && read_binary(env, part, &binary) &&
             (path->atoms[path->length - 1] != atoms.method || is_a_method(&binary)))
      hash = hash_bytes(mix(hash, binary.size), binary.data, binary.size);
    else
      continue;
    span->parts[span->n_parts++] = part;
  }
  if (admit_name(library, hash))
    return;
  span->parts[0] = atoms.others;
  span->n_parts = 1;
}

/* A status of 500 or more, `error`, or {error, _}. */
static bool is_failure(ErlNifEnv *env, Term status) {
  const Term *elements = NULL;
  int number = 0;
  ErlNifBinary text = {0};
  if (enif_get_int(env, status, &number))
    return number >= FIRST_SERVER_ERROR;
  if (enif_get_tuple(env, status, &number, &elements))
    return number > 0 && elements[0] == atoms.error;
  return status == atoms.error || (read_binary(env, status, &text) && text.size > 0 && text.data[0] == '5');
}

static bool has_failed(ErlNifEnv *env, const Library *library, Term metadata) {
  Term error = 0;
  Term status = library->status.count ? key_path_follow(env, metadata, library->status.of) : 0;
  return (status && is_failure(env, status)) ||
         (enif_get_map_value(env, metadata, atoms.error, &error) && error != atoms.nil &&
          error != atoms.undefined && error != atoms.no);
}

/* A library's own id holds within a process, and telemetry's context anywhere. */
static uint32_t find_key(Writer *writer, const Library *library, Term metadata, Term pid) {
  Term id = 0;
  for (int i = 0; !id && i < library->id.count; i++)
    id = key_path_follow(writer->env, metadata, &library->id.of[i]);
  if (id)
    return mix(measure_briefly(writer, id).digest, pid);
  if (!enif_get_map_value(writer->env, metadata, atoms.telemetry_span_context, &id))
    return mix(0, pid);
  return enif_is_ref(writer->env, id) ? mix(0, enif_hash(ERL_NIF_INTERNAL_HASH, id, 0))
                                      : measure_briefly(writer, id).digest;
}

static void see_telemetry(Writer *writer, Span *span, const Term *arguments) {
  ErlNifEnv *env = writer->env;
  if (!key_path_read(env, arguments[0], &span->event))
    return;
  Term last = span->event.atoms[span->event.length - 1];
  bool is_an_end = last == atoms.start || last == atoms.stop || last == atoms.exception;
  span->event.length -= is_an_end;
  Library *library = libraries_find(env, &span->event, arguments[2], is_an_end);
  if (!library || library->role == atoms.none)
    return;
  span->phase = !is_an_end ? atoms.whole : last == atoms.start ? atoms.start : atoms.stop;
  span->role = library->role;
  span->key =
      is_an_end ? mix(find_key(writer, library, arguments[2], span->pid), hash_event(&span->event)) : 0;
  if (!admit_name(library, hash_event(&span->event)))
    span->event = library->event.of[0];
  if (span->phase != atoms.stop)
    read_name(env, library, arguments[2], span);
  if (span->phase != atoms.start) {
    Term duration = key_path_follow(env, arguments[1],
                                    is_an_end ? &(KeyPath){1, {atoms.duration}} : library->duration.of);
    span->duration_ns = duration ? number_of(env, duration) : 0;
    span->has_failed = last == atoms.exception || has_failed(env, library, arguments[2]);
  }
  keep(writer, span);
}

static int find_mark(ErlNifEnv *env, Term argument) {
  char text[BL_LONGEST_PROBE_MARK];
  for (int i = spell(env, argument, text) ? 0 : spans.n_marks; i < spans.n_marks; i++)
    if (strcmp(text, spans.marks[i]) == 0)
      return i;
  return -1;
}

/* Where the second argument is the mark, the first is taken as the id of the request. */
static void see_probe(Writer *writer, Span *span, Term function, const Term *arguments, int count) {
  *span = (Span){span->pid, atoms.tag, atoms.probe, .event = {1, {atoms.dyntrace}}};
  int mark = find_mark(writer->env, arguments[0]);
  if (function == atoms.put_tag || (mark < 0 && count > 1)) {
    span->key = measure_briefly(writer, arguments[0]).digest;
    mark = function == atoms.put_tag ? -1 : find_mark(writer->env, arguments[1]);
  } else if (count > 1) {
    span->duration_ns = measure_briefly(writer, arguments[1]).digest;
  }
  if (function != atoms.put_tag && mark >= 0) {
    span->phase = mark % 2 ? atoms.stop : atoms.start;
    span->mark = spans.marks[mark - mark % 2];
  }
  if (function == atoms.put_tag || mark >= 0)
    keep(writer, span);
}

void spans_see_call(Writer *writer, Term pid, const Term *call) {
  Term arguments[3];
  int count = 0;
  for (Term list = call[2]; count < 3 && enif_get_list_cell(writer->env, list, &arguments[count], &list);)
    count++;
  Span span = {.pid = pid};
  if (call[0] == atoms.telemetry && count == 3)
    see_telemetry(writer, &span, arguments);
  else if (call[0] == atoms.dyntrace && count > 0)
    see_probe(writer, &span, call[1], arguments, count);
}

static void see_function(Writer *writer, Span span, const Term *call, int64_t arity) {
  for (int i = 0; i < spans.n_functions; i++) {
    span.function = spans.functions[i];
    if (span.function[0] != call[0] || span.function[1] != call[1] ||
        number_of(writer->env, span.function[2]) != arity)
      continue;
    span.role = atoms.function;
    span.key = mix((uint32_t)i, span.pid);
    int64_t before = atomic_fetch_add(&spans.calls_under_way, span.phase == atoms.start ? 1 : -1);
    if (before >= (int64_t)(settings.pool_bytes / STACK_BYTES_PER_CALL))
      stop_for(BL_STOP_MEMORY);
    keep(writer, &span);
    return;
  }
}

void spans_see_entry(Writer *writer, Term pid, const Term *call) {
  unsigned arity = 0;
  if (spans.n_functions > 0 && enif_get_list_length(writer->env, call[2], &arity))
    see_function(writer, (Span){pid, .phase = atoms.start}, call, arity);
}

void spans_see_return(Writer *writer, Term pid, const Term *function, bool has_raised) {
  see_function(writer, (Span){pid, atoms.stop, .has_failed = has_raised}, function,
               number_of(writer->env, function[2]));
}
