#include "tests/support/broker.h"

static void await_line(GSubprocess *process, const char *part) {
  g_autoptr(GDataInputStream) lines = g_data_input_stream_new(g_subprocess_get_stdout_pipe(process));
  g_filter_input_stream_set_close_base_stream(G_FILTER_INPUT_STREAM(lines), FALSE);
  for (bool has_come = false; !has_come;) {
    g_autofree char *line = g_data_input_stream_read_line(lines, NULL, NULL, NULL);
    g_assert_nonnull(line);
    has_come = strstr(line, part);
  }
}

TestBroker *test_broker_start(void) {
  const char *script = g_getenv("BEAMLINE_RABBITMQ");
  if (!script) {
    g_test_skip("RabbitMQ is for ./dev test --all");
    return NULL;
  }
  test_start_epmd();
  TestBroker *broker = g_new(TestBroker, 1);
  broker->port = test_dup_free_port();
  g_autofree char *distribution_port = test_dup_free_port();
  const char *const settings[][2] = {
      {"RABBITMQ_NODENAME", BROKER},
      {"RABBITMQ_NODE_IP_ADDRESS", "127.0.0.1"},
      {"RABBITMQ_NODE_PORT", broker->port},
      {"RABBITMQ_DIST_PORT", distribution_port},
      {"RABBITMQ_MNESIA_BASE", test_scratch("database")},
      {"RABBITMQ_LOG_BASE", test_scratch("logs")},
      {"RABBITMQ_ENABLED_PLUGINS_FILE", test_scratch("plugins")},
      {"RABBITMQ_CONF_ENV_FILE", test_scratch("none")},
      {"RABBITMQ_CONFIG_FILE", test_scratch("none")},
      {"RABBITMQ_ADVANCED_CONFIG_FILE", test_scratch("none")},
      /* So that the script becomes the VM, which then ends with the test. */
      {"RABBITMQ_ALLOW_INPUT", "true"},
      {"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS",
       "+S 2:2 -noinput -setcookie " TEST_COOKIE " -kernel inet_dist_use_interface {127,0,0,1}"},
  };
  g_autoptr(GSubprocessLauncher) launcher = test_launcher(G_SUBPROCESS_FLAGS_STDOUT_PIPE);
  for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
    g_subprocess_launcher_setenv(launcher, settings[i][0], settings[i][1], TRUE);
  broker->process = test_spawn(launcher, (const char *[]){script, NULL});
  await_line(broker->process, "completed with");
  return broker;
}

void test_broker_stop(TestBroker *broker) {
  g_subprocess_force_exit(broker->process);
  g_subprocess_wait(broker->process, NULL, NULL);
  g_object_unref(broker->process);
  g_free(broker->port);
  g_free(broker);
}

GSubprocess *test_broker_load(const TestBroker *broker, const char *kind, const char *seconds) {
  g_autoptr(GSubprocessLauncher) launcher = test_launcher(G_SUBPROCESS_FLAGS_STDOUT_PIPE);
  GSubprocess *load =
      test_spawn(launcher, (const char *[]){"/usr/bin/python3", test_source("tests/broker/load.py"),
                                            broker->port, kind, seconds, NULL});
  await_line(load, "ready");
  return load;
}
