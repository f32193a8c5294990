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
                        wl_command_parse(command, shards->words, study, NULL);
    g_auto(GStrv) words = is_study ? wl_arguments_words(study) : NULL;
    return (words &&
            g_strv_equal((const char *const *)words, (const char *const *)shards->words)) ||
           wl_refuse(error, "%s/shard.json: is damaged; give that shard's command again",
                     shards->folders[0]);
}

/* Names in the command are relative to its directory. If that is gone, this one may have them. */
static gboolean enter_directory(const char *directory, char **output, GError **error)
{
    g_autofree char *here = g_get_current_dir();
    if (strcmp(here, directory) == 0 || !g_file_test(directory, G_FILE_TEST_IS_DIR))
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
    g_auto(WlArguments) study = {0};
    if (!shards || !parse_study(shards, &study, error))
        return FALSE;
    wl_arguments_take_delivery(&study, arguments);
    study.merged = shards;
    return enter_directory(shards->directory, &study.output, error) &&
           study.command->run(&study, error);
}

const WlCommand wl_merge_command = {
    "merge",
    "DIR...",
    1,
    G_MAXUINT,
    0,
    "DIR",
    "Joins the shards of a study",
    "  wirelag run taper --shard 1/2 -o part1\n"
    "  wirelag run taper --shard 2/2 -o part2\n"
    "  wirelag merge part1 part2 -o out/taper\n",
    .run = merge,
    .shared = WL_TAKES_JOBS,
};
