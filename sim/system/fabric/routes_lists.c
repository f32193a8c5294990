/* Reads fabric.hosts and fabric.links for the `routes` topology. */
#include <string.h>

#include "base/error.h"
#include "base/map.h"
#include "base/suggest.h"
#include "system/fabric/routes.h"

enum { MOST_COPIES = 4096, MOST_CABLES = 1 << 22, MOST_COST = 200 };

typedef struct {
    WlRouteLists *lists;
    const WlSystem *system;
    GHashTable *points;
    GHashTable *links; /* by name, plus 1 */
    WlMap routed;      /* arcs with a `via`, by their ends, plus 1 */
} Reader;

static WlRoutedCable *cable_at(const Reader *reader, guint32 cable)
{
    return &g_array_index(reader->lists->cables, WlRoutedCable, cable);
}

static guint32 point_named(Reader *reader, const char *name)
{
    void *found = NULL;
    if (g_hash_table_lookup_extended(reader->points, name, NULL, &found))
        return GPOINTER_TO_UINT(found);
    GPtrArray *names = reader->lists->names;
    g_hash_table_insert(reader->points, (void *)name, GUINT_TO_POINTER(names->len));
    g_ptr_array_add(names, (void *)name);
    g_array_set_size(reader->lists->crossings, names->len);
    return names->len - 1;
}

static gboolean check_members(const WlConfig *entry, const char *const *keys, GError **error)
{
    for (guint i = 0; i < entry->children->len; i++) {
        const WlConfig *member = entry->children->pdata[i];
        gboolean is_list = strcmp(member->name, "via") == 0;
        if (!g_strv_contains(keys, member->name)) {
            g_autofree char *hint = wl_suggest(member->name, keys);
            return wl_refuse(error, "an entry of this kind has no \"%.40s\"; %s", member->name,
                             hint);
        }
        if (member->shape != (is_list ? WL_CONFIG_LIST : WL_CONFIG_VALUE))
            return wl_refuse(error, "%s takes %s", member->name,
                             is_list ? "a list of links' names" : "one value");
    }
    return TRUE;
}

static gboolean read_figure(const WlConfig *entry, const char *name, void *field, GError **error)
{
    const char *text = wl_config_text(entry, name);
    g_autofree char *key = g_strconcat("fabric.link.", name, NULL);
    return !text || wl_setting_parse(wl_setting_find(wl_system_table(), key), text, field, error) ||
           wl_blame(error, "%s: ", name);
}

static gboolean add_cable(Reader *reader, const WlConfig *entry, guint32 *link, GError **error)
{
    static const char *const sharings[] = {"duplex", "shared", "none", NULL};
    const WlLink *usual = &reader->system->fabric.link;
    WlRoutedCable cable = {wl_config_text(entry, "name"), .bandwidth = usual->bandwidth,
                           .latency = usual->latency};
    const char *word = wl_config_text(entry, "sharing");
    int sharing = WL_LINK_DUPLEX;
    if (!read_figure(entry, "bandwidth", &cable.bandwidth, error) ||
        !read_figure(entry, "latency", &cable.latency, error) ||
        (word && !wl_choose(word, sharings, "sharing", &sharing, error)))
        return FALSE;
    cable.sharing = (WlLinkSharing)sharing;
    cable.copies = sharing == WL_LINK_UNSHARED ? MIN(reader->lists->hosts, MOST_COPIES) : 1;
    /* A host's own cable has few senders at once, and there is one for every host. */
    cable.copies = cable.name ? cable.copies : MIN(cable.copies, 16);
    GArray *cables = reader->lists->cables;
    if (cables->len > MOST_CABLES)
        return wl_refuse(error, "too many links; make some of the unshared ones duplex");
    *link = 2 * cables->len;
    for (guint32 i = 0; i < cable.copies; i++, cable.is_copy = TRUE)
        g_array_append_val(cables, cable);
    return TRUE;
}

static gboolean add_link(Reader *reader, const WlConfig *entry, GError **error)
{
    static const char *const keys[] = {"name", "bandwidth", "latency", "sharing", NULL};
    guint32 link = 0;
    if (!check_members(entry, keys, error) || !add_cable(reader, entry, &link, error))
        return FALSE;
    const WlRoutedCable *cable = cable_at(reader, link / 2);
    if (!g_hash_table_insert(reader->links, g_strdup(cable->name), GUINT_TO_POINTER(link + 1)))
        return wl_refuse(error, "there is a link \"%.80s\" already; rename one", cable->name);
    for (guint32 way = 0; cable->sharing == WL_LINK_DUPLEX && way < 2; way++)
        g_hash_table_insert(reader->links, g_strconcat(cable->name, way ? "_DOWN" : "_UP", NULL),
                            GUINT_TO_POINTER(link + way + 1));
    return TRUE;
}

static void add_step(Reader *reader, guint32 link, guint32 from, guint32 to, WlSteps *steps)
{
    guint32 copies = cable_at(reader, link / 2)->is_placed ? 0 : cable_at(reader, link / 2)->copies;
    for (guint32 i = 0; i < copies; i++) {
        WlRoutedCable *cable = cable_at(reader, link / 2 + i);
        cable->ends[link % 2] = from;
        cable->ends[1 - link % 2] = to;
        cable->is_placed = TRUE;
    }
    steps->first = steps->count++ ? steps->first : reader->lists->steps->len;
    g_array_append_val(reader->lists->steps, link);
}

static gboolean read_via(Reader *reader, const WlConfig *via, WlArc *arc, GError **error)
{
    for (guint i = 0; i < via->children->len; i++) {
        const char *name = ((WlConfig *)via->children->pdata[i])->text;
        guint32 link = name ? GPOINTER_TO_UINT(g_hash_table_lookup(reader->links, name)) : 0;
        if (!link)
            return wl_refuse(
                error, "no link is called \"%.80s\"; list { name = \"...\"; } before its routes",
                name ? name : "");
        add_step(reader, link - 1, arc->from, arc->to, &arc->steps);
    }
    return TRUE;
}

static gboolean add_crossing(Reader *reader, const WlConfig *entry, GError **error)
{
    static const char *const keys[] = {"at", "via", NULL};
    if (!check_members(entry, keys, error))
        return FALSE;
    guint32 point = point_named(reader, wl_config_text(entry, "at"));
    WlSteps *crossing = &g_array_index(reader->lists->crossings, WlSteps, point);
    WlArc arc = {.from = point, .to = point};
    if (!wl_config_member(entry, "via") || crossing->count)
        return wl_refuse(error, "give each point one { at = \"point\"; via = [\"link\"]; }");
    if (!read_via(reader, wl_config_member(entry, "via"), &arc, error))
        return FALSE;
    *crossing = arc.steps;
    return TRUE;
}

static void add_arc(Reader *reader, WlArc arc, gboolean replaces)
{
    GArray *arcs = reader->lists->arcs;
    WlMapSlot *slot =
        replaces ? wl_map_claim(&reader->routed, wl_key(arc.from, arc.to, 0, 0)) : NULL;
    if (slot && slot->value) {
        g_array_index(arcs, WlArc, slot->value - 1) = arc;
        return;
    }
    g_array_append_val(arcs, arc);
    if (slot)
        slot->value = arcs->len;
}

static WlArc reverse(Reader *reader, WlArc arc)
{
    WlArc back = {arc.to, arc.from, arc.cost, {0}};
    for (guint32 i = arc.steps.count; i-- > 0;) {
        guint32 link = g_array_index(reader->lists->steps, guint32, arc.steps.first + i);
        add_step(reader, cable_at(reader, link / 2)->sharing == WL_LINK_SHARED ? link : link ^ 1,
                 back.from, back.to, &back.steps);
    }
    return back;
}

static gboolean add_route(Reader *reader, const WlConfig *entry, GError **error)
{
    static const char *const routed[] = {"from", "to", "via", "one_way", "cost", NULL};
    static const char *const cabled[] = {"from",    "to",      "bandwidth", "latency",
                                         "sharing", "one_way", "cost",      NULL};
    static const char *const flags[] = {"no", "yes", "false", "true", NULL};
    const WlConfig *via = wl_config_member(entry, "via");
    const char *from = wl_config_text(entry, "from");
    const char *to = wl_config_text(entry, "to");
    const char *one_way = wl_config_text(entry, "one_way");
    const char *cost_text = wl_config_text(entry, "cost");
    int flag = 0;
    gint64 cost = 1;
    guint32 link = 0;
    if (!from || !to || strcmp(from, to) == 0)
        return wl_refuse(error,
                         "a route needs two different ends; write { from = \"a\"; to = \"b\"; }");
    if (!check_members(entry, via ? routed : cabled, error) ||
        (one_way && !wl_choose(one_way, flags, "answer", &flag, error)) ||
        (cost_text && !wl_count_parse(cost_text, 1, MOST_COST, &cost, error)))
        return FALSE;
    WlArc arc = {.from = point_named(reader, from), .cost = (guint32)cost};
    arc.to = point_named(reader, to);
    if (via ? !read_via(reader, via, &arc, error) : !add_cable(reader, entry, &link, error))
        return FALSE;
    if (!via)
        add_step(reader, link, arc.from, arc.to, &arc.steps);
    add_arc(reader, arc, via != NULL);
    if (flag % 2 == 0)
        add_arc(reader, reverse(reader, arc), via != NULL);
    return TRUE;
}

static gboolean read_lists(Reader *reader, GError **error)
{
    const WlFabric *fabric = &reader->system->fabric;
    if (!fabric->hosts || !fabric->links || !fabric->hosts->children->len)
        return wl_fabric_refuse(reader->system, "fabric.topology", error,
                                "routes needs the lists fabric.hosts and fabric.links");
    reader->lists->hosts = fabric->hosts->children->len;
    for (guint i = 0; i < reader->lists->hosts; i++) {
        const WlConfig *host = fabric->hosts->children->pdata[i];
        if (!host->text || point_named(reader, host->text) != i)
            return wl_refuse(error, "%s: fabric.hosts: entry %u is %s; list each node's name once",
                             host->origin, i + 1, host->text ? "a repeat" : "not a name");
    }
    for (guint i = 0; i < fabric->links->children->len; i++) {
        const WlConfig *entry = fabric->links->children->pdata[i];
        if (!(wl_config_text(entry, "name") ? add_link(reader, entry, error)
              : wl_config_text(entry, "at") ? add_crossing(reader, entry, error)
                                            : add_route(reader, entry, error)))
            return wl_blame(error, "%s: fabric.links: ", entry->origin);
    }
    return TRUE;
}

gboolean wl_route_lists_read(WlRouteLists *lists, const WlSystem *system, GError **error)
{
    *lists = (WlRouteLists){.names = g_ptr_array_new(),
                            .crossings = g_array_new(FALSE, TRUE, sizeof(WlSteps)),
                            .cables = g_array_new(FALSE, FALSE, sizeof(WlRoutedCable)),
                            .arcs = g_array_new(FALSE, FALSE, sizeof(WlArc)),
                            .steps = g_array_new(FALSE, FALSE, sizeof(guint32))};
    g_autoptr(GHashTable) points = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) links = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Reader reader = {lists, system, points, links, {0}};
    gboolean is_read = read_lists(&reader, error);
    wl_map_clear(&reader.routed);
    return is_read;
}

void wl_route_lists_clear(WlRouteLists *lists)
{
    g_ptr_array_unref(lists->names);
    g_array_unref(lists->crossings);
    g_array_unref(lists->cables);
    g_array_unref(lists->arcs);
    g_array_unref(lists->steps);
}
