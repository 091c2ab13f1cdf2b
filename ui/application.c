#include "ui/application.h"
bool bl_application_run(const char *const *inputs, GError **error){return true;}
