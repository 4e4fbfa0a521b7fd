import bz2
import csv
import gzip
import lzma
import random
import re
import zipfile

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest

import msnn
from msnn.readers import tables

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


def table(graph, *names, **extra):
    """A graph's edges under the given names, beside any other columns."""
    rows = [row[: len(names)] for row in graph.edges(data="weight")]
    return pd.DataFrame(rows, columns=names).assign(**extra)


def in_r(frame, rows=None):
    """As R holds a table that was given no names."""
    frame = frame.set_axis([f"V{i + 1}" for i in range(frame.shape[1])], axis=1)
    return frame.set_axis(rows or range(1, len(frame) + 1))


def lines(form):
    return lambda g, p: p.write_text(
        "".join(form.format(*e) + "\n" for e in g.edges(data="weight"))
    )


def csv_of(make, **style):
    return lambda graph, path: make(graph).to_csv(path, **style)


def matrix(graph):
    return nx.to_pandas_adjacency(graph, dtype=int)


def write_table_in_r(graph, path):
    edges = table(graph, "from", "to", "weight")
    edges.set_axis(2 * edges.index + 5).to_csv(path, sep=" ", index_label=False)


MATRIX, EDGES = {"layout": "matrix"}, {"layout": "edges"}
# How a tool writes a graph, and what someone who knew the file would pass if asked.
WRITERS = {
    "networkx": (nx.write_edgelist, {}),
    "networkx, commas": (lambda g, p: nx.write_edgelist(g, p, delimiter=","), {}),
    "GML": (nx.write_gml, {}),
    "GEXF": (nx.write_gexf, {}),
    "GraphML": (nx.write_graphml, {}),
    "weighted": (nx.write_weighted_edgelist, {**EDGES, "header": False, "columns": (0, 1, 2)}),
    "arrows": (lines("{} -> {} {}"), {**EDGES, "header": False, "columns": (0, 2, 3)}),
    "index": (csv_of(lambda g: table(g, 0, 1, 2)), {**EDGES, "columns": (1, 2, 3)}),
    "numbered": (
        csv_of(lambda g: table(g, 0, 1, 2), index=False),
        {**EDGES, "header": True, "columns": (0, 1, 2)},
    ),
    "index, no header": (
        csv_of(lambda g: table(g, 0, 1, 2), header=False),
        {**EDGES, "header": False, "columns": (1, 2, 3)},
    ),
    "other names": (
        csv_of(lambda g: table(g, "eats", "eaten", "often"), index=False),
        {**EDGES, "columns": ("eats", "eaten", "often")},
    ),
    "R": (csv_of(lambda g: in_r(table(g, 0, 1, 2))), {**EDGES, "columns": ("V1", "V2", "V3")}),
    "R, row names": (write_table_in_r, {**EDGES, "columns": (1, 2, 3)}),
    "matrix": (csv_of(matrix), MATRIX),
    "matrix, no index": (csv_of(matrix, index=False), {**MATRIX, "header": True}),
    "matrix, R": (csv_of(lambda g: in_r(matrix(g), list(g))), MATRIX),
    "matrix, R's table": (csv_of(matrix, sep=" ", index_label=False), MATRIX),
}


def random_graph(rng):
    n = rng.randint(3, 6)
    names = rng.choice([range(n), range(1, n + 1), ["AVA", "RIM", "a", "b", "n1", "n2"][:n]])
    graph = nx.empty_graph(map(str, names), nx.DiGraph)
    pairs = [(a, b) for a in graph for b in graph if a != b]
    for pair in rng.sample(pairs, rng.randint(2, 2 * n)):
        graph.add_edge(*pair, weight=rng.randint(1, 4))
    return graph


def follow_advice(path, known):
    """Read a file, passing only the keywords that its refusals name."""
    keywords = {}
    while True:
        try:
            return msnn.read_network(path, **keywords)
        except ValueError as error:
            asked = [
                k for k in re.findall(r"(\w+)=", str(error)) if k in known and k not in keywords
            ]
            if not asked:
                raise
            keywords[asked[0]] = known[asked[0]]


@pytest.mark.parametrize("writer", WRITERS)
def test_a_file_gives_its_graph_at_once_or_after_the_advice(tmp_path, writer):
    write, known = WRITERS[writer]
    for seed in range(40):
        write(graph := random_graph(random.Random(seed)), path := tmp_path / "net.txt")
        assert spell(follow_advice(path, known)) == spell(graph), path.read_text()


@pytest.mark.parametrize(
    "names",
    [
        ("Source", "Target", "Weight"),
        ("from", "to", "value"),
        ("pre", "post", "synapses"),
        ("pre_pt_root_id", "post_pt_root_id", "syn_count"),
        ("bodyId_pre", "bodyId_post", "weight"),
        ("Presynaptic neuron", "Postsynaptic neuron", "n_syn"),
        (":START_ID", ":END_ID", "edge weight"),
        ("regulator", "target gene", "Weight (mV)"),
    ],
)
def test_a_header_decides_wherever_its_names_stand(tmp_path, names):
    others = {"id": 0, "start": 2001, "end": 2002, "type_pre": "KC", "type_post": "MB", "size": 9}
    for rng in map(random.Random, range(5)):
        edges = table(graph := random_graph(rng), *names, **others)
        edges = edges[rng.sample(list(edges), edges.shape[1])]
        edges.to_csv(tmp_path / "net.csv", index=rng.random() < 0.5)
        assert spell(msnn.read_network(tmp_path / "net.csv")) == spell(graph)


@pytest.mark.parametrize(
    "text",
    [
        "name,age,score\nAnn,31,7\nBob,25,3\nCy,40,5\n",
        "Ann,31,7\nBob,25,3\nCy,40,5\nDi,22,1\n",
        "height,weight\n170,60\n180,75\n160,50\n",
        "task,start,end\nwash,1,2\ndry,2,3\n",
        "0.5,0.7\n0.1,0.2\n0.3,0.9\n",
        "A -> B\nB -> C\n",
        "A -> B,C\nB -> C,A\nA -> B,D\n",
        "1 -> 2\n2 -> 3\n3 -> 1\n1 -> 3\n",
        "1: 2\n2: 3\n2: 1\n3: 1\n",
        "1 2 3\n2 3\n3 1\n4 1 2\n5 1\n",
    ],
)
def test_other_tables_are_refused_with_their_columns(read, text):
    with pytest.raises(ValueError, match=rf"{re.split('[, ]', text)[0]}.*columns="):
        read(text)


@pytest.mark.parametrize("inner", ["csv", "graphml"])
def test_packed_files(read, tmp_path, inner):
    graph = nx.DiGraph([("a", "b", {"weight": 2})])
    content = ("".join(nx.generate_graphml(graph)) if inner == "graphml" else "a,b,2\n").encode()
    for suffix, packer in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        assert spell(read(packer.compress(content), f"net.{inner}.{suffix}")) == "a>b:2"
        with pytest.raises(ValueError, match="not whole"):
            read(packer.compress(content)[:-9], f"net.{inner}.{suffix}")
    with zipfile.ZipFile(tmp_path / "net.zip", "w") as archive:
        archive.writestr(f"net.{inner}", content)
    assert spell(msnn.read_network(tmp_path / "net.zip")) == "a>b:2"
    with zipfile.ZipFile(tmp_path / "net.zip", "a") as archive:
        archive.writestr("other.csv", content)
    with pytest.raises(ValueError, match=r"other\.csv"):
        msnn.read_network(tmp_path / "net.zip")


def test_numpy_writes_nodes_as_floats(tmp_path):
    np.savetxt(tmp_path / "net.txt", [[1, 2], [2, 30], [30, 1]])
    assert spell(msnn.read_network(tmp_path / "net.txt")) == "1>2:1 2>30:1 30>1:1"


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
        ("#source,target\na,b\n", "a>b:1"),
        ("u,v\n1,2\n2,3\n3,1\n", "1>2:1 2>3:1 3>1:1"),
        (",0,1\n0,a,b\n1,b,c\n", "a>b:1 b>c:1"),
        ("Wiring of the worm\n1 2\n2 1\n2 3\n1 3\n", "1>2:1 1>3:1 2>1:1 2>3:1"),
        ("a,b,c,d\n0,1,0,0\n1,0,0,0\n0,0,0,0\n0,0,0,0\n", "a>b:1 b>a:1"),
        (" 0 1\n0 a b\n1 b c\n", "a>b:1 b>c:1"),
        ("a b {}\nb c {}\n", "a>b:1 b>c:1"),
        ("a b {'weight': np.float64(2.5)}\n", "a>b:2.5"),
        ("predator,prey\n1,2\n2,3\n3,1\n", "1>2:1 2>3:1 3>1:1"),
        ("from,to,unweighted_rank,synapses\na,b,0,4\n", "a>b:4"),
        ("source,target\na,b\nsource,target\nb,c\n", "a>b:1 b>c:1"),
        ("a,source\nsource,target\ntarget,a\n", "a>source:1 source>target:1 target>a:1"),
        ("from,to,w\na,b,2\na,b,3\nb,b,1\nb,c,0\nc,a,\n", "a>b:5 b>b:1 c>a:1"),
        ("from,to,year\na,b,0\n", "a>b:1"),
        ("from,to,count,weight\na,b,4,2\n", "a>b:2"),
        ("to,from,source\na,b,a paper\n", "b>a:1"),
        ("# target source\n1 2\n2 3\n", "2>1:1 3>2:1"),
        ("# FromNodeId\tToNodeId\n0\t1\n", "0>1:1"),
        ("Data from 2020\nto from w\na b 2\nb c 3\nc a 4\n", "a>c:4 b>a:2 c>b:3"),
        ("node1,node2\nnode2,node3\n", "node1>node2:1 node2>node3:1"),
        ("source,target\n1.0,2\n2,1e+05\n007,7.5\n", "007>7.5:1 1>2:1 2>100000:1"),
        ("a b {'colour': '#f00', 'weight': 2}\na b {}\n", "a>b:3"),
        ("graph [ node [ id 4 ] node [ id 5 ] edge [ source 4 target 5 value 2 ] ]", "4>5:2 5>4:2"),
        ("Source,Target,Type\na,b,Undirected\nb,c,Directed\n", "a>b:1 b>a:1 b>c:1"),
        (",a,b\na,0,1\nb,0,0\n", "a>b:1"),
        ("   a  b\na  0  1\nb  2  0\n", "a>b:1 b>a:2"),
        (",a,b\na,NA,TRUE\nb,FALSE,NA\n", "a>b:1"),
        ("a,b,c\n0,1,0\n0,0,1\n0,0,0\n", "a>b:1 b>c:1"),
        ("a,0,1,0\nb,0,0,1\nc,0,0,0\n", "a>b:1 b>c:1"),
    ],
)
def test_layouts(read, text, edges):
    assert spell(read(text)) == edges


@pytest.mark.parametrize(
    ("text", "keyword", "readings"),
    [
        ("0,2\n0,0\n", "layout", {"matrix": "0>1:2", "edges": "0>0:1 0>2:1"}),
        ("0 1 0\n0 0 2\n0 0 0\n", "layout", {"matrix": "0>1:1 1>2:2", "edges": "0>0:2"}),
        (",a,b,c\na,0,1,0\nb,0,0,1\n", "layout", {"matrix": "a>b:1 b>c:1"}),
        ("0,5,3,1\n1,3,4,1\n2,4,3,2\n", "layout", {}),
        ("cat,dog\na,b\n", "header", {True: "a>b:1", False: "a>b:1 cat>dog:1"}),
        ("n1,n2\nn3,n4\n", "header", {True: "n3>n4:1", False: "n1>n2:1 n3>n4:1"}),
        ("My lab\nOur worm\na b\n", "header", {False: "My>lab:1 Our>worm:1 a>b:1"}),
        ("My lab\nOur worm\na b\n", "skip", {2: "a>b:1"}),
        ("0,5,6\n1,6,7\n2,7,5\n3,5,7\n", "columns", {(1, 2): "5>6:1 5>7:1 6>7:1 7>5:1"}),
        ("0,1\n1,0\n1,0\n0,2\n", "header", {True: "0>2:1 1>0:2", False: "0>1:1 0>2:1 1>0:2"}),
        ("node1,node2\nnode3,node4\n", "header", {True: "node3>node4:1"}),
        ("from,to\na,b,2\nb,a,3\n", "columns", {(0, 1, 2): "a>b:2 b>a:3"}),
        ("pre_id,pre_name,post_id,post_name\n1,a,2,b\n", "columns", {(1, 3): "a>b:1"}),
        ('"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n', "columns", {(1, 2): "a>b:1 b>c:1"}),
        ("A -> B\nB -> C\n", "columns", {(0, 2): "A>B:1 B>C:1"}),
        ("0,5,7,9\n5,0,1,0\n7,0,0,1\n9,0,0,0\n", "header", {True: "5>7:1 7>9:1"}),
        ("post_idx,pre_idx\n1,2\n2,3\n1,3\n", "columns", {(1, 0): "2>1:1 3>1:1 3>2:1"}),
        ("gene,tf_symbol,n\na,b,2\nb,c,3\nb,a,1\n", "columns", {(1, 0): "a>b:1 b>a:1 c>b:1"}),
        ("from,to,linked\na,a,0\na,b,1\nb,a,0\n", "columns", {(0, 1, 2): "a>b:1"}),
        ("from,to,weighted\na,b,False\nb,c,False\n", "columns", {(0, 1): "a>b:1 b>c:1"}),
        ("post,a,b,c\na,0,1,0\nb,0,0,0\nc,0,0,0\n", "layout", {"matrix": "a>b:1"}),
        (",a,b,All\na,0,1,1\nb,0,0,0\nAll,0,1,1\n", "layout", {}),
        ("New York Boston\nBoston Erie\nErie Reno\nReno Boston\n", "columns", {}),
        ("a,b,about 2\nb,c,1\n", "header", {}),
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
        ("source,target\n7.20576E+17,1\n", "lost its last digits"),
        ("[(1, 2),\n(2, 3)]", "another kind"),
        ("from,to,weight\na,b,inf\n", "'inf' is not a number"),
        ("from;to;weight\na;b;1,200\n", "'1,200' is not a number"),
        ("0,1,0,0\n" * 3 + "0,l,0,0\n", "'l' is not a number"),
        ("a,é\n".encode("cp1252"), "Save it as CSV UTF-8"),
        ("a,b\n".encode("utf-16"), "Save it as CSV UTF-8"),
        (b"PK\x03\x04\x14\x00\x00", "not whole"),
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
    [{"layout": "list"}, {"header": 0}, {"columns": "source"}, {"columns": (0, 5)}, {"skip": -1}],
)
def test_a_bad_keyword_is_named(read, keywords):
    with pytest.raises(ValueError, match=next(iter(keywords))):
        read("a,b\n", **keywords)


def test_the_limit_on_size(read, monkeypatch):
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
    with pytest.raises(ValueError, match=r"Neuron 1.*columns="):
        msnn.read_network(path)
