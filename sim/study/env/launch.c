/* The variables that one command gives its program: NAME=VALUE before or after the launcher, env,
 * and the options of mpirun, mpiexec and srun. */
#include <string.h>

#include "base/warnings.h"
#include "study/env/script_state.h"
#include "study/env/translation.h"

static gboolean is_launcher(const char *word)
{
    static const char *const names[] = {"srun",    "ibrun",   "aprun", "jsrun",
                                        "orterun", "prterun", NULL};
    const char *slash = strrchr(word, '/');
    const char *name = slash ? slash + 1 : word;
    return !strchr(word, '=') &&
           (g_str_has_prefix(name, "mpirun") || g_str_has_prefix(name, "mpiexec") ||
            g_strv_contains(names, name));
}

/* Whether a word is one of the options, after one dash or two, or the long dash that a web page
 * makes of two. */
static gboolean is_option(const char *word, const char *const *names)
{
    if (g_str_has_prefix(word, "\u2013") || g_str_has_prefix(word, "\u2014"))
        return g_strv_contains(names, g_utf8_next_char(word));
    return *word == '-' && g_strv_contains(names, word + 1 + (word[1] == '-'));
}

static gboolean is_mca(const char *word)
{
    return is_option(word, WL_WORDS("mca", "gmca", "omca"));
}

static gboolean is_library_assignment(const char *word)
{
    return word[wl_shell_name_length(word)] == '=' && wl_family_of(word);
}

static gboolean is_launch(WlWord *const *words, guint count)
{
    static const char *const only_mention[] = {"echo", "printf", "which", "type", "command",
                                               "grep", "module", "ldd",   "test", "[",
                                               "[[",   "alias",  NULL};
    if (g_strv_contains(only_mention, words[0]->text))
        return FALSE;
    gboolean found = FALSE;
    for (guint i = 0; i < count; i++) {
        const char *word = words[i]->text;
        if (i && is_launcher(words[i - 1]->text) &&
            is_option(word, WL_WORDS("version", "V", "help")))
            return FALSE;
        found |= is_launcher(word) || is_mca(word) || is_library_assignment(word) ||
                 (is_option(word, WL_WORDS("genv", "env")) && i + 1 < count &&
                  wl_family_of(words[i + 1]->text));
    }
    return found;
}

static GStrv split_outside_quotes(const char *text)
{
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    gboolean is_quoted = FALSE;
    for (const char *start = text, *at = text; *start; at++) {
        is_quoted ^= *at == '"' || *at == '\'';
        if (*at && (*at != ',' || is_quoted))
            continue;
        g_autofree char *item = g_strndup(start, (gsize)(at - start));
        g_strv_builder_add(items, item);
        start = at + (*at != '\0');
    }
    return g_strv_builder_end(items);
}

void wl_script_export_list(WlScript *script, GPtrArray *list, const char *text, const WlWord *word)
{
    g_auto(GStrv) items = split_outside_quotes(text);
    gboolean keeps_all = FALSE;
    for (char **item = items; *item; item++)
        keeps_all |= g_ascii_strcasecmp(*item, "ALL") == 0;
    for (guint i = list->len; !keeps_all && i-- > 0;) {
        const WlConfig *variable = list->pdata[i];
        if (!*variable->text || g_strv_contains((const char *const *)items, variable->name))
            continue;
        wl_warn(script->warnings, "%s is not passed on by --export on line %u; add ALL to that",
                variable->origin, word->line);
        g_ptr_array_remove_index(list, i);
    }
    for (char **item = items; *item; item++) {
        g_autoptr(GString) bare = g_string_new(*item);
        g_string_replace(bare, "'", "", 0);
        g_string_replace(bare, "\"", "", 0);
        WlWord part = {*item, word->unknown && strpbrk(*item, "$`") ? word->unknown : NULL,
                       word->line, word->is_guess};
        if (!wl_script_put_assignment(script, list, bare->str, &part) && item > items &&
            is_library_assignment(item[-1]) && !g_ascii_isupper(**item))
            wl_warn(script->warnings,
                    "%s:%u: Slurm ends %.80s at the comma, and so does this run; export the "
                    "variable before this line",
                    script->path, word->line, item[-1]);
    }
}

/* Returns how many words it used: an option's, or one. */
static guint read_option(WlScript *script, GPtrArray *seen, WlWord *const *words, guint left)
{
    const char *word = words[0]->text;
    const char *next = left > 1 ? words[1]->text : "";
    if (left > 2 && is_mca(word)) {
        g_autofree char *name = g_strconcat("OMPI_MCA_", next, NULL);
        wl_script_put(script, seen, name, words[2]->text, words[2]);
        return 3;
    }
    if (left > 1 && is_option(word, WL_WORDS("x", "genv", "env", "e"))) {
        if (wl_script_put_assignment(script, seen, next, words[1]))
            return 2;
        if (left < 3 || !g_str_has_suffix(word, "env"))
            return 1;
        wl_script_put(script, seen, next, words[2]->text, words[2]);
        return 3;
    }
    if (left > 1 && is_option(word, WL_WORDS("u", "unset")) && wl_family_of(next))
        wl_script_put(script, seen, next, "", words[1]);
    else if (left > 1 && strcmp(word, "--export") == 0)
        wl_script_export_list(script, seen, next, words[1]);
    else if (g_str_has_prefix(word, "--export="))
        wl_script_export_list(script, seen, word + strlen("--export="), words[0]);
    else if (g_str_has_prefix(word, "--env="))
        wl_script_put_assignment(script, seen, word + strlen("--env="), words[0]);
    else if (is_option(word, WL_WORDS("tune", "am", "configfile", "app")))
        wl_warn(script->warnings, "%s:%u: the file of %s is not read; give it to --env-file too",
                script->path, words[0]->line, word);
    else if (is_library_assignment(word))
        wl_script_put_assignment(script, seen, word, words[0]);
    else if (is_mca(word))
        wl_warn(script->warnings, "%s:%u: %s lacks its name or its value, and is left out",
                script->path, words[0]->line, word);
    return strcmp(word, "--export") == 0 ? 2 : 1;
}

static void read_options(WlScript *script, GPtrArray *seen, WlWord *const *words, guint count)
{
    gboolean among_options = FALSE; /* between the launcher and its program */
    gboolean may_be_value = FALSE;
    for (guint i = 0, used = 0; i < count; i += used) {
        const WlWord *word = words[i];
        used = read_option(script, seen, words + i, count - i);
        if (among_options && !may_be_value && word->unknown && strchr("$`", *word->text))
            wl_warn(script->warnings,
                    "%s:%u: %.80s cannot be expanded, so any variables in it are left out",
                    script->path, word->line, word->unknown);
        else if (*word->text && *word->text != '-' && !may_be_value)
            among_options = is_launcher(word->text);
        may_be_value = *word->text == '-' && used == 1 && !strchr(word->text, '=');
    }
}

static gboolean is_within(const GPtrArray *some, const GPtrArray *others)
{
    for (guint i = 0; i < some->len; i++) {
        const WlConfig *variable = some->pdata[i];
        const WlConfig *other = wl_variables_find(others, variable->name);
        if (strcmp(variable->text, other ? other->text : "") != 0)
            return FALSE;
    }
    return TRUE;
}

void wl_script_read_launch(WlScript *script, WlWord *const *words, guint count)
{
    if (!is_launch(words, count))
        return;
    g_autoptr(GPtrArray) seen = wl_config_array_new();
    /* Options without a launcher, as in Open MPI's --tune files, add up. */
    gboolean goes_on = script->launched && *words[0]->text == '-';
    const GPtrArray *before = goes_on ? script->launched : script->variables;
    for (guint i = 0; i < before->len; i++) {
        WlConfig *variable = before->pdata[i];
        if (goes_on || !*variable->text || g_hash_table_contains(script->exported, variable->name))
            g_ptr_array_add(seen, wl_config_ref(variable));
    }
    read_options(script, seen, words, count);
    /* A bare srun after the program is most often there to tidy up. */
    gboolean is_chore = script->launched && strcmp(words[0]->text, "srun") == 0 &&
                        !script->has_changed && is_within(seen, script->variables);
    script->has_changed = FALSE;
    script->has_rival |= script->launched && !goes_on && !is_within(script->launched, seen);
    script->last_line = words[count - 1]->line;
    if (!is_chore) {
        g_clear_pointer(&script->launched, g_ptr_array_unref);
        script->launched = g_steal_pointer(&seen);
        script->launch_line = words[0]->line;
    }
}
