/* MPIR_CVAR_*_INTRA_ALGORITHM, with the names of MPICH 4.0 to 4.2 (src/mpi/coll/cvars.txt).
 *
 * The ch4 device splits some collectives by node before it asks which algorithm to run, so there
 * the variable chooses only the stage among the nodes' leaders. */
#include <string.h>

#include "base/error.h"
#include "study/env/translation.h"

#define OTHER_TREE " (stand-in: MPICH's k-ary tree, which numbers its ranks otherwise)"

/* Each is "MPICH's name=our choice", or the name alone if it is not modelled. */
static const char *const *const ALGORITHMS[WL_COLLECTIVES] = {
    [WL_BARRIER] = WL_WORDS("dissemination=dissemination", "k_dissemination=dissemination",
                            "recexch=recursive-doubling", "smp"),
    [WL_BCAST] =
        WL_WORDS("binomial=binomial", "scatter_recursive_doubling_allgather=scatter-doubling",
                 "scatter_ring_allgather=scatter-allgather", "tree=binary",
                 "pipelined_tree=binary segment=8KiB", "smp"),
    [WL_REDUCE] = WL_WORDS("binomial=binomial", "reduce_scatter_gather=rabenseifner", "smp"),
    [WL_ALLREDUCE] =
        WL_WORDS("recursive_doubling=recursive-doubling", "reduce_scatter_allgather=rabenseifner",
                 "ring=ring", "tree=k-nomial radix=2", "recexch=recursive-doubling",
                 "k_reduce_scatter_allgather=rabenseifner", "smp"),
    [WL_GATHER] = WL_WORDS("binomial=binomial"),
    [WL_GATHERV] = WL_WORDS("linear=default"),
    [WL_SCATTER] = WL_WORDS("binomial=binomial"),
    [WL_SCATTERV] = WL_WORDS("linear=default"),
    [WL_ALLGATHER] =
        WL_WORDS("brucks=bruck", "k_brucks=bruck", "ring=ring",
                 "recursive_doubling=recursive-doubling", "recexch_doubling", "recexch_halving"),
    [WL_ALLGATHERV] =
        WL_WORDS("brucks=bruck", "ring=ring", "recursive_doubling=recursive-doubling"),
    [WL_ALLTOALL] = WL_WORDS("brucks=bruck", "k_brucks=bruck", "pairwise=pairwise",
                             "scattered=throttled-linear window=32", "pairwise_sendrecv_replace"),
    [WL_ALLTOALLV] = WL_WORDS("scattered=throttled-linear window=32", "pairwise_sendrecv_replace"),
    [WL_REDUCE_SCATTER] = WL_WORDS("recursive_halving=recursive-halving", "pairwise=pairwise",
                                   "recursive_doubling", "noncommutative"),
    [WL_SCAN] = WL_WORDS("recursive_doubling=recursive-doubling", "smp"),
    [WL_EXSCAN] = WL_WORDS("recursive_doubling=recursive-doubling"),
};

/* There are more, whose names start with sched_ or tsp_. */
static const char *const *const NONBLOCKING[WL_COLLECTIVES] = {
    [WL_BARRIER] = WL_WORDS("sched_recursive_doubling=dissemination"),
    [WL_BCAST] = WL_WORDS("sched_binomial=binomial",
                          "sched_scatter_recursive_doubling_allgather=scatter-doubling",
                          "sched_scatter_ring_allgather=scatter-allgather"),
    [WL_REDUCE] = WL_WORDS("sched_binomial=binomial", "sched_reduce_scatter_gather=rabenseifner"),
    [WL_ALLREDUCE] =
        WL_WORDS("sched_naive=reduce-bcast", "sched_recursive_doubling=recursive-doubling",
                 "sched_reduce_scatter_allgather=rabenseifner", "tsp_ring=ring"),
    [WL_GATHER] = WL_WORDS("sched_binomial=binomial"),
    [WL_GATHERV] = WL_WORDS("sched_linear=default"),
    [WL_SCATTER] = WL_WORDS("sched_binomial=binomial"),
    [WL_SCATTERV] = WL_WORDS("sched_linear=default"),
    [WL_ALLGATHER] = WL_WORDS("sched_brucks=bruck", "sched_ring=ring",
                              "sched_recursive_doubling=recursive-doubling"),
    [WL_ALLGATHERV] = WL_WORDS("sched_brucks=bruck", "sched_ring=ring",
                               "sched_recursive_doubling=recursive-doubling"),
    [WL_ALLTOALL] = WL_WORDS("sched_brucks=bruck", "sched_pairwise=pairwise",
                             "sched_permuted_sendrecv=throttled-linear window=32"),
    [WL_ALLTOALLV] = WL_WORDS("sched_blocked=throttled-linear window=32"),
    [WL_REDUCE_SCATTER] =
        WL_WORDS("sched_recursive_halving=recursive-halving", "sched_pairwise=pairwise"),
    [WL_SCAN] = WL_WORDS("sched_recursive_doubling=recursive-doubling"),
    [WL_EXSCAN] = WL_WORDS("sched_recursive_doubling=recursive-doubling"),
};

/* MPICH reads each variable under two prefixes, and the first wins. */
static const WlConfig *take(WlTranslation *translation, const char *prefix, const char *name,
                            const char *suffix)
{
    g_autofree char *upper = g_ascii_strup(name, -1);
    const WlConfig *usual = wl_env_take(translation, "MPIR_CVAR_%s%s%s", prefix, upper, suffix);
    const WlConfig *alias = wl_env_take(translation, "MPICH_%s%s%s", prefix, upper, suffix);
    if (usual)
        wl_env_idle(translation, alias, "beside its MPIR_CVAR_ form");
    return usual ? usual : alias;
}

/* Sets *choice, or leaves it NULL for the library's own. */
static gboolean find_choice(WlTranslation *translation, const WlConfig *variable,
                            WlCollective collective, gboolean is_nonblocking, const char **choice,
                            GError **error)
{
    if (!variable)
        return TRUE;
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    const char *const *rows = (is_nonblocking ? NONBLOCKING : ALGORITHMS)[collective];
    for (const char *const *row = rows; *row; row++)
        g_ptr_array_add(names, g_strndup(*row, strcspn(*row, "=")));
    int count = (int)names->len;
    g_ptr_array_add(names, g_strdup("auto"));
    g_ptr_array_add(names, g_strdup(is_nonblocking ? "sched_auto" : "nb"));
    int index = 0;
    gboolean is_other = is_nonblocking && (g_str_has_prefix(variable->text, "tsp_") ||
                                           g_str_has_prefix(variable->text, "sched_"));
    if (!wl_env_choose(variable, variable->text, (const char *const *)names->pdata, &index,
                       is_other ? NULL : error)) {
        if (!is_other)
            return FALSE;
    } else if (index < count && strchr(rows[index], '=')) {
        *choice = strchr(rows[index], '=') + 1;
        return TRUE;
    } else if (index == count || (index > count && is_nonblocking)) {
        return TRUE;
    }
    wl_env_warn(translation, variable, "names %.80s, which is not modelled, and is left out",
                variable->text);
    return TRUE;
}

/* Where ch4 splits a blocking call by node (maint/tuning/coll/ch4/generic.json), or NULL. */
static const char *const *split_conditions(WlCollective collective)
{
    static const char *const always[] = {"", NULL};
    static const char *const bcast[] = {" and ranks < 8", " and bytes < 12KiB",
                                        " and ranks == pof2 and bytes < 512KiB", NULL};
    return collective == WL_BCAST ? bcast : collective <= WL_ALLREDUCE ? always : NULL;
}

/* A call that the algorithm cannot serve goes to MPICH's own rules. */
static void append_rule(GString *rules, const char *condition, WlCollective collective,
                        const char *choice)
{
    gboolean is_allgather = collective == WL_ALLGATHER || collective == WL_ALLGATHERV;
    const char *serves = is_allgather && strcmp(choice, "recursive-doubling") == 0
                             ? " and ranks == pof2"
                             : wl_env_enough_elements(choice);
    g_string_append_printf(rules, "if %s%s: %s%s; ", condition, serves, choice,
                           strstr(choice, "binary") ? OTHER_TREE : "");
}

static void append_blocking(GString *rules, WlCollective collective, const char *choice,
                            gboolean by_device)
{
    const char *const *split = by_device ? split_conditions(collective) : NULL;
    g_autofree char *among_leaders = g_strconcat("node-", choice, " inside=shared", NULL);
    for (const char *const *each = split; split && *each; each++) {
        g_autofree char *condition = g_strconcat("blocking and nodes > 1", *each, NULL);
        append_rule(rules, condition, collective, among_leaders);
    }
    if (!split || **split)
        append_rule(rules, split ? "blocking and nodes > 1" : "blocking", collective, choice);
}

static gboolean translate_collective(WlTranslation *translation, WlCollective collective,
                                     gboolean by_device, GError **error)
{
    const char *name = wl_collective_name(collective);
    const WlConfig *blocking = take(translation, "", name, "_INTRA_ALGORITHM");
    const WlConfig *nonblocking = take(translation, "I", name, "_INTRA_ALGORITHM");
    const char *first = NULL;
    const char *second = NULL;
    if (!find_choice(translation, blocking, collective, FALSE, &first, error) ||
        !find_choice(translation, nonblocking, collective, TRUE, &second, error))
        return FALSE;
    if (!first && !second)
        return TRUE;
    g_autoptr(GString) rules = g_string_new(NULL);
    if (first)
        append_blocking(rules, collective, first, by_device);
    if (second)
        append_rule(rules, "nonblocking", collective, second);
    g_string_truncate(rules, rules->len - strlen("; "));
    g_autoptr(WlConfig) cause =
        wl_env_join(first ? blocking : nonblocking, " and ", first && second ? nonblocking : NULL);
    return wl_env_override(translation, cause, collective, rules->str, error);
}

static gboolean translate(WlTranslation *translation, GError **error)
{
    const WlConfig *device = take(translation, "", "DEVICE_COLLECTIVES", "");
    int index = 0;
    if (device &&
        !wl_env_choose(device, device->text, WL_WORDS("percoll", "all", "none"), &index, error))
        return FALSE;
    gboolean by_device = index < 2;
    if (!by_device)
        wl_env_warn(translation, device,
                    "is modelled only for collectives whose algorithm a variable forces");
    for (WlCollective each = 0; each < WL_COLLECTIVES; each++)
        if (!translate_collective(translation, each, by_device, error))
            return FALSE;
    return TRUE;
}

static const WlVariableInfo VARIABLES[] = {
    {"MPIR_CVAR_*_INTRA_ALGORITHM", "Forces an algorithm by name; among leaders, if split by node"},
    {"MPIR_CVAR_I*_INTRA_ALGORITHM", "Forces a nonblocking collective's: the sched_ names"},
    {"MPIR_CVAR_DEVICE_COLLECTIVES", "none runs a forced algorithm over all ranks"},
    {NULL, NULL},
};

const WlFamily wl_mpich_family = {"MPICH", "mpich", WL_WORDS("MPIR_CVAR_", "MPICH_"), VARIABLES,
                                  translate};
