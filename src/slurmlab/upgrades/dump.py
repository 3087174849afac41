"""Reads a mysqldump of a site's accounting database as a stream, so that its size does not matter.

The dump is private. No message here repeats any of its text.
"""

import codecs
import gzip
import io
import itertools
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from slurmlab.core.errors import InputError

HOW_TO_DUMP = "Make one with: mysqldump --single-transaction slurm_acct_db | gzip >dump.sql.gz"
CHUNK_BYTES = 1 << 20
# These tell which Slurm wrote the dump, and are loaded ahead of the others.
TELLING_TABLES = (b"cluster_table", b"convert_version_table")
MAX_TELLING_BYTES = 4 << 20
FIRST_LINES, FIRST_BYTES = 30, 4096
GZIP = b"\x1f\x8b"
OTHER_KINDS = {
    rb"BZh": "packed with bzip2",
    rb"\xfd7zXZ": "packed with xz",
    rb"\x28\xb5\x2f\xfd": "packed with zstd",
    rb"\x1f\x8b": "gzipped twice",
    rb"PK\x03\x04": "a zip archive",
    rb"(?s).{257}ustar": "a tar archive",
    rb"\xff\xfe|\xfe\xff": "saved as UTF-16",
    rb"(?s).*^Cluster - ": "the output of sacctmgr dump, which lab_site_accounts takes",
}
SQL = re.compile(rb"(?m)^(?:-- (?:MySQL|MariaDB) dump|/\*M?!\d+|(?:CREATE|DROP) TABLE)")
USE = re.compile(rb"USE (`.*`);")
CREATE_TABLE = re.compile(rb"CREATE TABLE (?:IF NOT EXISTS )?[`\"]?([^`\" ]+)")
ROWS = (b"INSERT ", b"REPLACE ", b"(")
# mysqldump writes this after the last table, also with --skip-comments.
FOOTER = b"/*!40101 SET SQL_MODE=@OLD_SQL_MODE"
# Statements about the server and not about the data. Those for replicas hold another's address.
ABOUT_THE_SERVER = re.compile(
    rb"(?:/\*!\d+ )?(?:(?:CREATE|DROP|ALTER) DATABASE|USE |CHANGE (?:MASTER|REPLICATION)|FLUSH "
    rb"|(?:START|STOP) (?:ALL )?(?:SLAVE|REPLICA)|SET (?:@@)?GLOBAL|SET @@SESSION.SQL_LOG_BIN)"
)
# MariaDB begins a dump with this. An older client would take it for a command of its own.
SANDBOX_MODE = re.compile(rb"^/\*M?!999999.*")
DEFINER = re.compile(rb"DEFINER=`[^`]*`@`[^`]*`")
# Only newer servers know these collations.
NEW_COLLATION = re.compile(rb"\b(utf8mb[34])_(?:0900|uca1400)_\w+")


@dataclass(frozen=True)
class Dump:
    path: Path
    # The bytes of SQL, once unpacked.
    size: int
    # Slurm's database, where the dump names its databases.
    database: bytes
    # The SQL of TELLING_TABLES.
    telling: bytes

    def sql(self, collations: set[bytes]) -> Iterator[bytes]:
        """Yield Slurm's database in pieces, for a server that has these collations."""
        database, is_dropped = b"", False
        for piece, begins_line in _pieces(self.path):
            if begins_line and not is_dropped and not piece.startswith(ROWS):
                database = use[1] if (use := USE.match(piece)) else database
                is_dropped = bool(ABOUT_THE_SERVER.match(piece))
                piece = portable(piece, collations)
            if not is_dropped and database in (b"", self.database):
                yield piece
            else:
                # The server's messages then count lines as the file does.
                yield b"\n" if piece.endswith(b"\n") else b""
            is_dropped = is_dropped and not piece.rstrip().endswith(b";")


def portable(sql: bytes, collations: set[bytes]) -> bytes:
    """Take out of a table's definition what ties it to the site's server."""
    sql = NEW_COLLATION.sub(
        lambda it: it[0] if it[0] in collations else it[1] + b"_general_ci", sql
    )
    return DEFINER.sub(b"", SANDBOX_MODE.sub(b"", sql)).replace(b"\r\n", b"\n")


def survey(path: Path) -> Dump:
    """Read the whole file once, and refuse it unless it is a whole dump of Slurm's database."""
    require_sql(path)
    size, database, table, is_whole = 0, b"", b"", False
    telling: dict[bytes, bytearray] = {}
    for piece, begins_line in _pieces(path):
        size += len(piece)
        if begins_line and not piece.startswith(ROWS):
            database = use[1] if (use := USE.match(piece)) else database
            if created := CREATE_TABLE.match(piece):
                table, is_whole = created[1], False
            elif piece.startswith((b"DROP TABLE", b"DELIMITER", FOOTER)):
                table, is_whole = b"", piece.startswith(FOOTER)
            if not piece.startswith((b"CREATE TABLE", b" ", b")")):
                continue
        if table in TELLING_TABLES:
            telling.setdefault(database, bytearray()).extend(piece)
            if sum(map(len, telling.values())) > MAX_TELLING_BYTES:
                raise InputError(f"{path}: its table of clusters is too large to be Slurm's")
    if not is_whole:
        raise InputError(
            f"{path} is cut short: it lacks mysqldump's last lines. Copy it again. "
            "A dump made with --compact, or by another program, lacks them too."
        )
    if len(telling) != 1:
        what = "several databases of Slurm" if telling else "no cluster_table, so it is not Slurm's"
        raise InputError(f"{path} holds {what}. {HOW_TO_DUMP}")
    ((database, sql),) = telling.items()
    return Dump(path, size, database, bytes(sql))


def _open(path: Path) -> io.BufferedReader:
    with path.open("rb") as file:
        is_packed = file.read(2) == GZIP
    return io.BufferedReader(gzip.GzipFile(path) if is_packed else io.FileIO(path), CHUNK_BYTES)


def _pieces(path: Path) -> Iterator[tuple[bytes, bool]]:
    """Yield the file's lines, a long one in several pieces, and whether each begins a line."""
    if not path.is_file():
        raise InputError(
            f"lab_site_db: {path} is not a file. It is read twice, so no pipe will do."
        )
    try:
        with _open(path) as file:
            piece, begins_line = file.readline(CHUNK_BYTES).removeprefix(codecs.BOM_UTF8), True
            while piece:
                yield piece, begins_line
                piece, begins_line = file.readline(CHUNK_BYTES), piece.endswith(b"\n")
    except EOFError:
        raise InputError(f"{path} is cut short: gzip's data does not end. Copy it again.") from None
    except (gzip.BadGzipFile, zlib.error):
        raise InputError(f"{path} is damaged: gzip can't unpack it. Copy it again.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def require_sql(path: Path) -> None:
    """Refuse a file that does not begin as a mysqldump does, and say what it is."""
    start = b"".join(
        piece[:FIRST_BYTES] for piece, _ in itertools.islice(_pieces(path), FIRST_LINES)
    )
    if not start:
        raise InputError(f"{path} is empty. {HOW_TO_DUMP}")
    kinds = (it for mark, it in OTHER_KINDS.items() if re.match(mark, start, re.MULTILINE))
    if (kind := next(kinds, "")) or not SQL.search(start):
        raise InputError(f"{path} is {kind or 'not a mysqldump'}. {HOW_TO_DUMP}")
