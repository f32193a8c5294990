/* What the commands share: their arguments, and how they print. Only this layer prints or exits. */
#pragma once
#include "report/table.h"
#include "study/request.h"

typedef struct WlCommand WlCommand;
typedef struct WlShards WlShards;
typedef struct WlArguments WlArguments;

/* An option that belongs to a command, and not to a request: no scenario holds it. */
typedef struct {
    const char *name;
    const char *argument; /* "FILE"; NULL for a switch */
    const char *help;
    gboolean repeats; /* otherwise a second one is refused */
} WlFlag;

enum { WL_MOST_FLAGS = 24 };

typedef struct {
    const WlFlag *flag;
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

G_STATIC_ASSERT(WL_OPTIONS < 64);
#define WL_OPTION_BIT(option) ((guint64)1 << (option))
#define WL_STUDY_OPTIONS (WL_OPTION_BIT(WL_FIRST_DECISION_OPTION) - WL_OPTION_BIT(WL_OPTION_ON))
#define WL_DECISION_OPTIONS (WL_OPTION_BIT(WL_OPTIONS) - WL_OPTION_BIT(WL_FIRST_DECISION_OPTION))

/* Flags that several commands take. */
enum {
    WL_TAKES_JOBS = 1,     /* --jobs, for wl_arguments_threads() */
    WL_TAKES_TIMELINE = 2, /* --timeline */
    WL_TAKES_SESSION = 4,  /* what cli/session.h does: --shard, --slurm, --fresh, ... */
    WL_TAKES_SCENARIO = 8, /* --save-scenario, which a session has too */
};

struct WlCommand {
    const char *name;
    const char *operands; /* for the usage line */
    guint fewest, most;   /* operands */
    guint64 options;      /* a WL_OPTION_BIT for each that it takes */
    const char *output;   /* what -o names; NULL if it takes none */
    const char *summary;
    const char *examples;
    gboolean (*run)(const WlArguments *arguments, GError **error);
    /* If set, it parses its own arguments, from its name on, and returns the exit status. */
    int (*run_raw)(char **argv, GError **error);
    const WlFlag *flags;     /* its own, ending with one whose name is NULL; or NULL */
    guint shared;            /* WL_TAKES_JOBS and the like */
    guint64 unlisted;        /* options that it parses only to say why they do not apply */
    const char *output_help; /* NULL for the usual words */
};

extern const WlCommand wl_calibrate_command;
extern const WlCommand wl_bench_command, wl_replay_command, wl_run_command, wl_inspect_command,
    wl_convert_command, wl_import_command, wl_list_command, wl_show_command, wl_check_command,
    wl_record_command, wl_explain_command, wl_tune_command, wl_merge_command, wl_learn_command,
    wl_measure_command, wl_validate_command, wl_diagnose_command;

const WlCommand *wl_command_find(const char *name, GError **error);

/* Parses the words from the command's name on, into zeroed arguments. */
gboolean wl_command_parse(const WlCommand *command, char **argv, WlArguments *arguments,
                          GError **error);

/* Its last step: refuses too few or too many operands, and flags that do not go together. */
gboolean wl_arguments_check(const WlArguments *arguments, GError **error);

/* Parses them and runs the command, or prints its help. */
gboolean wl_command_run(const WlCommand *command, char **argv, GError **error);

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

/* Prints a line to standard error, with any control character but a newline as "?". */
void wl_print_remark(const char *prefix, const char *text);

/* Prints the document's warnings, and then the document as --json or --csv ask, or else the text.
 */
void wl_print_answer(const WlArguments *arguments, const json_t *document, const char *text);

/* The same, where the text is one table of the document's rows. */
void wl_print_table(const WlArguments *arguments, const json_t *document, const WlColumn *columns,
                    gsize count);
