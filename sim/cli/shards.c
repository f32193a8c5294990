#include "cli/shards.h"

#include <string.h>

#include "base/error.h"
#include "base/lines.h"
#include "base/units.h"
#include "cli/session.h"
#include "report/folder.h"

#define DESCRIPTION "shard.json"
enum { LARGEST_DESCRIPTION = 16 << 20 };

/* Its text is borrowed from `root`. */
typedef struct {
    json_t *root, *words;
    int shard, shards;
    const char *study, *build, *directory;
} Description;

static void clear_description(Description *description)
{
    json_decref(description->root);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Description, clear_description)

gboolean wl_shard_parse(const char *text, guint *shard, guint *shards, GError **error)
{
    if (!text)
        return TRUE;
    g_auto(GStrv) parts = g_strsplit(text, "/", -1);
    gint64 count = 0;
    gint64 index = 0;
    if (g_strv_length(parts) != 2 || !wl_count_parse(parts[1], 1, WL_SHARDS_LIMIT, &count, NULL) ||
        !wl_count_parse(parts[0], 1, count, &index, NULL))
        return wl_refuse(error,
                         "--shard: \"%.40s\" is no part of a study; write I/N with I from 1 to N, "
                         "and N up to %d, as in --shard 2/8",
                         text, WL_SHARDS_LIMIT);
    *shard = (guint)index;
    *shards = (guint)count;
    return TRUE;
}

static char *name_build(void)
{
    g_autoptr(WlHasher) hasher = wl_hasher_new();
    wl_hasher_add_program(hasher);
    return wl_digest_text(wl_hasher_finish(hasher));
}

/* A file's name need not be UTF-8, which JSON must. */
static json_t *escaped(const char *text)
{
    g_autofree char *ascii = g_strescape(text, NULL);
    return json_string(ascii);
}

static gboolean is_sound(const Description *description)
{
    for (size_t i = 0; i < json_array_size(description->words); i++)
        if (!json_is_string(json_array_get(description->words, i)))
            return FALSE;
    return json_array_size(description->words) && description->shard >= 1 &&
           description->shard <= description->shards && description->shards <= WL_SHARDS_LIMIT;
}

static gboolean read_description(const char *folder, Description *description, GError **error)
{
    g_autofree char *path = g_build_filename(folder, DESCRIPTION, NULL);
    g_autofree char *text = wl_lines_read_all(path, LARGEST_DESCRIPTION, error);
    if (!text)
        return FALSE;
    description->root = json_loads(text, 0, NULL);
    if (json_integer_value(json_object_get(description->root, "format")) > WL_SHARD_FORMAT)
        return wl_refuse(error, "%s: a newer wirelag made this shard; merge with that one", path);
    return (json_unpack(description->root, "{s:i, s:i, s:s, s:s, s:s, s:o}", "shard",
                        &description->shard, "shards", &description->shards, "study",
                        &description->study, "build", &description->build, "directory",
                        &description->directory, "command", &description->words) == 0 &&
            is_sound(description)) ||
           wl_refuse(error, "%s: is damaged; give that shard's command again", path);
}

gboolean wl_shard_describe(const WlArguments *arguments, guint shard, guint shards, WlDigest study,
                           GError **error)
{
    g_autofree char *identity = wl_digest_text(study);
    g_auto(Description) old = {0};
    if (read_description(arguments->output, &old, NULL) && strcmp(old.study, identity) == 0 &&
        (guint)old.shards == shards && (guint)old.shard != shard)
        return wl_refuse(error, "%s holds shard %d/%d of this study; give each shard its own -o",
                         arguments->output, old.shard, old.shards);
    g_auto(GStrv) words = wl_arguments_words(arguments);
    json_t *command = json_array();
    for (char **word = words; *word; word++)
        json_array_append_new(command, escaped(*word));
    g_autofree char *build = name_build();
    g_autofree char *directory = g_get_current_dir();
    g_autoptr(json_t) root =
        json_pack("{s:i, s:i, s:i, s:s, s:s, s:o, s:o}", "format", WL_SHARD_FORMAT, "shard",
                  (int)shard, "shards", (int)shards, "study", identity, "build", build, "directory",
                  escaped(directory), "command", command);
    g_autofree char *text = wl_document_to_json(root);
    g_autofree char *path = g_build_filename(arguments->output, DESCRIPTION, NULL);
    return wl_file_write(path, text, strlen(text), error);
}

void wl_shards_free(WlShards *shards)
{
    for (guint i = 0; i < shards->count; i++)
        g_free(shards->folders[i]);
    g_free(shards->folders);
    g_free(shards->study);
    g_free(shards->build);
    g_free(shards->directory);
    g_strfreev(shards->words);
    g_free(shards);
}

static void take_command(WlShards *shards, const Description *description)
{
    g_strfreev(shards->words);
    g_free(shards->directory);
    shards->directory = g_strcompress(description->directory);
    shards->words = g_new0(char *, json_array_size(description->words) + 1);
    for (size_t i = 0; i < json_array_size(description->words); i++)
        shards->words[i] = g_strcompress(json_string_value(json_array_get(description->words, i)));
}

/* `first` is the folder that the others must agree with. A shard that is given twice is
 * described in *stray. */
static gboolean add_shard(WlShards *shards, const char *folder, const char *first, char **stray,
                          GError **error)
{
    g_auto(Description) description = {0};
    g_autofree char *build = name_build();
    if (!read_description(folder, &description, error))
        return FALSE;
    if (!shards->count) {
        shards->count = (guint)description.shards;
        shards->folders = g_new0(char *, shards->count);
        shards->study = g_strdup(description.study);
        shards->build = g_strdup(description.build);
        shards->is_foreign = strcmp(description.build, build) != 0;
    }
    if (strcmp(description.build, shards->build) != 0)
        return wl_refuse(error,
                         "%s was made by another build of wirelag than %s, and their results may "
                         "differ; make all the shards with one",
                         folder, first);
    if (strcmp(description.study, shards->study) != 0)
        return wl_refuse(error,
                         "%s is a shard of another study than %s: their options or their files "
                         "differ; leave one out, or make it again",
                         folder, first);
    if ((guint)description.shards != shards->count)
        return wl_refuse(error,
                         "%s is one of %d shards, and %s one of %u; merge those of one split",
                         folder, description.shards, first, shards->count);
    char **slot = &shards->folders[description.shard - 1];
    if (*slot) {
        g_autofree char *both = g_strdup_printf("%s and %s are both shard %d/%d", *slot, folder,
                                                description.shard, description.shards);
        g_free(*stray);
        *stray = g_steal_pointer(&both);
        return TRUE;
    }
    *slot = g_canonicalize_filename(folder, NULL);
    if (description.shard == 1)
        take_command(shards, &description);
    return TRUE;
}

/* "shard 2/9", or "shards 2/9, 4/9 to 8/9", of those whose mark is not 0; NULL if there is none. */
static char *name_shards(const guint *marks, guint count)
{
    g_autoptr(GString) list = g_string_new(NULL);
    guint named = 0;
    for (guint first = 0; first < count; first++) {
        guint end = first;
        while (end < count && marks[end])
            end++;
        if (end == first)
            continue;
        g_string_append_printf(list, "%s%u/%u", named++ ? ", " : "", first + 1, count);
        if (end - first > 4) {
            g_string_append_printf(list, " to %u/%u", end, count);
            named++;
            first = end;
        }
    }
    return named ? g_strconcat(named > 1 ? "shards " : "shard ", list->str, NULL) : NULL;
}

static char *name_missing(const WlShards *shards)
{
    g_autofree guint *is_missing = g_new0(guint, shards->count);
    for (guint i = 0; i < shards->count; i++)
        is_missing[i] = !shards->folders[i];
    return name_shards(is_missing, shards->count);
}

WlShards *wl_shards_read(const char *const *folders, GError **error)
{
    g_autoptr(WlShards) shards = g_new0(WlShards, 1);
    const char *first = NULL;
    g_autofree char *stray = NULL;
    for (; *folders; folders++) {
        g_autofree char *path = g_build_filename(*folders, DESCRIPTION, NULL);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            stray = stray ? stray : g_strdup_printf("%s holds no shard", *folders);
        else if (!add_shard(shards, *folders, first, &stray, error))
            return NULL;
        else if (!first)
            first = *folders;
    }
    g_autofree char *missing = name_missing(shards);
    if (missing)
        wl_error_set(error, WL_ERROR_INPUT,
                     "missing: %s%s%s; make each with --shard I/%u -o DIR, and name every DIR",
                     missing, stray ? ", and " : "", stray ? stray : "", shards->count);
    else if (stray)
        wl_error_set(error, WL_ERROR_INPUT,
                     "%s; name each folder that --shard I/N -o DIR wrote, once", stray);
    return missing || stray ? NULL : g_steal_pointer(&shards);
}

gboolean wl_shards_read_runs(const WlShards *shards, WlJournal *journal, GError **error)
{
    for (guint i = 0; i < shards->count; i++) {
        g_autofree char *path = g_build_filename(shards->folders[i], WL_SAVED_RUNS, NULL);
        if (!wl_journal_read(journal, path, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean has_results(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "results.json", NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

gboolean wl_shards_check(const WlShards *shards, const WlRound *round, GError **error)
{
    g_autofree char *identity = wl_digest_text(round->identity);
    if (strcmp(identity, shards->study) != 0)
        return wl_refuse(error, "a file that the study reads has changed since its shards were "
                                "made; put it back, or make them again");
    g_autofree char *unfinished = name_shards(round->unsaved, shards->count);
    for (guint i = 0; unfinished && i < shards->count; i++) {
        g_autofree char *path = g_build_filename(shards->folders[i], WL_SAVED_RUNS, NULL);
        if (round->unsaved[i] && !g_file_test(path, G_FILE_TEST_EXISTS) &&
            has_results(shards->folders[i]))
            return wl_refuse(error,
                             "%s lacks the hidden file " WL_SAVED_RUNS ", which holds its runs; "
                             "copy a shard's folder whole, or make the shard again",
                             shards->folders[i]);
    }
    guint missing = round->runs - round->saved;
    return !unfinished ||
           wl_refuse(error,
                     "unfinished: %s, so %u of the %u run%s %s missing; the same commands go on "
                     "from where they stopped",
                     unfinished, missing, round->runs, round->runs == 1 ? "" : "s",
                     missing == 1 ? "is" : "are");
}
