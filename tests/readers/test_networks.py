import csv
import random
import re

import networkx as nx
import openpyxl
import pandas as pd
import pytest

import msnn
from msnn.readers import networks, tables

NAMES = ["007", "NA", "7", "1.0", "AVAL", "Zoë", "left eye", "a,b", "c;d", 'say "hi"', "x", "y"]


@pytest.fixture
def read(tmp_path):
    def read(content, name="net.csv", **keywords):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return msnn.read_network(tmp_path / name, **keywords)

    return read


def spell(graph):
    return " ".join(sorted(f"{a}>{b}:{w:g}" for a, b, w in graph.edges(data="weight")))


def random_rows(rng):
    """A random graph's edges, and the rows of an edge list or a matrix that holds them."""
    n = rng.randint(5, 9)
    names = rng.choice([rng.sample(NAMES, n), [str(i) for i in range(n)]])
    pairs = [(a, b) for a in names for b in names]
    edges = {pair: rng.choice([1, 2, 0.5, -1.25]) for pair in rng.sample(pairs, 3 * n)}
    if rng.random() < 0.5:
        rows = [[*pair, weight] for pair, weight in edges.items()]
        header = rng.choice([None, ["Source", "Target", "Weight"], ["from", "to", "w"]])
        if header and rng.random() < 0.5:
            order = rng.sample(range(4), 4)
            rows = [[*row, "seen"] for row in [header, *rows]]
            rows = [[row[i] for i in order] for row in rows]
        elif header:
            rows = [[str(i - 1) if i else "", *row] for i, row in enumerate([header, *rows])]
        return edges, rows
    if names[0] == "0" and rng.random() < 0.5:
        return edges, [[edges.get((a, b), 0) for b in names] for a in names]
    top, zero = rng.sample(names, n), rng.choice([0, ""])
    rows = [[a, *(edges.get((a, b), zero) for b in top)] for a in names]
    return edges, [[rng.choice(["", "name"]), *top], *rows]


def save(rows, path, rng):
    """Write the rows in a random style."""
    sep = rng.choice([",", ";", "\t", " "] * 3 + ["xlsx"])
    rows = list(rows)
    if rng.random() < 0.3:
        rows.insert(rng.randrange(len(rows)), [])
    if rng.random() < 0.3:
        rows = [["", *row, ""] for row in rows] if sep != " " else rows
    titles = rng.choice([[], [["The wiring that we traced in the first animal of our study"], []]])
    if sep == "xlsx":
        book = openpyxl.Workbook()
        for row in titles + rows:
            book.active.append(row)
        book.save(path / "net.xlsx")
        return path / "net.xlsx"
    point = rng.choice(".,")
    rows = [[c if isinstance(c, str) else str(c).replace(".", point) for c in row] for row in rows]
    with (path / "net.txt").open("w", encoding=rng.choice(["utf-8", "utf-8-sig"]), newline="") as f:
        f.write(rng.choice(["", "# made today, by us\n"]))
        unclear = sep == " " and any(cell in ("", "a,b", "c;d") for row in rows for cell in row)
        quoting = csv.QUOTE_ALL if unclear or rng.random() < 0.3 else csv.QUOTE_MINIMAL
        csv.writer(f, delimiter=sep, quoting=quoting).writerows(titles + rows)
    return path / "net.txt"


def test_random_graphs_in_random_styles_come_back_the_same(tmp_path):
    for seed in range(150):
        rng = random.Random(seed)
        edges, rows = random_rows(rng)
        graph = msnn.read_network(save(rows, tmp_path, rng))
        assert nx.get_edge_attributes(graph, "weight") == edges, seed


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("a,b", "a>b:1"),
        ("a,b\nb,c", "a>b:1 b>c:1"),
        ("a,b,2\nc,d,3\n", "a>b:2 c>d:3"),
        ("007,NA\nNA,7\n7,007\n", "007>NA:1 7>007:1 NA>7:1"),
        ("% konect\n  1   2\n 10   1\n  2  10\n  2   1\n", "10>1:1 1>2:1 2>10:1 2>1:1"),
        ("Wiring of the worm\na b\nb c\n", "a>b:1 b>c:1"),
        ("Edges from a to b\nMy lab\nto from\na b\n", "b>a:1"),
        ("Lab,ours\nDate,today\nsource,target\na,b\n", "a>b:1"),
        ("Title\n\nMore, of it\npre;post\na;b\nc;d\n", "a>b:1 c>d:1"),
        ("a b 1,5\nb c 2,5\n", "a>b:1.5 b>c:2.5"),
        ("a;b;1,5\nb;c;2,5\n", "a>b:1.5 b>c:2.5"),
        ("Li, A\tWu, B\nWu, B\tLi, A\n", "Li, A>Wu, B:1 Wu, B>Li, A:1"),
        ("left eye,right eye\nright eye,nose\n", "left eye>right eye:1 right eye>nose:1"),
        ("#a,#b\n#b,c\n", "#a>#b:1 #b>c:1"),
        ("#source,target\na,b\n", "a>b:1"),
        ("node1,node2\na,b\n", "a>b:1"),
        ("u,v\n1,2\n2,3\n3,1\n", "1>2:1 2>3:1 3>1:1"),
        ("u,v,size\na,b,2\n", "a>b:2"),
        ("0,1\na,b\nb,c\n", "a>b:1 b>c:1"),
        (",0,1\n0,a,b\n1,b,c\n", "a>b:1 b>c:1"),
        ("0,a,b\n1,b,c\n2,c,a\n", "a>b:1 b>c:1 c>a:1"),
        ('"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n', "a>b:1 b>c:1"),
        ("1,a,b\n2,b,c\n", "a>b:1 b>c:1"),
        ("Wiring of the worm\n1 2\n2 1\n2 3\n1 3\n", "1>2:1 1>3:1 2>1:1 2>3:1"),
        ("a,b,c,d\n0,1,0,0\n1,0,0,0\n0,0,0,0\n0,0,0,0\n", "a>b:1 b>a:1"),
        (" 0 1\n0 a b\n1 b c\n", "a>b:1 b>c:1"),
        ("a b {}\nb c {}\n", "a>b:1 b>c:1"),
        ("source,target\na,b\nsource,target\nb,c\n", "a>b:1 b>c:1"),
        ("a,source\nsource,target\ntarget,a\n", "a>source:1 source>target:1 target>a:1"),
        ("a,b,2\na,b,3\nb,b,1\nb,c,0\nc,a,\n", "a>b:5 b>b:1 c>a:1"),
        ("Source,Target,Type\na,b,Undirected\nb,c,Directed\n", "a>b:1 b>a:1 b>c:1"),
        (",a,b\na,0,1\nb,0,0\n", "a>b:1"),
        (",0,1\n0,0,1\n1,0,0\n", "0>1:1"),
        ("   a  b\na  0  1\nb  2  0\n", "a>b:1 b>a:2"),
        (",a,b\na,NA,TRUE\nb,FALSE,NA\n", "a>b:1"),
        ("a,b,c\n0,1,0\n0,0,1\n0,0,0\n", "a>b:1 b>c:1"),
        ("a,b,c\n,1,\n,,\n,1,\n", "a>b:1 c>b:1"),
        ("a,0,1,0\nb,0,0,1\nc,0,0,0\n", "a>b:1 b>c:1"),
        (",1,,\n,,,\n,,,1\n,1,,\n", "0>1:1 2>3:1 3>1:1"),
    ],
)
def test_layouts(read, text, edges):
    assert spell(read(text)) == edges


@pytest.mark.parametrize(
    ("text", "keyword", "readings"),
    [
        ("0,1\n0,0\n", "layout", {"matrix": "0>1:1", "edges": "0>0:1 0>1:1"}),
        ("0 1 0\n0 0 2\n0 0 0\n", "layout", {"matrix": "0>1:1 1>2:2", "edges": "0>0:2"}),
        ("a,0,1\nb,0,0\n", "layout", {"matrix": "a>b:1", "edges": "a>0:1"}),
        (",a,b,c\na,0,1,0\nb,0,0,1\n", "layout", {"matrix": "a>b:1 b>c:1"}),
        ("0,5,3,1\n1,3,4,1\n2,4,3,2\n", "layout", {}),
        ("cat,dog\na,b\n", "header", {True: "a>b:1", False: "a>b:1 cat>dog:1"}),
        ("n1,n2\nn3,n4\n", "header", {True: "n3>n4:1", False: "n1>n2:1 n3>n4:1"}),
        ("Table 1\n1 2\n", "header", {True: "1>2:1", False: "1>2:1 Table>1:1"}),
        ("My lab\nOur worm\na b\n", "header", {False: "My>lab:1 Our>worm:1 a>b:1"}),
        ("My lab\nOur worm\na b\n", "skip", {2: "a>b:1"}),
        ("from,to,odd\na,b,0\n", "columns", {(0, 1): "a>b:1", ("from", "to", "odd"): ""}),
        ("0,5,6\n1,6,7\n2,7,5\n3,5,7\n", "columns", {(1, 2): "5>6:1 5>7:1 6>7:1 7>5:1"}),
        ("a,b\n#c,a\n", "columns", {(0, 1): "#c>a:1 a>b:1"}),
    ],
)
def test_an_ambiguous_file_names_the_keyword_that_settles_it(read, text, keyword, readings):
    with pytest.raises(ValueError, match=rf"net\.csv.*{keyword}="):
        read(text)
    for value, edges in readings.items():
        assert spell(read(text, **{keyword: value})) == edges


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        ("# nothing\n\n", "only comments"),
        ("source,target\n", "no nodes"),
        ("a\nb\n", "two columns"),
        ("a,b,1\nb,c,1\nc,", "cut off"),
        ("a,b\nb,c\nc\n", "lacks a source or a target"),
        ('a,b\nb,"c\n', "quote"),
        ("0,1,0,0,1\n" * 3, "cut off"),
        ("from,to,weight\na,b,inf\n", "'inf' is not a number"),
        ("from;to;weight\na;b;1,200\n", "'1,200' is not a number"),
        ("0,1,0,0\n" * 3 + "0,l,0,0\n", "'l' is not a number"),
        ("a,é\n".encode("cp1252"), "Save it as CSV UTF-8"),
        ("a,b\n".encode("utf-16"), "Save it as CSV UTF-8"),
        (b"PK\x03\x04\x14\x00\x00", "Save it as"),
        ('{"a": 1, "b": 2}', "another kind"),
        ("digraph G {\na -> b\n}", "another kind"),
        ("%%MatrixMarket matrix\n3 3 1\n1 2 1\n", "another kind"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_cause(read, content, cause):
    with pytest.raises(ValueError, match=rf"net\.csv.*{re.escape(cause)}"):
        read(content)


@pytest.mark.parametrize(
    "keywords",
    [{"layout": "list"}, {"header": 0}, {"columns": "ab"}, {"columns": (0, 5)}, {"skip": -1}],
)
def test_a_bad_keyword_is_named(read, keywords):
    with pytest.raises(ValueError, match=next(iter(keywords))):
        read("a,b\n", **keywords)


def test_limits(read, monkeypatch):
    monkeypatch.setattr(networks, "MAX_NODES", 2)
    with pytest.raises(ValueError, match="over 2 nodes"):
        read("a,b\nb,c\n")
    monkeypatch.setattr(tables, "MAX_BYTES", 3)
    with pytest.raises(ValueError, match="MB"):
        read("a,b\n")


def test_nodes_are_in_order_of_first_appearance_and_kept_without_edges(read):
    assert list(read("z,b,1\na,z,1\nq,b,0\n")) == ["z", "b", "a", "q"]
    assert list(read("0 0 0 0\n" * 4)) == ["0", "1", "2", "3"]


def test_a_workbook_gives_names_as_text_and_asks_which_table(tmp_path):
    path = tmp_path / "net.xlsx"
    with pd.ExcelWriter(path) as book:
        for name in ("one", "two"):
            table = pd.DataFrame({"source": [7, 7.0, "NA"], "target": ["007", name, 7]})
            table.to_excel(book, sheet_name=name)
    with pytest.raises(ValueError, match="sheet="):
        msnn.read_network(path)
    assert spell(msnn.read_network(path, sheet="two")) == "7>007:1 7>two:1 NA>7:1"


def test_graphml(read):
    graph = nx.MultiGraph([(7, "b", {"weight": 2}), (7, "b"), ("b", "b"), (7, "c", {"weight": 0})])
    text = "\n".join(nx.generate_graphml(graph))
    assert spell(read(text, "net.graphml")) == "7>b:3 b>7:3 b>b:1"
    assert spell(read(text.replace("undirected", "directed"), "net.graphml")) == "7>b:3 b>b:1"
    with pytest.raises(ValueError, match=r"net\.graphml.*not whole"):
        read(text[:-30], "net.graphml")


@pytest.mark.parametrize("name", ["celegans_varshney", "ecoli"])
def test_real_edge_lists_give_the_known_census(reference, name):
    known = pd.read_csv(reference("networks/triad_counts.csv"), index_col="triad")[name]
    census = msnn.motif_census(msnn.read_network(reference(f"networks/{name}.csv")))
    assert census.to_dict() == known.to_dict()


def test_every_row_of_the_worm_workbook_is_an_edge(reference):
    path = reference("networks/NeuronConnectFormatted.xlsx")
    synapses = pd.read_excel(path).groupby(["Neuron 1", "Neuron 2"])["Nbr"].sum()
    weights = nx.get_edge_attributes(msnn.read_network(path, columns=(0, 1, 3)), "weight")
    assert weights == synapses[synapses > 0].to_dict()
    assert nx.get_edge_attributes(msnn.read_network(path), "weight") == weights
