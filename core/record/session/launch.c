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
  g_autofree char *bootstrap = bl_bundle_dup_bootstrap(bundle, socket, false);
  /* The boot script may have started the agent already. */
  g_autofree char *flags =
      g_strconcat("-eval \"is_pid(whereis(beamline_guard))orelse begin ", bootstrap, " end\" --", NULL);
  *boot = bl_boot_script_new(plan->command, plan->folder, bootstrap);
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

GSubprocess *bl_launch_bridge(const BlRecordPlan *plan, GBytes *bundle, GPtrArray *sockets, GError **error) {
  g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_SILENCE);
  for (int i = 0; plan->nodes[i]; i++) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
      bl_fail(error, BL_ERROR_INPUT, "%s cannot be connected to: %s.", plan->nodes[i], g_strerror(errno));
      return NULL;
    }
    g_ptr_array_add(sockets, g_socket_new_from_fd(ends[0], NULL));
    g_subprocess_launcher_take_fd(launcher, ends[1], FIRST_DESCRIPTOR + i);
  }
  g_subprocess_launcher_set_child_setup(launcher, bl_launch_leave_terminal, NULL, NULL);
  /* A crash dump would hold the cookie. */
  g_subprocess_launcher_setenv(launcher, "ERL_CRASH_DUMP_SECONDS", "0", TRUE);
  g_subprocess_launcher_unsetenv(launcher, BL_COOKIE_VARIABLE);
  g_autofree char *bootstrap = bl_bundle_dup_bootstrap(bundle, "gen_tcp:fdopen(3," SOCKET_OPTIONS ")", true);
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  g_strv_builder_add_many(words, "erl", "+S", "1:1", "+sbwt", "none", "+sbwtdcpu", "none", "+sbwtdio", "none",
                          "-noinput", "-boot", "no_dot_erlang", "-nocookie", "-hidden", "-dist_listen",
                          "false", "-start_epmd", "false", "-eval", bootstrap, NULL);
  if (plan->has_addresses)
    g_strv_builder_add_many(words, "-epmd_module", "beamline_epmd", NULL);
  if (plan->vm_args)
    g_strv_builder_addv(words, (const char **)plan->vm_args);
  g_auto(GStrv) arguments = g_strv_builder_end(words);
  g_autoptr(GError) failure = NULL;
  GSubprocess *bridge = g_subprocess_launcher_spawnv(launcher, (const char *const *)arguments, &failure);
  if (!bridge)
    bl_fail(error, BL_ERROR_INPUT, "Connecting to a node needs Erlang on this machine. %s.",
            failure->message);
  return bridge;
}
