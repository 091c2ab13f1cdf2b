#include "tests/support/storefront.h"

/* Ends the load that a test's node starts with. */
#define QUIETEN "exit(whereis(customer), kill), gen_server:stop(counter)"

TestStorefront *test_storefront_open(const char *fault) {
  const char *erl = test_prepare_module("system", "storefront");
  if (!erl)
    return NULL;
  test_compile(erl, "telemetry");
  TestStorefront *storefront = g_new(TestStorefront, 1);
  storefront->shop = test_node_start(erl, "-sname " SHOP);
  storefront->ledger = test_node_start(erl, "-sname " LEDGER);
  test_node_ask(storefront->shop, QUIETEN);
  test_node_ask(storefront->ledger, QUIETEN ", storefront:open_ledger()");
  g_assert_cmpstr(test_node_ask(storefront->shop, "net_adm:ping('" LEDGER "')"), ==, "pong");
  g_autofree char *opening =
      g_strdup_printf("Port = storefront:open(%s, '" LEDGER "'), garbage_collect(), Port", fault);
  g_autofree char *visit =
      g_strdup_printf("storefront:visit(%s, 8), timer:sleep(500)", test_node_ask(storefront->shop, opening));
  test_node_ask(storefront->ledger, visit);
  return storefront;
}

void test_storefront_close(TestStorefront *storefront) {
  test_node_stop(storefront->ledger);
  test_node_stop(storefront->shop);
  g_free(storefront);
}
