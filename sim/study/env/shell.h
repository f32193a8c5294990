/* Splits a shell script into simple commands and their words, and runs nothing.
 *
 * It knows quotes, escapes, comments, continued lines, here-documents, arrays, and $NAME, ${NAME}
 * and ${NAME:-default}. Any other expansion leaves its word marked as unknown. */
#pragma once
#include <glib.h>

typedef struct {
    char *text;
    char *unknown; /* the first thing in it that could not be expanded, or NULL */
    guint line;
    gboolean is_guess; /* it holds the value of one of the shell's `guesses` */
} WlWord;

typedef struct {
    const char *at;
    guint line;
    GHashTable *values;  /* the caller's, from a name to its text, or to NULL if that is unknown */
    GHashTable *guesses; /* likewise: the names whose values depend on a branch or loop */
    char ended_by;       /* the character after the last command */
    char *document_end;  /* of a here-document that starts on the next line */
    char *skipped_document; /* the text of the last one, for the caller to take */
} WlShell;

void wl_shell_clear(WlShell *shell);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WlShell, wl_shell_clear)

/* The next command's WlWords, which may be none. The script has ended when *shell->at is 0. A
 * fault is at shell->line. */
GPtrArray *wl_shell_next(WlShell *shell, GError **error);

/* The length of the variable's name that starts the text; 0 if none does. */
gsize wl_shell_name_length(const char *text);

/* Whether a word starts with NAME= or NAME+=. */
gboolean wl_shell_is_assignment(const char *word);
