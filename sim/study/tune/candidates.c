/* What a library can be told to run. Of equal candidates, the earlier one wins. */
#include <string.h>

#include "study/env/intel.h"
#include "study/env/openmpi.h"
#include "study/tune/tuning.h"

static const gint64 SEGMENTS[] = {0, 256 << 10, 32 << 10, 4 << 10};
static const gint64 FANOUTS[] = {4, 2};
static const gint64 RADICES[] = {4, 2, 8};

/* A rules file has no place for the k-nomial tree's radix, which stays as the fixed rules have it.
 */
static gint64 present_radix(const WlSystem *system)
{
    static const char tree[] = "k-nomial radix=";
    const char *found = strstr(system->mpi.collectives.rules[WL_BCAST], tree);
    return found ? g_ascii_strtoll(found + strlen(tree), NULL, 10) : WL_OPENMPI_RADIX;
}

static void add_openmpi(GArray *candidates, const WlOpenmpiAlgorithm *algorithm, gint64 radix)
{
    gsize segments = algorithm->traits & WL_TAKES_SEGMENT ? G_N_ELEMENTS(SEGMENTS) : 1;
    gboolean has_fanout = (algorithm->traits & WL_TAKES_FANOUT) != 0;
    for (gsize i = 0; i < segments; i++) {
        for (gsize j = 0; j < (has_fanout ? G_N_ELEMENTS(FANOUTS) : 1); j++) {
            WlOpenmpiParameters parameters = {SEGMENTS[i], has_fanout ? FANOUTS[j] : 0, radix, 0};
            WlTunedChoice candidate = {algorithm->number, wl_openmpi_choice(algorithm, &parameters),
                                       parameters.segment, .fanout = parameters.fanout};
            g_array_append_val(candidates, candidate);
        }
    }
}

gboolean wl_spoils_reproducibility(const WlSystem *system, WlCollective collective,
                                   const char *choice)
{
    const WlConfig *rules = wl_settings_value(system->settings, "mpi.collectives.allreduce");
    gboolean is_strict = rules && g_str_has_suffix(rules->origin, "I_MPI_CBWR");
    return is_strict && collective == WL_ALLREDUCE && strstr(choice, "recursive-doubling");
}

static gboolean is_worth_trying(const WlIntelAlgorithm *algorithm, const WlSystem *system)
{
    if ((!system->mpi.node_aware && g_str_has_prefix(algorithm->choice, "node-")) ||
        wl_spoils_reproducibility(system, algorithm->collective, algorithm->choice))
        return FALSE;
    for (int number = 1; number < algorithm->number; number++)
        if (strcmp(wl_intel_algorithm(algorithm->collective, number)->choice, algorithm->choice) ==
            0)
            return FALSE;
    return TRUE;
}

static void add_intel(GArray *candidates, const WlIntelAlgorithm *algorithm)
{
    gboolean has_radix = wl_intel_has_radix(algorithm);
    for (gsize i = 0; i < (has_radix ? G_N_ELEMENTS(RADICES) : 1); i++) {
        gint64 radix = has_radix ? RADICES[i] : 0;
        WlTunedChoice candidate = {algorithm->number, wl_intel_choice(algorithm, radix),
                                   .radix = radix, .is_stand_in = algorithm->is_stand_in};
        g_array_append_val(candidates, candidate);
    }
}

static void clear_candidate(void *candidate)
{
    g_free(((WlTunedChoice *)candidate)->choice);
}

GArray *wl_candidates_new(const WlTuning *tuning, const WlSystem *system, WlCollective collective)
{
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(WlTunedChoice));
    g_array_set_clear_func(candidates, clear_candidate);
    WlTunedChoice usual = {.choice = g_strdup("default")};
    g_array_append_val(candidates, usual);
    if (tuning->target == WL_TUNES_INTEL) {
        const WlIntelAlgorithm *each = NULL;
        for (int number = 1; (each = wl_intel_algorithm(collective, number)); number++)
            if (is_worth_trying(each, system))
                add_intel(candidates, each);
        return candidates;
    }
    const WlOpenmpiAlgorithm *each = NULL;
    for (int number = 1; (each = wl_openmpi_algorithm(tuning->version, collective, number));
         number++)
        if (!(each->traits & WL_ONLY_TWO_RANKS))
            add_openmpi(candidates, each, present_radix(system));
    return candidates;
}
