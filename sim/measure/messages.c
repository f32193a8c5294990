/* What two ranks measure between them, and the allreduce of all. The benchmarks are those of
 * `wirelag bench` by the same names. */
#include "import/measurement/own_format.h"
#include "measure/probe.h"

enum { WINDOW = 64, SMALL = 8, SAMPLES = 101, STREAM = 500, SIZES = 20, FLOAT_BYTES = 4 };

/* A sweep stops before a size whose one operation would take longer than this. */
#define LONGEST_OPERATION 0.1

static void give(const WlProbe *probe, int bytes, int tag)
{
    MPI_Send(probe->out, bytes, MPI_BYTE, 1 - probe->rank, tag, probe->ranks);
}

static void take(const WlProbe *probe, int bytes, int tag)
{
    MPI_Recv(probe->in, bytes, MPI_BYTE, 1 - probe->rank, tag, probe->ranks, MPI_STATUS_IGNORE);
}

static void round_trip(const WlProbe *probe, int bytes, int tag)
{
    (probe->rank == 0 ? give : take)(probe, bytes, tag);
    (probe->rank == 0 ? take : give)(probe, bytes, tag);
}

static void ping_pong(const WlProbe *probe, int bytes, int count)
{
    for (int i = 0; i < count; i++)
        round_trip(probe, bytes, WL_TAG_DATA);
}

/* A window's receives share one buffer, as OSU's do. */
static void windows(const WlProbe *probe, int bytes, int count)
{
    MPI_Request requests[WINDOW];
    MPI_Status statuses[WINDOW];
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < WINDOW; j++) {
            if (probe->rank == 0)
                MPI_Isend(probe->out, bytes, MPI_BYTE, 1, WL_TAG_DATA, probe->ranks, &requests[j]);
            else
                MPI_Irecv(probe->in, bytes, MPI_BYTE, 0, WL_TAG_DATA, probe->ranks, &requests[j]);
        }
        MPI_Waitall(WINDOW, requests, statuses);
        (probe->rank == 0 ? take : give)(probe, FLOAT_BYTES, WL_TAG_CONTROL);
    }
}

static void swaps(const WlProbe *probe, int bytes, int count)
{
    int peer = 1 - probe->rank;
    for (int i = 0; i < count; i++)
        MPI_Sendrecv(probe->out, bytes, MPI_BYTE, peer, WL_TAG_DATA, probe->in, bytes, MPI_BYTE,
                     peer, WL_TAG_DATA, probe->ranks, MPI_STATUS_IGNORE);
}

static void streams(const WlProbe *probe, int bytes, int count)
{
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < STREAM; j++)
            (probe->rank == 0 ? give : take)(probe, bytes, WL_TAG_DATA);
        (probe->rank == 0 ? take : give)(probe, 0, WL_TAG_CONTROL);
    }
}

static void allreduces(const WlProbe *probe, int bytes, int count)
{
    for (int i = 0; i < count; i++)
        MPI_Allreduce(probe->out, probe->in, bytes / FLOAT_BYTES, MPI_FLOAT, MPI_SUM, probe->ranks);
}

/* Times sizes that grow by `factor`. One call of the loop counts as so many operations. */
static void sweep(const WlProbe *probe, const char *name, WlProbeLoop loop, int operations,
                  int factor, double each_budget)
{
    for (int bytes = SMALL; bytes <= WL_LARGEST_MESSAGE; bytes *= factor) {
        double time = wl_probe_time(probe, loop, bytes, each_budget);
        double each = time / operations;
        wl_probe_write(probe, name, bytes, loop == windows ? 0 : each,
                       loop == windows ? bytes / each : 0);
        if (time * factor > LONGEST_OPERATION)
            return;
    }
}

/* Whether a send ends before its receive is posted. Round trips behind it make sure that the
 * receiver has seen it, so no clock is needed. */
static bool is_eager(const WlProbe *probe, int bytes)
{
    enum { ROUND_TRIPS = 4 };
    int has_ended = 0;
    if (probe->rank == 0) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Isend(probe->out, bytes, MPI_BYTE, 1, WL_TAG_DATA, probe->ranks, &request);
        for (int i = 0; i < ROUND_TRIPS; i++) {
            round_trip(probe, 0, WL_TAG_CONTROL);
            MPI_Request_get_status(request, &has_ended, MPI_STATUS_IGNORE);
        }
        MPI_Bcast(&has_ended, 1, MPI_INT, 0, probe->ranks);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        for (int i = 0; i < ROUND_TRIPS; i++)
            round_trip(probe, 0, WL_TAG_CONTROL);
        MPI_Bcast(&has_ended, 1, MPI_INT, 0, probe->ranks);
        take(probe, bytes, WL_TAG_DATA);
    }
    return has_ended;
}

/* -1 if every size is eager. */
static int find_eager_limit(const WlProbe *probe)
{
    int eager = 0;
    int not_eager = SMALL;
    for (; is_eager(probe, not_eager); not_eager *= 2) {
        eager = not_eager;
        if (eager == WL_LARGEST_MESSAGE)
            return -1;
    }
    while (not_eager - eager > 1) {
        int middle = eager + (not_eager - eager) / 2;
        *(is_eager(probe, middle) ? &eager : &not_eager) = middle;
    }
    return eager;
}

static double clock_cost(void)
{
    double costs[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        double start = wl_probe_now();
        costs[i] = wl_probe_now() - start;
    }
    return wl_probe_median(costs, SAMPLES);
}

/* The leader times a send, waits outside MPI until the answer must have come, and times its
 * receive (Kielmann, Bal and Verstoep, 2000). */
static void measure_overheads(const WlProbe *probe, double trip, double budget)
{
    double sends[SAMPLES];
    double receives[SAMPLES];
    int count = budget < SAMPLES * 4 * trip ? 1 + (int)(budget / (4 * trip)) % SAMPLES : SAMPLES;
    if (probe->rank != 0) {
        ping_pong(probe, SMALL, count);
        return;
    }
    for (int i = 0; i < count; i++) {
        double start = wl_probe_now();
        give(probe, SMALL, WL_TAG_DATA);
        double now = wl_probe_now();
        sends[i] = now - start;
        for (double end = now + 3 * trip; now < end;)
            now = wl_probe_now();
        take(probe, SMALL, WL_TAG_DATA);
        receives[i] = wl_probe_now() - now;
    }
    double cost = clock_cost();
    double send = wl_probe_median(sends, count) - cost;
    double receive = wl_probe_median(receives, count) - cost;
    if (send > 0 && receive > 0) {
        wl_probe_write(probe, WL_MEASURE_SEND_OVERHEAD, SMALL, send, 0);
        wl_probe_write(probe, WL_MEASURE_RECEIVE_OVERHEAD, SMALL, receive, 0);
    }
}

void wl_probe_pair(const WlProbe *probe, double budget)
{
    double each = budget / (3 * SIZES + 6);
    double trip = wl_probe_time(probe, ping_pong, SMALL, each);
    measure_overheads(probe, trip, each);
    double stream = wl_probe_time(probe, streams, SMALL, each);
    wl_probe_write(probe, WL_MEASURE_GAP, SMALL,
                   (stream > 2 * trip ? stream - trip : stream) / STREAM, 0);
    int limit = find_eager_limit(probe);
    if (limit >= 0)
        wl_probe_write(probe, WL_MEASURE_EAGER_LIMIT, limit, 0, 0);
    for (int bytes = limit; limit > 0 && bytes <= limit + 1; bytes++)
        wl_probe_write(probe, "latency", bytes, wl_probe_time(probe, ping_pong, bytes, each) / 2,
                       0);
    sweep(probe, "latency", ping_pong, 2, 2, each);
    sweep(probe, "bandwidth", windows, WINDOW, 2, each);
    sweep(probe, "sendrecv", swaps, 1, 2, each);
}

static void spaced_allreduces(const WlProbe *probe, int bytes, int count)
{
    for (int i = 0; i < count; i++) {
        MPI_Barrier(probe->ranks);
        allreduces(probe, bytes, 1);
    }
}

/* As in OSU, each call follows an untimed barrier. It gives the mean of the ranks' medians. */
static double time_allreduce(const WlProbe *probe, int bytes, int count)
{
    double times[SAMPLES];
    for (int i = 0; i < count; i++) {
        MPI_Barrier(probe->ranks);
        double start = wl_probe_now();
        allreduces(probe, bytes, 1);
        times[i] = wl_probe_now() - start;
    }
    double own = wl_probe_median(times, count) - clock_cost();
    double sum = 0;
    MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, probe->ranks);
    return sum / (probe->nodes * probe->ppn);
}

void wl_probe_allreduce(const WlProbe *probe, double budget)
{
    enum { FACTOR = 8, STEPS = 7 };
    for (int bytes = SMALL; bytes <= WL_LARGEST_MESSAGE; bytes *= FACTOR) {
        double rough = wl_probe_time(probe, spaced_allreduces, bytes, 0);
        double fitting = budget / STEPS / rough;
        wl_probe_write(
            probe, "allreduce", bytes,
            time_allreduce(probe, bytes, fitting < SAMPLES - 1 ? 1 + (int)fitting : SAMPLES), 0);
        if (rough * FACTOR > LONGEST_OPERATION)
            return;
    }
}
