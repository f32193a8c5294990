/* Finished runs, kept in a file by their keys (study/run_key.h).
 *
 *   file     "wirelag runs, format 1\n", then records
 *   record   mark (8 bytes)  check (16)  length (8)  key (16)  content
 *
 * A record is appended by one write, and nothing is ever changed in place. A reader passes over
 * whatever fails its check and finds the next mark, so a torn or damaged record costs one run.
 *
 * That much is the format, which every release reads. A record's content is private to the build
 * that wrote it: the build is part of the key, so no other finds the record, or looks inside. */
#pragma once
#include "base/digest.h"

#define WL_JOURNAL_FORMAT 1

typedef struct WlJournal WlJournal;

/* It starts empty, and its file and folder are made when the first record is saved. With no path,
 * it keeps records in memory. */
WlJournal *wl_journal_new(const char *path);
void wl_journal_free(WlJournal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlJournal, wl_journal_free)

const char *wl_journal_path(const WlJournal *journal);

/* Takes in the records of a file, its own or another's, which need not exist. */
gboolean wl_journal_read(WlJournal *journal, const char *path, GError **error);

/* The records that it holds. */
guint wl_journal_count(const WlJournal *journal);

/* A record's content, or NULL. Not while another thread saves. */
GBytes *wl_journal_find(WlJournal *journal, WlDigest key);

/* Any thread may call it. */
gboolean wl_journal_save(WlJournal *journal, WlDigest key, GBytes *content, GError **error);

/* If much of the file was neither found nor saved, writes it again without that. */
void wl_journal_tidy(WlJournal *journal);
