/* A calibrated system as a file: its base, what the user gave, what was fitted, and the record. */
#include <math.h>
#include <string.h>

#include "base/catalogue.h"
#include "base/quote.h"
#include "study/calibrate/calibration.h"
#include "study/calibrate/draws.h"
#include "study/fitted.h"

enum { WIDTH = 100, COMMENT_COLUMN = 42, DRAWS_A_LINE = 12 };

typedef struct {
    GStrv path; /* of groups, and then the name */
    char *value, *comment;
} Line;

static void clear_line(void *data)
{
    Line *line = data;
    g_strfreev(line->path);
    g_free(line->value);
    g_free(line->comment);
}

/* Wraps it, so that no line break of a file's name can end the comment. */
static void append_comment(GString *text, const char *lead, const char *comment)
{
    g_auto(GStrv) words = g_strsplit_set(comment, " \n\r\t", -1);
    gsize start = text->len;
    g_string_append_printf(text, "#%s", lead);
    for (char **word = words; *word; word++) {
        if (word != words && text->len - start + strlen(*word) >= WIDTH) {
            start = text->len + 1;
            g_string_append_printf(text, "\n#%*s", (int)strlen(lead), "");
        }
        g_string_append_printf(text, " %s", *word);
    }
    g_string_append_c(text, '\n');
}

static void append_heading(GString *text, const WlCalibration *calibration)
{
    g_autofree char *summary = g_strdup_printf(
        "Written by `wirelag calibrate`. It misses its %u fitted points by a median of %.1f%%. "
        "Whatever is not set here is the base's, and what is set here hides a later change to the "
        "base.",
        calibration->points->len, 100 * wl_calibration_error(calibration, calibration->times));
    append_comment(text, "", summary);
    for (guint i = 0; i < calibration->notes->len; i++)
        append_comment(text, "", calibration->notes->pdata[i]);
    g_auto(GStrv) advice = wl_calibration_advice(calibration);
    if (*advice)
        g_string_append(text, "#\n# The measurements do not determine:\n");
    for (char **line = advice; *line; line++)
        append_comment(text, " -", *line);
}

/* A file's name as the file at `path` must give it: beside it, or else in full. */
static char *name_from(const char *path, const char *file)
{
    g_autofree char *full = g_canonicalize_filename(file, NULL);
    g_autofree char *own = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(own);
    g_autofree char *other = g_path_get_dirname(full);
    return strcmp(folder, other) == 0 ? g_strconcat(".", full + strlen(folder) - !folder[1], NULL)
                                      : g_steal_pointer(&full);
}

static char *name_part(const char *path, const WlSetting *row, const WlConfig *value)
{
    g_autofree char *file = wl_catalogue_find(row->choices[0], value->text, value->file, NULL);
    return file && !wl_catalogue_is_bundled(file) ? name_from(path, file) : g_strdup(value->text);
}

static char *describe_unknown(const WlUnknown *unknown)
{
    g_autofree char *given = wl_calibration_format(unknown->row, unknown->given);
    return g_strdup_printf("%s +/-%.0f%%%s; was %s", unknown->is_direct ? "measured" : "fitted",
                           100 * unknown->spread,
                           unknown->is_determined || unknown->is_direct ? "" : ", loosely", given);
}

/* Leaves the line's value NULL if the setting is the base's. */
static void fill_line(const WlCalibration *calibration, const char *path, const WlSetting *row,
                      Line *line)
{
    if (wl_calibration_is_fixed(calibration, row->key)) {
        const WlConfig *given = wl_settings_value(calibration->known, row->key);
        line->value =
            row->type == WL_SETTING_PART ? name_part(path, row, given) : g_strdup(given->text);
        line->comment =
            strcmp(given->origin, "calibrate") == 0
                ? g_strdup("assumed")
                : g_strdelimit(g_strconcat("given by ", given->origin, NULL), "\r\n", ' ');
    }
    for (guint j = 0; j < calibration->unknowns->len; j++) {
        const WlUnknown *unknown = wl_unknown(calibration, j);
        if (unknown->row == row && wl_unknown_is_kept(unknown)) {
            line->value = wl_unknown_text(unknown, unknown->cost);
            line->comment = describe_unknown(unknown);
        }
    }
    for (guint k = 0; k < calibration->switches->len; k++) {
        const WlSwitchFound *found = wl_switch_found(calibration, k);
        if (strcmp(found->rule->key, row->key) == 0 && wl_switch_is_kept(found)) {
            line->value = g_strdup(found->value);
            line->comment = wl_switch_describe(found);
        }
    }
}

/* A group's model comes first, since it resets the rest, and then its own values. */
static int compare_lines(const void *a, const void *b)
{
    char *const *one = ((const Line *)a)->path, *const *other = ((const Line *)b)->path;
    for (; one[1] && other[1]; one++, other++)
        if (strcmp(*one, *other) != 0)
            return strcmp(*other, *one);
    if (one[1] || other[1])
        return one[1] ? 1 : -1;
    return (strcmp(*other, "model") == 0) - (strcmp(*one, "model") == 0);
}

static GArray *list_lines(const WlCalibration *calibration, const char *path)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(Line));
    g_array_set_clear_func(lines, clear_line);
    const WlSettingTable *table = wl_system_table();
    for (const WlSetting *row = table->rows; row < table->rows + table->count; row++) {
        Line line = {0};
        fill_line(calibration, path, row, &line);
        g_autofree char *key =
            g_strconcat(row->key, row->type == WL_SETTING_PART ? ".model" : "", NULL);
        line.path = g_strsplit(key, ".", -1);
        if (line.value)
            g_array_append_val(lines, line);
        else
            clear_line(&line);
    }
    g_array_sort(lines, compare_lines);
    return lines;
}

static void append_lines(GString *text, const GArray *lines)
{
    char **open = NULL;
    int depth = 0;
    for (guint i = 0; i <= lines->len; i++) {
        const Line *line = i < lines->len ? &g_array_index(lines, Line, i) : NULL;
        int shared = 0;
        while (line && shared < depth && line->path[shared + 1] &&
               strcmp(open[shared], line->path[shared]) == 0)
            shared++;
        while (depth > shared)
            g_string_append_printf(text, "%*s};\n", 2 * --depth, "");
        if (!line)
            return;
        for (open = line->path; open[depth + 1]; depth++)
            g_string_append_printf(text, "%*s%s = {\n", 2 * depth, "", open[depth]);
        gsize start = text->len;
        g_string_append_printf(text, "%*s%s = ", 2 * depth, "", open[depth]);
        wl_quote(text, line->value);
        g_string_append_printf(text, ";%*s # %s\n",
                               MAX(0, COMMENT_COLUMN - (int)(text->len - start)), "",
                               line->comment);
    }
}

static void append_number(GString *text, const char *before, double number, const char *after)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(text, "%s%s%s", before,
                           g_ascii_formatd(digits, sizeof digits, "%.3f", number), after);
}

static void append_parameter(GString *text, const char *key, const char *value, double spread,
                             const double *draws)
{
    g_string_append_printf(text, "%s\n    { key = \"%s\"; value = ", text->len ? "," : "", key);
    wl_quote(text, value);
    append_number(text, "; spread = ", spread, "; draws = [");
    for (guint i = 0; i < WL_DRAWS; i++)
        append_number(text, i % DRAWS_A_LINE ? " " : "\n      ", draws[i],
                      i + 1 < WL_DRAWS ? "," : " ]; }");
}

static const GPtrArray *list_of_base(const WlCalibration *calibration, const char *key)
{
    const WlConfig *list = wl_settings_value(calibration->base, key);
    return list ? list->children : NULL;
}

/* What a calibrated base was fitted to is no test of this system either. */
static void append_receipts(GString *text, const WlCalibration *calibration)
{
    g_auto(GStrv) own = wl_fitted_receipts(
        calibration->measurements, wl_calibration_point(calibration, 0), calibration->points->len);
    const GPtrArray *earlier = list_of_base(calibration, WL_FITTED_KEY);
    for (guint i = 0; earlier && i < earlier->len; i++) {
        const char *receipt = ((WlConfig *)earlier->pdata[i])->text;
        if (receipt && !g_strv_contains((const char *const *)own, receipt)) {
            wl_quote(g_string_append(text, "\n    "), receipt);
            g_string_append_c(text, ',');
        }
    }
    for (char **receipt = own; *receipt; receipt++)
        g_string_append_printf(text, "\n    \"%s\"%s", *receipt, receipt[1] ? "," : "");
}

/* Whether a parameter of the base still has its value, and was not fitted again. */
static gboolean is_inherited(const WlCalibration *calibration, const WlConfig *parameter)
{
    const char *key = wl_config_text(parameter, "key");
    for (guint j = 0; j < calibration->unknowns->len; j++)
        if (g_strcmp0(wl_unknown(calibration, j)->row->key, key) == 0 &&
            wl_unknown_is_kept(wl_unknown(calibration, j)))
            return FALSE;
    return wl_parameter_stands(calibration->known, parameter);
}

static double number_of(const WlConfig *value, double otherwise)
{
    double number = otherwise;
    if (value && value->text)
        wl_quantity_parse(value->text, WL_QUANTITY_NUMBER, &number, NULL);
    return number;
}

static void append_inherited(GString *text, const WlConfig *parameter)
{
    const WlConfig *list = wl_config_member(parameter, "draws");
    const GPtrArray *factors = list ? list->children : NULL;
    double draws[WL_DRAWS];
    for (guint i = 0; i < WL_DRAWS; i++)
        draws[i] = number_of(factors && factors->len ? factors->pdata[i % factors->len] : NULL, 1);
    append_parameter(text, wl_config_text(parameter, "key"), wl_config_text(parameter, "value"),
                     number_of(wl_config_member(parameter, "spread"), 0), draws);
}

static void append_record(GString *text, const WlCalibration *calibration)
{
    g_autoptr(GString) parameters = g_string_new(NULL);
    double residual = 1.4826 * wl_calibration_error(calibration, calibration->times);
    const GPtrArray *earlier = list_of_base(calibration, WL_PARAMETERS_KEY);
    for (guint i = 0; earlier && i < earlier->len; i++) {
        if (is_inherited(calibration, earlier->pdata[i])) {
            append_inherited(parameters, earlier->pdata[i]);
            residual = MAX(residual, calibration->system->calibration.residual);
        }
    }
    for (guint j = 0; j < calibration->unknowns->len; j++) {
        const WlUnknown *unknown = wl_unknown(calibration, j);
        g_autofree char *value = wl_unknown_text(unknown, unknown->cost);
        if (wl_unknown_is_kept(unknown))
            append_parameter(parameters, unknown->row->key, value, unknown->spread, unknown->draws);
    }
    g_string_append(text, "\n# For wirelag: the series that were fitted, and other values that the "
                          "measurements allow.\ncalibration = {\n");
    append_number(text, "  residual = ", residual, ";\n  fitted = [");
    append_receipts(text, calibration);
    g_string_append_printf(text, "\n  ];\n  parameters = (%s\n  );\n};\n", parameters->str);
}

char *wl_calibration_text(const WlCalibration *calibration, const char *path)
{
    GString *text = g_string_new(NULL);
    append_heading(text, calibration);
    const char *name = wl_request_first(calibration->request, WL_OPTION_ON)->text;
    const char *file = wl_settings_path(calibration->base);
    g_autofree char *base = wl_catalogue_is_bundled(file) ? g_strdup(name) : name_from(path, file);
    g_autofree char *short_name = g_path_get_basename(name);
    g_autofree char *description = g_strconcat(short_name, ", calibrated to measurements", NULL);
    g_string_append_printf(text, "format = %d;\nbase = ", WL_CONFIG_FORMAT);
    wl_quote(text, base);
    wl_quote(g_string_append(text, ";\ndescription = "), description);
    g_string_append(text, ";\n\n");
    g_autoptr(GArray) lines = list_lines(calibration, path);
    append_lines(text, lines);
    append_record(text, calibration);
    return g_string_free(text, FALSE);
}
