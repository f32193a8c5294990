#include "study/rank_file.h"

#include "base/error.h"
#include "base/lines.h"
#include "base/scan.h"
#include "base/text.h"

static gboolean read_line(GPtrArray *hosts, const char *at, GError **error)
{
    gint64 rank = hosts->len;
    gboolean is_numbered = wl_scan_keyword(&at, "rank");
    if (is_numbered) {
        at = wl_read_integer(at, &rank);
        at = at ? wl_skip_spaces(at) : "";
        if (!wl_scan_character(&at, '='))
            return wl_refuse(error, "write a line as \"rank 3=node07\"");
    }
    gsize length = strcspn(at, " \t#");
    const char *rest = wl_skip_spaces(at + length);
    /* A slot is a core of the node, and all of a node's cores are alike. */
    if (!length || memchr(at, ':', length) || memchr(at, ',', length) ||
        (*rest && *rest != '#' && !(is_numbered && wl_scan_keyword(&rest, "slot"))))
        return wl_refuse(
            error,
            "write one host on each line, once for each rank, or lines such as \"rank 3=node07\"");
    if (rank < 0 || rank >= WL_RANKS_LIMIT)
        return wl_refuse(error, "ranks run from 0 to %d", WL_RANKS_LIMIT - 1);
    if (rank >= hosts->len)
        g_ptr_array_set_size(hosts, (gint)rank + 1);
    if (hosts->pdata[rank])
        return wl_refuse(error, "rank %d is placed twice; remove one line", (int)rank);
    hosts->pdata[rank] = g_strndup(at, length);
    return TRUE;
}

/* Hosts alone, one with its slots, or a rank with its number. */
static gboolean may_place_rank(const char *line)
{
    gsize length = strcspn(line, " \t#=");
    const char *rest = wl_skip_spaces(line + length);
    gboolean is_name = g_ascii_isalnum(line[*line == '+']) && line[length - 1] != ':';
    return is_name && (!*rest || *rest == '#' || wl_text_starts(rest, "slot") ||
                       wl_text_starts(rest, "max") || wl_scan_keyword(&line, "rank"));
}

GPtrArray *wl_rank_file_read(const char *path, GError **error)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(g_free);
    GError *failure = NULL;
    g_autoptr(WlLines) lines = wl_lines_open_below_banner(path, may_place_rank, &failure);
    for (const char *line; !failure && (line = wl_lines_next(lines, &failure));) {
        line = wl_skip_spaces(line);
        if (*line && *line != '#' && !read_line(hosts, line, &failure))
            wl_lines_blame(lines, &failure);
    }
    guint missing = 0;
    if (!failure && (!hosts->len || g_ptr_array_find(hosts, NULL, &missing)))
        wl_error_set(&failure, WL_ERROR_INPUT, "%s: does not place rank %u; list every rank", path,
                     missing);
    if (failure)
        g_propagate_error(error, failure);
    return failure ? NULL : g_steal_pointer(&hosts);
}

/* Returns a host that is neither a number nor the fabric's, or NULL. Sets `named` if any is the
 * fabric's. */
static const char *place_by_name(const GPtrArray *hosts, const WlFabric *fabric, guint32 *nodes,
                                 gboolean *named)
{
    const char *stranger = NULL;
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; fabric->hosts && i < fabric->hosts->children->len; i++)
        if (((WlConfig *)fabric->hosts->children->pdata[i])->text)
            g_hash_table_insert(listed, ((WlConfig *)fabric->hosts->children->pdata[i])->text,
                                GUINT_TO_POINTER(i + 1));
    for (guint rank = 0; rank < hosts->len; rank++) {
        const char *host = hosts->pdata[rank];
        guint64 number = GPOINTER_TO_UINT(g_hash_table_lookup(listed, host));
        *named |= number != 0;
        if (number)
            number--;
        else if (!g_ascii_string_to_unsigned(host + (g_str_has_prefix(host, "+n") ? 2 : 0), 10, 0,
                                             WL_RANKS_LIMIT - 1, &number, NULL))
            stranger = stranger ? stranger : host;
        nodes[rank] = (guint32)number;
    }
    return stranger;
}

WlPlacement *wl_rank_file_place(const char *path, const GPtrArray *hosts, const WlFabric *fabric,
                                GError **error)
{
    g_autofree guint32 *nodes = g_new0(guint32, hosts->len);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    gboolean named = FALSE;
    const char *stranger = place_by_name(hosts, fabric, nodes, &named);
    if (stranger && named) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "%s: names the system's hosts, but \"%.80s\" is not one; correct it", path,
                     stranger);
        return NULL;
    }
    for (guint rank = 0; stranger && rank < hosts->len; rank++) {
        if (!g_hash_table_contains(seen, hosts->pdata[rank]))
            g_hash_table_insert(seen, hosts->pdata[rank],
                                GUINT_TO_POINTER(g_hash_table_size(seen)));
        nodes[rank] = GPOINTER_TO_UINT(g_hash_table_lookup(seen, hosts->pdata[rank]));
    }
    return wl_placement_new_listed(hosts->len, nodes);
}
