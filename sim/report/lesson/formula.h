/* A lesson's arithmetic on the rows of its results.
 *
 *   condition  = comparison { "and" comparison }
 *   comparison = sum [ ("<" | ">" | "<=" | ">=") sum ]
 *   sum        = + - * / and brackets over: NUMBER, 5ms, 4KiB, NAME, FIELD[SELECTION], percent(sum)
 *
 * A value keeps its unit: a time over a time is a number, and bytes over a time are a rate. */
#pragma once
#include "report/document.h"

typedef struct WlFormulas WlFormulas;

/* Borrows the rows. With NULL for them, only the form of what follows is checked. */
WlFormulas *wl_formulas_new(const json_t *rows);
void wl_formulas_free(WlFormulas *formulas);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlFormulas, wl_formulas_free)

/* Gives a formula's value a name, for those that follow. */
gboolean wl_formulas_define(WlFormulas *formulas, const char *name, const char *formula,
                            GError **error);

gboolean wl_formulas_test(WlFormulas *formulas, const char *condition, gboolean *holds,
                          GError **error);

/* The text with each {formula} replaced by its value and unit. {{ stands for {. */
char *wl_formulas_fill(WlFormulas *formulas, const char *text, GError **error);
