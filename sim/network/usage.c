#include "network/usage.h"

#include <string.h>

WlUsage *wl_usage_new(guint32 links, guint32 node_ports)
{
    WlUsage *usage = g_new0(WlUsage, 1);
    usage->links = links;
    usage->node_ports = node_ports;
    usage->bytes = g_new0(double, links);
    usage->shares = g_array_new(FALSE, FALSE, sizeof(WlLinkShare));
    usage->names = g_ptr_array_new_with_free_func(g_free);
    return usage;
}

void wl_usage_free(WlUsage *usage)
{
    g_free(usage->bytes);
    g_free(usage->counts);
    g_array_unref(usage->shares);
    wl_map_clear(&usage->share_numbers);
    g_ptr_array_unref(usage->names);
    g_free(usage);
}

void wl_usage_reset(WlUsage *usage, WlTime now)
{
    memset(usage->bytes, 0, usage->links * sizeof *usage->bytes);
    g_clear_pointer(&usage->counts, g_free);
    g_array_set_size(usage->shares, 0);
    wl_map_clear(&usage->share_numbers);
    usage->share_numbers = (WlMap){0};
    g_ptr_array_set_size(usage->names, 0);
    usage->began = usage->ended = now;
}

static void add_share(WlUsage *usage, WlLinkShare share)
{
    WlMapSlot *slot = wl_map_claim(
        &usage->share_numbers, wl_key(share.link, share.client, share.node, share.receives != 0));
    if (slot->value) {
        g_array_index(usage->shares, WlLinkShare, slot->value - 1).bytes += share.bytes;
        return;
    }
    g_array_append_val(usage->shares, share);
    slot->value = usage->shares->len;
}

void wl_usage_add(WlUsage *usage, guint32 link, guint32 client, guint32 from, guint32 to,
                  double bytes)
{
    usage->bytes[link] += bytes;
    add_share(usage, (WlLinkShare){link, client, from / usage->node_ports, FALSE, bytes});
    add_share(usage, (WlLinkShare){link, client, to / usage->node_ports, TRUE, bytes});
}

void wl_usage_name_client(WlUsage *usage, guint32 client, const char *name)
{
    if (usage->names->len <= client)
        g_ptr_array_set_size(usage->names, (gint)client + 1);
    g_free(usage->names->pdata[client]);
    usage->names->pdata[client] = g_strdup(name);
}
