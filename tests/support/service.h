/* tests/erlang/service.erl on the node A, with its ledger on B, and wrk as its load. */
#pragma once

#include "tests/support/recording.h"

typedef struct {
  TestNode *web;
  TestNode *ledger;
  const char *port;
} TestService;

/* The ledger runs on the system's OTP. NULL, with the test skipped, if wrk or the release is not there. */
TestService *test_service_start(const char *release);
void test_service_stop(TestService *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestService, test_service_stop)

/* Asks for /ROUTE/SECRET for a second, on so many connections. */
void test_service_load(const TestService *service, const char *route, int connections);

/* Asserts that the secret which the tests' services plant is nowhere in OUT. */
void assert_no_secret(void);
