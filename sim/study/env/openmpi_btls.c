/* The parameters of ob1's transports: openib, tcp and shared memory. */
#include <string.h>

#include "base/error.h"
#include "study/env/devices.h"
#include "study/env/openmpi.h"

enum { OB1_HEADER = 56 };

static gboolean set_eager_limit(WlTranslation *translation, const WlConfig *variable,
                                const char *key, GError **error)
{
    WlBytes limit = 0;
    if (!variable || !wl_env_size(variable, variable->text, &limit, error))
        return !variable;
    if (limit < OB1_HEADER)
        return wl_refuse(error,
                         "%s: Open MPI stops if this cannot hold its header; give %d or more",
                         variable->origin, OB1_HEADER);
    return wl_env_set_number(translation, variable, key, limit - OB1_HEADER, error);
}

typedef struct {
    gint64 largest;        /* buffer */
    gint64 credited;       /* the largest per-peer buffer below every shared queue */
    gint64 fewest_buffers; /* of a shared queue; 0 if there is none */
    gboolean is_uneven;
} Queues;

static gboolean add_queue(Queues *queues, const char *entry)
{
    g_auto(GStrv) fields = g_strsplit(entry, ",", -1);
    gint64 numbers[6] = {0};
    guint count = g_strv_length(fields);
    if (count < 3 || count > G_N_ELEMENTS(numbers) ||
        !g_strv_contains(WL_WORDS("P", "S", "X"), fields[0]))
        return FALSE;
    for (guint i = 1; i < count; i++)
        if (!g_ascii_string_to_signed(fields[i], 10, i < 3, 1000000000, &numbers[i], NULL))
            return FALSE;
    if (numbers[1] <= queues->largest)
        return FALSE;
    queues->largest = numbers[1];
    gint64 buffers = *fields[0] == 'P' ? 0 : numbers[2];
    if (queues->fewest_buffers)
        queues->is_uneven |= buffers != queues->fewest_buffers;
    else if (!buffers)
        queues->credited = numbers[1];
    if (buffers && (!queues->fewest_buffers || buffers < queues->fewest_buffers))
        queues->fewest_buffers = buffers;
    return TRUE;
}

static gboolean set_queues(WlTranslation *translation, const WlConfig *variable, GError **error)
{
    Queues queues = {0};
    g_auto(GStrv) entries = g_strsplit(variable->text, ":", -1);
    for (char **entry = entries; *entry; entry++)
        if (!add_queue(&queues, *entry))
            return wl_refuse(
                error,
                "%s: \"%.80s\" is not a queue; write P, S or X, then its buffers' size "
                "and number, with sizes that rise, as in P,128,256:S,65536,1024",
                variable->origin, *entry);
    const WlRdmaLayer *layer = &translation->system.mpi.rdma;
    if (queues.largest < layer->eager_limit + OB1_HEADER)
        return wl_refuse(error,
                         "%s: its largest buffer cannot hold an eager message; make it %d bytes, "
                         "or lower OMPI_MCA_btl_openib_eager_limit",
                         variable->origin, (int)MIN(layer->eager_limit + OB1_HEADER, G_MAXINT));
    if (queues.is_uneven)
        wl_env_warn(translation, variable,
                    "has queues that differ; the model has one shared queue, and gives it the "
                    "fewest buffers, %d",
                    (int)queues.fewest_buffers);
    const char *key = "mpi.rdma.receive_queue";
    if (!queues.fewest_buffers)
        return wl_env_set(translation, variable, key, "auto", error);
    return wl_env_set_number(translation, variable, key, queues.fewest_buffers, error) &&
           wl_env_set_number(translation, variable, "mpi.rdma.credit_limit", queues.credited,
                             error);
}

/* InfiniBand's codes: 1 is 10 us, the wait doubles every second code, and 0 comes after 31. */
static gboolean set_retry_wait(WlTranslation *translation, const WlConfig *variable, GError **error)
{
    gint64 code = 0;
    if (!wl_env_number(variable, 0, 31, &code, error))
        return FALSE;
    code = code ? code : 32;
    int microseconds = code == 1 ? 10 : (code % 2 ? 15 : 10) << (code / 2);
    g_autofree char *wait = g_strdup_printf("%d us", microseconds);
    return wl_env_set(translation, variable, "mpi.rdma.retry_wait", wait, error);
}

static gboolean translate_openib(WlTranslation *translation, GError **error)
{
    const WlConfig *eager = wl_env_take(translation, "OMPI_MCA_btl_openib_eager_limit");
    const WlConfig *queues = wl_env_take(translation, "OMPI_MCA_btl_openib_receive_queues");
    const WlConfig *timer = wl_env_take(translation, "OMPI_MCA_btl_openib_ib_min_rnr_timer");
    const WlConfig *pinned = wl_env_take(translation, "OMPI_MCA_mpi_leave_pinned");
    gboolean stays_pinned = TRUE;
    if (!set_eager_limit(translation, eager, "mpi.rdma.eager_limit", error))
        return FALSE;
    const WlRdmaLayer *layer = &translation->system.mpi.rdma;
    if (eager && !queues && layer->eager_limit + OB1_HEADER > layer->segment)
        return wl_refuse(error,
                         "%s: Open MPI stops if no receive buffer can hold this; give at most %d, "
                         "or larger buffers in OMPI_MCA_btl_openib_receive_queues",
                         eager->origin, (int)MIN(layer->segment, G_MAXINT));
    return (!queues || set_queues(translation, queues, error)) &&
           (!timer || set_retry_wait(translation, timer, error)) &&
           (!pinned || strcmp(pinned->text, "auto") == 0 ||
            wl_openmpi_flag(pinned, &stays_pinned, error)) &&
           (stays_pinned ||
            wl_env_set(translation, pinned, "mpi.rdma.registration_cache", "0", error));
}

static gboolean choose_interfaces(WlTranslation *translation, GError **error)
{
    const WlConfig *include = wl_env_take(translation, "OMPI_MCA_btl_tcp_if_include");
    const WlConfig *exclude = wl_env_take(translation, "OMPI_MCA_btl_tcp_if_exclude");
    const WlConfig *variable = include ? include : exclude;
    if (include && exclude)
        return wl_refuse(error, "%s: Open MPI's TCP does not start with both this and %s; keep one",
                         include->origin, exclude->origin);
    if (variable && strchr(variable->text, '/')) {
        wl_env_warn(translation, variable,
                    "gives addresses, which the model does not have, and is left out; name the "
                    "interface");
        return TRUE;
    }
    if (!exclude)
        return wl_devices_choose_interface(translation, include, error);
    /* Scripts exclude interfaces, such as docker0, that this system may not have. */
    WlDevices left = wl_devices_all(translation);
    g_auto(GStrv) names = g_strsplit(exclude->text, ",", -1);
    for (char **name = names; *name; name++) {
        g_autoptr(WlConfig) one = wl_request_derive(exclude, exclude->name, *name);
        WlDevices named;
        if (wl_devices_parse(translation, one, FALSE, &named, NULL)) {
            left.tcp &= ~named.tcp;
            left.management &= !named.management;
        }
    }
    return wl_devices_use_for_tcp(translation, exclude, &left, error);
}

static gboolean set_single_copy(WlTranslation *translation, gboolean is_old, GError **error)
{
    static const char *const names[] = {"cma", "knem", "xpmem", "none", "emulated", NULL};
    const WlConfig *variable = wl_env_take(translation, "OMPI_MCA_btl_%s",
                                           is_old ? "sm_use_knem" : "vader_single_copy_mechanism");
    gboolean knem = FALSE;
    int index = 0;
    if (!variable || !(is_old ? wl_openmpi_flag(variable, &knem, error)
                              : wl_env_choose(variable, variable->text, names, &index, error)))
        return !variable;
    index = is_old ? (knem ? WL_SINGLE_COPY_KNEM : WL_SINGLE_COPY_NONE)
                   : MIN(index, WL_SINGLE_COPY_NONE);
    return wl_env_set(translation, variable, "mpi.shm.single_copy", names[index], error);
}

static gboolean translate_shm(WlTranslation *translation, GError **error)
{
    gboolean is_old = wl_openmpi_version(translation->system.mpi.variables) == 1;
    const char *prefix = is_old ? "OMPI_MCA_btl_sm_" : "OMPI_MCA_btl_vader_";
    wl_env_idle_all(translation, is_old ? "OMPI_MCA_btl_vader_" : "OMPI_MCA_btl_sm_",
                    is_old ? "in Open MPI 1.5, whose shared memory is called sm"
                           : "in Open MPI 4.1, whose shared memory is called vader");
    if (translation->system.mpi.inside_node == WL_INSIDE_BY_NETWORK)
        wl_env_idle_all(translation, prefix, "where shared memory is not in use");
    return set_eager_limit(translation, wl_env_take(translation, "%seager_limit", prefix),
                           "mpi.shm.eager_limit", error) &&
           set_single_copy(translation, is_old, error);
}

gboolean wl_openmpi_translate_btls(WlTranslation *translation, GError **error)
{
    if (!translate_shm(translation, error))
        return FALSE;
    if (wl_env_uses_rdma(translation)) {
        wl_env_idle_all(translation, "OMPI_MCA_btl_tcp_",
                        "while openib carries the traffic; OMPI_MCA_btl=^openib turns to TCP");
        return translate_openib(translation, error);
    }
    wl_env_idle_all(translation, "OMPI_MCA_btl_openib_", "while TCP carries the traffic");
    wl_env_idle_all(translation, "OMPI_MCA_mpi_leave_pinned", "while TCP carries the traffic");
    return set_eager_limit(translation, wl_env_take(translation, "OMPI_MCA_btl_tcp_eager_limit"),
                           "mpi.tcp.eager_limit", error) &&
           choose_interfaces(translation, error);
}
