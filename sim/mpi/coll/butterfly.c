/* Allreduce between partners that differ in one bit (Thakur, Rabenseifner and Gropp, 2005).
 *
 * Only a power of two take part. Of the first 2 r members, where r is the excess, each even one
 * hands its vector to the odd one after it, and gets the result back at the end.
 *
 *   recursive doubling   log2 P (latency + n bytes + n reduced)
 *   Rabenseifner         2 log2 P latencies + 2 n (P - 1) / P bytes + n (P - 1) / P reduced
 */
#include "mpi/coll/algorithm.h"

typedef struct {
    guint32 bits;
    guint32 excess;
    guint32 place; /* among those that take part */
    gboolean sits_out;
} Butterfly;

static Butterfly butterfly_of(const WlCall *call)
{
    guint32 bits = g_bit_storage(call->size) - 1;
    guint32 excess = call->size - (1U << bits);
    gboolean paired = call->member < 2 * excess;
    return (Butterfly){bits, excess, paired ? call->member / 2 : call->member - excess,
                       paired && call->member % 2 == 0};
}

static void exchange(const Butterfly *butterfly, guint32 bit, WlStep *step)
{
    guint32 partner = butterfly->place ^ (1U << bit);
    step->to = step->from =
        (gint32)(partner < butterfly->excess ? 2 * partner + 1 : partner + butterfly->excess);
}

/* Fills the steps before and after the exchanges. Returns TRUE for an exchange that is yet to fill.
 */
static gboolean fold(const WlCall *call, const Butterfly *butterfly, guint32 index,
                     guint32 exchanges, WlStep *step)
{
    if (index > 0 && index <= exchanges)
        return !butterfly->sits_out;
    if (call->member >= 2 * butterfly->excess)
        return FALSE;
    if (butterfly->sits_out == (index == 0)) {
        step->to = (gint32)(call->member ^ 1);
        step->bytes = call->bytes;
    } else {
        step->from = (gint32)(call->member ^ 1);
        step->reduced = index == 0 ? call->bytes : 0;
    }
    return FALSE;
}

gboolean wl_recursive_doubling_step(const WlCall *call, guint32 index, WlStep *step)
{
    Butterfly butterfly = butterfly_of(call);
    if (fold(call, &butterfly, index, butterfly.bits, step)) {
        exchange(&butterfly, index - 1, step);
        step->bytes = step->reduced = call->bytes;
    }
    return index <= butterfly.bits + 1;
}

/* What a member keeps of the vector after halving at every bit up to this one. */
static WlBytes kept(WlBytes bytes, guint32 place, guint32 bit)
{
    for (guint32 i = 0; i <= bit; i++)
        bytes = (place >> i & 1) ? bytes - bytes / 2 : bytes / 2;
    return bytes;
}

gboolean wl_rabenseifner_step(const WlCall *call, guint32 index, WlStep *step)
{
    Butterfly butterfly = butterfly_of(call);
    if (fold(call, &butterfly, index, 2 * butterfly.bits, step)) {
        gboolean halving = index <= butterfly.bits;
        guint32 bit = halving ? index - 1 : 2 * butterfly.bits - index;
        exchange(&butterfly, bit, step);
        WlBytes own = kept(call->bytes, butterfly.place, bit);
        step->bytes = halving ? kept(call->bytes, butterfly.place ^ (1U << bit), bit) : own;
        step->reduced = halving ? own : 0;
    }
    return index <= 2 * butterfly.bits + 1;
}
