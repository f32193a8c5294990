#include "workload/omissions.h"

#include <string.h>

#include "base/warnings.h"

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    return strcmp(a, b);
}

WlOmissions *wl_omissions_new(void)
{
    return g_tree_new_full(compare_names, NULL, g_free, g_free);
}

void wl_omissions_free(WlOmissions *omissions)
{
    g_tree_unref(omissions);
}

void wl_omissions_add(WlOmissions *omissions, const char *what, guint64 count)
{
    guint64 *total = g_tree_lookup(omissions, what);
    if (total)
        *total += count;
    else
        g_tree_insert(omissions, g_strdup(what), g_memdup2(&count, sizeof count));
}

void wl_omissions_report(WlOmissions *omissions, WlWorkload *workload, const char *reason)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (GTreeNode *node = g_tree_node_first(omissions); node; node = g_tree_node_next(node)) {
        const char *name = g_tree_node_key(node);
        const guint64 *count = g_tree_node_value(node);
        workload->counts.skipped += *count;
        g_string_append_printf(list, "%s%s (%" G_GUINT64_FORMAT ")", list->len ? ", " : "", name,
                               *count);
    }
    if (list->len)
        wl_warn(workload->warnings, "%s: %s: %s", workload->name, reason, list->str);
}
