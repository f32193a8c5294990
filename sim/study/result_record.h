/* What became of a run, as bytes for the journal.
 *
 * A result is stored as it lies in memory, followed by what its pointers lead to. Only the build
 * that wrote a record reads it, since the build is part of the record's key. So a field that holds
 * no pointer needs nothing here, and one that does needs a row in result_record.c. */
#pragma once
#include "study/study.h"

/* Of a case that has a result or a failure. */
GBytes *wl_case_record(const WlCase *one);

/* Sets the case's result or failure. Returns FALSE if the bytes are no such record. */
gboolean wl_case_restore(WlCase *one, GBytes *record);
