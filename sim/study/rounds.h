/* The messages of one operation of a benchmark, as they were simulated, and their rounds.
 *
 * A message's round is one more than the latest that its sender had sent or received in, as in the
 * textbook model where a rank sends one message at a time. */
#pragma once
#include "study/study.h"

#define WL_ROUNDS_MOST_RANKS 32
#define WL_ROUNDS_MOST_MESSAGES 4096

typedef struct {
    guint32 sender, receiver;
    WlTime sent, received;
    WlBytes bytes;
    guint32 round; /* from 1 */
} WlRoundMessage;

/* Makes a case's run again. Gives an array of WlRoundMessage, in the order sent. Refuses a trace,
 * and what is too large to draw. */
GArray *wl_rounds_observe(const WlCase *one, GError **error);
