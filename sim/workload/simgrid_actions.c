/* A line is RANK ACTION ARGUMENTS, as SimGrid 3.20 and later spell it. Counts are elements.
 * Requests have no names: a wait takes the oldest one with its source, destination and tag. */
#include "workload/simgrid_actions.h"

#include "base/error.h"
#include "base/random.h"
#include "base/suggest.h"
#include "base/warnings.h"
#include "workload/given_bytes.h"
#include "workload/plain_text.h"
#include "workload/simgrid_line.h"
#include "workload/tape.h"

enum { NONBLOCKING = 1 << 6 };

typedef struct {
    gint32 source, destination, tag;
    guint32 request;
    gboolean tested;
    gboolean replaced; /* tested, and then its key was used again: the test probably ended it */
} Pending;

typedef struct {
    Pending *pending; /* oldest first, from `first` to `end` */
    guint32 first, end, capacity;
    guint32 tested;
    WlRequestNumbers numbers;
    guint64 collectives; /* a hash of what all ranks' calls must have alike */
    gboolean initialised, finalised;
} Rank;

struct WlSimgridReader {
    WlWorkload *workload;
    Rank *ranks;
    WlBytes *counts;
    guint32 *functions; /* in the profile, by action */
    guint64 surplus_lines, splits, stray_waits;
    /* The line in hand. */
    WlSimgridLine line;
    guint32 rank;
    guint32 place;
    guint64 bytes; /* of its last message or collective */
};

typedef struct Action Action;
struct Action {
    const char *name;
    void (*read)(WlSimgridReader *reader, const Action *action);
    const char *arguments;
    guint8 kind; /* WlOpKind, or WlCollective */
    guint8 flags;
};

static void emit(WlSimgridReader *reader, WlOp op)
{
    gboolean is_data = op.kind > WL_OP_SLEEP;
    if (G_UNLIKELY(is_data && op.amount > WL_BYTES_LIMIT && !reader->line.error))
        wl_error_set(&reader->line.error, WL_ERROR_INPUT,
                     "the message is larger than the limit of 1 TiB");
    op.place = reader->place;
    if (op.kind == WL_OP_SEND || op.kind == WL_OP_RECEIVE)
        reader->bytes = op.amount < WL_BYTES_LIMIT ? (guint64)op.amount : 0;
    if (!reader->line.error)
        wl_tape_add(reader->workload, reader->rank, &op);
}

static gboolean same_key(const Pending *a, const Pending *b)
{
    return a->source == b->source && a->destination == b->destination && a->tag == b->tag;
}

static guint32 open_request(WlSimgridReader *reader, const WlOp *op)
{
    Rank *rank = &reader->ranks[reader->rank];
    gint32 self = (gint32)reader->rank;
    Pending fresh = {op->kind == WL_OP_SEND ? self : op->peer,
                     op->kind == WL_OP_SEND ? op->peer : self, op->tag,
                     .request = wl_request_take(&rank->numbers)};
    for (guint32 i = rank->end; rank->tested && i-- > rank->first;) {
        if (same_key(&rank->pending[i], &fresh)) {
            rank->pending[i].replaced = rank->pending[i].tested;
            break;
        }
    }
    if (rank->end == rank->capacity) {
        rank->end -= rank->first;
        if (rank->first)
            memmove(rank->pending, rank->pending + rank->first, rank->end * sizeof fresh);
        rank->first = 0;
        rank->capacity = 2 * rank->end + 8;
        rank->pending = g_renew(Pending, rank->pending, rank->capacity);
    }
    rank->pending[rank->end++] = fresh;
    return fresh.request;
}

static void read_message(WlSimgridReader *reader, const Action *action)
{
    gboolean receives = action->kind == WL_OP_RECEIVE;
    WlOp op = {.kind = action->kind, .flags = action->flags & (guint8)~NONBLOCKING};
    op.peer = wl_simgrid_take_rank(&reader->line, receives);
    op.tag = wl_simgrid_take_tag(&reader->line, receives);
    /* A negative count asks SimGrid to probe for the size. */
    gboolean probes = receives && *reader->line.at == '-' &&
                      wl_simgrid_take_number(&reader->line, -1e18, 0, "a count") < 0;
    op.amount = probes ? 0 : wl_simgrid_take_count(&reader->line);
    op.amount *= wl_simgrid_take_type_size(&reader->line);
    if (probes)
        op.amount = WL_BYTES_LIMIT;
    if (action->flags & NONBLOCKING)
        op.request = open_request(reader, &op);
    emit(reader, op);
}

static void read_sendrecv(WlSimgridReader *reader, G_GNUC_UNUSED const Action *action)
{
    WlRequestNumbers *numbers = &reader->ranks[reader->rank].numbers;
    WlOp send = {.kind = WL_OP_SEND};
    WlOp receive = {.kind = WL_OP_RECEIVE, .request = wl_request_take(numbers)};
    send.amount = wl_simgrid_take_count(&reader->line);
    send.peer = wl_simgrid_take_rank(&reader->line, FALSE);
    receive.amount = wl_simgrid_take_count(&reader->line);
    receive.peer = wl_simgrid_take_rank(&reader->line, TRUE);
    send.amount *= wl_simgrid_take_type_size(&reader->line);
    receive.amount *= wl_simgrid_take_type_size(&reader->line);
    emit(reader, receive);
    emit(reader, send);
    emit(reader, (WlOp){.kind = WL_OP_WAIT, .request = receive.request});
    wl_request_return(numbers, receive.request);
}

static Pending take_key(WlSimgridReader *reader)
{
    Pending key = {.source = wl_simgrid_take_rank(&reader->line, TRUE)};
    key.destination = wl_simgrid_take_rank(&reader->line, FALSE);
    key.tag = wl_simgrid_take_tag(&reader->line, TRUE);
    return key;
}

static void read_wait(WlSimgridReader *reader, G_GNUC_UNUSED const Action *action)
{
    Rank *rank = &reader->ranks[reader->rank];
    Pending key = take_key(reader);
    for (guint32 i = rank->first; i < rank->end; i++) {
        Pending found = rank->pending[i];
        if (!same_key(&found, &key))
            continue;
        emit(reader, (WlOp){.kind = WL_OP_WAIT, .request = found.request});
        wl_request_return(&rank->numbers, found.request);
        memmove(rank->pending + rank->first + 1, rank->pending + rank->first,
                (i - rank->first) * sizeof found);
        rank->first++;
        rank->tested -= (guint32)found.tested;
        if (!found.replaced)
            return;
    }
    reader->stray_waits++;
}

static void read_test(WlSimgridReader *reader, G_GNUC_UNUSED const Action *action)
{
    Rank *rank = &reader->ranks[reader->rank];
    Pending key = take_key(reader);
    for (guint32 i = rank->end; i-- > rank->first;) {
        if (same_key(&rank->pending[i], &key)) {
            rank->tested += !rank->pending[i].tested;
            rank->pending[i].tested = TRUE;
            break;
        }
    }
    emit(reader, (WlOp){.kind = WL_OP_TEST});
}

static inline void wait_for_all(WlSimgridReader *reader)
{
    Rank *rank = &reader->ranks[reader->rank];
    rank->first = rank->end = rank->tested = 0;
    wl_request_return_all(&rank->numbers);
    emit(reader, (WlOp){.kind = WL_OP_WAIT_ALL});
}

static void read_waitall(WlSimgridReader *reader, G_GNUC_UNUSED const Action *action)
{
    if (wl_simgrid_has_more(&reader->line))
        wl_simgrid_take_count(&reader->line);
    wait_for_all(reader);
}

static void read_compute(WlSimgridReader *reader, G_GNUC_UNUSED const Action *action)
{
    emit(reader, (WlOp){.kind = WL_OP_FLOPS, .amount = wl_simgrid_take_flops(&reader->line)});
}

static void read_sleep(WlSimgridReader *reader, G_GNUC_UNUSED const Action *action)
{
    double seconds = wl_simgrid_take_number(&reader->line, 0, 8e6, "seconds from 0 to 8e6");
    emit(reader, (WlOp){.kind = WL_OP_SLEEP, .amount = wl_time_round(seconds * (double)WL_SECOND)});
}

static void read_init(WlSimgridReader *reader, G_GNUC_UNUSED const Action *action)
{
    reader->ranks[reader->rank].initialised = TRUE;
    reader->line.usual_type_size = wl_simgrid_has_more(&reader->line) ? sizeof(double) : 1;
    reader->line.at = "";
}

static void read_finalize(WlSimgridReader *reader, G_GNUC_UNUSED const Action *action)
{
    reader->ranks[reader->rank].finalised = TRUE;
}

/* An action with no traffic; its `flags` says whether it makes a communicator. */
static void read_remark(WlSimgridReader *reader, const Action *action)
{
    reader->splits += action->flags;
    reader->line.at = "";
}

static guint64 hash_collective(guint64 hash, const WlOp *op)
{
    gboolean sizes_differ = op->collective == WL_GATHERV || op->collective == WL_SCATTERV ||
                            op->collective == WL_ALLTOALLV;
    hash = wl_random(hash, (guint64)op->peer * WL_COLLECTIVES + op->collective);
    return sizes_differ ? hash : wl_random(hash, (guint64)op->amount);
}

static void read_collective(WlSimgridReader *reader, const Action *action)
{
    WlOp op = {.kind = WL_OP_COLLECTIVE, .collective = action->kind, .member = reader->rank};
    gint64 flops = wl_simgrid_take_collective(&reader->line, &op, reader->counts);
    op.flags = flops ? WL_OP_FREE_REDUCE : 0;
    Rank *rank = &reader->ranks[reader->rank];
    rank->collectives = hash_collective(rank->collectives, &op);
    emit(reader, op);
    if (!reader->line.error)
        reader->bytes = (guint64)wl_given_bytes(&op, reader->workload->ranks);
    if (flops)
        emit(reader, (WlOp){.kind = WL_OP_FLOPS, .amount = flops});
}

#define MESSAGE "RANK TAG COUNT [TYPE]"
#define ROOTED_BLOCKS "SENDCOUNT RECVCOUNT [ROOT [SENDTYPE [RECVTYPE]]]"
#define BLOCKS "SENDCOUNT RECVCOUNT [SENDTYPE [RECVTYPE]]"

/* The commonest come first, and read_plain_line() counts on the order of the first five. */
enum { WAITALL = 4 };
static const Action ACTIONS[] = {
    {"recv", read_message, MESSAGE, WL_OP_RECEIVE, 0},
    {"send", read_message, MESSAGE, WL_OP_SEND, 0},
    {"irecv", read_message, MESSAGE, WL_OP_RECEIVE, NONBLOCKING},
    {"isend", read_message, MESSAGE, WL_OP_SEND, NONBLOCKING},
    {"waitall", read_waitall, "[COUNT]", 0, 0},
    {"compute", read_compute, "FLOPS", 0, 0},
    {"wait", read_wait, "SOURCE DESTINATION TAG", 0, 0},
    {"test", read_test, "SOURCE DESTINATION TAG", 0, 0},
    {"sendrecv", read_sendrecv, "SENDCOUNT DESTINATION RECVCOUNT SOURCE [SENDTYPE [RECVTYPE]]", 0,
     0},
    {"ssend", read_message, MESSAGE, WL_OP_SEND, WL_OP_SYNCHRONOUS},
    {"issend", read_message, MESSAGE, WL_OP_SEND, WL_OP_SYNCHRONOUS | NONBLOCKING},
    {"bsend", read_message, MESSAGE, WL_OP_SEND, WL_OP_BUFFERED},
    {"ibsend", read_message, MESSAGE, WL_OP_SEND, WL_OP_BUFFERED | NONBLOCKING},
    {"barrier", read_collective, "", WL_BARRIER, 0},
    {"bcast", read_collective, "COUNT [ROOT [TYPE]]", WL_BCAST, 0},
    {"reduce", read_collective, "COUNT FLOPS [ROOT [TYPE]]", WL_REDUCE, 0},
    {"allreduce", read_collective, "COUNT FLOPS [TYPE]", WL_ALLREDUCE, 0},
    {"scan", read_collective, "COUNT FLOPS [TYPE]", WL_SCAN, 0},
    {"exscan", read_collective, "COUNT FLOPS [TYPE]", WL_EXSCAN, 0},
    {"reducescatter", read_collective, "a COUNT for each rank, FLOPS [TYPE]", WL_REDUCE_SCATTER, 0},
    {"gather", read_collective, ROOTED_BLOCKS, WL_GATHER, 0},
    {"scatter", read_collective, ROOTED_BLOCKS, WL_SCATTER, 0},
    {"allgather", read_collective, BLOCKS, WL_ALLGATHER, 0},
    {"alltoall", read_collective, BLOCKS, WL_ALLTOALL, 0},
    {"gatherv", read_collective, "SENDCOUNT, a RECVCOUNT for each rank, [ROOT [TYPES]]", WL_GATHERV,
     0},
    {"scatterv", read_collective, "a SENDCOUNT for each rank, RECVCOUNT [ROOT [TYPES]]",
     WL_SCATTERV, 0},
    {"allgatherv", read_collective, "SENDCOUNT, a RECVCOUNT for each rank, [TYPES]", WL_ALLGATHERV,
     0},
    {"alltoallv", read_collective,
     "TOTAL, a SENDCOUNT for each rank, TOTAL, a RECVCOUNT for each rank, [TYPES]", WL_ALLTOALLV,
     0},
    {"sleep", read_sleep, "SECONDS", 0, 0},
    {"init", read_init, "", 0, 0},
    {"finalize", read_finalize, "", 0, 0},
    {"comm_size", read_remark, "", 0, 0},
    {"location", read_remark, "", 0, 0},
    {"comm_dup", read_remark, "", 0, 1},
    {"comm_split", read_remark, "", 0, 1},
};

/* SimGrid's tracer writes these without the requests that they start or end. */
static gboolean is_unreplayable(const char *word)
{
    static const char *const names[] = {"waitany",  "waitsome", "testall",  "testany",
                                        "testsome", "start",    "startall", NULL};
    g_autofree char *name = g_ascii_strdown(word, -1);
    for (const Action *action = ACTIONS; action < ACTIONS + G_N_ELEMENTS(ACTIONS); action++)
        if (action->read == read_collective && name[0] == 'i' && !strcmp(name + 1, action->name))
            return TRUE;
    return g_strv_contains(names, name);
}

static const Action *take_action(WlSimgridReader *reader)
{
    /* Before 3.20 these two had a capital and no tag, so their arguments would be misread. */
    if (G_UNLIKELY(*reader->line.at == 'I') &&
        (g_str_has_prefix(reader->line.at, "Isend") ||
         g_str_has_prefix(reader->line.at, "Irecv")) &&
        wl_simgrid_count_words(&reader->line) < 5) {
        wl_error_set(&reader->line.error, WL_ERROR_INPUT,
                     "this is the spelling of SimGrid 3.19 and before; convert the trace with "
                     "simgrid_convert_TI_traces");
        return NULL;
    }
    for (const Action *action = ACTIONS; action < ACTIONS + G_N_ELEMENTS(ACTIONS); action++) {
        gsize same = 0;
        while (action->name[same] && action->name[same] == reader->line.at[same])
            same++;
        if (!action->name[same] && wl_simgrid_ends_word(reader->line.at[same])) {
            reader->line.at = wl_skip_spaces(reader->line.at + same);
            return action;
        }
    }
    for (const Action *action = ACTIONS; action < ACTIONS + G_N_ELEMENTS(ACTIONS); action++)
        if (wl_scan_keyword(&reader->line.at, action->name))
            return action;
    g_autofree char *word = g_strndup(reader->line.at, MIN(40, strcspn(reader->line.at, " \t")));
    g_autofree char *escaped = g_strescape(word, NULL);
    int index = 0;
    if (is_unreplayable(word))
        wl_error_set(&reader->line.error, WL_ERROR_INPUT,
                     "%s cannot be replayed, here or in SimGrid, as the trace does not identify "
                     "its requests; record the program with `wirelag record`",
                     word);
    else if (WL_CHOOSE_ROW(escaped, ACTIONS, "action", &index, &reader->line.error))
        wl_simgrid_expect(&reader->line, "an action");
    return NULL;
}

static inline void count_call(const WlSimgridReader *reader, gsize action, guint64 bytes)
{
    wl_profile_add(reader->workload->profile, reader->functions[action], reader->rank,
                   (WlCallTotals){1, bytes, 0});
}

WL_HOT gboolean take_plain_argument(const char **at, guint64 end, guint64 *value)
{
    return wl_plain_text(at, " ") && wl_plain_number(at, value) && *value < end;
}

WL_HOT gboolean read_plain_message(WlSimgridReader *reader, const char **at, gboolean sends,
                                   gboolean nonblocking)
{
    guint64 peer = 0;
    guint64 tag = 0;
    guint64 count = 0;
    guint64 type = 0;
    if (!take_plain_argument(at, reader->workload->ranks, &peer) ||
        !take_plain_argument(at, G_MAXINT32, &tag) ||
        !take_plain_argument(at, G_MAXINT32, &count) ||
        !take_plain_argument(at, WL_SIMGRID_TYPES, &type) || !wl_plain_line_end(at))
        return FALSE;
    WlOp op = {.kind = sends ? WL_OP_SEND : WL_OP_RECEIVE,
               .peer = (gint32)peer,
               .tag = (gint32)tag,
               .place = reader->place,
               .amount = (gint64)count * wl_simgrid_type_sizes[type]};
    if (nonblocking)
        op.request = open_request(reader, &op);
    wl_tape_add(reader->workload, reader->rank, &op);
    count_call(reader, 2 * (gsize)nonblocking + (gsize)sends, (guint64)op.amount);
    return TRUE;
}

/* Nearly every line is a message with all its arguments, a waitall, or whole flops. For any other
 * line, faulty ones too, this adds nothing and returns FALSE. */
WL_HOT gboolean read_plain_line(WlSimgridReader *reader, const char **at, guint32 owner)
{
    guint64 number = 0;
    if (!wl_plain_number(at, &number) || !wl_plain_text(at, " ") ||
        (number != owner && owner != WL_SIMGRID_ALL_RANKS) || number >= reader->workload->ranks)
        return FALSE;
    reader->rank = (guint32)number;
    gboolean nonblocking = wl_plain_text(at, "i");
    if (wl_plain_text(at, "send"))
        return read_plain_message(reader, at, TRUE, nonblocking);
    if (wl_plain_text(at, "recv"))
        return read_plain_message(reader, at, FALSE, nonblocking);
    if (nonblocking)
        return FALSE;
    if (wl_plain_text(at, "waitall")) {
        if ((**at == ' ' && !take_plain_argument(at, G_MAXINT32, &number)) ||
            !wl_plain_line_end(at))
            return FALSE;
        wait_for_all(reader);
        count_call(reader, WAITALL, 0);
        return TRUE;
    }
    if (!wl_plain_text(at, "compute"))
        return FALSE;
    /* Up to here, a double holds the thousandths exactly. */
    if (!take_plain_argument(at, ((guint64)1 << 53) / 1000, &number) || !wl_plain_line_end(at))
        return FALSE;
    emit(reader, (WlOp){.kind = WL_OP_FLOPS, .amount = 1000 * (gint64)number});
    return TRUE;
}

WL_SCANNER static void read_plain_lines(WlSimgridReader *reader, WlLines *lines, guint32 owner)
{
    WlLinesAhead ahead = wl_lines_peek(lines);
    for (const char *at = ahead.at; at < ahead.end; ahead.at = at, ahead.number++) {
        reader->place = ahead.number + 1;
        if (!read_plain_line(reader, &at, owner))
            break;
    }
    wl_lines_skip(lines, ahead);
}

static void read_line(WlSimgridReader *reader, guint32 owner)
{
    reader->rank = (guint32)wl_simgrid_take_rank(&reader->line, FALSE);
    if (G_UNLIKELY(!reader->line.error && owner != WL_SIMGRID_ALL_RANKS && reader->rank != owner))
        wl_error_set(
            &reader->line.error, WL_ERROR_INPUT,
            "a line of rank %u is in rank %u's file; the index must list the files in rank order",
            reader->rank, owner);
    const Action *action = reader->line.error ? NULL : take_action(reader);
    if (!action)
        return;
    reader->bytes = 0;
    action->read(reader, action);
    if (reader->functions[action - ACTIONS])
        count_call(reader, (gsize)(action - ACTIONS), reader->bytes);
    if (G_UNLIKELY(reader->line.error)) {
        g_autoptr(GError) cause = g_steal_pointer(&reader->line.error);
        wl_error_set(&reader->line.error, WL_ERROR_INPUT, "%s; %s takes %s", cause->message,
                     action->name, action->arguments);
    }
    reader->surplus_lines += (guint64)wl_simgrid_has_more(&reader->line);
}

gboolean wl_simgrid_read_file(WlSimgridReader *reader, WlLines *lines, guint32 rank, GError **error)
{
    g_ptr_array_add(reader->workload->files, g_strdup(wl_lines_path(lines)));
    while (!reader->line.error && (reader->line.at = wl_lines_next(lines, &reader->line.error))) {
        reader->line.at = wl_skip_spaces(reader->line.at);
        reader->place = wl_lines_number(lines);
        if (wl_simgrid_has_more(&reader->line))
            read_line(reader, rank);
        if (G_UNLIKELY(reader->line.error))
            wl_lines_blame(lines, &reader->line.error);
        else
            read_plain_lines(reader, lines, rank);
    }
    if (reader->line.error) {
        g_propagate_error(error, g_steal_pointer(&reader->line.error));
        return FALSE;
    }
    if (rank != WL_SIMGRID_ALL_RANKS) {
        wl_tape_end_thread(reader->workload, rank);
        g_clear_pointer(&reader->ranks[rank].pending, g_free);
    }
    return TRUE;
}

gboolean wl_simgrid_finish(WlSimgridReader *reader, GError **error)
{
    WlWorkload *workload = reader->workload;
    guint64 unfinished = 0;
    guint64 dissenting = 0;
    for (guint32 rank = 0; rank < workload->ranks; rank++) {
        unfinished += reader->ranks[rank].initialised && !reader->ranks[rank].finalised;
        dissenting += reader->ranks[rank].collectives != reader->ranks[0].collectives;
    }
    const struct {
        guint64 count;
        const char *text;
    } remarks[] = {
        {unfinished, "ranks that end without finalize, so the trace may be cut short"},
        {dissenting, "ranks whose collectives differ from rank 0's in kind, root or size; the "
                     "format has no communicators, so each call spans all ranks"},
        {reader->line.derived_types,
         "derived datatypes (-1), whose size the trace lacks, taken as 0 bytes"},
        {reader->splits,
         "comm_split and comm_dup calls left out; every collective spans all ranks"},
        {reader->stray_waits, "waits left out, as they name no pending request"},
        {reader->surplus_lines, "lines whose surplus arguments were left out"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(remarks); i++)
        if (remarks[i].count)
            wl_warn(workload->warnings, "%s: %" G_GUINT64_FORMAT " %s", workload->name,
                    remarks[i].count, remarks[i].text);
    workload->counts.skipped = reader->splits + reader->stray_waits;
    return wl_tape_seal(workload, error);
}

WlSimgridReader *wl_simgrid_reader_new(WlWorkload *workload)
{
    WlSimgridReader *reader = g_new0(WlSimgridReader, 1);
    reader->workload = workload;
    reader->ranks = g_new0(Rank, workload->ranks);
    reader->counts = g_new0(WlBytes, workload->ranks);
    reader->line = (WlSimgridLine){.ranks = workload->ranks, .usual_type_size = 1};
    reader->functions = g_new0(guint32, G_N_ELEMENTS(ACTIONS));
    for (gsize i = 0; i < G_N_ELEMENTS(ACTIONS); i++) {
        const char *name =
            strcmp(ACTIONS[i].name, "reducescatter") == 0 ? "reduce_scatter" : ACTIONS[i].name;
        g_autofree char *function = g_strdup_printf("MPI_%c%s", g_ascii_toupper(name[0]), name + 1);
        if (!g_strv_contains(
                (const char *const[]){"compute", "sleep", "location", "init", "finalize", NULL},
                name))
            reader->functions[i] = wl_profile_function(workload->profile, function);
    }
    return reader;
}

void wl_simgrid_reader_free(WlSimgridReader *reader)
{
    for (guint32 rank = 0; rank < reader->workload->ranks; rank++) {
        g_free(reader->ranks[rank].pending);
        wl_request_return_all(&reader->ranks[rank].numbers);
    }
    g_free(reader->ranks);
    g_free(reader->counts);
    g_free(reader->functions);
    g_free(reader);
}
