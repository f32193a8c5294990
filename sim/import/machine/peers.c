/* The peer links between a node's accelerators: as a file shows them, or as is usual. */
#include <math.h>
#include <string.h>

#include "import/machine/importer.h"
#include "system/node_graph.h"

enum { MOST = WL_MOST_NODE_PARTS, MOST_LINKS = 999 };

typedef struct {
    guint32 direct[MOST][MOST];
    guint32 to_switch, to_host; /* links of the accelerator that has the most */
    WlRate link;                /* of one */
    const char *note;
} Peers;

/* Tools list the same GPUs in the same order, that of their addresses, where they give none. */
static guint number_of(const WlImporter *importer, const GPtrArray *listed, const WlDevice *device)
{
    const GPtrArray *chosen = importer->accelerators.devices;
    guint place = MOST;
    if (!g_ptr_array_find((GPtrArray *)listed, device, &place) || listed->len != chosen->len)
        return MOST;
    for (guint i = 0; i < chosen->len; i++) {
        const char *address = ((WlDevice *)chosen->pdata[i])->address;
        guint rank = 0;
        for (guint j = 0; j < chosen->len; j++)
            rank += g_strcmp0(((WlDevice *)chosen->pdata[j])->address, address) < 0;
        if (address && (device->address ? strcmp(device->address, address) == 0 : rank == place))
            return i;
    }
    return place;
}

/* Where a tool gives rates, a link is the part's, if they are all multiples of it. */
static WlRate link_rate(const GArray *seen, WlRate listed)
{
    WlRate least = 0;
    gboolean are_multiples = listed > 0;
    for (guint i = 0; i < seen->len; i++) {
        WlRate rate = g_array_index(seen, WlSeenPeers, i).rate;
        least = rate && (!least || rate < least) ? rate : least;
        are_multiples &= listed > 0 && fmod(rate, listed) == 0;
    }
    return are_multiples || !least ? listed : least;
}

static void read_peers(WlImporter *importer, const WlDescription *source, Peers *peers)
{
    g_autoptr(GPtrArray) listed = wl_import_pick_accelerators(source, NULL);
    guint32 to_switch[MOST] = {0};
    peers->link = link_rate(source->peers, peers->link);
    peers->note = source->path;
    for (guint i = 0; i < source->peers->len; i++) {
        const WlSeenPeers *seen = &g_array_index(source->peers, WlSeenPeers, i);
        double count = seen->links ? seen->links : round(seen->rate / peers->link);
        guint32 links = (guint32)MIN(count, MOST_LINKS);
        guint one = number_of(importer, listed, seen->one);
        guint other = seen->kind == WL_PEER_DIRECT ? number_of(importer, listed, seen->other) : 0;
        if (one == MOST || other == MOST)
            continue;
        if (seen->kind == WL_PEER_DIRECT && one != other) {
            peers->direct[one][other] = peers->direct[other][one] = links;
        } else if (seen->kind == WL_PEER_HOST) {
            peers->to_host = MAX(peers->to_host, links);
        } else if (seen->kind == WL_PEER_SWITCH) {
            to_switch[one] = MIN(to_switch[one] + links, MOST_LINKS);
            peers->to_switch = MAX(peers->to_switch, to_switch[one]);
        }
    }
}

static const WlDescription *peers_source(const WlImporter *importer)
{
    const WlDescription *source = NULL;
    for (guint i = 0; i < importer->descriptions->len; i++) {
        const WlDescription *each = importer->descriptions->pdata[i];
        g_autoptr(GPtrArray) listed = wl_import_pick_accelerators(each, NULL);
        if (each->peers && listed->len == importer->accelerators.devices->len &&
            (!source || (!source->peers->len && each->peers->len)))
            source = each;
    }
    return source;
}

/* On POWER, a socket and its GPUs are joined each to each. */
static void assume_host_links(WlImporter *importer, guint32 links, Peers *peers)
{
    const WlChosen *chosen = &importer->accelerators;
    guint count = chosen->devices->len;
    peers->to_host = MAX(links / MAX(count / MAX(importer->sockets, 1), 1), 1);
    peers->note = "assumed";
    for (guint i = 0; i < count; i++)
        for (guint j = 0; j < count; j++)
            if (i != j && wl_import_socket(importer, chosen->source, chosen->devices->pdata[i]) ==
                              wl_import_socket(importer, chosen->source, chosen->devices->pdata[j]))
                peers->direct[i][j] = peers->to_host;
    wl_find(
        importer->findings, WL_ASSUMED,
        "each GPU has %u peer links to its socket and to each other GPU there, as is usual with "
        "this processor; its PCIe link is not the data path",
        peers->to_host);
}

static gboolean has_peer_switch(const WlImporter *importer)
{
    const GPtrArray *devices = importer->accelerators.source->devices;
    for (guint i = 0; i < devices->len; i++)
        if (((WlDevice *)devices->pdata[i])->kind == WL_DEVICE_PEER_SWITCH)
            return TRUE;
    return FALSE;
}

static void write_usual_peers(WlImporter *importer)
{
    guint count = importer->accelerators.devices->len;
    const char *usual = wl_match_text(importer->accelerators.match, count > 4 ? "eight" : "four");
    if (has_peer_switch(importer) && wl_import_accelerator_text(importer, "peers.links")) {
        wl_draft_set(importer->draft, "node.accelerator.peers.topology", "switch",
                     WL_NOTE(importer, "%s lists NVSwitches", importer->accelerators.source->path));
        return;
    }
    gboolean is_list = usual && g_ascii_isdigit(*usual);
    if (count < 2 || (count != 8 && (is_list || (count > 4 && g_strcmp0(usual, "mesh") == 0))))
        usual = NULL;
    wl_draft_set(importer->draft, "node.accelerator.peers.topology",
                 !usual    ? "none"
                 : is_list ? "pairs"
                           : usual,
                 "assumed");
    if (usual && is_list)
        wl_draft_set(importer->draft, "node.accelerator.peers.pairs", usual, "assumed");
    if (count > 1)
        wl_find(importer->findings, WL_ASSUMED,
                "no file shows links between the accelerators, so they have %s; add the output of "
                "nvidia-smi topo -m, or an NCCL dump",
                usual ? "the usual ones of such a board" : "none");
}

/* Returns the most links that one accelerator has. */
static guint32 write_pairs(WlImporter *importer, const Peers *peers)
{
    guint count = importer->accelerators.devices->len;
    g_autoptr(GString) pairs = g_string_new(NULL);
    guint32 most = 0;
    gboolean is_mesh = count > 2;
    for (guint i = 0; i < count; i++) {
        guint32 total = 0;
        for (guint j = 0; j < count; j++) {
            total += peers->direct[i][j];
            is_mesh &= i == j || peers->direct[i][j] == peers->direct[0][1];
            if (j > i && peers->direct[i][j])
                g_string_append_printf(pairs, "%s%u-%u x%u", pairs->len ? ", " : "", i, j,
                                       peers->direct[i][j]);
        }
        most = MAX(most, total);
    }
    wl_draft_set(importer->draft, "node.accelerator.peers.topology",
                 !most     ? "none"
                 : is_mesh ? "mesh"
                           : "pairs",
                 peers->note);
    if (most && !is_mesh)
        wl_draft_set(importer->draft, "node.accelerator.peers.pairs", pairs->str, peers->note);
    return most;
}

static void write_peers(WlImporter *importer, Peers *peers, guint32 listed_links,
                        WlRate listed_rate)
{
    guint count = importer->accelerators.devices->len;
    /* A few GPUs of a switched board look like a mesh with more links than they have. */
    if (count > 2 && importer->accelerators.match.is_sure && listed_links &&
        peers->direct[0][1] == listed_links && peers->direct[0][2] == listed_links)
        peers->to_switch = listed_links;
    guint32 links = peers->to_switch;
    if (links)
        wl_draft_set(importer->draft, "node.accelerator.peers.topology", "switch", peers->note);
    else
        links = write_pairs(importer, peers);
    if (links && links != listed_links)
        wl_draft_set_count(importer->draft, "node.accelerator.peers.links", MIN(links, 1024),
                           peers->note);
    if (peers->to_switch && links < listed_links && importer->accelerators.match.is_sure)
        wl_find(importer->findings, WL_SLOW, "%s shows %u peer links on a GPU that has %u",
                peers->note, links, listed_links);
    if (links && peers->link != listed_rate)
        wl_draft_set_rate(importer->draft, "node.accelerator.peers.bandwidth", peers->link,
                          peers->note);
    if (!peers->to_host)
        return;
    importer->is_coherent = TRUE;
    wl_draft_set_rate(importer->draft, "node.accelerator.host_link.bandwidth",
                      peers->to_host * peers->link,
                      WL_NOTE(importer, "%s: %u peer links", peers->note, peers->to_host));
    wl_draft_set(importer->draft, "node.accelerator.host_link.latency", "300 ns", "assumed");
}

void wl_import_peers(WlImporter *importer)
{
    const char *rate_text = wl_import_accelerator_text(importer, "peers.bandwidth");
    WlRate rate = 0;
    if (rate_text)
        wl_quantity_parse(rate_text, WL_QUANTITY_RATE, &rate, NULL);
    guint32 links = wl_leading_count(wl_import_accelerator_text(importer, "peers.links"), 10);
    g_autofree Peers *peers = g_new0(Peers, 1);
    peers->link = rate ? rate : 25e9;
    const WlDescription *source = peers_source(importer);
    if (source)
        read_peers(importer, source, peers);
    else if (links && wl_match_text(importer->processor, "host_link"))
        assume_host_links(importer, links, peers);
    if (peers->note)
        write_peers(importer, peers, links, rate);
    else
        write_usual_peers(importer);
}
