#include "study/decide/sources.h"

#include "base/catalogue.h"
#include "base/error.h"
#include "study/study.h"

struct WlSources {
    GHashTable *traces; /* a GPtrArray of one WlWorkload, by a name for what it is made from */
    GHashTable *fits;   /* by the recording's WlWorkload */
};

WlSources *wl_sources_new(void)
{
    WlSources *sources = g_new0(WlSources, 1);
    sources->traces =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    sources->fits = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)wl_fit_free);
    return sources;
}

void wl_sources_free(WlSources *sources)
{
    g_hash_table_unref(sources->fits);
    g_hash_table_unref(sources->traces);
    g_free(sources);
}

/* Takes the trace, which may be NULL. */
static const GPtrArray *keep(WlSources *sources, const char *key, WlWorkload *trace)
{
    if (!trace)
        return NULL;
    GPtrArray *list = g_ptr_array_new_with_free_func((GDestroyNotify)wl_workload_free);
    g_ptr_array_add(list, trace);
    g_hash_table_insert(sources->traces, g_strdup(key), list);
    return list;
}

static const GPtrArray *read_recording(WlSources *sources, const WlRequest *request,
                                       guint recording, GError **error)
{
    const WlConfig *given = recording ? request->values[WL_OPTION_RECORDINGS]->pdata[recording - 1]
                                      : wl_request_first(request, WL_OPTION_REPLAY);
    const WlConfig *window = wl_request_first(request, WL_OPTION_WINDOW);
    g_autofree char *path = wl_path_beside(given->file, given->text);
    g_autofree char *key = g_strdup_printf("file %s\n%s", path, window ? window->text : "");
    const GPtrArray *known = g_hash_table_lookup(sources->traces, key);
    return known ? known : keep(sources, key, wl_study_read_trace(request, given, error));
}

static const GPtrArray *generate(WlSources *sources, const WlFit *fit, guint32 ranks,
                                 GError **error)
{
    g_autofree char *key = g_strdup_printf("fit %p %u", (const void *)fit, ranks);
    const GPtrArray *known = g_hash_table_lookup(sources->traces, key);
    return known ? known : keep(sources, key, wl_fit_generate(fit, ranks, error));
}

gboolean wl_sources_take(WlSources *sources, const WlRequest *request, guint recording,
                         WlBasis *source, GError **error)
{
    const GPtrArray *list = read_recording(sources, request, recording, error);
    *source = (WlBasis){list ? list->pdata[0] : NULL,
                        .recordings = request->values[WL_OPTION_RECORDINGS]->len + 1};
    return list != NULL;
}

static gboolean fit_source(WlSources *sources, const WlRequest *request, guint64 ranks,
                           WlBasis *source, GError **error)
{
    WlFit *fit = g_hash_table_lookup(sources->fits, source->trace);
    if (!fit && (fit = wl_fit_new(source->trace, error)))
        g_hash_table_insert(sources->fits, source->trace, fit);
    const GPtrArray *pattern =
        fit ? generate(sources, fit, (guint32)MIN(ranks, G_MAXUINT32), error) : NULL;
    if (!pattern)
        return FALSE;
    source->fit = fit;
    source->recorded = read_recording(sources, request, 0, NULL);
    source->refitted = generate(sources, fit, source->trace->ranks, error);
    source->trace = pattern->pdata[0];
    return source->refitted != NULL;
}

static gboolean suits_better(guint32 ranks, guint32 other, guint64 room)
{
    return other > room ? ranks < other : ranks > other && ranks <= room;
}

gboolean wl_sources_choose(WlSources *sources, const WlRequest *request, guint64 room,
                           WlBasis *source, GError **error)
{
    g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i <= request->values[WL_OPTION_RECORDINGS]->len; i++) {
        WlBasis other;
        if (!wl_sources_take(sources, request, i, &other, error))
            return FALSE;
        if (!g_hash_table_add(sizes, GUINT_TO_POINTER(other.trace->ranks)))
            return wl_refuse(error, "%s: another recording has %u ranks too; keep one of each size",
                             other.trace->name, other.trace->ranks);
        if (i == 0 || suits_better(other.trace->ranks, source->trace->ranks, room))
            *source = other;
    }
    return !wl_request_first(request, WL_OPTION_FIT) || source->trace->ranks == room ||
           fit_source(sources, request, room, source, error);
}
