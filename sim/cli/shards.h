/* A shard's folder: its saved runs, and shard.json, which says what they are a part of.
 *
 * A merge gives the shards' command again, in their working directory, and finds every run saved.
 * So its answer is made by the same code as that of a study that was never split. */
#pragma once
#include "cli/arguments.h"
#include "study/runner.h"

#define WL_SHARD_FORMAT 1

struct WlShards {
    guint count;
    char **folders;      /* absolute, by shard from 0 */
    char *study;         /* the identity of their round */
    char *build;         /* of wirelag, that made them */
    gboolean is_foreign; /* that is not this build */
    char *directory;     /* in which the first was made */
    GStrv words;         /* of its command */
};

/* Reads I/N. NULL leaves both as they are. */
gboolean wl_shard_parse(const char *text, guint *shard, guint *shards, GError **error);

/* Writes shard.json in the folder of -o, unless that holds another shard of the same study. */
gboolean wl_shard_describe(const WlArguments *arguments, guint shard, guint shards, WlDigest study,
                           GError **error);

/* Refuses shards of different studies or builds, and names those that are missing. */
WlShards *wl_shards_read(const char *const *folders, GError **error);
void wl_shards_free(WlShards *shards);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlShards, wl_shards_free)

/* The whole of a merge of foreign shards (merge_rows.c). */
gboolean wl_shards_merge_rows(const WlShards *shards, const WlArguments *arguments, GError **error);

gboolean wl_shards_read_runs(const WlShards *shards, WlJournal *journal, GError **error);

/* Refuses a round that is not the shards', and names the shards that lack some of its runs. */
gboolean wl_shards_check(const WlShards *shards, const WlRound *round, GError **error);
