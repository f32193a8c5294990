#include "report/plot/graphics.h"

#include <dlfcn.h>
#include <string.h>

#include "base/error.h"

#define LIBRARY "libpangocairo-1.0.so.0"

typedef struct {
    void *handle;
    char *failure;
} Library;

static gpointer open_library(gpointer data)
{
    Library *library = data;
    library->handle = dlopen(LIBRARY, RTLD_LAZY);
    library->failure = library->handle ? NULL : g_strdup(dlerror());
    return library;
}

static const Library *get_library(void)
{
    static Library library;
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, open_library, &library);
}

gboolean wl_graphics_load(GError **error)
{
    const Library *library = get_library();
    if (!library->handle)
        wl_error_set(error, WL_ERROR_ENVIRONMENT,
                     "plots need Pango and cairo, which this machine lacks (%s); install them, or "
                     "use --json or --csv in place of -o",
                     library->failure);
    return library->handle != NULL;
}

WlGraphicsFunction wl_graphics_find(const char *name)
{
    void *address = dlsym(get_library()->handle, name);
    if (!address)
        g_error("%s has no %s; wirelag needs Pango 1.44 and cairo 1.16", LIBRARY, name);
    WlGraphicsFunction function = NULL;
    memcpy(&function, &address, sizeof function);
    return function;
}
