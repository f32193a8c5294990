#include "cli/answer.h"

#include <stdio.h>

gboolean wl_is_for_people(const WlArguments *arguments)
{
    return !arguments->json && !arguments->csv;
}

void wl_print_remark(const char *prefix, const char *text)
{
    g_autofree char *safe = g_strchomp(g_utf8_make_valid(text, -1));
    for (char *at = safe; *at; at++)
        if (g_ascii_iscntrl(*at) && *at != '\n')
            *at = '?';
    (void)fprintf(stderr, "%s%s\n", prefix, safe);
}

void wl_print_answer(const WlArguments *arguments, const json_t *document, const char *text)
{
    const json_t *warnings = json_object_get(document, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        wl_print_remark("warning: ", json_string_value(json_array_get(warnings, i)));
    g_autofree char *data = arguments->json  ? wl_document_to_json(document)
                            : arguments->csv ? wl_document_to_csv(document)
                                             : NULL;
    (void)fputs(data ? data : text, stdout);
}

void wl_print_table(const WlArguments *arguments, const json_t *document, const WlColumn *columns,
                    gsize count)
{
    g_autoptr(WlTable) table = wl_table_new(json_object_get(document, "rows"));
    g_autoptr(GString) text = g_string_new(NULL);
    wl_table_add(table, columns, count);
    wl_table_append_text(table, text);
    wl_print_answer(arguments, document, text->str);
}

gboolean wl_write_report(const WlArguments *arguments, const json_t *document, WlSheet *sheet,
                         const GArray *figures, GError **error)
{
    g_autofree char *command = wl_arguments_command_line(arguments);
    wl_sheet_set_command(sheet, command);
    return wl_folder_prepare(arguments->output, error) &&
           wl_folder_write(arguments->output, document, sheet, figures, error);
}

gboolean wl_give_report(const WlArguments *arguments, const json_t *document, WlSheet *sheet,
                        const GArray *figures, GError **error)
{
    gboolean fine =
        !arguments->output || wl_write_report(arguments, document, sheet, figures, error);
    g_autofree char *text = wl_is_for_people(arguments) ? wl_sheet_text(sheet) : NULL;
    wl_print_answer(arguments, document, text);
    if (fine && arguments->output)
        wl_print_report_place(arguments);
    return fine;
}

void wl_print_report_place(const WlArguments *arguments)
{
    if (wl_is_for_people(arguments))
        (void)printf("\nThe plots, results and report.html are in %s\n", arguments->output);
}
