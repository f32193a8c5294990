/* Writes the winners as the library reads them.
 *
 * A winner holds up to the geometric mean of its size and the next one tried, and likewise for
 * ranks. The default stays outside the job sizes that were tried, and from half the smallest size
 * (if that is over one double) and twice the largest. */
#include <math.h>
#include <string.h>

#include "study/env/intel.h"
#include "study/env/openmpi.h"
#include "study/tune/tuning.h"

typedef struct {
    WlBytes from;
    const WlTunedChoice *winner;
} Step;

/* The rules for one job size, and those near it. */
typedef struct {
    guint32 fewest, beyond; /* ranks */
    GArray *steps;          /* from 0 bytes */
} Band;

/* Above `low`, and at most `high`. */
static gint64 between(gint64 low, gint64 high)
{
    return CLAMP(llround(sqrt((double)low * (double)high)), low + 1, high);
}

static void add_step(GArray *steps, WlBytes from, const WlTunedChoice *winner)
{
    if (steps->len && g_array_index(steps, Step, steps->len - 1).from == from)
        g_array_set_size(steps, steps->len - 1);
    Step step = {from, winner};
    if (!steps->len || g_array_index(steps, Step, steps->len - 1).winner != winner)
        g_array_append_val(steps, step);
}

static GArray *find_steps(const WlTuned *tuned, const WlTunedPoint *points, guint count)
{
    const WlTunedChoice *candidates = &g_array_index(tuned->candidates, WlTunedChoice, 0);
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(Step));
    guint place = g_array_index(points->cases, guint, 0);
    gboolean starts_low = g_array_index(tuned->study->cases, WlCase, place).run.bytes <= 8;
    add_step(steps, 0, &candidates[tuned->ignores_size || starts_low ? points->winner : 0]);
    for (guint i = 0; i < count && !tuned->ignores_size; i++) {
        WlBytes size = points[i].rule_size;
        if (i == 0 || size > points[i - 1].rule_size)
            add_step(steps, i ? between(points[i - 1].rule_size, size) : MIN(size / 2 + 1, size),
                     &candidates[points[i].winner]);
        if (i + 1 == count)
            add_step(steps, MAX(2 * size, 1), &candidates[0]);
    }
    return steps;
}

static void clear_band(void *band)
{
    g_array_unref(((Band *)band)->steps);
}

static GArray *find_bands(const WlTuned *tuned)
{
    GArray *bands = g_array_new(FALSE, FALSE, sizeof(Band));
    g_array_set_clear_func(bands, clear_band);
    const WlTunedPoint *points = &g_array_index(tuned->points, WlTunedPoint, 0);
    guint32 fewest = points->ranks;
    for (guint first = 0, end = 0; first < tuned->points->len; first = end) {
        guint32 ranks = points[first].ranks;
        while (end < tuned->points->len && points[end].ranks == ranks)
            end++;
        Band band = {fewest,
                     end < tuned->points->len ? (guint32)between(ranks, points[end].ranks)
                                              : ranks + 1,
                     find_steps(tuned, points + first, end - first)};
        g_array_append_val(bands, band);
        fewest = band.beyond;
    }
    return bands;
}

static void append_openmpi_default(GString *text, guint32 ranks, const char *remark)
{
    g_string_append_printf(text, "%-8u # from this many ranks: %s\n1\n0 0 0 0\n", ranks, remark);
}

static void append_openmpi(GString *text, const WlTuning *tuning, const WlTuned *tuned)
{
    g_autoptr(GArray) bands = find_bands(tuned);
    g_string_append_printf(text, "\n%-8d # %s\n%-8u # communicator sizes\n",
                           wl_openmpi_collective_id(tuning->version, tuned->collective),
                           wl_collective_name(tuned->collective), bands->len + 2);
    append_openmpi_default(text, 1, "fewer than were tried");
    for (guint i = 0; i < bands->len; i++) {
        const Band *band = &g_array_index(bands, Band, i);
        g_string_append_printf(text, "%-8u # from this many ranks\n%-8u # message sizes\n",
                               band->fewest, band->steps->len);
        for (guint j = 0; j < band->steps->len; j++) {
            const Step *step = &g_array_index(band->steps, Step, j);
            g_string_append_printf(text, "%-10" G_GINT64_FORMAT " %d %d %-7d # %s\n", step->from,
                                   step->winner->number, (int)step->winner->fanout,
                                   (int)step->winner->segment, step->winner->choice);
        }
    }
    append_openmpi_default(text, g_array_index(bands, Band, bands->len - 1).beyond,
                           "more than were tried");
}

static void append_intel(GString *text, const WlTuned *tuned)
{
    g_autoptr(GArray) bands = find_bands(tuned);
    g_autoptr(GString) value = g_string_new(NULL);
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    g_autofree char *name = wl_intel_variable(tuned->collective);
    gint64 radix = 0;
    g_string_append_c(text, '\n');
    for (guint i = 0; i < bands->len; i++) {
        const Band *band = &g_array_index(bands, Band, i);
        for (guint j = 0; j < band->steps->len; j++) {
            const Step *step = &g_array_index(band->steps, Step, j);
            const WlTunedChoice *winner = step->winner;
            if (!winner->number)
                continue;
            g_string_append_printf(value, "%s%d:%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT "@%u-%u",
                                   value->len ? ";" : "", winner->number, step->from,
                                   j + 1 < band->steps->len ? step[1].from - 1 : G_MAXINT,
                                   band->fewest, band->beyond - 1);
            radix = MAX(radix, winner->radix);
            if (!g_ptr_array_find(named, winner, NULL))
                g_string_append_printf(text, "# %d: %s\n", winner->number, winner->choice);
            g_ptr_array_add(named, (void *)winner);
        }
    }
    g_string_append_printf(text, "export %s='%s'\n", name, value->len ? value->str : "0");
    if (radix)
        g_string_append_printf(text, "export %s_KN_RADIX=%d\n", name, (int)radix);
}

/* A user's name stays inside its comment. */
static char *comment_text(const char *name)
{
    char *text = g_utf8_make_valid(name, -1);
    for (char *at = text; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = '?';
    return text;
}

char *wl_tuning_text(const WlTuning *tuning)
{
    const WlCase *any =
        &g_array_index(((WlTuned *)tuning->tuned->pdata[0])->study->cases, WlCase, 0);
    g_autofree char *library = comment_text(any->run.system->mpi.model);
    g_autofree char *system = comment_text(any->system_name);
    GString *text = g_string_new(NULL);
    g_string_append_printf(text, "# Chosen by wirelag tune, from simulations of %s on %s.\n",
                           library, system);
    if (tuning->target == WL_TUNES_OPENMPI)
        g_string_append_printf(text,
                               "# Open MPI reads it with OMPI_MCA_coll_tuned_use_dynamic_rules=1\n"
                               "# and OMPI_MCA_coll_tuned_dynamic_rules_filename=THIS_FILE.\n"
                               "# Rules for a reduction suit commutative operations only.\n"
                               "# A rule is: from bytes, algorithm (0 is the default), fan-out, "
                               "segment bytes.\n%-8u # collectives\n",
                               tuning->tuned->len);
    else
        g_string_append(text,
                        "# An entry is ALGORITHM:BYTES@RANKS. Other calls keep the default.\n");
    for (guint i = 0; i < tuning->tuned->len; i++) {
        if (tuning->target == WL_TUNES_OPENMPI)
            append_openmpi(text, tuning, tuning->tuned->pdata[i]);
        else
            append_intel(text, tuning->tuned->pdata[i]);
    }
    return g_string_free(text, FALSE);
}
