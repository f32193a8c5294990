/* Values are written as they were typed, since rows are named by them. If any is a file, the
 * scenario says from which folder they are meant. */
#include "cli/save_scenario.h"

#include <glib/gstdio.h>
#include <string.h>

#include "base/error.h"
#include "base/output.h"
#include "base/quote.h"
#include "cli/paths.h"

/* Whatever in the command could be the name of a file. */
static GPtrArray *list_names(const WlArguments *arguments)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) words = wl_arguments_words(arguments);
    for (char **word = words + 1; *word; word++) {
        g_auto(GStrv) pieces = g_strsplit_set(*word, ",;=@", -1);
        g_ptr_array_add(names, g_strdup(*word));
        for (char **piece = pieces; *piece; piece++) {
            if (!*g_strstrip(*piece))
                continue;
            g_ptr_array_add(names, g_strdup(*piece));
            g_ptr_array_add(names, g_strconcat(*piece, ".cfg", NULL));
        }
    }
    return names;
}

static gboolean may_replace(const WlArguments *arguments, const char *path, GError **error)
{
    GStatBuf status;
    if (g_stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return TRUE;
    g_autoptr(WlConfig) old = wl_config_load(path, NULL);
    if (!old || strcmp(wl_config_kind(old), "scenario") != 0)
        return wl_refuse(error,
                         "--save-scenario: %s is no scenario, and would be lost; give "
                         "another name",
                         path);
    g_autofree char *own = g_strconcat(arguments->operands[0], ".cfg", NULL);
    return arguments->command != &wl_run_command ||
           !(wl_is_same_file(path, arguments->operands[0]) || wl_is_same_file(path, own)) ||
           wl_refuse(error, "--save-scenario: %s is the scenario that is run; give another name",
                     path);
}

gboolean wl_arguments_check_scenario(const WlArguments *arguments, GError **error)
{
    const char *path = wl_arguments_flag(arguments, "save-scenario");
    if (!path)
        return TRUE;
    for (const WlFlag *flag = arguments->command->flags; flag && flag->name; flag++)
        if (wl_arguments_flag(arguments, flag->name))
            return wl_refuse(error, "--save-scenario: a scenario cannot hold --%s; leave one out",
                             flag->name);
    g_autofree char *line = wl_arguments_command_line(arguments);
    if (!g_utf8_validate(line, -1, NULL))
        return wl_refuse(error, "--save-scenario: a scenario is UTF-8, and a name in this command "
                                "is not; rename that file");
    return may_replace(arguments, path, error);
}

static void append_setting(GString *file, const char *name, char *const *values)
{
    g_autofree char *key = g_strdelimit(g_strdup(name), "-", '_');
    gboolean is_list = values && values[1];
    g_string_append_printf(file, "%s = %s", key, !values ? "true" : is_list ? "[" : "");
    for (char *const *value = values; value && *value; value++) {
        if (value > values)
            g_string_append_printf(file, ",\n%*s", (int)(strlen(key) + strlen(" = [")), "");
        wl_quote(file, *value);
    }
    g_string_append(file, is_list ? "];\n" : ";\n");
}

static gboolean names_a_file(const WlArguments *arguments, const char *folder)
{
    g_autoptr(GPtrArray) names = list_names(arguments);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        if (!g_path_is_absolute(names->pdata[i]) && g_file_test(path, G_FILE_TEST_EXISTS))
            return TRUE;
    }
    return FALSE;
}

/* The working directory as seen from `home`: relative if it lies above, so that they can move
 * together. NULL if the scenario need not say. */
static char *find_folder(const WlArguments *arguments, const char *home)
{
    if (wl_is_same_file(home, ".") ||
        !(names_a_file(arguments, ".") || names_a_file(arguments, home)))
        return NULL;
    g_autoptr(GString) up = g_string_new("..");
    for (g_autofree char *at = g_strconcat(home, "/..", NULL);
         g_file_test(at, G_FILE_TEST_IS_DIR);) {
        if (wl_is_same_file(at, "."))
            return g_strdup(up->str);
        if (wl_is_same_file(at, "/"))
            break;
        g_free(at);
        at = g_build_filename(home, g_string_append(up, "/..")->str, NULL);
    }
    return g_get_current_dir();
}

gboolean wl_arguments_save_scenario(const WlArguments *arguments, GError **error)
{
    arguments = arguments->outer ? arguments->outer : arguments;
    const char *path = wl_arguments_flag(arguments, "save-scenario");
    if (!path)
        return TRUE;
    g_autofree char *home = g_path_get_dirname(path);
    (void)g_mkdir_with_parents(home, 0777);
    g_autoptr(GString) file =
        g_string_new("format = " G_STRINGIFY(WL_CONFIG_FORMAT) ";\nkind = \"scenario\";\n");
    g_autofree char *folder = find_folder(arguments, home);
    if (folder)
        append_setting(file, "folder", (char *[]){folder, NULL});
    append_setting(file, arguments->command == &wl_run_command ? "base" : arguments->command->name,
                   arguments->operands);
    for (WlOption option = 0; option < WL_OPTIONS; option++)
        if (arguments->options[option] || arguments->flags[option])
            append_setting(file, wl_option_info(option)->name, arguments->options[option]);
    return wl_file_write(path, file->str, file->len, error);
}
