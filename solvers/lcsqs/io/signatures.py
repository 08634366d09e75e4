"""The signatures of file formats, including formats that have no reader."""

import re
from typing import NamedTuple


class Signature(NamedTuple):
    title: str
    pattern: str  # Searched for in the file's first non-blank lines, stripped.
    format: str = ""  # The name of its reader, if there is one.


_SIGNATURES = (
    Signature("UTF-16 text; pass --encoding utf-16", r"\A(\udcff\udcfe|\udcfe\udcff|.?\0.\0)"),
    Signature("a binary DIMACS graph", r"\A[0-9]+\n(c.*\n)*p\s+[a-z]+\s+[0-9]"),
    Signature("a GenBank file", r"^LOCUS\s+\S+.*\n[A-Z]{3,}\b", "genbank"),
    Signature("a Swiss-Prot file", r"^ID   [^\s;]+ +[A-Za-z]+;.*[0-9] AA\.$", "swiss"),
    Signature("an EMBL file", r"^ID   .*\n[A-Z]{2}\b", "embl"),
    Signature("a Stockholm file", r"\A# STOCKHOLM", "stockholm"),
    Signature(
        "a Clustal file", r"\A(CLUSTAL\b|(MUSCLE|PROBCONS|MSAPROBS|Kalign) .*align)", "clustal"
    ),
    Signature("a NEXUS file", r"(?i)\A#NEXUS\b", "nexus"),
    Signature("a Matrix Market file", r"(?i)\A(%.*\n)*%+ ?MatrixMarket\s", "mtx"),
    Signature("a DIMACS graph", r"(?i)^p\s+[a-z]+\s+[0-9]{1,12}\s+[0-9]{1,12}$", "dimacs"),
    Signature("a Git LFS pointer, not the file itself", r"\Aversion https://git-lfs"),
    Signature("a web page", r"(?i)\A<(!doctype html|html|head|body|pre|table)\b"),
    Signature("XML, such as GraphML", r"\A<(\?xml|!DOCTYPE|!--|[a-z]{3,}( \w+[:=].*)?>)"),
    Signature("an RTF or PDF document", r"\A(\{\\rtf|%PDF-)"),
    Signature(
        "JSON or a printed list",
        r"""\A(\{\s*["'][\w .-]*["']\s*:|[\[{]$|\[[\s\[{(]*(["'][\w .-]+["']|\d+)\s*[,:\]])""",
    ),
    Signature("a GML graph", r"^graph\s*\[\s"),
    Signature("a Graphviz graph", r"^(strict )?(di)?graph\b.*\s?\{"),
    Signature("a Pajek graph", r"(?i)^\*(vertices|network|edges|arcs)\b"),
    Signature(
        "a LEDA, GDF, UCINET or Tulip graph", r"(?i)^(LEDA\.GRAPH|nodedef>|dl,?\s+n\s*=|\(tlp )"
    ),
    Signature("a Trivial Graph Format file", r"\A([0-9]+ .*\n)+#\n[0-9]"),
    Signature("an LGL graph", r"\A(# \S+\n([^#\s\d]\S* [0-9.]+\n)+)+# \S+$"),
    Signature("a graph6 or sparse6 graph", r"\A>>(di)?(graph|sparse)6<<"),
    Signature("a TSPLIB or SteinLib file", r"^(DIMENSION ?: ?[0-9]+|SECTION Graph)$"),
    Signature("a KONECT graph whose two sides share their numbers", r"\A% bip\b"),
    Signature("a PIR file", r"\A>(P1|F1|D[LC13]|R[LC]|N[13]|XX);[^=\n]*$"),
    Signature("a GCG or MSF file", r"^(!![AN]A_[A-Z]+|PileUp$)|\bCheck: *[0-9]+ +\.\.$"),
    Signature("a Newick tree", r"\A\([(\s]*\w+(:[0-9.]+)?,[^;]*\)[\w:.]*;$"),
    Signature("a MEGA file", r"(?i)\A#mega\b"),
    Signature("a MAF alignment", r"\A##maf\b"),
    Signature("a SAM file", r"\A@(HD|SQ|RG|PG)\t[A-Z]{2}:|\A@CO\t"),
    Signature("a GFA file", r"\A(H\tVN:Z:|S\t\S+\t[A-Za-z*]+(\t|$))"),
    Signature("a GFF or VCF file", r"\A##(gff-version|fileformat=VCF)"),
    Signature("a structure file", r"\A(HEADER {4}|data_\w+\n[#_])|^ATOM  +[0-9]+ "),
    Signature("a BLAST or HMMER file", r"\A(# )?(T?BLAST[NPX] [0-9]|HMMER[0-9])"),
)


def find_signature(lines: list[str]) -> Signature | None:
    start = "\n".join(lines)
    return next((s for s in _SIGNATURES if re.search(s.pattern, start, re.MULTILINE)), None)
