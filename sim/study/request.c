#include "study/request.h"

#include <string.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/suggest.h"
#include "base/units.h"
#include "study/ranges.h"

static const WlOptionInfo OPTIONS[WL_OPTIONS] = {
    [WL_OPTION_BENCH] = {"bench", WL_TAKES_ONE, "NAME", "The benchmark to simulate"},
    [WL_OPTION_REPLAY] = {"replay", WL_TAKES_SEVERAL, "TRACE",
                          "The traces to simulate, all at once"},
    [WL_OPTION_PART] = {"part", WL_TAKES_LIST, "NAME,...", "Runs only these parts of a scenario"},
    [WL_OPTION_ON] = {"on", WL_TAKES_LIST, "SYSTEM,...",
                      "Names from `wirelag list systems`, .cfg files or machine descriptions"},
    [WL_OPTION_LOGGOPS] = {"loggops", WL_TAKES_LIST, "L=2500,...",
                           "An abstract machine in place of --on: L, o, g, G, O and S"},
    [WL_OPTION_MPI] = {"mpi", WL_TAKES_LIST, "LIBRARY,...",
                       "The MPI library, in place of the system's", "mpi"},
    [WL_OPTION_ENV] = {"env", WL_TAKES_SEVERAL, "NAME=VALUE",
                       "One of the library's variables, such as UCX_TLS=tcp"},
    [WL_OPTION_ENV_FILE] = {"env-file", WL_TAKES_SEVERAL, "FILE",
                            "Takes such variables from a job script"},
    [WL_OPTION_NODES] = {"nodes", WL_TAKES_LIST, "N,...", "Nodes in the job"},
    [WL_OPTION_PPN] = {"ppn", WL_TAKES_LIST, "N,...", "Ranks on each node, or full"},
    [WL_OPTION_PLACEMENT] = {"placement", WL_TAKES_LIST, "HOW,...",
                             "Deals ranks to nodes: block, cyclic, random, or a rank file"},
    [WL_OPTION_WINDOW] = {"window", WL_TAKES_ONE, "FROM:TO",
                          "Replays part of a trace: 1s:2.5s, or 25%:75%"},
    [WL_OPTION_SIZES] = {"sizes", WL_TAKES_LIST, "8,4KiB:1MiB",
                         "A benchmark's message sizes; a range doubles"},
    [WL_OPTION_ITERATIONS] = {"iterations", WL_TAKES_ONE, "N",
                              "Fixes a benchmark's number of timed iterations"},
    [WL_OPTION_LOAD] = {"load", WL_TAKES_LIST, "NAME,...",
                        "idle (default), cpu, noise, network, pcie, busy, or a file"},
    [WL_OPTION_MODEL] = {"model", WL_TAKES_LIST, "MODEL,...",
                         "The network model: flow (default), loggp or packet"},
    [WL_OPTION_ALGORITHM] = {"algorithm", WL_TAKES_LIST, "NAME,...",
                             "Forces a collective algorithm; all tries each"},
    [WL_OPTION_PROGRESS] = {"progress", WL_TAKES_LIST, "MODE,...",
                            "spin, yield, poll:INTERVAL, interrupt, thread or offload",
                            "mpi.progress"},
    [WL_OPTION_MEMORY] = {"memory", WL_TAKES_LIST, "WHERE,...",
                          "Where buffers are: host, device, host-device or device-host",
                          "mpi.memory"},
    [WL_OPTION_PATH] = {"path", WL_TAKES_LIST, "HOW,...",
                        "How device buffers move: auto, direct, staged or pipelined", "mpi.path"},
    [WL_OPTION_SUITE] = {"suite", WL_TAKES_ONE, "NAME",
                         "Times a benchmark as osu (default), imb, imb-3, nccl or verbs does"},
    [WL_OPTION_SET] = {"set", WL_TAKES_SEVERAL, "KEY=VALUE",
                       "Changes a setting; see `wirelag list settings`"},
    [WL_OPTION_VARY] = {"vary", WL_TAKES_SEVERAL, "KEY=V1,V2",
                        "Sweeps a setting over a list, or FROM..TO:N with :log or :random; use ; "
                        "between values that hold commas"},
    [WL_OPTION_SEED] =
        {"seed", WL_TAKES_LIST, "N,...",
         "Seeds loads, placements and hashed routes (default 1); 1..10 gives a row for each"},
    [WL_OPTION_PER_RANK] = {"per-rank", WL_TAKES_NOTHING, NULL, "Adds figures for each rank"},
    [WL_OPTION_PAIRS] = {"pairs", WL_TAKES_NOTHING, NULL,
                         "Adds the messages and bytes of each pair of ranks"},
    [WL_OPTION_FABRIC] = {"fabric", WL_TAKES_NOTHING, NULL,
                          "Adds each link's use and queueing, and whose traffic is on the hottest"},
    [WL_OPTION_COST] = {"cost", WL_TAKES_NOTHING, NULL,
                        "Prices each option, and says which to buy"},
    [WL_OPTION_BUDGET] = {"budget", WL_TAKES_ONE, "USD",
                          "Finds the fastest option within this price"},
    [WL_OPTION_DEADLINE] = {"deadline", WL_TAKES_ONE, "TIME",
                            "Finds the cheapest option that does a job in this time"},
    [WL_OPTION_GOAL] = {"goal", WL_TAKES_ONE, "WHAT",
                        "What to choose by: time, price, throughput, or the cost of a job"},
    [WL_OPTION_QUOTE] = {"quote", WL_TAKES_SEVERAL, "SYSTEM=USD",
                         "A machine's total price, in place of the sum of its parts"},
    [WL_OPTION_LIFETIME] = {"lifetime", WL_TAKES_ONE, "YEARS",
                            "Over which a price is spread (default 5)"},
    [WL_OPTION_ELECTRICITY] = {"electricity", WL_TAKES_ONE, "USD",
                               "The price of a kilowatt-hour (default 0.15)"},
    [WL_OPTION_UTILISATION] = {"utilisation", WL_TAKES_ONE, "SHARE",
                               "Of the year, for which a machine runs jobs (default 80%)"},
    [WL_OPTION_REPEAT] = {"repeat", WL_TAKES_ONE, "N", "A job is the workload this many times"},
    [WL_OPTION_MARGIN] = {"margin", WL_TAKES_ONE, "SHARE",
                          "A smaller difference is too close to call (default 1%)"},
    [WL_OPTION_RECORDINGS] = {"recordings", WL_TAKES_LIST, "TRACE,...",
                              "The same job, recorded at other sizes"},
    [WL_OPTION_FIT] = {"fit", WL_TAKES_NOTHING, NULL,
                       "Runs a pattern fitted to the trace at the other sizes of --nodes"},
    [WL_OPTION_SIZED_FOR] = {"sized-for", WL_TAKES_ONE, "RANKS",
                             "A pattern's work is that of this many ranks, and others divide it"},
    [WL_OPTION_SENSITIVITY] =
        {"sensitivity", WL_TAKES_NOTHING, NULL,
         "Ranks what better parts would gain, and finds the tolerated latency"},
    [WL_OPTION_WEIGHTS] = {"weights", WL_TAKES_ONE, "WHAT",
                           "What a mix's weights count: runs (default), or shares of time"},
};

const WlOptionInfo *wl_option_info(WlOption option)
{
    return &OPTIONS[option];
}

WlRequest *wl_request_new(void)
{
    WlRequest *request = g_new0(WlRequest, 1);
    for (WlOption option = 0; option < WL_OPTIONS; option++)
        request->values[option] = wl_config_array_new();
    return request;
}

void wl_request_free(WlRequest *request)
{
    for (WlOption option = 0; option < WL_OPTIONS; option++)
        g_ptr_array_unref(request->values[option]);
    g_free(request->description);
    g_free(request);
}

WlConfig *wl_request_derive(const WlConfig *source, const char *name, const char *text)
{
    WlConfig *value = wl_config_new_value(name, text, source->origin);
    value->file = g_strdup(source->file);
    return value;
}

gboolean wl_request_same_source(const WlConfig *one, const WlConfig *other)
{
    if (!one->file || !other->file)
        return !one->file && !other->file;
    /* Not by `file`, which a scenario's folder replaces. */
    const char *colon = strrchr(one->origin, ':');
    return colon && strncmp(one->origin, other->origin, (gsize)(colon - one->origin) + 1) == 0;
}

static gboolean assigns(WlOption option)
{
    return option == WL_OPTION_SET || option == WL_OPTION_VARY || option == WL_OPTION_ENV;
}

/* The setting that a value gives, or NULL. */
static char *assigned_key(WlOption option, const WlConfig *value)
{
    if (!assigns(option))
        return g_strdup(OPTIONS[option].key);
    g_autofree char *name = g_strndup(value->text, strcspn(value->text, "="));
    return g_strconcat(option == WL_OPTION_ENV ? "env." : "", g_strstrip(name), NULL);
}

gboolean wl_request_assigns(const WlRequest *request, WlOption option, const char *key)
{
    for (guint i = 0; (assigns(option) || OPTIONS[option].key) && i < request->values[option]->len;
         i++) {
        g_autofree char *own = assigned_key(option, request->values[option]->pdata[i]);
        if (strcmp(own, key) == 0)
            return TRUE;
    }
    return FALSE;
}

/* Of `--progress spin --set mpi.progress=yield`, one would be lost. */
static gboolean check_spelling(const WlRequest *request, WlOption option, const WlConfig *value,
                               GError **error)
{
    g_autofree char *key = assigned_key(option, value);
    for (WlOption other = 0; key && other < WL_OPTIONS; other++)
        if (assigns(other) != assigns(option) && wl_request_assigns(request, other, key))
            return wl_refuse(error, "%s: %s is given twice, by %s and by %s; keep one",
                             value->origin, key, OPTIONS[other].name, OPTIONS[option].name);
    return TRUE;
}

static gboolean add_described(GPtrArray *values, const char *option, const WlConfig *group,
                              GError **error)
{
    const char *name = wl_config_text(group, "name");
    if (!name || !*name)
        return wl_refuse(error,
                         "%s: this group in %s has no name for its rows; add name = \"...\";",
                         group->origin, option);
    for (guint i = 0; i < values->len; i++)
        if (strcmp(((WlConfig *)values->pdata[i])->text, name) == 0)
            return wl_refuse(error, "%s: %s has two named \"%.60s\"; change one", group->origin,
                             option, name);
    WlConfig *value = wl_request_derive(group, option, name);
    value->shape = WL_CONFIG_GROUP;
    value->children = wl_config_array_new();
    for (guint i = 0; i < group->children->len; i++)
        if (strcmp(((WlConfig *)group->children->pdata[i])->name, "name") != 0)
            g_ptr_array_add(value->children, wl_config_ref(group->children->pdata[i]));
    g_ptr_array_add(values, value);
    return TRUE;
}

gboolean wl_request_check_values(guint count, GError **error)
{
    return count <= WL_RUNS_LIMIT ||
           wl_refuse(error, "has more values than the %d runs that a study may have; sweep fewer",
                     WL_RUNS_LIMIT);
}

/* FROM:TO, as sizes take it. */
static GStrv expand_doubling(const char *text, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text, ":", 2);
    gint64 from = 0, to = 0;
    if (!wl_count_parse(ends[0], 1, WL_RANKS_LIMIT, &from, error) ||
        !wl_count_parse(ends[1], from, WL_RANKS_LIMIT, &to, error))
        return NULL;
    GPtrArray *texts = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (; from <= to; from *= 2)
        g_ptr_array_add(texts, g_strdup_printf("%" G_GINT64_FORMAT, from));
    return (GStrv)g_ptr_array_free(texts, FALSE);
}

static gboolean add_item(GPtrArray *values, WlOption option, const WlConfig *source,
                         const char *text, GError **error)
{
    gboolean is_count = option == WL_OPTION_NODES || option == WL_OPTION_PPN ||
                        option == WL_OPTION_SIZES || option == WL_OPTION_SEED;
    if (is_count && wl_range_is_random(text))
        return wl_refuse(error, "%s: only vary takes random samples; leave out :random",
                         source->origin);
    gboolean doubles = (option == WL_OPTION_NODES || option == WL_OPTION_PPN) && strchr(text, ':');
    g_auto(GStrv) texts = is_count && wl_is_range(text)
                              ? wl_range_expand(text, WL_RANGE_WHOLE, 0, error)
                          : doubles ? expand_doubling(text, error)
                                    : g_strdupv((char *[]){(char *)text, NULL});
    if (texts && !wl_request_check_values(values->len + g_strv_length(texts), error))
        return wl_blame(error, "%s: ", source->origin);
    for (char **each = texts; each && *each; each++)
        g_ptr_array_add(values, wl_request_derive(source, OPTIONS[option].name, *each));
    return texts || wl_blame(error, "%s: ", source->origin);
}

gboolean wl_request_add_value(WlRequest *request, WlOption option, const WlConfig *source,
                              GError **error)
{
    const WlOptionInfo *info = &OPTIONS[option];
    GPtrArray *values = request->values[option];
    if (source->shape == WL_CONFIG_GROUP && (option == WL_OPTION_ON || option == WL_OPTION_LOAD))
        return add_described(values, info->name, source, error);
    if (!source->text)
        return wl_refuse(error, "%s: %s takes text or numbers, not a group or a list in a list",
                         source->origin, info->name);
    if (info->shape == WL_TAKES_ONE && values->len)
        return wl_refuse(error, "%s: %s takes one value; give it once", source->origin, info->name);
    if (info->shape == WL_TAKES_NOTHING && strcmp(source->text, "true") != 0)
        return strcmp(source->text, "false") == 0 ||
               wl_refuse(error, "%s: %s takes true or false", source->origin, info->name);
    if (!check_spelling(request, option, source, error))
        return FALSE;
    g_auto(GStrv) parts = g_strsplit(source->text, ",", info->shape == WL_TAKES_LIST ? -1 : 1);
    for (char **part = parts; *part || part == parts; part++) {
        if (!*part || !*(info->shape == WL_TAKES_LIST ? g_strstrip(*part) : *part))
            return wl_refuse(error, "%s: a value is empty; write %s", source->origin,
                             info->argument);
        if (!add_item(values, option, source, *part, error))
            return FALSE;
    }
    return TRUE;
}

gboolean wl_request_add(WlRequest *request, WlOption option, const char *text, GError **error)
{
    g_autofree char *origin =
        g_strconcat(option > WL_OPTION_REPLAY ? "--" : "", OPTIONS[option].name, NULL);
    g_autoptr(WlConfig) source = wl_config_new_value(NULL, text, origin);
    return wl_request_add_value(request, option, source, error);
}

static WlOption rival_of(WlOption option)
{
    return option == WL_OPTION_ON        ? WL_OPTION_LOGGOPS
           : option == WL_OPTION_LOGGOPS ? WL_OPTION_ON
           : option == WL_OPTION_BENCH   ? WL_OPTION_REPLAY
           : option == WL_OPTION_REPLAY  ? WL_OPTION_BENCH
                                         : option;
}

static gboolean gives_way(WlOption option, const WlConfig *value, const WlRequest *over)
{
    g_autofree char *key = assigned_key(option, value);
    for (WlOption other = 0; key && other < WL_OPTIONS; other++)
        if (wl_request_assigns(over, other, key))
            return TRUE;
    return !key && option != WL_OPTION_ENV_FILE && option != WL_OPTION_QUOTE &&
           (over->values[option]->len || over->values[rival_of(option)]->len);
}

void wl_request_overlay(WlRequest *request, const WlRequest *over)
{
    request->threads = over->threads ? over->threads : request->threads;
    for (WlOption option = 0; option < WL_OPTIONS; option++) {
        GPtrArray *values = request->values[option];
        for (guint i = values->len; i-- > 0;)
            if (gives_way(option, values->pdata[i], over))
                g_ptr_array_remove_index(values, i);
        for (guint i = 0; i < over->values[option]->len; i++)
            g_ptr_array_add(values, wl_config_ref(over->values[option]->pdata[i]));
    }
}

static gboolean is_among(const WlConfig *value, const GPtrArray *others)
{
    for (guint i = 0; i < others->len; i++)
        if (strcmp(value->text, ((WlConfig *)others->pdata[i])->text) == 0)
            return TRUE;
    return FALSE;
}

gboolean wl_request_is_changed(const WlRequest *request, const WlRequest *over, WlOption option)
{
    for (guint i = 0; i < over->values[option]->len; i++)
        if (!is_among(over->values[option]->pdata[i], request->values[option]))
            return TRUE;
    return FALSE;
}

gboolean wl_request_is_replaced(const WlRequest *request, const WlRequest *over, WlOption option)
{
    for (guint i = 0; i < request->values[option]->len; i++) {
        const WlConfig *value = request->values[option]->pdata[i];
        if (!gives_way(option, value, over))
            continue;
        if (!assigns(option))
            return !over->values[option]->len || wl_request_is_changed(request, over, option);
        if (!is_among(value, over->values[option]))
            return TRUE;
    }
    return FALSE;
}

static gboolean find_option(const WlConfig *member, const char *const *others, WlOption *option,
                            GError **error)
{
    g_autofree char *name = g_strdelimit(g_strdup(member->name), "_", '-');
    g_autoptr(GPtrArray) known = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (*option = 0; *option < WL_OPTIONS; (*option)++) {
        if (*option == WL_OPTION_PART)
            continue;
        if (g_ascii_strcasecmp(name, OPTIONS[*option].name) == 0)
            return TRUE;
        g_ptr_array_add(known, (char *)OPTIONS[*option].name);
    }
    for (; *others; others++)
        g_ptr_array_add(known, (char *)*others);
    g_autofree char *hint = wl_suggest(member->name, (const char *const *)known->pdata);
    return wl_refuse(error, "%s: unknown scenario setting \"%.60s\"; %s", member->origin,
                     member->name, hint);
}

static gboolean add_member(WlRequest *over, WlRequest *under, WlOption option,
                           const WlConfig *member, GError **error)
{
    if (OPTIONS[option].shape == WL_TAKES_NOTHING)
        g_ptr_array_set_size(under->values[option], 0);
    if (member->shape != WL_CONFIG_LIST)
        return wl_request_add_value(over, option, member, error);
    if (!member->children->len && !under->values[option]->len)
        return wl_refuse(error, "%s: %s is an empty list; fill it, or remove it", member->origin,
                         member->name);
    if (!member->children->len)
        g_ptr_array_set_size(under->values[option], 0);
    for (guint i = 0; i < member->children->len; i++)
        if (!wl_request_add_value(over, option, member->children->pdata[i], error))
            return FALSE;
    return TRUE;
}

gboolean wl_request_read(WlRequest *request, const WlConfig *group, const char *const *others,
                         GError **error)
{
    g_autoptr(WlRequest) over = wl_request_new();
    for (guint i = 0; i < group->children->len; i++) {
        const WlConfig *member = group->children->pdata[i];
        WlOption option = 0;
        if (!g_strv_contains(others, member->name) &&
            !(find_option(member, others, &option, error) &&
              add_member(over, request, option, member, error)))
            return FALSE;
    }
    wl_request_overlay(request, over);
    return TRUE;
}

gboolean wl_request_refuse_if_given(const WlRequest *request, WlOption option, const char *reason,
                                    GError **error)
{
    const WlConfig *value = wl_request_first(request, option);
    return !value || wl_refuse(error, "%s: %s %s; leave it out", value->origin,
                               value->file ? value->name : "this option", reason);
}
