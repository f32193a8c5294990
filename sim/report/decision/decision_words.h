/* What the reports of a decision share. */
#pragma once
#include "base/warnings.h"
#include "report/decision/decision.h"
#include "study/decide/names.h"

/* Sentences are kept as warnings are: in order, and each once. */
#define wl_sentences_new wl_warnings_new
#define wl_sentences_add wl_warn

/* The answer, from the run's own numbers. */
void wl_decision_answer(const WlDecision *decision, GPtrArray *sentences);

/* What stands for the job at each size, and what the intervals leave out. They end the answer. */
void wl_decision_caveats(const WlDecision *decision, GPtrArray *sentences);

/* Those of the caveats that say where options differ in a way that a workload cannot show. */
void wl_decision_unused_hardware(const WlDecision *decision, GPtrArray *sentences);

/* What a job is, and the terms on which it is costed. */
void wl_decision_assumptions(const WlDecision *decision, GPtrArray *sentences);

/* The one to speak of: the best, or else the first. */
const WlCandidate *wl_decision_subject(const WlDecision *decision);

/* "best", "too close to call", ...; NULL for WL_VERDICT_NONE. */
const char *wl_verdict_name(WlVerdict verdict);

/* The share of the job's time that a lever saves. */
double wl_lever_gain(const WlCandidate *candidate, WlLever lever);

/* The same, but 0 where it would be printed as that, so that it has no sign. */
double wl_lever_gain_shown(const WlCandidate *candidate, WlLever lever);

/* The WlLevers that apply, but for the perfect network, from the largest gain down. */
GArray *wl_levers_ranked(const WlCandidate *candidate);

/* "$12,345", or three digits of a small sum. */
char *wl_dollars_format(double usd);

/* From picoseconds: "53.26 ms", "2.5 h". */
char *wl_duration_format(double picoseconds);
