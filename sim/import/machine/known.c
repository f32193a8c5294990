#include "import/machine/known.h"

#include <string.h>

#include "base/catalogue.h"
#include "base/error.h"
#include "base/suggest.h"

static const struct {
    const char *name, *kind;
    const char *const *keys; /* the first is required */
} LISTS[] = {
    {"processors", "cpu", (const char *const[]){"match", "part", "host_link", NULL}},
    {"accelerators", "accelerator",
     (const char *const[]){"part", "match", "stands_for", "four", "eight", "slot", NULL}},
    {"adapters", "nic",
     (const char *const[]){"match", "part", "stands_for", "layer", "rate", "roce", NULL}},
    {"networks", "system", (const char *const[]){"part", "layer", NULL}},
};

WlRate wl_match_rate(WlMatch match)
{
    WlRate rate = 0;
    const char *text = wl_match_text(match, "rate");
    return text && wl_quantity_parse(text, WL_QUANTITY_RATE, &rate, NULL) ? rate : 0;
}

static gboolean check_entry(const WlConfig *entry, int list, GError **error)
{
    if (!wl_config_text(entry, LISTS[list].keys[0]))
        return wl_refuse(error, "an entry needs %s = \"...\";", LISTS[list].keys[0]);
    for (guint i = 0; i < entry->children->len; i++) {
        const WlConfig *member = entry->children->pdata[i];
        int index = 0;
        WlRate rate = 0;
        if (!wl_choose(member->name, LISTS[list].keys, "key", &index, error))
            return FALSE;
        if (!member->text)
            return wl_refuse(error, "%s takes one value", member->name);
        if (strcmp(member->name, "rate") == 0 &&
            !wl_quantity_parse(member->text, WL_QUANTITY_RATE, &rate, error))
            return FALSE;
    }
    const char *part = wl_config_text(entry, "part");
    g_autofree char *path = part ? wl_catalogue_find(LISTS[list].kind, part, NULL, error) : NULL;
    return !part || path;
}

gboolean wl_known_check(const WlConfig *root, GError **error)
{
    static const char *const heading[] = {"format", "kind", "description", NULL};
    for (guint i = 0; i < root->children->len; i++) {
        const WlConfig *member = root->children->pdata[i];
        int list = 0;
        if (g_strv_contains(heading, member->name))
            continue;
        if (!WL_CHOOSE_ROW(member->name, LISTS, "list", &list, error))
            return wl_blame(error, "%s: ", member->origin);
        if (member->shape != WL_CONFIG_LIST)
            return wl_refuse(error, "%s: write %s = ( { ... }, ... );", member->origin,
                             member->name);
        for (guint j = 0; j < member->children->len; j++)
            if (!check_entry(member->children->pdata[j], list, error))
                return wl_blame(error, "%s: ", ((WlConfig *)member->children->pdata[j])->origin);
    }
    return TRUE;
}

GPtrArray *wl_known_load(GError **error)
{
    g_autoptr(GPtrArray) tables = wl_config_array_new();
    g_autofree char *own = wl_catalogue_find("devices", "known", NULL, NULL);
    g_autofree char *bundled = wl_catalogue_bundled_path("devices", "known");
    const char *const paths[] = {own, bundled};
    for (gsize i = wl_catalogue_is_bundled(own) ? 1 : 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(WlConfig) root = wl_config_load(paths[i], error);
        if (!root || (i == 0 && !wl_known_check(root, error)))
            return NULL;
        g_ptr_array_add(tables, g_steal_pointer(&root));
    }
    return g_steal_pointer(&tables);
}

GPtrArray *wl_known_entries(const GPtrArray *tables, const char *list)
{
    GPtrArray *entries = g_ptr_array_new();
    for (guint i = 0; i < tables->len; i++) {
        const WlConfig *member = wl_config_member(tables->pdata[i], list);
        if (member)
            g_ptr_array_extend(entries, member->children, NULL, NULL);
    }
    return entries;
}

static gboolean matches(const WlConfig *entry, const char *key)
{
    const char *text = wl_config_text(entry, "match");
    g_autofree char *lower = g_ascii_strdown(text ? text : "", -1);
    g_auto(GStrv) patterns = g_strsplit(lower, ",", -1);
    for (char **pattern = patterns; *pattern; pattern++)
        if (g_pattern_match_simple(g_strstrip(*pattern), key))
            return TRUE;
    return FALSE;
}

WlMatch wl_known_find(const GPtrArray *tables, const char *list, const char *const *keys,
                      guint count, guint sure)
{
    g_autoptr(GPtrArray) entries = wl_known_entries(tables, list);
    for (guint k = 0; k < count; k++) {
        g_autofree char *key = keys[k] ? g_ascii_strdown(keys[k], -1) : NULL;
        for (guint i = 0; key && i < entries->len; i++)
            if (matches(entries->pdata[i], key))
                return (WlMatch){entries->pdata[i],
                                 k < sure && !wl_config_member(entries->pdata[i], "stands_for")};
    }
    return (WlMatch){0};
}
