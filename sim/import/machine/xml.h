/* An XML file as a tree. No DTD is loaded and no entity is defined, so nothing can expand. */
#pragma once
#include <glib.h>

typedef struct {
    char *name;
    GStrv keys, values;  /* of its attributes */
    GString *text;       /* NULL if it has none */
    GPtrArray *children; /* WlXml */
    guint32 line;
} WlXml;

/* Returns the root element. `path` is for messages. */
WlXml *wl_xml_parse(const char *path, const char *text, GError **error);
void wl_xml_free(WlXml *element);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlXml, wl_xml_free)

/* An attribute's value, or the fallback. */
const char *wl_xml_get(const WlXml *element, const char *key, const char *fallback);

static inline gboolean wl_xml_is(const WlXml *element, const char *name)
{
    return g_str_equal(element->name, name);
}
