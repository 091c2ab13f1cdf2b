#include "core/record/session/bundle.h"

#include "core/record/agent-resource.h"

#include <string.h>

#define FOLDER "/org/beamline/Beamline/agent/"

static void put_sized(GByteArray *bundle, const void *bytes, size_t size) {
  g_byte_array_append(bundle, (const guint8 *)&(uint32_t){GUINT32_TO_BE((uint32_t)size)}, sizeof(uint32_t));
  g_byte_array_append(bundle, bytes, (guint)size);
}

static void put_name(GByteArray *bundle, const char *file) {
  guint8 length = (guint8)strcspn(file, ".");
  g_byte_array_append(bundle, &length, 1);
  g_byte_array_append(bundle, (const guint8 *)file, length);
}

static void put_resource(GByteArray *bundle, const char *file) {
  g_autofree char *path = g_strconcat(FOLDER, file, NULL);
  g_autoptr(GBytes) bytes = g_resources_lookup_data(path, 0, NULL);
  put_sized(bundle, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static const char *first_module(bool is_bridge) {
  return is_bridge ? "beamline_bridge" : "beamline_guard";
}

/* The first module has no name, and the rest is as beamline_guard:unpack/1 reads it. */
GBytes *bl_bundle_new(const BlRecordPlan *plan) {
  const char *const bridge[] = {"beamline_bridge.beam",
                                "beamline_epmd.beam",
                                "beamline_pipe.beam",
                                "beamline_reach.beam",
                                "beamline_relay.beam",
                                "beamline_scout.beam",
                                NULL};
  g_autofree char *first = g_strconcat(first_module(!plan->command), ".beam", NULL);
  g_auto(GStrv) files = g_resource_enumerate_children(bl_agent_get_resource(), FOLDER, 0, NULL);
  GByteArray *bundle = g_byte_array_new();
  put_resource(bundle, first);
  put_name(bundle, "settings");
  put_sized(bundle, plan->settings->str, plan->settings->len);
  for (char **file = files; *file; file++) {
    if (g_str_equal(*file, first) || g_str_has_suffix(*file, ".sh") ||
        (plan->command && g_strv_contains(bridge, *file)))
      continue;
    put_name(bundle, *file);
    put_resource(bundle, *file);
  }
  return g_byte_array_free_to_bytes(bundle);
}

/* A VM that outlives Beamline could find someone else at a command's socket, hence the checksum. */
char *bl_bundle_dup_bootstrap(GBytes *bundle, const char *socket) {
  g_autofree char *checksum = g_compute_checksum_for_bytes(G_CHECKSUM_MD5, bundle);
  return g_strdup_printf(
      "W=self(),{P,R}=spawn_monitor(fun()->catch begin {ok,S}=%s,{ok,B}=gen_tcp:recv(S,0),"
      "<<16#%s:128>> =erlang:md5(B),"
      "<<L:32,G:L/binary,T/binary>> =B,{module,M}=code:load_binary(%s,[],G),M:boot(S,T,W)end end),"
      "receive{P,started}->demonitor(R,[flush]);{_,R,_,_,_}->ok end",
      socket, checksum, first_module(false));
}

char *bl_bundle_dup_bridge_bootstrap(const char *job) {
  return g_strdup_printf(
      "try I=open_port({fd,0,3},[in,binary,eof,{packet,4}]),"
      "port_command(open_port({fd,3,3},[out]),\"\\n" BL_BUNDLE_REQUEST "%s\\n\"),"
      "receive{I,{data,<<L:32,G:L/binary,T/binary>>}}->{module,M}=code:load_binary(%s,[],G),M:boot(I,T,%s);"
      "_->halt(1)end catch _:_->io:put_chars(standard_error,[\"beamline: OTP "
      "\",erlang:system_info(otp_release),"
      "\" cannot load the bridge, which needs 25 or later, and none older than Beamline was built "
      "with.\\n\"]),halt(1)end",
      job, first_module(true), job);
}

char *bl_bundle_dup_script(const char *name) {
  g_autofree char *path = g_strconcat(FOLDER, name, NULL);
  g_autoptr(GBytes) bytes = g_resource_lookup_data(bl_agent_get_resource(), path, 0, NULL);
  return g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}
