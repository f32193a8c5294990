#include "report/study/choices.h"

static const char *const KINDS[] = {[WL_USE_ALGORITHM] = "algorithm",
                                    [WL_USE_TRANSPORT] = "transport",
                                    [WL_USE_PROTOCOL] = "protocol",
                                    [WL_USE_PATH] = "path"};

static const WlUse *use_at(const GArray *uses, guint index)
{
    return uses && index < uses->len ? &g_array_index(uses, WlUse, index) : NULL;
}

/* The names of one kind, most used first, joined by "+"; NULL if there are none. */
static char *join_names(const GArray *uses, WlUseKind kind)
{
    g_autoptr(json_t) totals = json_array();
    g_autoptr(json_t) by_name = json_object();
    const WlUse *use = NULL;
    for (guint i = 0; (use = use_at(uses, i)); i++) {
        if (use->kind != kind)
            continue;
        json_t *total = json_object_get(by_name, use->name);
        if (!total) {
            total = json_pack("{s:s, s:i}", "name", use->name, "count", 0);
            json_object_set(by_name, use->name, total);
            json_array_append_new(totals, total);
        }
        wl_row_set_number(total, "count", wl_row_number(total, "count") + (double)use->count);
    }
    wl_rows_sort(totals, "count");
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(totals); i++)
        g_string_append_printf(
            names, "%s%s", i ? "+" : "",
            json_string_value(json_object_get(json_array_get(totals, i), "name")));
    return g_string_free(names, names->len == 0);
}

/* Of one kind and, unless it is NULL, one subject. */
static const WlUse *most_used(const GArray *uses, WlUseKind kind, const char *subject)
{
    const WlUse *most = NULL;
    const WlUse *use = NULL;
    for (guint i = 0; (use = use_at(uses, i)); i++)
        if (use->kind == kind && (!subject || g_strcmp0(use->subject, subject) == 0) &&
            (!most || use->count > most->count))
            most = use;
    return most;
}

static void append_rule(GString *text, const WlUse *use)
{
    if (!use || !use->rule)
        return;
    g_string_append_printf(text, "%s%s", text->len ? "; " : "", use->rule);
    if (use->origin)
        g_string_append_printf(text, " (%s)", use->origin);
    if (use->stand_in)
        g_string_append_printf(text, " (stand-in: %s)", use->stand_in);
}

static json_t *list_choices(const GArray *uses)
{
    json_t *list = json_array();
    const WlUse *use = NULL;
    for (guint i = 0; (use = use_at(uses, i)); i++) {
        json_t *entry = json_object();
        wl_row_set_text(entry, "kind", KINDS[use->kind]);
        wl_row_set_text(entry, "subject", use->subject);
        wl_row_set_text(entry, "name", use->name);
        wl_row_set_text(entry, "detail", use->detail);
        wl_row_set_text(entry, "rule", use->rule);
        wl_row_set_text(entry, "origin", use->origin);
        wl_row_set_text(entry, "stand_in", use->stand_in);
        wl_row_set_count(entry, "count", use->count);
        json_array_append_new(list, entry);
    }
    return list;
}

static gboolean has_stand_in(const GArray *uses)
{
    const WlUse *use = NULL;
    for (guint i = 0; (use = use_at(uses, i)); i++)
        if (use->stand_in)
            return TRUE;
    return FALSE;
}

/* NULL unless the run is a benchmark of one collective. */
static const WlUse *own_algorithm(const WlCase *one)
{
    guint32 called = one->run.trace || one->run.benchmark.pattern
                         ? 0
                         : wl_benchmark_collectives(&one->run.benchmark);
    return called ? most_used(one->result->uses, WL_USE_ALGORITHM,
                              wl_collective_name((WlCollective)g_bit_nth_msf(called, -1)))
                  : NULL;
}

void wl_row_set_choices(json_t *row, const WlCase *one)
{
    const GArray *uses = one->result->uses;
    const WlUse *own = own_algorithm(one);
    /* A forced algorithm is an input that tells rows apart, even where it gave way. */
    wl_row_set_text(row, "algorithm", one->run.algorithm || !own ? one->run.algorithm : own->name);
    g_autoptr(GString) rule = g_string_new(NULL);
    append_rule(rule, own ? own : most_used(uses, WL_USE_ALGORITHM, NULL));
    if (!own) {
        append_rule(rule, most_used(uses, WL_USE_PROTOCOL, NULL));
        append_rule(rule, most_used(uses, WL_USE_TRANSPORT, NULL));
    }
    append_rule(rule, most_used(uses, WL_USE_PATH, NULL));
    wl_row_set_text(row, "rule", rule->len ? rule->str : NULL);
    g_autofree char *protocols = join_names(uses, WL_USE_PROTOCOL);
    g_autofree char *transports = join_names(uses, WL_USE_TRANSPORT);
    wl_row_set_text(row, "protocol", protocols);
    wl_row_set_text(row, "transport", transports);
    g_autofree char *paths = join_names(uses, WL_USE_PATH);
    wl_row_set_text(row, "device_path", paths);
    json_object_set_new(row, "stand_in", json_boolean(has_stand_in(uses)));
    wl_row_set_count(row, "retries", one->result->retries);
    json_object_set_new(row, "choices", list_choices(uses));
}
