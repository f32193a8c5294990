/* Usage: mpirun ... measure-ABI [SECONDS [MARK]]
 *
 * Rank 0 prints the file at the end, with MARK before each line, by which `wirelag measure` tells
 * it from what the launcher and the library print. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "import/measurement/own_format.h"
#include "measure/probe.h"

enum { USUAL_SECONDS = 15, PAGE = 4096 };

typedef struct {
    int rank, ranks, nodes;
    int ppn;       /* 0 unless each node has as many consecutive ranks */
    int near, far; /* a rank on rank 0's node, and one on another; 0 if there is none */
    WlProbe inside, across, all;
} Job;

static void find_partners(Job *job)
{
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, job->rank, MPI_INFO_NULL, &node);
    int first = job->rank;
    int size = 0;
    MPI_Bcast(&first, 1, MPI_INT, 0, node);
    MPI_Comm_size(node, &size);
    MPI_Comm_free(&node);
    job->ppn = size;
    MPI_Bcast(&job->ppn, 1, MPI_INT, 0, MPI_COMM_WORLD);
    int own[] = {first == 0 && job->rank ? job->rank : job->ranks, first ? job->rank : job->ranks,
                 size == job->ppn && first == job->rank - job->rank % size};
    int least[3] = {0};
    MPI_Allreduce(own, least, 3, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    job->near = least[0] % job->ranks;
    job->far = least[1] % job->ranks;
    job->ppn = least[2] ? job->ppn : 0;
    int leads = first == job->rank;
    MPI_Allreduce(&leads, &job->nodes, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

/* Its ranks are MPI_COMM_NULL for a rank that is not in it. */
static WlProbe pair_with(const Job *job, int partner, int nodes)
{
    WlProbe pair = job->all;
    bool takes_part = partner && (job->rank == 0 || job->rank == partner);
    MPI_Comm_split(MPI_COMM_WORLD, takes_part ? 0 : MPI_UNDEFINED, job->rank, &pair.ranks);
    pair.rank = job->rank != 0;
    pair.nodes = nodes;
    pair.ppn = 2 / nodes;
    return pair;
}

/* A barrier in which ranks sleep, so that those with nothing to do disturb nothing. */
static void rest(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int has_ended = 0; !has_ended;) {
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
        MPI_Test(&request, &has_ended, MPI_STATUS_IGNORE);
    }
}

static void run_round(const Job *job, double budget)
{
    const WlProbe *pairs[] = {&job->inside, &job->across};
    for (int i = 0; i < 2; i++) {
        if (pairs[i]->ranks != MPI_COMM_NULL)
            wl_probe_pair(pairs[i], 0.75 * budget / (job->near && job->far ? 2 : 1));
        rest();
    }
    if (job->ppn)
        wl_probe_allreduce(&job->all, 0.05 * budget);
    if (job->rank == 0)
        wl_probe_core(&job->all, 0.2 * budget);
    rest();
}

/* A machine that is too slow for its budget gets fewer rounds. */
static void run_rounds(const Job *job, double seconds)
{
    double start = wl_probe_now();
    int goes_on = 1;
    for (int done = 1; done <= WL_ROUNDS && goes_on; done++) {
        run_round(job, seconds / WL_ROUNDS);
        goes_on = (wl_probe_now() - start) / done * (done + 1) < 2.5 * seconds;
        MPI_Bcast(&goes_on, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
}

static void write_heading(const Job *job)
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    MPI_Get_library_version(library, &length);
    library[strcspn(library, ",\n")] = '\0';
    for (char *tab = library; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    (void)fprintf(job->all.rows,
                  WL_MEASURE_HEADING
                  "%d\n# library: %.100s\n# job: %d ranks on %d node%s\n" WL_MEASURE_COLUMNS "\n",
                  WL_MEASURE_FORMAT, library, job->ranks, job->nodes, job->nodes == 1 ? "" : "s");
}

static char *new_buffer(void)
{
    float *floats = aligned_alloc(PAGE, WL_LARGEST_MESSAGE);
    for (size_t i = 0; floats && i < WL_LARGEST_MESSAGE / sizeof *floats; i++)
        floats[i] = 1;
    return (char *)floats;
}

static void print_lines(const char *text, const char *mark)
{
    for (const char *end = NULL; (end = strchr(text, '\n')); text = end + 1)
        (void)printf("%s%.*s\n", mark, (int)(end - text), text);
    (void)fflush(stdout);
}

static void measure(Job *job, double seconds, const char *mark)
{
    char *text = NULL;
    size_t length = 0;
    find_partners(job);
    job->all = (WlProbe){MPI_COMM_WORLD,
                         job->rank,
                         job->nodes,
                         job->ppn,
                         new_buffer(),
                         new_buffer(),
                         open_memstream(&text, &length)};
    if (!job->all.out || !job->all.in || !job->all.rows) {
        (void)fputs("wirelag: too little memory to measure\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }
    job->inside = pair_with(job, job->near, 1);
    job->across = pair_with(job, job->far, 2);
    write_heading(job);
    run_rounds(job, seconds);
    (void)fputs(WL_MEASURE_END "\n", job->all.rows);
    if (fclose(job->all.rows) == 0 && job->rank == 0)
        print_lines(text, mark);
    free(text);
    free(job->all.out);
    free(job->all.in);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    Job job = {0};
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 0;
    const char *mark = argc > 2 ? argv[2] : "";
    if (job.ranks > 1)
        measure(&job, seconds > 0 ? seconds : USUAL_SECONDS, mark);
    else
        print_lines(WL_MEASURE_ALONE "\n", mark);
    MPI_Finalize();
    return 0;
}
