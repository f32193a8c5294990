#include "api/handles.h"
#include "base/error.h"
#include "base/version.h"

G_STATIC_ASSERT(WIRELAG_ERROR_ENVIRONMENT == (int)WL_ERROR_ENVIRONMENT &&
                WIRELAG_ERROR_INPUT == (int)WL_ERROR_INPUT &&
                WIRELAG_ERROR_DEADLOCK == (int)WL_ERROR_DEADLOCK);

struct WirelagError {
    int code;
    char *message;
};

const char *wirelag_version(void)
{
    return WL_VERSION;
}

WlEntry wl_entry_begin(WirelagError **out)
{
    locale_t own = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return (WlEntry){NULL, out, own, uselocale(own)};
}

void wl_entry_end(WlEntry *entry)
{
    uselocale(entry->callers);
    if (entry->own)
        freelocale(entry->own);
    g_autoptr(GError) error = entry->error;
    if (!error || !entry->out || *entry->out)
        return;
    *entry->out = g_new(WirelagError, 1);
    **entry->out = (WirelagError){error->domain == WL_ERROR ? error->code : WL_ERROR_ENVIRONMENT,
                                  g_utf8_make_valid(error->message, -1)};
}

int wirelag_error_code(const WirelagError *error)
{
    return error ? error->code : 0;
}

const char *wirelag_error_message(const WirelagError *error)
{
    return error ? error->message : "no error";
}

void wirelag_error_free(WirelagError *error)
{
    if (error)
        g_free(error->message);
    g_free(error);
}
