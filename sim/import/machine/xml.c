#include "import/machine/xml.h"

#include <string.h>

#include "base/error.h"
#include "base/limits.h"

static WlXml *new_element(const char *name, const char **keys, const char **values)
{
    WlXml *element = g_new0(WlXml, 1);
    element->name = g_strdup(name);
    element->keys = g_strdupv((char **)keys);
    element->values = g_strdupv((char **)values);
    element->children = g_ptr_array_new_with_free_func((GDestroyNotify)wl_xml_free);
    return element;
}

void wl_xml_free(WlXml *element)
{
    g_free(element->name);
    g_strfreev(element->keys);
    g_strfreev(element->values);
    if (element->text)
        g_string_free(element->text, TRUE);
    g_ptr_array_unref(element->children);
    g_free(element);
}

/* GLib counts a newline as the start of the next line. */
static guint32 line_of(GMarkupParseContext *context)
{
    int line = 0;
    int column = 0;
    g_markup_parse_context_get_position(context, &line, &column);
    return (guint32)(line - (line > 1 && column == 1));
}

/* The data of each callback is the stack of open elements, on a holder for the root. */
static void begin(GMarkupParseContext *context, const char *name, const char **keys,
                  const char **values, void *data, GError **error)
{
    GPtrArray *open = data;
    WlXml *parent = open->pdata[open->len - 1];
    if (open->len > WL_XML_NESTING_LIMIT) {
        wl_refuse(error, "elements are nested too deeply for a machine; the limit is %d",
                  WL_XML_NESTING_LIMIT);
        return;
    }
    if (open->len == 1 && parent->children->len) {
        wl_refuse(error, "a second document starts here; give each a file of its own");
        return;
    }
    WlXml *element = new_element(name, keys, values);
    element->line = line_of(context);
    g_ptr_array_add(parent->children, element);
    g_ptr_array_add(open, element);
}

static void end(G_GNUC_UNUSED GMarkupParseContext *context, G_GNUC_UNUSED const char *name,
                void *data, G_GNUC_UNUSED GError **error)
{
    GPtrArray *open = data;
    g_ptr_array_remove_index(open, open->len - 1);
}

static void add_text(G_GNUC_UNUSED GMarkupParseContext *context, const char *text, gsize length,
                     void *data, G_GNUC_UNUSED GError **error)
{
    const GPtrArray *open = data;
    WlXml *element = open->pdata[open->len - 1];
    if (!element->text && strspn(text, " \t\n") < length)
        element->text = g_string_new(NULL);
    if (element->text)
        g_string_append_len(element->text, text, (gssize)length);
}

WlXml *wl_xml_parse(const char *path, const char *text, GError **error)
{
    static const GMarkupParser parser = {begin, end, add_text, NULL, NULL};
    g_autoptr(WlXml) holder = new_element("", NULL, NULL);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_ptr_array_add(open, holder);
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, open, NULL);
    g_autoptr(GError) cause = NULL;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    if (g_markup_parse_context_parse(context, valid, -1, &cause) &&
        g_markup_parse_context_end_parse(context, &cause) && holder->children->len)
        return g_ptr_array_steal_index(holder->children, 0);

    const char *fault = cause ? cause->message : "it has no element";
    if (g_str_has_prefix(fault, "Error on line") && strstr(fault, ": "))
        fault = strstr(fault, ": ") + 2;
    wl_error_set(error, WL_ERROR_INPUT, "%s:%u: cannot read this XML: %.200s; %s", path,
                 line_of(context), fault,
                 strstr(text, "<!ENTITY") ? "entities are not expanded, so write their values out"
                                          : "is the file whole?");
    return NULL;
}

const char *wl_xml_get(const WlXml *element, const char *key, const char *fallback)
{
    for (guint i = 0; element->keys[i]; i++)
        if (strcmp(element->keys[i], key) == 0)
            return element->values[i];
    return fallback;
}
