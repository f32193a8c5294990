#include "import/machine/draft.h"

#include <math.h>
#include <string.h>

enum { LINE_WIDTH = 100, NOTE_COLUMN = 36 };

struct WlDraft {
    char *name, *value, *note;
    GString *list;
    GPtrArray *members;
};

WlDraft *wl_draft_new(void)
{
    WlDraft *draft = g_new0(WlDraft, 1);
    draft->members = g_ptr_array_new_with_free_func((GDestroyNotify)wl_draft_free);
    return draft;
}

void wl_draft_free(WlDraft *draft)
{
    g_free(draft->name);
    g_free(draft->value);
    g_free(draft->note);
    if (draft->list)
        g_string_free(draft->list, TRUE);
    g_ptr_array_unref(draft->members);
    g_free(draft);
}

static WlDraft *member(WlDraft *group, const char *name)
{
    for (guint i = 0; i < group->members->len; i++)
        if (strcmp(((WlDraft *)group->members->pdata[i])->name, name) == 0)
            return group->members->pdata[i];
    WlDraft *added = wl_draft_new();
    added->name = g_strdup(name);
    g_ptr_array_add(group->members, added);
    return added;
}

static WlDraft *entry_for(WlDraft *draft, const char *key, const char *note)
{
    g_auto(GStrv) names = g_strsplit(key, ".", -1);
    for (char **name = names; *name; name++)
        draft = member(draft, *name);
    g_free(draft->note);
    draft->note = g_strdup(note);
    return draft;
}

void wl_draft_set(WlDraft *draft, const char *key, const char *value, const char *note)
{
    WlDraft *entry = entry_for(draft, key, note);
    GString *quoted = g_string_new(NULL);
    wl_append_quoted(quoted, value);
    g_free(entry->value);
    entry->value = g_string_free(quoted, FALSE);
}

void wl_draft_set_count(WlDraft *draft, const char *key, guint64 count, const char *note)
{
    WlDraft *entry = entry_for(draft, key, note);
    g_free(entry->value);
    entry->value = g_strdup_printf("%" G_GUINT64_FORMAT, count);
}

void wl_draft_set_rate(WlDraft *draft, const char *key, WlRate rate, const char *note)
{
    g_autofree char *text = wl_exact_rate(rate);
    wl_draft_set(draft, key, text, note);
}

GString *wl_draft_list(WlDraft *draft, const char *key, const char *note)
{
    WlDraft *entry = entry_for(draft, key, note);
    if (!entry->list)
        entry->list = g_string_new(NULL);
    return entry->list;
}

static void append_plain(GString *text, const char *value, const char *escaped)
{
    g_autofree char *valid = g_utf8_make_valid(value, -1);
    for (const char *at = valid; *at; at++) {
        if (strchr(escaped, *at))
            g_string_append_c(text, '\\');
        g_string_append_c(text, g_ascii_iscntrl(*at) ? '?' : *at);
    }
}

void wl_append_quoted(GString *text, const char *value)
{
    append_plain(g_string_append_c(text, '"'), value, "\"\\");
    g_string_append_c(text, '"');
}

void wl_append_member(GString *text, const char *key, const char *value)
{
    g_string_append_printf(text, "%s = ", key);
    wl_append_quoted(text, value);
    g_string_append(text, "; ");
}

void wl_end_line(GString *text, const char *note)
{
    int column = 0;
    while (column < NOTE_COLUMN && (gsize)column < text->len &&
           text->str[text->len - 1 - (gsize)column] != '\n')
        column++;
    if (note) {
        g_string_append_printf(text, "%*s# ", MAX(NOTE_COLUMN - column, 2), "");
        append_plain(text, note, "");
    }
    g_string_append_c(text, '\n');
}

void wl_append_comment(GString *text, const char *comment)
{
    g_auto(GStrv) words = g_strsplit(comment, " ", -1);
    gsize start = text->len;
    g_string_append_c(text, '#');
    for (char **word = words; *word; word++) {
        if (word != words && text->len - start + 1 + strlen(*word) > LINE_WIDTH) {
            start = text->len + 1;
            g_string_append(text, "\n#    ");
        }
        append_plain(g_string_append_c(text, ' '), *word, "");
    }
    g_string_append_c(text, '\n');
}

static void write_list(const WlDraft *entry, int indent, GString *text)
{
    g_string_append_c(text, '(');
    wl_end_line(text, entry->note);
    for (const char *line = entry->list->str; *line; line += *line != '\0') {
        int length = (int)strcspn(line, "\n");
        g_string_append_printf(text, "%*s%.*s\n", indent + 2, "", length, line);
        line += length;
    }
    g_string_append_printf(text, "%*s);\n", indent, "");
}

/* A part with values of its own is a group, in which `model` names it. */
static void write_entry(const WlDraft *entry, int indent, GString *text)
{
    g_string_append_printf(text, "%*s%s = ", indent, "", entry->name);
    if (entry->list) {
        write_list(entry, indent, text);
        return;
    }
    if (entry->members->len)
        g_string_append(text, "{\n");
    if (entry->members->len && entry->value)
        g_string_append_printf(text, "%*smodel = ", indent + 2, "");
    if (entry->value) {
        g_string_append_printf(text, "%s;", entry->value);
        wl_end_line(text, entry->note);
    }
    for (guint i = 0; i < entry->members->len; i++)
        write_entry(entry->members->pdata[i], indent + 2, text);
    if (entry->members->len)
        g_string_append_printf(text, "%*s};\n", indent, "");
}

void wl_draft_write(const WlDraft *draft, GString *text)
{
    for (guint i = 0; i < draft->members->len; i++)
        write_entry(draft->members->pdata[i], 0, text);
}

char *wl_exact_rate(WlRate rate)
{
    if (rate >= 125e6 && (fmod(rate, 125e3) == 0 || fmod(rate, 1) != 0))
        return g_strdup_printf("%.*g Gbit/s", fmod(rate, 1) == 0 ? 10 : 5, rate / 125e6);
    return rate >= 1e9 ? g_strdup_printf("%.10g GB/s", rate / 1e9)
                       : g_strdup_printf("%.10g MB/s", rate / 1e6);
}

char *wl_exact_time(double picoseconds)
{
    return picoseconds >= 1e6 ? g_strdup_printf("%.10g us", picoseconds / 1e6)
                              : g_strdup_printf("%.10g ns", picoseconds / 1e3);
}
