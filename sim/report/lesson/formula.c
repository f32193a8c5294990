#include "report/lesson/formula.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/units.h"
#include "report/lesson/selection.h"
#include "report/plot/axis.h"
#include "report/table.h"

#define NAME_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_."
#define PLAIN WL_CELL_DECIMAL
typedef struct {
    double number;
    WlCellStyle style;
    const char *text; /* in place of a number; borrowed from the rows */
    gboolean is_truth;
} Value;

struct WlFormulas {
    const json_t *rows;
    GHashTable *values;
    const char *at;
    int depth;
};

WlFormulas *wl_formulas_new(const json_t *rows)
{
    WlFormulas *formulas = g_new0(WlFormulas, 1);
    formulas->rows = rows;
    formulas->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return formulas;
}

void wl_formulas_free(WlFormulas *formulas)
{
    g_hash_table_unref(formulas->values);
    g_free(formulas);
}

static gboolean accept(WlFormulas *formulas, const char *word)
{
    formulas->at += strspn(formulas->at, " \t\n");
    if (!g_str_has_prefix(formulas->at, word))
        return FALSE;
    formulas->at += strlen(word);
    return TRUE;
}

static gboolean refuse_here(const WlFormulas *formulas, const char *wanted, GError **error)
{
    return *formulas->at ? wl_refuse(error, "expected %s at \"%.30s\"", wanted, formulas->at)
                         : wl_refuse(error, "expected %s at the end", wanted);
}

static WlCellStyle style_of(const char *key)
{
    WlCellStyle style = g_str_has_suffix(key, "_us")      ? WL_CELL_MICROSECONDS
                        : g_str_has_suffix(key, "_bytes") ? WL_CELL_BYTES
                                                          : wl_column_of(key).style;
    return style == WL_CELL_TEXT || style == WL_CELL_RATIO ? PLAIN : style;
}

static gboolean look_up(const json_t *rows, const char *key, const char *selection, Value *value,
                        GError **error)
{
    g_autoptr(GArray) places = wl_rows_select(rows, selection, error);
    if (!places)
        return FALSE;
    if (places->len > 1)
        return wl_refuse(error,
                         "[%.100s] leaves %u rows, where one is needed; add what tells them apart, "
                         "or give an option only one value",
                         selection, places->len);
    const json_t *row = json_array_get(rows, g_array_index(places, guint, 0));
    *value = (Value){wl_row_number(row, key), style_of(key), wl_row_text(row, key), FALSE};
    return value->text || !isnan(value->number) ||
           wl_refuse(error, "that row has no %.60s; `wirelag run FILE --json` shows its fields",
                     key);
}

static gboolean read_name(WlFormulas *formulas, const char *name, Value *value, GError **error)
{
    if (accept(formulas, "[")) {
        g_autofree char *selection = g_strndup(formulas->at, strcspn(formulas->at, "]"));
        formulas->at += strlen(selection);
        *value = (Value){1, style_of(name), NULL, FALSE};
        if (!accept(formulas, "]"))
            return refuse_here(formulas, "]", error);
        return !formulas->rows || look_up(formulas->rows, name, selection, value, error);
    }
    if (*formulas->at == '(')
        return wl_refuse(error, "there is no function %.60s; the only one is percent()", name);
    const Value *known = g_hash_table_lookup(formulas->values, name);
    if (known) {
        *value = *known;
        return TRUE;
    }
    return wl_refuse(error, "%.60s is not among the values so far; define it, or write %.60s[ROW]",
                     name, name);
}

/* A time or a size has its unit straight after it. */
static gboolean read_number(WlFormulas *formulas, Value *value, GError **error)
{
    const char *start = formulas->at;
    char *end = NULL;
    *value = (Value){g_ascii_strtod(start, &end), PLAIN, NULL, FALSE};
    formulas->at =
        end + (g_str_has_prefix(end, "and") ? 0 : strspn(end, G_CSET_a_2_z G_CSET_A_2_Z));
    if (formulas->at == end)
        return TRUE;
    g_autofree char *text = g_strndup(start, (gsize)(formulas->at - start));
    if (formulas->at[-1] == 'B') {
        value->style = WL_CELL_BYTES;
        return wl_quantity_parse(text, WL_QUANTITY_BYTES, &value->number, error);
    }
    if (!wl_quantity_parse(text, WL_QUANTITY_TIME, &value->number, NULL))
        return wl_refuse(error, "%.30s is no time or size; write it like 5ms or 4KiB", text);
    *value = (Value){wl_microseconds(value->number), WL_CELL_MICROSECONDS, NULL, FALSE};
    return TRUE;
}

static gboolean read_level(WlFormulas *formulas, gsize level, Value *value, GError **error);

static gboolean read_bracketed(WlFormulas *formulas, Value *value, GError **error)
{
    if (++formulas->depth > WL_NESTING_LIMIT)
        return wl_refuse(error, "the brackets go too deep; name a part of this in values");
    if (!read_level(formulas, 0, value, error))
        return FALSE;
    formulas->depth--;
    return accept(formulas, ")") || refuse_here(formulas, ")", error);
}

static gboolean read_operand(WlFormulas *formulas, Value *value, GError **error)
{
    if (accept(formulas, "("))
        return read_bracketed(formulas, value, error);
    if (accept(formulas, "percent(")) {
        if (!read_bracketed(formulas, value, error))
            return FALSE;
        value->style = WL_CELL_PERCENT;
        return TRUE;
    }
    if (g_ascii_isdigit(*formulas->at))
        return read_number(formulas, value, error);
    g_autofree char *name = g_strndup(formulas->at, strspn(formulas->at, NAME_LETTERS));
    formulas->at += strlen(name);
    return *name ? read_name(formulas, name, value, error)
                 : refuse_here(formulas, "a number, a name or FIELD[ROW]", error);
}

static gboolean has_unit(WlCellStyle style)
{
    return style != PLAIN && style != WL_CELL_COUNT && style != WL_CELL_PERCENT;
}

/* Bytes a microsecond are megabytes a second. */
static WlCellStyle style_after(char sign, WlCellStyle left, WlCellStyle right)
{
    static const WlCellStyle factors[] = {WL_CELL_MICROSECONDS, WL_CELL_MEGABYTES_A_SECOND};
    for (gsize i = 0; i < G_N_ELEMENTS(factors); i++) {
        if (sign == '/' && left == WL_CELL_BYTES && right == factors[i])
            return factors[1 - i];
        if (sign == '*' && left == factors[1 - i] && right == factors[i])
            return WL_CELL_BYTES;
    }
    if (sign == '+' || sign == '-')
        return left == PLAIN ? right : left;
    if (has_unit(right))
        return sign == '*' && !has_unit(left) ? right : PLAIN;
    return has_unit(left) ? left : PLAIN;
}

static gboolean combine(const char *sign, Value *left, Value right, GError **error)
{
    gboolean joins = *sign == 'a';
    if (left->text || right.text || left->is_truth != joins || right.is_truth != joins)
        return wl_refuse(error, "%s needs %s on each side", sign,
                         joins ? "a comparison" : "a number");
    if (strchr("+-<>", *sign) && has_unit(left->style) && has_unit(right.style) &&
        left->style != right.style)
        return wl_refuse(error, "the two sides of %s have different units", sign);
    double a = left->number;
    double b = right.number;
    left->style = style_after(*sign, left->style, right.style);
    left->is_truth = strchr("a<>", *sign) != NULL;
    left->number = *sign == '+'   ? a + b
                   : *sign == '-' ? a - b
                   : *sign == '/' ? a / b
                   : *sign == '<' ? a < b || (sign[1] && a == b)
                   : *sign == '>' ? a > b || (sign[1] && a == b)
                                  : a * b;
    return TRUE;
}

/* From the signs that bind least. */
static gboolean read_level(WlFormulas *formulas, gsize level, Value *value, GError **error)
{
    static const char *const signs[][5] = {{"and"}, {"<=", ">=", "<", ">"}, {"+", "-"}, {"*", "/"}};
    if (level == G_N_ELEMENTS(signs))
        return read_operand(formulas, value, error);
    if (!read_level(formulas, level + 1, value, error))
        return FALSE;
    for (;;) {
        const char *const *sign = signs[level];
        while (*sign && !accept(formulas, *sign))
            sign++;
        Value right = {0};
        if (!*sign)
            return TRUE;
        if (!read_level(formulas, level + 1, &right, error) || !combine(*sign, value, right, error))
            return FALSE;
        if (formulas->rows && isnan(value->number))
            return wl_refuse(error, "this divides 0 by 0; guard the text with `when`");
    }
}

static gboolean evaluate(WlFormulas *formulas, const char *formula, Value *value, GError **error)
{
    formulas->at = formula;
    formulas->depth = 0;
    if (read_level(formulas, 0, value, error) &&
        (!*formulas->at || refuse_here(formulas, "+, -, *, /, <, > or and", error)))
        return TRUE;
    return wl_blame(error, "in \"%.80s\": ", formula);
}

gboolean wl_formulas_define(WlFormulas *formulas, const char *name, const char *formula,
                            GError **error)
{
    Value value = {0};
    if (name[strspn(name, NAME_LETTERS)])
        return wl_refuse(error, "a formula could not name %.60s; use letters, digits and _", name);
    if (!evaluate(formulas, formula, &value, error))
        return FALSE;
    g_hash_table_insert(formulas->values, g_strdup(name), g_memdup2(&value, sizeof value));
    return TRUE;
}

gboolean wl_formulas_test(WlFormulas *formulas, const char *condition, gboolean *holds,
                          GError **error)
{
    Value value = {0};
    if (!evaluate(formulas, condition, &value, error))
        return FALSE;
    *holds = value.number > 0;
    return value.is_truth ||
           wl_refuse(error, "\"%.80s\" is no condition; compare it, with < or >", condition);
}

/* A number without a unit has three digits, or all those before its point. */
static char *format(Value value)
{
    if (value.text)
        return g_strdup(value.text);
    if (value.is_truth)
        return g_strdup(value.number > 0 ? "true" : "false");
    if (isinf(value.number))
        return g_strdup("infinity");
    if (value.style == PLAIN && fabs(value.number) < 999.5)
        return g_strdup_printf("%.3g", value.number);
    if (value.style == WL_CELL_BYTES)
        return wl_axis_format(round(value.number), value.style);
    return wl_number_format(value.number, value.style == PLAIN ? WL_CELL_COUNT : value.style);
}

char *wl_formulas_fill(WlFormulas *formulas, const char *text, GError **error)
{
    g_autoptr(GString) filled = g_string_new(NULL);
    for (const char *at = text; *at; at++) {
        if (*at != '{' || at[1] == '{') {
            g_string_append_c(filled, *at);
            at += *at == '{';
            continue;
        }
        g_autofree char *formula = g_strndup(at + 1, strcspn(at + 1, "}"));
        Value value = {0};
        at += 1 + strlen(formula);
        if (!*at) {
            wl_error_set(error, WL_ERROR_INPUT, "a { has no }; close it, or write {{ for a brace");
            return NULL;
        }
        if (!evaluate(formulas, formula, &value, error))
            return NULL;
        g_autofree char *shown = format(value);
        g_string_append(filled, shown);
    }
    return g_string_free(g_steal_pointer(&filled), FALSE);
}
