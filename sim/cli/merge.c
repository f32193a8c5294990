#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#include "base/error.h"
#include "cli/shards.h"

/* shard.json holds a study, and nothing that says where to write or what else to do. */
static gboolean parse_study(const WlShards *shards, WlArguments *study, GError **error)
{
    const WlCommand *command = wl_command_find(shards->words[0], NULL);
    gboolean is_study = command && (command->shared & WL_TAKES_SESSION) &&
                        wl_arguments_parse(study, command, shards->words, NULL);
    g_auto(GStrv) words = is_study ? wl_arguments_words(study) : NULL;
    return (words &&
            g_strv_equal((const char *const *)words, (const char *const *)shards->words)) ||
           wl_refuse(error, "%s/shard.json: is damaged; give that shard's command again",
                     shards->folders[0]);
}

/* A bare word, such as a bundled scenario's name, may well be a folder of results too. */
static gboolean is_input(const char *name)
{
    return g_file_test(name, strchr(name, '.') ? G_FILE_TEST_EXISTS : G_FILE_TEST_IS_REGULAR);
}

/* Whether the command names a file that is here, and no longer where it ran. */
static gboolean has_moved_here(const WlShards *shards)
{
    for (char **word = shards->words + 1; *word; word++) {
        g_auto(GStrv) names = g_strsplit_set(*word, ",=", -1);
        for (char **name = names; *name; name++) {
            g_autofree char *there = g_canonicalize_filename(*name, shards->directory);
            if (is_input(*name) && !g_file_test(there, G_FILE_TEST_EXISTS))
                return TRUE;
        }
    }
    return FALSE;
}

/* Names in the command are relative to its directory, unless that or its files have moved. */
static gboolean enter_directory(const WlShards *shards, char **output, GError **error)
{
    const char *directory = shards->directory;
    g_autofree char *here = g_get_current_dir();
    if (strcmp(here, directory) == 0 || !g_file_test(directory, G_FILE_TEST_IS_DIR) ||
        has_moved_here(shards))
        return TRUE;
    if (*output && !g_path_is_absolute(*output)) {
        g_autofree char *given = *output;
        *output = g_build_filename(here, given, NULL);
    }
    if (g_chdir(directory) == 0)
        return TRUE;
    wl_error_set(error, WL_ERROR_ENVIRONMENT, "cannot enter %s, where the shards were made: %s",
                 directory, g_strerror(errno));
    return FALSE;
}

static gboolean merge(const WlArguments *arguments, GError **error)
{
    g_autoptr(WlShards) shards = wl_shards_read((const char *const *)arguments->operands, error);
    if (shards && shards->is_foreign)
        return wl_shards_merge_rows(shards, arguments, error);
    g_auto(WlArguments) study = {0};
    if (!shards || !parse_study(shards, &study, error))
        return FALSE;
    wl_arguments_take_delivery(&study, arguments);
    study.merged = shards;
    if (!enter_directory(shards, &study.output, error))
        return FALSE;
    g_autoptr(GError) cause = NULL;
    if (study.command->run(&study, &cause))
        return TRUE;
    if (strstr(cause->message, g_strerror(ENOENT)) && cause->code == WL_ERROR_INPUT)
        return wl_refuse(error,
                         "%s; merge reads the study's files again, so run it where they are. The "
                         "shards were made in %s",
                         cause->message, shards->directory);
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
}

const WlCommand wl_merge_command = {
    .name = "merge",
    .summary = "Joins the shards of a study",
    .examples = "  wirelag run networks --shard 1/2 -o part1\n"
                "  wirelag run networks --shard 2/2 -o part2\n"
                "  wirelag merge part1 part2 -o out/networks\n",
    .operands = "DIR...",
    .fewest = 1,
    .most = G_MAXUINT,
    .output = "DIR",
    .run = merge,
    .shared = WL_TAKES_JOBS,
};
