#include "study/rounds.h"

#include "base/error.h"

typedef struct {
    WlObserver observer;
    guint32 ranks;
    GArray *messages;
} Listener;

/* A benchmark has one thread a rank. */
static void note_message(WlObserver *observer, guint32 sender, WlTime sent, guint32 receiver,
                         WlTime received, WlBytes bytes)
{
    Listener *listener = (Listener *)observer;
    WlRoundMessage message = {
        sender % listener->ranks, receiver % listener->ranks, sent, received, bytes, 0};
    if (listener->messages->len <= WL_ROUNDS_MOST_MESSAGES)
        g_array_append_val(listener->messages, message);
}

static int compare_messages(const void *a, const void *b)
{
    WlTime first = ((const WlRoundMessage *)a)->sent;
    WlTime second = ((const WlRoundMessage *)b)->sent;
    return (first > second) - (first < second);
}

static void number_rounds(GArray *messages)
{
    g_array_sort(messages, compare_messages);
    for (guint i = 0; i < messages->len; i++) {
        WlRoundMessage *message = &g_array_index(messages, WlRoundMessage, i);
        for (guint j = 0; j < i; j++) {
            const WlRoundMessage *before = &g_array_index(messages, WlRoundMessage, j);
            if (before->sender == message->sender ||
                (before->receiver == message->sender && before->received <= message->sent))
                message->round = MAX(message->round, before->round);
        }
        message->round++;
    }
}

GArray *wl_rounds_observe(const WlCase *one, GError **error)
{
    if (one->run.trace || one->result->ranks > WL_ROUNDS_MOST_RANKS) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "rounds are drawn for a benchmark of at most %d ranks; choose a smaller run",
                     WL_ROUNDS_MOST_RANKS);
        return NULL;
    }
    g_autoptr(GArray) messages = g_array_new(FALSE, FALSE, sizeof(WlRoundMessage));
    Listener listener = {{.message = note_message}, one->result->ranks, messages};
    if (!wl_simulate_observed(&one->run, one->result, &listener.observer, error))
        return NULL;
    if (!messages->len || messages->len > WL_ROUNDS_MOST_MESSAGES) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "rounds are drawn for an operation of 1 to %d messages; choose another run",
                     WL_ROUNDS_MOST_MESSAGES);
        return NULL;
    }
    number_rounds(messages);
    return g_steal_pointer(&messages);
}
