/* Reads Open MPI's dynamic rules files. Open MPI drops a faulty file without a word, and runs on
 * its fixed rules; here that is an error. */
#include <string.h>

#include "base/banner.h"
#include "base/catalogue.h"
#include "base/error.h"
#include "base/warnings.h"
#include "study/env/openmpi.h"

typedef struct {
    WlTranslation *translation;
    int version;
    gint64 radix;
    const char *path;
    const char *at;
    guint line;
} Reader;

typedef struct {
    gint64 from, algorithm;
    WlOpenmpiParameters parameters;
} SizeRule;

static gboolean starts_with_number(const char *line)
{
    return g_ascii_isdigit(*line) && strchr(" \t#", line[strspn(line, "0123456789xX")]);
}

static void skip_blanks(Reader *reader)
{
    guint lines = 0;
    while (*reader->at == '#' || g_ascii_isspace(*reader->at)) {
        lines += *reader->at == '\n';
        reader->at += *reader->at == '#' ? strcspn(reader->at, "\n") : 1;
    }
    reader->line += *reader->at ? lines : 0;
}

/* As in C, 0x starts a hexadecimal number, and 0 an octal one. */
static gboolean read_number(Reader *reader, const char *what, gint64 most, gint64 *value,
                            GError **error)
{
    skip_blanks(reader);
    if (!*reader->at)
        return wl_refuse(error, "the file ends where %s is due; check its counts", what);
    char *end = NULL;
    gsize length = strcspn(reader->at, " \t\n#");
    *value = g_ascii_strtoll(reader->at, &end, 0);
    if (end != reader->at + length || *value < 0 || *value > most)
        return wl_refuse(error,
                         "\"%.*s\" stands where %s is due; write a number from 0 to "
                         "%" G_GINT64_FORMAT,
                         (int)MIN(length, 40), reader->at, what, most);
    reader->at = end;
    return TRUE;
}

/* `collective` is WL_COLLECTIVES for one whose rules are left out. */
static gboolean read_size_rules(Reader *reader, WlCollective collective, GArray *sizes,
                                GError **error)
{
    gint64 count = 0;
    if (!read_number(reader, "a count of message sizes", G_MAXINT, &count, error))
        return FALSE;
    for (gint64 i = 0; i < count; i++) {
        SizeRule rule = {.parameters.radix = reader->radix};
        if (!read_number(reader, "a message size", G_MAXINT64, &rule.from, error) ||
            !read_number(reader, "an algorithm", G_MAXINT, &rule.algorithm, error) ||
            !read_number(reader, "a fan-out", G_MAXINT, &rule.parameters.fanout, error) ||
            !read_number(reader, "a segment size", G_MAXINT, &rule.parameters.segment, error))
            return FALSE;
        if (i == 0 && rule.from)
            return wl_refuse(error, "the first message size is not 0, so Open MPI would drop the "
                                    "whole file; start with the rule 0 0 0 0");
        if (i > 0 && rule.from < g_array_index(sizes, SizeRule, i - 1).from)
            return wl_refuse(error, "the message sizes fall; put them in rising order");
        g_autofree char *number = g_strdup_printf("%d", (int)rule.algorithm);
        if (collective < WL_COLLECTIVES && rule.algorithm &&
            !wl_openmpi_algorithm(reader->version, collective, rule.algorithm))
            return wl_openmpi_refuse_algorithm(reader->version, collective, number, error);
        g_array_append_val(sizes, rule);
    }
    return TRUE;
}

/* What the file's sizes are compared with, in the language of rules. */
static const char *size_expression(int version, WlCollective collective)
{
    WlBytes probe = wl_openmpi_rule_size(version, collective, 3, 5);
    return probe == 15 ? "total" : probe == 5 ? "bytes" : probe ? "4 * ranks" : "0";
}

/* The rules for communicators of `fewest` to `beyond` - 1 ranks; 0 leaves an end open. */
static void append_rules(const Reader *reader, WlCollective collective, const GArray *sizes,
                         gint64 fewest, gint64 beyond, GString *rules)
{
    const char *size = size_expression(reader->version, collective);
    for (guint i = 0; i < sizes->len; i++) {
        const SizeRule *rule = &g_array_index(sizes, SizeRule, i);
        const WlOpenmpiAlgorithm *algorithm =
            wl_openmpi_algorithm(reader->version, collective, rule->algorithm);
        if (!algorithm || rule->from > WL_BYTES_LIMIT)
            continue;
        g_string_append(rules, "if blocking");
        if (fewest)
            g_string_append_printf(rules, " and ranks >= %d", (int)fewest);
        if (beyond)
            g_string_append_printf(rules, " and ranks < %d", (int)beyond);
        if ((algorithm->traits & WL_ONLY_TWO_RANKS) && (!beyond || beyond > 3)) {
            g_string_append(rules, " and ranks == 2");
            wl_warn(reader->translation->warnings,
                    "%s: gives %s's two_proc to more than two ranks, where Open MPI would abort; "
                    "the model passes over that rule there",
                    reader->path, wl_collective_name(collective));
        }
        if (rule->from)
            g_string_append_printf(rules, " and %s >= %" G_GINT64_FORMAT, size, rule->from);
        if (i + 1 < sizes->len && rule[1].from <= WL_BYTES_LIMIT)
            g_string_append_printf(rules, " and %s < %" G_GINT64_FORMAT, size, rule[1].from);
        g_autofree char *choice = wl_openmpi_choice(algorithm, &rule->parameters);
        g_string_append_printf(rules, ": %s; ", choice);
    }
}

/* The first communicator size also serves smaller ones. */
static gboolean read_collective(Reader *reader, WlCollective collective, GString *rules,
                                GError **error)
{
    gint64 count = 0;
    gint64 ranks = 0;
    if (!read_number(reader, "a count of communicator sizes", G_MAXINT, &count, error) ||
        (count && !read_number(reader, "a communicator size", G_MAXINT, &ranks, error)))
        return FALSE;
    for (gint64 i = 0; i < count; i++) {
        g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(SizeRule));
        gint64 next = 0;
        gboolean is_last = i + 1 == count;
        if (!read_size_rules(reader, collective, sizes, error) ||
            (!is_last && !read_number(reader, "a communicator size", G_MAXINT, &next, error)))
            return FALSE;
        if (!is_last && next < ranks)
            return wl_refuse(error, "the communicator sizes fall; put them in rising order");
        if (rules && (is_last || next > 0))
            append_rules(reader, collective, sizes, i ? ranks : 0, next, rules);
        ranks = next;
    }
    return TRUE;
}

static WlCollective find_collective(int version, gint64 id)
{
    WlCollective each = 0;
    while (each < WL_COLLECTIVES && (wl_openmpi_collective_id(version, each) != id ||
                                     !wl_openmpi_algorithm(version, each, 1)))
        each++;
    return each;
}

static gboolean read_file(Reader *reader, GString *rules[WL_COLLECTIVES], GError **error)
{
    GPtrArray *warnings = reader->translation->warnings;
    gint64 ids = reader->version == 1 ? 16 : 22;
    gint64 count = 0;
    if (!read_number(reader, "the count of collectives", ids, &count, error))
        return FALSE;
    for (gint64 i = 0; i < count; i++) {
        gint64 id = 0;
        if (!read_number(reader, "a collective's number", ids - 1, &id, error))
            return FALSE;
        WlCollective collective = find_collective(reader->version, id);
        GString *own = collective < WL_COLLECTIVES ? rules[collective] : NULL;
        if (!own)
            wl_warn(warnings,
                    "%s:%u: the rules for collective %d are not modelled, and are left out",
                    reader->path, reader->line, (int)id);
        else if (own->len)
            wl_warn(warnings, "%s:%u: these rules for %s replace the earlier ones", reader->path,
                    reader->line, wl_collective_name(collective));
        if (!read_collective(reader, collective, own ? g_string_truncate(own, 0) : NULL, error))
            return FALSE;
    }
    skip_blanks(reader);
    if (*reader->at)
        wl_warn(warnings, "%s:%u: Open MPI reads nothing from here on; check the file's counts",
                reader->path, reader->line);
    return TRUE;
}

gboolean wl_openmpi_read_rules(WlTranslation *translation, const WlConfig *variable, gint64 radix,
                               GString *rules[WL_COLLECTIVES], GError **error)
{
    g_autofree char *path = wl_path_beside(variable->file, variable->text);
    g_autofree char *text = wl_catalogue_read_up_to(path, WL_SCRIPT_LIMIT, error);
    if (!text)
        return wl_blame(error, "%s: ", variable->origin);
    wl_banner_blank(text, strlen(text), starts_with_number);
    Reader reader = {
        translation, wl_openmpi_version(translation->system.mpi.variables), radix, path, text, 1};
    return read_file(&reader, rules, error) ||
           wl_blame(error, "%s: %s:%u: ", variable->origin, path, reader.line);
}
