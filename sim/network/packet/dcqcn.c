/* DCQCN (Zhu et al., SIGCOMM 2015). A flow starts at the line's rate, and is paced. A marked packet
 * brings a notification, at most one an interval, on which
 *
 *     target = rate,  rate *= 1 - alpha / 2,  alpha += g (1 - alpha).
 *
 * Without one, alpha decays each period, and the rate goes halfway to the target at each step of a
 * timer or a byte counter. After five steps of either, the target rises too. Steps are made when
 * they are needed, and are no events. */
#include <math.h>

#include "network/packet/control.h"

enum { FAST_RECOVERY_STEPS = 5, HYPER_INCREASE = 5 };

#define RECOVERED 0.9999

static void begin(G_GNUC_UNUSED const WlWire *wire, WlFlow *flow)
{
    flow->dcqcn = (WlDcqcn){.rate = 1, .target = 1, .alpha = 1, .cut_at = -1};
}

static void step_up(const WlWire *wire, WlDcqcn *state)
{
    double increase = wire->settings->link.dcqcn.increase;
    if (MIN(state->timer_steps, state->byte_steps) > FAST_RECOVERY_STEPS)
        state->target += HYPER_INCREASE * increase;
    else if (MAX(state->timer_steps, state->byte_steps) > FAST_RECOVERY_STEPS)
        state->target += increase;
    state->target = MIN(state->target, 1);
    state->rate = (state->rate + state->target) / 2;
    if (state->rate > RECOVERED)
        state->rate = 1;
}

static void catch_up(const WlWire *wire, WlDcqcn *state, WlTime now)
{
    if (state->cut_at < 0 || now < state->next_step)
        return;
    WlTime period = wire->settings->link.dcqcn.period;
    gint64 steps = (now - state->next_step) / period + 1;
    state->next_step += steps * period;
    state->alpha *= pow(1 - wire->settings->link.dcqcn.gain, (double)steps);
    for (; steps && state->rate < 1; steps--) {
        state->timer_steps++;
        step_up(wire, state);
    }
}

static void sent(const WlWire *wire, WlFlow *flow, const WlWirePacket *packet, WlTime now)
{
    WlDcqcn *state = &flow->dcqcn;
    catch_up(wire, state, now);
    if (state->rate == 1)
        return;
    state->counted += packet->bytes;
    if (state->counted >= (double)wire->settings->link.dcqcn.byte_counter) {
        state->counted = 0;
        state->byte_steps++;
        step_up(wire, state);
    }
    flow->next_send = now + wl_time_round(packet->bytes * flow->line_cost / state->rate);
}

static void acknowledged(const WlWire *wire, WlFlow *flow, const WlWirePacket *packet, WlTime now)
{
    WlDcqcn *state = &flow->dcqcn;
    if (!packet->is_marked ||
        (state->cut_at >= 0 && now - state->cut_at < wire->settings->link.dcqcn.notification))
        return;
    catch_up(wire, state, now);
    *state = (WlDcqcn){
        .rate = MAX(state->rate * (1 - state->alpha / 2), wire->settings->link.dcqcn.increase),
        .target = state->rate,
        .alpha = state->alpha + wire->settings->link.dcqcn.gain * (1 - state->alpha),
        .cut_at = now,
        .next_step = now + wire->settings->link.dcqcn.period,
    };
}

static gboolean is_settled(G_GNUC_UNUSED const WlWire *wire, const WlFlow *flow,
                           G_GNUC_UNUSED double in_flight)
{
    return flow->dcqcn.rate == 1;
}

const WlControl wl_dcqcn_control = {FALSE, begin, sent, acknowledged, NULL, is_settled};
