#include "system/node_groups.h"

#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "system/system.h"

#define FIELD(name) offsetof(WlNodeGroup, name)

static const WlSetting ROWS[] = {
    {"name", WL_SETTING_TEXT, FIELD(name), .help = ""},
    {"count", WL_SETTING_COUNT, FIELD(count), NULL, 1, WL_RANKS_LIMIT, .help = ""},
    {"cores", WL_SETTING_COUNT, FIELD(cores), NULL, 1, 65536, .help = ""},
    {"speed", WL_SETTING_NUMBER, FIELD(speed), NULL, 1e-3, 1e3, .help = ""},
    {"bandwidth", WL_SETTING_RATE, FIELD(bandwidth), NULL, 1e3, 1e18, .help = ""},
    {"price", WL_SETTING_PRICE, FIELD(cost.usd), "auto", 0, 1e12, .help = ""},
    {"power", WL_SETTING_POWER, FIELD(cost.watts), "auto", .help = ""},
};

static gboolean read_member(const WlConfig *member, WlNodeGroup *group, GError **error)
{
    static const char *const shared[] = {"cpu",     "nic",    "sockets", "accelerator",
                                         "kernel",  "memory", "bus",     "link",
                                         "chassis", "mpi",    NULL};
    if (g_strv_contains(shared, member->name))
        return wl_refuse(error, "cannot differ between nodes; a group may have its own cores, "
                                "speed, bandwidth (of its cables), price and power");
    int index = 0;
    if (!WL_CHOOSE_ROW(member->name, ROWS, "setting of a group", &index, error))
        return FALSE;
    if (!member->text)
        return wl_refuse(error, "takes one value");
    return wl_setting_parse(&ROWS[index], member->text, (char *)group + ROWS[index].offset, error);
}

static gboolean read_group(const WlConfig *entry, WlNodeGroup *group, GError **error)
{
    for (guint i = 0; entry->shape == WL_CONFIG_GROUP && i < entry->children->len; i++) {
        const WlConfig *member = entry->children->pdata[i];
        if (!read_member(member, group, error))
            return wl_blame(error, "%s: node.groups: %s: ", member->origin, member->name);
    }
    if (!group->count)
        return wl_refuse(error,
                         "%s: node.groups: a group needs a count; write { count = 4; speed = 2; }",
                         entry->origin);
    return group->first + group->count <= WL_RANKS_LIMIT ||
           wl_refuse(error, "%s: node.groups: has more than %d nodes; use fewer", entry->origin,
                     WL_RANKS_LIMIT);
}

gboolean wl_node_groups_read(WlSystem *system, GError **error)
{
    const WlConfig *list = system->node.listed_groups;
    WlNodeGroups *groups = &system->node.groups;
    guint32 nodes = 0;
    for (guint i = 0; list && i < list->children->len; i++) {
        const WlConfig *entry = list->children->pdata[i];
        if (i == WL_MOST_NODE_GROUPS)
            return wl_refuse(error, "%s: node.groups: has more than %d groups; join some",
                             entry->origin, WL_MOST_NODE_GROUPS);
        WlNodeGroup *group = &groups->each[groups->count++];
        *group = (WlNodeGroup){.first = nodes, .speed = 1, .cost = {-1, 0, -1}};
        if (!read_group(entry, group, error))
            return FALSE;
        nodes += group->count;
    }
    if (nodes && !wl_settings_is_users(system->settings, "fabric.nodes"))
        system->fabric.nodes = MAX(system->fabric.nodes, nodes);
    return TRUE;
}
