/* What a job log says of its jobs: launchers' command lines, Intel MPI's table of ranks, and the
 * sizes that job scripts print. */
#include <math.h>
#include <string.h>

#include "import/measurement/reading.h"

#define HOSTS "\\s(?:-H|--?hosts?)[ =]+"
#define VALUE "[ =]*(\\d+)(?:\\s|$)"

static guint32 find_count(WlReading *reading, const char *pattern, const char *text)
{
    g_auto(GStrv) groups = wl_reading_match(reading, pattern, text);
    return groups ? wl_number_count(wl_text_number(groups[1])) : 0;
}

static const char *find_mapping(WlReading *reading, const char *options)
{
    g_auto(GStrv) groups = wl_reading_match(
        reading, "\\s(?:--?map-by[ =]+|--?by|-m +|--distribution[ =]+)(core|socket|node|cyclic)\\b",
        options);
    g_autofree char *word = groups ? g_ascii_strdown(groups[1], -1) : NULL;
    return g_intern_string(g_strcmp0(word, "cyclic") == 0 ? "node" : word);
}

/* -N counts nodes for srun and flux, and a node's ranks for mpirun and aprun. jsrun counts sets of
 * resources. */
static WlJobFacts read_options(WlReading *reading, const char *launcher, const char *options)
{
    guint32 capital = find_count(reading, "(?-i)\\s-N" VALUE, options);
    gboolean counts_nodes = strcmp(launcher, "srun") == 0 || g_str_has_prefix(launcher, "flux");
    WlJobFacts job = {
        .nodes = find_count(reading, "\\s--nodes" VALUE, options),
        .ppn =
            find_count(reading, "\\s--?(?:ppn|npernode|perhost|n?tasks-per-node)" VALUE, options),
        .ranks = find_count(reading, "(?-i)\\s--?(?:np|ntasks|nrs|n)" VALUE, options),
        .mapping = find_mapping(reading, options),
    };
    if (!job.ppn)
        job.ppn = find_count(reading, "ppr:(\\d+):node", options);
    g_auto(GStrv) one_host = wl_reading_match(
        reading, "(?-i)" HOSTS "([\\w.-]+)(?::\\d+)?(?:,\\1(?::\\d+)?)*(?:\\s|$)", options);
    g_auto(GStrv) more_hosts = wl_reading_match(reading, "(?-i)" HOSTS ".*" HOSTS, options);
    if (one_host && !more_hosts && !counts_nodes)
        job.nodes = 1;
    if (capital)
        *(counts_nodes ? &job.nodes : &job.ppn) = capital;
    if (strcmp(launcher, "jsrun") == 0) {
        double each = MAX(find_count(reading, "(?-i)\\s(?:-a|--tasks_per_rs)" VALUE, options), 1);
        job.ranks = wl_number_count(each * job.ranks);
        job.ppn =
            wl_number_count(each * find_count(reading, "\\s(?:-r|--rs_per_host)" VALUE, options));
    }
    return job;
}

static void notice_command(WlReading *reading)
{
    g_auto(GStrv) groups = wl_reading_match(
        reading,
        "(?:^|[\\s/])(mpirun(?:_rsh)?|mpiexec(?:\\.hydra)?|srun|jsrun|aprun|flux run)(\\s.*)",
        reading->line);
    if (!groups)
        return;
    /* In a line that is all capitals, -n cannot be told from -N. */
    g_autofree char *launcher = g_ascii_strdown(groups[1], -1);
    g_autofree char *capitals = g_ascii_strup(groups[2], -1);
    if (strcmp(launcher, groups[1]) != 0 && strcmp(capitals, groups[2]) == 0)
        return;
    /* The benchmark's own options are not the launcher's. */
    g_auto(GStrv) own =
        wl_reading_match(reading, "(?-i)^(.*?)(osu_|IMB-|_perf\\b|NP[a-z])", groups[2]);
    WlJobFacts job = read_options(reading, launcher, own ? own[1] : groups[2]);
    if (!own && !job.nodes && !job.ppn && !job.ranks)
        return;
    /* Of several programs in one launch, the options are only the first's. */
    if (strstr(groups[2], " : "))
        job = (WlJobFacts){0};
    /* What ran before the benchmark, such as hostname, says nothing of its job. */
    if (own && !reading->names_benchmark)
        reading->launches = 0;
    reading->names_benchmark |= own != NULL;
    job.command = g_intern_string(groups[2]);
    reading->launches += job.command != reading->pending.command;
    reading->pending = job;
}

static void notice_rank(WlReading *reading)
{
    g_auto(GStrv) groups =
        wl_reading_match(reading, "MPI startup\\(\\): +(\\d+) +\\d+ +(\\S+)", reading->line);
    double rank = groups ? wl_text_number(groups[1]) : (double)NAN;
    if (rank == 0)
        g_ptr_array_set_size(reading->hosts, 0);
    if (groups && rank == reading->hosts->len)
        g_ptr_array_add(reading->hosts, g_strdup(groups[2]));
}

static void notice_echo(WlReading *reading)
{
    static const char *const patterns[] = {
        "^\\W*(?:(?:number of |num[ _]?|n|SLURM_(?:N|JOB_NUM_))?nodes) *[:=] *(\\d+)\\s*$",
        "^\\W*(?:ppn|(?:SLURM_)?n?(?:tasks|ranks|processes)[ _-]per[ _-]node) *[:=] *(\\d+)\\s*$",
        "^[^#\\w]*(?:(?:number of |num[ _]?|n|SLURM_N)?(?:processes|tasks|ranks|procs)) *[:=] "
        "*(\\d+)\\s*$",
    };
    guint32 *fields[] = {&reading->echoed.nodes, &reading->echoed.ppn, &reading->echoed.ranks};
    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++) {
        guint32 count = find_count(reading, patterns[i], reading->line);
        *fields[i] = count ? count : *fields[i];
    }
    g_auto(GStrv) sentence = wl_reading_match(
        reading, "\\b(\\d+) nodes\\b.{0,20}tasks.per.node[ =]+(\\d+)", reading->line);
    if (sentence)
        reading->echoed = (WlJobFacts){wl_number_count(wl_text_number(sentence[1])),
                                       .ppn = wl_number_count(wl_text_number(sentence[2]))};
}

void wl_launch_notice(WlReading *reading)
{
    if (!reading->words || !isnan(reading->value[0]))
        return;
    notice_command(reading);
    notice_rank(reading);
    notice_echo(reading);
}

WlJobFacts wl_job_of_hosts(const GPtrArray *hosts)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    WlJobFacts job = {.ranks = hosts->len};
    for (guint i = 0; i < hosts->len; i++) {
        guint32 count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, hosts->pdata[i])) + 1;
        g_hash_table_insert(counts, hosts->pdata[i], GUINT_TO_POINTER(count));
        job.ppn = MAX(job.ppn, count);
    }
    job.nodes = g_hash_table_size(counts);
    if (job.ppn > 1 && strcmp(hosts->pdata[0], hosts->pdata[1]) != 0)
        job.mapping = g_intern_string("node");
    return job;
}

WlJobFacts wl_launch_take(WlReading *reading)
{
    /* Several commands in a row are a listing of the script, and do not say which run is next. */
    WlJobFacts job = reading->launches == 1 ? reading->pending : (WlJobFacts){0};
    if (reading->hosts->len > 1) {
        const char *command = job.command;
        job = wl_job_of_hosts(reading->hosts);
        job.command = command;
    }
    g_ptr_array_set_size(reading->hosts, 0);
    reading->pending = (WlJobFacts){0};
    reading->launches = 0;
    reading->names_benchmark = FALSE;
    return job;
}
