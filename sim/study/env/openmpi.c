/* Open MPI's choice of a point-to-point layer (pml) and, under ob1, of transports (btl). */
#include "study/env/openmpi.h"

#include <string.h>

#include "base/error.h"

/* Each list of components starts with the modelled ones, in this order. */
enum { PML_OB1 = 1, PML_CM = 2, PML_UCX = 4 };
enum { MTL_OFI = 1, MTL_PSM2 = 2 };
enum { BTL_SELF = 1, BTL_SHM = 2, BTL_TCP = 4, BTL_OPENIB = 8, BTL_MODELLED = 4 };

static const char *const PMLS_4[] = {"ob1", "cm", "ucx", "yalla", "monitoring", "v", NULL};
static const char *const PMLS_1[] = {"ob1", "cm", "csum", "bfo", "v", NULL};
static const char *const MTLS[] = {"ofi", "psm2", "psm", "portals4", "mxm", "mx", NULL};
static const char *const BTLS_4[] = {"self", "vader", "tcp",  "openib",   "smcuda", "ofi",
                                     "uct",  "usnic", "ugni", "portals4", "sm",     NULL};
static const char *const BTLS_1[] = {"self", "sm",   "tcp",     "openib", "udapl", "ofud",
                                     "mx",   "elan", "portals", "sctp",   NULL};

gboolean wl_openmpi_flag(const WlConfig *variable, gboolean *value, GError **error)
{
    static const char *const words[] = {"0",       "1", "false", "true", "no", "yes", "disabled",
                                        "enabled", "f", "t",     "n",    "y",  NULL};
    gint64 number = 0;
    int index = 0;
    if (!variable)
        return TRUE;
    if (g_ascii_string_to_signed(variable->text, 10, G_MININT, G_MAXINT, &number, NULL))
        index = number != 0;
    else if (!wl_env_choose(variable, variable->text, words, &index, error))
        return FALSE;
    *value = index % 2;
    return TRUE;
}

typedef struct {
    int pml;
    const WlConfig *cause; /* NULL if no variable has a say */
} Layer;

/* Sets *pmls to those that can drive the adapter. One with a layer of its own has cm. */
static gboolean find_pmls(WlTranslation *translation, gboolean is_old, guint64 *pmls, Layer *layer,
                          GError **error)
{
    const WlConfig *mtl = wl_env_take(translation, "OMPI_MCA_mtl");
    const char *own = translation->system.node.nic.layer;
    gboolean uses_rdma = wl_env_uses_rdma(translation);
    guint64 mtls = G_MAXUINT64;
    if (mtl && !wl_env_list(mtl, mtl->text, MTLS, &mtls, error))
        return FALSE;
    *pmls = PML_OB1 | (is_old || (uses_rdma && !wl_env_has_verbs(translation)) ? 0 : PML_UCX);
    if (!uses_rdma || !wl_env_part_is(translation, "mpi.rdma", own))
        wl_env_idle(translation, mtl, "where Open MPI does not run over cm");
    else if (mtls & (strcmp(own, "psm2") == 0 ? MTL_OFI | MTL_PSM2 : MTL_OFI))
        *pmls |= PML_CM;
    else
        layer->cause = mtl;
    return TRUE;
}

static gboolean choose_pml(WlTranslation *translation, Layer *layer, GError **error)
{
    const WlConfig *pml = wl_env_take(translation, "OMPI_MCA_pml");
    gboolean is_old = wl_openmpi_version(translation->system.mpi.variables) == 1;
    gboolean prefers_ucx = wl_env_runs_over_ucx(translation);
    guint64 left = 0;
    guint64 allowed = G_MAXUINT64;
    if (!find_pmls(translation, is_old, &left, layer, error) ||
        (pml && !wl_env_list(pml, pml->text, is_old ? PMLS_1 : PMLS_4, &allowed, error)))
        return FALSE;
    if (!(left & allowed)) {
        wl_env_warn(translation, pml,
                    "allows no layer that is modelled on the adapter %s (ob1%s%s), and is left out",
                    translation->system.node.nic.model, left & PML_CM ? ", cm" : "",
                    left & PML_UCX ? ", ucx" : "");
    } else if (pml) {
        left &= allowed;
        layer->cause = pml;
    }
    gboolean uses_ucx = left == PML_UCX || ((left & PML_UCX) && prefers_ucx);
    layer->pml = left & PML_CM ? PML_CM : uses_ucx ? PML_UCX : PML_OB1;
    if (layer->pml != PML_UCX || prefers_ucx)
        return TRUE;
    return wl_env_use_part(translation, pml, wl_env_uses_rdma(translation) ? "mpi.rdma" : "mpi.tcp",
                           "ucx", error) &&
           wl_env_use_part(translation, pml, "mpi.shm", "ucx", error) &&
           wl_env_set(translation, pml, "mpi.shm_beside_tcp", "none", error);
}

static gboolean read_btls(WlTranslation *translation, const WlConfig *btl, guint64 *allowed,
                          GError **error)
{
    gboolean is_old = wl_openmpi_version(translation->system.mpi.variables) == 1;
    const char *const *names = is_old ? BTLS_1 : BTLS_4;
    if (!btl || !wl_env_list(btl, btl->text, names, allowed, error))
        return !btl;
    for (guint i = BTL_MODELLED; *btl->text != '^' && names[i]; i++) {
        if ((*allowed >> i & 1) && strcmp(names[i], "sm") == 0)
            return wl_refuse(error, "%s: Open MPI 4.1 stops if it is given sm; write vader",
                             btl->origin);
        if (*allowed >> i & 1)
            wl_env_warn(translation, btl, "names %s, which is not modelled, and is left out",
                        names[i]);
    }
    return TRUE;
}

/* From 4.0 on, openib passes over InfiniBand ports unless it is told otherwise. A system that
 * names it as its layer is taken to say so. */
static gboolean may_use_openib(WlTranslation *translation, gboolean *may, GError **error)
{
    gboolean allows_ib = wl_env_part_is(translation, "mpi.rdma", "openib") ||
                         strcmp(translation->system.node.nic.interface, "ib") != 0;
    if (!wl_openmpi_flag(wl_env_take(translation, "OMPI_MCA_btl_openib_allow_ib"), &allows_ib,
                         error))
        return FALSE;
    *may = wl_env_has_verbs(translation) &&
           (allows_ib || wl_openmpi_version(translation->system.mpi.variables) == 1);
    return TRUE;
}

static const char *name_cure(gboolean is_held, gboolean is_barred)
{
    return is_held     ? WL_ENV_HELD_TO_TCP
           : is_barred ? "Open MPI 4.1 needs OMPI_MCA_btl_openib_allow_ib=1 to use openib on "
                         "InfiniBand"
                       : "add tcp";
}

/* `cause` is the variable that made the choice; without one, the system stays as it is. */
static gboolean choose_btls(WlTranslation *translation, const WlConfig *cause, guint64 allowed,
                            GError **error)
{
    gboolean openib = FALSE;
    if (!may_use_openib(translation, &openib, error))
        return FALSE;
    if (!cause)
        return TRUE;
    gboolean is_barred = !openib && (allowed & BTL_OPENIB) && wl_env_uses_rdma(translation) &&
                         wl_env_has_verbs(translation);
    openib = openib && (allowed & BTL_OPENIB);
    gboolean is_held = openib && wl_env_warn_if_held(translation, cause, "mpi.transport", "tcp");
    openib = openib && wl_env_uses_rdma(translation);
    if (!(allowed & BTL_SELF) || !(openib || (allowed & (BTL_TCP | BTL_SHM))))
        return wl_refuse(error, "%s=%.200s %s, so the job could not start; add %s", cause->origin,
                         cause->text,
                         allowed & BTL_SELF ? "leaves no transport between two ranks"
                                            : "leaves a rank no path to itself",
                         !(allowed & BTL_SELF) ? "self"
                         : is_barred           ? "OMPI_MCA_btl_openib_allow_ib=1"
                                               : "tcp");
    if (allowed & BTL_SHM)
        wl_env_warn_if_held(translation, cause, "mpi.inside_node", "network");
    else if (!wl_env_set(translation, cause, "mpi.inside_node", "network", error))
        return FALSE;
    if (openib)
        return wl_env_use_part(translation, cause, "mpi.rdma", "openib", error);
    if (!(allowed & BTL_TCP))
        wl_env_limit_to_one_node(translation, cause, name_cure(is_held, is_barred));
    else if (is_barred)
        wl_env_warn(translation, cause,
                    "leaves TCP between nodes, as Open MPI 4.1 uses openib on InfiniBand only with "
                    "OMPI_MCA_btl_openib_allow_ib=1");
    return wl_env_use_tcp(translation, cause, "ob1", error);
}

static void pass_over_ob1(WlTranslation *translation, const WlConfig *btl, gboolean uses_cm)
{
    g_autofree char *reason = g_strdup_printf(
        "while Open MPI runs over %s, which has its own transports; %sadd OMPI_MCA_pml=ob1",
        uses_cm ? "cm" : "UCX", uses_cm ? "" : "set UCX_TLS, or ");
    wl_env_idle(translation, btl, reason);
    wl_env_idle_all(translation, "OMPI_MCA_btl_", reason);
    wl_env_idle_all(translation, "OMPI_MCA_mpi_leave_pinned", reason);
    if (uses_cm)
        wl_env_idle_all(translation, "FI_",
                        "in the model of Open MPI, which keeps to the adapter's own provider");
}

static gboolean translate_transports(WlTranslation *translation, GError **error)
{
    const WlConfig *btl = wl_env_take(translation, "OMPI_MCA_btl");
    Layer layer = {0};
    guint64 allowed = G_MAXUINT64;
    if (!choose_pml(translation, &layer, error) || !read_btls(translation, btl, &allowed, error))
        return FALSE;
    if (layer.pml != PML_OB1) {
        pass_over_ob1(translation, btl, layer.pml == PML_CM);
        return TRUE;
    }
    return (!layer.cause || !wl_env_part_is(translation, "mpi.shm", "ucx") ||
            wl_env_use_part(translation, layer.cause, "mpi.shm", "vader", error)) &&
           choose_btls(translation, btl ? btl : layer.cause, allowed, error) &&
           wl_openmpi_translate_btls(translation, error);
}

static gboolean translate(WlTranslation *translation, GError **error)
{
    const WlConfig *yield = wl_env_take(translation, "OMPI_MCA_mpi_yield_when_idle");
    gboolean yields = FALSE;
    return wl_openmpi_flag(yield, &yields, error) &&
           (!yield ||
            wl_env_set(translation, yield, "mpi.progress", yields ? "yield" : "spin", error)) &&
           translate_transports(translation, error) &&
           wl_openmpi_translate_tuned(translation, error);
}

static const WlVariableInfo VARIABLES[] = {
    {"OMPI_MCA_coll_tuned_use_dynamic_rules", "1 switches on forced algorithms and rules files"},
    {"OMPI_MCA_coll_tuned_dynamic_rules_filename", "A file of algorithms by ranks and size"},
    {"OMPI_MCA_coll_tuned_*_algorithm", "Forces an algorithm, by number or (in 4.1) by name"},
    {"OMPI_MCA_coll_tuned_*_algorithm_segmentsize", "The forced algorithm's segment size"},
    {"OMPI_MCA_coll_tuned_*_algorithm_chain_fanout", "The forced chain's fan-out"},
    {"OMPI_MCA_coll_tuned_alltoall_algorithm_max_requests", "The forced linear_sync's window"},
    {"OMPI_MCA_coll_tuned_reduce_algorithm_max_requests", "The forced tree's window of segments"},
    {"OMPI_MCA_coll_tuned_scatter_algorithm_max_requests", "The forced linear_nb's window"},
    {"OMPI_MCA_coll_tuned_bcast_algorithm_knomial_radix", "The k-nomial broadcast's radix"},
    {"OMPI_MCA_pml", "The point-to-point layer: ob1, cm or ucx"},
    {"OMPI_MCA_mtl", "What cm may use: psm2 or ofi"},
    {"OMPI_MCA_btl", "ob1's transports, such as self,vader,tcp or ^openib"},
    {"OMPI_MCA_btl_openib_allow_ib", "1 lets Open MPI 4.1 use openib on InfiniBand"},
    {"OMPI_MCA_btl_openib_eager_limit", "The largest eager message, with its header"},
    {"OMPI_MCA_btl_tcp_eager_limit", "The same for TCP"},
    {"OMPI_MCA_btl_vader_eager_limit", "The same for shared memory in 4.1"},
    {"OMPI_MCA_btl_sm_eager_limit", "The same for shared memory in 1.5"},
    {"OMPI_MCA_btl_openib_receive_queues", "The receive queues, per peer (P) and shared (S)"},
    {"OMPI_MCA_btl_openib_ib_min_rnr_timer", "The code of the wait after a receiver is not ready"},
    {"OMPI_MCA_btl_vader_single_copy_mechanism", "cma, knem, xpmem, emulated or none"},
    {"OMPI_MCA_btl_sm_use_knem", "0 makes 1.5's shared memory copy twice"},
    {"OMPI_MCA_btl_tcp_if_include", "The interfaces that TCP uses, such as ib0 or eth0"},
    {"OMPI_MCA_btl_tcp_if_exclude", "The interfaces that TCP does not use"},
    {"OMPI_MCA_mpi_leave_pinned", "0 makes openib register a buffer for every large message"},
    {"OMPI_MCA_mpi_yield_when_idle", "1 makes a waiting rank yield its core"},
    {NULL, NULL},
};

const WlFamily wl_openmpi_family = {"Open MPI", "openmpi", WL_WORDS("OMPI_MCA_"), VARIABLES,
                                    translate};
