/* Benchmarks' names as their tools, and people's file names, spell them. */
#include <string.h>

#include "import/measurement/cells.h"
#include "import/measurement/reading.h"
#include "workload/benchmark.h"

/* In lower case, without punctuation, "osu" and "perf". */
static const struct {
    const char *theirs, *ours;
} NAMES[] = {
    {"pingpong", "latency"},
    {"pingponganysource", "latency"},
    {"pingpongspecificsource", "latency"},
    {"multilat", "latency"},
    {"multilatency", "latency"},
    {"lat", "latency"},
    {"bw", "bandwidth"},
    {"uniband", "bandwidth"},
    {"bibw", "bibandwidth"},
    {"biband", "bibandwidth"},
    {"bidirectionalbandwidth", "bibandwidth"},
    {"mbwmr", "message-rate"},
    {"multiplebandwidthmessagerate", "message-rate"},
    {"broadcast", "bcast"},
    {"ibroadcast", "ibcast"},
    {"reducescatterblock", "reduce_scatter"},
    {"ireducescatterblock", "ireduce_scatter"},
};

static char *squeeze(const char *name)
{
    g_autofree char *plain = wl_name_squeeze(name);
    GString *kept = g_string_new(plain);
    if (g_str_has_prefix(kept->str, "osu"))
        g_string_erase(kept, 0, 3);
    if (g_str_has_suffix(kept->str, "perf"))
        g_string_truncate(kept, kept->len - 4);
    return g_string_free(kept, FALSE);
}

const char *wl_benchmark_respell(const char *name)
{
    g_autofree char *plain = squeeze(name);
    for (gsize i = 0; i < G_N_ELEMENTS(NAMES); i++)
        if (strcmp(plain, NAMES[i].theirs) == 0)
            return g_intern_string(NAMES[i].ours);
    WlBenchmark benchmark;
    for (gsize i = 0; wl_benchmark_at(i, &benchmark); i++) {
        g_autofree char *own = squeeze(benchmark.name);
        if (strcmp(plain, own) == 0)
            return g_intern_string(benchmark.name);
    }
    return NULL;
}

/* The first word or pair of words that is a name. A pair goes first, so that all_reduce is no
 * reduce. "Latency" counts last, as a collective's time is often called that. */
static const char *mentioned_in(const char *text)
{
    g_autofree char *spaced = g_strcanon(g_strndup(text, 4096), G_CSET_a_2_z G_CSET_A_2_Z, ' ');
    g_auto(GStrv) words = g_strsplit(spaced, " ", -1);
    const char *fallback = NULL;
    for (char **word = words; *word; word++) {
        g_autofree char *pair = g_strconcat(word[0], word[1], NULL);
        const char *name = **word ? wl_benchmark_respell(pair) : NULL;
        name = name || !**word ? name : wl_benchmark_respell(*word);
        if (name && strcmp(name, "latency") != 0)
            return name;
        fallback = name ? name : fallback;
    }
    return fallback;
}

const char *wl_reading_guess_benchmark(const WlReading *reading, const char *command)
{
    if (reading->wanted && !reading->wanted[1])
        return g_intern_string(reading->wanted[0]);
    g_auto(GStrv) words = g_strsplit_set(command ? command : "", " \t", 256);
    for (char **word = words; *word; word++) {
        g_autofree char *program = g_path_get_basename(*word);
        if (**word != '-' && wl_benchmark_respell(program))
            return wl_benchmark_respell(program);
    }
    g_autofree char *name = g_path_get_basename(reading->path);
    return mentioned_in(name);
}
