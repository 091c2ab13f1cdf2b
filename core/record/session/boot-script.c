#include "core/record/session/boot-script.h"

#include "core/term/items.h"

#include <glib/gstdio.h>
#include <string.h>
#include <sys/wait.h>

/* {apply, {application, start_boot, [Name, Type]}} */
static bool starts_application(BlTerm instruction, BlTerm *name) {
  BlTerm pair[2];
  BlTerm call[3];
  return bl_term_is_tagged(instruction, 2, "apply") && bl_term_tuple(instruction, pair, 2) &&
         bl_term_tuple(pair[1], call, 3) == 3 && bl_term_is(call[1], "start_boot") &&
         bl_term_list(call[2], name, 1) > 0;
}

/* {apply, {file, eval, [Path]}} */
static void append_evaluation(GString *script, const char *path) {
  static const char head[] = "\x68\x02\x77\x05"
                             "apply"
                             "\x68\x03\x77\x04"
                             "file"
                             "\x77\x04"
                             "eval"
                             "\x6c\0\0\0\x01\x6d";
  g_string_append_len(script, head, sizeof head - 1);
  g_string_append_len(script, (const char *)&(uint32_t){GUINT32_TO_BE((uint32_t)strlen(path))},
                      sizeof(uint32_t));
  g_string_append_c(g_string_append(script, path), 0x6a);
}

/* A script is {script, Name, Instructions}. The agent needs kernel and stdlib, so it follows those. */
static GString *add_evaluation(const char *original, const char *path) {
  g_autofree char *bytes = NULL;
  gsize size = 0;
  BlTerm script;
  BlTerm parts[3];
  if (!g_file_get_contents(original, &bytes, &size, NULL) || size < 2 ||
      bl_term_measure((const uint8_t *)bytes + 1, size - 1, &script) != BL_TERM_WHOLE ||
      bl_term_tuple(script, parts, 3) != 3)
    return NULL;
  BlItems instructions = bl_items_of(parts[2]);
  uint32_t count = GUINT32_TO_BE(instructions.left + 1);
  const char *place = NULL;
  for (BlTerm instruction, name; bl_items_next(&instructions, &instruction);) {
    if (!starts_application(instruction, &name))
      continue;
    if (bl_term_is(name, "stdlib")) {
      place = (const char *)instruction.bytes + instruction.size;
    } else if (place) {
      GString *copy = g_string_new_len(bytes, place - bytes);
      memcpy(copy->str + ((const char *)parts[2].bytes - bytes) + 1, &count, sizeof count);
      append_evaluation(copy, path);
      return g_string_append_len(copy, place, bytes + size - place);
    }
  }
  return NULL;
}

static void remove_copy(const char *folder) {
  for (const char *const *name = (const char *[]){"agent.eval", "start.boot", NULL}; *name; name++) {
    g_autofree char *path = g_build_filename(folder, *name, NULL);
    g_unlink(path);
  }
  g_rmdir(folder);
}

static bool write_copy(const char *folder, const char *name, const char *expressions) {
  g_autofree char *original = g_strconcat(name, ".boot", NULL);
  g_autofree char *evaluated = g_build_filename(folder, "agent.eval", NULL);
  g_autofree char *boot = g_build_filename(folder, "start.boot", NULL);
  g_autoptr(GString) copy = add_evaluation(original, evaluated);
  return copy && g_file_set_contents(evaluated, expressions, -1, NULL) &&
         g_file_set_contents(boot, copy->str, (gssize)copy->len, NULL);
}

BlBootScript *bl_boot_script_new(char *const *command, const char *folder, const char *bootstrap) {
  g_autoptr(BlRelease) release = bl_release_find(command, folder);
  g_autofree char *copies = release ? g_dir_make_tmp("beamline-boot-XXXXXX", NULL) : NULL;
  if (!copies)
    return NULL;
  /* Another release that this one starts must not take the copy for its own. */
  g_autofree char *expressions =
      g_strconcat(release->kind == BL_RELEASE_MIX ? "os:unsetenv(\"" BL_MIX_BOOT_VARIABLE "\")," : "",
                  bootstrap, ".\n", NULL);
  if (!write_copy(copies, release->boot, expressions)) {
    remove_copy(copies);
    return NULL;
  }
  g_autofree char *copy = g_build_filename(copies, "start", NULL);
  BlBootScript *script = g_new(BlBootScript, 1);
  script->folder = g_steal_pointer(&copies);
  script->command = bl_release_dup_command(release, command, copy, &script->mix_variable);
  return script;
}

void bl_boot_script_free(BlBootScript *script, GPid command) {
  siginfo_t ended = {0};
  if (!command || waitid(P_PID, (id_t)command, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0)
    remove_copy(script->folder);
  g_free(script->folder);
  g_strfreev(script->command);
  g_free(script->mix_variable);
  g_free(script);
}
