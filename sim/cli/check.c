#include "study/check.h"

#include "base/warnings.h"
#include "cli/answer.h"
#include "report/lesson/lesson.h"

static char *check_file(const char *name, GPtrArray *warnings, GError **error)
{
    g_autofree char *kind = wl_check_file(name, warnings, error);
    gboolean is_lesson = FALSE;
    if (g_strcmp0(kind, "scenario") == 0 && !wl_lesson_check(name, &is_lesson, error))
        return NULL;
    return g_strdup(is_lesson ? "lesson" : kind);
}

/* Goes on past a bad file, so that one call names them all. */
static gboolean check(const WlArguments *arguments, GError **error)
{
    static const WlColumn columns[] = {{"file", "file", WL_CELL_TEXT},
                                       {"kind", "is a valid", WL_CELL_TEXT}};
    g_autoptr(GPtrArray) warnings = wl_warnings_new();
    g_autoptr(json_t) rows = json_array();
    GError *last = NULL;
    for (char **file = arguments->operands; *file; file++) {
        GError *fault = NULL;
        g_autofree char *kind = check_file(*file, warnings, &fault);
        if (kind) {
            json_array_append_new(rows, json_pack("{s:o, s:o}", "file", wl_json_text(*file), "kind",
                                                  wl_json_text(kind)));
            continue;
        }
        if (last)
            wl_print_remark("wirelag: ", last->message);
        g_clear_error(&last);
        last = fault;
    }
    if (last) {
        g_propagate_error(error, last);
        return FALSE;
    }
    g_autoptr(json_t) document = wl_document_new("check", warnings);
    json_object_set(document, "rows", rows);
    wl_print_table(arguments, document, columns, G_N_ELEMENTS(columns));
    return TRUE;
}

const WlCommand wl_check_command = {
    .name = "check",
    .summary = "Checks systems, parts, loads, scenarios, lessons and traces, without simulating",
    .examples = "  wirelag check our-quote.cfg my-study.cfg\n",
    .operands = "FILE...",
    .fewest = 1,
    .most = G_MAXUINT,
    .run = check,
};
