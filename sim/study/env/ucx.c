/* UCX's variables, as UCX 1.18 reads them (src/ucp/core/ucp_context.c). */
#include <string.h>

#include "base/error.h"
#include "study/env/devices.h"

enum {
    POSIX = 1 << 0,
    SYSV = 1 << 1,
    XPMEM = 1 << 2,
    KNEM = 1 << 3,
    CMA = 1 << 4,
    RC_VERBS = 1 << 5,
    RC_MLX5 = 1 << 6,
    UD_VERBS = 1 << 7,
    UD_MLX5 = 1 << 8,
    DC = 1 << 9,
    TCP = 1 << 10,
    GEMINI = 1 << 11, /* on no modelled adapter */
    DEVICE_COPY = 1 << 12,
    DEVICE_IPC = 1 << 13,

    MAPPERS = POSIX | SYSV | XPMEM, /* those that carry short messages inside a node */
    SHARED = MAPPERS | KNEM | CMA,
    RC = RC_VERBS | RC_MLX5,
    UD = UD_VERBS | UD_MLX5,
    MLX5 = RC_MLX5 | UD_MLX5 | DC,
    IB = RC | UD | DC,
    DEVICE = DEVICE_COPY | DEVICE_IPC,
    EVERYTHING = SHARED | IB | TCP | DEVICE,
};

/* Those with no bits carry nothing that is modelled. */
static const struct {
    const char *name;
    guint32 transports;
} NAMES[] = {
    {"all", EVERYTHING},
    {"self", 0},
    {"sm", SHARED},
    {"shm", SHARED},
    {"mm", MAPPERS},
    {"posix", POSIX},
    {"sysv", SYSV},
    {"xpmem", XPMEM},
    {"knem", KNEM},
    {"cma", CMA},
    {"ib", IB},
    {"rc", RC},
    {"rc_v", RC_VERBS},
    {"rc_verbs", RC_VERBS},
    {"rc_x", RC_MLX5},
    {"rc_mlx5", RC_MLX5},
    {"ud", UD},
    {"ud_v", UD_VERBS},
    {"ud_verbs", UD_VERBS},
    {"ud_x", UD_MLX5},
    {"ud_mlx5", UD_MLX5},
    {"dc", DC},
    {"dc_x", DC},
    {"dc_mlx5", DC},
    {"tcp", TCP},
    {"ugni", GEMINI},
    {"cm", 0},
    {"rdmacm", 0},
    {"sockcm", 0},
    {"cuda", DEVICE},
    {"cuda_copy", DEVICE_COPY},
    {"cuda_ipc", DEVICE_IPC},
    {"gdr_copy", 0},
    {"rocm", DEVICE},
    {"rocm_copy", DEVICE_COPY},
    {"rocm_ipc", DEVICE_IPC},
    {"rocm_gdr", 0},
};

typedef struct {
    const WlConfig *tls, *net_devices; /* either may be NULL */
    guint32 transports;                /* allowed, and on this system */
    WlDevices devices;
    gboolean carries_shm; /* whether a node's own traffic is UCX's */
} Ucx;

static guint32 present_transports(const WlTranslation *translation)
{
    const WlNic *nic = &translation->system.node.nic;
    guint32 present = SHARED | TCP | DEVICE;
    if (wl_env_has_rdma(translation))
        present |= RC_VERBS | UD_VERBS | (nic->has_dc ? DC : 0) |
                   (g_str_has_prefix(nic->device, "mlx5") ? RC_MLX5 | UD_MLX5 : 0);
    return present;
}

static gboolean read_transports(WlTranslation *translation, Ucx *ucx, GError **error)
{
    guint32 present = ucx->transports = present_transports(translation);
    if (!ucx->tls)
        return TRUE;
    const char *names[G_N_ELEMENTS(NAMES) + 1] = {NULL};
    for (gsize i = 0; i < G_N_ELEMENTS(NAMES); i++)
        names[i] = NAMES[i].name;
    gboolean excludes = *ucx->tls->text == '^';
    guint64 allowed = 0;
    if (!wl_env_list(ucx->tls, ucx->tls->text, names, &allowed, error))
        return FALSE;
    guint32 named = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        if ((gboolean)(allowed >> i & 1) == excludes)
            continue;
        named |= NAMES[i].transports;
        if (!excludes && NAMES[i].transports && !(NAMES[i].transports & present))
            wl_env_warn(translation, ucx->tls, "names %s, which the adapter %s does not have",
                        names[i], translation->system.node.nic.model);
    }
    ucx->transports &= excludes ? ~named : named;
    return TRUE;
}

static gboolean choose_service(WlTranslation *translation, const Ucx *ucx, GError **error)
{
    guint32 left = ucx->transports;
    if (!(left & MLX5) && (present_transports(translation) & MLX5) &&
        !wl_env_use_part(translation, ucx->tls, "mpi.rdma", "ucx-verbs", error))
        return FALSE;
    static const guint32 services[] = {
        [WL_SERVICE_AUTO] = IB, [WL_SERVICE_RC] = RC, [WL_SERVICE_DC] = DC, [WL_SERVICE_UD] = UD};
    if ((left & RC) && (left & (DC | UD)))
        return ((left & services[translation->system.mpi.rdma.service]) ||
                wl_env_set(translation, ucx->tls, "mpi.rdma.service", "auto", error)) &&
               ((left & DC) || !translation->system.node.nic.has_dc ||
                wl_env_set(translation, ucx->tls, "node.nic.dc", "no", error));
    const char *service = left & RC ? "rc" : left & DC ? "dc" : "ud";
    return wl_env_set(translation, ucx->tls, "mpi.rdma.service", service, error);
}

static void limit_to_one_node(WlTranslation *translation, const Ucx *ucx, gboolean is_held)
{
    const WlConfig *tls = ucx->tls;
    const WlConfig *devices = ucx->net_devices;
    if (is_held)
        wl_env_limit_to_one_node(translation, tls ? tls : devices, WL_ENV_HELD_TO_TCP);
    else if (tls && !(ucx->transports & (IB | TCP)))
        wl_env_limit_to_one_node(
            translation, tls, wl_env_has_rdma(translation) ? "add rc, dc, ud or tcp" : "add tcp");
    else
        wl_env_limit_to_one_node(translation, devices ? devices : tls,
                                 "UCX_TLS must allow a transport that one of UCX_NET_DEVICES has: "
                                 "rc, dc or ud for an RDMA device, and tcp for an interface");
}

/* Sets *connected if some transport is left between nodes. */
static gboolean choose_network(WlTranslation *translation, const Ucx *ucx, gboolean *connected,
                               GError **error)
{
    const WlConfig *tls = ucx->tls;
    const WlConfig *devices = ucx->net_devices;
    *connected = TRUE;
    if (wl_env_uses_rdma(translation) && (ucx->transports & IB) && ucx->devices.rdma)
        return (!tls || choose_service(translation, ucx, error)) &&
               (!devices || wl_devices_use(translation, devices, ucx->devices.rdma, error));
    gboolean is_held =
        (ucx->transports & IB) && ucx->devices.rdma &&
        wl_env_warn_if_held(translation, tls ? tls : devices, "mpi.transport", "tcp");
    if ((ucx->transports & TCP) && (ucx->devices.tcp || ucx->devices.management))
        return wl_env_use_tcp(translation,
                              tls && (!devices || !(ucx->transports & IB)) ? tls : devices, "ucx",
                              error) &&
               (!devices || wl_devices_use_for_tcp(translation, devices, &ucx->devices, error));
    *connected = FALSE;
    limit_to_one_node(translation, ucx, is_held);
    return TRUE;
}

static gboolean choose_single_copy(WlTranslation *translation, const Ucx *ucx, GError **error)
{
    static const guint32 bits[] = {
        [WL_SINGLE_COPY_CMA] = CMA, [WL_SINGLE_COPY_KNEM] = KNEM, [WL_SINGLE_COPY_XPMEM] = XPMEM};
    guint32 left = ucx->transports;
    int present = translation->system.mpi.shm.single_copy;
    if (present == WL_SINGLE_COPY_NONE || (left & bits[present]))
        return TRUE;
    /* A mechanism that needs a kernel module is taken to be there only if it is named. */
    const char *text = ucx->tls->text;
    const char *mechanism = left & CMA                                ? "cma"
                            : (left & KNEM) && strstr(text, "knem")   ? "knem"
                            : (left & XPMEM) && strstr(text, "xpmem") ? "xpmem"
                                                                      : "none";
    return wl_env_set(translation, ucx->tls, "mpi.shm.single_copy", mechanism, error);
}

static gboolean choose_inside_node(WlTranslation *translation, const Ucx *ucx, gboolean connected,
                                   GError **error)
{
    const WlConfig *cause = ucx->tls ? ucx->tls : ucx->net_devices;
    if (!ucx->carries_shm) {
        if (!(ucx->transports & MAPPERS))
            wl_env_warn(translation, cause,
                        "leaves out UCX's shared memory, but %s has its own, which stays in use%s",
                        translation->system.mpi.model,
                        wl_env_reads(translation, "intel") ? " unless I_MPI_FABRICS=ofi" : "");
        return TRUE;
    }
    if (ucx->transports & MAPPERS) {
        wl_env_warn_if_held(translation, ucx->tls, "mpi.inside_node", "network");
        return !ucx->tls || choose_single_copy(translation, ucx, error);
    }
    if (!connected)
        return wl_refuse(error,
                         "%s=%.200s leaves no transport between two ranks, so the job could not "
                         "start; add sm, and rc or tcp",
                         cause->origin, cause->text);
    if (ucx->transports & SHARED)
        wl_env_warn(translation, cause,
                    "has cma or knem without posix or sysv, so they could carry only the data of "
                    "large messages; all of a node's own traffic is modelled as on the network");
    return wl_env_set(translation, cause, "mpi.inside_node", "network", error);
}

/* Without the transports for device memory, UCX cannot touch it, and the program must stage it. */
static gboolean choose_device_paths(WlTranslation *translation, const Ucx *ucx, GError **error)
{
    const WlSystem *system = &translation->system;
    if (!ucx->tls || !system->node.accelerator.count || !system->mpi.device.is_aware)
        return TRUE;
    if (!(ucx->transports & DEVICE_COPY)) {
        wl_env_warn(translation, ucx->tls,
                    "has no cuda_copy or rocm_copy, so any device buffers are taken to be staged "
                    "by the program");
        return wl_env_set(translation, ucx->tls, "mpi.device.aware", "no", error);
    }
    return (ucx->transports & DEVICE_IPC) || !ucx->carries_shm ||
           wl_env_set(translation, ucx->tls, "mpi.device.peer_level", "never", error);
}

static gboolean translate_transports(WlTranslation *translation, Ucx *ucx, GError **error)
{
    ucx->devices = wl_devices_all(translation);
    if (ucx->net_devices && strcmp(ucx->net_devices->text, "all") == 0)
        ucx->net_devices = NULL;
    if (!ucx->tls && !ucx->net_devices)
        return TRUE;
    gboolean connected = FALSE;
    if (!read_transports(translation, ucx, error) ||
        (ucx->net_devices &&
         !wl_devices_parse(translation, ucx->net_devices, TRUE, &ucx->devices, error)) ||
        !choose_network(translation, ucx, &connected, error))
        return FALSE;
    /* The library stays on UCX, and does not turn to the shared memory that it has beside TCP. */
    if (ucx->carries_shm && !wl_env_uses_rdma(translation) &&
        strcmp(translation->system.mpi.shm_beside_tcp, "none") != 0 &&
        !wl_env_set(translation, ucx->tls ? ucx->tls : ucx->net_devices, "mpi.shm_beside_tcp",
                    "none", error))
        return FALSE;
    return choose_inside_node(translation, ucx, connected, error) &&
           choose_device_paths(translation, ucx, error);
}

/* A threshold is the first size that takes the other protocol; a limit is the last that does not.
 */
static gboolean set_limit(WlTranslation *translation, const WlConfig *variable, const char *text,
                          const char *key, GError **error)
{
    WlBytes threshold = WL_BYTES_LIMIT;
    if (g_ascii_strcasecmp(text, "auto") == 0)
        return TRUE;
    if (g_ascii_strcasecmp(text, "inf") != 0 && !wl_env_size(variable, text, &threshold, error)) {
        g_clear_error(error);
        return wl_env_refuse_word(variable, text,
                                  WL_WORDS("auto", "inf", "a size such as 8192 or 64k"), error);
    }
    return !key || wl_env_set_number(translation, variable, key, MAX(threshold - 1, 0), error);
}

/* "8k", or "intra:4k,inter:64k". */
static gboolean translate_threshold(WlTranslation *translation, const Ucx *ucx, GError **error)
{
    const WlConfig *variable = wl_env_take(translation, "UCX_RNDV_THRESH");
    if (!variable)
        return TRUE;
    g_auto(GStrv) parts = g_strsplit(variable->text, ",", -1);
    const char *both = "auto";
    const char *intra = NULL;
    const char *inter = NULL;
    for (char **part = parts; *part; part++) {
        if (g_str_has_prefix(*part, "intra:"))
            intra = *part + strlen("intra:");
        else if (g_str_has_prefix(*part, "inter:"))
            inter = *part + strlen("inter:");
        else
            both = *part;
    }
    if (intra && !ucx->carries_shm)
        wl_env_idle(translation, variable, "inside a node, where the library does not use UCX");
    gboolean has_shm =
        ucx->carries_shm && (intra || translation->system.mpi.inside_node != WL_INSIDE_BY_NETWORK);
    return set_limit(translation, variable, inter ? inter : both,
                     wl_env_uses_rdma(translation) ? "mpi.rdma.eager_limit" : "mpi.tcp.eager_limit",
                     error) &&
           set_limit(translation, variable, intra ? intra : both,
                     has_shm ? "mpi.shm.eager_limit" : NULL, error);
}

static gboolean translate_scheme(WlTranslation *translation, const WlConfig *variable,
                                 GError **error)
{
    static const char *const names[] = {"auto",     "get_zcopy", "put_zcopy", "am",
                                        "get_ppln", "put_ppln",  "rkey_ptr",  NULL};
    static const char *const rendezvous[] = {NULL, "read", "write", "copy"};
    int index = 0;
    if (!variable || !wl_env_choose(variable, variable->text, names, &index, error))
        return !variable;
    if (index >= (int)G_N_ELEMENTS(rendezvous))
        wl_env_warn(translation, variable, "names %s, which is not modelled, and is left out",
                    names[index]);
    else if (index)
        return wl_env_set(translation, variable, "mpi.rdma.rendezvous", rendezvous[index], error);
    return TRUE;
}

static gboolean translate_rdma(WlTranslation *translation, GError **error)
{
    const WlConfig *scheme = wl_env_take(translation, "UCX_RNDV_SCHEME");
    const WlConfig *zcopy = wl_env_take(translation, "UCX_ZCOPY_THRESH");
    const WlConfig *rails = wl_env_take(translation, "UCX_MAX_RNDV_RAILS");
    const WlConfig *stripe = wl_env_take(translation, "UCX_MIN_RNDV_CHUNK_SIZE");
    WlBytes least = 0;
    if (stripe &&
        !(wl_env_size(stripe, stripe->text, &least, error) &&
          wl_env_set_number(translation, stripe, "mpi.least_stripe", MAX(least, 1), error)))
        return FALSE;
    if (!wl_env_uses_rdma(translation)) {
        wl_env_idle(translation, scheme, "in the model of TCP");
        wl_env_idle(translation, zcopy, "in the model of TCP");
        wl_env_idle(translation, rails, "in the model of TCP");
        return TRUE;
    }
    gint64 count = 0;
    return translate_scheme(translation, scheme, error) &&
           (!zcopy || set_limit(translation, zcopy, zcopy->text, "mpi.rdma.copy_limit", error)) &&
           wl_env_number(rails, 1, 64, &count, error) &&
           (!rails || wl_env_set_number(translation, rails, "mpi.rdma.rails", count, error));
}

static gboolean translate(WlTranslation *translation, GError **error)
{
    Ucx ucx = {wl_env_take(translation, "UCX_TLS"),
               .net_devices = wl_env_take(translation, "UCX_NET_DEVICES")};
    if (!wl_env_runs_over_ucx(translation)) {
        gboolean could = wl_env_reads(translation, "openmpi") &&
                         (wl_env_has_verbs(translation) || !wl_env_uses_rdma(translation));
        g_autofree char *reason =
            g_strdup_printf("where %s does not run over UCX%s", translation->system.mpi.model,
                            could ? "; OMPI_MCA_pml=ucx would make it" : "");
        wl_env_idle(translation, ucx.tls, reason);
        wl_env_idle(translation, ucx.net_devices, reason);
        wl_env_idle_all(translation, "UCX_", reason);
        return read_transports(translation, &ucx, error);
    }
    ucx.carries_shm = wl_env_part_is(translation, "mpi.shm", "ucx");
    return translate_transports(translation, &ucx, error) &&
           translate_threshold(translation, &ucx, error) && translate_rdma(translation, error);
}

static const WlVariableInfo VARIABLES[] = {
    {"UCX_TLS", "The transports that UCX may use, such as rc,sm,self or ^dc"},
    {"UCX_NET_DEVICES", "The devices that it may use, such as mlx5_0:1, ib0 or eth0"},
    {"UCX_RNDV_THRESH", "The size from which it uses a rendezvous; also intra:SIZE,inter:SIZE"},
    {"UCX_RNDV_SCHEME", "How a rendezvous moves its data: get_zcopy, put_zcopy or am"},
    {"UCX_ZCOPY_THRESH", "The size from which an eager message is sent without a copy"},
    {"UCX_MAX_RNDV_RAILS", "The most adapters over which one rendezvous is striped"},
    {"UCX_MIN_RNDV_CHUNK_SIZE", "The shortest stripe"},
    {NULL, NULL},
};

const WlFamily wl_ucx_family = {"UCX", "ucx", WL_WORDS("UCX_"), VARIABLES, translate};
