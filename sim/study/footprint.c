#include "study/footprint.h"

#include "base/error.h"
#include "base/limits.h"

enum { SLIGHT = 16 << 20, ABSTRACT_RANK = 750, RANK = 900 };

/* From the cheapest. The figures are those of 8-byte allreduces on large fat trees. */
static const struct {
    const char *name;
    double port; /* bytes, with its share of the fabric's links */
} MODELS[] = {{"loggp", 100}, {"flow", 400}, {"packet", 2000}};

static gsize model_of(const WlRun *run)
{
    gsize model = G_N_ELEMENTS(MODELS) - 1;
    while (model && strcmp(MODELS[model].name, wl_network_model_name(run->model)) != 0)
        model--;
    return model;
}

static double ppn_of(const WlRun *run)
{
    return run->ppn != WL_PPN_FULL ? MAX(run->ppn, 1) : run->system ? run->system->node.cores : 1;
}

static double count_threads(const WlRun *run)
{
    if (!run->trace)
        return MAX(run->nodes, 1) * ppn_of(run);
    double threads = 0;
    for (guint i = 0; run->traces && i < run->traces->len; i++)
        threads += ((const WlWorkload *)run->traces->pdata[i])->threads;
    return MAX(threads, run->trace->threads);
}

static double footprint_with(const WlRun *run, gsize model)
{
    double threads = count_threads(run);
    double nodes = run->nodes ? run->nodes : threads / ppn_of(run);
    return threads * RANK + nodes * run->system->node.nic.count * MODELS[model].port;
}

double wl_run_footprint(const WlRun *run)
{
    return run->system ? footprint_with(run, model_of(run)) : count_threads(run) * ABSTRACT_RANK;
}

static char *name_size(double bytes)
{
    double mebibytes = bytes / (1 << 20);
    return mebibytes < 1024 ? g_strdup_printf("%.0f MiB", mebibytes)
                            : g_strdup_printf("%.1f GiB", mebibytes / 1024);
}

/* The next model down that would fit, or else the cheapest. NULL if the run has that already. */
static char *name_cheaper_model(const WlRun *run, double room)
{
    if (!run->system)
        return NULL;
    gsize model = model_of(run);
    while (model && footprint_with(run, model - 1) > room)
        model--;
    g_autofree char *size =
        name_size(model ? footprint_with(run, model - 1) : count_threads(run) * ABSTRACT_RANK);
    return g_strdup_printf("%s%s (about %s), ", model ? "--model " : "--loggops",
                           model ? MODELS[model - 1].name : "", size);
}

gboolean wl_run_fits(const WlRun *run, GError **error)
{
    double need = wl_run_footprint(run);
    /* A job past the limit is bad input on any machine, and is refused before it is laid out. */
    if (need < SLIGHT || (!run->trace && count_threads(run) > WL_RANKS_LIMIT))
        return TRUE;
    WlMemoryRoom room = wl_memory_room("");
    if (need <= room.bytes)
        return TRUE;
    g_autofree char *needed = name_size(need);
    g_autofree char *left = name_size(room.bytes);
    g_autofree char *cheaper = name_cheaper_model(run, room.bytes);
    wl_error_set(error, WL_ERROR_ENVIRONMENT,
                 "a run of %.0f ranks needs about %s of memory, and %s leaves %s; try %sfewer "
                 "ranks or more memory",
                 count_threads(run), needed, room.limit, left, cheaper ? cheaper : "");
    return FALSE;
}

void wl_run_blame_memory(const WlRun *run, const WlMemoryGuard *guard, GError **error)
{
    g_autofree char *grown = name_size(guard->grown);
    g_autofree char *left = name_size(guard->room.bytes);
    gsize model = run->system ? model_of(run) : 0;
    g_autofree char *cheaper = !run->system ? g_strdup("")
                               : model ? g_strdup_printf("--model %s, ", MODELS[model - 1].name)
                                       : g_strdup("--loggops, ");
    g_clear_error(error);
    wl_error_set(error, WL_ERROR_ENVIRONMENT,
                 "the run was stopped for lack of memory: its ranks and the messages on their way "
                 "had taken %s and needed more, and %s leaves %s; try %sfewer ranks, an algorithm "
                 "with fewer messages at once (such as pairwise) or more memory",
                 grown, guard->room.limit, left, cheaper);
}
