/* Finds the hosts of an InfiniBand fabric. Adapters are one host's if their descriptions start with
 * the same word and then differ, as "node7 mlx5_0" and "node7 mlx5_1" do. */
#include <string.h>

#include "import/machine/ibnetdiscover.h"

enum { MOST_HOST_ADAPTERS = 32 };

typedef struct {
    const char *name;
    char *order;
    GPtrArray *cables; /* WlIbCable, each with the adapter at its first end */
    gboolean is_usual;
} Host;

typedef struct {
    WlDescription *description;
    const WlIbFabric *fabric;
    GHashTable *titles; /* how many chips have each */
    GHashTable *words;  /* how many adapters' titles start with each */
    GHashTable *by_key;
    GPtrArray *hosts;
    guint32 *points; /* of switches, by chip, plus 1 */
    const WlIbCable *usual;
} Grouping;

static void free_host(void *data)
{
    Host *host = data;
    g_free(host->order);
    g_ptr_array_unref(host->cables);
    g_free(host);
}

static gboolean is_inside_switch(const WlIbChip *chip)
{
    return !chip->is_switch && chip->title && strstr(chip->title, "Aggregation Node");
}

static guint count_of(GHashTable *counts, const char *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(counts, key));
}

static void count_one(GHashTable *counts, const char *key)
{
    g_hash_table_insert(counts, (void *)key, GUINT_TO_POINTER(count_of(counts, key) + 1));
}

static const char *first_word(Grouping *grouping, const WlIbChip *chip)
{
    return wl_keep(grouping->description, "%.*s", (int)strcspn(chip->title, " \t"), chip->title);
}

/* NULL where the description is the factory's, an installer's, or another chip's too. */
static const char *host_name(Grouping *grouping, const WlIbChip *chip)
{
    g_auto(GStrv) vague = wl_capture(
        grouping->description,
        "^(MT\\d{4}|localhost|ubuntu\\s|Mellanox|QLogic|ConnectX|\\(none\\))", chip->title);
    if (!chip->title || !*chip->title || vague || count_of(grouping->titles, chip->title) > 1)
        return NULL;
    const char *word = first_word(grouping, chip);
    return count_of(grouping->words, word) <= MOST_HOST_ADAPTERS ? word : NULL;
}

static void add_to_host(Grouping *grouping, WlIbCable *cable)
{
    const WlIbChip *chip = cable->ends[0];
    const char *name = host_name(grouping, chip);
    const char *key = name ? name : chip->id;
    Host *host = g_hash_table_lookup(grouping->by_key, key);
    if (!host) {
        host = g_new0(Host, 1);
        *host = (Host){key, .cables = g_ptr_array_new()};
        GString *order = g_string_new(name ? "a" : "b");
        for (const char *at = key; *at; at++) {
            if (g_ascii_isdigit(*at) && (at == key || !g_ascii_isdigit(at[-1])))
                g_string_append_c(order, (char)('0' + MIN(strspn(at, "0123456789"), 9)));
            g_string_append_c(order, *at);
        }
        host->order = g_string_free(order, FALSE);
        g_hash_table_insert(grouping->by_key, (void *)key, host);
        g_ptr_array_add(grouping->hosts, host);
    }
    g_ptr_array_add(host->cables, cable);
}

static const char *chip_name(const WlIbChip *chip)
{
    return chip->title && *chip->title ? chip->title : chip->id;
}

static guint32 switch_point(Grouping *grouping, const WlIbChip *chip)
{
    WlSeenFabric *seen = grouping->description->fabric;
    if (!grouping->points[chip->number]) {
        const char *name = chip_name(chip);
        if (count_of(grouping->titles, name) > 1)
            name = wl_keep(grouping->description, "%s %s", name, chip->id);
        while (wl_seen_has_point(seen, name))
            name = wl_keep(grouping->description, "%s %u", name, chip->number);
        grouping->points[chip->number] = wl_seen_point(seen, name) + 1;
    }
    return grouping->points[chip->number] - 1;
}

static int compare_hosts(const void *a, const void *b)
{
    const Host *one = *(Host *const *)a;
    const Host *other = *(Host *const *)b;
    return one->is_usual != other->is_usual ? other->is_usual - one->is_usual
                                            : strcmp(one->order, other->order);
}

static int compare_cables(const void *a, const void *b)
{
    const WlIbCable *one = *(WlIbCable *const *)a;
    const WlIbCable *other = *(WlIbCable *const *)b;
    const char *first = chip_name(one->ends[0]);
    const char *second = chip_name(other->ends[0]);
    int order = strlen(first) != strlen(second) ? (strlen(first) > strlen(second) ? 1 : -1)
                                                : strcmp(first, second);
    return order ? order : (one->ports[0] > other->ports[0]) - (one->ports[0] < other->ports[0]);
}

/* The usual host has as many cables as most cables' hosts have, all at the commonest rate. Jobs
 * fill such hosts first, since the others tend to be servers and gateways. */
static void find_usual(Grouping *grouping)
{
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) rates = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GPtrArray) cables = g_ptr_array_new();
    for (guint i = 0; i < grouping->hosts->len; i++) {
        Host *host = grouping->hosts->pdata[i];
        g_ptr_array_sort(host->cables, compare_cables);
        g_ptr_array_extend(cables, host->cables, NULL, NULL);
        for (guint j = 0; j < host->cables->len; j++) {
            double count = host->cables->len;
            g_array_append_val(counts, count);
            g_array_append_val(rates, ((WlIbCable *)host->cables->pdata[j])->rate);
        }
    }
    const double *sizes = (double *)(void *)counts->data;
    guint size = (guint)sizes[wl_commonest(sizes, counts->len)];
    grouping->usual = cables->pdata[wl_commonest((double *)(void *)rates->data, rates->len)];
    guint unlike = 0;
    for (guint i = 0; i < grouping->hosts->len; i++) {
        Host *host = grouping->hosts->pdata[i];
        host->is_usual = host->cables->len == size;
        unlike += !host->is_usual;
        for (guint j = 0; j < host->cables->len; j++)
            host->is_usual &= ((WlIbCable *)host->cables->pdata[j])->rate == grouping->usual->rate;
    }
    g_ptr_array_sort(grouping->hosts, compare_hosts);
    WlDescription *description = grouping->description;
    for (guint i = 0; i < size; i++) {
        const Host *first = grouping->hosts->pdata[0];
        const WlIbChip *chip =
            (first->is_usual ? (WlIbCable *)first->cables->pdata[i] : grouping->usual)->ends[0];
        WlDevice *port = wl_device_add(description, WL_DEVICE_ADAPTER, chip->line);
        port->id = chip->product;
        port->card = first->is_usual ? chip->image : NULL;
        port->layer = WL_LAYER_INFINIBAND;
        port->rate = grouping->usual->rate;
        port->lanes = grouping->usual->lanes;
        port->state = WL_PORT_ACTIVE;
    }
    if (unlike)
        wl_find(description->findings, WL_ASSUMED,
                "every node is like the usual host of %s, with %u port%s; the %u with another "
                "number keep their own cables, and jobs fill them last",
                description->path, size, size > 1 ? "s" : "", unlike);
}

static void add_way(Grouping *grouping, const WlIbCable *cable, guint32 one, guint32 port,
                    GPtrArray *slow)
{
    WlSeenFabric *seen = grouping->description->fabric;
    WlSeenWay *way = wl_seen_join(seen, one, switch_point(grouping, cable->ends[1]));
    way->cable.rate = cable->rate;
    way->port = port;
    way->note = cable->rate != grouping->usual->rate ? cable->speed : NULL;
    if (cable->rate && (cable->rate < grouping->usual->rate || cable->lanes == 1))
        g_ptr_array_add(slow, (void *)wl_keep(grouping->description, "%s to %s port %u (%s)",
                                              chip_name(cable->ends[0]), chip_name(cable->ends[1]),
                                              cable->ports[1], cable->speed));
}

static void add_ways(Grouping *grouping, const GPtrArray *between_switches)
{
    WlDescription *description = grouping->description;
    WlSeenFabric *seen = description->fabric;
    g_autoptr(GPtrArray) slow = g_ptr_array_new();
    for (guint i = 0; i < grouping->hosts->len; i++) {
        guint32 point = wl_seen_point(seen, ((Host *)grouping->hosts->pdata[i])->name);
        wl_seen_point_at(seen, point)->is_host = TRUE;
    }
    for (guint i = 0; i < grouping->hosts->len; i++) {
        const GPtrArray *cables = ((Host *)grouping->hosts->pdata[i])->cables;
        gboolean has_rails = cables->len > 1 && cables->len == description->devices->len;
        for (guint j = 0; j < cables->len; j++)
            add_way(grouping, cables->pdata[j], i, has_rails ? j + 1 : 0, slow);
    }
    for (guint i = 0; i < between_switches->len; i++) {
        const WlIbCable *cable = between_switches->pdata[i];
        add_way(grouping, cable, switch_point(grouping, cable->ends[0]), 0, slow);
    }
    g_autofree char *names = wl_some_names(slow);
    if (slow->len)
        wl_find(description->findings, WL_SLOW,
                "cables in %s are narrower or slower than the hosts' usual %s: %s",
                description->path, grouping->usual->speed ? grouping->usual->speed : "link", names);
}

static void count_chips(Grouping *grouping)
{
    WlDescription *description = grouping->description;
    for (guint i = 0; i < grouping->fabric->chips->len; i++) {
        const WlIbChip *chip = grouping->fabric->chips->pdata[i];
        count_one(grouping->titles, chip->title);
        if (chip->title && !chip->is_switch)
            count_one(grouping->words, first_word(grouping, chip));
        wl_count(description,
                 chip->is_only_named ? "peers_without_record"
                 : chip->is_switch   ? "switches"
                                     : "adapters",
                 1);
        wl_count(description, "aggregation_nodes", !chip->is_only_named && is_inside_switch(chip));
    }
    wl_count(description, "links", grouping->fabric->cables->len);
}

static void report_omitted(WlDescription *description, guint count, const char *what)
{
    if (count)
        wl_find(description->findings, WL_LEFT_OUT, "%u %s in %s", count, what, description->path);
}

void wl_ib_fabric_describe(WlIbFabric *fabric, WlDescription *description)
{
    g_autoptr(GHashTable) titles = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) words = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(free_host);
    g_autofree guint32 *points = g_new0(guint32, fabric->chips->len + 1);
    Grouping grouping = {description, fabric, titles, words, by_key, hosts, points, NULL};
    description->fabric = wl_seen_fabric_new();
    description->fabric->is_measured = TRUE;
    count_chips(&grouping);

    g_autoptr(GPtrArray) between_switches = g_ptr_array_new();
    WlIbChip wire = {wl_keep(description, "cable between adapters"), .is_switch = TRUE,
                     .number = fabric->chips->len};
    guint loops = 0;
    guint inner = 0;
    guint direct = 0;
    WlIbCable halves[2] = {0};
    for (guint i = 0; i < fabric->cables->len; i++) {
        WlIbCable *cable = &g_array_index(fabric->cables, WlIbCable, i);
        if (cable->ends[0]->is_switch && !cable->ends[1]->is_switch)
            *cable = (WlIbCable){{cable->ends[1], cable->ends[0]},
                                 {cable->ports[1], cable->ports[0]},
                                 cable->lanes,
                                 cable->rate,
                                 cable->speed};
        wl_count(description, "switch_switch_links", cable->ends[0]->is_switch);
        if (cable->ends[0] == cable->ends[1]) {
            loops++;
        } else if (is_inside_switch(cable->ends[0])) {
            inner++;
        } else if (cable->ends[0]->is_switch) {
            g_ptr_array_add(between_switches, cable);
        } else if (cable->ends[1]->is_switch) {
            add_to_host(&grouping, cable);
        } else if (fabric->cables->len > 1) {
            direct++;
        } else {
            for (int end = 0; end < 2; end++) {
                halves[end] = *cable;
                halves[end].ends[0] = cable->ends[end];
                halves[end].ends[1] = &wire;
                add_to_host(&grouping, &halves[end]);
            }
            wl_find(description->findings, WL_ASSUMED, "a switch stands in the one cable of %s",
                    description->path);
        }
    }
    report_omitted(description, loops, "cables from a switch to itself");
    report_omitted(description, inner, "aggregation nodes, which are inside switches,");
    report_omitted(description, direct, "cables from one adapter to another");
    if (!hosts->len)
        return;
    find_usual(&grouping);
    add_ways(&grouping, between_switches);
    guint idle = 0;
    for (guint i = 0; i < fabric->chips->len; i++)
        idle += ((WlIbChip *)fabric->chips->pdata[i])->is_switch && !points[i];
    report_omitted(description, idle, "switches with no cable");
    wl_seen_connect(description);
}
