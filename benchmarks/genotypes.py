"""Time `mendov pop hwe` against PLINK 1.9 and 2, and `pop haplotypes` against haplo.em.

Needs plink1.9, plink2, bcftools, bgzip and Rscript on the path (Debian and Ubuntu: plink1.9, plink2,
bcftools, tabix and r-cran-haplo.stats).
"""

import argparse
import gzip
import itertools
import random
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from timing import Command, Measured, best, build, mendov, once

HAPLO_EM = """
arguments <- commandArgs(TRUE)
geno <- read.delim(arguments[1])[, paste0(rep(strsplit(arguments[2], ",")[[1]], each = 2), c(".a1", ".a2"))]
for (seed in seq_len(as.integer(arguments[3]))) {
  set.seed(seed)
  invisible(loadNamespace("haplo.stats"))
  seconds <- system.time(fit <- haplo.stats::haplo.em(geno, miss.val = c(0, NA)))[["elapsed"]]
  cat(seconds, format(fit$lnlike, digits = 12), "\\n")
}
"""

Row = tuple[list[bytes], bytes]


def run(command: Command) -> str:
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout


def read(path: Path) -> tuple[list[bytes], list[Row]]:
    """The header, and each row's nine fixed columns and calls."""
    lines = gzip.decompress(path.read_bytes()).splitlines()
    rows = [line.split(b"\t", 9) for line in lines if not line.startswith(b"#")]
    return [line for line in lines if line.startswith(b"#")], [(row[:9], row[9]) for row in rows]


def write(path: Path, header: list[bytes], rows: Iterable[Row], sites: int) -> None:
    with open(path, "wb") as file:
        file.writelines(line + b"\n" for line in header)
        for position, (fixed, calls) in zip(range(1, sites + 1), itertools.cycle(rows)):
            file.write(b"\t".join([fixed[0], b"%d" % position, *fixed[2:], calls]) + b"\n")


def with_fields(row: Row, rng: random.Random) -> Row:
    """As a caller would write it, with 2% of the calls missing."""

    def cell(call: bytes) -> bytes:
        depth, quality = rng.randrange(4, 60), rng.randrange(100)
        call = b"./." if rng.random() < 0.02 else call.replace(b"|", b"/")
        return b"%s:%d,0:%d:%d:0,%d,%d" % (call, depth, depth, quality, quality, 30 * depth)

    return [*row[0][:8], b"GT:AD:DP:GQ:PL"], b"\t".join(map(cell, row[1].split(b"\t")))


def make_inputs(source: Path, folder: Path, sites: int) -> None:
    header, rows = read(source)
    rng = random.Random(1)
    write(folder / "a.vcf", header, rows, sites)
    write(folder / "fields.vcf", header, [with_fields(row, rng) for row in rows[:300]], sites // 5)
    times = 500_000 // (rows[0][1].count(b"\t") + 1) + 1
    names = [b"s%d" % i for i in range(times * (rows[0][1].count(b"\t") + 1))]
    wide = [*header[:-1], b"\t".join(header[-1].split(b"\t")[:9] + names)]
    write(
        folder / "wide.vcf", wide, [(fixed, b"\t".join([calls] * times)) for fixed, calls in rows[:100]], 100
    )
    run(["bgzip", "--keep", folder / "a.vcf"])
    run(["bcftools", "view", "-Ob", "-o", folder / "a.bcf", folder / "a.vcf"])
    run(["plink1.9", "--vcf", folder / "a.vcf", "--keep-allele-order", "--make-bed", "--out", folder / "a"])


def time_hwe(folder: Path, files: list[str], runs: int, replace: bool) -> None:
    def timed(command: Command) -> Measured:
        for old in [] if replace else [*folder.glob("peer.*"), *folder.glob("hwe.tsv")]:
            old.unlink()
        return once(command)

    def fastest(command: Command, runs: int) -> Measured:
        return min((timed(command) for _ in range(runs)), key=lambda measured: measured.seconds)

    print(
        "input\tseconds\tplink1.9\tplink2\ttimes_faster_plink\ttwo_threads_gain\tmb_one_thread\tmb_two_threads"
    )
    for file in files:
        path = folder / file
        flags: dict[str, Command] = {".bed": ["--bfile", path.with_suffix("")], ".bcf": ["--bcf", path]}
        rest: Command = ["--hardy", "--freq", "--threads", "1", "--memory", "2000", "--out", folder / "peer"]
        source = flags.get(path.suffix, ["--vcf", path])
        peers = [
            fastest([peer, *source, *rest, "--allow-extra-chr"], runs).seconds
            for peer in ("plink1.9", "plink2")
        ]
        ours = (mendov("pop", "hwe", path, "-o", folder / "hwe.tsv", threads=threads) for threads in (1, 2))
        one, two = (fastest(command, 2 * runs) for command in ours)
        times = "\t".join(f"{seconds:.3f}" for seconds in [one.seconds, *peers])
        gains = f"{min(peers) / one.seconds:.1f}\t{one.seconds / two.seconds:.2f}"
        print(f"{file}\t{times}\t{gains}\t{one.megabytes:.0f}\t{two.megabytes:.0f}", flush=True)


def snp_table(source: Path, path: Path, count: int) -> str:
    """Writes the first SNPs whose rarer allele has 5% or more, and returns their names."""
    common = []
    for fixed, calls in read(source)[1]:
        if b"," not in fixed[4] and 0.05 <= calls.count(b"1") / (len(calls) / 2) <= 0.95:
            common.append(calls.decode().translate(str.maketrans("01|", "12\t")).split("\t"))
    names = [f"snp{i}" for i in range(count)]
    with open(path, "w") as file:
        print(*(f"{name}.a{copy}" for name in names for copy in (1, 2)), sep="\t", file=file)
        for i in range(0, len(common[0]), 2):
            print(
                *(allele for snp in common[:count] for allele in sorted(snp[i : i + 2])), sep="\t", file=file
            )
    return ",".join(names)


def time_haplotypes(table: Path, loci: str, folder: Path, seeds: tuple[int, int]) -> None:
    (folder / "peer.R").write_text(HAPLO_EM)
    lines = run(["Rscript", folder / "peer.R", table, loci, str(seeds[0])]).splitlines()
    seconds, scores = zip(*(map(float, line.split()) for line in lines), strict=True)
    command = mendov("pop", "haplotypes", table, "--loci", loci, "--fit", "-", "-o", "/dev/null")
    ours = [float(run([*command, "--seed", str(seed)]).split()[-1]) for seed in range(1, seeds[1] + 1)]
    own = best(command, 3).seconds
    speed = f"{own:.3f}\t{min(seconds):.3f}\t{min(seconds) / own:.1f}"
    print(f"{table.name}\t{speed}\t{min(ours):.4f}\t{max(ours):.4f}\t{max(scores):.4f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohort", type=Path, help="a .vcf.gz with phased calls only, as from 1000 Genomes")
    parser.add_argument("--hla", type=Path, help="haplo.stats's hla.demo as a tab-separated table")
    parser.add_argument("--sites", type=int, default=50_000, help="rows to repeat up to (default 50,000)")
    parser.add_argument("--runs", type=int, default=3, help="runs of each peer (default 3)")
    parser.add_argument("--folder", type=Path, help="keep the inputs here, and use them again")
    parser.add_argument("--replace", action="store_true", help="write over the last run's tables")
    files = ["a.vcf", "a.vcf.gz", "a.bcf", "a.bed", "fields.vcf", "wide.vcf"]
    parser.add_argument("--only", nargs="*", choices=[*files, "haplotypes"], default=[*files, "haplotypes"])
    options = parser.parse_args()
    build()
    with tempfile.TemporaryDirectory() as name:
        folder = options.folder or Path(name)
        if not (folder / "a.bed").exists():
            make_inputs(options.cohort, folder, options.sites)
        time_hwe(folder, [file for file in files if file in options.only], options.runs, options.replace)
        if "haplotypes" in options.only:
            print("input\tseconds\thaplo.em\ttimes_haplo.em\tworst_score\tbest_score\tbest_of_haplo.em")
            loci = snp_table(options.cohort, folder / "snps.tsv", 20)
            time_haplotypes(folder / "snps.tsv", loci, folder, (2, 5))
            if options.hla:
                time_haplotypes(options.hla, "DQB,DRB,B", folder, (4, 20))


if __name__ == "__main__":
    main()
