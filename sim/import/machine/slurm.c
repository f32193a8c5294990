/* Slurm's topology.conf. It says which switch is above which, and nothing of the cables, so each
 * way upwards is given the bandwidth of the hosts below it. */
#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"
#include "import/machine/fabric.h"
#include "import/machine/readers.h"

/* The keys from Level on are those that `scontrol show topology` adds. */
enum {
    SWITCH_NAME,
    BLOCK_NAME,
    RING_NAME,
    NODES,
    SWITCHES,
    LINK_SPEED,
    BLOCK_SIZES,
    LEVEL,
    KEYS = LEVEL + 3
};
static const char *const KEY_NAMES[] = {"SwitchName", "BlockName", "RingName",   "Nodes",
                                        "Switches",   "LinkSpeed", "BlockSizes", "Level",
                                        "BlockIndex", "BlockSize", NULL};

typedef struct {
    WlDescription *description;
    WlSeenFabric *fabric;
    GHashTable *switches; /* their points plus 1, by name; a host may have a switch's name */
    GHashTable *defined;
    GHashTable *joined; /* pairs of points */
    GPtrArray *twice;   /* hosts on several switches */
    guint32 room;
} Reader;

/* A switch's point has no name until every host is known. */
static guint32 switch_point(Reader *reader, const char *name)
{
    guint32 point = GPOINTER_TO_UINT(g_hash_table_lookup(reader->switches, name));
    if (point)
        return point - 1;
    WlSeenPoint added = {.name = name};
    g_array_append_val(reader->fabric->points, added);
    g_hash_table_insert(reader->switches, (void *)name,
                        GUINT_TO_POINTER(reader->fabric->points->len));
    return reader->fabric->points->len - 1;
}

static gboolean join(Reader *reader, guint32 lower, guint32 upper)
{
    const char *pair = wl_keep(reader->description, "%u %u", MIN(lower, upper), MAX(lower, upper));
    if (lower == upper || !g_hash_table_add(reader->joined, (void *)pair))
        return FALSE;
    wl_seen_join(reader->fabric, lower, upper);
    return TRUE;
}

static gboolean add_members(Reader *reader, guint32 upper, char **values, GError **error)
{
    WlDescription *description = reader->description;
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    g_autoptr(GPtrArray) lower = g_ptr_array_new();
    gboolean has_hosts = values[NODES] && !(values[LEVEL] && values[SWITCHES]);
    if (!wl_hostlist_expand(description, has_hosts ? values[NODES] : "", hosts, &reader->room,
                            error) ||
        !wl_hostlist_expand(description, values[SWITCHES] ? values[SWITCHES] : "", lower,
                            &reader->room, error))
        return FALSE;
    for (guint i = 0; i < hosts->len; i++) {
        gboolean is_new = !wl_seen_has_point(reader->fabric, hosts->pdata[i]);
        guint32 host = wl_seen_point(reader->fabric, hosts->pdata[i]);
        wl_seen_point_at(reader->fabric, host)->is_host = TRUE;
        wl_count(description, "hosts", is_new);
        if (join(reader, host, upper) && !is_new)
            g_ptr_array_add(reader->twice, hosts->pdata[i]);
    }
    for (guint i = 0; i < lower->len; i++)
        wl_count(description, "switch_links",
                 join(reader, switch_point(reader, lower->pdata[i]), upper));
    wl_count(description, "leaf_switches", values[SWITCH_NAME] && hosts->len);
    return TRUE;
}

static gboolean read_pairs(const char *at, char **values, GError **error)
{
    while (*(at += strspn(at, " \t"))) {
        g_autofree char *key = g_strndup(at, strcspn(at, "= \t"));
        at += strlen(key);
        at += strspn(at, " \t");
        if (g_ascii_strcasecmp(key, "Include") == 0)
            return wl_refuse(error, "Include is not followed; put that file's lines in its place");
        if (*at != '=')
            return wl_refuse(error, "\"%.40s\" is not Key=value; a list has no spaces in it", key);
        int index = 0;
        if (!wl_choose(key, KEY_NAMES, "key", &index, error))
            return FALSE;
        if (values[index])
            return wl_refuse(error, "%s is given twice; join the lists with a comma", key);
        at += 1 + strspn(at + 1, " \t");
        gboolean is_quoted = *at == '"';
        values[index] =
            g_strndup(at + is_quoted, strcspn(at + is_quoted, is_quoted ? "\"" : " \t"));
        at += strlen(values[index]) + (gsize)is_quoted;
        at += is_quoted && *at;
    }
    return TRUE;
}

static gboolean add_entry(Reader *reader, char **values, GError **error)
{
    WlDescription *description = reader->description;
    const char *given = values[SWITCH_NAME]  ? values[SWITCH_NAME]
                        : values[BLOCK_NAME] ? values[BLOCK_NAME]
                                             : values[RING_NAME];
    if (values[LINK_SPEED])
        wl_find(description->findings, WL_LEFT_OUT, "LinkSpeed in %s, which has no unit",
                description->path);
    if (values[BLOCK_SIZES])
        wl_find(description->findings, WL_LEFT_OUT, "BlockSizes in %s, which is for scheduling",
                description->path);
    if (!given || !*given)
        return (!given && !values[NODES] && !values[SWITCHES]) ||
               wl_refuse(error, "the line names no switch; start it with SwitchName=NAME");
    const char *name = wl_keep(description, "%s", given);
    if (!g_hash_table_add(reader->defined, (void *)name))
        return wl_refuse(error, "%.60s is defined twice; join its lines", name);
    guint32 point = switch_point(reader, name);
    wl_count(description, values[SWITCH_NAME] ? "switches" : "blocks", 1);
    if (!values[SWITCH_NAME]) {
        join(reader, point, switch_point(reader, wl_keep(description, "between blocks")));
        g_hash_table_add(reader->defined, (void *)wl_keep(description, "between blocks"));
        wl_find(description->findings, WL_ASSUMED,
                "each block or ring of %s is one switch, and one more joins them",
                description->path);
    }
    return add_members(reader, point, values, error);
}

static gboolean read_line(Reader *reader, const char *line, GError **error)
{
    char *values[KEYS] = {NULL};
    gboolean is_read = read_pairs(line, values, error) && add_entry(reader, values, error);
    for (int i = 0; i < KEYS; i++)
        g_free(values[i]);
    return is_read;
}

/* Hosts' shares flow upwards, and divide evenly among a switch's parents. Switches that name each
 * other as children are taken in the order that the first share reaches them. */
static void size_trunks(WlSeenFabric *fabric)
{
    guint32 points = fabric->points->len;
    guint32 ways = fabric->ways->len;
    g_autofree double *shares = g_new0(double, points + 1);
    g_autofree guint32 *waiting = g_new0(guint32, points + 1);
    g_autofree guint32 *parents = g_new0(guint32, points + 1);
    g_autofree guint32 *first = g_new0(guint32, points + 1); /* way upwards, plus 1 */
    g_autofree guint32 *next = g_new0(guint32, ways + 1);
    g_autofree guint32 *ready = g_new0(guint32, points + 1);
    for (guint32 i = 0; i < ways; i++) {
        const guint32 *ends = wl_seen_way_at(fabric, i)->ends;
        waiting[ends[1]]++;
        parents[ends[0]]++;
        next[i] = first[ends[0]];
        first[ends[0]] = i + 1;
    }
    guint32 count = 0;
    for (guint32 i = 0; i < points; i++) {
        shares[i] = wl_seen_point_at(fabric, i)->is_host;
        if (!waiting[i])
            ready[count++] = i;
    }
    for (guint32 done = 0, stuck = 0; done < points; done++) {
        while (done == count && !waiting[stuck])
            stuck++;
        if (done == count)
            waiting[ready[count++] = stuck] = 0;
        guint32 point = ready[done];
        for (guint32 i = first[point]; i; i = next[i - 1]) {
            WlSeenWay *way = wl_seen_way_at(fabric, i - 1);
            way->trunk = (guint32)(shares[point] / parents[point] + 0.999);
            shares[way->ends[1]] += shares[point] / parents[point];
            if (waiting[way->ends[1]] && !--waiting[way->ends[1]])
                ready[count++] = way->ends[1];
        }
    }
}

static void name_switches(Reader *reader)
{
    WlDescription *description = reader->description;
    g_autoptr(GPtrArray) undefined = g_ptr_array_new();
    for (guint32 i = 0; i < reader->fabric->points->len; i++) {
        WlSeenPoint *point = wl_seen_point_at(reader->fabric, i);
        if (!point->is_host && !g_hash_table_contains(reader->defined, point->name))
            g_ptr_array_add(undefined, (void *)point->name);
        if (!point->is_host && wl_seen_has_point(reader->fabric, point->name))
            point->name = wl_keep(description, "switch %s", point->name);
    }
    wl_count(description, "undefined_switches", undefined->len);
    g_autofree char *names = wl_some_names(undefined);
    if (undefined->len)
        wl_find(description->findings, WL_CONFLICT,
                "%s names switches that it does not define, which have no hosts here: %s",
                description->path, names);
}

gboolean wl_slurm_topology_read(WlDescription *description, char **lines, GError **error)
{
    g_autoptr(GHashTable) switches = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) defined = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) joined = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) twice = g_ptr_array_new();
    g_autoptr(GString) line = g_string_new(NULL);
    description->fabric = wl_seen_fabric_new();
    Reader reader = {description, description->fabric, switches, defined, joined,
                     twice,       WL_MOST_SEEN_POINTS};
    for (guint32 i = 0; lines[i]; i++) {
        g_string_append_len(line, lines[i], (gssize)strcspn(lines[i], "#"));
        if (line->len && line->str[line->len - 1] == '\\' && lines[i + 1]) {
            g_string_truncate(line, line->len - 1);
            continue;
        }
        /* scontrol also lists each group of blocks that BlockSizes makes. */
        if (!wl_text_starts(line->str, "AggregatedBlock=") && !read_line(&reader, line->str, error))
            return wl_blame(error, "%s:%u: ", description->path, i + 1);
        g_string_truncate(line, 0);
    }
    name_switches(&reader);
    size_trunks(description->fabric);
    wl_seen_connect(description);
    wl_count(description, "hosts_listed_twice", twice->len);
    g_autofree char *names = wl_some_names(twice);
    if (twice->len)
        wl_find(description->findings, WL_ASSUMED,
                "a host that %s lists under several switches has a cable to each: %s",
                description->path, names);
    return TRUE;
}
