"""Packs a folder of cases. The same files always give the same bytes. Usage: pack.py CASES ARCHIVE"""
import io
import sys
import tarfile
from pathlib import Path


def pack(cases: Path, archive: Path) -> None:
    with tarfile.open(archive, "w:bz2", format=tarfile.USTAR_FORMAT) as tar:
        for path in sorted(cases.glob("*/*")):
            content = path.read_bytes()
            entry = tarfile.TarInfo(path.relative_to(cases).as_posix())  # no owner and no date
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))


if __name__ == "__main__":
    pack(Path(sys.argv[1]), Path(sys.argv[2]))
