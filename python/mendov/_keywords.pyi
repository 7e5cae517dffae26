"""Written by python/write_keywords.py."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike
from typing_extensions import Unpack as Unpack

from ._inputs import Alphabet, FilePath, Residues

class ChainAbsorb(TypedDict, total=False):
    output: FilePath | None

class ChainAnalyze(TypedDict, total=False):
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None

class ChainFit(TypedDict, total=False):
    region: str | None
    columns: str | Sequence[str] | None
    id_column: str | None
    time_column: str | None
    missing: str | None
    max_order: int | None
    pseudocount: float | None
    alphabet: Alphabet | None
    intervals: bool | FilePath | None
    orders: bool | FilePath | None

class ChainPassage(TypedDict, total=False):
    output: FilePath | None

class ChainSample(TypedDict, total=False):
    count: int | None
    seed: int | None
    output: FilePath | None

class ChainScore(TypedDict, total=False):
    region: str | None
    columns: str | Sequence[str] | None
    id_column: str | None
    time_column: str | None
    missing: str | None
    prior: ArrayLike | Mapping[str, float] | None
    output: FilePath | None

class ChainStationary(TypedDict, total=False):
    output: FilePath | None

class ChainStep(TypedDict, total=False):
    output: FilePath | None

class ChromatinBinarize(TypedDict, total=False):
    bin: int | None
    counts: bool | None
    cells: str | Sequence[str] | None
    marks: str | Sequence[str] | None
    shift: int | None
    center: bool | None
    paired: bool | None
    mixed: bool | None
    peaks: bool | None
    threshold: float | None
    poisson_p: float | None
    strict: bool | None
    min_fold: float | None
    min_reads: float | None
    stacked: bool | None
    gzip: bool | None

class ChromatinEnrich(TypedDict, total=False):
    bin: int | None
    output: FilePath | None
    matrix: bool | FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None

class ChromatinLearn(TypedDict, total=False):
    sizes: Any
    bin: int | None
    counts: bool | None
    cells: str | Sequence[str] | None
    marks: str | Sequence[str] | None
    shift: int | None
    center: bool | None
    paired: bool | None
    mixed: bool | None
    peaks: bool | None
    threshold: float | None
    poisson_p: float | None
    strict: bool | None
    min_fold: float | None
    min_reads: float | None
    stacked: bool | None
    iterations: int | None
    tolerance: float | None
    restarts: int | None
    seed: int | None
    posteriors: bool | None
    state_by_line: bool | None
    annotations: Any
    anchors: Any

class ChromatinNeighborhood(TypedDict, total=False):
    bin: int | None
    output: FilePath | None
    matrix: bool | FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None
    reach: int | None
    spacing: int | None

class ChromatinSegment(TypedDict, total=False):
    sizes: Any
    bin: int | None
    cells: str | Sequence[str] | None
    shift: int | None
    center: bool | None
    paired: bool | None
    mixed: bool | None
    peaks: bool | None
    threshold: float | None
    poisson_p: float | None
    strict: bool | None
    min_fold: float | None
    min_reads: float | None
    stacked: bool | None
    posteriors: bool | None
    state_by_line: bool | None
    annotations: Any
    anchors: Any
    report: bool | FilePath | None

class CpgAnnotate(TypedDict, total=False):
    genes: Any
    sizes: Any
    promoter: int | None
    output: FilePath | None
    flanks: bool | FilePath | None

class CpgFind(TypedDict, total=False):
    region: str | None
    model: Any
    min_confidence: float | None
    no_fit: bool | None
    rule: Literal["ucsc", "takai-jones"] | None
    digits: int | None
    output: FilePath | None
    track: bool | FilePath | None
    save_model: bool | FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None
    genes: Any
    methylation: Any
    bed: Any

class CpgPlot(TypedDict, total=False):
    region: str | None
    genes: Any
    methylation: Any
    bed: Any
    sizes: Any
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None

class CpgScore(TypedDict, total=False):
    region: str | None
    columns: str | Sequence[str] | None
    id_column: str | None
    time_column: str | None
    missing: str | None
    output: FilePath | None

class CpgUnmethylated(TypedDict, total=False):
    min_confidence: float | None
    region: str | None
    output: FilePath | None
    domains: bool | FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None
    genes: Any
    methylation: Any
    bed: Any

class DigestCut(TypedDict, total=False):
    region: str | None
    columns: str | Sequence[str] | None
    id_column: str | None
    time_column: str | None
    missing: str | None
    circular: bool | None
    output: FilePath | None
    sites_out: bool | FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None

class DigestEnzymes(TypedDict, total=False):
    output: FilePath | None

class DigestMap(TypedDict, total=False):
    all: bool | None
    error: float | None
    circular: bool | None
    max_maps: int | None
    max_steps: int | None
    method: Literal["auto", "search", "anneal"] | None
    restarts: int | None
    steps: int | None
    cooling: Literal["geometric", "inverse", "logarithmic"] | None
    adjacent: bool | None
    seed: int | None
    output: FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None

class HmmDecode(TypedDict, total=False):
    region: str | None
    columns: str | Sequence[str] | None
    id_column: str | None
    time_column: str | None
    missing: str | None
    bin: int | None
    aggregate: Literal["mean", "rounded", "sum", "max"] | None
    uncovered: Literal["missing", "zero", "0"] | None
    per_interval: bool | None
    best: int | None
    draws: int | None
    seed: int | None
    output: FilePath | None
    scores: bool | FilePath | None
    labels: Any
    unlabelled: str | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None

class HmmEvaluate(TypedDict, total=False):
    labels: Any
    unlabelled: str | None
    min_overlap: float | None
    output: FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None
    plot_region: str | None

class HmmExplain(TypedDict, total=False):
    region: str | None
    columns: str | Sequence[str] | None
    id_column: str | None
    time_column: str | None
    missing: str | None
    bin: int | None
    aggregate: Literal["mean", "rounded", "sum", "max"] | None
    uncovered: Literal["missing", "zero", "0"] | None
    per_interval: bool | None
    log: bool | None
    output: FilePath | None

class HmmNew(TypedDict, total=False):
    states: int | str | Sequence[str] | None
    alphabet: Alphabet | None
    order: int | None
    left_to_right: bool | None
    seed: int | None
    output: FilePath | None

class HmmPosterior(TypedDict, total=False):
    region: str | None
    columns: str | Sequence[str] | None
    id_column: str | None
    time_column: str | None
    missing: str | None
    bin: int | None
    aggregate: Literal["mean", "rounded", "sum", "max"] | None
    uncovered: Literal["missing", "zero", "0"] | None
    per_interval: bool | None
    label: str | None
    function: Mapping[str, float] | None
    digits: int | None
    output: FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None

class HmmSample(TypedDict, total=False):
    count: int | None
    seed: int | None
    output: FilePath | None
    labels_out: bool | FilePath | None

class HmmScore(TypedDict, total=False):
    region: str | None
    columns: str | Sequence[str] | None
    id_column: str | None
    time_column: str | None
    missing: str | None
    bin: int | None
    aggregate: Literal["mean", "rounded", "sum", "max"] | None
    uncovered: Literal["missing", "zero", "0"] | None
    per_interval: bool | None
    labels: Any
    unlabelled: str | None
    prior: ArrayLike | Mapping[str, float] | None
    output: FilePath | None

class HmmShow(TypedDict, total=False):
    output: FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None

class HmmTrain(TypedDict, total=False):
    region: str | None
    columns: str | Sequence[str] | None
    id_column: str | None
    time_column: str | None
    missing: str | None
    bin: int | None
    aggregate: Literal["mean", "rounded", "sum", "max"] | None
    uncovered: Literal["missing", "zero", "0"] | None
    per_interval: bool | None
    labels: Any
    unlabelled: str | None
    states: int | str | range | None
    family: str | Mapping[str, str] | None
    covariance: Literal["diagonal", "diag", "full"] | None
    components: int | None
    method: Literal["baum-welch", "viterbi", "posterior"] | None
    iterations: int | None
    tolerance: float | None
    pseudocount: float | None
    restarts: int | None
    plain: bool | None
    strand_symmetric: bool | None
    start_from: Literal["first", "frequencies"] | None
    seed: int | None
    output: FilePath | None
    checkpoint: FilePath | None
    trace: bool | FilePath | None
    comparison: bool | FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None

class McmcDiagnose(TypedDict, total=False):
    parameters: str | Sequence[str] | None
    exclude: str | Sequence[str] | None
    id_column: str | None
    time_column: str | None
    missing: str | None
    burn_in: float | None
    max_rhat: float | None
    min_ess: float | None
    output: FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None

class McmcIsing(TypedDict, total=False):
    sweeps: int | None
    burn_in: float | None
    thin: int | None
    chains: int | None
    field: float | None
    coupling: float | None
    open: bool | None
    random_start: bool | None
    seed: int | None
    output: FilePath | None
    trace: bool | FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None

class MotifColumns(TypedDict, total=False):
    alphabet: Residues | None
    pseudocount: float | None
    small_sample: bool | None
    pairs: bool | None
    output: FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None

class MotifCompare(TypedDict, total=False):
    query: str | Sequence[str] | None
    q_value: float | None
    top: int | None
    strand: Literal["both", "given", "forward"] | None
    output: FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None

class MotifEnrich(TypedDict, total=False):
    region: str | None
    columns: str | Sequence[str] | None
    id_column: str | None
    time_column: str | None
    missing: str | None
    window: int | None
    skip_masked: bool | None
    motif: str | Sequence[str] | None
    q_value: float | None
    strand: Literal["both", "given", "forward"] | None
    keep_repeats: bool | None
    order: int | None
    shuffles: int | None
    seed: int | None
    output: FilePath | None
    report: bool | FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None

class MotifFind(TypedDict, total=False):
    region: str | None
    columns: str | Sequence[str] | None
    id_column: str | None
    time_column: str | None
    missing: str | None
    window: int | None
    skip_masked: bool | None
    motifs: int | None
    width: int | None
    min_width: int | None
    max_width: int | None
    method: Literal["gibbs", "em"] | None
    sites: Literal["oops", "zoops", "any", "anr"] | None
    strand: Literal["both", "given", "forward"] | None
    palindrome: bool | None
    keep_repeats: bool | None
    order: int | None
    restarts: int | None
    seed: int | None
    alphabet: Residues | None
    output: FilePath | None
    sites_out: bool | FilePath | None
    report: bool | FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None

class MotifLogo(TypedDict, total=False):
    alphabet: Residues | None
    motif: str | Sequence[str] | None
    pseudocount: float | None
    small_sample: bool | None
    all_columns: bool | None
    title: str | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None

class MotifScan(TypedDict, total=False):
    region: str | None
    columns: str | Sequence[str] | None
    id_column: str | None
    time_column: str | None
    missing: str | None
    window: int | None
    motif: str | Sequence[str] | None
    p_value: float | None
    q_value: float | None
    pseudocount: float | None
    strand: Literal["both", "given", "forward"] | None
    skip_masked: bool | None
    genome_coordinates: bool | None
    output: FilePath | None

class PairAlign(TypedDict, total=False):
    region: str | None
    format: Literal["scores", "alignments", "text", "fasta"] | None
    matrix: Any
    global_: bool | None
    free_ends: bool | None
    strand: Literal["both", "given", "forward"] | None
    max_e: float | None
    e_values: Literal["auto", "shuffles", "none"] | None
    comparisons: int | None
    match: float | None
    mismatch: float | None
    gap_open: float | None
    gap_extend: float | None
    background: Mapping[str, float] | None
    alphabet: Residues | None
    seed: int | None
    output: FilePath | None

class PairMatrix(TypedDict, total=False):
    pam: float | None
    kappa: float | None
    identity: Literal["none"] | float | None
    pseudocount: float | None
    per_bit: float | None
    digits: int | None
    match: float | None
    mismatch: float | None
    gap_open: float | None
    gap_extend: float | None
    background: Mapping[str, float] | None
    alphabet: Residues | None
    output: FilePath | None

class PairScore(TypedDict, total=False):
    matrix: Any
    free_ends: bool | None
    e_values: Literal["auto", "shuffles", "none"] | None
    match: float | None
    mismatch: float | None
    gap_open: float | None
    gap_extend: float | None
    background: Mapping[str, float] | None
    alphabet: Residues | None
    seed: int | None
    output: FilePath | None

class PairShow(TypedDict, total=False):
    region: str | None
    matrix: Any
    global_: bool | None
    free_ends: bool | None
    strand: Literal["both", "given", "forward"] | None
    max_e: float | None
    e_values: Literal["auto", "shuffles", "none"] | None
    comparisons: int | None
    match: float | None
    mismatch: float | None
    gap_open: float | None
    gap_extend: float | None
    background: Mapping[str, float] | None
    alphabet: Residues | None
    seed: int | None

class PopCross(TypedDict, total=False):
    genotypes: ArrayLike | None
    output: FilePath | None

class PopDrift(TypedDict, total=False):
    frequency: float | None
    selection: float | None
    dominance: float | None
    mutation: ArrayLike | None
    generations: int | None
    equilibrium: bool | None
    simulate: int | None
    seed: int | None
    output: FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None

class PopFreq(TypedDict, total=False):
    columns: str | Sequence[str] | None
    id_column: str | None
    recessive: str | Sequence[str] | None
    dominance: str | Sequence[str] | None
    unobserved: str | None
    start: ArrayLike | None
    iterations: int | None
    plain: bool | None
    prior: ArrayLike | None
    level: float | None
    seed: int | None
    output: FilePath | None
    fit: bool | FilePath | None
    trace: bool | FilePath | None

class PopHaplotypes(TypedDict, total=False):
    loci: str | Sequence[str] | None
    restarts: int | None
    seed: int | None
    output: FilePath | None
    ld: bool | FilePath | None
    fit: bool | FilePath | None
    samples: Any
    par: Any
    by: str | None
    nonfounders: bool | None
    autosomes: int | None
    region: str | None
    columns: str | Sequence[str] | None
    id_column: str | None
    missing: str | None

class PopHwe(TypedDict, total=False):
    males: ArrayLike | None
    midp: bool | None
    chi_square: bool | None
    draws: int | None
    min_p: float | None
    seed: int | None
    output: FilePath | None
    passing: bool | FilePath | None
    plot: bool | FilePath | None
    qq: bool | FilePath | None
    plot_size: str | None
    dpi: int | None
    samples: Any
    par: Any
    by: str | None
    nonfounders: bool | None
    autosomes: int | None
    region: str | None
    columns: str | Sequence[str] | None
    id_column: str | None
    missing: str | None

class PopRoh(TypedDict, total=False):
    map: Any
    frequency_field: str | None
    error_rate: float | None
    min_maf: float | None
    ld_length: int | None
    max_gap: int | None
    min_length: int | None
    min_confidence: float | None
    output: FilePath | None
    inbreeding: bool | FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None
    samples: Any
    par: Any
    by: str | None
    nonfounders: bool | None
    autosomes: int | None
    region: str | None
    columns: str | Sequence[str] | None
    id_column: str | None
    missing: str | None

class PopSelect(TypedDict, total=False):
    genotypes: ArrayLike | None
    x_linked: bool | None
    male_fitness: ArrayLike | None
    male_frequency: ArrayLike | None
    generations: int | None
    equilibria: bool | None
    output: FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None

class ProfileAlign(TypedDict, total=False):
    region: str | None
    name: str | None
    global_: bool | None
    method: Literal["accuracy", "viterbi"] | None
    format: Literal["fasta", "a2m", "stockholm"] | None
    alphabet: Residues | None
    restarts: int | None
    iterations: int | None
    seed: int | None
    save_model: bool | FilePath | None
    output: FilePath | None

class ProfileBuild(TypedDict, total=False):
    name: str | None
    effective: Literal["entropy", "all"] | float | None
    alphabet: Residues | None
    min_filled: float | None
    hand: bool | None
    no_weights: bool | None
    seed: int | None
    output: FilePath | None

class ProfileLogo(TypedDict, total=False):
    name: str | None
    title: str | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None

class ProfileSearch(TypedDict, total=False):
    region: str | None
    name: str | Sequence[str] | None
    matrix: Any
    query_format: Literal["sequences", "alignments", "profiles"] | None
    alphabet: Residues | None
    iterations: int | None
    open_p: float | None
    extend_p: float | None
    effective: Literal["entropy", "all"] | float | None
    no_weights: bool | None
    cut_ga: bool | None
    cut_tc: bool | None
    cut_nc: bool | None
    max_e: float | None
    min_score: float | None
    max_domain_e: float | None
    min_domain_score: float | None
    include_e: float | None
    include_score: float | None
    include_domain_e: float | None
    include_domain_score: float | None
    comparisons: float | None
    domain_comparisons: float | None
    scan: bool | None
    best: bool | None
    strand: Literal["both", "given", "forward", "reverse"] | None
    hit_length: int | None
    nhmmer_e_values: bool | None
    rna: bool | None
    per_sequence: bool | None
    max: bool | None
    ungapped_p: float | None
    viterbi_p: float | None
    forward_p: float | None
    no_bias_filter: bool | None
    no_bias_correction: bool | None
    seed: int | None
    output: FilePath | None
    format: Literal["tsv", "csv", "bed", "gff3", "gff", "fasta", "afa", "a2m", "stockholm"] | None
    alignments: bool | FilePath | None
    save_alignment: bool | FilePath | None
    save_model: bool | FilePath | None
    round_models: FilePath | None
    round_alignments: FilePath | None
    plot: bool | FilePath | None
    plot_size: str | None
    dpi: int | None
    tblout: bool | FilePath | None
    domtblout: bool | FilePath | None
    pfamtblout: bool | FilePath | None
    dfamtblout: bool | FilePath | None
    report: bool | FilePath | None
    noali: bool | None
    acc: bool | None
    textw: int | None
    notextw: bool | None

class ProfileTrain(TypedDict, total=False):
    region: str | None
    name: str | None
    effective: Literal["entropy", "all"] | float | None
    alphabet: Residues | None
    restarts: int | None
    iterations: int | None
    seed: int | None
    output: FilePath | None
