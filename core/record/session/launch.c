#include "core/record/session/launch.h"

#include "core/base/error.h"
#include "core/record/session/bundle.h"

#include <errno.h>
#include <gio/gunixsocketaddress.h>
#include <glib-unix.h>
#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#define SOCKET_OPTIONS "[local,binary,{packet,4},{active,false}]"

enum { FIRST_DESCRIPTOR = 3 };

/* Gives the Erlang expression that connects to it. */
static char *listen_anonymously(GSocket **listener, GError **error) {
  g_autofree char *unique = g_uuid_string_random();
  g_autofree char *name = g_strconcat("beamline_", g_strdelimit(unique, "-", '_'), NULL);
  g_autoptr(GSocketAddress) address =
      g_unix_socket_address_new_with_type(name, -1, G_UNIX_SOCKET_ADDRESS_ABSTRACT);
  *listener = g_socket_new(G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_STREAM, 0, error);
  if (!*listener)
    return NULL;
  g_socket_set_blocking(*listener, FALSE);
  g_socket_set_listen_backlog(*listener, SOMAXCONN);
  return g_socket_bind(*listener, address, FALSE, error) && g_socket_listen(*listener, error)
             ? g_strdup_printf(
                   "gen_tcp:connect({local,<<0,(atom_to_binary(%s,latin1))/binary>>},0," SOCKET_OPTIONS ")",
                   name)
             : NULL;
}

/* `gate` becomes its first free descriptor, unless it is -1. */
static GPid spawn(char **words, const char *folder, const char *own_flags, const char *mix_boot, int gate,
                  GError **error) {
  /* Only ERL_AFLAGS comes before the command's own code. */
  g_autofree char *flags = g_strconcat(own_flags, " ", g_getenv("ERL_AFLAGS"), NULL);
  g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "ERL_AFLAGS", flags, TRUE);
  if (mix_boot)
    environment = g_environ_setenv(environment, BL_MIX_BOOT_VARIABLE, mix_boot, TRUE);
  /* GIO ignores this signal. g_spawn would also reset those that the user had ignored. */
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGPIPE);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (folder)
    posix_spawn_file_actions_addchdir_np(&actions, folder);
  if (gate >= 0)
    posix_spawn_file_actions_adddup2(&actions, gate, FIRST_DESCRIPTOR);
  GPid pid = 0;
  int failure = posix_spawnp(&pid, words[0], &actions, &attributes, words, environment);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  g_autofree char *name = g_filename_display_name(words[0]);
  return failure ? bl_fail(error, BL_ERROR_INPUT, "%s cannot be run: %s.", name, g_strerror(failure)) : pid;
}

GPid bl_launch_command(const BlRecordPlan *plan, GBytes *bundle, GSocket **listener, BlBootScript **boot,
                       GError **error) {
  g_autofree char *socket = listen_anonymously(listener, error);
  if (!socket)
    return 0;
  g_autofree char *bootstrap = bl_bundle_dup_bootstrap(bundle, socket);
  *boot = bl_boot_script_new(plan->command, plan->folder, bootstrap);
  /* A start script may run a VM of its own before the release's, which must not be taken for it. But Mix's
   * env.sh can choose another boot script than ours. */
  bool needs_flag = !*boot || (*boot)->mix_variable || plan->takes_all_vms;
  g_autofree char *flags = needs_flag ? g_strconcat("-eval \"is_pid(whereis(beamline_guard))orelse begin ",
                                                    bootstrap, " end\" --", NULL)
                                      : g_strdup("");
  return spawn(*boot ? (*boot)->command : plan->command, plan->folder, flags,
               *boot ? (*boot)->mix_variable : NULL, -1, error);
}

GPid bl_launch_held(const BlRecordPlan *plan, const char *flags, int *gate, GError **error) {
  int ends[2];
  if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
    return 0;
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add_many(builder, "sh", "-c", "read -r _ <&3 && exec \"$@\" 3<&-", "beamline", NULL);
  g_strv_builder_addv(builder, (const char **)plan->command);
  g_auto(GStrv) words = g_strv_builder_end(builder);
  GPid pid = spawn(words, plan->folder, flags, NULL, ends[0], error);
  close(ends[0]);
  *gate = ends[1];
  return pid;
}

GSocket *bl_launch_accept(GSocket *listener) {
  g_autoptr(GSocket) socket = g_socket_accept(listener, NULL, NULL);
  g_autoptr(GCredentials) peer = socket ? g_socket_get_credentials(socket, NULL) : NULL;
  return peer && g_credentials_get_unix_user(peer, NULL) == geteuid() ? g_steal_pointer(&socket) : NULL;
}

void bl_launch_leave_terminal(gpointer data) {
  setsid();
}

/* It keeps the terminal, on which ssh or sudo may ask for a password. */
static void ignore_interrupts(gpointer data) {
  signal(SIGINT, SIG_IGN);
  signal(SIGQUIT, SIG_IGN);
  signal(SIGPIPE, SIG_DFL);
}

/* `stream` is where it writes: its standard output, or descriptor 3. */
static bool start_helper(BlHelper *helper, const char *const *words, int stream, GError **error) {
  int ends[3][2];
  for (int i = 0; i < 3; i++)
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends[i]) != 0)
      return bl_fail(error, BL_ERROR_INPUT, "%s.", g_strerror(errno));
  g_autoptr(GSubprocessLauncher) launcher =
      g_subprocess_launcher_new(stream == STDOUT_FILENO ? 0 : G_SUBPROCESS_FLAGS_STDOUT_SILENCE);
  g_subprocess_launcher_take_stdin_fd(launcher, ends[0][1]);
  if (stream == STDOUT_FILENO)
    g_subprocess_launcher_take_stdout_fd(launcher, ends[1][1]);
  else
    g_subprocess_launcher_take_fd(launcher, ends[1][1], stream);
  g_subprocess_launcher_take_stderr_fd(launcher, ends[2][1]);
  g_subprocess_launcher_set_child_setup(
      launcher, stream == STDOUT_FILENO ? ignore_interrupts : bl_launch_leave_terminal, NULL, NULL);
  /* A crash dump would hold the cookie. */
  g_subprocess_launcher_setenv(launcher, "ERL_CRASH_DUMP_SECONDS", "0", TRUE);
  g_subprocess_launcher_unsetenv(launcher, BL_COOKIE_VARIABLE);
  *helper =
      (BlHelper){g_subprocess_launcher_spawnv(launcher, words, error), g_socket_new_from_fd(ends[0][0], NULL),
                 g_socket_new_from_fd(ends[1][0], NULL), g_socket_new_from_fd(ends[2][0], NULL)};
  return helper->process != NULL;
}

void bl_helper_clear(BlHelper *helper) {
  g_clear_object(&helper->input);
  g_clear_object(&helper->output);
  g_clear_object(&helper->errors);
  if (helper->process) {
    g_subprocess_force_exit(helper->process);
    g_subprocess_wait(helper->process, NULL, NULL);
  }
  g_clear_object(&helper->process);
}

bool bl_launch_script(BlHelper *helper, const char *gateway, const char *name, const char *const *call,
                      GError **error) {
  g_auto(GStrv) prefix = NULL;
  if (gateway && !g_shell_parse_argv(gateway, NULL, &prefix, error))
    return false;
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  if (prefix)
    g_strv_builder_addv(builder, (const char **)prefix);
  g_strv_builder_add(builder, "sh");
  g_auto(GStrv) words = g_strv_builder_end(builder);
  g_autoptr(GError) failure = NULL;
  if (!start_helper(helper, (const char *const *)words, STDOUT_FILENO, &failure))
    return bl_fail(error, BL_ERROR_INPUT, "%s.", failure->message);
  g_autofree char *functions = bl_bundle_dup_script(name);
  g_autoptr(GString) script = g_string_new(functions);
  for (; *call; call++) {
    g_autofree char *quoted = g_shell_quote(*call);
    g_string_append_printf(script, "%s ", quoted);
  }
  g_string_append(script, "; exit\n");
  /* It is far smaller than a socket's buffer. If nobody reads it, what the command printed says why. */
  g_socket_send(helper->input, script->str, script->len, NULL, NULL);
  return true;
}

/* It shares a container's memory limit with the node, so it has few threads and small tables. */
static void add_bridge_flags(GStrvBuilder *words, const BlRecordPlan *plan) {
  g_strv_builder_add_many(words, "+S", "1:1", "+SDcpu", "1:1", "+SDio", "1", "+P", "4096", "+Q", "4096",
                          "+Bi", "+sbwt", "none", "+sbwtdcpu", "none", "+sbwtdio", "none", "-noinput",
                          "-nocookie", "-hidden", "-dist_listen", "false", "-start_epmd", "false",
                          "-epmd_module", "beamline_epmd", NULL);
  if (plan->vm_args)
    g_strv_builder_addv(words, (const char **)plan->vm_args);
}

bool bl_launch_bridge(BlHelper *helper, const BlRecordPlan *plan, const char *gateway, GError **error) {
  g_autofree char *scout = bl_bundle_dup_bridge_bootstrap("scout");
  g_autofree char *bridge = bl_bundle_dup_bridge_bootstrap("bridge");
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  bool finds_vm = gateway || plan->pid;
  if (finds_vm)
    g_strv_builder_add_many(builder, "main", plan->pid ? plan->pid : "", scout, bridge, NULL);
  else
    g_strv_builder_add_many(builder, "erl", "-boot", "no_dot_erlang", "-eval", bridge, NULL);
  add_bridge_flags(builder, plan);
  g_auto(GStrv) words = g_strv_builder_end(builder);
  if (finds_vm)
    return bl_launch_script(helper, gateway, "via.sh", (const char *const *)words, error);
  g_autoptr(GError) failure = NULL;
  return start_helper(helper, (const char *const *)words, FIRST_DESCRIPTOR, &failure) ||
         bl_fail(error, BL_ERROR_INPUT,
                 "Connecting with --node needs Erlang on this machine, and --via or --pid does not. %s.",
                 failure->message);
}

/* Our own scripts mark what they say. Otherwise the last line is the likeliest to give the cause. */
char *bl_helper_dup_complaint(const char *gateway, const char *printed) {
  g_autofree char *text = g_strstrip(g_utf8_make_valid(printed, -1));
  const char *own = g_strrstr(text, "beamline: ");
  const char *line = own ? own + strlen("beamline: ") : strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text;
  g_autofree char *cause = g_strchomp(g_strndup(line, strcspn(line, "\n")));
  if (own)
    return gateway ? g_strdup_printf("Through “%s”: %s", gateway, cause) : g_steal_pointer(&cause);
  if (!gateway)
    return g_strconcat("The helper VM could not run with OTP 25 or later and these --vm-args.",
                       *cause ? " It said: " : NULL, cause, NULL);
  if (*cause)
    return g_strdup_printf("“%s sh” did not run: %s", gateway, cause);
  return g_strdup_printf(
      "“%s sh” gave no answer. It has to pass standard input on, as kubectl and docker do with -i.", gateway);
}
