#!/bin/sh
# Draws the manual's pictures again from examples/, with the mendov that is on the path.
# Not made here: region, chromosome, methylation-track and domains, which need larger public data, and
# chromatin_report, which is the first two heat maps of report.html.
set -eu
docs=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
cp "$docs"/../examples/* .

# draw NAME VERB… makes docs/NAME.png.
draw() {
    name=$1
    shift
    mendov -q "$@" --plot "$docs/$name.png" --dpi 130 > /dev/null
}

draw islands cpg find chr20_slice.fa.gz --region chr20_slice:90,000-200,000
draw methylation cpg unmethylated simulated.cov.gz

mendov -q hmm new --preset promoter -o promoter.toml
draw states hmm show -m promoter.toml
cat > casino.toml <<'END'
format = 1
alphabet = ["1", "2", "3", "4", "5", "6"]

[[state]]
name = "fair"
start = 1
emit = { 1 = 0.1667, 2 = 0.1667, 3 = 0.1667, 4 = 0.1667, 5 = 0.1666, 6 = 0.1666 }
next = { fair = 0.98, loaded = 0.02 }

[[state]]
name = "loaded"
emit = { 1 = 0.1, 2 = 0.1, 3 = 0.1, 4 = 0.1, 5 = 0.1, 6 = 0.5 }
next = { fair = 0.03, loaded = 0.97 }
END
mendov -q hmm sample -m casino.toml --length 600 --labels-out truth.bed -o rolls.fa
draw path hmm decode -m casino.toml rolls.fa --labels truth.bed
mendov -q hmm train --states 2 --family poisson earthquakes.tsv --columns count -o quakes.toml
draw segmentation hmm decode -m quakes.toml earthquakes.tsv

sed -n '/^```.* ruin.tsv$/,/^```$/p' "$docs/chains.md" | grep -v '^```' > ruin.tsv
draw chain chain analyze ruin.tsv
draw drift pop drift --copies 100 --start 10 --selection 0.01
draw definetti pop hwe europeans.vcf.gz
draw roh pop roh europeans.vcf.gz --min-length 1e6
draw digest digest cut chr20_slice.fa.gz --region chr20_slice:1-20000 -e EcoRI -e BamHI
mendov -q mcmc ising --size 16 --temperature 1.8 --trace draws.tsv > /dev/null
draw trace mcmc diagnose draws.tsv

draw logo motif find crp18.fa -o found.meme
sed -n '/^```.* known.jaspar$/,/^```$/p' "$docs/known-motifs.md" | grep -v '^```' > known.jaspar
draw enriched motif enrich -m known.jaspar crp18.fa
draw matches motif compare found.meme -m known.jaspar
mendov -q profile build fn3.sto -o fn3.hmm
draw profile-logo profile logo fn3.hmm --columns 1-40
