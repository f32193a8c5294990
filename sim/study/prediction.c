/* Each series of points becomes a small study, and all of them run together. */
#include "study/prediction.h"

#include <string.h>

#include "base/error.h"
#include "base/warnings.h"
#include "study/runner.h"

typedef struct {
    const WlPoint *like;
    GArray *members; /* guint: places among the points */
    WlRequest *request;
    GPtrArray *hosts; /* each rank's, if the nodes are not all full */
    gboolean follows_columns;
} Series;

static void clear_series(void *data)
{
    Series *series = data;
    g_array_unref(series->members);
    wl_request_free(series->request);
    g_ptr_array_unref(series->hosts);
}

/* One run of gpcnet answers all of its tests. */
static gboolean share_runs(WlPoint a, const WlPoint *b)
{
    a.victims = a.victims && b->victims ? b->victims : a.victims;
    return wl_points_share_series(&a, b);
}

static GArray *list_series(const WlPoint *points, guint count)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Series));
    g_array_set_clear_func(all, clear_series);
    for (guint i = 0; i < count; i++) {
        guint place = all->len;
        while (place > 0 && !share_runs(*g_array_index(all, Series, place - 1).like, &points[i]))
            place--;
        if (!place) {
            Series series = {&points[i], g_array_new(FALSE, FALSE, sizeof(guint)), wl_request_new(),
                             g_ptr_array_new_with_free_func(g_free), FALSE};
            place = g_array_append_val(all, series)->len;
        }
        g_array_append_val(g_array_index(all, Series, place - 1).members, i);
    }
    return all;
}

/* What a point says has its place in the file as its origin. */
static void add_stated(WlRequest *request, const WlPoint *point, WlOption option, const char *text)
{
    if (!text)
        return;
    g_autofree char *origin = g_strdup_printf("%s:%u", point->file, point->line);
    g_ptr_array_add(request->values[option],
                    wl_config_new_value(wl_option_info(option)->name, text, origin));
}

static void add_number(WlRequest *request, const WlPoint *point, WlOption option, gint64 number)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);
    add_stated(request, point, option, text);
}

static gboolean is_mapped(const WlPoint *point, const char *mapping)
{
    return g_strcmp0(point->mapping, mapping) == 0;
}

static void state_run(Series *series, const WlPoint *points)
{
    const WlPoint *like = series->like;
    WlRequest *request = series->request;
    add_stated(request, like, WL_OPTION_BENCH, like->benchmark);
    /* The default goes unsaid, as some benchmarks take no suite. */
    add_stated(request, like, WL_OPTION_SUITE,
               strcmp(like->suite, "osu") != 0 ? like->suite : NULL);
    add_stated(request, like, WL_OPTION_MEMORY, like->memory);
    add_stated(request, like, WL_OPTION_ALGORITHM, like->algorithm);
    add_stated(request, like, WL_OPTION_LOAD, like->load);
    add_number(request, like, WL_OPTION_NODES, like->nodes);
    add_number(request, like, WL_OPTION_PPN, like->ppn);
    add_stated(request, like, WL_OPTION_PLACEMENT,
               is_mapped(like, "node")     ? "cyclic"
               : is_mapped(like, "random") ? "random"
                                           : NULL);
    if (is_mapped(like, "socket") || is_mapped(like, "core"))
        add_stated(request, like, WL_OPTION_SET,
                   is_mapped(like, "core") ? "mpi.mapping=core" : "mpi.mapping=socket");
    g_auto(GStrv) settings = g_strsplit(like->settings ? like->settings : "", "\n", -1);
    for (char **setting = settings; *setting; setting++)
        add_stated(request, like, WL_OPTION_SET, *setting);
    gboolean has_sizes = !like->victims && strcmp(like->benchmark, "barrier") != 0;
    for (guint i = 0; i < series->members->len && has_sizes; i++)
        add_number(request, like, WL_OPTION_SIZES,
                   points[g_array_index(series->members, guint, i)].bytes);
}

gboolean wl_point_runs_on(const WlPoint *point, const char *library)
{
    if (!point->library)
        return TRUE;
    g_autofree char *family = g_strndup(point->library, strcspn(point->library, "-"));
    return strstr(library, family) != NULL;
}

static gboolean name_library(const WlRequest *request, char **library, GError **error)
{
    const WlConfig *given = wl_request_first(request, WL_OPTION_MPI);
    const WlConfig *system = wl_request_first(request, WL_OPTION_ON);
    g_autoptr(GPtrArray) told_later = wl_warnings_new();
    g_autoptr(WlSettings) settings =
        given || !system ? NULL
                         : wl_study_load_settings(wl_system_table(), system, told_later, error);
    if (settings)
        given = wl_settings_value(settings, "mpi");
    *library = g_strdup(given ? given->text : "");
    return settings || given || !system;
}

/* A forced algorithm is for the collectives. */
static void lay_over(Series *series, const WlRequest *options)
{
    WlBenchmark benchmark = {0};
    wl_benchmark_find(series->like->benchmark, &benchmark, NULL);
    wl_request_overlay(series->request, options);
    if (!wl_benchmark_collectives(&benchmark))
        g_ptr_array_set_size(series->request->values[WL_OPTION_ALGORITHM], 0);
}

static void seat_uneven_ranks(Series *series, WlStudy *study)
{
    const WlPoint *like = series->like;
    if (like->ranks == like->nodes * like->ppn)
        return;
    for (guint32 rank = 0; rank < like->ranks; rank++)
        g_ptr_array_add(
            series->hosts,
            g_strdup_printf("%u", is_mapped(like, "node") ? rank % like->nodes : rank / like->ppn));
    for (guint i = 0; i < study->cases->len; i++)
        g_array_index(study->cases, WlCase, i).run.seating =
            (WlSeating){WL_ORDER_LISTED, like->file, series->hosts};
}

static gboolean blame_series(const Series *series, GError **error)
{
    const WlPoint *like = series->like;
    g_autofree char *place = g_strdup_printf("%s:%u: ", like->file, like->line);
    if (error && *error && !strstr((*error)->message, place) &&
        !g_str_has_prefix((*error)->message, "--"))
        g_prefix_error(error, "%s", place);
    return FALSE;
}

/* A real job seldom has more ranks than cores, so the catalogue's node gives way to the job. A
 * user's own count of cores stands. */
static gboolean lacks_cores(const WlStudy *study, const WlPoint *like)
{
    const WlSystem *system = study->systems->pdata[0];
    return system->node.cores < like->ppn &&
           !wl_settings_is_users(system->settings, "node.cores") &&
           !wl_settings_is_users(system->settings, "node.cpu.cores");
}

static WlStudy *plan_with_cores(Series *series, GError **error)
{
    const WlPoint *like = series->like;
    g_autoptr(WlStudy) study = wl_study_new(series->request, error);
    if (!study || !lacks_cores(study, like))
        return g_steal_pointer(&study);
    const WlNode *node = &((WlSystem *)study->systems->pdata[0])->node;
    guint32 cores = (like->ppn + node->sockets - 1) / node->sockets * node->sockets;
    g_autofree char *setting = g_strdup_printf("node.cores=%u", cores);
    add_stated(series->request, like, WL_OPTION_SET, setting);
    WlStudy *larger = wl_study_new(series->request, error);
    if (larger)
        wl_warn(larger->warnings,
                "the system's nodes have %u cores, and are given %u for jobs of %u ranks a node; "
                "if the ranks did share cores, --set node.cores=%u",
                node->cores, cores, like->ppn, node->cores);
    return larger;
}

static gboolean users_file_sets(const WlSettings *system, const char *key)
{
    const WlSettingTable *table = wl_settings_table(system);
    for (gsize row = 0; row < table->count; row++)
        if (wl_settings_users_at(system, row) && wl_setting_is_under(table->rows[row].key, key))
            return TRUE;
    return wl_settings_is_users(system, key);
}

gboolean wl_point_state_columns(const WlPoint *like, gboolean follows, WlRequest *request,
                                GPtrArray *warnings, GError **error)
{
    const struct {
        WlOption option;
        const char *said;
    } columns[] = {{WL_OPTION_MPI, like->mpi},
                   {WL_OPTION_PROGRESS, like->progress},
                   {WL_OPTION_PATH, like->path}};
    const WlConfig *name = wl_request_first(request, WL_OPTION_ON);
    if (!name || !(like->mpi || like->progress || like->path))
        return TRUE;
    g_autoptr(WlSettings) system = wl_study_load_settings(wl_system_table(), name, warnings, error);
    for (gsize i = 0; system && i < G_N_ELEMENTS(columns); i++) {
        const char *key = wl_option_info(columns[i].option)->key;
        const char *said = columns[i].said;
        const WlConfig *own = wl_settings_value(system, key);
        const char *usual = own ? own->text : wl_setting_find(wl_system_table(), key)->fallback;
        if (!said || g_strcmp0(said, usual) == 0 || wl_request_first(request, columns[i].option) ||
            wl_request_assigns(request, WL_OPTION_SET, key))
            continue;
        const char *column = wl_option_info(columns[i].option)->name;
        if (follows && !users_file_sets(system, key))
            add_stated(request, like, columns[i].option, said);
        else
            wl_warn(warnings, "%s: its %s is %.60s, but the system's, %s, is used; --%s chooses",
                    like->file, column, said, usual, column);
    }
    return system != NULL;
}

static WlStudy *plan_series(Series *series, const WlRequest *options, const char *library,
                            const WlPoint *points, GError **error)
{
    const WlPoint *like = series->like;
    state_run(series, points);
    lay_over(series, options);
    if (!wl_point_runs_on(like, library)) {
        g_ptr_array_set_size(series->request->values[WL_OPTION_MPI], 0);
        add_stated(series->request, like, WL_OPTION_MPI, like->library);
    }
    g_autoptr(GPtrArray) warnings = wl_warnings_new();
    g_autoptr(WlStudy) study =
        wl_point_state_columns(like, series->follows_columns, series->request, warnings, error)
            ? plan_with_cores(series, error)
            : NULL;
    if (study)
        wl_warnings_add_all(study->warnings, warnings);
    if (study && study->cases->len != MAX(series->request->values[WL_OPTION_SIZES]->len, 1)) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "measurements are set against one machine; give each option one value");
        return NULL;
    }
    if (study)
        seat_uneven_ranks(series, study);
    else
        blame_series(series, error);
    return g_steal_pointer(&study);
}

static double answer(const WlPoint *point, const WlResult *result)
{
    const WlBenchmarkResult *own = &result->benchmark;
    if (!point->victims)
        return (double[]){own->time, own->time_max, own->rate_time}[point->statistic];
    const WlVictimTimes *tests =
        point->victims > WL_VICTIM_TESTS ? result->gpcnet.congested : result->gpcnet.alone;
    return tests[(point->victims - 1) % WL_VICTIM_TESTS].mean;
}

static void collect(const Series *series, const WlStudy *study, const WlPoint *points,
                    double *times)
{
    for (guint i = 0; i < series->members->len; i++) {
        const WlCase *one = &g_array_index(study->cases, WlCase, MIN(i, study->cases->len - 1));
        guint place = g_array_index(series->members, guint, i);
        times[place] = answer(&points[place], one->result);
    }
}

static WlRequest *change_request(const WlRequest *request, const char *const *changes,
                                 GError **error)
{
    g_autoptr(WlRequest) changed = wl_request_new();
    g_autoptr(WlRequest) over = wl_request_new();
    for (const char *const *change = changes; change && *change; change++)
        if (!wl_request_add(over, WL_OPTION_SET, *change, error))
            return NULL;
    wl_request_overlay(changed, request);
    wl_request_overlay(changed, over);
    g_ptr_array_set_size(changed->values[WL_OPTION_SIZES], 0);
    return g_steal_pointer(&changed);
}

WlStudy *wl_series_study(const WlRequest *options, const WlPoint *points, guint count,
                         WlRequest *request, GPtrArray *hosts, GError **error)
{
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < count; i++)
        g_array_append_val(members, i);
    g_autofree char *library = NULL;
    if (points->library && !name_library(options, &library, error))
        return NULL;
    return plan_series(&(Series){points, members, request, hosts, TRUE}, options, library, points,
                       error);
}

gboolean wl_predict(const WlPredictor *predictor, const char *const *changes, const WlPoint *points,
                    guint count, double *times, GError **error)
{
    g_autoptr(WlRequest) options = change_request(predictor->request, changes, error);
    if (!options || !count)
        return options != NULL;
    g_autofree char *library = NULL;
    g_autoptr(GArray) all = list_series(points, count);
    g_autoptr(GPtrArray) studies = g_ptr_array_new_with_free_func((GDestroyNotify)wl_study_free);
    for (guint i = 0; i < all->len; i++) {
        Series *series = &g_array_index(all, Series, i);
        if (series->like->library && !library && !name_library(options, &library, error))
            return FALSE;
        series->follows_columns = predictor->follows_columns;
        WlStudy *study = plan_series(series, options, library, points, error);
        if (!study)
            return FALSE;
        g_ptr_array_add(studies, study);
    }
    guint failed = 0;
    if (!wl_studies_run(studies, predictor->threads, predictor->watcher, predictor->context,
                        &failed, error))
        return blame_series(&g_array_index(all, Series, failed), error);
    for (guint i = 0; i < all->len; i++) {
        const WlStudy *study = studies->pdata[i];
        collect(&g_array_index(all, Series, i), study, points, times);
        if (predictor->warnings)
            wl_warnings_add_all(predictor->warnings, study->warnings);
    }
    return TRUE;
}
