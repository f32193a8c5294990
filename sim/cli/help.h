/* What wirelag says of itself, all made from the commands' tables. */
#pragma once
#include "cli/command.h"

#define WL_PURPOSE "predicts what a cluster's network does to an MPI program"

/* The list of commands. */
char *wl_usage_text(void);

/* One command's --help. */
char *wl_help_text(const WlCommand *command);

/* wirelag(1), in roff. */
char *wl_man_page(void);

/* What the last of the words after "wirelag" may become, one a line. */
char *wl_completions(char **words);

/* Pieces that --help and the man page share. */
const char *wl_help_heading(WlOptionGroup group);
char *wl_help_synopsis(const WlCommand *command);
char *wl_help_option_form(const WlCommandOption *option);
char *wl_help_names(const WlCommand *command); /* a sentence, or NULL */
