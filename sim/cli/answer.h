/* How a command gives its answer: on the terminal, and in the folder of -o. Only this layer prints.
 */
#pragma once
#include "cli/arguments.h"
#include "report/folder.h"
#include "report/table.h"

/* Whether the answer is text, and neither --json nor --csv. */
gboolean wl_is_for_people(const WlArguments *arguments);

/* Prints a line to standard error, with any control character but a newline as "?". */
void wl_print_remark(const char *prefix, const char *text);

/* Prints the document's warnings, and then the document as --json or --csv ask, or else the text.
 */
void wl_print_answer(const WlArguments *arguments, const json_t *document, const char *text);

/* The same, where the text is one table of the document's rows. */
void wl_print_table(const WlArguments *arguments, const json_t *document, const WlColumn *columns,
                    gsize count);

/* Makes the folder of -o, and writes the results, the plots and the page, which names this command
 * unless the sheet already has one. */
gboolean wl_write_report(const WlArguments *arguments, const json_t *document, WlSheet *sheet,
                         const GArray *figures, GError **error);

/* Does that if there is -o, and prints the sheet even if that fails. Without -o, `figures` may be
 * NULL, and so may the sheet with --json or --csv. */
gboolean wl_give_report(const WlArguments *arguments, const json_t *document, WlSheet *sheet,
                        const GArray *figures, GError **error);

/* Tells people where wl_write_report() wrote. */
void wl_print_report_place(const WlArguments *arguments);
