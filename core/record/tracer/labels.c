#include "core/record/tracer/labels.h"

#include "core/record/tracer/kind.h"
#include "core/record/tracer/measure.h"
#include "core/record/tracer/pid-set.h"
#include "core/record/tracer/shape.h"
#include "core/term/tags.h"

#include <string.h>

/* These leave more than the hundred characters that are kept. */
enum { DEPTH = 6, MOST_TERMS = 150, MOST_TEXT_BYTES = 400, MOST_BYTES = 2000, LARGEST_BINARY_READ = 1 << 16 };

enum { PLACES = 1 << 20 };

/* For each process: a hash of where its label lay, above a digest of the label. A collection moves it. */
static _Atomic uint64_t *written;

bool labels_start(void) {
  return (written = table_new(PLACES * sizeof *written)) != NULL;
}

void labels_release(void) {
  table_free((void *)written, PLACES * sizeof *written);
  written = NULL;
}

typedef struct {
  Writer *writer;
  int terms_left;
  const uint8_t *start;
} Labelling;

static bool is_full(const Labelling *labelling) {
  return labelling->terms_left <= 0 || labelling->writer->at - labelling->start > MOST_BYTES;
}

static void put_binary(Writer *writer, Term term) {
  uint8_t bytes[5 + MOST_TEXT_BYTES] = {BL_TAG_BINARY};
  uint64_t whole = 0;
  ErlNifBinary binary = {0};
  if ((layout_binary_size(term, &whole) && whole > LARGEST_BINARY_READ) ||
      !enif_inspect_binary(writer->env, term, &binary)) {
    writer_put_name(writer, atoms.ellipsis);
    return;
  }
  size_t size = binary.size < MOST_TEXT_BYTES ? binary.size : MOST_TEXT_BYTES;
  bytes[3] = (uint8_t)(size >> 8);
  bytes[4] = (uint8_t)size;
  memcpy(bytes + 5, binary.data, size);
  writer_put_spelling(writer, bytes, 5 + size);
}

static void put_term(Labelling *labelling, Term term, int depth);

static void put_list(Labelling *labelling, Term list, int depth) {
  Writer *writer = labelling->writer;
  int length = 0;
  Term head = 0;
  for (Term rest = list;
       length < labelling->terms_left && enif_get_list_cell(writer->env, rest, &head, &rest);)
    length++;
  if (length > 0)
    PUT(writer, BL_TAG_LIST, 0, 0, 0, (uint8_t)length);
  for (int i = 0; i < length && enif_get_list_cell(writer->env, list, &head, &list); i++)
    put_term(labelling, head, depth - 1);
  PUT(writer, BL_TAG_NIL);
}

static void put_term(Labelling *labelling, Term term, int depth) {
  Writer *writer = labelling->writer;
  const Term *elements = NULL;
  int arity = 0;
  ErlNifSInt64 number = 0;
  if (is_full(labelling) || depth == 0) {
    writer_put_name(writer, atoms.ellipsis);
    return;
  }
  labelling->terms_left--;
  Kind kind = kind_of(writer->env, term);
  if (kind == KIND_TUPLE && enif_get_tuple(writer->env, term, &arity, &elements)) {
    arity = arity < labelling->terms_left ? arity : labelling->terms_left;
    PUT(writer, BL_TAG_TUPLE, (uint8_t)arity);
    for (int i = 0; i < arity; i++)
      put_term(labelling, elements[i], depth - 1);
  } else if (kind == KIND_LIST) {
    put_list(labelling, term, depth);
  } else if (kind == KIND_BINARY) {
    put_binary(writer, term);
  } else if (kind == KIND_NUMBER && enif_get_int64(writer->env, term, &number)) {
    writer_put_integer(writer, number);
  } else if (kind == KIND_NUMBER && enif_get_double(writer->env, term, &(double){0})) {
    writer_put_spelling(writer, writer->encoded, writer_encode(writer, term));
  } else if (kind == KIND_IDENTIFIER || kind == KIND_MAP ||
             (kind == KIND_ATOM && !shape_hides(writer, term))) {
    shape_put_term(writer, term);
  } else {
    writer_put_name(writer, atoms.blank);
  }
}

void labels_put(Writer *writer, Term label) {
  put_term(&(Labelling){writer, MOST_TERMS, writer->at}, label, DEPTH);
}

static void write_label(Writer *writer, const void *data) {
  const Term *pid_and_label = data;
  PUT(writer, BL_TAG_TUPLE, 3);
  writer_put_name(writer, pid_and_label[0]);
  writer_put_name(writer, atoms.label);
  labels_put(writer, pid_and_label[1]);
}

void labels_look(Writer *writer, Term pid, Process process) {
  Term label = 0;
  for (Key key = KEY_LABEL; settings.takes_labels && !label && key < N_KEYS; key++)
    if (!layout_look_up(writer->env, process, key, &label))
      return;
  if (!label || label == atoms.undefined)
    return;
  _Atomic uint64_t *entry = &written[pid_place(pid) % PLACES];
  uint64_t before = atomic_load_explicit(entry, memory_order_relaxed);
  uint32_t place = mix(mix(0, pid), label);
  if (before >> 32 == place)
    return;
  uint32_t digest = mix(measure_briefly(writer, label).digest, pid);
  atomic_store_explicit(entry, (uint64_t)place << 32 | digest, memory_order_relaxed);
  if ((uint32_t)before == digest)
    return;
  writer_write_event(writer, false, write_label, (const Term[]){pid, label});
  writer_read_clock(writer);
}
