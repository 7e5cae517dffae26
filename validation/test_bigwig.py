import gzip

import numpy as np
import pyBigWig


def test_bigwig_holds_the_values_of_the_bedgraph(mendov, example, tmp_path):
    letters = "".join(gzip.decompress(example.read_bytes()).decode().splitlines()[1:])
    records = {"z": letters[:600_000], "empty": "", "gap": "N" * 50, "a": "N" * 99 + letters[600_000:]}
    records |= {f"contig{i}": letters[i * 700 : i * 700 + 650] for i in range(600)}
    (tmp_path / "a.fa").write_text("".join(f">{name}\n{text}\n" for name, text in records.items()))
    for track in ["t.bw", "t.bedGraph"]:
        mendov("cpg", "find", "a.fa", "--track", track)

    expected = {}
    for line in (tmp_path / "t.bedGraph").read_text().splitlines():
        name, start, end, value = line.split("\t")
        expected.setdefault(name, []).append((int(start), int(end), np.float32(value)))
    bigwig = pyBigWig.open(str(tmp_path / "t.bw"))
    assert bigwig.chroms() == {name: len(text) for name, text in records.items() if text}
    assert {name: list(bigwig.intervals(name)) for name in bigwig.chroms()} == expected
    assert bigwig.stats("z", type="max") == [1.0]
