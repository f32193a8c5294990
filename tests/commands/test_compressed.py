"""Text traces in gzip and zstd. The binary formats' own tests cover theirs."""

import gzip
import struct

from support import Case

LATENCY = ["--loggops", "L=10000,o=0,g=0,G=0,O=0,S=1000000"]
GOAL = (b"num_ranks 2\nrank 0 {\n" + b"calc 1\n" * 30000 + b"}\nrank 1 {\nl1: calc 5\n}\n")
RANKS = [b"0 init\n0 send 1 0 64 2\n0 finalize\n", b"1 init\n1 recv 0 0 64 2\n1 finalize\n"]
ZSTD_START = b"\x28\xb5\x2f\xfd\x00\x38"  # no content size, and a window of 128 KiB


def zstd_block(kind, size, last=False):
    return struct.pack("<I", size << 3 | kind << 1 | last)[:3]


def zstd(data):
    """A frame of raw blocks (RFC 8878)."""
    parts = [data[at:at + 50000] for at in range(0, len(data), 50000)]
    return (ZSTD_START + b"".join(zstd_block(0, len(part)) + part for part in parts)
            + zstd_block(0, 0, last=True))


CODECS = {".gz": gzip.compress, ".zst": zstd}


class Compressed(Case):
    def test_goal_in_one_piece_in_two_and_with_a_byte_order_mark(self):
        for suffix, pack in CODECS.items():
            for data in [pack(GOAL), pack(GOAL[:1001]) + pack(GOAL[1001:]),
                         pack(b"\xef\xbb\xbf" + GOAL)]:
                row = self.row("replay", self.write("a.goal" + suffix, data), *LATENCY)
                self.assertEqual(row["time_us"], 30)

    def check_simgrid(self, name):
        row = self.row("replay", name, *LATENCY)
        self.assertEqual((row["ranks"], row["bytes_sent"], row["time_us"]), (2, 64, 10))

    def test_simgrid_in_one_file(self):
        for suffix, pack in CODECS.items():
            self.check_simgrid(self.write("all.txt" + suffix, pack(b"".join(RANKS))))

    def test_simgrid_whose_index_names_the_files_as_they_were(self):
        for suffix, pack in CODECS.items():
            folder = "t" + suffix[1:]
            for rank, text in enumerate(RANKS):
                self.write(f"{folder}/files/rank-{rank}.txt{suffix}", pack(text))
            index = self.write(f"{folder}/index.txt{suffix}",
                               pack(b"files/rank-0.txt\nfiles/rank-1.txt\n"))
            for name in [index, folder, f"{folder}/files", f"{folder}/files/rank-1.txt{suffix}"]:
                self.check_simgrid(name)

    def test_simgrid_with_plain_files_compressed_files_and_copies(self):
        self.write("rank-0.txt", RANKS[0])
        self.write("rank-0.txt.gz", gzip.compress(RANKS[0]))
        self.write("rank-1.txt.zst", zstd(RANKS[1]))
        self.check_simgrid("rank-0.txt")

    def test_a_cut_anywhere_is_an_error(self):
        for suffix, pack in CODECS.items():
            data = pack(GOAL)
            for length in [5, 12, len(data) // 2, len(data) - 1]:
                name = self.write("a.goal" + suffix, data[:length])
                self.refused(["inspect", name], name, f"cut short at byte {length}")

    def test_a_last_rank_that_is_cut_is_not_overlooked(self):
        self.write("rank-0.txt", b"0 init\n")
        self.write("rank-1.txt.gz", gzip.compress(RANKS[1])[:12])
        self.write("index.txt", "rank-0.txt\nrank-1.txt\n")
        for name in ["rank-0.txt", "index.txt"]:
            self.refused(["inspect", name], "rank-1.txt.gz", "cut short")

    def test_damage_is_an_error(self):
        wrong_sum = bytearray(gzip.compress(GOAL))
        wrong_sum[-6] ^= 1
        self.refused(["inspect", self.write("a.gz", bytes(wrong_sum))], "a.gz", "damaged")
        self.refused(["inspect", self.write("a.zst", zstd(GOAL) + b"rubbish!")], "a.zst", "damaged")

    def test_memory_and_growth_are_bounded(self):
        wide = self.write("wide.zst", ZSTD_START[:5] + b"\xa0" + zstd(GOAL)[6:])
        self.refused(["inspect", wide], "wide.zst", "128 MiB")
        huge = self.write("huge.zst", ZSTD_START + (zstd_block(1, 1 << 17) + b"\0") * 9000)
        self.refused(["inspect", huge], "huge.zst", "over 256 MiB", "decompress it first")
