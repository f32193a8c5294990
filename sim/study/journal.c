#include "study/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/output.h"

#define TITLE "wirelag runs, format "
#define FIRST_LINE TITLE G_STRINGIFY(WL_JOURNAL_FORMAT) "\n"
#define MARK "\xfe\xc0wl-run"
#define MOST_UNUSED ((gsize)16 << 20)
/* The kernel keeps what a killed process wrote. This bounds what a power cut loses. */
#define SYNC_INTERVAL (5 * G_TIME_SPAN_SECOND)

typedef struct {
    char mark[8];
    WlDigest check; /* of all that follows it */
    guint64 length; /* of the content */
    WlDigest key;
} Head;

typedef struct {
    WlDigest key;
    GBytes *content;
    gboolean is_used;
} Entry;

struct WlJournal {
    char *path;
    GHashTable *entries;
    GMutex lock;
    int descriptor; /* -1 until the first record */
    gint64 synced_at;
};

static void free_entry(void *entry)
{
    g_bytes_unref(((Entry *)entry)->content);
    g_free(entry);
}

WlJournal *wl_journal_new(const char *path)
{
    WlJournal *journal = g_new0(WlJournal, 1);
    journal->path = g_strdup(path);
    journal->entries = g_hash_table_new_full(wl_digest_hash, wl_digest_equal, NULL, free_entry);
    journal->descriptor = -1;
    journal->synced_at = g_get_monotonic_time();
    g_mutex_init(&journal->lock);
    return journal;
}

void wl_journal_free(WlJournal *journal)
{
    if (journal->descriptor >= 0)
        close(journal->descriptor);
    g_mutex_clear(&journal->lock);
    g_hash_table_unref(journal->entries);
    g_free(journal->path);
    g_free(journal);
}

const char *wl_journal_path(const WlJournal *journal)
{
    return journal->path;
}

/* Takes the content. */
static void keep(WlJournal *journal, WlDigest key, GBytes *content, gboolean is_used)
{
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){key, content, is_used};
    g_hash_table_replace(journal->entries, &entry->key, entry);
}

static WlDigest check_of(const char *record, guint64 length)
{
    gsize unchecked = offsetof(Head, length);
    return wl_digest_of(record + unchecked, sizeof(Head) - unchecked + length);
}

/* The length of the sound record that starts there, or 0. */
static gsize read_record(WlJournal *journal, GBytes *file, gsize at)
{
    gsize size = 0;
    const char *record = (const char *)g_bytes_get_data(file, &size) + at;
    Head head;
    if (size - at < sizeof head || memcmp(record, MARK, sizeof head.mark) != 0)
        return 0;
    memcpy(&head, record, sizeof head);
    if (head.length > size - at - sizeof head)
        return 0;
    WlDigest check = check_of(record, head.length);
    if (!wl_digest_equal(&check, &head.check))
        return 0;
    keep(journal, head.key, g_bytes_new_from_bytes(file, at + sizeof head, head.length), FALSE);
    return sizeof head + head.length;
}

/* A first line that was torn names no format. */
static gboolean is_newer(const char *text)
{
    return g_str_has_prefix(text, TITLE) &&
           g_ascii_strtoull(text + strlen(TITLE), NULL, 10) > WL_JOURNAL_FORMAT;
}

gboolean wl_journal_read(WlJournal *journal, const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return TRUE;
    g_autoptr(GError) cause = NULL;
    char *text = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &text, &size, &cause)) {
        wl_error_set(error, WL_ERROR_ENVIRONMENT, "cannot read the saved runs: %s", cause->message);
        return FALSE;
    }
    g_autoptr(GBytes) file = g_bytes_new_take(text, size);
    if (is_newer(text))
        return wl_refuse(
            error, "%s: a newer wirelag saved these runs; upgrade, or start again with --fresh",
            path);
    for (gsize at = 0; at < size;) {
        gsize length = read_record(journal, file, at);
        at += MAX(length, 1);
    }
    return TRUE;
}

guint wl_journal_count(const WlJournal *journal)
{
    return g_hash_table_size(journal->entries);
}

GBytes *wl_journal_find(WlJournal *journal, WlDigest key)
{
    Entry *entry = g_hash_table_lookup(journal->entries, &key);
    if (!entry)
        return NULL;
    entry->is_used = TRUE;
    return entry->content;
}

static void append_record(GString *file, WlDigest key, GBytes *content)
{
    gsize start = file->len;
    Head head = {.length = g_bytes_get_size(content), .key = key};
    memcpy(head.mark, MARK, sizeof head.mark);
    g_string_append_len(file, (const char *)&head, sizeof head);
    g_string_append_len(file, g_bytes_get_data(content, NULL), (gssize)head.length);
    head.check = check_of(file->str + start, head.length);
    memcpy(file->str + start, &head, sizeof head);
}

static gboolean write_all(int descriptor, const char *bytes, gsize length)
{
    for (gsize done = 0; done < length;) {
        gssize count = write(descriptor, bytes + done, length - done);
        if (count < 0 && errno != EINTR)
            return FALSE;
        done += (gsize)MAX(count, 0);
    }
    return TRUE;
}

static gboolean open_file(WlJournal *journal)
{
    g_autofree char *folder = g_path_get_dirname(journal->path);
    /* Another wirelag may remove the folder, while it is empty, between these two steps. */
    for (int tries = 0; tries < 3 && journal->descriptor < 0; tries++)
        if (g_mkdir_with_parents(folder, 0700) == 0)
            journal->descriptor =
                open(journal->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666);
    struct stat status;
    return journal->descriptor >= 0 && fstat(journal->descriptor, &status) == 0 &&
           (status.st_size > 0 || write_all(journal->descriptor, FIRST_LINE, strlen(FIRST_LINE)));
}

static gboolean write_record(WlJournal *journal, const GString *record)
{
    if ((journal->descriptor < 0 && !open_file(journal)) ||
        !write_all(journal->descriptor, record->str, record->len))
        return FALSE;
    if (g_get_monotonic_time() - journal->synced_at < SYNC_INTERVAL)
        return TRUE;
    gboolean fine = fdatasync(journal->descriptor) == 0 || errno == EINVAL;
    journal->synced_at = g_get_monotonic_time();
    return fine;
}

gboolean wl_journal_save(WlJournal *journal, WlDigest key, GBytes *content, GError **error)
{
    g_autoptr(GString) record = g_string_new(NULL);
    append_record(record, key, content);
    g_mutex_lock(&journal->lock);
    keep(journal, key, g_bytes_ref(content), TRUE);
    gboolean fine = !journal->path || write_record(journal, record);
    if (!fine)
        wl_error_set(error, WL_ERROR_ENVIRONMENT,
                     "cannot save a run in %s: %s; once there is room, the same command goes on "
                     "from the runs that are saved",
                     journal->path, g_strerror(errno));
    g_mutex_unlock(&journal->lock);
    return fine;
}

void wl_journal_tidy(WlJournal *journal)
{
    g_autoptr(GList) entries = g_hash_table_get_values(journal->entries);
    gsize unused = 0;
    for (const GList *at = entries; at; at = at->next) {
        const Entry *entry = at->data;
        unused += entry->is_used ? 0 : g_bytes_get_size(entry->content);
    }
    if (!journal->path || unused <= MOST_UNUSED)
        return;
    g_autoptr(GString) file = g_string_new(FIRST_LINE);
    for (const GList *at = entries; at; at = at->next) {
        const Entry *entry = at->data;
        if (entry->is_used)
            append_record(file, entry->key, entry->content);
    }
    /* If this fails, the old file stays, and is as good. */
    (void)wl_file_write(journal->path, file->str, file->len, NULL);
}
