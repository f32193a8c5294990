#include "study/env/translation.h"

#include <string.h>

#include "base/catalogue.h"
#include "base/error.h"
#include "base/warnings.h"

const WlConfig *wl_env_take(WlTranslation *translation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (guint i = 0; i < translation->unread->len; i++)
        if (strcmp(((WlConfig *)translation->unread->pdata[i])->name, name) == 0)
            return g_ptr_array_remove_index(translation->unread, i);
    return NULL;
}

static const WlConfig *find_given(const WlTranslation *translation, const char *key)
{
    for (guint i = 0; i < translation->given->len; i++) {
        const WlConfig *given = translation->given->pdata[i];
        if (strcmp(given->name, key) == 0 || (wl_setting_is_under(given->name, key) &&
                                              strcmp(given->name + strlen(key), ".model") == 0))
            return given;
    }
    return NULL;
}

/* A new part resets the keys under it: those given by name go back, and a file's are told of. */
static void keep_users_values(WlTranslation *translation, const WlConfig *cause, const char *part,
                              GPtrArray *values)
{
    const WlSettingTable *table = wl_system_table();
    for (const WlSetting *row = table->rows; row < table->rows + table->count; row++) {
        if (!wl_setting_is_under(row->key, part))
            continue;
        const WlConfig *old = wl_settings_value(translation->settings, row->key);
        if (old && old == find_given(translation, row->key))
            g_ptr_array_add(values, wl_config_ref((WlConfig *)old));
        else if (old && wl_settings_is_users(translation->settings, row->key))
            wl_env_warn(translation, cause, "replaces %s, and with it %s from %s", part, row->key,
                        old->origin);
    }
}

gboolean wl_env_set(WlTranslation *translation, const WlConfig *cause, const char *key,
                    const char *value, GError **error)
{
    const WlConfig *given = find_given(translation, key);
    if (given && strcmp(given->text, value) == 0)
        return TRUE;
    /* As for any setting, the command line replaces a scenario's value. */
    if (given && given->file && !cause->file)
        wl_env_warn(translation, cause, "sets %s, in place of %s", key, given->origin);
    else if (given)
        return wl_refuse(error, "%s: sets %s to \"%.200s\", and %s sets it to \"%.200s\"; keep one",
                         cause->origin, key, value, given->origin, given->text);
    g_autoptr(GPtrArray) values = wl_config_array_new();
    g_ptr_array_add(values, wl_config_new_value(key, value, cause->origin));
    keep_users_values(translation, cause, key, values);
    return wl_settings_apply(translation->settings, values, error) &&
           wl_settings_fill(translation->settings, &translation->system, error);
}

gboolean wl_env_set_number(WlTranslation *translation, const WlConfig *cause, const char *key,
                           gint64 value, GError **error)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, value);
    return wl_env_set(translation, cause, key, text, error);
}

gboolean wl_env_override(WlTranslation *translation, const WlConfig *cause, WlCollective collective,
                         const char *rules, GError **error)
{
    g_autofree char *key = g_strconcat("mpi.overrides.", wl_collective_name(collective), NULL);
    return !*rules || wl_env_set(translation, cause, key, rules, error);
}

WlConfig *wl_env_join(const WlConfig *first, const char *joint, const WlConfig *second)
{
    g_autofree char *origin =
        second ? g_strconcat(first->origin, joint, second->origin, NULL) : g_strdup(first->origin);
    WlConfig *cause = wl_config_new_value(first->name, first->text, origin);
    cause->file = g_strdup(first->file);
    return cause;
}

const char *wl_env_enough_elements(const char *choice)
{
    gboolean by_node = g_str_has_prefix(choice, "node-");
    const char *flat = by_node ? choice + strlen("node-") : choice;
    if (g_str_has_prefix(flat, "rabenseifner"))
        return by_node ? " and count >= nodes_pof2" : " and count >= pof2";
    if (g_str_has_prefix(flat, "scatter-"))
        return by_node ? " and count >= nodes" : " and count >= ranks";
    return "";
}

static gboolean descends_from(const char *kind, const WlConfig *part, const char *name)
{
    if (!part)
        return FALSE;
    if (strcmp(part->text, name) == 0)
        return TRUE;
    /* The settings have loaded this chain already, so it ends. */
    g_autofree char *path = wl_catalogue_find(kind, part->text, part->file, NULL);
    g_autoptr(WlConfig) root = path ? wl_config_load(path, NULL) : NULL;
    return root && descends_from(kind, wl_config_member(root, "base"), name);
}

gboolean wl_env_part_is(const WlTranslation *translation, const char *key, const char *name)
{
    const WlSystem *system = &translation->system;
    /* The adapter's own layer will take the place of the library's. */
    if (strcmp(key, "mpi.rdma") == 0 && strcmp(system->node.nic.layer, "any") != 0 &&
        !system->mpi.rdma.is_direct && !wl_settings_is_users(translation->settings, key))
        return strcmp(system->node.nic.layer, name) == 0;
    return descends_from(wl_setting_find(wl_system_table(), key)->choices[0],
                         wl_settings_value(translation->settings, key), name);
}

gboolean wl_env_has_verbs(const WlTranslation *translation)
{
    return wl_env_has_rdma(translation) &&
           !g_strv_contains(WL_WORDS("efa", "cxi"), translation->system.node.nic.layer);
}

gboolean wl_env_use_part(WlTranslation *translation, const WlConfig *cause, const char *key,
                         const char *name, GError **error)
{
    return wl_env_part_is(translation, key, name) ||
           wl_env_set(translation, cause, key, name, error);
}

gboolean wl_env_use_tcp(WlTranslation *translation, const WlConfig *cause, const char *layer,
                        GError **error)
{
    return (!wl_env_uses_rdma(translation) ||
            wl_env_set(translation, cause, "mpi.transport", "tcp", error)) &&
           (!layer || wl_env_use_part(translation, cause, "mpi.tcp", layer, error));
}

void wl_env_warn(WlTranslation *translation, const WlConfig *variable, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    wl_warn(translation->warnings, "%s %s", variable->origin, text);
}

gboolean wl_env_warn_if_held(WlTranslation *translation, const WlConfig *variable, const char *key,
                             const char *held)
{
    const WlConfig *value = wl_settings_value(translation->settings, key);
    if (!variable || !wl_settings_is_users(translation->settings, key) || !value->file ||
        g_ascii_strcasecmp(value->text, held) != 0)
        return FALSE;
    wl_env_warn(translation, variable, "does not undo %s = \"%s\" from %s; add --set %s=%s", key,
                held, value->origin, key, wl_setting_find(wl_system_table(), key)->fallback);
    return TRUE;
}

void wl_env_idle(WlTranslation *translation, const WlConfig *variable, const char *reason)
{
    if (variable)
        wl_env_warn(translation, variable, "has no effect %s", reason);
}

void wl_env_idle_all(WlTranslation *translation, const char *prefix, const char *reason)
{
    for (guint i = 0; i < translation->unread->len;) {
        if (g_str_has_prefix(((WlConfig *)translation->unread->pdata[i])->name, prefix))
            wl_env_idle(translation, g_ptr_array_remove_index(translation->unread, i), reason);
        else
            i++;
    }
}

void wl_env_limit(WlTranslation *translation, const WlConfig *cause, WlLimit limit,
                  const char *reason)
{
    GArray *limits = g_array_append_val(translation->limits, limit);
    g_array_index(limits, WlLimit, limits->len - 1).reason =
        g_strdup_printf("%s=%.200s %s", cause->origin, cause->text, reason);
}

void wl_env_limit_to_one_node(WlTranslation *translation, const WlConfig *cause, const char *cure)
{
    g_autofree char *reason =
        g_strconcat("leaves no path between nodes, so the job could not start; ", cure, NULL);
    wl_env_limit(translation, cause, (WlLimit){.most_nodes = 1, .most_ranks = G_MAXUINT32}, reason);
}

gboolean wl_env_refuse_word(const WlConfig *variable, const char *word, const char *const *good,
                            GError **error)
{
    g_autofree char *list = g_strjoinv(", ", (char **)good);
    return wl_refuse(error, "%s: unknown value \"%.80s\"; choose from %s", variable->origin, word,
                     list);
}

gboolean wl_env_choose(const WlConfig *variable, const char *word, const char *const *good,
                       int *index, GError **error)
{
    for (*index = 0; good[*index]; (*index)++)
        if (g_ascii_strcasecmp(word, good[*index]) == 0)
            return TRUE;
    *index = 0;
    return wl_env_refuse_word(variable, word, good, error);
}

gboolean wl_env_number(const WlConfig *variable, gint64 low, gint64 high, gint64 *value,
                       GError **error)
{
    return !variable || wl_count_parse(variable->text, low, high, value, error) ||
           wl_blame(error, "%s: ", variable->origin);
}

gboolean wl_env_size(const WlConfig *variable, const char *text, WlBytes *bytes, GError **error)
{
    static const char units[] = "bkmgt";
    char *end = NULL;
    guint64 number = g_ascii_strtoull(text, &end, g_str_has_prefix(text, "0x") ? 16 : 10);
    const char *unit = *end ? strchr(units, g_ascii_tolower(*end)) : units;
    if (!g_ascii_isdigit(*text) || !unit || (*end && end[1] && g_ascii_strcasecmp(end + 1, "b")))
        return wl_refuse(error, "%s: \"%.80s\" is not a size; write bytes, as in 8192, 64k or 1m",
                         variable->origin, text);
    guint shift = 10 * (guint)(unit - units);
    *bytes = (WlBytes)(MIN(number, (guint64)WL_BYTES_LIMIT >> shift) << shift);
    return TRUE;
}

gboolean wl_env_list(const WlConfig *variable, const char *text, const char *const *names,
                     guint64 *allowed, GError **error)
{
    gboolean excludes = *text == '^';
    g_auto(GStrv) words = g_strsplit(text + excludes, ",", -1);
    guint64 named = 0;
    for (char **word = words; *word; word++) {
        int index = 0;
        if (strchr(*word, '^'))
            return wl_refuse(error, "%s: ^ excludes a whole list; write it once, at the start",
                             variable->origin);
        if (!*g_strstrip(*word))
            continue;
        if (!wl_env_choose(variable, *word, names, &index, error))
            return FALSE;
        named |= (guint64)1 << index;
    }
    *allowed = excludes ? ~named : named;
    return named || wl_env_refuse_word(variable, text, names, error);
}
