/* Sums the links of chains of causes by stage. */
#pragma once
#include "study/explain/chain.h"
#include "study/explain/explain.h"

typedef struct WlStageSums WlStageSums;

/* Borrows the cluster. Where the operation `has_payload`, a packet with none is a single stage. */
WlStageSums *wl_stage_sums_new(WlCluster *cluster, gboolean has_payload);
void wl_stage_sums_free(WlStageSums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlStageSums, wl_stage_sums_free)

/* Adds the causes of a thread's last link, from one time to another. */
void wl_stage_sums_add(WlStageSums *sums, const WlChain *chain, guint32 thread, WlTime began,
                       WlTime ended);

/* Sets the time, the stages and the bottleneck, for one of that many operations. */
void wl_stage_sums_explain(const WlStageSums *sums, const WlChain *chain, double operations,
                           WlExplanation *explanation);
