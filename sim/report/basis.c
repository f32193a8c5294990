#include "report/basis.h"

#include <string.h>

#include "base/catalogue.h"

enum { MOST_LISTED = 16 };

typedef enum { ESTIMATE, SOURCE, GIVEN, DEFINITION, BASES, UNLISTED } Basis;

static const char *const BASIS_NAMES[BASES] = {"estimate", "source", "given", "by definition"};

/* The catalogue's names and choices carry no note, and are no figures. */
static Basis basis_of(const WlConfig *value)
{
    if (!value || !value->text)
        return UNLISTED;
    for (Basis basis = 0; value->note && basis < BASES; basis++)
        if (g_str_has_prefix(value->note, BASIS_NAMES[basis]))
            return basis;
    return wl_catalogue_is_bundled(value->file) ? UNLISTED : GIVEN;
}

static json_t *describe(const char *key, const WlConfig *value, Basis basis)
{
    const char *note = value->note ? value->note : value->origin;
    if (g_str_has_prefix(note, BASIS_NAMES[basis]))
        note += strlen(BASIS_NAMES[basis]);
    json_t *figure = json_object();
    wl_row_set_text(figure, "key", key);
    wl_row_set_text(figure, "value", value->text);
    wl_row_set_text(figure, "basis", BASIS_NAMES[basis]);
    wl_row_set_text(figure, "note", note + strspn(note, ":,; "));
    return figure;
}

static gboolean is_listed(const json_t *inputs, const json_t *name)
{
    for (size_t i = 0; i < json_array_size(inputs); i++)
        if (json_equal(json_object_get(json_array_get(inputs, i), "name"), name))
            return TRUE;
    return FALSE;
}

/* Such a value may differ between the runs that share a name. */
static gboolean is_changed(const WlRequest *request, const char *key, const WlConfig *value)
{
    if (request && g_str_has_prefix(value->origin, "--"))
        return TRUE;
    static const WlOption options[] = {WL_OPTION_SET, WL_OPTION_VARY};
    for (gsize i = 0; request && i < G_N_ELEMENTS(options); i++) {
        const GPtrArray *values = request->values[options[i]];
        for (guint j = 0; j < values->len; j++) {
            const char *text = ((const WlConfig *)values->pdata[j])->text;
            g_autofree char *changed = g_strndup(text, strcspn(text, " ="));
            if (strcmp(key, changed) == 0 ||
                (options[i] == WL_OPTION_VARY && wl_setting_is_under(key, changed)))
                return TRUE;
        }
    }
    return FALSE;
}

static void list_figures(WlSheet *sheet, const char *name, const WlSettings *settings,
                         const WlRequest *request)
{
    json_t *inputs = wl_sheet_inputs(sheet);
    g_autoptr(json_t) label = wl_json_text(name);
    if (is_listed(inputs, label))
        return;
    if (json_array_size(inputs) == MOST_LISTED) {
        wl_sheet_add_assumption(sheet, "Only the first systems' figures are listed here; "
                                       "`wirelag show NAME` gives any other's.");
        return;
    }
    const WlSettingTable *table = wl_settings_table(settings);
    g_autoptr(json_t) figures = json_array();
    guint counts[BASES] = {0};
    for (Basis basis = 0; basis < BASES; basis++) {
        for (const WlSetting *row = table->rows; row < table->rows + table->count; row++) {
            const WlConfig *value = wl_settings_value(settings, row->key);
            if (basis_of(value) != basis || is_changed(request, row->key, value))
                continue;
            json_array_append_new(figures, describe(row->key, value, basis));
            counts[basis]++;
        }
    }
    if (!json_array_size(figures))
        return;
    g_autofree char *summary = g_strdup_printf(
        "%s: of %zu figures, %u estimated, %u from a source, %u given and %u by definition", name,
        json_array_size(figures), counts[ESTIMATE], counts[SOURCE], counts[GIVEN],
        counts[DEFINITION]);
    json_array_append_new(inputs, json_pack("{s:O, s:o, s:O}", "name", label, "summary",
                                            wl_json_text(summary), "figures", figures));
}

void wl_sheet_rest_on_settings(WlSheet *sheet, const char *name, const WlSettings *settings)
{
    list_figures(sheet, name, settings, NULL);
}

static void add_system(WlSheet *sheet, const WlStudy *study, const WlCase *one)
{
    const WlSystem *system = one->run.system;
    gboolean names_library = wl_request_first(study->request, WL_OPTION_MPI) != NULL;
    g_autofree char *name =
        g_strjoin(" with ", one->system_name, names_library ? system->mpi.model : NULL, NULL);
    list_figures(sheet, name, system->settings, study->request);
}

static void add_model(WlSheet *sheet, const WlRun *run)
{
    static const char *const models[][2] = {
        {"loggops", "The machine is abstract: LogGOPSim's rules stand for nodes, library and "
                    "network, and no link is shared."},
        {"loggp", "The loggp model gives each message a latency and a gap. No link is shared, so "
                  "there is no congestion."},
        {"flow", "The flow model shares each link fairly among the transfers that cross it. It has "
                 "no buffers, drops or congestion control."},
        {"packet", "The packet model follows packets through the switches' buffers and flow "
                   "control."},
    };
    const char *name = run->system ? wl_network_model_name(run->model) : "loggops";
    for (gsize i = 0; i < G_N_ELEMENTS(models); i++)
        if (strcmp(name, models[i][0]) == 0)
            wl_sheet_add_assumption(sheet, "%s", models[i][1]);
}

void wl_sheet_rest_on_study(WlSheet *sheet, const WlStudy *study)
{
    wl_sheet_add_assumption(sheet, "These times are simulated, and are as good as the figures that "
                                   "went in. Those marked as estimates were not measured.");
    for (guint i = 0; i < study->cases->len; i++) {
        const WlCase *one = &g_array_index(study->cases, WlCase, i);
        add_model(sheet, &one->run);
        if (one->run.trace)
            wl_sheet_add_assumption(sheet, "A trace computes for as long as it was recorded to, "
                                           "scaled by the CPU's speed, and sends the same messages "
                                           "on every system.");
        if (one->run.system)
            add_system(sheet, study, one);
    }
    for (guint i = 0; i < study->cases->len; i++) {
        const WlCase *one = &g_array_index(study->cases, WlCase, i);
        g_autofree char *name = g_strconcat("load ", one->load_name, NULL);
        if (one->run.load.settings)
            list_figures(sheet, name, one->run.load.settings, study->request);
    }
}
