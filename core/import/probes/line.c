#include "core/import/probes/line.h"

#include "core/import/text/lines.h"

char *bl_probe_take_word(char **text) {
  char *word = bl_skip_spaces(*text);
  *text = word + strcspn(word, " ");
  if (**text)
    *(*text)++ = '\0';
  *text = bl_skip_spaces(*text);
  return word;
}

/* Moves past the digits and the one character after them, which must be among `ends` or the text's end. */
static bool take_number(const char **text, const char *ends, uint64_t most, uint64_t *number) {
  const char *at = *text;
  for (*number = 0; g_ascii_isdigit(*at) && *number <= most / 10; at++)
    *number = *number * 10 + (uint64_t)(*at - '0');
  bool is_number = at > *text && *number <= most && strchr(ends, *at);
  *text = at + (*at != '\0');
  return is_number;
}

bool bl_probe_read_pid(const char *word, BlPid *pid) {
  bool is_port = g_ascii_strncasecmp(word, "#Port", strlen("#Port")) == 0;
  uint64_t parts[3] = {0};
  word += is_port ? strlen("#Port") : 0;
  if (*word++ != '<' || !take_number(&word, ".", UINT32_MAX, &parts[0]) ||
      (!is_port && !take_number(&word, ".", UINT32_MAX, &parts[1])) ||
      !take_number(&word, ">", UINT32_MAX, &parts[is_port ? 1 : 2]))
    return false;
  *pid = (BlPid){
      .number = parts[1], .serial = (uint32_t)parts[2], .creation = (uint32_t)parts[0], .is_port = is_port};
  return word[-1] == '>';
}

bool bl_probe_line_split(char *text, BlProbeLine *line) {
  const char *time = bl_probe_take_word(&text);
  const char *thread = bl_probe_take_word(&text);
  uint64_t numbers[2];
  if (!take_number(&time, "", BL_MONOTONIC_CLOCK_MAX_NS, &numbers[0]) ||
      !take_number(&thread, "/", UINT32_MAX, &numbers[1]))
    return false;
  *line =
      (BlProbeLine){(int64_t)numbers[0], (uint32_t)numbers[1], thread, .event = bl_probe_take_word(&text)};
  bool has_pid = bl_probe_read_pid(bl_probe_take_word(&text), &line->pid);
  line->arguments = text;
  return has_pid;
}
