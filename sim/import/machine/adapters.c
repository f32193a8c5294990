/* Which of a node's ports carry a job's traffic. A system's adapters are all alike, so it gets the
 * set of like ports that can carry the most. */
#include <math.h>
#include <string.h>

#include "import/machine/importer.h"
#include "import/machine/readers.h"

enum { MOST_PORTS_SEEN = 512 };

WlMatch wl_import_match_adapter(const WlImporter *importer, const WlDevice *port)
{
    const char *const keys[] = {port->id, port->title, port->name};
    return wl_known_find(importer->known, "adapters", keys, G_N_ELEMENTS(keys), 2);
}

static const char *layer_of(const WlDevice *port, WlMatch match)
{
    const char *listed = wl_match_text(match, "layer");
    return listed ? listed : port->layer;
}

const char *wl_import_layer(const WlImporter *importer, const WlDevice *port)
{
    return layer_of(port, wl_import_match_adapter(importer, port));
}

typedef struct {
    GPtrArray *ports;
    double worth;
} Set;

static void free_set(void *data)
{
    g_ptr_array_unref(((Set *)data)->ports);
    g_free(data);
}

/* A cluster's own network counts for more than RoCE, which is as often for storage. Ports that only
 * TCP can use count for little, and only one at a time unless they are fast. */
static void add_to_set(Set *set, WlDevice *port, const char *layer, WlMatch match)
{
    WlRate rate = port->rate ? port->rate : wl_match_rate(match);
    rate = rate ? rate : port->slot.rate ? port->slot.rate / 2 : WL_GIGABIT;
    gboolean is_tcp = g_strcmp0(layer, WL_LAYER_ETHERNET) == 0;
    if (is_tcp && set->ports->len && port->rate < 50 * WL_GIGABIT)
        return;
    if (port->title && strstr(port->title, "Virtual Function"))
        rate /= 1000;
    g_ptr_array_add(set->ports, port);
    set->worth += rate * (is_tcp ? 1e-4 : g_strcmp0(layer, WL_LAYER_ROCE) == 0 ? 1 : 3);
}

/* Ports are alike if their rates are, or where those are unknown, their products. */
static Set *set_for(GHashTable *sets, const WlDevice *port, const char *layer)
{
    const char *product = port->id && strlen(port->id) > 5 ? port->id : port->title;
    g_autofree char *key = port->rate ? g_strdup_printf("%s %g", layer, port->rate)
                           : product  ? g_strdup_printf("%s %s", layer, product)
                                      : g_strdup("");
    Set *set = g_hash_table_lookup(sets, key);
    if (!set) {
        set = g_new0(Set, 1);
        set->ports = g_ptr_array_new();
        g_hash_table_insert(sets, g_steal_pointer(&key), set);
    }
    return set;
}

static GPtrArray *pick(const WlImporter *importer, const WlDescription *description,
                       gboolean takes_inactive)
{
    g_autoptr(GHashTable) sets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_set);
    const Set *best = NULL;
    for (guint i = 0, seen = 0; i < description->devices->len && seen < MOST_PORTS_SEEN; i++) {
        WlDevice *port = description->devices->pdata[i];
        if (port->kind != WL_DEVICE_ADAPTER || (port->state == WL_PORT_INACTIVE && !takes_inactive))
            continue;
        seen++;
        WlMatch match = wl_import_match_adapter(importer, port);
        const char *layer = layer_of(port, match);
        Set *set = set_for(sets, port, layer ? layer : "");
        add_to_set(set, port, layer, match);
        if (!best || set->worth > best->worth)
            best = set;
    }
    return best ? g_ptr_array_ref(best->ports) : g_ptr_array_new();
}

static GPtrArray *pick_ports(const WlImporter *importer, const WlDescription *description)
{
    GPtrArray *ports = pick(importer, description, FALSE);
    if (ports->len)
        return ports;
    g_ptr_array_unref(ports);
    return pick(importer, description, TRUE);
}

static gboolean is_plain(const WlImporter *importer, const WlDevice *port)
{
    return g_strcmp0(wl_import_layer(importer, port), WL_LAYER_ETHERNET) == 0;
}

/* RDMA comes first, then a stated rate, and of those the fabric's own and then the ports' tools. */
static int authority(const WlImporter *importer, const WlDescription *description,
                     const WlDevice *port)
{
    return 1000 * !is_plain(importer, port) + 500 * (port->state != WL_PORT_INACTIVE) +
           (!port->rate                       ? 10 * (port->id != NULL) + description->detail
            : description == importer->fabric ? 300
            : description->detail             ? 100
                                              : 200 + (port->id != NULL));
}

static gboolean is_same(const WlDevice *one, const WlDevice *other)
{
    return (one->name && g_strcmp0(one->name, other->name) == 0) ||
           (one->address && g_strcmp0(one->address, other->address) == 0);
}

/* The same ports in another description: by name or address, or else by their product. */
static GPtrArray *find_again(const WlImporter *importer, const WlDescription *description,
                             const GPtrArray *ports)
{
    GPtrArray *found = g_ptr_array_new();
    for (guint k = 0; k < ports->len; k++) {
        for (guint i = 0; i < description->devices->len && found->len == k; i++) {
            WlDevice *device = description->devices->pdata[i];
            if (device->kind == WL_DEVICE_ADAPTER && is_same(device, ports->pdata[k]))
                g_ptr_array_add(found, device);
        }
    }
    if (found->len == ports->len)
        return found;
    g_ptr_array_unref(found);
    found = pick_ports(importer, description);
    if (found->len && is_plain(importer, found->pdata[0]) != is_plain(importer, ports->pdata[0]))
        g_ptr_array_set_size(found, 0);
    return found;
}

static void compare(WlImporter *importer, const WlDescription *source, const GPtrArray *ports,
                    const WlDescription *other, const GPtrArray *others)
{
    const WlDevice *port = ports->pdata[0];
    const WlDevice *second = others->pdata[0];
    g_autofree char *rate = wl_exact_rate(port->rate);
    g_autofree char *other_rate = wl_exact_rate(second->rate);
    if (port->rate && second->rate && fabs(port->rate - second->rate) > 0.02 * port->rate)
        wl_find(importer->findings, WL_CONFLICT,
                "%s has ports at %s, and %s at %s; the first is used", source->path, rate,
                other->path, other_rate);
    if (others->len != ports->len)
        wl_find(importer->findings, WL_CONFLICT,
                "%s has %u ports for a job, and %s has %u; the first is used", source->path,
                ports->len, other->path, others->len);
    WlMatch one = wl_import_match_adapter(importer, port);
    WlMatch two = wl_import_match_adapter(importer, second);
    if (one.is_sure && two.is_sure && one.entry != two.entry && !is_same(port, second))
        wl_find(importer->findings, WL_CONFLICT,
                "%s and %s have different adapters; the first's is used", source->path,
                other->path);
}

/* Of more ports than there should be, those beside accelerators are the likelier ones. */
static void trim(GPtrArray *ports, guint count)
{
    for (guint i = ports->len; i-- > 0 && ports->len > count;)
        if (((WlDevice *)ports->pdata[i])->is_aside)
            g_ptr_array_remove_index(ports, i);
    g_ptr_array_set_size(ports, (int)MIN(count, ports->len));
}

/* Takes the ports from the description that says best where they are: the accelerators' if it can,
 * since only then are the switches that they share known. */
static void place_ports(WlImporter *importer, const WlDescription *source, GPtrArray *ports)
{
    WlChosen *adapters = &importer->adapters;
    adapters->source = source;
    g_ptr_array_extend(adapters->devices, ports, NULL, NULL);
    for (guint i = 0; i < importer->descriptions->len; i++) {
        const WlDescription *each = importer->descriptions->pdata[i];
        g_autoptr(GPtrArray) found = find_again(importer, each, ports);
        if (each == source || !found->len)
            continue;
        compare(importer, source, ports, each, found);
        const WlDescription *frame = importer->accelerators.source;
        if (found->len < ports->len || each->detail == WL_DETAIL_PORTS ||
            adapters->source == frame ||
            (each != frame && each->detail <= adapters->source->detail))
            continue;
        trim(found, ports->len);
        adapters->source = each;
        g_ptr_array_set_size(adapters->devices, 0);
        g_ptr_array_extend(adapters->devices, found, NULL, NULL);
    }
}

static void report_unused(WlImporter *importer, const WlDescription *source, GPtrArray *ports)
{
    g_autoptr(GPtrArray) down = g_ptr_array_new();
    g_autoptr(GPtrArray) slow = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    const WlDevice *usual = ports->pdata[0];
    for (guint i = 0; i < source->devices->len; i++) {
        const WlDevice *port = source->devices->pdata[i];
        if (port->kind != WL_DEVICE_ADAPTER)
            continue;
        g_autofree char *rate = wl_exact_rate(port->rate);
        const char *label =
            port->rate ? WL_NOTE(importer, "%s (%s, %s)", wl_device_label(port), port->layer, rate)
                       : wl_device_label(port);
        if (port->state == WL_PORT_INACTIVE)
            g_ptr_array_add(down, (void *)label);
        else if (!g_ptr_array_find(ports, port, NULL))
            g_ptr_array_add(others, (void *)label);
        gboolean is_twin = port->id && g_strcmp0(port->id, usual->id) == 0 &&
                           g_strcmp0(port->layer, usual->layer) == 0;
        if (port->rate && ((is_twin && port->rate < usual->rate) ||
                           (port->lanes == 1 && g_strcmp0(port->layer, WL_LAYER_INFINIBAND) == 0)))
            g_ptr_array_add(slow, (void *)label);
    }
    g_autofree char *down_names = wl_some_names(down);
    g_autofree char *slow_names = wl_some_names(slow);
    g_autofree char *other_names = wl_some_names(others);
    if (down->len)
        wl_find(importer->findings, WL_SLOW, "ports in %s are down or not yet active%s: %s",
                source->path,
                usual->state == WL_PORT_INACTIVE ? ", and are modelled as they would be when up"
                                                 : ", and are left out",
                down_names);
    if (slow->len)
        wl_find(importer->findings, WL_SLOW,
                "ports in %s run on one lane, or slower than others of their kind: %s",
                source->path, slow_names);
    if (others->len)
        wl_find(importer->findings, WL_LEFT_OUT,
                "ports in %s that are not of the main network, such as for management: %s",
                source->path, other_names);
}

const WlDevice *wl_import_choose_adapters(WlImporter *importer)
{
    g_autoptr(GPtrArray) ports = NULL;
    const WlDescription *source = NULL;
    for (guint i = 0; i < importer->descriptions->len; i++) {
        const WlDescription *each = importer->descriptions->pdata[i];
        g_autoptr(GPtrArray) picked = pick_ports(importer, each);
        if (!picked->len || (ports && authority(importer, each, picked->pdata[0]) <=
                                          authority(importer, source, ports->pdata[0])))
            continue;
        g_clear_pointer(&ports, g_ptr_array_unref);
        ports = g_steal_pointer(&picked);
        source = each;
    }
    if (!ports)
        return NULL;
    if (ports->len > WL_MOST_PORTS) {
        wl_find(importer->findings, WL_LEFT_OUT, "all but %d of %u ports", WL_MOST_PORTS,
                ports->len);
        g_ptr_array_set_size(ports, WL_MOST_PORTS);
    }
    report_unused(importer, source, ports);
    place_ports(importer, source, ports);
    WlDevice *port = ports->pdata[0];
    const WlDevice *placed = importer->adapters.devices->pdata[0];
    port->id = port->id ? port->id : placed->id;
    port->title = port->title ? port->title : placed->title;
    return port;
}
