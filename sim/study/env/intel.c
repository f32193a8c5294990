/* Intel MPI's fabrics and its reproducible mode. Releases before 2019 have fabrics of their own;
 * later ones have only shared memory and libfabric. */
#include "study/env/intel.h"

#include <string.h>

#include "base/error.h"

enum { SHM, OFI, TCP, DAPL, OFA, TMI };
static const char *const FABRICS[] = {"shm", "ofi", "tcp", "dapl", "ofa", "tmi", NULL};

typedef struct {
    const WlConfig *variable; /* NULL if the default holds */
    int inside, between;
} Fabrics;

static gboolean read_fabrics(WlTranslation *translation, gboolean is_old, Fabrics *fabrics,
                             GError **error)
{
    const WlConfig *variable = wl_env_take(translation, "I_MPI_FABRICS");
    const Fabrics usual = {NULL, SHM, is_old ? DAPL : OFI};
    *fabrics = usual;
    if (!variable)
        return TRUE;
    g_auto(GStrv) words = g_strsplit(variable->text, ":", 2);
    if (!wl_env_choose(variable, words[0], FABRICS, &fabrics->inside, NULL) ||
        !wl_env_choose(variable, words[words[1] != NULL], FABRICS, &fabrics->between, NULL))
        return wl_env_refuse_word(variable, variable->text,
                                  is_old ? WL_WORDS("shm:dapl", "shm:tcp", "shm:ofa", "shm:tmi",
                                                    "shm:ofi", "or one of these fabrics alone")
                                         : WL_WORDS("shm:ofi", "ofi", "shm"),
                                  error);
    fabrics->variable = variable;
    if (!is_old && MAX(fabrics->inside, fabrics->between) > OFI) {
        wl_env_idle(translation, variable,
                    "from Intel MPI 2019 on, which has dropped that fabric and goes on with "
                    "shm:ofi; choose with FI_PROVIDER, such as FI_PROVIDER=tcp");
        *fabrics = usual;
    } else if (fabrics->inside != SHM && fabrics->inside != fabrics->between) {
        wl_env_warn(translation, variable,
                    "names two networks; the model uses the second inside a node too");
    }
    return TRUE;
}

static gboolean use_old_fabric(WlTranslation *translation, const Fabrics *fabrics, GError **error)
{
    const WlConfig *variable = fabrics->variable;
    if (fabrics->between == TCP)
        return wl_env_use_tcp(translation, variable, NULL, error);
    if (fabrics->between != SHM)
        wl_env_warn_if_held(translation, variable, "mpi.transport", "tcp");
    const char *own = translation->system.node.nic.layer;
    if (fabrics->between != SHM && wl_env_uses_rdma(translation) &&
        wl_env_part_is(translation, "mpi.rdma", own)) {
        if (fabrics->between == DAPL || fabrics->between == OFA)
            wl_env_warn(translation, variable,
                        "names %s, which is not modelled on this adapter; %s stays in use",
                        FABRICS[fabrics->between], own);
        return TRUE;
    }
    if (fabrics->between == OFI)
        return wl_env_uses_rdma(translation)
                   ? wl_env_use_part(translation, variable, "mpi.rdma", "rxm", error)
                   : wl_env_use_tcp(translation, variable, "ofi-sockets", error);
    if (fabrics->between != SHM && !wl_env_has_rdma(translation))
        return wl_refuse(error,
                         "%s: %s needs RDMA, which the adapter %s lacks, so the job could not "
                         "start; write shm:tcp",
                         variable->origin, FABRICS[fabrics->between],
                         translation->system.node.nic.model);
    if (fabrics->between > DAPL)
        wl_env_warn(translation, variable, "names %s, which is modelled with the costs of dapl",
                    FABRICS[fabrics->between]);
    return TRUE;
}

static gboolean choose_provider(WlTranslation *translation, gboolean uses_ofi, GError **error)
{
    const WlConfig *own = wl_env_take(translation, "I_MPI_OFI_PROVIDER");
    const WlConfig *general = wl_env_take(translation, "FI_PROVIDER");
    if (!uses_ofi) {
        const char *reason = "unless I_MPI_FABRICS has ofi";
        wl_env_idle(translation, own, reason);
        wl_env_idle(translation, general, reason);
        wl_env_idle_all(translation, "FI_", reason);
        return TRUE;
    }
    if (own && general && g_ascii_strcasecmp(own->text, general->text) != 0)
        wl_env_warn(translation, general, "differs from %s, which the model follows; keep one",
                    own->origin);
    return wl_ofi_use_provider(translation, own ? own : general, error);
}

static gboolean translate_fabrics(WlTranslation *translation, GError **error)
{
    gboolean is_old = wl_env_reads(translation, "intel-2018");
    Fabrics fabrics;
    if (!read_fabrics(translation, is_old, &fabrics, error))
        return FALSE;
    const WlConfig *variable = fabrics.variable;
    if (fabrics.between == SHM)
        wl_env_limit_to_one_node(translation, variable,
                                 is_old ? "write shm:dapl or shm:tcp" : "write shm:ofi");
    if ((is_old && variable && !use_old_fabric(translation, &fabrics, error)) ||
        !choose_provider(translation, fabrics.between == OFI, error))
        return FALSE;
    if (is_old && !wl_ofi_family.translate(translation, error))
        return FALSE;
    if (fabrics.inside == SHM) {
        wl_env_warn_if_held(translation, variable, "mpi.inside_node", "network");
        return TRUE;
    }
    /* Of the providers, only UCX has shared memory of its own. */
    return wl_env_runs_over_ucx(translation)
               ? wl_env_use_part(translation, variable, "mpi.shm", "ucx", error)
               : wl_env_set(translation, variable, "mpi.inside_node", "network", error);
}

/* Recursive doubling adds in another order on each rank; a tree adds once, at its root. */
static gboolean drop_recursive_doubling(WlTranslation *translation, const WlConfig *cause,
                                        GError **error)
{
    const WlConfig *forced = wl_settings_value(translation->settings, "mpi.overrides.allreduce");
    if (forced && strstr(forced->text, "recursive-doubling"))
        wl_env_warn(translation, cause, "does not undo the recursive doubling that %s forces",
                    forced->origin);
    g_autoptr(GString) rules =
        g_string_new(translation->system.mpi.collectives.rules[WL_ALLREDUCE]);
    return !g_string_replace(rules, "recursive-doubling", "k-nomial radix=2", 0) ||
           wl_env_set(translation, cause, "mpi.collectives.allreduce", rules->str, error);
}

static gboolean translate_reproducibility(WlTranslation *translation, GError **error)
{
    const WlConfig *variable = wl_env_take(translation, "I_MPI_CBWR");
    int level = 0;
    if (variable &&
        !wl_env_choose(variable, variable->text, WL_WORDS("0", "1", "2"), &level, error))
        return FALSE;
    return (level < 1 || wl_env_set(translation, variable, "mpi.node_aware", "no", error)) &&
           (level < 2 || drop_recursive_doubling(translation, variable, error));
}

static gboolean translate(WlTranslation *translation, GError **error)
{
    return translate_fabrics(translation, error) && wl_intel_translate_adjust(translation, error) &&
           translate_reproducibility(translation, error);
}

static const WlVariableInfo VARIABLES[] = {
    {"I_MPI_ADJUST_*", "Algorithms by number, with ranges: 1:0-8192;2:8193-1048576@16-64"},
    {"I_MPI_ADJUST_*_KN_RADIX", "The radix of the k-nomial tree that it chooses"},
    {"I_MPI_CBWR", "1 drops the topology-aware algorithms, and 2 also recursive doubling"},
    {"I_MPI_FABRICS", "shm:ofi, ofi or shm; before 2019 also dapl, tcp, ofa and tmi"},
    {"I_MPI_OFI_PROVIDER", "The same as FI_PROVIDER"},
    {NULL, NULL},
};

const WlFamily wl_intel_family = {"Intel MPI", "intel", WL_WORDS("I_MPI_"), VARIABLES, translate};
