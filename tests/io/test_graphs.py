import gzip
import io

import networkx as nx
import numpy as np
import pytest
from scipy.io import mmwrite

from lcsqs import InputError, read_graph

MTX = "%%MatrixMarket matrix coordinate "


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "graph").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_graph(tmp_path / "graph", **options)

    return read


@pytest.fixture(params=["small", "large"])
def read_edge_set(request, monkeypatch, read):
    if request.param == "large":
        monkeypatch.setattr("lcsqs.io.edge_tables.MIN_BULK_CHARACTERS", 0)
        monkeypatch.setattr("lcsqs.io.graph_formats.MIN_BULK_CHARACTERS", 0)
    return lambda content, **options: get_edge_set(read(content, **options))


def get_edge_set(graph):
    return {(graph.labels[u], graph.labels[v]) for u, v in graph.edges()}


@pytest.mark.parametrize(
    "content",
    [
        "c a graph\np edge 4 2\ne 1 2\ne 4 2\n",
        gzip.compress(b"p col 4 2\r\ne 1 2\r\n\r\ne\t2 4 \r\n"),
        "p edge 4 4\nn 1 7\ne 1 2\ne 2 1\ne 4 2\ne 2 4\n",
        "p edge 4 2\ne 1 2\ne 2 1\ne 4 2\ne 2 4\n",
        "# comment\n1 2\n4\t2\n4 4\n",
        "\ufeffsource,target,weight\n1,2,0.5\n2,4,1\n,,\n",
        "u;v\n1;2\n2;4\n",
        "1 2 {'weight': 1, 'a': 2}\n2 4 {'weight': 1, 'a': 2}\n",
        "1.000000000000000000e+00 2.000000000000000000e+00\n2.0 4.0\n",
        "sep=;\n;from;to\n;1;2\n;2;4\n",
        '"1","2"\n"2","4"\n',
        "p edge 4 2\nd 2 L2\nv 1 0.5 0.5\nx SEED 7\ne 1 2\ne 4 2\n",
        "weight,Target,id,Source\n7,1,8,2\n7,2,9,4\n",
        "\tFromNodeId\tToNodeId\n0\t1\t2\n1\t2\t4\n",
        '"from" "to"\n"1" 1 2\n"2" 2 4\n',
        ",0,1\n0,1,2\n1,2,4\n",
        "# id,source,target\n7,1,2\n8,2,4\n",
        "Links\nid,gene_a,gene_b\n7,1,2\nid,gene_a,gene_b\n8,2,4\n",
        "1 2 # the first\n#1 4\n2 4\n",
        "% METIS\n4 2\n2\n% a comment\n1 4\n\n2\n",
        "4 2 1\n2 9\n1 9 4 3\n\n2 3",
        "4 2 011 2\n5 5 2 9\n5 5 1 9 4 3\n5 5\n5 5 2 3\n\n",
        "4 2 100\r\n1 2\r\n1 1 4\r\n1\r\n1 2\r\n",
        MTX + "pattern symmetric\n% a comment\n4 4 3\n2 1\n3 3\n4 2\n",
        MTX[1:] + "real general\n4 4 3\n1 2 0.5\n\n1 3 0\n4 2 -1e3",
    ],
)
def test_equivalent_graph_files_give_the_same_edges(read_edge_set, content):
    assert read_edge_set(content) == {(1, 2), (2, 4)}


def test_metis_cycle_with_a_wrong_count_is_rejected(read):
    with pytest.raises(InputError, match="9 edges, each listed twice, but 10 neighbours"):
        read("5 9\n2 5\n1 3\n2 4\n3 5\n1 4\n")


def test_vertices_keep_their_names(read_edge_set):
    assert read_edge_set("c d\ne c\n") == {("c", "d"), ("c", "e")}
    assert read_edge_set("From,To\nNew York,Oslo\n") == {("New York", "Oslo")}
    assert read_edge_set("v1 v2\nv3 v4\n") == {("v1", "v2"), ("v3", "v4")}
    assert read_edge_set("a b\nc d\nd e\nc e\n") > {("a", "b")}
    assert read_edge_set("#red #blue\n%fig #red\nfig #red\n") > {
        ("#blue", "#red"),
        ("#red", "%fig"),
    }
    assert read_edge_set("from,to\nZoe\u0308,Al\nZoë,Al\n") == {("Al", "Zoë")}


def test_isolated_vertices_of_metis_and_matrix_market_count(read):
    for content in ("5 1\n2\n1\n\n\n\n", "5 1\n2\n1", "5 0\n\n\n\n\n\n"):
        assert len(read(content)) == 5
    assert len(read(MTX + "pattern general\n5 5 0\n")) == 5


@pytest.mark.parametrize("seed", range(6))
def test_library_output_is_read_correctly_or_rejected(read, seed):
    graph = (
        nx.random_regular_graph(2 + seed, 8, seed)
        if seed < 3
        else nx.gnp_random_graph(9, 0.5, seed)
    )
    matrix = nx.to_scipy_sparse_array(graph, sorted(graph))
    expected = {(min(edge) + 1, max(edge) + 1) for edge in graph.edges}
    metis = [[len(graph), len(graph.edges)], *([u + 1 for u in graph[v]] for v in sorted(graph))]
    assert get_edge_set(read("".join(" ".join(map(str, row)) + "\n" for row in metis))) == expected
    for stored in (matrix, matrix.toarray() / 2):
        for symmetry in ("general", "symmetric"):
            mmwrite(stream := io.BytesIO(), stored, symmetry=symmetry)
            assert get_edge_set(read(stream.getvalue())) == expected
    np.savetxt(stream := io.BytesIO(), matrix.toarray() * 2.5, delimiter=",")
    assert get_edge_set(read(stream.getvalue(), format="matrix")) == expected
    writers = [nx.write_adjlist, nx.write_multiline_adjlist, nx.write_gml, nx.write_graphml]
    writers += [nx.write_pajek, nx.write_gexf, nx.write_graph6]
    for write in writers:
        write(graph, stream := io.BytesIO())
        with pytest.raises(InputError):
            read(stream.getvalue())


def test_matrix_may_name_its_vertices(read):
    for content in (",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n", "a b c\n0 1 0\n1 0 1\n0 1 0\n"):
        assert get_edge_set(read(content, format="matrix")) == {("a", "b"), ("b", "c")}
        with pytest.raises(InputError):
            read(content)


def test_columns_can_be_selected(read_edge_set):
    table = "year,who,whom\n1990,1,2\n1991,2,4\n"
    assert (
        read_edge_set(table, columns=["whom", "who"])
        == read_edge_set(table, columns=[2, 3])
        == {(1, 2), (2, 4)}
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("5 8\n2 3 4\n1 3 4 5\n1 2 4\n1 2 3 5\n", "may be truncated"),
        ("3 2\n1\n0 2\n1\n", "line 3: METIS vertices are numbered from 1"),
        ("4 2\n2 3 4\n1\n\n\n", "line 2: in a METIS file, 1 lists 3"),
        (MTX + "pattern general\n3 4 1\n1 2\n", "3 rows and 4 columns"),
        (MTX + "pattern general\n3 3 2\n1 2\n", "not valid Matrix Market"),
        (MTX + "pattern general\n3 3 1\n1 2\n2 3\n", "not valid Matrix Market"),
        (MTX + "real general\n3 3 1\n1 2 0,5\n", "line 3: expected numbers"),
        (MTX + "pattern general\n3 3 99999999999\n1 2\n", "more entries"),
        ("5 5 3\n1 2 1\n2 3 1\n1 3 1\n", "count of vertices"),
        ("9 3\n1 2 1\n2 3 1\n1 7 1\n", "a count"),
        ("9 3\n1 2\n2 4\n1 7\n", "count of vertices"),
        ("1,5,6\n2,5,7\n3,6,7\n4,1,5\n", "may be an index"),
        ("p,q,r\n1,2,3\n", "may be a header"),
        ("id,who,whom\n7,1,2\n8,2,4\n", "--columns"),
        ("person,friend\nann,bob\nbob,cy\nann,cy\n", "may be a header"),
        ("1,2,3,4\n0,1,1,0\n1,0,0,0\n1,0,0,1\n0,0,1,0\n", "adjacency matrix"),
        ("0,1,2\n1,2,7\n2,3,7\n", "pandas"),
        ("1 a\n2 b\n#\n1 2\n", "Trivial Graph Format"),
        ("from\tto\na\tb,c\nb\ta,c\n", "not a vertex"),
        ("5 5\n2 5\n1 3\n2 4\n3 5\n", "count of vertices"),
        ("1 -> 2\n2 -> 3\n", "three names"),
        ("0: 1\n1: 0\n", "'0:'"),
        ("0.5 0.25\n0.1 0.75\n", "not a vertex"),
        ("from,to\nfig,kiwi\n#red,fig\n", "may be a vertex or start a comment"),
        ("from,to\nann,bob\nAnn,cy\n", "spelled in two ways"),
        ("id,from,to\n1,1,2\n2,2,3\nTotal,3,5\n", "line 4: this row may be a total"),
        ("% bip unweighted\n1 1\n1 2\n", "KONECT"),
        ("graph G {\n1 -- 2\n}\n", "Graphviz"),
        ('{"nodes": [1, 2], "links": [[1, 2]]}', "JSON"),
        ("[(1, 2), (2, 3)]", "printed list"),
    ],
)
def test_ambiguous_files_are_rejected(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("p edge 4 3\ne 1 2\ne 2 3\n", "declared 3 edges but found 2"),
        ("p edge 4 2\ne 1 2\ne 2", "line 3: expected `e U V`"),
        ("p edge 4 1\ne 0 2\n", "line 2: vertices are numbered from 1 to 4"),
        ("e 1 2\ne 2 3\n", "p edge"),
        ("p edge 999999999 0\n", "exceed the limit"),
        ("source,target\n", "no edge"),
        ("1,2\n#REF!,3\n2,3\n3,4\n", "line 2: '#REF!'"),
        ("1 2\n3\n", "line 2: expected two vertices"),
        ("0 1 1 0\n1 0 0 0\n1 0 0 1\n0 0 1 0\n", "adjacency matrix"),
        ("4 5\n1 2\n2 3\n3 4\n1 3\n1 4\n", "count of vertices and edges"),
        ("My graph\nu v\n1 2\n2 3\n3 4\n1 3\n1 4\n", "line 1"),
    ],
)
def test_corrupt_graphs_raise_an_error_with_the_cause(read_edge_set, content, cause):
    with pytest.raises(InputError, match=cause):
        read_edge_set(content)


@pytest.mark.parametrize("line", ["e {} {}", "{}\t{}", "{},{},0.5", "{} v{}"])
def test_large_file_keeps_every_edge(read, line):
    pairs = np.argwhere(np.triu(np.random.default_rng(0).random((300, 300)) < 0.5, 1)) + 1
    header = f"p edge 300 {len(pairs)}\n" * line.startswith("e")
    found = get_edge_set(
        read(header + "".join(line.format(*pair) + "\n" for pair in pairs.tolist()))
    )
    assert found == {(str(u), f"v{v}") if "v" in line else (u, v) for u, v in pairs.tolist()}


@pytest.mark.parametrize("separator", [",", ", ", "\t", " ", ";", "|"])
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("quote", ["", '"'])
def test_bulk_parser_matches_the_row_parser(read, monkeypatch, separator, header, quote):
    rng = np.random.default_rng(0)
    names = [f"gene{k}" for k in range(30)] + ["café", "cafe\u0301", "7", "C#", "x(1)", "株"]
    names += ["heat shock"] * (separator != " ")
    pairs = [[names[k] for k in pair] for pair in rng.integers(len(names), size=(400, 2))]
    title = [separator.join(["source", "target", "weight"])] * header
    lines = [separator.join([quote + u + quote, quote + v + quote, "0.5"]) for u, v in pairs]
    lines[200:200] = ["# a comment", "", *title, f" {lines[0]}\xa0"]
    content = "\n".join(title + lines) + "\n"
    whole = read(content)
    monkeypatch.setattr("lcsqs.io.edge_tables.MIN_BULK_CHARACTERS", 0)
    in_parts = read(content)
    assert in_parts.labels == whole.labels and get_edge_set(in_parts) == get_edge_set(whole)
    assert len(whole) == len(names) - 1


@pytest.mark.parametrize(
    ("odd", "at", "message"),
    [
        ("GENE3,gene4", 15_000, "line 15002.*two ways"),
        ("gene3,->", 15_000, "line 15002.*not a vertex"),
        ("gene3", 15_000, "line 15002.*two vertices"),
        ("Total,20000", 20_000, "line 20002.*total"),
    ],
)
def test_invalid_row_deep_in_a_table_is_found(read, odd, at, message):
    lines = [f"gene{k % 97},gene{k % 89}" for k in range(20_000)]
    lines.insert(at, odd)
    with pytest.raises(InputError, match=message):
        read("source,target\n" + "\n".join(lines) + "\n")


def test_quoted_cell_may_span_lines(read):
    lines = [f"gene{k % 97},gene{k % 89},plain" for k in range(20_000)]
    lines.insert(15_000, 'gene1,gene2,"a note\nnot,an,edge\nits end"')
    assert len(read("source,target,note\n" + "\n".join(lines) + "\n")) == 97
