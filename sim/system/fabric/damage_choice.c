/* Which cables and switches the settings slow or remove: by name, or as a random share.
 *
 * A larger share with the same seed holds all of a smaller one. */
#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "base/warnings.h"
#include "system/fabric/damage.h"
#include "system/fabric/routes.h"

typedef struct {
    const WlTopology *topology;
    GPtrArray *warnings;
    GPtrArray *names;          /* by vertex, and NULL; made when first needed, as is `vertices` */
    GHashTable *vertices;      /* by name: the vertex, plus 1 */
    guint8 *cables, *switches; /* those chosen so far, by cable and by vertex */
    guint64 stream;
} Choice;

static WlCable cable_at(const Choice *choice, guint32 cable)
{
    return choice->topology->shape->cable(choice->topology, cable);
}

static gboolean find_vertex(Choice *choice, const char *name, guint32 *vertex, GError **error)
{
    for (guint32 i = choice->names->len; i <= choice->topology->vertices; i++) {
        char *own =
            i < choice->topology->vertices ? wl_topology_name_vertex(choice->topology, i) : NULL;
        g_ptr_array_add(choice->names, own);
        if (own)
            g_hash_table_insert(choice->vertices, own, GUINT_TO_POINTER(i + 1));
    }
    *vertex = GPOINTER_TO_UINT(g_hash_table_lookup(choice->vertices, name)) - 1;
    if (*vertex != G_MAXUINT32)
        return TRUE;
    g_autofree char *hint = wl_suggest(name, (const char *const *)choice->names->pdata);
    return wl_refuse(error, "the fabric has no \"%.60s\"; %s", name, hint);
}

static gboolean choose_switch(Choice *choice, char *name, GError **error)
{
    guint32 vertex = 0;
    if (!find_vertex(choice, name, &vertex, error))
        return FALSE;
    choice->switches[vertex] = TRUE;
    return vertex >= choice->topology->first_switch ||
           wl_refuse(error, "%.60s is no switch; name its cable among the links", name);
}

/* Returns whether the `routes` topology has a link of that name, or of it without _UP. */
static gboolean choose_named_link(Choice *choice, const char *name)
{
    const WlTopology *topology = choice->topology;
    gboolean is_found = FALSE;
    for (guint32 i = 0; topology->shape == &wl_routes && i < topology->cables; i++) {
        const char *own = wl_routes_cable(topology, 2 * i)->name;
        if (own && g_str_has_prefix(name, own) &&
            (!name[strlen(own)] || strcmp(name + strlen(own), "_UP") == 0)) {
            choice->cables[i] = TRUE;
            is_found = TRUE;
        }
    }
    return is_found;
}

/* Returns whether the name is of a node with several NICs, each of which is a vertex. */
static gboolean choose_node(Choice *choice, const char *name)
{
    const WlTopology *topology = choice->topology;
    guint32 nics = topology->system->node.nic.count;
    guint64 node = 0;
    if (nics == 1 || topology->shape->name_endpoint || !g_str_has_prefix(name, "node ") ||
        !g_ascii_string_to_unsigned(name + strlen("node "), 10, 0, topology->nodes - 1, &node,
                                    NULL))
        return FALSE;
    for (guint32 i = 0; i < topology->cables; i++) {
        WlCable cable = cable_at(choice, i);
        if (MIN(cable.ends[0], cable.ends[1]) / nics == node)
            choice->cables[i] = TRUE;
    }
    return TRUE;
}

/* "A to B" is every cable between them, "A to B cable 2" is one, and "A" is all that A has. */
static gboolean choose_cables(Choice *choice, char *name, GError **error)
{
    if (choose_named_link(choice, name) || choose_node(choice, name))
        return TRUE;
    g_autofree char *whole = g_strdup(name);
    char *far = strstr(name, " to ");
    char *number = far ? g_strrstr(far, " cable ") : NULL;
    guint64 parallel = 0;
    gboolean is_one = number && g_ascii_string_to_unsigned(number + strlen(" cable "), 10, 0,
                                                           G_MAXUINT16, &parallel, NULL);
    if (is_one)
        *number = '\0';
    if (far)
        *far = '\0';
    guint32 a = 0, b = 0, found = 0;
    if (!find_vertex(choice, name, &a, error) ||
        (far && !find_vertex(choice, far + strlen(" to "), &b, error)))
        return FALSE;
    for (guint32 i = 0; i < choice->topology->cables; i++) {
        WlCable cable = cable_at(choice, i);
        gboolean joins = (cable.ends[0] == a && (!far || cable.ends[1] == b)) ||
                         (cable.ends[1] == a && (!far || cable.ends[0] == b));
        if (joins && (!is_one || MAX(cable.parallel, 1) == parallel + 1)) {
            choice->cables[i] = TRUE;
            found++;
        }
    }
    return found || wl_refuse(error,
                              "the fabric has no cable \"%.100s\"; `wirelag show` with --cables "
                              "lists them",
                              whole);
}

/* The cables between switches, or the switches that hold no nodes; all of them if there are none.
 */
static GArray *list_candidates(const Choice *choice, gboolean of_switches)
{
    const WlTopology *topology = choice->topology;
    guint32 first = of_switches ? topology->first_switch : 0;
    guint32 end = of_switches ? topology->vertices : topology->cables;
    g_autofree guint8 *is_at_edge = g_new0(guint8, end + 1);
    for (guint32 i = 0; i < topology->cables; i++) {
        WlCable cable = cable_at(choice, i);
        if (cable.tier == 0)
            is_at_edge[of_switches ? MAX(cable.ends[0], cable.ends[1]) : i] = TRUE;
    }
    gboolean takes_all = !memchr(is_at_edge + first, 0, end - first);
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 i = first; i < end; i++)
        if (takes_all || !is_at_edge[i])
            g_array_append_val(candidates, i);
    return candidates;
}

static gboolean choose_share(Choice *choice, gboolean of_switches, double share, const char *key)
{
    g_autoptr(GArray) candidates = list_candidates(choice, of_switches);
    guint32 *order = (guint32 *)(void *)candidates->data;
    wl_random_shuffle(wl_random(choice->stream, (guint64)of_switches), order, candidates->len);
    guint32 count = (guint32)lround(share * candidates->len);
    for (guint32 i = 0; i < count; i++)
        (of_switches ? choice->switches : choice->cables)[order[i]] = TRUE;
    if (share > 0 && !count)
        wl_warn(choice->warnings, "%s: %g%% of %u %s rounds to none", key, 100 * share,
                candidates->len, of_switches ? "switches" : "cables");
    return TRUE;
}

/* "5%" and "0.05" are shares. A whole number above 0 might mean a count, so it is left as a name.
 */
static gboolean read_share(const char *word, double *share)
{
    char *end = NULL;
    *share = g_ascii_strtod(word, &end);
    if (end == word || !(g_ascii_isdigit(*word) || *word == '.' || *word == '-'))
        return FALSE;
    if (strcmp(g_strchug(end), "%") == 0) {
        *share /= 100;
        return TRUE;
    }
    return !*end && *share < 1;
}

static gboolean choose(Choice *choice, const char *text, gboolean of_switches, const char *key,
                       GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    for (char **word = words; *word; word++) {
        double share = 0;
        g_autofree char *copy = g_strdup(g_strstrip(*word));
        if (!**word || g_ascii_strcasecmp(*word, "none") == 0)
            continue;
        gboolean is_fine = FALSE;
        if (!read_share(copy, &share))
            is_fine = (of_switches ? choose_switch : choose_cables)(choice, *word, error);
        else if (share >= 0 && share <= 1)
            is_fine = choose_share(choice, of_switches, share, key);
        else
            is_fine = wl_refuse(error, "%.40s is out of range; give 0%% to 100%%", *word);
        if (!is_fine)
            return wl_settings_blame(choice->topology->system->settings, key, error);
    }
    return TRUE;
}

static gboolean apply(Choice *choice, gboolean removes, double *speeds, WlDamageCounts *counts,
                      GError **error)
{
    const WlTopology *topology = choice->topology;
    const WlFabric *fabric = &topology->system->fabric;
    const WlFaults *faults = removes ? &fabric->failed : &fabric->slowed;
    g_autofree guint8 *cables = choice->cables = g_new0(guint8, topology->cables + 1);
    g_autofree guint8 *switches = choice->switches = g_new0(guint8, topology->vertices);
    choice->stream = wl_random(fabric->fault_seed, (guint64)removes);
    if (!choose(choice, faults->links, FALSE,
                removes ? "fabric.failed.links" : "fabric.slowed.links", error) ||
        !choose(choice, faults->switches, TRUE,
                removes ? "fabric.failed.switches" : "fabric.slowed.switches", error))
        return FALSE;
    for (guint32 i = 0; i < topology->cables; i++) {
        WlCable cable = cable_at(choice, i);
        if (speeds[i] > 0 && (cables[i] || switches[cable.ends[0]] || switches[cable.ends[1]])) {
            speeds[i] = removes ? 0 : fabric->slowed_speed;
            *(removes ? &counts->removed_cables : &counts->slowed_cables) +=
                wl_cable_is_copy(topology, i) ? 0 : 1;
        }
    }
    for (guint32 vertex = topology->first_switch; vertex < topology->vertices; vertex++)
        *(removes ? &counts->removed_switches : &counts->slowed_switches) += switches[vertex];
    return TRUE;
}

gboolean wl_damage_choose(const WlTopology *topology, double *speeds, WlDamageCounts *counts,
                          GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) vertices = g_hash_table_new(g_str_hash, g_str_equal);
    Choice choice = {topology, warnings, names, .vertices = vertices};
    return apply(&choice, TRUE, speeds, counts, error) &&
           apply(&choice, FALSE, speeds, counts, error);
}
