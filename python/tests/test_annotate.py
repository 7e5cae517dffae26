import mendov
import pandas as pd
import pytest

ISLANDS = pd.DataFrame({"chrom": ["chr1", "chr1"], "start": [5000, 30_000], "end": [5400, 30_600]})
GENES = pd.DataFrame({"chrom": ["1"], "start": [1000], "end": [4500], "name": ["A"], "strand": ["-"]})


def test_tables_are_annotated_and_have_flanks():
    with pytest.warns(mendov.InputWarning, match="taken for 'chr1'"):
        table = mendov.cpg.annotate(ISLANDS, genes=GENES, flanks=True, sizes=b"chr1 31000")
    assert table.distance.tolist() == [-501, -25_501]
    assert table.context.tolist() == ["promoter", "intergenic"]
    assert table.extras["flanks"].end.tolist() == [3000, 5000, 7400, 9400, 28_000, 30_000, 31_000]


def test_tracks_are_named_by_their_keys():
    counts = {"chrom": ["chr1"] * 2, "start": [5100, 5200], "methylated": [0, 3], "reads": [5, 4]}
    picture = mendov.cpg.plot({"mine": ISLANDS}, methylation={"liver": pd.DataFrame(counts)})
    assert ">mine<" in picture.svg and ">liver<" in picture.svg and picture.svg.count("<circle") == 2
    with pytest.raises(ValueError, match="line 3: there are more methylated reads"):
        mendov.cpg.plot(ISLANDS, methylation={**counts, "methylated": [0, 75]})
