/* Devo's Euler diagram. A zone is the letters of the groups that overlap there. The group file lists the
 * zones, as in "a b ab", and the node file gives each node its zone, as in "node3 ab". */
#include "core/import/text/lines.h"

#include <string.h>

static GStrv split_words(const char *line) {
  g_autofree char *bare = g_strstrip(g_strdelimit(g_strdup(line), ",;\"'", ' '));
  return g_regex_split_simple(" +", bare, 0, 0);
}

/* A bit for each letter; 0 unless the word is letters, each once. */
static uint32_t read_zone(const char *word) {
  uint32_t letters = 0;
  for (const char *at = word; *at; at++) {
    uint32_t letter = g_ascii_isalpha(*at) ? 1U << (g_ascii_tolower(*at) - 'a') : 0;
    if (!letter || letters & letter)
      return 0;
    letters |= letter;
  }
  return letters;
}

static void join(BlLog *log, uint32_t letters, uint32_t node_id) {
  log->source.contents = BL_HAS_GROUPS;
  log->records++;
  for (char name[] = "a"; *name <= 'z'; ++*name) {
    BlGroupChange change = {
        .node_id = node_id, .time_ns = BL_UNKNOWN, .group = g_intern_string(name), .joins = true};
    if (letters >> (*name - 'a') & 1)
      g_array_append_val(log->changes, change);
  }
}

/* Any short words could pass for zones, so some must be single letters and the rest made of those. */
static bool take_zones(BlLog *log, GStrv words) {
  uint32_t all = 0;
  uint32_t single = 0;
  for (char **word = words; *word; word++) {
    if (!read_zone(*word))
      return false;
    all |= read_zone(*word);
    single |= (*word)[1] ? 0 : read_zone(*word);
  }
  if (2 * __builtin_popcount(single) <= __builtin_popcount(all))
    return false;
  join(log, all, BL_NO_NODE);
  return true;
}

static bool take_node(BlLog *log, GStrv words) {
  bool is_node = g_strv_length(words) <= 2 &&
                 g_regex_match_simple("^[a-z][\\w.-]*(\\d|@[\\w.-]+)$", words[0], G_REGEX_CASELESS, 0) &&
                 (!words[1] || read_zone(words[1]));
  uint32_t node_id = is_node ? bl_log_name_node(log, words[0]) : BL_NO_NODE;
  if (node_id != BL_NO_NODE)
    join(log, words[1] ? read_zone(words[1]) : 0, node_id);
  return node_id != BL_NO_NODE;
}

/* Returns how many lines it could not read. The first line may be a title. */
static int64_t read_lines(BlLines *lines, BlLog *log, bool (*take)(BlLog *log, GStrv words)) {
  int64_t unread = 0;
  bool is_first = true;
  for (const char *line; (line = bl_lines_next(lines)); is_first = false) {
    g_auto(GStrv) words = split_words(line);
    if (words[0] && *words[0] && !take(log, words) && !is_first) {
      bl_lines_skip(lines, bl_lines_number(lines), 1);
      unread++;
    }
  }
  return unread;
}

static bool judge(const uint8_t *head, size_t size, bool (*take)(BlLog *log, GStrv words)) {
  g_autoptr(BlLines) lines = bl_lines_new_for_head(head, size);
  g_autoptr(BlLog) log = bl_log_new("");
  int64_t unread = read_lines(lines, log, take);
  return log->changes->len > 1 && 4 * unread <= log->records;
}

static bool import_with(const BlImport *import, bool (*take)(BlLog *log, GStrv words), GError **error) {
  g_autoptr(BlLines) lines = bl_lines_new(import);
  read_lines(lines, import->log, take);
  return bl_lines_finish(lines, error);
}

static bool recognise_zones(const uint8_t *head, size_t size) {
  return judge(head, size, take_zones);
}

static bool recognise_nodes(const uint8_t *head, size_t size) {
  return judge(head, size, take_node);
}

static bool import_zones(const BlImport *import, GError **error) {
  return import_with(import, take_zones, error);
}

static bool import_nodes(const BlImport *import, GError **error) {
  return import_with(import, take_node, error);
}

const BlImporter bl_zones_importer = {"groups", "zone of groups", recognise_zones, import_zones,
                                      .kind = BL_INPUT_LOOSE_LOG};
const BlImporter bl_zone_nodes_importer = {"nodes", "node with a zone", recognise_nodes, import_nodes,
                                           .kind = BL_INPUT_LOOSE_LOG};
