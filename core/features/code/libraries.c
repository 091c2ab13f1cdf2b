#include "core/features/code/libraries.h"

/* Each matches the start of a function's name as it is shown. */
static const char libraries[] =
    "^(erlang|erts_\\w+|erl_\\w+|init|prim_\\w+|inet\\w*|socket|ssl\\w*|tls_\\w+|gen|gen_(server|statem|"
    "event|tcp|udp)|"
    "proc_lib|supervisor|sys|timer|global|rpc|erpc|code|code_server|error_handler|file|io|io_lib\\w*|"
    "logger\\w*|ets|"
    "persistent_term|atomics|counters|lists|maps|proplists|sets|dict|gb_\\w+|ordsets|orddict|queue|array|"
    "string|"
    "unicode\\w*|binary|re|base64|json|crypto|zlib|rand|math|calendar|mnesia\\w*|poolboy):|"
    "^(Kernel|Enum|Enumerable|Stream|List|Map|MapSet|Keyword|Access|String|Regex|Integer|IO|File|Process|"
    "GenServer|"
    "Task|Agent|Registry|Logger|Inspect|DBConnection|NimblePool)\\.";

static const char walks[] =
    "^(erlang:('?(\\+\\+|--)'?|append|subtract|length)|"
    "lists:(append|subtract|delete|member|nth|nthtail|last|droplast|key(find|member|search|delete|replace|"
    "store|take))\\d?|"
    "proplists:(get_value|get_all_values|lookup|is_defined|delete)|orddict:(find|fetch|store|is_key|erase|"
    "update)|"
    "ordsets:(is_element|add_element|del_element)|queue:(len|member|delete)|maps:(keys|values|to_list)|"
    "ets:(tab2list|foldl|foldr|match\\w*|select\\w*|internal_select_delete)|"
    "Enum\\.(at|member\\?|count|find|find_index|find_list|drop_list|fetch)|List\\.(last|delete|delete_list|"
    "keyfind|insert_at)|"
    "Keyword\\.(get|fetch|put|delete))/";

static bool matches(GRegex **regex, const char *pattern, const char *name) {
  if (g_once_init_enter(regex))
    g_once_init_leave(regex, g_regex_new(pattern, G_REGEX_RAW, 0, NULL));
  return g_regex_match(*regex, name, 0, NULL);
}

bool bl_function_is_of_library(const BlCodeFunction *function) {
  static GRegex *regex;
  return function->kind != BL_FUNCTION_ERLANG || matches(&regex, libraries, function->name);
}

bool bl_function_is_a_walk(const BlCodeFunction *function) {
  static GRegex *regex;
  return function->kind == BL_FUNCTION_ERLANG && matches(&regex, walks, function->name);
}

/* The innermost node of the stack whose function is the program's, and is not `other`; or 0. */
static uint32_t find_program_frame(const BlCode *code, uint32_t stack, uint32_t other) {
  while (stack && (code->nodes[stack].function == other ||
                   bl_function_is_of_library(bl_code_function_of(code, stack))))
    stack = code->nodes[stack].parent;
  return stack;
}

BlHotSpot bl_hot_spot_of(const BlCode *code, uint32_t stack) {
  uint32_t innermost = code->nodes[stack].function;
  uint32_t caller = find_program_frame(code, stack, innermost);
  BlHotSpot spot = {innermost, code->nodes[caller].function, 0};
  if (code->functions[innermost].kind != BL_FUNCTION_ERLANG ||
      !bl_function_is_of_library(&code->functions[innermost]))
    return spot;
  for (uint32_t node = stack; node != caller; node = code->nodes[node].parent) {
    bool is_walk = bl_function_is_a_walk(bl_code_function_of(code, node));
    if (is_walk || (caller && !bl_function_is_a_walk(&code->functions[spot.function])))
      spot.function = code->nodes[node].function;
  }
  return spot;
}

uint32_t bl_hot_spot_own_function(const BlCode *code, BlHotSpot spot) {
  return spot.caller && bl_function_is_of_library(&code->functions[spot.function]) ? spot.caller
                                                                                   : spot.function;
}
