#include "study/env/shell.h"

#include <string.h>

#include "base/error.h"

enum { LONGEST_WORD = 1 << 16, MOST_WORDS = 1 << 16 };

typedef struct {
    WlShell *shell;
    GPtrArray *words;
    GString *text; /* of the word being read */
    char *unknown;
    guint line;
    gboolean has_word;
    gboolean is_guess;
    gboolean in_array;
} Command;

void wl_shell_clear(WlShell *shell)
{
    g_free(shell->document_end);
    g_free(shell->skipped_document);
}

gsize wl_shell_name_length(const char *text)
{
    gsize length = 0;
    while (text[length] == '_' || g_ascii_isalpha(text[length]) ||
           (length && g_ascii_isdigit(text[length])))
        length++;
    return length;
}

static void free_word(void *data)
{
    WlWord *word = data;
    g_free(word->text);
    g_free(word->unknown);
    g_free(word);
}

static char advance(WlShell *shell)
{
    shell->line += *shell->at == '\n';
    return *shell->at++;
}

static void begin_word(Command *command)
{
    if (!command->has_word)
        command->line = command->shell->line;
    command->has_word = TRUE;
}

static void end_word(Command *command)
{
    if (!command->has_word)
        return;
    WlWord word = {g_strdup(command->text->str), g_steal_pointer(&command->unknown), command->line,
                   command->is_guess};
    g_ptr_array_add(command->words, g_memdup2(&word, sizeof word));
    g_string_truncate(command->text, 0);
    command->has_word = command->is_guess = FALSE;
}

static void add_char(Command *command, char character)
{
    begin_word(command);
    g_string_append_c(command->text, character);
}

gboolean wl_shell_is_assignment(const char *word)
{
    const char *after = word + wl_shell_name_length(word);
    return after > word && (*after == '=' || g_str_has_prefix(after, "+="));
}

static void add_value(Command *command, const char *value, gboolean splits, gboolean is_guess)
{
    command->is_guess |= is_guess && command->has_word;
    splits = splits && !wl_shell_is_assignment(command->text->str);
    for (const char *at = value; *at && command->text->len <= LONGEST_WORD; at++) {
        if (splits && g_ascii_isspace(*at)) {
            end_word(command);
        } else {
            add_char(command, *at);
            command->is_guess |= is_guess;
        }
    }
}

/* Moves past the character that closes an opening one, which has been passed. */
static gboolean skip_to_close(WlShell *shell, char open, char close, GError **error)
{
    guint line = shell->line;
    for (guint depth = 1; depth;) {
        if (!*shell->at) {
            shell->line = line;
            return wl_refuse(error, "%c is never closed; add %c", open, close);
        }
        char next = advance(shell);
        if (next == '\\' && *shell->at)
            advance(shell);
        else if (next == close)
            depth--;
        else if (next == open)
            depth++;
    }
    return TRUE;
}

/* `inner` is what follows the $, without braces. NULL if the script does not give the value. */
static const char *look_up(const WlShell *shell, const char *inner)
{
    gsize length = wl_shell_name_length(inner);
    g_autofree char *name = g_strndup(inner, length);
    const char *rest = inner + length;
    void *value = NULL;
    gboolean is_set = g_hash_table_lookup_extended(shell->values, name, NULL, &value);
    if (!*rest || strcmp(rest, "[@]") == 0 || strcmp(rest, "[*]") == 0)
        return value;
    const char *sign = rest + (*rest == ':');
    if (!length || (*sign != '-' && *sign != '='))
        return NULL;
    if (is_set && (!value || *(char *)value || *rest != ':'))
        return value;
    return strpbrk(sign, "$`\"'") ? NULL : sign + 1;
}

/* Moves past a $ or a backquote, and what belongs to it. */
static gboolean skip_expansion(WlShell *shell, GError **error)
{
    if (advance(shell) == '`')
        return skip_to_close(shell, '`', '`', error);
    char next = *shell->at;
    if (next == '{' || next == '(') {
        shell->at++;
        return next == '{' ? skip_to_close(shell, '{', '}', error)
                           : skip_to_close(shell, '(', ')', error);
    }
    shell->at += next && strchr("0123456789@*#?$!", next) ? 1 : wl_shell_name_length(shell->at);
    return TRUE;
}

/* What look_up() takes for an expansion, or NULL for a command's output. */
static char *name_in(const char *expansion)
{
    if (strcmp(expansion, "$(pwd)") == 0 || strcmp(expansion, "`pwd`") == 0)
        return g_strdup("PWD");
    if (*expansion == '`')
        return NULL;
    return expansion[1] == '{' ? g_strndup(expansion + 2, strlen(expansion) - 3)
                               : g_strdup(expansion + 1);
}

static gboolean expand(Command *command, gboolean is_quoted, GError **error)
{
    WlShell *shell = command->shell;
    const char *start = shell->at;
    if (!skip_expansion(shell, error))
        return FALSE;
    g_autofree char *whole = g_strndup(start, (gsize)(shell->at - start));
    if (strcmp(whole, "$") == 0) {
        if (is_quoted || (*shell->at != '\'' && *shell->at != '"'))
            add_char(command, '$');
        return TRUE;
    }
    g_autofree char *name = name_in(whole);
    const char *value = name ? look_up(shell, name) : NULL;
    g_autofree char *bare = value ? g_strndup(name, wl_shell_name_length(name)) : NULL;
    add_value(command, value ? value : whole, value && (!is_quoted || strstr(whole, "[@]")),
              bare && g_hash_table_contains(shell->guesses, bare));
    if (!value && !command->unknown)
        command->unknown = g_steal_pointer(&whole);
    return TRUE;
}

static gboolean read_quoted(Command *command, GError **error)
{
    WlShell *shell = command->shell;
    guint line = shell->line;
    begin_word(command);
    char quote = advance(shell);
    while (*shell->at && *shell->at != quote && command->words->len <= MOST_WORDS) {
        if (quote == '"' && (*shell->at == '$' || *shell->at == '`')) {
            if (!expand(command, TRUE, error))
                return FALSE;
            continue;
        }
        gboolean is_escape =
            quote == '"' && *shell->at == '\\' && shell->at[1] && strchr("$`\"\\\n", shell->at[1]);
        shell->at += is_escape;
        char next = advance(shell);
        if (!is_escape || next != '\n')
            add_char(command, next);
    }
    if (*shell->at) {
        advance(shell);
        return TRUE;
    }
    shell->line = line;
    return wl_refuse(error, "the quote %c is never closed; close it", quote);
}

/* Blanks after a backslash that ends a line are a slip that pasted text often has. */
static void read_escape(Command *command)
{
    WlShell *shell = command->shell;
    const char *after = ++shell->at;
    after += strspn(after, " \t");
    if (*after == '\n') {
        shell->at = after;
        advance(shell);
    } else if (*shell->at) {
        add_char(command, advance(shell));
    }
}

static void read_redirection(Command *command)
{
    WlShell *shell = command->shell;
    end_word(command);
    gsize length = strspn(shell->at, "<>&-");
    gboolean is_document = strspn(shell->at, "<") == 2;
    shell->at += length;
    if (!is_document)
        return;
    shell->at += strspn(shell->at, " \t'\"\\");
    length = strcspn(shell->at, " \t\n'\";|&<>)");
    g_free(shell->document_end);
    shell->document_end = g_ascii_isdigit(*shell->at) ? NULL : g_strndup(shell->at, length);
    shell->at += length;
    shell->at += *shell->at == '\'' || *shell->at == '"';
}

static void skip_document(WlShell *shell)
{
    g_autofree char *end = g_steal_pointer(&shell->document_end);
    const char *start = shell->at;
    for (gboolean ended = FALSE; *shell->at && !ended;) {
        g_autofree char *line = g_strndup(shell->at, strcspn(shell->at, "\n"));
        shell->at += strlen(line);
        ended = strcmp(g_strstrip(line), end) == 0;
        if (*shell->at)
            advance(shell);
    }
    g_free(shell->skipped_document);
    shell->skipped_document = g_strndup(start, (gsize)(shell->at - start));
}

/* An array's elements make one word, with blanks between them. */
static gboolean read_array_part(Command *command)
{
    WlShell *shell = command->shell;
    char next = *shell->at;
    if (next == '(' && wl_shell_is_assignment(command->text->str) &&
        g_str_has_suffix(command->text->str, "="))
        command->in_array = TRUE;
    else if (!command->in_array || (next != ')' && !g_ascii_isspace(next)))
        return FALSE;
    advance(shell);
    add_char(command, ' ');
    command->in_array = next != ')';
    return TRUE;
}

static gboolean read_command(Command *command, GError **error)
{
    WlShell *shell = command->shell;
    for (char next = *shell->at; next; next = *shell->at) {
        if (command->text->len > LONGEST_WORD || command->words->len > MOST_WORDS)
            return wl_refuse(error, "this command is too long for a job script; check the file");
        if (read_array_part(command))
            continue;
        if (strchr("\n;|&()", next)) {
            shell->ended_by = advance(shell);
            return TRUE;
        }
        if (next == '#' && (!command->has_word || (command->in_array && shell->at[-1] <= ' '))) {
            shell->at += strcspn(shell->at, "\n");
        } else if (g_ascii_isspace(next)) {
            end_word(command);
            advance(shell);
        } else if (next == '\\') {
            read_escape(command);
        } else if (next == '<' || next == '>') {
            read_redirection(command);
        } else if (!strchr("'\"$`", next)) {
            add_char(command, advance(shell));
        } else if (!(next == '\'' || next == '"' ? read_quoted(command, error)
                                                 : expand(command, FALSE, error))) {
            return FALSE;
        }
    }
    return TRUE;
}

GPtrArray *wl_shell_next(WlShell *shell, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(free_word);
    g_autoptr(GString) text = g_string_new(NULL);
    Command command = {shell, words, .text = text};
    gboolean fine = read_command(&command, error);
    end_word(&command);
    g_free(command.unknown);
    if (fine && shell->ended_by == '\n' && shell->document_end)
        skip_document(shell);
    return fine ? g_steal_pointer(&words) : NULL;
}
