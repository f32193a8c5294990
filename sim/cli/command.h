/* A command: what it takes, what its help says, and the function that runs it. Parsing, --help,
 * the man page and completion all read this one description. */
#pragma once
#include "study/request.h"

typedef struct WlArguments WlArguments;

/* An option that belongs to a command, and not to a request: no scenario holds it. */
typedef struct {
    const char *name;
    const char *argument; /* "FILE"; NULL for a switch */
    const char *help;
    gboolean repeats; /* otherwise a second one is refused */
} WlFlag;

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

typedef struct {
    const char *name;
    const char *summary;
    const char *examples; /* lines for a shell, indented by two; a test runs each */

    const char *operands; /* for the usage line */
    guint fewest, most;
    /* The bundled names that an operand may be, or NULL. Help lists them after `names_are`, if that
     * is set. */
    GStrv (*names)(void);
    const char *names_are;

    guint64 options;     /* a WL_OPTION_BIT for each that it takes */
    guint64 unlisted;    /* of those, the ones that it parses only to say why they do not apply */
    const WlFlag *flags; /* its own, ending with one whose name is NULL; or NULL */
    guint shared;        /* WL_TAKES_JOBS and the like */
    const char *output;  /* what -o names; NULL if it takes none */
    const char *output_help; /* NULL for the usual words */

    gboolean (*run)(const WlArguments *arguments, GError **error);
    /* In place of that: parses its own arguments, from its name on, and gives the exit status. */
    int (*run_raw)(char **argv, GError **error);
} WlCommand;

extern const WlCommand wl_bench_command, wl_calibrate_command, wl_check_command, wl_convert_command,
    wl_diagnose_command, wl_explain_command, wl_import_command, wl_inspect_command,
    wl_learn_command, wl_list_command, wl_measure_command, wl_merge_command, wl_record_command,
    wl_replay_command, wl_run_command, wl_show_command, wl_tune_command, wl_validate_command;

/* Every command, in the order of the usage text, ending with NULL. */
const WlCommand *const *wl_commands(void);

const WlCommand *wl_command_find(const char *name, GError **error);

/* Under which heading help lists an option. */
typedef enum {
    WL_GROUP_OWN,
    WL_GROUP_STUDY,
    WL_GROUP_DECISION,
    WL_GROUP_RUNNING,
    WL_GROUP_OUTPUT,
    WL_GROUP_UNLISTED,
} WlOptionGroup;

typedef struct {
    WlFlag flag;
    char letter; /* of its short form, or 0 */
    WlOptionGroup group;
    WlOption option; /* WL_OPTIONS unless it is a request's */
} WlCommandOption;

/* Every WlCommandOption that the command parses. */
GArray *wl_command_list_options(const WlCommand *command);

/* Whether -o names a folder, for a report. */
gboolean wl_command_writes_folder(const WlCommand *command);
