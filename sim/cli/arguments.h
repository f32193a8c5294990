/* What a command was given. */
#pragma once
#include "cli/command.h"

typedef struct WlShards WlShards;

enum { WL_MOST_FLAGS = 24 };

typedef struct {
    WlFlag flag;
    GStrv values;
    gboolean is_on; /* of a switch */
} WlGivenFlag;

struct WlArguments {
    const WlCommand *command;
    GStrv operands;
    GStrv options[WL_OPTIONS]; /* as given; NULL where absent */
    gboolean flags[WL_OPTIONS];
    gboolean json, csv;
    char *output;
    WlGivenFlag given[WL_MOST_FLAGS]; /* see wl_arguments_flag() */
    const WlShards *merged;           /* if `merge` gives the command */
    /* If `run` gives it, for a scenario that stands for it: run's own, and the file's options. */
    const WlArguments *outer;
    const WlRequest *under;
};

void wl_arguments_clear(WlArguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WlArguments, wl_arguments_clear)

/* Parses the words from the command's name on, into zeroed arguments. */
gboolean wl_arguments_parse(WlArguments *arguments, const WlCommand *command, char **argv,
                            GError **error);

/* Its last step: refuses too few or too many operands, and flags that do not go together. */
gboolean wl_arguments_check(const WlArguments *arguments, GError **error);

/* The value of one of the command's flags: "" for a switch, and NULL if it is not given. */
const char *wl_arguments_flag(const WlArguments *arguments, const char *name);

/* The values of a flag that repeats, or NULL. */
const char *const *wl_arguments_flag_values(const WlArguments *arguments, const char *name);

/* The command in one spelling, from its name on, without what changes no result: -o, --json, --csv
 * and the shared flags. */
GStrv wl_arguments_words(const WlArguments *arguments);

/* A name for the command as given in this directory: 32 hexadecimal digits. */
char *wl_arguments_name(const WlArguments *arguments);

/* Takes another command's -o, --json, --csv and --jobs. */
void wl_arguments_take_delivery(WlArguments *arguments, const WlArguments *other);

/* Words as a line for a POSIX shell, quoted where they need it. */
char *wl_shell_line(const char *program, const char *const *words);

/* wl_arguments_words() as such a line, from "wirelag" on. */
char *wl_arguments_command_line(const WlArguments *arguments);

/* Adds the options that were given to a request. */
gboolean wl_arguments_fill_request(const WlArguments *arguments, WlRequest *request,
                                   GError **error);

/* The threads that --jobs asks for, or one a core; 0 on an error. */
guint wl_arguments_threads(const WlArguments *arguments, GError **error);
