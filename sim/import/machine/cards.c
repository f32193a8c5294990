/* Groups the chosen ports into cards, whose ports share a slot. */
#include "import/machine/importer.h"

enum { MOST_CARD_PORTS = 2 };

/* nvidia-smi cannot tell a storage adapter from the others, except by where it is. */
static void write_usable_ports(WlImporter *importer)
{
    const GPtrArray *cards = importer->adapters.devices;
    g_autoptr(GString) usable = g_string_new(NULL);
    g_autoptr(GPtrArray) aside = g_ptr_array_new();
    for (guint i = 0; importer->ports == 1 && i < cards->len; i++) {
        const WlDevice *card = cards->pdata[i];
        if (card->is_aside && !card->rate)
            g_ptr_array_add(aside, (void *)wl_device_label(card));
        else
            g_string_append_printf(usable, "%s%u", usable->len ? "," : "", i);
    }
    if (!aside->len || !usable->len) {
        wl_import_reset(importer, "mpi.ports", "all");
        return;
    }
    g_autofree char *names = wl_some_names(aside);
    wl_draft_set(importer->draft, "mpi.ports", usable->str, "assumed: the adapters beside GPUs");
    wl_find(importer->findings, WL_ASSUMED,
            "jobs do not use the adapters that are beside no GPU (see mpi.ports): %s", names);
}

void wl_import_write_cards(WlImporter *importer)
{
    WlChosen *adapters = &importer->adapters;
    guint count = adapters->devices->len;
    if (!count)
        return;
    g_autoptr(GHashTable) sizes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) cards = g_ptr_array_new();
    guint most = 1;
    for (guint i = 0; i < count; i++) {
        WlDevice *port = adapters->devices->pdata[i];
        guint size = port->card ? GPOINTER_TO_UINT(g_hash_table_lookup(sizes, port->card)) + 1 : 1;
        if (port->card)
            g_hash_table_insert(sizes, (void *)port->card, GUINT_TO_POINTER(size));
        if (size == 1)
            g_ptr_array_add(cards, port);
        most = MAX(most, size);
    }
    const WlDevice *first = cards->pdata[0];
    gboolean is_even = most <= MOST_CARD_PORTS && cards->len * most == count;
    importer->ports = is_even ? most : 1;
    if (is_even || (first->address && !first->rate && most > MOST_CARD_PORTS)) {
        g_ptr_array_set_size(adapters->devices, 0);
        g_ptr_array_extend(adapters->devices, cards, NULL, NULL);
    }
    if (most > 1 && !is_even)
        wl_find(importer->findings, WL_ASSUMED,
                "each adapter has one port, although %s puts %u ports on %u cards",
                adapters->source->path, count, cards->len);
    else if (most > 1 && first->state == WL_PORT_UNKNOWN)
        wl_find(importer->findings, WL_ASSUMED,
                "both ports of each adapter are cabled; ibstat would tell");
    wl_draft_set_count(importer->draft, "node.nic.count", adapters->devices->len,
                       adapters->source->path);
    if (importer->ports > 1)
        wl_draft_set_count(importer->draft, "node.nic.ports", importer->ports, first->origin);
    else
        wl_import_reset(importer, "node.nic.ports", "1");
    importer->node_ports = adapters->devices->len * importer->ports;
    write_usable_ports(importer);
}
