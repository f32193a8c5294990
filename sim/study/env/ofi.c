/* libfabric's choice of a provider, and of the provider's interface. */
#include <string.h>

#include "base/error.h"
#include "study/env/devices.h"
#include "study/env/intel.h"

/* Best first, as far as they are modelled. */
enum { MLX, PSM2, EFA, CXI, VERBS, TCP, SOCKETS, SHM, PSM3, OPX, PROVIDERS };
static const char *const NAMES[] = {"mlx", "psm2", "efa", "cxi",     "verbs",   "tcp", "sockets",
                                    "shm", "psm3", "opx", "ofi_rxm", "ofi_rxd", NULL};

static gboolean is_present(const WlTranslation *translation, int provider)
{
    gboolean has_rdma = wl_env_has_rdma(translation);
    gboolean is_mellanox = g_str_has_prefix(translation->system.node.nic.device, "mlx");
    const char *layer = translation->system.node.nic.layer;
    switch (provider) {
    case MLX:
        return has_rdma && is_mellanox && wl_env_reads(translation, "intel") &&
               wl_env_reads(translation, "ucx");
    case VERBS:
        return wl_env_has_verbs(translation);
    case PSM2:
    case OPX:
        return strcmp(layer, "psm2") == 0;
    case EFA:
    case CXI:
        return strcmp(layer, NAMES[provider]) == 0;
    default:
        return TRUE;
    }
}

static gboolean use_provider(WlTranslation *translation, const WlConfig *variable, int provider,
                             GError **error)
{
    if (provider != TCP && provider != SOCKETS && provider != SHM)
        wl_env_warn_if_held(translation, variable, "mpi.transport", "tcp");
    switch (provider) {
    case MLX:
        return wl_env_use_part(translation, variable, "mpi.rdma", "ucx", error);
    case VERBS:
        return wl_env_use_part(translation, variable, "mpi.rdma", "rxm", error);
    case TCP: /* which the sockets part has as its base */
        return wl_env_use_tcp(translation, variable, "ofi-tcp", error) &&
               (!wl_env_part_is(translation, "mpi.tcp", "ofi-sockets") ||
                wl_env_set(translation, variable, "mpi.tcp", "ofi-tcp", error));
    case SOCKETS:
        return wl_env_use_tcp(translation, variable, "ofi-sockets", error);
    case PSM2:
    case EFA:
    case CXI:
        return wl_env_use_part(translation, variable, "mpi.rdma", NAMES[provider], error);
    case SHM:
        wl_env_limit_to_one_node(translation, variable, "choose verbs or tcp");
        return TRUE;
    default:
        wl_env_warn(translation, variable, "names %s, which is not modelled, and is left out",
                    NAMES[provider]);
        return TRUE;
    }
}

gboolean wl_ofi_use_provider(WlTranslation *translation, const WlConfig *variable, GError **error)
{
    if (!variable)
        return TRUE;
    /* "verbs;ofi_rxm" names a provider with the layer that the library puts on it anyway. */
    g_autofree char *list = g_strdelimit(g_strdup(variable->text), ";", ',');
    guint64 allowed = 0;
    if (!wl_env_list(variable, list, NAMES, &allowed, error))
        return FALSE;
    g_autoptr(GString) present = g_string_new(NULL);
    for (int provider = 0; provider < PROVIDERS; provider++) {
        if (is_present(translation, provider) && (allowed >> provider & 1))
            return use_provider(translation, variable, provider, error);
        if (is_present(translation, provider) && provider < SHM)
            g_string_append_printf(present, "%s%s", present->len ? ", " : "", NAMES[provider]);
    }
    return wl_refuse(error,
                     "%s=%.200s leaves %s no provider for the adapter %s, so the job could not "
                     "start; choose from %s",
                     variable->origin, variable->text, translation->system.mpi.model,
                     translation->system.node.nic.model, present->str);
}

static const char *provider_in_use(const WlTranslation *translation)
{
    if (wl_env_uses_rdma(translation))
        return wl_env_part_is(translation, "mpi.rdma", "rxm") ? "VERBS" : "";
    return wl_env_part_is(translation, "mpi.tcp", "ofi-sockets") ? "SOCKETS" : "TCP";
}

static gboolean choose_interface(WlTranslation *translation, const char *provider, GError **error)
{
    const WlConfig *variable = wl_env_take(translation, "FI_%s_IFACE", provider);
    if (!variable || strcmp(provider_in_use(translation), provider) != 0) {
        g_autofree char *lower = g_ascii_strdown(provider, -1);
        g_autofree char *reason = g_strconcat("unless FI_PROVIDER is ", lower, NULL);
        wl_env_idle(translation, variable, reason);
        return TRUE;
    }
    WlDevices devices;
    if (strchr(variable->text, ','))
        return wl_refuse(error, "%s: takes one interface; keep one", variable->origin);
    if (!wl_devices_parse(translation, variable, FALSE, &devices, error))
        return FALSE;
    if (wl_env_uses_rdma(translation) && !devices.tcp)
        return wl_refuse(error, "%s: %.80s has no RDMA, so the job could not start; choose %s0",
                         variable->origin, variable->text, translation->system.node.nic.interface);
    return wl_devices_use_for_tcp(translation, variable, &devices, error);
}

static gboolean translate(WlTranslation *translation, GError **error)
{
    /* Intel MPI has chosen its provider already. MPICH is built for UCX or for libfabric. */
    if (!wl_env_reads(translation, "intel") && wl_env_runs_over_ucx(translation))
        wl_env_idle_all(translation, "FI_",
                        "where the library is built for UCX; set UCX_TLS, or describe a build for "
                        "libfabric with --set mpi.rdma=rxm");
    return wl_ofi_use_provider(translation, wl_env_take(translation, "FI_PROVIDER"), error) &&
           choose_interface(translation, "SOCKETS", error) &&
           choose_interface(translation, "TCP", error) &&
           choose_interface(translation, "VERBS", error);
}

static const WlVariableInfo VARIABLES[] = {
    {"FI_PROVIDER", "The provider: mlx, verbs, tcp or sockets"},
    {"FI_SOCKETS_IFACE", "The one interface that the sockets provider uses"},
    {"FI_TCP_IFACE", "The same for tcp"},
    {"FI_VERBS_IFACE", "The same for verbs"},
    {NULL, NULL},
};

const WlFamily wl_ofi_family = {"libfabric", "ofi", WL_WORDS("FI_"), VARIABLES, translate};
