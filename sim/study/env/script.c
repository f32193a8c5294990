#include <string.h>

#include "base/banner.h"
#include "base/catalogue.h"
#include "base/error.h"
#include "base/warnings.h"
#include "study/env/script_state.h"
#include "study/env/translation.h"

WlConfig *wl_variables_find(const GPtrArray *variables, const char *name)
{
    for (guint i = 0; i < variables->len; i++)
        if (strcmp(((WlConfig *)variables->pdata[i])->name, name) == 0)
            return variables->pdata[i];
    return NULL;
}

static void replace(GPtrArray *variables, WlConfig *variable)
{
    g_ptr_array_remove(variables, wl_variables_find(variables, variable->name));
    g_ptr_array_add(variables, variable);
}

void wl_variables_put(GPtrArray *variables, WlConfig *variable)
{
    replace(variables, variable);
    if (!*variable->text)
        g_ptr_array_remove(variables, variable);
}

static gboolean has_too_many(const WlScript *script)
{
    return g_hash_table_size(script->read) > WL_VARIABLES_LIMIT;
}

void wl_script_put(WlScript *script, GPtrArray *list, const char *name, const char *value,
                   const WlWord *word)
{
    if (!wl_family_of(name)) {
        g_hash_table_add(script->unrelated, g_strdup(name));
        return;
    }
    g_hash_table_add(script->read, g_strdup(name));
    if (has_too_many(script))
        return;
    g_autofree char *origin = g_strdup_printf("%s:%u: %s", script->path, word->line, name);
    if (word->unknown)
        wl_warn(script->warnings,
                "%s is left out, as the script does not give %.80s; set it with --env", origin,
                word->unknown);
    else if (script->depth && list == script->variables)
        wl_warn(script->warnings,
                "%s is inside a branch or loop, which is not evaluated; the last value is taken",
                origin);
    else if (word->is_guess)
        wl_warn(script->warnings,
                "%s depends on a branch or loop, which is not evaluated; the last value is taken",
                origin);
    g_autofree char *text = g_strstrip(g_strdup(word->unknown ? "" : value));
    WlConfig *variable = wl_config_new_value(name, text, origin);
    variable->file = g_strdup(script->path);
    replace(list, variable);
    script->has_changed |= list == script->variables;
}

gboolean wl_script_put_assignment(WlScript *script, GPtrArray *list, const char *text,
                                  const WlWord *word)
{
    gsize length = wl_shell_name_length(text);
    if (!length || text[length] != '=')
        return FALSE;
    g_autofree char *name = g_strndup(text, length);
    wl_script_put(script, list, name, text + length + 1, word);
    return TRUE;
}

static void export(WlScript *script, const char *name)
{
    g_hash_table_add(wl_family_of(name) ? script->exported : script->unrelated, g_strdup(name));
}

static void assign(WlScript *script, const char *name, const char *value, const WlWord *word)
{
    g_hash_table_insert(script->values, g_strdup(name), word->unknown ? NULL : g_strdup(value));
    if (script->depth || word->is_guess)
        g_hash_table_add(script->guesses, g_strdup(name));
    else
        g_hash_table_remove(script->guesses, name);
    if (wl_family_of(name))
        wl_script_put(script, script->variables, name, value, word);
    if (script->exports_all)
        export(script, name);
}

/* NAME, NAME=VALUE or NAME+=VALUE. */
static void declare(WlScript *script, const WlWord *word, gboolean exports)
{
    g_autofree char *name = g_strndup(word->text, wl_shell_name_length(word->text));
    if (exports && *name)
        export(script, name);
    if (!wl_shell_is_assignment(word->text))
        return;
    gboolean appends = word->text[strlen(name)] == '+';
    const char *old = appends ? g_hash_table_lookup(script->values, name) : "";
    g_autofree char *value = g_strconcat(old ? old : "", strchr(word->text, '=') + 1, NULL);
    WlWord known = *word;
    if (!old && g_hash_table_contains(script->values, name))
        known.unknown = name;
    known.is_guess |= appends && g_hash_table_contains(script->guesses, name);
    assign(script, name, value, &known);
}

static void read_declarations(WlScript *script, WlWord *const *words, guint count)
{
    /* `set NAME=VALUE` is how Windows exports. */
    gboolean exports = g_strv_contains(WL_WORDS("export", "set", "SET"), words[0]->text);
    for (guint i = 1; i < count; i++) {
        const char *word = words[i]->text;
        if (strcmp(words[0]->text, "set") == 0 && strchr("-+", *word)) {
            if (strchr(word, 'a') ||
                (i + 1 < count && strcmp(words[i + 1]->text, "allexport") == 0))
                script->exports_all = *word == '-';
            return;
        }
        if (*word == '-')
            exports |= strchr(word, 'x') != NULL;
        else
            declare(script, words[i], exports);
        if (*word == '=' && wl_family_of(words[i - 1]->text))
            wl_warn(script->warnings,
                    "%s:%u: %.80s is not set; remove the blanks around =", script->path,
                    words[i]->line, words[i - 1]->text);
        else if (words[i]->unknown && strchr("$`", *word))
            wl_warn(script->warnings,
                    "%s:%u: %.80s cannot be expanded, so any variables in it are left out",
                    script->path, words[i]->line, words[i]->unknown);
    }
}

static void read_command(WlScript *script, WlWord *const *words, guint count)
{
    const char *name = words[0]->text;
    guint assignments = 0;
    while (assignments < count && wl_shell_is_assignment(words[assignments]->text))
        assignments++;
    if (assignments == count) {
        for (guint i = 0; i < count; i++)
            declare(script, words[i], FALSE);
    } else if (g_strv_contains(
                   WL_WORDS("export", "declare", "typeset", "readonly", "local", "set", "SET"),
                   name)) {
        read_declarations(script, words, count);
    } else if (strcmp(name, "setenv") == 0 && count > 1) {
        export(script, words[1]->text);
        assign(script, words[1]->text, count > 2 ? words[2]->text : "", words[MIN(count - 1, 2)]);
    } else if (g_strv_contains(WL_WORDS("unset", "unsetenv"), name)) {
        for (guint i = 1; i < count; i++)
            assign(script, words[i]->text, "", words[i]);
    } else if (g_strv_contains(WL_WORDS("for", "foreach"), name) && count > 1) {
        g_hash_table_insert(script->values, g_strdup(words[1]->text), NULL);
    } else if (g_strv_contains(WL_WORDS("source", "."), name) && count > 1) {
        wl_warn(script->warnings,
                "%s:%u: %.200s is not read; if it sets variables, give it to --env-file first",
                script->path, words[0]->line, words[1]->text);
    } else if (wl_family_of(name) && count > 1 && *words[1]->text == '=') {
        wl_warn(script->warnings,
                "%s:%u: %.80s is not set; remove the blanks around =", script->path, words[0]->line,
                name);
    } else {
        wl_script_read_launch(script, words, count);
    }
}

/* Counts branches and loops, and returns how many words to pass over before the command. */
static guint read_keywords(WlScript *script, const GPtrArray *words)
{
    for (guint i = 0; i < words->len; i++) {
        const char *word = ((WlWord *)words->pdata[i])->text;
        if (g_strv_contains(WL_WORDS("if", "case", "for", "foreach", "while", "until"), word))
            script->depth++;
        else if (g_strv_contains(WL_WORDS("fi", "esac", "done", "end", "endif"), word))
            script->depth -= script->depth > 0;
        if (!g_strv_contains(
                WL_WORDS("if", "then", "else", "elif", "do", "while", "until", "{", "!", "$"),
                word))
            return i;
    }
    return words->len;
}

/* A scheduler's directive, which the shell takes for a comment. */
static void read_directive(WlScript *script, const WlShell *shell)
{
    if (!g_str_has_prefix(shell->at, "#SBATCH") && !g_str_has_prefix(shell->at, "#PBS"))
        return;
    g_autofree char *line = g_strndup(shell->at, strcspn(shell->at, "\n"));
    g_auto(GStrv) parts = g_regex_split_simple(
        "^#(?:SBATCH.*\\s--export[= ]|PBS\\s+-v\\s)\\s*(\\S+)", line, G_REGEX_RAW, 0);
    if (!parts || g_strv_length(parts) < 2)
        return;
    g_autofree char *list = g_strconcat("ALL,", parts[1], NULL);
    wl_script_export_list(script, script->variables, list, &(WlWord){.line = shell->line});
    for (guint i = 0; i < script->variables->len; i++) {
        const WlConfig *variable = script->variables->pdata[i];
        export(script, variable->name);
        g_hash_table_insert(script->values, g_strdup(variable->name), g_strdup(variable->text));
    }
}

/* "btl = self,tcp", as in mca-params.conf. Without blanks it could be a script's own variable. */
static gboolean read_parameter(WlScript *script, WlShell *shell, gboolean is_script)
{
    g_autofree char *line = g_strstrip(g_strndup(shell->at, strcspn(shell->at, "\n")));
    gsize length = wl_shell_name_length(line);
    const char *equals = line + length + strspn(line + length, " \t");
    if (!g_ascii_islower(*line) || *equals != '=' || (is_script && equals == line + length))
        return FALSE;
    g_autofree char *name = g_strdup_printf("OMPI_MCA_%.*s", (int)length, line);
    g_autofree char *value = g_strstrip(g_strndup(equals + 1, strcspn(equals + 1, "#")));
    wl_script_put(script, script->variables, name, g_strdelimit(value, "\"", ' '),
                  &(WlWord){.line = shell->line});
    export(script, name);
    shell->at += strcspn(shell->at, "\n");
    return TRUE;
}

static gboolean mentions_variables(const char *text)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \t\n", -1);
    for (char **word = words; *word; word++)
        if (wl_family_of(*word) || g_str_has_suffix(*word, "-mca"))
            return TRUE;
    return FALSE;
}

/* Whether a line may set or pass a variable, or change how the next ones are read. */
static gboolean may_matter(const char *line)
{
    static const char pattern[] =
        "^(export|set|setenv|declare|source|if|case|for|while|until|srun|[.$]|\\d+)(\\s|$)|"
        "^[a-z_]\\w*\\s*=|\\w\\+?=|<<|\\\\$|mpirun|mpiexec";
    return g_regex_match_simple(pattern, line, G_REGEX_RAW, 0) || mentions_variables(line);
}

static gboolean read_commands(WlScript *script, const char *text, GError **error)
{
    /* A file of parameters has nothing but assignments and comments, and expands nothing. */
    gboolean is_script =
        g_regex_match_simple("^#!|^[ \\t]*(?!\\w+[ \\t]*=)[^#\\s]|^[^#\\n]*(\\$|mpirun|mpiexec)",
                             text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
    is_script = is_script && !g_str_has_suffix(script->path, ".conf");
    g_auto(WlShell) shell = {text, 1, script->values, script->guesses, .ended_by = '\n'};
    gboolean follows_test = FALSE; /* as in [ -n "$DEBUG" ] && export ... */
    guint line = 1;
    while (*shell.at && !has_too_many(script)) {
        line = shell.line;
        gboolean starts_line = shell.ended_by == '\n';
        gboolean follows_semicolon = shell.ended_by == ';' && g_ascii_isdigit(*shell.at);
        read_directive(script, &shell);
        if (starts_line && read_parameter(script, &shell, is_script))
            continue;
        g_autoptr(GPtrArray) words = wl_shell_next(&shell, error);
        if (!words)
            return wl_blame(error, "%s:%u: ", script->path, shell.line);
        if (follows_semicolon)
            wl_warn(script->warnings,
                    "%s:%u: the shell ends a value at \";\", and so does this run; quote the value",
                    script->path, line);
        guint first = read_keywords(script, words);
        if (first < words->len) {
            WlWord *const *command = (WlWord *const *)words->pdata + first;
            script->depth += (guint)follows_test;
            read_command(script, command, words->len - first);
            script->depth -= (guint)follows_test;
            follows_test = (shell.ended_by == '&' || shell.ended_by == '|') &&
                           g_strv_contains(WL_WORDS("[", "[[", "test"), command[0]->text);
        }
        g_autofree char *document = g_steal_pointer(&shell.skipped_document);
        if (document && mentions_variables(document))
            wl_warn(script->warnings,
                    "%s:%u: the variables in this here-document are left out; put it in a file",
                    script->path, line);
    }
    return !has_too_many(script) ||
           wl_refuse(error, "%s:%u: sets over %d variables; check the file", script->path, line,
                     WL_VARIABLES_LIMIT);
}

/* A variable that is exported after every launch is meant for one that was not recognised. */
static void settle_launch(WlScript *script)
{
    if (script->has_rival)
        wl_warn(script->warnings,
                "%s: its launches have different variables; those of line %u are taken",
                script->path, script->launch_line);
    for (guint i = 0; i < script->variables->len; i++) {
        WlConfig *variable = script->variables->pdata[i];
        guint64 line = g_ascii_strtoull(variable->origin + strlen(script->path) + 1, NULL, 10);
        gboolean is_exported = g_hash_table_contains(script->exported, variable->name);
        if (*variable->text && is_exported && line > script->last_line) {
            wl_warn(script->warnings,
                    "%s is set after the launch on line %u, and is taken all the same",
                    variable->origin, script->launch_line);
            replace(script->launched, wl_config_ref(variable));
        } else if (*variable->text && !is_exported &&
                   !wl_variables_find(script->launched, variable->name)) {
            wl_warn(script->warnings,
                    "%s is never exported, so the program does not see it; put export before it",
                    variable->origin);
        }
    }
}

/* Whatever else gives a variable a value: bash -c "...", ${NAME:=...}, other schedulers' lines. */
static void warn_of_unread(WlScript *script, const char *text)
{
    enum { LONGEST_LINE = 4096 };
    g_autoptr(GRegex) idle =
        g_regex_new("^\\s*(echo\\b|printf\\b|#(?!\\$ +-v|BSUB))", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) assignment = g_regex_new("\\s#|\\b([A-Z]\\w*+):?=", G_REGEX_RAW, 0, NULL);
    guint number = 1;
    for (const char *at = text; *at; at += *at != '\0', number++) {
        g_autofree char *line = g_strndup(at, MIN(strcspn(at, "\n"), LONGEST_LINE));
        at += strcspn(at, "\n");
        g_autoptr(GMatchInfo) match = NULL;
        if (!strchr(line, '=') || g_regex_match(idle, line, 0, NULL))
            continue;
        for (g_regex_match(assignment, line, 0, &match); g_match_info_get_match_count(match) > 1;
             g_match_info_next(match, NULL)) {
            g_autofree char *name = g_match_info_fetch(match, 1);
            if (wl_family_of(name) && !has_too_many(script) &&
                g_hash_table_add(script->read, g_strdup(name)))
                wl_warn(script->warnings,
                        "%s:%u: %.80s is set in a way that is not followed; give it with --env",
                        script->path, number, name);
        }
    }
}

static void remark_on_the_rest(const WlScript *script, guint found)
{
    enum { MOST_NAMED = 3 };
    guint count = g_hash_table_size(script->unrelated);
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(script->unrelated), (GCompareFunc)strcmp);
    g_autoptr(GString) list = g_string_new(NULL);
    guint named = 0;
    for (const GList *name = names; name && named < MOST_NAMED; name = name->next)
        g_string_append_printf(list, "%s%.40s", named++ ? ", " : "", (const char *)name->data);
    if (count)
        wl_warn(script->warnings, "%s: %u other variable%s no MPI library's, and left out: %s%s",
                script->path, count, count == 1 ? " is" : "s are", list->str,
                count > named ? ", ..." : "");
    if (!found)
        wl_warn(script->warnings, "%s: gives no variable of an MPI library", script->path);
}

gboolean wl_script_read(const WlConfig *given, GPtrArray *variables, GPtrArray *warnings,
                        GError **error)
{
    g_autofree char *path = wl_path_beside(given->file, given->text);
    g_autofree char *text = wl_catalogue_read_up_to(path, WL_SCRIPT_LIMIT, error);
    if (!text)
        return wl_blame(error, "%s: ", given->origin);
    wl_banner_blank(text, strlen(text), may_matter);
    if (g_regex_match_simple("\\A(?:\\s|#[^\\n]*+)*+[0-9]+\\s", text, G_REGEX_RAW, 0))
        return wl_refuse(error,
                         "%s: %s looks like Open MPI's rules, not a script; write --env "
                         "OMPI_MCA_coll_tuned_use_dynamic_rules=1 --env "
                         "OMPI_MCA_coll_tuned_dynamic_rules_filename=%s",
                         given->origin, path, path);
    g_autoptr(GHashTable) values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) guesses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) exported = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) unrelated = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) set = wl_config_array_new();
    /* A job starts in its script's folder, against which relative paths are taken. */
    for (const char *const *name = WL_WORDS("PWD", "SLURM_SUBMIT_DIR", "PBS_O_WORKDIR"); *name;
         name++)
        g_hash_table_insert(values, g_strdup(*name), g_strdup("."));
    WlScript script = {path,     warnings,  values, guesses,
                       exported, unrelated, read,   .variables = set};
    gboolean fine = read_commands(&script, text, error);
    g_autoptr(GPtrArray) taken = script.launched ? script.launched : g_ptr_array_ref(set);
    if (!fine)
        return FALSE;
    if (script.launched)
        settle_launch(&script);
    warn_of_unread(&script, text);
    remark_on_the_rest(&script, taken->len);
    for (guint i = 0; i < taken->len; i++)
        wl_variables_put(variables, wl_config_ref(taken->pdata[i]));
    return TRUE;
}
