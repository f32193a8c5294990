/* What one core measures by itself: how fast it copies and adds, and how often it is interrupted.
 */
#include <stdlib.h>
#include <string.h>

#include "import/measurement/own_format.h"
#include "measure/probe.h"

enum { SMALLEST = 16 << 10, LARGEST = 64 << 20, FACTOR = 4, SIZES = 7 };

/* A longer pause between two readings of the clock is an interruption. */
#define LEAST_INTERRUPTION 2e-6

static void copies(const WlProbe *probe, int bytes, int count)
{
    /* A call through this cannot be optimised away. */
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    for (int i = 0; i < count; i++)
        copy(probe->in, probe->out, (size_t)bytes);
}

static void sums(const WlProbe *probe, int bytes, int count)
{
    for (int i = 0; i < count; i++)
        MPI_Reduce_local(probe->out, probe->in, bytes / (int)sizeof(float), MPI_FLOAT, MPI_SUM);
}

static void measure_noise(const WlProbe *probe, double budget)
{
    double start = wl_probe_now();
    double now = start;
    double lost = 0;
    int interruptions = 0;
    while (now < start + budget) {
        double before = now;
        now = wl_probe_now();
        if (now - before > LEAST_INTERRUPTION) {
            lost += now - before;
            interruptions++;
        }
    }
    if (interruptions) {
        wl_probe_write(probe, WL_MEASURE_NOISE_PERIOD, 0, (now - start) / interruptions, 0);
        wl_probe_write(probe, WL_MEASURE_NOISE_DURATION, 0, lost / interruptions, 0);
    }
}

/* The pages are written, as those that are only read would all be one page of zeros. */
static char *new_floats(void)
{
    float *floats = malloc(LARGEST);
    for (size_t i = 0; floats && i < LARGEST / sizeof *floats; i++)
        floats[i] = 1;
    return (char *)floats;
}

void wl_probe_core(const WlProbe *probe, double budget)
{
    WlProbe alone = {MPI_COMM_SELF, 0, 1, 1, new_floats(), new_floats(), probe->rows};
    double each = budget / (4 * SIZES);
    for (int bytes = SMALLEST; alone.out && alone.in && bytes <= LARGEST; bytes *= FACTOR) {
        wl_probe_write(&alone, WL_MEASURE_COPY_RATE, bytes, 0,
                       bytes / wl_probe_time(&alone, copies, bytes, each));
        wl_probe_write(&alone, WL_MEASURE_REDUCE_RATE, bytes, 0,
                       bytes / wl_probe_time(&alone, sums, bytes, each));
    }
    free(alone.out);
    free(alone.in);
    measure_noise(&alone, budget / 2);
}
