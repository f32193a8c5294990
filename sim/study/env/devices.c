#include "study/env/devices.h"

#include <string.h>

#include "base/error.h"

static gboolean has_management(const WlTranslation *translation)
{
    return strcmp(translation->system.fabric.management, "none") != 0;
}

static gboolean is_teamed(const WlTranslation *translation)
{
    return translation->system.node.nic.teaming != WL_TEAM_NONE;
}

/* A team is one device. */
static guint count_devices(const WlTranslation *translation)
{
    const WlNic *nic = &translation->system.node.nic;
    return is_teamed(translation) ? 1 : MIN(nic->cards * nic->ports, WL_MOST_PORTS);
}

WlDevices wl_devices_all(const WlTranslation *translation)
{
    guint64 all = G_MAXUINT64 >> (64 - count_devices(translation));
    return (WlDevices){wl_env_has_rdma(translation) ? all : 0, all, has_management(translation)};
}

static gboolean is_ethernet(const char *name)
{
    return g_regex_match_simple("^(eth[0-9]+|em[0-9]+|en[opsx][0-9][0-9a-z]*)$", name, G_REGEX_RAW,
                                0);
}

/* The adapters' names for RDMA, then for TCP, then the management network's and the loopback. */
static GPtrArray *list_names(const WlTranslation *translation, guint rdma_count)
{
    const WlNic *nic = &translation->system.node.nic;
    GPtrArray *names = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    for (guint i = 0; i < rdma_count; i++)
        g_ptr_array_add(names, g_strdup_printf("%s%s%u:1", nic->device,
                                               is_teamed(translation) ? "bond_" : "", i));
    for (guint i = 0; i < count_devices(translation); i++)
        g_ptr_array_add(
            names, g_strdup_printf("%s%u", is_teamed(translation) ? "bond" : nic->interface, i));
    if (has_management(translation))
        g_ptr_array_add(names, g_strdup_printf("eth%u", strcmp(nic->interface, "eth") == 0
                                                            ? nic->cards * nic->ports
                                                            : 0));
    g_ptr_array_add(names, g_strdup("lo"));
    return names;
}

static gboolean refuse_name(const WlConfig *variable, const char *name, const GPtrArray *names,
                            GError **error)
{
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    return wl_refuse(error,
                     "%s: this system has no device \"%.80s\"; choose from %s, or describe "
                     "yours with node.nic.count, node.nic.device and node.nic.interface",
                     variable->origin, name, list);
}

/* A word is a name or, unless `is_exact`, the start of one; and then perhaps a port. */
static gboolean fits(const char *word, const char *name, gboolean is_exact)
{
    gsize length = strcspn(word, ":"), whole = strcspn(name, ":");
    return length && length <= whole && (!is_exact || length == whole) &&
           strncmp(word, name, length) == 0 &&
           (!word[length] || strcmp(word + length, name + whole) == 0);
}

gboolean wl_devices_match(const WlTranslation *translation, const WlConfig *variable,
                          gboolean for_rdma, WlDevices *devices, GError **error)
{
    guint count = count_devices(translation);
    g_autoptr(GPtrArray) names = list_names(translation, for_rdma ? count : 0);
    g_ptr_array_set_size(names, (gint)(count + (!for_rdma && has_management(translation))));
    gboolean excludes = variable->text[0] == '^', is_exact = variable->text[excludes] == '=';
    g_auto(GStrv) words = g_strsplit(variable->text + excludes + is_exact, ",", -1);
    *devices = (WlDevices){0};
    for (guint i = 0; i < names->len; i++) {
        gboolean is_named = FALSE;
        for (char **word = words; *word; word++)
            is_named |= fits(g_strstrip(*word), names->pdata[i], is_exact) ||
                        (i == count && is_ethernet(*word) &&
                         !g_ptr_array_find_with_equal_func(names, *word, g_str_equal, NULL));
        if (is_named != excludes && i == count)
            devices->management = TRUE;
        else if (is_named != excludes)
            *(for_rdma ? &devices->rdma : &devices->tcp) |= (guint64)1 << i;
    }
    return devices->rdma || devices->tcp || devices->management ||
           refuse_name(variable, variable->text, names, error);
}

gboolean wl_devices_parse(const WlTranslation *translation, const WlConfig *variable,
                          gboolean with_rdma, WlDevices *devices, GError **error)
{
    guint count = count_devices(translation);
    guint rdma_count = with_rdma && wl_env_has_rdma(translation) ? count : 0;
    g_autoptr(GPtrArray) names = list_names(translation, rdma_count);
    g_auto(GStrv) words = g_strsplit(variable->text, ",", -1);
    *devices = (WlDevices){0};
    for (char **word = words; *word; word++) {
        guint index = 0;
        gboolean known =
            g_ptr_array_find_with_equal_func(names, g_strstrip(*word), g_str_equal, &index);
        if (known && index < rdma_count) {
            devices->rdma |= (guint64)1 << index;
        } else if (known && index < rdma_count + count) {
            devices->tcp |= (guint64)1 << (index - rdma_count);
        } else if (has_management(translation) && is_ethernet(*word)) {
            devices->management = TRUE;
        } else if (!known) {
            return refuse_name(variable, *word, names, error);
        }
    }
    return TRUE;
}

gboolean wl_devices_use(WlTranslation *translation, const WlConfig *cause, guint64 adapters,
                        GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint port = 0; port < WL_MOST_PORTS; port++)
        if (adapters >> port & 1)
            g_string_append_printf(list, "%s%u", list->len ? "," : "", port);
    gboolean is_all = adapters == wl_devices_all(translation).tcp;
    return (is_all && strcmp(translation->system.node.nic.named, "all") == 0) ||
           wl_env_set(translation, cause, "mpi.ports", is_all ? "all" : list->str, error);
}

gboolean wl_devices_use_for_tcp(WlTranslation *translation, const WlConfig *cause,
                                const WlDevices *devices, GError **error)
{
    if (devices->tcp && devices->management)
        wl_env_warn(translation, cause,
                    "allows TCP on both networks; only the faster one is modelled as in use");
    if (devices->tcp)
        return wl_devices_use(translation, cause, devices->tcp, error);
    if (devices->management)
        return wl_env_set(translation, cause, "mpi.network", "management", error);
    g_autofree char *cure = g_strdup_printf("allow TCP an interface, such as %s0",
                                            translation->system.node.nic.interface);
    wl_env_limit_to_one_node(translation, cause, cure);
    return TRUE;
}

gboolean wl_devices_choose_interface(WlTranslation *translation, const WlConfig *variable,
                                     GError **error)
{
    WlDevices devices;
    return !variable || (wl_devices_parse(translation, variable, FALSE, &devices, error) &&
                         wl_devices_use_for_tcp(translation, variable, &devices, error));
}
