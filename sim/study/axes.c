#include "study/axes.h"

#include "base/catalogue.h"
#include "base/error.h"
#include "base/suggest.h"
#include "study/changes.h"
#include "study/fabric_options.h"
#include "study/rank_file.h"
#include "study/request_checks.h"

/* For an option of which only the default is modelled. */
static gboolean require_default(const WlRequest *request, WlOption option, const char *only,
                                GError **error)
{
    for (guint i = 0; i < request->values[option]->len; i++) {
        const WlConfig *value = request->values[option]->pdata[i];
        if (g_ascii_strcasecmp(value->text, only) != 0)
            return wl_refuse(error,
                             "%s: \"%.40s\" is not modelled under --loggops; the only %s is %s",
                             value->origin, value->text, value->name, only);
    }
    return TRUE;
}

static gboolean check_combinations(const WlRequest *request, GError **error)
{
    static const char abstract[] = "does not apply to the abstract machine of --loggops";
    static const char benchmarks[] = "is for benchmarks, and a trace has its own";
    guint traces = request->values[WL_OPTION_REPLAY]->len;
    gboolean is_abstract = wl_request_first(request, WL_OPTION_LOGGOPS) != NULL;
    const WlConflict conflicts[] = {
        {is_abstract, WL_OPTION_ON, abstract},
        {is_abstract, WL_OPTION_MPI, abstract},
        {is_abstract, WL_OPTION_MODEL, abstract},
        {is_abstract, WL_OPTION_ENV, abstract},
        {is_abstract, WL_OPTION_ENV_FILE, abstract},
        {is_abstract, WL_OPTION_PLACEMENT, abstract},
        {is_abstract, WL_OPTION_FABRIC, abstract},
        {is_abstract && traces, WL_OPTION_NODES, abstract},
        {traces > 0, WL_OPTION_SIZES, benchmarks},
        {traces > 0, WL_OPTION_ITERATIONS, benchmarks},
        {traces > 0, WL_OPTION_SUITE, benchmarks},
        {traces == 0, WL_OPTION_WINDOW, "is for traces"},
        {traces > 1, WL_OPTION_LOGGOPS, "has no shared network on which several traces could meet"},
        {traces > 1, WL_OPTION_NODES, "cannot be divided among several traces, though --ppn can"},
    };
    if (!wl_request_refuse_conflicts(request, conflicts, G_N_ELEMENTS(conflicts), error))
        return FALSE;
    if (!is_abstract && !wl_request_first(request, WL_OPTION_ON))
        return wl_refuse(error, "no system is given; add --on SYSTEM, as in --on ib-hdr (`wirelag "
                                "list systems` names them)");
    if (traces > WL_MOST_JOBS)
        return wl_refuse(error, "%u traces are given, and at most %d can run at once", traces,
                         WL_MOST_JOBS);
    return !is_abstract || (require_default(request, WL_OPTION_PROGRESS, "spin", error) &&
                            require_default(request, WL_OPTION_MEMORY, "host", error) &&
                            require_default(request, WL_OPTION_PATH, "auto", error));
}

static gboolean read_seating(const WlRequest *request, const WlConfig *value, WlSeating *seating,
                             GError **error)
{
    static const char *const orders[] = {"block", "cyclic", "random", NULL};
    static const char listed[] = "does not go with a rank file, which places every rank itself";
    g_autofree char *path = wl_path_beside(value->file, value->text);
    int index = 0;
    *seating = (WlSeating){WL_ORDER_LISTED, value->text, NULL};
    if (!strpbrk(value->text, "./") && (wl_choose(value->text, orders, "", &index, NULL) ||
                                        !g_file_test(path, G_FILE_TEST_EXISTS))) {
        seating->order = WL_ORDER_BLOCK + (WlOrder)index;
        return wl_choose(value->text, orders, "placement or rank file", &index, error) ||
               wl_blame(error, "%s: ", value->origin);
    }
    if (request->values[WL_OPTION_REPLAY]->len > 1)
        return wl_refuse(
            error, "%s: a rank file places one trace; for several, use block, cyclic or random",
            value->origin);
    if (!wl_request_refuse_if_given(request, WL_OPTION_NODES, listed, error) ||
        !wl_request_refuse_if_given(request, WL_OPTION_PPN, listed, error))
        return FALSE;
    seating->hosts = wl_rank_file_read(path, error);
    return seating->hosts != NULL;
}

static gboolean read_seatings(WlAxes *axes, const WlRequest *request, GError **error)
{
    const GPtrArray *values = request->values[WL_OPTION_PLACEMENT];
    for (guint i = 0; i < MAX(values->len, 1); i++) {
        WlSeating seating = {0};
        if (values->len && !read_seating(request, values->pdata[i], &seating, error))
            return FALSE;
        g_array_append_val(axes->seatings, seating);
    }
    return TRUE;
}

static void clear_seating(void *seating)
{
    if (((WlSeating *)seating)->hosts)
        g_ptr_array_unref(((WlSeating *)seating)->hosts);
}

static gboolean read_counts(const WlRequest *request, WlOption option, guint32 usual,
                            GArray *counts, GError **error)
{
    const GPtrArray *values = request->values[option];
    for (guint i = 0; i < MAX(values->len, 1); i++) {
        const WlConfig *value = values->len ? values->pdata[i] : NULL;
        gint64 count = usual;
        if (value && option == WL_OPTION_PPN && g_ascii_strcasecmp(value->text, "full") == 0)
            count = WL_PPN_FULL;
        else if (!wl_request_read_count(value, 1, WL_RANKS_LIMIT, &count, error))
            return FALSE;
        if (value && option == WL_OPTION_PPN && count > 1 &&
            wl_request_first(request, WL_OPTION_LOGGOPS))
            return wl_refuse(
                error, "%s: the abstract machine of --loggops has one rank a node; leave it out",
                value->origin);
        guint32 narrow = (guint32)count;
        g_array_append_val(counts, narrow);
    }
    return TRUE;
}

static gboolean read_seeds(WlAxes *axes, const WlRequest *request, GError **error)
{
    const GPtrArray *values = request->values[WL_OPTION_SEED];
    for (guint i = 0; i < MAX(values->len, 1); i++) {
        gint64 seed = 1;
        if (!wl_request_read_count(values->len ? values->pdata[i] : NULL, 0, (gint64)1 << 52, &seed,
                                   error))
            return FALSE;
        g_array_append_val(axes->seeds, seed);
    }
    axes->common.seed = g_array_index(axes->seeds, guint64, 0);
    return TRUE;
}

static gboolean read_size(const char *text, WlBytes *size, GError **error)
{
    double bytes = 0;
    if (!wl_quantity_parse(text, WL_QUANTITY_BYTES, &bytes, error))
        return FALSE;
    if (bytes > (double)WL_BYTES_LIMIT)
        return wl_refuse(error, "%.60s is larger than the limit of 1 TiB", text);
    *size = (WlBytes)bytes;
    return TRUE;
}

static void add_doublings(GArray *sizes, WlBytes low, WlBytes high)
{
    for (WlBytes size = low; size <= high; size = MAX(1, 2 * size))
        g_array_append_val(sizes, size);
}

static gboolean read_size_range(const char *text, GArray *sizes, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text, ":", 2);
    WlBytes low = 0;
    WlBytes high = 0;
    if (!read_size(ends[0], &low, error) || !read_size(ends[1] ? ends[1] : ends[0], &high, error))
        return FALSE;
    if (high < low)
        return wl_refuse(error, "the range %.80s runs backwards; put the smaller size first", text);
    add_doublings(sizes, low, high);
    return TRUE;
}

/* Without --sizes, those of the suite. */
static gboolean read_sizes(WlAxes *axes, const WlRequest *request, GError **error)
{
    const WlBenchmark *benchmark = &axes->common.benchmark;
    const GPtrArray *values = request->values[WL_OPTION_SIZES];
    for (guint i = 0; i < values->len; i++) {
        const WlConfig *value = values->pdata[i];
        if (!read_size_range(value->text, axes->sizes, error))
            return wl_blame(error, "%s: ", value->origin);
    }
    if (values->len)
        return TRUE;
    WlBytes low = 0;
    WlBytes high = 0;
    if (benchmark->name && wl_suite_sizes(axes->common.suite, benchmark, &low, &high))
        add_doublings(axes->sizes, 0, 0);
    add_doublings(axes->sizes, low, high);
    return TRUE;
}

static gboolean read_models(WlAxes *axes, const WlRequest *request, GError **error)
{
    const GPtrArray *values = request->values[WL_OPTION_MODEL];
    for (guint i = 0; i < values->len; i++) {
        const WlConfig *value = values->pdata[i];
        const WlNetworkModel *model = wl_network_model_find(value->text, error);
        if (!model)
            return wl_blame(error, "%s: ", value->origin);
        g_ptr_array_add(axes->models, (void *)model);
    }
    if (!values->len)
        g_ptr_array_add(axes->models, (void *)wl_network_model_find("flow", NULL));
    return TRUE;
}

/* The default sizes and the algorithms depend on the collectives that overlap is set to time. A bad
 * name is told later, with the other settings. */
static gboolean foresee_collectives(WlBenchmark *benchmark, const WlRequest *request,
                                    GError **error)
{
    g_autoptr(WlChanges) changes = wl_changes_new(request, error);
    if (!changes)
        return FALSE;
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    g_ptr_array_extend(values, changes->fixed, NULL, NULL);
    for (guint i = 0; i < changes->sweeps->len; i++)
        g_ptr_array_extend(values, changes->sweeps->pdata[i], NULL, NULL);
    for (guint i = 0; i < values->len; i++) {
        const WlConfig *value = values->pdata[i];
        if (strcmp(value->name, "bench.collective") == 0 &&
            wl_benchmark_set_collective(benchmark, value->text, NULL))
            benchmark->other_collectives = wl_benchmark_collectives(benchmark);
    }
    return TRUE;
}

static gboolean read_common(WlRun *common, const WlRequest *request, GError **error)
{
    const WlConfig *bench = wl_request_first(request, WL_OPTION_BENCH);
    if (bench && !wl_benchmark_find(bench->text, &common->benchmark, error))
        return wl_blame(error, "%s: ", bench->origin);
    if (common->benchmark.shape == WL_ONE_MESSAGE &&
        !foresee_collectives(&common->benchmark, request, error))
        return FALSE;
    const WlConfig *suite = wl_request_first(request, WL_OPTION_SUITE);
    common->suite = wl_suite_find(suite ? suite->text : NULL, error);
    if (suite && !common->suite)
        return wl_blame(error, "%s: ", suite->origin);
    gint64 iterations = 0;
    if (!wl_request_read_count(wl_request_first(request, WL_OPTION_ITERATIONS), 1, 1000000000,
                               &iterations, error))
        return FALSE;
    common->iterations = (guint32)iterations;
    common->added_algorithms = request->lent.algorithms;
    common->per_rank = wl_request_first(request, WL_OPTION_PER_RANK) != NULL;
    common->pairs = wl_request_first(request, WL_OPTION_PAIRS) != NULL;
    return wl_fabric_options_read(common, request, error);
}

WlAxes *wl_axes_new(const WlRequest *request, GError **error)
{
    g_autoptr(WlAxes) axes = g_new0(WlAxes, 1);
    axes->nodes = g_array_new(FALSE, FALSE, sizeof(guint32));
    axes->ppn = g_array_new(FALSE, FALSE, sizeof(guint32));
    axes->seeds = g_array_new(FALSE, FALSE, sizeof(guint64));
    axes->sizes = g_array_new(FALSE, FALSE, sizeof(WlBytes));
    axes->seatings = g_array_new(FALSE, FALSE, sizeof(WlSeating));
    g_array_set_clear_func(axes->seatings, clear_seating);
    axes->models = g_ptr_array_new();
    axes->algorithms = g_ptr_array_new();
    const WlBenchmark *benchmark = &axes->common.benchmark;
    gboolean fine =
        read_seeds(axes, request, error) && read_common(&axes->common, request, error) &&
        check_combinations(request, error) &&
        read_counts(request, WL_OPTION_NODES, benchmark->usual_nodes, axes->nodes, error) &&
        read_counts(request, WL_OPTION_PPN, benchmark->usual_ppn, axes->ppn, error) &&
        read_seatings(axes, request, error) && read_sizes(axes, request, error) &&
        read_models(axes, request, error);
    return fine ? g_steal_pointer(&axes) : NULL;
}

void wl_axes_free(WlAxes *axes)
{
    g_array_unref(axes->nodes);
    g_array_unref(axes->ppn);
    g_array_unref(axes->sizes);
    g_array_unref(axes->seeds);
    g_array_unref(axes->seatings);
    g_ptr_array_unref(axes->models);
    g_ptr_array_unref(axes->algorithms);
    g_free(axes);
}

gboolean wl_axes_read_timing(WlRun *run, const WlSettings *settings, GError **error)
{
    return wl_timing_read(&run->timing, &run->benchmark, run->iterations > 0, settings, error);
}

/* The options that are settings of a system, from the one that changes slowest. */
static const WlOption SETTING_OPTIONS[] = {WL_OPTION_MPI, WL_OPTION_PROGRESS, WL_OPTION_MEMORY,
                                           WL_OPTION_PATH};

double wl_axes_count_settings(const WlRequest *request)
{
    double count = 1;
    for (gsize i = 0; i < G_N_ELEMENTS(SETTING_OPTIONS); i++)
        count *= MAX(request->values[SETTING_OPTIONS[i]]->len, 1);
    return count;
}

GPtrArray *wl_axes_pick_settings(const WlRequest *request, guint combination)
{
    GPtrArray *options = wl_config_array_new();
    for (gsize i = G_N_ELEMENTS(SETTING_OPTIONS); i-- > 0;) {
        const GPtrArray *values = request->values[SETTING_OPTIONS[i]];
        const WlConfig *value = values->len ? values->pdata[combination % values->len] : NULL;
        combination /= MAX(values->len, 1);
        if (value)
            g_ptr_array_insert(
                options, 0,
                wl_request_derive(value, wl_option_info(SETTING_OPTIONS[i])->key, value->text));
    }
    return options;
}
