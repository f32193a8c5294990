#include "import/measurement/reading.h"

#include <math.h>
#include <string.h>

#include "base/captures.h"
#include "base/error.h"
#include "base/text.h"
#include "base/warnings.h"

enum { DIGEST_LENGTH = 12, LONGEST_LINE = 1 << 16 };

static const WlDialect *const DIALECTS[] = {
    &wl_osu_dialect,       &wl_imb_dialect,   &wl_nccl_dialect,    &wl_hpcc_dialect,
    &wl_perftest_dialect,  &wl_verbs_dialect, &wl_netpipe_dialect, &wl_netgauge_dialect,
    &wl_cuda_dialect,      &wl_peer_dialect,  &wl_gpcnet_dialect,  &wl_csv_dialect,
    &wl_bare_nccl_dialect, &wl_bare_dialect,
};

typedef struct {
    guint32 line;
    guint rows;
    const char *reason;
} Omission;

double wl_text_number(const char *text)
{
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    return end != text && !*end && isfinite(number) && !strpbrk(text, "xX") ? number : (double)NAN;
}

double wl_text_rounding(const char *text)
{
    double digits = 0;
    for (const char *at = text; *at && g_ascii_tolower(*at) != 'e'; at++)
        if (g_ascii_isdigit(*at))
            digits = 10 * digits + (*at - '0');
    return digits > 0 ? 0.5 / digits : 0;
}

guint32 wl_number_count(double number)
{
    return number >= 1 && number <= WL_RANKS_LIMIT && number == floor(number) ? (guint32)number : 0;
}

GStrv wl_reading_match(WlReading *reading, const char *pattern, const char *text)
{
    return wl_patterns_capture(reading->patterns, pattern, text);
}

double wl_reading_find(WlReading *reading, const char *pattern)
{
    g_auto(GStrv) groups = wl_reading_match(reading, pattern, reading->line);
    return groups ? wl_text_number(groups[1]) : (double)NAN;
}

gboolean wl_reading_has(const WlReading *reading, const char *text)
{
    return wl_text_find(reading->line, text) != NULL;
}

gboolean wl_reading_has_numbers(const WlReading *reading, guint count)
{
    for (guint i = 0; i < count; i++)
        if (i >= reading->words || isnan(reading->value[i]))
            return FALSE;
    return TRUE;
}

void wl_reading_fail(WlReading *reading, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!reading->failure)
        wl_error_set(&reading->failure, WL_ERROR_INPUT, "%s:%u: %s", reading->path, reading->number,
                     text);
}

void wl_reading_omit(WlReading *reading, guint32 line, guint rows, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Omission omission = {line, rows, g_intern_string(text)};
    reading->into->skipped += rows;
    for (guint i = 0; i < reading->omissions->len; i++) {
        Omission *earlier = reading->omissions->pdata[i];
        if (earlier->reason == omission.reason) {
            earlier->rows += rows;
            return;
        }
    }
    g_ptr_array_add(reading->omissions, g_memdup2(&omission, sizeof omission));
}

/* Drops terminals' colours, and the labels of srun --label, mpirun --tag-output and mpiexec -l. */
static void keep_line(WlReading *reading, const char *line)
{
    g_string_truncate(reading->text, 0);
    for (const char *at = line; *at && reading->text->len < LONGEST_LINE; at++) {
        if (at[0] == '\033' && at[1] == '[' && at[2 + strspn(at + 2, "0123456789;")] == 'm')
            at += 2 + strspn(at + 2, "0123456789;");
        else
            g_string_append_c(reading->text, *at);
    }
    g_auto(GStrv) label = wl_reading_match(
        reading, "^((?:\\[[^]]*\\])+<std...>:|\\[\\d+\\] | *\\d+: )", reading->text->str);
    reading->cells = reading->text->str + (label && label[0] ? strlen(label[0]) : 0);
    reading->line = g_strdelimit(g_string_assign(reading->spaced, reading->cells)->str, "\t", ' ');
}

static void split_line(WlReading *reading)
{
    char *at = g_string_assign(reading->split, reading->line)->str;
    for (guint i = 0; i < WL_MOST_WORDS; i++) {
        reading->word[i] = "";
        reading->value[i] = NAN;
    }
    for (reading->words = 0; *(at += strspn(at, " ")) && reading->words < WL_MOST_WORDS;) {
        const char *word = at;
        at += strcspn(at, " ");
        if (*at)
            *at++ = '\0';
        wl_hasher_add_text(reading->digest, word);
        reading->value[reading->words] = wl_text_number(word);
        reading->word[reading->words++] = word;
    }
}

static const WlDialect *dialect_started(WlReading *reading)
{
    for (gsize i = 0; i < G_N_ELEMENTS(DIALECTS); i++)
        if ((!DIALECTS[i]->is_bare || !reading->dialect) && DIALECTS[i]->starts(reading))
            return DIALECTS[i];
    return NULL;
}

gboolean wl_reading_next(WlReading *reading)
{
    if (reading->is_held) {
        reading->is_held = FALSE;
        return TRUE;
    }
    const char *line = reading->failure ? NULL : wl_lines_next(reading->lines, &reading->failure);
    if (!line) {
        reading->has_ended = TRUE;
        return FALSE;
    }
    reading->number = wl_lines_number(reading->lines);
    keep_line(reading, line);
    split_line(reading);
    wl_launch_notice(reading);
    const WlDialect *started = dialect_started(reading);
    if (!started || started == reading->dialect)
        return TRUE;
    reading->dialect = started;
    reading->is_held = TRUE;
    return FALSE;
}

static void read_dialects(WlReading *reading)
{
    while (!reading->has_ended) {
        if (!reading->is_held) {
            wl_reading_next(reading);
            continue;
        }
        reading->dialect->read(reading);
        wl_rows_end(reading);
    }
}

static char *describe(const WlReading *reading, const Omission *omission)
{
    return g_strdup_printf("%s:%u: left out %u row%s %s", reading->path, omission->line,
                           omission->rows, omission->rows == 1 ? "" : "s", omission->reason);
}

/* Those that a suffix would cure come first. */
static double weigh(const Omission *omission)
{
    return strchr(omission->reason, '@') ? HUGE_VAL : omission->rows;
}

static gboolean refuse_empty(const WlReading *reading, GError **error)
{
    if (reading->omissions->len) {
        const Omission *most = reading->omissions->pdata[0];
        for (guint i = 1; i < reading->omissions->len; i++)
            if (weigh(reading->omissions->pdata[i]) > weigh(most))
                most = reading->omissions->pdata[i];
        g_autofree char *text = describe(reading, most);
        return wl_refuse(error, "%s. Nothing else in the file can be used", text);
    }
    if (reading->dialect && reading->wanted)
        return wl_refuse(error, "%s: has no rows of the benchmarks after its @; leave those out",
                         reading->path);
    if (reading->dialect)
        return wl_refuse(error,
                         "%s: has a benchmark's heading but no results; run it again, or remove "
                         "whatever stands before each row",
                         reading->path);
    return wl_refuse(error,
                     "%s: holds no measurements. Give the output of OSU, IMB, nccl-tests, HPCC, "
                     "perftest, ibv_rc_pingpong, NetPIPE, Netgauge, bandwidthTest or `wirelag "
                     "measure`, or CSV with the columns benchmark, nodes, ppn, bytes and time_us",
                     reading->path);
}

static gboolean conclude(WlReading *reading, guint samples, guint directs, GError **error)
{
    WlMeasurements *into = reading->into;
    if (reading->failure) {
        g_propagate_error(error, g_steal_pointer(&reading->failure));
        return FALSE;
    }
    if (into->samples->len == samples && into->directs->len == directs)
        return refuse_empty(reading, error);
    g_autofree char *digest = wl_digest_text(wl_hasher_finish(reading->digest));
    digest[DIGEST_LENGTH] = '\0';
    for (guint i = samples; i < into->samples->len; i++)
        g_array_index(into->samples, WlPoint, i).digest = g_intern_string(digest);
    for (guint i = 0; i < reading->omissions->len; i++) {
        g_autofree char *text = describe(reading, reading->omissions->pdata[i]);
        wl_warn(into->warnings, "%s", text);
    }
    return TRUE;
}

gboolean wl_reading_run(WlReading *reading, GError **error)
{
    g_autoptr(WlLines) lines = wl_lines_open(reading->path, error);
    if (!lines)
        return FALSE;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) spaced = g_string_new(NULL);
    g_autoptr(GString) split = g_string_new(NULL);
    g_autoptr(WlHasher) digest = wl_hasher_new();
    g_autoptr(GHashTable) patterns = wl_patterns_new();
    g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) omissions = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(WlPoint));
    reading->lines = lines;
    reading->text = text;
    reading->spaced = spaced;
    reading->split = split;
    reading->digest = digest;
    reading->patterns = patterns;
    reading->hosts = hosts;
    reading->omissions = omissions;
    reading->table.rows = rows;
    guint samples = reading->into->samples->len;
    guint directs = reading->into->directs->len;
    read_dialects(reading);
    return conclude(reading, samples, directs, error);
}
