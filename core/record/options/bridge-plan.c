#include "core/record/options/bridge-plan.h"

#include "core/base/error.h"
#include "core/record/options/settings.h"

#include <gio/gio.h>
#include <unistd.h>

/* A watch makes a plan for each connection, and a pipe such as <(pass show cookie) can be read only once. */
static char *read_cookie_file(const char *path, GError **error) {
  static GMutex lock;
  static GData *piped;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
  char *cookie = g_strdup(g_datalist_get_data(&piped, path));
  if (!cookie && g_file_get_contents(path, &cookie, NULL, error) &&
      !g_file_test(path, G_FILE_TEST_IS_REGULAR))
    g_datalist_set_data_full(&piped, path, g_strdup(cookie), g_free);
  return cookie;
}

/* Where OTP looks: in the home folder, and then among the user's settings. */
static char *dup_usual_cookie_path(void) {
  g_autofree char *at_home = g_build_filename(g_get_home_dir(), ".erlang.cookie", NULL);
  g_autofree char *in_settings = g_build_filename(g_get_user_config_dir(), "erlang", ".erlang.cookie", NULL);
  bool is_in_settings =
      !g_file_test(at_home, G_FILE_TEST_EXISTS) && g_file_test(in_settings, G_FILE_TEST_EXISTS);
  return g_strdup(is_in_settings ? in_settings : at_home);
}

static bool put_cookie(GString *terms, const char *named_file, GError **error) {
  const char *variable = named_file ? NULL : g_getenv(BL_COOKIE_VARIABLE);
  g_autofree char *path = named_file ? g_strdup(named_file) : dup_usual_cookie_path();
  g_autofree char *source = variable ? g_strdup(BL_COOKIE_VARIABLE) : g_filename_display_name(path);
  g_autoptr(GError) failure = NULL;
  g_autofree char *cookie = variable ? g_strdup(variable) : read_cookie_file(path, &failure);
  if (!variable && !cookie)
    return bl_fail(error, BL_ERROR_INPUT, "There is no cookie. %s. Give it in --cookie-file or in %s.",
                   failure->message, BL_COOKIE_VARIABLE);
  if (!*g_strstrip(cookie) || strlen(cookie) > UINT8_MAX || strchr(cookie, '\n') ||
      !g_utf8_validate(cookie, -1, NULL))
    return bl_fail(error, BL_ERROR_INPUT,
                   "%s does not hold a cookie, which is one line of up to 255 letters.", source);
  bl_settings_put_binary(g_string_append(terms, ", cookie => "), cookie);
  bl_settings_put_binary(g_string_append(terms, ", cookie_source => "), source);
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

char *bl_bridge_plan_dup_holder(void) {
  return g_strdup_printf("%s@%s (pid %d)", g_get_user_name(), g_get_host_name(), getpid());
}

static bool check_gateways(const BlRecordPlan *plan, GError **error) {
  for (char **gateway = plan->gateways; *gateway; gateway++) {
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(*gateway, NULL, &words, NULL))
      return bl_fail(error, BL_ERROR_USAGE, "--via is empty, or has a quote that is not closed.");
  }
  return !plan->pid || g_ascii_string_to_unsigned(plan->pid, 10, 1, G_MAXINT, NULL, NULL) ||
         bl_fail(error, BL_ERROR_USAGE, "--pid takes one process id, such as 4711.");
}

/* Each gateway has a clock of its own, so with several the offsets are left to the nodes' messages. */
static void put_manner(BlRecordPlan *plan, const BlRecordOptions *options, const char *mode) {
  bool has_others = options->has_other_gateways || g_strv_length(plan->gateways) > 1;
  plan->takes_found_nodes = has_others || options->takes_connected;
  const struct {
    const char *key;
    bool value;
  } flags[] = {
      {"has_other_gateways", has_others},
      {"measures_clocks", !has_others},
      {"takes_connected", options->takes_connected},
      {"keeps_looking", options->last && (options->takes_connected || g_strv_length(plan->nodes) > 1)},
      {"compresses", plan->gateways[0] != NULL},
      {"can_be_guest", g_str_equal(mode, "sample") || g_str_equal(mode, "counters")}};
  for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
    g_string_append_printf(plan->settings, "%s => %s, ", flags[i].key, flags[i].value ? "true" : "false");
  g_autofree char *holder = bl_bridge_plan_dup_holder();
  bl_settings_put_binary(g_string_append(plan->settings, "holder => "), holder);
}

bool bl_bridge_plan_put(BlRecordPlan *plan, const BlRecordOptions *options, const char *mode,
                        GError **error) {
  if (!check_gateways(plan, error))
    return false;
  GString *terms = g_string_append(plan->settings, "bridge => #{nodes => [");
  g_auto(GStrv) addresses = bl_settings_split(options->addresses);
  bool has_addresses = addresses[0] != NULL;
  if (has_addresses && g_strv_length(addresses) != g_strv_length(plan->nodes))
    return bl_fail(error, BL_ERROR_USAGE, "Give one --address for each --node, in the same order.");
  if (options->vm_args && !g_shell_parse_argv(options->vm_args, NULL, &plan->vm_args, NULL))
    return bl_fail(error, BL_ERROR_USAGE, "--vm-args is empty, or has a quote that is not closed.");
  if (plan->vm_args && g_strv_contains((const char *const *)plan->vm_args, "-setcookie"))
    return bl_fail(error, BL_ERROR_USAGE,
                   "Anyone can read a cookie in --vm-args. Give it in --cookie-file or in %s.",
                   BL_COOKIE_VARIABLE);
  for (guint i = 0; plan->nodes[i]; i++) {
    if (!bl_settings_check_node(plan->nodes[i], error))
      return false;
    bl_settings_put_quoted(g_string_append(terms, i ? ",{" : "{"), '\'', plan->nodes[i]);
    g_string_append(terms, has_addresses ? "," : ",epmd");
    if (has_addresses && !put_address(terms, addresses[i], error))
      return false;
    g_string_append_c(terms, '}');
  }
  g_string_append(terms, "], ");
  put_manner(plan, options, mode);
  /* A VM that is found gives its own. */
  bool needs_cookie = options->cookie_file || !(plan->gateways[0] || plan->pid);
  if (needs_cookie && !put_cookie(terms, options->cookie_file, error))
    return false;
  g_string_append(terms, "},\n");
  return true;
}
