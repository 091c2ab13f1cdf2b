#include "core/import/crash-dump/heap.h"

#include "core/term/put.h"
#include "core/term/scan.h"

#define LABEL "t2:AE:$process_label,"
#define ENTRY "t2:AD:$initial_call,"

enum {
  MOST_LINES = 200,
  LONGEST_LINE = 1024,
  MOST_KEYS = 4096,
  KEPT_BYTES = 1 << 18,
  DEEPEST = 8,
  MOST_TERM_BYTES = 4096
};

typedef struct {
  uint32_t process;
  bool is_label;
  const char *value;
  int lines_left; /* that it may still have kept */
} Entry;

struct BlHeaps {
  bool has_base64;
  uint32_t process; /* whose dictionary was the last */
  GHashTable *keys; /* the addresses in that */
  GString *passed;  /* the first lines of its heap, since a term that is shared is written only once */
  GArray *entries;
  GHashTable *wanted; /* an address → one more than the place of its entry */
  GHashTable *lines;  /* an address → what follows it */
  GStringChunk *texts;
};

BlHeaps *bl_heaps_new(bool has_base64) {
  BlHeaps *heaps = g_new(BlHeaps, 1);
  *heaps = (BlHeaps){has_base64,
                     0,
                     g_hash_table_new(NULL, NULL),
                     g_string_new(NULL),
                     g_array_new(FALSE, FALSE, sizeof(Entry)),
                     g_hash_table_new(NULL, NULL),
                     g_hash_table_new(NULL, NULL),
                     g_string_chunk_new(1 << 16)};
  return heaps;
}

void bl_heaps_free(BlHeaps *heaps) {
  g_hash_table_unref(heaps->keys);
  g_string_free(heaps->passed, TRUE);
  g_array_unref(heaps->entries);
  g_hash_table_unref(heaps->wanted);
  g_hash_table_unref(heaps->lines);
  g_string_chunk_free(heaps->texts);
  g_free(heaps);
}

static gsize read_hex(const char **at) {
  gsize number = 0;
  for (; g_ascii_isxdigit(**at); ++*at)
    number = number << 4 | (gsize)((**at & 15) + (**at > '9' ? 9 : 0));
  return number;
}

void bl_heaps_read_dictionary(BlHeaps *heaps, BlSections *sections, uint32_t process) {
  heaps->process = process;
  g_hash_table_remove_all(heaps->keys);
  for (const char *line;
       g_hash_table_size(heaps->keys) < MOST_KEYS && (line = bl_sections_next_line(sections));)
    if (*line++ == 'H')
      g_hash_table_add(heaps->keys, GSIZE_TO_POINTER(read_hex(&line)));
}

static const char *keep(BlHeaps *heaps, const char *text) {
  g_autofree char *line = g_strndup(text, MIN(strcspn(text, "\n"), LONGEST_LINE));
  return g_string_chunk_insert_const(heaps->texts, line);
}

/* "Yc" or "Ys", and then the binary's address, an offset and a size. */
static bool is_part_of_binary(const char *line) {
  return line[0] == 'Y' && (line[1] == 'c' || line[1] == 's');
}

/* Asks for every line that a text points to. */
static void follow(BlHeaps *heaps, guint place, const char *text) {
  if (is_part_of_binary(text)) {
    text += 2;
    g_hash_table_insert(heaps->wanted, GSIZE_TO_POINTER(read_hex(&text)), GUINT_TO_POINTER(place + 1));
    return;
  }
  for (const char *at = text; (at = strchr(at, 'H'));) {
    bool is_pointer = at == text || strchr(":,|l", at[-1]);
    const char *digits = ++at;
    gpointer address = GSIZE_TO_POINTER(read_hex(&at));
    if (!is_pointer || at == digits || g_hash_table_contains(heaps->lines, address) ||
        g_array_index(heaps->entries, Entry, place).lines_left-- <= 0)
      continue;
    g_autofree char *start = g_strdup_printf("\n%.*s:", (int)(at - digits), digits);
    const char *earlier = strstr(heaps->passed->str, start);
    if (earlier) {
      const char *line = keep(heaps, earlier + strlen(start));
      g_hash_table_insert(heaps->lines, address, (gpointer)line);
      follow(heaps, place, line);
    } else {
      g_hash_table_insert(heaps->wanted, address, GUINT_TO_POINTER(place + 1));
    }
  }
}

/* Gives whether it was wanted. */
static bool take_line(BlHeaps *heaps, gpointer address, const char *text) {
  gpointer place = NULL;
  if (!g_hash_table_steal_extended(heaps->wanted, address, NULL, &place))
    return false;
  text = keep(heaps, text);
  g_hash_table_insert(heaps->lines, address, (gpointer)text);
  follow(heaps, GPOINTER_TO_UINT(place) - 1, text);
  return true;
}

/* What a term points to comes right after it, so a heap is left once the dictionary has been passed. */
void bl_heaps_read_heap(BlHeaps *heaps, BlSections *sections, uint32_t process) {
  guint keys = process == heaps->process ? g_hash_table_size(heaps->keys) : 0;
  g_string_truncate(heaps->passed, 0);
  int lines_left = keys > 0 ? MOST_LINES : 0;
  for (const char *line; lines_left > 0 && (line = bl_sections_next_line(sections));
       lines_left -= keys == 0) {
    const char *text = line;
    gpointer address = GSIZE_TO_POINTER(read_hex(&text));
    if (*text++ != ':')
      continue;
    bool is_key = g_str_has_prefix(text, "t2:") && g_hash_table_remove(heaps->keys, address);
    keys -= is_key;
    if (is_key && (g_str_has_prefix(text, LABEL) || g_str_has_prefix(text, ENTRY))) {
      Entry entry = {process, g_str_has_prefix(text, LABEL), keep(heaps, strchr(text, ',') + 1), MOST_LINES};
      g_array_append_val(heaps->entries, entry);
      follow(heaps, heaps->entries->len - 1, entry.value);
    } else if (!take_line(heaps, address, text) && heaps->passed->len < KEPT_BYTES) {
      g_string_append(g_string_append_c(heaps->passed, '\n'), line);
    }
  }
}

void bl_heaps_read_literals(BlHeaps *heaps, BlSections *sections) {
  g_string_truncate(heaps->passed, 0);
  for (const char *line; g_hash_table_size(heaps->wanted) > 0 && (line = bl_sections_next_line(sections));) {
    gpointer address = GSIZE_TO_POINTER(read_hex(&line));
    if (*line == ':')
      take_line(heaps, address, line + 1);
  }
}

void bl_heaps_read_binary(BlHeaps *heaps, BlSections *sections, const char *address) {
  gpointer key = GSIZE_TO_POINTER(read_hex(&address));
  const char *line = g_hash_table_remove(heaps->wanted, key) ? bl_sections_next_line(sections) : NULL;
  if (line)
    g_hash_table_insert(heaps->lines, key, (gpointer)keep(heaps, line));
}

static const char *put_element(const BlHeaps *heaps, const char *at, GByteArray *bytes, int depth);

static const char *find_line(const BlHeaps *heaps, const char **pointer) {
  ++*pointer;
  return g_hash_table_lookup(heaps->lines, GSIZE_TO_POINTER(read_hex(pointer)));
}

static void put_list(const BlHeaps *heaps, const char *cell, GByteArray *bytes, int depth) {
  guint start = bytes->len;
  uint32_t count = 0;
  bl_put_byte(bytes, BL_TAG_LIST);
  bl_put_u32(bytes, 0);
  for (; cell && *cell == 'l' && bytes->len < MOST_TERM_BYTES; count++) {
    const char *tail = put_element(heaps, cell + 1, bytes, depth);
    cell = *tail++ == '|' && *tail == 'H' ? find_line(heaps, &tail) : NULL;
  }
  bl_set_u32(bytes->data + start + 1, count);
  bl_put_byte(bytes, BL_TAG_NIL);
}

/* A binary's own line is its size, a colon and its bytes. Only the first of those were kept. */
static void put_binary(const BlHeaps *heaps, const char *line, GByteArray *bytes) {
  gsize size = 0, offset = 0, length = G_MAXSIZE;
  const char *text = line + 1;
  if (is_part_of_binary(line)) {
    const char *whole = find_line(heaps, &text);
    text += *text == ':';
    offset = read_hex(&text);
    text += *text == ':';
    length = read_hex(&text);
    text = whole;
  }
  text = text ? strchr(text, ':') : NULL;
  text = text ? text + 1 : "";
  g_autofree guchar *data = heaps->has_base64 ? g_base64_decode(text, &size) : g_malloc(strlen(text) + 1);
  for (; !heaps->has_base64 && g_ascii_isxdigit(text[0]) && g_ascii_isxdigit(text[1]); text += 2)
    data[size++] = (guchar)(g_ascii_xdigit_value(text[0]) << 4 | g_ascii_xdigit_value(text[1]));
  if (offset < size)
    bl_put_binary(bytes, data + offset, MIN(size - offset, length));
  else
    bl_put_word(bytes, "_");
}

static void put_line(const BlHeaps *heaps, const char *line, GByteArray *bytes, int depth) {
  const char *at = line ? line + (*line != '\0') : NULL;
  if (!line || depth > DEEPEST || bytes->len >= MOST_TERM_BYTES || !*line || !strchr("tlY", *line)) {
    bl_put_word(bytes, "_");
  } else if (*line == 'l') {
    put_list(heaps, line, bytes, depth);
  } else if (*line == 'Y') {
    put_binary(heaps, line, bytes);
  } else {
    gsize arity = read_hex(&at);
    g_byte_array_append(bytes, (uint8_t[]){BL_TAG_TUPLE, (uint8_t)MIN(arity, UINT8_MAX)}, 2);
    for (gsize i = 0; i < MIN(arity, UINT8_MAX); i++)
      at = put_element(heaps, at + (*at != '\0'), bytes, depth);
  }
}

/* Always appends one term, and gives where the line goes on. */
static const char *put_element(const BlHeaps *heaps, const char *at, GByteArray *bytes, int depth) {
  guint start = bytes->len;
  if (*at == 'H') {
    put_line(heaps, find_line(heaps, &at), bytes, depth + 1);
    return at;
  }
  if (*at == 'A') {
    at++;
    gsize length = read_hex(&at);
    at += *at == ':';
    bl_put_atom(bytes, at, strnlen(at, length));
    return at + strnlen(at, length);
  }
  if (*at == 'N')
    bl_put_byte(bytes, BL_TAG_NIL);
  else if ((*at != 'I' && *at != 'P') || !bl_scan_term(at + 1, bytes))
    bl_put_word(g_byte_array_set_size(bytes, start), "_");
  return at + strcspn(at, ",|");
}

void bl_heaps_visit(const BlHeaps *heaps, BlEntryFunc visit, gpointer data) {
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  for (guint i = 0; i < heaps->entries->len; i++) {
    const Entry *entry = &g_array_index(heaps->entries, Entry, i);
    BlTerm value;
    put_element(heaps, entry->value, g_byte_array_set_size(bytes, 0), 0);
    if (bl_term_measure(bytes->data, bytes->len, &value) == BL_TERM_WHOLE && !bl_term_is(value, "_"))
      visit(entry->process, entry->is_label, value, data);
  }
}
