/* Sets the descriptions against each other, and writes the node's processors. */
#include <math.h>
#include <string.h>

#include "import/machine/fabric.h"
#include "import/machine/importer.h"
#include "system/node_graph.h"

enum { MOST_CORES = 65536, MOST_SOCKET_CORES = 1024 };

static gboolean has_whole_id(const WlDevice *device)
{
    return device->id && strlen(device->id) == strlen("15b3:101b");
}

static gboolean differ(double one, double other)
{
    return one > 0 && other > 0 && fabs(one - other) > 0.05 * one;
}

static void lend(const WlDevice *from, WlDevice *to)
{
    if (!has_whole_id(to) && from->id)
        to->id = from->id;
    to->title = to->title ? to->title : from->title;
    to->name = to->name ? to->name : from->name;
    to->family = to->family ? to->family : from->family;
    to->card = to->card ? to->card : from->card;
    if (!to->slot.generation && from->slot.rate && !differ(to->slot.rate, from->slot.rate))
        to->slot = from->slot;
    to->capable = to->capable.rate ? to->capable : from->capable;
    to->offered = to->offered.rate ? to->offered : from->offered;
    if (to->kind != WL_DEVICE_ADAPTER || to->rate || to->state == WL_PORT_INACTIVE)
        return;
    to->layer = from->layer && (from->rate || !to->layer) ? from->layer : to->layer;
    to->rate = from->rate;
    to->state = to->state ? to->state : from->state;
}

/* An adapter's ports have one name, so of those an active one speaks for it. */
static GHashTable *index_devices(const WlDescription *description)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < description->devices->len; i++) {
        WlDevice *device = description->devices->pdata[i];
        const char *const keys[] = {device->address, device->name};
        for (gsize k = 0; device->kind != WL_DEVICE_OTHER && k < G_N_ELEMENTS(keys); k++) {
            const WlDevice *earlier = keys[k] ? g_hash_table_lookup(index, keys[k]) : NULL;
            if (keys[k] && (!earlier || earlier->state == WL_PORT_INACTIVE))
                g_hash_table_insert(index, (void *)keys[k], device);
        }
    }
    return index;
}

static void merge_pair(WlImporter *importer, const WlDescription *from, const WlDescription *to,
                       gboolean reports)
{
    g_autoptr(GHashTable) index = index_devices(from);
    g_autoptr(GPtrArray) products = g_ptr_array_new();
    g_autoptr(GPtrArray) slots = g_ptr_array_new();
    for (guint i = 0; i < to->devices->len; i++) {
        WlDevice *device = to->devices->pdata[i];
        const WlDevice *same = device->address ? g_hash_table_lookup(index, device->address) : NULL;
        if (!same && device->name)
            same = g_hash_table_lookup(index, device->name);
        if (!same || same->kind != device->kind)
            continue;
        if (has_whole_id(same) && has_whole_id(device) && strcmp(same->id, device->id) != 0) {
            g_ptr_array_add(products,
                            (void *)WL_NOTE(importer, "%s (%s, %s)", wl_device_label(device),
                                            same->id, device->id));
            continue;
        }
        if (differ(same->slot.rate, device->slot.rate))
            g_ptr_array_add(slots, (void *)wl_device_label(device));
        lend(same, device);
    }
    g_autofree char *product_names = wl_some_names(products);
    g_autofree char *slot_names = wl_some_names(slots);
    if (reports && products->len)
        wl_find(importer->findings, WL_CONFLICT,
                "%s and %s name different products for %s; are they of one machine?", from->path,
                to->path, product_names);
    if (reports && slots->len)
        wl_find(importer->findings, WL_CONFLICT, "%s and %s give different link speeds for %s",
                from->path, to->path, slot_names);
}

/* A list of real cables is worth more than a scheduler's hint. */
static void choose_fabric(WlImporter *importer)
{
    for (guint i = 0; i < importer->descriptions->len; i++) {
        const WlDescription *each = importer->descriptions->pdata[i];
        if (each->fabric && (!importer->fabric ||
                             each->fabric->is_measured > importer->fabric->fabric->is_measured))
            importer->fabric = each;
    }
    for (guint i = 0; i < importer->descriptions->len; i++) {
        const WlDescription *each = importer->descriptions->pdata[i];
        if (each->fabric && each != importer->fabric)
            wl_find(importer->findings, WL_CONFLICT,
                    "%s and %s both describe a fabric; the first is used", importer->fabric->path,
                    each->path);
    }
}

void wl_import_merge(WlImporter *importer)
{
    const GPtrArray *all = importer->descriptions;
    for (guint i = 0; i < all->len; i++)
        for (guint j = 0; j < all->len; j++)
            if (i != j)
                merge_pair(importer, all->pdata[i], all->pdata[j], i < j);
    choose_fabric(importer);
}

/* NUMA nodes are not sockets: a processor may have four. Most servers have two sockets. */
static guint32 sockets_of(const WlDescription *description)
{
    return description->sockets ? description->sockets : MIN(description->places, 2);
}

static int weight_of(const WlDescription *description)
{
    return description->sockets ? 100 + description->detail : (int)sockets_of(description);
}

static void write_sockets(WlImporter *importer, const WlDescription *source)
{
    importer->sockets = MIN(sockets_of(source), WL_MOST_NODE_PARTS);
    wl_draft_set_count(importer->draft, "node.sockets", importer->sockets,
                       source->sockets
                           ? source->path
                           : WL_NOTE(importer, "assumed from the NUMA nodes in %s", source->path));
    if (!source->sockets && source->places != 2)
        wl_find(importer->findings, WL_ASSUMED,
                "a node has %u socket%s, since %s shows only NUMA nodes (up to number %u); lstopo "
                "would tell",
                importer->sockets, importer->sockets > 1 ? "s" : "", source->path,
                source->places - 1);
    if (sockets_of(source) > importer->sockets)
        wl_find(importer->findings, WL_LEFT_OUT, "all but %u of %u sockets; their cores are kept",
                importer->sockets, source->sockets);
}

static void write_cores(WlImporter *importer, const WlDescription *source)
{
    guint32 cores = MIN(source->cores, MOST_CORES);
    const char *note =
        source->cores_are_guessed
            ? WL_NOTE(importer, "assumed from the CPU affinities in %s", source->path)
            : source->path;
    if (source->processor)
        importer->processor =
            wl_known_find(importer->known, "processors", &source->processor, 1, 1);
    const char *part = wl_match_text(importer->processor, "part");
    if (part)
        wl_draft_set(importer->draft, "node.cpu", part,
                     WL_NOTE(importer, "%s: %s", source->path, source->processor));
    else if (source->processor)
        wl_find(importer->findings, WL_ASSUMED,
                "the catalogue has no \"%.80s\", so the base's processor stands in for it",
                source->processor);
    guint32 sockets = importer->sockets;
    importer->has_socket_cores =
        sockets && cores % sockets == 0 && cores / sockets <= MOST_SOCKET_CORES;
    if (importer->has_socket_cores)
        wl_draft_set_count(importer->draft, "node.cpu.cores", cores / sockets, note);
    else
        wl_draft_set_count(importer->draft, "node.cores", cores, note);
}

void wl_import_processors(WlImporter *importer)
{
    const WlDescription *sockets = NULL;
    const WlDescription *cores = NULL;
    for (guint i = 0; i < importer->descriptions->len; i++) {
        const WlDescription *each = importer->descriptions->pdata[i];
        if (sockets_of(each) && (!sockets || weight_of(each) > weight_of(sockets)))
            sockets = each;
        if (each->cores && (!cores || each->detail > cores->detail))
            cores = each;
    }
    for (guint i = 0; sockets && i < importer->descriptions->len; i++) {
        const WlDescription *each = importer->descriptions->pdata[i];
        if (each->sockets && !each->fabric && !each->cores_are_guessed && cores &&
            (each->sockets != sockets->sockets || each->cores != cores->cores))
            wl_find(importer->findings, WL_CONFLICT,
                    "%s has %u sockets and %u cores, but %s has %u and %u; the first is used",
                    sockets->path, sockets->sockets, cores->cores, each->path, each->sockets,
                    each->cores);
    }
    if (sockets)
        write_sockets(importer, sockets);
    if (cores)
        write_cores(importer, cores);
}
