/* The answers for packaging/wirelag.bash. With none, the shell offers files. */
#include <string.h>

#include "cli/help.h"
#include "cli/names.h"

/* Each name that goes on from the word's first `kept` bytes, once. */
static void offer(GString *lines, const char *word, gsize kept, char *const *names)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (char *const *name = names; name && *name; name++)
        if (g_str_has_prefix(*name, word + kept) && g_hash_table_add(seen, *name))
            g_string_append_printf(lines, "%.*s%s\n", (int)kept, word, *name);
}

static void offer_commands(GString *lines, const char *word)
{
    for (const WlCommand *const *command = wl_commands(); *command; command++)
        offer(lines, word, 0, (char *[]){(char *)(*command)->name, NULL});
}

static void offer_options(GString *lines, const char *word, const GArray *options)
{
    for (guint i = 0; i < options->len; i++) {
        const WlCommandOption *option = &g_array_index(options, WlCommandOption, i);
        g_autofree char *name = g_strconcat("--", option->flag.name, NULL);
        if (option->group != WL_GROUP_UNLISTED)
            offer(lines, word, 0, (char *[]){name, NULL});
    }
    offer(lines, word, 0, (char *[]){(char *)"--help", NULL});
}

/* The option that the first `length` bytes name, if it takes a value. */
static const WlCommandOption *find_option(const GArray *options, const char *word, gsize length)
{
    g_autofree char *given = g_strndup(word, length);
    for (guint i = 0; i < options->len; i++) {
        const WlCommandOption *option = &g_array_index(options, WlCommandOption, i);
        gboolean is_long =
            g_str_has_prefix(given, "--") && strcmp(given + 2, option->flag.name) == 0;
        gboolean is_short = length == 2 && given[0] == '-' && given[1] == option->letter;
        if ((is_long || is_short) && option->flag.argument)
            return option;
    }
    return NULL;
}

/* The value starts `kept` bytes into the word. In a list, the last item is completed. */
static void offer_values(GString *lines, const char *word, gsize kept, WlOption option)
{
    if (option == WL_OPTIONS)
        return;
    const char *comma = strrchr(word, ',');
    if (comma && wl_option_info(option)->shape == WL_TAKES_LIST)
        kept = (gsize)(comma + 1 - word);
    g_auto(GStrv) names = wl_option_names(option);
    offer(lines, word, kept, names);
}

static void offer_for_command(GString *lines, const WlCommand *command, const char *before,
                              const char *word)
{
    g_autoptr(GArray) options = wl_command_list_options(command);
    gsize equals = strcspn(word, "=");
    const WlCommandOption *open = find_option(options, before, strlen(before));
    const WlCommandOption *joined = word[equals] ? find_option(options, word, equals) : NULL;
    if (open || joined) {
        offer_values(lines, word, open ? 0 : equals + 1, (open ? open : joined)->option);
    } else if (*word == '-') {
        offer_options(lines, word, options);
    } else if (command->names) {
        g_auto(GStrv) names = command->names();
        offer(lines, word, 0, names);
    }
}

char *wl_completions(char **words)
{
    GString *lines = g_string_new(NULL);
    guint count = g_strv_length(words);
    const char *word = count ? words[count - 1] : "";
    const WlCommand *command = count > 1 ? wl_command_find(words[0], NULL) : NULL;
    gboolean is_ours = TRUE; /* and not a launcher's */
    for (guint i = 0; i + 1 < count; i++)
        is_ours &= strcmp(words[i], "--") != 0;
    if (command && is_ours)
        offer_for_command(lines, command, words[count - 2], word);
    else if (count <= 1 && *word == '-')
        offer(lines, word, 0, (char *[]){(char *)"--help", (char *)"--version", NULL});
    else if (count <= 1 || (count == 2 && strcmp(words[0], "help") == 0))
        offer_commands(lines, word);
    return g_string_free(lines, FALSE);
}
