/* The two halves of working out a lesson. While it has no rows, each only checks its settings. */
#pragma once
#include "report/lesson/lesson.h"

/* Fills `shown`, and gives the rows that are stepped through their further fields. */
gboolean wl_lesson_make_widgets(WlLesson *lesson, GError **error);

/* Fills `told`. */
gboolean wl_lesson_tell(WlLesson *lesson, GError **error);

/* The place of the part that a value names. */
gboolean wl_lesson_find_part(const WlLesson *lesson, const WlConfig *name, guint *place,
                             GError **error);
