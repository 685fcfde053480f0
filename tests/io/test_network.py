import file_examples as examples
import pandas as pd
import pytest

from genesift import InputError, read_network
from genesift.io import limits, tables
from genesift.network.graph import match_network

EDGES = examples.EDGES
BODY = EDGES.partition("\n")[2]
EXPECTED = {("MDM2", "TP53"): 0.5, ("01005", "NA"): 2, ("EGFR", "TP53"): 1.25}


def edges(graph):
    return {tuple(sorted([a, b])): weight for a, b, weight in graph.edges(data="weight")}


SAVED = {
    "plain": EDGES,
    "no header": BODY,
    "spaces": BODY.replace("\t", "  "),
    "commas, Windows": "\ufeff" + EDGES.replace("\t", ",").replace("\n", "\r\n"),
    "semicolons": EDGES.replace("\t", ";").replace(".", ","),
    "title and blank rows": "My network\n\n" + EDGES + "\t\t\n",
    "comment as header": "# made today\n# from\tto\tweight\n" + BODY,
    "other names": "Source\tTarget\tScore\n" + BODY,
    "R with row numbers": '"a" "b" "weight"\n'
    + "".join(f'"{n}" {line}\n' for n, line in enumerate(BODY.replace("\t", " ").splitlines())),
    "spaces around names": EDGES.replace("TP53\t", "TP53 \t"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_of_edges_reads_the_same_however_it_was_saved(save, way):
    assert edges(read_network(save("n.txt", SAVED[way]))) == EXPECTED


@pytest.mark.parametrize(
    "text", ["7157\t4193\n7157\t01956\n", "gene1,gene2\ngene1,gene3\n", "A\tpp\tB\nA\tpp\tC\n"]
)
def test_a_first_row_that_is_an_edge_is_kept(save, text):
    graph = read_network(save("n.txt", text))
    assert (len(graph), len(graph.edges)) == (3, 2)
    assert set(graph) <= set(text.replace(",", " ").split()) - {"pp"}


def test_a_table_read_in_many_pieces(save, monkeypatch):
    monkeypatch.setattr(tables, "_CHUNK_CHARACTERS", 5)
    assert edges(read_network(save("n.txt", EDGES + "\n\n# end\n"))) == EXPECTED


def test_one_convention_for_loops_repeats_and_direction(save):
    file = save("n.csv", "gene_a,gene_b,weight\nA,B,1\nB,A,3\nA,A,1\nB,C,0\nC,D,2\n")
    assert edges(read_network(file)) == {("A", "B"): 3, ("C", "D"): 2}
    table = read_network(file, as_table=True)
    assert table.to_numpy().tolist() == [["A", "B", 3], ["C", "D", 2]]
    assert [(change.reason, change.count) for change in table.attrs["changes"]] == [
        ("self-loop", 1),
        ("weight 0", 1),
        ("listed more than once", 1),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (EDGES.replace("0.5", "-0.5"), "at least 0.*TP53 - MDM2"),
        (EDGES.replace("0.5", "high"), "TP53 - MDM2 has the weight 'high'"),
        ("gene_a\tgene_b\n", "no edges"),
        ("gene_a,gene_b,weight\nA,B,1\nA,C,0,5\nB,C,2\n", "'A,C,0,5' has 4 cells"),
        (EDGES.replace("NA", '"NA'), "never closed"),
        ("TP53\nMDM2\n", "two columns"),
        ("gene,weight\nTP53,0.5\nMDM2,0.9\n", "two columns"),
        (",A,B,C\nA,0,1,0\nB,1,0,1\nC,0,1,0\n", "adjacency matrix"),
    ],
)
def test_bad_networks(save, text, message):
    with pytest.raises(InputError, match=message):
        read_network(save("n.txt", text))


def test_a_column_of_p_values_is_not_taken_for_weights(save):
    graph = read_network(save("n.csv", "gene_a,gene_b,pvalue\nA,B,0.01\n"))
    assert edges(graph) == {("A", "B"): None}
    assert graph.graph["changes"][0].names == ("pvalue",)


def test_string(save):
    links, info = save("links.txt.gz", examples.STRING_LINKS), save("info.txt", examples.STRING_INFO)
    assert edges(read_network(links, annotation=info)) == {("MDM2", "TP53"): 0.9}
    assert len(read_network(links, min_score=150).edges) == 2
    with pytest.raises(InputError, match="lower --min-score"):
        read_network(links, min_score=950)


def test_biogrid(save):
    file = save("b.txt", examples.BIOGRID)
    assert "--organism" in read_network(file).graph["changes"][0].reason
    assert edges(read_network(file)) == {("MDM2", "TP53"): None, ("EGFR", "TP53"): None}
    assert edges(read_network(file, organism=10090)) == {("Egfr", "Grb2"): None}
    assert len(edges(read_network(save("apart.txt", examples.BIOGRID.replace("Egfr", "Sos1"))))) == 3


def test_sif(save):
    graph = read_network(save("n.sif", examples.SIF))
    assert set(edges(graph)) == {("MDM2", "TP53"), ("EGFR", "TP53")}
    assert "ALONE" in graph


@pytest.mark.parametrize(
    ("name", "text"),
    [("n.gml", examples.GML), ("n.graphml", examples.GRAPHML), ("xml.gml", examples.GRAPHML)],
)
def test_graph_formats(save, name, text):
    graph = read_network(save(name, text))
    assert (edges(graph), len(graph)) == ({("MDM2", "TP53"): 2}, 3)


def test_kgml_goes_by_id_and_expands_entries_and_groups(save):
    save("kegg/absent.dtd", "a reader that loads this fails")
    file = save("kegg/a.xml", examples.KGML)
    assert set(edges(read_network(file))) == {("11", "21"), ("11", "31"), ("12", "21"), ("12", "31")}
    save("kegg/b.xml", examples.KGML.replace("hsa:31", "hsa:32"))
    assert len(read_network(file.parent).edges) == 6


def test_entrez_ids_are_not_taken_for_a_platforms_probe_numbers(save):
    platform = save("a.tsv", "ID\tGene symbol\tGene ID\n11\tWRONG\t99\n12\tALSO\t98\n21\tA\t11\n31\tB\t21\n")
    assert set(edges(read_network(save("a.xml", examples.KGML), annotation=platform))) == {("A", "B")}


@pytest.mark.parametrize("as_table", [False, True])
def test_a_gene_set_is_one_node_even_if_named_like_a_gene(save, as_table):
    network = read_network(save("n.gmt", examples.GMT), as_table=as_table)
    graph = match_network(network, pd.Index(["TP53", "MDM2", "EGFR", "ATM"]))
    assert set(graph.unmeasured) == {"set:FIRST", "set:TP53"}
    assert list(graph.degrees()[:4]) == [2, 1, 1, 1]


def test_a_large_set_costs_one_edge_a_gene(save):
    file = save("n.gmt", "BIG\tna\t" + "\t".join(f"g{number}" for number in range(3000)))
    assert len(read_network(file, as_table=True)) == 3000


@pytest.mark.parametrize(
    ("name", "text"), [("n.tsv", EDGES), ("n.gmt", examples.GMT), ("n.xml", examples.KGML)]
)
def test_the_limit_on_edges(save, monkeypatch, name, text):
    monkeypatch.setitem(limits.LIMITS, "edges", 2)
    with pytest.raises(InputError, match="limit of 2 edges"):
        read_network(save(name, text))


def test_a_cut_on_the_scale_of_the_weights_is_not_taken_for_strings_own(save):
    with pytest.raises(InputError, match="--min-score 700"):
        read_network(save("links.txt", examples.STRING_LINKS), min_score=0.7)


def test_gene_sets_survive_being_saved_as_a_table(save):
    table = read_network(save("sets.gmt", "P\tabout\tA\tB\n"), as_table=True)
    again = read_network(save("sets.csv", table.to_csv(index=False)), as_table=True)
    assert again.to_numpy().tolist() == table.to_numpy().tolist() == [["set:P", g, True] for g in "AB"]
