#include "cli/names.h"

#include <string.h>

#include "base/catalogue.h"
#include "mpi/coll/choice.h"
#include "study/changes.h"
#include "study/env/environment.h"
#include "workload/benchmark.h"

/* A test holds these to the words that each option's own error message offers. */
static const char *const WORDS[WL_OPTIONS] = {
    [WL_OPTION_MODEL] = "flow loggp packet",
    [WL_OPTION_PLACEMENT] = "block cyclic random",
    [WL_OPTION_PROGRESS] = "spin yield poll: interrupt thread offload",
    [WL_OPTION_SUITE] = "osu imb imb-3 nccl verbs",
    [WL_OPTION_GOAL] = "time price throughput cost",
};

GStrv wl_benchmark_names(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    WlBenchmark benchmark;
    for (gsize i = 0; wl_benchmark_at(i, &benchmark); i++)
        g_strv_builder_add(names, benchmark.name);
    return g_strv_builder_end(names);
}

GStrv wl_collective_names(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (WlCollective collective = 0; collective < WL_COLLECTIVES; collective++)
        g_strv_builder_add(names, wl_collective_name(collective));
    return g_strv_builder_end(names);
}

GStrv wl_scenario_names(void)
{
    return wl_catalogue_names("scenario");
}

GStrv wl_lesson_names(void)
{
    return wl_catalogue_names("lesson");
}

GStrv wl_file_names(void)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    for (const WlShelf *shelf = wl_catalogue_shelves(); shelf->kind; shelf++) {
        g_auto(GStrv) names = wl_catalogue_names(shelf->kind);
        g_strv_builder_addv(all, (const char **)names);
    }
    return g_strv_builder_end(all);
}

static GStrv list_algorithms(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_strv_builder_add(names, "all");
    WlChoice choice;
    for (WlCollective collective = 0; collective < WL_COLLECTIVES; collective++)
        for (guint i = 0; wl_choice_at(collective, i, &choice); i++)
            g_strv_builder_add(names, wl_choice_name(&choice));
    return g_strv_builder_end(names);
}

static void add_key(GStrvBuilder *names, const char *key)
{
    g_autofree char *name = g_strconcat(key, "=", NULL);
    g_strv_builder_add(names, name);
}

static GStrv list_keys(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(GPtrArray) settings = wl_all_settings();
    for (guint i = 0; i < settings->len; i++)
        add_key(names, ((const WlSetting *)settings->pdata[i])->key);
    return g_strv_builder_end(names);
}

static GStrv list_variables(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const WlFamily *const *family = wl_families(); *family; family++)
        for (const WlVariableInfo *variable = (*family)->variables; variable->name; variable++)
            if (!strpbrk(variable->name, "*<"))
                add_key(names, variable->name);
    return g_strv_builder_end(names);
}

GStrv wl_option_names(WlOption option)
{
    switch (option) {
    case WL_OPTION_ON:
        return wl_catalogue_names("system");
    case WL_OPTION_MPI:
        return wl_catalogue_names("mpi");
    case WL_OPTION_LOAD:
        return wl_catalogue_names("load");
    case WL_OPTION_ALGORITHM:
        return list_algorithms();
    case WL_OPTION_SET:
    case WL_OPTION_VARY:
        return list_keys();
    case WL_OPTION_ENV:
        return list_variables();
    case WL_OPTION_MEMORY:
        return g_strdupv((char **)WL_MEMORY_NAMES);
    case WL_OPTION_PATH:
        return g_strdupv((char **)WL_WAY_NAMES);
    default:
        return WORDS[option] ? g_strsplit(WORDS[option], " ", -1) : NULL;
    }
}
