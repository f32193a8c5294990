#include "report/study/comparison.h"

#include <math.h>

static char *identity_of(const json_t *row, const GPtrArray *keys)
{
    g_autoptr(json_t) values = json_array();
    for (guint i = 0; i < keys->len; i++) {
        json_t *value = json_object_get(row, keys->pdata[i]);
        json_array_append(values, value ? value : json_null());
    }
    return wl_json_plain(values);
}

void wl_rows_set_ratios(json_t *rows, const GPtrArray *keys, const char *group, const char *base,
                        const char *field, const char *target)
{
    g_autoptr(json_t) bases = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        g_autofree char *identity = identity_of(row, keys);
        if (g_strcmp0(wl_row_text(row, group), base) == 0)
            wl_row_set_number(bases, identity, wl_row_number(row, field));
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        g_autofree char *identity = identity_of(row, keys);
        wl_row_set_number(row, target, wl_row_number(row, field) / wl_row_number(bases, identity));
    }
}

/* Finds the line for a row, or starts it. */
static json_t *line_for(json_t *lines, json_t *by_identity, json_t *row, const GPtrArray *keys)
{
    g_autofree char *identity = identity_of(row, keys);
    json_t *line = json_object_get(by_identity, identity);
    if (line)
        return line;
    line = json_object();
    for (guint i = 0; i < keys->len; i++)
        json_object_set(line, keys->pdata[i], json_object_get(row, keys->pdata[i]));
    json_object_set(by_identity, identity, line);
    json_array_append_new(lines, line);
    return line;
}

static char *name_group(const json_t *row, const char *group)
{
    WlColumn column = wl_column_of(group);
    g_autofree char *value = wl_row_format(row, group, column.style);
    gboolean is_count = column.style == WL_CELL_COUNT;
    return g_strconcat(is_count ? group : "", is_count ? " = " : "", value, NULL);
}

static gboolean is_always_one(const json_t *lines, const char *key)
{
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (fabs(wl_row_number(json_array_get(lines, i), key) - 1) > 0)
            return FALSE;
    return TRUE;
}

WlTable *wl_sheet_add_side_by_side(WlSheet *sheet, const json_t *rows, const GPtrArray *keys,
                                   const char *group, const GArray *columns)
{
    g_autoptr(json_t) lines = json_array();
    g_autoptr(json_t) by_identity = json_object();
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        json_t *line = line_for(lines, by_identity, row, keys);
        guint place = groups->len;
        g_autofree char *name = name_group(row, group);
        if (!g_ptr_array_find_with_equal_func(groups, name, g_str_equal, &place))
            g_ptr_array_add(groups, g_steal_pointer(&name));
        for (guint j = 0; j < columns->len; j++) {
            const WlColumn *column = &g_array_index(columns, WlColumn, j);
            g_autofree char *key = g_strdup_printf("%u/%s", place, column->key);
            json_object_set(line, key, json_object_get(row, column->key));
        }
    }
    WlTable *table = wl_sheet_add_keyed_table(sheet, NULL, lines, keys);
    for (guint place = 0; place < groups->len; place++) {
        if (columns->len > 1)
            wl_table_begin_group(table, groups->pdata[place]);
        for (guint j = 0; j < columns->len; j++) {
            WlColumn column = g_array_index(columns, WlColumn, j);
            g_autofree char *key = g_strdup_printf("%u/%s", place, column.key);
            column.key = key;
            if (columns->len == 1)
                column.heading = groups->pdata[place];
            if (column.style != WL_CELL_RATIO || columns->len == 1 || !is_always_one(lines, key))
                wl_table_add(table, &column, 1);
        }
    }
    return table;
}
