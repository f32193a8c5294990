/* Reads GOAL, LogGOPSim's schedule language (Hoefler, Siebert and Lumsdaine, 2009).
 *
 * It takes all that LogGOPSim's converter does, and also indentation, trailing comments, blocks in
 * any order, and labels that are defined after they are used. Times are nanoseconds. */
#include "base/error.h"
#include "base/scan.h"
#include "workload/goal_block.h"
#include "workload/trace.h"

#define NO_RANK G_MAXUINT32

typedef struct {
    const char *path;
    WlLines *lines;
    WlWorkload *workload;
    guint8 *rank_seen;
    guint32 rank; /* whose block is open, or NO_RANK */
    gboolean needs_brace;
    guint32 comment_line; /* where the open block comment began, or 0 */
    WlGoalBlock block;
} Reader;

static gboolean expected(const char *what, const char *at, GError **error)
{
    g_autofree char *found = wl_scan_describe(at);
    return wl_refuse(error, "expected %s, but found %s", what, found);
}

static gboolean expected_number(const char *what, gint64 low, gint64 high, const char *at,
                                GError **error)
{
    g_autofree char *range =
        g_strdup_printf("%s from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, what, low, high);
    return expected(range, at, error);
}

static gboolean scan_number(const char **at, gint64 low, gint64 high, const char *what,
                            gint64 *value, GError **error)
{
    const char *end = wl_read_integer(*at, value);
    if (G_UNLIKELY(!end || *value < low || *value > high || *end == '.'))
        return expected_number(what, low, high, *at, error);
    *at = wl_skip_spaces(end);
    return TRUE;
}

static gboolean scan_message(const Reader *reader, const char **at, WlOp *op, GError **error)
{
    gboolean sends = op->kind == WL_OP_SEND;
    gint64 peer = 0;
    if (!scan_number(at, 0, WL_BYTES_LIMIT, "a size", &op->amount, error))
        return FALSE;
    if (!wl_scan_keyword(at, "b"))
        return expected("b after the size, as in 1024b", *at, error);
    if (!(sends ? wl_scan_keyword(at, "to") : wl_scan_keyword(at, "from")))
        return expected(sends ? "\"to\"" : "\"from\"", *at, error);
    if (!scan_number(at, sends ? 0 : WL_ANY, reader->workload->ranks - 1, "a rank", &peer, error))
        return FALSE;
    op->peer = (gint32)peer;
    return TRUE;
}

static gboolean scan_options(const char **at, WlOp *op, guint8 *core, GError **error)
{
    gboolean is_message = op->kind != WL_OP_COMPUTE;
    for (gint64 value = 0; **at;) {
        if (is_message && wl_scan_keyword(at, "tag")) {
            if (!scan_number(at, WL_ANY, G_MAXUINT32, "a tag", &value, error))
                return FALSE;
            op->tag = (gint32)(guint32)value;
        } else if (wl_scan_keyword(at, "cpu")) {
            if (!scan_number(at, 0, G_MAXUINT8, "a cpu", &value, error))
                return FALSE;
            *core = (guint8)value;
        } else if (is_message && wl_scan_keyword(at, "nic")) {
            if (!scan_number(at, 0, WL_GOAL_LAST_NIC, "a nic", &value, error))
                return FALSE;
            op->nic = (guint8)value;
        } else {
            break;
        }
    }
    return TRUE;
}

/* `label` is NULL for an op without one. */
static gboolean scan_op(Reader *reader, const char **at, const WlGoalLabel *label, GError **error)
{
    WlOp op = {.place = wl_lines_number(reader->lines)};
    if (wl_scan_keyword(at, "calc")) {
        op.kind = WL_OP_COMPUTE;
        if (!scan_number(at, 0, WL_GOAL_MOST_NANOSECONDS, "nanoseconds", &op.amount, error))
            return FALSE;
        op.amount *= WL_NANOSECOND;
    } else {
        op.kind = wl_scan_keyword(at, "send") ? WL_OP_SEND : WL_OP_RECEIVE;
        if (op.kind == WL_OP_RECEIVE && !wl_scan_keyword(at, "recv"))
            return expected(label ? "send, recv or calc"
                                  : "send, recv, calc, a label with a colon, a dependency or }",
                            *at, error);
        if (!scan_message(reader, at, &op, error))
            return FALSE;
    }
    guint8 core = 0;
    if (!scan_options(at, &op, &core, error))
        return FALSE;
    return wl_goal_block_add_op(&reader->block, label, &op, core) ||
           wl_refuse(error, "this label is already used in rank %u; give each operation its own",
                     reader->rank);
}

static gboolean scan_statement(Reader *reader, const char **at, GError **error)
{
    const char *start = *at;
    WlGoalLabel label;
    if (wl_goal_label_scan(at, &label)) {
        if (wl_scan_character(at, ':'))
            return scan_op(reader, at, &label, error);
        gboolean on_end = wl_scan_keyword(at, "requires");
        if (on_end || wl_scan_keyword(at, "irequires")) {
            WlGoalLabel needed;
            if (!wl_goal_label_scan(at, &needed))
                return expected("a label", *at, error);
            wl_goal_block_add_edge(&reader->block, &label, &needed, !on_end,
                                   wl_lines_number(reader->lines));
            return TRUE;
        }
    }
    *at = start;
    return scan_op(reader, at, NULL, error);
}

static gboolean scan_heading(Reader *reader, const char **at, GError **error)
{
    gint64 number = 0;
    if (!reader->workload) {
        if (!wl_scan_keyword(at, "num_ranks"))
            return expected("num_ranks", *at, error);
        if (!scan_number(at, 1, WL_RANKS_LIMIT, "a number of ranks", &number, error))
            return FALSE;
        reader->workload = wl_workload_new(reader->path, wl_goal_format.name, (guint32)number);
        g_ptr_array_add(reader->workload->files, g_strdup(reader->path));
        wl_graph_begin(reader->workload);
        wl_goal_block_init(&reader->block, reader->workload);
        reader->rank_seen = g_new0(guint8, (gsize)number);
        return TRUE;
    }
    if (!wl_scan_keyword(at, "rank"))
        return expected("a block such as \"rank 0 {\"", *at, error);
    if (!scan_number(at, 0, reader->workload->ranks - 1, "a rank", &number, error))
        return FALSE;
    if (reader->rank_seen[number]++)
        return wl_refuse(error, "rank %u has a block already; join the two", (guint32)number);
    reader->rank = (guint32)number;
    reader->needs_brace = TRUE;
    return TRUE;
}

/* Returns where the next statement on the line starts, or its end. */
static inline const char *skip_comments(Reader *reader, const char *at)
{
    for (;;) {
        if (G_UNLIKELY(reader->comment_line)) {
            const char *end = strstr(at, "*/");
            if (!end)
                return "";
            reader->comment_line = 0;
            at = end + 2;
        }
        at = wl_skip_spaces(at);
        if (G_LIKELY(*at > '/' || !*at))
            return at;
        if (*at == '#' || (at[0] == '/' && at[1] == '/'))
            return "";
        if (at[0] != '/' || at[1] != '*')
            return at;
        reader->comment_line = wl_lines_number(reader->lines);
        at += 2;
    }
}

static gboolean scan_line(Reader *reader, const char *at, GError **error)
{
    for (gboolean had_statement = FALSE; *(at = skip_comments(reader, at));) {
        gboolean fine = TRUE;
        if (reader->rank == NO_RANK) {
            fine = scan_heading(reader, &at, error);
        } else if (reader->needs_brace) {
            fine = wl_scan_character(&at, '{') || expected("{", at, error);
            reader->needs_brace = had_statement = FALSE;
        } else if (wl_scan_character(&at, '}')) {
            if (!wl_goal_block_end(&reader->block, reader->rank, error))
                return FALSE;
            reader->rank = NO_RANK;
        } else {
            fine = had_statement ? expected("the end of the line", at, error)
                                 : scan_statement(reader, &at, error);
            had_statement = TRUE;
        }
        if (!fine)
            return wl_lines_blame(reader->lines, error);
    }
    return TRUE;
}

static gboolean check_ending(const Reader *reader, GError **error)
{
    if (reader->comment_line)
        return wl_refuse(error, "the comment from line %u is never closed; add */",
                         reader->comment_line);
    if (!reader->workload)
        return wl_refuse(error, "the file ends before num_ranks; a GOAL file starts with it");
    if (reader->rank != NO_RANK)
        return wl_refuse(error, "the file ends inside rank %u's block; is it cut short?",
                         reader->rank);
    const guint8 *missing = memchr(reader->rank_seen, 0, reader->workload->ranks);
    if (missing)
        return wl_refuse(error,
                         "the file ends without a block for rank %td of %u; is it cut short?",
                         missing - reader->rank_seen, reader->workload->ranks);
    return TRUE;
}

static gboolean scan_file(Reader *reader, GError **error)
{
    GError *unreadable = NULL;
    for (const char *line; (line = wl_lines_next(reader->lines, &unreadable));) {
        if (!scan_line(reader, line, error))
            return FALSE;
        if (reader->rank == NO_RANK)
            continue;
        if (!reader->needs_brace && !reader->comment_line)
            wl_goal_block_take_plain_lines(&reader->block, reader->lines);
        if (!wl_graph_check_size(reader->workload, reader->rank, reader->block.edge_count, error))
            return FALSE;
    }
    if (unreadable) {
        g_propagate_error(error, unreadable);
        return FALSE;
    }
    if (!check_ending(reader, error))
        return wl_lines_blame(reader->lines, error);
    if (reader->block.converted[0] == reader->block.converted[1] &&
        reader->workload->send_patterns == 1)
        reader->workload->first_reserved_tag = WL_GOAL_COLLECTIVE_TAGS;
    return wl_graph_seal(reader->workload, error);
}

static WlWorkload *read_goal(const char *path, GError **error)
{
    g_autoptr(WlLines) lines = wl_trace_open_text(path, error);
    Reader reader = {.path = path, .lines = lines, .rank = NO_RANK};
    gboolean fine = lines && scan_file(&reader, error);
    g_autoptr(WlWorkload) workload = reader.workload;
    wl_goal_block_clear(&reader.block);
    g_free(reader.rank_seen);
    return fine ? g_steal_pointer(&workload) : NULL;
}

static WlTraceRole recognise(const WlTraceSample *sample)
{
    const char *line = sample->line;
    gboolean is_goal = g_str_has_suffix(sample->path, ".goal") || g_str_has_prefix(line, "/*") ||
                       g_str_has_prefix(line, "//") || wl_scan_keyword(&line, "num_ranks");
    return is_goal ? WL_TRACE_WHOLE : WL_TRACE_FOREIGN;
}

const WlTraceFormat wl_goal_format = {"GOAL", recognise, read_goal};
