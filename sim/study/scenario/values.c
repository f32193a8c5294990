#include "study/scenario/values.h"

#include <string.h>

#include "base/error.h"
#include "base/suggest.h"

guint wl_items_count(const WlConfig *setting)
{
    return !setting ? 0 : setting->shape == WL_CONFIG_LIST ? setting->children->len : 1;
}

const WlConfig *wl_items_at(const WlConfig *setting, guint index)
{
    return setting->shape == WL_CONFIG_LIST ? setting->children->pdata[index] : setting;
}

gboolean wl_items_check(const WlConfig *setting, WlConfigShape shape, GError **error)
{
    if (setting && !wl_items_count(setting))
        return wl_refuse(error, "%s: %s is an empty list; fill it, or remove it", setting->origin,
                         setting->name);
    for (guint i = 0; i < wl_items_count(setting); i++)
        if (wl_items_at(setting, i)->shape != shape)
            return wl_refuse(error, "%s: %s holds the wrong kind of value; write %s = %s;",
                             wl_items_at(setting, i)->origin, setting->name, setting->name,
                             shape == WL_CONFIG_GROUP ? "( { ... }, { ... } )"
                                                      : "[\"...\", \"...\"]");
    return TRUE;
}

gboolean wl_group_check(const WlConfig *group, const char *const *names, GError **error)
{
    for (guint i = 0; i < group->children->len; i++) {
        const WlConfig *member = group->children->pdata[i];
        if (g_strv_contains(names, member->name))
            continue;
        g_autofree char *hint = wl_suggest(member->name, names);
        return wl_refuse(error, "%s: unknown setting \"%.60s\"; %s", member->origin, member->name,
                         hint);
    }
    return TRUE;
}

gboolean wl_group_read_text(const WlConfig *group, const char *name, const char **value,
                            GError **error)
{
    const WlConfig *member = wl_config_member(group, name);
    if (member && !member->text)
        return wl_refuse(error, "%s: %s takes one value; write %s = \"...\";", member->origin, name,
                         name);
    if (member)
        *value = member->text;
    return TRUE;
}

gboolean wl_group_read_flag(const WlConfig *group, const char *name, gboolean *value,
                            GError **error)
{
    const WlConfig *member = wl_config_member(group, name);
    if (!member)
        return TRUE;
    *value = g_strcmp0(member->text, "true") == 0;
    return *value || g_strcmp0(member->text, "false") == 0 ||
           wl_refuse(error, "%s: %s takes true or false", member->origin, name);
}
