/* NCCL's variables, as 2.27 reads them. NCCL_ALGO and NCCL_PROTO are lists: "ring,tree", "^ll128",
 * "ring;allreduce:tree". NCCL still picks the fastest of what they leave. */
#include <string.h>

#include "base/error.h"
#include "study/env/devices.h"

enum { TREE = 1, RING = 2, NVLS = 16, MODELLED_PROTOCOLS = 3 };

static const char *const ALGORITHMS[] = {"Tree", "Ring",     "CollNetDirect", "CollNetChain",
                                         "NVLS", "NVLSTree", "PAT",           NULL};
static const char *const PROTOCOLS[] = {"LL", "LL128", "Simple", NULL};
static const char *const FUNCTIONS[] = {"allreduce", "broadcast",     "reduce",
                                        "allgather", "reducescatter", NULL};
static const WlCollective COLLECTIVES[] = {WL_ALLREDUCE, WL_BCAST, WL_REDUCE, WL_ALLGATHER,
                                           WL_REDUCE_SCATTER};
/* Which of the algorithms serve each function in the real library. */
static const guint64 SERVING[] = {0x3f, RING, RING, 0x56, 0x56};

#define FUNCTION_COUNT G_N_ELEMENTS(COLLECTIVES)

static gboolean read_lists(const WlConfig *variable, const char *const *names,
                           guint64 allowed[FUNCTION_COUNT], GError **error)
{
    memset(allowed, 0xff, FUNCTION_COUNT * sizeof *allowed);
    if (!variable)
        return TRUE;
    g_auto(GStrv) entries = g_strsplit(variable->text, ";", -1);
    for (char **entry = entries; *entry; entry++) {
        if (!*g_strstrip(*entry))
            continue;
        g_auto(GStrv) halves = g_strsplit(*entry, ":", 2);
        int only = -1;
        guint64 list = 0;
        if (!halves[1] && entry != entries)
            return wl_refuse(error,
                             "%s: only the first list may be for all collectives; name one, as in "
                             "allreduce:%.40s",
                             variable->origin, *entry);
        if ((halves[1] && !wl_env_choose(variable, halves[0], FUNCTIONS, &only, error)) ||
            !wl_env_list(variable, halves[only >= 0], names, &list, error))
            return FALSE;
        for (int i = 0; i < (int)FUNCTION_COUNT; i++)
            if (only < 0 || only == i)
                allowed[i] = list;
    }
    return TRUE;
}

static char *write_rule(guint64 algorithms, guint64 protocols)
{
    GString *rule = g_string_new("fastest of");
    const char *separator = "";
    for (guint algorithm = TREE; algorithm <= RING; algorithm++) {
        for (guint i = 0; i < MODELLED_PROTOCOLS && (algorithms & algorithm); i++) {
            if (!(protocols >> i & 1))
                continue;
            g_autofree char *protocol = g_ascii_strdown(PROTOCOLS[i], -1);
            g_string_append_printf(rule, "%s %s protocol=%s", separator,
                                   algorithm == TREE ? "nccl-tree" : "nccl-ring", protocol);
            separator = " |";
        }
    }
    if (algorithms & NVLS)
        g_string_append_printf(rule, "%s nccl-nvls", separator);
    return g_string_free(rule, FALSE);
}

typedef struct {
    const WlConfig *algo, *proto, *cause;
    gboolean lacks_nvls;
    guint64 algorithms[FUNCTION_COUNT], protocols[FUNCTION_COUNT];
} Lists;

static gboolean narrow(WlTranslation *translation, const Lists *lists, gsize function,
                       GError **error)
{
    const guint64 all_protocols = (1U << MODELLED_PROTOCOLS) - 1, simple = 1U << 2;
    guint64 serving = SERVING[function] & ~(lists->lacks_nvls ? (guint64)NVLS : 0);
    guint64 modelled = COLLECTIVES[function] == WL_ALLREDUCE ? TREE | RING | NVLS : RING;
    guint64 algorithms = lists->algorithms[function] & serving;
    guint64 protocols = lists->protocols[function] & all_protocols;
    if (algorithms == NVLS || (algorithms & modelled) == NVLS)
        protocols &= simple;
    if (!algorithms || !protocols) {
        g_autofree char *reason =
            g_strdup_printf("leaves %s no %s, so NCCL would fail; add ;%s:%s", FUNCTIONS[function],
                            algorithms ? "protocol" : "algorithm", FUNCTIONS[function],
                            algorithms ? "simple" : "ring");
        wl_env_limit(translation, algorithms ? lists->proto : lists->algo,
                     (WlLimit){1U << COLLECTIVES[function], G_MAXUINT32, 1, NULL}, reason);
        return TRUE;
    }
    if (algorithms == NVLS)
        wl_env_warn(translation, lists->algo,
                    "leaves only NVLS, which is not modelled but for an allreduce on one node "
                    "whose switches add; a ring runs in its place elsewhere");
    else if ((algorithms & ~modelled) && algorithms != serving)
        wl_env_warn(translation, lists->algo,
                    "allows algorithms that are not modelled; the model has Ring, Tree and an "
                    "NVLS allreduce on one node, and %s",
                    algorithms & modelled ? "keeps to those allowed"
                                          : "chooses as if it were unset where none is allowed");
    algorithms = (algorithms & modelled) ? algorithms & modelled : serving & modelled;
    if (!(protocols & simple))
        algorithms &= ~(guint64)NVLS;
    if (algorithms == modelled && protocols == all_protocols)
        return TRUE;
    g_autofree char *rule = write_rule(algorithms, protocols);
    return wl_env_override(translation, lists->cause, COLLECTIVES[function], rule, error);
}

static gboolean translate_choices(WlTranslation *translation, GError **error)
{
    Lists lists = {wl_env_take(translation, "NCCL_ALGO"),
                   .proto = wl_env_take(translation, "NCCL_PROTO")};
    const WlConfig *nvls = wl_env_take(translation, "NCCL_NVLS_ENABLE");
    gint64 has_nvls = 1;
    if (!wl_env_number(nvls, 0, 2, &has_nvls, error))
        return FALSE;
    lists.lacks_nvls = !has_nvls;
    const WlConfig *one = lists.algo    ? lists.algo
                          : lists.proto ? lists.proto
                          : has_nvls    ? NULL
                                        : nvls;
    if (!one)
        return TRUE;
    if (!read_lists(lists.algo, ALGORITHMS, lists.algorithms, error) ||
        !read_lists(lists.proto, PROTOCOLS, lists.protocols, error))
        return FALSE;
    g_autoptr(WlConfig) cause = wl_env_join(one, " and ", lists.algo ? lists.proto : NULL);
    lists.cause = cause;
    for (gsize function = 0; function < FUNCTION_COUNT; function++)
        if (!narrow(translation, &lists, function, error))
            return FALSE;
    return TRUE;
}

static gboolean translate_devices(WlTranslation *translation, GError **error)
{
    const WlConfig *adapters = wl_env_take(translation, "NCCL_IB_HCA");
    const WlConfig *interfaces = wl_env_take(translation, "NCCL_SOCKET_IFNAME");
    WlDevices devices;
    if (wl_env_uses_rdma(translation)) {
        wl_env_idle(translation, interfaces,
                    "where data goes by RDMA; it serves only the start-up");
        return !adapters || (wl_devices_match(translation, adapters, TRUE, &devices, error) &&
                             wl_devices_use(translation, adapters, devices.rdma, error));
    }
    wl_env_idle(translation, adapters, "where data goes by TCP; see NCCL_SOCKET_IFNAME");
    return !interfaces || (wl_devices_match(translation, interfaces, FALSE, &devices, error) &&
                           wl_devices_use_for_tcp(translation, interfaces, &devices, error));
}

/* A level is a kind of path, by its name or by an older number. */
static gboolean set_level(WlTranslation *translation, const WlConfig *variable, const char *key,
                          const char *over_link, GError **error)
{
    static const char *const names[] = {"LOC", "PIX", "PXB", "PHB", "SYS", "NVL", NULL};
    const char *const levels[] = {"never", "switch", "switches", "cpu", "sockets", over_link};
    gint64 number = 0;
    int index = 0;
    if (!variable)
        return TRUE;
    if (g_ascii_isdigit(variable->text[0])
            ? !wl_env_number(variable, 0, G_MAXINT32, &number, error)
            : !wl_env_choose(variable, variable->text, names, &index, error))
        return FALSE;
    return wl_env_set(translation, variable, key, levels[index + MIN(number, 4)], error);
}

static gboolean translate_levels(WlTranslation *translation, GError **error)
{
    const WlConfig *direct = wl_env_take(translation, "NCCL_NET_GDR_LEVEL");
    const WlConfig *disable = wl_env_take(translation, "NCCL_P2P_DISABLE");
    const WlConfig *peer = wl_env_take(translation, "NCCL_P2P_LEVEL");
    gint64 is_disabled = 0;
    if (!wl_env_number(disable, 0, 1, &is_disabled, error))
        return FALSE;
    if (is_disabled)
        wl_env_idle(translation, peer, "with NCCL_P2P_DISABLE=1");
    return set_level(translation, direct, "mpi.device.direct_level", "never", error) &&
           (is_disabled ? wl_env_set(translation, disable, "mpi.device.peer_level", "never", error)
                        : set_level(translation, peer, "mpi.device.peer_level", "link", error));
}

static gboolean limit_channels(WlTranslation *translation, const char *name, const char *key,
                               GError **error)
{
    const WlConfig *variable = wl_env_take(translation, "%s", name);
    gint64 count = 0;
    return !variable || (wl_env_number(variable, 0, G_MAXINT32, &count, error) &&
                         wl_env_set_number(translation, variable, key,
                                           CLAMP(count, 1, WL_MOST_CHANNELS), error));
}

static gboolean translate(WlTranslation *translation, GError **error)
{
    const WlConfig *disable = wl_env_take(translation, "NCCL_IB_DISABLE");
    gint64 is_disabled = 0;
    if (!wl_env_number(disable, 0, 1, &is_disabled, error))
        return FALSE;
    if (!is_disabled)
        wl_env_warn_if_held(translation, disable, "mpi.transport", "tcp");
    return (!is_disabled || wl_env_use_tcp(translation, disable, NULL, error)) &&
           translate_devices(translation, error) && translate_levels(translation, error) &&
           limit_channels(translation, "NCCL_MIN_NCHANNELS", "mpi.nccl.min_channels", error) &&
           limit_channels(translation, "NCCL_MAX_NCHANNELS", "mpi.nccl.max_channels", error) &&
           translate_choices(translation, error);
}

static const WlVariableInfo VARIABLES[] = {
    {"NCCL_ALGO",
     "The algorithms that it may choose: Ring, Tree, NVLS, ^Tree or ring;allreduce:tree"},
    {"NCCL_PROTO", "The protocols, written likewise: LL, LL128 and Simple"},
    {"NCCL_IB_DISABLE", "1 sends by TCP"},
    {"NCCL_IB_HCA", "The adapters that it may use: mlx5_0,mlx5_2, =mlx5_1:1 or ^mlx5_3"},
    {"NCCL_SOCKET_IFNAME", "The interfaces for TCP, written likewise"},
    {"NCCL_NET_GDR_LEVEL", "How far a NIC may reach into a GPU: LOC, PIX, PXB, PHB or SYS"},
    {"NCCL_P2P_LEVEL", "How far a GPU may reach into another: LOC, NVL, PIX, PXB, PHB or SYS"},
    {"NCCL_P2P_DISABLE", "1 sends between GPUs through host memory"},
    {"NCCL_NVLS_ENABLE", "0 keeps sums out of the NVSwitches"},
    {"NCCL_MIN_NCHANNELS", "The fewest channels of a large call"},
    {"NCCL_MAX_NCHANNELS", "The most channels"},
    {NULL, NULL},
};

const WlFamily wl_nccl_family = {"NCCL", "nccl", WL_WORDS("NCCL_"), VARIABLES, translate};
