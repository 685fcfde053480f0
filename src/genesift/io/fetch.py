"""Downloads from GEO, STRING and KEGG. A file enters the cache only when it is whole and readable."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import requests

from genesift.io import geo
from genesift.io.graphs import read_kgml
from genesift.io.limits import check_limit
from genesift.io.lines import open_lines
from genesift.io.results import drafting
from genesift.io.text import open_text
from genesift.notices import InputError, some

GEO_FILES = "https://ftp.ncbi.nlm.nih.gov"
GEO_QUERY = "https://www.ncbi.nlm.nih.gov"
STRING = "https://stringdb-downloads.org"
KEGG = "https://rest.kegg.jp"
TIMEOUT_SECONDS = 60.0
KEGG_PAUSE_SECONDS = 0.35  # KEGG allows three calls a second


class NotOnServerError(InputError):
    """The server answered that it has no such file."""


@dataclass(frozen=True)
class Downloader:
    """Keeps files in `folder`. `server` stands in for every service's own address, as a mirror does."""

    folder: Path
    server: str | None = None
    report: Callable[[str], None] = lambda message: None

    def get(self, host: str, path: str, name: str, check: Callable[[Path], object], pause: float = 0) -> Path:
        """The cached file `name`, downloaded first if need be. `check` raises `InputError` at a bad one."""
        target = self.folder / name
        if target.exists():
            return target
        url = f"{(self.server or host).rstrip('/')}/{path}"
        self.report(f"Downloading {url}")
        time.sleep(pause)
        with drafting(target, self.folder) as partial:
            _download(url, partial)
            try:
                check(partial)
            except InputError as error:
                cause = str(error).removeprefix(f"{partial}: ")
                raise InputError(f"{url} sent an unusable file, which was not kept. {cause}") from error
        return target


@dataclass(frozen=True)
class Fetched:
    """A data file, and the annotation that turns its identifiers into genes."""

    data: Path
    annotation: Path | None


def fetch_geo(downloader: Downloader, series: str, platform: str | None = None) -> Fetched:
    """A series matrix with its platform's annotation. A series without values, as in RNA-seq, has none."""
    series = _checked(series.upper(), r"GSE\d+", "a GEO series, such as GSE4922")
    if platform is not None:
        platform = _checked(platform.upper(), r"GPL\d+", "a GEO platform, such as GPL96")
    folder = f"geo/series/{_bucket(series)}/{series}/matrix/"

    def matrices(listing: Path) -> list[str]:
        with open_text(listing) as text:
            names = sorted(set(re.findall(rf"{series}(?:-GPL\d+)?_series_matrix\.txt\.gz", text.read())))
        if not names:
            raise InputError("It lists no series matrix.")
        return names

    names = matrices(downloader.get(GEO_FILES, folder, f"geo/{series}.html", matrices))
    if len(names) > 1:
        platforms = re.findall(r"GPL\d+", " ".join(names))
        if platform not in platforms:
            raise InputError(
                f"{series} is on several platforms: {some(platforms, 20)}. Choose with --platform."
            )
        names = [name for name in names if f"-{platform}_" in name]
    matrix = downloader.get(GEO_FILES, folder + names[0], f"geo/{names[0]}", geo.series_has_values)
    own = next(iter(geo.read_series_samples(matrix).get("platform_id", [])), "")
    if platform not in (None, own):
        raise InputError(f"{series} is on {own}, not on {platform}.")
    if not geo.series_has_values(matrix):
        return Fetched(matrix, None)
    return Fetched(matrix, _fetch_platform(downloader, _checked(own, r"GPL\d+", "a GEO platform")))


def fetch_string(downloader: Downloader, organism: str, release: str) -> Fetched:
    """All of an organism's links, with the table of protein names."""
    _checked(organism, r"\d+", "a taxonomy id, such as 9606")
    _checked(release, r"\d+\.\d+", "a STRING release, such as 12.0")

    def get(kind: str, header: str) -> Path:
        name = f"{organism}.protein.{kind}.v{release}.txt.gz"
        path = f"download/protein.{kind}.v{release}/{name}"
        return downloader.get(STRING, path, f"string/{name}", _starts_with(header))

    return Fetched(get("links", "protein1"), get("info", "#?(string_protein_id|protein_external_id)"))


def fetch_kegg(downloader: Downloader, organism: str) -> Fetched:
    """A folder of an organism's pathways, with a table from KEGG's gene ids to symbols."""
    _checked(organism, r"[a-z]{3,4}", "a KEGG organism code, such as hsa")
    home = downloader.folder / "kegg" / organism
    fetched = Fetched(home / "pathways", home / "genes.tsv")
    if fetched.data.exists():
        return fetched

    def get(path: str, name: str, check: Callable[[Path], object]) -> Path:
        return downloader.get(KEGG, path, f"kegg/{organism}/{name}", check, KEGG_PAUSE_SECONDS)

    listing = get(f"list/pathway/{organism}", "pathways.txt", _starts_with(rf"(path:)?{organism}\d{{5}}\t"))
    with open_lines(get(f"list/{organism}", "genes.txt", _starts_with(f"{organism}:"))) as lines:
        # The last cell is "SYMBOL, ALIAS; description", or only a description.
        found = (
            re.fullmatch(r"\w+:(\S+)\t(?:.*\t)?([^\s,;]+)(?:,[^\t;]*)?;[^\t]*", line) for _, line in lines
        )
        symbols = "".join(f"{match[1]}\t{match[2]}\n" for match in found if match)
    (home / "genes.tsv").write_text(f"id\tsymbol\n{symbols}", encoding="utf-8")
    with open_text(listing) as text:
        pathways = re.findall(rf"^(?:path:)?({organism}\d{{5}})\t", text.read(), re.MULTILINE)
    for pathway in pathways:
        try:
            get(f"get/{pathway}/kgml", f"unfinished/{pathway}.xml", read_kgml)
        except NotOnServerError:
            downloader.report(f"KEGG has no KGML file for {pathway}, so it is left out.")
    if not (home / "unfinished").exists():
        raise InputError(f"KEGG has no KGML files for {organism}.")
    (home / "unfinished").rename(fetched.data)  # so that part of the pathways is never taken for all
    return fetched


def _fetch_platform(downloader: Downloader, platform: str) -> Path:
    """GEO's own annotation where there is one, and otherwise the submitter's table."""
    submitted = f"geo/{platform}.soft"
    if (downloader.folder / submitted).exists():
        return downloader.folder / submitted
    try:
        path = f"geo/platforms/{_bucket(platform)}/{platform}/annot/{platform}.annot.gz"
        return downloader.get(GEO_FILES, path, f"geo/{platform}.annot.gz", geo.read_platform)
    except NotOnServerError:
        query = f"geo/query/acc.cgi?acc={platform}&targ=self&view=data&form=text"
        return downloader.get(GEO_QUERY, query, submitted, geo.read_platform)


def _download(url: str, file: Path) -> None:
    headers = {"User-Agent": f"genesift/{version('genesift')}"}
    try:
        with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
            if response.status_code == requests.codes.not_found:
                raise NotOnServerError(f"There is nothing at {url}. Check the accession or organism.")
            response.raise_for_status()
            with file.open("wb") as out:
                for block in response.iter_content(2**20):
                    out.write(block)
                    check_limit("bytes when unpacked", out.tell())
    except requests.RequestException as error:
        raise InputError(
            f"{url} could not be downloaded ({error}). Check the connection, and try again."
        ) from error


def _starts_with(pattern: str) -> Callable[[Path], None]:
    def check(file: Path) -> None:
        with open_text(file) as text:
            if not re.match(pattern, text.readline()):
                raise InputError("It does not start as this kind of file does.")
            while text.read(2**20):  # a compressed file shows that it is cut off only at its end
                pass

    return check


def _bucket(accession: str) -> str:
    """GEO's folder for an accession: GSE4nnn for GSE4922, and GPLnnn for GPL96."""
    return re.sub(r"\d{1,3}$", "nnn", accession)


def _checked(text: str, pattern: str, what: str) -> str:
    if not re.fullmatch(pattern, text):
        raise InputError(f"{text!r} is not {what}.")
    return text
