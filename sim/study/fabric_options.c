#include "study/fabric_options.h"

#include "base/error.h"
#include "study/changes.h"

static gboolean refuse_each(const WlRequest *request, const WlOption *options, gsize count,
                            const char *reason, GError **error)
{
    for (gsize i = 0; i < count; i++)
        if (!wl_request_refuse_if_given(request, options[i], reason, error))
            return FALSE;
    return TRUE;
}

static gboolean check_one_rank(const WlRequest *request, const char *name, GError **error)
{
    const GPtrArray *values = request->values[WL_OPTION_PPN];
    for (guint i = 0; i < values->len; i++) {
        const WlConfig *value = values->pdata[i];
        if (strcmp(value->text, "1") != 0)
            return wl_refuse(error, "%s: %s has a source on each port, and no ranks; leave it out",
                             value->origin, name);
    }
    return TRUE;
}

static gboolean check_options(const WlBenchmark *benchmark, const WlRequest *request,
                              GError **error)
{
    static const WlOption of_methods[] = {WL_OPTION_LOGGOPS, WL_OPTION_SUITE, WL_OPTION_PLACEMENT,
                                          WL_OPTION_PER_RANK, WL_OPTION_PAIRS};
    static const WlOption of_hosts[] = {WL_OPTION_PROGRESS, WL_OPTION_MEMORY, WL_OPTION_PATH,
                                        WL_OPTION_ENV, WL_OPTION_ENV_FILE};
    g_autofree char *unused = g_strdup_printf("does not apply to %s", benchmark->name);
    if (!refuse_each(request, of_methods, G_N_ELEMENTS(of_methods), unused, error))
        return FALSE;
    return benchmark->shape != WL_OFFERED ||
           (refuse_each(request, of_hosts, G_N_ELEMENTS(of_hosts),
                        "does not apply to open-loop traffic, which uses no core and no MPI",
                        error) &&
            check_one_rank(request, benchmark->name, error));
}

gboolean wl_fabric_options_read(WlRun *common, const WlRequest *request, GError **error)
{
    WlBenchmark *benchmark = &common->benchmark;
    common->fabric =
        wl_request_first(request, WL_OPTION_FABRIC) ? WL_FABRIC_ASKED : WL_FABRIC_UNASKED;
    if (benchmark->shape == WL_INCAST) {
        g_autoptr(WlChanges) changes = wl_changes_new(request, error);
        if (!changes)
            return FALSE;
        if (wl_changes_find(changes, WL_OFFERED_LOAD_KEY))
            benchmark->shape = WL_OFFERED;
    }
    return !wl_benchmark_loads_fabric(benchmark) || check_options(benchmark, request, error);
}
