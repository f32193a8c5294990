#include "study/diagnose/causes.h"

#include <math.h>
#include <string.h>

#include "mpi/coll/choice.h"
#include "study/env/environment.h"
#include "study/prediction.h"
#include "workload/benchmark.h"

#define GIGABIT (1e9 / 8)
/* A link or a slot that keeps more of its rate than this is not faulty. */
#define MILDEST_SHARE 0.85

static void clear_variant(void *variant)
{
    g_free(((WlVariant *)variant)->options);
    g_free(((WlVariant *)variant)->words);
}

GArray *wl_variants_new(void)
{
    GArray *variants = g_array_new(FALSE, FALSE, sizeof(WlVariant));
    g_array_set_clear_func(variants, clear_variant);
    return variants;
}

void wl_variants_add(GArray *variants, const char *benchmark, const char *words, const char *format,
                     ...)
{
    va_list arguments;
    va_start(arguments, format);
    WlVariant variant = {g_strdup_vprintf(format, arguments), g_strdup(words), benchmark};
    va_end(arguments);
    g_array_append_val(variants, variant);
}

static gboolean any_point(const WlPatient *patient, gboolean (*holds)(const WlPoint *point))
{
    for (guint i = 0; i < patient->count; i++)
        if (holds(&patient->points[i]))
            return TRUE;
    return FALSE;
}

static gboolean is_mpis(const WlPoint *point)
{
    return !point->library;
}

gboolean wl_patient_reads(const WlPatient *patient, const char *family)
{
    return (any_point(patient, is_mpis) &&
            wl_library_reads(patient->system->mpi.variables, family)) ||
           (strcmp(family, "nccl") == 0 && any_point(patient, wl_point_is_nccls));
}

static gboolean always(G_GNUC_UNUSED const WlPoint *point)
{
    return TRUE;
}

static gboolean spans_nodes(const WlPoint *point)
{
    return point->nodes > 1;
}

static gboolean may_fall_back(const WlPoint *point)
{
    return spans_nodes(point) && (is_mpis(point) || wl_point_is_nccls(point));
}

static gboolean shares_nodes(const WlPoint *point)
{
    return point->ppn > 1 && is_mpis(point);
}

static gboolean has_device_buffers(const WlPoint *point)
{
    return point->memory && strcmp(point->memory, "host") != 0;
}

static gboolean uses_accelerators(const WlPoint *point)
{
    return has_device_buffers(point) || g_str_has_suffix(point->benchmark, "-device");
}

static gboolean crosses_a_slot(const WlPoint *point)
{
    return spans_nodes(point) || uses_accelerators(point) || !is_mpis(point);
}

static gboolean is_collective(const WlPoint *point)
{
    WlBenchmark benchmark;
    return wl_benchmark_find(point->benchmark, &benchmark, NULL) &&
           benchmark.shape == WL_ONE_COLLECTIVE && !benchmark.overlaps;
}

/* Each library has more than one layer over sockets, and they differ in their costs. */
static const struct {
    const char *family, *options, *words;
    gboolean loses_shared_memory;
} SOCKET_LAYERS[] = {
    {"ucx", "--env UCX_TLS=tcp,sm,self", "through UCX", FALSE},
    {"ucx", "--env UCX_TLS=tcp,self", "through UCX, inside nodes too", TRUE},
    {"openmpi", "--env OMPI_MCA_pml=ob1 --env OMPI_MCA_btl=self,vader,tcp", "through ob1", FALSE},
    {"openmpi", "--env OMPI_MCA_pml=ob1 --env OMPI_MCA_btl=self,tcp",
     "through ob1, inside nodes too", TRUE},
    {"ofi", "--env FI_PROVIDER=tcp", "through libfabric's tcp", FALSE},
    {"ofi", "--env FI_PROVIDER=sockets", "through libfabric's sockets", FALSE},
    {"nccl", "--env NCCL_IB_DISABLE=1", "through NCCL's sockets", FALSE},
};

static void list_tcp(const WlPatient *patient, GArray *variants)
{
    if (wl_system_uses_tcp(patient->system))
        return;
    wl_variants_add(variants, NULL, "over the fabric", "--set mpi.transport=tcp");
    for (gsize i = 0; i < G_N_ELEMENTS(SOCKET_LAYERS); i++)
        if (wl_patient_reads(patient, SOCKET_LAYERS[i].family))
            wl_variants_add(variants, NULL, SOCKET_LAYERS[i].words, "%s", SOCKET_LAYERS[i].options);
    if (strcmp(patient->system->fabric.management, "none") != 0)
        wl_variants_add(variants, NULL, "over the management network",
                        "--set mpi.transport=tcp --set mpi.network=management");
}

/* What TCP achieves differs widely between machines. */
static void list_tcp_degrees(const WlPatient *patient, WlDegrees degrees[WL_MOST_DEGREES])
{
    static const char tcp[] = "--set mpi.transport=tcp";
    if (wl_system_uses_tcp(patient->system))
        return;
    degrees[0] = (WlDegrees){"node.nic.ip.latency", WL_QUANTITY_TIME, 100.0 * WL_NANOSECOND,
                             200.0 * WL_MICROSECOND, tcp};
    degrees[1] =
        (WlDegrees){"node.nic.ip.bandwidth", WL_QUANTITY_RATE, 25 * GIGABIT, 0.1 * GIGABIT, tcp};
}

static void list_no_shared_memory(const WlPatient *patient, GArray *variants)
{
    wl_variants_add(variants, NULL, "looping back through the network's transport",
                    "--set mpi.inside_node=network");
    /* With points between nodes, this would be a fallback to TCP. */
    for (gsize i = 0; i < G_N_ELEMENTS(SOCKET_LAYERS) && !any_point(patient, spans_nodes); i++)
        if (SOCKET_LAYERS[i].loses_shared_memory &&
            wl_patient_reads(patient, SOCKET_LAYERS[i].family))
            wl_variants_add(variants, NULL, "looping back through TCP", "%s",
                            SOCKET_LAYERS[i].options);
}

static double lanes_of(guint32 generation, guint32 width)
{
    return width * ldexp(1, (int)generation);
}

/* Fewer lanes, then up to two generations lower. With no slot of its own, any may be the fault. */
static void list_slots(const WlBus *bus, const char *key, const char *device, GArray *variants)
{
    guint32 top = bus->generation ? bus->generation : 5;
    guint32 widest = bus->width ? bus->width : 16;
    for (guint32 generation = top; generation > 0 && generation + 2 >= top; generation--) {
        for (guint32 width = 16; width > 0; width /= 2) {
            g_autofree char *words = g_strdup_printf("%s in pcie%u-x%u", device, generation, width);
            if (width <= widest && lanes_of(generation, width) < lanes_of(top, widest))
                wl_variants_add(variants, NULL, words, "--set %s=pcie%u-x%u", key, generation,
                                width);
        }
    }
}

static void list_narrow_slots(const WlPatient *patient, GArray *variants)
{
    const WlNode *node = &patient->system->node;
    if (!node->bus.half_duplex)
        list_slots(&node->bus, "node.nic.slot", "the adapter", variants);
    else
        for (const char *const *slot =
                 (const char *const[]){"pci-64-66", "pci-64-33", "pci-32-33", NULL};
             *slot; slot++)
            wl_variants_add(variants, NULL, *slot, "--set node.nic.slot=%s", *slot);
    const WlConfig *slot = wl_settings_value(patient->system->settings, "node.accelerator.slot");
    WlBus bus = {0};
    if (slot && any_point(patient, uses_accelerators) &&
        wl_bus_parse(slot->text, &(WlBusPackets){256, 512, 4096}, &bus, NULL) && bus.generation)
        list_slots(&bus, "node.accelerator.slot", "the accelerator", variants);
}

static void add_link(GArray *variants, double gigabits)
{
    g_autofree char *words = g_strdup_printf("at %.4g Gbit/s", gigabits);
    wl_variants_add(variants, NULL, words, "--set fabric.link.bandwidth=%.4gGbit/s", gigabits);
}

/* A link trains to half or a quarter of its lanes, or to an older standard's rate. */
static void list_slow_links(const WlPatient *patient, GArray *variants)
{
    static const double standards[] = {400, 200, 100, 54.55, 50, 40, 32, 25, 16, 10, 8, 1, 0.1};
    double own = patient->system->fabric.link.bandwidth / GIGABIT;
    if (!isfinite(own))
        return;
    add_link(variants, own / 2);
    add_link(variants, own / 4);
    for (gsize i = 0; i < G_N_ELEMENTS(standards); i++) {
        double ratio = own / standards[i];
        if (ratio > 1 / MILDEST_SHARE && ratio <= 32 && ratio != 2 && ratio != 4)
            add_link(variants, standards[i]);
    }
}

static void list_link_degrees(const WlPatient *patient, WlDegrees degrees[WL_MOST_DEGREES])
{
    const WlLink *link = &patient->system->fabric.link;
    if (isfinite(link->bandwidth))
        degrees[0] = (WlDegrees){"fabric.link.bandwidth", WL_QUANTITY_RATE,
                                 MILDEST_SHARE * link->bandwidth, link->bandwidth / 500, NULL};
    degrees[1] = (WlDegrees){"fabric.link.latency", WL_QUANTITY_TIME,
                             2.0 * (double)link->latency + 250.0 * WL_NANOSECOND,
                             2.0 * (double)link->latency + 5.0 * WL_MICROSECOND, NULL};
}

/* A system that gives no cost for crossing sockets is tried with usual ones, which are estimates.
 */
static void list_far_sockets(const WlPatient *patient, GArray *variants)
{
    static const char *const links[] = {
        " --set node.socket_link.latency=80ns", " --set node.socket_link.latency=130ns",
        " --set node.socket_link.latency=200ns",
        " --set node.socket_link.latency=130ns --set node.socket_link.bandwidth=16GB/s"};
    const WlSettings *settings = patient->system->settings;
    gboolean has_link = wl_settings_value(settings, "node.socket_link.latency") ||
                        wl_settings_value(settings, "node.socket_link.bandwidth");
    if (patient->system->node.sockets < 2)
        return;
    for (gsize i = 0; any_point(patient, spans_nodes) && i < (has_link ? 1 : G_N_ELEMENTS(links));
         i++)
        wl_variants_add(variants, NULL, "from the adapter", "--set node.nic.attach=socket1%s",
                        has_link ? "" : links[i]);
    if (any_point(patient, shares_nodes))
        wl_variants_add(variants, NULL, "from the other rank", "--set mpi.mapping=socket%s",
                        wl_settings_value(settings, "node.cpu.far_socket")
                            ? ""
                            : " --set node.cpu.far_socket=2");
}

static void list_algorithms_of(const WlPatient *patient, WlCollective collective, GArray *variants)
{
    const char *name = g_intern_string(wl_collective_name(collective));
    gboolean is_measured = FALSE;
    gboolean has_levels = FALSE;
    for (const WlPoint *point = patient->points; point < patient->points + patient->count;
         point++) {
        is_measured |= point->benchmark == name && is_mpis(point);
        has_levels |= point->benchmark == name && point->ppn > 1 && point->nodes > 1;
    }
    WlChoice choice;
    for (guint i = 0; is_measured && wl_choice_at(collective, i, &choice); i++) {
        const char *algorithm = wl_choice_name(&choice);
        g_autofree char *words = g_strdup_printf("%s by %s", name, algorithm);
        if ((has_levels || !wl_choice_is_node_aware(&choice)) &&
            !wl_choice_uses_switches(&choice) && !strstr(algorithm, "nccl") &&
            !strstr(algorithm, "nvls"))
            wl_variants_add(variants, name, words, "--set mpi.overrides.%s=%s", name, algorithm);
    }
}

static void list_algorithms(const WlPatient *patient, GArray *variants)
{
    static const char *const forced[] = {"NCCL_ALGO=Ring", "NCCL_ALGO=Tree", "NCCL_PROTO=LL",
                                         "NCCL_PROTO=LL128", "NCCL_PROTO=Simple"};
    for (WlCollective collective = 0; collective < WL_COLLECTIVES; collective++)
        list_algorithms_of(patient, collective, variants);
    for (gsize i = 0; i < G_N_ELEMENTS(forced) && any_point(patient, wl_point_is_nccls); i++)
        wl_variants_add(variants, NULL, forced[i], "--env %s", forced[i]);
}

static void list_staging(const WlPatient *patient, GArray *variants)
{
    wl_variants_add(variants, NULL, "one copy after another", "--path staged");
    wl_variants_add(variants, NULL, "in a pipeline", "--path pipelined");
    if (!any_point(patient, wl_point_is_nccls))
        return;
    wl_variants_add(variants, NULL, "without GPUDirect RDMA", "--env NCCL_NET_GDR_LEVEL=LOC");
    wl_variants_add(variants, NULL, "without peer access", "--env NCCL_P2P_DISABLE=1");
}

static void list_shared_cores(const WlPatient *patient, GArray *variants)
{
    guint32 ppn = 0;
    for (guint i = 0; i < patient->count; i++)
        ppn = MAX(ppn, patient->points[i].ppn);
    wl_variants_add(variants, NULL, "with another process", "--load cpu");
    wl_variants_add(variants, NULL, "with a process that is busy half of the time",
                    "--load cpu --set load.intensity=0.5");
    wl_variants_add(variants, NULL, "with two other processes",
                    "--load cpu --set load.intensity=2");
    if (ppn > 1)
        wl_variants_add(variants, NULL, "with another rank", "--set mpi.cores=%u", ppn / 2);
    if (ppn > 3 && ppn <= 64)
        wl_variants_add(variants, NULL, "with all of its node's ranks", "--set mpi.cores=1");
}

static void list_congestion(G_GNUC_UNUSED const WlPatient *patient, GArray *variants)
{
    wl_variants_add(variants, NULL, "which fill half of their links", "--load network");
    wl_variants_add(variants, NULL, "which fill a quarter of their links",
                    "--load network --set load.intensity=0.5");
    wl_variants_add(variants, NULL, "which never pause", "--load network --set load.intensity=2");
}

static const WlFault FAULTS[] = {
    {"tcp-fallback", "the library has fallen back to TCP", "MPI or NCCL between nodes",
     may_fall_back, .list = list_tcp, .list_degrees = list_tcp_degrees},
    {"no-shared-memory", "a node's ranks use no shared memory", "MPI with two ranks on a node",
     shares_nodes, .list = list_no_shared_memory},
    {"narrow-slot", "a slot is narrower or older than it should be", "bandwidth between nodes",
     crosses_a_slot, .list = list_narrow_slots},
    {"slow-link", "the links are slower than they should be", "bandwidth between nodes",
     spans_nodes, .list = list_slow_links, .list_degrees = list_link_degrees},
    {"far-socket", "ranks run on the far socket", "latency with one rank a node", always,
     .list = list_far_sockets},
    {"poor-algorithm", "the library runs a poor algorithm", "a collective", is_collective,
     .list = list_algorithms},
    {"host-staging", "device buffers are staged through the host", "messages from device memory",
     has_device_buffers, .list = list_staging},
    {"shared-core", "each rank shares its core", "any benchmark", always, .list = list_shared_cores,
     .is_random = TRUE},
    {"congestion", "other jobs congest the network", "bandwidth between nodes", spans_nodes,
     .list = list_congestion, .is_random = TRUE},
};

const WlFault *wl_fault_at(gsize index)
{
    return index < G_N_ELEMENTS(FAULTS) ? &FAULTS[index] : NULL;
}
