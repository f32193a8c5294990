#include "base/config.h"

#include <libconfig.h>
#include <locale.h>
#include <string.h>

#include "base/error.h"
#include "base/prescan.h"
#include "base/units.h"

static void clear_config(void *data)
{
    WlConfig *config = data;
    g_free(config->name);
    g_free(config->text);
    g_free(config->file);
    g_free(config->origin);
    g_free(config->note);
    if (config->children)
        g_ptr_array_unref(config->children);
}

WlConfig *wl_config_ref(WlConfig *config)
{
    return g_atomic_rc_box_acquire(config);
}

void wl_config_unref(WlConfig *config)
{
    g_atomic_rc_box_release_full(config, clear_config);
}

GPtrArray *wl_config_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)wl_config_unref);
}

WlConfig *wl_config_new_value(const char *name, const char *text, const char *origin)
{
    WlConfig *config = g_atomic_rc_box_new0(WlConfig);
    config->name = g_strdup(name);
    config->text = g_strdup(text);
    config->origin = g_strdup(origin);
    return config;
}

static const WlSourceLine *source_of(const WlPrescan *scan, guint line)
{
    return &g_array_index(scan->lines, WlSourceLine, CLAMP(line, 1, scan->lines->len) - 1);
}

static WlConfig *convert(const config_setting_t *setting, const WlPrescan *scan)
{
    const WlSourceLine *source = source_of(scan, config_setting_source_line(setting));
    WlConfig *config = wl_config_new_value(config_setting_name(setting), NULL, NULL);
    config->file = g_strdup(source->file);
    config->origin = g_strdup_printf("%s:%u", source->file, source->number);
    config->note = g_strdup(source->comment);
    int type = config_setting_type(setting);
    if (type == CONFIG_TYPE_STRING) {
        config->text = g_utf8_make_valid(config_setting_get_string(setting), -1);
        for (char *at = config->text; *at && g_strcmp0(config->name, "kind") == 0; at++)
            *at = g_ascii_tolower(*at);
    } else if (type == CONFIG_TYPE_BOOL) {
        config->text = g_strdup(config_setting_get_bool(setting) ? "true" : "false");
    } else {
        config->shape = type == CONFIG_TYPE_GROUP ? WL_CONFIG_GROUP : WL_CONFIG_LIST;
        config->children = wl_config_array_new();
        for (int i = 0; i < config_setting_length(setting); i++)
            g_ptr_array_add(config->children,
                            convert(config_setting_get_elem(setting, (guint)i), scan));
    }
    return config;
}

static WlConfig *parse(const WlPrescan *scan, GError **error)
{
    config_t parsed;
    config_init(&parsed);
    WlConfig *root = NULL;
    /* libconfig leaves the thread in the process's locale. */
    locale_t locale = uselocale((locale_t)0);
    int is_read = config_read_string(&parsed, scan->text->str);
    uselocale(locale);
    if (is_read) {
        root = convert(config_root_setting(&parsed), scan);
    } else {
        const WlSourceLine *source = source_of(scan, (guint)config_error_line(&parsed));
        const char *cause = config_error_text(&parsed);
        wl_error_set(error, WL_ERROR_INPUT, "%s:%u: %s; %s", source->file, source->number, cause,
                     strstr(cause, "duplicate")
                         ? "give each setting once"
                         : "write name = \"value\"; with text in quotes, and close each { ( and [");
    }
    config_destroy(&parsed);
    return root;
}

static gboolean check_format(const WlConfig *root, GError **error)
{
    const WlConfig *format = wl_config_member(root, "format");
    gint64 version = WL_CONFIG_FORMAT;
    if (format && !(format->text && wl_count_parse(format->text, 1, G_MAXINT32, &version, NULL)))
        return wl_refuse(error, "%s: format is not a version number; write format = %d;",
                         format->origin, WL_CONFIG_FORMAT);
    if (format && version > WL_CONFIG_FORMAT)
        return wl_refuse(error, "%s: format %s is newer than this wirelag's (%d); upgrade wirelag",
                         format->origin, format->text, WL_CONFIG_FORMAT);
    return TRUE;
}

WlConfig *wl_config_load(const char *path, GError **error)
{
    return wl_config_parse(path, NULL, error);
}

WlConfig *wl_config_parse(const char *path, const char *text, GError **error)
{
    g_autoptr(WlPrescan) scan = wl_prescan_file(path, text, error);
    g_autoptr(WlConfig) root = scan ? parse(scan, error) : NULL;
    return root && check_format(root, error) ? g_steal_pointer(&root) : NULL;
}

WlConfig *wl_config_member(const WlConfig *group, const char *name)
{
    for (guint i = 0; group->shape == WL_CONFIG_GROUP && i < group->children->len; i++) {
        WlConfig *member = group->children->pdata[i];
        if (strcmp(member->name, name) == 0)
            return member;
    }
    return NULL;
}

const char *wl_config_text(const WlConfig *group, const char *name)
{
    const WlConfig *member = wl_config_member(group, name);
    return member ? member->text : NULL;
}

gboolean wl_config_has_any(const WlConfig *group, const char *const *names)
{
    while (*names && !wl_config_member(group, *names))
        names++;
    return *names != NULL;
}

const char *wl_config_kind(const WlConfig *root)
{
    const char *kind = wl_config_text(root, "kind");
    if (kind)
        return kind;
    static const char *const of_a_scenario[] = {"parts",    "cases",    "bench",    "replay",
                                                "measured", "mix",      "offers",   "explain",
                                                "tune",     "validate", "diagnose", NULL};
    static const char *const of_a_load[] = {"competitor", "tick",          "daemon",    "network",
                                            "pcie",       "interruptions", "intensity", NULL};
    if (wl_config_has_any(root, of_a_scenario))
        return "scenario";
    if (wl_config_has_any(root, of_a_load))
        return "load";
    return "system";
}
