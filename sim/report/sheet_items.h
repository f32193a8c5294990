/* The inside of a sheet, which sheet.c fills and page.c reads. */
#pragma once
#include "report/sheet.h"

typedef enum {
    WL_ITEM_TITLE,
    WL_ITEM_ANSWER,
    WL_ITEM_HEADING,
    WL_ITEM_LINE,
    WL_ITEM_PARAGRAPH,
    WL_ITEM_TABLE,
    WL_ITEM_FIGURE,
    WL_ITEM_WIDGET,
} WlItemKind;

typedef struct {
    WlItemKind kind;
    char *text;     /* of a table, its heading or NULL; of a figure or a widget, its name */
    WlTable *table; /* or NULL */
    json_t *data;   /* of a widget */
    gboolean is_page_only;
} WlSheetItem;

struct WlSheet {
    GArray *items;       /* the first is the title */
    json_t *assumptions; /* as its keys */
    json_t *inputs;
    char *command;
    gboolean is_page_only;
};

/* The items as they are shown: the title, the answer, and the rest. */
GPtrArray *wl_sheet_list_items(const WlSheet *sheet);

static inline gboolean wl_item_is_command(const WlSheetItem *item)
{
    return item->kind == WL_ITEM_PARAGRAPH && *item->text == ' ';
}
