#include "base/settings.h"

#include <string.h>

#include "base/catalogue.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/suggest.h"

enum { LONG_TABLE = 64 };
struct WlSettings {
    const WlSettingTable *table;
    WlConfig **values; /* by row; NULL where the default holds */
    guint8 *is_users;  /* likewise */
    GHashTable *rows;  /* of a long table, by key; copies share it */
    char *path;
    char *description;
};

/* A value on its way in, with the row that it sets. */
typedef struct {
    gsize row;
    WlConfig *value;
} Change;

/* A file to apply, and the key that its settings go under ("" or "node.nic."). */
typedef struct {
    const char *kind;
    const char *prefix;
    guint depth;
} Layer;

static gboolean apply_file(WlSettings *settings, const char *path, Layer layer, GError **error);

static WlSettings *new_settings(const WlSettingTable *table)
{
    WlSettings *settings = g_new0(WlSettings, 1);
    settings->table = table;
    settings->values = g_new0(WlConfig *, table->count);
    settings->is_users = g_new0(guint8, table->count);
    return settings;
}

WlSettings *wl_settings_new(const WlSettingTable *table)
{
    WlSettings *settings = new_settings(table);
    if (table->count < LONG_TABLE)
        return settings;
    settings->rows = g_hash_table_new(g_str_hash, g_str_equal);
    for (const WlSetting *row = table->rows; row < table->rows + table->count; row++)
        g_hash_table_insert(settings->rows, (char *)row->key, (WlSetting *)row);
    return settings;
}

static void store(WlSettings *settings, gsize row, WlConfig *value)
{
    WlConfig *old = settings->values[row];
    settings->values[row] = value ? wl_config_ref(value) : NULL;
    settings->is_users[row] = value && !wl_catalogue_is_bundled(value->file);
    if (old)
        wl_config_unref(old);
}

WlSettings *wl_settings_copy(const WlSettings *settings)
{
    WlSettings *copy = new_settings(settings->table);
    for (gsize row = 0; row < settings->table->count; row++)
        copy->values[row] = settings->values[row] ? wl_config_ref(settings->values[row]) : NULL;
    memcpy(copy->is_users, settings->is_users, settings->table->count);
    copy->rows = settings->rows ? g_hash_table_ref(settings->rows) : NULL;
    copy->path = g_strdup(settings->path);
    copy->description = g_strdup(settings->description);
    return copy;
}

void wl_settings_free(WlSettings *settings)
{
    for (gsize row = 0; row < settings->table->count; row++)
        store(settings, row, NULL);
    g_free(settings->values);
    g_free(settings->is_users);
    g_clear_pointer(&settings->rows, g_hash_table_unref);
    g_free(settings->path);
    g_free(settings->description);
    g_free(settings);
}

static gboolean find_row(const WlSettingTable *table, const char *key, gsize *row)
{
    for (*row = 0; *row < table->count; (*row)++)
        if (strcmp(table->rows[*row].key, key) == 0)
            return TRUE;
    return FALSE;
}

gboolean wl_setting_is_under(const char *key, const char *group)
{
    return g_str_has_prefix(key, group) && key[strlen(group)] == '.';
}

static gboolean refuse_key(const WlSettingTable *table, const char *key, const WlConfig *value,
                           GError **error)
{
    g_autofree const char **keys = g_new0(const char *, table->count + 1);
    for (gsize row = 0; row < table->count; row++) {
        keys[row] = table->rows[row].key;
        if (wl_setting_is_under(keys[row], key))
            return wl_refuse(error, "%s: %s is a group; give one of its settings, such as %s",
                             value->origin, key, keys[row]);
    }
    g_autofree char *hint = wl_suggest(key, keys);
    return wl_refuse(error, "%s: unknown setting \"%.80s\"; %s", value->origin, key, hint);
}

/* Checks a value, or each value in a group, against the table and adds it to the changes. */
static gboolean collect(const WlSettingTable *table, const char *key, WlConfig *value,
                        GArray *changes, GError **error)
{
    gsize row = 0;
    gboolean known = find_row(table, key, &row);
    if (value->shape == WL_CONFIG_GROUP && (!known || table->rows[row].type == WL_SETTING_PART) &&
        (known || value->children->len)) {
        for (guint i = 0; i < value->children->len; i++) {
            WlConfig *member = value->children->pdata[i];
            g_autofree char *inner = g_strconcat(key, ".", member->name, NULL);
            if (!collect(table, inner, member, changes, error))
                return FALSE;
        }
        return TRUE;
    }
    if (!known && g_str_has_suffix(key, ".model")) {
        g_autofree char *part = g_strndup(key, strlen(key) - strlen(".model"));
        known = find_row(table, part, &row) && table->rows[row].type == WL_SETTING_PART;
    }
    if (!known)
        return refuse_key(table, key, value, error);

    const WlSetting *setting = &table->rows[row];
    if (!(setting->type == WL_SETTING_LIST && value->shape == WL_CONFIG_LIST)) {
        union {
            gint64 whole;
            double real;
            const char *text;
        } unused;
        if (!value->text && setting->type != WL_SETTING_LIST)
            return wl_refuse(error, "%s: %s takes one value, not a list or group", value->origin,
                             key);
        if (!wl_setting_parse(setting, value->text, &unused, error))
            return wl_blame(error, "%s: %s: ", value->origin, key);
    }
    Change change = {row, value};
    g_array_append_val(changes, change);
    return TRUE;
}

static gboolean apply_part(WlSettings *settings, Change change, guint depth, GError **error)
{
    const WlSetting *rows = settings->table->rows;
    const WlSetting *part = &rows[change.row];
    for (gsize row = 0; row < settings->table->count; row++)
        if (wl_setting_is_under(rows[row].key, part->key) && !rows[row].survives_part)
            store(settings, row, NULL);
    g_autofree char *prefix = g_strconcat(part->key, ".", NULL);
    Layer layer = {part->choices[0], prefix, depth + 1};
    g_autofree char *path =
        wl_catalogue_find(layer.kind, change.value->text, change.value->file, error);
    if (!path || !apply_file(settings, path, layer, error))
        return wl_blame(error, "%s: %s: ", change.value->origin, part->key);
    return TRUE;
}

static int compare_key_lengths(const void *a, const void *b, void *rows)
{
    const WlSetting *first = rows;
    return (int)strlen(first[((const Change *)a)->row].key) -
           (int)strlen(first[((const Change *)b)->row].key);
}

/* A part goes before those inside it, which it would reset. The sort is stable, so of two values
 * for one key the later holds. */
static gboolean apply_changes(WlSettings *settings, GArray *changes, guint depth, GError **error)
{
    g_array_sort_with_data(changes, compare_key_lengths, (void *)settings->table->rows);
    for (guint i = 0; i < changes->len; i++) {
        Change change = g_array_index(changes, Change, i);
        if (settings->table->rows[change.row].type == WL_SETTING_PART &&
            !apply_part(settings, change, depth, error))
            return FALSE;
    }
    for (guint i = 0; i < changes->len; i++)
        store(settings, g_array_index(changes, Change, i).row,
              g_array_index(changes, Change, i).value);
    return TRUE;
}

static gboolean apply_base(WlSettings *settings, const WlConfig *base, Layer layer, GError **error)
{
    if (++layer.depth > WL_BASES_LIMIT)
        return wl_refuse(
            error,
            "%s: base leads back to this file, or through over %d; remove the cycle, or merge some",
            base->origin, WL_BASES_LIMIT);
    g_autofree char *path = wl_catalogue_find(layer.kind, base->text, base->file, error);
    if (!path)
        return wl_blame(error, "%s: base: ", base->origin);
    if (!wl_catalogue_is_bundled(path) && !g_file_test(path, G_FILE_TEST_EXISTS))
        return wl_refuse(error, "%s: base: there is no file %s", base->origin, path);
    return apply_file(settings, path, layer, error);
}

static gboolean apply_group(WlSettings *settings, const WlConfig *root, Layer layer, GError **error)
{
    static const char *const heading[] = {"format", "kind", "base", "description", NULL};
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(Change));
    for (guint i = 0; i < root->children->len; i++) {
        WlConfig *member = root->children->pdata[i];
        g_autofree char *key = g_strconcat(layer.prefix, member->name, NULL);
        if (g_strv_contains(heading, member->name)) {
            if (!member->text)
                return wl_refuse(error, "%s: %s takes one value", member->origin, member->name);
        } else if (!collect(settings->table, key, member, changes, error)) {
            return FALSE;
        }
    }
    const WlConfig *base = wl_config_member(root, "base");
    if (base && !apply_base(settings, base, layer, error))
        return FALSE;
    if (layer.depth == 0) {
        g_free(settings->description);
        settings->description = g_strdup(wl_config_text(root, "description"));
    }
    return apply_changes(settings, changes, layer.depth, error);
}

static gboolean apply_file(WlSettings *settings, const char *path, Layer layer, GError **error)
{
    g_autoptr(WlConfig) root = wl_config_load(path, error);
    if (!root)
        return FALSE;
    const char *kind = wl_config_kind(root);
    if (strcmp(kind, layer.kind) != 0 &&
        (wl_config_member(root, "kind") || strcmp(kind, "system") != 0))
        return wl_refuse(error, "%s: describes a %.40s, but a %s is needed here", path, kind,
                         layer.kind);
    return apply_group(settings, root, layer, error);
}

gboolean wl_settings_load_group(WlSettings *settings, const WlConfig *group, GError **error)
{
    const WlSettingTable *table = settings->table;
    g_free(settings->path);
    settings->path = g_strdup(group->origin);
    return apply_group(settings, group, (Layer){table->kind, table->prefix, 0}, error);
}

gboolean wl_settings_load(WlSettings *settings, const char *name, const char *beside,
                          GError **error)
{
    const WlSettingTable *table = settings->table;
    g_free(settings->path);
    settings->path = wl_catalogue_find(table->kind, name, beside, error);
    return settings->path &&
           apply_file(settings, settings->path, (Layer){table->kind, table->prefix, 0}, error);
}

gboolean wl_settings_apply(WlSettings *settings, const GPtrArray *values, GError **error)
{
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(Change));
    for (guint i = 0; i < values->len; i++) {
        WlConfig *value = values->pdata[i];
        if (!collect(settings->table, value->name, value, changes, error))
            return FALSE;
    }
    return apply_changes(settings, changes, 0, error);
}

gboolean wl_settings_fill(const WlSettings *settings, void *target, GError **error)
{
    for (gsize i = 0; i < settings->table->count; i++) {
        const WlSetting *row = &settings->table->rows[i];
        const WlConfig *value = settings->values[i];
        void *field = (char *)target + row->offset;
        if (row->type == WL_SETTING_LIST)
            *(const WlConfig **)field = value;
        else if (!value && !row->fallback)
            return wl_refuse(error,
                             "%s: %s is not set; set it, or start from another file with "
                             "base = \"NAME\";",
                             wl_settings_path(settings), row->key);
        else if (!wl_setting_parse(row, value ? value->text : row->fallback, field, error))
            return FALSE;
    }
    return TRUE;
}

const WlConfig *wl_settings_value(const WlSettings *settings, const char *key)
{
    const WlSetting *row = settings->rows ? g_hash_table_lookup(settings->rows, key)
                                          : wl_setting_find(settings->table, key);
    return row ? settings->values[row - settings->table->rows] : NULL;
}

const WlConfig *wl_settings_users_at(const WlSettings *settings, gsize row)
{
    return settings->is_users[row] ? settings->values[row] : NULL;
}

const WlConfig *wl_settings_value_at(const WlSettings *settings, gsize row)
{
    return settings->values[row];
}

gboolean wl_settings_is_users(const WlSettings *settings, const char *key)
{
    const WlConfig *value = wl_settings_value(settings, key);
    return value && !wl_catalogue_is_bundled(value->file);
}

gboolean wl_settings_blame(const WlSettings *settings, const char *key, GError **error)
{
    const WlConfig *value = wl_settings_value(settings, key);
    return wl_blame(error, "%s: %s: ", value ? value->origin : wl_settings_path(settings), key);
}

const char *wl_settings_path(const WlSettings *settings)
{
    return settings->path ? settings->path : settings->table->kind;
}

const char *wl_settings_description(const WlSettings *settings)
{
    return settings->description ? settings->description : "";
}

const WlSettingTable *wl_settings_table(const WlSettings *settings)
{
    return settings->table;
}

const WlSetting *wl_setting_find(const WlSettingTable *table, const char *key)
{
    gsize row = 0;
    return find_row(table, key, &row) ? &table->rows[row] : NULL;
}
