/* What script.c, which follows a script's commands, shares with launch.c, which reads those that
 * start a program. */
#pragma once
#include "study/env/script.h"
#include "study/env/shell.h"

typedef struct {
    const char *path;
    GPtrArray *warnings;
    GHashTable *values;    /* as in WlShell */
    GHashTable *guesses;   /* likewise */
    GHashTable *exported;  /* names */
    GHashTable *unrelated; /* names that it exports or passes, and that are no library's */
    GHashTable *read;      /* the libraries' names whose values it has read */
    GPtrArray *variables;  /* the libraries' that are set; an empty one has been unset */
    GPtrArray *launched;   /* those that the last launch saw; NULL before the first */
    guint launch_line;
    guint last_line;      /* of any launch */
    gboolean has_changed; /* a variable, since then */
    gboolean has_rival;   /* another launch saw other variables */
    guint depth;          /* of branches and loops */
    gboolean exports_all;
} WlScript;

/* Sets a variable in a list, if it is a library's. `word` holds its value. */
void wl_script_put(WlScript *script, GPtrArray *list, const char *name, const char *value,
                   const WlWord *word);

/* The same for text of the form NAME=VALUE. Returns FALSE if it has another form. */
gboolean wl_script_put_assignment(WlScript *script, GPtrArray *list, const char *text,
                                  const WlWord *word);

/* Follows srun's or sbatch's --export. */
void wl_script_export_list(WlScript *script, GPtrArray *list, const char *text, const WlWord *word);

/* Reads a command if it starts a program with MPI or with a library's variable. */
void wl_script_read_launch(WlScript *script, WlWord *const *words, guint count);
