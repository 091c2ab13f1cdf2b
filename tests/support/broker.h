/* Debian's RabbitMQ on loopback, with tests/broker/load.py as its load. */
#pragma once

#include "tests/support/nodes.h"

#define BROKER "rabbit@localhost"

typedef struct {
  GSubprocess *process;
  char *port;
} TestBroker;

/* NULL, with the test skipped, unless BEAMLINE_RABBITMQ names its script. */
TestBroker *test_broker_start(void);
void test_broker_stop(TestBroker *broker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestBroker, test_broker_stop)

/* Returns once the load has begun. */
GSubprocess *test_broker_load(const TestBroker *broker, const char *kind, const char *seconds);
