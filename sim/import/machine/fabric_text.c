/* Writes a fabric as a graph or, where links are shared between routes, as routes. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "import/machine/fabric.h"
#include "import/machine/importer.h"

enum { NAMES_WIDTH = 80 };

typedef struct {
    WlImporter *importer;
    const WlSeenFabric *fabric;
    GString *text;
    WlRate rate;    /* the usual, which a cable need not state */
    double latency; /* likewise */
    double taper;   /* divides the trunks that a scheduler's file leaves open */
} Writer;

static const char *name_of(const Writer *writer, guint32 point)
{
    return wl_seen_point_at(writer->fabric, point)->name;
}

static void append_figures(const Writer *writer, const WlSeenLink *link)
{
    g_autofree char *rate = isinf(link->rate) ? g_strdup("unlimited") : wl_exact_rate(link->rate);
    g_autofree char *latency = wl_exact_time(link->latency);
    if (link->rate && link->rate != writer->rate)
        wl_append_member(writer->text, "bandwidth", rate);
    if (link->latency >= 0 && link->latency != writer->latency)
        wl_append_member(writer->text, "latency", latency);
    if (link->sharing != WL_SHARING_DUPLEX)
        wl_append_member(writer->text, "sharing",
                         link->sharing == WL_SHARING_SHARED ? "shared" : "none");
}

static void append_via(GString *text, const char *const *names, guint count)
{
    g_string_append(text, "via = [");
    for (guint i = 0; i < count; i++)
        wl_append_quoted(g_string_append(text, i ? ", " : ""), names[i]);
    g_string_append(text, "]; ");
}

static void write_way(const Writer *writer, const WlSeenWay *way)
{
    GString *text = g_string_append(writer->text, "{ ");
    const WlImporter *importer = writer->importer;
    wl_append_member(text, "from", name_of(writer, way->ends[0]));
    wl_append_member(text, "to", name_of(writer, way->ends[1]));
    if (way->via)
        append_via(text, (const char *const *)way->via->pdata, way->via->len);
    else
        append_figures(writer, &way->cable);
    /* A scheduler's host has one entry, whatever its ports. */
    guint32 ports = writer->fabric->is_measured ? 1 : importer->node_ports;
    gboolean is_hosts = wl_seen_point_at(writer->fabric, way->ends[0])->is_host;
    double trunk = ceil((double)way->trunk * ports / (is_hosts ? 1 : writer->taper));
    if (trunk > 1)
        g_string_append_printf(text, "trunk = %.0f; ", trunk);
    if (way->port && way->port <= importer->node_ports)
        g_string_append_printf(text, "nic = %u; ", way->port - 1);
    if (way->is_one_way)
        wl_append_member(text, "one_way", "yes");
    if (way->cost > 1)
        g_string_append_printf(text, "cost = %u; ", way->cost);
    wl_end_line(g_string_append(text, "},"), way->note);
}

static GHashTable *find_used_links(const WlSeenFabric *fabric)
{
    GHashTable *used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < fabric->ways->len; i++) {
        const WlSeenWay *way = wl_seen_way_at(fabric, i);
        for (guint k = 0; way->via && k < way->via->len; k++) {
            const char *name = way->via->pdata[k];
            g_hash_table_add(used, g_strdup(name));
            if (g_str_has_suffix(name, "_UP") || g_str_has_suffix(name, "_DOWN"))
                g_hash_table_add(used, g_strndup(name, (gsize)(strrchr(name, '_') - name)));
        }
    }
    for (guint32 i = 0; i < fabric->points->len; i++)
        if (wl_seen_point_at(fabric, i)->crossing)
            g_hash_table_add(used, g_strdup(wl_seen_point_at(fabric, i)->crossing));
    return used;
}

static void write_links(Writer *writer)
{
    const WlSeenFabric *fabric = writer->fabric;
    GString *text = writer->text = wl_draft_list(writer->importer->draft, "fabric.links", NULL);
    g_autoptr(GHashTable) used = find_used_links(fabric);
    for (guint i = 0; i < fabric->links->len; i++) {
        const WlSeenLink *link = &g_array_index(fabric->links, WlSeenLink, i);
        if (!g_hash_table_contains(used, link->name))
            continue;
        wl_append_member(g_string_append(text, "{ "), "name", link->name);
        append_figures(writer, link);
        g_string_append(text, "},\n");
    }
    for (guint32 i = 0; i < fabric->points->len; i++) {
        const WlSeenPoint *point = wl_seen_point_at(fabric, i);
        if (!point->crossing || point->is_dropped)
            continue;
        wl_append_member(g_string_append(text, "{ "), "at", point->name);
        append_via(text, &point->crossing, 1);
        g_string_append(text, "},\n");
    }
    for (guint i = 0; i < fabric->ways->len; i++)
        if (!wl_seen_point_at(fabric, wl_seen_way_at(fabric, i)->ends[0])->is_dropped)
            write_way(writer, wl_seen_way_at(fabric, i));
}

static void write_hosts(WlImporter *importer, const GPtrArray *hosts)
{
    GString *text =
        wl_draft_list(importer->draft, "fabric.hosts", "in the order that a job fills them");
    for (gsize i = 0, start = 0; i < hosts->len; i++) {
        const char *name = ((WlSeenPoint *)hosts->pdata[i])->name;
        if (i && text->len - start + strlen(name) > NAMES_WIDTH)
            start = g_string_append_c(text, '\n')->len;
        wl_append_quoted(text->len > start ? g_string_append_c(text, ' ') : text, name);
        g_string_append_c(text, ',');
    }
}

static double commonest(const GArray *numbers, double fallback)
{
    const double *first = (const double *)(void *)numbers->data;
    return numbers->len ? first[wl_commonest(first, numbers->len)] : fallback;
}

/* A platform's links are all there is to its network, so its commonest becomes fabric.link. */
static void write_usual_link(Writer *writer, const char *path)
{
    WlImporter *importer = writer->importer;
    const WlSeenFabric *fabric = writer->fabric;
    g_autoptr(GArray) rates = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) latencies = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < fabric->ways->len + fabric->links->len; i++) {
        const WlSeenLink *link = i < fabric->ways->len ? &wl_seen_way_at(fabric, i)->cable
                                                       : &g_array_index(fabric->links, WlSeenLink,
                                                                        i - fabric->ways->len);
        if (link->rate && isfinite(link->rate)) {
            g_array_append_val(rates, link->rate);
            g_array_append_val(latencies, link->latency);
        }
    }
    writer->rate = commonest(rates, importer->link_rate);
    writer->latency = commonest(latencies, 0);
    g_autofree char *latency = wl_exact_time(writer->latency);
    const char *note = WL_NOTE(importer, "the commonest in %s", path);
    wl_draft_set_rate(importer->draft, "fabric.link.bandwidth", writer->rate, note);
    wl_draft_set(importer->draft, "fabric.link.latency", latency, note);
    wl_import_reset(importer, "fabric.switch.latency", "0");
    if (!importer->has_given_base && !importer->adapters.source)
        wl_find(
            importer->findings, WL_ASSUMED,
            "hosts and the library cost no time, and the links of %s have their stated figures, "
            "without SimGrid's factors; for real hosts, import it with --on",
            path);
}

/* Returns FALSE if the hosts change their number of cores more often than groups can. */
static gboolean write_groups(WlImporter *importer, const GPtrArray *hosts, const char *path)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    guint groups = 0;
    for (guint first = 0, end = 0; first < hosts->len; first = end, groups++) {
        const WlSeenPoint *host = hosts->pdata[first];
        while (end < hosts->len && ((WlSeenPoint *)hosts->pdata[end])->cores == host->cores)
            end++;
        g_string_append_printf(lines, "{ count = %u; cores = %u; },", end - first, host->cores);
        wl_end_line(lines, WL_NOTE(importer, "from %s on", host->name));
    }
    if (groups <= WL_MOST_NODE_GROUPS)
        g_string_append(wl_draft_list(importer->draft, "node.groups", path), lines->str);
    return groups <= WL_MOST_NODE_GROUPS;
}

static void write_host_figures(WlImporter *importer, const GPtrArray *hosts, const char *path)
{
    g_autoptr(GArray) cores = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) speeds = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < hosts->len; i++) {
        const WlSeenPoint *host = hosts->pdata[i];
        double count = host->cores;
        g_array_append_val(cores, count);
        g_array_append_val(speeds, host->flops);
    }
    guint32 usual_cores = (guint32)commonest(cores, 1);
    double flops = CLAMP(commonest(speeds, 1e9), 1, 1e15);
    wl_draft_set(importer->draft, "node.cpu.flops", WL_NOTE(importer, "%.10g Gflop/s", flops / 1e9),
                 path);
    g_autoptr(GString) ratios = g_string_new(NULL);
    guint unlike = 0;
    guint clamped = 0;
    gboolean is_mixed = FALSE;
    for (guint i = 0; i < hosts->len; i++) {
        const WlSeenPoint *host = hosts->pdata[i];
        double ratio = CLAMP(host->flops / flops, 1e-3, 1e3);
        g_string_append_printf(ratios, "%s%.7g", i ? ", " : "", ratio);
        is_mixed |= host->flops != flops;
        clamped += ratio != host->flops / flops;
        unlike += host->cores != usual_cores;
    }
    if (is_mixed)
        wl_draft_set(importer->draft, "node.speeds", ratios->str,
                     "each host's speed over node.cpu.flops");
    if (clamped)
        wl_find(importer->findings, WL_ASSUMED,
                "%u hosts of %s are no more than 1,000 times slower or faster than the usual one",
                clamped, path);
    if (importer->sockets)
        return;
    wl_draft_set_count(importer->draft, "node.sockets", 1, "assumed");
    wl_draft_set_count(importer->draft, "node.cores", usual_cores, path);
    if (unlike && !write_groups(importer, hosts, path))
        wl_find(importer->findings, WL_ASSUMED,
                "every host has the usual %u core%s, although %u in %s have another number",
                usual_cores, usual_cores > 1 ? "s" : "", unlike, path);
}

static void size_from_base(Writer *writer, const char *path)
{
    WlImporter *importer = writer->importer;
    const char *taper = wl_import_base_text(importer, "fabric.oversubscription");
    if (taper)
        wl_quantity_parse(taper, WL_QUANTITY_NUMBER, &writer->taper, NULL);
    wl_find(
        importer->findings, WL_ASSUMED,
        "%s counts no cables, so the bandwidth above each switch is that of the hosts below it%s, "
        "and the price, which takes each trunk for one cable, may be too low; "
        "change `trunk` in fabric.links, or add the output of ibnetdiscover",
        path, writer->taper > 1 ? ", divided by the base's oversubscription" : "");
}

gboolean wl_import_fabric(WlImporter *importer, GError **error)
{
    if (!importer->fabric && !importer->has_given_base)
        wl_find(importer->findings, WL_ASSUMED,
                "the nodes are in a full fat tree; add the output of ibnetdiscover, or a "
                "topology.conf");
    if (!importer->fabric)
        return TRUE;
    const WlSeenFabric *fabric = importer->fabric->fabric;
    const char *path = importer->fabric->path;
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    for (guint32 i = 0; i < fabric->points->len; i++)
        if (wl_seen_point_at(fabric, i)->is_host && !wl_seen_point_at(fabric, i)->is_dropped)
            g_ptr_array_add(hosts, wl_seen_point_at(fabric, i));
    if (!hosts->len)
        return wl_refuse(error, "%s: has no hosts; is it the whole file?", path);
    if (hosts->len == 1 && fabric->is_measured) {
        wl_find(importer->findings, WL_ASSUMED,
                "%s shows only one host, so it gives the adapter and the link, and the topology is "
                "the base's",
                path);
        return TRUE;
    }

    Writer writer = {importer, fabric, .latency = -1, .taper = 1};
    if (!importer->node_ports)
        importer->node_ports =
            MAX(wl_leading_count(wl_import_base_text(importer, "node.nic.count"), 10), 1) *
            MAX(wl_leading_count(wl_import_base_text(importer, "node.nic.ports"), 10), 1);
    wl_draft_set(importer->draft, "fabric.topology", fabric->needs_routes ? "routes" : "graph",
                 path);
    wl_draft_set_count(importer->draft, "fabric.nodes", hosts->len, path);
    if (fabric->is_ordered)
        wl_draft_set(importer->draft, "fabric.routing", "dimension-order", "as in SimGrid's torus");
    if (fabric->has_delays) {
        write_usual_link(&writer, path);
        write_host_figures(importer, hosts, path);
    } else if (fabric->is_measured) {
        writer.rate = ((WlDevice *)importer->fabric->devices->pdata[0])->rate;
    } else {
        size_from_base(&writer, path);
    }
    write_hosts(importer, hosts);
    write_links(&writer);
    return TRUE;
}
