/* tests/erlang/storefront.erl under load, with its ledger and its customers on a second node. */
#pragma once

#include "tests/support/nodes.h"

#define SHOP "shop@localhost"
#define LEDGER "ledger@localhost"

typedef struct {
  TestNode *shop;
  TestNode *ledger;
} TestStorefront;

/* NULL, with the test skipped, if there is no Erlang. */
TestStorefront *test_storefront_open(const char *fault);
void test_storefront_close(TestStorefront *storefront);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestStorefront, test_storefront_close)
