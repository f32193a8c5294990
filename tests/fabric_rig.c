#include "fabric_rig.h"

#include "base/warnings.h"

static void on_arrived(void *context, guint32 number)
{
    Rig *rig = context;
    rig_message(rig, number)->arrived = wl_engine_now(rig->engine);
    rig_message(rig, number)->arrivals++;
}

static void on_send(void *context, guint32 number)
{
    Rig *rig = context;
    const RigMessage *message = rig_message(rig, number);
    wl_network_send(rig->network, message->sent,
                    &(WlTransfer){.client = rig->client,
                                  .sender = message->from,
                                  .receiver = message->to,
                                  .from = message->from,
                                  .to = message->to,
                                  .is_background = message->is_background,
                                  .payload = message->bytes,
                                  .cookie = number});
}

Rig *rig_try(const char *system, const char *model, guint32 nodes, const char *settings)
{
    g_autoptr(Rig) rig = g_new0(Rig, 1);
    rig->warnings = wl_warnings_new();
    rig->messages = g_array_new(FALSE, TRUE, sizeof(RigMessage));
    g_autoptr(WlSettings) given = wl_settings_new(wl_system_table());
    g_autoptr(GPtrArray) values = wl_config_array_new();
    g_auto(GStrv) words = g_strsplit(settings, " ", -1);
    for (char **word = words; *word; word++) {
        g_auto(GStrv) pair = g_strsplit(*word, "=", 2);
        if (**word)
            g_ptr_array_add(values, wl_config_new_value(pair[0], pair[1], "test"));
    }
    g_autoptr(GError) error = NULL;
    if (wl_settings_load(given, system, NULL, &error))
        wl_settings_apply(given, values, &error);
    g_assert_no_error(error);
    rig->system = wl_system_new(given, rig->warnings, NULL);
    rig->cluster = rig->system ? wl_cluster_new(rig->system, nodes, rig->warnings, NULL) : NULL;
    if (!rig->cluster)
        return NULL;
    rig->engine = wl_engine_new();
    rig->network =
        wl_network_new(wl_network_model_find(model, NULL), rig->engine, rig->cluster, NULL);
    rig->client = wl_network_add_client(rig->network, on_arrived, rig);
    rig->send_event = wl_engine_register(rig->engine, on_send, rig);
    return g_steal_pointer(&rig);
}

Rig *rig_new(const char *system, const char *model, guint32 nodes, const char *settings)
{
    Rig *rig = rig_try(system, model, nodes, settings);
    g_assert_nonnull(rig);
    return rig;
}

void rig_free(Rig *rig)
{
    g_clear_pointer(&rig->network, wl_network_free);
    g_clear_pointer(&rig->engine, wl_engine_free);
    g_clear_pointer(&rig->cluster, wl_cluster_free);
    g_clear_pointer(&rig->system, wl_system_free);
    g_ptr_array_unref(rig->warnings);
    g_array_unref(rig->messages);
    g_free(rig);
}

guint32 rig_send(Rig *rig, WlTime time, guint32 from, guint32 to, WlBytes bytes)
{
    RigMessage message = {.from = from, .to = to, .bytes = bytes, .sent = time};
    g_array_append_val(rig->messages, message);
    wl_engine_schedule(rig->engine, time, rig->send_event, rig->messages->len - 1);
    return rig->messages->len - 1;
}

WlTime rig_run(Rig *rig)
{
    g_assert_true(wl_engine_run(rig->engine, NULL));
    WlTime end = 0;
    for (guint32 i = 0; i < rig->messages->len; i++) {
        g_assert_cmpuint(rig_message(rig, i)->arrivals, ==, 1);
        end = MAX(end, rig_message(rig, i)->arrived);
    }
    return end;
}
