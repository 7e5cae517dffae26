"""`digest cut` against Biopython's enzymes."""

import gzip

from Bio import Restriction
from Bio.Seq import Seq


def test_every_built_in_enzyme_cuts_where_biopython_does(mendov, example, tmp_path):
    letters = "".join(gzip.decompress(example.read_bytes()).decode().splitlines()[1:]).replace("N", "")
    (tmp_path / "a.fa").write_text(f">a\n{letters}\n")
    sequence, names = (
        Seq(letters),
        [row.split("\t")[0] for row in mendov("digest", "enzymes").splitlines()[1:]],
    )
    mendov("digest", "cut", "a.fa", "--circular", "--enzyme", ",".join(names), "--sites-out", "sites.tsv")
    found = {name: set() for name in names}
    for row in (tmp_path / "sites.tsv").read_text().splitlines()[1:]:
        _, name, cut, *_ = row.split("\t")
        found[name].add(int(cut))
    for name in names:
        expected = {cut - 1 for cut in getattr(Restriction, name).search(sequence, linear=False)}
        assert expected and found[name] == expected, name
