"""Lines as SimGrid's tracer writes them, where that differs from what its replay reads."""

from support import Case

INT, FLOAT, NULL = 1, 5, -1


class Tracer(Case):
    def pairs(self, *ranks):
        document = self.document("replay", self.trace(*ranks), "--on", "ideal-100g", "--pairs")
        self.assertEqual(document["warnings"], [])
        return document["rows"][0]["pairs"]

    def given(self, action, ranks=3):
        (function,) = self.row("inspect", self.trace(*[action] * ranks))["functions"]
        return function["bytes"] / ranks

    def test_a_receive_count_of_zero_is_not_written(self):
        self.assertEqual(self.pairs(f"gather 100 100 0 {INT} {INT}", f"gather 100 0 {INT} {NULL}"),
                         [[1, 0, 1, 400]])
        self.assertEqual(self.pairs(f"gather 100 1 {INT} {INT}", f"gather 100 100 1 {INT} {INT}"),
                         [[0, 1, 1, 400]])
        for action in ("alltoall 0", "allgather 0", "scatter 0 2", "gather 0 2"):
            self.assertEqual(self.given(f"{action} {FLOAT} {FLOAT}"), 0)
        self.assertEqual(self.given(f"gather 100 100 2 {INT}"), 400)

    def test_the_unused_datatype_may_be_null(self):
        self.assertEqual(self.pairs(f"scatterv 1 5 0 0 {INT} {NULL}; gatherv 1 1 5 0 {INT} {INT}",
                                    f"scatterv 0 0 5 0 {NULL} {INT}; gatherv 5 0 0 0 {INT} {NULL}"),
                         [[0, 1, 1, 20], [1, 0, 1, 20]])

    def test_a_block_to_reduce_and_scatter_is_a_zero_for_each_element(self):
        for elements in (1, 3, 100):
            self.assertEqual(self.given(f"reducescatter {'0 ' * elements}{FLOAT}"),
                             3 * elements * 4)
        self.assertEqual(self.given(f"reducescatter 0 0 0 0 {FLOAT}"), 0)
        self.assertEqual(self.given(f"reducescatter 0 0 7 0 {FLOAT}"), 28)

    def test_collectives_of_different_communicators_may_show(self):
        for other in ("bcast 16 0", "bcast 8 1", "reduce 8 0 0", ""):
            self.warned(["inspect", self.trace("bcast 8 0", other, "bcast 8 0", other)],
                        "2 ranks whose collectives differ")

    def test_calls_without_their_requests_are_refused(self):
        for action in ("waitAny 2", "Startall", "iallreduce 100 0 0"):
            self.refused(["inspect", self.trace(action)], "trace.txt:2", "wirelag record")
