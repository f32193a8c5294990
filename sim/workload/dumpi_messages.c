/* Point-to-point calls, and the requests that they open and close.
 *
 * DUMPI stores MPI_PROC_NULL as the library spells it: -2 in Open MPI, and in MPICH -1, which is
 * also DUMPI's MPI_ANY_SOURCE. A status tells them apart; without one, dumpi.c counts messages.
 *
 * Libraries give one handle to all the requests that are complete from the start, so a handle
 * stands for a queue of operations, and each wait takes the oldest. */
#include "workload/dumpi_rank.h"

enum { NULL_REQUEST = 1 };

/* A send or receive, as its call gives it. */
typedef struct {
    WlOpKind kind;
    guint8 flags;
    gint64 count, type, peer, tag, communicator;
} Message;

typedef struct {
    guint64 outcome; /* its number in the survey */
    guint32 request; /* 0 if it is not on the tape */
    guint call;
    WlBytes bytes;
    gboolean receives, cancelling;
} Operation;

typedef struct {
    GQueue operations;
    gboolean is_persistent;
    Message message; /* of a persistent request */
    WlBytes bytes;   /* its size when it was made, since its datatype may then be freed */
} Request;

static void free_request(void *data)
{
    Request *request = data;
    g_queue_clear_full(&request->operations, g_free);
    g_free(request);
}

GHashTable *wl_dumpi_requests_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_request);
}

static Request *find_request(const WlDumpiRank *rank, gint64 handle)
{
    return handle == NULL_REQUEST ? NULL
                                  : g_hash_table_lookup(rank->requests, wl_dumpi_handle(handle));
}

/* For the calls whose arguments are count, type, peer, tag, communicator and perhaps request. */
static Message usual_message(const WlDumpiRank *rank, WlOpKind kind, guint flags)
{
    const WlDumpiArgument *at = rank->record->arguments;
    return (Message){kind,        (guint8)flags, at[0].value, at[1].value,
                     at[2].value, at[3].value,   at[4].value};
}

static WlBytes bytes_of(WlDumpiRank *rank, const Message *message)
{
    return rank->trace->workload ? wl_dumpi_bytes(rank, message->count, message->type) : 0;
}

static const WlDumpiStatus *status_at(const WlDumpiRank *rank, guint32 index)
{
    return index < rank->record->status_count ? &rank->record->statuses[index] : NULL;
}

static WlDumpiOutcome outcome_of(const WlDumpiStatus *status)
{
    if (!status)
        return (WlDumpiOutcome){WL_DUMPI_NO_STATUS, -1};
    return (WlDumpiOutcome){status->source < 0 ? WL_DUMPI_VOID : status->source, status->tag};
}

/* Settles a receive's or probe's wildcards. Returns FALSE if it is from MPI_PROC_NULL. */
static gboolean settle(WlDumpiRank *rank, Message *message, WlDumpiOutcome outcome)
{
    if (message->tag == WL_ANY && outcome.source >= 0 && outcome.tag >= 0)
        message->tag = outcome.tag;
    if (message->peer != WL_ANY)
        return message->peer >= 0;
    if (outcome.source >= 0)
        message->peer = outcome.source;
    return outcome.source >= 0 || !rank->trace->balances[rank->rank].doubts_are_null;
}

/* Puts a message on the tape, with a request if `request` is given. FALSE if there is none. */
static gboolean post(WlDumpiRank *rank, Message message, WlBytes bytes, WlDumpiOutcome outcome,
                     guint32 *request)
{
    gboolean sends = message.kind == WL_OP_SEND;
    if (!rank->trace->workload || outcome.source == WL_DUMPI_VOID ||
        (sends ? message.peer < 0 : !settle(rank, &message, outcome)))
        return FALSE;
    const WlDumpiCommunicator *communicator = wl_dumpi_communicator(rank, message.communicator);
    if (!communicator)
        return FALSE;
    if (message.kind == WL_OP_PROBE && (message.peer == WL_ANY || message.tag == WL_ANY)) {
        wl_dumpi_omit(rank, " with a wildcard and no status");
        return FALSE;
    }
    if (message.tag < (sends ? 0 : WL_ANY))
        return wl_dumpi_refuse(rank, "the tag is negative" WL_DUMPI_DAMAGED);
    WlOp op = {.kind = (guint8)message.kind,
               .flags = message.flags,
               .communicator = communicator->number,
               .peer = message.peer == WL_ANY
                           ? WL_ANY
                           : wl_dumpi_world_rank(rank, communicator, message.peer),
               .tag = (gint32)message.tag,
               .amount = bytes};
    if (request)
        op.request = *request = wl_request_take(&rank->numbers);
    WlDumpiBalance *balances = rank->trace->balances;
    if (sends) {
        balances[op.peer].sent_to++;
        wl_dumpi_add_bytes(rank, rank->record->id, bytes);
    } else if (message.kind == WL_OP_RECEIVE) {
        balances[rank->rank].received++;
        balances[rank->rank].doubtful += op.peer == WL_ANY;
    }
    wl_dumpi_emit(rank, op);
    return TRUE;
}

static void count_received(WlDumpiRank *rank, guint call, WlBytes room, const WlDumpiStatus *status)
{
    wl_dumpi_add_bytes(rank, call, status && status->bytes >= 0 ? MIN(status->bytes, room) : room);
}

static void exchange(WlDumpiRank *rank, Message message)
{
    const WlDumpiStatus *status = status_at(rank, 0);
    WlBytes bytes = bytes_of(rank, &message);
    if (post(rank, message, bytes, outcome_of(status), NULL) && message.kind == WL_OP_RECEIVE)
        count_received(rank, rank->record->id, bytes, status);
}

static void send_and_receive(WlDumpiRank *rank)
{
    const WlDumpiArgument *at = rank->record->arguments;
    gboolean replaces = rank->record->call->variant;
    const WlDumpiArgument *buffer = replaces ? at : at + 4;
    const WlDumpiArgument *from = replaces ? at + 4 : at + 6;
    Message in = {WL_OP_RECEIVE, 0, buffer[0].value, buffer[1].value, from[0].value, from[1].value,
                  from[2].value};
    Message out = {WL_OP_SEND,  0,           at[0].value,  at[1].value,
                   at[2].value, at[3].value, from[2].value};
    if (!wl_dumpi_communicator(rank, in.communicator))
        return;
    guint32 request = 0;
    post(rank, in, bytes_of(rank, &in), outcome_of(status_at(rank, 0)), &request);
    post(rank, out, bytes_of(rank, &out), outcome_of(NULL), NULL);
    if (request)
        wl_dumpi_wait(rank, request);
}

static void begin(WlDumpiRank *rank, Request *request)
{
    Operation *operation = g_new0(Operation, 1);
    g_queue_push_tail(&request->operations, operation);
    operation->call = rank->record->id;
    operation->bytes = request->bytes;
    operation->receives = request->message.kind == WL_OP_RECEIVE;
    if (!rank->trace->workload) {
        operation->outcome =
            wl_outcomes_add(rank->trace->outcomes, &(WlDumpiOutcome){WL_DUMPI_NEVER_ENDED, -1});
        return;
    }
    WlDumpiOutcome outcome = outcome_of(NULL);
    wl_outcomes_next(rank->trace->outcomes, &outcome);
    if (operation->receives && outcome.source == WL_DUMPI_NEVER_ENDED)
        wl_dumpi_omit(rank, " of a message that is never waited for");
    else
        post(rank, request->message, request->bytes, outcome, &operation->request);
}

static void open_request(WlDumpiRank *rank, Message message, gboolean is_persistent)
{
    void *handle = wl_dumpi_handle(wl_dumpi_last_value(rank));
    Request *request = g_hash_table_lookup(rank->requests, handle);
    if (!request) {
        request = g_new0(Request, 1);
        g_hash_table_insert(rank->requests, handle, request);
    }
    request->is_persistent = is_persistent;
    request->message = message;
    request->bytes = bytes_of(rank, &message);
    if (!is_persistent)
        begin(rank, request);
}

static void start(WlDumpiRank *rank, gint64 handle)
{
    Request *request = find_request(rank, handle);
    if (request && request->is_persistent)
        begin(rank, request);
    else
        wl_dumpi_omit(rank, " of an unknown request");
}

/* A send's status is uninitialised but for `cancelled`. Where no status says whether a cancel
 * worked, it does for a receive and not for a send, as is usual. */
static WlDumpiOutcome final_outcome(const Operation *operation, const WlDumpiStatus *status)
{
    if (operation->cancelling && (status ? status->cancelled : operation->receives))
        return (WlDumpiOutcome){WL_DUMPI_VOID, -1};
    return outcome_of(operation->receives ? status : NULL);
}

/* Ends a handle's oldest operation; one that is not waited for keeps its request's number. */
static void end_request(WlDumpiRank *rank, gint64 handle, const WlDumpiStatus *status,
                        gboolean waits)
{
    Request *request = find_request(rank, handle);
    if (!request && waits && handle != NULL_REQUEST)
        wl_dumpi_omit(rank, " for a request of MPI-3, MPI-IO or an unrecorded call");
    if (!request)
        return;
    g_autofree Operation *operation = g_queue_pop_head(&request->operations);
    if (operation && !rank->trace->workload) {
        WlDumpiOutcome outcome = final_outcome(operation, status);
        wl_outcomes_set(rank->trace->outcomes, operation->outcome, &outcome);
    }
    if (operation && operation->request) {
        if (operation->receives)
            count_received(rank, operation->call, operation->bytes, status);
        if (waits)
            wl_dumpi_wait(rank, operation->request);
    }
    if (g_queue_is_empty(&request->operations) && !(request->is_persistent && waits))
        g_hash_table_remove(rank->requests, wl_dumpi_handle(handle));
}

static Operation *oldest(const WlDumpiRank *rank, gint64 handle)
{
    Request *request = find_request(rank, handle);
    return request ? g_queue_peek_head(&request->operations) : NULL;
}

/* A negative index is MPI_UNDEFINED: no request was active. */
static void end_listed(WlDumpiRank *rank, gint64 index, guint32 status)
{
    WlDumpiArgument handles = rank->record->arguments[1];
    if (index >= handles.count)
        (void)wl_dumpi_refuse(rank, "request %d is not among the %u" WL_DUMPI_DAMAGED, (int)index,
                              handles.count);
    else if (index >= 0)
        end_request(rank, handles.items[index], status_at(rank, status), TRUE);
}

static void complete(WlDumpiRank *rank)
{
    const WlDumpiArgument *at = rank->record->arguments;
    const Operation *kept = NULL;
    switch (rank->record->call->variant) {
    case WL_DUMPI_ONE:
        end_request(rank, at[0].value, status_at(rank, 0), TRUE);
        break;
    case WL_DUMPI_ONE_KEPT:
        kept = oldest(rank, at[0].value);
        if (kept && kept->request)
            wl_dumpi_emit(rank, (WlOp){.kind = WL_OP_WAIT, .request = kept->request});
        break;
    case WL_DUMPI_ANY:
        end_listed(rank, at[2].value, 0);
        break;
    case WL_DUMPI_SOME:
        for (guint32 i = 0; i < at[3].count; i++)
            end_listed(rank, at[3].items[i], i);
        break;
    default:
        for (guint32 i = 0; i < at[1].count; i++)
            end_listed(rank, i, i);
    }
}

static void manage_request(WlDumpiRank *rank, guint variant)
{
    if (variant >= WL_DUMPI_SEND_INIT) {
        open_request(rank, usual_message(rank, WL_OP_SEND, variant - WL_DUMPI_SEND_INIT), TRUE);
    } else if (variant == WL_DUMPI_RECEIVE_INIT) {
        open_request(rank, usual_message(rank, WL_OP_RECEIVE, 0), TRUE);
    } else if (variant == WL_DUMPI_REQUEST_FREE) {
        end_request(rank, wl_dumpi_value(rank, 0), NULL, FALSE);
    } else {
        Operation *operation = oldest(rank, wl_dumpi_value(rank, 0));
        if (operation)
            operation->cancelling = TRUE;
    }
}

void wl_dumpi_read_message_call(WlDumpiRank *rank)
{
    const WlDumpiCall *call = rank->record->call;
    const WlDumpiArgument *at = rank->record->arguments;
    switch (call->kind) {
    case WL_DUMPI_REQUEST:
        manage_request(rank, call->variant);
        break;
    case WL_DUMPI_SEND:
        exchange(rank, usual_message(rank, WL_OP_SEND, call->variant));
        break;
    case WL_DUMPI_RECEIVE:
        exchange(rank, usual_message(rank, WL_OP_RECEIVE, 0));
        break;
    case WL_DUMPI_ISEND:
        open_request(rank, usual_message(rank, WL_OP_SEND, call->variant), FALSE);
        break;
    case WL_DUMPI_IRECEIVE:
        open_request(rank, usual_message(rank, WL_OP_RECEIVE, 0), FALSE);
        break;
    case WL_DUMPI_SENDRECV:
        send_and_receive(rank);
        break;
    case WL_DUMPI_START:
        if (rank->record->argument_count == 1)
            start(rank, at[0].value);
        for (guint32 i = 0; rank->record->argument_count > 1 && i < at[1].count; i++)
            start(rank, at[1].items[i]);
        break;
    case WL_DUMPI_PROBE:
    case WL_DUMPI_IPROBE:
        exchange(rank, (Message){WL_OP_PROBE, 0, 0, 0, at[0].value, at[1].value, at[2].value});
        break;
    default:
        complete(rank);
    }
}
