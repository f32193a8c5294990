#include "import/machine/machine.h"

#include <string.h>

#include "base/catalogue.h"
#include "base/error.h"
#include "base/warnings.h"
#include "import/machine/importer.h"
#include "import/machine/readers.h"

static void clear_importer(WlImporter *importer)
{
    g_clear_pointer(&importer->descriptions, g_ptr_array_unref);
    g_clear_pointer(&importer->known, g_ptr_array_unref);
    g_clear_pointer(&importer->findings, g_ptr_array_unref);
    g_clear_pointer(&importer->draft, wl_draft_free);
    g_clear_pointer(&importer->own, wl_description_free);
    g_clear_pointer(&importer->base, wl_settings_free);
    g_clear_pointer(&importer->accelerators.devices, g_ptr_array_unref);
    g_clear_pointer(&importer->adapters.devices, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WlImporter, clear_importer)

const char *wl_import_base_text(const WlImporter *importer, const char *key)
{
    const WlConfig *value = wl_settings_value(importer->base, key);
    return value ? value->text : NULL;
}

void wl_import_reset(WlImporter *importer, const char *key, const char *fallback)
{
    const char *text = wl_import_base_text(importer, key);
    if (text && strcmp(text, fallback) != 0)
        wl_draft_set(importer->draft, key, fallback, "in place of the base's");
}

const char *wl_import_part_text(WlImporter *importer, const char *key, const char *part,
                                const char *setting)
{
    g_autoptr(WlSettings) settings = wl_settings_new(wl_system_table());
    g_autoptr(GPtrArray) values = wl_config_array_new();
    g_ptr_array_add(values, wl_config_new_value(key, part, "import"));
    g_autofree char *whole = g_strconcat(key, ".", setting, NULL);
    const WlConfig *value =
        wl_settings_apply(settings, values, NULL) ? wl_settings_value(settings, whole) : NULL;
    return value ? WL_NOTE(importer, "%s", value->text) : NULL;
}

WlSeenSlot wl_import_parse_slot(const char *name)
{
    if (!name || !g_str_has_prefix(name, "pcie") || !strchr(name, 'x'))
        return (WlSeenSlot){0};
    return wl_seen_slot_of(wl_leading_count(name + strlen("pcie"), 10),
                           wl_leading_count(strchr(name, 'x') + 1, 10));
}

guint32 wl_import_socket(const WlImporter *importer, const WlDescription *description,
                         const WlDevice *device)
{
    if (importer->sockets == 1)
        return 0;
    if (device->place >= description->places)
        return WL_NO_PLACE;
    guint32 sockets = importer->sockets;
    guint32 places_each = (description->places + sockets - 1) / sockets;
    return device->place / places_each;
}

/* The file may be moved, or read from another folder, so a user's own base gets its whole path. */
static gboolean load_given_base(WlImporter *importer, const char *name, GError **error)
{
    importer->has_given_base = TRUE;
    if (!wl_settings_load(importer->base, name, NULL, error))
        return wl_blame(error, "--on: ");
    const char *path = wl_settings_path(importer->base);
    g_autofree char *whole =
        wl_catalogue_is_bundled(path) ? g_strdup(name) : g_canonicalize_filename(path, NULL);
    wl_draft_set(importer->draft, "base", whole,
                 "given with --on; it has whatever is not set here");
    return TRUE;
}

static gboolean describe(WlImporter *importer, const WlImportRequest *request, GError **error)
{
    for (const char *const *path = request->paths; path && *path; path++)
        if (!wl_describe_file(*path, importer->descriptions, importer->findings, error))
            return FALSE;
    if (request->this_machine &&
        !wl_describe_this_machine(importer->descriptions, importer->findings, error))
        return FALSE;
    if (!request->base)
        return TRUE;
    return wl_is_machine_description(request->base)
               ? wl_describe_file(request->base, importer->descriptions, importer->findings, error)
               : load_given_base(importer, request->base, error);
}

static void name_sources(WlImporter *importer, WlImport *import, GString *text)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_string_append(text, "# Written by `wirelag import`. Each comment says where its value came "
                          "from.\n#\n");
    for (guint i = 0; i < importer->descriptions->len; i++) {
        const WlDescription *description = importer->descriptions->pdata[i];
        wl_append_comment(
            text, WL_NOTE(importer, "read: %s (%s)", description->path, description->format));
        json_array_append_new(import->sources,
                              json_pack("{s:s, s:s, s:O}", "file", description->path, "format",
                                        description->format, "found", description->counts));
        g_autofree char *name = g_path_get_basename(description->path);
        wl_warn(names, "%s", name);
    }
    g_autofree char *list = wl_some_names(names);
    wl_draft_set(importer->draft, "description", WL_NOTE(importer, "Imported from %s", list), NULL);
}

static WlImport *finish(WlImporter *importer)
{
    WlImport *import = g_new0(WlImport, 1);
    import->findings = wl_warnings_new();
    import->sources = json_array();
    GString *text = g_string_new(NULL);
    name_sources(importer, import, text);
    for (WlFindingKind kind = 0; kind < WL_FINDING_KINDS; kind++) {
        for (guint i = 0; i < importer->findings->len; i++) {
            const char *finding = importer->findings->pdata[i];
            if (!g_str_has_prefix(finding, wl_finding_heading(kind)))
                continue;
            g_ptr_array_add(import->findings, g_strdup(finding));
            wl_append_comment(text, finding);
        }
    }
    wl_draft_write(importer->draft, g_string_append_c(text, '\n'));
    import->text = g_string_free(text, FALSE);
    return import;
}

WlImport *wl_import(const WlImportRequest *request, GError **error)
{
    g_auto(WlImporter) importer = {
        .descriptions = g_ptr_array_new_with_free_func((GDestroyNotify)wl_description_free),
        .known = wl_known_load(error),
        .findings = wl_warnings_new(),
        .draft = wl_draft_new(),
        .own = wl_description_new("", "", NULL),
        .base = wl_settings_new(wl_system_table()),
        .accelerators.devices = g_ptr_array_new(),
        .adapters.devices = g_ptr_array_new(),
    };
    wl_draft_set_count(importer.draft, "format", WL_CONFIG_FORMAT, NULL);
    wl_draft_set(importer.draft, "description", "", NULL);
    wl_draft_set(importer.draft, "base", "", NULL);
    if (!importer.known || !describe(&importer, request, error))
        return NULL;
    wl_import_merge(&importer);
    wl_import_processors(&importer);
    wl_import_choose_accelerators(&importer);
    if (!wl_import_network(&importer, error))
        return NULL;
    if (importer.has_socket_cores)
        wl_import_reset(&importer, "node.cores", "auto");
    wl_import_accelerators(&importer);
    wl_import_tree(&importer);
    return wl_import_fabric(&importer, error) ? finish(&importer) : NULL;
}

void wl_import_free(WlImport *import)
{
    g_free(import->text);
    g_ptr_array_unref(import->findings);
    json_decref(import->sources);
    g_free(import);
}

gboolean wl_import_load(const WlImport *import, WlSettings *settings, const char *path,
                        GError **error)
{
    g_autoptr(WlConfig) root = wl_config_parse(path, import->text, error);
    return root && wl_settings_load_group(settings, root, error);
}

gboolean wl_machine_load(WlSettings *settings, const char *name, const char *beside,
                         GPtrArray *warnings, GError **error)
{
    g_autofree char *path = wl_path_beside(beside, name);
    if (!wl_is_machine_description(path))
        return wl_settings_load(settings, name, beside, error);
    g_autoptr(WlImport) import =
        wl_import(&(WlImportRequest){.paths = (const char *const[]){path, NULL}}, error);
    if (!import)
        return FALSE;
    wl_warnings_add_all(warnings, import->findings);
    g_autofree char *label = g_strconcat(path, " (imported)", NULL);
    return wl_import_load(import, settings, label, error);
}
