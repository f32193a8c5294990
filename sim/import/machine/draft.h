/* A settings file in the making: values by their whole keys, written out as nested groups. */
#pragma once
#include "base/units.h"

typedef struct WlDraft WlDraft;

WlDraft *wl_draft_new(void);
void wl_draft_free(WlDraft *draft);

/* A later value for a key replaces the earlier. The note stands beside it as a comment. */
void wl_draft_set(WlDraft *draft, const char *key, const char *value, const char *note);
void wl_draft_set_count(WlDraft *draft, const char *key, guint64 count, const char *note);
void wl_draft_set_rate(WlDraft *draft, const char *key, WlRate rate, const char *note);

/* Makes the key a list, and returns its text, to which the caller adds lines. */
GString *wl_draft_list(WlDraft *draft, const char *key, const char *note);

void wl_draft_write(const WlDraft *draft, GString *text);

/* Appends `"value"`. Nothing in the value can end the string. */
void wl_append_quoted(GString *text, const char *value);

/* Appends `key = "value"; `. */
void wl_append_member(GString *text, const char *key, const char *value);

/* Ends a line, with a comment if there is a note. */
void wl_end_line(GString *text, const char *note);

/* Appends a comment, wrapped; lines after the first are indented further. */
void wl_append_comment(GString *text, const char *comment);

/* Without the loss of digits that wl_quantity_format() allows. */
char *wl_exact_rate(WlRate rate);
char *wl_exact_time(double picoseconds);
